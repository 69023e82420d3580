"""The moment algebra: moments of any polynomial in sums and draws, at symbolic n."""

from symest.sampling.moments.methods import by_algebra, by_linearity

__all__ = ["by_algebra", "by_linearity"]
