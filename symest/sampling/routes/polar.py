"""The mean of a function of the distance from the origin, in polar coordinates."""

from dataclasses import replace

from sympy import Dummy, Expr, Integral, Piecewise, S, Symbol, cos, exp, expand, log, pi, sin, tan

from symest.algebra.calculus import integrate
from symest.algebra.expr.binders import bind, substitute
from symest.algebra.numeric.enclosures import Enclosed
from symest.algebra.polynomials.coefficients import coefficients
from symest.algebra.present.tidy import tidy
from symest.model import families as f
from symest.model.quantities import Expectation
from symest.results.steps import Remark, equations, say
from symest.results.unevaluated import Between, Factors
from symest.sampling.routes.route import Goal, Working, added, times
from symest.sampling.routes.two_draws import two_draws
from symest.sampling.worked_integrals import worked_integral
from symest.sampling.worked_kernels import Lines


def in_polar_coordinates(goal: Goal) -> Working | None:
    """For two like draws that are centred normal, or uniform on a square with a corner at 0."""
    quantity, value = goal.question.quantity, goal.result.value
    if not isinstance(quantity, Expectation) or quantity.given is not None or value.has(Enclosed, Piecewise):
        return None
    if not (pair := two_draws(statistic := quantity.statistic)) or pair[0][1] != pair[1][1]:
        return None
    ((x, law), (y, _)), distance = pair, Dummy(positive=True)
    radial = statistic.subs(x**2 + y**2, distance**2)
    if radial.has(x, y) or statistic.is_polynomial(x, y):
        return None
    r, angle = goal.letter("rst"), goal.letter(["theta", "phi", "t"])
    way = _under_normal_laws if isinstance(law, f.Normal) else _over_a_square
    lines = way(substitute(radial, {distance: r}), law, r, angle, goal)
    if lines is None or not goal.agrees(lines[-1][0], value):
        return None
    words = "Use polar coordinates, {} = {} and {} = {}, whose Jacobian is {}."
    opening = Remark(say(words, x, r * cos(angle), y, r * sin(angle), r))
    chain = equations(goal.question.written, *lines, (value, ""))
    return [opening, *(replace(line, role="supposition") for line in chain)]


def _under_normal_laws(radial: Expr, law: f.Family, r: Symbol, angle: Symbol, goal: Goal) -> Lines | None:
    if not isinstance(law, f.Normal) or law.mean != 0:
        return None
    density = exp(-(r**2) / (2 * law.variance)) / (2 * pi * law.variance)
    inner = bind(Integral, Factors(radial, density, r), (r, S.Zero, S.Infinity))
    how = say("integrating over {}", angle)
    return [
        (bind(Integral, inner, (angle, S.Zero, 2 * pi)), "the joint density is the product of the two"),
        *worked_integral(2 * pi * radial * density * r, r, S.Zero, S.Infinity, how, goal.domain),
    ]


def _over_a_square(radial: Expr, law: f.Family, r: Symbol, angle: Symbol, goal: Goal) -> Lines | None:
    """The lines over one triangle of the square, where the inner integral is a polynomial in its upper limit."""
    low, side = law.support()
    if not isinstance(law, f.Uniform) or low != 0:
        return None
    reach = Dummy(positive=True)
    terms = coefficients(expand(integrate(radial * r, r, S.Zero, reach, goal.domain.given(reach > 0)).value), reach)
    if not terms:
        return None
    weights = [tidy(2 * weight * side ** (k - 2), goal.domain) for k, weight in enumerate(terms)]
    limits = (angle, S.Zero, pi / 4)
    inner = bind(Integral, Factors(radial, r), (r, S.Zero, side / cos(angle)))
    why = say("the density is {}, and the two halves of the square give the same integral", side**-2)
    powers = added(*(weight / cos(angle) ** k for k, weight in enumerate(weights)))
    primitive = added(*(times(weight, _of_a_secant(k, angle)) for k, weight in enumerate(weights) if weight != 0))
    return [
        (times(2 / side**2, bind(Integral, inner, limits)), why),
        (bind(Integral, powers, limits), say("integrating over {}", r)),
        (Between(primitive, *limits), "by parts, which lowers the power of the cosine by 2"),
    ]


def _of_a_secant(power: int, angle: Symbol) -> Expr:
    """An antiderivative of that power of the secant, by its reduction formula."""
    if power < 2:
        return log(tan(angle) + 1 / cos(angle)) if power else angle
    return (tan(angle) / cos(angle) ** (power - 2) + (power - 2) * _of_a_secant(power - 2, angle)) / (power - 1)
