"""Sums over a sequence of vectors, against the same sums written out on numbers."""

import random

import pytest
from sympy import IndexedBase, S, Symbol, exp, log

from symest.algebra.expr.binders import substitute, sum_over
from symest.algebra.matrices.build import divide, gradient, inverse, matrix, minus, plus, times, transpose
from symest.algebra.matrices.normal import same
from symest.algebra.matrices.sums import matrix_sum, vector_at
from symest.algebra.signs.domain import Domain
from symest.errors import Undecided
from symest.model.context import Context
from symest.proof import decide
from symest.results.records import Claim

i, j, n, p = map(Symbol, "ijnp")
X, A, b = matrix("x", n, p), matrix("A", p, p), matrix("b", p)
x, y, w = vector_at(X, i), IndexedBase("y")[i], IndexedBase("w")[i]
t = transpose


def total(*factors):
    term = times(*factors)
    return matrix_sum(term, i, n) if term.is_Matrix else sum_over(term, i, 1, n)


mean, fit = divide(total(x), n), times(t(x), b)
centred = minus(x, mean)
TRUE = {
    "scatter": (total(centred, t(centred)), minus(total(x, t(x)), times(n, mean, t(mean)))),
    "centred": (total(centred), times(S.Zero, b)),
    "estimate": (
        times(inverse(total(x, t(x))), total(x, fit + y)),
        plus(b, times(inverse(total(x, t(x))), total(x, y))),
    ),
    "weighted": (times(inverse(total(w, x, t(x))), total(w, x, fit)), b),
    "weighted twice": (total(w, x, y - fit), minus(total(w * y, x), times(total(w, x, t(x)), b))),
    "squares": (total((y - fit) ** 2), total(y**2) - 2 * times(t(total(y, x)), b) + times(t(b), total(x, t(x)), b)),
    "weighted squares": (total(w * fit**2), times(t(b), total(w, x, t(x)), b)),
    "weighted products": (total(w * y * fit), times(t(total(w * y, x)), b)),
    "leverage": (total(t(x), inverse(total(x, t(x))), x), p),
    "normal equations": (gradient(total((y - fit) ** 2), b), total(-2 * (y - fit), x)),
    "logistic": (gradient(total(y * fit - log(1 + exp(fit))), b), total(y - exp(fit) / (1 + exp(fit)), x)),
    "split weights": (total(w + y, x, t(x)), plus(total(w, x, t(x)), total(y, x, t(x)))),
}


@pytest.mark.parametrize(("left", "right"), TRUE.values(), ids=TRUE)
def test_an_identity_is_proved_and_its_double_is_refuted(left, right):
    assert same(left, right, Domain([n >= 1])) is not None
    wrong = plus(right, b) if right.is_Matrix and right.shape == b.shape else times(2, right)
    assert same(left, wrong, Domain([n >= 1])) is None
    assert decide(Claim(left, wrong), Context()).status == "refuted"


def test_a_sum_equals_its_terms_written_out():
    """Each product of two sums of vectors and scalars, at n = 2, by the second opinion."""
    rows, chance = matrix("x", 2, p), random.Random(1)
    v = vector_at(rows, i)
    columns = [v, times(A, v), minus(v, b), times(y, v), times(v, t(v), b), b]
    for _ in range(8):
        left, right = chance.choices(columns, k=2)
        term = chance.choice([times(w, left), times(left, t(right)), times(w, t(left), A)])
        written = plus(*(substitute(term, {i: S(k)}) for k in (1, 2)))
        assert decide(Claim(matrix_sum(term, i, S(2)), written), Context()).status != "refuted"
        assert decide(Claim(matrix_sum(term, i, S(2)), times(2, written)), Context()).status == "refuted"


@pytest.mark.parametrize("term", [inverse(plus(A, times(x, t(x)))), vector_at(X, i + 1)])
def test_a_sum_that_is_no_product_is_undecided(term):
    with pytest.raises(Undecided):
        matrix_sum(term, i, n)
