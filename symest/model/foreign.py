"""Laws, variables and assumptions that come from `sympy.stats`, SciPy or SymPy's `Q`, in the model's own terms.

Only their parameters are read. Nothing that those libraries compute is used.
"""

import sys
from collections.abc import Callable
from typing import Any

from sympy import Basic, Eq, Ge, Gt, Interval, Le, Lt, Ne, S, log
from sympy.assumptions.assume import AppliedPredicate
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import rebuild
from symest.algebra.expr.conditions import Whole
from symest.algebra.expr.exact import exact
from symest.errors import InvalidQuestion
from symest.model import families as f
from symest.model.law import Law
from symest.model.variables import Variable

# Each takes the args of the distribution of that name in sympy.stats.
_FROM_SYMPY: dict[str, Callable[..., Law | None]] = {
    "Bernoulli": lambda p, success, failure: f.Bernoulli(p) if (success, failure) == (1, 0) else None,
    "Beta": f.Beta,
    "Binomial": lambda m, p, success, failure: f.Binomial(m, p) if (success, failure) == (1, 0) else None,
    "Cauchy": f.Cauchy,
    "ChiSquared": f.ChiSquared,
    "Die": lambda sides: f.DiscreteUniform(1, sides),
    "Exponential": lambda rate: f.Exponential(rate=rate),
    "FDistribution": f.FisherF,
    "Gamma": lambda shape, scale: f.Gamma(shape, scale=scale),
    "GaussianInverse": f.InverseGaussian,
    "Geometric": f.Geometric,
    "Hypergeometric": f.Hypergeometric,
    "Laplace": f.Laplace,
    "Logistic": f.Logistic,
    "LogNormal": lambda mean, sd: f.LogNormal(mean, sd=sd),
    "NegativeBinomial": f.NegativeBinomial,
    "Normal": lambda mean, sd: f.Normal(mean, sd=sd),
    "Pareto": f.Pareto,
    "Poisson": f.Poisson,
    "Rayleigh": f.Rayleigh,
    "StudentT": f.StudentT,
    "Uniform": f.Uniform,
    "Weibull": lambda scale, shape: f.Weibull(shape, scale),
}
# Each takes SciPy's shape parameters, then those of `loc` and `scale` that it names. The others must be 0 and 1.
_FROM_SCIPY: dict[str, tuple[tuple[str, ...], Callable[..., Law]]] = {
    "bernoulli": ((), f.Bernoulli),
    "beta": ((), f.Beta),
    "binom": ((), f.Binomial),
    "cauchy": (("loc", "scale"), f.Cauchy),
    "chi2": ((), f.ChiSquared),
    "expon": (("scale",), lambda scale: f.Exponential(mean=scale)),
    "f": ((), f.FisherF),
    "gamma": (("scale",), lambda shape, scale: f.Gamma(shape, scale=scale)),
    "geom": ((), f.Geometric),
    "hypergeom": ((), f.Hypergeometric),
    "invgauss": (("scale",), lambda mean, scale: f.InverseGaussian(mean * scale, scale)),
    "laplace": (("loc", "scale"), f.Laplace),
    "logistic": (("loc", "scale"), f.Logistic),
    "lognorm": (("scale",), lambda sd, scale: f.LogNormal(log(scale), sd=sd)),
    "nbinom": ((), f.NegativeBinomial),
    "norm": (("loc", "scale"), lambda mean, sd: f.Normal(mean, sd=sd)),
    "pareto": (("scale",), lambda shape, scale: f.Pareto(scale, shape)),
    "poisson": ((), f.Poisson),
    "randint": ((), lambda low, stop: f.DiscreteUniform(low, stop - 1)),
    "rayleigh": (("scale",), f.Rayleigh),
    "t": ((), f.StudentT),
    "uniform": (("loc", "scale"), lambda low, width: f.Uniform(low, low + width)),
    "weibull_min": (("scale",), f.Weibull),
}
_UNMOVED = {"loc": S.Zero, "scale": S.One}
_PREDICATES: dict[str, Callable[..., Boolean]] = {
    "positive": lambda x: x > 0,
    "nonnegative": lambda x: x >= 0,
    "negative": lambda x: x < 0,
    "nonpositive": lambda x: x <= 0,
    "zero": lambda x: Eq(x, 0),
    "nonzero": lambda x: Ne(x, 0),
    "integer": Whole,
    "even": lambda x: Whole(x / 2),
    "odd": lambda x: Whole((x + 1) / 2),
    "real": lambda x: S.true,
    "finite": lambda x: S.true,
    "eq": Eq,
    "ne": Ne,
    "lt": Lt,
    "le": Le,
    "gt": Gt,
    "ge": Ge,
}


