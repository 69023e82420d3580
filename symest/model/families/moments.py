"""A law of which only some moments are known."""

from functools import lru_cache
from math import comb
from typing import Any, Self

from flint import fmpq_mat
from sympy import Add, Basic, Expr, S, Symbol
from sympy.core.symbol import Str
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.conditions import Finite
from symest.algebra.expr.exact import to_fmpq
from symest.errors import InvalidQuestion
from symest.model.families.family import Conditions, Family, from_central, is_row, parameter, positive_variance
from symest.model.law import Law


class Moments(Family):
    """Any law with this mean, variance and higher central moments. A last arg may name the sample it belongs to.

    >>> se.variance(se.Sample("X", se.Moments(mu, sigma**2)))
    sigma**2
    """

    needs = "central moments that some distribution has"

    def __new__(cls, mean: Any = None, variance: Any = None, *higher: Any, sd: Any = None) -> Self:
        if mean is None or (sd is not None and variance is not None):
            raise InvalidQuestion("write Moments(mu, sigma^2), followed by any higher central moments")
        if is_row(mean) and not higher:
            # The joint laws are built on the families.
            from symest.model.families.multivariate import JointMoments

            return JointMoments(mean, variance)
        variance = variance if sd is None else parameter(sd) ** 2
        return cls.of(mean) if variance is None else cls.of(mean, variance, *higher)

    @property
    def stated(self) -> tuple[Expr, ...]:
        """The mean, then the central moments from the second."""
        return self.parameter_values

    @property
    def parameter_values(self) -> tuple[Expr, ...]:
        """The args, but for the name of the sample."""
        return tuple(arg for arg in self.args if not isinstance(arg, Str))

    def _check(self) -> None:
        if self.parameter_values == self.args:
            super()._check()
        else:
            self.of(*self.parameter_values)

    def of_sample(self, name: str) -> Law:
        return self if self.parameter_values != self.args else Basic.__new__(type(self), *self.args, Str(name))

    def written(self) -> tuple[tuple[str, Basic], ...]:
        return tuple(("", arg) for arg in self.parameter_values)

    def space(self) -> Conditions:
        mean, *central = self.stated
        if all(moment.is_Rational for moment in central):
            return (S.true if _attainable(central) else S.false,)
        variance = central[0]
        conditions = [*positive_variance(variance, mean), *(moment > 0 for moment in central[4::2])]
        if len(central) >= 3:
            conditions += [central[2] >= variance**2, central[2] * variance >= central[1] ** 2 + variance**3]
        return tuple(conditions)

    def central_moment(self, order: int) -> Expr:
        if order < 2:
            return S.One if order == 0 else S.Zero
        if order <= len(self.stated):
            return self.stated[order - 1]
        return Symbol("_".join(["mu", str(order), *(arg.name for arg in self.args if isinstance(arg, Str))]))

    def moment(self, order: int) -> Expr:
        return from_central(self.stated[0], self.central_moment, order)

    def has_moment(self, order: int) -> Boolean:
        return Finite(self.central_moment(order)) if order > len(self.stated) else S.true


class Cumulants(Moments):
    """Any law with these first cumulants: the mean, the variance, and so on.

    >>> se.cumulant(se.Sample("X", se.Cumulants(0, 1, theta), size=n).mean(), 3)
    theta/n**2
    """

    needs = "cumulants that some distribution has"

    def __new__(cls, *cumulants: Any) -> Self:
        if not cumulants:
            raise InvalidQuestion("write Cumulants(kappa_1, kappa_2), followed by any higher cumulants")
        return cls.of(*cumulants)

    @property
    def stated(self) -> tuple[Expr, ...]:
        return _moments_from(self.parameter_values)


@lru_cache(maxsize=64)
def _moments_from(cumulants: tuple[Expr, ...]) -> tuple[Expr, ...]:
    """The mean and the central moments from the second, as far as the cumulants go."""
    central = [S.One, S.Zero]
    for order in range(2, len(cumulants) + 1):
        terms = (comb(order - 1, k - 1) * cumulants[k - 1] * central[order - k] for k in range(2, order + 1))
        central.append(Add(*terms).expand())
    return cumulants[0], *central[2:]


def _attainable(central: list[Expr]) -> bool:
    """The Hankel matrix of a law's moments is positive semidefinite, so its characteristic polynomial alternates."""
    moments: list[Any] = [1, 0, *map(to_fmpq, central)]
    size = (len(moments) + 1) // 2
    hankel = fmpq_mat(size, size, [moments[row + column] for row in range(size) for column in range(size)])
    if central and central[0] == 0 and any(central):
        return False
    return all((-1) ** (size - k) * coefficient >= 0 for k, coefficient in enumerate(hankel.charpoly().coeffs()))
