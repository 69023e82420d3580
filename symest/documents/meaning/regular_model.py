"""A family of densities f(x; θ) with no formula, as in the identities for the score and the information.

The density is an unknown function divided by its own integral, so that it integrates to 1 for every θ. Expectations
are integrals against it. An integral is a finite sum over unknown points, so derivatives pass through it: that is what
the regularity conditions provide.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from sympy import Basic, Expr, Function, S, Sum, Symbol, log

from symest.algebra.expr.binders import bind
from symest.documents.context import letters
from symest.documents.meaning.functions_of_point import functions_of_point
from symest.documents.trees import called, moment_call, names_in, template
from symest.notation import Builder, Call, Name, Node, name_of
from symest.notation.syntax.tree import bare, mistake

if TYPE_CHECKING:
    from symest.documents.meaning.scope import DocumentScope
    from symest.documents.meaning.symbol_table import SymbolTable

# Among the values of a scope, the point at which the integrand is being taken.
_POINT = " point"
_KERNEL, _POINTS, _WEIGHTS = (Function(label) for label in ("kernel", "point", "weight"))
_BY_EXPECTATIONS = {
    "Var": r"\mathbb{E}[X X] - \mathbb{E}[X] \mathbb{E}[X]",
    "Cov": r"\mathbb{E}[X Y] - \mathbb{E}[X] \mathbb{E}[Y]",
}


def parameters_of_family(symbols: SymbolTable) -> Sequence[Node]:
    """The θ of the one family whose density or likelihood the formulas use. Nothing if there is not just one."""
    calls = [call for tree in symbols.formulas for node in tree.walk() if (call := called(node))]
    found = {tuple(parts[1]) for call in calls if (parts := _data_and_parameters(call, symbols))}
    return found.pop() if len(found) == 1 else ()


def _data_and_parameters(call: Call, symbols: SymbolTable) -> tuple[Sequence[Node], Sequence[Node]] | None:
    name = call.name
    if name.accents or symbols.knowledge.functions(name):
        return None
    if name.letter in letters.DENSITIES and not moment_call(call.node):
        parameters = call.given or ((name.subscript,) if name.subscript else ())
        is_parameter = all((each := name_of(part)) and letters.is_greek(each.letter) for part in parameters)
        return (call.arguments, parameters) if parameters and is_parameter else None
    is_likelihood = name.letter in letters.LIKELIHOODS | letters.LOG_LIKELIHOODS and name.subscript is None
    return (call.given, call.arguments) if is_likelihood else None


def value_of(node: Node, scope: DocumentScope, build: Builder) -> Basic | None:
    """The value of a moment, an integral over all the data, a density or a likelihood. None for any other node."""
    if node.kind == "integral" and (node.children[1].kind == "empty" or is_whole_line(node)):
        variable = names_in(node.children[3])[-1:]
        return _integral(lambda point: _integrand(node.children[2], variable, point, scope, build), scope, variable)
    call = called(node)
    if call is None or call.primes or call.power:
        return None
    if moment_call(node):
        return _moment(call, scope, build)
    if (parts := _data_and_parameters(call, scope.symbols)) is None:
        return None
    data, parameters = parts
    name = name_of(data[0]) if len(data) == 1 else None
    if data and (name is None or name.subscript is not None):
        raise mistake(node, "only the density of all the data is read as that of a regular model")
    density = _density(scope.values.get(_POINT, Symbol("data")), [*map(build.scalar, parameters)])
    build.require(density > 0)
    return log(density) if call.name.letter in letters.LOG_LIKELIHOODS else density


def _integrand(body: Node, variables: Sequence[Name], point: Expr, scope: DocumentScope, build: Builder) -> Expr:
    """The body at one point. A name that is random there is a statistic already."""
    moving = {} if not variables else functions_of_point(body, variables[0].spelling, point, scope, build)
    random = {name.spelling for name in names_in(body) if scope.symbols.is_random(name)}
    with build.binding({spelling: value for spelling, value in moving.items() if spelling not in random}):
        return build.scalar(body)


def statistic(name: Name, scope: DocumentScope) -> Expr:
    """A random name, as a function of the data."""
    point = scope.values.get(_POINT, Symbol("data"))
    is_data = name.stem.lower() in {each.stem.lower() for each in _data_names(scope.symbols)} and not name.subscript
    return point if is_data else scope.unknown_function(name.spelling, [point])


def _data_names(symbols: SymbolTable) -> list[Name]:
    calls = (call for tree in symbols.formulas for node in tree.walk() if (call := called(node)))
    return [
        n for call in calls if (parts := _data_and_parameters(call, symbols)) for d in parts[0] for n in names_in(d)
    ]


def is_whole_line(integral: Node) -> bool:
    lower, upper = map(bare, integral.children[:2])
    return lower.kind == "negative" and all(any(part.is_name("oo") for part in each.walk()) for each in (lower, upper))


def _moment(call: Call, scope: DocumentScope, build: Builder) -> Basic:
    kind = "Var" if call.name.letter == "V" else call.name.letter
    parameters = parameters_of_family(scope.symbols)
    if call.given or call.name.subscript not in (None, *parameters) or kind not in ("E", *_BY_EXPECTATIONS):
        raise mistake(call.node, "this moment is not one of a regular model")
    if kind != "E":
        return build(template(_BY_EXPECTATIONS[kind], X=_held(call.arguments[0]), Y=_held(call.arguments[-1])))
    values = [*map(build.scalar, parameters)]
    return _integral(lambda point: build.scalar(call.arguments[0]) * _density(point, values), scope)


def _held(tree: Node) -> Node:
    return Node("group", (tree,), "{}")


def _integral(integrand: Callable[[Expr], Expr], scope: DocumentScope, variables: Sequence[Name] = ()) -> Expr:
    outer = scope.values.get(_POINT)
    index = Symbol(f"{outer.args[0]}'" if outer is not None else "k'")
    point = _POINTS(index)
    with scope.calling({**scope.values, _POINT: point, **{name.spelling: point for name in variables}}):
        return bind(Sum, _WEIGHTS(index) * integrand(point), (index, S.One, Symbol("terms")))


def _density(point: Expr, parameters: Sequence[Expr]) -> Expr:
    index = Symbol("m'")
    total = bind(Sum, _WEIGHTS(index) * _KERNEL(_POINTS(index), *parameters), (index, S.One, Symbol("terms")))
    return _KERNEL(point, *parameters) / total
