# Made by `python -m symest.api.reference`.
# fmt: off
# ruff: noqa
from typing import Any, Self

from symest.algebra.expr.conditions import Indicator as Indicator
from symest.algebra.expr.conditions import OnGrid as OnGrid
from symest.algebra.expr.conditions import Whole as Whole
from symest.algebra.matrices.nodes import FullColumnRank as FullColumnRank
from symest.algebra.matrices.nodes import Idempotent as Idempotent
from symest.algebra.matrices.nodes import Invertible as Invertible
from symest.algebra.matrices.nodes import Orthogonal as Orthogonal
from symest.algebra.matrices.nodes import PositiveDefinite as PositiveDefinite
from symest.algebra.matrices.nodes import PositiveSemidefinite as PositiveSemidefinite
from symest.algebra.matrices.nodes import Symmetric as Symmetric
from symest.api.arguments import given_that as given_that
from symest.api.functions import check as check
from symest.api.functions import derive as derive
from symest.api.functions import prove as prove
from symest.api.functions import value as value
from symest.course.gradebook import mark_class as mark_class
from symest.course.marking import mark as mark
from symest.course.sheets import sheet as sheet
from symest.errors import DoesNotExist as DoesNotExist
from symest.errors import InputError as InputError
from symest.errors import InvalidQuestion as InvalidQuestion
from symest.errors import NotUnique as NotUnique
from symest.errors import SymestError as SymestError
from symest.errors import TooLarge as TooLarge
from symest.errors import Undecided as Undecided
from symest.inference.linear.data import least_squares as least_squares
from symest.model.context import Identical as Identical
from symest.model.context import Independent as Independent
from symest.model.families.composite import Mixture as _Mixture
from symest.model.families.composite import Truncated as _Truncated
from symest.model.families.discrete import Bernoulli as _Bernoulli
from symest.model.families.discrete import Binomial as _Binomial
from symest.model.families.discrete import DiscreteUniform as _DiscreteUniform
from symest.model.families.discrete import Geometric as _Geometric
from symest.model.families.discrete import Hypergeometric as _Hypergeometric
from symest.model.families.discrete import Multinomial as _Multinomial
from symest.model.families.discrete import NegativeBinomial as _NegativeBinomial
from symest.model.families.discrete import Poisson as _Poisson
from symest.model.families.formulas import Density as _Density
from symest.model.families.formulas import Mass as _Mass
from symest.model.families.half_line import ChiSquared as _ChiSquared
from symest.model.families.half_line import Exponential as _Exponential
from symest.model.families.half_line import FisherF as _FisherF
from symest.model.families.half_line import Gamma as _Gamma
from symest.model.families.half_line import InverseGaussian as _InverseGaussian
from symest.model.families.half_line import LogNormal as _LogNormal
from symest.model.families.half_line import Pareto as _Pareto
from symest.model.families.half_line import Rayleigh as _Rayleigh
from symest.model.families.half_line import Weibull as _Weibull
from symest.model.families.interval import Beta as _Beta
from symest.model.families.interval import Uniform as _Uniform
from symest.model.families.line import Cauchy as _Cauchy
from symest.model.families.line import Laplace as _Laplace
from symest.model.families.line import Logistic as _Logistic
from symest.model.families.line import Normal as _Normal
from symest.model.families.line import StudentT as _StudentT
from symest.model.families.moments import Cumulants as _Cumulants
from symest.model.families.moments import Moments as _Moments
from symest.model.populations import Population as Population
from symest.model.priors import Dirichlet as Dirichlet
from symest.model.priors import Flat as Flat
from symest.model.priors import Jeffreys as Jeffreys
from symest.model.priors import Proportional as Proportional
from symest.model.qualities import HasQuality as HasQuality
from symest.model.quantities.decisions import BayesRisk as _BayesRisk
from symest.model.quantities.decisions import Credible as _Credible
from symest.model.quantities.decisions import MAP as _MAP
from symest.model.quantities.decisions import Sup as _Sup
from symest.model.quantities.estimation import Bayes as _Bayes
from symest.model.quantities.estimation import CRLB as _CRLB
from symest.model.quantities.estimation import Fisher as _Fisher
from symest.model.quantities.estimation import Likelihood as _Likelihood
from symest.model.quantities.estimation import LogLikelihood as _LogLikelihood
from symest.model.quantities.estimation import MLE as _MLE
from symest.model.quantities.estimation import MoM as _MoM
from symest.model.quantities.estimation import OLS as _OLS
from symest.model.quantities.estimation import Posterior as _Posterior
from symest.model.quantities.estimation import Score as _Score
from symest.model.quantities.estimation import Sufficient as _Sufficient
from symest.model.quantities.estimation import UMVUE as _UMVUE
from symest.model.quantities.estimation import WLS as _WLS
from symest.model.quantities.expansions import Series as _Series
from symest.model.quantities.generating import MGF as _MGF
from symest.model.quantities.intervals import CI as _CI
from symest.model.quantities.intervals import Prediction as _Prediction
from symest.model.quantities.operations import Argmin as _Argmin
from symest.model.quantities.operations import Limit as _Limit
from symest.model.quantities.operations import Solve as _Solve
from symest.model.quantities.quantiles import Least as _Least
from symest.model.quantities.quantiles import Quantile as _Quantile
from symest.model.quantities.sampling import AsymptoticVar as _AsymptoticVar
from symest.model.quantities.sampling import Bias as _Bias
from symest.model.quantities.sampling import CDF as _CDF
from symest.model.quantities.sampling import Compare as _Compare
from symest.model.quantities.sampling import Correlation as _Correlation
from symest.model.quantities.sampling import Covariance as _Covariance
from symest.model.quantities.sampling import Cumulant as _Cumulant
from symest.model.quantities.sampling import Distribution as _Distribution
from symest.model.quantities.sampling import Expectation as _Expectation
from symest.model.quantities.sampling import MSE as _MSE
from symest.model.quantities.sampling import PDF as _PDF
from symest.model.quantities.sampling import Probability as _Probability
from symest.model.quantities.sampling import SD as _SD
from symest.model.quantities.sampling import Variance as _Variance
from symest.model.quantities.testing import ANOVA as _ANOVA
from symest.model.quantities.testing import PValue as _PValue
from symest.model.quantities.testing import Power as _Power
from symest.model.quantities.testing import Test as _Test
from symest.model.sequences import Constants as Constants
from symest.model.sequences import Random as Random
from symest.model.sequences import Sample as Sample
from symest.model.vectors import ConstantMatrix as ConstantMatrix
from symest.model.vectors import RandomMatrix as RandomMatrix
from symest.model.vectors import RandomVector as RandomVector
from symest.model.vectors import as_matrix as as_matrix
from symest.model.vectors import named as named
from symest.model.vectors import shaped as shaped
from symest.problems.batch import solve as solve
from symest.results.records import Derivation as Derivation
from symest.results.records import Verdict as Verdict
from symest.results.table import Table as Table

