"""Calls of the author's own functions, and of densities and likelihoods that a law implies."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from sympy import Basic, Expr, Gt, Indexed, Symbol
from sympy.core.function import AppliedUndef

from symest.algebra.expr.binders import substitute
from symest.documents.context import letters
from symest.documents.context.statements import FunctionMeaning, Meaning, Theme
from symest.documents.meaning import (
    conditions,
    densities,
    derivatives,
    distribution_functions,
    joint_densities,
    moments,
    regular_model,
    samples,
)
from symest.documents.meaning.arguments import bindings, defined_function, has_bar, is_argument_lost, parts_of
from symest.documents.meaning.opaque import DocumentBuilder, atom
from symest.documents.meaning.subscripts_of_moments import is_averaged_over
from symest.documents.trees import (
    BUILT_IN,
    applied,
    called,
    is_term,
    key_of,
    letter,
    moment_call,
    names_in,
    nodes_in,
    parameter_name,
    subscript_letters,
    subscript_parts,
    subscripted,
    template,
    unsubscripted,
)
from symest.model.quantities import Quantity
from symest.model.variables import Variable, unfold
from symest.notation import Builder, Call, Name, Node, name_of
from symest.notation.syntax.tree import bare, items_of, joined, mistake

if TYPE_CHECKING:
    from symest.documents.meaning.scope import DocumentScope
    from symest.documents.meaning.symbol_table import SymbolTable


def _applied(
    function: FunctionMeaning, pairs: list[tuple[Node, Node]], place: Node, scope: DocumentScope, build: Builder
) -> Basic:
    values = dict(bindings(pairs, scope, build))
    head = called(function.head)
    assert head is not None
    terms = [name for part in parts_of(head) if (name := name_of(part)) and is_term(name)]
    indices = {index: Symbol(index) for name in terms for index in subscript_letters(name)}
    moved = {indices[index]: values.pop(index) for index in indices if index in values}
    written = {name.spelling for node in function.body.walk() if (name := name_of(node))}
    written = written.union(*(each.mentions for each in scope.knowledge.every(Meaning) if each.subject in written))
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
        return build(replace(call.node, kind="juxtaposed")) if call.name.letter in ("E", "P") else None
    if _is_logistic(call) and not scope.knowledge.functions(call.name):
        return build(template(r"\frac{1}{1 + \exp(-x)}", x=call.arguments[0]))
    if moment_call(call.node) or (_is_built_in(call) and not scope.knowledge.functions(call.name)):
        return None
    if call.power is None:
        return _of_own(call, scope, build)
    order = call.power.children[0] if call.power.is_group("()") else None
    if order is not None and order.text.isdigit() and not call.primes:
        return derivatives.primed(replace(call, primes=int(order.text), power=None), scope, build)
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
        return derivatives.primed(call, scope, build)
    if found := defined_function(call, scope):
        value = _applied(*found, call.node, scope, build)
        changed = [argument for parameter, argument in found[1] if parameter != argument]
        is_lost = value.has(Quantity, AppliedUndef, Indexed) and is_argument_lost(value, changed, build)
        return _unknown(call, scope, build) if is_lost else value
    if _is_at_another_term(call):
        return _unknown(call, scope, build)
    if (implied := densities.implied(call, scope, build)) is not None:
        # A density may be flat in its point.
        arguments = parts_of(call)[call.name.letter in letters.DENSITIES :]
        is_lost = bool(implied.free_symbols) and is_argument_lost(implied, arguments, build)
        return _unknown(call, scope, build) if is_lost else implied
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
        and not _has_other_arguments(call, scope.symbols)
    ):
        return build(call.name.node)
    if (tree := _customary(call, scope)) is not None:
        return build(tree)
    if call.name.spelling in ("B", "beta") and len(call.arguments) == 2 and not call.given:
        return None
    return _unknown(call, scope, build)


def _has_other_arguments(call: Call, symbols: SymbolTable) -> bool:
    """Whether the formulas also call that name at other letters, as they do T(x) and T(y)."""
    calls = (other for node in nodes_in(symbols.trees) if (other := called(node)) and other.name == call.name)
    return len({tuple(name.spelling.lower() for name in names_in(other.node)) for other in calls}) > 1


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
    is_backward = name.spelling == letters.DIFFERENCE and not scope.knowledge.get(Theme, "other difference")
    if is_backward and (earlier := _one_period_before(call.arguments[0])):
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
    elif has_bar(call) and all(other.letter.isupper() for other in names_in(call.node.children[1])):
        marks.append(f"given{len(call.arguments)}")  # H(X | Y) is not H(X, Y)
    values = [_argument(part, scope, build) for part in parts_of(call)]
    values += [build.scalar(names_in(by)[0].node) for by in symbols.dependents.get(key_of(name), ())]
    if name.letter in letters.ORDERS and isinstance(build, DocumentBuilder):
        marks.append(str(build.occurrence(call.node)))
    if name.subscript is not None:
        label = atom(Node("opaque", (name.node,)), scope, build, moving=False)
        marks, values = [label.name, *marks[1:]], [*label.args, *values]
    if _is_random_function(call, scope):
        values.append(regular_model.statistic(name, scope) if symbols.reading.regular else random_function(name))
    is_positive = name.letter in letters.POSITIVE_FUNCTIONS and _is_under_logarithm(name, symbols.formulas)
    value = scope.unknown_function("_".join(filter(None, marks)), values, is_positive)
    if is_positive:
        build.require(Gt(value, 0, evaluate=False))
    return value


def random_function(name: Name) -> Variable:
    """The variable through which the values of a function depend on chance."""
    return Variable(f"{name.stem} ")


def _is_random_function(call: Call, scope: DocumentScope) -> bool:
    """Whether the function itself may be random, as an estimate of a curve or a potential outcome Y_i(1) is."""
    name, symbols = call.name, scope.symbols
    role = symbols.role(name)
    if symbols.chance and name.subscript is not None and is_averaged_over(name.subscript, symbols):
        return True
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


def without_arguments(name: Name, scope: DocumentScope, build: Builder) -> Basic | None:
    """The l of dl/dp is the function at its own parameters."""
    differentiated = name in scope.symbols.differentiated
    if name.letter in letters.DENSITIES and not (differentiated and name.letter == "f"):
        return None
    if (functions := scope.knowledge.functions(name)) and name.spelling not in scope.shapes:
        return _applied(functions[0], [], name.node, scope, build)
    if name.letter in letters.OF_A_LAW and differentiated:
        return densities.implied(Call(name, 0, None, (), (), name.node), scope, build)
    statistic = _as_statistic(name, scope.symbols) if scope.is_averaging else None
    # Where T(X) is read as a product, this T is its first factor.
    return build(statistic) if statistic and scope.symbols.functions(statistic) else None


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
