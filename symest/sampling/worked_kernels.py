"""The standard integrals and series, each as the line that a student writes before its value."""

from collections.abc import Callable, Iterator

from sympy import (
    Abs,
    Add,
    Ei,
    Expr,
    Integral,
    Mul,
    S,
    Sum,
    Symbol,
    apart,
    cos,
    exp,
    expand,
    factorial,
    fraction,
    gamma,
    log,
    pi,
    sin,
    sqrt,
)
from sympy.functions.combinatorial.numbers import stirling

from symest.algebra.calculus import differentiate
from symest.algebra.calculus.branching import Case
from symest.algebra.expr.binders import bind, free_names, fresh_name, substitute, sum_over
from symest.algebra.polynomials.coefficients import coefficients, linear
from symest.algebra.present.products import is_power_of_a_number
from symest.algebra.present.tidy import length, tidy
from symest.algebra.signs.domain import Domain
from symest.model.families import Normal
from symest.results.steps import Text, say
from symest.results.unevaluated import Bracketed, Factors, Over, Raised, StandardNormalCDF, Terms
from symest.sampling.worked_sums import by_sums_of_powers, by_the_hockey_stick

MAX_TERMS = 5
Lines = list[tuple[Expr, Text]]


def standard_forms(total: Sum | Integral, domain: Domain) -> Iterator[Lines]:
    """The ways from an integral or a sum to a closed form. The caller must compare that with the known value."""
    body, (x, low, high) = total.args
    ways: tuple[Callable[[Expr, Symbol, Expr, Expr, Domain], Lines | None], ...]
    if isinstance(total, Sum) and low.is_infinite:
        ways = ()
    elif isinstance(total, Sum):
        ways = (
            (_exponential_series, _geometric_series, _telescoping_series, _logarithmic_series)
            if high is S.Infinity
            else (by_sums_of_powers, by_the_hockey_stick)
        )
    elif low.is_infinite and high.is_infinite:
        ways = (_normal_integral, _fourier_integral)
    elif low.is_infinite:
        ways = (_part_of_a_normal_integral,)
    elif high.is_infinite:
        ways = (_gamma_integral, _in_the_logarithm, _part_of_a_normal_integral, _exponential_integral)
    else:
        ways = (_beta_integral, _part_of_a_normal_integral, _powers_of_sine_and_cosine)
    inside = Case(domain).within(x, low, high).domain
    return (lines for way in ways if (lines := way(body, x, low, high, inside)))


def _times(constant: Expr, *factors: Expr) -> Expr:
    """The product in this order, with its sign in front and without a factor 1."""
    if constant.could_extract_minus_sign() and not constant.is_Add:
        return -_times(-constant, *factors)
    kept = [factor for factor in (constant, *factors) if factor != 1]
    return Factors(*kept) if kept[1:] else Mul(*kept)


def _added(terms: list[Expr]) -> Expr:
    return Terms(*terms) if terms[1:] else Add(*terms)


def _raised(base: Expr, power: Expr) -> Expr:
    return base**power if base == 1 or power in (0, 1) else Raised(base, power)


def _gamma(point: Expr) -> Expr:
    return gamma(point, evaluate=False)


def _without_exponentials(term: Expr, x: Symbol) -> tuple[Expr, Expr]:
    """The other factors of a term, and the exponent of those exponentials that vary."""
    own = [factor for factor in Mul.make_args(term) if isinstance(factor, exp) and x in free_names(factor)]
    return Mul(*(f for f in Mul.make_args(term) if f not in own)), expand(Add(*(factor.exp for factor in own)))


def _powers_about(term: Expr, x: Symbol, roots: tuple[Expr, ...], domain: Domain) -> list[Expr] | None:
    """The power of x − root for each of the roots, if the term is a constant times such powers; else None."""
    powers = [S.Zero] * len(roots)
    pending = [(term, S.One)]
    while pending:
        part, power = pending.pop()
        if x not in free_names(part):
            continue
        if part.is_Mul:
            pending += [(factor, power) for factor in part.args]
        elif part.is_Pow and x not in free_names(part.exp):
            pending.append((part.base, power * part.exp))
        elif linear(part, x) and (at := [r for r in roots if tidy(substitute(part, {x: r}), domain) == 0]):
            powers[roots.index(at[0])] += power
        else:
            return None
    return powers


