"""Several multinomials whose cell probabilities are the unknowns. Some may be said to have the same ones."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from sympy import Add, And, Eq, Expr, S
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import mentions
from symest.inference.likelihood.maximise.problem import Choice, Maximisation, Stage
from symest.inference.likelihood.model.contribution import Contribution
from symest.inference.likelihood.model.likelihood import LikelihoodRecord
from symest.inference.likelihood.multinomial.cells import Cells, proportions
from symest.model.families import Multinomial
from symest.results.steps import Remark, Step, listing, say


def peak_of_several_samples(record: LikelihoodRecord) -> Maximisation | None:
    """The proportions in each sample, or in those that are pooled. None under any other model or restriction."""
    found = [_cells_of(part, record) for part in record.contributions]
    samples = [cells for cells in found if cells is not None]
    names = [chance for cells in samples for chance in cells.probabilities]
    if len(found) < 2 or None in found or len(set(names)) < len(names) or set(names) != record.names:
        return None
    own = {c for part in record.contributions for each in part.law.conditions() for c in And.make_args(each)}
    groups = _alike(samples, [c for each in record.space for c in And.make_args(each) if c not in own])
    if groups is None:
        return None
    pooled = [_pooled(group) for group in groups]
    peaks = [proportions(cells, [], record.is_observed) for cells in pooled]
    choices = (
        Choice(name, choice.value)
        for group, peak in zip(groups, peaks, strict=True)
        for cells in group
        for name, choice in zip(cells.probabilities, peak.choices, strict=True)
    )

    def tell(objective: Expr) -> Iterator[Step]:
        for group in (group for group in groups if len(group) > 1):
            columns = zip(*(cells.probabilities for cells in group), strict=True)
            ties = listing((listing(column, " = ") for column in columns), ", ")
            yield Remark(say("As {}, the counts of these samples are added together.", ties))
        if len(groups) > 1:
            yield Remark("The log-likelihood has a part for each set of probabilities, and each is maximised alone.")
        yield from peaks[0].stages[0].tell(objective)
        for peak in peaks[1:]:
            *_, table = peak.stages[0].tell(objective)  # the argument is the same for each
            yield table

    def height() -> Expr:
        return Add(*(cells.height(count / cells.total for count in cells.counts) for cells in pooled))

    return Maximisation(
        S.Zero, (), (), observed=record.is_observed, choices=tuple(choices), stages=(Stage(tell),), deferred=height
    )


def _cells_of(part: Contribution, record: LikelihoodRecord) -> Cells | None:
    """The cells of a multinomial with a known number of trials. None if its observed counts are impossible."""
    if not isinstance(part.law, Multinomial) or part.variable.varies or part.label != part.variable:
        return None
    total = part.total_count()
    if total == 0 or mentions(total, record.names):
        return None
    if not record.is_observed:
        return Cells(tuple(part.law.probabilities), tuple(part.counts()), total)
    counts = tuple(record.data.get(part.label.name, ()))
    are_counts = len(counts) == part.law.cells and all(count.is_Integer and count >= 0 for count in counts)
    return Cells(tuple(part.law.probabilities), counts, total) if are_counts and Add(*counts) == total else None


def _alike(samples: list[Cells], restrictions: list[Boolean]) -> list[list[Cells]] | None:
    """The samples in groups with the same probabilities; None unless that is just what the restrictions say."""
    same = {name: frozenset([name]) for cells in samples for name in cells.probabilities}
    for tie in restrictions:
        if not (isinstance(tie, Eq) and tie.lhs in same and tie.rhs in same):
            return None
        joined = same[tie.lhs] | same[tie.rhs]
        same |= dict.fromkeys(joined, joined)
    group_of = {cells: frozenset([cells]) for cells in samples}
    for first, second in combinations(samples, 2):
        pairs = list(zip(first.probabilities, second.probabilities, strict=False))
        # The last tie follows from the others, since both total 1.
        if len(first.counts) == len(second.counts) > 1 and sum(same[p] != same[q] for p, q in pairs) <= 1:
            group = group_of[first] | group_of[second]
            group_of |= dict.fromkeys(group, group)
    cell_of = {name: (group_of[cells], k) for cells in samples for k, name in enumerate(cells.probabilities)}
    if any(cell_of[tie.lhs] != cell_of[tie.rhs] for tie in restrictions):
        return None
    return [[cells for cells in samples if cells in group] for group in dict.fromkeys(group_of.values())]


def _pooled(group: Sequence[Cells]) -> Cells:
    counts = (Add(*column) for column in zip(*(cells.counts for cells in group), strict=True))
    return Cells(group[0].probabilities, tuple(counts), Add(*(cells.total for cells in group)))
