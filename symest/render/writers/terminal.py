"""A document as Unicode text, in columns."""

from collections.abc import Iterable, Iterator

from symest.render.document.blocks import (
    Block,
    EquationChain,
    EquationLine,
    Heading,
    Listing,
    Paragraph,
    margin_of,
    panels,
    side_by_side,
)
from symest.render.formula.boxes import Box, Grid, Sign
from symest.render.formula.breaking import broken
from symest.render.formula.phrases import Phrase, phrase_of, wrapped
from symest.render.formula.text import MEASURE, columns, text_of, written

WIDTH = 100
_INDENT = "  "
_LEAST_FOR_REASON = 26


def document(blocks: Iterable[Block], width: int = WIDTH, colour: bool = False) -> str:
    page = _Page(width, colour)
    parts = ["\n".join(line.rstrip() for line in page.block(block)) for block in blocks]
    return "\n\n".join(filter(None, parts)) + "\n"


class _Page:
    def __init__(self, width: int, colour: bool) -> None:
        self.width, self.colour = width, colour

    def block(self, block: Block) -> Iterator[str]:
        match block:
            case Heading():
                lines = _filled(block.text, self.width)
                yield from (self._styled(line, "1") for line in lines)
                if block.level < 2:
                    yield "=-"[block.level] * max(map(columns, lines), default=0)
            case Paragraph():
                label = f"{block.label} " if block.label else ""
                for line in _filled(phrase_of(label, block.text), self.width - len(_INDENT)):
                    bold = label and line.startswith(block.label)
                    yield _INDENT + (self._styled(block.label, "1") + line[len(block.label) :] if bold else line)
            case EquationChain():
                yield from self._chain(block.lines)
            case Listing():
                yield from self._listing(block)

    def _chain(self, lines: tuple[EquationLine, ...]) -> Iterator[str]:
        room = self.width - 2 * len(_INDENT)
        margin = int(margin_of(lines, room, MEASURE.width)) or 2
        formulas = [_formula(line, margin, room) for line in lines]
        widths = [max(map(columns, rows)) for rows, line in zip(formulas, lines, strict=True) if line.reason]
        column = (
            max((width for width in widths if width + _LEAST_FOR_REASON < room), default=room - _LEAST_FOR_REASON) + 4
        )
        for line, rows in zip(lines, formulas, strict=True):
            # A reason with no space beside its formula goes under it, where it may start further left.
            fits = columns(rows[-1]) + 2 <= column
            start = column if fits else min(column, max(room - columns(text_of(line.reason)), margin + 8))
            reason, first = _filled(line.reason, room - start), len(rows) - fits
            rows += [""] * (first + len(reason) - len(rows))
            for k, words in enumerate(reason, first):
                rows[k] = _padded(rows[k], start) + self._styled(words, "2")
            yield from (2 * _INDENT + row for row in rows)

    def _listing(self, listing: Listing) -> Iterator[str]:
        widths = [max(columns(text_of(cell)) for cell in column) + 3.0 for column in zip(*listing.rows, strict=True)]
        for number, panel in enumerate(panels(listing, widths, self.width - 2)):
            if number:
                yield ""
            cells = side_by_side(panel, sum(widths), self.width) if listing.headed else panel
            yield from (2 * _INDENT + row for row in _in_columns([list(map(text_of, row)) for row in cells], 3))
        yield from (
            2 * _INDENT + self._styled(line, "2") for line in _filled(_bracketed(listing.caption), self.width - 4)
        )

    def _styled(self, text: str, code: str) -> str:
        return f"\x1b[{code}m{text}\x1b[0m" if self.colour else text


def _formula(line: EquationLine, margin: int, room: int) -> list[str]:
    left = [] if line.left is None else [written(part) for part in broken(line.left, room, MEASURE)]
    start = left.pop() if len(left) == 1 and columns(left[0]) <= margin else ""
    sign = written(Sign(line.sign))
    first, *rest = _stacked(line.right) or [written(part) for part in broken(line.right, room - margin - 3, MEASURE)]
    return [*left, _padded(start, margin) + sign + first, *(" " * (margin + len(sign)) + row for row in rest)]


def _stacked(box: Box) -> list[str]:
    """Cases or a matrix, one row to a line."""
    if not isinstance(box, Grid) or len(box.rows) == 1:
        return []
    rows = _in_columns([list(map(written, row)) for row in box.rows], 2)
    left, right = ("⎧⎨⎩", "   ") if box.kind == "cases" else ("⎡⎢⎣", "⎤⎥⎦")
    places = [0, *[1] * (len(rows) - 2), 2]
    return [f"{left[place]} {row} {right[place]}" for place, row in zip(places, rows, strict=True)]


def _in_columns(rows: list[list[str]], gap: int) -> list[str]:
    widths = [max(map(columns, column)) for column in zip(*rows, strict=True)]
    return [(" " * gap).join(map(_padded, row, widths)) for row in rows]


def _padded(text: str, width: int) -> str:
    return text + " " * (width - columns(text))


def _bracketed(text: Phrase) -> Phrase:
    return phrase_of("(", text, ")") if text else ()


def _filled(text: Phrase, room: int) -> list[str]:
    # A formula that is wider than the line has to be broken like any other words.
    text = phrase_of(*(part if _width(part) <= room else text_of(part) for part in text))
    return [text_of(line).rstrip() for line in wrapped(text, room, _width)]


def _width(part: str | Box) -> float:
    return columns(part) if isinstance(part, str) else MEASURE.width(part)
