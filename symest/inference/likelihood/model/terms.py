"""A log-likelihood as a sum of (function of the parameters) x (statistic)."""

from collections.abc import Iterable, Iterator
from functools import reduce

from sympy import (
    Abs,
    Add,
    Basic,
    Dummy,
    Expr,
    Indexed,
    Integer,
    Mul,
    Rational,
    S,
    Sum,
    Symbol,
    binomial,
    erf,
    exp,
    factorial,
    gamma,
    log,
    loggamma,
)

from symest.algebra.expr.binders import free_names, mentions, outermost, rebuild, rewrite, sum_over
from symest.algebra.expr.reductions import Reduction
from symest.algebra.polynomials.power_ring import PowerRing
from symest.algebra.present.tidy import length
from symest.algebra.signs.domain import Domain

Names = frozenset[Symbol]
# Each factor that holds a parameter, with its coefficient, which holds none.
Terms = dict[Expr, Expr]

MAX_EXPANDED_POWER = 6


def expand_logs(expr: Expr, names: Names, domain: Domain) -> Expr:
    """`expr` with the logarithms that hold any of `names` taken apart. Each is of something positive."""

    def expanded(node: Basic) -> Basic:
        return _logarithm(node.args[0], names, domain) if isinstance(node, log) and mentions(node, names) else node

    return rewrite(expr, expanded) if mentions(expr, names) else expr


def _logarithm(inside: Expr, names: Names, domain: Domain, positive: bool = True) -> Expr:
    """log |inside|, which adds over factors whatever their signs."""
    if inside.is_Add:
        inside = _as_product(inside, names)
    if inside.is_Rational:
        return log(abs(inside.p)) - log(inside.q)
    if inside.is_Mul:
        return Add(*(_logarithm(factor, names, domain, False) for factor in inside.args))
    if isinstance(inside, exp):
        return inside.args[0]
    if inside.is_Pow:
        return inside.exp * _logarithm(inside.base, names, domain, not inside.exp.is_Integer)
    if isinstance(inside, gamma):
        return loggamma(inside.args[0])
    if isinstance(inside, factorial) and mentions(inside, names):
        return loggamma(inside.args[0] + 1)
    if isinstance(inside, binomial) and mentions(inside, names):
        top, bottom = inside.args
        # A known factorial is shown as one, and not by its many digits.
        known = log(factorial(bottom, evaluate=False), evaluate=False) if bottom.is_Integer and bottom > 5 else None
        return loggamma(top + 1) - (known or loggamma(bottom + 1)) - loggamma(top - bottom + 1)
    if (
        positive
        or _is_normal_tail(inside)
        or isinstance(inside, Abs | factorial | binomial)
        or domain.is_nonnegative(inside)
    ):
        return log(inside)
    return log(-inside) if domain.is_nonpositive(inside) else log(inside**2) / 2


def _is_normal_tail(expr: Expr) -> bool:
    """Whether it is 1 + erf(x) or 1 - erf(x), which are positive."""
    return isinstance(expr - 1, erf) or isinstance(1 - expr, erf)


def _as_product(total: Expr, names: Names) -> Expr:
    """The sum with a common number and its denominators brought out: 1 - 1/(1 + u) is u/(1 + u)."""
    factors = (factor for term in total.args for factor in Mul.make_args(term))
    bottoms = {1 / f for f in factors if f.is_Pow and f.exp is S.NegativeOne and mentions(f, names)}
    if len(bottoms) == 1:
        (bottom,) = bottoms
        return Add(*(term * bottom for term in total.args)) / bottom
    if total.has(Indexed, Sum):
        return total
    if len(bottoms) > 1 or not all(term.as_coeff_Mul()[1].is_Atom for term in total.args):
        ring = PowerRing(total, min(names & free_names(total), key=str, default=Dummy()))
        factored, irreducible = ring.factored(ring.whole), ring.whole.factors()[1]
        if length(factored) < length(total) or all(factor.top.total_degree() == 1 for factor, _ in irreducible):
            total = factored
    content, primitive = total.primitive() if total.is_Add else (1, total)
    return total if content == 1 else Mul(content, primitive, evaluate=False)


def added_up(term: Expr, index: Symbol, size: Expr) -> Expr:
    """The sum of `term` over the sample, one sum to each of its terms, with the constant factors outside."""
    totals = []
    for part in Add.make_args(term):
        constant, varying = _partition(part, (index,))
        if varying.is_Add:
            totals += [constant * total for total in Add.make_args(added_up(varying, index, size))]
        else:
            totals.append(constant * (size if varying is S.One else sum_over(varying, index, 1, size)))
    return Add(*totals)


def spread(expr: Expr) -> Expr:
    """Each sum in `expr` added up term by term."""

    def opened(node: Basic) -> Basic:
        if not isinstance(node, Sum) or outermost(node)[1][1] != 1:
            return node
        body, (index, _, size) = outermost(node)
        return added_up(body, index, size)

    return rewrite(expr, opened)


