"""The integrals that are known in closed form. Each asks for the conditions under which it converges."""

from collections.abc import Callable
from functools import cache, reduce
from math import comb, factorial, perm

from sympy import (
    Add,
    Dummy,
    Ei,
    Expr,
    Mul,
    Rational,
    S,
    apart,
    atan,
    besselk,
    betainc_regularized,
    cos,
    erf,
    exp,
    expint,
    gamma,
    harmonic,
    hermite,
    log,
    lowergamma,
    pi,
    polygamma,
    sin,
    sqrt,
    uppergamma,
    zeta,
)

from symest.algebra.calculus.branching import Case
from symest.algebra.calculus.products import SMALL_POWER, Term
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.expr.sympy_internals import raised
from symest.algebra.polynomials.coefficients import Coefficients, coefficients, evaluated, linear, shifted, times

POWER_RULE = "the power rule"


def beta_kernel(term: Term) -> Expr | None:
    """The integral of (x - a)^(p - 1) (b - x)^(q - 1), with logarithms of either factor when it is from a to b."""
    _, low, high = term.span
    if term.exponent != 0 or term.others or {low, high} & set(INFINITIES):
        return None
    if set(term.roots) <= {low, high} and {low, high} <= {*term.powers, *term.logs}:
        left, right = low, high
    elif len(term.roots) == 2 and not term.logs and sorted(map(term.side, term.roots)) == [-1, 1]:
        right, left = sorted(term.roots, key=term.side)
        if all(power.is_Integer for power in term.powers.values()):
            return None
    else:
        return None
    case, width = term.case, right - left
    p, q = (term.powers.get(root, S.Zero) + 1 for root in (left, right))
    logs = term.logs.get(left, 0), term.logs.get(right, 0)
    parts = []
    for k, c in enumerate(shifted(term.polynomial_without(left, right), left, width)):
        if case.normal(c) != 0:
            case.require(case.positive(p + k) and case.positive(q))
            share = _beta_logs(p + k, q, log(width), logs, case)
            if (left, right) != (low, high):
                share *= betainc_regularized(p + k, q, (low - left) / width, (high - left) / width)
            parts.append(c * gamma(p + k) * gamma(q) / gamma(p + q + k) * share)
    return width ** (p + q - 1) * Add(*parts)


def _beta_logs(p: Expr, q: Expr, shift: Expr, orders: tuple[int, int], case: Case) -> Expr:
    def cumulant(j: int, k: int) -> Expr:
        own = _psi(j + k - 1, q if k else p, case) if not (j and k) else 0
        return own - _psi(j + k - 1, p + q, case) + (shift if j + k == 1 else 0)

    return _moment(cumulant, *orders)


def _moment(cumulant: Callable[[int, int], Expr], first: int, second: int = 0) -> Expr:
    """A joint moment of two variables from their cumulants."""
    cumulant = cache(cumulant)

    @cache
    def moment(j: int, k: int) -> Expr:
        if j:
            pairs = ((a, b) for a in range(j) for b in range(k + 1))
            return Add(*(comb(j - 1, a) * comb(k, b) * cumulant(j - a, k - b) * moment(a, b) for a, b in pairs))
        return Add(*(comb(k - 1, b) * cumulant(0, k - b) * moment(0, b) for b in range(k))) if k else S.One

    return moment(first, second)


def _psi(order: int, argument: Expr, case: Case) -> Expr:
    """The polygamma function, in harmonic numbers at a whole argument."""
    if not case.domain.is_integer(case.normal(argument)):
        return polygamma(order, argument)
    if order == 0:
        return harmonic(argument - 1) - S.EulerGamma
    return (-1) ** order * factorial(order) * (harmonic(argument - 1, order + 1) - zeta(order + 1))


