"""What the name of a decomposition says of its factors."""

from collections.abc import Collection, Iterator

from symest.documents.context import letters
from symest.documents.context.knowledge import Knowledge
from symest.documents.context.statements import Distance, Meaning, Premise, Property, Source, Statement, Theme
from symest.documents.trees import applied, is_term, is_transpose, names_in, template
from symest.notation import Node, name_of


def facts_of_factors(
    knowledge: Knowledge, here: Source, formulas: Collection[Node], spellings: Collection[str]
) -> tuple[Statement, ...]:
    """That the outer factors of U D V' have orthonormal columns, where the text calls it an SVD or a spectral one.

    Beyond its passage, a decomposition counts only where the matrix itself is among the `spellings`, since the letters
    of its factors are soon used again. The `formulas` may show that D is square.
    """
    written = (each for each in knowledge.every(Meaning) if not each.mentions.isdisjoint(spellings))
    meanings = (each for each in written if each.subject in spellings or each.source.distance(here) <= Distance.PASSAGE)
    return tuple(fact for meaning in meanings for fact in _facts(meaning, knowledge, formulas))


def _facts(meaning: Meaning, knowledge: Knowledge, formulas: Collection[Node]) -> Iterator[Statement]:
    if knowledge.get(Theme, "qr decomposition") and [name.spelling for name in names_in(meaning.body)] == ["Q", "R"]:
        first, second = (name.node for name in names_in(meaning.body))
        if meaning.body.kind == "juxtaposed" and meaning.body.children == (first, second):
            yield Premise(template("Q^T Q = I", Q=first), source=meaning.source)
    if (factors := _factors(meaning.body)) is None:
        return
    left, middle, right = factors
    theme = knowledge.get(Theme, "spectral decomposition" if left == right else "singular values")
    if theme is None or theme.source.distance(meaning.source) > Distance.PASSAGE:
        return
    if theme.source.sentence < meaning.source.sentence:  # any product may follow a mention of the theorem
        return
    is_reduced = knowledge.get(Theme, "reduced decomposition") is not None
    for factor in dict.fromkeys([left, right]):
        if factor == right and not is_reduced:
            yield Property("orthogonal", (factor,), source=meaning.source)
        else:
            yield Premise(template("Q^T Q = I", Q=factor), source=meaning.source)
    powers = (node for tree in formulas for node in tree.walk() if node.kind == "power" and not is_transpose(node))
    if left == right or any(power.children[0] == middle for power in powers):
        yield Property("symmetric", (middle,), source=meaning.source)
    small = names_in(middle)[0].letter.lower()
    entry = next((name for tree in formulas for name in names_in(tree) if is_term(name) and name.stem == small), None)
    if entry is not None and not knowledge.meaning(names_in(middle)[0]):
        yield Meaning(middle, applied("diag", entry.node), origin="custom", source=meaning.source)


def _factors(body: Node) -> tuple[Node, Node, Node] | None:
    """U, D and V, if the formula is U D V' in letters that are usual for those."""
    if body.kind != "juxtaposed" or len(body.children) != 3 or not is_transpose(body.children[2]):
        return None
    factors = body.children[0], body.children[1], body.children[2].children[0]
    usual = letters.ORTHOGONAL_FACTORS, letters.DIAGONAL_FACTORS, letters.ORTHOGONAL_FACTORS
    names = zip(map(name_of, factors), usual, strict=True)
    return factors if all(name and not name.subscript and name.letter in own for name, own in names) else None
