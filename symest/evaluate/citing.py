"""A result that a solution has already derived is cited, not derived again."""

from collections.abc import Hashable, Iterator
from contextvars import ContextVar

from sympy import Basic

from symest.model.law import Law
from symest.model.records import Explanation, Result
from symest.model.steps import Equation, Step

_derived: ContextVar[set[Hashable]] = ContextVar("derived")


def citing(explain: Explanation, derived: set[Hashable] | None = None) -> tuple[Step, ...]:
    """Work out the steps. `derived` is what earlier steps have shown, and is added to."""
    token = _derived.set(_derived.get(set()) if derived is None else derived)
    try:
        return tuple(explain())
    finally:
        _derived.reset(token)


def once(key: Hashable, written: Basic, result: Result) -> Explanation:
    def steps() -> Iterator[Step]:
        derived = _derived.get()
        if key not in derived:
            derived.add(key)
            yield from result.explain()
        elif isinstance(result.value, Basic) and not isinstance(result.value, Law) and result.value != written:
            yield Equation(written, result.value, "found above")

    return lambda: citing(steps)
