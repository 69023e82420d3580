"""Quantiles by the textbook's routes: from tables, or from the distribution function."""

from dataclasses import replace
from itertools import starmap

from sympy import And, Expr, Function, Le, Or, Piecewise, Rational, S, exp, log, sqrt

from symest.algebra.expr.binders import substitute
from symest.algebra.expr.reductions import Maximum, Minimum
from symest.algebra.numeric.distributions import NormalQuantile, StandardQuantile
from symest.algebra.numeric.enclosures import Enclosed
from symest.algebra.numeric.numbers import as_typed
from symest.algebra.present.tidy import tidy
from symest.model import families as f
from symest.model.quantities import Probability
from symest.model.quantities.quantiles import Quantile
from symest.model.variables import variable_of
from symest.results.steps import Equation, Remark, approximately, equations, say
from symest.results.unevaluated import Factors, Raised, Terms
from symest.sampling.routes.events import law_of_statistic, root_of
from symest.sampling.routes.route import Goal, Working, only_draw
from symest.sampling.worked_integrals import worked_integral

LEAST_TABLED = Rational(1, 2000)  # the smallest tail in the usual tables


def quantile_from_tables(goal: Goal) -> Working | None:
    """The quantile of a statistic whose law is a standard one, or is one after a change of origin and scale."""
    quantity, written, value = goal.question.quantity, goal.question.written, goal.result.value
    if not isinstance(quantity, Quantile) or len(points := value.atoms(StandardQuantile)) != 1:
        return None
    (law, steps), (point,) = law_of_statistic(written.statistic, goal), points
    if law is None:
        return None
    is_far_out = quantity.order.is_Rational and min(quantity.order, 1 - quantity.order) < LEAST_TABLED
    source = "by computer" if is_far_out else "from tables"
    if value == point:
        reason = say("the point of {} with probability {} below it, {}", law, as_typed(quantity.order), source)
        return [*steps, Equation(written, value, reason)]
    formula: Expr
    if isinstance(law, f.Normal):
        formula, reason = (
            Terms(law.mean, Factors(point, root_of(law.variance, tidy(sqrt(law.variance), goal.domain)))),
            say("the mean plus {} standard deviations", point),
        )
    elif isinstance(law, f.Gamma):
        formula, reason = (
            Factors(1 / (2 * law.args[1]), point),
            say("{} has a chi-squared law", 2 * law.args[1] * written.statistic),
        )
    else:
        return None
    if not goal.agrees(formula, value):
        return None
    if point.is_number:
        reason = say("{}; {}, {}", reason, source, approximately(point, point))
    return [*steps, *equations(written, (formula, reason), *([] if goal.is_asked else [(value, "")]))]


def quantile_of_a_lognormal(goal: Goal) -> Working | None:
    """The exponential of the quantile of its logarithm, which is normal."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Quantile) or not (found := only_draw(quantity.statistic)):
        return None
    if found[0] != quantity.statistic or not isinstance(found[1], f.LogNormal):
        return None
    normal, point = f.Normal.of(*found[1].args), NormalQuantile(quantity.order)
    logged = normal.mean + tidy(sqrt(normal.variance), goal.domain) * point
    if not goal.agrees(exp(logged), goal.result.value):
        return None
    words = "{} has the law {}, whose quantile of order {} is {}."
    remark = Remark(say(words, log(written.statistic), normal, as_typed(quantity.order), logged))
    return [remark, Equation(written, goal.result.value, "the exponential function is increasing")]


def quantile_of_a_draw(goal: Goal) -> Working | None:
    """The distribution function of a continuous draw, set equal to the order."""
    quantity, written, value = goal.question.quantity, goal.question.written, goal.result.value
    if not isinstance(quantity, Quantile) or not (found := only_draw(quantity.statistic)):
        return None
    (draw, law), order = found, quantity.order
    if draw != quantity.statistic or law.discrete:
        return None
    if value.has(StandardQuantile):
        return None
    t, x, (low, high) = goal.letter("tcq"), goal.letter("xyu"), law.support()
    inside = And(*(c for c, end in ((t > low, low), (t < high, high)) if not end.is_infinite))
    *lines, (cdf, reason) = worked_integral(
        law.density(x), x, low, t, "integrating the density", goal.domain.given(inside)
    )
    if isinstance(cdf := tidy(cdf, goal.domain.given(inside)), Piecewise) and cdf.has(Or):
        return None
    chain = equations(Probability(Le(written.statistic, t)), *lines, (cdf, reason))
    return [
        *([Remark(say("For {},", inside))] if inside is not S.true else []),
        *(replace(line, role="supposition") for line in chain),
        Equation(cdf, as_typed(order), "at the quantile", role="supposition"),
        Equation(written, value, say("solving for {}{}", t, ", numerically" if value.has(Enclosed) else "")),
    ]


def quantile_of_an_extreme(goal: Goal) -> Working | None:
    """A power of one draw's distribution function, set equal to the order."""
    quantity, written, value = goal.question.quantity, goal.question.written, goal.result.value
    if not isinstance(quantity, Quantile) or not isinstance(extreme := quantity.statistic, Maximum | Minimum):
        return None
    draw, n, t = substitute(extreme.term, {extreme.index: S.One}), extreme.size, goal.letter("tcq")
    if not (found := only_draw(draw)) or found[0] != draw or found[1].discrete or not variable_of(draw).iid:
        return None
    if (cdf := found[1].cdf(t)) is None:
        return None
    below, order = Function("F")(t), as_typed(quantity.order)
    power: Expr = Raised(below, n)
    level: Expr = Raised(order, 1 / n)
    if isinstance(extreme, Minimum):
        power, level = Terms(1, -Raised(Terms(1, -below), n)), Terms(1, -Raised(Terms(1, -order), 1 / n))
    exact = quantity.order ** (1 / n) if isinstance(extreme, Maximum) else 1 - (1 - quantity.order) ** (1 / n)
    if not goal.agrees(substitute(cdf, {t: value}), exact):
        return None
    chance = Probability(Le(written.statistic, t, evaluate=False))
    return [
        Remark(
            say("One draw has the distribution function {} = {}. By independence, {} = {}.", below, cdf, chance, power)
        ),
        Equation(cdf, level, say("setting that equal to {}", order), role="supposition"),
        Equation(written, value, say("solving for {}", t)),
    ]


def quantile_of_a_count(goal: Goal) -> Working | None:
    """The distribution function of a discrete draw on either side of the order."""
    quantity, written, value = goal.question.quantity, goal.question.written, goal.result.value
    if not isinstance(quantity, Quantile) or not (found := only_draw(quantity.statistic)) or not value.is_Integer:
        return None
    if found[0] != quantity.statistic or not found[1].discrete:
        return None
    chances = [Probability(Le(written.statistic, point, evaluate=False)) for point in (value - 1, value)]
    numbers = [goal.question.ask(chance).value for chance in chances]
    order = quantity.order
    if not all(number.is_number for number in numbers) or not goal.domain.holds(
        (numbers[0] < order) & (order <= numbers[1])
    ):
        return None
    below, reached = starmap(approximately, zip(chances, numbers, strict=True))
    return [
        Remark(say("Adding up the masses gives {} and {}.", below, reached)),
        Equation(written, value, say("the first value at which the distribution function reaches {}", as_typed(order))),
    ]
