"""What happens as the sample grows."""

from symest.sampling.limits.large_samples import delta_method, holds_eventually, limit

__all__ = ["delta_method", "holds_eventually", "limit"]
