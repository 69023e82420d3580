"""What each word of a problem is: a known word, a defined name, or letters run together."""

import re
from collections.abc import Iterable
from itertools import pairwise

from symest.notation.formulas.laws import FAMILY_NAMES
from symest.notation.formulas.names import DOT, DOTS
from symest.notation.formulas.quantities import CALLED, CHOICES, OPTIONS
from symest.notation.statements.lines import KEYWORDS, Line, at_commas, cut
from symest.notation.syntax.spelling import FUNCTIONS, LETTER_NAMES, PLAIN_WORDS
from symest.notation.syntax.tokens import Token, braced, error, letters_of, nearest

_ACCENTED = re.compile(r"(\w+?)(hat|bar|tilde)")
_OTHER_NAMES = ("integers", "reals", "otherwise", "else")
_CLAUSES = ("at", "for", "from", "column", "without", "replacement", "independent", "symmetric")
# The functions that may touch the number that they are applied to, as in sqrt2.
_OF_A_NUMBER = ("exp", "ln", "sqrt", "sin", "cos", "tan", "sum", "prod")
_BIG_LETTERS = {"Sigma": "sum", "Pi": "prod"}
_LONGEST_SUMMAND = 2000
_NOTHING = Token("", "", -1, -1)


class Vocabulary:
    def __init__(self) -> None:
        self.defined: set[str] = set()
        self.letters: set[str] = set()
        self.of_the_model: set[str] = set()  # the names in a law or a shape, and those that are defined

    def learn(self, lines: Iterable[Line], words: Iterable[str] = ()) -> None:
        for word in words:
            (self.letters if len(word) == 1 else self.defined).add(word)
        for line in lines:
            self.letters |= {token.text for token in line.tokens if token.type == "NAME"}
            head, sign, _ = cut(line.tokens, lambda token: token.type == "RELATION" or token.is_word("in", "from"))
            if sign and line.keyword in ("", "prior", "random"):
                self.of_the_model |= {token.text for token in (head[:1] if sign.text == "=" else line.tokens)}
            if line.keyword in ("random", "vary") or (sign and line.keyword in ("", "prior", "observe")):
                self.defined |= {part[0].text for part in at_commas(head) if _declares_word(part)}

    def resolve(self, tokens: list[Token]) -> list[Token]:
        """The tokens with no word left among them."""
        padded = [_NOTHING, _NOTHING, *tokens, _NOTHING, _NOTHING, _NOTHING]
        resolved: list[Token] = []
        for k, token in enumerate(tokens):
            before, after = padded[k : k + 2], padded[k + 3 : k + 6]
            if token.type == "WORD" and _is_subscript(before, after):
                resolved += _subscript(token, after[0])
            elif token.is_word("sum", "prod") and _is_unclear_sum(token, tokens[k + 1 : k + _LONGEST_SUMMAND]):
                hint = f"write {token.text}_i (...) to take in what follows, or ({token.text}(...)) to leave it out"
                resolved.append(error(token, f"it is unclear where this {token.text} ends", hint))
            elif token.type == "WORD" and (name := self._of_a_quantity(token.text, before, after[0])):
                resolved.append(token.becomes("NAME", name))
            elif token.type == "WORD":
                resolved += self._word(token, after)
            elif self._is_a_big_letter(token, after[0]):
                resolved.append(token.becomes("NAME" if _is_lone_name(after) else "OPERATOR", _BIG_LETTERS[token.text]))
            elif token.is_a("OPERATOR", "sum", "prod") and _is_lone_name(after):
                resolved.append(token.becomes("NAME", token.text))
            elif token.type == "NUMBER" and _is_numbered(before, token):
                resolved += [token.becomes("SCRIPT", "subscript"), token]
            else:
                resolved.append(token)
        return _with_dotted_means(resolved)

    def _is_a_big_letter(self, token: Token, following: Token) -> bool:
        """Whether it is the Greek letter Σ or Π, typed for the sign of a sum or a product, and no name in the model."""
        is_the_letter = token.is_a("NAME", *_BIG_LETTERS) and token.end - token.start == 1
        has_a_body = following.type in ("NAME", "WORD", "OPEN", "ACCENT") or following.is_a("SCRIPT", "subscript")
        return is_the_letter and has_a_body and token.text not in self.of_the_model

    def _of_a_quantity(self, word: str, before: list[Token], following: Token) -> str | None:
        """The name of a quantity that is called, of one of its options, or of an option's value."""
        lower = word.lower()
        if lower in CHOICES and before[1].text == "=" and before[0].text.lower() in OPTIONS:
            return word
        if word in self.defined:
            return None
        if lower in OPTIONS and following.text == "=":
            return lower
        may_be_product = len(word) < 4 and word != CALLED.get(lower) and set(word) <= self.letters
        return CALLED.get(lower) if following.is_a("OPEN", "(", "[") and not may_be_product else None

    def _word(self, word: Token, after: list[Token]) -> list[Token]:
        text, lower = word.text, word.text.lower()
        called = after[0].is_a("OPEN", "(", "[")
        if text in LETTER_NAMES or (text in self.defined and not (called and lower in FUNCTIONS)):
            return [word.becomes("NAME", text)]
        if lower in PLAIN_WORDS:
            return [word.becomes(*PLAIN_WORDS[lower])]
        if FUNCTIONS.get(lower) in ("sum", "prod"):
            function = (called and after[0].start == word.end) or _is_lone_name(after)
            return [word.becomes("NAME" if function else "OPERATOR", FUNCTIONS[lower])]
        if lower in FUNCTIONS or lower in _OTHER_NAMES:
            return [word.becomes("NAME", FUNCTIONS.get(lower, lower))]
        if lower == "if":
            return [word.becomes("IF", lower)]
        if accented := _accented(text):
            return [word.becomes("ACCENT", accented[2]), word.becomes("NAME", accented[1])]
        return self._unknown_word(word, called)

    def _unknown_word(self, word: Token, called: bool) -> list[Token]:
        """The letters of a product, or else an error with a hint."""
        text, lower = word.text, word.text.lower()
        if lower in _CLAUSES or lower in KEYWORDS:
            return [error(word, f"{text} cannot stand here", "start a new line" if lower in KEYWORDS else "")]
        if set(text[1:] if re.fullmatch("d[a-z]", text) else text) <= self.letters:
            return letters_of(word)
        if called and len(text) > 3 and lower in FAMILY_NAMES:
            return [error(word, f"a family such as {text} can stand only after ~")]
        known = {
            *FUNCTIONS.values(),
            *CALLED.values(),
            *LETTER_NAMES,
            *self.defined,
            *KEYWORDS,
            *_CLAUSES,
            *_OTHER_NAMES,
        }
        hint = nearest(text, known - {"E", "P"})
        hint = hint or (f"for a product, write {' '.join(text)}" if len(text) < 4 else "")
        return [error(word, f"unknown word {text:.40}", hint)]


