"""Calls and derivatives of the author's own functions, and of densities and likelihoods that a law implies."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from typing import TYPE_CHECKING

from sympy import Basic, Derivative, Expr, Function, MatrixSymbol, S, Symbol, sqrt

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import rewrite, substitute
from symest.algebra.matrices.nodes import is_matrix
from symest.algebra.matrices.normal import matrix_normalise
from symest.algebra.signs.domain import Domain
from symest.documents.context.knowledge import TextEntry
from symest.documents.meaning import densities
from symest.documents.meaning.reach import beyond_reach
from symest.documents.meaning.symbol_table import DENSITIES, LIKELIHOODS
from symest.documents.trees import (
    BUILT_IN,
    applied,
    called,
    is_term,
    letter,
    listed_terms,
    moment_call,
    names_in,
    parameter_name,
    squared_name,
    subscript_letters,
    template,
    unsubscripted,
    without_accent,
)
from symest.model.variables import Definition, unfold
from symest.notation import Builder, Call, Name, Node, name_of
from symest.notation.formulas import calculus
from symest.notation.syntax.tree import bare, joined, mistake, spell

if TYPE_CHECKING:
    from symest.documents.meaning.scope import DocumentScope

_SYNONYMS = {"V": "Var", "D": "Var", "Sigma": "Var", "sigma": "SD", "SE": "SD", "se": "SD", "Std": "SD", "std": "SD"}
_DATA_LETTERS = ("x", "X", "y", "Y")


def parts_of(call: Call) -> list[Node]:
    """The arguments, with a list of data such as x_1, ..., x_n as one."""
    parts: list[Node] = []
    for group in filter(None, (call.arguments, call.given)):
        whole = joined("list", group)
        listed = listed_terms(whole)
        is_data = listed and len(listed[0].letter) == 1 and (len(group) > 2 or listed[0].letter in _DATA_LETTERS)
        parts += [whole] if is_data else group
    return parts


def _is_data(part: Node, body: Node | None = None) -> bool:
    """Whether a parameter or an argument is a whole sample, whose terms the function's body names."""
    name = name_of(part)
    if name is None or name.subscript:
        return part.kind == "list"
    spellings = {inner.spelling for inner in names_in(body)} if body else set()
    return name.spelling not in spellings and (name.letter in _DATA_LETTERS or f"{name.stem}_i" in spellings)


def _pairs(entry: TextEntry, call: Call) -> list[tuple[Node, Node]] | None:
    """Each parameter of the function with its argument, if the call is one of this function.

    The data, or the parameters after a bar, may be left out. The p of one variable is not that of another.
    """
    head, body = called(entry.trees[0]), entry.trees[1]
    assert head is not None
    parameters, arguments = parts_of(head), parts_of(call)
    if call.name.letter in ("p", "P") and parameters[1:] and not _same_kind(parameters[0], arguments[0]):
        return None
    if len(parameters) != len(arguments) and len(head.arguments) == len(arguments) and not call.given:
        parameters = parameters[: len(arguments)]
    elif len(parameters) != len(arguments):
        parameters = [parameter for parameter in parameters if not _is_data(parameter, body)]
        arguments = [argument for argument in arguments if not _is_data(argument)]
    pairs = list(zip(parameters, arguments, strict=False))
    fits = all(_fits(parameter, argument, body) for parameter, argument in pairs)
    return pairs if fits and len(parameters) == len(arguments) else None


def _same_kind(parameter: Node, argument: Node) -> bool:
    first, second = name_of(parameter), name_of(argument)
    return bool(first and second and (first.stem, not first.subscript) == (second.stem, not second.subscript))


def _fits(parameter: Node, argument: Node, body: Node) -> bool:
    sizes = [listed[1] for part in (parameter, argument) if (listed := listed_terms(part))]
    if sizes[1:] and sizes[0].kind == "number" and sizes[0] != sizes[1]:
        return False
    name = name_of(argument)
    whole = argument.kind == "list" or (name is not None and name.subscript is None)
    return whole if _is_data(parameter, body) else argument.kind != "list"


def _is_of_another(entry: TextEntry, call: Call) -> bool:
    """A formula for p(a) says nothing of p(y | a)."""
    head = called(entry.trees[0])
    if head is None or call.name.spelling not in ("p", "P"):
        return False
    own = {name.letter for name in names_in(head.arguments[0])}
    return any(name.letter in own for part in call.given for name in names_in(part))


