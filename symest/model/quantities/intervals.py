"""Confidence intervals and prediction intervals."""

from typing import Any

from sympy import Rational

from symest.errors import InvalidQuestion
from symest.model.quantities.base import Argument
from symest.model.quantities.estimation import Estimation
from symest.model.variables import variables_in

SIDES = ("both", "lower", "upper")
USUAL_LEVEL = Rational(95, 100)


class CI(Estimation, function="ci"):
    """A confidence interval for a function of the parameters, as a pair (lower, upper).

    It is exact and equal-tailed unless a large-sample `method` is named. With a `side` it is a bound, and the other
    member is the end of the target's range.

    >>> X = se.Sample("X", se.Uniform(0, theta), size=n)
    >>> se.ci(X, theta, 0.75, side="upper", data=[1, 3])
    (0, 6)
    >>> se.ci(se.Sample("X", se.Normal(mu, variance=4), size=n), mu, 0.95, data=[1, 2, 4, 5])
    (3 - NormalQuantile(39/40), NormalQuantile(39/40) + 3)
    """

    target = Argument("parameters")
    level = Argument("constant", default=USUAL_LEVEL)
    side = Argument("word", default="both", keyword=True, choices=SIDES)
    method = Argument("word", default="exact", keyword=True, choices=("exact", "Wald", "score", "LR"))
    # Where a problem has data, its unobserved variables are left out, as one that is to be predicted must be.
    from_observed = True


class Prediction(Estimation, function="prediction"):
    """The exact interval for an unobserved variable of a normal model, as a pair (lower, upper).

    >>> X, W = se.Sample("X", se.Normal(mu, variance=2), size=n), se.Sample("W", se.Normal(mu, variance=2))
    >>> se.prediction(X, W, 0.9, side="upper", data=[7])
    (-oo, 2*NormalQuantile(9/10) + 7)
    """

    target = Argument("statistic")
    level = Argument("constant", default=USUAL_LEVEL)
    side = Argument("word", default="both", keyword=True, choices=SIDES)
    from_observed = True

    def __new__(cls, *args: Any, **keywords: Any) -> Any:
        quantity = super().__new__(cls, *args, **keywords)
        future = variables_in(quantity.target)
        if not future:
            raise InvalidQuestion("Prediction needs a random variable; for a parameter, use CI")
        past = [sample for sample in quantity.samples if not variables_in(sample) & future]
        if not past:
            raise InvalidQuestion("what is predicted must be a variable of its own, such as W ~ N(mu, sigma^2)")
        return super().__new__(cls, past, *quantity.args[1:])
