import pytest
from sympy import Abs, Eq, Rational, S, binomial, exp, factorial, gamma, log, oo, pi, sqrt, symbols

from symest.algebra.expr.conditions import Indicator, Whole
from symest.errors import InvalidQuestion
from symest.model.families import Density, Mass

x, t, a, m = symbols("x theta alpha m")


@pytest.mark.parametrize(
    ("kind", "formula", "ends", "space"),
    [
        (Density, t * x ** (t - 1), (0, 1), {t > 0}),
        (Density, (t + 1) * x**t, (0, 1), {t > -1}),
        (Density, (1 + t * x) / 2, (-1, 1), {t >= -1, t <= 1}),
        (Density, a * x ** (a - 1) / t**a, (0, t), {t > 0, a > 0}),
        (Density, exp(t - x), (t, oo), set()),
        (Density, exp(-(x - a) / t) / t, (a, oo), {t > 0}),
        (Density, t**2 * (1 + x) * exp(-t * x) / (1 + t), (0, oo), {t > 0}),
        (Density, t**a * x ** (a - 1) * exp(-t * x) / gamma(a), (0, oo), {t > 0, a > 0}),
        (Density, a * x ** (a - 1) * exp(-(x**a) / t) / t, (0, oo), {t > 0, a > 0}),
        (Density, t * exp(-t * Abs(x)) / 2, (-oo, oo), {t > 0}),
        (Density, exp(-(x**2) / (2 * t)) / sqrt(2 * pi * t), (-oo, oo), {t > 0}),
        (Density, t / (1 + x) ** (t + 1), (0, oo), {t > 0}),
        (Density, t * x**2, (0, 1), {Eq(t / 3, 1)}),
        (Density, 2 * x * Indicator(x <= t) / t + 2 * (1 - x) * Indicator(x > t) / (1 - t), (0, 1), {t > 0, t < 1}),
        (Mass, (1 - t) ** x * t, (0, oo), {t > 0, t <= 1}),
        (Mass, t**x * exp(-t) / (factorial(x) * (1 - exp(-t))), (1, oo), {t > 0}),
        (Mass, -(t**x) / (x * log(1 - t)), (1, oo), {t > 0, t < 1}),
        (Mass, binomial(m, x) * t**x * (1 - t) ** (m - x), (0, m), {t >= 0, t <= 1, Whole(m), m >= 0}),
        (Mass, 2 * x / (m * (m + 1)), (1, m), {Whole(m), m >= 1}),
        (Mass, 6 / (pi**2 * x**2), (1, oo), set()),
    ],
)
def test_the_parameters_are_limited_to_where_it_is_a_law(kind, formula, ends, space):
    assert set(kind(formula, (x, *ends)).conditions()) == space


@pytest.mark.parametrize(
    ("kind", "formula", "ends"),
    [
        (Density, x, (0, 1)),
        (Density, 4 * x - 1, (0, 1)),
        (Density, 1 / x, (0, 1)),
        (Density, 2 * t * x ** (t - 1), (0, 1)),
        (Density, S.One, (1, 0)),
        (Mass, 1 / x, (1, oo)),
        (Mass, (x - 1) / 2, (0, 3)),
    ],
)
def test_what_is_not_a_law_is_refused(kind, formula, ends):
    with pytest.raises(InvalidQuestion):
        kind(formula, (x, *ends))


def test_moments_say_where_they_are_finite():
    law = Density(t / x ** (t + 1), x > 1)
    assert (law.has_moment(2), law.moment(2).subs(t, 3)) == (t > 2, 3)
    assert Mass(6 / (pi**2 * x**2), (x, 1, oo)).has_moment(1) is S.false


def test_a_mass_function_may_have_a_step():
    law = Mass(2 ** (-x / 2), (x, 2, oo, 2))
    assert (law.moment(1), law.contains(S(4)), law.contains(S(3))) == (4, True, False)
    assert Mass(x / 2, (x, Rational(1, 2), Rational(3, 2))).moment(1) == Rational(5, 4)
