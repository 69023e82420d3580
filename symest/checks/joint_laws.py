"""A law or a density of several statistics, against the probabilities of boxes; and a law given a statistic."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from sympy import Basic, Dummy, Expr, Piecewise, S, Symbol, Tuple

from symest.checks.cases import ClaimedValue
from symest.checks.comparison import compare
from symest.checks.findings import Array, Estimate, Finding, Uncheckable, UnsuitableInstance, all_of
from symest.checks.formulas import listed, value
from symest.checks.functions import tied
from symest.checks.moments import average, condition_in, in_rows
from symest.checks.outcomes import outcomes_for
from symest.checks.points import Point
from symest.checks.rules import quantiles
from symest.checks.statistics import is_discrete, terms_in
from symest.model.law import Law, MultivariateLaw
from symest.model.populations import JointTable
from symest.model.quantities import Expectation
from symest.model.variables import names_within
from symest.results.table import Table

# Boxes lie between these quantiles of each statistic. In each, the density is added up over about so many points.
_LEVELS, GRID_POINTS = [0.04, 0.5, 0.96], 40_000
MAX_ROWS = 40


def joint_distribution(case: ClaimedValue) -> Finding:
    """The finding on a joint table, or on a joint law that has a density."""
    claimed, given = case.value, case.subject.given
    statistics, case = case.with_formulas(case.subject.statistic, averaged=True)
    if isinstance(claimed, JointTable | Table):
        rows = list(claimed.items() if isinstance(claimed, Table) else claimed.outcomes() or ())[:MAX_ROWS]
        entries = Tuple(*(Tuple(*row) for row in rows))
        return case.at_instances(lambda at: _cells(statistics, given, rows, at), case.instances(statistics, entries))
    if not isinstance(claimed, MultivariateLaw):
        raise Uncheckable("it is no joint law")
    names = Tuple(*(Dummy() for _ in statistics))
    density = Piecewise((claimed.density(names), claimed.contains(names)), (0, True))
    return case.at_instances(
        lambda at: _boxes(statistics, given, _function(density, names), at), case.instances(statistics)
    )


def joint_density_at(case: ClaimedValue) -> Finding:
    """The finding on a joint density as a function of its point. Its value at one point is left to that."""
    written, names = case.subject.args
    is_free = (isinstance(x, Symbol) and x not in case.values and x not in names_within(written) for x in names)
    if not all(is_free) or len(set(names)) < len(names) or any(map(is_discrete, written)):
        raise Uncheckable("a joint density at one point")
    statistics, case = case.with_formulas(written, averaged=True)
    instances = case.instances(statistics)
    on_point = [c for c in (*case.conditions, *instances.conditions) if names_within(c) & set(names)]

    def density(grid: list[Array], at: Point) -> Array:
        at = at.with_constants(dict(zip(names, grid, strict=True)))
        return np.where(instances.meets(on_point, at), value(case.value, at), np.nan)

    return case.at_instances(lambda at: _boxes(statistics, None, density, at), instances)


def _function(formula: Expr, names: Tuple) -> Callable[[list[Array], Point], Array]:
    return lambda grid, at: value(formula, at.with_constants(dict(zip(names, grid, strict=True))))


def _cells(statistics: Tuple, given: Basic | None, rows: list[tuple[Tuple, Expr]], point: Point) -> Finding:
    def in_cells(at: Point, mean: Any) -> Array:
        terms = terms_in(statistics, at)
        return np.stack([np.all(tied(terms, listed(row, point)), axis=0) for row, _ in rows], axis=-1)

    def sides(at: Point) -> tuple[Array, Array]:
        return average("cells", statistics, in_cells, at, None, given), listed([p for _, p in rows], at)

    return compare(sides, point)


def _boxes(
    statistics: Tuple, given: Basic | None, density: Callable[[list[Array], Point], Array], point: Point
) -> Finding:
    outcomes = outcomes_for(statistics if given is None else Tuple(statistics, given), point, None)
    rows = point.with_draws(outcomes.draws)
    within = condition_in(given, rows, point)
    weights = outcomes.weights if within is None else outcomes.weights * within
    columns = [in_rows(column, outcomes) for column in terms_in(statistics, rows)]
    ends = np.array([quantiles(column, weights, _LEVELS) for column in columns])
    if not np.all(np.diff(ends) > 1e-6 * np.abs(ends[:, 1:])):
        raise UnsuitableInstance("a statistic has atoms")
    corners = np.indices((2,) * len(ends)).reshape(len(ends), -1).T
    boxes = [np.array([own[side : side + 2] for own, side in zip(ends, corner, strict=True)]) for corner in corners]

    def in_boxes(at: Point, mean: Any) -> Array:
        terms = terms_in(statistics, at)
        return np.stack([np.all((terms > box[:, :1]) & (terms <= box[:, 1:]), axis=0) for box in boxes], axis=-1)

    def integral(box: Array, points: int, at: Point) -> float:
        count = round((points / len(boxes)) ** (1 / len(box)))
        # The axes are shifted against each other, so that no node lies on a diagonal edge.
        axes = (low + (high - low) * (np.arange(count) + 0.47 + 0.02 * k) / count for k, (low, high) in enumerate(box))
        return float(np.mean(density([axis.ravel() for axis in np.meshgrid(*axes)], at)) * np.prod(np.diff(box)))

    def integrals(at: Point) -> Estimate:
        fine, coarse = (np.array([integral(box, GRID_POINTS // share, at) for box in boxes]) for share in (1, 9))
        return Estimate(fine, 3 * np.abs(fine - coarse) + 0.02 * fine.max(), "quadrature")

    def sides(at: Point) -> tuple[Array, Array]:
        found = average("boxes", statistics, in_boxes, at, None, given)
        return found, at.computation.estimated("density", lambda: integrals(at))

    return compare(sides, point)


def through_its_moments(case: ClaimedValue) -> Finding:
    """The finding on a law given statistics, by its first two moments as conditional means."""
    # The check of a conditional mean uses those of laws.
    from symest.checks.conditional import conditional_moment

    quantity, law = case.subject, case.value
    if not isinstance(law, Law) or isinstance(quantity.statistic, Tuple):
        raise Uncheckable("a joint law given a statistic")
    findings = []
    for order in (1, 2):
        moment = law.moment(order) if law.has_moment(order) is S.true else None
        if moment is None:
            raise Uncheckable("the law has no formula for its moments")
        subject = Expectation(quantity.statistic**order, quantity.given)
        findings.append(conditional_moment(replace(case, subject=subject, value=moment)))
    return all_of(findings)
