"""What a formula's meaning rests on."""

from dataclasses import dataclass, field

from sympy.logic.boolalg import Boolean

from symest.documents.context.knowledge import TextEntry
from symest.notation import Name


@dataclass
class Trace:
    """What the building of a formula rested on: the entries that it used, and the names that it met."""

    entries: dict[TextEntry, None] = field(default_factory=dict)
    names: dict[Name, None] = field(default_factory=dict)
    where: list[Boolean] = field(default_factory=list)

    def absorb(self, other: "Trace") -> None:
        self.entries |= other.entries
        self.names |= other.names
