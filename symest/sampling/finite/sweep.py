"""Running a program over every sample, one draw at a time.

After each draw, the partial samples that agree on all that the program still needs become one row. So a running sum,
a chain of neighbours or a few order statistics cost rows in proportion to their values, not to the samples. Where
nothing can be forgotten this is plain enumeration, of multisets if the draws come sorted.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from math import log
from typing import Any, NamedTuple

import numpy as np
from sympy import Add

from symest.progress import report
from symest.sampling.finite.budget import Budget, capped
from symest.sampling.finite.columns import Column, Ratios, bounded, in_bytes, in_words, joined, spread
from symest.sampling.finite.integers import Ints, array, is_wide
from symest.sampling.finite.program import Program
from symest.sampling.finite.steps import Memory, Step
from symest.sampling.finite.sums import UrnDraws, table_of_sums
from symest.sampling.finite.urns import Urn

# A batch of rows is small enough to stay in the processor's cache.
_BATCH, _REMERGE = 1 << 14, 1 << 21


class Work(NamedTuple):
    """The nodes of one step. `own` ones need only its draw, and those that are `passed` are used by others.

    The `kept` nodes are needed after it. Nothing merges while they still tell every draw.
    """

    own: list[int]
    passed: list[int]
    mixed: list[int]
    kept: list[int]
    merges: bool


class Remembered(NamedTuple):
    """The key of a column that holds part of a sample's memory."""

    sample: Hashable
    place: int


def sweep(program: Program, outputs: Mapping[Hashable, int], steps: Sequence[Step]) -> Urn:
    """The joint table of the outputs, under the same keys, with no two rows alike."""
    rows = Urn({}, array([1]), 1)
    remaining = Counter(step.sample for step in steps)
    costs: dict[Hashable, list[float]] = defaultdict(list)
    for done, (step, work) in enumerate(zip(steps, _schedule(program, [*outputs.values()], steps), strict=True)):
        report("going through the draws", done, len(steps))
        remaining[step.sample] -= 1
        rows = _Advance(program, rows, step, work, remaining[step.sample]).run(costs[step.sample])
    found = program.constants | rows.columns
    weights = rows.weights
    if is_wide(weights) and not isinstance(weights[0], int):  # then all are FLINT's
        weights = np.fromiter(map(int, weights), object, len(rows))
    return Urn({key: spread(found[place], len(rows)) for key, place in outputs.items()}, weights, rows.total)


def _schedule(program: Program, outputs: Sequence[int], steps: Sequence[Step]) -> Iterator[Work]:
    stages, nodes = [step.stage for step in steps], program.nodes
    at_step, last_use = defaultdict(list), dict.fromkeys(outputs, len(steps))
    for place in program.needed(outputs):
        step = bisect_left(stages, nodes[place].last)
        at_step[step].append(place)
        for arg in nodes[place].args:
            last_use[arg] = max(last_use.get(arg, 0), step)
    kept: list[int] = []
    told: dict[int, int] = {}
    for step in range(len(steps)):
        own = [place for place in at_step[step] if bisect_left(stages, nodes[place].first) == step]
        told |= dict.fromkeys(own, step)
        mixed = [place for place in at_step[step] if place not in told]
        used = {arg for place in mixed for arg in nodes[place].args}
        kept = [place for place in (*kept, *at_step[step]) if last_use[place] > step]
        merges = step == len(steps) - 1 or len({told[place] for place in kept if place in told}) <= step
        yield Work(own, [place for place in own if place in used or last_use[place] > step], mixed, kept, merges)


