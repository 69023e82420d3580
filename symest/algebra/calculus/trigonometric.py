"""Integrands with sines and cosines, rewritten so that a known kernel applies."""

from sympy import Add, Dummy, Expr, Mul, S, ceiling, cos, expand_trig, floor, pi, sin, tan
from sympy.simplify.fu import TR8

from symest.algebra.calculus.branching import Case
from symest.algebra.expr.binders import has_nodes, nodes_of, substitute
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.polynomials.coefficients import is_rational, linear
from symest.algebra.univariate.span import Span

MAX_TURNS = 8
MAX_WAVES = 12


def as_single_waves(product: Expr, span: Span) -> list[Expr] | None:
    """A product of several sines and cosines of lines, as terms that have one each. None for any other product.

    >>> as_single_waves(sin(theta) ** 2, Span(theta, S.Zero, pi))
    [1/2, -cos(2*theta)/2]
    """
    waves = []
    for base, power in (factor.as_base_exp() for factor in Mul.make_args(product)):
        if isinstance(base, sin | cos) and linear(base.args[0], span.x) and power.is_Integer and 0 < power <= MAX_WAVES:
            waves += [base] * int(power)
    if not 1 < len(waves) <= MAX_WAVES:
        return None
    terms = [S.One]
    for wave in waves:
        terms = list(Add.make_args(Add(*(TR8(term * wave).expand(deep=False) for term in terms))))
    return [term * product / Mul(*waves) for term in terms]


def without_angles(integrand: Expr, span: Span, case: Case) -> list[tuple[Expr, Span]]:
    """Integrands, each with its interval, whose integrals add up to this one.

    A quotient of polynomials in the sine and the cosine of an angle is rational in the tangent of half of it, over
    each turn. Anything else comes back as it is.

    >>> from symest.algebra.signs.domain import Domain
    >>> [(part.low, part.high) for _, part in without_angles(1 / (2 + cos(p)), Span(p, S.Zero, pi), Case(Domain()))]
    [(0, oo)]
    """
    x, low, high = span
    calls = [node for node in nodes_of(integrand, sin, cos, tan) if span.varies(node)]
    lines = [linear(call.args[0], x) for call in calls]
    if not calls or None in lines or {low, high} & set(INFINITIES):
        return [(integrand, span)]
    if not (has_nodes(integrand, tan) or integrand.as_numer_denom()[1].has(*calls)):
        return [(integrand, span)]
    shift, rate = min(filter(None, lines), key=lambda line: abs(line[1]) if line[1].is_number else 0)
    angle, u = Dummy("angle"), Dummy("u", real=True)
    ends = [case.normal(shift + rate * end) for end in (low, high)]
    angles = {call: case.normal(substitute(call.args[0], {x: (angle - shift) / rate})) for call in calls}
    in_angle = substitute(integrand, {call: call.func(multiple) for call, multiple in angles.items()})
    images = {sin(angle): 2 * u / (1 + u**2), cos(angle): (1 - u**2) / (1 + u**2), tan(angle): 2 * u / (1 - u**2)}
    rational = substitute(expand_trig(in_angle), images)
    if rational.has(x, angle) or not is_rational(rational, u) or not all(end.is_comparable for end in ends):
        return [(integrand, span)]
    turns = _turns(min(ends), max(ends), u)
    if turns is None:
        return [(integrand, span)]
    formula = case.factored(2 * rational / (case.sign(rate) * rate * (1 + u**2)))
    return [(formula, turn) for turn in turns]


def _turns(low: Expr, high: Expr, u: Dummy) -> list[Span] | None:
    """The ranges of u = tan(angle/2) as the angle goes from low to high, cut at the odd multiples of pi."""
    first, last = floor((low + pi) / (2 * pi)), ceiling((high - pi) / (2 * pi))
    if not (first.is_Integer and last.is_Integer) or last - first >= MAX_TURNS:
        return None
    return [
        Span(
            u,
            tan(low / 2) if low > (2 * k - 1) * pi else S.NegativeInfinity,
            tan(high / 2) if high < (2 * k + 1) * pi else S.Infinity,
        )
        for k in range(first, last + 1)
    ]
