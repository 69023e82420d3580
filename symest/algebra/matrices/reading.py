"""From expressions and facts to polynomials in matrices."""

from functools import reduce
from operator import add

from sympy import (
    Basic,
    BlockMatrix,
    Determinant,
    Eq,
    Expr,
    Identity,
    ImmutableMatrix,
    Integer,
    MatAdd,
    MatMul,
    MatPow,
    MatrixSymbol,
    OneMatrix,
    S,
    Sum,
    Trace,
    Transpose,
    ZeroMatrix,
    preorder_traversal,
)
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import fresh_index, outermost, rebuild, substitute
from symest.algebra.matrices import blocks, nodes
from symest.algebra.matrices.algebra import WEIGHT
from symest.algebra.matrices.blocks import Blocks
from symest.algebra.matrices.build import collapse, entry, written_out
from symest.algebra.matrices.elements import column_of, contracted, diagonal_of
from symest.algebra.matrices.gradients import gradient_of
from symest.algebra.matrices.inverses import Definite, InverseAlgebra
from symest.algebra.matrices.nodes import (
    Column,
    Diagonal,
    Entry,
    Gradient,
    Opaque,
    Rank,
    Scalar,
    Unit,
    has_matrices,
    is_matrix,
)
from symest.algebra.matrices.rational import MAX_POWER, rational_value
from symest.algebra.matrices.words import Polynomial, cut
from symest.algebra.normal_form.forms import Form, Undefined
from symest.algebra.normal_form.indices import Index
from symest.algebra.normal_form.sums import separated
from symest.algebra.signs.domain import Domain
from symest.errors import TooLarge, Undecided

MAX_TRACED_RULES = 24
MAX_DIAGONAL_PAIRS = 16
MAX_OPEN_SHIFT = 4
_SYMMETRIC = (nodes.Symmetric, nodes.PositiveSemidefinite, nodes.PositiveDefinite)


