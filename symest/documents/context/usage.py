"""What a part of the text shows about its names by the way it uses them."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from symest.documents.context import letters
from symest.documents.trees import (
    BUILT_IN,
    called,
    has_dots,
    is_estimate,
    is_numbered,
    is_term,
    is_transpose,
    key_of,
    moment_call,
    names_in,
    subscript_letters,
    without_accent,
)
from symest.notation import Call
from symest.notation.syntax.tree import Name, Node, bare, core_of, name_of

_ARITHMETIC = ("add", "negative", "juxtaposed", "product", "over", "fraction", "power", "root", "factorial", "binomial")


class Usage:
    """Each set holds the keys of names."""

    def __init__(self, trees: Iterable[Node]) -> None:
        self.averaged: set[str] = set()  # under E, Var or P
        self.alone: set[str] = set()  # all that can be random there
        self.outside: set[str] = set()  # in an equation between moments, and under none
        self.parameters: set[str] = set()  # estimated, differentiated by, a size, or the value of an event
        self.valued: set[str] = set()  # calculated with, other than before a bracket
        self.transposed: set[str] = set()
        self.indexed: set[str] = set()
        self.spellings: set[str] = set()
        self.slopes: set[tuple[str, Node]] = set()  # each u and x of du/dx
        self.integrated: list[str] = []
        self.lengths: dict[str, Counter[Node]] = {}
        self.exponents: list[Node] = []
        self.linear_models: list[Node] = []  # each equation whose right side adds up beta_0, beta_1 and more
        for tree in trees:
            self._survey(tree, _has_side_of_moments(tree), False)
            if any(map(is_transpose, tree.walk())):
                self.transposed.update(_inverted(tree))
            spellings = {name.spelling for name in names_in(tree)}
            self.spellings |= spellings
            if {"beta_0", "beta_1"} <= spellings and tree.kind == "relation" and tree.children[1].kind == "add":
                self.linear_models.append(tree)

    def role_in_exponent(self, names: Iterable[Name]) -> str:
        """ "rate" where the text writes exp(-b x) with one of the names, and "scale" where it writes exp(-x / b)."""
        for name in names:
            for exponent in (tree for tree in self.exponents if name in names_in(tree) and len(names_in(tree)) > 1):
                divisors = [node.children[-1] for node in exponent.walk() if node.kind in ("fraction", "over")]
                return "scale" if any(name in names_in(divisor) for divisor in divisors) else "rate"
        return ""

    def _survey(self, node: Node, beside_moment: bool, inside: bool) -> None:
        if name := name_of(node):
            self._note_name(name, beside_moment, inside)
            return
        children = node.children[:1] if is_transpose(node) else node.children
        self._note_form(node)
        if call := moment_call(node):
            self._note_moment(call)
            children, inside = children[1:], True
        elif call := called(node):
            children = children[1:]
            self._note_name(call.name, beside_moment, inside)
        for child in children:
            self._survey(child, beside_moment, inside)

    def _note_form(self, node: Node) -> None:
        children, call = node.children, called(node)
        if node.kind in _ARITHMETIC and not is_transpose(node):
            self._note_values(children)
        elif call and call.name.letter in BUILT_IN and not moment_call(node):
            self._note_values(call.arguments)
        if node.kind in ("power", "call") and children[0].is_name("e", "exp") and bare(children[1]).kind == "negative":
            self.exponents.append(children[1])
        if is_transpose(node) and (transposed := name_of(bare(children[0]))):
            self.transposed.add(key_of(transposed))
            self.valued.add(transposed.spelling)
        elif node.kind == "operator":
            self._note_range(node)
        elif node.kind == "integral":
            self.integrated += [name.spelling for name in names_in(children[3])[-1:]]
        elif node.kind == "derivative":
            self._note_derivative(children)
        if has_dots(node):
            self.indexed |= {name.stem for name in names_in(node) if subscript_letters(name) and is_numbered(name)}

    def _note_derivative(self, children: tuple[Node, ...]) -> None:
        if (name := name_of(children[0])) and name.node != children[1]:
            self.slopes.add((name.spelling, children[1]))
        self.parameters.update(key_of(name) for by in children[1:] for name in names_in(by))

    def _note_values(self, operands: Iterable[Node]) -> None:
        self.valued.update(name.spelling for operand in operands if (name := name_of(bare(operand))))

    def _note_name(self, name: Name, beside_moment: bool, inside: bool) -> None:
        if is_term(name):
            self.indexed.add(name.stem)
        if is_estimate(name) and name.accents[-1] != "star":
            self.parameters.add(key_of(without_accent(name)))
        if inside:
            self.averaged |= keys_of(name)
        elif beside_moment:
            self.outside |= keys_of(name)

    def _note_moment(self, call: Call) -> None:
        for label in names_in(call.name.subscript) if call.name.subscript else ():
            if label.letter in letters.DATA | letters.REGRESSORS | letters.ERRORS:
                self.alone.add(key_of(label))  # the x of E_x is what is averaged over
            elif label.node == call.name.subscript and not label.letter[0].isupper():
                self.parameters.add(key_of(label))
        if any(name.spelling in letters.TIMES for name in names_in(call.name.subscript or Node("empty"))):
            # What is not yet known at that time is random, even if a slip puts it outside.
            self.alone.update(name.stem for name in names_in(call.node) if is_numbered(name))
        if any(part.kind == "dots" for part in call.given):
            self.alone.update(name.stem for part in call.given for name in names_in(part))
        arguments = call.arguments[:1] if call.name.letter in ("Bias", "MSE") else call.arguments
        for part in (*arguments, *call.given):
            for subject in self._subjects(bare(part)):
                names, inner = names_in(subject), called(subject)
                if inner and len(names) == 2 and names[1].letter.isupper():
                    names = names[1:]
                if len(names) == 1 and not any(map(moment_call, subject.walk())):
                    self.alone |= keys_of(names[0])

    def _subjects(self, part: Node) -> list[Node]:
        """The X of the event X = x, whose x is a value."""
        if part.kind in ("and", "or", "not", "list") or part.is_group("set"):
            return [subject for child in part.children for subject in self._subjects(bare(child))]
        if part.kind != "relation":
            return [part]
        sides = [side for side in part.children if names_in(side)]
        subjects = [part.children[1]] if len(part.children) == 3 else sides[:1]
        if part.text in ("=", "in"):
            self.parameters.update(key_of(name) for side in sides[1:] if (name := name_of(side)))
        elif sum(map(_has_statistic, sides)) == 1:
            subjects = [*filter(_has_statistic, sides)]
            levels = [side for side in sides if not _has_statistic(side)]
            self.parameters.update(key_of(name) for side in levels for name in _constants_of_level(side))
        return subjects

    def _note_range(self, node: Node) -> None:
        lower, upper, body = node.children
        self._note_values([upper])
        self.parameters.update(key_of(name) for limit in (lower, upper) for name in names_in(limit))
        if lower.kind != "relation" or lower.children[0].kind != "name":
            return
        for name in names_in(body):
            if lower.children[0].text in subscript_letters(name):
                self.indexed.add(name.stem)
            whole = lower.children[1].text == "1" and core_of(upper).kind in ("name", "number") and upper.text != "oo"
            if whole and name.subscript and name.subscript.is_name(lower.children[0].text):
                self.lengths.setdefault(name.stem, Counter())[upper] += 1


@lru_cache(maxsize=64)
def usage_of(*trees: Node) -> Usage:
    """The usage in these formulas, which the readings of one derivation share."""
    return Usage(trees)


def _has_statistic(side: Node) -> bool:
    return any(name.letter[0].isupper() or name.accents for name in names_in(side))


def _constants_of_level(level: Node) -> list[Name]:
    """The names in what a statistic is compared with, but for an error that is added to it."""
    return [name for name in names_in(level) if level.kind != "add" or name.letter not in letters.ERRORS]


def keys_of(name: Name) -> set[str]:
    """The key of a name. What is true of a mean is true of its terms."""
    return {key_of(name), name.stem.removesuffix("bar")} if name.accents[-1:] == ("bar",) else {key_of(name)}


def _has_side_of_moments(tree: Node) -> bool:
    """Whether a whole side of the formula is made of moments, so that no side depends on more than they are given."""
    return any(map(_is_made_of_moments, tree.children if tree.kind == "relation" else (tree,)))


def _is_made_of_moments(side: Node) -> bool:
    if moment_call(side):
        return True
    if side.kind == "number" or name_of(side):
        return False
    parts = (
        side.children[2:] if side.kind == "operator" else side.children[:1] if side.kind == "power" else side.children
    )
    named = [part for part in parts if names_in(part)]
    return bool(named) and all(map(_is_made_of_moments, named))


def _inverted(tree: Node) -> list[str]:
    """The capitals that have a negative power."""
    powers = [node for node in tree.walk() if node.kind == "power" and node.children[1].kind == "negative"]
    names = filter(None, (name_of(node.children[0]) for node in powers))
    return [key_of(name) for name in names if name.letter[0].isupper() and not name.subscript]
