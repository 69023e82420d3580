"""Claims about variables whose law is left open, by exact enumeration of a small joint law that meets the facts."""

from itertools import islice
from typing import Any

from sympy import Basic, MatrixBase, Tuple

from symest.checks.cases import ClaimedValue
from symest.checks.findings import NOT_CHECKED, Finding
from symest.model.context import Fact
from symest.model.specialise import specialise
from symest.model.variables import names_within, unfold
from symest.reference import InstanceSearch, NoValue, OutOfReach, Requirements, Schedule
from symest.reference.arithmetic import compare, satisfies
from symest.reference.constants import POSITIVE, SMALL, UNIT

_SCHEDULE = Schedule(4, 2_000, (2, 3, 2, 3), (POSITIVE, UNIT, POSITIVE, SMALL))


def by_exact_instances(left: Basic, relation: str, right: Basic, case: ClaimedValue) -> Finding:
    """The finding on `left relation right` at a small instance. The search has no closed form to fall back on."""

    def put(expr: Basic) -> Basic:
        return specialise(expr, case.values, case.context.data)

    sides = Tuple(unfold(put(left)), unfold(put(right)))
    facts = tuple(Fact(put(fact.statement), fact.indices, fact.where) for fact in case.context.facts)
    conditions = tuple(unfold(put(condition)) for condition in (*case.conditions, *case.generic))
    if case.context.data or not names_within(sides):
        return NOT_CHECKED
    for instance in islice(InstanceSearch(Requirements(sides, facts, conditions), _SCHEDULE, None), 3):
        try:
            first, second = map(instance.value, sides)
            holds = _holds(first, relation, second)
        except NoValue:
            continue
        except OutOfReach:
            break
        return Finding("enumeration", "" if holds else f"enumeration of a small law gives {first} against {second}")
    return NOT_CHECKED


def _holds(first: Any, relation: str, second: Any) -> bool:
    several = [isinstance(side, Tuple | MatrixBase) for side in (first, second)]
    if not any(several):
        return satisfies(compare(first, second), relation)
    if relation != "=" or not all(several) or len(first) != len(second):
        raise OutOfReach("only numbers are ordered here")
    return all(compare(a, b) == 0 for a, b in zip(first, second, strict=True))
