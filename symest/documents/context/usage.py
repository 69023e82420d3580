"""What a part of the text shows about its names by the way it uses them."""

from collections import Counter
from collections.abc import Iterable

from symest.documents.trees import (
    called,
    has_dots,
    is_numbered,
    is_term,
    is_transpose,
    key_of,
    moment_call,
    names_in,
    subscript_letters,
)
from symest.notation.syntax.tree import Name, Node, bare, core_of, name_of

_ERRORS = ("epsilon", "e", "u", "eta", "xi")
_USUAL_CONSTANTS = ("a", "b", "c", "d", "k", "n", "m", "p")


def looks_like_parameter(name: Name) -> bool:
    greek = len(name.letter) > 1 and name.letter not in _ERRORS and not name.letter.isupper()
    return not name.accents and (greek or name.letter in _USUAL_CONSTANTS)


class Usage:
    """Each set holds the keys of names. `averaged` are under E or Var, `alone` are all that is random there."""

    def __init__(self, trees: Iterable[Node]) -> None:
        self.averaged: set[str] = set()
        self.alone: set[str] = set()
        self.likely: set[str] = set()  # the best candidate in an argument that has no other
        self.conditioned: set[str] = set()
        self.outside: set[str] = set()
        self.valued: set[str] = set()  # written other than before a bracket
        self.transposed: set[str] = set()
        self.indexed: set[str] = set()
        self.integrated: list[str] = []
        self.lengths: dict[str, Counter[Node]] = {}
        self.spellings: set[str] = set()
        self.parameters_averaged: set[str] = set()
        self.exponents: list[Node] = []
        for tree in trees:
            self._survey(tree, any(map(moment_call, tree.walk())), False)
            if any(map(is_transpose, tree.walk())):
                self.transposed.update(_inverted(tree))
            self.spellings.update(name.spelling for name in names_in(tree))

    def is_random(self, name: Name) -> bool:
        """The reading of a name that the text never describes."""
        keys = {key_of(name), name.stem if is_numbered(name) else name.spelling}
        if keys & (self.alone | self.likely | self.conditioned):
            return True
        if not keys & self.averaged or looks_like_parameter(name):
            return False
        return name.letter in _ERRORS or "hat" in name.accents or (name.letter.isupper() and not keys & self.outside)

    def role_in_exponent(self, names: Iterable[Name]) -> str:
        """A parameter is a rate where the text writes exp(-b x), and a scale where it writes exp(-x / b)."""
        for name in names:
            for exponent in (tree for tree in self.exponents if name in names_in(tree) and len(names_in(tree)) > 1):
                divisors = [node.children[-1] for node in exponent.walk() if node.kind in ("fraction", "over")]
                return "scale" if any(name in names_in(divisor) for divisor in divisors) else "rate"
        return ""

    def _survey(self, node: Node, beside_moment: bool, inside: bool) -> None:
        if name := name_of(node):
            self._note(name, beside_moment, inside)
            return
        children = node.children
        if node.kind in ("power", "call") and children[0].is_name("e", "exp") and bare(children[1]).kind == "negative":
            self.exponents.append(children[1])
        if call := moment_call(node):
            for argument in call.arguments[: 1 if call.name.letter in ("Bias", "MSE") else None]:
                self._averaged(argument)
            self.conditioned |= {key for part in call.given for key in _candidates(_subject(part))}
            if parameter := name_of(call.arguments[0]):
                (self.alone if call.given and len(parameter.letter) > 1 else self.parameters_averaged).add(
                    key_of(parameter)
                )
            children, inside = children[1:], True
        elif node.kind == "call":
            children = children[1:] if called(node) else children
            if (call := called(node)) and inside:
                self.averaged.add(key_of(call.name))
        elif is_transpose(node):
            children = children[:1]
            if transposed := name_of(bare(children[0])):
                self.transposed.add(key_of(transposed))
        elif node.kind == "operator":
            self._note_length(node)
        elif node.kind == "integral":
            self.integrated += [name.spelling for name in names_in(children[3])[:1]]
        if has_dots(node):
            self.indexed |= {name.stem for name in names_in(node) if subscript_letters(name) and is_numbered(name)}
        for child in children:
            self._survey(child, beside_moment, inside)

    def _note(self, name: Name, beside_moment: bool, inside: bool) -> None:
        self.valued.add(name.spelling)
        if is_term(name):
            self.indexed.add(name.stem)
        if inside:
            self.averaged |= set(_keys(name))
        elif beside_moment:
            self.outside |= set(_keys(name))

    def _averaged(self, argument: Node) -> None:
        argument = _subject(argument)
        names = [name for name in names_in(argument) if not looks_like_parameter(name)]
        if any(map(moment_call, argument.walk())) or not names:
            return
        if len(names) == 1 and (
            name_of(argument.children[0] if argument.kind == "power" else argument) or names[0].letter.isupper()
        ):
            self.alone |= _candidates(argument)
        elif all(name.letter.islower() and name.letter not in _ERRORS and "hat" not in name.accents for name in names):
            data = [name for name in names if name.letter == "y"] or [
                name for name in names if name.letter in ("x", "z")
            ]
            self.likely |= {key for name in data or names[: len(names) == 1] for key in _keys(name)}

    def _note_length(self, node: Node) -> None:
        lower, upper, body = node.children
        if lower.kind != "relation" or lower.children[1].text != "1" or core_of(upper).kind not in ("name", "number"):
            return
        for name in names_in(body):
            if name.subscript == lower.children[0] and upper.text != "oo":
                self.indexed.add(name.stem)
                self.lengths.setdefault(name.stem, Counter())[upper] += 1


def _inverted(tree: Node) -> list[str]:
    """The capitals that have a negative power."""
    powers = [node for node in tree.walk() if node.kind == "power" and node.children[1].kind == "negative"]
    return [
        key_of(name)
        for node in powers
        if (name := name_of(node.children[0])) and name.letter[0].isupper() and not name.subscript
    ]


def _subject(part: Node) -> Node:
    """The X of the event X = x."""
    part = bare(part)
    return part.children[0] if part.kind == "relation" and part.children[0].kind != "number" else part


def _keys(name: Name) -> list[str]:
    """What is true of a mean is true of its terms."""
    return [name.stem.removesuffix("bar")] if name.accents[-1:] == ("bar",) else [key_of(name)]


def _candidates(tree: Node) -> set[str]:
    return {key for name in names_in(tree) if not looks_like_parameter(name) for key in (*_keys(name), key_of(name))}
