"""Columns of data as whole numbers, and their exact sums of products."""

from array import array
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat, fmpz_mat
from sympy import MatrixBase

from symest.algebra.expr.values import Values
from symest.errors import InvalidQuestion

# A decimal of at most 15 digits is the one that its float prints as.
_DIGITS = 15
# So many rows at a time stay in the processor's cache.
_BATCH = 1 << 12


def named_columns(rows: Any) -> list[tuple[str, Any]]:
    """The columns of a table, each as an array or a list. A flat list is one column."""
    if isinstance(rows, Mapping) or hasattr(rows, "columns"):
        return [(str(name), _as_values(column)) for name, column in rows.items()]
    rows = _as_values(rows)
    if not len(rows):
        return []
    if not hasattr(rows[0], "__len__"):
        return [("column 1", rows)]
    if getattr(rows, "ndim", 2) > 2:
        raise InvalidQuestion(f"a table has rows and columns, not {rows.ndim} dimensions")
    if getattr(rows, "ndim", 1) == 1:
        width = _width(rows)
        whole = whole_numbers(rows, width) if width else None
        rows = rows if whole is None else whole
    columns = rows.T if getattr(rows, "ndim", 1) == 2 else zip(*rows, strict=True)
    return [(f"column {k}", column) for k, column in enumerate(columns, 1)]


def response_column(y: Any, rows: Any) -> Any:
    if hasattr(y, "iloc") and hasattr(rows, "iloc") and not y.index.equals(rows.index):
        raise InvalidQuestion("the response and the regressors have different row labels")
    columns = named_columns(y)
    if len(columns) > 1:
        raise InvalidQuestion(f"the response must be one column, not {len(columns)}")
    return columns[0][1] if columns else []


def ones(size: int) -> tuple[Any, int]:
    return np.ones(size, np.int64), 1


def _as_values(values: Any) -> Any:
    if isinstance(values, MatrixBase):
        return values.tolist()
    if np.ma.is_masked(values):
        raise InvalidQuestion("a value is missing (masked)")
    if hasattr(values, "__array__") and np.ndim(values):
        return np.asarray(values)
    if isinstance(values, str | bytes | Set) or not isinstance(values, Iterable):
        raise InvalidQuestion(f"expected a list, an array or a table of numbers, not {values!r:.40}")
    return values if isinstance(values, list | tuple) else list(values)


def _width(rows: Sequence[Any]) -> int:
    try:
        widths = set(map(len, rows))
    except TypeError:
        raise InvalidQuestion("some rows are lists and others are single values") from None
    if len(widths) > 1:
        k = next(k for k, row in enumerate(rows) if len(row) != len(rows[0]))
        raise InvalidQuestion(f"row {k + 1} has {len(rows[k])} values, but row 1 has {len(rows[0])}")
    if isinstance(rows[0], Mapping):
        raise InvalidQuestion("a row is a list of numbers: give named columns as one mapping, or as a DataFrame")
    return widths.pop()


def whole_numbers(rows: Sequence[Any], width: int | None = None) -> Any:
    """Rows of this width, or single values, as an array of machine integers; None if any value is something else."""
    # Each column is contiguous, as its products want it.
    whole = np.empty((len(rows), width) if width else len(rows), np.int64, order="F")
    try:
        for start in range(0, len(rows), _BATCH):
            batch, numbers = rows[start : start + _BATCH], array("q")
            for row in batch if width else [batch]:
                numbers.fromlist(row if isinstance(row, list) else list(row))
            whole[start : start + _BATCH] = np.frombuffer(numbers, np.int64).reshape(-1, *whole.shape[1:])
    except (OverflowError, TypeError):
        return None
    return whole


def over_one_denominator(column: Any, name: str) -> tuple[Any, int]:
    """A column as whole numbers, in an array if they fit one, and what they are to be divided by."""
    if not isinstance(column, np.ndarray):
        whole = whole_numbers(column)
        if whole is not None:
            return whole, 1
        column = np.array(column) if set(map(type, column)) == {float} else column
    if isinstance(column, np.ndarray):
        if np.can_cast(column.dtype, np.int64):
            return column.astype(np.int64, copy=False), 1
        if column.dtype == np.float64 and (short := _short_decimals(column)):
            return short
    try:
        values = Values(int(value) if isinstance(value, bool | np.bool_) else value for value in column)
    except InvalidQuestion as error:
        raise InvalidQuestion(f"in {name}, {error.message}") from None
    if values.numerators is None:
        stranger = next(value for value in values if not getattr(value, "is_Rational", False))
        raise InvalidQuestion(f"in {name}, {stranger} is not a finite decimal or a fraction")
    whole = whole_numbers(values.numerators)
    return values.numerators if whole is None else whole, values.denominator


def _short_decimals(column: Any) -> tuple[Any, int] | None:
    largest = float(np.abs(column).max())
    for places in range(_DIGITS + 1):
        scale = 10**places
        if not largest * scale < 10**_DIGITS:
            break
        whole = np.rint(column * scale)
        if np.array_equal(whole / scale, column):
            return whole.astype(np.int64), scale
    return None


def gram_matrix(columns: list[tuple[Any, int]]) -> fmpq_mat:
    """The sum of products of each pair of columns, given as whole numbers over a denominator."""
    wholes, size = [whole for whole, _ in columns], len(columns)
    if all(isinstance(whole, np.ndarray) for whole in wholes):
        products: Sequence[Sequence[Any]] = _in_floats(wholes)
    else:
        table = fmpz_mat([whole.tolist() if isinstance(whole, np.ndarray) else list(whole) for whole in wholes])
        products = (table * table.transpose()).tolist()
    return fmpq_mat([[fmpq(products[j][k], columns[j][1] * columns[k][1]) for k in range(size)] for j in range(size)])


def _in_floats(columns: list[Any]) -> list[list[int]]:
    """Floats are exact below 2^53, so each column is cut into digits so small that every partial sum stays there."""
    bits = (53 - len(columns[0]).bit_length()) // 2
    places, digits = [], []
    for k, column in enumerate(columns):
        column = np.ascontiguousarray(column)
        for shift in range(0, max(int(column.max()), -int(column.min()), 1).bit_length(), bits):
            places.append((k, shift))
        digits += [(column >> shift) & ((1 << bits) - 1) for j, shift in places[:-1] if j == k]
        digits.append(column >> places[-1][1] if places[-1][1] else column)
    totals = np.zeros((len(digits), len(digits)))
    for start in range(0, len(columns[0]), _BATCH):
        table = np.array([digit[start : start + _BATCH] for digit in digits], np.float64)
        totals += table @ table.T
    products = [[0] * len(columns) for _ in columns]
    for (j, left), row in zip(places, totals.tolist(), strict=True):
        for (k, right), value in zip(places, row, strict=True):
            products[j][k] += int(value) << (left + right)
    return products
