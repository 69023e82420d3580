"""Cutting an interval where a condition changes truth or a formula changes form."""

from collections.abc import Iterator

from sympy import (
    Abs,
    And,
    Basic,
    Expr,
    Max,
    Min,
    Not,
    Or,
    Piecewise,
    S,
    Symbol,
    log,
    postorder_traversal,
    preorder_traversal,
    sign,
)
from sympy.core.relational import Relational
from sympy.logic.boolalg import ITE, Boolean

from symest.algebra.calculus.branching import Case, NoClosedForm, NotReal
from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.signs import sign_sets as bits
from symest.algebra.univariate.span import Span
from symest.algebra.univariate.symbolic_signs import Signs, signs

SWITCHES = (Abs, sign, Indicator, Piecewise, Max, Min)


def pieces(expr: Expr, span: Span, case: Case) -> Iterator[tuple[Span, Expr]]:
    """The intervals inside which `expr` is one formula, real and without a pole. Those where it is 0 are left out.

    >>> from symest.algebra.signs.domain import Domain
    >>> [(part.low, part.high) for part, _ in pieces(1 / p, Span(p, S(-1), S(1)), Case(Domain()))]
    [(-1, 0), (0, 1)]
    """
    for part, formula in plain_pieces(expr, span, case):
        if formula != 0:
            yield from ((regular, formula) for regular in _regular(formula, part, case))


def plain_pieces(expr: Expr, span: Span, case: Case) -> Iterator[tuple[Span, Expr]]:
    """The intervals on which `expr` is free of absolute values, indicators, extremes and case splits.

    >>> from symest.algebra.signs.domain import Domain
    >>> [(part.high, formula) for part, formula in plain_pieces(Abs(p), Span(p, S(-1), S(1)), Case(Domain()))]
    [(0, -p), (1, p)]
    """
    node = first_switch(expr, span.x)
    if node is None:
        yield span, expr
        return
    condition, yes, no = switch_of(node)
    for part, truth in truths(condition, span, case):
        yield from plain_pieces(substitute(expr, {node: yes if truth else no}), part, case)


def first_switch(expr: Basic, x: Symbol) -> Expr | None:
    """The part of `expr` whose formula should first be decided as x varies; None if there is none.

    An indicator or a case split comes first, since the rest may be undefined where it is not taken.

    >>> first_switch(Abs(p) + Abs(n), p)
    Abs(p)
    """
    names = free_names(expr)
    found = [node for node in postorder_traversal(expr) if isinstance(node, SWITCHES) and x in free_names(node)]
    if not all(free_names(node) <= names for node in found):
        raise NoClosedForm("where the formula changes depends on the index of an inner sum")
    return next((node for node in reversed(found) if isinstance(node, Indicator | Piecewise)), next(iter(found), None))


def switch_of(node: Expr) -> tuple[Boolean, Expr, Expr]:
    """A condition, and what the node is where it holds and where it fails.

    >>> switch_of(Abs(p))
    (p >= 0, p, -p)
    """
    first, *rest = node.args
    if isinstance(node, Indicator):
        return first, S.One, S.Zero
    if isinstance(node, Piecewise):
        return first[1], first[0], Piecewise(*rest) if rest else S.NaN
    if isinstance(node, Abs):
        return first >= 0, first, -first
    if isinstance(node, sign):
        return first > 0, S.One, -Indicator(first < 0)
    keeping_first, keeping_second = node.func(first, *rest[1:]), node.func(*rest)
    return (first >= rest[0] if isinstance(node, Max) else first <= rest[0]), keeping_first, keeping_second


def truths(condition: Boolean, span: Span, case: Case) -> list[tuple[Span, bool]]:
    """Whether the condition holds on each interval, up to single points.

    >>> from symest.algebra.signs.domain import Domain
    >>> [(part.high, truth) for part, truth in truths(2 * p > 1, Span(p, S(-1), S(1)), Case(Domain()))]
    [(1/2, False), (1, True)]
    """
    if isinstance(condition, ITE):
        return truths(condition.to_nnf(simplify=False), span, case)
    if not span.varies(condition):
        return [(span, holds(condition, case))]
    if isinstance(condition, Not):
        return [(part, not truth) for part, truth in truths(condition.args[0], span, case)]
    if isinstance(condition, And | Or):
        settled = isinstance(condition, Or)
        found = [(span, not settled)]
        for clause in condition.args:
            found = [cut for row in found for cut in ([row] if row[1] == settled else truths(clause, row[0], case))]
        return _joined(found)
    if not isinstance(condition, Relational):
        raise NoClosedForm(f"cannot tell where {condition} holds")
    wanted, gap = bits.OF_RELATION[condition.rel_op], condition.lhs - condition.rhs
    rows = (row for part, formula in plain_pieces(gap, span, case) for row in _defined_signs(formula, part, case))
    return _joined([(part, bool(bits.of_number(found) & wanted)) for part, found in rows])


def holds(condition: Boolean, case: Case) -> bool:
    """The truth of a condition on constants, asked in its simplest form.

    >>> from symest.algebra.signs.domain import Domain
    >>> holds(n > 1, Case(Domain([n > 2])))
    True
    """
    if isinstance(condition, And | Or):
        return (all if isinstance(condition, And) else any)(holds(part, case) for part in condition.args)
    if isinstance(condition, Relational) and condition.rel_op not in ("==", "!="):
        return case.positive(condition.gts - condition.lts, len(condition.rel_op) == 1)
    return case.holds(condition)


def resolved(expr: Expr, case: Case) -> Expr:
    """A formula in constants, with its indicators and case splits decided.

    >>> from symest.algebra.signs.domain import Domain
    >>> resolved(p * Indicator(n > 1), Case(Domain([n > 2])))
    p
    """
    names = free_names(expr)
    for node in preorder_traversal(expr):
        if isinstance(node, Indicator | Piecewise) and free_names(node) <= names:
            condition, yes, no = switch_of(node)
            return resolved(substitute(expr, {node: yes if holds(condition, case) else no}), case)
    return expr


def _defined_signs(expr: Expr, span: Span, case: Case) -> Signs:
    return [row for part in _regular(expr, span, case) for row in signs(expr, part, case)]


def _joined(rows: list[tuple[Span, bool]]) -> list[tuple[Span, bool]]:
    joined = rows[:1]
    for part, truth in rows[1:]:
        if truth == joined[-1][1]:
            joined[-1] = part.between(joined[-1][0].low, part.high), truth
        else:
            joined.append((part, truth))
    return joined


def _regular(expr: Expr, span: Span, case: Case) -> list[Span]:
    if expr.has(S.NaN, S.ComplexInfinity):
        raise NotReal("it is undefined on part of its range")
    parts = [span]
    for node in dict.fromkeys(postorder_traversal(expr)):
        if not (isinstance(node, log) or node.is_Pow) or not span.varies(node):
            continue
        base, whole = node.args[0], node.is_Pow and case.domain.is_integer(node.exp)
        if whole and case.domain.is_nonnegative(node.exp):
            continue
        rows = [row for part in parts for row in signs(base, part, case)]
        if any(found == 0 or (found < 0 and not whole) for _, found in rows):
            case.require(isinstance(node, log) or node.exp.is_number)
            raise NotReal("it is undefined on part of its range")
        parts = [part for part, _ in rows]
    return parts
