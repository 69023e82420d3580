"""Formulas that are well formed, but that the model has no way to say."""

from symest.documents.trees import called, has_dots, is_term, is_transpose, listed_terms
from symest.errors import InputError
from symest.notation import Node, name_of


class BeyondReach(InputError):
    """A step with such a side is undecided, and its author is not at fault."""


def beyond_reach(what: str) -> BeyondReach:
    return BeyondReach(f"{what} is beyond the checker")


def check_reach(node: Node) -> None:
    if node.kind == "matrix" and any(map(has_dots, node.children)):
        raise beyond_reach("a matrix that is written out with dots")
    if node.kind == "group" and (listed := listed_terms(node)) and listed[1].kind != "number":
        raise beyond_reach("a vector that is written out with dots")
    if node.kind in ("prime", "power") and is_transpose(node) and (name := name_of(node.children[0])) and is_term(name):
        raise beyond_reach("a sequence of vectors")
    call = called(node)
    if call and call.name.letter == "I" and is_term(call.name):
        raise beyond_reach("an indicator with two indices")
