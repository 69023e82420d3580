"""A multinomial, or a table, whose cell probabilities are themselves the unknowns."""

from collections.abc import Callable, Iterable, Iterator
from itertools import combinations_with_replacement, pairwise
from math import comb, fsum, lcm
from math import log as ln
from operator import mul

from sympy import Add, Expr, Rational, S, Symbol, Tuple, log

from symest.algebra.expr.binders import free_names, fresh_name, mentions
from symest.algebra.numeric.numbers import as_typed
from symest.algebra.signs import sign_sets as s
from symest.algebra.signs.constraints import Constraint
from symest.errors import Undecided
from symest.frozen import frozen
from symest.inference.likelihood.maximise.problem import Choice, Maximisation, Stage
from symest.inference.likelihood.maximise.region import Lattice, RegionPart
from symest.inference.likelihood.maximise.search import MaximumSearch
from symest.inference.likelihood.model.likelihood import LikelihoodRecord
from symest.inference.likelihood.multinomial.grid import best_on_grid
from symest.inference.likelihood.multinomial.isotonic import Order, pooled_cells, worst_first
from symest.inference.likelihood.multinomial.kkt import under_constraints
from symest.inference.likelihood.multinomial.loglinear import MULTIPLIER, find_odds
from symest.inference.likelihood.multinomial.multipliers import CellConstraint
from symest.model.families import Multinomial
from symest.model.populations import MassTable
from symest.results.arithmetic import figure, stated
from symest.results.steps import Remark, Step, Tabulation, Words, listing, say
from symest.results.unevaluated import Factors, Over, Terms, plain

# The best point of a grid is shown beside its rivals, where all its points can be listed.
MAX_CELLS_COMPARED, MAX_POINTS_LISTED, MAX_RIVALS = 6, 25_000, 5
MAX_CELLS_POOLED = 12
OTHER_CELLS = "The others keep their observed proportions."


