"""Expectations, probabilities and densities that have no closed form, as certified integrals and series."""

from symest.sampling.numerical.counts import of_a_large_count
from symest.sampling.numerical.expectations import by_quadrature, of_a_high_order_statistic

__all__ = ["by_quadrature", "of_a_high_order_statistic", "of_a_large_count"]
