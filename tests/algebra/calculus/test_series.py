import mpmath
import pytest
from sympy import Abs, Eq, Max, Piecewise, Rational, S, Sum, binomial, exp, factorial, gamma, lambdify, oo, symbols

from symest.algebra.calculus import add_up
from symest.algebra.expr.binders import substitute
from symest.algebra.expr.conditions import Indicator, Whole
from symest.algebra.expr.writing import write_out
from symest.algebra.numeric.numbers import ball
from symest.algebra.signs.domain import Domain
from symest.errors import DoesNotExist, InvalidQuestion, Undecided

k, m, n, p, a = symbols("k m n p a")
DOMAIN = Domain([Whole(m), Whole(n), n >= 1, m >= n, p > 0, p < 1, a > 0])
R = Rational
POINTS = [
    {m: S(1), n: S(1), p: R(1, 2), a: S(1)},
    {m: S(7), n: S(3), p: R(4, 5), a: R(5, 2)},
    {m: S(4), n: S(4), p: R(1, 3), a: S(3)},
]
BINOMIAL = binomial(m, k) * p**k * (1 - p) ** (m - k)

SUMS = [
    (k**3, n, m),
    (k**2 * p**k, 1, m),
    (k**2 * p**k, n, oo),
    (p**k / (k + 2), 0, oo),
    (p**k / k**2, 1, oo),
    ((k - 1) * p**k / k, 2, oo),
    (k**3 * a**k / factorial(k), 0, oo),
    (a**k / (factorial(k) * (k + 2)), 1, oo),
    (a**k / factorial(k) ** 2, 0, oo),
    ((exp(-k / n) - p) ** 2 * a**k / factorial(k), 0, oo),
    (k**2 * BINOMIAL, 0, m),
    (BINOMIAL / (k + 1), 0, m),
    (BINOMIAL / (m - k + 1), 0, m),
    (2**k * BINOMIAL, 1, m),
    (k * binomial(k + a - 1, k) * p**k, 0, oo),
    (binomial(k + a, k) * p**k / (k + a), 0, oo),
    (k * binomial(m, k) * binomial(m, n - k), 0, n),
    (k**2 * binomial(k - 1, n - 1), n, m),
    (k * binomial(k - 1, n - 1) * binomial(m + 2 - k, 2), n, m),
    (k * gamma(k + a) * gamma(m - k + p) / (factorial(k) * factorial(m - k)), 0, m),
    (gamma(k) / gamma(k + a + 9), 1, oo),
    (1 / (k * (k + 1)), 1, m),
    (1 / k**2, n, m),
    (1 / (k + a) ** 9, 0, oo),
    (k ** (-a - 8), 1, oo),
    (Abs(k - 2) * a**k / factorial(k), 0, oo),
    (Indicator(k > a) * p**k, 0, oo),
    (Indicator(k**2 <= 9) * p**k, 0, oo),
    (Indicator(Eq(k, n)) * BINOMIAL, 0, m),
    (Max(k, n), 1, m),
    (p ** Abs(k), -oo, oo),
]


@pytest.mark.parametrize(("term", "low", "high"), SUMS, ids=str)
def test_a_sum_agrees_with_adding_its_terms(term, low, high):
    total = add_up(term, k, low, high, DOMAIN)
    assert not total.conditions and not total.value.has(Sum)
    for point in POINTS:
        plain = substitute(term, point).replace(Indicator, lambda condition: Piecewise((1, condition), (0, True)))
        first, last = (max(-200, min(200, S(end).subs(point))) for end in (low, high))
        added = mpmath.fsum(map(lambdify(k, plain, "mpmath"), map(mpmath.mpf, range(first, last + 1))))
        assert float(ball(substitute(total.value, point))) == pytest.approx(float(added), rel=1e-9)


def test_a_finite_sum_is_not_taken_for_an_infinite_one():
    total = add_up(binomial(m, k) * factorial(m - k), k, 0, m, DOMAIN)
    assert write_out(substitute(total.value, {m: S(3)})) == 16


@pytest.mark.parametrize(
    ("term", "point", "value"),
    [
        (1 / k, {}, oo),
        (a**k, {a: S(1)}, oo),
        (a**k, {a: R(1, 2)}, 1),
        (-(k**-a), {a: S(1)}, -oo),
        (1 / k - 1 / (k + 1), {}, 1),
    ],
)
def test_divergence(term, point, value):
    assert substitute(add_up(term, k, 1, oo, DOMAIN).value, point) == value


@pytest.mark.parametrize(
    ("term", "error"), [((-2) ** k, DoesNotExist), ((-1) ** k / (k + 1), Undecided), (p**k / (k - 3), InvalidQuestion)]
)
def test_refusals(term, error):
    with pytest.raises(error):
        add_up(term, k, 0, oo, DOMAIN)
