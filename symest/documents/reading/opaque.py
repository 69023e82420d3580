"""Parsing a document's formula, with an opaque atom in place of each part that is not understood.

An opaque node has its source as `text`, so it equals only what is written the same way. Its children are the names in
it, on which it may depend. It always covers enough that the rest is bracketed as the author meant.
"""

import re
from collections.abc import Iterable
from typing import Literal

from symest.errors import InputError
from symest.notation.syntax.grammar import parse_tokens
from symest.notation.syntax.spelling import LETTER_NAMES
from symest.notation.syntax.tokens import Token
from symest.notation.syntax.tree import Node, name_of

MAX_REPAIRS = 30

# How far an unknown sign may reach: over its term, over one side of a conditioning bar, or over its brackets.
Reach = Literal["term", "part", "brackets"]
OPENS, CLOSES = ("OPEN", "BEGIN"), ("CLOSE", "END")
ENDS_OPERAND = ("NAME", "NUMBER", "CLOSE", "END", "MARK", "DOTS", "LITERAL")
STARTS_OPERAND = ("NAME", "NUMBER", "OPEN", "BEGIN", "ACCENT", "FRACTION", "ROOT", "OPERATOR", "LITERAL")
_SPACING = re.compile(r"(?<!\\)\\[,;:! ]|\\(?:q?quad|enskip|left|right|[bB]igg?[lrm]?)(?![A-Za-z])|~")
_DOUBLE_BAR = re.compile(r"\\(?:\||Vert\b|parallel\b)|\\(?:vert|mid)\s*\\(?:vert|mid)\b")
# These are the author's slips, or past a limit. They are no notation that we fail to know.
_SLIP = re.compile(r"missing|no index|second subscript|given twice|side by side|^[-+*/^_] cannot stand")
_BEYOND_REPAIR = re.compile(r"no index|index is missing|at most|too deeply")


def unknown(place: Token, reach: Reach) -> Token:
    """A token for a sign that is not understood. Its `value` has the names that it hides, if any."""
    return Token("UNKNOWN", reach, place.start, place.end, place.value if place.type == "LITERAL" else None)


def opaque_token(tokens: list[Token], text: str, span: tuple[int, int] | None = None) -> Token:
    """One operand that stands for all of `tokens`."""
    start, end = span or (min(token.start for token in tokens), max(token.end for token in tokens))
    node = Node("opaque", tuple(dict.fromkeys(_names(tokens, text))), _compact(text[start:end]), start, end)
    return Token("LITERAL", "", start, end, node)


def opaque_node(node: Node, text: str) -> Node:
    """An opaque atom in place of a tree that was parsed from `text`."""
    names = tuple(dict.fromkeys(_names_below(node)))
    return Node("opaque", names, _compact(text[node.start : node.end]), node.start, node.end)


def parse_with_opaque(tokens: list[Token], text: str) -> Node:
    """The tree of `tokens`. Unbalanced brackets and plain slips, such as a missing operand, raise an InputError."""
    tokens = list(tokens)
    while (place := next((k for k, token in enumerate(tokens) if token.type == "UNKNOWN"), None)) is not None:
        first, stop = _reach(tokens, place, tokens[place].text)
        tokens[first:stop] = [opaque_token(tokens[first:stop], text)]
    for _ in range(MAX_REPAIRS):
        try:
            return parse_tokens(list(tokens), text, tex=True)
        except InputError as error:
            span = _span_to_hide(tokens, error)
            if span is None:
                raise
            tokens[slice(*span)] = [opaque_token(tokens[slice(*span)], text)]
    return parse_tokens(tokens, text, tex=True)


def brackets_round(tokens: list[Token], place: int) -> tuple[int, int]:
    """The span of what the innermost brackets round `place` hold, or of all the tokens."""
    first, stop, depth = place, place + 1, 0
    while first > 0 and (depth or tokens[first - 1].type not in OPENS):
        first -= 1
        depth += (tokens[first].type in CLOSES) - (tokens[first].type in OPENS)
    depth = int(tokens[place].type in OPENS)
    while stop < len(tokens) and (depth or tokens[stop].type not in CLOSES):
        depth += (tokens[stop].type in OPENS) - (tokens[stop].type in CLOSES)
        stop += 1
    return first, stop


def at_top(tokens: list[Token], first: int, stop: int) -> list[int]:
    """The places from `first` to `stop` that lie in no further brackets."""
    places, depth = [], 0
    for place in range(first, stop):
        depth -= tokens[place].type in CLOSES
        if not depth:
            places.append(place)
        depth += tokens[place].type in OPENS
    return places


