"""Matrices that are written out with dots, and their sums, products and transposes.

Each axis has its first few places written out, and then one general place for all the rest.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial, reduce
from itertools import product
from typing import TYPE_CHECKING

from sympy import (
    Add,
    Basic,
    Dummy,
    Expr,
    ImmutableMatrix,
    Indexed,
    IndexedBase,
    Integer,
    KroneckerDelta,
    S,
    Sum,
    Symbol,
    Tuple,
)

from symest.algebra.expr.binders import bind, free_names, substitute
from symest.algebra.matrices import build as matrices
from symest.algebra.matrices.nodes import is_matrix
from symest.documents.context import letters
from symest.documents.context.statements import Shape
from symest.documents.meaning.arrays import factors_of
from symest.documents.meaning.opaque import Misfit
from symest.documents.trees import has_dots, is_transpose, moment_call, names_in
from symest.frozen import frozen
from symest.model.quantities import Expectation
from symest.notation import Builder, Name, Node, name_of
from symest.notation.syntax.tree import items_of

if TYPE_CHECKING:
    from symest.documents.meaning.scope import DocumentScope

# How many places of an axis may come before the run that its dots stand for.
MAX_LEADING = 2
_GENERAL = Symbol("row"), Symbol("column")
_PLACE, _GAP = (Symbol(name, positive=True, integer=True) for name in ("place", "gap"))


@frozen
class DottedAxis:
    """The first `leading` places follow no rule. The `length` of a run of equal cells is not shown, and is None."""

    leading: int
    length: Expr | None

    @property
    def is_written_out(self) -> bool:
        return self.length == self.leading

    def beside(self, other: DottedAxis) -> DottedAxis:
        """The axis that two matrices share."""
        lengths = {self.length, other.length} - {None}
        if len(lengths) > 1 or self.is_written_out != other.is_written_out:
            raise Misfit("the sizes of these matrices differ", 1, 1)
        return DottedAxis(max(self.leading, other.leading), lengths.pop() if lengths else None)

    def places(self) -> list[Expr]:
        """The places at which two matrices are compared. Two general ones give the entries on and off the diagonal."""
        if self.is_written_out:
            return [Integer(k + 1) for k in range(self.leading)]
        return [*(Integer(k + 1) for k in range(MAX_LEADING)), MAX_LEADING + _PLACE, MAX_LEADING + _PLACE + _GAP]


@frozen
class DottedMatrix:
    """`cell(row, column)` is an entry. A place that is no number lies beyond the leading ones."""

    rows: DottedAxis
    columns: DottedAxis
    cell: Callable[[Expr, Expr], Expr]

    def transposed(self) -> DottedMatrix:
        return DottedMatrix(self.columns, self.rows, lambda row, column: self.cell(column, row))

    def scaled(self, factor: Expr) -> DottedMatrix:
        return DottedMatrix(self.rows, self.columns, lambda row, column: factor * self.cell(row, column))

    def mean(self) -> DottedMatrix:
        return DottedMatrix(self.rows, self.columns, lambda row, column: Expectation(self.cell(row, column)))

    def plus(self, other: DottedMatrix) -> DottedMatrix:
        axes = self.rows.beside(other.rows), self.columns.beside(other.columns)
        return DottedMatrix(*axes, lambda row, column: self.cell(row, column) + other.cell(row, column))

    def times(self, other: DottedMatrix) -> DottedMatrix:
        inner = self.columns.beside(other.rows)
        length = inner.length
        if length is None:
            raise Misfit("the length of these dots cannot be told", 1, 1)

        def cell(row: Expr, column: Expr) -> Expr:
            index = Dummy("k")
            places = (*(Integer(k + 1) for k in range(inner.leading)), index + inner.leading)
            terms = [self.cell(row, place) * other.cell(place, column) for place in places[: inner.leading]]
            if not inner.is_written_out:
                general = self.cell(row, places[-1]) * other.cell(places[-1], column)
                terms.append(bind(Sum, general, (index, S.One, length - inner.leading)))
            return Add(*terms)

        return DottedMatrix(self.rows, other.columns, cell)

    def value(self, size: Expr) -> Basic:
        """The matrix, if no dots are left in it. Otherwise a list of its sizes and of its general entries.

        `size` is the length of an axis that does not show its own.
        """
        cells = [[self.cell(row, column) for column in self.columns.places()] for row in self.rows.places()]
        if self.rows.is_written_out and self.columns.is_written_out:
            return matrices.written_out(cells)
        sizes = [size if axis.length is None else axis.length for axis in (self.rows, self.columns)]
        return Tuple(*sizes, *(cell for row in cells for cell in row))


def is_dotted(node: Node) -> bool:
    """Whether the node is a matrix with dots in place of some of its rows or columns."""
    return node.kind == "matrix" and any(map(has_dots, node.children))


def as_table(node: Node) -> list[Sequence[Node]] | None:
    """The rows of a matrix with dots, or the one row of a list with dots in brackets."""
    if node.is_group("()", "[]") and node.children[0].kind == "list" and has_dots(node.children[0]):
        return [node.children[0].children]
    return [row.children for row in node.children] if is_dotted(node) else None


class DottedMatrices:
    """Builds the formulas of one scope that have such matrices in them."""

    def __init__(self, scope: DocumentScope) -> None:
        self.scope, self.symbols = scope, scope.symbols

    @cached_property
    def _tables(self) -> dict[Node, list[Sequence[Node]]]:
        nodes = (node for tree in self.symbols.formulas for node in tree.walk())
        return {node: table for node in nodes if (table := as_table(node))}

    @cached_property
    def _in_cells(self) -> set[Name]:
        return {name for node in self._tables for name in names_in(node)}

    def _is_stated_matrix(self, name: Name) -> bool:
        shape = self.scope.knowledge.get(Shape, name.stem if name.subscript else name.spelling)
        return shape is not None and shape.kind != "scalar" and shape.of_terms == (name.subscript is not None)

    @cached_property
    def _subscripts(self) -> dict[str, int]:
        """How many subscripts each sequence in the cells has."""
        found: dict[str, int] = {}
        for node, table in self._tables.items():
            count = sum([any(all(cell.kind == "dots" for cell in row) for row in table), _has_dotted_row(table)])
            for name in (name for name in names_in(node) if name.subscript and not self.symbols.is_random(name)):
                is_pair = count == 2 or (name.subscript is not None and len(_parts(name.subscript)) == 2)
                found[name.stem] = max(found.get(name.stem, 1), 2 if is_pair else 1)
        return found

    def value_of(self, node: Node, build: Builder) -> Basic | None:
        """The value of a term in the cells, or of a formula that is made of such matrices. None for any other."""
        name = name_of(node)
        if name and name in self._in_cells and (name.font == "bold" or self._is_stated_matrix(name)):
            raise Misfit("the blocks of a matrix with dots are not read", 1, node.start + 1)
        if name and name.subscript and name.stem in self._subscripts and not self.symbols.meaning(name):
            parts = _parts(name.subscript) if self._subscripts[name.stem] == 2 else (name.subscript,)
            return IndexedBase(Symbol(name.stem))[tuple(map(build.position, parts))]
        found = self._matrix(node, build)
        is_unwritten = name is not None and name not in self._in_cells and not self.symbols.meaning(name)
        if found is None and is_unwritten and self.scope.arrays.may_be_matrix(node):
            raise Misfit("the entries of this matrix are not written out", 1, node.start + 1)
        return found and found.value(Symbol(letters.SIZE))

    def _matrix(self, node: Node, build: Builder) -> DottedMatrix | None:
        if name := name_of(node):
            return self._named(name, build)
        if table := as_table(node):
            cells = _shown(table, build)
            return _square(cells) or _from_cells(cells)
        if (call := moment_call(node)) and call.name.letter == "E" and not call.given and not call.name.subscript:
            random = self._matrix(call.arguments[0], build)
            return random and random.mean()
        if node.is_group("()", "[]", "{}") or is_transpose(node) or node.kind in ("negative", "fraction"):
            inner = None if factors_of(node, self.symbols.functions)[1:] else self._matrix(node.children[0], build)
            if inner is not None:
                return _applied(node, inner, build)
        parts = node.children if node.kind == "add" else factors_of(node, self.symbols.functions)
        found = [self._matrix(part, build) for part in parts] if parts[1:] else []
        if not any(found):
            return None
        values = [each or _written_out(build.expr(part)) for each, part in zip(found, parts, strict=True)]
        return _sum(values) if node.kind == "add" else _product(values)

    def _named(self, name: Name, build: Builder) -> DottedMatrix | None:
        """The matrix that a name is defined as; or for a vector, the column of its terms that the formulas show."""
        if meaning := self.symbols.meaning(name):
            is_circular = any(map(self.symbols.meaning, names_in(meaning.body)))
            is_elsewhere = meaning.general and meaning.name.subscript != name.subscript
            found = None if is_elsewhere or is_circular else self._matrix(meaning.body, build)
            if found is None:
                return None
            self.scope.use(meaning)
            return found.transposed() if meaning.body.kind == "group" else found
        if name.spelling == "I" and name not in self._in_cells and self._tables:
            return DottedMatrix(DottedAxis(0, None), DottedAxis(0, None), _is_on_diagonal)
        if name.subscript is None and name not in self._in_cells and self.scope.arrays.may_be_matrix(name.node):
            for node, table in self._tables.items():
                cells = [cell for row in table for cell in row if cell.kind != "dots"]
                is_own = all((term := name_of(cell)) and term.stem == name.stem for cell in cells)
                if is_own and 1 in (len(table), len(table[0])) and (found := self._matrix(node, build)):
                    return found.transposed() if len(table) == 1 else found
        return None


def _parts(subscript: Node) -> tuple[Node, ...]:
    """The two positions that 12, 1n or n1 spell."""
    if subscript.kind == "number" and len(subscript.text) == 2:
        return tuple(Node("number", (), digit) for digit in subscript.text)
    return subscript.children if subscript.kind == "juxtaposed" else items_of(subscript)


def _has_dotted_row(table: Sequence[Sequence[Node]]) -> bool:
    return any(len({cell.kind == "dots" for cell in row}) == 2 for row in table)


def _applied(node: Node, inner: DottedMatrix, build: Builder) -> DottedMatrix:
    if node.kind == "power" and node.children[1].kind == "negative":
        raise Misfit("a matrix with dots has no inverse that can be told", 1, node.start + 1)
    if is_transpose(node):
        return inner.transposed()
    if node.kind == "fraction":
        return inner.scaled(1 / build.scalar(node.children[1]))
    return inner.scaled(S.NegativeOne) if node.kind == "negative" else inner


def _written_out(value: Expr) -> DottedMatrix | Expr:
    if not is_matrix(value):
        return value
    sizes = [*map(S, value.shape)]
    if not all(size.is_Integer for size in sizes):
        raise Misfit("the entries of this matrix are not written out", 1, 1)
    rows, columns = (DottedAxis(int(size), size) for size in sizes)
    return DottedMatrix(rows, columns, partial(_entry, value))


def _entry(matrix: Expr, row: Expr, column: Expr) -> Expr:
    return matrix[row - 1, column - 1] if isinstance(matrix, ImmutableMatrix) else matrices.entry(matrix, row, column)


def _sum(terms: Sequence[DottedMatrix | Expr]) -> DottedMatrix:
    if not all(isinstance(term, DottedMatrix) for term in terms):
        raise Misfit("a scalar cannot be added to a matrix", 1, 1)
    return reduce(DottedMatrix.plus, [term for term in terms if isinstance(term, DottedMatrix)])


def _product(factors: Sequence[DottedMatrix | Expr]) -> DottedMatrix:
    whole = reduce(DottedMatrix.times, [factor for factor in factors if isinstance(factor, DottedMatrix)])
    return reduce(DottedMatrix.scaled, [factor for factor in factors if not isinstance(factor, DottedMatrix)], whole)


Cells = list[list[Expr | None]]


def _shown(table: Sequence[Sequence[Node]], build: Builder) -> Cells:
    """The value of each cell, with None for dots. A row of dots may be written shorter than the others."""
    width = max(map(len, table))
    cells: Cells = []
    for row in table:
        is_dots = all(cell.kind == "dots" for cell in row)
        if not is_dots and len(row) != width:
            raise Misfit("the rows of this matrix differ in length", 1, row[0].start + 1)
        cells.append([None] * width if is_dots else [None if c.kind == "dots" else build.scalar(c) for c in row])
    return cells


def _is_on_diagonal(row: Expr, column: Expr) -> Expr:
    """1 on the diagonal and 0 off it. Only the index of a sum may be at a place that is written out."""
    if row == column or ((row.is_Integer or column.is_Integer) and not (row - column).atoms(Dummy)):
        return Integer(row == column)
    return KroneckerDelta(row, column)


def _square(cells: Cells) -> DottedMatrix | None:
    """The square matrix with one formula on its diagonal and one off it, if they give every cell that is shown."""
    size = len(cells)
    shown = [*range(size - 2), size - 1]
    if size < 3 or len(cells[0]) != size or any(cell is not None for cell in (*cells[-2], *(row[-2] for row in cells))):
        return None
    first, corner, last = cells[0][0], cells[0][-1], cells[-1][-1]
    if first is None or corner is None or last is None:
        return None
    ends = {k for term in last.atoms(Indexed) for k in term.indices if k.is_Symbol}
    end = next(iter(ends), Symbol("end"))
    row, column = _GENERAL
    diagonal, other = _at_places(last, {end: row}), _at_places(corner, {S.One: row, end: column})

    def cell(r: Expr, c: Expr) -> Expr:
        on, off = substitute(diagonal, {row: r}), substitute(other, {row: r, column: c})
        return off if substitute(other, {column: row}) == diagonal else off + _is_on_diagonal(r, c) * (on - off)

    places = dict(zip(shown, [*map(Integer, range(1, size - 1)), end], strict=True))
    if len(ends) > 1 or any(cell(places[r], places[c]) != cells[r][c] for r, c in product(shown, shown)):
        return None
    axis = DottedAxis(0, end if ends else None)
    return DottedMatrix(axis, axis, cell)


def _at_places(cell: Expr, places: dict[Expr, Expr]) -> Expr:
    """The cell with other subscripts on its terms."""
    terms = cell.atoms(Indexed)
    return cell.xreplace({term: term.base[tuple(places.get(k, k) for k in term.indices)] for term in terms})


def _from_cells(cells: Cells) -> DottedMatrix:
    """The matrix whose general cells give back every cell that is shown."""
    row_gap = [k for k, row in enumerate(cells) if all(cell is None for cell in row)]
    full = [row for k, row in enumerate(cells) if k not in row_gap]
    column_gap = [k for k, cell in enumerate(full[0]) if cell is None] if full else []
    lines = [[cell for k, cell in enumerate(row) if k not in column_gap] for row in full]
    if not full or any(cell is None for line in lines for cell in line):
        raise Misfit("what these dots stand for cannot be told", 1, 1)
    columns, lines = _with_general([*map(list, zip(*lines, strict=True))], column_gap, _GENERAL[1])
    rows, lines = _with_general([*map(list, zip(*lines, strict=True))], row_gap, _GENERAL[0])

    def cell(row: Expr, column: Expr) -> Expr:
        r, c = (
            int(k) - 1 if k.is_Integer and k <= axis.leading else -1 for k, axis in ((row, rows), (column, columns))
        )
        return substitute(lines[r][c], dict(zip(_GENERAL, (row, column), strict=True)))

    return DottedMatrix(rows, columns, cell)


def _with_general(lines: list[list], gap: list[int], place: Symbol) -> tuple[DottedAxis, list[list]]:
    """The axis that the rows, or the columns, lie along; and the leading ones, followed by the one at `place`."""
    if not gap:
        return DottedAxis(len(lines), Integer(len(lines))), lines
    before = gap[0]
    if before == len(lines) - 1 > 0 and gap[-1] - before == len(gap) - 1:
        for leading in range(min(before, MAX_LEADING + 1)):
            for length, general in _general_lines(lines[-1], place, leading):
                made = ([substitute(cell, {place: Integer(k + 1)}) for cell in general] for k in range(leading, before))
                if [*made] == lines[leading:before]:
                    return DottedAxis(leading, length), [*lines[:leading], general]
    raise Misfit("what these dots stand for cannot be told", 1, 1)


def _general_lines(last: list[Expr], place: Symbol, leading: int) -> Iterator[tuple[Expr | None, list[Expr]]]:
    """Each length that the last line may show, with the line at `place` that follows from that."""
    yield None, last
    terms = sorted({term for cell in last for term in cell.atoms(Indexed)}, key=str)
    ends = dict.fromkeys(k for term in terms for k in term.indices if k.is_Symbol and k in free_names(Tuple(*last)))
    for end, first, axes in product([end for end in ends if end not in _GENERAL], (1, 0), ((0, 1), (0,), (1,))):
        position = place - leading - 1 + first
        moved = {
            term: term.base[tuple(position if k == end and axis in axes else k for axis, k in enumerate(term.indices))]
            for term in terms
        }
        yield end + leading + 1 - first, [cell.xreplace(moved) for cell in last]
