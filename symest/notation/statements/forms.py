"""The kinds of statement, parsed as far as syntax trees."""

from collections.abc import Callable, Iterator
from dataclasses import fields, replace
from typing import Any

from symest.errors import InputError
from symest.frozen import frozen_by_identity
from symest.notation.data import DataFiles
from symest.notation.formulas.laws import COMPOSITE, FAMILY_NAMES
from symest.notation.formulas.laws import KEYWORDS as LAW_KEYWORDS
from symest.notation.statements.conditionals import in_terms_of_the_given
from symest.notation.statements.lines import KEYWORDS, Line, ProblemText, at_commas, cut
from symest.notation.statements.qualities import with_quality
from symest.notation.statements.words import Vocabulary
from symest.notation.syntax.grammar import parse_tokens
from symest.notation.syntax.tokens import Token, letters_of, nearest
from symest.notation.syntax.tree import Name, Node, items_of, joined, mistake, name_of

QUALITIES = (
    "independent and identically distributed",
    "identically distributed",
    "independent",
    "iid",
    "uncorrelated",
    "symmetric",
    "positive definite",
    "positive semidefinite",
    "invertible",
    "nonsingular",
    "idempotent",
    "orthogonal",
    "full column rank",
    "positive",
    "integer",
)
_FILLERS = ("is", "are", "has", "mutually", "and")


@frozen_by_identity
class ProblemStatement:
    line: Line

    def trees(self) -> Iterator[Node]:
        for field in fields(self)[1:]:
            value = getattr(self, field.name)
            yield from (part for part in (value if isinstance(value, tuple) else [value]) if isinstance(part, Node))

    def rewritten(self, rule: Callable[[Node], Node]) -> "ProblemStatement":
        parts = {field.name: getattr(self, field.name) for field in fields(self)}
        trees: dict[str, Any] = {name: rule(part) for name, part in parts.items() if isinstance(part, Node)}
        return replace(self, **trees)


@frozen_by_identity
class Draw(ProblemStatement):
    """X_1, ..., X_n ~ law. With no law, random X_1, ..., X_n. `over` follows "for", and `given` a bar."""

    heads: Node
    law: Node | None
    over: Node | None = None
    replace: bool = True
    given: Node | None = None


@frozen_by_identity
class ShapeDeclaration(ProblemStatement):
    """X in R^{n x p}, which is random where it has a law or follows "random"."""

    heads: Node
    sizes: tuple[Node, ...]
    law: Node | None


@frozen_by_identity
class Define(ProblemStatement):
    head: Node
    body: Node
    over: Node | None


@frozen_by_identity
class Assume(ProblemStatement):
    subject: Node
    qualities: tuple[str, ...]
    over: Node | None


@frozen_by_identity
class Observe(ProblemStatement):
    settings: Node


@frozen_by_identity
class Believe(ProblemStatement):
    """prior p ~ law."""

    parameter: Node
    law: Node


@frozen_by_identity
class Vary(ProblemStatement):
    heads: Node
    values: Node


@frozen_by_identity
class Story(ProblemStatement):
    """A title or a text."""

    words: str


@frozen_by_identity
class Ask(ProblemStatement):
    """One quantity of a find line, or a claim. It has an `error` where it cannot be parsed."""

    query: str
    subject: Node | None = None
    settings: Node | None = None
    over: Node | None = None
    error: InputError | None = None
    qualities: tuple[str, ...] = ()


def head_name(node: Node) -> Name:
    name = name_of(node)
    if name is None:
        raise mistake(node, "a name is needed here")
    return name


