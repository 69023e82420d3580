"""A bound on a function of several variables that is a product of a function of each."""

import sympy as sp
from sympy import Add, Expr, Mul, S, Symbol, exp, log

from symest.algebra.expr.binders import free_names
from symest.algebra.expr.conditions import Indicator
from symest.algebra.numeric.analytic import Magnitude
from symest.algebra.numeric.majorants import Unbounded
from symest.algebra.signs.domain import Domain


def separated_bound(expr: Expr, ranges: dict[Symbol, tuple[Expr, Expr]]) -> dict[Symbol, Expr]:
    """A function of each variable alone, such that the product of their absolute values is at least |expr|.

    >>> separated_bound(exp(-p) * sp.sin(p * mu), {p: (S.Zero, S.Infinity), mu: (S.Zero, S.One)})
    {p: 2*exp(-p), mu: 1}
    """
    names = [name for name in ranges if name in free_names(expr)]
    ones = dict.fromkeys(ranges, S.One)
    if len(names) <= 1:
        return ones | {(names or list(ranges))[0]: expr}
    if expr.is_Mul or isinstance(expr, Add | sp.Abs | sp.Max | sp.Min):
        return _of_parts(expr, ranges)
    if isinstance(expr, exp) and all(
        len(free_names(term) & set(ranges)) <= 1 for term in Add.make_args(expr.exp.expand())
    ):
        return separated_bound(Mul(*map(exp, Add.make_args(expr.exp.expand())), evaluate=False), ranges)
    if expr.is_Pow and expr.exp.is_positive and expr.exp.is_number:
        return {name: Magnitude(part) ** expr.exp for name, part in separated_bound(expr.base, ranges).items()}
    if isinstance(expr, Indicator | sp.sin | sp.cos | sp.sign | sp.erf | sp.erfc | sp.tanh | sp.atan):
        return ones | {names[0]: S(2)}
    return _by_signs(expr, ranges)


def _of_parts(expr: Expr, ranges: dict[Symbol, tuple[Expr, Expr]]) -> dict[Symbol, Expr]:
    """For a product, and for what is no larger than the sum of the sizes of its args."""
    parts = [separated_bound(arg, ranges) for arg in expr.args]
    if expr.is_Mul:
        return {name: Mul(*(part[name] for part in parts)) for name in ranges}
    return {name: Add(*(Magnitude(part[name]) for part in parts)) for name in ranges}


def _by_signs(expr: Expr, ranges: dict[Symbol, tuple[Expr, Expr]]) -> dict[Symbol, Expr]:
    """For exp(-a), and for a negative power or the logarithm of c + a, where a is not negative and c is positive."""
    limits = [c for name, (low, high) in ranges.items() for c in (name >= low, name <= high) if c.rhs.is_finite]
    domain, ones, first = Domain(limits), dict.fromkeys(ranges, S.One), next(iter(ranges))
    if isinstance(expr, exp) and domain.is_nonpositive(expr.exp):
        return ones
    if isinstance(expr, log) or (expr.is_Pow and expr.exp.is_negative):
        constant, rest = expr.args[0].as_independent(*ranges, as_Add=True)
        if constant.is_positive and domain.is_nonnegative(rest):
            if expr.is_Pow:
                return ones | {first: constant**expr.exp}
            return separated_bound(sp.Abs(log(constant)) + sp.sqrt(rest / constant), ranges)
    raise Unbounded
