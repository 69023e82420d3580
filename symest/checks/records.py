"""The likelihood of what is recorded in place of the draws, from the definitions and the densities alone.

The draws that would give a record are found by search, and their density is integrated.
"""

from collections.abc import Callable
from itertools import product

import numpy as np
from sympy import Basic, Dummy, Indexed, S, Sum, Symbol, Tuple

from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.reductions import OrderStatistic
from symest.checks.findings import Array, Estimate, Uncheckable
from symest.checks.formulas import number, value
from symest.checks.functions import log_gamma, x_log_y
from symest.checks.laws import NumericLaw, law_at
from symest.checks.outcomes import simulate
from symest.checks.points import Point
from symest.checks.statistics import draws_used
from symest.model.variables import POSITION, Definition, draws_in, stated_law, unfold, variable_of

# No round number is on the grid, so a value that is seen is never met on it.
_TAIL = np.geomspace(1e-9, 1e9, 1441) * np.e
_GRID = np.concatenate([-_TAIL[::-1], _TAIL])
_STEPS = np.arange(-4.0, 4.01, 1 / 24)
MAX_ROWS = 60
MAX_COUNT = 3000
SPREAD_RECORDS = 80


def log_likelihood_of_records(data: dict[Definition, Array], point: Point) -> Array:
    """The log-likelihood of names that are functions of the same draws, in each row of the point's constants."""
    bodies, seen = Tuple(*(unfold(label.body) for label in data)), np.array([x[:, 0] for x in data.values()])
    if any(x.shape[-1] != 1 for x in data.values()) or seen.shape[1] > MAX_ROWS:
        raise Uncheckable("there are too many records")
    if len(bodies) == 1 and isinstance(bodies[0], OrderStatistic) and bodies[0].rank == POSITION:
        law, n = _law(bodies[0].term, point), number(bodies[0].size, point)
        unseen = n - len(seen[0])
        later = x_log_y(np.array(unseen), _mass_between(law, seen[0, -1], np.inf))
        return law.log_density(seen[0][:, None]).sum(axis=0) + later + log_gamma(n + 1) - log_gamma(unseen + 1)
    if all(isinstance(body, Sum) and isinstance(body.args[0], Indicator) for body in bodies):
        return _of_counts(bodies, seen[:, 0], point)
    if any(isinstance(draw, Indexed) and draw.indices != (POSITION,) for draw in draws_in(bodies)):
        raise Uncheckable("a record is not a function of the draws of its own row")
    rows = (
        _of_one_row(bodies, record, point.with_bound({POSITION: np.array([k + 1.0])}))
        for k, record in enumerate(seen.T)
    )
    return np.log(np.array(np.broadcast_arrays(*rows))).sum(axis=0)


def information_of_records(labels: list[Definition], names: list[Symbol], point: Point) -> Estimate:
    """The information in identical rows: the mean product of the scores, over evenly spread simulated records."""
    general = Tuple(*(unfold(label.body) for label in labels))
    bodies, size = substitute(general, {POSITION: S.One}), labels[0].size
    alike = all(draw == variable_of(draw).at() and variable_of(draw).iid for draw in draws_in(general))
    if not alike or POSITION in free_names(substitute(general, dict.fromkeys(draws_in(general), Dummy()))):
        raise Uncheckable("the rows of records are not alike")
    plain = Point(point.computation, point.constants)
    drawn = plain.with_draws(simulate(draws_used(bodies, plain), plain, 100 * SPREAD_RECORDS, 1))
    records = np.array([value(body, drawn) for body in bodies])
    records, counts = np.unique(records[:, np.lexsort(records)[50::100]], axis=1, return_counts=True)
    centre = np.concatenate([plain.constants[name] for name in names])
    widths = 1e-5 * np.where(centre == 0, 1.0, np.abs(centre))
    columns = centre[:, None] + np.hstack([np.diag(widths), -np.diag(widths)])
    near = plain.with_constants(dict(zip(names, columns, strict=True)))
    logs = np.log([np.broadcast_to(_of_one_row(bodies, record, near), 2 * len(names)) for record in records.T])
    scores = (logs[:, : len(names)] - logs[:, len(names) :]) / (2 * widths)
    matrix = (scores.T * counts) @ scores / counts.sum() * (1 if size is None else number(size, plain))
    spread = np.sqrt(np.diag(matrix))
    return Estimate(
        matrix, 0.15 * np.outer(spread, spread), "simulation", reliable=bool(counts.max() < 0.9 * counts.sum())
    )


def _law(draw: Basic, point: Point) -> NumericLaw:
    if draws_in(draw) != {draw}:
        raise Uncheckable("it is no draw")
    return law_at(stated_law(draw), point)


