"""From a likelihood to the problems at which it is greatest."""

from collections.abc import Iterator
from functools import cache

from sympy import Expr, Piecewise, S
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.conditions import EVERY, OnGrid
from symest.algebra.expr.values import Listed
from symest.algebra.expr.writing import write_out
from symest.algebra.normal_form.normal import is_zero
from symest.algebra.numeric.enclosures import Tally, enclose
from symest.algebra.signs import sign_sets as s
from symest.algebra.signs.constraints import Constraint
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.ends import is_singular
from symest.errors import InvalidQuestion, Undecided
from symest.inference.likelihood.maximise.concavity import is_one_to_one
from symest.inference.likelihood.maximise.maximisers import resolved
from symest.inference.likelihood.maximise.problem import Choice, Maximisation, Stage
from symest.inference.likelihood.maximise.region import RegionPart, branches, is_linear
from symest.inference.likelihood.maximise.search import MaximumSearch, NoFormula
from symest.inference.likelihood.model.extremes import through_extremes
from symest.inference.likelihood.model.likelihood import LikelihoodRecord
from symest.inference.likelihood.model.terms import expand_logs, joined
from symest.inference.likelihood.multinomial.cells import cell_peaks, find_cells
from symest.inference.likelihood.multinomial.samples import peak_of_several_samples
from symest.model.variables import POSITION
from symest.results.steps import Remark, Step, listing, say

IMPOSSIBLE = "the data are impossible: the likelihood is 0 for every allowed value of the parameters"


def find_peaks(record: LikelihoodRecord) -> list[Maximisation]:
    """The supremum over each part of the region where the maximum may be. With no data there is just one."""
    if not record.is_observed and any(isinstance(condition, OnGrid) for condition in record.space):
        raise Undecided("the best point of a grid has no one formula; it is found from observed data")
    if (peak := peak_of_several_samples(record)) is not None:
        return [peak]
    cells = find_cells(record)
    peaks = cell_peaks(cells, branches(record.space, record.names, None), record.is_observed) if cells else None
    if peaks is None:
        peaks = _on_data(record) if record.is_observed else _in_general(record)
    if not peaks:
        raise InvalidQuestion(IMPOSSIBLE if record.is_observed else "the restrictions leave the parameters no value")
    return peaks


def _on_data(record: LikelihoodRecord) -> list[Maximisation]:
    if not record.is_admissible():
        return []
    parts = branches(record.on_data([*_space(record), *record.support]), record.names, None)
    objective = record.observed(joined({factor: total for factor, total in record.terms.items() if factor != 1}))
    if is_singular(objective):
        return []
    return [peak for part in parts for peak in MaximumSearch().peaks(_problem(record, objective, part, len(parts) > 1))]


def _space(record: LikelihoodRecord) -> Iterator[Boolean]:
    """The parameter space. A condition on every known constant is dropped if implied, or put through extremes."""
    plain = [condition for condition in record.space if EVERY not in free_names(condition)]
    yield from plain
    if len(plain) == len(record.space):
        return
    domain = Domain([*record.given, *plain])
    each = [substitute(condition, {EVERY: POSITION}) for condition in record.space if condition not in plain]
    each = [condition for condition in each if not domain.holds(condition)]
    sizes = {contribution.size for contribution in record.contributions if contribution.size is not None}
    if each and len(sizes) == 1:
        each = through_extremes(each, sizes.pop(), record.names, domain)
    yield from (substitute(condition, {POSITION: EVERY}) for condition in each)


def _problem(record: LikelihoodRecord, objective: Expr, part: RegionPart, several: bool = False) -> Maximisation:
    observed = record.is_observed
    if observed:
        facts = tuple(
            c for c in record.given if not any(n.name in record.data or isinstance(n, Listed) for n in free_names(c))
        )
    else:
        facts = record.given
    problem = Maximisation(
        objective, record.unknowns, part.constraints, part.lattices, facts, {} if observed else record.totals, observed
    )
    problem = problem if observed else problem.but(support=record.moving)
    if several or objective.has(*(name**2 for name in record.unknowns)):
        problem = problem.but(
            objective=expand_logs(problem.known.domain.refine(objective), problem.names, problem.known.domain)
        )
    stated = [constraint.condition for constraint in part.constraints if constraint.signs != s.ZERO]
    stages = (Stage(lambda _: [Remark(say("Take the part of the region where {}.", listing(stated, " and ")))]),)

    @cache
    def natural() -> list[Expr] | None:
        found = list(dict.fromkeys(eta.as_coeff_Mul()[1] for eta in (record.natural_parameters or {}).values()))
        return found if found and is_one_to_one(found, problem) else None

    curved = any(
        c.signs == s.ZERO or (len(problem.names & free_names(c.gap)) > 1 and not is_linear(c.gap, problem.names))
        for c in part.constraints
    )
    return problem.but(
        by_draw=record.by_draw,
        original=None if observed else problem.objective,
        natural=None if curved else natural,
        stages=stages if several and not curved else (),
    )


