"""Forms that are easy to misread. The independent check reads the same model, so it cannot see such a fault."""

import pytest
from sympy import Rational, symbols

import symest as se

n = symbols("n")
SAMPLE = "X_1, ..., X_n ~ Normal(0, 1); "


@pytest.mark.parametrize(
    ("problem", "value"),
    [
        (SAMPLE + "S = X_1 + ... + X_n; find Var(S)", n),
        (SAMPLE + "S_n = X_1^2 + ... + X_n^2; find Var(S_n)", 2 * n),
        (SAMPLE + "S_k = sum_{i=1}^k X_i; find Var(S_n)", n),
        (SAMPLE + "S_k = sum_{i=1}^k X_i; find Var(sum_{k=1}^2 S_k)", 5),
        ("X ~ Normal(0, 1); mu_k = E(X^k); find mu_4/mu_2^2", 3),
        ("X ~ Bernoulli(1/3); A = X > 0; find P(A^c)", Rational(2, 3)),
        ("X_1, X_2 ~ Normal(m, s^2); observe X = (1, 3); find MLE(s^2 | m = 0)", 5),
        ("X ~ Binomial(3, p); prior p ~ Beta(1, 1); find Bayes(p | X = 3)", Rational(4, 5)),
        ("X ~ Uniform(0, 1); Y | X ~ Uniform(0, x); find E(Y)", Rational(1, 4)),
        ("X ~ Uniform(0, 1); Y | X = s ~ Density(1/s, 0 < y < s); find E(Y)", Rational(1, 4)),
        ("X ~ Uniform(0, 1); Y | X ~ Density(2 x, 0 < x < 1); find E(Y)", Rational(2, 3)),
        ("X | p ~ Binomial(3, p); prior p ~ Beta(1, 1); find Bayes(p) at X = 3", Rational(4, 5)),
        ("(X, Y) ~ Density(x + y, 0 < x, y < 1); find E(X)", Rational(7, 12)),
        ("(X, Y) ~ Density(2, 0 < x, y < 1 - x, 0 < y); find E(X)", Rational(1, 3)),
        ("(X, Y) ~ Mass(c (x + y), x = 1, 2, 3, y = 1, ..., x); find E(X)", Rational(61, 24)),
        ("(X, Y) ~ Mass(1/6, x, y = 1, 2, 3, x <= y); find E(X)", Rational(5, 3)),
        ("assume abs(r) < 1; find Limit(r^n, n)", 0),
        ("assume 0 < a, b < 1; find Limit(a^n + b^n, n)", 0),
        ("X, Y ~ Poisson(2); find V(X + Y) + V(2 X)", 12),
        ("X ~ Uniform(0, 2); find F_X(1/2) + f_X(1) + Phi^{-1}(1/2)", Rational(3, 4)),
        ("X ~ Bernoulli(p); find P(X = 1 | p = 1/2) + P(X = 0 | p = 3/4)", Rational(3, 4)),
        ("X ~ Poisson(2); Y ~ Poisson(3); Z = (X, Y); find Var(Z_2)", 3),
        ("X, Y ~ Bernoulli(p); observe X = 1; prior p ~ Beta(1, 1); find Bayes(P(Y = 1))", Rational(2, 3)),
        ("X ~ Bernoulli(p_X); find Var(X)/(p_X(1 - p_X))", 1),
        ("X ~ Normal(beta0 + 2 beta1, 1); find E(X) at beta_0 = 1, beta_1 = 3", 7),
        ("X_1, ..., X_{n_1} ~ Normal(0, 1); find Var(Xbar) at n_1 = 2", Rational(1, 2)),
        ("X ~ Uniform(0, 3); find E((X - 1)^+)", Rational(2, 3)),
        ("X ~ Normal(m, v); find det(Fisher(m, v)) at v = 1", Rational(1, 2)),
        ("X1 ~ Bernoulli(1/2); find E(3^X1)", 2),
        (SAMPLE + "find Var(Σ X_i) + E(Σ_i (X_i - Xbar)^2)", 2 * n - 1),
        ("X ~ Binomial(3, 1/2); find sum_{k=1}^2 P(X = k)^k", Rational(33, 64)),
        ("theta_n = theta + 1/n; X ~ Normal(theta_0, 1); find E(X) at theta_0 = 2", 2),
        ("X_1, ..., X_n ~ Normal(0, s^2), n = 5, s = 2; find Var(Xbar)", Rational(4, 5)),
        ("a = 1, b = 2; X_i ~ Normal(0, a) for i = 1, 2; find b Var(Xbar)", 1),
        ("T_1 ~ Uniform(0, 1); find P(T_1 < T_c) at T_c = 1/4", Rational(1, 4)),
    ],
)
def test_it_is_read_as_it_is_meant(problem, value):
    assert se.solve(problem).answers[0].final == value


