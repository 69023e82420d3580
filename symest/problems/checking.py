"""The steps of an answer: each is decided before it is shown, and the last says how the answer was checked."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from math import isclose

from sympy import Basic, Expr, Float, Indexed, Symbol, Tuple
from sympy.core.function import AppliedUndef

from symest.algebra.numeric.numbers import decimal_of
from symest.evaluate import Evaluation, citing
from symest.model.context import Context
from symest.model.quantities import Estimation, Quantity, has_quantity, is_random
from symest.model.specialise import specialise
from symest.model.variables import unfold
from symest.proof import confirm
from symest.results.steps import Equation, Remark, Step
from symest.results.unevaluated import plain

WITHHELD = "The steps are withheld, since one of them failed its own check. Please report this."
CHECKED = {
    "enumeration": "Checked independently by enumeration.",
    "quadrature": "Checked independently by numerical calculation.",
    "simulation": "Checked independently by simulation, to within its sampling error.",
}


def checked_steps(subject: Basic, evaluation: Evaluation, context: Context) -> tuple[Step, ...]:
    """The steps of `evaluation`, or a remark in their place if one of them is refuted."""
    steps, general = citing(evaluation.final.explain, asked=subject), evaluation.general
    if general is not None and not evaluation.direct:
        conditions = (*general.conditions, *general.generic, *context.domain(subject).conditions)
        # A line that only states the answer would be compared with itself.
        stated = (_unless_the_answer(step, subject, general.value) for step in steps)
        verdicts = confirm(stated, Context(context.facts), conditions)
    else:
        verdicts = confirm(_at(steps, evaluation.values), Context(context.facts), evaluation.final.conditions)
    if any(verdict.status == "refuted" for _, verdict in verdicts) or any(_wrong_arithmetic(steps)):
        return (Remark(WITHHELD),)
    if evaluation.check == "none" or not steps or not has_quantity(subject):
        return steps
    return (*steps, Remark(CHECKED[evaluation.check], role="check"))


def _unless_the_answer(step: Step, subject: Basic, value: object) -> Step:
    """The step, which is no longer a claim if it says that the subject is the value."""
    if not isinstance(step, Equation) or step.role != "claim" or step.relation != "=":
        return step
    return replace(step, role="supposition") if (step.left, step.right) == (subject, value) else step


def _at(steps: Sequence[Step], values: Mapping[Symbol, Expr]) -> Iterator[Step]:
    """The claims of a solution that was worked at these values, with the values put in.

    Only claims about sampling distributions are kept. The others speak of data or of unknowns, and their arithmetic is
    all that can be confirmed.
    """
    last = None
    for step in steps:
        if not isinstance(step, Equation):
            continue
        left, last = last if step.left is None else step.left, step.right
        if left is None or step.role != "claim":
            continue
        sides = unfold(Tuple(plain(left), plain(step.right)))
        has_constants = any(not is_random(term) for term in sides.atoms(Indexed))
        if sides.has(Quantity) and not (sides.has(Estimation, AppliedUndef) or is_random(sides) or has_constants):
            left, right = specialise(sides, values)
            yield replace(step, left=left, right=right)


def _wrong_arithmetic(steps: Sequence[Step]) -> Iterator[Equation]:
    """Each line that says that one number equals the number on the line before, when it does not."""
    for before, line in pairwise(steps):
        if isinstance(before, Equation) and isinstance(line, Equation) and line.left is None and line.relation == "=":
            sides = plain(before.right), plain(line.right)
            if sides[0] != sides[1] and all(
                isinstance(side, Expr) and side.is_number and side.is_finite and not side.has(Float) for side in sides
            ):
                first, second = (decimal_of(side, 12) for side in sides)
                if first and second and not isclose(float(first), float(second), rel_tol=1e-9):
                    yield line
