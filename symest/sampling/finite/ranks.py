"""Tables of one or two order statistics, and of the number of distinct values, from counts of samples.

Each function takes the weights of the values in increasing order. With replacement it counts ordered samples, and
without it subsets.
"""

from collections import Counter
from itertools import chain
from math import comb, factorial, log2, perm
from operator import sub

import numpy as np
from flint import fmpz_poly

from symest.frozen import frozen
from symest.progress import report
from symest.sampling.finite.budget import (
    Budget,
    cost_of_a_series,
    cost_of_one_rank,
    cost_of_products,
    cost_of_two_ranks,
    cost_of_updates,
)
from symest.sampling.finite.integers import WORD, Groups, Ints, narrowed, widened

_BATCH = 2_000


@frozen
class Sampling:
    """`size` draws from `members` equally likely individuals."""

    members: int
    size: int
    replace: bool

    def ways(self, members: int, draws: int) -> int:
        return members**draws if self.replace else comb(members, draws)

    def each_way(self, members: Ints, draws: int) -> Ints:
        groups = Groups([members], len(members))
        counts = [self.ways(count, draws) for count in members[groups.examples()].tolist()]
        return np.array(counts, object)[groups.number]

    @property
    def total(self) -> int:
        return self.ways(self.members, self.size)

    @property
    def bits(self) -> float:
        return self.size * log2(self.members) + 1

    def tail(self, rank: int) -> fmpz_poly:
        """The ordered samples with `rank` or more draws among the x lowest individuals number x^rank tail(x).

        Without replacement the power is a falling one. The coefficients come from inclusion and exclusion.
        """
        coefficients, coefficient = [], (-1) ** (self.size - rank) * comb(self.size - 1, rank - 1)
        for taken in range(self.size, rank - 1, -1):
            coefficients.append(coefficient)
            if taken > rank:
                others = self.members if self.replace else self.members - taken + 1
                coefficient = -coefficient * (taken - rank) * taken * others // ((taken - 1) * (self.size - taken + 1))
        if self.replace:
            return fmpz_poly(coefficients[::-1])
        tail = fmpz_poly()
        for taken, coefficient in zip(range(self.size, rank - 1, -1), coefficients, strict=True):
            tail = tail * fmpz_poly([-taken, 1]) + coefficient
        return tail


