"""What SymPy's matrix expressions lack: scalars made from matrices, stacked sequences, and facts about matrices."""

from functools import lru_cache
from typing import Any

from sympy import Basic, Dummy, Expr, Identity, ImmutableMatrix, MatrixExpr, S

from symest.algebra.expr import bases
from symest.algebra.expr.conditions import Predicate
from symest.algebra.expr.reductions import Reduction

# The size of an identity that is written with none, until it meets a matrix.
ANY_SIZE = Dummy("n")
IDENTITY = Identity(ANY_SIZE)


def is_matrix(expr: Any) -> bool:
    """Whether `expr` is a matrix, and not a scalar.

    >>> is_matrix(Identity(n)), is_matrix(n)
    (True, False)
    """
    return isinstance(expr, MatrixExpr)


@lru_cache(maxsize=1 << 14)
def has_matrices(expr: Basic) -> bool:
    """Whether a matrix is written anywhere in an unfolded `expr`.

    >>> has_matrices(Rank(Identity(n)) + 1)
    True
    """
    return is_matrix(expr) or any(map(has_matrices, expr.args))


def shape_of(expr: Basic) -> tuple[Expr, Expr]:
    """The numbers of rows and of columns. A scalar is 1 x 1.

    >>> shape_of(Identity(n)), shape_of(p)
    ((n, n), (1, 1))
    """
    return (S(expr.shape[0]), S(expr.shape[1])) if is_matrix(expr) else (S.One, S.One)


class OfMatrix(bases.Expr):
    """A real number that depends on the matrix `arg`."""

    is_commutative = True
    is_number = False

    @property
    def arg(self) -> MatrixExpr:
        return self.args[0]


class Scalar(OfMatrix):
    """The one entry of a 1 x 1 matrix, such as x^T A y. It prints as the matrix does."""

    def _sympystr(self, printer: Any) -> str:
        return f"Trace({printer._print(self.arg)})"

    def _latex(self, printer: Any) -> str:
        return rf"\left({printer._print(self.arg)}\right)"


class Entry(OfMatrix):
    """Entry(matrix, row, column), counted from 1."""


class Rank(OfMatrix):
    pass


class Column(bases.MatrixExpr, Reduction):
    """Column(term, (i, 1, size)): the terms of a sequence, one under another. It binds its index, as a Sum does."""

    __new__ = Reduction.__new__
    is_commutative = False

    @property
    def shape(self) -> tuple[Expr, Expr]:
        return self.size, S.One

    def of(self, items: list[Expr]) -> Expr:
        return ImmutableMatrix(items)


class Unit(bases.MatrixExpr):
    """Unit(size, k): column k of the identity. An entry of a matrix is a product with such columns."""

    @property
    def shape(self) -> tuple[Expr, Expr]:
        return self.args[0], S.One


class Opaque(bases.MatrixExpr):
    """A matrix whose meaning lies above algebra, which knows only its shape and whether it is semidefinite."""

    @property
    def semidefinite(self) -> bool:
        return False


class Diagonal(bases.MatrixExpr):
    """The square matrix with the column `args[0]` on its diagonal."""

    @property
    def shape(self) -> tuple[Expr, Expr]:
        return (S(self.args[0].rows),) * 2


class Gradient(bases.MatrixExpr):
    """Gradient(scalar, symbol): the partial derivatives by each entry of a matrix symbol, laid out as it is."""

    @property
    def shape(self) -> tuple[Expr, Expr]:
        return self.args[1].shape


class MatrixPredicate(Predicate):
    """A fact about the matrix `args[0]`."""


class SameMatrix(MatrixPredicate):
    """SameMatrix(left, right). SymPy's Eq decides such equations wrongly when it is rebuilt."""


class Symmetric(MatrixPredicate):
    """The fact that a matrix equals its transpose.

    >>> A = se.ConstantMatrix("A", n, n)
    >>> se.prove(A.T, A, assume=[se.Symmetric(A)]).status
    'proved'
    """


class PositiveSemidefinite(MatrixPredicate):
    """The fact that a matrix is symmetric, with no negative eigenvalue.

    >>> A = se.ConstantMatrix("A", n, n)
    >>> se.prove(A.T, A, assume=[se.PositiveSemidefinite(A)]).status
    'proved'
    """


class PositiveDefinite(MatrixPredicate):
    """The fact that a matrix is symmetric, with positive eigenvalues.

    >>> A = se.ConstantMatrix("A", n, n)
    >>> se.prove(A.T * A.I, Identity(n), assume=[se.PositiveDefinite(A)]).status
    'proved'
    """


class Invertible(MatrixPredicate):
    """The fact that a square matrix has an inverse.

    >>> A = se.ConstantMatrix("A", n, n)
    >>> se.prove((2 * A).I, A.I / 2, assume=[se.Invertible(A)]).status
    'proved'
    """


class Idempotent(MatrixPredicate):
    """The fact that a matrix equals its square.

    >>> A = se.ConstantMatrix("A", n, n)
    >>> se.prove(A**3, A, assume=[se.Idempotent(A)]).status
    'proved'
    """


class Orthogonal(MatrixPredicate):
    """The fact that a square matrix has its transpose as its inverse.

    >>> A = se.ConstantMatrix("A", n, n)
    >>> se.prove(A.T * A, Identity(n), assume=[se.Orthogonal(A)]).status
    'proved'
    """


class FullColumnRank(MatrixPredicate):
    """The fact that the columns of a matrix are linearly independent. Full row rank is said of the transpose.

    >>> A = se.ConstantMatrix("A", n, p)
    >>> se.prove(A.T * A * (A.T * A).I * A.T, A.T, assume=[se.FullColumnRank(A)]).status
    'proved'
    """
