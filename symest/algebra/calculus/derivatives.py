"""Derivatives that are safe through sums and products of symbolic length."""

from functools import lru_cache

from sympy import (
    Abs,
    Add,
    And,
    Basic,
    Derivative,
    Dummy,
    Eq,
    Expr,
    Function,
    Indexed,
    Integral,
    Mul,
    Ne,
    Or,
    Piecewise,
    Product,
    S,
    Sum,
    Symbol,
    binomial,
    ceiling,
    default_sort_key,
    exp,
    factorial,
    floor,
    log,
    polygamma,
    sign,
)
from sympy.core.function import AppliedUndef, ArgumentIndexError
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import bind, free_names, fresh_index, outermost, substitute
from symest.algebra.expr.conditions import Indicator
from symest.errors import Undecided


def differentiate(expr: Expr, by: Expr) -> Expr:
    """The derivative by a symbol, a term x[k], or a function of one symbol such as sigma**2, wherever it exists.

    A label is constant whatever it holds. What jumps or has no rule raises Undecided.

    >>> differentiate(log(sigma) + mu / sigma**2, sigma**2)
    -mu/sigma**4 + 1/(2*sigma**2)
    """
    if by.is_Symbol or isinstance(by, Indexed):
        return _derivative(expr, by)
    if len(free_names(by)) != 1:
        raise Undecided(f"cannot differentiate with respect to {by}")
    (name,) = free_names(by)
    slope = _derivative(by, name)
    return Add(*(term / slope for term in Add.make_args(_derivative(expr, name))))


@lru_cache(maxsize=1 << 12)
def _derivative(expr: Expr, by: Expr) -> Expr:
    if expr == by:
        return S.One
    if not _depends(expr, by):
        return S.Zero
    if expr.is_Add:
        return Add(*(_derivative(term, by) for term in expr.args))
    if expr.is_Mul and expr.is_commutative:
        parts = expr.args
        varying = ((k, part) for k, part in enumerate(parts) if _depends(part, by))
        return Add(*(Mul(*parts[:k], _derivative(part, by), *parts[k + 1 :]) for k, part in varying))
    if expr.is_Pow:
        return _of_power(expr, by)
    return _of_call(expr, by)


def _of_call(expr: Expr, by: Expr) -> Expr:
    """The derivative of anything but a sum, a product or a power of a few terms."""
    if isinstance(expr, log):
        return _logarithmic(expr.args[0], by)
    if isinstance(expr, Indexed) and isinstance(by, Indexed):
        return Indicator(And(*map(Eq, expr.indices, by.indices)))
    if isinstance(expr, Sum | Product | Integral) and len(expr.args[-1]) == 3:
        return _of_binder(expr, by)
    if isinstance(expr, Piecewise) and not any(_depends(condition, by) for _, condition in expr.args):
        return Piecewise(*((_derivative(value, by), condition) for value, condition in expr.args))
    if isinstance(expr, Derivative) and _is_unknown_function_of(expr.expr, by):
        return Derivative(expr.expr, *sorted((*expr.variables, by), key=default_sort_key), evaluate=False)
    if isinstance(expr, Derivative) and (named := named_derivative(expr)) != expr:
        return _derivative(named, by)
    if isinstance(expr, Function) and not isinstance(expr, Piecewise | floor | ceiling | sign):
        inner = [(k, _derivative(arg, by)) for k, arg in enumerate(expr.args) if _depends(arg, by)]
        return Add(*(_partial(expr, k) * slope for k, slope in inner))
    raise Undecided(f"{expr} has no derivative rule in {by}")


def _is_unknown_function_of(call: Expr, by: Expr) -> bool:
    """Whether `by` is one whole argument of an unknown function, and is in no other."""
    return isinstance(call, AppliedUndef) and [arg for arg in call.args if _depends(arg, by)] == [by]


def _depends(expr: Expr, by: Expr) -> bool:
    return (by.base.label if isinstance(by, Indexed) else by) in free_names(expr)


def _logarithmic(expr: Expr, by: Expr) -> Expr:
    """f'/f, factor by factor, which holds whatever their signs."""
    if not _depends(expr, by):
        return S.Zero
    if expr.is_Mul:
        return Add(*(_logarithmic(factor, by) for factor in expr.args))
    if expr.is_Pow or isinstance(expr, exp):
        slope = _derivative(expr.exp, by)
        return expr.exp * _logarithmic(expr.base, by) + (slope * log(expr.base) if slope != 0 else 0)
    if isinstance(expr, Product):
        body, (index, *ends) = outermost(expr)
        if index not in free_names(by) and not any(_depends(end, by) for end in ends):
            return _total(_logarithmic(body, by), index, *ends)
    return _derivative(expr, by) / expr


def _of_power(expr: Expr, by: Expr) -> Expr:
    base, exponent = expr.args
    through_base = exponent * base ** (exponent - 1) * _derivative(base, by) if _depends(base, by) else S.Zero
    through_exponent = expr * log(base) * _derivative(exponent, by) if _depends(exponent, by) else S.Zero
    return through_base + through_exponent