def _function(call: Call, scope: DocumentScope) -> tuple[TextEntry, list[tuple[Node, Node]]] | None:
    entries = [entry for entry in scope.knowledge.functions(call.name) if not _is_of_another(entry, call)]
    found = ((entry, _pairs(entry, call)) for entry in entries)
    return next(((entry, pairs) for entry, pairs in found if pairs is not None), None)


def bindings(pairs: Sequence[tuple[Node, Node]], scope: DocumentScope, build: Builder) -> Iterator[tuple[str, Basic]]:
    for parameter, argument in pairs:
        name = parameter_name(parameter)
        if name is None:
            sizes = [listed[1] for part in (parameter, argument) if (listed := listed_terms(part))]
            if sizes[1:] and sizes[0] != sizes[1] and sizes[0].kind == "name":
                yield sizes[0].text, build.position(sizes[1])
        elif argument.kind == "list" or (parameter == argument and name.spelling not in build.bound):
            continue
        elif is_term(name):
            other = name_of(argument)
            if not (other and other.subscript and other.stem == name.stem):
                raise mistake(argument, f"the function is defined for the terms of {name.stem} only")
            yield subscript_letters(name)[0], build.position(other.subscript)
        elif (
            (other := name_of(argument))
            and other.spelling.lower() == name.spelling.lower()
            and other.stem in scope.symbols.sequences
        ):
            continue
        elif squared_name(bare(parameter)):
            root = squared_name(bare(argument))
            yield name.spelling, build.scalar(root.node) if root else sqrt(build.scalar(argument))
        else:
            yield name.spelling, build.expr(argument)


def _applied(
    entry: TextEntry, pairs: list[tuple[Node, Node]], place: Node, scope: DocumentScope, build: Builder
) -> Basic:
    values = dict(bindings(pairs, scope, build))
    head = called(entry.trees[0])
    assert head is not None
    terms = [name for part in parts_of(head) if (name := name_of(part)) and is_term(name)]
    indices = {index: Symbol(index) for name in terms for index in subscript_letters(name)}
    moved = {indices[index]: values.pop(index) for index in indices if index in values}
    written = {name.spelling for name in names_in(entry.trees[1])}
    for parameter, argument in pairs:
        name = parameter_name(parameter)
        if (
            name
            and name.spelling in values
            and name.spelling not in written
            and type(values[name.spelling]) is Symbol
            and "hat" not in spell(argument)
        ):
            del values[name.spelling]  # theta stands for whatever the law's parameter is called

    def work(inner: Builder) -> Basic:
        scope.use(entry)
        with inner.binding(indices):
            return inner(entry.trees[1])

    with scope.calling({**scope.values, **values}):
        value, trace = scope.once(entry, place, work)
    for condition in trace.where:
        build.require(substitute(condition, moved))
    return substitute(unfold(value), moved) if moved else value


def value_of(call: Call, scope: DocumentScope, build: Builder) -> Basic | None:
    """None leaves the call to its usual meaning."""
    if not scope.symbols.function(call.node):
        product = replace(call.node, kind="juxtaposed")
        return build(product) if call.name.letter in ("E", "P") else None
    if moment_call(call.node) or (_is_built_in(call) and not scope.knowledge.functions(call.name)):
        return None
    value = _of_own(call, scope, build)
    return value if value is None or call.power is None else value ** build.scalar(call.power)


def _is_built_in(call: Call) -> bool:
    """Gamma(x; a, b) is a density, and I(theta) is no indicator."""
    if call.name.letter in ("I", "indicator"):
        return any(node.kind in ("relation", "list") for node in call.node.walk())
    return call.name.letter in BUILT_IN and not (call.given and call.name.letter in ("Gamma", "Beta"))


