"""Derivatives of moments by a constant that is written in their statistics, and moves no law."""

from sympy import Add, Basic, Derivative, Dummy, Expr, Symbol, exp

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.matrices.nodes import has_matrices
from symest.errors import Undecided
from symest.model.quantities import Covariance, Expectation, Quantity, Variance
from symest.model.variables import variables_in


def under_moments(node: Basic) -> Basic:
    """A derivative carried out under each moment. Any other node, or one where that is unsafe, comes back as it is."""
    if not isinstance(node, Derivative) or not node.has(Quantity) or has_matrices(node):
        return node
    if any(variable.law is not None for variable in variables_in(node)):
        return node
    value = node.expr
    try:
        for by in node.variables:
            value = _derivative(value, by)
    except Undecided:
        return node
    return value


def _derivative(expr: Expr, by: Symbol) -> Expr:
    moments = expr.atoms(Quantity)
    outer = [each for each in moments if not any(other != each and other.has(each) for other in moments)]
    if not all(free_names(each) <= free_names(expr) for each in outer):
        raise Undecided("a moment stands under a sum")
    blanks = {each: Dummy() for each in outer}
    plain = substitute(expr, blanks)
    through = (differentiate(plain, blank) * _of_moment(each, by) for each, blank in blanks.items())
    return substitute(Add(differentiate(plain, by), *through), {blank: each for each, blank in blanks.items()})


def _of_moment(moment: Quantity, by: Symbol) -> Expr:
    """Polynomials and generating functions are smooth enough, wherever their moments exist."""
    if not isinstance(moment, Expectation | Variance | Covariance):
        raise Undecided("only a moment is differentiated")
    statistics, rest = moment.args[: moment.arity], moment.args[moment.arity :]
    without_exponentials = (each.replace(exp, lambda _: Dummy()) for each in statistics)
    if any(by in free_names(each) for each in rest) or not all(e.is_polynomial(by) for e in without_exponentials):
        raise Undecided("this moment may not be smooth")
    first, last = statistics[0], statistics[-1]
    if isinstance(moment, Expectation):
        return Expectation(_derivative(first, by), *rest)
    return Covariance(_derivative(first, by), last, *rest) + Covariance(first, _derivative(last, by), *rest)
