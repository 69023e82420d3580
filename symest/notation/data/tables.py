"""The rows of a CSV file or a spreadsheet, from the row of headings down."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile, is_zipfile

from symest.errors import InputError
from symest.frozen import frozen
from symest.notation.files import read_bytes, read_text
from symest.notation.syntax.tokens import nearest

HEADER_WITHIN = 50
_SEPARATORS = ",;\t|"
_SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
_AGGREGATE = re.compile(
    rb'<c r="([A-Z]{1,3})(\d{1,7})"[^>]*><f[^>]*>[^<]{0,200}?[(,]\$?\1\$?\d+:\$?\1\$?\d+[^<]*</f>'
    rb"<v>(-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)</v>"
)
_NUMERAL = re.compile(r"[-+−]?[$€£]?[.,]?\d[\d.,\s']*(?:[eE][-+]?\d+)?\s?[%$€£]?")


class NoSuchColumn(InputError):
    """The file is a table, but none of its columns has the heading."""


class StoredNumber(str):
    """A cell that a spreadsheet holds as a number, so that its point is surely a decimal point."""


@frozen
class DataSheet:
    """The `rows` under the `headings`, blank ones too. The first of them is row number `start` of the file.

    `separator` is empty for a spreadsheet. `aggregates` are the row and the place of each cell that a formula computes
    from a range of its own column.
    """

    headings: list[str]
    rows: list[list[str]]
    start: int
    separator: str = ""
    aggregates: frozenset[tuple[int, int]] = frozenset()

    def place_of(self, heading: str) -> int:
        """The position of the one column that has this heading."""
        places = _places(self.headings, heading)
        if not places:
            raise _no_column(heading, [self.headings])
        if len(places) > 1:
            raise InputError(f"two columns are called {heading}")
        return places[0]


def read_sheet(path: Path, heading: str, sheet: str | None = None) -> DataSheet:
    """The table that has a column called `heading`. No row of it is wider than its headings."""
    if path.suffix.lower() in _SPREADSHEETS:
        return _of_spreadsheet(path, heading, sheet)
    if sheet is not None:
        raise InputError("only a spreadsheet has sheets", hint=f'leave out: sheet "{sheet}"')
    return _of_csv(read_text(path), heading)


def folded(cell: str) -> str:
    """The cell with no regard to letter case, spacing or invisible characters."""
    visible = "".join(c for c in unicodedata.normalize("NFKC", cell) if unicodedata.category(c) != "Cf")
    return " ".join(visible.casefold().split())


def is_numeral(cell: str) -> bool:
    """Whether the cell looks like a number, in any country's spelling."""
    return _NUMERAL.fullmatch(cell.strip()) is not None


def filled(row: Iterable[str]) -> list[str]:
    """The cells that are not blank."""
    return [cell for cell in row if cell.strip()]


def _places(row: list[str], heading: str) -> list[int]:
    wanted = folded(heading)
    places = [k for k, cell in enumerate(row) if folded(cell) == wanted]
    return [k for k in places if row[k].strip() == heading] or places


def _heading_row(rows: list[list[str]], heading: str) -> int | None:
    """The position of the row of headings. A title or a note with the same words gives way to it."""
    found = None
    for position, row in enumerate(rows):
        has_numbers = any(map(is_numeral, row))
        if not _places(row, heading):
            if found is not None and has_numbers:
                break
        elif found is None or not has_numbers or len(filled(rows[found])) == 1 < len(filled(row)):
            found = position
        else:
            break
    if found and is_numeral(heading) and len(filled(rows[found - 1])) >= max(len(filled(rows[found])) - 1, 2):
        return None  # it is a value in the table, and no heading
    return found


def _no_column(heading: str, rows: Iterable[list[str]]) -> InputError:
    words = {cell.strip() for row in rows for cell in filled(row) if not is_numeral(cell)}
    if any(folded(heading) in folded(word).replace('"', "").split() for word in words if len(word.split()) > 1):
        hint = "give its whole heading; cells are parted by commas, semicolons, tabs or bars, and not by spaces"
        return NoSuchColumn(f"there is no column {heading}", hint=hint)
    return NoSuchColumn(f"there is no column {heading}", hint=nearest(heading, words))


