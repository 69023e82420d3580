"""The continuous families on the whole line."""

from typing import Any, Self

from sympy import Abs, Expr, Mul, Piecewise, S, atan, bernoulli, erf, exp, factorial, factorial2, gamma, log, pi, sqrt
from sympy.logic.boolalg import Boolean

from symest.errors import InvalidQuestion
from symest.model.families.family import (
    Conditions,
    Family,
    HasNoncentralForm,
    from_central,
    is_row,
    logarithm,
    one_of,
    positive,
    positive_variance,
)
from symest.model.law import Law


class ByVariance(Family):
    """Textbooks give the variance and libraries the standard deviation, so in Python the keyword is required."""

    parameters = ("mean", "variance")
    needs = "a positive variance"

    def __new__(cls, mean: Any = None, *unnamed: Any, variance: Any = None, sd: Any = None) -> Self:
        usage = f"{cls.__name__}(mu, variance=...) or {cls.__name__}(mu, sd=...)"
        if unnamed or mean is None:
            raise InvalidQuestion(f"write {usage}")
        if cls is Normal and is_row(mean):
            # The joint laws are built on this module.
            from symest.model.families.multivariate import MultivariateNormal

            return MultivariateNormal(mean, variance)
        key, spread = one_of(usage, variance=variance, sd=sd)
        if key == "sd" and spread.is_negative:
            raise InvalidQuestion(f"a standard deviation must be positive, not {spread}")
        return cls.of(mean, spread**2 if key == "sd" else spread)

    @classmethod
    def from_notation(cls, *values: Any, **named: Any) -> Self:
        """The law as the notation writes it, where a second argument is the variance."""
        if len(values) == 2 and not named:
            return cls(values[0], variance=values[1])
        if not named:
            raise InvalidQuestion(f"write {cls.__name__}(mu, sigma^2)")
        return cls(*values, **named)

    def space(self) -> Conditions:
        return positive_variance(self.args[1], self.args[0])


class SymmetricFamily(Family):
    """A law that is symmetric about its first arg, and whose second is a scale."""

    needs = "a positive scale"

    def space(self) -> Conditions:
        return positive(self.args[1])

    def centre(self) -> Expr:
        return self.args[0]

    def even_moment(self, order: int) -> Expr:
        raise NotImplementedError

    def central_moment(self, order: int) -> Expr:
        return S.Zero if order % 2 else self.even_moment(order)

    def moment(self, order: int) -> Expr:
        return from_central(self.args[0], self.central_moment, order)


