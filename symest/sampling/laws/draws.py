"""The variables and laws behind draws, which the methods here are only asked about when they are known."""

from sympy import Basic, Expr

from symest.model.law import Law
from symest.model.variables import Variable, label_of, law_of, variables_in


def variable_of(draw: Expr) -> Variable:
    variable = label_of(draw)
    assert isinstance(variable, Variable)
    return variable


def known_law(draw: Expr) -> Law:
    law = law_of(draw)
    assert law is not None
    return law


def laws_in(expr: Basic) -> list[Law]:
    return [variable.law for variable in variables_in(expr) if variable.law is not None]


def has_independent_draws(expr: Basic) -> bool:
    return all(v.replace_draws for v in variables_in(expr)) and not any(law.joint for law in laws_in(expr))
