"""A formula in cases as a reader wants it: each case with the whole of its condition, from left to right."""

from itertools import pairwise

from sympy import And, Basic, Expr, Ge, Gt, Le, Lt, Piecewise, S, exp, log
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.conditions import Whole, clauses_of
from symest.algebra.signs.domain import Domain

Rows = list[tuple[Expr, Boolean]]


def with_disjoint_conditions(rows: Rows) -> Rows:
    """The same cases, each with what sets it apart from the earlier ones, and without bounds that follow from others.

    The first condition that holds gives the value, before and after. Only conjunctions of inequalities are changed.

    >>> with_disjoint_conditions([(n, (p > 0) & (p < 1)), (-n, (p > 0) & (p < 2))])
    [(n, (p > 0) & (p < 1)), (-n, (p >= 1) & (p < 2))]
    """
    clauses = [[_solved(clause) for clause in clauses_of(condition)] for _, condition in rows]
    if not all(isinstance(clause, Gt | Ge | Lt | Le | Whole) for own in clauses for clause in own):
        return rows
    found = []
    for place, own in enumerate(clauses):
        kept = list(own)
        # A bound that one earlier case gives may settle a part of another, so each is tried twice.
        for earlier in clauses[:place] * 2:
            domain = Domain().given(*kept)
            unsettled = [clause for clause in earlier if not domain.holds(clause)]
            is_open = len(unsettled) == 1 and unsettled[0].is_Relational and domain.holds(unsettled[0]) is None
            kept += [unsettled[0].negated] if is_open else []
        for clause in sorted(kept, key=lambda each: (-len(each.free_symbols), str(each))) if kept[1:] else ():
            if Domain().given(*(other for other in kept if other != clause)).holds(clause):
                kept.remove(clause)
        found.append((rows[place][0], And(*kept)))
    return _from_left_to_right(found)


def _solved(clause: Boolean) -> Boolean:
    """t < 4 for √t < 2, and likewise for a logarithm or an exponential. They agree wherever the first has a meaning."""
    if not isinstance(clause, Gt | Ge | Lt | Le) or not (own := clause.canonical).rhs.is_Rational:
        return clause
    left, bound = own.args
    if isinstance(left, log):
        return own.func(left.args[0], exp(bound))
    if isinstance(left, exp) and bound > 0:
        return own.func(left.args[0], log(bound))
    return own.func(left.base, bound**2) if left.is_Pow and left.exp is S.Half and bound > 0 else clause


def _from_left_to_right(rows: Rows) -> Rows:
    """The cases in order, if they are intervals of one name with numerical ends that do not overlap."""
    if any(condition.has(Whole) for _, condition in rows):
        return rows
    bounds = [[clause.canonical for clause in clauses_of(condition)] for _, condition in rows]
    every = [clause for own in bounds for clause in own]
    if len({clause.lhs for clause in every}) != 1 or not all(clause.rhs.is_comparable for clause in every):
        return rows
    lows = [max((c.rhs for c in own if isinstance(c, Gt | Ge)), default=S.NegativeInfinity) for own in bounds]
    ordered = [row for _, row in sorted(zip(lows, rows, strict=True), key=lambda pair: pair[0])]
    is_apart = all(Domain().given(first).holds(second) is False for (_, first), (_, second) in pairwise(ordered))
    return ordered if is_apart else rows


def with_common_cases(expr: Expr) -> Basic:
    """The formula as one in cases, if several of its parts have the same two cases and it binds no name.

    >>> with_common_cases(n * Piecewise((p, p > 0), (0, True)) + Piecewise((1, p > 0), (2, True)))
    Piecewise((n*p + 1, p > 0), (2, True))
    """
    parts = expr.atoms(Piecewise)
    conditions = {tuple(condition for _, condition in part.args) for part in parts}
    if len(parts) < 2 or len(conditions) != 1 or len(common := conditions.pop()) != 2 or not _is_arithmetic(expr):
        return expr
    return Piecewise(*((expr.xreplace({part: part.args[k][0] for part in parts}), common[k]) for k in (0, 1)))


def _is_arithmetic(expr: Basic) -> bool:
    """Whether the cases stand only in sums and products."""
    if isinstance(expr, Piecewise):
        return not any(value.has(Piecewise, S.Infinity, S.NegativeInfinity) for value, _ in expr.args)
    return all(map(_is_arithmetic, expr.args)) if expr.is_Add or expr.is_Mul else not expr.has(Piecewise)
