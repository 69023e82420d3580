"""One integral or sum, worked as a student would work it."""

from contextlib import suppress
from itertools import pairwise

from sympy import (
    Abs,
    AccumBounds,
    Add,
    And,
    Dummy,
    Expr,
    Function,
    Integral,
    Max,
    Min,
    Mul,
    Piecewise,
    S,
    Sum,
    Symbol,
    Tuple,
    apart,
    asin,
    atan,
    binomial,
    cos,
    digamma,
    exp,
    expand,
    factor_terms,
    factorial,
    gamma,
    log,
    powsimp,
    sin,
    sqrt,
    tan,
)
from sympy.core.relational import Relational

from symest.algebra.calculus import add_up, differentiate, integrate
from symest.algebra.calculus.branching import Case, Fork
from symest.algebra.calculus.growth import End
from symest.algebra.calculus.integrals import POWER_RULE, IntegrationRule
from symest.algebra.expr.binders import bind, free_names, fresh_name, substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.normal_form.forms import Undefined
from symest.algebra.normal_form.normal import is_zero
from symest.algebra.polynomials.coefficients import coefficients, linear
from symest.algebra.present.products import with_factorials
from symest.algebra.present.tidy import length, tidy
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.sign_chart import sign_chart
from symest.algebra.univariate.span import Span
from symest.errors import Undecided
from symest.results.steps import Text, listing, say
from symest.results.unevaluated import Between, Factors, Over, Raised, Terms, plain
from symest.sampling.worked_kernels import MAX_TERMS, Lines, standard_forms
from symest.sampling.worked_substitutions import changes_of_variable

MAX_LENGTH, MAX_PARTS = 60, 3
SWITCHES = (Abs, Max, Min, Indicator, Piecewise)


def worked_integral(integrand: Expr, x: Symbol, low: Expr, high: Expr, how: Text, domain: Domain) -> Lines:
    """The integral for the reason `how`, then its antiderivative or the rule that gives it, and last its value."""
    inside = Case(domain).within(x, low, high).domain
    # Tidying would rewrite the pieces of a formula in terms of one indicator.
    neat = (
        integrand if integrand.has(Indicator) and inside.refine(integrand).has(Indicator) else tidy(integrand, inside)
    )
    integral = with_factorials(bind(Integral, neat, (x, low, high)), domain)
    total = integrate(integral.args[0], x, low, high, domain)
    trail = total.trails[0] if total.trails else ()
    rules = dict.fromkeys(entry.name for entry in trail if isinstance(entry, IntegrationRule))
    return [(integral, how), *to_its_value(integral, total.value, tuple(rules), domain)]


def of_one_total(formula: Expr, value: Expr, domain: Domain) -> Lines:
    """The lines from a formula to its known value, in full if it is just one integral or sum."""
    if not isinstance(formula, Sum | Integral) or len(formula.args) != 2 or formula.args[0].has(Sum, Integral):
        return [(value, "a standard integral or series")]
    body, (x, low, high) = formula.args
    if isinstance(formula, Sum):
        return to_its_value(formula, value, (), domain)
    *lines, (_, reason) = worked_integral(body, x, low, high, "", domain)
    return [*lines[1:], (value, reason)]


def to_its_value(total: Sum | Integral, value: Expr, rules: tuple[str, ...], domain: Domain) -> Lines:
    """The lines from an integral or a sum to its known value, which the integration `rules` gave."""
    integrand, (x, low, high) = total.args
    if value in INFINITIES:
        return [(value, why_it_diverges(total, domain))]
    if isinstance(total, Sum) and (high - low).is_Integer and high - low < MAX_TERMS:
        return [
            (Terms(*(at_a_value(integrand, x, low + k) for k in range(high - low + 1))), "term by term"),
            (value, ""),
        ]
    if isinstance(total, Sum) and not high.is_infinite and value.has(Sum):
        return [(value, "" if isinstance(value, Sum) else "rearranging the sum")]
    is_finite = not value.has(*INFINITIES)
    with suppress(Undecided, Undefined, Fork):
        if lines := _in_full(total, value, domain) if is_finite else _where_it_converges(total, value, domain):
            return lines
    if isinstance(total, Sum):
        plainly = "summing the series" if high.is_infinite else "adding up the terms"
        rule: Text = summation_rule(integrand, x, high) or plainly
    else:
        rule = _integration_rule(integrand, x, low, rules)
    return [(value, rule if is_finite else say("{}, where it converges", rule))]


