"""The supremum of a formula in one name, and the constant that makes a worst-case risk least."""

from collections.abc import Iterator
from itertools import combinations

from sympy import Abs, Expr, Max, Min, S, Symbol, Tuple, atan, erf, exp, log, preorder_traversal

from symest.algebra.calculus import differentiate
from symest.algebra.calculus.branching import Case, Fork
from symest.algebra.expr.binders import free_names, mentions, substitute
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.normal_form.normal import is_zero
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.comparison import compare, ordered
from symest.algebra.univariate.ends import value_at
from symest.algebra.univariate.equations import solutions
from symest.algebra.univariate.span import Span
from symest.algebra.univariate.zeros import zeros
from symest.errors import NotUnique, Undecided
from symest.model.quantities import Argmin, is_random
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, Tabulation, say


def is_continuous(expr: Expr, name: Symbol, domain: Domain, corners: bool = False) -> bool:
    """Whether it is shown to be smooth in `name` throughout the domain. With `corners`, absolute values may occur."""
    if expr == name or not mentions(expr, [name]):
        return True
    if expr.is_Pow and not (expr.exp.is_Integer and expr.exp > 0):
        is_defined = domain.is_nonzero(expr.base) if expr.exp.is_Integer else domain.is_positive(expr.base)
    elif isinstance(expr, log):
        is_defined = domain.is_positive(expr.args[0])
    elif isinstance(expr, Abs | Max | Min):
        is_defined = corners
    else:
        is_defined = expr.is_Add or expr.is_Mul or expr.is_Pow or isinstance(expr, exp | erf | atan)
    return bool(is_defined) and all(is_continuous(part, name, domain, corners) for part in expr.args)


def span_of(name: Symbol, domain: Domain) -> Span:
    """The interior of the range of a name. Raises Undecided unless that range is an interval."""
    lower, upper = ([bound.value for bound in side] for side in domain.bounds(name))
    low = domain.refine(Max(*lower, evaluate=False)) if lower else S.NegativeInfinity
    high = domain.refine(Min(*upper, evaluate=False)) if upper else S.Infinity
    span = Span(name, low, high)
    inside = Domain([*(c for c in domain.conditions if not mentions(c, [name])), span.condition])
    if not all(inside.holds(c) for c in domain.conditions if mentions(c, [name]) and not is_random(c)):
        raise Undecided(f"the range of {name} is not an interval")
    return span


def _inside(span: Span, domain: Domain) -> Domain:
    return Domain([*(c for c in domain.conditions if not mentions(c, [span.x])), span.condition])


def _formulas(expr: Expr, name: Symbol) -> tuple[list[Expr], list[Expr]]:
    """The smooth formulas that `expr` follows in turn, and those at whose zeros it may change between them."""
    nodes = (node for node in preorder_traversal(expr) if isinstance(node, Abs | Max | Min) and mentions(node, [name]))
    if (node := next(nodes, None)) is None:
        return [expr], []
    choices = (node.args[0], -node.args[0]) if isinstance(node, Abs) else node.args
    formulas: list[Expr] = []
    corners: list[Expr] = []
    for choice in choices:
        smooth, inner = _formulas(expr.xreplace({node: choice}), name)
        formulas, corners = [*formulas, *smooth], [*corners, *inner]
    for first, second in combinations(choices, 2):
        corners += _formulas(first - second, name)[0]
    return formulas, corners


def _zeros(function: Expr, span: Span, domain: Domain) -> list[Expr]:
    """Points of the span that include each zero of the function, for the values at which it is not 0 throughout."""
    x = span.x
    if is_zero(function, domain) or domain.is_nonzero(function):
        return []
    function = tidy(function, domain).factor().as_independent(x, as_Add=False)[1]
    if not mentions(function, [x]):
        return []
    if free_names(Tuple(function, *span)) == {x}:
        return zeros(function, *span)
    try:
        roots = solutions(function, x, Case(domain))
    except Fork:
        raise Undecided("the stationary points depend on the other constants; give them values") from None
    ends = [(end, side) for end, side in zip(span[1:], (-1, 1), strict=True) if not end.is_infinite]
    roots = [root for root in roots if not any(domain.is_nonpositive(side * (end - root)) for end, side in ends)]
    if not all(domain.is_nonnegative(side * (end - root)) for root in roots for end, side in ends):
        raise Undecided("whether a stationary point is in range depends on the other constants; give them values")
    return roots


