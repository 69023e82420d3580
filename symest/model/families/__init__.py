"""The named families, one record each. FAMILIES gives their constructors by the names and habits of the notation."""

from collections.abc import Callable, Mapping
from types import MappingProxyType

from symest.model.families.discrete import (
    Bernoulli,
    Binomial,
    DiscreteUniform,
    Geometric,
    Hypergeometric,
    Multinomial,
    NegativeBinomial,
    Poisson,
)
from symest.model.families.family import Family
from symest.model.families.formulas import Density, Mass
from symest.model.families.half_line import (
    ChiSquared,
    Exponential,
    FisherF,
    Gamma,
    GammaKind,
    InverseGaussian,
    LogNormal,
    Pareto,
    Rayleigh,
    Weibull,
)
from symest.model.families.interval import Beta, Uniform
from symest.model.families.line import Cauchy, Laplace, Logistic, Normal, StudentT
from symest.model.families.moments import Moments
from symest.model.law import Law

_NAMED = (
    *(Bernoulli, Binomial, DiscreteUniform, Geometric, Hypergeometric, Multinomial, NegativeBinomial, Poisson),
    *(Beta, Cauchy, ChiSquared, Exponential, FisherF, Gamma, InverseGaussian, Laplace, Logistic, LogNormal),
    *(Normal, Pareto, Rayleigh, StudentT, Uniform, Weibull, Density, Mass, Moments),
)

FAMILIES: Mapping[str, Callable[..., Law]] = MappingProxyType(
    {family.__name__: getattr(family, "from_notation", family) for family in _NAMED} | {"N": Normal.from_notation}
)

__all__ = [
    "FAMILIES", "Bernoulli", "Beta", "Binomial", "Cauchy", "ChiSquared", "Density", "DiscreteUniform", "Exponential",
    "Family", "FisherF", "Gamma", "GammaKind", "Geometric", "Hypergeometric", "InverseGaussian", "Laplace", "LogNormal",
    "Logistic", "Mass", "Moments", "Multinomial", "NegativeBinomial", "Normal", "Pareto", "Poisson", "Rayleigh",
    "StudentT", "Uniform", "Weibull",
]  # fmt: skip
