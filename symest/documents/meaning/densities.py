"""The density, likelihood or log-likelihood that a call stands for when the text gives only a law."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sympy import And, Basic, Expr, Product, log

from symest.algebra.expr.binders import bind, free_names, substitute
from symest.algebra.matrices.nodes import is_matrix
from symest.documents.context.conventions import chosen, readings_of_law
from symest.documents.context.knowledge import TextEntry
from symest.documents.meaning import draws
from symest.documents.meaning.reach import beyond_reach
from symest.documents.meaning.symbol_table import DENSITIES, LIKELIHOODS
from symest.documents.trees import (
    is_term,
    letter,
    listed_terms,
    names_in,
    parameter_name,
    squared_name,
    subscripted,
    template,
    unsubscripted,
    without_accent,
)
from symest.model.quantities import PDF
from symest.model.variables import POSITION, Variable
from symest.notation import Builder, Call, Name, Node, law_of_node, literal, name_of
from symest.notation.formulas.laws import FAMILY_NAMES
from symest.notation.syntax.tree import bare, joined

if TYPE_CHECKING:
    from symest.documents.meaning.scope import DocumentScope

_NORMAL_VECTOR = r"\sqrt{\frac{1}{(2\pi)^n \det(V)}} \exp\left(-\frac{1}{2} (y - m)^T V^{-1} (y - m)\right)"


def implied(call: Call, scope: DocumentScope, build: Builder) -> Basic | None:
    name = call.name
    family = FAMILY_NAMES.get(name.letter.lower())
    if family and call.given and len(call.arguments) == 1 and (len(name.letter) > 1 or name.letter in "NU"):
        return _of_family(call, scope, build)
    if name.letter not in (*DENSITIES, *LIKELIHOODS) or name.accents:
        return None
    parts = [*call.arguments, *call.given]
    entry = _law_of(call, scope)
    if entry is None:
        return _of_open_law(call, scope, build)
    if name.letter in DENSITIES and not _is_whole(joined("list", call.arguments), entry, scope, build):
        points, parameters = parts[:1], parts[1:]
    else:
        points = []
        parameters = [part for part in parts if part.kind != "dots" and not _is_observed(part, entry, scope)]
    values = _bindings(parameters, entry, scope, build)
    if values is None:
        return None
    with scope.calling({**scope.values, **values}):
        value = _at(points[0], entry, scope, build) if points else _joint(entry, parts, scope, build)
    return value if value is None or name.letter not in LIKELIHOODS[1:] else log(value)


def _of_family(call: Call, scope: DocumentScope, build: Builder) -> Expr:
    """N(y; m, v) is the density of that law at y."""
    written = Node(
        "call", (call.name.node, Node("group", (joined("list", call.given),), "()")), "", call.node.start, call.node.end
    )
    point = build.expr(call.arguments[0])
    if is_matrix(point) and len(call.given) == 2 and FAMILY_NAMES[call.name.letter.lower()] == "Normal":
        return _normal_vector(point, [*map(build.expr, call.given)], build)
    readings = readings_of_law(TextEntry("law", "", (call.arguments[0], written)))
    if not readings or is_matrix(point):
        raise beyond_reach("this density")
    stated = [entry for entry in scope.knowledge.every("law") if repr(call.name.node) in repr(entry.trees[1])]
    if readings[1:] and stated:
        scope.use(stated[-1])
    elif readings[1:]:
        scope.suspect(call.name, "has parameters on which textbooks differ")
    law = law_of_node(readings[chosen(scope.knowledge, stated[-1].subject) % len(readings) if stated else 0], build)
    build.defined_where += [condition for condition in law.conditions() if POSITION not in free_names(condition)]
    return law.density(point)


def _normal_vector(point: Expr, parameters: Sequence[Expr], build: Builder) -> Expr:
    parts = {"y": point, "m": parameters[0], "V": parameters[1], "n": point.rows}
    return build.expr(template(_NORMAL_VECTOR, **{key: literal(value) for key, value in parts.items()}))


def _response(entry: TextEntry, scope: DocumentScope) -> Name:
    """What is observed: the name that has the law, or the response of the model whose error has it."""
    name = names_in(entry.trees[0])[0]
    model = scope.symbols.meaning(name) or scope.knowledge.get("meaning", name.stem)
    return names_in(model.trees[1])[0] if model and model.detail == "residual" else name


def _law_of(call: Call, scope: DocumentScope) -> TextEntry | None:
    laws = scope.knowledge.every("law")[::-1]
    label = call.name.subscript and name_of(call.name.subscript)
    firsts = (
        [label]
        if label and label.letter.isupper()
        else [name for part in call.arguments[:1] for name in names_in(part)[:1]]
    )
    if call.name.letter in DENSITIES and firsts:
        laws = [entry for entry in laws if _response(entry, scope).stem.lower() == firsts[0].stem.lower()]
    return laws[0] if len(laws) == 1 or (laws and call.name.letter in DENSITIES and firsts) else None


def _is_observed(part: Node, entry: TextEntry, scope: DocumentScope) -> bool:
    name = name_of(part)
    return name is not None and name.letter.lower() == _response(entry, scope).letter.lower()


def _is_whole(argument: Node, entry: TextEntry, scope: DocumentScope, build: Builder) -> bool:
    """Whether the density is that of the whole sample."""
    name = name_of(argument)
    if name is None or name.subscript or name.spelling in build.bound:
        return listed_terms(argument) is not None
    sample = is_term(names_in(entry.trees[0])[0]) and (
        name.font == "bold" or name.letter == _response(entry, scope).letter
    )
    return sample or name.spelling in scope.symbols.shapes.arrays


def _bindings(
    parameters: list[Node], entry: TextEntry, scope: DocumentScope, build: Builder
) -> dict[str, Basic] | None:
    """An estimate in place of a parameter. None where an argument is neither."""
    values: dict[str, Basic] = {}
    own = [name.spelling for name in names_in(entry.trees[1])[1:]]
    for part in parameters:
        name = parameter_name(part)
        if name and name.accents[-1:] in (("hat",), ("tilde",)):
            values[without_accent(name).spelling] = build.expr(name.node)
        elif name is None and len(own) == len(parameters) == 1 and not any(map(squared_name, entry.trees[1].walk())):
            values[own[0]] = build.expr(part)
        elif name is None or (name.spelling not in scope.symbols.names and name.letter != "theta"):
            return None
    return values


def _at(point: Node, entry: TextEntry, scope: DocumentScope, build: Builder) -> Expr | None:
    law, name = draws.stated_law(entry, scope), name_of(bare(point))
    own = names_in(entry.trees[0])[0]
    if law is None:
        return None
    if name and name.spelling in build.bound:
        return PDF(Variable(own.stem, law), build.scalar(point)) if not scope.values else None
    if _response(entry, scope) != own:
        if not (name and name.subscript):
            return None
        point = subscripted(unsubscripted(own), name.subscript)
    if name and name.subscript and is_term(own):
        law = substitute(law, {POSITION: build.position(name.subscript)})
    value = build.scalar(point)
    build.defined_where += [
        c for c in (*law.conditions(), *And.make_args(law.contains(value))) if POSITION not in free_names(c)
    ]
    return law.density(value)


def _joint(entry: TextEntry, parts: list[Node], scope: DocumentScope, build: Builder) -> Expr | None:
    """The draws of a sample are taken to be independent, as a likelihood that is a product says."""
    own, response = names_in(entry.trees[0])[0], _response(entry, scope)
    if own.spelling in scope.symbols.shapes.arrays and not is_term(own):
        parameters = draws.normal_parameters(entry, scope)
        return parameters and _normal_vector(build.expr(own.node), parameters, build)
    stems = [stem for stem in (response.letter.lower(), response.letter.upper()) if stem in scope.symbols.local.indexed]
    written = [name for name in scope.symbols.names.values() if name.spelling == response.letter.lower()]
    if not stems and not is_term(own):
        return _at((written[0] if written else own).node, entry, scope, build)
    observed = letter(stems[0]) if stems else unsubscripted(response)
    listed = listed_terms(
        joined(
            "list", [part for part in parts if part.kind == "dots" or _is_observed(part, entry, scope)] or [observed]
        )
    )
    size = build.position(listed[1]) if listed else scope.size(stems[0] if stems else response.stem)
    with build.binding({"i": POSITION}):
        term = _at(subscripted(observed, letter("i")), entry, scope, build)
    return term if term is None else bind(Product, term, (POSITION, 1, size))


def _of_open_law(call: Call, scope: DocumentScope, build: Builder) -> Expr | None:
    """Under an integral or a sum, f(x) is the density of X even when no law is given."""
    point = name_of(call.arguments[0]) if len(call.arguments) == 1 and not call.given else None
    if point is None or point.spelling not in build.bound or call.name.letter not in DENSITIES:
        return None
    variable = name_of(call.name.subscript or letter(point.letter.upper()))
    if variable is None or not scope.symbols.is_random(variable):
        return None
    return PDF(build.scalar(variable.node), build.scalar(point.node))
