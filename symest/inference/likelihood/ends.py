"""The value or the limit of a formula at an end of a range."""

from sympy import Add, Dummy, Expr, Limit, S, Symbol, log
from sympy.core.function import PoleError

from symest.algebra.binders import free_names, substitute
from symest.algebra.enclosures import enclose
from symest.algebra.numbers import ball, sign_of
from symest.algebra.writing import write_out
from symest.errors import Undecided
from symest.inference.likelihood.terms import MOST_WRITTEN, count_rows, settled

CHECKING_BITS = 2048


def is_singular(expr: Expr) -> bool:
    return expr.has(S.NaN, S.ComplexInfinity, S.Infinity, S.NegativeInfinity)


def value_at(expr: Expr, name: Symbol, point: Expr, side: int) -> Expr:
    """The value at `point`, or where it has none, the limit from above (side 1) or from below (side -1)."""
    if not point.is_infinite:
        if count_rows(expr) <= MOST_WRITTEN:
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
    return -signs.pop() * S.Infinity if signs in ({1}, {-1}) else None


def _limit(expr: Expr, name: Symbol, point: Expr, side: int) -> Expr:
    """SymPy's limit is a candidate, and is kept only if certified values are seen to approach it."""
    failure = Undecided(f"the likelihood has no known limit as {name} approaches {point}")
    if count_rows(expr) > MOST_WRITTEN or free_names(expr := write_out(expr)) - {name} or not point.is_number:
        raise failure
    far = Dummy("far", positive=True)
    moved = substitute(expr, {name: -side * far if point.is_infinite else point + side / far})
    try:
        limit = Limit(moved, far, S.Infinity).doit()
    except (PoleError, NotImplementedError, ValueError, RecursionError):
        raise failure from None
    near, nearer = (enclose([moved], {far: ball(S(2) ** power)}, CHECKING_BITS)[0] for power in (40, 160))
    if limit in (S.Infinity, S.NegativeInfinity):
        if (nearer - near) * (1 if limit is S.Infinity else -1) > 1e-3:
            return limit
    elif limit.is_number and limit.is_real:
        exact = ball(limit, CHECKING_BITS)
        if abs(nearer - exact) < abs(near - exact) / 2 + 1e-30:
            return limit
    raise failure
