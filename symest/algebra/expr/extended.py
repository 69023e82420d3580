"""Arithmetic with case splits and infinite values, in which every symbol stands for something finite."""

from sympy import Add, And, Basic, Expr, Mul, Not, Piecewise, S

from symest.algebra.expr.binders import BINDERS, rebuild
from symest.algebra.normal_form.forms import Undefined
from symest.algebra.signs.domain import Domain

INFINITIES = (S.Infinity, S.NegativeInfinity)


def extended(expr: Basic, domain: Domain) -> Basic:
    """`expr` with its case splits at the top, and each infinity absorbing what is finite.

    Raises Undefined for oo - oo.

    >>> extended(n + Piecewise((p, p > 1), (S.Infinity, True)), Domain())
    Piecewise((n + p, p > 1), (oo, True))
    """
    if not expr.has(Piecewise, *INFINITIES, S.NaN, S.ComplexInfinity) or isinstance(expr, BINDERS):
        return expr
    if expr in (S.NaN, S.ComplexInfinity):
        raise Undefined("it has no value, as oo - oo or 1/0 has none")
    if isinstance(expr, Piecewise):
        return _flattened(expr, domain)
    if not isinstance(expr, Expr) or not (expr.is_Add or expr.is_Mul or expr.is_Pow or expr.is_Function):
        return expr
    args = [extended(arg, domain) for arg in expr.args]
    for k, arg in enumerate(args):
        if isinstance(arg, Piecewise):
            cases = [(_unevaluated(expr, [*args[:k], value, *args[k + 1 :]]), holds) for value, holds in arg.args]
            return extended(Piecewise(*cases), domain)
    if (expr.is_Add or expr.is_Mul) and any(arg in INFINITIES for arg in args):
        return _absorbed(expr, args, domain)
    value = rebuild(expr, args)
    return extended(value, domain) if value.is_Atom else value


def _flattened(expr: Piecewise, domain: Domain) -> Expr:
    """The cases that can arise, with none inside another."""
    cases, rest = [], domain
    for value, condition in expr.args:
        if rest.holds(condition) is not False:
            inner = rest.given(condition).refine(extended(value, rest.given(condition)))
            for part, within in inner.args if isinstance(inner, Piecewise) else [(inner, S.true)]:
                cases.append((part, within if rest.given(within).holds(condition) else And(condition, within)))
            rest = rest.given(Not(condition))
    return domain.refine(Piecewise(*cases))


def _absorbed(node: Expr, args: list[Expr], domain: Domain) -> Expr:
    """The sum or product of args of which some are infinite."""
    infinite = [arg for arg in args if arg in INFINITIES]
    if node.is_Add:
        return extended(Add(*infinite), domain)
    sign = domain.sign(Mul(*(arg for arg in args if arg not in INFINITIES)))
    if not sign:
        raise Undefined("it multiplies oo by something whose sign is not known")
    return Mul(*infinite) * sign


def _unevaluated(node: Expr, args: list[Expr]) -> Expr:
    """The node with other args, unevaluated: SymPy would take 0 * oo, or oo - oo beside a symbol, its own way."""
    return node.func(*args, evaluate=False) if node.is_Add or node.is_Mul else node.func(*args)
