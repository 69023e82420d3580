"""What the steps say of the cases of a value that they have not worked."""

from sympy import Basic, Ge, Gt, Le, Lt, Piecewise, Product, S

from symest.model.quantities import CDF, PDF, Probability
from symest.model.quantities.generating import MGF
from symest.results.records import Question
from symest.results.steps import Text, Words, say


class OtherCases(Words):
    """The reason of a last line that only collects the cases. Before an answer that has them, it stands alone."""


def _elsewhere(value: Piecewise) -> Text:
    """Where a probability is 0 or 1: "for t ≤ 0" if that is one inequality, and else "otherwise"."""
    (formula, where), *others = value.args
    if others[1:] or not isinstance(where, Gt | Ge | Lt | Le):
        return "otherwise"
    return say("for {}", where if formula in (0, 1) else where.negated)


def other_cases(question: Question, value: Basic) -> Text:
    """Why a value whose main case has been worked is right in the others."""
    if not isinstance(value, Piecewise):
        return ""
    formulas = [formula for formula, _ in value.args]
    ends = {formula for formula in formulas if formula in (0, 1, S.Infinity)}
    ends -= {S.One} if isinstance(question.quantity, PDF) else set()
    words = "the other cases go the same way"
    if len([formula for formula in formulas if formula not in ends]) <= 1:
        if S.Infinity in ends:
            words = "otherwise it diverges"
        elif isinstance(question.quantity, Probability | CDF):
            kinds = [kind for end, kind in ((0, "impossible"), (1, "certain")) if end in ends]
            return OtherCases(say("{} the event is {}", _elsewhere(value), " or ".join(kinds)).parts)
        elif ends == {1} and question.quantity.has(Product):
            words = "otherwise the product is empty, and is 1"
        elif ends == {1} and isinstance(question.quantity, MGF):
            words = "at 0 it is the mean of the constant 1"
        elif ends == {0}:
            words = "otherwise it is 0"
    return OtherCases((words,))
