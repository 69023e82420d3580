"""The constant at which a probability has a stated value."""

from dataclasses import replace
from typing import NamedTuple

from sympy import Abs, And, Eq, Expr, Ge, Gt, Le, Lt, Pow, S, Symbol, Tuple, ceiling, floor

from symest.algebra.calculus.branching import Case
from symest.algebra.calculus.regions import plain_pieces
from symest.algebra.calculus.splitting import by_cases
from symest.algebra.calculus.switching import switching_points
from symest.algebra.expr.binders import free_names, fresh_name, substitute, sum_over
from symest.algebra.expr.conditions import EVERY
from symest.algebra.expr.extended import INFINITIES, extended
from symest.algebra.expr.writing import write_out
from symest.algebra.numeric.distributions import (
    BetaCDF,
    BetaQuantile,
    ChiSquaredCDF,
    ChiSquaredQuantile,
    StandardQuantile,
)
from symest.algebra.numeric.numbers import as_typed
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.equations import admissible, solutions
from symest.algebra.univariate.sign_chart import sign_chart
from symest.algebra.univariate.span import Span
from symest.errors import DoesNotExist, NotUnique, TooLarge, Undecided
from symest.model import families as f
from symest.model.quantities import CDF, Probability, Solve, has_quantity, is_random
from symest.model.quantities.quantiles import Quantile
from symest.model.variables import unfold
from symest.results.records import Question, Result
from symest.results.steps import Equation, equations, say
from symest.results.unevaluated import Terms
from symest.sampling.quantiles.laws import (
    law_of_statistic,
    without_erf,
)

MAX_DEGREE = 150


def solve_by_tables(question: Question) -> Result | None:
    """An equation whose solution is in the quantiles of the standard laws, which no search for a root would find."""
    try:
        found = _through_a_quantile(question)
    except Undecided:
        return None
    return found if found is not None and found.value.has(StandardQuantile) else None


def solve_numerically(question: Question) -> Result | None:
    """An equation with no elementary solution: by the normal quantile, or as a certified root."""
    equation, unknown = question.quantity.args
    if not isinstance(equation, Eq) or not unknown.is_Symbol:
        return None
    gap = equation.lhs - equation.rhs
    found = _through_normal_quantile(gap, unknown, question.domain) or Result(_only_root(gap, unknown, question.domain))
    posed = Equation(equation.lhs, equation.rhs, "the equation to solve", role="supposition")
    return replace(
        found, explain=lambda: (posed, Equation(unknown, found.value, "its only solution", role="supposition"))
    )


class _Tail(NamedTuple):
    """The equation P(statistic <= threshold) = order. Unless `inclusive`, the event has < in place of <=."""

    statistic: Expr
    threshold: Expr
    order: Expr
    inclusive: bool


def _tail_in(equation: Expr) -> _Tail | None:
    event, chance = sorted(unfold(equation).args, key=lambda side: not isinstance(side, Probability | CDF))
    if not isinstance(event, Probability | CDF) or getattr(event, "given", None) is not None:
        return None
    relation = Le(*event.args) if isinstance(event, CDF) else _as_one_relation(event.statistic)
    if not isinstance(relation, Ge | Gt | Le | Lt) or has_quantity(Tuple(chance, relation)):
        return None
    weak = isinstance(relation, Ge | Le)
    if is_random(relation.lts) == is_random(relation.gts):
        return None
    if is_random(relation.lts):
        return _Tail(relation.lts, relation.gts, chance, weak)
    return _Tail(relation.gts, relation.lts, 1 - chance, not weak)


def _as_one_relation(event: Expr) -> Expr:
    """-c < T < c as |T| < c."""
    if (
        isinstance(event, And)
        and len(event.args) == 2
        and all(isinstance(part, Ge | Gt | Le | Lt) for part in event.args)
    ):
        for below, above in (event.args, event.args[::-1]):
            alike = isinstance(below, Ge | Le) == isinstance(above, Ge | Le)
            if alike and below.gts == above.lts and is_random(below.gts) and below.lts == -above.gts:
                return (Le if isinstance(above, Ge | Le) else Lt)(Abs(above.lts), above.gts, evaluate=False)
    return event


def _through_a_quantile(question: Question) -> Result | None:
    """The equation as one between a quantile and a formula in the unknown, which is then solved."""
    equation, unknown = question.written.args
    tail = _tail_in(equation) if isinstance(equation, Eq) and unknown.is_Symbol else None
    if (
        tail is None
        or unknown in free_names(tail.order)
        or any(map(question.domain.is_nonpositive, (tail.order, 1 - tail.order)))
    ):
        return None
    signed = tail.statistic.args[0] if isinstance(tail.statistic, Abs) else tail.statistic
    law = law_of_statistic(signed, question)
    if law.value.law.discrete:
        posed = _for_a_count(tail, law) if signed == tail.statistic else None
    elif isinstance(law.value.law, f.Density):
        # A stated density may be 0 on a stretch, and then the quantile is one solution among many.
        return None
    else:
        point = question.ask(Quantile(tail.statistic, tail.order))
        reason = say("the equation makes this the quantile of order {} of {}", as_typed(tail.order), tail.statistic)
        posed = replace(point, value=Equation(tail.threshold, point.value, reason, role="supposition"))
    if (
        posed is None
        or any(unknown in free_names(c) for c in posed.conditions)
        or not posed.value.right.has(StandardQuantile)
    ):
        return None
    line = posed.value
    solved = question.ask(Solve(Eq(line.left, line.right, evaluate=False), unknown))
    allowed = _where_admissible(solved.value, unknown, question.domain)
    last = [] if line.left == unknown else [Equation(unknown, solved.value, "solving for it", role="supposition")]
    return Result.resting_on([posed, solved, allowed], solved.value, lambda: (*posed.explain(), line, *last))


