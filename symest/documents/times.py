"""The time of a term of a series, as its subscript gives it."""

from dataclasses import replace

from symest.documents.trees import number, subscript_parts
from symest.frozen import frozen
from symest.notation import Name, Node
from symest.notation.syntax.tree import bare, items_of, joined


@frozen
class Time:
    """The subscript t - h + 2 has the `base` (t, -h) and the `offset` 2. `units` are the subscripts before it."""

    units: tuple[Node, ...]
    base: tuple[Node, ...]
    offset: int

    @property
    def node(self) -> Node:
        shift = number(str(abs(self.offset)))
        last = () if self.base and not self.offset else (shift if self.offset >= 0 else Node("negative", (shift,)),)
        return joined("add", (*self.base, *last))


def time_of(name: Name) -> Time | None:
    """The time in the last subscript of a name. None if it has no subscript."""
    places = subscript_parts(name)
    return replace(time_in(places[-1]), units=places[:-1]) if places else None


def time_in(subscript: Node) -> Time:
    """The time that one subscript gives."""
    base, offset = [], 0
    for term in items_of(bare(subscript), "add"):
        size = items_of(term, "negative")[0]
        if size.kind == "number" and size.text.isdigit():
            offset += int(size.text) * (1 if size is term else -1)
        else:
            base.append(term)
    return Time((), tuple(base), offset)
