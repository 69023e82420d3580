"""The best constant, where the risk is a quadratic in it."""

from sympy import Derivative, Expr, Function, S

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import substitute
from symest.algebra.polynomials.coefficients import coefficients
from symest.algebra.present.tidy import tidy
from symest.model.quantities import Argmin
from symest.results.steps import Equation, Remark, say
from symest.results.unevaluated import Factors, Terms
from symest.sampling.routes.route import Goal, Working


def vertex_of_a_quadratic(goal: Goal) -> Working | None:
    """The derivative is set to 0, and the second derivative shows that this is the minimum."""
    quantity, value = goal.question.quantity, goal.result.value
    if not isinstance(quantity, Argmin) or not isinstance(value, Expr) or not quantity.variable.is_Symbol:
        return None
    objective, name = quantity.args[0], quantity.variable
    terms = coefficients(objective, name)
    if terms is None or len(terms) != 3:
        return None
    slope, curvature = tidy(terms[1], goal.domain), tidy(2 * terms[2], goal.domain)
    if not goal.domain.is_positive(curvature):
        return None
    if not goal.agrees(substitute(differentiate(objective, name), {name: value}), S.Zero):
        return None
    function = Function(goal.letter("fgh").name)(name)
    derivative = Terms(Factors(curvature, name), slope) if slope != 0 else Factors(curvature, name)
    return [
        Equation(function, objective, "what is to be minimised", role="definition"),
        Equation(Derivative(function, name), derivative, "differentiating, and collecting terms"),
        Remark(say("The coefficient of {} is positive, so the derivative rises through 0 once, at the minimum.", name)),
        Equation(goal.question.written, value, "setting the derivative to 0"),
    ]