def why_it_diverges(total: Sum | Integral, domain: Domain) -> Text:
    """The comparison with a power at an end of the range, if one shows that the integral or the series diverges."""
    body, (x, low, high) = total.args
    what, kind = ("the terms are", "series") if isinstance(total, Sum) else ("the integrand is", "integral")
    for point, side in ((high, -1), (low, 1)):
        with suppress(Undecided, Undefined, Fork):
            end = End(x, point, side, Case(domain))
            if not (end.infinite or kind == "integral") or not end.divergence(body):
                continue
            if (leading := end.leading(body)).exponent == 0:
                large = -side * x if end.infinite else 1 / (side * (x - point))
                like = tidy(leading.coefficient, domain) * large**leading.power * log(large) ** leading.logs
                where = say("for large {}", x) if point is S.Infinity else say("as {} tends to {}", x, point)
                return say("{}, {} about {}, so the {} diverges", where, what, like, kind)
    return _at_a_pole(total, domain) or f"the {kind} diverges"


def _at_a_pole(total: Sum | Integral, domain: Domain) -> Text:
    """The reason for an integral with a factor 1/(x − a)^k, k ≥ 1, where a lies within the range; else nothing."""
    body, (x, low, high) = total.args
    for base, power in (factor.as_base_exp() for factor in Mul.make_args(body) if isinstance(total, Integral)):
        if not (power.is_Integer and power < 0 and (line := linear(base, x)) and line[1].is_nonzero):
            continue
        pole = -line[0] / line[1]
        height = tidy(substitute(body / base**power, {x: pole}), domain) * line[1] ** power
        if height.is_finite and domain.is_nonzero(height) and domain.holds(And(low < pole, pole < high)):
            like = Over(height, x - pole if power == -1 else Raised(x - pole, -power))
            return say("near {} the integrand is about {}, so the integral diverges", pole, like)
    return ""


def _in_full(total: Sum | Integral, value: Expr, domain: Domain) -> Lines | None:
    """The lines to a finite value: by an antiderivative, by a standard form, or piece by piece; else None."""
    is_integral = isinstance(total, Integral)
    if total.has(Indicator, Piecewise):
        return _piece_by_piece(total, value, domain) if is_integral else None
    if is_integral and (lines := _by_an_antiderivative(total, value, domain, by_parts=False)):
        return lines
    for forms in standard_forms(total, domain):
        lines = [(with_factorials(form, domain) if total.has(factorial) else form, why) for form, why in forms]
        if lines[-1][0] == value:
            return lines
        if is_zero(plain(lines[-1][0]).doit() - value, domain):
            return [*lines, (value, "")]
    if not is_integral:
        return None
    lines = _by_an_antiderivative(total, value, domain, by_parts=True)
    for way in (_over_one_half, _piece_by_piece, _in_another_variable, _by_partial_fractions):
        lines = lines or way(total, value, domain)
    return lines


def _over_one_half(total: Integral, value: Expr, domain: Domain) -> Lines | None:
    """The line for an odd function, or for an even one with |x| in it those through its positive half."""
    integrand, (x, low, high) = total.args
    if low == -high and value == 0 and substitute(integrand, {x: -x}) == -integrand:
        return [(value, "the integrand is odd" + ", and the integral converges" * bool(high.is_infinite))]
    if low != -high or not integrand.has(Abs(x)) or substitute(integrand, {x: -x}) != integrand:
        return None
    half = bind(Integral, integrand.xreplace({Abs(x): x}), (x, S.Zero, high))
    if not (lines := _in_full(half, value / 2, domain)):
        return None
    doubled = [(Factors(2, line), reason) for line, reason in [(half, "the integrand is even"), *lines[:-1]]]
    return [*doubled, (value, lines[-1][1])]


