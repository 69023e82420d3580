"""The one grammar. It leaves a term as a flat row of factors, which `terms` arranges."""

from collections.abc import Collection
from dataclasses import replace
from functools import cache
from typing import Any

from lark import Lark, Transformer, v_args
from lark.exceptions import UnexpectedToken
from lark.lexer import Lexer

from symest.errors import InputError
from symest.notation.syntax.brackets import prepare
from symest.notation.syntax.terms import EMPTY, added, signed
from symest.notation.syntax.tokens import Token, tokenise
from symest.notation.syntax.tree import FONTS, Node, bare, core_of, items_of, joined, mistake, name_of, spanning

GRAMMAR = """
?start: given | given INFIX given -> infix
?given: list (GIVEN list)*
?list: pair (COMMA pair)*
?pair: either (COLON either)?
?either: both (OR both)*
?both: denial (AND denial)*
?denial: relation | NOT denial
?relation: add (RELATION add)*
add: SIGN* term (SIGN+ term)*
term: _piece (_join? _piece | evaluation)*
_join: JOIN SIGN?
_piece: factor | operator SIGN? _piece
operator: OPERATOR script*
evaluation: EVALUATE script+
?factor: atom (script | MARK)*
script: SCRIPT SIGN? atom
?atom: NAME -> leaf | NUMBER -> leaf | DOTS -> leaf | LITERAL -> leaf
    | OPEN start CLOSE -> group
    | ACCENT atom -> accent
    | FRACTION atom atom -> fraction
    | ROOT atom -> root
    | RADICAL atom atom -> root
    | BEGIN row (ROW row)* END -> table
row: list (CELL list)*

%declare NAME NUMBER DOTS LITERAL OPEN CLOSE ACCENT FRACTION ROOT RADICAL BEGIN END ROW CELL
%declare INFIX GIVEN COMMA COLON OR AND NOT RELATION SIGN JOIN OPERATOR EVALUATE SCRIPT MARK
"""
MAX_HEIGHT, MAX_FACTORS, MAX_TOKENS = 150, 500, 50_000
_SHARE_A_FONT = ("juxtaposed", "add", "negative", "group", "call", "prime", "product", "over", "list", "given")
_PAIRS = {"(": ")", "[": "]", "{": "}", "set": "\\}", "abs": "|", "norm": "\\|", ".": "\\right."}


def parse_formula(text: str, words: Collection[str] = ()) -> Node:
    """The tree of a formula in a document. `words` are the runs of letters that are one name, such as RSS."""
    return parse_tokens(tokenise(text, True, words), text, tex=True)


def parse_tokens(tokens: list[Token], text: str, tex: bool = False) -> Node:
    if len(tokens) > MAX_TOKENS:
        raise mistake(tokens[MAX_TOKENS], f"a formula may have at most {MAX_TOKENS:,} names, numbers and signs")
    tokens = prepare(tokens, tex)
    if not tokens:
        raise InputError("a formula is missing", 1, 1)
    parser = _parser(tex).parse_interactive("")
    count = 0
    try:
        for count, token in enumerate(tokens):  # noqa: B007
            parser.feed_token(token)  # type: ignore[arg-type]
        count += 1
        tree = parser.feed_token(tokens[-1].becomes("$END", ""))  # type: ignore[arg-type]
    except UnexpectedToken:
        raise _unexpected(tokens, count, text) from None
    except RecursionError:
        raise mistake(tokens[0], "the formula is nested too deeply") from None
    level = [tree]
    for _ in range(MAX_HEIGHT):
        if not (level := [child for node in level for child in node.children]):
            return tree
    raise mistake(tokens[0], "the formula is nested too deeply")


def _unexpected(tokens: list[Token], count: int, text: str) -> InputError:
    unclosed: list[Token] = []
    for token in tokens[:count]:
        if token.type in ("OPEN", "BEGIN"):
            unclosed.append(token)
        elif token.type in ("CLOSE", "END"):
            unclosed.pop()
    token = tokens[min(count, len(tokens) - 1)]
    written = text[token.start : token.end]
    if count == len(tokens) and unclosed:
        closing = _PAIRS.get(unclosed[-1].text)
        return mistake(unclosed[-1], "this bracket is never closed", f"add {closing}" if closing else "")
    if count == len(tokens):
        return mistake(token, f"something is missing after {written}")
    if token.type == "CLOSE" and not unclosed:
        return mistake(token, f"this {written} closes no bracket")
    if token.type == "CLOSE":
        return mistake(token, f"something is missing before {written}")
    if count > 2 and tokens[count - 3].type == "OPERATOR" and token.is_a("RELATION", "="):
        return mistake(token, "this sum has no index" if tokens[count - 3].text == "sum" else "the index is missing")
    if token.type == "STRING":
        return mistake(token, "text in quotes cannot stand in a formula")
    return mistake(token, f"{written} cannot stand here")


