"""A step that puts numbers in for names, where the text has given those numbers in words, in a table or as output."""

import re
from collections.abc import Iterator

from sympy import Rational

from symest.documents.context.statements import Distance, StatedLaw
from symest.documents.meaning.interpretation import WrittenStep
from symest.documents.trees import called, is_zero, moment_call, names_in, parameter_name, rewritten
from symest.documents.verdicts.chain_context import ChainContext
from symest.documents.verdicts.numbers import operands_of, shown_number
from symest.documents.verdicts.step_result import StepResult
from symest.notation import Node, name_of
from symest.notation.syntax.tree import bare
from symest.proof.rounding import number_of

# How many characters before and after a chain the numbers may stand.
MAX_BEFORE, MAX_AFTER = 4000, 200
_NUMBER = re.compile(r"\d{1,3}(?:,\d{3})+(?!\d)|\d{1,15}(?:\.\d{1,15})?|\.\d{1,15}")


def values_put_in(at: ChainContext, step: WrittenStep) -> StepResult | None:
    """The result where the right side is the left with numbers for the parts that no fact gives a value."""
    if step.relation not in ("=", "approx") or at.concludes or _is_part(bare(step.left), step.right):
        return None
    values = {part: value for part, value in reversed([*_matches(step.left, step.right)]) if _is_open(at, part)}
    if not _are_data(values):
        return None
    given = _numbers_near(at)
    if not all(_is_given(node, given) for value in values.values() for node in value.walk()):
        return None

    def with_value(node: Node) -> Node | None:
        return Node("group", (values[node],), "()") if node in values else node if name_of(node) else None

    filled = WrittenStep(rewritten(_with_products(step.left, values), with_value), step.right, step.relation)
    if not at.checker().is_proved(filled):
        return None
    return StepResult("assumed", "it puts in numbers from the text, which no formula has given to its names")


def _are_data(values: dict[Node, Node]) -> bool:
    """Whether the values look like data. That a covariance or a sum is 0 is a claim, which needs its reason."""
    numbers = {node.text for value in values.values() for node in value.walk() if node.kind == "number"}
    vanishes = any(is_zero(value) and not parameter_name(part) for part, value in values.items())
    return not vanishes and not numbers <= {"0", "1", "2"}


def _matches(left: Node, right: Node) -> Iterator[tuple[Node, Node]]:
    """Each part of `left` that has a number in its place in `right`."""
    left, right = bare(left), bare(right)
    if _is_part(left, right):
        yield left, right
    elif right.kind == "negative" and left.kind != "negative" and (factors := operands_of(right.children[0]))[1:]:
        signed = (right.with_children(factors[0]), *factors[1:])
        yield from _matches(left, Node("product", signed))
    elif pairs := operands_of(left, like=right):
        for first, second in zip(pairs, operands_of(right), strict=True):
            yield from _matches(first, second)


def _is_part(left: Node, right: Node) -> bool:
    """Whether `left` is one quantity, and `right` could be its value."""
    if names_in(right) or any(node.kind in ("opaque", "dots") for node in right.walk()):
        return False
    if left.kind == "operator":
        return True
    is_single = shown_number(right) or (right.kind == "fraction" and all(map(shown_number, right.children)))
    return bool(is_single and (parameter_name(left) or moment_call(left) or left.kind == "opaque"))


def _with_products(tree: Node, values: dict[Node, Node]) -> Node:
    """The tree with p(1 - p) as a product, for each p that has a value."""

    def as_product(node: Node) -> Node | None:
        call = called(node)
        if call is None or call.name.node not in values or node in values:
            return None
        return Node("juxtaposed", (node.children[0], _with_products(node.children[1], values)))

    return rewritten(tree, as_product)


def _is_open(at: ChainContext, part: Node) -> bool:
    """Whether the passage leaves the value of a part unknown. One that a law fixes must be worked out."""
    interpretation = at.checker().ladder.widest(WrittenStep(part, part), limit=Distance.PASSAGE)
    if interpretation is None:
        return False
    side = interpretation.side(part)
    by_law = moment_call(part) and any(isinstance(each, StatedLaw) for each in side.trace.statements)
    return not by_law and number_of(side.value, interpretation.context) is None


def _numbers_near(at: ChainContext) -> list[Rational]:
    """The numbers round the chain, also as shares where they may be per cents."""
    origins = [origin for side in at.chain.clause.sides for origin in side.origins]
    first, last, sources = min(origins), max(origins) + 1, at.run.manuscript.sources
    text = f"{sources.between(first - MAX_BEFORE, first)} {sources.between(last, last + MAX_AFTER)}"
    numbers = [Rational(written.replace(",", "")) for written in _NUMBER.findall(text)]
    return [*numbers, *(number / 100 for number in numbers)]


def _is_given(node: Node, given: list[Rational]) -> bool:
    """Whether a node is no number, or is 0, 1, 2 or one of those `given` to the digits that it shows."""
    shown = shown_number(node) if node.kind == "number" else None
    if shown is None or shown.size in (0, 1, 2):
        return True
    slack = shown.unit / 2 if shown.digits > 1 and shown.unit < 1 else 0
    return any(abs(number - shown.size) <= slack for number in given)
