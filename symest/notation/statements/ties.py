"""Names that an assumed equation ties to the variable of a derivative."""

from collections.abc import Sequence

from sympy import Basic, Eq, Expr, Symbol

from symest.algebra.expr.binders import free_names, substitute
from symest.model.variables import unfold
from symest.notation.syntax.tree import Node, mistake


def moved(value: Expr, variables: frozenset[Symbol], equations: Sequence[Eq], place: Node, partial: bool) -> Expr:
    """`value` with 1 - p for q, where q = 1 - p is assumed and p is one of the variables.

    A constraint that is not solved for a name leaves the derivative unclear, unless it is written as a partial one.
    """
    sides = [(unfold(equation.lhs), unfold(equation.rhs)) for equation in equations]
    tied = _linked(variables, [free_names(left) | free_names(right) for left, right in sides]) - variables
    unused = []
    while sides:
        pair = sides.pop(0)
        given = next(((name, body) for name, body in (pair, pair[::-1]) if _gives(name, body, tied)), None)
        if given is None:
            unused.append(pair)
            continue
        value = substitute(value, dict([given]))
        sides = [(substitute(a, dict([given])), substitute(b, dict([given]))) for a, b in (*unused, *sides)]
        unused = []
    constraints = [free_names(left) | free_names(right) for left, right in unused if not partial or left.is_Indexed]
    if unclear := sorted((_linked(variables, constraints) - variables) & free_names(value), key=str):
        hint = f"define {unclear[0]} with no assume, so that it moves too"
        raise mistake(place, f"an assumed equation ties {unclear[0]} to the variable of this derivative", hint)
    return value


def _gives(name: Basic, body: Basic, tied: frozenset[Symbol]) -> bool:
    return type(name) is Symbol and name in tied and name not in free_names(body)


def _linked(names: frozenset[Symbol], groups: list[frozenset[Symbol]]) -> frozenset[Symbol]:
    while (more := names.union(*(group for group in groups if group & names))) != names:
        names = more
    return names