def candidates(expr: Expr, span: Span, domain: Domain, slope_of: Expr | None = None) -> list[tuple[Expr, Expr]]:
    """The ends, the corners and the stationary points, each with the value or the limit there.

    `slope_of` is an increasing function of `expr` that is easier to differentiate.
    """
    x, inside = span.x, _inside(span, domain)
    expr = inside.refine(expr)
    if not is_continuous(expr, x, inside, corners=True):
        raise Undecided(f"it could not be shown to be continuous in {x}")
    formulas, corners = _formulas(expr, x)
    slopes = [differentiate(part, x) for part in (formulas if slope_of is None or corners else [slope_of])]
    points = list(dict.fromkeys(point for part in (*slopes, *corners) for point in _zeros(part, span, inside)))
    if all(point.is_number for point in (*points, *span[1:])):
        points = ordered(points, *span[1:])
    found = [(point, substitute(expr, {x: point})) for point in points]
    first, last = ((end, _limit(expr, x, end, side, inside)) for end, side in zip(span[1:], (1, -1), strict=True))
    return [(point, tidy(value, inside)) for point, value in (first, *found, last)]


def _limit(expr: Expr, x: Symbol, end: Expr, side: int, domain: Domain) -> Expr:
    if isinstance(expr, Max | Min):
        return expr.func(*(_limit(part, x, end, side, domain) for part in expr.args))
    if free_names(Tuple(expr, end)) <= {x} or (not end.is_infinite and expr.is_polynomial(x)):
        return value_at(expr, x, end, side)
    if not expr.is_rational_function(x):
        raise Undecided("its limit at an end of the range depends on the other constants; give them values")
    # In a small positive t, the lowest powers of the numerator and the denominator decide.
    t = Symbol("t_" + x.name)
    top, bottom = substitute(expr, {x: -side / t if end.is_infinite else end + side * t}).cancel().as_numer_denom()
    ((above,), a), ((below,), b) = (part.as_poly(t).terms()[-1] for part in (top, bottom))
    sign = domain.sign(a * b) if above < below else 1
    if not sign or not domain.is_nonzero(b):
        raise Undecided("its limit at an end of the range depends on the other constants; give them values")
    return S.Zero if above > below else a / b if above == below else sign * S.Infinity


def highest(expr: Expr, span: Span, slope_of: Expr | None = None) -> tuple[Expr, list[Expr]]:
    """The supremum of a function of one name alone, and the candidates at which it is reached or approached."""
    found = candidates(expr, span, Domain(), slope_of)
    most = found[0][1]
    for _, value in found:
        most = value if compare(value, most) > 0 else most
    return most, [point for point, value in found if compare(value, most) == 0]


def range_of(expr: Expr, span: Span, domain: Domain) -> tuple[Expr, Expr]:
    """The infimum and the supremum on the span."""
    values = [value for _, value in candidates(expr, span, domain)]
    return -_greatest([-value for value in values], domain), _greatest(values, domain)


def _greatest(values: list[Expr], domain: Domain) -> Expr:
    if S.Infinity in values:
        return S.Infinity
    kept: list[Expr] = []
    for value in (value for value in values if value not in INFINITIES):
        if not any(domain.is_nonnegative(other - value) for other in kept):
            kept = [*(other for other in kept if not domain.is_nonnegative(value - other)), value]
    return Max(*kept, evaluate=False) if kept else S.NegativeInfinity


def _slope_of(formula: Expr, name: Symbol) -> Iterator[Step]:
    if not formula.has(Max, Min, Abs):
        yield Remark(say("Its derivative in {} is {}.", name, differentiate(formula, name).factor()))


def _compared(name: Symbol, found: list[tuple[Expr, Expr]]) -> Iterator[Step]:
    yield Remark(say("It is continuous in {}, so only the ends of the range and the turning points matter.", name))
    yield Tabulation((name, "value or limit"), tuple(found))


