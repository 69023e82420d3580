"""The mean of a sequence, or of a row, a column or the whole of an array."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from sympy import Expr, Symbol, Tuple

from symest.algebra.expr.binders import free_names
from symest.documents.meaning.two_subscripts import dotted_subscripts, mean_of_array, one_for_each_axis
from symest.documents.trees import (
    is_index,
    is_numbered,
    letter,
    subscript_letters,
    subscript_parts,
    subscripted,
    template,
    unsubscripted,
    without_accent,
)
from symest.model.sequences import Sequence
from symest.notation import Builder, Name, Node
from symest.notation.formulas.names import dotted_mean, term_of

if TYPE_CHECKING:
    from symest.documents.meaning.scope import DocumentScope


def mean_of_terms(name: Name, scope: DocumentScope, build: Builder) -> Expr | None:
    """The value of x̄ or of x̄_n. None where the subscript is a label."""
    stem = without_accent(replace(name, subscript=None, node=unsubscripted(name)))
    if name.subscript and (column := _column_of(stem, name.subscript, scope)):
        return build.scalar(template(r"\frac{\sum_{i=1}^n x}{n}", x=column, n=scope.symbols.size(stem.stem)))
    if name.subscript and not (is_numbered(name) and subscript_letters(name)):
        return None
    index = next(Symbol(text) for text in "ijklr" if Symbol(text) not in free_names(Tuple(*build.bound.values())))
    with build.binding({index.name: index}), build.gathering():
        term = build.scalar(subscripted(stem.node, letter(index.name)))
    size = build.position(name.subscript) if name.subscript else scope.size(stem.stem)
    return Sequence(term, size, index).mean()


def _column_of(array: Name, label: Node, scope: DocumentScope) -> Node | None:
    """The general term x_{i1} of the column that the mean of x_1 is taken over, if the formulas have one."""
    terms = (subscript_parts(name) for name in scope.symbols.names.values() if name.stem == array.stem)
    is_written = label.kind == "number" and any(parts[1:] == (label,) and is_index(parts[0]) for parts in terms)
    return subscripted(array.node, Node("list", (letter("i"), label))) if is_written else None


def _annotated_array(stem: str, scope: DocumentScope) -> Sequence | None:
    """The array with several subscripts that an annotation drew or defined."""
    problem = scope.knowledge.problem
    array = problem.reader.scope.sequences.get(stem) if problem else None
    return array if array is not None and array.shape[1:] else None


def term_of_annotated_array(name: Name, scope: DocumentScope, build: Builder) -> Expr | None:
    """The term that a name is of an array which an annotation made. None for any other name."""
    array = _annotated_array(name.stem, scope)
    parts = one_for_each_axis(name, len(array.shape)) if array is not None else None
    if array is None or parts is None:
        return None
    return term_of(array, replace(name, subscript=Node("list", parts)), build)


def mean_over_dots(name: Name, scope: DocumentScope, build: Builder) -> Expr | None:
    """The mean of a row, a column or the whole of an array, whose ranges an annotation or the formulas show."""
    if scope.knowledge.meaning(name):
        return None
    array, written = _annotated_array(name.letter, scope), dotted_subscripts(name)
    if array is not None and written is not None:
        if name.accents == ("bar",) and name.subscript is not None and name.subscript.is_name("j"):
            scope.suspect(name, "may be the mean of a row or of a column")
        return dotted_mean(array, written, name, build)
    tree = mean_of_array(name, scope.symbols.formulas)
    return None if tree is None else build.scalar(tree)
