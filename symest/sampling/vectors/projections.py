"""The steps that show a vector, such as the residuals, to be a projection of the random vector of its model."""

from collections.abc import Iterator

from sympy import Expr, Identity, Inverse, MatAdd, MatMul, MatrixExpr, Transpose, preorder_traversal

from symest.algebra.matrices.build import minus
from symest.algebra.matrices.normal import matrix_normalise, same
from symest.algebra.signs.domain import Domain
from symest.errors import Undecided
from symest.model.quantities import is_random
from symest.model.variables import unfold
from symest.model.vectors import MatrixValued
from symest.results.records import Question
from symest.results.steps import Equation, Step, equations, say, told_once
from symest.sampling.vectors.forms import Forms, vanishes


def projections_in(question: Question) -> Iterator[tuple[Expr, Expr, list[Step]]]:
    """Each vector of the question that is A z with A symmetric and idempotent: the vector, A, and the steps."""
    nodes = preorder_traversal(question.written)
    for node in nodes:
        if isinstance(node, MatrixExpr) and node.cols == 1 and node.rows != 1 and is_random(node):
            nodes.skip()
            try:
                yield from _if_a_projection(node, question)
            except Undecided:
                continue


def _if_a_projection(vector: Expr, question: Question) -> Iterator[tuple[Expr, Expr, list[Step]]]:
    domain, written_out = question.domain, _written_out(vector, question)
    forms = Forms([written_out], domain)
    ((constant, matrix, _),) = forms.parts
    if not vanishes(constant) or not matrix.has(Inverse) or not matrix.is_square:
        return
    square = MatMul(matrix, matrix)
    if any(same(other, matrix, domain) is None for other in (Transpose(matrix), square)):
        return
    cancelling = "multiplying out, and cancelling the inverse"
    linear = equations(vector, (written_out, "putting in the model"), (MatMul(matrix, forms.vector), cancelling))
    if not linear:
        return
    qualities = [
        Equation(Transpose(matrix), matrix, "transposing each factor, in reverse order"),
        *equations(square, *_multiplied_out(matrix, domain), (matrix, "cancelling the inverse")),
    ]
    steps = [
        *told_once(say("First write {} in terms of {}.", vector, forms.vector), linear),
        *told_once(
            "This matrix is symmetric and idempotent:",
            qualities,
            say("As above, {} = {}, with a matrix that is symmetric and idempotent.", vector, linear[-1].right),
        ),
    ]
    yield vector, matrix, steps


def _written_out(vector: Expr, question: Question) -> Expr:
    """The vector with its names and its estimators replaced by their formulas, and nothing multiplied out."""
    body = unfold(vector)
    return unfold(body.xreplace({part: question.ask(part).value for part in body.atoms(MatrixValued)}))


def _multiplied_out(matrix: Expr, domain: Domain) -> list[tuple[Expr, str]]:
    """The square of I - H as I - 2 H + H H. There is no such line for a matrix of another form."""
    identity = Identity(matrix.rows)
    rest = matrix_normalise(minus(identity, matrix), domain).value
    if not isinstance(rest, MatMul) or rest.as_coeff_matrices()[0] != 1:
        return []
    return [(MatAdd(identity, MatMul(-2, *rest.args), MatMul(*rest.args, *rest.args)), "multiplying out")]
