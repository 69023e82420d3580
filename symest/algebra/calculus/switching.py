"""The single points at which a formula may differ from its neighbours."""

from sympy import Expr, sign
from sympy.core.relational import Relational

from symest.algebra.calculus.branching import Case
from symest.algebra.calculus.regions import plain_pieces
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.sign_chart import sign_chart
from symest.algebra.univariate.span import Span


def switching_points(expr: Expr, span: Span) -> list[Expr]:
    """The points at which a formula in one name may have a case of its own, which no interval shows.

    >>> from sympy import S
    >>> from symest.algebra.expr.conditions import Indicator
    >>> switching_points(Indicator(p >= 2) + Indicator(p <= 2), Span(p, S.Zero, S(3)))
    [2]
    """
    sides = {*(c.lhs - c.rhs for c in expr.atoms(Relational)), *(node.args[0] for node in expr.atoms(sign))}
    varying = sorted(filter(span.varies, sides), key=str)
    rows = (row for side in varying for row in plain_pieces(side, span, Case(Domain())))
    charts = (stretch for part, side in rows for stretch in sign_chart(side, part))
    return list(dict.fromkeys(low for low, high, found in charts if found == 0 and low == high))
