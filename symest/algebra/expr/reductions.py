"""Statistics of a whole sequence that are not sums: its extremes, its median, its number of distinct values."""

from functools import lru_cache
from typing import Any

from sympy import Basic, Expr, Integer, Max, Min, Symbol, Tuple

from symest.algebra.expr import bases
from symest.algebra.expr.exact import to_fmpq


class Reduction(bases.Expr):
    """A function of `term` for `index` = 1, ..., `size`. Like a Sum, it has args (term, (index, 1, size), ...)."""

    is_commutative = True
    is_number = False

    def __new__(cls, term: Expr, limits: tuple[Any, ...], *rest: Expr) -> "Reduction":
        return Expr.__new__(cls, term, Tuple(*limits), *rest)

    @property
    def term(self) -> Expr:
        return self.args[0]

    @property
    def index(self) -> Symbol:
        return self.args[1][0]

    @property
    def size(self) -> Expr:
        return self.args[1][2]

    @property
    def free_symbols(self) -> set[Basic]:
        return {name for arg in self.args for name in arg.free_symbols if not name.has(self.index)}

    def _eval_subs(self, old: Basic, new: Basic) -> "Reduction | None":
        return self if old == self.index else None

    def of(self, items: list[Expr]) -> Expr:
        """The same function of terms that are written out."""
        raise NotImplementedError

    def doit(self, **hints: Any) -> Expr:
        if not self.size.is_Integer:
            return self
        return self.of([self.term.subs(self.index, k).doit(**hints) for k in range(1, self.size + 1)])


class Maximum(Reduction):
    def of(self, items: list[Expr]) -> Expr:
        return max(items) if _all_rational(items) else Max(*items)


class Minimum(Reduction):
    def of(self, items: list[Expr]) -> Expr:
        return min(items) if _all_rational(items) else Min(*items)


class Median(Reduction):
    """The middle term, or the midpoint of the middle pair."""

    def of(self, items: list[Expr]) -> Expr:
        return (KthSmallest((len(items) + 1) // 2, *items) + KthSmallest(len(items) // 2 + 1, *items)) / 2


class OrderStatistic(Reduction):
    """The `rank`-th smallest term."""

    @property
    def rank(self) -> Expr:
        return self.args[2]

    def of(self, items: list[Expr]) -> Expr:
        return KthSmallest(self.rank, *items)


class Distinct(Reduction):
    """How many different values the terms take."""

    def of(self, items: list[Expr]) -> Expr:
        return CountDistinct(*items)


@lru_cache(maxsize=4)
def _in_order(numbers: tuple[Expr, ...]) -> list[Expr]:
    return sorted(numbers, key=to_fmpq)


class KthSmallest(bases.Function):
    """KthSmallest(k, a, b, c): an order statistic of listed values."""

    @classmethod
    def eval(cls, rank: Expr, *items: Expr) -> Expr | None:
        if rank.is_Integer and 1 <= rank <= len(items) and _all_rational(items):
            return _in_order(items)[rank - 1]
        return None


class CountDistinct(bases.Function):
    @classmethod
    def eval(cls, *items: Expr) -> Expr | None:
        return Integer(len(set(items))) if _all_rational(items) else None


def _all_rational(items: Any) -> bool:
    return all(item.is_Rational for item in items)