def as_law(law: Any) -> Law:
    """A law as it is, or that of a variable of `sympy.stats` or of a frozen SciPy distribution.

    >>> from sympy import stats
    >>> as_law(stats.Gamma("G", 3, theta))
    Gamma(3, scale=theta)
    """
    if isinstance(law, Law):
        return law
    if type(law).__name__ == "RandomSymbol":
        return _from_sympy(law)
    if hasattr(law, "dist") and hasattr(law, "kwds"):
        return _from_scipy(law)
    raise InvalidQuestion(f"expected a law such as Poisson(3), or one from sympy.stats or scipy.stats, not {law!r:.60}")


def in_our_terms(expr: Basic) -> Basic:
    """`expr` with a Variable for each variable of `sympy.stats`, and a relation for each predicate of `Q`.

    >>> from sympy import Q
    >>> in_our_terms(Q.positive(theta) & Q.integer(n))
    Whole(n) & (theta > 0)
    """
    stats = sys.modules.get("sympy.stats.rv")
    return _converted(expr, stats) if stats or isinstance(expr, Boolean) else expr


def _converted(expr: Basic, stats: Any) -> Basic:
    if stats and isinstance(expr, stats.RandomSymbol):
        return Variable(str(expr.symbol), _from_sympy(expr))
    if (type(expr).__module__ or "").startswith("sympy.stats"):
        raise InvalidQuestion(f"only single variables can come from sympy.stats, not its {type(expr).__name__}")
    if not isinstance(expr, AppliedPredicate):
        return rebuild(expr, [_converted(arg, stats) for arg in expr.args])
    if expr.function.name not in _PREDICATES:
        raise InvalidQuestion(f"{expr} cannot be used; state it as a relation")
    return _PREDICATES[expr.function.name](*(_converted(arg, stats) for arg in expr.arguments))


def _from_sympy(variable: Any) -> Law:
    distribution: Any = getattr(variable.pspace, "distribution", None)
    space = type(variable.pspace).__name__
    if not space.startswith("Single"):
        raise InvalidQuestion(f"{variable} is not a single variable with a stated law; declare it with Sample")
    name = type(distribution).__name__.removesuffix("Distribution")
    if name in _FROM_SYMPY and (law := _FROM_SYMPY[name](*map(in_our_terms, distribution.args))):
        return law
    if space == "SingleFinitePSpace" and not distribution.is_symbolic:
        return f.Mass(dict(distribution.dict))
    if name == "ContinuousDistributionHandmade" and isinstance(distribution.set, Interval):
        (x,) = distribution.pdf.variables
        return f.Density(distribution.pdf(x), (x, distribution.set.start, distribution.set.end))
    raise InvalidQuestion(f"there is no family here for {name} of sympy.stats; give its formula with Density or Mass")


def _from_scipy(frozen: Any) -> Law:
    name = frozen.dist.name
    if name not in _FROM_SCIPY:
        raise InvalidQuestion(f"there is no family here for SciPy's {name}; give its formula with Density or Mass")
    used, family = _FROM_SCIPY[name]
    shapes = (frozen.dist.shapes or "").replace(",", " ").split()
    given = _UNMOVED | dict(zip([*shapes, *_UNMOVED], frozen.args, strict=False)) | frozen.kwds
    values = {key: exact(value) for key, value in given.items()}
    for key, usual in _UNMOVED.items():
        if key not in used and values[key] != usual:
            raise InvalidQuestion(f"SciPy's {name} cannot be taken with {key}={values[key]}; transform the sample")
    return family(*(values[key] for key in (*shapes, *used)))
