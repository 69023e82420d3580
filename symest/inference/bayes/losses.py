"""The decision with the least posterior mean loss, and its risk."""

from collections.abc import Iterator
from dataclasses import replace

from sympy import Add, Dummy, Expr, Function, Integral, Mul, Ne, S, Symbol, Tuple, expand, log

from symest.algebra.expr.binders import bind, free_names, mentions, substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.normal_form.ring import Ring
from symest.algebra.polynomials.coefficients import coefficients
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.span import Span
from symest.errors import DoesNotExist, InvalidQuestion, Undecided
from symest.inference.bayes.averages import mean, quantile, under_the_posterior
from symest.inference.bayes.summaries import from_own_samples
from symest.inference.bayes.update import FactoredLaw, Update
from symest.model.definedness import defined_where
from symest.model.families import Family
from symest.model.quantities import MSE, Bayes, Expectation, components, is_random
from symest.model.variables import Variable
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, Text, equations, listing, say
from symest.results.unevaluated import Factors, Over, Terms, plain
from symest.sampling.optimise.suprema import only_minimum
from symest.sampling.routes.route import added, times
from symest.sampling.worked_integrals import of_one_total


@from_own_samples
def bayes(question: Question) -> Result:
    """The Bayes estimator: the posterior mean of the target, or the best decision under a stated loss."""
    quantity, update = question.quantity, Update(question)
    if quantity.loss is not None:
        loss, d = _loss_of(question)
        return _by_a_quantile(update, loss, d) or _by_a_derivative(update, loss, d)
    parts = [
        under_the_posterior(update, part, lambda chain, part=part: mean(update, chain, part))  # type: ignore[misc]
        for part in components(quantity.target)
    ]
    value = Tuple(*(part.value for part in parts)) if isinstance(quantity.target, Tuple) else parts[0].value
    closing = Equation(question.written, value, "the posterior mean")
    return Result.resting_on(parts, value, lambda: (*dict.fromkeys(s for p in parts for s in p.explain()), closing))


def _loss_of(question: Question) -> tuple[Expr, Symbol]:
    """The loss, and the decision in it."""
    quantity = question.quantity
    if isinstance(quantity.target, Tuple):
        raise Undecided("a loss is for one function of the parameters")
    if quantity.loss is None:
        d = Dummy("d")
        return (d - quantity.target) ** 2, d
    d = next((name for name in free_names(quantity.loss) if name.name == "d"), None)
    if d is None or is_random(quantity.loss) or not mentions(quantity.loss, free_names(quantity.target)):
        raise InvalidQuestion("a loss is a formula in the decision d and the parameters, such as abs(d - theta)")
    if d in quantity.unknowns() | free_names(Tuple(*quantity.priors.values())):
        raise InvalidQuestion("d is the decision in a loss, so the model needs another letter")
    if any(mentions(fact.statement, [d]) for fact in question.context.facts):
        raise Undecided("the best decision is found only where nothing is assumed of d")
    return quantity.loss, d


def _by_a_quantile(update: Update, loss: Expr, d: Symbol) -> Result | None:
    """For a loss that is linear on each side of the target, perhaps with a weight. None for any other."""
    target, domain = update.question.quantity.target, Domain([*update.prior.fixed, *update.prior.inside])
    costs = []
    for excess in (target - d, d - target):
        side = domain.given(excess > 0)
        ring = Ring(side)
        costs.append(ring.expr(ring.form(side.refine(loss) / excess)))
    under, over = costs
    if mentions(Tuple(*costs), [d]) or domain.refine(substitute(loss, {d: target})) != 0:
        return None
    order = tidy(under / (under + over), domain) if under + over != 0 else None
    if order is None or mentions(order, update.names) or any(map(domain.is_nonpositive, costs)):
        return None
    weight = (under + over).factor().as_independent(*update.names, as_Add=False)[1]
    if not domain.is_positive(weight):
        return None
    weighted = update if weight == 1 else Update(update.question, weight)

    def compute(chain: FactoredLaw) -> Result:
        try:
            spread = mean(weighted, chain, target)
        except DoesNotExist as error:
            raise Undecided("the posterior mean loss may be infinite for every decision") from error
        if spread.value.has(*INFINITIES):
            raise Undecided("the posterior mean loss may be infinite for every decision")
        found = quantile(weighted, chain, target, order)
        if chain.laws[-1].law.discrete:
            reached = weighted.on_data(mean(weighted, chain, Indicator(target <= found.value)).value)
            if not domain.is_nonzero(reached - order):
                raise Undecided("every decision between two values of the parameter may be equally good")
        text = (
            "The loss is {} for each unit by which {} is too low, and {} for each unit by which it is too high. So the"
            " posterior expected loss has the derivative {} in {}, where {} is the posterior distribution function."
            " This turns from negative to positive at the {}."
        )
        place = "median" if order == S.Half else say("quantile of order {}", order)
        low, high, cdf = tidy(under / weight, domain), tidy(over / weight, domain), Function("F")(d)
        slope = Terms(times(high, cdf), times(-low, Terms(1, -cdf)))
        steps = (
            Remark(say(text, low, d, high, slope, d, Symbol("F"), place)),
            *found.explain(),
            Equation(update.question.written, found.value, say("the posterior {}", place)),
        )
        positive = (tidy(cost / weight, domain) > 0 for cost in costs)
        return replace(found, conditions=(*found.conditions, *spread.conditions, *positive), explain=lambda: steps)

    return under_the_posterior(weighted, target, compute)


