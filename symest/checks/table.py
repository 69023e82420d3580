"""How each type of quantity is checked. A new type needs one entry, in the table of one of these modules.

A *definition* computes the quantity's value at a point, so it serves wherever the quantity stands in a formula. A
*property* tests a value that is given, as a maximiser is tested against its rivals. A quantity with only a property
is replaced, where it stands inside another, by the engine's formula for it, once that formula has passed.
"""

from functools import cache
from importlib import import_module
from typing import Any

# The modules of `checks` that have each kind of table, the commonest first. They are imported only as far as needed.
_TABLES = {
    "DEFINITIONS": ("moments", "likelihood", "least_squares"),
    "PROPERTIES": (
        "distributions",
        "decisions",
        "estimators",
        "conditional",
        "intervals",
        "limits",
        "optima",
        "quantiles",
        "sufficiency",
        "testing",
        "anova",
    ),
}


def definition_of(kind: type) -> Any:
    """The function that computes a quantity of this type at a point, or None."""
    return _entry("DEFINITIONS", kind)


def property_of(kind: type) -> Any:
    """The function that tests a value of a quantity of this type, or None."""
    return _entry("PROPERTIES", kind)


def import_checks() -> None:
    """Import the modules of all the tables."""
    for table in _TABLES:
        _entry(table, object)


@cache
def _entry(table: str, kind: type) -> Any:
    tables = (getattr(import_module(f"symest.checks.{module}"), table) for module in _TABLES[table])
    return next((entries[kind] for entries in tables if kind in entries), None)
