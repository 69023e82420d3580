"""The counterexample that a worked solution shows: one with small whole numbers, and nothing that is not needed."""

from contextlib import suppress
from dataclasses import replace

from sympy import Basic, Rational, Tuple, preorder_traversal

from symest.algebra.expr.binders import free_names
from symest.errors import SymestError
from symest.model.families import Moments
from symest.model.law import Law
from symest.model.quantities import has_quantity, is_random
from symest.model.variables import Variable, variables_in
from symest.model.vectors import VectorMoments
from symest.proof.counterexamples import ClaimOnInstances
from symest.proof.sides import work
from symest.reference import Schedule
from symest.reference.constants import SIGNED, SMALL
from symest.results.records import Counterexample

PLAIN = Schedule(16, 3_000, (2, 2, 2, 3), (SMALL, SMALL, SIGNED))
# A counterexample with no more fractions than this is plain enough.
MAX_FRACTIONS = 2


def plainest(found: Counterexample, trial: ClaimOnInstances) -> Counterexample:
    """That counterexample or one with fewer fractions, marked with the laws that its sides do not depend on."""
    with suppress(SymestError):
        found = _with_incidental_laws(found, trial)
        if _fractions(found) > MAX_FRACTIONS:
            others = (_with_incidental_laws(other, trial) for other in trial.failures(PLAIN))
            return min((found, *others), key=_fractions)
    return found


def _fractions(example: Counterexample) -> int:
    """How many of the numbers that a reader must work with are fractions, leaving out probabilities."""
    shown = (value for name, value in example.values.items() if name not in example.incidental)
    parts = (Tuple(*(x for x, _ in value.outcomes() or ())) if isinstance(value, Law) else value for value in shown)
    return sum(isinstance(node, Rational) and node.q > 1 for part in parts for node in _numbers(part))


def _numbers(value: Basic) -> list[Basic]:
    return list(value) if value.is_Matrix else list(preorder_traversal(value))


def _with_incidental_laws(example: Counterexample, trial: ClaimOnInstances) -> Counterexample:
    """The example with its laws marked, if the two sides are formulas in the moments that the problem states."""
    sides = Tuple(trial.claim.left, trial.claim.right)
    laws = frozenset(name for name, value in example.values.items() if isinstance(value, Law))
    stated: list[Variable] = [v for v in variables_in(sides) if isinstance(v.law, Moments | VectorMoments)]
    if not laws or len(stated) < len(variables_in(sides)):
        return example
    worked = [work(side, trial.facts) for side in sides]
    values = Tuple(*(side.value for side in worked), *(c for side in worked for c in side.conditions))
    named = {name.name for name in free_names(Tuple(*example.values))}
    is_settled = not has_quantity(values) and not is_random(values) and {n.name for n in free_names(values)} <= named
    return replace(example, incidental=laws) if is_settled else example
