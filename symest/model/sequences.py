"""Samples and constants as arrays: arithmetic is elementwise, and a reduction gives a statistic."""

import operator
from collections.abc import Callable, Iterator
from typing import Any

from sympy import Expr, IndexedBase, Pow, Product, S, Symbol

from symest.algebra.expr.binders import bind, free_names, fresh_index, substitute, sum_over
from symest.algebra.expr.exact import exact
from symest.algebra.expr.reductions import Distinct, Maximum, Median, Minimum, OrderStatistic
from symest.algebra.expr.values import Listed, Values
from symest.errors import InvalidQuestion
from symest.model.law import Law
from symest.model.variables import POSITION, Definition, Variable


def _elementwise(operation: Callable[[Expr, Expr], Expr], reflected: bool = False) -> Callable[..., "Sequence"]:
    def apply(self: "Sequence", other: Any) -> "Sequence":
        if isinstance(other, Sequence) and other.size != self.size:
            raise InvalidQuestion(f"sequences of sizes {self.size} and {other.size} cannot be combined")
        other = other if isinstance(other, Sequence) else exact(other)
        others = other.free_names if isinstance(other, Sequence) else free_names(other)
        index = self.index if self.index not in others else fresh_index(self.term, *others)
        pair = self[index], other[index] if isinstance(other, Sequence) else other
        return Sequence(operation(*(pair[::-1] if reflected else pair)), self.size, index)

    return apply


class Sequence:
    """The values of `term` for `index` = 1, ..., `size`."""

    __array_ufunc__ = None

    def __init__(self, term: Expr, size: Any, index: Symbol = POSITION) -> None:
        self.term, self.size, self.index = term, exact(size), index
        if self.size.is_number and not (self.size.is_Integer and self.size > 0):
            raise InvalidQuestion(f"a size must be a positive integer, not {self.size}")

    @property
    def general_term(self) -> Expr:
        return self[POSITION]

    @property
    def free_names(self) -> frozenset[Symbol]:
        return free_names(self.term) - {self.index}

    def __getitem__(self, position: Any) -> Expr:
        """Counts from 1, as textbooks do."""
        position = exact(position)
        if position.is_number and (not position.is_Integer or position < 1 or (position - self.size).is_positive):
            raise InvalidQuestion(f"there is no term {position}: the terms are numbered 1 to {self.size}")
        return substitute(self.term, {self.index: position})

    def __iter__(self) -> Iterator[Expr]:
        if not self.size.is_Integer:
            raise InvalidQuestion(f"a sequence of size {self.size} cannot be listed")
        return (self[position] for position in range(1, self.size + 1))

    def __repr__(self) -> str:
        return f"({self.term} for {self.index} = 1, ..., {self.size})"

    __add__, __radd__ = _elementwise(operator.add), _elementwise(operator.add, True)
    __sub__, __rsub__ = _elementwise(operator.sub), _elementwise(operator.sub, True)
    __mul__, __rmul__ = _elementwise(operator.mul), _elementwise(operator.mul, True)
    __truediv__, __rtruediv__ = _elementwise(operator.truediv), _elementwise(operator.truediv, True)
    __pow__, __rpow__ = _elementwise(operator.pow), _elementwise(operator.pow, True)

    def __neg__(self) -> "Sequence":
        return self.map(operator.neg)

    def __abs__(self) -> "Sequence":
        return self.map(abs)

    def map(self, function: Callable[[Expr], Any]) -> "Sequence":
        """Apply a function to each term: `X.map(sympy.log)`."""
        return Sequence(exact(function(self.term)), self.size, self.index)

    def named(self, name: str) -> "Sequence":
        """The same sequence, called `name` in worked steps."""
        return Sequence(IndexedBase(Definition(name, self[POSITION], self.size))[POSITION], self.size)

    def sum(self) -> Expr:
        return sum_over(self.term, *self._limits)

    def prod(self) -> Expr:
        return bind(Product, self.term, self._limits)

    def mean(self) -> Expr:
        return self.sum() / self.size

    def var(self, ddof: int = 0) -> Expr:
        """The mean squared deviation, with divisor n - ddof as in NumPy."""
        if self.size == ddof:
            raise InvalidQuestion(f"the sample variance needs more than {ddof} value")
        index = fresh_index(self.term, self.size)
        mean = sum_over(self[index], index, 1, self.size) / self.size
        # SymPy would spend milliseconds asking whether the inner sum is infinite.
        squares = (self - mean).map(lambda deviation: Pow(deviation, 2, evaluate=not deviation.is_Add))
        return squares.sum() / (self.size - ddof)

    def std(self, ddof: int = 0) -> Expr:
        return self.var(ddof) ** S.Half

    def max(self) -> Expr:
        return Maximum(self.term, self._limits)

    def min(self) -> Expr:
        return Minimum(self.term, self._limits)

    def range(self) -> Expr:
        return self.max() - self.min()

    def median(self) -> Expr:
        return Median(self.term, self._limits)

    def distinct(self) -> Expr:
        return Distinct(self.term, self._limits)

    def order(self, rank: Any) -> Expr:
        """The rank-th smallest term."""
        rank = exact(rank)
        if rank in (1, self.size):
            return self.min() if rank == 1 else self.max()
        if (rank - 1).is_negative or (rank - self.size).is_positive or rank.is_integer is False:
            raise InvalidQuestion(f"there is no order statistic {rank} in a sample of size {self.size}")
        return OrderStatistic(self.term, self._limits, rank)

    @property
    def _limits(self) -> tuple[Symbol, Expr, Expr]:
        return self.index, S.One, self.size


def Sample(name: str, law: Law, size: Any = None, replace: bool = True) -> Any:
    """`size` draws from `law`, as a Sequence; with no size, a single random variable.

    A parameter that varies by draw is a Sequence, as in `Poisson(rate * t)`.
    """
    if size is None and law.joint:
        size = law.cells
    if not replace and law.population_size() is None:
        raise InvalidQuestion("only a Population can be drawn from without replacement")
    variable = Variable(name, law, size, replace)
    return variable if size is None else Sequence(variable.draw(), size)


def Random(name: str, size: Any = None) -> Any:
    """A random variable, or a Sequence of them, with finite moments and any joint law."""
    variable = Variable(name, None, size)
    return variable if size is None else Sequence(variable.draw(), size)


def Constants(name: str, values: Any = None, size: Any = None) -> Sequence:
    """Known constants: `size` unspecified ones, or the listed `values`."""
    if values is None:
        return Sequence(IndexedBase(Symbol(name))[POSITION], size)
    listed = Listed(name, Values(values))
    return Sequence(IndexedBase(listed)[POSITION], len(listed.values))
