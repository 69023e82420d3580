"""Unbiased estimators as combinations of functions of the MLE, which depends only on the sufficient statistic."""

from collections.abc import Iterator
from dataclasses import replace

from sympy import Add, Expr, Piecewise, S

from symest.algebra.expr.data_sums import settled
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.normal_form.elimination import combination, holding
from symest.algebra.normal_form.forms import Form
from symest.algebra.normal_form.ring import Ring
from symest.algebra.present.tidy import length, textbook, tidy
from symest.errors import DoesNotExist, InvalidQuestion, NotUnique
from symest.inference.sufficiency import Factorisation
from symest.model.quantities import MLE, Expectation, is_random
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, Text, listing, say

MAX_FUNCTIONS = 10


def by_totals(question: Question, found: Factorisation) -> Result | None:
    """A target that is linear in the means of the sufficient totals."""
    means = [Result(S.One), *filter(None, (_finite(question.ask(Expectation(total))) for total in found.totals))]
    if not found.totals or len(means) <= len(found.totals):
        return None
    ring = Ring(question.domain)
    target, *forms = (ring.form(found.free.put(e)) for e in (question.quantity.target, *(m.value for m in means)))
    weights = combination(target, forms, frozenset(found.free.names))
    if weights is None:
        return None
    return _combined(
        question,
        [textbook(ring, w) for w in weights],
        [S.One, *found.totals],
        means,
        "We seek an unbiased function of it.",
    )


def by_correcting_the_mle(question: Question, found: Factorisation) -> Result | None:
    """Each term of the target is estimated by plugging in. What that brings into the mean is estimated in turn."""
    quantity, names = question.quantity, frozenset(found.free.names)
    ring = Ring(question.domain)
    target = ring.form(found.free.put(quantity.target))
    plugged: dict[Expr, Expr] = {S.One: S.One}
    means: list[Result] = [Result(S.One)]
    waiting = _terms(ring, target, names)
    while waiting and len(plugged) <= MAX_FUNCTIONS:
        term = waiting.pop(0)
        if term in plugged:
            continue
        try:
            estimator = question.ask(MLE(quantity.args[0], term, *quantity.args[2:]))
            mean = _finite(question.ask(Expectation(estimator.value)))
        except (DoesNotExist, InvalidQuestion, NotUnique):
            return None
        if mean is None or any(map(is_random, estimator.conditions)):
            return None
        plugged[term] = estimator.value
        means.append(replace(mean, conditions=(*mean.conditions, *estimator.conditions)))
        forms = [ring.form(settled(found.free.put(mean.value))) for mean in means]
        weights = combination(target, forms, names)
        if weights is not None:
            factors = [textbook(ring, weight) for weight in weights]
            pairs = zip(plugged.items(), factors, strict=True)
            used = listing((say("{} by {}", t, f) for (t, f), weight in pairs if t != 1 and weight != 0), " and ")
            words = (
                "Start by estimating {}, as maximum likelihood does. That uses only the statistic, but may be biased."
            )
            return _combined(question, factors, list(plugged.values()), means, say(words, used))
        waiting += _terms(ring, forms[-1], names)
    return None


def _terms(ring: Ring, form: Form, names: frozenset[Expr]) -> list[Expr]:
    positions = holding(form, names)
    bottom = ring.product(factor**times for factor, times in form.denominator.factors()[1] if holding(factor, names))
    monomials = (ring.monomial(zip(positions, powers, strict=True)) for powers in form.collect(positions))
    return sorted((textbook(ring, monomial / bottom) for monomial in monomials), key=length, reverse=True)


def _finite(mean: Result) -> Result | None:
    """The one finite case, under its condition."""
    if not isinstance(mean.value, Piecewise):
        return None if mean.value.has(*INFINITIES) else mean
    (value, condition), *rest = mean.value.args
    if value in INFINITIES or not all(other in INFINITIES for other, _ in rest):
        return None
    return replace(mean, value=value, conditions=(*mean.conditions, condition))


def _combined(
    question: Question, weights: list[Expr], estimators: list[Expr], means: list[Result], plan: Text
) -> Result:
    value = tidy(
        Add(*(weight * estimator for weight, estimator in zip(weights, estimators, strict=True))), question.domain
    )
    parts = [weight * estimator for weight, estimator in zip(weights, estimators, strict=True) if weight != 0]
    if parts[1:] and length(Add(*parts)) <= 2 * length(value):
        value = Add(*parts)  # so that each function whose mean was found stays in sight
    used = [mean for weight, mean in zip(weights, means, strict=True) if weight != 0]

    def explain() -> Iterator[Step]:
        yield Remark(plan)
        for mean in used:
            yield from (steps := list(mean.explain()))
            if steps and isinstance(steps[-1], Equation) and (value_here := settled(mean.value)) != mean.value:
                yield Equation(None, tidy(value_here, question.domain), "for the constants given", role="supposition")
        if value not in estimators:
            yield Equation(
                Expectation(value),
                question.quantity.target,
                "combining these to remove the bias"
                if len(list(filter(is_random, parts))) > 1
                else "correcting the bias",
            )

    return Result.resting_on(used, value, explain)
