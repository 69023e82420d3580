"""Arrays such as Y_ij: the range of each subscript, and the means that dots stand for."""

from collections.abc import Sequence
from dataclasses import replace

from symest.documents.trees import (
    INDEX,
    letter,
    names_in,
    number,
    relation,
    subscript_parts,
    subscripted,
    unsubscripted,
)
from symest.notation import Name, Node
from symest.notation.formulas.names import DOT


def summed_ranges(name: Name, formulas: Sequence[Node]) -> tuple[list[str], list[Node]]:
    """The letter and the upper limit of each subscript of an array, from the sums over it."""
    sums = [
        node for tree in formulas for node in tree.walk() if node.kind == "operator" and node.children[0].text == "="
    ]
    indices = [part.text for part in subscript_parts(name)]
    lengths = [letter(f"{name.stem}size{axis + 1}") for axis in range(len(indices))]
    for total in reversed(sums):
        index, upper = total.children[0].children[0].text, total.children[1]
        terms = [subscript_parts(other) for other in names_in(total.children[2]) if other.stem == name.stem]
        for parts in (parts for parts in terms if len(parts) == len(indices) and upper.kind != "empty"):
            for axis in (axis for axis, part in enumerate(parts) if part.is_name(index)):
                indices, lengths[axis] = [part.text for part in parts], upper
    return indices, lengths


def mean_of_array(name: Name, formulas: Sequence[Node]) -> Node | None:
    """The formula of Ybar_i., Ybar_.j or Ybar_.., if the formulas sum Y over the subscripts that it averages."""
    if not _is_mean_over_dots(name):
        return None
    names = [other for tree in formulas for other in names_in(tree)]
    terms = [other for other in names if other.stem == name.letter and len(subscript_parts(other)) == 2]
    if not terms:
        return None
    indices, lengths = summed_ranges(terms[0], formulas)
    blanks = [replace(letter(f"{text}'"), value=INDEX) for text in indices]
    if name.subscript is not None:
        blanks[_axis_kept(name, indices, names)] = name.subscript
    averaged = [length for length, blank in zip(lengths, blanks, strict=True) if blank is not name.subscript]
    if any(length.text.startswith(f"{name.letter}size") for length in averaged):
        return None
    limits = [_with(length, dict(zip(indices, blanks, strict=True))) for length in lengths]
    total, count = subscripted(unsubscripted(terms[0]), Node("list", tuple(blanks))), None
    # A range that depends on the other subscript is summed first.
    for axis in sorted(range(2), key=lambda axis: limits[axis] == lengths[axis]):
        if blanks[axis] is not name.subscript:
            start = relation(blanks[axis], "=", number("1"))
            total = Node("operator", (start, limits[axis], total), "sum")
            count = limits[axis] if count is None else Node("operator", (start, limits[axis], count), "sum")
    return Node("fraction", (total, count or number("1")))


def one_for_each_axis(term: Name, axes: int) -> tuple[Node, ...] | None:
    """The subscripts of a term of an array, with Y_12 as Y_{1,2}. None if there are too few or too many."""
    parts = tuple(subscript_parts(term))
    if len(parts) == 1 and parts[0].kind == "number" and parts[0].text.isdigit():
        parts = tuple(map(number, parts[0].text))
    return parts if len(parts) == axes else None


def dotted_subscripts(mean: Name) -> tuple[Node, ...] | None:
    """The subscripts of a mean with its dots put back, as a problem file has them. None if the name is no such mean."""
    if mean.accents[:1] != ("bar",) or len(mean.accents) > 2:
        return None
    kept = subscript_parts(mean)
    pattern = {(): "xo" if kept else "", ("dot",): "ox"}.get(mean.accents[1:], mean.accents[-1])
    if not kept:
        return () if pattern in ("", "ox") or set(pattern) == {"o"} else None
    if set(pattern) != {"x", "o"} or pattern.count("x") != len(kept):
        return None
    rest = iter(kept)
    return tuple(next(rest) if mark == "x" else Node("name", (), DOT) for mark in pattern)


def _is_mean_over_dots(name: Name) -> bool:
    is_mean = name.accents == ("bar", "dot") or (name.accents == ("bar",) and name.subscript is not None)
    return is_mean and len(subscript_parts(name)) < 2


def _axis_kept(mean: Name, indices: Sequence[str], names: Sequence[Name]) -> int:
    """The place of a mean's subscript. The j of Ybar_j is the second of Y_ij, unless there is a Ybar_i too."""
    labels = {other.subscript.text for other in names if other.stem == mean.stem and other.subscript}
    return 1 if "dot" in mean.accents or labels == {indices[1]} else 0


def _with(tree: Node, letters: dict[str, Node]) -> Node:
    if tree.kind == "name":
        return letters.get(tree.text, tree)
    return tree.with_children(*(_with(child, letters) for child in tree.children))