class Parser:
    def __init__(self, source: ProblemText, vocabulary: Vocabulary, files: DataFiles) -> None:
        self.source, self.vocabulary, self.files = source, vocabulary, files

    def statements(self, line: Line) -> list[ProblemStatement]:
        if line.keyword in ("find", "prove"):
            return list(self._asks(line))
        if not line.tokens:
            raise mistake(line, "this statement is not finished")
        return _with_values_apart(getattr(self, f"_{line.keyword or 'declaration'}")(line))

    def tree(self, tokens: list[Token], after: Any) -> Node:
        """`after` is what the formula follows or belongs to, for the error if it is missing."""
        tokens = self.vocabulary.resolve(self.files.put_in(tokens))
        if not any(token.type != "STOP" for token in tokens):
            raise mistake(after, "a formula is missing here")
        return parse_tokens(tokens, self.source.text)

    def _clause(self, tokens: list[Token], word: str) -> tuple[list[Token], Node | None]:
        before, keyword, after = cut(tokens, lambda token: token.is_word(word))
        if keyword is None:
            return tokens, None
        after = after[1:] if after and after[0].is_word("all", "each", "every") else after
        return before[:-1] if before and before[-1].type == "COMMA" else before, self.tree(after, keyword)

    def _range(self, tokens: list[Token]) -> tuple[list[Token], Node | None]:
        """The range of an index may follow "for" or a comma."""
        before, comma, after = cut(tokens, lambda token: token.type == "COMMA")
        if (
            comma
            and len(after) > 2
            and after[0].type == "NAME"
            and after[1].text == "="
            and not any(t.is_word("for") for t in tokens)
        ):
            return before, self.tree(after, comma)
        return self._clause(tokens, "for")

    def _asks(self, line: Line) -> Iterator[Ask]:
        asked, at, values = cut(line.tokens, lambda token: token.is_word("at"))
        asked = asked[:-1] if at and asked and asked[-1].type == "COMMA" else asked
        tail = f" at {self.source.quote(values)}" if values else ""
        for part in at_commas(asked) if line.keyword == "find" else [asked]:
            query = self.source.quote(part) + tail
            try:
                subject, over = self._clause(part, "for") if line.keyword == "prove" else (part, None)
                subject, qualities = _claimed_of(subject) if line.keyword == "prove" else (subject, ())
                settings = self.tree(values, at) if at else None
                yield Ask(line, query, self.tree(subject, line), settings, over, qualities=qualities)
            except InputError as error:
                yield Ask(line, query, error=error)

    def _declaration(self, line: Line) -> ProblemStatement:
        head, sign, rest = cut(line.tokens, lambda token: token.type == "RELATION" or token.is_word("in", "iid"))
        if sign and sign.text == "=" and any(token.type in ("BAR", "GIVEN") for token in head):
            drawn = cut(line.tokens, lambda token: token.is_a("RELATION", "~"))
            head, sign, rest = drawn if drawn[1] else (head, sign, rest)
        word = sign.text.lower() if sign else ""
        first = line.tokens[0]
        if len(head) > 1 and self.vocabulary.resolve(head)[0].type == "ERROR" and first.type == "WORD":
            hint = nearest(first.text, KEYWORDS) or self.vocabulary.resolve(head)[0].value
            raise mistake(first, f"unknown word {first.text:.40}", hint)
        if sign is None or word not in ("~", "iid", "=", "in"):
            self.tree(line.tokens, line)
            hint = "start it with assume or prove" if sign else "start it with find"
            raise mistake(line, "this line neither declares nor asks anything", hint)
        if word == "in":
            return self._shape(line, head, sign, rest)
        if word == "=":
            body, over = self._range(rest)
            return Define(line, self.tree(head, sign), self.tree(body, sign), over)
        return self._draw(line, self.tree(head, sign), sign, rest)

    def _draw(self, line: Line, heads: Node, sign: Token, rest: list[Token]) -> Draw:
        """The words "without replacement" may stand before the ranges or after them."""
        before, mode, after = cut(rest, lambda token: token.is_word("without", "with"))
        if mode:
            ends = len(after) == 1 or (after[1:] and (after[1].is_word("for") or after[1].type == "COMMA"))
            if not (ends and after[0].is_word("replacement")):
                raise mistake(mode, "this cannot be read", "write: without replacement")
            rest = [*(before[:-1] if before and before[-1].type == "COMMA" else before), *after[1:]]
        law, over = self._range(rest)
        law = law[:-1] if law and law[-1].type == "COMMA" else law
        heads, *given = items_of(heads, "given")
        if given[1:]:
            raise mistake(given[1], "what is given follows one bar, parted by commas")
        family = self._law(law, sign)
        if given:
            given[0], family = in_terms_of_the_given(heads, given[0], family)
        return Draw(line, heads, family, over, not (mode and mode.is_word("without")), *given)

    def _law(self, tokens: list[Token], after: Token) -> Node:
        """Only here is a family's name, or a keyword such as rate, a known word."""
        tokens = [token for token in tokens if not token.is_word("iid") and not token.is_a("RELATION", "~")]
        first = next((k for k, token in enumerate(tokens) if token.type not in ("ACCENT", "OPEN")), 0)
        composite = [k for k, token in enumerate(tokens) if token.is_word(*map(str.lower, COMPOSITE))]
        for k, (token, following) in enumerate(zip(tokens, [*tokens[1:], after], strict=False)):
            inner = (
                composite and token.text.lower() in FAMILY_NAMES and (k - 2 in composite or tokens[k - 1].text == ":")
            )
            is_keyword = token.is_word(*LAW_KEYWORDS) and following.text == "="
            if token.type == "WORD" and (k == first or inner or is_keyword):
                tokens[k] = token.becomes("NAME", token.text)
        return self.tree(tokens, after)

    def _shape(self, line: Line, head: list[Token], sign: Token, rest: list[Token]) -> ShapeDeclaration:
        space, tilde, law = cut(rest, lambda token: token.is_a("RELATION", "~"))
        space = [
            token
            for token in space
            if token.type != "ACCENT" and not token.is_a("OPEN", "{") and not token.is_a("CLOSE", "{")
        ]
        if len(space) < 3 or not space[0].is_a("NAME", "R") or not space[1].is_a("SCRIPT", "power"):
            raise mistake(sign, "a shape is needed after this, such as R^{n x p}", "a restriction starts with assume")
        written = [part for token in space[2:] for part in (letters_of(token) if token.type == "WORD" else [token])]
        if written[0].is_a("OPEN", "(") and cut(written[1:], lambda token: token.type == "CLOSE")[1] is written[-1]:
            written = written[1:-1]
        rows, times, columns = cut(written, lambda token: token.text == "x" or token.is_a("JOIN", "*"))
        sizes = (self.tree(rows, sign), *([self.tree(columns, times)] if times else []))
        return ShapeDeclaration(line, self.tree(head, sign), sizes, self._law(law, tilde) if tilde else None)

    def _random(self, line: Line) -> ProblemStatement:
        head, sign, rest = cut(line.tokens, lambda token: token.is_a("RELATION", "in") or token.is_word("in"))
        if sign:
            return self._shape(line, head, sign, rest)
        heads, over = self._clause(line.tokens, "for")
        return Draw(line, self.tree(heads, line), None, over)

    def _assume(self, line: Line) -> Assume:
        tokens, over = self._clause(line.tokens, "for")
        subject, qualities = _said_of(tokens)
        return Assume(line, self.tree(subject, line), qualities, over)

    def _observe(self, line: Line) -> Observe:
        tokens = [token.becomes("RELATION", "=") if token.is_word("from") else token for token in line.tokens]
        return Observe(line, self.tree(tokens, line))

    def _prior(self, line: Line) -> Believe:
        head, sign, law = cut(line.tokens, lambda token: token.is_a("RELATION", "~"))
        if sign is None:
            raise mistake(line, "a prior needs a law", "write: prior p ~ Beta(a, b)")
        return Believe(line, self.tree(head, sign), self._law(law, sign))

    def _vary(self, line: Line) -> Vary:
        head, sign, values = cut(line.tokens, lambda token: token.is_a("RELATION", "in") or token.is_word("in"))
        tree = self.tree(values, sign) if sign else None
        if tree is None or not tree.is_group("{}", "set"):
            raise mistake(line, "the values to vary over are missing", "write: vary n in {2, ..., 5}")
        return Vary(line, self.tree(head, line), tree.children[0])

    def _title(self, line: Line) -> Story:
        first, *rest = line.tokens
        if first.type != "STRING" or rest:
            place = rest[0] if first.type == "STRING" else first
            raise mistake(
                place, f"a {line.keyword} is one piece of text in double quotes", 'write \\" for a quote in it'
            )
        return Story(line, first.text)

    _text = _title


