"""Counterexamples beyond the small sizes, from exact values in the derived closed forms.

A comparison of two risks often turns at n = 10 or n = 100, where nothing can be enumerated.
"""

from collections.abc import Iterator
from itertools import pairwise

from flint import fmpq_poly
from sympy import Expr, Indexed, Integer, Rational, Tuple

from symest.algebra.expr.binders import free_names
from symest.algebra.matrices.nodes import has_matrices
from symest.algebra.normal_form.normal import Form, Ring
from symest.algebra.univariate.polynomial_roots import real_root_balls
from symest.model.context import Context, implied_conditions
from symest.model.families import Moments
from symest.model.populations import UnlistedPopulation
from symest.model.quantities import Quantity, is_random
from symest.model.variables import variables_in
from symest.proof.counterexamples import ClaimOnInstances
from symest.proof.proving import ProofSearch
from symest.proof.relevance import is_about_laws, names_in
from symest.proof.sides import work
from symest.reference import Schedule
from symest.reference.constants import numbers
from symest.results.records import Claim, Counterexample

_LARGE = numbers("7 10 20 50 100 1000 1/2 1/10 1/100 9/10 1 2")


def far_counterexample(attempt: ProofSearch) -> Counterexample | None:
    """Only where the closed forms hold constants alone, and every value of those has a law that goes with it."""
    laws = [variable.law for variable in variables_in(attempt.sides)]
    delicate = any(isinstance(law, UnlistedPopulation) or (isinstance(law, Moments) and law.stated[4:]) for law in laws)
    if delicate or is_random(attempt.sides) or has_matrices(attempt.sides) or any(map(is_about_laws, attempt.facts)):
        return None
    worked = [work(side, attempt.facts) for side in (attempt.claim.left, attempt.claim.right)]
    if not all(isinstance(side.value, Expr) for side in worked):
        return None
    derived = [condition for side in worked for condition in (*side.conditions, *side.presupposed)]
    where = tuple(c for c in (*attempt.where, *derived, *implied_conditions(attempt.sides)) if not is_random(c))
    ring = Ring(Context(attempt.facts).domain(attempt.sides).given(*where))
    left, right = (ring.form(side.value) for side in worked)
    forms = Tuple(ring.expr(left), ring.expr(right))
    if forms.has(Quantity, Indexed) or not set() < free_names(forms) <= names_in(attempt.sides, sizes=True):
        return None
    trial = ClaimOnInstances(Claim(forms[0], forms[1], attempt.claim.relation), attempt.facts, where)
    near_roots = tuple(_near_roots(left - right))
    return trial.first_failure(Schedule(60, 8_000, (7, 12, 25, 60), (near_roots or _LARGE, near_roots + _LARGE)))


def _near_roots(gap: Form) -> Iterator[Expr]:
    """Whole numbers beside the real roots of the factors in one name, and points between those roots."""
    roots = []
    for factor, _ in gap.factors()[1]:
        position, *others = factor.positions()
        if not others and factor.atoms()[0].is_Symbol:
            polynomial = fmpq_poly([coefficient.constant_term for coefficient in factor.coefficients(position)])
            found = real_root_balls(polynomial)
            roots += [Rational(int((root.mid() * 1000).floor().unique_fmpz() or 0), 1000) for root in found]
    yield from (Integer(root.floor() + step) for root in roots for step in (-1, 0, 1))
    yield from ((low + high) / 2 for low, high in pairwise(sorted(roots)))
