"""Limits as n grows, against the formula at huge n, and asymptotic variances, against large simulated samples."""

from contextlib import suppress

import numpy as np
from flint import arb
from sympy import Basic, Integer, Piecewise, Product, Sum, Symbol, Tuple

from symest.algebra.expr.binders import rebuild, substitute
from symest.algebra.expr.writing import write_out
from symest.algebra.numeric.enclosures import enclose
from symest.checks.cases import ClaimedValue, Properties
from symest.checks.comparison import compare, flat
from symest.checks.findings import NOT_CHECKED, Array, Estimate, Finding, Uncheckable, UnsuitableInstance
from symest.checks.formulas import truth, value
from symest.checks.large_samples import expansion, in_law, in_probability
from symest.checks.likelihood import lower_bound
from symest.checks.outcomes import simulate
from symest.checks.points import THOROUGH, Point
from symest.checks.statistics import draws_used
from symest.errors import Undecided
from symest.model import quantities as q
from symest.model.quantities import has_quantity, is_random
from symest.model.quantities.expansions import Series
from symest.model.variables import unfold, variables_in

# The powers of 2 at which a formula is evaluated. Only a sequence that has settled by the last can stop an answer.
_DOUBLINGS = (30, 100, 300)
_BITS = 1500
MAX_WRITTEN = 100
_SIZES = (250, 1000, 4000)
# The distances between the outer deciles, and between the quartiles, of the standard normal law.
_NORMAL_DECILES, _NORMAL_QUARTILES = 2.5631, 1.3490


def limit(case: ClaimedValue) -> Finding:
    """The finding on a limit: of a statistic, of a formula, or of a probability that may have no formula."""
    subject = unfold(case.subject.subject)
    if is_random(subject):
        return in_probability(case)
    if not isinstance(subject, q.Probability | q.CDF | q.Distribution):
        return _of_a_formula(case)
    with suppress(Uncheckable):
        if (finding := in_law(case)).method != "none":
            return finding
    return _of_a_formula(case)


def _of_a_formula(case: ClaimedValue) -> Finding:
    expr, n = case.subject.args
    formula, case = case.with_formulas(expr, everywhere=True)
    if is_random(formula) or has_quantity(formula) or not isinstance(case.value, Basic):
        raise Uncheckable("it is no limit of numbers")

    def test(point: Point) -> Finding:
        claimed, (terms, exact) = flat(case.value, point), _far_terms(unfold(formula), n, point)
        steps = np.abs(np.diff(terms))
        if np.isinf(claimed).all() and np.all(np.diff(terms * np.sign(claimed)) > 0) and steps[1] > 0.9 * steps[0]:
            return Finding("quadrature")
        if np.isinf(terms[-1]):
            return Finding("quadrature") if terms[-1] == claimed else NOT_CHECKED
        settled = exact and steps[1] <= 1e-7 * np.abs(terms).max() and steps[1] <= 1e-3 * steps[0]
        if settled and np.isinf(claimed).all():
            return Finding("quadrature", "the terms settle at a finite value")
        estimate = Estimate(terms[-1:], 2 * steps[1:] + 1e-12, "quadrature", reliable=bool(settled))
        return compare(lambda at: (at.computation.estimated("limit", lambda: estimate), flat(case.value, at)), point)

    return case.at_instances(test, case.instances(formula))


def _far_terms(formula: Basic, n: Symbol, point: Point) -> tuple[Array, bool]:
    """Three terms far along the sequence, and whether they are at sizes beyond floating point."""
    constants = {name: arb(repr(found.item())) for name, found in point.constants.items() if isinstance(name, Symbol)}
    # The digits are taken as exact, since a power with a huge exponent would magnify any width.
    constants = {name: ball.mid() for name, ball in constants.items()}
    try:
        far = _last_cases(formula, point.with_constants({n: 2.0 ** _DOUBLINGS[0]}))
        if far.has(Sum, Product):
            wholes = {
                name: Integer(int(x.item())) for name, x in point.constants.items() if name in constants and x % 1 == 0
            }
            far = write_out(substitute(far, {name: x for name, x in wholes.items() if name != n}), MAX_WRITTEN)
        balls = [enclose([far], {**constants, n: arb(2) ** power}, _BITS)[0] for power in _DOUBLINGS]
        if all(ball.is_finite() and (ball.rad() < 1e-20 or ball.rel_accuracy_bits() > 60) for ball in balls):
            return np.array([float(ball) for ball in balls]), True
    except (Undecided, Uncheckable, KeyError, TypeError, AttributeError):
        pass
    return np.concatenate([value(formula, point.with_constants({n: size})) for size in _SIZES]), False


