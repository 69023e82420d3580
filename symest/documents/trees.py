"""Questions about a formula's tree that need no knowledge of its names."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from operator import is_

from symest.documents.context import letters
from symest.notation import free_indices, parse_formula
from symest.notation.formulas.functions import call_of
from symest.notation.formulas.scope import Call
from symest.notation.syntax.spelling import FUNCTIONS
from symest.notation.syntax.tree import FONTS, Name, Node, bare, items_of, name_of

INDICES, COUNTERS = letters.INDICES, letters.POSITIONS
# The `value` of a letter in a subscript that the text uses as an index.
INDEX = "index"
# The `value` of a term such as x_p, whose subscript the text uses as the length of that sequence.
LAST_TERM = "last term"
# The value of a product whose sign is a dot, and whose two factors may be vectors.
DOT_PRODUCT = "dot"
KRONECKER = r"\otimes"
MOMENTS = frozenset(["E", "Var", "Cov", "SD", "Corr", "Bias", "MSE"])
BUILT_IN = frozenset([*FUNCTIONS.values(), "Gamma", "Phi"]) - {"E", "P"}
_PHRASE = re.compile(r"\\(?:text\w*|mbox|mathrm)\{(?:\d+\\% ?)?[A-Za-z][-A-Za-z. ]*(?:\([A-Za-z ]+\))?\}")
_I = Node("name", (), "i")
_NO_VALUES = ("oo", "partial", "nabla", "otherwise")


def letter(text: str) -> Node:
    return Node("name", (), text)


def number(digits: str) -> Node:
    return Node("number", (), digits)


def applied(function: str, *arguments: Node) -> Node:
    listing = Node("list", arguments) if arguments[1:] else arguments[0]
    return Node("call", (letter(function), Node("group", (listing,), "()")))


def nodes_in(trees: Iterable[Node]) -> list[Node]:
    """Every node of the trees, in reading order."""
    return [node for tree in trees for node in tree.walk()]


def rewritten(tree: Node, rule: Callable[[Node], Node | None]) -> Node:
    """Replace the outermost nodes for which `rule` has an answer."""
    found = rule(tree)
    if found is not None or not tree.children:
        return found or tree
    children = [rewritten(child, rule) for child in tree.children]
    return tree if all(map(is_, children, tree.children)) else tree.with_children(*children)


_parsed = lru_cache(maxsize=256)(parse_formula)


def template(latex: str, **parts: Node) -> Node:
    """The tree of `latex`, with trees in place of some of its letters."""

    def fill(node: Node) -> Node | None:
        part = parts.get(node.text) if node.kind == "name" else None
        return part if part is None or name_of(part) or part.kind == "number" else Node("group", (part,), "{}")

    return rewritten(_parsed(latex), fill)


def relation(left: Node, sign: str, right: Node) -> Node:
    return Node("relation", (left, right), sign)


def subscripted(base: Node, subscript: Node) -> Node:
    return Node("subscript", (base, subscript), "", base.start, base.end)


def unsubscripted(name: Name) -> Node:
    return name.node.children[0] if name.node.kind == "subscript" else name.node


def general_term(name: Name) -> Name:
    """X_i, for X or any of its terms."""
    return Name(name.letter, name.accents, name.font, _I, subscripted(unsubscripted(name), _I))


def without_accent(name: Name) -> Name:
    """The name under its outermost accent."""
    accents = name.accents[:-1]
    node = letter(name.letter)
    for accent in accents:
        node = Node("accent", (node,), accent)
    return replace(name, accents=accents, node=subscripted(node, name.subscript) if name.subscript else node)


def called(node: Node) -> Call | None:
    """The call that `node` is, or None. It is asked for so often that each node keeps its answer."""
    if node.kind == "call" and node._call is None:
        node._call = call_of(node)
    return node._call


def moment_call(node: Node) -> Call | None:
    """The call, if `node` is an expectation, a variance, a probability or the like."""
    return called(node) if node.kind == "call" and _is_moment(node) else None


def has_moment(tree: Node) -> bool:
    return any(map(moment_call, tree.walk()))


@lru_cache(maxsize=1 << 12)
def _is_moment(node: Node) -> bool:
    call = called(node)
    if call is None or call.primes or call.name.accents:
        return False
    name = call.name
    if name.letter == "P":
        events = ("relation", "or", "and", "not")
        kinds = {part.kind for part in node.children[1].walk()}
        named = (
            "add" not in kinds
            and not _is_scaled(node.children[1])
            and all(map(_may_be_event, names_in(node.children[1])))
        )
        named = (named or "opaque" in kinds) and name.subscript is None
        return bool(name.font or kinds.intersection(events) or named)
    return name.letter in MOMENTS or (name.letter, name.font) == ("V", "blackboard")


def _is_scaled(tree: Node) -> bool:
    """Whether it has a product other than one of plain capitals, such as the AB of two events."""
    factors = (factor for node in tree.walk() if node.kind == "juxtaposed" for factor in node.children)
    plain = (each.children[0] if each.kind == "power" and each.children[1].is_name("c") else each for each in factors)
    return not all((name := name_of(factor)) and name.letter.isupper() and not name.font for factor in plain)


def _may_be_event(name: Name) -> bool:
    """Whether it is a capital, or the c of a complement."""
    return name.letter[0].isupper() or name.spelling in ("c", "emptyset")


def is_indicator_mark(node: Node) -> bool:
    """Whether it is the 1 or the I of an indicator, in any typeface."""
    mark = node.children[0] if node.kind == "accent" and node.text in FONTS else node
    return not mark.children and mark.text in ("1", "I")


def is_transpose(node: Node) -> bool:
    if node.kind == "power":
        exponent = node.children[1]
        return (exponent.children[0] if exponent.kind == "negative" else exponent).is_name("T")
    return node.kind == "prime"


def is_kronecker_or_vec(node: Node) -> bool:
    call = called(node)
    return (node.kind == "opaque" and KRONECKER in node.text) or (call is not None and call.name.spelling == "vec")


def names_in(tree: Node) -> tuple[Name, ...]:
    """The names that stand for values or for the author's functions, leaving out those in subscripts."""
    if tree._names is None:
        tree._names = tuple(dict.fromkeys(_names(tree)))
    return tree._names


