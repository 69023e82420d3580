"""Certificates in the positive semidefinite order, and for scalars that are made from matrices."""

from collections.abc import Iterator
from itertools import compress, product

from sympy import Expr, Identity, S

from symest.algebra.inequalities.averages import InnerProductSpace
from symest.algebra.inequalities.certificate import Certificate, CertificateLine, concluded
from symest.algebra.inequalities.scalars import Prover
from symest.algebra.matrices import blocks
from symest.algebra.matrices.build import minus, plus, product_of, times, trace, transpose
from symest.algebra.matrices.inverses import Definite
from symest.algebra.matrices.nodes import is_matrix
from symest.algebra.matrices.reading import MatrixAlgebra
from symest.algebra.matrices.words import Polynomial, Word, mirrored
from symest.algebra.normal_form.forms import Form
from symest.algebra.normal_form.ring import Ring
from symest.algebra.present.tidy import textbook
from symest.algebra.signs.domain import Domain

MAX_EFFORT = 150
MAX_DEPTH = 4
Lines = list[CertificateLine] | None


class MatrixProver:
    """Each method gives the lines that show a symmetric matrix to be positive semidefinite, or None."""

    def __init__(self, domain: Domain, gap: Expr) -> None:
        self.algebra, self.gap = MatrixAlgebra(domain, gap), gap
        self._effort = MAX_EFFORT

    def certificate(self, strict: bool) -> Certificate | None:
        lines = self._of_gap(strict)
        if lines is None:
            self.algebra.complete()
            self._effort = MAX_EFFORT
            lines = self._of_gap(strict)
        return None if lines is None else Certificate.of(lines, self.algebra.conditions)

    def _of_gap(self, strict: bool) -> Lines:
        algebra = self.algebra
        matrix = algebra.read(self.gap)
        if not is_matrix(self.gap):
            return self._of_scalar(blocks.trace(algebra, matrix), strict)
        if len(matrix) > 1 or len(matrix[0]) > 1:
            return self._written_out(blocks.square(algebra, matrix), strict)
        return self._show(matrix[0][0], strict, MAX_DEPTH)

    def _scalar(self, form: Form, strict: bool = False) -> Lines:
        """By the scalar arguments, with the inner product of vectors in each metric."""
        expr = self.algebra.ring.expr(form)
        ring = Ring(self.algebra.domain)
        spaces = [Vectors(self.algebra, metric) for metric in self._metrics(None)]
        return Prover(ring, spaces).show(ring.form(expr), strict)

    def _of_scalar(self, form: Form, strict: bool) -> Lines:
        """A quadratic form or a trace has the sign of its matrix."""
        algebra = self.algebra
        for vector, matrix in [] if strict else self._as_forms(form):
            symmetric = (matrix + algebra.transpose(matrix)).scaled(algebra.ring.number(1) / 2)
            if (lines := self._show(symmetric, False, MAX_DEPTH)) is not None:
                middle = algebra.expr(symmetric)
                written = trace(middle) if vector is None else product_of(transpose(vector), middle, vector)
                return [
                    *lines,
                    *concluded(textbook(algebra.ring, form), written, "collecting terms", "by the line above"),
                ]
        return (not strict and self._of_two_semidefinite(form)) or self._scalar(form, strict)

    def _of_two_semidefinite(self, form: Form) -> Lines:
        """tr(S M) is the trace of M between the two square roots of S."""
        algebra = self.algebra
        for matrix in (matrix for vector, matrix in self._as_forms(form) if vector is None):
            for (letter,) in self._metrics(matrix.rows)[1:]:
                if all(letter in word and len(word) > 1 for word in matrix.terms):
                    rest = matrix.alike((w[w.index(letter) + 1 :] + w[: w.index(letter)], c) for w, c in matrix)
                    rest = (rest + algebra.transpose(rest)).scaled(algebra.ring.number(1) / 2)
                    if (lines := self._show(rest, False, MAX_DEPTH)) is not None:
                        written = trace(product_of(letter.expr, algebra.expr(rest)))
                        why = "it is the trace of a product of two semidefinite matrices"
                        return [*lines, *concluded(textbook(algebra.ring, form), written, "collecting terms", why)]
        return None

    def _as_forms(self, form: Form) -> Iterator[tuple[Expr | None, Polynomial]]:
        """The scalar as v^T M v, or with no v as the trace of M."""
        algebra = self.algebra
        positions = [k for k in form.numerator.positions() if algebra.ring.atoms[k] in algebra.closed]
        parts = form.collect(positions)
        if not positions or any(sum(powers) > 1 for powers in parts):
            return
        constant = parts.get((0,) * len(positions))
        terms = [(algebra.closed[algebra.ring.atoms[positions[p.index(1)]]], c) for p, c in parts.items() if any(p)]
        last, size = terms[0][0][-1], terms[0][0][0].rows
        if size != 1 and all(word[0].rows == size for word, _ in terms):
            spread = [] if constant is None else [((), constant / algebra.ring.form(size))]
            yield None, Polynomial.of(size, size, terms + spread)
        if size == 1 and all((word[0], word[-1]) == (last.transposed, last) for word, _ in terms):
            length = algebra.trace(algebra.word((last.transposed, last)))
            if constant is None or length.constant:
                spread = [] if constant is None else [((), constant / length)]
                yield last.expr, Polynomial.of(last.rows, last.rows, [(word[1:-1], c) for word, c in terms] + spread)

    def _written_out(self, matrix: blocks.Blocks, strict: bool) -> Lines:
        """A symmetric matrix is semidefinite when its principal minors are not negative."""
        algebra, size = self.algebra, len(matrix)
        symmetric = not any(algebra.transpose(matrix[j][k]) - matrix[k][j] for j in range(size) for k in range(size))
        if set(blocks.heights(matrix)) != {1} or size > 4 or not symmetric:
            return None
        lines: list[CertificateLine] = []
        for kept in filter(any, product((False, True), repeat=size)):
            part = [list(compress(row, kept)) for row in compress(matrix, kept)]
            if (shown := self._scalar(blocks.determinant(algebra, part), strict)) is None:
                return None
            lines += shown
        return [
            *lines,
            CertificateLine(algebra.written(matrix), ">" if strict else ">=", S.Zero, "these are its principal minors"),
        ]

    def _show(self, matrix: Polynomial, strict: bool, depth: int) -> Lines:
        algebra = self.algebra
        self._effort -= 1
        if algebra.definiteness(matrix) >= (Definite.DEFINITE if strict else Definite.SEMIDEFINITE):
            stated = len(matrix) > 1 and not all(algebra.definiteness(matrix.alike([term])) for term in matrix)
            termwise = f"each term is semidefinite{', and one is definite' * strict}"
            reason = "as stated" if stated else termwise if len(matrix) > 1 else "by its form, and what is stated"
            return [CertificateLine(algebra.expr(matrix), ">" if strict else ">=", S.Zero, reason)]
        if not depth or self._effort < 0 or not matrix or not algebra.is_symmetric(matrix):
            return None
        return next((lines for lines in self._attempts(matrix, strict, depth - 1) if lines is not None), None)

    def _attempts(self, matrix: Polynomial, strict: bool, depth: int) -> Iterator[Lines]:
        content = matrix.content()
        if content.constant is None:
            for scale in (content, -content):
                if (sign := self._scalar(scale, strict)) is not None:
                    lines = self._show(matrix.scaled(1 / scale), strict, depth + 1)
                    sign = sign if len(sign) > 1 else []
                    yield lines and [
                        *sign,
                        *lines,
                        self._line(matrix, strict, "its scalar factor is not negative"),
                    ]
                    return
        if not strict:
            yield from self._as_projection(matrix)
        yield self._by_congruence(matrix, strict, depth)
        yield self._between_inverses(matrix, strict, depth)
        if not strict:
            yield from self._by_squares(matrix, depth)
        yield from self._by_facts(matrix, strict, depth)
        yield from self._cleared(matrix, strict, depth)

    def _line(self, matrix: Polynomial, strict: bool, reason: str) -> CertificateLine:
        return CertificateLine(self.algebra.expr(matrix), ">" if strict else ">=", S.Zero, reason)

    def _is_defined(self, scalar: Form) -> bool:
        return self.algebra.domain.is_nonzero(self.algebra.ring.expr(scalar.denominator))

    def _metrics(self, size: Expr | None) -> list[Word]:
        """The identity, and the letters that are known to be semidefinite."""
        algebra = self.algebra
        letters = [
            letter
            for letter in algebra.letters.values()
            if letter.rows == letter.columns and size in (None, letter.rows)
        ]
        return [(), *((letter,) for letter in letters if algebra.definiteness(algebra.word((letter,))))]

    def _as_projection(self, matrix: Polynomial) -> Iterator[Lines]:
        """G S G = c G, for a semidefinite S and c > 0."""
        algebra, word = self.algebra, matrix.leading
        for metric in self._metrics(matrix.rows):
            square = algebra.times(matrix, algebra.word(metric, matrix.rows), matrix)
            ratio = square.terms[word] / matrix.terms[word] if word in square.terms else None
            if ratio is None or square - matrix.scaled(ratio) or not self._is_defined(ratio):
                continue
            scale, written = textbook(algebra.ring, ratio), algebra.expr(matrix)
            # Where the ratio is 0, the square of a symmetric matrix is 0, and so is the matrix.
            if (algebra.domain.is_positive if metric else algebra.domain.is_nonnegative)(scale):
                through = times(1 / scale, _sandwich(written, metric))
                how = "multiplying out" if metric or scale != 1 else "it is symmetric and idempotent"
                yield concluded(written, through, how, _squared(metric))

    def _by_congruence(self, matrix: Polynomial, strict: bool, depth: int) -> Lines:
        """A^T G A is semidefinite if G is."""
        algebra = self.algebra
        before, _, after = matrix.stripped()
        shared = next((k for k in range(min(len(before), len(after)), 0, -1) if before[:k] == mirrored(after[-k:])), 0)
        _, middle, after = matrix.between(shared, shared)
        if not shared or middle.rows == 1 or (strict and not algebra.has_full_rank(after)):
            return None
        lines = self._show(middle, strict, depth)
        return lines and [*lines, self._line(matrix, strict, "it is that matrix, between another and its transpose")]

    def _between_inverses(self, matrix: Polynomial, strict: bool, depth: int) -> Lines:
        """If 0 < A <= B, then the inverse of B is at most that of A."""
        algebra = self.algebra
        terms = sorted(matrix, key=lambda term: not algebra.domain.is_positive(algebra.ring.expr(term[1])))
        if len(terms) != 2 or not all(len(word) < 2 and all(w.inverse_of for w in word) for word, _ in terms):
            return None
        inverses = [((word and word[0].inverse_of) or algebra.identity(matrix.rows), c) for word, c in terms]
        lesser, greater = (algebra.reduced(m).scaled(sign / c) for (m, c), sign in zip(inverses, (1, -1), strict=True))
        if [algebra.domain.sign(algebra.ring.expr(c)) for _, c in terms] != [1, -1]:
            return None
        positive = self._show(lesser, False, depth)
        ordered = positive and self._show(greater - lesser, strict, depth)
        return ordered and [
            *positive,
            *ordered,
            self._line(matrix, strict, "inverting reverses the order of definite matrices"),
        ]  # type: ignore[misc]

    def _by_squares(self, matrix: Polynomial, depth: int) -> Iterator[Lines]:
        """Take off c (U - V)^T S (U - V), where U^T S U and V^T S V are terms of the matrix."""
        algebra = self.algebra
        positive = [(word, c) for word, c in matrix if algebra.domain.is_positive(algebra.ring.expr(c))]
        for metric in self._metrics(None):
            roots = {word: _square_roots(algebra, word, metric, matrix.rows) for word in matrix.terms}
            for (word, c), other in product(positive, matrix.terms):
                for first, second in product(roots[word], roots[other] if other != word else ()):
                    for base in self._binomials(matrix.scaled(1 / c), first, second, metric):
                        square = algebra.times(algebra.transpose(base), algebra.word(metric, base.rows), base)
                        if len(rest := matrix - square.scaled(c)) < len(matrix):
                            part = times(textbook(algebra.ring, c), _sandwich(algebra.expr(base), metric))
                            yield self._with_rest(matrix, part, rest, _squared(metric), depth)

    def _binomials(self, matrix: Polynomial, first: Polynomial, second: Polynomial, metric: Word) -> list[Polynomial]:
        """U - V, and the U + t V whose square has the cross term that the matrix has."""
        if first.rows != second.rows:
            return []
        algebra = self.algebra
        cross = algebra.times(algebra.transpose(first), algebra.word(metric, first.rows), second)
        cross += algebra.transpose(cross)
        shared = [word for word in cross.terms if word in matrix.terms and cross.terms[word].constant][:1]
        return [first - second, *(first + second.scaled(matrix.terms[w] / cross.terms[w]) for w in shared)]

    def _with_rest(
        self, matrix: Polynomial, part: Expr, rest: Polynomial, why: str, depth: int, strict: bool = False
    ) -> Lines:
        algebra = self.algebra
        if (lines := self._show(rest, strict, depth) if rest or strict else []) is None:
            return None
        through = plus(part, algebra.expr(rest)) if rest else part
        why = "each part is semidefinite" if rest else why
        return [*lines, *concluded(algebra.expr(matrix), through, "multiplying out", why, strict)]

    def _by_facts(self, matrix: Polynomial, strict: bool, depth: int) -> Iterator[Lines]:
        """Take off a matrix that is stated to be semidefinite."""
        algebra = self.algebra
        for stated in [algebra.reduced(stated) for stated, _ in algebra.stated if len(stated) > 1]:
            for word in [word for word in stated.terms if word in matrix.terms and stated.rows == matrix.rows][:1]:
                ratio = matrix.terms[word] / stated.terms[word]
                if self._is_defined(ratio) and algebra.domain.is_nonnegative(algebra.ring.expr(ratio)):
                    part = stated.scaled(ratio)
                    yield self._with_rest(matrix, algebra.expr(part), matrix - part, "as stated", depth, strict)

    def _cleared(self, matrix: Polynomial, strict: bool, depth: int) -> Iterator[Lines]:
        """Multiply on both sides by a matrix whose inverse occurs."""
        algebra = self.algebra
        for letter in matrix.letters():
            if letter.inverse_of is not None and letter.rows == matrix.rows and len(letter.inverse_of) > 1:
                cleared = algebra.times(letter.inverse_of, matrix, algebra.transpose(letter.inverse_of))
                if letter not in cleared.letters() and (lines := self._show(cleared, strict, depth)) is not None:
                    through = times(letter.expr, algebra.expr(cleared), letter.transposed.expr)
                    why = "it is that matrix, between an invertible one and its transpose"
                    yield [*lines, *concluded(algebra.expr(matrix), through, "multiplying out", why, strict)]


