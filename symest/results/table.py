"""The distribution of a statistic that takes finitely many values."""

from array import array
from bisect import bisect_left
from collections.abc import Callable, ItemsView, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, cmp_to_key
from itertools import groupby
from math import lcm
from typing import Any

from sympy import Add, Expr, Rational, default_sort_key, expand

from symest.algebra.expr.exact import exact
from symest.algebra.univariate.comparison import compare
from symest.errors import InvalidQuestion
from symest.results.display import Displayed


class Table(Displayed, Mapping[Expr, Expr]):
    """A read-only mapping from value to probability, in increasing order of value.

    The probabilities are `weights` over one `total`: integers, or polynomials where they are symbolic. The values are
    `points` over one `denominator`: integers, or else expressions over 1. SymPy numbers are made only when asked for.
    Symbolic values whose order is not known come in a fixed order that means nothing.

    >>> X = se.Sample("X", se.Bernoulli(0.5), size=2)
    >>> dict(se.distribution(X.sum()))
    {0: 1/4, 1: 1/2, 2: 1/4}
    """

    def __init__(self, points: Sequence[Any], weights: Sequence[Any], total: Any, denominator: int = 1) -> None:
        """The points must differ and be in order, and no weight may be 0. `Table.of` sees to that."""
        self.points = points if isinstance(points, range | array) else tuple(points)
        self.weights, self.total, self.denominator = tuple(weights), total, denominator

    @classmethod
    def of(cls, outcomes: Mapping[Any, Any] | Iterable[tuple[Any, Any]]) -> "Table":
        """The table of these values and probabilities. Equal values are merged, and impossible ones left out."""
        groups: dict[Expr, list[Expr]] = {}
        for value, probability in outcomes.items() if isinstance(outcomes, Mapping) else outcomes:
            groups.setdefault(_canonical(exact(value)), []).append(exact(probability))
        totals = {same[0]: Add(*(part for value in same for part in groups[value])) for same in _in_order(list(groups))}
        merged = {value: probability for value, probability in totals.items() if probability != 0}
        values = list(merged)
        points, denominator = _over_one_denominator(values)
        return cls(points, *_over_one_denominator([merged[value] for value in values]), denominator)

    @property
    def rational(self) -> bool:
        """Whether every value is a rational number, so that the points are integers."""
        return type(self.points[0]) is int

    def value(self, position: int) -> Expr:
        """The value in this row, counting from 0."""
        return Rational(self.points[position], self.denominator) if self.rational else self.points[position]

    def probability(self, position: int) -> Expr:
        return exact(self.weights[position]) / self.total

    def map(self, function: Callable[[Expr], Expr]) -> "Table":
        """Apply a substitution to the symbolic values and probabilities, and merge the values that become equal."""
        if self.rational and type(self.total) is int and all(type(weight) is int for weight in self.weights):
            return self
        return Table.of((function(value), function(probability)) for value, probability in self.items())

    def items(self) -> ItemsView[Expr, Expr]:
        return _Rows(self)

    def __len__(self) -> int:
        return len(self.points)

    def __iter__(self) -> Iterator[Expr]:
        return map(self.value, range(len(self)))

    def __getitem__(self, key: Any) -> Expr:
        try:
            value = _canonical(exact(key))
        except InvalidQuestion:
            raise KeyError(key) from None
        if not self.rational:
            return self.probability(self._positions[value])
        if value.is_Rational and (point := value * self.denominator).is_Integer:
            position = bisect_left(self.points, point.p)
            if position < len(self) and self.points[position] == point.p:
                return self.probability(position)
        raise KeyError(key)

    @cached_property
    def _positions(self) -> dict[Expr, int]:
        return {_canonical(point): position for position, point in enumerate(self.points)}

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Mapping):
            return NotImplemented
        return len(self) == len(other) and all(
            value in self and expand(self[value] - exact(probability)) == 0 for value, probability in other.items()
        )

    def __hash__(self) -> int:
        return hash(len(self))

    def __repr__(self) -> str:
        rows = range(len(self)) if len(self) <= 30 else (0, 1, 2, None, -2, -1)
        return f"{{{', '.join('...' if k is None else f'{self.value(k)}: {self.probability(k)}' for k in rows)}}}"


class _Rows(ItemsView[Expr, Expr]):
    _mapping: Table

    def __iter__(self) -> Iterator[tuple[Expr, Expr]]:
        return zip(self._mapping, map(self._mapping.probability, range(len(self))), strict=True)


def _canonical(value: Expr) -> Expr:
    return value if value.is_Atom else expand(value)


def _over_one_denominator(numbers: list[Expr]) -> tuple[list[Any], int]:
    if not all(number.is_Rational for number in numbers):
        return numbers, 1
    denominator = lcm(*{number.q for number in numbers})
    return [number.p * (denominator // number.q) for number in numbers], denominator


def _in_order(values: list[Expr]) -> list[list[Expr]]:
    """In groups of equal values."""
    if all(value.is_Rational for value in values):
        return [[value] for value in sorted(values)]
    if all(value.is_number for value in values):
        key = cmp_to_key(compare)
        return [list(same) for _, same in groupby(sorted(values, key=key), key)]
    return [[value] for value in sorted(values, key=default_sort_key)]
