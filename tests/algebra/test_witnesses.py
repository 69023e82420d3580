"""Random points end a search for a sign only where there is none to find."""

import random

from sympy import Eq, Ge, Gt, Le, Ne, Or, symbols

from symest.algebra.expr.conditions import Whole
from symest.algebra.normal_form.ring import Ring
from symest.algebra.signs.domain import Domain
from symest.algebra.signs.sign_sets import NONNEGATIVE, NONZERO, POSITIVE
from symest.algebra.signs.witnesses import Witnesses

a, b, c = names = symbols("a b c")


def shows_both_signs(expr, *conditions):
    domain = Domain(conditions)
    return Witnesses(domain.conditions).signs_of(Ring(domain).form(expr)) & NONZERO == NONZERO


def test_a_consequence_of_the_conditions_is_never_seen_with_both_signs():
    rng = random.Random(4)
    for _ in range(40):
        first, second = (sum(rng.choice([-2, -1, 1, 3]) * name for name in rng.sample(names, 2)) for _ in range(2))
        consequence = first * (second + 1) + rng.randint(0, 2) * first + (second + 1) / 3
        assert not shows_both_signs(consequence, Ge(first, 0), Gt(second, -1))


def test_points_are_found_between_symbolic_ends_and_on_a_tie():
    assert shows_both_signs(c - 2 * a, a > 0, b > a, c > a, c < b)
    assert shows_both_signs(a + b - 2, a > 0, b > 0, Le(a, b), Le(b, a))
    assert not shows_both_signs(a - b, Eq(a, b))


def test_whole_numbers_and_alternatives_are_kept_to():
    assert not shows_both_signs(a - 1 + b, Whole(a), a > 0, b >= 0)
    assert not shows_both_signs(a**2 - 1 + b**2, Or(a > 1, a < -1), Ne(b, 0))


def test_zero_is_seen_only_where_the_bounds_allow_it():
    cells = symbols("p:12")
    for bound, expected in ((Ge, NONNEGATIVE), (Gt, POSITIVE)):
        domain = Domain([*(bound(cell, 0) for cell in cells), Eq(sum(cells), 1)])
        assert Witnesses(domain.conditions).signs_of(Ring(domain).form(cells[0] + cells[5])) == expected
