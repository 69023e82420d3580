"""Equations that are solved row by row."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from sympy import Basic, Expr, Ne, Tuple

from symest.algebra.expr.binders import readable_indices
from symest.algebra.matrices.build import relate
from symest.algebra.matrices.nodes import has_matrices
from symest.algebra.normal_form.normal import Ring
from symest.errors import SymestError
from symest.model.context import Context, Fact
from symest.model.definedness import defined_where
from symest.model.quantities import Quantity
from symest.model.variables import unfold
from symest.proof.counterexamples import related
from symest.proof.ideals import vanishing_part
from symest.proof.sides import work
from symest.proof.verdicts import RELATIONS, conditional, failing_instance, judge, proves, quick_counterexample
from symest.reference import NoValue, OutOfReach
from symest.results.records import Claim, Counterexample, Verdict
from symest.results.unevaluated import plain


def follows(
    row: Claim, earlier: Sequence[Claim], context: Context, refute: bool = True, suggest: bool = False
) -> Verdict:
    """Whether `row` holds wherever the `earlier` rows do. A counterexample satisfies them, and not the row.

    A row that cancels a factor which may be 0 is conditional. Without `refute`, only a proof is looked for,
    and with `suggest` also one that lacks such a condition.
    """
    try:
        claim, premises, stated = _posed(row, earlier)
    except SymestError:
        return proves(row, context)
    narrowed = replace(context, facts=(*context.facts, *stated))
    verdict = judge(claim, narrowed, refute, suggest=refute, supposing=True)
    is_open = (refute or suggest) and verdict.status in ("refuted", "undecided")
    factors = _cancelled(claim, premises, context) if is_open else []
    for factor in factors:
        nonzero = Fact(Ne(factor, 0, evaluate=False))
        if proved := judge(claim, replace(narrowed, facts=(*narrowed.facts, nonzero)), False, False, supposing=True):
            verdict = conditional(row, proved, (nonzero,))
            break
    return replace(verdict, claim=row, uses=verdict.uses - {*stated})


def counterexample_to(claim: Claim, context: Context, earlier: Sequence[Claim] = ()) -> Counterexample | None:
    """One of a few small instances that satisfies the `earlier` rows and breaks the claim. None proves nothing."""
    try:
        claim, _, stated = _posed(claim, earlier)
    except SymestError:
        return None
    return quick_counterexample(claim, replace(context, facts=(*context.facts, *stated)))


def repairs(claim: Claim, context: Context, earlier: Sequence[Claim] = ()) -> Callable[[Claim], bool]:
    """A quick test of whether another claim holds on an instance that breaks this one. To pass it proves nothing."""
    try:
        claim, _, stated = _posed(claim, earlier)
        instance = failing_instance(claim, replace(context, facts=(*context.facts, *stated)))
    except SymestError:
        instance = None

    def holds(other: Claim) -> bool:
        if instance is None:
            return True
        try:
            left, right = (instance.value(unfold(plain(side))) for side in (other.left, other.right))
        except NoValue:
            return True  # an inverse that the edit puts in may not exist on this instance
        except (OutOfReach, SymestError):
            return False
        try:
            return related(left, other.relation, right)
        except (NoValue, OutOfReach, SymestError):
            return True  # equal sums of logarithms cannot be told apart, nor shown equal, by their digits

    return holds


def survives(claim: Claim, context: Context) -> bool:
    """False if one of a few small instances breaks the claim. True proves nothing."""
    return quick_counterexample(claim, context) is None


def _posed(row: Claim, earlier: Sequence[Claim]) -> tuple[Claim, list[Claim], tuple[Fact, ...]]:
    """The row wherever the earlier ones are defined too, and those as claims and as facts."""
    premises = [_worked(premise) for premise in earlier if premise.relation in RELATIONS]
    stated = tuple(Fact(relate(premise.left, premise.relation, premise.right)) for premise in premises)
    where = (*row.defined_where, *(condition for premise in premises for condition in premise.defined_where))
    return replace(row, defined_where=tuple(dict.fromkeys(where))), premises, stated


def _worked(row: Claim) -> Claim:
    """The row with its derivatives taken, so that it does not tie the variable of a derivative to other names."""
    sides = [unfold(plain(side)) for side in (row.left, row.right)]
    left, right = [side if side.has(Quantity) else work(side, ()).value for side in sides]
    return Claim(left, right, row.relation, (*row.defined_where, *defined_where(Tuple(*sides))))


def _cancelled(row: Claim, premises: list[Claim], context: Context) -> list[Basic]:
    """For each earlier equation, the factors of it that the row does not keep."""
    gaps = [
        claim.left - claim.right
        for claim in (_worked(row), *premises)
        if claim.relation == "=" and isinstance(claim.left, Expr) and not has_matrices(Tuple(claim.left, claim.right))
    ]
    if len(gaps) != len(premises) + 1:
        return []
    ring = Ring(context.domain(Tuple(*gaps)))
    try:
        kept, *before = (vanishing_part(ring, ring.form(gap)) for gap in gaps)
    except SymestError:
        return []
    ratios = [whole / kept for whole in before if whole is not None and kept is not None]
    return [readable_indices(ring.expr(ratio)) for ratio in ratios if ratio.is_polynomial and ratio.constant is None]
