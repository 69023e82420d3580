"""Statements in the problem notation, from `% symest:` comments and from --given."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from symest.documents.context.declarations import definition
from symest.documents.context.knowledge import TextEntry, premise, quality
from symest.documents.trees import (
    has_dots,
    key_of,
    letter,
    listed_terms,
    names_in,
    relation,
    subscripted,
    template,
    unsubscripted,
)
from symest.errors import InputError
from symest.notation import Node, Reader
from symest.notation.statements import forms
from symest.notation.syntax.tree import items_of, joined

_SYNONYMS = {
    "iid": ("independent", "identical"),
    "independent and identically distributed": ("independent", "identical"),
    "identically distributed": ("identical",),
    "nonsingular": ("invertible",),
}


class Annotations:
    """Laws, shapes and data mean what they do in a problem. The rest may speak of names that only the text defines."""

    def __init__(self, folder: Path, words: Iterable[str]) -> None:
        self.reader, self.words = Reader(folder), tuple(words)

    def read(self, text: str) -> list[TextEntry]:
        statements = self.reader.parse(text, self.words)
        lines = {statement: text[statement.line.start : statement.line.end] for statement in statements}
        try:
            self.reader.read("\n".join(dict.fromkeys(lines.values())))
        except InputError:
            self._read_apart(lines)
        entries = [entry for statement in statements for entry in self._entries(statement)]
        return [replace(entry, pinned=True) for entry in (TextEntry("declared", "", value=self.reader), *entries)]

    def _read_apart(self, lines: dict[forms.Statement, str]) -> None:
        for statement, line in lines.items():
            if isinstance(statement, forms.Assume | forms.Define):
                with suppress(InputError):
                    self.reader.read(line)
            else:
                self.reader.read(line)

    def _entries(self, statement: forms.Statement) -> Iterator[TextEntry]:
        if isinstance(statement, forms.Draw) and statement.law is None:
            for head in _heads(statement.heads):
                yield TextEntry("nature", key_of(names_in(head)[0]), detail="random")
            if listed := listed_terms(statement.heads):
                yield TextEntry("size", listed[0].stem, (listed[1],))
        elif isinstance(statement, forms.Draw | forms.Shape):
            yield from self._declared(statement)
        elif isinstance(statement, forms.Define):
            yield definition(statement.head, statement.body) or premise(relation(statement.head, "=", statement.body))
        elif isinstance(statement, forms.Assume):
            yield from _assumed(statement)

    def _declared(self, statement: forms.Draw | forms.Shape) -> Iterator[TextEntry]:
        scope = self.reader.scope
        for name in names_in(statement.heads):
            subject = name.spelling if name.spelling in scope.values else name.stem
            yield TextEntry("declared", subject, value=scope.values.get(subject, scope.sequences.get(subject)))
            if isinstance(statement, forms.Shape):
                yield TextEntry("shape", subject, statement.sizes, "matrix" if statement.sizes[1:] else "vector")
        if listed := listed_terms(statement.heads):
            yield TextEntry("size", listed[0].stem, (listed[1],))


def _heads(listing: Node) -> list[Node]:
    listed = listed_terms(listing)
    if listed and has_dots(listing):
        return [subscripted(unsubscripted(listed[0]), letter("i"))]
    return [item for item in items_of(listing) if item.kind != "dots"]


def _assumed(statement: forms.Assume) -> Iterator[TextEntry]:
    for word in (each for written in statement.qualities for each in _SYNONYMS.get(written, (written,))):
        heads = _heads(statement.subject)
        if word in ("positive", "integer"):
            yield from (
                premise(template("x > 0" if word == "positive" else r"x \in \mathbb{Z}", x=head)) for head in heads
            )
        else:
            yield quality(word, *heads)
    where = (
        [part for part in items_of(statement.over) if part.kind == "relation" and part.text != "="]
        if statement.over
        else []
    )
    waiting: list[Node] = []
    for item in () if statement.qualities else items_of(statement.subject):
        if item.kind != "relation":
            waiting += [item] if item.kind not in ("and", "or", "not") else []
            yield from [premise(item, *where)] * (item.kind in ("and", "or", "not"))
            continue
        for head in _heads(joined("list", [*waiting, item.children[0]])):
            yield premise(item.with_children(head, *item.children[1:]), *where)
        waiting = []
