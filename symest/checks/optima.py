"""Maximisers, minimisers and solutions: no other allowed point may do better than the one that is given."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sympy import And, Basic, Eq, Gt, IndexedBase, Lt, MatrixSymbol, Ne, Not, Or, S, Symbol, Tuple

from symest.algebra.expr.conditions import OnGrid, Whole
from symest.checks.cases import ClaimedValue, Properties
from symest.checks.comparison import compare, compare_formulas, flat
from symest.checks.constants import Constant, OpenSequence, constants_in
from symest.checks.findings import (
    IN_DOUBT,
    NOT_CHECKED,
    Array,
    Finding,
    Uncheckable,
    UnsuitableInstance,
    all_of,
    in_digits,
)
from symest.checks.formulas import value
from symest.checks.instances import Instances
from symest.checks.likelihood import ObservedLikelihood, all_unknowns
from symest.checks.points import Point
from symest.checks.unknowns import packed, unpacked
from symest.model import quantities as q
from symest.model.quantities import components
from symest.model.vectors import shaped

# The most terms of a likelihood that are computed, over all the rivals of a maximiser.
MAX_TERMS = 400_000
RIVALS = 240


def placed(names: Sequence[Constant], values: Basic, point: Point) -> Point:
    """The point with the names at these values."""
    numbers = flat(values, point)
    if len(numbers) != len(packed(names, point)) or not np.isfinite(numbers).all():
        raise UnsuitableInstance("the answer has no value here")
    return unpacked(names, numbers[:, None], point)


def _rivals(names: Sequence[Constant], best: Point, space: Sequence[Basic], instances: Instances, count: int) -> Array:
    """Columns at all distances from `best`, along the axes and in random directions, that keep to any equations."""
    rng, centre = np.random.default_rng(0), packed(names, best)[:, None]
    directions = rng.standard_normal((len(centre), count)) * (rng.random((len(centre), count)) < 0.75)
    sizes = np.where(rng.random(count) < 0.6, np.where(centre == 0, 1.0, np.abs(centre)), 1.0)
    steps = directions * sizes * 10 ** rng.uniform(-3.5, 0.8, count)
    if equations := [c for c in space if isinstance(c, Eq)]:
        excess = instances.excess(equations, names, best)(centre + np.eye(len(centre), len(centre) + 1, 1))
        slopes = np.nan_to_num(excess[:, 1:] - excess[:, :1])
        steps -= np.linalg.pinv(slopes) @ slopes @ steps
    rivals = centre + steps
    for condition in space:
        if isinstance(condition, Whole | OnGrid) and condition.args[0] in names and len(names) == len(centre):
            start, gap = (0.0, 1.0) if isinstance(condition, Whole) else (value(x, best) for x in condition.args[1:3])
            place = names.index(condition.args[0])
            rivals[place] = start + gap * (np.rint((rivals[place] - start) / gap) + rng.integers(-1, 2, count))
    return rivals


def is_highest(
    objective: Callable[[Point], Array],
    names: Sequence[Constant],
    best: Point,
    instances: Instances,
    count: int = RIVALS,
) -> Finding:
    """The finding that no allowed value of the names gives the objective more than it has at `best`."""
    space = [condition for condition in instances.conditions if constants_in(condition) & set(names)]
    if not instances.meets(map(_with_its_edge, space), best).all():
        return Finding("quadrature", "the answer is outside the range of the unknowns")
    columns = _rivals(names, best, space, instances, count)
    rivals = unpacked(names, columns, best)
    heights = np.broadcast_to(objective(rivals), count)
    allowed = instances.meets(space, rivals) & np.isfinite(heights)
    here = objective(best).item()
    if not allowed.any() or np.isnan(here) or not instances.meets(space, best).all():
        return NOT_CHECKED
    column = columns[:, np.argmax(np.where(allowed, heights, -np.inf))]
    rival, beaten = unpacked(names, column[:, None], best), Finding("quadrature", f"{in_digits(column)} does better")
    if here == -np.inf:
        # At an edge of the possible values the objective may jump, so only an answer away from them has failed.
        centre = packed(names, best)
        near = np.abs(columns[0] - centre[0]) < 0.01 * (1 + np.abs(centre[0]))
        return NOT_CHECKED if len(centre) > 1 or np.any(near & allowed) else beaten
    finding = compare(lambda at: _heights(objective, at, rival, best), best, "<=", "quadrature")
    return beaten if finding.failure else finding


def _with_its_edge(condition: Basic) -> Basic:
    """The condition, widened to its closure: an optimum that is only approached lies on the edge."""
    if isinstance(condition, And | Or):
        parts = tuple(map(_with_its_edge, condition.args))
        return condition if parts == condition.args else condition.func(*parts)
    if isinstance(condition, Ne | Not):
        return S.true
    return condition.weak if isinstance(condition, Gt | Lt) else condition


def _heights(objective: Callable[[Point], Array], at: Point, *points: Point) -> tuple[Array, Array]:
    first, second = (objective(point.with_computation(at.computation)) for point in points)
    # A height near 0 is still uncertain in the digits that its terms had.
    level = 1 + np.abs(second)
    return level + first - second, level


def all_estimates(case: ClaimedValue) -> tuple[list[Symbol | MatrixSymbol], Basic, ClaimedValue]:
    """The unknowns, and the estimates of them all: from the answer itself, or else as the engine proposes them."""
    quantity = case.subject
    names, targets = all_unknowns(quantity), components(quantity.target)
    if set(targets) >= set(names):
        return names, Tuple(*(components(case.value)[targets.index(name)] for name in names)), case
    together = len(names) > 1 and all(isinstance(name, Symbol) for name in names)
    asked = [Tuple(*names)] if together else names
    parts = [case.proposal_for(shaped(quantity.func(quantity.args[0], each, *quantity.args[2:]))) for each in asked]
    return names, *_together(parts, case)


def _with_sequences(case: ClaimedValue) -> tuple[list[Any], Basic, ClaimedValue] | None:
    """What `all_estimates` gives, where the target has the terms of a sequence, which are then unknowns too."""
    quantity = case.subject
    sequences = {base for base in quantity.target.atoms(IndexedBase) if type(base.label) is Symbol}
    if not sequences:
        return None
    (base, *others), scalars = sequences, all_unknowns(quantity)
    sequence = OpenSequence(base.name, 1)
    if others or sequence not in constants_in(quantity.args[0]) or base in components(quantity.target):
        raise Uncheckable("the unknowns are more than the terms of one sequence")
    joint = case.proposal_for(quantity.func(quantity.args[0], Tuple(base, *scalars), *quantity.args[2:]))
    return [sequence, *scalars], *_together([joint], case)


def _together(parts: list[ClaimedValue], case: ClaimedValue) -> tuple[Tuple, ClaimedValue]:
    """The values of the parts, and the case with their conditions."""
    conditions = (*case.conditions, *(condition for part in parts for condition in part.conditions))
    generic = (*case.generic, *(condition for part in parts for condition in part.generic))
    return Tuple(*(part.value for part in parts)), replace(case, conditions=conditions, generic=generic)


def _cut_to(names: Sequence[Constant], estimates: Basic, point: Point) -> Point:
    """The point with a sequence of unknowns no longer than its estimates. It is made as long as any sample."""
    if not isinstance(names[0], OpenSequence):
        return point
    length = len(flat(estimates, point)) - len(names[1:])
    return point.with_constants({names[0].name: point.constants[names[0].name][:length]})


def target_agrees(
    case: ClaimedValue, target: Basic, names: Sequence[Constant], estimates: Basic, point: Point
) -> Finding:
    """The finding that the answer is the target, with the estimates put in."""

    def sides(at: Point) -> tuple[Array, Array]:
        return flat(target, placed(names, estimates, at)), flat(case.value, at)

    return compare(sides, point)


def maximum_likelihood(case: ClaimedValue) -> Finding:
    names, estimates, case = _with_sequences(case) or all_estimates(case)
    target, case = case.with_formulas(case.subject.target)
    instances = case.instances(estimates, target)

    def test(point: Point) -> Finding:
        likelihood = ObservedLikelihood.at(case.subject, point)
        point = _cut_to(names, estimates, point)
        count = max(6, min(RIVALS, MAX_TERMS // sum(map(len, likelihood.data.values()))))
        best = placed(names, estimates, point)
        highest = is_highest(likelihood, names, best, instances, count)
        asked = [name for name in names if name in constants_in(target)]
        if highest.failure and 0 < len(asked) < len(names):
            # The fault may lie only in the estimate of a nuisance parameter, which is no part of the answer.
            others = [name for name in names if name not in asked]
            own, nuisance = (is_highest(likelihood, part, best, instances, count) for part in (asked, others))
            if nuisance.failure and not own.failure:
                return IN_DOUBT
        return all_of([highest, target_agrees(case, target, names, estimates, point)])

    return case.at_instances(test, instances)


def _solved_for(case: ClaimedValue) -> tuple[Basic, list[Constant], ClaimedValue]:
    expr, unknown = case.subject.args
    constants = {constant.name: constant for constant in constants_in(expr)}
    names = [constants[part.name] for part in components(unknown)]
    formula, case = case.with_formulas(expr, everywhere=True)
    return formula, names, case


def minimiser(case: ClaimedValue) -> Finding:
    risk, names, case = _solved_for(case)
    instances = case.instances(risk)

    def test(point: Point) -> Finding:
        return is_highest(lambda at: -value(risk, at), names, placed(names, case.value, point), instances)

    return case.at_instances(test, instances)


def solution(case: ClaimedValue) -> Finding:
    equation, names, case = _solved_for(case)
    equations = components(equation)
    if not all(isinstance(each, Eq) for each in equations) or constants_in(case.value) & set(names):
        raise Uncheckable("it is no equation")
    left, right = (Tuple(*(each.args[side] for each in equations)) for side in (0, 1))
    instances = case.instances(left, right)
    return case.at_instances(lambda point: compare_formulas(left, right, placed(names, case.value, point)), instances)


PROPERTIES: Properties = {q.MLE: maximum_likelihood, q.Argmin: minimiser, q.Solve: solution}
