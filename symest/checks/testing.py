"""An exact test by how often it rejects, and a large-sample one by the definition of its statistic."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from sympy import And, Basic, Dummy, Eq, Expr, Ge, Le, Max, Min, Not, Rational, S, Tuple

from symest.checks.cases import ClaimedValue
from symest.checks.comparison import compare, compare_formulas
from symest.checks.findings import NOT_CHECKED, Array, Estimate, Finding, Uncheckable, UnsuitableInstance, all_of
from symest.checks.formulas import number, value
from symest.checks.likelihood import ObservedLikelihood, derivative, observed, unknowns_of
from symest.checks.points import Point
from symest.checks.table import property_of
from symest.model import families as f
from symest.model import quantities as q
from symest.model.context import Context
from symest.model.quantities import is_random
from symest.model.quantities.testing import Power, PValue, Test, Testing
from symest.model.tails import RatioTail
from symest.model.variables import Variable, names_within, unfold, variable_of
from symest.results.testing import TestOutcome, region_of

# A p-value has no level of its own. At this one a small simulation tells a wrong law from the right one.
TELLING_LEVEL = S.One / 5


def _test_asked(case: ClaimedValue) -> Test:
    quantity = case.subject
    level = TELLING_LEVEL if isinstance(quantity, PValue) else quantity.level
    known = tuple(quantity.args[2])
    return Test(quantity.samples, quantity.target, quantity.alternative, level, method=quantity.method, known=known)


def _before_the_data(case: ClaimedValue, true_values: bool = False) -> ClaimedValue:
    """The case with no observations, and with no values for the unknowns unless their `true_values` are wanted."""
    random = {name.name for name in names_within(case.subject) if is_random(name)}
    constants = {name: column for name, column in case.context.data.items() if name not in random}
    unknowns = frozenset() if true_values else case.subject.unknowns()
    values = {name: given for name, given in case.values.items() if name not in unknowns}
    return replace(case, context=Context(case.context.facts, constants), values=values)


def _proposed(case: ClaimedValue) -> ClaimedValue:
    """The engine's test, with its statistic as a formula in the draws."""
    found = _before_the_data(case).proposal_for(_test_asked(case))
    if not isinstance(found.value, TestOutcome):
        raise Uncheckable("there is no test to try")
    return found


def _at_one_instance(case: ClaimedValue, test: Callable[[Point], Finding], *about: Basic) -> Finding:
    """One small sample shows a wrong law or a wrong end, and each instance costs a simulation."""
    instances = case.instances(*about)
    findings = (replace(case, plans=(plan,)).at_instances(test, instances) for plan in case.plans)
    return next((finding for finding in findings if finding.method != "none" or finding.failure), NOT_CHECKED)


def _rejection(outcome: TestOutcome, statistic: Expr) -> Expr:
    region = region_of(statistic, outcome.intervals, outcome.law)
    return S.Zero if region is S.false else q.Probability(region)


def _stand_in(outcome: TestOutcome) -> Variable:
    return Variable("the statistic", outcome.law)


def _size(case: ClaimedValue, proposed: ClaimedValue) -> Finding:
    """At the edge of the null it rejects as often as its law says, within the level; one-sided, more often beyond."""
    quantity, outcome = case.subject, proposed.value
    rejects, stated = _rejection(outcome, unfold(outcome.statistic)), _rejection(outcome, _stand_in(outcome))
    edge = And(*(Eq(*part.args, evaluate=False) for part in And.make_args(quantity.target)))
    conditions = tuple(condition for condition in proposed.conditions if not is_random(condition))

    def where(hypothesis: Basic, test: Callable[[Point], Finding]) -> Finding:
        subject = Tuple(
            rejects,
            outcome.level,
            *outcome.law.args,
            *(sample.at(*[1] * len(sample.shape)) for sample in quantity.samples),
        )
        there = replace(_before_the_data(case), subject=subject, value=None, generic=())
        return _at_one_instance(replace(there, conditions=(hypothesis, *conditions)), test)

    def at_the_edge(point: Point) -> Finding:
        if not outcome.law.discrete:
            return compare_formulas(rejects, outcome.level, point)
        return all_of([compare_formulas(rejects, stated, point), compare_formulas(stated, outcome.level, point, "<=")])

    found = where(edge, at_the_edge)
    if found.confirmed and _side(outcome) != 0:
        alternative = Not(quantity.target) if quantity.alternative is None else quantity.alternative
        least = stated if outcome.law.discrete else outcome.level
        beyond = where(alternative, lambda point: compare_formulas(rejects, least, point, ">="))
        return beyond if beyond.failure else found
    return found


