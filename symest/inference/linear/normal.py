"""Maximum likelihood in the normal linear model in matrix form, where it comes down to least squares."""

from collections.abc import Iterator
from dataclasses import replace

from sympy import Add, Expr, Gt, MatMul, MatrixSymbol, S, Symbol, Tuple, ZeroMatrix, log, pi

from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.matrices.build import determinant, inverse, times
from symest.algebra.matrices.nodes import shape_of
from symest.errors import Undecided
from symest.inference.linear.design import is_vector
from symest.inference.linear.matrix import MatrixModel, matrix_model, scalar_unknowns
from symest.model.context import Context
from symest.model.quantities import MLE, WLS, Estimation
from symest.model.variables import Variable, label_of, unfold, variables_in
from symest.model.vectors import VectorNormal, shaped
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, listing, say
from symest.results.unevaluated import Terms


def by_least_squares(question: Question) -> Result | None:
    """The covariance matrix is a known one, or an unknown multiple of a known one."""
    quantity = question.quantity
    if not isinstance(quantity, MLE) or not any(map(is_vector, quantity.samples)):
        return None
    model = matrix_model(question)
    scale, factors = _covariance(model)
    spread = _unknown_scale(question, model, scale, factors)
    _refuse_other_samples(quantity, model, spread)
    fits = {name: question.ask(_weighted(quantity, name)) for name in model.designs}
    values = {name: fit.value for name, fit in fits.items()}
    weight = factors[0] if factors[0].is_Identity else inverse(times(*factors))
    squares = model.squares(list(values.values()), weight)
    size, count = model.error.rows, Add(*(shape_of(name)[0] for name in model.designs))
    if spread is not None:
        values[spread] = (squares / size) ** (1 / scale.as_base_exp()[1])
    value = substitute(quantity.target, values)

    def explain() -> Iterator[Step]:
        constant = -log(determinant(times(2 * pi * scale, *factors))) / 2
        likelihood = Terms(constant, -model.squares(list(model.designs), weight) / (2 * scale))
        yield Remark(say("The log-likelihood is {}.", likelihood))
        yield Remark(say("For any {}, it is greatest where the sum of squares is least.", scale))
        for fit in fits.values():
            yield from fit.explain()
        if spread is not None:
            turn = (
                "With {} put in, its derivative by {} is positive below {} and negative above, so that is the maximum."
            )
            yield Remark(say(turn, listing(fits), scale, squares / size))
        yield Equation(shaped(question.written), value, "the maximum")

    result = Result.resting_on(fits.values(), value, explain)
    if spread is None:
        return result
    return replace(result, conditions=(*result.conditions, Gt(size, count)), generic=(Gt(squares, 0, evaluate=False),))


def _refuse_other_samples(quantity: Estimation, model: MatrixModel, spread: Symbol | None) -> None:
    """Raise Undecided if a sample besides the response bears on the target. The coefficients are best at any scale."""
    bearing = [*model.designs, *([spread] if spread is not None and quantity.target.has(spread) else [])]
    own = {label_of(model.response), *variables_in(model.error)}
    for sample in quantity.samples:
        laws = (variable.law for variable in variables_in(sample) if variable.law is not None)
        if sample not in own and Tuple(unfold(sample), *laws).has(*bearing):
            raise Undecided(f"{sample.name} also bears on {quantity.target}, and only one response is fitted")


def _weighted(quantity: Estimation, name: Expr) -> Expr:
    return shaped(WLS(quantity.samples, name, known=tuple(quantity.args[2])))


def _covariance(model: MatrixModel) -> tuple[Expr, list[Expr]]:
    """The covariance matrix of the error, as a scalar and the matrices that it multiplies."""
    variable = label_of(model.error) if isinstance(model.error, MatrixSymbol) else None
    law = variable.law if isinstance(variable, Variable) and variable.independent else None
    if not isinstance(law, VectorNormal) or not (isinstance(law.mean, ZeroMatrix) or model.response == model.error):
        raise Undecided("a likelihood in matrix form needs one normal error with mean 0")
    return law.covariance.as_coeff_matrices() if isinstance(law.covariance, MatMul) else (S.One, [law.covariance])


def _unknown_scale(question: Question, model: MatrixModel, scale: Expr, factors: list[Expr]) -> Symbol | None:
    """The one unknown, sigma or its square, that the covariance matrix may have."""
    unknowns, (root, power) = scalar_unknowns(question, Tuple(scale, *factors)), scale.as_base_exp()
    elsewhere = free_names(Tuple(*factors, *model.designs, *model.designs.values()))
    if unknowns and (unknowns != {root} or power not in (1, 2) or root in elsewhere):
        raise Undecided("the covariance matrix is not a multiple of a known one")
    estimated = [*unknowns, *model.designs]
    unrestricted = Context().domain(question.quantity)
    for fact in question.context.facts:
        if fact.statement.has(*estimated) and not unrestricted.holds(fact.statement):
            raise Undecided("a restricted likelihood is not maximised in matrix form")
    if not question.quantity.target.has(*estimated) or question.quantity.target.has(*model.designs.values(), *factors):
        raise Undecided("only the coefficients and the scale of the errors are estimated")
    return root if unknowns else None
