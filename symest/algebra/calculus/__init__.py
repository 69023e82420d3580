"""Guarded calculus: derivatives, and integrals and series whose convergence is decided first."""

from symest.algebra.calculus.branching import Total
from symest.algebra.calculus.derivatives import differentiate
from symest.algebra.calculus.integrals import integrate
from symest.algebra.calculus.series import add_up

__all__ = ["Total", "add_up", "differentiate", "integrate"]
