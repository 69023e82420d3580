"""Families whose one parameter is an end of the support: differentiate E h(T) = g with respect to that end."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from sympy import (
    Abs,
    Dummy,
    Expr,
    Function,
    Ge,
    Integral,
    Le,
    Max,
    Min,
    Mul,
    Piecewise,
    Pow,
    S,
    Symbol,
    atan,
    cos,
    erf,
    exp,
    expand,
    factorial,
    floor,
    gamma,
    log,
    powsimp,
    sin,
)

from symest.algebra.asymptotics import limit_of
from symest.algebra.calculus import differentiate
from symest.algebra.calculus.branching import Case
from symest.algebra.calculus.splitting import by_cases
from symest.algebra.expr.binders import bind, free_names, substitute
from symest.algebra.expr.conditions import Indicator, Whole
from symest.algebra.expr.reductions import Maximum, Minimum
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.equations import solutions
from symest.algebra.univariate.span import Span
from symest.inference.sufficiency import Factorisation
from symest.model.definedness import defined_where
from symest.model.quantities import CDF, Expectation, Probability
from symest.model.variables import Variable, names_within
from symest.results.arithmetic import shown_line
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, Text, equations, say
from symest.results.unevaluated import Factors, Over, Terms
from symest.sampling.routes.route import times


def within_a_restriction(question: Question, found: Factorisation) -> Result | None:
    """The UMVUE where the end cannot pass a bound: extremes short of that bound all say the same, and are merged."""
    record, (share, *others) = found.record, found.record.contributions
    if others or len(found.free.names) != 1 or share.law.discrete or not getattr(share.label, "iid", False):
        return None
    (name,), (low, high) = found.free.names, share.law.support()
    upper = name in free_names(high)
    moving, fixed = (high, low) if upper else (low, high)
    if (bound := _narrowest(name, moving, upper, record.space)) is None:
        return None
    edge, least = (substitute(part, {name: bound}) for part in (moving, question.quantity.target))
    room = fixed.is_infinite or question.domain.is_positive(edge - fixed if upper else fixed - edge)
    plain = by_differentiating(question, found, edge) if room and least.is_finite else None
    if plain is None:
        return None
    (extreme,) = found.extremes
    value = Piecewise((plain.value, extreme > edge if upper else extreme < edge), (least, True))
    merged = (Max if upper else Min)(extreme, edge, evaluate=False)

    def explain() -> Iterator[Step]:
        yield from found.steps()
        yield Remark(say("The support always reaches {}, so {} is sufficient too, and it is complete.", edge, merged))
        yield Remark(say("At {} = {} it is constant, so the estimator must then be {}.", name, bound, least))
        yield Remark(say("Beyond that, differentiating the condition for no bias in {} gives {}.", name, plain.value))
        yield Equation(question.written, value, "an unbiased function of a complete sufficient statistic is best")

    return Result(value, explain=explain)


def _narrowest(name: Symbol, moving: Expr, upper: bool, space: tuple[Expr, ...]) -> Expr | None:
    """The number at which the parameter makes the support narrowest, if its space is an interval with such an end."""
    slope = differentiate(moving, name)
    interval = Domain(condition for condition in space if _is_a_bound(condition, name))
    if not (slope.is_Rational and slope != 0 and all(map(interval.holds, space))):
        return None
    lower, higher = interval.bounds(name)
    if bool(slope > 0) == upper:
        return max((bound.value for bound in lower), default=None)
    return min((bound.value for bound in higher), default=None)


def _is_a_bound(condition: Expr, name: Symbol) -> bool:
    return hasattr(condition, "gts") and name in condition.args and any(side.is_number for side in condition.args)


def by_differentiating(question: Question, found: Factorisation, edge: Expr | None = None) -> Result | None:
    """The unbiased function of the extreme. With an `edge`, only beyond it: the caller supplies the rest."""
    (share, *others), law = found.record.contributions, found.record.contributions[0].law
    if others or not _is_one_extreme(found):
        return None
    (extreme,), (name,), t = found.extremes, found.free.names, Dummy("t")
    low, high = law.support()
    upper = name in free_names(high)
    moving, fixed = (high, low) if upper else (low, high)
    if name in free_names(fixed) or share.variable.varies:
        return None
    fixed = fixed + share.size - 1 if upper and not share.variable.replace_draws else fixed
    domain = question.domain.given(Span(t, low, high).condition)
    if law.discrete:
        domain = domain.given(Whole(t), t > fixed if upper else S.true)
    cdf = question.ask(CDF(extreme, t - 1 if law.discrete and not upper else t))
    # The chance that the extreme lies between t and the fixed end.
    reached = domain.refine(cdf.value) if upper else 1 - domain.refine(cdf.value)
    roots = by_cases(lambda case: _only_root(moving - t, name, case), domain)
    equation = _Unbiasedness(substitute(question.quantity.target, {name: roots.value}), reached, t, fixed, upper)
    estimate = equation.by_differences(domain) if law.discrete else equation.by_derivatives(domain, edge, question)
    if estimate is None or cdf.conditions or roots.conditions:
        return None
    estimate = tidy(Case(domain).normal(estimate), domain)
    if name in free_names(estimate):
        return None
    value = substitute(estimate, {t: extreme})
    # The first difference holds the target just before the fixed end, as 1/(n - 1) is for 1/m without replacement.
    needed = tuple(defined_where(substitute(equation.target, {t: fixed - 1}))) if law.discrete and upper else ()

    def explain() -> Iterator[Step]:
        letter = Symbol("t" if Symbol("t") not in names_within(question.quantity) else "u")
        event = Le(extreme, letter) if upper else Ge(extreme, letter)
        chance, solved = (substitute(part, {t: letter}) for part in (reached, estimate))
        yield Remark(
            say(
                "Within the support, {} is {}.",
                Probability(event),
                tidy(chance, domain).xreplace({floor(letter): letter} if law.discrete else {}),
            )
        )
        h, target = (
            Function("phi" if Symbol("phi") not in names_within(question.quantity) else "w"),
            substitute(equation.target, {t: letter}),
        )
        yield Remark(
            say("We seek a function {} whose mean is {} for every {}.", h(extreme), question.quantity.target, name)
        )
        if law.discrete:
            how: Text = (
                "Write that mean as a sum, and subtract the same equation for the next narrower support. One term "
                "is left:"
            )
            step = {letter: letter - 1 if upper else letter + 1}
            now = tidy(chance, domain).xreplace({floor(letter): letter})
            before = substitute(now, step)
            shown: Expr = Over(
                Terms(Factors(target, now), -Factors(substitute(target, step), before)), Terms(now, -before)
            )
        else:
            density = tidy(differentiate(reached, t) * (1 if upper else -1), domain)
            mean = bind(Integral, Factors(h(letter), substitute(density, {t: letter})), (letter, low, high))
            yield Equation(mean, question.quantity.target, "from its density", role="supposition")
            span = Span(letter, low, high)
            yield from _differentiated(h, substitute(density, {t: letter}), span, name, question)
            how = say("Solving, with {} for the end {},", letter, moving)
            shown = solved
        yield Remark(how)
        yield from (replace(line, role="supposition") for line in equations(h(letter), (shown, ""), (solved, "")))
        yield Equation(Expectation(value), question.quantity.target, "so this estimator is unbiased")

    return Result(value, needed, explain)


def _differentiated(h: Function, density: Expr, span: Span, name: Symbol, question: Question) -> Iterator[Step]:
    """The condition for no bias with the parameter cleared from its integrand, and then its derivative."""
    t, low, high = span
    factors = Mul.make_args(expand(density, power_base=False, multinomial=False).factor())
    outside = Mul(*(factor for factor in factors if name in free_names(factor)))
    if t in free_names(outside):
        yield Remark(say("Clear {} from the integrand, and differentiate both sides with respect to it.", name))
        return
    inside, right = (powsimp(part / outside) for part in (Mul(*factors), question.quantity.target))
    end, side = (high, 1) if name in free_names(high) else (low, -1)
    yield shown_line(
        bind(Integral, Factors(h(t), inside), (t, low, high)), right, say("taking {} out of the integrand", name)
    )
    slope = times(side * differentiate(end, name), Factors(h(end), substitute(inside, {t: end})))
    derivative = powsimp(differentiate(right, name).together())
    yield shown_line(slope, derivative, say("differentiating with respect to {}", name))


def _is_one_extreme(found: Factorisation) -> bool:
    """Whether there is one parameter, and the sufficient statistic is a single draw or an extreme of the draws."""
    if found.totals or len(found.extremes) != 1 or len(found.free.names) != 1:
        return False
    (extreme,) = found.extremes
    return isinstance(extreme, Variable) or (isinstance(extreme, Maximum | Minimum) and extreme.term.is_Indexed)


@dataclass(frozen=True)
class _Unbiasedness:
    """The equation for h: with the moving end at t, h summed over the distribution `reached` is target * reached."""

    target: Expr
    reached: Expr
    t: Symbol
    fixed: Expr
    upper: bool  # whether the upper end is the one that moves

    def by_differences(self, domain: Domain) -> Expr | None:
        """h(t) for a discrete law, or None where the target may be undefined at a value that is needed."""
        step = {self.t: self.t - 1 if self.upper else self.t + 1}
        earlier, before = substitute(self.target, step), substitute(self.reached, step)
        if self.fixed.is_infinite or substitute(earlier, {self.t: self.fixed}).has(S.NaN, S.ComplexInfinity):
            return None
        if not _is_defined(self.target, self.t, domain):
            return None
        return (self.target * self.reached - earlier * before) / (self.reached - before)

    def by_derivatives(self, domain: Domain, edge: Expr | None, question: Question) -> Expr | None:
        """h(t) for a continuous law, or None where the target may not be the integral of its derivative."""
        target, t = self.target, self.t
        if edge is not None:
            domain = domain.given(t > edge if self.upper else t < edge)
        if not (_has_no_jump(target, t) and _is_defined(target, t, domain)):
            return None
        if edge is None and not _vanishes_at(target * self.reached, t, self.fixed, self.upper, question):
            return None
        return target + differentiate(target, t) * self.reached / differentiate(self.reached, t)


def _has_no_jump(target: Expr, t: Symbol) -> bool:
    calls = (node for node in target.atoms(Function, Indicator) if t in free_names(node))
    return all(isinstance(node, exp | log | Abs | sin | cos | atan | erf | gamma | factorial) for node in calls)


def _is_defined(target: Expr, t: Symbol, domain: Domain) -> bool:
    """Whether the target is known to be real and finite while t stays in the domain."""
    calls = (node for node in target.atoms(log, gamma, factorial) if t in free_names(node))
    if not all(domain.is_positive(node.args[0]) for node in calls):
        return False
    powers = (node for node in target.atoms(Pow) if t in free_names(node.base))
    return all(
        domain.is_positive(power.base)
        or (domain.is_integer(power.exp) and (domain.is_nonnegative(power.exp) or domain.is_nonzero(power.base)))
        for power in powers
    )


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
