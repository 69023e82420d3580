"""Random vectors, named matrices, and quantities whose value is a matrix."""

from typing import Any

from sympy import Basic, Expr, MatMul, MatrixBase, MatrixExpr, S, Tuple
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import rebuild
from symest.algebra.expr.exact import exact
from symest.algebra.matrices.build import alike, collapse, fit, matrix, written_out
from symest.algebra.matrices.nodes import Column, Opaque, PositiveSemidefinite, is_matrix, shape_of
from symest.errors import InvalidQuestion
from symest.model.law import Law
from symest.model.quantities import (
    MLE,
    OLS,
    WLS,
    Argmin,
    Bias,
    Covariance,
    Expectation,
    Information,
    Quantity,
    Solve,
    Variance,
)
from symest.model.sequences import Sequence, new_identity
from symest.model.variables import Definition, Variable


class VectorMoments(Law):
    """VectorMoments(mean, covariance): any law of a column with this mean and this covariance matrix."""

    @property
    def mean(self) -> MatrixExpr:
        return self.args[0]

    @property
    def covariance(self) -> MatrixExpr:
        return self.args[1]

    def conditions(self) -> tuple[Boolean, ...]:
        scale, rest = self.covariance.as_coeff_matrices() if isinstance(self.covariance, MatMul) else (S.One, [])
        root, exponent = scale.as_base_exp()
        if root.is_Symbol and exponent in (1, 2) and not any(part.has(root) for part in (self.mean, *rest)):
            unscaled = rest[0] if len(rest) == 1 else MatMul(*rest)
            return (root > 0,) if unscaled.is_Identity else (root > 0, PositiveSemidefinite(unscaled))
        return () if self.covariance.is_Identity else (PositiveSemidefinite(self.covariance),)

    def contains(self, x: Expr) -> Boolean:
        return S.true


class VectorNormal(VectorMoments):
    """The multivariate normal law."""


class MatrixValued(Opaque):
    """MatrixValued(quantity, rows, columns) lets a quantity stand in a product. With a value, it is the value."""

    def __new__(cls, quantity: Basic, rows: Expr, columns: Expr) -> Any:
        return (
            Basic.__new__(cls, quantity, rows, columns)
            if isinstance(quantity, Quantity)
            else fit(quantity, rows, columns)
        )

    @property
    def shape(self) -> tuple[Expr, Expr]:
        return self.args[1], self.args[2]

    @property
    def semidefinite(self) -> bool:
        return isinstance(self.args[0], Variance)

    def doit(self, **hints: Any) -> Any:
        # SymPy's operators call doit on each product that they build, which is no request to evaluate.
        return self

    def _sympystr(self, printer: Any) -> str:
        return printer._print(self.args[0])

    _latex = _sympystr


def shaped(quantity: Quantity) -> Expr:
    """A quantity with the shape of its value: Var of a column is a square matrix. A scalar one is left alone.

    >>> shaped(Variance(RandomMatrix("Y", n))).shape
    (n, n)
    """
    quantity = exact(quantity)
    quantity = rebuild(quantity, [shaped(arg) if isinstance(arg, Quantity) else arg for arg in quantity.args])
    rows, columns = _value_shape(quantity)
    return quantity if (rows, columns) == (1, 1) else MatrixValued(quantity, rows, columns)


def _value_shape(quantity: Quantity) -> tuple[Expr, Expr]:
    first = quantity.args[0]
    if isinstance(quantity, OLS | WLS | MLE | Argmin | Solve):
        return shape_of(quantity.args[1])
    if isinstance(quantity, Information) and isinstance(quantity.target, Tuple):
        return S(len(quantity.target)), S(len(quantity.target))
    if isinstance(quantity, Expectation | Bias):
        return shape_of(first if isinstance(quantity, Expectation) else alike(*quantity.args)[0])
    if isinstance(quantity, Variance | Covariance):
        shapes = [shape_of(side) for side in quantity.args[: quantity.arity]]
        if any(columns != 1 for _, columns in shapes):
            raise InvalidQuestion("a covariance matrix is that of columns, not of rows or matrices")
        return shapes[0][0], shapes[-1][0]
    return S.One, S.One


def named(name: str, body: Expr) -> Expr:
    """`body`, called `name` in worked steps. It may be a matrix or a scalar.

    >>> se.value(named("T", 2 * mu) + 1)
    2*mu + 1
    """
    return matrix(Definition(name, collapse(body)), *shape_of(body))


def as_matrix(value: Any) -> Expr:
    """A caller's rows, list (a column), array, Sequence or SymPy matrix, as a matrix expression.

    >>> as_matrix([1, mu]).shape
    (2, 1)
    """
    if isinstance(value, Sequence):
        return Column(value.term, (value.index, 1, value.size))
    if isinstance(value, MatrixBase) or (hasattr(value, "__array__") and not isinstance(value, Basic)):
        value = value.tolist()
    if isinstance(value, list | tuple | Tuple):
        return written_out(row if isinstance(row, list | tuple | Tuple) else [row] for row in value)
    return exact(value)


def ConstantMatrix(name: str, rows: Any, columns: Any = 1) -> Expr:
    """A constant matrix, or with no `columns` a column.

    >>> ConstantMatrix("X", n, p).T.shape
    (p, n)
    """
    return matrix(name, rows, columns)


def RandomMatrix(name: str, rows: Any, columns: Any = 1) -> Expr:
    """A random matrix or column with finite moments and any joint law.

    >>> RandomMatrix("Y", n).shape
    (n, 1)
    """
    return matrix(Variable(name), rows, columns)


def RandomVector(
    name: str, size: Any, mean: Any, covariance: Any, normal: bool = False, independent: bool = True
) -> Expr:
    """A random column with this mean and covariance matrix. With `normal`, it is multivariate normal.

    Each call makes a new one.

    >>> se.expectation(RandomVector("u", n, ConstantMatrix("b", n), ConstantMatrix("V", n, n)))
    b
    """
    return declared_vector(name, size, mean, covariance, normal, independent, new_identity())


def declared_vector(
    name: str, size: Any, mean: Any, covariance: Any, normal: bool = False, independent: bool = True, identity: int = 0
) -> Expr:
    """The random column that a text declares, which is the same each time that the declaration is read.

    >>> len({declared_vector("u", 2, [1, mu], [[1, 0], [0, 1]]) for _ in range(2)})
    1
    """
    size = exact(size)
    parameters = fit(as_matrix(mean), size, S.One), fit(as_matrix(covariance), size, size)
    if not is_matrix(parameters[0]):
        raise InvalidQuestion("a random vector has at least two entries")
    law = (VectorNormal if normal else VectorMoments)(*parameters)
    return matrix(Variable(name, law, independent=independent, identity=identity), size)
