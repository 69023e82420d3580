"""The syntax tree of a formula, and the names in it.

| kind | children | text |
| --- | --- | --- |
| number, name, string | | as written; a Greek letter by its name |
| accent | base | hat, bar, tilde, dot, or a font: bold, blackboard, script |
| subscript, power | base, script; a subscript is always inside a power | |
| prime, factorial, negative, plusminus, minusplus, not | operand | |
| group | content | (), [], {} (invisible), set, abs, norm, floor, ceiling, or a half-open pair |
| call | head, argument; it is a product where the head is no function | |
| add, and, or, list, juxtaposed | items | |
| product | factors joined by a sign; a divisor is inside `over` | |
| fraction, binomial, pair | two | |
| root | radicand, and the degree if it is written | |
| operator | lower, upper, body; a missing limit is `empty` | sum, prod, max, argmax, lim, union and the like |
| integral | lower, upper, body, variable | |
| derivative | body, and a variable for each order | d or partial, if it is written as a fraction |
| evaluated | body, lower, upper | |
| relation | sides | the signs, joined by spaces |
| given | parts | the bars and semicolons between them |
| matrix, cases | a `row` of cells each | |
| dots, empty | | |
| literal | none: it stands for its `value` | |
| opaque | the names in it | its source: a part of a document's formula that is not understood |
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from symest.errors import InputError
from symest.frozen import frozen

# fmt: off
Kind = Literal[
    "number", "name", "string", "accent", "subscript", "power", "prime", "factorial", "negative", "plusminus",
    "minusplus", "not", "group", "call", "add", "and", "or", "list", "juxtaposed", "product", "over", "fraction",
    "binomial", "pair", "root", "operator", "integral", "derivative", "evaluated", "relation", "given", "matrix",
    "cases", "row", "dots", "empty", "literal", "opaque",
    # These occur only while a term is being arranged.
    "term", "plus", "join", "sign", "evaluation", "percent",
]
# fmt: on
FONTS = ("bold", "blackboard", "script")
POSTFIX = ("power", "subscript", "prime", "factorial")


@dataclass(slots=True, eq=False)
class Node:
    """Two nodes are equal when they read the same, wherever they stand.

    A node is never changed. It is not `frozen` only because that makes it several times as slow to build.
    """

    kind: Kind
    children: tuple["Node", ...] = ()
    text: str = ""
    start: int = 0
    end: int = 0
    value: Any = None
    _hash: int | None = field(default=None, init=False)
    _name: "Name | None" = field(default=None, init=False)
    _call: Any = field(default=None, init=False)
    _names: "tuple[Name, ...] | None" = field(default=None, init=False)
    _below: "tuple[Node, ...] | None" = field(default=None, init=False)

    def __eq__(self, other: object) -> bool:
        if self is other:
            return True
        if not isinstance(other, Node) or self.kind != other.kind or self.text != other.text:
            return False
        return (self.children, self.value) == (other.children, other.value)

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash((self.kind, self.children, self.text, self.value))
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        # The hash of a string differs between processes, so it must not travel.
        return Node, (self.kind, self.children, self.text, self.start, self.end, self.value)

    def walk(self) -> Iterator["Node"]:
        """This node and all below it, in reading order."""
        if self._below is None:
            below, stack = [], [self]
            while stack:
                below.append(stack.pop())
                stack.extend(reversed(below[-1].children))
            self._below = tuple(below)
        return iter(self._below)

    def with_children(self, *children: "Node") -> "Node":
        return Node(self.kind, children, self.text, self.start, self.end, self.value)

    def is_name(self, *texts: str) -> bool:
        return self.kind == "name" and self.text in texts

    def is_group(self, *texts: str) -> bool:
        return self.kind == "group" and self.text in texts

    def __repr__(self) -> str:
        """Unequal trees have different texts, so that a cache may be keyed by them."""
        if self.kind in ("name", "number") and self.value is None:
            return self.text
        parts = [str(part) for part in (self.text or None, self.value) if part is not None]
        return f"{self.kind}<{' '.join([*parts, *map(repr, self.children)])}>"


def spanning(kind: Kind, *children: Node, text: str = "") -> Node:
    """A node that stands where its `children` do."""
    return Node(kind, children, text, min([child.start for child in children]), max([child.end for child in children]))


def joined(kind: Kind, items: list[Node] | tuple[Node, ...]) -> Node:
    """The only item, or a node that holds them all."""
    return items[0] if len(items) == 1 else spanning(kind, *items)


def literal(value: Any, place: Any = None) -> Node:
    """A node that builds to `value`."""
    return Node("literal", start=place.start if place else 0, end=place.end if place else 0, value=value)


def items_of(node: Node, kind: Kind = "list") -> tuple[Node, ...]:
    return node.children if node.kind == kind else () if node.kind == "empty" else (node,)


def bare(node: Node) -> Node:
    """`node` without the brackets round it."""
    while node.is_group("()", "[]", "{}"):
        node = node.children[0]
    return node


def core_of(node: Node) -> Node:
    """`node` without its scripts, primes and factorial signs."""
    while node.kind in POSTFIX:
        node = node.children[0]
    return node


def with_core(node: Node, core: Node) -> Node:
    """The scripts of `node` on another core."""
    if node.kind not in POSTFIX:
        return core
    return spanning(node.kind, with_core(node.children[0], core), *node.children[1:])


class Meaningless(InputError):
    """A formula that can be read, but that the model refuses."""


def meaningless(place: Any, message: str) -> Meaningless:
    """That error, placed as `mistake` places one."""
    return Meaningless(message, 1, place.start + 1, max(1, place.end - place.start))


def mistake(place: Any, message: str, hint: str = "") -> InputError:
    """An error at a node or a token. Its column is the offset in the text, plus 1."""
    return InputError(message, 1, place.start + 1, max(1, place.end - place.start), hint)


@frozen
class Name:
    """A letter or a word, with its accents (innermost first), font and subscript."""

    letter: str
    accents: tuple[str, ...] = ()
    font: str = ""
    subscript: Node | None = None
    node: Node = field(default=Node("empty"), compare=False)

    @cached_property
    def stem(self) -> str:
        return self.letter + "".join(self.accents)

    @cached_property
    def spelling(self) -> str:
        """The name of its symbol: betahat_1, S_xx."""
        return self.stem if self.subscript is None else f"{self.stem}_{spell(self.subscript)}"


def name_of(node: Node) -> Name | None:
    """The name that `node` is, or None. It is asked for so often that each node keeps its answer."""
    if node._name is None and node.kind in ("name", "accent", "subscript"):
        node._name = _read_name(node)
    return node._name


def _read_name(node: Node) -> Name | None:
    inner, subscript = node.children if node.kind == "subscript" else (node, None)
    marks: list[str] = []
    while inner.kind == "accent":
        marks.insert(0, inner.text)
        inner = inner.children[0]
    if inner.kind != "name":
        return None
    font = next((mark for mark in marks if mark in FONTS), "")
    return Name(inner.text, tuple(mark for mark in marks if mark not in FONTS), font, subscript, node)


def spell(node: Node) -> str:
    """A subscript as the label of a name."""
    name = name_of(node)
    if name is not None:
        return name.spelling
    if node.kind == "opaque":
        return node.text
    parts = [spell(child) for child in node.children]
    if node.kind == "add":
        return "+".join(parts).replace("+-", "-")
    if node.kind == "group":
        return parts[0] if node.text == "{}" else f"({parts[0]})"
    if node.kind in ("negative", "over"):
        return {"negative": "-", "over": "/"}[node.kind] + parts[0]
    if node.kind in ("juxtaposed", "product", "call"):
        return "".join(parts)
    separator = {"list": ",", "pair": ":", "power": "^", "fraction": "/"}.get(node.kind, node.text)
    return separator.join(parts) if len(parts) > 1 else "".join(parts) + (node.text or node.kind)
