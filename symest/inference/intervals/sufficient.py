"""One parameter: the law of its sufficient statistic, as a pivot or as a count whose tails are inverted."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from sympy import Basic, Dummy, Eq, Expr, Function, Ge, Le, Pow, S, Symbol, Tuple, sqrt
from sympy.core.symbol import Str

from symest.algebra.calculus import differentiate
from symest.algebra.calculus.branching import Case
from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.numeric.distributions import BetaQuantile, ChiSquaredQuantile
from symest.algebra.numeric.numbers import as_typed
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.inverses import inverse
from symest.errors import NotCovered, Undecided
from symest.frozen import frozen
from symest.inference.intervals.normal_model import STANDARD_NORMAL
from symest.inference.intervals.pivots import ESTIMAND, PIVOT, Inversion, Pivot, Tails, law_line, letter
from symest.inference.intervals.targets import limit_at, range_of
from symest.inference.likelihood.model.likelihood import LikelihoodRecord
from symest.inference.parameters import FreeParameters
from symest.inference.sufficiency import factorise
from symest.model import families as f
from symest.model.families.line import SymmetricFamily
from symest.model.law import Law
from symest.model.quantities import Probability, Sufficient
from symest.model.variables import POSITION, unfold
from symest.results.arithmetic import INTERVAL, Arithmetic
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, Text, Words, say
from symest.sampling.laws.identify_family import Placed
from symest.sampling.quantiles.laws import cdf_of, law_of_statistic

STATISTIC = Dummy("T")


@frozen
class SufficientLaw:
    """`statistic` is sufficient for the one `parameter`, and has the law `placed`. `basis` says why."""

    parameter: Symbol
    statistic: Expr
    placed: Placed
    basis: Result
    domain: Domain

    def varies(self, *parts: Basic) -> bool:
        """Whether any of the parts holds the parameter."""
        return self.parameter in free_names(Tuple(*parts))

    def inversion(self, about: Basic) -> Inversion:
        """A location or scale pivot if there is one, and else the statistic's own distribution function."""
        if self.placed.law.discrete:
            return self._count(about)
        standard = self.standardised()
        if not self.varies(standard.law):
            if not self.varies(standard.scale):
                return self._location_pivot(standard, about)
            if not self.varies(standard.shift) and self.domain.is_nonnegative(standard.law.support()[0]):
                return self._scale_pivot(standard, about)
        return self._uniform_pivot(about)

    def standardised(self) -> Placed:
        """The same law, with the location and the scale of its family taken out."""
        law, inner = self.placed.law, Placed(self.placed.law)
        if isinstance(law, f.Normal):
            inner = Placed(STANDARD_NORMAL, law.mean, sqrt(law.variance))
        elif isinstance(law, SymmetricFamily | f.Cauchy):
            inner = Placed(law.func(0, 1), *law.args)
        elif isinstance(law, f.GammaKind) and self.varies(law.rate, self.placed.scale) and not self.varies(law.shape):
            inner = Placed(f.ChiSquared.of(2 * law.shape), S.Zero, 1 / (2 * law.rate))
        elif isinstance(law, f.GammaKind) and not self.varies(law):
            standard = law.func(*law.args[:-1], 1) if type(law) is not f.ChiSquared else law
            inner = Placed(standard, scale=standard.rate / law.rate)
        elif isinstance(law, f.Uniform):
            inner = Placed(f.Uniform.of(0, 1), law.args[0], law.width)
        elif isinstance(law, f.Pareto):
            inner = Placed(f.Pareto.of(1, law.args[1]), S.Zero, law.args[0])
        law, shift, scale = inner.law, self.placed.of(inner.shift), self.placed.scale * inner.scale
        if isinstance(law, f.Beta | f.Uniform) and self.varies(shift) and not self.varies((shift + scale).expand()):
            # It is the upper end that stays, so measure from there.
            return Placed(
                law.func(*law.args[::-1]) if isinstance(law, f.Beta) else law, (shift + scale).expand(), -scale
            )
        return Placed(law, shift, scale)

    def _direction(self, scale: Expr) -> int:
        if not (sign := self.domain.sign(scale)):
            raise Undecided(f"the interval depends on the sign of {scale}")
        return sign

    def _pivot(self, about: Basic, estimand: Expr, parts: Tuple, law: Law, reach: tuple[Expr, Expr]) -> Pivot:
        """`parts` are the pivot and its solution, in terms of STATISTIC."""
        # The steps of the statistic's law may have called a part of it W or V.
        name = letter("VUZ" if letter("W", about).name == "W" else "UZ", about)
        formula, solution = substitute(parts, {STATISTIC: self.statistic})

        def explain() -> Iterator[Step]:
            yield from self.steps()
            shown = substitute(
                tidy(substitute(parts[0], {ESTIMAND: estimand}), self.domain), {STATISTIC: self.statistic}
            )
            is_transform = parts[0].has(Function, Pow) and law == f.Uniform.of(0, 1) and estimand == self.parameter
            reason: Text = "from its distribution function" if is_transform else "standardising"
            if isinstance(law, f.ChiSquared) and not isinstance(self.placed.law, f.ChiSquared):
                reason = (
                    "a gamma variable times twice its rate is chi-squared, with twice its shape as degrees of freedom"
                )
            yield from law_line(name, shown, law, reason)

        basis = replace(self.basis, explain=explain, ingredients=((self.statistic, self.statistic),))
        return Pivot(estimand, formula, solution, law, reach, name, basis)

    def _location_pivot(self, standard: Placed, about: Basic) -> Pivot:
        side = self._direction(standard.scale)
        known, moving = standard.shift.as_independent(self.parameter, as_Add=True)
        size = side * standard.scale
        parts = Tuple((side * (STATISTIC - known) - ESTIMAND) / size, side * (STATISTIC - known) - size * PIVOT)
        return self._pivot(about, side * moving, parts, standard.law, (S.NegativeInfinity, S.Infinity))

    def _scale_pivot(self, standard: Placed, about: Basic) -> Pivot:
        known, moving = standard.scale.factor().as_independent(self.parameter, as_Add=False)
        side = self._direction(moving)
        self._direction(known)
        size = (STATISTIC - standard.shift) / (side * known)
        return self._pivot(
            about, side * moving, Tuple(size / ESTIMAND, size / PIVOT), standard.law, (S.Zero, S.Infinity)
        )

    def _uniform_pivot(self, about: Basic) -> Pivot:
        """F(T) is uniform. It serves where it is monotone in the parameter, and can be solved for it."""
        x, theta = Dummy("x"), self.parameter
        law = self.placed.as_law(x, Case(self.domain))
        cdf = cdf_of(law, x, self.domain)
        inside = Case(self.domain).within(x, *law.support()).domain
        direction = inside.sign(tidy(differentiate(cdf, theta), inside))
        formula = cdf if direction == -1 else 1 - cdf
        solution = inverse(formula, theta, PIVOT) if direction else None
        if solution is None or self.varies(*law.support()) or not _covers(formula, theta, inside):
            raise NotCovered("the law of the sufficient statistic cannot be inverted in closed form")
        parts = substitute(Tuple(formula, solution), {x: STATISTIC, theta: ESTIMAND})
        return self._pivot(about, theta, parts, f.Uniform.of(0, 1), range_of(theta, self.domain))

    def _count(self, about: Basic) -> "CountInversion":
        law, shift, scale = self.placed
        if isinstance(law, f.Bernoulli):
            law = f.Binomial.of(1, *law.args)
        if isinstance(law, f.Geometric):
            law, shift = f.NegativeBinomial.of(1, *law.args), shift + scale
        if not isinstance(law, f.Binomial | f.Poisson | f.NegativeBinomial) or self.varies(
            shift, scale, *law.args[:-1]
        ):
            raise NotCovered("the tails of the sufficient statistic's law cannot be inverted")
        return CountInversion(self, tidy((self.statistic - shift) / scale, self.domain), law, letter("KTN", about))

    def steps(self) -> Iterator[Step]:
        """Why the statistic is the one to use, and its law."""
        if not self.statistic.is_Symbol:
            yield Remark(
                say("By the factorisation theorem, {} is sufficient for {}.", self.statistic, self.parameter), ""
            )
            yield from self.law_steps()

    def law_steps(self) -> Iterator[Step]:
        """The steps of the statistic's law, which give it no letter unless a later one of them needs that."""
        steps = list(self.basis.explain())
        if steps and isinstance(last := steps[-1], Remark) and isinstance(last.text, Words):
            match last.text.parts:
                case (Symbol(), " = ", *rest):
                    steps[-1] = Remark(say("The statistic {}", Words(tuple(rest))), again="")
        yield from steps


