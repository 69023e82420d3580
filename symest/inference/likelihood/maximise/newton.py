"""Several unknowns with no closed form: a stationary point, found by Newton's method and then certified."""

from collections.abc import Iterator

from flint import arb, arb_mat
from sympy import Derivative, Expr, S, Symbol, Tuple

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import substitute
from symest.algebra.numeric.enclosures import enclose
from symest.algebra.numeric.numbers import ball
from symest.algebra.numeric.precision import working_precision
from symest.algebra.numeric.roots import jacobian, roots_near
from symest.algebra.signs import sign_sets as s
from symest.algebra.signs.constraints import Constraint
from symest.algebra.univariate.comparison import compare
from symest.errors import Undecided
from symest.inference.likelihood.maximise.concavity import find_concavity
from symest.inference.likelihood.maximise.no_maximum import receding
from symest.inference.likelihood.maximise.one_parameter import approximately
from symest.inference.likelihood.maximise.problem import Maximisation
from symest.inference.likelihood.maximise.region import inner_point, is_linear
from symest.results.steps import Equation, Remark, Step, Tabulation, say

BITS = 192
MAX_STEPS = 150


def stationary_point(problem: Maximisation) -> list[Maximisation]:
    """The maximum; or, where that lies outside the region, a problem on each boundary that it lies beyond."""
    listed = ", ".join(map(str, problem.unknowns))
    concave = find_concavity(problem) if problem.is_numeric else None
    if concave is None:
        raise Undecided(f"the likelihood equations for {listed} have no closed form, and no proof of a single maximum")
    scores = Tuple(*(differentiate(problem.objective, name) for name in problem.unknowns))
    start = inner_point(problem.constraints, problem.unknowns)
    last, step = _climb(problem.objective, scores, problem.unknowns, [ball(start[name]) for name in problem.unknowns])
    point = dict(zip(problem.unknowns, roots_near(scores, problem.unknowns, last) or (), strict=False))
    if not point and (escape := receding(problem, [step, last], start)):
        return [escape]
    boundaries = [c for c in problem.constraints if point and compare(substitute(c.gap, point), S.Zero) < c.strict]
    # The line from an allowed point to the maximum must leave the region at a boundary that the maximum is beyond.
    crossed = (
        c.gap.is_polynomial() if c in boundaries else is_linear(c.gap, problem.names) for c in problem.constraints
    )
    if not point or (boundaries and not (concave.straight and all(crossed))):
        raise Undecided(f"the likelihood equations for {listed} have no solution that was found within their range")

    def tell(ell: Expr) -> Iterator[Step]:
        for name, score in zip(problem.unknowns, scores, strict=True):
            yield Equation(Derivative(ell, name), score, say("differentiating with respect to {}", name))
        yield Remark(say("A point where these are all 0 is the global maximum of {}, since {}.", ell, concave.why))
        yield Remark("Interval Newton proves that there is such a point, and that the Hessian there is not singular.")
        yield Tabulation(problem.unknowns, (tuple(map(approximately, point.values())),), "the only maximum")

    told = problem.but(stages=problem.telling(tell))
    return [_on_boundary(told, boundary) for boundary in boundaries] or [told.at(point)]


def _on_boundary(problem: Maximisation, boundary: Constraint) -> Maximisation:
    """The problem on this boundary, which the rising line from any allowed point to the maximum must meet."""
    on = Constraint(boundary.gap, s.ZERO)
    remark = Remark(
        say("That point breaks {}, so by concavity the maximum may be where {}.", boundary.condition, on.condition)
    )
    constraints = tuple(on if constraint == boundary else constraint for constraint in problem.constraints)
    return problem.but(
        constraints=constraints,
        attained=problem.attained and not boundary.strict,
        stages=problem.telling(lambda _: [remark]),
    )


def _climb(objective: Expr, scores: Tuple, names: tuple[Symbol, ...], point: list[arb]) -> tuple[list[arb], list[arb]]:
    """The last point and the last step of Newton's method, bent towards the gradient whenever it fails to go up."""
    size, damping = len(names), arb(0)
    derivatives = [*scores, *jacobian(scores, Tuple(*names))]

    def height(at: list[arb]) -> arb:
        return enclose([objective], dict(zip(names, at, strict=True)), BITS)[0]

    with working_precision(BITS):
        level, taken = height(point), point
        for _ in range(MAX_STEPS):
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
