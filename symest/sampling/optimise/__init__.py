"""The constant that minimises a risk or solves an equation."""

from symest.sampling.optimise.constants import argmin, solve

__all__ = ["argmin", "solve"]
