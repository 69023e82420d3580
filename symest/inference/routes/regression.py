"""Estimators in a regression with normal errors, all from least squares and the residual sum of squares."""

from sympy import Expr, Function, Mul, Sum, Symbol, Tuple, log, pi

from symest.algebra.expr.binders import free_names, readable_indices, sum_over
from symest.inference.linear.design import Response, is_vector, responses_of
from symest.model import families as f
from symest.model.quantities import MLE, OLS, UMVUE, Estimation, Likelihood, Variance, components, is_random
from symest.model.quantities.estimation import Known
from symest.model.variables import POSITION, Definition, label_of, variables_in
from symest.results.records import Question
from symest.results.steps import Equation, Remark, equations, say
from symest.results.unevaluated import Factors, Over, Raised, Terms, plain
from symest.sampling.routes import Goal, Working


def in_a_normal_regression(goal: Goal) -> Working | None:
    """The MLE or the UMVUE of coefficients and of the variance, where the errors are independent and alike."""
    quantity = goal.question.quantity
    if not isinstance(quantity, MLE | UMVUE) or (model := _model(quantity, goal)) is None:
        return None
    response, variance, scale = model
    names = sorted(response.regressors, key=str)
    fit = goal.question.ask(_least_squares(quantity, *names))
    fitted = dict(zip(names, components(fit.value), strict=True))
    squares = Definition(goal.letter(["RSS", "SSE"]).name, _as_in_the_result(plain(_squares(response, fitted)), goal))
    freedom = response.size - (len(names) if isinstance(quantity, UMVUE) else 0)
    targets = components(quantity.target)
    if not all(target in names or target == variance for target in targets):
        return None
    estimates = [fitted.get(target, squares.body / freedom) for target in targets]
    if not all(map(goal.agrees, estimates, components(goal.result.value))):
        return None
    hats = {name: _least_squares(quantity, name) for name in names}
    shown = [hats.get(target, Over(squares, freedom)) for target in targets]
    closing = shown[0] if len(shown) == 1 else Tuple(*shown)
    residual: Working = [Equation(squares, _squares(response, hats), "the residual sum of squares", role="definition")]
    if isinstance(quantity, UMVUE):
        return [fit, *(residual if variance in targets else []), *_unbiased(goal, squares, variance, freedom, closing)]
    steps = [*_likelihood(response, names, variance, scale), fit]
    if variance not in targets and goal.result.generic:
        steps += residual
    if variance in targets:
        slope = Terms(-Over(response.size, 2 * variance), Over(squares, 2 * variance**2))
        turn = "With those put in, the derivative with respect to {} is {}. It is positive below {} and negative above."
        steps += [*residual, Remark(say(turn, variance, slope, Over(squares, freedom)))]
    return [*steps, Equation(goal.question.written, closing, "the global maximiser")]


def variance_of_the_residual_squares(goal: Goal) -> Working | None:
    """The variance of a multiple of the residual sum of squares, from its chi-squared law."""
    named, written = goal.question.named, goal.question.written
    if not isinstance(named, Variance) or named.given is not None:
        return None
    responses = [label for label in free_names(named) if isinstance(label, Definition) and len(label.shape) == 1]
    random = [factor for factor in Mul.make_args(named.statistic) if is_random(factor)]
    if len(responses) != 1 or len(random) != 1 or not isinstance(total := random[0], Sum):
        return None
    estimation = Likelihood(responses, Tuple(), Known())
    if (model := _model(estimation, goal)) is None:
        return None
    response, variance, _ = model
    names = sorted(response.regressors, key=str)
    fitted = dict(zip(names, components(goal.question.ask(_least_squares(estimation, *names)).value), strict=True))
    factor, freedom = named.statistic / total, response.size - len(names)
    spread = Factors(2, freedom, variance**2)
    if not goal.agrees(factor**2 * spread, goal.result.value) or not goal.agrees(total, _squares(response, fitted)):
        return None
    squares = Definition(goal.letter(["RSS", "SSE"]).name, total)
    hats = {name: _least_squares(estimation, name) for name in names}
    law = "The errors are independent and normal, so {} has the law {}, whose variance is {}."
    return [
        Equation(squares, _squares(response, hats), "the residual sum of squares", role="definition"),
        Remark(say(law, Over(squares, variance), f.ChiSquared(freedom), Factors(2, freedom)), again=""),
        *equations(
            written,
            (spread if factor == 1 else Factors(factor**2, spread), "a constant factor comes out squared"),
            (goal.result.value, ""),
        ),
    ]


