"""What is not understood is an atom, equal only to itself.

The atom moves with all that its formula could move with: the indices and the variables in it, and chance.
"""

from __future__ import annotations

from dataclasses import replace
from hashlib import blake2b
from typing import TYPE_CHECKING

from sympy import And, Basic, Expr, Not, Symbol
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from symest.documents.context.statements import Property
from symest.documents.meaning.symbol_table import named_event
from symest.documents.trees import (
    has_dots,
    is_numbered,
    is_zero,
    letter,
    moment_call,
    names_in,
    rewritten,
    subscript_parts,
)
from symest.errors import InputError
from symest.model.quantities import is_random
from symest.model.variables import Variable, unfold
from symest.notation import Builder, Node, name_of
from symest.notation.syntax.tree import Name, bare, core_of, items_of, literal, spell

if TYPE_CHECKING:
    from symest.documents.meaning.scope import DocumentScope

MAX_LABEL = 24
# A fraction, a root or a factorial that cannot be built has no value, and a list or a bar is no value at all.
_MAY_BE_ATOMS = frozenset(
    ["opaque", "name", "accent", "subscript", "power", "prime", "call", "group", "matrix", "cases"]
)
_MAY_BE_ATOMS |= {"operator", "integral", "derivative", "evaluated"}
_RELATIONS = ("relation", "and", "or", "not", "list")


class Misfit(InputError):
    """A formula about matrices that cannot be built with the shapes that its names were given."""


class DocumentBuilder(Builder):
    """A builder that makes an atom of each part that has no meaning for the engine."""

    scope: DocumentScope

    def __init__(self, scope: DocumentScope) -> None:
        super().__init__(scope)
        self._places: dict[Node, list[int]] = {}

    def occurrence(self, node: Node) -> int:
        """How many equal parts came before this one in the formula."""
        places = self._places.setdefault(node, [])
        if node.start not in places:
            places.append(node.start)
        return places.index(node.start)

    def __call__(self, node: Node) -> Basic:
        try:
            return super().__call__(node)
        except InputError as error:
            return self._atom(node, error)

    def factors(self, node: Node) -> list[Node]:
        found = []
        for item in items_of(node, "juxtaposed"):
            try:
                found += super().factors(item)
            except InputError as error:
                found.append(literal(self._atom(item, error), item))
        return found

    def event(self, node: Node) -> Boolean:
        """A condition that is not understood is an event of its own."""
        if condition := named_event(node, self.scope.symbols):
            self.scope.trace.statements |= dict.fromkeys(filter(None, map(self.scope.symbols.meaning, names_in(node))))
            return self.event(condition)
        moving = {name.spelling for name in names_in(node)} & {*self.bound, *self.scope.values}
        try:
            if name_of(bare(node)) and moving:
                raise InputError("a value cannot stand for an event")
            if node.kind == "juxtaposed" and all(
                name.letter.isupper() or name.letter == "c" for name in names_in(node)
            ):
                return And(*map(self.event, node.children))
            if node.kind == "relation":
                return self._relation(node)
            return super().event(node)
        except InputError as error:
            if isinstance(error, Misfit) or not (names_in(node) or bare(node).kind == "opaque"):
                raise
            self.scope.trace.opaque[node] = error.message
            return atom(node, self.scope, self, random=self.scope.is_averaging) > 0

    def _relation(self, node: Node) -> Boolean:
        """A comparison, or membership of a set with no formula. One who writes a < X < b has a <= b in mind."""
        if node.text in ("in", "notin") and _is_named_set(node.children[1]):
            label = atom(Node("opaque", node.children[1:]), self.scope, self, moving=False)
            self.scope.trace.opaque.setdefault(node.children[1], "this set has no formula")
            inside = self.scope.unknown_function(f"in{label.name}", [self.expr(node.children[0]), *label.args]) > 0
            return inside if node.text == "in" else Not(inside)
        condition = super().event(self._without_ties(node))
        if len(node.children) == 3 and set(node.text.split()) <= {"<", "<="}:
            low, middle, high = map(self.scalar, node.children)
            if is_random(middle) and not is_random(high - low) and not (high - low).is_number:
                self.require(high - low >= 0)
        return condition

    def _without_ties(self, node: Node) -> Node:
        """An inequality about one continuous variable with its ties put on one side, since they have probability 0."""
        symbols = self.scope.symbols
        random = [name for name in names_in(node) if symbols.is_random(name)]
        said = self.scope.knowledge.get(Property, ("continuous", (random[0].node,), None)) if len(random) == 1 else None
        subjects = [side for side in node.children if random and random[0] in names_in(side)]
        if (
            said is None
            or len(subjects) > 1
            or not self.scope.is_averaging
            or not _is_nowhere_flat(subjects[0], random[0])
        ):
            return node
        equations = (
            each for tree in symbols.trees for each in tree.walk() if (each.kind, each.text) == ("relation", "=")
        )
        if any(random[0] in names_in(each) for each in equations):
            return node  # given such an equation, a tie may be certain
        self.scope.use(said)
        signs = ({"<": "<=", ">=": ">"}.get(sign, sign) for sign in node.text.split())
        before = ({"<=": "<", ">": ">="}.get(sign, sign) for sign in node.text.split())
        place = node.children.index(subjects[0])
        chosen = [early if k < place else late for k, (early, late) in enumerate(zip(before, signs, strict=True))]
        return replace(node, text=" ".join(chosen))

    def _atom(self, node: Node, error: InputError) -> Expr:
        scope = self.scope
        if isinstance(error, Misfit) or not _may_be_atom(node):
            raise error
        of_matrices = any(name.spelling in scope.shapes for name in names_in(node))
        if scope.symbols.reading.matrices and (of_matrices or scope.arrays.may_be_matrix(node)):
            raise Misfit(error.message, error.line, error.column, error.length, error.hint)
        scope.trace.opaque.setdefault(node, error.message)
        return atom(node, scope, self)


