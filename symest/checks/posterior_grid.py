"""A posterior as weights on a grid, from the stated prior and likelihood alone."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sympy import Basic, Symbol, Tuple

from symest.algebra.expr.binders import free_names
from symest.checks.cases import ClaimedValue
from symest.checks.findings import Array, Uncheckable, UnsuitableInstance
from symest.checks.formulas import value
from symest.checks.instances import Instances
from symest.checks.laws import law_at
from symest.checks.likelihood import ObservedLikelihood
from symest.checks.points import Point
from symest.frozen import frozen
from symest.model import quantities as q
from symest.model.law import Law
from symest.model.priors import Dirichlet, Flat, Jeffreys, Proportional
from symest.model.quantities import components

# The nodes along each axis, by the number of axes: for the fine grid, and for the one that shows its error.
NODES = {1: (4001, 2400), 2: (161, 120), 3: (35, 28)}
# An end of a range beyond this is taken to be infinite.
FAR = 1e8
_POWERS = 10 ** np.linspace(-9, 9, 361)


@frozen
class PosteriorGrid:
    """`rows` has a value of each parameter for each weight. `shape` is that of the axes, one for each of `names`."""

    rows: Point
    weights: Array
    names: tuple[Symbol, ...]
    shape: tuple[int, ...]

    def values(self, expr: Basic) -> Array:
        return np.broadcast_to(value(expr, self.rows), self.weights.shape)

    def mean(self, values: Array) -> float:
        return float(np.sum(np.where(self.weights > 0, self.weights * values, 0.0)))

    def quantiles(self, values: Array, orders: Any) -> Array:
        kept = (self.weights > 0) & np.isfinite(values)
        points, places = np.unique(values[kept], return_inverse=True)
        masses = np.bincount(places, self.weights[kept])
        return np.interp(orders, np.cumsum(masses) - masses / 2, points)

    def spread(self, values: Array) -> float:
        low, high = self.quantiles(values, [0.15, 0.85])
        return float(high - low) / 2


def ends_of(is_inside: Callable[[Array], Array], near: Array) -> tuple[float, float]:
    """The ends of the interval on which a condition holds, by a sweep and then by subdivision."""
    sweep = np.unique(np.concatenate([-_POWERS, _POWERS, near]))
    places = np.flatnonzero(np.broadcast_to(is_inside(sweep), sweep.shape))
    if not len(places):
        raise UnsuitableInstance("no value of the parameter is allowed")

    def edge(place: int, side: int) -> float:
        if abs(sweep[place]) > FAR:
            return side * np.inf
        inside, outside = sweep[place], sweep[place + side]
        if inside * outside < 0:
            return 0.0
        for _ in range(5):
            between = np.linspace(inside, outside, 400)
            last = min(np.flatnonzero(is_inside(between))[-1], 398)
            inside, outside = between[last], between[last + 1]
        return float(inside)

    return edge(places[0], -1), edge(places[-1], 1)


def onto(low: float, high: float, z: Array) -> tuple[Array, Array]:
    """The points of the interval that the points z of the line stand for, and the logarithm of that map's slope."""
    if np.isfinite(low) and np.isfinite(high):
        return low + (high - low) / (1 + np.exp(-z)), -np.logaddexp(0, z) - np.logaddexp(0, -z)
    if np.isfinite(low) or np.isfinite(high):
        return (low + np.exp(z), z) if np.isfinite(low) else (high - np.exp(-z), -z)
    return z, np.zeros_like(z)


