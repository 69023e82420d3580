"""Definite integrals. Convergence is decided from poles and tails; substitutions then lead to a known kernel."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from sympy import (
    AccumBounds,
    Add,
    Dummy,
    Expr,
    Function,
    Mul,
    Pow,
    S,
    Symbol,
    atan,
    exp,
    expand_mul,
    expand_multinomial,
    factorial,
    log,
    multinomial_coefficients,
    polygamma,
    postorder_traversal,
    radsimp,
    sqrt,
)

from symest.algebra.calculus.branching import Case, Convergent, Degenerate, NoClosedForm, Unmet
from symest.algebra.calculus.derivatives import differentiate
from symest.algebra.calculus.growth import End
from symest.algebra.calculus.kernels import KERNELS, POWER_RULE, rule_name
from symest.algebra.calculus.products import Term, binomial_terms
from symest.algebra.calculus.regions import pieces
from symest.algebra.calculus.splitting import Total, at_fixed_values, by_cases, cases_of
from symest.algebra.calculus.trigonometric import as_single_waves, without_angles
from symest.algebra.expr.binders import nodes_of, substitute, sum_over
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.polynomials.coefficients import MAX_DEGREE, coefficients, evaluated, is_rational, linear, shifted
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.span import Span
from symest.errors import DoesNotExist, Undecided

MAX_CHANGES = 5
MAX_EXPANDED = 40
# A lower power of a sum is multiplied out before any substitution is tried.
LOW_POWER = 3
Rewriting = list[tuple[Expr, Span]]


class IntegrationRule(NamedTuple):
    """In a trail, names a rule by which an integral was worked out."""

    name: str


def integrate(integrand: Expr, x: Symbol, low: Expr | int, high: Expr | int, domain: Domain) -> Total:
    """The integral, with its conditions. It is infinite where it diverges one way; both ways raises DoesNotExist.

    >>> x, a = Symbol("x"), Symbol("a")
    >>> integrate(x**a, x, 0, 1, Domain()).value
    Piecewise((1/(a + 1), a > -1), (oo, True))
    """

    def oriented(case: Case) -> Expr:
        a, b = S(low), S(high)
        if case.less(a, b):
            return integral(integrand, Span(x, a, b), case)
        return -integral(integrand, Span(x, b, a), case) if case.less(b, a) else S.Zero

    return by_cases(oriented, domain)


def integral(integrand: Expr, span: Span, case: Case) -> Expr:
    """The integral in one case.

    >>> integral(exp(-theta) * theta**3, Span(theta, S.Zero, S.Infinity), Case(Domain()))
    6
    """
    if integrand.has(S.ImaginaryUnit):
        raise Undecided("only real functions are integrated; ask for the real and the imaginary part")
    parts = [part for each, over in without_angles(integrand, span, case) for part in pieces(each, over, case)]
    directions: set[int | None] = set()
    for part, formula in parts:
        directions.update(_divergence(formula, part, end, side, case) for end, side in ((part.low, 1), (part.high, -1)))
    if {1, -1} <= directions:
        raise DoesNotExist("the integral diverges to both oo and -oo")
    if None not in directions and (direction := sum(filter(None, directions))):
        return direction * S.Infinity
    try:
        return _rationalised(Add(*(_closed(formula, part, case, MAX_CHANGES) for part, formula in parts)))
    except (NoClosedForm, Unmet) as error:
        if (simpler := at_fixed_values(integrand, case.domain)) != integrand:
            return integral(simpler, span, case)
        if (simpler := _without_vanishing_rates(integrand, span.x, case.domain)) is not None:
            return integral(simpler, span, case)
        if None in directions or isinstance(error, Degenerate):
            raise
        if len(parts) == 1 and (value := _by_finite_parts(parts[0][1], parts[0][0], case)) is not None:
            return value
        raise Convergent("the integral converges, but no closed form is known for it") from None


def _without_vanishing_rates(integrand: Expr, x: Symbol, domain: Domain) -> Expr | None:
    """The integrand less the terms of its exponent that the domain makes 0, as t² = 1 does (t² − 1)x². None if none."""
    factors = Mul.make_args(integrand)
    rates = coefficients(Add(*(factor.args[0] for factor in factors if isinstance(factor, exp))), x) or ()
    terms = {power: rate for power, rate in enumerate(rates) if rate != 0}
    kept = {k: rate for k, rate in terms.items() if not (domain.is_nonnegative(rate) and domain.is_nonpositive(rate))}
    if kept == terms:
        return None
    exponent = Add(*(rate * x**power for power, rate in kept.items()))
    return Mul(exp(exponent), *(factor for factor in factors if not isinstance(factor, exp)))


def _rationalised(value: Expr) -> Expr:
    """The value with each whole power of a number such as 1 + sqrt(2) multiplied out."""
    powers = (node for node in nodes_of(value, Pow) if node.base.is_Add and node.exp.is_Integer and abs(node.exp) < 9)
    surds = (node for node in powers if len(node.base.args) == 2 and all((a**2).is_Rational for a in node.base.args))
    return value.xreplace({node: radsimp(node).expand() for node in surds})


def _by_finite_parts(integrand: Expr, span: Span, case: Case) -> Expr | None:
    """The integral of a convergent sum of x^-k exp(-c x) on x > 0. The poles of its terms' gamma integrals cancel."""
    x = span.x
    powers = [node.exp for node in integrand.atoms(Pow) if node.base.is_Add and span.varies(node)]
    if span[1:] != (0, S.Infinity) or not all(p.is_Integer and 0 < p <= MAX_EXPANDED for p in powers):
        return None
    values = []
    for product in Add.make_args(expand_mul(expand_multinomial(integrand, deep=True))):
        term = Term.of(product, span, case)
        line = linear(term.exponent, x)
        if line is None or term.others or term.logs or term.roots != [0] or not case.domain.is_negative(line[1]):
            return None
        for c, s in term.about(S.Zero):
            if not s.is_Integer or s > 0:
                return None
            finite = line[1] ** -s / factorial(-s) * (polygamma(0, 1 - s) - log(-line[1]))
            values.append(term.constant * exp(line[0]) * c * finite)
    case.trail.append(IntegrationRule("Frullani's integral"))
    return Add(*values)


