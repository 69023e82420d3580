"""The constant with the least mean absolute error. That risk is convex, so a strict local minimum is the only one."""

from sympy import Abs, Add, And, Expr, Not, Piecewise, S, Symbol

from symest.algebra.calculus import differentiate
from symest.algebra.calculus.branching import Case
from symest.algebra.calculus.splitting import by_cases
from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.conditions import clauses_of
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.present.tidy import tidy
from symest.algebra.univariate.equations import solutions
from symest.errors import NotUnique, Undecided
from symest.model.quantities import Expectation, has_quantity
from symest.model.variables import unfold
from symest.results.records import Question, Result
from symest.results.steps import Remark, say

MAX_CORNERS = 200


def least_absolute_error(question: Question) -> Result | None:
    written, (risk, unknown) = unfold(question.written.args[0]), question.quantity.args
    if not isinstance(written, Expectation) or not isinstance(written.statistic, Abs) or written.given is not None:
        return None
    error = written.statistic.args[0]
    free = isinstance(unknown, Symbol) and not any(unknown in free_names(c) for c in question.domain.conditions)
    if not free or has_quantity(error) or unknown in free_names(differentiate(error, unknown)):
        return None
    if isinstance(risk, Piecewise):
        total = by_cases(lambda case: _level_point(risk, unknown, case), question.domain)
        value, conditions, how = total.value, total.conditions, "Its derivative is 0 and rising"
    elif (corner := _lowest_corner(risk, unknown)) is not None:
        value, conditions, how = corner, (), "It is linear between its corners, and the lowest corner is"
    else:
        return None
    why = say("The risk is convex in {}. {} at {}, so that is the minimum.", unknown, how, value)
    return Result(value, conditions, lambda: [Remark(why)])


def _level_point(risk: Piecewise, unknown: Symbol, case: Case) -> Expr:
    """A point inside one formula's range where the slope passes through 0."""
    for k, (formula, condition) in enumerate(risk.args):
        ranges = clauses_of(And(condition, *(Not(earlier) for _, earlier in risk.args[:k])).to_nnf())
        if formula.has(*INFINITIES) or not all(c is S.true or c.is_Relational for c in ranges):
            continue
        within = case.given(*(getattr(c, "strict", c) for c in ranges))
        slope = case.normal(differentiate(within.domain.refine(formula), unknown))
        for root in solutions(slope, unknown, case) if unknown in free_names(slope) else ():
            inside = all(case.holds(substitute(getattr(c, "strict", c), {unknown: root})) for c in ranges)
            if inside and case.positive(case.normal(substitute(differentiate(slope, unknown), {unknown: root}))):
                return tidy(root, case.domain)
    raise Undecided(f"no value of {unknown} could be shown to give the least value")


def _lowest_corner(risk: Expr, unknown: Symbol) -> Expr | None:
    """Of a sum of absolute values of linear functions with rational coefficients."""
    parts = [term.as_coeff_Mul()[1] for term in Add.make_args(risk.expand(deep=False)) if not term.is_Rational]
    if not parts or len(parts) > MAX_CORNERS or not all(isinstance(part, Abs) for part in parts):
        return None
    lines = [part.args[0] for part in parts]
    corners = {-substitute(line, {unknown: S.Zero}) / differentiate(line, unknown) for line in lines}
    heights = {corner: substitute(risk, {unknown: corner}) for corner in corners}
    if not all(number.is_Rational for pair in heights.items() for number in pair):
        return None
    lowest = sorted(corner for corner, height in heights.items() if height == min(heights.values()))
    if len(lowest) > 1:
        raise NotUnique(f"every {unknown} from {lowest[0]} to {lowest[-1]} gives the least value")
    return lowest[0]