class _FedTokens(Lexer):
    """The parser is fed our own tokens, so Lark need not build a lexer."""

    def __init__(self, configuration: Any) -> None:
        pass

    def lex(self, *text: Any) -> Any:
        return iter(())


@cache
def _parser(tex: bool) -> Lark:
    return Lark(GRAMMAR, parser="lalr", lexer=_FedTokens, transformer=_Trees(tex), maybe_placeholders=False)


def _argument(node: Node) -> Node:
    """An argument without TeX's braces, though its span still covers them."""
    return replace(_argument(node.children[0]), start=node.start, end=node.end) if node.is_group("{}") else node


@v_args(inline=True)
class _Trees(Transformer):
    def __init__(self, tex: bool) -> None:
        super().__init__()
        self.tex = tex

    def infix(self, top: Node, sign: Token, bottom: Node) -> Node:
        return spanning(sign.text, _argument(top), _argument(bottom))

    def given(self, *parts: Any) -> Node:
        return spanning("given", *parts[::2], text="".join(bar.text for bar in parts[1::2]))

    def list(self, *parts: Any) -> Node:
        return spanning("list", *(item for part in parts[::2] for item in _parted_by_dots(part)))

    def pair(self, *parts: Any) -> Node:
        return spanning("pair", *parts[::2])

    def either(self, *parts: Any) -> Node:
        return spanning("or", *parts[::2])

    def both(self, *parts: Any) -> Node:
        return spanning("and", *parts[::2])

    def denial(self, sign: Token, operand: Node) -> Node:
        return Node("not", (operand,), "", sign.start, operand.end)

    def relation(self, *parts: Any) -> Node:
        return spanning("relation", *parts[::2], text=" ".join(sign.text for sign in parts[1::2]))

    def add(self, *parts: Any) -> Node:
        return added([_as_node(part) for part in parts], self.tex)

    def term(self, *parts: Any) -> Node:
        if len(parts) > MAX_FACTORS:
            raise mistake(parts[MAX_FACTORS], f"a product may be written with at most {MAX_FACTORS} factors and signs")
        return spanning("term", *map(_as_node, parts))

    def operator(self, sign: Token, *scripts: Node) -> Node:
        limits = {script.kind: script.children[0] for script in scripts}
        if len(limits) < len(scripts):
            raise mistake(scripts[-1], "this limit is given twice")
        kind = "evaluation" if sign.type == "EVALUATE" else "sign"
        ends = limits.get("subscript", EMPTY), limits.get("power", EMPTY)
        return Node(kind, ends, sign.text, sign.start, (scripts or [sign])[-1].end)

    evaluation = operator

    def script(self, sign: Token, *parts: Any) -> Node:
        value = _argument(parts[-1])
        if len(parts) > 1:
            value = signed(parts[0], value)
        return Node(sign.text, (value,), parts[-1].text if parts[-1].kind == "group" else "", sign.start, value.end)

    def factor(self, base: Node, *marks: Any) -> Node:
        marks = tuple(map(_as_node, marks))
        return _scripted(base, marks if self.tex else _plain_exponents(marks))

    def leaf(self, token: Token) -> Node:
        return _as_node(token)

    def group(self, opening: Token, content: Node, closing: Token) -> Node:
        span: dict[str, Any] = {"start": opening.start, "end": closing.end}
        pair = opening.text + closing.text
        if content.kind == "matrix" and pair in ("()", "[]", "set."):
            return replace(content, kind="cases" if pair == "set." else "matrix", **span)
        if pair in ("(]", "[)") and content.kind == "list":
            return Node("group", (content,), pair, **span)
        if pair == ".abs":
            return Node("group", (content,), "evaluated", **span)
        if pair not in ("()", "[]") and opening.text != closing.text and "." not in pair:
            hint = f"close it with {_PAIRS[opening.text]}" if opening.text in _PAIRS else ""
            raise mistake(closing, "this bracket does not match the one that it closes", hint)
        if pair == "absabs" and content.is_group("abs"):
            return replace(content, text="norm", **span)
        if (
            pair == "{{"
            and self.tex
            and (name_of(content) or content.kind in ("group", "fraction", "binomial", "matrix"))
        ):
            return replace(content, **span)
        kind = "{}" if pair == "{{" or "." in pair else pair if pair in ("()", "[]") else opening.text
        return Node("group", (content,), kind, **span)

    def accent(self, sign: Token, base: Node) -> Node:
        inner = _argument(base) if self.tex else bare(base)
        return replace(_accented(inner, sign), start=sign.start, end=base.end)

    def fraction(self, sign: Token, top: Node, bottom: Node) -> Node:
        return Node(sign.text, (_argument(top), _argument(bottom)), "", sign.start, bottom.end)

    def root(self, sign: Token, *parts: Node) -> Node:
        return Node("root", (_argument(parts[-1]), *map(bare, parts[:-1])), "", sign.start, parts[-1].end)

    def table(self, opening: Token, *parts: Any) -> Node:
        table = Node("cases" if opening.text == "cases" else "matrix", parts[:-1:2], "", opening.start, parts[-1].end)
        return spanning("group", table, text="abs") if opening.text == "determinant" else table

    def row(self, *parts: Any) -> Node:
        return spanning("row", *parts[::2])


