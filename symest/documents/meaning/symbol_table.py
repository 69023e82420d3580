"""The names of one derivation, and what each of them is. `resolution` makes the table, and nothing changes it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from symest.documents.context.knowledge import Knowledge
from symest.documents.context.statements import Declared, Meaning, Premise, Property, StatedLaw, Theme
from symest.documents.context.usage import Usage
from symest.documents.trees import is_numbered, is_term, subscript_parts
from symest.frozen import frozen
from symest.notation import Name, Node, name_of
from symest.notation.syntax.tree import bare, items_of

if TYPE_CHECKING:
    from symest.documents.meaning.functions import FunctionNames
    from symest.documents.meaning.shapes import Shapes

MAX_SMALL_SIZE = 12
Evidence = Literal["stated", "usage", "convention"]


@frozen
class Reading:
    """The choices that a text leaves open. The defaults give the most general reading, or else the commonest."""

    chance: bool = True  # without it, a random name is just a number
    matrices: bool = True  # without it, each product of matrices is an atom
    entries: bool = False  # in place of matrices, each is read entry by entry
    dotted: bool = False  # in place of matrices, those that are written out with dots are worked on as written
    guesses: bool = False  # a name that nothing is known of is constant if its letter usually is
    products: bool = False  # a(x) is a product if the text calculates with a
    densities: bool = False  # P(x | y) is a density, like p(x | y), and no probability of events
    regular: bool = False  # moments are integrals against a density f(x; theta) that has no formula
    joint: bool = False  # densities and moments all come from one joint density that has no formula
    ranges: frozenset[tuple[str, str]] = frozenset()  # under a joint law, the names that lie between 0 and an end
    expanded: frozenset[str] | None = None  # the only names whose definitions are put in, if not all are
    any_size: bool = False  # the number that the text gives to a large sample's size is not put in
    any_sets: bool = False  # a set that is summed over against a density need not hold all the values


@frozen
class Role:
    """Whether a name is random. With no `evidence` that it is constant, a name under E or Var may be random."""

    random: bool
    evidence: Evidence | None = None
    line: int | None = None


@frozen
class SymbolTable:
    """`knowledge` has only the statements that bear on the `trees`, and `formulas` adds their definitions to the trees.

    `names` has every name in those by its spelling, `roles` by its key, and `sizes` the length of each sequence.
    With no moment or probability in sight (`chance`), nothing is random. `dependents` are the undefined names that
    are differentiated, with their variables. `usage` is that of the passage, and `local` that of the formulas.
    """

    trees: tuple[Node, ...]
    formulas: tuple[Node, ...]
    reading: Reading
    knowledge: Knowledge
    premises: tuple[Premise | Property, ...]
    usage: Usage
    local: Usage
    names: Mapping[str, Name]
    chance: bool
    roles: Mapping[str, Role]
    numbers: frozenset[str]
    imaginary_unit: str | None
    sizes: Mapping[str, Node]
    usual_size: Node
    functions: FunctionNames
    shapes: Shapes
    variables: tuple[Name, ...]
    differentiated: frozenset[Name]
    dependents: Mapping[str, tuple[Node, ...]]

    def meaning(self, name: Name) -> Meaning | None:
        return meaning_of(name, self.knowledge)

    def declared(self, name: Name) -> Declared | None:
        return declared(name, self.knowledge)

    def law(self, name: Name) -> StatedLaw | None:
        return law_of(name, self.knowledge)

    def role(self, name: Name) -> Role | None:
        return self.roles.get(name.spelling) or (self.roles.get(name.stem) if is_numbered(name) else None)

    def is_random(self, name: Name) -> bool:
        role = self.role(name)
        return self.chance and not self.reading.joint and role is not None and role.random

    @property
    def has_laws(self) -> bool:
        """Whether a law or an independence is known, by which a variable out of sight would be independent."""
        return bool(self.knowledge.every(StatedLaw) or self.knowledge.every(Property))

    def size(self, stem: str) -> Node:
        size = self.sizes.get(stem, self.usual_size)
        named = (each.head for each in self.large_sizes() if each.body == size) if self.reading.any_size else ()
        return next(iter(named), size)

    def large_sizes(self) -> list[Meaning]:
        """The definitions such as n = 200 of the sizes of sequences, which make an instance slow to compute."""
        ends = (node.children[1] for tree in self.formulas for node in tree.walk() if node.kind == "operator")
        names = dict.fromkeys(filter(None, map(name_of, (*self.sizes.values(), *ends))))
        meanings = filter(None, map(self.meaning, names))
        return [each for each in meanings if each.body.text.isdigit() and int(each.body.text) > MAX_SMALL_SIZE]


def declared(name: Name, knowledge: Knowledge) -> Declared | None:
    return knowledge.about(Declared, name) or (knowledge.get(Declared, name.stem) if name.subscript else None)


def meaning_of(name: Name, knowledge: Knowledge) -> Meaning | None:
    """The definition of a name. A statistic such as T_n, whose subscript is a size, may be written without it."""
    if name.subscript is not None:
        return knowledge.meaning(name)
    if declared(name, knowledge):
        return None
    general = knowledge.general_meaning(name)
    return knowledge.meaning(name) or (general if general and not is_term(general.name) else None)


def named_event(node: Node, symbols: SymbolTable) -> Node | None:
    """The condition X > a, if the node is a name that the text defines as {X > a} or [X > a]."""
    name = name_of(bare(node))
    meaning = symbols.meaning(name) if name else None
    if meaning is None or meaning.name != name or not meaning.body.is_group("set", "[]"):
        return None
    condition = meaning.body.children[0]
    return condition if all(part.kind in ("relation", "and", "or") for part in items_of(condition)) else None


def law_of(name: Name, knowledge: Knowledge) -> StatedLaw | None:
    """The law of a name. A sample from X has the law of X, and the observed x_i has that of X_i."""
    candidates = [name]
    if len(name.letter) == 1 and is_numbered(name):
        candidates.append(replace(name, letter=name.letter.upper()))
    for candidate in candidates:
        law = knowledge.about(StatedLaw, candidate)
        if law and law.subject == candidate.spelling:
            return law
        alike = law and len(subscript_parts(candidate)) == max(1, len(subscript_parts(law.name)))
        if alike and not stands_apart(candidate.stem, knowledge):
            return law
    return None


def stands_apart(stem: str, knowledge: Knowledge) -> bool:
    """Whether the bare letter is a variable of its own, rather than any one of the terms that share its letter."""
    law = knowledge.get(StatedLaw, stem)
    return law is not None and law.name.subscript is None and not knowledge.get(Theme, "sample")
