"""Least squares by its definition: the design is read off the mean of the response, and NumPy solves for it."""

import numpy as np
from sympy import MatrixSymbol, Symbol

from symest.checks.arrays import cells_of, positions_of
from symest.checks.constants import Constant, constants_in, key_of
from symest.checks.families import CENTRED
from symest.checks.findings import Array, Uncheckable, UnsuitableInstance
from symest.checks.formulas import number, value
from symest.checks.likelihood import Sample, all_unknowns, line_of, observed
from symest.checks.matrices import MAX_CONDITION, MAX_SIDE, inverse
from symest.checks.points import Definitions, Point
from symest.checks.statistics import degree_of
from symest.model import quantities as q
from symest.model.families import Moments, Normal
from symest.model.quantities import components
from symest.model.variables import POSITION, Definition, Variable, label_of, variables_in
from symest.model.vectors import VectorMoments


def _mean_of_draws(variable: Variable, point: Point) -> Array:
    """The mean of each draw, laid out as a point holds draws."""
    law = variable.law
    if isinstance(law, VectorMoments):
        return value(law.mean, point)
    if law is None or type(law).__name__ not in CENTRED:
        draw = variable.draw()
        mean = q.Expectation(draw if variable.varies or variable.size is None else variable.draw(1))
    else:
        mean = law.args[0]
    if variable.size is None:
        return value(mean, point)
    count = round(number(variable.size, point))
    return value(mean, point.along(POSITION, np.arange(1, count + 1))) * np.ones((count, 1))


def _means(samples: tuple[Sample, ...], point: Point) -> Array:
    """The means of all the responses, in one column. An error counts as 0, so a mean that it has biases the fit."""
    variables = frozenset().union(*map(variables_in, samples))
    means = {variable: _mean_of_draws(variable, point) for variable in variables}
    at = point.with_draws({v.name: mean if v in samples else np.zeros_like(mean) for v, mean in means.items()})
    return np.concatenate([observed(sample, at) for sample in samples]).ravel()


def _whitening(samples: tuple[Sample, ...], point: Point) -> Array:
    """A matrix that gives the responses equal variances and no correlation."""
    (variable, *others) = variables_in(samples[0])
    if len(samples) == 1 and not others and isinstance(variable.law, VectorMoments):
        vector = MatrixSymbol(variable, *variable.law.mean.shape)
        covariance = value(q.Variance(samples[0].body if isinstance(samples[0], Definition) else vector), point)[0]
        return inverse(np.linalg.cholesky(covariance))
    return np.diag(np.concatenate([_variances(sample, point) for sample in samples]) ** -0.5)


def _variances(sample: Sample, point: Point) -> Array:
    """The variance of each term of a sample whose terms are uncorrelated."""
    count = len(cells_of(sample, point))
    error, _, slope = line_of(sample, count, point) if isinstance(sample, Definition) else (sample, 0, 1)
    if count > MAX_SIDE or not error.independent or not error.replace_draws:
        raise Uncheckable("the responses are many, or may be correlated")
    states_it = isinstance(error.law, Normal | Moments)
    variance = error.law.args[1] if error.law is not None and states_it else q.Variance(error.draw())
    return (
        slope**2 * value(variance, positions_of(error, np.arange(1, count + 1), point)) * np.ones((count, 1))
    ).ravel()


def _design(quantity: q.Estimation, centre: Array, point: Point) -> dict[Constant, Array]:
    """The columns of each coefficient: what a unit step in it adds to the means, which are `centre` at the point."""
    columns = {}
    for name in all_unknowns(quantity):
        here = point.constants[key_of(name)]
        steps = np.eye(here.size).reshape(-1, *here.shape)
        once, twice = (
            np.array(
                [_means(quantity.samples, point.with_constants({key_of(name): here + k * step})) for step in steps]
            )
            - centre
            for k in (1, 2)
        )
        if np.any(np.abs(2 * once - twice) > 1e-10 * (np.abs(once) + np.abs(centre))):
            raise Uncheckable("the mean is not linear in a coefficient")
        if np.any(np.abs(once) > 1e-12 * np.abs(centre)):
            columns[name] = once.T
    if not columns or constants_in(quantity.target).isdisjoint(columns):
        raise UnsuitableInstance("the mean does not depend on the target")
    return columns


def least_squares(quantity: q.Estimation, point: Point) -> Array:
    """The estimate of the target, in each row of the draws."""
    samples, start = quantity.samples, Point(point.computation, point.constants)
    if any(degree_of(sample) != 1 for sample in samples):
        raise Uncheckable("a response is not linear in its errors")
    centre = _means(samples, start)
    columns = _design(quantity, centre, start)
    if any(label_of(name) in point.computation.restricted for name in columns):
        raise Uncheckable("the coefficients are restricted")
    design = np.concatenate(list(columns.values()), axis=1)
    residuals = np.concatenate([observed(sample, point) for sample in samples]) - centre[:, None]
    if isinstance(quantity, q.WLS):
        whitening = _whitening(samples, start)
        design, residuals = whitening @ design, whitening @ residuals
    scale = np.linalg.norm(design, axis=0)
    if len(design) < len(scale) or not np.isfinite(design / scale).all():
        raise UnsuitableInstance("the design has too few rows, or an empty column")
    if not np.linalg.cond(design / scale) < MAX_CONDITION:
        raise UnsuitableInstance("the columns of the design are nearly dependent")
    disturbed = point.computation.disturbed
    shifts = np.linalg.pinv(disturbed(design) / scale) @ disturbed(residuals) / scale[:, None]
    blocks = np.split(shifts, np.cumsum([column.shape[1] for column in columns.values()])[:-1])
    fitted = {}
    for name, block in zip(columns, blocks, strict=True):
        before, shift = start.constants[key_of(name)], block[0] if isinstance(name, Symbol) else block.T[..., None]
        fitted[key_of(name)] = np.where(np.abs(before + shift) < 1e-13 * np.abs(before), 0.0, disturbed(before) + shift)
    values = [value(part, start.with_constants(fitted)) for part in components(quantity.target)]
    return values[0] if len(values) == 1 else np.concatenate([found.ravel() for found in values])


DEFINITIONS: Definitions = {q.OLS: least_squares, q.WLS: least_squares}