def power_kernel(term: Term) -> Expr | None:
    """The integral of |x - r|^(s - 1) log^k |x - r|."""
    if term.exponent != 0 or term.others or len(term.roots) > 1 or (root := _origin(term)) is None:
        return None
    case, order, (near, far) = term.case, term.logs.get(root, 0), term.distances(root)

    def primitive(s: Expr, y: Expr) -> Expr:
        if y in (S.Zero, S.Infinity):
            case.require(case.positive(s if y == 0 else -s))
            return S.Zero
        if case.normal(s) == 0:
            return log(y) ** (order + 1) / (order + 1)
        case.nonzero(s)
        return raised(y, s) * Add(
            *((-1) ** j * perm(order, j) * log(y) ** (order - j) / s ** (j + 1) for j in range(order + 1))
        )

    return Add(*(c * (primitive(s, far) - primitive(s, near)) for c, s in term.about(root)))


def _origin(term: Term) -> Expr | None:
    """The root to expand about: the singular one, or else that of the highest power, or a finite end."""
    highest = sorted(term.powers, key=term.powers.__getitem__, reverse=True) if not term.roots else []
    return next(iter((*term.roots, *highest, *(end for end in term.span[1:] if end not in INFINITIES))), None)


def gamma_kernel(term: Term) -> Expr | None:
    """The integral of |x - r|^(s - 1) exp(-c x), with logarithms when it is taken from r to infinity."""
    line = linear(term.exponent, term.span.x)
    if line is None or term.others or len(term.roots) > 1 or (root := _origin(term)) is None:
        return None
    case, order, (near, far) = term.case, term.logs.get(root, 0), term.distances(root)
    rate, parts = case.normal(-term.side(root) * line[1]), []
    complete = (near, far) == (0, S.Infinity)
    if order and not complete:
        return None
    if far is S.Infinity or term.roots:
        case.require(case.positive(rate))
    case.nonzero(rate)
    for c, s in term.about(root):
        if near == 0:
            case.require(case.positive(s))
        if complete:
            value = gamma(s) * _moment(lambda j, _, s=s: _psi(j - 1, s, case) - (log(rate) if j == 1 else 0), order)  # type: ignore[misc]
        elif near == 0:
            value = lowergamma(s, rate * far)
        else:
            value = uppergamma(s, rate * near) - (0 if far is S.Infinity else uppergamma(s, rate * far))
        parts.append(c * value / raised(rate, s))
    return exp(evaluated(line, root)) * Add(*parts)


def gaussian_kernel(term: Term) -> Expr | None:
    """The integral of a polynomial times exp(-a (x - m)^2), and perhaps times a power of erf(b (x - m))."""
    x, low, high = term.span
    quadratic = coefficients(term.exponent, x)
    if quadratic is None or len(quadratic) != 3 or term.roots:
        return None
    case, rate = term.case, term.case.normal(-quadratic[2])
    case.require(case.positive(rate))
    centre = case.normal(quadratic[1] / (2 * rate))
    polynomial = shifted(term.polynomial_without(), centre)
    if term.others:
        parts = [_with_erf(term, centre, k, rate) for k in range(len(polynomial))]
    else:
        parts = [_gaussian(k, rate, high - centre) - _gaussian(k, rate, low - centre) for k in range(len(polynomial))]
    return None if None in parts else exp(quadratic[0] + rate * centre**2) * Add(*map(Mul, polynomial, parts))


def _gaussian(power: int, rate: Expr, end: Expr) -> Expr:
    """A primitive of y^power exp(-rate y^2)."""
    infinite = end.as_coeff_Add()[0] in INFINITIES
    if power == 0:
        return sqrt(pi / rate) / 2 * erf(end.as_coeff_Add()[0] if infinite else sqrt(rate) * end)
    boundary = 0 if infinite else end ** (power - 1) * exp(-rate * end**2)
    return ((power - 1) * _gaussian(power - 2, rate, end) - boundary if power > 1 else -boundary) / (2 * rate)


def _with_erf(term: Term, centre: Expr, power: int, rate: Expr) -> Expr | None:
    (base, degree), *more = term.others.items()
    line = linear(base.args[0], term.span.x) if isinstance(base, erf) else None
    if more or line is None or not (degree.is_Integer and degree > 0):
        return None
    offset, slope = term.case.normal(evaluated(line, centre)), line[1]
    low, high = (end if end in INFINITIES else term.case.normal(end - centre) for end in term.span[1:])
    if offset == 0:
        return _erf_moment(power, int(degree), rate, slope, (low, high), term.case)
    if (power, degree) == (0, 1) and (high, low) == INFINITIES:
        return sqrt(pi / rate) * erf(offset / sqrt(1 + slope**2 / rate))
    return None


