"""A document as one HTML page that needs nothing else: the formulas are MathML, and the pictures are inside it."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from html import escape
from typing import Any

from symest.render.document.aligned import ROOM
from symest.render.document.blocks import (
    Block,
    EquationChain,
    Heading,
    Listing,
    NewPage,
    Paragraph,
    margin_of,
    side_by_side,
)
from symest.render.formula.boxes import Box, Sign
from symest.render.formula.breaking import broken
from symest.render.formula.latex import MEASURE, phrase_width, width, written
from symest.render.formula.phrases import phrase_of, sentence
from symest.render.formula.text import text_of
from symest.results.figures import Figure

_STYLE = """
:root { color-scheme: light dark; --faint: light-dark(#5a6270, #a3abb8); --rule: light-dark(#c9ced6, #4a515c); }
body { font: 17px/1.5 Georgia, "Times New Roman", serif; max-width: 54rem; margin: 2rem auto; padding: 0 1rem;
  overflow-wrap: anywhere; }
h1 { font-size: 1.9rem; }
h2 { font-size: 1.5rem; margin: 2.5rem 0 1rem; } h3 { font-size: 1.15rem; margin: 2rem 0 .6rem; }
math { font-family: "Latin Modern Math", "STIX Two Math", "Cambria Math", "DejaVu Math TeX Gyre", math; }
/* Chromium sets an accent right on its letter, where a bar cannot be seen. */
mover[accent] > :first-child { padding-top: .14em; }
.scroll { overflow-x: auto; overflow-y: hidden; margin: .8rem 0; padding: .2rem 0; }
table { border-collapse: collapse; } td, th { padding: .3rem .6rem; font-weight: normal; }
.chain { margin-left: 1rem; } .chain td { padding: .35rem 0; vertical-align: baseline; }
.chain .left { text-align: right; padding-right: .1rem; }
.chain .reason { padding-left: 2rem; min-width: 9rem; overflow-wrap: normal; }
.reason, caption, figcaption { color: var(--faint); font-size: .88rem; }
.listing { margin: 0 auto; text-align: center; overflow-wrap: normal; }
caption { caption-side: bottom; padding-top: .3rem; }
th[scope=col] { border-bottom: 1px solid var(--rule); } th[scope=row] { border-right: 1px solid var(--rule); }
figure { margin: 1.5rem 0; text-align: center; break-inside: avoid; }
img { max-width: 100%; background: white; border-radius: 4px; }
@media print { hr { break-after: page; border: 0; } h1, h2, h3 { break-after: avoid; } }
"""
_INLINE_STYLES = {
    "scroll": "overflow-x:auto;margin:0.8em 0",
    "chain": "margin-left:1em;border-collapse:separate;border-spacing:0 0.5em",
    "left": "text-align:right",
    "reason": "padding-left:2em;font-size:0.9em",
    "listing": "margin:auto;border-collapse:collapse;text-align:center",
}
Typesetter = Callable[[str], str]


@cache
def _converter() -> Any:
    from math_core import LatexToMathML

    return LatexToMathML(continue_on_error=True)


def mathml(latex: str, display: bool = False) -> str:
    """What cannot be converted is shown as its source."""
    return _converter().convert_with_local_state(latex, displaystyle=display)


def prose(text: Any, math: Typesetter = mathml) -> str:
    """Words and formulas. Whatever the words hold comes out as text."""
    return "".join(_escaped(part) if isinstance(part, str) else _inline(part, math) for part in phrase_of(text))


def _escaped(words: str) -> str:
    """MathJax, which Moodle and Jupyter run on a page, finds no delimiter across an element."""
    return re.sub(r"\\(?=[(\[]|begin)|\$(?=\$)", r"<span>\g<0></span>", escape(words))


def _inline(box: Box, math: Typesetter) -> str:
    return " ".join(math(written(part)) for part in broken(box, ROOM / 2, MEASURE))


def page(title: str, body: str, style: str = "") -> str:
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n<style>{_STYLE}{style}</style>\n</head>\n<body>\n{body}\n</body>\n</html>\n"
    )


def document(blocks: Iterable[Block], image: Callable[[Figure], str]) -> str:
    blocks = list(blocks)
    title = next((text_of(block.text) for block in blocks if isinstance(block, Heading)), "Worked solution")
    return page(title, body(blocks, image))


def body(blocks: Iterable[Block], image: Callable[[Figure], str], math: Typesetter = mathml) -> str:
    return "\n".join(part for block in blocks for part in _block(block, image, math))


def unstyled_body(blocks: Iterable[Block], image: Callable[[Figure], str], math: Typesetter) -> str:
    """The body with its styles in its tags, for a page that has no style sheet of ours."""
    return re.sub(
        r' class="(\w+)"', lambda found: f' style="{_INLINE_STYLES[found[1]]}"', body(blocks, image, math)
    ).replace('<table style="margin:auto', '<table border="1" cellpadding="6" style="margin:auto')


def _block(block: Block, image: Callable[[Figure], str], math: Typesetter) -> Iterator[str]:
    match block:
        case Heading():
            yield f"<h{block.level + 1}>{prose(block.text, math)}</h{block.level + 1}>"
        case Paragraph():
            label = f"<strong>{escape(block.label)}</strong> " if block.label else ""
            yield f"<p>{label}{prose(block.text, math)}</p>"
        case EquationChain():
            yield from ('<div class="scroll"><table class="chain">', *_chain(block, math), "</table></div>")
        case Listing():
            yield from ('<div class="scroll"><table class="listing">', *_listing(block, math), "</table></div>")
        case NewPage():
            yield "<hr>"
        case Figure():
            caption = sentence(block.caption)
            picture = f'<img src="{escape(image(block))}" alt="{escape(text_of(caption))}" width="560">'
            yield f"<figure>{picture}<figcaption>{prose(caption, math)}</figcaption></figure>"


def _chain(chain: EquationChain, math: Typesetter) -> Iterator[str]:
    def shown(parts: list[Box], lead: str = "") -> str:
        leads = [lead, *[r"\qquad "] * len(parts)]
        return "<br>".join(
            math(rf"\displaystyle {start}{written(part)}") for start, part in zip(leads, parts, strict=False)
        )

    margin = margin_of(chain.lines, ROOM, width)
    for line in chain.lines:
        left = "" if line.left is None else shown(broken(line.left, ROOM, MEASURE))
        if width(line.left) > margin:
            yield f'<tr><td colspan="3">{left}</td></tr>'
            left = ""
        right = shown(broken(line.right, ROOM - margin, MEASURE), "{}" + written(Sign(line.sign)))
        yield f'<tr><td class="left">{left}</td><td>{right}</td><td class="reason">{prose(line.reason, math)}</td></tr>'


def _listing(listing: Listing, math: Typesetter) -> Iterator[str]:
    if listing.caption:
        yield f"<caption>{prose(listing.caption, math)}</caption>"
    across = sum(max(map(phrase_width, column)) + 1.5 for column in zip(*listing.rows, strict=True))
    for number, row in enumerate(side_by_side(list(listing.rows), across, ROOM) if listing.headed else listing.rows):
        cells = []
        for column, cell in enumerate(row):
            scope = (
                "col" if listing.headed and cell and not number else "row" if not listing.headed and not column else ""
            )
            cells.append(f'<th scope="{scope}">{prose(cell, math)}</th>' if scope else f"<td>{prose(cell, math)}</td>")
        yield f"<tr>{''.join(cells)}</tr>"
