"""Means, quantiles and laws of a function of the parameters under the posterior."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from sympy import Add, Basic, Dummy, Eq, Expr, Function, Integral, Mul, S, Symbol, Tuple, exp, gamma, sqrt
from sympy.core.symbol import Str

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import bind, free_names, mentions, rebuild, substitute
from symest.algebra.polynomials.coefficients import linear
from symest.algebra.present.tidy import tidy
from symest.errors import Undecided
from symest.inference.bayes.kernels import ParameterLaw, Unnormalised
from symest.inference.bayes.update import FactoredLaw, Update
from symest.model.families import ChiSquared, Density, Family, Gamma, Normal, Pareto, StudentT
from symest.model.populations import MassTable
from symest.model.priors import Dirichlet
from symest.model.quantities import Expectation, Posterior, Prior, Quantity, is_random
from symest.model.quantities.quantiles import Quantile
from symest.model.variables import Variable
from symest.results.arithmetic import Arithmetic, figure, shown_line
from symest.results.records import Explanation, Question, Result
from symest.results.steps import Equation, Remark, Step, say
from symest.results.unevaluated import Factors, Over, Raised, Terms
from symest.sampling.optimise.suprema import is_continuous
from symest.sampling.quantiles.laws import quantile_of

# The mean over a longer table is left as a quotient of two sums, which is shorter than its normal form.
MAX_TIDIED = 12


def under_the_posterior(update: Update, target: Basic, compute: Callable[[FactoredLaw], Result]) -> Result:
    """What `compute` gives for the first form of the posterior that it can use, with that form's steps."""
    obstacle = Undecided("the parameters could not be integrated out one at a time")
    for chain in update.chains(free_names(target)):
        try:
            found = compute(chain)
        except Undecided as reason:
            obstacle = reason
            continue
        return replace(after_the_posterior(update, chain, found), certain=update.record.admissible)
    raise obstacle


def after_the_posterior(update: Update, chain: FactoredLaw, found: Result) -> Result:
    """The result with the conditions and the steps of the posterior, which a solution derives only once."""
    result = resting_on(chain, found)
    if (posterior := _conjugate_posterior(update, chain)) is None:
        return result
    return replace(result, explain=partial(_after, update.question, posterior, found))


def _conjugate_posterior(update: Update, chain: FactoredLaw) -> Posterior | None:
    """The posterior as a quantity of its own, if it is a conjugate one. Its steps show both of its factors."""
    quantity, (name, *others) = update.question.quantity, update.names
    is_asked = isinstance(quantity, Posterior) and quantity.target in update.prior.laws
    if others or update.weight != 1 or is_asked or update.record.is_observed:
        return None
    own = chain.laws[-1]
    if not isinstance(own.law, Family) or not (
        isinstance(quantity.priors.get(name), Family) or own.standardised == name
    ):
        return None
    priors = (arg for arg in quantity.args if isinstance(arg, Prior))
    return Posterior(quantity.args[0], name, quantity.args[2], *priors)


def _after(question: Question, posterior: Posterior, found: Result) -> tuple[Step, ...]:
    result = question.ask(posterior)
    recalled = Remark(say("As found above, the posterior of {} is {}.", posterior.target, result.value))
    return *(tuple(result.explain()) or (recalled,)), *found.explain()


def resting_on(chain: FactoredLaw, found: Result) -> Result:
    """The result with the conditions and the steps of the posterior before its own."""
    conditions, generic = (*chain.conditions, *found.conditions), (*chain.generic, *found.generic)
    found = replace(found, conditions=conditions, generic=generic, arithmetic=(*chain.arithmetic, *found.arithmetic))
    return replace(found, explain=partial(_joined, chain.steps, found.explain))


def _joined(steps: tuple[Step, ...], explain: Explanation) -> tuple[Step, ...]:
    return *steps, *explain()


def mean(update: Update, chain: FactoredLaw, target: Expr) -> Result:
    """The posterior mean of a function of the last parameters of the chain."""
    if not mentions(target, update.names):
        return Result(target)
    span = chain.laws[-1].span
    if isinstance(chain.kernel, tuple):
        return _mean_over_a_table(update, chain.kernel, span.x, target)
    if chain.kernel is not None and not mentions(target, set(update.names) - {span.x}):
        total = update.integral(target * chain.kernel, span)
        top, bottom = (bind(Integral, part, tuple(span)) for part in (Factors(target, chain.kernel), chain.kernel))
        told = Equation(
            Str("posterior mean"), Over(top, bottom), "integrating against the posterior", role="supposition"
        )
        if chain.kernel == 1 and target == span.x:
            told = replace(told, right=Over(Terms(span.low, span.high), 2), reason="the midpoint of its range")
        value = update.finished(total.value / update.integral(chain.kernel, span).value)
        return replace(total, value=value, explain=lambda: [told])
    return replace(asked_of(update, chain, target, Expectation), explain=partial(_moments_used, update, chain, target))


