"""Samples and constants as arrays: arithmetic is elementwise, and a reduction gives a statistic."""

import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from sympy import Basic, Dummy, Expr, Ge, Gt, Indexed, IndexedBase, Le, Lt, Pow, Product, S, Sum, Symbol, Tuple

from symest.algebra.expr.binders import bind, free_names, fresh_index, substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.exact import exact
from symest.algebra.expr.reductions import Distinct, Maximum, Median, Minimum, OrderStatistic
from symest.algebra.expr.values import Listed, Rows, Values
from symest.errors import InvalidQuestion, Undecided
from symest.model.families import Multinomial
from symest.model.foreign import as_law
from symest.model.law import Law
from symest.model.variables import (
    MAX_AXES,
    POSITIONS,
    Definition,
    Position,
    Shaped,
    Variable,
    checked_shape,
    label_of,
    names_within,
)

# The size of an axis that stretches to fit the other operand, as the last one of A[:, None] does.
ANY_SIZE = Dummy("any")
Axes = int | tuple[int, ...] | None


def _elementwise(operation: Callable[[Expr, Expr], Expr], reflected: bool = False) -> Callable[..., "Sequence"]:
    def apply(self: "Sequence", other: Any) -> "Sequence":
        return self.combined(other, (lambda a, b: operation(b, a)) if reflected else operation)

    return apply


def _comparison(relation: type) -> Callable[..., "Sequence"]:
    return _elementwise(lambda a, b: Indicator(relation(a, b)))


_BLANK = Dummy("blank")


