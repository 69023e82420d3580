"""Moments by the textbook's routes: the integral for one draw, and the usual identity for a sum of squares."""

from sympy import Add, Eq, Expr, Integral, Mul, Ne, Piecewise, S, Sum, Symbol

from symest.algebra.expr.binders import BINDERS, bind, outermost, readable_indices, substitute, sum_over
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.polynomials.coefficients import coefficients, linear
from symest.algebra.present.tidy import tidy
from symest.model import families as f
from symest.model.families.formulas import LawByFormula
from symest.model.quantities import Conditionable, Covariance, Distribution, Expectation, Variance
from symest.model.quantities.generating import MGF
from symest.model.variables import POSITION, Variable, draws_in, stated_law, variables_in
from symest.results.steps import Equation, Remark, equations, say
from symest.results.unevaluated import Factors, Over, Raised, Terms, plain
from symest.sampling.routes.arrays import is_linear
from symest.sampling.routes.families import function_and_mean
from symest.sampling.routes.route import Goal, Working, added, main_case, only_draw, scaled, times
from symest.sampling.worked_integrals import worked_integral, worked_sum
from symest.sampling.worked_kernels import Lines

MAX_LISTED, MAX_SUMMED = 8, 30

# The largest sample whose variance has a law that may be integrated by hand.
MAX_ELEMENTARY = 7


def left_open(goal: Goal) -> Working | None:
    """No steps, for a moment that is known only as itself."""
    quantity = goal.question.quantity
    is_itself = isinstance(quantity, Conditionable) and goal.result.value in (quantity, quantity.canonical())
    return [] if is_itself and goal.question.written == quantity else None


def as_assumed(goal: Goal) -> Working | None:
    """One line, for a moment whose value the problem assumes."""
    quantity, value = goal.question.quantity, goal.result.value
    if not isinstance(quantity, Expectation | Variance | Covariance):
        return None
    stated = (fact.statement.args for fact in goal.question.context.facts if isinstance(fact.statement, Eq))
    return [Equation(goal.question.written, value, "as assumed")] if (quantity, value) in stated else None


def of_a_product(goal: Goal) -> Working | None:
    """The mean of a product of two variables whose covariance is assumed."""
    quantity, facts = goal.question.quantity, goal.question.context.facts
    if not isinstance(quantity, Expectation) or quantity.given is not None or len(pair := quantity.statistic.args) != 2:
        return None
    if not quantity.statistic.is_Mul or not any(
        fact.statement.has(Covariance(*pair), Covariance(*pair[::-1])) for fact in facts
    ):
        return None
    formula = Terms(Covariance(*pair), Factors(*map(Expectation, pair)))
    return goal.assembled(formula, "the covariance plus the product of the means")


def by_bilinearity(goal: Goal) -> Working | None:
    """The covariance of two linear functions of a few independent draws, which needs no joint table."""
    quantity = goal.question.quantity
    if not isinstance(quantity, Covariance) or quantity.given is not None or quantity.has(*BINDERS):
        return None
    if not all(variable.iid and variable.law and variable.law.outcomes() for variable in variables_in(quantity)):
        return None
    if not all(map(is_linear, quantity.args)) or not any(side.is_Add for side in quantity.args):
        return None
    draws = sorted(draws_in(quantity), key=str)
    lines = [[linear(side, draw) or (side, S.Zero) for draw in draws] for side in quantity.args]
    terms = [times(a * b, Variance(draw)) for draw, (_, a), (_, b) in zip(draws, *lines, strict=True) if a * b != 0]
    reason = "covariance is linear in each argument, and is 0 between independent terms"
    return goal.assembled(added(*terms), reason) if terms else None