@pytest.mark.parametrize(
    ("problem", "message"),
    [
        (SAMPLE + "S_n = sum(X); find Var(S_n - S_{n-1})", "S_n is a single name"),
        (SAMPLE + "S_k = sum_{i=1}^k X_i; find Var(max(S))", "S_k is not defined as a sequence"),
        (SAMPLE + "find Var(Xbar - Ybar)", "Ybar is not declared"),
        ("X_1 ~ Normal(0, 1); X_2 ~ Poisson(1); find Var(X_1 + X_3)", "X_3 is not declared"),
        ("X_t ~ Poisson(t); find Var(sum_{t=1}^3 X_t)", "X_t is a single variable"),
        ("X_k ~ Normal(0, 1); find Var(Xbar)", "X_k is a single variable"),
        ("Y = 2 X + 1; find Var(Y)", "nothing is declared to be random"),
        ("X ~ Binomial(5, p); prior p ~ Beta(2, 2); find P(p > 1/2 | X = 3)", "p is held fixed here"),
        ("X, Y ~ Population(1, 2, 3) without replacement; find Cov(X, Y)", "share their population"),
        ("X_1, ..., X_m ~ Normal(0, 1); find Limit(Var(Xbar), n)", "n is not in the model"),
        ("X_1, ..., X_5 ~ Normal(0, 1); find Var(Xbar) at n = 10", "n is not in the problem"),
        ("X, Y ~ Normal(0, 1); find P(0 < X, Y < 1)", "which bounds apply"),
        ("X ~ Poisson(2); find E(g(X + 1))", "g is not a known function"),
        ("X ~ Poisson(t); find P(X > 1 | t > 2)", "this is not an event"),
        (SAMPLE + "Xbar = 2; find Var(Xbar)", "observe Xbar"),
        ("X ~ Normal(m, 1); T = CI(m); find Var(T_1)", "the parts of T have no names"),
        ("X ~ Poisson(1); find E(e^-2X)", "where this exponent ends"),
        (SAMPLE + "find E(X_1; X_1 > 0)", "a semicolon"),
        (SAMPLE + "find Var(X_new - Xbar)", "X_new is not declared"),
        (SAMPLE + "Y_t = X_t + X_(t-1); find Var(Y_2)", "a lag or an order statistic"),
        ("X_1, ..., X_n ~ Normal(0, 1) for i = 1, ..., 5; find Var(Xbar)", "not that of the sample"),
        ("X ~ Normal(0, 1) for i = 1, ..., 5; find Var(X)", "has no index"),
        ("g(x) = x^2; find g^2(3)", "g is a function"),
    ],
)
def test_an_undeclared_name_is_not_taken_for_a_constant(problem, message):
    assert message in se.solve(problem).error.message


def test_a_moment_of_an_undeclared_name_is_not_ignored():
    (answer,) = se.solve("X ~ Normal(0, 1); assume Var(Z) = 4; find Var(X + Z)").answers
    assert "not declared to be random" in answer.message


@pytest.mark.parametrize("question", ["E(CI(m))", "2 CI(m)", "Var(MLE(m, s))", "Test(m = 0) + 1"])
def test_several_values_cannot_stand_for_one(question):
    (answer,) = se.solve(f"X_1, ..., X_n ~ Normal(m, s^2); find {question}").answers
    assert answer.status == "error" and "several values" in answer.message
