"""A value that was found from summary data, against its general formula at a sample that has those summaries."""

from dataclasses import replace
from typing import Any

import numpy as np
from sympy import Expr, Indexed, Tuple

from symest.algebra.expr.extended import INFINITIES
from symest.checks.cases import ClaimedValue
from symest.checks.comparison import compare, flat
from symest.checks.findings import Array, Estimate, Finding, Uncheckable, UnsuitableInstance
from symest.checks.formulas import value
from symest.checks.points import Point
from symest.model.quantities import is_random
from symest.model.variables import Variable, names_within, unfold
from symest.results.testing import Compound

MAX_LENGTH = 300
MAX_STEPS = 80
# The summaries of the sample that is found agree with those that are given to this share of their size.
MATCH = 1e-11


def is_summarised(case: ClaimedValue) -> bool:
    """Whether summary data may have gone into the value. Those of draws go only into a statistic."""
    stated = {
        name.name
        for s in case.context.summaries
        for name in names_within(s)
        if is_random(case.subject) or not is_random(s)
    }
    return any(name.name in stated for name in names_within(case.subject))


def without_summaries(case: ClaimedValue) -> ClaimedValue:
    return replace(case, context=replace(case.context, summaries={}))


def finite_parts(formula: Any, claimed: Any) -> tuple[Any, Any]:
    """The two without the infinite end that both have, if they are one-sided intervals."""
    if not (isinstance(formula, Tuple) and isinstance(claimed, Tuple)) or len(formula) != len(claimed):
        return formula, claimed
    pairs = [(a, b) for a, b in zip(formula, claimed, strict=True) if not (a == b and a in INFINITIES)]
    return Tuple(*(a for a, _ in pairs)), Tuple(*(b for _, b in pairs))


def at_summaries(case: ClaimedValue, formula: Any) -> Finding:
    """Whether the value is the formula at some sample with the stated summaries, which Newton's method finds."""
    if isinstance(formula, Compound):
        formula, case = formula.numbers(), replace(case, value=case.value.numbers())
    if not isinstance(formula, Expr | Tuple):
        raise Uncheckable("the value is no formula")
    formula, claimed = finite_parts(formula, case.value)
    names = {name.name for name in names_within(formula)}
    stated = {s: given for s, given in case.context.summaries.items() if names & {n.name for n in names_within(s)}}
    statistics, wanted = Tuple(*map(unfold, stated)), Tuple(*stated.values())
    labels = sorted({term.base.label for term in statistics.atoms(Indexed)}, key=str)
    if not all(isinstance(label, Variable) and label.name not in case.context.data for label in labels):
        raise Uncheckable("the summaries are not of plain samples")
    if any(label.law is None or label.law.discrete for label in labels) and len(stated) > len(labels):
        raise Uncheckable("a sample of counts with several summaries is not found")

    def test(point: Point) -> Finding:
        point = _matched(statistics, flat(wanted, point), [label.name for label in labels], point)
        counts = {label.name for label in labels if label.law is not None and label.law.discrete}
        point = point.with_draws({name: _whole(x) if name in counts else x for name, x in point.draws.items()})
        if not np.allclose(flat(statistics, point), flat(wanted, point), rtol=10 * MATCH, atol=MATCH):
            raise UnsuitableInstance("no sample of counts with these summaries was found")

        def sides(at: Point) -> tuple[Array, Array]:
            found = flat(formula, at)
            error = Estimate(found, np.where(np.isfinite(found), 1e-6 * np.abs(found) + 1e-9, 0), "enumeration")
            return at.computation.estimated("at the sample", lambda: error), flat(claimed, at)

        return compare(sides, point)

    return case.at_instances(test, without_summaries(replace(case, value=None)).instances(formula, statistics))


def _whole(sample: Array) -> Array:
    """Whole numbers near the terms, whose total is the nearest to theirs."""
    return np.diff(np.rint(np.cumsum(sample, axis=0)), axis=0, prepend=0)


def _matched(statistics: Tuple, wanted: Array, names: list[str], point: Point) -> Point:
    sample = np.concatenate([point.draws[name].ravel() for name in names])
    if len(sample) > MAX_LENGTH or not is_random(statistics):
        raise Uncheckable("the sample is too long")
    cuts = np.cumsum([len(point.draws[name]) for name in names])[:-1]

    def at(columns: Array) -> Point:
        return point.with_draws({**point.draws, **dict(zip(names, np.split(columns, cuts), strict=True))})

    def excess(columns: Array) -> Array:
        rows = at(columns)
        return np.array([np.broadcast_to(value(s, rows), columns.shape[1:]) for s in statistics]) - wanted[:, None]

    for _ in range(MAX_STEPS):
        step = 1e-7 * (1 + np.abs(sample).max())
        near = excess(sample[:, None] + step * np.eye(len(sample), len(sample) + 1, 1))
        if not np.isfinite(near).all():
            break
        if np.all(np.abs(near[:, 0]) <= MATCH * (np.abs(wanted) + 1e-3)):
            return at(sample[:, None])
        sample = sample - np.linalg.lstsq((near[:, 1:] - near[:, :1]) / step, near[:, 0], rcond=1e-8)[0]
    raise UnsuitableInstance("no sample with these summaries was found")
