"""Completeness: by a standard theorem, or refuted by a function of the statistic whose mean is always 0."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import combinations_with_replacement

from sympy import Add, Eq, Expr, Mul, Piecewise, S, Tuple

from symest.algebra.expr.binders import free_names, fresh_name, mentions
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.normal_form.elimination import combination
from symest.algebra.normal_form.ring import Ring
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.errors import DoesNotExist, Undecided
from symest.inference.qualities.small_cases import small_cases
from symest.inference.qualities.statistic import GivenStatistic, Reasoning, SupportingValue
from symest.inference.qualities.sufficiency import determines
from symest.inference.sufficiency import why_complete
from symest.inference.unbiased.truncation import completeness_of_the_extreme
from symest.model.law import Law
from symest.model.quantities import Distribution, Expectation, Sufficient
from symest.model.variables import Variable, names_within
from symest.results.steps import Equation, Remark, Step, Tabulation, say
from symest.results.table import Table

MAX_VALUES = 30


def completeness(given: GivenStatistic) -> Reasoning:
    """Whether the only function of the statistic with mean 0 at every value of the parameters is 0 itself."""
    for way in (_by_a_theorem, _by_moments, _by_its_law):
        with suppress(Undecided):
            if (reasoning := way(given)) is not None:
                return reasoning
    raise Undecided("no theorem shows it to be complete, and no function of it with mean 0 was found")


def _by_a_theorem(given: GivenStatistic) -> Reasoning | None:
    found = given.factorisation
    if found is None or (rank := found.full_rank()) is None or (why := why_complete(found)) is None:
        return None
    if (how := determines(given, found.statistics, given.parts)) is None:
        return None
    steps = completeness_of_the_extreme(given.question, found) or [*given.factorising(), Remark(why)]
    if set(found.statistics) != set(given.parts):
        text = "A function of a complete statistic is complete, and {} is one: {}."
        steps.append(Remark(say(text, given.written, how)))
    reason = "only the zero function has mean 0" if found.extremes else "the exponential family has full rank"
    return Reasoning(True, reason, tuple(steps), rank)


def _means_of_powers(given: GivenStatistic) -> Iterator[tuple[Expr, Expr, tuple[Expr, ...]]]:
    """Each product of one or two members, with its mean and that mean's conditions, which hold no parameter."""
    for degree in (1, 2):
        for factors in combinations_with_replacement(given.parts, degree):
            with suppress(Undecided, DoesNotExist):
                found = given.question.ask(Expectation(Mul(*factors)))
                mean = given.free.put(given.domain.refine(found.value))
                needed = tuple(c for c in found.conditions if not given.domain.holds(c))
                if not mean.has(Piecewise, *INFINITIES) and not mentions(Tuple(*needed), given.record.names):
                    yield Mul(*factors), mean, needed


def _by_moments(given: GivenStatistic) -> Reasoning | None:
    ring, names = Ring(given.domain), frozenset(given.free.names)
    earlier = {S.One: S.One}
    conditions: list[Expr] = []
    for power, mean, needed in _means_of_powers(given):
        conditions += needed
        weights = combination(ring.form(mean), list(map(ring.form, earlier.values())), names)
        if weights is None:
            earlier[power] = mean
            continue
        used = {part: tidy(ring.expr(weight), given.domain) for part, weight in zip(earlier, weights, strict=True)}
        function = power - Add(*(weight * part for part, weight in used.items()))
        means = [(part, earlier[part]) for part, weight in used.items() if weight != 0 and part != 1]
        working = (step for part, value in (*means, (power, mean)) for step in _mean_of(part, value, given))
        steps: tuple[Step, ...] = (
            Remark("It is not complete if some function of it has mean 0 at every parameter value without being 0."),
            *_with_each_remark_once(working),
        )
        if (witness := _not_zero(given, function, conditions)) is not None:
            return replace(witness, steps=steps)
    return None


def _mean_of(part: Expr, value: Expr, given: GivenStatistic) -> list[Step]:
    """The working for a mean, or just its value where that needs more than the working shows."""
    found = given.question.ask(Expectation(part))
    return [*found.explain()] if found.value == value else [Equation(Expectation(part), tidy(value, given.domain))]


