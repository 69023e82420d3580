"""A sequence as the unknown of Argmin."""

import pytest
from sympy import Rational, Tuple

import symest as se

POOLED = "X_1, ..., X_n ~ Moments(mu, v_i); assume v_i > 0; assume sum_i w_i = 1"
ALLOCATION = "assume s_h > 0; assume sum_{h=1}^H m_h = 12"


def answer(text):
    return se.solve(text).answers[0]


def test_the_best_weights_are_inverse_variances():
    found = answer(f"{POOLED}; find Argmin(MSE(sum_i w_i X_i, mu), w) at n = 3, v = (1, 2, 4)")
    assert Tuple(*found.at) == Tuple(*(Rational(k, 7) for k in (4, 2, 1)))


def test_the_allocation_is_in_proportion_to_the_deviations():
    found = answer(f"{ALLOCATION}; assume m_h > 0; find Argmin(sum_{{h=1}}^H s_h^2/m_h, m) at H = 3, s = (1, 2, 3)")
    assert Tuple(*found.at) == Tuple(2, 4, 6)


@pytest.mark.parametrize(
    "text",
    [
        f"{ALLOCATION}; find Argmin(sum_{{h=1}}^H s_h^2/m_h, m)",
        f"{POOLED}; assume w_i <= 1/2; find Argmin(Var(sum_i w_i X_i), w)",
        f"{POOLED}; find Argmin(-Var(sum_i w_i X_i), w)",
        "Y_{hj} ~ N(0, 1) for h = 1, ..., H, j = 1, ..., m_h; assume sum_{h=1}^H m_h = 7\n"
        "find Argmin(sum_{h=1}^H Var(Ybar_{h.}), m) at H = 2",
    ],
    ids=["any sign", "another bound", "concave", "whole numbers"],
)
def test_a_stationary_point_that_may_not_be_the_minimum_is_not_given(text):
    assert answer(text).status == "undecided"


def test_the_costs_of_an_allocation_get_their_values():
    (answer,) = se.solve(
        "assume m_h > 0; assume s_h > 0; assume c_h > 0; assume sum_{h=1}^H c_h m_h = t\n"
        "find Argmin(sum_{h=1}^H s_h^2/m_h, m) at H = 2, s = (1, 2), c = (1, 4), t = 10"
    ).answers
    assert list(answer.at) == [2, 2]
