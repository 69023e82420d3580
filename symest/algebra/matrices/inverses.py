"""Inverses, roots, determinants and ranks, and what is known of the definiteness that they depend on."""

from enum import IntEnum
from itertools import combinations

from sympy import Determinant, Expr, ImmutableMatrix, Inverse, MatPow, Ne, Product, S
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import bind, fresh_index
from symest.algebra.matrices.algebra import WordAlgebra
from symest.algebra.matrices.build import entry
from symest.algebra.matrices.nodes import Column, Diagonal, Invertible, PositiveSemidefinite, Rank
from symest.algebra.matrices.words import Letter, Polynomial, Word, cut, mirrored, order, same_trace
from symest.algebra.normal_form.forms import Form, Undefined
from symest.algebra.signs.domain import Domain


class Definite(IntEnum):
    UNKNOWN = 0
    SEMIDEFINITE = 1
    DEFINITE = 2


class InverseAlgebra(WordAlgebra):
    """The inverse of a matrix M that does not split is a new letter W, with the rules M W = I and W M = I."""

    def __init__(self, domain: Domain, as_sums: bool = True) -> None:
        super().__init__(domain, as_sums)
        self.assumed: dict[Boolean, None] = {}
        self.stated: list[tuple[Polynomial, Definite]] = []
        self.full_rank: set[Word] = set()
        self.signs: dict[Boolean, None] = {}
        self._inverses: list[Letter] = []

    @property
    def conditions(self) -> tuple[Boolean, ...]:
        """What was taken to hold: inverses exist, and scalars that were divided by are not 0."""
        return tuple(c for c in {**self.assumed, **self.rules.needed} if not self.ring.domain.holds(c))

    @property
    def domain(self) -> Domain:
        """The domain, with the signs of the quadratic forms and determinants met so far."""
        for atom, word in list(self.closed.items()):
            if known := self._word_definiteness(word):
                self.signs[atom > 0 if known is Definite.DEFINITE else atom >= 0] = None
        return self.ring.domain.given(*self.signs)

    def inverse(self, matrix: Polynomial) -> Polynomial:
        if not matrix:
            raise Undefined("it inverts a matrix that is 0")
        content = matrix.content()
        before, middle, after = self._square_factors(matrix.scaled(1 / content))
        parts = [*map(self.word, before), *([middle] if middle else []), *map(self.word, after)]
        inverses = [self._plain_inverse(part) for part in reversed(parts)]
        return self.times(self.scalar(1 / content, matrix.rows), *inverses)

    def _square_factors(self, matrix: Polynomial) -> tuple[list[Word], Polynomial | None, list[Word]]:
        """The square words before, the square sum between, and those after. The product is invertible if each is."""
        size = matrix.rows
        if len(matrix) == 1:
            return [piece for piece in cut(matrix.leading, size) if piece], None, []
        before, _, after = matrix.stripped()
        start = max((k + 1 for k, letter in enumerate(before) if letter.columns == size), default=0)
        end = max((len(after) - k for k, letter in enumerate(after) if letter.rows == size), default=0)
        before, middle, after = matrix.between(start, end)
        return cut(before, size) if before else [], middle, cut(after, size) if after else []

    def _plain_inverse(self, matrix: Polynomial) -> Polynomial:
        word = matrix.leading
        alone = word[0] if len(matrix) == len(word) == 1 else None
        if alone and alone.inverse_of is not None:
            return self.reduced(alone.inverse_of)
        if (known := self._inverse_letter(matrix)) is None and not self.is_invertible(matrix):
            self.assumed[Invertible(self.expr(matrix))] = None
        if (update := self._rank_one_update(matrix)) is not None:
            _, inverse, change, ratio = update
            return inverse - self.times(inverse, change, inverse).scaled(1 / ratio)
        return self.word((known or self._new_inverse(matrix),))

    def _inverse_letter(self, matrix: Polynomial) -> Letter | None:
        key = matrix.key
        return next((w for w in self._inverses if w.inverse_of and self.reduced(w.inverse_of).key == key), None)

    def _new_inverse(self, matrix: Polynomial) -> Letter:
        written, (weight, names) = self.expr(matrix), order(matrix.leading)
        expr = MatPow(written.base, -written.exp) if type(written) is MatPow else Inverse(written)
        if isinstance(written, Diagonal):
            index = fresh_index(written)
            expr = Diagonal(Column(1 / entry(written.args[0], index), (index, 1, matrix.rows)))
        letter = self.letter(expr, self.is_symmetric(matrix), weight + 1, f"({' '.join(names)})")
        letter.inverse_of, letter.transposed.inverse_of = matrix, self.transpose(matrix)
        if letter.transposed is not letter and len(matrix.leading) > 1:
            letter.transposed.expr = Inverse(self.expr(self.transpose(matrix)))
        self._inverses += dict.fromkeys([letter, letter.transposed])
        if len(matrix) == 1:
            self._note_ranks(matrix.leading)
        minus_one = ((), self.ring.number(-1))
        self.relate(matrix.alike([minus_one, *(((letter, *word), c) for word, c in matrix)]), may_divide=True)
        self.relate(matrix.alike([minus_one, *(((*word, letter), c) for word, c in matrix)]), may_divide=True)
        return letter

    def _note_ranks(self, invertible: Word) -> None:
        for word in (invertible, mirrored(invertible)):
            self.full_rank.update(word[k:] for k in range(len(word)))

    def _rank_one_update(self, matrix: Polynomial) -> tuple[Polynomial, Polynomial, Polynomial, Form] | None:
        """For A + u v^T with A invertible: A, its inverse, u v^T, and 1 + v^T A^-1 u (Sherman and Morrison)."""
        change = matrix.alike((word, c) for word, c in matrix if len(cut(word, S.One)) == 2)
        base = matrix - change
        if not change or not base or not _has_rank_one(change, self.ring.number(0)):
            return None
        content = base.content()
        if list(base.terms) != [()] and not self.is_invertible(base.scaled(1 / content)):
            return None
        if content.constant is None:
            self.assumed[Ne(self.ring.expr(content.numerator), 0, evaluate=False)] = None
        inverse = self.inverse(base)
        return base, inverse, change, self.trace(self.times(inverse, change)) + 1

    def is_invertible(self, matrix: Polynomial) -> bool:
        if len(matrix) == 1 and self.has_full_rank(matrix.leading):
            return True
        return self._inverse_letter(matrix) is not None or self.definiteness(matrix) is Definite.DEFINITE

    def has_full_rank(self, word: Word) -> bool:
        """Whether the columns are known to be independent."""
        if not word or word in self.full_rank or (len(word) == 1 and word[0].inverse_of is not None):
            return True
        return any(self.has_full_rank(word[k:]) and self.has_full_rank(word[:k]) for k in range(1, len(word)))

    def definiteness(self, matrix: Polynomial) -> Definite:
        """How definite the matrix is, as far as that is stated or shows term by term."""
        key = matrix.key
        found = [known for stated, known in self.stated if self.reduced(stated).key == key]
        terms = []
        for word, coefficient in matrix:
            scalar, domain = self.ring.expr(coefficient), self.ring.domain
            limit = _of_scalar(scalar, domain)
            terms.append(min(limit, self._word_definiteness(word)))
        if all(terms):
            found.append(max(terms, default=Definite.SEMIDEFINITE))
        return max(found, default=Definite.UNKNOWN)

    def _word_definiteness(self, word: Word) -> Definite:
        """How definite a word is: u^T S u is semidefinite when S is, and definite if S is and u has full rank."""
        if not word:
            return Definite.DEFINITE
        found = [known for stated, known in self.stated if list(stated.terms) == [word] and stated.terms[word] == 1]
        if len(word) == 1 and word[0].inverse_of is not None and self.definiteness(word[0].inverse_of):
            return Definite.DEFINITE
        if len(word) == 1 and isinstance(word[0].expr, Diagonal):
            term, domain = entry(word[0].expr.args[0], fresh_index(word[0].expr)), self.ring.domain
            found.append(_of_scalar(term, domain))
        for k in range(1, len(word) // 2 + 1):
            if word[:k] == mirrored(word[-k:]):
                limit = Definite.DEFINITE if self.has_full_rank(word[-k:]) else Definite.SEMIDEFINITE
                found.append(min(limit, self._word_definiteness(word[k:-k])))
        known = max(found, default=Definite.UNKNOWN)
        return Definite.DEFINITE if known and self.has_full_rank(word) else known

    def root(self, matrix: Polynomial) -> Polynomial:
        """The positive semidefinite square root."""
        for stated, _ in self.stated:
            if stated.rows == matrix.rows and not self.times(stated, stated) - matrix:
                return stated
        if not matrix:
            return matrix
        content = matrix.content()
        if content != 1 and (list(matrix.terms) == [()] or self.domain.is_positive(self.ring.expr(content))):
            return self.root(matrix.scaled(1 / content)).scaled(self.ring.form(self.ring.expr(content) ** S.Half))
        if list(matrix.terms) == [()]:
            return matrix
        if not self.definiteness(matrix):
            self.assumed[PositiveSemidefinite(self.expr(matrix))] = None
        letter = self.letter(MatPow(self.expr(matrix), S.Half), symmetric=True, weight=1)
        root = self.word((letter,))
        if self.is_invertible(matrix):
            self._note_ranks((letter,))
        self.stated.append((root, Definite.SEMIDEFINITE))
        self.relate(self.times(root, root) - matrix)
        return root

    def determinant(self, matrix: Polynomial) -> Form:
        if not matrix:
            return self.ring.number(0)
        content = matrix.content()
        before, middle, after = self._square_factors(matrix.scaled(1 / content))
        parts = [*map(self.word, before + after), *([middle] if middle else [])]
        scale = self.ring.form(self.ring.expr(content) ** matrix.rows)
        return self.ring.product(map(self._plain_determinant, parts)) * scale

    def _plain_determinant(self, matrix: Polynomial) -> Form:
        alone = matrix.leading[0] if len(matrix) == len(matrix.leading) == 1 else None
        if alone and alone.inverse_of is not None:
            return 1 / self.determinant(self.reduced(alone.inverse_of))
        if alone and isinstance(alone.expr, Diagonal):
            index = fresh_index(alone.expr)
            return self.ring.form(bind(Product, entry(alone.expr.args[0], index), (index, 1, matrix.rows)))
        if (update := self._rank_one_update(matrix)) is not None:
            return self.determinant(update[0]) * update[3]
        if len(matrix) == 2 and matrix.terms.get(()) == 1:
            # det(I + A B) = det(I + B A), by Sylvester.
            word = min(same_trace(matrix.leading), key=order)
            turned = self.identity(word[0].rows) + self.word(word).scaled(matrix.terms[matrix.leading])
            if turned.key != matrix.key and order(turned.leading if turned else ()) < order(matrix.leading):
                return self.determinant(turned)
        matrix = min(matrix, self.transpose(matrix), key=lambda m: sorted(map(order, m.terms)))
        atom = Determinant(self.expr(matrix))
        if known := self.definiteness(matrix):
            self.signs[atom > 0 if known is Definite.DEFINITE else atom >= 0] = None
        if not self.times(self.transpose(matrix), matrix) - self.identity(matrix.rows):
            return self.ring.root(atom, 2, self.ring.number(1))
        return self.values.get(atom) or self.ring.atom(atom)

    def rank(self, matrix: Polynomial) -> Form:
        if not matrix:
            return self.ring.number(0)
        if self.ring.domain.is_nonzero(self.ring.expr(content := matrix.content())):
            matrix = matrix.scaled(1 / content)
        for signed in (matrix, matrix.scaled(-1)):
            if matrix.rows == matrix.columns and not self.times(signed, signed) - signed:
                return self.trace(signed)
        word = matrix.leading
        if len(matrix) == 1 and matrix.terms[word] == 1:
            half = word[len(word) // 2 :]
            word = half if word == mirrored(half) + half else word
            for side in (word, mirrored(word)):
                if self.has_full_rank(side):
                    return self.ring.form(side[-1].columns)
            matrix = self.word(min(word, mirrored(word), key=order))
        atom = Rank(self._as_matrix(matrix))
        return self.values.get(atom) or self.ring.atom(atom)

    def _as_matrix(self, matrix: Polynomial) -> Expr:
        written = self.expr(matrix)
        return written if written.is_Matrix else ImmutableMatrix([[written]])


def _of_scalar(scalar: Expr, domain: Domain) -> Definite:
    if domain.is_positive(scalar):
        return Definite.DEFINITE
    return Definite.SEMIDEFINITE if domain.is_nonnegative(scalar) else Definite.UNKNOWN


def _has_rank_one(matrix: Polynomial, zero: Form) -> bool:
    """Whether a sum of columns times rows is one column times one row."""
    table = {tuple(cut(word, S.One)): c for word, c in matrix}
    return all(
        table[a, b] * table[c, d] == table.get((a, d), zero) * table.get((c, b), zero)
        for (a, b), (c, d) in combinations(table, 2)
    )
