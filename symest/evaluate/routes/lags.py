"""A double sum over the distance between two subscripts, as the variance of a stationary series is, by lag."""

from dataclasses import replace

from sympy import Abs, Basic, Expr, Mul, S, Sum

from symest.algebra.expr.binders import fresh_index, mentions, outermost, readable_indices, substitute, sum_over
from symest.results.records import Result
from symest.results.steps import Equation, Remark, say
from symest.results.unevaluated import Factors


def collected_by_lag(result: Result, expr: Basic) -> Result:
    """The result with n f(0) + 2 Σ (n − k) f(k) for a factor ΣΣ f(|i − j|) of its value."""
    factors = Mul.make_args(result.value) if isinstance(result.value, Expr) else ()
    for total in (factor for factor in factors if isinstance(factor, Sum)):
        inner, (i, low, n) = outermost(total)
        if not isinstance(inner, Sum) or low != 1 or outermost(inner)[1][1:] != (1, n):
            continue
        (term, (j, _, _)), k = outermost(inner), fresh_index(total, i)
        lagged = term.xreplace({Abs(i - j): k, Abs(j - i): k})
        if mentions(lagged, [i, j]) or lagged == term:
            continue
        by_lag = n * substitute(lagged, {k: S.Zero}) + 2 * sum_over((n - k) * lagged, k, 1, n - 1)
        value = readable_indices(result.value / total * by_lag)
        counted = (
            "Of the pairs of subscripts, {} are equal, and for each distance {} there are {} pairs that far apart."
        )
        steps = Remark(say(counted, n, k > 0, Factors(2, n - k))), Equation(expr, value, "collecting the terms by lag")
        return replace(result, value=value, explain=lambda own=steps: (*result.explain(), *own))  # type: ignore[misc]
    return result
