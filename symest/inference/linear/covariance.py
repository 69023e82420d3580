"""Variances and covariances in a multiple regression, from the inverse of the matrix of its normal equations.

With three slopes or more, the formula of an estimator is too long to square and average term by term.
"""

from collections.abc import Iterator
from dataclasses import replace

from sympy import Expr, Indexed, S, Tuple

from symest.algebra.expr.binders import mentions
from symest.algebra.normal_form.forms import Form
from symest.algebra.polynomials.coefficients import linear
from symest.algebra.present.tidy import textbook
from symest.inference.linear.design import Response, is_vector, responses_of
from symest.inference.linear.equations import NormalEquations
from symest.inference.linear.scalar import notation_for_sums, setting_up, where_solvable
from symest.model.quantities import Variance, is_random
from symest.model.variables import POSITION, Variable, label_of, variable_of
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, listing, say

MIN_SLOPES = 3
Weights = dict[Expr, Form]


def by_the_inverse(question: Question) -> Result | None:
    """The variance or the covariance of least squares estimators, with fixed regressors and errors that are alike."""
    equations = _classical_equations(question)
    if equations is None:
        return None
    left, right = (_weights(question.quantity.args[k].target, equations) for k in (0, -1))
    (response,), ring = equations.responses, equations.ring
    noise = question.ask(Variance(variable_of(response.error).draw(1)))
    if left is None or right is None or noise.value.has(S.Infinity, S.NaN):
        return None
    value = textbook(ring, ring.form(noise.value) * _inverse_between(equations, left, right))
    needs, _ = where_solvable(question, equations)
    result = Result.resting_on([noise], value, lambda: _steps(question, equations, noise.value, value))
    return replace(result, conditions=(*result.conditions, *needs))


def _classical_equations(question: Question) -> NormalEquations | None:
    """The normal equations, if both estimators are of one unrestricted model of full rank with enough slopes."""
    first, second = question.quantity.args[0], question.quantity.args[-1]
    if (first.samples, first.known) != (second.samples, second.known) or any(map(is_vector, first.samples)):
        return None
    responses = responses_of(replace(question, quantity=first))
    if len(responses) != 1 or len(responses[0].regressors) < MIN_SLOPES or not _is_classical(responses[0]):
        return None
    facts, coefficients = question.context.facts, responses[0].regressors
    if any(not fact.is_restriction or mentions(fact.statement, coefficients) for fact in facts):
        return None
    equations = NormalEquations(responses, question.domain)
    return equations if len(equations.slopes) >= MIN_SLOPES and not equations.redundant else None


def _is_classical(response: Response) -> bool:
    """Whether the errors are independent draws from one law, and nothing else in the model is random."""
    error, label = response.error, label_of(response.error)
    if not (isinstance(error, Indexed) and isinstance(label, Variable) and error.indices == (POSITION,)):
        return False
    is_fixed = not is_random(Tuple(response.offset, *response.regressors.values()))
    return label.iid and label.size == response.size and is_fixed


def _weights(target: Expr, equations: NormalEquations) -> Weights | None:
    """The weight of each coefficient in the target; None unless it is linear in them."""
    if not isinstance(target, Expr) or is_random(target) or not mentions(target, equations.coefficients):
        return None
    lines = {name: linear(target, name) if target.has(name) else (target, S.Zero) for name in equations.coefficients}
    slopes = {name: line[1] for name, line in lines.items() if line is not None}
    if len(slopes) < len(lines) or mentions(Tuple(*slopes.values()), equations.coefficients):
        return None
    return {name: equations.ring.form(slope) for name, slope in slopes.items()}


def _inverse_between(equations: NormalEquations, left: Weights, right: Weights) -> Form:
    """c' (X'X)^-1 d, for the weights c and d. An intercept is the mean response, less the slopes times their means."""
    ring, (response,) = equations.ring, equations.responses
    of_the_mean = ring.number(0)
    if equations.intercept is not None:
        unit = ring.form(response.regressors[equations.intercept])
        shares = [weights[equations.intercept] / unit for weights in (left, right)]
        of_the_mean = shares[0] * shares[1] / ring.form(response.size)
        left, right = (
            {name: weights[name] - share * equations.mean_of(name) for name in equations.slopes}
            for weights, share in zip((left, right), shares, strict=True)
        )
    solution = equations.solved_for([right[name] for name in equations.slopes])
    return of_the_mean + ring.total(left[name] * entry for name, entry in zip(equations.slopes, solution, strict=True))


def _steps(question: Question, equations: NormalEquations, noise: Expr, value: Expr) -> Iterator[Step]:
    yield from setting_up(equations)
    (response,), intercept = equations.responses, equations.intercept
    names = notation_for_sums(equations)
    yield from (Equation(name, total, "notation", role="definition") for total, name in names.items())
    yield Remark(
        say(
            "Let S be the matrix of the sums of squares and products of {}{}. By these equations, S times the vector "
            "of slopes is the vector of such sums with the response. The errors are independent with variance {}, so "
            "the covariance matrix of that vector is {} times S, and that of the slopes is {} times the inverse of S.",
            listing(response.regressors[name] for name in equations.slopes),
            "" if intercept is None else ", about their means",
            *[noise] * 3,
        ),
        again="",
    )
    if intercept is not None and mentions(question.quantity, [intercept]):
        yield Remark("The intercept follows from the slopes and the mean response, which is uncorrelated with them.")
    yield Equation(question.written, value, "inverting S")
