"""Moments through a known form of the law: factorial moments, a sum of tails, or the making of a noncentral law."""

from dataclasses import replace

from sympy import Add, Dummy, Expr, Piecewise, S, Sum, Tuple, floor, sqrt
from sympy.functions.combinatorial.numbers import stirling

from symest.algebra.expr.binders import free_names, outermost, substitute, sum_over
from symest.algebra.expr.conditions import Whole
from symest.algebra.expr.reductions import Maximum, Minimum
from symest.algebra.polynomials.coefficients import coefficients, linear
from symest.algebra.present.tidy import tidy
from symest.model import families as f
from symest.model.families.noncentral import NoncentralChiSquared, NoncentralT
from symest.model.quantities import Expectation, Probability, Variance, is_random
from symest.model.sequences import Sequence
from symest.model.variables import Definition, variable_of, variables_in
from symest.results.steps import Remark, Text, equations, say
from symest.results.unevaluated import Factors, Over, Raised, Terms
from symest.sampling.routes.bounds import interval_of
from symest.sampling.routes.route import Goal, Working, added, main_case, only_draw, times
from symest.sampling.worked_integrals import worked_sum

MAX_DEGREE = 4


def of_uncentred_squares(goal: Goal) -> Working | None:
    """The chance of a bound on Σ(Xᵢ − a)² for normal draws, from its noncentral chi-squared law."""
    quantity, variables = goal.question.quantity, variables_in(goal.question.quantity)
    if not isinstance(quantity, Probability) or quantity.given is not None or len(variables) != 1:
        return None
    (sample,), bound = variables, interval_of(quantity.statistic, goal.domain)
    if not (sample.iid and isinstance(sample.law, f.Normal) and bound and isinstance(total := bound.statistic, Sum)):
        return None
    square, (index, low, high) = outermost(total)
    if not (square.is_Pow and square.exp == 2 and (line := linear(square.base, sample.draw(index)))):
        return None
    if index in free_names(Tuple(*line)) or line[1] ** 2 != 1 or bound.low.is_infinite == bound.high.is_infinite:
        return None
    variance, mean = sample.law.variance, line[0] + line[1] * sample.law.mean
    law = NoncentralChiSquared.of(size := high - low + 1, tidy(size * mean**2 / variance, goal.domain))
    if not isinstance(law, NoncentralChiSquared):
        return None
    value, where = main_case(goal.result.value)
    below = law.cdf((bound.high if bound.low.is_infinite else bound.low) / variance)
    if not goal.agrees(below if bound.low.is_infinite else 1 - below, value, goal.domain.given(where)):
        return None
    words = "The {} are independent and normal, with mean {} and variance 1. So the sum of their squares, {}, is {}."
    deviation, scaled = tidy(sqrt(variance), goal.domain), Over(total, variance) if variance != 1 else total
    told = say("noncentral chi-squared, with {} degrees of freedom and noncentrality {}", *law.args)
    event = Probability(bound.about(scaled, bound.low / variance, bound.high / variance))
    rescaled = [] if variance == 1 else [(event, say("dividing by {}", variance))]
    chain = list(equations(goal.question.written, *rescaled, (value, "from that law")))
    steps = goal.only_where(where, chain) if where is not S.true else [replace(e, role="supposition") for e in chain]
    standard = square.base if variance == 1 else Over(square.base, deviation)
    return [Remark(say(words, standard, mean / deviation, scaled, told)), *steps]


