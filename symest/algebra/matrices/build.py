"""Matrix expressions as written, with their shapes checked.

Every builder also takes scalars, and gives a scalar in place of a 1 x 1 matrix. 0 and IDENTITY fit any shape.
"""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

from sympy import (
    Abs,
    Add,
    Basic,
    BlockMatrix,
    Determinant,
    Expr,
    Identity,
    ImmutableMatrix,
    Inverse,
    MatAdd,
    MatMul,
    MatPow,
    MatrixSymbol,
    Mul,
    OneMatrix,
    S,
    Symbol,
    Trace,
    Transpose,
    ZeroMatrix,
)
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import substitute
from symest.algebra.expr.exact import exact
from symest.algebra.matrices.nodes import (
    ANY_SIZE,
    Column,
    Diagonal,
    Entry,
    FullColumnRank,
    Gradient,
    MatrixPredicate,
    PositiveDefinite,
    PositiveSemidefinite,
    Rank,
    SameMatrix,
    Scalar,
    is_matrix,
    shape_of,
)
from symest.errors import InvalidQuestion

_SCALAR = (S.One, S.One)


def matrix(label: Symbol | str, rows: Any, columns: Any = 1) -> Expr:
    """A named matrix or column. The label is a plain symbol, a Variable or a Definition.

    >>> matrix("X", n, 2).shape
    (n, 2)
    """
    label = Symbol(label) if isinstance(label, str) else label
    shape = exact(rows), exact(columns)
    for size in shape:
        if size.is_number and not (size.is_Integer and size > 0):
            raise InvalidQuestion(f"the size of a matrix must be a positive integer, not {size}")
    return label if shape == _SCALAR else MatrixSymbol(label, *shape)


def ones(rows: Any, columns: Any = 1) -> Expr:
    """A column, or a matrix, of ones.

    >>> ones(n).shape, ones(1)
    ((n, 1), 1)
    """
    return collapse(OneMatrix(rows, columns))


def collapse(expr: Expr) -> Expr:
    """A 1 x 1 matrix as the scalar that it is. Anything else is left alone.

    >>> collapse(ImmutableMatrix([[p]]))
    p
    """
    if not is_matrix(expr) or expr.shape != _SCALAR:
        return expr
    if isinstance(expr, ImmutableMatrix | Identity | OneMatrix | ZeroMatrix):
        return expr[0, 0]
    return Scalar(expr)


def fit(expr: Expr, rows: Expr, columns: Expr) -> Expr:
    """`expr` with this shape: 0 and a multiple of IDENTITY take it, and anything else must have it.

    >>> fit(S.Zero, n, n).shape
    (n, n)
    """
    if expr is S.Zero and (rows, columns) != _SCALAR:
        return ZeroMatrix(rows, columns)
    if _unsized(expr) and rows == columns:
        expr = collapse(substitute(expr, {ANY_SIZE: S(rows)}))
    if shape_of(expr) != (rows, columns):
        raise InvalidQuestion(f"expected {_a_shape((rows, columns))}, not {_described(expr)}")
    return expr


def alike(*terms: Expr, action: str = "compare") -> list[Expr]:
    """The terms fitted to their common shape.

    >>> A = matrix("A", n, n)
    >>> [term.shape for term in alike(A, S.Zero)]
    [(n, n), (n, n)]
    """
    terms = tuple(map(collapse, terms))
    sized = [term for term in terms if term is not S.Zero and not _unsized(term)] or list(filter(_unsized, terms))
    rows, columns = shape_of(sized[0]) if sized else _SCALAR
    for term in terms:
        if term is not S.Zero and shape_of(term) != (rows, columns) and not (_unsized(term) and rows == columns):
            raise InvalidQuestion(f"cannot {action} {_described(sized[0])} and {_described(term)}")
    return [fit(term, rows, columns) for term in terms]


def plus(*terms: Expr) -> Expr:
    """The sum of terms of one shape.

    >>> A = matrix("A", n, n)
    >>> plus(A, transpose(A))
    A + A.T
    """
    fitted = alike(*terms, action="add")
    if not any(map(is_matrix, fitted)):
        return Add(*fitted)
    parts = [part for term in fitted for part in (term.args if isinstance(term, MatAdd) else (term,))]
    return parts[0] if len(parts) == 1 else MatAdd(*parts)


