"""The maxima of a concave likelihood in several unknowns that has no lone stationary point."""

from collections.abc import Callable
from contextlib import suppress

from sympy import Abs, Add, Expr, S

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import substitute
from symest.algebra.expr.data_sums import count_rows
from symest.algebra.expr.writing import write_out
from symest.algebra.numeric.enclosures import enclose
from symest.algebra.polynomials.power_ring import PowerRing
from symest.algebra.signs import sign_sets as s
from symest.algebra.signs.constraints import Constraint
from symest.algebra.univariate.zeros import is_rational_in
from symest.errors import Undecided
from symest.inference.likelihood.maximise.concavity import find_concavity
from symest.inference.likelihood.maximise.maximisers import resolved
from symest.inference.likelihood.maximise.problem import Maximisation, Stage
from symest.inference.likelihood.maximise.profiling import risky_parts
from symest.inference.likelihood.maximise.region import is_linear
from symest.results.steps import Remark, Step, say

Peaks = Callable[[Maximisation], list[Maximisation]]

MAX_ROWS = 6
FALLS_INWARD = "From this point the likelihood falls into the region, so by concavity it is the global maximum."


def on_a_boundary(problem: Maximisation, search: Peaks) -> list[Maximisation]:
    """The best point of a boundary, if the likelihood falls from there into the region; else nothing."""
    straight = problem.is_numeric and all(
        is_linear(constraint.gap, problem.names) for constraint in problem.constraints
    )
    concave = find_concavity(problem) if straight and not problem.objective.has(Abs) else None
    for boundary in (c for c in problem.constraints if not c.strict) if concave and concave.straight else ():
        others, on = tuple(c for c in problem.constraints if c != boundary), Constraint(boundary.gap, s.ZERO)
        inward = Add(*(boundary.gap.coeff(name) * differentiate(problem.objective, name) for name in problem.unknowns))
        with suppress(Undecided):
            peaks = search(problem.but(stages=problem.telling(_trying(on)), constraints=(*others, on)))
            if len(peaks) == 1 and (best := resolved(peaks[0])).is_attained() and not best.free:
                margins = [substitute(part, best.values) for part in (-inward, *(other.gap for other in others))]
                if all(margin > 0 for margin in enclose(margins, {}, 128)):
                    return [peaks[0].but(stages=(*peaks[0].stages, Stage(lambda _: [Remark(FALLS_INWARD)])))]
    return []


def _trying(boundary: Constraint) -> Callable[[Expr], list[Step]]:
    return lambda ell: [Remark(say("{} is concave. Try the edge of the region where {}.", ell, boundary.condition))]


def on_a_ridge(problem: Maximisation, search: Peaks) -> list[Maximisation]:
    """The curve on which both scores share a factor, if it meets the region; else nothing.

    The other stationary points would be isolated, and the maxima of a concave function are connected.
    """
    if len(problem.unknowns) != 2 or not problem.is_numeric or count_rows(problem.objective) > MAX_ROWS:
        return []
    objective, (first, second) = write_out(problem.objective), problem.unknowns
    smooth = all(
        problem.known.domain.is_nonzero(part) for name in problem.unknowns for part in risky_parts(objective, name)
    )
    concave = find_concavity(problem) if smooth else None
    scores = [differentiate(objective, name) for name in problem.unknowns] if concave else []
    if not concave or not all(is_rational_in(score, name) for score in scores for name in (first, second)):
        return []
    ring = PowerRing(scores[0], first, scores[1])
    tops = [{ring.expr(factor) for factor, times in ring.form(score).factors()[1] if times > 0} for score in scores]
    if len(shared := tops[0] & tops[1]) != 1:
        return []
    curve = Constraint(shared.pop(), s.ZERO)
    remark = say("Both derivatives are 0 wherever {}. These are the maxima, since {}.", curve.condition, concave.why)
    peaks = search(problem.but(objective=S.Zero, constraints=(*problem.constraints, curve)))

    def height() -> Expr:
        some = resolved(peaks[0])
        return substitute(substitute(objective, some.values), next(some.probes()))

    stages = problem.telling(lambda _: [Remark(remark)])
    return [peak.but(stages=stages, deferred=problem.deferred or height) for peak in peaks]
