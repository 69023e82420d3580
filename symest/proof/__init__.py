"""Deciding a claim: a proof by the normal form, or an exact counterexample from the second opinion."""

from symest.proof.confirmation import Recheck, confirm, recheck
from symest.proof.differences import contradiction, what_differs
from symest.proof.rows import follows, survives
from symest.proof.verdicts import decide, proves

__all__ = ["Recheck", "confirm", "contradiction", "decide", "follows", "proves", "recheck", "survives", "what_differs"]
