"""Statements in the problem notation, from `% symest:` comments and from --given."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from symest.documents.context.declarations import definition
from symest.documents.context.indices import with_indices_marked
from symest.documents.context.statements import (
    AnnotatedProblem,
    Declared,
    Nature,
    Premise,
    Property,
    Shape,
    Size,
    Statement,
)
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
_RESTRICTIONS = {"positive": "x > 0", "integer": r"x \in \mathbb{Z}"}


class Annotations:
    """Laws, shapes and data mean what they do in a problem. The rest may speak of names that only the text defines."""

    def __init__(self, folder: Path, words: Iterable[str], indices: frozenset[str]) -> None:
        self.reader, self.words, self.indices = Reader(folder), tuple(words), indices

    def read(self, text: str) -> list[Statement]:
        written = self.reader.parse(text, self.words)
        lines = {form: text[form.line.start : form.line.end] for form in written}
        try:
            self.reader.read("\n".join(dict.fromkeys(lines.values())))
        except InputError:
            self._read_apart(lines)
        marked = (form.rewritten(lambda tree: with_indices_marked(tree, self.indices)) for form in written)
        return [AnnotatedProblem(self.reader), *(statement for form in marked for statement in self._statements(form))]

    def _read_apart(self, lines: dict[forms.ProblemStatement, str]) -> None:
        for form, line in lines.items():
            if isinstance(form, forms.Assume | forms.Define):
                with suppress(InputError):
                    self.reader.read(line)
            else:
                self.reader.read(line)

    def _statements(self, form: forms.ProblemStatement) -> Iterator[Statement]:
        if isinstance(form, forms.Draw) and form.law is None:
            yield from (Nature(key_of(names_in(head)[0]), random=True) for head in _heads(form.heads))
        elif isinstance(form, forms.Draw | forms.ShapeDeclaration):
            yield from self._declared(form)
        elif isinstance(form, forms.Define):
            yield definition(form.head, form.body) or Premise(relation(form.head, "=", form.body))
        elif isinstance(form, forms.Assume):
            yield from _qualities(form) if form.qualities else _relations(form)
        if isinstance(form, forms.Draw | forms.ShapeDeclaration) and (listed := listed_terms(form.heads)):
            yield Size(listed[0].stem, listed[1])

    def _declared(self, form: forms.Draw | forms.ShapeDeclaration) -> Iterator[Statement]:
        scope = self.reader.scope
        for name in names_in(form.heads):
            subject = name.spelling if name.spelling in scope.values else name.stem
            yield Declared(subject, scope.values.get(subject, scope.sequences.get(subject)))
            if isinstance(form, forms.ShapeDeclaration):
                yield Shape(subject, "matrix" if form.sizes[1:] else "vector", form.sizes)


def _heads(listing: Node) -> list[Node]:
    listed = listed_terms(listing)
    if listed and has_dots(listing):
        return [subscripted(unsubscripted(listed[0]), letter("i"))]
    return [item for item in items_of(listing) if item.kind != "dots"]


def _qualities(form: forms.Assume) -> Iterator[Statement]:
    heads = _heads(form.subject)
    for word in (each for written in form.qualities for each in _SYNONYMS.get(written, (written,))):
        if word in _RESTRICTIONS:
            yield from (Premise(template(_RESTRICTIONS[word], x=head)) for head in heads)
        else:
            yield Property(word, tuple(heads))


def _relations(form: forms.Assume) -> Iterator[Premise]:
    """One premise for each name of a, b > 0."""
    ranges = items_of(form.over) if form.over else ()
    where = tuple(part for part in ranges if part.kind == "relation" and part.text != "=")
    waiting: list[Node] = []
    for item in items_of(form.subject):
        if item.kind in ("and", "or", "not"):
            yield Premise(item, where)
        elif item.kind != "relation":
            waiting.append(item)
        else:
            for head in _heads(joined("list", [*waiting, item.children[0]])):
                yield Premise(item.with_children(head, *item.children[1:]), where)
            waiting = []
