"""A density or a chance in cases: the ranges on which it has one formula, and the closing words."""

from sympy import Abs, And, Expr, Ge, Gt, Le, Lt, Not, Or, Piecewise, S, Symbol
from sympy.logic.boolalg import Boolean

from symest.algebra.present.cases import Rows, with_disjoint_conditions
from symest.algebra.signs.domain import Domain
from symest.model.families.formulas import LawByFormula
from symest.model.law import Law
from symest.results.steps import Equation, Remark, say
from symest.sampling.worked_cases import OtherCases

MAX_CASES = 4


def ranges_of_a_density(value: Expr | Law, t: Symbol) -> Rows | None:
    """Each formula other than 0 of a density in t or of a law, with its whole condition; None if that is unclear."""
    density, support = (value.density(t), value.contains(t)) if isinstance(value, Law) else (value, S.true)
    if len(corners := density.atoms(Abs)) == 1 and support is S.true and not isinstance(density, Piecewise):
        (corner,) = corners
        gap = corner.args[0]
        return [(density.xreplace({corner: side * gap}), where) for side, where in ((1, gap >= 0), (-1, gap < 0))]
    rows = density.args if isinstance(density, Piecewise) else [(density, S.true)]
    if any(formula == 0 for formula, _ in rows[:-1]):
        return None
    kept = [(formula, where & support) for formula, where in rows if formula != 0]
    if len(kept) == 2 and kept[1][1] is S.true:
        kept[1] = kept[1][0], ~kept[0][1]
    found = with_disjoint_conditions(kept)
    return None if found[1:] and any(where is S.true for _, where in found) else found


def interior_of(where: Boolean, domain: Domain) -> Domain:
    """The domain with the inequalities of a condition made strict. A density may be changed at single points."""
    return domain.given(where.replace(Ge, Gt).replace(Le, Lt))


def closing_of_a_density(value: Expr | Law, ranges: Rows) -> list[Remark]:
    """The name of the law, or else that the density is 0 outside the ranges, unless they are the whole line."""
    if isinstance(value, Law) and not isinstance(value, LawByFormula):
        return [Remark(say("That is the density of {}.", value))]
    is_everywhere = ranges[0][1] in (S.true, ~ranges[-1][1]) or (
        isinstance(value, Law) and all(e.is_infinite for e in value.support())
    )
    return [] if is_everywhere else [Remark("Otherwise the density is 0.")]


def cases_of_a_chance(value: Expr) -> Rows:
    """Each of the few formulas other than 0 and 1 of a chance, with its whole condition; none if that is unclear."""
    if not isinstance(value, Piecewise):
        return [(value, S.true)]
    *rows, last = map(tuple, value.args)
    if last[0] not in (0, 1):
        rows.append((last[0], And(*(~where for _, where in rows))))
    found = [row for row in with_disjoint_conditions(rows) if row[0] not in (0, 1)]
    return found if len(found) <= MAX_CASES and not any(where.has(Not, Or) for _, where in found) else []


def closing_of_a_chance(written: Expr, value: Expr) -> list[Equation]:
    """The line that collects the cases of a chance, once all those other than 0 and 1 have been worked."""
    formulas = [formula for formula, _ in value.args] if isinstance(value, Piecewise) else []
    kinds = [kind for end, kind in ((0, "impossible"), (1, "certain")) if end in formulas]
    reason = OtherCases((f"otherwise the event is {' or '.join(kinds)}",)) if kinds else "collecting the cases"
    return [Equation(written, value, reason)] if formulas else []
