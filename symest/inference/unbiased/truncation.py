"""Families whose one parameter is an end of the support: differentiate E h(T) = g with respect to that end."""

from collections.abc import Iterator

from sympy import Dummy, Expr, S, Symbol

from symest.algebra.asymptotics import limit_of
from symest.algebra.binders import free_names, substitute
from symest.algebra.calculus import differentiate
from symest.algebra.calculus.branching import Case, by_cases
from symest.algebra.conditions import Whole
from symest.algebra.equations import solutions
from symest.algebra.reductions import Maximum, Minimum
from symest.algebra.tidy import tidy
from symest.inference.sufficiency import Factorisation
from symest.model.quantities import CDF, Expectation
from symest.model.records import Question, Result
from symest.model.steps import Equation, Remark, Step, say
from symest.model.variables import Variable


def by_differentiating(question: Question, found: Factorisation) -> Result | None:
    (share, *others), law = found.record.shares, found.record.shares[0].law
    if others or found.totals or len(found.extremes) != 1 or len(found.free.names) != 1:
        return None
    (extreme,), (name,), t = found.extremes, found.free.names, Dummy("t")
    if not isinstance(extreme, Variable) and not (isinstance(extreme, Maximum | Minimum) and extreme.term.is_Indexed):
        return None
    low, high = law.support()
    upper = name in free_names(high)
    moving, fixed = (high, low) if upper else (low, high)
    if name in free_names(fixed):
        return None
    fixed = fixed + share.size - 1 if upper and not share.variable.replace_draws else fixed
    inside = [t > low if low.is_finite is not False else S.true, t < high if high.is_finite is not False else S.true]
    domain = question.domain.given(*inside, *([Whole(t), t > fixed if upper else S.true] if law.discrete else []))
    cdf = question.ask(CDF(extreme, t - 1 if law.discrete and not upper else t))
    # The chance that the extreme lies between t and the fixed end.
    reached = domain.refine(cdf.value) if upper else 1 - domain.refine(cdf.value)
    roots = by_cases(lambda case: _only_root(moving - t, name, case), domain)
    target = substitute(question.quantity.target, {name: roots.value})
    if law.discrete:
        step = {t: t - 1 if upper else t + 1}
        before = substitute(reached, step)
        estimate = (target * reached - substitute(target, step) * before) / (reached - before)
        valid = not fixed.is_infinite and not substitute(substitute(target, step), {t: fixed}).has(
            S.NaN, S.ComplexInfinity
        )
    else:
        estimate = target + differentiate(target, t) * reached / differentiate(reached, t)
        valid = _vanishes_at(target * reached, t, fixed, upper, question)
    estimate = tidy(Case(domain).normal(estimate), domain)
    if not valid or cdf.conditions or roots.conditions or name in free_names(estimate):
        return None
    value = substitute(estimate, {t: extreme})

    def explain() -> Iterator[Step]:
        how = "Taking differences in" if law.discrete else "Differentiating with respect to"
        yield Remark(
            say(
                f"Write out the condition that a function of {{}} has mean {{}}. {how} {{}} solves it.",
                extreme,
                question.quantity.target,
                name,
            )
        )
        yield Equation(Expectation(value), question.quantity.target, "the solution")

    return Result(value, explain=explain)


def _only_root(gap: Expr, name: Symbol, case: Case) -> Expr:
    roots = solutions(gap, name, case)
    case.require(len(roots) == 1)
    return roots[0]


def _vanishes_at(expr: Expr, t: Symbol, end: Expr, from_above: bool, question: Question) -> bool:
    """Whether the boundary term of the integral is 0 at the fixed end of the support."""
    far, direction = Dummy("k"), 1 if from_above else -1
    near = -direction * far if end.is_infinite else end + direction / far
    total = by_cases(lambda case: limit_of(substitute(expr, {t: near}), far, case), question.domain.given(far > 0))
    return total.value == 0 and not total.conditions
