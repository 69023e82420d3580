"""Deciding the steps of a worked solution before they are shown."""

from collections.abc import Iterable, Iterator, Mapping

from sympy import Basic, Indexed, IndexedBase
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import rewrite, substitute
from symest.model.context import Context
from symest.model.variables import Definition, label_of
from symest.proof.verdicts import RELATIONS, decide_step
from symest.results.records import Claim, Verdict
from symest.results.steps import Equation, Step
from symest.results.unevaluated import plain


def confirm(
    steps: Iterable[Step], context: Context, conditions: tuple[Boolean, ...] = ()
) -> Iterator[tuple[Equation, Verdict]]:
    """Each equation that is a claim with its verdict, under `conditions` and the definitions in the steps before it."""
    defined: dict[Basic, tuple[Basic, Basic]] = {}
    last = None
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
            claim = Claim(_spelled_out(left, defined), _spelled_out(right, defined), step.relation)
            yield step, decide_step(claim, context, conditions)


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
