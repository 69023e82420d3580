"""Statements in the problem notation, from `% symest:` comments and from --given."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from symest.documents.context.declarations import definition
from symest.documents.context.indices import with_indices_marked
from symest.documents.context.statements import (
    AnnotatedProblem,
    Declared,
    Meaning,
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
from symest.notation.syntax.tree import bare, items_of, joined

_SYNONYMS = {
    "iid": ("independent", "identical"),
    "independent and identically distributed": ("independent", "identical"),
    "identically distributed": ("identical",),
    "nonsingular": ("invertible",),
}
_MEANS = (
    r"\frac{\sum_{j=1}^m Y_{i,j}}{m}",
    r"\frac{\sum_{i=1}^n Y_{i,j}}{n}",
    r"\frac{\sum_{i=1}^n \sum_{j=1}^m Y_{i,j}}{n m}",
)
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
            yield from self._means_over_dots(form.heads)
        elif isinstance(form, forms.Define):
            yield definition(form.head, _with_rows(form.body)) or Premise(relation(form.head, "=", form.body))
            yield from self._means_over_dots(form.head)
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

    def _means_over_dots(self, heads: Node) -> Iterator[Meaning]:
        """The means of the rows, of the columns and of the whole of each array whose rows are of one length."""
        for name in names_in(heads):
            array = self.reader.scope.sequences.get(name.stem)
            if array is None or len(array.shape) != 2 or not all(size.is_Atom for size in array.shape):
                continue
            base, (rows, columns) = unsubscripted(name), (template(str(size)) for size in array.shape)
            mean = Node("accent", (base,), "bar")
            dotted = Node("accent", (mean,), "dot")
            heads_of_means = subscripted(mean, letter("i")), subscripted(dotted, letter("j")), dotted
            for head, formula in zip(heads_of_means, _MEANS, strict=True):
                body = template(formula, Y=base, n=rows, m=columns)
                yield Meaning(head, body, general=head is not dotted)


def _with_rows(body: Node) -> Node:
    """A list of lists of one length as the matrix that has those rows."""
    lists = items_of(bare(body))
    rows = [items_of(bare(each)) for each in lists]
    if len(rows) < 2 or len({len(row) for row in rows}) > 1 or len(rows[0]) < 2 or has_dots(body):
        return body
    return Node("matrix", tuple(Node("row", tuple(row)) for row in rows), "", body.start, body.end)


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
            rest = [template(r"\mathbb{Z}") if side.is_name("integers") else side for side in item.children[1:]]
            for head in _heads(joined("list", [*waiting, item.children[0]])):
                yield Premise(item.with_children(head, *rest), where)
            waiting = []
