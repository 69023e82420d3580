"""One-parameter exponential families: the target times the total's density is a density of the same family."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from sympy import Add, And, Dummy, Eq, Expr, Function, Ge, Integral, Le, Piecewise, S, Sum, Symbol, Tuple

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import bind, free_names, fresh_name, substitute, sum_over
from symest.algebra.expr.conditions import Indicator, Whole
from symest.algebra.normal_form.elimination import combination, holding
from symest.algebra.normal_form.forms import Form
from symest.algebra.normal_form.normal import is_zero
from symest.algebra.normal_form.ring import Ring
from symest.algebra.present.tidy import textbook, tidy
from symest.algebra.signs.domain import Domain
from symest.errors import InvalidQuestion, Undecided
from symest.frozen import frozen
from symest.inference.sufficiency import Factorisation
from symest.model.families import Binomial, Density, Geometric, Mass, NegativeBinomial, Poisson
from symest.model.law import Law
from symest.model.quantities import Distribution, Expectation
from symest.model.variables import POSITION, Variable, draws_in, names_within
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, Text, equations, say
from symest.results.unevaluated import Factors, Terms

MAX_SHIFT = 8


@frozen
class SumOfTerms:
    """`statistic` is the sum of `count` independent terms, each with the law `term`."""

    statistic: Expr
    term: Law
    count: Expr

    @property
    def law(self) -> Law:
        law = self.term.sum_of(self.count)
        assert law is not None
        return law


def total_of(question: Question, found: Factorisation) -> SumOfTerms | None:
    """The one sufficient total as a sum of terms whose family is closed under sums, or None."""
    if found.extremes or len(found.totals) != 1 or len(found.free.names) != 1:
        return None
    (statistic,), (share, *others) = found.totals, found.record.contributions
    variable = share.label
    if others or not isinstance(variable, Variable) or not variable.iid:
        return _pooled_count(question, found)
    count = variable.size or S.One
    if isinstance(variable.law, Geometric):
        return SumOfTerms(statistic - count, NegativeBinomial(1, found.free.put(variable.law.args[0])), count)
    first = statistic
    if variable.size is not None:
        sums = [node for node in statistic.atoms(Sum) if draws_in(node)]
        first = substitute(statistic, {node: substitute(node.args[0], {node.args[1][0]: S.One}) for node in sums})
    for sign in (1, -1):
        named = sign * first == variable.draw(1) and not isinstance(variable.law, Density | Mass)
        term = variable.law if named else _named_law(question, sign * first)
        if term is not None and term.sum_of(Dummy()) is not None:
            return SumOfTerms(sign * statistic, found.free.put(term), count)
    return None


def _pooled_count(question: Question, found: Factorisation) -> SumOfTerms | None:
    """Poisson counts with unequal exposures, as one count over the total exposure."""
    (statistic,), (name,), shares = found.totals, found.free.names, found.record.contributions
    if not all(isinstance(share.label, Variable) and isinstance(share.law, Poisson) for share in shares):
        return None
    counts = Add(*(s.draw if s.size is None else sum_over(s.draw, POSITION, 1, s.size) for s in shares))
    exposure = tidy(found.free.put(question.ask(Expectation(counts)).value) / name, question.domain)
    plain = is_zero(statistic - counts, question.domain) and name not in free_names(exposure)
    return SumOfTerms(statistic, Poisson(name), exposure) if plain and question.domain.is_nonnegative(name) else None


def _named_law(question: Question, statistic: Expr) -> Law | None:
    try:
        result = question.ask(Distribution(statistic))
    except Undecided:
        return None
    return result.value if isinstance(result.value, Law) and not result.conditions else None


class ShiftedTerm(NamedTuple):
    """The `estimator` times the density of the total is the `term` times the density of `law`, moved by `shift`."""

    term: Expr
    estimator: Expr
    conditions: tuple[Expr, ...] = ()
    law: Law | None = None  # None where the term is reached without one
    shift: Expr = S.Zero

    def as_a_total(self, t: Symbol) -> Expr:
        """The term times the sum or the integral of the density."""
        if self.law is None:
            return self.term
        ends = (end + self.shift for end in self.law.support())
        kind = Sum if self.law.discrete else Integral
        return Factors(self.term, bind(kind, self.law.density(t - self.shift), (t, *ends)))


def by_shifting(question: Question, found: Factorisation) -> Result | None:
    """The estimator g f(t - a; m)/f(t; n) of g, for an a and an m that make it free of the parameter."""
    total = total_of(question, found)
    if total is None:
        return None
    (name,), t = found.free.names, Dummy("t")
    # The identity holds on the boundary too, since both sides are continuous there.
    domain = question.domain.given(*(c.strict for c in found.record.space if isinstance(c, Ge | Le) and c.lts != c.gts))
    ring = Ring(domain.given(total.law.contains(t)))
    target = ring.form(found.free.put(question.quantity.target))
    for terms in ([target], _monomials(target, name)):
        parts = [part for term in terms if (part := _for_one_term(ring, total, term, name, t, domain))]
        if len(parts) == len(terms):
            break
    else:
        return None
    formula = tidy(Add(*(part.estimator for part in parts)), ring.domain)
    value = substitute(formula, {t: total.statistic})
    conditions = tuple(condition for part in parts for condition in part.conditions)

    def explain() -> Iterator[Step]:
        taken = {name.name for name in names_within(Tuple(question.quantity, value))}
        letter, law, target = Symbol(fresh_name("tuk", taken)), total.law, question.quantity.target
        density, estimate = (substitute(e, {t: letter}) for e in (law.density(t), formula))
        kind, adds = ("mass function", "sums") if law.discrete else ("density", "integrates")
        yield Remark(
            say("The statistic {} has the distribution {}, with {} {}.", total.statistic, law, kind, density), again=""
        )
        unbiased = Function(fresh_name(["phi", "w"], taken))
        yield _how_it_is_found(parts, unbiased(letter), target, kind)
        yield Equation(unbiased(letter), estimate, role="supposition")
        weight = unbiased(letter) if estimate.has(Piecewise) else estimate
        mean = bind(Sum if law.discrete else Integral, Factors(weight, density), (letter, *law.support()))
        lines: list[tuple[Expr, Text]] = [(mean, "the definition of expectation")]
        totals = [part._replace(term=part.term if parts[1:] else target).as_a_total(letter) for part in parts]
        lines.append((Terms(*totals) if totals[1:] else totals[0], "cancelling, and taking out the target"))
        lines.append((target, f"a {kind} {adds} to 1"))
        yield from (
            replace(line, role="supposition") for line in equations(Expectation(unbiased(total.statistic)), *lines)
        )

    return Result(value, conditions, explain)


def _how_it_is_found(parts: list[ShiftedTerm], function: Expr, target: Expr, kind: str) -> Remark:
    (part, *others), (t,) = parts, function.args
    if others or part.law is None:
        aim = "We choose {} so that its product with this {} is the terms of {}, each times a {} of the same family:"
        return Remark(say(aim, function, kind, target, kind) if others else say("For the mean {}, we take", target))
    aim = "We choose {} so that its product with this {} is {} times that of {} at {}. Dividing, the parameter cancels:"
    return Remark(say(aim, function, kind, target, part.law, t - part.shift))


def _monomials(target: Form, name: Symbol) -> list[Form]:
    positions = target.depending_on(name)
    return [c * target.ring.monomial(zip(positions, e, strict=True)) for e, c in target.collect(positions).items()]


def _for_one_term(
    ring: Ring, total: SumOfTerms, term: Form, name: Symbol, t: Symbol, domain: Domain
) -> ShiftedTerm | None:
    """The unbiased function of the total t for one term of the target, with what it needs of the constants."""
    if not term.depending_on(name):
        return ShiftedTerm(ring.expr(term), ring.expr(term))
    if (found := _shift_and_loss(ring, total, term, name, t)) is None:
        return None
    shift, fewer = found
    if total.count == fewer and total.law.discrete and domain.holds(total.law.contains(shift)):
        # The total of no terms is 0 for certain.
        weight = ring.form(ring.expr(term) / total.law.density(shift))
        if not weight.depending_on(name):
            return ShiftedTerm(ring.expr(term), ring.expr(weight) * Indicator(Eq(t, shift)))
    other = _law_or_none(total.term, total.count - fewer)
    if other is None or not _lies_within(other, shift, total.law, domain):
        return None
    conditions = [c for c in other.conditions() if name not in free_names(c)]
    if isinstance(other, Binomial):
        # No trials at all are a law too.
        conditions = [other.trials >= 0, Whole(other.trials)]
    elif not isinstance(other, Poisson):
        # The exponential series sums to 1 whatever the sign of its mean; other families need a positive count.
        conditions.append(total.count - fewer > 0)
    if S.false in conditions:
        return None
    inside = Ring(ring.domain.given(*conditions, other.contains(t - shift)))
    ratio = inside.form(ring.expr(term) * other.density(t - shift) / total.law.density(t))
    if ratio.depending_on(name):
        return None
    value, reached = (
        textbook(inside, ratio),
        ring.domain.given(*conditions).refine(Indicator(other.contains(t - shift))),
    )
    estimator = value if _vanishes_outside(inside, ratio, t, total, other, shift) else _within(value, reached)
    return ShiftedTerm(ring.expr(term), estimator, tuple(conditions), other, shift)


def _shift_and_loss(ring: Ring, total: SumOfTerms, term: Form, name: Symbol, t: Symbol) -> tuple[Expr, Expr] | None:
    """How much less the total and the count must be for their density to gain the term as a factor."""
    count = Dummy("m")
    general = SumOfTerms(total.statistic, total.term, count).law
    wider = Ring(ring.domain.given(count > 0))
    score = differentiate(general.log_density(t), name)
    slopes = [wider.form(differentiate(score, by)) for by in (t, count)]
    growth = wider.form(differentiate(ring.expr(term), name) / ring.expr(term))
    weights = combination(growth, slopes, frozenset([name]))
    if weights is None or any(holding(weight, frozenset([t, count])) for weight in weights):
        return None
    return wider.expr(weights[0]), wider.expr(weights[1])


def _lies_within(other: Law, shift: Expr, law: Law, domain: Domain) -> bool:
    """Whether each value of `other`, plus the shift, is a value of `law`."""
    if other.discrete and not domain.is_integer(shift):
        return False
    (low, high), (other_low, other_high) = law.support(), other.support()
    gaps = ((low, other_low + shift - low), (high, high - other_high - shift))
    return all(end.is_infinite or domain.is_nonnegative(gap) for end, gap in gaps)


def _law_or_none(term: Law, count: Expr) -> Law | None:
    try:
        return term.sum_of(count)
    except InvalidQuestion:
        return None


def _vanishes_outside(ring: Ring, ratio: Form, t: Symbol, total: SumOfTerms, other: Law, shift: Expr) -> bool:
    """Whether the ratio is 0 by itself, as falling factorials are, at the values that the shifted law misses."""
    (low, high), (other_low, other_high) = total.law.support(), other.support()
    below = ring.normal(other_low + shift - low) if low.is_finite else S.Zero
    above = S.Zero if high.is_infinite else ring.normal(high - other_high - shift)
    if not (other.discrete and below.is_Integer and above.is_Integer) or ratio.denominator.depending_on(t):
        return False
    points = [*(low + k for k in range(below)), *(high - k for k in range(above))]
    return all(
        ratio.replace({k: ring.form(point) for k in ratio.positions() if ring.atoms[k] == t}).is_zero
        for point in points
    )


def _within(value: Expr, reached: Expr) -> Expr:
    if not isinstance(reached, Indicator):
        return value * reached
    bounds = [part for part in And.make_args(reached.condition) if not isinstance(part, Whole)]
    return Piecewise((value, And(*bounds)), (0, True))


def by_shifting_one_count(question: Question, found: Factorisation) -> Result | None:
    """The estimator g f(k - r)/f(k) of g from one unbounded count, for an r that makes it free of the parameter."""
    (share, *others), target = found.record.contributions, found.free.put(question.quantity.target)
    if others or not isinstance(share.label, Variable) or share.size is not None or not share.law.discrete:
        return None
    (low, high), k = share.law.support(), Dummy("k")
    domain = question.domain.given(Whole(k), k >= low)
    if not low.is_Integer or high is not S.Infinity or not domain.holds(share.law.contains(k)):
        return None
    mass, parts = found.free.put(share.law.density(k)), []
    if mass.has(Indicator, Piecewise):
        return None
    shifted: list[tuple[Expr, int, Expr]] = []
    for term in Add.make_args(target.expand()):
        shifts = range(MAX_SHIFT + 1)
        ratios = (
            (r, Ring(domain.given(k >= low + r)).normal(term * substitute(mass, {k: k - r}) / mass)) for r in shifts
        )
        shift, ratio = next(((r, x) for r, x in ratios if not free_names(x) & found.record.names), (0, None))
        if ratio is None:
            return None
        parts.append(Piecewise((tidy(ratio, domain.given(k >= low + shift)), k >= low + shift), (0, True)))
        shifted.append((term, shift, ratio))
    value = substitute(Add(*parts), {k: share.label})

    def explain() -> Iterator[Step]:
        taken = {name.name for name in names_within(question.quantity)}
        x, f = Symbol(fresh_name("xkj", taken)), Function(fresh_name("fp", taken))
        yield Remark(say("Let {} be the mass function. Comparing it at two values,", f(x)))
        for term, shift, ratio in shifted:
            weight = substitute(tidy(ratio, domain.given(k >= low + shift)), {k: x})
            where = say("for {}", x >= low + shift)
            yield Equation(Factors(weight, f(x)), Factors(term, f(x - shift)), where, role="supposition")
        yield Remark(say("Sum over those {}. On the right, the mass function sums to 1, so", x))
        yield Equation(Expectation(value), question.quantity.target)

    return Result(value, explain=explain)
