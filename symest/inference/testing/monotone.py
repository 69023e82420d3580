"""One parameter: the test by a sufficient statistic in which the likelihood ratio is monotone."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from sympy import Basic, Dummy, Expr, Function, S, Symbol, log

from symest.algebra.calculus import differentiate
from symest.algebra.calculus.branching import Case, Fork
from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.errors import NotCovered, Undecided
from symest.inference.intervals.methods import Model
from symest.inference.intervals.pivots import law_line, letter
from symest.inference.intervals.sufficient import SufficientLaw, sufficient_law
from symest.inference.intervals.targets import range_of
from symest.inference.testing.hypotheses import Hypotheses
from symest.inference.testing.procedures import TailTest, by_true_law, tails_of
from symest.model import families as f
from symest.model.law import Law
from symest.model.tails import outcomes_of
from symest.results.steps import Equation, Remark, Step, Text, say
from symest.results.testing import NULL
from symest.sampling.laws.identify_family import Placed

NOT_MONOTONE = "the likelihood ratio is not shown to be monotone in a sufficient statistic"
# A shift of a log-concave density has a monotone likelihood ratio.
_LOG_CONCAVE = (f.Normal, f.Laplace, f.Logistic)


def monotone_test(model: Model, hypotheses: Hypotheses, about: Basic) -> TailTest:
    """Raises Undecided unless one statistic is sufficient, and the likelihood ratio is monotone in it."""
    sufficient = sufficient_law(model.question, model.record, model.free)
    theta, domain = sufficient.parameter, sufficient.domain
    edge = hypotheses.edge_in(theta, range_of(theta, domain))
    if edge is None:
        raise NotCovered(f"the null hypothesis does not end at one value of {theta}")
    domain, placed = domain.given(*edge.conditions), _standardised(sufficient)
    null = Placed(*(substitute(part, {theta: edge.point}) for part in placed))
    if any(part.has(S.NaN, S.ComplexInfinity) for part in null) or not domain.sign(null.scale):
        raise Undecided(f"the statistic has no proper law at {theta} = {edge.point}")
    rising = ratio_direction(placed, theta, domain)
    statistic = tidy((sufficient.statistic - null.shift) / null.scale, domain)
    name = Symbol(statistic.name) if statistic.is_Symbol else letter(_letters(null.law), about)
    true = Placed(placed.law, *(tidy(part / null.scale, domain) for part in (placed.shift - null.shift, placed.scale)))
    true_tails = tails_of(true.law, domain)
    side = hypotheses.side() * edge.direction * rising

    def explain() -> Iterator[Step]:
        yield from ratio_steps(model, hypotheses, statistic, rising)
        reason = say("where {} = {}", theta, edge.point)
        if statistic.is_Symbol:
            yield Equation(statistic, null.law, reason, relation="~", role="supposition")
        else:
            yield from law_line(name, statistic, null.law, reason)

    basis = replace(sufficient.basis, conditions=(*edge.conditions, *sufficient.basis.conditions), explain=explain)
    power = by_true_law(
        lambda point, towards: true_tails((point - true.shift) / true.scale, towards),
        say("{} ~ {}", (name - true.shift) / true.scale, true.law),
    )
    merit = merit_of(hypotheses, side, null.law)
    return TailTest(name, statistic, null.law, side, replace(basis, ingredients=()), domain, power, merit)


def _letters(law: Law) -> str:
    return "KTN" if law.discrete else "ZTU" if isinstance(law, f.Normal) else "VTU"


def _standardised(sufficient: SufficientLaw) -> Placed:
    """The law of the statistic as a standard one that is shifted and scaled. A count is one that starts at 0."""
    law, shift, scale = sufficient.placed
    if not law.discrete:
        return sufficient.standardised()
    if sufficient.varies(shift, scale):
        raise NotCovered(NOT_MONOTONE)
    if isinstance(law, f.Geometric):
        return Placed(f.NegativeBinomial.of(1, *law.args), shift + scale, scale)
    return Placed(f.Binomial.of(1, *law.args), shift, scale) if isinstance(law, f.Bernoulli) else sufficient.placed


def ratio_direction(placed: Placed, theta: Symbol, domain: Domain) -> int:
    """1 if the ratio of a greater `theta` to a lesser rises with (statistic - shift)/scale, and -1 if it falls.

    Raises Undecided if neither is shown.
    """
    inside = Case(domain).within(theta, *range_of(theta, domain))
    orientation = inside.domain.sign(placed.scale)
    if isinstance(placed.law, _LOG_CONCAVE) and theta not in free_names(placed.law) | free_names(placed.scale):
        slopes = [differentiate(placed.shift, theta) / placed.scale]
    elif placed.law.discrete and not isinstance(placed.law, f.Binomial | f.Poisson | f.NegativeBinomial):
        scores = (differentiate(log(chance), theta) for _, chance in outcomes_of(placed.law))
        slopes = [after - before for before, after in pairwise(scores)]
    elif orientation:
        slopes, inside = _slopes_of_the_score(placed, theta, inside)
        slopes = slopes if placed.law.discrete else [orientation * slope for slope in slopes]
    else:
        raise NotCovered(NOT_MONOTONE)
    slopes = [slope for slope in (tidy(slope, inside.domain) for slope in slopes) if slope != 0]
    for direction in (1, -1) if slopes else ():
        if all(inside.domain.is_nonnegative(direction * slope) for slope in slopes):
            return direction
    raise NotCovered(NOT_MONOTONE)


def _slopes_of_the_score(placed: Placed, theta: Symbol, case: Case) -> tuple[list[Expr], Case]:
    """The derivative of the score in the statistic, and those of the ends of the support in the parameter."""
    x = Dummy("x")
    try:
        law = placed.law if placed.law.discrete else placed.as_law(x, case)
    except Fork:
        raise NotCovered(NOT_MONOTONE) from None
    inside = case.within(x, *law.support())
    height = inside.domain.refine(law.log_density(x))
    if any(call.has(theta) and not _is_smooth(call) for call in height.atoms(Function)):
        raise NotCovered(NOT_MONOTONE)
    ends = [differentiate(end, theta) for end in law.support() if not end.is_infinite]
    return [differentiate(differentiate(height, theta), x), *ends], inside


def _is_smooth(call: Basic) -> bool:
    return call.func.__name__ in ("log", "exp", "gamma", "loggamma", "beta", "erf", "erfc")


def ratio_steps(model: Model, hypotheses: Hypotheses, statistic: Expr, rising: int) -> Iterator[Step]:
    """The likelihood, and how its ratio at two values of the one parameter moves with the statistic."""
    (theta,), record = model.free.names, model.record
    likelihood, how = Function("L"), "rises" if rising > 0 else "falls"
    kernel = model.free.put(sum(part * total for part, total in record.terms.items() if part != 1))
    points = hypotheses.points()
    yield from record.support_remark()
    if points is not None and not record.support:
        null, alternative = (substitute(kernel, point) for point in points)
        ratio = likelihood(points[1][theta]) / likelihood(points[0][theta])
        if not (difference := alternative - null).has(S.NaN, S.ComplexInfinity):
            yield Equation(log(ratio), tidy(difference, record.domain), record.why_a_product, role="supposition")
            return
    yield Equation(Function("ell")(theta), kernel, "the log-likelihood, but for a constant", role="supposition")
    first, second = (letter([f"{theta.name.split('_')[0]}_{k}" for k in ks], kernel) for ks in ("1ac", "2bd"))
    ratio = likelihood(second) / likelihood(first)
    yield Remark(
        say(
            "For {}, the ratio {} depends on the data only through {}, and {} with it.",
            first < second,
            ratio,
            statistic,
            how,
        )
    )


def merit_of(hypotheses: Hypotheses, side: int, law: Law) -> Text:
    """Why a one-sided test by a monotone likelihood ratio is best."""
    among = "its size" if law.discrete else "this level"
    if not side:
        return ""
    if hypotheses.points() is not None:
        return say(
            "The likelihood ratio is greatest there, so by the Neyman-Pearson lemma no test of {} has more power.",
            among,
        )
    return say(
        "The likelihood ratio is monotone, so by the Karlin-Rubin theorem this test is uniformly most powerful among those of {}, "
        "and its chance of rejecting a true {} is greatest at the edge.",
        *(among, NULL),
    )
