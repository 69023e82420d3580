"""Limits of statistics against large simulated samples, and expansions in 1/n against the quantity at a huge n."""

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np
from flint import arb
from sympy import Basic, Dummy, Le, Pow, S, Sum, Symbol, Tuple

from symest.algebra.expr.binders import free_names, rewrite, substitute
from symest.algebra.normal_form.ring import Ring
from symest.algebra.numeric.enclosures import enclose
from symest.checks.cases import ClaimedValue, FailedCheck
from symest.checks.comparison import compare, flat
from symest.checks.constants import height_of
from symest.checks.findings import NOT_CHECKED, Array, Estimate, Finding, Uncheckable, UnsuitableInstance
from symest.checks.formulas import truth, value
from symest.checks.laws import law_at
from symest.checks.outcomes import outcomes_for, simulate
from symest.checks.points import THOROUGH, Point
from symest.checks.statistics import draws_used
from symest.errors import Undecided
from symest.model import quantities as q
from symest.model.law import Law
from symest.model.quantities import has_quantity, is_random
from symest.model.variables import draws_in, unfold, variables_in
from symest.results.table import Table

# With a longer number in it, a problem may be far from its limit at every size that can be simulated.
MAX_HEIGHT = 12
MAX_MEANS = 5
_HUGE = 2.0**16


def _simulated(statistic: Basic, n: Symbol, size: int, rows: int, point: Point) -> Point:
    at = point.with_constants({n: size})
    return at.with_draws(simulate(draws_used(statistic, at), at, rows, point.computation.precision.seed))


def _is_moderate(case: ClaimedValue) -> bool:
    return max(map(height_of, (case.subject, *case.values.values()))) <= MAX_HEIGHT


def _against_simulation(
    case: ClaimedValue,
    about: Basic,
    summary: Callable[[int, int, Point], tuple[Array, Array]],
    claimed: Callable[[Point], Array],
) -> Finding:
    """The finding on a limit, from a `summary` of simulated samples and its error at two sizes."""

    def estimate(at: Point) -> Estimate:
        sizes, rows = ((30, 300), 300) if at.computation.precision is not THOROUGH else ((150, 1500), 1000)
        (near, near_error), (far, error) = (summary(size, rows, at) for size in sizes)
        drift = np.abs(far - near)
        settled = bool(np.all(drift <= near_error + error)) and _is_moderate(case)
        return Estimate(far, error + drift + 1e-12, "simulation", reliable=settled)

    def sides(at: Point) -> tuple[Array, Array]:
        return at.computation.estimated("limit", lambda: estimate(at)), claimed(at)

    return case.at_instances(lambda point: compare(sides, point), case.instances(about))


