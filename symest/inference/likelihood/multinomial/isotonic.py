"""The most likely cell probabilities under an order: cells that would break it are pooled."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

Order = Sequence[tuple[int, int]]  # (smaller, larger) pairs of cells


def pooled_cells(counts: Sequence[int], order: Order) -> list[list[int]]:
    """The groups of cells that share a probability, which is their mean count over the total.

    A group is split into the upper set that most exceeds its mean and the rest, until none does.
    """
    pending, groups = [list(range(len(counts)))], []
    while pending:
        cells = pending.pop()
        total = sum(counts[cell] for cell in cells)
        upper = _heaviest_upper_set({cell: counts[cell] * len(cells) - total for cell in cells}, order)
        if upper:
            pending += [[cell for cell in cells if (cell in upper) == side] for side in (True, False)]
        else:
            groups.append(cells)
    return sorted(groups)


def worst_first(counts: Sequence[int], order: Order) -> list[tuple[int, ...]]:
    """Each pool that is made by joining the two whose mean counts break the order by most, until none do.

    That is how it is done by hand. It finds the maximum for a chain or a tree, but not for every order.
    """
    pools: dict[int, tuple[int, ...]] = {cell: (cell,) for cell in range(len(counts))}
    made: list[tuple[int, ...]] = []

    def excess(pair: tuple[int, int]) -> Fraction:
        smaller, larger = (Fraction(sum(counts[k] for k in pools[cell]), len(pools[cell])) for cell in pair)
        return smaller - larger

    while order and excess(worst := max(order, key=excess)) > 0:
        made.append(tuple(sorted(pools[worst[0]] + pools[worst[1]])))
        pools |= dict.fromkeys(made[-1], made[-1])
    return made


def _heaviest_upper_set(excess: dict[int, int], order: Order) -> set[int]:
    """A minimum cut: excess flows up the order to cells that lack it, and what is stuck marks the set."""
    room: dict[int, dict[int, float]] = {cell: {} for cell in excess}
    for smaller, larger in order:
        if smaller in excess and larger in excess:
            room[smaller][larger] = float("inf")
            room[larger].setdefault(smaller, 0)
    while True:
        paths = {cell: [cell] for cell in excess if excess[cell] > 0}
        queue = list(paths)
        for cell in queue:
            for other in (other for other, space in room[cell].items() if space > 0 and other not in paths):
                paths[other] = [*paths[cell], other]
                queue.append(other)
        path = next((paths[cell] for cell in queue if excess[cell] < 0), None)
        if path is None:
            return set(paths)
        links = list(pairwise(path))
        flow = int(min(excess[path[0]], -excess[path[-1]], *(room[a][b] for a, b in links)))
        excess[path[0]] -= flow
        excess[path[-1]] += flow
        for a, b in links:
            room[a][b] -= flow
            room[b][a] += flow