class Sequence:
    """The values of `term` for `index` = 1, ..., `size`. With tuples for both, an array.

    The size of a later axis may mention the index of an earlier one. A reduction with an `axis`, numbered from 0 as
    in NumPy, leaves a Sequence over the other axes.

    >>> Y = se.Random("Y", size=(n, 3))
    >>> Y.mean(axis=1)[2]
    Sum(Y[2, j], (j, 1, 3))/3
    """

    __array_ufunc__ = None

    def __init__(self, term: Expr, size: Any, index: Symbol | tuple[Symbol, ...] | None = None) -> None:
        self.term = term
        self.shape: tuple[Expr, ...] = checked_shape(size).args if index is None else Tuple(*_listed(size)).args
        self.indices: tuple[Symbol, ...] = POSITIONS[: len(self.shape)] if index is None else _listed(index)
        if not 1 <= len(self.shape) == len(self.indices) <= MAX_AXES:
            raise InvalidQuestion(f"a sequence has a size for each of its subscripts, and at most {MAX_AXES}")
        for each in self.shape:
            if each.is_number and not (each.is_Integer and each > 0):
                raise InvalidQuestion(f"a size must be a positive integer, not {each}")

    @classmethod
    def of(cls, label: Shaped) -> Any:
        """The terms of a variable or a defined name, or the name itself when it is single."""
        return cls(label.at(), label.shape) if label.shape else label

    @property
    def size(self) -> Expr:
        """The size of the one axis. An array is refused, so that it is never taken for its first axis."""
        return self._limits[2]

    @property
    def index(self) -> Symbol:
        """The index of the one axis."""
        return self._limits[0]

    @property
    def general_term(self) -> Expr:
        """The term at the POSITIONS."""
        return self.on(POSITIONS).term

    @property
    def general_shape(self) -> tuple[Expr, ...]:
        """The shape, with the POSITIONS for its indices."""
        return self.on(POSITIONS).shape

    @property
    def label(self) -> Any:
        """The name of which these are all the terms, in their order. None for a slice, or a function of the terms."""
        label, term = label_of(self.term), self.general_term
        is_whole = isinstance(term, Indexed) and term.indices == POSITIONS[: len(self.shape)]
        return label if is_whole and tuple(getattr(label, "shape", self.general_shape)) == self.general_shape else None

    @property
    def free_names(self) -> frozenset[Symbol]:
        return free_names(self.term).difference(self.indices)

    def __getitem__(self, key: Any) -> Any:
        """A term, counted from 1 as in textbooks, or a part such as `Y[1]` or `Y[:, 2]` of an array.

        A slice has both its ends, so `X[2:n]` is X_2, ..., X_n. None adds an axis, as in NumPy.
        """
        keys = _listed(key)
        missing = len(self.shape) - sum(each is not None for each in keys)
        if missing < 0:
            raise InvalidQuestion(f"there are {len(self.shape)} subscript(s), not {len(keys)}")
        axes = list(zip(self.indices, self.shape, strict=True))
        values: dict[Basic, Basic] = {}
        kept: dict[Symbol, Expr] = {}
        for each in (*keys, *[slice(None)] * missing):
            index, size = (Dummy("j"), ANY_SIZE) if each is None else axes.pop(0)
            size = substitute(size, values)
            if each is None or isinstance(each, slice):
                # On an index of its own, an axis that stays captures no subscript that is put in.
                own, (first, last) = Dummy(index.name), _ends(each or slice(None), size)
                values[index], kept[own] = own + first - 1, last - first + 1
            elif not free_names(size).isdisjoint(kept):
                raise InvalidQuestion("the rows differ in length, so they have no columns")
            else:
                values[index] = _checked_position(each, size)
        term = substitute(self.term, values)
        return Sequence(term, tuple(kept.values()), tuple(kept))._readable() if kept else term

    def __iter__(self) -> Iterator[Any]:
        return (self[position] for position in range(1, len(self) + 1))

    def __len__(self) -> int:
        if not self.shape[0].is_Integer:
            raise InvalidQuestion(f"a sequence of size {self.shape[0]} cannot be listed")
        return int(self.shape[0])

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        ranges = (f"{index} = 1, ..., {size}" for index, size in zip(self.indices, self.shape, strict=True))
        return f"({self.term} for {', '.join(ranges)})"

    __add__, __radd__ = _elementwise(operator.add), _elementwise(operator.add, True)
    __sub__, __rsub__ = _elementwise(operator.sub), _elementwise(operator.sub, True)
    __mul__, __rmul__ = _elementwise(operator.mul), _elementwise(operator.mul, True)
    __truediv__, __rtruediv__ = _elementwise(operator.truediv), _elementwise(operator.truediv, True)
    __pow__, __rpow__ = _elementwise(operator.pow), _elementwise(operator.pow, True)
    __lt__, __le__, __gt__, __ge__ = map(_comparison, (Lt, Le, Gt, Ge))

    def __neg__(self) -> "Sequence":
        return self.map(operator.neg)

    def __abs__(self) -> "Sequence":
        return self.map(abs)

    def map(self, function: Callable[[Expr], Any]) -> "Sequence":
        """The sequence of a function of each term: `X.map(sympy.log)`."""
        return Sequence(exact(function(self.term)), self.shape, self.indices)

    def combined(self, other: Any, operation: Callable[[Expr, Expr], Expr]) -> "Sequence":
        """The sequence of `operation` on each term and its partner in `other`: a Sequence, a list or one value."""
        if isinstance(other, list | tuple) or getattr(other, "ndim", 0) > 0:
            other = Constants("w", other)
        other = other if isinstance(other, Sequence) else exact(other)
        names = other.free_names if isinstance(other, Sequence) else free_names(other)
        ours = self if names.isdisjoint(self.indices) else self._readable(*names)
        if not isinstance(other, Sequence):
            return ours.map(lambda term: operation(term, other))
        if len(other.shape) != len(ours.shape):
            raise InvalidQuestion("arrays need the same number of subscripts; A[:, None] adds one to A")
        theirs = other.on(ours.indices)
        shape = tuple(map(_common_size, ours.shape, theirs.shape))
        return Sequence(operation(ours.term, theirs.term), shape, ours.indices)

    def named(self, name: str) -> "Sequence":
        """The same sequence, called `name` in worked steps."""
        return Sequence.of(Definition(name, self.general_term, self.general_shape))

    def recursion(self, coefficient: Any, start: Any = 0) -> "Sequence":
        """The sequence Y with Y_t = coefficient * Y_(t-1) + the term t of this one, where Y_0 is `start`."""
        factor, start = exact(coefficient), exact(start)
        own = self._readable(*names_within(Tuple(factor, start)))
        return Sequence(solved_recursion(own.term, own.index, factor, start), own.shape, own.indices)

    def sum(self, axis: Axes = None) -> Any:
        return self._reduced(lambda term, limits: bind(Sum, term, limits), axis)

    def prod(self, axis: Axes = None) -> Any:
        return self._reduced(lambda term, limits: bind(Product, term, limits), axis)

    def count(self, axis: Axes = None) -> Any:
        """How many terms there are."""

        def times(count: Expr, limits: tuple[Any, ...]) -> Expr:
            return bind(Sum, count, limits) if limits[0] in free_names(count) else count * limits[2]

        return self._readable().map(lambda term: 1)._reduced(times, axis)

    def mean(self, axis: Axes = None) -> Any:
        return self.sum(axis) / self.count(axis)

    def var(self, ddof: int = 0, axis: Axes = None) -> Any:
        """The mean squared deviation, with divisor n - ddof as in NumPy."""
        # SymPy would spend milliseconds asking whether the inner sum is infinite.
        squares = self._deviations(axis).map(lambda deviation: Pow(deviation, 2, evaluate=not deviation.is_Add))
        return squares.sum(axis) / self._divisor(ddof, axis)

    def cov(self, other: "Sequence", ddof: int = 0, axis: Axes = None) -> Any:
        """The mean product of the deviations of two sequences, with divisor n - ddof."""
        return (self._deviations(axis) * other._deviations(axis)).sum(axis) / self._divisor(ddof, axis)

    def std(self, ddof: int = 0, axis: Axes = None) -> Any:
        return self.var(ddof, axis) ** S.Half

    def max(self, axis: Axes = None) -> Any:
        return self._reduced(Maximum, axis)

    def min(self, axis: Axes = None) -> Any:
        return self._reduced(Minimum, axis)

    def range(self, axis: Axes = None) -> Any:
        return self.max(axis) - self.min(axis)

    def median(self, axis: int | None = None) -> Any:
        return self._reduced(Median, self._one_axis(axis))

    def distinct(self, axis: int | None = None) -> Any:
        """How many different values the terms take."""
        return self._reduced(Distinct, self._one_axis(axis))

    def order(self, rank: Any) -> Expr:
        """The rank-th smallest term."""
        rank = exact(rank)
        if rank in (1, self.size):
            return self.min() if rank == 1 else self.max()
        if (rank - 1).is_negative or (rank - self.size).is_positive or rank.is_integer is False:
            raise InvalidQuestion(f"there is no order statistic {rank} in a sample of size {self.size}")
        return self._reduced(lambda term, limits: OrderStatistic(term, limits, rank), None)

    @property
    def _limits(self) -> tuple[Symbol, Expr, Expr]:
        if len(self.shape) > 1:
            raise Undecided("this is defined here for a sequence with one subscript, not for an array")
        return self.indices[0], S.One, self.shape[0]

    def _one_axis(self, axis: int | None) -> int:
        return self.indices.index(self.index) if axis is None else axis

    def _axes(self, axis: Axes) -> list[int]:
        """The numbers of the axes that a reduction runs over, in order."""
        count = len(self.shape)
        axes = range(count) if axis is None else _listed(axis)
        if not all(isinstance(each, int) and -count <= each < count for each in axes):
            raise InvalidQuestion(f"there is no axis {axis}: the axes are numbered 0 to {count - 1}")
        return sorted({each % count for each in axes})

    def _reduced(self, reduction: Callable[[Expr, tuple[Any, ...]], Expr], axis: Axes) -> Any:
        own, axes = self._readable(), self._axes(axis)
        term, indices, shape = own.term, list(own.indices), list(own.shape)
        for each in reversed(axes):
            index, size = indices.pop(each), shape.pop(each)
            if size == ANY_SIZE or index in free_names(Tuple(*shape)):
                raise InvalidQuestion("the rows differ in length, so their columns cannot be reduced")
            term = reduction(term, (index, S.One, size))
        return Sequence(term, tuple(shape), tuple(indices)) if shape else term

    def _deviations(self, axis: Axes) -> "Sequence":
        own, axes = self._readable(), self._axes(axis)
        mean = own._readable(*own.term.atoms(Symbol)).mean(axis)
        if isinstance(mean, Sequence):
            mean = mean.on([index for each, index in enumerate(own.indices) if each not in axes]).term
        return own.map(lambda term: term - mean)

    def _divisor(self, ddof: int, axis: Axes) -> Any:
        divisor = self.count(axis) - ddof
        if getattr(divisor, "term", divisor) == 0:
            raise InvalidQuestion(f"the sample variance needs more than {ddof} value")
        return divisor

    def on(self, indices: Iterable[Symbol]) -> "Sequence":
        """The same sequence on other indices."""
        renamed = dict(zip(self.indices, indices, strict=False))
        term, *shape = (substitute(part, renamed) for part in (self.term, *self.shape))
        return Sequence(term, tuple(shape), tuple(renamed.values()))

    def _readable(self, *avoid: Symbol) -> "Sequence":
        """The same sequence on ordinary letters that are no name in it, in its laws, or in `avoid`."""
        blank = substitute(Tuple(*self.shape, *self.free_names), dict.fromkeys(self.indices, _BLANK))
        taken = [*avoid, *(name for name in names_within(blank) if not isinstance(name, Shaped))]
        indices: list[Symbol] = []
        for index in self.indices:
            letter = Symbol(index.name) if isinstance(index, Position | Dummy) else index
            if any(name.name == letter.name for name in (*taken, *indices)):
                letter = fresh_index(self.term, *taken, *indices)
            indices.append(letter)
        return self if tuple(indices) == self.indices else self.on(indices)


