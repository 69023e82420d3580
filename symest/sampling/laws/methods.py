"""Expectations, probabilities and distributions from the laws of the draws, as a method."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from sympy import And, Basic, Dummy, Eq, Expr, Gt, Indexed, Integral, Mul, Ne, Pow, S, Sum, Symbol, Tuple, log
from sympy.logic.boolalg import Boolean

from symest.algebra.calculus.branching import Case, NoClosedForm, NotReal, Unmet
from symest.algebra.calculus.regions import holds, resolved
from symest.algebra.calculus.splitting import Total, by_cases, cases_of, few_values
from symest.algebra.expr.binders import free_names, has_nodes, readable_indices, substitute
from symest.algebra.expr.conditions import EVERY, Indicator, clauses_of
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.expr.reductions import Median, Reduction
from symest.algebra.expr.writing import write_out
from symest.algebra.present.tidy import tidy
from symest.errors import DoesNotExist, InvalidQuestion, Undecided
from symest.model import families as f
from symest.model.context import implied_conditions
from symest.model.quantities import (
    MLE,
    PDF,
    Covariance,
    Distribution,
    Expectation,
    Probability,
    Quantity,
    SamplingQuantity,
    is_event,
    is_random,
)
from symest.model.specialise import specialise
from symest.model.variables import draws_in, is_whole_sequence, names_within, unfold, variable_of, variables_in
from symest.results.records import Question, Result
from symest.results.steps import Remark, Step, equations
from symest.results.unevaluated import Over
from symest.sampling.laws.atoms import without_medians
from symest.sampling.laws.conditioning import Given, conditioned, expect_given, possible_values, restricted
from symest.sampling.laws.distributions import MixedLaw, placed_law
from symest.sampling.laws.expectations import MAX_WRITTEN, expect_in_general
from symest.sampling.laws.explain import steps_of, told
from symest.sampling.laws.identify_family import tidied
from symest.sampling.laws.means import mean
from symest.sampling.laws.parts import LawSetting, Parts, Told
from symest.sampling.laws.recognition import represented


def by_laws(question: Question) -> Result | None:
    """An expectation, a probability, a law or a density, for a statistic of draws whose laws are all stated."""
    quantity = question.quantity
    laws = [variable.law for variable in variables_in(quantity)]
    if not isinstance(quantity, Expectation | Probability | Distribution | PDF) or not laws:
        return None
    if any(law is None or isinstance(law, f.Moments) for law in laws) or Tuple(*quantity.args).has(Quantity):
        return None
    if isinstance(quantity.statistic, Tuple):
        return None
    if quantity.has(S.ImaginaryUnit):
        raise Undecided("only real statistics are covered; ask for the real and the imaginary part")
    condition = getattr(quantity, "given", None)
    if isinstance(condition, Tuple):
        is_covered = not isinstance(quantity, Distribution) and not any(map(is_whole_sequence, condition))
        return _given_statistics(question, condition) if is_covered else None
    given = _values_in(condition)
    if not given:
        # The other quantities, given an event, are quotients of plain ones.
        plain = condition is None or isinstance(quantity, Distribution)
        return _result(question, _total(question, quantity, S.true)) if plain else None
    support, implied = _support(question, given)
    if question.domain.holds(support) is False:
        raise InvalidQuestion("what is given cannot happen")
    total = _total(question, quantity, support & implied)
    needed = [part for part in clauses_of(support) if not question.domain.holds(part)]
    are_counts = all(v.law is not None and v.law.discrete for v in variables_in(condition))
    if support is S.true and are_counts and not _can_happen(question, condition, given):
        # The values that these counts can take are not known, and a symmetry gives a formula at any value.
        needed.append(Gt(Probability(condition), 0, evaluate=False))
    return _result(question, total._replace(conditions=(*needed, *total.conditions)))


def _can_happen(question: Question, condition: Boolean, given: Given) -> bool:
    """Whether the given values are numbers whose probability is known to be positive."""
    with suppress(Undecided):
        if all(value.is_number for value in given.values()):
            chance = question.ask(Probability(condition))
            return not chance.conditions and question.domain.is_positive(chance.value)
    return False


def given_values_and_an_event(question: Question) -> Result | None:
    """E(S | T = t and A) as E(S I(A) | T = t)/P(A | T = t), which serves also where T = t has probability 0."""
    quantity = question.quantity
    if not isinstance(quantity, Expectation | Probability) or not isinstance(quantity.given, And):
        return None
    values = And(*(clause for clause in quantity.given.args if _values_in(clause)))
    event = And(*(clause for clause in quantity.given.args if not _values_in(clause)))
    if S.true in (values, event):
        return None
    statistic = Indicator(quantity.statistic) if is_event(quantity.statistic) else quantity.statistic
    asked = Expectation(statistic * Indicator(event), values), Probability(event, values)
    joint, chance = map(question.ask, asked)
    if chance.value == 0 or joint.value.has(*INFINITIES):
        return None
    value = tidy(joint.value / chance.value, question.domain)

    def explain() -> Iterator[Step]:
        yield from (*joint.explain(), *chance.explain())
        yield from equations(question.written, (Over(*asked), "conditioning on the values first"), (value, ""))

    found = Result.resting_on([joint, chance], value, explain)
    return replace(found, conditions=(*found.conditions, Ne(chance.value, 0)))


def of_a_certain_event(question: Question) -> Result | None:
    """The probability of an event that nothing random is left in, which is 0 or 1."""
    quantity = question.quantity
    if not isinstance(quantity, Probability) or quantity.given is not None or is_random(quantity.statistic):
        return None
    value = Indicator(quantity.statistic)
    if value.is_number:
        return Result(value, explain=lambda: [Remark(f"The event is then {'certain' if value else 'impossible'}.")])
    return Result(value, explain=lambda: equations(question.written, (value, "nothing in the event is random")))


def with_heavy_tails(question: Question) -> Result | None:
    """A covariance whose shortcut formula is oo - oo in some cases. Those are left out by a condition."""
    quantity = question.quantity
    if not isinstance(quantity, Covariance) or quantity.given is not None:
        return None
    asked = [Expectation(statistic) for statistic in (Mul(*quantity.args), *quantity.args)]
    results = list(map(question.ask, asked))
    if not any(result.value.has(*INFINITIES) and not result.value.has(Integral, Sum) for result in results[1:]):
        return None

    def compute(case: Case) -> Expr:
        joint, first, second = (resolved(result.value, case) for result in results)
        case.require(not {first, second} & set(INFINITIES))
        return joint if joint in INFINITIES else joint - first * second

    total = by_cases(compute, question.domain)

    def explain() -> Iterator[Step]:
        for result in results:
            yield from result.explain()
        shortcut = asked[0] - asked[1] * asked[2]
        yield from equations(
            question.written, (shortcut, "the shortcut formula"), (total.value, "from the results above")
        )

    found = Result.resting_on(results, total.value, explain)
    return replace(found, conditions=(*found.conditions, *total.conditions))


def _values_in(condition: Boolean | None) -> Given:
    """The values that a condition gives to statistics, if it says nothing else."""
    clauses = () if condition is None else clauses_of(condition)
    pairs = [sorted(clause.args, key=is_random, reverse=True) for clause in clauses if isinstance(clause, Eq)]
    given = {statistic: value for statistic, value in pairs if is_random(statistic) and not is_random(value)}
    return given if len(given) == len(clauses) else {}


def _given_statistics(question: Question, statistics: Tuple) -> Result:
    """The quantity given values of the statistics, with each statistic put in its value's place."""
    quantity, setting = question.quantity, setting_for(question, Case(question.domain))
    given = {statistic: setting.symbol("st") for statistic in statistics if is_random(statistic)}
    (support, implied), values = _support(question, given), set(given.values())
    event = And(*(Eq(statistic, value, evaluate=False) for statistic, value in given.items()))
    at_the_values = quantity.func(quantity.statistic, event) if given else quantity.func(quantity.statistic)
    total = _total(question, at_the_values, support & implied)
    if values & free_names(Tuple(*total.conditions)):
        raise Undecided("the conditional expectation has its formula only for some values of what is given")
    # By sufficiency, a formula that is free of a parameter also holds on the edge of its range.
    names = free_names(total.value) - {name for v in variables_in(quantity) if v.size for name in free_names(v.size)}
    needed = [part for part in clauses_of(support) if not values & free_names(part) and free_names(part) & names]
    formula = substitute(total.value, {value: statistic for statistic, value in given.items()})
    for statistic, value in given.items():
        total.trails[0].insert(0, Told("Let {} be the value of {}.", (value, statistic), False))
    return _result(question, total._replace(value=formula, conditions=(*needed, *total.conditions)))


