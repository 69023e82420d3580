"""Estimators in a regression with normal errors, all from least squares and the residual sum of squares."""

from dataclasses import replace

from sympy import Basic, Dummy, Expr, Function, S, Sum, Symbol, Tuple, log, pi

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import free_names, readable_indices, sum_over
from symest.algebra.present.tidy import length, textbook
from symest.inference.linear.design import Response, is_vector, responses_of
from symest.inference.linear.fits import SymbolicFit, with_estimators
from symest.model import families as f
from symest.model.quantities import (
    MLE,
    OLS,
    UMVUE,
    Covariance,
    Estimation,
    Expectation,
    Likelihood,
    Variance,
    components,
    is_random,
)
from symest.model.quantities.estimation import Known
from symest.model.variables import POSITION, Definition, Variable, label_of, variables_in
from symest.results.records import Question
from symest.results.steps import Equation, Remark, equations, say
from symest.results.unevaluated import Factors, Over, Raised, Terms, plain
from symest.sampling.routes import Goal, Working
from symest.sampling.routes.route import added, scaled, times

_BY_THE_TRACE = (
    "The vector of residuals is I − H times that of the errors, where the hat matrix H is symmetric and idempotent,"
    " with trace {}. The errors are uncorrelated, with mean 0 and variance {}, so the mean of {} is {} times the trace"
    " of I − H, which is {}."
)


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
        turn = (
            "With those put in, the derivative of the log-likelihood in {} is {}, which is positive below {} "
            "and negative above."
        )
        steps += [*residual, Remark(say(turn, variance, slope, Over(squares, freedom)), again="")]
    return [*steps, Equation(goal.question.written, closing)]


def of_the_residual_squares(goal: Goal) -> Working | None:
    """The mean or the variance of a multiple of the residual sum of squares: by its chi-squared law, or by a trace."""
    named, written = goal.question.named, goal.question.written
    if not isinstance(named, Expectation | Variance) or named.given is not None:
        return None
    responses = [label for label in free_names(named) if _is_a_response(label)]
    factor, total = scaled(named.statistic)
    if len(responses) != 1 or not isinstance(total, Sum):
        return None
    estimation, is_mean = Likelihood(responses, Tuple(), Known()), isinstance(named, Expectation)
    normal = _model(estimation, goal)
    if (model := normal or (_model(estimation, goal, f.Moments) if is_mean else None)) is None:
        return None
    response, variance, _ = model
    names = sorted(response.regressors, key=str)
    fitted = dict(zip(names, components(goal.question.ask(_least_squares(estimation, *names)).value), strict=True))
    freedom = response.size - len(names)
    standard, power = (freedom, 1) if is_mean else (Factors(2, freedom), 2)
    moment = times(factor**power, Factors(standard, variance**power))
    if not goal.agrees(moment, goal.result.value) or not goal.agrees(total, _squares(response, fitted)):
        return None
    squares = Definition(goal.letter(["RSS", "SSE"]).name, total)
    hats = {name: _least_squares(estimation, name) for name in names}
    if normal:
        law = "The errors are independent and normal, so {} has the law {}, whose {} is {}."
        told = say(law, Over(squares, variance), f.ChiSquared(freedom), "mean" if is_mean else "variance", standard)
    else:
        told = say(_BY_THE_TRACE, len(names), variance, squares, variance, freedom)
    reason = "" if factor == 1 and not normal else "a constant factor comes out" + ("" if is_mean else " squared")
    return [
        Equation(squares, _squares(response, hats), "the residual sum of squares", role="definition"),
        Remark(told, again=""),
        *equations(written, (moment, reason), (goal.result.value, "")),
    ]


def _is_a_response(label: Basic) -> bool:
    """Whether it is a sequence that is defined by a model, or whose draws each have a law of their own."""
    return (isinstance(label, Definition) or (isinstance(label, Variable) and label.varies)) and len(label.shape) == 1


