"""What every distribution can tell about itself."""

from collections.abc import Mapping
from functools import lru_cache
from math import comb
from typing import Any, ClassVar

from sympy import Add, And, Basic, Expr, Ge, Le, S, Tuple, log
from sympy.logic.boolalg import Boolean

from symest.algebra.expr import bases
from symest.algebra.expr.conditions import Whole, bounded
from symest.algebra.expr.exact import exact
from symest.errors import Undecided


class PrintedAsCall:
    """SymPy's printers go by class name, and would mistake our Limit or Uniform for their own."""

    __slots__ = ()
    args: tuple[Any, ...]

    def _sympystr(self, printer: Any) -> str:
        return f"{type(self).__name__}({', '.join(map(printer._print, self.args))})"

    def _latex(self, printer: Any) -> str:
        return rf"\operatorname{{{type(self).__name__}}}\left({', '.join(map(printer._print, self.args))}\right)"


class Law(PrintedAsCall, bases.Basic):
    """The distribution of one draw. Its args are its parameters, so `func(*args)` rebuilds it.

    A method that a law cannot answer returns None, or raises Undecided where a value is promised.
    """

    is_commutative = True
    discrete: ClassVar[bool] = False
    # A joint law describes all the entries of a sample at once, as a multinomial does its cells.
    joint: ClassVar[bool] = False

    def __new__(cls, *parameters: Any) -> "Law":
        # A parameter that varies by draw comes as a Sequence.
        return Basic.__new__(cls, *(exact(getattr(value, "general_term", value)) for value in parameters))

    @property
    def dimension(self) -> int:
        """How many components one draw has."""
        return 1

    def conditions(self) -> tuple[Boolean, ...]:
        """The parameter space."""
        return ()

    def counts(self) -> tuple[Expr, ...]:
        """The parameters that count something. They are taken as known unless they are asked for by name."""
        return ()

    def support(self) -> tuple[Expr, Expr]:
        """The least and the greatest value, which may be infinite."""
        return S.NegativeInfinity, S.Infinity

    def contains(self, x: Expr) -> Boolean:
        """The condition that x is a possible value. It leaves out an end where the density has no logarithm."""
        return _between(x, *self.support(), self.discrete)

    def density(self, x: Expr) -> Expr:
        """The density or the mass at an x within the support."""
        raise Undecided(f"{self} has no stated density")

    def log_density(self, x: Expr) -> Expr:
        return log(self.density(x))

    def cdf(self, x: Expr) -> Expr | None:
        """P(X <= x), for an x within the support."""
        return None

    def moment(self, order: int) -> Expr | None:
        """E(X^order) for order >= 1, valid where `has_moment(order)` holds."""
        return None

    def has_moment(self, order: int) -> Boolean:
        """The condition that E|X|^order is finite."""
        return S.true

    @property
    def mean(self) -> Expr:
        """The mean of one draw, as `expectation` gives it."""
        return self._of_one_draw("E")

    @property
    def variance(self) -> Expr:
        """The variance of one draw, as `variance` gives it."""
        return self._of_one_draw("Var")

    def _of_one_draw(self, quantity: str) -> Expr:
        # Both modules are built on this one.
        from symest.model.quantities import QUANTITIES
        from symest.model.variables import Variable

        return QUANTITIES[quantity](Variable("X", self)).doit()

    def central_moment(self, order: int) -> Expr | None:
        """E((X - E X)^order), valid where `has_moment(order)` holds."""
        raw: list[Any] = [S.One, *map(self.moment, range(1, order + 1))]
        if None in raw:
            return None
        return Add(*(comb(order, k) * raw[k] * (-raw[1]) ** (order - k) for k in range(order + 1)))

    def sum_of(self, count: Expr) -> "Law | None":
        """The law of the total of `count` independent draws, where it belongs to a family."""
        return self if count == 1 else None

    def plus(self, other: "Law") -> "Law | None":
        """The law of the sum of a draw of this law and an independent one of `other`."""
        return None

    def of_sample(self, name: str) -> "Law":
        """The law as the population of the sample `name`. Moments that it leaves unnamed are that sample's own."""
        return self

    def outcomes(self) -> tuple[tuple[Expr, Expr], ...] | None:
        """Each value with its probability, when they can be listed."""
        return None

    def population_size(self) -> Expr | None:
        """How many individuals there are, for a law that can be drawn from without replacement."""
        return None


@lru_cache(maxsize=1 << 10, typed=True)
def _between(x: Expr, low: Expr, high: Expr, is_whole: bool) -> Boolean:
    ends = [bounded(kind, x, end) for kind, end in ((Ge, low), (Le, high)) if end.is_finite is not False]
    return And(*ends, Whole(x) if is_whole else True)


class MultivariateLaw(Law):
    """The joint law of the components of one draw, such as a pair (X, Y). Components are numbered from 0.

    A point is a Tuple with a value for each component: `density` and `contains` take one, and `outcomes` lists them.
    A subclass gives its `dimension`, and whichever of the other methods it can.
    """

    @property
    def dimension(self) -> int:
        raise NotImplementedError

    def contains(self, x: Tuple) -> Boolean:
        return And(*(self.marginal(component).contains(value) for component, value in enumerate(x)))

    def marginal(self, *components: int) -> Law:
        """The law of one component, or the MultivariateLaw of several in the order given."""
        if len(components) > 1:
            raise Undecided(f"the joint law of some of the components of {self} is not known")
        return Marginal(self, *components)

    def conditional(self, given: Mapping[int, Expr]) -> Law | None:
        """The law of the other components, in their order, given that these have these values."""
        return None

    def mixed_moment(self, orders: tuple[int, ...]) -> Expr | None:
        """E(X^a Y^b ...) for the orders (a, b, ...), valid where each marginal law has the moment of their total."""
        return None


class Marginal(Law):
    """Marginal(law, component): the law of one component, known only by the mixed moments of `law`."""

    def moment(self, order: int) -> Expr | None:
        law, component = self.args
        return law.mixed_moment(tuple(order if k == component else 0 for k in range(law.dimension)))
