"""Products as a textbook groups them, where the normal form has factored them further."""

from sympy import Add, Basic, Expr, Mul, Pow, count_ops, exp, expand, factorial, gamma, log, powsimp

from symest.algebra.expr.binders import rewrite
from symest.algebra.signs.domain import Domain

MAX_MULTIPLE = 10
MAX_JOINED = 10**6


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
    if len(sums) != 1 or len(decays) != 1:
        return product
    joined = (powsimp(term * decays[0], combine="exp") for term in sums[0].args)
    terms = [term.replace(exp, lambda power: exp(min(power, expand(power), key=count_ops))) for term in joined]
    if all(term.has(exp) for term in terms) and not all(term.has(exp) for term in sums[0].args):
        return product
    return Mul(*(factor for factor in product.args if factor not in (*sums, *decays))) * Add(*terms)
