"""Derivatives as documents write them: with primes, by a defined name, or taken at a point."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import TYPE_CHECKING

from sympy import Basic, Derivative, Expr, Indexed, MatrixSymbol, S, Symbol, exp
from sympy.core.function import AppliedUndef

from symest.algebra.calculus import differentiate
from symest.algebra.calculus.derivatives import named_derivative
from symest.algebra.expr.binders import free_names, rewrite, substitute
from symest.algebra.matrices import build as matrices
from symest.algebra.matrices.nodes import is_matrix
from symest.algebra.matrices.normal import matrix_normalise
from symest.algebra.signs.domain import Domain
from symest.documents.context import letters
from symest.documents.context.statements import StatedLaw
from symest.documents.meaning.arguments import bindings, defined_function, is_data, parts_of
from symest.documents.trees import (
    called,
    has_moment,
    letter,
    moment_call,
    names_in,
    parameter_name,
    squared_name,
    template,
    without_accent,
)
from symest.errors import Undecided
from symest.model.quantities import Expectation, Quantity
from symest.model.variables import Definition, draws_in, unfold
from symest.notation import Builder, Call, Name, Node, name_of
from symest.notation.formulas import calculus
from symest.notation.syntax.tree import joined, mistake
from symest.sampling.rules import under_moments

if TYPE_CHECKING:
    from symest.documents.meaning.scope import DocumentScope


def primed(call: Call, scope: DocumentScope, build: Builder) -> Basic:
    """The value of f'(a), f''(a) and so on."""
    parts = [part for part in parts_of(call) if not is_data(part) or len(parts_of(call)) == 1]
    found = defined_function(call, scope)
    parameters = {argument: parameter for parameter, argument in found[1]} if found else {}
    if not parts or (len(parts) > 1 and call.name.letter in letters.OF_A_LAW):
        raise mistake(call.node, "the variable of this derivative cannot be told")
    argument = parts[0]
    variable = parameters.get(argument) or (_unhatted(argument) if parameter_name(argument) else letter("t"))
    plain = call.node.with_children(call.name.node, call.node.children[1])
    return _at_arguments(plain, [variable] * call.primes, {variable: argument}, scope, build)


def _unhatted(node: Node) -> Node:
    name = parameter_name(node)
    if name is None or not name.accents or name.accents[-1] == "bar":
        return node
    return (
        node.with_children(without_accent(name).node, node.children[1])
        if squared_name(node)
        else without_accent(name).node
    )


def value_of(node: Node, scope: DocumentScope, build: Builder) -> Basic:
    """d f(a)/dx is the derivative of f by its parameter x, taken at a."""
    body, *variables = node.children
    if node.text == "d" and not variables[1:] and "d" in scope.symbols.functions.values:
        quotient = Node("fraction", (body, variables[0]), "", node.start, node.end)
        if build.choose(node, quotient, node) is quotient:
            return build(quotient)
    if (shorter := _of_first_factor(node, scope.symbols.formulas)) and build.choose(node, node, shorter) is shorter:
        return build(shorter)
    if not variables[1:] and (base := _inverted_matrix(variables[0], scope)):
        flipped, slope = matrices.transpose(build.expr(base)), build.expr(node.with_children(body, base))
        return matrices.times(S.NegativeOne, flipped, _worked_out(slope), flipped)
    points: dict[Node, Node] = {}
    if (call := called(body)) and scope.symbols.functions(body) and not moment_call(body) and not call.primes:
        found = defined_function(call, scope)
        pairs = found[1] if found else [(_unhatted(part), part) for part in parts_of(call)]
        arguments = {argument for _, argument in pairs}
        points = {p: a for p, a in pairs if p in variables and p != a and p not in arguments and not _involves(a, p)}
    value = _at_arguments(body, variables, points, scope, build)
    # A sum of matrices is built from the vectors in its general term.
    return _worked_out(value) if build.bound and is_matrix(value) else value


def _inverted_matrix(variable: Node, scope: DocumentScope) -> Node | None:
    """The Σ of a derivative by Σ^{-1}."""
    is_inverse = variable.kind == "power" and variable.children[1] == template("-1")
    name = name_of(variable.children[0]) if is_inverse else None
    return name.node if name and name.spelling in scope.shapes else None


