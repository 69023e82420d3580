"""The MSEs of rival estimators, as curves."""

from math import isclose, isfinite

from sympy import Expr, Integer, Symbol

from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.signs.domain import Domain
from symest.model.quantities import MSE
from symest.problems.pictures.points import evaluated, function_of, graph, number, rational, spaced
from symest.results.figures import Curve, Figure
from symest.results.problem import Problem, Request
from symest.results.steps import listing, say


def rival_risks(request: Request, requests: list[Request], problem: Problem) -> Figure | None:
    """The figure of the rival MSEs, if this is the last request for an MSE with its target."""
    if not isinstance(request.subject, MSE):
        return None
    target = request.subject.args[1]
    rivals = [other for other in requests if isinstance(other.subject, MSE) and other.subject.args[1] == target]
    risks: list[Expr] = list(dict.fromkeys(other.subject for other in rivals))
    if len(risks) < 2 or request is not rivals[-1]:
        return None
    return _figure(risks, target, request, problem)


def _figure(risks: list[Expr], target: Expr, request: Request, problem: Problem) -> Figure | None:
    domain = problem.context.domain(*risks)
    sizes = {name: value for name, value in request.values.items() if domain.is_integer(name)}
    results = [_general(risk, request, problem, sizes) for risk in risks]
    names = sorted(
        {name for value, _ in results for name in free_names(value)}, key=lambda n: (not target.has(n), n.name)
    )
    if not names or any(type(name) is not Symbol for name in names):
        return None
    typical = {name: request.values.get(name, _typical(name, domain)) for name in names}
    axis = _axis(names, [value for value, _ in results], typical)
    fixed = {name: value for name, value in typical.items() if name != axis}
    curves = [_curve(risk, *result, axis, fixed, domain) for risk, result in zip(risks, results, strict=True)]
    if not all(len(curve.points) > 1 for curve in curves):
        return None
    held = say(", for {}", listing(say("{} = {}", *pair) for pair in fixed.items())) if fixed else ""
    return Figure(say("the MSE of each estimator of {}{}", target, held), tuple(curves), say("{}", axis), "MSE")


def _curve(
    risk: MSE, value: Expr, conditions: tuple[Expr, ...], axis: Symbol, fixed: dict[Symbol, Expr], domain: Domain
) -> Curve:
    height = function_of(substitute(value, fixed), axis, (substitute(condition, fixed) for condition in conditions))
    return Curve(graph(height, _abscissas(axis, domain)), say("{}", risk.statistic))


def _general(risk: MSE, request: Request, problem: Problem, sizes: dict[Symbol, Expr]) -> tuple[Expr, tuple[Expr, ...]]:
    evaluation = evaluated(risk, request, problem, sizes)
    result = evaluation.general or evaluation.final
    return result.value, result.conditions


def _axis(names: list[Symbol], risks: list[Expr], typical: dict[Symbol, Expr]) -> Symbol:
    return next((name for name in names if _matters(name, risks, typical)), names[0])


def _matters(name: Symbol, risks: list[Expr], typical: dict[Symbol, Expr]) -> bool:
    """Whether the estimators compare differently as `name` changes. A scale parameter only stretches every curve."""
    here, there = (
        [number(substitute(risk, values)) for risk in risks]
        for values in (typical, {**typical, name: typical[name] / 2})
    )
    return not all(isclose(a * there[0], b * here[0]) for a, b in zip(here, there, strict=True))


def _ends(name: Symbol, domain: Domain) -> tuple[float, float]:
    lows, highs = ([x for bound in side if isfinite(x := number(bound.value))] for side in domain.bounds(name))
    low = max(lows, default=min(highs, default=3) - 6)
    return low, min(highs, default=low + (20 if domain.is_integer(name) else 4 if lows else 6))


def _typical(name: Symbol, domain: Domain) -> Expr:
    low, high = _ends(name, domain)
    usual = 10 if domain.is_integer(name) else 1
    return Integer(usual) if low < usual < high else rational((low + high) // 2 if usual == 10 else (low + high) / 2)


def _abscissas(name: Symbol, domain: Domain) -> list[float]:
    low, high = _ends(name, domain)
    return (
        [float(k) for k in range(max(int(low), 2), min(int(high), 200) + 1)]
        if domain.is_integer(name)
        else spaced(low, high)
    )