def minus(left: Expr, right: Expr) -> Expr:
    """The difference of two terms of one shape.

    >>> A = matrix("A", n, n)
    >>> minus(A, transpose(A))
    A - A.T
    """
    left, right = alike(left, right, action="subtract")
    return plus(left, times(S.NegativeOne, right))


def times(*factors: Expr) -> Expr:
    """The product of a whole row of factors, since in A x^T x the last two make a scalar.

    >>> x = matrix("x", n)
    >>> times(x, transpose(x)).shape
    (n, n)
    """
    parts = [part for factor in map(collapse, factors) for part in _factors(factor)]
    scalars = [part for part in parts if not is_matrix(part)]
    chain = [part for part in parts if is_matrix(part)]
    if _first_misfit(chain) is not None:
        chain = _without_scalar_runs(chain, scalars)
    chain = _sized_chain(chain)
    coefficient = Mul(*scalars)
    if not chain:
        return coefficient
    if (chain[0].rows, chain[-1].cols) == _SCALAR:
        return coefficient * Scalar(_product(chain))
    return _product(chain if coefficient is S.One else [coefficient, *chain])


def product_of(*factors: Expr) -> Expr:
    """A product as a formula would show it: 0 if a factor is, and with no identity beside another matrix.

    >>> A = matrix("A", n, n)
    >>> product_of(Identity(n), A)
    A
    """
    if any(factor is S.Zero or isinstance(factor, ZeroMatrix) for factor in factors):
        return S.Zero
    kept = [factor for factor in factors if not isinstance(factor, Identity)]
    return times(*(kept if any(map(is_matrix, kept)) else factors))


def divide(numerator: Expr, denominator: Expr) -> Expr:
    """A matrix or a scalar over a scalar.

    >>> A = matrix("A", n, n)
    >>> divide(A, n)
    1/n*A
    """
    if is_matrix(collapse(denominator)):
        raise InvalidQuestion(f"cannot divide by {_described(denominator)}: multiply by an inverse")
    return times(1 / collapse(denominator), numerator)


def transpose(expr: Expr) -> Expr:
    """The transpose. A scalar is its own.

    >>> x = matrix("x", n)
    >>> transpose(x).shape
    (1, n)
    """
    return Transpose(expr) if is_matrix(collapse(expr)) else collapse(expr)


def inverse(expr: Expr) -> Expr:
    """The inverse of a square matrix, or the reciprocal of a scalar.

    >>> A = matrix("A", n, n)
    >>> inverse(A), inverse(n)
    (A**(-1), 1/n)
    """
    return power(expr, S.NegativeOne)


def power(base: Expr, exponent: Any) -> Expr:
    """The power. A fractional one is that of a positive semidefinite matrix, and is positive semidefinite itself.

    >>> A = matrix("A", n, n)
    >>> power(A, 2)
    A**2
    """
    base, exponent = collapse(base), collapse(exact(exponent))
    if is_matrix(exponent):
        raise InvalidQuestion(f"an exponent must be a scalar, not {_described(exponent)}")
    if not is_matrix(base):
        return base**exponent
    _need_square(base, "an inverse" if exponent == -1 else "powers")
    return Inverse(base) if exponent == -1 else MatPow(base, exponent)


def trace(expr: Expr) -> Expr:
    """The trace of a square matrix. A scalar is its own.

    >>> A = matrix("A", n, n)
    >>> trace(A)
    Trace(A)
    """
    return Trace(_need_size(_need_square(expr, "a trace"))) if is_matrix(collapse(expr)) else collapse(expr)


def determinant(expr: Expr) -> Expr:
    """The determinant of a square matrix. A scalar is its own.

    >>> A = matrix("A", n, n)
    >>> determinant(A)
    Determinant(A)
    """
    if not is_matrix(collapse(expr)):
        return collapse(expr)
    return Determinant(_need_size(_need_square(expr, "a determinant")))


