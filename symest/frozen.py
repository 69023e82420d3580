"""Frozen dataclasses that are quick to define and to make, for the package's own records.

`dataclass(frozen=True)` compiles six methods for each class, which for all of ours is a tenth of a short run. Here only
`__init__` is compiled, and it is mypy that refuses an assignment. What a user is handed stays a frozen dataclass.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(field_specifiers=(field,), frozen_default=True)
def frozen(kind: type[T]) -> type[T]:
    """The class as a dataclass that is compared, hashed and printed by its fields.

    >>> @frozen
    ... class Pair:
    ...     first: int
    ...     second: int = field(default=0, compare=False)
    >>> Pair(1, 2), Pair(1, 2) in {Pair(1)}, Pair(1) == Pair(2)
    (Pair(first=1, second=2), True, False)
    """
    record: Any = frozen_by_identity(kind)
    key = _getter([each.name for each in fields(record) if each.compare])

    def is_equal(self: Any, other: Any) -> Any:
        return key(self) == key(other) if other.__class__ is self.__class__ else NotImplemented

    _give(kind, "__eq__", is_equal)
    _give(kind, "__hash__", lambda self: hash(key(self)))
    return kind


@dataclass_transform(eq_default=False, field_specifiers=(field,), frozen_default=True)
def frozen_by_identity(kind: type[T]) -> type[T]:
    """The class as a dataclass whose instances are equal only to themselves."""
    kind.__doc__ = kind.__doc__ or kind.__name__  # or else `dataclass` works out a signature for it
    _give(kind, "__repr__", _as_text)
    return dataclass(kind, repr=False, eq=False)


def _getter(names: list[str]) -> Callable[[Any], tuple[Any, ...]]:
    if len(names) > 1:
        return attrgetter(*names)
    return (lambda record: (getattr(record, names[0]),)) if names else (lambda record: ())


def _give(kind: type, name: str, method: Callable[..., Any]) -> None:
    if vars(kind).get(name) is None:
        setattr(kind, name, method)


def _as_text(record: Any) -> str:
    shown = (f"{each.name}={getattr(record, each.name)!r}" for each in fields(record) if each.repr)
    return f"{type(record).__qualname__}({', '.join(shown)})"
