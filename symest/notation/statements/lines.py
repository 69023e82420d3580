"""Cutting a problem into statements, and a statement at its keywords."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import accumulate

from symest.errors import InputError
from symest.frozen import frozen
from symest.notation.syntax.tokens import Token, tokenise

KEYWORDS = ("find", "prove", "assume", "random", "observe", "prior", "vary", "title", "text", "let")
_GOES_ON = ("COMMA", "OPEN", "SIGN", "JOIN", "AND", "OR", "GIVEN", "BEGIN", "ROW")


@frozen
class Line:
    """One statement. `tokens` are those after its keyword, and `start` and `end` span the whole of it."""

    keyword: str
    tokens: list[Token]
    start: int
    end: int


class ProblemText:
    def __init__(self, text: str) -> None:
        self.text = text
        self._starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]

    def line_of(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def quote(self, tokens: list[Token]) -> str:
        return " ".join(self.text[tokens[0].start : tokens[-1].end].split()) if tokens else ""

    def located(self, error: InputError) -> InputError:
        """An error at an offset, as one at a line and a column."""
        offset = (error.column or 1) - 1
        line = self.line_of(offset)
        length = max(1, min(error.length, self._starts[line] - 1 - offset))
        return InputError(error.message, line, offset - self._starts[line - 1] + 1, length, error.hint)

    def lines(self) -> list[Line]:
        return [_line(tokens) for tokens in _statements(tokenise(self.text, tex=False)) if tokens]


def _statements(tokens: list[Token]) -> Iterator[list[Token]]:
    """A statement goes on to the next line after a comma or an operator, or before a closing bracket."""
    current: list[Token] = []
    depth = 0
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        if token.type == "NEWLINE" and current and following and not following.is_word(*KEYWORDS):
            open_ended = current[-1].type in _GOES_ON or following.type in ("CLOSE", "END", "NEWLINE")
            if (open_ended and depth) or current[-1].type in ("COMMA", "SIGN", "JOIN"):
                continue
        if token.type == "NEWLINE" or (token.is_a("GIVEN", ";") and not depth):
            yield current
            current, depth = [], 0
        else:
            current.append(token)
            depth = max(0, depth + _nesting(token))
    yield current


def _nesting(token: Token) -> int:
    return (token.type in ("OPEN", "BEGIN")) - (token.type in ("CLOSE", "END"))


def _line(tokens: list[Token]) -> Line:
    first, rest = tokens[0], tokens[1:]
    if not first.is_word(*KEYWORDS):
        return Line("", tokens, first.start, tokens[-1].end)
    keyword = first.text.lower()
    rest = rest[1:] if rest and (rest[0].type == "COLON" or rest[0].is_word("that")) else rest
    declares = keyword == "let" or (keyword == "assume" and any(token.is_a("RELATION", "~") for token in rest))
    return Line("" if declares else keyword, rest, first.start, tokens[-1].end)


def cut(tokens: list[Token], where: Callable[[Token], bool]) -> tuple[list[Token], Token | None, list[Token]]:
    """What stands before the first such token outside brackets, the token, and what stands after it."""
    depth = 0
    for k, token in enumerate(tokens):
        if not depth and where(token):
            return tokens[:k], token, tokens[k + 1 :]
        depth += _nesting(token)
    return tokens, None, []


def at_commas(tokens: list[Token]) -> list[list[Token]]:
    parts: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        if token.type == "COMMA" and not depth:
            parts.append([])
        else:
            parts[-1].append(token)
        depth += _nesting(token)
    return parts
