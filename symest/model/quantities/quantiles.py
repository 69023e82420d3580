"""Quantiles, and the least sample size that meets a condition."""

from sympy import Symbol

from symest.algebra.expr.binders import free_names
from symest.model.quantities.base import Argument, Quantity
from symest.model.quantities.estimation import Estimation
from symest.model.quantities.sampling import SamplingQuantity


class Quantile(SamplingQuantity, function="quantile"):
    """The least t with P(statistic <= t) >= order.

    >>> se.quantile(se.Sample("T", se.StudentT(13)), 0.975)
    StudentQuantile(39/40, 13)
    >>> se.quantile(se.Sample("D", se.Poisson(6.5)), 0.99)
    13
    """

    order = Argument("constant")


class Least(Quantity, function="least"):
    """The least whole value of `variable` that meets a condition. A later one may fail it.

    >>> U = se.Sample("U", se.Uniform(0, 1), size=n)
    >>> se.least(n, se.Probability(U.max() > 0.9) >= 0.99)
    44
    """

    variable = Argument("unknown")
    condition = Argument("condition")
    defers_inner = True

    def unknowns(self) -> frozenset[Symbol]:
        """The variable, and the unknowns of an estimator or a test in the condition, which `at` must not make known."""
        inner = (quantity.unknowns() for quantity in self.condition.atoms(Estimation))
        return free_names(self.variable).union(*inner)
