"""A regressor such as log(x) keeps its sums whole, and a collinearity among such regressors is still seen."""

import random

import numpy as np
import pytest
from scipy import stats

import symest as se

RANDOM = random.Random(2)
X, Y = ([RANDOM.randint(11, 999) / 10 for _ in range(18)] for _ in range(2))


def answers(mean, question):
    model = f"x = {tuple(X)}; Y_i ~ N({mean}, s^2) for i = 1, ..., {len(X)}; observe Y = {tuple(Y)}"
    return se.solve(f"{model}; find {question}").answers


def test_a_line_in_the_logarithm_agrees_with_scipy():
    slope, interval = answers("a + b log(x_i)", "OLS(b), CI(b, 0.9)")
    fit = stats.linregress(np.log(X), Y)
    reach = stats.t.ppf(0.95, len(X) - 2) * fit.stderr
    assert (slope.status, float(slope.decimal)) == ("exact", pytest.approx(fit.slope))
    assert [float(end) for end in interval.at] == pytest.approx([fit.slope - reach, fit.slope + reach])


def test_collinear_logarithms():
    (answer,) = answers("a + b log(x_i) + c log(2 x_i)", "OLS(b)")
    assert "collinear" in answer.message
