"""Estimators, each by the property that defines it: matched moments, no bias, or the posterior mean."""

from dataclasses import replace

import numpy as np
from sympy import Basic, Eq, IndexedBase, Symbol, Tuple

from symest.algebra.expr.binders import free_names
from symest.checks.cases import Case, Properties
from symest.checks.comparison import compare, compare_formulas, flat
from symest.checks.distributions import quantiles
from symest.checks.findings import NOT_CHECKED, Array, Estimate, Finding, Uncheckable, UnsuitableInstance, all_of
from symest.checks.formulas import value
from symest.checks.instances import Instances
from symest.checks.laws import law_at
from symest.checks.likelihood import ObservedLikelihood, observed, unknowns_of
from symest.checks.optima import all_estimates, placed, target_agrees
from symest.checks.outcomes import SUBRULES, Outcomes
from symest.checks.points import Point
from symest.model import quantities as q
from symest.model.law import Law
from symest.model.quantities import components, is_random
from symest.model.variables import Variable


def unbiased(case: Case) -> Finding:
    """The finding on a UMVUE: it must have the target as its mean, and ignore the order of identical draws.

    That no other estimator has less variance is not checked.
    """
    if not is_random(case.value) and case.context.data:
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


def matched_moments(case: Case) -> Finding:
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


def _prior_of(quantity: q.Estimation) -> tuple[Symbol, Law]:
    if len(quantity.priors) != 1:
        raise Uncheckable("there are several priors")
    return next(iter(quantity.priors.items()))


def _posterior(quantity: q.Estimation, instances: Instances, point: Point) -> tuple[Outcomes, Point]:
    """Nodes of the prior, weighted by the likelihood, and the point that has them as its rows."""
    name, prior = _prior_of(quantity)
    if unknowns_of(quantity) != [name]:
        raise Uncheckable("an unknown has no prior")
    law, likelihood = law_at(prior, point), ObservedLikelihood.at(quantity, point)
    nodes = law.nodes(point.computation.precision.nodes)
    rows = point.with_constants({name: nodes.values})
    heights = np.where(instances.allows(rows), likelihood(rows), -np.inf)
    heights = np.where(np.isnan(heights), -np.inf, heights) + np.log(nodes.weights)
    if not np.isfinite(heights.max()):
        raise UnsuitableInstance("the data are impossible under the prior")
    weights = np.exp(heights - heights.max())
    if law.discrete:
        return Outcomes({}, weights, "enumeration" if nodes.cut is None else "quadrature", nodes.cut), rows
    if np.count_nonzero(weights > 1e-3) < 5 * SUBRULES:
        raise UnsuitableInstance("the posterior is too narrow for the nodes")
    subrule = np.arange(len(weights)) % SUBRULES
    return Outcomes({}, weights, "quadrature", nodes.cut, subrule, jumps=bool(np.isinf(heights).any())), rows


def posterior_mean(case: Case) -> Finding:
    if len(case.subject.args) != 4:
        raise Uncheckable("there are several priors, or a loss")
    target, case = case.with_formulas(case.subject.target, everywhere=True)
    instances = case.instances(target)

    def estimate(at: Point) -> Estimate:
        posterior, rows = _posterior(case.subject, instances, at)
        values = np.broadcast_arrays(posterior.weights, *(value(part, rows) for part in components(target)))[1:]
        return posterior.mean(np.stack(values, axis=1), posterior.weights > 0)

    def sides(at: Point) -> tuple[Array, Array]:
        return at.computation.estimated("posterior mean", lambda: estimate(at)), flat(case.value, at)

    return case.at_instances(lambda point: compare(sides, point), instances)


def posterior_law(case: Case) -> Finding:
    """The finding that the density is the prior's times the likelihood, scaled to total 1."""
    name, prior = _prior_of(case.subject)
    if case.subject.target != name or not isinstance(case.value, Law):
        raise Uncheckable("it is not the law of the parameter")
    instances = case.instances()

    def sides(at: Point) -> tuple[Array, Array]:
        posterior, rows = _posterior(case.subject, instances, at)
        x = quantiles(rows.constants[name], posterior.weights, [0.1, 0.5, 0.9])
        likelihood = ObservedLikelihood.at(case.subject, at)
        nodes = law_at(prior, at).nodes(at.computation.precision.nodes)
        heights = likelihood(at.with_constants({name: x}))
        ratios = np.nan_to_num(np.exp(likelihood(rows) - heights[1])) * instances.allows(rows)
        evidence = at.computation.estimated("evidence", lambda: replace(posterior, weights=nodes.weights).mean(ratios))
        found = np.exp(law_at(prior, at).log_density(x) + heights - heights[1]) / evidence
        return found, np.exp(law_at(case.value, at).log_density(x))

    return case.at_instances(lambda point: compare(sides, point), instances)


PROPERTIES: Properties = {
    q.UMVUE: unbiased,
    q.MoM: matched_moments,
    q.Bayes: posterior_mean,
    q.Posterior: posterior_law,
}
