"""A formula in constants that an assumed equation ties together."""

from contextlib import suppress
from dataclasses import replace

from sympy import Basic, Eq, Expr

from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.normal_form.normal import solved_for
from symest.algebra.normal_form.ring import Ring
from symest.errors import SymestError
from symest.model.context import Context
from symest.model.quantities import Expectation, is_random
from symest.results.records import Result
from symest.results.steps import Equation, say


def with_ties_used(result: Result, expr: Basic, context: Context) -> Result:
    """A mean as the number that it is, if an equation between its constants makes it one."""
    value = result.value
    if not isinstance(expr, Expectation) or not isinstance(value, Expr) or value.is_number:
        return result
    for tie in (fact.statement for fact in context.facts if isinstance(fact.statement, Eq) and fact.is_restriction):
        names = free_names(tie)
        if len(names) < 2 or is_random(tie) or not names <= free_names(value):
            continue
        with suppress(SymestError):
            ring = Ring(context.domain(expr))
            if (solved := solved_for(ring, tie, names)) and (
                number := ring.normal(substitute(value, solved))
            ).is_Number:
                line = Equation(expr, number, say("since {}", tie))
                return replace(result, value=number, explain=lambda line=line: (*result.explain(), line))  # type: ignore[misc]
    return result
