"""Maxima, minima and maximisers over parameters, which are not worked out."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from sympy import Basic, Expr, MatrixSymbol, Symbol

from symest.documents.context import letters
from symest.documents.context.statements import Meaning
from symest.documents.meaning.opaque import atom
from symest.documents.trees import called, free_index_letters, letter, names_in
from symest.model.quantities import Argmin
from symest.notation import Builder, Name, Node, name_of
from symest.notation.syntax.tree import bare, core_of, items_of, mistake, spell

if TYPE_CHECKING:
    from symest.documents.meaning.scope import DocumentScope

_SIGNS = {"max": 1, "sup": 1, "min": -1, "inf": -1}


def value_of(node: Node, scope: DocumentScope, build: Builder) -> Basic | None:
    """A maximum over parameters, as an unknown function of what is maximised. None for one over a sequence."""
    lower, upper, body = node.children
    names = _variables(lower)
    is_place = node.text not in _SIGNS
    if is_place and len(names) == 1 and lower.text == "in" and not scope.symbols.reading.any_sets:
        return _best_in_set(node, names[0], scope, build)
    if not names or upper.kind != "empty" or any(name.spelling in free_index_letters(body) for name in names):
        return None
    if is_place and lower.kind != "relation" and not scope.symbols.reading.any_sets:
        return None
    if scope.symbols.variables:
        raise mistake(node, "an extreme cannot be differentiated")
    if not is_place and (best := _named_maximiser(node, names, scope)):
        return _at(body, {names[0].spelling: build.expr(best.head)}, scope, build)
    points = {name.spelling: _unknown(name, scope) for name in names}
    if _is_whole_function(lower, body):
        points, lower = {names[0].spelling: Symbol(f"point {len(build.bound)}")}, Node("empty")
    sign = _SIGNS.get(node.text, 1)
    value = sign * _at(body, points, scope, build)
    with build.binding(points), build.gathering():
        kind = atom(Node("opaque", (lower, letter(node.text if is_place else "max"))), scope, build)
    scope.trace.opaque.setdefault(node.children[0], f"this {node.text} is not worked out")
    return sign * scope.unknown_function(f"of{kind.name}", [value, *kind.args])


def _variables(lower: Node) -> list[Name]:
    """The names under the sign, or the one that a constraint such as ‖u‖ = 1 starts with."""
    first = lower.children[0] if lower.kind == "relation" else lower
    first = first.children[0] if core_of(first).is_group("norm") and first.kind == "subscript" else first
    listed = [name_of(item) for item in items_of(first.children[0] if first.is_group("norm") else first)]
    return [name for name in listed if name] if all(listed) else []


def _unknown(name: Name, scope: DocumentScope) -> Expr:
    """The variable that a name is under the sign, which is apart from the name outside it."""
    label, shape = Symbol(f"{name.spelling} "), scope.shapes.get(name.spelling)
    return MatrixSymbol(label, *map(scope.dimension, shape)) if shape else label


def _at(body: Node, points: Mapping[str, Basic], scope: DocumentScope, build: Builder) -> Expr:
    with build.binding(points), scope.calling({**scope.values, **points}), build.gathering():
        return build.scalar(body)


def _is_whole_function(lower: Node, body: Node) -> bool:
    """Whether it is like max_x f(x), over all the arguments that f takes, so that the letter does not matter."""
    call = called(bare(body))
    is_plain = call is not None and call.arguments == (lower,) and not call.given and name_of(lower) is not None
    return call is not None and is_plain and call.name.letter not in letters.DENSITIES | letters.GENERIC_DENSITIES


def _named_maximiser(node: Node, names: list[Name], scope: DocumentScope) -> Meaning | None:
    """The definition of a name as the place where this same extreme is reached."""
    lower, _, body = node.children
    if names[1:] or names[0] not in names_in(body):
        return None
    for meaning in scope.knowledge.every(Meaning):
        place = bare(meaning.body)
        is_alike = place.kind == "operator" and place.text == ("argmax" if _SIGNS[node.text] > 0 else "argmin")
        if is_alike and place.children[0] == lower and bare(place.children[2]) == bare(body):
            return meaning
    return None


def _best_in_set(node: Node, name: Name, scope: DocumentScope, build: Builder) -> Basic:
    """The minimiser over a set, whose points are an unknown function of a free variable."""
    members = node.children[0].children[1]
    space = name_of(members.children[0] if members.kind == "power" else members)
    if space and space.spelling == "R" and "plus" not in spell(members):
        return build(node.with_children(name.node, *node.children[1:]))
    label, free = atom(Node("opaque", (members,)), scope, build, moving=False), Symbol(f"{name.spelling} ")
    points = {name.spelling: scope.unknown_function(f"point{label.name}", [free, *label.args])}
    scope.trace.opaque.setdefault(members, f"this {node.text} is not worked out")
    with build.binding(points), scope.calling({**scope.values, **points}), build.gathering():
        return Argmin(build.scalar(node.children[2]) * (1 if node.text == "argmin" else -1), free)