def _of_counts(bodies: Tuple, counts: Array, point: Point) -> Array:
    terms = Tuple(*(substitute(body.args[0], {body.args[1][0]: POSITION}) for body in bodies))
    rest, at = number(bodies[0].args[1][2], point) - counts.sum(), point.with_bound({POSITION: np.ones(1)})
    cells = zip((*counts, rest), (*np.eye(len(counts)), np.zeros(len(counts))), strict=True)
    logs = (x_log_y(np.array(count), _of_one_row(terms, record, at)) - log_gamma(count + 1) for count, record in cells)
    return sum(logs, log_gamma(counts.sum() + rest + 1))


def _of_one_row(bodies: Tuple, record: Array, point: Point) -> Array:
    """The chance of a record, or if it has none, its density: one of the draws is then a value in it."""
    draws = sorted(draws_in(bodies), key=str)
    laws, names = [_law(draw, point) for draw in draws], [Dummy() for _ in draws]
    formulas = substitute(bodies, dict(zip(draws, names, strict=True)))
    if any(value(body, point.with_constants(dict.fromkeys(names, 1.0))).size > 1 for body in formulas):
        raise Uncheckable("a record depends on a parameter")

    def matches(values: list[Array | float]) -> Array:
        at = point.with_constants(dict(zip(names, values, strict=True)))
        found = (np.isclose(value(body, at), x, rtol=1e-13, atol=0) for body, x in zip(formulas, record, strict=True))
        return np.all(np.broadcast_arrays(*found, *(np.ones(np.shape(x) or 1, bool) for x in values)), axis=0)

    if len(draws) == 1 and (chance := _chance(laws[0], lambda x: matches([x]))) is not None:
        return chance
    if len(draws) > 2 or any(law.discrete for law in laws):
        raise Uncheckable("the draws behind a record are not found")
    parts = []
    for k, x in product(range(len(draws)), set(record)):
        if len(draws) == 1:
            chance = np.ones(1) if matches([x]).all() else None
        else:
            chance = _chance(laws[1 - k], lambda other, k=k, x=x: matches([x, other][:: 1 - 2 * k]))  # type: ignore[misc]
        if chance is not None:
            parts.append(chance * np.exp(laws[k].log_density(np.array([x]))))
    if len(parts) != 1:
        raise Uncheckable("the draws behind a record are not found")
    return parts[0]


def _chance(law: NumericLaw, matches: Callable[[Array], Array]) -> Array | None:
    """The probability that a draw matches; None if no interval of values does."""
    if law.discrete:
        values = np.arange(-MAX_COUNT, MAX_COUNT + 1.0)
        point_masses = values[matches(values)]
        low, high = law.support()
        point_masses = point_masses[(point_masses >= np.min(low)) & (point_masses <= np.max(high))]
        return np.exp(law.log_density(point_masses[:, None])).sum(axis=0)
    grid = _GRID
    inside = matches(grid)
    changes = np.flatnonzero(np.diff(inside))
    low, high = grid[changes], grid[changes + 1]
    for _ in range(10 if len(changes) else 0):
        points = np.linspace(low, high, 33)
        same = (matches(points.ravel()).reshape(points.shape) == inside[changes]).sum(axis=0).clip(1, 32)
        low, high = (points[same - side, np.arange(len(changes))] for side in (1, 0))
    ends = [*[-np.inf][: int(inside[0])], *high, *[np.inf][: int(inside[-1])]]
    if not inside.any():
        return None
    return sum((_mass_between(law, a, b) for a, b in zip(ends[::2], ends[1::2], strict=True)), np.zeros(1))


def _mass_between(law: NumericLaw, start: float, end: float) -> Array:
    """The integral of a density by a double exponential rule, on each side of the law's centre."""
    (low, high), (centre, scale) = law.support(), law.spread()
    start, end = np.atleast_1d(np.maximum(start, low)), np.atleast_1d(np.minimum(end, high))
    end = np.maximum(start, end)
    middle = np.clip(centre, start, end)
    growth = np.exp(np.pi / 2 * np.sinh(_STEPS))[:, None]
    rate = (np.pi / 2 * np.cosh(_STEPS) * (_STEPS[1] - _STEPS[0]))[:, None]
    total = np.zeros(1)
    for side, edge in ((-1, start), (1, end)):
        width = np.abs(edge - middle)
        far = np.isinf(width)
        x = np.where(far, middle + side * scale * growth, edge - side * width / (1 + growth))
        weights = rate * growth * np.where(far, scale, width / (1 + growth) ** 2)
        total = total + np.nan_to_num(weights * np.exp(law.log_density(x)), posinf=0.0).sum(axis=0)
    return total
