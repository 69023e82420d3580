"""Making the marks on a letter part of its name, so that no two differently written names are taken for one."""

import re
from dataclasses import replace

from symest.documents.reading.habits import Habits
from symest.documents.reading.notations import MARKS
from symest.documents.reading.opaque import opaque_node
from symest.documents.trees import DOT_PRODUCT
from symest.notation.syntax.spelling import LETTER_NAMES
from symest.notation.syntax.terms import is_bare_derivative
from symest.notation.syntax.tree import FONTS, Node, bare, core_of, name_of

# For each typeface but bold: the font that the rest of the reader knows it by, and its mark in a name.
_TYPEFACES = {
    "script": ("script", "cal"),
    "scr": ("script", "scr"),
    "frak": ("script", "frak"),
    "blackboard": ("blackboard", "bb"),
    "sans": ("", "sans"),
    "mono": ("", "mono"),
}
# In these typefaces the letters are operators, laws or sets of numbers, and never the author's variables.
_BLACKBOARD_SIGNS, _SCRIPT_FUNCTIONS = "EPVNRZQCI", "EPVNIU"
_NO_LABELS = frozenset([*LETTER_NAMES, "oo", "plus", "minus", "pm", "mp"])
_INDEX_LETTERS = frozenset("ghijklmnrst")


def marked(name: Node, mark: str) -> Node:
    """`name` with one more accent, under its subscript."""
    if name.kind == "subscript":
        return name.with_children(marked(name.children[0], mark), name.children[1])
    return Node("accent", (name,), mark, name.start, name.end)


_OF_VECTORS = frozenset([*"uvwxyz", "beta", "theta", "mu"])


class Marks:
    """Rewrites the tree of `text` from its leaves upwards."""

    def __init__(self, text: str, habits: Habits) -> None:
        self.text, self.habits = text, habits
        self.primed_indices = set(re.findall(r"_\{[^{}]*?(?<![\\A-Z])([a-z])(?:'|\^\{?\\prime)", text)) & _INDEX_LETTERS

    def settled(self, node: Node) -> Node:
        if not node.children:
            return node
        if node.kind == "power" and self._is_unknown_script(node.children[1]):
            return opaque_node(node, self.text)
        if node.kind == "call" and self._is_script_function(node.children[0]):
            return node.with_children(node.children[0], self.settled(node.children[1]))
        node = node.with_children(*map(self.settled, node.children))
        rule = getattr(self, f"_{node.kind}", None)
        return rule(node) if rule else node

    def _group(self, node: Node) -> Node:
        is_idle = node.is_group("{}") and name_of(node.children[0])
        return replace(node.children[0], start=node.start, end=node.end) if is_idle else node

    def _add(self, node: Node) -> Node:
        *terms, last = node.children
        is_open = last.kind == "negative" and last.children[0].kind == "dots"
        return node.with_children(*terms, last.children[0]) if is_open else node

    def _product(self, node: Node) -> Node:
        if len(node.children) != 2 or not self._has_dot(*node.children):
            return node
        if not _is_dot_product(*node.children):
            return replace(node, value=DOT_PRODUCT) if all(map(_may_be_vector, node.children)) else node
        return Node("group", (Node("list", tuple(map(_as_column, node.children))),), "angle", node.start, node.end)

    def _prime(self, node: Node) -> Node:
        is_index = node.children[0].is_name(*self.primed_indices)
        return replace(marked(node.children[0], "prime"), end=node.end) if is_index else node

    def _subscript(self, node: Node) -> Node:
        base, subscript = node.children
        if self._gives_shape(base, subscript):
            return replace(base, end=node.end)
        return node.with_children(base, opaque_node(subscript, self.text)) if _is_slice(subscript) else node

    def _fraction(self, node: Node) -> Node:
        return opaque_node(node, self.text) if is_bare_derivative(node) else node

    def _gives_shape(self, base: Node, subscript: Node) -> bool:
        """Whether a subscript is like the n x p under a matrix. That of an identity or of a zero is its meaning."""
        sizes = bare(subscript)
        is_shape = sizes.kind == "product" and re.search(r"\\times|×", self.text[sizes.start : sizes.end]) is not None
        return is_shape and not any(part.text in ("I", "J", "0", "1") for part in base.walk() if base.kind != "matrix")

    def _has_dot(self, left: Node, right: Node) -> bool:
        return re.search(r"\\cdot|[·⋅]", self.text[left.end : right.start]) is not None

    def _is_unknown_script(self, script: Node) -> bool:
        """Such a superscript may be no exponent: a line under it makes a falling factorial."""
        is_macro = script.kind == "name" and script.text.startswith("\\") and script.text not in self.habits.values
        return is_macro or script.kind == "opaque" or (script.kind == "accent" and script.text in ("underline", "bar"))

    @staticmethod
    def _is_script_function(head: Node) -> bool:
        core = core_of(head)
        return core.kind == "accent" and core.text == "script" and core.children[0].is_name(*_SCRIPT_FUNCTIONS)

    def _accent(self, node: Node) -> Node:
        base = node.children[0]
        name = name_of(base)
        if node.text in (*FONTS, "underline") and name is None:
            # Emphasis, but for a bold 0 or 1, which is a vector.
            is_vector = base.kind == "number" and base.text in ("0", "1")
            return replace(node, text="bold" if node.text == "underline" else node.text) if is_vector else _whole(base)
        if node.text in ("hat", "tilde") and base.kind == "call" and name_of(base.children[0]):
            return base.with_children(marked(base.children[0], node.text), base.children[1])
        if node.text == "underline":
            return replace(node, text="bold", children=(node,))
        if node.text not in _TYPEFACES or name is None:
            return node
        font, mark = _TYPEFACES[node.text]
        if name.letter in self.habits.ambiguous_letters and not (
            font == "blackboard" and name.letter in _BLACKBOARD_SIGNS
        ):
            base = marked(base, mark)
        return replace(node, text=font, children=(base,)) if font else replace(base, start=node.start, end=node.end)

    def _power(self, node: Node) -> Node:
        base, script = node.children
        name = name_of(base)
        if name and script.kind == "number" and script.text in ("0", "1") and name.letter in self.habits.labelled_above:
            return replace(marked(base, "⁰¹"[int(script.text)]), end=node.end)
        if script.is_name("plus", "minus") and name and name.letter[0].isupper():
            return replace(marked(base, script.text), end=node.end)  # a generalised inverse, or a positive part
        if script.kind != "name" or base.is_name("e"):
            return node
        if script.text == "t" and self.habits.small_t_transposes and base.kind != "number":
            return node.with_children(base, replace(script, text="T"))
        is_word = len(script.text) > 1 and script.text not in _NO_LABELS and not script.text.startswith("\\")
        if script.text not in MARKS and not is_word:
            return node
        return replace(marked(base, script.text), end=node.end) if name_of(base) else opaque_node(node, self.text)


