"""Equations that are solved row by row."""

import pytest

from symest.notation import read_problem
from symest.proof import follows

MATRICES = "X in R^{n x p}; y in R^n; b in R^p"


@pytest.mark.parametrize(
    ("setting", "earlier", "row", "status"),
    [
        ("", "0 = 3/a - 8", "a = 3/8", "proved"),
        ("", "0 = 3/a - 8", "a = 8/3", "refuted"),
        ("", "0 = n/a - sum_{i=1}^n x_i", "a = 1 / mean(x)", "proved"),
        ("", "0 = n/a - sum_{i=1}^n x_i", "a = mean(x)", "refuted"),
        ("", r"\frac{d}{d a} (n log(a) - a sum_{i=1}^n x_i) = 0", "n / a = sum_{i=1}^n x_i", "proved"),
        ("", r"\frac{d}{d a} (n log(a) - a sum_{i=1}^n x_i) = 0", "n a = sum_{i=1}^n x_i", "refuted"),
        ("", "(n - S)/(1 - p) = S/p", "p = S/n", "proved"),
        ("", "0 = (sum_{i=1}^n (y_i - a - b x_i)) / s^2", "a = mean(y) - b mean(x)", "proved"),
        ("", "0 = (sum_{i=1}^n (y_i - a - b x_i)) / s^2", "a = mean(y) + b mean(x)", "refuted"),
        ("", "0 = -n/(2 s^2) + Q/(2 s^4)", "s^2 = Q/n", "proved"),
        ("", "0 = -n/(2 s^2) + Q/(2 s^4)", "s = Q/n", "refuted"),
        ("", "s^2 = Q/n", "s = sqrt(Q/n)", "conditional"),
        ("assume s > 0", "s^2 = Q/n", "s = sqrt(Q/n)", "proved"),
        ("", "log(a) = 2", "a = exp(2)", "proved"),
        ("", "log(a) = b", "a = exp(b)", "proved"),
        ("", "exp(-a) = q", "a = -log(q)", "proved"),
        ("", "exp(-a) = q", "a = log(q)", "refuted"),
        ("", "c a = c b", "a = b", "conditional"),
        ("", "a + b = 3; prove a - b = 1", "a = 2", "proved"),
        ("", "a + b = 3; prove a - b = 1", "a = 1", "refuted"),
        ("", "m = a/b; prove v = a/b^2", "b = m/v", "proved"),
        ("", "1 - q <= c", "q >= 1 - c", "proved"),
        ("", "1 - q <= c", "q <= 1 - c", "refuted"),
        ("X_1, ..., X_n ~ Exponential(a)", "0 = n/t - sum(X)", "t = n / sum(X)", "proved"),
        ("X_1, ..., X_n ~ Exponential(a)", "0 = n/t - sum(X)", "t = sum(X) / n", "refuted"),
        ("X_1, ..., X_n ~ Poisson(a)", "0 = sum(X)/t - n", "t = mean(X)", "proved"),
        ("X_1, ..., X_n ~ Bernoulli(p)", "sum(X)/p = (n - sum(X))/(1 - p)", "p = mean(X)", "proved"),
        ("X_1, ..., X_n ~ Bernoulli(p)", "sum(X)/p = (n - sum(X))/(1 - p)", "p = sum(X)", "refuted"),
        ("random T", "26/16 = (-7/8)^2 + Var(T)", "Var(T) = 55/64", "proved"),
        ("random T", "26/16 = (-7/8)^2 + Var(T)", "Var(T) = 5/8", "refuted"),
        (MATRICES, "X' y - X' X b = 0", "X' X b = X' y", "proved"),
        (MATRICES, "X' X b = X' y", "b = (X' X)^-1 X' y", "proved"),
        (MATRICES, "X' X b = X' y", "b = X' X X' y", "refuted"),
    ],
)
def test_a_row_follows_or_not(setting, earlier, row, status):
    problem = read_problem(f"{setting}\nprove {earlier}\nprove {row}")
    *premises, conclusion = (request.subject for request in problem.requests)
    verdict = follows(conclusion, premises, problem.context)
    assert verdict.status == status
    assert verdict.uses <= set(problem.context.facts)
