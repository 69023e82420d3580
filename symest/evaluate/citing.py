"""A result that a solution has already derived is cited, not derived again."""

from collections.abc import Hashable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field

from sympy import Basic

from symest.model.law import Law
from symest.results.records import Explanation, Result
from symest.results.steps import Equation, Remark, Step


@dataclass(frozen=True)
class _Said:
    in_solution: set[Hashable] = field(default_factory=set)
    in_answer: set[Hashable] = field(default_factory=set)


_said: ContextVar[_Said] = ContextVar("said")


def citing(explain: Explanation, derived: set[Hashable] | None = None) -> tuple[Step, ...]:
    """The steps of an explanation. `derived` is what earlier answers have shown, and is added to."""
    token = _said.set(_said.get(_Said()) if derived is None else _Said(derived))
    try:
        return tuple(explain())
    finally:
        _said.reset(token)


def once(key: Hashable, written: Basic, result: Result) -> Explanation:
    """The explanation of a result, which only cites it where the solution has already derived it."""

    def steps() -> Iterator[Step]:
        said = _said.get()
        if key in said.in_answer:
            return
        said.in_answer.add(key)
        if key not in said.in_solution:
            said.in_solution.add(key)
            yield from _without_repeats(result.explain, said)
        elif isinstance(result.value, Basic) and not isinstance(result.value, Law) and result.value != written:
            yield Equation(written, result.value, "found above")

    return lambda: citing(steps)


def _without_repeats(explain: Explanation, said: _Said) -> Iterator[Step]:
    for step in explain():
        if not isinstance(step, Remark) or step.again is None:
            yield step
        elif step not in said.in_solution:
            said.in_solution.add(step)
            yield Remark(step.text)
        elif step.again:
            yield Remark(step.again)