class Normal(ByVariance, SymmetricFamily):
    """The normal law. Textbooks and libraries differ, so `variance=` or `sd=` is required.

    With a tuple of means, and a covariance matrix as the `variance`, it is the multivariate normal law.

    >>> se.variance(se.Sample("X", se.Normal(mu, sd=sigma)))
    sigma**2
    """

    @property
    def mean(self) -> Expr:
        return self.args[0]

    @property
    def variance(self) -> Expr:
        return self.args[1]

    def density(self, x: Expr) -> Expr:
        return exp(-((x - self.mean) ** 2) / (2 * self.variance)) / sqrt(2 * pi * self.variance)

    def log_density(self, x: Expr) -> Expr:
        return -log(2 * pi) / 2 - logarithm(self.variance) / 2 - (x - self.mean) ** 2 / (2 * self.variance)

    def cdf(self, x: Expr) -> Expr:
        return (1 + erf((x - self.mean) / sqrt(2 * self.variance))) / 2

    def even_moment(self, order: int) -> Expr:
        return factorial2(order - 1) * self.variance ** (order // 2)

    def sum_of(self, count: Expr) -> Law:
        return Normal.of(count * self.mean, count * self.variance)

    def plus(self, other: Law) -> Law | None:
        return Normal.of(self.mean + other.mean, self.variance + other.variance) if isinstance(other, Normal) else None


class Laplace(SymmetricFamily):
    """The law whose density is proportional to exp(-|x - location|/scale).

    >>> se.variance(se.Sample("X", se.Laplace(mu, theta)))
    2*theta**2
    """

    parameters = ("location", "scale")

    def density(self, x: Expr) -> Expr:
        centre, scale = self.args
        return exp(-Abs(x - centre) / scale) / (2 * scale)

    def log_density(self, x: Expr) -> Expr:
        centre, scale = self.args
        return -log(2) - logarithm(scale) - Abs(x - centre) / scale

    def cdf(self, x: Expr) -> Expr:
        centre, scale = self.args
        return Piecewise((exp((x - centre) / scale) / 2, x < centre), (1 - exp((centre - x) / scale) / 2, True))

    def even_moment(self, order: int) -> Expr:
        return factorial(order) * self.args[1] ** order


class Logistic(SymmetricFamily):
    """The law with P(X <= x) = 1/(1 + exp((location - x)/scale)).

    >>> se.variance(se.Sample("X", se.Logistic(mu, 1)))
    pi**2/3
    """

    parameters = ("location", "scale")

    def density(self, x: Expr) -> Expr:
        centre, scale = self.args
        return exp((centre - x) / scale) / (scale * (1 + exp((centre - x) / scale)) ** 2)

    def log_density(self, x: Expr) -> Expr:
        centre, scale = self.args
        return (centre - x) / scale - logarithm(scale) - 2 * log(1 + exp((centre - x) / scale))

    def cdf(self, x: Expr) -> Expr:
        centre, scale = self.args
        return 1 / (1 + exp((centre - x) / scale))

    def even_moment(self, order: int) -> Expr:
        return (2**order - 2) * abs(bernoulli(order)) * (pi * self.args[1]) ** order


class Cauchy(Family):
    """The law whose density is proportional to 1/(scale^2 + (x - location)^2). It has no mean.

    >>> se.probability(se.Sample("X", se.Cauchy(0, 1)) > 1)
    1/4
    """

    parameters = ("location", "scale")
    needs = "a positive scale"

    def space(self) -> Conditions:
        return positive(self.args[1])

    def density(self, x: Expr) -> Expr:
        centre, scale = self.args
        return scale / (pi * (scale**2 + (x - centre) ** 2))

    def log_density(self, x: Expr) -> Expr:
        centre, scale = self.args
        return logarithm(scale) - log(pi) - log(scale**2 + (x - centre) ** 2)

    def cdf(self, x: Expr) -> Expr:
        return S.Half + atan((x - self.args[0]) / self.args[1]) / pi

    def centre(self) -> Expr:
        return self.args[0]

    def has_moment(self, order: int) -> Boolean:
        return S.false

    def sum_of(self, count: Expr) -> Law:
        return Cauchy.of(count * self.args[0], count * self.args[1])

    def plus(self, other: Law) -> Law | None:
        if isinstance(other, Cauchy):
            return Cauchy.of(self.args[0] + other.args[0], self.args[1] + other.args[1])
        return None


class StudentT(HasNoncentralForm):
    """Student's law with k degrees of freedom.

    >>> se.variance(se.Sample("X", se.StudentT(5)))
    5/3
    """

    parameters = ("k",)
    needs = "positive degrees of freedom"

    def space(self) -> Conditions:
        return positive(self.args[0])

    def density(self, x: Expr) -> Expr:
        k = self.args[0]
        return gamma((k + 1) / 2) / (sqrt(k * pi) * gamma(k / 2)) * (1 + x**2 / k) ** (-(k + 1) / 2)

    def log_density(self, x: Expr) -> Expr:
        k = self.args[0]
        return log(gamma((k + 1) / 2)) - log(gamma(k / 2)) - log(k * pi) / 2 - (k + 1) * log(1 + x**2 / k) / 2

    def moment(self, order: int) -> Expr | None:
        if self.has_moment(order) is S.false:
            return None
        k, half = self.args[0], order // 2
        return S.Zero if order % 2 else factorial2(order - 1) * k**half / Mul(*(k - 2 * j for j in range(1, half + 1)))

    def centre(self) -> Expr:
        return S.Zero

    def has_moment(self, order: int) -> Boolean:
        return self.args[0] > order