def _by_partial_fractions(total: Integral, value: Expr, domain: Domain) -> Lines | None:
    """The lines for a rational function with numerical coefficients, through its partial fractions."""
    integrand, (x, low, high) = total.args
    constant, varying = integrand.as_independent(x, as_Add=False)
    if free_names(varying) != {x} or not varying.is_rational_function(x) or varying.has(Function):
        return None
    parts, inside = Add.make_args(apart(varying, x)), Case(domain).within(x, low, high).domain
    primitives = [_of_term(factor_terms(part), x, inside) for part in parts]
    if not 1 < len(parts) <= MAX_TERMS or None in primitives:
        return None
    opened = bind(Integral, Terms(*parts), (x, low, high))
    first = (opened if constant == 1 else Factors(constant, opened), "partial fractions")
    if low.is_infinite or high.is_infinite:
        return [first, (value, say("by the antiderivative {}", Add(*primitives)))]
    between = Between(Add(*primitives), x, low, high)
    return [first, (between if constant == 1 else Factors(constant, between), "finding an antiderivative"), (value, "")]


def _in_another_variable(total: Integral, value: Expr, domain: Domain) -> Lines | None:
    """The lines through a standard change of variable, if the integral that it leaves can be worked; else None."""
    for changed, reason in changes_of_variable(total, domain):
        (inner,) = changed.atoms(Integral)
        body, (u, low, high) = inner.args
        own = tidy(integrate(body, u, low, high, domain).value, domain) if inner != changed else value
        if is_zero(plain(changed.xreplace({inner: own})) - value, domain) and (lines := _in_full(inner, own, domain)):
            rest = [(changed.xreplace({inner: line}), why) for line, why in lines]
            return [(changed, reason), *rest] if inner == changed else [(changed, reason), rest[0], (value, rest[1][1])]
    return None


def _where_it_converges(total: Sum | Integral, value: Expr, domain: Domain) -> Lines | None:
    """The lines to a value that is finite in its first case and infinite otherwise; else None."""
    if not isinstance(value, Piecewise) or len(value.args) != 2 or value.args[1][0] not in INFINITIES:
        return None
    finite, where = value.args[0]
    if not (lines := _in_full(total, finite, domain.given(where))):
        return None
    if not lines[1:]:
        return [(value, say("{} where {}", lines[0][1], where))]
    if isinstance(lines[0][0], Terms) and lines[0][0].has(Integral):
        return [lines[0], (value, say("where {}, the pieces are {}", where, listing(lines[1][0].args, " and ")))]
    if lines[0][0].has(Between, Integral, Sum):
        return [(value, say("by the antiderivative {}", lines[0][0].args[0]))] if lines[0][0].func is Between else None
    return [(value, say("{}, which is {} where {}", lines[0][1], lines[0][0], where))]


def _by_an_antiderivative(total: Integral, value: Expr, domain: Domain, by_parts: bool) -> Lines | None:
    """The antiderivative between its limits. Where an end needs a limit, the reason gives it instead."""
    integrand, (x, low, high) = total.args
    if any(x in free_names(corner) for corner in integrand.atoms(Max, Min)):
        return None
    primitive = _antiderivative(integrand, x, Case(domain).within(x, low, high).domain, by_parts)
    if primitive is None:
        return None
    between = Between(primitive, x, low, high)
    if not between.value().has(S.NaN, S.ComplexInfinity, *INFINITIES, AccumBounds):
        return [(between, "integrating by parts" if by_parts else "finding an antiderivative"), (value, "")]
    reason = say("by parts, an antiderivative is {}" if by_parts else "by the antiderivative {}", primitive)
    vanishes = high is S.Infinity and not low.is_infinite and is_zero(value + substitute(primitive, {x: low}), domain)
    return [(value, say("{}, which tends to 0", reason) if vanishes else reason)]


