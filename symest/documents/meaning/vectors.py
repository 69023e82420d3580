"""The value of a name that is a term of a sequence of vectors, an entry of such a term, or their mean."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sympy import Expr, Symbol

from symest.algebra.matrices import build as matrices
from symest.algebra.matrices.nodes import is_matrix
from symest.algebra.matrices.sums import matrix_sum, vector_at
from symest.documents.context import letters
from symest.documents.meaning import draws
from symest.documents.meaning.opaque import Misfit
from symest.documents.meaning.shapes import ONE
from symest.documents.meaning.terms import key_of_terms
from symest.documents.trees import (
    general_term,
    is_term,
    letter,
    name_in,
    subscript_parts,
    subscripted,
    unsubscripted,
    without_accent,
)
from symest.model.variables import Variable
from symest.notation import Builder, Name

if TYPE_CHECKING:
    from symest.documents.meaning.scope import DocumentScope


def value_of(name: Name, scope: DocumentScope, build: Builder) -> Expr | None:
    """The vector or the matrix that `name` stands for. None if it belongs to no sequence of those."""
    terms = scope.symbols.shapes.terms
    stem = terms.stem_of(name)
    if stem is None:
        return _entry(name, scope, build)
    shape = scope.shapes.get(key_of_terms(stem))
    if shape is None:
        return None
    if meaning := scope.symbols.meaning(name):
        return scope.meant(meaning, name, build)
    if stem != name.stem:
        return _mean(name, scope, build)
    position = build.position(subscript_parts(name)[0])
    if stem not in terms.summed or position == 0 or (position - scope.size(stem)).is_positive:
        if position.free_symbols & set(build.bound.values()):
            raise Misfit("these terms cannot be told apart", 1, name.node.start + 1)
        return draws.matrix(name, scope.dimension(shape[0]), scope.dimension(shape[1]), scope)
    if ONE not in shape:
        raise Misfit("a sum over a sequence of matrices is not read", 1, name.node.start + 1)
    column = vector_at(_rows(name, shape, scope, build), position)
    return column if shape[1] == ONE else matrices.transpose(column)


def _mean(name: Name, scope: DocumentScope, build: Builder) -> Expr:
    plain = without_accent(name_in(unsubscripted(name)))
    index = next(Symbol(text) for text in "ijklr" if text not in build.bound)
    with build.binding({index.name: index}), build.gathering():
        term = build.expr(subscripted(plain.node, letter(index.name)))
    size = build.position(name.subscript) if name.subscript else scope.size(plain.stem)
    return matrices.divide(matrix_sum(term, index, size), size)


def _rows(name: Name, shape: tuple[str, str], scope: DocumentScope, build: Builder) -> Expr:
    """The matrix that has the terms as its rows. By custom those of X are the x_i, where the shapes agree."""
    length, size = shape[0] if shape[1] == ONE else shape[1], scope.size(name.stem)
    capital = scope.symbols.names.get(name.stem.upper()) if name.stem.islower() and len(name.stem) == 1 else None
    whole = scope.shapes.get(capital.spelling) if capital else None
    if capital and whole and whole[1] == length != whole[0] and scope.dimension(whole[0]) == size:
        scope.suspect(name, f"is taken for a row of {capital.spelling}")
        if is_matrix(rows := build.expr(capital.node)):
            return rows
    is_of_columns = whole and whole[0] == length and has_columns(name.stem, whole[1], scope)
    if capital and whole and is_of_columns and scope.dimension(whole[1]) == size:
        scope.suspect(name, f"is taken for a column of {capital.spelling}")
        if is_matrix(columns := build.expr(capital.node)):
            return matrices.transpose(columns)
    label = f"{name.stem} " if name.stem in scope.symbols.names else name.stem
    term = general_term(name)
    if scope.symbols.law(term):
        scope.suspect(term, "has a law that is not used for a sequence of vectors")
    rows = Variable(label) if scope.symbols.is_random(term) else Symbol(label)
    return matrices.matrix(rows, size, scope.dimension(length))


def has_columns(stem: str, width: str, scope: DocumentScope) -> bool:
    """Whether the summed vectors with this stem are by custom the columns of its capital, which has this `width`.

    The n observations of a design are its rows, so a slip does not make columns of them.
    """
    whole, own = scope.shapes.get(stem.upper()), scope.shapes.get(key_of_terms(stem))
    if not (whole and own and stem.islower()) or stem not in scope.symbols.shapes.terms.summed:
        return False
    is_factor = stem.upper() in letters.ORTHOGONAL_FACTORS
    is_oblong = whole[0] != whole[1] and scope.symbols.size(stem).text not in ("n", "N", "m", "T")
    return own == (whole[0], ONE) and whole[1] == width and (is_factor or is_oblong)


def _entry(name: Name, scope: DocumentScope, build: Builder) -> Expr | None:
    """x_{ij} is entry j of the vector x_i, if that is written too."""
    parts = subscript_parts(name)
    if len(parts) != 2 or not is_term(name) or name.font == "bold" or key_of_terms(name.stem) not in scope.shapes:
        return None
    names = scope.symbols.names.values()
    vector = next((each for each in names if each.stem == name.stem and each.subscript == parts[0]), None)
    if vector is None or ONE not in scope.shapes[key_of_terms(name.stem)]:
        return None
    scope.suspect(name, f"is taken for an entry of {vector.spelling}")
    return matrices.entry(build.expr(vector.node), build.position(parts[1]))
