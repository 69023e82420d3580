"""Summaries of a posterior, Bayes decisions and risks, each by its definition on a grid."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sympy import Basic, Symbol, Tuple

from symest.algebra.expr.binders import free_names, substitute
from symest.checks.cases import ClaimedValue, Properties
from symest.checks.comparison import flat
from symest.checks.findings import NOT_CHECKED, Array, Finding, Uncheckable, UnsuitableInstance, all_of, in_digits
from symest.checks.formulas import value
from symest.checks.laws import law_at
from symest.checks.points import Point
from symest.checks.posterior_grid import NumericPosterior, PosteriorGrid, ends_of, onto
from symest.model import quantities as q
from symest.model.law import Law
from symest.model.priors import Dirichlet
from symest.model.quantities import components
from symest.model.quantities.decisions import MAP, BayesRisk, Credible, Sup

# What a grid is trusted to, as a share of the posterior's spread: for a smooth integrand, and for one with a corner.
SMOOTH, CORNERED = 1e-6, 2e-3
# An error beyond this share of the spread makes an agreement worthless.
MAX_ERROR = 0.03

# Where a name with separate values, or a formula with a case of its own, most often has them.
ROUND_VALUES = np.concatenate([np.arange(-1000.0, 1001.0), np.arange(-100, 101) / 100])


def _agrees(claimed: Any, fine: Any, coarse: Any, spread: float, resolution: float) -> Finding:
    """The finding on numbers that two grids have given, whose difference shows their error."""
    claimed, fine, coarse = (np.ravel(each).astype(float) for each in (claimed, fine, coarse))
    error = 3 * np.abs(fine - coarse) + resolution * spread + 1e-9 * np.abs(fine)
    if not np.isfinite(claimed - fine).all() or not np.all(error <= MAX_ERROR * spread + 1e-8 * np.abs(fine)):
        return NOT_CHECKED
    if np.all(np.abs(claimed - fine) <= error):
        return Finding("quadrature")
    if np.any(np.abs(claimed - fine) > 10 * error + 1e-3 * spread):
        return Finding("quadrature", f"quadrature gives {in_digits(fine)} against {in_digits(claimed)}")
    return NOT_CHECKED


def _on_grids(case: ClaimedValue, test: Callable[[Basic, Point, PosteriorGrid, PosteriorGrid], Finding]) -> Finding:
    """The finding of a test of the target, a point, and the posterior there on two grids."""
    target, case = case.with_formulas(case.subject.target, everywhere=True)
    posterior = NumericPosterior(case)
    instances = posterior.case.instances(target)
    return case.at_instances(lambda point: test(target, point, *posterior.grids(instances, point)), instances)


def _decision_in(loss: Basic) -> Symbol:
    return next(name for name in free_names(loss) if name.name == "d")


def bayes_estimate(case: ClaimedValue) -> Finding:
    """The finding that the value is the posterior mean, or the decision with the least mean loss."""
    loss = case.subject.loss

    def of_mean(target: Basic, point: Point, *grids: PosteriorGrid) -> Finding:
        findings = []
        for part, claimed in zip(components(target), flat(case.value, point), strict=True):
            fine, coarse = (grid.mean(grid.values(part)) for grid in grids)
            values = grids[0].values(part)
            spread = grids[0].mean(np.abs(values - fine))
            # An indicator has a jump, which a grid places no better than its spacing.
            jumps = len(np.unique(values)) < min(grids[0].shape) / 4
            findings.append(_agrees(claimed, fine, coarse, spread, 3 * CORNERED if jumps else SMOOTH))
        return all_of(findings)

    def of_loss(target: Basic, point: Point, *grids: PosteriorGrid) -> Finding:
        claimed, spread = flat(case.value, point), grids[0].spread(grids[0].values(target))
        fine, coarse = (_least_loss(loss, grid, claimed[0], spread) for grid in grids)
        return _agrees(claimed, fine, coarse, spread, CORNERED * (1 if len(grids[0].shape) == 1 else 10))

    return _on_grids(case, of_mean if loss is None else of_loss)


def _least_loss(loss: Basic, grid: PosteriorGrid, centre: float, step: float) -> float:
    """The best decision, by comparing ever nearer ones."""
    d = _decision_in(loss)
    for _ in range(7):
        decisions = centre + step * np.arange(-3, 4)
        risks = [grid.mean(value(loss, grid.rows.with_constants({d: each}))) for each in decisions]
        if not np.isfinite(risks).any():
            raise UnsuitableInstance("the mean loss overflows")
        centre, step = decisions[np.nanargmin(risks)], step / 3
    return centre


def credible_interval(case: ClaimedValue) -> Finding:
    """The finding that each end is the posterior quantile that leaves its tail."""

    def test(target: Basic, point: Point, *grids: PosteriorGrid) -> Finding:
        if grids[0] is grids[1]:
            raise Uncheckable("the posterior is discrete")
        level, side = float(np.ravel(value(case.subject.level, point))[0]), case.subject.side
        orders = {"both": [(1 - level) / 2, (1 + level) / 2], "lower": [1 - level], "upper": [level]}[side]
        ends = case.value if side == "both" else case.value[int(side == "upper")]
        fine, coarse = (grid.quantiles(grid.values(target), orders) for grid in grids)
        spread = max(grids[0].spread(grids[0].values(target)), np.ptp(fine) / 2)
        return _agrees(flat(ends, point), fine, coarse, spread, CORNERED * (1 if len(grids[0].shape) == 1 else 5))

    return _on_grids(case, test)


def posterior_mode(case: ClaimedValue) -> Finding:
    """The finding that the target's posterior density is greatest at the value."""

    def test(target: Basic, point: Point, *grids: PosteriorGrid) -> Finding:
        claimed, values = flat(case.value, point), grids[0].values(target)
        if grids[0] is grids[1]:
            heaviest = values[np.argmax(grids[0].weights)]
            return _agrees(claimed, heaviest, heaviest, np.ptp(values), SMOOTH)
        fine, coarse = (_mode(target, grid) for grid in grids)
        return _agrees(claimed, fine, coarse, grids[0].spread(values), 2 * CORNERED)

    return _on_grids(case, test)


