"""The variable and the law behind a draw, for callers that know it has them."""

from sympy import Expr

from symest.errors import Undecided
from symest.model.law import Law
from symest.model.variables import Variable, label_of, law_of


def variable_of(draw: Expr) -> Variable:
    variable = label_of(draw)
    assert isinstance(variable, Variable)
    return variable


def stated_law(draw: Expr) -> Law:
    """Of a draw, or of a whole sample by its label."""
    law = draw.law if isinstance(draw, Variable) else law_of(draw)
    if law is None:
        raise Undecided(f"the distribution of {variable_of(draw).name} is not stated")
    return law