def _piece_by_piece(total: Integral, value: Expr, domain: Domain) -> Lines | None:
    """The lines through the integrals between the points at which the integrand changes its formula."""
    if (found := in_pieces(total, domain)) is None:
        return None
    points, pieces = found
    how = say("splitting the range at {}", listing(points, " and ")) if points else "its formula on this range"
    if not pieces[1:]:
        return [(pieces[0], how), *of_one_total(pieces[0], value, domain)]
    spans = (piece.args for piece in pieces)
    parts = (tidy(integrate(body, x, low, high, domain).value, domain) for body, (x, low, high) in spans)
    values, hints = list(parts), []
    for place, (piece, own) in enumerate(zip(pieces, values, strict=True), 1):
        first, why = to_its_value(piece, own, (), domain)[0]
        if why == "partial fractions":
            fractions = next(iter(first.atoms(Integral)))
            hints.append(
                say("; in piece {}, {} = {}", place, piece.args[0], first.xreplace({fractions: fractions.args[0]}))
            )
        elif why == "integrating by parts":
            hints.append(say("; piece {} by parts, with the antiderivative {}", place, first.args[0]))
    return [(Terms(*pieces), how), (Terms(*values), say("integrating each piece{}", listing(hints, ""))), (value, "")]


def in_pieces(total: Integral, domain: Domain) -> tuple[list[Expr], list[Expr]] | None:
    """The few points at which the integrand changes its formula, and the integrals between them that are not 0."""
    integrand, (x, low, high) = total.args
    switches = [node for node in integrand.atoms(Abs, Max, Min, Relational) if x in free_names(node)]
    if not switches or any(len(node.args) > 2 for node in switches):
        return None
    case = Case(domain)
    zeros = {z for node in switches for z in _zeros(node.args[0] - Add(*node.args[1:]), Span(x, low, high), domain)}
    within = [zero for zero in zeros if not (_is_at_most(zero, low, domain) or _is_at_most(high, zero, domain))]
    if len(within) >= MAX_TERMS or not all(
        _is_at_most(low, z, domain) and _is_at_most(z, high, domain) for z in within
    ):
        return None
    points = sorted(within, key=lambda zero: sum(case.less(other, zero) for other in within))
    spans = [(x, *ends) for ends in pairwise([low, *points, high])]
    insides = [case.within(*span).domain for span in spans]
    formulas = [tidy(inside.refine(integrand), inside) for inside in insides]
    if any(formula.has(*SWITCHES) for formula in formulas) or not any(formula != 0 for formula in formulas):
        return None
    return points, [bind(Integral, each, span) for each, span in zip(formulas, spans, strict=True) if each != 0]


def _is_at_most(left: Expr, right: Expr, domain: Domain) -> bool:
    if left.is_infinite or right.is_infinite:
        return left is S.NegativeInfinity or right is S.Infinity
    return domain.is_nonnegative(right - left)


def _zeros(gap: Expr, span: Span, domain: Domain) -> list[Expr]:
    """The point at which a line is 0, or those of the span at which a numerical function is; else none."""
    if (line := linear(gap, span.x)) is not None:
        return [tidy(-line[0] / line[1], domain)]
    is_numerical = free_names(Tuple(gap, span.low, span.high)) == {span.x}
    return [stretch.low for stretch in sign_chart(gap, span) if stretch.sign == 0] if is_numerical else []


