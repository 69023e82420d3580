"""The distribution functions and quantiles of the standard laws, against SciPy and mpmath."""

import random

import mpmath
import pytest
from scipy import stats
from sympy import Rational, S, erf, gamma, lowergamma, sqrt

from symest.algebra.numeric import distributions as d
from symest.algebra.numeric.numbers import decimal_of

LAWS = [
    (d.StudentCDF, d.StudentQuantile, stats.t, 1),
    (d.StudentCDF, d.StudentQuantile, stats.nct, 2),
    (d.ChiSquaredCDF, d.ChiSquaredQuantile, stats.chi2, 1),
    (d.ChiSquaredCDF, d.ChiSquaredQuantile, stats.ncx2, 2),
    (d.FisherCDF, d.FisherQuantile, stats.f, 2),
    (d.FisherCDF, d.FisherQuantile, stats.ncf, 3),
    (d.BetaCDF, d.BetaQuantile, stats.beta, 2),
]


@pytest.mark.parametrize(("cdf", "quantile", "peer", "count"), LAWS, ids=[row[2].name for row in LAWS])
def test_continuous_laws_agree_with_scipy(cdf, quantile, peer, count):
    rng = random.Random(peer.name)
    for _ in range(4):
        parameters = [Rational(rng.randrange(3, 60), rng.choice([1, 2, 3])) for _ in range(count)]
        if peer is stats.nct:
            parameters[1] *= Rational(rng.choice([-1, 1]), 10)
        order, law = Rational(rng.randrange(1, 1000), 1000), peer(*map(float, parameters))
        point = Rational(decimal_of(quantile(order, *parameters)))
        assert float(point) == pytest.approx(law.ppf(float(order)), rel=1e-8)
        assert abs(Rational(decimal_of(cdf(point, *parameters))) - order) < 1e-27


def test_counts_agree_with_scipy():
    for count in (-1, 0, 7, 30, 31):
        binomial, poisson = d.BinomialCDF(count, 30, Rational(3, 10)), d.PoissonCDF(count, Rational(13, 2))
        assert float(decimal_of(binomial)) == pytest.approx(stats.binom.cdf(count, 30, 0.3), rel=1e-12)
        assert float(decimal_of(poisson)) == pytest.approx(stats.poisson.cdf(count, 6.5), rel=1e-12)


@pytest.mark.parametrize("degrees", [Rational(1, 10), 1, 999, 10**6 + 1])
def test_small_and_large_degrees_of_freedom(degrees):
    for order in (Rational(1, 1000), Rational(9, 10)):
        for quantile, peer in ((d.ChiSquaredQuantile, stats.chi2), (d.StudentQuantile, stats.t)):
            found = float(decimal_of(quantile(order, degrees)))
            assert found == pytest.approx(peer.ppf(float(order), float(degrees)), rel=1e-7)


def test_far_tails_keep_their_digits():
    with mpmath.workdps(40):
        far_gamma = mpmath.gammainc(2.5, 10000, regularized=True)
        cases = [
            ((1 - erf(1000 / sqrt(2))) / 2, mpmath.ncdf(-1000)),
            (1 - d.ChiSquaredCDF(20000, 5), far_gamma),
            (
                1 - lowergamma(S(7) / 3, 10000) / gamma(S(7) / 3),
                mpmath.gammainc(mpmath.mpf(7) / 3, 10000, regularized=True),
            ),
            (d.ChiSquaredCDF(1, 1001), mpmath.gammainc(500.5, 0, 0.5, regularized=True)),
            (d.StudentCDF(-(10**6), 400), mpmath.betainc(200, 0.5, 0, mpmath.mpf(400) / (10**12 + 400), True) / 2),
        ]
        for value, expected in cases:
            assert abs(mpmath.mpf(decimal_of(value)) / expected - 1) < 1e-28
    assert decimal_of(d.ChiSquaredQuantile(1 - Rational(1, 10**30), 5), 20) == "150.58968413567666102"
