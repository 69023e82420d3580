"""Moments of one draw by the devices of a first course: its table, factorial moments, and a completed square."""

from sympy import Eq, Expr, Integral, Min, Mul, S, Symbol, exp, sqrt

from symest.algebra.expr.binders import BINDERS, bind, free_names, substitute, sum_over
from symest.algebra.expr.conditions import Indicator, Whole
from symest.algebra.polynomials.coefficients import coefficients, linear
from symest.algebra.present.tidy import tidy
from symest.model import families as f
from symest.model.quantities import Expectation, Probability, Variance, is_random
from symest.model.quantities.generating import MGF
from symest.model.variables import draws_in, stated_law, variable_of
from symest.results.steps import equations, say
from symest.results.unevaluated import Factors, Over, Raised, StandardNormalCDF, Terms
from symest.sampling.routes.route import Goal, Working, added, only_draw, times
from symest.sampling.worked_kernels import Lines

MAX_VALUES = 8


def function_and_mean(goal: Goal) -> tuple[Expr, Lines] | None:
    """The function whose mean is asked for, with the line that says so for a generating function."""
    quantity = goal.question.quantity
    if isinstance(quantity, MGF) and isinstance(quantity.args[0], Expr):
        written = Expectation(exp(quantity.args[1] * goal.question.written.args[0]))
        return exp(quantity.args[1] * quantity.args[0]), [(written, "by definition")]
    return (quantity.statistic, []) if isinstance(quantity, Expectation) and quantity.given is None else None


def _listed(function: Expr) -> tuple[Expr, tuple[tuple[Expr, Expr], ...]] | None:
    """The one draw in a function, with its outcomes, if the model lists a few."""
    if function.has(Indicator, *BINDERS) or len(draws := draws_in(function)) != 1:
        return None
    (draw,) = draws
    if not (variable_of(draw).is_plain and variable_of(draw).independent) or isinstance(stated_law(draw), f.Family):
        return None
    outcomes = stated_law(draw).outcomes() or ()
    return (draw, outcomes) if 0 < len(outcomes) <= MAX_VALUES else None


def variance_of_a_listed_draw(goal: Goal) -> Working | None:
    """The variance of a function of one draw whose few values the model lists."""
    quantity, statistic = goal.question.quantity, goal.question.written.args[0]
    if not isinstance(quantity, Variance) or quantity.given is not None or not (found := _listed(quantity.statistic)):
        return None
    if quantity.statistic != found[0] and (line := linear(quantity.statistic, found[0])) is not None:
        reason = "a shift drops out, and a factor comes out squared"
        return goal.assembled(times(line[1] ** 2, Variance(found[0])), reason)
    return goal.assembled(Terms(Expectation(statistic**2), -Raised(Expectation(statistic), 2)), "the shortcut formula")


def mean_of_a_listed_draw(goal: Goal) -> Working | None:
    """The mean of a function of one draw whose few values the model lists."""
    if (asked := function_and_mean(goal)) is None or (found := _listed(asked[0])) is None:
        return None
    (function, opening), (draw, outcomes), written, value = asked, found, goal.question.written, goal.result.value
    base, power = function.as_base_exp() if function.is_Pow and function.exp.is_Integer else (function, 1)
    shown = [substitute(base, {draw: x}) for x, _ in outcomes]
    shown = shown if power == 1 else [Raised(x, power) for x in shown]
    chances = [chance for _, chance in outcomes]
    total: Expr
    if len(set(chances)) == 1 and chances[1:]:
        total, reason = Over(Terms(*shown), len(shown)), "the values are equally likely"
    else:
        total, reason = Terms(*map(Factors, shown, chances)), "each value times its probability"
    return [*equations(written, *opening, (total, reason), (value, ""))] if goal.agrees(total, value) else None


def by_factorial_moments(goal: Goal) -> Working | None:
    """The mean of a quadratic in a binomial, Poisson or negative binomial draw, or its variance, through x(x − 1)."""
    quantity, written, value = goal.question.quantity, goal.question.written, goal.result.value
    if not isinstance(quantity, Expectation | Variance) or quantity.given is not None:
        return None
    if not (found := only_draw(quantity.statistic)) or type(found[1]) not in (
        f.Binomial,
        f.Poisson,
        f.NegativeBinomial,
    ):
        return None
    (draw, law), x = found, goal.letter("xkj", found[1])
    terms = coefficients(substitute(quantity.statistic, {draw: x}), x)
    if not goal.is_asked or terms is None or len(terms) > 3 or law.support()[1] in (1, 2):
        return None
    falling = Expectation(draw), Expectation(draw * (draw - 1))
    if isinstance(quantity, Variance):
        if quantity.statistic != draw:
            return None
        formula, reason = Terms(falling[1], falling[0], -Raised(falling[0], 2)), "the shortcut formula"
    else:
        constant, slope, curvature = (*terms, S.Zero)[:3]
        parts = ((curvature, falling[1]), (slope + curvature, falling[0]))
        formula, reason = added(*(times(c, moment) for c, moment in parts if c != 0), constant), "expectation is linear"
    chains = {moment: _falling_moment(law, order, x) for order, moment in enumerate(falling, 1) if formula.has(moment)}
    numbers = formula.xreplace({moment: lines[-1][0] for moment, lines in chains.items()})
    if not goal.agrees(numbers, value):
        return None
    steps: Working = [step for moment, lines in chains.items() for step in equations(moment, *lines)]
    return (
        steps
        if formula in chains
        else [*steps, *equations(written, (formula, reason), (numbers, "substituting"), (value, ""))]
    )