__version__: str

class ANOVA(_ANOVA):
    """The analysis of variance of a normal linear model, as an AnovaTable."""
    def __new__(cls, samples: Any, *targets: Any, known: Any = ...) -> Self: ...
class Argmin(_Argmin):
    """The value of a constant, or of a tuple of them, that minimises a risk."""
    def __new__(cls, subject: Any, variable: Any) -> Self: ...
class AsymptoticVar(_AsymptoticVar):
    """The variance of the normal limit of sqrt(n) (T - its limit)."""
    def __new__(cls, statistic: Any) -> Self: ...
class Bayes(_Bayes):
    """The decision d with the least posterior mean of the `loss`; by default the posterior mean of the target."""
    def __new__(cls, samples: Any, *targets: Any, loss: Any = ..., prior: Any = ..., known: Any = ...) -> Self: ...
class BayesRisk(_BayesRisk):
    """The loss of the Bayes estimator, averaged over the prior and the data. The decision in a `loss` is named d."""
    def __new__(cls, samples: Any, target: Any, *, loss: Any = ..., prior: Any = ..., known: Any = ...) -> Self: ...
class Bernoulli(_Bernoulli):
    """One trial: 1 with probability p, and 0 otherwise."""
    def __new__(cls, p: Any) -> Self: ...
