"""The outcomes of a model at one instance, with their probabilities: all of them, a rule, or a simulation."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import combinations, permutations

import numpy as np
from sympy import Basic

from symest.checks import rules
from symest.checks.arrays import cells_of, laid_out, positions_of
from symest.checks.findings import Array, Estimate, Uncheckable, UnsuitableInstance
from symest.checks.formulas import FEW_ROWS, listed, number, value
from symest.checks.functions import log_gamma, tied, x_log_y
from symest.checks.joint import sampled_components
from symest.checks.laws import ListedLaw, Nodes, NumericLaw, RunLaw, StandIn, law_at
from symest.checks.matrices import as_matrix, transposed
from symest.checks.points import BY_RULES, QUICK, THOROUGH, Hazard, Point
from symest.checks.statistics import degree_of, draws_used, is_discrete, is_smooth, is_symmetric
from symest.frozen import frozen
from symest.model.families import JointDensity, JointMoments, Multinomial
from symest.model.populations import JointTable, PopulationOfTerms
from symest.model.variables import Variable
from symest.model.vectors import VectorMoments, VectorNormal
from symest.results.check import CheckName

# A quadrature rule is made of this many interleaved ones, whose differences show its error.
SUBRULES = 3
# Subrules may agree by accident, so before a rule stops an answer it is allowed this much more, by its dimension.
MARGINS = {1: 1e-5, 2: 1e-2}
# The error of a simulated mean, in standard errors. An answer is stopped only at twice this.
STANDARD_ERRORS = 4
MIN_SIMULATED = 200
MAX_SIMULATED_DRAWS = 3_000  # in one row
MAX_LISTED_DRAWS = 24
MAX_GAUSS_NODES = 6


@frozen
class Outcomes:
    """The draws in each row, and the probability of each row.

    `cut` marks the rows beyond which a tail is left out, and `subrule` says which interleaved rule a row is from.
    """

    draws: Mapping[str, Array]
    weights: Array
    method: CheckName
    cut: Array | None = None
    subrule: Array | None = None
    jumps: bool = False  # whether what is averaged may jump between the nodes
    margin: float = 0.0  # a relative error that is allowed for, whatever the subrules show
    probes: int = 0  # how many rows at the end have no weight, and only show how large the values can be
    complete: bool = True  # false where rare outcomes that matter may be missing

    def mean(self, values: Array, within: Array | None = None) -> Estimate:
        """The mean of `values`, which have the rows along their first axis, given the event `within`."""
        weights = self.weights if within is None else self.weights * within
        if not weights.any() or (self.method == "simulation" and np.count_nonzero(weights) < 2 * FEW_ROWS):
            raise UnsuitableInstance("the condition is hardly ever met")
        weights = (weights / weights.sum()).reshape(-1, *(1,) * (values.ndim - 1))
        terms = weights * values if weights.all() else np.where(weights > 0, weights * values, 0.0)
        mean, size = terms.sum(axis=0), np.abs(terms).sum(axis=0)
        if self.method == "simulation":
            squares = (terms - weights * mean) ** 2
            variance = squares.sum(axis=0)
            # Under heavy tails a few rows make up most of the variance, which is then no guide to the error.
            share = np.max(squares.max(axis=0) / variance)
            light = bool(share < 0.01 or (share < 0.2 and _has_a_variance(squares)))
            error = STANDARD_ERRORS * np.sqrt(variance) + 2e-3 * size
            if self.probes:
                error += 8 * weights.max() * np.nan_to_num(np.abs(values[-self.probes :] - mean)).max(axis=0)
            return Estimate(mean, error, self.method, light and self.complete)
        error = (1e-12 + self.margin) * size + self._error_of_rule(terms, weights, mean)
        tail = 0.0 if self.cut is None else 1e4 * (np.abs(terms) + weights * size)[self.cut].sum(axis=0)
        settled = bool(np.all(tail <= 1e-3 * size) and np.all(error <= 0.05 * size))
        return Estimate(mean, error + tail + (self.cut is not None) * 1e-8 * size, self.method, settled)

    def chance(self, happens: Array, within: Array | None = None) -> Estimate:
        """The probability of an event. Its error allows for outcomes that are too rare to be among the rows."""
        is_plain_count = self.method == "simulation" and within is None and not self.probes
        estimate = self._share(happens) if is_plain_count else self.mean(happens.astype(float), within)
        if self.method != "simulation" and self.subrule is None:
            missed = 0.0 if self.cut is None else 1e4 * self.weights[self.cut].sum()
        else:
            missed = (8 if self.subrule is None else 4) * self.weights.max()
        missed /= 1.0 if within is None else np.sum(self.weights * within)
        return Estimate(estimate.value, estimate.error + missed, self.method)

    def _share(self, happens: Array) -> Estimate:
        """The share of the simulated rows in which an event happens, with the error that `mean` would give it."""
        share = np.count_nonzero(happens, axis=0) / len(happens)
        error = STANDARD_ERRORS * np.sqrt(share * (1 - share) / len(happens)) + 2e-3 * share
        return Estimate(np.asarray(share), np.asarray(error), self.method)

    def may_miss(self, hazards: Counter[Hazard]) -> bool:
        """Whether outcomes that are not among the rows could carry the mean of a statistic with these hazards."""
        if self.method == "simulation":
            return bool(hazards)
        if self.subrule is not None:
            return "rare" in hazards
        return "unseen" in hazards and self.cut is not None

    def _error_of_rule(self, terms: Array, weights: Array, mean: Array) -> Array | float:
        if self.subrule is None:
            return 0.0
        parts = [self.subrule == k for k in range(SUBRULES)]
        spread = np.max([np.abs(terms[part].sum(axis=0) / weights[part].sum() - mean) for part in parts], axis=0)
        return 3 * spread + (4 * np.abs(terms - weights * mean).max(axis=0) if self.jumps else 0.0)


def _has_a_variance(squares: Array) -> bool:
    """Whether Hill's estimate of the tail index is well above 2, from the largest squared deviations."""
    count = min(100, len(squares) // 20)
    largest = np.log(np.partition(squares, -count - 1, axis=0)[-count - 1 :])
    return bool(np.all((largest[1:] - largest[0]).mean(axis=0) < 2 / 2.3))


@frozen
class _Factor:
    """The outcomes of the draws at `places` of one variable, which are independent of all the others."""

    variable: Variable
    places: tuple[int, ...]
    nodes: Nodes  # its values have the rows along their last axis
    continuous: bool = False


def outcomes_for(statistics: Basic, point: Point, power: int | None = 1) -> Outcomes:
    """Outcomes of the draws in `statistics`, by the most exact method that is affordable.

    They serve for the mean of a polynomial of degree `power` in the statistics, or with None of any function of them.
    """
    used = draws_used(statistics, point)
    degree = None if power is None else degree_of(statistics)
    degree = None if power is None or degree is None else degree * power
    traits = degree, power is not None and is_smooth(statistics), power is not None and is_symmetric(statistics)
    key = (tuple(used.items()), traits, point.key)
    known = point.computation.outcomes
    if key not in known:
        found = _without_chance(used, point, *traits)
        if found is None and point.computation.precision is BY_RULES:
            found = _by_rules_of_several_orders(used, point, *traits[1:])
        known[key] = found or _simulated(used, point, degree)
    return known[key]


def _listed_factors(used: Mapping[Variable, tuple[int, ...] | None], point: Point, degree: int | None) -> list[_Factor]:
    """The independent parts of the outcomes. Raises Uncheckable where they cannot be listed."""
    if any(places is None or variable.parents for variable, places in used.items()):
        raise Uncheckable("a law or a size is random")
    if sum(len(places or ()) for places in used.values()) > MAX_LISTED_DRAWS:
        raise Uncheckable("there are too many draws")
    return [factor for variable, places in used.items() for factor in _factors(variable, places, point, degree)]


def _without_chance(
    used: Mapping[Variable, tuple[int, ...] | None], point: Point, degree: int | None, smooth: bool, symmetric: bool
) -> Outcomes | None:
    """All the outcomes, or the nodes of a rule; None where there would be too many."""
    try:
        factors = _listed_factors(used, point, degree)
    except Uncheckable:
        return None
    limit = point.computation.precision.enumerated
    dimensions = sum(factor.continuous for factor in factors)
    if not dimensions and _count(factors) <= limit:
        exact = all(factor.nodes.cut is None and not _is_vector(factor.variable) for factor in factors)
        return _product(factors, "enumeration" if exact else "quadrature", point)
    if degree is not None and (fewer := _gauss_rules(factors, degree)):
        if symmetric and _count(fewer) > limit:
            fewer = _in_any_order(fewer, limit)
        if _count(fewer) <= limit:
            return _product(fewer, "quadrature", point)
    if dimensions == 1 or (dimensions == 2 and smooth):
        return _quadrature(factors, point, smooth)
    return None


def _by_rules_of_several_orders(
    used: Mapping[Variable, tuple[int, ...] | None], point: Point, smooth: bool, symmetric: bool
) -> Outcomes:
    """Gauss rules for a smooth statistic that is no polynomial. Raises Uncheckable where they would be too long."""
    if not smooth or any(map(_is_vector, used)):
        raise Uncheckable("Gauss rules do not suit the statistic")
    factors, limit, parts = _listed_factors(used, point, None), point.computation.precision.enumerated, []
    for count in range(MAX_GAUSS_NODES, MAX_GAUSS_NODES - SUBRULES, -1):
        fewer = _gauss_rules(factors, 2 * count - 1)
        fewer = _in_any_order(fewer, limit) if fewer and symmetric else fewer
        if not fewer or _count(fewer) > limit:
            raise Uncheckable("there are too many draws for a Gauss rule")
        parts.append(_product(fewer, "quadrature", point))
    return _interleaved(parts)


def _interleaved(parts: list[Outcomes]) -> Outcomes:
    """One rule with the rows of all these subrules."""
    draws = {name: np.concatenate([part.draws[name] for part in parts], axis=-1) for name in parts[0].draws}
    weights = np.concatenate([part.weights for part in parts]) / SUBRULES
    cut = np.concatenate([np.zeros(len(part.weights), bool) if part.cut is None else part.cut for part in parts])
    subrule = np.repeat(np.arange(SUBRULES), [len(part.weights) for part in parts])
    return Outcomes(draws, weights, "quadrature", cut, subrule)


def _count(factors: list[_Factor]) -> int:
    return math.prod(len(factor.nodes.weights) for factor in factors)


def _is_vector(variable: Variable) -> bool:
    return isinstance(variable.law, VectorMoments)


def _factors(variable: Variable, places: tuple[int, ...] | None, point: Point, degree: int | None) -> Iterator[_Factor]:
    law, limit = variable.joint_law, point.computation.precision.enumerated
    assert places is not None
    if isinstance(law, VectorMoments):
        if degree is None:
            raise Uncheckable("it is no polynomial in a vector")
        standard = _standard_entry(isinstance(law, VectorNormal), max(2, degree // 2 + 1))
        yield from (_Factor(variable, (k,), standard) for k in range(1, _length(law, point) + 1))
    elif isinstance(law, Multinomial):
        yield _Factor(variable, tuple(range(1, len(law.args))), _all_counts(law, point, limit))
    elif not variable.replace_draws:
        for population, own in _populations(variable, np.array(places), point):
            if not 0 < math.perm(population.size(), len(own)) <= limit:
                raise Uncheckable("there are too many samples")
            chosen = np.array(list(permutations(range(population.size()), len(own)))).T
            yield _Factor(variable, tuple(own), Nodes(population.members(chosen), np.ones(chosen.shape[1])))
    else:
        factor = None
        for place in places:
            if factor is None or variable.varies:
                numeric = _law_of_draw(variable, place, point)
                factor = _Factor(variable, (), numeric.nodes(point.computation.precision.nodes), not numeric.discrete)
            yield _Factor(variable, (place,), factor.nodes, factor.continuous)


def _law_of_draw(variable: Variable, place: int, point: Point) -> NumericLaw:
    at = positions_of(variable, np.array([place]), point)
    return law_at(variable.joint_law, at.with_bound({index: column.ravel() for index, column in at.bound.items()}))


def _populations(variable: Variable, places: Array, point: Point) -> Iterator[tuple[ListedLaw | RunLaw, Array]]:
    """Each population with the places of the draws from it. Only the last subscript runs within one."""
    strata = cells_of(variable, point)[places - 1, :-1] if len(variable.shape) > 1 else np.zeros((len(places), 1))
    for own in np.split(places, 1 + np.flatnonzero(np.diff(strata, axis=0).any(axis=1))):
        population = _law_of_draw(variable, own[0], point)
        if not isinstance(population, ListedLaw | RunLaw):
            raise Uncheckable("only a population is drawn from without replacement")
        yield population, own


def _length(law: VectorMoments, point: Point) -> int:
    return value(law.mean, point.with_bound({})).shape[-2]


@lru_cache(maxsize=16)
def _standard_entry(normal: bool, count: int) -> Nodes:
    """A law with mean 0 and variance 1: Gauss's rule for the normal one, or else a skewed law."""
    if not normal:
        return Nodes(np.array([-0.5, 2.0]), np.array([0.8, 0.2]))
    return Nodes(*np.polynomial.hermite_e.hermegauss(count))


def _all_counts(law: Multinomial, point: Point, limit: int) -> Nodes:
    trials, cells = round(number(law.trials, point)), len(law.probabilities)
    if math.comb(trials + cells - 1, cells - 1) > limit:
        raise Uncheckable("there are too many tables")
    counts = _compositions(trials, cells).T.astype(float)
    weights = np.exp(log_multinomial(counts, law, point))
    return Nodes(counts[:, weights > 0], weights[weights > 0])


def _compositions(total: int, parts: int) -> Array:
    """Each way to share `total` among so many parts, one to a line."""
    bars = np.array(list(combinations(range(total + parts - 1), parts - 1)), np.int64)
    return np.diff(bars, prepend=-1, append=total + parts - 1) - 1


def log_multinomial(counts: Array, law: Multinomial, point: Point) -> Array:
    """The logarithm of the mass at `counts`, which have the cells along their first axis."""
    trials, chances = value(law.trials, point), listed(law.probabilities, point)
    mass = log_gamma(trials + 1) + (x_log_y(counts, chances) - log_gamma(counts + 1)).sum(axis=0)
    return np.where(tied(counts.sum(axis=0), trials), mass, -np.inf)


def _gauss_rules(factors: list[_Factor], degree: int) -> list[_Factor] | None:
    """Factors with the fewest nodes that give the mean of a polynomial exactly; None if a moment is in doubt."""
    # One node would do for a mean, but would not show the scale against which a mean of 0 is to be judged.
    count, shortened, fewer = max(2, degree // 2 + 1), {}, []
    for factor in factors:
        nodes = factor.nodes
        if nodes.values.ndim == 1 and len(nodes.weights) > count and id(nodes) not in shortened:
            moment = nodes.weights * np.abs(nodes.values - nodes.weights @ nodes.values) ** (2 * count - 1)
            tail = 0.0 if nodes.cut is None else moment[nodes.cut].sum()
            uneven = abs(moment[::2].sum() - moment[1::2].sum()) if factor.continuous else 0.0
            if not (tail < 1e-11 * moment.sum() and uneven < 1e-4 * moment.sum() and count <= MAX_GAUSS_NODES):
                return None
            if abs(nodes.weights.sum() - 1) > 1e-9:
                return None
            values, weights = rules.gauss(nodes.values, nodes.weights, count)
            shortened[id(nodes)] = Nodes(values, weights, np.zeros(count, bool))
        fewer.append(_Factor(factor.variable, factor.places, shortened.get(id(nodes), nodes)))
    return fewer


def _in_any_order(factors: list[_Factor], limit: int) -> list[_Factor]:
    """The draws of one sample as one factor, with a node for each multiset, if there are at most `limit` of those."""
    first, size = factors[0], len(factors)
    kinds = len(first.nodes.weights)
    is_alike = all(factor.variable is first.variable and factor.nodes is first.nodes for factor in factors)
    if not is_alike or first.nodes.values.ndim != 1 or math.comb(size + kinds - 1, size) > limit:
        return factors
    counts = _compositions(size, kinds)
    weights = np.exp(log_gamma(size + 1.0) + (x_log_y(counts, first.nodes.weights) - log_gamma(counts + 1.0)).sum(1))
    chosen = np.repeat(np.tile(np.arange(kinds), len(counts)), counts.ravel()).reshape(-1, size).T
    cut = None if first.nodes.cut is None else first.nodes.cut[chosen].any(axis=0)
    places = tuple(factor.places[0] for factor in factors)
    return [_Factor(first.variable, places, Nodes(first.nodes.values[chosen], weights, cut))]


def _product(factors: list[_Factor], method: CheckName, point: Point) -> Outcomes:
    rows = np.indices([len(factor.nodes.weights) for factor in factors]).reshape(len(factors), -1 if factors else 1)
    weights, cut = np.ones(rows.shape[1]), None
    draws: dict[Variable, Array] = {}
    for factor, row in zip(factors, rows, strict=True):
        if factor.variable not in draws:
            length = max(place for other in factors if other.variable is factor.variable for place in other.places)
            draws[factor.variable] = _blank(length, len(weights))
        draws[factor.variable][np.array(factor.places) - 1] = factor.nodes.values[..., row]
        weights = weights * factor.nodes.weights[row]
        if factor.nodes.cut is not None:
            cut = factor.nodes.cut[row] if cut is None else cut | factor.nodes.cut[row]
    named = dict(pair for variable, terms in draws.items() for pair in _named(variable, terms, point))
    return Outcomes(named, weights / weights.sum(), method, cut)


def _require_room(length: int, rows: int) -> None:
    if length * rows > 4_000_000:
        raise Uncheckable("a sample is too long")


def _blank(length: int, rows: int) -> Array:
    _require_room(length, rows)
    return np.full((length, rows), np.nan)


def _named(variable: Variable, terms: Array, point: Point) -> Iterator[tuple[str, Array]]:
    """The draws under the name of each component. Those of a joint table are the numbers of its rows."""
    law = variable.joint_law
    if not isinstance(law, JointTable):
        yield variable.name, _in_shape(variable, terms, point)
        return
    rows = np.nan_to_num(terms).astype(np.int64)
    for component, column in zip(variable.components, zip(*law.values, strict=True), strict=True):
        values = listed(column, point.with_bound({}))
        if values[0].size != 1:
            raise Uncheckable("the values of a joint table are random")
        yield component.name, laid_out(variable, np.where(np.isnan(terms), np.nan, values[rows, 0]), point)


def _in_shape(variable: Variable, terms: Array, point: Point) -> Array:
    """The draws as a point holds them. Those of a vector are standard entries, which are given its moments."""
    law = variable.law
    if not isinstance(law, VectorMoments):
        return laid_out(variable, terms, point)
    mean, covariance = (as_matrix(arg, value(arg, point.with_bound({}))) for arg in law.args)
    variances, directions = np.linalg.eigh(covariance)
    if variances.min() < -1e-12 or not np.allclose(covariance, transposed(covariance)):
        raise UnsuitableInstance("it is no covariance matrix")
    return mean + (directions * np.sqrt(np.abs(variances))[..., None, :]) @ terms.T[..., None]


def _quadrature(factors: list[_Factor], point: Point, smooth: bool) -> Outcomes | None:
    continuous = [factor for factor in factors if factor.continuous]
    laws = [_law_of_draw(factor.variable, factor.places[0], point) for factor in continuous]
    smooth = smooth and all(law.smooth for law in laws)
    if len(continuous) > 1 and not smooth:
        return None
    stride = SUBRULES if len(continuous) == 1 else 5 * SUBRULES
    parts = []
    for k in range(SUBRULES):
        # Each rule shifts the second axis against the first, or all would meet a crease along X = Y in the same way.
        starts = iter([k * stride // SUBRULES, (1 + 7 * k) % stride])
        thinned = [_thinned(factor, next(starts), stride) if factor.continuous else factor for factor in factors]
        if _count(thinned) > point.computation.precision.enumerated:
            return None
        parts.append(_product(thinned, "quadrature", point))
    margin = MARGINS[len(continuous)] if point.computation.precision is THOROUGH else 0.0
    return replace(_interleaved(parts), jumps=not smooth, margin=margin)


def _thinned(factor: _Factor, start: int, stride: int) -> _Factor:
    values, weights = factor.nodes.values[start::stride], factor.nodes.weights[start::stride]
    if len(values) < 4:
        raise UnsuitableInstance("the law is too narrow for the nodes")
    cut = np.zeros(len(values), bool)
    cut[[0, -1]] = True
    return _Factor(factor.variable, factor.places, Nodes(values, weights, cut), continuous=True)


def _simulated(used: Mapping[Variable, tuple[int, ...] | None], point: Point, degree: int | None) -> Outcomes:
    precision = point.computation.precision
    cost = sum(_cost(variable, places, point) for variable, places in used.items())
    if cost > MAX_SIMULATED_DRAWS:
        raise Uncheckable("a sample is too long to simulate")
    rows = max(MIN_SIMULATED, min(precision.simulated, precision.draws // max(cost, 1)))
    point.computation.budget.spend(4 * rows * cost)
    draws = simulate(used, point, rows, precision.seed)
    complete = not any(_has_rare_values(variable, draws, point) for variable in used)
    weights = np.full(rows, 1 / rows)
    if precision is QUICK or (degree is not None and degree <= 4) or not all(map(is_discrete, used)):
        return Outcomes(draws, weights, "simulation", complete=complete)
    # A discrete statistic may leap where all the draws are least, or all are greatest, which a simulation seldom sees.
    for name, terms in draws.items():
        draws[name] = np.concatenate(
            [terms, *(end(terms, axis=-1, keepdims=True) for end in (np.min, np.max))], axis=-1
        )
    return Outcomes(draws, np.append(weights, [0.0, 0.0]), "simulation", probes=2, complete=complete)


def _cost(variable: Variable, places: tuple[int, ...] | None, point: Point) -> int:
    if places is None or _is_vector(variable):
        return 20
    if not variable.replace_draws:
        sizes = ((population.size(), len(own)) for population, own in _populations(variable, np.array(places), point))
        return max(*places, sum(size for size, count in sizes if size < count**2))
    return max(places)


def _has_rare_values(variable: Variable, draws: Mapping[str, Array], point: Point) -> bool:
    """Whether the draws may have missed a listed value that is large enough to matter."""
    terms = draws[variable.name]
    if isinstance(variable.law, PopulationOfTerms):
        return False
    if _is_vector(variable) or np.nanmin(terms) == np.nanmax(terms):
        return not _is_vector(variable)
    try:
        law = law_at(variable.law, point.with_bound({}))
    except Uncheckable:
        return False
    if not isinstance(law, ListedLaw) or isinstance(law, StandIn):
        return False
    return bool(np.ptp(law.values) > 2 * (np.nanmax(terms) - np.nanmin(terms)))


def simulate(used: Mapping[Variable, tuple[int, ...] | None], point: Point, rows: int, seed: int) -> dict[str, Array]:
    """Seeded draws of the variables, at the places given for each or at all. A law may depend on other variables."""
    draws: dict[str, Array] = {}

    def draw(variable: Variable, places: tuple[int, ...] | None) -> None:
        for parent in sorted(variable.parents, key=str):
            if parent.name not in draws:
                draw(parent.components[0], None)
        rng = np.random.default_rng([seed, len(draws)])
        at = point.with_draws(dict(draws)).with_bound({})
        if isinstance(variable.joint_law, JointDensity | JointMoments):
            draws.update(sampled_components(variable, at, rows, rng))
        else:
            draws.update(_named(variable, _sampled(variable, places, at, rows, rng), at))

    parents = frozenset().union(*(variable.parents for variable in used))
    for variable, places in used.items():
        if variable.name not in draws:
            draw(variable, places if parents.isdisjoint(variable.components) else None)
    return draws


def _sampled(
    variable: Variable, places: tuple[int, ...] | None, point: Point, rows: int, rng: np.random.Generator
) -> Array:
    law = variable.joint_law
    if isinstance(law, VectorMoments):
        shape = (_length(law, point), rows)
        return rng.standard_normal(shape) if isinstance(law, VectorNormal) else rng.standard_exponential(shape) - 1
    if isinstance(law, Multinomial):
        chances = listed(law.probabilities, point).T
        return rng.multinomial(np.rint(value(law.trials, point)).astype(np.int64), chances, rows).T.astype(float)
    positions = np.array(places or range(1, len(cells_of(variable, point)) + 1))
    _require_room(positions.max(), rows)
    drawn = _drawn_at(positions, variable, point, rows, rng)
    if np.array_equal(positions, np.arange(1, len(positions) + 1)):
        return drawn
    terms = _blank(positions.max(), rows)
    terms[positions - 1] = drawn
    return terms


def _drawn_at(positions: Array, variable: Variable, point: Point, rows: int, rng: np.random.Generator) -> Array:
    """The draws at these positions, one after another along the first axis."""
    if not variable.replace_draws:
        strata = _populations(variable, positions, point)
        parts = [population.members(_different(population.size(), len(own), rows, rng)) for population, own in strata]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)
    try:
        return law_at(variable.joint_law, positions_of(variable, positions, point)).sample(rng, (len(positions), rows))
    except Uncheckable:
        if not variable.varies or len(positions) > 100:
            raise
        return np.stack([_law_of_draw(variable, place, point).sample(rng, (rows,)) for place in positions])


def _different(size: int, count: int, rows: int, rng: np.random.Generator) -> Array:
    """In each of `rows` columns, `count` different numbers below `size`, in random order."""
    if count > size:
        raise UnsuitableInstance("the sample is larger than the population")
    if size < count**2:
        # The first steps of a Fisher-Yates shuffle, in all the columns at once.
        deck = np.repeat(np.arange(size, dtype=np.min_scalar_type(size))[:, None], rows, axis=1)
        columns = np.arange(rows)
        for place in range(count):
            others = rng.integers(place, size, rows)
            deck[others, columns], deck[place] = deck[place].copy(), deck[others, columns]
        return deck[:count]
    chosen, repeats = np.empty((count, rows), np.int64), np.ones(rows, bool)
    while repeats.any():
        chosen[:, repeats] = fresh = rng.integers(size, size=(count, np.count_nonzero(repeats)))
        fresh.sort(axis=0)
        repeats[repeats] = np.any(fresh[1:] == fresh[:-1], axis=0)
    return chosen
