"""Cutting text into tokens. A problem has words and whole numbers; TeX has single letters."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator
from difflib import get_close_matches
from typing import Any, NamedTuple

from symest.notation.numerals import number_list
from symest.notation.syntax import spelling
from symest.notation.syntax.spelling import FUNCTIONS, GREEK, LETTER_NAMES, PLAIN_WORDS, SIGNS


class Token(NamedTuple):
    """An ERROR token has its message as `text` and its hint as `value`, so that it spoils only its own statement."""

    type: str
    text: str
    start: int
    end: int
    value: Any = None

    def becomes(self, type: str, text: str) -> "Token":
        return Token(type, text, self.start, self.end)

    def is_a(self, type: str, *texts: str) -> bool:
        return self.type == type and self.text in texts

    def is_word(self, *words: str) -> bool:
        return self.type == "WORD" and self.text.lower() in words


_SUPERSCRIPTS, _SUBSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁿⁱᵀᵏᵐˣ", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑₓₖₘₙₚₛₜᵢⱼᵣ"
_VULGAR = "¼-¾⅐-⅞"
# Curly quotes may be nested in a story.
_QUOTED = r"""(?:[^"“”„«»\n\\]|\\.|“[^"“”„\n]*+”|„[^"“”„\n]*+[“”]|«[^"«»\n]*+»|[„«])*"""
_COMMON = rf"""
    |(?P<superscript>[{_SUPERSCRIPTS}]+)|(?P<subscript>[{_SUBSCRIPTS}]+)
    |(?P<letters>(?:[A-Za-zﬀ-ﬆ𝐴-𝑧](?![\u0300-\u036f]))+)
    |(?P<command>\\(?:[A-Za-z]+|.))
    |(?P<sign>(?:[.·⋅][^\S\n]?){{2}}[.·⋅]|<=|>=|:=|[^\W\d_][\u0300-\u036f]*|.)"""
_PLAIN = re.compile(
    rf"""(?P<space>(?:[^\S\n]|[\u00ad\u200b-\u200f\u2060-\u2064\ufeff])+|\#[^\n]*)|(?P<newline>\n)
    |(?P<string>["“”„«]{_QUOTED}["”“»](?!\w)|["“„«](?:[^"“”»\n\\]|\\.)*+["”“»])
    |(?P<numbers>\((?:[-+−\d.,/\s]{{200,}}+|[-+−\d.,\s]++;[-+−\d.,;\s]++)\))
    |(?P<dotted>[0-9]*(?:\.[0-9]+){{2,}})|(?P<mixed>[0-9]*\.?[0-9]+[^\S\n]?(?:[{_VULGAR}]|[⁰¹²³⁴-⁹]+⁄[₀-₉]+))
    |(?P<number>(?:[0-9]+(?:\.[0-9]+|\.(?![.\w]))?|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?)
    |(?P<digraph>\*\*|==|<>|->|!=|\.\.(?![ ]?\.))"""
    + _COMMON,
    re.VERBOSE | re.DOTALL,
)
_TEX = re.compile(
    r"""(?P<space>[\s~\u200b\ufeff]+|%[^\n]*|\\\Z)
    |(?P<number>[1-9][0-9]{0,2}(?:(?:\{,\}|\\,)[0-9]{3})+(?![0-9])(?:\.[0-9]+)?|[0-9]+(?:(?:\.|\{,\})[0-9]+)?|\.[0-9]+)
    |(?P<digraph>\.\.(?![ ]?\.))"""
    + _COMMON,
    re.VERBOSE | re.DOTALL,
)
_BRACES = re.compile(r"\\.|[{}]", re.DOTALL)
_ARGUMENT = re.compile(r"\*?\s*(\\[A-Za-z]+|\S)")
_WORD = re.compile(r"(?:\s|\\[,;! ])*([A-Za-z][A-Za-z.]*(?:(?:-|(?<=arg)(?:\\,|\s))[A-Za-z]{2,})*)(?:\s|\\[,;! ])*")
_BRACKET_FOLLOWS = re.compile(r"(?:\s|\\[,;!]|\^\{?2\}?|_\{?\\?\w+\}?|\\left|\\[bB]igg?l?)*+(?:[(\[]|\\\{)")
_TEX_WORD = re.compile(r"(?:[vV]ar|[cC]ov|[cC]orr|[bB]ias|MSE|SD|Pr|log|ln|exp|max|min|det)$|^[tT]r$")
_LOGARITHM = re.compile(r"(ln|log)([A-Za-z]?)")
_PROSE = re.compile(r"\$([^$]*)\$|is\s+(?:an\s+)?(even|odd|integer)\b(?!\s+[ni])|[A-Za-z][A-Za-z.]*|\d+|[^\s\\~]")
_CONNECTIVES = ("if", "for", "when", "whenever")
MAX_NESTED_TEXT = 20


def tokenise(text: str, tex: bool, words: Collection[str] = ()) -> list[Token]:
    """In TeX, letters multiply unless they spell one of `words`, or a known function before a bracket."""
    tokens = list(_Scanner(text, tex, words).tokens(0, len(text)))
    return tokens if tex else list(_with_lost_subscripts(tokens))


def _with_lost_subscripts(tokens: list[Token]) -> Iterator[Token]:
    """The tokens with X_n for Xn and X_i for Xi, once a list has run X1, ..., Xn, as one pasted from a PDF does."""
    subscripts: dict[str, str] = {}  # the letters that may follow each stem
    for k, token in enumerate(tokens):
        stem, last = token.text[:-1], token.text[-1:]
        if token.type == "WORD" and k >= 5 and tokens[k - 2].type == "DOTS":
            first, number = tokens[k - 5 : k - 3]
            if number.type == "NUMBER" and first.end == number.start and first.text == stem:
                subscripts[stem] = subscripts.get(stem, "ijk") + last
        if token.type == "WORD" and last in subscripts.get(stem, "") and token.text.lower() not in PLAIN_WORDS:
            letter = Token("NAME", last, token.end - 1, token.end)
            yield Token("NAME" if len(stem) == 1 else "WORD", stem, token.start, letter.start)
            yield from (letter.becomes("SCRIPT", "subscript"), letter)
        else:
            yield token


class _Scanner:
    def __init__(self, text: str, tex: bool, words: Collection[str], depth: int = 0) -> None:
        self.text, self.tex, self.words, self.depth = text, tex, words, depth
        self.position = self.stop = 0

    def tokens(self, start: int, stop: int) -> Iterator[Token]:
        self.position, self.stop = start, stop
        pattern = _TEX if self.tex else _PLAIN
        while match := pattern.match(self.text, self.position, stop):
            self.position = match.end()
            if match.lastgroup != "space":
                yield from getattr(self, f"_{match.lastgroup}")(Token("", match[0], *match.span()))

    def _within(self, start: int, stop: int) -> list[Token]:
        if self.depth > MAX_NESTED_TEXT:
            return [Token("ERROR", "the formula is nested too deeply", start, stop, "")]
        return list(_Scanner(self.text, self.tex, self.words, self.depth + 1).tokens(start, stop))

    def _newline(self, raw: Token) -> Iterable[Token]:
        return [raw.becomes("NEWLINE", "")]

    def _string(self, raw: Token) -> Iterable[Token]:
        return [raw.becomes("STRING", raw.text[1:-1].replace('\\"', '"'))]

    def _number(self, raw: Token) -> Iterable[Token]:
        thousands = re.match(r"[1-9]\d{0,2}(\{,\}|\\,)\d{3}(?!\d)", raw.text)
        digits = raw.text.replace("\\,", "").replace("{,}", "" if thousands else ".")
        return [raw.becomes("NUMBER", digits.replace("−", "-"))]

    def _dotted(self, raw: Token) -> Iterable[Token]:
        return [error(raw, f"{raw.text:.40} has more than one decimal point", "leave out the thousands marks")]

    def _mixed(self, raw: Token) -> Iterable[Token]:
        """The one number that 1½ stands for."""
        written = re.fullmatch(r"([0-9.]+)\s?(.+)", raw.text)
        assert written is not None
        if "." in written[1] or len(raw.text) > 100:
            return [error(raw, f"{raw.text:.40} is neither a decimal nor a mixed number", "write * for a product")]
        top, bottom = map(int, unicodedata.normalize("NFKC", written[2]).split("⁄"))
        parts = (raw.becomes("NUMBER", str(part)) for part in (int(written[1]) * bottom + top, bottom))
        return [raw.becomes("FRACTION", "fraction"), *(token for part in parts for token in braced([part]))]

    def _numbers(self, raw: Token) -> Iterable[Token]:
        """A list of plain numbers is one token, so that a million of them cost little."""
        opening = Token("OPEN", "(", raw.start, raw.start + 1)
        values = number_list(raw.text[1:-1]) if "," in raw.text or ";" in raw.text else None
        if values is None:
            self.position = opening.end
            return [opening]
        listed = Token("LITERAL", "", raw.start + 1, raw.end - 1, values)
        return [opening, listed, Token("CLOSE", ")", raw.end - 1, raw.end)]

    def _superscript(self, raw: Token, kind: str = "power") -> Iterable[Token]:
        inner = tokenise(unicodedata.normalize("NFKC", raw.text), tex=True)
        return [raw.becomes("SCRIPT", kind), *braced([raw.becomes(token.type, token.text) for token in inner])]

    def _subscript(self, raw: Token) -> Iterable[Token]:
        return self._superscript(raw, "subscript")

    def _letters(self, raw: Token) -> Iterable[Token]:
        raw = raw._replace(text=unicodedata.normalize("NFKC", raw.text))  # ligatures, and Word's italic letters
        if not self.tex:
            return [raw.becomes("WORD" if len(raw.text) > 1 else "NAME", raw.text)]
        if raw.text in self.words:
            return [raw.becomes("NAME", raw.text)]
        if logarithm := _LOGARITHM.fullmatch(raw.text):
            word = Token("NAME", logarithm[1], raw.start, raw.start + logarithm.end(1))
            return [word, *letters_of(Token("", logarithm[2], word.end, raw.end))]
        known = _TEX_WORD.search(raw.text)
        if known and (known[0] in ("log", "max", "min") or _BRACKET_FOLLOWS.match(self.text, raw.end)):
            word = Token("NAME", FUNCTIONS[known[0].lower()], raw.start + known.start(), raw.end)
            return [*letters_of(raw._replace(text=raw.text[: known.start()])), word]
        return letters_of(raw)

    def _digraph(self, raw: Token) -> Iterable[Token]:
        return [raw.becomes(*SIGNS[raw.text])]

    def _sign(self, raw: Token) -> Iterable[Token]:
        sign = "..." if raw.text[0] in ".·⋅" and len(raw.text) > 2 else raw.text
        if sign in SIGNS:
            return [raw.becomes(*SIGNS[sign])]
        if sign == "$":
            return []
        if sign == ".":
            return [raw.becomes("STOP", sign)]
        if sign == "%" and not self.tex:
            return [raw.becomes("MARK", "percent")]
        letter, *marks = list(unicodedata.normalize("NFKD", sign))
        if letter.isdigit() and "⁄" in marks:
            top, bottom = (raw.becomes("NUMBER", part) for part in "".join([letter, *marks]).split("⁄"))
            return [raw.becomes("FRACTION", "fraction"), *braced([top]), *braced([bottom])]
        if all(mark in spelling.COMBINING for mark in marks) and (letter in GREEK or _is_latin(letter)):
            fonts = ["blackboard"] if "DOUBLE-STRUCK" in unicodedata.name(sign[0], "") else []
            accents = [*(spelling.COMBINING[mark] for mark in reversed(marks)), *fonts]
            return [
                *(raw.becomes("ACCENT", accent) for accent in accents),
                raw.becomes("NAME", GREEK.get(letter, letter)),
            ]
        if sign in '"“”„':
            return [error(raw, "this quotation mark is never closed")]
        return [error(raw, f"the character {sign!r} has no meaning here")]

    def _command(self, raw: Token) -> Iterable[Token]:
        command = raw.text
        if command in spelling.LAYOUT or command[1].isspace():
            return []
        if command in spelling.LAYOUT_WITH_ARGUMENT or command in (r"\overset", r"\stackrel"):
            self._argument()
            return []
        if command in _COMMANDS:
            return _COMMANDS[command](self, raw)
        if command in (r"\rm", r"\sf") and (word := _WORD.match(self.text, raw.end, self.stop)):
            self.position = word.end()
            return self._word(Token("", word[1], raw.start, word.end(1)))
        if command == r"\not" and self._skip(r"\s*(=|\\in\b)"):
            return [
                Token("RELATION", "!=" if self.text[self.position - 1] == "=" else "notin", raw.start, self.position)
            ]
        return self._symbol(raw)

    def _symbol(self, raw: Token) -> Iterable[Token]:
        """A command that stands for a sign, a letter or a function."""
        command = raw.text
        if command == r"\iint":
            return [raw.becomes("OPERATOR", "integral")] * 2
        if command == r"\%":
            return [raw.becomes("MARK", "percent")]
        if command == "\\\\":
            self._skip(r"\[-?[\d.]+\w\w\]")
        if command in SIGNS:
            return self._font(raw) or [raw.becomes(*SIGNS[command])]
        if command[1:].lower() in FUNCTIONS or command[1:] in ("E", "P", "sup", "inf", "arg", "argmax"):
            return self._word(raw._replace(text=command[1:]))
        known = [sign for sign in (*SIGNS, *(f"\\{word}" for word in FUNCTIONS.values())) if sign[1:].isalpha()]
        return [error(raw, f"unknown command {command}", nearest(command, known))]

    def _underset(self, raw: Token) -> Iterable[Token]:
        below, sign = self._within(*self._argument()), self._within(*self._argument())
        is_limit = below and sign and (sign[-1].type == "OPERATOR" or sign[-1].text.endswith(("max", "min")))
        return [*sign, sign[-1].becomes("SCRIPT", "subscript"), *braced(below)] if is_limit else braced(sign, raw)

    def _substack(self, raw: Token) -> Iterable[Token]:
        inner = self._within(*self._argument())
        return braced([token.becomes("COMMA", ",") if token.type == "ROW" else token for token in inner], raw)

    def _skip(self, pattern: str) -> bool:
        match = re.compile(pattern).match(self.text, self.position, self.stop)
        self.position = match.end() if match else self.position
        return match is not None

    def _argument(self) -> tuple[int, int]:
        """Pass over a command's argument, and give its span without the braces."""
        first = _ARGUMENT.match(self.text, self.position, self.stop)
        if first is None:
            return self.position, self.position
        self.position, depth = first.end(), 1
        if first[1] != "{":
            return first.span(1)
        for brace in _BRACES.finditer(self.text, first.end(), self.stop):
            depth += {"{": 1, "}": -1}.get(brace[0], 0)
            if not depth:
                self.position = brace.end()
                return first.end(), brace.start()
        self.position = first.start(1)
        return self.position, self.position

    def _delimiter(self, raw: Token) -> Iterable[Token]:
        side = "OPEN" if raw.text in spelling.LEFT else "CLOSE" if raw.text in spelling.RIGHT else "GIVEN"
        match = re.compile(r"\s*(\\[A-Za-z]+|\\?\S)").match(self.text, raw.end, self.stop)
        kind, text = SIGNS.get(match[1], ("", match[1])) if match else ("", "")
        if match is None or (kind != "BAR" and text != "."):
            return []
        self.position = match.end()
        return [Token(side, "|" if side == "GIVEN" else text, raw.start, match.end())]

    def _font(self, raw: Token) -> list[Token]:
        """A word in a bold or script font is one name where it is known, as in a bold Var or a script MN."""
        font, before = SIGNS[raw.text][1], self.position
        if font == "blackboard" and self._skip(r"\s*\{?(V\}?(\\\w+\{ar\}|ar)|C\}?(\\\w+\{ov\}|ov))"):
            return [
                Token("NAME", "Var" if "V" in self.text[before : self.position] else "Cov", raw.start, self.position)
            ]
        if font in ("bold", "script"):
            word = self.text[slice(*self._argument())]
            if word.lower() in FUNCTIONS or (font == "script" and len(word) > 1 and word.isalpha()):
                return list(self._word(Token("", word, raw.start, self.position)))
        self.position = before
        return []

    def _upright(self, raw: Token) -> Iterable[Token]:
        start, stop = self._argument()
        raw = raw._replace(end=self.position)
        word = _WORD.fullmatch(self.text, start, stop)
        if word:
            return self._word(raw._replace(text=word[1]))
        if raw.text in spelling.UPRIGHT:
            return braced(self._within(start, stop), raw)
        return self._prose(start, stop)

    def _prose(self, start: int, stop: int) -> Iterator[Token]:
        """The inside of a text command: words, with formulas between dollar signs."""
        for part in _PROSE.finditer(self.text, start, stop):
            if part[2]:
                words = Token("", part[0], *part.span())
                yield from (words.becomes("RELATION", "in"), words.becomes("NAME", f"{part[2]}s"))
            elif part[1] is None and part[0][0].isalpha():
                yield from self._word(Token("", part[0], *part.span()))
            else:
                yield from self._within(*part.span(0 if part[1] is None else 1))

    def _word(self, raw: Token) -> Iterable[Token]:
        word = re.sub(r"[.\s]|\\,", "", raw.text)
        if self.tex and word in ("argmin", "argmax"):
            return [raw.becomes("NAME", word)]
        if word == "E":
            return [raw.becomes("ACCENT", "blackboard"), raw.becomes("NAME", word)]
        if not self.tex:
            return [raw.becomes("WORD" if len(word) > 1 else "NAME", word)]
        if word in _CONNECTIVES:
            return [raw.becomes("IF", word)]
        if word in ("and", "or", "not"):
            return [raw.becomes(*PLAIN_WORDS[word])]
        if re.fullmatch("d[p-z]", word):
            return [raw.becomes("NAME", letter) for letter in word]
        return [raw.becomes("NAME", word if word in LETTER_NAMES else FUNCTIONS.get(word.lower(), word))]

    def _environment(self, raw: Token) -> Iterable[Token]:
        name = self.text[slice(*self._argument())].rstrip("*")
        if name in ("array", "subarray") and raw.text == r"\begin":
            self._argument()
        raw = raw._replace(end=self.position)
        if not name.endswith(("matrix", "cases", "array")):
            return [error(raw, f"the environment {name} cannot be read inside a formula")]
        kind = "cases" if name.endswith("cases") else "determinant" if name == "vmatrix" else "matrix"
        return [raw.becomes("BEGIN" if raw.text == r"\begin" else "END", kind)]

    def _annotated(self, raw: Token) -> Iterable[Token]:
        inner = self._within(*self._argument())
        if self._skip(r"\s*[_^]"):
            self._argument()
        return braced(inner, raw._replace(end=self.position))


# The commands that read what follows them.
_COMMANDS: dict[str, Callable[[_Scanner, Token], Iterable[Token]]] = {
    **dict.fromkeys((*spelling.LEFT, *spelling.RIGHT, r"\middle"), _Scanner._delimiter),
    **dict.fromkeys((*spelling.UPRIGHT, *spelling.PROSE), _Scanner._upright),
    **dict.fromkeys((r"\begin", r"\end"), _Scanner._environment),
    **dict.fromkeys((r"\underbrace", r"\overbrace"), _Scanner._annotated),
    r"\underset": _Scanner._underset,
    r"\substack": _Scanner._substack,
}


def _is_latin(letter: str) -> bool:
    return letter.isascii() and letter.isalpha()


def letters_of(word: Token) -> list[Token]:
    return [Token("NAME", letter, word.start + k, word.start + k + 1) for k, letter in enumerate(word.text)]


def braced(tokens: list[Token], place: Token | None = None) -> list[Token]:
    first, last = (place, place) if place else (tokens[0], tokens[-1])
    return [first.becomes("OPEN", "{"), *tokens, last.becomes("CLOSE", "{")]


def error(place: Token, message: str, hint: str = "") -> Token:
    return Token("ERROR", message, place.start, place.end, hint)


def nearest(word: str, known: Iterable[str]) -> str:
    """A hint that names the known word most like `word`, if any is."""
    by_case = {other.lower(): other for other in sorted(known)}
    close = get_close_matches(word[:40].lower(), by_case, n=1, cutoff=0.6)
    return f"did you mean {by_case[close[0]]}?" if close else ""
