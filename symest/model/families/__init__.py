"""The named families, one record each. FAMILIES gives their constructors by the names and habits of the notation."""

from collections.abc import Callable, Mapping
from types import MappingProxyType

from symest.model.families.composite import Mixture, Truncated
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
from symest.model.families.moments import Cumulants, Moments
from symest.model.families.multivariate import JointDensity, JointMoments, MultivariateNormal
from symest.model.families.noncentral import Noncentral, NoncentralChiSquared, NoncentralF, NoncentralT
from symest.model.law import Law

_NAMED = (
    *(Bernoulli, Binomial, DiscreteUniform, Geometric, Hypergeometric, Multinomial, NegativeBinomial, Poisson),
    *(Beta, Cauchy, ChiSquared, Exponential, FisherF, Gamma, InverseGaussian, Laplace, Logistic, LogNormal),
    *(Normal, Pareto, Rayleigh, StudentT, Uniform, Weibull, Density, Mass, Moments),
    *(Cumulants, Mixture, Truncated),
)

FAMILIES: Mapping[str, Callable[..., Law]] = MappingProxyType(
    {family.__name__: getattr(family, "from_notation", family) for family in _NAMED} | {"N": Normal.from_notation}
)

__all__ = [
    "FAMILIES",
    "Bernoulli",
    "Beta",
    "Binomial",
    "Cauchy",
    "ChiSquared",
    "Cumulants",
    "Density",
    "DiscreteUniform",
    "Exponential",
    "Family",
    "FisherF",
    "Gamma",
    "GammaKind",
    "Geometric",
    "Hypergeometric",
    "InverseGaussian",
    "JointDensity",
    "JointMoments",
    "Laplace",
    "LogNormal",
    "Logistic",
    "Mass",
    "Mixture",
    "Moments",
    "Multinomial",
    "MultivariateNormal",
    "NegativeBinomial",
    "Noncentral",
    "NoncentralChiSquared",
    "NoncentralF",
    "NoncentralT",
    "Normal",
    "Pareto",
    "Poisson",
    "Rayleigh",
    "StudentT",
    "Truncated",
    "Uniform",
    "Weibull",
]  # fmt: skip
