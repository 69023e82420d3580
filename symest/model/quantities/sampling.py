"""Properties of the sampling distribution of a statistic."""

from inspect import Parameter
from typing import Any, ClassVar

from sympy import And, Expr, Symbol, Tuple, default_sort_key
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names
from symest.algebra.expr.exact import exact
from symest.errors import InvalidQuestion
from symest.model.foreign import in_our_terms
from symest.model.quantities.base import Argument, Quantity, is_event
from symest.model.sequences import Sequence
from symest.model.variables import variables_in


class SamplingQuantity(Quantity):
    """A property of the sampling distribution of `statistic`. It does not depend on observed data."""

    statistic = Argument("statistic")

    def is_statistic(self) -> bool:
        return False


class Conditionable(SamplingQuantity):
    """A last argument, `given`, is an event or a Tuple of statistics. With a Tuple, the quantity is a statistic."""

    arity: ClassVar[int] = 1

    @classmethod
    def parameters(cls) -> list[Parameter]:
        return [*super().parameters(), Parameter("given", Parameter.POSITIONAL_OR_KEYWORD, default=None)]

    def __new__(cls, *args: Any, given: Any = None, **keywords: Any) -> Any:
        if keywords or len(args) != cls.arity:
            named = cls.bound(args, keywords if given is None else {**keywords, "given": given})
            given = named.pop("given")
            args = tuple(named.values())
        stored = [argument.stored(arg) for argument, arg in zip(cls.arguments, args, strict=True)]
        if given is not None:
            stored.append(in_our_terms(_condition(given)))
        return Expr.__new__(cls, *stored)

    @property
    def given(self) -> Boolean | Tuple | None:
        return self.args[-1] if len(self.args) > self.arity else None

    def is_statistic(self) -> bool:
        return isinstance(self.given, Tuple)

    def canonical(self) -> "Conditionable":
        """The one spelling that the normal form uses."""
        return self


def _condition(given: Any) -> Boolean | Tuple:
    """An event as it is, and otherwise a Tuple of statistics, in which a whole sample stands by its label."""
    if is_event(given) or isinstance(given, Tuple):
        return exact(given)
    parts = given if isinstance(given, tuple | list) else (given,)
    if parts and all(map(is_event, parts)):
        return And(*map(exact, parts))
    if any(map(is_event, parts)):
        raise InvalidQuestion("what is given is an event, or statistics, but not both")
    return Tuple(*(_whole(part) if isinstance(part, Sequence) else exact(part) for part in parts))


def _whole(sample: Sequence) -> Expr:
    return (sample.named("Y") if sample.label is None else sample).term.base


class Expectation(Conditionable, function="expectation", written="E", standard=True):
    """The mean of a statistic. `given` is an event, or one or more statistics or samples.

    >>> X = se.Sample("X", se.Population([1, 2, 3, 4]), size=2)
    >>> se.expectation(X.max())
    25/8
    """


class Variance(Conditionable, function="variance", written="Var", standard=True):
    """The variance of a statistic, or the covariance matrix of a random column.

    >>> X = se.Sample("X", se.Poisson(3), size=n)
    >>> se.variance(X.mean())
    3/n
    """

    never_negative = True


class SD(Conditionable, function="sd", standard=True):
    """The standard deviation of a statistic.

    >>> se.sd(se.Sample("X", se.Poisson(4), size=25).mean())
    2/5
    """

    never_negative = True


class Covariance(Conditionable, function="covariance", written="Cov", standard=True):
    """The covariance of two statistics.

    >>> X = se.Sample("X", se.Poisson(3), size=n)
    >>> se.covariance(X[1], X.mean())
    3/n
    """

    other = Argument("statistic")
    arity = 2

    def canonical(self) -> Conditionable:
        first, second = sorted(self.args[:2], key=default_sort_key)
        return Variance(*self.args[1:]) if first == second else Covariance(first, second, *self.args[2:])


class Correlation(Conditionable, function="correlation", written="Corr", standard=True):
    """The correlation of two statistics.

    >>> X = se.Sample("X", se.Poisson(3), size=4)
    >>> se.correlation(X[1], X.sum())
    1/2
    """

    other = Argument("statistic")
    arity = 2


class Probability(Conditionable, function="probability", written="P", standard=True):
    """The probability of an event: a relation, or And, Or and Not of relations. Write an equation as `Eq(T, 3)`.

    >>> se.probability(se.Sample("X", se.Bernoulli(0.5), size=3).sum() >= 2)
    1/2
    """

    statistic = Argument("event", shown_as="event")


class Distribution(Conditionable, function="distribution", standard=True):
    """The sampling distribution of a statistic: a Table, a named family or a formula.

    >>> se.distribution(se.Sample("X", se.Poisson(3), size=n).sum())
    Poisson(3*n)
    """


class Cumulant(SamplingQuantity, function="cumulant", standard=True):
    """The cumulant of a statistic, of a whole order.

    >>> se.cumulant(se.Sample("X", se.Poisson(3), size=n).mean(), 3)
    3/n**2
    """

    order = Argument("order")


class Bias(SamplingQuantity, function="bias", standard=True):
    """The mean of an estimator, less its target.

    >>> se.bias(se.Sample("X", se.Uniform(0, 1), size=n).max(), 1)
    -1/(n + 1)
    """

    target = Argument("constant")


class MSE(SamplingQuantity, function="mse", standard=True):
    """The mean squared error of an estimator of a target.

    >>> se.mse(se.Sample("X", se.Population([1, 2, 3, 4]), size=2).max(), 4)
    13/8
    """

    target = Argument("constant")


class CDF(SamplingQuantity, function="cdf", standard=True):
    """The distribution function of a statistic, at a point.

    >>> se.cdf(se.Sample("X", se.Uniform(0, 1), size=3).max(), 0.5)
    1/8
    """

    point = Argument("constant")


class PDF(SamplingQuantity, function="pdf", standard=True):
    """The density or the mass of a statistic, at a point.

    >>> se.pdf(se.Sample("X", se.Uniform(0, 1), size=3).max(), 0.5)
    3/4
    """

    point = Argument("constant")


class Compare(SamplingQuantity, function="compare", standard=True):
    """The bias, variance and MSE of each of two or more estimators, and where each wins. The target comes last.

    >>> X = se.Sample("X", se.Population([1, 2, 3, 4]), size=2)
    >>> se.compare(X.max(), 2 * X.mean() - 1, 4).value
    ((-7/8, 55/64, 13/8), (0, 5/2, 5/2))
    """

    statistic = Argument("statistic", many=True, shown_as="estimators_and_target")

    def __new__(cls, *estimators_and_target: Any) -> Any:
        if len(estimators_and_target) < 2:
            raise TypeError("Compare takes the estimators as arguments, and then their target")
        return Expr.__new__(cls, *map(cls.arguments[0].stored, estimators_and_target))


class AsymptoticVar(SamplingQuantity, function="asymptotic_var", standard=True):
    """The variance of the normal limit of sqrt(n) (T - its limit).

    >>> se.asymptotic_var(se.Sample("X", se.Poisson(3), size=n).mean() ** 2)
    108
    """

    def unknowns(self) -> frozenset[Symbol]:
        return frozenset().union(*(free_names(size) for v in variables_in(self) for size in v.shape))
