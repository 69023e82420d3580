"""Quantiles, least sizes and certified expectations, against SciPy and plain sums."""

import sys
from concurrent.futures import ThreadPoolExecutor

import flint
import numpy as np
import pytest
from scipy import integrate, stats
from sympy import Rational

import symest
from symest.algebra.numeric.distributions import StudentQuantile
from symest.algebra.numeric.numbers import decimal_of

COUNTS = np.arange(80)
JOINT = np.outer(stats.poisson.pmf(COUNTS, 2), stats.poisson.pmf(COUNTS, 3))
NORMALS = "X_1, ..., X_n ~ N(mu, sigma^2)"


def answer(text):
    (found,) = symest.solve(text).answers
    return found


@pytest.mark.parametrize(
    ("law", "peer"),
    [
        ("N(3, 4)", stats.norm(3, 2)),
        ("Gamma(2.5, rate=3)", stats.gamma(2.5, scale=1 / 3)),
        ("Beta(2.5, 4)", stats.beta(2.5, 4)),
        ("Weibull(2, 3)", stats.weibull_min(2, scale=3)),
        ("Laplace(1, 2)", stats.laplace(1, 2)),
        ("Density(1 - abs(x), -1 < x < 1)", stats.triang(0.5, -1, 2)),
        ("InverseGaussian(1, 1)", stats.invgauss(1)),
        ("Binomial(5000, 0.3)", stats.binom(5000, 0.3)),
        ("NegativeBinomial(3, 0.2)", stats.nbinom(3, 0.2)),
        ("Hypergeometric(30, 12, 9)", stats.hypergeom(30, 12, 9)),
    ],
)
def test_quantiles_agree_with_scipy(law, peer):
    low, mirrored = symest.solve(f"X ~ {law}; find Quantile(X, 0.13); find Quantile(1 - 2X, 0.13)").answers
    assert float(low.decimal) == pytest.approx(peer.ppf(0.13), rel=1e-9)
    assert float(mirrored.decimal) == pytest.approx(1 - 2 * peer.ppf(0.87), rel=1e-9)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("G ~ Geometric(1/2); find Quantile(G, 3/4)", 2),
        ("G ~ Geometric(1/2); find Quantile(-G, 1/4)", -3),
        ("Y ~ Density(I(y < 1)/2 + I(y > 2)/2, 0 < y < 3); find Quantile(Y, 1/2)", 1),
        ("Y ~ Density(I(y < 1)/2 + I(y > 2)/2, 0 < y < 3); find Quantile(-Y, 1/2)", -2),
        (f"{NORMALS}; find Least(n, Var(Xbar) <= 0.001) at sigma = 30", 900_000),
        (f"{NORMALS}; find Least(n, Var(Xbar) < 0.001) at sigma = 30", 900_001),
    ],
)
def test_a_tie_goes_to_the_least_value(text, expected):
    assert answer(text).final == expected


def test_the_least_size_is_the_first_though_a_later_one_fails():
    meets = [stats.binom.sf(n // 5, n, 0.1) <= 0.05 for n in range(1, 40)]
    assert not all(meets[meets.index(True) :])
    assert answer("X_1, ..., X_n ~ Bernoulli(0.1); find Least(n, P(Xbar > 0.2) <= 0.05)").final == 1 + meets.index(True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{NORMALS}; find Solve(P(svar(X) > c) = 0.1, c) at n = 8, sigma = 2", 4 * stats.chi2.isf(0.1, 7) / 7),
        ("T ~ StudentT(5); find Solve(P(-c < T < c) = 0.9, c)", stats.t.ppf(0.95, 5)),
        ("K ~ Poisson(m); find Solve(P(K >= 6) = 0.05, m)", stats.gamma.ppf(0.05, 6)),
        ("K ~ Binomial(20, p); find Solve(P(K < 4) = 0.05, p)", stats.beta.ppf(0.95, 4, 17)),
        ("K ~ Binomial(10^6, 0.3); find P(K >= 300100)", stats.binom.sf(300099, 10**6, 0.3)),
        (f"{NORMALS}; find Solve(P(X_1 > 10) = 0.1, sigma) at mu = 2", 8 / stats.norm.isf(0.1)),
        ("Z_1, ..., Z_12 ~ N(0, 1); find E(Z_(12))", integrate.quad(lambda u: 12 * u**11 * stats.norm.ppf(u), 0, 1)[0]),
        ("Z ~ N(1, 4); find E(atan(abs(Z)))", stats.norm(1, 2).expect(lambda z: np.arctan(abs(z)))),
        ("K ~ Poisson(2); find E(log(1 + K))", JOINT.sum(axis=1) @ np.log1p(COUNTS)),
        ("X ~ Poisson(2); Y ~ Poisson(3); find E(max(X, Y))", (JOINT * np.maximum.outer(COUNTS, COUNTS)).sum()),
    ],
)
def test_numeric_answers(text, expected):
    found = answer(text)
    assert (found.status, float(found.decimal)) == ("numeric", pytest.approx(expected, rel=1e-7))


def test_the_range_of_a_normal_sample():
    def below(x):
        return 4 * stats.norm.pdf(x) * (stats.norm.cdf(x + 3) - stats.norm.cdf(x)) ** 3

    found = answer("Z_1, ..., Z_4 ~ N(0, 1); find P(range(Z) > 3)")
    assert float(found.decimal) == pytest.approx(1 - integrate.quad(below, -9, 9)[0], rel=1e-8)


def test_an_equation_with_two_solutions_has_no_one_answer():
    assert answer("K ~ Poisson(m); find Solve(P(K = 2) = 0.2, m)").status == "not-unique"


def test_threads_leave_the_precision_alone():
    before, interval = flint.ctx.prec, sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            digits = list(pool.map(lambda k: decimal_of(StudentQuantile(Rational(9, 10), k)), range(3, 23)))
    finally:
        sys.setswitchinterval(interval)
    assert flint.ctx.prec == before
    assert list(map(float, digits)) == pytest.approx(stats.t.ppf(0.9, range(3, 23)))
