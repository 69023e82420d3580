"""Polynomials in matrices that do not commute. A word is a product of letters, and the empty word is the identity."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from sympy import Expr, Transpose

from symest.algebra.normal_form.forms import Form
from symest.frozen import frozen_by_identity


@dataclass(eq=False)
class Letter:
    """A matrix that is not taken apart. Rewriting replaces heavier words by lighter ones."""

    expr: Expr
    name: str
    rows: Expr
    columns: Expr
    weight: int
    transposed: "Letter" = field(init=False, repr=False)
    inverse_of: "Polynomial | None" = field(default=None, repr=False)

    def paired(self, symmetric: bool) -> "Letter":
        """The letter, given its transpose: itself or a new letter."""
        other = Letter(Transpose(self.expr), self.name + "'", self.columns, self.rows, self.weight)
        self.transposed, other.transposed = self if symmetric else other, self
        return self


Word = tuple[Letter, ...]
Term = tuple[Word, Form]


def order(word: Word) -> tuple[int, list[str]]:
    """The key of a well-order on words that multiplication keeps, so that rewriting ends.

    >>> from symest.algebra.matrices.build import matrix
    >>> a, b = (Letter(matrix(name, n, n), name, n, n, 1).paired(False) for name in "AB")
    >>> order((a, b))
    (2, ['A', 'B'])
    """
    return sum(letter.weight for letter in word), [letter.name for letter in word]


def mirrored(word: Word) -> Word:
    """The transpose of a word.

    >>> from symest.algebra.matrices.build import matrix
    >>> a, b = (Letter(matrix(name, n, n), name, n, n, 1).paired(False) for name in "AB")
    >>> [letter.name for letter in mirrored((a, b))]
    ["B'", "A'"]
    """
    return tuple(letter.transposed for letter in reversed(word))


def same_trace(word: Word) -> list[Word]:
    """The words with the same trace.

    >>> from symest.algebra.matrices.build import matrix
    >>> a, b = (Letter(matrix(name, n, n), name, n, n, 1).paired(False) for name in "AB")
    >>> len(same_trace((a, b)))
    4
    """
    turns = [word] if not word or word[0].rows == 1 else [word[k:] + word[:k] for k in range(len(word))]
    return list(dict.fromkeys([*turns, *map(mirrored, turns)]))


def cut(word: Word, size: Expr) -> list[Word]:
    """The word in pieces, cut wherever the inner dimension is `size`.

    >>> from symest.algebra.matrices.build import matrix
    >>> a, b = (Letter(matrix(name, n, n), name, n, n, 1).paired(False) for name in "AB")
    >>> len(cut((a, b), n))
    2
    """
    ends = [k + 1 for k, letter in enumerate(word[:-1]) if letter.columns == size]
    return [word[start:end] for start, end in zip([0, *ends], [*ends, len(word)], strict=True)]


@frozen_by_identity
class Polynomial:
    """A sum of words with scalar coefficients, none of them zero."""

    rows: Expr
    columns: Expr
    terms: dict[Word, Form]

    @classmethod
    def of(cls, rows: Expr, columns: Expr, terms: Iterable[Term]) -> "Polynomial":
        gathered: dict[Word, Form] = {}
        for word, coefficient in terms:
            gathered[word] = gathered[word] + coefficient if word in gathered else coefficient
        return cls(rows, columns, {word: c for word, c in gathered.items() if not c.is_zero})

    def alike(self, terms: Iterable[Term]) -> "Polynomial":
        return Polynomial.of(self.rows, self.columns, terms)

    def __iter__(self) -> Iterator[Term]:
        return iter(self.terms.items())

    def __len__(self) -> int:
        return len(self.terms)

    def __add__(self, other: "Polynomial") -> "Polynomial":
        assert (self.rows, self.columns) == (other.rows, other.columns)
        return self.alike([*self, *other])

    def __sub__(self, other: "Polynomial") -> "Polynomial":
        return self + other.scaled(-1)

    def scaled(self, factor: Form | int) -> "Polynomial":
        return self.alike((word, coefficient * factor) for word, coefficient in self)

    @property
    def leading(self) -> Word:
        return max(self.terms, key=order)

    @property
    def key(self) -> frozenset[tuple[Word, str, Expr]]:
        return frozenset((word, coefficient.key, self.rows) for word, coefficient in self)

    def letters(self) -> list[Letter]:
        return list(dict.fromkeys(letter for word in self.terms for letter in word))

    def content(self) -> Form:
        """The scalar that leaves coprime coefficients, of which that of the lightest word leads with a plus."""
        first, *rest = (self.terms[word] for word in sorted(self.terms, key=order))
        if not rest:
            return first
        top, bottom = first.top, first.bottom
        for coefficient in rest:
            top, bottom = top.gcd(coefficient.top), bottom * coefficient.bottom / bottom.gcd(coefficient.bottom)
        common = Form(first.ring, top) / Form(first.ring, bottom)
        return common * (first / common).top.leading_coefficient()

    def stripped(self) -> tuple[Word, "Polynomial", Word]:
        """The letters that all the words begin with, what is between, and those that they all end with."""
        words = list(self.terms)
        room = min(map(len, words))
        start = next((k for k in range(room) if len({word[k] for word in words}) > 1), room)
        end = next((k for k in range(room - start) if len({word[-k - 1] for word in words}) > 1), room - start)
        return self.between(start, end)

    def between(self, start: int, end: int) -> tuple[Word, "Polynomial", Word]:
        word = next(iter(self.terms))
        before, after = word[:start], word[len(word) - end :]
        rows, columns = before[-1].columns if before else self.rows, after[0].rows if after else self.columns
        return before, Polynomial(rows, columns, {w[start : len(w) - end]: c for w, c in self}), after
