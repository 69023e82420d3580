"""The continuous families on a bounded interval."""

from typing import Any

from sympy import Add, Expr, S, gamma, log
from sympy.logic.boolalg import Boolean

from symest.errors import InvalidQuestion
from symest.model.families.discrete import DiscreteUniform
from symest.model.families.family import Conditions, Family, positive, rising


class Uniform(Family):
    """Continuous on [a, b]. With one argument m it is the discrete law on 1, ..., m.

    >>> se.variance(se.Sample("X", se.Uniform(0, theta)))
    theta**2/12
    """

    needs = "a < b"

    def __new__(cls, a: Any = None, b: Any = None, *unnamed: Any) -> Any:
        if unnamed or a is None:
            raise InvalidQuestion("write Uniform(a, b) for an interval, or Uniform(m) for the values 1, ..., m")
        return DiscreteUniform.of(1, a) if b is None else cls.of(a, b)

    @property
    def width(self) -> Expr:
        return self.args[1] - self.args[0]

    def space(self) -> Conditions:
        return (self.args[1] > self.args[0],) if self.width.is_Add else positive(self.width)

    def support(self) -> tuple[Expr, Expr]:
        return self.args

    def density(self, x: Expr) -> Expr:
        return 1 / self.width

    def log_density(self, x: Expr) -> Expr:
        return -log(self.width)

    def cdf(self, x: Expr) -> Expr:
        return (x - self.args[0]) / self.width

    def moment(self, order: int) -> Expr:
        low, high = self.args
        return Add(*(low**k * high ** (order - k) for k in range(order + 1))) / (order + 1)

    def centre(self) -> Expr:
        return (self.args[0] + self.args[1]) / 2

    def central_moment(self, order: int) -> Expr:
        return S.Zero if order % 2 else self.width**order / (2**order * (order + 1))


class Beta(Family):
    """The law on (0, 1) whose density is proportional to x^(a - 1) (1 - x)^(b - 1).

    >>> se.expectation(se.Sample("X", se.Beta(2, 3)))
    2/5
    """

    parameters = ("a", "b")
    needs = "positive shapes"

    def space(self) -> Conditions:
        return *positive(self.args[0]), *positive(self.args[1])

    def support(self) -> tuple[Expr, Expr]:
        return S.Zero, S.One

    def contains(self, x: Expr) -> Boolean:
        a, b = self.args
        return (x >= 0 if a == 1 else x > 0) & (x <= 1 if b == 1 else x < 1)

    def density(self, x: Expr) -> Expr:
        a, b = self.args
        return self._constant() * x ** (a - 1) * (1 - x) ** (b - 1)

    def log_density(self, x: Expr) -> Expr:
        a, b = self.args
        whole = a.is_Integer or b.is_Integer
        constant = log(self._constant()) if whole else log(gamma(a + b)) - log(gamma(a)) - log(gamma(b))
        return constant + sum((shape - 1) * log(y) for shape, y in ((a, x), (b, 1 - x)) if shape != 1)

    def cdf(self, x: Expr) -> Expr | None:
        a, b = self.args
        return x**a if b == 1 else 1 - (1 - x) ** b if a == 1 else None

    def moment(self, order: int) -> Expr:
        a, b = self.args
        return rising(a, order) / rising(a + b, order)

    def _constant(self) -> Expr:
        a, b = self.args
        for shape, other in ((a, b), (b, a)):
            if shape.is_Integer and shape <= 4:
                return rising(other, int(shape)) / gamma(shape)
        return gamma(a + b) / (gamma(a) * gamma(b))
