"""The one dispatcher: it replaces each quantity in an expression by its result, innermost first.

`checked` and `bare` are imported by name, since they load the independent checks, which a document does not need.
"""

from symest.evaluate.citing import citing
from symest.evaluate.dispatcher import evaluate
from symest.evaluate.particular import Evaluation, evaluate_at

__all__ = ["Evaluation", "citing", "evaluate", "evaluate_at", "value_of"]
