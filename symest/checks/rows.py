"""The likelihood of rows whose entries depend on each other, through a joint law or a conditional one."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from sympy import Indexed, Symbol, Tuple

from symest.algebra.expr.conditions import Indicator
from symest.checks.arrays import laid_out, positions_of
from symest.checks.findings import Array, Estimate, Uncheckable
from symest.checks.formulas import number, value
from symest.checks.laws import law_at
from symest.checks.moments import average
from symest.checks.points import Point
from symest.model.families.multivariate import JointDensity, MultivariateNormal
from symest.model.variables import Definition, Variable

Sample = Variable | Definition
Gradient = Callable[[Callable[[Point], Array], Point], list[Array]]


def log_densities_of_rows(data: Mapping[Sample, Array], point: Point) -> Array:
    """The logarithm of the joint density of each row, along the first axis."""
    variables = _in_rows(list(data))
    places = np.arange(1, len(data[variables[0]]) + 1)
    drawn = point.with_draws({variable.name: laid_out(variable, data[variable], point) for variable in variables})
    at = positions_of(variables[0], places, drawn)
    blocks = {variable.block: variable for variable in variables}.values()
    return sum((_log_density(block, data, at) for block in blocks), np.zeros(1))


def _in_rows(samples: Sequence[Sample]) -> list[Variable]:
    variables = [sample for sample in samples if isinstance(sample, Variable)]
    for variable in variables:
        is_whole = {*variable.components, *variable.parents} <= set(variables)
        if not is_whole or not variable.replace_draws or len(variable.shape) > 1 or variable.shape != samples[0].shape:
            raise Uncheckable("the samples are not whole rows")
    if len(variables) < len(samples):
        raise Uncheckable("a function of dependent draws is observed")
    return variables


def _log_density(variable: Variable, data: Mapping[Sample, Array], point: Point) -> Array:
    law, row = variable.joint_law, Tuple(*(part.draw() for part in variable.components))
    if isinstance(law, JointDensity):
        return np.log(np.where(value(Indicator(law.contains(row)), point), value(law.density(row), point), 0.0))
    if not isinstance(law, MultivariateNormal):
        return law_at(law, point).log_density(data[variable])
    gaps = np.broadcast_arrays(*(value(draw - mean, point) for draw, mean in zip(row, law.means, strict=True)))
    entries = np.stack(np.broadcast_arrays(*(value(entry, point) for entry in law.covariance)), axis=-1)
    variances, directions = np.linalg.eigh(entries.reshape(*entries.shape[:-1], len(row), len(row)))
    along = (np.stack(gaps, axis=-1)[..., None, :] @ directions)[..., 0, :]
    return -np.sum(along**2 / variances + np.log(2 * np.pi * variances), axis=-1) / 2


def information_of_rows(samples: Sequence[Sample], gradient: Gradient, names: list[Symbol], point: Point) -> Array:
    """The mean of the outer product of the score, for rows that all have one law."""
    variables = _in_rows(samples)
    first = variables[0]
    if any(variable.varies and not variable.parents for variable in variables) or _has_sequences(variables):
        raise Uncheckable("the rows differ in law")
    row = Tuple(*(variable.draw(1) for variable in variables)) if first.shape else Tuple(*variables)

    def products(at: Point, mean: Any) -> Array:
        data: dict[Sample, Array] = {v: np.atleast_2d(value(draw, at)) for v, draw in zip(variables, row, strict=True)}
        scores = gradient(lambda near: log_densities_of_rows(data, near)[0], Point(at.computation, at.constants))
        matrix = np.stack(np.broadcast_arrays(*scores), axis=-1)
        return matrix[:, :, None] * matrix[:, None, :]

    found = average(("information", row, *names), row, products, point, None)[0]
    error = point.computation.estimated("differences", lambda: Estimate(np.ones(1), np.full(1, 1e-3), "quadrature"))
    return (number(first.size, point) if first.shape else 1) * found * error


def _has_sequences(variables: list[Variable]) -> bool:
    """Whether a law mentions a known constant that changes from row to row."""
    terms = (term for variable in variables for term in variable.content[0].atoms(Indexed))
    return any(term.base.label not in variables for term in terms)
