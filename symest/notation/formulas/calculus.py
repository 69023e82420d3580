"""Integrals, derivatives and evaluation brackets."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sympy import Derivative, Expr, Indexed, Integral, MatrixSymbol, S, Symbol, Tuple

from symest.algebra.calculus import differentiate
from symest.algebra.calculus.derivatives import without_a_kink
from symest.algebra.expr.binders import bind, free_names, substitute
from symest.algebra.matrices import build as matrices
from symest.algebra.matrices.nodes import Entry, is_matrix
from symest.model.quantities import Limit, Quantity
from symest.model.variables import unfold
from symest.notation.formulas.operators import for_every
from symest.notation.syntax.tree import Node, bare, items_of, mistake, name_of

if TYPE_CHECKING:
    from symest.notation.formulas.builder import Builder

_VARIABLES = "tuvwxyz"


def integral(node: Node, build: Builder) -> Expr:
    lower, upper, body, differential = node.children
    whole = name_of(bare(differential))
    letters = {name.spelling for part in differential.walk() if (name := whole or name_of(part))}
    usual = letters & set(_VARIABLES) or letters
    if len(usual) != 1:
        raise mistake(differential, "the variable of integration cannot be told")
    variable = Symbol(usual.pop())
    with build.binding({variable.name: variable}), build.gathering() as conditions:
        inner = build.scalar(differential)
        integrand = build.scalar(body) * differentiate(inner, variable)
    build.defined_where += for_every(conditions, variable, whole=False)
    if "empty" in (lower.kind, upper.kind):
        limits = build.scope.limits(node, variable, build)
        if limits is None and not (lower.kind == upper.kind == "empty" and build.scope.loose):
            raise mistake(node, "this integral needs both its limits")
        return bind(Integral, integrand, limits or (variable,))
    low, high = (build.scalar(_value_in(end)) for end in (lower, upper))
    if inner != variable and not all(end == 0 or end.is_infinite for end in (low, high)):
        raise mistake(differential, f"the limits may be those of {variable} or of {inner}")
    return bind(Integral, integrand, (variable, low, high))


def _value_in(limit: Node) -> Node:
    """A limit may be written x = 0."""
    return limit.children[1] if limit.kind == "relation" and limit.text == "=" else limit


def derivative(node: Node, build: Builder) -> Expr:
    value, *variables = map(build.expr, node.children)
    if not build.scope.loose:
        value = build.scope.moving(unfold(value), free_names(Tuple(*variables)), node)
    for written, by in zip(node.children[1:], variables, strict=True):
        if unfold(by) != by and not build.scope.loose:
            raise mistake(written, "a derivative cannot be taken with respect to a defined name")
        if isinstance(by, MatrixSymbol):
            value = matrices.gradient(value, by)
        elif isinstance(by, Entry) and isinstance(by.arg, MatrixSymbol):
            value = matrices.entry(matrices.gradient(value, by.arg), *by.args[1:])
        elif is_matrix(value) or is_matrix(by):
            raise mistake(node, "only the derivative of a scalar can be read")
        elif isinstance(by, Symbol | Indexed):
            value = Derivative(value, by, evaluate=False)
        elif len(names := free_names(by)) == 1:
            value = Derivative(value, *names, evaluate=False) / differentiate(by, *names)
        else:
            raise mistake(written, "the variable of this derivative cannot be told")
    if build.scope.loose:
        return value
    # A problem may put in a value for the variable, so its derivatives are taken at once.
    if unfold(value).has(Quantity):
        raise mistake(
            node, "a quantity cannot be differentiated here", "the slope of the log-likelihood is Score(theta)"
        )
    asked, value = value, _worked_out(unfold(value))
    if isinstance(asked, Derivative):
        build.derivatives.append((asked, value))
    build.defined_where += without_a_kink(value)
    return value


def evaluated(node: Node, build: Builder) -> Expr:
    """[F]_a^b is F(b) - F(a), and F|_{x = a} is F(a). An infinite end is a limit."""
    body, lower, upper = node.children
    if upper.kind == "empty":
        settings = items_of(lower)
        if not all(setting.kind == "relation" and setting.text == "=" for setting in settings):
            raise mistake(node, "the value to put in cannot be told", "write it as x = a")
        values = {build.scalar(setting.children[0]): build.scalar(setting.children[1]) for setting in settings}
        return _at(build.scalar(body), values, node)
    with build.gathering():
        formula = build.scalar(body)
    variable = _variable(node, formula, build)
    if variable.is_Symbol and variable not in free_names(formula):
        # The x_3 of dx_3 is a variable here, as it is in the integral, and no term of a sequence.
        with build.binding({variable.name: variable}), build.gathering():
            formula = build.scalar(body)
    low, high = (_at(formula, {variable: build.scalar(_value_in(end))}, node) for end in (lower, upper))
    return high - low


def _variable(node: Node, formula: Expr, build: Builder) -> Symbol:
    named = [end.children[0] for end in node.children[1:] if end.kind == "relation"]
    if named:
        return build.scalar(named[0])
    if limits := build.scope.limits(node, None, build):
        return limits[0]
    in_ends = {part.text for end in node.children[1:] for part in end.walk()}
    names = {name for name in free_names(formula) if name.name not in in_ends}
    usual = {name for name in names if name.name in set(_VARIABLES)} or names
    if len(usual) != 1:
        raise mistake(node, "the variable that takes these limits cannot be told", "write the lower one as x = a")
    return usual.pop()


def _at(formula: Expr, values: dict[Expr, Expr], node: Node) -> Expr:
    if not all(isinstance(name, Symbol | Indexed) for name in values):
        raise mistake(node, "a value can be put in only for a name")
    for inner in sorted(formula.atoms(Derivative), key=lambda part: -part.count(Derivative)):
        formula = substitute(formula, {inner: _worked_out(inner)})
    (name, point), *_ = values.items()
    if point.is_infinite and len(values) == 1:
        return Limit(formula if point is S.Infinity else substitute(formula, {name: -name}), name)
    return substitute(formula, values)


def _worked_out(expr: Expr) -> Expr:
    """A value cannot be put in for the variable of a derivative until the derivative is taken."""
    if not isinstance(expr, Derivative):
        return substitute(expr, {inner: _worked_out(inner) for inner in expr.atoms(Derivative)})
    value = _worked_out(expr.expr)
    for variable in expr.variables:
        value = differentiate(value, variable)
    return value
