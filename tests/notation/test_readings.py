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
        ("g(x) = x^2; find g^2(3)", "g is a function"),
    ],
)
def test_an_undeclared_name_is_not_taken_for_a_constant(problem, message):
    assert message in se.solve(problem).error.message
