"""A question worked at its values, where the general formula is one that nobody would derive by hand."""

from collections.abc import Callable
from contextlib import suppress

from sympy import Basic, Indexed, Piecewise, Pow, S, Sum, betainc_regularized, ceiling, floor

import symest.effort as effort
from symest.algebra.expr.binders import free_names
from symest.algebra.present.tidy import length
from symest.errors import SymestError
from symest.results.records import Result

MAX_EFFORT, MAX_LENGTH = 6_000, 3
MAX_LETTERS = 3


def is_a_long_surd(value: Basic) -> bool:
    """Whether it is the quadratic formula in many letters, where anyone would put the data in before solving."""
    roots = (power.base for power in value.atoms(Pow) if power.exp == S.Half and power.base.is_Add)
    return not value.has(Sum) and any(len(free_names(root) | root.atoms(Indexed)) > MAX_LETTERS for root in roots)


def if_plainer(particular: Result, general: Result, directly: Callable[[], Result]) -> Result | None:
    """The result found `directly`, if the general one is unwieldy and that soon gives the same; else None."""
    totals = general.value.atoms(Sum) if isinstance(general.value, Basic) else ()
    is_special = isinstance(general.value, Basic) and general.value.has(betainc_regularized)
    is_special = is_special and particular.value.is_Rational and length(particular.value) <= MAX_LENGTH
    if (
        is_special
        or _has_rival_formulas(general.value)
        or any(total.args[-1].has(floor, ceiling) or total.has(betainc_regularized) for total in totals)
    ):
        return if_the_same(particular, directly)
    return None


def _has_rival_formulas(value: object) -> bool:
    """Whether it has a formula on each side of a bound, of which the values need only one."""
    if not isinstance(value, Piecewise) or not all(where is S.true or where.is_Relational for _, where in value.args):
        return False
    is_on_one_name = all(where is S.true or (where.lhs.is_Symbol and where.rhs.is_number) for _, where in value.args)
    return is_on_one_name and sum(not formula.is_number for formula, _ in value.args) > 1


def if_the_same(particular: Result, directly: Callable[[], Result]) -> Result | None:
    """The result found `directly`, if that soon gives the same value; else None."""
    with suppress(SymestError):
        direct = effort.within(MAX_EFFORT, directly, lambda: None)
        return direct if direct is not None and direct.value == particular.value else None
    return None