def one_rank(weights: Ints, rank: int, sampling: Sampling, budget: Budget) -> Ints:
    """How many samples have each value as their rank-th smallest."""
    size = sampling.size
    if 2 * rank <= size:
        return one_rank(weights[::-1], size + 1 - rank, sampling, budget)[::-1]
    budget.spend(*cost_of_one_rank(len(weights), size - rank + 1, sampling.bits, sampling.replace))
    if rank == size and sampling.replace and (weights == 1).all():
        return _differences_of_powers(len(weights), size)
    tail, ends = sampling.tail(rank), np.cumsum(weights if sampling.members < WORD else widened(weights)).tolist()
    counts, below = np.empty(len(ends), object), 0
    for start in range(0, len(ends), _BATCH):
        report("counting samples", start, len(ends))
        batch = ends[start : start + _BATCH]
        if rank == size:
            at_most = [x**size for x in batch] if sampling.replace else [comb(x, size) for x in batch]
        elif sampling.replace:
            at_most = [x**rank * int(tail(x)) for x in batch]
        else:
            orders = factorial(size)
            at_most = [perm(x, rank) * int(tail(x)) // orders for x in batch]
        counts[start : start + _BATCH], below = list(map(sub, at_most, [below, *at_most])), at_most[-1]
    return counts


def _differences_of_powers(last: int, exponent: int) -> Ints:
    """x^exponent - (x - 1)^exponent, for x from 1 to `last`. The power of an even x is that of x/2, shifted.

    >>> _differences_of_powers(5, 2).tolist()
    [1, 3, 5, 7, 9]
    """
    counts, powers = np.empty(last + 2, object), [1, 2**exponent]
    counts[:2], start, below = (1, powers[1] - 1), 2, powers[1]
    while start < last:
        report("counting samples", start, last)
        stop = min(2 * start, start + _BATCH, last + last % 2)
        odd = [x**exponent for x in range(start + 1, stop, 2)]
        even = [power << exponent for power in powers[start // 2 : stop // 2]]
        counts[start:stop:2] = list(map(sub, odd, [below, *even]))
        counts[start + 1 : stop : 2] = list(map(sub, even, odd))
        if 2 * start < last:
            powers += chain.from_iterable(zip(odd, even, strict=True))
        start, below = stop, even[-1]
    return counts[:last]


def two_ranks(weights: Ints, low: int, high: int, sampling: Sampling, budget: Budget) -> tuple[Ints, Ints, Ints]:
    """The values of the low-th and the high-th smallest, by their places, and how many samples have each pair."""
    size, kinds = sampling.size, len(weights)
    # Between two cuts, count the samples with both order statistics inside, or those with one beyond each cut.
    inside = low * (size - high + 1) <= (high - low) * (high - low + 1) // 2
    terms = low * (size - high + 1) if inside else (high - low) * (high - low + 1) // 2
    budget.spend(*cost_of_two_ranks(kinds, terms, sampling.bits))
    splits = (
        [(below, above) for below in range(low) for above in range(size - high + 1)]
        if inside
        else [(below, above) for below in range(low, high) for above in range(size - high + 1, size - below + 1)]
    )
    counts = _between_cuts(narrowed(np.cumsum(widened(np.append(0, weights)))), splits, sampling)
    first, second = np.triu_indices(kinds, 0 if inside else 1)
    found = (
        counts[first, second + 1] - counts[first + 1, second + 1] - counts[first, second] + counts[first + 1, second]
    )
    if inside:
        return first, second, found
    ties = one_rank(weights, low, sampling, budget).copy()
    np.subtract.at(ties, first, found)
    return np.append(first, np.arange(kinds)), np.append(second, np.arange(kinds)), np.append(found, ties)


def _between_cuts(cuts: Ints, splits: list[tuple[int, int]], sampling: Sampling) -> Ints:
    """For each pair of cuts, the samples with so many draws below the first and above the second, for any split."""
    first, second = np.triu_indices(len(cuts))
    counts = np.zeros((len(cuts), len(cuts)), object)
    for done, (below, above) in enumerate(splits):
        report("counting samples", done, len(splits))
        ways = sampling.each_way(cuts[second] - cuts[first], sampling.size - below - above)
        if below or above:
            places = comb(sampling.size, below) * comb(sampling.size - below, above) if sampling.replace else 1
            ways *= (sampling.each_way(cuts, below) * places)[first] * sampling.each_way(cuts[-1] - cuts, above)[second]
        counts[first, second] = counts[first, second] + ways if done else ways
    return counts


def distinct_counts(weights: Ints, sampling: Sampling, budget: Budget) -> Ints:
    """How many samples have 0, 1, 2, ... different values, by inclusion and exclusion over the sets of values."""
    kinds, alike = len(weights), Counter(weights.tolist())
    most = min(kinds, sampling.size)
    budget.spend(*cost_of_a_series(most, sampling.bits))
    sets = Counter({(0, 0): 1})  # by their number of values and their total weight
    for done, (weight, many) in enumerate(alike.items()):
        report("counting samples", done, len(alike))
        updates = len(sets) * (min(many, most) + 1)
        to_come = cost_of_updates(updates * (len(alike) - done))
        budget.foresee(to_come.seconds, to_come.rows)
        budget.spend(*cost_of_updates(updates))
        before, sets = sets, Counter()
        for taken in range(min(many, most) + 1):
            ways = comb(many, taken)
            for (count, total), number in before.items():
                if count + taken <= most:
                    sets[count + taken, total + taken * weight] += number * ways
    budget.spend(*cost_of_products(len(sets), sampling.bits))
    within = [0] * (most + 1)
    for (count, total), number in sets.items():
        within[count] += number * sampling.ways(total, sampling.size)
    # The generating function is the sum of within[j] z^j (1 - z)^(kinds - j).
    series, missed = fmpz_poly(), fmpz_poly([1, -1])
    for count, samples in enumerate(within):
        series = series * missed + fmpz_poly([samples]).left_shift(count)
    series = series.mul_low(missed.pow_trunc(kinds - most, most + 1), most + 1)
    return np.array([int(series[count]) for count in range(most + 1)], object)
