"""Products as a textbook groups them, where the normal form has factored them further."""

from sympy import (
    Add,
    Basic,
    Expr,
    Lt,
    Mul,
    Pow,
    Sum,
    asin,
    atan,
    count_ops,
    erf,
    exp,
    expand,
    factorial,
    gamma,
    log,
    pi,
    powsimp,
)
from sympy.core.relational import Relational

from symest.algebra.expr.binders import rewrite
from symest.algebra.signs.domain import Domain

MAX_MULTIPLE, MAX_JOINED = 10, 10**6
MAX_MULTIPLIED_OUT = 6  # factors


def regrouped(product: Expr) -> Expr:
    """An equal product, with powers of numbers joined, or with a decaying exponential taken into a bracket.

    >>> regrouped(7**n / 2 ** (3 * n))
    (7/8)**n
    """
    return _with_one_base(product) or _with_decay_inside(product)


def with_logarithms_joined(total: Expr) -> Expr:
    """The sum with n ln 10 for n ln 2 + n ln 5, where the product is short."""
    groups: dict[Expr, list[Expr]] = {}
    for term in total.args:
        for factor in Mul.make_args(term):
            if isinstance(factor, log) and factor.args[0].is_Integer:
                groups.setdefault(term / factor, []).append(factor)
                break
    for weight, logarithms in groups.items():
        if logarithms[1:] and (product := Mul(*(each.args[0] for each in logarithms))) < MAX_JOINED:
            total = Add(total, *(-weight * each for each in logarithms), weight * log(product))
    return total


def with_a_plain_exponent(power: exp) -> Expr:
    """exp(μt + σ²t²/2) for exp(t(μ + σ²t/2)): a factor goes into a bracket of two terms, one of them a fraction.

    >>> with_a_plain_exponent(exp(p * (n + p / 2)))
    exp(n*p + p**2/2)
    """
    factors = Mul.make_args(power.args[0])
    brackets = [factor for factor in factors if factor.is_Add]
    if len(factors) != 2 or len(brackets) != 1 or len(brackets[0].args) != 2 or power.args[0].has(exp, log, Sum):
        return power
    (weight,) = set(factors) - set(brackets)
    is_uneven = len({term.as_numer_denom()[1] == 1 for term in brackets[0].args}) == 2
    return exp(Add(*(weight * term for term in brackets[0].args))) if weight.is_Atom and is_uneven else power


def with_the_angle_apart(product: Expr) -> Expr:
    """1/2 + arctan(t)/π for (2 arctan(t) + π)/(2π).

    >>> with_the_angle_apart((2 * atan(p) + pi) / (2 * pi))
    atan(p)/pi + 1/2
    """
    brackets = [factor for factor in product.args if factor.is_Add and factor.has(atan, asin) and factor.has(pi)]
    if len(brackets) != 1 or 1 / pi not in product.args or not (rest := product / brackets[0]).is_number:
        return product
    return Add(*(with_a_rising_angle(rest * term) for term in brackets[0].args))


def with_a_rising_angle(term: Expr) -> Expr:
    """arctan(t − m) for −arctan(m − t)."""
    for angle in (f for f in Mul.make_args(term) if isinstance(f, atan) and f.args[0].is_Add):
        if term.could_extract_minus_sign() and any(part.could_extract_minus_sign() for part in angle.args[0].args):
            return Mul(-term / angle, atan(-angle.args[0], evaluate=False))
    return term


def with_one_exponential(bound: Relational) -> Basic:
    """(1 − p)exp(t) < 1 for exp(t) < p exp(t) + 1."""
    powers = bound.atoms(exp)
    if len(powers) != 1 or not (bound.lhs.has(exp) and bound.rhs.has(exp)):
        return bound
    (power,) = powers
    level, rest = (bound.lts - bound.gts).as_independent(power, as_Add=True)
    weight = expand(rest / power)
    return bound if weight.has(exp) else Lt(Mul(weight, power), -level, evaluate=False)


