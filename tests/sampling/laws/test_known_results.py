"""Classical results, each from its general formula, and the cases in which there is no finite answer."""

import pytest
from sympy import EulerGamma, Rational, S, exp, log, oo, pi, sqrt

from symest.model import families as f
from symest.problems import solve_text

R = Rational
EXPONENTIAL = "X_1, ..., X_n ~ Exponential(rate=r)"
NORMAL = "X_1, ..., X_n ~ Normal(m, s^2)"
UNIFORM = "X_1, ..., X_n ~ Uniform(0, t)"
POISSON = "X_1, ..., X_n ~ Poisson(r)"
PARETO = "X_1, ..., X_n ~ Pareto(k, a)"


def answer(setting, question):
    return solve_text(f"{setting}; find {question}", "test.est", None).answers[0]


@pytest.mark.parametrize(
    ("setting", "question", "value"),
    [
        (EXPONENTIAL, "Bias(n/sum(X), r) at n = 4, r = 6", 2),
        (EXPONENTIAL, "Bias(n/sum(X), r) at n = 1, r = 6", oo),
        (EXPONENTIAL, "Var(1/mean(X)) at n = 2, r = 1", oo),
        (EXPONENTIAL, "E(log(sum(X))) at n = 2, r = 1", 1 - EulerGamma),
        (EXPONENTIAL, "E(exp(c mean(X))) at n = 2, r = 1, c = 2", oo),
        (EXPONENTIAL, "Cov(X_(2), X_(3)) at n = 4, r = 1", R(1, 16) + R(1, 9)),
        (EXPONENTIAL, "P(X_1 > 1 | sum(X) = 4) at n = 3, r = 5", R(9, 16)),
        (EXPONENTIAL, "E(max(X)/sum(X)) at n = 2, r = 5", R(3, 4)),
        (EXPONENTIAL, "Distribution(2 r sum(X)) at n = 3, r = 5", f.ChiSquared(6)),
        (EXPONENTIAL, "Distribution(sum_{i=1}^k X_(i) + (n - k) X_(k)) at n = 6, k = 3, r = 2", f.Gamma(3, rate=2)),
        (NORMAL, "E(sqrt(svar(X))) at n = 3, m = 1, s = 2", sqrt(pi)),
        (NORMAL, "Distribution(sqrt(n) (mean(X) - m)/sqrt(svar(X))) at n = 5, m = 1, s = 2", f.StudentT(4)),
        (NORMAL, "Distribution(sum_{i=1}^n (X_i^2 - 2 m X_i + m^2)/s^2) at n = 5, m = 1, s = 2", f.ChiSquared(5)),
        (NORMAL, "E(max(X)) at n = 3, m = 0, s = 1", 3 / (2 * sqrt(pi))),
        (NORMAL, "E(median(X)) at n = 8, m = 3, s = 1", 3),
        (NORMAL, "E(1/mean(X)^2) at n = 3, m = 1, s = 1", oo),
        (UNIFORM, "Cov(min(X), max(X)) at n = 1, t = 1", R(1, 12)),
        (UNIFORM, "Distribution(range(X)/t) at n = 4, t = 3", f.Beta(3, 2)),
        (UNIFORM, "Var(median(X)) at n = 2, t = 1", R(1, 24)),
        (UNIFORM, "E(mean(X) | max(X) = 2) at n = 4, t = 3", R(5, 4)),
        (UNIFORM, "E(X_1 | min(X) = 1 and max(X) = 2) at n = 5, t = 3", R(3, 2)),
        (UNIFORM, "E(log(max(X))) at n = 2, t = 3", log(3) - R(1, 2)),
        (POISSON, "E((1 - 1/n)^sum(X)) at n = 4, r = 2", exp(-2)),
        (POISSON, "Distribution(X_1 | sum(X) = 7) at n = 4, r = 2", f.Binomial(7, R(1, 4))),
        (PARETO, "E(n/sum_{i=1}^n log(X_i/min(X))) at n = 4, k = 2, a = 3", 6),
        (PARETO, "E(n/sum_{i=1}^n log(X_i/min(X))) at n = 2, k = 2, a = 3", oo),
        (PARETO, "E(max(X)) at n = 3, k = 2, a = 1", oo),
    ],
)
def test_a_general_formula_gives_the_known_value(setting, question, value):
    found = answer(setting, question)
    assert found.value is not None
    assert found.at == value
    assert found.steps


def test_a_sum_of_uniform_draws_keeps_their_scale():
    assert answer(UNIFORM, "P(sum(X) < 3) at n = 4, t = 3").at == R(1, 24)


def test_a_function_of_a_single_count():
    assert answer("X ~ Binomial(m, p)", "E(sqrt(X/m)) at m = 1, p = 1/3").at == S.One / 3


@pytest.mark.parametrize(
    ("setting", "question", "status"),
    [
        (NORMAL, "E(1/mean(X))", "none"),
        (NORMAL, "E(mean(X)/sqrt(svar(X))) at n = 2, m = 1, s = 1", "none"),
        ("X_1, ..., X_n ~ Cauchy(0, 1)", "E(median(X)) at n = 1", "none"),
        (POISSON, "E(1/mean(X)) at n = 3, r = 1", "error"),
        (NORMAL, "E(log(X_1))", "error"),
    ],
)
def test_what_has_no_value_gets_none(setting, question, status):
    assert answer(setting, question).status == status
