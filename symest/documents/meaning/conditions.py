"""What stands after the bar of a moment or a density: values, whole variables, or both."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sympy import Indexed

from symest.documents.context.statements import Property
from symest.documents.trees import applied, key_of, names_in
from symest.model.quantities import is_random
from symest.notation import Builder, Call, Node, name_of
from symest.notation.syntax.tree import bare, joined, literal, mistake, spanning

if TYPE_CHECKING:
    from symest.documents.meaning.scope import DocumentScope


def given_only(call: Call, given: Sequence[Node]) -> Node:
    """The call with these parts after its bar."""
    inside = joined("list", call.arguments)
    content = Node("given", (inside, joined("list", [*given])), "|") if given else inside
    return call.node.with_children(call.node.children[0], spanning("group", content, text="[]"))


def _variable(part: Node) -> Node:
    """The X of X = x."""
    return part.children[0] if (part.kind, part.text) == ("relation", "=") else part


def without_irrelevant(call: Call, scope: DocumentScope) -> Node | None:
    """E(Y | D, X) as E(Y | X), where the text makes Y independent of D given X. None if nothing can be dropped."""
    stated = [each for each in scope.knowledge.every(Property) if each.word == "independent of" and each.given]
    variables = [name_of(_variable(part)) for part in call.given]
    if not stated or None in variables or call.node.children[1].kind != "group":
        return None
    given = [key_of(name).upper() for name in variables if name]
    averaged = _keys(*(_variable(part) if call.name.letter != "E" else part for part in call.arguments))
    for said in (each for each in stated if len(each.members) == 2):
        known, (first, second) = _keys(said.given), map(_keys, said.members)
        if any(
            averaged <= one | known and known < set(given) <= known | other
            for one, other in ((first, second), (second, first))
        ):
            scope.use(said)
            return given_only(call, [part for part, key in zip(call.given, given, strict=True) if key in known])
    return None


def _keys(*trees: Node | None) -> set[str]:
    """The names, with a variable and its values as one."""
    return {key_of(name).upper() for tree in trees if tree for name in names_in(tree)}


def in_usual_form(call: Call, scope: DocumentScope, build: Builder) -> Node | None:
    """The moment with only events, or only variables, after its bar. None if it has that form already."""
    parts = [_whole(_as_variable(part, scope, build), scope) for part in call.given]
    if parts != [*call.given]:
        return given_only(call, parts)
    events = [part for part in parts if bare(part).kind == "relation"]
    variables = [name for part in parts if (name := name_of(part))]
    if not events or not variables or len(events) + len(variables) < len(parts):
        return None
    if not any(map(scope.symbols.is_random, variables)):
        return given_only(call, events)
    statistic = _statistic(call)
    if statistic is None or any(part.text != "=" or names_in(part.children[1]) for part in events):
        return None
    return _given_both(
        statistic, applied("I", joined("and", events)), joined("list", [name.node for name in variables])
    )


def _statistic(call: Call) -> Node | None:
    """What an expectation or a probability is the mean of."""
    if call.name.letter == "P" and all(bare(part).kind == "relation" for part in call.arguments):
        return applied("I", *call.arguments)
    return call.arguments[0] if call.name.letter == "E" else None


def _given_both(statistic: Node, indicator: Node, variables: Node) -> Node:
    """E(T | A, X) as E(T 1_A | X) / P(A | X)."""
    product = Node("product", (Node("group", (statistic,), "{}"), indicator))
    top, bottom = (applied("E", Node("given", (part, variables), "|")) for part in (product, indicator))
    return Node("fraction", (top, bottom))


def _as_variable(part: Node, scope: DocumentScope, build: Builder) -> Node:
    """The X = x of m(x) = E(Y | X = x) is X itself in m(X)."""
    name = name_of(part.children[-1]) if (part.kind, part.text) == ("relation", "=") else None
    value = scope.values.get(name.spelling) if name else None
    if value is None or not is_random(value):
        return part
    if value != build.expr(part.children[0]):
        raise mistake(part, "a conditional moment is not taken at another variable")
    return part.children[0]


def _whole(part: Node, scope: DocumentScope) -> Node:
    """The bare letter of a sample that an annotation declares is all of its draws, as it is in a problem."""
    name = name_of(part)
    declared = scope.symbols.declared(name) if name and name.subscript is None else None
    term = getattr(declared.value, "term", None) if declared else None
    return literal(term.base, part) if isinstance(term, Indexed) else part
