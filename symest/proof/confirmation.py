"""Deciding the steps of a worked solution before they are shown."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import reduce

from sympy import Basic, Derivative, Indexed, IndexedBase
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from symest.algebra.calculus.derivatives import differentiate
from symest.algebra.expr.binders import mentions, rewrite, substitute
from symest.errors import Undecided
from symest.model.context import Context
from symest.model.quantities import has_quantity, is_random
from symest.model.variables import Definition, label_of, names_within, unfold
from symest.proof.step_ring import StepRing
from symest.proof.verdicts import RELATIONS, decide_step
from symest.results.records import Claim, Verdict
from symest.results.steps import Equation, Step
from symest.results.unevaluated import plain


def confirm(
    steps: Iterable[Step], context: Context, conditions: tuple[Boolean, ...] = ()
) -> Iterator[tuple[Equation, Verdict]]:
    """Each equation that is a claim with its verdict, under `conditions` and the definitions in the steps before it."""
    defined: dict[Basic, tuple[Basic, Basic]] = {}
    last, ring = None, StepRing(context, conditions)
    for step in steps:
        if not isinstance(step, Equation):
            continue
        left, last = last if step.left is None else step.left, step.right
        if left is None or step.relation not in RELATIONS:
            continue
        left, right = (plain(side) for side in (left, step.right))
        if step.role == "definition" and _key(left) is not None:
            defined[_key(left)] = left, _spelled_out(right, defined)
        elif step.role == "claim":
            left, right = (_at_fixed_responses(_spelled_out(side, defined)) for side in (left, right))
            yield step, decide_step(Claim(left, right, step.relation), context, conditions, ring)


def _at_fixed_responses(expr: Basic) -> Basic:
    """`expr` with each derivative of a function of responses taken, as in a likelihood, with the responses fixed.

    The prover would write Y_i = a + b x_i + u_i through its errors, and hold those fixed.
    """

    def taken(node: Basic) -> Basic:
        if not isinstance(node, Derivative) or has_quantity(node):
            return node
        names = (name for name in names_within(node) if isinstance(name, Definition) and is_random(name))
        responses = frozenset(name.name for name in names if mentions(name.body, node.variables))
        return reduce(differentiate, node.variables, unfold(node.expr, responses)) if responses else node

    with suppress(Undecided):
        return rewrite(expr, taken, (Derivative,))
    return expr


def _key(name: Basic) -> Basic | None:
    label = label_of(name)
    return name.func if isinstance(name, AppliedUndef) else None if isinstance(label, Definition) else label


def _spelled_out(expr: Basic, defined: Mapping[Basic, tuple[Basic, Basic]]) -> Basic:
    def meaning(node: Basic) -> Basic:
        if _key(node) not in defined or isinstance(node, IndexedBase):
            return node
        name, body = defined[_key(node)]
        if type(name) is not type(node):
            return node
        if isinstance(node, AppliedUndef | Indexed):
            skip = isinstance(node, Indexed)
            return substitute(body, dict(zip(name.args[skip:], node.args[skip:], strict=False)))
        return body

    return rewrite(expr, meaning) if defined else expr