def _with_each_remark_once(steps: Iterable[Step]) -> Iterator[Step]:
    said: set[Step] = set()
    for step in steps:
        if not isinstance(step, Remark) or step not in said:
            said.add(step)
            yield step


def _not_zero(given: GivenStatistic, function: Expr, conditions: list[Expr]) -> Reasoning | None:
    """The refutation by a function whose mean is 0, once a possible sample shows that it is not 0 itself."""
    for case in small_cases(given):
        if not all(Domain().holds(case.written(condition)) for condition in conditions):
            continue
        for sample in case.samples():
            value = case.at(function, sample)
            if value is None or value == 0 or not Domain().is_nonzero(value) or not any(case.allowing(sample)):
                continue
            if case.is_typical(Tuple(function), sample):
                text = (
                    "{} has mean 0 whatever the parameters are, yet with positive probability it is not 0:"
                    " {}it is {} at {}{}"
                )
                nearby = ", and it is continuous" if case.is_continuous else ""
                reason = say(text, function, case.opening, value, case.in_words(sample), nearby)
                evidence = (
                    SupportingValue(Expectation(function), S.Zero, case.values),
                    SupportingValue(function, value, case.values, case.data(sample)),
                )
                return Reasoning(False, reason, evidence=evidence)
    return None


def _by_its_law(given: GivenStatistic) -> Reasoning | None:
    """Completeness belongs to the statistic's own family of laws, whatever sample it comes from."""
    if len(given.parts) > 1:
        return None
    found = given.question.ask(Distribution(given.formula))
    if not all(map(given.domain.holds, found.conditions)):
        return None
    if isinstance(found.value, Table):
        return _by_a_table(given, found.value)
    if not isinstance(found.value, Law):
        return None
    model = given.question.quantity
    law = given.free.put(found.value)
    single = Variable(fresh_name("TUVW", {name.name for name in names_within(model)}), law)
    space = given.question.context.assuming(*given.record.space)
    # The sample's size and known constants stand in the law too, and are no parameters of it.
    own = Sufficient(
        [single], given.free.put(model.target), known=sorted(free_names(law) - given.record.names, key=str)
    )
    reasoning = _by_a_theorem(GivenStatistic(single, single, replace(given.question, quantity=own, context=space)))
    told = Remark(say("The statistic {} = {} has the law {}.", single, given.written, law))
    return reasoning and replace(reasoning, steps=(told, *reasoning.steps))


def _by_a_table(given: GivenStatistic, table: Table) -> Reasoning | None:
    """With finitely many values, it is complete exactly when their probabilities are linearly independent."""
    if len(table) > MAX_VALUES:
        return None
    ring, names = Ring(given.domain), frozenset(given.free.names)
    chances = {table.value(k): given.free.put(table.probability(k)) for k in range(len(table))}
    is_plain = all(v.is_Rational and free_names(p) <= names and p.is_rational_function() for v, p in chances.items())
    if not is_plain or not given.free.continuous:
        return None
    shown = Tabulation((given.written, "probability"), tuple(chances.items()))
    earlier: dict[Expr, Expr] = {}
    for value, chance in chances.items():
        weights = combination(ring.form(chance), list(map(ring.form, earlier.values())), names) if earlier else None
        if weights is not None:
            at = [Indicator(Eq(given.formula, each)) for each in (value, *earlier)]
            function = at[0] - Add(*(ring.expr(weight) * each for weight, each in zip(weights, at[1:], strict=True)))
            witness = _not_zero(given, function, [])
            return witness and replace(witness, steps=(shown,))
        earlier[value] = chance
    if not _is_open(given):
        return None
    return Reasoning(True, "its probabilities are linearly independent functions of the parameters", (shown,))


def _is_open(given: GivenStatistic) -> bool:
    """Whether the parameter space has an interior point."""
    case = next(small_cases(given), None)
    space = [getattr(c, "strict", c) for c in map(given.free.put, given.record.space) if c is not S.true]
    return case is not None and any(all(Domain().holds(c.xreplace(p)) for c in space) for p in case.parameters)