def name_in(tree: Node) -> Name:
    """The first name of a tree that has one, such as the f of f(x)."""
    call = called(tree)
    return call.name if call else names_in(tree)[0]


def _names(node: Node) -> Iterator[Name]:
    if name := name_of(node):
        if name.letter not in _NO_VALUES:
            yield name
        return
    children = node.children
    if moment_call(node) or ((call := called(node)) and call.name.letter in BUILT_IN):
        children = children[1:]
    elif is_transpose(node) or node.kind == "subscript":
        children = children[:1]
    for child in children:
        yield from names_in(child)


def subscript_letters(name: Name) -> list[str]:
    return [node.text for node in name.subscript.walk() if node.kind == "name"] if name.subscript else []


def subscript_parts(name: Name) -> tuple[Node, ...]:
    """x_{ij} has two, and x_{2i} has one."""
    if name.subscript is None:
        return ()
    several = name.subscript.kind == "juxtaposed" and name.subscript.children[0].kind != "number"
    return name.subscript.children if several else items_of(name.subscript)


def is_index(node: Node) -> bool:
    return node.kind == "name" and (node.text in INDICES or node.value == INDEX)


def index_letters(name: Name) -> list[str]:
    return [node.text for node in name.subscript.walk() if is_index(node)] if name.subscript else []


def is_term(name: Name) -> bool:
    """Whether the subscript holds an index."""
    return name.subscript is not None and _holds_index(name.subscript) and is_numbered(name)


@lru_cache(maxsize=1 << 10)
def _holds_index(subscript: Node) -> bool:
    return any(map(is_index, subscript.walk()))


def is_numbered(name: Name) -> bool:
    """Whether the subscript could be a position, as in X_1 or X_{n-1}, rather than a label."""
    return name.subscript is not None and (name.node.value == LAST_TERM or _is_position(name.subscript))


@lru_cache(maxsize=1 << 10)
def _is_position(subscript: Node) -> bool:
    parts = [node for node in subscript.walk() if node.kind in ("name", "opaque")]
    is_shifted = subscript.kind == "add" and is_index(subscript.children[0]) and all(n.kind == "name" for n in parts)
    return is_shifted or all(is_index(node) or node.text in COUNTERS or node.text == "omicron" for node in parts)


def free_index_letters(tree: Node) -> list[str]:
    """The indices that no sum within the tree binds."""
    written = {node.text for node in tree.walk() if is_index(node)}
    return list(dict.fromkeys(free_indices(tree, written)))


def is_mean(name: Name) -> bool:
    return name.accents[-1:] == ("bar",)


def is_estimate(name: Name) -> bool:
    return name.accents[-1:] in (("hat",), ("tilde",), ("star",))


def key_of(name: Name) -> str:
    """What is said of X_i is said of the whole sequence."""
    return name.stem if is_term(name) else name.spelling


def is_in_words(node: Node) -> bool:
    """Whether the node is a phrase that names a quantity, such as "total cost"."""
    return node.kind == "opaque" and _PHRASE.fullmatch(node.text) is not None


def has_dots(node: Node) -> bool:
    return "dots" in [item.kind for item in node.children]


def squared_name(node: Node) -> Name | None:
    """The sigma of sigma^2."""
    return name_of(node.children[0]) if node.kind == "power" and node.children[1].text == "2" else None


def parameter_name(node: Node) -> Name | None:
    return name_of(bare(node)) or squared_name(bare(node))


def is_zero(node: Node) -> bool:
    return any(part.text == "0" for part in _spine(node))


def _spine(node: Node) -> Iterator[Node]:
    while node.kind in ("accent", "subscript"):
        node = node.children[0]
    yield node


def listed_terms(node: Node) -> tuple[Name, Node] | None:
    """For X_1, ..., X_n, with or without brackets, its first name and its size."""
    while node.kind == "group" or is_transpose(node):
        node = node.children[0]
    if node.kind != "list":
        return None
    items = [name_of(item) for item in items_of(node) if item.kind != "dots"]
    names = [name for name in items if name and name.subscript]
    if len(names) < max(2, len(items)) or len({name.stem for name in names}) > 1:
        return None
    if node.children[-1].kind == "dots":
        return None
    positions = [name.subscript.text for name in names if name.subscript]
    counted = positions == [str(k + 1) for k in range(len(names))]
    size = names[-1].subscript
    return (names[0], size) if size and (counted or (has_dots(node) and positions[0] == "1")) else None
