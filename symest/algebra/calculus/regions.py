"""Cutting an interval where a function changes sign, a condition changes truth, or a formula changes form."""

from collections.abc import Iterator
from typing import NamedTuple

from sympy import (
    Abs,
    Add,
    And,
    Basic,
    Expr,
    Max,
    Min,
    Mul,
    Not,
    Or,
    Piecewise,
    S,
    Symbol,
    atan,
    erf,
    exp,
    log,
    pi,
    postorder_traversal,
    preorder_traversal,
    sign,
    sqrt,
    tan,
)
from sympy.core.relational import Relational
from sympy.logic.boolalg import ITE, Boolean

from symest.algebra.calculus.branching import Case, NoClosedForm, NotReal
from symest.algebra.calculus.polynomials import coefficients
from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.signs import sign_sets as bits

# How often a formula may be factored again in the search for its sign.
MAX_DEPTH = 3
SWITCHES = (Abs, sign, Indicator, Piecewise, Max, Min)


class Span(NamedTuple):
    """The open interval low < x < high, which is not empty."""

    x: Symbol
    low: Expr
    high: Expr

    def between(self, low: Expr, high: Expr) -> "Span":
        return Span(self.x, low, high)

    @property
    def condition(self) -> Boolean:
        return And(*(a < b for a, b in ((self.low, self.x), (self.x, self.high)) if not {a, b} & set(INFINITIES)))

    def varies(self, expr: Basic) -> bool:
        return self.x in free_names(expr)


Signs = list[tuple[Span, int]]


def pieces(expr: Expr, span: Span, case: Case) -> Iterator[tuple[Span, Expr]]:
    """The intervals inside which `expr` is one formula, real and without a pole. Those where it is 0 are left out."""
    for part, formula in plain_pieces(expr, span, case):
        if formula != 0:
            yield from ((regular, formula) for regular in _regular(formula, part, case))


def plain_pieces(expr: Expr, span: Span, case: Case) -> Iterator[tuple[Span, Expr]]:
    """The intervals on which `expr` is free of absolute values, indicators, extremes and case splits."""
    node = first_switch(expr, span.x)
    if node is None:
        yield span, expr
        return
    condition, yes, no = switch_of(node)
    for part, truth in truths(condition, span, case):
        yield from plain_pieces(substitute(expr, {node: yes if truth else no}), part, case)


def first_switch(expr: Basic, x: Symbol) -> Expr | None:
    """An indicator or a case split comes first, since the rest may be undefined where it is not taken."""
    names = free_names(expr)
    found = [node for node in postorder_traversal(expr) if isinstance(node, SWITCHES) and x in free_names(node)]
    if not all(free_names(node) <= names for node in found):
        raise NoClosedForm("where the formula changes depends on the index of an inner sum")
    return next((node for node in reversed(found) if isinstance(node, Indicator | Piecewise)), next(iter(found), None))


def switch_of(node: Expr) -> tuple[Boolean, Expr, Expr]:
    """A condition, and what the node is where it holds and where it fails."""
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
    """Whether the condition holds on each interval, up to single points."""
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
    """The truth of a condition on constants, asked in its simplest form."""
    if isinstance(condition, And | Or):
        return (all if isinstance(condition, And) else any)(holds(part, case) for part in condition.args)
    if isinstance(condition, Relational) and condition.rel_op not in ("==", "!="):
        return case.positive(condition.gts - condition.lts, len(condition.rel_op) == 1)
    return case.holds(condition)


def resolved(expr: Expr, case: Case) -> Expr:
    """A formula in constants, with its indicators and case splits decided."""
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


def signs(expr: Expr, span: Span, case: Case, depth: int = MAX_DEPTH) -> Signs:
    """The sign of a plain, real formula between its zeros and poles. A sign of 0 means that it vanishes throughout."""
    if not span.varies(expr):
        return [(span, case.sign(expr))]
    if isinstance(expr, exp):
        return [(span, 1)]
    if expr.is_Mul:
        rows = [(span, 1)]
        for factor in expr.args:
            rows = [(cut, found * more) for part, found in rows for cut, more in signs(factor, part, case, depth)]
        return rows
    if expr.is_Pow:
        rows = signs(expr.base, span, case, depth)
        odd = expr.exp.is_Integer and expr.exp.is_odd
        case.require(expr.exp.is_Integer or all(found >= 0 for _, found in rows))
        return [(part, found if odd else abs(found)) for part, found in rows]
    polynomial = coefficients(expr, span.x)
    if polynomial is not None and len(polynomial) <= 2:
        return _of_polynomial(polynomial, span, case)
    if known := case.within(*span).domain.sign(expr):
        return [(span, known)]
    constant, rest = expr.as_independent(span.x, as_Add=True)
    scale, inner = rest.as_independent(span.x, as_Add=False)
    if not inner.is_Add and not case.sign(scale):
        return [(span, case.sign(constant))]
    if not inner.is_Add and (simpler := _compared(inner, -constant / scale, span, case)) is not None:
        return [(part, found * case.sign(scale)) for part, found in signs(simpler, span, case, depth)]
    if polynomial is not None and len(polynomial) == 3:
        return _of_polynomial(polynomial, span, case)
    if not depth:
        raise NoClosedForm(f"cannot tell where {expr} changes sign")
    return _of_factors(expr, span, case, depth - 1)


