"""Formulas and prose as Unicode text on one line."""

import unicodedata
from functools import cache
from typing import Any

from symest.render.formula.boxes import (
    LARGE_OPERATORS,
    Accent,
    BinomialBox,
    Box,
    Digits,
    Either,
    Fence,
    Fraction,
    Glyph,
    Grid,
    Level,
    Prose,
    Radical,
    Row,
    Scripts,
    Sign,
    Word,
    call,
    fenced,
    level_of,
    slashed,
)
from symest.render.formula.breaking import Measure
from symest.render.formula.phrases import phrase_of

_ACCENTS = {"hat": "\u0302", "bar": "\u0304", "tilde": "\u0303", "dot": "\u0307", "check": "\u030c", "breve": "\u0306"}
_ABOVE = dict(zip("0123456789+−()nikmr⊤′″∗c", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁿⁱᵏᵐʳᵀ′″*ᶜ", strict=True))
_BELOW = dict(zip("0123456789+−=()ijklmnprsth.·", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ᵢⱼₖₗₘₙₚᵣₛₜₕ..", strict=True))
_GLYPHS = {"∑": "Σ", "∏": "Π", "𝟏": "1"}
_SIGNS = {",": ", ", ":": ": ", " ": " ", "·": "·", "∼": " ~ ", "≔": " = "}


def text_of(formula_or_text: Any) -> str:
    return "".join(part if isinstance(part, str) else written(part) for part in phrase_of(formula_or_text))


def columns(text: str) -> int:
    """How many columns of a terminal the text takes."""
    if text.isascii():
        return len(text)
    return sum(map(_width, text))


@cache
def _width(character: str) -> int:
    if unicodedata.combining(character):
        return 0
    return 2 if unicodedata.east_asian_width(character) == "W" else 1


def written(box: Box) -> str:
    match box:
        case Glyph():
            return _GLYPHS.get(box.character, box.character)
        case Digits(digits=text) | Word(word=text) | Prose(words=text):
            return text
        case Sign():
            return _SIGNS.get(box.sign, f" {box.sign} ")
        case Row():
            # A row is measured many times before it is written, and hashing it for a cache would cost as much.
            if "text" not in vars(box):
                vars(box)["text"] = _row(box.parts)
            return vars(box)["text"]
        case Fraction():
            return written(slashed(box))
        case Scripts():
            return written(box.base) + _script(box.below, _BELOW, "_") + _script(box.above, _ABOVE, "^")
        case Accent():
            return written(box.base) + _ACCENTS.get(box.accent, "\u20d7")
        case Fence():
            return box.pair[0] + written(box.inner) + box.pair[1]
        case Radical():
            return "√" + written(fenced(box.inner, Level.ATOM))
        case Grid(kind="cases"):
            return "{" + "; ".join(" ".join(map(written, row)) for row in box.rows) + "}"
        case Grid():
            return "[" + "; ".join(", ".join(map(written, row)) for row in box.rows) + "]"
        case BinomialBox():
            return written(call("C", box.top, box.bottom))
        case Either():
            return written(box.plain)


MEASURE = Measure(lambda box: columns(written(box)), typeset=False)


def _row(parts: tuple[Box, ...]) -> str:
    joins = {k: part.sign for k, part in enumerate(parts) if isinstance(part, Sign) and part.sign in ("", "/")}
    texts = ["" if position in joins else written(part) for position, part in enumerate(parts)]
    for position, sign in joins.items():
        before, after = parts[max(position - 1, 0)], parts[min(position + 1, len(parts) - 1)]
        if not sign:
            apart = _ends_in_word(before, texts[position - 1]) or _starts_with_word(after, texts[position - 1])
            texts[position] = " " * apart
        else:
            long = min(level_of(before), level_of(after)) <= Level.OPEN or "^" in texts[position - 1]
            texts[position] = " / " if long or not position else "/"
    return "".join(texts)


def _ends_in_word(box: Box, text: str) -> bool:
    while isinstance(box, Row | Either):
        if isinstance(box, Row) and box.level == Level.CALL:
            return True
        box = box.parts[-1] if isinstance(box, Row) else box.plain
    if isinstance(box, Scripts):
        marked = written(box).removeprefix(written(box.base))
        large = isinstance(box.base, Glyph) and box.base.character in LARGE_OPERATORS and box.above is not None
        return large or "_" in marked or "^" in marked or isinstance(box.base, Word)
    return isinstance(box, Word | Radical) or text.endswith(("!", "∫"))


def _starts_with_word(box: Box, before: str) -> bool:
    while isinstance(box, Row | Either | Scripts):
        if isinstance(box, Row) and box.level == Level.CALL:
            return before != "Σ" or isinstance(box.parts[0], Word)
        box = box.parts[0] if isinstance(box, Row) else box.plain if isinstance(box, Either) else box.base
    return isinstance(box, Word) or (isinstance(box, Glyph) and box.character in LARGE_OPERATORS and before != "Σ")


def _script(box: Box | None, small: dict[str, str], mark: str) -> str:
    if box is None:
        return ""
    text = written(box).replace(" + ", "+").replace(" − ", "−").replace(" = ", "=").replace(", ", ",")
    if all(character in small for character in text):
        return "".join(small[character] for character in text)
    alone = isinstance(box, Fence) or (text.isalnum() and (mark == "_" or level_of(box) == Level.ATOM))
    return mark + (text if alone or len(text) == 1 else f"({text})")