def of_one_draw(goal: Goal) -> Working | None:
    """The integral or sum for a polynomial in one draw, or any function of a short count.

    On the way to something else, a family's moment is quoted.
    """
    quantity, written, value = goal.question.quantity, goal.question.written, goal.result.value
    if not isinstance(quantity, Expectation | Variance) or quantity.given is not None or quantity.has(Indicator):
        return None
    if (found := only_draw(quantity.statistic)) is None:
        return None
    draw, law = found
    x = goal.letter([*filter(str.isalpha, [str(getattr(draw, "base", draw)).lower()[0]]), *"xyut"])
    function = substitute(quantity.statistic, {draw: x})
    span = law.support()[1] - law.support()[0]
    is_summed = law.discrete and span.is_Integer and span < MAX_SUMMED and not function.has(*BINDERS, Piecewise)
    if (coefficients(function, x) is None and not is_summed) or (isinstance(law, f.Mass) and law.step != 1):
        return None
    # The tables of families have means and variances, and the higher moments of a few laws.
    is_tabled = function == x or law.discrete or isinstance(law, f.Normal | f.GammaKind | f.Uniform | f.Beta)
    if (
        not goal.is_asked
        and is_tabled
        and not isinstance(law, LawByFormula | f.Truncated)
        and not value.has(*INFINITIES)
    ):
        name = "mean" if isinstance(quantity, Expectation) else "variance"
        is_square = function == x**2 and isinstance(quantity, Expectation)
        of_square = (
            "the variance of {}, whose mean is 0"
            if law.mean == 0
            else "the variance of {}, plus the square of its mean"
        )
        reason = say(of_square, law) if is_square else say("the {} of {}", name, law)
        if is_square and law.mean != 0:
            return [
                *equations(written, (Terms(tidy(law.variance, goal.domain), Raised(law.mean, 2)), reason), (value, ""))
            ]
        return [Equation(written, value, reason)] if function == x or is_square else None
    first = _mean(function, x, law, goal)
    if isinstance(quantity, Expectation):
        return _ending_at(goal, written, first, value)
    second = _mean(function**2, x, law, goal)
    (mean, _), (square, _) = first[-1], second[-1]
    if mean.has(*INFINITIES) or square.has(*INFINITIES) or not goal.agrees(square - mean**2, value):
        return None
    asked = Expectation(written.statistic), Expectation(written.statistic**2)
    shortcut = (Terms(asked[1], -Raised(asked[0], 2)), "the shortcut formula")
    return [
        *equations(asked[0], *first),
        *equations(asked[1], *second),
        *equations(written, shortcut, (Terms(square, -Raised(mean, 2)), "substituting"), (value, "")),
    ]


def _mean(function: Expr, x: Symbol, law: f.Family, goal: Goal) -> Lines:
    low, high = law.support()
    if law.discrete and (high - low).is_Integer and high - low < MAX_LISTED:
        values = [low + k for k in range(high - low + 1)]
        terms = Terms(*(Factors(substitute(function, {x: k}), tidy(law.density(k), goal.domain)) for k in values))
        return [(terms, "each value times its probability"), (tidy(plain(terms), goal.domain), "")]
    work = worked_sum if law.discrete else worked_integral
    how = "the definition of expectation"
    *lines, (value, reason) = work(function * law.density(x), x, *law.support(), how, goal.domain)
    return [*_with_the_function_apart(function, law.density(x), lines), (tidy(value, goal.domain), reason)]


def _with_the_function_apart(function: Expr, density: Expr, lines: Lines) -> Lines:
    """The lines, after one that shows the function times the density if their product has merged them."""
    (total, reason), *rest = lines
    if not isinstance(total, Integral) or not density.has(total.args[1][0]):
        return lines
    if set(Mul.make_args(function)) <= set(Mul.make_args(total.args[0])):
        return lines
    return [(bind(Integral, Factors(function, density), total.args[1]), reason), (total, ""), *rest]


def where_it_is_finite(goal: Goal) -> Working | None:
    """A generating function, or another mean of one draw, that has one formula but for special values or ∞."""
    quantity, written, value = goal.question.quantity, goal.question.written, goal.result.value
    if not isinstance(value, Piecewise) or len(value.args) != 2 or (asked := function_and_mean(goal)) is None:
        return None
    (function, opening), (formula, where) = asked, main_case(value)
    others = {each for each, _ in value.args} - {formula}
    is_at_zero = isinstance(quantity, MGF) and others == {1} and where == Ne(quantity.args[1], 0)
    if not (is_at_zero or others == {S.Infinity}) or function.has(Indicator) or not (found := only_draw(function)):
        return None
    (draw, law), domain = found, goal.domain.given(where)
    if isinstance(law, f.Mass) and law.step != 1:
        return None
    x = goal.letter("xyuk", law)
    function, work = substitute(function, {draw: x}), worked_sum if law.discrete else worked_integral
    *lines, (reached, reason) = work(
        function * law.density(x), x, *law.support(), "the definition of expectation", domain
    )
    if reached.has(*INFINITIES) or not goal.agrees(reached, formula, domain):
        return None
    chain = equations(written, *opening, *_with_the_function_apart(function, law.density(x), lines), (formula, reason))
    return goal.only_where(where, chain)


