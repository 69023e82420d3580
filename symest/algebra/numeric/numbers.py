"""Certified numbers: a closed form as a ball that surely holds it, its sign, and its decimal digits."""

from collections.abc import Callable
from decimal import MAX_EMAX, MIN_EMIN, ROUND_HALF_EVEN, Context, Decimal
from functools import reduce
from typing import Any

import sympy as sp
from flint import acb, arb, fmpq, fmpz
from sympy import Expr, Tuple

from symest.algebra.expr.exact import to_fmpq
from symest.algebra.numeric.precision import working_precision
from symest.algebra.numeric.tails import beta_tails, gamma_tails
from symest.errors import Undecided

PRECISIONS = (128, 512, 4096)
MAX_PLACES = 8


def _harmonic(x: arb, order: arb | int = 1) -> arb:
    return (x + 1).digamma() + arb.const_euler() if order == 1 else arb(order).zeta() - arb(order).zeta(x + 1)


def _lower_gamma(order: arb, x: arb) -> arb:
    return gamma_tails(x, order).lower * order.gamma() if order > 0 and x >= 0 else x.gamma_lower(order)


def _regularised_beta(a: arb, b: arb, x: arb, y: arb) -> arb:
    if not (a > 0 and b > 0 and x >= 0 and y >= 0 and x <= 1 and y <= 1):
        return y.beta_lower(a, b, True) - x.beta_lower(a, b, True)
    return beta_tails(x, a, b).upper if y == 1 else beta_tails(y, a, b).lower - beta_tails(x, a, b).lower


FUNCTIONS: dict[Any, Callable[..., arb]] = {
    **{
        getattr(sp, name): getattr(arb, name)
        for name in ["exp", "log", "gamma", "erf", "erfc", "erfinv", "floor", "zeta"]
    },
    **{
        getattr(sp, name): getattr(arb, name)
        for name in ["sin", "cos", "tan", "atan", "asin", "acos", "sinh", "cosh", "tanh", "atanh"]
    },
    sp.Add: lambda *terms: sum(terms[1:], terms[0]),
    sp.Mul: lambda *factors: reduce(arb.__mul__, factors),
    sp.Abs: abs,
    sp.sign: arb.sgn,
    sp.ceiling: arb.ceil,
    sp.Max: lambda *values: reduce(arb.max, values),
    sp.Min: lambda *values: reduce(arb.min, values),
    sp.factorial: lambda x: (x + 1).gamma(),
    sp.loggamma: arb.lgamma,
    sp.binomial: lambda n, k: (n + 1).gamma() * (k + 1).rgamma() * (n - k + 1).rgamma(),
    sp.RisingFactorial: arb.rising,
    sp.beta: lambda a, b: a.gamma() * b.gamma() * (a + b).rgamma(),
    sp.betainc_regularized: _regularised_beta,
    sp.betainc: lambda a, b, x, y: y.beta_lower(a, b) - x.beta_lower(a, b),
    sp.polygamma: lambda order, x: x.digamma() if order == 0 else _real(acb(x).polygamma(order)),
    sp.harmonic: _harmonic,
    sp.lowergamma: _lower_gamma,
    sp.uppergamma: lambda order, x: x.gamma_upper(order),
    sp.Ei: arb.ei,
    sp.expint: lambda order, x: x.expint(order),
    sp.polylog: lambda order, x: x.polylog(order),
    sp.LambertW: lambda x, branch=0: x.lambertw(-1 if branch == -1 else 0),
    sp.besseli: lambda order, x: x.bessel_i(order),
    sp.besselk: lambda order, x: x.bessel_k(order),
}
_CONSTANTS = {sp.pi: arb.pi, sp.E: arb.const_e, sp.EulerGamma: arb.const_euler, sp.Catalan: arb.const_catalan}


def ball(expr: Expr, bits: int = PRECISIONS[0]) -> arb:
    """A ball that holds the value; not finite where the value is not real, or the precision is too low.

    Raises Undecided for what is not a number. A node with its own `ball(bits)` is asked.

    >>> 1.414 < ball(sp.sqrt(2)) < 1.415
    True
    """
    with working_precision(bits):
        return _ball(expr, bits)


def _ball(expr: Expr, bits: int) -> arb:
    if expr.is_Rational:
        return arb(to_fmpq(expr))
    if hasattr(expr, "ball"):
        return expr.ball(bits)
    if expr.is_Pow:
        base = _ball(expr.base, bits)
        return base ** (fmpz(expr.exp.p) if expr.exp.is_Integer else _ball(expr.exp, bits))
    if expr in _CONSTANTS:
        return _CONSTANTS[expr]()
    return on_balls(expr)(*(_ball(arg, bits) for arg in expr.args))


def on_balls(call: Expr) -> Callable[..., arb]:
    """The function at the head of `call`, as one of balls. A class of ours gives its own, as `on_balls`.

    >>> on_balls(sp.exp(p))(arb(0)) == 1
    True
    """
    function = FUNCTIONS.get(call.func) or getattr(call.func, "on_balls", None)
    if function is None:
        raise Undecided(f"{call.func.__name__} has no numeric value here")
    return function


