"""Calls and derivatives of the author's own functions, and of densities and likelihoods that a law implies."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from typing import TYPE_CHECKING

from sympy import Basic, Derivative, Expr, Gt, Indexed, MatrixSymbol, Symbol, exp, sqrt

from symest.algebra.calculus import differentiate
from symest.algebra.calculus.derivatives import named_derivative
from symest.algebra.expr.binders import free_names, rewrite, substitute
from symest.algebra.matrices.nodes import is_matrix
from symest.algebra.matrices.normal import matrix_normalise
from symest.algebra.signs.domain import Domain
from symest.documents.context import letters
from symest.documents.context.statements import FunctionMeaning, Meaning, StatedLaw
from symest.documents.meaning import (
    conditions,
    densities,
    distribution_functions,
    joint_densities,
    moments,
    regular_model,
    samples,
)
from symest.documents.meaning.opaque import DocumentBuilder, atom
from symest.documents.trees import (
    BUILT_IN,
    applied,
    called,
    has_moment,
    is_term,
    key_of,
    letter,
    listed_terms,
    moment_call,
    names_in,
    parameter_name,
    squared_name,
    subscript_letters,
    subscript_parts,
    subscripted,
    template,
    unsubscripted,
    without_accent,
)
from symest.model.quantities import Expectation, Quantity
from symest.model.variables import Definition, Variable, draws_in, unfold
from symest.notation import Builder, Call, Name, Node, name_of
from symest.notation.formulas import calculus
from symest.notation.syntax.tree import bare, items_of, joined, mistake
from symest.sampling.rules import under_moments

if TYPE_CHECKING:
    from symest.documents.meaning.scope import DocumentScope
    from symest.documents.meaning.symbol_table import SymbolTable

_OF_A_LAW = letters.LIKELIHOODS | letters.LOG_LIKELIHOODS
_POSITIVE = letters.DENSITIES | letters.GENERIC_DENSITIES | letters.LIKELIHOODS


def parts_of(call: Call) -> list[Node]:
    """The arguments, with a list of data such as x_1, ..., x_n as one."""
    parts: list[Node] = []
    for group in filter(None, (call.arguments, call.given)):
        whole = joined("list", group)
        listed = listed_terms(whole)
        is_data = listed and len(listed[0].letter) == 1 and (len(group) > 2 or listed[0].letter in letters.DATA)
        parts += [whole] if is_data else group
    return parts


def _is_data(part: Node, body: Node | None = None) -> bool:
    """Whether a parameter or an argument is a whole sample, whose terms the function's body names."""
    name = name_of(part)
    if name is None or name.subscript:
        return part.kind == "list"
    spellings = {inner.spelling for inner in names_in(body)} if body else set()
    return name.spelling not in spellings and (name.letter in letters.DATA or f"{name.stem}_i" in spellings)


def _pairs(function: FunctionMeaning, call: Call) -> list[tuple[Node, Node]] | None:
    """Each parameter of the function with its argument, if the call is one of this function.

    The data, or the parameters after a bar, may be left out. The p of one variable is not that of another.
    """
    head, body = called(function.head), function.body
    assert head is not None
    parameters, arguments = parts_of(head), parts_of(call)
    if call.name.letter in letters.GENERIC_DENSITIES and parameters[1:] and not _same_kind(parameters[0], arguments[0]):
        return None
    if any(part.kind == "relation" for part in (*parameters, *arguments)):
        return _pairs_in_events(parameters, arguments)
    if len(parameters) != len(arguments) and len(head.arguments) == len(arguments) and not call.given:
        parameters = parameters[: len(arguments)]
    elif len(parameters) != len(arguments):
        parameters = [parameter for parameter in parameters if not _is_data(parameter, body)]
        arguments = [argument for argument in arguments if not _is_data(argument)]
    pairs = list(zip(parameters, arguments, strict=False))
    fits = all(_fits(parameter, argument, body) for parameter, argument in pairs)
    return pairs if fits and len(parameters) == len(arguments) else None


def _pairs_in_events(parameters: list[Node], arguments: list[Node]) -> list[tuple[Node, Node]] | None:
    """The pairs of a function such as m(Y | X = x), whose only parameter is x."""
    if len(parameters) != len(arguments):
        return None
    pairs = [(parameter, argument) for parameter, argument in zip(parameters, arguments, strict=True)]
    differing = [pair for pair in pairs if pair[0] != pair[1]]
    if not all(p.text == a.text == "=" and p.children[0] == a.children[0] for p, a in differing):
        return None
    return [(parameter.children[1], argument.children[1]) for parameter, argument in differing]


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


