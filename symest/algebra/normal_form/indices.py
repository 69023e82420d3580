"""The indices that the normal form works with."""

from functools import lru_cache

from sympy import Basic, Dummy, Expr, Integer

from symest.algebra.expr.binders import BINDERS, free_names
from symest.algebra.expr.values import Label

_CANONICAL = tuple(Dummy(f"j{level:02}", dummy_index=level + 1) for level in range(64))
_LEVELS = {index: level for level, index in enumerate(_CANONICAL)}


class Index(Label):
    """An index inside its sum. It carries its range, so every Domain knows that it is whole and between its ends."""

    @classmethod
    def over(cls, low: Expr, high: Expr, *inside: Basic) -> "Index":
        """One that differs from every Index that is free in `inside`."""
        levels = [
            name.content[2] for expr in (low, high, *inside) for name in free_names(expr) if isinstance(name, cls)
        ]
        return _index(low, high, int(max(levels, default=0)) + 1)

    @property
    def low(self) -> Expr:
        return self.content[0]

    @property
    def high(self) -> Expr:
        return self.content[1]


@lru_cache(maxsize=1 << 10)
def _index(low: Expr, high: Expr, level: int) -> Index:
    return Index.holding(f"i_{level}", low, high, Integer(level))


def canonical_indices(body: Basic, count: int = 1) -> list[Dummy]:
    """The bound indices of an atom over `body`. They depend only on how deep the body nests, so equal sums match."""
    first = max([_height(body), *(_LEVELS[name] + 1 for name in free_names(body) if name in _LEVELS)])
    return list(_CANONICAL[first : first + count])


def _height(expr: Basic) -> int:
    inner = max(map(_height, expr.args), default=0)
    return inner + len(expr.args) - 1 if isinstance(expr, BINDERS) else inner