def through_the_mean_response(goal: Goal) -> Working | None:
    """A variance or a covariance with an intercept in it, which is the mean response less a multiple of the slope."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Variance | Covariance) or quantity.given is not None:
        return None
    fit = SymbolicFit.behind(written, goal.question)
    if fit is None or fit.equations.intercept is None or len(fit.equations.slopes) != 1:
        return None
    (name,), ring, intercept = fit.equations.slopes, fit.equations.ring, fit.of(fit.equations.intercept)
    if not with_estimators(written).has(intercept) or fit.equations.mean_of(name).is_zero:
        return None
    mean, slope = readable_indices(fit.equations.intercept_from({name: S.Zero})), fit.of(name)
    m, b = Dummy(), Dummy()
    held = {
        intercept: m + fit.equations.intercept_from({name: b}) - fit.equations.intercept_from({name: S.Zero}),
        slope: b,
    }
    sides = [with_estimators(side).xreplace(held) for side in written.args]
    weights = [[differentiate(side, letter) for letter in (m, b)] for side in sides]
    if is_random(Tuple(*sides)) or any(weight.has(m, b) for pair in weights for weight in pair):
        return None
    (p, q), (r, s) = (
        [readable_indices(min(textbook(ring, ring.form(w)), w, key=_ink)) for w in weights[k]] for k in (0, -1)
    )
    moments = {Variance(mean): p * r, Variance(slope): q * s, Covariance(mean, slope): p * s + q * r}
    rule = added(*(times(weight, moment) for moment, weight in moments.items() if weight != 0))
    reason = say("since {} = {}", intercept, fit.equations.intercept_from({name: slope}))
    needs = goal.question.ask(slope).conditions
    return replace(goal, result=replace(goal.result, conditions=(*goal.result.conditions, *needs))).assembled(
        rule, reason
    )


def _ink(weight: Expr) -> tuple[bool, int]:
    """A key that puts x₀ − x̄ before (nx₀ − Σx)/n."""
    return not weight.is_Add, length(weight)


def as_least_squares(goal: Goal) -> Working | None:
    """A variance or a covariance of the MLEs of regression coefficients, which are the least squares estimators."""
    written = goal.question.written
    if not isinstance(written, Variance | Covariance) or not all(isinstance(side, MLE) for side in written.args):
        return None
    models = (_model(side, goal) for side in written.args)
    if not all(model and side.target in model[0].regressors for model, side in zip(models, written.args, strict=True)):
        return None
    fitted = written.func(*(_least_squares(side, side.target) for side in written.args))
    return through_the_mean_response(replace(goal, question=replace(goal.question, written=fitted)))


def _as_in_the_result(squares: Expr, goal: Goal) -> Expr:
    """The sum of squares as the result spells it, so that its name can stand for it there."""
    sums = Tuple(goal.result.value, *goal.result.generic).atoms(Sum)
    longest = max(sums, key=lambda total: (total.count_ops(), str(total)), default=squares)
    return longest if goal.agrees(longest, squares) else squares


def _model(
    quantity: Estimation, goal: Goal, family: type[f.Family] = f.Normal
) -> tuple[Response, Expr, list[Symbol]] | None:
    """The response, the variance of its errors and the unknown in that, if the model is an unrestricted regression."""
    question = goal.question
    defined = [label for label in quantity.samples if isinstance(label, Definition)]
    label, *others = defined or quantity.samples
    if others or is_vector(label) or len(label.shape) != 1:
        return None
    errors = list(variables_in(label))
    if len(errors) != 1 or not isinstance(law := errors[0].law, family):
        return None
    if defined and not (errors[0].iid and law.mean == 0):
        return None
    # Draws whose own laws have the regression as their means are their own errors.
    if isinstance(label, Variable) and not (
        label.is_plain and label.varies and POSITION not in free_names(law.variance)
    ):
        return None
    scale = sorted(free_names(law if defined else law.variance) & quantity.unknowns(), key=str)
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
            Function("ell")(*names, *scale),
            formula,
            "the log-likelihood of independent normal responses",
            role="definition",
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
