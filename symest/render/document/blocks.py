"""A document in no particular format. Each format has a writer that walks these blocks."""

from collections.abc import Callable, Sequence
from itertools import zip_longest
from math import ceil
from typing import Literal

from symest.frozen import frozen
from symest.render.formula.boxes import Box
from symest.render.formula.phrases import Phrase, phrase_of
from symest.results.figures import Figure


@frozen
class Heading:
    text: Phrase
    level: int = 1


@frozen
class Paragraph:
    """`label` is set in bold before the text. A result goes on in the displays after it, and a note is small print.

    A remark is one sentence of the working, which a page may run on into the next.
    """

    text: Phrase
    label: str = ""
    role: Literal["text", "remark", "result", "conclusion", "note"] = "text"


@frozen
class EquationLine:
    """With no `left`, it goes on from the line before. A supposition is no claim, so a checker passes it by."""

    left: Box | None
    sign: str
    right: Box
    reason: Phrase = ()
    role: Literal["claim", "definition", "supposition"] = "claim"


@frozen
class EquationChain:
    lines: tuple[EquationLine, ...]


@frozen
class Listing:
    """A table. Its first row is its headings when it is `headed`, and else its first column is."""

    rows: tuple[tuple[Phrase, ...], ...]
    headed: bool = True
    caption: Phrase = ()


@frozen
class Statements:
    """Statements in the problem notation, which the reader does not see and `symest check` does."""

    statements: tuple[str, ...]


@frozen
class NewPage:
    pass


Block = Heading | Paragraph | EquationChain | Listing | Statements | Figure | NewPage


def as_a_reason(reason: Phrase) -> Phrase:
    """The reason with a word first, since one that starts with a formula would look like more of the chain."""
    return reason if isinstance(reason[0], str) else phrase_of("since ", reason)


def panels(listing: Listing, widths: list[float], room: float) -> list[list[tuple[Phrase, ...]]]:
    """The rows of a table whose columns have these widths, in parts that fit. Each part repeats the first column."""
    groups: list[list[int]] = [[0]]
    for column, width in enumerate(widths[1:], 1):
        if len(groups[-1]) > 1 and sum(widths[k] for k in groups[-1]) + width > room:
            groups.append([0])
        groups[-1].append(column)
    return [[tuple(row[column] for column in group) for row in listing.rows] for group in groups]


def sections(
    rows: list[tuple[Phrase, ...]], width: float, room: float, most_rows: int = 1000
) -> list[list[tuple[Phrase, ...]]]:
    """A long table of this width in parts, each under the first row, as many as will stand side by side."""
    head, *body = rows
    beside = max(min(int(room // width), len(body) // 4 if len(body) > 8 else 1, 4), 1)
    length = min(ceil(len(body) / beside), most_rows) or 1
    return [[head, *body[start : start + length]] for start in range(0, len(body) or 1, length)]


def side_by_side(rows: list[tuple[Phrase, ...]], width: float, room: float) -> list[tuple[Phrase, ...]]:
    """The sections of a long table as one table, with an empty column between them."""
    parts = zip_longest(*sections(rows, width + 4, room), fillvalue=((),) * len(rows[0]))
    return [tuple(cell for row in part for cell in ((), *row))[1:] for part in parts]


def margin_of(lines: Sequence[EquationLine], room: float, width: Callable[[Box], float]) -> float:
    """The space for the left sides. One that needs more gets a line of its own."""
    spare = max(room * 0.9 - max(width(line.right) for line in lines), room / 3)
    lefts = (width(line.left) for line in lines if line.left is not None)
    return max((left for left in lefts if left <= min(spare, room * 0.55)), default=0)
