"""Which letters a text uses as indices."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

from symest.documents.context import letters
from symest.documents.trees import (
    INDEX,
    LAST_TERM,
    called,
    has_dots,
    is_index,
    is_numbered,
    names_in,
    rewritten,
    subscript_letters,
)
from symest.notation import name_of
from symest.notation.syntax.tree import Node, items_of

_OUTCOME = letters.RESPONSES[1]


def index_letters_of(trees: Iterable[Node]) -> frozenset[str]:
    """The small letters in subscripts that are summed over or shifted, or that stand for nothing else.

    The x of s_x is the name of a variable, and the n of X_n is a size, so neither is an index.
    """
    running: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    lone: set[str] = set()
    values: set[str] = set()
    paired: set[str] = set()
    mentioned: set[str] = set()  # on their own in the prose, as in "lamb j of flock h"
    for tree in trees:
        for node in tree.walk():
            if node.kind == "operator":
                bound = _bound_letters(node.children[0])
                running.update(
                    bound & {text for name in names_in(node.children[2]) for text in subscript_letters(name)}
                )
                sizes.update(name.spelling for name in names_in(node.children[1]))
            elif node.kind == "subscript":
                _note_subscript(node.children[1], lone, running)
                paired.update(_beside_index(node.children[1]))
        named = mentioned if tree.kind == "name" else values
        named.update(name.letter.lower() for name in names_in(tree) if not name.subscript or name.letter.islower())
    unused = lone - values - (mentioned - paired) - set("mn") - letters.DATA
    found = {text for text, count in running.items() if count > sizes[text]} | unused
    return frozenset(text for text in found if len(text) == 1 and text.islower()) - letters.INDICES


def _bound_letters(lower: Node) -> set[str]:
    firsts = (item.children[0] if item.kind == "relation" else item for item in items_of(lower))
    return {node.text for first in firsts for node in first.walk() if node.kind == "name"}


def _note_subscript(subscript: Node, lone: set[str], running: Counter[str]) -> None:
    for part in items_of(subscript):
        if part.kind == "name":
            lone.add(part.text)
        elif part.kind == "add" and part.children[0].kind == "name" and part.children[0].text not in "mn":
            running[part.children[0].text] += 1
    lone.update(_beside_index(subscript))


def _beside_index(subscript: Node) -> set[str]:
    """The letters that are written together with an index, as the h of W_{hj} is."""
    runs = (part.children for part in items_of(subscript) if part.kind == "juxtaposed")
    paired = (run for run in runs if any(factor.text in letters.INDICES for factor in run))
    return {factor.text for run in paired for factor in run if factor.kind == "name"}


def lengths_of(trees: Iterable[Node]) -> frozenset[tuple[str, str]]:
    """The letter of each sequence with that of its length: the (x, p) of x_1, ..., x_p, or of a sum of x_j up to p."""
    found: set[tuple[str, str]] = set()
    for node in (node for tree in trees for node in tree.walk()):
        if node.kind == "operator":
            bound, ends = _bound_letters(node.children[0]), names_in(node.children[1])
            terms = (name for name in names_in(node.children[2]) if bound.intersection(subscript_letters(name)))
            found.update((term.letter, end.spelling) for term in terms for end in ends)
        elif has_dots(node) or (node.kind == "matrix" and any(map(has_dots, node.children))):
            names = [name for name in names_in(node) if name.subscript]
            counted = {name.letter for name in names if any(n.kind == "number" for n in name.node.children[1].walk())}
            found.update((n.letter, text) for n in names if n.letter in counted for text in subscript_letters(n))
    return frozenset(pair for pair in found if len(pair[1]) == 1 and pair[1] not in letters.POSITIONS)


def with_last_term_marked(node: Node, lengths: frozenset[tuple[str, str]]) -> Node | None:
    """The x_p, x_{p-1} or x_{ip} of a sequence of length p, marked as a term of it. None for any other node."""
    name = name_of(node) if node.kind == "subscript" else None
    if name is None or is_numbered(name):
        return None
    parts = [part for part in node.children[1].walk() if part.kind in ("name", "opaque")]
    is_term = all(is_index(p) or p.text in letters.POSITIONS or (name.letter, p.text) in lengths for p in parts)
    return replace(node, value=LAST_TERM) if is_term else None


def with_bar_outermost(node: Node) -> Node | None:
    """The mean of the x* as a bar over x*, although the star is written last. None for any other node."""
    if (
        node.kind != "accent"
        or node.text != "star"
        or (node.children[0].kind, node.children[0].text) != ("accent", "bar")
    ):
        return None
    bar = node.children[0]
    return bar.with_children(node.with_children(*bar.children))


def with_indices_marked(tree: Node, indices: frozenset[str], in_subscript: bool = False) -> Node:
    """The tree with each of the `indices` that stands in a subscript marked as one."""
    if not indices:
        return tree
    if not tree.children:
        return replace(tree, value=INDEX) if in_subscript and tree.is_name(*indices) else tree
    marked = (
        with_indices_marked(child, indices, in_subscript or (tree.kind == "subscript" and place == 1))
        for place, child in enumerate(tree.children)
    )
    return tree.with_children(*marked)


def with_order_called(node: Node) -> Node | None:
    """M^(2)(t) as a call, which may be of a derivative. None for a product with no such factors."""
    factors = list(node.children) if node.kind == "juxtaposed" else []
    for k, (head, bracket) in enumerate(pairwise(factors)):
        order = head.children[1] if head.kind == "power" and name_of(head.children[0]) else None
        order = order and (order.children[0] if order.is_group("{}") else order)
        if order and order.is_group("()") and order.children[0].text.isdigit() and bracket.is_group("()"):
            factors[k : k + 2] = [Node("call", (head, bracket), "", head.start, bracket.end)]
            return node.with_children(*factors) if factors[1:] else factors[0]
    return None


def with_potential_outcome_named(node: Node) -> Node | None:
    """Y_i(1) as a name of its own, which is no value of Y_i. None for any other node."""
    call = called(node)
    if call is None or call.name.letter != _OUTCOME or call.given or call.primes or call.power:
        return None
    if not all(part.kind == "number" and part.text in ("0", "1") for part in call.arguments):
        return None
    mark = ",".join(part.text for part in call.arguments)
    head = rewritten(
        node.children[0], lambda part: replace(part, text=f"{part.text}({mark})") if part.is_name(_OUTCOME) else None
    )
    return replace(head, start=node.start, end=node.end)


def without_word_all(node: Node) -> Node | None:
    """A sum over "all x" as one over x. None for any other node."""
    lower = items_of(node.children[0], "juxtaposed") if node.kind == "operator" else ()
    if len(lower) != 2 or not lower[0].is_name("all", "every", "forall"):
        return None
    return node.with_children(lower[1], *(rewritten(child, without_word_all) for child in node.children[1:]))
