"""Estimators, likelihoods and information: what is formed from samples about their parameters."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from inspect import Parameter
from typing import Any, ClassVar

from sympy import Basic, Expr, Indexed, Max, Min, Symbol, Tuple
from sympy.core.relational import Relational
from sympy.core.symbol import Str

from symest.algebra.expr import bases
from symest.algebra.expr.binders import free_names
from symest.algebra.expr.exact import exact
from symest.errors import InvalidQuestion
from symest.model.foreign import as_law
from symest.model.law import Law
from symest.model.quantities.base import Argument, Quantity
from symest.model.sequences import Sequence
from symest.model.variables import (
    POSITIONS,
    Definition,
    Sealed,
    Variable,
    label_of,
    unfold,
    variables_in,
    with_ancestors,
)


class Known(Tuple):
    """The parameters that are not estimated."""


class Prior(bases.Basic):
    """Prior(parameter, law)."""


class Option(bases.Basic):
    """Option(Str(name), value): an argument of an estimator after its target, where it is not the default."""


class Estimation(Quantity):
    """Something formed from `samples` about `target`, which is a function of the parameters or a Tuple of them.

    A sample is the label of a Variable, or of a Definition that gives a response in terms of its errors.
    The args are the samples, the target, the Known parameters, and then any Priors and Options.
    """

    target = Argument("parameters", many=True, shown_as="targets")
    takes_prior: ClassVar[bool] = False

    @classmethod
    def parameters(cls) -> list[Parameter]:
        prior = [Parameter("prior", Parameter.KEYWORD_ONLY, default=None)] if cls.takes_prior else []
        known = Parameter("known", Parameter.KEYWORD_ONLY, default=())
        return [Parameter("samples", Parameter.POSITIONAL_OR_KEYWORD), *super().parameters(), *prior, known]

    def __new__(cls, *args: Any, **keywords: Any) -> Any:
        if len(args) > 2 and isinstance(args[2], Known):
            return Expr.__new__(cls, Sealed(*map(_sample_label, _listed(args[0]))), *args[1:])
        given = cls.bound(args, keywords)
        first, *others = cls.arguments
        asked = [first.stored(part) for part in (given[first.name] if first.many else [given[first.name]])]
        target = asked[0] if len(asked) == 1 else Tuple(*asked)
        options = [_option(argument, given[argument.name]) for argument in others]
        return Expr.__new__(
            cls,
            Sealed(*map(_sample_label, _listed(given["samples"]))),
            target,
            Known(*map(_known, _listed(given["known"]))),
            *_priors(given.get("prior"), target),
            *(option for option in options if option is not None),
        )

    def value_of(self, argument: Argument) -> Any:
        """The target, or the value of an option. A word comes as a string."""
        if argument.attribute == "target":
            return self.args[1]
        default = None if argument.default is None or argument.required else argument.stored(argument.default)
        value = self.options.get(argument.name, default)
        return value.name if isinstance(value, Str) else value

    @property
    def samples(self) -> tuple[Variable | Definition, ...]:
        return self.args[0].args

    @property
    def known(self) -> frozenset[Symbol]:
        return free_names(self.args[2])

    @property
    def priors(self) -> dict[Symbol, Law]:
        return dict(arg.args for arg in self.args[3:] if isinstance(arg, Prior))

    @property
    def options(self) -> dict[str, Basic]:
        """The arguments after the target that do not have their default, by name."""
        return {arg.args[0].name: arg.args[1] for arg in self.args[3:] if isinstance(arg, Option)}

    def unknowns(self) -> frozenset[Symbol]:
        """The parameters that are estimated. Sizes, counts and indexed constants are not, unless named alone."""
        return self._unknowns()

    @lru_cache(maxsize=256)  # noqa: B019
    def _unknowns(self) -> frozenset[Symbol]:
        variables = with_ancestors(variables_in(self.args[0]))
        together = {variable for variable in variables if len(variables.intersection(variable.components)) > 1}
        stated = (variable.joint_law if variable in together else variable.law for variable in variables)
        laws = [law for law in stated if law is not None]
        described = Tuple(*laws, *(unfold(label.body) for label in self.samples if isinstance(label, Definition)))
        fixed = Tuple(
            *POSITIONS,
            *variables,
            *described.atoms(Indexed),
            *(size for variable in variables for size in variable.shape),
            *(count for law in laws for count in law.counts()),
        )
        limits = _limits_of_observation(described) - free_names(Tuple(*laws, self.target))
        alone = {part for part in _listed(self.target) if isinstance(part, Symbol)}
        return (free_names(described) - (free_names(fixed) - alone)) - self.known - limits


class Likelihood(Estimation, function="likelihood", standard=True):
    """The likelihood of a sample, or of a list of samples.

    >>> se.likelihood(se.Sample("X", se.Bernoulli(p), size=n), data=[1, 0, 1])
    p**2*(1 - p)
    """


class LogLikelihood(Estimation, function="log_likelihood", standard=True):
    """The logarithm of the likelihood, with its constants.

    >>> se.log_likelihood(se.Sample("X", se.Exponential(rate=theta), size=n), data=[1, 3])
    -4*theta + 2*log(theta)
    """


class Score(Estimation, function="score", standard=True):
    """The derivative of the log-likelihood in each of the target parameters.

    >>> se.score(se.Sample("X", se.Normal(mu, variance=1), size=n), mu, data=[1, 3])
    4 - 2*mu
    """


class MLE(Estimation, function="mle", standard=True):
    """The targets at the global maximum of the likelihood, over all the parameters that are not `known`.

    >>> se.mle(se.Sample("X", se.Exponential(rate=theta), size=n), theta)
    n/Sum(X[i], (i, 1, n))
    """


class MoM(Estimation, function="mom", standard=True):
    """The estimator by the method of moments.

    >>> se.mom(se.Sample("X", se.Uniform(0, theta), size=n), theta, data=[1, 2, 6])
    6
    """


class UMVUE(Estimation, function="umvue", standard=True):
    """The unbiased estimator whose variance is least at every value of the parameters.

    >>> se.umvue(se.Sample("X", se.Uniform(0, theta), size=n), theta, data=[1, 2, 6])
    8
    """


class Sufficient(Estimation, function="sufficient", standard=True):
    """A minimal sufficient statistic.

    >>> se.sufficient(se.Sample("X", se.Poisson(theta), size=n), theta)
    Sum(X[i], (i, 1, n))
    """


class Posterior(Estimation, function="posterior", standard=True):
    """The posterior law. `prior` is a law, or a mapping from parameters to laws.

    >>> se.posterior(se.Sample("X", se.Bernoulli(p), size=n), p, prior=se.Beta(1, 1), data=[1, 0, 1])
    Beta(3, 2)
    """

    takes_prior = True


class Bayes(Estimation, function="bayes", standard=True):
    """The decision d with the least posterior mean of the `loss`; by default the posterior mean of the target.

    `prior` is a law, or a mapping from parameters to laws.

    >>> se.bayes(se.Sample("X", se.Bernoulli(p), size=n), p, prior=se.Beta(1, 1), data=[1, 0, 1])
    3/5
    """

    loss = Argument("formula", default=None, keyword=True)
    takes_prior = True


class OLS(Estimation, function="ols", standard=True):
    """The least-squares estimator of coefficients in the mean of a response.

    >>> Y = theta * se.Constants("x", [1, 2]) + se.Sample("u", se.Moments(0, 1), size=2)
    >>> se.ols(Y, theta, data=[3, 4])
    11/5
    """


class WLS(Estimation, function="wls", standard=True):
    """The least-squares estimator, with each term weighted by the inverse of its variance.

    >>> Y = theta + se.Sample("u", se.Moments(0, se.Constants("v", [1, 2])), size=2)
    >>> se.wls(Y, theta, data=[3, 6])
    4
    """


class Information(Estimation):
    """A property of the model, not a statistic."""

    def is_statistic(self) -> bool:
        return False


class Fisher(Information, function="fisher", standard=True):
    """The Fisher information in the whole sample: a matrix for several parameters.

    >>> se.fisher(se.Sample("X", se.Poisson(theta), size=n), theta)
    n/theta
    """


class CRLB(Information, function="crlb", standard=True):
    """The Cramér-Rao lower bound on the variance of an unbiased estimator of the target.

    >>> se.crlb(se.Sample("X", se.Poisson(theta), size=n), theta**2)
    4*theta**3/n
    """


def components(value: Basic) -> tuple[Expr, ...]:
    """The parts of a target or an estimate, which is one expression or a Tuple of them.

    >>> components(Tuple(mu, sigma)), components(mu)
    ((mu, sigma), (mu,))
    """
    return tuple(value) if isinstance(value, Tuple) else (value,)


def _limits_of_observation(described: Basic) -> set[Symbol]:
    """The names that a draw is censored at or compared with, as c is in min(X, c). They are part of the design."""
    nodes = (node for node in described.atoms(Min, Max, Relational) if variables_in(node))
    return {arg for node in nodes for arg in node.args if type(arg) is Symbol}


def _option(argument: Argument, value: Any) -> Option | None:
    """None where the value is the argument's default."""
    if value is None and argument.default is None:
        return None
    stored = argument.stored(value)
    has_default = not argument.required and argument.default is not None
    return None if has_default and stored == argument.stored(argument.default) else Option(Str(argument.name), stored)


