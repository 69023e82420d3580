"""Deciding a claim: a proof by the normal form, or an exact counterexample from the second opinion."""

from symest.proof.confirmation import confirm
from symest.proof.differences import contradiction, is_satisfiable, what_differs
from symest.proof.rows import counterexample_to, follows, repairs, survives
from symest.proof.verdicts import decide, holds_typically, proves, with_hypotheses

__all__ = [
    "confirm",
    "contradiction",
    "counterexample_to",
    "decide",
    "follows",
    "holds_typically",
    "is_satisfiable",
    "proves",
    "repairs",
    "survives",
    "what_differs",
    "with_hypotheses",
]
