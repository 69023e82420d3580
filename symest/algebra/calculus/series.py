"""Sums over the integers, finite at symbolic limits or infinite. An infinite one must converge absolutely."""

from collections.abc import Iterator
from math import lcm

from sympy import (
    Add,
    And,
    Dummy,
    Eq,
    Expr,
    Integer,
    Max,
    Min,
    Mod,
    Not,
    Or,
    Piecewise,
    S,
    Symbol,
    binomial,
    ceiling,
    factorial,
    floor,
    gamma,
)
from sympy.core.relational import Relational
from sympy.logic.boolalg import ITE, Boolean

from symest.algebra.calculus.branching import Alternating, Case, NoClosedForm, NotReal
from symest.algebra.calculus.hypergeometric import closed_sum
from symest.algebra.calculus.regions import first_switch, holds, plain_pieces, switch_of
from symest.algebra.calculus.splitting import Total, by_cases
from symest.algebra.calculus.term_ratios import by_term_ratios
from symest.algebra.expr.binders import free_names, substitute, sum_over
from symest.algebra.expr.conditions import Indicator, Whole
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.polynomials.coefficients import linear
from symest.algebra.present.tidy import joined_powers
from symest.algebra.signs import sign_sets as bits
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.span import Span
from symest.algebra.univariate.symbolic_signs import signs
from symest.errors import DoesNotExist

# A longer sum is tried in closed form first.
FEW_TERMS, MAX_TERMS = 40, 20_000
# The most classes of remainders that a series is split into.
MAX_PERIOD = 12
Stretch = tuple[Expr, Expr]


def add_up(term: Expr, k: Symbol, low: Expr | int, high: Expr | int, domain: Domain) -> Total:
    """The sum for k = low, ..., high, which is 0 when empty. A finite one with no closed form stays a Sum.

    >>> k = Symbol("k")
    >>> add_up(k / 2**k, k, 1, S.Infinity, Domain()).value
    2
    """
    return by_cases(lambda case: series(term, k, S(low), S(high), case), domain)


def series(term: Expr, k: Symbol, low: Expr, high: Expr, case: Case) -> Expr:
    """The sum in one case.

    >>> series(1 / factorial(n), n, S.Zero, S.Infinity, Case(Domain()))
    E
    """
    low, high = (settled(end, case) for end in (low, high))
    if case.less(high, low):
        return S.Zero
    if term.has(gamma, factorial, binomial) and not _count((low, high)).is_Integer:
        term = _with_signs_for_halves(term, k, case)
    if high is S.Infinity and low not in INFINITIES and (classes := _by_remainders(term, k, low, case)):
        parts = [series(each, k, S.Zero, high, case) for each in classes]
        if set(INFINITIES) <= set(parts):
            raise Alternating("the series does not converge absolutely")
    else:
        parts = [_plain_sum(formula, k, *stretch, case) for stretch, formula in _stretches(term, k, (low, high), case)]
    if set(INFINITIES) <= set(parts):
        raise DoesNotExist("the series diverges to both oo and -oo")
    return next((part for part in parts if part in INFINITIES), Add(*parts))


def _with_signs_for_halves(term: Expr, k: Symbol, case: Case) -> Expr:
    """A polynomial in floor(m/2) and ceiling(m/2), for whole m, with those written through (-1)^m."""
    whole, images = case.given(Whole(k)).domain, {}
    for node in term.atoms(floor, ceiling):
        twice = (2 * node.args[0]).expand()
        if k in free_names(node) and linear(twice, k) and whole.is_integer(twice):
            excess = (1 - (-1) ** twice) / 4
            images[node] = twice / 2 - excess if isinstance(node, floor) else twice / 2 + excess
    blanks = {node: Dummy() for node in images}
    return substitute(term, images) if images and substitute(term, blanks).is_polynomial(*blanks.values()) else term


def _by_remainders(term: Expr, k: Symbol, low: Expr, case: Case) -> list[Expr]:
    """The terms at low + r + q k for each remainder r, which are free of floor(k/q), mod(k, q) and the like.

    Empty where the term has none of those.
    """
    nodes = [node for node in term.atoms(floor, ceiling, Mod, Whole) if k in free_names(node)]
    lines = [linear(node.args[0] / node.args[1] if isinstance(node, Mod) else node.args[0], k) for node in nodes]
    slopes = [line[1] for line in lines if line is not None and line[1].is_Rational]
    period = lcm(*(slope.q for slope in slopes))
    if len(slopes) < len(nodes) or not 1 < period <= MAX_PERIOD or not case.domain.is_integer(low):
        return []
    classes = []
    for start in (low + remainder for remainder in range(period)):
        images = {k: start + period * k}
        for node, slope in zip(nodes, slopes, strict=True):
            first = substitute(node, {k: start})
            images[node] = first + slope * period * k if isinstance(node, floor | ceiling) else first
        classes.append(substitute(term, images))
    return classes


