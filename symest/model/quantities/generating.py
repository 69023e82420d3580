"""Generating functions."""

from symest.model.quantities.base import Argument
from symest.model.quantities.sampling import SamplingQuantity


class MGF(SamplingQuantity, function="mgf"):
    """The moment generating function E(exp(point * statistic)). With tuples for both, the joint one.

    >>> se.mgf(se.Sample("X", se.Poisson(3)), mu)
    exp(3*(exp(mu) - 1))
    """

    point = Argument("constant")
