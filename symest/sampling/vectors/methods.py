"""Expectations, covariance matrices, biases and risks of statistics that are written with matrices."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from sympy import Basic, Dummy, Eq, Expr, ImmutableMatrix, MatrixSymbol, Tuple

from symest.algebra.expr.binders import rebuild, substitute
from symest.algebra.matrices import blocks
from symest.algebra.matrices.blocks import Blocks
from symest.algebra.matrices.build import minus, times, transpose
from symest.algebra.matrices.nodes import SameMatrix, has_matrices, is_matrix, shape_of
from symest.algebra.matrices.normal import matrix_normalise
from symest.algebra.matrices.reading import MatrixAlgebra
from symest.errors import Undecided
from symest.model.context import Fact
from symest.model.quantities import (
    MSE,
    Bias,
    Conditionable,
    Covariance,
    Expectation,
    Variance,
    has_quantity,
    is_event,
    is_random,
)
from symest.model.variables import Variable, label_of, unfold, variables_in
from symest.model.vectors import shaped
from symest.results.records import Question, Result
from symest.results.steps import Step, equations
from symest.sampling.vectors.expectations import Expectations
from symest.sampling.vectors.explain import steps
from symest.sampling.vectors.listed import through_letters

# A matrix of numbers with more rows and columns than this is not taken entry by entry.
MAX_EXPANDED = 5
MOMENTS = (Expectation, Variance, Covariance)


def of_vectors(question: Question) -> Result | None:
    quantity = question.quantity
    if isinstance(quantity, Bias | MSE) and any(map(is_matrix, quantity.args)):
        return _by_definition(question)
    if not isinstance(quantity, MOMENTS) or not has_matrices(quantity) or is_event(quantity.given):
        return None
    result = _with_large_matrices_named(question) or _moment(question)

    def explain() -> Iterator[Step]:
        general = None
        with suppress(Undecided):
            general = through_letters(_moment, question, result.value)
        yield from (general or result).explain()

    return replace(result, explain=explain)


def _moment(question: Question) -> Result:
    quantity, moments = question.quantity, VectorAlgebra(question)
    value, conditions = matrix_normalise(moments.value(quantity), question.domain)
    result = Result.resting_on(moments.asked, value, lambda: steps(question, value))
    conditions = tuple(dict.fromkeys((*result.conditions, *moments.algebra.conditions, *conditions)))
    # A moment of something that needs the inverse of a random matrix is taken where that inverse exists.
    fixed, random = ([c for c in conditions if is_random(c) == kind] for kind in (False, True))
    return replace(result, conditions=tuple(fixed), generic=tuple(random), uses=result.uses | moments.uses)


def _with_large_matrices_named(question: Question) -> Result | None:
    """The formula for any matrices in place of large ones of numbers, with those then put in whole; else None."""
    written = question.quantity.atoms(ImmutableMatrix)
    large = [m for m in written if min(m.shape) > MAX_EXPANDED and all(x.is_Rational for x in m.flat())]
    if not large or any(has_matrices(unfold(fact.statement)) for fact in question.context.facts):
        return None
    names = {numbers: MatrixSymbol(Dummy(f"M_{k}"), *numbers.shape) for k, numbers in enumerate(large)}
    try:
        general = _moment(replace(question, quantity=substitute(question.quantity, names)))
    except Undecided:
        return None
    if Tuple(*general.conditions, *general.generic).has(*names.values()):
        return None
    filled = substitute(general.value, {name: numbers for numbers, name in names.items()})
    value, conditions = matrix_normalise(filled, question.domain)
    conditions = (*general.conditions, *conditions)
    return replace(general, value=value, conditions=conditions, explain=lambda: steps(question, value))


def _by_definition(question: Question) -> Result:
    """The mean squared error of a vector is its expected squared distance from the target."""
    statistic, target = (question.named or question.quantity).args
    error = minus(statistic, target)
    if isinstance(question.quantity, MSE):
        if shape_of(error)[1] != 1:
            raise Undecided("a mean squared error is that of a scalar or a column")
        expansion = moment = Expectation(times(transpose(error), error))
    else:
        moment = shaped(Expectation(statistic))
        expansion = minus(moment, target)
    part = question.ask(moment)
    filled = part.value if expansion is moment else minus(part.value, unfold(target))
    value, conditions = matrix_normalise(filled, question.domain)

    def explain() -> Iterator[Step]:
        yield from part.explain()
        yield from equations(shaped(question.written), (expansion, "definition"), (value, "from the result above"))

    return replace(part, value=value, conditions=(*part.conditions, *conditions), explain=explain)


class VectorAlgebra:
    """The algebra of one question, which knows the stated facts about the moments of its variables."""

    def __init__(self, question: Question) -> None:
        self.question, self.asked = question, list[Result]()
        self.uses: set[Fact] = set()
        self.algebra = MatrixAlgebra(question.domain, question.quantity, as_sums=False)
        self._designs: list[Tuple] = []
        variables = variables_in(question.quantity)
        for fact in question.context.facts:
            statement = unfold(fact.statement)
            about_moments = isinstance(statement, SameMatrix | Eq) and has_quantity(statement) and not fact.indices
            if about_moments and has_matrices(statement) and variables_in(statement) & variables:
                self._learn(fact, statement)

    def _learn(self, fact: Fact, statement: Basic) -> None:
        def evaluated(node: Basic) -> Basic:
            node = rebuild(node, map(evaluated, node.args))
            return self.value(node, towers=False) if isinstance(node, MOMENTS) and not is_event(node.given) else node

        try:
            sides = [evaluated(side) for side in statement.args]
        except Undecided:
            return
        self.algebra.assume(SameMatrix(*sides) if is_matrix(sides[0]) else Eq(*sides, evaluate=False))
        self.uses.add(fact)
        self._designs += [node.given for node in statement.atoms(*MOMENTS) if isinstance(node.given, Tuple)]

    def value(self, quantity: Conditionable, towers: bool = True) -> Expr:
        algebra = self.algebra
        algebra.read(quantity.args[0])
        if sum(letter.inverse_of is not None and len(letter.inverse_of) > 1 for letter in algebra.letters.values()) > 1:
            # Inverses of sums may be related, as those of two blocks of regressors are.
            algebra.complete()
            algebra.relate_traces()
        first, last = (algebra.read(side) for side in (quantity.args[0], quantity.args[quantity.arity - 1]))

        def mean(statistic: Blocks) -> Blocks:
            for given in self._conditionings(quantity) if towers else [quantity.given]:
                expectations = Expectations(algebra, given, self.question.context.facts, self.question.ask)
                statistic = expectations.of(statistic)
                self.asked += expectations.asked
                self.uses |= expectations.uses
            return statistic

        if isinstance(quantity, Expectation):
            return algebra.written(mean(first))
        product = mean(blocks.times(algebra, first, blocks.transpose(algebra, last)))
        means = blocks.times(algebra, mean(first), blocks.transpose(algebra, mean(last)))
        return algebra.written(blocks.plus(algebra, product, blocks.each(means, lambda block: block.scaled(-1))))

    def _conditionings(self, quantity: Conditionable) -> list[Tuple | None]:
        """What to hold fixed, in turn. A random design is held fixed first, by the law of iterated expectations."""
        if quantity.given is not None:
            if any(map(is_random, quantity.given)) and not all(
                map(_is_whole_variable, filter(is_random, quantity.given))
            ):
                raise Undecided("only whole vectors and matrices can be given")
            return [quantity.given]
        wide = sorted((m for m in quantity.atoms(MatrixSymbol) if is_random(m) and m.cols != 1), key=str)
        lawful = any(variable.independent for variable in variables_in(quantity))
        designs = [given for given in self._designs if all(map(_is_whole_variable, given))][:1]
        return [*(designs or ([Tuple(*wide)] if wide and lawful else [])), None]


def _is_whole_variable(expr: Basic) -> bool:
    return isinstance(expr, MatrixSymbol | Variable) and isinstance(label_of(expr), Variable)