def settled(end: Expr, case: Case) -> Expr:
    """An end that is a Max or a Min, as it is in this case."""
    while isinstance(end, Max | Min):
        condition, yes, no = switch_of(end)
        end = yes if holds(condition, case) else no
    return end


def _count(stretch: Stretch) -> Expr:
    return (stretch[1] - stretch[0] + 1).expand()


def _is_empty(stretch: Stretch, case: Case) -> bool:
    low, high = stretch
    if low.has(floor, ceiling) and not high.has(floor, ceiling):
        return high is not S.Infinity and not _before(low - 1, high, case)
    return _before(high, low, case)


def _stretches(term: Expr, k: Symbol, stretch: Stretch, case: Case) -> Iterator[tuple[Stretch, Expr]]:
    node, count = first_switch(term, k), _count(stretch)
    if node is None or (count.is_Integer and count <= FEW_TERMS and free_names(node) == {k} and stretch[0].is_Integer):
        yield from [(stretch, term)] if term != 0 else []
        return
    if _is_empty(stretch, case):
        return
    condition, yes, no = switch_of(node)
    for part, truth in runs(condition, k, stretch, case):
        yield from _stretches(substitute(term, {node: yes if truth else no}), k, part, case)


def runs(condition: Boolean, k: Symbol, stretch: Stretch, case: Case) -> list[tuple[Stretch, bool]]:
    """Whether the condition holds on each run of integers.

    >>> runs(2 * n < 7, n, (S.One, S(9)), Case(Domain()))
    [((1, 3), True), ((4, 9), False)]
    """
    found = _runs(condition, k, stretch, case)
    return [(stretch, found[0][1])] if len({truth for _, truth in found}) == 1 else found


def _runs(condition: Boolean, k: Symbol, stretch: Stretch, case: Case) -> list[tuple[Stretch, bool]]:
    if isinstance(condition, ITE):
        condition = condition.to_nnf(simplify=False)
    if not condition.has(k) or stretch[0] == stretch[1]:
        return [(stretch, holds(substitute(condition, {k: stretch[0]}), case))]
    if isinstance(condition, Not):
        return [(part, not truth) for part, truth in runs(condition.args[0], k, stretch, case)]
    if isinstance(condition, And | Or):
        decisive = isinstance(condition, Or)
        found = [(stretch, not decisive)]
        for clause in condition.args:
            found = [cut for row in found for cut in ([row] if row[1] == decisive else runs(clause, k, row[0], case))]
        return found
    if isinstance(condition, Whole) and case.given(Whole(k)).domain.holds(condition):
        return [(stretch, True)]
    if not isinstance(condition, Relational):
        raise NoClosedForm(f"cannot tell where {condition} holds")
    return _runs_of_a_relation(condition, k, stretch, case)


def _runs_of_a_relation(condition: Relational, k: Symbol, stretch: Stretch, case: Case) -> list[tuple[Stretch, bool]]:
    gap, wanted = condition.lhs - condition.rhs, bits.OF_RELATION[condition.rel_op]
    if isinstance(node := first_switch(gap, k), Indicator | Piecewise):
        # Its event may hold at single points, which the intervals of a real variable would miss.
        inner, yes, no = switch_of(node)
        rows = (
            (part, substitute(condition, {node: yes if truth else no})) for part, truth in runs(inner, k, stretch, case)
        )
        return [row for part, plain in rows for row in runs(plain, k, part, case)]
    if (line := linear(gap, k)) is None:
        return runs(_as_intervals(condition, Span(k, *stretch), case), k, stretch, case)
    direction = case.sign(line[1])
    case.require(direction != 0)
    root = case.normal(-line[0] / line[1])
    below, on, above = (bool(bits.of_number(found) & wanted) for found in (-direction, 0, direction))
    if below != above:
        last = _rounded(floor, root, case) if on == below else _rounded(ceiling, root, case) - 1
        return _kept(_cut(stretch, last, case), (below, above))
    if not case.holds(Whole(root)):
        return [(stretch, below)]
    if case.less(root, stretch[0]) or case.less(stretch[1], root):
        return [(stretch, below)]
    return [((root, root), on), *_around(stretch, root, below)]