def _square_roots(algebra: MatrixAlgebra, word: Word, metric: Word, size: Expr) -> list[Polynomial]:
    """Matrices U with U^T S U equal to the word, for the metric S."""
    found = []
    for tail in _possible_roots(algebra, word, metric, size):
        rows, columns = (tail[0].rows, tail[-1].columns) if tail else (size, size)
        if (rows, columns) != (1, 1) and columns == size and (not metric or metric[0].rows == rows):
            root = algebra.word(tail, size)
            if not algebra.times(algebra.transpose(root), algebra.word(metric, rows), root) - algebra.word(word, size):
                found.append(root)
    return found


def _possible_roots(algebra: MatrixAlgebra, word: Word, metric: Word, size: Expr) -> list[Word]:
    """The word's second half, alone or after an inverse of the metric. An inverse W of M in the middle is W M W."""
    half = word[len(word) // 2 :]
    tails = [half, half[1:]]
    if len(word) % 2 and half[0].inverse_of is not None and len(half[0].inverse_of) == 1:
        inverted = half[0].inverse_of.leading
        tails += [inverted[k:] + half for k in range(len(inverted))]
    alike = [
        letter for letter in algebra.letters.values() if metric and letter.rows == letter.columns == metric[0].rows
    ]
    undoing = [(letter,) for letter in alike if list(algebra.word((letter, *metric)).terms) == [()]]
    undone = [start + tail for start in undoing for tail in tails if (tail[0].rows if tail else size) == start[0].rows]
    return list(dict.fromkeys([*tails, *undone]))


class Vectors(InnerProductSpace):
    """Columns with the inner product u^T S v, or matrices with its trace."""

    def __init__(self, algebra: MatrixAlgebra, metric: Word) -> None:
        self.algebra, self.metric = algebra, metric

    def inner(self, ring: Ring, first: Expr, second: Expr) -> Form:
        return ring.form(self.algebra.canonical(self.written(first, second, S.One)))

    def written(self, first: Expr, second: Expr, weight: Expr) -> Expr:
        return trace(product_of(transpose(first), *(letter.expr for letter in self.metric), second))

    def owns(self, atom: Expr) -> bool:
        return atom in self.algebra.closed

    def candidates(self, ring: Ring, atoms: list[Expr]) -> list[Expr]:
        algebra = self.algebra
        words = [algebra.closed[atom] for atom in atoms]
        roots = [algebra.expr(root) for w in words for root in _square_roots(algebra, w, self.metric, w[0].rows)]
        if roots and roots[0].rows == roots[0].cols:
            roots += [Identity(roots[0].rows), *(join(roots[0], transpose(roots[0])) for join in (plus, minus))]
        return list(dict.fromkeys(root for root in roots if root.shape == roots[0].shape))


def _sandwich(matrix: Expr, metric: Word) -> Expr:
    return times(transpose(matrix), *(letter.expr for letter in metric), matrix)


def _squared(metric: Word) -> str:
    return "a semidefinite matrix between another and its transpose" if metric else "a transpose times its matrix"
