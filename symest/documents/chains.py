"""Parsing the sides of each clause, in the habits of the text that it stands in."""

import re
from collections.abc import Iterable
from dataclasses import replace
from string import ascii_lowercase

from symest.documents.chain_forms import usual_sides
from symest.documents.reading.clauses import Clause
from symest.documents.reading.default_macros import GREEK
from symest.documents.reading.habits import habits_of
from symest.documents.reading.located import Located
from symest.documents.reading.marks import Marks, marked
from symest.documents.reading.notations import document_tokens
from symest.documents.reading.opaque import parse_with_opaque
from symest.documents.trees import (
    COUNTERS,
    INDICES,
    called,
    is_mean,
    is_numbered,
    letter,
    names_in,
    rewritten,
    subscripted,
    unsubscripted,
)
from symest.documents.usual_forms import (
    primed_derivative,
    usual_form,
)
from symest.errors import InputError
from symest.frozen import frozen_by_identity
from symest.notation.syntax.tree import Name, Node, core_of, items_of, joined, name_of, spell

MAX_SIDE = 20_000

_PRIME = r"(?:'|\^\s*\{?\s*\\prime\s*\}?)"
_TRANSPOSING_PRIME = re.compile(
    rf"(?:\\(?:mathbf|bm|boldsymbol)\s*\{{?[A-Z]\}}?|matrix\}}){_PRIME}|\\otimes|"
    rf"(?P<term>[A-Za-z]_[a-z]|[A-Z])\s*(?P=term){_PRIME}|"
    rf"\)\s*{_PRIME}|(?:[A-Z]{_PRIME}\s*\}}|{_PRIME})\s*(?:[A-Za-z]|\\(?:math|bold|bm|vec|hat|wide|tilde|ddot|bar|vare|(?:{GREEK}|iota)\b))"
)
_CALCULUS = re.compile(rf"[fg]{_PRIME}\s*(?:\\left)?\(\s*[xt]|\{{\s*d\s*x\s*\}}")
_PRIMED_FACTOR = re.compile(rf"(?<![fghuv]){_PRIME}\s*(?:[A-Zy]|\\(?:math|bold|bm|vec|hat|beta|vare|eps))")
_DOT = r"\\cdot|\\bullet"
_DOTTED = re.compile(
    rf"_\{{(?:(?=[^}}]*(?:{_DOT}))(?:{_DOT}|[a-z\d\s,])+|(?=[^}}]*\.)[a-z.\s,]+|[a-z]\++|\++[a-z]|\+\++)\}}"
)
_DATA_LETTERS = ("x", "y", "X", "Y")


@frozen_by_identity
class Chain:
    """A clause with the tree of each side, or the error that its parsing met."""

    clause: Clause
    parsed: tuple[Node | InputError, ...]

    @property
    def trees(self) -> list[Node]:
        return [tree for tree in self.parsed if isinstance(tree, Node)]

    @property
    def relations(self) -> list[str]:
        return [sign.relation for sign in self.clause.signs]

    def tree(self, position: int) -> Node | None:
        tree = self.parsed[position]
        return tree if isinstance(tree, Node) else None


