"""The ways to make the next draw, given what is remembered of the draws before it."""

from collections.abc import Hashable

import numpy as np
from flint import fmpz

from symest.frozen import frozen_by_identity
from symest.sampling.finite.integers import Ints, array, floor_divide, plus, times
from symest.sampling.finite.program import Stage
from symest.sampling.finite.urns import Urn

Memory = list[Ints]


@frozen_by_identity
class Step:
    """A draw from `urn` that is independent of all before it. The keys of the urn's columns are inputs.

    The steps of one `sample` share a memory: a few integers for each row. It is dropped after the last of them.
    """

    stage: Stage
    sample: Hashable
    urn: Urn

    @property
    def total(self) -> int:
        return self.urn.total

    def choices(self, memory: Memory) -> tuple[Ints, Ints]:
        """The kinds that may come next in each row: the first, and the one after the last."""
        return 0, len(self.urn)

    def follow(self, memory: Memory, kinds: Ints, weights: Ints) -> tuple[Ints, Memory]:
        """The weights and the memory, once these kinds are drawn."""
        return times(weights, self.urn.weights[kinds]), memory


@frozen_by_identity
class Dealt(Step):
    """A draw without replacement after `drawn` others. The memory holds their kinds, in order."""

    drawn: int

    @property
    def total(self) -> int:
        return self.urn.total - self.drawn

    def follow(self, memory: Memory, kinds: Ints, weights: Ints) -> tuple[Ints, Memory]:
        left = _left(self.urn, memory, kinds)
        return times(weights, left), list(np.sort(np.stack([*memory, kinds]), axis=0))


@frozen_by_identity
class Sorted(Step):
    """The rank-th smallest of `size` exchangeable draws, so that each multiset arises once, with all its orders.

    The memory holds the kinds of the `dealt` draws made before these, the last kind, and how often it has come.
    """

    rank: int
    size: int
    replace: bool
    dealt: int

    @property
    def total(self) -> int:
        return self.urn.total - (0 if self.replace else self.dealt + self.rank - 1)

    def choices(self, memory: Memory) -> tuple[Ints, Ints]:
        first = memory[-2] if self.rank > 1 else 0
        if self.replace:
            return first, len(self.urn)
        # Enough individuals must remain for this draw and the rest.
        from_here = np.cumsum(self.urn.weights[::-1])
        return first, int(np.count_nonzero(from_here > self.size - self.rank))

    def follow(self, memory: Memory, kinds: Ints, weights: Ints) -> tuple[Ints, Memory]:
        dealt = memory[: self.dealt]
        repeats = (kinds == memory[-2]) * memory[-1] + 1 if self.rank > 1 else np.ones(len(kinds), np.int64)
        available = self.urn.weights[kinds] if self.replace else plus(_left(self.urn, dealt, kinds), 1 - repeats)
        return floor_divide(times(weights, times(available, self.rank)), repeats), [*dealt, kinds, repeats]


@frozen_by_identity
class Cell(Step):
    """The count in one cell of a multinomial. The memory holds the trials that are left; the last cell takes them."""

    last: bool

    def choices(self, memory: Memory) -> tuple[Ints, Ints]:
        left = memory[0] if memory else len(self.urn) - 1
        return left if self.last else 0, left + 1

    def follow(self, memory: Memory, kinds: Ints, weights: Ints) -> tuple[Ints, Memory]:
        left = memory[0] if memory else np.full(len(kinds), len(self.urn) - 1, np.int64)
        pairs, number = np.unique(left * len(self.urn) + kinds, return_inverse=True)
        places = array(int(fmpz.bin_uiui(*divmod(pair, len(self.urn)))) for pair in pairs.tolist())[number]
        return times(weights, times(places, self.urn.weights[kinds])), [left - kinds]


def _left(urn: Urn, drawn: Memory, kinds: Ints) -> Ints:
    return plus(urn.weights[kinds], -sum((earlier == kinds).astype(np.int64) for earlier in drawn))
