import mpmath
import pytest
from sympy import Abs, Max, Min, Piecewise, Rational, S, cos, erf, exp, lambdify, log, oo, pi, sin, sqrt, symbols

from symest.algebra.calculus import integrate
from symest.algebra.expr.binders import substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.numeric.numbers import ball
from symest.algebra.signs.domain import Domain
from symest.errors import DoesNotExist, InvalidQuestion, Undecided

x, a, b, c = symbols("x a b c")
POSITIVE = Domain([a > 0, b > 0])
R = Rational
POINTS = [{a: S(2), b: S(1), c: S(0)}, {a: R(5, 2), b: R(7, 3), c: R(1, 2)}, {a: S(1), b: S(3), c: R(-3, 2)}]

INTEGRALS = [
    (x**a * exp(-b * x), 0, oo),
    (log(x) ** 2 * x ** (a - 1) * exp(-b * x), 0, oo),
    ((x - c) ** 3 * exp(-b * (x - a)), a, oo),
    (x**a * exp(-b * x), 0, 2),
    (x**2 * exp(b * x), -oo, 1),
    (exp(-b * x) / x, a, oo),
    (x ** (a - 1) * (1 - x) ** b * log(x) * log(1 - x), 0, 1),
    ((x - 1) ** a * (4 - x) ** b * x**2, 1, 4),
    (x**a * (1 - x) ** b, 0, R(1, 3)),
    (x**a / (b + x) ** (a + 3), 0, oo),
    (log(x) / (1 + x) ** (a + 1), 0, oo),
    (x**2 * exp(-a * (x - c) ** 2), -oo, oo),
    (x**3 * exp(-a * x**2 + c * x), 1, oo),
    (Abs(x - c) ** 3 * exp(-a * (x - c) ** 2), -oo, oo),
    (x * exp(-(x**2) / 2) * (1 + erf(x / sqrt(2))) ** 4, -oo, oo),
    (x**2 * exp(-(x**2) / 2) * (1 + erf(x / sqrt(2))) ** 2, -oo, oo),
    (x**b * exp(-((x / b) ** a)), 0, oo),
    (log(x) * exp(-a / x) / x**3, 0, oo),
    (x**2 * a * (1 - exp(-b * x)) ** (a - 1) * exp(-b * x), 0, oo),
    (x**2 * exp(-x) / (1 + exp(-x)) ** 2, -oo, oo),
    (x * exp(-x - exp(-x)), -oo, oo),
    (x**c * exp(-((log(x) - c) ** 2) / a), 0, oo),
    ((-log(x)) ** a * x**b, 0, 1),
    (x**2 * (1 + x**2 / b) ** (-a - 2), -oo, oo),
    (1 / (a + (x - c) ** 2), 1, oo),
    (x / (1 + x**2) ** 2, -1, 3),
    (1 / (x * (x + a)), 1, oo),
    (x**3 / ((x + 1) ** 2 * (x + 2)), 0, a),
    (x**a * (1 - x**b) ** 2 * sqrt(1 - x**b), 0, 1),
    (x ** (-a - 1) * (1 - (b / x) ** a) ** R(3, 2), b, oo),
    (x ** R(-3, 2) * exp(-a * x - b / x), 0, oo),
    (x**2 * exp(-Abs(x - c) / b), -oo, oo),
    (Max(x, c) * Min(x, 1), -2, 2),
    (Indicator(x**2 < a) * exp(-x), -1, oo),
    (Indicator(log(x) > c) * x, 0, 3),
    (Indicator(1 / x > c), -1, 1),
    (log(1 + x) * x, 0, a),
    (x * sin(x), 0, pi),
    (cos(a * x) * exp(-b * x), 0, oo),
    (log(x / (1 - x)) ** 2, 0, 1),
    (sqrt(1 - x**2) * x**2, -1, 1),
]


def quadrature(integrand, low, high, point):
    plain = substitute(integrand, point).replace(Indicator, lambda condition: Piecewise((1, condition), (0, True)))
    low, high = (mpmath.mpf(float(S(end).subs(point))) for end in (low, high))
    kinks = [point[c], 0, 1, -1, sqrt(point[a]), exp(point[c]), 1 / (point[c] or 1)]
    cuts = sorted({low, high, *(mpmath.mpf(float(kink)) for kink in kinks if low < float(kink) < high)})
    return float(
        mpmath.quad(lambdify(x, plain, "mpmath"), [max(cut, -200) if plain.has(exp) else cut for cut in cuts]).real
    )


@pytest.mark.parametrize(("integrand", "low", "high"), INTEGRALS, ids=str)
def test_an_integral_agrees_with_quadrature(integrand, low, high):
    total = integrate(integrand, x, low, high, POSITIVE)
    assert not total.conditions
    for point in POINTS:
        value = float(ball(substitute(total.value, point)))
        assert value == pytest.approx(quadrature(integrand, low, high, point), rel=1e-6, abs=1e-9)


@pytest.mark.parametrize(
    ("integrand", "low", "high", "point", "value"),
    [
        (x ** (a - 2), 0, 1, {a: S(1)}, oo),
        (x ** (a - 2), 0, 1, {a: S(3)}, R(1, 2)),
        (1 / (x - c) ** 2, 0, 1, {c: R(1, 2)}, oo),
        (1 / (x - c) ** 2, 0, 1, {c: S(1)}, oo),
        (1 / (x - c) ** 2, 0, 1, {c: S(2)}, R(1, 2)),
        (exp((c - b) * x), 0, oo, {b: S(2), c: S(2)}, oo),
        (exp((c - b) * x), 0, oo, {b: S(2), c: S(1)}, 1),
        (log(x) / x, 0, 1, {}, -oo),
        (exp(x) * exp(-(log(x) ** 2)), 0, oo, {}, oo),
        ((1 / x - a) ** 2 * x**b * exp(-x), 0, oo, {a: S(1), b: S(1)}, oo),
        (x**2 / (1 + x**2), -oo, oo, {}, oo),
        (1 / (1 - exp(-x)), 0, 1, {}, oo),
    ],
    ids=str,
)
def test_a_formula_is_not_continued_past_its_range(integrand, low, high, point, value):
    assert substitute(integrate(integrand, x, low, high, POSITIVE).value, point) == value


@pytest.mark.parametrize(("integrand", "low", "high"), [(1 / x, -1, 1), (x / (1 + x**2), -oo, oo), (log(x) / x, 0, oo)])
def test_two_infinities_do_not_cancel(integrand, low, high):
    with pytest.raises(DoesNotExist):
        integrate(integrand, x, low, high, POSITIVE)


def test_a_pole_that_may_be_inside_leaves_a_condition():
    total = integrate(1 / (x - c), x, 0, 1, POSITIVE)
    assert [all(k.subs(c, value) for k in total.conditions) for value in (-1, R(1, 2), 2)] == [True, False, True]


def test_what_is_not_real_or_not_known_is_refused():
    with pytest.raises(InvalidQuestion):
        integrate(sqrt(x), x, -1, 1, POSITIVE)
    with pytest.raises(Undecided):
        integrate(exp(cos(x)), x, 0, 2 * pi, POSITIVE)
