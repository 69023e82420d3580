"""From a likelihood to the tasks at which it is greatest."""

from collections.abc import Iterator
from functools import cache

from sympy import Expr, Piecewise, S
from sympy.logic.boolalg import Boolean

from symest.algebra import signs as s
from symest.algebra.binders import free_names, substitute
from symest.algebra.conditions import EVERY, OnGrid
from symest.algebra.domain import Domain
from symest.algebra.enclosures import Tally, enclose
from symest.algebra.normal import is_zero
from symest.algebra.values import Listed
from symest.algebra.writing import write_out
from symest.errors import InvalidQuestion, Undecided
from symest.inference.likelihood.cells import cell_peaks, find_cells
from symest.inference.likelihood.concavity import is_one_to_one
from symest.inference.likelihood.crossing import Constraint
from symest.inference.likelihood.ends import is_singular
from symest.inference.likelihood.extremes import through_extremes
from symest.inference.likelihood.maximisers import resolved
from symest.inference.likelihood.record import LikelihoodRecord
from symest.inference.likelihood.region import Branch, branches, is_linear
from symest.inference.likelihood.search import NoFormula, Search
from symest.inference.likelihood.task import Choice, Scene, Task
from symest.inference.likelihood.terms import expand_logs, joined
from symest.model.steps import Remark, Step, listing, say
from symest.model.variables import POSITION

IMPOSSIBLE = "the data are impossible: the likelihood is 0 for every allowed value of the parameters"


def find_peaks(record: LikelihoodRecord) -> list[Task]:
    """The supremum over each part of the region where the maximum may be. With no data there is just one."""
    if not record.is_observed and any(isinstance(condition, OnGrid) for condition in record.space):
        raise Undecided("the best point of a grid has no one formula; it is found from observed data")
    cells = find_cells(record)
    peaks = cell_peaks(cells, branches(record.space, record.names, None), record.is_observed) if cells else None
    if peaks is None:
        peaks = _on_data(record) if record.is_observed else _in_general(record)
    if not peaks:
        raise InvalidQuestion(IMPOSSIBLE if record.is_observed else "the restrictions leave the parameters no value")
    return peaks


def _on_data(record: LikelihoodRecord) -> list[Task]:
    if not record.is_admissible():
        return []
    parts = branches(record.on_data([*_space(record), *record.support]), record.names, None)
    objective = record.observed(joined({factor: total for factor, total in record.terms.items() if factor != 1}))
    if is_singular(objective):
        return []
    return [peak for part in parts for peak in Search().peaks(_task(record, objective, part, len(parts) > 1))]


def _space(record: LikelihoodRecord) -> Iterator[Boolean]:
    """A condition on every term of known constants is dropped if the others imply it, or put through their extremes."""
    plain = [condition for condition in record.space if EVERY not in free_names(condition)]
    yield from plain
    if len(plain) == len(record.space):
        return
    domain = Domain([*record.given, *plain])
    each = [substitute(condition, {EVERY: POSITION}) for condition in record.space if condition not in plain]
    each = [condition for condition in each if not domain.holds(condition)]
    sizes = {share.size for share in record.shares if share.size is not None}
    if each and len(sizes) == 1:
        each = through_extremes(each, sizes.pop(), record.names, domain)
    yield from (substitute(condition, {POSITION: EVERY}) for condition in each)


def _task(record: LikelihoodRecord, objective: Expr, part: Branch, several: bool = False) -> Task:
    observed = record.is_observed
    if observed:
        facts = tuple(
            c for c in record.given if not any(n.name in record.data or isinstance(n, Listed) for n in free_names(c))
        )
    else:
        facts = record.given
    task = Task(
        objective, record.unknowns, part.constraints, part.lattices, facts, {} if observed else record.totals, observed
    )
    task = task if observed else task.but(support=record.moving)
    if several or objective.has(*(name**2 for name in record.unknowns)):
        task = task.but(objective=expand_logs(task.known.domain.refine(objective), task.names, task.known.domain))
    stated = [constraint.condition for constraint in part.constraints if constraint.signs != s.ZERO]
    story = (Scene(lambda _: [Remark(say("Take the part of the region where {}.", listing(stated, " and ")))]),)

    @cache
    def natural() -> list[Expr] | None:
        found = list(dict.fromkeys(eta.as_coeff_Mul()[1] for eta in (record.natural_parameters or {}).values()))
        return found if found and is_one_to_one(found, task) else None

    curved = any(
        c.signs == s.ZERO or (len(task.names & free_names(c.gap)) > 1 and not is_linear(c.gap, task.names))
        for c in part.constraints
    )
    return task.but(
        by_draw=record.by_draw,
        original=None if observed else task.objective,
        natural=None if curved else natural,
        story=story if several and not curved else (),
    )


