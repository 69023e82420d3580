"""Trying a claim on small instances: for a counterexample, or to show that it has a meaning somewhere."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any

from sympy import Basic, Derivative, Expr, MatrixBase, Symbol, Tuple
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import readable_indices
from symest.errors import SymestError
from symest.evaluate import evaluate_at
from symest.model.context import Context, Fact
from symest.model.definedness import defined_where, is_short
from symest.model.quantities import Quantity, SamplingQuantity, is_random
from symest.model.specialise import specialise
from symest.model.variables import unfold, variables_in
from symest.proof.definitions import differentiated_by, eliminate, moves_names
from symest.proof.relevance import is_equation, names_in
from symest.proof.sides import work
from symest.reference import Instance, InstanceSearch, NoValue, OutOfReach, Requirements, Schedule, describe
from symest.reference.arithmetic import compare, satisfies, sign
from symest.reference.matrices import is_positive
from symest.reference.search import BRIEF, BROAD, EXHAUSTIVE, GLANCE, LARGER, THOROUGH, typical_instance
from symest.results.records import Claim, Counterexample

# The most instances that may prove to be out of reach, and the most questions put to the engine at their values.
PATIENCE, MAX_ASKED = 4, 8


@dataclass
class ClaimOnInstances:
    """A claim with the facts and conditions that an instance must satisfy."""

    claim: Claim
    facts: tuple[Fact, ...]
    where: tuple[Boolean, ...]
    out_of_reach: bool = False
    # Whether an instance satisfied every hypothesis, though a side could not be computed on it.
    met_facts: bool = False
    _asked: int = 0
    _compared: int = 0

    def counterexample(self, quick: bool = False) -> Counterexample | None:
        equation = self.claim.relation == "="
        schedule = (BRIEF if quick else THOROUGH) if equation else (BROAD if quick else EXHAUSTIVE)
        found = self.first_failure(schedule, skim=not equation)
        # The effort may all have gone on sizes too small for the sides to be defined.
        return found if found or quick or self._compared > 1 else self.first_failure(LARGER)

    def example(self) -> Counterexample | None:
        """Any instance on which both sides are defined. It refutes a strict claim whose sides are proved equal."""
        for instance in self._instances(BRIEF):
            with suppress(NoValue, OutOfReach, SymestError):
                return self._confirmed(
                    instance, instance.value(self._setting.about[0]), instance.value(self._setting.about[1])
                )
        return None

    def first_failure(self, schedule: Schedule, skim: bool = False) -> Counterexample | None:
        return next(self.failures(schedule, skim), None)

    def failures(self, schedule: Schedule, skim: bool = False) -> Iterator[Counterexample]:
        for instance, left, right, holds in self._results(schedule, PATIENCE, skim):
            self._compared += 1
            if not holds and (found := self._confirmed(instance, left, right)) is not None:
                yield found

    def failing_instance(self) -> Instance | None:
        """An instance with nothing special about it on which the claim fails, or else any."""
        results = chain(self._results(GLANCE, patience=0), self._results(BRIEF, PATIENCE))
        return next((instance for instance, _, _, holds in results if not holds), None)

    def witness(self, schedule: Schedule) -> bool | Counterexample:
        """Whether the claim holds on the first instance where it has a meaning; the counterexample if it fails."""
        if self.typically:
            return True
        for instance, left, right, holds in self._results(schedule, patience=0):
            if found := holds or self._confirmed(instance, left, right):
                return found
        return False

    @cached_property
    def _setting(self) -> Requirements:
        sides = Tuple(unfold(self.claim.left), unfold(self.claim.right))
        here = tuple(c for c in self.where if (is_random(sides) or not is_random(c)) and not self._is_met_anyway(c))
        return Requirements(sides, self.facts, here)

    @cached_property
    def typically(self) -> bool | None:
        """Whether the claim holds on the instance that it shares with its neighbours, if that can be told."""
        return _typically(self.claim, self.facts, self.where)

    def _on_typical_instance(self) -> bool | None:
        instance = typical_instance(self._setting)
        if instance is None:
            return None
        instance.closed = self._closed_form
        with suppress(NoValue, OutOfReach, SymestError):
            left, right = map(instance.value, self._setting.about)
            if related(left, self.claim.relation, right):
                return True
            return False if instance.satisfies_facts() else None
        return None

    def _instances(self, schedule: Schedule) -> Iterator[Instance]:
        search = InstanceSearch(self._setting, schedule, self._closed_form)
        yield from search
        self.out_of_reach |= search.out_of_reach > 0

    def _is_met_anyway(self, condition: Boolean) -> bool:
        """A long denominator that is still written somewhere need not be computed twice."""
        written = Tuple(
            self.claim.left, self.claim.right, *(fact.statement for fact in self.facts if is_equation(fact))
        )
        return not is_short(condition) and any(condition in defined_where(unfold(part)) for part in written)

    def _results(
        self, schedule: Schedule, patience: int, skim: bool = False
    ) -> Iterator[tuple[Instance, Any, Any, bool]]:
        failures = 0
        for instance in self._instances(schedule):
            try:
                if skim and self._holds_in_closed_form(instance):
                    continue
                left = instance.value(unfold(self.claim.left))
                right = instance.value(unfold(self.claim.right))
                yield instance, left, right, related(left, self.claim.relation, right)
            except (NoValue, SymestError):
                continue
            except OutOfReach:
                self.out_of_reach = self.met_facts = True
                failures += 1
            if failures > patience:
                return

    def _holds_in_closed_form(self, instance: Instance) -> bool:
        """The derived formulas pass over most instances much sooner than the definitions would."""
        with suppress(SymestError, OutOfReach, NoValue):
            sides = [work(side, self.facts) for side in (self.claim.left, self.claim.right)]
            if all(instance.holds(condition) for side in sides for condition in (*side.conditions, *side.presupposed)):
                return related(instance.value(sides[0].value), self.claim.relation, instance.value(sides[1].value))
        return False

    def _confirmed(self, instance: Instance, left: Basic, right: Basic) -> Counterexample | None:
        try:
            return Counterexample(describe(instance), left, right) if instance.satisfies_facts() else None
        except (NoValue, OutOfReach, SymestError):
            return None

    def _closed_form(self, node: Basic, values: Mapping[Symbol, Expr]) -> tuple[Basic, Sequence[Boolean]] | None:
        """No equation about moments is used, since the instance may be checking that very equation."""
        facts = tuple(fact for fact in self.facts if not (is_equation(fact) and fact.statement.has(SamplingQuantity)))
        try:
            if values:
                return self._at(node, facts, values)
            (moved,), rest, _ = eliminate([node], facts) if moves_names(node, facts) else ([node], facts, [])
            tied = (differentiated_by(node) & names_in(f.statement, sizes=False) for f in rest if is_equation(f))
            worked = None if any(tied) else work(moved, facts, (), closed=True)
        except SymestError:
            return None
        if worked is None or worked.value == node:
            return None
        return readable_indices(worked.value), (*worked.conditions, *worked.presupposed)

    def _at(
        self, node: Basic, facts: tuple[Fact, ...], values: Mapping[Symbol, Expr]
    ) -> tuple[Basic, Sequence[Boolean]] | None:
        """Only a number will do: putting values into a law makes another variable of it."""
        self._asked += 1
        if self._asked > MAX_ASKED or node.has(Derivative) or is_random(node):
            return None
        if isinstance(node, Quantity):
            result = evaluate_at(node, Context(facts), values).final
            value, conditions = result.value, (*result.conditions, *result.generic)
        else:
            worked = work(specialise(node, values), (), (), closed=True)
            value, conditions = worked.value, (*worked.conditions, *worked.presupposed)
        if not isinstance(value, Basic) or variables_in(Tuple(value, *conditions)):
            return None
        return unfold(value), conditions


@lru_cache(maxsize=1 << 9)
def _typically(claim: Claim, facts: tuple[Fact, ...], where: tuple[Boolean, ...]) -> bool | None:
    return ClaimOnInstances(claim, facts, where)._on_typical_instance()


def related(left: Any, relation: str, right: Any) -> bool:
    """Between matrices, the order is the positive semidefinite one."""
    if isinstance(left, Tuple | MatrixBase) != isinstance(right, Tuple | MatrixBase):
        left, right = (side if isinstance(side, MatrixBase) else _like(side, left, right) for side in (left, right))
    if not isinstance(left, Tuple | MatrixBase):
        return satisfies(compare(left, right), relation)
    if type(left) is not type(right) or len(left) != len(right):
        raise OutOfReach("the sides have different shapes")
    if relation in ("=", "!="):
        return all(compare(a, b) == 0 for a, b in zip(left, right, strict=True)) == (relation == "=")
    if isinstance(left, Tuple) or not left.is_square or any(map(sign, (left - right) - (left - right).T)):
        raise OutOfReach("only symmetric matrices are ordered")
    return is_positive(right - left if "<" in relation else left - right, strict="=" not in relation)


def _like(scalar: Any, *sides: Any) -> MatrixBase:
    """0 fits any shape, and a number is a 1 x 1 matrix."""
    matrix = next((side for side in sides if isinstance(side, MatrixBase)), None)
    if matrix is None or (scalar != 0 and len(matrix) != 1):
        raise OutOfReach("the sides have different shapes")
    return matrix.applyfunc(lambda _: scalar)
