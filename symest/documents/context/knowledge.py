"""What the text has said so far, as entries that a later statement may replace."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from symest.algebra.expr.binders import free_names
from symest.documents.trees import is_numbered, key_of, names_in, subscript_parts
from symest.model.variables import Variable, label_of
from symest.notation.syntax.tree import Name, Node

MAX_PREMISES = 200
EVERYTHING = "*"

Kind = Literal[
    "meaning",  # trees: the name as it was written, and what it stands for
    "function",  # trees: the call with its parameters, and the body
    "law",  # trees: the name, and the law; detail: the word that tells its parameters apart
    "nature",  # detail: random or constant
    "shape",  # detail: scalar, vector or matrix; trees: as many dimensions as were given
    "size",  # trees: the length of a sequence
    "target",  # trees: what an estimator estimates
    "premise",  # trees: a relation, then the conditions on its indices
    "property",  # detail: independent, symmetric or the like; trees: the names, or none for all
    "doubt",  # detail: what was said and not understood
    "role",  # detail: residual or fitted, which the subject's conventions turn into a meaning
    "theme",  # the text has spoken of the subject: a sample, a sample variance, a prior
    "choice",  # value: which of the conventions for the subject is meant
    "declared",  # value: the variable, sequence or matrix that an annotation made
]
# How far a doubt reaches: any step, a step about moments, or a step that no small edit mends.
Reach = Literal["values", "moments", "faint"]


@dataclass(frozen=True)
class TextEntry:
    """`epoch` counts the changes of topic before it.

    A `provisional` meaning comes from the conclusion of a theorem, and a `conventional` one from the habits of the
    subject. A `pinned` entry comes from an annotation, and the text's own words do not displace it.
    """

    kind: Kind
    subject: str
    trees: tuple[Node, ...] = ()
    detail: str = ""
    value: Any = None
    line: int = 0
    epoch: int = 0
    provisional: bool = False
    conventional: bool = False
    pinned: bool = False

    def mentions(self) -> set[str]:
        return {key for tree in self.trees for name in names_in(tree) for key in (name.stem, name.spelling)}


def premise(statement: Node, *where: Node) -> TextEntry:
    """A later equation with the same left side replaces it."""
    subject = repr(statement.children[0] if statement.text == "=" else statement)
    return TextEntry("premise", subject + repr(where), (statement, *where))


def quality(word: str, *names: Node) -> TextEntry:
    return TextEntry("property", f"{word}{names!r}", names, word)


def doubt(subject: str, reason: str, reach: Reach = "values") -> TextEntry:
    return TextEntry("doubt", subject, detail=reason, value=reach)


def indexed_subject(name: Name) -> str:
    """The subject of a definition that holds for every value of the subscript."""
    return f"{name.stem}_{'#' * max(1, len(subscript_parts(name)))}"


class Knowledge:
    def __init__(self, entries: Iterable[TextEntry] = ()) -> None:
        self._entries: dict[tuple[Kind, str], TextEntry] = {(entry.kind, entry.subject): entry for entry in entries}

    def __iter__(self) -> Iterator[TextEntry]:
        return iter(self._entries.values())

    def get(self, kind: Kind, subject: str) -> TextEntry | None:
        return self._entries.get((kind, subject))

    def every(self, kind: Kind) -> list[TextEntry]:
        return [entry for entry in self if entry.kind == kind]

    def about(self, kind: Kind, name: Name) -> TextEntry | None:
        """The entry for this very name, or else for the sequence that it is a term of."""
        return self.get(kind, name.spelling) or (self.get(kind, name.stem) if is_numbered(name) else None)

    def meaning(self, name: Name) -> TextEntry | None:
        general = self.get("meaning", indexed_subject(name)) if is_numbered(name) else None
        return self.get("meaning", name.spelling) or general

    def functions(self, name: Name) -> list[TextEntry]:
        """The latest first."""
        return [entry for entry in reversed(self.every("function")) if entry.subject.startswith(f"{name.spelling}(")]

    def declared_parameters(self) -> set[str]:
        """The constants in the laws that annotations have declared."""
        labels = [
            label_of(getattr(entry.value, "term", entry.value)) for entry in self.every("declared") if entry.subject
        ]
        laws = [label.law for label in labels if isinstance(label, Variable) and label.law is not None]
        return {symbol.name for law in laws for symbol in free_names(law)}

    def plus(self, entries: Iterable[TextEntry]) -> "Knowledge":
        extended = Knowledge(self)
        for entry in entries:
            extended.add(entry)
        return extended

    def without(self, unwanted: Callable[[TextEntry], bool]) -> "Knowledge":
        return Knowledge(entry for entry in self if not unwanted(entry))

    def add(self, entry: TextEntry) -> None:
        for old in [old for old in self if _displaces(entry, old)]:
            del self._entries[old.kind, old.subject]
        self._entries.pop((entry.kind, entry.subject), None)
        self._entries[entry.kind, entry.subject] = entry
        if entry.kind == "premise" and len(premises := self.every("premise")) > MAX_PREMISES:
            del self._entries["premise", premises[0].subject]


def _displaces(new: TextEntry, old: TextEntry) -> bool:
    """A name that is introduced afresh loses what an earlier topic said of it."""
    if new.kind == "property" and new.detail == "dependent":
        return old.kind == "property" and (not old.trees or not new.trees or bool(old.mentions() & new.mentions()))
    if new.kind == "theme":
        return new.subject == "replacement" and old.kind == "doubt" and "without replacement" in old.detail
    afresh = new.kind in ("meaning", "law", "declared") or (new.kind == "nature" and new.value == "afresh")
    if not afresh or (old.pinned and not new.pinned):
        return False
    subject = key_of(names_in(new.trees[0])[0]) if new.kind == "meaning" else new.subject
    if old.kind == "doubt":
        return old.subject == subject and (new.kind != "nature" or old.epoch < new.epoch)
    if new.kind == "meaning" and old.kind == "law":
        return old.subject == subject and old.epoch < new.epoch
    if old.epoch == new.epoch:
        return False
    if old.kind == "function":
        return new.kind != "meaning" and old.subject.startswith(("f(", "p(", f"f_{subject}(", f"p_{subject}("))
    if old.kind in ("premise", "property"):
        return subject in old.mentions() and (new.kind != "law" or old.kind == "premise")
    if old.kind == "meaning":
        return new.kind == "nature" and old.subject.removesuffix("_#") == subject
    return old.subject == subject and old.kind in (("law", "shape", "size") if new.kind == "nature" else ("choice",))
