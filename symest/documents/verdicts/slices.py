"""A step between densities of slices, such as x_{1:t} and x_{1:t-1}, with the longer one written as its pieces."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from symest.documents.meaning.interpretation import WrittenStep
from symest.documents.meaning.samples import ends_of
from symest.documents.times import Time, time_in
from symest.documents.trees import called, rewritten, subscripted, unsubscripted
from symest.notation import Name, Node, name_of
from symest.notation.syntax.tree import items_of, joined


class Slice(NamedTuple):
    name: Name
    first: Time
    last: Time


def with_slices_split(step: WrittenStep) -> WrittenStep | None:
    """The step with each slice that holds another written as its two pieces. None if it has no such slices."""
    slices = [*dict.fromkeys(each for side in step.sides for each in _slices(side))]
    pieces = {whole.name.node: found for whole in slices if (found := _pieces(whole, slices))}

    def split(node: Node) -> Node | None:
        if not (call := called(node)):
            return None
        inside = call.node.children[1].children[0] if call.node.children[1].kind == "group" else None
        if inside is None or not any(part in pieces for part in (*call.arguments, *call.given)):
            return None
        lists = [
            joined("list", [p for item in items_of(part) for p in pieces.get(item, (item,))])
            for part in items_of(inside, "given")
        ]
        content = inside.with_children(*lists) if inside.kind == "given" else lists[0]
        return node.with_children(node.children[0], node.children[1].with_children(content))

    return WrittenStep(rewritten(step.left, split), rewritten(step.right, split), step.relation) if pieces else None


def _slices(tree: Node) -> Iterator[Slice]:
    for name in filter(None, map(name_of, tree.walk())):
        if name.subscript and (ends := ends_of([name.node])):
            yield Slice(name, time_in(ends[0]), time_in(ends[1]))


def _pieces(whole: Slice, slices: list[Slice]) -> tuple[Node, Node] | None:
    """Two slices, or a slice and a term, that make up the `whole`."""
    others = [each for each in slices if each.name.stem == whole.name.stem and each != whole]
    terms = (
        Slice(replace(whole.name, node=subscripted(unsubscripted(whole.name), end.node)), end, end) for end in whole[1:]
    )
    candidates = [*others, *terms]
    pairs = ((a, b) for a in candidates for b in candidates if a in others or b in others)
    for first, second in pairs:
        meet = replace(first.last, offset=first.last.offset + 1) == second.first
        if meet and (first.first, second.last) == (whole.first, whole.last):
            return first.name.node, second.name.node
    return None
