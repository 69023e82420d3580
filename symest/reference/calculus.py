"""Derivatives and integrals of an expression that is written out on an instance."""

from functools import cache
from itertools import count
from typing import TYPE_CHECKING

from sympy import Basic, Derivative, Dummy, Expr, Indexed, Integral, MatrixBase, S, Symbol, exp, log

from symest.algebra.expr.binders import free_names, outermost
from symest.model.quantities import Quantity
from symest.model.variables import Variable, label_of
from symest.reference.arithmetic import OutOfReach, product, real, total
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
    moving = _unused_variable(bound)
    moved = (*bound.get(label, ()), (position, moving)) if position else moving
    value = evaluator.value(body, {**bound, label: moved})
    return real(_slope(value, moving, evaluator.instance.constants.settle(here)))


def _unused_variable(bound: "Bound") -> Dummy:
    """A variable that no enclosing derivative or integral moves. SymPy remembers its work on those that recur."""
    pairs = (value if isinstance(value, tuple) else [((), value)] for value in bound.values())
    taken = {name for listed in pairs for _, value in listed for name in value.free_symbols}
    return next(variable for variable in map(_variable, count()) if variable not in taken)


@cache
def _variable(number: int) -> Dummy:
    return Dummy(f"t{number}", real=True)


def _slope(value: Expr, moving: Dummy, here: Expr) -> Expr:
    """The derivative at `here`. Each part is taken there at once, since SymPy is slow to write out a derivative."""
    if isinstance(value, MatrixBase):
        return value.applyfunc(lambda entry: _slope(entry, moving, here))
    if moving not in value.free_symbols:
        return S.Zero
    if value.is_Symbol:
        return S.One
    point = {moving: here}
    if not (value.is_Add or value.is_Mul or (value.is_Pow and value.exp.is_Rational) or isinstance(value, exp | log)):
        return value.diff(moving).xreplace(point)
    slopes = [_slope(arg, moving, here) for arg in value.args]
    if value.is_Add:
        return total(slopes)
    args = [arg.xreplace(point) for arg in value.args]
    if value.is_Mul:
        return total([product([slope, *args[:k], *args[k + 1 :]]) for k, slope in enumerate(slopes)])
    if value.is_Pow:
        return product([slopes[0], args[1], args[0] ** (args[1] - 1)])
    return product([slopes[0], exp(args[0]) if isinstance(value, exp) else 1 / args[0]])


def integral(evaluator: "Evaluator", node: Integral, bound: "Bound") -> Expr:
    """Only a polynomial, over a finite range."""
    body, (variable, *limits) = outermost(node)
    ends = [evaluator.value(end, bound) for end in limits]
    if len(ends) != 2 or any(end.is_infinite for end in ends) or body.has(Quantity):
        raise OutOfReach("an improper integral")
    moving = _unused_variable(bound)
    terms = polynomial(evaluator.value(body, {**bound, variable: moving}), {moving}, evaluator.instance.spend)
    raised = {dict(monomial).get(moving, 0) + 1: coefficient for monomial, coefficient in terms.items()}
    return total([coefficient * (ends[1] ** r - ends[0] ** r) / r for r, coefficient in raised.items()])