def _reach(tokens: list[Token], place: int, reach: str) -> tuple[int, int]:
    first, stop = brackets_round(tokens, place)
    if first and tokens[first - 1].type == "BEGIN":
        return first - 1, stop + 1
    level = at_top(tokens, first, stop)
    bars = [k for k in level if tokens[k].type in ("BAR", "GIVEN")]
    if reach == "brackets" or len(bars) > 1:
        return first, stop
    ends = list(bars)
    if reach == "term":
        ends += [k for k in level if tokens[k].type in ("RELATION", "COMMA")]
        ends += [k for k in level if tokens[k].type == "SIGN" and k > first and tokens[k - 1].type in ENDS_OPERAND]
    return max((k + 1 for k in ends if k < place), default=first), min((k for k in ends if k > place), default=stop)


def _span_to_hide(tokens: list[Token], error: InputError) -> tuple[int, int] | None:
    if not tokens or _BEYOND_REPAIR.search(error.message) or not _is_balanced(tokens):
        return None
    offset = (error.column or 1) - 1
    place = next((k for k, token in enumerate(tokens) if token.end > offset), len(tokens) - 1)
    if tokens[place].type in CLOSES:
        place -= 1
    first, stop = _reach(tokens, place, "term" if "no differential" in error.message else "brackets")
    if _SLIP.search(error.message) and not _forgives_slips(tokens, first, stop):
        return None
    return None if stop - first == 1 and tokens[first].type == "LITERAL" else (first, stop)


def _forgives_slips(tokens: list[Token], first: int, stop: int) -> bool:
    """Whether the span is a script, a table, a placeholder as in f(.), or the limit from one side in F(a-)."""
    if tokens[first].type == "BEGIN" or (first > 1 and tokens[first - 2].type == "SCRIPT"):
        return True
    if first < 2 or stop == len(tokens) or tokens[first - 2].type not in ENDS_OPERAND:
        return False
    one_sided = tokens[stop - 1].type == "SIGN" and tokens[stop - 2].end == tokens[stop - 1].start
    return one_sided or tokens[first].type == "JOIN" or tokens[stop - 1].type == "JOIN"


def _is_balanced(tokens: list[Token]) -> bool:
    opened = []
    for token in tokens:
        if token.type in OPENS:
            opened.append(token.text)
        elif token.type in CLOSES:
            if not opened:
                return False
            pair = {opened.pop(), token.text}
            if len(pair) > 1 and "." not in pair and pair not in ({"(", ")"}, {"[", "]"}):
                return False
    return not opened


def _compact(source: str) -> str:
    """The source with one spelling of its spaces: one between two letters, and none elsewhere."""
    spaced = " ".join(_SPACING.sub(" ", _DOUBLE_BAR.sub("||", source)).split())
    return re.sub(r"(?<![A-Za-z\d]) | (?![A-Za-z\d])", "", spaced)


def _is_variable(word: str) -> bool:
    return len(word) == 1 or word in LETTER_NAMES or word.startswith("\\") or word.isupper()


def _names(tokens: list[Token], text: str) -> Iterable[Node]:
    """Each name with its accents and, where that can be parsed, its subscript."""
    place = 0
    while place < len(tokens):
        token, stop = tokens[place], place + 1
        if isinstance(token.value, Node):
            yield from token.value.children
        elif token.type == "ACCENT" or (token.type == "NAME" and _is_variable(token.text)):
            end = _name_end(tokens, place)
            try:
                yield from _names_below(parse_tokens(tokens[place:end], text, tex=True))
                stop = end
            except InputError:
                if token.type == "NAME":
                    yield Node("name", (), token.text, token.start, token.end)
        place = stop


def _name_end(tokens: list[Token], place: int) -> int:
    while place < len(tokens) - 1 and tokens[place].type == "ACCENT":
        place += 1
    end = operand_end(tokens, place)
    has_subscript = end + 1 < len(tokens) and tokens[end].is_a("SCRIPT", "subscript")
    return operand_end(tokens, end + 1) if has_subscript else end


def operand_end(tokens: list[Token], place: int) -> int:
    if tokens[place].type != "OPEN":
        return place + 1
    depth = 0
    for end in range(place, len(tokens)):
        depth += (tokens[end].type in OPENS) - (tokens[end].type in CLOSES)
        if not depth:
            return end + 1
    return len(tokens)


def _names_below(node: Node) -> Iterable[Node]:
    if name := name_of(node):
        if _is_variable(name.letter):
            yield node
        return
    for child in node.children:
        yield from _names_below(child)