def rank(expr: Expr) -> Expr:
    """The rank, unevaluated.

    >>> A = matrix("A", n, n)
    >>> rank(A)
    Rank(A)
    """
    return Rank(_need_size(expr) if is_matrix(expr) else ImmutableMatrix([[expr]]))


def norm(expr: Expr) -> Expr:
    """The Euclidean length of a row or a column.

    >>> x = matrix("x", n)
    >>> norm(x)
    sqrt(Trace(x.T*x))
    """
    rows, columns = shape_of(expr)
    if (rows, columns) == _SCALAR:
        return Abs(collapse(expr))
    if 1 not in (rows, columns):
        raise InvalidQuestion(f"only a vector has a length, not {_described(expr)}")
    return (times(transpose(expr), expr) if columns == 1 else times(expr, transpose(expr))) ** S.Half


def entry(expr: Expr, *position: Any) -> Expr:
    """One entry, counted from 1: entry(A, i, j), or entry(v, i) of a row or a column.

    >>> A = matrix("A", n, n)
    >>> entry(A, 1, 2)
    Entry(A, 1, 2)
    """
    shape, place = shape_of(expr), tuple(map(exact, position))
    if len(place) == 1 and 1 in shape:
        place = (*place, S.One) if shape[1] == 1 else (S.One, *place)
    if len(place) != 2:
        raise InvalidQuestion(f"an entry of {_described(expr)} has two subscripts")
    for at, size in zip(place, shape, strict=True):
        if at.is_number and (not at.is_Integer or at < 1 or (at - size).is_positive):
            raise InvalidQuestion(f"there is no entry {', '.join(map(str, position))} in {_described(expr)}")
    if isinstance(expr, Column):
        return substitute(expr.term, {expr.index: place[0]})
    return Entry(expr, *place) if is_matrix(expr) else expr


def diagonal(column: Expr) -> Expr:
    """The square matrix with this column on its diagonal.

    >>> x = matrix("x", n)
    >>> diagonal(x).shape
    (n, n)
    """
    if shape_of(column)[1] != 1:
        raise InvalidQuestion(f"a diagonal is given as a column, not as {_described(column)}")
    return Diagonal(column) if is_matrix(column) else column


def gradient(function: Expr, by: MatrixSymbol) -> Expr:
    """The partial derivatives of a scalar by the entries of a matrix, unevaluated and laid out as it is.

    >>> A = matrix("A", n, n)
    >>> gradient(trace(A), A).shape
    (n, n)
    """
    if is_matrix(collapse(function)):
        raise InvalidQuestion(f"only a scalar has a gradient, not {_described(function)}")
    return Gradient(collapse(function), by)


def written_out(rows: Iterable[Iterable[Any]]) -> Expr:
    """A matrix from its rows of entries, or of blocks.

    >>> written_out([[1, p], [0, 2]]).tolist()
    [[1, p], [0, 2]]
    """
    cells = [[collapse(exact(cell)) for cell in row] for row in rows]
    if len({len(row) for row in cells}) != 1 or not cells[0]:
        raise InvalidQuestion("the rows of a matrix must have the same number of entries")
    if len(cells) == len(cells[0]) == 1:
        return cells[0][0]
    if not any(is_matrix(cell) for row in cells for cell in row):
        return ImmutableMatrix(cells)
    heights, widths = _block_sizes(cells)
    blocks = [
        [fit(cell, h, w) for cell, w in zip(row, widths, strict=True)] for row, h in zip(cells, heights, strict=True)
    ]
    return BlockMatrix([[cell if is_matrix(cell) else ImmutableMatrix([[cell]]) for cell in row] for row in blocks])


def relate(left: Expr, relation: str, right: Expr) -> Boolean:
    """The condition `left relation right`. Between matrices, < and <= are the positive semidefinite order.

    >>> A = matrix("A", n, n)
    >>> relate(A, ">", S.Zero)
    PositiveDefinite(A)
    """
    left, right = alike(left, right)
    if not is_matrix(left):
        return Relational(left, right, "==" if relation == "=" else relation, evaluate=False)
    if relation in ("=", "!="):
        return SameMatrix(left, right) if relation == "=" else ~SameMatrix(left, right)
    lesser, greater = (left, right) if "<" in relation else (right, left)
    gap = greater if isinstance(lesser, ZeroMatrix) else minus(greater, lesser)
    return having(PositiveSemidefinite if "=" in relation else PositiveDefinite, gap)


