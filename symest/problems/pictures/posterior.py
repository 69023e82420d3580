"""A posterior with its prior, and the credible interval shaded."""

from collections.abc import Callable
from contextlib import suppress
from math import isfinite

from sympy import Basic, Symbol

from symest.algebra.expr.binders import free_names
from symest.errors import SymestError
from symest.model.law import Law
from symest.model.priors import Improper
from symest.model.quantities import Bayes, Posterior, Prior
from symest.model.quantities.decisions import MAP, Credible
from symest.model.specialise import specialise
from symest.problems.pictures.points import evaluated, function_of, graph, number, reach, spaced
from symest.results.figures import Curve, Dot, Figure, Mark, ShadedRegion, Spikes
from symest.results.problem import Problem, Request
from symest.results.steps import say

# The picture ends where the posterior density is this share of its height at the centre.
FAINT = 1 / 300
# The prior may stretch the picture to this many times the width of the posterior.
MAX_WIDTHS = 1.5


def prior_and_posterior(request: Request, requests: list[Request], problem: Problem) -> Figure | None:
    """The figure of a parameter's posterior. It follows its first credible interval, or else its first posterior."""
    subject = request.subject
    if not isinstance(subject, Posterior | Credible) or type(name := subject.target) is not Symbol:
        return None
    alike = [other for other in requests if _setting(other) == _setting(request)]
    if request is not min(alike, key=lambda other: isinstance(other.subject, Posterior)):
        return None
    model = (*subject.args[:3], *(arg for arg in subject.args[3:] if isinstance(arg, Prior)))
    posterior = evaluated(Posterior(*model), request, problem).final.value
    if not isinstance(posterior, Law) or free_names(posterior):
        return None
    prior = _prior_to_draw(subject.priors.get(name), request)
    caption = say("the posterior of {}" if prior is None else "the prior and the posterior of {}", name)
    if posterior.discrete:
        return Figure(caption, _masses(posterior, prior), say("{}", name), "probability")
    if (centre := _centre(model, request, problem)) is None:
        return None
    height = _density(posterior, name)
    xs = _abscissas(height, centre, posterior, _density(prior, name) if prior else None)
    marks: list[Mark] = [Curve(graph(height, xs), "posterior")]
    if prior is not None:
        marks.append(Curve(graph(_density(prior, name), xs), "prior"))
    if isinstance(subject, Credible):
        marks.insert(0, _shaded(evaluated(subject, request, problem).final.value, height, xs))
    return Figure(caption, tuple(marks), say("{}", name), "density") if graph(height, xs)[1:] else None


def _prior_to_draw(prior: Law | None, request: Request) -> Law | None:
    """The prior at the request's values; None unless it is a law with numbers for its parameters."""
    if prior is None or isinstance(prior, Improper):
        return None
    prior = specialise(prior, request.values)
    return None if free_names(prior) else prior


def _setting(request: Request) -> object:
    subject = request.subject
    if not isinstance(subject, Posterior | Credible):
        return None
    return subject.args[:3], request.values, request.data, request.summaries


def _density(law: Law, name: Symbol) -> Callable[[float], float]:
    formula, (low, high) = function_of(law.density(name), name), _ends(law)
    return lambda x: formula(x) if low <= x <= high else 0.0


def _ends(law: Law) -> tuple[float, float]:
    low, high = (float(end) if end.is_infinite else number(end) for end in law.support())
    return low, high


def _centre(model: tuple[Basic, ...], request: Request, problem: Problem) -> float | None:
    for kind in (Bayes, MAP):
        with suppress(SymestError):
            if isfinite(centre := number(evaluated(kind(*model), request, problem).final.value)):
                return centre
    return None


def _abscissas(
    height: Callable[[float], float], centre: float, law: Law, prior: Callable[[float], float] | None
) -> list[float]:
    """Points over the bulk of the posterior, and some way beyond it where the prior has weight."""
    top = height(centre)
    low, high = (reach(lambda x: height(x) > FAINT * top, centre, side / top) for side in (-1, 1))
    near = spaced(max(low, _ends(law)[0]), min(high, _ends(law)[1]))
    if prior is None:
        return near
    margin = (MAX_WIDTHS - 1) * (high - low)
    wider = [x for x in spaced(low - margin, high + margin) if not low <= x <= high and prior(x) > FAINT * top]
    # A density may jump at the end of its support.
    return sorted([*near, *wider, *([near[0] - 1e-6 * margin] if wider and wider[0] < low else [])])


def _shaded(interval: Basic, height: Callable[[float], float], xs: list[float]) -> ShadedRegion:
    low, high = (float(end) if end.is_infinite else number(end) for end in interval.args)
    under = graph(height, spaced(max(low, xs[0]), min(high, xs[-1])))
    return ShadedRegion(((under[0][0], 0.0), *under, (under[-1][0], 0.0)), "credible interval")


def _masses(posterior: Law, prior: Law | None) -> tuple[Mark, ...]:
    def points(law: Law) -> tuple[tuple[float, float], ...]:
        return tuple((number(value), number(chance)) for value, chance in law.outcomes() or ())

    marks: list[Mark] = [Spikes(points(posterior), "posterior")]
    dots = enumerate(() if prior is None else points(prior))
    return (*marks, *(Dot(point, "" if place else "prior", hollow=True) for place, point in dots))