def _is_of_another(function: FunctionMeaning, call: Call) -> bool:
    """A formula for p(a) says nothing of p(y | a)."""
    head = called(function.head)
    if head is None or call.name.letter not in letters.GENERIC_DENSITIES:
        return False
    own = {name.letter for name in names_in(head.arguments[0])}
    if call.given and not head.given and "|" in call.node.children[1].children[0].text:
        return True
    return any(name.letter in own for part in call.given for name in names_in(part))


def _function(call: Call, scope: DocumentScope) -> tuple[FunctionMeaning, list[tuple[Node, Node]]] | None:
    functions = [function for function in scope.knowledge.functions(call.name) if not _is_of_another(function, call)]
    found = ((function, _pairs(function, call)) for function in functions)
    return next(((function, pairs) for function, pairs in found if pairs is not None), None)


def bindings(pairs: Sequence[tuple[Node, Node]], scope: DocumentScope, build: Builder) -> Iterator[tuple[str, Basic]]:
    for parameter, argument in pairs:
        name = parameter_name(parameter)
        if name is None:
            yield from _other_length(parameter, argument, build)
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
            and other.stem in scope.symbols.sizes
            and other.spelling not in build.bound
        ):
            continue
        elif squared_name(bare(parameter)):
            root = squared_name(bare(argument))
            yield name.spelling, build.scalar(root.node) if root else sqrt(build.scalar(argument))
        else:
            yield name.spelling, build.expr(argument)


def _other_length(parameter: Node, argument: Node, build: Builder) -> Iterator[tuple[str, Basic]]:
    """The value of n, where f(x_1, ..., x_n) is called with a list of another length."""
    sizes = [listed[1] for part in (parameter, argument) if (listed := listed_terms(part))]
    if sizes[1:] and sizes[0] != sizes[1] and sizes[0].kind == "name":
        yield sizes[0].text, build.position(sizes[1])


def _applied(
    function: FunctionMeaning, pairs: list[tuple[Node, Node]], place: Node, scope: DocumentScope, build: Builder
) -> Basic:
    values = dict(bindings(pairs, scope, build))
    head = called(function.head)
    assert head is not None
    terms = [name for part in parts_of(head) if (name := name_of(part)) and is_term(name)]
    indices = {index: Symbol(index) for name in terms for index in subscript_letters(name)}
    moved = {indices[index]: values.pop(index) for index in indices if index in values}
    written = {name.spelling for name in names_in(function.body)}
    for parameter, argument in pairs:
        name = parameter_name(parameter)
        if (
            name
            and name.spelling in values
            and name.spelling not in written
            and type(values[name.spelling]) is Symbol
            and not _has_estimate(argument)
        ):
            del values[name.spelling]  # theta stands for whatever the law's parameter is called

    def work(inner: Builder) -> Basic:
        scope.use(function)
        with inner.binding(indices):
            return inner(function.body)

    with scope.calling({**scope.values, **values}):
        value, trace = scope.once(function, place, work)
    for condition in trace.where:
        build.require(substitute(condition, moved))
    if function.body.kind == "cases":
        scope.suspect(head.name, "is defined by cases, of which the text may have one in mind")
    return substitute(unfold(value), moved) if moved else value


def with_differences(node: Node, symbols: SymbolTable) -> Node | None:
    """The product with each Δ applied to the factor after it. None if it has no Δ, or the text gives Δ a value."""
    factors = list(node.children)
    places = [k for k, factor in enumerate(factors[:-1]) if factor.is_name(letters.DIFFERENCE)]
    if not places or symbols.knowledge.get(Meaning, letters.DIFFERENCE):
        return None
    for k in reversed(places):
        factors[k : k + 2] = [applied(letters.DIFFERENCE, factors[k + 1])]
    return joined("juxtaposed", factors)


def whole_logarithm(node: Node) -> Node | None:
    """The product with all that follows a logarithm under it. None unless one without brackets has a factor after."""
    factors = [part for run in items_of(node, "product") for part in items_of(run, "juxtaposed")]
    for place, factor in enumerate(factors[:-1]):
        call = called(factor)
        if call and call.name.letter in ("log", "ln") and not factor.children[1].is_group("()", "[]", "set"):
            rest = factors[place + 1 :]
            if any(part.kind in ("operator", "integral") for part in rest) or _have_logarithm(rest):
                continue
            whole = Node("group", (joined("product", [factor.children[1], *rest]),), "[]")
            return joined("product", [*factors[:place], factor.with_children(factor.children[0], whole)])
    return None


