"""Inequalities between sums or integrals over one range: term by term, or by Jensen's inequality for the logarithm."""

from sympy import Add, Dummy, Expr, Integral, Mul, S, Sum, Tuple, exp, expand_mul, log

from symest.algebra.expr.binders import bind, free_names, outermost, substitute
from symest.algebra.normal_form.normal import is_zero
from symest.algebra.signs.domain import Domain
from symest.frozen import frozen


@frozen
class TermwiseTotal:
    """`rest` plus the sum or the integral of `term` over the `limits`, which are innermost first."""

    kind: type
    term: Expr
    limits: tuple[Tuple, ...]
    rest: Expr

    def of(self, term: Expr) -> Expr:
        return bind(self.kind, term, *self.limits)

    def inside(self, domain: Domain) -> Domain:
        """The domain with each variable between its limits."""
        bounds = [(x >= low, low) for x, low, _ in self.limits] + [(x <= high, high) for x, _, high in self.limits]
        return domain.given(*(bound for bound, end in bounds if not end.is_infinite))


def as_total(gap: Expr, domain: Domain) -> TermwiseTotal | None:
    """The terms of `gap` that are multiples of a sum or an integral, as one. None unless they have one range."""
    variables: list[Dummy] = []
    terms, rest, ranges = [], [], set()
    for part in Add.make_args(expand_mul(gap, deep=False)):
        totals = [factor for factor in Mul.make_args(part) if isinstance(factor, Sum | Integral)]
        if len(totals) != 1:
            rest.append(part)
            continue
        body = totals[0]
        limits: list[Tuple] = []
        while type(body) is type(totals[0]) and len(outermost(body)[1]) == 3:
            body, (written, low, high) = outermost(body)
            if len(variables) == len(limits):
                variables.append(Dummy("k"))
            body = substitute(body, {written: variables[len(limits)]})
            limits.append(Tuple(variables[len(limits)], low, high))
        ranges.add((type(totals[0]), tuple(reversed(limits))))
        terms.append(part / totals[0] * body)
    if len(ranges) != 1:
        return None
    ((kind, shared),) = ranges
    runs_forwards = all(_runs_forwards(low, high, domain) for _, low, high in shared)
    return TermwiseTotal(kind, Add(*terms), shared, Add(*rest)) if shared and runs_forwards else None


def _runs_forwards(low: Expr, high: Expr, domain: Domain) -> bool:
    if low is S.NegativeInfinity or high is S.Infinity:
        return True
    return not any(isinstance(name, Dummy) for name in free_names(high - low)) and domain.is_nonnegative(high - low)


def holds_by_logarithm(total: TermwiseTotal, domain: Domain) -> bool:
    """Whether the total is not negative by Jensen's inequality: a weighted mean of s is at least -log mean exp(-s)."""
    first = Add.make_args(total.term)[0]
    moving = {limits[0] for limits in total.limits}
    weight = Mul(*(each for each in Mul.make_args(first) if not each.has(log) and not each.is_number))
    if not total.term.has(log) or not moving & free_names(weight) or not total.inside(domain).is_positive(weight):
        return False
    score, mass = Add(*(part / weight for part in Add.make_args(total.term))), total.of(weight)
    least = total.rest - mass * log(total.of(weight * exp(-score)) / mass)
    return is_zero(least, domain) or domain.is_nonnegative(least)