def _real(value: acb) -> arb:
    return value.real if value.imag.contains(0) else arb.nan()


def sign_of(number: Expr) -> int | None:
    """The sign of a number; None where balls do not settle it, as for a zero in disguise.

    >>> sign_of(sp.pi - 3), sign_of(sp.log(6) - sp.log(2) - sp.log(3))
    (1, None)
    """
    if number.is_Rational:
        return (number.p > 0) - (number.p < 0)
    if number in (sp.oo, -sp.oo):
        return 1 if number is sp.oo else -1
    try:
        for bits in PRECISIONS:
            value = ball(number, bits)
            if value > 0 or value < 0 or value.is_zero():
                return int(value > 0) - int(value < 0)
    except Undecided:
        pass
    return None


def rational_enclosure(number: Expr, bits: int = 64) -> tuple[fmpq, fmpq] | None:
    """Two fractions that a number lies between; None if it has no finite ball.

    >>> rational_enclosure(sp.Rational(1, 2))
    (1/2, 1/2)
    """
    try:
        value = ball(number, bits)
    except Undecided:
        return None
    if not value.is_finite() or abs(value.mid().man_exp()[1]) > 10**7:
        return None
    middle, radius = (
        fmpq(2) ** int(power) * mantissa for mantissa, power in (value.mid().man_exp(), value.rad().man_exp())
    )
    return middle - radius, middle + radius


def decimal_of(value: Any, digits: int = 30) -> str | None:
    """A number, or a Tuple of numbers and infinite ends, correctly rounded to so many digits; None for anything else.

    >>> decimal_of(sp.sqrt(2), 10), decimal_of(Tuple(sp.pi, sp.oo), 3)
    ('1.414213562', '(3.14, oo)')
    """
    if isinstance(value, Tuple):
        parts = [str(part) if part in (sp.oo, -sp.oo) else decimal_of(part, digits) for part in value]
        return None if not parts or None in parts else f"({', '.join(map(str, parts))})"
    if not isinstance(value, Expr) or value.is_Matrix:
        return None
    if value.is_Rational:
        return _rounded(to_fmpq(value), digits)
    for bits in PRECISIONS:
        ends = rational_enclosure(value, bits + max(0, 4 * (digits - 30)))
        if ends and (low := _rounded(ends[0], digits)) == _rounded(ends[1], digits):
            return low
        if ends and bits == PRECISIONS[0]:
            value = _through_small_tails(value)
    return None


def rounded(value: Expr, digits: int = 6) -> Expr:
    """A number as a Float of so many certified digits, to be shown in a step; anything else as it is.

    >>> rounded(sp.sqrt(2), 4)
    1.414
    """
    decimal = None if value.is_Integer else decimal_of(value, digits)
    return value if decimal is None else sp.Float(decimal, len(Decimal(decimal).as_tuple().digits))


def as_typed(value: Expr) -> Expr:
    """A level or an order as the short decimal that it is, to be shown in a step; anything else as it is.

    >>> as_typed(sp.Rational(19, 20)), as_typed(sp.Rational(1, 3))
    (0.95, 1/3)
    """
    return rounded(value, MAX_PLACES + 4) if value.is_Rational and 10**MAX_PLACES % value.q == 0 else value


def _through_small_tails(value: Expr) -> Expr:
    """The same number, with each distribution function that is nearly 1 written through its other tail.

    The 1 then cancels exactly, where no precision would leave digits for a tail such as 1 - erf(1000).
    """
    tails: dict[Expr, Expr] = {}
    for call in value.atoms(sp.Function):
        if isinstance(call, sp.erf) and abs(point := ball(call.args[0])) > 4:
            side = 1 if point > 0 else -1
            tails[call] = side * (1 - sp.erfc(side * call.args[0]))
        elif isinstance(call, sp.lowergamma) and ball(call.args[1] - call.args[0]) > 0:
            tails[call] = sp.gamma(call.args[0]) - sp.uppergamma(*call.args, evaluate=False)
        elif hasattr(call, "complement") and ball(call) > 0.999:
            tails[call] = 1 - call.complement()
    return sp.expand_mul(value.xreplace(tails)) if tails else value


def _rounded(number: fmpq, digits: int) -> str:
    if not number:
        return "0"
    # Only the leading digits are made, since a fraction may have millions. The last one marks what was cut off.
    scale = digits + 5 - (number.p.bit_length() - number.q.bit_length()) * 30103 // 100000
    scaled = abs(number) * fmpq(10) ** scale
    leading = int(scaled.floor()) * 10 + (scaled.q != 1)
    context = Context(prec=digits, rounding=ROUND_HALF_EVEN, Emin=MIN_EMIN, Emax=MAX_EMAX)
    result = context.normalize(context.scaleb(Decimal(leading if number > 0 else -leading), -scale - 1))
    return f"{result:f}" if -7 < result.adjusted() < digits else f"{result:e}"