def _divergence(formula: Expr, span: Span, end: Expr, side: int, case: Case) -> int | None:
    """The sign of the divergence at an end, or 0. None leaves it to the kernels, whose conditions are enough."""
    if end not in INFINITIES and not any(_may_blow_up(node, span, case) for node in postorder_traversal(formula)):
        return 0
    try:
        return End(span.x, end, side, case).divergence(formula)
    except NoClosedForm:
        return None


def _may_blow_up(node: Expr, span: Span, case: Case) -> bool:
    if not span.varies(node):
        return False
    if node.is_Pow:
        return span.varies(node.base) and not case.domain.is_nonnegative(node.exp)
    return node.is_Function and not isinstance(node, exp)


def _closed(integrand: Expr, span: Span, case: Case, changes: int) -> Expr:
    x, low, high = span
    polynomial = coefficients(integrand, x) if integrand.is_Add or not integrand.has(exp, log) else None
    if polynomial is not None and len(polynomial) < 8 and not {low, high} & set(INFINITIES):
        case.trail.append(IntegrationRule(POWER_RULE))
        primitive = (S.Zero, *(c / (k + 1) for k, c in enumerate(polynomial)))
        return evaluated(primitive, high) - evaluated(primitive, low)
    if integrand.is_Add and is_rational(integrand, x):
        integrand = case.ring.normal(integrand)
    return Add(*(_of_product(product, span, case, changes) for product in Add.make_args(integrand) if product != 0))


