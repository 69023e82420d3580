"""Formulas and prose as LaTeX. It needs only amsmath and amssymb, so that MathJax, KaTeX and pandoc read it too."""

import re
import unicodedata
from typing import Any

from symest.render.formula.boxes import (
    LARGE_OPERATORS,
    RELATIONS,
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
from symest.render.formula.breaking import Measure
from symest.render.formula.layout import lay_out
from symest.render.formula.layout.core import GREEK
from symest.render.formula.phrases import Phrase, phrase_of

_COMMANDS = {letter: name for name, letter in GREEK.items()} | {
    "ε": "varepsilon", "∞": "infty", "…": "dots", "∑": "sum", "∏": "prod", "∫": "int", "∂": "partial", "⊤": "top",
    "·": "cdot", "×": "times", "≤": "le", "≥": "ge", "≠": "ne", "∼": "sim", "→": "to", "↦": "mapsto", "∝": "propto",
    "≈": "approx", "∈": "in", "∉": "notin", "∩": "cap", "∪": "cup", "⌊": "lfloor", "⌋": "rfloor", "⌈": "lceil",
    "⌉": "rceil", "{": "lbrace", "}": "rbrace", "|": "vert", "𝟏": "mathbf{1}", "∗": "ast", "′": "prime",
    "″": r"prime\prime", "𝐞": "mathbf{e}",
}  # fmt: skip
_SIGNS = {"": " ", " ": r"\, ", "⏎": "", "−": " - ", ",": ", ", ":": ": ", "/": "/", "≔": " := ", "|": r" \mid "}
_OPERATORS = frozenset(
    [
        "arccos",
        "arcsin",
        "arctan",
        "cos",
        "cosh",
        "cot",
        "det",
        "exp",
        "lim",
        "ln",
        "max",
        "min",
        "sin",
        "sinh",
        "tan",
        "tanh",
    ]
)
_ACCENTS = {"\u0302": "hat", "\u0303": "tilde", "\u0304": "bar"}
# Latin and Greek letters, punctuation, and the usual signs of mathematics.
_IN_THE_FONTS = "[\xa0-\u0148\u014a-\u017f\u0218-\u021b\u0391-\u03c9\u2010-\u20ac\u2113\u2122\u2190-\u2195\u21d2\u21d4"
_IN_THE_FONTS += "\u2200-\u221e\u2227-\u222b\u223c\u2248\u2260-\u2265\u2282-\u2287]"
_SPECIAL = {character: "\\" + character for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "`": r"\textasciigrave{}",
}  # fmt: skip


def latex_of(formula: Any) -> str:
    """A formula for math mode."""
    return written(lay_out(formula))


def prose(text: Any) -> str:
    """Words and formulas for text mode. Whatever the words hold comes out as text."""
    parts = (" ∼ " if part == " ~ " else part for part in phrase_of(text))
    return "".join(escaped(part) if isinstance(part, str) else f"${written(part)}$" for part in parts)


def within_math(text: Any) -> str:
    """Words and formulas for math mode."""
    signs = {" = ": "=", " ~ ": r"\sim"}
    parts = (
        (signs.get(part) or written(Prose(part))) if isinstance(part, str) else written(part)
        for part in phrase_of(text)
    )
    return " ".join(parts)


def escaped(words: str) -> str:
    return re.sub("(.)([\u0302\u0303\u0304]?)", _letter, unicodedata.normalize("NFC", words), flags=re.DOTALL)


def _letter(found: re.Match[str]) -> str:
    """A character, with its accent if it has one, as in x̄."""
    character, accent = found.groups()
    latex = _SPECIAL.get(character, character) if character.isascii() else _foreign(character)
    return rf"\ensuremath{{\{_ACCENTS[accent]}{{\text{{{latex}}}}}}}" if accent else latex


def _foreign(character: str) -> str:
    """pdflatex stops at a character that it has no command for."""
    from pylatexenc.latexencode import get_builtin_uni2latex_dict

    if unicodedata.decomposition(character).startswith(("<sub>", "<super>")):
        place = "sub" if "<sub>" in unicodedata.decomposition(character) else "super"
        return rf"\text{place}script{{{escaped(unicodedata.normalize('NFKC', character))}}}"
    if unicodedata.name(character, "").startswith("MATHEMATICAL BOLD"):
        plain = unicodedata.normalize("NFKC", character)
        if plain.isascii():
            return rf"\ensuremath{{\mathbf{{{plain}}}}}"
    command = get_builtin_uni2latex_dict().get(ord(character)) if re.match(_IN_THE_FONTS, character) else None
    return f"{{{command}}}" if command else f"{{[U+{ord(character):04X}]}}"


def written(box: Box, small: bool = False) -> str:
    """The LaTeX of a box. With `small`, the box is a subscript or an exponent."""
    match box:
        case Glyph() | Digits() | Word() | Prose() | Sign():
            return _of_characters(box)
        case Row():
            return _run_together([written(part, small and not fraction_among_factors(box, part)) for part in box.parts])
        case Fraction():
            return written(slashed(box), small) if small else rf"\frac{{{written(box.top)}}}{{{written(box.bottom)}}}"
        case Scripts():
            return written(box.base, small) + _script("_", box.below) + _script("^", box.above)
        case Accent():
            return rf"\{box.accent}{{{written(box.base)}}}"
        case Fence():
            return _fence(box, small)
        case Radical():
            return rf"\sqrt{{{written(box.inner, small)}}}"
        case Grid():
            between = r" \\[1ex] " if any(is_tall(cell) for row in box.rows for cell in row) else r" \\ "
            rows = between.join(" & ".join(map(written, row)) for row in box.rows)
            return rf"\begin{{{box.kind}}} {rows} \end{{{box.kind}}}"
        case BinomialBox():
            return rf"\binom{{{written(box.top)}}}{{{written(box.bottom)}}}"
        case Either():
            return written(box.typeset, small)


def _of_characters(box: Glyph | Digits | Word | Prose | Sign) -> str:
    """The LaTeX of a box that holds no other."""
    match box:
        case Glyph():
            size = r"\biggl" if box.character in "([{⌊⌈" else r"\biggr" if box.character in ")]}⌋⌉" else r"\bigg"
            return (size if box.large else "") + _glyph(box.character)
        case Digits():
            return box.digits
        case Word(operator=True):
            return rf"\{box.word}" if box.word in _OPERATORS else rf"\operatorname{{{_upright(box.word)}}}"
        case Word():
            return rf"\mathrm{{{_upright(box.word)}}}"
        case Prose():
            return rf"\text{{{escaped(box.words)}}}"
        case Sign():
            return _SIGNS.get(box.sign, f" {_glyph(box.sign)} ")


def _glyph(character: str) -> str:
    if character in _COMMANDS:
        return "\\" + _COMMANDS[character]
    plain = character.isascii() and (character.isalnum() or character in "()[]!+=<>")
    return "-" if character == "−" else character if plain else rf"\text{{{escaped(character)}}}"


def _upright(word: str) -> str:
    return _run_together([_glyph(character) for character in word])


def _run_together(pieces: list[str]) -> str:
    apart = (
        " " if re.search(r"\\[A-Za-z]+$", a[-20:]) and b[:1].isalnum() else ""
        for a, b in zip(["", *pieces], pieces, strict=False)
    )
    return "".join(space + piece for space, piece in zip(apart, pieces, strict=True))


def _script(mark: str, box: Box | None) -> str:
    text = "" if box is None else written(box, small=True)
    if not text or (mark == "^" and not text.replace(r"\prime", "")):
        return "'" * text.count(r"\prime")
    return f"{mark}{text}" if len(text) == 1 else f"{mark}{{{text}}}"


def _fence(box: Fence, small: bool) -> str:
    opening, closing = (r"\lvert", r"\rvert") if box.pair == "||" else map(_glyph, box.pair)
    if is_tall(box.inner) and not small:
        opening, closing = rf"\left{opening}", rf"\right{closing}"
    return _run_together([opening, written(box.inner, small), closing])


def width(box: Box | None) -> float:
    """An estimate in ems, on the generous side, for a displayed formula."""
    match box:
        case Glyph():
            return 1.5 if box.character in f"{LARGE_OPERATORS}…" else 0.85 if box.character.isupper() else 0.6
        case Digits():
            return 0.5 * len(box.digits)
        case Word(word=text) | Prose(words=text):
            return 0.5 * len(text) + 0.2 * sum(map(str.isupper, text)) + 0.2
        case Sign():
            return {"": 0.08, "⏎": 0, ",": 0.45, "/": 0.5, "·": 0.75}.get(
                box.sign, 1.35 if box.sign in RELATIONS else 1.23
            )
        case Row():
            return sum(map(width, box.parts))
        case Fraction() | BinomialBox():
            return max(width(box.top), width(box.bottom)) + (0.25 if isinstance(box, Fraction) else 1.5)
        case Scripts():
            return width(box.base) + 0.7 * max(width(box.below), width(box.above))
        case Accent(base=inner) | Either(typeset=inner):
            return width(inner)
        case Fence(inner=inner) | Radical(inner=inner):
            return width(inner) + (1.7 if is_tall(inner) else 0.85)
        case Grid():
            return sum(max(map(width, column)) + 1 for column in zip(*box.rows, strict=True)) + 1
    return 0


MEASURE = Measure(width, typeset=True)


def part_width(part: str | Box) -> float:
    return 0.48 * len(part) if isinstance(part, str) else width(part)


def phrase_width(text: Phrase) -> float:
    return sum(map(part_width, text))
