"""Guarded calculus: derivatives, and integrals and series whose convergence is decided first."""

from symest.algebra.calculus.derivatives import differentiate
from symest.algebra.calculus.integrals import integrate
from symest.algebra.calculus.series import add_up
from symest.algebra.calculus.splitting import Total

__all__ = ["Total", "add_up", "differentiate", "integrate"]
