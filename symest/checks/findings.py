"""What a check can find, and the numerical estimates that it rests on."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from symest.frozen import frozen
from symest.results.check import CheckName

Array: TypeAlias = NDArray[Any]
# From the most exact to the least.
METHODS: tuple[CheckName, ...] = ("enumeration", "quadrature", "simulation", "none")


class Uncheckable(Exception):
    """The check has no way to compute this. It says nothing about the answer."""


class UnsuitableInstance(Uncheckable):
    """The question has no value at this instance, though it may have one at another."""


@frozen
class Finding:
    """How an answer was checked. `failure` says what disagreed, and is empty when nothing did.

    An agreement is `trivial` if it is on 0 or infinity, which many wrong answers would pass too.
    """

    method: CheckName = "none"
    failure: str = ""
    trivial: bool = False
    in_doubt: bool = False

    @property
    def confirmed(self) -> bool:
        return self.method != "none" and not self.failure


NOT_CHECKED = Finding()
# The sides disagreed, but the error of the check is too uncertain for that to stop the answer.
IN_DOUBT = Finding(in_doubt=True)


@frozen
class Estimate:
    """A computed `value`, which is very likely within `error` of the truth.

    Unless it is `reliable`, the error itself is in doubt, as it is under heavy tails, and it cannot stop an answer.
    """

    value: Array
    error: Array
    method: CheckName
    reliable: bool = True


def least_exact(methods: Iterable[CheckName]) -> CheckName:
    """The method to name for a result that needed all of these."""
    return max(methods, key=METHODS.index, default="enumeration")


def all_of(findings: Iterable[Finding]) -> Finding:
    """The first failure among checks that are all needed, or else the least exact of their methods."""
    passed = []
    for finding in findings:
        if finding.failure:
            return finding
        passed.append(finding)
    method = least_exact(finding.method for finding in passed)
    return NOT_CHECKED if method == "none" else Finding(method, trivial=any(finding.trivial for finding in passed))


def best_of(findings: Iterable[Finding]) -> Finding:
    """The first failure among checks of one answer, or else the most exact of their methods."""
    best = NOT_CHECKED
    for finding in findings:
        if finding.failure:
            return finding
        best = min(best, finding, key=lambda each: METHODS.index(each.method))
    return best


def in_digits(value: Array) -> str:
    """A number, or the first few of an array, for a message."""
    numbers = [f"{number:.6g}" for number in np.ravel(value)[:6]]
    return numbers[0] if len(numbers) == 1 else f"({', '.join(numbers)})"
