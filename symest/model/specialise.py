"""Putting values into an expression, and into the laws, sizes and definitions that its names carry."""

from collections.abc import Mapping
from types import MappingProxyType

from sympy import Abs, Basic, Expr, Indexed, IndexedBase, Symbol

from symest.algebra.expr.binders import has_binders, rebuild, substitute
from symest.algebra.expr.values import Label, Listed, Values
from symest.model.variables import POSITIONS, Definition, Sealed, Variable, variables_in

NO_DATA: Mapping[str, Values] = MappingProxyType({})


def specialise(expr: Basic, values: Mapping[Symbol, Expr], data: Mapping[str, Values] = NO_DATA) -> Basic:
    """`expr` with `values` in place of constants, and `data` in place of sequences and single variables, by name.

    A sequence gets a Listed label. The samples that an estimator is formed from stay samples.

    >>> specialise(se.Sample("X", se.Poisson(mu)), {mu: se.value(2)}).law
    Poisson(2)
    """
    if not values and not data:
        return expr
    return substitute(_relabelled(expr, values, data), values)


def _relabelled(expr: Basic, values: Mapping[Symbol, Expr], data: Mapping[str, Values]) -> Basic:
    if isinstance(expr, Label) and expr in values:
        return expr
    if isinstance(expr, Indexed) and expr.base.name in data and not isinstance(expr.base.label, Listed):
        base = IndexedBase(Listed(expr.base.name, data[expr.base.name]))
        return base[tuple(_relabelled(position, values, data) for position in expr.indices)]
    if isinstance(expr, Variable | Definition) and not expr.shape and expr.name in data:
        return data[expr.name][0]
    if isinstance(expr, Sealed):
        return _still_samples(expr, values, data)
    if isinstance(expr, Label) and not isinstance(expr, Listed):
        values = {name: value for name, value in values.items() if name not in POSITIONS}
        return expr.holding(expr.name, *(specialise(part, values, data) for part in expr.content))
    args = [_relabelled(arg, values, data) for arg in expr.args]
    if isinstance(expr, Abs) and has_binders(expr):
        # New labels give SymPy nothing to take out of the bars, and it takes milliseconds to find that.
        return Abs(*args, evaluate=False)
    return rebuild(expr, args)


def _still_samples(samples: Sealed, values: Mapping[Symbol, Expr], data: Mapping[str, Values]) -> Sealed:
    """The samples with the values and the known constants put in, but not their own data."""
    random = {label.name for label in (*samples, *variables_in(samples))}
    constants = {name: column for name, column in data.items() if name not in random}
    return Sealed(*(_relabelled(label, values, constants) for label in samples))
