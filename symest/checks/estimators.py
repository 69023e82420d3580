"""Estimators, each by the property that defines it: matched moments, or no bias."""

from dataclasses import replace

import numpy as np
from sympy import Basic, Eq, IndexedBase, Tuple

from symest.algebra.expr.binders import free_names
from symest.checks.cases import ClaimedValue, Properties
from symest.checks.comparison import compare, compare_formulas, flat
from symest.checks.findings import NOT_CHECKED, Array, Finding, Uncheckable, UnsuitableInstance, all_of
from symest.checks.formulas import value
from symest.checks.likelihood import observed
from symest.checks.optima import all_estimates, placed, target_agrees
from symest.checks.points import Point
from symest.model import quantities as q
from symest.model.quantities import components
from symest.model.variables import Variable


def unbiased(case: ClaimedValue) -> Finding:
    """The finding on a UMVUE: it must have the target as its mean, and ignore the order of identical draws.

    That no other estimator has less variance is not checked.
    """
    if any(sample.name in case.context.data for sample in case.subject.samples):
        raise Uncheckable("one value of an estimator says nothing of its mean")
    target, case = case.with_formulas(case.subject.target, averaged=True)
    means = Tuple(*map(q.Expectation, components(case.value)))
    alike = [sample for sample in case.subject.samples if isinstance(sample, Variable) and sample.shape and sample.iid]

    def reordered(at: Point, shift: int) -> Array:
        rolled = {sample.name: np.roll(at.draws[sample.name], shift, axis=0) for sample in alike}
        return flat(case.value, at.with_draws({**at.draws, **rolled}))

    def test(point: Point) -> Finding:
        count = min([6, *(len(point.draws[sample.name]) for sample in alike)])
        symmetry = compare(lambda at: ([reordered(at, k) for k in range(count)], [reordered(at, 0)] * count), point)
        if symmetry.failure:
            return replace(symmetry, failure="the estimator depends on the order of the draws")
        return compare_formulas(means, target, point)

    return case.at_instances(test, case.instances(target))


def matched_moments(case: ClaimedValue) -> Finding:
    """The finding that the fitted law has as many of the sample's first moments as there are free unknowns."""
    names, estimates, case = all_estimates(case)
    (sample, *others) = case.subject.samples
    if others or not isinstance(sample, Variable) or not (sample.iid or sample.size is None):
        raise Uncheckable("the draws have several laws")
    draw = sample if sample.size is None else IndexedBase(sample)[1]
    target, case = case.with_formulas(case.subject.target)
    instances = case.instances(estimates, target)
    ties = sum(isinstance(c, Eq) and not free_names(c).isdisjoint(names) for c in instances.conditions)
    restricted = ties > 0 or any(free_names(fact.statement) & set(names) for fact in case.context.facts)

    def test(point: Point) -> Finding:
        data, fitted = observed(sample, point), placed(names, estimates, point)
        if not instances.allows(fitted).all():
            raise UnsuitableInstance("the estimates are outside the parameter space")
        findings = []
        for order in range(1, 2 * len(names) + 3):
            findings.append(_same_moment(q.Expectation(draw**order), np.mean(data**order), fitted))
            if len(matched := [finding for finding in findings if finding.confirmed]) == max(1, len(names) - ties):
                return all_of([*matched, target_agrees(case, target, names, estimates, point)])
        # A restriction may fix some of the unknowns, and then fewer moments are matched.
        if sum(not finding.failure for finding in findings) < (1 if restricted else len(names)):
            return replace(next(finding for finding in findings if finding.failure), failure="the moments do not match")
        return NOT_CHECKED

    return case.at_instances(test, instances)


def _same_moment(moment: Basic, seen: float, fitted: Point) -> Finding:
    return compare(lambda at: (value(moment, at), seen), fitted)


PROPERTIES: Properties = {
    q.UMVUE: unbiased,
    q.MoM: matched_moments,
}