def _support(question: Question, given: Given) -> Tuple:
    """Where the given statistics have a positive density or mass, as far as that is known without a case split."""

    def compute(case: Case) -> Tuple:
        return possible_values(given, setting_for(question, case, *given.values()))

    try:
        found = by_cases(compute, question.domain)
    except Undecided:
        return Tuple(S.true, S.true)
    return Tuple(S.true, S.true) if found.conditions else found.value


def setting_for(question: Question, case: Case, *more: Basic) -> LawSetting:
    """The setting of one run, in which no part can have a name that the question or `more` has."""
    about = Tuple(question.quantity, question.written, *case.domain.conditions, *more)
    taken = {name.name for name in about.atoms(Symbol) | names_within(about)}
    return LawSetting(case, question.ask, taken, has_nodes(unfold(question.written), MLE))


def _total(question: Question, quantity: SamplingQuantity, support: Boolean) -> Total:
    named = (draw for draw in draws_in(quantity) if isinstance(draw, Indexed) and draw.indices[0].is_Integer)
    domain = question.domain.given(
        *{support, *(draw.indices[0] <= variable_of(draw).size for draw in named)} - {S.true}
    )
    trails: list[list[Any]] = []
    general: list[Any] = []

    def compute(case: Case) -> Any:
        trails.append(case.trail)
        try:
            value = _work(quantity, setting_for(question, case, quantity))
        except Unmet:
            return _at_a_small_size(quantity, setting_for(question, case, quantity))
        except NoClosedForm as error:
            # The median of an odd sample may have a formula where that of an even one has none.
            raise Unmet(error.message) if general and quantity.has(Median) else error from None
        if not _fixed_sizes(quantity, case):
            general.append(value)
        return value

    try:
        total = by_cases(compute, domain)
    except (DoesNotExist, NotReal) as error:
        kind = DoesNotExist if isinstance(error, DoesNotExist) else InvalidQuestion
        raise kind(error.message, lambda: told(trails[-1], Case(domain))) from None
    if total.conditions and not general:
        raise Undecided("a formula is known only for the smallest sample")
    known = free_names(Tuple(quantity, *domain.conditions, *(Tuple(*v.content) for v in variables_in(quantity))))
    if not free_names(Tuple(total.value, *total.conditions)) <= known - {EVERY}:
        raise Undecided("the answer differs from draw to draw")
    return total


