"""What is wrong in the form of a step, though it may be true in value."""

from collections.abc import Iterable, Iterator

from symest.algebra.expr.binders import free_names
from symest.documents.chains import Chain
from symest.documents.meaning.interpretation import Interpretation, Unbuilt
from symest.documents.verdicts.chain import equation_at
from symest.notation import Node, free_indices


def cautions(chain: Chain, positions: Iterable[int], interpretation: Interpretation) -> Iterator[tuple[int, str, str]]:
    """The origin, the code and the message of each. An index that is free in the first side may be free anywhere."""
    clause, head = chain.clause, chain.tree(0)
    for position in positions if clause.display else ():
        equation, side = equation_at(chain, position), clause.sides[position + 1]
        if equation is None:
            continue
        try:
            left, right = (_free(tree, interpretation) for tree in (equation.left, equation.right))
        except Unbuilt:
            continue
        for caution in interpretation.side(equation.right).cautions:
            if caution.code == "shadowed-index":
                yield side.origins[min(caution.node.start, len(side) - 1)], caution.code, caution.message
        for index in sorted((left ^ right) - set(free_indices(head))) if head and not clause.resumes else ():
            message = f"the index {index} is free on the {'right' if index in right else 'left'} side: no sum binds it"
            yield clause.signs[position].typed.origins[0], "free-index", message


def _free(tree: Node, interpretation: Interpretation) -> set[str]:
    return {name.name for name in free_names(interpretation.side(tree).value)} & set(free_indices(tree))