def _by_a_derivative(update: Update, loss: Expr, d: Symbol) -> Result:
    """For a loss that is a sum of products of a function of d and a function of the parameters."""
    own = [c for c in defined_where(loss) if free_names(c) == {d}]
    # A loss that divides by d, or takes its logarithm, is for a positive target.
    is_positive = bool(own) or any(mentions(node, [d]) for node in loss.atoms(log))
    if is_positive and not update.inside.is_positive(update.question.quantity.target):
        raise Undecided("the range of the decision is not known")
    terms = _separated(loss, d, update, is_positive)

    def compute(chain: FactoredLaw) -> Result:
        means = {part: _finite(mean(update, chain, part)) for part in terms}
        # A mean stands as a symbol, of which only the sign is known.
        symbols = {part: Dummy("m") if mentions(part, update.names) else part for part in terms}
        signs = (symbol > 0 for part, symbol in symbols.items() if update.inside.is_positive(part))
        domain = update.domain.given(*signs)
        risk = Add(*(factor * symbols[part] for part, factor in terms.items()))
        span = Span(d, S.Zero if is_positive else S.NegativeInfinity, S.Infinity)
        best, needed = _best_decision(risk, span, domain, free_names(loss) - {d, *update.names})
        value = update.finished(substitute(best, {symbols[part]: means[part].value for part in terms if part != 1}))

        def explain() -> Iterator[Step]:
            named = {symbol: Function("E")(part) for part, symbol in symbols.items() if part != symbol}
            yield Remark(
                say(
                    "Taking expectations under the posterior, the expected loss of a decision is {}.",
                    substitute(risk, named),
                )
            )
            turning = "Its derivative in {} turns from negative to positive at {} = {}, and nowhere else."
            yield Remark(say(turning, d, d, substitute(best, named)))
            used = [part for part in terms if symbols[part] in named and mentions(best, [symbols[part]])]
            yield from (steps := [step for part in used for step in means[part].explain()])
            derived = {step.left for step in steps if isinstance(step, Equation)}
            rest = [say("{} has the mean {}", p, means[p].value) for p in used if named[symbols[p]] not in derived]
            if rest:
                yield Remark(say("Under the posterior, {}.", listing(rest)))
            yield Equation(update.question.written, value, "it minimises the posterior expected loss")

        return Result.resting_on([*means.values(), Result(value, needed)], value, explain)

    return under_the_posterior(update, loss, compute)


def _best_decision(risk: Expr, span: Span, domain: Domain, constants: frozenset[Symbol]) -> tuple[Expr, tuple]:
    """The minimiser, with what it needs of the constants in the loss: nothing, or not to be 0, or to be positive."""
    names = sorted(constants, key=str)
    for needed in dict.fromkeys(((), tuple(Ne(name, 0) for name in names), tuple(name > 0 for name in names))):
        is_possible = all(domain.holds(condition) is not False for condition in needed)
        if is_possible and (best := only_minimum(risk, span, domain.given(*needed))) is not None:
            return best, needed
    raise Undecided("no decision could be shown to have the least posterior mean loss")