class Beta(_Beta):
    """The law on (0, 1) whose density is proportional to x^(a - 1) (1 - x)^(b - 1)."""
    def __new__(cls, a: Any, b: Any) -> Self: ...
class Bias(_Bias):
    """The mean of an estimator, less its target."""
    def __new__(cls, statistic: Any, target: Any) -> Self: ...
class Binomial(_Binomial):
    """The successes in m independent trials."""
    def __new__(cls, m: Any, p: Any) -> Self: ...
class CDF(_CDF):
    """The distribution function of a statistic, at a point."""
    def __new__(cls, statistic: Any, point: Any) -> Self: ...
class CI(_CI):
    """A confidence interval for a function of the parameters, as a pair (lower, upper)."""
    def __new__(cls, samples: Any, target: Any, level: Any = ..., *, side: Any = ..., method: Any = ..., known: Any = ...) -> Self: ...
class CRLB(_CRLB):
    """The Cramér-Rao lower bound on the variance of an unbiased estimator of the target."""
    def __new__(cls, samples: Any, *targets: Any, known: Any = ...) -> Self: ...
class Cauchy(_Cauchy):
    """The law whose density is proportional to 1/(scale^2 + (x - location)^2). It has no mean."""
    def __new__(cls, location: Any, scale: Any) -> Self: ...
class ChiSquared(_ChiSquared):
    """The law of a sum of k squares of independent standard normal variables."""
    def __new__(cls, k: Any, *, noncentrality: Any = ...) -> Self: ...
class Compare(_Compare):
    """The bias, variance and MSE of each of two or more estimators, and where each wins. The target comes last."""
    def __new__(cls, *estimators_and_target: Any) -> Self: ...
class Correlation(_Correlation):
    """The correlation of two statistics."""
    def __new__(cls, statistic: Any, other: Any, given: Any = ...) -> Self: ...
class Covariance(_Covariance):
    """The covariance of two statistics."""
    def __new__(cls, statistic: Any, other: Any, given: Any = ...) -> Self: ...
class Credible(_Credible):
    """The equal-tailed credible interval for a function of the parameters, as a pair (lower, upper)."""
    def __new__(cls, samples: Any, target: Any, level: Any = ..., *, side: Any = ..., prior: Any = ..., known: Any = ...) -> Self: ...
class Cumulant(_Cumulant):
    """The cumulant of a statistic, of a whole order."""
    def __new__(cls, statistic: Any, order: Any) -> Self: ...
class Cumulants(_Cumulants):
    """Any law with these first cumulants: the mean, the variance, and so on."""
    def __new__(cls, *cumulants: Any) -> Self: ...
class Density(_Density):
    """`Density(f, (x, low, high))`, or `Density(f, (0 < x) & (x < 1))` with the `variable` x unless it is named."""
    def __new__(cls, formula: Any, support: Any = ..., variable: Any = ...) -> Self: ...
class DiscreteUniform(_DiscreteUniform):
    """Each of a, a + 1, ..., b equally likely."""
    def __new__(cls, a: Any, b: Any) -> Self: ...
class Distribution(_Distribution):
    """The sampling distribution of a statistic: a Table, a named family or a formula."""
    def __new__(cls, statistic: Any, given: Any = ...) -> Self: ...
class Expectation(_Expectation):
    """The mean of a statistic. `given` is an event, or one or more statistics or samples."""
    def __new__(cls, statistic: Any, given: Any = ...) -> Self: ...
class Exponential(_Exponential):
    """The exponential law. A bare argument is the rate, which is also the one arg."""
    def __new__(cls, rate: Any = ..., *, mean: Any = ..., scale: Any = ...) -> Self: ...