class ChainParser:
    """`words` are the runs of letters that are one name. Where no prime transposes, a prime is part of a name."""

    def __init__(self, clauses: Iterable[Clause]) -> None:
        sides = [side.text for clause in clauses for side in clause.sides]
        self.habits = habits_of(sides)
        self.words = self.habits.words
        self.primes_transpose = any(map(_TRANSPOSING_PRIME.search, sides))
        self.primes_differentiate = any(map(_CALCULUS.search, sides)) and not any(map(_PRIMED_FACTOR.search, sides))
        self.has_slope_of_y = any(re.fullmatch(rf"y{_PRIME}+", side) for side in sides)
        self.expects_unbracketed = not any(re.search(r"(?<![\w{\\])E\s*(?:$|[-+^_'),])", side) for side in sides)
        self._parsed: dict[str, Node | InputError] = {}

    def chain(self, clause: Clause) -> Chain:
        sides = tuple(map(self.side, clause.sides))
        return Chain(clause, usual_sides(sides, all(sign.relation == "=" for sign in clause.signs)))

    def side(self, side: Located) -> Node | InputError:
        if side.text not in self._parsed:
            self._parsed[side.text] = self.parse(side.text)
        return self._parsed[side.text]

    def parse(self, text: str) -> Node | InputError:
        if len(text) > MAX_SIDE:
            return InputError(f"a side may have at most {MAX_SIDE:,} characters", 1, 1)
        text = _DOTTED.sub(_with_placeholders, text)
        try:
            tree = parse_with_opaque(document_tokens(text, self.habits), text)
            if tree.kind == "pair" and _is_title(*tree.children):
                tree = tree.children[1]  # a formula may have a name, as in M: y
            return self.regular(Marks(text, self.habits).settled(tree))
        except InputError as error:
            return error

    def regular(self, tree: Node) -> Node:
        return rewritten(tree, self._regular)

    def _regular(self, node: Node) -> Node | None:
        """One spelling for what authors write in several ways."""
        if other := usual_form(node):
            return self.regular(other)
        match node.kind:
            case "juxtaposed":
                return self._product(node)
            case "subscript":
                return self._subscripted(node)
            case "prime" if self.primes_differentiate and (derivative := primed_derivative(node, self.has_slope_of_y)):
                return self.regular(derivative)
            case "power" if name_of(node.children[0]):
                return self._superscripted(node)
            case "prime" if not self.primes_transpose and name_of(node.children[0]):
                return marked(self.regular(node.children[0]), "prime")
            case "call" if (call := called(node)) and call.primes:
                return node.with_children(node.children[0], self.regular(node.children[1]))
            case "operator" if node.text in ("sum", "prod") and node.children[0].kind == "empty":
                return node.with_children(*node.children[:2], _with_indices(self.regular(node.children[2])))
            case "accent" if node.text in ("hat", "bar", "tilde") and (word := _as_word(node.children[0])):
                return node.with_children(word)
            case "integral":
                return node.with_children(*map(_at_infinity, node.children[:2]), *map(self.regular, node.children[2:]))
        return None

    def _product(self, node: Node) -> Node | None:
        kept = [*map(_is_derivative_at, node.children, node.children[1:]), False]
        if any(kept):
            pairs = zip(node.children, kept, strict=True)
            return node.with_children(*(factor if is_kept else self.regular(factor) for factor, is_kept in pairs))
        return self._expectations(node) if self.expects_unbracketed or _opens_with_expectation(node) else None

    def _subscripted(self, node: Node) -> Node | None:
        base, subscript = node.children
        if any(part.is_name("omicron") for part in subscript.walk()):
            return _over_dots(node)
        if (name := name_of(node)) and name.letter in self.habits.families and (term := self._of_family(name)):
            return term
        if subscript.kind == "given" and all(is_numbered(Name("", subscript=part)) for part in subscript.children):
            return node.with_children(marked(self.regular(base), "given"), Node("list", subscript.children))
        return (
            node.with_children(self.regular(base), _as_label(subscript))
            if _is_label(subscript, self.habits.summed)
            else None
        )

    def _of_family(self, name: Name) -> Node | None:
        """x_{2i} as term i of the second sequence, and the mean of x_2 as that of this sequence."""
        assert name.subscript is not None
        label, *rest = name.subscript.children or (name.subscript,)
        if name.subscript.kind not in ("juxtaposed", "list", "number") or not re.fullmatch(r"\d", label.text):
            return None
        if not all(part.is_name(*COUNTERS) for part in rest) or not (rest or is_mean(name)):
            return None
        if name.letter in self.habits.arrays:
            return subscripted(unsubscripted(name), Node("list", (label, *rest))) if rest else None
        mark = chr(ord("₀") + int(label.text))
        sequence = rewritten(unsubscripted(name), lambda node: marked(node, mark) if node.kind == "name" else None)
        return replace(subscripted(sequence, joined("list", rest)) if rest else sequence, end=name.node.end)

    def _superscripted(self, node: Node) -> Node | None:
        """x^{(i)} is a term of a sequence, and any other name in brackets above a letter is part of its name."""
        base, script = self.regular(node.children[0]), node.children[1]
        inner = script.children[0] if script.is_group("()", "[]") else None
        if inner and self._counts(inner, base):
            if base.kind != "subscript":
                return replace(subscripted(base, inner), end=node.end)
            return base.with_children(base.children[0], Node("list", (inner, base.children[1])))
        if inner and inner.kind == "name":
            return replace(marked(base, spell(inner)), end=node.end)
        return None

    def _counts(self, script: Node, base: Node) -> bool:
        """Whether a superscript in brackets is a position. One such as (t + 1) may be a power of any other letter."""
        if script.kind in ("name", "number"):
            return script.text in (*INDICES, *"nmrst0123456789", "ell", *self.habits.summed)
        terms = [items_of(term, "negative")[0] for term in items_of(script, "add")]
        is_shifted = len(terms) == 2 and terms[0].is_name(*COUNTERS, "ell", "L") and terms[1].text.isdigit()
        return is_shifted and names_in(base)[0].letter in self.habits.iterated

    def _expectations(self, node: Node) -> Node | None:
        """EX is the expectation of X."""
        items, factors = list(node.children), []
        while items:
            item = items.pop(0)
            is_estimate = items and items[0].kind == "call" and items[0].children[0].kind == "accent"
            is_name = items and items[0].kind in ("name", "accent", "subscript", "power")
            following = names_in(items[0]) if is_name or is_estimate else ()
            of_name = following and (following[0].letter in "STUVWXYZ" or following[0].accents)
            if item.is_name("E") and (of_name or (items and _is_averaged(items[0]))):
                argument = items.pop(0)
                item = Node("call", (item, Node("group", (argument,), "()")), "", item.start, argument.end)
            factors.append(self.regular(item))
        return node.with_children(*factors) if len(factors) > 1 else factors[0]


