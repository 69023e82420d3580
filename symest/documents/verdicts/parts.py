"""The parts in which the two sides of an equation differ. If those are equal, so are the sides.

This holds whatever stands round the parts, so it decides a step whose other notation is not understood, and one that
is too long to be worked out whole.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, filterfalse

from sympy import Basic

from symest.algebra.expr.binders import free_names
from symest.documents.context import letters
from symest.documents.context.statements import FunctionMeaning, Meaning, Premise, StatedLaw, Statement
from symest.documents.meaning.interpretation import WrittenStep
from symest.documents.meaning.resolution import Background
from symest.documents.trees import called, free_index_letters, has_dots, is_index, names_in
from symest.documents.verdicts.numbers import decimals_in
from symest.notation import Node, name_of
from symest.notation.syntax.tree import bare, joined

# The value of each of these depends on nothing but the values of its children.
_OF_VALUES = frozenset(
    {"add", "negative", "plusminus", "product", "juxtaposed", "over", "fraction", "power", "prime", "root", "group"}
    | {"factorial", "binomial", "list", "given", "relation", "matrix", "row", "cases", "and", "or", "not"}
)
# These take their meaning from how the argument is spelt, as p(x) and Bias(T) do.
_OF_SPELLINGS = letters.DENSITIES | letters.GENERIC_DENSITIES | letters.ORDERS | {"Bias", "MSE"}
_NO_VALUES = ("list", "given", "relation", "row", "and", "or", "not", "over", "empty", "dots")


def differing_parts(step: WrittenStep) -> WrittenStep:
    """The smallest parts of the sides that hold all in which those differ."""
    left, right = step.sides
    while (left.kind, left.text, len(left.children)) == (right.kind, right.text, len(right.children)):
        pairs = [pair for pair in zip(left.children, right.children, strict=True) if pair[0] != pair[1]]
        if len(pairs) != 1 or left.kind in ("subscript", "derivative", "opaque"):
            break
        left, right = pairs[0]
    return WrittenStep(left, right, step.relation)


def smaller_steps(step: WrittenStep) -> list[list[WrittenStep]]:
    """Lists of equations between parts, each of which implies the step. The one with the smallest parts comes first."""
    if step.relation != "=":
        return []
    found = dict.fromkeys(tuple(dict.fromkeys(_pairs(*step.sides, by_place))) for by_place in (True, False))
    whole = (tuple(map(bare, step.sides)),)
    # A part that is right to its digits need not make the whole so.
    usable = [pairs for pairs in found if pairs and pairs != whole and not any(map(decimals_in, chain(*pairs)))]
    return [[WrittenStep(*pair) for pair in pairs] for pairs in usable]


def for_parts(step: WrittenStep, background: Background) -> Background:
    """The background without what holds only for some values of a letter that the step binds."""
    bound, points = _bound_letters(step), _bound_points(step)

    def is_special(statement: Statement) -> bool:
        if isinstance(statement, Meaning):
            return statement.subject in bound
        if isinstance(statement, StatedLaw) or (isinstance(statement, FunctionMeaning) and statement.support):
            return bool(points)
        return isinstance(statement, Premise) and not bound.isdisjoint(statement.mentions)

    earlier = tuple(filterfalse(is_special, background.earlier))
    later = tuple(filterfalse(is_special, background.forthcoming))
    knowledge, supposed = background.knowledge.without(is_special), () if bound else background.supposed
    return replace(background, knowledge=knowledge, earlier=earlier, forthcoming=later, supposed=supposed)


def narrows_range(conditions: Sequence[Basic], step: WrittenStep) -> bool:
    """Whether the conditions of its parts leave out values that the step integrates or maximises over."""
    return any(name.name in _bound_points(step) for each in conditions for name in free_names(each))


def _bound_points(step: WrittenStep) -> set[str]:
    """The bound letters other than the indices of sequences."""
    return _bound_letters(step) - {part.text for side in step.sides for part in side.walk() if is_index(part)}


def _bound_letters(step: WrittenStep) -> set[str]:
    """The letters that the step sums, integrates, differentiates or maximises over."""
    places = (place for side in step.sides for node in side.walk() for place in variables_of(node))
    return {part.text for place in places for part in place.walk() if part.kind == "name"}


def variables_of(node: Node) -> Sequence[Node]:
    """Where a sum, an integral or a derivative names its variables."""
    if node.kind == "operator":
        lower = bare(node.children[0])
        return lower.children[:1] if lower.kind == "relation" else (lower,)
    places = {"integral": node.children[3:], "derivative": node.children[1:], "evaluated": node.children[1:]}
    return places.get(node.kind, ())


def _are_values(pair: tuple[Node, Node]) -> bool:
    return all(part.kind not in _NO_VALUES for part in pair)


def _pairs(left: Node, right: Node, by_place: bool) -> list[tuple[Node, Node]]:
    """The parts that differ. Unless they are paired `by_place`, all the terms or factors that do are one part."""
    left, right = bare(left), bare(right)
    if left == right:
        return []
    if (left.kind, left.text) != (right.kind, right.text) or any(map(_is_read_whole, (left, right))):
        return [(left, right)]
    own, other = _without_common(left, right)
    if left.kind in ("add", "product", "juxtaposed") and (len(own) != len(other) or (own[1:] and not by_place)):
        return [(joined(left.kind, own), joined(left.kind, other))] if own and other else [(left, right)]
    places = _places_of_values(left)
    differing = [k for k, pair in enumerate(zip(own, other, strict=False)) if pair[0] != pair[1]]
    if len(own) != len(other) or not all(k in places for k in differing):
        return [(left, right)]
    found = [pair for k in differing for pair in _pairs(own[k], other[k], by_place)]
    return found if all(map(_are_values, found)) else [(left, right)]


def _is_read_whole(node: Node) -> bool:
    """Whether the reach or the meaning of one child depends on the others: with dots, or after a sum over an index."""
    if has_dots(node):
        return True
    runs_on = node.kind == "add" and any(part.kind == "operator" for term in node.children[:-1] for part in term.walk())
    return runs_on and bool(free_index_letters(node))


def _without_common(left: Node, right: Node) -> tuple[list[Node], list[Node]]:
    """The children, without the terms that both have, or the factors with which both start or end."""
    own, other = [*left.children], [*right.children]
    if left.kind == "add":
        common = Counter(own) & Counter(other)
        return [*(Counter(own) - common).elements()], [*(Counter(other) - common).elements()]
    if left.kind in ("product", "juxtaposed"):
        for end in (0, -1):
            while own[1:] and other[1:] and own[end] == other[end]:
                del own[end], other[end]
    return own, other


def _places_of_values(node: Node) -> Sequence[int]:
    """The children that may be replaced by others of the same value."""
    if node.kind in _OF_VALUES:
        is_label = node.kind == "power" and name_of(node.children[0]) and node.children[1].kind == "group"
        return (0,) if is_label else range(len(node.children))
    if call := called(node):
        is_event = any(part.kind == "relation" for part in node.children[1].walk())
        return () if call.name.letter in _OF_SPELLINGS and not is_event else (1,)
    if node.kind == "subscript":
        return () if name_of(node) or not names_in(node.children[0]) else (0,)
    return {"operator": (2,), "integral": (2,), "derivative": (0,), "evaluated": (0,)}.get(node.kind, ())