def with_differences_of_squares(product: Expr) -> Expr:
    """An equal product with 1 − x² for (1 − x)(1 + x), where x is one letter or a power of one.

    >>> with_differences_of_squares(n * (1 - p) ** 2 * (1 + p) ** 2)
    n*(1 - p**2)**2
    """
    powers = dict(factor.as_base_exp() for factor in Mul.make_args(product))
    for base, power in powers.items():
        x = 1 - base if base.is_Add else base
        if base.is_Add and x.as_base_exp()[0].is_Symbol and power.is_Rational and powers.get(1 + x) == power:
            rest = [factor for factor in product.args if factor.as_base_exp()[0] not in (base, 1 + x)]
            return Mul(with_differences_of_squares(Mul(*rest)), (1 - x**2) ** power)
    return product


def as_grouped_by_hand(product: Expr) -> Expr:
    """An equal product without the factoring that only the normal form would do.

    >>> list(map(as_grouped_by_hand, [(p + 1) * (p**2 - p + 1), p * p**n, p / gamma(p + 1)]))
    [p**3 + 1, p**(n + 1), 1/gamma(p)]
    """
    product = _with_a_positive_bracket(product)
    return with_differences_of_squares(_with_one_power(_with_the_lower_gamma(_with_a_short_polynomial(product))))


def _with_a_positive_bracket(product: Expr) -> Expr:
    """1/(ln 3 − ln 2) for −1/(ln 2 − ln 3)."""
    for factor in product.args if product.is_Mul and product.as_coeff_Mul()[0] < 0 else ():
        base, power = factor.as_base_exp()
        if base.is_Add and base.is_number and power.is_odd and base.has(log, erf) and Domain().is_negative(base):
            return Mul(-1, (-base) ** power, *(other for other in product.args if other != factor))
    return product


def _with_a_short_polynomial(product: Expr) -> Expr:
    groups: dict[tuple[Expr, Expr], list[Expr]] = {}
    for base, power in (factor.as_base_exp() for factor in Mul.make_args(product)):
        terms = base.args if base.is_Add and len(base.args) <= MAX_JOINED else ()
        names = {term.as_coeff_Mul()[1].as_base_exp()[0] for term in terms if not term.is_Rational}
        if len(names) == 1 and (name := names.pop()).is_Symbol and base.is_polynomial(name):
            groups.setdefault((name, power), []).append(base)
    for (_, power), bases in groups.items():
        if (
            1 < len(bases) <= MAX_MULTIPLIED_OUT
            and any(len(base.args) > 2 for base in bases)
            and len((whole := expand(Mul(*bases))).args) <= 3
        ):
            return Mul(*(factor for factor in product.args if factor.as_base_exp()[0] not in bases), whole**power)
    return product


def _with_the_lower_gamma(product: Expr) -> Expr:
    for factor in Mul.make_args(product):
        if factor.is_Pow and factor.exp == -1 and isinstance(factor.base, gamma):
            lower = factor.base.args[0] - 1
            if not lower.is_Add and not lower.is_number:
                shorter = _with_one_power(
                    Mul(*(each for each in product.args if each != factor), 1 / lower, 1 / gamma(lower))
                )
                return min(product, shorter, key=count_ops)
    return product


def _with_one_power(product: Expr) -> Expr:
    """The powers of each letter joined, where one of them has a letter in its exponent."""
    exponents: dict[Expr, list[Expr]] = {}
    for base, power in (factor.as_base_exp() for factor in Mul.make_args(product)):
        exponents.setdefault(base, []).append(power)
    joined = {base for base, powers in exponents.items() if base.is_Symbol and powers[1:]}
    if not joined:
        return product
    rest = (factor for factor in product.args if factor.as_base_exp()[0] not in joined)
    return Mul(*rest, *(base ** Add(*exponents[base]) for base in joined))


