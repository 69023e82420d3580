"""The exact numbers that the cells of one column stand for. All of them must follow one convention."""

import re

from symest.algebra.expr.values import Values
from symest.errors import InputError
from symest.notation.data.tables import StoredNumber
from symest.notation.numerals import decimal, decimals

_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("−–", "-") | dict.fromkeys("\u00a0\u202f\u2009’'", " ") | dict.fromkeys("\u200b\u200e\u200f\ufeff")
)
_UNIT = re.compile(r"^([-+]?) ?([$€£]) ?|() ?([%$€£])$")
_GROUPED = r"[-+]?(?:[1-9]\d{{0,2}}(?:[{thousands} ]\d{{3}})+|\d*)(?:[{point}]\d*)?(?:[eE][-+]?\d+)?"
_WRITTEN = {point: re.compile(_GROUPED.format(point=point, thousands=other)) for point, other in (".,", ",.")}
_MISSING = frozenset(["", "na", "n/a", "#n/a", "nan", "<na>", "null", "."])


def is_missing(cell: str) -> bool:
    """Whether the cell is empty, or has the mark that R, pandas, SAS or a spreadsheet gives a missing value."""
    return cell.lower() in _MISSING


def numbers_of(cells: list[str], rows: list[int], heading: str, points_likely: bool) -> Values:
    """The value of each cell. With `points_likely`, a column of plain decimals such as 1.234 is taken as it stands."""
    typed = [k for k, cell in enumerate(cells) if not isinstance(cell, StoredNumber)]
    if (points_likely or not typed) and (values := decimals(cells)) is not None:
        return values
    parts = {cell: _without_unit(cell) for cell in {cells[k] for k in typed}}
    point = _decimal_mark({rows[k]: cells[k] for k in typed}, parts, heading)
    unit = _unit([parts[cell][1] if cell in parts else None for cell in cells], rows, heading)
    plain = str.maketrans({" ": None, ",": None, ".": None} | {point: "."})
    spelled = {cell: text.translate(plain) for cell, (text, _) in parts.items()}
    values = decimals([cell if isinstance(cell, StoredNumber) else spelled[cell] for cell in cells])
    if values is None:
        raise InputError(f"the column {heading} has a number with too many digits")
    return Values(values.numerators or (), values.denominator * 100) if unit == "%" else values


def _unit(units: list[str | None], rows: list[int], heading: str) -> str:
    """The one sign that the cells have, if any. A stored number, whose unit is None, may be of any currency."""
    found = set(units) - {None}
    if len(found) > 1 or (found == {"%"} and None in units):
        row = next(row for row, unit in zip(rows, units, strict=True) if unit)
        raise InputError(f"the number in row {row} is not in the unit of the other cells of {heading}")
    return next(iter(found), None) or ""


def _without_unit(cell: str) -> tuple[str, str]:
    """The number as it is written, and its percent or currency sign."""
    text = cell.translate(_TYPOGRAPHY).strip()
    found = _UNIT.search(text)
    if found is None:
        return text, ""
    return text[: found.start()] + (found[1] or "") + text[found.end() :], found[2] or found[4]


def _decimal_mark(cells: dict[int, str], parts: dict[str, tuple[str, str]], heading: str) -> str:
    """The one mark, point or comma, under which every cell is a number. `cells` are by their rows."""
    points, seen = set(_WRITTEN), set()
    for row, cell in cells.items():
        if cell in seen:
            continue
        seen.add(cell)
        text = parts[cell][0]
        fitting = {point for point, form in _WRITTEN.items() if form.fullmatch(text)}
        if not fitting or decimal(re.sub("[ ,.]", "", text)) is None:
            raise _no_number(cell, row, heading)
        if not (points := points & fitting):
            raise InputError(f"{cell} in row {row} has another decimal mark than the cells above it")
    if len(points) > 1 and (unsure := next((row for row, cell in cells.items() if re.search("[,.]", cell)), None)):
        raise InputError(
            f"{cells[unsure]} in row {unsure} may have a decimal mark or a thousands mark",
            hint="save the file as CSV with decimal points, commas between cells and no thousands marks",
        )
    return min(points)


def _no_number(cell: str, row: int, heading: str) -> InputError:
    hint = "fill it in, delete the row, or add: skipping missing" if is_missing(cell) else ""
    if not cell:
        return InputError(f"row {row} has an empty cell in the column {heading}", hint=hint)
    return InputError(f"{cell!r:.40} in row {row} of the column {heading} is not a number", hint=hint)
