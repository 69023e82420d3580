"""Answers and verdicts that have passed their independent check."""

from collections.abc import Mapping
from dataclasses import replace

from sympy import Basic, Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.extended import INFINITIES
from symest.algebra.signs.domain import Domain
from symest.checks import Check, Finding
from symest.errors import InvalidQuestion, Undecided
from symest.evaluate.determined import determined_constant, determined_values, without_settled_facts
from symest.evaluate.dispatcher import Setting
from symest.evaluate.normalising import FixedConstant, counted_totals, fixed_constant
from symest.evaluate.particular import Evaluation, confining_the_unknowns, evaluate_at
from symest.evaluate.tied import tied_constant
from symest.model.context import Context
from symest.model.quantities import MSE, SD, Correlation, Probability, Variance
from symest.model.variables import unfold
from symest.results.records import Result, Verdict
from symest.results.steps import Remark, say

BROKE_DOWN = "The independent check broke down, so this is not fully checked. Please report it."
# The least and the greatest value of each kind of quantity.
_RANGES = {Variance: (0, None), SD: (0, None), MSE: (0, None), Correlation: (-1, 1), Probability: (0, 1)}


def evaluate_checked(
    expr: Basic,
    context: Context,
    values: Mapping[Symbol, Expr],
    as_written: tuple[Boolean, ...] = (),
    check: bool = True,
) -> Evaluation:
    """What `evaluate_at` gives, with the name of its check. Raises Undecided if the check disagrees."""
    for find in (fixed_constant, tied_constant, determined_constant):
        if (fixed := find(expr, context, values)) is not None:
            return _with_its_value(fixed, expr, context, values, as_written, check)
    values = {**values, **counted_totals(expr, context, values)} if context.data else values
    values = {**values, **determined_values(expr, context, values)}
    evaluation = evaluate_at(expr, context, values, as_written)
    if context.facts:
        _require_possible(expr, evaluation.final.value)
    if not check:
        return evaluation
    context, _ = confining_the_unknowns(expr, context, as_written)
    general, particular = evaluation.general, evaluation.particular
    checker = Check(final_result)
    finding = checker.of_value(expr, general, particular, context, values, evaluation.direct)
    if finding.failure:
        raise Undecided(_withheld("value", finding))
    if checker.broke_down:
        noted = replace(evaluation.final, notes=(*evaluation.final.notes, BROKE_DOWN))
        evaluation = replace(evaluation, particular=noted) if particular else replace(evaluation, general=noted)
    return replace(evaluation, check=finding.method)


def _require_possible(expr: Basic, value: object) -> None:
    """Raises InvalidQuestion for a number that the quantity cannot have, which only impossible assumptions give."""
    low, high = _RANGES.get(type(unfold(expr)), (None, None))
    if low is None or not isinstance(value, Expr) or not value.is_number or value in INFINITIES:
        return
    if value.has(S.ImaginaryUnit) or Domain().is_negative(value - low) or (high and Domain().is_positive(value - high)):
        raise InvalidQuestion(f"no random variables meet the assumptions, which would make it {value}")


def _with_its_value(
    fixed: FixedConstant,
    expr: Basic,
    context: Context,
    values: Mapping[Symbol, Expr],
    as_written: tuple[Boolean, ...],
    check: bool,
) -> Evaluation:
    """The evaluation with a constant replaced by the value that the problem fixes for it."""
    setting = Setting(context, {fixed.name: fixed.value})
    context = without_settled_facts(setting.specialised())
    found = evaluate_checked(setting.put(expr), context, values, tuple(map(setting.put, as_written)), check)

    found_once = Remark(fixed.reason, again=say("As above, {} = {}.", fixed.name, fixed.value))

    def told(result: Result | None) -> Result | None:
        if result is None:
            return None
        conditions = (*fixed.conditions, *result.conditions)
        return replace(result, conditions=conditions, explain=lambda: (found_once, *result.explain()))

    return replace(found, general=told(found.general), particular=told(found.particular))


def checked_verdict(verdict: Verdict, context: Context, values: Mapping[Symbol, Expr] | None = None) -> Verdict:
    """The verdict with the name of its check, or an undecided one if the check disagrees with it."""
    checker = Check(final_result)
    return with_finding(verdict, checker.of_verdict(verdict, context, values or {}), checker)


def with_finding(verdict: Verdict, finding: Finding, checker: Check) -> Verdict:
    """The verdict with the name of the finding's method, or an undecided one if the finding is a failure."""
    if finding.failure:
        return Verdict(verdict.claim, "undecided", _withheld("verdict", finding))
    if checker.broke_down:
        verdict = replace(verdict, reason=say("{}. {}", verdict.reason, BROKE_DOWN) if verdict.reason else BROKE_DOWN)
    return replace(verdict, check=finding.method)


def final_result(expr: Basic, context: Context, values: Mapping[Symbol, Expr]) -> Result:
    """The unchecked result at the values, which is what a check asks of the engine."""
    return evaluate_at(expr, context, values).final


def _withheld(what: str, finding: Finding) -> str:
    return f"an independent check failed, so the {what} is withheld: {finding.failure}. Please report this"
