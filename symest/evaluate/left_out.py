"""The values of the unknown of a Solve, an Argmin or a Sup at which the formula for its subject does not hold.

(e^t - 1)/t is the generating function of a uniform law except at t = 0, which is the one solution of MGF = 1.
"""

from collections.abc import Callable, Iterable, Iterator

from sympy import Basic, Eq, Expr, Ne, S, Symbol, Tuple

from symest.algebra.calculus.branching import Case, Fork
from symest.algebra.expr.binders import free_names, mentions
from symest.algebra.normal_form.forms import Undefined
from symest.algebra.normal_form.normal import is_zero
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.equations import solutions
from symest.errors import DoesNotExist, InvalidQuestion, NotUnique, Undecided
from symest.model.quantities import OverSymbol
from symest.model.specialise import specialise
from symest.results.records import Result
from symest.results.steps import Remark, say

# The value of an expression, worked out afresh with these values in place.
Afresh = Callable[[Basic, dict[Symbol, Expr]], Result]


def missed_solutions(
    written: OverSymbol, formula: OverSymbol, inner: Iterable[Result], domain: Domain, afresh: Afresh
) -> list[Expr]:
    """The left-out values that solve the equation. Raises Undecided if one may matter in any other way."""
    name, missed = written.variable, []
    if not isinstance(name, Symbol):
        return []
    for point in dict.fromkeys(_left_out(name, inner, domain)):
        try:
            direct = afresh(_as_a_formula(written.subject), {name: point})
        except (InvalidQuestion, DoesNotExist, ZeroDivisionError):
            continue
        value, *conditions = _at(Tuple(direct.value, *direct.conditions), name, point)
        if value is S.NaN or S.false in conditions:
            continue
        (by_formula,) = _at(Tuple(_as_a_formula(formula.subject)), name, point)
        if by_formula is not S.NaN and is_zero(by_formula - value, domain):
            continue
        if isinstance(written.subject, Eq) and by_formula is S.NaN and is_zero(value, domain):
            missed.append(point)
        elif not (isinstance(written.subject, Eq) and by_formula != 0 and domain.is_nonzero(value)):
            raise Undecided(f"its formula does not hold at {name} = {point}")
    return missed


def with_missed_solutions(others: Callable[[], Result], missed: list[Expr], name: Symbol) -> Result:
    """The one solution among the `missed` ones and those of the formula, which `others` finds."""
    try:
        found = others()
    except DoesNotExist:
        if len(missed) > 1:
            raise NotUnique(f"the solutions are {', '.join(map(str, missed))}") from None
        text = "That formula gives no solution, but it leaves out {} = {}, where the equation holds."
        return Result(missed[0], explain=lambda: [Remark(say(text, name, missed[0]))])
    raise Undecided(f"it holds at {name} = {missed[0]}, and perhaps also at {found.value}")


def _left_out(name: Symbol, inner: Iterable[Result], domain: Domain) -> Iterator[Expr]:
    """The allowed values of the name that a condition of an inner result excludes."""
    limits = [c for c in domain.conditions if free_names(c) == {name}]
    for condition in dict.fromkeys(c for part in inner for c in part.conditions):
        if not isinstance(condition, Ne) or not mentions(condition, [name]) or domain.holds(condition):
            continue
        try:
            points = solutions(condition.lhs - condition.rhs, name, Case(domain))
        except (Fork, NotUnique, Undecided):
            raise Undecided(f"its formula holds only where {condition}") from None
        yield from (p for p in points if all(domain.holds(c.xreplace({name: p})) is not False for c in limits))


def _as_a_formula(subject: Basic) -> Basic:
    return subject.lhs - subject.rhs if isinstance(subject, Eq) else subject


def _at(parts: Tuple, name: Symbol, point: Expr) -> list[Basic]:
    """Each part at the point, or NaN where it has no value there."""
    try:
        found = specialise(parts, {name: point})
    except (InvalidQuestion, Undefined, TypeError, ZeroDivisionError):
        return [S.NaN] * len(parts)
    return [S.NaN if part.has(S.NaN, S.ComplexInfinity) else part for part in found]
