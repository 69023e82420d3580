"""A named column of a CSV file or a spreadsheet, with its decimals exact. No cell is dropped or guessed."""

import csv
import io
import re
import unicodedata
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from symest.algebra.expr.values import Values
from symest.errors import InputError
from symest.notation.files import confined, read_bytes, read_text
from symest.notation.numerals import decimal, decimals
from symest.notation.syntax.tokens import nearest

HEADER_WITHIN = 50
_SEPARATORS = ",;\t|"
_SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
_TYPOGRAPHY = str.maketrans({"−": "-", "–": "-", "\u00a0": " ", "\u202f": " ", "\u2009": " ", "’": " ", "'": " "})
_SUMMARY = re.compile(r"((grand|sub) ?)?totals?:?|sum:?|summe:?|gesamt:?|mean:?")
_GROUPED = r"[-+]?(?:[1-9]\d{{0,2}}(?:[{thousands} ]\d{{3}})+|\d*)(?:[{point}]\d*)?(?:[eE][-+]?\d+)?"
_WRITTEN = {point: re.compile(_GROUPED.format(point=point, thousands=other)) for point, other in (".,", ",.")}


@dataclass(frozen=True)
class DataColumn:
    """The cells under a heading, with the number of each one's row."""

    cells: list[str]
    rows: list[int]
    commas_likely: bool = False


def read_column(file: str, heading: str, folder: Path | None = None) -> Values:
    path = confined(file, folder)
    try:
        column = _of_spreadsheet(path, heading) if path.suffix.lower() in _SPREADSHEETS else _of_csv(path, heading)
        if not column.cells:
            raise InputError(f"the column {heading} has no values")
        return _numbers(column, heading)
    except InputError as error:
        raise InputError(f"{file}: {error.message}", hint=error.hint) from None


def _folded(cell: Any) -> str:
    return " ".join(unicodedata.normalize("NFKC", _text(cell)).casefold().split())


def _text(cell: Any) -> str:
    """A spreadsheet holds binary floats, and shows them to 15 digits."""
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell).strip()


def _header(rows: Iterable[list[Any]], heading: str) -> tuple[int, int, int] | None:
    """The row and the place of the heading, and the width of its row. A title with the same words gives way to it."""
    found = None
    for number, row in enumerate(islice(rows, HEADER_WITHIN)):
        places = [k for k, cell in enumerate(row) if _folded(cell) == _folded(heading)]
        places = [k for k in places if _text(row[k]) == heading] or places
        if len(places) > 1:
            raise InputError(f"two columns are called {heading}")
        if places:
            found = number, places[0], len(row)
        elif found and any(decimal(_text(cell)) is not None for cell in row):
            break
    return found


def _no_column(heading: str, rows: Iterable[list[Any]]) -> InputError:
    words = {word for row in rows for cell in row if (word := _text(cell)) and decimal(word) is None}
    return InputError(f"there is no column {heading}", hint=nearest(heading, words))


def _of_csv(path: Path, heading: str) -> DataColumn:
    text = read_text(path)

    def rows(separator: str) -> Iterator[list[str]]:
        return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)

    try:
        headers = {separator: header for separator in _SEPARATORS if (header := _header(rows(separator), heading))}
        if not headers:
            raise _no_column(heading, (row for separator in _SEPARATORS for row in islice(rows(separator), 5)))
        # A lone column has no separator, so a comma in it belongs to the number.
        separator = max(headers, key=lambda separator: (headers[separator][2], separator == ";"))
        header = headers[separator]
        return _below(rows(separator), *header, commas_likely=separator == ";" and header[2] > 1)
    except csv.Error as error:
        raise InputError(f"this is not a CSV file: {error}") from None


def _of_spreadsheet(path: Path, heading: str) -> DataColumn:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(read_bytes(path)))
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in book.sheet_names
        }
    except CalamineError as error:
        raise InputError(f"this is not a spreadsheet: {error}") from None
    headers = {name: header for name, rows in sheets.items() if (header := _header(rows, heading))}
    if not headers:
        raise _no_column(heading, (row for rows in sheets.values() for row in rows[:5]))
    if len(headers) > 1:
        raise InputError(f"the sheets {' and '.join(headers)} each have a column {heading}")
    ((name, header),) = headers.items()
    return _below((list(map(_text, row)) for row in sheets[name]), *header)


def _below(rows: Iterable[list[str]], header: int, place: int, width: int, commas_likely: bool = False) -> DataColumn:
    column = DataColumn([], [], commas_likely)
    blank = None
    last: deque[tuple[int, list[str]]] = deque(maxlen=3)
    for number, row in enumerate(islice(rows, header + 1, None), header + 2):
        cell = row[place].strip() if place < len(row) else ""
        if not cell and not any(other.strip() for other in row):
            blank = blank or (number if column.cells and width == 1 and row else None)
            continue
        if blank:
            column.cells.append("")
            column.rows.append(blank)
        if len(row) > width and any(other.strip() for other in row[width:]):
            hint = "put quotes round a cell that has the separator in it"
            raise InputError(f"row {number} has {len(row)} cells, but the heading has {width}", hint=hint)
        column.cells.append(cell)
        column.rows.append(number)
        last.append((number, row))
    for number, row in last:
        if summary := next((cell for cell in row if _SUMMARY.fullmatch(_folded(cell))), None):
            raise InputError(f"row {number} is marked {summary}, so it may not be data", hint="delete the row")
    return column


def _numbers(column: DataColumn, heading: str) -> Values:
    if not column.commas_likely and (values := decimals(column.cells)) is not None:
        return values
    spelled = {cell: cell.translate(_TYPOGRAPHY) for cell in set(column.cells)}
    fitting = [point for point, form in _WRITTEN.items() if all(map(form.fullmatch, spelled.values()))]
    if len(fitting) == 2 and (unsure := [k for k, cell in enumerate(column.cells) if "," in cell or "." in cell]):
        cell = column.cells[unsure[0]]
        message = f"{cell} in row {column.rows[unsure[0]]} may have a decimal mark or a thousands mark"
        raise InputError(message, hint="save the file with decimal points, commas between cells and no thousands marks")
    for point in fitting[:1]:
        plain = str.maketrans({" ": None, ",": None, ".": None} | {point: "."})
        spelled = {cell: text.translate(plain) for cell, text in spelled.items()}
        if (values := decimals([spelled[cell] for cell in column.cells])) is not None:
            return values
    raise _bad_cell(column, heading)


def _bad_cell(column: DataColumn, heading: str) -> InputError:
    points = set(_WRITTEN)
    for cell, row in zip(column.cells, column.rows, strict=True):
        text = cell.translate(_TYPOGRAPHY)
        fitting = {point for point, form in _WRITTEN.items() if form.fullmatch(text)}
        if not cell:
            return InputError(
                f"row {row} has an empty cell in the column {heading}", hint="fill it in, or delete the row"
            )
        if not fitting or decimal(re.sub("[ ,.]", "", text)) is None:
            return InputError(f"{cell!r:.40} in row {row} of the column {heading} is not a number")
        if not (points := points & fitting):
            return InputError(f"{cell} in row {row} has another decimal mark than the cells above it")
    return InputError(f"the column {heading} has a number with too many digits")
