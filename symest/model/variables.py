"""Random variables and defined names. Each carries its meaning inside the expressions that mention it."""

from functools import lru_cache
from typing import Any

from sympy import Basic, Expr, Indexed, IndexedBase, MatrixSymbol, S, Symbol, Tuple

from symest.algebra.expr.binders import free_names, rebuild, substitute
from symest.algebra.expr.exact import exact
from symest.algebra.expr.values import Label
from symest.errors import Undecided
from symest.model.law import Law

# The position of a draw, in a law that varies by draw and in the body of an indexed definition.
POSITION = Symbol("i")
_ABSENT = Tuple()


class Variable(Label):
    """A single random variable when `size` is None; otherwise the label of the draws `IndexedBase(variable)[i]`.

    With `independent`, the variable is independent of all others, and so are its draws of each other, unless they
    are made without replacement or are the cells of a multinomial. Without it, only stated facts limit the joint
    law. A variable with no `law` has finite moments and is never `independent`.
    """

    def __new__(
        cls, name: str, law: Law | None = None, size: Any = None, replace: bool = True, independent: bool = True
    ) -> "Variable":
        law = None if law is None else law.of_sample(name)
        flags = (S.true if flag else S.false for flag in (replace, independent and law is not None))
        return cls.holding(name, _ABSENT if law is None else law, _ABSENT if size is None else exact(size), *flags)

    @property
    def law(self) -> Law | None:
        return _present(self.content[0])

    @property
    def size(self) -> Expr | None:
        return _present(self.content[1])

    @property
    def replace_draws(self) -> bool:
        return bool(self.content[2])

    @property
    def independent(self) -> bool:
        return bool(self.content[3])

    @property
    def varies(self) -> bool:
        """Whether the law differs from draw to draw."""
        return self.law is not None and self.size is not None and POSITION in free_names(self.law)

    @property
    def has_independent_draws(self) -> bool:
        return self.size is not None and (self.iid or (self.independent and self.replace_draws and self.varies))

    @property
    def iid(self) -> bool:
        joint = self.law is not None and self.law.joint
        return self.independent and self.replace_draws and not self.varies and not joint

    def draw(self, position: Any = POSITION) -> Expr:
        """X[position], or the variable itself when it is single."""
        return self if self.size is None else IndexedBase(self)[position]


class Definition(Label):
    """A name for `body`. With a `size` it labels a sequence, and the body gives the term at POSITION."""

    def __new__(cls, name: str, body: Basic, size: Any = None) -> "Definition":
        return cls.holding(name, body, _ABSENT if size is None else exact(size))

    @property
    def body(self) -> Basic:
        return self.content[0]

    @property
    def size(self) -> Expr | None:
        return _present(self.content[1])


class Sealed(Tuple):
    """The samples that an estimator is formed from. `unfold` leaves their names in place."""


def label_of(expr: Basic) -> Symbol | None:
    """The name behind X, X[i] or a matrix symbol."""
    if isinstance(expr, Indexed):
        expr = expr.base
    if isinstance(expr, IndexedBase | MatrixSymbol):
        expr = expr.args[0]
    return expr if isinstance(expr, Symbol) else None


def is_whole_sequence(expr: Basic) -> bool:
    """X for X_1, ..., X_n, as against one of its terms."""
    label = label_of(expr)
    return not isinstance(expr, Indexed) and isinstance(label, Variable | Definition) and label.size is not None


def law_of(draw: Expr) -> Law | None:
    """The law of X or X[k], with k put in where the law varies by draw."""
    variable = label_of(draw)
    assert isinstance(variable, Variable)
    return substitute(variable.law, {POSITION: draw.indices[0]}) if variable.varies else variable.law


def variable_of(draw: Expr) -> Variable:
    variable = label_of(draw)
    assert isinstance(variable, Variable)
    return variable


def stated_law(draw: Expr) -> Law:
    """Of a draw, or of a whole sample by its label."""
    law = draw.law if isinstance(draw, Variable) else law_of(draw)
    if law is None:
        raise Undecided(f"the distribution of {variable_of(draw).name} is not stated")
    return law


@lru_cache(maxsize=1 << 14)
def variables_in(expr: Basic) -> frozenset[Variable]:
    """Every variable that `expr` mentions, also through definitions."""
    if isinstance(expr, Variable):
        return frozenset([expr])
    return frozenset().union(*map(variables_in, [expr.body] if isinstance(expr, Definition) else expr.args))


def names_within(expr: Basic) -> set[Symbol]:
    """Every name, also in the laws and definitions that names carry."""
    names = set(free_names(expr))
    return names.union(*(names_within(part) for name in names for part in getattr(name, "content", ())))


def draws_in(expr: Basic) -> set[Expr]:
    """The X and X[k] that an unfolded `expr` mentions. The index may be a bound one."""
    if isinstance(label_of(expr), Variable):
        return {expr}
    return set().union(*map(draws_in, expr.args)) if variables_in(expr) else set()


@lru_cache(maxsize=1 << 12)
def unfold(expr: Basic, kept: frozenset[str] = frozenset()) -> Basic:
    """Replace every defined name by what it stands for, but for the names `kept`."""
    label = label_of(expr)
    if isinstance(label, Definition) and label.name not in kept and not isinstance(expr, IndexedBase):
        return unfold(meaning(expr), kept)
    if isinstance(expr, Sealed | IndexedBase | MatrixSymbol):
        return expr
    return rebuild(expr, [unfold(arg, kept) for arg in expr.args])


def meaning(name: Expr) -> Basic:
    """What T or Y[k] stands for, with the names in it left as they are."""
    label = label_of(name)
    assert isinstance(label, Definition)
    return substitute(label.body, {POSITION: name.indices[0]}) if isinstance(name, Indexed) else label.body


def _present(part: Basic) -> Any:
    return None if part == _ABSENT else part