def _last_cases(formula: Basic, point: Point) -> Basic:
    """The formula with each case split settled as it is at the point."""
    if isinstance(formula, Piecewise):
        piece = next((piece for piece, condition in formula.args if truth(condition, point).all()), None)
        if piece is None:
            raise UnsuitableInstance("no case applies")
        return _last_cases(piece, point)
    return rebuild(formula, [_last_cases(arg, point) for arg in formula.args]) if formula.has(Piecewise) else formula


def _scaled_variance(statistic: Basic, n: Symbol, size: int, rows: int, point: Point) -> tuple[float, bool]:
    """n times the variance of the normal law with the statistic's deciles, and whether its quartiles fit that law."""
    at = point.with_constants({n: size})
    draws = simulate(draws_used(statistic, at), at, rows, point.computation.precision.seed)
    values = np.broadcast_to(value(statistic, at.with_draws(draws)), rows)
    low, first, third, high = np.quantile(values, [0.1, 0.25, 0.75, 0.9])
    wide, narrow = (high - low) / _NORMAL_DECILES, (third - first) / _NORMAL_QUARTILES
    return size * wide**2, bool(abs(narrow - wide) < 0.15 * wide and len(np.unique(values)) > 30)


def _by_simulation(case: ClaimedValue) -> Finding:
    statistic, case = case.with_formulas(case.subject.statistic, averaged=True)
    sizes = {variable.size for variable in variables_in(statistic)}
    if len(sizes) != 1 or not isinstance(n := sizes.pop(), Symbol) or isinstance(statistic, Tuple):
        raise Uncheckable("the samples have no one size")

    def estimate(point: Point) -> Estimate:
        if point.computation.precision is not THOROUGH:
            found = np.array([_scaled_variance(statistic, n, 120, 500, point)[0]])
            return Estimate(found, 0.3 * found, "simulation", reliable=False)
        (near, _), (far, normal) = (_scaled_variance(statistic, n, size, 1200, point) for size in (150, 1200))
        error = np.array([0.2 * far + abs(far - near)])
        return Estimate(np.array([far]), error, "simulation", reliable=normal and abs(far - near) < 0.2 * far)

    def sides(at: Point) -> tuple[Array, Array]:
        return at.computation.estimated("variance", lambda: estimate(at)), flat(case.value, at)

    instances = case.instances(statistic)
    return case.at_instances(lambda point: compare(sides, point), instances)


def asymptotic_variance(case: ClaimedValue) -> Finding:
    """The finding on an asymptotic variance. That of an MLE is first compared with the information bound."""
    estimator = unfold(case.subject.statistic)
    if (
        not isinstance(estimator, q.MLE)
        or len(estimator.samples) > 1
        or not getattr(estimator.samples[0], "iid", False)
    ):
        return _by_simulation(case)

    def sides(at: Point) -> tuple[Array, Array]:
        return value(estimator.samples[0].size, at) * lower_bound(estimator, at), flat(case.value, at)

    try:
        by_bound = case.at_instances(lambda point: compare(sides, point), case.instances())
    except Uncheckable:
        return _by_simulation(case)
    try:
        return by_bound if by_bound.confirmed else _by_simulation(case)
    except Uncheckable:
        return by_bound


PROPERTIES: Properties = {q.Limit: limit, Series: expansion, q.AsymptoticVar: asymptotic_variance}
