"""A value on its own, with no record beside it to hold its conditions."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from sympy import And, Basic, Expr, Gt, Ne, Piecewise, Symbol, Tuple
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.conditions import Finite
from symest.algebra.matrices.nodes import MatrixPredicate, is_matrix
from symest.algebra.signs.domain import Domain
from symest.errors import SymestError, Undecided
from symest.evaluate.checked import BROKE_DOWN, evaluate_checked, final_result
from symest.model.context import Context
from symest.model.definedness import defined_where, draws_exist
from symest.model.law import Law
from symest.model.quantities import Conditionable, Correlation, Estimation, Probability, is_event
from symest.model.variables import unfold


def value_of(
    expr: Basic, context: Context | None = None, values: Mapping[Symbol, Expr] | None = None, check: bool = True
) -> Any:
    """The value of `expr`, once it has passed its check.

    Conditions that say more than "where it is defined" stay in the value, as a Piecewise with no other case.
    """
    context = context or Context()
    result = evaluate_checked(expr, context, values or {}, check=check).final
    if BROKE_DOWN in result.notes:
        warnings.warn(BROKE_DOWN, RuntimeWarning, stacklevel=2)
    value = unfold(result.value) if isinstance(result.value, Basic) else result.value
    if not result.conditions:
        return value
    parts = (unfold(expr), value) if isinstance(value, Basic) else (unfold(expr),)
    defined = context.domain(expr).given(
        *(condition for part in parts for condition in (*defined_where(part), *draws_exist(part)))
    )
    defined = defined.given(*_given_is_possible(parts[0], context, values or {}))
    if isinstance(value, Law):
        # A law needs no word that its scale is not 0, but it does of which sign the scale has.
        proper = defined.given(*value.conditions())
        defined = defined.given(*(c for c in result.conditions if _is_nonzero(c, defined) and proper.holds(c)))
    divides = not isinstance(value, Expr | Law) or parts[0].has(Estimation, Correlation)
    real = [unfold(condition) for condition in result.conditions if not _is_evident(condition, defined, divides)]
    return _only_where(value, And(*real)) if real else value


def _given_is_possible(expr: Basic, context: Context, values: Mapping[Symbol, Expr]) -> Iterator[Boolean]:
    """The conditions that each event after a bar has a positive probability, where it is not always 0."""
    for event in (quantity.given for quantity in expr.atoms(Conditionable) if is_event(quantity.given)):
        with suppress(SymestError):
            chance = final_result(Probability(event), Context(context.facts), values).value
            if not chance.is_number:
                yield from (chance > 0, Ne(chance, 0))


def _is_evident(condition: Boolean, defined: Domain, divides: bool) -> bool:
    """Whether the question has no meaning without it. `divides` says that it has a denominator that is not written."""
    if isinstance(condition, Finite | MatrixPredicate) or defined.holds(condition):
        return True
    return divides and _is_nonzero(condition, defined)


def _is_nonzero(condition: Boolean, defined: Domain) -> bool:
    """Whether it says only that something is not 0."""
    return isinstance(condition, Ne) or (isinstance(condition, Gt) and bool(defined.holds(condition.weak)))


def _only_where(value: Any, condition: Boolean) -> Any:
    if isinstance(value, Tuple):
        return Tuple(*(_only_where(part, condition) for part in value))
    if not isinstance(value, Expr) or is_matrix(value):
        raise Undecided(f"the result holds only where {condition}; pass that as assume=, or use derive()")
    return Piecewise((value, condition))
