"""Asymptotic series in n: a few terms in decreasing order, and a bound on the rest."""

from functools import cmp_to_key
from typing import NamedTuple

from sympy import Expr, Rational, S

from symest.algebra.calculus.branching import Case
from symest.errors import Undecided
from symest.frozen import frozen


class Imprecise(Undecided):
    """Every known term cancelled."""


class Scale(NamedTuple):
    """n^(fast n) exp(rate n) n^power log(n)^logs. The first field that differs decides which grows faster."""

    fast: Expr = S.Zero
    rate: Expr = S.Zero
    power: Expr = S.Zero
    logs: Expr = S.Zero


ONE = Scale()
# A rest that is known only to tend to 0. No term has a fractional power of the logarithm, so none lies above it.
SMALL = Scale(logs=Rational(-1, 2))


@frozen
class TruncatedSeries:
    terms: tuple[tuple[Scale, Expr], ...] = ()
    rest: Scale | None = None


@frozen
class SeriesArithmetic:
    """Operations that keep `length` terms."""

    case: Case
    length: int

    def compare(self, first: Scale, second: Scale = ONE) -> int:
        return next((sign for a, b in zip(first, second, strict=True) if a != b and (sign := self.case.sign(a - b))), 0)

    def constant(self, value: Expr) -> TruncatedSeries:
        return self.tidied([(ONE, value)], [])

    def tidied(self, terms: list[tuple[Scale, Expr]], rests: list[Scale | None]) -> TruncatedSeries:
        order = cmp_to_key(self.compare)
        rest = max((scale for scale in rests if scale is not None), key=order, default=None)
        merged: list[tuple[Scale, Expr]] = []
        for scale, coefficient in sorted(terms, key=lambda term: order(term[0]), reverse=True):
            if rest is not None and self.compare(scale, rest) <= 0:
                break
            if merged and not self.compare(merged[-1][0], scale):
                coefficient += merged.pop()[1]
            merged.append((scale, coefficient))
        kept = [(scale, value) for scale, coefficient in merged if (value := self.case.normal(coefficient)) != 0]
        return TruncatedSeries(tuple(kept[: self.length]), kept[self.length][0] if len(kept) > self.length else rest)

    def plus(self, *parts: TruncatedSeries) -> TruncatedSeries:
        return self.tidied([term for part in parts for term in part.terms], [part.rest for part in parts])

    def times(self, first: TruncatedSeries, second: TruncatedSeries) -> TruncatedSeries:
        terms = [(self.product(s, t), a * b) for s, a in first.terms for t, b in second.terms]
        pairs = ((first.rest, self.size(second)), (second.rest, self.size(first)))
        return self.tidied(terms, [self.product(a, b) for a, b in pairs if a is not None and b is not None])

    def product(self, first: Scale, second: Scale, times: Expr = S.One) -> Scale:
        return Scale(*(self.case.normal(a + times * b) for a, b in zip(first, second, strict=True)))

    @staticmethod
    def size(series: TruncatedSeries) -> Scale | None:
        """A scale that bounds the series; None for 0."""
        return series.terms[0][0] if series.terms else series.rest

    def leading(self, series: TruncatedSeries) -> tuple[Scale, Expr, int, TruncatedSeries]:
        """The first term that is not 0, its sign, and u such that the series is that term times 1 + u."""
        for k, (scale, coefficient) in enumerate(series.terms):
            if sign := self.case.sign(coefficient):
                inverse = TruncatedSeries(((self.product(ONE, scale, S.NegativeOne), 1 / coefficient),))
                return (
                    scale,
                    coefficient,
                    sign,
                    self.times(TruncatedSeries(series.terms[k + 1 :], series.rest), inverse),
                )
        if series.rest is None:
            return ONE, S.Zero, 0, TruncatedSeries()
        raise Imprecise("the leading terms cancel")

    def taylor(self, coefficients: list[Expr], small: TruncatedSeries) -> TruncatedSeries:
        """The power series with these coefficients, at something that tends to 0."""
        parts, power = [], self.constant(S.One)
        for coefficient in coefficients:
            parts.append(self.times(power, self.constant(coefficient)))
            power = self.times(power, small)
        return self.plus(*parts, TruncatedSeries((), self.size(power)))

    def split(self, series: TruncatedSeries) -> tuple[list[tuple[Scale, Expr]], Expr, TruncatedSeries]:
        """The terms that grow, the constant, and what tends to 0."""
        if series.rest is not None and self.compare(series.rest) >= 0:
            raise Imprecise("too few terms are known")
        sides = [self.compare(scale) for scale, _ in series.terms]
        growing, constant, small = ([t for t, s in zip(series.terms, sides, strict=True) if s == k] for k in (1, 0, -1))
        return growing, constant[0][1] if constant else S.Zero, TruncatedSeries(tuple(small), series.rest)

    def limit(self, series: TruncatedSeries) -> Expr:
        for scale, coefficient in series.terms:
            if self.compare(scale) > 0 and (sign := self.case.sign(coefficient)):
                return sign * S.Infinity
        return self.split(series)[1]
