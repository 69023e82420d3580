"""The z, t, chi-squared and F tests of a normal linear model, and the F test between two chi-squared pivots."""

from collections.abc import Iterator
from dataclasses import replace

from sympy import Add, Basic, Eq, Expr, S, Symbol, Tuple, sqrt

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import free_names
from symest.algebra.normal_form.elimination import echelon
from symest.algebra.normal_form.ring import Ring
from symest.algebra.numeric.distributions import ChiSquaredCDF, FisherCDF, StudentCDF
from symest.algebra.present.tidy import tidy
from symest.errors import InvalidQuestion, NotCovered, Undecided
from symest.inference.intervals.fitting import residual_in_numbers
from symest.inference.intervals.methods import combination_in
from symest.inference.intervals.normal_model import STANDARD_NORMAL, NormalLinearModel
from symest.inference.intervals.pivots import Pivot, law_line, letter
from symest.inference.linear.design import hat
from symest.inference.testing.fits import tilde
from symest.inference.testing.hypotheses import Edge, Hypotheses
from symest.inference.testing.procedures import TailTest, by_noncentral_law, by_true_law
from symest.model import families as f
from symest.results.arithmetic import Arithmetic
from symest.results.records import Result
from symest.results.steps import Equation, Remark, Step, say
from symest.results.testing import NULL
from symest.results.unevaluated import Over, Terms
from symest.sampling.laws.identify_family import Placed

WHOLE_LINE = (S.NegativeInfinity, S.Infinity)
UNBIASED = "Of the unbiased tests of this level it is uniformly most powerful, as the model is an exponential family."
INVARIANT = "It is the likelihood-ratio test, and is uniformly most powerful among the invariant tests."


def normal_test(model: NormalLinearModel, hypotheses: Hypotheses, about: Basic) -> TailTest:
    """The test of one or more linear functions of the coefficients, or of the scale."""
    gaps, side = hypotheses.gaps, hypotheses.side()
    if len(gaps) > 1:
        return _of_several(model, hypotheses, about)
    gap = gaps[0] if side else gaps[0].together().as_numer_denom()[0] if _is_a_ratio(gaps[0], model) else gaps[0]
    if (combination := combination_in(gap, model)) is not None:
        return _of_a_mean(model, hypotheses, gap, combination.as_independent(*hypotheses.names, as_Add=True)[1], about)
    if model.scale == 1:
        raise NotCovered("the hypothesis is not linear in the coefficients")
    return scale_test(model.scale_pivot(about), hypotheses)


def _is_a_ratio(gap: Expr, model: NormalLinearModel) -> bool:
    """Whether coefficients are in a denominator, as in a/b = 2, which is the linear hypothesis a = 2 b."""
    return bool(free_names(gap.together().as_numer_denom()[1]) & set(model.coefficients))


def _is_unrestricted(model: NormalLinearModel) -> bool:
    return not any(free_names(condition) & set(model.coefficients) for condition in model.domain.conditions)


def _of_a_mean(model: NormalLinearModel, hypotheses: Hypotheses, gap: Expr, estimand: Expr, about: Basic) -> TailTest:
    edge = hypotheses.edge_in(estimand, WHOLE_LINE, gap)
    if edge is None:
        raise NotCovered("the hypothesis is not about one linear function of the coefficients")
    pivot = model.mean_pivot(estimand, about, (edge.point, S.Zero))
    deviation = model.domain.refine(sqrt(model.scale)) * model.root(model.covariance(estimand, estimand))
    shift = (estimand - edge.point) / deviation
    if model.scale == 1:
        power = by_true_law(Placed(STANDARD_NORMAL, shift), hypotheses.domain)
    else:
        power = by_noncentral_law(
            StudentCDF, shift, about, "the true mean of the numerator, over its standard deviation"
        )
    return TailTest(
        pivot.name,
        pivot.at(edge.point),
        pivot.law,
        hypotheses.side() * edge.direction,
        _supposing(pivot.basis, estimand, edge, _least_favourable(hypotheses, pivot.name, estimand, edge)),
        hypotheses.domain,
        power,
        UNBIASED if _is_unrestricted(model) else "",
        unscaled=(pivot.in_letters[0], edge.point, deviation) if model.scale == 1 and pivot.in_letters else None,
    )


def _supposing(basis: Result, estimand: Expr, edge: Edge, why: list[Step]) -> Result:
    words = "To find the distribution of the test statistic under {}, take {} = {}."
    told, conditions = Remark(say(words, NULL, estimand, edge.point)), (*edge.conditions, *basis.conditions)
    return replace(basis, conditions=conditions, explain=lambda: (told, *basis.explain(), *why))


def _least_favourable(hypotheses: Hypotheses, name: Symbol, estimand: Expr, edge: Edge) -> list[Step]:
    """Why a one-sided null is tested at its edge, for a statistic that is stochastically increasing in the estimand."""
    side = hypotheses.side() * edge.direction
    if not side or isinstance(hypotheses.null, Eq) or not hypotheses.holds_at_its_edge():
        return []
    size, moves = ("Large", "rises") if side > 0 else ("Small", "falls")
    words = (
        "{} values of {} grow likelier as {} {}, so within {} they are likeliest at the boundary {} = {}. That is the "
        "least favourable value."
    )
    return [Remark(say(words, size, name, estimand, moves, NULL, estimand, edge.point), again="")]