def _gamma_integral(body: Expr, x: Symbol, low: Expr, _: Expr, domain: Domain) -> Lines | None:
    """For a few terms c x^(s − 1) exp(−r x^k) on the positive half-line."""
    if low != 0:
        return None
    if single := _gamma_term(body, x, domain):
        return [single]
    powers = (factor.as_base_exp() for factor in Mul.make_args(body) if x in free_names(factor))
    if any(base.is_Add and power.is_Integer and power >= MAX_TERMS for base, power in powers):
        return None
    terms = Add.make_args(expand(body, power_exp=False, power_base=False))
    parts = [part for term in terms[:MAX_TERMS] if (part := _gamma_term(term, x, domain))]
    if len(parts) < len(terms):
        return None
    return [(_added([form for form, _ in parts]), "multiplying out, and using the gamma integral for each term")]


def _stands_apart(factor: Expr) -> bool:
    """Whether tidying would merge it with other factors of a density, which then would be hard to recognise."""
    return factor.has(gamma, factorial) or is_power_of_a_number(factor)


def _gamma_term(term: Expr, x: Symbol, domain: Domain) -> tuple[Expr, Text] | None:
    rest, exponent = _without_exponentials(term, x)
    fixed, varying = exponent.as_independent(x, as_Add=True)
    decay = tidy(-varying, domain)
    power, order = (_powers_about(part, x, (S.Zero,), domain) for part in (rest, decay))
    if varying == 0 or power is None or order is None:
        return None
    kept = Mul(*(factor for factor in Mul.make_args(rest) if _stands_apart(factor) and not factor.has(x)))
    constant, rate = (tidy(substitute(part, {x: S.One}), domain) for part in (rest * exp(fixed) / kept, decay))
    constant *= kept
    shape = tidy((power[0] + 1) / order[0], domain)
    is_a_scale = rate.as_numer_denom()[0] == 1
    scaling = _raised(1 / rate if is_a_scale else rate, shape)
    top, bottom = fraction(constant)
    above = _times(top, scaling if is_a_scale else S.One, _gamma(shape))
    below = _times(bottom * order[0], S.One if is_a_scale else scaling)
    form = above if below == 1 else Over(above, below)
    if order[0] == 1:
        return form, say("the gamma integral, with shape {} and rate {}", shape, rate)
    return form, say("in the variable {} it is the gamma integral with shape {}", decay, shape)


def _beta_integral(body: Expr, x: Symbol, low: Expr, high: Expr, domain: Domain) -> Lines | None:
    """For c (x − low)^(p − 1) (high − x)^(q − 1)."""
    if not (powers := _powers_about(body, x, (low, high), domain)) or 0 in powers:
        return None
    p, q = (tidy(power + 1, domain) for power in powers)
    constant = tidy(body / ((x - low) ** powers[0] * (high - x) ** powers[1]), domain)
    if x in free_names(constant):
        return None
    ratio = Over(Factors(_gamma(p), _gamma(q)), _gamma(tidy(p + q, domain)))
    scaled = "" if (low, high) == (0, 1) else say(" in the variable {}", (x - low) / (high - low))
    reason = say("the beta integral{}, with parameters {} and {}", scaled, p, q)
    return [(_times(constant, _raised(high - low, tidy(p + q - 1, domain)), ratio), reason)]


def _as_normal(body: Expr, x: Symbol, domain: Domain) -> tuple[Expr, Expr, Expr] | None:
    """A mean, a variance and a weight, if the integrand is that weight times a normal density; else None."""
    rest, exponent = _without_exponentials(body, x)
    if len(terms := coefficients(exponent, x) or ()) != 3:
        return None
    variance = min(1 / expand(-2 * terms[2]), tidy(-1 / (2 * terms[2]), domain), key=length)
    mean, spread = tidy(terms[1] * variance, domain), tidy(sqrt(variance), domain)
    return mean, variance, rest * exp(terms[0] + mean**2 / (2 * variance)) * spread * sqrt(2 * pi)


def _in_the_logarithm(body: Expr, x: Symbol, low: Expr, high: Expr, domain: Domain) -> Lines | None:
    """For a power of x times the exponential of a quadratic in ln x, as under a lognormal law."""
    if low != 0 or not _without_exponentials(body, x)[1].has(log(x)):
        return None
    y = Symbol(fresh_name("yuw", {name.name for name in free_names(body)}))
    rest, exponent = _without_exponentials(body.xreplace({log(x): y}), y)
    if not (power := _powers_about(rest, x, (S.Zero,), domain)) or x in free_names(exponent):
        return None
    kernel = Mul(*(factor for factor in body.xreplace({log(x): y}).args if factor.has(y)))
    factors = substitute(rest, {x: S.One}), exp((power[0] + 1) * y), kernel
    lines = _normal_integral(Mul(*factors), y, -high, high, domain)
    return lines and [(bind(Integral, Mul(*factors), (y, -high, high)), say("putting {} = {}", y, log(x))), *lines]


