"""Arrays of integers that cannot overflow: machine words while they surely fit, and Python's integers beyond."""

from array import array as packed_array
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

Ints = Any  # an array of int64 below WORD in size, an array of long integers, or one of Python's integers
WORD = 1 << 62


def array(items: Iterable[int]) -> Ints:
    """The integers as an array, of machine words if they all fit."""
    items = list(items)
    fits = not items or (min(items) > -WORD and max(items) < WORD)
    return np.array(items, dtype=np.int64 if fits else object)


def from_bytes(rows: Any) -> Ints:
    """The integer that each row of bytes spells, the most significant first."""
    rows = np.ascontiguousarray(rows).reshape(len(rows), -1)
    return np.fromiter(map(int.from_bytes, rows.view(f"V{rows.shape[1]}").ravel().tolist()), object, len(rows))


def as_sequence(numbers: Ints) -> Sequence[int]:
    """Increasing numbers as Python's. Where there are many, each is made only when it is asked for."""
    if len(numbers) <= 1000 or is_wide(numbers):
        return numbers.tolist()
    if numbers[-1] - numbers[0] == len(numbers) - 1:
        return range(numbers[0], numbers[-1] + 1)
    return packed_array("q", _in_words(numbers).tobytes())


def is_increasing(numbers: Ints) -> bool:
    """Whether they are machine words, each above the one before."""
    return not is_wide(numbers) and bool((numbers[:-1] < numbers[1:]).all())


def is_wide(numbers: Ints) -> bool:
    """Whether the numbers are held as Python's integers, or one would need to be."""
    return abs(numbers) >= WORD if isinstance(numbers, int) else numbers.dtype == object


def widened(numbers: Ints) -> Ints:
    """The numbers as Python's integers."""
    return numbers if isinstance(numbers, int) else numbers.astype(object, copy=False)


def narrowed(numbers: Ints) -> Ints:
    """The numbers as machine words, if they all fit."""
    return numbers.astype(np.int64) if is_wide(numbers) and peak(numbers) < WORD else numbers


def _in_words(numbers: Ints) -> Ints:
    """The numbers in 64 bits. NumPy counts and indexes in 32 on some platforms."""
    return numbers.astype(np.int64, copy=False) if isinstance(numbers, np.ndarray) and not is_wide(numbers) else numbers


def peak(numbers: Ints) -> int:
    """The greatest absolute value."""
    if isinstance(numbers, int):
        return abs(numbers)
    return max(int(numbers.max(initial=0)), -int(numbers.min(initial=0)))


def plus(left: Ints, right: Ints) -> Ints:
    if isinstance(right, int) and right == 0:
        return _in_words(left)
    if is_wide(left) or is_wide(right):
        return widened(left) + widened(right)
    total = _in_words(left) + _in_words(right)
    return total if peak(total) < WORD else widened(total)


def times(left: Ints, right: Ints) -> Ints:
    if isinstance(right, int) and right == 1:
        return left
    if is_wide(left) or is_wide(right) or peak(left) * peak(right) >= WORD:
        return widened(left) * widened(right)
    return _in_words(left) * _in_words(right)


def power(base: Ints, exponent: int) -> Ints:
    return (widened(base) if peak(base).bit_length() * exponent >= 62 else _in_words(base)) ** exponent


def floor_divide(left: Ints, right: Ints) -> Ints:
    return widened(left) // widened(right) if is_wide(left) or is_wide(right) else left // right


class Groups:
    """The rows, grouped by equal keys. `number` gives each row's group; groups are in increasing order of key."""

    def __init__(self, keys: Sequence[Ints], rows: int) -> None:
        if keys and is_increasing(keys[0]):
            self.number, self.count = np.arange(rows), rows
            return
        packed, span = np.zeros(rows, np.int64), 1
        for key in keys:
            low = 0 if is_wide(key) or not rows else int(key.min())
            key, width = _numbered(key) if is_wide(key) else (key - low, int(key.max(initial=low)) - low + 1)
            if span * width >= WORD:
                packed, span = _numbered(packed)
            if span * width >= WORD:
                key, width = _numbered(key)
            packed, span = packed * width + key, span * width
        self.number, self.count = _numbered(packed)

    def examples(self) -> Ints:
        """One row of each group."""
        rows = np.empty(self.count, np.int64)
        rows[self.number] = np.arange(len(self.number))
        return rows

    def totals(self, weights: Ints) -> Ints:
        if self.count == len(weights):
            return weights[self.examples()]
        if not is_wide(weights) and peak(weights) * len(weights) >= WORD:
            weights = widened(weights)
        totals = np.zeros(self.count, weights.dtype)
        np.add.at(totals, self.number, weights)
        return totals


def _numbered(key: Ints) -> tuple[Ints, int]:
    """Each key's place among the different keys, and how many there are. Machine words must not be negative."""
    if is_wide(key) or not len(key) or key.max() > 8 * len(key) + 1000:
        different, number = np.unique(key, return_inverse=True)
        return number, len(different)
    present = np.zeros(key.max() + 1, bool)
    present[key] = True
    used = np.flatnonzero(present)
    places = np.empty(len(present), np.int64)
    places[used] = np.arange(len(used))
    return places[key], len(used)