def _of_own(call: Call, scope: DocumentScope, build: Builder) -> Basic | None:
    name = call.name
    if call.primes:
        return _primed(call, scope, build)
    if found := _function(call, scope):
        return _applied(*found, call.node, scope, build)
    if (value := densities.implied(call, scope, build)) is not None:
        return value
    if scope.symbols.meaning(name) and all(map(parameter_name, parts_of(call))) and "hat" not in repr(call.node):
        return build(name.node)
    if name.spelling in _SYNONYMS and len(call.arguments) == 1 and scope.symbols.chance:
        return build(call.node.with_children(letter(_SYNONYMS[name.spelling]), call.node.children[1]))
    if name.letter == "M" and name.subscript and len(call.arguments) == 1 and not call.given:
        variable = name_of(name.subscript)
        if variable and variable.letter.isupper() and scope.symbols.is_random(variable):
            return build(template(r"E(\exp(t X))", t=call.arguments[0], X=variable.node))
    if name.spelling == "psi" and (
        scope.knowledge.get("declared", "") or any("Gamma" in repr(tree) for tree in scope.symbols.formulas)
    ):
        return build(applied("digamma", *call.arguments))
    if name.letter in ("B", "beta", "Phi") or (name.letter == "P" and not call.name.subscript and scope.symbols.chance):
        return None
    return _unknown(call, scope, build)


def _unknown(call: Call, scope: DocumentScope, build: Builder) -> Expr:
    """A function with no formula. p(x) and p(y) are different functions, as in Bayes' rule."""
    marks = []
    if call.name.letter in ("p", "P", "pi"):
        marks = [
            "".join(n.letter for part in group for n in names_in(part)[:1]) for group in (call.arguments, call.given)
        ]
    reason = "is a function that the text does not define"
    scope.use(TextEntry("doubt", call.name.spelling, detail=reason, value="function"))
    parts = parts_of(call)
    single = [
        part for part in parts if part.kind != "list" and part.text not in scope.symbols.sequences - build.bound.keys()
    ]
    values = list(map(build.expr, single))
    if any(map(is_matrix, values)):
        raise beyond_reach(f"{call.name.spelling}, a function of matrices with no formula,")
    label = "_".join(filter(None, [call.name.spelling, *marks, "all" * (single != parts)]))
    return Function(label)(*values) if values else Symbol(label)


def _primed(call: Call, scope: DocumentScope, build: Builder) -> Basic:
    parts = [part for part in parts_of(call) if not _is_data(part) or len(parts_of(call)) == 1]
    found = _function(call, scope)
    parameters = {argument: parameter for parameter, argument in found[1]} if found else {}
    argument = parts[0] if len(parts) == 1 or call.name.letter not in LIKELIHOODS else None
    if argument is None:
        raise mistake(call.node, "the variable of this derivative cannot be told")
    name = parameter_name(argument)
    variable = parameters.get(argument) or (_unhatted(argument) if name else letter("t"))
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


def without_arguments(name: Name, scope: DocumentScope, build: Builder) -> Basic | None:
    """The l of dl/dp is the function at its own parameters."""
    differentiated = name in scope.symbols.differentiated
    if name.letter in DENSITIES and not (differentiated and name.letter == "f"):
        return None
    if (functions := scope.knowledge.functions(name)) and name.spelling not in scope.symbols.shapes.arrays:
        return _applied(functions[0], [], name.node, scope, build)
    if name.letter in LIKELIHOODS and differentiated:
        return densities.implied(Call(name, 0, None, (), (), name.node), scope, build)
    return None


def derivative(node: Node, scope: DocumentScope, build: Builder) -> Basic:
    """d f(a)/dx is the derivative of f by its parameter x, taken at a."""
    body, *variables = node.children
    points: dict[Node, Node] = {}
    if (call := called(body)) and scope.symbols.function(body) and not moment_call(body) and not call.primes:
        found = _function(call, scope)
        pairs = found[1] if found else [(_unhatted(part), part) for part in parts_of(call)]
        arguments = {argument for _, argument in pairs}
        points = {p: a for p, a in pairs if p in variables and p != a and p not in arguments and not _involves(a, p)}
    return _at_arguments(body, variables, points, scope, build)


def _involves(argument: Node, parameter: Node) -> bool:
    return bool(set(names_in(argument)) & set(names_in(parameter)))


