"""The continuous families on a half-line."""

from math import factorial
from typing import Any, Self

from sympy import Add, Basic, Expr, Mul, Rational, S, erf, exp, gamma, log, pi, sqrt
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.sympy_internals import raised
from symest.errors import InvalidQuestion
from symest.model.families.family import (
    Conditions,
    Family,
    HasNoncentralForm,
    OnPositives,
    logarithm,
    one_of,
    positive,
    power,
    reciprocal_of,
    rising,
)
from symest.model.families.line import ByVariance, Normal
from symest.model.law import Law


class GammaKind(OnPositives):
    """The gamma law and its special cases."""

    @property
    def shape(self) -> Expr:
        return self.args[0]

    @property
    def rate(self) -> Expr:
        return self.args[-1]

    def space(self) -> Conditions:
        return *positive(self.shape), *positive(self.rate)

    def density(self, x: Expr) -> Expr:
        return power(self.rate, self.shape) * raised(x, self.shape - 1) * exp(-self.rate * x) / gamma(self.shape)

    def log_density(self, x: Expr) -> Expr:
        shape_term = (self.shape - 1) * log(x) if self.shape != 1 else 0
        return self.shape * logarithm(self.rate) - log(gamma(self.shape)) + shape_term - self.rate * x

    def moment(self, order: int) -> Expr:
        return rising(self.shape, order) / self.rate**order

    def sum_of(self, count: Expr) -> Law:
        return self if count == 1 else Gamma.of(count * self.shape, self.rate)

    def plus(self, other: Law) -> Law | None:
        if isinstance(other, GammaKind) and other.rate == self.rate:
            both_chi = isinstance(self, ChiSquared) and isinstance(other, ChiSquared)
            shape = self.shape + other.shape
            return ChiSquared.of(2 * shape) if both_chi else Gamma.of(shape, self.rate)
        return None

    def _rate_or(self, reciprocal_name: str) -> tuple[str, Expr]:
        scale = reciprocal_of(self.rate)
        return ("rate", self.rate) if scale is None else (reciprocal_name, scale)


class Gamma(GammaKind):
    """The gamma law. Textbooks differ, so `rate=` or `scale=` is required. The args are the shape and the rate.

    >>> se.expectation(se.Sample("X", se.Gamma(3, scale=theta)))
    3*theta
    """

    needs = "a positive shape and a positive rate or scale"

    def __new__(cls, shape: Any = None, *unnamed: Any, rate: Any = None, scale: Any = None) -> Self:
        usage = "Gamma(alpha, rate=...) or Gamma(alpha, scale=...): textbooks differ, so the keyword is required"
        if unnamed or shape is None:
            raise InvalidQuestion(f"write {usage}")
        return cls.of(shape, _rate(*one_of(usage, rate=rate, scale=scale)))

    def written(self) -> tuple[tuple[str, Basic], ...]:
        return ("", self.shape), self._rate_or("scale")


class Exponential(GammaKind):
    """The exponential law. A bare argument is the rate, which is also the one arg.

    >>> se.variance(se.Sample("X", se.Exponential(mean=theta)))
    theta**2
    """

    needs = "a positive rate or mean"

    def __new__(cls, rate: Any = None, *unnamed: Any, mean: Any = None, scale: Any = None) -> Self:
        usage = "Exponential(rate=...) or Exponential(mean=...)"
        if unnamed:
            raise InvalidQuestion(f"write {usage}")
        return cls.of(_rate(*one_of(usage, rate=rate, mean=mean, scale=scale)))

    @property
    def shape(self) -> Expr:
        return S.One

    def contains(self, x: Expr) -> Boolean:
        return x >= 0

    def cdf(self, x: Expr) -> Expr:
        return 1 - exp(-self.rate * x)

    def written(self) -> tuple[tuple[str, Basic], ...]:
        return (self._rate_or("mean"),)


def _rate(key: str, value: Expr) -> Expr:
    if value.is_nonpositive:
        raise InvalidQuestion(f"the {key} must be positive, not {value}")
    return value if key == "rate" else 1 / value


class ChiSquared(HasNoncentralForm, GammaKind):
    """The law of a sum of k squares of independent standard normal variables.

    >>> se.variance(se.Sample("X", se.ChiSquared(n)))
    2*n
    """

    parameters = ("k",)
    needs = "positive degrees of freedom"

    @property
    def shape(self) -> Expr:
        return self.args[0] / 2

    @property
    def rate(self) -> Expr:
        return S.Half

    def sum_of(self, count: Expr) -> Law:
        return ChiSquared.of(count * self.args[0])

    def plus(self, other: Law) -> Law | None:
        return other.plus(self) if getattr(other, "central", None) is ChiSquared else super().plus(other)


class LogNormal(ByVariance, OnPositives):
    """The law of exp(Y) for a normal Y. The args are the mean and the variance of Y.

    >>> se.expectation(se.Sample("X", se.LogNormal(0, variance=2)))
    E
    """

    def density(self, x: Expr) -> Expr:
        return Normal.of(*self.args).density(log(x)) / x

    def log_density(self, x: Expr) -> Expr:
        return Normal.of(*self.args).log_density(log(x)) - log(x)

    def cdf(self, x: Expr) -> Expr:
        return Normal.of(*self.args).cdf(log(x))

    def moment(self, order: int) -> Expr:
        return exp(order * self.args[0] + order**2 * self.args[1] / 2)


class AllPositive(OnPositives):
    """A family whose parameters must all be positive."""

    needs = "positive parameters"

    def space(self) -> Conditions:
        return tuple(condition for arg in self.args for condition in positive(arg))


