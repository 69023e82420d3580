"""Named columns of a data file, with their decimals exact. No cell is dropped or guessed."""

import re
from collections.abc import Sequence
from pathlib import Path

from symest.algebra.expr.values import Values
from symest.errors import InputError
from symest.notation.data.cells import is_missing, numbers_of
from symest.notation.data.summaries import refuse_computed, refuse_labelled
from symest.notation.data.tables import DataSheet, filled, read_sheet
from symest.notation.files import confined
from symest.results.problem import DataColumns


def read_column(file: str, heading: str, folder: Path | None = None) -> Values:
    """The values under one heading."""
    return read_columns(file, [heading], folder).values[0]


def read_columns(
    file: str, headings: Sequence[str], folder: Path | None = None, sheet: str | None = None, skipping: bool = False
) -> DataColumns:
    """The values under each heading, row by row. With `skipping`, a row that lacks any of them is left out."""
    path = confined(file, folder)
    try:
        table = read_sheet(path, headings[0], sheet)
        places = list(map(table.place_of, headings))
        rows = _data_rows(table, places[0])
        if not rows:
            raise InputError(f"the column {headings[0]} has no values")
        refuse_labelled(table, rows)
        skipped = [number for number in rows if _lacks(table, number, places)] if skipping else []
        kept = sorted(set(rows).difference(skipped)) if skipped else rows
        values = tuple(_column(table, kept, place, heading) for place, heading in zip(places, headings, strict=True))
    except InputError as error:
        raise InputError(f"{file}: {error.message}", hint=error.hint) from None
    return DataColumns(file, sheet, tuple(headings), values, tuple(skipped))


def _data_rows(table: DataSheet, place: int) -> list[int]:
    """The numbers of the rows that are not blank. In a lone column, an empty cell between two values is a row."""
    rows = [
        number
        for number, row in enumerate(table.rows, table.start)
        if (place < len(row) and row[place].strip()) or filled(row)
    ]
    if rows and len(filled(table.headings)) == 1:
        return [number for number in range(rows[0], rows[-1] + 1) if table.rows[number - table.start]]
    return rows


def _cells(table: DataSheet, rows: list[int], place: int) -> list[str]:
    found = (table.rows[number - table.start] for number in rows)
    if not table.separator:
        return [row[place] for row in found]
    return [row[place].strip() if place < len(row) else "" for row in found]


def _lacks(table: DataSheet, number: int, places: list[int]) -> bool:
    return any(is_missing(_cells(table, [number], place)[0]) for place in places)


def _column(table: DataSheet, rows: list[int], place: int, heading: str) -> Values:
    if not rows:
        raise InputError(f"the column {heading} has no values")
    cells, lone = _cells(table, rows, place), len(table.headings) == 1
    if lone and len(cells) > 2 and all(re.match(rf"{k}[, ]", cell) for k, cell in enumerate(cells, 1)):
        raise InputError(f"the rows from row {rows[0]} on start with their own numbers", hint="give those a heading")
    # Semicolons part the cells where the comma is the decimal mark, and a spreadsheet's text may be in any spelling.
    points_likely = bool(table.separator) and (lone or table.separator != ";")
    values = numbers_of(cells, rows, heading, points_likely)
    refuse_computed(table, rows, place, values)
    return values