class NumericPosterior:
    """The posterior of a case's subject. `case` has the conditions of the formulas that it uses."""

    def __init__(self, case: ClaimedValue) -> None:
        self.quantity = quantity = case.subject
        wanted = quantity.unknowns()
        for _ in quantity.priors:
            self.priors = {key: law for key, law in quantity.priors.items() if free_names(key) & wanted}
            wanted |= free_names(Tuple(*self.priors.values())) - quantity.known
        # An unknown with no prior belongs to a sample that has nothing to do with the target, and stays fixed.
        self.names = tuple(name for key in self.priors for name in components(key))
        self.information = {}
        for key in (key for key, law in self.priors.items() if isinstance(law, Jeffreys)):
            others = q.Known(*quantity.args[2], *(name for name in self.names if name not in components(key)))
            found, case = case.with_formulas(q.Fisher(quantity.args[0], key, others), everywhere=True)
            self.information[key] = found.det() if found.is_Matrix else found
        self.case = case

    def grids(self, instances: Instances, point: Point) -> tuple[PosteriorGrid, PosteriorGrid]:
        """A fine grid and a coarser one."""
        likelihood = ObservedLikelihood.at(self.quantity, point)
        (key, first), *others = self.priors.items()
        if any(law.discrete for law in self.priors.values()) or (others and isinstance(first, Dirichlet)):
            if others:
                raise Uncheckable("the priors are of different kinds")
            nodes = law_at(first, point).nodes(NODES[1][0])
            rows = point.with_constants({key: nodes.values})
            grid = self._grid(rows, likelihood(rows) + np.log(nodes.weights), nodes.values.shape)
            return grid, grid
        axes = len(self.names) - isinstance(first, Dirichlet)
        if axes not in NODES:
            raise Uncheckable("there are too many parameters")
        place = self._on_a_simplex if isinstance(first, Dirichlet) else self._in_a_box(instances, likelihood, point)

        def on_axes(
            centres: Array, scales: Array, count: int, reach: float, margin: float = 0.0
        ) -> tuple[PosteriorGrid, Any]:
            steps = [t.ravel() for t in np.meshgrid(*[np.linspace(-reach, reach, count)] * axes, indexing="ij")]
            z = [centre + scale * np.sinh(t) for centre, scale, t in zip(centres, scales, steps, strict=True)]
            values, slope = place(z, margin)
            rows = point.with_constants(dict(zip(self.names, values, strict=True)))
            heights = likelihood(rows) + slope + np.log(np.cosh(steps)).sum(axis=0)
            heights = heights + sum(self._log_prior(key, law, rows, point) for key, law in self.priors.items())
            return self._grid(rows, heights, (count,) * axes), z

        centres, scales = np.zeros(axes), np.ones(axes)
        for _ in range(12):
            grid, z = on_axes(centres, scales, {1: 401, 2: 45, 3: 17}[axes], 6.0)
            before = scales
            centres = np.array([grid.quantiles(each, 0.5) for each in z])
            scales = np.maximum([grid.spread(each) for each in z], scales / 8)
            if np.all(np.abs(np.log(scales / before)) < 0.3):
                break
        fine, coarse = NODES[axes]
        reach = {1: 6.0, 2: 4.6, 3: 3.6}[axes]
        # Rounding loses the mass next to an end. The coarse grid loses more on purpose, so that the error shows it.
        return on_axes(centres, scales, fine, reach)[0], on_axes(centres, scales, coarse, reach - 0.8, 1e-10)[0]

    def _grid(self, rows: Point, heights: Array, shape: tuple[int, ...]) -> PosteriorGrid:
        heights = np.where(np.isfinite(heights), heights, -np.inf)
        if not np.isfinite(heights.max()):
            raise UnsuitableInstance("the data are impossible under the prior")
        weights = np.exp(heights - heights.max())
        return PosteriorGrid(rows, weights / weights.sum(), self.names, shape)

    @staticmethod
    def _on_a_simplex(z: list[Array], margin: float) -> tuple[Any, Array]:
        logs = np.array([*z, np.zeros_like(z[0])])
        logs -= np.logaddexp.reduce(logs, axis=0)
        return np.exp(logs), logs.sum(axis=0)

    def _in_a_box(self, instances: Instances, likelihood: ObservedLikelihood, point: Point) -> Any:
        def range_of(name: Symbol, law: Law) -> tuple[float, float]:
            low, high = (float(np.ravel(value(end, point))[0]) for end in law.support())

            def is_inside(x: Array) -> Array:
                rows = point.with_constants({name: x})
                return (low < x) & (x < high) & instances.allows(rows) & np.isfinite(likelihood(rows))

            within = np.linspace(low, high, 200) if np.isfinite(high - low) else []
            first, last = ends_of(is_inside, np.concatenate([point.constants[name], within]))
            return low if np.isclose(first, low, 1e-11, 0) else first, high if np.isclose(
                last, high, 1e-11, 0
            ) else last

        ranges = [range_of(name, law) for key, law in self.priors.items() for name in components(key)]

        def place(z: list[Array], margin: float) -> tuple[Any, Array]:
            values, slopes = zip(*(onto(*ends, each) for ends, each in zip(ranges, z, strict=True)), strict=True)
            near = [np.abs(x - end) < margin * abs(end) for x, ends in zip(values, ranges, strict=True) for end in ends]
            return values, np.where(np.any(near, axis=0), -np.inf, sum(slopes))

        return place

    def _log_prior(self, key: Basic, law: Law, rows: Point, point: Point) -> Any:
        if isinstance(law, Flat):
            return 0.0
        if isinstance(law, Jeffreys):
            own = point.with_constants({name: rows.constants[name] for name in components(key)})
            return np.log(value(self.information[key], own)) / 2
        if isinstance(law, Proportional):
            return np.log(value(law.density(key), rows))
        if isinstance(law, Dirichlet):
            return sum((value(a, rows) - 1) * np.log(rows.constants[p]) for a, p in zip(law.args, key, strict=True))
        return law_at(law, rows).log_density(rows.constants[key])
