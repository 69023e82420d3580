"""Sums, products, quotients and powers, evaluated or as a step wrote them."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from sympy import Add, Basic, Expr, Max, Min, Mul, Pow, Rational, S, Sum, exp

from symest.algebra.expr.reductions import Reduction
from symest.algebra.present.indices import with_first_indices
from symest.frozen import frozen
from symest.model.quantities import is_random
from symest.render.formula.boxes import (
    TIMES,
    Box,
    Digits,
    Either,
    Fence,
    Fraction,
    Glyph,
    Level,
    Prose,
    Radical,
    Row,
    Scripts,
    Sign,
    fenced,
    is_large_operator,
    level_of,
    negated,
    raised,
    slashed,
    without_minus,
)
from symest.render.formula.conventions import Conventions, current
from symest.render.formula.layout.core import box_of, fraction_box
from symest.render.formula.layout.order import has_minus, ordered_factors, ordered_terms, terms_first
from symest.render.formula.layout.sums import as_mean
from symest.results.unevaluated import Factors, Over, Raised, Terms

# Before a bracket these letters would be read as functions.
_FUNCTION_LETTERS = "EPILfgFℓγΓπψφΦB"
# A book writes √3/3, but 2/√13.
MAX_RATIONALISED = 3


@box_of.register
def _add(node: Add) -> Box:
    parts = [term.as_coeff_Mul(rational=True) for term in node.args]
    common = max(number.q for number, _ in parts)
    is_typed = any(_is_decimal(number) for number, _ in parts)
    statistics = [rest for _, rest in parts if not rest.is_Atom]
    is_plain = all(isinstance(rest, Sum | Reduction | Max | Min) for rest in statistics) and not _are_means(parts)
    if common > 1 and not is_typed and is_plain and all(_divides(number.q, common) for number, _ in parts):
        top = Add(*(number * common * rest for number, rest in parts))
        return Fraction(box_of(top), box_of(common))
    return added(map(box_of, ordered_terms(node.args)))


def _are_means(parts: list[tuple[Rational, Expr]]) -> bool:
    """Whether one of the terms, each a number and the rest, is a multiple of a mean, and so is shown as that."""
    means = ((number, as_mean(rest)) for number, rest in parts if isinstance(rest, Sum))
    return any(mean and all(size.is_Integer and number.q % size == 0 for size in mean[1]) for number, mean in means)


def _divides(denominator: int, common: int) -> bool:
    """Whether a fraction goes over the common denominator: (S + 2)/204 is read as S/204 + 1/102."""
    return denominator > 1 and common % denominator == 0


@box_of.register
def _terms(node: Terms) -> Box:
    boxes = [
        Fence(box_of(term)) if term.is_Add and position else box_of(term) for position, term in enumerate(node.args)
    ]
    return added(boxes) if boxes else Digits("0")


def added(terms: Iterable[Box]) -> Box:
    parts: list[Box] = []
    for term in terms:
        rest = without_minus(term)
        if not parts:
            parts.append(fenced(term, Level.SUM))
        elif rest is not None:
            parts += [Sign("−"), rest]
        else:
            parts += [Sign("+"), Fence(term) if _starts_with_minus(term) else fenced(term, Level.SUM)]
    return parts[0] if len(parts) == 1 else Row(tuple(parts), Level.SUM)


def _starts_with_minus(box: Box) -> bool:
    return isinstance(box, Row) and (without_minus(box) is not None or _starts_with_minus(box.parts[0]))


def multiplied(factors: list[Box]) -> Box:
    if len(factors) < 2:
        return factors[0] if factors else Digits("1")
    factors = [*(fenced(factor, Level.PRODUCT) for factor in factors[:-1]), fenced(factors[-1], Level.OPEN)]
    parts = factors[:1]
    for factor in factors[1:]:
        before = parts[-1]
        if isinstance(before, Fraction) and not _is_numeral(factor):
            parts[-1] = Either(before, Fence(before))
        parts += [Sign("·") if _needs_dot(before, factor) else TIMES, factor]
    return Row(tuple(parts), min(level_of(parts[-1]), Level.PRODUCT))


def _is_numeral(box: Box) -> bool:
    match box:
        case Scripts(base=first) | Fraction(top=first) | Row(parts=(first, *_)) | Either(typeset=first):
            return _is_numeral(first)
    return isinstance(box, Digits)


def _needs_dot(before: Box, factor: Box) -> bool:
    while isinstance(before, Row) and before.level == Level.PRODUCT:
        before = before.parts[-1]
    bracket = isinstance(factor.base if isinstance(factor, Scripts) else factor, Fence)
    like_function = isinstance(before, Glyph) and before.character in _FUNCTION_LETTERS
    is_repeated = (isinstance(factor, Glyph) and before == factor) or before == Digits("1")
    is_in_words = isinstance(factor, Row) and factor.level == Level.CALL and isinstance(factor.parts[0], Prose)
    return (
        is_repeated or is_in_words or _is_numeral(factor) or isinstance(factor, Fraction) or (bracket and like_function)
    )


@box_of.register
def _factors(node: Factors) -> Box:
    if len(node.args) > 1 and node.args[0] is S.NegativeOne:
        return negated(multiplied(list(map(box_of, node.args[1:]))))
    boxes = list(map(box_of, node.args))
    if (
        len(boxes) == 2
        and isinstance(boxes[0], Fraction)
        and boxes[0].top == Digits("1")
        and not node.args[0].is_Number
    ):
        return Fraction(boxes[1], boxes[0].bottom)
    if len(boxes) == 2 and _would_run_together(*node.args) and level_of(boxes[1]) >= Level.PRODUCT:
        return Row((boxes[0], Sign("·"), boxes[1]), Level.PRODUCT)
    first = without_minus(boxes[0]) if boxes else None
    return multiplied(boxes) if first is None else negated(multiplied([first, *boxes[1:]]))


def _would_run_together(first: Expr, second: Expr) -> bool:
    """Whether the first is 0, or a power of a letter before a product with that letter, as x before its density."""
    if first == 0:
        return True
    letter = first.base if first.is_Pow and first.exp.is_Integer and first.exp > 0 else first
    return letter.is_Symbol and second.is_Mul and any(factor.as_base_exp()[0] == letter for factor in second.args)


@box_of.register
def _over(node: Over) -> Box:
    # A fraction of fractions is hard to read when it is stacked.
    top, bottom = (Either(slashed(box), box) if isinstance(box, Fraction) else box for box in map(box_of, node.args))
    rest = without_minus(top)
    return Fraction(top, bottom) if rest is None else negated(Fraction(rest, bottom))


@box_of.register
def _raised(node: Raised) -> Box:
    return _power(*node.args) if node.args[1] != 1 else raised(box_of(node.args[0]), Digits("1"))


@box_of.register
def _product(node: Mul | Pow) -> Box:
    return _product_under(node, current())


@lru_cache(maxsize=1 << 12, typed=True)
def _product_under(node: Mul | Pow, conventions: Conventions) -> Box:
    """The lines of a solution hold the same products again and again."""
    coefficient, factors = S.One, []
    for factor in node.args if node.is_Mul else [node]:
        if factor.is_Rational and (coefficient is S.One or factor is S.NegativeOne):
            coefficient *= factor
            continue
        base, power = factor.args if factor.is_Pow else (factor, S.One)
        if base.is_Add and power.is_Integer and all(map(has_minus, base.args)):
            coefficient, base = coefficient * S.NegativeOne**power, -base
        factors.append((base, power))
    coefficient, factors = _under_one_root(*_with_means(coefficient, _with_one_power_each(factors)))
    if coefficient.p < 0:
        return negated(_quotient(-coefficient, factors))
    return _quotient(coefficient, factors)


def _with_one_power_each(factors: list[tuple[Any, Expr]]) -> list[tuple[Any, Expr]]:
    """SymPy keeps 2^(x − n) and 2^(−x) apart."""
    powers: dict[Any, Expr] = {}
    for base, power in factors:
        powers[base] = powers.get(base, S.Zero) + power
    is_repeated = any(base.is_Integer and sum(other == base for other, _ in factors) > 1 for base in powers)
    return [pair for pair in powers.items() if pair[1] != 0] if is_repeated else factors


@frozen
class _Ready:
    """A factor that is laid out already."""

    box: Box
    is_a_mean: bool = False


def _is_a_weight(base: Expr) -> bool:
    return base.is_Add and not base.has(Sum, Reduction) and not is_random(base)


def _above_and_below(coefficient: Rational, factors: list[tuple[Any, Expr]]) -> tuple[list[Box], list[Box]]:
    """The boxes of the numerator and of the denominator, each in a textbook's order."""
    ready = [factor for factor in factors if isinstance(factor[0], _Ready)]
    factors = ordered_factors(factor for factor in factors if factor not in ready)
    # A mean or a root goes before the brackets and functions.
    letters = sum(1 for base, power in factors if base.is_Atom and power.is_Number)
    if any(factor.is_a_mean for factor, _ in ready):  # but after its weight, as in (1 − a)Ȳ
        weights = (place + 1 for place, (base, power) in enumerate(factors) if power.is_Number and _is_a_weight(base))
        letters = max(letters, *weights, 0)
    factors[letters:letters] = ready
    top = [_power(base, power) for base, power in factors if not has_minus(power)]
    bottom = [_power(base, -power) for base, power in factors if has_minus(power)]
    is_beside_a_decimal = any(
        isinstance(base, Rational) and base.q > 1 and current().places(base) for base, _ in factors
    )
    is_its_exponent = any(isinstance(base, exp) and base.args[0] == -coefficient for base, _ in factors)
    is_decimal = _is_decimal(coefficient) or (
        (is_beside_a_decimal or is_its_exponent) and current().places(coefficient)
    )
    numbers = (coefficient, 1) if is_decimal else (coefficient.p, coefficient.q)
    for boxes, number in zip((top, bottom), numbers, strict=True):
        if number != 1:
            boxes.insert(0, box_of(number))
    return top, bottom