def _covers(falling: Expr, name: Symbol, domain: Domain) -> bool:
    """Whether a falling probability passes from 1 to 0 over the range of `name`, so that every equation is solved."""
    low, high = range_of(name, domain)
    return (limit_at(falling, name, low, 1, domain), limit_at(falling, name, high, -1, domain)) == (1, 0)


def sufficient_law(question: Question, record: LikelihoodRecord, free: FreeParameters) -> SufficientLaw:
    """Raises Undecided unless there is one parameter, with a sufficient statistic of one dimension and known law."""
    if len(free.names) != 1:
        raise NotCovered("no pivot is known with these other parameters unknown")
    (parameter,) = free.names
    quantity = Sufficient(question.quantity.samples, parameter, known=tuple(question.quantity.args[2]))
    first, *others = record.contributions
    try:
        found = factorise(replace(question, quantity=quantity))
        statistics, conditions = found.statistics, found.conditions
    except Undecided:
        if others or first.size not in (None, 1):
            raise
        statistics, conditions = (), ()
    if not others and first.size in (None, 1) and len(statistics) != 1:
        statistics, conditions = (substitute(first.draw, {POSITION: S.One}),), ()
    if len(statistics) != 1:
        raise NotCovered("the minimal sufficient statistic has more dimensions than the parameter")
    law = law_of_statistic(unfold(statistics[0]), question)
    basis = replace(law, conditions=(*conditions, *law.conditions))
    domain = question.domain.given(*basis.conditions)
    return SufficientLaw(parameter, statistics[0], Placed(*map(free.put, law.value)), basis, domain)


