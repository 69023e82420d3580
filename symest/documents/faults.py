"""Defects of the checker that cost only one reading of a step. They are gathered, so that the report can name them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from symest.workers import describe_fault

_MET: ContextVar[list[str] | None] = ContextVar("faults", default=None)


def note(error: Exception) -> str:
    """The description of an error that is passed over. It is handed to the innermost `gathered`."""
    description = describe_fault(error)
    note_again([description])
    return description


def note_again(descriptions: Iterable[str]) -> None:
    if (met := _MET.get()) is not None:
        met.extend(descriptions)


@contextmanager
def gathered() -> Iterator[list[str]]:
    """The descriptions of the errors that are noted within the block."""
    met: list[str] = []
    token = _MET.set(met)
    try:
        yield met
    finally:
        _MET.reset(token)