def _compared(inner: Expr, level: Expr, span: Span, case: Case) -> Expr | None:
    """Something simpler that has the sign of inner - level."""
    if isinstance(inner, log):
        return inner.args[0] - exp(level)
    if isinstance(inner, exp):
        return inner.args[0] - log(level) if case.positive(level) else S.One
    if isinstance(inner, erf) and level in (-1, 0, 1):
        return -level if level else inner.args[0]
    if isinstance(inner, atan):
        if case.positive(pi / 2 - level) and case.positive(pi / 2 + level):
            return inner.args[0] - tan(level)
        return -level
    if not inner.is_Pow or (span.varies(inner.base) and span.varies(inner.exp)):
        return None
    base, exponent = inner.args
    if exponent.is_Integer and exponent.is_odd:
        return None if exponent < 0 else base - case.sign(level) * (case.sign(level) * level) ** (1 / exponent)
    if not case.positive(level):
        return inner
    if span.varies(exponent):
        return exponent * log(base) - log(level)
    root = level ** (1 / exponent)
    if exponent.is_Integer:
        return Mul(base - root, base + root, 1 if exponent > 0 else -(base**-2))
    return (base - root) * case.sign(exponent)


def _of_polynomial(polynomial: tuple[Expr, ...], span: Span, case: Case) -> Signs:
    *lower, top = polynomial
    leading = case.sign(top)
    if not lower or not leading:
        return _of_polynomial(tuple(lower), span, case) if lower else [(span, leading)]
    if len(lower) == 1:
        roots = [-lower[0] / top]
    else:
        centre = -lower[1] / (2 * top)
        square = case.normal(centre**2 - lower[0] / top)
        roots = [centre - sqrt(square), centre + sqrt(square)] if case.positive(square, strict=False) else []
    rows, low, found = [], span.low, leading * (-1) ** len(roots)
    for root in map(case.normal, roots):
        if not case.less(root, span.high):
            break
        if case.less(low, root):
            rows.append((span.between(low, root), found))
            low = root
        found = -found
    return [*rows, (span.between(low, span.high), found)]


def _of_factors(expr: Expr, span: Span, case: Case, depth: int) -> Signs:
    factored = case.within(*span).factored(expr)
    scale, rest = factored.as_independent(span.x, as_Add=False)
    if not rest.is_Add:
        return signs(factored, span, case, depth)
    gathered: dict[Expr, Expr] = {}
    for term in rest.args:
        coefficient, monomial = term.as_independent(span.x, as_Add=False)
        gathered[monomial] = gathered.get(monomial, S.Zero) + coefficient * scale
    terms = [coefficient * monomial for monomial, coefficient in gathered.items()]
    if len(terms) == 2 and all(map(span.varies, terms)) and (ratio := _as_power(terms[0] / terms[1], span)) is not None:
        return signs(Mul(terms[1], ratio + 1, evaluate=False), span, case, depth)
    if Add(*terms) != expr and sum(map(span.varies, terms)) == 1 and sum(map(span.varies, Add.make_args(expr))) > 1:
        return signs(Add(*terms), span, case, depth)
    raise NoClosedForm(f"cannot tell where {expr} changes sign")


def _as_power(quotient: Expr, span: Span) -> Expr | None:
    """A quotient such as x^a / x^b or exp(a x) / exp(b x) as one power."""
    scale, rest = quotient.as_independent(span.x, as_Add=False)
    powers = [factor.as_base_exp() for factor in Mul.make_args(rest)]
    if len({base for base, _ in powers}) > 1:
        return None
    return scale * powers[0][0] ** Add(*(exponent for _, exponent in powers))
