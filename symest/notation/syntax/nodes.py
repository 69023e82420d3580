"""The node for each construct of the grammar."""

from dataclasses import replace
from typing import Any, cast

from symest.notation.syntax.terms import EMPTY, signed
from symest.notation.syntax.tokens import Token
from symest.notation.syntax.tree import FONTS, Kind, Node, bare, core_of, items_of, joined, mistake, name_of, spanning

CLOSERS = {"(": ")", "[": "]", "{": "}", "set": "\\}", "abs": "|", "norm": "\\|", ".": "\\right."}
_SHARE_A_FONT = ("juxtaposed", "add", "negative", "group", "call", "prime", "product", "over", "list", "given")
_LEAVES: dict[str, Kind] = {"NAME": "name", "NUMBER": "number", "DOTS": "dots", "LITERAL": "literal"}
_LEAVES |= {"SIGN": "plus", "JOIN": "join"}
_PARTED: dict[str, Kind] = {"COLON": "pair", "OR": "or", "AND": "and"}


def _kind_named_by(token: Token) -> Kind:
    """The text of a mark, a script's sign or a fraction's command is the kind of its node."""
    return cast(Kind, token.text)


def leaf(token: Token) -> Node:
    """The node for one token. A token may carry a node that was made beforehand."""
    if isinstance(token.value, Node):
        return token.value
    if token.type == "MARK":
        return Node(_kind_named_by(token), (), "", token.start, token.end)
    return Node(_LEAVES[token.type], (), token.text, token.start, token.end, token.value)


def parted(parts: list[Node], signs: list[Token]) -> Node:
    """The node for `parts` with `signs` of one type between them."""
    match signs[0].type:
        case "INFIX":
            return spanning(_kind_named_by(signs[0]), *map(_argument, parts))
        case "GIVEN":
            return spanning("given", *parts, text="".join(bar.text for bar in signs))
        case "RELATION":
            return spanning("relation", *parts, text=" ".join(sign.text for sign in signs))
        case "COMMA":
            return spanning("list", *(item for part in parts for item in _parted_by_dots(part)))
    return spanning(_PARTED[signs[0].type], *parts)


def operator(sign: Token, scripts: list[Node]) -> Node:
    """A big operator, or the bar of an evaluation, with its limits."""
    limits = {script.kind: script.children[0] for script in scripts}
    if len(limits) < len(scripts):
        raise mistake(scripts[-1], "this limit is given twice")
    ends = limits.get("subscript", EMPTY), limits.get("power", EMPTY)
    end = scripts[-1].end if scripts else sign.end
    return Node("evaluation" if sign.type == "EVALUATE" else "sign", ends, sign.text, sign.start, end)


def script(sign: Token, minus: list[Node], content: Node) -> Node:
    """A subscript or a superscript that has no base yet. Its text tells which brackets it had."""
    value = signed(minus[0], _argument(content)) if minus else _argument(content)
    return Node(_kind_named_by(sign), (value,), content.text if content.kind == "group" else "", sign.start, value.end)


def factor(base: Node, marks: tuple[Node, ...], tex: bool) -> Node:
    """`base` with its scripts, primes and factorial signs."""
    return _scripted(base, marks if tex else _plain_exponents(marks))


def group(opening: Token, content: Node, closing: Token, tex: bool) -> Node:
    """`content` in its brackets. Those that add nothing, as round a matrix, are left out."""
    span: dict[str, Any] = {"start": opening.start, "end": closing.end}
    pair = opening.text + closing.text
    if content.kind == "matrix" and pair in ("()", "[]", "set."):
        return replace(content, kind="cases" if pair == "set." else "matrix", **span)
    if pair in ("()", "[]") or (pair in ("(]", "[)") and content.kind == "list"):
        return Node("group", (content,), pair, **span)
    if pair == ".abs":
        return Node("group", (content,), "evaluated", **span)
    if opening.text != closing.text and "." not in pair:
        hint = f"close it with {CLOSERS[opening.text]}" if opening.text in CLOSERS else ""
        raise mistake(closing, "this bracket does not match the one that it closes", hint)
    if pair == "absabs" and content.is_group("abs"):
        return replace(content, text="norm", **span)
    if pair == "{{" and tex and (name_of(content) or content.kind in ("group", "fraction", "binomial", "matrix")):
        return replace(content, **span)
    return Node("group", (content,), "{}" if pair == "{{" or "." in pair else opening.text, **span)


def accent(sign: Token, base: Node, tex: bool) -> Node:
    return replace(_accented(_argument(base) if tex else bare(base), sign), start=sign.start, end=base.end)


def fraction(sign: Token, top: Node, bottom: Node) -> Node:
    """A fraction or a binomial coefficient."""
    return Node(_kind_named_by(sign), (_argument(top), _argument(bottom)), "", sign.start, bottom.end)


def root(sign: Token, *parts: Node) -> Node:
    """`parts` are the degree, if it is written, and the radicand."""
    return Node("root", (_argument(parts[-1]), *map(bare, parts[:-1])), "", sign.start, parts[-1].end)


def table(opening: Token, rows: list[Node], closing: Token) -> Node:
    """A matrix, a determinant or a list of cases."""
    whole = Node("cases" if opening.text == "cases" else "matrix", tuple(rows), "", opening.start, closing.end)
    return spanning("group", whole, text="abs") if opening.text == "determinant" else whole


def _argument(node: Node) -> Node:
    """An argument without TeX's braces, though its span still covers them."""
    if not node.is_group("{}"):
        return node
    inner = _argument(node.children[0])
    return Node(inner.kind, inner.children, inner.text, node.start, node.end, inner.value)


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
    if base.kind == "juxtaposed":  # several letters in one font: the scripts are printed on the last
        last = _scripted(base.children[-1], marks)
        return Node("juxtaposed", (*base.children[:-1], last), "", base.start, last.end)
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
