"""The expansion of a statistic in powers of n, with random coefficients.

Each part is its limit plus a scaled deviation, as a mean is mu + Z/sqrt(n). The deviations converge in law, and the
expansion is locally uniform in them wherever no leading coefficient is 0, so its first term is the limit.
"""

from collections.abc import Collection
from functools import reduce
from itertools import combinations_with_replacement

import sympy as sp
from sympy import (
    Add,
    And,
    Basic,
    Dummy,
    Expr,
    Matrix,
    Mul,
    Not,
    Or,
    Piecewise,
    Rational,
    S,
    Symbol,
    factorial,
    log,
    sqrt,
)
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from symest.algebra.asymptotics.expansion import Expansion
from symest.algebra.asymptotics.series import ONE, Imprecise, Scale, SeriesArithmetic, TruncatedSeries
from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.extended import INFINITIES
from symest.errors import DoesNotExist, InvalidQuestion, Undecided
from symest.model.families import Exponential, Gamma, Normal
from symest.model.quantities import MLE, AsymptoticVar, Expectation, Variance, is_random
from symest.model.variables import stated_law
from symest.results.steps import Equation, Remark, say
from symest.results.unevaluated import Raised, Terms
from symest.sampling.limits.deviations import AlmostSurely, Deviations
from symest.sampling.limits.order_statistics import end_of, law_of_term, population_quantile, tail_of
from symest.sampling.limits.parts import DependentMean, Extreme, LikelihoodRoot, Mean, Part, SampleQuantile, Slot

# A rest that tends to 0 in probability at no known rate. No power of it that is met outweighs a logarithm.
NEGLIGIBLE = Scale(logs=Rational(-1, 1000))
ROOT = Scale(power=-S.Half)