def _of_product(product: Expr, span: Span, case: Case, changes: int) -> Expr:
    case.spend()
    term = Term.of(product, span, case)
    for kernel, name in KERNELS:
        if (value := kernel(term)) is not None:
            case.trail.append(IntegrationRule(rule_name(name, term, value)))
            return term.constant * value
    failure: Undecided = NoClosedForm("no closed form is known for the integral")
    length = len(case.trail)
    if not changes:
        raise failure
    for rewriting in _rewritings(term):
        try:
            if rewriting[0][1].x != span.x:
                case.trail.append(IntegrationRule("a substitution"))
            return term.constant * Add(*(_closed(formula, part, case, changes - 1) for formula, part in rewriting))
        except (NoClosedForm, Unmet) as error:
            del case.trail[length:]
            failure = error if isinstance(error, Unmet) else failure
    if changes == MAX_CHANGES and (value := _by_binomial_theorem(term, changes - 1)) is not None:
        case.trail.append(IntegrationRule("the binomial theorem"))
        return term.constant * value
    raise failure


def _by_binomial_theorem(term: Term, changes: int) -> Expr | None:
    """The integral as a finite Sum, by expanding (a + b)^n at a symbolic whole n."""
    for base, power in term.others.items():
        if len(Add.make_args(base)) == 2 and (expansion := binomial_terms(base, power, term.case)) is not None:
            j, each, case = expansion
            rest = replace(term, others={other: times for other, times in term.others.items() if other != base})
            try:
                found = cases_of(lambda c: _closed(each * rest.varying(), term.span, c, changes), case, frozenset([j]))  # noqa: B023
            except (NoClosedForm, Unmet):
                return None
            return None if found.conditions else sum_over(found.value, j, 0, power)
    return None


def _rewritings(term: Term) -> Iterator[Rewriting]:
    sums = {base: power for base, power in term.others.items() if base.is_Add and power.is_Integer and power > 0}
    if low := {base: power for base, power in sums.items() if power <= LOW_POWER}:
        yield _multiplied_out(term, low)
    if (waves := as_single_waves(term.varying(), term.span)) is not None:
        yield [(wave, term.span) for wave in waves]
    substitutions = (_by_exponential, _by_logarithm, _by_power, _by_centring, _by_ratio)
    for change in (*substitutions, _by_factoring, _by_parts, _by_euler):
        if (rewriting := change(term)) is not None:
            yield rewriting
    if sums and not low and max(sums.values()) <= MAX_DEGREE:
        yield _multiplied_out(term, sums)


def _multiplied_out(term: Term, sums: dict[Expr, Expr]) -> Rewriting:
    rest = replace(term, others={base: power for base, power in term.others.items() if base not in sums})
    shared, parts = rest.varying(), [S.One]
    for base, power in sums.items():
        parts = list(Add.make_args(Add(*(part * more for part in parts for more in _terms_of_power(base, power)))))
    return [(part * shared, term.span) for part in parts]


def _terms_of_power(total: Add, power: Expr) -> tuple[Expr, ...]:
    """The terms of a whole power of a sum, by the multinomial theorem. Those of the sum are not expanded."""
    ways = multinomial_coefficients(len(total.args), int(power))
    return Add.make_args(Add(*(Mul(count, *map(pow, total.args, times)) for times, count in ways.items())))


def _changed(term: Term, u: Symbol, x_of_u: Expr, stretch: Expr, ends: tuple[Expr, Expr]) -> Rewriting:
    """The integral in u. `stretch` is |dx/du|, and the `ends` of u are in increasing order."""
    return [(substitute(term.varying(), {term.span.x: x_of_u}) * stretch, Span(u, *map(term.case.normal, ends)))]


def _inner_terms(term: Term) -> Iterator[Term]:
    """The terms in x of the exponent and of each sum that is left."""
    for inner in (*(base.args[0] if isinstance(base, log) else base for base in term.others), term.exponent):
        for part in Add.make_args(inner):
            if term.span.varies(part):
                yield Term.of(part, term.span, term.case)


