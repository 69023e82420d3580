"""What the steps say of the cases of a value that they have not worked."""

from sympy import Basic, Piecewise, S

from symest.model.quantities import Probability
from symest.results.records import Question


def other_cases(question: Question, value: Basic) -> str:
    """Why a value whose main case has been worked is right in the others."""
    formulas = [formula for formula, _ in value.args] if isinstance(value, Piecewise) else []
    ends = {formula for formula in formulas if formula in (0, 1, S.Infinity)}
    if not formulas:
        return ""
    if len([formula for formula in formulas if formula not in ends]) > 1:
        return "the other cases go the same way"
    if S.Infinity in ends:
        return "elsewhere it diverges"
    if isinstance(question.quantity, Probability):
        return "elsewhere the event is impossible" + (" or certain" if 1 in ends else "")
    return "it is 0 elsewhere" if ends == {0} else "the other cases go the same way"
