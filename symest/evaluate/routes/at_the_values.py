"""A question worked at its values, where the general formula is one that nobody would derive by hand."""

from collections.abc import Callable
from contextlib import suppress

from sympy import Basic, Sum, betainc_regularized, ceiling, floor

import symest.effort as effort
from symest.algebra.present.tidy import length
from symest.errors import SymestError
from symest.results.records import Result

MAX_EFFORT, MAX_LENGTH = 6_000, 3


def if_plainer(particular: Result, general: Result, directly: Callable[[], Result]) -> Result | None:
    """The result found `directly`, if the general one is unwieldy and that soon gives the same; else None."""
    totals = general.value.atoms(Sum) if isinstance(general.value, Basic) else ()
    is_special = isinstance(general.value, Basic) and general.value.has(betainc_regularized)
    is_special = is_special and particular.value.is_Rational and length(particular.value) <= MAX_LENGTH
    if is_special or any(total.args[-1].has(floor, ceiling) or total.has(betainc_regularized) for total in totals):
        with suppress(SymestError):
            direct = effort.within(MAX_EFFORT, directly, lambda: None)
            return direct if direct is not None and direct.value == particular.value else None
    return None
