"""Rows that summarise the data and are no part of them. No value is suspect for its size alone."""

import re
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction

from symest.algebra.expr.values import Values
from symest.errors import InputError
from symest.notation.data.tables import DataSheet, filled, folded, is_numeral

CLOSING_ROWS = 12
_TOTAL = re.compile(
    r"(?:(?:grand|sub)[- ]?)?(?:totals?|totale|totaux|totaal|sum|summe|somme|suma|(?:ins)?gesamt|σ|∑)\W*"
)
_TOTAL_OF = re.compile(r"(?:sub-?)?total .*|sum of .*|.* (?:sub-?)?totals?\W*")
_STATISTIC = re.compile(
    r"(?:overall |sample |grand )?(?:mean|average|avg|median|variance|s\.?d|st(?:d|andard)?\.? ?(?:dev\w*|err\w*)|std"
    r"|minimum|maximum|mittelwert|durchschnitt|moyenne|promedio|gemiddelde)(?: .*|\W*)"
)
# These may be a person's name or a category, so they count only where the value bears them out.
_SHORT_STATISTIC = re.compile(r"(?:min|max|n|count|range|var|all|overall|media)\W*")


def refuse_labelled(sheet: DataSheet, rows: list[int]) -> None:
    """Raise where one of the `rows` is called a total, or one of the last is called a mean or the like.

    A column that has such a word in its first row holds categories, such as the names of methods. So does a longer
    label that recurs, such as "total hip replacement".
    """
    closing = set(rows[-CLOSING_ROWS:])
    for place, first in enumerate(map(folded, _row(sheet, rows[0]))):
        if _TOTAL.fullmatch(first) or _STATISTIC.fullmatch(first):
            continue
        labels = Counter(row[place] for row in sheet.rows if place < len(row) and not row[place][:1].isdigit())
        totals = {label for label, count in labels.items() if _is_total(label.strip().casefold(), count)}
        for number in rows if totals else sorted(closing):
            label = _cell(sheet, number, place)
            if label in totals or (number in closing and labels[label] == 1 and _STATISTIC.fullmatch(folded(label))):
                raise _doubt(number, f"is marked {label.strip():.40}")


def _is_total(label: str, occurrences: int) -> bool:
    return bool(_TOTAL.fullmatch(label) or (occurrences == 1 and len(label) < 40 and _TOTAL_OF.fullmatch(label)))


def refuse_computed(sheet: DataSheet, rows: list[int], place: int, values: Values) -> None:
    """Raise where a formula sums up its own column, or a last value does and its row stands apart from the others."""
    if computed := [number for number, column in sheet.aggregates if column == place and number >= sheet.start]:
        raise _doubt(min(computed), "is computed from a range of its own column, as a total is")
    numerators = values.numerators or ()
    for count in range(max(len(rows) - CLOSING_ROWS, 2), len(rows)):
        named = any(_SHORT_STATISTIC.fullmatch(folded(cell)) for cell in _row(sheet, rows[count]))
        if not named and not _stands_apart(sheet, rows[:count], rows[count]):
            continue
        value = Fraction(numerators[count], values.denominator)
        for name, statistic in _statistics(numerators[:count], values.denominator, named):
            if _is_rounded(value, statistic):
                raise _doubt(rows[count], f"stands apart and holds the {name} of the rows above it")


def _stands_apart(sheet: DataSheet, above: list[int], number: int) -> bool:
    """Whether the row follows the first blank row, or has a gap or a word where the rows above never have one."""
    if not filled(_row(sheet, number - 1)) and above[-1] - above[0] + 1 == len(above):
        return True
    for place in range(len(sheet.headings)):
        kind = _kind(_cell(sheet, number, place))
        if kind != "number" and all(_kind(_cell(sheet, k, place)) != kind for k in above):
            return True
    return False


def _kind(cell: str) -> str:
    return "number" if is_numeral(cell) else "word" if cell.strip() else "blank"


def _statistics(numerators: tuple[int, ...], denominator: int, every: bool) -> Iterator[tuple[str, Fraction]]:
    """The total and the mean; with `every`, also those that an ordinary value often equals."""
    count, total = len(numerators), sum(numerators)
    yield "total", Fraction(total, denominator)
    yield "mean", Fraction(total, count * denominator)
    if every:
        yield "least", Fraction(min(numerators), denominator)
        yield "greatest", Fraction(max(numerators), denominator)
        yield "range", Fraction(max(numerators) - min(numerators), denominator)
        yield "count", Fraction(count)
        squares = count * sum(top * top for top in numerators) - total**2
        yield "variance", Fraction(squares, count * (count - 1) * denominator**2)


def _is_rounded(value: Fraction, exact: Fraction) -> bool:
    """Whether `value` is `exact`, or is that rounded to some decimal place."""
    return value == exact or any(round(exact, places) == value for places in range(1, 16))


def _row(sheet: DataSheet, number: int) -> list[str]:
    return sheet.rows[number - sheet.start]


def _cell(sheet: DataSheet, number: int, place: int) -> str:
    row = _row(sheet, number)
    return row[place] if place < len(row) else ""


def _doubt(number: int, sign: str) -> InputError:
    return InputError(f"row {number} {sign}, so it may not be data", hint="delete the row, or make it like the others")
