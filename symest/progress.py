"""How a long computation tells whoever is listening how far it has come."""

from collections.abc import Callable
from contextvars import ContextVar

listener: ContextVar[Callable[[str, int, int], None] | None] = ContextVar("listener", default=None)


def report(task: str, done: int, total: int) -> None:
    if tell := listener.get():
        tell(task, done, total)
