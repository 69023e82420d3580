"""Which kind of number a value is."""

from typing import Any, Literal

from sympy import Basic

from symest.algebra.expr.binders import free_names
from symest.algebra.numeric.distributions import Tabulated
from symest.algebra.numeric.enclosures import Enclosed, Tally
from symest.algebra.numeric.roots import Root


def status_of(value: Any) -> Literal["exact", "root", "numeric"]:
    """`numeric` for a number that rests on an integral, a series or a quantile, and `root` on an equation.

    >>> from sympy import S
    >>> from symest.algebra.numeric.distributions import StudentQuantile
    >>> status_of(StudentQuantile(S(9) / 10, 5)), status_of(StudentQuantile(S(9) / 10, n))
    ('numeric', 'exact')
    """
    if not isinstance(value, Basic):
        return "exact"
    if value.has(Root):
        return "root"
    integrals = any(not isinstance(number, Tally) for number in value.atoms(Enclosed))
    return "numeric" if integrals or (value.has(Tabulated) and not free_names(value)) else "exact"
