import pickle

import pytest
from sympy import Identity, S, ZeroMatrix, symbols

from symest.algebra.expr.binders import substitute
from symest.algebra.matrices import build as b
from symest.algebra.matrices.nodes import IDENTITY, SameMatrix, Scalar
from symest.errors import InvalidQuestion
from symest.model.quantities import Expectation, Variance
from symest.model.variables import unfold
from symest.model.vectors import RandomVector, named, shaped

n, p, m, sigma = symbols("n p m sigma")
X, A, y = b.matrix("X", n, p), b.matrix("A", n, n), b.matrix("y", n)
error = RandomVector("e", n, 0, b.times(sigma**2, IDENTITY))


@pytest.mark.parametrize(
    "expr",
    [
        b.minus(IDENTITY, b.times(X, b.inverse(b.times(b.transpose(X), X)), b.transpose(X))),
        b.trace(b.power(A, 2)) * b.determinant(A) + b.norm(y) + b.entry(y, 2) + b.rank(X),
        b.times(A, b.transpose(y), y, b.diagonal(y)),
        b.written_out([[b.ones(n), X]]),
        b.written_out([[A, 0], [0, A]]),
        b.written_out([[n, 1], [2, p]]),
        b.relate(b.times(b.transpose(X), y), "=", S.Zero),
        b.relate(A, "<=", IDENTITY),
        b.times(A, shaped(Variance(error))),
        b.gradient(b.norm(y), y),
    ],
)
def test_expressions_survive_substitution_and_pickling(expr):
    renamed = substitute(expr, {n: m})
    assert renamed != expr
    assert substitute(renamed, {m: n}) == expr == pickle.loads(pickle.dumps(expr))


def test_zero_and_identity_fit_any_shape():
    assert b.plus(A, IDENTITY).args[1] == Identity(n)
    assert b.relate(X, "=", S.Zero) == SameMatrix(X, ZeroMatrix(n, p))
    assert b.times(IDENTITY, X, IDENTITY).args == (Identity(n), X, Identity(p))


def test_a_one_by_one_matrix_is_a_scalar():
    assert isinstance(b.times(b.transpose(y), A, y), Scalar)
    assert b.times(A, b.transpose(y), y).shape == (n, n)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: b.times(X, X), r"multiply a matrix of shape n x p \(X\) by a matrix of shape n x p"),
        (lambda: b.plus(X, IDENTITY), "add a matrix of shape n x p .* and an identity"),
        (lambda: b.plus(A, S.One), "and a scalar"),
        (lambda: b.inverse(X), "only a square matrix has an inverse"),
        (lambda: b.trace(IDENTITY), "cannot be told"),
        (lambda: b.entry(y, 0), "no entry 0"),
        (lambda: shaped(Variance(X)), "that of columns"),
    ],
)
def test_shapes_that_do_not_fit_are_named(build, message):
    with pytest.raises(InvalidQuestion, match=message):
        build()


def test_a_quantity_gives_way_to_its_value_and_a_name_to_its_body():
    assert substitute(b.times(A, shaped(Variance(error))), {Variance(error): A}) == b.times(A, A)
    assert unfold(b.transpose(named("H", b.times(A, A)))) == b.transpose(b.times(A, A))


def test_a_quantity_takes_its_shape_from_those_inside_it():
    assert shaped(Variance(Expectation(error))).shape == (n, n)