def by_factorial_moments_of_a_total(goal: Goal) -> Working | None:
    """The mean of a cubic or a quartic in a Poisson or binomial total, or the variance of a quadratic in it."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Expectation | Variance) or quantity.given is not None:
        return None
    if (found := _in_a_counting_total(quantity.statistic, goal)) is None:
        return None
    total, law, terms = found
    if isinstance(quantity, Variance):
        shortcut = Terms(Expectation(written.statistic**2), -Raised(Expectation(written.statistic), 2))
        return goal.assembled(shortcut, "the shortcut formula") if len(terms) == 3 else None
    if not 3 < len(terms) <= MAX_DEGREE + 1:
        return None
    w = Definition(goal.letter("WTS").name, total)
    orders = range(len(terms) - 1, -1, -1)
    weights = {k: tidy(Add(*(c * stirling(j, k) for j, c in enumerate(terms))), goal.domain) for k in orders}
    general, numbers = (
        added(*(times(c, form(k)) if k else c for k, c in weights.items() if c != 0))
        for form in (lambda k: _falling(w, k), lambda k: _factorial_moment(law, k))
    )
    if not goal.agrees(numbers, goal.result.value):
        return None
    story = (
        "As a sum of independent draws, {} = {} has the law {}. Cancelling against the factorials in its mass"
        " function gives its factorial moments: {} = {}, {} = {}, and so on."
    )
    examples = (part for k in (2, 3) for part in (Expectation(_falling(w, k)), _factorial_moment(law, k)))
    return [
        Remark(say(story, w, total, law, *examples), again=""),
        *equations(
            written,
            (Expectation(Add(*(c * w**k for k, c in enumerate(terms)))), say("in terms of {}", w)),
            (Expectation(general), "writing the powers through falling products"),
            (numbers, "the factorial moments"),
            (goal.result.value, ""),
        ),
    ]


def _in_a_counting_total(statistic: Expr, goal: Goal) -> tuple[Expr, f.Family, list[Expr]] | None:
    """The total of a Poisson or Bernoulli sample, its law, and the coefficients of the statistic in it; else None."""
    variables = list(variables_in(statistic))
    if len(variables) != 1 or not (sample := variables[0]).iid or sample.size is None:
        return None
    if not isinstance(own := sample.law, f.Poisson | f.Bernoulli):
        return None
    total, x = Sequence.of(sample).sum(), Dummy()
    names = {each: x for each in statistic.atoms(Sum) if is_random(each) and goal.agrees(each, total)}
    if is_random(function := substitute(statistic, names)) or (terms := coefficients(function, x)) is None:
        return None
    size, (parameter, *_) = sample.size, own.args
    return total, f.Poisson(size * parameter) if isinstance(own, f.Poisson) else f.Binomial(size, parameter), [*terms]


def _falling(x: Expr, order: int) -> Expr:
    return Factors(*(x - k for k in range(order))) if order > 1 else x


def _factorial_moment(law: f.Family, order: int) -> Expr:
    if isinstance(law, f.Poisson):
        return Raised(law.args[0], order) if order > 1 else law.args[0]
    return Factors(*(law.args[0] - k for k in range(order)), law.args[1] ** order)


def by_the_tails(goal: Goal) -> Working | None:
    """The mean of the whole part of a count over a whole number, as the sum of its tail probabilities."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Expectation) or quantity.given is not None or not isinstance(quantity.statistic, floor):
        return None
    if not (found := only_draw(quantity.statistic)) or not found[1].discrete:
        return None
    (draw, law), k = found, goal.letter("kjr")
    step, (low, high) = draw / quantity.statistic.args[0], law.support()
    if not (step.is_Integer and step > 0 and low.is_Integer and low >= 0) or high is not S.Infinity:
        return None
    tail, inside = Probability(draw >= step * k), goal.domain.given(Whole(k), k >= 1)
    single = goal.question.ask(Probability(draw >= k)).value
    chance = tidy(substitute(inside.refine(single), {k: step * k}), inside)
    first, *rest = worked_sum(chance, k, S.One, high, say("the tail of {}", law), goal.domain)
    if not goal.agrees(rest[-1][0], goal.result.value):
        return None
    how = "the mean of a count is the sum of its tail probabilities"
    lines = (sum_over(tail, k, 1, high), how), first, *rest[:-1], (goal.result.value, rest[-1][1])
    return [*equations(written, *lines)]


