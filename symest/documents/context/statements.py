"""The kinds of thing that a text can say about its names, and where it says them."""

from collections.abc import Hashable
from dataclasses import field, replace
from enum import IntEnum
from functools import cached_property
from typing import Any, Literal, Self

from symest.documents.trees import called, is_term, key_of, name_in, names_in, subscript_parts
from symest.frozen import frozen, frozen_by_identity
from symest.notation.syntax.tree import Name, Node

# The subject of unread words that name nothing.
EVERYTHING = "*"
OF_AN_EXAMPLE = "of an example"
# How many sentences back a paragraph reaches across a break, and a passage across a change of topic.
PARAGRAPH_REACH, PASSAGE_REACH = 3, 8


class Distance(IntEnum):
    """How far from a step something was said."""

    STEP = 0
    PARAGRAPH = 1
    PASSAGE = 2
    DOCUMENT = 3


@frozen
class Source:
    """A place in the text. Its sentences, paragraphs, topics and parts are each counted from the start.

    A part lies between two headings, or is a slide, a theorem or an example. What comes from an annotation is `pinned`:
    it is near to every step, and the text's own words do not displace it.
    """

    line: int = 0
    sentence: int = 0
    paragraph: int = 0
    topic: int = 0
    part: int = 0
    pinned: bool = False

    def distance(self, here: "Source") -> Distance:
        gap = here.sentence - self.sentence
        if self.pinned or (self.part == here.part and (self.paragraph == here.paragraph or gap <= PARAGRAPH_REACH)):
            return Distance.PARAGRAPH
        if self.part == here.part and (self.topic == here.topic or gap <= PASSAGE_REACH):
            return Distance.PASSAGE
        return Distance.DOCUMENT


@frozen_by_identity
class Statement:
    """A later statement of the same kind and `key` takes the place of this one."""

    source: Source = field(default=Source(), kw_only=True)

    @property
    def key(self) -> Hashable:
        raise NotImplementedError

    @property
    def trees(self) -> tuple[Node, ...]:
        return ()

    @property
    def line(self) -> int:
        return self.source.line

    @cached_property
    def mentions(self) -> frozenset[str]:
        """The stem and the spelling of each name in its formulas."""
        return frozenset(key for tree in self.trees for name in names_in(tree) for key in (name.stem, name.spelling))

    def at(self, source: Source) -> Self:
        return replace(self, source=source)


@frozen_by_identity
class AboutName(Statement):
    """The `subject` is the spelling of a name, or the stem of a whole sequence."""

    subject: str

    @property
    def key(self) -> Hashable:
        return self.subject


@frozen_by_identity
class Formula(Statement):
    """`head = body`. It is `provisional` while it is only what a theorem sets out to show."""

    head: Node
    body: Node
    provisional: bool = False

    @property
    def trees(self) -> tuple[Node, ...]:
        return self.head, self.body

    @cached_property
    def name(self) -> Name:
        return name_in(self.head)

    @property
    def subject(self) -> str:
        return self.name.spelling


@frozen_by_identity
class Meaning(Formula):
    """What a name, or its square, stands for. A `general` one holds for every value of the subscripts.

    The `origin` is the text; or a custom of the subject, which may rest on the choice of a divisor; or a model
    y = m + e that has been solved for its error.
    """

    general: bool = False
    origin: Literal["text", "custom", "divisor", "model"] = "text"

    @cached_property
    def key(self) -> Hashable:
        return general_key(self.name) if self.general else self.name.spelling

    @property
    def subject(self) -> str:
        return self.name.stem if self.general else self.name.spelling

    @property
    def is_customary(self) -> bool:
        return self.origin in ("custom", "divisor")

    @property
    def is_number(self) -> bool:
        return not names_in(self.body)


@frozen_by_identity
class FunctionMeaning(Formula):
    """f(x) = ... Functions of one name, such as p(x) and p(y), are told apart by their `signature`.

    The `support` has the conditions on x that its sentence gives. One that is called a density `vanishes_outside`.
    """

    signature: str = ""
    support: tuple[Node, ...] = ()
    vanishes_outside: bool = False

    @property
    def key(self) -> Hashable:
        return self.name.spelling, self.signature

    @property
    def parameters(self) -> tuple[Node, ...]:
        call = called(self.head)
        assert call is not None
        return (*call.arguments, *call.given)