def _at_arguments(
    body: Node, variables: list[Node], points: dict[Node, Node], scope: DocumentScope, build: Builder
) -> Basic:
    points = {parameter: argument for parameter, argument in points.items() if parameter != argument}
    values = dict(bindings(list(points.items()), scope, build))
    if points:
        back = {argument: parameter for parameter, argument in points.items()}
        body = body.with_children(body.children[0], _with_items(body.children[1], back))
    names = [name for variable in variables for name in names_in(variable)[:1]]
    free = {
        name.spelling: _as_unknown(name, scope, build)
        for name in names
        if scope.symbols.meaning(name) or name.spelling in scope.values
    }
    values = {spelling: scope.values[spelling] for spelling in free if spelling in scope.values} | values
    with scope.calling({**scope.values, **free}), build.gathering() as conditions:
        value = calculus.derivative(Node("derivative", (body, *variables), "", body.start, body.end), build)
        put = {build.expr(name.node): values[name.spelling] for name in names if name.spelling in values}
    put |= {
        free[name.spelling]: build.expr(name.node) for name in names if name.spelling in free.keys() - values.keys()
    }
    build.defined_where += [substitute(condition, put) for condition in conditions]
    if any(isinstance(variable, MatrixSymbol) for variable in put):
        return substitute(matrix_normalise(unfold(value), Domain()).value, put)
    return substitute(_taken(value), put) if put or (scope.symbols.chance and value.has(Definition)) else value


def _as_unknown(name: Name, scope: DocumentScope, build: Builder) -> Expr:
    shape = scope.symbols.shapes.arrays.get(name.spelling)
    return MatrixSymbol(Symbol(name.spelling), *map(scope.dimension, shape)) if shape else Symbol(name.spelling)


def _with_items(node: Node, changes: dict[Node, Node]) -> Node:
    if node in changes or node.kind not in ("group", "list", "given"):
        return changes.get(node, node)
    return node.with_children(*(_with_items(child, changes) for child in node.children))


def _taken(value: Basic) -> Basic:
    """The derivatives carried out. A response that is defined by its model stays fixed, as data do."""
    return rewrite(
        value, lambda node: reduce(differentiate, node.variables, node.expr) if isinstance(node, Derivative) else node
    )


def target_of(estimator: Node, scope: DocumentScope) -> Node:
    """What Bias(T) and MSE(T) measure from."""
    estimator = bare(estimator)
    name, spellings = parameter_name(estimator), scope.symbols.usage.spellings | scope.symbols.names.keys()
    if name and (entry := scope.knowledge.about("target", name)):
        return entry.trees[0]
    if name and name.accents[-1:] in (("hat",), ("tilde",)):
        plain = without_accent(name)
        target = plain.node if plain.spelling in spellings else unsubscripted(plain)
        return template("s^2", s=target) if squared_name(estimator) else target
    if name and name.letter in "sS" and squared_name(estimator):
        return template(r"\sigma^2")
    parameters = [
        other for other in scope.symbols.names.values() if other.spelling in ("theta", "mu", "lambda", "p", "beta")
    ]
    if len(parameters) != 1:
        raise mistake(estimator, "the text does not say what this estimates")
    scope.suspect(names_in(estimator)[0], f"is taken to estimate {parameters[0].spelling}", "faint")
    return parameters[0].node


def unstated_limits(node: Node, index: Symbol | None, scope: DocumentScope) -> tuple[Symbol, Expr, Expr] | None:
    """A sum or an integral with no limits runs over all the values of a variable, if a density confines it."""
    if node.kind == "evaluated":
        written = {name.spelling for name in names_in(node.children[0])}
        variables = [
            text
            for text in (*scope.symbols.local.integrated[::-1], *scope.symbols.usage.integrated[::-1])
            if text in written
        ]
        return (Symbol(variables[0]), S.Zero, S.Zero) if variables else None
    if index is None:
        return None
    lower, body = node.children[0], node.children[2]
    calls = [call for part in body.walk() if (call := called(part))]
    weighted = any(call.name.letter in (*DENSITIES, "PDF") for call in calls)
    everywhere = name_of(lower) is not None and spell(lower) == "R"
    if node.kind == "operator" and any(index.name in subscript_letters(name) for name in names_in(body)):
        if lower.text == "in":
            raise mistake(lower, "the members of this set cannot be told")
        return None
    if weighted or everywhere:
        return index, S.NegativeInfinity, S.Infinity
    if node.kind == "operator" and index.name not in "ijkl":
        raise mistake(node, f"the range of {index} cannot be told")
    return None
