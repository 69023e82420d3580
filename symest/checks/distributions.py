"""A table, a law or a density, against the probabilities of intervals under the stated model."""

from array import array
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sympy import Basic, Symbol, Tuple

from symest.checks.cases import ClaimedValue, Properties
from symest.checks.comparison import compare
from symest.checks.findings import Array, Estimate, Finding, Uncheckable, UnsuitableInstance, in_digits
from symest.checks.formulas import listed, number, value
from symest.checks.functions import tied, ties_of
from symest.checks.joint_laws import joint_density_at, joint_distribution, through_its_moments
from symest.checks.laws import law_at
from symest.checks.moments import average, condition_in, has_rows, in_rows
from symest.checks.outcomes import outcomes_for
from symest.checks.points import Point
from symest.checks.rules import double_exponential, in_order, quantiles
from symest.checks.statistics import has_only_densities
from symest.model import quantities as q
from symest.model.law import Law
from symest.model.variables import names_within
from symest.results.table import Table

# The distribution function is compared at these of its quantiles, and at the ends of a table.
_LEVELS = np.array([0.0, 0.02, 0.1, 0.25, 0.4, 0.55, 0.7, 0.85, 0.97, 1.0])
MAX_SYMBOLIC_ROWS = 2_000
MAX_FLOAT_BITS = 1000


def distribution(case: ClaimedValue) -> Finding:
    quantity, claimed = case.subject, case.value
    if quantity.statistic.is_Matrix:
        raise Uncheckable("the law of a matrix")
    if not has_rows(quantity):
        return through_its_moments(case)
    if isinstance(quantity.statistic, Tuple):
        return joint_distribution(case)
    statistic, case = case.with_formulas(quantity.statistic, averaged=True)

    numbers = _in_floats(claimed) if isinstance(claimed, Table) and _is_numeric(claimed) else None

    def test(point: Point) -> Finding:
        if isinstance(claimed, Table):
            return _masses(statistic, quantity.given, *(numbers or _entries(claimed, point)), point)
        law = law_at(claimed, point)
        if not law.discrete:
            return _density(statistic, quantity.given, lambda x, at: np.exp(law_at(claimed, at).log_density(x)), point)
        nodes = law.nodes(0)
        return _masses(statistic, quantity.given, nodes.values, nodes.weights, point, exact=nodes.cut is None)

    if not isinstance(claimed, Table | Law):
        raise Uncheckable("it is no distribution")
    # An instance with no sample of its own is tested once, unless it has constants to choose.
    about = () if statistic == quantity.statistic else (statistic,)
    return case.at_instances(test, case.instances(*about, Tuple() if numbers else _symbolic_entries(claimed)))


def _is_numeric(table: Table) -> bool:
    return table.rational and type(table.total) is int and type(table.weights[0]) is int


def _symbolic_entries(claimed: Any) -> Tuple:
    if not isinstance(claimed, Table):
        return Tuple()
    if len(claimed) > MAX_SYMBOLIC_ROWS:
        raise Uncheckable("a table has too many formulas")
    return Tuple(*(entry for row in claimed.items() for entry in row))


def _in_floats(table: Table) -> tuple[Array, Array]:
    """The values and the probabilities of a table of rational numbers."""
    if max(table.total, table.denominator, -table.points[0], table.points[-1]).bit_length() < MAX_FLOAT_BITS:
        points, weights = map(_as_floats, (table.points, table.weights))
        points /= float(table.denominator)
        weights /= float(table.total)
        return points, weights
    values = [top / table.denominator for top in table.points]
    return np.array(values), np.array([weight / table.total for weight in table.weights])


def _as_floats(integers: Sequence[int]) -> Array:
    if isinstance(integers, range) and max(-integers.start, integers.stop) < 2**53:
        return np.arange(integers.start, integers.stop, integers.step, float)
    if isinstance(integers, array):
        return np.frombuffer(integers, np.int64).astype(float)
    return np.fromiter(integers, float, len(integers))


def _entries(table: Table, point: Point) -> tuple[Array, Array]:
    values, masses = (listed(column, point).ravel() for column in zip(*table.items(), strict=True))
    return values, masses


def _masses(
    statistic: Basic, given: Basic | None, values: Array, masses: Array, point: Point, exact: bool = True
) -> Finding:
    if exact and masses.min() >= 0 and abs(masses.sum() - 1) > 1e-3:
        return Finding("enumeration", f"the probabilities total {in_digits(masses.sum())}")
    order = in_order(values)
    values, masses = values[order], masses[order]
    cumulative = np.cumsum(masses)
    marks = values[np.searchsorted(cumulative[:-1], _LEVELS * masses.sum())] if len(values) > 16 else values
    least, greatest = ties_of(marks)

    def below(x: Array) -> Array:
        return np.concatenate([x < least[:, None], x <= greatest[:, None]]).T

    counts = [*np.searchsorted(values, least, "left"), *np.searchsorted(values, greatest, "right"), len(values)]
    claimed = np.where(counts, cumulative[np.subtract(counts, 1)], 0.0)

    def sides(at: Point) -> tuple[Array, Array]:
        found = average("table", statistic, lambda rows, mean: below(value(statistic, rows)), at, None, given)
        # The error of the entries that are left out, or that cancel, is a share of 1.
        rounding = Estimate(claimed, np.full_like(claimed, 1e-9 if exact else 1e-3), "enumeration")
        return np.append(found, 1.0), at.computation.estimated("entries", lambda: rounding)

    return compare(sides, point)