def solved_recursion(added: Expr, index: Symbol, factor: Expr, start: Expr) -> Expr:
    """The term Y_index of the recursion that multiplies by `factor` and then adds `added`, from Y_0 = `start`.

    >>> solved_recursion(S.Zero, n, mu, theta)
    mu**n*theta
    """
    earlier = fresh_index(added, index, factor, start)
    term = factor ** (index - earlier) * substitute(added, {index: earlier})
    return factor**index * start + (bind(Sum, term, (earlier, S.One, index)) if added != 0 else 0)


def _listed(items: Any) -> tuple[Any, ...]:
    return items if isinstance(items, tuple) else (items,)


def _checked_position(position: Any, size: Expr) -> Expr:
    position = exact(position)
    if position.is_number and (not position.is_Integer or position < 1 or (position - size).is_positive):
        raise InvalidQuestion(f"there is no term {position}: the terms are numbered 1 to {size}")
    return position


def _ends(part: slice, size: Expr) -> tuple[Expr, Expr]:
    if part.step is not None:
        raise InvalidQuestion("a slice of a sequence has no step")
    first = S.One if part.start is None else _checked_position(part.start, size)
    return first, size if part.stop is None else _checked_position(part.stop, size)


def _common_size(first: Expr, second: Expr) -> Expr:
    if first != second and ANY_SIZE not in (first, second):
        raise InvalidQuestion(f"sequences of sizes {first} and {second} cannot be combined")
    return second if first == ANY_SIZE else first


