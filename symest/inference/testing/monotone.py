"""One parameter: the test by a sufficient statistic in which the likelihood ratio is monotone."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

from sympy import (
    Basic,
    Dummy,
    Eq,
    Expr,
    Function,
    Max,
    Min,
    S,
    Symbol,
    Tuple,
    beta,
    combsimp,
    erf,
    erfc,
    exp,
    gamma,
    log,
    loggamma,
    polygamma,
)

from symest.algebra.calculus import differentiate
from symest.algebra.calculus.branching import Case, Fork
from symest.algebra.expr.binders import free_names, rewrite, substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.polynomials.coefficients import linear
from symest.algebra.present.indices import with_first_indices
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.errors import NotCovered, Undecided
from symest.inference.intervals.methods import Model
from symest.inference.intervals.pivots import law_line, letter
from symest.inference.intervals.sufficient import SufficientLaw, sufficient_law
from symest.inference.intervals.targets import range_of
from symest.inference.testing.hypotheses import Hypotheses
from symest.inference.testing.procedures import TailTest, by_true_law
from symest.model import families as f
from symest.model.families.discrete import Counts
from symest.model.families.formulas import LawByFormula
from symest.model.law import Law
from symest.model.quantities import is_random
from symest.model.tails import outcomes_of
from symest.model.variables import POSITION, Variable
from symest.results.records import Result
from symest.results.steps import Equation, Remark, Step, Text, say, told_once
from symest.results.testing import NULL
from symest.sampling.laws.identify_family import Placed
from symest.sampling.routes.route import scaled

NOT_MONOTONE = "the likelihood ratio is not shown to be monotone in a sufficient statistic"
# A shift of a log-concave density has a monotone likelihood ratio.
_LOG_CONCAVE = (f.Normal, f.Laplace, f.Logistic)
_SMOOTH = (log, exp, gamma, loggamma, polygamma, beta, erf, erfc)


def monotone_test(model: Model, hypotheses: Hypotheses, about: Basic) -> TailTest:
    """Raises Undecided unless one statistic is sufficient, and the likelihood ratio is monotone in it."""
    first, *others = model.record.contributions
    if not others and first.size in (None, 1) and isinstance(first.label, Variable) and first.independent:
        # The region is plainest in the one observation itself.
        draw, law = substitute(first.draw, {POSITION: S.One}), model.free.put(first.law)
        alone = SufficientLaw(model.free.names[0], draw, Placed(law), Result(None), hypotheses.domain)
        with suppress(Undecided):
            return _by(alone, _as_a_count(alone) if law.discrete else alone.placed, model, hypotheses, about)
    sufficient = sufficient_law(model.question, model.record, model.free)
    placed = _as_a_count(sufficient) if sufficient.placed.law.discrete else sufficient.standardised()
    return _by(sufficient, placed, model, hypotheses, about)


def _by(sufficient: SufficientLaw, placed: Placed, model: Model, hypotheses: Hypotheses, about: Basic) -> TailTest:
    """The test by a statistic with the law `placed`, once its shift and its scale under the null are taken out."""
    theta, domain = sufficient.parameter, sufficient.domain
    edge = hypotheses.edge_in(theta, range_of(theta, domain))
    if edge is None:
        raise NotCovered(f"the null hypothesis does not end at one value of {theta}")
    domain = domain.given(*edge.conditions)
    null = Placed(*(substitute(part, {theta: edge.point}) for part in placed))
    if any(part.has(S.NaN, S.ComplexInfinity) for part in null) or not domain.sign(null.scale):
        raise Undecided(f"the statistic has no proper law at {theta} = {edge.point}")
    rising = ratio_direction(placed, theta, domain)
    statistic = tidy((sufficient.statistic - null.shift) / null.scale, domain)
    name = Symbol(statistic.name) if statistic.is_Symbol else letter(_letters(null.law), about, *_spent(about))
    true = Placed(placed.law, *(tidy(part / null.scale, domain) for part in (placed.shift - null.shift, placed.scale)))
    side, orientation = hypotheses.side() * edge.direction * rising, domain.sign(null.scale) or 1

    def explain() -> Iterator[Step]:
        yield from ratio_steps(model, hypotheses, sufficient.statistic, rising * orientation)
        reason = say("when {} = {}", theta, edge.point)
        if not sufficient.statistic.is_Symbol:
            yield from _told_once(list(sufficient.law_steps()))
            if isinstance(null.law, f.ChiSquared) and not isinstance(sufficient.placed.law, f.ChiSquared):
                reason = say("{}, since a gamma variable times twice its rate is chi-squared", reason)
        if statistic.is_Symbol and isinstance(null.law, LawByFormula):
            yield Remark(say("When {} = {}, {} has the {}.", theta, edge.point, statistic, null.law))
        elif statistic.is_Symbol:
            yield Equation(statistic, null.law, reason, relation="~", role="supposition")
        else:
            yield from law_line(name, statistic, null.law, reason)

    basis = replace(sufficient.basis, conditions=(*edge.conditions, *sufficient.basis.conditions), explain=explain)
    power = by_true_law(true, domain)
    merit = merit_of(hypotheses, side, null.law)
    words = "The likelihood ratio is monotone, so within {} the chance of this is greatest at {} = {}."
    at_the_edge = say(words, NULL, theta, edge.point) if side and not isinstance(hypotheses.null, Eq) else ""
    return TailTest(
        name,
        statistic,
        null.law,
        side,
        replace(basis, ingredients=()),
        domain,
        power,
        merit,
        unscaled=(sufficient.statistic, null.shift, null.scale),
        at_the_edge=at_the_edge,
        under_null=say("When {} = {}", theta, edge.point),
    )


def _told_once(steps: list[Step]) -> list[Step]:
    """The steps to a statistic's law, which a later part of the solution leaves out."""
    if any(isinstance(step, Equation) for step in steps) and isinstance(steps[0], Remark):
        return told_once(steps[0].text, steps[1:])
    return [Remark(step.text, again="") for step in steps if isinstance(step, Remark)]


