"""Which sequences of a derivation have vectors or matrices as their terms, such as the x_i of x_i^T b."""

from collections.abc import Iterator, Sequence
from dataclasses import field
from itertools import pairwise
from typing import Literal

from symest.documents.context.knowledge import Knowledge
from symest.documents.context.statements import Shape
from symest.documents.trees import (
    index_letters,
    is_mean,
    is_numbered,
    is_term,
    is_transpose,
    key_of,
    names_in,
    subscript_parts,
)
from symest.frozen import frozen
from symest.notation.syntax.tree import Name, Node, bare, items_of, name_of

Layout = Literal["column", "row", "matrix"]


@frozen
class TermShapes:
    """`layouts` has the stem of each sequence whose terms are shown to be no scalars, and `sizes` any stated sizes.

    The terms of the `undecided` sequences are vectors if they are added to one, or follow a row. Those of the `summed`
    ones are summed over or averaged. Any other sequence holds the entries of a vector that is written beside it.
    """

    layouts: dict[str, Layout] = field(default_factory=dict)
    sizes: dict[str, tuple[Node, ...]] = field(default_factory=dict)
    undecided: frozenset[str] = frozenset()
    summed: frozenset[str] = frozenset()

    def stem_of(self, name: Name) -> str | None:
        """The sequence that has the shape of `name`, which is one of its terms or their mean."""
        if name.stem not in self.layouts and is_mean(name) and not is_term(name):
            stem = name.stem.removesuffix("bar")
            is_whole = name.subscript is None or is_numbered(name)
            return stem if is_whole and (stem in self.layouts or stem in self.undecided) else None
        if not is_numbered(name) or len(subscript_parts(name)) > 1:
            return None
        return name.stem if name.stem in self.layouts or (name.stem in self.undecided and is_term(name)) else None

    def key(self, name: Name) -> str:
        """What the shape of `name` is kept under. All the terms of a sequence share one."""
        stem = self.stem_of(name)
        return name.spelling if stem is None else key_of_terms(stem)


def key_of_terms(stem: str) -> str:
    return f"{stem}_·"


def terms_in(formulas: Sequence[Node], knowledge: Knowledge) -> TermShapes:
    """What the formulas, and the shapes that the text states, show of their sequences."""
    names = [name for tree in formulas for name in names_in(tree)]
    terms = [name for name in names if _has_one_index(name) and name.letter != "I"]
    nodes = [node for tree in formulas for node in tree.walk()]
    squared = squared_names(formulas)
    stated = {name.stem: shape for name in terms if (shape := knowledge.get(Shape, name.stem)) and shape.of_terms}
    stated = {stem: shape for stem, shape in stated.items() if shape.kind != "vector" or stem not in squared}
    shown = _shown_by_form(terms, nodes) - stated.keys()
    shown |= {stem for stem, shape in stated.items() if shape.kind != "scalar"}
    layouts = {stem: _layout(stem, stated.get(stem), nodes) for stem in sorted(shown)}
    beside: dict[str, Layout] = dict.fromkeys(sorted(_beside_matrices(layouts, nodes) - stated.keys()), "matrix")
    return TermShapes(
        beside | layouts,
        {stem: shape.sizes for stem, shape in stated.items()},
        frozenset(_small_letters(terms, names) - shown - stated.keys()),
        frozenset(_summed(names, nodes)),
    )


def squared_names(formulas: Sequence[Node]) -> set[str]:
    """The keys of the small letters that are squared, alone or in a sum. Whatever was said, they are no vectors."""
    nodes = [node for tree in formulas for node in tree.walk()]
    if any(is_transpose(node) or node.is_group("norm", "angle") for node in nodes):
        return set()
    bases = [node.children[0] for node in nodes if node.kind == "power" and node.children[1].text == "2"]
    plain = [base for base in bases if not any(part.kind in ("call", "operator") for part in base.walk())]
    small = [base for base in plain if all(name.letter[0].islower() and not name.font for name in names_in(base))]
    return {key_of(name) for base in small for name in names_in(base)}


