"""The data of a regression on one variable, with the line that least squares fits to them."""

from sympy import Dummy, Indexed, Integer, Symbol, Tuple

from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.values import Listed
from symest.inference.linear.design import is_vector
from symest.model.quantities import OLS
from symest.model.variables import POSITION, Definition, draws_in, unfold
from symest.problems.pictures.points import evaluated, function_of, graph, number, spaced
from symest.results.figures import Curve, Dot, Figure, Mark
from symest.results.problem import Problem, Request
from symest.results.steps import say

MAX_POINTS = 300


def fitted_line(request: Request, requests: list[Request], problem: Problem) -> Figure | None:
    """The figure of the data and their fit, if this is the first request for a least squares estimate from them."""
    subject, data = request.subject, {**problem.context.data, **request.data}
    if not isinstance(subject, OLS) or not _is_the_first(request, requests):
        return None
    responses = [label for label in subject.samples if isinstance(label, Definition) and len(label.shape) == 1]
    if len(responses) != 1 or is_vector(response := responses[0]) or response.name not in data:
        return None
    body = unfold(response.body)
    mean = substitute(body, dict.fromkeys(draws_in(body), Integer(0)))
    regressors = mean.atoms(Indexed)
    if len(regressors) != 1 or (regressor := regressors.pop()).indices != (POSITION,):
        return None
    label = regressor.base.label
    column = label.values if isinstance(label, Listed) else data.get(label.name)
    names = sorted(free_names(mean) & subject.unknowns(), key=str)
    if column is None or len(column) > MAX_POINTS or not names:
        return None
    found = evaluated(OLS(subject.samples, *names, known=tuple(subject.known)), request, problem).final.value
    x, estimates = Dummy(), dict(zip(names, found if isinstance(found, Tuple) else [found], strict=True))
    height = function_of(substitute(substitute(mean, {regressor: x}), {**request.values, **estimates}), x)
    xs, ys = list(map(number, column)), list(map(number, data[response.name]))
    if not (points := graph(height, spaced(min(xs), max(xs)))):
        return None
    across, up = Symbol(label.name), Symbol(response.name)
    marks: tuple[Mark, ...] = (Curve(points, "least squares fit"), *(Dot(point) for point in zip(xs, ys, strict=True)))
    return Figure(
        say("{} against {}, with the least squares fit.", up, across), marks, say("{}", across), say("{}", up)
    )


def _is_the_first(request: Request, requests: list[Request]) -> bool:
    return request is next(other for other in requests if isinstance(other.subject, OLS) and other.data == request.data)
