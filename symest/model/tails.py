"""Tails and critical values that have no formula. Each stays as it is until its law has numbers, and is then exact."""

from bisect import bisect_left
from functools import cmp_to_key
from math import comb
from typing import Any

from sympy import Add, Basic, Dummy, Expr, Integer, Rational, S, binomial, ceiling, exp, factorial, floor

from symest.algebra.calculus import integrate
from symest.algebra.expr import bases
from symest.algebra.expr.binders import free_names
from symest.algebra.numeric.distributions import BetaCDF, BinomialCDF, PoissonCDF
from symest.algebra.numeric.numbers import ball
from symest.algebra.numeric.searches import Sought
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.comparison import compare
from symest.algebra.univariate.sign_chart import solve_inequality
from symest.algebra.univariate.span import Span
from symest.errors import TooLarge, Undecided
from symest.model import families as f
from symest.model.law import Law, PrintedAsCall

# A tail is written out up to so many terms where it is a formula, and up to so many where it is a number.
MAX_TERMS_OF_A_FORMULA, MAX_TERMS_OF_A_NUMBER = 12, 400
MAX_DOUBLINGS = 200


class Deferred(PrintedAsCall, bases.Expr):
    """A number that is worked out as soon as `found` can do so."""

    is_commutative = True
    is_number = False

    def __new__(cls, *args: Any) -> Any:
        node = Expr.__new__(cls, *map(S, args))
        value = node.found()
        return node if value is None else value

    def found(self) -> Expr | None:
        raise NotImplementedError


def _is_known(*parts: Basic) -> bool:
    return not any(free_names(part) or part.has(Sought, Deferred) for part in parts)


class TailChance(Deferred):
    """TailChance(law, x, side): P(X >= x) for side 1, and P(X <= x) for side -1, where the law is discrete.

    >>> TailChance(se.Binomial(3, p), 3, 1), TailChance(se.Binomial(3, S.Half), 1, -1)
    (p**3, 1/2)
    """

    def found(self) -> Expr | None:
        law, x, side = self.args
        if not (x.is_number and _is_known(*law.support())):
            return None
        if not _is_a_count(law):
            return Add(*(chance for value, chance in outcomes_of(law) if side * compare(value, x) >= 0))
        last_below, (low, high) = floor(x) if side < 0 else ceiling(x) - 1, law.support()
        if last_below < low or last_below >= high:
            below = S.Zero if last_below < low else S.One
        elif (below := _count_at_most(law, last_below)) is None:
            return None
        return below if side < 0 else 1 - below


def _is_a_count(law: Law) -> bool:
    return isinstance(law, f.Binomial | f.Poisson | f.NegativeBinomial)


def outcomes_of(law: Law) -> list[tuple[Expr, Expr]]:
    """The values of a law with their chances, in increasing order. Raises Undecided if they cannot be listed.

    >>> outcomes_of(se.Bernoulli(p))
    [(0, 1 - p), (1, p)]
    """
    outcomes = law.outcomes()
    if outcomes is None or not all(value.is_number for value, _ in outcomes):
        raise Undecided("the values of the statistic cannot be listed")
    return sorted(outcomes, key=lambda row: row[0])


def _count_at_most(law: Law, last: Expr) -> Expr | None:
    """P(X <= last) by its shorter tail. A long one is a certified number, or None while it holds a name."""
    high, is_number = law.support()[1], _is_known(law)
    longest = MAX_TERMS_OF_A_NUMBER if is_number else MAX_TERMS_OF_A_FORMULA
    if min(last + 1, high - last) > longest or (high.is_finite and high > 5 * MAX_TERMS_OF_A_NUMBER):
        return _tabulated(law, last) if is_number else None
    if law.has(Sought):
        return None
    if isinstance(law, f.Poisson):
        return exp(-law.args[0]) * Add(*(law.args[0] ** k / factorial(k) for k in range(last + 1)))
    if last + 1 < high - last:
        return _total_mass(law, range(last + 1))
    return 1 - _total_mass(law, range(last + 1, high + 1)) if high.is_finite else _tabulated(law, last)


def _total_mass(law: Law, values: range) -> Expr:
    count, chance = law.args
    if not isinstance(law, f.Binomial):
        return Add(*(law.density(Integer(k)) for k in values))
    if not (count.is_Integer and chance.is_Rational):
        return Add(*(binomial(count, k) * chance**k * (1 - chance) ** (count - k) for k in values))
    trials, success, failure = count.p, chance.p, chance.q - chance.p
    return Rational(sum(comb(trials, k) * success**k * failure ** (trials - k) for k in values), chance.q**trials)


def _tabulated(law: Law, last: Expr) -> Expr:
    if isinstance(law, f.NegativeBinomial):
        return BetaCDF(law.args[1], law.args[0], last + 1)
    return (BinomialCDF if isinstance(law, f.Binomial) else PoissonCDF)(last, *law.args)


