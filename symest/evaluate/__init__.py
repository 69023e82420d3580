"""The one dispatcher: it replaces each quantity in an expression by its result, innermost first."""

from symest.evaluate.bare import value_of
from symest.evaluate.citing import citing
from symest.evaluate.dispatcher import evaluate
from symest.evaluate.particular import Evaluation, evaluate_at

__all__ = ["Evaluation", "citing", "evaluate", "evaluate_at", "value_of"]