def _means_of_shares(update: Update, target: Expr) -> Iterator[Step]:
    """The mean of each share of a Dirichlet posterior, where the target is linear in them."""
    names = [name for name in update.names if mentions(target, [name])]
    if not any(mentions(differentiate(target, name), names) for name in names):
        weights = update.dirichlet_weights()
        for name in names:
            mean = Over(weights[name], Add(*weights.values()))
            yield shown_line(Function("E")(name), mean, "under the posterior: its own parameter over their total")


def _moments_used(update: Update, chain: FactoredLaw, target: Expr) -> Iterator[Step]:
    """The formula for the moments of a gamma variable, where the target is not just that variable."""
    if any(isinstance(law, Dirichlet) for law in update.prior.laws.values()):
        yield from _means_of_shares(update, target)
    powers = dict(factor.as_base_exp() for factor in Mul.make_args(target))
    names = [own.span.x for own in chain.laws]
    are_apart = not any(mentions(Tuple(own.law, own.shift, own.scale), names) for own in chain.laws)
    if are_apart and len(powers.keys() & names) > 1:
        yield Remark("The posterior is a product, so the parameters are independent and their means multiply.")
    for own in chain.laws:
        line = linear(target.exp, own.span.x) if isinstance(target, exp) else None
        if isinstance(own.law, Gamma) and own.power == 1 and line is not None and line[0] == 0:
            shape, rate = own.law.args
            transform = Raised(Over(rate, Terms(rate, -line[1])), shape)
            where = "" if update.inside.is_positive(rate - line[1]) else say(", if {}", rate > line[1])
            yield shown_line(Function("E")(target), transform, say("the generating function of a gamma law{}", where))
        order = powers.get(own.span.x, S.Zero) * own.power
        if isinstance(own.law, Gamma) and order != 0 and (order != 1 or len(powers.keys() & names) > 1):
            yield _moment_of_a_gamma(own, order)


def _moment_of_a_gamma(own: ParameterLaw, order: Expr) -> Step:
    """The posterior mean of this power of the gamma variable."""
    (shape, rate), mean = own.law.args, Function("E")(own.standardised**order)
    if order == 1:
        return shown_line(mean, Over(shape, rate), "its shape over its rate")
    where = say(", which is finite if {}", shape > -order) if (shape + order > 0) is not S.true else ""
    top, bottom = (gamma(each, evaluate=False) for each in (shape + order, shape))
    moment = Over(Factors(Raised(rate, -order), top), bottom) if order != -1 else Over(rate, shape - 1)
    return shown_line(mean, moment, say("by the gamma integral for {}{}", own.standardised, where))


def _mean_over_a_table(update: Update, weights: tuple[tuple[Expr, Expr], ...], name: Symbol, target: Expr) -> Result:
    """The mean, on condition that the data rule out each value at which the target is undefined."""
    terms, conditions = [], []
    for point, weight in weights:
        value = substitute(target, {name: point})
        if value.has(S.NaN, S.ComplexInfinity, S.ImaginaryUnit):
            conditions.append(Eq(weight, 0, evaluate=False))
        else:
            terms.append(value * weight)
    quotient = Add(*terms) / Add(*(weight for _, weight in weights))
    value = tidy(quotient, update.domain) if len(weights) <= MAX_TIDIED else quotient

    def in_numbers(numbers: Arithmetic) -> Iterator[Step]:
        total = Add(*(weight for _, weight in weights))
        if len(weights) <= MAX_TIDIED and numbers.knows(total, value):
            rows = ((point, numbers.value(weight) / numbers.value(total)) for point, weight in weights)
            products = [Factors(substitute(target, {name: x}), figure(chance)) for x, chance in rows if chance != 0]
            reason = "each value times its posterior probability"
            yield shown_line(Str("posterior mean"), Terms(*products), reason, "approx")

    return Result(value, tuple(conditions), arithmetic=(in_numbers,))


