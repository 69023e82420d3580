"""A document as Markdown, in the part of it that GitHub, Quarto and Jupyter all render."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any
from unicodedata import normalize

from symest.render.document.aligned import Display, displays
from symest.render.document.blocks import (
    Block,
    EquationChain,
    Heading,
    Listing,
    NewPage,
    Paragraph,
    Statements,
    as_a_reason,
    panels,
    side_by_side,
)
from symest.render.formula.latex import part_width, phrase_width, within_math, written
from symest.render.formula.phrases import Phrase, phrase_of, sentence, wrapped
from symest.results.figures import Figure

_ROOM_WITH_REASONS = 42.0
# GitHub reads a formula within a line as Markdown first, which takes the backslash from before any punctuation.
_INLINE = {r"\,": r"\thinspace ", "\\\\": r"\cr ", r"\\[1ex]": r"\cr ", "<": r"\lt ", ">": r"\gt ", "*": r"\ast "}
_ACCENTS = {"'": "\u0301", "`": "\u0300", "^": "\u0302", '"': "\u0308", "~": "\u0303"}
Speller = Callable[[str, bool], str]


def for_github(latex: str, inline: bool) -> str:
    """The same formula in commands that GitHub accepts, and that Markdown leaves alone where it is `inline`."""
    latex = re.sub(
        r"\\operatorname(\{(?:[^{}]|\{[^{}]*\})*\})", r"\\mathop{\\mathrm\1}\\nolimits", for_pandoc(latex, inline)
    )
    latex = latex.replace(r"\nolimits(", "(").replace(r"\nolimits\left", r"\left")
    latex = re.sub(r"\\nolimits(?=[A-Za-z])", " ", latex)
    if not inline:
        return latex
    latex = re.sub(r"\\\\(?:\[1ex\])?|\\,|[<>*]", lambda found: _INLINE[found[0]], latex)
    # An underscore after a bracket would open an emphasis, unless it stands between spaces.
    return re.sub(r"(?<![A-Za-z0-9\\])_", " _ ", latex).strip()


def for_pandoc(latex: str, inline: bool) -> str:
    """The same formula with é for {\\'e} in its words, since only TeX itself sets such an accent well."""
    return re.sub(
        r"""\{\\(['`^"~])([A-Za-z])\}""", lambda found: normalize("NFC", found[2] + _ACCENTS[found[1]]), latex
    )


def for_print(latex: str, inline: bool) -> str:
    """The formula for Word, where a plain pair of bars would be spaced as if they meant "given"."""
    paired = re.sub(r"(?<!\\left)\\lvert((?:(?!\\[lr]vert|\\\\|&).)*)\\rvert", r"\\left\\lvert\1\\right\\rvert", latex)
    return for_pandoc(paired, inline)


def prose(text: Any, spell: Speller = for_github) -> str:
    """Words and formulas. Whatever the words hold comes out as text."""
    return "".join(
        _escaped(part) if isinstance(part, str) else f"${spell(written(part).strip(), True)}$"
        for part in phrase_of(text)
    )


def _escaped(words: str) -> str:
    # Entities, since MathJax would read a backslash before a bracket as the start of a formula.
    entities = re.sub(r"[&<>\[\]\\]", lambda found: f"&#{ord(found[0])};", re.sub(r"#", "\0", words))
    return re.sub(r"([`*_{}$|~^@])", r"\\\1", entities).replace("\0", r"\#")


def document(
    blocks: Iterable[Block], image: Callable[[Figure], str], new_page: str = "---", spell: Speller = for_github
) -> str:
    """`image` gives the address of a figure's picture."""
    parts = (part for block in blocks for part in ([new_page] if block == NewPage() else _block(block, image, spell)))
    return "\n\n".join(filter(None, parts)) + "\n"


def _block(block: Block, image: Callable[[Figure], str], spell: Speller) -> Iterator[str]:
    match block:
        case Heading():
            yield f"{'#' * (block.level + 1)} {prose(block.text, spell)}"
        case Paragraph():
            text = re.sub(r"^(\d*)([-+=.):])", r"\1\\\2", prose(block.text, spell).lstrip())
            yield f"**{block.label}** {text}".rstrip() if block.label else text
        case Statements():
            # A quoted string could end the comment, and holds nothing that a checker can use.
            statements = (" ".join(s.split()) for s in block.statements if not re.search("--!?>", s))
            comments = "\n".join(f"<!-- symest: {statement} -->" for statement in statements)
            yield comments.replace(r"\operatorname", r"\mathrm")  # the notation reads the two alike
        case EquationChain():
            yield from (_display(display, spell) for display in displays(block))
        case Listing():
            yield from _listing(block, spell)
        case Figure():
            yield f"![{prose(sentence(block.caption), spell)}]({image(block)})"


def _display(display: Display, spell: Speller) -> str:
    """A reason with no room beside its row is a sentence under it, after which the chain resumes."""
    spare = _ROOM_WITH_REASONS - display.margin - max(row.width for row in display.rows)
    parts, rows = [], []
    if spell is for_print and any(_is_too_wide(row.reason, spare) for row in display.rows):
        # Rows of reasons would widen the column of formulas, so no reason goes beside one.
        spare = 0
    for row in display.rows:
        rows.append(f"{row.left} &{row.right}".strip())
        if not row.reason:
            continue
        reason = as_a_reason(row.reason)
        if not _is_too_wide(row.reason, spare):
            first, *rest = wrapped(reason, spare, part_width)
            rows[-1] += rf" &&\quad {within_math(first)}"
            rows += [rf"& &&\quad {within_math(line)}" for line in rest]
        elif spell is for_print:
            # No checker reads this, so the reason can stay within the chain, on rows of its own.
            room = _ROOM_WITH_REASONS - display.margin - 6
            rows += [rf"&\qquad {within_math(line)}" for line in wrapped(reason, room, part_width)]
        else:
            parts += [_aligned(rows, display.checked, spell), f"({prose(reason, spell)})"]
            rows = []
    return "\n\n".join([*parts, _aligned(rows, display.checked, spell)] if rows else parts)


def _is_too_wide(reason: Phrase, room: float) -> bool:
    """Whether a reason needs more than two lines of this width, or has a formula on its second."""
    if not reason:
        return False
    first, *rest = wrapped(as_a_reason(reason), room, part_width)
    return phrase_width(first) > room or len(rest) > 1 or not all(isinstance(p, str) for line in rest for p in line)


def _aligned(rows: list[str], checked: bool, spell: Speller) -> str:
    skip = "" if checked else "<!-- symest: skip -->\n\n"
    return skip + "$$\n\\begin{aligned}\n" + spell(" \\\\\n".join(rows), False) + "\n\\end{aligned}\n$$"


def _listing(listing: Listing, spell: Speller) -> Iterator[str]:
    widths = [max(map(phrase_width, column)) + 1.5 for column in zip(*listing.rows, strict=True)]
    for panel in panels(listing, widths, _ROOM_WITH_REASONS):
        cells = side_by_side(panel, sum(widths), _ROOM_WITH_REASONS) if listing.headed else panel
        head, *rows = (f"| {' | '.join(prose(cell, spell) for cell in row)} |" for row in cells)
        if spell is for_print and not listing.headed and len(cells[0]) == 2 and len(cells) > 2:
            # A list of named results has no heading, so no rule goes under its first row.
            head, rows = "| | |", [head, *rows]
        yield "\n".join([head, "|" + ":-:|" * len(cells[0]), *rows])
    yield prose(sentence(listing.caption), spell)
