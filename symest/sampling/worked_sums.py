"""Finite sums with a letter for their end, each as the lines that a student writes before its value."""

from sympy import Add, And, Dummy, Expr, Mul, S, Sum, Symbol, binomial, expand, factor, factorial, gamma, powsimp

from symest.algebra.expr.binders import free_names, substitute, sum_over
from symest.algebra.expr.conditions import Whole
from symest.algebra.polynomials.coefficients import coefficients, linear
from symest.algebra.present.products import with_factorials
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.results.steps import Text, listing, say
from symest.results.unevaluated import Factors, Over, Terms, plain

MAX_DEGREE = 4
Lines = list[tuple[Expr, Text]]


def by_sums_of_powers(term: Expr, x: Symbol, low: Expr, high: Expr, domain: Domain) -> Lines | None:
    """For a polynomial, from 0 or 1 on."""
    top, bottom = term.together().as_numer_denom()
    weights = coefficients(expand(top), x) or ()
    if x in free_names(bottom) or not 1 < len(weights) <= MAX_DEGREE + 1 or low not in (0, 1):
        return None
    m = high
    closed = [
        high - low + 1,
        Over(Factors(m, m + 1), 2),
        Over(Factors(m, m + 1, 2 * m + 1), 6),
        Over(m**2 * (m + 1) ** 2, 4),
        Over(Factors(m, m + 1, 2 * m + 1, 3 * m**2 + 3 * m - 1), 30),
    ]
    powers = [(factor(weight), k) for k, weight in enumerate(weights) if weight != 0][::-1]
    sums = [(weight, sum_over(x**k, x, low, high) if k else closed[0]) for weight, k in powers]
    return [
        (_combined(sums, bottom), "multiplying out, and summing term by term" if sums[1:] else "a constant comes out"),
        (_combined([(weight, closed[k]) for weight, k in powers], bottom), "the formulas for sums of powers"),
    ]


def by_the_hockey_stick(term: Expr, x: Symbol, low: Expr, high: Expr, domain: Domain) -> Lines | None:
    """For a line or a quadratic times C(x + a, r), from the first x at which that is not 0."""
    counts = [each for each in Mul.make_args(term) if isinstance(each, binomial) and x in free_names(each.args[0])]
    if len(counts) != 1 or (line := linear(counts[0].args[0], x)) is None or line[1] != 1:
        return None
    (whole, r), (constant, polynomial) = counts[0].args, (term / counts[0]).as_independent(x, as_Add=False)
    u = Dummy("u")
    weights = coefficients(expand(substitute(polynomial, {x: u - line[0] - 1})), u) or ()
    if len(weights) not in (2, 3) or tidy(substitute(whole, {x: low}) - r, domain) != 0:
        return None
    # With u for the upper number plus 1, each of 1, u and u(u + 1) goes into the binomial coefficient.
    level, slope, curvature = (*weights, S.Zero)[:3]
    rising = [(2, curvature, (r + 1) * (r + 2)), (1, slope - curvature, r + 1), (0, level, S.One)]
    parts = [(j, weight * lower) for j, weight, lower in rising if weight != 0]
    last, (top, bottom) = substitute(whole, {x: high}), constant.as_numer_denom()
    sums = [(top * weight, sum_over(binomial(whole + j, r + j), x, low, high)) for j, weight in parts]
    rule = say("since {} = {}", Factors(whole + 1, counts[0]), Factors(r + 1, binomial(whole + 1, r + 1)))
    if curvature != 0:
        split = Terms(Factors(whole + 1, whole + 2), -(whole + 1))
        rule = say("writing {} as {}, and {}", (whole + 1) ** 2, split, rule)
    closed = [(top * weight, binomial(last + j + 1, r + j + 1)) for j, weight in parts]
    return [(_combined(sums, bottom), rule), (_combined(closed, bottom), "the hockey-stick identity")]


def with_factorials_cancelled(total: Expr, domain: Domain) -> Lines:
    """For a sum whose binomial coefficients cancel against its factorials: the sum that is left. Else no lines."""
    if not isinstance(total, Sum) or len(total.args) != 2 or not total.has(factorial, gamma):
        return []
    term, (x, low, high) = total.args
    inside = domain.given(Whole(x), x >= low, x <= high)
    term = with_factorials(term, inside)
    opened = {
        count: Over(factorial(n), Factors(factorial(k), factorial(n - k)))
        for count in Mul.make_args(term)
        if isinstance(count, binomial)
        for n, k in [count.args]
        if inside.is_integer(n) and inside.is_integer(k) and inside.holds(And(k >= 0, k <= n))
    }
    product = Mul(*(plain(opened.get(each, each)) for each in Mul.make_args(term)))
    if not opened or len(product.atoms(factorial)) >= len(term.atoms(factorial)) + 2 * len(opened):
        return []
    constant, varying = powsimp(product).as_independent(x, as_Add=False)
    rest = sum_over(varying, x, low, high)
    why = say(
        "since {}, and the factorials cancel", listing((say("{} = {}", *pair) for pair in opened.items()), " and ")
    )
    return [(rest if constant == 1 else Factors(with_factorials(tidy(constant, domain), domain), rest), why)]


def _combined(parts: list[tuple[Expr, Expr]], bottom: Expr) -> Expr:
    """The parts, each times its weight, over the denominator."""

    def weighted(weight: Expr, part: Expr) -> Expr:
        if all(term.could_extract_minus_sign() for term in Add.make_args(weight)):
            return -weighted(-weight, part)
        return part if weight == 1 else Factors(weight, part)

    total = Terms(*(weighted(*part) for part in parts)) if parts[1:] else weighted(*parts[0])
    return total if bottom == 1 else Over(total, bottom)
