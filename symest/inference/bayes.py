"""Posteriors and posterior means. The family is recognised from the kernel, so any conjugate pair works."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from sympy import Add, Dummy, Eq, Expr, Max, Min, Mul, Piecewise, S, Symbol, Tuple, ceiling, exp, floor, log
from sympy.logic.boolalg import Boolean

from symest.algebra.calculus import differentiate, integrate
from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.extended import INFINITIES, extended
from symest.algebra.expr.writing import write_out
from symest.algebra.normal_form.elimination import combination
from symest.algebra.normal_form.ring import Ring
from symest.algebra.present.tidy import textbook, tidy
from symest.algebra.signs.domain import Domain
from symest.errors import InvalidQuestion, Undecided
from symest.inference.likelihood.model.likelihood import LikelihoodRecord
from symest.inference.parameters import own_samples, with_fixed_as_known
from symest.model.families import Beta, Density, Gamma, Normal, Pareto
from symest.model.law import Law
from symest.model.populations import MassTable
from symest.model.quantities import Bayes, Expectation, Likelihood, Posterior, is_random
from symest.model.variables import Variable
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, say

# The most observations whose likelihood is integrated term by term.
MAX_WRITTEN = 30


def bayes(question: Question) -> Result | None:
    """The posterior law of the one unknown parameter, or the mean of the target under it."""
    quantity = question.quantity
    if not isinstance(quantity, Posterior | Bayes):
        return None
    if (own := own_samples(quantity, question.context)) != quantity:
        return question.ask(own)
    if (result := with_fixed_as_known(question)) is not None:
        return result
    unknowns = quantity.unknowns()
    (name, *others) = [name for name in quantity.priors if name in unknowns] or [None]
    if name is None or name not in free_names(quantity.target):
        raise InvalidQuestion(f"{type(quantity).__name__} needs a prior for a parameter of its argument")
    if others or unknowns - {name}:
        rest = ", ".join(sorted(map(str, unknowns - {name})))
        raise Undecided(f"only one parameter can be unknown; name {rest} after a bar to take it as known")
    update = _Update(question, name, quantity.priors[name])
    if isinstance(quantity, Posterior) and quantity.target != name:
        raise Undecided("the posterior is given for the parameter itself")
    law = update.law()
    kernel = update.kernel

    def explain() -> Iterator[Step]:
        yield Remark(
            say("By Bayes' theorem the posterior is proportional to the prior times the likelihood, so to {}.", kernel)
        )
        yield Remark(say("As a distribution for {}, that is {}.", name, law))

    if isinstance(quantity, Posterior):
        return Result(law, tuple(update.conditions), explain, tuple(update.generic))
    mean = update.mean(law, quantity.target)
    closing = Equation(question.written, mean.value, "the mean under the posterior")
    conditions = (*update.conditions, *mean.conditions)
    return Result(mean.value, conditions, lambda: (*explain(), closing), tuple(update.generic))


class _Update:
    def __init__(self, question: Question, name: Symbol, prior: Law) -> None:
        self.question, self.name, self.prior = question, name, prior
        self.record = LikelihoodRecord(question.quantity, question.context)
        self.domain = Domain([*self.record.given, *prior.conditions()])
        self.kernel: Expr = S.One
        self.conditions: list[Boolean] = []
        self.generic: list[Boolean] = list(self.record.admissible)
        inside = self.domain.given(prior.contains(name))
        if not all(
            inside.holds(condition) or inside.holds(getattr(condition, "weak", condition))
            for condition in self.record.space
        ):
            raise Undecided(f"the prior gives weight to values of {name} that the model or the assumptions rule out")

    def law(self) -> Law:
        outcomes = self.prior.outcomes()
        if outcomes is not None:
            return self._table(outcomes)
        if self.prior.discrete:
            raise Undecided("a discrete prior must have values that can be listed")
        name, (low, high) = self.name, self._ends()
        inside = [name > low if not low.is_infinite else S.true, name < high if not high.is_infinite else S.true]
        ring = Ring(self.record.domain.given(*self.prior.conditions(), self.prior.contains(name), *inside))
        logarithm = ring.form(self.record.log + self.prior.log_density(name))
        varying = logarithm.depending_on(name)
        terms = [(c, ring.monomial(zip(varying, e, strict=True))) for e, c in logarithm.collect(varying).items()]
        self.kernel = Mul(*(_exponentiated(textbook(ring, c * m)) for c, m in terms if (c * m).depending_on(name)))
        if any(name in free_names(node) for node in self.kernel.atoms(Indicator, Piecewise, floor, ceiling)):
            # A derivative does not see a jump.
            return self._normalised(low, high)
        slope = ring.form(differentiate(ring.expr(logarithm), name))
        for family, ends, basis, parameters in _kernels(name, low):
            weights = (
                combination(slope, list(map(ring.form, basis)), frozenset([name])) if ends == (low, high) else None
            )
            if weights is not None:
                return family.of(*(tidy(p, self.domain) for p in parameters(*map(ring.expr, weights))))
        return self._normalised(low, high)

    def mean(self, law: Law, target: Expr) -> Result:
        """The statistics in the posterior stand as symbols, so that they count as constants."""
        if isinstance(law, MassTable):
            return self._mean_over_a_table(law, target)
        if isinstance(law, Density):
            total = self._integral(target * self.kernel, *law.support())
            return replace(total, value=self._finished(total.value / self._integral(self.kernel, *law.support()).value))
        stand_ins = {Dummy("c"): arg for arg in law.args}
        result = self.question.ask(
            Expectation(substitute(target, {self.name: Variable("theta", law.func(*stand_ins))}))
        )
        conditions = tuple(substitute(condition, stand_ins) for condition in result.conditions)
        return Result(self._finished(substitute(result.value, stand_ins)), conditions)

    def _mean_over_a_table(self, law: Law, target: Expr) -> Result:
        """The mean, on condition that the data rule out each value at which the target is undefined."""
        terms, conditions = [], []
        for point, chance in law.outcomes() or ():
            value = substitute(target, {self.name: point})
            if value.has(S.NaN, S.ComplexInfinity, S.ImaginaryUnit):
                conditions.append(Eq(chance, 0, evaluate=False))
            else:
                terms.append(value * chance)
        return Result(tidy(Add(*terms), self.domain), tuple(conditions))

    def _finished(self, value: Expr) -> Expr:
        return tidy(extended(self.domain.refine(value), self.domain), self.domain)

    def _table(self, outcomes: tuple[tuple[Expr, Expr], ...]) -> Law:
        quantity = self.question.quantity
        self.kernel = self.question.ask(Likelihood(quantity.args[0], Tuple(), quantity.args[2])).value
        weights = [chance * substitute(self.kernel, {self.name: value}) for value, chance in outcomes]
        self.generic.append(Add(*weights) > 0)
        return MassTable([value for value, _ in outcomes], [weight / Add(*weights) for weight in weights])

    def _ends(self) -> tuple[Expr, Expr]:
        """Those of the prior, narrowed by what the draws rule out."""
        ends = [[end] for end in self.prior.support()]
        for condition in self.record.support:
            gap = condition.gts - condition.lts if hasattr(condition, "gts") else S.NaN
            slope = differentiate(gap, self.name)
            sign = None if self.name in free_names(slope) else self.domain.sign(slope)
            if not sign:
                raise Undecided("the support is not linear in the parameter")
            ends[0 if sign > 0 else 1].append(-substitute(gap, {self.name: S.Zero}) / slope)
        low, high = (
            self.domain.refine(kind(*finite, evaluate=False))
            if (finite := [e for e in side if not e.is_infinite])
            else side[0]
            for kind, side in zip((Max, Min), ends, strict=True)
        )
        # A continuous statistic is 0 with probability 0, but the greater of it and a constant may not be.
        continuous = self.record.is_continuous and all(map(is_random, low.args if isinstance(low, Max) else [low]))
        if continuous and self.domain.is_nonnegative(low):
            self.generic.append(low > 0)
        if self.record.support and not (low.is_infinite or high.is_infinite):
            self.generic.append(low < high)
        return low, high

    def _normalised(self, low: Expr, high: Expr) -> Law:
        total = self._integral(self.kernel, low, high)
        if total.value.has(*INFINITIES):
            raise Undecided("the posterior could not be normalised")
        self.conditions += total.conditions
        return Density.on(self.kernel / total.value, self.name, low, high)

    def _integral(self, integrand: Expr, low: Expr, high: Expr) -> Result:
        domain = self.domain.given(*self.generic)
        if self.record.is_observed:
            # A likelihood with no fixed number of statistics is a plain formula once the data are written out.
            integrand, low, high = (
                write_out(self.record.observed(part), MAX_WRITTEN) for part in (integrand, low, high)
            )
            domain = Domain(c for c in domain.conditions if not is_random(c))
            if Domain().holds(low < high) is False:
                raise InvalidQuestion("the data are impossible at every value that the prior allows")
        total = integrate(integrand, self.name, low, high, domain)
        return Result(total.value, total.conditions)


def _exponentiated(term: Expr) -> Expr:
    logs = [factor for factor in Mul.make_args(term) if isinstance(factor, log)]
    return logs[0].args[0] ** (term / logs[0]) if len(logs) == 1 else exp(term)


def _kernels(x: Symbol, low: Expr) -> Iterator[tuple[Any, ...]]:
    """Each family with its support, a basis for the derivative of its log-density, and its parameters from those."""
    line = S.NegativeInfinity, S.Infinity
    yield Beta, (0, 1), (1 / x, 1 / (x - 1)), lambda a, b: (a + 1, b + 1)
    yield Gamma, (0, S.Infinity), (1 / x, S.NegativeOne), lambda a, b: (a + 1, b)
    yield Normal, line, (S.One, -x), lambda a, b: (a / b, 1 / b)
    if low != 0 and not low.is_infinite:
        yield Pareto, (low, S.Infinity), (-1 / x,), lambda a: (low, a - 1)
