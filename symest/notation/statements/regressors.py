"""Numbered sequences of constants: x_{i1}, x_{1,i} and x_{1i} are each the term i of a sequence called x_1."""

from collections.abc import Iterable
from dataclasses import replace

from symest.notation.syntax.tree import Node

Regressor = tuple[str, str]


def _parts(node: Node) -> tuple[Regressor, Node, bool] | None:
    """The letter and its number, the index, and whether the subscript could be a multiple of the index."""
    if node.kind != "subscript" or node.children[0].kind != "name":
        return None
    letter, subscript = node.children
    if subscript.kind not in ("juxtaposed", "list") or len(subscript.children) != 2:
        return None
    index, number = sorted(subscript.children, key=lambda part: part.kind)
    if not index.is_name("i", "j") or number.kind != "number":
        return None
    return (letter.text, number.text), index, subscript.kind == "juxtaposed" and subscript.children[0] is number


def regressors_in(trees: Iterable[Node]) -> set[Regressor]:
    """X_{2i} stays an even term of X unless X_{1i} is written too."""
    found = [parts for tree in trees for node in tree.walk() if (parts := _parts(node))]
    letters = {letter for (letter, number), _, multiple in found if number == "1" or not multiple}
    return {regressor for regressor, _, _ in found if regressor[0] in letters}


def renamed(node: Node, regressors: set[Regressor]) -> Node:
    """The tree with each regressor as one name."""
    if (parts := _parts(node)) and parts[0] in regressors:
        return node.with_children(replace(node.children[0], text="_".join(parts[0])), parts[1])
    if node.kind == "subscript":
        base, number = node.children
        letter = base.children[0] if base.kind == "accent" else base
        if (letter.text, number.text) in regressors:
            name = replace(letter, text=f"{letter.text}_{number.text}", end=node.end)
            return name if base is letter else replace(base, children=(name,), end=node.end)
    return node.with_children(*(renamed(child, regressors) for child in node.children))
