"""Sources of randomness. They are independent of each other, and every draw is a polynomial in their symbols."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from sympy import Dummy, Expr, S, sqrt

from symest.reference.arithmetic import OutOfReach, product, sign, total
from symest.reference.polynomials import Spend, polynomial

if TYPE_CHECKING:
    from symest.reference.evaluator import Evaluator

Outcome = tuple[tuple[Expr, ...], Expr]
MAX_OUTCOMES = 700


class Noise(Dummy):
    """The value of a source, while no outcome has been chosen."""

    __slots__ = ("source",)
    source: "RandomSource"


class RandomSource:
    """The joint law of `symbols`, by a list of (values, probability), a formula for the moments, or both.

    `moment` takes an order for each symbol. It may give a polynomial in earlier sources, and is then conditional on
    them. With no list, `point` gives one value that the source can take.
    """

    def __init__(
        self,
        width: int = 1,
        outcomes: Callable[[], Sequence[Outcome]] | None = None,
        moment: Callable[..., Expr] | None = None,
        point: Callable[[], Expr] | None = None,
    ) -> None:
        self.symbols = tuple(Noise("z") for _ in range(width))
        for symbol in self.symbols:
            symbol.source = self
        self._outcomes, self._moment, self.point = outcomes, moment, point
        self._moments: dict[frozenset[tuple[Noise, int]], Expr] = {}

    @property
    def finite(self) -> bool:
        return self._outcomes is not None

    @cached_property
    def outcomes(self) -> Sequence[Outcome]:
        if self._outcomes is None:
            raise OutOfReach("a law has too many values to list")
        return [outcome for outcome in self._outcomes() if outcome[1] != 0]

    def update(self, resolve: Callable[[Expr], Expr]) -> None:
        """Put in the constants that were open when the outcomes and moments were first worked out."""
        self._moments.clear()
        if self.finite and (self._moment is None or "outcomes" in vars(self)):
            rows = [(tuple(map(resolve, values)), resolve(p)) for values, p in self.outcomes]
            self.outcomes = [row for row in rows if row[1] != 0]

    def moment(self, powers: Mapping[Noise, int]) -> Expr:
        key = frozenset(powers.items())
        if key not in self._moments:
            orders = (powers.get(symbol, 0) for symbol in self.symbols)
            self._moments[key] = self._moment(*orders) if self._moment else self._listed_moment(powers)
        return self._moments[key]

    def _listed_moment(self, powers: Mapping[Noise, int]) -> Expr:
        places = [(self.symbols.index(symbol), exponent) for symbol, exponent in powers.items()]
        return total([product([p, *(values[k] ** r for k, r in places)]) for values, p in self.outcomes])


class NotPolynomialInSource(Exception):
    """The value is no polynomial in `source`, so each of its outcomes must be taken in turn."""

    def __init__(self, source: RandomSource) -> None:
        self.source = source


def noise_in(value: Expr) -> list[Noise]:
    """In the order in which the sources were made, so that a search is reproducible."""
    return sorted((name for name in value.free_symbols if isinstance(name, Noise)), key=lambda name: name.dummy_index)


def mean(value: Expr, spend: Spend) -> Expr:
    """The expectation of a polynomial in the sources: independent factors have the product of their means."""
    if value.is_Rational or not (noise := noise_in(value)):
        return value
    terms = []
    for monomial, coefficient in polynomial(value, set(noise), spend).items():
        by_source: dict[RandomSource, dict[Noise, int]] = defaultdict(dict)
        for symbol, exponent in monomial:
            by_source[symbol.source][symbol] = exponent
        moments = [source.moment(powers) for source, powers in by_source.items()]
        if any(not moment.is_Rational and noise_in(moment) for moment in moments):
            # The tower rule: the latest source is averaged first, given the others.
            last = max(by_source, key=lambda source: source.symbols[0].dummy_index)
            others = [symbol**exponent for symbol, exponent in monomial if symbol.source is not last]
            moments = [mean(product([last.moment(by_source[last]), *others]), spend)]
        if S.Zero not in moments:
            terms.append(product([coefficient, *moments]))
    return total(terms)


def centred(skew: Expr, spread: Expr, weight: Expr, evaluator: "Evaluator") -> Noise:
    """A source with mean 0: with probability `weight` a root of z^2 = skew z + spread, and otherwise 0."""

    def moment(order: int) -> Expr:
        lower, upper = S.One, S.Zero
        for _ in range(order - 1):
            lower, upper = upper, skew * upper + spread * lower
        return evaluator.instance.constants.resolve(weight * upper)

    def outcomes() -> list[Outcome]:
        centre, square = (evaluator.settled(part) for part in (skew / 2, spread))
        if sign(square) <= 0:
            return [((S.Zero,), S.One)]
        half = sqrt(centre**2 + square)
        ends = [((centre + side * half,), weight * (half - side * centre) / (2 * half)) for side in (-1, 1)]
        return [*ends, ((S.Zero,), 1 - weight)]

    return RandomSource(outcomes=outcomes, moment=moment).symbols[0]