def _falling_moment(law: f.Family, order: int, x: Symbol) -> Lines:
    """The lines for E[X(X − 1)…] with `order` factors."""
    high, falling = law.support()[1], Mul(*(x - k for k in range(order)))
    rest: f.Family
    if isinstance(law, f.Poisson):
        factor, rest = law.args[0] ** order, law
    elif isinstance(law, f.NegativeBinomial):
        size, p = law.args
        factor, rest = Mul(*(size + k for k in range(order))) * ((1 - p) / p) ** order, law.of(size + order, p)
    else:
        factor, rest = (
            Mul(*(high - k for k in range(order))) * law.args[1] ** order,
            f.Binomial(high - order, law.args[1]),
        )
    return [
        (sum_over(Factors(falling, law.density(x)), x, 0, high), "the definition of expectation"),
        (
            Factors(factor, sum_over(rest.density(x - order), x, order, high)),
            say("cancelling {} against the factorial", falling),
        ),
        (factor, say("the masses of {} add up to 1", rest)),
    ]


def mean_by_a_like_law(goal: Goal) -> Working | None:
    """The mean of a hypergeometric draw, where x times a mass is a multiple of a like one."""
    if not goal.is_asked or (found := function_and_mean(goal)) is None or not (only := only_draw(found[0])):
        return None
    (draw, law), x, value = only, goal.letter("xkj", only[1]), goal.result.value
    if found[0] != draw or not isinstance(law, f.Hypergeometric):
        return None
    like, high = law.of(*(arg - 1 for arg in law.args)), law.args[2]
    inside = goal.domain.given(Whole(x), law.contains(x), x >= 1, *like.conditions())
    if not goal.agrees(x * law.density(x), value * like.density(x - 1), inside):
        return None
    lines: Lines = [
        (sum_over(Factors(x, law.density(x)), x, 0, high), "the definition of expectation"),
        (Factors(value, sum_over(like.density(x - 1), x, 1, high)), say("cancelling {} against a factorial", x)),
        (value, say("the masses of {} add up to 1", like)),
    ]
    return [*equations(goal.question.written, *lines)]


def of_a_reciprocal(goal: Goal) -> Working | None:
    """The mean of 1/(X + 1) for a binomial or Poisson draw, whose terms are the masses of a like law."""
    if (found := function_and_mean(goal)) is None or not (only := only_draw(found[0])):
        return None
    draw, law = only
    if found[0] != 1 / (draw + 1) or not isinstance(law, f.Poisson | f.Binomial):
        return None
    x, high = goal.letter("xyu", law), law.support()[1]
    wider = law if isinstance(law, f.Poisson) else f.Binomial(high + 1, law.args[1])
    closed = Over(Terms(1, -wider.density(S.Zero)), wider.mean)
    if not goal.agrees(closed, goal.result.value):
        return None
    lines: Lines = [
        (sum_over(Over(law.density(x), x + 1), x, 0, high), "the definition of expectation"),
        (Over(sum_over(wider.density(x + 1), x, 0, high), wider.mean), say("taking {} into the factorial", x + 1)),
        (closed, say("these are the masses of {}, less the one at 0", wider)),
    ]
    return [*equations(goal.question.written, *lines, (goal.result.value, ""))]


def of_a_count_without_its_zero(goal: Goal) -> Working | None:
    """The mean of a function of a count over its positive values, where the function is 0 at 0."""
    if (found := function_and_mean(goal)) is None or not (only := only_draw(found[0])):
        return None
    (draw, law), events = only, found[0].atoms(Indicator)
    if not law.discrete or law.support()[0] != 0 or len(events) != 1:
        return None
    (event,) = events
    function = found[0] / event
    if event.condition not in (draw > 0, draw >= 1) or function.has(Indicator) or function.subs(draw, 0) != 0:
        return None
    return goal.assembled(Expectation(function), say("the value {} = 0 adds nothing to the sum", draw))