def in_probability(case: ClaimedValue) -> Finding:
    """The finding that a statistic gathers about its limit, or moves off towards an infinite one."""
    subject, n = case.subject.args
    statistic, case = case.with_formulas(subject, averaged=True)
    if is_random(case.value):
        raise Uncheckable("the limit is random")

    def quartiles(size: int, rows: int, at: Point) -> Array:
        values = np.broadcast_to(value(statistic, _simulated(statistic, n, size, rows, at)), rows)
        if np.isnan(values).all():
            raise UnsuitableInstance("the statistic has no value")
        return np.nanquantile(values, [0.25, 0.5, 0.75])

    def summary(size: int, rows: int, at: Point) -> tuple[Array, Array]:
        low, middle, high = quartiles(4 * size, rows // 8, at)
        return np.array([middle]), np.array([high - low])

    def diverges(point: Point) -> Finding:
        side = 1 if case.value is S.Infinity else -1
        near, far = (side * quartiles(size, 60, point) for size in (20, 4000))
        return Finding("simulation") if far[0] > max(near[2], 0) else NOT_CHECKED

    if case.value in (S.Infinity, S.NegativeInfinity):
        return case.at_instances(diverges, case.instances(statistic))
    return _against_simulation(case, statistic, summary, lambda at: flat(case.value, at))


def in_law(case: ClaimedValue) -> Finding:
    """The finding on the limit of a probability, or on a limiting law, by the shares of simulated samples."""
    subject, n = unfold(case.subject.subject), case.subject.variable
    if getattr(subject, "given", None) is not None:
        raise Uncheckable("the probability is conditional")
    event = Le(*subject.args, evaluate=False) if isinstance(subject, q.CDF) else subject.statistic
    event, case = case.with_formulas(event, averaged=True)

    def summary(size: int, rows: int, at: Point) -> tuple[Array, Array]:
        there = _simulated(event, n, size, rows, at)
        if isinstance(subject, q.Distribution):
            happens = value(event, there) <= _cuts(case.value, at)[0][:, None]
        else:
            happens = np.atleast_2d(truth(event, there))
        share = happens.mean(axis=-1)
        return share, 4 * np.sqrt(share * (1 - share) / rows) + 4 / rows

    def claimed(at: Point) -> Array:
        return _cuts(case.value, at)[1] if isinstance(subject, q.Distribution) else flat(case.value, at)

    return _against_simulation(case, event, summary, claimed)


def _cuts(law: Law | Table, point: Point) -> tuple[Array, Array]:
    """Some points between the values that a law gives weight to, and its distribution function there."""
    if isinstance(law, Table):
        values, weights = (np.array([value(x, point).item() for x in part]) for part in (law, law.values()))
    else:
        nodes = law_at(law, point).nodes(1200)
        values, weights = nodes.values, nodes.weights / nodes.weights.sum()
    order = np.argsort(values)
    values = np.concatenate([[values.min() - 1], values[order], [values.max() + 1]])
    totals = np.cumsum([0.0, *weights[order]])
    places = np.searchsorted(totals, [0.0 if isinstance(law, Table) else 0.1, 0.3, 0.6, 0.85])
    return (values[places] + values[places + 1]) / 2, totals[places]


def expansion(case: ClaimedValue) -> Finding:
    """The finding that what a series leaves out is smaller than its last power of 1/n."""
    subject, n, order = case.subject.args
    if n not in free_names(case.value) and n in case.values:
        raise Uncheckable("a series is checked as a formula in its size")
    if any(power.base.is_Add and n in free_names(power.base) for power in case.value.atoms(Pow)):
        return Finding("quadrature", "it is not a sum of powers of its size")
    subject = unfold(subject)
    if order <= 2 and isinstance(subject, q.Expectation | q.Variance | q.Bias | q.MSE):
        try:
            return _of_a_smooth_statistic(case, subject, n, int(order))
        except Uncheckable:
            pass
    try:
        formula, case = case.with_formulas(subject, everywhere=True)
    except FailedCheck:
        if order > 2 or not isinstance(subject, q.Expectation | q.Variance | q.Bias | q.MSE):
            raise
        raise Uncheckable("the series need not come from the exact formula, which is in doubt") from None

    def test(point: Point) -> Finding:
        constants = {name: arb(x.item()) for name, x in point.constants.items() if isinstance(name, Symbol)}
        try:
            left, right = enclose([formula, case.value], {**constants, n: arb(2) ** 60}, 3000)
        except (Undecided, KeyError):
            raise Uncheckable("the formula has no value at a huge size") from None
        rest = abs(left - right) * arb(2) ** (60 * int(order))
        if rest < 1e-6:
            return Finding("quadrature")
        return Finding("quadrature", "the terms that are left out are not smaller") if rest > 1e-2 else NOT_CHECKED

    return case.at_instances(test, case.instances(formula))


def _of_a_smooth_statistic(case: ClaimedValue, moment: q.SamplingQuantity, n: Symbol, order: int) -> Finding:
    """The finding on a moment of a function of means, by a rule that has the first three cumulants of those means."""
    statistic, case = case.with_formulas(moment.statistic, averaged=True)
    if getattr(moment, "given", None) is not None or has_quantity(statistic):
        raise Uncheckable("it is no plain moment")
    function, terms = _in_means(statistic, n, case)

    moments = None
    if order == 1 and any(len(variable.components) > 1 for variable in variables_in(statistic)):
        # Pairs are only simulated, so their first two moments come from formulas that have passed their own check.
        products = [a * b for a in (S.One, *terms.values()) for b in terms.values()]
        moments, case = case.with_formulas(Tuple(*map(q.Expectation, products)), everywhere=True)

    def at_size(size: float, at: Point) -> Array:
        if moments is None:
            means, weights = _rule_for_means(Tuple(*terms.values()), size, order, at)
        else:
            centre, *raw = flat(moments, at).reshape(-1, len(terms))
            means, weights = _normal_rule(centre, (raw - np.outer(centre, centre)) / size)
        there = at.with_constants({n: size, **dict(zip(terms, means, strict=True))})
        values = value(function, there) - (value(moment.target, there) if isinstance(moment, q.Bias | q.MSE) else 0)
        values = values - (weights @ values if isinstance(moment, q.Variance) else 0)
        return np.array([weights @ (values**2 if isinstance(moment, q.Variance | q.MSE) else values)])

    def estimate(power: int, at: Point) -> Estimate:
        """How far off the coefficient of this power of 1/n is, if the earlier ones are as claimed."""
        first, near, far = (
            (at_size(size, at) - flat(case.value, at.with_constants({n: size}))) * size**power
            for size in (_HUGE / 256, _HUGE / 16, _HUGE)
        )
        # An error in the means themselves shows as a drift at every power but the first.
        rounding = (1e-14 * _HUGE**power if power else 1e-3) * (1 + np.abs(at_size(_HUGE, at)))
        error = 0.6 * np.abs(far - near) + 0.1 * np.abs(near - first) + rounding
        if not np.isfinite(error).all():
            raise UnsuitableInstance("the statistic has no value near the means")
        return Estimate(far, error, "quadrature")

    def sides(power: int, at: Point) -> tuple[Array, Array]:
        sizes = np.arange(1.0, order + 2)
        values = np.broadcast_to(value(case.value, at.with_constants({n: sizes})), order + 1)
        claimed = np.polyfit(1 / sizes, values, order)[::-1][power : power + 1]
        return claimed + at.computation.estimated("rest", lambda: estimate(power, at)), claimed

    def test(point: Point) -> Finding:
        findings = [compare(partial(sides, power), point) for power in range(order + 1)]
        return next((finding for finding in findings if finding.failure), findings[-1])

    return case.at_instances(test, case.instances(statistic))


def _in_means(statistic: Basic, n: Symbol, case: ClaimedValue) -> tuple[Basic, dict[Symbol, Basic]]:
    """The statistic as a function of new symbols, and the first term of the mean that each stands for."""
    names: dict[Basic, Symbol] = {}

    def named(node: Basic) -> Basic:
        if not isinstance(node, Sum) or not is_random(node):
            return node
        index, *ends = node.args[1]
        local = all(getattr(draw, "indices", ()) == (index,) for draw in draws_in(node))
        plain = substitute(node.args[0], dict.fromkeys(draws_in(node), Dummy()))
        if ends != [1, n] or len(node.args) > 2 or not local or free_names(plain) & {index, n, *names.values()}:
            raise Uncheckable("it is no function of means")
        return n * names.setdefault(substitute(node.args[0], {index: S.One}), Dummy())

    ring = Ring(case.context.domain(statistic))
    function = rewrite(rewrite(statistic, lambda node: ring.normal(node) if isinstance(node, Sum) else node), named)
    alike = all(v.replace_draws and not v.varies and not v.parents for v in variables_in(statistic))
    if is_random(function) or not alike or not 0 < len(names) <= MAX_MEANS:
        raise Uncheckable("it is no function of a few means")
    return function, {name: term for term, name in names.items()}


def _rule_for_means(terms: Tuple, size: float, order: int, point: Point) -> tuple[Array, Array]:
    """Nodes and weights for the means of `size` draws: a normal rule, plus for the skewness a share of one draw."""
    outcomes = outcomes_for(terms, point, order + 1)
    if outcomes.method == "simulation":
        raise Uncheckable("the moments of one draw are not known precisely")
    weights, at = outcomes.weights, point.with_draws(outcomes.draws)
    values = np.array([np.where(weights > 1e-40, value(term, at), 0.0) for term in terms])
    centre = values @ weights
    deviations = values - centre[:, None]
    covariance = (deviations * weights) @ deviations.T
    if order < 2:
        return _normal_rule(centre, covariance / size)
    share, kept = size ** (-2 / 3), weights > 1e-22
    normal, heights = _normal_rule(centre, covariance * (1 / size - share**2))
    means, chances = normal[:, :, None] + share * deviations[:, None, kept], np.outer(heights, weights[kept]).ravel()
    return means.reshape(len(terms), -1), chances / chances.sum()


def _normal_rule(centre: Array, covariance: Array) -> tuple[Array, Array]:
    """Nodes and weights that have the first five moments of a normal vector."""
    variances, directions = np.linalg.eigh(covariance)
    nodes, heights = np.polynomial.hermite_e.hermegauss(3)
    grid = np.array(list(product(range(3), repeat=len(centre)))).T
    weights = heights[grid].prod(axis=0)
    spread = directions @ (np.sqrt(np.maximum(variances, 0))[:, None] * nodes[grid])
    return centre[:, None] + spread, weights / weights.sum()
