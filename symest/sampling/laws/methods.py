"""Expectations, probabilities and distributions from the laws of the draws, as a method."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from sympy import And, Basic, Dummy, Eq, Expr, S, Symbol, Tuple
from sympy.logic.boolalg import Boolean

from symest.algebra.binders import free_names, readable_indices, substitute
from symest.algebra.calculus.branching import Case, NotReal, Total, Unmet, by_cases, few_values
from symest.algebra.calculus.regions import holds, resolved
from symest.algebra.conditions import EVERY, Indicator
from symest.algebra.domain import Domain
from symest.algebra.writing import write_out
from symest.errors import DoesNotExist, InvalidQuestion, Undecided
from symest.model import families as f
from symest.model.context import implied_conditions
from symest.model.quantities import MLE, PDF, Distribution, Expectation, Probability, Quantity, is_event, is_random
from symest.model.records import Question, Result
from symest.model.specialise import specialise
from symest.model.steps import Remark, say
from symest.model.variables import unfold, variables_in
from symest.sampling.laws.atoms import without_medians
from symest.sampling.laws.conditioning import conditioned, expect_given, possible_values, restricted
from symest.sampling.laws.distributions import placed_law
from symest.sampling.laws.expectations import MAX_WRITTEN, expect
from symest.sampling.laws.explain import steps_of, told
from symest.sampling.laws.means import mean
from symest.sampling.laws.naming import tidied
from symest.sampling.laws.parts import Parts, Setting
from symest.sampling.laws.recognition import represented

Work = Callable[[Quantity, Setting], Any]


def by_laws(question: Question) -> Result | None:
    quantity = question.quantity
    laws = [variable.law for variable in variables_in(quantity)]
    if not isinstance(quantity, Expectation | Probability | Distribution | PDF) or not laws:
        return None
    if any(law is None or isinstance(law, f.Moments) for law in laws) or any(
        arg.has(Quantity) for arg in quantity.args
    ):
        return None
    given = getattr(quantity, "given", None)
    if isinstance(given, Tuple):
        return _given_statistics(question, given)
    if given is None or (isinstance(quantity, Distribution) and not isinstance(given, Eq)):
        return _result(question, _total(question, quantity, question.domain))
    if not isinstance(given, Eq):
        return None
    side, value = given.args if not is_random(given.rhs) else given.args[::-1]
    if is_random(value):
        return None
    support = _support(question, side, value)
    if question.domain.holds(support) is False:
        raise InvalidQuestion(f"what is given cannot happen: {side} does not take the value {value}")
    total = _total(
        question, quantity.func(quantity.statistic, Eq(side, value, evaluate=False)), question.domain.given(support)
    )
    needed = (part for part in And.make_args(support) if not question.domain.holds(part))
    return _result(question, total._replace(conditions=(*needed, *total.conditions)))


def _given_statistics(question: Question, given: Tuple) -> Result | None:
    """The quantity given a value of the statistic, with the statistic put in the value's place."""
    quantity = question.quantity
    if isinstance(quantity, Distribution) or len(given) != 1:
        return None
    value = _setting(question, Case(question.domain)).symbol("st")
    support = _support(question, given[0], value)
    inner = replace(question, quantity=quantity.func(quantity.statistic, Eq(given[0], value, evaluate=False)))
    total = _total(inner, inner.quantity, question.domain.given(support))
    if any(value in free_names(condition) for condition in total.conditions):
        raise Undecided("the conditional expectation has its formula only for some values of what is given")
    needed = [
        part
        for part in And.make_args(support)
        if value not in free_names(part) and free_names(part) & free_names(total.value)
    ]
    return _result(
        question,
        total._replace(value=substitute(total.value, {value: given[0]}), conditions=(*needed, *total.conditions)),
    )


def _support(question: Question, given: Expr, value: Expr) -> Boolean:
    """Where the given statistic has a positive density or mass, as far as that is known without a case split."""
    try:
        found = by_cases(
            lambda case: Tuple(possible_values(given, value, _setting(question, case, value))), question.domain
        )
    except Undecided:
        return S.true
    return S.true if found.conditions else found.value[0]


