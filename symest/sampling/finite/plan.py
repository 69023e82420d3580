"""Choosing how each sample is gone through: in one stroke where its structure allows, and otherwise draw by draw."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, reduce
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from sympy import Add, Basic, Expr, Integer, S, Sum

from symest.algebra.expr.reductions import Distinct, Maximum, Minimum, Reduction
from symest.errors import TooLarge
from symest.model.variables import Variable
from symest.progress import report
from symest.sampling.finite.arithmetic import ColumnArithmetic
from symest.sampling.finite.budget import cost_of_cells
from symest.sampling.finite.columns import Column, Ratios, Roots, spread
from symest.sampling.finite.integers import array, is_increasing, narrowed, times
from symest.sampling.finite.program import MAX_NODES, Program, Stage, TermSupply
from symest.sampling.finite.ranks import Sampling, distinct_counts, one_rank, two_ranks
from symest.sampling.finite.reach import MAX_DRAWS
from symest.sampling.finite.steps import Cell, Dealt, Sorted, Step
from symest.sampling.finite.sums import UrnDraws, table_of_sums
from symest.sampling.finite.survey import Binder, Tied, survey
from symest.sampling.finite.urns import TALLY, ProbabilityFactors, Urn, law_at, urn_of

Way = Literal["sums", "distinct", "sorted", "in turn"]
_NAMED, _REST = 0, 1


class Plan:
    """The program for some statistics, and the steps that supply its inputs. A last output may be the tally."""

    def __init__(self, statistics: tuple[Basic, ...], arithmetic: ColumnArithmetic) -> None:
        self.factors = ProbabilityFactors()
        self.samples = [Sample(tied, k, self.factors, arithmetic) for k, tied in enumerate(survey(statistics))]
        self._of_variable = {variable: sample for sample in self.samples for variable in sample.tied.variables}
        self._of_binder = {binder.node: (sample, binder) for sample in self.samples for binder in sample.tied.binders}
        self.program = program = Program(self, arithmetic)
        self.outputs = [program.compile(statistic, {}) for statistic in statistics]
        needed = set(program.needed(self.outputs))
        draws = [key for key, place in program.inputs.items() if place in needed and isinstance(key, tuple)]
        steps = (step for sample in self.samples for step in sample.steps(draws))
        self.steps = [self._with_own_tally(step) for step in sorted(steps, key=lambda step: step.stage)]

    def stage(self, variable: Variable, position: Any) -> Stage:
        return self._of_variable[variable].stage(variable, position)

    def terms(self, binder: Expr, positions: range) -> TermSupply:
        if binder not in self._of_binder:
            return TermSupply(positions)
        sample, surveyed = self._of_binder[binder]
        return sample.terms(surveyed, positions)

    def tallies(self) -> list[int]:
        return [self.program.inputs[key] for step in self.steps if (key := (TALLY, step.stage)) in step.urn.columns]

    def _with_own_tally(self, step: Step) -> Step:
        if TALLY not in step.urn.columns:
            return step
        self.program.input((TALLY, step.stage), step.stage)
        columns = {(TALLY, step.stage) if key == TALLY else key: column for key, column in step.urn.columns.items()}
        return replace(step, urn=replace(step.urn, columns=columns))


class Sample:
    """The named draws come first. `way` is how the rest are taken; `ranks` are set where only one or two are used."""

    def __init__(self, tied: Tied, number: int, factors: ProbabilityFactors, arithmetic: ColumnArithmetic) -> None:
        self.tied, self.number, self.factors, self.arithmetic = tied, number, factors, arithmetic
        self.named = set(tied.named)
        self.ranks: tuple[int, ...] = ()
        self._urns: dict[Hashable, Urn] = {}
        if any(tied.count(variable) > MAX_DRAWS for variable in tied.variables):
            raise TooLarge(f"a table takes at most {MAX_DRAWS:,} draws")
        self.way = self._choose()

    def _choose(self) -> Way:
        tied, binders = self.tied, self.tied.binders
        if not binders or any(variable.law.joint for variable in tied.variables):  # type: ignore[union-attr]
            return "in turn"
        all_sums = all(isinstance(binder.node, Sum) and binder.flat and _in_range(binder) for binder in binders)
        if all_sums and (tied.replace or (tied.exchangeable and not self.named)):
            return "sums"
        if not tied.exchangeable or len(self.named) == tied.size:
            return "in turn"
        if len(binders) == 1 and isinstance(binders[0].node, Distinct) and self._counts_distinct(binders[0]):
            return "distinct"
        return "in turn" if tied.replace and self._runs_unsorted() else "sorted"

    def _runs_unsorted(self) -> bool:
        """Whether each binder can be updated draw by draw, and they are not all extremes of one term."""
        binders = self.tied.binders
        extremes = [binder for binder in binders if isinstance(binder.node, Maximum | Minimum)]
        running = all(b.simple and (b in extremes or not isinstance(b.node, Reduction)) for b in binders)
        only_extremes = len(extremes) == len(binders) and all(map(self._is_in_order, binders))
        return running and not only_extremes

    def stage(self, variable: Variable, position: Any) -> Stage:
        which = self.tied.variables.index(variable)
        if position in self.named and not variable.law.joint:  # type: ignore[union-attr]
            return self.number, _NAMED, position if isinstance(position, int) else 0, which
        return self.number, _REST, position, 0 if self.way == "sorted" else which

    def terms(self, binder: Binder, positions: range) -> TermSupply:
        if self.way in ("sums", "distinct"):
            named = [position for position in self.tied.named if position in positions]
            return TermSupply(named, summary=self._summary_stage if len(named) < len(positions) else None)
        if self.way == "sorted" and self._is_in_order(binder):
            return TermSupply(self.tied.named, self._rest)
        return TermSupply(positions)

    def steps(self, draws: Sequence[tuple[Variable, Any]]) -> Iterator[Step]:
        mine = [draw for draw in draws if draw[0] in self.tied.variables]
        for variable in self.tied.variables:
            one_by_one = [p for v, p in mine if v == variable and (self.way == "in turn" or p in self.named)]
            yield from self._in_turn(variable, sorted(one_by_one, key=lambda p: self.stage(variable, p)))
        if self.way == "sorted":
            yield from self._sorted(sorted({position for _, position in mine} - self.named))
        elif self.way == "distinct":
            yield self._distinct(self.tied.binders[0])
        elif self.way == "sums" and (draws_of_terms := list(self._draws_of_terms())):
            table = table_of_sums(draws_of_terms, self.tied.replace, self.arithmetic.budget)
            yield Step(self._summary_stage, self, table)

    @property
    def _summary_stage(self) -> Stage:
        return self.number, _REST, 0, 0

    @cached_property
    def _rest(self) -> Sequence[int]:
        positions = range(1, self.tied.size + 1)
        return [position for position in positions if position not in self.named] if self.named else positions

    def urn(self, variables: Sequence[Variable], position: Any = 1) -> Urn:
        """The draws at one position, with a column for each variable."""
        for variable in variables:
            if (key := (variable, variable.varies and position)) not in self._urns:
                law = law_at(variable, S(position))
                self._urns[key] = urn_of(law, variable, self.factors, self.arithmetic.scalars)
        return reduce(Urn.paired, (self._urns[variable, variable.varies and position] for variable in variables))

    def _column(self, binder: Binder, urn: Urn, position: int = 1) -> Column:
        """A flat binder's term, for each kind in the urn."""
        program = Program(_AtOnce(), self.arithmetic)
        term = program.compile(binder.body, {binder.index: Integer(position)})
        columns = {place: urn.columns[key[0]] for key, place in program.inputs.items()}  # type: ignore[index]
        program.run(program.needed([term]), columns, [term])
        return spread((program.constants | columns)[term], len(urn))

    def _in_turn(self, variable: Variable, positions: list[Any]) -> Iterator[Step]:
        if variable.law.joint:  # type: ignore[union-attr]
            yield from self._cells(variable, positions)
            return
        # The sorted draws take out the kinds that were dealt before them, so both must number the kinds alike.
        before_sorted = self.way == "sorted" and not variable.replace_draws
        for drawn, position in enumerate(positions):
            urn = self._ordering[1] if before_sorted else self.urn([variable], position)
            parts = self.stage(variable, position), variable, _at(urn, position)
            yield Step(*parts) if variable.replace_draws else Dealt(*parts, drawn)

    def _cells(self, variable: Variable, positions: list[Any]) -> Iterator[Step]:
        """The cells that are used, then all the others as one."""
        law: Any = variable.law
        trials = int(law.trials)
        used = [law.probabilities[position - 1] for position in positions]
        others = [(1 - Add(*used)).expand()] if len(used) < law.cells else []
        cells = self.factors.weigh([*used, *others], {})
        self.arithmetic.budget.spend(*cost_of_cells(trials, len(cells), cells.total.bit_length()))
        for k, position in enumerate([*positions, int(law.cells) + 1][: len(cells)]):
            counts = np.arange(trials + 1, dtype=np.int64)
            columns: dict[Hashable, Column] = {(variable, position): Ratios(counts)}
            if TALLY in cells.columns:
                columns[TALLY] = Ratios(times(counts, int(cells.tallies[k])))
            weights = array(int(cells.weights[k]) ** count for count in range(trials + 1))
            urn = Urn(columns, weights, 1 if k else cells.total**trials)
            yield Cell(
                (self.number, _REST, position, self.tied.variables.index(variable)), variable, urn, k == len(cells) - 1
            )

    def _draws_of_terms(self) -> Iterator[UrnDraws]:
        """The terms of the sums at each position. Positions that are alike are counted, not listed."""
        binders = [binder for binder in self.tied.binders if self.terms(binder, _range(binder)).summary]
        cuts = sorted({end for binder in binders for end in (_range(binder).start, _range(binder).stop)})
        for start, stop in pairwise(cuts):
            active = [binder for binder in binders if start in _range(binder)]
            variables = [v for v in self.tied.variables if any(v in binder.variables for binder in active)]
            count = stop - start - sum(start <= position < stop for position in self.named)
            if not (active and count):
                continue
            if not any(variable.varies for variable in variables) and not any(
                binder.uses_position for binder in active
            ):
                yield UrnDraws(self._terms_at(start, active, variables), count)
                continue
            self.arithmetic.budget.spend(count * 1e-3, count)
            for position in range(start, stop):
                report("going through the draws", position - start, stop - start)
                if position not in self.named:
                    yield UrnDraws(self._terms_at(position, active, variables), 1)

    def _terms_at(self, position: int, binders: list[Binder], variables: list[Variable]) -> Urn:
        urn = self.urn(variables, position)
        columns: dict[Hashable, Column] = {binder.node: self._column(binder, urn, position) for binder in binders}
        return replace(urn, columns=columns | ({TALLY: urn.columns[TALLY]} if TALLY in urn.columns else {}))

    @cached_property
    def _ordering(self) -> tuple[Expr | None, Urn]:
        """The term of the first reduction, and the kinds in increasing order of it; None if there is no such order."""
        urn = self.urn(self.tied.variables)
        first = next((b for b in self.tied.binders if b.flat and isinstance(b.node, Reduction)), None)
        if first is None:
            return None, urn
        column = self._column(first, urn)
        if isinstance(column, Ratios) and column.common and is_increasing(column.top):
            return first.term, urn
        rows = self.arithmetic.order(column)
        return (None, urn) if rows is None else (first.term, urn.take(rows))

    def _is_in_order(self, binder: Binder) -> bool:
        return binder.flat and isinstance(binder.node, Reduction) and binder.term == self._ordering[0]

    def _sorted(self, used: list[int]) -> Iterator[Step]:
        urn, rest, first = self._ordering[1], self._rest, self.tied.variables[0]
        if 0 < len(used) <= 2 and TALLY not in urn.columns and (self.tied.replace or not self.named):
            yield Step(self.stage(first, used[-1]), self, self._of_ranks(urn, used))
            return
        if len(rest) > MAX_NODES:
            raise TooLarge(f"{len(rest):,} draws are too many to take one by one")
        dealt = 0 if self.tied.replace else len(self.named)
        for rank, position in enumerate(rest, 1):
            yield Sorted(
                self.stage(first, position), first, _at(urn, position), rank, len(rest), self.tied.replace, dealt
            )

    def _of_ranks(self, urn: Urn, positions: list[int]) -> Urn:
        self.ranks = ranks = tuple(self._rest.index(position) + 1 for position in positions)
        sampling, budget = Sampling(urn.total, len(self._rest), self.tied.replace), self.arithmetic.budget
        if len(ranks) == 1:
            weights = one_rank(urn.weights, ranks[0], sampling, budget)
            # With replacement, any value that can be drawn can have any rank.
            if self.tied.replace and urn.weights.all():
                return Urn(_at(urn, positions[0]).columns, weights, sampling.total)
            kinds = [np.arange(len(urn))]
        else:
            *kinds, weights = two_ranks(urn.weights, ranks[0], ranks[1], sampling, budget)
        possible = np.flatnonzero(weights)
        drawn = (_at(urn.take(rows[possible]), position) for rows, position in zip(kinds, positions, strict=True))
        columns = {key: column for draw in drawn for key, column in draw.columns.items()}
        return Urn(columns, weights[possible], sampling.total)

    def _counts_distinct(self, binder: Binder) -> bool:
        if self.named or not binder.flat or TALLY in (urn := self.urn(self.tied.variables)).columns:
            return False
        return isinstance(self._column(binder, urn), Ratios | Roots)

    def _distinct(self, binder: Binder) -> Step:
        urn = self.urn(self.tied.variables)
        values = replace(urn, columns={binder.node: self._column(binder, urn)}).merged()
        sampling = Sampling(urn.total, self.tied.size, self.tied.replace)
        weights = narrowed(distinct_counts(values.weights, sampling, self.arithmetic.budget))
        counts = np.flatnonzero(weights)
        return Step(
            self._summary_stage,
            self,
            Urn({binder.node: Ratios(counts.astype(np.int64))}, weights[counts], sampling.total),
        )


class _AtOnce:
    """The layout of a single term."""

    def stage(self, variable: Variable, position: Any) -> Stage:
        return (0,)

    def terms(self, binder: Expr, positions: range) -> TermSupply:
        return TermSupply(positions)


def _at(urn: Urn, position: Any) -> Urn:
    """The urn, with its columns as the inputs for the draws at this position."""
    return replace(urn, columns={key if key == TALLY else (key, position): c for key, c in urn.columns.items()})


def _range(binder: Binder) -> range:
    return range(binder.low, binder.high + 1)


def _in_range(binder: Binder) -> bool:
    sizes = [variable.size for variable in binder.variables if variable.size and variable.size.is_Integer]
    numeric = binder.low.is_Integer and binder.high.is_Integer
    return numeric and binder.low >= 1 and all(binder.high <= size for size in sizes)