class StochasticExpansion(Expansion):
    """The parts in `scaled` are expanded with their deviations, and the others are known only by their limits."""

    case: AlmostSurely

    def __init__(self, deviations: Deviations, length: int, scaled: Collection[Part] | None = None) -> None:
        self.deviations, self.parts, self.growth = deviations, deviations.parts, deviations.growth
        case = self.growth.case
        positive = (name > 0 for part, name in self.parts.deviations.items() if isinstance(part, Extreme))
        surely = AlmostSurely(
            case.domain.given(*positive), case.answers, case.trail, case.effort, deviations=deviations
        )
        super().__init__(SeriesArithmetic(surely, length), self.growth.n)
        self.scaled = scaled
        self.met: dict[Part, TruncatedSeries] = {}

    def of(self, expr: Expr) -> TruncatedSeries:
        if isinstance(expr, Slot):
            return self.of_part(self.parts.slots[expr])
        if not expr.has(Slot):
            return super().of(expr)
        if isinstance(expr, Indicator):
            return self.do.constant(Indicator(self.event(expr.condition)))
        if isinstance(expr, sp.sign):
            return self.do.constant(sp.sign(self.first_term(self.of(expr.args[0]))[1]))
        if isinstance(expr, sp.Abs):
            return self._absolute(self.of(expr.args[0]))
        if isinstance(expr, sp.Max | sp.Min):
            side = 1 if isinstance(expr, sp.Max) else -1
            return self.of(reduce(lambda a, b: (a + b + side * sp.Abs(a - b, evaluate=False)) / 2, expr.args))
        return self._cases(expr) if isinstance(expr, Piecewise) else super().of(expr)

    def event(self, condition: Boolean) -> Boolean:
        """The condition on the deviations that agrees with `condition` with a probability that tends to 1."""
        if isinstance(condition, And | Or | Not):
            return condition.func(*map(self.event, condition.args))
        if not condition.has(Slot):
            return (
                condition if is_random(condition) and self.n not in free_names(condition) else S(self.holds(condition))
            )
        if not isinstance(condition, Relational):
            raise Undecided("the limit of this kind of event is not covered")
        coefficient = self.first_term(self.of(condition.lhs - condition.rhs))[1]
        if not self.case.is_random(coefficient):
            return condition.func(self.case.sign(coefficient), 0)
        if isinstance(condition, sp.Eq | sp.Ne):
            return condition.func(1, 0)
        constant, varying = coefficient.as_independent(*self.parts.deviations.values(), as_Add=True)
        return condition.func(varying, -constant, evaluate=False)

    def first_term(self, series: TruncatedSeries) -> tuple[Scale, Expr, TruncatedSeries]:
        """The first term that is not 0, whatever its sign, and u such that the series is that term times 1 + u."""
        for k, (scale, coefficient) in enumerate(series.terms):
            if not self.case.is_zero(coefficient):
                inverse = TruncatedSeries(((self.do.product(ONE, scale, S.NegativeOne), 1 / coefficient),))
                return scale, coefficient, self.do.times(TruncatedSeries(series.terms[k + 1 :], series.rest), inverse)
        if series.rest is None:
            return ONE, S.Zero, TruncatedSeries()
        raise Imprecise("the leading terms cancel")

    def _absolute(self, series: TruncatedSeries) -> TruncatedSeries:
        if not series.terms:
            return series
        scale, coefficient, small = self.first_term(series)
        size = sp.Abs(coefficient) if self.case.is_random(coefficient) else self.case.sign(coefficient) * coefficient
        return self.do.times(TruncatedSeries(((scale, size),)), self.do.plus(self.do.constant(S.One), small))

    def _cases(self, expr: Piecewise) -> TruncatedSeries:
        found, left = [], S.true
        for value, condition in expr.args:
            here = self.event(condition)
            if And(left, here) is not S.false:
                found.append(self.do.times(self.do.constant(Indicator(And(left, here))), self.of(value)))
            if (left := And(left, Not(here))) is S.false:
                return self.do.plus(*found)
        raise Undecided("the statistic may have no value in large samples")

    def _power(self, series: TruncatedSeries, exponent: Expr) -> TruncatedSeries:
        if not (exponent.is_Integer and exponent < 0):
            return super()._power(series, exponent)
        scale, coefficient, small = self.first_term(series)
        self.case.require(coefficient != 0)
        first = TruncatedSeries(((self.do.product(ONE, scale, exponent), coefficient**exponent),))
        return self.do.times(first, self.do.taylor([sp.ff(exponent, k) / factorial(k) for k in self.orders], small))

    def _exponential(self, series: TruncatedSeries) -> TruncatedSeries:
        if any(self.case.is_random(coefficient) for _, coefficient in self.do.split(series)[0]):
            raise Undecided("the statistic grows or shrinks at a random rate")
        return super()._exponential(series)

    def of_part(self, part: Part) -> TruncatedSeries:
        if part not in self.met:
            scaled = self.scaled is None or part in self.scaled
            self.met[part] = self._with_deviation(part) if scaled else self._by_its_limit(part)
        return self.met[part]

    def _by_its_limit(self, part: Part) -> TruncatedSeries:
        limit = self.limit_of_part(part)
        if limit in INFINITIES:
            raise Imprecise("a part of the statistic grows without bound, at a rate that is not known here")
        return self.do.tidied([(ONE, limit)], [NEGLIGIBLE])

    def limit_of_part(self, part: Part) -> Expr:
        """The limit in probability of a part, which may be infinite."""
        growth = self.growth
        match part:
            case Mean():
                try:
                    return growth.value_of(Expectation(part.term))
                except (DoesNotExist, InvalidQuestion):
                    raise Undecided("the law of large numbers needs a mean, and there is none") from None
            case DependentMean():
                if growth.limit(growth.moment(Variance(part.statistic))) != 0:
                    raise Undecided("the variance of a mean of dependent or unlike terms does not tend to 0")
                return growth.limit(growth.moment(Expectation(part.statistic)))
            case SampleQuantile():
                return population_quantile(part, growth)[0]
            case Extreme():
                return end_of(law_of_term(part.term, growth), part.side, growth)
        # The information bound is given only for a regular family, in which the MLE is consistent.
        growth.moment(AsymptoticVar(part.statistic))
        return part.statistic.target

    def _with_deviation(self, part: Part) -> TruncatedSeries:
        name, n = self.parts.deviations[part], self.n
        match part:
            case DependentMean():
                return self._by_its_limit(part)
            case Extreme():
                rank = part.rank
                self.deviations.others[name] = Exponential(rate=1) if rank == 1 else Gamma(rank, rate=1)
                return super().of(tail_of(part, name, self.growth))
            case LikelihoodRoot():
                self.limit_of_part(part)
                return self._root_of_the_score(part.statistic)
            case SampleQuantile():
                centre, density = population_quantile(part, self.growth)
                term = -Indicator(part.term <= centre) / density
                self.deviations.inexact.add(name)
            case Mean():
                centre, term = self.growth.moment(Expectation(part.term)), part.term
        self.deviations.normal[name] = term / sqrt(part.size.diff(n))
        return self.do.tidied([(ONE, centre), (ROOT, name)], [])

    def _root_of_the_score(self, estimator: MLE) -> TruncatedSeries:
        """The MLE, by solving the Taylor expansion of the likelihood equations one order at a time."""
        (sample,), names = estimator.samples, sorted(estimator.unknowns(), key=str)
        if not getattr(sample, "iid", False) or stated_law(sample).log_density(sample.at(1)).has(sp.Abs):
            raise Undecided("an MLE is expanded only for a smooth likelihood of independent, identical draws")
        scores = [differentiate(stated_law(sample).log_density(sample.at(1)), name) for name in names]
        slopes = Matrix([[self._mean_of(differentiate(score, name)) for name in names] for score in scores])
        inverse = (-slopes).adjugate() / (-slopes).det(method="berkowitz")
        errors = dict.fromkeys(names, TruncatedSeries((), ROOT))
        for order in range(1, self.do.length):
            # The error solves score = 0, so it is itself plus the inverse information times the score.
            excess = [self._score_less_its_slope(score, errors, order, sample.size) for score in scores]
            errors = {
                name: self.do.plus(*(self.do.times(self.do.constant(inverse[row, k]), e) for k, e in enumerate(excess)))
                for row, name in enumerate(names)
            }
        return self.do.plus(self.do.constant(estimator.target), errors[estimator.target])

    def _score_less_its_slope(
        self, score: Expr, errors: dict[Symbol, TruncatedSeries], order: int, size: Expr
    ) -> TruncatedSeries:
        """The mean score at the MLE, less its expected linear term, through the term in n^(-order/2)."""
        terms = [TruncatedSeries((), Scale(power=Rational(-order - 1, 2)))]
        for degree in range(order + 1):
            for chosen in combinations_with_replacement(errors, degree):
                derivative = reduce(differentiate, chosen, score) / Mul(*(factorial(chosen.count(x)) for x in errors))
                average = self.do.constant(self._mean_of(derivative) if degree > 1 else S.Zero)
                if degree < order:
                    average = self.do.plus(average, self._deviation_of(derivative, size))
                terms.append(reduce(self.do.times, (errors[name] for name in chosen), average))
        return self.do.plus(*terms)

    def _mean_of(self, term: Expr) -> Expr:
        return self.growth.moment(Expectation(term)) if is_random(term) else term

    def _deviation_of(self, term: Expr, size: Expr) -> TruncatedSeries:
        """The mean of copies of `term`, less its expectation."""
        if size != self.n:
            raise Undecided(f"an MLE is expanded only for a sample of size {self.n}")
        found = []
        for summand in filter(is_random, Add.make_args(sp.expand_mul(term))):
            factors = Mul.make_args(summand)
            random = Mul(*filter(is_random, factors))
            index = Dummy("i")
            each = substitute(random, {draw: draw.base[index] for draw in random.atoms(sp.Indexed) if is_random(draw)})
            part = Mean(sp.Sum(each, (index, 1, size)) / size, random, size)
            self.parts.slot(part)
            self.met[part] = self._with_deviation(part)
            found.append((ROOT, Mul(*(f for f in factors if not is_random(f))) * self.parts.deviations[part]))
        return self.do.tidied(found, [])

    def in_order(self) -> list[tuple[Part, TruncatedSeries]]:
        """The parts that were met with their expansions, in the order of the names of their deviations."""
        return [(part, self.met[part]) for part in self.parts.deviations if part in self.met]

    def tell_parts(self) -> None:
        """Adds to the steps what is known of each part that was met."""
        for part, series in self.in_order():
            scaled = not isinstance(part, DependentMean) and (self.scaled is None or part in self.scaled)
            if scaled and not isinstance(part, LikelihoodRoot):
                self._tell_deviation(part, series)
            elif scaled:
                first = as_formula(TruncatedSeries(series.terms[:2]), self.n)
                self.growth.tell(Equation(part.statistic, first, "expanding the likelihood equations", "approx"))
            else:
                self.growth.tell(Equation(part.statistic, self.limit_of_part(part), _why_it_converges(part), "->"))

    def _tell_deviation(self, part: Part, series: TruncatedSeries) -> None:
        name = self.parts.deviations[part]
        if isinstance(part, Extreme):
            formula = tail_of(part, name, self.growth)
            words = "From the density near that end, {} is {} to first order, where {} tends in law to {}."
            if name in free_names(formula):
                self.growth.tell(_chance_beyond(part, name))
                self.growth.tell(Remark(say(words, part.statistic, formula, name, self.deviations.others[name])))
            else:
                self.growth.tell(
                    Equation(
                        part.statistic,
                        formula,
                        "this end of the support has a positive probability, so in the long run some draw takes it",
                        "->",
                    )
                )
            return
        variance = self.growth.moment(Variance(self.deviations.normal[name]))
        theorem = "the central limit theorem" if isinstance(part, Mean) else "the normal limit of a sample quantile"
        words = "Write {} = {}. By {}, {} tends in law to {}."
        formula = in_order_of_size(series, self.n)
        limit = S.Zero if variance == 0 else Normal.of(0, variance)
        self.growth.tell(Remark(say(words, part.statistic, formula, theorem, name, limit)))


