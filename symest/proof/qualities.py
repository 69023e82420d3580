"""The verdict on a claim that a statistic is sufficient, complete, ancillary, unbiased or consistent."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

from sympy import Basic, Expr, Pow, S, Sum, Symbol, Tuple

from symest.algebra.expr.binders import free_names, mentions, rebuild
from symest.algebra.expr.conditions import Finite
from symest.algebra.expr.extended import INFINITIES
from symest.checks import Check
from symest.checks.findings import NOT_CHECKED, Finding, all_of
from symest.errors import DoesNotExist, InvalidQuestion, NotUnique, Undecided
from symest.evaluate import evaluate_at
from symest.evaluate.checked import evaluate_checked, final_result, with_finding
from symest.evaluate.dispatcher import Setting, evaluate, work_out
from symest.inference import qualities
from symest.inference.qualities import GivenStatistic, Reasoning, SupportingValue
from symest.model.context import Context
from symest.model.definedness import defined_where, needed_by_truncations
from symest.model.qualities import HasQuality
from symest.model.quantities import MSE, Expectation, Known, Limit, Sufficient, components, has_quantity, is_random
from symest.model.variables import unfold, variables_in
from symest.results.records import Claim, Question, Result, Verdict
from symest.results.steps import Remark, Text, listing, say

# The verdict on an equation, under the same facts and at the same values.
Decide = Callable[[Claim], Verdict]
_OF_THE_MODEL = {
    "sufficient": qualities.sufficiency,
    "minimal sufficient": qualities.minimality,
    "complete": qualities.completeness,
    "ancillary": qualities.ancillarity,
}


def decide_quality(
    claim: Claim, context: Context, values: Mapping[Symbol, Expr], decide: Decide, check: bool = True
) -> Verdict:
    """The verdict on the claim whose left side is a HasQuality. It must hold at every size that is allowed."""
    stated: HasQuality = claim.left
    if is_random(stated.target):
        raise InvalidQuestion("a statistic is judged for a parameter, or a function of parameters")
    try:
        if stated.quality in _OF_THE_MODEL:
            return _of_the_model(claim, context, values, check)
        pairs = zip(components(stated.statistic), components(stated.target), strict=True)
        judge = _unbiased if stated.quality == "unbiased" else _consistent
        verdicts = [judge(claim, *pair, context, values, decide, check) for pair in pairs]
    except Undecided as reason:
        return Verdict(claim, "undecided", reason.message)
    for status in ("refuted", "undecided", "conditional"):
        for verdict in (verdict for verdict in verdicts if verdict.status == status):
            return verdict
    return replace(
        verdicts[0],
        conditions=tuple(dict.fromkeys(c for verdict in verdicts for c in verdict.conditions)),
        explain=lambda: (step for verdict in verdicts for step in verdict.steps),
        check=verdicts[0].check if all(verdict.check != "none" for verdict in verdicts) else "none",
    )


def _of_the_model(claim: Claim, context: Context, values: Mapping[Symbol, Expr], check: bool) -> Verdict:
    stated: HasQuality = claim.left
    model = unfold(stated.model)
    values = {name: value for name, value in values.items() if name not in free_names(model.target)}
    setting = Setting(Context(context.facts), values, context.data)
    responses = frozenset(sample.name for sample in model.samples)
    statistic = work_out(stated.statistic, replace(setting, values={}), responses)
    if any(map(is_random, statistic.conditions)):
        raise Undecided("the statistic has its formula only for some samples")
    formula, model, facts = setting.put(statistic.value), setting.put(model), setting.specialised()
    _require_a_statistic(formula, model, stated.quality)
    needed_by_truncations(model, facts, conditional=False)
    ask = partial(work_out, setting=Setting(facts), kept=responses)

    def reasoning_for(model: Sufficient) -> Reasoning:
        given = GivenStatistic(formula, stated.statistic, Question(model, model, facts, ask))
        return _OF_THE_MODEL[stated.quality](given)

    # A parameter in the statistic must be known, for it to be a statistic.
    model = _knowing(model, model.unknowns() & free_names(formula) - free_names(model.target))
    reasoning = reasoning_for(model)
    others = model.unknowns() - _tied_to(free_names(model.target), model, facts)
    # What is sufficient for all the parameters is so for some of them.
    is_settled = stated.quality == "ancillary" or (stated.quality, reasoning.holds) == ("sufficient", True)
    if others and not is_settled and reasoning_for(_knowing(model, others)).holds != reasoning.holds:
        names, target = ", ".join(sorted(map(str, others))), ", ".join(map(str, components(model.target)))
        raise Undecided(
            f"it depends on whether {names} is known: end the claim with for {target} | {names} if so, and else with"
            f" for {target}, {names}"
        )
    conditions = tuple(c for c in map(setting.put, statistic.conditions) if c is not S.true) + reasoning.conditions
    verdict = Verdict(
        claim,
        "proved" if reasoning.holds else "refuted",
        reasoning.reason,
        conditions if reasoning.holds else (),
        explain=lambda: (*statistic.explain(), *reasoning.steps),
    )
    return _checked(verdict, reasoning.evidence, facts) if check else verdict


def _require_a_statistic(formula: Basic, model: Sufficient, quality: str) -> None:
    if not (names := free_names(model.target)) <= model.unknowns():
        raise InvalidQuestion(f"{min(names - model.unknowns(), key=str)} is no unknown parameter of the samples")
    if mentions(formula, names):
        raise InvalidQuestion(f"it holds {min(names & free_names(formula), key=str)}, so it is not a statistic")
    if any(len(free_names(part)) > 1 for part in components(model.target)):
        raise Undecided(f"a statistic is shown to be {quality} for parameters, not for a function of several")
    if set(filter(is_random, free_names(formula))) - set(model.samples):
        raise Undecided("it holds a variable that is not one of the observed samples")


def _knowing(model: Sufficient, names: frozenset[Symbol]) -> Sufficient:
    return rebuild(model, (*model.args[:2], Known(*model.args[2], *sorted(names, key=str))))


def _tied_to(names: frozenset[Symbol], model: Sufficient, context: Context) -> frozenset[Symbol]:
    """The names, and those that an equation ties to them."""
    equations = [free_names(c) for c in context.domain(model).conditions if getattr(c, "rel_op", "") == "=="]
    for _ in equations:
        names = names.union(*(tied for tied in equations if tied & names))
    return names


def _checked(verdict: Verdict, evidence: tuple[SupportingValue, ...], context: Context) -> Verdict:
    """The verdict with the name of its check; undecided if a value that it rests on fails that check."""
    checker = Check(final_result)

    def finding_on(each: SupportingValue) -> Finding:
        result, there = Result(each.value, verdict.conditions), Context(context.facts, dict(each.data))
        general, particular = (None, result) if each.values or each.data else (result, None)
        return checker.of_value(each.subject, general, particular, there, each.values, direct=True)

    return with_finding(verdict, all_of(map(finding_on, evidence)) if evidence else NOT_CHECKED, checker)


def _about(claim: Claim, equation: Verdict, reason: Text, sides: Basic) -> Verdict:
    """The verdict on an equation, as one on the claim that the equation settles."""
    example, names = equation.counterexample, {name.name for name in free_names(sides)}
    shown = [pair for pair in example.values.items() if str(pair[0]) in names] if example else []
    if example is not None and shown:
        values = listing(say("{} = {}", *pair) for pair in shown)
        reason = say("{}: with {} that is {}, and the target is {}", reason, values, example.left, example.right)
    reason = reason if equation.status in ("proved", "refuted") else equation.reason
    return replace(equation, claim=claim, reason=reason, counterexample=None, explain=equation.explain)


def _unbiased(
    claim: Claim, estimator: Expr, target: Expr, context: Context, values: Mapping, decide: Decide, check: bool
) -> Verdict:
    try:
        mean = evaluate_at(Expectation(estimator), Context(context.facts), values).final
    except DoesNotExist as error:
        return Verdict(claim, "refuted", "it has no mean", explain=error.explain)
    if mean.value in INFINITIES and not mean.conditions:
        return Verdict(claim, "refuted", "its mean is infinite", explain=mean.explain)
    equation = decide(Claim(Expectation(estimator), target))
    return _about(claim, equation, say("its mean is {}", mean.value), Tuple(mean.value, target))


def _growing_size(estimator: Expr) -> Expr:
    """The one size of its sample, or else the one count among the parameters of its laws."""
    sizes = {name for v in variables_in(unfold(estimator)) for size in v.shape for name in free_names(size)}
    sizes = sizes or {name for v in variables_in(estimator) if v.law for name in free_names(Tuple(*v.law.counts()))}
    if len(sizes) != 1:
        raise Undecided("consistency is about a limit, so it needs one sample size that is left as a letter")
    return sizes.pop()


def _without_a_limit(claim: Claim, target: Expr, absent: DoesNotExist) -> Verdict:
    """The refutation of consistency. Whether there is a random limit has no bearing on it."""
    from symest.sampling.limits.convergence import NO_RANDOM_LIMIT

    reason = say("it does not tend to {} in probability", target)
    return Verdict(claim, "refuted", reason, explain=lambda: (s for s in absent.explain() if s != NO_RANDOM_LIMIT))


def _consistent(
    claim: Claim, estimator: Expr, target: Expr, context: Context, values: Mapping, decide: Decide, check: bool
) -> Verdict:
    n, facts = _growing_size(estimator), Context(context.facts)
    values = {name: value for name, value in values.items() if name != n}
    formula = unfold(estimator)
    with suppress(Undecided, DoesNotExist, NotUnique):
        formula = evaluate(estimator, facts).value if has_quantity(formula) else formula
    powers = (power for power in formula.atoms(Pow) if is_random(power.base))
    if any(not power.exp.is_Integer or (power.exp < 0 and power.base.has(Sum)) for power in powers):
        # The exact moments of a root or a reciprocal are far harder than the law of large numbers.
        with suppress(Undecided, DoesNotExist):
            limit = evaluate_checked(Limit(estimator, n), facts, values, check=check)
            if limit.final.value == target and not limit.final.conditions:
                why = say("it tends to {} in probability", target)
                return Verdict(claim, "proved", why, explain=limit.final.explain, check=limit.check)
    with suppress(Undecided, DoesNotExist):
        error = evaluate_checked(Limit(MSE(estimator, target), n), facts, values, check=check)
        if error.final.value == 0 and not error.final.conditions:
            steps = (Remark("By Chebyshev's inequality it is enough that the mean squared error tends to 0."),)
            reason = "its mean squared error tends to 0"
            return Verdict(claim, "proved", reason, explain=lambda: (*steps, *error.final.explain()), check=error.check)
    try:
        limit = evaluate_checked(Limit(estimator, n), facts, values, check=check)
    except DoesNotExist as absent:
        return _without_a_limit(claim, target, absent)
    found = limit.final
    if found.value in INFINITIES and not found.conditions:
        return Verdict(claim, "refuted", say("it tends to {}", found.value), explain=found.explain, check=limit.check)
    # The limit no longer mentions the laws, which give each parameter its range.
    space = tuple(c for c in facts.domain(estimator).conditions if not is_random(c))
    equation = decide(Claim(found.value, target, "=", (*space, *found.conditions)))
    verdict = _about(claim, equation, say("it tends to {} in probability", found.value), Tuple(found.value, target))
    conditions = (*found.conditions, *verdict.conditions) if verdict else ()
    # Consistency is claimed wherever the target has a value, so no other parameter may be left out.
    claimed = facts.domain(estimator).given(*defined_where(target))
    left_out = [c for c in found.conditions if not isinstance(c, Finite) and not claimed.holds(c)]
    if verdict and left_out:
        return Verdict(claim, "undecided", say("its limit was found only where {}", left_out[0]))
    return replace(verdict, conditions=conditions, explain=found.explain, check=limit.check)