def _ending_at(goal: Goal, written: Expr, lines: Lines, value: Expr) -> Working | None:
    found, reason = lines[-1]
    if found != value and (found.has(*INFINITIES) or not goal.agrees(found, value)):
        return None
    return [*equations(written, *lines[:-1], (value, reason))]


def of_sums_of_squares(goal: Goal) -> Working | None:
    """The mean of a combination of sums of squares about their sample means, and for normal samples its variance."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Expectation | Variance) or quantity.given is not None:
        return None
    parts = _sums_of_squares(quantity.statistic)
    if not parts or any(sample.law is None or sample.shape[0] == 1 for _, sample in parts):
        return None
    is_mean = isinstance(quantity, Expectation)
    if not is_mean and not all(isinstance(sample.law, f.Normal) for _, sample in parts):
        return None if parts[1:] else _by_the_fourth_moment(*parts[0], goal)
    steps: Working = []
    terms, values = [], []
    for factor, sample in parts:
        moment = quantity.func(_squares(sample))
        own, value = (_mean_of_squares if is_mean else _variance_of_squares)(sample, goal)
        weight = tidy(factor if is_mean else factor**2, goal.domain)
        # As a result of its own, it is cited where the solution needs it again.
        steps += own if parts == [(1, sample)] else [goal.question.ask(moment)]
        terms.append(times(weight, moment))
        values.append(times(weight, value))
    if not goal.agrees(Terms(*values), goal.result.value):
        return None
    reason = "the samples are independent" if parts[1:] else "a constant factor comes out squared"
    combined = [(Terms(*terms), "expectation is linear" if is_mean else reason), (Terms(*values), "substituting")]
    return steps if terms == [written] else [*steps, *equations(written, *combined, (goal.result.value, ""))]


def of_squares_about_the_true_mean(goal: Goal) -> Working | None:
    """The mean of a multiple of Σ(Xᵢ − μ)², each term of which has the variance of a draw as its mean."""
    quantity = goal.question.quantity
    if not isinstance(quantity, Expectation) or quantity.given is not None or len(variables_in(quantity)) != 1:
        return None
    (sample,), (factor, total) = variables_in(quantity), scaled(quantity.statistic)
    if not sample.iid or not isinstance(total, Sum) or len(total.args) != 2 or sample.law is None:
        return None
    square, (index, low, high) = total.args
    draw, mean = sample.draw(index), sample.law.moment(1)
    if mean in (None, 0) or square not in ((draw - mean) ** 2, (mean - draw) ** 2):
        return None
    numbers = times(factor, Factors(high - low + 1, goal.question.ask(Variance(sample.draw(1))).value))
    general, variances = (times(factor, sum_over(m, index, low, high)) for m in (Expectation(square), Variance(draw)))
    lines = (general, "expectation is linear"), (variances, say("since {} = {}", Expectation(draw), mean))
    steps = equations(goal.question.written, *lines, (numbers, "the draws are alike"), (goal.result.value, ""))
    return [*steps] if goal.agrees(numbers, goal.result.value) else None


def _squares(sample: Variable) -> Expr:
    return readable_indices(sum_over((sample.draw(POSITION) - _average(sample)) ** 2, POSITION, 1, sample.shape[0]))


def _average(sample: Variable) -> Expr:
    index = Symbol("j")
    return sum_over(sample.draw(index), index, 1, sample.shape[0]) / sample.shape[0]


def _sums_of_squares(statistic: Expr, scale: Expr = S.One) -> list[tuple[Expr, Variable]]:
    """The statistic as multiples of Σ(Xᵢ − X̄)² for different samples of independent draws; else nothing."""
    own, rest = scaled(statistic)
    factor = scale * own
    if rest.is_Add:
        groups = [_sums_of_squares(term, factor) for term in Add.make_args(rest)]
        parts = [part for group in groups for part in group]
        return parts if all(groups) and len({sample for _, sample in parts}) == len(parts) else []
    if not isinstance(rest, Sum) or len(samples := list(variables_in(rest))) != 1:
        return []
    (sample,), (body, (index, *ends)) = samples, outermost(rest)
    is_exchangeable = sample.is_plain and sample.independent and not sample.varies and not stated_law(sample).joint
    if not is_exchangeable or ends != [1, sample.size] or not body.is_Pow:
        return []
    centre = readable_indices(sample.draw(index) - body.base)
    return [(factor, sample)] if body.exp == 2 and _same_mean(centre, sample) else []


def _same_mean(centre: Expr, sample: Variable) -> bool:
    total = centre * sample.shape[0]
    return isinstance(total, Sum) and total.args == (
        sample.draw(total.args[1][0]),
        (total.args[1][0], 1, sample.shape[0]),
    )


def _mean_of_squares(sample: Variable, goal: Goal) -> tuple[Working, Expr]:
    n, first, average = sample.shape[0], sample.draw(1), _average(sample)
    mean, variance = (goal.question.ask(kind(first)).value for kind in (Expectation, Variance))
    raw = readable_indices(sum_over(sample.draw(POSITION) ** 2, POSITION, 1, n))
    spread, why = variance / n, say("by independence, {} = {}", Variance(average), variance / n)
    value = Factors(n - 1, variance) if (n - 1).is_Add and variance != 1 else (n - 1) * variance
    first_steps: Working = []
    if not sample.iid:
        first_steps.append(of_the_mean := goal.question.ask(Variance(average)))
        spread, why = of_the_mean.value, say("with {} as above", Variance(average))
        value = tidy(n * (variance - spread), goal.domain)
    of_draw, of_average = (own if mean == 0 else Terms(own, mean**2) for own in (variance, spread))
    by_parts = Terms(Factors(n, Expectation(first**2)), -Factors(n, Expectation(average**2)))
    steps: Working = [
        *first_steps,
        Equation(_squares(sample), Terms(raw, -Factors(n, Raised(average, 2))), "multiplying out the square"),
        Equation(Expectation(first**2), of_draw, "the variance plus the square of the mean"),
        Equation(Expectation(average**2), of_average, why),
        *equations(
            Expectation(_squares(sample)),
            (by_parts, "expectation is linear"),
            (Terms(Factors(n, of_draw), -Factors(n, of_average)), "substituting"),
            (value, ""),
        ),
    ]
    return steps, value


def _variance_of_squares(sample: Variable, goal: Goal) -> tuple[Working, Expr]:
    assert isinstance(sample.law, f.Normal)
    variance, freedom = sample.law.variance, sample.shape[0] - 1
    law = say(
        "{} has the law {}, whose variance is {}",
        _squares(sample) / variance,
        f.ChiSquared(freedom),
        Factors(2, freedom),
    )
    value = Factors(2 * variance**2, freedom) if freedom.is_Add else 2 * freedom * variance**2
    steps: Working = [
        Remark(say("The draws are independent and normal, so {}.", law), again=""),
        Equation(Variance(_squares(sample)), value, "a constant factor comes out squared"),
    ]
    return steps, value


def _by_the_fourth_moment(factor: Expr, sample: Variable, goal: Goal) -> Working | None:
    """The variance of a multiple of Σ(Xᵢ − X̄)², from the standard formula for that of the sample variance."""
    # Where only moments are stated, the question is to derive this very formula.
    if not sample.iid or (goal.is_asked and isinstance(sample.law, f.Moments)):
        return None
    n, first, written = sample.shape[0], sample.draw(1), goal.question.written
    mean, variance = (goal.question.ask(kind(first)).value for kind in (Expectation, Variance))
    central = Expectation((first - mean) ** 4)
    fourth, multiple = goal.question.ask(central).value, tidy((factor * (n - 1)) ** 2, goal.domain)

    def formula(fourth: Expr, variance: Expr) -> Expr:
        standard = Terms(Over(fourth, n), -Factors(Over(n - 3, n * (n - 1)), Raised(variance, 2)))
        return standard if multiple == 1 else Factors(multiple, standard)

    if fourth.has(*INFINITIES) or not goal.agrees(formula(fourth, variance), goal.result.value):
        return None
    source = "as stated" if isinstance(sample.law, f.Moments) else say("the fourth central moment of {}", sample.law)
    rule = "the standard formula for the variance of the sample variance"
    lines = (formula(central, Variance(first)), rule), (formula(fourth, variance), "substituting")
    return [
        Equation(Variance(first), variance, "as stated" if source == "as stated" else "the variance of one draw"),
        Equation(central, fourth, source),
        *equations(written, *lines, (goal.result.value, "")),
    ]


def of_the_mean_and_the_squares(goal: Goal) -> Working | None:
    """The covariance of a sample's mean and its sample variance, from the standard formula."""
    quantity = goal.question.quantity
    if not isinstance(quantity, Covariance) or quantity.given is not None or len(variables_in(quantity)) != 1:
        return None
    (sample,) = variables_in(quantity)
    if not sample.iid or not sample.shape or (goal.is_asked and isinstance(sample.law, f.Moments)):
        return None
    if not any(_sums_of_squares(side) for side in quantity.args):
        return None
    n, first = sample.shape[0], sample.draw(1)
    if not goal.agrees(Mul(*quantity.args), _average(sample) * _squares(sample) / (n - 1)):
        return None
    central = Expectation((first - goal.question.ask(Expectation(first)).value) ** 3)
    third = goal.question.ask(central).value
    if not goal.agrees(third / n, goal.result.value):
        return None
    rule = Over(central, n), "the standard formula for the covariance of the sample mean and variance"
    return [
        Equation(central, third, "the third central moment of one draw"),
        *equations(goal.question.written, rule, (goal.result.value, "substituting")),
    ]


