"""Matrices written out in entries or in blocks. Any other matrix is a single block."""

from collections.abc import Callable
from functools import reduce
from operator import add

from sympy import Expr, S

from symest.algebra.matrices.inverses import InverseAlgebra
from symest.algebra.matrices.words import Polynomial
from symest.algebra.normal_form.forms import Form, Undefined
from symest.errors import Undecided

Blocks = list[list[Polynomial]]
Sizes = list[Expr]


def heights(blocks: Blocks) -> Sizes:
    """The number of rows in each row of blocks.

    >>> from sympy import ImmutableMatrix
    >>> from symest.algebra.signs.domain import Domain
    >>> from symest.algebra.matrices.reading import MatrixAlgebra
    >>> algebra = MatrixAlgebra(Domain())
    >>> blocks = algebra.read(ImmutableMatrix([[1, p], [0, 2]]))
    >>> heights(blocks)
    [1, 1]
    """
    return [row[0].rows for row in blocks]


def widths(blocks: Blocks) -> Sizes:
    """The number of columns in each column of blocks.

    >>> from sympy import ImmutableMatrix
    >>> from symest.algebra.signs.domain import Domain
    >>> from symest.algebra.matrices.reading import MatrixAlgebra
    >>> algebra = MatrixAlgebra(Domain())
    >>> blocks = algebra.read(ImmutableMatrix([[1, p], [0, 2]]))
    >>> widths(blocks)
    [1, 1]
    """
    return [block.columns for block in blocks[0]]


def each(blocks: Blocks, function: Callable[[Polynomial], Polynomial]) -> Blocks:
    """The matrix with `function` applied to every block.

    >>> from sympy import ImmutableMatrix
    >>> from symest.algebra.signs.domain import Domain
    >>> from symest.algebra.matrices.reading import MatrixAlgebra
    >>> algebra = MatrixAlgebra(Domain())
    >>> blocks = algebra.read(ImmutableMatrix([[1, p], [0, 2]]))
    >>> algebra.written(each(blocks, lambda block: block.scaled(2))).tolist()
    [[2, 2*p], [0, 4]]
    """
    return [[function(block) for block in row] for row in blocks]


def whole(blocks: Blocks) -> Polynomial:
    """The only block. Raises Undecided for a matrix that is divided.

    >>> from symest.algebra.signs.domain import Domain
    >>> from symest.algebra.matrices.reading import MatrixAlgebra
    >>> from symest.algebra.matrices.build import matrix
    >>> A = matrix("A", n, n)
    >>> algebra = MatrixAlgebra(Domain())
    >>> algebra.expr(whole(algebra.read(A)))
    A
    """
    if len(blocks) > 1 or len(blocks[0]) > 1:
        raise Undecided("this is not worked out for a matrix that is written out")
    return blocks[0][0]


def transpose(algebra: InverseAlgebra, blocks: Blocks) -> Blocks:
    """The transpose, block by block.

    >>> from sympy import ImmutableMatrix
    >>> from symest.algebra.signs.domain import Domain
    >>> from symest.algebra.matrices.reading import MatrixAlgebra
    >>> algebra = MatrixAlgebra(Domain())
    >>> blocks = algebra.read(ImmutableMatrix([[1, p], [0, 2]]))
    >>> algebra.written(transpose(algebra, blocks)).tolist()
    [[1, 0], [p, 2]]
    """
    return [[algebra.transpose(block) for block in column] for column in zip(*blocks, strict=True)]


def plus(algebra: InverseAlgebra, left: Blocks, right: Blocks) -> Blocks:
    """The sum, in a partition that both can be split into.

    >>> from sympy import ImmutableMatrix
    >>> from symest.algebra.signs.domain import Domain
    >>> from symest.algebra.matrices.reading import MatrixAlgebra
    >>> algebra = MatrixAlgebra(Domain())
    >>> blocks = algebra.read(ImmutableMatrix([[1, p], [0, 2]]))
    >>> algebra.written(plus(algebra, blocks, blocks)).tolist()
    [[2, 2*p], [0, 4]]
    """
    rows, columns = _common(heights(left), heights(right)), _common(widths(left), widths(right))
    left, right = split(algebra, left, rows, columns), split(algebra, right, rows, columns)
    return [[a + b for a, b in zip(one, other, strict=True)] for one, other in zip(left, right, strict=True)]


