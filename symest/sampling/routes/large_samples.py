"""The delta method for a function of one sample mean."""

from sympy import Derivative, Function, Sum

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import free_names, outermost, substitute
from symest.algebra.present.tidy import tidy
from symest.model.quantities import AsymptoticVar, Expectation, Variance, has_quantity, is_random
from symest.model.variables import variables_in
from symest.results.steps import Equation, Remark, equations, say
from symest.results.unevaluated import Factors, Raised
from symest.sampling.routes.route import Goal, Working


def delta_method(goal: Goal) -> Working | None:
    """The central limit theorem for the mean, and then the squared slope of the function at its limit."""
    quantity, written, value = goal.question.quantity, goal.question.written, goal.result.value
    if not isinstance(quantity, AsymptoticVar) or has_quantity(statistic := quantity.statistic):
        return None
    totals, samples = statistic.atoms(Sum), list(variables_in(statistic))
    if len(totals) != 1 or len(samples) != 1 or not samples[0].iid:
        return None
    (total,), n, u = totals, samples[0].size, goal.letter("uxt")
    body, (index, low, high) = outermost(total)
    term = substitute(body, {index: low})
    function = tidy(substitute(statistic, {total: n * u}), goal.domain)
    if (low, high) != (1, n) or is_random(function) or free_names(function) & free_names(n):
        return None
    mean, variance = goal.question.ask(Expectation(term)), goal.question.ask(Variance(term))
    derivative = differentiate(function, u)
    slope = tidy(substitute(derivative, {u: mean.value}), goal.domain)
    if not goal.agrees(slope**2 * variance.value, value):
        return None
    limit = "By the central limit theorem, {} is nearly normal in large samples, with mean {} and variance {}."
    steps: Working = [mean, variance, Remark(say(limit, total / n, mean.value, variance.value / n))]
    if derivative == 1:
        return [*steps, Equation(written, value, say("{} times that variance", n))]
    g = Function(goal.letter("ghf").name)(u)
    how = say("the delta method: the squared slope at {} = {}, times the variance of one term", u, mean.value)
    return [
        *steps,
        Equation(g, function, say("the statistic, as a function of {}", total / n), role="definition"),
        Equation(Derivative(g, u), derivative, "differentiating"),
        *equations(written, (Factors(Raised(slope, 2), variance.value), how), (value, "")),
    ]
