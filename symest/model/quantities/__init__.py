"""Unevaluated quantities. Importing a module of this package enters its classes in QUANTITIES."""

from importlib import import_module
from pkgutil import iter_modules

from symest.model.quantities.base import QUANTITIES, Argument, Quantity, has_quantity, is_event, is_random
from symest.model.quantities.estimation import (
    CRLB,
    MLE,
    OLS,
    UMVUE,
    WLS,
    Bayes,
    Estimation,
    Fisher,
    Information,
    Known,
    Likelihood,
    LogLikelihood,
    MoM,
    Posterior,
    Prior,
    Score,
    Sufficient,
    components,
)
from symest.model.quantities.operations import Argmin, Limit, OverSymbol, Solve
from symest.model.quantities.sampling import (
    CDF,
    MSE,
    PDF,
    SD,
    AsymptoticVar,
    Bias,
    Compare,
    Conditionable,
    Correlation,
    Covariance,
    Cumulant,
    Distribution,
    Expectation,
    Probability,
    SamplingQuantity,
    Variance,
)

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
