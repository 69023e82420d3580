"""Maximisers, minimisers and solutions: no other allowed point may do better than the one that is given."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from sympy import And, Basic, Eq, Gt, Lt, Ne, Not, Or, S, Symbol, Tuple

from symest.algebra.expr.binders import free_names
from symest.algebra.expr.conditions import OnGrid, Whole
from symest.checks.cases import Case
from symest.checks.comparison import compare, compare_formulas, flat
from symest.checks.constants import constants_in
from symest.checks.findings import NOT_CHECKED, Array, Finding, Uncheckable, UnsuitableInstance, all_of, in_digits
from symest.checks.formulas import value
from symest.checks.instances import Instances
from symest.checks.likelihood import ObservedLikelihood, unknowns_of
from symest.checks.points import Point
from symest.model import quantities as q
from symest.model.quantities import components, has_quantity

# The most terms of a likelihood that are computed, over all the rivals of a maximiser.
MAX_TERMS = 400_000
RIVALS = 240


def placed(names: Sequence[Symbol], values: Basic, point: Point) -> Point:
    """The point with the names at these values."""
    numbers = flat(values, point)
    if len(numbers) != len(names) or not np.isfinite(numbers).all():
        raise UnsuitableInstance("the answer has no value here")
    return point.with_constants(dict(zip(names, numbers, strict=True)))


def _rivals(names: Sequence[Symbol], best: Point, conditions: Sequence[Basic], count: int) -> Point:
    """Points at all distances from `best`, along the axes and in random directions, that keep to any equations."""
    rng = np.random.default_rng(0)
    centre = np.array([best.constants[name] for name in names])
    directions = rng.standard_normal((len(names), count)) * (rng.random((len(names), count)) < 0.75)
    sizes = np.where(rng.random(count) < 0.6, np.where(centre == 0, 1.0, np.abs(centre)), 1.0)
    steps = directions * sizes * 10 ** rng.uniform(-3.5, 0.8, count)
    equations = [c for c in conditions if isinstance(c, Eq)]
    if equations:
        near = best.with_constants(dict(zip(names, centre + np.eye(len(names), len(names) + 1, 1), strict=True)))
        excess = np.array([np.broadcast_to(value(c.lhs, near) - value(c.rhs, near), len(names) + 1) for c in equations])
        slopes = np.nan_to_num(excess[:, 1:] - excess[:, :1])
        steps -= np.linalg.pinv(slopes) @ slopes @ steps
    rivals = dict(zip(names, centre + steps, strict=True))
    for condition in conditions:
        if isinstance(condition, Whole | OnGrid) and (name := condition.args[0]) in rivals:
            start, gap = (0.0, 1.0) if isinstance(condition, Whole) else (value(x, best) for x in condition.args[1:3])
            rivals[name] = start + gap * (np.rint((rivals[name] - start) / gap) + rng.integers(-1, 2, count))
    return best.with_constants(rivals)


def is_highest(
    objective: Callable[[Point], Array], names: Sequence[Symbol], best: Point, instances: Instances, count: int = RIVALS
) -> Finding:
    """Whether no allowed value of the names gives the objective more than it has at `best`."""
    space = [condition for condition in instances.conditions if constants_in(condition) & set(names)]
    if not instances.meets(map(_with_its_edge, space), best).all():
        return Finding("quadrature", "the answer is outside the range of the unknowns")
    rivals = _rivals(names, best, space, count)
    heights = np.broadcast_to(objective(rivals), count)
    allowed = instances.meets(space, rivals) & np.isfinite(heights)
    here = objective(best).item()
    if not allowed.any() or np.isnan(here) or not instances.meets(space, best).all():
        return NOT_CHECKED
    row = int(np.argmax(np.where(allowed, heights, -np.inf)))
    rival = best.with_constants({name: rivals.constants[name][row] for name in names})
    where = ", ".join(f"{name} = {in_digits(rival.constants[name])}" for name in names)
    if here == -np.inf:
        # At an edge of the possible values the objective may jump, so only an answer away from them has failed.
        (name, *others) = names
        near = np.abs(rivals.constants[name] - best.constants[name]) < 0.01 * (1 + np.abs(best.constants[name]))
        return NOT_CHECKED if others or np.any(near & allowed) else Finding("quadrature", f"{where} does better")
    finding = compare(lambda at: _heights(objective, at, rival, best), best, "<=", "quadrature")
    return replace(finding, failure=f"{where} does better") if finding.failure else finding


def _with_its_edge(condition: Basic) -> Basic:
    """The condition, widened to its closure: an optimum that is only approached lies on the edge."""
    if isinstance(condition, And | Or):
        return condition.func(*map(_with_its_edge, condition.args))
    if isinstance(condition, Ne | Not):
        return S.true
    return condition.weak if isinstance(condition, Gt | Lt) else condition


def _heights(objective: Callable[[Point], Array], at: Point, *points: Point) -> tuple[Array, Array]:
    first, second = (objective(point.with_computation(at.computation)) for point in points)
    # A height near 0 is still uncertain in the digits that its terms had.
    level = 1 + np.abs(second)
    return level + first - second, level


def all_estimates(case: Case) -> tuple[list[Symbol], Basic, Case]:
    """The unknowns, and the estimates of them all: the answer itself, or else the engine's answer for them all."""
    quantity = case.subject
    names, targets = unknowns_of(quantity), components(quantity.target)
    if set(targets) >= set(names):
        return names, Tuple(*(components(case.value)[targets.index(name)] for name in names)), case
    whole = case.proposal_for(
        quantity.func(quantity.args[0], Tuple(*names) if names[1:] else names[0], *quantity.args[2:])
    )
    conditions, generic = (*case.conditions, *whole.conditions), (*case.generic, *whole.generic)
    return names, whole.value, replace(case, conditions=conditions, generic=generic)


