"""The forms that one problem's reader expects: decimals as they were typed, θ̂ for an estimator, n! for Γ(n + 1)."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from sympy import Expr, Rational, Symbol

from symest.frozen import frozen

MAX_PLACES = 10
# So many decimals below 1 are a table of chances, among which 1/4 would look odd.
MANY_CHANCES = 4


@frozen
class Conventions:
    """What the layout of a formula may take from its problem. None of it changes a value."""

    decimals: frozenset[Rational] = frozenset()  # the sizes of the numbers that were typed with a point
    whole: frozenset[Symbol] = frozenset()  # the names of whole numbers
    sizes: frozenset[tuple[str, int]] = frozenset()  # the length of each sequence of constants that has values
    shapes: frozenset[tuple[str, tuple[Expr, ...]]] = frozenset()  # of constants, where the model fixes them
    estimators: tuple[tuple[Hashable, str], ...] = ()  # the name of each, by its `estimator_key`
    is_worked: bool = False  # beside steps, the likelihood is L(θ) and a density is f(t)

    def places(self, number: Rational) -> int | None:
        """How many decimal places show a fraction exactly, or None if it is to stay a fraction.

        Where decimals were typed, results are decimals too, but a half or 3/16 that nobody typed is left alone.
        """
        size = abs(number)
        if size in self.decimals:
            return decimal_places(number.q)
        if self.decimals and (number.q % 5 == 0 or size > 1) and 10**MAX_PLACES % number.q == 0:
            return decimal_places(number.q)
        is_among_chances = number.q in (2, 4) and sum(1 for typed in self.decimals if typed < 1) >= MANY_CHANCES
        return decimal_places(number.q) if is_among_chances else None


def decimal_places(denominator: int) -> int | None:
    """How many places the decimal of a fraction with this denominator has; None if it has over 30."""
    return next((places for places in range(31) if 10**places % denominator == 0), None)


_NONE = Conventions()
_current: ContextVar[Conventions] = ContextVar("conventions", default=_NONE)


def current() -> Conventions:
    """The conventions of the problem that is being laid out."""
    return _current.get()


@contextmanager
def following(conventions: Conventions) -> Iterator[None]:
    """Lay out by these conventions within the block."""
    token = _current.set(conventions)
    try:
        yield
    finally:
        _current.reset(token)