def _separated(loss: Expr, d: Symbol, update: Update, is_positive: bool) -> dict[Expr, Expr]:
    """The loss as {function of the parameters: the function of d that multiplies it}."""
    positives = {name: Dummy(name.name, positive=True) for name in update.names if update.inside.is_positive(name)}
    if is_positive:
        positives[d] = Dummy("d", positive=True)
    expanded = substitute(expand(substitute(loss, positives)), {dummy: name for name, dummy in positives.items()})
    terms: dict[Expr, Expr] = {}
    for term in Add.make_args(expanded):
        part = Mul(*(factor for factor in Mul.make_args(term) if mentions(factor, update.names)))
        if mentions(part, [d]):
            raise Undecided("the loss is neither linear on each side of the target, nor a sum of products in d")
        terms[part] = terms.get(part, S.Zero) + term / part
    return terms


def _finite(found: Result) -> Result:
    """The mean where it is finite. Elsewhere the mean loss is infinite, and no decision is best."""
    value, conditions = found.value, found.conditions
    if value.is_Piecewise and len(value.args) == 2 and value.args[1][0] in INFINITIES:
        value, conditions = value.args[0][0], (*conditions, value.args[0][1])
    if value in INFINITIES or (value.is_Piecewise and value.has(*INFINITIES)):
        raise Undecided("the posterior mean loss may be infinite for every decision")
    return replace(found, value=value, conditions=conditions)


@from_own_samples
def bayes_risk(question: Question) -> Result:
    """The risk of the Bayes estimator, averaged over the prior."""
    quantity, prior = question.quantity, Update(question).prior
    if not prior.is_proper:
        raise Undecided("a Bayes risk is an average over the prior, so it needs a law for that")
    if any(isinstance(key, Tuple) or mentions(law, prior.names) for key, law in prior.laws.items()):
        raise Undecided("a Bayes risk is given for independent priors")
    loss, d = _loss_of(question)
    rule = question.ask(Bayes(*quantity.args))
    if any(map(is_random, rule.conditions)):
        raise Undecided("the Bayes estimator has its formula only for some samples")
    risk = question.ask(Expectation(substitute(loss, {d: rule.value})))
    inside = Domain([*prior.fixed, *prior.inside])
    needed = [c for c in risk.conditions if not inside.holds(c)]
    if mentions(Tuple(*needed), prior.names):
        raise Undecided("the risk has its formula only for some values of the parameters")
    variables = {name: Variable(name.name, law) for name, law in prior.laws.items()}
    average = question.ask(Expectation(substitute(inside.refine(risk.value), variables)))

    def explain() -> Iterator[Step]:
        if quantity.loss is None:
            yield Remark("Under squared-error loss the Bayes estimator is the posterior mean.", again="")
        yield from rule.explain()
        yield Remark(say("Its risk is the mean loss over the data, at a fixed {}.", listing(prior.names)))
        function = Function("R")(*prior.names)
        if quantity.loss is None:
            mean_loss: Expr = MSE(Bayes(*quantity.args), quantity.target)
            yield from question.ask(mean_loss).explain()
        else:
            mean_loss = Expectation(substitute(loss, {d: rule.value}))
            yield from risk.explain()
        lines = [(mean_loss, "the mean loss"), (risk.value, "found above")]
        yield from (replace(line, role="supposition") for line in equations(function, *lines))
        yield from (replace(line, role="supposition") for line in equations(question.written, *over_the_prior()))

    def over_the_prior() -> Iterator[tuple[Expr, Text]]:
        (name, law), *others = prior.laws.items()
        formula = inside.refine(risk.value)
        top, bottom = formula.as_numer_denom()
        weights = None if others or mentions(bottom, [name]) else coefficients(top.expand(), name)
        if weights and weights[1:]:
            powers = {name**k: weight for k, weight in enumerate(weights) if k and weight != 0}
            moments = {power: question.ask(Expectation(substitute(power, variables))).value for power in powers}
            known = listing((say("{} = {}", Function("E")(power), moments[power]) for power in powers), " and ")
            for mean_of, reason in (
                (Function("E"), "the risk, averaged over the prior"),
                (moments.get, say("the prior has {}", known)),
            ):
                total = added(weights[0], *(times(weight, mean_of(power)) for power, weight in powers.items()))
                yield total if bottom == 1 else Over(total, bottom), reason
            yield average.value, ""
        elif not others and isinstance(law, Family) and not law.discrete:
            integral = bind(Integral, Factors(formula, law.density(name)), (name, *law.support()))
            yield integral, "the risk, averaged over the prior"
            yield from of_one_total(plain(integral), average.value, Domain(prior.fixed))
        else:
            yield average.value, "the risk, averaged over the prior"

    return Result(average.value, (*rule.conditions, *needed, *average.conditions), explain)
