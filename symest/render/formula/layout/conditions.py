"""Relations, events and facts. A named condition is put in words."""

import re
from collections.abc import Iterable

from sympy import Add, Basic, Contains, Expr, Interval, Mod, S, Symbol, default_sort_key
from sympy.core.relational import Relational
from sympy.logic.boolalg import And, BooleanAtom, Not, Or

from symest.algebra.expr.conditions import Finite, OnGrid, Predicate, Whole
from symest.model.context import Fact, Identical, Independent, Occurs
from symest.model.populations import Among
from symest.model.quantities import is_random
from symest.model.variables import Definition, Variable, label_of
from symest.render.formula.boxes import (
    DOTS,
    Box,
    Fence,
    Glyph,
    Level,
    Prose,
    Row,
    Scripts,
    Sign,
    joined,
    phrase,
    raised,
)
from symest.render.formula.conventions import current
from symest.render.formula.layout.core import box_of, listing
from symest.render.formula.layout.order import has_minus

SIGNS = {
    "==": "=", "=": "=", "!=": "≠", "<": "<", "<=": "≤", ">": ">", ">=": "≥",
    "~": "∼", "->": "→", "propto": "∝", "approx": "≈",
}  # fmt: skip
_REVERSED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}


def related(left: Box, sign: str, right: Box) -> Row:
    return Row((left, Sign(sign), right), Level.RELATION)


@box_of.register
def _relation(node: Relational) -> Box:
    left, operator, right = node.lhs, node.rel_op, node.rhs
    if left.is_number and not right.is_number:
        left, operator, right = right, _REVERSED[operator], left
    if right.is_Rational and isinstance(left, Expr) and all(map(has_minus, Add.make_args(left))):
        left, operator, right = -left, _REVERSED[operator], -right
    if (
        operator == "=="
        and right == 0
        and isinstance(left, Add)
        and is_random(left)
        and left.as_coeff_Add()[1].is_Indexed
    ):
        # An indicator's normal form writes X = 1 as X - 1 = 0.
        right, left = -left.as_coeff_Add()[0], left.as_coeff_Add()[1]
    if isinstance(left, Mod) and left.args[1] == 2 and right in (0, 1) and operator in ("==", "!="):
        return phrase(box_of(left.args[0]), " is odd" if (right == 1) == (operator == "==") else " is even")
    return related(box_of(left), SIGNS[operator], box_of(right))


@box_of.register
def _and(node: And) -> Box:
    if all(map(_is_named_event, node.args)):
        return joined(map(_operand, node.args), Sign("∩"))
    return joined(conjuncts(sorted(node.args, key=default_sort_key)), Prose(" and "))


def conjuncts(conditions: Iterable[Basic]) -> list[Box]:
    """The conditions one by one, with a lower and an upper bound on the same thing chained: 0 < p < 1."""
    waiting, boxes = list(conditions), []
    for whole in [condition for condition in waiting if isinstance(condition, Whole)]:
        boxes += _counted(whole, waiting)
    while waiting:
        chain = [waiting.pop(0)]
        while links := [other for other in waiting if _leads_to(chain[-1], other) or _leads_to(other, chain[0])]:
            waiting.remove(links[0])
            chain.insert(len(chain) if _leads_to(chain[-1], links[0]) else 0, links[0])
        boxes.append(_chained(chain) if chain[1:] else _operand(chain[0]))
    return boxes


def _counted(whole: Whole, conditions: list[Basic]) -> list[Box]:
    """x ∈ {0, 1, …, m}, for a whole x with these bounds. The conditions that it says are taken off the list."""
    (x,) = whole.args
    weak = [part for part in conditions if isinstance(part, Relational) and part.rel_op in ("<=", ">=")]
    low = next((part for part in weak if part.gts == x and part.lts.is_Integer), None)
    high = next((part for part in weak if part.lts == x and (part.gts.is_Integer or part.gts.is_Symbol)), None)
    if low is None or (high is not None and high.gts.is_Integer and high.gts < low.lts):
        return []
    conditions[:] = [part for part in conditions if part not in (whole, low, high)]
    return [related(box_of(x), "∈", Fence(joined(_members(low.lts, None if high is None else high.gts)), "{}"))]


def _members(first: Basic, last: Basic | None) -> list[Box]:
    """The whole numbers from `first` to `last`, or without end: listed if they are few, and else with dots."""
    if last is not None and last.is_Integer and last - first < 4:
        return [box_of(value) for value in range(first, last + 1)]
    start = [box_of(first), box_of(first + 1), DOTS]
    return start if last is None else [*start, box_of(last)]


