"""Inverting a distribution function: quantiles, a constant that gives a stated probability, and the least size."""

from symest.sampling.quantiles.least import least
from symest.sampling.quantiles.methods import quantile
from symest.sampling.quantiles.solving import solve_by_tables, solve_numerically

__all__ = ["least", "quantile", "solve_by_tables", "solve_numerically"]