def _erf_moment(power: int, degree: int, rate: Expr, slope: Expr, ends: tuple[Expr, Expr], case: Case) -> Expr | None:
    """The integral of y^power erf(slope y)^degree exp(-rate y^2) between the ends, by parts."""
    low, high = ends
    if degree == 0:
        return _gaussian(power, rate, high) - _gaussian(power, rate, low)
    if (power + degree) % 2 and low == -high:
        return S.Zero
    if power == 0:
        primitives = [_erf_primitive(degree, rate, slope, end, case) for end in ends]
        return None if None in primitives else primitives[1] - primitives[0]  # type: ignore[operator]
    lower = _erf_moment(power - 2, degree, rate, slope, ends, case) if power > 1 else S.Zero
    fewer = _erf_moment(power - 1, degree - 1, rate + slope**2, slope, ends, case)
    if lower is None or fewer is None:
        return None
    first, last = (
        0 if y in INFINITIES else y ** (power - 1) * erf(slope * y) ** degree * exp(-rate * y**2) for y in ends
    )
    return (first - last + (power - 1) * lower + 2 * degree * slope * fewer / sqrt(pi)) / (2 * rate)


def _erf_primitive(degree: int, rate: Expr, slope: Expr, end: Expr, case: Case) -> Expr | None:
    """The integral of erf(slope y)^degree exp(-rate y^2) from 0 to the end."""
    if end == 0:
        return S.Zero
    if end in INFINITIES and degree == 1:
        return atan(slope / sqrt(rate)) / sqrt(pi * rate)
    if end in INFINITIES and degree == 2:
        return (1 if end > 0 else -1) * atan(slope**2 / sqrt(rate * (rate + 2 * slope**2))) / sqrt(pi * rate)
    if not case.same(rate, slope**2):
        return None
    height = erf(case.sign(slope) * end if end in INFINITIES else slope * end)
    return sqrt(pi) * height ** (degree + 1) / (2 * slope * (degree + 1))


def bessel_kernel(term: Term) -> Expr | None:
    """The integral of x^(s - 1) exp(-a x - b/x) on x > 0, as in the inverse Gaussian law."""
    x, low, high = term.span
    if (low, high) != (0, S.Infinity) or term.others or term.logs or term.roots not in ([], [0]):
        return None
    quadratic = coefficients(Add(*(part * x for part in Add.make_args(term.exponent))), x)
    if quadratic is None or len(quadratic) != 3:
        return None
    b, a = -quadratic[0], -quadratic[2]
    term.case.require(term.case.positive(a) and term.case.positive(b))
    return exp(quadratic[1]) * Add(
        *(2 * c * (b / a) ** (s / 2) * _bessel(s, 2 * sqrt(a * b)) for c, s in term.about(low))
    )


def _bessel(order: Expr, z: Expr) -> Expr:
    m = abs(order) - S.Half
    if not m.is_Integer:
        return besselk(order, z)
    return (
        sqrt(pi / (2 * z))
        * exp(-z)
        * Add(*(Rational(perm(m + k, 2 * k), factorial(k)) / (2 * z) ** k for k in range(m + 1)))
    )


