"""Where the working meets the answer: what is left out of the one because the other says it."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from sympy import Basic, S, Tuple
from sympy.core.function import AppliedUndef

from symest.algebra.expr.binders import mentions
from symest.model.variables import unfold
from symest.render.document.blocks import Block, EquationChain, Listing, Paragraph
from symest.render.formula.boxes import Box, Level, Row, Sign
from symest.render.formula.layout import lay_out
from symest.render.formula.layout.estimators import NAMED, of_parameter
from symest.render.formula.naming import formulas_in
from symest.render.formula.phrases import phrase_of
from symest.results.arithmetic import INTERVAL
from symest.results.records import Claim
from symest.results.solution import Answer
from symest.results.steps import Equation, Step, has_role


def apart_from_the_values(answer: Answer) -> tuple[list[Step], Equation | None]:
    """The steps without the last lines, which put the values in, and the line of those that shows the arithmetic.

    The answer gives that line and the value, so that neither is printed twice.
    """
    # A claim in words, such as that a statistic is unbiased, has no sides to speak of.
    is_in_words = isinstance(answer.subject, Claim) and answer.subject.right is S.true
    apart = ("check", "difference") if is_in_words else ("check",)
    steps = list(_without_idle_recalls([step for step in answer.steps if not has_role(step, *apart)], answer))
    steps = _without_idle_notation(steps, answer)
    checks = [step for step in answer.steps if has_role(step, "check")]
    for count in (1, 2) if isinstance(answer.at, Basic) and len(steps) > 1 else ():
        first, last = steps[-count], steps[-1]
        if not (isinstance(first, Equation) and isinstance(last, Equation)) or first.role != "supposition":
            break
        if first.left == answer.subject and _puts_values_in(first) and _look_alike(last.right, answer.at):
            return [*steps[:-count], *checks], None if _look_alike(first.right, answer.at) else first
        if first.left is not None:
            break
    return [*steps, *checks], None


def _look_alike(first: Any, second: Any) -> bool:
    return bool(first == second or lay_out(first) == lay_out(second))


def _puts_values_in(line: Equation) -> bool:
    opening = (*phrase_of(line.reason), "putting in")[0]
    return line.relation in ("=", "approx") and isinstance(opening, str) and opening.startswith("putting in")


def _without_idle_recalls(steps: list[Step], answer: Answer) -> Iterator[Step]:
    """The steps, less what is recalled a second time, or only because it was found along with what is needed."""
    asked = unfold(Tuple(*formulas_in(answer.subject)))
    targets = Tuple(*(estimator.target for estimator in asked.atoms(*NAMED)))
    given: set[Box] = set()
    for step, following in zip_longest(steps, steps[1:]):
        goes_on = isinstance(following, Equation) and following.left is None
        if not isinstance(step, Equation) or step.left is None or step.reason != "found above" or goes_on:
            yield step
            continue
        lines = [step]
        if isinstance(step.left, NAMED) and isinstance(step.left.target, Tuple) and isinstance(step.right, Tuple):
            pairs = [pair for pair in zip(step.left.target, step.right, strict=True) if mentions(targets, [pair[0]])]
            lines = [replace(step, left=of_parameter(step.left, name), right=value) for name, value in pairs] or lines
        for line in lines:
            if (shown := lay_out(Tuple(line.left, line.right))) not in given:
                given.add(shown)
                yield line


def _without_idle_notation(steps: list[Step], answer: Answer) -> list[Step]:
    """The steps, less each name whose definition is recalled and that nothing after it uses."""
    later = Tuple(*formulas_in((answer.subject, answer.value, answer.conditions)))
    kept: list[Step] = []
    for step in reversed(steps):
        goes_on = bool(kept) and isinstance(kept[-1], Equation) and kept[-1].left is None
        name = step.left if isinstance(step, Equation) and step.reason == "as above" and not goes_on else None
        if name is not None and not later.has(name.func if isinstance(name, AppliedUndef) else name):
            continue
        kept.append(step)
        later = Tuple(*later, *formulas_in(step))
    return kept[::-1]


def said_once(working: list[Block], results: list[Block]) -> tuple[list[Block], list[Block]]:
    """The working and the results, where a last step that only states the result hands its reason to the result."""
    values = working[-1:] if working and _gives_values(working[-1]) else []
    if len(working) == len(values) or not results:
        return working, results
    (*earlier, last), first = working[: len(working) - len(values)], results[0]
    if isinstance(last, Listing) and isinstance(first, Listing) and last.rows == first.rows:
        return [*earlier, *values], results
    if not (isinstance(last, EquationChain) and isinstance(first, EquationChain)):
        return working, results
    (*before, step), (result, *rest) = last.lines, first.lines
    if step.left == lay_out(INTERVAL) and result.role == "supposition" and not values:
        # The ends in numbers lead straight to their values.
        kept = [EquationChain(tuple(before))] if before else []
        lines = (replace(step, left=result.left), replace(result, left=None), *rest)
        return [*earlier, *kept], [EquationChain(lines), *results[1:]]
    if step.left is None or step.left != result.left or step.right not in (result.right, exact_part(result.right)):
        return working, results
    reason = phrase_of(step.reason, "; " if step.reason and result.reason else "", result.reason)
    kept = [EquationChain(tuple(before))] if before else []
    return [*earlier, *kept, *values], [EquationChain((replace(result, reason=reason), *rest)), *results[1:]]


def by_parameter(answer: Answer) -> list[Answer]:
    """One answer for each parameter, where several estimators are asked for together and have general formulas."""
    subject, value, at = answer.subject, answer.value, answer.at
    if not (isinstance(subject, NAMED) and isinstance(subject.target, Tuple) and isinstance(value, Tuple)):
        return [answer]
    if len(value) != len(subject.target) or not (at is None or isinstance(at, Tuple)):
        return [answer]
    return [
        replace(
            answer,
            subject=of_parameter(subject, target),
            value=value[k],
            at=None if at is None else at[k],
            conditions=(),
        )
        for k, target in enumerate(subject.target)
    ]


def _gives_values(block: Block) -> bool:
    return isinstance(block, Paragraph) and block.text[:1] == ("Here ",)


def decimal_part(box: Box) -> Box:
    """The 0.333333 of 1/3 ≈ 0.333333."""
    return box.parts[-1] if isinstance(box, Row) and exact_part(box) != box else box


def exact_part(box: Box) -> Box:
    """The 1/3 of 1/3 ≈ 0.333333."""
    has_decimal = (
        isinstance(box, Row) and box.level == Level.RELATION and box.parts[1:2] in ((Sign("≈"),), (Sign("="),))
    )
    return box.parts[0] if isinstance(box, Row) and has_decimal else box
