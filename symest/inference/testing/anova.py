"""The analysis of variance: what each term of a normal linear model takes from the residual sum of squares."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from sympy import Expr, S, Symbol, Tuple
from sympy.core.symbol import Str

from symest.algebra.expr.binders import free_names
from symest.algebra.expr.values import Listed
from symest.algebra.numeric.distributions import FisherCDF
from symest.errors import InvalidQuestion, Undecided
from symest.inference.intervals.normal_model import NormalLinearModel
from symest.inference.testing.layouts import Layout
from symest.model import families as f
from symest.model.variables import POSITION
from symest.results.records import Question, Result
from symest.results.steps import Remark, Step, say
from symest.results.testing import AnovaTable

CONSTANT = Symbol("the constant")


def analysis_of_variance(question: Question) -> Result:
    """Each factor is adjusted for the others that do not hold it, so their order does not matter."""
    layout = Layout(question)
    full = layout.model(tied=False)
    if layout.tied and layout.model().rank < full.rank:
        raise Undecided("an assumed equation restricts the means; write them in terms of free parameters")
    if full.scale == 1:
        raise Undecided("the variance is known, so there is no F ratio; Test gives the chi-squared test")
    if full.domain.is_nonpositive(full.degrees):
        raise InvalidQuestion("the model fits every observation exactly, so there is no residual to compare with")
    base = _constant_in(full)
    terms, residual = _terms(layout, full), full.residual_sum
    rows: list[tuple[Any, ...]] = []
    conditions = list(full.conditions)
    for source, (own, subscripts) in terms.items():
        rivals = (
            names for other, (names, theirs) in terms.items() if other != source and not _holds(theirs, subscripts)
        )
        others = (*base, *(name for names in rivals for name in names))
        without, within = _fitted(full, others), _fitted(full, (*others, *own))
        if (degrees := S(within.rank - without.rank)) > 0:
            squares = without.residual_sum - within.residual_sum
            ratio = squares / degrees / (residual / full.degrees)
            rows.append(
                (source, degrees, squares, squares / degrees, ratio, 1 - FisherCDF(ratio, degrees, full.degrees))
            )
    if not rows:
        raise InvalidQuestion("the mean has no term but a constant, so there is nothing to analyse")
    least = _fitted(full, base)
    rows += [
        ("residual", full.degrees, residual, residual / full.degrees),
        ("total", least.degrees, least.residual_sum),
    ]
    conditions += [] if full.domain.is_positive(full.degrees) else [full.size >= full.rank + 1]

    def explain() -> Iterator[Step]:
        about = "their mean" if base else "0, since the model has no constant"
        yield Remark(f"The total is the sum of the squares of the observations about {about}.")
        yield Remark("The residual sum of squares is what is left of it once the model is fitted by least squares.")
        adjusted = ", once the other terms that do not hold it are in the model" if len(rows) > 3 else ""
        yield Remark(f"The sum of squares of a term is what it takes from the residual{adjusted}.")
        template = (
            "A mean square is a sum of squares over its degrees of freedom. If a term has no effect, the ratio of its "
            "mean square to that of the residual has the law {} by Cochran's theorem, where {} is its degrees of "
            "freedom. The p-value is the upper tail."
        )
        yield Remark(say(template, f.FisherF.of(k := Symbol("k"), full.degrees), k))

    value = AnovaTable(*(Tuple(Str(source), *numbers) for source, *numbers in rows))
    return Result(value, tuple(conditions), explain, ingredients=((Symbol("RSS"), residual),))


def _constant_in(full: NormalLinearModel) -> tuple[Symbol, ...]:
    """A coefficient for the constant, if the model can fit one."""
    own = tuple(name for name in full.coefficients if all(sample.regressors.get(name) == 1 for sample in full.samples))
    if own:
        return own[:1]
    return (CONSTANT,) if _fitted(full, (CONSTANT, *full.coefficients)).rank == full.rank else ()


def _holds(theirs: frozenset[Expr], subscripts: frozenset[Expr]) -> bool:
    """Whether a term with the first subscripts spans one with the second, as an interaction does its factors."""
    return bool(subscripts) and subscripts < theirs


def _terms(layout: Layout, model: NormalLinearModel) -> dict[str, tuple[tuple[Symbol, ...], frozenset[Expr]]]:
    """The coefficients of each source of variation, with the subscripts that it varies over."""
    sources: dict[str, list[Symbol]] = {}
    for name in model.coefficients:
        regressors = [sample.regressors.get(name, S.Zero) for sample in model.samples]
        if (term := layout.factor_of(name)) is not None:
            sources.setdefault(term.base.name, []).append(name)
        elif POSITION in free_names(Tuple(*regressors)) or not set(regressors) <= {0, 1}:
            sources.setdefault("regression", []).append(name)
        elif set(regressors) != {1}:
            sources.setdefault("groups", []).append(name)
    return {source: (tuple(names), layout.subscripts_of(source)) for source, names in sources.items()}


def _fitted(full: NormalLinearModel, names: tuple[Symbol, ...]) -> NormalLinearModel:
    """The model with only these coefficients, which may include a constant."""
    if set(names) == set(full.coefficients):
        return full
    samples = (
        replace(
            sample, regressors={name: x for name, x in ({CONSTANT: S.One} | sample.regressors).items() if name in names}
        )
        for sample in full.samples
    )
    is_listed = any(
        isinstance(name, Listed) for s in full.samples for name in free_names(Tuple(*s.regressors.values()))
    )
    return NormalLinearModel(tuple(samples), names, full.domain, in_numbers=is_listed)
