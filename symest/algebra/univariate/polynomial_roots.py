"""The real roots of a polynomial: by the quadratic formula, or as certified balls."""

from typing import Any

from flint import arb, fmpq_poly, fmpz_poly
from sympy import Expr, sqrt

from symest.algebra.numeric.precision import working_precision


def quadratic_root(a: Expr, b: Expr, discriminant: Expr, side: int) -> Expr:
    """A root of a x² + b x + c: for a > 0, the greater (side 1) or the less (side -1).

    The caller gives b² - 4ac in the form that it should be shown in, and has proved that it is not negative.

    >>> quadratic_root(1, -2 * mu, sigma, 1)
    mu + sqrt(sigma)/2
    """
    return (side * sqrt(discriminant) - b) / (2 * a)


def real_root_balls(polynomial: fmpq_poly | fmpz_poly, bits: int = 64) -> list[arb]:
    """Disjoint balls, in order, each of which holds one of the different real roots.

    >>> [round(float(root), 3) for root in real_root_balls(fmpq_poly([0, -2, 0, 1]))]
    [-1.414, 0.0, 1.414]
    """
    with working_precision(bits):
        # FLINT's stubs leave out the multiplicity that comes with each root.
        roots: Any = polynomial.complex_roots()
        return [root.real for root, _ in roots if root.imag.is_zero()]