def times(algebra: InverseAlgebra, left: Blocks, right: Blocks) -> Blocks:
    """The product, in a partition that both can be split into.

    >>> from sympy import ImmutableMatrix
    >>> from symest.algebra.signs.domain import Domain
    >>> from symest.algebra.matrices.reading import MatrixAlgebra
    >>> algebra = MatrixAlgebra(Domain())
    >>> blocks = algebra.read(ImmutableMatrix([[1, p], [0, 2]]))
    >>> algebra.written(times(algebra, blocks, blocks)).tolist()
    [[1, 3*p], [0, 4]]
    """
    for scale, other in ((left, right), (right, left)):
        if len(scale) == len(scale[0]) == 1 and list(scale[0][0].terms) == [()]:
            return each(other, lambda block, by=scale[0][0].terms[()]: block.scaled(by))  # type: ignore[misc]
    inner = _common(widths(left), heights(right))
    left, right = split(algebra, left, heights(left), inner), split(algebra, right, inner, widths(right))
    columns = list(zip(*right, strict=True))
    return [[reduce(add, map(algebra.times, row, column)) for column in columns] for row in left]


def _common(one: Sizes, other: Sizes) -> Sizes:
    """A partition that both can be split into."""
    if one == other or min(len(one), len(other)) == 1:
        return max(one, other, key=len)
    if not all(size.is_Integer for size in one + other):
        raise Undecided("the matrices are divided into blocks in different ways")
    return [S.One] * int(sum(one))


def split(algebra: InverseAlgebra, blocks: Blocks, rows: Sizes, columns: Sizes) -> Blocks:
    """The same matrix in smaller blocks. A matrix that is not 0 or the identity splits only into its entries.

    >>> from symest.algebra.signs.domain import Domain
    >>> from symest.algebra.matrices.reading import MatrixAlgebra
    >>> algebra = MatrixAlgebra(Domain())
    >>> heights(split(algebra, [[algebra.identity(n + 1)]], [n, S.One], [n, S.One]))
    [n, 1]
    """
    if (heights(blocks), widths(blocks)) == (rows, columns):
        return blocks
    if len(blocks) == len(blocks[0]) == 1 and set(blocks[0][0].terms) <= ({()} if rows == columns else set()):
        terms = blocks[0][0].terms
        return [[Polynomial(r, c, terms if j == k else {}) for k, c in enumerate(columns)] for j, r in enumerate(rows)]
    if heights(blocks) == rows:
        return transpose(algebra, split(algebra, transpose(algebra, blocks), columns, rows))
    if set(rows) != {1}:
        raise Undecided("a matrix in blocks meets one that is not divided in the same way")
    lines = [
        [algebra.times(algebra.transpose(algebra.unit(block.rows, S(k + 1))), block) for block in row]
        for row in blocks
        for k in range(row[0].rows)
    ]
    return split(algebra, lines, rows, columns)


def square(algebra: InverseAlgebra, blocks: Blocks) -> Blocks:
    """A square matrix, divided so that its diagonal blocks are square.

    >>> from sympy import ImmutableMatrix
    >>> from symest.algebra.signs.domain import Domain
    >>> from symest.algebra.matrices.reading import MatrixAlgebra
    >>> algebra = MatrixAlgebra(Domain())
    >>> blocks = algebra.read(ImmutableMatrix([[1, p], [0, 2]]))
    >>> heights(square(algebra, blocks))
    [1, 1]
    """
    sizes = _common(heights(blocks), widths(blocks))
    return split(algebra, blocks, sizes, sizes)