def _have_logarithm(factors: Sequence[Node]) -> bool:
    return any(node.is_name("log", "ln") for factor in factors for node in factor.walk())


def _has_estimate(tree: Node) -> bool:
    return any("hat" in name.accents for name in names_in(tree))


def value_of(call: Call, scope: DocumentScope, build: Builder) -> Basic | None:
    """The value of a call of the author's own function. None leaves the call to its usual meaning."""
    if not scope.symbols.functions(call.node):
        product = replace(call.node, kind="juxtaposed")
        return build(product) if call.name.letter in ("E", "P") else None
    if _is_logistic(call) and not scope.knowledge.functions(call.name):
        return build(template(r"\frac{1}{1 + \exp(-x)}", x=call.arguments[0]))
    if moment_call(call.node) or (_is_built_in(call) and not scope.knowledge.functions(call.name)):
        return None
    if call.power is None:
        return _of_own(call, scope, build)
    order = call.power.children[0] if call.power.is_group("()") else None
    if order is not None and order.text.isdigit() and not call.primes:
        return _primed(replace(call, primes=int(order.text), power=None), scope, build)
    if call.power.kind != "number":
        raise mistake(call.node, "this may be an inverse function, or a label")
    value = _of_own(replace(call, power=None), scope, build)
    return value if value is None else value ** build.scalar(call.power)


def _is_logistic(call: Call) -> bool:
    """Whether it is a call of the inverse of the logit, by any of its names."""
    if call.primes or call.given or call.arguments[1:]:
        return False
    if call.power is not None:
        return call.name.spelling == "logit" and call.power == template("-1")
    return call.name.spelling.lower() in ("expit", "sigmoid", "logistic", "invlogit", "sigm")


def _is_built_in(call: Call) -> bool:
    """Whether the engine knows the function. Gamma(x; a, b) is a density, and I(theta) is no indicator."""
    if call.name.letter in ("I", "indicator"):
        return any(node.kind in ("relation", "list") for node in call.node.walk())
    if call.name.accents or (call.given and call.name.letter in ("Gamma", "Beta")):
        return False
    return call.name.letter in BUILT_IN


def _of_own(call: Call, scope: DocumentScope, build: Builder) -> Basic | None:
    if call.primes:
        return _primed(call, scope, build)
    if found := _function(call, scope):
        return _applied(*found, call.node, scope, build)
    if _is_at_another_term(call):
        return _unknown(call, scope, build)
    if (value := densities.implied(call, scope, build)) is not None:
        return value
    if (product := samples.by_independence(call, scope)) is not None:
        return build(product)
    if joint_densities.is_generic(call, scope):
        if fewer := conditions.without_irrelevant(call, scope):
            return build(fewer)
        return joint_densities.density(call, scope, build)
    if (primed := distribution_functions.as_derivative(call, scope.symbols)) is not None:
        return build(primed)
    if (value := densities.of_open_law(call, scope, build)) is not None:
        return value
    if (
        scope.symbols.meaning(call.name)
        and all(map(parameter_name, parts_of(call)))
        and not _has_estimate(call.node.children[1])
    ):
        return build(call.name.node)
    if (tree := _customary(call, scope)) is not None:
        return build(tree)
    if call.name.spelling in ("B", "beta") and len(call.arguments) == 2 and not call.given:
        return None
    return _unknown(call, scope, build)


def _is_at_another_term(call: Call) -> bool:
    """Whether it is like f_j(y_i), which is not the density of y_i."""
    point = name_of(call.arguments[0]) if call.arguments else None
    return point is not None and is_term(call.name) and is_term(point) and point.subscript != call.name.subscript


def _customary(call: Call, scope: DocumentScope) -> Node | None:
    """What V(X), M_X(t), F_X(x) or psi(x) stands for."""
    name, symbols = call.name, scope.symbols
    if name.spelling in letters.LOG_LIKELIHOODS and not scope.knowledge.functions(name):
        return _log_of_likelihood(call, scope)
    if len(call.arguments) != 1:
        return None
    if name.spelling == letters.DIFFERENCE and (earlier := _one_period_before(call.arguments[0])):
        return template("a - b", a=call.arguments[0], b=earlier)
    if name.spelling in letters.MOMENT_NAMES and any(map(symbols.is_random, names_in(call.arguments[0]))):
        return moments.as_moment(call)
    if formula := distribution_functions.formula_of(call, symbols):
        return formula
    with_gamma = any(node.is_name("Gamma") for tree in symbols.formulas for node in tree.walk())
    if name.spelling == "psi" and (scope.knowledge.problem or with_gamma):
        return applied("digamma", *call.arguments)
    return None