def scale_test(pivot: Pivot, hypotheses: Hypotheses) -> TailTest:
    """The test by a pivot that is a statistic over its estimand, as those of a variance and a ratio of two are."""
    edge = hypotheses.edge_in(pivot.estimand, pivot.reach)
    if edge is None or edge.point == 0:
        raise NotCovered(f"the hypothesis is not about {pivot.estimand} alone")
    statistic, side, stretch = pivot.at(edge.point), hypotheses.side() * edge.direction, pivot.estimand / edge.point

    def explain() -> Iterator[Step]:
        # The letter is kept for the statistic, which is the pivot only under the null.
        *earlier, defined, distributed = pivot.basis.explain()
        assert isinstance(defined, Equation) and isinstance(distributed, Equation)
        yield from (*earlier, replace(distributed, left=defined.right))
        shown = statistic if pivot.numerator is None else pivot.numerator
        shown = shown if pivot.numerator is None or edge.point == 1 else Over(shown, edge.point)
        yield from law_line(pivot.name, shown, pivot.law, say("when {} = {}", pivot.estimand, edge.point))
        yield from _least_favourable(hypotheses, pivot.name, pivot.estimand, edge)

    power = by_true_law(Placed(pivot.law, scale=stretch), hypotheses.domain)
    basis = replace(pivot.basis, conditions=(*edge.conditions, *pivot.basis.conditions), explain=explain)
    return TailTest(pivot.name, statistic, pivot.law, side, basis, hypotheses.domain, power)


def independent_gaps(model: NormalLinearModel, gaps: tuple[Expr, ...]) -> list[Expr]:
    """Linear functions of the coefficients that are all 0 just where the gaps are, with uncorrelated estimates."""
    ring, unknown = Ring(model.domain), {*model.coefficients, *free_names(model.scale)}
    rows = [[differentiate(gap, name) for name in model.coefficients] for gap in gaps]
    if free_names(Tuple(*map(Tuple.fromiter, rows))) & unknown or free_names(Tuple(*gaps)) & free_names(model.scale):
        raise NotCovered("the hypothesis is not linear in the coefficients")
    found: list[Expr] = []
    kept: list[list[Expr]] = []
    for gap, row in zip(gaps, rows, strict=True):
        pivots: list = []
        if len(echelon([list(map(ring.form, each)) for each in (*kept, row)], pivots)) == len(kept):
            continue
        if not all(model.domain.is_nonzero(ring.expr(pivot)) for pivot in pivots):
            raise Undecided("how many of the equations are independent depends on their constants")
        kept.append(row)
        parts = (model.covariance(gap, other) / model.covariance(other, other) * other for other in found)
        found.append(gap - Add(*parts))
    return found


def _of_several(model: NormalLinearModel, hypotheses: Hypotheses, about: Basic) -> TailTest:
    """What the null adds to the residual sum of squares is the sum of its uncorrelated parts' standardised squares."""
    parts = independent_gaps(model, hypotheses.gaps)
    if hypotheses.solved(hypotheses.null) is None:
        raise Undecided("whether the equations of the null agree depends on their constants")
    variances = [model.covariance(part, part) for part in parts]
    extra = Add(*(model.estimate(part) ** 2 / variance for part, variance in zip(parts, variances, strict=True)))
    shift = Add(*(tidy(part**2 / v, model.domain) for part, v in zip(parts, variances, strict=True))) / model.scale
    count, is_known = S(len(parts)), model.scale == 1
    if not is_known and model.domain.is_nonpositive(model.degrees):
        raise InvalidQuestion("there are too few observations to estimate the variance as well as the mean")
    name, added, left = letter("QW" if is_known else "FW", about), letter(["SS_H"], about), letter(["RSS"], about)
    law = f.ChiSquared.of(count) if is_known else f.FisherF.of(count, model.degrees)
    statistic = extra if is_known else extra / count / (model.residual_sum / model.degrees)

    def explain() -> Iterator[Step]:
        yield Remark(
            say(
                "Fit the model by least squares, and let {} be the residual sum of squares{}. Fit it again under {}, "
                "which imposes {} constraints, and let {} be what that adds to {}.",
                *(left, ", with each term over its variance" if is_known else "", NULL, count, added, left),
            )
        )
        if is_known:
            yield from law_line(name, added, law, say("under {}, by Cochran's theorem", NULL))
            return
        scaled = [
            say("{} ~ {}", Over(s, model.scale), f.ChiSquared.of(k))
            for s, k in zip((added, left), law.args, strict=True)
        ]
        reason = say("under {}, {} and {} are independent, by Cochran's theorem", NULL, *scaled)
        yield from law_line(name, Over(Over(added, count), Over(left, model.degrees)), law, reason)

    enough = () if is_known or model.domain.is_positive(model.degrees) else (model.size >= model.rank + 1,)
    ingredients = ((added, extra),) if is_known else ((left, model.residual_sum), (added, extra))
    solved = hypotheses.solved(hypotheses.null) or {}

    def in_numbers(numbers: Arithmetic) -> Iterator[Step]:
        if not numbers.knows(model.residual_sum, extra):
            return
        restricted, under_null = model.restricted(solved), Symbol(f"{left.name}_0")
        yield from residual_in_numbers(model, numbers, left, hat)
        if numbers.value(restricted.residual_sum - model.residual_sum) == numbers.value(extra):
            yield Remark(say("Under {}, call the residual sum of squares {}.", NULL, under_null))
            yield from residual_in_numbers(restricted, numbers, under_null, tilde)
            yield from numbers.define(added, Terms(under_null, -left))

    basis = Result(None, (*model.conditions, *enough), explain, ingredients=ingredients, arithmetic=(in_numbers,))
    meaning = say(
        "{} with each observation at its true mean{}", added, "" if is_known else say(", over {}", model.scale)
    )
    power = by_noncentral_law(ChiSquaredCDF if is_known else FisherCDF, shift, about, meaning)
    return TailTest(
        name, statistic, law, 1, basis, hypotheses.domain, power, INVARIANT if _is_unrestricted(model) else ""
    )