def _mode(target: Basic, grid: PosteriorGrid) -> float:
    if len(grid.names) != len(grid.shape):
        raise Uncheckable("the parameter has no axis of its own")
    (axis,) = (k for k, name in enumerate(grid.names) if name in free_names(target))
    points, masses = (
        np.moveaxis(each.reshape(grid.shape), axis, 0).reshape(grid.shape[axis], -1)
        for each in (grid.values(target), grid.weights)
    )
    points, masses = points[:, 0], masses.sum(axis=1)
    # Next to an end, rounding spoils the spacing.
    kept = (masses > 1e-7 * masses.max()) & np.isfinite(np.gradient(points))
    heights = np.log(masses / np.abs(np.gradient(points)))[kept]
    points, top = points[kept], int(np.argmax(heights))
    if top in (0, len(points) - 1):
        return points[top]
    curve, slope, _ = np.polyfit(points[top - 1 : top + 2] - points[top], heights[top - 1 : top + 2], 2)
    return points[top] - slope / (2 * curve)


def posterior_law(case: ClaimedValue) -> Finding:
    """The finding that some bounded functions of the target have the same means under the law as on the grid."""
    if not isinstance(case.value, Law):
        raise Uncheckable("the value is no law")

    def of_shares(target: Basic, point: Point, *grids: PosteriorGrid) -> Finding:
        weights = flat(Tuple(*case.value.args), point)
        fine, coarse = ([grid.mean(grid.values(share**2)) for share in target] for grid in grids)
        return _agrees(weights * (weights + 1) / weights.sum() / (weights.sum() + 1), fine, coarse, 0.1, SMOOTH)

    def test(target: Basic, point: Point, *grids: PosteriorGrid) -> Finding:
        values, nodes = grids[0].values(target), law_at(case.value, point).nodes(4000)
        centre, spread = grids[0].quantiles(values, 0.5), grids[0].spread(values) or 1.0

        def powers(x: Array) -> list[Array]:
            return [np.arctan((x - centre) / spread) ** k for k in (1, 2, 3)]

        fine, coarse = ([grid.mean(each) for each in powers(grid.values(target))] for grid in grids)
        return _agrees([nodes.weights @ each for each in powers(nodes.values)], fine, coarse, 1.0, 5e-4)

    return _on_grids(case, of_shares if isinstance(case.value, Dirichlet) else test)