def _with_values_apart(statement: ProblemStatement) -> list[ProblemStatement]:
    """X_1, ..., X_n ~ F, n = 5 as two statements. What follows the comma is no range of an index."""
    if not isinstance(statement, Draw | Define) or statement.over is None:
        return [statement]
    heads = statement.heads if isinstance(statement, Draw) else statement.head
    has_dots = any(part.kind == "dots" for part in heads.walk())
    subscripts = (part.children[1] for part in heads.walk() if part.kind == "subscript" and not has_dots)
    letters = "".join(part.text for subscript in subscripts for part in subscript.walk())
    items = items_of(statement.over)
    for item in items:
        name = name_of(item.children[0]) if item.kind == "relation" and item.text == "=" else None
        if name is None or name.spelling in (*letters, "i"):
            return [statement]
    return [
        replace(statement, over=None),
        *(Define(statement.line, item.children[0], item.children[1], None) for item in items),
    ]


def _said_of(tokens: list[Token]) -> tuple[list[Token], tuple[str, ...]]:
    """The things that a statement is about, and the qualities that it gives them, as in "X and Y are independent"."""
    firsts = {quality.split()[0] for quality in QUALITIES}
    subject, word, rest = cut(tokens, lambda token: token.is_word(*firsts))
    if word is None:
        return tokens, ()
    said, qualities = " ".join(token.text.lower() for token in [word, *rest] if token.type != "COMMA") + " ", []
    while said:
        quality = next((known for known in (*QUALITIES, *_FILLERS) if said.startswith(known + " ")), None)
        if quality is None:
            raise mistake(word._replace(end=tokens[-1].end), "this property is unknown", nearest(said, QUALITIES))
        qualities += [] if quality in _FILLERS else [quality]
        said = said[len(quality) + 1 :]
    while subject and subject[-1].is_word(*_FILLERS):
        subject = subject[:-1]
    if not subject:
        raise mistake(word, "a formula is missing here")
    return [token.becomes("COMMA", ",") if token.is_word("and") else token for token in subject], tuple(qualities)


def _claimed_of(tokens: list[Token]) -> tuple[list[Token], tuple[str, ...]]:
    """The subject of a claim, and the qualities that it claims in words."""
    subject, qualities = with_quality(tokens)
    return (subject, qualities) if qualities else _said_of(tokens)


def settings_of(node: Node) -> list[tuple[Node, Node]]:
    """The name and the value of each setting in n = 5, X = (1, 2). A list may go without its brackets."""
    settings: list[tuple[Node, list[Node]]] = []
    for item in items_of(node, "and" if node.kind == "and" else "list"):
        first = item.children[0] if item.kind == "pair" else item
        if first.kind == "relation" and set(first.text.split()) == {"="}:
            *names, value = first.children
            value = item.with_children(value, item.children[1]) if item.kind == "pair" else value
            settings += [(name, [value]) for name in names]
        elif settings and first.kind != "relation":
            settings[-1][1].append(item)
        else:
            raise mistake(item, "a name and its value are needed here, as in n = 5")
    return [(name, joined("list", values)) for name, values in settings]