def _worked_out(gradient: Expr) -> Expr:
    try:
        return matrix_normalise(unfold(gradient), Domain()).value
    except Undecided:
        return gradient


def _of_first_factor(node: Node, formulas: Sequence[Node]) -> Node | None:
    """d/dθ log f(x; θ) f(x; θ), or d/dx [u] v, with only the first factor differentiated. None for any other form.

    In d/dp (1 - p) p the whole product is meant, unless a second derivative beside it spells out the product rule.
    """
    body, *variables = node.children
    sums = (total for tree in formulas for total in tree.walk() if total.kind == "add" and node in total.walk())
    in_product_rule = any(sum(part.kind == "derivative" for part in total.walk()) > 1 for total in sums)
    first, *others = body.children if body.kind in ("juxtaposed", "product") else (body,)
    call = called(first)
    is_like_next = bool(others) and (others[0].kind, others[0].text) == (first.kind, first.text)
    is_apart = (first.is_group("[]", "set") and not is_like_next) or (first.is_group("()", "[]") and in_product_rule)
    is_apart = is_apart or bool(call and call.name.letter in ("log", "ln"))
    if not others or not is_apart or others[0].kind == "over":
        return None
    return joined(
        "product", [node.with_children(first, *variables), body.with_children(*others) if others[1:] else others[0]]
    )


def of_all_terms(total: Node) -> Node | None:
    """d/dx f + g as the derivative of f + g. None if f has brackets, or a later term has its own derivative."""
    first, *others = total.children
    body, *variables = first.children if first.kind == "derivative" else (first,)
    if not variables or body.start < variables[0].end or body.is_group("()", "[]", "set"):
        return None
    if any(part.kind == "derivative" for term in others for part in term.walk()):
        return None
    return Node("derivative", (joined("add", [body, *others]), *variables), first.text, total.start, total.end)


def _involves(argument: Node, parameter: Node) -> bool:
    return bool(set(names_in(argument)) & set(names_in(parameter)))


def _at_arguments(
    body: Node, variables: list[Node], points: dict[Node, Node], scope: DocumentScope, build: Builder
) -> Basic:
    points = {parameter: argument for parameter, argument in points.items() if parameter != argument}
    variables = variables if points else [_own_parameter(variable, body, scope) for variable in variables]
    values = dict(bindings(list(points.items()), scope, build))
    if points:
        back = dict(zip(points.values(), points, strict=True))
        body = body.with_children(body.children[0], _with_items(body.children[1], back))
    names = [name for variable in variables for name in names_in(variable)[:1]]
    if not scope.symbols.reading.matrices and any(map(scope.arrays.may_be_matrix, variables)):
        raise mistake(body, "this gradient has no shape")
    free = _freed(names, scope, build)
    values = {spelling: scope.values[spelling] for spelling in free if spelling in scope.values} | values
    with scope.calling({**scope.values, **free}), build.gathering() as conditions:
        value = calculus.derivative(Node("derivative", (body, *variables), "", body.start, body.end), build)
        if _misses_variable(value, body, names):
            raise mistake(body, "the variable of this derivative cannot be told")
        value = inside_moments(value, body, names, scope)
        put = {build.expr(name.node): values[name.spelling] for name in names if name.spelling in values}
    put |= {
        free[name.spelling]: build.expr(name.node) for name in names if name.spelling in free.keys() - values.keys()
    }
    if not all(isinstance(variable, Symbol | MatrixSymbol | Indexed) for variable in put):
        raise mistake(body, "the variable of this derivative cannot be told")
    if not any(map(is_matrix, put.values())):
        build.defined_where += [substitute(condition, put) for condition in conditions]
    return _put_in(value, put, body, scope)


def _misses_variable(derivative: Basic, body: Node, variables: list[Name]) -> bool:
    """Whether a function only seems constant, as f(θ_0) does in θ, f(θ) in θ_j, and g(η(θ)) in η."""
    if not isinstance(derivative, Derivative):
        return False
    if not (derivative.expr.has(AppliedUndef) or all(name.subscript for name in variables)):
        return False
    written = names_in(body)
    is_written = all(
        any(other.letter == name.letter and None in (other.subscript, name.subscript) for other in written)
        for name in variables
    )
    return is_written and free_names(unfold(derivative.expr)).isdisjoint(derivative.variables)


