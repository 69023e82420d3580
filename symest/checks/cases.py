"""An answer that is to be checked, with the problem that it answers."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, Protocol, TypeAlias

from sympy import Basic, Expr, Symbol, Tuple

from symest.algebra.expr.binders import free_names, rebuild
from symest.checks.constants import height_of
from symest.checks.findings import IN_DOUBT, NOT_CHECKED, Finding, Uncheckable, UnsuitableInstance, best_of, in_digits
from symest.checks.instances import PLANS, Instances, InstanceSizes
from symest.checks.points import Point
from symest.checks.space import unobserved
from symest.frozen import frozen
from symest.model.context import Context
from symest.model.quantities import Conditionable, Estimation, OverSymbol, Quantity, has_quantity, is_random
from symest.model.variables import Sealed, names_within, unfold

# The number of instances at which a general formula is to agree.
INSTANCES = 2
# A problem with a longer numerator or denominator can pass its check, but not fail it: 10^15 + 1 is 10^15 here.
MAX_HEIGHT = 200_000


class Checker(Protocol):
    """What a case needs from the tables of checks, and from the engine."""

    def define(self, point: Point, quantity: Quantity) -> Any:
        """The value of a quantity, by its definition."""

    def is_defined(self, quantity: Quantity) -> bool:
        """Whether `define` applies to it."""

    def proposal(self, case: "ClaimedValue") -> "ClaimedValue":
        """The case with the engine's value and conditions for its subject, which the caller must check."""

    def answer(self, case: "ClaimedValue") -> "ClaimedValue":
        """The case with the engine's value and conditions for its subject, once they have passed their own check."""


class FailedCheck(Exception):
    """An inner answer has failed its check."""

    def __init__(self, finding: Finding) -> None:
        self.finding = finding


