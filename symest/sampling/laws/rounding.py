"""Comparisons of a floor or a ceiling, as inequalities in what is rounded."""

from sympy import And, Basic, Eq, Expr, Ge, Gt, Le, Lt, Ne, Not, Symbol, ceiling, floor
from sympy.core.relational import Relational

from symest.algebra.expr.binders import free_names, rewrite
from symest.algebra.expr.conditions import Whole
from symest.algebra.polynomials.coefficients import linear
from symest.algebra.signs.domain import Domain


def without_compared_roundings(expr: Expr, x: Symbol, domain: Domain) -> Expr:
    """The expression with each comparison that meets x only through one rounding restated without that.

    >>> without_compared_roundings(2 * floor(mu) > 3, mu, Domain())
    mu >= 2
    """
    return rewrite(expr, lambda node: _unrounded(node, x, domain) if isinstance(node, Relational) else node)


def _unrounded(relation: Relational, x: Symbol, domain: Domain) -> Basic:
    gap = relation.lhs - relation.rhs
    roundings = [node for node in gap.atoms(floor, ceiling) if x in free_names(node)]
    line = linear(gap, roundings[0]) if len(roundings) == 1 else None
    if line is None or not line[1].is_Rational or x in free_names(line[0]):
        return relation
    inside, slope = roundings[0].args[0], line[1]
    if isinstance(roundings[0], ceiling):
        inside, slope = -inside, -slope
    # The relation now compares floor(inside) with the level.
    level, kind = -line[0] / slope, type(relation if slope > 0 else relation.reversed)
    below, above = (level, level) if domain.is_integer(level) else (floor(level), ceiling(level))
    equal = And(Whole(level), inside >= level, inside < level + 1)
    restated = {Ge: inside >= above, Gt: inside >= below + 1, Le: inside < below + 1, Lt: inside < above}
    return {**restated, Eq: equal, Ne: Not(equal)}[kind]
