"""Arithmetic on polynomials in matrices: products, transposes and traces, and the way back to expressions."""

from collections.abc import Iterable
from functools import reduce
from itertools import groupby

from sympy import (
    Eq,
    Expr,
    Identity,
    MatAdd,
    MatMul,
    MatPow,
    Mul,
    OneMatrix,
    S,
    Trace,
    Transpose,
    ZeroMatrix,
)

from symest.algebra.expr.binders import fresh_index, sum_over
from symest.algebra.expr.conditions import Indicator
from symest.algebra.matrices.build import entry
from symest.algebra.matrices.nodes import Column, Diagonal, Entry, Scalar, Unit, shape_of
from symest.algebra.matrices.rewriting import MatrixRules
from symest.algebra.matrices.words import Letter, Polynomial, Term, Word, cut, mirrored, order, same_trace
from symest.algebra.normal_form.forms import Form
from symest.algebra.normal_form.ring import Ring
from symest.algebra.present.tidy import textbook
from symest.algebra.signs.domain import Domain

# Room is left below for roots, so that V is rewritten as the square of its root.
WEIGHT = 4


class WordAlgebra:
    """A word from a row to a column, or inside a trace, is a scalar: an atom of the ring of coefficients."""

    def __init__(self, domain: Domain, as_sums: bool = True) -> None:
        """With `as_sums`, a product of stacked sequences is the sum that it stands for."""
        self.ring = Ring(domain)
        self.rules = MatrixRules(self.ring, self._scalars_out)
        self.letters: dict[Expr, Letter] = {}
        self.closed: dict[Expr, Word] = {}
        self.values: dict[Expr, Form] = {}
        self._as_sums = as_sums
        self._one = self.ring.number(1)
        self._traces: dict[tuple[Word, int], Form] = {}

    def letter(self, expr: Expr, symmetric: bool = False, weight: int = WEIGHT, name: str = "") -> Letter:
        if expr not in self.letters:
            name = name or getattr(expr, "name", "") or str(expr)
            # Two variables may share a name, and the order of words must still tell them apart.
            name += "*" * sum(letter.name.rstrip("*") == name for letter in self.letters.values())
            self.letters[expr] = Letter(expr, name, *shape_of(expr), weight).paired(symmetric)
        return self.letters[expr]

    def scalar(self, value: Form, size: Expr = S.One) -> Polynomial:
        """A multiple of the identity."""
        return Polynomial.of(size, size, [((), value)])

    def identity(self, size: Expr) -> Polynomial:
        return self.scalar(self._one, size)

    def word(self, word: Word, size: Expr | None = None) -> Polynomial:
        """`size` is that of the identity, should the word be empty."""
        if not word:
            return self.identity(size)
        return self.rules.reduce(word[0].rows, word[-1].columns, [(word, self._one)])

    def ones(self, size: Expr) -> Polynomial:
        return self.word((self.letter(OneMatrix(size, 1)),) if size != 1 else (), size)

    def unit(self, size: Expr, position: Expr) -> Polynomial:
        return self.word((self.letter(Unit(size, self.ring.normal(position))),) if size != 1 else (), size)

    def times(self, *factors: Polynomial) -> Polynomial:
        return reduce(self._product, factors)

    def _product(self, left: Polynomial, right: Polynomial) -> Polynomial:
        assert left.columns == right.rows
        return self.rules.reduce(left.rows, right.columns, ((u + v, a * b) for u, a in left for v, b in right))

    def transpose(self, matrix: Polynomial) -> Polynomial:
        return self.rules.reduce(matrix.columns, matrix.rows, ((mirrored(word), c) for word, c in matrix))

    def reduced(self, matrix: Polynomial) -> Polynomial:
        return self.rules.reduce(matrix.rows, matrix.columns, matrix)

    def is_symmetric(self, matrix: Polynomial) -> bool:
        return matrix.rows == matrix.columns and not self.reduced(matrix) - self.transpose(matrix)

    def relate(self, zero: Polynomial, may_divide: bool = False) -> None:
        """Take a matrix, and so its transpose, to be 0."""
        self.rules.add(zero, may_divide=may_divide)
        flipped = Polynomial.of(zero.columns, zero.rows, ((mirrored(word), c) for word, c in zero))
        self.rules.add(flipped, may_divide=may_divide)

    def trace(self, matrix: Polynomial) -> Form:
        return self.ring.total(c * self._trace(word, matrix.rows) for word, c in matrix)

    def _scalars_out(self, word: Word) -> Term:
        if not any(letter.rows == 1 for letter in word):
            return word, self._one
        pieces = cut(word, S.One)
        runs = [piece for piece in pieces if piece[0].rows == 1 and piece[-1].columns == 1]
        if not runs:
            return word, self._one
        rest = tuple(letter for piece in pieces if piece not in runs for letter in piece)
        return rest, self.ring.product(map(self._cyclic, runs))

    def _trace(self, word: Word, size: Expr) -> Form:
        if not word:
            return self.ring.form(size)
        start = next((k for k, letter in enumerate(word) if letter.rows == 1), None)
        return self._cyclic(word) if start is None else self._scalars_out(word[start:] + word[:start])[1]

    def _cyclic(self, word: Word) -> Form:
        """The trace of a word that has no 1 x 1 part but, perhaps, the whole."""
        key = word, self.rules.version + len(self.values)
        if key not in self._traces:
            self._traces[key] = self._least_trace(sorted(same_trace(word), key=order))
        return self._traces[key]

    def _least_trace(self, variants: list[Word]) -> Form:
        least = order(variants[0])
        for variant in variants:
            terms = self.rules.step(variant)
            if terms is not None and all(min(map(order, same_trace(word))) < least for word, _ in terms):
                return self.ring.total(c * self._trace(word, variant[0].rows) for word, c in terms)
        word = variants[0]
        if (spelled := self._spelled_out(word)) is not None:
            return self.ring.form(spelled)
        atom = self._closed_expr(word)
        self.closed[atom] = word
        return self.values.get(atom) or self.ring.atom(atom)

    def _spelled_out(self, word: Word) -> Expr | None:
        """The trace as a sum over the entries, where that is the plainer way to say it."""
        parts = [_untransposed(letter) for letter in word]
        if not all(isinstance(part, Diagonal) or 1 in part.shape for part in parts):
            return None
        plain = (OneMatrix, Unit, Column) if self._as_sums else (OneMatrix, Unit)
        if not (all(isinstance(part, plain) for part in parts) or (self._as_sums and Diagonal in map(type, parts))):
            return None
        places = [part.args[1] for part in parts if isinstance(part, Unit)]
        index = places[0] if places else fresh_index(*parts)
        columns = [part.args[0] if isinstance(part, Diagonal) else part for part in parts]
        term = Mul(*(entry(column, index) for column in columns if not isinstance(column, OneMatrix | Unit)))
        if places:
            return term * Indicator(Eq(places[0], places[-1]))
        return sum_over(term, index, 1, word[0].columns)

    def _closed_expr(self, word: Word) -> Expr:
        if word[0].rows != 1:
            return Trace(self.product_expr(word))
        if isinstance(word[-1].expr, Unit) and not isinstance(_untransposed(word[0]), Unit):
            word = mirrored(word)
        first, last = _untransposed(word[0]), word[-1].expr
        if not isinstance(first, Unit):
            return Scalar(self.product_expr(word))
        if isinstance(last, Unit) and len(word) > 2:
            return Entry(self.product_expr(word[1:-1]), first.args[1], last.args[1])
        return Entry(self.product_expr(word[1:]), first.args[1], S.One)

    def expr(self, matrix: Polynomial) -> Expr:
        """The polynomial as a textbook would write it, with common factors taken out. It is a scalar if 1 x 1."""
        if (matrix.rows, matrix.columns) == (1, 1):
            return textbook(self.ring, self.trace(matrix))
        if not matrix:
            return ZeroMatrix(matrix.rows, matrix.columns)
        if len(matrix) == 1:
            return self._term_expr(*next(iter(matrix)), matrix.rows)
        content = matrix.content()
        content = self._one if any(c.constant for _, c in matrix) else content / content.top.leading_coefficient()
        before, middle, after = matrix.scaled(1 / content).stripped()
        terms = [(word, self._term_expr(word, c, middle.rows)) for word, c in middle]
        terms.sort(key=lambda term: (_is_negated(term[1]), not term[0], order(term[0])))
        total = MatAdd(*(term for _, term in terms))
        return _multiplied(textbook(self.ring, content), [*_factors(before), total, *_factors(after)])

    def product_expr(self, word: Word) -> Expr:
        return _multiplied(S.One, _factors(word))

    def _term_expr(self, word: Word, coefficient: Form, size: Expr) -> Expr:
        return _multiplied(textbook(self.ring, coefficient), _factors(word) or [Identity(size)])


def _untransposed(letter: Letter) -> Expr:
    return letter.expr.arg if isinstance(letter.expr, Transpose) else letter.expr


def _factors(word: Word) -> list[Expr]:
    """The letters, with a run of square roots as one power."""
    factors = []
    for letter, run in groupby(word):
        times = len(list(run))
        if type(letter.expr) is MatPow:
            base, exponent = letter.expr.args
            factors.append(base if exponent * times == 1 else MatPow(base, exponent * times))
        else:
            factors.append(letter.expr if times == 1 else MatPow(letter.expr, times))
    return factors


def _multiplied(coefficient: Expr, factors: Iterable[Expr]) -> Expr:
    parts = [*([] if coefficient is S.One else [coefficient]), *factors]
    return parts[0] if len(parts) == 1 else MatMul(*parts)


def _is_negated(term: Expr) -> bool:
    return isinstance(term, MatMul) and not term.args[0].is_Matrix and term.args[0].could_extract_minus_sign()
