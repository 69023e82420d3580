"""An assumed value of a sum of constants, such as Σwᵢ = 1, is used in the answer."""

from dataclasses import replace
from functools import partial

from sympy import Basic, Eq, Expr, S, Sum

from symest.algebra.expr.binders import substitute
from symest.algebra.matrices.nodes import has_matrices
from symest.algebra.normal_form.forms import Undefined
from symest.algebra.normal_form.ring import Ring, is_finite_scalar
from symest.algebra.present.tidy import length, textbook
from symest.errors import TooLarge
from symest.evaluate.dispatcher import Setting
from symest.model.quantities import is_random
from symest.results.records import Explanation, Result
from symest.results.steps import Equation, Step, say


def with_assumed_sums(result: Result, expr: Basic, setting: Setting) -> Result:
    """The result with each sum that a fact gives a value replaced by that value, where this shortens it."""
    for fact in setting.specialised().facts:
        value, statement = result.value, fact.statement
        if not (isinstance(value, Expr) and value.has(Sum) and is_finite_scalar(value)) or has_matrices(value):
            break
        if not isinstance(statement, Eq) or not statement.has(Sum) or is_random(statement) or fact.where != S.true:
            continue
        shorter = _using(statement, value, Ring(setting.specialised().domain(setting.put(expr))))
        if shorter is not None and length(shorter) < length(value):
            step, before = Equation(expr, shorter, say("since {}", statement)), result.explain
            result = replace(result, value=shorter, uses=result.uses | {fact}, explain=partial(_then, before, step))
    return result


def _then(before: Explanation, step: Step) -> tuple[Step, ...]:
    return (*before(), step)


def _using(equation: Eq, value: Expr, ring: Ring) -> Expr | None:
    """The value without the one sum that the equation is linear in; None if there is no such sum."""
    try:
        gap, form = ring.form(equation.lhs - equation.rhs).numerator, ring.form(value)
        sums = [k for k in gap.positions() if isinstance(ring.atoms[k], Sum)]
        if len(sums) != 1 or gap.degree(sums[0]) != 1:
            return None
        rest, slope = gap.coefficients(sums[0])
        if not ring.domain.is_nonzero(ring.expr(slope)):
            return None
        return textbook(ring, ring.form(substitute(ring.expr(form), {ring.atoms[sums[0]]: ring.expr(-rest / slope)})))
    except (Undefined, TooLarge):
        return None
