"""Events about one continuous draw: first the intervals that they are, and then the integrals over those."""

from dataclasses import replace
from itertools import product

from sympy import Add, And, Eq, Expr, Ge, Gt, Integral, Le, Lt, Ne, Or, S, Symbol, ceiling, floor
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from symest.algebra.calculus.branching import Case
from symest.algebra.expr.binders import bind, free_names, substitute
from symest.algebra.expr.conditions import Indicator, clauses_of
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.ends import value_at
from symest.algebra.univariate.inverses import VALUE, MonotoneBranch, branches
from symest.algebra.univariate.sign_chart import solve_inequality
from symest.algebra.univariate.span import Span
from symest.model import families as f
from symest.model.quantities import Expectation, Probability, is_event
from symest.results.steps import Remark, equations, say
from symest.results.unevaluated import Over, Terms
from symest.sampling.routes.bounds import interval_of
from symest.sampling.routes.densities import cases_of_a_chance, closing_of_a_chance, interior_of
from symest.sampling.routes.route import Goal, Working, only_draw
from symest.sampling.worked_integrals import worked_integral
from symest.sampling.worked_kernels import MAX_TERMS, Lines

Intervals = list[tuple[Expr, Expr]]


def over_the_intervals(goal: Goal) -> Working | None:
    """A probability, or a mean given an event, where the events must first be solved for the draw."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Probability | Expectation) or not (found := only_draw(quantity)):
        return None
    (draw, law), given = found, S.true if quantity.given is None else quantity.given
    event, function = (quantity.statistic, S.One) if is_event(quantity.statistic) else (S.true, quantity.statistic)
    if law.discrete or isinstance(law, f.Normal) or not is_event(given) or function.has(Indicator, floor, ceiling):
        return None
    if all(draw in relation.args for relation in And(event, given).atoms(Relational)):
        return None
    x = goal.letter("xyut", law)
    span = Span(x, *law.support())
    regions = {each: _intervals(substitute(each, {draw: x}), span) for each in (And(event, given), given)}
    if not all(regions.values()):
        return None
    steps: Working = [
        Remark(
            say(
                "Within the support, and apart from single points, {} is the event {}.",
                each,
                Or(*(Span(draw, *ends).condition for ends in own or ())),
            )
        )
        for each, own in reversed(regions.items())
        if not all(draw in relation.args for relation in each.atoms(Relational)) and own != [law.support()]
    ]
    top = _integrals(substitute(function, {draw: x}) * law.density(x), x, regions[And(event, given)] or [], goal.domain)
    if given is S.true:
        agrees = goal.agrees(top[-1][0], goal.result.value)
        return [*steps, *equations(written, *top[:-1], (goal.result.value, top[-1][1]))] if agrees else None
    bottom = _integrals(law.density(x), x, regions[given] or [], goal.domain)
    if not goal.agrees(ratio := Over(top[-1][0], bottom[-1][0]), goal.result.value):
        return None
    joint = Probability(And(event, given)) if function == 1 else Expectation(function * Indicator(given))
    lines = (Over(joint, Probability(given)), "conditioning on the event"), (ratio, "substituting")
    chains = (*equations(Probability(given), *bottom), *equations(joint, *top))
    return [*steps, *chains, *equations(written, *lines, (goal.result.value, ""))]


def through_the_inverse(goal: Goal) -> Working | None:
    """The chance that a function of one continuous draw lies in an interval, by solving for the draw."""
    quantity, written, value = goal.question.quantity, goal.question.written, goal.result.value
    if not isinstance(quantity, Probability) or quantity.given is not None or not (found := only_draw(quantity)):
        return None
    (draw, law), interval = found, interval_of(quantity.statistic, goal.domain)
    if law.discrete or isinstance(law, f.Normal) or interval is None or interval.statistic == draw:
        return None
    x = goal.letter("xyut", law)
    monotone = branches(substitute(interval.statistic, {draw: x}), Span(x, *law.support()), Case(goal.domain))
    steps: Working = []
    for formula, where in cases_of_a_chance(value):
        domain = interior_of(where, goal.domain)
        if not (intervals := _preimage(interval.low, interval.high, monotone, Case(domain))):
            return None
        domain = domain.given(*(start < stop for start, stop in intervals if not {start, stop} & set(INFINITIES)))
        *lines, (reached, reason) = _integrals(law.density(x), x, intervals, domain)
        if not goal.agrees(reached, formula, domain):
            return None
        solved = Probability(Or(*(Span(draw, *ends).condition for ends in intervals)))
        chain = equations(written, (solved, say("solving for {} within its support", draw)), *lines, (formula, reason))
        steps += [Remark(say("For {},", where))] if where is not S.true else []
        steps += [line if where is S.true else replace(line, role="supposition") for line in chain]
    return [*steps, *closing_of_a_chance(written, value)] if steps else None


def _preimage(low: Expr, high: Expr, monotone: list[MonotoneBranch], case: Case) -> Intervals:
    """The intervals on which a function with these branches lies between the ends. Those that meet are joined."""
    found: Intervals = []
    for branch in monotone:
        least, most = (
            low if case.less(branch.low, low) else branch.low,
            high if case.less(high, branch.high) else branch.high,
        )
        if case.less(least, most):
            ends = [value_at(branch.inverse, VALUE, end, side) for end, side in ((least, 1), (most, -1))]
            start, stop = (tidy(end, case.domain) for end in ends[:: branch.direction])
            found.append((found.pop()[0] if found and found[-1][1] == start else start, stop))
    return found


def _integrals(integrand: Expr, x: Symbol, intervals: Intervals, domain: Domain) -> Lines:
    """The lines for the integral over the intervals, down to its value."""
    how = "integrating over the event"
    parts = [worked_integral(integrand, x, *ends, how, domain) for ends in intervals]
    values = [tidy(lines[-1][0], domain) for lines in parts]
    if not parts[1:]:
        return [*parts[0][:-1], (values[0], parts[0][-1][1])]
    total = Terms(*(bind(Integral, integrand, (x, *ends)) for ends in intervals))
    return [(total, how), (Terms(*values), "working out each integral"), (tidy(Add(*values), domain), "")]


def _intervals(event: Boolean, span: Span) -> Intervals | None:
    """The few intervals, in order, on which an event in one name holds, without their ends; None if not found."""
    if free_names(event) | free_names(span.low) | free_names(span.high) > {span.x}:
        return None
    found = [(span.low, span.high)]
    for clause in (part for each in clauses_of(event) if each is not S.true for part in _unrounded(each)):
        if not isinstance(clause, Gt | Ge | Lt | Le) or clause.has(floor, ceiling):
            return None
        own = [(low.value, high.value) for low, high in solve_inequality(clause, span)]
        found = [(max(a, c), min(b, d)) for (a, b), (c, d) in product(found, own) if max(a, c) < min(b, d)]
    return found if len(found) <= MAX_TERMS else None


def _unrounded(clause: Boolean) -> list[Boolean]:
    """A comparison of ⌊u⌋ or ⌈u⌉ with a number as bounds on u, up to single points; any other clause as it is."""
    if not isinstance(clause, Eq | Gt | Ge | Lt | Le):
        return [clause]
    clause = clause.reversed if clause.lhs.is_number else clause
    whole, k = clause.args
    if not isinstance(whole, floor | ceiling) or not k.is_Rational or (isinstance(clause, Eq) and not k.is_Integer):
        return [clause]
    least, most = (floor(k) + 1, ceiling(k) - 1) if isinstance(clause, Gt | Lt) else (ceiling(k), floor(k))
    shift, (inner,) = int(isinstance(whole, ceiling)), whole.args
    lower, upper = [inner > least - shift], [inner < most + 1 - shift]
    return lower + upper if isinstance(clause, Eq) else lower if isinstance(clause, Gt | Ge) else upper


def at_whole_numbers(goal: Goal) -> Working | None:
    """The chance that a continuous draw equals its whole part, or does not."""
    quantity = goal.question.quantity
    if not isinstance(quantity, Probability) or quantity.given is not None or not (found := only_draw(quantity)):
        return None
    (draw, law), event = found, quantity.statistic
    if (
        law.discrete
        or not isinstance(event, Eq | Ne)
        or {*event.args} not in ({draw, floor(draw)}, {draw, ceiling(draw)})
    ):
        return None
    words = "The two are equal only where {} is a whole number. Under a density, countably many points have chance 0."
    return [Remark(say(words, draw))] if goal.result.value == int(isinstance(event, Ne)) else None
