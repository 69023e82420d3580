"""Sums over a known array, against the same sums in fractions."""

import random
from fractions import Fraction
from itertools import pairwise

import pytest
from sympy import IndexedBase, Max, Rational, symbols

from symest.algebra.expr.binders import sum_over
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.values import Listed, OutOfRange, Rows, Values
from symest.algebra.expr.writing import write_out

i, j, k = symbols("i j k")
RANDOM = random.Random(1)
ROWS = [[Fraction(RANDOM.randint(-99, 99), bottom) for _ in range(20)] for bottom in (1, 4, 10)]
Y = IndexedBase(Listed("Y", Rows(map(Values, ROWS))))


def test_squares_within_rows():
    within = sum_over(sum_over((Y[i, j] - sum_over(Y[i, k], k, 1, 20) / 20) ** 2, j, 1, 20), i, 1, 3)
    assert write_out(within) == sum((y - sum(row) / 20) ** 2 for row in ROWS for y in row)


def test_squares_of_the_totals_of_columns():
    squares = sum_over(sum_over(Y[i, j], i, 1, 3) ** 2, j, 1, 20)
    assert write_out(squares) == sum(sum(column) ** 2 for column in zip(*ROWS, strict=True))


@pytest.mark.parametrize(("row", "last"), [(2, 21), (4, 20)])
def test_no_term_is_found_past_the_end(row, last):
    with pytest.raises(OutOfRange):
        write_out(sum_over(Y[row, j], j, 1, last))


def test_lags_positions_and_conditions():
    x, row = IndexedBase(Listed("x", Values(ROWS[1]))), ROWS[1]
    weighted = sum((t + 1) * row[t] * row[t - 2] for t in range(2, 20))
    assert write_out(sum_over(i * x[i] * x[i - 2], i, 3, 20)) == weighted
    rises = Indicator((x[i] < x[i + 1]) & ((x[i] > 0) | (x[i + 1] <= Rational(-7, 3)))) * Max(x[i], Rational(5, 3))
    expected = (max(a, Fraction(5, 3)) for a, b in pairwise(row) if a < b and (a > 0 or b <= Fraction(-7, 3)))
    assert write_out(sum_over(rises, i, 1, 19)) == sum(expected) != 0
    assert write_out(sum_over(k * x[i] * x[i - 1], i, 2, 20)) == k * sum(a * b for a, b in pairwise(row))
    with pytest.raises(OutOfRange):
        write_out(sum_over(x[i + 1], i, 1, 20))