def trace(algebra: InverseAlgebra, blocks: Blocks) -> Form:
    """The trace, as a scalar of the algebra's ring.

    >>> from sympy import ImmutableMatrix
    >>> from symest.algebra.signs.domain import Domain
    >>> from symest.algebra.matrices.reading import MatrixAlgebra
    >>> algebra = MatrixAlgebra(Domain())
    >>> blocks = algebra.read(ImmutableMatrix([[1, p], [0, 2]]))
    >>> trace(algebra, blocks)
    3
    """
    return algebra.ring.total(algebra.trace(row[k]) for k, row in enumerate(square(algebra, blocks)))


def inverse(algebra: InverseAlgebra, blocks: Blocks) -> Blocks:
    """The inverse: by the adjugate for entries, and for blocks by the Schur complement of the first.

    >>> from sympy import ImmutableMatrix
    >>> from symest.algebra.signs.domain import Domain
    >>> from symest.algebra.matrices.reading import MatrixAlgebra
    >>> algebra = MatrixAlgebra(Domain())
    >>> blocks = algebra.read(ImmutableMatrix([[1, p], [0, 2]]))
    >>> algebra.written(inverse(algebra, blocks)).tolist()
    [[1, -p/2], [0, 1/2]]
    """
    blocks = square(algebra, blocks)
    if len(blocks) == 1:
        return [[algebra.inverse(blocks[0][0])]]
    if set(heights(blocks)) == {1}:
        adjugate, size = _adjugate(algebra, blocks)
        if size.is_zero:
            raise Undefined("it inverts a singular matrix")
        return each(adjugate, lambda block: block.scaled(1 / size))
    pivot, right, below, complement = _eliminated(algebra, blocks)
    corner = inverse(algebra, complement)
    top, side = times(algebra, right, corner), times(algebra, corner, below)
    first = plus(algebra, pivot, times(algebra, top, below))
    return [first[0] + top[0], *(one + other for one, other in zip(side, corner, strict=True))]


def determinant(algebra: InverseAlgebra, blocks: Blocks) -> Form:
    """The determinant, as a scalar of the algebra's ring.

    >>> from sympy import ImmutableMatrix
    >>> from symest.algebra.signs.domain import Domain
    >>> from symest.algebra.matrices.reading import MatrixAlgebra
    >>> algebra = MatrixAlgebra(Domain())
    >>> blocks = algebra.read(ImmutableMatrix([[1, p], [0, 2]]))
    >>> determinant(algebra, blocks)
    2
    """
    blocks = square(algebra, blocks)
    if len(blocks) == 1:
        return algebra.determinant(blocks[0][0])
    if set(heights(blocks)) == {1}:
        return _adjugate(algebra, blocks)[1]
    triangular = not any(blocks[0][1:]) or not any(row[0] for row in blocks[1:])
    rest = [row[1:] for row in blocks[1:]] if triangular else _eliminated(algebra, blocks)[3]
    return algebra.determinant(blocks[0][0]) * determinant(algebra, rest)


def _eliminated(algebra: InverseAlgebra, blocks: Blocks) -> tuple[Blocks, Blocks, Blocks, Blocks]:
    """For [A B; C D]: A^-1, -A^-1 B, -C A^-1 and D - C A^-1 B."""
    if not blocks[0][0]:
        raise Undecided("a matrix whose first block is 0 is not inverted")
    pivot = algebra.inverse(blocks[0][0])
    negated, top, side = [[pivot.scaled(-1)]], [blocks[0][1:]], [row[:1] for row in blocks[1:]]
    right, below = times(algebra, negated, top), times(algebra, side, negated)
    return [[pivot]], right, below, plus(algebra, [row[1:] for row in blocks[1:]], times(algebra, below, top))


def _adjugate(algebra: InverseAlgebra, blocks: Blocks) -> tuple[Blocks, Form]:
    """The adjugate and the determinant by Faddeev and LeVerrier's recurrence, which divides by no entry."""
    size = len(blocks)
    adjugate = split(algebra, [[algebra.identity(S(size))]], heights(blocks), widths(blocks))
    for step in range(1, size):
        product = times(algebra, blocks, adjugate)
        shift = algebra.scalar(trace(algebra, product) / step, S(size))
        adjugate = plus(algebra, [[shift]], each(product, lambda block: block.scaled(-1)))
    return adjugate, trace(algebra, times(algebra, blocks, adjugate)) / size