class Fisher(_Fisher):
    """The Fisher information in the whole sample: a matrix for several parameters."""
    def __new__(cls, samples: Any, *targets: Any, known: Any = ...) -> Self: ...
class FisherF(_FisherF):
    """The law of a ratio of independent chi-squared variables, over their j and k degrees of freedom."""
    def __new__(cls, j: Any, k: Any, *, noncentrality: Any = ...) -> Self: ...
class Gamma(_Gamma):
    """The gamma law. Textbooks differ, so `rate=` or `scale=` is required. The args are the shape and the rate."""
    def __new__(cls, shape: Any = ..., *, rate: Any = ..., scale: Any = ...) -> Self: ...
class Geometric(_Geometric):
    """The trials up to the first success: 1, 2, ..."""
    def __new__(cls, p: Any) -> Self: ...
class Hypergeometric(_Hypergeometric):
    """The marked items among m drawn without replacement from N, of which K are marked."""
    def __new__(cls, N: Any, K: Any, m: Any) -> Self: ...
class InverseGaussian(_InverseGaussian):
    """Wald's law on x > 0, whose variance is mean^3/shape."""
    def __new__(cls, mean: Any, shape: Any) -> Self: ...
class Laplace(_Laplace):
    """The law whose density is proportional to exp(-|x - location|/scale)."""
    def __new__(cls, location: Any, scale: Any) -> Self: ...
class Least(_Least):
    """The least whole value of `variable` that meets a condition. A later one may fail it."""
    def __new__(cls, variable: Any, condition: Any) -> Self: ...
class Likelihood(_Likelihood):
    """The likelihood of a sample, or of a list of samples."""
    def __new__(cls, samples: Any, *targets: Any, known: Any = ...) -> Self: ...
class Limit(_Limit):
    """The limit of a quantity as a name grows: in probability for a statistic, and in law for a Distribution."""
    def __new__(cls, subject: Any, variable: Any) -> Self: ...
class LogLikelihood(_LogLikelihood):
    """The logarithm of the likelihood, with its constants."""
    def __new__(cls, samples: Any, *targets: Any, known: Any = ...) -> Self: ...
class LogNormal(_LogNormal):
    """The law of exp(Y) for a normal Y. The args are the mean and the variance of Y."""
    def __new__(cls, mean: Any = ..., *, variance: Any = ..., sd: Any = ...) -> Self: ...
class Logistic(_Logistic):
    """The law with P(X <= x) = 1/(1 + exp((location - x)/scale))."""
    def __new__(cls, location: Any, scale: Any) -> Self: ...
class MAP(_MAP):
    """The mode of the posterior law of the target, with any other parameters integrated out."""
    def __new__(cls, samples: Any, target: Any, *, prior: Any = ..., known: Any = ...) -> Self: ...
class MGF(_MGF):
    """The moment generating function E(exp(point * statistic)). With tuples for both, the joint one."""
    def __new__(cls, statistic: Any, point: Any) -> Self: ...
class MLE(_MLE):
    """The targets at the global maximum of the likelihood, over all the parameters that are not `known`."""
    def __new__(cls, samples: Any, *targets: Any, known: Any = ...) -> Self: ...
class MSE(_MSE):
    """The mean squared error of an estimator of a target."""
    def __new__(cls, statistic: Any, target: Any) -> Self: ...
class Mass(_Mass):
    """`Mass(f, (x, low, high))` on low, low + 1, ..., high, or `Mass({value: probability})`. A step may follow high."""
    def __new__(cls, formula: Any, support: Any = ..., variable: Any = ...) -> Self: ...
class Mixture(_Mixture):
    """Mixture([(w, F), (1 - w, G)]): a draw from F with probability w, and else from G. A number is a point mass."""
    def __new__(cls, components: Any) -> Self: ...
class MoM(_MoM):
    """The estimator by the method of moments."""
    def __new__(cls, samples: Any, *targets: Any, known: Any = ...) -> Self: ...