def _part_of_a_normal_integral(body: Expr, x: Symbol, low: Expr, high: Expr, domain: Domain) -> Lines | None:
    """For a line times a normal density, over a part of the real line."""
    if (found := _as_normal(body, x, domain)) is None:
        return None
    (mean, variance, weight), z = found, Symbol(fresh_name("zuw", {name.name for name in free_names(body)}))
    spread, density = tidy(sqrt(variance), domain), Normal.of(0, 1).density(z)
    function = tidy(substitute(weight, {x: mean + spread * z}), domain)
    if len(terms := coefficients(function, z) or ()) not in (1, 2):
        return None
    ends = [end if end.is_infinite else tidy((end - mean) / spread, domain) for end in (low, high)]
    below = [S(int(bool(end > 0))) if end.is_infinite else StandardNormalCDF(end) for end in ends]
    heights = [S.Zero if end.is_infinite else substitute(density, {z: end}) for end in ends]
    gaps = (
        _added([t for t in (below[1], -below[0]) if t != 0]),
        _added([t for t in (heights[0], -heights[1]) if t != 0]),
    )
    standardised = bind(Integral, _times(S.One, function, density), (z, *ends))
    lines: Lines = [] if (mean, spread) == (0, 1) else [(standardised, say("putting {} = {}", x, mean + spread * z))]
    why: Text = say("{} is the standard normal distribution function", Symbol("Phi"))
    if terms[1:]:
        why = say("{} has the antiderivative {}", Factors(z, density), -density)
    return [*lines, (_added([_times(c, gap) for c, gap in zip(terms, gaps, strict=False) if c != 0]), why)]


def _normal_integral(body: Expr, x: Symbol, low: Expr, high: Expr, domain: Domain) -> Lines | None:
    """For a polynomial, or the distance from the centre, times the exponential of a quadratic."""
    if (found := _as_normal(body, x, domain)) is None:
        return None
    mean, variance, weight = found
    spread = tidy(sqrt(variance), domain)
    if x not in free_names(weight):
        law, constant = Normal.of(mean, variance), tidy(weight, domain)
        why = "completing the square" if mean != 0 else "scaling the integrand to a normal density"
        return [
            (_times(constant, bind(Integral, law.density(x), (x, low, high))), why),
            (constant, say("the density of {} integrates to 1", law)),
        ]
    is_standard = (mean, spread) == (0, 1)
    z = x if is_standard else Symbol(fresh_name("zuw", {name.name for name in free_names(body)}))
    function, density = tidy(substitute(weight, {x: mean + spread * z}), domain), Normal.of(0, 1).density(z)
    standardised = bind(Integral, Factors(function, density), (z, low, high))
    lines: Lines = [] if is_standard else [(standardised, say("putting {} = {}", x, mean + spread * z))]
    if z not in free_names(constant := function / Abs(z)):
        half = bind(Integral, Factors(z, density), (z, S.Zero, high))
        top = Over(1, sqrt(2 * pi))
        return [
            *lines,
            (_times(2 * constant, half), "by symmetry"),
            (_times(2 * constant, top), say("by the antiderivative {}", -density)),
        ]
    if not (weights := coefficients(function, z)) or len(weights) > 2 * MAX_TERMS:
        return None
    moments = [Normal.of(0, 1).moment(k) for k in range(len(weights))]
    products = [c if k == 0 else Factors(c, m) for k, (c, m) in enumerate(zip(weights, moments, strict=True)) if c != 0]
    reason = "the density integrates to 1, and an odd power times it to 0"
    if weights[2:]:
        reason = "odd moments of this density are 0, and by parts that of order j is j − 1 times that of order j − 2"
    return [*lines, (_added(products), reason)]


def _fourier_integral(body: Expr, x: Symbol, low: Expr, high: Expr, domain: Domain) -> Lines | None:
    """For cos(bx)/(x² + a²), from the characteristic function of the Cauchy law."""
    if len(waves := [wave for wave in body.atoms(cos) if x in free_names(wave)]) != 1:
        return None
    line, terms = linear(waves[0].args[0], x), coefficients(expand(waves[0] / body), x) or ()
    if line is None or line[0] != 0 or len(terms) != 3 or terms[1] != 0 or not domain.is_positive(terms[0] / terms[2]):
        return None
    taken = {name.name for name in free_names(body)}
    s, t = (Symbol(fresh_name(letters, taken)) for letters in ("sab", "tkw"))
    scale = tidy(sqrt(terms[0] / terms[2]), domain)
    known = bind(Integral, Over(Factors(s, cos(t * x)), Factors(pi, x**2 + s**2)), (x, low, high))
    story = "the characteristic function of the Cauchy law gives {} = {}; here {} = {} and {} = {}"
    closed = _times(tidy(pi / (terms[2] * scale), domain), exp(-scale * Abs(line[1])))
    return [(closed, say(story, known, exp(-s * Abs(t)), s, scale, t, line[1]))]


