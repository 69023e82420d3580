"""Proving integrals and sums equal by a change of variable, or by joining their ranges. None of them is evaluated."""

from collections.abc import Iterator
from itertools import islice

from sympy import (
    Add,
    Basic,
    Dummy,
    Expr,
    Function,
    Indexed,
    Integral,
    Mul,
    Pow,
    S,
    Sum,
    Symbol,
    exp,
    log,
    preorder_traversal,
)

from symest.algebra.expr.binders import bind, free_names, outermost, substitute
from symest.algebra.normal_form.normal import Undefined, is_zero, normalise
from symest.algebra.signs.domain import Domain
from symest.proof.linearity import is_analytic, split_up

MAX_SUBSTITUTIONS = 10
MAX_PEELED = 4

_ARITHMETIC = (Add, Mul, Pow, log, exp)
# Every integral is measured from this one point, so that ranges which meet add up.
_ORIGIN = Dummy("origin")


def vanishes_by_substitution(gap: Expr, domain: Domain) -> bool:
    """Whether `gap` is 0 once one of its integrals or sums has a new variable, or their ranges are joined.

    >>> from sympy import Function
    >>> f = Function("f")
    >>> vanishes_by_substitution(Integral(f(p + 1), (p, 0, 1)) - Integral(f(p), (p, 1, 2)), Domain())
    True
    """
    binders = list(dict.fromkeys(_outer_binders(gap)))
    movable = [node for node in binders if any(_may_become(node, other) for other in binders if other is not node)]
    changed = (_replaced(gap, {old: new}) for old in movable for new in _with_new_variable(old, binders, domain))
    ranges = {(type(node), *outermost(node)[1][1:]) for node in binders if is_analytic(node)}
    trials = [gap] if len(ranges) > 1 else []
    return any(_vanishes(trial, domain) for each in (trials, islice(changed, MAX_SUBSTITUTIONS)) for trial in each)


def _may_become(node: Expr, other: Expr) -> bool:
    """A quick test of whether a new variable could turn `node` into `other`, or into a part of it."""
    if type(node) is not type(other) or is_analytic(node) != is_analytic(other):
        return False
    (body, (x, *ends)), (other_body, (y, *other_ends)) = outermost(node), outermost(other)
    if isinstance(node, Sum):
        # Most sums run over the terms of a sequence from the first, and no shift or reversal suits those.
        shifted = any(part.is_Add and part.is_polynomial(x) and x in free_names(part) for part in _positions(body))
        return shifted or (ends[0] != other_ends[0] and not body.has(Indexed))
    return ends != other_ends or _places(body, x) != _places(other_body, y)


def _positions(body: Expr) -> Iterator[Expr]:
    """The subscripts, exponents and arguments of functions that hold no term of a sequence."""
    bases = {part.base for part in body.atoms(Pow)}
    return (part for part in _arguments(body) if part not in bases and not part.has(Indexed))


def _places(body: Expr, x: Symbol) -> set[Expr]:
    """The arguments in which the variable of an integral stands, but for logarithms and whole powers, which split."""
    whole = {part.base for part in body.atoms(Pow) if part.exp.is_Integer} | {part.args[0] for part in body.atoms(log)}
    return {substitute(part, {x: _ORIGIN}) for part in _arguments(body) if x in free_names(part) and part not in whole}


def _outer_binders(expr: Basic) -> Iterator[Expr]:
    """The integrals and sums that lie in no other, nor in a function: their free names mean the same throughout."""
    if isinstance(expr, Integral | Sum):
        if len(outermost(expr)[1]) == 3:
            yield expr
    elif isinstance(expr, _ARITHMETIC):
        for arg in expr.args:
            yield from _outer_binders(arg)


def _replaced(expr: Basic, binders: dict[Expr, Expr]) -> Expr:
    """`expr` with new values for some of its `_outer_binders`."""
    if isinstance(expr, _ARITHMETIC):
        return expr.func(*(_replaced(arg, binders) for arg in expr.args))
    return binders.get(expr, expr)


def _vanishes(gap: Expr, domain: Domain) -> bool:
    gap = split_up(_with_common_start(gap), domain)
    return is_zero(gap, domain) or (gap.has(Integral) and is_zero(_from_origin(gap), domain))


def _from_origin(gap: Expr) -> Expr:
    """Each integral from a to b as G(b) - G(a). If these cancel, the ranges cover each point as often each way."""

    def difference(node: Integral) -> Expr:
        body, (variable, low, high) = outermost(node)
        return bind(Integral, body, (variable, _ORIGIN, high)) - bind(Integral, body, (variable, _ORIGIN, low))

    return _replaced(gap, {node: difference(node) for node in _outer_binders(gap) if isinstance(node, Integral)})


def _with_common_start(gap: Expr) -> Expr:
    """Each infinite series with its first terms written apart, so that all start where the latest does."""
    series = [node for node in _outer_binders(gap) if isinstance(node, Sum) and outermost(node)[1][2] is S.Infinity]
    starts = {node: outermost(node)[1][1] for node in series if outermost(node)[1][1].is_Integer}
    latest = max(starts.values(), default=S.Zero)

    def peeled(node: Sum) -> Expr:
        body, (index, low, high) = outermost(node)
        return Add(*(substitute(body, {index: S(k)}) for k in range(low, latest))) + bind(
            Sum, body, (index, latest, high)
        )

    return _replaced(gap, {node: peeled(node) for node, low in starts.items() if 0 < latest - low <= MAX_PEELED})


