"""A tail of a large binomial or Poisson count, found without listing its thousands of long terms."""

from dataclasses import replace

from flint import fmpq, fmpz
from sympy import Basic, Ge, Gt, Le, Lt, Rational, ceiling, floor

from symest.algebra.expr.binders import free_names
from symest.algebra.expr.exact import from_fmpq
from symest.errors import Undecided
from symest.model import families as f
from symest.model.quantities import Probability, is_random
from symest.model.variables import variables_in
from symest.results.records import Question, Result
from symest.results.steps import Equation

# A shorter tail is left to the methods that show its terms.
MAX_LISTED_BINOMIAL, MAX_LISTED_POISSON = 200, 5000
# A binomial tail whose denominator has more bits than this is given as a certified number.
MAX_EXACT_BITS = 10**6


def of_a_large_count(question: Question) -> Result | None:
    quantity = question.quantity
    if not isinstance(quantity, Probability) or quantity.given is not None or not _may_be_large(quantity.statistic):
        return None
    from symest.sampling.quantiles.laws import law_of_statistic, tabulated_cdf  # every question passes through here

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
    if not last < law.support()[1]:
        return None
    if last > MAX_LISTED_BINOMIAL and isinstance(law, f.Binomial) and _has_exact_tails(law):
        cdf = binomial_cdf(int(last), int(law.trials), law.p)
    elif not last > MAX_LISTED_POISSON or (cdf := tabulated_cdf(law, last)) is None:
        return None
    value = cdf if below else 1 - cdf
    closing = Equation(question.written, value, "from its distribution function")
    return replace(found, value=value, explain=lambda: (*found.explain(), closing))


def _has_exact_tails(law: f.Binomial) -> bool:
    if not (law.p.is_Rational and 0 < law.p < 1):
        return False
    return bool(law.trials * law.p.q.bit_length() <= MAX_EXACT_BITS)


def binomial_cdf(last: int, trials: int, chance: Rational) -> Rational:
    """P(X <= last), exactly. Each probability is a small ratio times the one before, so the sum splits in halves.

    >>> binomial_cdf(1, 3, Rational(1, 3))
    20/27
    """
    success, failure = chance.p, chance.q - chance.p

    def split(first: int, stop: int) -> tuple[fmpz, fmpz, fmpz]:
        """The product of the ratios from `first` to `stop` as top and bottom, and their running products' sum."""
        if stop - first <= 16:
            top, bottom, total = 1, 1, 0
            for count in range(first, stop):
                fall = (count + 1) * failure
                top, bottom, total = top * (trials - count) * success, bottom * fall, (total + top) * fall
            return fmpz(top), fmpz(bottom), fmpz(total)
        middle = (first + stop) // 2
        (top_1, bottom_1, total_1), (top_2, bottom_2, total_2) = split(first, middle), split(middle, stop)
        return top_1 * top_2, bottom_1 * bottom_2, total_1 * bottom_2 + top_1 * total_2

    _, bottom, total = split(0, last + 1)
    return from_fmpq(fmpq(total * fmpz(failure) ** trials // bottom, fmpz(chance.q) ** trials))


def _may_be_large(event: Basic) -> bool:
    """Whether it compares counts with a number that is large, or is so when multiplied by the size of a sample."""
    variables = variables_in(event)
    counts = all(isinstance(v.law, f.Bernoulli | f.Binomial | f.Poisson) and v.is_plain for v in variables)
    if not counts or not isinstance(event, Ge | Gt | Le | Lt):
        return False
    size = max((v.size for v in variables if v.size is not None and v.size.is_number), default=1)
    return any(side.is_comparable and abs(side) * size > MAX_LISTED_BINOMIAL for side in event.args)
