"""Which pictures go with a problem. The modules of `pictures` gather the data of each kind."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from symest.algebra.expr.exact import exact
from symest.errors import SymestError, Undecided
from symest.model.quantities import Distribution
from symest.problems.pictures.distribution import distribution_figure, sampling_distribution
from symest.problems.pictures.fitted_line import fitted_line
from symest.problems.pictures.likelihood import log_likelihood
from symest.problems.pictures.posterior import prior_and_posterior
from symest.problems.pictures.risk import rival_risks
from symest.problems.pictures.testing import null_law, outcome_figure, power_curve
from symest.results.figures import Figure
from symest.results.problem import Problem, Request
from symest.results.records import Derivation
from symest.results.solution import Answer, Solution
from symest.results.table import Table
from symest.results.testing import TestOutcome

_KINDS: tuple[Callable[[Request, list[Request], Problem], Figure | None], ...] = (
    sampling_distribution,
    log_likelihood,
    rival_risks,
    prior_and_posterior,
    null_law,
    power_curve,
    fitted_line,
)


def figures_for(problem: Problem, position: int) -> tuple[Figure, ...]:
    """The pictures that follow one answer. One that cannot be worked out is left out."""
    request = problem.requests[position]
    if not isinstance(request, Request):
        return ()
    requests = [other for other in problem.requests if isinstance(other, Request)]
    figures = []
    for kind in _KINDS:
        try:
            figures.append(kind(request, requests, problem))
        except SymestError:
            continue
    return tuple(replace(figure, after=position) for figure in figures if figure)


def figures_of(record: Any, target: Any = None) -> tuple[Figure, ...]:
    """The pictures of a Solution, an Answer, a Derivation or a Table. `target` is marked on a table's."""
    figures = tuple(filter(None, _figures_of(record, None if target is None else exact(target))))
    if not figures:
        raise Undecided(
            "there is no picture: that takes a distribution with numbers for its parameters, an MLE with data, "
            "the MSEs of rival estimators, a test or its power"
        )
    return figures


def _figures_of(record: Any, target: Any) -> Iterator[Figure | None]:
    match record:
        case Table():
            yield distribution_figure(record, None, target)
        case TestOutcome():
            yield outcome_figure(record)
        case Answer(final=TestOutcome() as outcome) | Derivation(value=TestOutcome() as outcome):
            yield outcome_figure(outcome)
        case Solution(problem=Problem() as problem):
            yield from (figure for k in range(len(problem.requests)) for figure in figures_for(problem, k))
        case Answer(final=Table() as table, subject=Distribution() as subject):
            yield distribution_figure(table, subject.statistic, target)
        case Answer() | Derivation() if record.subject is not None:
            problem = Problem((Request(1, "", record.subject),))
            yield from figures_for(
                replace(problem, context=record.context) if isinstance(record, Derivation) else problem, 0
            )
