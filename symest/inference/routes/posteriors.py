"""A conjugate posterior by its kernel, and its mean."""

from dataclasses import replace

from sympy import Expr, Function, Ge, Gt, Integral, Le, Lt, Mul, Symbol, Tuple, exp, log, sqrt

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import bind, free_names, mentions
from symest.algebra.expr.conditions import Indicator
from symest.algebra.normal_form.ring import Ring
from symest.algebra.polynomials.coefficients import linear
from symest.algebra.present.tidy import tidy
from symest.inference.bayes.priors import JointPrior
from symest.inference.likelihood.model.kernel import kernel_of
from symest.inference.likelihood.model.likelihood import LikelihoodRecord
from symest.inference.routes.likelihood import likelihood_factors
from symest.model import families as f
from symest.model.families.formulas import LawByFormula
from symest.model.quantities import Bayes, Posterior
from symest.results.steps import Equation, Remark, Step, Text, equations, say
from symest.results.unevaluated import Factors, Over, Raised, StandardNormalCDF, Terms
from symest.sampling.routes import Goal, Working
from symest.sampling.routes.route import added, bracketed, times


def by_kernels(goal: Goal) -> Working | None:
    """The prior times the likelihood, without their constants, recognised as the kernel of a family."""
    quantity, law = goal.question.quantity, goal.result.value
    if not isinstance(quantity, Posterior) or not isinstance(law, f.Family) or isinstance(law, LawByFormula):
        return None
    name = quantity.target
    if quantity.unknowns() != {name}:
        return None
    record = LikelihoodRecord(quantity, goal.question.context)
    prior = JointPrior(goal.question, record)
    domain = record.domain.given(*prior.fixed, *prior.inside, law.contains(name))
    if prior.names != (name,) or not goal.agrees(
        differentiate(record.log + prior.log - law.log_density(name), name), 0 * name, domain
    ):
        return None
    stated, of_data = prior.laws[name], _kernel(likelihood_factors(goal), name)
    if isinstance(stated, f.Family):
        of_prior = _kernel(Mul.make_args(stated.density(name)), name)
    else:
        of_prior = kernel_of(prior.log, (name,), Ring(domain))
    where = say(", for {}", law.contains(name)) if record.support else ""
    both = of_data if of_prior == 1 else Factors(of_prior, of_data)
    lines: list[tuple[Expr, Text]] = [(both, say("without the factors that are free of {}{}", name, where))]
    if isinstance(law, f.Normal):
        precision, slope = tidy(1 / law.variance, domain), tidy(law.mean / law.variance, domain)
        lines.append(
            (
                exp(Terms(-times(tidy(precision / 2, domain), name**2), times(slope, name))),
                say("collecting the powers of {}", name),
            )
        )
        lines.append(
            (
                exp(
                    -Over(
                        Raised(Terms(name, Factors(-1, law.mean) if law.mean.is_Add else -law.mean), 2),
                        Factors(2, law.variance),
                    )
                ),
                "completing the square",
            )
        )
    else:
        lines.append((_kernel(Mul.make_args(law.density(name)), name), "collecting the powers"))
    product = Factors(Function("pi")(name), Function("L")(name))
    steps: list[Step] = [
        *prior.steps(),
        Equation(
            Symbol("posterior"), product, "Bayes' theorem: the prior times the likelihood", "propto", "supposition"
        ),
    ]
    steps += [Equation(None, right, reason, "propto", "supposition") for right, reason in lines]
    return [
        *steps,
        Remark(say("As a function of {}, that is the kernel of {}, which is therefore the posterior.", name, law)),
    ]


def _normal_tail(target: Expr, name: Symbol, law: f.Normal) -> Expr | None:
    """The mean of the indicator that the parameter is on one side of a point; None for any other target."""
    event = target.condition if isinstance(target, Indicator) else None
    if not isinstance(event, Lt | Le | Gt | Ge) or event.lhs != name or mentions(event.rhs, [name]):
        return None
    below = StandardNormalCDF(Over(Terms(event.rhs, -bracketed(law.mean)), sqrt(law.variance, evaluate=False)))
    return below if event.lts == name else Terms(1, -below)


def _how_integrated(law: f.Family, target: Expr) -> str:
    if target.has(Indicator):
        return "integrating the posterior density over the event"
    if isinstance(law, f.Normal):
        return "completing the square" if isinstance(target, exp) else "working out the integral"
    if isinstance(law, f.Gamma | f.Beta) and not target.has(log):
        return f"by the {type(law).__name__.lower()} integral"
    return "working out the integral"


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
        lines = [(integral, "its mean under the posterior"), (value, _how_integrated(law, quantity.target))]
        if (
            isinstance(law, f.Normal)
            and isinstance(quantity.target, exp)
            and (line := linear(quantity.target.exp, name))
        ):
            constant, slope = line
            exponent = added(constant, times(slope, bracketed(law.mean)), Over(times(slope**2, law.variance), 2))
            lines = [(exp(exponent), "the generating function of a normal law"), (value, "")]
        elif isinstance(law, f.Normal) and (chance := _normal_tail(quantity.target, name, law)) is not None:
            lines = [(chance, "the posterior probability of the event, by standardising"), (value, "")]
        return [posterior, *(replace(line, role="supposition") for line in equations(goal.question.written, *lines))]
    if not isinstance(law, f.Family) or isinstance(law, LawByFormula) or (mean := law.moment(1)) is None:
        return None
    if not goal.agrees(mean, value):
        return None
    return [posterior, Equation(goal.question.written, value, say("the mean of {}", law))]