def _integration_rule(integrand: Expr, x: Symbol, low: Expr, rules: tuple[str, ...]) -> Text:
    """The name of the way that a student would work an integral, which the engine did by these `rules`."""
    varying = [factor for factor in Mul.make_args(integrand) if x in free_names(factor)]
    is_shifted = rules == ("the gamma integral",) and low != 0 and not low.is_infinite
    if (is_shifted or rules == (POWER_RULE,)) and (varying[1:] or integrand.has(log)) and not integrand.has(Indicator):
        return "integrating by parts"
    if "the gamma integral" in rules and any(x in free_names(each) for each in integrand.atoms(log)):
        s, u = (
            Symbol(fresh_name(letters, {name.name for name in free_names(integrand)})) for letters in ("sab", "uvy")
        )
        known = bind(Integral, Factors(u ** (s - 1), exp(-u), log(u)), (u, S.Zero, S.Infinity))
        words = "the gamma integral, and its derivative in the shape, {} = {}"
        return say(words, known, Factors(gamma(s), digamma(s)))
    in_letters = integrand.xreplace({sin(x): (u := Dummy()), cos(x): (v := Dummy())})
    if not in_letters.has(x) and in_letters.is_rational_function(u, v) and not in_letters.is_polynomial(u, v):
        return say("in the variable {} the integrand is a rational function", tan(x / 2))
    *others, last = [rule for rule in rules if rule != POWER_RULE] or rules or [""]
    return f"by {', '.join(others)}{' and ' * bool(others)}{last}" if last else "working out the integral"


def summation_rule(term: Expr, x: Symbol, high: Expr) -> str | None:
    """The name of the standard sum that a term belongs to, if any."""
    factorials = {gamma(x + 1): factorial(x), gamma(x): factorial(x - 1)}
    varying = [f for f in Mul.make_args(term.xreplace(factorials)) if x in free_names(f)]
    rest = [factor for factor in varying if x not in free_names(factor.as_base_exp()[1])]
    counts = {factor for factor in rest if factor.has(binomial, factorial)}
    polynomial = Mul(*set(rest) - counts)
    if coefficients(polynomial, x) is None:
        return None
    return _standard_sum(counts, x, high, len(rest) < len(varying), polynomial != 1)


def _standard_sum(counts: set[Expr], x: Symbol, high: Expr, has_a_power: bool, is_weighted: bool) -> str | None:
    """The name of the sum of these factorials and binomial coefficients, times a power c^x and a polynomial."""
    shifted = "cancelling against the factorials, and " if is_weighted else ""
    if not has_a_power:
        if any(isinstance(factor, binomial) and x in free_names(factor.args[0]) for factor in counts):
            return "taking the other factors into the binomial coefficient, and summing by the hockey-stick identity"
        if counts == {binomial(high, x)}:
            return f"{shifted}using the binomial theorem for a power of 1 + 1"
        return None if counts else "the formulas for sums of powers"
    divisor = 1 / Mul(*counts)
    if isinstance(divisor, factorial) and (divisor.args[0] - x).is_Integer and high.is_infinite:
        return f"{shifted}summing the exponential series"
    if counts == {binomial(high, x)}:
        return f"{shifted}using the binomial theorem"
    return None if counts else "the geometric series" + (" and its derivatives" if is_weighted else "")


def worked_sum(term: Expr, x: Symbol, low: Expr, high: Expr, how: Text, domain: Domain) -> Lines:
    """The sum for the reason `how`, then its terms if they are few, and last its value."""
    total = bind(Sum, term, (x, low, high))
    if (high - low).is_Integer and high - low < MAX_TERMS:
        terms = [tidy(substitute(term, {x: low + k}), domain) for k in range(high - low + 1)]
        shown = [at_a_value(term, x, low + k) for k in range(high - low + 1)]
        written: Lines = [(Terms(*shown) if shown[1:] else shown[0], how)]
        return [*written, (Add(*terms), "")]
    return [(total, how), *to_its_value(total, add_up(term, x, low, high, domain).value, (), domain)]


def at_a_value(term: Expr, x: Symbol, value: Expr) -> Expr:
    """A term with a value put in, and its powers, factorials and binomial coefficients not worked out."""

    def put(factor: Expr) -> Expr:
        args = [substitute(arg, {x: value}) for arg in factor.args]
        if factor.is_Pow and x in free_names(factor.exp):
            is_a_reciprocal = factor.base.is_Integer and factor.base > 1 and (-factor.exp).is_Symbol
            return Raised(1 / args[0], -args[1]) if is_a_reciprocal else Raised(*args)
        return (
            factor.func(*args, evaluate=False)
            if isinstance(factor, binomial | factorial)
            else substitute(factor, {x: value})
        )

    def place(factor: Expr) -> tuple[bool, bool]:
        return factor.is_Pow or isinstance(factor, exp), factor.is_Pow and factor.exp.is_Add

    factors = sorted(Mul.make_args(term), key=place)
    below = [1 / factor for factor in factors if factor.is_Pow and factor.exp == -1]
    if term.has(binomial):
        below += [1 / factor for factor in factors if factor.is_Rational and factor.p == 1]
    top, bottom = ([put(factor) for factor in side] for side in ([f for f in factors if 1 / f not in below], below))
    above = Factors(*top) if top[1:] else Mul(*top)
    return Over(above, Factors(*bottom) if bottom[1:] else bottom[0]) if bottom else above


