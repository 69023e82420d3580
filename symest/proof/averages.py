"""Moved to `sampling.rules`."""

from symest.sampling.rules import outside_quantities

__all__ = ["outside_quantities"]
