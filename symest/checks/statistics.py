"""What the form of a statistic shows: which draws it uses, whether it is a polynomial, and whether it is smooth."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from sympy import (
    Add,
    Basic,
    Indexed,
    MatrixBase,
    MatrixSymbol,
    Mul,
    Piecewise,
    Pow,
    Sum,
    Symbol,
    Trace,
    Transpose,
    Tuple,
    ceiling,
    floor,
    sign,
)
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import BINDERS, free_names, outermost
from symest.algebra.expr.conditions import EVERY, Indicator
from symest.algebra.expr.reductions import CountDistinct, Distinct, KthSmallest, Reduction
from symest.algebra.matrices.nodes import Column, Entry, Scalar
from symest.checks.arrays import cells_of, positions_of
from symest.checks.findings import Array, Uncheckable
from symest.checks.formulas import value
from symest.checks.functions import NOT_SMOOTH
from symest.checks.points import Point
from symest.model.quantities import OLS, WLS, Estimation, components, is_random
from symest.model.variables import POSITIONS, Definition, Variable, is_whole_sequence, label_of, variables_in
from symest.model.vectors import MatrixValued

_LINEAR = (Add, Sum, Tuple, Transpose, Trace, Scalar, Entry, Column, MatrixBase, MatrixValued)


def draws_used(statistics: Basic, point: Point) -> dict[Variable, tuple[int, ...] | None]:
    """The positions of the draws of each variable that `statistics` need; None where their number is random.

    Variables that are drawn together are listed under the first of them.
    """
    subscripts: dict[Variable, set[Basic | None]] = {}
    for variable, subscript in _subscripts(statistics, frozenset([EVERY])):
        subscripts.setdefault(variable.components[0], set()).add(subscript)
    return {variable: _positions(variable, subscripts[variable], point) for variable in sorted(subscripts, key=_order)}


def _order(variable: Variable) -> str:
    return variable.name


def _positions(variable: Variable, subscripts: set[Basic | None], point: Point) -> tuple[int, ...] | None:
    if is_random(Tuple(*variable.shape)):
        return None
    if None in subscripts:
        return tuple(range(1, len(cells_of(variable, point)) + 1))
    size = value(variable.shape[0], point.with_bound({})).item()
    places = sorted({value(subscript, point).item() for subscript in subscripts})
    if not all(1 <= place <= size and place == np.rint(place) for place in places):
        raise Uncheckable("a draw is not in its sample")
    return tuple(map(round, places))


@lru_cache(maxsize=1 << 10)
def _subscripts(node: Basic, bound: frozenset[Basic]) -> frozenset[tuple[Variable, Basic | None]]:
    return frozenset(_each_subscript(node, bound))


def _each_subscript(node: Basic, bound: frozenset[Basic]) -> Iterator[tuple[Variable, Basic | None]]:
    """Each variable with a fixed subscript that it has, or with None for all its draws."""
    if not is_random(node):
        return
    label = label_of(node)
    if isinstance(node, Estimation):
        yield from ((variable, None) for variable in variables_in(node))
    elif isinstance(label, Definition):
        yield from _subscripts(label.body, frozenset(POSITIONS))
    elif isinstance(label, Variable):
        fixed = isinstance(node, Indexed) and len(node.indices) == 1 and not is_random(node.indices[0])
        yield label, node.indices[0] if fixed and bound.isdisjoint(free_names(node.indices[0])) else None
    else:
        limits = [arg[0] for arg in node.args[1:] if isinstance(arg, Tuple)] if isinstance(node, BINDERS) else []
        for arg in node.args:
            yield from _subscripts(arg, bound.union(limits))
    if isinstance(node, Indexed):
        yield from _subscripts(Tuple(*node.indices), bound)


@lru_cache(maxsize=1 << 10)
def degree_of(node: Basic) -> int | None:
    """The degree of a polynomial in the draws; None for any other statistic."""
    if not is_random(node):
        return 0
    if label_of(node) is not None:
        return _degree_of_name(node)
    if isinstance(node, OLS | WLS):
        linear = all(isinstance(part, Symbol | MatrixSymbol) for part in components(node.target))
        return _highest([degree_of(sample) for sample in node.samples]) if linear else None
    if isinstance(node, Sum) and is_random(Tuple(*node.args[1:])):
        return None
    degrees = [degree_of(arg) for arg in node.args]
    if isinstance(node, _LINEAR):
        return _highest(degrees)
    if isinstance(node, Mul) and None not in degrees:
        return sum(filter(None, degrees))
    if isinstance(node, Pow) and node.exp.is_Integer and node.exp > 0 and degrees[0] is not None:
        return degrees[0] * int(node.exp)
    return None


def _degree_of_name(name: Basic) -> int | None:
    label = label_of(name)
    if isinstance(name, Indexed) and is_random(Tuple(*name.indices)):
        return None
    if isinstance(label, Definition):
        return degree_of(label.body)
    # A joint table is drawn by the number of its row, in which a component is no polynomial.
    return 1 if isinstance(label, Variable) and len(label.components) == 1 else None


def _highest(degrees: list[int | None]) -> int | None:
    return None if None in degrees else max(filter(None, degrees), default=0)


@lru_cache(maxsize=1 << 10)
def is_symmetric(node: Basic, indices: frozenset[tuple[Symbol, Basic]] = frozenset()) -> bool:
    """Whether the draws enter only through sums over a whole sample, so that their order cannot matter.

    `indices` has the index and the upper limit of each sum around the node.
    """
    if not is_random(node):
        return free_names(node).isdisjoint(index for index, _ in indices)
    if isinstance(node, Indexed):
        label = node.base.label
        return isinstance(label, Variable) and len(label.shape) == 1 and (*node.indices, *label.shape) in indices
    if isinstance(node, Sum):
        body, (index, low, high) = outermost(node)
        outer = frozenset(pair for pair in indices if pair[0] != index)
        return (
            low == 1
            and not is_random(high)
            and is_symmetric(high, indices)
            and is_symmetric(body, outer | {(index, high)})
        )
    return isinstance(node, Add | Mul | Pow | Tuple) and all(is_symmetric(arg, indices) for arg in node.args)


def _random_parts(node: Basic) -> Iterator[Basic]:
    if is_random(node):
        yield node
        for part in [node.body] if isinstance(node, Definition) else node.args:
            yield from _random_parts(part)


@lru_cache(maxsize=1 << 10)
def is_smooth(statistics: Basic) -> bool:
    """Whether nothing in them jumps or has a corner as the draws move."""
    rough = (Indicator, Piecewise, Reduction, KthSmallest, CountDistinct, *NOT_SMOOTH)
    return not any(
        isinstance(part, rough) or (isinstance(part, Boolean) and not part.is_Symbol)
        for part in _random_parts(statistics)
    )


@lru_cache(maxsize=1 << 10)
def is_discrete(statistic: Basic) -> bool:
    """Whether its values can be counted."""
    if not is_random(statistic) or isinstance(statistic, Indicator | floor | ceiling | sign | Distinct):
        return True
    if isinstance(statistic, Variable):
        return statistic.law is not None and statistic.law.discrete
    return all(map(is_discrete, [statistic.body] if isinstance(statistic, Definition) else statistic.args))


def has_only_densities(statistic: Basic) -> bool:
    """Whether none of its variables is discrete."""
    return not any(map(is_discrete, variables_in(statistic)))


def terms_in(statistics: Tuple, point: Point) -> Array:
    """The values of some statistics and of the terms of whole samples, along the first axis."""
    columns: list[Array] = []
    for part in statistics:
        label = label_of(part)
        if is_whole_sequence(part) and not part.is_Matrix:
            assert isinstance(label, Variable | Definition)
            places = np.arange(1, len(cells_of(label, point)) + 1)
            columns += list(value(label.at(), positions_of(label, places, point)))
        else:
            found = value(part, point)
            columns += list(found.reshape(len(found), -1).T)
    return np.stack(np.broadcast_arrays(*columns))
