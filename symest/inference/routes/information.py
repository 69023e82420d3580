"""The Fisher information in one parameter, from the second derivative of the log-likelihood."""

from sympy import Derivative, Expr, Function

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import substitute
from symest.algebra.present.tidy import length
from symest.inference.likelihood.model.likelihood import LikelihoodRecord
from symest.inference.likelihood.model.terms import spread
from symest.model.context import Context
from symest.model.quantities import Expectation, Fisher, is_random
from symest.results.steps import Equation, Remark, equations, listing, say
from symest.results.unevaluated import Factors
from symest.sampling.routes import Goal, Working

MAX_LENGTH = 90
MAX_STATISTICS = 3


def by_the_second_derivative(goal: Goal) -> Working | None:
    """The log-likelihood, its two derivatives, and the mean of the second with each statistic's mean put in."""
    quantity, value = goal.question.quantity, goal.result.value
    if not isinstance(quantity, Fisher) or quantity.unknowns() != {name := quantity.target}:
        return None
    record = LikelihoodRecord(quantity, Context(goal.question.context.facts))
    if record.support or not isinstance(value, Expr):
        return None
    score = spread(differentiate(record.log, name))
    second = spread(differentiate(score, name))
    statistics = sorted(set(_statistics(second)), key=str)
    if length(second) > MAX_LENGTH or len(statistics) > MAX_STATISTICS:
        return None
    means = {statistic: goal.question.ask(Expectation(statistic)).value for statistic in statistics}
    if not goal.agrees(-substitute(second, means), value):
        return None
    ell = Function("ell")(name)
    known = listing((say("{} = {}", Expectation(statistic), mean) for statistic, mean in means.items()), " and ")
    mean = Expectation(-second) if statistics else -second
    return [
        Equation(ell, record.log, "the log-likelihood", role="definition"),
        Equation(Derivative(ell, name), score, "the score"),
        Equation(Derivative(ell, (name, 2)), second, "differentiating again"),
        Remark(
            say(
                "The support is free of {}, so the information is the mean of {}.",
                name,
                Factors(-1, Derivative(ell, (name, 2))),
            )
        ),
        *equations(
            goal.question.written,
            (mean, "" if statistics else "which is not random"),
            (value, say("since {}", known) if statistics else ""),
        ),
    ]


def _statistics(expr: Expr) -> list[Expr]:
    """The random parts that a formula is linear in."""
    if not is_random(expr):
        return []
    if expr.is_Add or (expr.is_Mul and sum(map(is_random, expr.args)) == 1):
        return [statistic for arg in expr.args for statistic in _statistics(arg)]
    return [expr]
