"""Closed forms of sums whose terms are a rational function, times a power, times gamma functions."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from math import factorial as count_orders

from sympy import (
    Add,
    Expr,
    Mul,
    S,
    Symbol,
    bernoulli,
    besseli,
    binomial,
    exp,
    expand_mul,
    factorial,
    gamma,
    harmonic,
    log,
    polygamma,
    polylog,
    sqrt,
    zeta,
)

from symest.algebra.calculus.branching import Alternating, Case, Convergent, NoClosedForm, NotReal
from symest.algebra.calculus.kernels import partial_fractions
from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.polynomials.coefficients import (
    Coefficients,
    coefficients,
    evaluated,
    falling_basis,
    is_rational,
    linear,
    shifted,
)
from symest.errors import DoesNotExist

MAX_PEELED = 60
# The most terms that are taken off a whole series to leave its tail.
MAX_EXCESS = 1000
# gamma(slope * k + offset), with a slope of 1 or -1
Gamma = tuple[int, Expr]


@dataclass
class Summand:
    """rational * ratio^k * prod gamma(slope k + offset)^times * prod (k + offset)^powers[offset]."""

    k: Symbol
    rational: Expr = S.One
    ratio: Expr = S.One
    gammas: Counter[Gamma] = field(default_factory=Counter)
    powers: dict[Expr, Expr] = field(default_factory=dict)
    # Gamma functions that are in both the numerator and the denominator, to give the sum a natural end.
    made: list[Gamma] = field(default_factory=list)

    def offsets(self, slope: int, above: bool) -> list[Expr]:
        """Those of the gamma functions in the numerator, or in the denominator, with repeats."""
        own = [b for (a, b), times in self.gammas.items() if a == slope for _ in range(times if above else -times)]
        return own + [b for a, b in self.made if a == slope]

    def move(self, old: Gamma, offset: Expr, times: int) -> None:
        """Write `times` of a gamma function through one whose offset differs by a whole number."""
        slope, steps = old[0], int(old[1] - offset)
        start = slope * self.k + (offset if steps > 0 else old[1])
        self.rational *= Mul(*(start + step for step in range(abs(steps)))) ** (times if steps > 0 else -times)
        self.gammas[old] -= times
        self.gammas[slope, offset] += times


def closed_sum(term: Expr, k: Symbol, low: Expr, high: Expr, case: Case) -> Expr:
    """The sum over a range that is not empty, and whose lower end is finite."""
    groups: dict[object, Summand] = {}
    for product in _products(term, k):
        summand = _parsed(product, k, (low, high), case)
        key = summand.ratio, frozenset(item for item in summand.gammas.items() if item[1]), *summand.powers.items()
        if groups.setdefault(key, summand) is not summand:
            groups[key].rational += summand.rational
    for summand in groups.values():
        summand.rational = case.factored(summand.rational)
    summands = [summand for summand in groups.values() if summand.rational != 0]
    if high is S.Infinity and (infinity := _divergence(summands, case)) is not None:
        return infinity
    try:
        return Add(*(_total(summand, low, high, case) for summand in summands))
    except NoClosedForm:
        raise Convergent("the series converges, but no closed form is known for it") from None


def _products(term: Expr, k: Symbol) -> list[Expr]:
    """The term multiplied out, but for its rational factors."""
    if is_rational(term, k):
        return [term]
    if term.is_Add:
        return [product for part in term.args for product in _products(part, k)]
    repeated = term.is_Pow and term.base.is_Add and term.exp.is_Integer and 1 < term.exp < 9
    if not (term.is_Mul or repeated):
        return [term]
    products = [S.One]
    for factor in [term.base] * term.exp if repeated else term.args:
        products = [product * part for product in products for part in _products(factor, k)]
    return products


def _parsed(product: Expr, k: Symbol, ends: tuple[Expr, Expr], case: Case) -> Summand:
    summand = Summand(k)
    for factor in Mul.make_args(product):
        base, exponent = factor.as_base_exp()
        _take(summand, base, exponent, ends, case)
    summand.ratio = case.factored(summand.ratio)
    for first in list(summand.gammas):
        kin = [other for other, times in summand.gammas.items() if times and _differ_by_whole(first, other)]
        times = sum(summand.gammas[other] for other in kin)
        if len(kin) > 1:
            offset = (min if times > 0 else max)((b for _, b in kin), key=lambda b: b - kin[0][1])
            for other in kin:
                summand.move(other, offset, summand.gammas[other])
    return summand


def _differ_by_whole(first: Gamma, second: Gamma) -> bool:
    return first[0] == second[0] and (first[1] - second[1]).is_Integer and abs(first[1] - second[1]) <= MAX_PEELED


def _take(summand: Summand, base: Expr, exponent: Expr, ends: tuple[Expr, Expr], case: Case) -> None:
    k = summand.k
    if is_rational(base**exponent, k):
        _check_poles(base**exponent, k, ends, case)
        summand.rational *= base**exponent
    elif k not in free_names(base) and (line := linear(expand_mul(exponent), k)):
        summand.rational *= base ** line[0]
        summand.ratio *= base ** line[1]
    elif (base.is_Mul or base.is_Pow or isinstance(base, exp)) and case.domain.is_integer(exponent):
        for inner, power in (factor.as_base_exp() for factor in Mul.make_args(base)):
            _take(summand, inner, power * exponent, ends, case)
    elif isinstance(base, binomial) and exponent.is_Integer:
        top, bottom = base.args
        for argument, sign in ((top, 1), (bottom, -1), (top - bottom, -1)):
            _take(summand, gamma(argument + 1), sign * exponent, ends, case)
    elif isinstance(base, gamma | factorial) and exponent.is_Integer:
        _take_gamma(summand, base.args[0] + 1 if isinstance(base, factorial) else base.args[0], exponent, ends, case)
    elif (line := linear(base, k)) and k not in free_names(exponent) and case.domain.is_positive(line[1]):
        offset = case.normal(line[0] / line[1])
        if not case.domain.is_positive(ends[0] + offset):
            raise NoClosedForm("no closed form is known for the sum")
        summand.rational *= line[1] ** exponent
        summand.powers[offset] = summand.powers.get(offset, S.Zero) + exponent
    else:
        raise NoClosedForm("no closed form is known for the sum")


def _take_gamma(summand: Summand, argument: Expr, exponent: Expr, ends: tuple[Expr, Expr], case: Case) -> None:
    line = linear(argument, summand.k)
    if line is None or line[1] not in (1, -1):
        raise NoClosedForm("no closed form is known for the sum")
    if exponent > 0:
        case.require(case.less(S.Zero, evaluated(line, ends[0] if line[1] == 1 else ends[1])))
    summand.gammas[int(line[1]), case.normal(line[0])] += int(exponent)


def _check_poles(rational: Expr, k: Symbol, ends: tuple[Expr, Expr], case: Case) -> None:
    for factor, _ in case.ring.form(rational).denominator.factors()[1]:
        bottom = case.ring.expr(factor)
        if k not in free_names(bottom) or (
            free_names(bottom) == {k} and not linear(bottom, k) and bottom.is_polynomial()
        ):
            continue
        if (line := linear(bottom, k)) is None:
            raise NoClosedForm("no closed form is known for the sum")
        root = case.normal(-line[0] / line[1])
        if not (root.is_integer is False or case.less(root, ends[0]) or case.less(ends[1], root)):
            case.require(case.domain.is_integer(root))
            raise NotReal("it is undefined at one of its values")


def _divergence(summands: list[Summand], case: Case) -> Expr | None:
    """The infinity that the series tends to, by the ratio test and then by the power of k; None if it converges."""
    diverging = [summand for summand in summands if not _converges(summand, case)]
    if not diverging:
        return None
    if any(case.positive(-summand.ratio) for summand in diverging):
        if len(diverging) == 1 and case.positive(-diverging[0].ratio - 1):
            raise DoesNotExist("the series diverges to both oo and -oo")
        raise (Alternating if len(diverging) == 1 else NoClosedForm)("the series does not converge absolutely")
    if not any(summand.gammas.total() for summand in diverging):
        largest = diverging[0].ratio
        for summand in diverging:
            largest = summand.ratio if case.less(largest, summand.ratio) else largest
        diverging = [summand for summand in diverging if not case.less(summand.ratio, largest)]
    directions = {case.sign(_leading(summand, case)[0]) for summand in diverging}
    case.require(directions in ({1}, {-1}))
    return directions.pop() * S.Infinity


def _leading(summand: Summand, case: Case) -> tuple[Expr, int]:
    """The leading coefficient and the degree of the rational part."""
    form = case.ring.form(summand.rational)
    top, bottom = (coefficients(case.ring.expr(part), summand.k) for part in (form.numerator, form.denominator))
    if top is None or bottom is None:
        raise NoClosedForm("no closed form is known for the sum")
    return top[-1] / bottom[-1], len(top) - len(bottom)


def _converges(summand: Summand, case: Case) -> bool:
    if any(case.domain.is_integer(offset) for offset in summand.offsets(-1, False)):
        return True
    if summand.offsets(-1, False):
        raise NoClosedForm("no closed form is known for the sum")
    ratio, balance = summand.ratio, summand.gammas.total()
    if balance:
        return balance < 0 or case.sign(ratio) == 0
    if case.positive(1 - ratio) and case.positive(1 + ratio):
        return True
    if case.positive(ratio - 1) or case.positive(-1 - ratio):
        return False
    power = Add(*(offset * times for (_, offset), times in summand.gammas.items()), *summand.powers.values())
    return case.positive(-1 - power - _leading(summand, case)[1])


def _total(summand: Summand, low: Expr, high: Expr, case: Case) -> Expr:
    if summand.powers:
        return _zeta_sum(summand, low, high, case)
    if not any(summand.gammas.values()):
        return _rational_sum(summand, low, high, case)
    _absorb_poles(summand, case)
    return _gamma_sum(summand, low, high, case)


def _zeta_sum(summand: Summand, low: Expr, high: Expr, case: Case) -> Expr:
    (offset, power), *more = summand.powers.items()
    top, bottom = substitute(summand.rational, {summand.k: summand.k - offset}).as_numer_denom()
    above, below = coefficients(top, summand.k), coefficients(bottom, summand.k)
    plain = not more and not any(summand.gammas.values()) and high is S.Infinity and summand.ratio == 1
    if not plain or above is None or below is None or any(c != 0 for c in below[:-1]):
        raise NoClosedForm("no closed form is known for the sum")
    start, orders = low + offset, (len(below) - 1 - power - j for j in range(len(above)))
    return (
        Add(*(c * (zeta(s) if start == 1 else zeta(s, start)) for c, s in zip(above, orders, strict=True))) / below[-1]
    )


def _rational_sum(summand: Summand, low: Expr, high: Expr, case: Case) -> Expr:
    """The sum by partial fractions, each of whose sums is a difference of its tails."""
    polynomial = coefficients(summand.rational, summand.k)
    fractions = [(polynomial, (S.One,), 1)] if polynomial else partial_fractions(summand.rational, summand.k, case)
    if fractions is None or any(len(bottom) > 2 for _, bottom, _ in fractions):
        raise NoClosedForm("no closed form is known for the sum")
    ratio, parts = summand.ratio, []
    if ratio != 1:
        case.nonzero(1 - ratio)
    for top, bottom, power in fractions:
        for start, sign in ((low, 1), (high + 1, -1)) if high is not S.Infinity else ((low, 1),):
            if len(bottom) == 1:
                parts.append(sign * _polynomial_tail(top, ratio, start) / bottom[0] ** power)
            elif ratio == 1 or high is S.Infinity:
                offset = case.normal(bottom[0] / bottom[1])
                parts.append(sign * top[0] / bottom[1] ** power * _pole_tail(offset, power, ratio, start, case))
            else:
                raise NoClosedForm("no closed form is known for the sum")
    return Add(*parts)


def _polynomial_tail(polynomial: Coefficients, ratio: Expr, start: Expr) -> Expr:
    if ratio == 1:
        return -Add(*(c * bernoulli(j + 1, start) / (j + 1) for j, c in enumerate(polynomial)))
    weights = falling_basis(shifted(polynomial, start))
    return ratio**start * Add(*(c * count_orders(j) * ratio**j / (1 - ratio) ** (j + 1) for j, c in enumerate(weights)))


def _pole_tail(offset: Expr, power: int, ratio: Expr, start: Expr, case: Case) -> Expr:
    """The sum of ratio^k / (k + offset)^power from `start` on. The harmonic series counts as 0, since it cancels."""
    first = case.normal(start + offset)
    if not (case.domain.is_positive(first) or first.is_integer is False):
        raise NoClosedForm("no closed form is known for the sum")
    if ratio == 1 and case.domain.is_integer(first):
        return (zeta(power) if power > 1 else 0) - harmonic(first - 1, power)
    if ratio == 1:
        return (-1) ** power * polygamma(power - 1, first) / count_orders(power - 1) - (
            S.EulerGamma if power == 1 else 0
        )
    if not first.is_Integer or first > MAX_PEELED:
        raise NoClosedForm("no closed form is known for the sum")
    whole = -log(1 - ratio) if power == 1 else polylog(power, ratio)
    return (whole - Add(*(ratio**j / S(j) ** power for j in range(1, first)))) / ratio**offset


def _absorb_poles(summand: Summand, case: Case) -> None:
    """1/((k + 2) k!) is (k + 1)/(k + 2)!, and gamma(k + a)/(k + a - 1) is gamma(k + a - 1)."""
    while coefficients(summand.rational, summand.k) is None:
        move = next(_moves(summand, case), None)
        if move is None:
            raise NoClosedForm("no closed form is known for the sum")
        summand.move(*move)
        summand.rational = case.factored(summand.rational)


def _moves(summand: Summand, case: Case) -> Iterator[tuple[Gamma, Expr, int]]:
    for factor, _ in case.ring.form(summand.rational).denominator.factors()[1]:
        line = linear(case.ring.expr(factor), summand.k)
        if line is None:
            continue
        for (slope, offset), times in summand.gammas.items():
            gap = case.normal(slope * line[0] / line[1] - offset)
            if gap.is_Integer and abs(gap) < MAX_PEELED and (times > 0 > gap or times < 0 <= gap):
                yield ((slope, offset), offset + gap, 1) if times > 0 else ((slope, offset), offset + gap + 1, -1)


def _gamma_sum(summand: Summand, low: Expr, high: Expr, case: Case) -> Expr:
    """The sum by a known kernel over the range up to where 1/j! and 1/(last - j)! vanish, less the excess."""
    k = summand.k
    formula = Mul(
        summand.rational, summand.ratio**k, *(gamma(a * k + b) ** times for (a, b), times in summand.gammas.items())
    )
    first = _natural_end(summand, 1, low, case)
    last = _natural_end(summand, -1, high, case)
    for slope, end in ((1, first), (-1, last)):
        if not all(case.less(S.Zero, slope * end + offset) for offset in summand.offsets(slope, True)):
            raise NoClosedForm("no closed form is known for the sum")
    excess = [first + j for j in range(_gap(first, low, case))] + [last - j for j in range(_gap(high, last, case))]
    rising, falling = ([b + a * first for b in summand.offsets(a, True)] for a in (1, -1))
    under, over = ([case.normal(b + a * first) for b in summand.offsets(a, False)] for a in (1, -1))
    under.remove(S.One)
    polynomial = coefficients(summand.rational, k)
    assert polynomial is not None
    parts = []
    for r, weight in enumerate(falling_basis(shifted(polynomial, first))):
        if case.normal(weight) != 0:
            moved = [[b + a * r for b in group] for a, group in ((1, rising), (1, under), (-1, falling), (-1, over))]
            parts.append(weight * summand.ratio**r * _kernel(moved, summand.ratio, case))
    return summand.ratio**first * Add(*parts) - Add(*(substitute(formula, {k: point}) for point in excess))


def _gap(low: Expr, high: Expr, case: Case) -> int:
    gap = S.Zero if {low, high} & set(INFINITIES) else case.normal(high - low)
    return max(int(gap), 0) if gap.is_Integer else 0


def _natural_end(summand: Summand, slope: int, end: Expr, case: Case) -> Expr:
    """The last k, going outwards, before a factorial in the denominator makes the terms 0. One is made if need be."""
    found = [-slope * (offset - 1) for offset in summand.offsets(slope, False) if case.domain.is_integer(offset)]
    if end is S.Infinity:
        return next(iter(found), end)
    gaps = [(natural, case.normal(slope * (end - natural))) for natural in found]
    for natural, gap in gaps:
        if case.domain.is_nonpositive(gap):
            return natural
    for natural, gap in gaps:
        if gap.is_Integer and gap <= MAX_EXCESS:
            return natural
    summand.made.append((slope, case.normal(1 - slope * end)))
    return end


def _kernel(offsets: list[list[Expr]], z: Expr, case: Case) -> Expr:
    """The sum over j of z^j/j! gamma(rising + j) gamma(falling - j) / (gamma(under + j) gamma(over - j))."""
    rising, under, falling, over = offsets
    match rising, under, falling, over, z == 1:
        case [], [], [], [], _:
            return exp(z)
        case [], [b], [], [], _:
            case.require(case.positive(z, strict=False))
            return z ** ((1 - b) / 2) * besseli(b - 1, 2 * sqrt(z))
        case [a], [], [], [], _:
            case.require(case.positive(1 - z))
            return gamma(a) * case.factored(1 - z) ** -a
        case [a, c], [b], [], [], True:
            case.require(case.positive(b - a - c))
            return gamma(a) * gamma(c) * gamma(b - a - c) / (gamma(b - a) * gamma(b - c))
        case [], [], [], [d], _:
            return case.factored(1 + z) ** (d - 1) / gamma(d)
        case [a], [], [c], [d], True:
            return gamma(a) * gamma(c - d + 1) * gamma(a + c) / (gamma(a + c - d + 1) * gamma(d))
        case [], [b], [], [d, e], True:
            return gamma(d + e + b - 2) / (gamma(d) * gamma(e) * gamma(d + b - 1) * gamma(e + b - 1))
    raise NoClosedForm("no closed form is known for the sum")
