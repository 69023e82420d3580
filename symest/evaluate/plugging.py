"""A formula with numbers in place of its names, before any arithmetic is done: 3/(1 + 3 + 4)."""

from collections.abc import Callable

from sympy import Basic, Expr, Integer, Mul, Sum, fraction

from symest.algebra.expr.binders import outermost, substitute
from symest.algebra.present.tidy import length
from symest.results.unevaluated import Factors, Over, Raised, Terms

MAX_TERMS = 8
MAX_LENGTH = 60


def plugged(expr: Expr, put: Callable[[Basic], Basic]) -> Expr | None:
    """The formula with `put` applied to its parts, and no arithmetic done; None where that is too long to help."""
    shown = _plugged(expr, put, True)
    if length(shown) > MAX_LENGTH:
        shown = _plugged(expr, put, False)
    return shown if length(shown) <= MAX_LENGTH else None


def _plugged(expr: Expr, put: Callable[[Basic], Basic], in_sums: bool) -> Expr:
    value = put(expr)
    if value == expr or not expr.args:
        return value
    if isinstance(expr, Sum) and in_sums and (terms := _few_terms(expr, put)):
        return Terms(*(_plugged(term, put, False) for term in terms))
    if expr.is_Add:
        terms = sorted(expr.as_ordered_terms(), key=lambda term: term.could_extract_minus_sign())
        return Terms(*(_plugged(term, put, in_sums) for term in terms))
    if expr.is_Mul and expr.could_extract_minus_sign():
        return Mul(-1, _plugged(-expr, put, in_sums), evaluate=False)
    return _plugged_product(expr, value, put, in_sums) if expr.is_Mul or expr.is_Pow else value


def _few_terms(total: Sum, put: Callable[[Basic], Basic]) -> list[Expr]:
    """The terms of a sum, if there are few enough to show."""
    body, (index, low, high) = outermost(total)
    low, high = put(low), put(high)
    if not (low.is_Integer and high.is_Integer and 0 < high - low < MAX_TERMS):
        return []
    return [substitute(body, {index: Integer(k)}) for k in range(low, high + 1)]


def _plugged_product(expr: Expr, value: Expr, put: Callable[[Basic], Basic], in_sums: bool) -> Expr:
    top, bottom = fraction(expr)
    if bottom != 1:
        is_mean = isinstance(top, Sum) and bottom == top.args[-1][2]
        return value if is_mean and not in_sums else Over(*(_plugged(part, put, in_sums) for part in (top, bottom)))
    if expr.is_Mul:
        return Factors(*(_plugged(factor, put, in_sums) for factor in expr.as_ordered_factors()))
    return Raised(*(_plugged(arg, put, in_sums) for arg in expr.args))
