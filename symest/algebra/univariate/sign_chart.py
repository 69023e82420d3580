"""The sign of a function all along an interval, and the solution of an inequality in one name."""

from itertools import groupby, pairwise
from typing import NamedTuple

from sympy import Add, Expr, Mul, Pow, S, Symbol, atan, erf, erfc, exp, log, postorder_traversal
from sympy.core.relational import Relational

from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.normal_form.normal import is_zero
from symest.algebra.signs import sign_sets
from symest.algebra.signs.domain import Bound, Domain
from symest.algebra.univariate.comparison import between, compare, sign_at
from symest.algebra.univariate.ends import is_singular
from symest.algebra.univariate.span import Span
from symest.algebra.univariate.zeros import zeros
from symest.errors import Undecided

# These are smooth wherever the base of each power and logarithm is not zero.
_SMOOTH = (Symbol, Add, Mul, Pow, exp, log, erf, erfc, atan)


class Stretch(NamedTuple):
    """An open interval, or a point if its ends are equal, with the function's sign there: None if it has no value."""

    low: Expr
    high: Expr
    sign: int | None


def sign_chart(function: Expr, span: Span) -> list[Stretch]:
    """The certified sign of a function of one name alone, on open intervals and at the points between them.

    The finite ends of the span are among the points. Raises Undecided rather than miss a change of sign.

    >>> [tuple(stretch) for stretch in sign_chart(log(p), Span(p, S(-1), S.Infinity))]
    [(-1, -1, None), (-1, 0, None), (0, 0, None), (0, 1, -1), (1, 1, 0), (1, oo, 1)]
    """
    order = compare(span.low, span.high)
    if order > 0:
        return []
    inside = _inner_chart(function, span) if order else []
    first, last = ([] if end.is_infinite else [_point(function, span.x, end)] for end in (span.low, span.high))
    return [*first, *inside, *last] if inside else first


def _inner_chart(function: Expr, span: Span) -> list[Stretch]:
    """Cut the span where a base is 0, innermost bases first, so that each is smooth where its zeros are sought."""
    name, chart = span.x, [Stretch(span.low, span.high, 1)]
    for node in dict.fromkeys(postorder_traversal(function)):
        if span.varies(node) and not isinstance(node, _SMOOTH):
            raise Undecided(f"cannot tell where {function} changes sign")
        whole = node.is_Pow and node.exp.is_Integer
        if isinstance(node, log | Pow) and span.varies(node) and not (whole and node.exp > 0):
            chart = [cut for stretch in chart for cut in _where_defined(node, name, stretch)]
    return [cut for stretch in chart for cut in _signed(function, name, stretch)]


def _where_defined(node: Expr, name: Symbol, stretch: Stretch) -> list[Stretch]:
    """The stretch in parts, with sign 1 where the power or logarithm has a real value and None elsewhere."""
    if stretch.sign is None:
        return [stretch]
    if isinstance(node, log):
        allowed = {1}
    elif node.exp.is_Integer:
        allowed = {-1, 1}
    elif name not in free_names(node.exp):
        allowed = {0, 1} if compare(node.exp, S.Zero) > 0 else {1}
    elif node.base.is_number and compare(node.base, S.Zero) > 0:
        return [stretch]
    else:
        allowed = set()
    cuts = _signed(node.args[0], name, stretch)
    if not allowed and any(cut.sign != 1 for cut in cuts):
        raise Undecided(f"cannot tell where {node} has a value")
    return [cut._replace(sign=1 if cut.sign in allowed | {1} else None) for cut in cuts]


def _signed(function: Expr, name: Symbol, stretch: Stretch) -> list[Stretch]:
    """The signs of a function that is smooth on the stretch, unless the stretch is marked as having no value."""
    low, high, defined = stretch
    if defined is None:
        return [stretch]
    if low == high:
        return [_point(function, name, low)]
    if is_zero(function, Domain([Span(name, low, high).condition])):
        return [Stretch(low, high, 0)]
    chart = []
    for start, end in pairwise([low, *zeros(function, name, low, high), high]):
        sign = sign_at(function, name, between(start, end))
        if not sign:
            raise Undecided(f"the sign of {function} is not known")
        chart += [Stretch(start, end, sign), Stretch(end, end, 0)]
    return chart[:-1]


def _point(function: Expr, name: Symbol, point: Expr) -> Stretch:
    for node in dict.fromkeys(postorder_traversal(function)):
        value = substitute(node, {name: point}) if isinstance(node, log | Pow) else S.Zero
        if is_singular(value) or value.is_extended_real is False:
            return Stretch(point, point, None)
    return Stretch(point, point, compare(substitute(function, {name: point}), S.Zero))


def solve_inequality(condition: Relational, span: Span) -> list[tuple[Bound, Bound]]:
    """The intervals, in order, on which a relation in one name alone is defined and true, the span's ends included.

    Each is a pair of bounds, and an infinite one is strict. With other constants, use `regions.truths`.

    >>> [(low.value, high.value) for low, high in solve_inequality(p**2 >= 2, Span(p, S(-3), S.Infinity))]
    [(-3, -sqrt(2)), (sqrt(2), oo)]
    """
    wanted = sign_sets.OF_RELATION[condition.rel_op]

    def holds(stretch: Stretch) -> bool:
        return stretch.sign is not None and bool(sign_sets.OF_SIGN[stretch.sign] & wanted)

    runs = (list(run) for true, run in groupby(sign_chart(condition.lhs - condition.rhs, span), holds) if true)
    return [
        (Bound(run[0].low, run[0].low != run[0].high), Bound(run[-1].high, run[-1].low != run[-1].high)) for run in runs
    ]
