"""Arguments that look at the likelihood itself: its factorisation, and where it only rises or falls."""

from sympy import And, Expr, Function, Mul, Piecewise, Tuple

from symest.algebra.calculus import differentiate
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.reductions import Maximum, Minimum
from symest.inference.likelihood.model.likelihood import LikelihoodRecord
from symest.inference.sufficiency import factorise, why_minimal
from symest.model.quantities import MLE, Estimation, Likelihood, Sufficient
from symest.results.steps import Equation, Remark, say
from symest.sampling.routes import Goal, Working


def likelihood_factors(goal: Goal) -> list[Expr]:
    """The factors of the likelihood of the question's samples, with its indicators."""
    quantity: Estimation = goal.question.quantity
    value = goal.question.ask(Likelihood(quantity.args[0], Tuple(), quantity.args[2])).value
    if isinstance(value, Piecewise) and [formula for formula, _ in value.args[1:]] == [0]:
        value = value.args[0][0] * Indicator(value.args[0][1])
    return list(Mul.make_args(value))


def factorisation(goal: Goal) -> Working | None:
    """The likelihood as g(T, θ) h(x), and then the ratio for two samples, which shows that T is minimal."""
    if not isinstance(goal.question.quantity, Sufficient):
        return None
    found = factorise(goal.question)
    if found.statistic != goal.result.value or found.free.others:
        return None
    return [*found.steps(), Remark(why_minimal(found))]


def monotone_likelihood(goal: Goal) -> Working | None:
    """The estimate of a parameter in which the likelihood only falls or only rises. Nothing is differentiated."""
    quantity, value = goal.question.quantity, goal.result.value
    if not isinstance(quantity, MLE) or quantity.unknowns() != {name := quantity.target}:
        return None
    if not value.has(Maximum, Minimum) or goal.result.conditions or value.has(Piecewise):
        return None
    record = LikelihoodRecord(quantity, goal.question.context)
    direction = record.domain.sign(differentiate(record.log, name))
    if not direction or not record.support or record.is_observed:
        return None
    formula = Mul(*(factor for factor in likelihood_factors(goal) if not isinstance(factor, Indicator)))
    trend, end = ("falls", "least") if direction < 0 else ("rises", "greatest")
    return [
        Remark(say("The likelihood is 0 unless {}. Where it is positive,", And(*record.support))),
        Equation(Function("L")(name), record.domain.refine(formula), record.why_a_product, role="supposition"),
        Remark(say("This {} as {} grows, so it is greatest at the {} {} that is allowed.", trend, name, end, name)),
        Equation(goal.question.written, value, say("the {} allowed value", end)),
    ]
