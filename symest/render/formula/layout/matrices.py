"""Matrices and vectors. Their factors keep their order."""

from sympy import (
    BlockMatrix,
    Determinant,
    Expr,
    Identity,
    MatAdd,
    MatMul,
    MatPow,
    MatrixBase,
    MatrixSymbol,
    Mul,
    OneMatrix,
    Trace,
    Transpose,
    ZeroMatrix,
)

from symest.algebra.matrices.nodes import Column, Diagonal, Entry, Gradient, Rank, SameMatrix, Scalar, Unit
from symest.model.vectors import MatrixValued
from symest.render.formula.boxes import (
    DOTS,
    Box,
    Digits,
    Fence,
    Glyph,
    Grid,
    Level,
    Scripts,
    call,
    fenced,
    negated,
    raised,
    without_minus,
)
from symest.render.formula.layout.arithmetic import added, multiplied
from symest.render.formula.layout.conditions import related
from symest.render.formula.layout.core import MAX_LISTED, box_of, indices, subscripted
from symest.render.formula.layout.functions import derivative_box
from symest.render.formula.layout.sums import all_terms


@box_of.register
def _transparent(node: MatrixSymbol | Scalar | MatrixValued) -> Box:
    return box_of(node.args[0])


@box_of.register
def _column(node: Column) -> Box:
    if node.term.is_Indexed and node.term.indices == (node.index,):
        return box_of(node.term.base)
    return raised(Fence(all_terms(node)), Glyph("⊤"))


@box_of.register
def _sum(node: MatAdd) -> Box:
    terms = list(map(box_of, node.args))
    first = next((position for position, term in enumerate(terms) if without_minus(term) is None), 0)
    return added([terms[first], *terms[:first], *terms[first + 1 :]])


@box_of.register
def _product(node: MatMul) -> Box:
    scale = Mul(*(factor for factor in node.args if not factor.is_Matrix))
    sign, scale = (-1, -scale) if scale.could_extract_minus_sign() and not scale.is_Add else (1, scale)
    matrices = _with_rows_named([factor for factor in node.args if factor.is_Matrix])
    box = multiplied(matrices if scale == 1 else [box_of(scale), *matrices])
    return negated(box) if sign < 0 else box


def _with_rows_named(factors: list[Expr]) -> list[Box]:
    """The box of each factor. X^T times the i-th unit vector is the vector X_i, and so for its transpose."""
    boxes, rest = [], list(factors)
    while rest:
        match rest[:2]:
            case [Transpose(args=[MatrixSymbol() as rows]), Unit() as unit]:
                boxes.append(subscripted(box_of(rows), indices(unit.args[1])))
            case [Transpose(args=[Unit() as unit]), MatrixSymbol() as rows]:
                boxes.append(raised(subscripted(box_of(rows), indices(unit.args[1])), Glyph("⊤")))
            case _:
                boxes.append(box_of(rest.pop(0)))
                continue
        del rest[:2]
    return boxes


@box_of.register
def _unit(node: Unit) -> Box:
    return subscripted(Glyph("𝐞"), indices(node.args[1]))


@box_of.register
def _power(node: MatPow) -> Box:
    return raised(box_of(node.base), box_of(node.exp))


@box_of.register
def _transpose(node: Transpose) -> Box:
    return raised(box_of(node.arg), Glyph("⊤"))


@box_of.register
def _function(node: Trace | Determinant | Rank | Diagonal) -> Box:
    name = {Trace: "tr", Determinant: "det", Rank: "rank", Diagonal: "diag"}[type(node)]
    return call(name, box_of(node.args[0]))


@box_of.register
def _identity(node: Identity) -> Box:
    return Glyph("I") if not node.rows.is_Atom or node.rows.is_Dummy else Scripts(Glyph("I"), box_of(node.rows))


@box_of.register
def _zero(node: ZeroMatrix) -> Box:
    return Digits("0")


@box_of.register
def _ones(node: OneMatrix) -> Box:
    rows, columns = (Scripts(Glyph("𝟏"), box_of(size)) for size in node.shape)
    row = raised(columns, Glyph("⊤"))
    return rows if node.cols == 1 else row if node.rows == 1 else multiplied([rows, row])


@box_of.register
def _entry(node: Entry) -> Box:
    matrix, *position = node.args
    return subscripted(fenced(box_of(matrix), Level.ATOM), indices(*position[: 1 if matrix.cols == 1 else 2]))


@box_of.register
def _gradient(node: Gradient) -> Box:
    return derivative_box(node.args[0], [node.args[1]])


@box_of.register
def _same(node: SameMatrix) -> Box:
    return related(box_of(node.args[0]), "=", box_of(node.args[1]))


@box_of.register
def _written_out(node: MatrixBase | BlockMatrix) -> Box:
    cells = node.blocks if isinstance(node, BlockMatrix) else node
    shown = range(cells.rows) if cells.rows <= 2 * MAX_LISTED else (0, 1, 2, None, cells.rows - 1)
    rows = (tuple(DOTS if row is None else box_of(cells[row, column]) for column in range(cells.cols)) for row in shown)
    return Grid(tuple(rows), "pmatrix")
