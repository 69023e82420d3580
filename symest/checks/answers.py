"""Checking an answer or a verdict: the entry points, which choose the check from the tables."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from sympy import Basic, Eq, Expr, Gt, Indexed, MatrixBase, Symbol, Tuple

from symest.algebra.expr.values import Values
from symest.checks.cases import ClaimedValue, FailedCheck
from symest.checks.comparison import compare_formulas
from symest.checks.findings import NOT_CHECKED, Finding, Uncheckable, all_of, least_exact
from symest.checks.instances import AT_THE_EDGES
from symest.checks.moments import has_rows
from symest.checks.points import Point
from symest.checks.space import limits_the_laws
from symest.checks.summaries import at_summaries, finite_parts, is_summarised
from symest.checks.table import definition_of, property_of
from symest.errors import FAULTS, SymestError
from symest.model.context import Context
from symest.model.quantities import Conditionable, Estimation, OverSymbol, Probability, Quantity, is_random
from symest.model.variables import label_of, unfold
from symest.model.vectors import MatrixValued
from symest.results.records import Counterexample, Result, Verdict

# The engine. Whatever it gives is checked before it is used.
Solver = Callable[[Basic, Context, Mapping[Symbol, Expr]], Result]


class Check:
    """The check of one answer, with those of the inner answers that it needs."""

    def __init__(self, solve: Solver) -> None:
        self._solve = solve
        self._answers: dict[Hashable, ClaimedValue] = {}
        self.broke_down = False  # whether a part of it raised what only a defect does

    def of_value(
        self,
        subject: Basic,
        general: Result | None,
        particular: Result | None,
        context: Context,
        values: Mapping[Symbol, Expr],
        direct: bool = False,
    ) -> Finding:
        """The finding on a general formula and on the value at the given values and data. Either may be missing."""
        context, values = _with_columns_as_data(context, values)
        formula = None if general is None else self._case(subject, general, Context(context.facts), {})
        if particular is None:
            return NOT_CHECKED if formula is None else self._guarded(self._checked, formula)
        case = replace(self._case(subject, particular, context, values), direct=direct)
        if is_summarised(case):
            return NOT_CHECKED if formula is None else self._through(formula, case, at_summaries)
        finding = self._guarded(self._checked, case)
        if formula is None or finding.failure:
            return finding
        if not finding.confirmed and not direct:
            return self._through(formula, case, _as_in_formula)
        # Values that the formula covers were a typical instance of it.
        in_general = self._guarded(self._checked, formula if direct else replace(formula, plans=AT_THE_EDGES))
        return in_general if in_general.failure else finding

    def _through(
        self, formula: ClaimedValue, case: ClaimedValue, compare: Callable[[ClaimedValue, Any], Finding]
    ) -> Finding:
        """The finding on a general formula, and then on a value against that formula."""
        in_general = self._guarded(self._checked, formula)
        if not in_general.confirmed:
            return in_general
        return all_of([in_general, self._guarded(lambda case: compare(case, formula.value), case)])

    def of_verdict(self, verdict: Verdict, context: Context, values: Mapping[Symbol, Expr]) -> Finding:
        """The finding on a proof, at a few instances, or on a refutation, at its counterexample."""
        claim = verdict.claim
        context, values = _with_columns_as_data(context, values)
        conditions = (*claim.defined_where, *verdict.conditions)
        case = ClaimedValue(self, Tuple(claim.left, claim.right), context, values, None, conditions)
        if is_summarised(case):
            return NOT_CHECKED
        if verdict.status == "proved":
            return self._guarded(lambda case: _related(case, claim.left, claim.relation, claim.right), case)
        if verdict.status == "refuted" and (example := verdict.counterexample) is not None:
            return self._guarded(lambda case: _refuted(case, claim.relation, example), case)
        return NOT_CHECKED

    def define(self, point: Point, quantity: Quantity) -> Any:
        if not self.is_defined(quantity):
            raise Uncheckable(f"no definition of {type(quantity).__name__}")
        return definition_of(type(quantity))(quantity, point)

    def is_defined(self, quantity: Quantity) -> bool:
        return definition_of(type(quantity)) is not None and has_rows(quantity)

    def proposal(self, case: ClaimedValue) -> ClaimedValue:
        try:
            result = self._solve(case.subject, case.context, case.values)
        except SymestError:
            raise Uncheckable("a related question has no answer") from None
        return replace(case, value=result.value, conditions=result.conditions, generic=result.generic)

    def answer(self, case: ClaimedValue) -> ClaimedValue:
        key = (case.subject, tuple(case.values.items()), tuple(case.context.data.items()))
        if key not in self._answers:
            # Until it is checked, a question that comes back to itself finds no answer.
            self._answers[key] = case
            case = self.proposal(case)
            self._answers[key] = replace(case, finding=self._checked(case))
        answered = self._answers[key]
        if answered.finding.failure:
            raise FailedCheck(replace(answered.finding, failure=f"for a part of it, {answered.finding.failure}"))
        if not answered.finding.confirmed:
            raise Uncheckable("a part of it could not be checked")
        return answered

    def _case(self, subject: Basic, result: Result, context: Context, values: Mapping[Symbol, Expr]) -> ClaimedValue:
        return ClaimedValue(self, subject, context, values, result.value, result.conditions, result.generic)

    def _checked(self, case: ClaimedValue) -> Finding:
        subject = case.subject.args[0] if isinstance(case.subject, MatrixValued) else case.subject
        if label_of(subject) is not None and isinstance(unfold(subject), Quantity):
            subject = unfold(subject, frozenset(case.context.data))
        has_open_law = isinstance(subject, Conditionable) and limits_the_laws(case.context, subject)
        if isinstance(subject, Conditionable) and not has_open_law and (anywhere := _at_any_value(subject, case)):
            return property_of(type(subject))(anywhere)
        if isinstance(subject, Quantity) and not self.is_defined(subject) and not has_open_law:
            if property_of(type(subject)) is None:
                raise Uncheckable(f"no check of {type(subject).__name__}")
            return property_of(type(subject))(replace(case, subject=subject))
        if not isinstance(case.value, Basic):
            raise Uncheckable("the value is no formula")
        return _related(case, subject, "=", case.value)

    def _guarded(self, check: Callable[[ClaimedValue], Finding], case: ClaimedValue) -> Finding:
        """The finding, named for the least exact of the checks that it rests on. One that breaks says so."""
        try:
            with np.errstate(all="ignore"):
                finding = check(case)
        except FailedCheck as failed:
            return failed.finding
        except (Uncheckable, SymestError, MemoryError):
            return NOT_CHECKED
        except FAULTS:
            self.broke_down = True
            return NOT_CHECKED
        inner = (answered.finding.method for answered in self._answers.values() if answered.finding.confirmed)
        return replace(finding, method=least_exact([finding.method, *inner])) if finding.confirmed else finding


def _with_columns_as_data(context: Context, values: Mapping[Symbol, Expr]) -> tuple[Context, Mapping[Symbol, Expr]]:
    """The context with the values that are given for random columns among its data, and the other values."""
    random = {name: given for name, given in values.items() if is_random(name)}
    data = {name.name: Values(given if given.is_Matrix else [given]) for name, given in random.items()}
    others = {name: given for name, given in values.items() if name not in random}
    return replace(context, data={**context.data, **data}), others


def _at_any_value(subject: Conditionable, case: ClaimedValue) -> ClaimedValue | None:
    """The case without its condition that S = s can happen, where s is open: each outcome then supplies its own s."""
    if not isinstance(subject.given, Eq) or property_of(type(subject)) is None or case.values:
        return None
    others = tuple(c for c in case.conditions if c != Gt(Probability(unfold(subject.given)), 0, evaluate=False))
    is_open = any(type(side) is Symbol for side in subject.given.args)
    return replace(case, subject=subject, conditions=others) if is_open and others != case.conditions else None


def _related(case: ClaimedValue, left: Basic, relation: str, right: Basic) -> Finding:
    """The finding on `left relation right` at the instances of the case."""
    sides = Tuple(left, right)
    if limits_the_laws(case.context, Tuple(sides, *case.conditions)):
        if unfold(sides).has(Estimation, OverSymbol):
            sides, case = case.with_formulas(sides, everywhere=True)
        # Few problems need the exact search, which is slow to import.
        from symest.checks.open_laws import by_exact_instances

        finding = by_exact_instances(sides[0], relation, sides[1], case)
        if finding.method != "none":
            return finding
        # Where no fact forbids it, the open variables may be independent, with any law.
    (left, right), case = case.with_formulas(sides)
    return case.at_instances(lambda point: compare_formulas(left, right, point, relation), case.instances(left, right))


def _as_in_formula(case: ClaimedValue, formula: Any) -> Finding:
    """The finding that the value is the general formula with the values and the data put in."""
    if not isinstance(formula, Expr | Tuple | MatrixBase):
        raise Uncheckable("the value is no formula")
    return case.at_instances(
        lambda point: compare_formulas(*finite_parts(formula, case.value), point), case.instances(formula)
    )


def _refuted(case: ClaimedValue, relation: str, example: Counterexample) -> Finding:
    """The finding on a refutation. It passes if the claim fails here too, at its counterexample or at an instance.

    It fails if its sides are not what it says at its counterexample, and the claim holds there.
    """
    left, right = case.subject
    there = _at_counterexample(case, example)
    holds = _related(there or case, left, relation, right)
    if holds.failure:
        return Finding(holds.method)
    if there is None:
        return NOT_CHECKED
    stated = _related(there, case.subject, "=", Tuple(example.left, example.right))
    if not holds.confirmed or relation in ("<", ">"):
        # Floating point cannot tell that a strict inequality fails by a tie, but it can confirm the two sides.
        tie = _related(there, left, "=", right)
        if not holds.confirmed or not tie.failure:
            return stated if stated.confirmed and tie.confirmed else NOT_CHECKED
    return replace(stated, failure=f"at the counterexample, {stated.failure}") if stated.failure else NOT_CHECKED


def _at_counterexample(case: ClaimedValue, example: Counterexample) -> ClaimedValue | None:
    """The case with the values of the counterexample; None unless they are numbers, and settle the two sides."""
    values, data = dict(case.values), dict(case.context.data)
    for name, given in example.values.items():
        label, items = label_of(name), given.args if isinstance(given, Tuple) else (given,)
        if label is None or isinstance(name, Indexed) or not all(getattr(item, "is_number", False) for item in items):
            return None
        if isinstance(given, Tuple) or is_random(label):
            data[label.name] = Values(items)
        else:
            values[label] = given
    there = replace(case, values=values, context=Context(case.context.facts, data))
    settled = not limits_the_laws(there.context, case.subject) and not there.instances().is_open
    return there if settled else None
