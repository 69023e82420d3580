"""Operations on a quantity as a function of some of its names."""

from sympy import Symbol

from symest.algebra.expr.binders import free_names
from symest.model.quantities.base import Argument, Quantity
from symest.model.quantities.sampling import CDF, Distribution, Probability
from symest.model.variables import unfold


class OverSymbol(Quantity):
    """An operation on `subject` as a function of `variable`, which is a symbol or a Tuple of them."""

    subject = Argument("formula")
    variable = Argument("unknown")

    def unknowns(self) -> frozenset[Symbol]:
        return free_names(self.variable)


class Limit(OverSymbol, function="limit", standard=True):
    """The limit of a quantity as a name grows: in probability for a statistic, and in law for a Distribution.

    >>> se.limit(se.Expectation(se.Sample("X", se.Uniform(0, 1), size=n).max()), n)
    1
    """

    @property
    def defers_inner(self) -> bool:  # type: ignore[override]
        """Whether it is a limit in law, which needs no formula for each n."""
        return isinstance(unfold(self.subject), Probability | CDF | Distribution)


class Argmin(OverSymbol, function="argmin", standard=True):
    """The value of a constant, or of a tuple of them, that minimises a risk.

    >>> c, X = symbols("c"), se.Sample("X", se.Uniform(0, 1), size=n)
    >>> se.argmin(se.MSE(c * X.max(), 1), c)
    (n + 2)/(n + 1)
    """


class Solve(OverSymbol, function="solve_for", standard=True):
    """The value of a constant that solves an equation.

    >>> c, X = symbols("c"), se.Sample("X", se.Uniform(0, 1), size=n)
    >>> se.solve_for(Eq(se.Expectation(c * X.max()), 1), c)
    (n + 1)/n
    """

    subject = Argument("equation", shown_as="equation")
