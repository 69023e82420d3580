"""Columns of exact values, one to a row. A constant is a column of one row, which stands for every row."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from math import lcm

import numpy as np
from flint import fmpq
from sympy import Expr, Rational, S, sqrt

from symest.frozen import frozen_by_identity
from symest.sampling.finite.integers import Groups, Ints, array, floor_divide, is_wide, narrowed, peak, times, widened


@frozen_by_identity
class Ratios:
    """`top / bottom`. `bottom` is one positive integer, or else each row has its own and is in lowest terms.

    No top is larger in size than `bound`, where that is known. It spares a pass over the rows to rule out overflow.
    """

    top: Ints
    bottom: Ints = 1
    bound: int | None = None

    def __len__(self) -> int:
        return len(self.top)

    @property
    def common(self) -> bool:
        return isinstance(self.bottom, int)

    @cached_property
    def most(self) -> int:
        return peak(self.top) if self.bound is None else self.bound

    def take(self, rows: Ints) -> "Ratios":
        return Ratios(self.top.take(rows), self.bottom if self.common else self.bottom[rows], self.bound)

    def keys(self) -> list[Ints]:
        return [self.top] if self.common else [self.top, self.bottom]

    def values(self) -> list[Expr]:
        return [Rational(top, bottom) for top, bottom in self.pairs()]

    def pairs(self) -> list[tuple[int, int]]:
        bottoms = [self.bottom] * len(self) if self.common else self.bottom.tolist()
        return list(zip(self.top.tolist(), bottoms, strict=True))

    def over_one_bottom(self) -> "Ratios":
        if self.common:
            return self
        bottom = lcm(*set(self.bottom.tolist()))
        return Ratios(times(self.top, floor_divide(bottom, self.bottom)), bottom)

    def order(self) -> Ints:
        if self.common:
            return np.argsort(self.top, kind="stable")
        fractions = [fmpq(*pair) for pair in self.pairs()]
        return array(sorted(range(len(self)), key=fractions.__getitem__))


@frozen_by_identity
class Roots:
    """Square roots of rationals, with signs, held as x|x|. So a t statistic needs only integer arithmetic."""

    square: Ratios

    def __len__(self) -> int:
        return len(self.square)

    def take(self, rows: Ints) -> "Roots":
        return Roots(self.square.take(rows))

    def keys(self) -> list[Ints]:
        return self.square.keys()

    def values(self) -> list[Expr]:
        return [sqrt(square) if square.p >= 0 else -sqrt(-square) for square in self.square.values()]


@frozen_by_identity
class Coded:
    """Any values: row k holds `entries[codes[k]]`. Entries differ as written, though they may be equal."""

    codes: Ints
    entries: tuple[Expr, ...]

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: Ints) -> "Coded":
        return Coded(self.codes[rows], self.entries)

    def keys(self) -> list[Ints]:
        return [self.codes]

    def values(self) -> list[Expr]:
        return list(map(self.entries.__getitem__, self.codes.tolist()))


@frozen_by_identity
class Partial:
    """A column that is undefined in some rows, where `column` holds a value that means nothing."""

    column: Ratios | Roots | Coded
    undefined: Ints

    def __len__(self) -> int:
        return len(self.undefined)

    def take(self, rows: Ints) -> "Column":
        return masked(self.column.take(rows), self.undefined[rows])

    def keys(self) -> list[Ints]:
        return [self.undefined.astype(np.int64), *self.column.keys()]

    def values(self) -> list[Expr]:
        return [S.NaN if gap else value for value, gap in zip(self.column.values(), self.undefined, strict=True)]


Defined = Ratios | Roots | Coded
Column = Defined | Partial


def fractions(top: Ints, bottom: Ints) -> Ratios:
    """`top / bottom`, for positive bottoms."""
    if isinstance(bottom, int):
        return Ratios(top, bottom)
    if is_wide(top) or is_wide(bottom):
        top, bottom = widened(top), widened(bottom)
    divisor = np.gcd(top, bottom)
    return Ratios(narrowed(top // divisor), narrowed(bottom // divisor))


def bounded(column: Column) -> Column:
    """The column with its bound worked out once, for all the rows that will be taken from it."""
    return replace(column, bound=column.most) if isinstance(column, Ratios) and not is_wide(column.top) else column


def in_bytes(column: Column) -> Column:
    """The column with a byte for each row, if that will hold it. It may then only be copied, until `in_words`."""
    if isinstance(column, Ratios) and column.common and not is_wide(column.top) and column.most < 128:
        return Ratios(column.top.astype(np.int8, copy=False), column.bottom, column.most)
    return column


def in_words(column: Column) -> Column:
    """The column as arithmetic needs it, if it was put `in_bytes`."""
    if isinstance(column, Ratios) and column.top.dtype == np.int8:
        return Ratios(column.top.astype(np.int64), column.bottom, column.bound)
    return column


def masked(column: Column, undefined: Ints) -> Column:
    """The column, undefined also where the mask is true."""
    if not np.any(undefined):
        return column
    column, already = unmasked(column)
    return Partial(column, np.broadcast_to(undefined | already, len(column)))


def unmasked(column: Column) -> tuple[Defined, Ints]:
    return (column.column, column.undefined) if isinstance(column, Partial) else (column, False)


def spread(column: Column, rows: int) -> Column:
    """A constant, repeated down the rows."""
    return column if len(column) == rows else column.take(np.zeros(rows, np.int64))


def signed_square(column: Ratios | Roots) -> Ratios:
    if isinstance(column, Roots):
        return column.square
    return Ratios(times(column.top, abs(column.top)), times(column.bottom, column.bottom))


def column_of(values: Sequence[Expr]) -> Column:
    """The quickest kind of column that holds these values. NaN stands for an undefined one."""
    if any(value is S.NaN for value in values):
        defined = column_of([S.One if value is S.NaN else value for value in values])
        return masked(defined, np.array([value is S.NaN for value in values]))
    if all(value.is_Rational for value in values):
        column = Ratios(array(value.p for value in values), array(value.q for value in values))
        return column.over_one_bottom() if has_short_bottom(column) else column
    if all(map(_is_root, values)):
        squares = column_of([value**2 if value.as_coeff_Mul()[0].p > 0 else -(value**2) for value in values])
        assert isinstance(squares, Ratios)
        return Roots(squares)
    return _coded(values)


def has_short_bottom(column: Ratios) -> bool:
    """Whether a common denominator is short enough to be worth having."""
    bottom = 1
    for other in () if column.common else set(column.bottom.tolist()):
        if (bottom := lcm(bottom, other)).bit_length() > 256:
            return False
    return True


def joined(columns: Sequence[Column]) -> Column:
    """The rows of each column in turn."""
    if len(columns) == 1:
        return columns[0]
    if all(isinstance(column, Ratios) for column in columns):
        return _joined_ratios(columns)  # type: ignore[arg-type]
    parts, masks = zip(*map(unmasked, map(in_words, columns)), strict=True)
    undefined = np.concatenate([np.broadcast_to(mask, len(part)) for part, mask in zip(parts, masks, strict=True)])
    if all(isinstance(part, Ratios) for part in parts):
        return masked(_joined_ratios(parts), undefined)
    if not any(isinstance(part, Coded) for part in parts):
        return masked(Roots(_joined_ratios(list(map(signed_square, parts)))), undefined)
    entries: list[Expr] = []
    codes = []
    for part in parts:
        groups = Groups(part.keys(), len(part))
        codes.append(groups.number + len(entries))
        entries += part.take(groups.examples()).values()
    return masked(_coded(entries).take(np.concatenate(codes)), undefined)


def _joined_ratios(parts: Sequence[Ratios]) -> Ratios:
    if all(part.common for part in parts):
        bottom = lcm(*(part.bottom for part in parts))
        top = np.concatenate([times(part.top, bottom // part.bottom) for part in parts])
        return Ratios(top, bottom, None if is_wide(top) else peak(top))
    bottoms = [times(np.ones(len(part), np.int64), part.bottom) for part in parts]
    return fractions(np.concatenate([part.top for part in parts]), np.concatenate(bottoms))


def _coded(values: Sequence[Expr]) -> Coded:
    places: dict[Expr, int] = {}
    return Coded(array(places.setdefault(value, len(places)) for value in values), tuple(places))


def _is_root(value: Expr) -> bool:
    rest = value.as_coeff_Mul()[1]
    return rest is S.One or (rest.is_Pow and rest.exp is S.Half and rest.base.is_Integer and rest.base.p > 0)
