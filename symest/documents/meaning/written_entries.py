"""Which names are entries of a vector or a matrix that a derivation also writes whole, as a_i is of a."""

from __future__ import annotations

from typing import TYPE_CHECKING

from symest.documents.context.statements import Meaning, Shape
from symest.documents.meaning.axes import COLUMN, MATRIX, SCALAR, AxesOfParts
from symest.documents.meaning.opaque import Misfit
from symest.documents.trees import (
    is_term,
    letter,
    listed_terms,
    name_in,
    names_in,
    nodes_in,
    number,
    subscript_parts,
    subscripted,
    unsubscripted,
)
from symest.notation import Name, Node
from symest.notation.syntax.tree import bare, spell

if TYPE_CHECKING:
    from symest.documents.meaning.symbol_table import SymbolTable


class WrittenEntries:
    """`wholes` has the vector or the matrix of each such entry. Either the whole gives its entries, or they give it."""

    def __init__(self, symbols: SymbolTable, axes: AxesOfParts) -> None:
        self.symbols = symbols
        heads = [each.head for each in symbols.knowledge.every(Meaning) if each.general]
        names = [name for tree in (*symbols.formulas, *heads) for name in names_in(tree)]
        arrays = {(name.stem, axes.of(name.node)): name for name in names if name.subscript is None}
        vectors = {name.stem: name for name in names if is_term(name) and axes.of(name.node) == COLUMN}
        self.wholes: dict[Name, Name] = {}
        for term in (name for name in names if is_term(name) and axes.of(name.node) == SCALAR):
            has_two = len(subscript_parts(term)) == 2
            keys = [(term.stem, MATRIX), (term.stem.upper(), MATRIX)] if has_two else [(term.stem, COLUMN)]
            if whole := next(filter(None, map(arrays.get, keys)), None):
                self.wholes[term] = whole
            elif has_two and len(subscript_parts(vectors.get(term.stem, term))) == 1:
                self.wholes[term] = vectors[term.stem]

    def whole_of(self, name: Name) -> Node | None:
        """The vector or the matrix that gives this entry its value."""
        whole = next((whole for term, whole in self.wholes.items() if _are_alike(term, name)), None)
        if whole and whole.subscript:
            return subscripted(unsubscripted(whole), subscript_parts(name)[0])
        return whole.node if whole and not self.term_of(whole) else None

    def term_of(self, whole: Name) -> Name | None:
        """The general term that gives the entries of a vector or a matrix, since the text says more of it."""
        term = next((term for term, other in self.wholes.items() if other == whole), None)
        if term is None or whole.subscript:
            return None
        indices = [letter(text) for text in "ij"[: len(subscript_parts(term))]]
        general = name_in(subscripted(unsubscripted(term), Node("list", (*indices,)) if indices[1:] else indices[0]))
        meaning = self.symbols.meaning(whole)
        is_listed = not indices[1:] and (meaning is None or listed_terms(meaning.body) is not None)
        return general if is_listed or self.symbols.knowledge.general_meaning(general) else None

    def limits(self) -> tuple[Node, Node] | None:
        """The limits of every sum over entries. None if there is none. Raises Misfit if they differ."""
        found = set()
        for total in (node for node in nodes_in(self.symbols.formulas) if node.kind == "operator"):
            lower, upper, body = total.children
            index, first = lower.children if lower.text == "=" else (lower, number("1"))
            for term in (name for name in names_in(body) if name in self.wholes):
                places = subscript_parts(term)[len(subscript_parts(self.wholes[term])) :]
                if lower.kind == "empty" or any(part.is_name(index.text) for part in nodes_in(places)):
                    found.add((first, self.symbols.size(term.stem) if upper.kind == "empty" else upper))
        if len(found) > 1 or not all(self._is_whole_axis(*limits) for limits in found):
            raise Misfit("these sums do not run over all the entries", 1, 1)
        return found.pop() if found else None

    def _is_whole_axis(self, first: Node, last: Node) -> bool:
        """Whether the limits count from 0 or from 1 to one letter, and give every size that the text has stated."""
        shapes = (self.symbols.knowledge.get(Shape, whole.stem) for whole in self.wholes.values())
        stated = {spell(bare(size)) for shape in shapes if shape for size in shape.sizes} - {"1"}
        length = spell(last) if first.text == "1" else f"{spell(last)}+1"
        return first.text in ("0", "1") and not last.children and stated <= {length}


def _are_alike(first: Name, second: Name) -> bool:
    """Whether two names are terms of one sequence."""
    shapes = [(name.stem, name.font, len(subscript_parts(name))) for name in (first, second)]
    return shapes[0] == shapes[1]