def of_a_capped_count(goal: Goal) -> Working | None:
    """The mean of a function of a count that is constant from an early value on: a few terms, and the rest as one."""
    if (found := function_and_mean(goal)) is None or found[1] or not (only := only_draw(found[0])):
        return None
    (draw, law), x = only, goal.letter("xkj", only[1])
    low, function = law.support()[0], substitute(found[0], {draw: x})
    if not law.discrete or not low.is_Integer or getattr(law, "step", 1) != 1 or not function.has(Indicator, Min):
        return None
    for cap in range(low + 1, low + MAX_VALUES):
        if x not in free_names(last := goal.domain.given(Whole(x), x >= cap).refine(function)):
            break
    else:
        return None
    heights = {k: height for k in range(low, cap) if (height := substitute(function, {x: S(k)})) != 0}
    general = [Factors(height, Probability(Eq(draw, k))) for k, height in heights.items()]
    numbers = [Factors(height, tidy(law.density(S(k)), goal.domain)) for k, height in heights.items()]
    steps: Working = []
    if last != 0:
        steps.append(tail := goal.question.ask(Probability(draw >= cap)))
        general, numbers = [*general, Factors(last, Probability(draw >= cap))], [*numbers, Factors(last, tail.value)]
    if not goal.agrees(added(*numbers), goal.result.value):
        return None
    lines = (added(*general), "each value times its probability"), (added(*numbers), "from the mass function")
    return [*steps, *equations(goal.question.written, *lines, (goal.result.value, ""))]


def of_an_exponential(goal: Goal) -> Working | None:
    """The mean of exp(tX) or sˣ for a binomial draw, by the binomial theorem; for a normal one, completing a square."""
    if (found := function_and_mean(goal)) is None or is_random(found[0].as_base_exp()[0]):
        return None
    if not (only := only_draw(found[0])):
        return None
    (function, opening), (draw, law), value = found, only, goal.result.value
    base, power = function.as_base_exp()
    line, x = linear(power, draw), goal.letter("xyu", law)
    lines: Lines
    if line is None or line[0] != 0:
        return None
    t, term = line[1], Factors(base ** (line[1] * x), law.density(x))
    if type(law) is f.Binomial:
        n, p = law.args
        closed = Raised(Terms(1 - p, p * exp(t) if base is S.Exp1 else Factors(p, base**t)), n)
        lines = [(sum_over(term, x, 0, n), "the definition of expectation"), (closed, "the binomial theorem")]
    elif isinstance(law, f.Normal) and base is S.Exp1:
        closed, shifted = (
            exp(law.mean * t + law.variance * t**2 / 2),
            f.Normal.of(law.mean + law.variance * t, law.variance),
        )
        ends = x, S.NegativeInfinity, S.Infinity
        lines = [
            (bind(Integral, term, ends), "the definition of expectation"),
            (Factors(closed, bind(Integral, shifted.density(x), ends)), "completing the square"),
            (closed, say("the density of {} integrates to 1", shifted)),
        ]
    else:
        return None
    return [*equations(goal.question.written, *opening, *lines, (value, ""))] if goal.agrees(closed, value) else None


def of_a_truncated_normal(goal: Goal) -> Working | None:
    """The mean of a normal draw that is cut to an interval, since −φ is an antiderivative of zφ(z)."""
    quantity, value = goal.question.quantity, goal.result.value
    if (
        not isinstance(quantity, Expectation)
        or quantity.given is not None
        or not (found := only_draw(quantity.statistic))
    ):
        return None
    draw, law = found
    if draw != quantity.statistic or not isinstance(law, f.Truncated) or not isinstance(whole := law.args[0], f.Normal):
        return None
    z, spread = goal.letter("zuw"), tidy(sqrt(whole.variance), goal.domain)
    ends = [end if end.is_infinite else tidy((end - whole.mean) / spread, goal.domain) for end in law.support()]
    below = [S(int(bool(end > 0))) if end.is_infinite else StandardNormalCDF(end) for end in ends]
    density, chance = f.Normal.of(0, 1).density(z), added(below[1], -below[0])
    heights = [S.Zero if end.is_infinite else substitute(density, {z: end}) for end in ends]
    integral, worked = (
        added(whole.mean, times(spread, Over(top, chance)))
        for top in (bind(Integral, Factors(z, density), (z, *ends)), added(heights[0], -heights[1]))
    )
    if not goal.agrees(worked, value):
        return None
    how = say("the definition of expectation, for the standardised value {}", z)
    lines = (integral, how), (worked, say("{} is an antiderivative", -density)), (value, "")
    return [*equations(goal.question.written, *lines)]
