"""Generating functions."""

from symest.model.quantities.base import Argument
from symest.model.quantities.sampling import SamplingQuantity


class MGF(SamplingQuantity, function="mgf"):
    """The moment generating function E(exp(point * statistic)). With tuples for both, the joint one.

    >>> se.mgf(se.Sample("X", se.Normal(0, variance=1)), mu)
    exp(mu**2/2)
    """

    point = Argument("constant")
