"""A tail of a large binomial or Poisson count, whose exact sum would have tens of thousands of long terms."""

from dataclasses import replace

from sympy import Basic, Ge, Gt, Le, Lt, ceiling, floor

from symest.algebra.expr.binders import free_names
from symest.errors import Undecided
from symest.model import families as f
from symest.model.quantities import Probability, is_random
from symest.model.variables import variables_in
from symest.results.records import Question, Result
from symest.results.steps import Equation
from symest.sampling.quantiles.laws import law_of_statistic, tabulated_cdf

# The terms of a tail with no more than this many are added exactly.
MAX_EXACT_TERMS = 5000


def of_a_large_count(question: Question) -> Result | None:
    quantity = question.quantity
    if not isinstance(quantity, Probability) or quantity.given is not None or not _may_be_large(quantity.statistic):
        return None
    event = quantity.statistic
    below = is_random(event.lts)
    statistic, threshold = (event.lts, event.gts) if below else (event.gts, event.lts)
    try:
        found = law_of_statistic(statistic, question)
    except Undecided:
        return None
    law, shift, scale = found.value
    point = (threshold - shift) / scale
    if not isinstance(law, f.Binomial | f.Poisson) or free_names(law) or not (point.is_number and scale.is_positive):
        return None
    last = floor(point) if isinstance(event, Ge | Le) == below else ceiling(point) - 1
    if not MAX_EXACT_TERMS < last < law.support()[1] - MAX_EXACT_TERMS or (cdf := tabulated_cdf(law, last)) is None:
        return None
    value = cdf if below else 1 - cdf
    closing = Equation(question.written, value, "from its distribution function")
    return replace(found, value=value, explain=lambda: (*found.explain(), closing))


def _may_be_large(event: Basic) -> bool:
    """Whether it compares counts with a number that is large, or is so when multiplied by the size of a sample."""
    variables = variables_in(event)
    counts = all(isinstance(v.law, f.Bernoulli | f.Binomial | f.Poisson) and v.is_plain for v in variables)
    if not counts or not isinstance(event, Ge | Gt | Le | Lt):
        return False
    size = max((v.size for v in variables if v.size is not None and v.size.is_number), default=1)
    return any(side.is_number and abs(side) * size > MAX_EXACT_TERMS for side in event.args)
