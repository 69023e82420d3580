"""Incomplete families with few outcomes: a best estimator is one uncorrelated with every unbiased estimator of 0."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product

from sympy import Add, And, Eq, Expr, Function, Mul

from symest.algebra.expr.binders import free_names
from symest.algebra.expr.conditions import Indicator
from symest.algebra.normal_form.elimination import coefficient_rows, null_space, solution
from symest.algebra.normal_form.forms import Form
from symest.algebra.normal_form.ring import Ring
from symest.algebra.present.tidy import textbook
from symest.errors import DoesNotExist, Undecided
from symest.inference.intervals.pivots import letter
from symest.inference.sufficiency import Factorisation
from symest.model.variables import Variable, stated_law
from symest.results.arithmetic import shown_line
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, Tabulation, say
from symest.results.unevaluated import Factors, Over, Terms

MAX_OUTCOMES, MAX_SHOWN = 81, 9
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
    if (one := solution(unbiased)) is None:
        raise DoesNotExist("no statistic is unbiased for it: the equations for its values have no solution")
    nulls = list(null_space(coefficient_rows(masses, names)))
    uncorrelated = [
        row
        for null in nulls
        for row in coefficient_rows([*(u * mass for u, mass in zip(null, masses, strict=True)), zero], names)
    ]
    values = solution(unbiased + uncorrelated)
    if values is None:
        raise DoesNotExist(
            "unbiased estimators exist, but the best one changes with the parameter",
            partial(_why_none_is_best, question, ring, dict(zip(events, masses, strict=True)), one, nulls),
        )
    value = Add(*(textbook(ring, v) * Indicator(event) for v, event in zip(values, events, strict=True)))
    why = "the solution of these linear equations"
    return Result(value, explain=lambda: (Remark(UNCORRELATED), Equation(question.written, value, why)))


def _why_none_is_best(
    question: Question, ring: Ring, masses: dict[Expr, Form], unbiased: Sequence[Form], nulls: Sequence[Sequence[Form]]
) -> Iterator[Step]:
    """The unbiased estimators as T + cU, and the best c, where the statistics of mean 0 are the multiples of one."""
    if len(nulls) > 1 or len(masses) > MAX_SHOWN:
        yield Remark(UNCORRELATED)
        yield Remark("No unbiased estimator meets these linear equations for all values of the parameters at once.")
        return
    t, u, c = (letter(letters, question.quantity) for letters in ("TSR", "UVW", "cak"))
    rows = list(zip(masses.values(), unbiased, nulls[0], strict=True))
    cross, square = (ring.total(row[0] * row[k] * row[2] for row in rows) for k in (1, 2))
    mean = Function("E")
    told = (
        "Write the mean of a statistic as a sum over the outcomes, and match coefficients. That shows that "
        "{} below is unbiased, and that every statistic of mean 0 is a multiple of {}."
    )
    yield Remark(say(told, t, u))
    cells = ((event, *(textbook(ring, entry) for entry in row)) for event, row in zip(masses, rows, strict=True))
    yield Tabulation(("outcome", "probability", t, u), tuple(cells))
    spread = Terms(Function("Var")(t), Factors(2, c, mean(t * u)), Factors(c**2, mean(u**2)))
    yield Remark(
        say("So the unbiased estimators are {}, with the variance {}. The best choice is", Terms(t, c * u), spread)
    )
    yield shown_line(c, -Over(mean(t * u), mean(u**2)))
    yield shown_line(None, -Over(textbook(ring, cross), textbook(ring, square)), "from the table")
    yield Remark(say("That is not constant, so no one {} is best everywhere.", c))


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