def _density(statistic: Basic, given: Basic | None, density: Callable[[Array, Point], Array], point: Point) -> Finding:
    outcomes = outcomes_for(statistic if given is None else Tuple(statistic, given), point, None)
    rows = point.with_draws(outcomes.draws)
    values, within = in_rows(value(statistic, rows), outcomes), condition_in(given, rows, point)
    ends = quantiles(
        values, outcomes.weights if within is None else outcomes.weights * within, [0.06, 0.35, 0.65, 0.94]
    )
    if not np.all(np.diff(ends) > 1e-6 * np.abs(ends[1:])):
        raise UnsuitableInstance("the statistic has atoms")

    def between(at: Point, mean: Any) -> Array:
        x = value(statistic, at)[:, None]
        return (x > ends[:-1]) & (x <= ends[1:])

    def integrals(at: Point) -> Estimate:
        nodes, widths = double_exponential(0.0, 1.0, 150)
        x = ends[:-1, None] + np.diff(ends)[:, None] * nodes
        terms = np.diff(ends)[:, None] * widths * np.broadcast_to(density(x.ravel(), at), x.size).reshape(x.shape)
        # This is far more than the error of a smooth density, and covers a jump or a pole.
        return Estimate(terms.sum(axis=1), 2 * np.abs(np.diff(terms)).max(axis=1), "quadrature")

    def sides(at: Point) -> tuple[Array, Array]:
        found = average("intervals", statistic, between, at, None, given)
        return found, at.computation.estimated("density", lambda: integrals(at))

    return compare(sides, point)


def density_at(case: ClaimedValue) -> Finding:
    """The finding on the density of a continuous statistic: as a function if it is one, or else at its one point."""
    written, where = case.subject.args
    if isinstance(written, Tuple):
        return joint_density_at(case)
    statistic, case = case.with_formulas(written, averaged=True)
    if not isinstance(where, Symbol) or where in case.values or where in names_within(written):
        return case.at_instances(lambda point: _near(statistic, where, case.value, point), case.instances(statistic))
    on_x = [condition for condition in case.conditions if where in names_within(condition)]
    instances = case.instances(statistic)
    on_x += [condition for condition in instances.conditions if where in names_within(condition)]

    def density(x: Array, at: Point) -> Array:
        at = at.with_constants({where: x})
        return np.where(instances.meets(on_x, at), value(case.value, at), np.nan)

    return case.at_instances(lambda point: _density(statistic, None, density, point), instances)


def distance_holding(chance: float, statistic: Basic, centre: float, point: Point) -> float:
    """The distance from `centre` within which the statistic falls with this chance."""
    outcomes = outcomes_for(statistic, point, None)
    distances = np.abs(in_rows(value(statistic, point.with_draws(outcomes.draws)), outcomes) - centre)
    return float(quantiles(distances, outcomes.weights, [chance])[0])


def share_at(centre: float, statistic: Basic, point: Point) -> float:
    """The probability, among the outcomes, that the statistic has exactly this value."""
    outcomes = outcomes_for(statistic, point, None)
    return float(outcomes.weights @ tied(in_rows(value(statistic, point.with_draws(outcomes.draws)), outcomes), centre))


def _near(statistic: Basic, where: Basic, claimed: Basic, point: Point) -> Finding:
    """The finding on a density at one point, against the chances of short intervals on either side of it."""
    centre = number(where, point)
    reaches = distance_holding(0.3, statistic, centre, point) * np.array([-1, -1 / 3, 1 / 3, 1])

    def estimate(at: Point) -> Estimate:
        found = outcomes_for(statistic, at, None)
        share = (in_rows(value(statistic, at.with_draws(found.draws)), found)[:, None] - centre) / reaches
        chances = found.chance((share > 0) & (share <= 1))
        (far_left, left, right, far_right), errors = (x / np.abs(reaches) for x in (chances.value, chances.error))
        # At a jump either side's value is right, and a density that bends here is known only roughly.
        side = int(abs(right - number(claimed, at)) < abs(left - number(claimed, at)))
        near, far = (left, right)[side], (far_left, far_right)[side]
        error = errors[1 + side] + abs(near - far)
        flat_here = abs(left - right) + abs(near - far) < 0.3 * near and number(claimed, at) > 0
        flat_here &= has_only_densities(statistic) and share_at(centre, statistic, at) == 0
        return Estimate(np.array([near]), np.array([error]), found.method, reliable=bool(flat_here))

    return compare(lambda at: (at.computation.estimated("density", lambda: estimate(at)), value(claimed, at)), point)


PROPERTIES: Properties = {q.Distribution: distribution, q.PDF: density_at}
