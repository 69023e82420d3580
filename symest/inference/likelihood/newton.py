"""Several unknowns with no closed form: a stationary point, found by Newton's method and then certified."""

from collections.abc import Iterator

from flint import arb, arb_mat, ctx
from sympy import Derivative, Expr, Symbol, Tuple

from symest.algebra.binders import free_names, substitute
from symest.algebra.calculus import differentiate
from symest.algebra.enclosures import enclose
from symest.algebra.numbers import ball, sign_of
from symest.algebra.roots import jacobian, roots_near
from symest.algebra.values import Listed
from symest.errors import Undecided
from symest.inference.likelihood.concavity import find_concavity
from symest.inference.likelihood.line import approximately
from symest.inference.likelihood.region import numeric_ends, range_of
from symest.inference.likelihood.task import Task
from symest.inference.likelihood.zeros import between
from symest.model.steps import Equation, Remark, Step, Tabulation, say

BITS = 192
MOST_STEPS = 150


def stationary_point(task: Task) -> list[Task]:
    listed = ", ".join(map(str, task.unknowns))
    numeric = all(isinstance(name, Listed) for name in free_names(task.objective) - task.names)
    concave = find_concavity(task) if numeric and task.names.isdisjoint(task.lattices) else None
    if concave is None:
        raise Undecided(f"the likelihood equations for {listed} have no closed form, and no proof of a single maximum")
    scores = Tuple(*(differentiate(task.objective, name) for name in task.unknowns))
    near = climb(task.objective, scores, task.unknowns, _start(task))
    point = dict(zip(task.unknowns, near and roots_near(scores, task.unknowns, near) or (), strict=False))
    if not point or not all(sign_of(substitute(gap, point)) == 1 for gap, _ in task.constraints if free_names(gap)):
        raise Undecided(f"the likelihood equations for {listed} have no solution that was found within their range")

    def tell(ell: Expr) -> Iterator[Step]:
        for name, score in zip(task.unknowns, scores, strict=True):
            yield Equation(Derivative(ell, name), score, say("differentiating with respect to {}", name))
        yield Remark(say("A point where these are all 0 is the global maximum of {}, since {}.", ell, concave.why))
        yield Remark("Interval Newton proves that there is such a point, and that the Hessian there is not singular.")
        yield Tabulation(task.unknowns, (tuple(map(approximately, point.values())),), "the only maximum")

    return [task.at(point, story=task.telling(tell))]


def _start(task: Task) -> list[arb]:
    start = []
    for name in task.unknowns:
        span = range_of(name, (c for c in task.constraints if free_names(c.gap) == {name}), task.known)
        start.append(ball(between(*(end.value for end in numeric_ends(span)))) if span else arb(1))
    return start


def climb(objective: Expr, scores: Tuple, names: tuple[Symbol, ...], point: list[arb]) -> list[arb] | None:
    """Newton's steps, bent towards the gradient and shortened whenever they fail to go up. Nothing here is certain."""
    size, damping = len(names), arb(0)
    derivatives = [*scores, *jacobian(scores, Tuple(*names))]

    def height(at: list[arb]) -> arb:
        return enclose([objective], dict(zip(names, at, strict=True)), BITS)[0]

    with ctx.workprec(BITS):
        level = height(point)
        for _ in range(MOST_STEPS):
            values = [value.mid() for value in enclose(derivatives, dict(zip(names, point, strict=True)), BITS)]
            for _ in range(60):
                step = _step(values[:size], -arb_mat(size, size, values[size:]), damping)
                if not damping > 1e-3 and all(
                    abs(d) < 1e-24 * (abs(x) + 1e-6) for x, d in zip(point, step, strict=True)
                ):
                    return point
                trial = [(x + d).mid() for x, d in zip(point, step, strict=True)]
                if (reached := height(trial)) > level:
                    point, level, damping = trial, reached, damping / 16 if damping > 1e-3 else arb(0)
                    break
                damping = (damping * 4 + 0.001).mid()
            else:
                return None
    return None


def _step(gradient: list[arb], curvature: arb_mat, damping: arb) -> list[arb]:
    for k, slope in enumerate(gradient):
        curvature[k, k] += damping * (abs(curvature[k, k]) + abs(slope) / 1000)
    shifts = curvature.solve(arb_mat(len(gradient), 1, gradient), nonstop=True)
    return [shift.mid() for shift in shifts.entries()]