def _layout(node: Node) -> tuple[int, int] | None:
    """The numbers of rows and columns of a vector that is written out."""
    if node.is_group("()", "[]") and node.children[0].kind == "list":
        return 1, len(node.children[0].children)
    shape = (len(node.children), len(node.children[0].children)) if node.kind == "matrix" else (0, 0)
    return shape if min(shape) == 1 < max(shape) else None


def _as_column(node: Node) -> Node:
    if (layout := _layout(node)) is None or layout[0] > 1:
        return node
    return Node("matrix", tuple(Node("row", (cell,)) for cell in node.children[0].children), "", node.start, node.end)


def _is_dot_product(left: Node, right: Node) -> bool:
    """Whether factors with a dot between them are both vectors, by their typeface or their layout."""
    layouts = {_layout(left), _layout(right)}
    return (_is_vector(left) and _is_vector(right)) or (len(layouts) == 1 and None not in layouts)


def _may_be_vector(node: Node) -> bool:
    """Whether a formula is a letter that vectors often have, a sum of such, or a multiple of one."""
    if name := name_of(node):
        return name.letter in _OF_VECTORS
    if node.kind in ("add", "negative") or node.is_group("()", "[]", "{}"):
        return all(map(_may_be_vector, node.children))
    return node.kind == "juxtaposed" and _may_be_vector(node.children[-1])


def _is_vector(node: Node) -> bool:
    """Whether a formula is a small bold letter, a sum of such, or a multiple of one."""
    if name := name_of(node.children[0] if node.kind == "power" and node.children[1].is_group("()") else node):
        return name.font == "bold" and name.letter[0].islower()
    if node.kind in ("add", "negative") or node.is_group("()", "[]", "{}"):
        return all(map(_is_vector, node.children))
    vectors = [part for part in node.children if _is_vector(part)]
    is_flipped = any(part.kind == "prime" or part.is_name("T") for part in node.walk())
    return node.kind == "juxtaposed" and len(vectors) == 1 and not is_flipped


def _whole(node: Node) -> Node:
    return Node("group", (node,), "{}", node.start, node.end) if node.kind == "add" else node


def _is_slice(subscript: Node) -> bool:
    """Whether the subscript holds a range, as in x_{1:n}."""
    return subscript.kind == "pair" or (subscript.kind == "list" and any(map(_is_slice, subscript.children)))
