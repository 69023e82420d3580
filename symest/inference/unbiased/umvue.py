"""An unbiased function of a complete sufficient statistic is the one best unbiased estimator."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from sympy import Expr, Mul, S, Tuple, expand_power_exp

from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.present.requirements import strongest
from symest.errors import DoesNotExist, InvalidQuestion, Undecided
from symest.inference.parameters import is_observable, own_samples, with_fixed_as_known
from symest.inference.sufficiency import Factorisation, factorise, why_complete
from symest.inference.unbiased.correction import by_correcting_the_mle, by_totals
from symest.inference.unbiased.estimability import check_estimable
from symest.inference.unbiased.few_outcomes import by_listing_outcomes
from symest.inference.unbiased.shifting import by_shifting, by_shifting_one_count
from symest.inference.unbiased.symmetric import under_any_law
from symest.inference.unbiased.truncation import by_differentiating, completeness_of_the_extreme, within_a_restriction
from symest.model.definedness import defined_where
from symest.model.quantities import UMVUE, Expectation, Probability, is_random
from symest.model.variables import unfold
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step

LEHMANN_SCHEFFE = (
    "By the Lehmann-Scheffé theorem, an unbiased function of a complete sufficient statistic has the least variance of"
    " all unbiased estimators."
)


def umvue(question: Question) -> Result | None:
    """The unbiased estimator with the least variance at every value of the parameters."""
    quantity = question.quantity
    if not isinstance(quantity, UMVUE):
        return None
    if (own := own_samples(quantity, question.context)) != quantity:
        return question.ask(own)
    if isinstance(quantity.target, Tuple):
        parts = [question.ask(UMVUE(quantity.args[0], part, *quantity.args[2:])) for part in quantity.target]
        value = Tuple(*(part.value for part in parts))
        return Result.resting_on(parts, value, lambda: (step for part in parts for step in part.explain()))
    if not free_names(quantity.target) & quantity.unknowns() or is_random(quantity.target):
        raise InvalidQuestion(f"{quantity.target} is not a function of the unknown parameters")
    if (result := under_any_law(question)) is not None:
        return result
    if (result := with_fixed_as_known(question)) is not None:
        return result
    found = factorise(question)
    full_rank = found.full_rank()
    complete = None if full_rank is None else why_complete(found)
    if complete is None:
        return within_a_restriction(question, found) or by_listing_outcomes(question, found)
    check_estimable(question, found)
    unbiased = _unbiased(question, found)

    def explain() -> Iterator[Step]:
        yield from found.steps()
        yield from completeness_of_the_extreme(question, found) or [Remark(complete, again="It is complete too.")]
        yield from unbiased.explain()
        yield Remark(LEHMANN_SCHEFFE, again="")
        yield Equation(question.written, unbiased.value, "by Lehmann-Scheffé")

    needed = (*unbiased.conditions, *(full_rank or ()), *(c for c in defined_where(unbiased.value) if not is_random(c)))
    if any(free_names(condition) & found.record.names for condition in strongest(needed, question.domain)):
        raise Undecided("the estimator that was found is unbiased only for some values of the parameters")
    return replace(unbiased, conditions=strongest(needed, question.domain), explain=explain)


def _unbiased(question: Question, found: Factorisation) -> Result:
    obstacle = Undecided("no unbiased function of the complete sufficient statistic was found")
    for method in (
        by_totals,
        _by_factors,
        by_shifting,
        by_shifting_one_count,
        by_differentiating,
        by_correcting_the_mle,
        _by_conditioning,
    ):
        try:
            result = method(question, found)
        except Undecided:
            continue
        if result is not None and is_observable(result.value, question.quantity):
            return result
    with suppress(Undecided):
        return by_listing_outcomes(question, found)
    raise obstacle


def _by_factors(question: Question, found: Factorisation) -> Result | None:
    """The product of the estimators of the factors that belong to independent samples."""
    quantity = question.quantity
    groups: dict[tuple[Expr, ...], Expr] = {}
    if len(quantity.samples) < 2:
        return None
    constant, rest = expand_power_exp(quantity.target).as_independent(*found.record.names, as_Add=False)
    for factor in Mul.make_args(rest):
        own = own_samples(UMVUE(quantity.args[0], factor, *quantity.args[2:]), question.context).samples
        groups[own] = groups.get(own, S.One) * factor
    if len(groups) < 2 or sum(map(len, groups)) > len(set().union(*groups)):
        return None
    try:
        parts = [question.ask(UMVUE(own, factor, *quantity.args[2:])) for own, factor in groups.items()]
    except (DoesNotExist, InvalidQuestion):
        return None
    value = constant * Mul(*(part.value for part in parts))
    closing = Equation(Expectation(value), quantity.target, "the samples are independent, so the means multiply")
    return Result.resting_on(parts, value, lambda: (*(step for part in parts for step in part.explain()), closing))


def _by_conditioning(question: Question, found: Factorisation) -> Result | None:
    """The Rao-Blackwell improvement of the estimator in a target that is written as a mean or a probability."""
    target = question.written.target
    if not isinstance(target, Expectation | Probability) or target.given is not None:
        return None
    result = question.ask(type(target)(target.statistic, given=Tuple(*found.statistics)))
    # A response comes back in terms of its errors.
    return replace(result, value=substitute(result.value, {unfold(each): each for each in found.statistics}))