def _side(outcome: TestOutcome) -> int | None:
    """1 for an upper tail, -1 for a lower one, 0 for both, and None for a region that is found from the ratio."""
    if outcome.p_value.has(RatioTail):
        return None
    return sum(1 if high is S.Infinity else -1 for _, high in outcome.intervals)


def _p_value_by_definition(outcome: TestOutcome, seen: Expr) -> Expr:
    """In terms of a variable with the law of the statistic."""
    draw, side = _stand_in(outcome), _side(outcome)
    if side is None:
        null, alternative, _ = outcome.p_value.args
        return q.Probability(
            Ge(
                alternative.density(draw) * null.density(seen),
                null.density(draw) * alternative.density(seen),
                evaluate=False,
            )
        )
    upper, lower = (q.Probability(relation(draw, seen, evaluate=False)) for relation in (Ge, Le))
    return {1: upper, -1: lower, 0: Min(1, 2 * upper, 2 * lower, evaluate=False)}[side]


def _claims(case: ClaimedValue, outcome: TestOutcome, point: Point, statistic: float) -> Finding:
    """The finding on the p-value, and for a whole test on its statistic and its region too."""
    seen, claimed = Dummy("t"), case.value
    point = point.with_constants({seen: statistic})
    if not isinstance(claimed, TestOutcome):
        return compare_formulas(_p_value_by_definition(outcome, seen), claimed, point)
    if len(outcome.intervals) != len(claimed.intervals):
        raise Uncheckable("the regions have different shapes")
    ends = [
        Tuple(*(end for pair in each.intervals for end in pair if not end.is_infinite)) for each in (outcome, claimed)
    ]
    defined = Tuple(_p_value_by_definition(outcome, seen), seen, *ends[0])
    return compare_formulas(defined, Tuple(claimed.p_value, claimed.statistic, *ends[1]), point)


def _formulas_of(case: ClaimedValue) -> ClaimedValue:
    """The case as one about formulas, whose instances have a draw of everything that is not observed."""
    claimed = case.value
    return replace(
        case,
        value=Tuple(claimed.p_value, claimed.statistic, claimed.level) if isinstance(claimed, TestOutcome) else claimed,
    )


def outcome_or_p_value(case: ClaimedValue) -> Finding:
    if case.subject.method != "exact":
        return _large_sample(case)
    proposed = _proposed(case)
    outcome = proposed.value
    if not (size := _size(case, proposed)).confirmed:
        return size

    def test(point: Point) -> Finding:
        return _claims(case, outcome, point, number(outcome.statistic, point))

    return all_of([size, _at_one_instance(_formulas_of(case), test, outcome.statistic)])


def power(case: ClaimedValue) -> Finding:
    proposed = _proposed(case)
    outcome = proposed.value
    size = _size(case, proposed) if case.subject.method == "exact" else Finding("enumeration")
    if not size.confirmed:
        return size
    statistic = unfold(outcome.statistic)
    rejects = _rejection(outcome, _infinite_at_no_spread(statistic) if case.subject.method == "Wald" else statistic)
    there = replace(_before_the_data(case, true_values=True), subject=rejects)
    return all_of([size, _at_one_instance(there, lambda point: compare_formulas(rejects, case.value, point))])


def _infinite_at_no_spread(statistic: Expr) -> Expr:
    """Wald's statistic, made to pass every critical value where the standard error is 0."""
    top, bottom = statistic.as_numer_denom()
    return top / Max(bottom, Rational(1, 10**12), evaluate=False) if is_random(bottom) else statistic


