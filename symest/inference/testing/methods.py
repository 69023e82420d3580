"""The method for `Test`, `PValue` and `Power`: it finds the test, and takes from it what is asked."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from sympy import Basic, S, Tuple
from sympy.core.symbol import Str

from symest.algebra.expr.binders import free_names
from symest.algebra.numeric.distributions import StandardQuantile
from symest.errors import NotCovered, Undecided
from symest.inference.intervals.methods import Model
from symest.inference.intervals.normal_model import NormalLinearModel
from symest.inference.parameters import own_samples
from symest.inference.testing.hypotheses import Hypotheses, hypotheses_of
from symest.inference.testing.large_samples import large_sample_test
from symest.inference.testing.layouts import Layout, is_a_layout
from symest.inference.testing.monotone import merit_of, monotone_test, ratio_steps
from symest.inference.testing.neyman_pearson import ratio_test
from symest.inference.testing.normal import normal_test, scale_test
from symest.inference.testing.procedures import Procedure, TailTest
from symest.model.dependence import is_plain
from symest.model.quantities.testing import Power, PValue
from symest.results.arithmetic import Arithmetic
from symest.results.records import Explanation, Question, Result
from symest.results.steps import Step
from symest.results.testing import TestOutcome
from symest.sampling.quantiles.laws import check_chance

APPROXIMATE = "method=Wald, method=score, method=LR or method=Pearson gives a large-sample test"


def hypothesis_test(question: Question) -> Result:
    """The p-value, the power or the whole outcome of the test that the question is about."""
    quantity = question.quantity
    level = S.Half if isinstance(quantity, PValue) else quantity.level
    conditions = check_chance(level, "the level of a test", question.domain)
    test = _test_for(question)
    ingredients: tuple[tuple[Basic, Basic], ...]
    if isinstance(quantity, Power):
        found = test.power(level)
        parts, value, ingredients = [found], found.value, ()
    else:
        found = test.p_value()
        parts, value = [found], found.value
        ingredients = (*test.basis.ingredients, (test.name, test.statistic))
    if not isinstance(quantity, Power | PValue):
        region = test.region(level)
        intervals = Tuple(*(Tuple(*interval) for interval in region.value))
        # With no data there is no p-value to speak of.
        told = partial(_if_observed, test.statistic, found.explain)
        parts = [region, replace(found, explain=tuple, arithmetic=(told, *found.arithmetic))]
        value = TestOutcome(Str(test.name.name), test.statistic, test.law, intervals, level, value, test.estimates)
        ingredients += tuple((point, point) for point in sorted(intervals.atoms(StandardQuantile), key=str))

    def explain() -> Iterator[Step]:
        for part in (test.basis, *parts):
            yield from part.explain()

    result = Result.resting_on([Result(None, conditions), test.basis, *parts], value, explain)
    return replace(
        result,
        ingredients=ingredients,
        arithmetic=found.arithmetic if isinstance(quantity, Power) else result.arithmetic,
    )


def _if_observed(statistic: Basic, explain: Explanation, numbers: Arithmetic) -> Iterable[Step]:
    return explain() if numbers.knows(statistic) else ()


def _test_for(question: Question) -> Procedure:
    quantity, about = question.quantity, question.written
    if is_a_layout(quantity):
        layout = Layout(question)
        if quantity.method != "exact":
            raise NotCovered("a large-sample test needs parameters that have one name each, and no array")
        domain = layout.domain_in_symbols()
        hypotheses = hypotheses_of(quantity.target, quantity.alternative, layout.put, layout.names, domain)
        return layout.with_its_terms(normal_test(layout.model(), hypotheses, about))
    if not is_plain(quantity):
        raise NotCovered("no test is known for draws that are dependent")
    tied = own_samples(quantity, question.context)
    left_out = quantity.unknowns() - tied.unknowns()
    is_needed = quantity.alternative is not None and free_names(quantity.alternative) & left_out
    model = Model(question, quantity if is_needed else tied, quantity.target)
    hypotheses = hypotheses_of(quantity.target, quantity.alternative, model.free.put, model.free.names, question.domain)
    if quantity.method != "exact":
        return large_sample_test(model, hypotheses, quantity.method, about)
    try:
        return _exact(model, hypotheses, about)
    except NotCovered as error:
        raise Undecided(f"no exact test is known: {error.message}; {APPROXIMATE}") from error


def _exact(model: Model, hypotheses: Hypotheses, about: Basic) -> Procedure:
    points = hypotheses.points()
    if not model.free.continuous and not hypotheses.holds_at_its_edge():
        raise Undecided("the parameter has separate values, so write the null with the last one in it, as in N <= 20")
    try:
        return _by_a_statistic(model, hypotheses, about)
    except Undecided:
        if points is None or free_names(Tuple(*(value for point in points for value in point.values()))):
            raise
    return ratio_test(model, points, about)


def _by_a_statistic(model: Model, hypotheses: Hypotheses, about: Basic) -> TailTest:
    has_one_parameter = len(model.free.names) == 1
    if (normal := model.normal()) is not None:
        test = normal_test(normal, hypotheses, about)
        return (
            _as_monotone(test, normal, model, hypotheses)
            if has_one_parameter and not isinstance(about, PValue)
            else test
        )
    if has_one_parameter:
        return monotone_test(model, hypotheses, about)
    if len(hypotheses.gaps) > 1 or (pivot := model.ratio_pivot(about)) is None:
        raise NotCovered("no pivot depends on the hypothesis alone")
    return scale_test(pivot, hypotheses)


def _as_monotone(test: TailTest, normal: NormalLinearModel, model: Model, hypotheses: Hypotheses) -> TailTest:
    """A one-sided test of the only parameter of a normal model, with the likelihood ratio that makes it best."""
    if not test.side or len(hypotheses.gaps) > 1:
        return test
    (theta,) = model.free.names
    if not normal.coefficients and not model.record.domain.is_positive(normal.scale.diff(theta)):
        return replace(test, merit=merit_of(hypotheses, test.side, test.law))
    statistic = normal.estimate(theta) if normal.coefficients else normal.residual_sum

    def explain() -> Iterator[Step]:
        yield from ratio_steps(model, hypotheses, statistic, 1)
        yield from test.basis.explain()

    return replace(test, basis=replace(test.basis, explain=explain), merit=merit_of(hypotheses, test.side, test.law))