def _fixed_sizes(quantity: Quantity, case: Case) -> dict[Symbol, Expr]:
    sizes = {name for v in variables_in(quantity) if v.size is not None for name in free_names(v.size)}
    return {name: found[0] for name in sizes if len(found := few_values(name, case.domain)) == 1}


def _at_a_small_size(quantity: Quantity, setting: LawSetting) -> Any:
    """The value at the one size that a general argument leaves out, as one that needs n > 1 does."""
    case = setting.case
    values = _fixed_sizes(quantity, case)
    case.require(bool(values) and all(value.is_Integer for value in values.values()))
    case.trail.clear()
    try:
        for node in quantity.atoms(Pow, log):
            if isinstance(node, log) or node.exp.is_negative:
                case.require(case.normal(write_out(specialise(node.args[0], values), MAX_WRITTEN)) != 0)
        small = specialise(quantity, values)
        return _work(small, replace(setting, case=case.given(*implied_conditions(small))))
    except (Undecided, InvalidQuestion):
        raise Unmet("no formula is known for these values") from None


def _work(quantity: SamplingQuantity, setting: LawSetting) -> Any:
    expected = isinstance(quantity, Expectation | Probability)
    if not isinstance(quantity, Expectation | Probability) or quantity.given is not None:
        quantity, case = without_medians(quantity, setting.case)
        setting = replace(setting, case=case)
    statistic = Indicator(quantity.statistic) if is_event(quantity.statistic) else quantity.statistic
    condition = getattr(quantity, "given", None)
    given = _values_in(condition)
    if expected:
        return expect_given(statistic, given, setting) if given else expect_in_general(statistic, setting)

    def law_of(statistic: Expr, setting: LawSetting, listed: bool = False) -> Any:
        if condition is None:
            expr, parts = represented(statistic, setting, listed)
        else:
            expr, parts = conditioned(statistic, given, setting) if given else restricted(statistic, condition, setting)
        return _density(expr, quantity.args[1], parts) if isinstance(quantity, PDF) else _law(expr, parts)

    ways = [partial(law_of, statistic, setting)]
    if len(statistic.atoms(Reduction)) > 1:
        ways.append(partial(law_of, statistic, replace(setting, by_joint_density=True)))
    if (written := write_out(statistic, MAX_WRITTEN)) != statistic:
        ways.append(partial(law_of, written, setting, True))
    return setting.first_of(*ways)


def _law(expr: Expr, parts: Parts) -> Any:
    return tidied(placed_law(expr, parts).as_law(Dummy("x"), parts.case), parts.case)


def _density(expr: Expr, t: Expr, parts: Parts) -> Expr:
    if all(parts.laws[x].discrete for x in parts.among(expr)):
        return mean(Indicator(Eq(expr, t)), parts)
    try:
        law = _law(expr, parts)
    except MixedLaw as mixed:
        return mixed.density_at(t, parts.case)
    if expr not in parts.laws:
        parts.setting.remark("So {} has {}.", parts.stands_for.get(expr, expr), law, random=True)

    def at_t(case: Case) -> Expr:
        return resolved(law.density(t), case) if holds(law.contains(t), case) else S.Zero

    # The cases for a free t are taken here, so that the law is not found again for each.
    return cases_of(at_t, parts.case, frozenset([t])).value if t.is_Symbol and not law.has(t) else at_t(parts.case)


def _result(question: Question, total: Total) -> Result:
    value = readable_indices(total.value) if isinstance(total.value, Expr) else total.value
    conditions = tuple(map(readable_indices, total.conditions))
    return Result(value, conditions, lambda: steps_of(question, total, value))
