"""What a formula for the maximiser rests on."""

from collections.abc import Iterator

from sympy import Add, Basic, Ge, Gt, Lt, S, Tuple
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names, mentions, readable_indices, substitute
from symest.algebra.expr.data_sums import settled
from symest.algebra.expr.reductions import Median
from symest.algebra.normal_form.normal import is_zero
from symest.algebra.signs import sign_sets as s
from symest.algebra.signs.constraints import Constraint, KnownSigns
from symest.algebra.signs.domain import Domain
from symest.errors import DoesNotExist, NotUnique, Undecided
from symest.inference.likelihood.maximise.maximisers import Maximisers
from symest.inference.likelihood.model.likelihood import LikelihoodRecord
from symest.model.definedness import defined_where
from symest.model.families import Density
from symest.model.quantities import is_random
from symest.results.records import Explanation, Result
from symest.results.steps import OfOtherData, Text, listing, say

AT_THE_ENDS = "The support is taken to include its ends, so that the maximum is attained."


def with_conditions(
    value: Basic, best: Maximisers, target: Basic, record: LikelihoodRecord, argue: Explanation
) -> Result:
    """The value with its conditions, with what fails only by exception, and with the notes that a reader needs."""
    feasible, needs, edges = (_unproved(part, best, record) for part in (best.peak.constraints, best.needs, best.edges))
    if any(need.gap.is_number for need in needs):
        raise Undecided("the likelihood equations are degenerate at these constants", argue)
    exceptional = [c for c in (*feasible, *edges, *(needs if record.is_continuous else ())) if is_random(c.gap)]
    conditions = [c.condition for c in (*feasible, *needs, *edges) if c not in exceptional]
    conditions += [condition for name in free_names(target) for condition in best.unique_if.get(name, ())]
    if S.false in conditions:
        _refuse_ties(value, argue)
    if record.is_observed:
        return Result(value, tuple(conditions), notes=_notes([], best, record))
    conditions += _enough_draws([c for c in (*needs, *edges) if c in exceptional], best, record, argue)
    defined = (substitute(c, best.values) for c in defined_where(target) if not record.domain.holds(c))
    generic = tuple(dict.fromkeys((*(c.condition for c in exceptional), *defined, *record.further_conditions())))
    notes = _notes([edge for edge in edges if edge in exceptional], best, record)
    return Result(value, tuple(conditions), generic=generic, notes=notes, certain=record.further_conditions())


def _unproved(constraints: tuple[Constraint, ...], best: Maximisers, record: LikelihoodRecord) -> list[Constraint]:
    """The constraints on the data and the known constants that the facts do not imply."""
    known = KnownSigns(Domain(best.peak.facts), {} if record.is_observed else record.totals)
    gaps = (
        Constraint(readable_indices(settled(gap)).as_content_primitive()[1], signs)
        for gap, signs in constraints
        if not mentions(gap, record.names)
    )
    return [constraint for constraint in dict.fromkeys(gaps) if known.signs(constraint.gap) & ~constraint.signs]


def _notes(edges: list[Constraint], best: Maximisers, record: LikelihoodRecord) -> tuple[Text, ...]:
    notes: list[Text] = []
    stated = (c for each in record.contributions if isinstance(each.law, Density) for c in each.support())
    if any(isinstance(condition, Gt | Lt) and mentions(condition, record.names) for condition in stated):
        notes.append(AT_THE_ENDS)
    if likely := [edge.condition for edge in edges if _may_fail(edge, best, record)]:
        unless = listing(likely, " and ")
        note = say("Unless {}, the maximum is not attained, and the formula gives its limit.", unless)
        notes.append(OfOtherData(note.parts))
    return tuple(notes)


def _refuse_ties(value: Basic, argue: Explanation) -> None:
    if any(isinstance(part, Median) for part in (value if isinstance(value, Tuple) else [value])):
        raise NotUnique("the likelihood is greatest at every point between the two middle observations", argue)
    raise Undecided("the formula for the maximiser does not cover this case", argue)


def _may_fail(edge: Constraint, best: Maximisers, record: LikelihoodRecord) -> bool:
    """Whether the edge may fail with positive probability."""
    return not record.is_continuous or bool(best.peak.known.signs(edge.gap) & s.NEGATIVE)


def _enough_draws(
    exceptional: list[Constraint], best: Maximisers, record: LikelihoodRecord, argue: Explanation
) -> Iterator[Boolean]:
    """The conditions on the sizes, since a spread about k fitted parameters is 0 unless there are over k draws."""
    if not record.is_continuous:
        return
    for constraint in exceptional:
        contributions = [
            contribution for contribution in record.contributions if contribution.label in free_names(constraint.gap)
        ]
        fitted = [
            name
            for name in best.values
            if any(mentions(contribution.log_likelihood(), [name]) for contribution in contributions)
        ]
        enough = Ge(Add(*(contribution.size or 1 for contribution in contributions)), len(fitted))
        if enough is S.false and is_zero(constraint.gap, record.domain):
            raise DoesNotExist("there are too few draws: the likelihood is unbounded", argue)
        if len(fitted) > 1 and enough not in (S.true, S.false):
            yield enough
