"""Infinite series in the terms of a sequence, written so that those which differ by a shift of the index agree."""

from sympy import Add, Basic, Expr, Indexed, S, Sum, expand_power_exp

from symest.algebra.expr.binders import bind, free_names, outermost, rewrite, substitute
from symest.algebra.normal_form.sums import MAX_PEELED


def with_series_aligned(expr: Basic) -> Basic:
    """`expr` with each such series from 1 on, its subscripts unshifted, and its constant factors outside.

    >>> from sympy import IndexedBase, symbols
    >>> a, j = symbols("a j")
    >>> with_series_aligned(Sum(a * IndexedBase("x")[j + 1], (j, 1, S.Infinity)))
    -a*x[1] + a*Sum(x[j], (j, 1, oo))
    """
    return rewrite(expr, lambda node: _aligned(node) if isinstance(node, Sum) else node)


def _aligned(series: Sum) -> Expr:
    body, (index, low, high) = outermost(series)
    subscripts = [k for term in body.atoms(Indexed) for k in term.indices if index in free_names(k)]
    slopes = [k.coeff(index) for k in subscripts]
    if high is not S.Infinity or not low.is_Integer or not subscripts or not set(slopes) <= {1, -1} or body.is_Add:
        return series
    shift = min(slope * k.as_coeff_Add()[0] for slope, k in zip(slopes, subscripts, strict=True))
    if not shift.is_Integer or abs(low + shift) > MAX_PEELED:
        return series
    term, first = expand_power_exp(substitute(body, {index: index - shift})), int(low + shift)
    added = [substitute(term, {index: S(k)}) for k in range(first, 1)]
    taken = [substitute(term, {index: S(k)}) for k in range(1, first)]
    if any(each.has(S.ComplexInfinity, S.NaN) for each in taken):
        return series
    constant, moving = term.as_independent(index, as_Add=False)
    return Add(*added) - Add(*taken) + constant * bind(Sum, moving, (index, S.One, high))
