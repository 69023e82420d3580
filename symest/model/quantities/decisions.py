"""Summaries of a posterior, and the risks of a decision."""

from symest.model.quantities.base import Argument
from symest.model.quantities.estimation import Estimation, Information
from symest.model.quantities.intervals import SIDES, USUAL_LEVEL
from symest.model.quantities.operations import OverSymbol


class Credible(Estimation, function="credible"):
    """The equal-tailed credible interval for a function of the parameters, as a pair (lower, upper).

    With a `side` it is a bound, and the other member is the end of the target's range.

    >>> se.credible(se.Sample("X", se.Uniform(0, theta)), theta, 0.5, prior=se.Pareto(1, 1), data=[3])
    (2*sqrt(3), 6)
    """

    target = Argument("parameters")
    level = Argument("constant", default=USUAL_LEVEL)
    side = Argument("word", default="both", keyword=True, choices=SIDES)
    takes_prior = True


class MAP(Estimation, function="posterior_mode"):
    """The mode of the posterior law of the target, with any other parameters integrated out.

    >>> se.posterior_mode(se.Sample("X", se.Bernoulli(p), size=n), p, prior=se.Beta(2, 2), data=[1, 0, 1])
    3/5
    """

    target = Argument("parameters")
    takes_prior = True


class BayesRisk(Information, function="bayes_risk"):
    """The loss of the Bayes estimator, averaged over the prior and the data. The decision in a `loss` is named d.

    >>> se.bayes_risk(se.Sample("X", se.Bernoulli(p), size=4), p, prior=se.Beta(1, 1))
    1/36
    """

    target = Argument("parameters")
    loss = Argument("formula", default=None, keyword=True)
    takes_prior = True


class Sup(OverSymbol, function="sup"):
    """The supremum of a quantity over the range of a constant, such as a worst-case risk.

    >>> se.sup(se.MSE(se.Sample("X", se.Bernoulli(p), size=n).mean(), p), p)
    1/(4*n)
    """
