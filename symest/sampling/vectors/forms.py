"""Statistics in one random vector, split into their constant, linear and quadratic parts."""

from collections.abc import Iterator, Sequence

from sympy import Basic, Expr, MatrixSymbol, S, Tuple, ZeroMatrix

from symest.algebra.matrices import blocks
from symest.algebra.matrices.build import plus, product_of, transpose
from symest.algebra.matrices.reading import MatrixAlgebra
from symest.algebra.matrices.words import Polynomial, Term, mirrored
from symest.algebra.signs.domain import Domain
from symest.errors import Undecided
from symest.model.quantities import is_random
from symest.model.variables import variables_in


class Forms:
    """`parts` has c, A and Q for each statistic, which is c + A z + z^T Q z in the `vector` z."""

    def __init__(self, statistics: Sequence[Expr], domain: Domain, given: Sequence[Basic] = ()) -> None:
        self.given, self.algebra = given, MatrixAlgebra(domain, Tuple(*statistics, *given), as_sums=False)
        sides = [blocks.whole(self.algebra.read(side)) for side in statistics]
        letters = [letter for letter in self.algebra.letters.values() if self._is_random(letter.expr)]
        if len(letters) != 1 or letters[0].columns != 1 or not isinstance(letters[0].expr, MatrixSymbol):
            raise Undecided("it is not a form in one random vector")
        self.letter, self.vector = letters[0], letters[0].expr
        self.parts = [self._split(side) for side in sides]

    def assembled(self, part: tuple[Expr, Expr, Expr]) -> Expr:
        (constant, linear, square), z = part, self.vector
        return total(constant, product_of(linear, z), product_of(transpose(z), square, z))

    def _is_random(self, expr: Expr) -> bool:
        return not variables_in(expr) <= variables_in(Tuple(*self.given)) and is_random(expr)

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


def vanishes(expr: Expr) -> bool:
    return expr is S.Zero or isinstance(expr, ZeroMatrix)


def total(*terms: Expr) -> Expr:
    return plus(*([term for term in terms if not vanishes(term)] or terms))