def root_kernel(term: Term) -> Expr | None:
    """The integral of a polynomial times an odd power of sqrt(a x^2 + c), for positive a and c, on a bounded span."""
    (x, low, high), case = term.span, term.case
    if len(term.others) != 1 or term.exponent != 0 or term.roots or {low, high} & set(INFINITIES):
        return None
    ((base, power),) = term.others.items()
    quadratic, whole = coefficients(base, x), power + S.Half
    if quadratic is None or len(quadratic) != 3 or not (whole.is_Integer and 0 <= whole <= SMALL_POWER):
        return None
    c, b, a = quadratic
    if b != 0 or not (case.domain.is_positive(a) and case.domain.is_positive(c)):
        return None
    polynomial = reduce(times, [quadratic] * int(whole), term.polynomial_without())

    def primitive(end: Expr) -> Expr:
        root = sqrt(a * end**2 + c)
        over_the_root = [log(sqrt(a) * end + root) / sqrt(a), root / a]
        for k in range(2, len(polynomial)):
            over_the_root.append((end ** (k - 1) * root - (k - 1) * c * over_the_root[k - 2]) / (k * a))
        return Add(*map(Mul, polynomial, over_the_root))

    return primitive(high) - primitive(low)


def wave_kernel(term: Term) -> Expr | None:
    """The integral of a polynomial times exp(c x) times a sine or a cosine."""
    x, low, high = term.span
    wave = Mul(*(base**power for base, power in term.others.items()))
    growth = coefficients(term.exponent, x)
    if not isinstance(wave, sin | cos) or term.roots or growth is None or len(growth) > 2:
        return None
    if (angle := linear(wave.args[0], x)) is None:
        return None
    c, w = (*growth, S.Zero)[1], angle[1]
    term.case.nonzero(c**2 + w**2)

    def primitive(end: Expr) -> Expr:
        if end in INFINITIES:
            term.case.require(term.case.positive(-c if end > 0 else c))
            return S.Zero
        phase = evaluated(angle, end) - (pi / 2 if isinstance(wave, sin) else 0)
        real, imaginary, parts = cos(phase), sin(phase), []
        for k, taylor in enumerate(shifted(term.polynomial_without(), end)):
            real, imaginary = (c * real + w * imaginary) / (c**2 + w**2), (c * imaginary - w * real) / (c**2 + w**2)
            parts.append((-1) ** k * factorial(k) * taylor * real)
        return exp(evaluated(growth, end)) * Add(*parts)

    return primitive(high) - primitive(low)


def fourier_kernel(term: Term) -> Expr | None:
    """The integral over the line of a sine or cosine times a polynomial and exp(-a (x - m)^2), or over a quadratic."""
    x, case = term.span.x, term.case
    waves = [base for base, power in term.others.items() if isinstance(base, sin | cos) and power == 1]
    if len(waves) != 1 or term.roots or term.span[1:] != INFINITIES[::-1] or not (angle := linear(waves[0].args[0], x)):
        return None
    rest, frequency = Mul(*(base**power for base, power in term.others.items() if base not in waves)), angle[1]
    quadratic = coefficients(term.exponent if rest == 1 else 1 / rest, x)
    if quadratic is None or len(quadratic) != 3:
        return None
    centre = case.normal(-quadratic[1] / (2 * quadratic[2]))
    least, polynomial = evaluated(quadratic, centre), shifted(term.polynomial_without(), centre)
    phase = evaluated(angle, centre) - (pi / 2 if isinstance(waves[0], sin) else 0)
    if rest == 1:
        rate = -quadratic[2]
        case.require(case.positive(rate))
        root = 2 * sqrt(rate)
        parts = (c * hermite(k, frequency / root) * cos(phase + k * pi / 2) / root**k for k, c in enumerate(polynomial))
        return sqrt(pi / rate) * exp(least - frequency**2 / (4 * rate)) * Add(*parts)
    if term.exponent != 0 or len(polynomial) > 1:
        return None
    square = case.normal(least / quadratic[2])
    case.require(case.positive(square))
    return polynomial[0] * pi * exp(-sqrt(square) * abs(frequency)) * cos(phase) / (quadratic[2] * sqrt(square))


