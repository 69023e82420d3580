import pickle

import mpmath
import pytest
from flint import arb
from sympy import IndexedBase, Rational, S, exp, log, sqrt, symbols

from symest.algebra.expr.binders import sum_over
from symest.algebra.expr.values import Listed, Values
from symest.algebra.numeric.enclosures import Tally, enclose
from symest.algebra.numeric.numbers import ball, decimal_of
from symest.algebra.numeric.roots import Root, root_between, roots_near

x, y, i = symbols("x y i")
OMEGA = "0.56714329040978387299996866221"


def test_a_root_has_thirty_certified_digits_and_more_on_request():
    root = root_between(x * exp(x) - 1, x, S.Zero, S.One)
    assert isinstance(root, Root)
    assert decimal_of(root) == OMEGA
    assert root.ball(2000).rel_accuracy_bits() > 1900


def test_a_root_survives_pickling_and_substitution():
    root = root_between(x * exp(x) - 1, x, S.Zero, S.One)
    assert pickle.loads(pickle.dumps(root)) == root
    assert (root + x).subs(x, 1) == root + 1
    assert root != root_between(x * exp(x) - 2, x, S.Zero, S.One)


@pytest.mark.parametrize(
    ("equation", "value"),
    [(exp(3 * x - 1) - 1, Rational(1, 3)), (exp(2 * x) - 3, log(3) / 2), (log(x**2 + x), (sqrt(5) - 1) / 2)],
)
def test_a_closed_form_is_recognised(equation, value):
    assert root_between(equation, x, Rational(1, 10), S.One) == value


def test_a_near_miss_is_not_taken_for_a_fraction():
    assert isinstance(root_between(exp(3 * x - 1) - 1 - Rational(1, 10**80), x, S.Zero, S.One), Root)


def test_a_system_is_certified_near_its_solution_and_nowhere_else():
    equations = [x * exp(y) - 1, y - x]
    with mpmath.workdps(40):
        close = ball(Rational(str(mpmath.lambertw(1).real)))
    assert [decimal_of(root) for root in roots_near(equations, [x, y], [close, close])] == [OMEGA] * 2
    assert roots_near(equations, [x, y], [arb(1), arb(1)]) is None


def test_sums_over_data_are_enclosed_without_being_written_out():
    data = IndexedBase(Listed("d", Values([Rational(1, 2), 3, 3, 5])))
    total = sum_over(log(data[i] + x), i, 1, 4)
    (value,) = enclose([total], {x: arb(1)}, 128)
    assert value.overlaps(ball(log(144))) and value.rad() < 1e-30
    assert not enclose([total], {x: arb(-4)}, 128)[0].is_finite()
    assert decimal_of(Tally(sum_over(i * data[i], i, 1, 4))) == "35.5"
