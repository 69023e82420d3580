"""Sufficiency: two samples with the same statistic must have likelihoods in a ratio that is free of the parameters."""

import numpy as np
from sympy import Basic, Tuple

from symest.checks.cases import ClaimedValue, Properties
from symest.checks.comparison import compare
from symest.checks.findings import Array, Finding, Uncheckable, UnsuitableInstance
from symest.checks.instances import Instances
from symest.checks.likelihood import ObservedLikelihood, observed, unknowns_of
from symest.checks.outcomes import simulate
from symest.checks.points import Point
from symest.checks.statistics import draws_used, is_discrete, terms_in
from symest.checks.unknowns import zero_near
from symest.model import quantities as q
from symest.model.quantities import components, is_random

_SAMPLES = 300


def sufficiency(case: ClaimedValue) -> Finding:
    """The finding on a sufficient statistic. That it is minimal is not checked."""
    quantity = case.subject
    if not is_random(case.value) or len({sample.size is None for sample in quantity.samples}) > 1:
        raise Uncheckable("one value of a statistic says nothing of its sufficiency")
    statistic, instances = Tuple(*components(case.value)), case.instances()

    def test(point: Point) -> Finding:
        pair = _twins(quantity, statistic, point)
        likelihoods = [ObservedLikelihood.at(quantity, _with_sample(quantity, column, point)) for column in pair]
        rivals = _other_parameters(quantity, instances, point)

        def sides(at: Point) -> tuple[Array, Array]:
            first, second = (likelihood(rivals.with_computation(at.computation)) for likelihood in likelihoods)
            if np.any(np.isinf(first) != np.isinf(second)):
                return np.zeros(1), np.ones(1)
            ratios = (first - second)[np.isfinite(first - second)]
            if len(ratios) < 2:
                raise UnsuitableInstance("no other parameters allow the samples")
            # The twins match only to the tolerance of Newton's method.
            level = 1e3 * (1 + np.abs(first[np.isfinite(first)]).max())
            return level + ratios - ratios[0], np.array([level])

        finding = compare(sides, point, method="quadrature")
        return Finding(finding.method, finding.failure and "two samples with the same statistic have other likelihoods")

    return case.at_instances(test, instances)


def _other_parameters(quantity: q.Estimation, instances: Instances, point: Point) -> Point:
    rng, names = np.random.default_rng(0), unknowns_of(quantity)
    moved = {name: point.constants[name] + rng.integers(-2, 3, 60) * rng.choice([0.05, 0.2, 1.0], 60) for name in names}
    allowed = np.broadcast_to(instances.allows(point.with_constants(moved)), 60)
    return point.with_constants({name: column[allowed] for name, column in moved.items()})


def _with_sample(quantity: q.Estimation, terms: Array, point: Point) -> Point:
    """The point whose samples are these terms, one sample after another."""
    lengths = [len(observed(sample, point)) for sample in quantity.samples]
    pieces = zip(quantity.samples, np.split(terms, np.cumsum(lengths)[:-1]), strict=True)
    return point.with_draws({sample.name: piece[0] if sample.size is None else piece for sample, piece in pieces})


def _twins(quantity: q.Estimation, statistic: Basic, point: Point) -> tuple[Array, Array]:
    """Two possible samples with the same statistic, and as unlike each other as can be found."""
    rows = point.with_draws(simulate(draws_used(quantity, point), point, _SAMPLES, 0))
    samples = np.concatenate([observed(sample, rows) for sample in quantity.samples])
    values = terms_in(statistic, _with_sample(quantity, samples, point))
    if not is_discrete(quantity.args[0]):
        distance = np.sum(np.abs(values - values[:, :1]) / (values.std(axis=1, keepdims=True) + 1e-300), axis=0)
        return samples[:, :1], _moved_to(values[:, 0], samples[:, np.argsort(distance)[3]], quantity, statistic, point)
    order = np.lexsort(np.round(values, 9))
    same = np.all(np.abs(np.diff(values[:, order])) <= 1e-12 * np.abs(values[:, order[1:]]), axis=0)
    unlike = np.abs(np.diff(np.sort(samples, axis=0)[:, order])).sum(axis=0) + 1e-3 * np.abs(
        np.diff(samples[:, order])
    ).sum(axis=0)
    if not same.any():
        raise UnsuitableInstance("no two samples have the same statistic")
    place = np.argmax(np.where(same, unlike, -1))
    return samples[:, order[place], None], samples[:, order[place + 1], None]


def _moved_to(wanted: Array, sample: Array, quantity: q.Estimation, statistic: Basic, point: Point) -> Array:
    """A sample near this one whose statistic has the wanted value, by Newton's method."""

    def excess(columns: Array) -> Array:
        return terms_in(statistic, _with_sample(quantity, columns, point)) - wanted[:, None]

    twin = zero_near(excess, sample, 1e-13 * np.abs(wanted))[:, None]
    if not np.isfinite(ObservedLikelihood.at(quantity, _with_sample(quantity, twin, point))(point)).all():
        raise UnsuitableInstance("the second sample is impossible")
    return twin


PROPERTIES: Properties = {q.Sufficient: sufficiency}
