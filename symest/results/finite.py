"""A result that is infinite in some cases, confined to where it is finite."""

from dataclasses import replace

from sympy import Eq, Expr, Not, Piecewise, piecewise_fold

from symest.algebra.expr.binders import nodes_of
from symest.algebra.expr.extended import INFINITIES
from symest.results.records import Result


def has_an_infinite_case(value: object) -> bool:
    """Whether it is a formula with a case that is infinite. Algebra would take that for a number, and cancel it."""
    splits = nodes_of(value, Piecewise) if isinstance(value, Expr) else ()
    return any(piece in INFINITIES for split in splits for piece, _ in split.args)


def where_finite(result: Result) -> Result:
    """The main finite case of the result, with the conditions for that case. Any other result as it is."""
    if not has_an_infinite_case(result.value) or not isinstance(folded := piecewise_fold(result.value), Piecewise):
        return result
    cases = folded.args
    finite = (k for k, (value, where) in enumerate(cases) if not value.has(*INFINITIES) and not isinstance(where, Eq))
    if (main := next(finite, None)) is None:
        return result
    conditions = (*result.conditions, *(Not(where) for _, where in cases[:main]), cases[main][1])
    return replace(result, value=cases[main][0], conditions=conditions)
