"""Unevaluated quantities. Each is an ordinary SymPy expression, and `.doit()` evaluates it."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from sympy import Basic, Expr, Indexed, Symbol, Tuple, default_sort_key
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names
from symest.algebra.expr.exact import exact
from symest.errors import InvalidQuestion
from symest.model.law import Law, PrintedAsCall
from symest.model.sequences import Sequence
from symest.model.variables import POSITION, Definition, Sealed, Variable, label_of, unfold, variables_in


class Quantity(PrintedAsCall, Expr):
    is_commutative = True
    is_number = False

    def __new__(cls, *args: Any) -> "Quantity":
        if any(isinstance(arg, Sequence) for arg in args):
            raise InvalidQuestion(f"{cls.__name__} needs a statistic, such as X.mean() or X[1], not a whole sample")
        return Expr.__new__(cls, *map(exact, args))

    def unknowns(self) -> frozenset[Symbol]:
        """The names that must stay symbolic while this is worked out, even where a value is given for them."""
        return frozenset()

    def doit(self, **hints: Any) -> Any:
        from symest.evaluate import value_of

        return value_of(self)


class SamplingQuantity(Quantity):
    """A property of the sampling distribution of `statistic`. It does not depend on observed data."""

    @property
    def statistic(self) -> Expr:
        return self.args[0]


class Conditionable(SamplingQuantity):
    """A last argument, `given`, is an event or a Tuple of statistics. With a Tuple, the quantity is a statistic."""

    arity = 1

    def __new__(cls, *args: Any, given: Any = None) -> "Conditionable":
        if given is not None:
            args = (*args, given)
        if len(args) > cls.arity and not is_event(args[-1]) and not isinstance(args[-1], Tuple | tuple | list):
            args = (*args[:-1], (args[-1],))
        return super().__new__(cls, *args)

    @property
    def given(self) -> Boolean | Tuple | None:
        return self.args[-1] if len(self.args) > self.arity else None

    def canonical(self) -> "Conditionable":
        """The one spelling that the normal form uses."""
        return self


class Expectation(Conditionable):
    pass


class Variance(Conditionable):
    never_negative = True


class SD(Conditionable):
    never_negative = True


class Covariance(Conditionable):
    arity = 2

    def canonical(self) -> Conditionable:
        first, second = sorted(self.args[:2], key=default_sort_key)
        return Variance(*self.args[1:]) if first == second else Covariance(first, second, *self.args[2:])


class Correlation(Conditionable):
    arity = 2


class Probability(Conditionable):
    """Its `statistic` is an event: a relation, or And, Or and Not of relations."""


class Distribution(Conditionable):
    """Its value is a Table or a Law."""


class Cumulant(SamplingQuantity):
    """Cumulant(statistic, order)."""


class Bias(SamplingQuantity):
    """Bias(statistic, target)."""


class MSE(SamplingQuantity):
    """MSE(statistic, target)."""


class CDF(SamplingQuantity):
    """CDF(statistic, t)."""


class PDF(SamplingQuantity):
    """PDF(statistic, t): the density or the mass."""


class Compare(SamplingQuantity):
    """Compare(T, U, ..., target). Its value is a Tuple with the bias, variance and MSE of each estimator."""


class AsymptoticVar(SamplingQuantity):
    """The variance of the normal limit of sqrt(n) (T - its limit)."""

    def unknowns(self) -> frozenset[Symbol]:
        return frozenset().union(*(free_names(v.size) for v in variables_in(self) if v.size is not None))


class OverSymbol(Quantity):
    """An operation on `args[0]` as a function of the symbol, or the Tuple of symbols, `args[1]`."""

    def unknowns(self) -> frozenset[Symbol]:
        return free_names(self.args[1])


class Limit(OverSymbol):
    """Limit(quantity, n), as n grows."""


class Argmin(OverSymbol):
    """Argmin(risk, c)."""


class Solve(OverSymbol):
    """Solve(Eq(a, b), c)."""


class Known(Tuple):
    """The parameters that are not estimated."""


class Prior(Basic):
    """Prior(parameter, law)."""


class Estimation(Quantity):
    """Something formed from `samples` about `target`, which is a function of the parameters or a Tuple of them.

    A sample is the label of a Variable, or of a Definition that gives a response in terms of its errors.
    """

    def __new__(cls, samples: Any, *targets: Any, known: Any = (), prior: Any = None) -> "Estimation":
        extras = [arg for arg in targets if isinstance(arg, Known | Prior)]
        asked = [exact(arg) for arg in targets if not isinstance(arg, Known | Prior)]
        target = asked[0] if len(asked) == 1 else Tuple(*asked)
        if not extras:
            extras = [Known(*map(exact, _listed(known))), *_priors(prior, target)]
        return Expr.__new__(cls, Sealed(*map(_sample_label, _listed(samples))), target, *extras)

    @property
    def samples(self) -> tuple[Variable | Definition, ...]:
        return self.args[0].args

    @property
    def target(self) -> Expr | Tuple:
        return self.args[1]

    @property
    def known(self) -> frozenset[Symbol]:
        return free_names(self.args[2])

    @property
    def priors(self) -> dict[Symbol, Law]:
        return dict(prior.args for prior in self.args[3:])

    def unknowns(self) -> frozenset[Symbol]:
        """The parameters that are estimated. Sizes, counts and indexed constants are not, unless named alone."""
        variables = variables_in(self.args[0])
        laws = [variable.law for variable in variables if variable.law is not None]
        described = Tuple(*laws, *(unfold(label.body) for label in self.samples if isinstance(label, Definition)))
        fixed = Tuple(
            POSITION,
            *variables,
            *described.atoms(Indexed),
            *(variable.size for variable in variables if variable.size is not None),
            *(count for law in laws for count in law.counts()),
        )
        alone = {part for part in _listed(self.target) if isinstance(part, Symbol)}
        return (free_names(described) - (free_names(fixed) - alone)) - self.known


class Likelihood(Estimation):
    pass


class LogLikelihood(Estimation):
    pass


class Score(Estimation):
    pass


class MLE(Estimation):
    pass


class MoM(Estimation):
    pass


class UMVUE(Estimation):
    pass


class Sufficient(Estimation):
    pass


class Posterior(Estimation):
    """Its value is a Law."""


class Bayes(Estimation):
    pass


class OLS(Estimation):
    pass


class WLS(Estimation):
    pass


class Information(Estimation):
    """A property of the model, not a statistic."""


class Fisher(Information):
    pass


class CRLB(Information):
    pass


def is_event(expr: Any) -> bool:
    """A Symbol is a Boolean to SymPy, but not an event."""
    return isinstance(expr, Boolean | bool) and not isinstance(expr, Symbol)


@lru_cache(maxsize=1 << 14)
def is_random(expr: Basic) -> bool:
    """Whether `expr` depends on the draws: X[1] and MLE(p) do, and E(X[1]) does not."""
    if isinstance(expr, Variable | Definition):
        return isinstance(expr, Variable) or is_random(expr.body)
    if isinstance(expr, SamplingQuantity | Information):
        return isinstance(expr, Conditionable) and isinstance(expr.given, Tuple)
    return any(map(is_random, expr.args))


@lru_cache(maxsize=1 << 14)
def has_quantity(expr: Basic) -> bool:
    """Also through definitions."""
    if isinstance(expr, Definition):
        return has_quantity(expr.body)
    return isinstance(expr, Quantity) or any(map(has_quantity, expr.args))


def components(value: Basic) -> tuple[Expr, ...]:
    """Of a target or an estimate, which is one expression or a tuple of them."""
    return tuple(value) if isinstance(value, Tuple) else (value,)


def _listed(items: Any) -> Iterable[Any]:
    return items if isinstance(items, tuple | list | Tuple) else (items,)


def _sample_label(sample: Any) -> Variable | Definition:
    term = sample.term if isinstance(sample, Sequence) else sample
    if not isinstance(term, Basic) or not variables_in(term):
        raise InvalidQuestion(f"expected a sample, not {sample}")
    label = label_of(term)
    if isinstance(label, Variable | Definition):
        return label
    return Definition("Y", sample[POSITION], sample.size) if isinstance(sample, Sequence) else Definition("Y", term)


def _priors(prior: Any, target: Basic) -> list[Prior]:
    if prior is None or isinstance(prior, Mapping):
        return [Prior(parameter, law) for parameter, law in (prior or {}).items()]
    if len(free_names(target)) != 1:
        raise InvalidQuestion("say which parameter the prior is for: prior={p: Beta(a, b)}")
    return [Prior(*free_names(target), prior)]