def _own_parameter(variable: Node, body: Node, scope: DocumentScope) -> Node:
    """The λ of "θ = λ", where l(θ) has a formula in λ alone. Any other variable comes back as it is."""
    name, names = name_of(variable), names_in(body)
    meaning = scope.symbols.meaning(name) if name and names and (called(body) or name_of(body)) else None
    functions = scope.knowledge.functions(names[0]) if meaning and name_of(meaning.body) else ()
    is_alias = any(
        meaning.body in each.body.walk() and variable not in each.body.walk() for each in functions if meaning
    )
    return meaning.body if meaning and is_alias else variable


def inside_moments(value: Basic, body: Node, variables: list[Name], scope: DocumentScope) -> Basic:
    """The value with its derivatives taken inside the moments, if the variables index no law."""
    is_safe = value.has(Definition, Quantity) and _moves_no_law(body, variables, scope)
    return rewrite(unfold(value), under_moments) if is_safe else value


def _moves_no_law(body: Node, variables: list[Name], scope: DocumentScope) -> bool:
    """Whether the variables are written in a formula of moments, as the a of E(X - a)^2 is, and index no law."""
    calls = [call for tree in scope.symbols.formulas for node in tree.walk() if (call := called(node))]
    if not scope.symbols.chance or any(
        call.name.letter in letters.POSITIVE_FUNCTIONS - {"P"} | letters.OF_A_LAW for call in calls
    ):
        return False
    subscripted = any(moment_call(call.node) and call.name.subscript for call in calls)
    moments = (each for each in scope.symbols.premises if any(map(has_moment, each.trees)))
    stated = [*moments, *scope.knowledge.every(StatedLaw)]
    is_tied = any(name.spelling in each.mentions for each in stated for name in variables)
    return not (subscripted or is_tied) and all(name in names_in(body) for name in variables)


def _freed(names: list[Name], scope: DocumentScope, build: Builder) -> dict[str, Basic]:
    """An unknown for each variable of a derivative that has a value or a definition."""
    return {
        name.spelling: _as_unknown(name, scope, build)
        for name in names
        if scope.symbols.meaning(name) or name.spelling in scope.values or name.accents[-1:] == ("bar",)
    }


def _put_in(value: Basic, put: dict, body: Node, scope: DocumentScope) -> Basic:
    """A derivative at the point that `put` gives."""
    if any(isinstance(variable, MatrixSymbol) for variable in put):
        return substitute(matrix_normalise(unfold(value), Domain()).value, put)
    if not put and not (scope.symbols.chance and value.has(Definition)):
        return value
    taken = _taken(value)
    put = {variable: point for variable, point in put.items() if variable != point}
    if not taken.has(Derivative) or all(type(point) is Symbol and not taken.has(point) for point in put.values()):
        return substitute(taken, put)
    named = rewrite(taken, named_derivative)
    if named.has(Derivative):
        raise mistake(body, "the derivative of an unknown function is not taken at a point")
    return substitute(named, put)


def _as_unknown(name: Name, scope: DocumentScope, build: Builder) -> Expr:
    shape = scope.shapes.get(name.spelling)
    return MatrixSymbol(Symbol(name.spelling), *map(scope.dimension, shape)) if shape else Symbol(name.spelling)


def _with_items(node: Node, changes: dict[Node, Node]) -> Node:
    if node in changes or node.kind not in ("group", "list", "given"):
        return changes.get(node, node)
    return node.with_children(*(_with_items(child, changes) for child in node.children))


def _taken(value: Basic) -> Basic:
    """The derivatives carried out. A response that is defined by its model stays fixed, as data do."""
    return rewrite(
        value, lambda node: reduce(_differentiated, node.variables, node.expr) if isinstance(node, Derivative) else node
    )


def _differentiated(value: Expr, variable: Expr) -> Expr:
    """The derivative. That of a generating function is taken under the expectation."""
    if isinstance(value, Expectation) and len(value.args) == 1:
        body = unfold(value.args[0])
        generates = any(variable in free_names(power) for power in body.atoms(exp))
        if generates and not any(variable in free_names(draw) for draw in draws_in(body)):
            return Expectation(differentiate(body, variable))
    return differentiate(value, variable)
