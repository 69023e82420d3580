"""A document as LaTeX. It carries its problem's statements, so that `symest check` can read it back."""

from collections.abc import Iterable, Iterator

from symest.render.document.aligned import ROOM, Display, displays
from symest.render.document.blocks import (
    Block,
    EquationChain,
    Heading,
    Listing,
    NewPage,
    Paragraph,
    Statements,
    panels,
    sections,
)
from symest.render.formula.breaking import broken
from symest.render.formula.latex import MEASURE, escaped, phrase_width, prose, written
from symest.render.formula.phrases import Phrase
from symest.render.writers.pgfplots import picture
from symest.results.figures import Figure

_PREAMBLE = r"""\documentclass[11pt,fleqn]{article}
\usepackage[T1]{fontenc}
\usepackage{lmodern}
\usepackage[margin=2.5cm]{geometry}
\usepackage{amsmath,amssymb}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.6\baselineskip}
\setlength{\emergencystretch}{4em}
\AtBeginDocument{\setlength{\abovedisplayskip}{6pt}\setlength{\belowdisplayskip}{6pt}}
\allowdisplaybreaks
"""
_PLOTS = "\\usepackage{pgfplots}\n\\pgfplotsset{compat=1.16}\n"
_PAGE_ROOM = 38.5
_ROWS_TO_A_PAGE = 26


def document(blocks: Iterable[Block]) -> str:
    blocks = list(blocks)
    plots = _PLOTS if any(isinstance(block, Figure) for block in blocks) else ""
    return f"{_PREAMBLE}{plots}\\begin{{document}}\n\n{_body(blocks, _PAGE_ROOM)}\n\\end{{document}}\n"


def fragment(blocks: Iterable[Block]) -> str:
    blocks = list(blocks)
    plots = ", pgfplots" if any(isinstance(block, Figure) for block in blocks) else ""
    return f"% Needs the packages amsmath, amssymb{plots}.\n\n{_body(blocks, ROOM)}"


def _body(blocks: list[Block], room: float) -> str:
    # A blank line before a display would leave an empty line of text above it.
    parts = (
        ("" if isinstance(block, EquationChain) else "\n") + "\n".join(_block(block, room)) + "\n" for block in blocks
    )
    return "".join(part for part in parts if part.strip()).lstrip()


def _block(block: Block, room: float) -> Iterator[str]:
    match block:
        case Heading(level=0):
            yield rf"{{\LARGE\bfseries\raggedright {_prose(block.text, room * 0.5)}\par}}"
        case Heading():
            yield rf"\{'sub' * (block.level - 1)}section*{{\raggedright {_prose(block.text, room * 0.6)}}}"
        case Paragraph():
            label = rf"\textbf{{{escaped(block.label)}}} " if block.label else ""
            yield label + _prose(block.text, room) + ("" if block.text else r"\nopagebreak")
        case Statements():
            yield from (f"% symest: {' '.join(statement.split())}" for statement in block.statements)
        case EquationChain():
            yield from (line for display in displays(block, room) for line in _display(display, room))
        case Listing():
            yield from _listing(block, room)
        case NewPage():
            yield r"\clearpage"
        case Figure():
            yield from picture(block)


def _prose(text: Phrase, room: float) -> str:
    """TeX cannot break inside a fraction or a number, so a wide formula is set in pieces."""
    parts = (
        escaped(part)
        if isinstance(part, str)
        else "$" + r" \allowbreak ".join(map(written, broken(part, room * 0.8, MEASURE))) + "$"
        for part in text
    )
    return "".join(parts)


def _display(display: Display, room: float) -> Iterator[str]:
    rows = []
    for row in display.rows:
        # What cannot be broken, such as a matrix, is set smaller.
        right = rf"\scriptstyle {row.right}" if display.margin + row.width > room * 1.1 else row.right
        rows.append(f"  {row.left} &{right}{_reason(row.reason, room)}")
    if not display.checked:
        yield "% symest: skip"
    yield from (r"\begin{align*}", " \\\\\n".join(rows), r"\end{align*}")


def _reason(reason: Phrase, room: float) -> str:
    """amsmath sets a tag beside its row where there is room, and else under it."""
    if not reason:
        return ""
    words = rf"\footnotesize {_prose(reason, room)}"
    if phrase_width(reason) > room * 0.9:
        words = rf"\parbox[t]{{0.8\linewidth}}{{\raggedleft{words}}}"
    return rf" \tag*{{{words}}}"


def _listing(listing: Listing, room: float) -> Iterator[str]:
    widths = [min(max(map(phrase_width, column)) + 1.2, room * 0.7) for column in zip(*listing.rows, strict=True)]
    yield r"\begin{center}\renewcommand{\arraystretch}{1.4}"
    for panel in panels(listing, widths, room):
        shape = "c" * len(panel[0]) if listing.headed else "l|" + "c" * (len(panel[0]) - 1)
        for first, *rest in sections(panel, sum(widths) + 2, room, _ROWS_TO_A_PAGE) if listing.headed else [panel]:
            yield rf"\begin{{tabular}}[t]{{{shape}}}"
            yield _row(first, room) + r" \hline" * listing.headed
            yield from (_row(row, room) for row in rest)
            yield r"\end{tabular}\hspace{1.5em}" if listing.headed else r"\end{tabular}\par"
    if listing.caption:
        yield rf"\par\nopagebreak{{\footnotesize {prose(listing.caption)}\par}}"
    yield r"\end{center}"


def _row(cells: tuple[Phrase, ...], room: float) -> str:
    def cell(text: Phrase) -> str:
        if phrase_width(text) < room * 0.7:
            return prose(text)
        return rf"\parbox[t]{{0.65\linewidth}}{{\raggedright {_prose(text, room * 0.6)}}}"

    return "  " + " & ".join(map(cell, cells)) + r" \\"
