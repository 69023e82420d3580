"""Dots beside a term that breaks their pattern, as in b_1 (x_1 + 1) + ... + b_p x_p, read as the same unshown terms."""

from symest.documents.meaning.interpretation import WrittenStep
from symest.documents.trees import has_dots, is_numbered, letter, names_in, rewritten
from symest.notation import Node, name_of


def with_unshown_terms_named(step: WrittenStep) -> WrittenStep | None:
    """The step with one atom for all dots that stand between the same two positions of the same sequences.

    None unless the dots of each sum have a neighbour that is a plain product of terms, which gives their pattern.
    """
    sides = [rewritten(side, _named) for side in step.sides]
    is_whole = not any(has_dots(node) for side in sides for node in side.walk())
    return WrittenStep(sides[0], sides[1], step.relation) if is_whole and sides != [*step.sides] else None


def _named(node: Node) -> Node | None:
    if node.kind != "add" or not has_dots(node) or "dots" in (node.children[0].kind, node.children[-1].kind):
        return None
    terms = node.children
    return node.with_children(
        *(_between(terms[k - 1], terms[k + 1]) or t if t.kind == "dots" else t for k, t in enumerate(terms))
    )


def _between(before: Node, after: Node) -> Node | None:
    """An atom for the terms between two, if those are of the same sequences and one of them shows the pattern."""
    names = [[name for name in names_in(term) if is_numbered(name)] for term in (before, after)]
    first, second = ([name.stem for name in each] for each in names)
    plain = [term for term in (before, after) if term.kind == "juxtaposed" and all(map(name_of, term.children))]
    if not plain or first != second or len(first) != len(plain[0].children):
        return None
    positions = [name.node for each in names for name in each]
    return Node("opaque", (letter("dots"), *positions), "…", before.end, after.start)