def _as_node(part: Token | Node) -> Node:
    if isinstance(part, Node):
        return part
    if isinstance(part.value, Node):
        return part.value
    kind = part.text if part.type == "MARK" else "plus" if part.type == "SIGN" else part.type.lower()
    return Node(kind, (), "" if part.type == "MARK" else part.text, part.start, part.end, part.value)


def _parted_by_dots(item: Node) -> list[Node]:
    """People leave out the commas round the dots of a list, as in X_1, ... X_n."""
    parts = items_of(item, "juxtaposed")
    if len(parts) > 1 and parts[0].kind == "dots":
        return [parts[0], joined("juxtaposed", parts[1:])]
    if len(parts) > 1 and parts[-1].kind == "dots":
        return [joined("juxtaposed", parts[:-1]), parts[-1]]
    return [item]


def _accented(base: Node, sign: Token) -> Node:
    """An accent over a name and its scripts belongs to the letter. A bar over a power is the mean of the powers."""
    if sign.text in FONTS and base.kind in _SHARE_A_FONT:
        return base.with_children(*(_accented(child, sign) for child in base.children))
    if sign.text in FONTS and base.kind == "power":
        return base.with_children(_accented(base.children[0], sign), base.children[1])
    if base.kind in ("subscript", "power") and name_of(core_of(base)) and (sign.text, base.kind) != ("bar", "power"):
        return base.with_children(_accented(base.children[0], sign), base.children[1])
    return Node("accent", (base,), sign.text, base.start, base.end)


def _plain_exponents(marks: tuple[Node, ...]) -> tuple[Node, ...]:
    """Typed plainly, p^x_i is p^(x_i) and 2^3^2 is 2^(3^2)."""
    for k, mark in enumerate(marks[:-1]):
        if mark.kind != "power" or mark.text == "{}":
            continue
        exponent = mark.children[0]
        inner = exponent.children[0] if exponent.kind == "negative" else exponent
        following = marks[k + 1]
        transposes = inner.is_name("T") or (following.kind == "power" and following.children[0].is_name("T"))
        if not transposes and (following.kind == "power" or (following.kind == "subscript" and name_of(inner))):
            inner = _scripted(inner, _plain_exponents(marks[k + 1 :]))
            return (
                *marks[:k],
                spanning("power", spanning("negative", inner) if exponent.kind == "negative" else inner),
            )
    return marks


def _scripted(base: Node, marks: tuple[Node, ...]) -> Node:
    subscripts = [mark for mark in marks if mark.kind == "subscript"]
    if len(subscripts) > 1:
        raise mistake(subscripts[1], "a second subscript", "put the whole subscript in braces")
    if subscripts and base.is_group("{}") and name_of(base.children[0]):
        base = _argument(base)
    if subscripts and base.kind == "power" and name_of(base.children[0]):
        base, marks = base.children[0], (spanning("power", base.children[1]), *marks)
    for mark in (*subscripts, *(mark for mark in marks if mark.kind != "subscript")):
        end = max(base.end, mark.end)
        primes = items_of(mark.children[0], "juxtaposed") if mark.kind == "power" else ()
        if primes and all(prime.is_name("prime") for prime in primes):
            for _ in primes:
                base = Node("prime", (base,), "", base.start, end)
        elif mark.kind == "percent":
            base = Node("fraction", (base, Node("number", (), "100", mark.start, end)), "", base.start, end)
        else:
            base = Node(mark.kind, (base, *mark.children), "", base.start, end)
    return base
