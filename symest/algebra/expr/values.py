"""Sequences whose terms are known: data, listed constants, the members of a population."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from hashlib import blake2b
from itertools import chain
from math import lcm
from typing import Any

from sympy import Atom, Basic, Expr, Indexed, Rational, Symbol, srepr

from symest.algebra.expr import bases
from symest.algebra.expr.exact import exact
from symest.algebra.expr.sympy_internals import uncached_symbol
from symest.errors import InvalidQuestion


class OutOfRange(InvalidQuestion):
    """A term beyond the end of a known sequence."""


class Values(Atom):
    """An immutable list of exact values that stays cheap at a million terms.

    Rationals are held as integer `numerators` over one `denominator`. With any other value among them, `numerators`
    is None and the values are held as expressions.
    """

    __slots__ = ("_digest", "_expressions", "denominator", "numerators")
    numerators: tuple[int, ...] | None
    denominator: int

    def __new__(cls, items: Iterable[Any], denominator: int = 1) -> "Values":
        """The values `item / denominator`."""
        self = Basic.__new__(cls)
        items = tuple(items)
        self.numerators, self.denominator, self._expressions = items, denominator, ()
        if not all(type(item) is int for item in items):
            items = tuple(map(exact, items))
            if all(item.is_Rational for item in items):
                scale = lcm(*{item.q for item in items})
                self.numerators = tuple(item.p * (scale // item.q) for item in items)
                self.denominator *= scale
            else:
                self.numerators, self.denominator = None, 1
                self._expressions = tuple(item / denominator for item in items)
        content = srepr(self._expressions) if self.numerators is None else " ".join(map(hex, self.numerators))
        self._digest = blake2b(f"{content}/{self.denominator:x}".encode()).digest()
        return self

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return Values, (self.numerators or self._expressions, self.denominator)

    def _hashable_content(self) -> tuple[bytes]:
        return (self._digest,)

    def __len__(self) -> int:
        return len(self.numerators or self._expressions)

    def __getitem__(self, position: int) -> Expr:
        """Counts from 0, as a Python list does."""
        if self.numerators is None:
            return self._expressions[position]
        return Rational(self.numerators[position], self.denominator)

    def __iter__(self) -> Iterator[Expr]:
        return map(self.__getitem__, range(len(self)))

    def _sympystr(self, printer: Any) -> str:
        shown = [printer._print(self[k]) for k in range(min(len(self), 12))]
        return f"({', '.join(shown)}{', ...' * (len(self) > 12)})"


class Rows(Values):
    """The values of an array, row by row. As Values, it lists them all in that order.

    >>> table = Rows([Values([1, 2]), Values([3])])
    >>> table.rows[1], len(table)
    ((3), 3)
    """

    __slots__ = ("rows",)
    rows: tuple[Values, ...]

    def __new__(cls, rows: Iterable[Values]) -> "Rows":
        rows = tuple(rows)
        if len({depth_of(row) for row in rows}) != 1:
            raise InvalidQuestion("every value of an array has the same number of subscripts")
        self: Any = super().__new__(cls, chain.from_iterable(rows))
        self.rows = rows
        self._digest = blake2b(b"".join(row._digest for row in rows)).digest()
        return self

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return Rows, (self.rows,)

    def _sympystr(self, printer: Any) -> str:
        return f"({', '.join(map(printer._print, self.rows[:12]))}{', ...' * (len(self.rows) > 12)})"


def depth_of(values: Values) -> int:
    """How many subscripts pick out one of the values.

    >>> depth_of(Values([1, 2])), depth_of(Rows([Values([1, 2])]))
    (1, 2)
    """
    return 1 + depth_of(values.rows[0]) if isinstance(values, Rows) else 1


class Label(bases.Symbol):
    """A name that carries what is known about it, so that there is no global table of names.

    `content` is part of its identity but not of its args, so `free_names` and `substitute` do not look inside.
    """

    __slots__ = ("content",)
    content: tuple[Basic, ...]

    @classmethod
    def holding(cls, name: str, *content: Basic) -> Any:
        return _label(cls, name, *content)  # type: ignore[arg-type]

    @property
    def hidden_names(self) -> frozenset[Symbol]:
        """The names that come to light when the label is opened, which a sum round it must not bind."""
        return frozenset()

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return self.holding, (self.name, *self.content)

    def _hashable_content(self) -> tuple[Any, ...]:
        return (self.name, *self.content)


@lru_cache(maxsize=1 << 12, typed=True)
def _label(kind: type, name: str, *content: Basic) -> Label:
    """One object for equal labels, so that comparing them need not go through all that they hold."""
    label = uncached_symbol(kind, name)
    label.content = content
    return label


class Listed(Label):
    """The label of a sequence whose terms are known. `write_out` looks them up."""

    def __new__(cls, name: str, values: Values) -> "Listed":
        return cls.holding(name, values)

    @property
    def values(self) -> Values:
        return self.content[0]


def listed_term(term: Indexed) -> Expr:
    """The value of x[3] or x[1, 2] where x is Listed; otherwise the term itself.

    >>> from sympy import IndexedBase
    >>> listed_term(IndexedBase(Listed("x", Values([5, 7])))[2])
    7
    """
    label = term.base.label
    if not isinstance(label, Listed) or not all(position.is_Integer for position in term.indices):
        return term
    if len(term.indices) != depth_of(label.values):
        raise InvalidQuestion(f"the values of {label.name} do not go with {len(term.indices)} subscript(s)")
    found: Any = label.values
    for position in term.indices:
        items = found.rows if isinstance(found, Rows) else found
        if not 1 <= position <= len(items):
            subscripts = ",".join(map(str, term.indices))
            raise OutOfRange(f"{label.name} has {len(label.values)} values, so there is no {label.name}_{subscripts}")
        found = items[int(position) - 1]
    return found