class MatrixAlgebra(InverseAlgebra):
    """The algebra in which the matrix facts of a domain hold."""

    def __init__(self, domain: Domain, *about: Basic, as_sums: bool = True) -> None:
        """`about` is what will be read. Its square roots are made first, so that V is their square throughout."""
        super().__init__(domain, as_sums)
        facts = [
            fact for fact in domain.conditions if isinstance(fact, nodes.MatrixPredicate | Eq) and has_matrices(fact)
        ]
        self._symmetric = {fact.args[0] for fact in facts if isinstance(fact, _SYMMETRIC)}
        self._definitions = _definitions(facts)
        self._read: dict[Expr, Blocks] = {}
        self._open_powers: dict[tuple[Expr, Expr], dict[Integer, Polynomial]] = {}
        rooted = [node.base for expr in (*facts, *about) for node in preorder_traversal(expr) if _is_root(node)]
        for fact in sorted(facts, key=lambda fact: not isinstance(fact, nodes.SameMatrix)):
            self.assume(fact)
        self.assumed.clear()
        for base in rooted:
            self.root(blocks.whole(self.read(base)))

    def read(self, expr: Expr) -> Blocks:
        """A matrix, or a scalar as a 1 x 1 one."""
        if expr not in self._read:
            self._read[expr] = self._matrix(expr) if is_matrix(expr) else [[self.scalar(self.form(expr))]]
        return blocks.each(self._read[expr], self.reduced)

    def form(self, expr: Expr) -> Form:
        return self.ring.form(self.canonical(expr))

    def canonical(self, expr: Basic) -> Basic:
        """`expr` with each matrix in it, and each scalar made from one, in normal form."""
        if not has_matrices(expr):
            return expr
        if (value := rational_value(expr)) is not None:
            return collapse(value)
        if is_matrix(expr):
            return self.written(self.read(expr))
        if isinstance(expr, Trace | Determinant | nodes.OfMatrix):
            return self.ring.expr(self._of_matrix(expr))
        if isinstance(expr, Sum):
            body, (name, low, high) = outermost(expr)
            if low == 1 and high.is_finite is not False:
                index = Index.over(low, high, expr)
                return self.ring.expr(contracted(self, self.form(substitute(body, {name: index})), index, high))
        return rebuild(expr, map(self.canonical, expr.args))

    def written(self, matrix: Blocks) -> Expr:
        return written_out([[self.expr(block) for block in row] for row in matrix])

    def complete(self) -> None:
        """Draw the consequences of the rules so far. What was read is then read afresh."""
        self._relate_diagonals()
        self.rules.complete()
        self._read.clear()

    def relate_traces(self) -> None:
        """A rule stays true inside a trace, where it may tie together words that no rewriting does."""
        letters = list(dict.fromkeys(side for letter in self.letters.values() for side in (letter, letter.transposed)))
        letters = [letter for letter in letters if 1 not in (letter.rows, letter.columns)]
        pairs = [(a, b) for a in letters for b in letters if a.columns == b.rows]
        for word, rule in sorted(self.rules.rules.items(), key=lambda item: len(item[0]))[:MAX_TRACED_RULES]:
            zero = rule.replacement.alike([(word, self.ring.number(-1)), *rule.replacement])
            if rule.needs:
                continue
            for closing in [(), *((letter,) for letter in letters), *pairs]:
                ends = (closing[0].rows, closing[-1].columns) if closing else (zero.rows, zero.rows)
                if ends == (zero.columns, zero.rows):
                    self._assume_zero(
                        self.trace(Polynomial.of(zero.rows, zero.rows, ((w + closing, c) for w, c in zero)))
                    )
        self._read.clear()

    def _matrix(self, expr: Expr) -> Blocks:
        if expr in self._definitions:
            return self.read(self._definitions[expr])
        if not isinstance(expr, ImmutableMatrix) and (value := rational_value(expr)) is not None:
            return self.read(value)
        if isinstance(expr, MatAdd):
            return reduce(lambda a, b: blocks.plus(self, a, b), map(self.read, expr.args))
        if isinstance(expr, MatMul):
            coefficient, factors = expr.as_coeff_matrices()
            scale = self.form(coefficient)
            return blocks.each(self._multiplied(list(map(self.read, factors))), lambda block: block.scaled(scale))
        if isinstance(expr, Transpose):
            return blocks.transpose(self, self.read(expr.arg))
        if isinstance(expr, MatPow):
            return self._power(expr.base, expr.exp)
        if isinstance(expr, BlockMatrix | ImmutableMatrix):
            rows = (expr.blocks if isinstance(expr, BlockMatrix) else expr).tolist()
            return self._joined([[self.read(cell) for cell in row] for row in rows])
        if isinstance(expr, Gradient):
            return self._gradient(*expr.args)
        if isinstance(expr, Diagonal):
            return self._diagonal(self.read(expr.args[0]))
        return [[self._single(expr)]]

    def _single(self, expr: Expr) -> Polynomial:
        rows, columns = nodes.shape_of(expr)
        if isinstance(expr, Identity | ZeroMatrix):
            return self.identity(rows) if expr.is_Identity else Polynomial(rows, columns, {})
        if isinstance(expr, OneMatrix):
            return self.times(self.ones(rows), self.transpose(self.ones(columns)))
        if isinstance(expr, Unit):
            return self.unit(*expr.args)
        if isinstance(expr, Column):
            return self._column(expr)
        if (rows, columns) == (1, 1):
            return self.scalar(self.ring.atom(Scalar(expr)))
        if not isinstance(expr, Opaque):
            return self.word((self.letter(expr, expr in self._symmetric),))
        # These are the heaviest letters, so that a fact about one says what it is.
        fresh = expr not in self.letters
        matrix = self.word((self.letter(expr, expr.semidefinite, WEIGHT * (64 if rows == columns else 16)),))
        if fresh and expr.semidefinite:
            self.stated.append((matrix, Definite.SEMIDEFINITE))
        return matrix

    def _column(self, expr: Column) -> Polynomial:
        index, size = Index.over(S.One, expr.size, expr), expr.size
        total = Polynomial(size, S.One, {})
        for coefficient, monomial in separated(self.ring, self.form(substitute(expr.term, {expr.index: index})), index):
            total += column_of(self, monomial, index, size).scaled(coefficient)
        return total

    def _diagonal(self, column: Blocks) -> Blocks:
        sizes = blocks.heights(column)
        return [
            [diagonal_of(self, row[0]) if j == k else Polynomial(sizes[j], size, {}) for k, size in enumerate(sizes)]
            for j, row in enumerate(column)
        ]

    def _relate_diagonals(self) -> None:
        """A diagonal matrix is linear in its entries, and multiplies those of a column or of another diagonal one."""
        for letter in [letter for letter in self.letters.values() if isinstance(letter.expr, Diagonal)]:
            column = blocks.whole(self.read(letter.expr.args[0]))
            if len(column) > 1:
                parts = [diagonal_of(self, column.alike([term])) for term in column]
                self.relate(self.word((letter,)) - reduce(add, parts))
        stacks = [
            (letter, letter.expr) for letter in self.letters.values() if isinstance(letter.expr, Column | Diagonal)
        ]
        pairs = [(a, b) for a in stacks for b in stacks if isinstance(a[1], Diagonal) and a[1].rows == b[1].rows]
        for (first, diagonal), (second, other) in pairs[:MAX_DIAGONAL_PAIRS]:
            index, is_column = fresh_index(diagonal, other), isinstance(other, Column)
            term = entry(diagonal.args[0], index) * entry(other if is_column else other.args[0], index)
            column = Column(term, (index, 1, diagonal.rows))
            whole = blocks.whole(self.read(column if is_column else Diagonal(column)))
            self.relate(self.word((first, second)) - whole)

    def _joined(self, cells: list[list[Blocks]]) -> Blocks:
        """A matrix of blocks that may themselves be divided."""
        tall = [max(map(blocks.heights, row), key=len) for row in cells]
        wide = [max(map(blocks.widths, column), key=len) for column in zip(*cells, strict=True)]
        joined = []
        for row, heights in zip(cells, tall, strict=True):
            parts = [blocks.split(self, cell, heights, widths) for cell, widths in zip(row, wide, strict=True)]
            joined += [[block for part in parts for block in part[k]] for k in range(len(heights))]
        return joined

    def _multiplied(self, factors: list[Blocks]) -> Blocks:
        return reduce(lambda a, b: blocks.times(self, a, b), factors)

    def _power(self, base: Expr, exponent: Expr) -> Blocks:
        if not (2 * exponent).is_Integer:
            return self._open_power(base, exponent)
        if abs(exponent) > MAX_POWER:
            raise TooLarge(f"a power of a matrix is above {MAX_POWER}")
        if not exponent.is_Integer:
            factor, exponent = [[self.root(blocks.whole(self.read(base)))]], 2 * exponent
            factor = blocks.inverse(self, factor) if exponent < 0 else factor
        else:
            factor = self._inverted(base) if exponent < 0 else self.read(base)
        return self._multiplied([[[self.identity(S(base.rows))]], *[factor] * abs(int(exponent))])

    def _open_power(self, base: Expr, exponent: Expr) -> Blocks:
        """A power such as A^(n + 1), as a letter that commutes with A and is A^n times A."""
        plain, matrix = self.canonical(base), self.read(base)
        power = self._single(MatPow(plain, exponent))
        if len(matrix) > 1 or not (shift := exponent.as_coeff_Add()[0]).is_Integer:
            return [[power]]
        factor, others = matrix[0][0], self._open_powers.setdefault((plain, exponent - shift), {})
        if shift not in others:
            self.relate(self.times(power, factor) - self.times(factor, power))
            for known, other in others.items():
                low, high = (other, power) if known < shift else (power, other)
                if abs(known - shift) <= MAX_OPEN_SHIFT:
                    self.relate(high - self.times(low, *[factor] * abs(known - shift)))
            others[shift] = power
        return [[self.reduced(power)]]

    def _inverted(self, expr: Expr) -> Blocks:
        """A product of square sums is inverted factor by factor, since expanded it would not show them."""
        coefficient, factors = expr.as_coeff_matrices() if isinstance(expr, MatMul) else (S.One, [expr])
        if len(factors) == 1 or any(factor.rows != factor.cols for factor in factors):
            return blocks.inverse(self, self.read(expr))
        scale = 1 / self.form(coefficient)
        return blocks.each(
            self._multiplied([self._inverted(f) for f in factors[::-1]]), lambda block: block.scaled(scale)
        )

    def _gradient(self, function: Expr, by: MatrixSymbol) -> Blocks:
        tied = [fact for fact in self.ring.domain.conditions if isinstance(fact, nodes.SameMatrix) and fact.has(by)]
        if any(function.has(name) for fact in tied for name in fact.args[:1] if name != by):
            raise Undecided(f"it is not clear what is held fixed as {by} varies")
        try:
            return self.read(gradient_of(function, by))
        except Undecided:
            if not function.has(Sum):
                raise
        return self.read(gradient_of(MatrixAlgebra(Domain()).canonical(function), by))

    def _of_matrix(self, expr: Expr) -> Form:
        matrix = expr.args[0]
        if isinstance(expr, Entry):
            row, column = Unit(matrix.rows, expr.args[1]), Unit(matrix.cols, expr.args[2])
            return blocks.trace(self, self.read(MatMul(Transpose(row), matrix, column)))
        if isinstance(expr, Rank):
            return self._rank(self.read(matrix))
        if not isinstance(expr, Determinant):
            return blocks.trace(self, self.read(matrix))
        return blocks.determinant(self, self.read(matrix))

    def _rank(self, matrix: Blocks) -> Form:
        written = self.written(matrix)
        if isinstance(written, ImmutableMatrix) and all(value.is_Rational for value in written):
            return self.ring.number(written.rank())
        return self.rank(matrix[0][0]) if len(matrix) == len(matrix[0]) == 1 else self.ring.atom(Rank(written))

    def assume(self, fact: Boolean) -> None:
        """Use a fact as far as it can be. One that is beyond the algebra is left unused, which is safe."""
        try:
            self._assume_scalar(fact) if isinstance(fact, Eq) else self._assume_matrix(fact, fact.args[0])
        except Undefined:
            raise
        except Undecided:
            return
        self._read.clear()

    def _assume_matrix(self, fact: Boolean, matrix: Expr) -> None:
        flipped, identity = Transpose(matrix), Identity(matrix.cols)
        equal = [fact.args] if isinstance(fact, nodes.SameMatrix) else []
        equal += [(flipped, matrix)] if isinstance(fact, _SYMMETRIC) else []
        equal += [(MatMul(matrix, matrix), matrix)] if isinstance(fact, nodes.Idempotent) else []
        if isinstance(fact, nodes.Orthogonal):
            equal += [(MatMul(flipped, matrix), identity), (MatMul(matrix, flipped), identity)]
        for left, right in equal:
            for zero in (zero for row in self.read(MatAdd(left, MatMul(-1, right))) for zero in row):
                self._assume_block(zero)
            self._read.clear()
        if isinstance(fact, nodes.PositiveSemidefinite | nodes.PositiveDefinite):
            known = Definite.DEFINITE if isinstance(fact, nodes.PositiveDefinite) else Definite.SEMIDEFINITE
            self.stated.append((blocks.whole(self.read(matrix)), known))
        if isinstance(fact, nodes.Invertible | nodes.PositiveDefinite | nodes.FullColumnRank):
            self._inverted(matrix if matrix.rows == matrix.cols else MatMul(flipped, matrix))

    def _assume_block(self, zero: Polynomial) -> None:
        if (zero.rows, zero.columns) == (1, 1):
            self._assume_zero(self.trace(zero))
            return
        # Where a product equals something invertible, each of its square factors is invertible too.
        sides = [zero.alike([term]) for term in zero] if len(zero) == 2 and zero.rows == zero.columns else []
        for side, other in zip(sides, sides[::-1], strict=True):
            ((word, scale),) = side
            factors = cut(other.leading, zero.rows)
            if len(factors) > 1 and self.has_full_rank(word) and self.ring.domain.is_nonzero(self.ring.expr(scale)):
                self.inverse(self.word(other.leading))
        self.relate(zero)

    def _assume_scalar(self, fact: Eq) -> None:
        for side, other in (fact.args, fact.args[::-1]):
            if isinstance(side, Rank) and other in side.arg.shape:
                self.assume(nodes.FullColumnRank(side.arg if other == side.arg.cols else Transpose(side.arg)))
        self._assume_zero(self.form(fact.lhs) - self.form(fact.rhs))

    def _assume_zero(self, zero: Form) -> None:
        """Solve a scalar equation for one of the scalars that are made from matrices."""
        for position in reversed(zero.positions()):
            atom = self.ring.atoms[position]
            if not isinstance(atom, Trace | Determinant | nodes.OfMatrix):
                continue
            if (value := zero.solved_for(position, self.ring.domain.is_nonzero)) is not None:
                self.values = {name: old.replace({position: value}) for name, old in self.values.items()}
                self.values[atom] = value
                return


def _is_root(node: Basic) -> bool:
    return (
        type(node) is MatPow and node.exp.is_Rational and node.exp.q == 2 and not node.has(ImmutableMatrix, BlockMatrix)
    )


def _definitions(facts: list[Boolean]) -> dict[Expr, Expr]:
    """The facts that give a named matrix in terms of others, without going round in a circle."""
    found: dict[Expr, Expr] = {}
    for fact in facts:
        name, body = fact.args[0], fact.args[-1]
        if isinstance(fact, nodes.SameMatrix) and isinstance(name, MatrixSymbol) and name not in found:
            body = body.xreplace(found)
            if not body.has(name):
                found = {known: old.xreplace({name: body}) for known, old in found.items()} | {name: body}
    return found
