"""A formula with numbers in place of its names, before any arithmetic is done: 3/(1 + 3 + 4)."""

from collections.abc import Callable

from sympy import Basic, Expr, Integer, Mul, Sum, fraction

from symest.algebra.expr.binders import outermost, substitute
from symest.algebra.present.tidy import length
from symest.results.unevaluated import Factors, Over, Raised, Terms

MAX_TERMS = 8
MAX_LENGTH = 60


def plugged(expr: Expr, put: Callable[[Basic], Basic]) -> Expr | None:
    """None where the line would be too long to help."""
    shown = _plugged(expr, put, True)
    if length(shown) > MAX_LENGTH:
        shown = _plugged(expr, put, False)
    return shown if length(shown) <= MAX_LENGTH else None


def _plugged(expr: Expr, put: Callable[[Basic], Basic], in_sums: bool) -> Expr:
    value = put(expr)
    if value == expr or not expr.args:
        return value
    if isinstance(expr, Sum) and in_sums:
        body, (index, low, high) = outermost(expr)
        low, high = put(low), put(high)
        if low.is_Integer and high.is_Integer and 0 < high - low < MAX_TERMS:
            return Terms(*(_plugged(substitute(body, {index: Integer(k)}), put, False) for k in range(low, high + 1)))
    if expr.is_Add:
        terms = sorted(expr.as_ordered_terms(), key=lambda term: term.could_extract_minus_sign())
        return Terms(*(_plugged(term, put, in_sums) for term in terms))
    if expr.is_Mul and expr.could_extract_minus_sign():
        return Mul(-1, _plugged(-expr, put, in_sums), evaluate=False)
    top, bottom = fraction(expr) if expr.is_Mul or expr.is_Pow else (expr, 1)
    if bottom != 1:
        is_mean = isinstance(top, Sum) and bottom == top.args[-1][2]
        return value if is_mean and not in_sums else Over(*(_plugged(part, put, in_sums) for part in (top, bottom)))
    if expr.is_Mul:
        return Factors(*(_plugged(factor, put, in_sums) for factor in expr.as_ordered_factors()))
    if expr.is_Pow:
        return Raised(*(_plugged(arg, put, in_sums) for arg in expr.args))
    return value
