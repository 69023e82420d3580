"""Why there is no answer. `status` is the word that a report gives for it."""

from collections.abc import Callable, Iterable
from typing import Any

# What a defect raises, in SymPy or here. It is caught only where one part of a result must not cost the others.
FAULTS = (ArithmeticError, AssertionError, AttributeError, LookupError, RuntimeError, TypeError, ValueError)


class SymestError(Exception):
    """There is no answer to give. `explain` yields the worked steps that show why, where there are any.

    >>> try:
    ...     se.Poisson(-1)
    ... except se.SymestError as error:
    ...     print(error.status)
    error
    """

    status = "error"

    def __init__(self, message: str, explain: Callable[[], Iterable[Any]] = tuple) -> None:
        super().__init__(message)
        self.message = message
        self.explain = explain


class InputError(SymestError):
    """Text or a file cannot be read. Lines and columns count from 1; `hint` suggests the fix.

    >>> error = se.solve("X ~ Poisson(3); find E(X").error
    >>> isinstance(error, se.InputError), error.line
    (True, 1)
    """

    def __init__(
        self, message: str, line: int | None = None, column: int | None = None, length: int = 1, hint: str = ""
    ) -> None:
        super().__init__(message)
        self.line, self.column, self.length, self.hint = line, column, length, hint


class InvalidQuestion(SymestError):
    """The question has no meaning, as with data that no parameter value allows.

    >>> try:
    ...     se.mle(se.Sample("X", se.Poisson(theta), size=2), theta, data=[1, -1])
    ... except se.InvalidQuestion as error:
    ...     print(error.status)
    error
    """


class Undecided(SymestError):
    """Beyond the engine. It says nothing about the answer.

    >>> try:
    ...     se.distribution(se.Sample("X", se.Moments(0, 1), size=n).median())
    ... except se.Undecided as error:
    ...     print(error.status)
    undecided
    """

    status = "undecided"


class TooLarge(Undecided):
    """Past a stated limit on size.

    >>> try:
    ...     se.distribution(se.Sample("X", se.Uniform(1000), size=10**5).var())
    ... except se.TooLarge as error:
    ...     print(error.status)
    undecided
    """


class NotCovered(Undecided):
    """The question is not of a method's kind. It is the reason given only where no other method has more to say."""


class DoesNotExist(SymestError):
    """Proved not to exist.

    >>> try:
    ...     se.expectation(se.Sample("X", se.Cauchy(0, 1)))
    ... except se.DoesNotExist as error:
    ...     print(error.status)
    none
    """

    status = "none"


class NotUnique(SymestError):
    """Proved to have several values, which the message describes.

    >>> try:
    ...     se.mle(se.Sample("X", se.Uniform(theta, theta + 1), size=2), theta, data=[0.5, 1])
    ... except se.NotUnique as error:
    ...     print(error.status)
    not-unique
    """

    status = "not-unique"
