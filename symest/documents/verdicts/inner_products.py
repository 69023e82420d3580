"""An inner product that has the name of its space, as in ⟨f, g⟩_H, obeys the rules of any other."""

from symest.documents.meaning.interpretation import WrittenStep
from symest.documents.trees import DOT_PRODUCT, is_transpose, names_in, rewritten
from symest.notation import Node


def without_name_of_space(step: WrittenStep) -> WrittenStep | None:
    """The step with plain norms and inner products, if it has no other way to multiply vectors. Otherwise None."""
    nodes = [node for side in step.sides for node in side.walk()]
    named = [node for node in nodes if node.kind == "subscript" and node.children[0].is_group("norm", "angle")]
    count = sum(node.is_group("norm", "angle") for node in nodes)
    if len({node.children[1] for node in named}) != 1 or len(named) < count or any(map(is_transpose, nodes)):
        return None
    names = [name for side in step.sides for name in names_in(side)]
    has_entries = {name.stem for name in names if name.subscript} & {name.spelling for name in names}
    if has_entries or any(node.value == DOT_PRODUCT for node in nodes):
        return None
    if not any(node.children[0].is_group("angle") for node in named):
        return None  # a norm such as the largest entry has no inner product

    def plain(node: Node) -> Node | None:
        return rewritten(node.children[0], plain) if node in named else None

    return WrittenStep(rewritten(step.left, plain), rewritten(step.right, plain), step.relation)