def _antiderivative(integrand: Expr, x: Symbol, domain: Domain, by_parts: bool) -> Expr | None:
    """An antiderivative of a few powers or exponentials, or `by_parts` of their products with logarithms; else None."""
    of_term = _by_parts if by_parts else _of_term
    # (t/θ)ⁿ and y + 1 are integrated as tⁿ/θⁿ and term by term.
    varying = integrand.as_independent(x, as_Add=False)[1]
    is_split = varying.is_Add or (varying.is_Pow and varying.base.is_Mul)
    for is_whole in (False, True) if is_split and not _has_a_long_expansion(integrand, x) else (True, False):
        if not is_whole and (_has_a_long_expansion(integrand, x) or _is_one_product(varying, x)):
            break
        terms = [integrand] if is_whole else _by_powers(integrand, x, domain)
        try:
            parts = [of_term(t if _is_one_product(t, x) else powsimp(t), x, domain) for t in terms[:MAX_TERMS]]
        except Undecided:
            return None
        if len(terms) <= MAX_TERMS and None not in parts:
            primitive = _by_exponentials(Add(*parts), x) if by_parts else Add(*parts)
            return primitive if length(primitive) <= MAX_LENGTH else None
    return None


def _is_one_product(term: Expr, x: Symbol) -> bool:
    """Whether x is only in one power of itself and one exponential, so that nothing is to be joined or expanded."""
    bases = [factor.as_base_exp()[0] for factor in Mul.make_args(term) if x in free_names(factor)]
    return len(bases) == len({*bases} & {x, S.Exp1})


def _by_exponentials(primitive: Expr, x: Symbol) -> Expr:
    """The same sum with each exponential of x written once."""
    groups: dict[Expr, Expr] = {}
    for term in Add.make_args(primitive):
        power = Mul(*(factor for factor in Mul.make_args(term) if isinstance(factor, exp) and factor.has(x)))
        rest = Mul(*(factor for factor in Mul.make_args(term) if factor not in Mul.make_args(power) or power == 1))
        groups[power] = groups.get(power, S.Zero) + rest
    return Add(*(power * factor_terms(rest) if power != 1 else rest for power, rest in groups.items()))


def _has_a_long_expansion(integrand: Expr, x: Symbol) -> bool:
    """Whether a factor is so high a power of a sum that multiplying it out would give too many terms to show."""
    powers = (factor for factor in Mul.make_args(integrand) if factor.is_Pow and factor.exp.is_Integer)
    return any(power.base.is_Add and power.exp > 2 * MAX_TERMS and x in free_names(power.base) for power in powers)


def _by_powers(integrand: Expr, x: Symbol, domain: Domain) -> list[Expr]:
    """The terms of the integrand multiplied out, with one term for each function of x."""
    constant, varying = integrand.as_independent(x, as_Add=False)
    separate = (
        Mul(*(base ** (power * factor.exp) for base, power in factor.base.as_powers_dict().items()))
        if factor.is_Pow and factor.base.is_Mul and all(map(domain.is_positive, factor.base.as_powers_dict()))
        else factor
        for factor in Mul.make_args(varying)
    )
    groups: dict[Expr, Expr] = {}
    for term in Add.make_args(expand(Mul(*separate))):
        own, function = term.as_independent(x, as_Add=False)
        groups[function] = groups.get(function, S.Zero) + own
    return [Mul(tidy(constant * own, domain), function) for function, own in groups.items()]