def by_denominators(expr: Expr) -> Expr:
    """A formula with no sum over the draws, with its quotients gathered by their denominators if that is shorter."""
    if not expr.is_Add or expr.has(Sum):
        return expr
    groups: dict[Expr, list[Expr]] = {}
    for term in expr.args:
        bottom = term.as_numer_denom()[1].as_coeff_Mul()[1]
        is_a_power = bottom.as_base_exp()[0].is_Symbol and term.is_rational_function()
        for part in Add.make_args(term.expand()) if is_a_power else [term]:
            groups.setdefault(part.as_numer_denom()[1].as_coeff_Mul()[1] if is_a_power else S.One, []).append(part)
    apart = groups.pop(S.One, [])
    return min(expr, Add(*apart, *(Add(*parts).together().factor() for parts in groups.values())), key=length)


def _partition(product: Expr, names: Iterable[Symbol]) -> tuple[Expr, Expr]:
    """The factors that are free of `names`, and the others."""
    factors = Mul.make_args(product)
    return Mul(*(f for f in factors if not mentions(f, names))), Mul(*(f for f in factors if mentions(f, names)))


def separate(expr: Expr, names: Names, domain: Domain) -> Terms:
    """`expr` as {factor that holds `names`: coefficient}, with `names` taken out of sums where that can be done.

    What is free of them is never expanded.
    """
    if not mentions(expr, names):
        return {S.One: expr}
    if expr.is_Add:
        return _merged(pair for term in expr.args for pair in separate(term, names, domain).items())
    if expr.is_Mul:
        return reduce(_times, (separate(factor, names, domain) for factor in expr.args))
    if isinstance(expr, Sum):
        return _merged(_summed(expr, names, domain))
    if isinstance(expr, exp):
        exponent = separate(expr.args[0], names, domain)
        constant = exponent.pop(S.One, S.Zero)
        return {Mul(*(exp(factor * coefficient) for factor, coefficient in exponent.items())): exp(constant)}
    if expr.is_Pow and (terms := _separated_power(expr, names, domain)) is not None:
        return terms
    if expr.has(Sum) and not isinstance(expr, Reduction):
        inner = (gathered(arg, names, domain) if isinstance(arg, Expr) else arg for arg in expr.args)
        expr = rebuild(expr, inner)
    return {expr: S.One}


def _separated_power(power: Expr, names: Names, domain: Domain) -> Terms | None:
    base, exponent = power.args
    if base.is_Mul and all(map(domain.is_nonnegative, base.args)):
        return reduce(_times, (separate(factor**exponent, names, domain) for factor in base.args))
    if exponent.is_Integer and 1 < exponent <= MAX_EXPANDED_POWER and base.args:
        return reduce(_times, [separate(base, names, domain)] * int(exponent))
    if base.is_Pow and domain.is_nonnegative(base.base):
        return separate(base.base ** (base.exp * exponent), names, domain)
    return None


def gathered(expr: Expr, names: Names, domain: Domain) -> Expr:
    """`expr` with one term for each function of `names`."""
    return joined(separate(expr, names, domain))


def joined(terms: Terms) -> Expr:
    """The sum of each factor times its coefficient."""
    return Add(*(factor * coefficient for factor, coefficient in terms.items()))


def _merged(pairs: Iterable[tuple[Expr, Expr]]) -> Terms:
    found: dict[Expr, list[Expr]] = {}
    for factor, coefficient in pairs:
        number, factor = factor.as_coeff_Mul()
        found.setdefault(factor, []).append(number * coefficient)
    return {factor: total for factor, parts in found.items() if (total := Add(*parts)) != 0}


def _times(left: Terms, right: Terms) -> Terms:
    return _merged((a * b, c * d) for a, c in left.items() for b, d in right.items())


def _summed(expr: Sum, names: Names, domain: Domain) -> Iterator[tuple[Expr, Expr]]:
    body, (index, _, size) = outermost(expr)
    for factor, coefficient in separate(body, names, domain).items():
        outside, inside = _partition(factor, (index,))
        if inside is S.One:
            yield outside, added_up(coefficient, index, size)
        else:
            constant, varying = _partition(coefficient, (index,))
            yield outside * sum_over(inside * varying, index, 1, size), constant


def shifted_gammas(expr: Expr, name: Symbol, most: int = 2000) -> Expr:
    """Log-gammas whose arguments differ by integers, through the least of them: the rest is a sum of logarithms."""
    groups: dict[Expr, list[tuple[Rational, Expr]]] = {}
    for node in expr.atoms(loggamma):
        constant, rest = node.args[0].as_coeff_Add()
        if name in free_names(rest):
            groups.setdefault(rest + constant % 1, []).append((Integer(constant // 1), node))
    images = {}
    for start, members in groups.items():
        least = min(shift for shift, _ in members)
        for shift, node in members:
            if shift - least <= most:
                images[node] = Add(loggamma(start + least), *(log(start + k) for k in range(least, shift)))
    return expr.xreplace(images)
