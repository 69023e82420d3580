"""A message that was written with SymPy's spelling of its formulas, in the notation of the steps."""

import re
from typing import Any

from symest.render.formula.boxes import Box, Digits, Glyph, Radical, Scripts, negated, raised
from symest.render.formula.layout.core import GREEK, named, subscripted
from symest.render.formula.phrases import Phrase, phrase_of

_NAME = rf"(?:{'|'.join(GREEK)}|[A-Za-z])(?:_[A-Za-z0-9]+)?"
_EXTREME = re.compile(r"\b(Max|Min)imum\((\w+)\[(\w)\], \(\3, 1, \w+\)\)")
_PIECE = re.compile(
    rf"(?P<sign><=|>=|!=)|(?P<infinity>\boo\b)|\*?\bsqrt\((?P<root>\w+)\)|(?<=[\w)\]])(?P<times>\*)(?=[\w(])"
    rf"|\b(?P<name>{_NAME})\b(?![(])(?:\[(?P<index>\w+)\])?(?:\*\*(?P<power>\w+|\(-\d+\)))?"
    rf"|(?P<close>\))\*\*(?P<outer>\w+|\(-\d+\))"
)
_SIGNS = {"<=": "≤", ">=": "≥", "!=": "≠"}


def typeset(message: Any, names: frozenset[str]) -> Phrase:
    """The message with its signs, powers and subscripts laid out. `names` are the problem's own, such as theta."""
    if not isinstance(message, str):
        return phrase_of(message)
    text = _EXTREME.sub(lambda found: f"{found[1].lower()}({found[2]})", message).replace(" - ", " − ")
    text = re.sub(r"(?<== )-", "−", re.sub(r"\blog\(", "ln(", text))
    parts: list[str | Box] = []
    position = 0
    for found in _PIECE.finditer(text):
        if (box := _piece(found, names)) is not None:
            parts += [text[position : found.start()], box]
            position = found.end()
    return phrase_of(*parts, text[position:])


def _piece(found: re.Match[str], names: frozenset[str]) -> Box | None:
    if found["sign"] or found["infinity"] or found["times"]:
        return Glyph(_SIGNS.get(found[0], "∞" if found["infinity"] else "·"))
    if found["root"]:
        return Radical(_exponent(found["root"]))
    if found["close"]:
        return Scripts(Glyph(")"), None, _exponent(found["outer"]))
    is_marked = found["index"] or found["power"]
    # A lone letter may be the word "a", and "beta" may name a family.
    if not is_marked and (len(found["name"]) == 1 or found["name"] not in names):
        return None
    box = named(found["name"])
    box = subscripted(box, _exponent(found["index"])) if found["index"] else box
    return raised(box, _exponent(found["power"])) if found["power"] else box


def _exponent(text: str) -> Box:
    if text.startswith("(-"):
        return negated(Digits(text[2:-1]))
    return Digits(text) if text.isdigit() else named(text)