def _large_sample(case: ClaimedValue) -> Finding:
    """From the two fits, which are checked as any MLE is, and the likelihood by its definition."""
    proposed = case.proposal_for(_test_asked(case))
    outcome = proposed.value
    quantity = _with_samples_fitted(case.subject, outcome)
    names, known = unknowns_of(quantity), tuple(quantity.args[2])
    fits = [Tuple(*(estimate for _, estimate in fit)) for fit in outcome.estimates]
    gaps = Tuple(*(part.lhs - part.rhs for part in And.make_args(quantity.target)))
    case = replace(
        case, conditions=(*case.conditions, *proposed.conditions), generic=(*case.generic, *proposed.generic)
    )
    maxima = []
    for fit, equations in zip(fits, (gaps, ()), strict=True):
        if fit and (is_random(fit) or not equations):
            context = case.context.assuming(*(Eq(gap, 0, evaluate=False) for gap in equations))
            asked = replace(case, subject=q.MLE(quantity.samples, *names, known=known), context=context)
            maxima.append(
                property_of(q.MLE)(replace(asked, value=fit if len(fit) > 1 else fit[0], plans=case.plans[:1]))
            )
    if failed := [finding for finding in maxima if finding.failure]:
        return failed[0]
    targets = {"Wald": gaps, "score": names}.get(quantity.method)
    bound = case.answer_to(q.CRLB(quantity.samples, *targets, known=known), names, False).value if targets else S.One

    def test(point: Point) -> Finding:
        null, free = (
            point.with_constants({name: value(part, point) for name, part in zip(names, fit, strict=False)})
            for fit in fits
        )
        statistic = number(outcome.statistic, point)
        defined = _square_by_definition(quantity, gaps, bound, null, free)
        if not np.isfinite(defined + statistic):
            raise UnsuitableInstance("an estimate is on the edge of its range")
        square = statistic**2 if isinstance(outcome.law, f.Normal) else statistic
        meets_the_null = [number(gap, null) if outcome.estimates[0] else 0.0 for gap in gaps]
        return all_of(
            [
                _near([defined, *meets_the_null], [square, *[0.0] * len(gaps)], point),
                _claims(case, outcome, point, statistic),
            ]
        )

    log = q.LogLikelihood(quantity.samples, known=known)
    return _at_one_instance(_formulas_of(case), test, outcome.statistic, *fits, bound, log)


def _with_samples_fitted(quantity: Testing, outcome: TestOutcome) -> Testing:
    """The quantity without the samples that share no parameter with those that the test has fitted."""
    fitted = {name.name for fit in outcome.estimates for name, _ in fit}

    def of(samples: object) -> Testing:
        return quantity.func(samples, *quantity.args[1:])

    own = of([sample for sample in quantity.samples if {name.name for name in of(sample).unknowns()} & fitted])
    if {name.name for name in own.unknowns()} != fitted:
        raise Uncheckable("the fits are not of these samples")
    return own


def _square_by_definition(quantity: Testing, gaps: Tuple, bound: Basic, null: Point, free: Point) -> float:
    """The statistic that is compared with chi-squared. `null` and `free` are the fits with and without the null."""
    if quantity.method == "Pearson":
        return sum(_pearson(variable_of(sample), null) for sample in quantity.samples)
    likelihood = ObservedLikelihood.at(quantity, null)
    if quantity.method == "LR":
        return float(2 * (likelihood(free) - likelihood(null)).item())
    if quantity.method == "Wald":
        column = np.array([number(gap, free) for gap in gaps])
        return float(column @ np.linalg.pinv(value(bound, free).reshape(len(gaps), -1)) @ column)
    column = np.array([derivative(likelihood, name, null).item() for name in unknowns_of(quantity)])
    return float(column @ value(bound, null).reshape(len(column), -1) @ column)


def _pearson(sample: Variable, point: Point) -> float:
    law, data = sample.law, observed(sample, point).ravel()
    if isinstance(law, f.Multinomial):
        expected = data.sum() * np.array([number(chance, point) for chance in law.probabilities])
        return float(np.sum((data - expected) ** 2 / expected))
    if not isinstance(law, f.Poisson | f.Binomial | f.Bernoulli):
        raise Uncheckable("its cells are not listed")
    mean, variance = (number(kind(sample.at(*[1] * len(sample.shape))), point) for kind in (q.Expectation, q.Variance))
    return float((data.sum() - len(data) * mean) ** 2 / (len(data) * variance))


def _near(defined: list[float], found: list[float], point: Point) -> Finding:
    def sides(at: Point) -> tuple[Array, Array]:
        estimate = Estimate(np.array(defined), 1e-5 * np.abs(defined) + 1e-7, "quadrature")
        return at.computation.estimated("statistic", lambda: estimate), np.array(found)

    return compare(sides, point)


PROPERTIES = {Test: outcome_or_p_value, PValue: outcome_or_p_value, Power: power}
