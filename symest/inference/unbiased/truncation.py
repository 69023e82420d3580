"""Families whose one parameter is an end of the support: differentiate E h(T) = g with respect to that end."""

from collections.abc import Iterator
from functools import lru_cache

from sympy import (
    Abs,
    And,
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
    Sum,
    Symbol,
    atan,
    cos,
    erf,
    exp,
    expand,
    factor_terms,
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
from symest.algebra.expr.sympy_internals import raised
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.equations import solutions
from symest.algebra.univariate.span import Span
from symest.errors import Undecided
from symest.frozen import frozen
from symest.inference.sufficiency import Factorisation
from symest.model.definedness import defined_where
from symest.model.families import Family
from symest.model.quantities import CDF, Probability
from symest.model.variables import Variable, label_of, names_within
from symest.results.arithmetic import shown_line
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, say, told_once
from symest.results.unevaluated import Factors
from symest.sampling.routes.route import times

# The same name each time, so that the answer and its steps ask one question about the extreme.
_END = Dummy("t")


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
    if (end := _MovingEnd.of(question, found)) is None:
        return None
    t, name, domain, target = end.span.x, end.name, end.domain, question.quantity.target
    roots = by_cases(lambda case: _only_root(end.moving - t, name, case), domain)
    equation = _Unbiasedness(substitute(target, {name: roots.value}), end.reached, t, end.fixed, end.upper)
    estimate = equation.by_differences(domain) if end.discrete else equation.by_derivatives(domain, edge, question)
    if estimate is None or roots.conditions:
        return None
    estimate = tidy(Case(domain).normal(estimate), domain)
    if name in free_names(estimate):
        return None
    value = substitute(estimate, {t: end.extreme})
    # The first difference holds the target just before the fixed end, as 1/(n - 1) is for 1/m without replacement.
    needed = tuple(defined_where(substitute(equation.target, {t: end.fixed - 1}))) if end.discrete and end.upper else ()

    def explain() -> Iterator[Step]:
        h = Function("phi" if Symbol("phi") not in names_within(question.quantity) else "w")
        yield end.distribution()
        yield Remark(say("We seek a function {} whose mean is {} for every {}.", h(end.extreme), target, name))
        yield from end.with_the_mean(h, target)
        solved = substitute(estimate, {t: end.letter})
        yield shown_line(h(end.letter), solved, say("solving, with {} in place of {}", end.letter, end.moving))
        yield Remark(say("So {} is unbiased.", value))

    return Result(value, needed, explain)


def completeness_of_the_extreme(question: Question, found: Factorisation) -> list[Step]:
    """The proof that only the zero function of a lone extreme has mean 0; nothing for any other statistic."""
    try:
        end = _MovingEnd.of(question, found)
    except Undecided:
        return []
    if end is None:
        return []
    h = Function("u" if Symbol("u") not in (*names_within(question.quantity), end.letter) else "q")
    closing = "So {} is 0{}, and {} is complete."
    steps = [
        *end.with_the_mean(h, S.Zero),
        Remark(say(closing, h(end.letter), " everywhere" if end.discrete else " almost everywhere", end.extreme)),
    ]
    opening = say("Suppose that a function {} has mean 0 for every {}:", h(end.extreme), end.name)
    return [end.distribution(), *told_once(opening, steps, say("{} was shown to be complete.", end.extreme))]


@frozen
class _MovingEnd:
    """The extreme next to the end that moves. `reached` is the chance that it lies between t and the `fixed` end."""

    extreme: Expr
    name: Symbol
    span: Span  # the support, in t
    fixed: Expr
    upper: bool  # whether the upper end is the one that moves
    discrete: bool
    reached: Expr
    domain: Domain
    letter: Symbol  # what t is called in the steps

    @classmethod
    def of(cls, question: Question, found: Factorisation) -> "_MovingEnd | None":
        """None unless the one parameter is in one end of the support of one sample."""
        (share, *others), law = found.record.contributions, found.record.contributions[0].law
        if others or not _is_one_extreme(found):
            return None
        (extreme,), (name,), t = found.extremes, found.free.names, _END
        low, high = law.support()
        upper = name in free_names(high)
        fixed = low if upper else high
        if name in free_names(fixed) or share.variable.varies:
            return None
        fixed = fixed + share.size - 1 if upper and not share.variable.replace_draws else fixed
        domain = question.domain.given(Span(t, low, high).condition)
        if law.discrete:
            domain = domain.given(Whole(t), t > fixed if upper else S.true)
        if (reached := _all_on_one_side(extreme, t, upper)) is None:
            cdf = question.ask(CDF(extreme, t - 1 if law.discrete and not upper else t))
            if cdf.conditions:
                return None
            reached = domain.refine(cdf.value) if upper else 1 - domain.refine(cdf.value)
        letter = Symbol("t" if Symbol("t") not in names_within(question.quantity) else "u")
        return cls(extreme, name, Span(t, low, high), fixed, upper, law.discrete, reached, domain, letter)

    @property
    def moving(self) -> Expr:
        return self.span.high if self.upper else self.span.low

    def _shown(self, formula: Expr) -> Expr:
        formula = substitute(tidy(formula, self.domain), {self.span.x: self.letter})
        return formula.xreplace({floor(self.letter): self.letter} if self.discrete else {})

    def distribution(self) -> Remark:
        event = (Le if self.upper else Ge)(self.extreme, self.letter)
        ends = (self.span.low <= self.letter, self.letter <= self.span.high)
        within = And(*(bound for bound, end in zip(ends, self.span[1:], strict=True) if not end.is_infinite))
        inside = say("whole numbers {}" if self.discrete else "{}", within)
        each = say(", since every draw must be at {} {}", "most" if self.upper else "least", self.letter)
        why = "" if isinstance(self.extreme, Variable) else each
        words = say("For {}, {} = {}{}.", inside, Probability(event), self._shown(self.reached), why)
        return Remark(words, again="")

    def with_the_mean(self, h: Function, target: Expr) -> Iterator[Step]:
        """That h has this mean, with the parameter then cleared from its terms, and the value of h at the end."""
        t, name, side = self.letter, self.name, 1 if self.upper else -1
        if self.discrete:
            chance = self._shown(self.reached)
            weight, kind, noun = _with_powers_apart(chance - substitute(chance, {t: t - side})), Sum, "mass function"
        else:
            weight, kind, noun = self._shown(side * differentiate(self.reached, self.span.x)), Integral, "density"
        limits = (t, self.fixed, self.moving) if self.upper else (t, self.moving, self.fixed)
        yield shown_line(bind(kind, Factors(h(t), weight), limits), target, f"from its {noun}")
        inside, outside = _split_off(weight, name)
        if t in free_names(outside):
            how = "subtract the same equation for the next narrower support" if self.discrete else "differentiate"
            yield Remark(say("Clear {} from the terms, and {}.", name, how))
            return
        right, multiplier = (_with_powers_joined(part / outside) for part in (target, S.One))
        yield shown_line(bind(kind, Factors(h(t), inside), limits), right, say("multiplying by {}", multiplier))
        at_end, slope = Factors(h(self.moving), substitute(inside, {t: self.moving})), differentiate(self.moving, name)
        if self.discrete:
            narrower = name - side / slope
            why = say("subtracting the same equation with {} for {}", narrower, name)
            yield shown_line(at_end, right - substitute(right, {name: narrower}), why)
        else:
            derivative = _with_powers_joined(differentiate(right, name).together())
            yield shown_line(times(side * slope, at_end), derivative, say("differentiating with respect to {}", name))


def _all_on_one_side(extreme: Expr, t: Symbol, upper: bool) -> Expr | None:
    """F(t)ⁿ for a maximum, or (1 − F(t))ⁿ for a minimum, within the support; None unless a continuous law states F."""
    if not isinstance(extreme, Maximum if upper else Minimum) or extreme.term.indices != (extreme.index,):
        return None
    sample = label_of(extreme.term)
    if not (isinstance(sample, Variable) and sample.iid and isinstance(sample.law, Family)) or sample.law.discrete:
        return None
    below = sample.law.cdf(t)
    return None if below is None else raised(below if upper else 1 - below, extreme.size)


@lru_cache(maxsize=16)
def _split_off(weight: Expr, name: Symbol) -> tuple[Expr, Expr]:
    """The factors that are free of the name, and the others. Completeness and unbiasedness both need them."""
    factors = Mul.make_args(factor_terms(expand(weight, power_base=False, multinomial=False)))
    outside = Mul(*(factor for factor in factors if name in free_names(factor)))
    return _with_powers_joined(Mul(*factors) / outside), outside


def _with_powers_joined(product: Expr) -> Expr:
    return powsimp(product) if product.is_Mul or product.is_Add else product


def _with_powers_apart(formula: Expr) -> Expr:
    """(tⁿ − (t − 1)ⁿ)/mⁿ for (t/m)ⁿ − ((t − 1)/m)ⁿ, where each base is positive."""
    quotients = ((power, *power.base.as_numer_denom()) for power in formula.atoms(Pow))
    return factor_terms(formula.xreplace({p: top**p.exp * bottom**-p.exp for p, top, bottom in quotients}))


def _is_one_extreme(found: Factorisation) -> bool:
    """Whether there is one parameter, and the sufficient statistic is a single draw or an extreme of the draws."""
    if found.totals or len(found.extremes) != 1 or len(found.free.names) != 1:
        return False
    (extreme,) = found.extremes
    return isinstance(extreme, Variable) or (isinstance(extreme, Maximum | Minimum) and extreme.term.is_Indexed)


@frozen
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
