"""The evidence that a derivation is about matrices, and about which."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from symest.documents.context.conventions import readings_of_law
from symest.documents.context.knowledge import TextEntry
from symest.documents.meaning.shapes import Shapes
from symest.documents.trees import applied, called, is_transpose, names_in, parameter_name, squared_name, template
from symest.notation import Node, family_of, law_call, name_of
from symest.notation.statements.facts import OF_MATRICES
from symest.notation.syntax.tree import bare, items_of

if TYPE_CHECKING:
    from symest.documents.meaning.symbol_table import SymbolTable


def shapes_in(symbols: SymbolTable) -> Shapes:
    """With no evidence of a matrix anywhere in the symbols, every name is a scalar."""
    stated = [entry for spelling in symbols.names if (entry := symbols.knowledge.get("shape", spelling))]
    declared = {entry.subject: entry.trees or entry.detail for entry in stated if entry.detail != "scalar"}
    scalars = {entry.subject for entry in stated if entry.detail == "scalar"}
    sizes = [size for entry in stated for size in entry.trees]
    shapes = Shapes(declared, scalars | set(_scalars([*sizes, *_scalar_places(symbols.formulas)])), symbols.function)
    laws = [entry for entry in symbols.entries.values() if entry.kind == "law"]
    statements = [entry.trees[0] for entry in symbols.premises if entry.kind == "premise"]
    qualified = {
        tree: entry.detail for entry in symbols.premises if entry.detail in OF_MATRICES for tree in entry.trees
    }
    transposed = symbols.usage.transposed & symbols.names.keys()
    written = [*symbols.formulas, *statements, *(entry.trees[1] for entry in laws)]
    if not (declared or transposed or qualified or any(_shows_matrices(tree, symbols) for tree in written)):
        return shapes
    for name in symbols.names.values():
        if name.spelling in transposed or (name.font == "bold" and name.letter not in ("E", "P")):
            shapes.promote(name.node)
    for tree in qualified:
        shapes.promote(tree, True)
    bodies = [entry.trees[1] for entry in symbols.entries.values() if entry.kind == "function"]
    squares = [template("A^2", A=tree) for tree, word in qualified.items() if word != "full column rank"]
    meanings = [entry.trees for entry in symbols.entries.values() if entry.kind == "meaning"]
    of_laws = [sides for entry in laws for sides in _alike_by_law(entry)]
    shapes.infer([*meanings, *([tree] for tree in (*statements, *bodies, *squares)), *of_laws, symbols.trees])
    return shapes


def _shows_matrices(tree: Node, symbols: SymbolTable | None = None) -> bool:
    """Whether the formula could not be about scalars. The prime of a function is a derivative."""
    call = called(tree)
    if call and (call.name.letter in ("tr", "det", "rank") or (call.primes and symbols and not symbols.function(tree))):
        return True
    identity = tree.kind == "subscript" and tree.children[0].is_name("I") and tree.children[1].is_name("n", "p", "d")
    bold = (tree.kind, tree.text) == ("accent", "bold")
    if identity or bold or tree.kind == "matrix" or tree.is_group("norm") or is_transpose(tree):
        return True
    return any(
        _shows_matrices(child, symbols)
        for child in tree.children[1 if call and (call.primes or call.name.letter == "I") else 0 :]
    )


def _scalar_places(trees: Sequence[Node]) -> Iterator[Node]:
    """Divisors, the upper limits of sums, and small letters that are squared."""
    for node in (node for tree in trees for node in tree.walk()):
        if node.kind in ("fraction", "over"):
            yield node.children[-1]
        elif node.kind == "operator":
            yield node.children[1]
        elif (name := squared_name(node)) and name.letter[0].islower():
            yield name.node


def _scalars(places: Sequence[Node]) -> Iterator[str]:
    factors = [part for place in places if not _shows_matrices(place) for part in items_of(bare(place), "juxtaposed")]
    return (name.spelling for part in factors if (name := parameter_name(part)))


def _alike_by_law(entry: TextEntry) -> Iterator[list[Node]]:
    """A normal vector has the shape of its mean, and its variance is its covariance matrix."""
    name, calls = name_of(entry.trees[0]), [law_call(reading) for reading in readings_of_law(entry)[:1]]
    for call in calls if name and name.subscript is None else ():
        if family_of(call) == "Normal" and len(call.arguments) == 2:
            yield [entry.trees[0], call.arguments[0]]
            if any(inner.letter[0].isupper() for inner in names_in(call.arguments[1])):
                yield [applied("Var", entry.trees[0]), call.arguments[1]]
