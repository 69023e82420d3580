"""Moments of indicators as probabilities, and the chance of an ordering of independent draws."""

from itertools import permutations
from math import factorial

from sympy import And, Eq, Expr, Integer, Mul, S, Sum
from sympy.core.relational import Relational

from symest.algebra.expr.binders import BINDERS, readable_indices, substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.reductions import Maximum, Minimum
from symest.model.quantities import Covariance, Expectation, Probability, Variance
from symest.model.variables import draws_in, label_of, variable_of, variables_in
from symest.results.steps import Remark, equations, say
from symest.results.unevaluated import Factors, Over, Terms
from symest.sampling.routes.route import Goal, Working, only_draw, scaled, times

MAX_ORDERED = 5


def of_indicators(goal: Goal) -> Working | None:
    """The mean, variance or covariance of indicators, from the probabilities of their events."""
    quantity, written, value = goal.question.quantity, goal.question.written, goal.result.value
    if not isinstance(quantity, Expectation | Variance | Covariance) or quantity.given is not None:
        return None
    if not all(isinstance(factor, Indicator) for arg in quantity.args for factor in Mul.make_args(arg)):
        return None
    events = [And(*(factor.condition for factor in Mul.make_args(arg))) for arg in quantity.args]
    chances = [Probability(event) for event in (events[0], events[-1], And(*events))]
    results = {chance: goal.question.ask(chance) for chance in chances}

    def formula(first: Expr, second: Expr, both: Expr) -> Expr:
        if isinstance(quantity, Covariance):
            return Terms(both, -Factors(first, second))
        return first if isinstance(quantity, Expectation) else Factors(first, Terms(1, -first))

    numbers = formula(*(results[chance].value for chance in chances))
    if not goal.agrees(numbers, value):
        return None
    why = {
        Expectation: "the mean of an indicator is a probability",
        Variance: "the variance of a Bernoulli variable",
        Covariance: "the shortcut formula; their product is the indicator of both events",
    }
    lines = (formula(*chances), why[type(quantity)]), (numbers, "substituting"), (value, "")
    return [*results.values(), *equations(written, *lines)]


def of_a_count_of_events(goal: Goal) -> Working | None:
    """The mean or the variance of a multiple of the number of independent draws that meet a condition."""
    quantity = goal.question.quantity
    if not isinstance(quantity, Expectation | Variance) or quantity.given is not None:
        return None
    factor, total = scaled(quantity.statistic)
    if not isinstance(total, Sum) or len(total.args) != 2 or not isinstance(total.args[0], Indicator):
        return None
    term, (index, low, high) = total.args
    if any(draw.indices != (index,) for draw in draws_in(term) if draw.is_Indexed) or low != 1:
        return None
    event = substitute(term.condition, {index: S.One})
    if not all(variable.iid and variable.shape for variable in variables_in(quantity)):
        return None
    chance = Probability(event)
    words = "{} counts the successes in {} independent trials, so it is binomial, with the chance {}."
    if isinstance(quantity, Expectation):
        steps = goal.assembled(times(factor, Factors(high, chance)), "the mean of a binomial count")
    else:
        spread = Factors(high, chance, Terms(1, -chance))
        steps = goal.assembled(times(factor**2, spread), "the variance of a binomial count")
    return steps and [Remark(say(words, readable_indices(total), high, chance), again=""), *steps]


def over_an_event(goal: Goal) -> Working | None:
    """The mean of a function of a few continuous draws times an indicator, as one integral and not term by term."""
    quantity = goal.question.quantity
    if not isinstance(quantity, Expectation) or not quantity.statistic.has(Indicator) or quantity.has(*BINDERS):
        return None
    if not all(variable.is_plain and variable.law and not variable.law.discrete for variable in variables_in(quantity)):
        return None
    from symest.sampling.laws.methods import by_laws  # every solution loads the routes, and few need the laws

    direct = by_laws(goal.question)
    is_same = direct is not None and (direct.value == goal.result.value or goal.agrees(direct.value, goal.result.value))
    return [direct] if direct is not None and is_same else None


def of_being_the_extreme(goal: Goal) -> Working | None:
    """The chance that a named draw is the greatest or the least of independent draws from one density."""
    quantity = goal.question.quantity
    if not isinstance(quantity, Probability) or quantity.given is not None or not isinstance(quantity.statistic, Eq):
        return None
    draw, extreme = sorted(quantity.statistic.args, key=lambda side: isinstance(side, Maximum | Minimum))
    if not isinstance(extreme, Maximum | Minimum) or not (found := only_draw(draw)) or found[1].discrete:
        return None
    if found[0] != draw or label_of(extreme.term) != (sample := variable_of(draw)) or not sample.iid:
        return None
    words = "Independent draws from one density have no ties, and each of the {} is as likely as any other to be {}."
    return [Remark(say(words, extreme.size, extreme))] if goal.agrees(1 / extreme.size, goal.result.value) else None


def by_orderings(goal: Goal) -> Working | None:
    """An event that only compares independent draws from one density, by counting their equally likely orderings."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Probability) or quantity.given is not None or quantity.has(*BINDERS):
        return None
    event, samples = quantity.statistic, variables_in(quantity)
    draws = sorted(draws_in(event), key=str)
    if not 1 < len(draws) <= MAX_ORDERED or not all(set(part.args) <= set(draws) for part in event.atoms(Relational)):
        return None
    laws = {sample.law for sample in samples}
    if len(laws) != 1 or not all(
        sample.iid and sample.is_plain and sample.law and not sample.law.discrete for sample in samples
    ):
        return None
    orders = permutations(map(Integer, range(len(draws))))
    count = sum(substitute(event, dict(zip(draws, order, strict=True))) is S.true for order in orders)
    chance = Over(count, factorial(len(draws)))
    if not goal.agrees(chance, goal.result.value):
        return None
    alike = Remark(
        "Independent draws from one density have no ties, and all their orderings are equally likely.", again=""
    )
    reason = say("it holds in {} of the {} orderings", count, factorial(len(draws)))
    return [alike, *equations(written, (chance, reason), (goal.result.value, ""))]