def _as_in_the_result(squares: Expr, goal: Goal) -> Expr:
    """The sum of squares as the result spells it, so that its name can stand for it there."""
    sums = Tuple(goal.result.value, *goal.result.generic).atoms(Sum)
    longest = max(sums, key=lambda total: (total.count_ops(), str(total)), default=squares)
    return longest if goal.agrees(longest, squares) else squares


def _model(quantity: Estimation, goal: Goal) -> tuple[Response, Expr, list[Symbol]] | None:
    """The response, the variance of its errors and the unknown in that, if the model is an unrestricted regression."""
    question = goal.question
    defined = [label for label in quantity.samples if isinstance(label, Definition)]
    if len(defined) != 1 or is_vector(defined[0]) or len(defined[0].shape) != 1:
        return None
    errors = list(variables_in(defined[0]))
    if len(errors) != 1 or not errors[0].iid or not isinstance(law := errors[0].law, f.Normal) or law.mean != 0:
        return None
    scale = sorted(free_names(law.variance) & quantity.unknowns(), key=str)
    coefficients = sorted(quantity.unknowns() - set(scale), key=str)
    if not coefficients or any(fact.statement.has(*coefficients) for fact in question.context.facts):
        return None
    fitting = _least_squares(quantity, *coefficients)
    responses = responses_of(Question(fitting, fitting, question.context, question.ask))
    if len(responses) != 1 or label_of(responses[0].error) != errors[0]:
        return None
    return responses[0], law.variance, scale


def _least_squares(quantity: Estimation, *targets: Expr) -> Estimation:
    return OLS(quantity.samples, *targets, known=sorted(quantity.known, key=str))


def _squares(response: Response, coefficients: dict[Symbol, Expr]) -> Expr:
    fitted = [coefficients[name] * column for name, column in sorted(response.regressors.items(), key=str)]
    residual = Terms(response.term, *(-term for term in (response.offset, *fitted) if term != 0))
    return readable_indices(sum_over(Raised(residual, 2), POSITION, 1, response.size))


def _likelihood(response: Response, names: list[Symbol], variance: Expr, scale: list[Symbol]) -> Working:
    squares = _squares(response, {name: name for name in names})
    formula = Terms(-response.size * log(2 * pi * variance) / 2, -Over(squares, 2 * variance))
    return [
        Equation(
            Function("ell")(*names, *scale), formula, "the responses are independent and normal", role="definition"
        ),
        Remark(
            say("Whatever {} is, the likelihood is greatest where the sum of squares is least.", variance), again=""
        ),
    ]


def _unbiased(goal: Goal, squares: Definition, variance: Expr, freedom: Expr, closing: Expr) -> Working:
    steps: Working = []
    if closing.has(OLS):
        steps.append(
            Remark("A least squares estimator is linear in the responses, whose errors have mean 0, so it is unbiased.")
        )
    if closing.has(squares):
        law = "The errors are independent and normal, so {} has the law {}, with mean {}. Hence {} is unbiased for {}."
        steps.append(
            Remark(say(law, Over(squares, variance), f.ChiSquared(freedom), freedom, Over(squares, freedom), variance))
        )
    complete = (
        "The model is an exponential family of full rank, so the least squares estimators and the residual sum"
        " of squares are together sufficient and complete."
    )
    best = "an unbiased function of a complete sufficient statistic is best (Lehmann-Scheffé)"
    return [*steps, Remark(complete, again=""), Equation(goal.question.written, closing, best)]
