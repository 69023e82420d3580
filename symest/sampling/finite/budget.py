"""What a computation may cost. Costs are estimated from counts, never timed, so every machine refuses alike."""

from math import lgamma, log, log10
from typing import NamedTuple

from symest.errors import TooLarge

MAX_SECONDS = 60
MAX_BYTES = 1_500_000_000
SYMBOLIC_SECONDS = 1e-4  # one operation on irrational or symbolic values


class Cost(NamedTuple):
    """The arguments of `Budget.spend`."""

    seconds: float
    rows: float
    memory: float = 0


class Budget:
    """The estimated seconds that one question has used."""

    def __init__(self) -> None:
        self.spent = 0.0

    def spend(self, seconds: float, rows: float, memory: float = 0) -> None:
        """Refuse work on so many rows, unless it fits in what is left."""
        self.spent += seconds
        if self.spent > MAX_SECONDS or memory > MAX_BYTES:
            raise refusal(rows, memory if memory > MAX_BYTES else 0)

    def foresee(self, seconds: float, rows: float) -> None:
        """Refuse now what is sure to be refused later. A forecast is rough, so it gets the benefit of the doubt."""
        if seconds > 3 * MAX_SECONDS:
            raise refusal(rows)


def refusal(rows: float, memory: float = 0) -> TooLarge:
    """The error that says how much work the question would take."""
    space = f" and {roughly(log10(memory / 1e9))} GB of memory" if memory else ""
    return TooLarge(f"the quickest exact method would work through about {roughly(log10(max(rows, 1)))} cases{space}")


def roughly(digits: float) -> str:
    """A count, from its logarithm to base 10."""
    return f"{round(10**digits):,}" if digits < 9 else f"10^{round(digits)}"


def choices(size: int, chosen: int) -> float:
    """The binomial coefficient as an estimate, which stops growing long after it is too large."""
    chosen = min(chosen, size - chosen)
    # lgamma loses the difference when the size is huge.
    falling = chosen * log(size) if size > 10**12 else lgamma(size + 1) - lgamma(size - chosen + 1)
    return capped(10 ** min((falling - lgamma(chosen + 1)) / log(10), 200))


def capped(count: float) -> float:
    """A count as a float that can still be multiplied by a few others."""
    return float(min(count, 10**100))


def cost_of_products(count: float, bits: float) -> Cost:
    """The cost of multiplying so many pairs of integers of this length, by Karatsuba's method."""
    return Cost(count * (bits / 64) ** 1.6 * 1e-8, count)


def cost_of_updates(count: float) -> Cost:
    """The cost of so many additions to the entries of a dictionary."""
    return Cost(count * 1e-6, count, count * 100)


def cost_of_a_series(terms: int, bits: float) -> Cost:
    """The cost of building a polynomial by Horner's rule, with coefficients of this length."""
    words = bits / 64
    return Cost(terms**2 * (5e-8 + words * 2e-9), terms**2, terms * words * 32)


def cost_of_one_rank(values: int, degree: int, bits: float, replace: bool) -> Cost:
    """The cost of building a polynomial of this degree, and of evaluating it once for each value."""
    words = bits / 64
    each = 1e-6 + degree * (3e-8 + words * 2e-9) + cost_of_products(1, bits).seconds
    building = degree * words * (1e-8 if replace else degree * 2e-9)
    return Cost(values * each + building, values * degree, (values * 3 + degree) * (words * 8 + 40))


def cost_of_two_ranks(values: int, terms: int, bits: float) -> Cost:
    """The cost of a sum of so many terms for each pair of values."""
    pairs = capped(values * (values + 1) // 2)
    each = 2e-7 + cost_of_products(1, bits).seconds
    return Cost((pairs + 500) * (terms + 2) * each, pairs * terms, pairs * (200 + bits / 64 * 24))


def cost_of_cells(trials: int, cells: int, bits: int) -> Cost:
    """The cost of the powers, up to `trials`, of each cell's weight."""
    return Cost(trials**2 * 1e-8, trials, trials**2 * bits * cells / 8)
