"""The constants that a problem leaves open, found wherever they stand: in a formula, a law, a size or a definition."""

from collections.abc import Iterator
from functools import lru_cache
from typing import TypeAlias

from sympy import Basic, Indexed, MatrixSymbol, Symbol, Tuple

from symest.algebra.expr.binders import BINDERS, free_names, outermost
from symest.algebra.expr.conditions import EVERY_AXIS
from symest.algebra.expr.values import Label, Listed, Values
from symest.frozen import frozen
from symest.model.quantities import is_random
from symest.model.variables import POSITIONS, Definition, Variable, label_of


@frozen
class OpenSequence:
    """A sequence of constants whose terms are not given."""

    name: str
    subscripts: int


@frozen
class Extent:
    """A size, the end of a sum or a subscript: the sequences must be at least this long."""

    length: Basic


Constant: TypeAlias = Symbol | OpenSequence | MatrixSymbol


def key_of(constant: Constant) -> Symbol | str:
    """What a point keeps its value under."""
    return constant if isinstance(constant, Symbol) else constant.name


@lru_cache(maxsize=1 << 12)
def parts_of(node: Basic, bound: frozenset[Symbol] = frozenset(EVERY_AXIS)) -> frozenset[Constant | Extent]:
    """The open constants and the extents in `node`."""
    return frozenset(_parts(node, bound))


@lru_cache(maxsize=1 << 12)
def constants_in(node: Basic) -> frozenset[Constant]:
    """The open constants in `node`."""
    return frozenset(part for part in parts_of(node) if not isinstance(part, Extent))


def _parts(node: Basic, bound: frozenset[Symbol]) -> Iterator[Constant | Extent]:
    label = label_of(node)
    if isinstance(label, Variable | Definition | Listed):
        yield from _parts_of_label(label)
    elif isinstance(node, Indexed):
        yield OpenSequence(node.base.name, len(node.indices))
    elif isinstance(node, MatrixSymbol) or (isinstance(node, Symbol) and node not in bound):
        yield node
    if isinstance(node, BINDERS):
        body, (index, *ends) = outermost(node)
        yield from parts_of(body, bound | {index})
        yield from parts_of(Tuple(*ends, *(arg for arg in node.args[2:] if not isinstance(arg, Tuple))), bound)
        yield from _extents(ends[1:], bound)
        return
    if isinstance(node, Indexed):
        yield from _extents(node.indices, bound)
    for arg in node.args if label is None else node.args[1:]:
        yield from parts_of(arg, bound)


def _parts_of_label(label: Variable | Definition | Listed) -> Iterator[Constant | Extent]:
    if isinstance(label, Listed):
        if label.values.numerators is None:
            yield from parts_of(Tuple(*label.values))
        return
    bound = frozenset(POSITIONS)
    for part in label.content:
        yield from parts_of(part, bound)
    yield from _extents(list(label.shape), bound)


def _extents(lengths: list[Basic], bound: frozenset[Symbol]) -> Iterator[Extent]:
    for length in lengths:
        plain = not length.has(Indexed, Tuple) and not is_random(length)
        if plain and bound.isdisjoint(free_names(length)) and length.is_finite is not False:
            yield Extent(length)


@lru_cache(maxsize=1 << 12)
def height_of(node: Basic) -> int:
    """The largest numerator or denominator in `node`, or in the laws, definitions and values of its names."""
    if node.is_Rational:
        return max(abs(node.p), node.q)
    if isinstance(node, Values):
        if node.numerators is None:
            return max(map(height_of, node))
        return max(node.denominator, *map(abs, node.numerators))
    # The rest of a variable's content is only flags.
    parts = node.content[:2] if isinstance(node, Label) else node.args
    return max(map(height_of, parts), default=0)
