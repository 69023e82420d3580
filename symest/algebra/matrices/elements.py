"""Sums over the entries of vectors and matrices, as the matrix products that they are."""

from sympy import Expr, Indexed, S, Symbol

from symest.algebra.expr.binders import free_names, readable_indices, substitute, sum_over
from symest.algebra.matrices.algebra import WEIGHT, WordAlgebra
from symest.algebra.matrices.nodes import Column, Diagonal, Unit
from symest.algebra.matrices.words import Polynomial, Word, mirrored
from symest.algebra.normal_form.forms import Form
from symest.algebra.normal_form.sums import separated

STACKED = Symbol("i")


def stacked(algebra: WordAlgebra, term: Expr, index: Expr, size: Expr) -> Word:
    """The column of a sequence's terms, as a word.

    >>> from symest.algebra.signs.domain import Domain
    >>> k, algebra = Symbol("k"), WordAlgebra(Domain())
    >>> stacked(algebra, p**k, k, n)[0].rows
    n
    """
    name = index if STACKED in free_names(term) else STACKED
    return (algebra.letter(Column(substitute(term, {index: name}), (name, 1, size))),)


def column_of(algebra: WordAlgebra, monomial: Form, index: Expr, size: Expr) -> Polynomial:
    """The column whose entry at `index` is `monomial`. If that is w_i times the entry of a column v, it is diag(w) v.

    >>> from symest.algebra.signs.domain import Domain
    >>> k, algebra = Symbol("k"), WordAlgebra(Domain())
    >>> column_of(algebra, algebra.ring.number(1), k, n).rows
    n
    """
    columns, weight = _entries_in(algebra, monomial, index, size)
    if len(columns) == 1:
        return algebra.times(_weights(algebra, weight, index, size), algebra.word(columns[0]))
    term = readable_indices(algebra.ring.expr(monomial))
    return algebra.ones(size) if term == 1 else algebra.word(stacked(algebra, term, index, size))


def _entries_in(algebra: WordAlgebra, monomial: Form, index: Expr, size: Expr) -> tuple[list[Word], Form]:
    """The columns made of matrices whose entries at `index` are factors of `monomial`, and the other factors."""
    columns = []
    for position in monomial.numerator.positions():
        atom = algebra.ring.atoms[position]
        if atom in algebra.closed and (column := _column(algebra, atom, index, size)):
            degree = monomial.numerator.degree(position)
            columns += [column] * degree
            monomial = monomial / algebra.ring.atom(atom) ** degree
    return columns, monomial


def _weights(algebra: WordAlgebra, weight: Form, index: Expr, size: Expr) -> Polynomial:
    """The diagonal matrix whose entry at `index` is `weight`."""
    return diagonal_of(algebra, column_of(algebra, weight, index, size))


def diagonal_of(algebra: WordAlgebra, column: Polynomial) -> Polynomial:
    """The matrix with `column` on its diagonal.

    >>> from symest.algebra.signs.domain import Domain
    >>> algebra = WordAlgebra(Domain())
    >>> algebra.expr(diagonal_of(algebra, algebra.ones(n)))
    I
    """
    size, ones = column.rows, algebra.ones(column.rows)
    if set(column.terms) <= set(ones.terms):
        return Polynomial.of(size, size, (((), c) for _, c in column))
    content = column.content()
    column = column.scaled(1 / content)
    matrix = algebra.word((algebra.letter(Diagonal(algebra.expr(column)), symmetric=True, weight=4 * WEIGHT),))
    algebra.relate(algebra.times(matrix, ones) - column)
    for other in [letter for letter in algebra.letters.values() if isinstance(letter.expr, Diagonal)]:
        if other.rows == size:
            algebra.relate(
                algebra.times(matrix, algebra.word((other,))) - algebra.times(algebra.word((other,)), matrix)
            )
    return matrix.scaled(content)


def contracted(algebra: WordAlgebra, body: Form, index: Expr, size: Expr) -> Form:
    """The sum of `body` for `index` = 1, ..., `size`.

    >>> from symest.algebra.signs.domain import Domain
    >>> k, algebra = Symbol("k"), WordAlgebra(Domain([n >= 1]))
    >>> contracted(algebra, algebra.ring.form(p), k, n)
    n*p
    """
    ring = algebra.ring
    return ring.total(c * _monomial_sum(algebra, monomial, index, size) for c, monomial in separated(ring, body, index))


def _monomial_sum(algebra: WordAlgebra, monomial: Form, index: Expr, size: Expr) -> Form:
    ring = algebra.ring
    atoms = [ring.atoms[k] for k in monomial.positions() for _ in range(monomial.degree(k))]
    if monomial.is_polynomial and len(atoms) in (1, 2) and any(atom in algebra.closed for atom in atoms):
        unit = algebra.letter(Unit(size, index))
        word = algebra.closed.get(atoms[0], ())
        if len(atoms) == 1 and (word[0], word[-1]) == (unit.transposed, unit) and _is_free(word[1:-1], index):
            return algebra.trace(algebra.word(word[1:-1], size))
        columns = [column for atom in atoms if (column := _column(algebra, atom, index, size))]
        if len(columns) == len(atoms):
            other = algebra.word(columns[1]) if len(columns) == 2 else algebra.ones(size)
            return algebra.trace(algebra.times(algebra.word(mirrored(columns[0])), other))
    columns, weight = _entries_in(algebra, monomial, index, size)
    if len(columns) == 1:
        rest = column_of(algebra, weight, index, size)
        return algebra.trace(algebra.times(algebra.word(mirrored(columns[0])), rest))
    if len(columns) == 2:
        rest = algebra.times(_weights(algebra, weight, index, size), algebra.word(columns[1]))
        return algebra.trace(algebra.times(algebra.word(mirrored(columns[0])), rest))
    return ring.form(sum_over(ring.expr(monomial), index, S.One, size))


def _column(algebra: WordAlgebra, atom: Expr, index: Expr, size: Expr) -> Word | None:
    """The column that has the atom as its entry at `index`."""
    if isinstance(atom, Indexed):
        return stacked(algebra, atom, index, size)
    word, row = algebra.closed.get(atom, ()), algebra.letter(Unit(size, index)).transposed
    return next((w[1:] for w in (word, mirrored(word)) if w[:1] == (row,) and _is_free(w[1:], index)), None)


def _is_free(word: Word, index: Expr) -> bool:
    return not any(index in free_names(letter.expr) for letter in word)
