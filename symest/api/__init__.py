"""The public names: those imported here, each family, and each quantity with the function that computes it."""

from types import ModuleType as _Module

from symest.algebra.expr.conditions import Indicator, OnGrid, Whole
from symest.algebra.matrices.nodes import (
    FullColumnRank,
    Idempotent,
    Invertible,
    Orthogonal,
    PositiveDefinite,
    PositiveSemidefinite,
    Symmetric,
)
from symest.api.arguments import given_that
from symest.api.functions import check, derive, prove, value
from symest.api.functions import computing as _computing
from symest.api.python_code import guard_lambdify as _guard_lambdify
from symest.api.twins import twin as _twin
from symest.course.gradebook import mark_class
from symest.course.marking import mark
from symest.course.sheets import sheet
from symest.errors import DoesNotExist, InputError, InvalidQuestion, NotUnique, SymestError, TooLarge, Undecided
from symest.inference.linear.data import least_squares
from symest.model import families as _families
from symest.model.context import Identical, Independent
from symest.model.populations import Population
from symest.model.priors import Dirichlet, Flat, Jeffreys, Proportional
from symest.model.qualities import HasQuality
from symest.model.quantities import QUANTITIES as _QUANTITIES
from symest.model.sequences import Constants, Random, Sample
from symest.model.vectors import ConstantMatrix, RandomMatrix, RandomVector, as_matrix, named, shaped
from symest.problems.batch import solve
from symest.results.records import Derivation, Verdict
from symest.results.table import Table

_guard_lambdify()
globals().update({name: getattr(_families, name) for name in _families.FAMILIES if hasattr(_families, name)})
for _kind in _QUANTITIES.values():
    globals().update({_kind.__name__: _twin(_kind), _kind.function: _computing(_kind)})

__all__ = sorted(name for name, each in globals().items() if name[0] != "_" and not isinstance(each, _Module))
