"""Whether an expression vanishes wherever some others do, by elimination in the ring of their atoms."""

from collections.abc import Sequence
from typing import Any

from flint import fmpz_mpoly, fmpz_mpoly_ctx, fmpz_mpoly_vec

from symest.algebra.normal_form.normal import Form, Ring

# The most polynomials in a basis, terms in each, and bits in a coefficient.
_LIMITS = (60, 400, 400)
_MAX_TERMS = 150


def follows_from(ring: Ring, gap: Form, zeros: Sequence[Form]) -> bool:
    """Whether `gap` is 0 wherever it is defined and each of `zeros` is 0."""
    if _has_free_term(ring, gap, zeros):
        return False
    pending = [factor for zero in zeros if (factor := vanishing_part(ring, zero)) is not None]
    nonzero = ring.product(form.denominator for form in (gap, *zeros))
    gap = gap.numerator
    if any(zero.constant is not None for zero in pending):
        return False
    while (step := _solvable(ring, pending)) is not None:
        solved, images = step
        gap, nonzero = gap.replace(images).numerator, nonzero.replace(images).numerator
        pending = [zero.replace(images).numerator for zero in pending if zero is not solved]
        pending = [zero for zero in pending if not zero.is_zero]
    if nonzero.is_zero or any(zero.constant is not None for zero in pending):
        return False
    if gap.is_zero or not pending:
        return gap.is_zero
    return _has_no_solution(ring, pending, gap * nonzero) and not _has_no_solution(ring, pending, nonzero)


def _has_free_term(ring: Ring, gap: Form, zeros: Sequence[Form]) -> bool:
    """Whether a monomial in the atoms that no equation ties has a number for its coefficient, and so cannot vanish."""
    roots = (whole for _, whole in ring.relations.values())
    tied = {*ring.relations, *(position for form in (*zeros, *roots) for position in form.positions())}
    top = gap.numerator
    coefficients = top.collect([position for position in top.positions() if position not in tied]).values()
    return any(coefficient.constant for coefficient in coefficients)


def vanishing_part(ring: Ring, zero: Form) -> Form | None:
    """The product of the factors that may vanish; None if the form is 0 anyway."""
    if zero.is_zero:
        return None
    factors = (factor for factor, _ in zero.numerator.factors()[1])
    return ring.product(factor for factor in factors if not ring.domain.is_nonzero(ring.expr(factor)))


def _solvable(ring: Ring, zeros: list[Form]) -> tuple[Form, dict[int, Form]] | None:
    """An equation that is linear in an atom, with a coefficient that cannot vanish, and that atom's value."""
    bound_by_roots = {*ring.relations, *(k for _, whole in ring.relations.values() for k in whole.positions())}
    for zero in zeros:
        for position in sorted(set(zero.positions()) - bound_by_roots, reverse=True):
            if (value := zero.solved_for(position, ring.domain.is_nonzero)) is not None:
                return zero, {position: value}
    return None


def _has_no_solution(ring: Ring, zeros: list[Form], nonzero: Form) -> bool:
    """By the Nullstellensatz: 1 is a combination of the zeros and 1 - t nonzero."""
    if any(len(form.top) > _MAX_TERMS for form in (*zeros, nonzero)):
        return False
    positions = {k for form in (*zeros, nonzero) for k in form.positions()}
    for k in sorted(ring.relations, reverse=True):
        positions |= set(ring.relations[k][1].positions()) if k in positions else set()
    order = sorted(positions)
    context = fmpz_mpoly_ctx.get(("a", len(order) + 1), "degrevlex")

    def converted(top: Any) -> fmpz_mpoly:
        scale = 1
        for coefficient in top.coeffs():
            scale = coefficient.q.lcm(scale)
        terms: Any = {(*(powers[k] for k in order), 0): (c * scale).p for powers, c in top.terms()}
        return context.from_dict(terms)

    roots = [ring.context.gen(k) ** q - whole.top for k, (q, whole) in ring.relations.items() if k in positions]
    basis = [
        *map(converted, (*(zero.top for zero in zeros), *roots)),
        1 - context.gen(len(order)) * converted(nonzero.top),
    ]
    found: Any = fmpz_mpoly_vec(basis, context).buchberger_naive(limits=_LIMITS)[0]
    return any(polynomial.is_constant() and not polynomial.is_zero() for polynomial in found)