@frozen
class ClaimedValue:
    """`value` is said to be `subject` at `values` and the context's data, wherever the conditions hold.

    The `generic` conditions are on the draws, and may be ignored under a mean. The value is `direct` if no general
    formula covers these values.
    """

    checker: Checker
    subject: Any
    context: Context
    values: Mapping[Symbol, Expr]
    value: Any = None
    conditions: tuple[Basic, ...] = ()
    generic: tuple[Basic, ...] = ()
    direct: bool = False
    finding: Finding = NOT_CHECKED
    plans: tuple[InstanceSizes, ...] = PLANS

    def instances(self, *about: Basic) -> Instances:
        """The instances of the subject and of `about`."""
        claimed = [self.value] if isinstance(self.value, Basic) else []
        conditions = (*self.conditions, *self.generic)
        everything = Tuple(self.subject, *claimed, *about)
        if self._rests_on_summaries():
            raise Uncheckable("only summaries of the sample are known")
        space = everything, self.context, self.values, conditions, self._estimated_at_data()
        return Instances(*space, define=self.checker.define)

    def _rests_on_summaries(self) -> bool:
        """Whether the value has used data, though they leave out draws that the subject is a function of."""
        if not is_random(self.subject) or (isinstance(self.value, Basic) and is_random(self.value)):
            return False
        constants = {name.name for name in names_within(self.subject) if not is_random(name)}
        of_constants = {name: column for name, column in self.context.data.items() if name in constants}
        known = self.subject.given if isinstance(self.subject, Conditionable) else self.subject
        # What is predicted is not observed, and is no part of the answer.
        known = known.args[0] if isinstance(known, Estimation) else known
        hidden = unobserved(known, frozenset(self.context.data))
        return bool(hidden) and self.context != Context(self.context.facts, of_constants)

    def _estimated_at_data(self) -> frozenset[Symbol]:
        """The unknowns of an estimate from given data, which does not depend on their true values."""
        quantity = self.subject
        if not isinstance(quantity, Estimation) or self.checker.is_defined(quantity):
            return frozenset()
        return quantity.unknowns() if all(s.name in self.context.data for s in quantity.samples) else frozenset()

    def at_instances(self, test: Callable[[Point], Finding], instances: Instances) -> Finding:
        """The finding of `test` at a few instances. A failure says where it was."""
        findings: list[Finding] = []
        for plan in self.plans if instances.is_open else self.plans[:1]:
            if self._is_settled(findings, plan):
                break
            try:
                point = instances.point_for(plan)
                finding = NOT_CHECKED if point is None else test(point)
            except UnsuitableInstance:
                continue
            except Uncheckable:
                if findings:
                    break
                raise
            if point is not None and finding.failure and self._is_well_scaled():
                return replace(finding, failure=finding.failure + self._where(point))
            findings.append(IN_DOUBT if finding.failure else finding)
        # An agreement on 0 names the check only if there is no other, and nothing was in doubt.
        outweighed = any(finding.in_doubt or (finding.confirmed and not finding.trivial) for finding in findings)
        return best_of(finding for finding in findings if not (outweighed and finding.trivial))

    def _is_settled(self, findings: list[Finding], plan: InstanceSizes) -> bool:
        """Whether the findings so far make this plan and the later ones needless."""
        # A formula that is 0 at one instance may be more at the next.
        constant = self.value is None or (isinstance(self.value, Basic) and not free_names(self.value))
        telling = sum(finding.confirmed and (constant or not finding.trivial) for finding in findings)
        return telling >= 1 if self.values or self.context.data else plan.spare and telling >= INSTANCES

    def _is_well_scaled(self) -> bool:
        """Whether no number in the problem is so large, small or long that floating point could mislead the check."""
        facts = (fact.statement for fact in self.context.facts)
        stated = (
            self.subject,
            *facts,
            *self.values.values(),
            *self.context.data.values(),
            *self.context.summaries.values(),
        )
        return max(map(height_of, stated)) <= MAX_HEIGHT

    def _where(self, point: Point) -> str:
        chosen = {str(name): found for name, found in point.constants.items() if name not in self.values}
        chosen = {name: found for name, found in (chosen | dict(point.draws)).items() if name not in self.context.data}
        listing = ", ".join(f"{name} = {in_digits(found)}" for name, found in sorted(chosen.items()))
        return f" at {listing}" if listing else ""

    def answer_to(self, quantity: Basic, free: Iterable[Symbol] = (), with_data: bool = True) -> "ClaimedValue":
        """The engine's answer to a related question, which has passed a check of its own.

        The names in `free` stay symbolic. Raises Uncheckable if there is no such answer, or it cannot be checked.
        """
        return self.checker.answer(self._related(quantity, free, with_data))

    def proposal_for(self, quantity: Basic) -> "ClaimedValue":
        """The engine's answer to a related question, for the caller to check."""
        return self.checker.proposal(self._related(quantity, (), True))

    def _related(self, quantity: Basic, free: Iterable[Symbol], with_data: bool) -> "ClaimedValue":
        if not self.direct:
            return ClaimedValue(self.checker, quantity, Context(self.context.facts), {})
        values = {name: given for name, given in self.values.items() if name not in free}
        random = {name.name for name in names_within(Tuple(self.subject, quantity)) if is_random(name)}
        data = {name: column for name, column in self.context.data.items() if with_data or name not in random}
        return ClaimedValue(self.checker, quantity, Context(self.context.facts, data), values, direct=True)

    def with_formulas(
        self, expr: Basic, everywhere: bool = False, averaged: bool = False
    ) -> tuple[Basic, "ClaimedValue"]:
        """`expr` with a checked formula for each quantity that has no numerical definition, such as an MLE.

        The case that comes with it has the conditions of those formulas too. With `everywhere`, no quantity is left.
        """
        conditions: list[Basic] = []
        generic: list[Basic] = []
        free = self.subject.unknowns() if isinstance(self.subject, OverSymbol) else frozenset()

        def replaced(node: Basic, averaged: bool, free: frozenset[Symbol]) -> Basic:
            if not has_quantity(node) or isinstance(node, Sealed):
                return node
            if isinstance(node, Quantity) and (everywhere or not self.checker.is_defined(node)):
                inner = self.answer_to(node, free, with_data=not averaged)
                if not isinstance(inner.value, Basic):
                    raise Uncheckable("an inner value is no formula")
                conditions.extend(c for c in inner.conditions if not (averaged and is_random(c)))
                generic.extend(() if averaged else inner.generic)
                return inner.value
            if isinstance(node, Quantity):
                averaged, free = averaged or not is_random(node), free | node.unknowns()
            return rebuild(node, [replaced(arg, averaged, free) for arg in node.args])

        if not has_quantity(expr):
            return expr, self
        responses = (sample.name for node in unfold(expr).atoms(Estimation) for sample in node.samples)
        found = replaced(unfold(expr, frozenset((*self.context.data, *responses))), averaged, free)
        return found, replace(self, conditions=(*self.conditions, *conditions), generic=(*self.generic, *generic))


# For each type of quantity, the test of a value that is given for it.
Properties: TypeAlias = dict[Any, Callable[[ClaimedValue], Finding]]
