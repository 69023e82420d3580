"""Operations on a risk as a function of one name: its limit, its minimum, an equation in it; and normal limits."""

from symest.sampling.limits.choosing import argmin, solve
from symest.sampling.limits.large_samples import delta_method, holds_eventually, limit

METHODS = (limit, argmin, solve)

__all__ = ["METHODS", "delta_method", "holds_eventually"]