def _by_exponential(term: Term) -> Rewriting | None:
    """The integral in u = exp(c x), when that occurs inside a sum."""
    x, low, high = term.span
    line = next((line for inner in _inner_terms(term) if (line := linear(inner.exponent, x))), None)
    if line is None or term.roots:
        return None
    rate, u = line[1], Dummy("u", positive=True)
    direction = term.case.sign(rate)
    term.case.require(direction != 0)
    ends = [exp(direction * end) if end in INFINITIES else exp(rate * end) for end in (low, high)][::direction]
    return _changed(term, u, log(u) / rate, direction / (rate * u), (ends[0], ends[1]))


def _by_logarithm(term: Term) -> Rewriting | None:
    """The integral in u = log|x - r|, when that occurs otherwise than as a whole power."""
    calls = (
        node for part in (term.exponent, *term.others) for node in postorder_traversal(part) if isinstance(node, log)
    )
    line = next((line for call in calls if (line := linear(call.args[0], term.span.x))), None)
    if line is None:
        return None
    root, u = term.case.normal(-line[0] / line[1]), Dummy("u", real=True)
    near, far = term.distances(root)
    return _changed(
        term, u, root + term.side(root) * exp(u), exp(u), (-S.Infinity if near == 0 else log(near), log(far))
    )


def _by_power(term: Term) -> Rewriting | None:
    """The integral in u = |x - r|^p, when x occurs inside sums and exponents only through that."""
    found: set[tuple[Expr, Expr]] = set()
    for inner in _inner_terms(term):
        powers = dict(inner.powers)
        if any(c != 0 for c in inner.polynomial[:-1]) or inner.others or inner.logs or inner.exponent != 0:
            return None
        if len(inner.polynomial) > 1:
            powers[S.Zero] = powers.get(S.Zero, S.Zero) + len(inner.polynomial) - 1
        found.update(powers.items())
    if len(found) != 1:
        return None
    ((root, power),) = found
    case, (_, low, high) = term.case, term.span
    if power == 1 or not set(term.roots) <= {root}:
        return None
    if case.less(low, root) and case.less(root, high):
        return [(term.varying(), term.span.between(*ends)) for ends in ((low, root), (root, high))]
    direction, u = case.sign(power), Dummy("u", positive=True)
    case.require(direction != 0)
    ends = [_raised(end, power, direction) for end in term.distances(root)][::direction]
    stretch = direction * u ** (1 / power - 1) / power
    return _changed(term, u, root + term.side(root) * u ** (1 / power), stretch, (ends[0], ends[1]))


def _raised(end: Expr, power: Expr, direction: int) -> Expr:
    if end not in (S.Zero, S.Infinity):
        return end**power
    return S.Infinity if (end is S.Infinity) == (direction > 0) else S.Zero


def _by_centring(term: Term) -> Rewriting | None:
    """The integral with the square completed in a quadratic."""
    x, low, high = term.span
    for inner in (*term.others, term.exponent):
        quadratic = coefficients(inner, x)
        if quadratic is not None and len(quadratic) == 3 and term.case.normal(quadratic[1]) != 0:
            term.case.nonzero(quadratic[2])
            centre, u = term.case.normal(-quadratic[1] / (2 * quadratic[2])), Dummy("u", real=True)
            square = quadratic[2] * u**2 + term.case.normal(evaluated(quadratic, centre))
            formula = substitute(substitute(term.varying(), {inner: square}), {x: u + centre})
            return [(formula, Span(u, *(end if end in INFINITIES else end - centre for end in (low, high))))]
    return None


