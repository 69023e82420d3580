"""The expansion of a statistic in powers of n, with random coefficients.

Each part is its limit plus a scaled deviation, as a mean is mu + Z/sqrt(n). The deviations converge in law, and the
expansion is locally uniform in them wherever no leading coefficient is 0, so its first term is the limit.
"""

from collections.abc import Collection, Iterator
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
from symest.algebra.expr.binders import free_names, rebuild, substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.present.tidy import tidy
from symest.errors import DoesNotExist, InvalidQuestion, Undecided
from symest.model.families import Exponential, Gamma, Normal, Poisson
from symest.model.quantities import MLE, AsymptoticVar, Expectation, Variance, is_random
from symest.model.variables import stated_law
from symest.results.steps import Equation, Remark, Step, Words, listing, say
from symest.results.unevaluated import Factors, Raised, Terms
from symest.sampling.as_written import as_written
from symest.sampling.limits.dependent_terms import limit_by_covariances
from symest.sampling.limits.deviations import AlmostSurely, Deviations
from symest.sampling.limits.order_statistics import end_of, is_exact_tail, law_of_term, population_quantile, tail_of
from symest.sampling.limits.parts import DependentMean, Extreme, LikelihoodRoot, Mean, Part, SampleQuantile, Slot

# A rest that tends to 0 in probability at no known rate. No power of it that is met outweighs a logarithm.
NEGLIGIBLE = Scale(logs=Rational(-1, 1000))
ROOT = Scale(power=-S.Half)
# The longest formula that is shown with the deviations put in.
MAX_SUBSTITUTED = 150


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
            case DependentMean() if part.total is not None:
                return limit_by_covariances(part.total, growth)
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
        (sample,), names, scores = estimator.samples, *_scores(estimator)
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

    def likelihood_equations(self, estimator: MLE) -> Iterator[Step]:
        """The steps to the equations that the first two terms of an MLE's error satisfy."""
        (sample,), names, scores = estimator.samples, *_scores(estimator)
        first, second = (
            {name: Symbol(f"{letter}_{k + 1}" if names[1:] else letter) for k, name in enumerate(names)}
            for letter in (self.parts.name("A"), self.parts.name("B"))
        )
        trials = (Terms(name, first[name] / sqrt(self.n), second[name] / self.n) for name in names)
        words = "The estimates make the mean of each score 0. For one draw {} {}."
        yield Remark(say(words, "the scores are" if names[1:] else "the score is", listing(scores, " and ")))
        words = "Put {} for {}, up to smaller terms, and expand each equation about the true values."
        yield Remark(say(words, listing(trials, " and "), listing(names, " and ")))

        def deviation(term: Expr) -> Expr:
            return Add(*(c for _, c in self._deviation_of(term, sample.size).terms))

        def mean(*derivative: Expr) -> Expr:
            return tidy(self._mean_of(reduce(differentiate, derivative)), self.case.domain)

        for errors, power in ((first, 1 / sqrt(self.n)), (second, 1 / self.n)):
            yield Remark(say("The terms in {} give:", power))
            for score in scores:
                linear = Add(*(mean(score, name) * errors[name] for name in names))
                mixed = Add(*(deviation(differentiate(score, name)) * first[name] for name in names))
                squares = Add(*(mean(score, a, b) * first[a] * first[b] / 2 for a in names for b in names))
                rest = deviation(score) if errors is first else mixed + squares
                yield Equation(linear, -rest, role="supposition")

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
                first = self.before_the_limit(first)
                self.growth.tell(Equation(part.statistic, first, "expanding the likelihood equations", "approx"))
            else:
                written = as_written(part.statistic, self.growth.question)
                self.growth.tell(Equation(written, self.limit_of_part(part), _why_it_converges(part), "->"))

    def before_the_limit(self, expr: Basic) -> Basic:
        """The formula with Z_n for each deviation Z, which keeps its plain name for its limit in law."""
        names = self.parts.deviations.values()
        spelt = (f"{name.name}{'' if '_' in name.name else '_'}{self.n.name}" for name in names)
        return expr.xreplace(dict(zip(names, map(Symbol, spelt), strict=True)))

    def put_in(self, function: Basic) -> Basic | None:
        """The function with each part as its limit plus its deviation; None unless all of those are exact."""
        slots = {slot: self.parts.slots[slot] for slot in function.atoms(Slot)}
        if not all(self._is_exact(part) for part in slots.values()):
            return None
        # With n and factors such as 1 - 1/n positive, their powers come out of the roots and cancel.
        size = Dummy("n", positive=True)
        near_one: dict[Expr, Expr] = {}

        def put(node: Basic) -> Basic:
            if not node.has(Slot, self.n) or node == self.n:
                return size if node == self.n else node
            plain = node.xreplace({slot: Dummy() for slot in slots})
            names = plain.atoms(Dummy) - node.atoms(Dummy)
            if not (isinstance(node, Slot) or (node.is_Add and plain.is_polynomial(self.n, *names))):
                return rebuild(node, map(put, node.args))
            series = self.of(node)
            if series.rest is not None or not series.terms or any(s != Scale(power=s.power) for s, _ in series.terms):
                return rebuild(node, map(put, node.args)) if node.is_Add else in_order_of_size(series, self.n)
            top = series.terms[0][0].power
            lowered = tuple((Scale(power=s.power - top), tidy(c, self.case.domain)) for s, c in series.terms)
            rest = in_order_of_size(TruncatedSeries(lowered), self.n)
            if not node.has(Slot) and lowered[0][1] == 1:
                rest = near_one.setdefault(rest, Dummy(positive=True))
            return size**top * rest

        return put(function).xreplace({size: self.n} | {name: rest for rest, name in near_one.items()})

    def _is_exact(self, part: Part) -> bool:
        if not isinstance(part, Mean | Extreme) or (self.scaled is not None and part not in self.scaled):
            return False
        return isinstance(part, Mean) or is_exact_tail(part, self.parts.deviations[part], self.growth)

    def _tell_deviation(self, part: Part, series: TruncatedSeries) -> None:
        name = self.parts.deviations[part]
        if isinstance(part, Extreme):
            self.growth.tell(*self._of_an_extreme(part, name))
            return
        variance = self.growth.moment(Variance(self.deviations.normal[name]))
        theorem = "the central limit theorem" if isinstance(part, Mean) else "the normal limit of a sample quantile"
        formula, scaled = map(self.before_the_limit, (in_order_of_size(series, self.n), name))
        limit = say("0") if variance == 0 else say("{} ∼ {}", name, Normal.of(0, variance))
        self.tell_definition(part, formula, say("{} tends in law to {}, by {}", scaled, limit, theorem))

    def tell_definition(self, part: Part, formula: Expr, known: Words) -> None:
        """Adds to the steps a part as its limit plus its deviation: in a sentence, or as one line of several."""
        if len(self.met) == 1:
            self.growth.tell(Remark(say("Write {} = {}. Then {}.", part.statistic, formula, known)))
            return
        opening = Remark("Write each sample statistic as its limit plus a scaled deviation:")
        self.growth.tell(opening, Equation(part.statistic, formula, say("where {}", known), role="supposition"))

    def _of_an_extreme(self, part: Extreme, name: Symbol) -> Iterator[Step]:
        """Why the scaled tail probability at an extreme has its limit law, and the extreme in terms of it."""
        formula, scaled = tail_of(part, name, self.growth), self.before_the_limit(name)
        if name not in free_names(formula):
            taken = "this end of the support has a positive probability, so in the long run some draw takes it"
            yield Equation(part.statistic, formula, taken, "->")
            return
        below, v = sp.Function("F")(part.statistic), Symbol(name.name.lower())
        tail = Factors(part.size, Terms(1, -below) if part.side > 0 else below)
        yield Remark(say("Put {} = {}, where {} is the distribution function of one draw.", scaled, tail, Symbol("F")))
        if part.rank == 1:
            words = "Then {} when no draw is in a tail of probability {}. By independence that has the probability {}, "
            none = Raised(Terms(1, -v / part.size), part.size)
            why = say(words + "which tends to {}.", scaled > v, v / part.size, none, sp.exp(-v))
        else:
            words = "Then {} when fewer than {} draws are in a tail of probability {}. Their number tends in law to {}."
            why = say(words, scaled > v, part.rank, v / part.size, Poisson(v))
        yield Remark(say("{} So {} tends in law to {} ∼ {}.", why, scaled, name, self.deviations.others[name]))
        is_exact = self._is_exact(part)
        how = say("inverting {}{}", Symbol("F"), "" if is_exact else " near that end, to first order")
        yield Equation(
            part.statistic, self.before_the_limit(formula), how, "=" if is_exact else "approx", "supposition"
        )


def _scores(estimator: MLE) -> tuple[list[Symbol], list[Expr]]:
    """The unknowns, and the score of the first draw for each."""
    (sample,), names = estimator.samples, sorted(estimator.unknowns(), key=str)
    if not getattr(sample, "iid", False) or stated_law(sample).log_density(sample.at(1)).has(sp.Abs):
        raise Undecided("an MLE is expanded only for a smooth likelihood of independent, identical draws")
    return names, [differentiate(stated_law(sample).log_density(sample.at(1)), name) for name in names]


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
