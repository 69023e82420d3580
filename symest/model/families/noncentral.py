"""The noncentral laws. `ChiSquared(k, noncentrality=d)` makes one, and likewise `StudentT` and `FisherF`."""

from math import comb
from typing import Any

from sympy import Add, Basic, Expr, Mul, Rational, S, exp, factorial, gamma, pi, sqrt
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import fresh_index, sum_over
from symest.algebra.numeric.distributions import ChiSquaredCDF, FisherCDF, StudentCDF
from symest.model.families.family import Conditions, Family, OnPositives, positive, rising
from symest.model.families.half_line import ChiSquared, FisherF
from symest.model.families.line import Normal, StudentT
from symest.model.law import Law


class Noncentral(Family):
    """The args are those of the `central` family, and then the noncentrality. At 0 it is that family."""

    central: type[Family]
    needs = "positive degrees of freedom, and for a sum of squares no negative noncentrality"

    @classmethod
    def of(cls, *args: Any) -> Any:
        return cls.central.of(*args[:-1]) if args[-1] == 0 else super().of(*args)

    @property
    def family_name(self) -> str:
        return self.central.__name__

    @property
    def noncentrality(self) -> Expr:
        return self.args[-1]

    def space(self) -> Conditions:
        return tuple(condition for degrees in self.args[:-1] for condition in positive(degrees))

    def written(self) -> tuple[tuple[str, Basic], ...]:
        return *(("", degrees) for degrees in self.args[:-1]), ("noncentrality", self.noncentrality)


class OfSquares(Noncentral, OnPositives):
    """A Poisson mixture of central laws, in which each step adds two degrees of freedom to the sum of squares."""

    def space(self) -> Conditions:
        return *super().space(), self.noncentrality >= 0

    def density_after(self, steps: Expr, x: Expr) -> Expr:
        raise NotImplementedError

    def density(self, x: Expr) -> Expr:
        j, mean = fresh_index(self, x), self.noncentrality / 2
        return exp(-mean) * sum_over(mean**j / factorial(j) * self.density_after(j, x), j, 0, S.Infinity)


class NoncentralChiSquared(OfSquares):
    """The law of a sum of k squares of independent normal variables of variance 1, whose squared means total d.

    >>> se.variance(se.Sample("Q", se.ChiSquared(n, noncentrality=3)))
    2*n + 12
    """

    central = ChiSquared
    parameters = ("k", "noncentrality")

    def density_after(self, steps: Expr, x: Expr) -> Expr:
        return ChiSquared.of(self.args[0] + 2 * steps).density(x)

    def cdf(self, x: Expr) -> Expr:
        return ChiSquaredCDF(x, *self.args)

    def moment(self, order: int) -> Expr:
        k, d = self.args
        terms = (comb(order, j) * (d / 2) ** j * rising(k / 2 + j, order - j) for j in range(order + 1))
        return 2**order * Add(*terms)

    def sum_of(self, count: Expr) -> Law:
        return NoncentralChiSquared.of(*(count * arg for arg in self.args))

    def plus(self, other: Law) -> Law | None:
        if not isinstance(other, ChiSquared | NoncentralChiSquared):
            return None
        return NoncentralChiSquared.of(self.args[0] + other.args[0], Add(self.noncentrality, *other.args[1:]))


class NoncentralF(OfSquares):
    """The law of (Q/j)/(R/k), for a noncentral chi-squared Q and an independent central R.

    >>> se.expectation(se.Sample("F", se.FisherF(2, 6, noncentrality=2)))
    3
    """

    central = FisherF
    parameters = ("j", "k", "noncentrality")

    def density_after(self, steps: Expr, x: Expr) -> Expr:
        j, k, _ = self.args
        shrinkage = j / (j + 2 * steps)
        return FisherF.of(j + 2 * steps, k).density(shrinkage * x) * shrinkage

    def cdf(self, x: Expr) -> Expr:
        return FisherCDF(x, *self.args)

    def moment(self, order: int) -> Expr | None:
        if self.has_moment(order) is S.false:
            return None
        j, k, d = self.args
        return NoncentralChiSquared.of(j, d).moment(order) * _inverse_moment(k, 2 * order) / j**order

    def has_moment(self, order: int) -> Boolean:
        return self.args[1] > 2 * order


class NoncentralT(Noncentral):
    """The law of (Z + d)/sqrt(R/k), for a standard normal Z and an independent chi-squared R.

    >>> se.expectation(se.Sample("T", se.StudentT(6, noncentrality=2)) ** 2)
    15/2
    """

    central = StudentT
    parameters = ("k", "noncentrality")

    def density(self, x: Expr) -> Expr:
        (k, d), j = self.args, fresh_index(self, x)
        term = gamma((k + j + 1) / 2) / factorial(j) * (x * d * sqrt(2 / (k + x**2))) ** j
        constant = k ** (k / 2) * exp(-(d**2) / 2) / (sqrt(pi) * gamma(k / 2) * (k + x**2) ** ((k + 1) / 2))
        return constant * sum_over(term, j, 0, S.Infinity)

    def cdf(self, x: Expr) -> Expr:
        return StudentCDF(x, *self.args)

    def moment(self, order: int) -> Expr | None:
        if self.has_moment(order) is S.false:
            return None
        return Normal.of(self.noncentrality, 1).moment(order) * _inverse_moment(self.args[0], order)

    def has_moment(self, order: int) -> Boolean:
        return self.args[0] > order


def _inverse_moment(k: Expr, order: int) -> Expr:
    """E((k/R)^(order/2)), for a chi-squared R with k degrees of freedom."""
    if order % 2 == 0:
        return Mul(*(k / (k - 2 * step) for step in range(1, order // 2 + 1)))
    return (k / 2) ** Rational(order, 2) * gamma((k - order) / 2) / gamma(k / 2)


NONCENTRAL = {kind.central: kind for kind in (NoncentralChiSquared, NoncentralF, NoncentralT)}
