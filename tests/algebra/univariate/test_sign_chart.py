"""Sign charts and inequalities agree with plain evaluation at many points, the cut points among them."""

from random import Random

import pytest
from sympy import Ge, Gt, Le, Lt, Mul, Ne, Rational, S, Symbol, exp, floor, log, oo, sqrt, tan

from symest.algebra.univariate.comparison import compare
from symest.algebra.univariate.sign_chart import sign_chart, solve_inequality
from symest.algebra.univariate.span import Span
from symest.errors import Undecided

x = Symbol("x")
LINE = Span(x, -oo, oo)
GRID = [Rational(k, 2) for k in range(-9, 10)]


def plain_sign(parts, function, point):
    """None where some part has no real value."""
    if not all(part.subs(x, point).is_real for part in parts):
        return None
    value = function.subs(x, point).evalf(40)
    return 0 if abs(value) < 1e-30 else 1 if value > 0 else -1


def random_parts(random):
    def shift():
        return x - random.randint(-3, 3)

    makers = [
        shift,
        lambda: shift() ** 2,
        lambda: 1 / (shift() - S.Half),
        lambda: x**2 - random.randint(-1, 5),
        lambda: x**3 - x - random.randint(1, 4),
        lambda: log(shift()) - random.randint(0, 1),
        lambda: sqrt(shift() + 4) - random.randint(1, 2),
        lambda: exp(x) - random.randint(1, 3),
    ]
    return [maker() for maker in random.sample(makers, 2)]


@pytest.mark.parametrize("seed", range(25))
def test_chart_agrees_with_plain_evaluation(seed):
    parts = random_parts(Random(seed))
    function = Mul(*parts)
    chart = sign_chart(function, LINE)
    for point in GRID:
        (sign,) = (
            sign for low, high, sign in chart if low == high == point or compare(low, point) < 0 < compare(high, point)
        )
        assert sign == plain_sign(parts, function, point), (function, point)


@pytest.mark.parametrize(
    ("condition", "span", "expected"),
    [
        (Le(log(x), 1), LINE, [(0, True, S.Exp1, False)]),
        (Le(sqrt(x), 2), LINE, [(0, False, 4, False)]),
        (Ge(1 / x, 1), LINE, [(0, True, 1, False)]),
        (Le((x - 1) ** 2, 0), LINE, [(1, False, 1, False)]),
        (Ne(x**2, 1), Span(x, S.Zero, S(2)), [(0, False, 1, True), (1, True, 2, False)]),
        (Gt(x**2, 1), Span(x, S(2), S(2)), [(2, False, 2, False)]),
        (Lt(x**2 + 1, 0), LINE, []),
        (Ge(x, 0), Span(x, S(3), S(2)), []),
    ],
)
def test_solution_of_an_inequality(condition, span, expected):
    assert [(*low, *high) for low, high in solve_inequality(condition, span)] == expected


@pytest.mark.parametrize("function", [tan(x) - 1, floor(x) - x / 2, x**x - 2])
def test_what_may_jump_or_has_scattered_values_is_undecided(function):
    with pytest.raises(Undecided):
        sign_chart(function, LINE)


def test_a_sign_that_is_not_proved_is_not_taken_for_zero():
    hidden = log(1 + sqrt(2)) + log(sqrt(2) - 1) + Rational(1, 10**5000)
    with pytest.raises(Undecided):
        solve_inequality(Le(x + hidden, 0, evaluate=False), Span(x, S.Zero, S.One))


@pytest.mark.parametrize("value", [S.NaN, S.ComplexInfinity])
def test_undefined_values_are_not_compared(value):
    with pytest.raises(Undecided):
        compare(value, S.Zero)
