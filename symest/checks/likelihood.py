"""The likelihood from the stated densities, and what is defined by its derivatives."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from sympy import Add, Basic, Dummy, Indexed, IndexedBase, MatrixSymbol, Max, Min, Symbol, Tuple

from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.reductions import OrderStatistic
from symest.checks.arrays import laid_out, positions_of
from symest.checks.constants import OpenSequence, constants_in
from symest.checks.findings import Array, Estimate, Uncheckable, UnsuitableInstance
from symest.checks.formulas import number, value
from symest.checks.laws import law_at
from symest.checks.matrices import inverse, transposed
from symest.checks.moments import average, for_each_index
from symest.checks.outcomes import log_multinomial
from symest.checks.points import Definitions, Point
from symest.checks.records import information_of_records, log_likelihood_of_records
from symest.checks.rows import information_of_rows, log_densities_of_rows
from symest.checks.statistics import degree_of, terms_in
from symest.frozen import frozen
from symest.model import quantities as q
from symest.model.dependence import connected
from symest.model.families import Multinomial
from symest.model.quantities import components, is_random
from symest.model.variables import (
    POSITION,
    Definition,
    Variable,
    draws_in,
    label_of,
    stated_law,
    unfold,
    variable_of,
    variables_in,
    with_ancestors,
)
from symest.model.vectors import VectorNormal

Sample = Variable | Definition
# The step of a numerical derivative, as a share of the parameter.
STEP = 1e-4


def observed(sample: Sample, point: Point) -> Array:
    """The terms of a sample along the first axis. A single variable has one."""
    if len(sample.shape) > 1:
        return terms_in(Tuple(sample), point)
    if sample.name in point.draws:
        found = point.draws[sample.name]
        return found[..., 0].T if found.ndim == 3 else np.atleast_2d(found)
    plain = Point(point.computation, point.constants, point.draws)
    if sample.size is None:
        found = value(sample.body if isinstance(sample, Definition) else sample, plain)
        return found[..., 0].T if found.ndim == 3 else found[None]
    positions = np.arange(1, number(sample.size, plain) + 1)
    return value(IndexedBase(sample)[POSITION], plain.along(POSITION, positions))


def error_of(response: Definition) -> Variable:
    """The one variable of which each term of a response has a draw of its own."""
    draws = draws_in(unfold(response.body))
    variables = variables_in(response)
    if len(draws) != 1 or not all(variable.independent and variable.shape == response.shape for variable in variables):
        raise Uncheckable("a response has several errors")
    if degree_of(response) != 1:
        raise Uncheckable("a response is not linear in its error")
    (draw,), (variable,) = draws, variables
    if draw != variable.draw() or not variable.replace_draws:
        raise Uncheckable("a response shares its errors")
    return variable


def line_of(response: Definition, count: int, point: Point) -> tuple[Variable, Array, Array]:
    """The error u of a response that is offset + slope u, with the offset and the slope of each term."""
    error = error_of(response)
    at = positions_of(error, np.arange(1, count + 1), point)
    errors = (laid_out(error, np.full((count, 1), u), point) for u in (0.0, 1.0))
    offset, after_a_step = (value(response.body, at.with_draws({error.name: u})) for u in errors)
    return error, offset, after_a_step - offset


def log_densities(sample: Sample, data: Array, point: Point) -> Array:
    """The logarithm of the density of each independent part of a sample, along the first axis."""
    if isinstance(sample, Definition) and sample.body.is_Matrix:
        return _log_density_of_a_column(sample, data, point)
    if isinstance(sample, Definition) and not sample.shape and any(v.shape for v in variables_in(sample)):
        return _log_density_of_a_measurement(sample, data, point)
    if isinstance(sample, Definition):
        error, offset, slope = line_of(sample, len(data), point)
        law = law_at(error.law, positions_of(error, np.arange(1, len(data) + 1), point))
        return law.log_density((data - offset) / slope) - (0.0 if law.discrete else np.log(np.abs(slope)))
    if not sample.independent or not sample.replace_draws:
        raise Uncheckable("the draws are not independent")
    if isinstance(sample.law, Multinomial):
        return log_multinomial(data, sample.law, point)[None]
    if isinstance(sample.law, VectorNormal):
        return _log_normal(data.T[..., None], sample.law, point)
    return law_at(sample.law, positions_of(sample, np.arange(1, len(data) + 1), point)).log_density(data)


def _log_density_of_a_measurement(response: Definition, data: Array, point: Point) -> Array:
    """For a single value that is linear in one draw of a sample."""
    body, u = unfold(response.body), Dummy()
    (draw, *others) = draws_in(body)
    if (
        others
        or degree_of(response) != 1
        or free_names(Tuple(*draw.indices))
        or not variable_of(draw).has_independent_draws
    ):
        raise Uncheckable("a measurement is not linear in one error")
    offset, after_a_step = (value(substitute(body, {draw: u}), point.with_constants({u: x})) for x in (0.0, 1.0))
    law, slope = law_at(stated_law(draw), point), after_a_step - offset
    return law.log_density((data - offset) / slope) - (0.0 if law.discrete else np.log(np.abs(slope)))


def _log_normal(columns: Array, law: VectorNormal, point: Point) -> Array:
    mean, covariance = (value(arg, point) for arg in law.args)
    variances, directions = np.linalg.eigh(covariance)
    along = (transposed(directions) @ (columns - mean))[..., 0]
    return -np.sum(along**2 / variances + np.log(2 * np.pi * variances), axis=-1)[None] / 2


def _log_density_of_a_column(response: Definition, data: Array, point: Point) -> Array:
    """For a response that is a constant column plus a normal one."""
    errors = [term for term in Add.make_args(unfold(response.body)) if is_random(term)]
    error = label_of(errors[0])
    if len(errors) > 1 or not isinstance(error, Variable) or not isinstance(error.law, VectorNormal):
        raise Uncheckable("a response is not a constant plus a normal error")
    offset = value(response.body, point.with_draws({error.name: np.zeros((1, len(data), 1))}))
    return _log_normal(data.T[..., None] - offset, error.law, point)


@frozen
class ObservedLikelihood:
    """The log-likelihood of fixed data, as a function of the constants of a point."""

    data: dict[Sample, Array]

    @classmethod
    def at(cls, quantity: q.Estimation, point: Point) -> "ObservedLikelihood":
        return cls({sample: observed(sample, point) for sample in quantity.samples})

    def __call__(self, point: Point) -> Array:
        plain = Point(point.computation, point.constants)
        point.computation.methods.add("quadrature")
        terms = (self._of_group(group, plain) for group in connected(self.data, _sources))
        return sum((point.computation.disturbed(each).sum(axis=0) for each in terms), np.zeros(1))

    def _of_group(self, samples: list[Sample], point: Point) -> Array:
        """The log-densities of the independent parts of some samples that share their draws."""
        first, *others = samples
        if any(map(_is_part_of_a_row, samples)):
            return log_densities_of_rows({sample: self.data[sample] for sample in samples}, point)
        if not others and not _is_a_record(first):
            return log_densities(first, self.data[first], point)
        records = {sample: self.data[sample] for sample in samples if isinstance(sample, Definition)}
        if len(records) < len(samples):
            raise Uncheckable("the samples share a variable")
        if not all(variable.independent and variable.replace_draws for variable in variables_in(Tuple(*samples))):
            raise Uncheckable("the draws are not independent")
        return log_likelihood_of_records(records, point)[None]


def _is_part_of_a_row(sample: Sample) -> bool:
    """Whether it is a component of a joint law, or has a law that depends on other variables."""
    return isinstance(sample, Variable) and bool(sample.parents or sample.components[1:])


def _is_a_record(sample: Sample) -> bool:
    """Whether it is censored, ranked or counted."""
    return isinstance(sample, Definition) and unfold(sample.body).has(Min, Max, Indicator, OrderStatistic)


def _sources(sample: Sample) -> set[Basic]:
    """The variables behind a sample, or the single draws of a measurement such as a + u_1."""
    draws = draws_in(unfold(sample.at())) if isinstance(sample, Definition) and not sample.shape else set()
    single = draws and all(isinstance(draw, Indexed) and draw.indices[0].is_Integer for draw in draws)
    return draws if single else {variable.block for variable in with_ancestors(variables_in(sample))}


def all_unknowns(quantity: q.Estimation) -> list[Symbol | MatrixSymbol]:
    """The scalars and columns that are estimated, in a fixed order. A design and its sizes are known."""
    names = {name.name for name in quantity.unknowns()}
    constants = sorted((c for c in constants_in(quantity) if c.name in names), key=str)
    if any(isinstance(c, OpenSequence) for c in constants):
        raise Uncheckable("an unknown is a sequence")
    sizes = {size for c in constants if isinstance(c, MatrixSymbol) for size in c.shape}
    return [c for c in constants if c not in sizes and (isinstance(c, Symbol) or getattr(c, "cols", 0) == 1)]


def unknowns_of(quantity: q.Estimation) -> list[Symbol]:
    """The parameters that are estimated, where they are all scalars."""
    unknowns = all_unknowns(quantity)
    if not all(isinstance(name, Symbol) for name in unknowns):
        raise Uncheckable("an unknown is a column")
    return unknowns


def derivative(function: Callable[[Point], Array], name: Symbol, point: Point, step: float = STEP) -> Array:
    """The derivative by central differences. A disturbed computation takes a shorter step, to show what that moves."""
    here = point.constants[name]
    width = step * np.where(here == 0, 1.0, np.minimum(np.abs(here), np.clip(np.abs(1 - here), 0.01, 3)))
    width = width if point.computation.rounding is None else width / 4
    above, below = (function(point.with_constants({name: here + sign * width})) for sign in (1, -1))
    return (above - below) / (2 * width)


def _jacobian(targets: tuple[Basic, ...], names: list[Symbol], point: Point) -> Array:
    rows = [[derivative(lambda at, g=g: value(g, at), name, point) for name in names] for g in targets]  # type: ignore[misc]
    return np.array(rows)[..., 0]


def _parameters_of_target(quantity: q.Estimation) -> list[Symbol]:
    names = [name for name in unknowns_of(quantity) if name in free_names(quantity.target)]
    if len(names) != len(components(quantity.target)):
        raise Uncheckable("the target is no change of parameter")
    return names


def _refuse_ties(quantity: q.Estimation, point: Point) -> None:
    if not point.computation.tied.isdisjoint(unknowns_of(quantity)):
        raise Uncheckable("the parameters are tied")


def _score(quantity: q.Score, point: Point) -> Array:
    _refuse_ties(quantity, point)
    likelihood, names = ObservedLikelihood.at(quantity, point), _parameters_of_target(quantity)
    change = inverse(_jacobian(components(quantity.target), names, point))

    def estimate() -> Estimate:
        fine, coarse = (
            change.T @ np.array([derivative(likelihood, x, point, k * STEP) for x in names]) for k in (1, 3)
        )
        error = np.abs(fine - coarse) + 1e-8 * (1 + np.abs(likelihood(point)))
        return Estimate(
            fine.squeeze(0) if len(names) == 1 else fine, error.squeeze(0) if len(names) == 1 else error, "quadrature"
        )

    if any(data.shape[-1] != 1 for data in likelihood.data.values()):
        if len(names) > 1:
            raise Uncheckable("a mean of several scores")
        # Under a mean, Richardson's extrapolation leaves an error below that of the mean.
        fine, coarse = (derivative(likelihood, names[0], point, k * STEP) for k in (10, 20))
        return change.item() * (4 * fine - coarse) / 3
    return point.computation.estimated((quantity, point.key), estimate)


def _independent_parts(sample: Sample, point: Point) -> Iterator[tuple[int | None, int]]:
    """The position of each part of a sample that has its own law, or None for the whole, and how many share it."""
    variable = error_of(sample) if isinstance(sample, Definition) else sample
    if variable.size is None or (variable.law is not None and variable.law.joint):
        yield None, 1
        return
    size = round(number(variable.size, point))
    if isinstance(sample, Variable) and sample.iid:
        yield 1, size
    elif size > 40:
        raise Uncheckable("too many draws have laws of their own")
    else:
        yield from ((place, 1) for place in range(1, size + 1))


def information(quantity: q.Estimation, names: list[Symbol], point: Point) -> Array:
    """The mean of the outer product of the score, summed over the independent parts of the samples."""
    _refuse_ties(quantity, point)
    total = np.zeros((len(names), len(names)))
    if all(isinstance(sample, Definition) for sample in quantity.samples) and any(map(_is_a_record, quantity.samples)):
        labels = [sample for sample in quantity.samples if isinstance(sample, Definition)]
        key = ("records", quantity, point.key, *names)
        return point.computation.estimated(key, lambda: information_of_records(labels, names, point))
    if any(map(_is_part_of_a_row, quantity.samples)):
        return information_of_rows(quantity.samples, lambda f, at: [derivative(f, x, at) for x in names], names, point)
    for sample in quantity.samples:
        for variable in variables_in(sample):
            if variable.law is None or free_names(Tuple(*variable.law.support())) & set(names):
                raise Uncheckable("the support moves with a parameter")
        for place, count in _independent_parts(sample, point):
            total = total + count * _information_of(sample, place, names, point)
    return total


def _information_of(sample: Sample, place: int | None, names: list[Symbol], point: Point) -> Array:
    draw = sample if place is None else IndexedBase(sample)[place]

    def products(at: Point, mean: Any) -> Array:
        data = observed(sample, at) if place is None else np.broadcast_to(x := value(draw, at), (place, len(x)))
        plain = Point(at.computation, at.constants)
        scores = [derivative(lambda near: log_densities(sample, data, near)[-1], name, plain) for name in names]
        matrix = np.stack(np.broadcast_arrays(*scores), axis=-1)
        return matrix[:, :, None] * matrix[:, None, :]

    found = average(("information", draw, *names), draw, products, point, None)[0]
    # A kink in the density, as a Laplace law has, spoils the differences beside it.
    error = Estimate(np.ones(1), np.full(1, 3 * STEP), "quadrature")
    return found * point.computation.estimated("differences", lambda: error)


def _shaped(matrix: Array) -> Array:
    return matrix.ravel() if matrix.size == 1 else matrix[None]


def _fisher(quantity: q.Fisher, point: Point) -> Array:
    names = _parameters_of_target(quantity)
    change = inverse(_jacobian(components(quantity.target), names, point))
    return _shaped(change.T @ information(quantity, names, point) @ change)


def lower_bound(quantity: q.Estimation, point: Point) -> Array:
    """The Cramér-Rao bound for the target of `quantity`."""
    names = unknowns_of(quantity)
    gradient, matrix = _jacobian(components(quantity.target), names, point), information(quantity, names, point)
    if not np.isfinite(matrix).all() or np.linalg.cond(matrix) > 1e4 * np.linalg.cond(np.diag(np.diag(matrix))):
        raise UnsuitableInstance("the information is nearly singular")
    return _shaped(gradient @ inverse(matrix) @ gradient.T)


def _log_likelihood(quantity: q.Estimation, point: Point) -> Array:
    return ObservedLikelihood.at(quantity, point)(point)


DEFINITIONS: Definitions = {
    q.Likelihood: lambda quantity, point: np.exp(_log_likelihood(quantity, point)),
    q.LogLikelihood: _log_likelihood,
    q.Score: _score,
    q.Fisher: for_each_index(_fisher),
    q.CRLB: for_each_index(lower_bound),
}
