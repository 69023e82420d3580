"""The line of working for a ratio of two quantities, such as a relative efficiency."""

from sympy import Basic, Expr

from symest.algebra.normal_form.ring import is_finite_scalar
from symest.algebra.present.tidy import length
from symest.model.quantities import SamplingQuantity
from symest.results.records import Result
from symest.results.steps import Text
from symest.results.unevaluated import Over

MAX_LENGTH = 60


def as_a_quotient(expr: Basic, parts: list[Result], replaced: Basic) -> list[tuple[Expr, Text]]:
    """The values of the two `parts` one over the other, if that is what `replaced` the formula; else no line."""
    if not expr.is_Mul or len(parts) != 2 or not all(isinstance(s, SamplingQuantity) for s in expr.as_numer_denom()):
        return []
    values = [part.value for part in parts]
    if not all(isinstance(value, Expr) and not value.is_Piecewise and is_finite_scalar(value) for value in values):
        return []
    found = (Over(top, bottom) for top, bottom in (values, values[::-1]) if bottom != 0 and top / bottom == replaced)
    line = next(found, None)
    return [(line, "substituting")] if line is not None and length(line) <= MAX_LENGTH else []
