"""The numbers of rows and columns that the shapes of a derivation leave without a name."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sympy import Add, Expr, S, Symbol

from symest.documents.context import letters
from symest.documents.meaning import vectors
from symest.documents.meaning.shapes import ONE
from symest.documents.trees import (
    is_term,
    letter,
    name_in,
)

if TYPE_CHECKING:
    from symest.documents.meaning.scope import DocumentScope


def dimension(size: str, scope: DocumentScope) -> Expr:
    """The number of rows or columns that the shapes call `size`."""
    shapes, names = scope.symbols.shapes, scope.symbols.names
    if size in shapes.sizes:
        return scope.once(size, shapes.sizes[size], lambda build: build.position(shapes.sizes[size]))[0]
    if size == ONE:
        return S.One
    if size in shapes.parts:
        return Add(*(dimension(shapes.find(part), scope) for part in shapes.parts[size]))
    sequences = [stem for stem in scope.symbols.sizes if not varies_by_entry(stem, scope)]
    if summed := [stem for stem in sequences if shapes.arrays.get(stem, ("",))[0] == size]:
        return scope.size(summed[0])
    if columns := [stem for stem in scope.symbols.sizes if vectors.has_columns(stem, size, scope)]:
        return scope.size(columns[0])
    for text, axis, owners in letters.DIMENSIONS:
        owned = any(shapes.arrays[owner][axis] == size for owner in owners if owner in shapes.arrays)
        is_free = text not in shapes.arrays and not any(text in shape for shape in shapes.arrays.values())
        if owned and is_free and (text in names or text in shapes.sizes):
            scope.suspect(name_in(letter(text)), "is taken for the size of a matrix")
            return Symbol(text)
    return _spare_size(size, scope)


def _spare_size(size: str, scope: DocumentScope) -> Symbol:
    """A letter that the formulas do not use, for a size that nothing names."""
    shapes, names = scope.symbols.shapes, scope.symbols.names
    unknown = dict.fromkeys(part for shape in shapes.arrays.values() for part in shape if part.startswith("?"))
    unknown.setdefault(size)
    taken = {*names, *shapes.sizes, *(length.text for length in scope.symbols.sizes.values())}
    spare = [text for text in (*"npqmd", *(f"d_{k}" for k in range(len(unknown)))) if text not in taken]
    return Symbol(spare[list(unknown).index(size)])


def varies_by_entry(stem: str, scope: DocumentScope) -> bool:
    """Whether a derivative is taken by one entry of this vector, and no sum runs over its entries."""
    is_variable = any(name.stem == stem and is_term(name) for name in scope.symbols.variables)
    return is_variable and not scope.symbols.local.lengths.get(stem)
