"""Computing a quantity, deriving it with steps, and proving a claim."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from sympy import Basic, Tuple

from symest.algebra.expr.exact import exact
from symest.algebra.matrices.build import alike
from symest.api.arguments import setting_for
from symest.documents import check_file, check_files
from symest.errors import InvalidQuestion
from symest.evaluate import evaluate_at, value_of
from symest.model import quantities
from symest.model.vectors import shaped
from symest.problems.checking import checked_steps
from symest.problems.claims import decide_at
from symest.proof.verdicts import RELATIONS
from symest.results.findings import Report
from symest.results.records import Claim, Derivation, Verdict


def value(expr: Any, *, assume: Any = None, data: Any = None, at: Any = None) -> Any:
    """The value of an expression, with each quantity in it worked out."""
    expr = _expression(expr)
    return value_of(expr, *setting_for(expr, assume, data, at))


def derive(expr: Any, *, assume: Any = None, data: Any = None, at: Any = None) -> Derivation:
    """The value of an expression, with its conditions and its worked steps."""
    expr = _expression(expr)
    context, values = setting_for(expr, assume, data, at)
    evaluation = evaluate_at(expr, context, values)
    result = evaluation.final
    steps = partial(checked_steps, expr, evaluation, context)
    return Derivation(expr, result.value, result.conditions, steps, result.notes, context)


def prove(
    left: Any, right: Any, relation: str = "=", *, assume: Any = None, data: Any = None, at: Any = None
) -> Verdict:
    """Prove `left relation right` wherever both sides are defined, or refute it with an exact counterexample."""
    relation = "=" if relation == "==" else relation
    if relation not in RELATIONS:
        raise InvalidQuestion(f"the relation must be one of {', '.join(RELATIONS)}, not {relation!r}")
    left, right = alike(_expression(left), _expression(right))
    return decide_at(Claim(left, right, relation), *setting_for(Tuple(left, right), assume, data, at))  # type: ignore[arg-type]


def compare(*estimators_and_target: Any, assume: Any = None, at: Any = None) -> Derivation:
    """compare(T, U, theta): a table of bias, variance and MSE, and where each estimator wins."""
    return derive(quantities.Compare(*estimators_and_target), assume=assume, at=at)


def check(
    path: str | Path, given: str = "", preamble: str | Path | None = None, timeout: float | None = None
) -> Report:
    """Judge each step of a LaTeX or Markdown text. `given` is in the problem notation; `timeout` is for each step."""
    if timeout is None:
        return check_file(path, given, preamble)
    (report,) = check_files([path], given, preamble, timeout)
    return report


def _expression(given: Any) -> Basic:
    expr = exact(given)
    return shaped(expr) if isinstance(expr, quantities.Quantity) else expr


def _computing(kind: type[quantities.Quantity], summary: str) -> Callable[..., Any]:
    def compute(*args: Any, assume: Any = None, data: Any = None, at: Any = None, **options: Any) -> Any:
        return value(kind(*args, **options), assume=assume, data=data, at=at)

    compute.__name__ = compute.__qualname__ = summary.partition("(")[0]
    compute.__doc__ = f"{summary} It also takes assume=, data= and at=. `{kind.__name__}` is its unevaluated twin."
    return compute


expectation = _computing(quantities.Expectation, "expectation(T, given=None): the mean of a statistic.")
variance = _computing(quantities.Variance, "variance(T, given=None).")
sd = _computing(quantities.SD, "sd(T, given=None): the standard deviation.")
covariance = _computing(quantities.Covariance, "covariance(T, U, given=None).")
correlation = _computing(quantities.Correlation, "correlation(T, U, given=None).")
cumulant = _computing(quantities.Cumulant, "cumulant(T, order).")
probability = _computing(quantities.Probability, "probability(event, given=None), as in probability(Eq(T, 3)).")
bias = _computing(quantities.Bias, "bias(T, target).")
mse = _computing(quantities.MSE, "mse(T, target): the mean squared error.")
distribution = _computing(quantities.Distribution, "distribution(T, given=None): a Table, a family or a formula.")
cdf = _computing(quantities.CDF, "cdf(T, t): the distribution function at t.")
pdf = _computing(quantities.PDF, "pdf(T, t): the density or the mass at t.")
limit = _computing(quantities.Limit, "limit(Q, n): the limit as n grows.")
argmin = _computing(quantities.Argmin, "argmin(Q, c): the constant that minimises a risk.")
solve_for = _computing(quantities.Solve, "solve_for(Eq(A, B), c): the constant that solves an equation.")
asymptotic_var = _computing(quantities.AsymptoticVar, "asymptotic_var(T): the variance of the normal limit.")
likelihood = _computing(quantities.Likelihood, "likelihood(X): of a sample, or of a list of samples.")
log_likelihood = _computing(quantities.LogLikelihood, "log_likelihood(X), constants included.")
score = _computing(quantities.Score, "score(X, theta): the derivative of the log-likelihood.")
mle = _computing(quantities.MLE, "mle(X, *targets, known=()): the global maximiser of the likelihood.")
mom = _computing(quantities.MoM, "mom(X, *targets, known=()): the method of moments.")
umvue = _computing(quantities.UMVUE, "umvue(X, target, known=()): the best unbiased estimator.")
sufficient = _computing(quantities.Sufficient, "sufficient(X, *parameters, known=()): a minimal sufficient statistic.")
fisher = _computing(quantities.Fisher, "fisher(X, *parameters, known=()): the information in the whole sample.")
crlb = _computing(quantities.CRLB, "crlb(X, target, known=()): the Cramér-Rao lower bound.")
posterior = _computing(quantities.Posterior, "posterior(X, theta, prior=law, known=()).")
bayes = _computing(quantities.Bayes, "bayes(X, target, prior=law, known=()): the posterior mean.")
ols = _computing(quantities.OLS, "ols(Y, *coefficients): least squares.")
wls = _computing(quantities.WLS, "wls(Y, *coefficients): least squares weighted by inverse variances.")