def _is_decimal(coefficient: Rational) -> bool:
    """Whether a factor is shown as the decimal that was typed. Dividing by 10 is not multiplying by 0.1."""
    return coefficient.q > 1 and abs(coefficient.p) > 1 and abs(coefficient) in current().decimals


def _quotient(coefficient: Rational, factors: list[tuple[Any, Expr]]) -> Box:
    top, bottom = _above_and_below(coefficient, factors)
    if not bottom:
        return multiplied(top)
    if len(top) > 1 and isinstance(top[-1], Row) and top[-1].level == Level.SUM and _has_fraction(top[-1]):
        return multiplied([Fraction(multiplied(top[:-1]), multiplied(bottom)), top[-1]])
    fraction = Fraction(multiplied(top), multiplied(bottom))
    if top and is_large_operator(top[-1]) and all(level_of(box) > Level.OPEN for box in bottom):
        if any(base.has(Sum) for base, power in factors if has_minus(power) and isinstance(base, Basic)):
            return fraction
        return Either(Row((Fraction(multiplied(top[:-1]), fraction.bottom), TIMES, top[-1]), Level.OPEN), fraction)
    return fraction


def _has_fraction(row: Row) -> bool:
    return any(isinstance(part, Fraction) for part in row.parts)


def _power(base: Any, power: Expr) -> Box:
    base = terms_first(base) if isinstance(base, Add) and power == 2 else base
    box = base.box if isinstance(base, _Ready) else box_of(base)
    if power == 1 or power is S.Half:
        return box if power == 1 else Radical(box)
    is_root = power.is_Rational and (power.q == 2 or isinstance(base, Rational) or abs(power) not in current().decimals)
    return raised(box, fraction_box(power) if is_root else box_of(power))


