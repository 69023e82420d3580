"""The value of a formula at a point, in floating point, by the definition of each of its parts."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, reduce
from typing import Any

import numpy as np
from sympy import (
    Add,
    And,
    Basic,
    Contains,
    FiniteSet,
    Function,
    Indexed,
    Integral,
    Mul,
    Not,
    Or,
    Piecewise,
    Pow,
    Product,
    Rational,
    S,
    Sum,
    Symbol,
)
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational
from sympy.logic.boolalg import BooleanAtom

from symest.algebra.expr.binders import free_names, outermost
from symest.algebra.expr.conditions import Finite, Indicator, OnGrid, Whole
from symest.algebra.expr.reductions import Distinct, Maximum, Median, Minimum, OrderStatistic, Reduction
from symest.algebra.expr.values import Listed, Rows, Values
from symest.algebra.matrices.nodes import MatrixPredicate, is_matrix
from symest.algebra.numeric.numbers import FUNCTIONS as CERTIFIED
from symest.algebra.numeric.numbers import ball
from symest.checks import functions, matrices
from symest.checks.findings import Array, Uncheckable
from symest.checks.functions import is_whole, related, tied
from symest.checks.points import MAX_CELLS, THOROUGH, Point, affordable
from symest.checks.rules import double_exponential
from symest.model.law import Law
from symest.model.populations import Among
from symest.model.quantities import Quantity
from symest.model.tails import Deferred
from symest.model.variables import Definition, Variable

MAX_SERIES_TERMS = 600
# An event that fewer rows than this meet, or fail, is rare.
FEW_ROWS = 20
# A sum this small beside its terms is 0 but for rounding.
CANCELLED = 2e-14
# A sum of numbers that is this small beside its first term is worked out in higher precision.
MAX_LOSS = 1e-4
MANY_CELLS = 20_000


def value(node: Basic, point: Point) -> Array:
    """The value of a scalar or a matrix, in each row and for each value of the bound indices."""
    if not node.args and not node.is_Symbol and not is_matrix(node):
        return _number(node)
    varies = bool(point.bound) and not free_names(node).isdisjoint(point.bound)
    if not varies and node in point.known:
        return point.known[node]
    found = _rule(node.__class__)(node, point)
    point.computation.budget.spend(found.size * len(node.args))
    if varies:
        return found
    # Without the axes of the sums around it, the value serves at any depth.
    own_axes = 3 if is_matrix(node) else 1
    if found.ndim > own_axes and not isinstance(node, Quantity | Symbol):
        found = found.reshape(found.shape[-own_axes:])
    point.known[node] = found
    return found


def number(node: Basic, point: Point) -> float:
    """The value of something that is the same in every row."""
    found = value(node, point)
    if found.size != 1:
        raise Uncheckable(f"{node} is not a constant")
    return float(found.item())


def truth(condition: Basic, point: Point) -> Array:
    """Where a condition holds."""
    if point.computation.rounding is not None:
        # A disturbance would break the ties that a condition may be about.
        point = point.with_computation(replace(point.computation, rounding=None))
    holds = _truth(condition, point)
    _note_if_rare(holds, point)
    return holds


def _truth(condition: Basic, point: Point) -> Array:
    match condition:
        case BooleanAtom():
            return np.array([bool(condition)])
        case Relational() if not is_matrix(condition.lhs):
            return related(value(condition.lhs, point), condition.rel_op, value(condition.rhs, point))
        case And() | Or():
            join = np.logical_and if isinstance(condition, And) else np.logical_or
            return reduce(join, (_truth(part, point) for part in condition.args))
        case Not():
            return ~_truth(condition.args[0], point)
        case Whole():
            return is_whole(value(condition.args[0], point))
        case Finite():
            return np.array([True])
        case OnGrid():
            x, start, step, stop = (value(arg, point) for arg in condition.args)
            return is_whole((x - start) / step) & related(x, ">=", start) & related(x, "<=", stop)
        case Among() | Contains() if isinstance(condition, Among) or isinstance(condition.args[1], FiniteSet):
            return np.any(tied(value(condition.args[0], point)[..., None], _members(condition.args[1], point)), axis=-1)
        case MatrixPredicate():
            return matrices.has_property(condition, [value(arg, point) for arg in condition.args])
    raise Uncheckable(f"no definition of {type(condition).__name__}")


def _members(members: Any, point: Point) -> Array:
    if isinstance(members, Values) and members.numerators is not None:
        return rationals(members)
    return np.stack(np.broadcast_arrays(*(value(member, point) for member in members)), axis=-1)


@lru_cache(maxsize=64)
def rationals(values: Values) -> Array:
    """Rational values as floats."""
    assert values.numerators is not None
    return np.array([top / values.denominator for top in values.numerators])


def listed(values: Any, point: Point) -> Array:
    """A list of exact values as a sequence, with an axis for each subscript. Short rows end in NaN."""
    if isinstance(values, Rows):
        rows = [listed(row, point) for row in values.rows]
        padded = np.full((len(rows), *np.max([row.shape for row in rows], axis=0)), np.nan)
        for place, row in enumerate(rows):
            padded[(place, *map(slice, row.shape))] = row
        return padded
    if isinstance(values, Values) and values.numerators is not None:
        return rationals(values)[:, None]
    return np.stack(np.broadcast_arrays(*(value(item, point) for item in values)))


@lru_cache(maxsize=1 << 12)
def _number(node: Basic) -> Array:
    if node in (S.Infinity, S.NegativeInfinity, S.NaN):
        return np.array([float(node)])
    if not node.is_number:
        raise Uncheckable(f"no definition of {type(node).__name__}")
    found = _quotient(node) if node.is_Rational else float(ball(node))
    if node != 0 and not 1e-290 < abs(found) < 1e290:
        raise Uncheckable("a number is beyond floating point")
    return np.array([found])


def _quotient(fraction: Rational) -> float:
    return fraction.p / fraction.q if fraction.p.bit_length() < fraction.q.bit_length() + 1000 else math.inf


def _symbol(node: Symbol, point: Point) -> Array:
    if node in point.bound:
        return point.bound[node]
    if isinstance(node, Variable | Definition) and node.name in point.draws:
        found = point.draws[node.name]
        return found[0] if found.ndim == 2 and len(found) == 1 and not node.shape else found
    if isinstance(node, Definition) and not node.shape:
        return value(node.body, point.with_bound({}))
    if node not in point.constants:
        raise Uncheckable(f"{node} has no value")
    return point.constants[node]


def _term(node: Indexed, point: Point) -> Array:
    label, positions = node.base.label, [value(index, point) for index in node.indices]
    stored = point.draws if isinstance(label, Variable | Definition) else point.constants
    if label.name in stored:
        return _looked_up(stored[label.name], positions)
    if isinstance(label, Listed):
        return _looked_up(listed(label.values, point.with_bound({})), positions)
    if isinstance(label, Definition):
        return value(label.body, point.with_bound(dict(zip(label.positions, positions, strict=True))))
    raise Uncheckable(f"{label} has no values")


def _looked_up(terms: Array, positions: list[Array]) -> Array:
    if terms.ndim != len(positions) + 1:
        raise Uncheckable("a sequence has another number of subscripts")
    affordable(terms.shape[-1:], *(position.shape for position in positions))
    if len(positions) == 1 and _is_every_place(positions[0], len(terms)):
        return terms.reshape(*positions[0].shape[:-1], terms.shape[-1])  # which copies nothing
    # These take an undefined position to the first place.
    places = [np.fmin(np.fmax(k, 1), size).astype(np.int64) for k, size in zip(positions, terms.shape, strict=False)]
    inside = reduce(np.logical_and, map(np.equal, places, positions))
    if all(place.shape[-1] == 1 for place in places):
        found = terms[tuple(place[..., 0] - 1 for place in places)]
    else:
        found = terms[(*(place - 1 for place in places), np.arange(terms.shape[-1]))]
    return found if inside.all() else np.where(inside, found, np.nan)


def _is_every_place(places: Array, length: int) -> bool:
    return places.shape[-1] == 1 and places.size == length and bool((places.ravel() == np.arange(1, length + 1)).all())


def _sum_of_args(node: Add, point: Point) -> Array:
    terms = [value(arg, point) for arg in node.args]
    if len({term.ndim for term in terms}) > 1 or point.depth > 1:
        affordable(*(term.shape for term in terms))
    if not free_names(node) and node.is_number and not node.has(Sum, Integral, Product):
        total = reduce(np.add, terms)
        if np.all(np.abs(total) < MAX_LOSS * np.abs(terms[0])):
            # The terms of an exact answer may be huge and all but cancel, which floating point cannot follow.
            return np.full(total.shape, float(node.evalf(20).as_real_imag()[0]))
    if point.computation.rounding is not None:
        return reduce(np.add, map(point.computation.disturbed, terms))
    total = reduce(np.add, terms)
    if total.size > MANY_CELLS:
        # One bound for all the cells nearly always shows that none has cancelled, and needs no array of sizes.
        bound = CANCELLED * max(max(np.fmax.reduce(term, None), -np.fmin.reduce(term, None)) for term in terms[:-1])
        if np.isfinite(bound) and not np.any((total < bound) & (total > -bound) & (total != 0)):
            return total
    return _without_traces(total, reduce(np.maximum, map(np.abs, terms[:-1])))


def _without_traces(total: Array, size: Array) -> Array:
    """The total of terms of this size, with 0 wherever only a trace of rounding is left of them."""
    cancelled = np.abs(total) < CANCELLED * size
    return np.where(cancelled, 0.0, total) if cancelled.any() else total


def _product_of_args(node: Mul, point: Point) -> Array:
    factors = [value(arg, point) for arg in node.args]
    if point.depth > 1:
        affordable(*(factor.shape for factor in factors))
    product = reduce(np.multiply, factors)
    for arg, factor in zip(node.args, factors, strict=True):
        if isinstance(arg, Indicator):
            # What an indicator leaves out need not be defined.
            product = np.where(factor == 0, 0.0, product)
    return product


def _power(node: Pow, point: Point) -> Array:
    if isinstance(node.base, Product) and not node.exp.is_Integer:
        # The root is taken term by term, since a long product is beyond floating point.
        terms, inside = terms_of(node.base, point)
        if inside is None and (terms >= 0).all():
            return np.exp(np.log(terms).sum(axis=0) * value(node.exp, point))
    base = value(node.base, point)
    if node.exp.is_Integer and 0 < abs(node.exp.p) <= 4:
        power = np.multiply(base, base if abs(node.exp.p) > 1 else 1.0, dtype=float)
        if abs(node.exp.p) > 2:
            power *= base if abs(node.exp.p) == 3 else power
        return power if node.exp.p > 0 else 1 / np.where(power == 0, np.nan, power)
    exponent = functions.snapped(value(node.exp, point))
    power = np.where((base == 0) & (exponent < 0), np.nan, point.computation.disturbed(base) ** exponent)
    return _noting_growth(power, point)


def _function(node: Function, point: Point) -> Array:
    if node.is_number and all(arg.is_Rational for arg in node.args) and node.func in CERTIFIED:
        # Its argument may be beyond floating point, as in the logarithm of a factorial.
        return _number(node)
    if isinstance(node, AppliedUndef):
        raise Uncheckable("a function is not stated")
    args = [value(arg, point) for arg in node.args]
    function = functions.FUNCTIONS.get(node.func)
    if function is None:
        return functions.by_sympy(node.func, args)
    found = function(*args)
    if isinstance(node, functions.NOT_SMOOTH):
        _note_if_rare(found, point)
        return found
    return _noting_growth(point.computation.disturbed(found), point)


def _noting_growth(found: Array, point: Point) -> Array:
    """`found`, with a note if it is carried by a few rows, as exp(20 X) is. A simulation may miss its mean."""
    if found.shape[-1] > FEW_ROWS and point.computation.precision is THOROUGH:
        sizes = np.abs(found)
        if not np.all(sizes.max(axis=-1) < 0.01 * sizes.sum(axis=-1)):
            point.computation.hazards["explosive"] += 1
    return found


def _note_if_rare(found: Array, point: Point) -> None:
    """Note a value that is nearly always the same, as max(X - 9, 0) is, since the rows say little about the rest."""
    if found.shape[-1] > FEW_ROWS:
        others = np.count_nonzero(found != found.flat[0])
        others = min(others, found.size - others) if found.dtype == bool else others
        point.computation.hazards.update({"rare": int(others < FEW_ROWS), "unseen": int(others == 0)})


def _cases(node: Piecewise, point: Point) -> Array:
    found: Array = np.array([np.nan])
    open_rows: Array = np.array([True])
    for piece, condition in node.args:
        holds = open_rows & truth(condition, point)
        if holds.any():
            found = np.where(holds, value(piece, point), found)
        open_rows = open_rows & ~holds
    return found


def terms_of(node: Basic, point: Point) -> tuple[Array, Array | None]:
    """The terms of a sum or a reduction along the first axis, and, if its range varies, which of them are in it."""
    body, (index, *ends) = outermost(node)
    low, high = (functions.snapped(value(end, point)) for end in ends)
    first, last = np.nanmin(low), np.nanmax(high)
    if last == np.inf and isinstance(node, Sum):
        last = first + MAX_SERIES_TERMS * (1 if point.computation.rounding is None else 2)
    if not (is_whole(first) and np.isfinite(first + last) and last - first < MAX_CELLS):
        raise Uncheckable("a range cannot be listed")
    inner = point.along(index, np.arange(first, max(first, last) + 1))
    positions, terms = inner.bound[index], value(body, inner)
    own_axes = 2 if is_matrix(body) else 0
    shape = np.broadcast_shapes((*positions.shape, *(1,) * own_axes), terms.shape)
    affordable(shape)
    terms = np.broadcast_to(terms, shape)
    if low.size == high.size == 1 and last >= first:
        return terms, None
    inside = (positions >= low) & (positions <= high)
    return terms, inside.reshape(*inside.shape, *(1,) * own_axes)


def _sum(node: Sum, point: Point) -> Array:
    terms, inside = terms_of(node, point)
    if node.args[-1][2] is S.Infinity:
        point.computation.methods.add("quadrature")
        # Far out a term may overflow in its parts, though it is tiny.
        usable = np.isfinite(terms).reshape(len(terms), -1).all(axis=1)
        count = len(terms) if usable.all() else int(np.argmin(usable))
        terms, inside = terms[:count], None if inside is None else inside[:count]
        if count < 20 or np.any(np.abs(terms[-5:]).sum(axis=0) > 1e-14 * np.abs(terms).sum(axis=0)):
            raise Uncheckable("a series converges too slowly")
    terms = terms if inside is None else np.where(inside, terms, 0.0)
    if point.computation.rounding is not None:
        return point.computation.disturbed(terms).sum(axis=0)
    total = terms.sum(axis=0)
    if terms.size and terms.min() >= 0:
        return total
    return _without_traces(total, np.abs(terms).sum(axis=0))


def _product(node: Product, point: Point) -> Array:
    terms, inside = terms_of(node, point)
    return _noting_growth((terms if inside is None else np.where(inside, terms, 1.0)).prod(axis=0), point)


def _reduction(node: Reduction, point: Point) -> Array:
    terms, inside = terms_of(node, point)
    if inside is not None:
        if not isinstance(node, Maximum | Minimum):
            raise Uncheckable("the size of a sample varies")
        terms = np.where(inside, terms, -np.inf if isinstance(node, Maximum) else np.inf)
    if isinstance(node, Maximum | Minimum):
        return terms.max(axis=0) if isinstance(node, Maximum) else terms.min(axis=0)
    ordered = np.sort(terms, axis=0)
    if isinstance(node, Median):
        found = (ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2
    elif isinstance(node, OrderStatistic):
        found = functions.kth_smallest(ordered, value(node.rank, point))
    elif isinstance(node, Distinct):
        found = functions.count_distinct(ordered)
    else:
        raise Uncheckable(f"no definition of {type(node).__name__}")
    return np.where(np.isnan(ordered[-1]), np.nan, found)


def _integral(node: Integral, point: Point) -> Array:
    body, limits = outermost(node)
    if len(limits) != 3:
        raise Uncheckable("an integral has no limits")
    low, high = (number(end, point) for end in limits[1:])
    if math.isnan(low - high) or low == high:
        return np.array([low - high])
    nodes, weights = double_exponential(min(low, high), max(low, high), 400 if point.depth else 1600)
    inner = point.along(limits[0], nodes)
    terms = weights.reshape(inner.bound[limits[0]].shape) * value(body, inner)
    terms = terms[np.isfinite(terms).reshape(len(terms), -1).all(axis=1)]
    size = np.abs(terms).sum(axis=0)
    unsettled = np.abs(terms[::2].sum(axis=0) - terms[1::2].sum(axis=0)) + 1e3 * np.abs(terms[[0, -1]]).sum(axis=0)
    if np.any(unsettled > 1e-9 * size) or body.has(Indicator, Piecewise) or not size.all():
        raise Uncheckable("an integral converges too slowly")
    point.computation.methods.add("quadrature")
    return math.copysign(1, high - low) * terms.sum(axis=0)


def _matrix(node: Basic, point: Point) -> Array:
    return matrices.value(node, point, value, terms_of)


def _deferred(node: Deferred, point: Point) -> Array:
    """The engine's own number for a tail or a critical value. The check of a test holds that to its definition."""

    def exact(part: Basic) -> Rational:
        return Rational(f"{number(part, point):.14g}")

    def in_numbers(part: Basic) -> Basic:
        if not isinstance(part, Law):
            return exact(part)
        return part.func(*map(exact, part.args)) if free_names(part) else part

    return _number(node.func(*map(in_numbers, node.args)))


def _unknown(node: Basic, point: Point) -> Array:
    raise Uncheckable(f"no definition of {type(node).__name__}")


_RULES: tuple[tuple[Any, Callable[[Any, Point], Array]], ...] = (
    (Quantity, lambda node, point: point.computation.define(point, node)),
    (matrices.NODES, _matrix),
    (Deferred, _deferred),
    (Symbol, _symbol),
    (Indexed, _term),
    (Add, _sum_of_args),
    (Mul, _product_of_args),
    (Pow, _power),
    (Indicator, lambda node, point: truth(node.condition, point).astype(float)),
    (Piecewise, _cases),
    (Sum, _sum),
    (Product, _product),
    (Integral, _integral),
    (Reduction, _reduction),
    ((Function, *functions.NOT_SMOOTH), _function),
)


@lru_cache(maxsize=256)
def _rule(kind: type) -> Callable[[Any, Point], Array]:
    return next((rule for kinds, rule in _RULES if issubclass(kind, kinds)), _unknown)
