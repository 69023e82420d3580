"""A conjugate posterior by its kernel, and its mean."""

from dataclasses import replace

from sympy import Expr, Function, Integral, Mul, Symbol, Tuple, exp

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import bind, free_names, mentions
from symest.algebra.expr.conditions import Indicator
from symest.algebra.present.tidy import tidy
from symest.inference.likelihood.model.likelihood import LikelihoodRecord
from symest.inference.routes.likelihood import likelihood_factors
from symest.model import families as f
from symest.model.families.formulas import LawByFormula
from symest.model.quantities import Bayes, Posterior
from symest.results.steps import Equation, Remark, Step, Text, equations, say
from symest.results.unevaluated import Factors, Over, Raised, Terms
from symest.sampling.routes import Goal, Working


def by_kernels(goal: Goal) -> Working | None:
    """The prior times the likelihood, without their constants, recognised as the kernel of a family."""
    quantity, law = goal.question.quantity, goal.result.value
    if not isinstance(quantity, Posterior) or not isinstance(law, f.Family) or isinstance(law, LawByFormula):
        return None
    name = quantity.target
    prior = quantity.priors.get(name)
    if not isinstance(prior, f.Family) or quantity.unknowns() != {name}:
        return None
    record = LikelihoodRecord(quantity, goal.question.context)
    domain = record.domain.given(*prior.conditions(), prior.contains(name), law.contains(name))
    if not goal.agrees(
        differentiate(record.log + prior.log_density(name) - law.log_density(name), name), 0 * name, domain
    ):
        return None
    of_prior, of_data = _kernel(Mul.make_args(prior.density(name)), name), _kernel(likelihood_factors(goal), name)
    lines: list[tuple[Expr, Text]] = [
        (Factors(of_prior, of_data), say("without the factors that are free of {}", name))
    ]
    if isinstance(law, f.Normal):
        precision, slope = tidy(1 / law.variance, domain), tidy(law.mean / law.variance, domain)
        lines.append(
            (
                exp(Terms(-Over(Factors(precision, name**2), 2), Factors(slope, name))),
                say("collecting the powers of {}", name),
            )
        )
        lines.append((exp(-Over(Raised(Terms(name, -law.mean), 2), Factors(2, law.variance))), "completing the square"))
    else:
        where = say(", for {}", law.contains(name)) if record.support else ""
        lines.append((_kernel(Mul.make_args(law.density(name)), name), say("collecting the powers{}", where)))
    product = Factors(Function("pi")(name), Function("L")(name))
    steps: list[Step] = [
        Equation(
            Symbol("posterior"), product, "Bayes' theorem: the prior times the likelihood", "propto", "supposition"
        )
    ]
    steps += [Equation(None, right, reason, "propto", "supposition") for right, reason in lines]
    return [*steps, Remark(say("As a function of {}, that is the kernel of {}.", name, law))]


def _kernel(factors: list[Expr] | tuple[Expr, ...], name: Symbol) -> Expr:
    return Mul(*(factor for factor in factors if mentions(factor, [name]) and not isinstance(factor, Indicator)))


def posterior_mean(goal: Goal) -> Working | None:
    """The posterior law, and then the mean of that family."""
    quantity, value = goal.question.quantity, goal.result.value
    if type(quantity) is not Bayes or quantity.options or len(names := quantity.unknowns()) != 1:
        return None
    (name,) = names
    if mentions(quantity.target, free_names(Tuple(*quantity.priors)) - names):
        return None
    posterior = goal.question.ask(Posterior(quantity.args[0], name, *quantity.args[2:]))
    law = posterior.value
    if quantity.target != name and isinstance(law, f.Family) and not law.discrete and not isinstance(law, LawByFormula):
        # The engine's own step is this very mean, so there is nothing more to confirm.
        integral = bind(Integral, Factors(quantity.target, law.density(name)), (name, *law.support()))
        lines = (integral, "its mean under the posterior"), (value, "working out the integral")
        return [posterior, *(replace(line, role="supposition") for line in equations(goal.question.written, *lines))]
    if not isinstance(law, f.Family) or isinstance(law, LawByFormula) or (mean := law.moment(1)) is None:
        return None
    if not goal.agrees(mean, value):
        return None
    return [posterior, Equation(goal.question.written, value, say("the mean of {}", law))]