def _listed(items: Any) -> Iterable[Any]:
    return items if isinstance(items, tuple | list | Tuple) else (items,)


def _known(given: Any) -> Basic:
    known = exact(given)
    if not known.has(Indexed) and not known.is_Matrix and len(free_names(known)) > 1:
        raise InvalidQuestion(f"to know {known} is not to know each name in it; write the model with a name for it")
    return known


def _sample_label(sample: Any) -> Variable | Definition:
    term = sample.term if isinstance(sample, Sequence) else sample
    if not isinstance(term, Basic) or not variables_in(term):
        raise InvalidQuestion(f"expected a sample, not {sample}")
    label = sample.label if isinstance(sample, Sequence) else label_of(term)
    is_one_draw = isinstance(sample, Indexed) and sample.indices != POSITIONS[: len(sample.indices)]
    if isinstance(label, Variable | Definition) and not is_one_draw:
        return label
    if isinstance(sample, Sequence):
        return Definition("Y", sample.general_term, sample.general_shape)
    return Definition("Y", term)


def _priors(prior: Any, target: Basic) -> list[Prior]:
    if prior is None or isinstance(prior, Mapping):
        return [
            Prior(Tuple(*key) if isinstance(key, tuple) else key, as_law(law)) for key, law in (prior or {}).items()
        ]
    if len(free_names(target)) != 1:
        raise InvalidQuestion("say which parameter the prior is for: prior={p: Beta(a, b)}")
    return [Prior(*free_names(target), as_law(prior))]
