"""The priors that are no law of a draw: improper ones, and the Dirichlet law of several probabilities."""

from typing import Any

from sympy import Add, And, Basic, Eq, Expr, S, Symbol, Tuple, log, loggamma
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.exact import exact
from symest.errors import InvalidQuestion
from symest.model.families.formulas import ARGUMENT, _limits
from symest.model.law import Law


class PriorOnly(Law):
    """A law that can describe a parameter, but not a draw."""


class Improper(PriorOnly):
    """A prior that is given up to a constant, and whose total may be infinite."""


class Flat(Improper):
    """The prior that is constant over the whole range of its parameter.

    >>> se.posterior(se.Sample("X", se.Normal(mu, variance=4), size=n), mu, prior=se.Flat(), data=[1, 5]).mean
    3
    """

    def log_density(self, x: Expr) -> Expr:
        return S.Zero


class Jeffreys(Improper):
    """The prior that is proportional to the square root of the Fisher information, or of its determinant.

    >>> se.posterior(se.Sample("X", se.Bernoulli(p), size=n), p, prior=se.Jeffreys(), data=[1, 0, 1])
    Beta(5/2, 3/2)
    """


class Proportional(Improper):
    """`Proportional(f, (x, low, high))`, or `Proportional(f, x > 0)`: the prior that is proportional to f there.

    >>> X = se.Sample("X", se.Poisson(theta), size=n)
    >>> se.bayes(X, theta, prior=se.Proportional(1 / theta, theta > 0), data=[1, 2])
    3/2
    """

    def __new__(cls, formula: Any, support: Any = True, variable: Symbol | None = None) -> Any:
        formula, support = exact(formula), exact(support)
        if variable is None and not isinstance(support, Tuple):
            names = free_names(support) or free_names(formula)
            if len(names) != 1:
                raise InvalidQuestion("say which name is the parameter: Proportional(f, (theta, low, high))")
            (variable,) = names
        x, low, high = _limits(support, variable, discrete=False)
        if (high <= low) is S.true:
            raise InvalidQuestion(f"the range from {low} to {high} is empty")
        return cls.of(substitute(formula, {x: ARGUMENT}), low, high)

    @classmethod
    def of(cls, *args: Basic) -> "Proportional":
        """The prior with these stored args: the formula in ARGUMENT, and the ends of its range."""
        return Basic.__new__(cls, *args)

    @property
    def func(self) -> Any:
        return type(self).of

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return type(self).of, self.args

    def support(self) -> tuple[Expr, Expr]:
        return self.args[1:]

    def density(self, x: Expr) -> Expr:
        return substitute(self.args[0], {ARGUMENT: x})


class Dirichlet(PriorOnly):
    """The joint prior of probabilities that add up to 1.

    >>> V = se.Sample("V", se.Multinomial(5, p, theta), size=2)
    >>> se.bayes(V, p, prior={(p, theta): se.Dirichlet(1, 1)}, data=[4, 1])
    5/7
    """

    def __new__(cls, *weights: Any) -> Any:
        law = super().__new__(cls, *weights)
        if len(weights) < 2 or not all(isinstance(arg, Expr) for arg in law.args) or S.false in law.conditions():
            raise InvalidQuestion("Dirichlet needs two or more positive parameters")
        return law

    @property
    def dimension(self) -> int:
        return len(self.args)

    def conditions(self) -> tuple[Boolean, ...]:
        return tuple(weight > 0 for weight in self.args if (weight > 0) is not S.true)

    def contains(self, x: Tuple) -> Boolean:
        return And(Eq(Add(*x), 1), *(share > 0 for share in x))

    def log_density(self, x: Tuple) -> Expr:
        terms = ((weight - 1) * log(share) - loggamma(weight) for weight, share in zip(self.args, x, strict=True))
        return Add(*terms, loggamma(Add(*self.args)))