class Weibull(AllPositive):
    """The law with P(X > x) = exp(-(x/scale)^shape) on x > 0.

    >>> se.expectation(se.Sample("X", se.Weibull(S.Half, theta)))
    2*theta
    """

    parameters = ("shape", "scale")

    def density(self, x: Expr) -> Expr:
        k, scale = self.args
        return k * x ** (k - 1) * power(scale, -k) * exp(-((x / scale) ** k))

    def log_density(self, x: Expr) -> Expr:
        k, scale = self.args
        return logarithm(k) - k * logarithm(scale) + (k - 1) * log(x) - x**k * power(scale, -k)

    def cdf(self, x: Expr) -> Expr:
        return 1 - exp(-((x / self.args[1]) ** self.args[0]))

    def moment(self, order: int) -> Expr:
        return self.args[1] ** order * gamma(1 + order / self.args[0])


class Rayleigh(AllPositive):
    """The law with P(X > x) = exp(-x^2/(2 scale^2)) on x > 0.

    >>> se.expectation(se.Sample("X", se.Rayleigh(1)))
    sqrt(2)*sqrt(pi)/2
    """

    parameters = ("scale",)

    def density(self, x: Expr) -> Expr:
        return x * exp(-(x**2) / (2 * self.args[0] ** 2)) / self.args[0] ** 2

    def log_density(self, x: Expr) -> Expr:
        return log(x) - 2 * logarithm(self.args[0]) - x**2 / (2 * self.args[0] ** 2)

    def cdf(self, x: Expr) -> Expr:
        return 1 - exp(-(x**2) / (2 * self.args[0] ** 2))

    def moment(self, order: int) -> Expr:
        return (sqrt(2) * self.args[0]) ** order * gamma(1 + Rational(order, 2))


class InverseGaussian(AllPositive):
    """Wald's law on x > 0, whose variance is mean^3/shape.

    >>> se.variance(se.Sample("X", se.InverseGaussian(mu, 2)))
    mu**3/2
    """

    parameters = ("mean", "shape")

    def density(self, x: Expr) -> Expr:
        mean, shape = self.args
        return sqrt(shape / (2 * pi)) * x ** Rational(-3, 2) * exp(-shape * (x - mean) ** 2 / (2 * mean**2 * x))

    def log_density(self, x: Expr) -> Expr:
        mean, shape = self.args
        return (logarithm(shape) - log(2 * pi) - 3 * log(x)) / 2 - shape * (x - mean) ** 2 / (2 * mean**2 * x)

    def cdf(self, x: Expr) -> Expr:
        mean, shape = self.args
        root = sqrt(shape / (2 * x))
        return (1 + erf(root * (x / mean - 1)) + exp(2 * shape / mean) * (1 - erf(root * (x / mean + 1)))) / 2

    def moment(self, order: int) -> Expr:
        mean, shape = self.args
        weights = (factorial(order - 1 + k) // (factorial(k) * factorial(order - 1 - k)) for k in range(order))
        return Add(*(weight * mean ** (order + k) / (2 * shape) ** k for k, weight in enumerate(weights)))

    def sum_of(self, count: Expr) -> Law:
        return InverseGaussian.of(count * self.args[0], count**2 * self.args[1])


class FisherF(HasNoncentralForm, AllPositive):
    """The law of a ratio of independent chi-squared variables, over their j and k degrees of freedom.

    >>> se.expectation(se.Sample("X", se.FisherF(3, 6)))
    3/2
    """

    parameters = ("j", "k")

    def density(self, x: Expr) -> Expr:
        j, k = self.args
        constant = gamma((j + k) / 2) / (gamma(j / 2) * gamma(k / 2)) * (j / k) ** (j / 2)
        return constant * x ** (j / 2 - 1) * (1 + j * x / k) ** (-(j + k) / 2)

    def log_density(self, x: Expr) -> Expr:
        j, k = self.args
        constant = log(gamma((j + k) / 2)) - log(gamma(j / 2)) - log(gamma(k / 2)) + j * (log(j) - log(k)) / 2
        return constant + (j / 2 - 1) * log(x) - (j + k) * log(1 + j * x / k) / 2

    def moment(self, order: int) -> Expr | None:
        if self.has_moment(order) is S.false:
            return None
        j, k = self.args
        return Mul(*(k * (j + 2 * step) / (j * (k - 2 * step - 2)) for step in range(order)))

    def has_moment(self, order: int) -> Boolean:
        return self.args[1] > 2 * order


class Pareto(Family):
    """The law with P(X > x) = (minimum/x)^shape beyond the minimum.

    >>> se.expectation(se.Sample("X", se.Pareto(theta, 3)))
    3*theta/2
    """

    parameters = ("minimum", "shape")
    needs = "a positive minimum and a positive shape"

    def space(self) -> Conditions:
        return *positive(self.args[0]), *positive(self.args[1])

    def support(self) -> tuple[Expr, Expr]:
        return self.args[0], S.Infinity

    def density(self, x: Expr) -> Expr:
        least, shape = self.args
        return shape * least**shape * x ** (-shape - 1)

    def log_density(self, x: Expr) -> Expr:
        least, shape = self.args
        return logarithm(shape) + shape * logarithm(least) - (shape + 1) * log(x)

    def cdf(self, x: Expr) -> Expr:
        return 1 - (self.args[0] / x) ** self.args[1]

    def moment(self, order: int) -> Expr | None:
        least, shape = self.args
        return None if self.has_moment(order) is S.false else shape * least**order / (shape - order)

    def has_moment(self, order: int) -> Boolean:
        return self.args[1] > order
