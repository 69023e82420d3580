"""The random names of a derivation, with the laws that the text gives them."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from sympy import Expr, Symbol

from symest.algebra.matrices import build as matrices
from symest.documents.context.conventions import UNSETTLED_FAMILIES, chosen, readings_of_law
from symest.documents.context.knowledge import TextEntry
from symest.documents.trees import (
    general_term,
    is_term,
    key_of,
    names_in,
    rewritten,
    subscript_letters,
)
from symest.errors import InputError
from symest.model.law import Law
from symest.model.variables import POSITION, Variable
from symest.model.vectors import RandomVector
from symest.notation import Builder, Name, Node, family_of, law_call, law_of_node, name_of
from symest.notation.syntax.tree import mistake

if TYPE_CHECKING:
    from symest.documents.meaning.scope import DocumentScope


def stated_law(entry: TextEntry, scope: DocumentScope) -> Law | None:
    """The law of one draw. One that cannot be read casts doubt on its name."""
    name, readings = names_in(entry.trees[0])[0], readings_of_law(entry)

    def work(build: Builder) -> Law:
        scope.use(entry)
        with build.binding(dict.fromkeys(subscript_letters(name) if is_term(name) else (), POSITION)):
            return law_of_node(readings[chosen(scope.knowledge, entry.subject) % len(readings)], build, name.letter)

    try:
        law = scope.once(entry, name.node, work)[0] if readings else None
    except InputError:
        law = None
    if law is None or type(law).__name__ in UNSETTLED_FAMILIES:
        scope.suspect(name, f"has a law on line {entry.line} whose parameters the checker does not know")
    return law


def variable(name: Name, stem: str | None, scope: DocumentScope) -> Variable:
    """The single variable `name`, or with a `stem` the label of a whole sample."""
    entry = scope.symbols.law(name)
    label = stem or name.spelling
    if entry and entry.subject == label.upper():
        label = entry.subject
    with scope.calling({}):
        law = stated_law(entry, scope) if entry else None
        size = scope.size(stem) if stem else None
    if size is not None and any(_is_next(other, stem) for other in scope.symbols.names.values()):
        size += 1
    if stem and not entry and scope.symbols.stands_apart(stem):
        scope.suspect(name, f"may be tied to {stem} in a way that no formula gives", "moments")
    return Variable(label, law, size, independent=law is not None and _is_independent(name, stem is not None, scope))


def _is_next(name: Name, stem: str | None) -> bool:
    """X_{n+1} is one draw more."""
    return name.stem == stem and name.spelling.endswith("+1") and not is_term(name)


def _is_independent(name: Name, sample: bool, scope: DocumentScope) -> bool:
    """Whether the text makes its draws independent of each other, and of every other random name in sight."""
    symbols, key = scope.symbols, key_of(name).upper()
    groups = {
        entry: {key_of(member).upper() for tree in entry.trees for member in names_in(tree)}
        for entry in symbols.premises
        if entry.detail in ("independent", "independent of")
    }
    plain = [other for other in symbols.names.values() if not symbols.meaning(other) and other.accents[-1:] != ("bar",)]
    others = {
        (other.stem if other.stem in symbols.sequences else key_of(other)).upper()
        for other in plain
        if symbols.is_random(other)
    }
    within = [
        entry for entry, members in groups.items() if entry.detail == "independent" and (not members or key in members)
    ]
    among = [entry for entry, members in groups.items() if others <= members or (not members and not sample)]
    if (sample and not within) or (others - {key} and not among):
        return False
    for entry in within[-1:] * sample + among[-1:] * bool(others - {key}):
        scope.use(entry)
    return True


def note_support(name: Name, value: Expr, scope: DocumentScope) -> None:
    """A number that was drawn from a law lies in its support."""
    if entry := scope.symbols.law(name):
        scope.supports.setdefault(entry, []).append(value)


def matrix(name: Name, rows: Expr, columns: Expr, scope: DocumentScope) -> Expr:
    if not scope.symbols.is_random(name):
        return matrices.matrix(Symbol(name.spelling), rows, columns)
    entry = scope.symbols.law(name)
    parameters = entry and columns == 1 and normal_parameters(entry, scope)
    if parameters:
        mean, covariance = parameters
        return RandomVector(name.spelling, rows, mean, covariance, True, _is_independent(name, False, scope))
    if entry:
        scope.suspect(name, f"has a law on line {entry.line} that the checker does not know", "moments")
    return matrices.matrix(Variable(name.spelling), rows, columns)


def normal_parameters(entry: TextEntry, scope: DocumentScope) -> list[Expr] | None:
    """The mean and the covariance matrix of a normal vector."""

    def work(build: Builder) -> list[Expr]:
        call = law_call(entry.trees[1])
        if family_of(call) != "Normal" or len(call.arguments) != 2:
            raise mistake(call.node, "this is no normal law")
        scope.use(entry)
        return list(map(build.expr, call.arguments))

    try:
        return scope.once((entry, "vector"), entry.trees[0], work)[0]
    except InputError:
        return None


def termwise(tree: Node, vectors: Collection[str]) -> Node:
    """`tree` with the i-th term of each of the `vectors` in its place."""

    def index(node: Node) -> Node | None:
        name = name_of(node)
        return None if name is None else general_term(name).node if name.spelling in vectors else node

    return rewritten(tree, index)
