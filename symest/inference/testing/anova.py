"""The analysis of variance: what each term of a normal linear model takes from the residual sum of squares."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from typing import Any

from sympy import Add, Expr, S, Symbol, Tuple
from sympy.core.symbol import Str

from symest.algebra.expr.binders import free_names
from symest.algebra.expr.values import Listed
from symest.algebra.numeric.distributions import FisherCDF
from symest.errors import InvalidQuestion, Undecided
from symest.frozen import frozen
from symest.inference.intervals.fitting import MAX_GROUPS, between_groups, residual_in_numbers
from symest.inference.intervals.normal_model import NormalLinearModel, NormalSample
from symest.inference.linear.design import hat
from symest.inference.testing.layouts import Layout
from symest.model import families as f
from symest.model.variables import POSITION
from symest.results.arithmetic import Arithmetic, figure, relation_to
from symest.results.records import Question, Result
from symest.results.steps import Remark, Step, listing, say
from symest.results.testing import AnovaTable
from symest.results.unevaluated import Over, Terms

CONSTANT = Symbol("the constant")
TOTAL, RESIDUAL = Symbol("TSS"), Symbol("RSS")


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
    fits: dict[str, tuple[NormalLinearModel, NormalLinearModel]] = {}
    conditions = list(full.conditions)
    for source, (own, subscripts) in terms.items():
        rivals = (
            names for other, (names, theirs) in terms.items() if other != source and not _holds(theirs, subscripts)
        )
        others = (*base, *(name for names in rivals for name in names))
        without, within = _fitted(full, others), _fitted(full, (*others, *own))
        if (degrees := S(within.rank - without.rank)) > 0:
            fits[source] = without, within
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

    def in_numbers(numbers: Arithmetic) -> Iterator[Step]:
        if numbers.knows(residual):
            levels = {source: _levels(full, terms[source][0]) for source in fits}
            yield from AnovaWorking(full, least, fits, levels, numbers).steps()

    value = AnovaTable(*(Tuple(Str(source), *numbers) for source, *numbers in rows))
    steps = _method(bool(base), is_adjusted=len(fits) > 1)
    if any(sample.weight != 1 for sample in full.samples):
        steps.insert(
            0, Remark("Every mean and sum of squares below is weighted, in inverse proportion to the variances.")
        )
    return Result(
        value, tuple(conditions), lambda: steps, ingredients=((RESIDUAL, residual),), arithmetic=(in_numbers,)
    )


def _method(has_constant: bool, is_adjusted: bool) -> list[Step]:
    about = "their mean" if has_constant else "0, since the model has no constant"
    adjusted = " after the other terms that do not contain it" if is_adjusted else ""
    sums = (
        f"The total sum of squares {{}} is that of the observations about {about}. The residual sum of squares {{}} is "
        f"that about the fitted values. The sum of squares of a term is the fall in {{}} when it is fitted{adjusted}."
    )
    ratios = (
        "A mean square is a sum of squares over its degrees of freedom. If a term has no effect, the ratio of its "
        "mean square to that of the residual has an F distribution, by Cochran's theorem. The p-value is "
        "its upper tail."
    )
    return [Remark(say(sums, TOTAL, RESIDUAL, RESIDUAL)), Remark(ratios)]


def _levels(model: NormalLinearModel, names: tuple[Symbol, ...]) -> list[list[NormalSample]]:
    """The samples, grouped by what multiplies these coefficients in their means."""
    groups: dict[tuple[Expr, ...], list[NormalSample]] = {}
    for sample in model.samples:
        groups.setdefault(tuple(sample.regressors.get(name, S.Zero) for name in names), []).append(sample)
    return list(groups.values())


@frozen
class AnovaWorking:
    """The arithmetic of the table. `fits` has the models without and with each term, and `least` has no term."""

    full: NormalLinearModel
    least: NormalLinearModel
    fits: dict[str, tuple[NormalLinearModel, NormalLinearModel]]
    levels: dict[str, list[list[NormalSample]]]
    numbers: Arithmetic

    def steps(self) -> Iterator[Step]:
        numbers, names = self.numbers, {source: _name_of(source) for source in self.fits}
        yield from self.full.named_sums()
        if self.full.is_a_line:
            yield from numbers.sums_in(self.full.residual_sum)
            yield from numbers.define(TOTAL, self._total(), in_letters=True)
        else:
            yield from residual_in_numbers(self.least, numbers, TOTAL, hat)
        if any(self._between(source) is None for source in names) and not self.full.is_a_line:
            yield from residual_in_numbers(self.full, numbers, RESIDUAL, hat)
        for source, name in names.items():
            yield from self._term(source, name)
        rest = Terms(TOTAL, *(-name for name in names.values()))
        if not numbers.has_said(RESIDUAL):
            is_additive = numbers.value(rest) == numbers.value(self.full.residual_sum)
            yield from numbers.define(RESIDUAL, rest, "by subtraction") if is_additive else numbers.given(RESIDUAL)
        for source, (without, within) in self.fits.items():
            ratio = Over(Over(names[source], within.rank - without.rank), Over(RESIDUAL, self.full.degrees))
            law = f.FisherF.of(within.rank - without.rank, numbers.value(self.full.degrees))
            name = Symbol("F" + names[source].name.removeprefix("SS") if len(names) > 1 else "F")
            *first, last = numbers.lines(name, ratio)
            yield from (*first, replace(last, reason=say("to compare with {}", law)))

    def _total(self) -> Expr:
        """The total of a straight line, in the sums that its residual is in."""
        total = self.full.residual_sum + self.full.explained_by_the_slope()
        is_total = self.numbers.value(total) == self.numbers.value(self.least.residual_sum)
        return total if is_total else self.least.residual_sum

    def _between(self, source: str) -> tuple[list[Expr], Expr] | None:
        """The means of the levels of a term, and its sum of squares from them; None if that is not how it is found.

        An interaction has the sum of squares between its cells, less those of the other terms.
        """
        levels = self.levels[source]
        if not 1 < len(levels) <= MAX_GROUPS or any(sample.weight != 1 for sample in self.full.samples):
            return None
        means, formula = between_groups(levels, self.numbers)
        earlier = list(takewhile(lambda other: other != source, self.fits))
        excess = self.numbers.value(formula) - self._squares(source)
        if excess == 0:
            return means, formula
        if earlier and excess == Add(*map(self._squares, earlier)):
            return means, Terms(formula, *(-_name_of(other) for other in earlier))
        return None

    def _squares(self, source: str) -> Expr:
        without, within = self.fits[source]
        return self.numbers.value(without.residual_sum - within.residual_sum)

    def _term(self, source: str, name: Symbol) -> Iterator[Step]:
        (without, within), numbers = self.fits[source], self.numbers
        if (between := self._between(source)) is not None:
            *means, overall = map(figure, between[0])
            which = "The groups" if len(self.fits) == 1 else say("The levels of {}", Symbol(source))
            about = "" if all(relation_to(mean) == "=" for mean in between[0]) else ", to five figures"
            yield Remark(
                say("{} have the means {}, and the overall mean is {}{}.", which, listing(means), overall, about)
            )
            yield from numbers.define(
                name, between[1], "less the main effects" if between[1].has(*map(_name_of, self.fits)) else ""
            )
        elif self.full.is_a_line and source == "regression":
            yield from numbers.define(name, self.full.explained_by_the_slope(), in_letters=True)
        else:
            difference = Terms(numbers.exactly(without.residual_sum), -numbers.exactly(within.residual_sum))
            yield from numbers.define(name, difference, "what is left without the term, less what is left with it")


def _name_of(source: str) -> Symbol:
    return Symbol({"regression": "SS_R", "groups": "SS_G"}.get(source, f"SS_{source}"))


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
