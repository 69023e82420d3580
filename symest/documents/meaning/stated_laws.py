"""Sums, integrals and limits that reach over all the values of a variable whose law the text gives."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from sympy import Add, Basic

from symest.documents.context import letters
from symest.documents.meaning import densities, distribution_functions, draws, ranges
from symest.documents.trees import applied, called, has_moment, letter, names_in, relation, rewritten
from symest.notation import Builder, Call, Name, Node, name_of
from symest.notation.syntax.tree import bare, items_of, joined, literal, mistake

if TYPE_CHECKING:
    from symest.documents.meaning.scope import DocumentScope

MAX_OUTCOMES = 40


def value_of(node: Node, scope: DocumentScope, build: Builder) -> Basic | None:
    """The value of such a sum, integral or limit. None for any other operator or integral."""
    if node.kind == "integral":
        confined = _confined_to_support(node, scope)
        return build(confined) if confined else None
    if node.text == "lim":
        limit = _limit_of_distribution_function(node, scope)
        return build(limit) if limit else None
    return _over_outcomes(node, scope, build) if node.text == "sum" else None


def _limit_of_distribution_function(node: Node, scope: DocumentScope) -> Node | None:
    lower, call = node.children[0], called(node.children[2])
    if call is None or lower.kind != "relation" or lower.children[0] != call.arguments[0]:
        return None
    return distribution_functions.at_infinity(call, lower.children[1], scope.symbols)


def _densities_in(body: Node, point: Node) -> Iterator[Call]:
    """The factors f(x), or P(X = x), of a term."""
    factors = (factor for run in items_of(bare(body), "product") for factor in items_of(run, "juxtaposed"))
    for call in filter(None, map(called, factors)):
        argument = call.arguments[0]
        is_at_point = argument == point or (argument.text == "=" and argument.children[1:] == (point,))
        if call.name.letter in letters.DENSITIES and is_at_point and not (call.arguments[1:] or call.primes):
            yield call


def _confined_to_support(node: Node, scope: DocumentScope) -> Node | None:
    """An integral from minus infinity, with the indicator of the range on which its density was given."""
    lower, upper, body, point = node.children
    if lower != Node("negative", (letter("oo"),)) or any(part.is_name("indicator") for part in body.walk()):
        return None
    for call in _densities_in(body, point):
        function = next(iter(scope.knowledge.functions(call.name)), None)
        if function and len(function.support) == 1 and function.body.kind != "cases":
            is_whole_line = any(part == lower or part.is_name("R") for part in function.support[0].walk())
            if not (function.vanishes_outside or is_whole_line):
                raise mistake(node, "the function under this integral is given only on a part of the line")
            support = rewritten(function.support[0], {function.parameters[0]: point}.get)
            scope.suspect(call.name, "is taken to be zero outside the range on which it was given")
            return node.with_children(lower, upper, joined("product", [applied("indicator", support), body]), point)
    return None


def _over_outcomes(node: Node, scope: DocumentScope, build: Builder) -> Basic | None:
    """A sum over all the values of a discrete variable. It is written out if they are few."""
    lower, upper, body = node.children
    point, *collection = lower.children if (lower.kind, lower.text) == ("relation", "in") else (lower,)
    if upper.kind != "empty" or point.kind != "name" or not all(ranges.is_support(s, node, scope) for s in collection):
        return None
    variables = [_variable_of(call, point) for call in _densities_in(body, point) if not call.given]
    stated = scope.symbols.law(variables[0]) if len(variables) == 1 and variables[0] else None
    law = draws.stated_law(stated, scope) if stated and not scope.symbols.meaning(stated.name) else None
    outcomes = law.outcomes() if law else None
    if law is None or not law.discrete or any(name.subscript == point for name in names_in(body)):
        return None
    if any(densities.is_any_function(call.name, stated, scope) for call in _densities_in(body, point) if stated):
        return None
    if collection and not any(has_moment(side) and side != node for side in scope.symbols.trees):
        return None  # beside no mean, the set may well be an event
    if collection:
        scope.suspect(names_in(point)[0], "is taken to run over all its values")
    if not outcomes or outcomes[MAX_OUTCOMES:]:
        low, high = law.support()
        is_run = low.is_Integer and getattr(law, "step", 1) == 1 and not outcomes
        return build(node.with_children(relation(point, "=", literal(low)), literal(high), body)) if is_run else None
    terms = []
    for value, _ in outcomes:
        with scope.calling({**scope.values, point.text: value}):
            terms.append(build.scalar(body))
    return Add(*terms)


def _variable_of(density: Call, point: Node) -> Name | None:
    argument = density.arguments[0]
    if argument.kind == "relation":
        return name_of(argument.children[0])
    return name_of(density.name.subscript or letter(point.text.upper()))