def _leads_to(low: Basic, high: Basic) -> bool:
    """Whether they are inequalities, and the greater side of the first is the lesser side of the second."""
    if not all(isinstance(part, Relational) and part.rel_op not in ("==", "!=") for part in (low, high)):
        return False
    return low.gts == high.lts and not low.gts.is_number


def _chained(chain: list[Basic]) -> Box:
    links = (box for part in chain for box in (Sign("≤" if "=" in part.rel_op else "<"), box_of(part.gts)))
    return Row((box_of(chain[0].lts), *links), Level.RELATION)


@box_of.register
def _or(node: Or) -> Box:
    between = Sign("∪") if all(map(_is_named_event, node.args)) else Prose(" or ")
    return joined(map(_operand, sorted(node.args, key=default_sort_key)), between)


@box_of.register
def _not(node: Not) -> Box:
    (inner,) = node.args
    if _is_named_event(inner):
        return raised(_operand(inner), Glyph("c"))
    if isinstance(inner, Whole):
        return phrase(box_of(inner.args[0]), " is not an integer")
    return phrase("not ", Fence(box_of(inner)))


def _operand(condition: Basic) -> Box:
    box = box_of(condition)
    is_chain = isinstance(box, Row) and not any(isinstance(part, Prose) for part in box.parts)
    return Fence(box) if isinstance(condition, And | Or) and (not is_chain or _is_named_event(condition)) else box


def _is_named_event(condition: Basic) -> bool:
    return isinstance(condition, Occurs) or (
        isinstance(condition, And | Or | Not) and all(map(_is_named_event, condition.args))
    )


@box_of.register
def _truth(node: BooleanAtom) -> Box:
    return Prose("always" if node else "never")


@box_of.register
def _predicate(node: Predicate) -> Box:
    """The class's name is the property: PositiveDefinite(V) reads "V is positive definite"."""
    words = re.sub(r"(?<=.)(?=[A-Z])", " ", type(node).__name__).lower()
    verb = "has" if words.endswith("rank") else "is" if len(node.args) == 1 else "are"
    return phrase(joined(map(box_of, node.args)), f" {verb} {words}")


@box_of.register
def _whole(node: Whole) -> Box:
    name, shift = (2 * node.args[0]).as_coeff_Add()[::-1]
    if name in current().whole and shift.is_Integer:
        return phrase(box_of(name), " is odd" if shift % 2 else " is even")
    return phrase(box_of(node.args[0]), " is an integer")


@box_of.register
def _finite(node: Finite) -> Box:
    return phrase(box_of(node.args[0]), " is finite")


@box_of.register
def _occurs(node: Occurs) -> Box:
    return box_of(node.args[0])


@box_of.register
def _on_grid(node: OnGrid) -> Box:
    value, start, step, stop = node.args
    points = [box_of(start), box_of(start + step), DOTS, *([] if stop is S.Infinity else [box_of(stop)])]
    return related(box_of(value), "∈", Fence(joined(points), "{}"))


@box_of.register
def _among(node: Among) -> Box:
    value, values = node.args
    return related(box_of(value), "∈", Fence(listing(len(values), lambda k: box_of(values[k])), "{}"))


@box_of.register
def _contains(node: Contains) -> Box:
    return related(box_of(node.args[0]), "∈", box_of(node.args[1]))


@box_of.register
def _interval(node: Interval) -> Box:
    return Fence(joined(map(box_of, (node.start, node.end))), "[("[bool(node.left_open)] + "])"[bool(node.right_open)])


@box_of.register
def _independent(node: Independent | Identical) -> Box:
    names = [_all_draws(part) for part in node.args]
    listed = names[0] if len(names) == 1 else phrase(joined(names[:-1]), " and ", names[-1])
    return phrase(listed, " are independent" if isinstance(node, Independent) else " have the same distribution")


def _all_draws(part: Basic) -> Box:
    label = label_of(part)
    if part.is_Indexed or not isinstance(label, Variable | Definition) or len(label.shape) != 1 or not is_random(label):
        return box_of(part)
    return joined([Scripts(box_of(label), box_of(1)), DOTS, Scripts(box_of(label), box_of(label.size))])


@box_of.register
def _fact(node: Fact) -> Box:
    statement = box_of(node.statement)
    if node.where is not S.true:
        return phrase(statement, " for ", box_of(node.where))
    indices: tuple[Symbol, ...] = node.indices
    return phrase(statement, " for all ", joined(map(box_of, indices))) if indices else statement
