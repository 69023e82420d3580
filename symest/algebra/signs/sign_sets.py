"""The signs that a value may have, as a set of bits."""

from functools import cache

NEGATIVE, ZERO, POSITIVE = 1, 2, 4
NONNEGATIVE, NONPOSITIVE, NONZERO = ZERO | POSITIVE, NEGATIVE | ZERO, NEGATIVE | POSITIVE
ANY = NEGATIVE | ZERO | POSITIVE

OF_RELATION = {"==": ZERO, "!=": NONZERO, ">": POSITIVE, ">=": NONNEGATIVE, "<": NEGATIVE, "<=": NONPOSITIVE}
OF_SIGN = {-1: NEGATIVE, 0: ZERO, 1: POSITIVE, None: ANY}


def of_number(value: object) -> int:
    """The one sign of a number.

    >>> of_number(-3) == NEGATIVE
    True
    """
    return POSITIVE if value > 0 else NEGATIVE if value < 0 else ZERO  # type: ignore[operator]


def negated(signs: int) -> int:
    """The signs of the negative of a value with these signs.

    >>> negated(NONNEGATIVE) == NONPOSITIVE
    True
    """
    return signs & ZERO | (POSITIVE if signs & NEGATIVE else 0) | (NEGATIVE if signs & POSITIVE else 0)


@cache
def times(first: int, second: int) -> int:
    """The signs of a product.

    >>> times(NEGATIVE, NONPOSITIVE) == NONNEGATIVE
    True
    """
    product = (first | second) & ZERO
    if first & POSITIVE:
        product |= second & NONZERO
    if first & NEGATIVE:
        product |= negated(second) & NONZERO
    return product


@cache
def plus(first: int, second: int) -> int:
    """The signs of a sum.

    >>> plus(POSITIVE, NONNEGATIVE) == POSITIVE
    True
    """
    either = (first | second) & NONZERO
    return ANY if either == NONZERO and ZERO not in (first, second) else either | first & second & ZERO


@cache
def raised(signs: int, power: int) -> int:
    """The signs of a whole power. A negative one is defined only where the base is not zero.

    >>> raised(ANY, -2) == POSITIVE
    True
    """
    if power < 0:
        signs = signs & NONZERO or ANY
    return signs if power % 2 else signs & ZERO | (POSITIVE if signs & NONZERO else 0)
