"""Certified integrals and series, on cases whose closed forms are known."""

import random

import pytest
import sympy as sp
from flint import arb
from sympy import Integral, Rational, S, Sum, Symbol, erf, exp, gamma, log, oo, pi, sqrt

from symest.algebra.expr.binders import bind
from symest.algebra.expr.conditions import Indicator
from symest.algebra.numeric.enclosures import enclose
from symest.algebra.numeric.majorants import Beyond
from symest.algebra.numeric.numbers import ball, decimal_of
from symest.algebra.numeric.precision import working_precision
from symest.algebra.numeric.quadrature import certified
from symest.errors import Undecided

x, y, k = sp.symbols("x y k")
third, phi = Rational(1, 3), exp(-(x**2) / 2) / sqrt(2 * pi)


def integral(body, *limits):
    return bind(Integral, body, *limits)


def series(body, *limits):
    return bind(Sum, body, *limits)


KNOWN = {
    "largest of three": (integral(3 * x * phi * ((1 + erf(x / sqrt(2))) / 2) ** 2, (x, -oo, oo)), 3 / (2 * sqrt(pi))),
    "far peak": (integral(x * phi.subs(x, x - 5000), (x, -oo, oo)), S(5000)),
    "narrow peak": (integral(exp(-(10**8) * (x - 3) ** 2), (x, 0, oo)), sqrt(pi) / 10**4),
    "tiny": (integral(phi, (x, 30, oo)), sp.erfc(30 / sqrt(2)) / 2),
    "huge": (integral(x**60 * exp(-x), (x, 0, oo)), gamma(61)),
    "singular ends": (integral(x ** (third - 1) * (1 - x) ** Rational(-3, 4), (x, 0, 1)), sp.beta(third, S(1) / 4)),
    "arcsine": (integral(1 / sqrt(1 - x**2), (x, -1, 1)), pi),
    "logarithmic end": (integral(log(x) * exp(-x), (x, 0, oo)), -sp.EulerGamma),
    "cancelling end": (integral(exp(-x) / sqrt(1 - exp(-x)), (x, 0, oo)), S(2)),
    "flat end": (integral(exp(-1 / x) / x**3, (x, 0, oo)), S.One),
    "slow power": (integral(x ** Rational(-101, 100), (x, 1, oo)), S(100)),
    "slow logarithm": (integral(1 / (x * log(x) ** 2), (x, 2, oo)), 1 / log(2)),
    "cauchy": (integral(log(1 + x**2) / (1 + x**2), (x, -oo, oo)), 2 * pi * log(2)),
    "lognormal": (integral(phi.subs(x, log(x)), (x, 0, oo)), exp(S.Half)),
    "logistic": (integral(x**2 * exp(-x) / (1 + exp(-x)) ** 2, (x, -oo, oo)), pi**2 / 3),
    "gumbel": (integral(x * exp(-x - exp(-x)), (x, -oo, oo)), sp.EulerGamma),
    "kink": (integral(abs(x - third) + Indicator(x**2 > S.Half), (x, 0, 1)), Rational(23, 18) - sqrt(2) / 2),
    "negative half": (integral(sp.Piecewise((1, sp.floor(x) > -S.Half), (0, True)) * phi, (x, -oo, oo)), S.Half),
    "absolute value": (integral((abs(x) + sqrt(x**2)) * phi, (x, -oo, oo)), 2 * sqrt(2 / pi)),
    "first term left out": (series(Indicator(k > 0) / sp.factorial(k), (k, 0, oo)), sp.E - 1),
    "poisson": (series(k**2 * 200**k * exp(-200) / sp.factorial(k), (k, 0, oo)), S(40200)),
    "negative binomial": (series(sp.binomial(k + 4, k) * (2 * third) ** k, (k, 0, oo)), S(243)),
    "zeta": (series(k ** Rational(-11, 10), (k, 1, oo)), sp.zeta(Rational(11, 10))),
    "square": (integral(1 / (1 + x + y), (y, 0, 1), (x, 0, 1)), 3 * log(3) - 4 * log(2)),
    "double series": (series(Indicator(k > x) / (2**k * 2**x), (k, 1, oo), (x, 1, oo)), third),
}


@pytest.mark.parametrize("name", KNOWN)
def test_thirty_digits_of_a_known_value(name):
    formula, value = KNOWN[name]
    number = certified(formula)
    assert number.ball(128).overlaps(ball(value, 256))
    assert decimal_of(number) == decimal_of(value)


@pytest.mark.parametrize(
    "formula",
    [
        integral(1 / x, (x, 0, 1)),
        integral(1 / (x * log(x)), (x, 2, oo)),
        integral(x / (1 + x**2), (x, -oo, oo)),
        integral(sqrt(100 - x) * phi, (x, -oo, oo)),
        integral(exp(x**2 / 2 - 10**6) * phi + phi, (x, 0, oo)),
        series(1 / k, (k, 1, oo)),
        series((-1) ** k / k, (k, 1, oo)),
    ],
    ids=str,
)
def test_what_diverges_or_is_not_real_gets_no_number(formula):
    with pytest.raises(Undecided):
        certified(formula)


def test_an_envelope_holds_its_function():
    rng, u = random.Random(17), Symbol("u", positive=True)

    def formula(depth):
        if not depth:
            return rng.choice([u, 1 / u, log(u), exp(-u), u + 3, Rational(rng.randrange(1, 9), 4)])
        a, b = formula(depth - 1), formula(rng.randrange(depth))
        return rng.choice(
            [
                a + b,
                a - b,
                a * b,
                a / b,
                sqrt(a),
                log(1 + a),
                exp(-a),
                1 - exp(-a),
                erf(a),
                sp.atan(a),
                gamma(u + 2) * a,
            ]
        )

    bounded = 0
    for _ in range(120):
        expr = formula(rng.randrange(1, 4))
        with working_precision(400):
            try:
                coefficient, scale = Beyond(u, 16).envelope(expr)
            except Undecided:
                continue
            bounded += 1
            size = sp.Add(*(c * (u**p * log(u) ** q if p or q else log(log(u))) for (p, q), c in scale.items()))
            for point in (16, 17, 40, 150):
                value, logarithm = enclose([expr, size], {u: arb(point)}, 400)
                assert (coefficient.real * logarithm.exp()).overlaps(value), (expr, point)
    assert bounded > 60