def _with_means(coefficient: Rational, factors: list[tuple[Any, Expr]]) -> tuple[Rational, list[tuple[Any, Expr]]]:
    """Write a sum over its number of terms as a mean."""
    factors = list(factors)
    for position, (base, power) in enumerate(factors):
        mean = as_mean(base) if isinstance(base, Sum) and power.is_Integer else None
        # X̄(n − ΣXᵢ) would give one sum two names.
        if mean is None or any(isinstance(other, Add) and {base, -base} & {*other.args} for other, _ in factors):
            continue
        number = Mul(*(size for size in mean[1] if size.is_Integer))
        places = [_place_of(size, power, factors) for size in mean[1] if not size.is_Integer]
        if (coefficient.q if power > 0 else coefficient.p) % number.p ** abs(power.p) or None in places:
            continue
        coefficient *= number**power
        for place in places:
            factors[place] = (factors[place][0], factors[place][1] + power)
        factors[position] = (_Ready(mean[0], is_random(base)), power)
    return coefficient, [factor for factor in factors if factor[1] != 0]


def _place_of(size: Expr, power: Expr, factors: list[tuple[Any, Expr]]) -> Any:
    """The position of the factor that divides by this power of the size; None if there is none."""
    for place, (base, own) in enumerate(factors):
        is_same = base == size or (isinstance(base, Sum) and with_first_indices(base) == with_first_indices(size))
        if is_same and own.is_Rational and own / power <= -1:
            return place
    return None


def _plain_factors(radicand: Expr) -> tuple[Expr, ...]:
    """The factors of a radicand, so that a quotient in it shares one bar with the rest. A mean stays whole."""
    is_mean = any(isinstance(factor, Sum) and as_mean(factor) for factor in radicand.args)
    return radicand.args if radicand.is_Mul and not is_mean and not radicand.args[0].is_Number else (radicand,)


def _under_one_root(coefficient: Rational, factors: list[tuple[Any, Expr]]) -> tuple[Rational, list[tuple[Any, Expr]]]:
    """SymPy splits 1/√(2π) into √2/(2√π)."""
    roots = [(base, power) for base, power in factors if power in (S.Half, -S.Half) and not isinstance(base, _Ready)]
    if len(roots) == 1 and current().is_worked and roots[0][1] > 0 and roots[0][0] == coefficient.q > MAX_RATIONALISED:
        return coefficient * coefficient.q, [
            (base, -power if (base, power) in roots else power) for base, power in factors
        ]
    if len(roots) < 2:
        return coefficient, factors
    radicand = Mul(*(base ** (2 * power) for base, power in roots if base.is_Integer))
    if radicand.is_Integer and coefficient.q % radicand == 0:
        coefficient, radicand = coefficient * radicand, 1 / radicand
    inside = [(part, 2 * power) for base, power in roots if not base.is_Integer for part in _plain_factors(base)]
    inside = [(base.base, -power) if base.is_Pow and base.exp == -1 else (base, power) for base, power in inside]
    side = -1 if radicand.p == 1 and all(power < 0 for _, power in inside) else 1
    root = Radical(_quotient(radicand**side, [(base, power * side) for base, power in inside]))
    return coefficient, [*(factor for factor in factors if factor not in roots), (_Ready(root), S(side))]
