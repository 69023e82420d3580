"""Numerical values for the names of a problem, at many outcomes or parameter values at once.

The last axis of every array runs over those *rows*, and has length 1 where the value is the same in all. A sequence
has an axis for each subscript before it. Each index that a sum binds adds an axis in front, so that a whole sum is one
NumPy operation. A matrix has two more axes, at the end.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from math import prod
from typing import Any, Literal, TypeAlias

import numpy as np
from sympy import Basic, Symbol

from symest.checks.findings import Array, Estimate, Uncheckable
from symest.frozen import frozen
from symest.results.check import CheckName

MAX_CELLS = 8_000_000
# About a second, where starting an operation costs as much as OVERHEAD cells.
MAX_WORK, OVERHEAD = 200_000_000, 4_000
Hazard = Literal[
    "rare",  # an event, or a value, that few rows have
    "unseen",  # one that no row has
    "explosive",  # a function that grows so fast that a few rows make up much of its total
]


@frozen
class Precision:
    """The most rows that each method may use, and the most numbers that a simulation may draw."""

    enumerated: int
    simulated: int
    draws: int
    nodes: int  # of a quadrature rule in one dimension
    seed: int


QUICK = Precision(enumerated=6_000, simulated=2_500, draws=80_000, nodes=1_200, seed=1)
# With this, Gauss rules of several orders stand in for a simulation. They serve to agree, and never to disagree.
BY_RULES = replace(QUICK)
THOROUGH = Precision(enumerated=120_000, simulated=60_000, draws=1_500_000, nodes=6_000, seed=2)


class CellBudget:
    """The work that is left, counted in array cells so that it is the same on every machine."""

    def __init__(self) -> None:
        self._left = MAX_WORK

    def spend(self, cells: int) -> None:
        """Count one operation on so many cells. Raises Uncheckable once the budget is gone."""
        self._left -= cells + OVERHEAD
        if self._left < 0:
            raise Uncheckable("it needs too much work")


@dataclass
class Computation:
    """One numerical computation, with the estimates that it has made.

    An error is carried through any formula by computing again with one estimate `moved` by its error. With
    `rounding`, each operation is disturbed in its last digits, to show how much of a result is rounding.
    """

    define: Callable[["Point", Any], Array]  # the value of a quantity
    precision: Precision = QUICK
    tied: frozenset[Symbol] = frozenset()  # the constants that an equation or a grid keeps from moving freely
    restricted: frozenset[Symbol] = frozenset()  # those that a stated fact is about
    budget: CellBudget = field(default_factory=CellBudget)
    estimates: dict[Hashable, Estimate] = field(default_factory=dict)
    moved: Hashable = None
    rounding: np.random.Generator | None = None
    outcomes: dict[Hashable, Any] = field(default_factory=dict)
    methods: set[CheckName] = field(default_factory=set)
    # How many parts of the statistics were met that the rows may be too few to average.
    hazards: Counter[Hazard] = field(default_factory=Counter)

    def afresh(self, precision: Precision, method: CheckName) -> "Computation":
        """A computation of the same problem that has made no estimate yet."""
        return Computation(self.define, precision, self.tied, self.restricted, self.budget, methods={method})

    def estimated(self, key: Hashable, compute: Callable[[], Estimate], nested: bool = False) -> Array:
        """The value of the estimate called `key`, computed once. One with others `nested` in it moves with them."""
        self.budget.spend(5 * OVERHEAD)
        if key not in self.estimates:
            with np.errstate(all="ignore"):
                self.estimates[key] = compute()
        estimate = self.estimates[key]
        if key == self.moved:
            return estimate.value + estimate.error
        if nested and self.moved is not None:
            return compute().value
        return estimate.value

    def disturbed(self, value: Array) -> Array:
        if self.rounding is None:
            return value
        # A whole number is exact, and may be a subscript.
        exact = (value == np.rint(value)) & (np.abs(value) < 1e15)
        return np.where(exact, value, value * (1 + 2e-15 * self.rounding.uniform(-1, 1, np.shape(value))))


@dataclass
class Point:
    """`constants` has each plain symbol under itself, and each sequence or matrix under its name, as `draws` has."""

    computation: Computation
    constants: Mapping[Any, Array]
    draws: Mapping[str, Array] = field(default_factory=dict)
    bound: Mapping[Symbol, Array] = field(default_factory=dict)
    depth: int = 0
    known: dict[Basic, Array] = field(default_factory=dict)

    def with_constants(self, changed: Mapping[Any, Any]) -> "Point":
        arrays = {name: np.atleast_1d(np.asarray(value, float)) for name, value in changed.items()}
        return Point(self.computation, {**self.constants, **arrays}, self.draws, self.bound, self.depth)

    def with_draws(self, draws: Mapping[str, Array]) -> "Point":
        return Point(self.computation, self.constants, draws, self.bound, self.depth)

    def with_bound(self, bound: Mapping[Symbol, Array]) -> "Point":
        """The same point, with these indices bound and no others."""
        return Point(self.computation, self.constants, self.draws, bound, self.depth, self.known)

    def with_computation(self, computation: Computation) -> "Point":
        return Point(computation, self.constants, self.draws, self.bound, self.depth)

    def along(self, index: Symbol, values: Array) -> "Point":
        """The point at which `index` takes all these values, along a new first axis."""
        column = np.asarray(values, float).reshape(-1, *(1,) * (self.depth + 1))
        return Point(
            self.computation, self.constants, self.draws, {**self.bound, index: column}, self.depth + 1, self.known
        )

    @property
    def key(self) -> Hashable:
        """Equal for points that differ only in their draws."""
        return tuple((name, value.tobytes()) for name, value in (*self.constants.items(), *self.bound.items()))


# For each type of quantity, its value at a point.
Definitions: TypeAlias = dict[Any, Callable[[Any, Point], Array]]


def affordable(*shapes: tuple[int, ...]) -> None:
    """Raises Uncheckable where an operation on arrays of these shapes would be too large."""
    if prod(map(max, zip_longest(*(shape[::-1] for shape in shapes), fillvalue=1))) > MAX_CELLS:
        raise Uncheckable("it needs too many numbers")
