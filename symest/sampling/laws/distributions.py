"""The law of a function of independent parts."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product

from sympy import And, Dummy, Eq, Expr, Max, Min, Mul, Not, Piecewise, S, Symbol, ceiling, default_sort_key, floor, sign

from symest.algebra.calculus import differentiate
from symest.algebra.calculus.branching import Case, NoClosedForm, Unmet
from symest.algebra.calculus.polynomials import linear
from symest.algebra.calculus.regions import Span, plain_pieces
from symest.algebra.calculus.series import runs
from symest.algebra.calculus.splitting import cases_of
from symest.algebra.expr.binders import substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.extended import INFINITIES
from symest.model import families as f
from symest.sampling.laws.closure import merged
from symest.sampling.laws.identify_family import Placed, named_mass, piecewise_density, with_gammas
from symest.sampling.laws.means import mean
from symest.sampling.laws.parts import Parts
from symest.sampling.laws.transforms import law_of_function

MAX_EVENTS = 3


def placed_law(expr: Expr, parts: Parts) -> Placed:
    case = parts.case
    events = [node for node in expr.atoms(Indicator) if parts.among(node)]
    if 0 < len(events) <= MAX_EVENTS and not parts.among(substitute(expr, dict.fromkeys(events, S.One))):
        return _of_events(expr, events, parts)
    expr = merged(expr, parts)
    names = parts.among(expr * parts.weight)
    if not parts.among(expr):
        raise Unmet("the statistic is a constant")
    if len(names) > 1:
        ways = (_by_masses,) if all(parts.laws[x].discrete for x in names) else (_by_convolution, _by_cdf)
        return parts.setting.first_of(*(partial(way, expr, parts) for way in ways))
    law, x = parts.laws[names[0]], names[0]
    if parts.weight != 1:
        law = _weighted(x, parts)
    return law_of_function(expr, x, law, case)


def _of_events(expr: Expr, events: list[Expr], parts: Parts) -> Placed:
    """A function of a few indicators that takes two values."""
    chances: dict[Expr, Expr] = {}
    for truths in product((S.Zero, S.One), repeat=len(events)):
        pattern = And(*(e.condition if truth else Not(e.condition) for e, truth in zip(events, truths, strict=True)))
        if (chance := mean(Indicator(pattern), parts)) != 0:
            value = parts.case.normal(substitute(expr, dict(zip(events, truths, strict=True))))
            chances[value] = chances.get(value, S.Zero) + chance
    if len(chances) != 2:
        raise NoClosedForm("it does not take two values")
    miss, hit = sorted(chances, key=lambda value: (value != 0, default_sort_key(value)))
    return Placed(f.Bernoulli.of(parts.case.factored(chances[hit])), miss, hit - miss)


def _weighted(x: Symbol, parts: Parts) -> f.Family:
    law = parts.laws[x]
    formula = with_gammas(law.density(x) * parts.weight)
    if not law.discrete:
        return f.Density.on(formula, x, *law.support())
    if not isinstance(law, f.Family):
        raise NoClosedForm("its law is a table")
    low, high = law.support()
    events = [factor for factor in Mul.make_args(formula) if isinstance(factor, Indicator)]
    kept = [run for run, truth in runs(And(*(e.condition for e in events)), x, (low, high), parts.case) if truth]
    if len(kept) != 1:
        return f.Mass.on(formula, x, low, high)
    return f.Mass.on(formula / Mul(*events), x, *kept[0])


def _in_cases(function: Expr, t: Symbol, parts: Parts, case: Case) -> Expr:
    found = cases_of(lambda inner: mean(function, parts.under(inner)), case, frozenset([t]))
    if found.conditions:
        raise Unmet("the distribution has no closed form for some values")
    return found.value


def _by_cdf(expr: Expr, parts: Parts) -> Placed:
    """The derivative of the distribution function, for a statistic that takes no value with positive probability."""
    flat = any(not all(map(parts.among, node.args)) for node in expr.atoms(Max, Min) if parts.among(node))
    if (
        flat
        or expr.has(Indicator, Piecewise, sign, floor, ceiling)
        or any(parts.laws[x].discrete for x in parts.among(expr))
    ):
        raise NoClosedForm("the law may be neither discrete nor continuous; ask for its CDF instead")
    t, case = Dummy("t"), parts.case
    cdf = _in_cases(Indicator(expr <= t), t, parts, case)
    parts.setting.remark(
        "Integrating over the independent parts gives the distribution function {}, whose derivative is the density.",
        substitute(cdf, {t: parts.setting.symbol("tsx")}),
    )
    return _piece_by_piece(cdf, t, lambda piece: differentiate(piece, t), case)


def _piece_by_piece(formula: Expr, t: Symbol, density: Callable[[Expr], Expr], case: Case) -> Placed:
    rows = plain_pieces(formula, Span(t, *INFINITIES[::-1]), case)
    return piecewise_density([(span, case.within(*span).factored(density(piece))) for span, piece in rows], case)


def _by_convolution(expr: Expr, parts: Parts) -> Placed:
    """A statistic of two continuous parts that is linear in one takes its place, and the other is integrated out."""
    names, t = parts.among(expr * parts.weight), Dummy("t")
    if len(names) != 2 or any(parts.laws[x].discrete for x in names) or not parts.iterable:
        raise NoClosedForm("the law of the statistic is not known")
    for x, other in (names, names[::-1]):
        if (line := linear(expr, x)) is not None and (direction := parts.inside([other]).domain.sign(line[1])):
            law, point = parts.laws[x], (t - line[0]) / line[1]
            joint = law.density(x) * parts.weight * Indicator(Span(x, *law.support()).condition)
            joint = substitute(joint, {x: point}) * direction / line[1]
            density = _in_cases(joint, t, replace(parts, weight=S.One), parts.case)
            name = parts.setting.symbol("tsx")
            parts.setting.remark(
                "The statistic is {} where {} = {}. Put that in the joint density, multiply by the Jacobian {}, "
                "and integrate over {}.",
                *(name, x, substitute(point, {t: name}), direction / line[1], other),
            )
            return _piece_by_piece(density, t, lambda piece: piece, parts.case)
    raise NoClosedForm("the statistic is not linear in either of its parts")


def _by_masses(expr: Expr, parts: Parts) -> Placed:
    """The convolution, for a combination of counts with whole coefficients."""
    t, case, ends = Dummy("t"), parts.case, [expr, expr]
    for x in parts.among(expr):
        line, law = linear(expr, x), parts.laws[x]
        if line is None or not line[1].is_Integer or not case.given(law.contains(x)).domain.is_integer(x):
            raise NoClosedForm("its values do not lie on a lattice")
        ends = [
            substitute(end, {x: point})
            for end, point in zip(ends, law.support()[:: 1 if line[1] > 0 else -1], strict=True)
        ]
    low, high = (next((infinity for infinity in INFINITIES if end.has(infinity)), end) for end in ends)
    if not parts.inside(parts.among(expr)).domain.is_integer(expr):
        raise NoClosedForm("its values are not whole numbers")
    support = f.Mass.on(S.One, t, low, high).contains(t)
    return named_mass(
        f.Mass.on(_in_cases(Indicator(Eq(expr, t)), t, parts, case.given(support)), t, low, high), t, case
    )
