"""Guarded calculus: derivatives, and integrals and series whose convergence is decided first."""

from symest.algebra.calculus.derivatives import differentiate

__all__ = ["differentiate"]
