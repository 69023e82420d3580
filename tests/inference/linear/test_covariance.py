"""Variances in a multiple regression, against the inverse of X'X on a small design."""

import pytest
from sympy import Matrix, Symbol

import symest as se

COLUMNS = {"x": (1, 2, 4, 7, 3, 5), "z": (0, 1, 0, 3, -2, 2), "w": (5, 1, 1, 2, 8, 3)}
GIVEN = "; ".join(f"{name} = {column}" for name, column in COLUMNS.items())


@pytest.mark.parametrize("unit", [0, 1, 2])
def test_covariances_are_entries_of_the_inverse(unit):
    intercept = f"{unit} a + " if unit else ""
    first, weights = ("a + 2 b", [1, 2, 0, 0]) if unit else ("2 b", [2, 0, 0])
    model = f"{GIVEN}; u_1, ..., u_6 ~ Moments(0, v); Y_i = {intercept}b x_i + c z_i + d w_i + u_i"
    variance, covariance = se.solve(f"{model}; find Var(OLS({first})), Cov(OLS({first}), OLS(c - d))").answers
    transposed = Matrix([*([[unit] * 6] if unit else []), *COLUMNS.values()])
    inverse = (transposed * transposed.T).inv() * Symbol("v")
    left, right = Matrix(weights), Matrix([0, 0, 1, -1][-len(weights) :])
    assert (variance.value, covariance.value) == (left.dot(inverse * left), left.dot(inverse * right))


def test_five_slopes_have_short_steps_and_keep_their_condition():
    terms = " + ".join(f"b_{k} {letter}_i" for k, letter in enumerate("xzwvt", 1))
    (answer,) = se.solve(f"u_1, ..., u_n ~ Moments(0, s^2); Y_i = b_0 + {terms} + u_i; find Var(OLS(b_1))").answers
    assert (answer.status, answer.check, len(answer.conditions)) == ("exact", "enumeration", 1)
    assert answer.steps[-2].reason == "inverting S"


def test_errors_that_are_not_alike_are_left_to_the_moments():
    model = f"{GIVEN}; u_1, ..., u_6 ~ N(0, x_i); Y_i = b x_i + c z_i + d w_i + u_i"
    (answer,) = se.solve(f"{model}; find Var(OLS(b))").answers
    transposed = Matrix(list(COLUMNS.values()))
    weights = ((transposed * transposed.T).inv() * transposed).row(0)
    assert answer.value == sum(weight**2 * x for weight, x in zip(weights, COLUMNS["x"], strict=True))
