"""Summary data give what the data themselves give, or an error that says why not."""

import pytest
import sympy

import symest

NORMAL = "X_1, ..., X_4 ~ N(mu, sigma^2)"
LINE = "u_1, ..., u_4 ~ N(0, v); Y_i = a + b x_i + u_i"


def answer(text):
    (found,) = symest.solve(text).answers
    return found


@pytest.mark.parametrize(
    ("model", "question", "data", "summaries"),
    [
        (NORMAL, "CI(mu)", "X = (1, 2, 4, 9)", "Xbar = 4, svar(X) = 38/3"),
        (NORMAL, "CI(sigma)", "X = (1, 2, 4, 9)", "sqrt(svar(X)) = sqrt(38/3)"),
        (NORMAL, "MLE(sigma^2)", "X = (1, 2, 4, 9)", "sum(X) = 16, sum(X^2) = 102"),
        ("X_1, ..., X_3 ~ Uniform(0, t)", "UMVUE(t)", "X = (1, 7, 2)", "X_(3) = 7"),
        ("X_1, ..., X_3 ~ Bernoulli(p)", "svar(X)", "X = (1, 0, 1)", "sum(X) = 2"),
        ("X_1, ..., X_3 ~ Poisson(m)", "CI(m, method=LR)", "X = (1, 0, 4)", "Xbar = 5/3"),
        ("X_1, ..., X_2 ~ Beta(t, 1)", "MLE(t)", "X = (0.2, 0.5)", "sum(log(X)) = log(0.1)"),
        (LINE, "OLS(b)", "x = (1, 2, 3, 6), Y = (1, 3, 2, 6)", "xbar = 3, Ybar = 3, sum(x^2) = 50, sum(x Y) = 49"),
    ],
)
def test_summaries_give_what_the_data_give(model, question, data, summaries):
    full, summarised = (answer(f"{model}; find {question} at {given}") for given in (data, summaries))
    assert full.decimal is not None
    assert summarised.decimal == full.decimal


@pytest.mark.parametrize(
    ("model", "summaries", "question", "words"),
    [
        (NORMAL, "Xbar = 4", "CI(mu)", "needs the sample variance of X"),
        (NORMAL, "svar(X) = 4", "CI(mu)", "needs the sample mean of X"),
        ("X_1, ..., X_5 ~ Uniform(0, t)", "Xbar = 4", "MLE(t)", "needs max(X)"),
        (NORMAL, "Xbar = 4", "X_1", "needs the values of X"),
        (NORMAL, "svar(X) = -1", "CI(sigma)", "would be negative"),
        (NORMAL, "sum(X) = 20, sum(X^2) = 99", "CI(mu)", "would be negative"),
        (NORMAL, "sum(X) = 20, Xbar = 4", "MLE(mu)", "contradict"),
        (NORMAL, "max(X) = 3, Xbar = 4", "MLE(mu)", "too large"),
        ("X_1, ..., X_10 ~ Bernoulli(p)", "sum(X) = 12", "MLE(p)", "no sample"),
        ("X_1, ..., X_10 ~ Poisson(m)", "Xbar = 0.35", "MLE(m)", "not a whole number"),
        ("X_1, ..., X_3 ~ Exponential(rate=r)", "sum(X) = -1", "MLE(r)", "no sample"),
    ],
)
def test_summaries_that_do_not_serve_are_refused(model, summaries, question, words):
    found = answer(f"{model}; observe {summaries}; find {question}")
    assert found.status == "error"
    assert words in str(found.message)


def test_summaries_leave_a_sampling_quantity_alone():
    assert str(answer(f"{NORMAL}; observe Xbar = 4; find Var(Xbar)").final) == "sigma**2/4"


def test_summaries_in_python():
    mu = sympy.Symbol("mu")
    sample = symest.Sample("X", symest.Normal(mu, variance=1), size=5)
    assert symest.mle(sample, mu, data={sample.mean(): 2.5}) == symest.mle(sample, mu, data=[2.5] * 5)