def _is_title(before: Node, after: Node) -> bool:
    """Whether what stands before a colon names the formula after it, and is not the first term of a ratio."""
    if before.kind == "number" or (before.kind == after.kind == "name" and (before.text + after.text).islower()):
        return False
    return not any(part.kind in ("add", "fraction", "product") for part in before.walk())


def _is_derivative_at(head: Node, bracket: Node) -> bool:
    """Whether the two spell M^{(2)}(t), in which the superscript may count derivatives."""
    if head.kind != "power" or not head.children[1].is_group("()") or not core_of(bracket).is_group("()"):
        return False
    order, argument = head.children[1].children[0], core_of(bracket).children[0]
    return not order.is_name("i", "j") and (argument.kind == "number" or name_of(argument) is not None)


def _is_averaged(node: Node) -> bool:
    """A bare E before a sum, a norm, or a matrix or the size of variables, is no factor."""
    holds_names = node.kind == "matrix" or core_of(node).is_group("abs")
    of_variables = holds_names and any(name.letter not in "abcd" for name in names_in(node))
    return of_variables or node.kind == "operator" or core_of(node).is_group("norm")


def _opens_with_expectation(product: Node) -> bool:
    return product.children[0].is_name("E") and _is_averaged(product.children[1])


def _with_placeholders(subscript: re.Match[str]) -> str:
    return re.sub(rf"{_DOT}|[.+]", lambda dot: "ο".ljust(len(dot[0])), subscript[0])


def _over_dots(node: Node) -> Node:
    """A dot marks the subscript that has been summed or averaged over. Each pattern of dots is a name of its own."""
    parts = [part for part in node.children[1].walk() if part.kind in ("name", "number")]
    kept = tuple(part for part in parts if part.text != "omicron")
    base = node.children[0]
    if len(parts) > 2:
        base = marked(base, "".join("o" if part.text == "omicron" else "x" for part in parts))
    elif parts[0] not in kept:
        base = marked(base, "dot")
    return node.with_children(base, kept[0] if len(kept) == 1 else Node("list", kept)) if kept else base


def _as_word(node: Node) -> Node | None:
    """The one name that three letters or more spell under one accent."""
    parts = items_of(node, "juxtaposed")
    is_word = len(parts) > 2 and all(part.kind == "name" and len(part.text) == 1 for part in parts)
    return _as_label(node) if is_word else None


def _at_infinity(limit: Node) -> Node:
    """A shift leaves an infinite limit where it is."""
    terms = items_of(limit, "add")
    return next((term for term in terms if any(part.is_name("oo") for part in (term, *term.children[:1]))), limit)


def _is_label(subscript: Node, summed: frozenset[str]) -> bool:
    """Whether it spells a word. Indices are usual ones, or follow a summed one in the alphabet."""
    parts = items_of(subscript, "juxtaposed")
    if len(parts) < 3 or any(part.kind != "name" for part in parts):
        return False
    run = "".join(part.text for part in parts)
    return not (set(run) <= COUNTERS or (run[0] in summed and run in ascii_lowercase))


def _as_label(subscript: Node) -> Node:
    return replace(subscript, kind="name", children=(), text=spell(subscript))


def _with_indices(body: Node) -> Node:
    """Elementary texts write the sum of the x_i with no index at all."""
    names = names_in(body)
    if any(name.subscript and name.subscript.kind != "number" for name in names):
        return body
    data = {*_DATA_LETTERS, *(name.letter for name in names if "bar" in name.accents)}

    def index(node: Node) -> Node | None:
        name = name_of(node)
        if name is None or called(node):
            return None
        plain = name.subscript is None and name.letter in data and "bar" not in name.accents
        return subscripted(node, letter("i")) if plain else node

    return body if any(node.kind == "relation" for node in body.walk()) else rewritten(body, index)
