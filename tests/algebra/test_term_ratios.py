"""A long sum by the ratios of its terms is the sum of those terms."""

import pytest
from sympy import Add, Rational, Symbol, binomial, exp, factorial, gamma

from symest.algebra.calculus.term_ratios import by_term_ratios

k = Symbol("k")
THIRD = Rational(1, 3)


@pytest.mark.parametrize(
    "term",
    [
        binomial(60, k) * THIRD**k * (1 - THIRD) ** (60 - k),
        exp(-5) * Rational(-7, 2) ** (2 * k + 1) / factorial(k),
        binomial(k + 4, 4) * binomial(70, 55 - k) / gamma(k + 2),
    ],
)
def test_it_is_the_sum_of_the_terms(term):
    assert by_term_ratios(term, k, 3, 50) == Add(*(term.subs(k, each) for each in range(3, 51)))


@pytest.mark.parametrize("term", [binomial(40, k), 1 / factorial(k - 4), k * THIRD**k, THIRD ** (k / 2)])
def test_other_terms_are_left_alone(term):
    assert by_term_ratios(term, k, 3, 50) is None
