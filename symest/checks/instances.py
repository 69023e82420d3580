"""Small instances of a problem: numbers for its open constants that meet every condition, and a sample."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
from sympy import Basic, Eq, Indexed, MatrixSymbol, Rational, Symbol, Tuple

from symest.algebra.expr.binders import free_names
from symest.algebra.expr.conditions import EVERY, EVERY_AXIS, OnGrid, Whole
from symest.algebra.expr.values import Values
from symest.algebra.matrices import nodes
from symest.checks.constants import Constant, OpenSequence, constants_in, key_of
from symest.checks.findings import Array, Uncheckable, UnsuitableInstance
from symest.checks.formulas import listed, value
from symest.checks.laws import law_at
from symest.checks.matrices import shape_at
from symest.checks.outcomes import simulate
from symest.checks.points import Computation, Point
from symest.checks.space import Space, key_of_given, unobserved
from symest.checks.statistics import draws_used
from symest.checks.unknowns import packed, unpacked, zero_near
from symest.frozen import frozen
from symest.model.quantities import is_random
from symest.model.variables import label_of, names_within


@frozen
class InstanceSizes:
    """The whole numbers are chosen near `size`, and the others from `reals`.

    With a `sign`, as many of those as can be have that sign. A plan that is `spare` is tried only if others say little.
    """

    size: int
    reals: tuple[float, ...]
    sign: int | None = None
    spare: bool = False


_TYPICAL = (0.35, 0.6, 0.45, 0.7, 0.3, 0.15, 1.3, 1.7, 2.25, 2.6, 3.4)
_NEGATIVE = (-1.0, -0.6, -2.5, -1.4, 0.25, 0.8, 1.0, 1.5)
# Large shapes make for light tails.
_LARGE = (0.4, 0.55, 0.2, 4.5, 5.25, 6.5, 7.75, 9.5)
_ANY_REAL = (*_TYPICAL, *_NEGATIVE, *_LARGE, 0.0, 0.02, 0.05, 0.1, -0.3, -4.0, 15.0, 40.0)
# Defects hide at the smallest size, and at negative and zero parameters.
AT_THE_EDGES = (InstanceSizes(0, _NEGATIVE, sign=-1), InstanceSizes(2, (0.0, 0.4, 0.75, 1.6), sign=0))
_SPARE = (
    InstanceSizes(6, _LARGE, spare=True),
    InstanceSizes(2, _TYPICAL, spare=True),
    InstanceSizes(11, _TYPICAL, spare=True),
)
PLANS = (InstanceSizes(3, _TYPICAL), *AT_THE_EDGES, *_SPARE)
CANDIDATES, TRIES = 160, 5
MAX_TERMS = 10_000
MAX_POOLS = 512
_POOLS: dict[tuple[Any, ...], Array] = {}


class Instances(Space):
    """The points of a space that plans lead to, each with a sample for what is not observed."""

    def __init__(self, *space: Any, define: Callable[[Point, Any], Array]) -> None:
        super().__init__(*space)
        self._computation = Computation(define, tied=self.tied, restricted=free_names(Tuple(*self.facts)))
        self._drawn = Tuple(*(part for part in (self.about, *self.late) if is_random(part)))
        self._hidden = unobserved(self._drawn, frozenset(self.data))

    def point_for(self, plan: InstanceSizes) -> Point | None:
        """The instance that a plan leads to, if there is one."""
        rng = np.random.default_rng(plan.size)
        for point in self._candidates(plan, rng):
            if plan.sign == 0 and all(point.constants[name] != 0 for name in self.scalars):
                break
            with suppress(UnsuitableInstance):
                return self._completed(point, plan, rng)
        return None

    @property
    def is_open(self) -> bool:
        """Whether there is anything to choose, so that there are several instances."""
        return bool({*self.open} - self.idle or self._hidden)

    def _with_given(self, point: Point, numeric: bool) -> Point:
        """The point with the given values and data that are plain numbers, or else with those that are formulas."""
        random = {name.name for name in names_within(self.everything) if is_random(name)} if self.data else set()
        values = {
            key_of_given(pair): value(pair[1], point) for pair in self.values.items() if pair[1].is_number == numeric
        }
        columns = {name: listed(column, point) for name, column in self.data.items() if _is_numeric(column) == numeric}
        point = point.with_draws({**point.draws, **{name: columns[name] for name in columns.keys() & random}})
        return point.with_constants(values | {name: columns[name] for name in sorted(columns.keys() - random)})

    def _candidates(self, plan: InstanceSizes, rng: np.random.Generator) -> Iterator[Point]:
        """Points whose scalars meet the conditions that are about scalars alone, the nearest to the plan first."""
        start = self._with_given(Point(self._computation, {}), numeric=True)
        if not self.scalars:
            yield from [start] * (TRIES if self.is_open else 1)
            return
        rows, distance = self._random_rows(plan, start, rng)
        known = {*self.scalars, *start.constants}
        plain = [c for c in self.needed if EVERY not in free_names(c) and not self._is_to_solve(c)]
        early = [c for c in (*plain, *self.supports) if known.issuperset(map(key_of, constants_in(c)))]
        met = np.broadcast_to(self.meets(early, start.with_constants(rows)), CANDIDATES)
        order = np.argsort(distance, kind="stable")
        for row in order[met[order]][:TRIES]:
            yield start.with_constants({name: column[row] for name, column in rows.items()})

    def _random_rows(
        self, plan: InstanceSizes, start: Point, rng: np.random.Generator
    ) -> tuple[dict[Symbol, Array], Array]:
        """Random values for each scalar, and how far each row of them is from the plan."""
        pools = {name: self._pool(name, plan, start) for name in self.scalars}
        rows = {name: pool[rng.integers(len(pool), size=CANDIDATES)] for name, pool in pools.items()}
        distance = np.zeros(CANDIDATES)
        for name, target in self._targets(plan).items():
            nearest = pools[name][np.argmin(np.abs(pools[name] - target))]
            rows[name] = np.where(rng.random(CANDIDATES) < 0.45, nearest, rows[name])
            distance += np.abs(rows[name] - target)
        if plan.sign is not None:
            distance += 0.4 * np.sum(np.sign(list(rows.values())) != plan.sign, axis=0)
        # Two constants with one value would hide a mistake that swaps them.
        return rows, distance + 0.3 * np.sum(np.diff(np.sort(list(rows.values()), axis=0), axis=0) == 0, axis=0)

    def _targets(self, plan: InstanceSizes) -> dict[Symbol, int]:
        """A size for each whole number. They differ, and a design has fewer columns than rows."""
        oblong = [c for c in self.open if isinstance(c, MatrixSymbol) and c.cols not in (1, c.rows)]
        # With X in R^(n x p) and C in R^(p x n), either size may be the smaller, so the plans take turns.
        larger = oblong[PLANS.index(plan) % len(oblong)].rows if oblong else None
        columns = {matrix.cols for matrix in oblong} - {larger}
        wholes = [name for name in self.scalars if Whole(name) in self.conditions]
        wholes.sort(key=lambda name: all(name not in variable.shape for variable in self.variables))
        return {name: 2 if name in columns else plan.size + 2 * bool(columns) + k % 3 for k, name in enumerate(wholes)}

    def _pool(self, name: Any, plan: InstanceSizes, start: Point) -> Array:
        """The values for one constant, or for a term of one, that meet the conditions on it alone."""
        known = {key_of(name), *start.constants}
        own = [c for c in self.needed if name in constants_in(c) and known.issuperset(map(key_of, constants_in(c)))]
        own = [condition for condition in own if _is_termwise(condition, name)]
        supports = [c for c in self.supports if name in free_names(c)]
        if supports or any(free_names(condition) != {name} for condition in own):
            return self._pool_under(own, supports, name, plan, start)
        # Most names have the same few bounds in every question.
        if (pool := _POOLS.get(key := (name, plan, *own))) is None:
            if len(_POOLS) > MAX_POOLS:
                _POOLS.clear()
            pool = _POOLS[key] = self._pool_under(own, supports, name, plan, start)
        return pool

    def _pool_under(
        self, own: list[Basic], supports: list[Basic], name: Any, plan: InstanceSizes, start: Point
    ) -> Array:
        preferred = np.array(plan.reals)
        if any(isinstance(c, Whole) and label_of(c.args[0]) is not None for c in own):
            preferred = np.arange(17.0 if isinstance(name, Symbol) else 7.0)
        pool = np.concatenate([preferred, _ANY_REAL, _near_numbers(Tuple(*own)), _near_data(start) if supports else []])
        own += [c for c in supports if free_names(c).intersection(self.scalars) == {name}]
        terms = pool if isinstance(name, Symbol) else pool.reshape(*(1,) * name.subscripts, -1)
        met = np.broadcast_to(self.meets(own, start.with_constants({key_of(name): terms})), pool.shape)
        if not met.any():
            raise Uncheckable(f"no value of {name} was found")
        chosen = preferred[met[: len(preferred)]]
        return chosen if len(chosen) > 1 and not supports else pool[met]

    def _is_to_solve(self, condition: Basic) -> bool:
        return isinstance(condition, Eq | nodes.SameMatrix) and any(map(self._is_real, constants_in(condition)))

    def _is_real(self, name: Constant) -> bool:
        return name in self.open and not (isinstance(name, Symbol) and Whole(name) in self.conditions)

    def _completed(self, point: Point, plan: InstanceSizes, rng: np.random.Generator) -> Point:
        """The point with its sequences, its matrices and its sample. Raises UnsuitableInstance if a condition fails."""
        point = self._with_given(point, numeric=False)
        arrays = {name.name: self._array(name, point, plan, rng) for name in self.open if not isinstance(name, Symbol)}
        point = self._solved(point.with_constants(arrays))
        if not self.meets(self.needed, point).all():
            raise UnsuitableInstance("a condition fails")
        point = self._with_open_moments(point)
        if self._hidden:
            used = draws_used(self._drawn, point)
            used = {variable: used[variable] for variable in used if not self._hidden.isdisjoint(variable.components)}
            point = point.with_draws({**simulate(used, point, 1, int(rng.integers(1 << 30))), **point.draws})
        if not self.meets(self.late, point).all():
            raise UnsuitableInstance("a condition on the draws fails")
        return point

    def _with_open_moments(self, point: Point) -> Point:
        moments = {}
        for name in sorted(constants_in(self.everything) & self.derived.keys(), key=str):
            if name in self.values:
                raise Uncheckable("a value is given for a moment that the law does not state")
            variable, order = self.derived[name]
            law = law_at(variable.law, point).nodes(0)
            moments[name] = law.weights @ (law.values - law.weights @ law.values) ** order
        return point.with_constants(moments) if moments else point

    def _array(
        self, name: OpenSequence | MatrixSymbol, point: Point, plan: InstanceSizes, rng: np.random.Generator
    ) -> Array:
        if isinstance(name, MatrixSymbol):
            kinds = {type(c) for c in self.conditions if isinstance(c, nodes.MatrixPredicate) and c.args[0] == name}
            return _matrix(shape_at(name, point, value), kinds, rng)[None]
        shape = (*(self.extent(point),) * name.subscripts, 1)
        if np.prod(shape, dtype=float) > MAX_TERMS:
            raise Uncheckable("a sequence is too long")
        pool = self._pool(name, plan, point)
        return np.resize(rng.permutation(pool), shape) if name.subscripts == 1 else rng.choice(pool, shape)

    def _solved(self, point: Point) -> Point:
        """The point with its real constants moved to where the equations among the conditions hold."""
        equations = [condition for condition in self.needed if self._is_to_solve(condition)]
        if not equations:
            return point
        names = [name for name in self.open if self._is_real(name) and name in constants_in(Tuple(*equations))]
        solution = zero_near(self.excess(equations, names, point), packed(names, point), 1e-14)
        return unpacked(names, solution[:, None], point)


def _is_termwise(condition: Basic, name: Constant) -> bool:
    if isinstance(name, Symbol):
        return EVERY not in free_names(condition) and not (isinstance(condition, Eq) and not condition.lhs.is_Symbol)
    return EVERY in free_names(condition) and all(
        term.indices == EVERY_AXIS[: len(term.indices)] for term in condition.atoms(Indexed)
    )


@lru_cache(maxsize=256)
def _near_numbers(conditions: Basic) -> Array:
    """The numbers in the conditions, with some beside and between them."""
    numbers = np.array(sorted(float(number) for number in conditions.atoms(Rational))[:40])
    grids = [[float(arg) for arg in grid.args[1:3]] for grid in conditions.atoms(OnGrid) if grid.args[2].is_number]
    on_grids = [start + step * k for start, step in grids for k in (1, 2, 3, 7, 13, 37)]
    between = [numbers[:-1] + share * np.diff(numbers) for share in (0.3, 0.55, 0.8)]
    return np.concatenate([*(numbers + shift for shift in (0, 1, 2, -1, 0.5, -0.5)), *between, on_grids])


def _near_data(point: Point) -> Array:
    """Values about the least and the greatest of the data, where the end of a support may lie."""
    ends = np.array([end(terms) for terms in point.draws.values() for end in (np.nanmin, np.nanmax)])
    return np.concatenate([ends * factor + shift for factor in (1, 0.6) for shift in (-2, -0.3, 0.3, 2)])


def _is_numeric(column: Values) -> bool:
    return column.numerators is not None or all(item.is_number for item in column)


def _matrix(shape: tuple[int, int], kinds: set[type], rng: np.random.Generator) -> Array:
    matrix = np.round(rng.uniform(-2, 2, shape), 2)
    if kinds & {nodes.Orthogonal, nodes.Idempotent}:
        basis = np.linalg.qr(matrix)[0]
        return basis if nodes.Orthogonal in kinds else basis[:, 1:] @ basis[:, 1:].T
    if kinds & {nodes.PositiveDefinite, nodes.PositiveSemidefinite}:
        return matrix @ matrix.T / len(matrix) + np.eye(len(matrix)) / 2
    return matrix + matrix.T if nodes.Symmetric in kinds else matrix