def _one_period_before(term: Node) -> Node | None:
    """y_{t-1} for y_t. None for anything but a term whose last subscript is a time."""
    name = name_of(bare(term))
    *units, time = (subscript_parts(name) if name else ()) or (letter(""),)
    if name is None or not items_of(time, "add")[0].is_name("t"):
        return None
    earlier = Node("add", (*items_of(time, "add"), template("-1")))
    return subscripted(unsubscripted(name), joined("list", [*units, earlier]))


def _log_of_likelihood(call: Call, scope: DocumentScope) -> Node | None:
    likelihoods = [each for each in scope.symbols.names.values() if each.spelling in letters.LIKELIHOODS]
    return applied("log", call.node.with_children(likelihoods[0].node, call.node.children[1])) if likelihoods else None


def _unknown(call: Call, scope: DocumentScope, build: Builder) -> Expr:
    """A function with no formula. p(x) and p(y) are different functions, as in Bayes' rule."""
    name, symbols = call.name, scope.symbols
    scope.suspect(name, "is a function that the text does not define")
    if scope.arrays.may_be_matrix(call.node) and symbols.reading.matrices:
        raise mistake(call.node, f"the shape of {name.spelling} cannot be told")
    marks = [name.stem]
    if name.letter in letters.GENERIC_DENSITIES and name.subscript is None:
        marks += [
            "".join(n.letter for part in group for n in names_in(part)[:1]) for group in (call.arguments, call.given)
        ]
    values = [_argument(part, scope, build) for part in parts_of(call)]
    values += [build.scalar(names_in(by)[0].node) for by in symbols.dependents.get(key_of(name), ())]
    if name.letter in letters.ORDERS and isinstance(build, DocumentBuilder):
        marks.append(str(build.occurrence(call.node)))
    if name.subscript is not None:
        label = atom(Node("opaque", (name.node,)), scope, build, moving=False)
        marks, values = [label.name, *marks[1:]], [*label.args, *values]
    if _is_random_function(call, scope):
        values.append(regular_model.statistic(name, scope) if symbols.reading.regular else Variable(f"{name.stem} "))
    is_positive = name.letter in _POSITIVE and _is_under_logarithm(name, symbols.formulas)
    value = scope.unknown_function("_".join(filter(None, marks)), values, is_positive)
    if is_positive:
        build.require(Gt(value, 0, evaluate=False))
    return value


def _is_random_function(call: Call, scope: DocumentScope) -> bool:
    """Whether the function itself may be random, as an estimate of a curve or a potential outcome Y_i(1) is."""
    name, symbols = call.name, scope.symbols
    role = symbols.role(name)
    if not symbols.chance or (
        any(map(symbols.is_random, names_in(call.node.children[1]))) and "hat" not in name.accents
    ):
        return False
    return "hat" in name.accents or (
        role is not None
        and role.random
        and (bool(role.evidence) or not name.letter.islower() or name.letter in letters.LOG_LIKELIHOODS)
    )


def _is_under_logarithm(name: Name, formulas: Sequence[Node]) -> bool:
    calls = (call for tree in formulas for node in tree.walk() if (call := called(node)))
    return any(call.name.letter in ("log", "ln") and name in names_in(call.node) for call in calls)


def _argument(part: Node, scope: DocumentScope, build: Builder) -> Expr:
    """An argument of an unknown function. A whole sample, a vector or an event is an atom."""
    name = name_of(part)
    whole = name is not None and name.subscript is None and name.stem in scope.symbols.sizes.keys() - build.bound.keys()
    if whole or part.kind in ("list", "relation", "and", "or") or scope.arrays.may_be_matrix(part):
        return atom(part, scope, build)
    return build.scalar(part)


def _primed(call: Call, scope: DocumentScope, build: Builder) -> Basic:
    parts = [part for part in parts_of(call) if not _is_data(part) or len(parts_of(call)) == 1]
    found = _function(call, scope)
    parameters = {argument: parameter for parameter, argument in found[1]} if found else {}
    if not parts or (len(parts) > 1 and call.name.letter in _OF_A_LAW):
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


def without_arguments(name: Name, scope: DocumentScope, build: Builder) -> Basic | None:
    """The l of dl/dp is the function at its own parameters."""
    differentiated = name in scope.symbols.differentiated
    if name.letter in letters.DENSITIES and not (differentiated and name.letter == "f"):
        return None
    if (functions := scope.knowledge.functions(name)) and name.spelling not in scope.shapes:
        return _applied(functions[0], [], name.node, scope, build)
    if name.letter in _OF_A_LAW and differentiated:
        return densities.implied(Call(name, 0, None, (), (), name.node), scope, build)
    statistic = _as_statistic(name, scope.symbols) if scope.is_averaging else None
    return build(statistic) if statistic else None