def _of_csv(text: str, heading: str) -> DataSheet:
    def reader(separator: str) -> Iterator[list[str]]:
        return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)

    try:
        tops = {separator: list(islice(reader(separator), HEADER_WITHIN)) for separator in _SEPARATORS}
    except csv.Error as error:
        raise InputError(f"this is not a CSV file: {error}", hint="look for a quote that is not closed") from None
    found = {separator: k for separator, top in tops.items() if (k := _heading_row(top, heading)) is not None}
    if not found:
        raise _no_column(heading, (row for top in tops.values() for row in top[:5]))
    # A lone column has no separator, so a comma in it belongs to the number.
    separator = max(found, key=lambda separator: (len(tops[separator][found[separator]]), separator == ";"))
    position = found[separator]
    headings = tops[separator][position]
    rows = _records(text, separator, position + 1, len(headings))
    return _rectangular(DataSheet(headings, rows, position + 2, separator))


def _records(text: str, separator: str, skipped: int, width: int) -> list[list[str]]:
    """The records after the first `skipped`. A quote that would swallow rows, or run into other text, is refused."""
    lines = io.StringIO(re.sub(rf'" +(?=[{separator}\n]|\Z)', '"', text))
    list(islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), skipped))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    rows: list[list[str]] = []
    hint = "a cell in quotes ends at its closing quote, and a quote within it is doubled"
    try:
        rows.extend(reader)
    except csv.Error:
        message = f"row {skipped + len(rows) + 1} has a quote that is not closed, or has more after it in its cell"
        raise InputError(message, hint=f"{hint}; every column needs a heading, row names too") from None
    if reader.line_num > len(rows):
        for number, row in enumerate(rows, skipped + 1):
            spanned = separator.join(row).split("\n")
            if len(spanned) > 1 and all(line.count(separator) >= width - 1 for line in spanned):
                raise InputError(f"a quote in row {number} takes in the row after it", hint=hint)
    return rows


def _rectangular(sheet: DataSheet) -> DataSheet:
    width = len(sheet.headings)
    for number, row in enumerate(sheet.rows, sheet.start):
        if len(row) > width and filled(row[width:]):
            hint = "put quotes round a cell that has the separator in it, and give row names a heading"
            raise InputError(f"row {number} has {len(row)} cells, but the heading has {width}", hint=hint)
    return sheet


def _of_spreadsheet(path: Path, heading: str, wanted: str | None) -> DataSheet:
    from python_calamine import CalamineError, CalamineWorkbook

    data = read_bytes(path)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(False, preserve_errors=True)
            for name in _named(book.sheet_names, wanted)
        }
    except CalamineError as error:
        raise InputError(f"this is not a spreadsheet: {error}") from None
    tops = {name: [list(map(_text, row)) for row in rows[:HEADER_WITHIN]] for name, rows in sheets.items()}
    found = {name: k for name, top in tops.items() if (k := _heading_row(top, heading)) is not None}
    if not found:
        raise _no_column(heading, (row for top in tops.values() for row in top[:5]))
    if len(found) > 1:
        hint = f'name one, as in "{path.name}" sheet "{next(iter(found))}" column "{heading}"'
        raise InputError(f"the sheets {' and '.join(found)} each have a column {heading}", hint=hint)
    ((name, position),) = found.items()
    rows = [list(map(_text, row)) for row in sheets[name][position + 1 :]]
    return DataSheet(tops[name][position], rows, position + 2, aggregates=frozenset(_aggregates(data, sheets[name])))


def _aggregates(data: bytes, rows: list[list[Any]]) -> Iterator[tuple[int, int]]:
    """The cells of these rows that are such as =SUM(B2:B9) in column B. Only an .xlsx file is looked at.

    The spreadsheet library gives no formulas. The saved value tells this sheet's cells from those of the others.
    """
    if not is_zipfile(io.BytesIO(data)):
        return
    with ZipFile(io.BytesIO(data)) as book:
        for part in (name for name in book.namelist() if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name)):
            for letters, number, saved in _AGGREGATE.findall(book.read(part)):
                place = sum((letter - 64) * 26**k for k, letter in enumerate(reversed(letters))) - 1
                cells = [row[place : place + 1] for row in rows[int(number) - 1 : int(number)]]
                if cells == [[float(saved)]]:
                    yield int(number), place


def _named(names: list[str], wanted: str | None) -> list[str]:
    if wanted is None:
        return names
    if not (places := _places(names, wanted)):
        raise InputError(f"there is no sheet {wanted}", hint=f"its sheets are {', '.join(names):.200}")
    return [names[place] for place in places]


def _text(cell: Any) -> str:
    """The cell as the spreadsheet shows it: a float to 15 digits, and an error by its name."""
    if type(cell) in (float, int):
        return StoredNumber(f"{cell:.15g}" if isinstance(cell, float) else cell)
    return str(getattr(cell, "value", cell)).strip()
