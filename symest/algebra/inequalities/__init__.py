"""Certificates that something is not negative, each a few lines that a reader can follow."""

from collections.abc import Sequence

from sympy import Expr

from symest.algebra.domain import Domain
from symest.algebra.inequalities.averages import Average
from symest.algebra.inequalities.certificate import Certificate, Line
from symest.algebra.inequalities.scalars import Prover
from symest.algebra.inequalities.semidefinite import MatrixProver
from symest.algebra.matrices.nodes import has_matrices
from symest.algebra.ring import Ring
from symest.errors import Undecided

__all__ = ["Average", "Certificate", "Line", "certify"]


def certify(gap: Expr, domain: Domain, strict: bool = False, averages: Sequence[Average] = ()) -> Certificate | None:
    """Show that `gap` >= 0, or > 0, wherever it is defined: for a matrix, that it is positive (semi)definite.

    `averages` are those besides sums, such as an expectation. None says nothing about the truth.
    """
    try:
        if has_matrices(gap):
            return MatrixProver(domain, gap).certificate(strict)
        ring = Ring(domain.given(*(sign for average in averages for sign in average.signs(gap))))
        lines = Prover(ring, averages).show(ring.form(gap), strict)
    except Undecided:
        return None
    return None if lines is None else Certificate.of(lines)
