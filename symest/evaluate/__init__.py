"""The one dispatcher: it replaces each quantity in an expression by its result, innermost first."""

from symest.evaluate.bare import value_of
from symest.evaluate.checked import checked_verdict, evaluate_checked
from symest.evaluate.citing import citing
from symest.evaluate.dispatcher import evaluate
from symest.evaluate.particular import Evaluation, evaluate_at

__all__ = ["Evaluation", "checked_verdict", "citing", "evaluate", "evaluate_at", "evaluate_checked", "value_of"]
