"""The random names of a derivation, with the laws that the text gives them."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import partial
from typing import TYPE_CHECKING

from sympy import Expr, Symbol

from symest.algebra.matrices import build as matrices
from symest.documents.context.conventions import has_rival_parameters, readings_of_law
from symest.documents.context.statements import OF_AN_EXAMPLE, Property, StatedLaw
from symest.documents.meaning.moments import true_parameter
from symest.documents.meaning.symbol_table import stands_apart
from symest.documents.meaning.two_subscripts import summed_ranges
from symest.documents.trees import (
    general_term,
    index_letters,
    is_mean,
    is_term,
    key_of,
    name_in,
    names_in,
    rewritten,
)
from symest.errors import InputError
from symest.model.law import Law
from symest.model.variables import MAX_AXES, POSITIONS, Variable
from symest.model.vectors import declared_vector
from symest.notation import Builder, Name, Node, family_of, law_call, law_of_node, name_of
from symest.notation.syntax.tree import mistake

if TYPE_CHECKING:
    from symest.documents.meaning.scope import DocumentScope

UNKNOWN_PARAMETERS = "has a law whose parameters the checker does not know"


def stated_law(stated: StatedLaw, scope: DocumentScope, order: Sequence[int] = range(MAX_AXES)) -> Law | None:
    """The law of one draw, with its subscripts on the axes in this `order`. None if it cannot be read."""
    name, readings = stated.name, readings_of_law(stated)

    def work(build: Builder) -> Law:
        scope.use(stated)
        indices = index_letters(name)
        axes = zip((axis for axis in order if axis < len(indices)), POSITIONS, strict=False)
        with build.binding({indices[axis]: position for axis, position in axes}):
            law = law_of_node(
                readings[scope.knowledge.chosen(stated.subject) % len(readings)], build, name.letter, conditional=True
            )
        if scope.trace.opaque:
            raise mistake(stated.law, "a parameter of this law is not understood")
        return law

    try:
        law = scope.once((stated, *order), name.node, work)[0] if readings else None
    except InputError:
        law = None
    if law is None or has_rival_parameters(stated, type(law).__name__):
        scope.suspect(name, UNKNOWN_PARAMETERS)
    elif OF_AN_EXAMPLE in stated.hints:
        scope.suspect(name, "has a law that was read from the words of an example")
    return law


def variable(name: Name, stem: str | None, scope: DocumentScope) -> Variable:
    """The single variable `name`, or with a `stem` the label of a whole sample."""
    stated = scope.symbols.law(name)
    label = stem or name.spelling
    if stated and stated.subject == label.upper():
        label = stated.subject
    true_values = true_parameter(scope.symbols, stated.law) if stated else {}
    with scope.calling({spelling: Symbol(name_in(node).spelling) for spelling, node in true_values.items()}):
        law = stated_law(stated, scope) if stated else None
        size = scope.size(stem) if stem else None
    if size is not None and any(_is_next(other, stem) for other in scope.symbols.names.values()):
        size += 1
    if stem and not stated and stands_apart(stem, scope.knowledge):
        scope.suspect(name, f"may be tied to {stem} in a way that no formula gives")
    return Variable(label, law, size, independent=law is not None and _is_independent(name, stem is not None, scope))


def array_term(name: Name, scope: DocumentScope, build: Builder) -> Expr:
    """The draw X_ij of an array. A subscript whose range depends on the other is the later axis."""
    assert name.subscript is not None
    positions = build.indices(name.subscript)
    if len(positions) > MAX_AXES:
        raise mistake(name.node, f"a random variable may have at most {MAX_AXES} subscripts")
    declared = scope.symbols.declared(name)
    if declared and len(getattr(declared.value, "shape", ())) == len(positions):
        return declared.value[positions]
    with scope.calling({}):
        array, order = scope.once(("array", name.stem, len(positions)), name.node, partial(_array, name, scope))[0]
    return array.at(*(positions[axis] for axis in order))


def _array(name: Name, scope: DocumentScope, build: Builder) -> tuple[Variable, list[int]]:
    """The array that `name` is a term of, with the place of each axis among the subscripts."""
    indices, lengths = summed_ranges(name, scope.symbols.formulas)
    order = sorted(range(len(indices)), key=lambda axis: any(part.is_name(*indices) for part in lengths[axis].walk()))
    with build.binding({indices[axis]: position for axis, position in zip(order, POSITIONS, strict=False)}):
        shape = tuple(build.position(lengths[axis]) for axis in order)
    stated = scope.symbols.law(name)
    law = stated_law(stated, scope, order) if stated else None
    return Variable(name.stem, law, shape, independent=law is not None and _is_independent(name, True, scope)), order


def _is_next(name: Name, stem: str | None) -> bool:
    """Whether `name` is X_{n+1}, in which case the sample needs n + 1 draws."""
    return name.stem == stem and name.spelling.endswith("+1") and not is_term(name)


def properties(scope: DocumentScope) -> list[Property]:
    """The properties that hold with nothing given."""
    return [each for each in scope.knowledge.every(Property) if each.given is None]


def _is_independent(name: Name, sample: bool, scope: DocumentScope) -> bool:
    """Whether the text makes its draws independent of each other, and of every other random name in sight."""
    key = key_of(name).upper()
    groups = {
        each: {key_of(member).upper() for tree in each.members for member in names_in(tree)}
        for each in properties(scope)
        if each.word in ("independent", "independent of")
    }
    others = _random_in_sight(name, scope)
    needed = []
    if sample:
        within = (each for each, members in groups.items() if not members or key in members)
        needed.append([each for each in within if each.word == "independent"])
    if others - {key}:
        needed.append([each for each, members in groups.items() if others <= members or not (members or sample)])
    if not all(needed):
        return False
    for statements in needed:
        scope.use(statements[-1])
    return True


def _random_in_sight(name: Name, scope: DocumentScope) -> set[str]:
    """The keys, in capitals, of the random names that `name` could be independent of."""
    symbols = scope.symbols
    random = [n for n in symbols.names.values() if symbols.is_random(n) and not symbols.meaning(n) and not is_mean(n)]
    # A variable and the random parameters of its law are tied by that law alone.
    random = [
        other for other in random if not (_has_parameter(name, other, scope) or _has_parameter(other, name, scope))
    ]
    return {(other.stem if other.stem in symbols.sizes else key_of(other)).upper() for other in random}


def _has_parameter(name: Name, parameter: Name, scope: DocumentScope) -> bool:
    stated = scope.symbols.law(name)
    return stated is not None and key_of(parameter) in map(key_of, stated.parameters)


def note_support(name: Name, value: Expr, scope: DocumentScope) -> None:
    """Note that a number which was drawn from a law lies in its support."""
    if stated := scope.symbols.law(name):
        scope.supports.setdefault(stated, []).append(value)


def matrix(name: Name, rows: Expr, columns: Expr, scope: DocumentScope) -> Expr:
    """The matrix or the vector `name`, with its law if that is normal."""
    if not scope.symbols.is_random(name):
        return matrices.matrix(Symbol(name.spelling), rows, columns)
    stated = scope.symbols.law(name)
    if stated and columns == 1 and (parameters := normal_parameters(stated, scope)):
        mean, covariance = parameters
        return declared_vector(name.spelling, rows, mean, covariance, True, _is_independent(name, False, scope))
    if stated:
        scope.suspect(name, "has a law that the checker does not know")
    return matrices.matrix(Variable(name.spelling), rows, columns)


def normal_parameters(stated: StatedLaw, scope: DocumentScope) -> list[Expr] | None:
    """The mean and the covariance matrix of a normal vector."""

    def work(build: Builder) -> list[Expr]:
        call = law_call(stated.law)
        if family_of(call) != "Normal" or len(call.arguments) != 2:
            raise mistake(call.node, "this is no normal law")
        scope.use(stated)
        return list(map(build.expr, call.arguments))

    try:
        return scope.once((stated, "vector"), stated.name.node, work)[0]
    except InputError:
        return None


def termwise(tree: Node, vectors: Collection[str]) -> Node:
    """`tree` with the i-th term of each of the `vectors` in its place."""

    def index(node: Node) -> Node | None:
        name = name_of(node)
        return None if name is None else general_term(name).node if name.spelling in vectors else node

    return rewritten(tree, index)
