"""An analysis of variance, by projecting the data on the means that the model can have."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from sympy import Ge, Indexed, Tuple

from symest.checks.arrays import positions_of
from symest.checks.cases import ClaimedValue
from symest.checks.comparison import compare, compare_formulas, flat
from symest.checks.findings import Array, Estimate, Finding, Uncheckable
from symest.checks.formulas import value
from symest.checks.likelihood import Sample, line_of, observed
from symest.checks.points import Point
from symest.model import families as f
from symest.model.quantities import Probability
from symest.model.quantities.testing import ANOVA
from symest.model.variables import Definition, Variable, stated_law, unfold
from symest.results.testing import AnovaTable

MAX_COLUMNS = 400


def _mean_and_deviation(sample: Sample, count: int, point: Point) -> tuple[Array, Array]:
    error, offset, slope = line_of(sample, count, point) if isinstance(sample, Definition) else (sample, 0.0, 1.0)
    mean, variance = (
        value(arg, positions_of(error, np.arange(1, count + 1), point)) for arg in stated_law(error.draw()).args
    )
    parts = (offset + slope * mean, np.abs(slope) * np.sqrt(variance))
    first, second = (np.broadcast_to(part, (count, 1)).ravel() for part in parts)
    return first, second


class _Projection:
    """The data at a point, in units of their standard deviations, with the constants that the mean is linear in."""

    def __init__(self, quantity: ANOVA, point: Point, sequences: Collection[str]) -> None:
        self._point = point
        self._data = {sample: observed(sample, point).ravel() for sample in quantity.samples}
        self.keys = [*sorted(quantity.unknowns(), key=str), *sequences]
        self._deviations = self._moments(point)[1]

    def _moments(self, point: Point) -> Array:
        return np.concatenate([_mean_and_deviation(s, len(data), point) for s, data in self._data.items()], axis=1)

    def residual(self, keys: Collection[object], constant: bool = False) -> tuple[float, int]:
        """The residual sum of squares over the scale, and its degrees of freedom, where only these keys are free."""
        rng, held = np.random.default_rng(0), self._point.constants
        count = sum(held[key].size for key in keys) + 1
        if count > MAX_COLUMNS:
            raise Uncheckable("there are too many coefficients")
        start = self._moments(self._point)[0]
        moves = ({key: held[key] * rng.uniform(1, 2, held[key].shape) + 1 for key in keys} for _ in range(count))
        columns = [self._moments(self._point.with_constants(move))[0] - start for move in moves]
        design = np.array([*columns, np.full(len(start), float(constant))]).T / self._deviations[:, None]
        at_zero = self._moments(self._point.with_constants({key: 0 * held[key] for key in self.keys}))[0]
        left = (np.concatenate(list(self._data.values())) - at_zero) / self._deviations
        fit, _, rank, _ = np.linalg.lstsq(design, left, rcond=1e-10)
        return float(np.sum((left - design @ fit) ** 2)), len(left) - rank


def table(case: ClaimedValue) -> Finding:
    """Each ratio and each count of degrees, by least squares, and each p-value by the law of its ratio."""
    quantity, claimed = case.subject, case.value
    if not isinstance(claimed, AnovaTable):
        raise Uncheckable("it is no table")
    *terms, residual, total = claimed.rows
    described = Tuple(*(unfold(s.body) if isinstance(s, Definition) else s.law for s in quantity.samples))
    sources = {row.source for row in terms}
    subscripts = {term.base.name: set(term.indices) for term in described.atoms(Indexed) if term.base.name in sources}
    if len(terms) > 1 and sources != subscripts.keys():
        raise Uncheckable("a term is no sequence")
    numbers = [total.squares / residual.squares, residual.degrees, total.degrees]
    numbers += [part for row in terms for part in (row.f, row.degrees, row.squares / residual.squares)]
    tails = [Probability(Ge(Variable("the ratio", f.FisherF.of(r.degrees, residual.degrees)), r.f)) for r in terms]

    def test(point: Point) -> Finding:
        data = _Projection(quantity, point, subscripts)
        left, degrees = data.residual(data.keys)
        has_constant = data.residual(data.keys, constant=True)[1] == degrees
        whole = data.residual((), has_constant)
        defined = [whole[0] / left, degrees, whole[1]]
        for row in terms:
            own = subscripts.get(row.source, set())
            kept = [key for key in data.keys if not own < subscripts.get(key, set())] if own else data.keys
            others = [key for key in kept if key != row.source] if len(terms) > 1 else []
            squares, count = np.subtract(data.residual(others, has_constant), data.residual(kept, has_constant))
            defined += [squares / count / (left / degrees), count, squares / left]
        estimate = Estimate(np.array(defined), 1e-7 * np.abs(defined) + 1e-9, "quadrature")
        found = compare(
            lambda at: (at.computation.estimated("fit", lambda: estimate), flat(Tuple(*numbers), at)), point
        )
        if not all(row.squares.is_number for row in (*terms, residual)):
            return found
        # A tail may be too small for any simulation to see, and then cannot confirm anything.
        far = compare_formulas(Tuple(*tails), Tuple(*(row.p_value for row in terms)), point)
        return far if far.failure else found

    # The coefficients need values here, though the table does not depend on them.
    draws = Tuple(*(sample.at(*[1] * len(sample.shape)) for sample in quantity.samples))
    about = replace(case, subject=draws, value=Tuple(*numbers), plans=case.plans[:1])
    return about.at_instances(test, about.instances())


PROPERTIES = {ANOVA: table}
