"""Something to tell an author, shown with its line and a caret."""

from symest.errors import InputError
from symest.frozen import frozen
from symest.render.formula.text import columns, text_of
from symest.results.findings import Place
from symest.results.steps import Text

_WIDTH = 110
_COLOURS = {"refuted": 31, "error": 31, "conditional": 33, "warning": 33, "unreadable": 35, "undecided": 36, "note": 34}


@frozen
class Diagnostic:
    """One thing to tell the author. Each of the `details` has a label, such as "help"."""

    level: str
    message: Text
    place: Place
    details: tuple[tuple[str, Text], ...] = ()


def mistake(error: InputError, file: str, source: str = "") -> Diagnostic:
    """The finding for an error. `source` is the whole text that the error points into."""
    line = "".join(source.split("\n")[error.line - 1 : error.line]) if error.line else ""
    place = Place(file, error.line or 0, error.column or 0, length=error.length, source=line)
    return Diagnostic("error", error.message, place, (("help", error.hint),) if error.hint else ())


def painted(level: str, colour: bool) -> str:
    """The name of a level, in its colour if that is wanted."""
    return f"\x1b[1;{_COLOURS.get(level, 32)}m{level}\x1b[0m" if colour else level


def diagnostic(finding: Diagnostic, colour: bool) -> str:
    """The finding as lines of text: its message, its source with a caret, and its details."""

    def paint(text: str, code: int) -> str:
        return f"\x1b[1;{code}m{text}\x1b[0m" if colour else text

    place, hue = finding.place, _COLOURS.get(finding.level, 32)
    margin = " " * len(str(place.line))
    message = "" if finding.message == finding.level else f": {text_of(finding.message)}"
    lines = [painted(finding.level, colour) + message]
    if address(place):
        lines.append(f"{margin}{paint('-->', 34)} {address(place)}")
    if place.source:
        shown, indent, length = _excerpt(place)
        lines += [
            f"{paint(f'{place.line} |', 34)} {shown}",
            f"{margin} {paint('|', 34)} {' ' * indent}{paint('^' * length, hue)}",
        ]
    lines += [f"{margin} {paint('=', 34)} {label}: {text_of(text)}" for label, text in finding.details]
    return "\n".join(lines) + "\n"


def address(place: Place) -> str:
    cell = f":cell {place.cell}" if place.cell else ""
    numbers = "".join(f":{number}" for number in (place.line, place.column) if number)
    return (text_of(place.file) + cell + numbers).removeprefix(":")


def _excerpt(place: Place) -> tuple[str, int, int]:
    """As much of the line as fits, and the columns before and under the marked part."""
    source, start = text_of(place.source), max(place.column - 1, 0)
    first = max(0, start - _WIDTH // 4) if start + min(place.length, _WIDTH // 2) > _WIDTH else 0
    last = first + _WIDTH
    before = ("… " if first else "") + source[first:start]
    marked = source[start : min(start + place.length, last)]
    return before + source[start:last] + (" …" if last < len(source) else ""), columns(before), max(1, columns(marked))