class Moments(_Moments):
    """Any law with this mean, variance and higher central moments. A last arg may name the sample it belongs to."""
    def __new__(cls, mean: Any = ..., variance: Any = ..., *higher: Any, sd: Any = ...) -> Self: ...
class Multinomial(_Multinomial):
    """The counts in the cells after m independent trials. It is the law of a whole sample, one entry to a cell."""
    def __new__(cls, trials: Any = ..., *probabilities: Any) -> Self: ...
class NegativeBinomial(_NegativeBinomial):
    """The failures before the r-th success: 0, 1, ... The number r need not be whole."""
    def __new__(cls, r: Any, p: Any) -> Self: ...
class Normal(_Normal):
    """The normal law. Textbooks and libraries differ, so `variance=` or `sd=` is required."""
    def __new__(cls, mean: Any = ..., *, variance: Any = ..., sd: Any = ...) -> Self: ...
class OLS(_OLS):
    """The least-squares estimator of coefficients in the mean of a response."""
    def __new__(cls, samples: Any, *targets: Any, known: Any = ...) -> Self: ...
class PDF(_PDF):
    """The density or the mass of a statistic, at a point."""
    def __new__(cls, statistic: Any, point: Any) -> Self: ...
class PValue(_PValue):
    """The p-value of the test of `null` against `alternative`."""
    def __new__(cls, samples: Any, null: Any, alternative: Any = ..., *, method: Any = ..., known: Any = ...) -> Self: ...
class Pareto(_Pareto):
    """The law with P(X > x) = (minimum/x)^shape beyond the minimum."""
    def __new__(cls, minimum: Any, shape: Any) -> Self: ...
class Poisson(_Poisson):
    """A count with mass exp(-mean) mean^x / x! on 0, 1, ..."""
    def __new__(cls, mean: Any) -> Self: ...
class Posterior(_Posterior):
    """The posterior law. `prior` is a law, or a mapping from parameters to laws."""
    def __new__(cls, samples: Any, *targets: Any, prior: Any = ..., known: Any = ...) -> Self: ...
class Power(_Power):
    """The chance that the test of `null` against `alternative` rejects, as a function of the true parameters."""
    def __new__(cls, samples: Any, null: Any, alternative: Any = ..., level: Any = ..., *, method: Any = ..., known: Any = ...) -> Self: ...
class Prediction(_Prediction):
    """The exact interval for an unobserved variable of a normal model, as a pair (lower, upper)."""
    def __new__(cls, samples: Any, target: Any, level: Any = ..., *, side: Any = ..., known: Any = ...) -> Self: ...
class Probability(_Probability):
    """The probability of an event: a relation, or And, Or and Not of relations. Write an equation as `Eq(T, 3)`."""
    def __new__(cls, event: Any, given: Any = ...) -> Self: ...
class Quantile(_Quantile):
    """The least t with P(statistic <= t) >= order."""
    def __new__(cls, statistic: Any, order: Any) -> Self: ...
class Rayleigh(_Rayleigh):
    """The law with P(X > x) = exp(-x^2/(2 scale^2)) on x > 0."""
    def __new__(cls, scale: Any) -> Self: ...
class SD(_SD):
    """The standard deviation of a statistic."""
    def __new__(cls, statistic: Any, given: Any = ...) -> Self: ...
class Score(_Score):
    """The derivative of the log-likelihood in each of the target parameters."""
    def __new__(cls, samples: Any, *targets: Any, known: Any = ...) -> Self: ...
class Series(_Series):
    """The expansion of a quantity in 1/n, cut after the term in 1/n^order."""
    def __new__(cls, subject: Any, variable: Any, order: Any) -> Self: ...
class Solve(_Solve):
    """The value of a constant that solves an equation."""
    def __new__(cls, equation: Any, variable: Any) -> Self: ...
class StudentT(_StudentT):
    """Student's law with k degrees of freedom."""
    def __new__(cls, k: Any, *, noncentrality: Any = ...) -> Self: ...