@frozen
class CountInversion:
    """`count` has `law`. Each end is the value of its last parameter at which the observed count is just in a tail."""

    sufficient: SufficientLaw
    count: Expr
    law: Law
    name: Symbol
    may_touch = True

    @property
    def estimand(self) -> Expr:
        return self.law.args[-1]

    @property
    def reach(self) -> tuple[Expr, Expr]:
        return S.Zero, S.Infinity if isinstance(self.law, f.Poisson) else S.One

    def ends(self, tails: Tails, domain: Domain) -> Result:
        basis = self.sufficient.basis
        return Result(
            self._ends(tails, self.count),
            basis.conditions,
            ingredients=((self._letter, self.count),),
            arithmetic=(partial(self._at_an_edge, tails),),
        )

    @property
    def _letter(self) -> Expr:
        return self.count if self.count.is_Symbol else self.name

    @property
    def _sides(self) -> tuple[type[Le] | type[Ge], ...]:
        """The tail of the count that gives the lower end, and that which gives the upper."""
        return (Le, Ge) if isinstance(self.law, f.NegativeBinomial) else (Ge, Le)

    def _certain_at(self, side: type[Le] | type[Ge]) -> Expr:
        """The count at which this tail has the chance 1, so that no value of the parameter is ruled out."""
        return self.law.support()[side is Le]

    def _at_an_edge(self, tails: Tails, numbers: Arithmetic) -> Iterator[Step]:
        """The ends where the count is the least or the greatest that it can be, which need no table."""
        name, seen = self._letter, numbers.value(self.count)
        if not seen.is_Integer or seen not in numbers.value(Tuple(*self.law.support())):
            return
        numbers.take_as_said(name, INTERVAL)
        yield Remark(say("For the data, {} = {}.", name, seen))
        for word, tail, side, edge in zip(("lower", "upper"), tails, self._sides, self.reach, strict=True):
            chance = Probability(side(name, seen, evaluate=False))
            if tail != 0 and seen == numbers.value(self._certain_at(side)):
                yield Remark(say("Then {} = 1 whatever {} is, so the {} end is {}.", chance, self.estimand, word, edge))
            elif tail != 0:
                mass = numbers.value(self.law.density(seen))
                yield Remark(say("Now {} = {}. At the {} end this chance is {}.", chance, mass, word, as_typed(tail)))

    def _ends(self, tails: Tails, k: Expr) -> Tuple:
        """A tail of each of these laws is an incomplete beta or gamma function of its parameter."""
        first = self.law.args[0]

        def end(order: Expr, upper: int) -> Expr:
            if isinstance(self.law, f.Poisson):
                return ChiSquaredQuantile(order, 2 * (k + upper)) / 2
            if isinstance(self.law, f.Binomial):
                return BetaQuantile(order, k + upper, first - k + 1 - upper)
            return BetaQuantile(order, first, k + 1 - upper)

        low, high = self.reach
        return Tuple(
            low if tails.lower == 0 else end(tails.lower, 0), high if tails.upper == 0 else end(1 - tails.upper, 1)
        )

    def steps(self, tails: Tails, subject: Expr, ends: Tuple, domain: Domain) -> Iterator[Step]:
        name = self._letter
        if name != self.count:
            yield from self.sufficient.steps()
            is_told = (self.count, self.law) == (self.sufficient.statistic, self.sufficient.placed.law)
            yield from islice(law_line(name, self.count, self.law, ""), 1 if is_told else 2)
        k = letter("kxj", name, self.law, subject, ends)
        function = "chi-squared" if isinstance(self.law, f.Poisson) else "beta"
        yield Remark(
            say(
                "Let {} be the observed value of {}. The interval holds each value of {} under which {} is not too far "
                "out in a tail. The tail probabilities are monotone in {}, and can be written as {} distribution "
                "functions, so each end is a {} quantile.",
                *(k, name, self.estimand, k, self.estimand, function, function),
            ),
            again=say("As before, with {} for the observed value of {}:", k, name),
        )
        rows = zip(("lower", "upper"), tails, self._sides, self._ends(tails, k), self.reach, strict=True)
        for word, tail, side, end, edge in rows:
            if tail != 0:
                equation = Eq(Probability(side(name, k, evaluate=False)), as_typed(tail), evaluate=False)
                reason = say("the value of {} at which {}", self.estimand, equation)
                if not (extreme := self._certain_at(side)).is_infinite:
                    reason = say("{}, or {} if {} = {}", reason, edge, k, extreme)
                yield Equation(Str(f"{word} end"), end, reason, role="supposition")
        yield Remark(say("Since {} is discrete, the coverage is at least {}.", name, as_typed(tails.level)), again="")
