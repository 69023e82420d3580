"""Reading a response as offset + sum of (coefficient x regressor) + error."""

from itertools import combinations, product

from sympy import Add, Expr, Indexed, S, Symbol, Tuple, default_sort_key

from symest.algebra.expr.binders import free_names, mentions
from symest.algebra.matrices.nodes import is_matrix
from symest.algebra.normal_form.forms import Form
from symest.algebra.normal_form.ring import Ring
from symest.algebra.normal_form.sums import separated
from symest.algebra.polynomials.coefficients import linear
from symest.errors import InvalidQuestion, Undecided
from symest.frozen import frozen
from symest.model.quantities import WLS, Estimation, Expectation, Variance, is_random
from symest.model.variables import POSITION, Definition, Variable, draws_in, label_of, unfold, variables_in
from symest.model.vectors import VectorMoments
from symest.results.records import Question, Result


@frozen
class Response:
    """One sample of responses. Each expression is its term at POSITION."""

    term: Expr
    size: Expr
    error: Expr
    regressors: dict[Symbol, Expr]
    offset: Expr
    weight: Expr
    asked: tuple[Result, ...]


def is_vector(label: Variable | Definition) -> bool:
    return is_matrix(unfold(label.body)) if isinstance(label, Definition) else isinstance(label.law, VectorMoments)


def hat(name: Symbol) -> Symbol:
    stem, mark, subscript = name.name.partition("_")
    return Symbol(f"{stem}hat{mark}{subscript}")


def responses_of(question: Question) -> list[Response]:
    """The samples whose means have a coefficient in them."""
    quantity = question.quantity
    defined = [label for label in quantity.samples if isinstance(label, Definition)]
    errors = frozenset().union(*map(variables_in, defined))
    labels = [label for label in quantity.samples if label not in errors]
    responses = [response for label in labels if (response := _response(question, label)).regressors]
    coefficients = {name for response in responses for name in response.regressors}
    strangers = (free_names(quantity.target) & quantity.unknowns()) - coefficients
    if strangers or not coefficients & free_names(quantity.target):
        name = min(strangers or [quantity.target], key=default_sort_key)
        raise InvalidQuestion(f"{name} is not a coefficient of the linear model")
    if any(_share_an_error(*pair) for pair in combinations(responses, 2)):
        raise Undecided("several responses share their errors, so it is not clear which to fit")
    return responses


def _share_an_error(first: Response, second: Response) -> bool:
    ones, others = (draws_in(response.error) for response in (first, second))
    return any(
        label_of(one) == label_of(other) and (one == other or not all(k.is_number for k in one.indices + other.indices))
        for one, other in product(ones, others)
    )


def _response(question: Question, label: Variable | Definition) -> Response:
    quantity, size = question.quantity, S.One if label.size is None else label.size
    term = label if label.size is None else Indexed(label, POSITION)
    unknowns = {name for name in quantity.unknowns() if not question.domain.is_integer(name)}
    ring, asked = Ring(question.domain), []
    if isinstance(label, Variable):
        asked.append(question.ask(Expectation(term)))
        mean, error = asked[0].value, term
    else:
        mean, error = _apart(quantity, ring, unfold(term), unknowns)
    regressors, offset = _linear_parts(ring, mean, unknowns)
    for whole in sorted(quantity.unknowns() & free_names(offset) - unknowns - free_names(size), key=str):
        if regressors and linear(offset, whole) and not mentions(Tuple(*regressors.values()), [whole]):
            raise Undecided(f"{whole} is a whole number, which is not fitted: if it is known, name it after a bar")
    weight = S.One
    if regressors and isinstance(quantity, WLS):
        if variables_in(error) & variables_in(mean):
            raise Undecided("the variance of the error depends on random regressors")
        asked.append(question.ask(Variance(error)))
        weight = asked[-1].value ** -1
    return Response(term, size, error, regressors, offset, weight, tuple(asked))


def _apart(quantity: Estimation, ring: Ring, body: Expr, unknowns: set[Symbol]) -> tuple[Expr, Expr]:
    """The mean and the error. An unknown times a draw is a slope if there is another error, and otherwise a scale."""
    terms = list(Add.make_args(body))
    if any(is_random(term) and free_names(term) & unknowns for term in terms):
        terms = list(Add.make_args(ring.normal(body)))
    random = [term for term in terms if is_random(term)]
    error = [term for term in random if not free_names(term) & unknowns]
    if not error or POSITION in free_names(body) - free_names(Add(*error)):
        scaled = [term for term in random if term not in error and not free_names(term) & free_names(quantity.target)]
        if len({variables_in(term) for term in scaled}) > 1:
            raise Undecided("it is not clear which random terms are errors and which are regressors")
        error += scaled
    if not error:
        raise Undecided("the model has no error term that is free of its coefficients")
    return Add(*(term for term in terms if term not in error)), Add(*error)


def _linear_parts(ring: Ring, mean: Expr, unknowns: set[Symbol]) -> tuple[dict[Symbol, Expr], Expr]:
    """The regressor of each coefficient, and what has none."""
    form = ring.form(mean)
    names = sorted(unknowns & free_names(ring.expr(form)), key=default_sort_key)
    parts = form.collect([ring.atom(name).positions()[0] for name in names])
    if any(sum(powers) > 1 or free_names(ring.expr(part)) & unknowns for powers, part in parts.items()):
        listed = ", ".join(map(str, names))
        raise Undecided(f"the mean is not linear in {listed}: name any that is known after a bar, as in OLS(b | c)")
    regressors = {names[powers.index(1)]: ring.expr(part) for powers, part in parts.items() if any(powers)}
    offset = parts.get((0,) * len(names), ring.number(0))
    return {name: regressors[name] for name in names}, ring.expr(offset)


def monomials(ring: Ring, column: Expr) -> list[tuple[Form, Expr]]:
    """A column as a combination of the plainest sequences in it."""
    return [(weight, ring.expr(monomial)) for weight, monomial in separated(ring, ring.form(column), POSITION)]