def of_a_mixture(goal: Goal) -> Working | None:
    """The mean or the variance of one draw from a mixture, from the moments of its components."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Expectation | Variance) or quantity.given is not None:
        return None
    found = only_draw(quantity.statistic)
    if found is None or found[0] != quantity.statistic or not isinstance(law := found[1], f.Mixture):
        return None
    parts = [(weight, own.mean, own.variance) for weight, own in law.components]
    first = Terms(*(Factors(weight, mean) for weight, mean, _ in parts))
    second = Terms(*(Factors(weight, Terms(variance, Raised(mean, 2))) for weight, mean, variance in parts))
    mean, square = (tidy(plain(moment), goal.domain) for moment in (first, second))
    steps = equations(Expectation(written.statistic), (first, "the weighted means of the components"), (mean, ""))
    if isinstance(quantity, Expectation):
        return [*steps] if goal.agrees(mean, goal.result.value) else None
    if square.has(*INFINITIES) or not goal.agrees(square - mean**2, goal.result.value):
        return None
    why = "likewise, with the variance plus the square of the mean for each"
    steps += equations(Expectation(written.statistic**2), (second, why), (square, ""))
    shortcut = Terms(square, -Raised(mean, 2)), "the shortcut formula"
    return [*steps, *equations(written, shortcut, (goal.result.value, ""))]


def law_of_a_sum_of_squares(goal: Goal) -> Working | None:
    """The law of a multiple of Σ(Xᵢ − X̄)² for a normal sample, from the chi-squared law."""
    quantity, law = goal.question.quantity, goal.result.value
    if not isinstance(quantity, Distribution) or quantity.given is not None or not isinstance(law, f.Family):
        return None
    parts = _sums_of_squares(quantity.statistic)
    if len(parts) != 1 or not isinstance((sample := parts[0][1]).law, f.Normal):
        return None
    scale, standard = tidy(parts[0][0] * sample.law.variance, goal.domain), f.ChiSquared(sample.shape[0] - 1)
    if not all(goal.agrees(law.moment(k), scale**k * standard.moment(k)) for k in (1, 2)):
        return None
    statistic = goal.question.written.statistic
    known = say(
        "For a normal sample, {} ~ {} (Cochran's theorem).", Over(_squares(sample), sample.law.variance), standard
    )
    scaled = say(" {} is {} times that, so it has the law {}.", statistic, scale, law) if scale != 1 else ""
    if (
        scale != 1
        and not goal.is_asked
        and scale.is_number
        and sample.shape[0].is_Integer
        and sample.shape[0] > MAX_ELEMENTARY
    ):
        scaled = say(" {} is {} times that.", statistic, scale)  # the tables are of the chi-squared law
    return [Remark(say("{}{}", known, scaled))]
