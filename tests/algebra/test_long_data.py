"""Long data and matrices of numbers give what plain arithmetic gives, without a term for each row or entry."""

from fractions import Fraction
from math import fsum, log
from random import Random

import numpy as np
import pytest
import sympy as sp

import symest as se
from symest.algebra.expr.binders import sum_over
from symest.algebra.expr.data_sums import worked_out_on_data
from symest.algebra.expr.values import Listed, Values
from symest.algebra.expr.writing import write_out
from symest.algebra.matrices.nodes import Rank
from symest.algebra.matrices.rational import rational_value
from symest.algebra.normal_form.forms import Undefined
from symest.algebra.numeric.enclosures import Tally

random = Random(3)
DATA = [Fraction(k, 10) for k in random.sample(range(1, 500), 80)]
i, a = sp.symbols("i a")
x, y = sp.IndexedBase(Listed("x", Values(DATA))), sp.IndexedBase("y")


def total(term):
    return sum_over(term, i, 1, len(DATA))


def test_a_sum_of_quotients_stays_an_exact_fraction():
    expected = sum((value - 2) / (value**2 + 1) for value in DATA)
    assert worked_out_on_data(total((x[i] - 2) / (x[i] ** 2 + 1))) == sp.Rational(expected)


def test_a_division_by_zero_is_not_hidden():
    assert write_out(total(1 / (x[i] - sp.Rational(DATA[7])))) is sp.zoo


def test_a_sum_of_logarithms_is_one_certified_number():
    centre = fsum(map(log, DATA)) / len(DATA)
    value = worked_out_on_data(total((sp.log(x[i]) - total(sp.log(x[i])) / len(DATA)) ** 2))
    assert isinstance(value, Tally)
    assert float(value) == pytest.approx(fsum((log(value) - centre) ** 2 for value in DATA))


def test_a_sum_with_unknown_terms_stays_a_sum_but_one_with_a_parameter_does_not():
    assert worked_out_on_data(total(x[i] * y[i])) == total(x[i] * y[i])
    assert worked_out_on_data(total(x[i] - a)) == sp.Rational(sum(DATA)) - len(DATA) * a


def test_matrices_of_numbers_agree_with_sympy():
    first, second = (sp.ImmutableMatrix(4, 4, random.sample(range(-20, 20), 16)) / 3 for _ in range(2))
    written = sp.MatAdd(sp.MatMul(2, sp.Transpose(first), sp.Inverse(second)), sp.MatPow(first, 2), sp.Identity(4))
    expected = 2 * first.T * second.inv() + first**2 + sp.eye(4)
    assert rational_value(written) == expected
    assert [rational_value(kind(written)) for kind in (sp.Trace, sp.Determinant, Rank)] == [
        expected.trace(),
        expected.det(),
        expected.rank(),
    ]
    with pytest.raises(Undefined):
        rational_value(sp.Inverse(sp.ImmutableMatrix([[1, 2], [2, 4]])))


def test_the_variance_about_a_line_in_a_logarithm():
    x, y = [2, 3, 5, 7, 11, 13, 17, 19], [1, 3, 2, 5, 4, 7, 6, 9]
    model = f"x = {tuple(x)}; Y_i ~ N(a + b log(x_i), s^2) for i = 1, ..., 8; observe Y = {tuple(y)}"
    (answer,) = se.solve(f"{model}; find MLE(s^2)").answers
    assert answer.check != "none"
    assert float(answer.decimal) == pytest.approx(np.polyfit(np.log(x), y, 1, full=True)[1][0] / 8)


def test_roots_of_squares_stay_exact_in_a_formula():
    model = "x = (1, 4, 9, 16, 25); Y_i ~ N(a + b sqrt(x_i), s^2) for i = 1, ..., 5"
    (answer,) = se.solve(f"{model}; find MLE(b)").answers
    assert str(answer.value.expand()) == "-Y[1]/5 - Y[2]/10 + Y[4]/10 + Y[5]/5"
