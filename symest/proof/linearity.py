"""Integrals and series that are not evaluated, split term by term.

A part may diverge. That does no harm while the parts stay atoms: the wholes obey each linear relation that their
integrands do, so some finite values of the parts add up to them all.
"""

from functools import lru_cache

from sympy import Add, Basic, Dummy, Expr, Indexed, Integral, Pow, S, Sum, factorial, gamma

from symest.algebra.expr.binders import bind, outermost, rewrite, substitute
from symest.algebra.normal_form.indices import Index
from symest.algebra.normal_form.normal import Ring, Undefined, normalise
from symest.algebra.normal_form.sums import separated
from symest.algebra.signs.domain import Domain


def split_up(expr: Expr, domain: Domain) -> Expr:
    def split(node: Basic) -> Basic:
        return Add(*(c * part for c, part in parts_of(node, domain))) if is_analytic(node) else node

    return rewrite(expr, split) if expr.has(Integral, S.Infinity) else expr


def reindexed(expr: Expr, domain: Domain) -> Expr:
    """Shift the index of each sum of (t - 1)^n, or of 1/(k - 1)!, to make it one of t^n or 1/k!."""

    def shifted(node: Basic) -> Basic:
        if not isinstance(node, Sum) or len(node.args) > 2 or node.has(Indexed):
            return node
        body, (index, low, high) = node.args
        inside = [p.base for p in body.atoms(Pow) if not p.exp.is_Number] + [
            f.args[0] for f in body.atoms(gamma, factorial)
        ]
        shifts = {part - index for part in inside if (part - index).is_Integer}
        if len(shifts) != 1:
            return node
        (shift,) = shifts
        return bind(Sum, substitute(body, {index: index - shift}), (index, low + shift, high + shift))

    plain = any(not node.has(Indexed) for node in expr.atoms(Sum))
    return rewrite(split_up(normalise(expr, domain), domain), shifted) if plain else expr


def is_analytic(node: Basic) -> bool:
    """A definite integral, or an infinite series."""
    if not isinstance(node, Integral | Sum) or len(node.args[-1]) != 3:
        return False
    return isinstance(node, Integral) or any(end.is_infinite for end in node.args[-1][1:])


@lru_cache(maxsize=256)
def parts_of(node: Expr, domain: Domain) -> list[tuple[Expr, Expr]]:
    """Each constant factor, with the integral or the series that it multiplies."""
    body, (written, low, high) = outermost(node)
    variable = Index.over(low, high, node) if isinstance(node, Sum) else Dummy("t")
    if isinstance(node, Integral) and (high is S.Infinity or low is S.NegativeInfinity or domain.holds(low <= high)):
        domain = domain.given(
            *(bound for bound, end in ((variable > low, low), (variable < high, high)) if not end.is_infinite)
        )
    ring = Ring(domain)
    try:
        parts = separated(ring, ring.form(substitute(split_up(body, domain), {written: variable})), variable)
    except Undefined:
        return [(S.One, node)]
    terms = ((ring.expr(c), substitute(ring.expr(monomial), {variable: written})) for c, monomial in parts)
    return [(c, bind(type(node), monomial, (written, low, high))) for c, monomial in terms]
