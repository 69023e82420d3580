"""Limits on the work of a search, counted in operations, so that the speed of the machine decides no result.

The innermost loops of the algebra and of the search for instances `spend`. With no limit in force, that does nothing.
"""

import threading
from collections.abc import Callable
from math import inf
from typing import TypeVar

T = TypeVar("T")


class OutOfEffort(Exception):
    """A limit was reached. It is no SymestError, which a search would take for a dead end and go on from."""


class _Allowance(threading.local):
    left: float = inf


_allowance = _Allowance()


def spend(operations: float) -> None:
    _allowance.left -= operations
    if _allowance.left < 0:
        raise OutOfEffort


def apart(limit: int, compute: Callable[[], T], otherwise: Callable[[], T]) -> T:
    """As `within`, but with an allowance of its own if a limit is in force, which is then not drawn on.

    >>> within(10, lambda: apart(30, lambda: spend(20), lambda: "given up"), lambda: "given up")
    """
    outer = _allowance.left
    if outer == inf:
        return compute()
    _allowance.left = inf
    try:
        return within(limit, compute, otherwise)
    finally:
        _allowance.left = outer


def within(limit: int, compute: Callable[[], T], otherwise: Callable[[], T]) -> T:
    """`compute()`, or `otherwise()` if that spends more than `limit`. What it spends counts against outer limits too.

    >>> within(10, lambda: spend(20), lambda: "given up")
    'given up'
    """
    outer = _allowance.left
    _allowance.left = granted = min(limit, outer)
    try:
        return compute()
    except OutOfEffort:
        if outer <= limit:
            raise
    finally:
        _allowance.left = outer - (granted - _allowance.left)
    return otherwise()
