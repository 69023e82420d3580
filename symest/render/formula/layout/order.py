"""The order in which a textbook writes terms and factors: 1 − p, n − 1, np(1 − p), (n − 1)σ²."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from sympy import (
    Add,
    Basic,
    Expr,
    Indexed,
    Mul,
    Product,
    Sum,
    Symbol,
    binomial,
    default_sort_key,
    exp,
    harmonic,
    log,
    loggamma,
)

from symest.algebra.expr.binders import free_names
from symest.algebra.expr.reductions import Reduction
from symest.model.quantities import Covariance, Quantity, Variance, is_random
from symest.model.variables import Definition, Variable, label_of
from symest.render.formula.layout.core import GREEK

_SIZE = Symbol("n")


def has_minus(term: Expr) -> bool:
    first = term.args[0] if term.is_Mul else term
    return bool(first.is_Number and first.is_extended_negative)


def ordered_terms(terms: Iterable[Expr]) -> list[Expr]:
    """By falling degree, but never starting with a minus sign where that can be helped."""
    ordered = sorted(terms, key=_term_key)
    if ordered[1:] and None not in (orders := list(map(_order_in_size, ordered))) and len({*orders} - {0}) > 1:
        return [term for _, term in sorted(zip(orders, ordered, strict=True), key=lambda pair: pair[0])]
    if ordered[2:] == [1] and has_minus(ordered[1]) and ordered[0].has(exp) and -ordered[1] in ordered[0].args:
        return ordered[::-1]  # 1 − p + p exp(t)
    if ordered[2:] and has_minus(ordered[0]) and not has_minus(ordered[-1]) and _are_powers_of_one_letter(ordered):
        return ordered[::-1]  # 1 + p − p²
    first = next((position for position, term in enumerate(ordered) if not has_minus(term)), 0)
    return [ordered[first], *ordered[:first], *ordered[first + 1 :]]


def _are_powers_of_one_letter(terms: list[Expr]) -> bool:
    powers = [term.as_coeff_Mul()[1].as_base_exp() for term in terms if not term.is_Number]
    is_whole = all(base.is_Symbol and power.is_Integer and power > 0 for base, power in powers)
    return is_whole and len({base for base, _ in powers}) == 1


def _order_in_size(term: Expr) -> Any:
    """k, for a term of an expansion that is free of n but for a factor 1/nᵏ; else None."""
    powers = [factor.as_base_exp() for factor in Mul.make_args(term) if _SIZE in free_names(factor)]
    if not powers:
        return 0
    (base, power), *others = powers
    return -power if base == _SIZE and not others and power.is_Rational and power < 0 else None


def ordered_factors(factors: Iterable[tuple[Any, Expr]]) -> list[tuple[Any, Expr]]:
    """Pairs of a base and its exponent."""
    factors = list(factors)
    if len(factors) < 2:
        return factors
    own = {base for base, power in factors if power.is_Number and label_of(base) is not None and is_random(base)}
    bases = {base for base, _ in factors if isinstance(base, Symbol)}
    raised = [(base, power) for base, power in factors if isinstance(base, Symbol | Indexed) and not power.is_Number]
    exponents = set().union(*(free_names(power) - free_names(base) for base, power in raised))

    def key(factor: tuple[Any, Expr]) -> tuple[Any, ...]:
        # Brackets that differ by a number go outwards from their letter: n(n − 1)(n − 2), and X(X − 1).
        base, power = factor
        shift, core = base.as_coeff_Add() if base.is_Add else (0, base)
        core = -core if base.is_Add and -core in own else core
        leader = core if core in own and power.is_Number else base
        name = (
            _name_key(core) if core in own or (base.is_Add and (_is_count(core) or core in bases)) else _name_key(base)
        )
        # A bracket of the names in an exponent is a coefficient: (θ + 1)x^θ.
        is_a_coefficient = base.is_Add and power.is_Number and exponents and set() < free_names(base) <= exponents
        place = min(_place(leader, power), 6) if is_a_coefficient else _place(leader, power)
        return place, is_random(base), name, abs(shift), shift

    return sorted(factors, key=key)


@lru_cache(maxsize=1 << 12)
def _term_key(term: Expr) -> tuple[Any, ...]:
    powers = [factor.as_base_exp() if factor.is_Pow else (factor, 1) for factor in Mul.make_args(term)]
    powers = [(base, power) for base, power in powers if not (base.is_Number and _degree(power) is not None)]
    above = sorted((_name_key(base), -(_degree(power) or 1)) for base, power in powers if (_degree(power) or 1) > 0)
    below = sorted((_name_key(base), -_degree(power)) for base, power in powers if (_degree(power) or 1) < 0)
    # The sentinel puts xy before x, and the constant after both.
    return (*above, ((99,), 0)), tuple(below), not term.is_Number, default_sort_key(term)


def _degree(power: Any) -> Any:
    return power if isinstance(power, int) or power.is_Rational else None


@lru_cache(maxsize=1 << 12)
def _name_key(base: Basic) -> tuple[Any, ...]:
    if isinstance(base, Symbol):
        return 1, _natural(base.name), ()
    if isinstance(base, Indexed):
        return 2, _natural(base.base.label.name), default_sort_key(base)
    kind = 3 if isinstance(base, Variance) else 6 if isinstance(base, Covariance) else 4
    return (7 if not free_names(base) and base.is_number else kind), (), default_sort_key(base)


def _natural(name: str) -> tuple[str, int, str]:
    head, _, subscript = name.partition("_")
    return head, len(subscript), subscript


def _is_count(base: Basic) -> bool:
    return isinstance(base, Symbol) and base.name.partition("_")[0] in ("n", "N", "m", "k", "r")


@lru_cache(maxsize=1 << 12, typed=True)
def _place(base: Basic, power: Expr) -> int:
    if not power.is_Number:
        return 7 if isinstance(base, Symbol | Indexed) or not base.is_Add else 8
    if base.is_number and not isinstance(base, log | exp):
        return 0
    if _is_count(base) or isinstance(base, binomial):
        return 1
    if base.is_Add:
        return 2 if all(map(_is_count, free_names(base))) and not any(map(_divides, base.args)) else 8
    label = label_of(base)
    if label is not None:
        if isinstance(label, Variable | Definition):
            return 9
        return (
            6
            if isinstance(base, Indexed)
            else 3
            if label.name[0] in "abcd" and label.name[1:2] in "_"
            else _letter(label)
        )
    kinds = ((exp, 11), (Reduction, 9), (Quantity, 12), (Sum | Product | harmonic, 13), (log | loggamma, 14))
    return next((place for kind, place in kinds if isinstance(base, kind)), 10)


def _letter(label: Symbol) -> int:
    return 4 if label.name.startswith(tuple(GREEK)) else 5


def _divides(term: Expr) -> bool:
    return any(factor.is_Pow and has_minus(factor.exp) for factor in Mul.make_args(term))


def terms_first(difference: Expr) -> Expr:
    """Xᵢ − μ for μ − Xᵢ, where the sign does not matter. Any other formula is returned as it is."""
    subtracted = [term for term in Add.make_args(difference) if isinstance(-term, Indexed)]
    is_added = any(isinstance(term, Indexed) for term in Add.make_args(difference))
    return -difference if difference.is_Add and len(subtracted) == 1 and not is_added else difference