def _as_statistic(name: Name, symbols: SymbolTable) -> Node | None:
    """The δ(X) that a bare δ is short for, if that is the only way in which the derivation calls it."""
    calls = {call for tree in symbols.trees for node in tree.walk() if (call := called(node)) and call.name == name}
    call = calls.pop() if len(calls) == 1 else None
    sample = name_of(call.arguments[0]) if call and not (call.arguments[1:] or call.given or call.primes) else None
    is_of_data = (
        sample is not None and sample.letter in letters.DATA and sample.letter.isupper() and not sample.subscript
    )
    is_estimator = name.accents or name.letter in letters.STATISTICS
    return call.node if call and is_of_data and is_estimator and not symbols.meaning(name) else None


def derivative(node: Node, scope: DocumentScope, build: Builder) -> Basic:
    """d f(a)/dx is the derivative of f by its parameter x, taken at a."""
    body, *variables = node.children
    if node.text == "d" and not variables[1:] and "d" in scope.symbols.functions.values:
        quotient = Node("fraction", (body, variables[0]), "", node.start, node.end)
        if build.choose(node, quotient, node) is quotient:
            return build(quotient)
    if (shorter := _of_first_factor(node)) and build.choose(node, node, shorter) is shorter:
        return build(shorter)
    points: dict[Node, Node] = {}
    if (call := called(body)) and scope.symbols.functions(body) and not moment_call(body) and not call.primes:
        found = _function(call, scope)
        pairs = found[1] if found else [(_unhatted(part), part) for part in parts_of(call)]
        arguments = {argument for _, argument in pairs}
        points = {p: a for p, a in pairs if p in variables and p != a and p not in arguments and not _involves(a, p)}
    return _at_arguments(body, variables, points, scope, build)


def _of_first_factor(node: Node) -> Node | None:
    """d/dθ log f(x; θ) f(x; θ), or d/dx [u] v, with only the first factor differentiated. None for any other form."""
    body, *variables = node.children
    first, *others = body.children if body.kind in ("juxtaposed", "product") else (body,)
    call = called(first)
    is_apart = first.is_group("()", "[]", "set") or (call and call.name.letter in ("log", "ln"))
    if not others or not is_apart or others[0].kind == "over":
        return None
    return joined(
        "product", [node.with_children(first, *variables), body.with_children(*others) if others[1:] else others[0]]
    )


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
        value = _under_moments(value, body, names, scope)
        put = {build.expr(name.node): values[name.spelling] for name in names if name.spelling in values}
    put |= {
        free[name.spelling]: build.expr(name.node) for name in names if name.spelling in free.keys() - values.keys()
    }
    if not all(isinstance(variable, Symbol | MatrixSymbol | Indexed) for variable in put):
        raise mistake(body, "the variable of this derivative cannot be told")
    if not any(map(is_matrix, put.values())):
        build.defined_where += [substitute(condition, put) for condition in conditions]
    return _put_in(value, put, body, scope)


def _own_parameter(variable: Node, body: Node, scope: DocumentScope) -> Node:
    """The λ of "θ = λ", where l(θ) has a formula in λ alone. Any other variable comes back as it is."""
    name, names = name_of(variable), names_in(body)
    meaning = scope.symbols.meaning(name) if name and names and (called(body) or name_of(body)) else None
    functions = scope.knowledge.functions(names[0]) if meaning and name_of(meaning.body) else ()
    is_alias = any(
        meaning.body in each.body.walk() and variable not in each.body.walk() for each in functions if meaning
    )
    return meaning.body if meaning and is_alias else variable


def _under_moments(value: Basic, body: Node, variables: list[Name], scope: DocumentScope) -> Basic:
    is_safe = value.has(Definition, Quantity) and _moves_no_law(body, variables, scope)
    return rewrite(unfold(value), under_moments) if is_safe else value


def _moves_no_law(body: Node, variables: list[Name], scope: DocumentScope) -> bool:
    """Whether the variables are written in a formula of moments, as the a of E(X - a)^2 is, and index no law."""
    calls = [call for tree in scope.symbols.formulas for node in tree.walk() if (call := called(node))]
    if not scope.symbols.chance or any(call.name.letter in _POSITIVE - {"P"} | _OF_A_LAW for call in calls):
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
