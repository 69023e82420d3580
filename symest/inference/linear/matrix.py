"""Least squares for a model in matrix form. With several blocks of regressors, the others are partialled out."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from sympy import Expr, Identity, MatAdd, MatMul, MatrixSymbol, S, Symbol, Tuple, ZeroMatrix, default_sort_key

from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.matrices.build import inverse, matrix, minus, plus, product_of, times, trace, transpose
from symest.algebra.matrices.nodes import is_matrix, shape_of
from symest.algebra.matrices.normal import matrix_normalise, same
from symest.algebra.normal_form.forms import Undefined
from symest.errors import InvalidQuestion, Undecided
from symest.frozen import frozen
from symest.inference.linear.design import hat, is_vector
from symest.model.quantities import OLS, WLS, Variance, is_random
from symest.model.variables import Definition, label_of, unfold, variables_in
from symest.model.vectors import shaped
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, listing, say


@frozen
class MatrixModel:
    """`explained`, the response less its offset, is the sum of each design times its coefficient, plus `error`."""

    response: Expr
    explained: Expr
    designs: dict[Expr, Expr]
    error: Expr

    def residual(self, coefficients: list[Expr]) -> Expr:
        fitted = zip(self.designs.values(), coefficients, strict=True)
        return plus(self.explained, *(times(S.NegativeOne, design, name) for design, name in fitted))

    def squares(self, coefficients: list[Expr], weight: Expr) -> Expr:
        return _squared(self.residual(coefficients), weight)


def _squared(vector: Expr, weight: Expr) -> Expr:
    return trace(product_of(transpose(vector), weight, vector))


def in_matrix_form(question: Question) -> Result | None:
    quantity = question.quantity
    if not isinstance(quantity, OLS | WLS) or not any(map(is_vector, quantity.samples)):
        return None
    model = matrix_model(question)
    asked = [question.ask(shaped(Variance(model.error)))] if isinstance(quantity, WLS) else []
    weight = _weight(question, asked[0].value) if asked else Identity(model.error.rows)
    wanted = [name for name in model.designs if quantity.target.has(name)]
    if not wanted:
        raise InvalidQuestion(f"{quantity.target} is not a coefficient of the linear model")
    formulas = {name: _formula(model, name, weight) for name in wanted}
    try:
        conditions = matrix_normalise(Tuple(*formulas.values()), question.domain).conditions
    except Undefined:
        raise Undecided("the regressors are collinear") from None
    value = substitute(quantity.target, formulas)
    result = Result.resting_on(asked, value, lambda: _steps(question, model, weight, value))
    # A random design, like any inverse that is written, is taken to be invertible.
    fixed, random = (tuple(c for c in conditions if is_random(c) == kind) for kind in (False, True))
    restrictions = (fact.statement for fact in question.context.facts if fact.statement.has(*model.designs))
    notes = [say("Least squares does not use the restriction {}.", c) for c in restrictions if not is_random(c)]
    return replace(result, conditions=(*result.conditions, *fixed), generic=random, notes=(*result.notes, *notes))


def _weight(question: Question, covariance: Expr) -> Expr:
    """The inverse of the covariance matrix, less any scalar factor."""
    factors = covariance.as_coeff_matrices()[1] if isinstance(covariance, MatMul) else [covariance]
    if any(covariance_part.has(question.quantity.target) for covariance_part in factors):
        raise Undecided("the weights depend on the coefficients that are being estimated")
    return factors[0] if factors[0].is_Identity else inverse(times(*factors))


def matrix_model(question: Question) -> MatrixModel:
    quantity = question.quantity
    defined = [label for label in quantity.samples if isinstance(label, Definition)]
    labels: list[Any] = defined or [
        label for label in quantity.samples if label.law.mean.free_symbols & quantity.target.free_symbols
    ]
    if len(labels) != 1:
        raise Undecided("it is not clear which vector is the response")
    (label,) = labels
    body = unfold(label.body) if defined else label.law.mean
    response = matrix(label, *shape_of(body))
    terms = list(_terms(body))
    errors = [term for term in terms if is_random(term) and _coefficient_of(question, term) is None]
    mean = [term for term in terms if term not in errors]
    if (defined and not errors) or variables_in(Tuple(*errors)) & variables_in(Tuple(*mean)):
        raise Undecided("the model has no error term that is apart from its regressors")
    designs, offset = _designs(question, mean, body)
    explained = response if isinstance(offset, ZeroMatrix) else minus(response, offset)
    return MatrixModel(response, explained, designs, plus(*errors) if defined else response)


def _terms(expr: Expr) -> Iterator[Expr]:
    """The terms of a matrix, with a sum at the right of a product multiplied out."""
    if isinstance(expr, MatAdd):
        yield from (term for part in expr.args for term in _terms(part))
    elif isinstance(expr, MatMul) and isinstance(expr.args[-1], MatAdd | MatMul):
        yield from (times(*expr.args[:-1], term) for term in _terms(expr.args[-1]))
    else:
        yield expr


def _coefficient_of(question: Question, term: Expr) -> Expr | None:
    """The unknown matrix or column that ends a product. One that stands alone is known, unless it is asked for."""
    quantity = question.quantity
    factors = term.as_coeff_matrices()[1] if isinstance(term, MatMul) else [term]
    last = factors[-1]
    if not isinstance(last, MatrixSymbol) or is_random(last) or label_of(last) in quantity.known:
        return None
    return last if len(factors) > 1 or quantity.target.has(last) else None


def _designs(question: Question, terms: list[Expr], body: Expr) -> tuple[dict[Expr, Expr], Expr]:
    """The design of each coefficient, and the offset."""
    zero = ZeroMatrix(*body.shape)
    designs: dict[Expr, Expr] = {}
    rest = []
    for term in terms:
        if (name := _coefficient_of(question, term)) is None:
            rest.append(term)
        else:
            before = term.args[:-1] if isinstance(term, MatMul) else ()
            design = times(*before) if any(map(is_matrix, before)) else times(*before, Identity(body.rows))
            designs[name] = plus(designs[name], design) if name in designs else design
    others = plus(*rest) if rest else zero
    scalars = sorted(scalar_unknowns(question, Tuple(*terms)), key=default_sort_key)
    nothing = dict.fromkeys(scalars, S.Zero)
    offset = matrix_normalise(substitute(others, nothing), question.domain).value
    for name in scalars:
        design = minus(substitute(others, nothing | {name: S.One}), offset)
        designs[name] = matrix_normalise(design, question.domain).value
    rebuilt = plus(offset, *(times(design, name) for name, design in designs.items()))
    tangled = Tuple(offset, *designs.values()).has(*designs) if designs else False
    if tangled or same(rebuilt, plus(zero, *terms), question.domain) is None:
        raise Undecided("the mean is not linear in its unknowns: name any that is known after a bar, as in OLS(b | c)")
    return designs, offset


def scalar_unknowns(question: Question, expr: Tuple) -> set[Symbol]:
    labels = {label_of(named) for named in expr.atoms(MatrixSymbol)}
    names = (free_names(expr) & question.quantity.unknowns()) - labels
    return {name for name in names if not question.domain.is_integer(name)}


def _annihilator(model: MatrixModel, name: Expr, weight: Expr) -> Expr:
    """The weights, with the regressors of every other coefficient projected out."""
    for other, design in model.designs.items():
        if other != name:
            left = product_of(transpose(design), weight)
            weight = minus(weight, product_of(weight, design, inverse(product_of(left, design)), left))
    return weight


def _formula(model: MatrixModel, name: Expr, weight: Expr) -> Expr:
    left = product_of(transpose(model.designs[name]), _annihilator(model, name, weight))
    return product_of(inverse(product_of(left, model.designs[name])), left, model.explained)


def _estimate(name: Expr) -> Expr:
    return matrix(hat(Symbol(name.name)), *shape_of(name))


def _steps(question: Question, model: MatrixModel, weight: Expr, value: Expr) -> Iterator[Step]:
    names = list(model.designs)
    method = "Least squares" if isinstance(weight, Identity) else "Weighted least squares"
    yield Remark(say("{} chooses {} to minimise {}.", method, listing(names), model.squares(names, weight)))
    estimates = list(map(_estimate, names))
    for name, design in model.designs.items():
        reason = say("the gradient with respect to {} is set to 0", name)
        yield Equation(
            product_of(transpose(design), weight, model.residual(estimates)), S.Zero, reason, role="supposition"
        )
    how = "solving the normal equations" if len(names) == 1 else "eliminating the others (Frisch, Waugh and Lovell)"
    yield Equation(shaped(question.written), value, how)
    change = plus(*(times(model.designs[name], minus(name, fit)) for name, fit in zip(names, estimates, strict=True)))
    yield Remark(
        say(
            "By the normal equations the cross terms vanish, so any other choice adds {} to the sum. "
            "That is positive, so this is the one minimum.",
            _squared(change, weight),
        )
    )
