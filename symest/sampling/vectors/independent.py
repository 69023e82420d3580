"""Functions of uncorrelated linear maps of one normal vector, which are independent."""

from collections.abc import Iterator

from sympy import Basic, Dummy, Expr, ImmutableMatrix, MatrixSymbol, Mul

from symest.algebra.expr.binders import substitute
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.matrices.nodes import Entry, is_matrix
from symest.algebra.present.tidy import tidy
from symest.model.quantities import Covariance, Expectation, Quantity, is_random
from symest.model.variables import label_of, unfold, variables_in
from symest.model.vectors import MatrixValued, VectorNormal, shaped
from symest.results.records import Question, Result
from symest.results.steps import Remark, Step, equations, say
from symest.results.unevaluated import Factors
from symest.sampling.vectors.forms import Forms, vanishes


def of_independent_maps(question: Question) -> Result | None:
    """The mean of a function of one such map times a function of another, as the product of their means."""
    quantity, written = question.quantity, question.written
    if not isinstance(quantity, Expectation) or quantity.given is not None or is_matrix(quantity.statistic):
        return None
    factors = [factor for factor in Mul.make_args(written.statistic) if is_random(factor)]
    found = [_vectors_in(factor) for factor in factors]
    if len(factors) != 2 or any(len(own) != 1 for own in found) or len(variables_in(quantity)) != 1:
        return None
    (source,), vectors = variables_in(quantity), [own.pop() for own in found]
    if not (isinstance(source.law, VectorNormal) and source.independent):
        return None
    if not all(_is_linear(vector, question) for vector in vectors):
        return None
    covariance = question.ask(shaped(Covariance(*vectors)))
    if not vanishes(covariance.value) and not getattr(covariance.value, "is_zero_matrix", False):
        return None
    means = [question.ask(Expectation(factor)) for factor in factors]
    if any(mean.value.has(*INFINITIES) for mean in means):
        return None
    constant = written.statistic / Mul(*factors)
    value = tidy(unfold(constant) * means[0].value * means[1].value, question.domain)

    def explain() -> Iterator[Step]:
        yield from covariance.explain()
        words = "{} and {} are linear in the normal vector {}, so being uncorrelated they are independent."
        yield Remark(say(words, *vectors, source))
        yield from (step for mean in means for step in mean.explain())
        front = [] if constant == 1 else [constant]
        yield from equations(
            written,
            (Factors(*front, *map(Expectation, factors)), "the means of independent factors multiply"),
            (Factors(*front, *(mean.value for mean in means)), "substituting"),
            (value, ""),
        )

    return Result.resting_on([covariance, *means], value, explain)


def _vectors_in(expr: Basic) -> set[Expr]:
    """The random names and estimators that a formula is written in."""
    if not is_random(expr):
        return set()
    if label_of(expr) is not None or isinstance(expr, Quantity | MatrixValued):
        return {expr}
    return set().union(*map(_vectors_in, expr.args))


def _is_linear(vector: Expr, question: Question) -> bool:
    formula = question.ask(vector).value
    if isinstance(formula, ImmutableMatrix):
        letters = {entry: Dummy() for entry in formula.atoms(Entry) if is_random(entry)}
        cells, names = [cell.xreplace(letters) for cell in formula.flat()], list(letters.values())
        return not any(is_random(cell) or any(cell.diff(x).has(*names) for x in names) for cell in cells)
    # Forms are not read entry by entry, so each matrix of constants gets a letter.
    listed = (matrix for matrix in formula.atoms(ImmutableMatrix) if not is_random(matrix))
    named = substitute(formula, {matrix: MatrixSymbol(Dummy("M"), *matrix.shape) for matrix in listed})
    return is_matrix(named) and vanishes(Forms([named], question.domain).parts[0][2])
