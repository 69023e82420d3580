"""The moments of a linear or a quadratic form, by the textbook's rules."""

from collections.abc import Iterator

from sympy import Expr, MatrixSymbol, S, Tuple, ZeroMatrix

from symest.algebra.matrices import blocks
from symest.algebra.matrices.build import plus, product_of, trace, transpose
from symest.algebra.matrices.reading import MatrixAlgebra
from symest.algebra.matrices.words import Polynomial, Term, mirrored
from symest.errors import Undecided
from symest.model.quantities import Expectation, Variance, is_random
from symest.model.records import Question
from symest.model.steps import Step, Text, equations, say
from symest.model.variables import label_of, variables_in
from symest.model.vectors import VectorNormal, shaped

Line = tuple[Expr, Text]


def steps(question: Question, value: Expr) -> Iterator[Step]:
    try:
        lines = Working(question).lines()
    except Undecided:
        lines = []
    last = (
        "simplifying"
        if lines
        else "expanding, and taking the expectation of each product from the means and covariances"
    )
    yield from equations(shaped(question.written), *lines, (value, last))


class Working:
    """A statistic in one random vector, split into its constant, linear and quadratic parts."""

    def __init__(self, question: Question) -> None:
        self.question, self.quantity = question, question.quantity
        self.given = self.quantity.args[self.quantity.arity :]
        self.algebra = MatrixAlgebra(question.domain, self.quantity, as_sums=False)
        self.sides = [blocks.whole(self.algebra.read(side)) for side in self.quantity.args[: self.quantity.arity]]
        letters = [letter for letter in self.algebra.letters.values() if self._is_random(letter.expr)]
        if len(letters) != 1 or letters[0].columns != 1 or not isinstance(letters[0].expr, MatrixSymbol):
            raise Undecided("it is not a form in one random vector")
        self.letter, self.vector = letters[0], letters[0].expr

    def _is_random(self, expr: Expr) -> bool:
        return not variables_in(expr) <= variables_in(Tuple(*self.given)) and is_random(expr)

    def lines(self) -> list[Line]:
        parts = [self._split(side) for side in self.sides]
        statistics = [self._assembled(*part) for part in parts]
        rewritten = shaped(type(self.quantity)(*statistics, *self.given))
        rule, reason = self._rule(parts)
        lines = [(rewritten, say("in terms of {}", self.vector)), (rule, reason)]
        return (
            [*lines, (self.question.ask(rule).value, say("the moments of {}", self.vector))]
            if statistics != [self.vector]
            else []
        )

    def _split(self, statistic: Polynomial) -> tuple[Expr, Expr, Expr]:
        """c, A and Q, where the statistic is c + A z + z^T Q z."""
        algebra, vector, size = self.algebra, self.letter, self.letter.rows
        terms = list(statistic) if statistic.rows != 1 else list(self._opened(statistic))
        constant = [(word, c) for word, c in terms if vector not in word and vector.transposed not in word]
        linear = [(word[:-1], c) for word, c in terms if word[-1:] == (vector,) and vector.transposed not in word]
        square = [(word[1:-1], c) for word, c in terms if word[:1] == (vector.transposed,) and word[-1] is vector]
        random = any(self._is_random(algebra.ring.expr(c)) for _, c in terms)
        if random or statistic.columns != 1 or len(constant) + len(linear) + len(square) != len(terms):
            raise Undecided("it is not a linear or quadratic form")
        matrix = Polynomial.of(size, size, square)
        symmetric = (matrix + algebra.transpose(matrix)).scaled(algebra.ring.number(1) / 2)
        parts = statistic.alike(constant), Polynomial.of(statistic.rows, size, linear), symmetric
        return algebra.expr(parts[0]), algebra.expr(parts[1]), algebra.expr(parts[2])

    def _opened(self, scalar: Polynomial) -> Iterator[Term]:
        """The terms of a scalar, each with the word that its random factor stands for."""
        form = self.algebra.trace(scalar)
        positions = [k for k in form.positions() if self._is_random(self.algebra.ring.atoms[k])]
        for powers, c in form.collect(positions).items():
            word = (
                self.algebra.closed.get(self.algebra.ring.atoms[positions[powers.index(1)]])
                if sum(powers) == 1
                else None
            )
            if any(powers) and word is None:
                raise Undecided("it is not a linear or quadratic form")
            yield (() if word is None else word if word[-1] is self.letter else mirrored(word)), c

    def _assembled(self, constant: Expr, linear: Expr, square: Expr) -> Expr:
        z = self.vector
        return _sum(constant, product_of(linear, z), product_of(transpose(z), square, z))

    def _rule(self, parts: list[tuple[Expr, Expr, Expr]]) -> Line:
        z, (constant, linear, square), other = self.vector, parts[0], parts[-1]
        mean, spread = (shaped(kind(z, *self.given)) for kind in (Expectation, Variance))
        quadratic = not (_is_zero(square) and _is_zero(other[2]))
        if isinstance(self.quantity, Expectation):
            value = _sum(
                constant,
                product_of(linear, mean),
                trace(product_of(square, spread)),
                product_of(transpose(mean), square, mean),
            )
            return value, "the mean of a quadratic form" if quadratic else "linearity of expectation"
        if not quadratic:
            return product_of(
                linear, spread, transpose(other[1])
            ), "constant matrices come out of a covariance on each side"
        if not isinstance(label_of(z).law, VectorNormal):  # type: ignore[union-attr]
            raise Undecided("the rule needs a normal vector")
        left, right = (_sum(a, product_of(S(2), transpose(mean), q)) for _, a, q in (parts[0], other))
        value = _sum(
            2 * trace(product_of(square, spread, other[2], spread)), product_of(left, spread, transpose(right))
        )
        return value, "the covariance of quadratic forms in a normal vector"


def _is_zero(expr: Expr) -> bool:
    return expr is S.Zero or isinstance(expr, ZeroMatrix)


def _sum(*terms: Expr) -> Expr:
    return plus(*([term for term in terms if not _is_zero(term)] or terms))
