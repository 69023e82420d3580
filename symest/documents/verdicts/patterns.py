"""A slip among the terms that are shown before and after dots, which leaves them with no pattern to read."""

from collections.abc import Callable

from sympy import oo

from symest.documents.context.statements import Distance
from symest.documents.meaning.interpretation import Interpretation, WrittenStep
from symest.documents.trees import has_dots, names_in, number, rewritten
from symest.documents.verdicts.fixes import EditKind
from symest.documents.verdicts.step import StepChecker
from symest.errors import SymestError
from symest.evaluate import evaluate
from symest.model.quantities import Quantity
from symest.notation import Node
from symest.notation.syntax.tree import items_of

# A longer search is mostly among terms that have no pattern for another reason.
MAX_EDITS_OF_PATTERN = 60


def broken_side(step: WrittenStep, checker: StepChecker) -> Node | None:
    """The side with dots that cannot be read, if all else in the step can."""
    if step.relation != "=" or not any(has_dots(node) for side in step.sides for node in side.walk()):
        return None
    interpretation = checker.ladder.widest(step, limit=Distance.PASSAGE)
    subtracting = [side for side in step.sides if any(map(_subtracts_dots, side.walk()))]
    if interpretation is None or subtracting:
        return subtracting[0] if len(subtracting) == 1 else None
    unread = {side: parts for side in step.sides if (parts := interpretation.side(side).trace.opaque)}
    if len(unread) != 1:
        return None
    ((side, parts),) = unread.items()
    # An endless series may diverge, and no edit of one term then changes its value.
    is_endless = any(has_dots(part) and _ends_in_dots(part) for part in parts)
    if is_endless and not _is_finite(step.left if side == step.right else step.right, interpretation):
        return None
    return side if any(map(has_dots, parts)) and not any(map(_nests_dots, parts)) else None


def _is_finite(side: Node, interpretation: Interpretation) -> bool:
    try:
        return not evaluate(interpretation.side(side).value, interpretation.context).value.has(oo, -oo, Quantity)
    except SymestError:
        return False


def _subtracts_dots(node: Node) -> bool:
    """Whether it is like a + b - ... + z, where only the dots have a minus."""
    negated = [term for term in items_of(node, "add") if term.kind == "negative"]
    return node.kind == "add" and len(negated) == 1 and has_dots(negated[0]) and negated[0] != node.children[-1]


def _nests_dots(part: Node) -> bool:
    """Whether a term beside the dots has dots among its arguments. No edit gives such terms a pattern."""
    calls = (node for node in part.walk() if node.kind == "call" and node is not part)
    return has_dots(part) and any(has_dots(node) for call in calls for node in call.walk())


def _ends_in_dots(tree: Node) -> bool:
    return [*tree.walk()][-1].kind == "dots"


def restores_pattern(step: WrittenStep, written: Node, checker: StepChecker) -> Callable[[Node, EditKind], bool]:
    """A test of whether an edit of the side `written` makes the step true, and changes the value of a shown term.

    The step is then false as it is written, since the dots stand for the same terms either way.
    """
    interpretation = checker.ladder.widest(step, limit=Distance.PASSAGE)

    def holds(tree: Node, kind: EditKind) -> bool:
        edited = WrittenStep(tree, step.right) if written == step.left else WrittenStep(step.left, tree)
        if interpretation is None or any(map(_subtracts_dots, written.walk())):
            is_turned = kind == "sign" and not any(node.kind == "negative" and has_dots(node) for node in tree.walk())
            return is_turned and StepChecker(edited.sides, checker.background).derivation(edited) is not None
        if _letters(tree) != _letters(written) or interpretation.error_in(edited):
            return False
        if interpretation.trace(edited).opaque or checker.proof_under(edited, interpretation) is None:
            return False
        shown = WrittenStep(_shown(written), _shown(tree))
        return not interpretation.error_in(shown) and checker.counterexample(shown, interpretation) is not None

    return holds


def _letters(tree: Node) -> set[str]:
    return {name.stem for name in names_in(tree)}


def _shown(tree: Node) -> Node:
    """The formula with only the terms that it shows."""
    return rewritten(tree, lambda node: number("1") if node.kind == "dots" else None)
