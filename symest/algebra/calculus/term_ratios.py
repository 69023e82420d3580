"""Long sums of numbers in which each term is a small fraction times the one before, as binomial masses are."""

from collections.abc import Callable
from math import prod

from flint import fmpq, fmpz
from sympy import Expr, Mul, S, Symbol, binomial, factorial, gamma

from symest.algebra.expr.binders import free_names
from symest.algebra.expr.exact import from_fmpq, to_fmpq
from symest.algebra.polynomials.coefficients import linear

# The most terms that are added one by one, and the largest factorial or exponent.
MAX_RUN, MAX_ARGUMENT = 16, 200_000


def by_term_ratios(term: Expr, k: Symbol, low: int, high: int) -> Expr | None:
    """The exact sum of a constant times powers of fractions and factorials of whole numbers; None for other terms.

    >>> by_term_ratios(binomial(3, n) / 2**n, n, 1, 3)
    19/8
    """
    constant, first, growth = S.One, fmpq(1), fmpq(1)
    factorials: list[tuple[int, int, int]] = []  # (slope k + offset)! to a power
    for factor in Mul.make_args(term):
        base, power = factor.as_base_exp()
        if k not in free_names(factor):
            constant *= factor
        elif base.is_Rational and base != 0 and (line := _whole_line(power, k, low, high)):
            first *= to_fmpq(base) ** (line[0] * low + line[1])
            growth *= to_fmpq(base) ** line[0]
        elif power in (1, -1) and (own := _factorials(base, k, low, high)):
            factorials += [(slope, offset, side * int(power)) for slope, offset, side in own]
        else:
            return None
    for slope, offset, side in factorials:
        first *= fmpq(fmpz.fac_ui(fmpz(slope * low + offset))) ** side

    def ratio(at: int) -> tuple[int, int]:
        steps = [(slope * at + offset + (slope > 0), slope * side) for slope, offset, side in factorials]
        top, bottom = (prod(step for step, side in steps if side == wanted) for wanted in (1, -1))
        return int(growth.p) * top, int(growth.q) * bottom

    _, bottom, later = _split(ratio, low, high)
    return constant * from_fmpq(first * fmpq(bottom + later, bottom))


def _whole_line(formula: Expr, k: Symbol, low: int, high: int) -> tuple[int, int] | None:
    """The slope and the offset, if they are whole numbers and its values are of moderate size."""
    line = (formula, S.Zero) if formula.is_Integer else linear(formula, k)
    if line is None or not all(part.is_Integer for part in line):
        return None
    offset, slope = map(int, line)
    return (slope, offset) if max(abs(slope * end + offset) for end in (low, high)) <= MAX_ARGUMENT else None


def _factorials(factor: Expr, k: Symbol, low: int, high: int) -> list[tuple[int, int, int]] | None:
    """The slope, the offset and the side of the bar of each factorial in it, if all are defined over the range."""
    if isinstance(factor, binomial):
        whole, part = factor.args
        arguments = [(whole, 1), (part, -1), (whole - part, -1)]
    elif isinstance(factor, factorial | gamma):
        arguments = [(factor.args[0] - int(isinstance(factor, gamma)), 1)]
    else:
        return None
    found = []
    for argument, side in arguments:
        line = _whole_line(argument, k, low, high)
        if line is None or abs(line[0]) > 1 or min(line[0] * end + line[1] for end in (low, high)) < 0:
            return None
        found.append((*line, side))
    return found


def _split(ratio: Callable[[int], tuple[int, int]], start: int, stop: int) -> tuple[fmpz, fmpz, fmpz]:
    """The product of the ratios as a top and a bottom, and the sum of their running products times that bottom."""
    if stop - start <= MAX_RUN:
        top, bottom, total = 1, 1, 0
        for rise, fall in map(ratio, range(start, stop)):
            top, bottom, total = top * rise, bottom * fall, total * fall + top * rise
        return fmpz(top), fmpz(bottom), fmpz(total)
    middle = (start + stop) // 2
    (top_1, bottom_1, total_1), (top_2, bottom_2, total_2) = _split(ratio, start, middle), _split(ratio, middle, stop)
    return top_1 * top_2, bottom_1 * bottom_2, total_1 * bottom_2 + top_1 * total_2
