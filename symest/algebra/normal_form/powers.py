"""Powers, exponentials, logarithms and absolute values in the normal form.

A base is split into irreducible factors and an exponent into terms, so each atom is one factor to one monomial.
Values are real: a logarithm or a fractional power is taken to be of something positive, or else undefined.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from flint import fmpq, fmpz
from sympy import Abs, Expr, Mul, Pow, Product, S, Sum, exp, log

from symest.algebra.expr.binders import bind
from symest.algebra.normal_form.forms import Form, Undefined
from symest.algebra.signs.sign_sets import NEGATIVE, POSITIVE
from symest.errors import TooLarge

if TYPE_CHECKING:
    from symest.algebra.normal_form.ring import Ring

MAX_BITS = 50_000_000
Factors = list[tuple[Form, int]]


def power(ring: "Ring", base: Form, exponent: Form) -> Form:
    """The normal form of base^exponent.

    >>> from symest.algebra.signs.domain import Domain
    >>> from symest.algebra.normal_form.ring import Ring
    >>> ring = Ring(Domain([p > 0]))
    >>> power(ring, ring.form(2 * p), ring.form(n + 1))
    2*2**n*p*p**n
    """
    constant = exponent.constant
    if constant is not None and constant.q == 1:
        if base.constant is not None and (base.constant.height_bits() - 1) * abs(constant) > MAX_BITS:
            raise TooLarge(f"a power has more than {MAX_BITS:,} bits")
        return base ** int(constant)
    if base.is_zero and ring.domain.is_positive(ring.expr(exponent)):
        return base
    if base.is_zero:
        return ring.atom(Pow(0, ring.expr(exponent)))
    whole = ring.domain.is_integer(ring.expr(exponent))
    factors = _signed_factors(ring, base) if whole else _positive_factors(ring, base)
    if factors is None:
        return ring.atom(Pow(ring.expr(base), ring.expr(exponent), evaluate=False))
    return ring.product(_factor_power(ring, factor, exponent * times, whole) for factor, times in factors)


def exponential_form(ring: "Ring", expr: Expr) -> Form:
    """The normal form of an exponential, with one atom for each term of its exponent.

    >>> from symest.algebra.signs.domain import Domain
    >>> from symest.algebra.normal_form.ring import Ring
    >>> ring = Ring(Domain([p > 0]))
    >>> exponential_form(ring, exp(n * log(p) + mu))
    p**n*exp(mu)
    """
    return _factor_power(ring, ring.atom(S.Exp1), ring.form(expr.args[0]), False)


def logarithm_form(ring: "Ring", expr: Expr) -> Form:
    """The normal form of a logarithm, with one atom for each factor.

    >>> from symest.algebra.signs.domain import Domain
    >>> from symest.algebra.normal_form.ring import Ring
    >>> ring = Ring(Domain([p > 0]))
    >>> logarithm_form(ring, log(6 * p**2))
    2*log(p) + log(2) + log(3)
    """
    # Exponentials and high even powers of sums are kept out of the product, which would be far longer than its log.
    parts = Mul.make_args(expr.args[0])
    exponentials = [part for part in parts if isinstance(part, exp)]
    of_sums = [part for part in parts if part.is_Pow and part.base.is_Add and part.exp.is_Integer]
    raised = [part for part in of_sums if part.exp % 2 == 0 and abs(part.exp) > 2]
    argument = ring.product(ring.form(part) for part in parts if part not in exponentials + raised)
    factors = None if argument.is_zero else _positive_factors(ring, argument, apart=True)
    if factors is None:
        raise Undefined("it takes the logarithm of something that is not positive")
    factors += [factor for part in raised for factor in _factors_of_even_power(ring, part)]
    logarithms = [_factor_logarithm(ring, factor) * times for factor, times in factors]
    return ring.total([*(ring.form(part.args[0]) for part in exponentials), *logarithms])


def _factors_of_even_power(ring: "Ring", raised: Pow) -> Factors:
    if (base := ring.form(raised.base)).is_zero:
        raise Undefined("it takes the logarithm of something that is not positive")
    _, known, unknown = _by_sign(ring, base)
    positive = known + [(_absolute(ring, factor), times) for factor, times in unknown]
    return [(factor, times * int(raised.exp)) for factor, times in positive]


def absolute_form(ring: "Ring", expr: Expr) -> Form:
    """The normal form of an absolute value, factor by factor.

    >>> from symest.algebra.signs.domain import Domain
    >>> from symest.algebra.normal_form.ring import Ring
    >>> ring = Ring(Domain([p > 0]))
    >>> absolute_form(ring, Abs(p * mu - p))
    p*Abs(mu - 1)
    """
    content, factors = ring.form(expr.args[0]).factors()
    return ring.product(_absolute(ring, factor) ** times for factor, times in factors) * abs(content)


def _positive_factors(ring: "Ring", form: Form, apart: bool = False) -> Factors | None:
    """Non-negative factors of something that is non-negative wherever it is defined; None if it is negative.

    Several factors of unknown sign stay together, or with `apart` become absolute values.
    """
    sign, known, unknown = _by_sign(ring, form)
    odd = [(factor, times) for factor, times in unknown if times % 2]
    known += [(_absolute(ring, factor), times) for factor, times in unknown if not times % 2]
    if len(odd) == 1:
        return [*known, (odd[0][0] * sign, odd[0][1])]
    if odd and apart:
        return known + [(_absolute(ring, factor), times) for factor, times in odd]
    if odd:
        known += [(_absolute(ring, factor), times - 1) for factor, times in odd if times != 1]
        return [*known, (ring.product(factor for factor, _ in odd) * sign, 1)]
    return known if sign > 0 else None


def _signed_factors(ring: "Ring", form: Form) -> Factors:
    sign, known, unknown = _by_sign(ring, form)
    return known + unknown + ([(ring.number(-1), 1)] if sign < 0 else [])


def _by_sign(ring: "Ring", form: Form) -> tuple[int, Factors, Factors]:
    """The form as a sign, times factors that are non-negative, times factors of unknown sign."""
    content, factors = form.factors()
    sign = 1 if content > 0 else -1
    known = [(ring.number(prime), times) for prime, times in _primes(abs(content.p))]
    known += [(ring.number(prime), -times) for prime, times in _primes(content.q)]
    unknown = []
    for factor, times in factors:
        signs = ring.domain.signs(ring.expr(factor))
        if not signs & NEGATIVE:
            known.append((factor, times))
        elif not signs & POSITIVE:
            known.append((-factor, times))
            sign *= -1 if times % 2 else 1
        else:
            unknown.append((factor, times))
    return sign, known, unknown


def _primes(number: fmpz) -> list[tuple[fmpz, int]]:
    """The prime factors with their powers. The last factor of a long number may be composite."""
    if number.bit_length() > 20_000:
        return [(number, 1)]
    factors = number.factor() if number.bit_length() < 80 else number.factor(trial_limit=2000)
    return [(prime, int(times)) for prime, times in factors]


def _absolute(ring: "Ring", factor: Form) -> Form:
    inside = ring.expr(factor)
    signs = ring.domain.signs(inside)
    if not signs & NEGATIVE or not signs & POSITIVE:
        return -factor if signs & NEGATIVE else factor
    return ring.root(Abs(-inside if inside.could_extract_minus_sign() else inside, evaluate=False), 2, factor * factor)


def _factor_power(ring: "Ring", factor: Form, exponent: Form, whole: bool) -> Form:
    base = ring.expr(factor)
    if factor.as_atom() is not None and base is not S.Exp1 and isinstance(base, Pow | exp):
        inner, times = base.as_base_exp()
        if whole or (not times.is_Integer and (times.is_Rational or ring.domain.is_nonnegative(inner))):
            return power(ring, ring.form(inner), ring.form(times) * exponent)
    return ring.product(_term_power(ring, factor, base, *term) for term in _terms(ring, exponent))


def _term_power(ring: "Ring", factor: Form, base: Expr, coefficient: fmpq, term: Form) -> Form:
    """factor ^ (coefficient * term), for a monomial over a denominator."""
    if base is S.Exp1:
        logarithms = [(k, arg) for k in term.positions() if (arg := _logarithm_of(ring.atoms[k])) is not None]
        if len(logarithms) == 1:
            position, argument = logarithms[0]
            rest = term / ring.generator(position)
            if position not in rest.positions():
                return power(ring, ring.form(argument), rest * coefficient)
    exponent = ring.expr(term)
    unit = factor if exponent is S.One else ring.atom(_raised(base, exponent))
    if base == -1 and ring.domain.is_integer(exponent) and exponent is not S.One:
        ring.root(_raised(base, exponent), 2, ring.number(1))
    times, remainder = divmod(coefficient.p, coefficient.q)
    if not remainder:
        return unit**times
    order = int(coefficient.q)
    return unit**times * ring.root(_raised(base, exponent / order), order, unit) ** remainder


def _raised(base: Expr, exponent: Expr) -> Expr:
    return exp(exponent, evaluate=False) if base is S.Exp1 else Pow(base, exponent, evaluate=False)


def _terms(ring: "Ring", form: Form) -> Iterator[tuple[fmpq, Form]]:
    """The polynomial part term by term, then the remainder over the denominator."""
    if form.is_polynomial:
        for exponents, coefficient in form.top.terms():
            is_an_atom = sum(map(bool, exponents)) == 1 and 1 in exponents
            yield coefficient, ring.generator(exponents.index(1)) if is_an_atom else ring.monomial(enumerate(exponents))
        return
    quotient, remainder = divmod(form.top, form.bottom)
    parts = [(list(quotient.terms()), ring.number(1)), (list(remainder.terms()), form.denominator)]
    for terms, denominator in parts:
        for exponents, coefficient in terms:
            yield coefficient, ring.monomial(enumerate(exponents)) / denominator


def _logarithm_of(atom: Expr) -> Expr | None:
    """What the atom is the logarithm of. A sum of logarithms is that of a product."""
    if isinstance(atom, Sum) and len(atom.args) == 2 and isinstance(atom.args[0], log):
        return bind(Product, atom.args[0].args[0], atom.args[1])
    return atom.args[0] if isinstance(atom, log) else None


def _factor_logarithm(ring: "Ring", factor: Form) -> Form:
    inside = ring.expr(factor)
    if inside is S.Exp1:
        return ring.number(1)
    if isinstance(inside, Pow | exp):
        base, exponent = inside.as_base_exp()
        if exponent.is_Rational or ring.domain.is_nonnegative(base):
            return ring.form(exponent) * logarithm_form(ring, log(base, evaluate=False))
    if isinstance(inside, Product) and ring.domain.is_nonnegative(inside):
        return ring.form(bind(Sum, log(inside.args[0]), *inside.args[1:]))
    if isinstance(inside, Abs) and isinstance(product := inside.args[0], Product):
        return ring.form(bind(Sum, log(Abs(product.args[0])), *product.args[1:]))
    return ring.atom(log(inside, evaluate=False))