def new_identity() -> int:
    """A number that no other sample has, in this process or in another.

    >>> new_identity() == new_identity()
    False
    """
    return Dummy().dummy_index


def Sample(name: str | tuple[str, ...], law: Law, size: Any = None, replace: bool = True) -> Any:
    """`size` draws from `law`, as a Sequence; with no size, a single random variable. Each call makes new draws.

    A parameter that varies by draw is a Sequence, as in `Poisson(rate * t)`, and a parameter or the size may be random.
    A tuple of sizes gives an array; a parameter with fewer subscripts goes with its first ones, and a size that differs
    by row is a Sequence. A law with several components needs a tuple of names, and gives a tuple.

    >>> Sample("X", se.Poisson(mu), size=n).sum()
    Sum(X[i], (i, 1, n))
    >>> Sample("u", se.Poisson(mu), size=(3, Constants("m", size=3)))
    (u[i, j] for i = 1, ..., 3, j = 1, ..., m[i])
    >>> Sample(("X", "Y"), se.Population([(1, 2), (3, 5)]))
    (X, Y)
    """
    law = as_law(law)
    if size is None and isinstance(law, Multinomial):
        size = law.cells
    names = () if isinstance(name, str) else tuple(name)
    variable = Variable(names[0] if names else str(name), law, size, replace, components=names, identity=new_identity())
    if not free_names(law).isdisjoint(POSITIONS[len(variable.shape) :]):
        raise InvalidQuestion("a parameter has more subscripts than the draws")
    members = None if replace or not variable.shape else law.population_size()
    if members is not None and (variable.shape[-1] - members).is_positive:
        raise InvalidQuestion(f"{variable.shape[-1]} cannot be drawn from {members} without replacement")
    return tuple(map(Sequence.of, variable.components)) if names else Sequence.of(variable)


def Random(name: str, size: Any = None) -> Any:
    """A random variable, or a Sequence of them, with finite moments and any joint law. Its name identifies it.

    >>> se.variance(2 * Random("X"))
    4*Variance(X)
    """
    return Sequence.of(Variable(name, None, size))


def Constants(name: str, values: Any = None, size: Any = None) -> Sequence:
    """Known constants: `size` unspecified ones, or the listed `values`, which for an array are rows of one length.

    >>> se.value(Constants("x", [1, 2, 6]).mean())
    3
    """
    if values is None:
        shape = checked_shape(size)
        return Sequence(IndexedBase(Symbol(name))[POSITIONS[: len(shape)]], shape)
    listed = Listed(name, as_values(values))
    sizes = lengths_of(listed.values)
    if any(len(set(lengths)) > 1 for lengths in sizes):
        raise InvalidQuestion("rows of different lengths need a `size`, and their values go in `at`")
    return Sequence(IndexedBase(listed)[POSITIONS[: len(sizes)]], tuple(lengths[0] for lengths in sizes))


def as_values(items: Any) -> Values:
    """A list or an array of numbers as Values, and a list of rows as Rows.

    >>> as_values([[1, 2], [3]])
    ((1, 2), (3))
    """
    if isinstance(items, Values):
        return items
    items = list(items)
    if items and all(isinstance(item, Iterable) and not isinstance(item, str) for item in items):
        return Rows(map(as_values, items))
    return Values(items)


def lengths_of(values: Values) -> list[list[int]]:
    """For each subscript, the length of each row that it runs along.

    >>> lengths_of(as_values([[1, 2], [3]]))
    [[2], [2, 1]]
    """
    if not isinstance(values, Rows):
        return [[len(values)]]
    inner = zip(*map(lengths_of, values.rows), strict=True)
    return [[len(values.rows)], *([length for lengths in axis for length in lengths] for axis in inner)]
