"""Operations down whole columns. Each is named by its SymPy class; And and Piecewise work on truths of 1 and 0."""

from collections.abc import Callable, Sequence
from functools import cmp_to_key
from math import lcm
from typing import Any

import numpy as np
from sympy import Abs, Add, And, Eq, Expr, Le, Lt, Max, Min, Mul, Piecewise, Pow, ceiling, floor, sign

from symest.errors import TooLarge, Undecided
from symest.sampling.finite.budget import MAX_BYTES, SYMBOLIC_SECONDS, Budget
from symest.sampling.finite.columns import (
    Coded,
    Column,
    Defined,
    Partial,
    Ratios,
    Roots,
    column_of,
    fractions,
    joined,
    masked,
    signed_square,
    spread,
    unmasked,
)
from symest.sampling.finite.integers import WORD, Groups, Ints, array, floor_divide, is_wide, peak, plus, power, times
from symest.sampling.finite.scalars import MAX_BITS, Scalars

_RELATIONS = {Lt: np.less, Le: np.less_equal, Eq: np.equal}
_OPEN = "whether the statistic is defined depends on the symbols"


class ColumnArithmetic:
    """Integer arithmetic where it will do, and otherwise one symbolic operation for each different row."""

    def __init__(self, scalars: Scalars, budget: Budget) -> None:
        self.scalars, self.budget = scalars, budget
        self._known: dict[tuple[Any, ...], Expr] = {}

    def apply(self, operation: Any, columns: Sequence[Column]) -> Column:
        if operation is Piecewise:
            return self._choose(*columns)
        if operation is And:
            return self._both(*columns)
        defined = [unmasked(column)[0] for column in columns]
        result = _in_integers(operation, defined)
        if result is None:
            result = self._by_value(operation, defined)
        for column in columns:
            if isinstance(column, Partial):
                result = masked(result, column.undefined)
        return result

    def order(self, column: Column) -> Ints | None:
        """The rows in increasing order of value; None if the order is not known."""
        if isinstance(column, Ratios | Roots):
            return (column if isinstance(column, Ratios) else column.square).order()
        if isinstance(column, Partial):
            return None
        values = column.values()
        unknown: list[int] = []

        def compare(left: int, right: int) -> int:
            found = None if unknown else self.scalars.sign(values[left] - values[right])
            if found is None:
                unknown.append(left)
            return found or 0

        self.budget.spend(len(values) * len(values).bit_length() * SYMBOLIC_SECONDS, len(values))
        rows = sorted(range(len(values)), key=cmp_to_key(compare))
        return None if unknown else array(rows)

    def _by_value(self, operation: Any, columns: Sequence[Defined]) -> Column:
        rows = max(map(len, columns))
        full = [spread(column, rows) for column in columns]
        groups = Groups([key for column in full for key in column.keys()], rows)  # noqa: SIM118
        self.budget.spend(groups.count * SYMBOLIC_SECONDS, groups.count)
        examples = groups.examples()
        results = []
        for values in zip(*(column.take(examples).values() for column in full), strict=True):
            if (operation, values) not in self._known:
                self._known[operation, values] = self.scalars.apply(operation, *values)
            results.append(self._known[operation, values])
        return column_of(results).take(groups.number)

    def _both(self, left: Column, right: Column) -> Column:
        """One false condition settles it, even where the other is undefined."""
        product, undefined = unmasked(self.apply(Mul, [left, right]))
        for truth, gaps in map(unmasked, (left, right)):
            if isinstance(truth, Ratios):
                undefined = undefined & ((truth.top != 0) | gaps)
            elif np.any(undefined):
                raise Undecided(_OPEN)
        return masked(product, undefined)

    def _choose(self, condition: Column, chosen: Column, otherwise: Column) -> Column:
        truth, undefined = unmasked(condition)
        if isinstance(truth, Ratios):
            return masked(_select(truth.top != 0, chosen, otherwise), undefined)
        if isinstance(chosen, Partial) or isinstance(otherwise, Partial):
            raise Undecided(_OPEN)
        gap = self.apply(Add, [chosen, self.apply(Mul, [otherwise, Ratios(array([-1]))])])
        return self.apply(Add, [otherwise, self.apply(Mul, [condition, gap])])


def _select(mask: Ints, chosen: Column, otherwise: Column) -> Column:
    rows = np.where(mask, np.arange(len(chosen)), len(chosen) + np.arange(len(otherwise)))
    return joined([chosen, otherwise]).take(rows)


