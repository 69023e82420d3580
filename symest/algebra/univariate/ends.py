"""The value or the limit of a formula at an end of a range."""

from sympy import Add, Dummy, Expr, S, Symbol, exp, log

from symest.algebra.asymptotics import limit_of
from symest.algebra.calculus.branching import Case, Fork
from symest.algebra.expr.binders import mentions, substitute
from symest.algebra.expr.data_sums import MAX_WRITTEN, count_rows, settled
from symest.algebra.expr.writing import write_out
from symest.algebra.numeric.numbers import sign_of
from symest.algebra.signs.domain import Domain
from symest.errors import Undecided


def is_singular(expr: Expr) -> bool:
    """Whether any part of `expr` is infinite or undefined.

    >>> is_singular(log(0) + p), is_singular(1 / p)
    (True, False)
    """
    return expr.has(S.NaN, S.ComplexInfinity, S.Infinity, S.NegativeInfinity)


def value_at(expr: Expr, name: Symbol, point: Expr, side: int) -> Expr:
    """The value at `point`, or where it has none, the limit from above (side 1) or from below (side -1).

    >>> value_at(p * log(p) + 2, p, S.Zero, 1), value_at(p / (1 + p), p, S.Infinity, -1)
    (2, 1)
    """
    if not point.is_infinite:
        if count_rows(expr) <= MAX_WRITTEN:
            expr = write_out(expr)
        value = settled(substitute(expr, {name: point}))
        if not is_singular(value):
            return value
        if (infinite := _logarithm_of_zero(expr, name, point)) is not None:
            return infinite
    return _limit(expr, name, point, side)


def _logarithm_of_zero(expr: Expr, name: Symbol, point: Expr) -> Expr | None:
    """The limit when all that is singular are multiples of log(0), and they agree in sign."""
    signs = set()
    for term in Add.make_args(expr):
        if is_singular(substitute(term, {name: point})):
            times, rest = term.as_coeff_Mul()
            vanishes = isinstance(rest, log) and substitute(rest.args[0], {name: point}) == 0
            signs.add(sign_of(times) if vanishes else 0)
    return S.NegativeInfinity if signs == {1} else S.Infinity if signs == {-1} else None


def _limit(expr: Expr, name: Symbol, point: Expr, side: int) -> Expr:
    if count_rows(expr) > MAX_WRITTEN:
        raise Undecided(f"the limit as {name} approaches {point} is not known for so many different values")
    far = Dummy("far")
    # A logarithm of a logarithm becomes a plain one at an exponential pace.
    expr = write_out(expr)
    pace = (
        exp(far)
        if any(mentions(inner, [name]) for node in expr.atoms(log) for inner in node.args[0].atoms(log))
        else far
    )
    moved = substitute(expr, {name: -side * pace if point.is_infinite else point + side / pace})
    try:
        return limit_of(moved, far, Case(Domain([far > 0])))
    except Fork:
        raise Undecided(f"the limit as {name} approaches {point} depends on the other parameters") from None
