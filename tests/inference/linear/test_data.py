import random
import re
from decimal import Decimal, localcontext
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sympy import Matrix, Rational, sqrt

from symest.algebra.numeric.numbers import decimal_of
from symest.errors import InvalidQuestion, NotUnique
from symest.inference.linear.data import least_squares

NIST = Path(__file__).resolve().parents[4] / "shared" / "nist"
X, Y = [1, 2, 4, 5, 8], [2.1, 2.9, 5.2, 5.8, 9.5]


@pytest.mark.parametrize(
    ("rows", "y"),
    [
        (X, Y),
        ([[x] for x in X], [Decimal(str(y)) for y in Y]),
        (iter([(Fraction(x),) for x in X]), [Fraction(str(y)) for y in Y]),
        (np.array(X, np.uint8), np.array(Y, np.float32)),
        (np.array([X], float).T, np.array([Y]).T),
        (pd.DataFrame({"dose": X}), pd.Series(Y)),
        (pd.DataFrame({"dose": X}, dtype="Int64"), Y),
        ({"dose": X}, tuple(Y)),
        (Matrix(X), Y),
    ],
)
def test_every_way_to_give_the_data_has_one_fit(rows, y):
    fit = least_squares(rows, y, intercept=True)
    assert fit.coefficients == (Rational(131, 150), Rational(317, 300))
    assert fit.residual_variance == Rational(611, 9000)
    assert fit.standard_errors[1] == sqrt(Rational(611, 9000) / 30)
    assert fit.r_squared == 1 - Rational(611, 3000) / Rational(337, 10)


@pytest.mark.parametrize("largest", [9, 2**26, 2**40, 2**63 - 1, 10**30])
def test_large_integers_stay_exact(largest):
    rng = random.Random(largest)
    rows = [[rng.randint(-largest - 1, largest) for _ in range(3)] for _ in range(40)] + [[-largest - 1, largest, 0]]
    y = [rng.randint(-largest, largest) for _ in rows]
    design = Matrix(rows)
    assert Matrix(least_squares(rows, y).coefficients) == (design.T * design).solve(design.T * Matrix(y))


def test_a_long_float_means_what_it_prints():
    assert least_squares([1], [0.1 + 0.2]).coefficients == (Rational("0.30000000000000004"),)


def test_dummies_that_add_up_to_a_constant_centre_r_squared():
    groups = pd.DataFrame({"a": [True, True, False, False], "b": [False, False, True, True]})
    assert least_squares(groups, [1, 3, 5, 7]).r_squared == Rational(4, 5)


def test_collinear_columns_are_named():
    table = {"male": [1, 0, 1, 0], "age": [3, 5, 8, 9], "female": [0, 1, 0, 1]}
    with pytest.raises(NotUnique, match=re.escape("female = intercept + (-1) × male")):
        least_squares(table, [1, 2, 3, 5], intercept=True)


@pytest.mark.parametrize(
    ("rows", "y", "message"),
    [
        ([[1, 2], [1]], [1, 2], "row 2 has 1 values"),
        ([1, 2], [1, 2, 3], "has 2 values, but the response has 3"),
        ({"dose": [1, float("nan")]}, [1, 2], "in dose, a value is missing"),
        ([1, 2], [1, float("inf")], "in the response, oo is not a finite"),
        ([["1"], ["2"]], [1, 2], "in column 1, expected a number"),
        ([], [], "no data"),
        (np.ma.array([1, 2], mask=[0, 1]), [1, 2], "missing"),
        (pd.DataFrame({"x": [1, 2]}), pd.Series([1, 2], index=[1, 0]), "different row labels"),
    ],
)
def test_bad_data_are_refused_with_the_cause(rows, y, message):
    with pytest.raises(InvalidQuestion, match=message):
        least_squares(rows, y)


def test_a_fit_prints_as_a_table():
    lines = repr(least_squares({"dose": X}, Y, intercept=True)).splitlines()
    assert lines[2].split() == ["dose", "317/300", "≈", "0.04757061029"]


def rounded(value):
    with localcontext(prec=15):
        return +Decimal(decimal_of(value))


@pytest.mark.skipif(not NIST.is_dir(), reason="NIST's data sets are not beside the repository")
@pytest.mark.parametrize(
    "name", ["Filip", "Longley", "NoInt1", "NoInt2", "Norris", "Pontius", *(f"Wampler{k}" for k in range(1, 6))]
)
def test_every_digit_that_nist_certifies(name):
    text = (NIST / f"{name}.dat").read_text()
    certified = re.findall(r"(?m)^\s*B(\d+)\s+(\S+)\s+(\S+)\s*$", text)
    data = [list(map(Fraction, line.split())) for line in text.splitlines()[60:] if line.strip()]
    rows = [[1, *xs] if len(xs) > 1 else [xs[0] ** int(k) for k, _, _ in certified] for _, *xs in data]
    fit = least_squares(rows, [row[0] for row in data])
    found = zip(map(rounded, fit.coefficients), map(rounded, fit.standard_errors), strict=True)
    assert list(found) == [(Decimal(value), Decimal(error)) for _, value, error in certified]
    assert rounded(fit.r_squared) == Decimal(re.search(r"R-Squared\s+(\S+)", text)[1])
