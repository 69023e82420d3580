"""A document as PDF, set by Typst, so that no TeX is needed. `page.typ` has the look of the page."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from importlib.resources import files
from itertools import count, takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

from symest.render.document.blocks import (
    Block,
    EquationChain,
    EquationLine,
    Heading,
    Listing,
    NewPage,
    Paragraph,
    as_a_reason,
    margin_of,
    panels,
    side_by_side,
)
from symest.render.formula.boxes import RELATIONS, Box, Level, Row, Sign
from symest.render.formula.breaking import broken
from symest.render.formula.latex import MEASURE, phrase_width, width
from symest.render.formula.phrases import Phrase, phrase_of, sentence
from symest.render.formula.typst import quoted, written
from symest.render.writers.extras import imported
from symest.render.writers.images import image
from symest.results.figures import Figure

_ROOM = 44.0  # ems, as `width` estimates them
_LONGEST_PARAGRAPH = 3 * _ROOM
_LONGEST_RUN_ON = 0.55 * _ROOM


def document(blocks: Iterable[Block]) -> bytes:
    typst = imported("typst", "documents")
    numbers = count(1)
    with TemporaryDirectory() as folder:

        def saved(figure: Figure) -> str:
            name = f"figure-{next(numbers)}.png"
            Path(folder, name).write_bytes(image(figure, "png"))
            return name

        page = files(__package__).joinpath("page.typ").read_text(encoding="utf-8")
        path = Path(folder, "document.typ")
        path.write_text("\n\n".join([page, *_body(blocks, saved)]), encoding="utf-8")
        return typst.compile(str(path), ignore_system_fonts=True)


def _body(blocks: Iterable[Block], saved: Callable[[Figure], str]) -> Iterator[str]:
    """The Typst of each block. A result is set off, with the display that states it.

    Statements are not shown, but they open each answer, so they end the result before.
    """
    waiting = _in_paragraphs(blocks)[::-1]
    while waiting:
        block = waiting.pop()
        text = _block(block, saved)
        is_before_a_display = bool(waiting) and isinstance(waiting[-1], EquationChain | Listing)
        if isinstance(block, Paragraph) and block.role == "result":
            while waiting and _goes_with_a_result(waiting[-1]):
                text += "\n\n" + _block(waiting.pop(), saved)
            yield f"#result[{text}]"
        elif _is_a_note(block) and _are_closing_notes([block, *takewhile(_is_on_the_page, reversed(waiting))]):
            while waiting and _is_a_note(waiting[-1]):
                text += " " + _block(waiting.pop(), saved)
            yield f"#closing[{text}]"
        else:
            yield f"#lead[{text}]" if isinstance(block, Paragraph) and is_before_a_display else text


def _is_on_the_page(block: Block) -> bool:
    return not isinstance(block, NewPage)


def _are_closing_notes(blocks: list[Block]) -> bool:
    """Whether the blocks are only notes, and short enough for the margin below the page."""
    notes = [block for block in blocks if isinstance(block, Paragraph) and _is_a_note(block)]
    return len(notes) == len(blocks) and sum(phrase_width(note.text) for note in notes) <= 2 * _ROOM


def _is_a_note(block: Block) -> bool:
    return isinstance(block, Paragraph) and block.role == "note"


def _goes_with_a_result(block: Block) -> bool:
    return isinstance(block, EquationChain | Listing) or (isinstance(block, Paragraph) and block.role == "conclusion")


def _in_paragraphs(blocks: Iterable[Block]) -> list[Block]:
    """The blocks, with each run of remarks joined into paragraphs of a few lines."""
    joined: list[Block] = []
    for block in blocks:
        match joined[-1:], block:
            case [Paragraph(role="remark", text=first)], Paragraph(role="remark", text=second) if (
                _are_set_apart(first, second) and phrase_width(first) + phrase_width(second) < _LONGEST_PARAGRAPH
            ):
                joined[-1] = Paragraph(phrase_of(first, " ", second), role="remark")
            case _:
                joined.append(block)
    return joined


def _are_set_apart(first: Phrase, second: Phrase) -> bool:
    """Whether a word stands between two sentences. Two formulas with only a stop between them would read as one."""
    return any(isinstance(part, str) and any(map(str.isalpha, part)) for part in (*first[-1:], *second[:1]))


def _question(text: Phrase) -> str:
    """The words of a question, with the label of its part in bold."""
    first, *rest = sentence(text) or ("",)
    if isinstance(first, str) and (label := re.match(r"\(\w+\) ", first)):
        return f"#strong({quoted(label[0])});{_prose((first[label.end() :], *rest))}"
    return _prose((first, *rest))


def _block(block: Block, saved: Callable[[Figure], str]) -> str:
    match block:
        case Heading(level=2):
            return f"#heading(level: 3)[{_question(block.text)}]"
        case Heading():
            return f"#heading(level: {block.level + 1})[{_prose(block.text)}]"
        case Paragraph(role="note"):
            return f"#note[{_prose(block.text)}]"
        case Paragraph():
            return (f"#strong({quoted(block.label)}) " if block.label else "") + _prose(block.text)
        case EquationChain():
            return "#chain(\n" + "".join(f"  ({', '.join(row)}),\n" for row in _rows(block)) + ")"
        case Listing():
            return "\n\n".join(_listing(block))
        case Figure():
            return f"#picture({quoted(saved(block))})[{_prose(sentence(block.caption))}]"
        case NewPage():
            return "#pagebreak()"
    return ""


def _prose(text: Phrase) -> str:
    """Words and formulas. A short formula is kept on one line, and a wide one is set in pieces."""

    def inline(formula: Box) -> str:
        # A sign at an end has words beside it, and Typst would leave out its space.
        before, after = ("zws " if isinstance(end, Sign) else "" for end in _ends(formula))
        pieces = [f"${before}{written(piece, 'line')} {after}$" for piece in broken(formula, _ROOM * 0.8, MEASURE)]
        return f"#box({pieces[0]});" if width(formula) < _ROOM * 0.6 else " ".join(pieces)

    return "".join(f"#{quoted(part)};" if isinstance(part, str) else inline(part) for part in _with_relations(text))


def _ends(formula: Box) -> tuple[Box, Box]:
    if isinstance(formula, Row) and formula.level == Level.RELATION:
        return formula.parts[0], formula.parts[-1]
    return formula, formula


def _with_relations(text: Phrase) -> Phrase:
    """The phrase, where two formulas with only a sign between them are one formula."""
    parts: list[str | Box] = []
    for part in text:
        match [*parts[-2:], part]:
            case [left, str(sign), right] if sign.strip() in {*RELATIONS, "~"} and not isinstance(left, str):
                assert not isinstance(right, str)
                parts[-2:] = [Row((left, Sign(sign.strip().replace("~", "∼")), right), Level.RELATION)]
            case _:
                parts.append(part)
    return tuple(parts)


def _rows(chain: EquationChain) -> Iterator[tuple[str, str, str]]:
    """The left side, the right side and the reason of each row. A wide side takes several rows."""
    margin = margin_of(chain.lines, _ROOM, width)
    for line in _run_on(chain.lines, margin):
        left = "[]"
        if line.left is not None and width(line.left) > margin:
            yield from (("[]", _displayed(part), "none") for part in broken(line.left, _ROOM - margin, MEASURE))
        elif line.left is not None:
            left = _displayed(line.left)
        first, *rest = broken(line.right, _ROOM - margin - 1.5, MEASURE)
        rights = [_displayed(first, written(Sign(line.sign))), *(_displayed(p, "wide zws") for p in rest)]
        for position, right in enumerate(rights):
            has_reason = line.reason and position == len(rest)
            yield "[]" if position else left, right, f"[{_prose(as_a_reason(line.reason))}]" if has_reason else "none"


def _run_on(lines: Iterable[EquationLine], margin: float) -> list[EquationLine]:
    """The lines, where a short one that needs no reason, or that gives a law, goes on from the one before."""
    kept: list[EquationLine] = []
    for line in lines:
        if kept and line.left is None and (not line.reason or (line.sign == "∼" and not kept[-1].reason)):
            both = Row((kept[-1].right, Sign(line.sign), line.right), Level.RELATION)
            if margin + width(both) < _LONGEST_RUN_ON:
                kept[-1] = replace(kept[-1], right=both, reason=kept[-1].reason or line.reason)
                continue
        kept.append(line)
    return kept


def _displayed(formula: Box, lead: str = "") -> str:
    return f"$display({lead} {written(formula)})$"


def _listing(listing: Listing) -> Iterator[str]:
    widths = [max(map(phrase_width, column)) + 1.5 for column in zip(*listing.rows, strict=True)]
    for panel in panels(listing, widths, _ROOM):
        rows = side_by_side(panel, sum(widths), _ROOM) if listing.headed else panel
        cells = ", ".join(f"[{_prose(cell)}]" for row in rows for cell in row)
        yield f"#listing({len(rows[0])}, {str(listing.headed).lower()}, {cells})"
    if listing.caption:
        yield f"#align(center, note[{_prose(sentence(listing.caption))}])"
