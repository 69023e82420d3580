"""What is wrong in the form of a step, though it may be true in value."""

from collections.abc import Iterable, Iterator

from symest.algebra.expr.binders import free_names
from symest.documents.chains import Chain
from symest.documents.context.statements import Distance
from symest.documents.meaning.interpretation import Interpretation
from symest.documents.trees import called, free_index_letters
from symest.documents.verdicts.ladder import Ladder
from symest.documents.verdicts.run import step_at
from symest.notation import Node


def cautions(chain: Chain, positions: Iterable[int], ladder: Ladder) -> Iterator[tuple[int, str, str]]:
    """The origin, the code and the message of each. An index that is free in the first side may be free anywhere."""
    clause, head = chain.clause, chain.tree(0)
    if not clause.display:
        return
    for position in positions:
        step, side = step_at(chain, position), clause.sides[position + 1]
        interpretation = ladder.at(step, Distance.STEP) if step else None
        if step is None or interpretation is None or interpretation.trace(step).opaque:
            continue
        left, right = (_free(tree, interpretation) for tree in step.sides)
        for caution in interpretation.side(step.right).cautions:
            if caution.code == "shadowed-index":
                yield side.origins[min(caution.node.start, len(side) - 1)], caution.code, caution.message
        if head is None or clause.resumes:
            continue
        for index in sorted((left ^ right) - _given_by(head)):
            message = f"the index {index} is free on the {'right' if index in right else 'left'} side: no sum binds it"
            yield clause.signs[position].typed.origins[0], "free-index", message


def _given_by(head: Node) -> set[str]:
    """The indices that the first side leaves free, or takes as arguments, as in gamma(s, t)."""
    call = called(head)
    return {*free_index_letters(head), *(part.text for part in (call.arguments if call else ()))}


def _free(tree: Node, interpretation: Interpretation) -> set[str]:
    return {name.name for name in free_names(interpretation.side(tree).value)} & set(free_index_letters(tree))
