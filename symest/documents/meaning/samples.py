"""The density of a whole sample, when there is no formula for that of one draw."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from symest.documents.context import letters
from symest.documents.context.statements import Property
from symest.documents.trees import (
    applied,
    called,
    general_term,
    has_dots,
    is_numbered,
    letter,
    names_in,
    number,
    relation,
    rewritten,
    subscript_letters,
    template,
)
from symest.notation import Call, Name, Node, name_of
from symest.notation.syntax.tree import joined

if TYPE_CHECKING:
    from symest.documents.meaning.scope import DocumentScope


def by_independence(call: Call, scope: DocumentScope) -> Node | None:
    """A joint density, a likelihood or a posterior, by the product of the f(x_i) that the formulas write.

    None unless the draws are independent.
    """
    stated = [each for each in scope.knowledge.every(Property) if each.word == "independent"]
    found = factor_of(call, scope.symbols.formulas) if stated else None
    if found is None:
        return None
    factor, index, stem = found
    scope.use(stated[-1])
    listing = call.arguments if _is_of_sample(call, factor) else call.given
    first, last = ends_of(listing) or (number("1"), scope.symbols.size(stem))
    product = Node("operator", (relation(letter(index), "=", first), last, factor), "prod")
    if call.name.letter in letters.LIKELIHOODS | letters.LOG_LIKELIHOODS:
        return applied("log", product) if call.name.letter in letters.LOG_LIKELIHOODS else product
    if _is_of_sample(call, factor):
        return product
    prior, evidence = (_with_arguments(call, parts) for parts in (call.arguments, call.given))
    return Node("fraction", (Node("product", (prior, product)), evidence))


def ends_of(parts: Sequence[Node]) -> tuple[Node, Node] | None:
    """The first and the last position in x_1, ..., x_n or x_{1:n}. None for a name with no such subscript."""
    positions = [name.subscript for part in parts if (name := name_of(part)) and name.subscript]
    if len(positions) > 1:
        return positions[0], positions[-1]
    ends = re.fullmatch(r"\{(\w+):([-+\w ]+)\}", positions[0].text) if positions else None
    return (template(ends[1]), template(ends[2])) if ends else None


def _with_arguments(call: Call, parts: Sequence[Node]) -> Node:
    return call.node.with_children(call.node.children[0], Node("group", (joined("list", [*parts]),), "()"))


def _is_of_sample(call: Call, factor: Node) -> bool:
    """Whether the call is given what the density of one draw is, rather than being a function of that."""
    single = called(factor)
    return single is not None and single.given == call.given


def factor_of(call: Call, formulas: Sequence[Node]) -> tuple[Node, str, str] | None:
    """The density of one draw, with its index and its stem, if the call is made of that of the whole sample."""
    for other, term in _densities_of_terms(formulas):
        if _is_joint(call, other, term) or _is_function_of_parameters(call, other, term):
            assert term.subscript is not None
            return other.node, term.subscript.text, term.stem
    return None


def _is_joint(call: Call, single: Call, term: Name) -> bool:
    whole = _sample_in(call.arguments) if call.name.letter in letters.DENSITIES else None
    is_alike = _is_of_term(single.name, call.name, term) and single.given == call.given
    return whole is not None and whole.stem == term.stem and is_alike


def _is_function_of_parameters(call: Call, single: Call, term: Name) -> bool:
    """Whether it is the L(θ) or the p(θ | x_1, ..., x_n) that goes with f(x_i | θ)."""
    is_density = single.name.letter in letters.DENSITIES and not (single.name.subscript or single.name.accents)
    if not is_density or call.name.subscript or call.name.accents or not single.given or call.arguments != single.given:
        return False
    data = _sample_in(call.given) if call.given else None
    if call.name.letter in letters.LIKELIHOODS | letters.LOG_LIKELIHOODS:
        return not call.given or (data is not None and data.stem == term.stem)
    return call.name.letter in letters.GENERIC_DENSITIES and data is not None and data.stem == term.stem


def _is_of_term(single: Name, joint: Name, term: Name) -> bool:
    """Whether `single` names the density of `term` in the family of `joint`, and not that of another term."""

    def marks(name: Name) -> set[str]:
        written = (node.text for node in name.subscript.walk() if node.kind == "name") if name.subscript else ()
        return {text for text in written if text in letters.INDICES or letters.is_greek(text)}

    own = set(subscript_letters(term))
    return (single.letter, single.accents) == (joint.letter, joint.accents) and marks(single) - own == marks(joint)


def _sample_in(parts: Sequence[Node]) -> Name | None:
    """The first name of the arguments, if they are a list of terms, a slice or a name with no subscript."""
    listing = joined("list", [*parts])
    name = name_of(listing)
    is_one_run = len({each.stem for each in names_in(listing)}) == 1 and parts[-1].kind != "dots"
    is_whole = name is not None and not is_numbered(name) and (name.subscript is None or ends_of(parts))
    if (has_dots(listing) and is_one_run) or is_whole:
        return general_term(names_in(listing)[0]) if names_in(listing) else None
    return None


def _densities_of_terms(formulas: Sequence[Node]) -> Iterator[tuple[Call, Name]]:
    """The calls such as f(x_i) under a sum or a product over i, which may be written with dots."""
    for body in filter(None, (_general_term_of(node) for tree in formulas for node in tree.walk())):
        for call in filter(None, map(called, body.walk())):
            term = name_of(call.arguments[0]) if len(call.arguments) == 1 else None
            if term and term.subscript and term.subscript.kind == "name" and is_numbered(term):
                yield call, term


def _general_term_of(total: Node) -> Node | None:
    """The body of a sum or a product. That of f(x_1) ... f(x_n) is its last item, with i in place of n."""
    if total.kind == "operator":
        return total.children[2]
    if total.kind not in ("juxtaposed", "product", "add") or not has_dots(total):
        return None
    last = total.children[-1]
    ends = {name.subscript for name in names_in(last) if name.subscript and name.subscript.kind != "number"}
    return rewritten(last, dict.fromkeys(ends, letter("i")).get) if len(ends) == 1 else None


def may_factorise(formulas: Sequence[Node]) -> bool:
    """Whether the formulas have the density of a whole sample beside that of one draw."""
    if not any(_densities_of_terms(formulas)):
        return False
    calls = (call for tree in formulas for node in tree.walk() if (call := called(node)))
    return any(factor_of(call, formulas) for call in calls)
