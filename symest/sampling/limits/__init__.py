"""What happens as the sample grows."""

from symest.sampling.limits.convergence import limit_in_probability, limiting_law, normal_limit
from symest.sampling.limits.large_samples import delta_method, holds_eventually, limit

__all__ = [
    "delta_method",
    "holds_eventually",
    "limit",
    "limit_in_probability",
    "limiting_law",
    "normal_limit",
]
