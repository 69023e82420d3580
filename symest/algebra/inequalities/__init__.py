"""Certificates that something is not negative, each a few lines that a reader can follow."""

from collections.abc import Sequence
from itertools import product

from sympy import Expr, MatrixSymbol, Tuple

from symest.algebra.expr.binders import substitute
from symest.algebra.inequalities.averages import Average
from symest.algebra.inequalities.certificate import Certificate, CertificateLine
from symest.algebra.inequalities.scalars import Prover
from symest.algebra.inequalities.semidefinite import MatrixProver
from symest.algebra.matrices.build import minus, plus, times
from symest.algebra.matrices.nodes import has_matrices
from symest.algebra.matrices.normal import matrix_normalise
from symest.algebra.normal_form.ring import Ring
from symest.algebra.signs.domain import Domain
from symest.errors import Undecided

__all__ = ["Average", "Certificate", "CertificateLine", "certify"]


def certify(gap: Expr, domain: Domain, strict: bool = False, averages: Sequence[Average] = ()) -> Certificate | None:
    """A certificate that `gap` >= 0, or > 0, wherever it is defined: for a matrix, that it is (semi)definite.

    `averages` are those besides sums, such as an expectation. None says nothing about the truth.

    >>> certify(mu**2 + mu * p + p**2, Domain()).lines[-1].relation
    '>='
    """
    try:
        if has_matrices(gap):
            return MatrixProver(domain, gap).certificate(strict) or _about_the_response(gap, domain, strict)
        ring = Ring(domain.given(*(sign for average in averages for sign in average.signs(gap))))
        lines = Prover(ring, averages).show(ring.form(gap), strict)
    except Undecided:
        return None
    return None if lines is None else Certificate.of(lines)


def _about_the_response(gap: Expr, domain: Domain, strict: bool) -> Certificate | None:
    """Where columns u and b enter only through u + X b, that sum is one column."""
    matrices = sorted(gap.atoms(MatrixSymbol), key=str)
    free = [column for column in matrices if column.cols == 1 and not Tuple(*domain.conditions).has(column)]
    for u, design, b in product(free, matrices, free):
        if u != b and design.shape == (u.rows, b.rows) and design not in (u, b):
            shifted, inverses = matrix_normalise(substitute(gap, {u: minus(u, times(design, b))}), domain)
            if not shifted.has(b) and (found := certify(shifted, domain, strict)) is not None:
                back = {u: plus(u, times(design, b))}
                return Certificate.of((line.substituted(back) for line in found.lines), (*inverses, *found.conditions))
    return None
