"""Several unknowns with no closed form: a stationary point, found by Newton's method and then certified."""

from collections.abc import Iterator
from itertools import product

from flint import arb, arb_mat, ctx
from sympy import Add, Derivative, Expr, Rational, S, Symbol, Tuple

from symest.algebra import signs as s
from symest.algebra.binders import free_names, substitute
from symest.algebra.calculus import differentiate
from symest.algebra.domain import Domain
from symest.algebra.enclosures import enclose
from symest.algebra.numbers import ball, sign_of
from symest.algebra.roots import jacobian, roots_near
from symest.algebra.values import Listed
from symest.errors import Undecided
from symest.inference.likelihood.concavity import find_concavity
from symest.inference.likelihood.crossing import Constraint, Knowledge
from symest.inference.likelihood.line import approximately
from symest.inference.likelihood.region import Range, is_linear, numeric_ends, range_of
from symest.inference.likelihood.task import Task
from symest.inference.likelihood.terms import MOST_WRITTEN, count_rows
from symest.inference.likelihood.zeros import between
from symest.model.steps import Equation, Remark, Step, Tabulation, say

BITS = 192
MOST_STEPS = 150


def stationary_point(task: Task) -> list[Task]:
    listed = ", ".join(map(str, task.unknowns))
    numeric = all(isinstance(name, Listed) for name in free_names(task.objective) - task.names)
    plain = numeric and task.names.isdisjoint(task.lattices) and all(c.signs != s.ZERO for c in task.constraints)
    concave = find_concavity(task) if plain else None
    if concave is None:
        raise Undecided(f"the likelihood equations for {listed} have no closed form, and no proof of a single maximum")
    scores = Tuple(*(differentiate(task.objective, name) for name in task.unknowns))
    start = _inner_point([c for c in task.constraints if is_linear(c.gap, task.names)], task.unknowns)
    last, step = _climb(task.objective, scores, task.unknowns, [ball(start[name]) for name in task.unknowns])
    point = dict(zip(task.unknowns, roots_near(scores, task.unknowns, last) or (), strict=False))
    if not point and (escape := _escape(task, [step, last])):
        return [escape]
    if not point or not all(sign_of(substitute(gap, point)) == 1 for gap, _ in task.constraints):
        raise Undecided(f"the likelihood equations for {listed} have no solution that was found within their range")

    def tell(ell: Expr) -> Iterator[Step]:
        for name, score in zip(task.unknowns, scores, strict=True):
            yield Equation(Derivative(ell, name), score, say("differentiating with respect to {}", name))
        yield Remark(say("A point where these are all 0 is the global maximum of {}, since {}.", ell, concave.why))
        yield Remark("Interval Newton proves that there is such a point, and that the Hessian there is not singular.")
        yield Tabulation(task.unknowns, (tuple(map(approximately, point.values())),), "the only maximum")

    return [task.at(point, story=task.telling(tell))]


def _inner_point(constraints: list[Constraint], names: tuple[Symbol, ...]) -> dict[Symbol, Expr]:
    """By Fourier-Motzkin elimination."""
    if not names:
        return {}
    known = Knowledge(Domain())
    span = range_of(names[0], constraints, known) or Range((), ())
    point = _inner_point([*(c for c in constraints if names[0] not in free_names(c.gap)), *span.nonempty()], names[1:])
    low, high = numeric_ends(span.narrowed(point, known))
    return {**point, names[0]: between(low.value, high.value)}


def _escape(task: Task, hints: list[list[arb]]) -> Task | None:
    """A direction in which the likelihood rises from every point, as when a line separates successes from failures."""
    if task.constraints or count_rows(task.objective) > 4 * MOST_WRITTEN:
        return None
    for hint, largest in product(hints, (10, 1000)):
        scale = min((abs(x) for x in hint if abs(x) * 1000 > max(map(abs, hint))), default=None)
        direction = [Rational(float(x / scale)).limit_denominator(largest) for x in hint] if scale else []
        if direction and _rises(direction, task):
            break
    else:
        return None
    remark = say(
        "The derivative in the direction {} is positive everywhere, so no point is a maximum.", Tuple(*direction)
    )
    far = {name: S.Infinity * rate for name, rate in zip(task.unknowns, direction, strict=True)}
    return task.at(far, attained=False, deferred=_unknown_height, story=task.telling(lambda _: [Remark(remark)]))


def _rises(direction: list[Expr], task: Task) -> bool:
    """Whether no draw's log-density ever falls in this direction, and that of some draw always rises."""
    signs = s.ZERO
    for term in task.by_draw() if task.by_draw else ():
        slope = Add(*(rate * differentiate(term, name) for rate, name in zip(direction, task.unknowns, strict=True)))
        signs = s.plus(signs, Domain().signs(slope))
        if signs & s.NEGATIVE:
            break
    return signs == s.POSITIVE


def _unknown_height() -> Expr:
    raise Undecided("the supremum of the likelihood is not known")


def _climb(objective: Expr, scores: Tuple, names: tuple[Symbol, ...], point: list[arb]) -> tuple[list[arb], list[arb]]:
    """The last point and the last step of Newton's method, bent towards the gradient whenever it fails to go up."""
    size, damping = len(names), arb(0)
    derivatives = [*scores, *jacobian(scores, Tuple(*names))]

    def height(at: list[arb]) -> arb:
        return enclose([objective], dict(zip(names, at, strict=True)), BITS)[0]

    with ctx.workprec(BITS):
        level, taken = height(point), point
        for _ in range(MOST_STEPS):
            values = [value.mid() for value in enclose(derivatives, dict(zip(names, point, strict=True)), BITS)]
            for _ in range(60):
                step = _step(values[:size], -arb_mat(size, size, values[size:]), damping)
                if not damping > 1e-3 and all(
                    abs(d) < 1e-24 * (abs(x) + 1e-6) for x, d in zip(point, step, strict=True)
                ):
                    return point, taken
                trial = [(x + d).mid() for x, d in zip(point, step, strict=True)]
                if (reached := height(trial)) > level:
                    point, level, taken, damping = trial, reached, step, damping / 16 if damping > 1e-3 else arb(0)
                    break
                damping = (damping * 4 + 0.001).mid()
            else:
                break
    return point, taken


def _step(gradient: list[arb], curvature: arb_mat, damping: arb) -> list[arb]:
    for k, slope in enumerate(gradient):
        curvature[k, k] += damping * (abs(curvature[k, k]) + abs(slope) / 1000)
    shifts = curvature.solve(arb_mat(len(gradient), 1, gradient), nonstop=True)
    return [shift.mid() for shift in shifts.entries()]
