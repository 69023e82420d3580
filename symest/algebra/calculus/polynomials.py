"""Moved to `algebra.polynomials.coefficients`."""

from symest.algebra.polynomials.coefficients import (
    MAX_DEGREE,
    Coefficients,
    coefficients,
    evaluated,
    falling_basis,
    is_rational,
    linear,
    shifted,
    times,
)

__all__ = [
    "MAX_DEGREE",
    "Coefficients",
    "coefficients",
    "evaluated",
    "falling_basis",
    "is_rational",
    "linear",
    "shifted",
    "times",
]