@frozen
class Cells:
    """Each probability is an unknown, except that one may be what the others leave."""

    probabilities: tuple[Expr, ...]
    counts: tuple[Expr, ...]
    total: Expr

    def row(self, constraint: Constraint) -> CellConstraint | None:
        """A linear constraint in whole weights, with its constant spread over the cells, since they total 1."""
        terms = constraint.gap.as_coefficients_dict()
        if not terms.keys() <= {S.One, *self.probabilities}:
            return None
        weights = [terms.get(p, S.Zero) + terms.get(S.One, S.Zero) for p in self.probabilities]
        scale = lcm(*(weight.q for weight in weights))
        return CellConstraint(tuple(weight.p * scale // weight.q for weight in weights), int(constraint.strict))

    def rows(self, branch: RegionPart) -> list[CellConstraint] | None:
        """The linear constraints that not every point meets; None if one is curved. A strict one has `least` 1."""
        found = []
        for constraint in branch.constraints:
            if (row := self.row(constraint)) is None:
                return None
            found += [row, CellConstraint(tuple(-w for w in row.weights))] if constraint.signs == s.ZERO else [row]
        return [row for row in dict.fromkeys(found) if min(row.weights) < row.least]

    def gap(self, row: CellConstraint) -> Expr:
        return Add(*(weight * p for weight, p in zip(row.weights, self.probabilities, strict=True)))

    def stage(self, tell: Callable[[Expr], Iterable[Step]]) -> Stage:
        """A stage of the argument, which with observed counts first shows their log-likelihood."""
        if not all(count.is_Integer for count in self.counts):
            return Stage(tell)
        unknowns = tuple(p for p in self.probabilities if p.is_Symbol)
        return Stage(tell, None, unknowns, lambda: self.height(self.probabilities))

    def height(self, chances: Iterable[Expr]) -> Expr:
        """The log-likelihood at these probabilities, unevaluated: SymPy is slow to find that a logarithm stays."""
        pairs = zip(self.counts, chances, strict=True)
        return Add(*(count * log(x, evaluate=False) for count, x in pairs if count != 0 and x != 1))

    def peak(self, chances: list[Expr], rows: list[CellConstraint], observed: bool, tell: Stage) -> Maximisation:
        strict = (Add(*(w * x for w, x in zip(row.weights, chances, strict=True))) for row in rows if row.least)
        return Maximisation(
            S.Zero,
            (),
            (),
            observed=observed,
            choices=tuple(Choice(p, x) for p, x in zip(self.probabilities, chances, strict=True) if p.is_Symbol),
            stages=(tell,),
            edges=tuple(Constraint(gap, s.POSITIVE) for gap in strict),
            deferred=lambda: self.height(chances),
        )


def find_cells(record: LikelihoodRecord) -> Cells | None:
    """The cells of one sample whose probabilities are exactly the unknowns; else None."""
    contribution, *others = record.contributions
    law = contribution.law
    if others or contribution.variable.varies or not isinstance(law, Multinomial | MassTable):
        return None
    probabilities = tuple(law.probabilities if isinstance(law, Multinomial) else law.weights)
    named = [p for p in probabilities if p in record.names]
    rest = [p for p in probabilities if p not in record.names]
    if sorted(named, key=str) != sorted(record.names, key=str) or rest not in ([], [1 - Add(*named)]):
        return None
    total = contribution.total_count()
    if isinstance(law, MassTable) and mentions(law.values, record.names):
        return None
    if not record.is_observed:
        return Cells(probabilities, tuple(contribution.counts()), total)
    return _observed_cells(record, probabilities)


def _observed_cells(record: LikelihoodRecord, probabilities: tuple[Expr, ...]) -> Cells | None:
    """The cells with their observed counts. None if the counts are impossible, which the general search reports."""
    (contribution,) = record.contributions
    total = contribution.total_count()
    counts = tuple(
        record.data[contribution.label.name]
        if contribution.law.joint
        else record.observed(Tuple(*contribution.counts()))
    )
    possible = all(count.is_Integer and count >= 0 for count in counts) and (
        Add(*counts) == total or not total.is_number
    )
    return Cells(probabilities, counts, Add(*counts)) if possible else None


def cell_peaks(cells: Cells, parts: list[RegionPart], observed: bool) -> list[Maximisation] | None:
    """The maximum over each part of the region. None where the general search must decide."""
    systems = [rows for branch in parts if (rows := cells.rows(branch)) is not None]
    lattices = {branch.lattices.get(p) for branch in parts for p in cells.probabilities if p.is_Symbol}
    if observed and not systems and len(parts) == 1 and lattices == {None}:
        return _under_odds(cells, parts[0])
    if len(systems) < len(parts) or len(lattices) != 1 or cells.total == 0:
        return None
    (lattice,) = lattices
    if not observed:
        return [_in_general(cells, systems, lattice)]
    if lattice:
        return _on_grid(cells, systems, int(1 / lattice.step)) if lattice.start == 0 and lattice.step.p == 1 else None
    return _in_each_part(cells, systems, parts)


def _in_general(cells: Cells, systems: list[list[CellConstraint]], lattice: Lattice | None) -> Maximisation:
    """The proportions as a formula in the counts, where no restriction can rule them out."""
    if lattice or len(systems) > 1 or any(min(row.weights) < 0 for row in systems[0]):
        raise Undecided("under these restrictions the maximiser has no one formula; it is found from observed counts")
    return proportions(cells, systems[0], observed=False)


def _in_each_part(
    cells: Cells, systems: list[list[CellConstraint]], parts: list[RegionPart]
) -> list[Maximisation] | None:
    peaks = [_within(cells, rows) for rows in systems]
    if None in peaks:
        return None
    return [peak for peak, part in zip(peaks, parts, strict=True) if peak and _has_point(cells, part, peak)]


def _has_point(cells: Cells, part: RegionPart, peak: Maximisation) -> bool:
    """Whether the part is not empty. A peak on a strict boundary was found on its closure, which does not show that."""
    if all(gap != 0 for gap, _ in peak.edges):
        return True
    names = tuple(p for p in cells.probabilities if p.is_Symbol)
    return bool(MaximumSearch().peaks(Maximisation(S.Zero, names, part.constraints, observed=True)))


def _under_odds(cells: Cells, part: RegionPart) -> list[Maximisation] | None:
    """The maximum where one product of the probabilities is tied to another and nothing else binds; else None."""
    curved = [constraint for constraint in part.constraints if cells.row(constraint) is None]
    rows = (
        cells.rows(RegionPart(tuple(constraint for constraint in part.constraints if constraint not in curved))) or []
    )
    (gap, signs), *others = curved
    odds = find_odds(gap, cells.probabilities)
    if (
        not odds
        or others
        or not signs & s.ZERO
        or 0 in cells.counts
        or any(min(row.weights) < 0 or not any(row.weights) for row in rows)
    ):
        return None
    if signs == s.NONNEGATIVE and odds.at(cells.counts) >= 1:
        return [proportions(cells, rows, True)]
    chances = [count / cells.total for count in odds.fitted(cells.counts)]

    def tell(_: Expr) -> Iterator[Step]:
        condition, total = Constraint(gap, s.ZERO).condition, Symbol("lambda")
        logarithms = Terms(*(k * log(p) for k, p in zip(odds.powers, cells.probabilities, strict=True) if k))
        words = "In logarithms, the condition {} says that {} = {}. Give it the Lagrange multiplier {}, and give {} to "
        words += "the condition that the probabilities total 1."
        yield Remark(say(words, condition, logarithms, -log(odds.times), MULTIPLIER, total))
        shifted = [Terms(c, k * MULTIPLIER) if k else c for c, k in zip(cells.counts, odds.powers, strict=True)]
        pairs = (say("{} = {}", p, Over(top, total)) for p, top in zip(cells.probabilities, shifted, strict=True))
        words = "Setting each partial derivative to 0 gives {}. These total 1 when {} = {}."
        yield Remark(say(words, listing(pairs), total, cells.total))
        cell = next(k for k, power in enumerate(odds.powers) if power)
        multiplier = (chances[cell] * cells.total - cells.counts[cell]) / odds.powers[cell]
        words = "Putting them into the condition gives {}. That is the maximum, as the Lagrangian is concave in the "
        yield Remark(say(words + "logarithms of the probabilities.", stated(MULTIPLIER, multiplier)))
        yield _table(cells, chances, "")

    return [cells.peak(chances, rows, True, cells.stage(tell))]


def proportions(cells: Cells, rows: list[CellConstraint], observed: bool) -> Maximisation:
    """The maximum at the observed proportions, which must meet the `rows`."""
    chances = [count / cells.total for count in cells.counts]

    def tell(_: Expr) -> Iterator[Step]:
        multiplier = Symbol(
            fresh_name(["lambda", "kappa"], {name.name for name in free_names(Tuple(*cells.probabilities))})
        )
        ratios = listing((Over(*pair) for pair in zip(cells.counts, cells.probabilities, strict=True)), " = ")
        yield Remark(say("The cell probabilities total 1, so we use a Lagrange multiplier {}.", multiplier))
        if len(cells.counts) <= MAX_CELLS_COMPARED and 0 not in cells.counts:
            yield Remark(say("Each partial derivative is 0 where {} = {}.", ratios, multiplier))
        else:
            yield Remark(
                say("Each count over its probability must be {}, and a cell with no count gets 0.", multiplier)
            )
        yield Remark(
            say(
                "So each probability is its count over {}, and they total 1 when {} = {}. The log-likelihood is "
                "concave, so these observed proportions give the global maximum.",
                *(multiplier, multiplier, cells.total),
            )
        )
        yield _table(cells, [Over(count, cells.total) for count in cells.counts], "the observed proportions")

    return cells.peak(chances, rows, observed, cells.stage(tell))


def _table(cells: Cells, chances: list[Expr], reason: Words | str) -> Tabulation:
    rows = tuple(zip(cells.probabilities, cells.counts, chances, strict=True))
    return Tabulation(("cell", "count", "estimate"), rows, reason)


def _pooled(counts: list[int], total: Expr) -> Expr:
    """The proportion of each of some cells that share their counts."""
    return Over(Terms(*counts), Factors(len(counts), total)) if counts[1:] else Over(counts[0], total)


def _how_pooled(cells: Cells, order: Order, groups: set[tuple[int, ...]]) -> Words:
    """The pooling that leads to these groups, one pair at a time where that gets there."""

    def tied(pool: tuple[int, ...]) -> Words:
        return listing((cells.probabilities[k] for k in pool), " = ")

    def mean(pool: tuple[int, ...]) -> Words:
        total = Terms(*(cells.counts[k] for k in pool))
        return stated(Over(total, len(pool)), plain(total) / len(pool))

    pools = sorted(group for group in groups if group[1:])
    shared = say("Cells that are tied share their counts equally. {}", OTHER_CELLS)
    merges = worst_first(list(map(int, cells.counts)), order) if len(cells.counts) <= MAX_CELLS_POOLED else []
    if sorted(pool for pool in merges if not any(set(pool) < set(other) for other in merges)) != pools:
        return say("Isotonic regression of the counts gives {}. {}", listing(map(tied, pools), " and "), shared)
    if len(order) == 1:
        return say("There {}, so those two cells share their counts equally. {}", tied(pools[0]), OTHER_CELLS)
    stages = listing((say("{}, with the mean count {}", tied(pool), mean(pool)) for pool in merges), "; and then ")
    rule = "We tie the cells whose counts break the order, starting with the worst (isotonic regression)."
    return say("{} That gives {}. The order now holds. {}", rule, stages, shared)


def _within(cells: Cells, rows: list[CellConstraint]) -> Maximisation | None:
    counts = list(map(int, cells.counts))
    if all(sum(w * count for w, count in zip(row.weights, counts, strict=True)) >= 0 for row in rows):
        return proportions(cells, rows, True)
    binding = [CellConstraint(row.weights) for row in rows if min(row.weights) < 0]
    if all(min(row.weights) == -max(row.weights) and len(counts) - row.weights.count(0) == 2 for row in binding):
        order = [(row.weights.index(min(row.weights)), row.weights.index(max(row.weights))) for row in binding]
        groups = {cell: group for group in pooled_cells(counts, order) for cell in group}
        shown = [_pooled([counts[k] for k in sorted(groups[cell])], cells.total) for cell in range(len(counts))]
        chances = list(map(plain, shown))
        how = _how_pooled(cells, order, {tuple(sorted(group)) for group in groups.values()})
    elif found := under_constraints(counts, binding):
        chances = shown = found[0]
        equalities = (Constraint(cells.gap(row), s.ZERO).condition for row in found[1])
        how = say("There {}, and Lagrange multipliers give the point.", listing(equalities, " and "))
    else:
        return None

    def tell(_: Expr) -> Iterator[Step]:
        region = listing((Constraint(cells.gap(row)).condition for row in binding), " and ")
        yield Remark(
            say(
                "Take the region where {}. The log-likelihood is concave and is greatest at the observed proportions, "
                "which lie outside it, so its maximum on the region is on the boundary.",
                region,
            )
        )
        yield Remark(how)
        yield _table(cells, shown, "")

    return cells.peak(chances, rows, True, cells.stage(tell))


def _allowed_points(cells: int, systems: list[list[CellConstraint]], steps: int) -> list[tuple[int, ...]]:
    """Every way to share the steps among the cells that meets one of the systems."""
    cuts = combinations_with_replacement(range(steps + 1), cells - 1)
    points = (tuple(b - a for a, b in pairwise((0, *cut, steps))) for cut in cuts)
    return [
        point
        for point in points
        if any(all(sum(map(mul, row.weights, point)) >= row.least for row in rows) for rows in systems)
    ]


def _searching(cells: Cells, systems: list[list[CellConstraint]], steps: int) -> Iterator[Step]:
    """The best of all the allowed points where those can be listed, and else a word on how they were searched."""
    counts = list(map(int, cells.counts))
    if len(counts) > MAX_CELLS_COMPARED or comb(steps + len(counts) - 1, steps) > MAX_POINTS_LISTED:
        yield Remark(
            "The grid has finitely many allowed points, but too many to list, so a computer searches it by branch and "
            "bound: a set of points is dropped when an upper bound for it is below the best value found so far."
        )
        return
    points = _allowed_points(len(counts), systems, steps)
    heights = {
        point: fsum(count * ln(x) for count, x in zip(counts, point, strict=True) if count)
        for point in points
        if all(x or not count for count, x in zip(counts, point, strict=True))
    }
    best = sorted(heights, key=heights.__getitem__, reverse=True)[:MAX_RIVALS]
    words = "Only {} points of the grid total 1 and meet the conditions, so we evaluate {} at every one, by computer."
    yield Remark(say(words + " The greatest values are these.", len(points), Symbol("ell")))
    chances = ([Rational(x, steps) for x in point] for point in best)
    rows = tuple((*map(as_typed, point), figure(cells.height(point), 7)) for point in chances)
    yield Tabulation((*cells.probabilities, Symbol("ell")), rows)


def _on_grid(cells: Cells, systems: list[list[CellConstraint]], steps: int) -> list[Maximisation]:
    points, _ = best_on_grid(list(map(int, cells.counts)), systems, steps)

    argument, peaks = cells.stage(lambda _: _searching(cells, systems, steps)), []
    for point in points:
        chances = [Rational(x, steps) for x in point]
        peaks.append(cells.peak(chances, [], True, argument).but(deferred=lambda: S.Zero))
    return peaks