def _with_dotted_means(tokens: list[Token]) -> list[Token]:
    """The tokens with a name for each dot in the subscript of a mean, so that Ybar_{i.} reads as Ybar_{i, DOT}."""
    for k in reversed(range(2, len(tokens) - 2)):
        if tokens[k].is_a("SCRIPT", "subscript") and tokens[k + 1].is_a("OPEN", "{") and _is_barred(tokens[:k]):
            inside, close, after = cut(tokens[k + 2 :], lambda token: token.type == "CLOSE")
            parts = [part for token in inside for part in _dots_in(token, any(t.type == "COMMA" for t in inside))]
            product = len(inside) == 3 and inside[0].type == "NUMBER" and inside[1].type == "JOIN" != inside[2].type
            if close and not product and any(part.text in (DOT, DOTS) for part in parts):
                if not any(part.type == "COMMA" for part in parts):
                    parts = [each for part in parts for each in (part, part.becomes("COMMA", ","))][:-1]
                tokens = [*tokens[: k + 2], *parts, close, *after]
    return tokens


def _is_barred(before: list[Token]) -> bool:
    """Whether the tokens end in a name with a bar, which may stand in braces."""
    last = [token for token in before[-6:] if token.type not in ("OPEN", "CLOSE")][-2:]
    return len(last) == 2 and last[0].is_a("ACCENT", "bar") and last[1].type == "NAME"


def _dots_in(token: Token, commas: bool) -> list[Token]:
    if token.type == "STOP" or token.is_a("JOIN", "*"):
        return [token.becomes("NAME", DOT)]
    if token.type == "DOTS":
        return [token.becomes("NAME", DOTS)]
    if token.type == "NUMBER" and not commas:
        return [token.becomes("NAME", DOT) if digit == "." else token.becomes("NUMBER", digit) for digit in token.text]
    return [token]


def _accented(text: str) -> re.Match[str] | None:
    match = _ACCENTED.fullmatch(text)
    return match if match and (len(match[1]) == 1 or match[1] in LETTER_NAMES) else None


def _declares_word(part: list[Token]) -> bool:
    if not part or part[0].type != "WORD" or part[0].text.lower() in PLAIN_WORDS or _accented(part[0].text):
        return False
    return len(part) == 1 or part[1].is_a("SCRIPT", "subscript") or part[1].start == part[0].end


def _is_subscript(before: list[Token], after: list[Token]) -> bool:
    in_braces = before[1].is_a("OPEN", "{") and after[0].is_a("CLOSE", "{")
    return before[0 if in_braces else 1].is_a("SCRIPT", "subscript")


def _subscript(word: Token, following: Token) -> list[Token]:
    """S_xx and x_ij have letters as their subscript, X_max has a word, and x_iy_i is a product."""
    runs_on = re.fullmatch("[ij][^i-l]", word.text) and following.type != "CLOSE"
    if len(word.text) == 2 and (runs_on or following.is_a("SCRIPT", "subscript")):
        return letters_of(word)
    if word.text not in LETTER_NAMES and (len(word.text) == 2 or set(word.text) <= set("ijkl")):
        return braced(letters_of(word))
    return [word.becomes("NAME", word.text)]


def _is_unclear_sum(word: Token, rest: list[Token]) -> bool:
    """sum(X_i - mu)^2 is a sum of squares on paper, and the square of a sum in a program."""
    if not rest or not rest[0].is_a("OPEN", "(") or rest[0].start != word.end:
        return False
    inside, _, after = cut(rest[1:], lambda token: token.type == "CLOSE")
    indexed = any(a.is_a("SCRIPT", "subscript") and b.is_a("NAME", "i", "j", "k") for a, b in pairwise(inside))
    return indexed and bool(after) and (after[0].is_a("SCRIPT", "power") or after[0].type in ("OPEN", "NAME"))


def _is_lone_name(after: list[Token]) -> bool:
    return after[0].is_a("OPEN", "(") and after[1].type in ("NAME", "WORD") and after[2].is_a("CLOSE", ")")


def _is_numbered(before: list[Token], number: Token) -> bool:
    """X1 and beta0 are X_1 and beta_0."""
    last = before[1]
    is_in_a_part = before[0].type == "FRACTION" or before[0].is_a("SCRIPT", "subscript")
    if last.end != number.start or not number.text.isdigit() or is_in_a_part:
        return False
    if before[0].is_a("OPEN", "{") and last.is_a("NAME", "i", "j"):
        return False
    return last.type == "NAME" or (last.type == "WORD" and last.text.lower() not in (*_OF_A_NUMBER, *PLAIN_WORDS))
