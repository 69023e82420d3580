"""Certified values of formulas in a few unknowns, where the sums over data are never written out."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from itertools import repeat
from math import prod
from operator import mul
from typing import Any, TypeAlias

from flint import arb, fmpq, fmpz
from sympy import AtomicExpr, Basic, Dummy, Expr, Float, Indexed, Rational, Sum, Symbol, log

from symest.algebra.expr.binders import free_names, outermost, substitute
from symest.algebra.expr.exact import from_fmpq
from symest.algebra.expr.values import Listed
from symest.algebra.numeric.numbers import ball, on_balls
from symest.algebra.numeric.precision import working_precision
from symest.errors import Undecided

Column: TypeAlias = arb | list[arb]


def enclose(exprs: Iterable[Expr], values: Mapping[Symbol, arb], bits: int) -> list[arb]:
    """Balls that hold each expression for all `values` within theirs; not finite where one may be undefined.

    >>> enclose([p**2], {p: arb(3)}, 64)[0] == 9
    True
    """
    evaluation = _Evaluation(values, bits)
    with working_precision(bits):
        return [evaluation.value(expr, evaluation.known) for expr in exprs]


def exactly(point: arb) -> Rational:
    """The midpoint of a ball.

    >>> exactly(arb(0.75))
    3/4
    """
    mantissa, power = point.mid().man_exp()
    return from_fmpq(fmpq(2) ** int(power) * mantissa)


class Enclosed(AtomicExpr):
    """A real number that is known through balls. No rewriting looks inside it."""

    __slots__ = ("content",)
    content: tuple[Basic, ...]
    is_commutative = is_number = is_real = True

    def __new__(cls, *content: Basic) -> Any:
        self = AtomicExpr.__new__(cls)
        self.content = content
        return self

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return type(self), self.content

    def _hashable_content(self) -> tuple[Basic, ...]:
        return self.content

    def ball(self, bits: int) -> arb:
        raise NotImplementedError

    def _eval_evalf(self, bits: int) -> Float:
        return Float(exactly(self.ball(bits + 16)), precision=bits)


class Tally(Enclosed):
    """Tally(formula): a number, such as a sum of a million logarithms, whose exact form is too long to work with."""

    # One pass over the data at this precision serves every lower one.
    LEAST_BITS = 512

    @property
    def formula(self) -> Expr:
        return self.content[0]

    def ball(self, bits: int) -> arb:
        return _tallied(self.formula, max(bits, self.LEAST_BITS))

    def _sympystr(self, printer: Any) -> str:
        return printer._print(self.formula)

    _latex = _sympystr


@lru_cache(maxsize=256)
def _tallied(formula: Expr, bits: int) -> arb:
    return enclose([formula], {}, bits)[0]


@lru_cache(maxsize=64)
def columns_of(body: Basic, index: Symbol) -> tuple[Expr, ...]:
    """The terms of known sequences at `index`, and the index itself if it is also used as a number."""
    terms = [t for t in body.atoms(Indexed) if isinstance(t.base.label, Listed) and t.indices == (index,)]
    counted = index in free_names(substitute(body, {term: Dummy() for term in terms}))
    return (*sorted(terms, key=lambda term: term.base.name), *[index] * counted)


@lru_cache(maxsize=8)
def distinct_rows(columns: tuple[Expr, ...], size: int) -> Counter[tuple[Any, ...]]:
    """How often each row occurs. A rational entry is the numerator over its column's denominator."""
    lists = (c.base.label.values if c.is_Indexed else range(1, size + 1) for c in columns)
    return Counter(zip(*(getattr(values, "numerators", None) or values for values in lists), strict=True))


def denominator_of(column: Expr) -> int:
    return column.base.label.values.denominator if column.is_Indexed else 1


class _Evaluation:
    """Each node is worked out once, for all the rows together."""

    def __init__(self, values: Mapping[Symbol, arb], bits: int) -> None:
        self.known: dict[Basic, Column] = dict(values)
        self._values, self._bits = values, bits
        self._by_rows: dict[tuple[Expr, ...], dict[Basic, Column]] = {}

    def value(self, expr: Expr, known: dict[Basic, Column]) -> Any:
        if expr not in known:
            known[expr] = self._computed(expr, known)
        return known[expr]

    def _computed(self, expr: Expr, known: dict[Basic, Column]) -> Column:
        if not expr.args:
            return ball(expr, self._bits)
        if isinstance(expr, Sum):
            return self._total(expr)
        function: Callable[..., arb]
        parts: list[Any]
        if expr.is_Pow and expr.exp.is_Integer:
            function, parts = pow, [self.value(expr.base, known), fmpz(expr.exp.p)]
        else:
            function, parts = pow if expr.is_Pow else on_balls(expr), [self.value(arg, known) for arg in expr.args]
        if not any(isinstance(part, list) for part in parts):
            return function(*parts)
        return list(map(function, *(part if isinstance(part, list) else repeat(part) for part in parts)))

    def _total(self, expr: Sum) -> arb:
        body, (index, low, size) = outermost(expr)
        if low != 1 or not size.is_Integer:
            raise Undecided("a sum of unknown length has no numeric value")
        columns = columns_of(body, index)
        if columns not in self._by_rows:
            balls = _column_balls(columns, int(size), self._bits) if columns else []
            self._by_rows[columns] = {**self._values, **dict(zip(columns, balls, strict=True))}
        known, counts = self._by_rows[columns], distinct_rows(columns, int(size)).values()
        if columns and isinstance(body, log):
            # One logarithm of the product costs far less than one of each factor.
            factors = self.value(body.args[0], known)
            if isinstance(factors, list) and all(factor > 0 for factor in factors):
                powers = (x if count == 1 else x**count for x, count in zip(factors, counts, strict=True))
                return prod(powers, start=arb(1)).log()
        terms = self.value(body, known)
        return sum(map(mul, terms, counts), arb(0)) if isinstance(terms, list) else terms * int(size)


@lru_cache(maxsize=4)
def _column_balls(columns: tuple[Expr, ...], size: int, bits: int) -> list[list[arb]]:
    entries = zip(*distinct_rows(columns, size), strict=True)
    return [
        [arb(entry) / bottom if type(entry) is int else ball(entry, bits) for entry in column]
        for column, bottom in zip(entries, map(denominator_of, columns), strict=True)
    ]
