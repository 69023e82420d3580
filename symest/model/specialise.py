"""Putting values into an expression, and into the laws, sizes and definitions that its names carry."""

from collections.abc import Mapping
from types import MappingProxyType

from sympy import Basic, Expr, Indexed, IndexedBase, Symbol

from symest.algebra.expr.binders import rebuild, substitute
from symest.algebra.expr.values import Label, Listed, Values
from symest.model.variables import POSITION, Definition, Sealed, Variable, variables_in

NO_DATA: Mapping[str, Values] = MappingProxyType({})


def specialise(expr: Basic, values: Mapping[Symbol, Expr], data: Mapping[str, Values] = NO_DATA) -> Basic:
    """`values` replace constants. `data` replace sequences and single variables by name, with Listed labels.

    The samples that an estimator is formed from stay samples.
    """
    if not values and not data:
        return expr
    return substitute(_relabelled(expr, values, data), values)


def _relabelled(expr: Basic, values: Mapping[Symbol, Expr], data: Mapping[str, Values]) -> Basic:
    if isinstance(expr, Indexed) and expr.base.name in data:
        base = IndexedBase(Listed(expr.base.name, data[expr.base.name]))
        return base[tuple(_relabelled(position, values, data) for position in expr.indices)]
    if isinstance(expr, Variable | Definition) and expr.size is None and expr.name in data:
        return data[expr.name][0]
    if isinstance(expr, Sealed):
        random = {label.name for label in (*expr, *variables_in(expr))}
        constants = {name: column for name, column in data.items() if name not in random}
        return Sealed(*(_relabelled(label, values, constants) for label in expr))
    if isinstance(expr, Label) and not isinstance(expr, Listed):
        values = {name: value for name, value in values.items() if name != POSITION}
        return expr.holding(expr.name, *(specialise(part, values, data) for part in expr.content))
    return rebuild(expr, [_relabelled(arg, values, data) for arg in expr.args])