def quantile(update: Update, chain: FactoredLaw, target: Expr, order: Expr) -> Result:
    """A posterior quantile. A monotone function of one parameter has that function of the parameter's."""
    last = chain.laws[-1]
    name = last.span.x
    direction = update.inside.sign(differentiate(target, name)) if _is_smooth(update, target, name) else None
    if not direction or last.law.discrete:
        return asked_of(update, chain, target, lambda statistic: Quantile(statistic, order))
    rises = (direction > 0) == (last.power > 0)
    law = update.on_data(last.law)
    point = last.of(quantile_of(law, order if rises else 1 - order, update.domain.given(*law.conditions())))
    moves = "increases" if direction > 0 else "decreases"
    told = Remark(say("{} {} with {}, so their quantiles correspond.", target, moves, name))
    if target == name:
        # A centre plus a multiple of a scale is clearer than one fraction.
        value = point if isinstance(law, Normal | StudentT) else update.finished(point)
        return Result(value, explain=partial(_how_inverted, last))
    return Result(update.finished(substitute(target, {name: point})), explain=lambda: (told,))


def _how_inverted(own: ParameterLaw) -> Iterator[Step]:
    """Where the quantiles of a posterior come from, if they are not those of its own tables."""
    name = own.span.x
    if own.standardised == name and isinstance(own.law, Pareto):
        scale, shape = own.law.args
        cdf = Terms(1, -Raised(Over(scale, name), shape))
        yield Remark(say("We solve for the quantile from the posterior distribution function, {}.", cdf), again="")
    elif isinstance(own.law, Gamma):
        standard, law = Factors(2 * own.law.rate, own.standardised), ChiSquared.of(2 * own.law.shape)
        yield Remark(say("Its quantiles come from {}, which has the distribution {}.", standard, law), again="")


def _is_smooth(update: Update, target: Expr, name: Symbol) -> bool:
    """Whether it is a function of this parameter alone, with no pole or jump in its range."""
    return not mentions(target, set(update.names) - {name}) and is_continuous(target, name, update.inside)


def asked_of(update: Update, chain: FactoredLaw, target: Expr, kind: Callable[[Expr], Quantity]) -> Result:
    """A quantity of the target as a statistic of independent variables that have the posterior's laws."""
    variables = _AsVariables(update)
    for law in reversed(chain.laws):
        if mentions(target, set(update.names) - set(variables.images)):
            variables.add(law)
    statistic = substitute(target, variables.images)
    result = update.question.ask(kind(statistic))
    if not isinstance(result.value, Basic):
        return Result(result.value)
    conditions = tuple(substitute(condition, variables.constants) for condition in result.conditions)
    value = substitute(result.value, variables.constants)
    return Result(update.finished(value) if isinstance(value, Expr) else value, conditions)


class _AsVariables:
    """The parameters in terms of random variables. The statistics stand as symbols, so that they count as constants."""

    def __init__(self, update: Update) -> None:
        self.update = update
        self.images: dict[Symbol, Expr] = {}
        self.constants: dict[Symbol, Expr] = {}

    def add(self, own: ParameterLaw) -> None:
        name, law = own.span.x, self.update.on_data(own.law)
        if isinstance(law, Density | Unnormalised) and is_random(law):
            raise Undecided("this needs the values of the data")
        law = law.table() if isinstance(law, Unnormalised) else law
        if isinstance(law, MassTable) and len(law.values) == 1:
            w = law.values[0]
        elif isinstance(law, Density | MassTable):
            w = Variable(name.name, law)
        elif not mentions(law, self.images):
            w = Variable(name.name, law.func(*map(self._held, law.args)))
        elif isinstance(law, Normal):
            spread = self.update.inside.refine(sqrt(law.variance))
            w = self._put(law.mean) + self._put(spread) * Variable(name.name, Normal.of(S.Zero, S.One))
        elif isinstance(law, Gamma) and not mentions(law.shape, self.images):
            w = Variable(name.name, Gamma.of(self._held(law.shape), S.One)) / self._put(law.rate)
        else:
            raise Undecided(f"the posterior of {name} is too closely tied to the other parameters")
        self.images[name] = self._put(own.shift) + self._put(own.scale) * w**own.power

    def _put(self, expr: Expr) -> Expr:
        expr = self.update.on_data(expr)
        if not mentions(expr, self.images):
            return self._held(expr) if is_random(expr) else expr
        return self.images[expr] if expr in self.images else rebuild(expr, map(self._put, expr.args))

    def _held(self, expr: Expr) -> Expr:
        if expr.is_number:
            return expr
        is_positive = self.update.domain.is_positive(expr) or (expr.is_Pow and expr.exp == S.Half)
        symbol = Dummy("c", positive=True) if is_positive else Dummy("c")
        self.constants[symbol] = expr
        return symbol