def _in_general(record: LikelihoodRecord) -> list[Maximisation]:
    conditions = [*_space(record), *record.support]
    if any(EVERY in free_names(condition) for condition in conditions):
        raise Undecided("the allowed region has no form that is free of the single draws")
    parts = branches(conditions, record.names, record.domain)
    if len(parts) > 1:
        raise Undecided("the parts of the parameter space can be compared only on observed data")
    if not parts:
        return []
    problem = _problem(record, record.written, parts[0])
    try:
        return MaximumSearch().peaks(problem)
    except NoFormula:
        coupling = [c for c in problem.constraints if len(problem.names & free_names(c.gap)) > 1]
        if len(coupling) != 1 or coupling[0].signs != s.NONNEGATIVE or problem.lattices:
            raise
        return [_across(problem, coupling[0])]


def _across(problem: Maximisation, boundary: Constraint) -> Maximisation:
    """The maximum under one constraint that couples the unknowns: the free one if allowed, else that on the boundary.

    A path that climbs to a maximum beyond the boundary must cross it.
    """
    others = tuple(constraint for constraint in problem.constraints if constraint != boundary)
    found = [
        MaximumSearch().peaks(problem.but(constraints=parts))
        for parts in (others, (*others, Constraint(boundary.gap, s.ZERO)))
    ]
    peaks = [peak for peaks in found for peak in peaks if peak.attained]
    points = [resolved(peak) for peak in peaks]
    if len(peaks) != 2 or any(
        point.free or any(c.unique_if is not S.true for c in point.peak.choices) for point in points
    ):
        raise NoFormula(problem)
    free, tied = points
    allowed = Constraint(substitute(boundary.gap, free.values)).condition

    def between(_: Expr) -> Iterator[Step]:
        yield Remark(
            say(
                "This is the maximum if {}. If not, the likelihood rises along a path from any allowed point to it, "
                "and that path crosses {}; so the maximum is there.",
                allowed,
                Constraint(boundary.gap, s.ZERO).condition,
            )
        )

    cases = ((name, Piecewise((free.values[name], allowed), (tied.values[name], True))) for name in problem.unknowns)
    return problem.choosing(
        *(Choice(*case) for case in cases),
        stages=(*free.peak.stages, Stage(between), *tied.peak.stages),
        constraints=(*free.peak.constraints, *tied.peak.constraints),
        needs=(*free.needs, *tied.needs),
        edges=(*free.edges, *tied.edges),
    )


def highest(peaks: list[Maximisation]) -> list[Maximisation]:
    """Those whose heights are proved equal to each other and above the rest."""
    heights = [peak.height for peak in peaks]
    if S.Infinity in heights or all(height is S.NegativeInfinity for height in heights):
        return [peak for peak in peaks if peak.height is S.Infinity]
    near = [peak for peak in peaks if peak.height is not S.NegativeInfinity]
    near = _not_plainly_lower(near)
    if len({peak.height for peak in near}) == 1:
        return near
    best = [near[0]]
    for peak in near[1:]:
        order = _order(peak, best[0])
        best = [peak] if order > 0 else [*best, peak] if not order else best
    return best


def _not_plainly_lower(peaks: list[Maximisation]) -> list[Maximisation]:
    """The peaks that certified balls do not show to be below another."""
    if not all(isinstance(name, Listed) for peak in peaks for name in free_names(peak.height)):
        return peaks
    for bits in (128, 1024):
        balls = enclose([peak.height for peak in peaks], {}, bits)
        floor = max((ball.lower() for ball in balls if ball.is_finite()), default=None)
        peaks = [peak for peak, ball in zip(peaks, balls, strict=True) if floor is None or not ball < floor]
        if len({peak.height for peak in peaks}) == 1:
            break
    return peaks


def _order(first: Maximisation, second: Maximisation) -> int:
    gap = first.height - second.height
    gap, domain = write_out(gap.xreplace({node: node.formula for node in gap.atoms(Tally)})), Domain(first.facts)
    if is_zero(gap, domain):
        return 0
    if sign := domain.sign(gap):
        return sign
    raise Undecided("two local maxima cannot be told apart in height")
