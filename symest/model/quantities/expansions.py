"""The expansion of a quantity as a size grows."""

from symest.model.quantities.base import Argument
from symest.model.quantities.operations import OverSymbol


class Series(OverSymbol, function="series"):
    """The expansion of a quantity in 1/n, cut after the term in 1/n^order.

    For a moment of a smooth function of means, or of an MLE, it is the moment of that statistic's own expansion.

    >>> se.series(se.Expectation(se.Sample("X", se.Uniform(0, 1), size=n).max()), n, 2)
    1 - 1/n + n**(-2)
    """

    order = Argument("constant")
    defers_inner = True
