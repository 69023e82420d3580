"""Steps at the given values, where the general formula is one that nobody would derive by hand."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace

from sympy import Basic, Sum, betainc_regularized, ceiling, floor

from symest.errors import SymestError
from symest.results.records import Result
from symest.results.steps import Step


def with_plainer_steps(particular: Result, general: Result, directly: Callable[[], Result]) -> Result:
    """The `particular` result, with the steps of the one found `directly` if the general one is an unwieldy sum."""
    totals = general.value.atoms(Sum) if isinstance(general.value, Basic) else ()
    if not any(total.args[-1].has(floor, ceiling) or total.has(betainc_regularized) for total in totals):
        return particular

    def explain() -> Iterable[Step]:
        with suppress(SymestError):
            if (direct := directly()).value == particular.value:
                return direct.explain()
        return particular.explain()

    return replace(particular, explain=explain)
