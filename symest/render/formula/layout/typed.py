"""The layout of a formula within a story. It keeps the author's order and brackets, so it works on the tokens."""

from collections import deque

from sympy import Basic
from sympy.core.symbol import Str

from symest.render.formula.boxes import (
    COMMA,
    DOTS,
    MINUS,
    TIMES,
    Accent,
    BinomialBox,
    Box,
    Digits,
    Fence,
    Fraction,
    Glyph,
    Level,
    Prose,
    Radical,
    Row,
    Scripts,
    Sign,
    fenced,
    raised,
)
from symest.render.formula.layout.conditions import SIGNS
from symest.render.formula.layout.core import box_of, named, subscripted
from symest.results.problem import Typed

_BETWEEN: dict[str, Box] = {
    "SIGN +": Sign("+"), "SIGN -": Sign("−"), "JOIN *": Sign("·"), "JOIN x": Sign("×"), "JOIN /": Sign("/"),
    "COMMA ,": COMMA, "COLON :": Sign(":"), "GIVEN |": Sign("|"), "GIVEN ;": Prose("; "), "AND ": Sign("∩"),
    "OR ": Sign("∪"), "RELATION in": Sign("∈"), "RELATION notin": Sign("∉"), "RELATION perp": Sign("⊥"),
    "NOT ": Prose("not "), "IF if": Prose(" if "), "IF for": Prose(" for "),
    **{f"RELATION {name}": Sign(sign) for name, sign in SIGNS.items()},
}  # fmt: skip
_MARKS: dict[str, Box] = {
    "DOTS ": DOTS, "MARK factorial": Glyph("!"), "MARK percent": Glyph("%"), "STOP .": Glyph("."),
    "NAME oo": Glyph("∞"), "NAME partial": Glyph("∂"), "OPERATOR sum": Glyph("∑"), "OPERATOR prod": Glyph("∏"),
    "OPERATOR integral": Glyph("∫"), "BAR abs": Glyph("|"), "BAR norm": Row((Glyph("|"), Glyph("|")), Level.ATOM),
}  # fmt: skip
_OPENING = {"set": "{", "abs": "|", "norm": "|", "floor": "⌊", "ceiling": "⌈", "angle": "⟨"}
_CLOSING = {"set": "}", "abs": "|", "norm": "|", "floor": "⌋", "ceiling": "⌉", "angle": "⟩"}
_ACCENTS = ("hat", "bar", "tilde", "dot", "check")


@box_of.register
def _typed(formula: Typed) -> Box:
    return _run(deque(formula.args))


def _kind(tokens: deque[Basic]) -> str:
    """The type of the next token; nothing for a value, or at the end."""
    return tokens[0].name.partition(" ")[0] if tokens and isinstance(tokens[0], Str) else ""


def _run(tokens: deque[Basic]) -> Box:
    """The tokens up to the next closing bracket, side by side."""
    parts: list[Box] = []
    while tokens and _kind(tokens) != "CLOSE":
        follows_sign = not parts or isinstance(parts[-1], Sign | Prose) or parts[-1] == MINUS
        if _kind(tokens) and tokens[0].name in _BETWEEN:
            sign = _BETWEEN[tokens.popleft().name]
            parts.append(MINUS if follows_sign and sign == Sign("−") else sign)
            continue
        part = _scripted(_atom(tokens, alone=_is_alone(parts, tokens)), tokens)
        parts += [part] if follows_sign else [*_times(parts[-1], part), part]
    is_compound = any(isinstance(part, Sign) and part != TIMES for part in parts) or MINUS in parts
    return parts[0] if len(parts) == 1 else Row(tuple(parts), Level.RELATION if is_compound else Level.PRODUCT)


def _times(before: Box, after: Box) -> list[Box]:
    """The sign between two factors. A value that is put in beside a number must not run into it."""
    while isinstance(after, Scripts):
        after = after.base
    if isinstance(after, Digits | Fraction) and isinstance(before, Digits):
        return [Sign("×")]
    return [] if isinstance(after, Fence | Digits) else [TIMES]


def _is_alone(before: list[Box], tokens: deque[Basic]) -> bool:
    """Whether the next token is a whole side of a relation, or a whole item of a list."""
    starts = not before or before[-1] in (COMMA, *map(Sign, SIGNS.values()))
    return starts and (len(tokens) == 1 or _kind(deque([tokens[1]])) in ("COMMA", "RELATION", "CLOSE"))


def _scripted(box: Box, tokens: deque[Basic]) -> Box:
    while tokens and (_kind(tokens) == "SCRIPT" or tokens[0] == Str("MARK prime")):
        name = tokens.popleft().name
        if name == "MARK prime":
            box = raised(box, Glyph("′"))
        elif name == "SCRIPT subscript":
            box = subscripted(box, _argument(tokens, keeps_brackets=True))
        else:
            power = _argument(tokens)
            box = Fence(box) if isinstance(box, Radical) else box
            box = raised(box, power) if isinstance(box, Scripts) else Scripts(box, None, power)
    return box


def _argument(tokens: deque[Basic], keeps_brackets: bool = False) -> Box:
    """What a script, an accent, a root or a fraction applies to."""
    if tokens[0] == Str("SIGN -"):
        tokens.popleft()
        return Row((MINUS, _argument(tokens)), Level.SUM)
    is_bracketed = tokens[0] == Str("OPEN (")
    box = _atom(tokens, alone=True)
    return box.inner if is_bracketed and isinstance(box, Fence) and not keeps_brackets else box


def _atom(tokens: deque[Basic], alone: bool) -> Box:
    token = tokens.popleft()
    if not isinstance(token, Str):
        return box_of(token) if alone or token.is_Symbol else _set_apart(box_of(token), tokens)
    kind, _, text = token.name.partition(" ")
    if kind == "OPEN":
        inner, closing = _run(tokens), tokens.popleft().name.partition(" ")[2]
        return inner if text == "{" else Fence(inner, _OPENING.get(text, text) + _CLOSING.get(closing, closing))
    if kind == "FRACTION":
        return (Fraction if text == "fraction" else BinomialBox)(_argument(tokens), _argument(tokens))
    if kind == "ROOT" or token.name == "NAME sqrt":
        return _root(tokens)
    if kind == "ACCENT":
        return Accent(text, _argument(tokens)) if text in _ACCENTS else _argument(tokens)
    if kind == "NUMBER":
        return Digits(text)
    return _MARKS.get(token.name) or _BETWEEN.get(token.name) or named(text)


def _set_apart(value: Box, following: deque[Basic]) -> Box:
    return fenced(value, Level.ATOM if _kind(following) == "SCRIPT" else Level.PRODUCT)


def _root(tokens: deque[Basic]) -> Box:
    if tokens[0] != Str("OPEN ["):
        return Radical(_argument(tokens))
    degree = _atom(tokens, alone=True)
    assert isinstance(degree, Fence)
    return raised(_argument(tokens), Fraction(Digits("1"), degree.inner))