def _exponential_integral(body: Expr, x: Symbol, low: Expr, high: Expr, domain: Domain) -> Lines | None:
    """For exp(−rx)/(x + a), which defines the function Ei."""
    rest, exponent = _without_exponentials(body, x)
    decay, line = linear(-exponent, x), linear(1 / rest, x)
    if not decay or not line or not domain.is_positive(decay[1]) or not domain.is_nonzero(line[1]):
        return None
    w, shift = Symbol(fresh_name("wyz", {name.name for name in free_names(body)})), line[0] / line[1]
    if not domain.is_positive(start := decay[1] * (low + shift)):
        return None
    constant = exp(decay[1] * shift - decay[0]) / line[1]
    standard = bind(Integral, exp(-w) / w, (w, start, high))
    return [
        (_times(constant, standard), say("putting {} = {}", w, Factors(decay[1], x + shift))),
        (-constant * Ei(-start), "the definition of the exponential integral Ei"),
    ]


def _powers_of_sine_and_cosine(body: Expr, x: Symbol, low: Expr, high: Expr, domain: Domain) -> Lines | None:
    """For a few products of whole powers of the sine and the cosine, between −π/2 and π/2."""
    terms = [term.as_independent(x, as_Add=False) for term in Add.make_args(body)]
    if (low, high) != (-pi / 2, pi / 2) or len(terms) > MAX_TERMS:
        return None
    parts = []
    for constant, product in terms:
        p, q = (S(product.as_powers_dict()[kind(x)]) for kind in (sin, cos))
        if product != sin(x) ** p * cos(x) ** q or not all(power.is_Integer and power >= 0 for power in (p, q)):
            return None
        area = S.Zero if p.is_odd else gamma((p + 1) / 2) * gamma((q + 1) / 2) / gamma((p + q) / 2 + 1)
        parts.append(_times(constant, area))
    return [(_added(parts), "integrating the powers of the sine and cosine by the double-angle formulas")]


def _without_powers(term: Expr, x: Symbol, domain: Domain) -> tuple[Expr, Expr, Expr]:
    """The term as p(x) times c r^x: the factors p without x in an exponent, those with it, and the ratio r."""
    own = [factor for factor in Mul.make_args(term) if x in free_names(factor.as_base_exp()[1])]
    ratio = Mul(*(base ** differentiate(power, x) for base, power in (factor.as_base_exp() for factor in own)))
    return Mul(*(factor for factor in Mul.make_args(term) if factor not in own)), Mul(*own), tidy(ratio, domain)


def _exponential_series(term: Expr, x: Symbol, low: Expr, high: Expr, domain: Domain) -> Lines | None:
    """For r^x/x! times a polynomial of degree 4 at most. The sum may leave out a first term that is 0."""
    rest, powers, ratio = _without_powers(term.xreplace({gamma(x + 1): factorial(x)}), x, domain)
    constant, polynomial = (rest * factorial(x)).as_independent(x, as_Add=False)
    if low != 0 and term.has(factorial(x - low)):
        shifted = substitute(term, {x: x + low}).replace(lambda e: e.is_Pow, lambda e: e.base ** expand(e.exp))
        lines = _exponential_series(shifted, x, S.Zero, high, domain)
        return lines and [(lines[0][0], say("shifting {} by {}, and {}", x, low, lines[0][1])), *lines[1:]]
    if x in free_names(ratio) or not 0 < len(terms := coefficients(polynomial, x) or ()) <= 5:
        return None
    if low != 0 and (low != 1 or terms[0] != 0):
        return None
    constant = tidy(constant * substitute(powers, {x: S.Zero}), domain)
    # The coefficients of 1, x, x(x − 1) and so on, which cancel against the factorial.
    falling = (Add(*(c * stirling(j, k) for j, c in enumerate(terms))) for k in range(len(terms)))
    weights = [(k, c) for k, c in enumerate(falling) if c != 0][::-1]
    sums = [
        _times(c * ratio**k, sum_over(Over(Raised(ratio, x - k), factorial(x - k)), x, k, high)) for k, c in weights
    ]
    how: Text = "collecting the powers" if len(terms) == 1 else say("cancelling {} against the factorial", x)
    if terms[2:] and not weights[1:]:
        how = say("cancelling {} against the factorial", polynomial)
    elif terms[2:]:
        products = Terms(*(_times(c, *(x - j for j in range(k))) for k, c in weights))
        how = say("writing {} as {}, and cancelling against the factorial", polynomial, products)
    closed = _times(constant, _added([c * ratio**k for k, c in weights]), exp(ratio))
    return [(_times(constant, _added(sums)), how), (closed, "the exponential series")]


