"""A document as Markdown, in the part of it that GitHub, Quarto and Jupyter all render."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from symest.render.document.aligned import Display, displays
from symest.render.document.blocks import (
    Block,
    EquationChain,
    Heading,
    Listing,
    NewPage,
    Paragraph,
    Statements,
    panels,
    side_by_side,
)
from symest.render.formula.latex import part_width, phrase_width, within_math, written
from symest.render.formula.phrases import phrase_of, sentence, wrapped
from symest.results.figures import Figure

_ROOM_WITH_REASONS = 42.0


def prose(text: Any) -> str:
    """Words and formulas. Whatever the words hold comes out as text."""
    return "".join(
        _escaped(part) if isinstance(part, str) else f"${written(part).strip()}$" for part in phrase_of(text)
    )


def _escaped(words: str) -> str:
    # Entities, since MathJax would read a backslash before a bracket as the start of a formula.
    entities = re.sub(r"[&<>\[\]\\]", lambda found: f"&#{ord(found[0])};", re.sub(r"#", "\0", words))
    return re.sub(r"([`*_{}$|~^@])", r"\\\1", entities).replace("\0", r"\#")


def document(blocks: Iterable[Block], image: Callable[[Figure], str], new_page: str = "---") -> str:
    """`image` gives the address of a figure's picture."""
    parts = (part for block in blocks for part in ([new_page] if block == NewPage() else _block(block, image)))
    return "\n\n".join(filter(None, parts)) + "\n"


def _block(block: Block, image: Callable[[Figure], str]) -> Iterator[str]:
    match block:
        case Heading():
            yield f"{'#' * (block.level + 1)} {prose(block.text)}"
        case Paragraph():
            text = re.sub(r"^(\d*)([-+=.):])", r"\1\\\2", prose(block.text).lstrip())
            yield f"**{block.label}** {text}".rstrip() if block.label else text
        case Statements():
            # A quoted string could end the comment, and holds nothing that a checker can use.
            statements = (" ".join(s.split()) for s in block.statements if not re.search("--!?>", s))
            yield "\n".join(f"<!-- symest: {statement} -->" for statement in statements)
        case EquationChain():
            yield from map(_display, displays(block))
        case Listing():
            yield from _listing(block)
        case Figure():
            yield f"![{prose(sentence(block.caption))}]({image(block)})"


def _display(display: Display) -> str:
    """A reason with no room beside its row is a sentence under it, after which the chain resumes."""
    spare = _ROOM_WITH_REASONS - display.margin - max(row.width for row in display.rows)
    parts, rows = [], []
    for row in display.rows:
        rows.append(f"{row.left} &{row.right}".strip())
        if not row.reason:
            continue
        # A reason that starts with a formula would look like more of the chain.
        reason = row.reason if isinstance(row.reason[0], str) else phrase_of("using ", row.reason)
        first, *rest = wrapped(reason, spare, part_width)
        if phrase_width(first) <= spare and len(rest) < 2 and all(isinstance(p, str) for line in rest for p in line):
            rows[-1] += rf" &&\quad {within_math(first)}"
            rows += [rf"& &&\quad {within_math(line)}" for line in rest]
        else:
            parts += [_aligned(rows, display.checked), f"({prose(reason)})"]
            rows = []
    return "\n\n".join([*parts, _aligned(rows, display.checked)] if rows else parts)


def _aligned(rows: list[str], checked: bool) -> str:
    skip = "" if checked else "<!-- symest: skip -->\n\n"
    return skip + "$$\n\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}\n$$"


def _listing(listing: Listing) -> Iterator[str]:
    widths = [max(map(phrase_width, column)) + 1.5 for column in zip(*listing.rows, strict=True)]
    for panel in panels(listing, widths, _ROOM_WITH_REASONS):
        cells = side_by_side(panel, sum(widths), _ROOM_WITH_REASONS) if listing.headed else panel
        head, *rows = (f"| {' | '.join(map(prose, row))} |" for row in cells)
        yield "\n".join([head, "|" + ":-:|" * len(cells[0]), *rows])
    yield prose(sentence(listing.caption))
