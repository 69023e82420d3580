"""The density of a whole sample, when there is no formula for that of one draw."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from symest.documents.context import letters
from symest.documents.context.statements import Property
from symest.documents.trees import (
    called,
    general_term,
    has_dots,
    is_numbered,
    letter,
    names_in,
    number,
    relation,
    subscript_letters,
)
from symest.notation import Call, Name, Node, name_of
from symest.notation.syntax.tree import joined

if TYPE_CHECKING:
    from symest.documents.meaning.scope import DocumentScope


def by_independence(call: Call, scope: DocumentScope) -> Node | None:
    """f(x_1, ..., x_n) as the product of the f(x_i) that the formulas write. None unless the draws are independent."""
    stated = [each for each in scope.knowledge.every(Property) if each.word == "independent"]
    found = factor_of(call, scope.symbols.formulas) if stated else None
    if found is None:
        return None
    factor, index, stem = found
    scope.use(stated[-1])
    return Node("operator", (relation(letter(index), "=", number("1")), scope.symbols.size(stem), factor), "prod")


def factor_of(call: Call, formulas: Sequence[Node]) -> tuple[Node, str, str] | None:
    """The density of one draw, with its index and its stem, if the call is the density of the whole sample."""
    whole = _sample_in(call)
    if whole is None or call.name.letter not in letters.DENSITIES:
        return None
    for other, term in _densities_of_terms(formulas):
        if _is_of_term(other.name, call.name, term) and term.stem == whole.stem and other.given == call.given:
            assert term.subscript is not None
            return other.node, term.subscript.text, term.stem
    return None


def _is_of_term(single: Name, joint: Name, term: Name) -> bool:
    """Whether `single` names the density of `term` in the family of `joint`, and not that of another term."""

    def marks(name: Name) -> set[str]:
        written = (node.text for node in name.subscript.walk() if node.kind == "name") if name.subscript else ()
        return {text for text in written if text in letters.INDICES or letters.is_greek(text)}

    own = set(subscript_letters(term))
    return (single.letter, single.accents) == (joint.letter, joint.accents) and marks(single) - own == marks(joint)


def _sample_in(call: Call) -> Name | None:
    """The first name of the arguments, if they are a list of terms, a slice or a name with no subscript."""
    listing = joined("list", call.arguments)
    name = name_of(listing)
    if has_dots(listing) or (name and not is_numbered(name)):
        return general_term(names_in(listing)[0]) if names_in(listing) else None
    return None


def _densities_of_terms(formulas: Sequence[Node]) -> Iterator[tuple[Call, Name]]:
    """The calls such as f(x_i) under a sum or a product over i."""
    for total in (node for tree in formulas for node in tree.walk() if node.kind == "operator"):
        for call in filter(None, map(called, total.children[2].walk())):
            term = name_of(call.arguments[0]) if len(call.arguments) == 1 else None
            if term and term.subscript and term.subscript.kind == "name" and is_numbered(term):
                yield call, term


def may_factorise(formulas: Sequence[Node]) -> bool:
    """Whether the formulas have the density of a whole sample beside that of one draw."""
    calls = (call for tree in formulas for node in tree.walk() if (call := called(node)))
    return any(factor_of(call, formulas) for call in calls)
