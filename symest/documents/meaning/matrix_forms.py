"""What only the shapes give a meaning to: named norms, dot products, 1/A, a bold 1, and an identity with no size."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sympy import Abs, Expr, S, Sum, ZeroMatrix, sqrt

from symest.algebra.expr.binders import bind, fresh_index
from symest.algebra.matrices import build as matrices
from symest.algebra.matrices.nodes import is_matrix
from symest.documents.context import letters
from symest.documents.context.statements import Shape
from symest.documents.meaning.shapes import ONE
from symest.documents.trees import DOT_PRODUCT, called, is_zero, names_in
from symest.notation import Builder, Node, name_of
from symest.notation.syntax.tree import bare

if TYPE_CHECKING:
    from symest.documents.meaning.scope import DocumentScope


def value_of(node: Node, scope: DocumentScope, build: Builder) -> Expr | None:
    """The value of such a formula. None for any other."""
    if node.kind == "subscript" and scope.shapes:
        return _named_norm(node, build)
    if node in scope.symbols.shapes.partitions and scope.shapes:
        return _with_zero_blocks(node, scope, build)
    if node.kind == "fraction" and scope.shapes and scope.arrays.may_be_matrix(node.children[1]):
        return _over_matrix(*map(build.expr, node.children))
    if node.kind == "product" and node.value == DOT_PRODUCT and scope.shapes:
        left, right = map(build.expr, node.children)
        are_columns = all(is_matrix(part) and part.cols == 1 for part in (left, right))
        return matrices.times(matrices.transpose(left), right) if are_columns else None
    if node.kind == "accent" and node.children[0].text == "1" and "1" in scope.shapes:
        return matrices.ones(scope.dimension(scope.shapes["1"][0]))
    return _determinant_of_multiple(node, scope, build) if node.kind in ("group", "call") else None


def _with_zero_blocks(table: Node, scope: DocumentScope, build: Builder) -> Expr | None:
    """A matrix of blocks, in which each 0 has the size that the rest of the formula needs. None without such a 0."""
    blocks = [*scope.symbols.shapes.blocks(table)]
    zeros = {k: sizes for k, (cell, *sizes) in enumerate(blocks) if is_zero(cell) and sizes != [ONE, ONE]}
    if not zeros:
        return None
    cells = [
        ZeroMatrix(*map(scope.dimension, zeros[k])) if k in zeros else build.expr(cell)
        for k, (cell, _, _) in enumerate(blocks)
    ]
    width = len(table.children[0].children)
    return matrices.written_out(cells[start : start + width] for start in range(0, len(cells), width))


def _over_matrix(numerator: Expr, denominator: Expr) -> Expr | None:
    """A scalar or a column over a square matrix, whose inverse can then stand on only one side. None for any other."""
    if not is_matrix(denominator) or (is_matrix(numerator) and numerator.cols != 1):
        return None
    return matrices.times(matrices.inverse(denominator), numerator)


def _determinant_of_multiple(node: Node, scope: DocumentScope, build: Builder) -> Expr | None:
    """|c I|, where the text gives the size of the identity."""
    call, stated = called(node), scope.knowledge.get(Shape, "I")
    content = node.children[0] if node.is_group("abs") else None
    content = bare(call.arguments[0]) if call and call.name.letter == "det" else content
    if content is None or content.kind != "juxtaposed" or stated is None or not stated.sizes:
        return None
    *scale, identity = content.children
    if (name := name_of(identity)) is None or name.spelling != "I" or any(map(scope.arrays.may_be_matrix, scale)):
        return None
    return matrices.times(*map(build.scalar, scale)) ** build.scalar(stated.sizes[0])


def _named_norm(node: Node, build: Builder) -> Expr | None:
    """The value of ‖x‖₁ for a column, or of the Frobenius norm. None for any other node with a subscript."""
    base, kind = node.children
    if not base.is_group("norm") or kind.text not in ("1", "F") or not is_matrix(value := build.expr(base.children[0])):
        return None
    if kind.text == "F":
        return sqrt(matrices.trace(matrices.times(matrices.transpose(value), value)))
    if value.cols != 1 or all(name.letter in letters.MATRICES for name in names_in(base)):
        return None
    index = fresh_index(value, *build.bound.values())
    return bind(Sum, Abs(matrices.entry(value, index)), (index, S.One, value.rows))
