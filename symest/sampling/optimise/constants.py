"""Choosing a constant: the one that minimises a risk, or the one that solves an equation."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product

from sympy import And, Eq, Expr, Ne, Not, Piecewise, S, Symbol, Tuple, ceiling, floor
from sympy.logic.boolalg import Boolean

from symest.algebra.calculus import differentiate
from symest.algebra.calculus.branching import Case
from symest.algebra.calculus.splitting import by_cases
from symest.algebra.expr.binders import free_names, mentions, substitute
from symest.algebra.expr.conditions import EVERY, clauses_of
from symest.algebra.expr.extended import INFINITIES, extended
from symest.algebra.matrices.nodes import has_matrices
from symest.algebra.normal_form.elimination import echelon
from symest.algebra.normal_form.forms import Form, Undefined
from symest.algebra.normal_form.ring import Ring
from symest.algebra.present.requirements import strongest
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.equations import admissible, solutions
from symest.errors import DoesNotExist, NotUnique, Undecided
from symest.model.definedness import defined_where, draws_exist
from symest.model.quantities import Argmin, Solve, has_quantity, is_random
from symest.model.variables import unfold
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, listing, say
from symest.results.unevaluated import Terms
from symest.sampling.optimise.absolute_error import least_absolute_error


def solve(question: Question) -> Result | None:
    """The one admissible solution of an equation, by cases of the other constants."""
    if not isinstance(question.quantity, Solve) or has_matrices(question.quantity):
        return None
    question = _where_meaningful(question)
    equation, unknown = question.quantity.args
    if equation in (S.true, S.false):
        raise NotUnique(f"it holds for every {unknown}") if equation else DoesNotExist(f"it holds for no {unknown}")
    if not isinstance(unknown, Symbol) or not isinstance(equation, Eq):
        raise Undecided("Solve takes one equation and one name")

    def compute(case: Case) -> Expr:
        found = _roots(extended(equation.lhs - equation.rhs, case.domain), unknown, case)
        roots = [root for root in found if admissible(root, unknown, _limits(question.domain), case)]
        if not roots:
            explain = partial(_why_no_root, question, found, case)
            raise DoesNotExist(f"no admissible {unknown} solves the equation", explain)
        if len(roots) > 1 and not case.answers and all(case.domain.is_nonzero(root - roots[0]) for root in roots[1:]):
            raise NotUnique(f"the solutions are {', '.join(str(tidy(root, case.domain)) for root in roots)}")
        case.require(len(roots) == 1)
        return roots[0]

    total = by_cases(compute, question.domain)

    def explain() -> Iterator[Step]:
        yield Equation(equation.lhs, equation.rhs, "the equation to solve", role="supposition")
        yield Equation(unknown, total.value, "its only solution", role="supposition")

    return Result(total.value, total.conditions, explain)


def _range_of(unknown: Symbol, question: Question) -> Iterator[Step]:
    """The sentence on the values that the unknown may take, if it may not take all."""
    own = [c for c in _limits(question.domain) if free_names(c) == {unknown}]
    if needed := strongest(own, Domain()):
        stated = {fact.statement for fact in question.context.facts if fact.line is not None}
        words = "We are given that {}." if stated.issuperset(needed) else "The question has a meaning only where {}."
        yield Remark(say(words, And(*needed)))


def _why_no_root(question: Question, roots: list[Expr], case: Case) -> Iterator[Step]:
    equation, unknown = question.quantity.args
    yield from (limits := list(_range_of(unknown, question)))
    shown = listing((say("{} = {}", unknown, tidy(root, case.domain)) for root in roots), " or ")
    if roots and limits and equation.lhs == unknown:
        yield Remark(say("There the equation simplifies to {}, which is outside that range.", shown))
        return
    yield Equation(equation.lhs, equation.rhs, "the equation to solve", role="supposition")
    if roots:
        yield Remark(say("Solving gives {}, which is not allowed.", shown))


def _where_meaningful(question: Question) -> Question:
    """The question with its unknown confined to where the subject, as written, has a value and its draws exist."""
    unknowns, subject = question.quantity.unknowns(), unfold(question.written.subject)
    implied = (*defined_where(subject), *draws_exist(subject))
    own = (c for c in implied if mentions(c, unknowns) and not is_random(c) and not has_quantity(c))
    needed = [c for c in own if EVERY not in free_names(c) and not question.domain.holds(c)]
    return replace(question, context=question.context.assuming(*needed))


def _roots(gap: Expr, unknown: Symbol, case: Case) -> list[Expr]:
    """The solutions. Each formula of a case split is solved apart, and a root counts where its formula applies."""
    if not isinstance(gap, Piecewise) or not any(unknown in free_names(condition) for _, condition in gap.args):
        return solutions(_finite_case(gap, unknown, case), unknown, case)
    roots: list[Expr] = []
    earlier: list[Boolean] = []
    for value, condition in gap.args:
        if value not in INFINITIES and case.normal(value) == 0:
            raise Undecided(f"the equation may hold for a whole range of {unknown}")
        within = case.given(*(c for c in clauses_of(condition) if unknown in free_names(c)))
        for root in [] if value in INFINITIES else solutions(value, unknown, within):
            if all(case.holds(substitute(c, {unknown: root})) for c in (*map(Not, earlier), condition)):
                roots.append(root)
        earlier.append(condition)
    return roots


def argmin(question: Question) -> Result | None:
    """The minimiser: a candidate at which the risk less its value is a product of positive factors and squares."""
    if not isinstance(question.quantity, Argmin) or has_matrices(question.quantity):
        return None
    question = _where_meaningful(question)
    risk, unknown = question.quantity.args
    if not isinstance(unknown, Symbol | Tuple):
        raise Undecided(f"{unknown} is not a constant that can be chosen")
    if (least := least_absolute_error(question)) is not None:
        return least
    search = _minimiser if isinstance(unknown, Symbol) else _joint_minimiser
    total = by_cases(lambda case: search(_finite_case(risk, unknown, case), unknown, case), question.domain)

    def explain() -> Iterator[Step]:
        finite, excess, best = total.trails[0][-1]
        written = question.written.args[0]
        if excess is None:
            yield Remark("The risk is a convex quadratic, so its minimum is where all its partial derivatives are 0.")
            return
        slope = tidy(differentiate(finite, unknown), question.domain)
        yield from _range_of(unknown, question)
        if (sign := question.domain.sign(slope)) and not has_quantity(written):
            signed, end = ("positive", "lower") if sign > 0 else ("negative", "upper")
            words = "There the function equals {}. Its derivative, {}, is {}, so it is least at the {} end."
            yield Remark(say(words, finite, slope, signed, end))
            return
        is_stationary = tidy(substitute(slope, {unknown: best}), question.domain) == 0
        zero = say(", which is 0 at {} = {}", unknown, best) if is_stationary else ""
        yield Remark(say("The derivative of {} with respect to {} is {}{}.", written, unknown, slope, zero))
        if is_stationary and _falls_then_rises(finite, unknown, best, question.domain.given(*total.conditions)):
            words = "The derivative is negative for smaller {} and positive for larger, so that is the minimum."
            yield Remark(say(words, unknown))
            return
        least = tidy(substitute(finite, {unknown: best}), question.domain)
        yield Equation(written if finite == risk else finite, Terms(least, excess), "taking out its least value")
        yield Remark(
            say("The second term is positive except at {} = {}, so that is the minimum.", unknown, total.value)
        )

    return Result(total.value, total.conditions, explain)


def _falls_then_rises(risk: Expr, unknown: Symbol, best: Expr, domain: Domain) -> bool:
    """Whether the derivative has the sign of `unknown` − `best`, on an interval that holds every allowed value."""
    if not risk.is_rational_function(unknown):
        return False
    ring = Ring(domain)
    rest = ring.form(differentiate(risk, unknown)) / ring.form(unknown - best)
    # A linear factor that has one sign at the allowed values has it between them too, so no pole lies there.
    varying = [ring.expr(factor) for factor, _ in rest.factors()[1] if factor.depending_on(unknown)]
    keep_their_signs = all(domain.sign(f) and not mentions(differentiate(f, unknown), [unknown]) for f in varying)
    return keep_their_signs and bool(domain.is_positive(tidy(ring.expr(rest), domain)))


def _minimiser(risk: Expr, unknown: Symbol, case: Case) -> Expr:
    limits, slope = _limits(case.domain), case.normal(differentiate(risk, unknown))
    if slope == 0:
        raise NotUnique(f"it does not depend on {unknown}")
    stationary = solutions(slope, unknown, case)
    if case.domain.is_integer(unknown) and len(stationary) == 1 and stationary[0].is_number:
        stationary = list({floor(stationary[0]), ceiling(stationary[0])})
    ends = [bound.value for side in case.domain.bounds(unknown) for bound in side if not bound.strict]
    candidates = [*stationary, *(end for end in ends if EVERY not in free_names(end) and not is_random(end))]
    for cautious, candidate in product((True, False), dict.fromkeys(candidates)):
        try:
            excess = case.ring.form(risk - substitute(risk, {unknown: candidate}))
        except Undefined:
            continue
        if admissible(candidate, unknown, limits, case) and _is_least(excess, unknown, candidate, case, cautious):
            case.trail.append((risk, tidy(case.ring.expr(excess), case.domain), candidate))
            return candidate
    if case.answers:
        case.require(False)
    raise Undecided(f"no value of {unknown} could be shown to give the least value")


def _is_least(excess: Form, unknown: Symbol, candidate: Expr, case: Case, cautious: bool) -> bool:
    """Whether `excess` is positive away from the candidate. Unless `cautious`, it may ask of a constant factor."""
    ring = case.ring
    elsewhere = case.domain.given(Ne(unknown, candidate, evaluate=False))
    distance = ring.form(unknown - candidate)
    rest = excess / (distance * distance)
    if case.domain.is_positive(ring.expr(rest)) or elsewhere.is_positive(ring.expr(excess)):
        return True
    varying = ring.product(factor**times for factor, times in rest.factors()[1] if factor.depending_on(unknown))
    sign = case.domain.sign(ring.expr(varying))
    return not cautious and bool(sign) and case.positive(ring.expr(rest / varying) * sign)


def _joint_minimiser(risk: Expr, unknowns: Tuple, case: Case) -> Tuple:
    """The stationary point of a quadratic whose leading minors are all positive."""
    ring = case.ring
    slopes = [case.normal(differentiate(risk, name)) for name in unknowns]
    curvature = [[case.normal(differentiate(slope, name)) for name in unknowns] for slope in slopes]
    constrained = any(mentions(condition, unknowns) for condition in _limits(case.domain))
    if constrained or any(mentions(entry, unknowns) for row in curvature for entry in row):
        raise Undecided("several constants are chosen together only for a quadratic with no constraint")
    origin = dict.fromkeys(unknowns, S.Zero)
    rows = [
        [*map(ring.form, row), -ring.form(substitute(slope, origin))]
        for row, slope in zip(curvature, slopes, strict=True)
    ]
    for size in range(1, len(rows) + 1):
        pivots: list[Form] = []
        echelon((row[:size] for row in rows[:size]), pivots)
        case.require(len(pivots) == size and case.positive(ring.expr(ring.product(pivots))))
    case.trail.append((risk, None, None))
    return tidy(Tuple(*(ring.expr(row[-1]) for _, row in echelon(rows))), case.domain)


def _limits(domain: Domain) -> tuple[Boolean, ...]:
    """The conditions on constants."""
    return tuple(c for c in domain.conditions if not is_random(c) and EVERY not in free_names(c))


def _finite_case(expr: Expr, unknown: Symbol | Tuple, case: Case) -> Expr:
    while isinstance(expr, Piecewise):
        if any(free_names(condition) & free_names(unknown) for _, condition in expr.args):
            raise Undecided(f"its formula changes with {unknown}")
        expr = next((value for value, condition in expr.args if case.holds(condition)), S.Infinity)
    case.require(expr not in INFINITIES)
    return expr