class Sufficient(_Sufficient):
    """A minimal sufficient statistic."""
    def __new__(cls, samples: Any, *targets: Any, known: Any = ...) -> Self: ...
class Sup(_Sup):
    """The supremum of a quantity over the range of a constant, such as a worst-case risk."""
    def __new__(cls, subject: Any, variable: Any) -> Self: ...
class Test(_Test):
    """The test of `null` against `alternative`, as a TestOutcome. The alternative defaults to "not null"."""
    def __new__(cls, samples: Any, null: Any, alternative: Any = ..., level: Any = ..., *, method: Any = ..., known: Any = ...) -> Self: ...
class Truncated(_Truncated):
    """A law given that low <= X <= high. An end may be infinite."""
    def __new__(cls, law: Any, low: Any, high: Any) -> Self: ...
class UMVUE(_UMVUE):
    """The unbiased estimator whose variance is least at every value of the parameters."""
    def __new__(cls, samples: Any, *targets: Any, known: Any = ...) -> Self: ...
class Uniform(_Uniform):
    """Continuous on [a, b]. With one argument m it is the discrete law on 1, ..., m."""
    def __new__(cls, a: Any = ..., b: Any = ...) -> Self: ...
class Variance(_Variance):
    """The variance of a statistic, or the covariance matrix of a random column."""
    def __new__(cls, statistic: Any, given: Any = ...) -> Self: ...
class WLS(_WLS):
    """The least-squares estimator, with each term weighted by the inverse of its variance."""
    def __new__(cls, samples: Any, *targets: Any, known: Any = ...) -> Self: ...
class Weibull(_Weibull):
    """The law with P(X > x) = exp(-(x/scale)^shape) on x > 0."""
    def __new__(cls, shape: Any, scale: Any) -> Self: ...
