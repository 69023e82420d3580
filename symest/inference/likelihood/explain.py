"""The worked steps of a maximisation, from the stages that its problems gathered."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from sympy import And, Derivative, Expr, Function, Ge, Le, S, loggamma
from sympy.logic.boolalg import Boolean

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import free_names, mentions, substitute
from symest.algebra.expr.values import Listed
from symest.algebra.normal_form.normal import is_zero
from symest.algebra.numeric.enclosures import Tally
from symest.algebra.numeric.numbers import as_typed, rounded
from symest.algebra.numeric.roots import Root
from symest.algebra.signs.domain import Domain
from symest.errors import Undecided
from symest.inference.likelihood.maximise.maximisers import Maximisers
from symest.inference.likelihood.maximise.one_parameter import approximately, in_digits
from symest.inference.likelihood.maximise.problem import Maximisation, Stage
from symest.inference.likelihood.maximise.unimodal import neighbour_ratio
from symest.inference.likelihood.model.functions import with_powers_collected
from symest.inference.likelihood.model.likelihood import LikelihoodRecord
from symest.inference.likelihood.model.terms import by_denominators, spread
from symest.model.specialise import specialise
from symest.results.arithmetic import stated
from symest.results.steps import Equation, Remark, Step, Tabulation, Text, listing, say
from symest.sampling.optimise.pieces import few_points

# With more candidates than this, only the best are argued in full.
MAX_TOLD = 6
MAX_COMPARED = 30
MAX_LISTED = 12


class MaximumExplanation:
    """Names each function that is maximised, the first time that it is met."""

    def __init__(self, record: LikelihoodRecord) -> None:
        self.record = record
        self._names: dict[Expr, Expr] = {}
        self._told: set[int] = set()

    @cached_property
    def _is_by_ratios(self) -> bool:
        """Whether the one unknown is a whole number within factorials, so that no logarithm is of use."""
        record, (name, *others) = self.record, self.record.unknowns
        if others or not record.is_whole(name) or not record.log.has(loggamma):
            return False
        is_single = all(contribution.size is None for contribution in record.contributions)
        return is_single and neighbour_ratio(record.log, name, S.One) is not None

    def opening(self) -> Iterator[Step]:
        """The first steps: the counts as observed, or for other data the formula in the draws."""
        if self._is_by_ratios:
            yield Equation(self.record.function("L"), self.record.product, self.record.why_a_product, role="definition")
            yield from self.record.support_remark()
        elif self.record.is_observed and any(contribution.counts() for contribution in self.record.contributions):
            yield from self.record.support_remark()
        else:
            with_data = specialise(self.record.log, {}, self.record.data)
            # Once the data stand in it as numbers it reads differently, so a line of its own must show it.
            alike = [] if self.record.is_observed and not _has_lists(with_data) else [with_data]
            self._names = dict.fromkeys([self.record.written, *alike], self.record.function())
            yield from self.record.definition(self.record.function())
        if self.record.is_observed and self.record.support:
            limits = [_solved(limit) for limit in self.record.support_on_data() if limit is not S.true][:MAX_COMPARED]
            words = say("For these data the likelihood is positive only if {}.", listing(limits, " and "))
            yield from [Remark(words)] if limits else []

    def stages(self, stages: Iterable[Stage]) -> Iterator[Step]:
        for given in stages:
            if id(given) not in self._told:
                self._told.add(id(given))
                stage = given.written_out()
                if self._is_by_ratios:
                    self._names[stage.objective] = self.record.function("L")
                yield from self._introduce(stage)
                yield from stage.tell(self._names.get(stage.objective, self.record.function()))

    def _introduce(self, stage: Stage) -> Iterator[Step]:
        if stage.objective is None or stage.objective in self._names:
            return
        if self._only_drops_constants(stage):
            self._names[stage.objective] = self.record.function()
            return
        if self._only_puts_in_the_data(stage):
            name = self._names[stage.objective] = self.record.function()
            yield Equation(name, by_denominators(spread(stage.objective)), "putting in the data", role="definition")
            return
        name = self._names[stage.objective] = Function(
            f"ell_{len(set(self._names.values()))}" if self._names else "ell"
        )(*stage.unknowns)
        chosen = [unknown for unknown in self.record.unknowns if unknown not in stage.unknowns]
        reason: Text = (
            say("the profile log-likelihood, with the best {} put in", listing(chosen, " and "))
            if chosen
            else "on this part of the region"
        )
        if self.record.is_observed and not chosen:
            reason = (
                "putting in the data, up to a constant"
                if len(self._names) > 1
                else "the log-likelihood of the data, up to a constant"
            )
        shown = spread(stage.objective)
        yield Equation(name, by_denominators(shown) if self.record.is_observed else shown, reason, role="definition")

    def _only_puts_in_the_data(self, stage: Stage) -> bool:
        """Whether its objective is the log-likelihood of the data, with no term left out."""
        record = self.record
        if not (self._names and record.is_observed) or set(stage.unknowns) != set(record.unknowns):
            return False
        if _has_lists(stage.objective):
            return False  # the data have not been put in
        try:
            return is_zero(record.observed(record.log) - stage.objective, Domain(record.space))
        except Undecided:
            return False

    def _only_drops_constants(self, stage: Stage) -> bool:
        """Whether its objective reads as the log-likelihood that was shown, less terms that no derivative keeps."""
        if self.record.function() not in self._names.values() or set(stage.unknowns) != set(self.record.unknowns):
            return False
        if not _has_lists(stage.objective):
            return False  # the data have been put in
        shown = spread(specialise(self.record.log, {}, self.record.data))
        return self.record.is_observed and not mentions(shown - spread(stage.objective), stage.unknowns)

    def argument(self, candidates: list[Maximisers], best: list[Maximisers]) -> Iterator[Step]:
        if (points := self._allowed_points()) is not None:
            yield from self._by_listing(points)
            return
        yield from self.opening()
        for candidate in candidates if len(candidates) <= MAX_TOLD else best[:MAX_TOLD]:
            yield from self.stages(candidate.peak.stages)
        if len(candidates) == 1:
            yield from _put_back(candidates[0])
        elif len(best) < len(candidates) or not any(candidate.free for candidate in candidates):
            shown = candidates if len(candidates) <= MAX_COMPARED else best[:MAX_COMPARED]
            headings = (*self.record.unknowns, "log-likelihood, up to a constant")
            yield Remark(f"It remains to compare these {len(candidates)} candidates:")
            yield Tabulation(headings, tuple(map(self._row, shown)))

    def _allowed_points(self) -> list[Expr] | None:
        """Every value of the one unknown, where they are few and the data give the likelihood at each; else None."""
        record, (name, *others) = self.record, self.record.unknowns
        if others or not record.is_observed or record.support:
            return None
        points = few_points(name, Domain(record.space))
        if not points or len(points) > MAX_LISTED or free_names(self._likelihood_of_the_data) != {name}:
            return None
        return sorted(point for point in points if Domain().holds(substitute(And(*record.space), {name: point})))

    @cached_property
    def _likelihood_of_the_data(self) -> Expr:
        return self.record.observed(with_powers_collected(self.record))

    def _by_listing(self, points: list[Expr]) -> Iterator[Step]:
        (name,), function, formula = self.record.unknowns, self.record.function("L"), self._likelihood_of_the_data
        yield Equation(function, self.record.product, self.record.why_a_product, role="definition")
        yield Equation(None, formula, "putting in the data", role="supposition")
        few = say("Only {} values of {} are allowed, so we compare the likelihood at each:", len(points), name)
        yield Remark(few if points[1:] else say("Only one value of {} is allowed:", name))
        rows = tuple((as_typed(x), rounded(substitute(formula, {name: x}), 4)) for x in points)
        yield Tabulation((name, function), rows)

    def _row(self, candidate: Maximisers) -> tuple[Expr | Text, ...]:
        values = (candidate.values.get(name) for name in self.record.unknowns)
        height = candidate.peak.height
        numeric = not (height.is_infinite or height.is_Rational) and all(
            isinstance(n, Listed) for n in free_names(height)
        )
        return (
            *("a range" if value is None else approximately(value) for value in values),
            in_digits(Tally(height), 7) if numeric else height,
        )

    def equations(self, problem: Maximisation) -> Iterator[Step]:
        """As far as the argument gets with no data: the equations that are left."""
        yield from self.opening()
        yield from self.stages(
            (*problem.stages, Stage(lambda ell: _set_to_zero(ell, problem), problem.objective, problem.unknowns))
        )


def _has_lists(formula: Expr) -> bool:
    return any(isinstance(name, Listed) for name in free_names(formula))


def _put_back(best: Maximisers) -> Iterator[Step]:
    """The value of each parameter that was first given in terms of others, which were then found in numbers."""
    for choice in reversed(best.peak.choices):
        value = best.values.get(choice.name)
        if value is not None and value.has(Root) and mentions(choice.value, best.values):
            yield Remark(
                say("Putting that back into the formula for {} gives {}.", choice.name, stated(choice.name, value))
            )


def _solved(condition: Boolean) -> Boolean:
    """105 - N <= 9 as N >= 96."""
    if isinstance(condition, Ge | Le):
        start, rest = (condition.gts - condition.lts).as_coeff_Add()
        slope, name = rest.as_coeff_Mul()
        if name.is_Symbol:
            return (Ge if slope > 0 else Le)(name, -start / slope, evaluate=False)
    return condition


def _set_to_zero(ell: Expr, problem: Maximisation) -> Iterator[Step]:
    try:
        scores = [spread(differentiate(problem.objective, name)) for name in problem.unknowns]
    except Undecided:
        return
    for name, score in zip(problem.unknowns, scores, strict=True):
        yield Equation(Derivative(ell, name), score, say("differentiating with respect to {}", name))
        yield Equation(score, S.Zero, "the likelihood equation", role="supposition")