def _geometric_series(term: Expr, x: Symbol, low: Expr, _: Expr, domain: Domain) -> Lines | None:
    """For r^x times a polynomial of degree 2 at most."""
    rest, powers, ratio = _without_powers(term, x, domain)
    constant, polynomial = rest.as_independent(x, as_Add=False)
    if ratio == 1 or x in free_names(ratio) or len(terms := coefficients(polynomial, x) or ()) not in (1, 2, 3):
        return None
    gap = Terms(1, -Bracketed(ratio) if ratio.is_Add else -ratio)
    if len(terms) == 1:
        first = tidy(substitute(term, {x: low}), domain)
        return [(Over(first, gap), say("a geometric series with ratio {}", ratio))]
    if low not in (0, 1) or terms[0] != 0:
        return None
    constant, gap = tidy(constant * substitute(powers, {x: S.One}), domain), tidy(1 - ratio, domain)
    once, twice = Over(1, Raised(gap, 2)), Over(_times(S(2), ratio), Raised(gap, 3))
    if len(terms) == 2:
        reason = say("the derivative of the geometric series with ratio {}", ratio)
        return [(_times(constant * terms[1], once), reason)]
    parts = [_times(c, form) for c, form in ((terms[2], twice), (terms[1] + terms[2], once)) if c != 0]
    story = "{} = {}; these give the first two derivatives of the geometric series with ratio {}"
    return [(_times(constant, _added(parts)), say(story, x**2, Terms(Factors(x, x - 1), x), ratio))]


def _telescoping_series(term: Expr, x: Symbol, low: Expr, high: Expr, domain: Domain) -> Lines | None:
    """For a rational function whose partial fractions are c/(x + a) with whole numbers a, and cancel in the end."""
    if free_names(term) != {x} or not term.is_rational_function(x):
        return None
    fractions = [(linear(1 / part, x), part) for part in Add.make_args(apart(term, x))]
    poles = sorted((line[0] / line[1], 1 / line[1]) for line, _ in fractions if line and line[1] != 0)
    if len(poles) < len(fractions) or not all(a.is_Integer for a, _ in poles) or poles[-1][0] - poles[0][0] > MAX_TERMS:
        return None
    left = [c / (low + k) for a, c in poles for k in range(a, poles[-1][0])]
    split = sum_over(Terms(*(c / (x + a) for a, c in poles)), x, low, high)
    return [(split, "partial fractions"), (_added(left), "the series telescopes: all the later terms cancel")]


def _logarithmic_series(term: Expr, x: Symbol, low: Expr, high: Expr, domain: Domain) -> Lines | None:
    """For r^x times a line over x + a, where a is whole: a geometric series, and that of −ln(1 − r)."""
    rest, powers, ratio = _without_powers(term, x, domain)
    constant, varying = rest.as_independent(x, as_Add=False)
    top, bottom = (coefficients(part, x) or () for part in fraction(varying))
    if ratio == 1 or x in free_names(ratio) or len(top) not in (1, 2) or len(bottom) != 2 or bottom[1] != 1:
        return None
    shift, level = bottom[0], Add(*top[1:])
    if not (first := low + shift).is_Integer or not 0 < first <= MAX_TERMS:
        return None
    constant, weight = tidy(constant * substitute(powers, {x: S.Zero}), domain), top[0] - level * shift
    power, gap = Raised(ratio, x), tidy(1 - ratio, domain)
    sums = sum_over(power, x, low, high), sum_over(Over(power, x + shift), x, low, high)
    left_out = (-Bracketed(ratio**k / k) if ratio.is_Add else -(ratio**k) / k for k in range(1, first))
    values = Over(ratio**low, gap), Over(_added([-log(gap), *left_out]), ratio**shift)
    general, closed = (
        _times(constant, _added([_times(c, part) for c, part in zip((level, weight), parts, strict=True) if c != 0]))
        for parts in (sums, values)
    )
    series = say("the series for {}, with {} = {}", -log(Terms(1, -Symbol("r"))), Symbol("r"), ratio)
    return [
        (general, "splitting the fraction" if level != 0 else ""),
        (closed, say("the geometric series, and {}", series) if level != 0 else series),
    ]