def _in_integers(operation: Any, columns: Sequence[Any]) -> Column | None:
    if any(isinstance(column, Coded) for column in columns):
        return None
    if operation is Pow:
        return _power(*columns)
    if all(isinstance(column, Ratios) for column in columns):
        return _on_ratios(operation, *columns)
    # x|x| keeps order, signs and products.
    if operation in (Mul, Max, Min, Abs, sign, *_RELATIONS):
        square = _on_ratios(operation, *map(signed_square, columns))
        return Roots(square) if isinstance(square, Ratios) and operation in (Mul, Max, Min, Abs) else square
    return None


def _on_ratios(operation: Any, left: Ratios, *others: Ratios) -> Column | None:
    if not others:
        return _UNARY[operation](left) if operation in _UNARY else None
    right = others[0]
    if operation in (Add, Mul) and (quick := _in_words(operation, left, right)) is not None:
        return quick
    if operation is Mul:
        return fractions(times(left.top, right.top), times(left.bottom, right.bottom))
    if operation not in (Add, Max, Min, *_RELATIONS):
        return None
    first, second, bottom = _aligned(left, right)
    if operation in _RELATIONS:
        return Ratios(_RELATIONS[operation](first, second).astype(np.int64))
    return fractions({Add: plus, Max: np.maximum, Min: np.minimum}[operation](first, second), bottom)


def _in_words(operation: Any, left: Ratios, right: Ratios) -> Ratios | None:
    """A sum or a product that the bounds show to fit in machine words."""
    if not (left.common and right.common) or is_wide(left.top) or is_wide(right.top):
        return None
    if operation is Mul:
        bound = left.most * right.most
        return Ratios(left.top * right.top, left.bottom * right.bottom, bound) if bound < WORD else None
    bottom = lcm(left.bottom, right.bottom)
    first, second = bottom // left.bottom, bottom // right.bottom
    if max(bound := left.most * first + right.most * second, first, second) >= WORD:
        return None
    top = (left.top if first == 1 else left.top * first) + (right.top if second == 1 else right.top * second)
    return Ratios(top, bottom, bound)


_UNARY: dict[Any, Callable[[Ratios], Ratios]] = {
    Abs: lambda x: Ratios(abs(x.top), x.bottom, x.bound),
    sign: lambda x: Ratios(np.sign(x.top).astype(np.int64)),
    floor: lambda x: Ratios(floor_divide(x.top, x.bottom)),
    ceiling: lambda x: Ratios(-floor_divide(-x.top, x.bottom)),
}


def _aligned(left: Ratios, right: Ratios) -> tuple[Ints, Ints, Ints]:
    if left.common and right.common:
        bottom = lcm(left.bottom, right.bottom)
        return times(left.top, bottom // left.bottom), times(right.top, bottom // right.bottom), bottom
    return times(left.top, right.bottom), times(right.top, left.bottom), times(left.bottom, right.bottom)


def _power(base: Ratios | Roots, exponent: Ratios | Roots) -> Column | None:
    if len(exponent) > 1 or isinstance(exponent, Roots):
        return None
    top, bottom = exponent.values()[0].as_numer_denom()
    if bottom > (2 if isinstance(base, Ratios) else 1):
        return None
    inside = base if isinstance(base, Ratios) else base.square
    undefined = inside.top == 0 if top < 0 else False
    if isinstance(base, Roots) and top % 2 == 0:
        return masked(_whole_power(_UNARY[Abs](inside), int(top) // 2), undefined)
    raised = _whole_power(inside, int(top))
    if bottom == 2:
        return masked(Roots(raised), undefined | (inside.top < 0))
    return masked(raised if isinstance(base, Ratios) else Roots(raised), undefined)


def _whole_power(base: Ratios, exponent: int) -> Ratios:
    """Where a negative power of 0 is undefined, the row holds 0."""
    bits = (max(peak(base.top), peak(base.bottom)) - 1).bit_length() * abs(exponent)
    if bits > MAX_BITS or bits * len(base) > MAX_BYTES:
        raise TooLarge(f"powers with exponent {exponent} are too long to work out")
    if exponent < 0:
        base = fractions(times(np.sign(base.top), base.bottom), np.maximum(abs(base.top), 1))
    return Ratios(power(base.top, abs(exponent)), power(base.bottom, abs(exponent)))