def by_the_tails_of_an_extreme(goal: Goal) -> Working | None:
    """The mean of the greatest or the least of independent counts, where that is left as a sum."""
    quantity, value = goal.question.quantity, goal.result.value
    if not isinstance(quantity, Expectation) or quantity.given is not None or not value.has(Sum):
        return None
    if not isinstance(extreme := quantity.statistic, Maximum | Minimum):
        return None
    draw = substitute(extreme.term, {extreme.index: S.One})
    if not (found := only_draw(draw)) or found[0] != draw or not found[1].discrete or not variable_of(draw).iid:
        return None
    (low, high), k, is_greatest = found[1].support(), goal.letter("kjt"), isinstance(extreme, Maximum)
    if low not in (0, 1):
        return None
    inside = goal.domain.given(Whole(k), k >= 0, *([] if high.is_infinite else [k < high]))
    single = Probability(draw <= k if is_greatest else draw > k)
    chance = tidy(inside.given(k >= low).refine(goal.question.ask(single).value), inside)
    if low == 1 and substitute(chance, {k: S.Zero}) != int(not is_greatest):
        return None
    powers = (Raised(base, extreme.size) for base in (single, chance))
    general, numbers = (sum_over(Terms(1, -power) if is_greatest else power, k, 0, high - 1) for power in powers)
    if numbers.has(Piecewise) or not goal.agrees(numbers, value):
        return None
    tails = sum_over(Probability(goal.question.written.statistic > k), k, 0, high - 1)
    return [
        *equations(
            goal.question.written,
            (tails, "the mean of a count is the sum of its tail probabilities"),
            (general, "the draws are independent"),
            (numbers, "from the distribution function of one draw"),
            (value, "simplifying the sum"),
        )
    ]


def of_a_noncentral_draw(goal: Goal) -> Working | None:
    """The mean or the variance of a noncentral chi-squared draw, or the mean square of a t variable."""
    quantity = goal.question.quantity
    if not goal.is_asked or not isinstance(quantity, Expectation | Variance) or quantity.given is not None:
        return None
    if not (found := only_draw(quantity.statistic)):
        return None
    draw, law = found
    if isinstance(law, NoncentralChiSquared) and quantity.statistic == draw:
        remark, line = _as_a_poisson_mixture(draw, law, isinstance(quantity, Expectation), goal)
    elif isinstance(law, NoncentralT) and quantity == Expectation(draw**2):
        remark, line = _as_a_ratio(draw, law, goal)
    elif isinstance(law, f.StudentT) and quantity in (Variance(draw), Expectation(draw**2)):
        remark, line = _as_a_ratio(draw, law, goal)
        if isinstance(quantity, Variance):
            remark = say(
                "{} By symmetry {} = 0, so the variance is {}.", remark, Expectation(draw), Expectation(draw**2)
            )
    else:
        return None
    chain = equations(goal.question.written, line, (goal.result.value, ""))
    return [Remark(remark, again=""), *chain] if goal.agrees(line[0], goal.result.value) else None


def _as_a_poisson_mixture(draw: Expr, law: f.Family, is_mean: bool, goal: Goal) -> tuple[Text, tuple[Expr, Text]]:
    (k, d), j = law.args, goal.letter("JKN")
    story = "The law is a mixture: {} has the law {}, and given {}, {} has the law {}, with mean {} and variance {}."
    freedom, mean = Terms(k, 2 * j), Terms(k, Factors(2, d / 2))
    remark = say(story, j, f.Poisson(d / 2), j, draw, f.ChiSquared(k + 2 * j), freedom, Factors(2, freedom))
    moments = say("{} has mean and variance {}", j, d / 2)
    if is_mean:
        return remark, (mean, say("the law of total expectation; {}", moments))
    return remark, (Terms(Factors(2, mean), Factors(4, d / 2)), say("the law of total variance; {}", moments))


def _as_a_ratio(draw: Expr, law: f.Family, goal: Goal) -> tuple[Text, tuple[Expr, Text]]:
    (k, d), z, v = (*law.args, S.Zero)[:2], goal.letter("ZUW"), goal.letter("VRS")
    story = "By definition {} = {}, where {} is standard normal, and {} is independent of it with the law {}."
    moments = " Here {} = {}, and the gamma integral gives {} = {}."
    top, bottom = added(S.One, d**2), Over(1, k - 2)
    remark = say(
        story + moments,
        *(draw, Over(added(z, d), sqrt(Over(v, k))), z, v, f.ChiSquared(k)),
        *(Expectation(Raised(added(z, d), 2)), top, Expectation(1 / v), bottom),
    )
    return remark, (Factors(k, top, bottom), "the means of independent factors multiply")
