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


def differ_only_in_indices(first: Basic, second: Basic) -> bool:
    """Whether they are one formula, but for the letters of bound indices and the order of a double sum.

    >>> differ_only_in_indices(*(sum_over(sum_over(term, p, 1, n), mu, 1, n) for term in (p**mu, mu**p)))
    True
    """
    forms = [first]
    if isinstance(first, Sum) and isinstance((row := outermost(first)[0]), Sum):
        outer, (body, inner) = outermost(first)[1], outermost(row)
        forms += [sum_over(sum_over(body, *outer), *inner)] if outer[1:] == inner[1:] else []
    return with_first_indices(second) in map(with_first_indices, forms)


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
