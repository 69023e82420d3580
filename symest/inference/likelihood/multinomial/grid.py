"""The most likely cell probabilities on a grid, by branch and bound around the continuous maximum."""

from collections.abc import Iterator, Sequence
from math import inf, log, prod

from flint import fmpz

from symest.errors import TooLarge
from symest.inference.likelihood.multinomial.multipliers import CellConstraint, find_multipliers

MAX_VISITS = 1_000_000
# Far more than the rounding error of a sum of logarithms, relative to the size of its terms.
MARGIN = 1e-11

Point = tuple[int, ...]


def best_on_grid(
    counts: Sequence[int], branches: Sequence[Sequence[CellConstraint]], steps: int
) -> tuple[list[Point], int]:
    """All the best ways to share `steps` among the cells on any one branch, and how many partial ways were tried."""
    searches = sorted((_GridSearch(counts, rows, steps) for rows in branches), key=lambda search: -search.ceiling)
    found: dict[Point, float] = {}
    for search in searches:
        found |= search.reaching(max(found.values(), default=-inf))
    top = max(found.values(), default=0) * (1 - MARGIN)
    near = sorted(point for point, height in found.items() if height >= top)
    if len(near) > 1:
        exact = [prod(fmpz(x) ** count for x, count in zip(point, counts, strict=True)) for point in near]
        near = [point for point, likelihood in zip(near, exact, strict=True) if likelihood == max(exact)]
    return near, sum(search.visits for search in searches)


class _GridSearch:
    """For any multipliers, a point's log-likelihood is `ceiling` less one loss for each cell and one for each row.

    No loss is negative, so a partial point whose losses pass a budget cannot be completed within it.
    """

    def __init__(self, counts: Sequence[int], rows: Sequence[CellConstraint], steps: int) -> None:
        self.counts, self.rows, self.steps, self.visits = counts, rows, steps, 0
        self.least = [int(count > 0) for count in counts]
        self.unit = max(sum(counts), 1) / steps**2
        rare = (cell for cell, count in enumerate(counts) if 0 < count * steps < 4 * sum(counts))
        floors = [CellConstraint(tuple(int(k == cell) for k in range(len(counts))), 1) for cell in rare]
        found = find_multipliers(counts, [*rows, *floors], steps, self.unit / 10)
        self.charges = [max(charge, 0.0) for charge in found.of_rows[: len(rows)]]
        charged = list(zip(self.charges, rows, strict=True))
        self.prices = [found.of_total - sum(y * row.weights[cell] for y, row in charged) for cell in range(len(counts))]
        self.peaks = [self._peak(cell) for cell in range(len(counts))]
        self.tops = [self._gain(cell, peak) for cell, peak in enumerate(self.peaks)]
        self.ceiling = sum(self.tops) + found.of_total * steps - sum(y * row.least for y, row in charged)
        scale = found.of_total + sum(y * sum(map(abs, row.weights)) for y, row in charged)
        self.margin = MARGIN * (sum(counts) * log(steps + 1) + scale * steps + 1)
        # The extreme weights of each row among the cells that come after a given one.
        later = [[row.weights[cell + 1 :] or (0,) for row in rows] for cell in range(len(counts))]
        self.extremes = [[(min(weights), max(weights)) for weights in by_row] for by_row in later]

    def _gain(self, cell: int, x: int) -> float:
        return (self.counts[cell] * log(x) if self.counts[cell] else 0) - self.prices[cell] * x

    def _peak(self, cell: int) -> int:
        price = self.prices[cell]
        below = int(min(self.counts[cell] / price, self.steps)) if price > 0 else self.steps
        return max((max(x, self.least[cell]) for x in (below, below + 1)), key=lambda x: self._gain(cell, x))

    def reaching(self, height: float) -> dict[Point, float]:
        """The best points of the branch, among others, if they reach `height`. No log-likelihood here is below 0."""
        most, budget = self.ceiling - max(height, 0), self.unit
        while True:
            budget = min(budget, most)
            points = self._completions((), self.steps, [-row.least for row in self.rows], budget + 2 * self.margin)
            found = {point: sum(c * log(x) for c, x in zip(self.counts, point, strict=True) if c) for point in points}
            if found:
                most = min(most, self.ceiling - max(found.values()))
            if budget >= most:
                return found
            budget *= 2

    def _completions(self, chosen: Point, left: int, sums: list[int], budget: float) -> Iterator[Point]:
        cell = len(chosen)
        if cell == len(self.counts):
            yield chosen
            return
        low, high = self._range(cell, left, sums)
        start = min(max(self.peaks[cell], low), high)
        for values in (range(start, high + 1), range(start - 1, low - 1, -1)) if low <= high else ():
            for x in values:
                spare = budget - self.tops[cell] + self._gain(cell, x)
                if spare < 0:
                    break
                self._visit()
                after = [total + row.weights[cell] * x for total, row in zip(sums, self.rows, strict=True)]
                slacks = (
                    total + least * (left - x) for total, (least, _) in zip(after, self.extremes[cell], strict=True)
                )
                if sum(y * slack for y, slack in zip(self.charges, slacks, strict=True) if slack > 0) <= spare:
                    yield from self._completions((*chosen, x), left - x, after, spare)

    def _range(self, cell: int, left: int, sums: list[int]) -> tuple[int, int]:
        """The values of a cell after which each row can still be met."""
        low = max(self.least[cell], left if cell == len(self.counts) - 1 else 0)
        high = left - sum(self.least[cell + 1 :])
        for total, row, (_, most) in zip(sums, self.rows, self.extremes[cell], strict=True):
            slope, start = row.weights[cell] - most, total + most * left
            if slope > 0:
                low = max(low, -(start // slope))
            elif slope < 0:
                high = min(high, start // -slope)
            elif start < 0:
                return 1, 0
        return low, high

    def _visit(self) -> None:
        self.visits += 1
        if self.visits > MAX_VISITS:
            raise TooLarge(f"the search of the grid needs more than {MAX_VISITS:,} steps")