def target_agrees(case: Case, target: Basic, estimated: Point, point: Point) -> Finding:
    """Whether the answer is the target, with the estimates put in."""

    def sides(at: Point) -> tuple[Array, Array]:
        return flat(target, estimated.with_computation(at.computation)), flat(case.value, at)

    return compare(sides, point)


def maximum_likelihood(case: Case) -> Finding:
    names, estimates, case = all_estimates(case)
    target, case = case.with_formulas(case.subject.target)
    instances = case.instances(estimates, target)

    def test(point: Point) -> Finding:
        likelihood = ObservedLikelihood.at(case.subject, point)
        count = max(6, min(RIVALS, MAX_TERMS // sum(map(len, likelihood.data.values()))))
        best = placed(names, estimates, point)
        return all_of([is_highest(likelihood, names, best, instances, count), target_agrees(case, target, best, point)])

    return case.at_instances(test, instances)


def _solved_for(case: Case) -> tuple[Basic, list[Symbol], Case]:
    expr, unknown = case.subject.args
    names = list(components(unknown))
    if not constants_in(expr).issuperset(names):
        raise Uncheckable("the unknown is a sequence or a matrix")
    formula, case = case.with_formulas(expr, everywhere=True)
    if has_quantity(formula):
        raise Uncheckable("a moment has no formula")
    return formula, names, case


def minimiser(case: Case) -> Finding:
    risk, names, case = _solved_for(case)
    instances = case.instances(risk)

    def test(point: Point) -> Finding:
        return is_highest(lambda at: -value(risk, at), names, placed(names, case.value, point), instances)

    return case.at_instances(test, instances)


def solution(case: Case) -> Finding:
    equation, names, case = _solved_for(case)
    equations = components(equation)
    if not all(isinstance(each, Eq) for each in equations) or free_names(case.value) & set(names):
        raise Uncheckable("it is no equation")
    left, right = (Tuple(*(each.args[side] for each in equations)) for side in (0, 1))
    instances = case.instances(left, right)
    return case.at_instances(lambda point: compare_formulas(left, right, placed(names, case.value, point)), instances)


PROPERTIES = {q.MLE: maximum_likelihood, q.Argmin: minimiser, q.Solve: solution}
