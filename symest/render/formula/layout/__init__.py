"""From a formula to boxes. Each module registers the layout of its own kinds of node."""

from functools import lru_cache
from typing import Any

from sympy import Basic

from symest.algebra.expr.binders import readable_indices
from symest.errors import FAULTS
from symest.render.formula.boxes import Box, Prose, Word, call
from symest.render.formula.conventions import Conventions, current
from symest.render.formula.layout import (
    arithmetic,  # noqa: F401
    conditions,  # noqa: F401
    estimators,  # noqa: F401
    functions,  # noqa: F401
    laws,  # noqa: F401
    matrices,  # noqa: F401
    qualities,  # noqa: F401
    quantities,  # noqa: F401
    sums,  # noqa: F401
    tables,  # noqa: F401
    testing,  # noqa: F401
    typed,  # noqa: F401
)
from symest.render.formula.layout.core import box_of
from symest.render.formula.layout.respelling import as_worked, respelled


def lay_out(formula: Any) -> Box:
    """An expression, a condition, a law, a Fact or a Table, as a textbook would set it."""
    return _expression(formula, current()) if isinstance(formula, Basic) else box_of(formula)


@lru_cache(maxsize=1 << 12, typed=True)
def _expression(formula: Basic, conventions: Conventions) -> Box:
    try:
        shown = as_worked(formula) if conventions.is_worked else formula
        return box_of(readable_indices(respelled(shown, conventions.whole)))
    except RecursionError:
        return Prose("[nested too deeply to print]")
    except FAULTS:
        # Written as a call, it is ugly but whole, and the rest of the document is saved.
        name = type(formula).__name__
        return call(name, *map(lay_out, formula.args)) if formula.args else Word(name)