def supremum(question: Question) -> Result:
    """The greatest of the values at the stationary points, and of the limits at the ends of the range."""
    subject, name = question.quantity.args
    if not isinstance(name, Symbol) or not isinstance(subject, Expr) or is_random(subject):
        raise Undecided("Sup takes a formula with no draw in it, and one name")
    if not mentions(subject, [name]):
        return Result(subject, explain=lambda: [Equation(question.written, subject, say("it is free of {}", name))])
    span = span_of(name, question.domain)
    others = Domain(c for c in question.domain.conditions if not mentions(c, [name]))
    found = candidates(subject, span, others)
    # At an end that belongs to the range, the value need not be the limit.
    for bound in (bound for side in question.domain.bounds(name) for bound in side if not bound.strict):
        at_end = (bound.value, tidy(others.refine(substitute(subject, {name: bound.value})), others))
        if bound.value in span[1:] and at_end not in found and not at_end[1].has(S.NaN, S.ComplexInfinity):
            found.append(at_end)
    value = _greatest([value for _, value in found], others)
    if ends := [point for point, at in found if at is S.Infinity]:
        unbounded = say("it grows without bound as {} tends to {}", name, ends[-1])
        return Result(value, explain=lambda: [Equation(question.written, value, unbounded)])
    closing = Equation(question.written, value, "the greatest of these")
    return Result(value, explain=lambda: (*_slope_of(subject, name), *_compared(name, found), closing))


def least_of_a_maximum(question: Question) -> Result | None:
    """The minimiser of the greatest of several risks: a stationary point of one, or a point where two cross."""
    quantity = question.quantity
    if not isinstance(quantity, Argmin) or not isinstance(name := quantity.variable, Symbol):
        return None
    if not isinstance(risk := quantity.subject, Max) or free_names(risk) != {name}:
        return None
    span = span_of(name, question.domain)
    if free_names(Tuple(*span)) != {name}:
        return None
    (best, *others) = highest(Min(*(-part for part in risk.args), evaluate=False), span)[1]
    if others:
        raise Undecided(f"the least value is reached at more than one {name}")
    own = (c for c in question.domain.conditions if free_names(c) == {name})
    if best.is_infinite or not all(Domain().holds(substitute(c, {name: best})) for c in own):
        raise Undecided(f"the least value is only approached, at an end of the range of {name}")

    def explain() -> Iterator[Step]:
        first, *rest = (part for part in risk.args if compare(substitute(part - risk, {name: best}), S.Zero) == 0)
        if rest and best not in span[1:]:
            told = "The greater of the formulas changes where {} = {}, at {} = {}, and that counts as a turning point."
            yield Remark(say(told, first, rest[0], name, best))
        yield from _compared(name, candidates(risk, span, Domain()))
        yield Equation(question.written, best, "where it is least")

    return Result(best, explain=explain)


def only_minimum(risk: Expr, span: Span, domain: Domain) -> Expr | None:
    """The one stationary point of a smooth risk in the span, where it has a positive second derivative; else None."""
    x, inside = span.x, _inside(span, domain)
    slope = tidy(differentiate(risk, x), inside)
    if not is_continuous(slope, x, inside):
        return None
    try:
        roots = solutions(slope, x, Case(inside))
    except (Fork, NotUnique, Undecided):
        return None
    roots = [root for root in roots if inside.holds(substitute(span.condition, {x: root})) is not False]
    if len(roots) != 1 or not inside.holds(substitute(span.condition, {x: roots[0]})):
        return None
    curvature = differentiate(slope, x)
    is_least = inside.is_positive(curvature) or inside.is_positive(substitute(curvature, {x: roots[0]}))
    return roots[0] if is_least else None


def at_its_only_turning_point(question: Question) -> Result | None:
    """The minimiser of a smooth risk whose derivative changes sign once."""
    risk, name = question.quantity.args
    if not isinstance(name, Symbol) or not isinstance(risk, Expr) or is_random(risk):
        return None
    best = only_minimum(risk, span_of(name, question.domain), question.domain)
    if best is None:
        return None
    best = tidy(best, question.domain)

    def explain() -> Iterator[Step]:
        slope = tidy(differentiate(risk, name), question.domain)
        yield Remark(say("Its derivative with respect to {} is {}.", name, slope))
        yield Equation(question.written, best, "the derivative turns from negative to positive only there")

    return Result(best, explain=explain)