def _of_term(term: Expr, x: Symbol, domain: Domain) -> Expr | None:
    factor, rest = term.as_independent(x, as_Add=False)
    if (primitive := _of_an_inverse_root(factor, rest, x, domain)) is not None:
        return primitive
    if rest.is_Mul:
        return _by_substitution(term, x, domain)
    base, power = (x, S.Zero) if rest == 1 else rest.as_base_exp()
    if isinstance(rest, sin | cos) and (line := linear(rest.args[0], x)) and domain.is_nonzero(line[1]):
        return factor / line[1] * (sin(rest.args[0]) if isinstance(rest, cos) else -cos(rest.args[0]))
    if isinstance(rest, exp):
        slope = differentiate(power, x)
        return None if x in free_names(slope) or not domain.is_nonzero(slope) else factor * rest / slope
    if power == -1:
        return _of_a_reciprocal(factor, base, x, domain)
    slope = differentiate(base, x)
    if x in free_names(slope) | free_names(power) or not domain.is_nonzero(slope * (power + 1)):
        return None
    return tidy(factor / (slope * (power + 1)), domain) * base ** (power + 1)


def _by_substitution(term: Expr, x: Symbol, domain: Domain) -> Expr | None:
    """An antiderivative of a constant times u′ exp(u); else None."""
    for factor in (factor for factor in term.args if isinstance(factor, exp) and x in free_names(factor)):
        if _is_one_product(term, x) and linear(factor.exp, x):
            return None
        ratio = tidy(term / factor / differentiate(factor.exp, x), domain)
        return None if x in free_names(ratio) else ratio * factor
    return None


def _by_parts(term: Expr, x: Symbol, domain: Domain, depth: int = MAX_PARTS) -> Expr | None:
    """An antiderivative of a power of x times an exponential or times a power of ln x; else None."""
    if (primitive := _of_term(term, x, domain)) is not None:
        return primitive
    powers = [factor for factor in Mul.make_args(term) if factor.as_base_exp()[1].is_Integer]
    base = log(x) if term.has(log(x)) else x
    own = next((factor for factor in powers if factor.as_base_exp()[0] == base and factor.as_base_exp()[1] > 0), None)
    if own is None or not depth or (other := _of_term(powsimp(term / own), x, domain)) is None:
        return None
    rest = _by_parts(powsimp(other * differentiate(own, x)), x, domain, depth - 1)
    return None if rest is None else own * other - rest


def _of_a_reciprocal(factor: Expr, base: Expr, x: Symbol, domain: Domain) -> Expr | None:
    """An antiderivative of factor/base: a logarithm for a positive line, and an arctangent for a square plus more."""
    terms = coefficients(base, x) or ()
    if len(terms) == 2 and domain.is_nonzero(terms[1]) and domain.is_positive(base):
        return factor / terms[1] * log(base)
    if len(terms) != 3 or not domain.is_positive(terms[2]):
        return None
    shift = terms[1] / (2 * terms[2])
    if not domain.is_positive(square := tidy(terms[0] / terms[2] - shift**2, domain)):
        return None
    scale = tidy(sqrt(square), domain)
    return factor / (terms[2] * scale) * atan((x + shift) / scale)


def _of_an_inverse_root(factor: Expr, rest: Expr, x: Symbol, domain: Domain) -> Expr | None:
    """The arcsine that is an antiderivative of factor·rest, if the rest is 1 over the root of a concave quadratic."""
    if not all(part.is_Pow and part.exp == -S.Half for part in Mul.make_args(rest)):
        return None
    terms = coefficients(expand(Mul(*(part.base for part in Mul.make_args(rest)))), x) or ()
    if len(terms) != 3 or not domain.is_positive(-terms[2]):
        return None
    centre = tidy(-terms[1] / (2 * terms[2]), domain)
    radius = tidy(sqrt(centre**2 - terms[0] / terms[2]), domain)
    return factor / sqrt(-terms[2]) * asin((x - centre) / radius)
