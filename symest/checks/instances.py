"""Small instances of a problem: numbers for its open constants that meet every condition, and a sample."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from sympy import And, Basic, Contains, Eq, Expr, Indexed, MatrixSymbol, Rational, S, Symbol, Tuple

from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.conditions import EVERY, EVERY_AXIS, OnGrid, Whole
from symest.algebra.expr.values import Listed, Values
from symest.algebra.matrices import nodes
from symest.checks.constants import Constant, Extent, OpenSequence, constants_in, key_of, parts_of
from symest.checks.findings import Array, Uncheckable, UnsuitableInstance
from symest.checks.formulas import listed, truth, value
from symest.checks.laws import law_at, open_moments
from symest.checks.matrices import as_matrix, shape_at
from symest.checks.outcomes import simulate
from symest.checks.points import Computation, Point
from symest.checks.statistics import draws_used
from symest.checks.unknowns import packed, unpacked, zero_near
from symest.model.context import Context, Fact, Identical, Independent, implied_conditions
from symest.model.populations import Among
from symest.model.quantities import has_quantity, is_random
from symest.model.variables import Definition, Variable, label_of, names_within, variables_in, with_ancestors


@dataclass(frozen=True)
class Plan:
    """The whole numbers are chosen near `size`, and the others from `reals`."""

    size: int
    reals: tuple[float, ...]


_TYPICAL = (0.35, 0.6, 0.45, 0.7, 0.3, 0.15, 1.3, 1.7, 2.25, 2.6, 3.4)
# Defects hide at the smallest size, and at zero and negative parameters.
_EDGES = (0.0, -1.0, -0.6, -2.5, -1.4, 0.25, 0.8, 1.0, 1.5)
# Large shapes make for light tails.
_LARGE = (0.4, 0.55, 0.2, 4.5, 5.25, 6.5, 7.75, 9.5)
PLANS = (Plan(3, _TYPICAL), Plan(0, _EDGES), Plan(6, _LARGE), Plan(2, _TYPICAL), Plan(11, _TYPICAL))
_ANY_REAL = (*_TYPICAL, *_EDGES, *_LARGE, 0.02, 0.05, 0.1, -0.3, -4.0, 15.0, 40.0)
AT_THE_EDGES = PLANS[1:2]
CANDIDATES, TRIES = 160, 5
MAX_LENGTH = 400


class Instances:
    """The instances of `about` under a context, at the `values` given, that also meet the `conditions`.

    The `idle` constants need not meet their conditions, as the parameters of an estimate at given data need not.
    Raises Uncheckable where a fact is about the law of a variable, since the variables are drawn from their laws alone.
    """

    def __init__(
        self,
        about: Basic,
        context: Context,
        values: Mapping[Symbol, Expr],
        conditions: tuple[Basic, ...],
        define: Callable[[Point, Any], Array],
        idle: frozenset[Symbol] = frozenset(),
        plans: tuple[Plan, ...] = PLANS,
    ) -> None:
        self.idle, self.plans = idle, plans
        self.data, self.values = context.data, dict(values)
        stated = (*conditions, *stated_conditions(context, Tuple(about, *conditions)))
        self.everything = Tuple(about, *stated, *values.values())
        self.variables = sorted(with_ancestors(variables_in(self.everything)), key=lambda variable: variable.name)
        if len({(v.name, v.content[-1]) for v in self.variables}) > len({v.name for v in self.variables}):
            raise Uncheckable("two samples have one name")
        self.random_names = {name.name for name in names_within(self.everything) if is_random(name)}
        self.derived = {name: (v, order) for v in self.variables for name, order in open_moments(v, values).items()}
        given = {*self.values, *self.data, *self.derived}
        self.open = sorted((c for c in constants_in(self.everything) if key_of(c) not in given), key=str)
        self.scalars = [name for name in self.open if isinstance(name, Symbol)]
        mentioned = constants_in(self.everything)
        implied = [c for c in _conjuncts(implied_conditions(self.everything)) if constants_in(c) <= mentioned]
        # The support says nothing of simulated draws, but limits the parameters that go with given data.
        self.supports = [c for c in implied if is_random(c) and self._is_observed(c)]
        self.supports = [c for c in self.supports if free_names(c) & {*self.scalars} and idle.isdisjoint(free_names(c))]
        parts = dict.fromkeys([*_conjuncts(stated), *(c for c in implied if not is_random(c))])
        self.conditions = [c for c in parts if not is_random(c) and constants_in(c).isdisjoint(self.derived)]
        self.needed = [c for c in self.conditions if idle.isdisjoint(constants_in(c))]
        tying = [c for c in self.conditions if c.has(Eq, OnGrid, Contains, Among, Whole)]
        self.computation = Computation(
            define, tied=free_names(Tuple(*tying)), restricted=free_names(Tuple(*stated[len(conditions) :]))
        )
        self.late = [*(c for c in parts if c not in self.conditions), *self.supports]
        self.drawn = Tuple(*(part for part in (about, *self.late) if is_random(part)))

    def _is_observed(self, condition: Basic) -> bool:
        return all(variable.name in self.data for variable in variables_in(condition))

    def __iter__(self) -> Iterator[Point]:
        for plan in self.plans:
            rng = np.random.default_rng(plan.size)
            for point in self._candidates(plan, rng):
                try:
                    yield self._completed(point, plan, rng)
                    break
                except UnsuitableInstance:
                    continue
            if not self.is_open:
                return

    @property
    def is_open(self) -> bool:
        """Whether there is anything to choose, so that there are several instances."""
        return bool({*self.open} - self.idle or self._unobserved())

    def allows(self, point: Point) -> Array:
        """The rows in which the constants meet their conditions."""
        return self.meets(self.conditions, point)

    def meets(self, conditions: Iterable[Basic], point: Point) -> Array:
        """The rows in which all the conditions hold, each for every term of its sequences."""
        met: Array = np.array([True])
        for condition in conditions:
            if free_names(condition).isdisjoint(EVERY_AXIS):
                met = met & truth(condition, point)
                continue
            lengths = [_length(term, point) for term in condition.atoms(Indexed) if EVERY in free_names(term)]
            positions = np.arange(1, min(lengths, default=self._extent(point)) + 1)
            at = point.along(EVERY, positions)
            for index in free_names(condition).intersection(EVERY_AXIS[1:]):
                at = at.along(index, np.arange(1, self._extent(point) + 1))
            holds = truth(condition, at)
            met = met & holds.reshape(-1, holds.shape[-1]).all(axis=0)
        return met

    def given(self) -> Point:
        """The point that has only the values and the data that the problem gives."""
        empty = Point(self.computation, {})
        columns = {name: _column(column, empty) for name, column in self.data.items() if _is_numeric(column)}
        constants = {name: terms for name, terms in columns.items() if name not in self.random_names}
        constants |= {name: value(given, empty) for name, given in self.values.items() if given.is_number}
        return Point(self.computation, constants, {k: terms for k, terms in columns.items() if k in self.random_names})

    def _candidates(self, plan: Plan, rng: np.random.Generator) -> Iterator[Point]:
        """Points whose scalars meet the conditions that are about scalars alone, the nearest to the plan first."""
        start = self.given()
        if not self.scalars:
            yield from [start] * (TRIES if self.is_open else 1)
            return
        pools = {name: self._pool(name, plan, start) for name in self.scalars}
        rows = {name: pool[rng.integers(len(pool), size=CANDIDATES)] for name, pool in pools.items()}
        distance = np.zeros(CANDIDATES)
        for name, target in self._targets(plan).items():
            rows[name][::2] = pools[name][np.argmin(np.abs(pools[name] - target))]
            rows[name][::2] = np.where(rng.random(CANDIDATES // 2) < 0.7, rows[name][::2], rows[name][1::2])
            distance += np.abs(rows[name] - target)
        # Two constants with one value would hide a mistake that swaps them.
        distance += 0.3 * np.sum(np.diff(np.sort(list(rows.values()), axis=0), axis=0) == 0, axis=0)
        known = {*self.scalars, *start.constants}
        early = [c for c in self.needed if {*map(key_of, constants_in(c))} <= known and not self._is_to_solve(c)]
        early = [c for c in early if EVERY not in free_names(c)]
        early += [c for c in self.supports if {*map(key_of, constants_in(c))} <= known]
        met = self.meets(early, start.with_constants(rows))
        for row in np.argsort(np.where(met, distance, np.inf), kind="stable")[
            : min(TRIES, np.sum(met | (distance < 0)))
        ]:
            yield start.with_constants({name: column[row] for name, column in rows.items()})

    def _targets(self, plan: Plan) -> dict[Symbol, int]:
        """A size for each whole number. They differ, and a matrix has fewer columns than rows."""
        oblong = [c for c in self.open if isinstance(c, MatrixSymbol) and c.cols not in (1, c.rows)]
        # Of X in R^(n x p) and C in R^(p x n), the design is the one whose rows are called n.
        columns = {matrix.cols for matrix in oblong} - {
            max(oblong, key=lambda matrix: str(matrix.rows) in "nN").rows if oblong else None
        }
        wholes = [name for name in self.scalars if Whole(name) in self.conditions]
        wholes.sort(key=lambda name: all(name not in variable.shape for variable in self.variables))
        return {name: 2 if name in columns else plan.size + 2 * bool(columns) + k % 3 for k, name in enumerate(wholes)}

    def _pool(self, name: Constant, plan: Plan, start: Point) -> Array:
        """The values for one constant, or for a term of one, that meet the conditions on it alone."""
        own = [c for c in self.needed if constants_in(c) & {*self.open} == {name} and _is_termwise(c, name)]
        own = [c for c in own if {*map(key_of, constants_in(c))} <= {key_of(name), *start.constants}]
        whole = any(isinstance(c, Whole) and c.args[0].is_Atom | c.args[0].is_Indexed for c in own)
        preferred = np.arange(17.0) if whole else np.array(plan.reals)
        if isinstance(name, OpenSequence) and whole:
            preferred = np.arange(7.0)
        pool = np.concatenate([preferred, _ANY_REAL, _near_numbers(Tuple(*own))])
        if isinstance(name, Symbol) and any(name in free_names(c) for c in self.supports):
            ends = np.array([end(terms) for terms in start.draws.values() for end in (np.min, np.max)])
            pool = np.concatenate(
                [pool, *(ends * factor + shift for factor in (1, 0.6) for shift in (-2, -0.3, 0.3, 2))]
            )
            own += [c for c in self.supports if free_names(c) & {*self.scalars} == {name}]
        terms = pool if isinstance(name, Symbol) else pool.reshape(*(1,) * name.subscripts, -1)
        met = np.broadcast_to(self.meets(own, start.with_constants({key_of(name): terms})), pool.shape)
        if not met.any():
            raise Uncheckable(f"no value of {name} was found")
        chosen = pool[: len(preferred)][met[: len(preferred)]]
        return chosen if len(chosen) > 1 else pool[met]

    def _is_to_solve(self, condition: Basic) -> bool:
        if not isinstance(condition, Eq | nodes.SameMatrix):
            return False
        return any(self._is_real(name) for name in constants_in(condition))

    def _is_real(self, name: Constant) -> bool:
        return name in self.open and not (isinstance(name, Symbol) and Whole(name) in self.conditions)

    def _completed(self, point: Point, plan: Plan, rng: np.random.Generator) -> Point:
        symbolic = {name: given for name, given in self.values.items() if not given.is_number}
        point = point.with_constants({name: value(given, point) for name, given in symbolic.items()})
        columns = {name: _column(column, point) for name, column in self.data.items() if not _is_numeric(column)}
        point = point.with_constants({name: terms for name, terms in columns.items() if name not in self.random_names})
        point = point.with_draws(
            {**point.draws, **{k: terms for k, terms in columns.items() if k in self.random_names}}
        )
        arrays = {name.name: self._array(name, point, plan, rng) for name in self.open if not isinstance(name, Symbol)}
        point = self._solved(point.with_constants(arrays))
        if not self.meets(self.needed, point).all():
            raise UnsuitableInstance("a condition fails")
        point = self._with_open_moments(point)
        if hidden := self._unobserved():
            used = {
                variable: places
                for variable, places in draws_used(self.drawn, point).items()
                if not hidden.isdisjoint(variable.components)
            }
            point = point.with_draws({**simulate(used, point, 1, int(rng.integers(1 << 30))), **point.draws})
        if not self.meets(self.late, point).all():
            raise UnsuitableInstance("a condition on the draws fails")
        return point

    def _unobserved(self) -> frozenset[Variable]:
        return unobserved(self.drawn, frozenset(self.data))

    def _with_open_moments(self, point: Point) -> Point:
        moments = {}
        for name in constants_in(self.everything) & self.derived.keys():
            variable, order = self.derived[name]
            law = law_at(variable.law, point).nodes(0)
            moments[name] = law.weights @ (law.values - law.weights @ law.values) ** order
        given = [name for name in moments if name in self.values]
        if given:
            raise Uncheckable("a value is given for a moment that the law does not state")
        return point.with_constants(moments) if moments else point

    def _extent(self, point: Point) -> int:
        extents = [part.length for part in parts_of(self.everything) if isinstance(part, Extent)]
        lengths = [value(length, point).max() for length in extents if free_names(length) <= point.constants.keys()]
        return round(max([1, *filter(np.isfinite, lengths)]))

    def _array(self, name: OpenSequence | MatrixSymbol, point: Point, plan: Plan, rng: np.random.Generator) -> Array:
        if isinstance(name, MatrixSymbol):
            kinds = {type(c) for c in self.conditions if isinstance(c, nodes.MatrixPredicate) and c.args[0] == name}
            return _matrix(shape_at(name, point, value), kinds, rng)[None]
        length = self._extent(point)
        if length**name.subscripts > 25 * MAX_LENGTH:
            raise Uncheckable("a sequence is too long")
        pool, shape = self._pool(name, plan, point), (*(length,) * name.subscripts, 1)
        return np.resize(rng.permutation(pool), shape) if name.subscripts == 1 else rng.choice(pool, shape)

    def _solved(self, point: Point) -> Point:
        """The point with its real constants moved to where the equations among the conditions hold."""
        equations = [c for c in self.needed if self._is_to_solve(c)]
        names = [name for name in self.open if self._is_real(name) and name in constants_in(Tuple(*equations))]
        if not names:
            return point
        solution = zero_near(self.excess(equations, names, point), packed(names, point), 1e-14)
        return unpacked(names, solution[:, None], point)

    def excess(self, equations: list[Basic], names: Sequence[Constant], point: Point) -> Callable[[Array], Array]:
        """The left sides less the right, as a function of columns of values for the names."""

        def of_columns(columns: Array) -> Array:
            at = unpacked(names, columns, point)
            return np.concatenate([self._excess(equation, at, columns.shape[1]) for equation in equations])

        return of_columns

    def _excess(self, equation: Basic, point: Point, rows: int) -> Array:
        """The left side less the right, with a row of the result for each number in it."""
        if EVERY in free_names(equation):
            point = point.along(EVERY, np.arange(1, self._extent(point) + 1))
        left, right = (as_matrix(side, value(side, point)) for side in equation.args)
        gap = np.moveaxis(left - right, -3, -1)
        return np.broadcast_to(gap, (*gap.shape[:-1], rows)).reshape(-1, rows)


def _conjuncts(conditions: Iterable[Basic]) -> list[Basic]:
    return [part for condition in conditions for part in And.make_args(condition)]


def _facts_about(context: Context, about: Basic) -> list[Fact]:
    """The facts that share a name with `about`, or with another such fact."""
    if not context.facts:
        return []
    names = names_within(about)
    about_each = [(fact, names_within(fact.statement) - set(fact.indices)) for fact in context.facts]
    for _ in about_each:
        names = names.union(*(own for _, own in about_each if own & names))
    return [fact for fact, own in about_each if own & names]


def _is_on_constants(fact: Fact) -> bool:
    of_laws = has_quantity(fact.statement) or fact.statement.has(Independent, Identical) or is_random(fact.statement)
    return not of_laws and fact.where is S.true and len(fact.indices) <= 1


def limits_the_laws(context: Context, about: Basic) -> bool:
    """Whether facts, and not their own laws alone, say how the variables are distributed."""
    unstated = [variable for variable in with_ancestors(variables_in(about)) if not variable.has_stated_dependence]
    if any(variable.name not in context.data for variable in unstated):
        return True
    return not all(map(_is_on_constants, _facts_about(context, about)))


def stated_conditions(context: Context, about: Basic) -> Iterator[Basic]:
    """The facts that bear on `about`, as conditions."""
    for fact in _facts_about(context, about):
        if not _is_on_constants(fact):
            raise Uncheckable("a fact limits the laws")
        yield substitute(fact.statement, dict.fromkeys(fact.indices, EVERY))


@lru_cache(maxsize=256)
def unobserved(node: Basic, observed: frozenset[str]) -> frozenset[Variable]:
    """The variables that `node` depends on other than through the names that are `observed`."""
    label = label_of(node)
    if not is_random(node) or (label is not None and label.name in observed):
        return frozenset()
    if isinstance(label, Variable):
        return frozenset([label])
    parts = [label.body] if isinstance(label, Definition) else node.args
    return frozenset().union(*(unobserved(part, observed) for part in parts))


def _is_termwise(condition: Basic, name: Constant) -> bool:
    if isinstance(name, Symbol):
        return EVERY not in free_names(condition) and not (isinstance(condition, Eq) and not condition.lhs.is_Symbol)
    return all(term.indices == EVERY_AXIS[: len(term.indices)] for term in condition.atoms(Indexed))


@lru_cache(maxsize=256)
def _near_numbers(conditions: Basic) -> Array:
    """The numbers in the conditions, with some beside and between them."""
    numbers = np.array(sorted(float(number) for number in conditions.atoms(Rational))[:40])
    grids = [[float(arg) for arg in grid.args[1:3]] for grid in conditions.atoms(OnGrid) if grid.args[2].is_number]
    on_grids = [start + step * k for start, step in grids for k in (1, 2, 3, 7, 13, 37)]
    between = [numbers[:-1] + share * np.diff(numbers) for share in (0.3, 0.55, 0.8)]
    return np.concatenate([*(numbers + shift for shift in (0, 1, 2, -1, 0.5, -0.5)), *between, on_grids])


def _is_numeric(column: Values) -> bool:
    return column.numerators is not None or all(item.is_number for item in column)


def _column(column: Values, point: Point) -> Array:
    if not isinstance(column, Values):
        raise Uncheckable("the data are no plain list")
    return listed(column, point)


def _length(term: Indexed, point: Point) -> int:
    label = term.base.label
    terms = (point.draws if isinstance(label, Variable | Definition) else point.constants).get(label.name)
    if terms is not None:
        return len(terms)
    return len(label.values) if isinstance(label, Listed) else round(value(label.shape[0], point).max())


def _matrix(shape: tuple[int, int], kinds: set[type], rng: np.random.Generator) -> Array:
    matrix = np.round(rng.uniform(-2, 2, shape), 2)
    if kinds & {nodes.Orthogonal, nodes.Idempotent}:
        basis = np.linalg.qr(matrix)[0]
        return basis if nodes.Orthogonal in kinds else basis[:, 1:] @ basis[:, 1:].T
    if kinds & {nodes.PositiveDefinite, nodes.PositiveSemidefinite}:
        return matrix @ matrix.T / len(matrix) + np.eye(len(matrix)) / 2
    return matrix + matrix.T if nodes.Symmetric in kinds else matrix