class _Advance:
    """One step of the sweep. `later` is how many more steps its sample has."""

    def __init__(self, program: Program, rows: Urn, step: Step, work: Work, later: int) -> None:
        self.program, self.rows, self.work, self.later = program, rows, work, later
        self.budget: Budget = program.arithmetic.budget
        columns = {program.inputs[key]: column for key, column in step.urn.columns.items() if key in program.inputs}
        program.run(work.own, columns, set(work.passed))
        self.drawn = Urn({place: bounded(columns[place]) for place in work.passed}, step.urn.weights, step.urn.total)
        self.independent = type(step) is Step
        if self.independent:
            self.drawn = self.drawn.merged()
        self.step = Step(step.stage, step.sample, self.drawn) if self.independent else step

    def run(self, costs: list[float]) -> Urn:
        if self.independent and self.rows.total == 1 and not self.rows.columns and self.rows.weights[0] == 1:
            return self.drawn
        if self._only_adds():
            return self._added()
        first, stop = (np.broadcast_to(end, len(self.rows)) for end in self.step.choices(self._memory(self.rows)))
        counts = np.maximum(stop - first, 0)
        ends = np.cumsum(counts)
        self._pay(int(ends[-1]), costs)
        cuts = sorted({*np.searchsorted(ends, np.arange(0, ends[-1], _BATCH), side="right").tolist()})
        parts: list[Urn] = []
        held, room = 0, _REMERGE
        for start, end in zip(cuts, [*cuts[1:], len(ends)], strict=True):
            report("going through the samples", start, len(ends))
            spent = self.budget.spent
            parts.append(self._extended(start, first[start:end], counts[start:end]))
            if self.budget.spent - spent > 1:
                self.budget.foresee((self.budget.spent - spent) * len(cuts), int(ends[-1]))
            held += len(parts[-1])
            if self.work.merges and held > room:
                parts = [_stacked(parts).merged()]
                held = len(parts[0])
                room = held + max(held, _REMERGE)
                self.budget.spend(0, held, held * self._row_bytes())
        return _stacked(parts).merged() if self.work.merges and len(parts) > 1 else _stacked(parts)

    @cached_property
    def _drawn_in_bytes(self) -> dict[Hashable, Column]:
        """While nothing merges, a column is copied at every step, so it is kept small until it is used."""
        return {key: column if self.work.merges else in_bytes(column) for key, column in self.drawn.columns.items()}

    def _extended(self, start: int, first: Ints, counts: Ints) -> Urn:
        """Some of the rows, each followed by every kind that it allows."""
        parents = np.repeat(np.arange(start, start + len(counts)), counts)
        kinds = np.arange(len(parents)) + np.repeat(first - np.cumsum(counts) + counts, counts)
        before = self.rows.take(parents)
        weights, memory = self.step.follow(self._memory(before), kinds, before.weights)
        columns: dict[Any, Column] = {key: column for key, column in before.columns.items() if not self._is_mine(key)}
        columns |= {key: column.take(kinds) for key, column in self._drawn_in_bytes.items()}
        if self.later:
            columns |= {Remembered(self.step.sample, k): Ratios(part) for k, part in enumerate(memory)}
        rows = Urn(columns, weights, self.rows.total * self.step.total)
        if not self.independent and not weights.all():
            rows = rows.take(np.flatnonzero(weights))
        return self._finished(rows, self.work.mixed if len(rows) else None)

    def _finished(self, rows: Urn, nodes: list[int] | None) -> Urn:
        if nodes is None:
            return rows
        used = {arg for place in nodes for arg in self.program.nodes[place].args}
        columns: dict[Any, Column] = {
            key: in_words(column) if self.work.merges or key in used else column for key, column in rows.columns.items()
        }
        self.program.run(nodes, columns, set(self.work.kept))
        keys = [*self.work.kept, *(key for key in columns if isinstance(key, Remembered))]
        if self.work.merges:
            return Urn({key: columns[key] for key in keys}, rows.weights, rows.total).merged()
        columns |= rows.columns
        return Urn({key: in_bytes(columns[key]) for key in keys}, rows.weights, rows.total)

    def _is_mine(self, key: Hashable) -> bool:
        return isinstance(key, Remembered) and key.sample == self.step.sample

    def _memory(self, rows: Urn) -> Memory:
        return [in_words(column).keys()[0] for key, column in rows.columns.items() if self._is_mine(key)]

    def _only_adds(self) -> bool:
        """Whether the step is a long convolution, which a product of polynomials does far faster."""
        columns = self.rows.columns | self.drawn.columns
        short = min(len(self.rows), len(self.drawn)) < 50
        if short or not (self.independent and self.work.mixed) or len(self.rows.columns) != 1 or len(columns) != 2:
            return False
        first, *others = (self.program.nodes[place] for place in self.work.mixed)
        later = {*self.work.kept, *(arg for node in others for arg in node.args)}
        whole = all(isinstance(column, Ratios) and column.common for column in columns.values())
        return whole and first.operation is Add and set(first.args) == columns.keys() and not later & columns.keys()

    def _added(self) -> Urn:
        place, *rest = self.work.mixed
        sides = [Urn({place: in_words(*u.columns.values())}, u.weights, u.total) for u in (self.rows, self.drawn)]
        return self._finished(table_of_sums([UrnDraws(side, 1) for side in sides], True, self.budget), rest)

    def _row_bytes(self) -> float:
        return 24 * (len(self.work.kept) + 4) + (self.rows.total * self.step.total).bit_length() / 4

    def _pay(self, cases: int, costs: list[float]) -> None:
        bits = (self.rows.total * self.step.total).bit_length()
        operations = len(self.rows.columns) + len(self.work.mixed) + 8
        seconds = cases * (operations * 6e-9 + (2e-7 + bits * 1.5e-10 if bits > 62 else 0))
        costs.append(seconds)
        if seconds * (self.later + 1) > 0.5 and self.budget.spent + seconds > 0.2:
            growth = _growth(costs, self.later)
            self.budget.foresee(seconds * growth, cases * growth)
        self.budget.spend(seconds + 2e-4, cases, 0 if self.work.merges else cases * self._row_bytes())


def _growth(costs: list[float], later: int) -> float:
    """The cost of this step and the later ones, in units of this one, if costs go on growing as they have."""
    done = len(costs)
    if done < 3 or costs[-1] <= costs[-2]:
        return 1
    ratio = costs[-1] / costs[-2]
    if ratio > 1.5 and ratio > 0.98 * costs[-2] / costs[-3]:
        return capped(ratio ** min(later, 200 / log(ratio)))
    degree = log(ratio) / log(done / (done - 1))
    return capped(sum(min((step / done) ** min(degree, 20), 1e100) for step in range(done, done + later + 1)))


def _stacked(parts: list[Urn]) -> Urn:
    parts = [part for part in parts if len(part)]
    columns = {key: joined([part.columns[key] for part in parts]) for key in parts[0].columns}
    return Urn(columns, np.concatenate([part.weights for part in parts]), parts[0].total)