def named_derivative(node: Basic) -> Basic:
    """A derivative of an unknown function as a function of its own, which can take any argument."""
    if not isinstance(node, Derivative) or not all(_is_unknown_function_of(node.expr, by) for by in node.variables):
        return node
    return _with_places(node.expr, [node.expr.args.index(by) for by in node.variables])


def _with_places(call: AppliedUndef, places: list[int]) -> Expr:
    """The derivative by the arguments in these places. Its `origin` has the function and all the places so far."""
    function, earlier = getattr(call, "origin", (call.func, ()))
    orders = tuple(sorted((*earlier, *places)))
    marks = "'" * len(orders) if len(call.args) == 1 else "'" + "".join(str(place + 1) for place in orders)
    return Function(function.name + marks, nargs=len(call.args), origin=(function, orders))(*call.args)


def _partial(call: Function, place: int) -> Expr:
    argument = call.args[place]
    if isinstance(call, AppliedUndef) and not (
        isinstance(argument, Symbol | Indexed) and _is_unknown_function_of(call, argument)
    ):
        return _with_places(call, [place])
    if isinstance(call, Abs):
        return sign(call.args[0])
    if isinstance(call, factorial):
        return call * polygamma(0, call.args[0] + 1)
    if isinstance(call, binomial):
        top, bottom = call.args
        rest = polygamma(0, top - bottom + 1)
        return call * (rest - polygamma(0, bottom + 1) if place else polygamma(0, top + 1) - rest)
    blanks = [Dummy() if not arg.is_number else arg for arg in call.args]
    try:
        slope = call.func(*blanks).fdiff(place + 1)
    except ArgumentIndexError:
        slope = None
    if slope is None or (slope.has(Derivative) and not isinstance(call, AppliedUndef)):
        raise Undecided(f"{call} has no derivative rule")
    return substitute(slope, dict(zip(blanks, call.args, strict=True)))


def _of_binder(expr: Expr, by: Expr) -> Expr:
    body, (index, low, high) = outermost(expr)
    if index in free_names(by):
        fresh = fresh_index(expr, by)
        body, index = substitute(body, {index: fresh}), fresh
    slope = _derivative(body, by)
    moving = [(end, side) for end, side in ((high, 1), (low, -1)) if _depends(end, by)]
    if isinstance(expr, Integral):
        ends = Add(*(side * substitute(body, {index: end}) * _derivative(end, by) for end, side in moving))
        return ends + (bind(Integral, slope, (index, low, high)) if slope != 0 else 0)
    if moving:
        raise Undecided(f"the number of terms depends on {by}")
    if isinstance(expr, Product):
        return _of_product(body, (index, low, high), by)
    return _total(slope, index, low, high)


def _of_product(body: Expr, limits: tuple[Expr, Expr, Expr], by: Expr) -> Expr:
    """The product times the sum of f'/f. Where a polynomial factor is 0, it is the sum of f' times the other terms."""
    index, low, high = limits
    common = Mul(*(factor for factor in Mul.make_args(body) if index not in free_names(factor)))
    if _depends(common, by) and low == 1 and high.is_Symbol:
        return _derivative(common**high * bind(Product, body / common, limits), by)
    whole, slope = bind(Product, body, limits), _derivative(body, by)
    usual = whole * _total(slope / body, *limits)
    powers = (factor.as_base_exp() for factor in Mul.make_args(body) if _depends(factor, by))
    polynomials = [base for base, power in powers if power.is_Integer and power > 0 and not base.is_Function]
    if not polynomials:
        return usual
    other = fresh_index(whole, by)
    term = substitute(body, {index: other})
    others = bind(Product, Piecewise((1, Eq(other, index)), (term, True)), (other, low, high))
    vanishing = Mul(*polynomials)
    if isinstance(by, Indexed) and {node.indices for node in body.atoms(Indexed) if _depends(node, by)} == {(index,)}:
        vanishing = substitute(vanishing, {index: by.indices[0]})
    elif index in free_names(vanishing):
        vanishing = bind(Product, vanishing, limits)
    return Piecewise((usual, Ne(vanishing, 0, evaluate=False)), (_total(slope * others, *limits), True), evaluate=False)


def without_a_kink(derivative: Expr) -> list[Boolean]:
    """The conditions under which each sign(u) that came from |u| leaves no jump in a derivative.

    >>> without_a_kink(differentiate(Abs(mu - 1), mu))
    [Ne(mu - 1, 0)]
    """
    conditions = []
    for node in sorted(derivative.atoms(sign), key=default_sort_key):
        if free_names(node) <= free_names(derivative):
            jump = substitute(derivative, {node: S.One}) - substitute(derivative, {node: S.NegativeOne})
            conditions.append(Or(Ne(node.args[0], 0, evaluate=False), Eq(jump, 0)))
    return conditions


def _total(term: Expr, index: Expr, low: Expr, high: Expr) -> Expr:
    return S.Zero if term == 0 else bind(Sum, term, (index, low, high))
