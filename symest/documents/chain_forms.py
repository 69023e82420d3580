"""The usual trees for notation whose meaning shows only in the other sides of its chain."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

from symest.documents.trees import (
    applied,
    called,
    is_index,
    is_transpose,
    letter,
    names_in,
    rewritten,
    subscript_parts,
    subscripted,
    template,
)
from symest.documents.usual_forms import binomial_of_column, condition_in
from symest.errors import InputError
from symest.notation.syntax.tree import Node, bare, core_of, items_of, joined, name_of, spanning, with_core

Sides = tuple[Node | InputError, ...]
_BRACKETS = ("()", "[]", "set")
_NO_FUNCTIONS = ("e", "d", "partial", "nabla", "oo")
_AVERAGES = ("med", "median", "mode", "ave", "avg", "Ave", "Avg", "Med", "Median", "Mode")
_HYPERBOLIC = {
    "sinh": r"\frac{\exp(x) - \exp(-x)}{2}",
    "cosh": r"\frac{\exp(x) + \exp(-x)}{2}",
    "tanh": r"\frac{\exp(x) - \exp(-x)}{\exp(x) + \exp(-x)}",
}


def usual_sides(sides: Sides, is_equation: bool) -> Sides:
    """The sides of a chain as they are more usually written."""
    of_functions = _with_exponentials, _with_raised_functions, _with_operands
    for rule in (_with_binomials, *of_functions, _with_two_indices, _with_terms_indexed):
        sides = rule(sides)
    return _with_events_indicated(sides) if is_equation else sides


def _nodes(sides: Sides) -> list[Node]:
    return [node for side in sides if isinstance(side, Node) for node in side.walk()]


def _rewritten(sides: Sides, rule: Callable[[Node], Node | None]) -> Sides:
    return tuple(rewritten(side, rule) if isinstance(side, Node) else side for side in sides)


def _with_binomials(sides: Sides) -> Sides:
    """The sides of a chain with factorials, in which a column of two, or a C with two counts, is a binomial."""
    nodes = _nodes(sides)
    if not any(node.kind in ("factorial", "binomial") for node in nodes):
        return sides
    has_columns = all(binomial_of_column(node) for node in nodes if node.kind == "matrix")
    has_columns = has_columns and any(node.kind == "factorial" for node in nodes)

    def rule(node: Node) -> Node | None:
        return (binomial_of_column(node) if has_columns else None) or _combinations(node)

    return _rewritten(sides, rule)


def _combinations(node: Node) -> Node | None:
    """The binomial coefficient that C(n, k) is, or C with n and k as its scripts. Authors put n above or below."""
    if (call := called(node)) and call.name.spelling == "C" and len(call.arguments) == 2 and not call.given:
        return Node("binomial", tuple(call.arguments), "", node.start, node.end)
    name = name_of(node.children[0]) if node.kind == "power" else None
    if name is None or name.stem != "C" or name.subscript is None:
        return None
    counts = [name.subscript, node.children[1]]
    if all(count.text.isdigit() for count in counts):
        counts.sort(key=lambda count: -int(count.text))
    elif counts[1].is_name("n", "N") and not counts[0].is_name("n", "N"):
        counts.reverse()
    elif not counts[0].is_name("n", "N") or counts[1].kind == "number":
        return None
    return Node("binomial", tuple(counts), "", node.start, node.end)


def _with_exponentials(sides: Sides) -> Sides:
    """The sides of a chain with hyperbolic functions written out, if it has two kinds of them, or an exponential."""
    names = {node.text for node in _nodes(sides) if node.kind == "name"}
    kinds = len(names & _HYPERBOLIC.keys())
    if kinds == 0 or (kinds == 1 and not names & {"e", "exp"}):
        return sides
    return _rewritten(sides, _hyperbolic)


def _hyperbolic(node: Node) -> Node | None:
    call = called(node)
    if call is None or call.name.spelling not in _HYPERBOLIC or call.arguments[1:] or call.primes:
        return None
    if call.power and not call.power.text.isdigit():
        return None  # the inverse function
    value = Node("group", (template(_HYPERBOLIC[call.name.spelling], x=call.arguments[0]),), "()", node.start, node.end)
    return Node("power", (value, call.power), "", node.start, node.end) if call.power else value


def _with_raised_functions(sides: Sides) -> Sides:
    """The sides of a chain with f^*(x), f^2(x), g^{-1}(y) and g{x} as calls, which the grammar takes for products.

    The symbol table may still find that such a name is a factor.
    """
    nodes = _nodes(sides)
    pairs = [pair for node in nodes if node.kind in ("juxtaposed", "call") for pair in pairwise(node.children)]
    functions = {_last_factor(a) for a, b in pairs if b.is_group(*_BRACKETS) and name_of(b.children[0])}

    def rule(node: Node) -> Node | None:
        factors = list(node.children) if node.kind == "juxtaposed" else []
        for k, (head, bracket) in enumerate(pairwise(factors)):
            if core_of(bracket).is_group(*_BRACKETS) and _takes_arguments(_last_factor(head), functions):
                factors[k : k + 2] = [_with_arguments(head, bracket)]
                return rewritten(joined("juxtaposed", factors), rule)
        return None

    return _rewritten(sides, rule)


def _with_operands(sides: Sides) -> Sides:
    """The sides of a chain with the factors after an operator as its argument, as in med x_i or in d(xy) = x dy."""
    nodes = _nodes(sides)
    runs = [node.children for node in nodes if node.kind == "juxtaposed"]
    prefixed = sum(a.is_name("d") and not called(b) for run in runs for a, b in pairwise(run))
    are_differentials = 1 < prefixed == sum(node.is_name("d") for node in nodes)

    def rule(node: Node) -> Node | None:
        factors = node.children if node.kind == "juxtaposed" else ()
        for k, head in enumerate(factors[:-1]):
            if (is_differential := are_differentials and head.is_name("d")) or _is_operator(head):
                stop = k + 2 if is_differential else len(factors)
                operand = spanning("group", bare(joined("juxtaposed", factors[k + 1 : stop])), text="()")
                found = [*factors[:k], spanning("call", head, operand), *factors[stop:]]
                return rewritten(joined("juxtaposed", found), rule)
        return None

    return _rewritten(sides, rule)


def _is_operator(node: Node) -> bool:
    name = name_of(node)
    return name is not None and (name.letter in _AVERAGES or (name.letter in "PV" and name.font == "blackboard"))


def _is_unbracketed_call(node: Node) -> bool:
    return node.kind == "call" and node.children[1].kind != "group"


def _last_factor(node: Node) -> Node:
    """The f^2 of log a f^2, and any other node itself."""
    return items_of(node.children[1], "juxtaposed")[-1] if _is_unbracketed_call(node) else node


def _with_arguments(head: Node, bracket: Node) -> Node:
    """The call of the last factor of `head`, with any scripts of the bracket."""
    if not _is_unbracketed_call(head):
        return with_core(bracket, spanning("call", head, replace(core_of(bracket), text="()")))
    *others, last = items_of(head.children[1], "juxtaposed")
    return spanning("call", head.children[0], joined("juxtaposed", [*others, _with_arguments(last, bracket)]))


def _takes_arguments(head: Node, functions: set[Node]) -> bool:
    """Whether a letter, which may have a label or a power above it, may be a function of a bracket after it.

    The `functions` are written with a lone name in their bracket somewhere.
    """
    if name := name_of(head):
        return name.letter not in _NO_FUNCTIONS
    name = name_of(head.children[0]) if head.kind == "power" and not is_transpose(head) else None
    if name is None or name.letter in _NO_FUNCTIONS:
        return False
    return name.letter in ("f", "g", "F") or not functions.isdisjoint((head, name.node))


def _with_events_indicated(sides: Sides) -> Sides:
    """The sides of a chain of events, such as {X < a} = {2X < 2a}, as their indicators."""
    events = [condition_in(side) if isinstance(side, Node) and side.is_group("[]", "set") else None for side in sides]
    return tuple(applied("indicator", event) for event in events if event) if sides[1:] and all(events) else sides


def _is_bare_sum(node: Node) -> bool:
    return (node.kind, node.text) == ("operator", "sum") and node.children[0].kind == node.children[1].kind == "empty"


def _with_two_indices(sides: Sides) -> Sides:
    """The sides with i and j under each pair of bare sum signs, where the terms have just these two indices."""
    nodes = _nodes(sides)
    if not any(map(_is_bare_sum, nodes)):
        return sides
    subscripts = (subscript_parts(name) for node in nodes if (name := name_of(node)))
    pairs = {parts for parts in subscripts if len(parts) == 2 and all(map(is_index, parts))}

    def rule(node: Node) -> Node | None:
        if not (_is_bare_sum(node) and _is_bare_sum(inner := node.children[2])):
            return None
        first, second = next(iter(pairs))
        return node.with_children(first, node.children[1], inner.with_children(second, *inner.children[1:]))

    return _rewritten(sides, rule) if len(pairs) == 1 else sides


def _with_terms_indexed(sides: Sides) -> Sides:
    """The sides with an index on the letters of a sum that has none, as in the sum of (O - E)^2 / E.

    A letter that also stands outside the sums is the same in every term.
    """
    sums = [node for node in _nodes(sides) if _is_bare_sum(node)]
    written = [names_in(total.children[2]) for total in sums]
    plain = {name.node for names in written if not any(name.subscript for name in names) for name in names}
    if not plain:
        return sides
    outside = _rewritten(sides, lambda node: Node("empty") if _is_bare_sum(node) else None)
    heads = {call.name.node for total in sums for node in total.walk() if (call := called(node))}
    terms = {node for node in plain - heads if node.kind == "name" and len(node.text) == 1 and node.text not in "eiNn"}
    terms -= {name.node for side in outside if isinstance(side, Node) for name in names_in(side)}

    def index(node: Node) -> Node | None:
        return subscripted(node, letter("i")) if node in terms else node if name_of(node) else None

    return _rewritten(sides, lambda node: rewritten(node, index) if _is_bare_sum(node) else None)