def _as_intervals(condition: Relational, span: Span, case: Case) -> Boolean:
    """A relation in k as linear conditions, from its signs between the real roots."""
    k, wanted, clauses = span.x, bits.OF_RELATION[condition.rel_op], []
    gap = condition.lhs - condition.rhs
    rows = [row for part, formula in plain_pieces(gap, span, case) for row in signs(formula, part, case)]
    for part, found in rows:
        if bits.of_number(found) & wanted:
            clauses.append(part.condition)
    for point in {end for part, _ in rows for end in part[1:]} - set(INFINITIES):
        if not point.is_number or point.is_Integer:
            value = case.normal(substitute(gap, {k: point}))
            if value.has(S.NaN, S.ComplexInfinity):
                case.require(point.is_Integer)
                raise NotReal("it is undefined at one of its values")
            clauses += [Eq(k, point)] if bits.of_number(case.sign(value)) & wanted else []
        else:
            case.require(point.is_integer is False or not case.same(point, floor(point)))
    return Or(*clauses)


def _rounded(rounding: type, value: Expr, case: Case) -> Expr:
    return value if case.domain.is_integer(value) else rounding(value)


def _cut(stretch: Stretch, last: Expr, case: Case) -> tuple[Stretch | None, Stretch | None]:
    """The integers up to `last`, and those after it."""
    low, high = stretch
    if _before(last, low, case):
        return None, stretch
    return ((low, last), (last + 1, high)) if _before(last, high, case) else (stretch, None)


def _before(last: Expr, end: Expr, case: Case) -> bool:
    """Whether last < end, for a whole `end`, asked without the rounding in `last`."""
    shift, rounded = last.as_coeff_Add()
    if isinstance(rounded, floor | ceiling) and end not in INFINITIES:
        value = rounded.args[0] + shift
        return case.less(value, end) if isinstance(rounded, floor) else not case.less(end - 1, value)
    return case.less(last, end)


def _kept(parts: tuple[Stretch | None, ...], truths: tuple[bool, ...]) -> list[tuple[Stretch, bool]]:
    return [(part, truth) for part, truth in zip(parts, truths, strict=True) if part is not None]


def _around(stretch: Stretch, point: Expr, truth: bool) -> list[tuple[Stretch, bool]]:
    """The runs on either side of a point."""
    return [(part, truth) for part in ((stretch[0], point - 1), (point + 1, stretch[1])) if _count(part) != 0]


def _plain_sum(term: Expr, k: Symbol, low: Expr, high: Expr, case: Case) -> Expr:
    count = _count((low, high))
    if count.is_Integer and count <= FEW_TERMS:
        return _written_out(term, k, low, count)
    if _is_empty((low, high), case):
        return S.Zero
    if low.is_Integer and high.is_Integer and (exact := by_term_ratios(term, k, int(low), int(high))) is not None:
        return exact
    case.spend()
    if low is S.NegativeInfinity:
        mirrored, last = substitute(term, {k: -k}), S.Zero if high is S.Infinity else high
        parts = [_plain_sum(mirrored, k, -last, S.Infinity, case)]
        parts += [_plain_sum(term, k, S.One, high, case)] if high is S.Infinity else []
        case.require(not set(INFINITIES) <= set(parts))
        return next((part for part in parts if part in INFINITIES), Add(*parts))
    try:
        return closed_sum(term, k, low, high, case)
    except NoClosedForm:
        if high is S.Infinity:
            raise
    if count.is_Integer and count <= MAX_TERMS:
        return _written_out(term, k, low, count)
    # Of q^n/q^k, the first may not come out, as the sum would then divide by a q of 0.
    constant, varying = joined_powers(term).as_independent(k, as_Add=False)
    return constant * sum_over(varying, k, low, high)


def term_at(term: Expr, k: Symbol, point: Expr) -> Expr:
    """The term at the point. An indicator that is 0 hides whatever it multiplies.

    >>> term_at(Indicator(n > 0) / n, n, S.Zero)
    0
    """
    switched = term.xreplace({node: substitute(node, {k: point}) for node in term.atoms(Indicator)})
    return substitute(switched, {k: point})


def _written_out(term: Expr, k: Symbol, low: Expr, count: Integer) -> Expr:
    total = Add(*(term_at(term, k, low + step) for step in range(count)))
    if total.has(S.NaN, S.ComplexInfinity, S.ImaginaryUnit):
        raise NotReal("it is undefined at one of its values")
    return total
