"""Inverting a distribution function: quantiles, a constant that gives a stated probability, and the least size."""

from symest.sampling.quantiles.least import least
from symest.sampling.quantiles.methods import quantile, solve_probability

__all__ = ["least", "quantile", "solve_probability"]