def _shown_by_form(terms: Sequence[Name], nodes: Sequence[Node]) -> set[str]:
    """The sequences whose terms are bold or are transposed."""
    transposed = {term.stem for node in nodes if (term := _transposed_term(node))}
    return transposed | {name.stem for name in terms if name.font == "bold"}


def _beside_matrices(layouts: dict[str, Layout], nodes: Sequence[Node]) -> set[str]:
    """The sequences with a capital whose terms multiply those of a sequence of matrices."""
    found: set[str] = set()
    for product in (node for node in nodes if node.kind == "juxtaposed"):
        names = [_transposed_term(factor) or name_of(factor) for factor in product.children]
        stems = {name.stem for name in names if name and _has_one_index(name) and name.letter[0].isupper()} - {"I"}
        if any(layouts.get(stem) == "matrix" for stem in stems):
            found |= stems
    return found


def _small_letters(terms: Sequence[Name], names: Sequence[Name]) -> set[str]:
    """The sequences with a small letter that is nowhere written alone."""
    return {name.stem for name in terms if name.letter[0].islower()} - {n.stem for n in names if n.subscript is None}


def _summed(names: Sequence[Name], nodes: Sequence[Node]) -> Iterator[str]:
    sums = [node for node in nodes if node.kind == "operator"]
    bound = {part.text for node in sums for part in node.children[0].walk()}
    yield from (name.stem for name in names if bound.intersection(index_letters(name)))
    yield from (name.stem for node in sums if node.children[0].kind == "empty" for name in names_in(node.children[2]))
    yield from (name.stem.removesuffix("bar") for name in names if is_mean(name))


def _has_one_index(name: Name) -> bool:
    return is_term(name) and len(subscript_parts(name)) == 1


def _transposed_term(node: Node) -> Name | None:
    name = name_of(bare(node.children[0])) if is_transpose(node) else None
    return name if name and _has_one_index(name) else None


def _layout(stem: str, stated: Shape | None, nodes: Sequence[Node]) -> Layout:
    """Texts differ: x_i^T b makes x_i a column, and x_i b a row. A capital may be a matrix."""
    if stated and stated.sizes[1:]:
        return "column" if stated.sizes[1].text == "1" else "row" if stated.sizes[0].text == "1" else "matrix"
    if stated and stated.kind == "matrix":
        return "matrix"
    signs = set(_signs_of_layout(stem, nodes))
    if "column" in signs:
        return "column"
    if stem[0].isupper() and not stated:
        return "matrix"
    return "row" if signs else "column"


def _signs_of_layout(stem: str, nodes: Sequence[Node]) -> Iterator[Layout]:
    def is_plain(node: Node) -> bool:
        name = name_of(node)
        return name is not None and name.stem == stem and _has_one_index(name)

    def is_flipped(node: Node) -> bool:
        return is_transpose(node) and is_plain(bare(node.children[0]))

    inverted = {part for node in nodes if _is_inverse(node) for part in node.walk()}
    for product in (node for node in nodes if node.kind == "juxtaposed"):
        for first, second in pairwise(product.children):
            is_inverted_square = is_flipped(first) and is_plain(second) and product in inverted
            if (is_plain(first) and is_flipped(second)) or (is_flipped(first) and _is_coefficients(second)):
                yield "column"
            elif (is_plain(first) and _is_coefficients(second)) or is_inverted_square:
                yield "row"


def _is_inverse(node: Node) -> bool:
    return node.kind == "power" and [part.text for part in items_of(node.children[1], "negative")] == ["1"]


def _is_coefficients(node: Node) -> bool:
    """Whether a factor is written as a vector that is the same for every term."""
    name = name_of(node)
    if name is None or is_term(name) or not name.letter[0].islower():
        return False
    return name.font == "bold" or name.letter in ("beta", "gamma", "theta", "delta")