def _setting(question: Question, case: Case, *more: Basic) -> Setting:
    about = Tuple(question.quantity, question.written, *question.domain.conditions, *more)
    return Setting(case, question.ask, {name.name for name in about.atoms(Symbol)}, unfold(question.written).has(MLE))


def _total(question: Question, quantity: Quantity, domain: Domain) -> Total:
    trails: list[list[Any]] = []

    def compute(case: Case) -> Any:
        trails.append(case.trail)
        try:
            return _work(quantity, _setting(question, case))
        except Unmet:
            return _at_a_small_size(quantity, _setting(question, case))

    try:
        total = by_cases(compute, domain)
    except (DoesNotExist, NotReal) as error:
        kind = DoesNotExist if isinstance(error, DoesNotExist) else InvalidQuestion
        raise kind(error.message, lambda: told(trails[-1], Case(domain))) from None
    known = free_names(Tuple(quantity, *domain.conditions, *(Tuple(*v.content) for v in variables_in(quantity))))
    if not free_names(Tuple(total.value, *total.conditions)) <= known or Tuple(*total.conditions).has(EVERY):
        raise Undecided("the answer differs from draw to draw")
    return total


def _at_a_small_size(quantity: Quantity, setting: Setting) -> Any:
    """A general argument may need n > 1. Where that leaves out one size, work it out for that size."""
    sizes = {name for v in variables_in(quantity) if v.size is not None for name in free_names(v.size)}
    values = {name: found[0] for name in sizes if len(found := few_values(name, setting.case.domain)) == 1}
    setting.case.require(bool(values) and all(value.is_Integer for value in values.values()))
    setting.case.trail.clear()
    try:
        small = specialise(quantity, values)
        setting.case.require(not small.has(S.NaN, S.ComplexInfinity))
        return _work(small, replace(setting, case=setting.case.given(*implied_conditions(small))))
    except (Undecided, InvalidQuestion, TypeError):
        raise Unmet("no formula is known for these values") from None


def _work(quantity: Quantity, setting: Setting) -> Any:
    quantity, case = without_medians(quantity, setting.case)
    setting, statistic = replace(setting, case=case), quantity.statistic
    statistic = Indicator(statistic) if is_event(statistic) else statistic
    given = getattr(quantity, "given", None)
    if isinstance(quantity, Expectation | Probability):
        return expect(statistic, setting) if given is None else expect_given(statistic, *given.args, setting)

    def of(statistic: Expr, listed: bool = False) -> Any:
        if given is None:
            expr, parts = represented(statistic, setting, listed)
        else:
            expr, parts = (
                conditioned(statistic, *given.args, setting)
                if isinstance(given, Eq)
                else restricted(statistic, given, setting)
            )
        return _density(expr, quantity.args[1], parts) if isinstance(quantity, PDF) else _law(expr, parts)

    return setting.first_of(lambda: of(statistic), lambda: of(write_out(statistic, MAX_WRITTEN), True))


def _law(expr: Expr, parts: Parts) -> Any:
    return tidied(placed_law(expr, parts).as_law(Dummy("x"), parts.case), parts.case)


def _density(expr: Expr, t: Expr, parts: Parts) -> Expr:
    if all(parts.laws[x].discrete for x in parts.among(expr)):
        return mean(Indicator(Eq(expr, t)), parts)
    law = _law(expr, parts)
    parts.case.trail.append(Remark(say("By change of variable, the statistic has the law {}.", law)))
    return resolved(law.density(t), parts.case) if holds(law.contains(t), parts.case) else S.Zero


def _result(question: Question, total: Total) -> Result:
    value = readable_indices(total.value) if isinstance(total.value, Expr) else total.value
    conditions = tuple(map(readable_indices, total.conditions))
    return Result(value, conditions, lambda: steps_of(question, total, value))