def without_a_leading_minus(formula: Basic) -> Basic:
    """A quotient with its minus sign taken into a long bracket, or split where its denominator cancels in one term.

    >>> without_a_leading_minus(Mul(-1, n - n * p + p**2 - 2, 1 / n))
    (n*p - n - p**2 + 2)/n
    """
    if not formula.is_Mul or formula.is_Matrix or formula.as_coeff_Mul()[0] > 0:
        return formula
    brackets = [factor for factor in formula.args if factor.is_Add]
    bottom = Mul(*(1 / factor for factor in formula.args if factor.is_Pow and factor.exp.could_extract_minus_sign()))
    longest = max(brackets, key=lambda bracket: len(bracket.args), default=None)
    if longest is None or not any(term.could_extract_minus_sign() or term.has(Add) for term in longest.args):
        return formula
    rest = -Mul(*(factor for factor in formula.args if factor != longest))
    whole = bottom.as_coeff_Mul()[1]
    is_long = whole.has(Sum) or is_power_of_a_number(whole)
    if is_long and len(longest.args) == 2 and any(whole in Mul.make_args(term) for term in longest.args):
        return Add(*(_signed_inside(-rest * term) for term in longest.args))
    is_quadratic = len(longest.args) == 3 and len(longest.free_symbols) == 1
    return Mul(rest, -longest) if len(longest.args) > 2 and not is_quadratic else formula


def _signed_inside(term: Expr) -> Expr:
    """The term with its minus sign taken into a bracket that is a difference."""
    for factor in Mul.make_args(term) if term.could_extract_minus_sign() else ():
        if factor.is_Add and any(part.could_extract_minus_sign() for part in factor.args):
            return Mul(*(each for each in (-term).args if each != factor), -factor)
    return term


def with_factorials(formula: Basic, domain: Domain) -> Basic:
    """The formula with k! for Γ(k + 1), where k is known to be whole.

    >>> from symest.algebra.expr.conditions import Whole
    >>> with_factorials(gamma(n + 1) * gamma(p + 1), Domain([Whole(n)]))
    factorial(n)*gamma(p + 1)
    """

    def rule(node: Basic) -> Basic:
        is_whole = isinstance(node, gamma) and domain.is_integer(node.args[0])
        return factorial(node.args[0] - 1) if is_whole else node

    return rewrite(formula, rule) if formula.has(gamma) else formula


def is_power_of_a_number(factor: Expr) -> bool:
    """Whether it is a positive number to a power that is no number.

    >>> is_power_of_a_number(2**n), is_power_of_a_number(n**2)
    (True, False)
    """
    return isinstance(factor, Pow) and factor.base.is_Rational and factor.base > 0 and not factor.exp.is_number


def _with_one_base(product: Expr) -> Expr | None:
    """(7/8)^k for 7^k/2^(3k), which is how the normal form factors it. None if there is nothing to join."""
    powers = [factor for factor in product.args if is_power_of_a_number(factor)]
    exponents = [power.exp.as_coeff_Mul() for power in powers]
    if len(powers) < 2 or len({core for _, core in exponents}) > 1:
        return None
    if not all(times.is_Integer and abs(times) <= MAX_MULTIPLE for times, _ in exponents):
        return None
    base = Mul(*(power.base**times for power, (times, _) in zip(powers, exponents, strict=True)))
    return Mul(*(factor for factor in product.args if factor not in powers), Pow(base, exponents[0][1]))


def _with_decay_inside(product: Expr) -> Expr:
    """1 − exp(−x) for (exp(x) − 1) exp(−x), which is how the normal form factors it."""
    sums = [factor for factor in product.args if factor.is_Add and factor.has(exp)]
    decays = [factor for factor in product.args if isinstance(factor, exp) and factor.exp.could_extract_minus_sign()]
    if len(sums) not in (1, 2) or len(decays) != 1:
        return product
    bracket = expand(Mul(*sums), power_exp=False) if sums[1:] else sums[0]
    if sums[1:] and len(Add.make_args(bracket)) > 2:
        return product
    joined = (powsimp(term * decays[0], combine="exp") for term in Add.make_args(bracket))
    terms = [term.replace(exp, lambda power: exp(min(power, expand(power), key=count_ops))) for term in joined]
    are_decays = all(
        (-power.args[0]).as_coeff_Mul()[0] > 0 and not power.args[0].is_Add
        for term in terms
        for power in term.atoms(exp)
    )
    are_decays = are_decays and not any(power.args[0].has(Add) for term in terms for power in term.atoms(exp))
    if not are_decays and all(term.has(exp) for term in terms) and not all(term.has(exp) for term in bracket.args):
        return product
    return Mul(*(factor for factor in product.args if factor not in (*sums, *decays))) * Add(*terms)
