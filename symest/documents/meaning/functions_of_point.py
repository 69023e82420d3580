"""The names in a sum or an integral that move with its variable, although they are written without it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sympy import Expr

from symest.documents.context import letters
from symest.documents.trees import called, is_term, key_of, names_in
from symest.notation import Builder, Name, Node, name_of

if TYPE_CHECKING:
    from symest.documents.meaning.scope import DocumentScope


def functions_of_point(body: Node, variable: str, point: Expr, scope: DocumentScope, build: Builder) -> dict[str, Expr]:
    """An unknown function of the `point` for each entry of the variable, and for each statistic of a sample.

    A variable may be a vector or a sample if it stands only as an argument, as x does in x_j f(x).
    """
    calls = [call for node in body.walk() if (call := called(node))]
    arguments = [part for call in calls for part in (*call.arguments, *call.given)]
    if not 0 < _count(body, variable) == sum(part.is_name(variable) for part in arguments):
        return {}
    held = {*(call.name for call in calls), *filter(None, map(name_of, arguments))}
    values = {}
    for name in names_in(body):
        if name not in held and not scope.symbols.meaning(name) and _moves_with(name, variable):
            places = build.indices(name.subscript) if is_term(name) and name.subscript else ()
            values[name.spelling] = scope.unknown_function(f"{key_of(name)} at", [*places, point])
    return values


def _moves_with(name: Name, variable: str) -> bool:
    if name.letter == variable:
        return not name.spelling.endswith("_0")
    is_statistic = "hat" in name.accents or (name.spelling in letters.STATISTICS and name.letter.isupper())
    return is_statistic and variable in (*letters.DATA, "s")


def _count(tree: Node, variable: str) -> int:
    """How often the letter stands by itself, with no accent or subscript."""
    return tree.is_name(variable) if name_of(tree) else sum(_count(child, variable) for child in tree.children)
