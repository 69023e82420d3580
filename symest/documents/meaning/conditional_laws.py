"""The moments and the densities that a law such as X_t | X_{t-1} ~ F or Y | X = x ~ F gives."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from sympy import Basic, Expr, expand

from symest.documents.context.conventions import readings_of_law
from symest.documents.context.statements import Premise, StatedLaw
from symest.documents.trees import called, is_index, name_in, names_in, rewritten, subscript_parts
from symest.errors import InputError
from symest.model.law import Law
from symest.notation import Builder, Call, Name, Node, law_of_node, name_of
from symest.notation.syntax.tree import bare, items_of, mistake

if TYPE_CHECKING:
    from symest.documents.meaning.scope import DocumentScope


def constants_of(stated: Premise) -> list[Name]:
    """The parameters of a conditional law, other than the variables that it is given."""
    head, law = stated.relation.children
    variables = {name.stem for part in _conditions(head) for name in names_in(_sides(part)[0])}
    names = names_in(law.children[1]) if called(law) else ()
    return [name for name in names if name.stem not in variables]


def moment(call: Call, scope: DocumentScope, build: Builder) -> Expr | None:
    """E(Y^k | X), Var(Y | X) or P(Y = y | X) by such a law. None if there is none, or for any other call."""
    if not call.given or call.arguments[1:] or call.name.subscript or call.power:
        return None
    kind, argument = call.name.letter, bare(call.arguments[0])
    is_power = kind == "E" and argument.kind == "power" and argument.children[1].text in ("2", "3", "4")
    is_outcome = kind == "P" and (argument.kind, argument.text) == ("relation", "=")
    name = name_of(argument.children[0] if is_power or is_outcome else argument)
    law = _law_given(name, call.given, scope, build, at_values=False) if name else None
    if law is None:
        return None
    if is_outcome:
        return _at(law, argument.children[1], build) if law.discrete else None
    order = int(argument.children[1].text) if is_power else 2 if kind == "Var" else 1
    if kind not in ("E", "Var") or law.has_moment(order) != True:  # noqa: E712
        return None
    return law.central_moment(2) if kind == "Var" else law.moment(order)


def density(call: Call, scope: DocumentScope, build: Builder) -> Expr | None:
    """p(y | x) by such a law. None if there is none."""
    point = name_of(call.arguments[0]) if len(call.arguments) == 1 and call.given else None
    label = call.name.subscript
    if point is None or (label and (label.kind != "given" or name_in(label).stem.lower() != point.stem.lower())):
        return None
    law = _law_given(point, call.given, scope, build, at_values=True)
    return None if law is None else _at(law, point.node, build)


def _at(law: Law, point: Node, build: Builder) -> Expr | None:
    value = build.scalar(point)
    if law.contains(value) == False:  # noqa: E712
        return None
    build.require(law.contains(value))
    return law.density(value)


def _law_given(name: Name, given: Sequence[Node], scope: DocumentScope, build: Builder, at_values: bool) -> Law | None:
    """The law of a name given just these. With `at_values`, a small letter stands for a value of its capital."""
    laws = (each for each in reversed(scope.symbols.premises) if isinstance(each, Premise) and each.is_law)
    for stated in (each for each in laws if _is_alike(name, name_in(each.relation), at_values)):
        changes = law = None
        with suppress(InputError):
            changes = _changes(stated, name, given, build, at_values)
            law = None if changes is None else _law_with(changes, stated, scope, build)
        if changes is not None and _may_leave_range(changes, stated):
            raise mistake(name.node, "its law is stated only for a range, which this may lie outside")
        if law is not None:
            scope.use(stated)
            scope.suspect(name, "has only a conditional law")
            return law
    return None


def _may_leave_range(changes: dict[Node, Node], stated: Premise) -> bool:
    """Whether another value takes the place of a letter that the law is stated only for a range of."""
    return any(changes.get(node, node) != node for condition in stated.where for node in condition.walk())


def _law_with(changes: dict[Node, Node], stated: Premise, scope: DocumentScope, build: Builder) -> Law | None:
    """The law with the changes made. None if textbooks differ on it, or a definition may hide what changes."""
    name, written = name_in(stated.relation), stated.relation.children[1]
    if any(map(scope.symbols.meaning, names_in(written))) and any(old != new for old, new in changes.items()):
        return None
    readings = readings_of_law(StatedLaw(name, rewritten(written, changes.get)))
    return law_of_node(readings[0], build, name.letter, conditional=True) if len(readings) == 1 else None


def _is_alike(name: Name, stated: Name, at_values: bool) -> bool:
    is_same = name.stem == stated.stem or (at_values and name.stem == stated.stem.lower())
    return is_same and len(subscript_parts(name)) == len(subscript_parts(stated))


def _changes(
    stated: Premise, name: Name, given: Sequence[Node], build: Builder, at_values: bool
) -> dict[Node, Node] | None:
    """What takes the place of each index and each given value in the law. None unless the same things are given."""
    head, law = stated.relation.children
    indices: dict[Node, Node] = {}
    for own, other in zip(subscript_parts(name_in(head)), subscript_parts(name), strict=True):
        is_free = is_index(own) or own.is_name("t")
        if is_free and all(own in each.node.walk() for each in names_in(head) if each.stem == name_in(head).stem):
            indices[own] = other
        elif own != other:
            return None
    conditions, changes = _conditions(head), dict(indices)
    if len(conditions) != len(given):
        return None
    for (variable, value), (other, actual) in zip(map(_sides, conditions), map(_sides, given), strict=True):
        own_name, other_name = name_of(variable), name_of(other)
        if own_name is None or other_name is None or not _is_alike(other_name, own_name, at_values or other == value):
            return None
        if any(_distances(own_name, other_name, indices, build)):
            return None
        is_any_value = value.is_name(own_name.letter.lower()) or value in law.walk()
        is_any_value = is_any_value or (value == variable and actual == other)
        if value != actual and (name_of(value) is None or value in indices or not is_any_value):
            return None
        changes |= dict.fromkeys((variable, value), actual if name_of(actual) else _grouped(actual))
    return changes


def _grouped(value: Node) -> Node:
    return value if value.kind == "number" else Node("group", (value,), "{}")


def _distances(own: Name, other: Name, indices: dict[Node, Node], build: Builder) -> Iterator[Basic]:
    """How far each subscript of `other` is from that of `own`, once the indices have been put in."""
    for first, second in zip(subscript_parts(own), subscript_parts(other), strict=True):
        moved = rewritten(first, lambda node: _grouped(indices[node]) if node in indices else None)
        yield expand(build.position(moved) - build.position(second))


def _conditions(head: Node) -> Sequence[Node]:
    given = head.children[1]
    return items_of(given.children[0] if given.is_group("set") else given)


def _sides(condition: Node) -> tuple[Node, Node]:
    """The variable and the value of X = x. A lone X is its own value."""
    is_equation = (condition.kind, condition.text) == ("relation", "=")
    return (condition.children[0], condition.children[1]) if is_equation else (condition, condition)
