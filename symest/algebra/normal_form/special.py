"""Factorials, binomial coefficients and their kin in the normal form, all through the gamma function."""

from typing import TYPE_CHECKING

from sympy import (
    Add,
    Dummy,
    Expr,
    FallingFactorial,
    RisingFactorial,
    S,
    asin,
    beta,
    betainc_regularized,
    binomial,
    ceiling,
    factorial,
    floor,
    gamma,
    harmonic,
    log,
    loggamma,
    pi,
    polygamma,
    sign,
    sqrt,
)

from symest.algebra.normal_form.forms import Form

if TYPE_CHECKING:
    from symest.algebra.normal_form.ring import Ring

MAX_GAMMA_SHIFT = 24
MAX_FACTORS = 120


def gamma_form(ring: "Ring", expr: Expr) -> Form:
    """The form of gamma(x) or x!, through an atom that those with arguments a whole number apart share."""
    argument = ring.form(expr.args[0] + 1 if isinstance(expr, factorial) else expr.args[0])
    # The atom is x! rather than gamma(x), so that it is defined at x = 0.
    shift = int(argument.constant_term.ceil()) - 1
    if argument.constant is not None and not isinstance(value := gamma(ring.expr(argument)), gamma):
        return ring.form(value)
    if abs(shift) > MAX_GAMMA_SHIFT:
        # Far from 0, the first one that was met serves its neighbours.
        gaps = ((argument - ring.form(atom.args[0])).constant for atom in list(ring.atoms) if isinstance(atom, gamma))
        shift = next((int(gap) for gap in gaps if gap is not None and gap.q == 1 and abs(gap) <= MAX_GAMMA_SHIFT), 0)
    shift = _clear_of_poles(ring, argument, shift)
    start = argument - shift
    return ring.atom(gamma(ring.expr(start))) * _rising(ring, start, shift)


def _clear_of_poles(ring: "Ring", argument: Form, shift: int) -> int:
    """How far, up to `shift`, an argument can be lowered: (2 - i) gamma(2 - i) is not gamma(3 - i) at i = 2."""
    if shift <= 0 or not _may_be_whole(ring, argument):
        return shift
    return next((steps for steps in range(shift, 0, -1) if ring.domain.is_positive(ring.expr(argument - steps))), 0)


def _may_be_whole(ring: "Ring", argument: Form) -> bool:
    """Whether it is whole at ordinary values of its names, as m - n/2 is for every even n."""
    # A sum's atom has a Dummy for its index, whose range the domain does not know.
    if (written := ring.expr(argument)).has(Dummy) or ring.domain.is_integer(written):
        return True
    varying = argument - argument.constant_term
    return not varying.is_zero and all(map(ring.domain.is_integer, varying.atoms()))


def binomial_form(ring: "Ring", expr: Expr) -> Form:
    """The form of a binomial coefficient: a polynomial, a quotient of factorials, or else an atom."""
    top, bottom = map(ring.form, expr.args)
    if (count := _small_count(bottom)) is not None:
        return _rising(ring, top - count + 1, count) / int(factorial(count))
    n, k = expr.args
    # Where a factorial has a pole the coefficient is 0, which the quotient would hide.
    if all(ring.domain.is_positive(part + 1) for part in (n, k, n - k)):
        return ring.form(factorial(n)) / (ring.form(factorial(k)) * ring.form(factorial(n - k)))
    return ring.opaque(expr)


def rising_form(ring: "Ring", expr: Expr) -> Form:
    """The form of a rising or a falling factorial."""
    start, count = expr.args
    if isinstance(expr, FallingFactorial):
        start = start - count + 1
    if (small := _small_count(ring.form(count))) is not None:
        return _rising(ring, ring.form(start), small)
    if ring.domain.is_positive(start) and ring.domain.is_positive(start + count):
        return ring.form(gamma(start + count)) / ring.form(gamma(start))
    return ring.opaque(expr)


def beta_form(ring: "Ring", expr: Expr) -> Form:
    a, b = expr.args
    return ring.form(gamma(a)) * ring.form(gamma(b)) / ring.form(gamma(a + b))


def incomplete_beta_form(ring: "Ring", expr: Expr) -> Form:
    """A numerical chance under a beta law: a binomial tail for whole parameters, and an arcsine for two halves."""
    a, b, *ends = (ring.normal(arg) for arg in expr.args)
    if not all(end.is_Rational and 0 <= end <= 1 for end in ends):
        return ring.opaque(expr)
    if a == b == S.Half:
        low, high = (2 * asin(sqrt(end)) / pi for end in ends)
    elif a.is_Integer and b.is_Integer and min(a, b) > 0 and (trials := a + b - 1) <= MAX_FACTORS:
        tail = range(a, trials + 1)
        low, high = (Add(*(binomial(trials, k) * end**k * (1 - end) ** (trials - k) for k in tail)) for end in ends)
    else:
        return ring.opaque(expr)
    return ring.form(high - low)


def loggamma_form(ring: "Ring", expr: Expr) -> Form:
    return ring.form(log(gamma(*expr.args)))


def harmonic_form(ring: "Ring", expr: Expr) -> Form:
    """The form of harmonic(n + 1) or polygamma(k, a + 1), through its value at n or at a."""
    is_harmonic = isinstance(expr, harmonic)
    argument = ring.form(expr.args[0 if is_harmonic else 1])
    order = (*expr.args, S.One)[1] if is_harmonic else expr.args[0] + 1
    shift = int(argument.constant_term.floor())
    start = ring.expr(argument - shift)
    if not order.is_Integer or argument.constant is not None or abs(shift) > 20 or not ring.domain.is_positive(start):
        return ring.opaque(expr)
    first = argument - shift + (1 if is_harmonic else 0)
    steps = ring.total((first + k) ** -order for k in range(min(shift, 0), max(shift, 0))) * (1 if shift > 0 else -1)
    if is_harmonic:
        return ring.atom(harmonic(start, *expr.args[1:])) + steps
    return ring.atom(polygamma(order - 1, start)) + steps * int((-1) ** (order - 1) * factorial(order - 1))


def rounding_form(ring: "Ring", expr: Expr) -> Form:
    """The form of a floor or a ceiling, which leaves a whole number as it is."""
    inside = ring.form(expr.args[0])
    return inside if ring.domain.is_integer(ring.expr(inside)) else ring.opaque(expr)


def sign_form(ring: "Ring", expr: Expr) -> Form:
    known = ring.domain.sign(expr.args[0])
    return ring.opaque(expr) if known is None else ring.number(known)


def _rising(ring: "Ring", start: Form, count: int) -> Form:
    """gamma(start + count) / gamma(start)."""
    if count < 0:
        return 1 / _rising(ring, start + count, -count)
    return ring.product(start + k for k in range(count))


def _small_count(form: Form) -> int | None:
    count = form.constant
    return int(count) if count is not None and count.q == 1 and 0 <= count <= MAX_FACTORS else None


RULES = {
    gamma: gamma_form,
    factorial: gamma_form,
    binomial: binomial_form,
    RisingFactorial: rising_form,
    FallingFactorial: rising_form,
    beta: beta_form,
    betainc_regularized: incomplete_beta_form,
    loggamma: loggamma_form,
    harmonic: harmonic_form,
    polygamma: harmonic_form,
    floor: rounding_form,
    ceiling: rounding_form,
    sign: sign_form,
}