def _with_new_variable(node: Expr, others: list[Expr], domain: Domain) -> Iterator[Expr]:
    """`node` in terms of each likely new variable: a part of its formula, or one that has the range of another."""
    body, (written, low, high) = outermost(node)
    x = Dummy("u")  # the domain may speak of a free name that is spelled like the variable
    body = substitute(body, {written: x})
    others = [other for other in others if other is not node]
    node = bind(type(node), body, (x, low, high))
    names = free_names(body)
    parts = [part for part in dict.fromkeys(_arguments(body)) if x in free_names(part) <= names and part != x]
    lines = [line for part in parts if (line := _as_line(part, x, domain))]
    lines += [scaled for line in lines for other in others for scaled in _scaled_onto(line, node, other, domain)]
    lines += [line for other in others for line in _onto(node, other)]
    for slope, shift in dict.fromkeys(lines):
        if (slope, shift) != (1, 0) and (new := _along_line(node, slope, shift, domain)) is not None:
            yield new
    if isinstance(node, Integral):
        yield from filter(None, (_along_curve(node, part, domain) for part in parts))


def _arguments(body: Expr) -> Iterator[Expr]:
    for part in preorder_traversal(body):
        if isinstance(part, Indexed):
            yield from part.indices
        elif isinstance(part, exp):
            yield -part.args[0]
        elif isinstance(part, Function):
            yield from (argument for argument in part.args if isinstance(argument, Expr))
        elif isinstance(part, Pow):
            yield from part.args


def _as_line(part: Expr, x: Symbol, domain: Domain) -> tuple[Expr, Expr] | None:
    """The slope and the value at 0, if `part` is linear in `x`."""
    if not part.is_polynomial(x):
        return None
    shift = substitute(part, {x: S.Zero})
    slope = normalise(substitute(part, {x: S.One}) - shift, domain)
    return (slope, shift) if slope != 0 and is_zero(part - slope * x - shift, domain, splits=0) else None


def _scaled_onto(line: tuple[Expr, Expr], node: Expr, other: Expr, domain: Domain) -> Iterator[tuple[Expr, Expr]]:
    """The multiples of a line that take an end of one integral to that of another, as (x - m)/s does for x - m."""
    if isinstance(node, Integral) and isinstance(other, Integral):
        for here, there in zip(outermost(node)[1][1:], outermost(other)[1][1:], strict=True):
            value = line[0] * here + line[1]
            if not (here.is_infinite or there.is_infinite or is_zero(value, domain, splits=0)):
                factor = normalise(there / value, domain)
                yield factor * line[0], factor * line[1]


def _onto(node: Expr, other: Expr) -> Iterator[tuple[Expr, Expr]]:
    """The lines that take the range of `node` onto that of `other`, or one of its ends onto an end of that."""
    (_, low, high), (_, start, end) = outermost(node)[1], outermost(other)[1]
    if type(node) is not type(other):
        return
    if isinstance(node, Integral) and not any(limit.is_infinite for limit in (low, high, start, end)) and low != high:
        slope = (end - start) / (high - low)
        yield slope, start - slope * low
    for slope, here, there in ((1, low, start), (1, high, end), (-1, low, end), (-1, high, start)):
        if not (here.is_infinite or there.is_infinite):
            yield S(slope), there - slope * here


def _along_line(node: Expr, slope: Expr, shift: Expr, domain: Domain) -> Expr | None:
    """`node` in terms of u = slope x + shift. A sum allows only a whole shift and a reversal."""
    body, (x, low, high) = outermost(node)
    is_endless = bool(low.is_infinite or high.is_infinite)
    sign = domain.sign(slope)
    if (sign is None and is_endless) or not domain.is_nonzero(slope):
        return None
    ends = [limit * sign if limit.is_infinite else normalise(slope * limit + shift, domain) for limit in (low, high)]
    body = substitute(body, {x: (x - shift) / slope})
    if isinstance(node, Integral):
        return (
            bind(Integral, body / slope, (x, *ends)) if sign != -1 else -bind(Integral, body / slope, (x, *ends[::-1]))
        )
    is_whole = domain.is_integer(shift) or any(
        (shift - limit).is_Integer for limit in (low, high, -low, -high, low + high)
    )
    if slope not in (1, -1) or not is_whole or (slope == -1 and is_endless):
        return None
    return bind(Sum, body, (x, *ends[:: int(slope)]))


def _along_curve(node: Integral, part: Expr, domain: Domain) -> Expr | None:
    """An integral over positive values in terms of u = c x^k, for a rational k and a positive c."""
    body, (x, low, high) = outermost(node)
    scale, power = part.as_independent(x, as_Add=False)
    if not (power.is_Pow and power.base == x and power.exp.is_Rational and domain.is_positive(scale)):
        return None
    if not all(limit is S.Infinity or limit == 0 or domain.is_positive(limit) for limit in (low, high)):
        return None
    k = power.exp
    at_ends = {S.Zero: S.Zero, S.Infinity: S.Infinity} if k > 0 else {S.Zero: S.Infinity, S.Infinity: S.Zero}
    ends = [at_ends.get(limit) if limit in at_ends else scale * limit**k for limit in (low, high)]
    old = (x / scale) ** (1 / k)
    try:
        body = normalise(substitute(body, {x: old}) * old / (k * x), domain.given(x > 0))
    except Undefined:
        return None
    return bind(Integral, body, (x, *ends)) if k > 0 else -bind(Integral, body, (x, *ends[::-1]))
