"""Incomplete families with few outcomes: a best estimator is one uncorrelated with every unbiased estimator of 0."""

from itertools import product

from sympy import Add, And, Eq, Expr, Mul

from symest.algebra.expr.binders import free_names
from symest.algebra.expr.conditions import Indicator
from symest.algebra.normal_form.elimination import coefficient_rows, null_space, solution
from symest.algebra.normal_form.ring import Ring
from symest.algebra.present.tidy import textbook
from symest.errors import DoesNotExist, Undecided
from symest.inference.sufficiency import Factorisation
from symest.model.variables import Variable, stated_law
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark

MAX_OUTCOMES = 81
UNCORRELATED = "An unbiased estimator is best exactly when it is uncorrelated with every statistic of mean 0."


def by_listing_outcomes(question: Question, found: Factorisation) -> Result:
    """The UMVUE from linear equations for its value on each of a few possible samples."""
    ring, names = Ring(question.domain), frozenset(found.free.names)
    events, chances = zip(*_outcomes(found), strict=True)
    masses = [ring.form(found.free.put(chance)) for chance in chances]
    target = ring.form(found.free.put(question.quantity.target))
    if not all(atom in names for form in (*masses, target) for atom in form.atoms()):
        raise Undecided("the sufficient statistic is not known to be complete")
    unbiased, zero = coefficient_rows([*masses, target], names), ring.number(0)
    if solution(unbiased) is None:
        raise DoesNotExist("no statistic is unbiased for it: the equations for its values have no solution")
    uncorrelated = [
        row
        for null in null_space(coefficient_rows(masses, names))
        for row in coefficient_rows([*(u * mass for u, mass in zip(null, masses, strict=True)), zero], names)
    ]
    values = solution(unbiased + uncorrelated)
    if values is None:
        why = "No unbiased estimator meets these linear equations for all values of the parameters at once."
        raise DoesNotExist(
            "unbiased estimators exist, but the best one changes with the parameter",
            lambda: map(Remark, (UNCORRELATED, why)),
        )
    value = Add(*(textbook(ring, v) * Indicator(event) for v, event in zip(values, events, strict=True)))
    why = "the solution of these linear equations"
    return Result(value, explain=lambda: (Remark(UNCORRELATED), Equation(question.written, value, why)))


def _outcomes(found: Factorisation) -> list[tuple[Expr, Expr]]:
    """Each possible sample as an event, with its probability."""
    draws = []
    for variable in (share.label for share in found.record.contributions):
        if not (found.free.continuous and _can_be_listed(variable)):
            raise Undecided("the sufficient statistic is not known to be complete")
        draws += [variable.at(k + 1) for k in range(min(variable.size or 1, MAX_OUTCOMES))]
    tables = [[(Eq(draw, value), chance) for value, chance in stated_law(draw).outcomes() or ()] for draw in draws]
    if Mul(*map(len, tables)) > MAX_OUTCOMES or any(free_names(event.rhs) for table in tables for event, _ in table):
        raise Undecided("the sufficient statistic is not known to be complete")
    return [(And(*(event for event, _ in row)), Mul(*(chance for _, chance in row))) for row in product(*tables)]


def _can_be_listed(sample: Expr) -> bool:
    listable = isinstance(sample, Variable) and sample.iid and stated_law(sample).outcomes() is not None
    return listable and (sample.size is None or sample.size.is_Integer)
