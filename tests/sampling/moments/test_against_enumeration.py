"""Formulas in n for random polynomial statistics, against a plain sum over all samples."""

import random
from fractions import Fraction
from itertools import permutations, product

import pytest
from sympy import Rational, cancel, symbols

import symest as se
from symest.algebra.expr.binders import sum_over

n, i, mu, sigma = symbols("n i mu sigma")
MEMBERS, WEIGHTS = [-1, 0, 2, 2, 5], [2, -1, 3, 1]


def factor(rng, X, w, replace):
    """A random sum or draw, as a formula and as a function of a sample."""
    power, kind = rng.randint(1, 2), rng.choice(["sum", "centred", "weighted", "trend", "first", "last", "lag"])
    if kind == "centred":
        return ((X - X.mean()) ** 2).sum(), lambda xs: sum((x - Fraction(sum(xs), len(xs))) ** 2 for x in xs)
    if kind == "weighted":
        return (w * X**power).sum(), lambda xs: sum(c * x**power for c, x in zip(WEIGHTS, xs, strict=False))
    if kind == "trend":
        return sum_over(i * X[i], i, 1, n), lambda xs: sum(k * x for k, x in enumerate(xs, 1))
    if kind in ("first", "last"):
        return X[1 if kind == "first" else n] ** power, lambda xs: xs[0 if kind == "first" else -1] ** power
    if kind == "lag" and replace:
        return sum_over(X[i] * X[i - 1], i, 2, n), lambda xs: sum(map(int.__mul__, xs, xs[1:]))
    return (X**power).sum(), lambda xs: sum(x**power for x in xs)


@pytest.mark.parametrize("seed", range(24))
def test_mean_and_covariance(seed):
    rng, replace = random.Random(seed), seed % 3 > 0
    X, w = se.Sample("X", se.Population(MEMBERS), size=n, replace=replace), se.Constants("w", size=n)
    (A, a), (B, b), (C, c) = (factor(rng, X, w, replace) for _ in range(3))
    mean, covariance = se.derive(se.Expectation(A * B + 3 * C)), se.derive(se.Covariance(A - 2 * B, C))
    compared = 0
    for size in range(1, 5):
        samples = list(product(MEMBERS, repeat=size) if replace else permutations(MEMBERS, size))

        def average(function, samples=samples):
            return Fraction(sum(map(function, samples)), len(samples))

        product_mean = average(lambda xs: (a(xs) - 2 * b(xs)) * c(xs))
        wanted = [
            average(lambda xs: a(xs) * b(xs) + 3 * c(xs)),
            product_mean - (average(a) - 2 * average(b)) * average(c),
        ]
        for formula, value in zip((mean, covariance), wanted, strict=True):
            if all(condition.subs(n, size) for condition in formula.conditions):
                assert se.value(formula.value, at={w: WEIGHTS[:size]}) == Rational(value)
                compared += 1
    assert compared >= 4


def test_variances_of_the_k_statistics():
    """As Fisher gave them in 1930, in terms of the population's cumulants."""
    k2, k3, k4, k5, k6, k7, k8 = symbols("kappa_2:9")
    central = [
        k2,
        k3,
        k4 + 3 * k2**2,
        k5 + 10 * k3 * k2,
        k6 + 15 * k4 * k2 + 10 * k3**2 + 15 * k2**3,
        k7 + 21 * k5 * k2 + 35 * k4 * k3 + 105 * k3 * k2**2,
        k8 + 28 * k6 * k2 + 56 * k5 * k3 + 35 * k4**2 + 210 * k4 * k2**2 + 280 * k3**2 * k2 + 105 * k2**4,
    ]
    X = se.Sample("X", se.Moments(mu, *central), size=n)
    m2, m3, m4 = (((X - X.mean()) ** r).mean() for r in (2, 3, 4))
    published = {
        n * m2 / (n - 1): k4 / n + 2 * k2**2 / (n - 1),
        n**2 * m3 / ((n - 1) * (n - 2)): k6 / n + 9 * (k2 * k4 + k3**2) / (n - 1) + 6 * n * k2**3 / ((n - 1) * (n - 2)),
        n**2 * ((n + 1) * m4 - 3 * (n - 1) * m2**2) / ((n - 1) * (n - 2) * (n - 3)): k8 / n
        + (16 * k2 * k6 + 48 * k3 * k5 + 34 * k4**2) / (n - 1)
        + (72 * n * k2**2 * k4 + 144 * n * k2 * k3**2) / ((n - 1) * (n - 2))
        + 24 * n * (n + 1) * k2**4 / ((n - 1) * (n - 2) * (n - 3)),
    }
    for statistic, variance in published.items():
        assert cancel(se.variance(statistic) - variance) == 0


def test_heavy_tails_split_into_cases():
    alpha = symbols("alpha")
    variance = se.variance(se.Sample("X", se.Pareto(1, alpha), size=n).mean())
    assert variance.subs({alpha: 3, n: 5}) == Rational(3, 20)
    assert variance.subs({alpha: Rational(3, 2), n: 5}).is_infinite
