"""Iterated integrals and sums over a region that conditions describe."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import reduce
from itertools import permutations
from typing import Any, NamedTuple

from sympy import (
    Add,
    And,
    Eq,
    Expr,
    Function,
    Ge,
    Gt,
    Integral,
    Le,
    Lt,
    Max,
    Min,
    Mul,
    Piecewise,
    S,
    Sum,
    Symbol,
    ceiling,
    default_sort_key,
    floor,
)
from sympy.logic.boolalg import Boolean

from symest.algebra.calculus.branching import Case, NoClosedForm, NotReal
from symest.algebra.calculus.integrals import integral
from symest.algebra.calculus.regions import holds, resolved
from symest.algebra.calculus.series import series
from symest.algebra.calculus.splitting import cases_of, few_values
from symest.algebra.expr.binders import bind, free_names, mentions, substitute
from symest.algebra.expr.conditions import Indicator, Whole
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.polynomials.coefficients import linear
from symest.algebra.univariate.span import Span
from symest.errors import DoesNotExist

MAX_VARIABLES = 4
MAX_ORDERS = 6
# Marks the values of the outer variables at which an inner integral is not known.
_Unknown = Function("unknown_inner")


class Region(NamedTuple):
    """The values of `names` that meet all the `conditions`. Those among the `counts` are whole, and are summed over."""

    names: tuple[Symbol, ...]
    conditions: tuple[Boolean, ...]
    counts: frozenset[Symbol] = frozenset()

    def meeting(self, *conditions: Boolean) -> "Region":
        """The part of the region in which these hold too."""
        clauses = (clause for condition in (*self.conditions, *conditions) for clause in And.make_args(condition))
        # The simplest come first, so that they are settled before those that they make easier.
        return self._replace(conditions=tuple(sorted({*clauses} - {S.true}, key=_simplicity)))

    def at(self, x: Symbol, value: Expr) -> "Region":
        """The section on which x has this value."""
        terms = (term.as_coeff_Mul() for term in Add.make_args(value))
        whole_already = {*self.counts, S.One, *(c.args[0] for c in self.conditions if isinstance(c, Whole))} - {x}
        doubtful = Add(*(c * term for c, term in terms if not (c.is_Integer and term in whole_already)))
        whole = [Whole(-doubtful if doubtful.could_extract_minus_sign() else doubtful)] if x in self.counts else []
        others = Region(tuple(name for name in self.names if name != x), (), self.counts - {x})
        return others.meeting(*whole, *(substitute(condition, {x: value}) for condition in self.conditions))

    def inside(self, case: Case) -> Case:
        """The case with the variables in the region."""
        return case.given(*(Whole(x) for x in self.names if x in self.counts), *self.conditions)


class Limits(NamedTuple):
    """x runs from the greatest of `lows` to the least of `highs`, where `rest` holds, at each point of `outer`."""

    x: Symbol
    is_count: bool
    lows: tuple[Expr, ...]
    highs: tuple[Expr, ...]
    rest: Boolean
    outer: Region

    def around(self, body: Expr) -> Expr:
        """The integral or the sum of `body`, unevaluated."""
        low, high = Max(*self.lows, -S.Infinity), Min(*self.highs, S.Infinity)
        return bind(Sum if self.is_count else Integral, body * Indicator(self.rest), (self.x, low, high))


class Iterated(NamedTuple):
    """A value, with what it is written as before each variable in turn is integrated out."""

    value: Expr
    stages: tuple[Expr, ...] = ()


def over_region(function: Expr, region: Region, case: Case) -> Iterated:
    """The integral of a function that has one sign or converges absolutely, in the first order that has a closed form.

    >>> from symest.algebra.signs.domain import Domain
    >>> over_region(mu * p, Region((p, mu), (p > 0, mu > p, mu < 1)), Case(Domain())).value
    1/8
    """
    events = [factor for factor in Mul.make_args(function) if isinstance(factor, Indicator)]
    function, region = function / Mul(*events), region.meeting(*(event.condition for event in events))
    if S.false in region.conditions or function == 0:
        return Iterated(S.Zero)
    if (fixed := _fixed_count(region)) is not None:
        section = region.at(*fixed)
        if not all(holds(c, case) for c in section.conditions if not mentions(c, section.names)):
            return Iterated(S.Zero)
        return over_region(substitute(function, dict([fixed])), section, case)
    if len(region.names) > MAX_VARIABLES:
        raise NoClosedForm(f"it needs more than {MAX_VARIABLES} nested integrals or sums")
    return _in_the_best_order(function, region, case)


def _in_the_best_order(function: Expr, region: Region, case: Case) -> Iterated:
    orders = [nested_limits(region, order, case) for order in permutations(region.names)]
    orders.sort(key=lambda levels: sum(len(each.lows + each.highs) + 4 * (each.rest != S.true) for each in levels))
    errors, unfinished = [], []
    for levels in orders[:MAX_ORDERS]:
        try:
            found = _in_order(function, levels, region, case)
        except NoClosedForm as error:
            errors.append(error)
            continue
        if not found.value.has(Sum) or function.has(Sum):
            return found
        unfinished.append(found)
    if unfinished:
        return unfinished[0]
    # That an inner integral converges says nothing of the whole.
    raise errors[0] if len(region.names) == 1 else NoClosedForm("no closed form is known for the multiple integral")


def against_density(function: Expr, density: Expr, region: Region, case: Case) -> Iterated:
    """The integral of a function of either sign times a density. It raises DoesNotExist if that diverges both ways.

    >>> from symest.algebra.signs.domain import Domain
    >>> against_density(p - mu, S(2), Region((p, mu), (p > 0, mu > p, mu < 1)), Case(Domain())).value
    -1/3
    """
    events = [factor.condition for factor in Mul.make_args(function) if isinstance(factor, Indicator)]
    known = region.meeting(*events).inside(case).domain
    varying = function.as_independent(*region.names, as_Add=False)[1] if region.names else S.One
    loose = Mul(*(f for f in Mul.make_args(varying) if not (known.is_nonnegative(f) or known.is_nonpositive(f))))
    if loose == 1 or len(region.names) == 1:
        return over_region(function * density, region, case)
    try:
        bounded = over_region(function / loose * (1 + loose**2) * density, region, case).value not in INFINITIES
    except NoClosedForm:
        bounded = False
    if bounded:
        return over_region(function * density, region, case)
    halves = [over_region(function * density, region.meeting(side * loose > 0), case).value for side in (1, -1)]
    if set(halves) == set(INFINITIES):
        raise DoesNotExist("its positive and its negative part both have an infinite expectation")
    return Iterated(next((half for half in halves if half in INFINITIES), Add(*halves)))


def _simplicity(condition: Boolean) -> tuple[int, Any]:
    return len(free_names(condition)), default_sort_key(condition)


def _fixed_count(region: Region) -> tuple[Symbol, Expr] | None:
    """A count that an equation fixes, with its value. The last is taken first."""
    for equation in (condition for condition in region.conditions if isinstance(condition, Eq)):
        if mentions(equation, set(region.names) - region.counts):
            continue
        for x in reversed(region.names):
            line = linear(equation.lhs - equation.rhs, x) if mentions(equation, [x]) else None
            if line is not None and line[1].is_number and line[1] != 0:
                return x, -line[0] / line[1]
    return None


def nested_limits(region: Region, order: Iterable[Symbol], case: Case) -> list[Limits]:
    """The limits of each variable in terms of the later ones, by Fourier and Motzkin's elimination.

    >>> from symest.algebra.signs.domain import Domain
    >>> [each[2:4] for each in nested_limits(Region((p, mu), (p > 0, mu > p, mu < 1)), (p, mu), Case(Domain()))]
    [((0,), (mu,)), ((0,), (1,))]
    """
    levels = []
    for x in order:
        levels.append(_limits_of(x, region, case))
        region = levels[-1].outer
    return levels


def _limits_of(x: Symbol, region: Region, case: Case) -> Limits:
    is_count = x in region.counts
    names = tuple(name for name in region.names if name != x)
    outer = Region(names, tuple(c for c in region.conditions if not mentions(c, [x])), region.counts - {x})
    inside = outer.inside(case)
    ends: dict[int, list[Expr]] = {1: [], -1: []}
    rest = []
    for condition in (c for c in region.conditions if mentions(c, [x])):
        if (bound := _as_bound(condition, x, is_count, inside)) is not None:
            ends[bound[0]].append(bound[1])
        elif not (is_count and isinstance(condition, Whole) and inside.given(Whole(x)).domain.holds(condition)):
            rest.append(condition)
    lows, highs = (_tightest(ends[side], side, inside) for side in (1, -1))
    gaps = (inside.normal(high - low) for low in lows for high in highs)
    nonempty = (gap >= 0 if is_count else gap > 0 for gap in gaps)
    outer = outer.meeting(*(condition for condition in nonempty if not inside.domain.holds(condition)))
    inside = outer.inside(case)
    return Limits(x, is_count, _tightest(lows, 1, inside), _tightest(highs, -1, inside), And(*rest), outer)


def _as_bound(condition: Boolean, x: Symbol, is_count: bool, case: Case) -> tuple[int, Expr] | None:
    """1 with a lower bound of x, or -1 with an upper one, where the condition says just that."""
    line = linear(condition.gts - condition.lts, x) if isinstance(condition, Gt | Ge | Lt | Le) else None
    if line is None or not (side := case.domain.sign(line[1])):
        return None
    end = case.normal(-line[0] / line[1])
    if not is_count:
        return side, end
    if case.domain.is_integer(end):
        return side, end + side if isinstance(condition, Gt | Lt) else end
    return (side, ceiling(end) if side > 0 else floor(end)) if end.is_Rational else None


def _tightest(ends: Iterable[Expr], side: int, case: Case) -> tuple[Expr, ...]:
    kept = list(dict.fromkeys(ends))
    for end in list(kept):
        if any(case.domain.is_nonnegative(side * (other - end)) for other in kept if other != end):
            kept.remove(end)
    return tuple(kept)


def _in_order(function: Expr, levels: list[Limits], region: Region, case: Case) -> Iterated:
    on_constants = (levels[-1].outer if levels else region).conditions
    if not all(holds(condition, case) for condition in on_constants):
        return Iterated(S.Zero)
    stages = []
    for depth, limits in enumerate(levels):
        stages.append(reduce(lambda body, each: each.around(body), levels[depth:], function))
        function = _over_one(function, limits, case)
        if function in INFINITIES and levels[depth + 1 :]:
            size = _in_order(S.One, levels[depth + 1 :], region, case).value
            return Iterated(function if size is S.Infinity or case.positive(size) else S.Zero, tuple(stages))
    if function.has(_Unknown):
        raise NoClosedForm("an inner integral is not known for some values")
    return Iterated(resolved(function, case), tuple(stage for stage in stages if not stage.has(_Unknown)))


def _over_one(function: Expr, limits: Limits, case: Case) -> Expr:
    """The integral or the sum over one variable, as a formula with cases in the outer ones."""

    def compute(inner: Case) -> Expr:
        # A tie goes to the end that is no number, which leaves the fewest values to the other case.
        lows, highs = (sorted(ends, key=lambda end: end.is_number) for ends in (limits.lows, limits.highs))
        low = reduce(lambda a, b: b if inner.less(a, b) else a, lows, S.NegativeInfinity)
        high = reduce(lambda a, b: b if inner.less(b, a) else a, highs, S.Infinity)
        body = function * Indicator(limits.rest)
        if limits.is_count:
            settled = {x: few for x in free_names(body) - {limits.x} if len(few := few_values(x, inner.domain)) == 1}
            body = substitute(body, {x: value for x, (value,) in settled.items() if value.is_number})
            return _series(body, limits.x, low, high, inner)
        return integral(body, Span(limits.x, low, high), inner)

    names = limits.outer.names
    if not names:
        return compute(replace(case, trail=[]))
    try:
        inner = cases_of(compute, limits.outer.inside(case), frozenset(names))
    except (DoesNotExist, NotReal):
        # The outer region may be empty, so this says nothing of the whole.
        raise NoClosedForm("an inner integral has no value") from None
    if inner.value.has(*INFINITIES) and (inner.conditions or inner.value not in INFINITIES):
        raise NoClosedForm("an inner integral is infinite for some values")
    return Piecewise((inner.value, And(*inner.conditions)), (_Unknown(*names), True))


def _series(term: Expr, k: Symbol, low: Expr, high: Expr, case: Case) -> Expr:
    """The sum of the term as it is written, or else once its gamma functions have been cancelled."""
    try:
        return series(term, k, low, high, case)
    except NoClosedForm:
        simpler = case.given(Whole(k)).within(k, low - S.Half, high + S.Half).factored(term)
        if simpler == term or term.has(Indicator, Piecewise):
            raise
        return series(simpler, k, low, high, case)


def is_never_negative(function: Expr, region: Region, case: Case) -> bool:
    """Whether a function is negative nowhere in the region, but for a set of measure 0.

    >>> from symest.algebra.signs.domain import Domain
    >>> is_never_negative(p - mu, Region((p, mu), (p > 0, mu > p, mu < 1)), Case(Domain()))
    False
    """
    if region.inside(case).domain.is_nonnegative(function):
        return True
    if not mentions(function, region.names):
        return case.positive(function, strict=False)
    for limits, ends in _where_linear(function, region, case):
        return all(is_never_negative(substitute(function, {limits.x: end}), limits.outer, case) for end in ends)
    size = over_region(S.One, region.meeting(function < 0), case).value
    return size is not S.Infinity and not case.positive(size)


def _where_linear(function: Expr, region: Region, case: Case) -> Iterator[tuple[Limits, tuple[Expr, ...]]]:
    """Each variable in which the function is linear between two finite ends, where it is therefore least."""
    for x in region.names:
        limits = _limits_of(x, region, case)
        if len(limits.lows) == len(limits.highs) == 1 and limits.rest is S.true and linear(function, x) is not None:
            yield limits, (*limits.lows, *limits.highs)
