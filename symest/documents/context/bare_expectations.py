"""Expectations that are written with no bracket, as EX^2 or E_t y, in a text whose E is nothing else."""

from collections.abc import Sequence

from symest.documents.trees import BUILT_IN, called, moment_call, rewritten
from symest.notation import Node, name_of
from symest.notation.syntax.tree import core_of, joined, spanning


def is_only_expectation(trees: Sequence[Node]) -> bool:
    """Whether the text takes expectations with a plain E, and has no E that stands alone or ends a product."""
    nodes = [node for tree in trees for node in tree.walk()]
    heads = [node.children[0] for node in nodes if node.kind == "call"]
    leading = [factor for node in nodes if node.kind == "juxtaposed" for factor in node.children[:-1]]
    in_fonts = [node.children[0] for node in nodes if node.kind == "accent"]
    applied = sum(map(_is_plain_e, (*heads, *leading, *in_fonts)))
    has_moments = any(_is_plain_e(head) or head.is_name("Var") for head in heads)
    return has_moments and applied == sum(node.is_name("E") for node in nodes)


def with_expectations_called(node: Node) -> Node | None:
    """The product with each plain E applied to the factors after it. None if it has no such E."""
    if node.kind != "juxtaposed" or not any(map(_is_plain_e, node.children[:-1])):
        return None
    after: list[Node] = []
    for factor in reversed(node.children):
        if after and _is_plain_e(factor):
            count = next((k for k, part in enumerate(after) if k and _ends_argument(part)), len(after))
            after = [spanning("call", factor, joined("juxtaposed", after[:count])), *after[count:]]
        else:
            after.insert(0, rewritten(factor, with_expectations_called))
    return joined("juxtaposed", after)


def _is_plain_e(node: Node) -> bool:
    name = name_of(node)
    return name is not None and name.stem == "E" and not name.font


def _ends_argument(factor: Node) -> bool:
    """Whether a factor is another moment, a known function or a fraction."""
    call = called(core_of(factor))
    return factor.kind == "fraction" or bool(call and (moment_call(call.node) or call.name.letter in BUILT_IN))
