"""The posterior law of a target, its credible interval and its mode."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial, wraps

from sympy import Expr, S, Symbol, Tuple, log, sqrt

from symest.algebra.expr.binders import free_names, mentions, substitute
from symest.algebra.numeric.distributions import StandardQuantile
from symest.algebra.numeric.numbers import as_typed
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.comparison import compare
from symest.algebra.univariate.span import Span
from symest.errors import DoesNotExist, NotUnique, Undecided
from symest.inference.bayes.averages import after_the_posterior, asked_of, quantile, resting_on, under_the_posterior
from symest.inference.bayes.kernels import ParameterLaw
from symest.inference.bayes.priors import priors_in_use
from symest.inference.bayes.update import FactoredLaw, Update
from symest.inference.parameters import own_samples, with_fixed_as_known
from symest.model.families import Beta, Family, Gamma, LogNormal, Normal, Pareto, StudentT
from symest.model.priors import Dirichlet
from symest.model.quantities import Distribution, is_random
from symest.results.arithmetic import INTERVAL, Arithmetic, as_one_root, shown_line
from symest.results.records import Method, Question, Result
from symest.results.steps import Equation, Remark, Step, Text, say
from symest.results.unevaluated import Factors, Over, Terms
from symest.sampling.optimise.suprema import highest, range_of
from symest.sampling.quantiles.laws import check_chance, quantile_of


def from_own_samples(method: Callable[[Question], Result]) -> Method:
    """The method, once the samples that say nothing of the target and the parameters that are fixed are set aside."""

    @wraps(method)
    def narrowed(question: Question) -> Result:
        quantity = question.quantity
        # A hyperparameter ties samples together, and a loss may hold the parameters of any.
        has_hyperparameter = free_names(Tuple(*priors_in_use(quantity))) - quantity.unknowns()
        others = free_names(Tuple(*quantity.options.values())) - free_names(quantity.target)
        is_tied = has_hyperparameter or others & quantity.unknowns()
        if not is_tied and (own := own_samples(quantity, question.context)) != quantity:
            if not question.context.data:
                return question.ask(own)
            question = replace(question, quantity=own)
        return with_fixed_as_known(question) or method(question)

    return narrowed


@from_own_samples
def posterior_law(question: Question) -> Result:
    """The posterior law of a parameter, or of a function of the parameters."""
    update, target = Update(question), question.quantity.target
    if isinstance(update.prior.laws.get(target), Dirichlet):
        return under_the_posterior(update, target, lambda _: Result(Dirichlet(*update.dirichlet_weights().values())))
    if isinstance(target, Tuple):
        raise Undecided("the posterior is given for one parameter, or one function of them, at a time")
    if target in update.names:
        chain = update.marginal(target)
        return resting_on(chain, Result(chain.laws[-1].as_law()))

    def compute(chain: FactoredLaw) -> Result:
        found = asked_of(update, chain, target, Distribution)
        told = say("A change of variable gives the distribution of {}.", target)
        if isinstance(found.value, LogNormal) and isinstance(chain.laws[-1].law, Normal):
            told = say("The logarithm of {} is thus normal, which is what it means to be lognormal.", target)
        return replace(found, explain=lambda: [Remark(told)])

    return under_the_posterior(update, target, compute)


@from_own_samples
def credible_interval(question: Question) -> Result:
    """The interval between two posterior quantiles that leave equal tails, or a bound that leaves one."""
    quantity, update = question.quantity, Update(question)
    target, level = quantity.target, quantity.level
    if isinstance(target, Tuple):
        raise Undecided("a credible interval is for one function of the parameters")
    needed = check_chance(level, "a level", question.domain)
    orders = {"both": ((1 - level) / 2, (1 + level) / 2), "lower": (1 - level, None), "upper": (None, level)}

    def compute(chain: FactoredLaw) -> Result:
        ends = [
            _end_of_range(update, target, side) if order is None else quantile(update, chain, target, order)
            for side, order in zip((-1, 1), orders[quantity.side], strict=True)
        ]
        value = Tuple(*(end.value for end in ends))

        own = chain.laws[-1]
        is_centred = (
            target == own.span.x == own.standardised and quantity.side == "both" and isinstance(own.law, Normal)
        )
        if is_centred:
            own = replace(own, law=Normal.of(S.Zero, S.One), shift=own.law.mean, scale=sqrt(own.law.variance))
        named = update.in_letters(own)
        shown = value
        if named != own and target == own.span.x and quantity.side == "both":
            margin = Factors(quantile_of(own.law, orders["both"][1], update.domain), named.scale)
            shown = Tuple(Terms(named.shift, -margin), Terms(named.shift, margin))

        def explain() -> Iterator[Step]:
            yield from ends[1 if quantity.side == "upper" else 0].explain()
            if is_centred:
                yield shown_line(named.shift, own.shift, "the posterior mean")
                yield shown_line(named.scale, as_one_root(own.scale), "the posterior standard deviation")
            both = say("the posterior quantiles of order {} and {}", *map(as_typed, orders["both"]))
            one = say("the posterior probability beyond the bound is {}", as_typed(1 - level))
            yield Equation(
                question.written,
                shown,
                both if quantity.side == "both" else one,
                role="claim" if shown is value else "supposition",
            )

        def in_numbers(numbers: Arithmetic) -> Iterator[Step]:
            if isinstance(own.law, Family) and is_random(own.law) and not free_names(law := numbers.value(own.law)):
                yield Remark(say("For the data, {} has the posterior {}.", own.standardised, law))
            quantiles = sorted(value.atoms(StandardQuantile), key=str)
            yield from numbers.sums_in(*(end for end in value if not end.is_infinite)) if quantiles else ()
            yield from numbers.given(*quantiles)
            if numbers.knows(*value):
                if shown is not value:
                    yield from (
                        *numbers.define(named.shift, own.shift),
                        *numbers.define(named.scale, as_one_root(own.scale)),
                    )
                yield from numbers.lines(INTERVAL, shown)[:-1]

        return replace(Result.resting_on([Result(value, needed), *ends], value, explain), arithmetic=(in_numbers,))

    return under_the_posterior(update, target, compute)


def _end_of_range(update: Update, target: Expr, side: int) -> Result:
    name, *others = free_names(target) & set(update.names)
    if others:
        raise Undecided("a one-sided bound is for a function of one parameter")
    return Result(range_of(target, update.prior.spans[name], update.domain)[side > 0])


@from_own_samples
def posterior_mode(question: Question) -> Result:
    """The point at which the posterior density of a parameter, or of a power of it, is greatest."""
    update, target = Update(question), question.quantity.target
    name, exponent = target.as_base_exp() if isinstance(target, Expr) else (None, S.One)
    if name not in update.names or not exponent.is_Rational:
        raise Undecided("a posterior mode is given for one parameter, or a power of it")
    chain = update.marginal(name)
    own = chain.laws[-1]
    if exponent != 1 and not isinstance(own.law, Gamma):
        raise Undecided("a mode changes with the scale, and is given here for the parameter itself")
    found = _mode_in_a_family(replace(own, power=own.power * exponent), target)
    if found is None or any(update.domain.holds(update.on_data(c)) is False for c in found.conditions):
        if exponent != 1:
            raise Undecided("the posterior density has no stationary point")
        found = _mode_by_search(update, chain)
    value = update.finished(found.value)
    if exponent == 1:
        _require_allowed(name, update.on_data(value), question)
    measure = "probability" if own.law.discrete else "density"
    closing = Equation(question.written, value, f"where the posterior {measure} is greatest")
    return after_the_posterior(update, chain, replace(found, value=value, explain=lambda: (*found.explain(), closing)))


def _require_allowed(name: Symbol, mode: Expr, question: Question) -> None:
    """Raises DoesNotExist for a mode at an end that the parameter cannot take, where the density has only a limit."""
    own = (c for c in question.domain.conditions if free_names(c) == {name})
    if mode.is_number and any(Domain().holds(substitute(c, {name: mode})) is False for c in own):
        raise DoesNotExist(
            f"the posterior density is greatest only in the limit at {name} = {mode}, which is ruled out"
        )


def _mode_in_a_family(own: ParameterLaw, x: Expr) -> Result | None:
    """The mode of `x`, which is the power of the standard variable that `own` gives."""
    law = own.law

    def at(value: Expr, why: Text, *positives: Expr) -> Result:
        return Result(value, tuple(part > 0 for part in positives), partial(tuple, [Remark(why)]))

    turning = (
        "The derivative of the logarithm of the posterior density is {}. It changes sign once, from "
        "positive to negative."
    )
    if isinstance(law, Beta):
        a, b = law.args
        slope = Terms(Over(a - 1, x), -Over(b - 1, 1 - x))
        return at((a - 1) / (a + b - 2), say(turning, slope), a - 1, b - 1) if a + b != 2 else None
    if isinstance(law, Gamma):
        power = own.power
        slope = Terms(Over(law.shape / power - 1, x), -law.rate * x ** (1 / power - 1) / power)
        return at(((law.shape - power) / law.rate) ** power, say(turning, slope), law.shape - power)
    if isinstance(law, Normal | StudentT):
        return at(own.of(law.centre()), "That density is symmetric, and falls away from its centre.")
    if isinstance(law, Pareto):
        return at(law.support()[0], "That density decreases throughout its range.")
    return None


def _mode_by_search(update: Update, chain: FactoredLaw) -> Result:
    own = chain.laws[-1]
    name: Symbol = own.span.x
    if isinstance(chain.kernel, tuple):
        return _heaviest([(value, update.on_data(weight)) for value, weight in chain.kernel])
    density = update.on_data(own.as_law().density(name) if chain.kernel is None else chain.kernel)
    density, span = density.as_independent(name, as_Add=False)[1], Span(name, *map(update.on_data, own.span[1:]))
    if free_names(Tuple(density, *span)) != {name}:
        raise Undecided("the mode of this posterior needs values for the data and the constants")
    if not mentions(density, [name]):
        raise NotUnique("the posterior density is constant")
    value, places = highest(density, span, slope_of=log(density))
    if value is S.Infinity:
        raise DoesNotExist("the posterior density is unbounded")
    if len(places) > 1:
        raise NotUnique(f"the posterior density is greatest at {', '.join(map(str, places))}")
    told = Remark("Its values at the stationary points and at the ends of its range are compared.")
    return Result(places[0], explain=lambda: [told])


def _heaviest(weights: list[tuple[Expr, Expr]]) -> Result:
    if not all(weight.is_number for _, weight in weights):
        raise Undecided("the mode of this posterior needs values for the data and the constants")
    most = weights[0][1]
    for _, weight in weights:
        most = weight if compare(weight, most) > 0 else most
    values = [value for value, weight in weights if compare(weight, most) == 0]
    if len(values) > 1:
        raise NotUnique(f"the values {', '.join(map(str, values))} are equally probable")
    return Result(values[0])