@frozen_by_identity
class StatedLaw(Statement):
    """`hints` are the words that tell rival parameters apart, such as rate, scale or failures.

    The hint `OF_AN_EXAMPLE` marks the law of an experiment that is told in words, which other words may soon vary.
    """

    name: Name
    law: Node
    hints: frozenset[str] = frozenset()

    @property
    def key(self) -> str:
        return key_of(self.name)

    subject = key

    @property
    def trees(self) -> tuple[Node, ...]:
        return self.name.node, self.law

    @property
    def parameters(self) -> list[Name]:
        """The names in the law, other than that of its family."""
        return [*names_in(self.law.children[1] if called(self.law) else self.law)]


@frozen_by_identity
class Nature(AboutName):
    """Whether a name is random. One that is introduced `afresh` loses what an earlier topic said of it."""

    random: bool
    afresh: bool = False


@frozen_by_identity
class Introduction(AboutName):
    """The name stands for "any matrix" or "a process", so what an earlier topic assumed of it holds no longer."""


@frozen_by_identity
class Shape(AboutName):
    """`sizes` has as many of the dimensions as were given. It is said `of_terms` such as x_i, or of a whole x."""

    kind: Literal["scalar", "vector", "matrix"]
    sizes: tuple[Node, ...] = ()
    of_terms: bool = False


@frozen_by_identity
class Size(AboutName):
    """The length of a sequence."""

    length: Node


@frozen_by_identity
class Target(AboutName):
    """What an estimator estimates."""

    parameter: Node


@frozen_by_identity
class Residual(AboutName):
    """The name is called a residual, which the customs of regression turn into a meaning."""


@frozen_by_identity
class Treatment(AboutName):
    """The name is called a treatment, and so tells which potential outcome is observed."""


@frozen_by_identity
class Premise(Statement):
    """A relation that holds for those indices that satisfy `where`. An equation replaces one with its left side.

    So does a conditional law, such as X_t | X_{t-1} ~ F.
    """

    relation: Node
    where: tuple[Node, ...] = ()

    @cached_property
    def key(self) -> Hashable:
        return self.relation.children[0] if self.is_equation or self.is_law else self.relation, self.where

    @property
    def is_law(self) -> bool:
        return self.relation.text == "~"

    @property
    def is_equation(self) -> bool:
        return self.relation.text == "="

    @property
    def trees(self) -> tuple[Node, ...]:
        return self.relation, *self.where


@frozen_by_identity
class EarlierEquation(Statement):
    """The two ends of a chain that the text asserts. It is `derived` if each step was proved or laid down."""

    left: Node
    right: Node
    derived: bool

    @property
    def key(self) -> Hashable:
        return self.left

    @property
    def trees(self) -> tuple[Node, Node]:
        return self.left, self.right


@frozen_by_identity
class Property(Statement):
    """Independent, symmetric or the like. With no `members` it is said of all. It may hold only `given` something."""

    word: str
    members: tuple[Node, ...] = ()
    given: Node | None = None

    @property
    def key(self) -> Hashable:
        return self.word, self.members, self.given

    @property
    def trees(self) -> tuple[Node, ...]:
        return self.members


@frozen_by_identity
class Unread(AboutName):
    """Something was said of the subject that no formula was made of, so its meaning is not fully known.

    Words that `tie` it to certain values, such as "binary" or "up to a constant", may explain what looks like a slip.
    """

    words: str
    ties: bool = False

    @property
    def key(self) -> Hashable:
        return self.subject, self.ties


@frozen_by_identity
class Theme(AboutName):
    """The text has spoken of a sample, of a sample variance, or the like."""


@frozen_by_identity
class AnyFunction(Theme):
    """The subject is called "any function", and so is not the density that its letter suggests."""


@frozen_by_identity
class FunctionOfVariable(Theme):
    """The subject is the distribution function, or the generating function, of the `variable`."""

    variable: str


@frozen_by_identity
class NamedFamily(AboutName):
    """The subject is said to have a law of this `family`, whose parameters the words do not give."""

    family: str


@frozen_by_identity
class ChosenConvention(AboutName):
    """Which of the rival conventions for the subject is meant, counting from 0."""

    option: int


@frozen_by_identity
class Declared(AboutName):
    """The variable, the sequence or the matrix that an annotation made."""

    value: Any


@frozen_by_identity
class AnnotatedProblem(Statement):
    """The `reader` holds all that the annotations have said, as a problem. With `observed`, its data are put in."""

    reader: Any
    observed: bool = False

    @property
    def key(self) -> Hashable:
        return None


def general_key(name: Name) -> tuple[str, int]:
    """The key of a definition that holds for every value of the subscripts."""
    return name.stem, max(1, len(subscript_parts(name)))


def meaning_of_term(name: Name, body: Node, **details: Any) -> Meaning:
    """A meaning for `name`, which is general if it has an index."""
    return Meaning(name.node, body, general=is_term(name), **details)