def bayes_risk(case: ClaimedValue) -> Finding:
    """The finding on the mean over the prior of the risk, once the estimator and its risk have passed their checks."""
    quantity = case.subject
    rule = case.answer_to(q.Bayes(*quantity.args), quantity.unknowns()).value
    loss = quantity.loss
    loss = (rule - quantity.target) ** 2 if loss is None else substitute(loss, {_decision_in(loss): rule})
    risk = case.answer_to(q.Expectation(loss), quantity.unknowns()).value
    priors = {name: law for name, law in quantity.priors.items() if name in quantity.unknowns() & free_names(risk)}
    if len(priors) > 2:
        raise Uncheckable("there are too many parameters")

    def average(point: Point, count: int) -> float:
        nodes = [law_at(law, point).nodes(count) for law in priors.values()]
        values = (each.ravel() for each in np.meshgrid(*(each.values for each in nodes)))
        weights = np.prod(np.meshgrid(*(each.weights for each in nodes)), axis=0).ravel()
        return float(np.sum(weights * value(risk, point.with_constants(dict(zip(priors, values, strict=True))))))

    def test(point: Point) -> Finding:
        fine = average(point, 400)
        return _agrees(flat(case.value, point), fine, average(point, 280), abs(fine), 1e-4)

    return case.at_instances(test, case.instances(risk))


def supremum(case: ClaimedValue) -> Finding:
    """The finding that the value is the greatest on a fine grid over the range, or that the values there run away."""
    name = case.subject.variable
    subject, case = case.with_formulas(case.subject.subject, everywhere=True)
    instances = case.instances(subject)

    def test(point: Point) -> Finding:
        low, high = ends_of(lambda x: instances.allows(point.with_constants({name: x})), point.constants[name])

        ends = [round(end, 10) for end in (low, high) if np.isfinite(end)]

        def greatest(count: int, reach: float) -> float:
            z = np.linspace(-reach, reach, count)
            x = onto(low, high, np.sinh(z) if np.isinf([low, high]).all() else z)[0]
            rows = point.with_constants({name: np.concatenate([x, ends, ROUND_VALUES])})
            heights = np.where(instances.allows(rows), value(subject, rows), -np.inf)
            return float(np.max(np.where(np.isnan(heights), -np.inf, heights)))

        fine, coarse = greatest(20_001, 19.0), greatest(9_000, 13.0)
        if case.value.is_infinite:
            return Finding("quadrature") if fine > coarse + 0.1 * abs(coarse) else NOT_CHECKED
        claimed = flat(case.value, point)
        # Among separate values the greatest may be one that was not tried.
        if np.isclose(low, high) and fine < claimed[0] - 1e-4 * abs(claimed[0]):
            return NOT_CHECKED
        return _agrees(claimed, fine, coarse, abs(fine) or 1.0, 1e-4)

    return case.at_instances(test, instances)


PROPERTIES: Properties = {
    q.Bayes: bayes_estimate,
    q.Posterior: posterior_law,
    BayesRisk: bayes_risk,
    Credible: credible_interval,
    MAP: posterior_mode,
    Sup: supremum,
}