def _chance_beyond(part: Extreme, name: sp.Symbol) -> Remark:
    """Why the scaled tail probability at an extreme has its limit law."""
    opening = say(
        "Let {} be {} times the chance that one draw is {} {}.",
        name,
        part.size,
        "above" if part.side > 0 else "below",
        part.statistic,
    )
    if part.rank != 1:
        return Remark(
            say("{} The number of draws in so small a tail is binomial, and tends to a Poisson law.", opening)
        )
    v = sp.Symbol(name.name.lower() if name.name.isupper() else "v")
    none = Raised(Terms(1, -v / part.size), part.size)
    return Remark(say("{} It exceeds {} with probability {}, which tends to {}.", opening, v, none, sp.exp(-v)))


def _why_it_converges(part: Part) -> Basic | str:
    match part:
        case Mean():
            return say("the law of large numbers: the limit is {}", Expectation(part.term))
        case DependentMean():
            return "Chebyshev's inequality: its mean has this limit, and its variance tends to 0"
        case SampleQuantile():
            return "a sample quantile tends to the population's, where the density is positive"
        case Extreme():
            return "the extremes approach the ends of the support"
    return "in a regular family the MLE is consistent"


def in_order_of_size(series: TruncatedSeries, n: Symbol) -> Expr:
    """The known terms of a series as they are shown, from the largest down."""
    terms = [as_formula(TruncatedSeries((term,)), n) for term in series.terms if term[1] != 0]
    return Terms(*terms) if terms[1:] else Add(*terms)


def as_formula(series: TruncatedSeries, n: Symbol) -> Expr:
    """The sum of the known terms of a series."""
    return Add(*(c * n ** (s.fast * n + s.power) * sp.exp(s.rate * n) * log(n) ** s.logs for s, c in series.terms))