def _in_general(record: LikelihoodRecord) -> list[Task]:
    conditions = [*_space(record), *record.support]
    if any(EVERY in free_names(condition) for condition in conditions):
        raise Undecided("the allowed region has no form that is free of the single draws")
    parts = branches(conditions, record.names, record.domain)
    if len(parts) > 1:
        raise Undecided("the parts of the parameter space can be compared only on observed data")
    if not parts:
        return []
    task = _task(record, record.written, parts[0])
    try:
        return Search().peaks(task)
    except NoFormula:
        coupling = [c for c in task.constraints if len(task.names & free_names(c.gap)) > 1]
        if len(coupling) != 1 or coupling[0].signs != s.NONNEGATIVE or task.lattices:
            raise
        return [_across(task, coupling[0])]


def _across(task: Task, wall: Constraint) -> Task:
    """A path that climbs to a maximum beyond one wall must cross it. So the maximum is that one, or is on the wall."""
    others = tuple(constraint for constraint in task.constraints if constraint != wall)
    found = [Search().peaks(task.but(constraints=parts)) for parts in (others, (*others, Constraint(wall.gap, s.ZERO)))]
    peaks = [peak for peaks in found for peak in peaks if peak.attained]
    points = [resolved(peak) for peak in peaks]
    if len(peaks) != 2 or any(
        point.free or any(c.unique_if is not S.true for c in point.peak.choices) for point in points
    ):
        raise NoFormula(task)
    free, tied = points
    allowed = Constraint(substitute(wall.gap, free.values)).condition

    def between(_: Expr) -> Iterator[Step]:
        yield Remark(
            say(
                "This is the maximum if {}. If not, the likelihood rises along a path from any allowed point to it, "
                "and that path crosses {}; so the maximum is there.",
                allowed,
                Constraint(wall.gap, s.ZERO).condition,
            )
        )

    cases = ((name, Piecewise((free.values[name], allowed), (tied.values[name], True))) for name in task.unknowns)
    return task.choosing(
        *(Choice(*case) for case in cases),
        story=(*free.peak.story, Scene(between), *tied.peak.story),
        constraints=(*free.peak.constraints, *tied.peak.constraints),
        needs=(*free.needs, *tied.needs),
        edges=(*free.edges, *tied.edges),
    )


def highest(peaks: list[Task]) -> list[Task]:
    """Those whose heights are proved equal to each other and above the rest."""
    heights = [peak.height for peak in peaks]
    if S.Infinity in heights or all(height is S.NegativeInfinity for height in heights):
        return [peak for peak in peaks if peak.height is S.Infinity]
    near = [peak for peak in peaks if peak.height is not S.NegativeInfinity]
    if all(isinstance(name, Listed) for peak in near for name in free_names(peak.height)):
        for bits in (128, 1024):
            balls = enclose([peak.height for peak in near], {}, bits)
            floor = max((ball.lower() for ball in balls if ball.is_finite()), default=None)
            near = [peak for peak, ball in zip(near, balls, strict=True) if floor is None or not ball < floor]
            if len({peak.height for peak in near}) == 1:
                return near
    best = [near[0]]
    for peak in near[1:]:
        order = _order(peak, best[0])
        best = [peak] if order > 0 else [*best, peak] if not order else best
    return best


def _order(first: Task, second: Task) -> int:
    gap = first.height - second.height
    gap, domain = write_out(gap.xreplace({node: node.formula for node in gap.atoms(Tally)})), Domain(first.facts)
    if is_zero(gap, domain):
        return 0
    if sign := domain.sign(gap):
        return sign
    raise Undecided("two local maxima cannot be told apart in height")
