"""The form that a textbook would print: factored, with centred sums, and no longer than it need be."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from math import comb

from sympy import (
    Add,
    Basic,
    Expr,
    Indexed,
    Max,
    Min,
    Mul,
    Piecewise,
    Pow,
    S,
    Sum,
    Tuple,
    exp,
    factor_terms,
    gamma,
    gcd_list,
    log,
    together,
)

from symest.algebra.expr.binders import free_names, nodes_of, readable_indices, rebuild, rewrite, sum_over
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.exact import from_fmpq
from symest.algebra.expr.reductions import Reduction
from symest.algebra.normal_form.forms import Form, Undefined
from symest.algebra.normal_form.ring import Ring, is_finite_scalar
from symest.algebra.present.cases import with_common_cases
from symest.algebra.present.shifts import with_best_shifts
from symest.algebra.signs import sign_sets
from symest.algebra.signs.domain import Domain
from symest.errors import TooLarge

# Past these sizes the search for a shorter form costs more than it gives.
MAX_CENTRED_TERMS = 400
MAX_GROUPED_TERMS = 3000
MAX_SPLIT_TERMS = 40
MAX_EXPANDED_POWER = 40
MAX_SQUARED_TERMS = 8


def tidy(expr: Basic, domain: Domain) -> Basic:
    """The shorter of `expr` and its factored normal form. Tuples, matrices and cases are tidied part by part.

    >>> tidy(p / n - p**2 / n, Domain([p > 0, p < 1]))
    p*(1 - p)/n
    """
    if expr.is_Atom:
        return expr
    if isinstance(expr, Piecewise):
        cases = domain.refine(expr)
        if not isinstance(cases, Piecewise):
            return tidy(cases, domain)
        return Piecewise(*((tidy(value, domain.given(condition)), condition) for value, condition in cases.args))
    if isinstance(expr, Tuple):
        return Tuple(*(tidy(part, domain) for part in expr))
    if not is_finite_scalar(expr):
        return expr.applyfunc(lambda part: tidy(part, domain)) if hasattr(expr, "tolist") else expr
    return _tidy_scalar(expr, domain)


@lru_cache(maxsize=1 << 10)
def _tidy_scalar(expr: Expr, domain: Domain) -> Expr:
    expr = readable_indices(domain.refine(expr))
    if (folded := with_common_cases(expr)) is not expr:
        return tidy(folded, domain)
    powers = (node for node in nodes_of(expr, Pow) if node.exp.is_Integer)
    if any(node.base.is_Add and abs(node.exp) > MAX_EXPANDED_POWER for node in powers):
        return expr
    if any(_holds_a_long_number(power.base) for power in nodes_of(expr, Pow)):
        return expr
    ring = Ring(domain)
    try:
        normal = textbook(ring, ring.form(expr))
        return normal if length(normal) * 4 <= length(expr) * (4 if expr.is_number else 5) else expr
    except (Undefined, TooLarge):
        return expr


def _holds_a_long_number(expr: Expr) -> bool:
    """Whether it holds a long sum of numbers, such as the logarithms of data. Its square would have dozens."""
    return any(len(total.args) > MAX_SQUARED_TERMS and not free_names(total) for total in nodes_of(expr, Add))


def textbook(ring: Ring, form: Form) -> Expr:
    """A form, factored and with readable indices.

    >>> ring = Ring(Domain([p > 0]))
    >>> textbook(ring, ring.form(n * p + n))
    n*(p + 1)
    """
    if all(atom.is_number for atom in form.atoms()) and (len(form.top) > 1 or len(form.bottom) > 1):
        expanded = ring.expr(form)
        if len(form.top) > MAX_SPLIT_TERMS:
            return expanded
        return min(expanded, factor_terms(together(expanded)), _one_logarithm(expanded), key=length)
    if len(terms := _apart_at_poles(ring, form)) > 1:
        return Add(*(textbook(ring, term) for term in terms))
    form = with_best_shifts(ring, _centred(ring, form))
    shortest = min((_factored(ring, form, _shortest), *_term_by_term(ring, form)), key=length)
    powers = (power for atom in form.atoms() if isinstance(atom, Sum) for power in atom.atoms(Pow))
    if any(not power.exp.is_number for power in powers):
        shortest = rewrite(shortest, _power_into_sum)
    return readable_indices(shortest)


def _apart_at_poles(ring: Ring, form: Form) -> list[Form]:
    """The terms for each power of a gamma function that may be at a pole: 1 + 1/Γ is 1 there, and (Γ + 1)/Γ is not."""
    shared = [k for k in form.denominator.positions() if isinstance(ring.atoms[k], gamma) and form.numerator.degree(k)]
    arguments = ((k, ring.atoms[k].args[0]) for k in shared)
    poles = [k for k, whole in arguments if ring.domain.is_integer(whole) and not ring.domain.is_positive(whole)]
    groups = form.numerator.collect(poles).items() if poles else ()
    return [c * ring.monomial(zip(poles, powers, strict=True)) / form.denominator for powers, c in groups]


def _power_into_sum(node: Basic) -> Basic:
    """r^n Σ r^(-i) as Σ r^(n - i). The normal form splits the power, which leaves it with no value at r = 0."""
    sums = [factor for factor in node.args if isinstance(factor, Sum)] if isinstance(node, Mul) else []
    if len(sums) != 1 or len(sums[0].args) != 2:
        return node
    body, (index, low, high) = sums[0].args
    exponents = dict(factor.as_base_exp() for factor in Mul.make_args(body) if factor.is_Pow)
    falling = {base for base, power in exponents.items() if not base.is_number and power.coeff(index).is_negative}
    outside = Mul(*(f for f in node.args if f.as_base_exp()[0] in falling and index not in free_names(f)))
    if outside is S.One:
        return node
    return node / outside / sums[0] * sum_over(joined_powers(outside * body), index, low, high)


def _term_by_term(ring: Ring, form: Form) -> Iterator[Expr]:
    """One fraction for each parameter that enters in one power only, as in a^2 sigma^2/m + (1 - a)^2 tau^2/n."""
    if form.is_polynomial or not 2 < len(form.top) <= MAX_SPLIT_TERMS:
        return
    powers = list(zip(*form.top.monoms(), strict=True))
    outer = [k for k in form.numerator.positions() if len(set(powers[k])) == 2 and 0 in powers[k]]
    outer = [k for k in outer if ring.atoms[k].is_Symbol and not ring.domain.is_integer(ring.atoms[k])]
    parts = [c * ring.monomial(zip(outer, e, strict=True)) for e, c in form.collect(outer).items()]
    if 1 < len(parts) < 5:
        yield Add(*(_factored(ring, part, _shortest) for part in parts))
    # One fraction for each sample's size, as in p(1 - p)/n + q(1 - q)/m.
    sizes = form.denominator.positions()
    if len(sizes) == 2 and len(form.bottom) == 1 and all(ring.domain.is_integer(ring.atoms[k]) for k in sizes):
        numerator = form.numerator.collect(sizes)
        parts = [c * ring.monomial(zip(sizes, e, strict=True)) / form.denominator for e, c in numerator.items()]
        if len(parts) == 2:
            yield Add(*(_factored(ring, part, _shortest) for part in parts))


@lru_cache(maxsize=1 << 12)
def length(expr: Basic) -> int:
    """Roughly how much ink it takes. A mean, and a sum inside a sum, count as one symbol each.

    >>> length(n * (p + 1)) < length(n * p + n)
    True
    """
    if expr.is_Rational:
        return 1 + (expr.q != 1) + (expr.p.bit_length() + expr.q.bit_length()) // 16
    if not expr.args or isinstance(expr, Indexed):
        return 2
    if isinstance(expr, Sum | Reduction):
        return 1 + min(length(expr.args[0]), 4) + length(expr.args[0]) // 8
    if expr.is_Pow and expr.exp is S.NegativeOne:
        return length(expr.base)
    if expr.is_Mul:
        return sum(length(arg) for arg in expr.args if arg is not S.NegativeOne)
    return sum(map(length, expr.args)) + (len(expr.args) if expr.is_Add else not expr.is_Pow)


def _factored(ring: Ring, form: Form, written: Callable[[Ring, Form], Expr]) -> Expr:
    if form.is_zero:
        return S.Zero
    content, factors = form.factors()
    parts = []
    for factor, times in factors:
        part = written(ring, factor)
        if part.is_Add and _reads_better_negated(ring.domain, factor, part):
            part, content = Add(*(-term for term in part.args)), content * (-1) ** (times % 2)
        parts.append((part, times))
    flippable = [k for k, (part, times) in enumerate(parts) if part.is_Add and times % 2 and _is_difference(part)]
    flippable = [k for k in flippable if len(factors[k][0].top) < 5 and not _is_signed(ring.domain, parts[k][0])]
    if content < 0 and flippable:
        part, times = parts[flippable[0]]
        parts[flippable[0]], content = (-part, times), -content
    product = _joined_bases(ring.domain, joined_powers(Mul(*(part**times for part, times in parts))))
    number, product = (from_fmpq(content) * product).as_coeff_Mul() if product.is_Mul else (from_fmpq(content), product)
    # SymPy would spread a number over a lone sum, which turns (m + 1)/2 into m/2 + 1/2.
    if product.is_Add and number.q != 1:
        return Mul(number, product, evaluate=False)
    return number * product


def _is_difference(part: Expr) -> bool:
    return len({term.could_extract_minus_sign() for term in part.args}) == 2


def _is_signed(domain: Domain, part: Expr) -> bool:
    """A size less a number, as in n - 2, counts as positive."""
    return domain.is_nonnegative(part) or (len(free_names(part)) == 1 and all(map(domain.is_integer, free_names(part))))


def _reads_better_negated(domain: Domain, factor: Form, part: Expr) -> bool:
    if not _is_difference(part):
        return part.could_extract_minus_sign()
    if len(factor.top) > 4 or factor.top.total_degree() > 3:
        return sum(term.could_extract_minus_sign() for term in part.args) * 2 > len(part.args)
    known = domain.signs(part)
    return bool(known & sign_sets.NEGATIVE) and not known & sign_sets.POSITIVE


def _shortest(ring: Ring, polynomial: Form) -> Expr:
    if len(polynomial.top) == 1:
        return _atom_inside(ring, ring.expr(polynomial))
    return min(_groupings(ring, polynomial), key=length)


def _atom_inside(ring: Ring, atom: Expr) -> Expr:
    """Tidy the argument of a root or a function."""
    if not (atom.is_Pow or atom.is_Function) or isinstance(atom, Piecewise):
        return atom
    args = [textbook(ring, ring.form(arg)) if arg.args and is_finite_scalar(arg) else arg for arg in atom.args]
    return rebuild(atom, [min(pair, key=length) for pair in zip(atom.args, args, strict=True)])


def _expanded(ring: Ring, polynomial: Form) -> Expr:
    expr = ring.expr(polynomial)
    if all(atom.is_Symbol for atom in polynomial.atoms()):
        return expr
    inside = {atom: _atom_inside(ring, atom) for atom in polynomial.atoms()}
    return Add(*(joined_powers(term.xreplace(inside)) for term in Add.make_args(expr)))


def _groupings(ring: Ring, polynomial: Form) -> Iterator[Expr]:
    """Expanded, or gathered by what is not a size, with each coefficient factored."""
    positions = polynomial.positions()
    sizes = [k for k in positions if ring.atoms[k].is_Symbol and ring.domain.is_integer(ring.atoms[k])]
    plain = [k for k in positions if ring.atoms[k].is_Symbol]
    terms = len(polynomial.top)
    if terms < 40 or not sizes:
        yield _expanded(ring, polynomial)
    for inner in dict.fromkeys(map(tuple, (sizes, plain))) if 2 < terms < MAX_GROUPED_TERMS else ():
        outer = [k for k in positions if k not in inner]
        if inner and outer:
            groups = polynomial.collect(outer).items()
            yield Add(*(_factored(ring, c * ring.monomial(zip(outer, e, strict=True)), _expanded) for e, c in groups))
    yield from _with_a_chance_apart(ring, polynomial) if 2 < terms < MAX_SPLIT_TERMS else ()
    if terms >= 40 and sizes and (terms >= MAX_GROUPED_TERMS or len(sizes) == len(positions)):
        yield _expanded(ring, polynomial)


def _with_a_chance_apart(ring: Ring, polynomial: Form) -> Iterator[Expr]:
    """A quadratic in a probability p as a short line plus a multiple of p(1 − p)."""
    for k in polynomial.positions():
        chance = ring.atoms[k]
        if not chance.is_Symbol or polynomial.degree(k) != 2:
            continue
        level, slope, curvature = polynomial.coefficients(k)
        is_shorter = len((slope + curvature).top) < len(slope.top)
        if is_shorter and ring.domain.is_nonnegative(chance) and ring.domain.is_nonnegative(1 - chance):
            line = level + (slope + curvature) * ring.form(chance)
            if len(line.top) > 2:
                continue
            content, factors = (-curvature).factors()
            weight = (_expanded(ring, factor) ** times for factor, times in factors)
            yield _expanded(ring, line) + Mul(from_fmpq(content), *weight, chance, 1 - chance)


def _centred(ring: Ring, form: Form) -> Form:
    """Each factor with its sums written through deviations from the means, where that has fewer terms."""
    if sum(isinstance(atom, Sum) for atom in form.atoms()) < 2 or len(form.top) + len(form.bottom) > MAX_GROUPED_TERMS:
        return form
    content, factors = form.factors()
    return ring.product(_centred_factor(ring, factor) ** times for factor, times in factors) * content


def _centred_factor(ring: Ring, polynomial: Form) -> Form:
    sums = [k for k in polynomial.positions() if isinstance(ring.atoms[k], Sum) and len(ring.atoms[k].args) == 2]
    if len(sums) < 2 or len(polynomial.top) > MAX_CENTRED_TERMS:
        return polynomial
    images = {k: image for k in sums if (image := _through_deviations(ring, ring.atoms[k])) is not None}
    centred = polynomial.replace(images)
    return centred if len(centred.top) < len(polynomial.top) and not centred.is_zero else polynomial


def _one_logarithm(number: Expr) -> Expr:
    """log(35) - log(34) is log(35/34)."""
    terms = [term.as_coeff_Mul() for term in Add.make_args(number)]
    logs = [(times, rest.args[0]) for times, rest in terms if isinstance(rest, log) and rest.args[0].is_Rational]
    scale = gcd_list([times for times, _ in logs])
    if len(logs) < 2 or sum(abs(times / scale) * inside.p.bit_length() for times, inside in logs) > 40:
        return number
    inside = Mul(*(inside ** (times / scale) for times, inside in logs))
    joined = scale * log(inside) if inside > 1 else -scale * log(1 / inside)
    return number - Add(*(times * log(inside) for times, inside in logs)) + joined


def _through_deviations(ring: Ring, atom: Sum) -> Form | None:
    term, (index, low, size) = atom.args
    columns = {factor: int(power) for factor, power in term.as_powers_dict().items() if power.is_Integer and power > 0}
    if low != 1 or len(columns) != len(Mul.make_args(term)) or not 2 <= sum(columns.values()) <= 4:
        return None
    if not ring.domain.is_positive(size) or size.is_infinite:
        return None
    # Each term is (weight, the product of deviations, how many there are).
    terms = [(ring.number(1), S.One, 0)]
    for column, power in columns.items():
        mean = sum_over(column, index, 1, size) / size
        terms = [
            (weight * ring.form(mean) ** (power - k) * comb(power, k), product * (column - mean) ** k, degree + k)
            for weight, product, degree in terms
            for k in range(power + 1)
        ]
    return ring.total(
        weight * (ring.atom(sum_over(product, index, 1, size)) if degree else ring.form(size))
        for weight, product, degree in terms
        if degree != 1
    )


def joined_powers(product: Expr) -> Expr:
    """p**x / p is p**(x - 1), and exp(a) exp(b) is exp(a + b).

    >>> joined_powers(p**n / p)
    p**(n - 1)
    """
    exponents: dict[Expr, list[Expr]] = {}
    for factor in Mul.make_args(product):
        base, exponent = factor.as_base_exp() if isinstance(factor, Pow | exp) else (factor, S.One)
        exponents.setdefault(base, []).append(exponent)
    if all(len(found) == 1 or base.is_Rational for base, found in exponents.items()):
        return product
    return Mul(*(base ** factor_terms(Add(*found)) for base, found in exponents.items()))


def _joined_bases(domain: Domain, product: Expr) -> Expr:
    """(n - 1)^t / n^t is ((n - 1)/n)^t."""
    bases: dict[Expr, list[Expr]] = {}
    others = []
    for factor in Mul.make_args(product):
        if factor.is_Pow and not factor.exp.is_number and domain.is_nonnegative(factor.base):
            sign = -1 if factor.exp.could_extract_minus_sign() else 1
            bases.setdefault(sign * factor.exp, []).append(factor.base**sign)
        else:
            others.append(factor)
    if all(len(found) == 1 for found in bases.values()):
        return product
    return Mul(*others, *(Mul(*found) ** exponent for exponent, found in bases.items()))


def presentable(value: Expr, domain: Domain) -> Expr:
    """`value` tidied for display, unless it is a monomial or holds roots, extremes or nested sums.

    Those are already as a textbook has them, and are slow to tidy.

    >>> presentable(p / n - p**2 / n, Domain())
    p*(1 - p)/n
    """
    rooted = any(not power.exp.is_Integer for power in value.atoms(Pow) if power.base.has(Sum) or power.base.is_Add)
    nested = any(total.args[0].has(Sum) for total in value.atoms(Sum))
    return (
        readable_indices(value)
        if rooted or nested or not value.has(Add) or value.has(Max, Min, Piecewise, Indicator)
        else tidy(value, domain)
    )
