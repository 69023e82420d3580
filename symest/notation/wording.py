"""The words of a problem: `ask`, `hide model`, and the values and formulas within a story."""

import re
from collections.abc import Callable, Iterator

from sympy import Basic
from sympy.core.symbol import Str

from symest.errors import SymestError
from symest.notation.numerals import decimal
from symest.notation.statements.lines import Line
from symest.notation.syntax.grammar import parse_tokens
from symest.notation.syntax.tokens import Token, tokenise
from symest.notation.syntax.tree import mistake
from symest.results.problem import Typed, Wording
from symest.results.steps import Text, Words

MAX_FORMULA_LENGTH = 400
_SHOWN_NAME = re.compile(
    r"(?P<argument>(?:\\[A-Za-z]+|[_^](?=\{))(?:\{[^{}]*\})+)|\{(?P<name>(?:[^{}]|\{[^{}]*\}){1,40})\}"
)
# As in pandoc, the dollars of "$5 and $10" open and close no formula.
_FORMULA = re.compile(rf"\\\$|\$(?![\s$])([^$]{{1,{MAX_FORMULA_LENGTH}}})(?<![\s\\])\$(?!\d)")
_NOT_TYPESET = ("STRING", "BEGIN", "INFIX", "ERROR", "NEWLINE", "LITERAL")


class Narration:
    """What a problem says in words. `shown` gives the value of a name in braces, and `resolve` reads a word."""

    def __init__(self, shown: Callable[[str], Basic | None], resolve: Callable[[list[Token]], list[Token]]) -> None:
        self._shown, self._resolve = shown, resolve
        self._asks: dict[int, Line] = {}
        self.hides_model = False

    def take(self, lines: list[Line]) -> list[Line]:
        """The lines other than `ask "..."` and `hide model`, which are noted. Elsewhere those words are free."""
        rest: list[Line] = []
        waiting: Line | None = None
        self._asks = {}
        for line in lines:
            if _opens_with(line, "hide") and len(line.tokens) == 2 and line.tokens[1].is_word("model"):
                self.hides_model = True
            elif _opens_with(line, "ask") and line.tokens[1].type == "STRING":
                if waiting:
                    break
                _marks(line)
                waiting = line
            else:
                rest.append(line)
                if waiting and line.keyword in ("find", "prove"):
                    self._asks[line.start], waiting = waiting, None
        if waiting:
            raise mistake(waiting, "this ask has no find or prove line of its own", "put one after it")
        return rest

    def wording_of(self, line: Line) -> Wording | None:
        """The wording that `ask` gave to a find or prove line."""
        ask = self._asks.get(line.start)
        return None if ask is None else Wording(self.told(ask.tokens[1].text), _marks(ask), ask.start)

    def told(self, text: str) -> Text:
        """The text with a formula for each $...$ that can be read, and a value for each name in braces."""
        parts: list[str | Basic] = []
        done = 0
        for match in _FORMULA.finditer(text):
            part = "$" if match[1] is None else self.formula(match[1])
            if part is not None:
                parts += [*self._with_values(text[done : match.start()]), part]
                done = match.end()
        parts = [part for part in (*parts, *self._with_values(text[done:])) if part != ""]
        words = [part for part in parts if isinstance(part, str)]
        return "".join(words) if len(words) == len(parts) else Words(tuple(parts))

    def _with_values(self, text: str) -> Iterator[str | Basic]:
        done = 0
        for match in _SHOWN_NAME.finditer(text):
            if match["name"] and (value := self._shown(match["name"])) is not None:
                yield from (text[done : match.start()], value)
                done = match.end()
        yield text[done:]

    def formula(self, written: str) -> Typed | None:
        """The formula as it was typed, if it parses in the plain spelling or in LaTeX."""
        parts = list(self._with_values(written))
        for tex in (True, False) if "\\" in written else (False, True):
            pieces = [self._tokens(part, tex) if isinstance(part, str) else [_value(part)] for part in parts]
            tokens = [token for piece in pieces for token in piece]
            if not any(token.type in _NOT_TYPESET for token in tokens) and _parses(tokens, written, tex):
                return Typed(*(Str(f"{t.type} {t.text}") if t.value is None else t.value for t in tokens))
        return None

    def _tokens(self, text: str, tex: bool) -> list[Token]:
        # A percent sign is no comment here.
        return tokenise(re.sub(r"(?<!\\)%", r"\\%", text), True) if tex else self._resolve(tokenise(text, False))


def _value(value: Basic) -> Token:
    return Token("NAME", "x", 0, 0, value)


def _parses(tokens: list[Token], written: str, tex: bool) -> bool:
    try:
        parse_tokens([token._replace(value=None) for token in tokens], written, tex)
    except SymestError:
        return False
    return True


def _opens_with(line: Line, word: str) -> bool:
    return not line.keyword and len(line.tokens) > 1 and line.tokens[0].is_word(word)


def _marks(ask: Line) -> Basic | None:
    """The number in the square brackets after the wording, if there are any."""
    rest = [token for token in ask.tokens[2:] if not token.is_word("mark", "marks")]
    if not rest:
        return None
    is_bracketed = [token.type for token in rest] == ["OPEN", "NUMBER", "CLOSE"] and rest[0].text == "["
    marks = decimal(rest[1].text) if is_bracketed else None
    if not marks or marks > 1000:
        raise mistake(rest[0], "only the marks can follow the wording", 'write: ask "Find the bias." [3]')
    return marks