def _by_ratio(term: Term) -> Rewriting | None:
    """The integral in u = |x - near| / |x - far|, which turns two roots into a beta integral or a power."""
    roots = list(dict.fromkeys((*term.roots, *(root for root in term.powers if root in term.span[1:]))))
    if term.exponent != 0 or term.others or len(roots) != 2:
        return None
    case, u = term.case, Dummy("u", positive=True)
    side = term.side(roots[0])
    # The distance to the far root is the gap plus, or else less, the distance to the near one.
    turn = side * term.side(roots[1])
    degree = case.normal(Add(*(term.powers.get(root, 0) for root in roots)))
    if turn < 0 and not (degree.is_Integer and degree <= -2):
        return None
    near, far = roots if turn < 0 or case.positive(side * (roots[0] - roots[1])) else roots[::-1]
    gap = term.side(near) * (near - far) * turn
    case.nonzero(gap)
    ends = [
        S.One if end is S.Infinity else S.Infinity if case.same(end, -turn * gap) else end / (gap + turn * end)
        for end in term.distances(near)
    ]
    lengths = {near: gap * u / (1 - turn * u), far: gap / (1 - turn * u)}
    formula = Mul(
        *(lengths[root] ** term.powers.get(root, 0) * log(lengths[root]) ** term.logs.get(root, 0) for root in roots),
        gap / (1 - turn * u) ** 2,
    )
    polynomial = shifted(term.polynomial_without(*roots), near, term.side(near))
    return [(c * lengths[near] ** k * formula, Span(u, *map(case.normal, ends))) for k, c in enumerate(polynomial)]


def _by_parts(term: Term) -> Rewriting | None:
    """The integral of a polynomial times one logarithm or arctangent over a bounded span, with that differentiated."""
    (x, low, high), calls = term.span, list(term.others.items())
    if len(calls) != 1 or not isinstance(calls[0][0], log | atan) or calls[0][1] != 1:
        return None
    if term.exponent != 0 or term.roots or {low, high} & set(INFINITIES):
        return None
    call = calls[0][0]
    if any(map(term.span.varies, call.args[0].atoms(Function))):
        # Only an algebraic argument has had the span cut wherever it jumps.
        return None
    primitive = evaluated((S.Zero, *(c / (k + 1) for k, c in enumerate(term.polynomial_without()))), x)
    ends = [substitute(primitive * call, {x: end}) for end in (low, high)]
    if any(end.has(S.NaN, S.ComplexInfinity, AccumBounds, *INFINITIES) for end in ends):
        return None
    # The boundary terms are spread evenly over the span.
    return [((ends[1] - ends[0]) / (high - low), term.span), (-primitive * differentiate(call, x), term.span)]


def _by_euler(term: Term) -> Rewriting | None:
    """The integral in u = x + sqrt(x^2 + c), in which both x and that root are rational, for c > 0."""
    (x, low, high), case, formula = term.span, term.case, term.varying()
    roots = [node for node in formula.atoms(Pow) if term.span.varies(node) and not node.exp.is_Integer]
    squares = {coefficients(node.base, x) for node in roots}
    if term.exponent != 0 or len(squares) != 1 or not all((2 * node.exp).is_Integer for node in roots):
        return None
    quadratic = squares.pop()
    if quadratic is None or len(quadratic) != 3 or quadratic[1] != 0:
        return None
    if not (case.domain.is_positive(quadratic[0]) and case.domain.is_positive(quadratic[2])):
        return None
    c, u = quadratic[0] / quadratic[2], Dummy("u", positive=True)
    root = sqrt(quadratic[2]) * (u + c / u) / 2
    formula = substitute(formula, {x: (u - c / u) / 2, **{node: root ** (2 * node.exp) for node in roots}})
    ends = [exp(end) if end in INFINITIES else case.normal(end + sqrt(end**2 + c)) for end in (low, high)]
    return [(case.given(u > 0).factored(formula * (1 + c / u**2) / 2), Span(u, *ends))]


def _by_factoring(term: Term) -> Rewriting | None:
    """The integral with the sums that are rational functions split into their factors."""
    bases = (base.args[0] if isinstance(base, log) else base for base in term.others)
    images = {base: term.case.factored(base) for base in bases if base.is_Add and is_rational(base, term.span.x)}
    if all(_is_irreducible(image, term.span) for image in images.values()):
        return None
    return [(substitute(term.varying(), images), term.span)]


def _is_irreducible(product: Expr, span: Span) -> bool:
    return product.as_independent(span.x, as_Add=False)[1].is_Add