def having(quality: type[MatrixPredicate], expr: Expr) -> Boolean:
    """The fact that the matrix has this quality, once its shape allows it.

    >>> A = matrix("A", n, n)
    >>> having(PositiveDefinite, A)
    PositiveDefinite(A)
    """
    expr = expr if is_matrix(expr) else ImmutableMatrix([[expr]])
    return quality(expr if quality is FullColumnRank else _need_square(expr, "this property"))


def _block_sizes(cells: list[list[Expr]]) -> tuple[list[Expr], list[Expr]]:
    """The height of each row of blocks and the width of each column. An unsized identity is square."""
    placed = [(r, c, cell) for r, row in enumerate(cells) for c, cell in enumerate(row) if cell is not S.Zero]
    heights = {r: shape_of(cell)[0] for r, _, cell in placed if not _unsized(cell)}
    widths = {c: shape_of(cell)[1] for _, c, cell in placed if not _unsized(cell)}
    for r, c, cell in placed:
        if _unsized(cell) and (r in heights or c in widths):
            widths.setdefault(c, heights.setdefault(r, widths.get(c)))
    if len(heights) < len(cells) or len(widths) < len(cells[0]):
        raise InvalidQuestion("the sizes of the blocks cannot be told")
    return [heights[r] for r in sorted(heights)], [widths[c] for c in sorted(widths)]


def _factors(expr: Expr) -> Sequence[Expr]:
    return expr.args if isinstance(expr, MatMul) else (expr,)


def _product(factors: list[Expr]) -> Expr:
    return factors[0] if len(factors) == 1 else MatMul(*factors)


def _first_misfit(chain: list[Expr]) -> tuple[Expr, Expr] | None:
    sized = [factor for factor in chain if not _unsized(factor)]
    return next(((a, b) for a, b in itertools.pairwise(sized) if a.cols != b.rows), None)


def _without_scalar_runs(chain: list[Expr], scalars: list[Expr]) -> list[Expr]:
    """Move each run from a row to a column into `scalars`."""
    kept: list[Expr] = []
    for factor in chain:
        kept.append(factor)
        starts = [k for k, earlier in enumerate(kept) if earlier.rows == 1]
        if factor.cols == 1 and starts and _first_misfit(kept[starts[-1] :]) is None:
            scalars.append(times(*kept[starts[-1] :]))
            del kept[starts[-1] :]
    if misfit := _first_misfit(kept):
        raise InvalidQuestion(f"cannot multiply {_described(misfit[0])} by {_described(misfit[1])}")
    return kept


def _sized_chain(chain: list[Expr]) -> list[Expr]:
    size = next((factor.rows for factor in chain if not _unsized(factor)), ANY_SIZE)
    sized = []
    for factor in chain:
        sized.append(substitute(factor, {ANY_SIZE: S(size)}) if _unsized(factor) else factor)
        size = sized[-1].cols
    return sized


def _unsized(expr: Basic) -> bool:
    return is_matrix(expr) and expr.rows == ANY_SIZE


def _need_square(expr: Expr, what: str) -> Expr:
    if expr.rows != expr.cols:
        raise InvalidQuestion(f"only a square matrix has {what}, not {_described(expr)}")
    return expr


def _need_size(expr: Expr) -> Expr:
    if _unsized(expr):
        raise InvalidQuestion("the size of this identity matrix cannot be told: write it as I_n")
    return expr


def _described(expr: Expr) -> str:
    if _unsized(expr):
        return "an identity matrix"
    return _a_shape(shape_of(expr)) + (f" ({expr.name})" if isinstance(expr, MatrixSymbol) else "")


def _a_shape(shape: tuple[Expr, Expr]) -> str:
    return "a scalar" if shape == _SCALAR else f"a matrix of shape {shape[0]} x {shape[1]}"
