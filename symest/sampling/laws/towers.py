"""Moved to `sampling.rules`."""

from symest.sampling.rules.conditioning import over_the_design

__all__ = ["over_the_design"]
