"""The standard changes of variable, each as the integral that it leads to."""

from collections.abc import Iterator

from sympy import (
    Add,
    Dummy,
    Expr,
    Integral,
    Mul,
    S,
    Symbol,
    cancel,
    cos,
    erf,
    erfc,
    exp,
    expand,
    factor,
    fraction,
    log,
    pi,
    sin,
    sqrt,
    tan,
)

from symest.algebra.expr.binders import bind, free_names, fresh_name, substitute
from symest.algebra.polynomials.coefficients import coefficients
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.model.families import Normal
from symest.results.steps import Text, say
from symest.results.unevaluated import Factors, StandardNormalCDF, Terms

Changed = tuple[Expr, Text]


def changes_of_variable(total: Integral, domain: Domain) -> Iterator[Changed]:
    """Equal integrals that a student would go on with, each with its reason."""
    body, (x, low, high) = total.args
    u = Symbol(fresh_name("uvw", {name.name for name in free_names(total) | {x}}))
    ways = _to_an_angle, _to_the_half_angle, _to_the_logarithm, _of_the_normal_cdf
    return (changed for way in ways if (changed := way(body, x, (low, high), u, domain)))


def _to_an_angle(body: Expr, x: Symbol, ends: tuple[Expr, Expr], u: Symbol, domain: Domain) -> Changed | None:
    """For a polynomial over a higher power of a positive quadratic, on the whole line."""
    if ends != (S.NegativeInfinity, S.Infinity) or not body.is_rational_function(x):
        return None
    top, bottom = fraction(factor(body))
    constant, varying = bottom.as_independent(x, as_Add=False)
    base, power = varying.as_base_exp()
    if len(terms := coefficients(base, x) or ()) != 3 or power < 2:
        return None
    centre = tidy(-terms[1] / (2 * terms[2]), domain)
    if not domain.is_positive(square := tidy(terms[0] / terms[2] - centre**2, domain)):
        return None
    scale, t = tidy(sqrt(square), domain), Dummy()
    weights = coefficients(expand(substitute(top, {x: centre + scale * t})), t) or ()
    if not 0 < len(weights) < 2 * power:
        return None
    common = scale / (constant * (terms[2] * square) ** power)
    parts = (tidy(common * c, domain) * sin(u) ** k * cos(u) ** (2 * power - 2 - k) for k, c in enumerate(weights))
    return bind(Integral, Add(*parts), (u, -pi / 2, pi / 2)), say("putting {} = {}", x, centre + scale * tan(u))


def _to_the_half_angle(body: Expr, x: Symbol, ends: tuple[Expr, Expr], u: Symbol, _: Domain) -> Changed | None:
    """For a rational function of the sine and the cosine, over one period."""
    square = 1 + u**2
    changed = body.xreplace({sin(x): 2 * u / square, cos(x): (1 - u**2) / square})
    if ends[1] - ends[0] != 2 * pi or changed.has(x) or not changed.is_rational_function(u):
        return None
    if not fraction(body)[1].has(x):
        return None
    shift = "" if ends[0] == -pi else say("moving the period to ({}, {}), and ", -pi, pi)
    rules = [say(", {} = {}", kind(x), form) for kind, form in _half_angle_forms(u) if body.has(kind(x))]
    reason = say("{}putting {} = {}" + "{}" * len(rules), shift, u, tan(x / 2), *rules)
    return bind(Integral, factor(cancel(2 * changed / square)), (u, S.NegativeInfinity, S.Infinity)), reason


def _half_angle_forms(u: Symbol) -> list[tuple[type, Expr]]:
    return [(sin, 2 * u / (1 + u**2)), (cos, (1 - u**2) / (1 + u**2))]


def _to_the_logarithm(body: Expr, x: Symbol, ends: tuple[Expr, Expr], u: Symbol, domain: Domain) -> Changed | None:
    """For a power of x over a function of ln x, on a half-line of positive numbers."""
    if ends[1] is not S.Infinity or not domain.is_positive(ends[0]) or not fraction(body)[1].has(log(x)):
        return None
    constant, power = body.xreplace({log(x): u}).as_independent(x, as_Add=False)
    base, order = power.as_base_exp()
    if base != x or x in free_names(order):
        return None
    return bind(Integral, constant * exp((order + 1) * u), (u, log(ends[0]), ends[1])), say(
        "putting {} = {}", u, log(x)
    )


def _of_the_normal_cdf(body: Expr, x: Symbol, ends: tuple[Expr, Expr], u: Symbol, _: Domain) -> Changed | None:
    """For a polynomial in Φ times the standard normal density, or by parts for x times a line in Φ times that."""
    density, point = Normal.of(0, 1).density(x), sqrt(2) * x / 2
    if not body.has(erf, erfc):
        return None
    weight = expand(body.xreplace({erf(point): 2 * u - 1, erfc(point): 2 - 2 * u}) / density)
    if not weight.has(u) or not weight.is_polynomial(u):
        return None
    below = [S(int(bool(end > 0))) if end.is_infinite else S.Half if end == 0 else None for end in ends]
    if None in below:
        return None
    if not weight.has(x):
        return bind(Integral, factor(weight), (u, *below)), say("putting {} = {}", u, StandardNormalCDF(x))
    line = coefficients(expand(weight / x), u) or ()
    if len(line) != 2 or Mul(*line).has(x) or line[0].has(x):
        return None
    heights = [S.Zero if end.is_infinite else substitute(density, {x: end}) for end in ends]
    at_ends = [height * (line[0] + line[1] * chance) for height, chance in zip(heights, below, strict=True)]
    rest = bind(Integral, density**2, (x, *ends))
    parts = [part for part in (at_ends[0] - at_ends[1], line[1] * rest) if part != 0]
    return Terms(*parts), say("by parts, since {} has the antiderivative {}", Factors(x, density), -density)