def _is_named_set(node: Node) -> bool:
    """Whether it is a name for a set other than the reals or the integers, or a function's value such as Val(X)."""
    name = name_of(core_of(node))
    return node.kind == "call" or (name is not None and name.font != "blackboard" and name.letter not in "RZN")


def _may_be_atom(node: Node) -> bool:
    dotted = has_dots(node) or any(has_dots(child) for child in node.children if child.kind == "juxtaposed")
    if node.kind not in _MAY_BE_ATOMS and not (dotted and node.kind in ("add", "product", "juxtaposed")):
        return False
    if node.kind == "power" and node.children[0].kind == "number":
        return False
    if node.is_group("()", "[]", "{}") and node.children[0].kind not in _RELATIONS:
        return False
    return dotted or bool(names_in(node)) or any(part.kind == "opaque" for part in node.walk())


def atom(node: Node, scope: DocumentScope, build: Builder, random: bool = False, moving: bool = True) -> Expr:
    """An unknown function of whatever moves in `node`. Its label is the rest of the node.

    A label, or the range of a sum, is not `moving`: it is the same for every outcome, and has no derivative.
    """
    arguments: list[Basic] = []
    own = _bound_within(node)

    def blank(value: Basic) -> Node:
        arguments.append(value)
        return letter("_")

    def without_what_moves(part: Node) -> Node | None:
        name = name_of(part)
        if part.kind == "literal" and isinstance(part.value, Expr):
            return blank(part.value)
        if part.is_group("[]"):
            return Node("group", (rewritten(part.children[0], without_what_moves),), "()")
        if name is None or name.spelling in own:
            return None
        value = build.bound.get(name.spelling, scope.values.get(name.spelling))
        if value is not None:
            return blank(value)
        if is_numbered(name) and own.isdisjoint(each.text for each in part.children[1].walk()):
            positions = [blank(build.position(position)) for position in subscript_parts(name)]
            return Node("subscript", (part.children[0], Node("list", tuple(positions))))
        return None

    form = rewritten(node, without_what_moves)
    written = {name.stem for name in names_in(node)}
    hides = moving and any(scope.symbols.meaning(name) or scope.knowledge.functions(name) for name in names_in(node))
    hides |= any(part.kind == "opaque" and part.text and moving for part in node.walk())
    variables = [name for name in scope.symbols.variables if hides or name.stem in written]
    if any(name.spelling in scope.shapes for name in variables):
        raise Misfit("a function of a matrix with no formula has no derivative", 1, node.start + 1)
    arguments += [scope.values.get(name.spelling, Symbol(name.spelling)) for name in variables]
    label = label_of(form)
    if random or (moving and _may_be_random(node, scope)):
        arguments.append(Variable(f"{label} "))
    return scope.unknown_function(label, arguments) if arguments else Symbol(label)


def label_of(tree: Node) -> str:
    """A name that only equal trees share: the start of the formula, and a digest of the whole."""
    parts = "".join(f"{node.kind} {node.text} {len(node.children)};" for node in tree.walk())
    return f"⟨{spell(tree)[:MAX_LABEL]}·{blake2b(parts.encode(), digest_size=5).hexdigest()}⟩".replace("_", "·")


def has_atom(value: Basic) -> bool:
    """Whether a part of `value`, or of a definition or a variable's name in it, stands for what is not understood."""
    return any("⟨" in part.name for part in unfold(value).atoms(Symbol, AppliedUndef))


def _bound_within(node: Node) -> set[str]:
    places = (part.children[0] for part in node.walk() if part.kind == "operator")
    firsts = (place.children[0] if place.kind == "relation" else place for place in places)
    return {first.text for first in firsts if first.kind == "name"}


def _may_be_random(node: Node, scope: DocumentScope) -> bool:
    call = moment_call(node)
    if not scope.symbols.chance or (call and not call.given and not call.name.subscript):
        return False
    names = names_in(node)
    in_words = any(part.kind == "opaque" for part in node.walk())
    return (in_words and scope.is_averaging) or any(map(scope.symbols.is_random, names))


def _is_nowhere_flat(node: Node, name: Name) -> bool:
    """Whether a formula in one variable plainly takes each value at few points, as |X - a|/s does and ⌊X⌋ does not."""
    if name_of(node) == name:
        return True
    inner = [child for child in node.children if name in names_in(child)]
    others = [child for child in node.children if child not in inner]
    if len(inner) != 1 or not _is_nowhere_flat(inner[0], name):
        return False
    if node.kind in ("juxtaposed", "product", "power"):
        return all(each.kind == "over" or (each.kind == "number" and not is_zero(each)) for each in others)
    if node.kind == "fraction":
        return inner[0] is node.children[0]
    return node.kind in ("add", "negative") or (node.kind == "group" and node.text in ("()", "abs"))
