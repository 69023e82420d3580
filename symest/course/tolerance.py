"""When a decimal is near enough to an exact value. All the arithmetic is on rationals."""

from dataclasses import dataclass

from flint import fmpz
from sympy import Basic, Rational

from symest.algebra.numeric.numbers import decimal_of
from symest.errors import InvalidQuestion
from symest.notation.numerals import decimal


@dataclass(frozen=True)
class Tolerance:
    """How far a number may be from the answer: by `amount`, or with `relative` by that share of the answer."""

    amount: Rational
    relative: bool = False

    @classmethod
    def of(cls, stated: "str | float | Tolerance") -> "Tolerance":
        """The tolerance that is written 0.005, or "1%"."""
        if isinstance(stated, Tolerance):
            return stated
        text = str(stated).strip()
        amount = decimal(text.removesuffix("%").strip())
        if amount is None or amount < 0:
            raise InvalidQuestion(f"a tolerance is a number such as 0.005, or a share such as 1%, not {text:.40}")
        return cls(amount / 100, True) if text.endswith("%") else cls(amount)

    def around(self, value: Rational) -> Rational:
        """The greatest error that is allowed at this value."""
        return self.amount * abs(value) if self.relative else self.amount

    def admits(self, given: Basic, value: Basic) -> bool:
        """Whether `given` is a plain number within the tolerance of `value`."""
        near = approximately(value)
        return given.is_Rational and near is not None and bool(abs(given - near) <= self.around(near))


def approximately(value: Basic) -> Rational | None:
    """A rational itself, and any other finite number to 30 digits; None for anything else."""
    if value.is_Rational:
        return value
    digits = decimal_of(value)
    return None if digits is None else decimal(digits)


def last_place(value: Rational, digits: int) -> Rational:
    """One unit in the last of so many significant digits of a number that is not 0."""
    exponent = len(str(fmpz(abs(value.p)))) - len(str(fmpz(value.q)))
    if abs(value) < Rational(10) ** exponent:
        exponent -= 1
    return Rational(10) ** (exponent + 1 - digits)


def is_rounding(given: Basic, value: Basic) -> bool:
    """Whether `given` is `value` rounded to two or more significant digits."""
    near = approximately(value) if given.is_Rational else None
    if not near:
        return False
    units = (last_place(near, digits) for digits in range(2, 17))
    return any((given / unit).is_Integer and 2 * abs(given - near) <= unit for unit in units)