def _spent(about: Basic) -> list[Symbol]:
    """The letter that the steps of a statistic's law give to it."""
    return [letter("WV", about)]


def _letters(law: Law) -> str:
    return "KTN" if law.discrete else "ZTU" if isinstance(law, f.Normal) else "VTU"


def _as_a_count(sufficient: SufficientLaw) -> Placed:
    """The law of a discrete statistic, through a binomial or a negative binomial one where it is a case of those."""
    law, shift, scale = sufficient.placed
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
    if isinstance(placed.law, _LOG_CONCAVE) and theta not in free_names(Tuple(*placed.law.args[1:], placed.scale)):
        slopes = [differentiate(placed.of(placed.law.args[0]), theta) / placed.scale]
    elif domain.is_integer(theta):
        slopes, inside = _steps_of_the_ratio(placed.law, theta, Case(domain))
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


def _steps_of_the_ratio(law: Law, theta: Symbol, case: Case) -> tuple[list[Expr], Case]:
    """For a whole parameter: how the ratio of its neighbours moves from one count to the next, and how the ends do."""
    if not isinstance(law, Counts | f.DiscreteUniform):
        raise NotCovered(NOT_MONOTONE)
    x, later = Dummy("x"), substitute(law, {theta: theta + 1})
    possible = (c for each in (law, later) for c in (*each.conditions(), each.contains(x), each.contains(x + 1)))
    inside = case.given(*possible)
    ratio = later.density(x) / law.density(x)
    ends = [_moved(end, theta) for end in law.support() if not end.is_infinite]
    return [combsimp(substitute(ratio, {x: x + 1}) / ratio) - 1, *(step for steps in ends for step in steps)], inside


def _moved(end: Expr, theta: Symbol) -> list[Expr]:
    """The steps of an end as the parameter grows by 1. The least or the greatest of several moves as they do."""
    if isinstance(end, Min | Max):
        return [step for part in end.args for step in _moved(part, theta)]
    return [substitute(end, {theta: theta + 1}) - end]


def _slopes_of_the_score(placed: Placed, theta: Symbol, case: Case) -> tuple[list[Expr], Case]:
    """The derivative of the score in the statistic, and those of the ends of the support in the parameter."""
    x = Dummy("x")
    try:
        law = placed.law if placed.law.discrete else placed.as_law(x, case)
    except Fork:
        raise NotCovered(NOT_MONOTONE) from None
    inside = case.within(x, *law.support())
    height = inside.domain.refine(law.log_density(x))
    score = differentiate(height, theta)
    if not _is_smooth(height, theta) or not _is_smooth(score, x):
        raise NotCovered(NOT_MONOTONE)
    ends = [differentiate(end, theta) for end in law.support() if not end.is_infinite]
    return [differentiate(score, x), *ends], inside


def _is_smooth(formula: Expr, name: Symbol) -> bool:
    calls = (call for call in formula.atoms(Function, Max, Min, Indicator) if name in free_names(call))
    return all(isinstance(call, _SMOOTH) for call in calls)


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
    first, second = (letter([f"{theta.name.split('_')[0]}_{k}" for k in ks], kernel) for ks in ("1ac", "2bd"))
    opening = "Where it is positive, its logarithm" if record.support else "The log-likelihood"
    template = (
        f"{opening} is {{}} = {{}} but for a constant. {{}}So for {{}}, the ratio {{}} depends on the data only "
        "through {}, and {} with it."
    )
    if record.support and not is_random(kernel):
        template = template.replace("with it.", "with it: it is constant until one of the two likelihoods becomes 0.")
    ratio = likelihood(second) / likelihood(first)
    why = "" if record.support else _why_monotone(kernel, theta, statistic, rising, record.domain)
    yield Remark(say(template, Function("ell")(theta), kernel, why, first < second, ratio, statistic, how), again="")


def _why_monotone(kernel: Expr, theta: Symbol, statistic: Expr, rising: int, domain: Domain) -> Text:
    """The coefficient of the statistic in the log-likelihood, or else the score, and how that moves."""
    moves, (factor, total) = "increases" if rising > 0 else "decreases", scaled(statistic)
    mark = Dummy("t")
    marked = rewrite(kernel, lambda node: mark if with_first_indices(node) == with_first_indices(total) else node)
    line = linear(marked, mark)
    if line is not None and not is_random(Tuple(*line)):
        weight = tidy(line[1] / factor, domain)
        return say("The coefficient of {} is {}, which {} with {}. ", statistic, weight, moves, theta)
    if statistic.is_Symbol and _is_smooth(kernel, theta):
        score = tidy(differentiate(kernel, theta), domain)
        return say("Its derivative in {} is {}, which {} with {}. ", theta, score, moves, statistic)
    return ""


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
        "The likelihood ratio is monotone, so by the Karlin-Rubin theorem this test is uniformly most powerful "
        "among those of {}{}.",
        among,
        "" if isinstance(hypotheses.null, Eq) else say(", and within {} it is likeliest to reject at the edge", NULL),
    )
