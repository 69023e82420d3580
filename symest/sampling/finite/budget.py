"""What a computation may cost. Costs are estimated from counts, never timed, so every machine refuses alike."""

from math import lgamma, log, log10

from symest.errors import TooLarge

MAX_SECONDS = 60
MAX_BYTES = 1_500_000_000
SYMBOLIC_SECONDS = 1e-4  # one operation on irrational or symbolic values


class Budget:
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
