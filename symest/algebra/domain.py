"""Where the symbols may lie, and what follows from it."""

from collections.abc import Iterable

from sympy.logic.boolalg import Boolean


class Domain:
    def __init__(self, conditions: Iterable[Boolean] = ()) -> None:
        self.conditions = tuple(conditions)
