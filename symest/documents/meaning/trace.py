"""What a formula's meaning rests on."""

from dataclasses import dataclass, field

from sympy.logic.boolalg import Boolean

from symest.documents.context.statements import Statement
from symest.notation import Name, Node


@dataclass
class Trace:
    """The statements that the building of a formula used, and the names that it met.

    `opaque` has the parts that were not understood, with the reason, and `unknown` the names whose meaning is at best
    a guess.
    """

    statements: dict[Statement, None] = field(default_factory=dict)
    names: dict[Name, None] = field(default_factory=dict)
    opaque: dict[Node, str] = field(default_factory=dict)
    unknown: dict[str, str] = field(default_factory=dict)
    where: list[Boolean] = field(default_factory=list)

    def absorb(self, other: "Trace") -> None:
        self.statements |= other.statements
        self.names |= other.names
        self.opaque |= other.opaque
        self.unknown |= other.unknown