def rational_kernel(term: Term) -> Expr | None:
    """The integral by partial fractions, over linear factors and quadratic ones without a real root."""
    x, low, high = term.span
    whole = all(power.is_Integer for power in (*term.powers.values(), *term.others.values()))
    if term.exponent != 0 or term.logs or not whole or any(coefficients(base, x) is None for base in term.others):
        return None
    fractions = partial_fractions(term.varying(), x, term.case)
    if fractions is None:
        return None
    total, residue, case = S.Zero, S.Zero, term.case
    for top, bottom, power in fractions:
        if len(bottom) == 3:
            value, pole = _over_quadratic(top, bottom, power, term)
        elif len(bottom) == 2 and power == 1:
            root, pole = case.normal(-bottom[0] / bottom[1]), top[0] / bottom[1]
            near, far = term.distances(root)
            case.require(near != 0)
            value = pole * term.side(root) * ((0 if far is S.Infinity else log(far)) - log(near))
        else:
            value, pole = (
                power_kernel(part := Term.of(evaluated(top, x) / evaluated(bottom, x) ** power, term.span, case)),
                S.Zero,
            )
            case.require(value is not None)
            value *= part.constant
        total, residue = total + value, residue + pole
    # The logarithms that were left out at infinity must cancel.
    case.require(not {low, high} & set(INFINITIES) or case.normal(residue) == 0)
    return total


def partial_fractions(expr: Expr, x: Expr, case: Case) -> list[tuple[Coefficients, Coefficients, int]] | None:
    """The partial fractions, each as top / bottom^power. None where a bottom would have a degree above 2."""
    ring = case.ring
    form = ring.form(expr)
    ring.atom(x)
    place = ring.positions[x]
    blanks = {atom: Dummy() for atom in form.atoms() if atom != x}
    back = {blank: atom for atom, blank in blanks.items()}
    if any(factor.degree(place) > 2 for factor, _ in form.denominator.factors()[1]):
        return None
    blanked = ring.expr(form.replace({ring.positions[atom]: ring.atom(blank) for atom, blank in blanks.items()}))
    found = []
    for part in Add.make_args(apart(blanked, x)):
        scale, rest = part.as_independent(x, as_Add=False)
        top, bottom = rest.as_numer_denom()
        base, power = bottom.as_base_exp()
        found.append((coefficients((scale * top).xreplace(back), x), coefficients(base.xreplace(back), x), int(power)))
    return found  # type: ignore[return-value]


def _over_quadratic(top: Coefficients, bottom: Coefficients, power: int, term: Term) -> tuple[Expr, Expr]:
    """The integral with no logarithm of infinity, and the residue there."""
    case, centre = term.case, -bottom[1] / (2 * bottom[2])
    square = case.normal(bottom[0] / bottom[2] - centre**2)
    case.require(case.positive(square))
    constant, slope = (part / bottom[2] ** power for part in (*shifted(top, centre), S.Zero)[:2])

    def primitive(end: Expr) -> Expr:
        y, infinite = end - centre, end in INFINITIES
        even = atan(end if infinite else y / sqrt(square)) / sqrt(square)
        for k in range(1, power):
            even = ((0 if infinite else y / (y**2 + square) ** k) + (2 * k - 1) * even) / (2 * k * square)
        odd = 0 if infinite else log(y**2 + square) if power == 1 else (y**2 + square) ** (1 - power) / (1 - power)
        return constant * even + slope * odd / 2

    return primitive(term.span.high) - primitive(term.span.low), slope if power == 1 else S.Zero


GAMMA_INTEGRAL = "the gamma integral"


def rule_name(name: str, term: Term, value: Expr) -> str:
    """The name of a kernel as it was used. Over a part of its range, the gamma integral goes by other names."""
    if name != GAMMA_INTEGRAL or (root := _origin(term)) is None or tuple(term.distances(root)) == (0, S.Infinity):
        return name
    return "the exponential integral" if value.has(Ei, expint) else "the incomplete gamma integral"


# Each with the name that a worked step gives it.
KERNELS = (
    (beta_kernel, "the beta integral"),
    (power_kernel, POWER_RULE),
    (gamma_kernel, GAMMA_INTEGRAL),
    (gaussian_kernel, "the normal integral"),
    (bessel_kernel, "Bessel's integral"),
    (root_kernel, "a reduction formula"),
    (wave_kernel, "integration by parts"),
    (fourier_kernel, "the Fourier integral"),
    (rational_kernel, "partial fractions"),
)
