"""The letters of bound indices, chosen afresh."""

from functools import lru_cache

from sympy import Basic, Dummy, Sum

from symest.algebra.expr.binders import has_binders, outermost, readable_indices, rebuild, substitute, sum_over


@lru_cache(maxsize=1 << 10)
def with_first_indices(expr: Basic) -> Basic:
    """The formula with each sum over the first free letter of i, j, k, ..., so that equal sums look alike.

    >>> with_first_indices(Sum(p**2, (p, 1, n)))
    Sum(i**2, (i, 1, n))
    """
    return readable_indices(_anonymous(expr))


@lru_cache(maxsize=1 << 12)
def _anonymous(expr: Basic) -> Basic:
    """The formula with a Dummy as the index of each sum."""
    if not has_binders(expr):
        return expr
    node = rebuild(expr, map(_anonymous, expr.args))
    if not isinstance(node, Sum):
        return node
    (body, (index, *ends)), new = outermost(node), Dummy()
    return sum_over(substitute(body, {index: new}), new, *ends)
