"""Formulas and prose as Typst. Whatever a user typed goes in as a string or an escape, never as markup."""

import re
from typing import Literal

from symest.render.formula.boxes import (
    Accent,
    BinomialBox,
    Box,
    Digits,
    Either,
    Fence,
    Fraction,
    Glyph,
    Grid,
    Prose,
    Radical,
    Row,
    Scripts,
    Sign,
    Word,
    fraction_among_factors,
    is_tall,
    slashed,
)

Style = Literal["display", "line", "script"]

_SIGNS = {"": "", "⏎": "", " ": "thin", "|": 'class("relation", \\u{7c})', ":": 'class("punctuation", \\u{3a})'}
_ACCENTS = {"bar": "macron", "check": "caron"}
_PRIMES = {"′": "prime", "″": "prime.double"}


def quoted(words: str) -> str:
    """A Typst string of these words."""
    return '"' + re.sub(r'["\\]', r"\\\g<0>", words) + '"'


def written(box: Box, style: Style = "display") -> str:
    """The Typst mathematics of a box: on a line of its own, within a line of prose, or as a subscript or exponent."""
    match box:
        case Glyph() | Digits() | Word() | Prose() | Sign():
            return _of_characters(box)
        case Row():
            return " ".join(_in_a_row(box, position, style) for position in range(len(box.parts)))
        case Fraction():
            return _fraction(box, style)
        case Scripts():
            scripts = (("b", box.below), ("t", box.above))
            attached = "".join(f", {place}: {written(part, 'script')}" for place, part in scripts if part is not None)
            return f"attach({written(box.base, style)}{attached})"
        case Accent():
            return f"{_ACCENTS.get(box.accent, box.accent)}({written(box.base, style)})"
        case Fence():
            opening, closing = map(_glyph, box.pair)
            size = "" if is_tall(box.inner) and style != "script" else ", size: #1em"
            return f"lr({opening} {written(box.inner, style)} {closing}{size})"
        case Radical():
            return f"sqrt({written(box.inner, style)})"
        case Grid():
            return _grid(box, style)
        case BinomialBox():
            return f"binom({written(box.top, style)}, {written(box.bottom, style)})"
        case Either():
            return written(box.typeset, style)


def _in_a_row(row: Row, position: int, style: Style) -> str:
    part = row.parts[position]
    fraction = fraction_among_factors(row, part)
    return written(part, style) if fraction is None else _stacked(fraction, style)


def _fraction(box: Fraction, style: Style) -> str:
    if style == "display":
        return _stacked(box, style)
    if style == "line" and (_has_fraction(box.top) or _has_fraction(box.bottom)):
        return f"display({_stacked(box, style)})"
    return written(slashed(box), style)


def _stacked(box: Fraction, style: Style) -> str:
    """A fraction within a fraction is set with a slash, as it would be too small to read."""
    inner: Style = "script" if style == "script" else "line"
    return f"frac({written(box.top, inner)}, {written(box.bottom, inner)})"


def _has_fraction(box: Box) -> bool:
    match box:
        case Row():
            return any(map(_has_fraction, box.parts))
        case Scripts(base=inner) | Fence(inner=inner) | Radical(inner=inner) | Either(typeset=inner):
            return _has_fraction(inner)
    return isinstance(box, Fraction)


def _grid(box: Grid, style: Style) -> str:
    cells = [[written(cell, style) for cell in row] for row in box.rows]
    if style == "line":
        cells = [[f"inline({cell})" for cell in row] for row in cells]
    if style == "display":
        cells = [[f"display({cell})" for cell in row] for row in cells]
    if box.kind == "cases":
        return f"cases(gap: #0.5em, {', '.join(' & quad '.join(row) for row in cells)})"
    return f"mat(row-gap: #0.5em, column-gap: #0.9em, {'; '.join(', '.join(row) for row in cells)})"


def _of_characters(box: Glyph | Digits | Word | Prose | Sign) -> str:
    """The Typst of a box that holds no other."""
    match box:
        case Glyph(large=True):
            return f"stretch({_glyph(box.character)}, size: #2.4em)"
        case Glyph():
            return _glyph(box.character)
        case Digits():
            return box.digits if re.fullmatch(r"\d+(\.\d+)?", box.digits) else f"words({_argument(box.digits)})"
        case Word():
            return f"op({_argument(box.word)})"
        case Prose():
            return f"words({_argument(box.words)})"
        case Sign():
            return _SIGNS.get(box.sign, _glyph(box.sign))


def _argument(words: str) -> str:
    return f"#{quoted(words)}"


def _glyph(characters: str) -> str:
    if characters in _PRIMES:
        return _PRIMES[characters]
    return " ".join(c if c.isascii() and c.isalnum() else f"\\u{{{ord(c):x}}}" for c in characters)