def _for_a_count(tail: _Tail, law: Result) -> Result | None:
    """A tail of a binomial or a Poisson law is a beta or a gamma distribution function of its parameter."""
    family, shift, scale = law.value
    point = (tail.threshold - shift) / scale
    if not isinstance(family, f.Binomial | f.Poisson) or not (
        point.is_number and scale.is_positive and tail.order.is_number
    ):
        return None
    count = floor(point) if tail.inclusive else ceiling(point) - 1
    if count < 0 or (isinstance(family, f.Binomial) and not (family.trials.is_number and count < family.trials)):
        return None
    if isinstance(family, f.Poisson):
        value = ChiSquaredQuantile(1 - tail.order, 2 * (count + 1)) / 2
        above = ChiSquaredCDF(2 * family.args[0], 2 * (count + 1), evaluate=False)
    else:
        value = BetaQuantile(1 - tail.order, count + 1, family.trials - count)
        above = BetaCDF(family.args[1], count + 1, family.trials - count, evaluate=False)
    k = Symbol(fresh_name("kjx", {name.name for name in free_names(family)}))
    chain = equations(
        Probability((Le if tail.inclusive else Lt)(tail.statistic, tail.threshold, evaluate=False)),
        (sum_over(family.density(k), k, 0, count), say("the mass function of {}", family)),
        (Terms(1, -above), "the standard identity, which integration by parts gives"),
    )
    steps = [replace(line, role="supposition") for line in chain]
    posed = Equation(family.args[-1], value, say("setting that equal to {}", as_typed(tail.order)), role="supposition")
    return replace(law, value=posed, explain=lambda: (*law.explain(), *steps))


def _where_admissible(root: Expr, unknown: Symbol, domain: Domain) -> Result:
    limits = tuple(c for c in domain.conditions if not is_random(c) and EVERY not in free_names(c))

    def is_allowed(case: Case) -> Expr:
        if not admissible(root, unknown, limits, case):
            raise DoesNotExist(f"no admissible {unknown} solves the equation")
        return root

    return Result(root, by_cases(is_allowed, domain).conditions)


def _through_normal_quantile(gap: Expr, unknown: Symbol, domain: Domain) -> Result | None:
    """Where one piece of the formula holds the unknown, and only within one normal distribution function."""

    def compute(case: Case) -> Expr:
        roots = []
        for span, formula in plain_pieces(gap, Span(unknown, S.NegativeInfinity, S.Infinity), case):
            if unknown not in free_names(formula):
                case.require(case.sign(formula) != 0)
            elif (sides := without_erf(formula, unknown, S.Zero)) is None:
                raise Undecided("the unknown is not within one normal distribution function")
            elif all(
                case.positive(part) for z in sides[1].atoms(StandardQuantile) for part in (z.args[0], 1 - z.args[0])
            ):
                found = solutions(sides[0] - sides[1], unknown, case)
                limits = (*(c for c in domain.conditions if not is_random(c)), span.condition)
                roots += [root for root in found if admissible(root, unknown, limits, case)]
        case.require(len(roots) == 1)
        return roots[0]

    try:
        total = by_cases(compute, domain)
    except Undecided:
        return None
    return Result(tidy(total.value, domain), total.conditions)


def _only_root(gap: Expr, unknown: Symbol, domain: Domain) -> Expr:
    gap = extended(write_out(gap), domain)
    if any(power.exp.is_Integer and abs(power.exp) > MAX_DEGREE for power in gap.atoms(Pow) if power.has(unknown)):
        raise TooLarge(f"an equation of degree above {MAX_DEGREE} is not solved")
    if free_names(gap) != {unknown}:
        raise Undecided(f"the equation for {unknown} has no closed-form solution, so its other constants need values")
    roots = _zeros(gap, unknown, domain)
    limits = [c for c in domain.conditions if free_names(c) == {unknown}]
    roots = [root for root in dict.fromkeys(roots) if admissible(root, unknown, tuple(limits), Case(Domain()))]
    if not roots:
        raise DoesNotExist(f"no admissible {unknown} solves the equation")
    if len(roots) > 1:
        raise NotUnique(f"the solutions are about {', '.join(str(root.evalf(6)) for root in roots)}")
    return roots[0]


def _zeros(gap: Expr, unknown: Symbol, domain: Domain) -> list[Expr]:
    """The zeros of each piece of the formula, within the bounds on the unknown."""
    lows, highs = ([bound.value for bound in side if bound.value.is_number] for side in domain.bounds(unknown))
    whole = Span(unknown, max(lows, default=S.NegativeInfinity), min(highs, default=S.Infinity))
    roots: list[Expr] = []
    edges = switching_points(gap, whole)
    for span, formula in plain_pieces(gap, whole, Case(Domain())):
        edges += [end for end in span[1:] if not end.is_infinite]
        if formula in INFINITIES:
            continue
        for low, high, found in sign_chart(formula, span):
            if found == 0 and low != high:
                raise NotUnique(f"it holds for every {unknown} between {low} and {high}")
            if found == 0 and low not in edges:
                roots.append(low)
    return roots + [edge for edge in edges if Domain().holds(Eq(substitute(gap, {unknown: edge}), 0))]
