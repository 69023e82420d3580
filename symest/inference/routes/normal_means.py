"""The MLE in normal samples whose means share several unknowns, by least squares."""

from sympy import Add, Expr, Function, Tuple, log, sqrt

from symest.algebra.expr.binders import free_names, readable_indices
from symest.inference.intervals.methods import Model, combination_in
from symest.inference.intervals.normal_model import NormalLinearModel, NormalSample
from symest.inference.intervals.pivots import ordered_terms
from symest.inference.linear.design import hat
from symest.model.quantities import MLE, components
from symest.results.arithmetic import shown_line
from symest.results.steps import Equation, Remark, say
from symest.results.unevaluated import Factors, Over, Raised, Terms
from symest.sampling.routes import Goal, Working


def by_the_normal_equations(goal: Goal) -> Working | None:
    """Linear functions of the unknowns in the means, or the variance, where some mean holds more than one."""
    question, quantity = goal.question, goal.question.quantity
    if not isinstance(quantity, MLE) or not isinstance(goal.result.value, Expr | Tuple):
        return None
    whole = Model(question, quantity, components(quantity.target)[0])
    model = whole.normal()
    if model is None or not model.has_only_means or all(len(sample.regressors) < 2 for sample in model.samples):
        return None
    if any(free_names(fact.statement) & set(model.coefficients) for fact in question.context.facts):
        return None
    values = dict(zip(components(quantity.target), components(goal.result.value), strict=True))
    if not all(_is_the_estimate(target, value, model, goal) for target, value in values.items()):
        return None
    squares, scale = goal.letter("QSR"), model.scale
    height = Terms(
        *([] if scale == 1 else [-Factors(model.size / 2, log(scale, evaluate=False))]), -Over(squares, 2 * scale)
    )
    total = readable_indices(Terms(*map(_squares, model.samples)) if model.samples[1:] else _squares(model.samples[0]))
    told = (
        "The draws are independent and normal, so but for a constant the log-likelihood is {} = {}, where "
        "{} = {}. It is greatest where {} is least."
    )
    steps: Working = [Remark(say(told, Function("ell")(*whole.free.names), height, squares, total, squares), again="")]

    def estimates(targets: list[Expr], reason: str) -> Working:
        if not isinstance(quantity.target, Tuple):
            return [Equation(question.written, goal.result.value, reason)]
        return [Equation(MLE(quantity.samples, t, known=tuple(quantity.args[2])), values[t], reason) for t in targets]

    if of_means := [target for target in values if scale not in (target, target**2)]:
        steps += [Remark(say("Setting each partial derivative of {} to 0 gives", squares)), *_equations(model)]
        is_determined = model.rank == len(model.coefficients)
        steps += estimates(
            of_means, "solving" if is_determined else "the same for every solution, though there are many"
        )
    if of_the_scale := [target for target in values if target not in of_means]:
        least = readable_indices(model.residual_sum)
        values |= {
            t: least / model.size if t == scale else sqrt(least / model.size, evaluate=False) for t in of_the_scale
        }
        turn = "With the least {} put in, the derivative in {} turns from positive to negative at {}."
        steps.append(Remark(say("By least squares, the least value of {} is {}.", squares, least)))
        steps += [Remark(say(turn, squares, scale, Over(squares, model.size))), *estimates(of_the_scale, "")]
    return steps


def _is_the_estimate(target: Expr, value: Expr, model: NormalLinearModel, goal: Goal) -> bool:
    """Whether least squares gives this value for the target."""
    if model.scale in (target, target**2):
        return goal.agrees(model.residual_sum / model.size, value if target == model.scale else value**2)
    return combination_in(target, model) == target and goal.agrees(model.estimate(target), value)


def _squares(sample: NormalSample) -> Expr:
    fitted = (-name * regressor for name, regressor in sample.regressors.items())
    return sample.total(Raised(Terms(*ordered_terms(sample.term), *fitted), 2))


def _equations(model: NormalLinearModel) -> list[Equation]:
    """The different normal equations."""
    hats = [hat(name) for name in model.coefficients]
    pairs = (
        (Add(*(x * name for x, name in zip(row, hats, strict=True))), right) for row, right in model.normal_equations()
    )
    return [shown_line(*map(readable_indices, pair)) for pair in dict.fromkeys(pairs)]
