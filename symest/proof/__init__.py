"""Deciding a claim: a proof by the normal form, or an exact counterexample from the second opinion."""

from symest.proof.confirmation import confirm
from symest.proof.differences import contradiction, what_differs
from symest.proof.rows import follows, survives
from symest.proof.verdicts import decide, proves

__all__ = ["confirm", "contradiction", "decide", "follows", "proves", "survives", "what_differs"]
