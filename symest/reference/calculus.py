"""Derivatives and integrals of an expression that is written out on an instance."""

from typing import TYPE_CHECKING

from sympy import Basic, Derivative, Dummy, Expr, Indexed, Integral, Symbol

from symest.algebra.expr.binders import free_names, outermost
from symest.model.quantities import Quantity
from symest.model.variables import Variable, label_of
from symest.reference.arithmetic import OutOfReach, real, total
from symest.reference.polynomials import polynomial

if TYPE_CHECKING:
    from symest.reference.evaluator import Bound, Evaluator


def derivative(evaluator: "Evaluator", node: Derivative, bound: "Bound") -> Expr:
    *inner, (by, order) = node.args[1:]
    if not order.is_Integer:
        raise OutOfReach("a derivative of symbolic order")
    rest = [*inner, *([(by, order - 1)] if order > 1 else [])]
    body = (
        Expr.__new__(Derivative, node.args[0], *(node.args[1].func(*pair) for pair in rest)) if rest else node.args[0]
    )
    if isinstance(by, Indexed):
        return partial(evaluator, body, label_of(by), tuple(evaluator.integer(k, bound) for k in by.indices), bound)
    names = free_names(by)
    if len(names) != 1:
        raise OutOfReach("a derivative by a function of several names")
    # The chain rule gives the derivative by sigma^2.
    (name,) = names
    slope, rate = (partial(evaluator, part, name, (), bound) for part in (body, by))
    return real(slope / rate)


def partial(evaluator: "Evaluator", body: Basic, label: Symbol, position: tuple[int, ...], bound: "Bound") -> Expr:
    """The derivative of `body` by a name, or by one of its terms."""
    if isinstance(label, Variable) or body.has(Quantity) or evaluator.instance.tied(label, body):
        raise OutOfReach("the variable may move more than is written")
    if label not in free_names(body) and free_names(body):
        raise OutOfReach("a derivative of names that may depend on the variable")
    evaluator.value(body, bound)
    here = evaluator.term(label, position, bound) if position else evaluator.value(label, bound)
    moving = Dummy("t", real=True)
    moved = (*bound.get(label, ()), (position, moving)) if position else moving
    slope = evaluator.value(body, {**bound, label: moved}).diff(moving)
    return real(slope.xreplace({moving: evaluator.instance.constants.settle(here)}))


def integral(evaluator: "Evaluator", node: Integral, bound: "Bound") -> Expr:
    """Only a polynomial, over a finite range."""
    body, (variable, *limits) = outermost(node)
    ends = [evaluator.value(end, bound) for end in limits]
    if len(ends) != 2 or any(end.is_infinite for end in ends) or body.has(Quantity):
        raise OutOfReach("an improper integral")
    moving = Dummy("t", real=True)
    terms = polynomial(evaluator.value(body, {**bound, variable: moving}), {moving}, evaluator.instance.spend)
    raised = {dict(monomial).get(moving, 0) + 1: coefficient for monomial, coefficient in terms.items()}
    return total([coefficient * (ends[1] ** r - ends[0] ** r) / r for r, coefficient in raised.items()])