def anova(samples: Any, *targets: Any, known: Any = ..., assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The analysis of variance of a normal linear model, as an AnovaTable."""
def argmin(subject: Any, variable: Any, *, assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The value of a constant, or of a tuple of them, that minimises a risk."""
def asymptotic_var(statistic: Any, *, assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The variance of the normal limit of sqrt(n) (T - its limit)."""
def bayes(samples: Any, *targets: Any, loss: Any = ..., prior: Any = ..., known: Any = ..., assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The decision d with the least posterior mean of the `loss`; by default the posterior mean of the target."""
def bayes_risk(samples: Any, target: Any, *, loss: Any = ..., prior: Any = ..., known: Any = ..., assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The loss of the Bayes estimator, averaged over the prior and the data. The decision in a `loss` is named d."""
def bias(statistic: Any, target: Any, *, assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The mean of an estimator, less its target."""
def cdf(statistic: Any, point: Any, *, assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The distribution function of a statistic, at a point."""
def ci(samples: Any, target: Any, level: Any = ..., *, side: Any = ..., method: Any = ..., known: Any = ..., assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """A confidence interval for a function of the parameters, as a pair (lower, upper)."""
def compare(*estimators_and_target: Any, assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The bias, variance and MSE of each of two or more estimators, and where each wins. The target comes last."""
def correlation(statistic: Any, other: Any, given: Any = ..., *, assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The correlation of two statistics."""
def covariance(statistic: Any, other: Any, given: Any = ..., *, assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The covariance of two statistics."""
def credible(samples: Any, target: Any, level: Any = ..., *, side: Any = ..., prior: Any = ..., known: Any = ..., assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The equal-tailed credible interval for a function of the parameters, as a pair (lower, upper)."""
def crlb(samples: Any, *targets: Any, known: Any = ..., assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The Cramér-Rao lower bound on the variance of an unbiased estimator of the target."""
def cumulant(statistic: Any, order: Any, *, assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The cumulant of a statistic, of a whole order."""
def distribution(statistic: Any, given: Any = ..., *, assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The sampling distribution of a statistic: a Table, a named family or a formula."""
def expectation(statistic: Any, given: Any = ..., *, assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The mean of a statistic. `given` is an event, or one or more statistics or samples."""
def fisher(samples: Any, *targets: Any, known: Any = ..., assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The Fisher information in the whole sample: a matrix for several parameters."""
def least(variable: Any, condition: Any, *, assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The least whole value of `variable` that meets a condition. A later one may fail it."""
def likelihood(samples: Any, *targets: Any, known: Any = ..., assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The likelihood of a sample, or of a list of samples."""
def limit(subject: Any, variable: Any, *, assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The limit of a quantity as a name grows: in probability for a statistic, and in law for a Distribution."""
def log_likelihood(samples: Any, *targets: Any, known: Any = ..., assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The logarithm of the likelihood, with its constants."""
def mgf(statistic: Any, point: Any, *, assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The moment generating function E(exp(point * statistic)). With tuples for both, the joint one."""
def mle(samples: Any, *targets: Any, known: Any = ..., assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The targets at the global maximum of the likelihood, over all the parameters that are not `known`."""
def mom(samples: Any, *targets: Any, known: Any = ..., assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The estimator by the method of moments."""
def mse(statistic: Any, target: Any, *, assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The mean squared error of an estimator of a target."""
def ols(samples: Any, *targets: Any, known: Any = ..., assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The least-squares estimator of coefficients in the mean of a response."""
def p_value(samples: Any, null: Any, alternative: Any = ..., *, method: Any = ..., known: Any = ..., assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The p-value of the test of `null` against `alternative`."""
def pdf(statistic: Any, point: Any, *, assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The density or the mass of a statistic, at a point."""
def posterior(samples: Any, *targets: Any, prior: Any = ..., known: Any = ..., assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The posterior law. `prior` is a law, or a mapping from parameters to laws."""
def posterior_mode(samples: Any, target: Any, *, prior: Any = ..., known: Any = ..., assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The mode of the posterior law of the target, with any other parameters integrated out."""
def power(samples: Any, null: Any, alternative: Any = ..., level: Any = ..., *, method: Any = ..., known: Any = ..., assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The chance that the test of `null` against `alternative` rejects, as a function of the true parameters."""
def prediction(samples: Any, target: Any, level: Any = ..., *, side: Any = ..., known: Any = ..., assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The exact interval for an unobserved variable of a normal model, as a pair (lower, upper)."""
def probability(event: Any, given: Any = ..., *, assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The probability of an event: a relation, or And, Or and Not of relations. Write an equation as `Eq(T, 3)`."""
def quantile(statistic: Any, order: Any, *, assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The least t with P(statistic <= t) >= order."""
def score(samples: Any, *targets: Any, known: Any = ..., assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The derivative of the log-likelihood in each of the target parameters."""
def sd(statistic: Any, given: Any = ..., *, assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The standard deviation of a statistic."""
def series(subject: Any, variable: Any, order: Any, *, assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The expansion of a quantity in 1/n, cut after the term in 1/n^order."""
def solve_for(equation: Any, variable: Any, *, assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The value of a constant that solves an equation."""
def sufficient(samples: Any, *targets: Any, known: Any = ..., assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """A minimal sufficient statistic."""
def sup(subject: Any, variable: Any, *, assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The supremum of a quantity over the range of a constant, such as a worst-case risk."""
def test(samples: Any, null: Any, alternative: Any = ..., level: Any = ..., *, method: Any = ..., known: Any = ..., assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The test of `null` against `alternative`, as a TestOutcome. The alternative defaults to "not null"."""
def umvue(samples: Any, *targets: Any, known: Any = ..., assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The unbiased estimator whose variance is least at every value of the parameters."""
def variance(statistic: Any, given: Any = ..., *, assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The variance of a statistic, or the covariance matrix of a random column."""
def wls(samples: Any, *targets: Any, known: Any = ..., assume: Any = ..., data: Any = ..., at: Any = ..., check: bool = ..., timeout: float | None = ...) -> Any:
    """The least-squares estimator, with each term weighted by the inverse of its variance."""