class CriticalValue(Deferred):
    """CriticalValue(law, level, side): the innermost value whose tail on that side has at most the level.

    Where no value has so small a tail, it is one step beyond the last value.

    >>> CriticalValue(se.Binomial(10, S.Half), S.One / 20, 1), CriticalValue(se.Poisson(1), S.One / 20, -1)
    (9, -1)
    """

    def found(self) -> Expr | None:
        law, level, side = self.args
        if not _is_known(law, level):
            return None
        if not _is_a_count(law):
            values = [value for value, _ in outcomes_of(law)][::side]
            small = (value for value in values if compare(TailChance(law, value, side), level) <= 0)
            return next(small, values[-1] + side)

        def is_past(count: int) -> bool:
            return _is_within(law, Integer(count), side, level) == (side > 0)

        beyond = next((2**k for k in range(MAX_DOUBLINGS) if is_past(2**k)), None)
        if beyond is None or beyond.bit_length() > 62:
            raise TooLarge("the critical value is too large to find")
        first = bisect_left(range(beyond), True, key=is_past)
        return Integer(first if side > 0 else first - 1)


def _is_within(law: Law, count: Expr, side: int, level: Expr) -> bool:
    """Whether the tail from `count` on has at most the level. Balls decide, unless the two may be equal."""
    last_below = count if side < 0 else count - 1
    if 0 <= last_below < law.support()[1]:
        below = _tabulated(law, last_below)
        gap = ball((below if side < 0 else 1 - below) - level)
        if gap > 0 or gap < 0:
            return bool(gap < 0)
    return compare(TailChance(law, count, side), level) <= 0


class Smallest(Deferred):
    """The least of some chances. SymPy's Min refuses one that is too near 0 for its floating point.

    >>> Smallest(S.Half, 1 - PoissonCDF(900, 1))
    1 - PoissonCDF(900, 1)
    """

    def found(self) -> Expr | None:
        if not _is_known(*self.args):
            return None
        return min(dict.fromkeys(self.args), key=cmp_to_key(compare))


class RatioTail(Deferred):
    """RatioTail(null, alternative, x): the chance under the first law of a likelihood ratio at least that at x.

    >>> RatioTail(se.Uniform(0, 1), se.Beta(2, 2), S.One / 4)
    1/2
    """

    def found(self) -> Expr | None:
        null, alternative, x = self.args
        if not _is_known(*self.args):
            return None
        if null.discrete:
            first, second = (dict(outcomes_of(law)) for law in (null, alternative))
            top, bottom = second.get(x, S.Zero), first.get(x, S.Zero)
            if top == bottom == 0:
                raise Undecided("neither hypothesis allows what was observed")
            return Add(*(p for value, p in first.items() if compare(second.get(value, S.Zero) * bottom, top * p) >= 0))
        top, bottom = alternative.density(x), null.density(x)
        if top == bottom == 0:
            raise Undecided("both densities are 0 at what was observed")
        return chance_of(null, where_ratio_reaches(null, alternative, top, bottom))


def where_ratio_reaches(null: Law, alternative: Law, top: Expr, bottom: Expr) -> list[tuple[Expr, Expr]]:
    """The intervals on which the likelihood ratio of two densities with one support is at least top/bottom.

    >>> where_ratio_reaches(se.Uniform(0, 1), se.Beta(2, 1), S.One, S.One)
    [(1/2, 1)]
    """
    x = Dummy("x")
    gap = (alternative.density(x) * bottom - null.density(x) * top).together()
    if not gap.has(x):
        return [null.support()] if compare(gap, S.Zero) >= 0 else []
    intervals = solve_inequality(gap >= 0, Span(x, *null.support()))
    return [(low.value, high.value) for low, high in intervals if low.value != high.value]


def chance_of(law: Law, intervals: list[tuple[Expr, Expr]], domain: Domain | None = None) -> Expr:
    """The chance of some separate intervals within the support of a continuous law.

    >>> chance_of(se.Uniform(0, 4), [(S(0), S(1)), (S(3), S(4))])
    1/2
    """
    x, (first, last) = Dummy("x"), law.support()
    if (cdf := law.cdf(x)) is not None:
        at = {end: cdf.xreplace({x: end}) for pair in intervals for end in pair if end not in (first, last)}
        at |= {first: S.Zero, last: S.One}
        return Add(*(at[high] - at[low] for low, high in intervals))
    totals = [integrate(law.density(x), x, low, high, domain or Domain()) for low, high in intervals]
    if any(total.conditions for total in totals):
        raise Undecided("the chance of the region has a formula only for some values")
    return Add(*(total.value for total in totals))
