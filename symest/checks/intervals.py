"""An exact interval by how often each end misses, and a large-sample one by the statistic that defines its ends."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np
from sympy import Basic, Gt, Lt, S, Tuple, ceiling, floor, sign

from symest.algebra.expr.conditions import Indicator
from symest.algebra.numeric.searches import ValueAt
from symest.checks.cases import ClaimedValue
from symest.checks.comparison import compare, compare_formulas
from symest.checks.findings import NOT_CHECKED, Array, Estimate, Finding, Uncheckable, UnsuitableInstance, all_of
from symest.checks.formulas import number, value
from symest.checks.points import Point
from symest.model import quantities as q
from symest.model.quantities import is_random
from symest.model.quantities.intervals import CI, Prediction
from symest.model.variables import unfold, variables_in

RESOLUTION = 1e-7


def interval(case: ClaimedValue) -> Finding:
    quantity = case.subject
    if not isinstance(case.value, Tuple):
        raise Uncheckable("it is no pair")
    case = replace(case, value=case.value.replace(lambda node: isinstance(node, ValueAt), _at_its_point))
    if getattr(quantity, "method", "exact") == "exact":
        return _coverage(case)
    return _large_sample(case)


def _at_its_point(node: ValueAt) -> Basic:
    formula, name, point, _ = node.args
    return formula.xreplace({name: point})


def _wanted_ends(case: ClaimedValue) -> list[int]:
    return {"both": [0, 1], "lower": [0], "upper": [1]}[case.subject.side]


def _coverage(case: ClaimedValue) -> Finding:
    """Each end misses with its share of 1 - level: exactly, or at most that for counts and for a restricted range."""
    if not is_random(case.value) or case.context.data or case.context.summaries:
        raise Uncheckable("one interval says nothing of its coverage")
    target, case = case.with_formulas(case.subject.target, averaged=True)
    places = _wanted_ends(case)
    share = (1 - case.subject.level) / len(places)
    misses = [q.Probability((Gt, Lt)[place](case.value[place], target, evaluate=False)) for place in places]
    discrete = any(variable.law is None or variable.law.discrete for variable in variables_in(case.value))
    # A count of continuous draws is discrete too, and so are rounded ones.
    discrete = discrete or unfold(case.value).has(Indicator, floor, ceiling, sign)
    relation = "<=" if discrete or case.context.facts else "="

    def test(point: Point) -> Finding:
        true = value(target, point)
        if any(np.any(np.abs(value(case.value[k], point) - true) <= RESOLUTION * (1 + abs(true))) for k in places):
            raise UnsuitableInstance("floating point cannot tell an end from the target, as far out in a tail")
        return compare_formulas(Tuple(*misses), Tuple(*[share] * len(misses)), point, relation)

    # One small sample shows a wrong law or a wrong end, and each instance costs a simulation.
    instances = case.instances(*misses, target)
    findings = (replace(case, plans=(plan,)).at_instances(test, instances) for plan in case.plans)
    return next((finding for finding in findings if finding.method != "none" or finding.failure), NOT_CHECKED)


def _large_sample(case: ClaimedValue) -> Finding:
    """From the MLE and the Cramér-Rao bound, which have checks of their own, and the likelihood by its definition."""
    quantity, places = case.subject, _wanted_ends(case)
    if case.context.summaries:
        raise Uncheckable("the likelihood needs the data")
    names, known = sorted(quantity.unknowns(), key=str), tuple(quantity.args[2])
    target, case = case.with_formulas(quantity.target, averaged=True)
    fit = case.answer_to(q.MLE(quantity.samples, *names, known=known), free=names)
    estimates = q.components(fit.value)
    if quantity.method == "Wald" or quantity.method == "score":
        bound = case.answer_to(q.CRLB(quantity.samples, target, known=known), free=names, with_data=False).value
    else:
        bound = S.One
    if (quantity.method != "Wald" and target not in names[:1]) or (quantity.method != "Wald" and len(names) > 1):
        raise Uncheckable("an end is no value of the one parameter")
    log = q.LogLikelihood(quantity.samples, known=known)
    case = replace(case, conditions=(*case.conditions, *fit.conditions), generic=(*case.generic, *fit.generic))

    instances = case.instances(fit.value, bound, log)

    def test(point: Point) -> Finding:
        z = NormalDist().inv_cdf(1 - (1 - number(quantity.level, point)) / len(places))
        fitted = point.with_constants({name: value(part, point) for name, part in zip(names, estimates, strict=True)})
        ends = [number(case.value[place], point) for place in places]
        if quantity.method == "Wald":
            error = z * np.sqrt(number(bound, fitted))
            return _near([number(target, fitted) + (2 * place - 1) * error for place in places], ends, point)
        width = max(abs(end - number(target, fitted)) for end in ends)
        near = fitted.with_constants({target: [end + side * 1e-4 * width for end in ends for side in (-1, 1)]})
        if not instances.allows(near).all():
            raise UnsuitableInstance("an end is on the edge of the range")
        roots = [_signed_root(quantity.method, log, bound, target, fitted, end) for end in ends]
        return _near([(1 - 2 * place) * z for place in places], roots, point)

    return case.at_instances(test, instances)


def _signed_root(method: str, log: Basic, bound: Basic, name: Basic, fitted: Point, end: float) -> float:
    """The root of the score or the likelihood-ratio statistic at an end, positive where that is below the estimate."""

    def height(at: float) -> float:
        return number(log, fitted.with_constants({name: at}))

    estimate = number(name, fitted)
    step = 1e-5 * abs(estimate - end)
    if not np.isfinite(height(end - step) + height(end + step)) or step == 0:
        raise UnsuitableInstance("an end is on the edge of the range")
    if method == "LR":
        return float(np.sign(estimate - end) * np.sqrt(2 * (height(estimate) - height(end))))
    slope = (height(end + step) - height(end - step)) / (2 * step)
    return float(slope * np.sqrt(number(bound, fitted.with_constants({name: end}))))


def _near(defined: list[float], found: list[float], point: Point) -> Finding:
    def sides(at: Point) -> tuple[Array, Array]:
        estimate = Estimate(np.array(defined), 1e-5 * np.abs(defined) + 1e-9, "quadrature")
        return at.computation.estimated("ends", lambda: estimate), np.array(found)

    return all_of([compare(sides, point)])


PROPERTIES = {CI: interval, Prediction: interval}
