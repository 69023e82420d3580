"""Sums of squares of normal arrays against SciPy, and the MLE where each row has a mean of its own."""

import pytest
from scipy import stats
from sympy import Rational, Symbol

import symest as se
from symest.evaluate.bare import value_of
from symest.model.context import Context
from symest.notation import read_problem

RANDOM_EFFECTS = """
A_1, ..., A_3 ~ N(0, 2)
u_{ij} ~ N(0, 4) for i = 1, ..., 3, j = 1, ..., 4
Y_{ij} = b i + A_i + u_{ij}
B = 4 sum_{i=1}^3 (Ybar_{i.} - mean(Y))^2
W = sum_{i=1}^3 sum_{j=1}^4 (Y_{ij} - Ybar_{i.})^2
"""


def answer(request):
    return se.solve(f"{RANDOM_EFFECTS}find {request}", check=False).answers[0]


@pytest.mark.parametrize(
    "request_, expected",
    [
        ("P(W <= 30)", stats.chi2.cdf(7.5, 9)),
        ("P(20 < W < 30)", stats.chi2.cdf(7.5, 9) - stats.chi2.cdf(5, 9)),
        ("P(B > 40) at b = 3", stats.ncx2.sf(40 / 12, 2, 6)),
        ("P(B > c W) at b = 3, c = 2", stats.ncf.sf(3, 2, 9, 6)),
        ("P(B/(B + W) < 1/2) at b = 0", stats.f.cdf(1.5, 2, 9)),
        ("P(W/B >= 2) at b = 0", stats.f.sf(4 / 3, 9, 2)),
    ],
)
def test_chances_agree_with_scipy(request_, expected):
    assert float(answer(request_).decimal) == pytest.approx(expected)


@pytest.mark.parametrize(
    "request_", ["Distribution(B + W) at b = 0", "P(W > Y_{11}^2 + 1)", "P(W/Y_{11}^2 > 1) at b = 0"]
)
def test_unequal_eigenvalues_and_dependent_forms_are_undecided(request_):
    assert answer(request_).status == "undecided"


def test_the_mle_of_a_sequence_of_means():
    problem = read_problem("Y_{ij} ~ N(mu_i, s^2) for i = 1, 2, j = 1, ..., n_i; observe Y = ((4, 7), (5, 9, 10))")
    (Y,), data = problem.variables, Context(problem.context.facts, problem.context.data)
    assert value_of(se.MLE(Y, Symbol("s") ** 2, Symbol("mu")), data) == (Rational(37, 10), Rational(11, 2), 8)
