"""The expectation of a polynomial in matrices, some of which are random."""

from collections import Counter
from collections.abc import Callable
from functools import reduce
from operator import add

from sympy import Basic, Expr, Indexed, MatrixSymbol, Mul, S, Tuple

from symest.algebra.expr.binders import substitute
from symest.algebra.matrices import blocks
from symest.algebra.matrices.blocks import Blocks
from symest.algebra.matrices.build import diagonal
from symest.algebra.matrices.nodes import Column, has_matrices
from symest.algebra.matrices.reading import MatrixAlgebra
from symest.algebra.matrices.words import Letter, Polynomial, Word, cut, mirrored, order
from symest.algebra.normal_form.forms import Form
from symest.errors import TooLarge, Undecided
from symest.model.context import Fact
from symest.model.dependence import Dependence, has_independent_draws
from symest.model.families import Normal
from symest.model.quantities import Covariance, Expectation, Quantity, SamplingQuantity, Variance, is_random
from symest.model.variables import Variable, draws_in, label_of, variables_in
from symest.model.vectors import VectorMoments, VectorNormal, shaped
from symest.results.records import Result
from symest.sampling.vectors.pairings import Pairing

MAX_DEGREE = 8


class Expectations:
    """Expectations given the variables `given`, which are then constants. What the laws leave open stays a letter."""

    def __init__(
        self, algebra: MatrixAlgebra, given: Tuple | None, facts: tuple[Fact, ...], ask: Callable[[Basic], Result]
    ) -> None:
        self.algebra, self._ask = algebra, ask
        self._given = () if given is None else (given,)
        self._fixed = variables_in(Tuple(*self._given))
        self._dependence = Dependence(facts)
        self.asked: list[Result] = []
        self.uses: set[Fact] = set()
        self._ends = [Letter(S.Zero, name, S.One, S.One, 0).paired(False) for name in ("start", "end")]

    def of(self, statistic: Blocks) -> Blocks:
        return blocks.each(statistic, self._of_polynomial)

    def random_variables(self, expr: Basic) -> frozenset[Variable]:
        if isinstance(expr, SamplingQuantity):
            return variables_in(expr.args[-1]) - self._fixed if is_random(expr) else frozenset()
        if isinstance(expr, Variable):
            return frozenset([expr]) - self._fixed
        return frozenset().union(*map(self.random_variables, expr.args)) if variables_in(expr) else frozenset()

    def _of_polynomial(self, statistic: Polynomial) -> Polynomial:
        terms = [statistic.alike([])]
        for word, coefficient in statistic:
            positions = [k for k in coefficient.positions() if self.random_variables(self.algebra.ring.atoms[k])]
            if set(positions) & set(coefficient.denominator.positions()):
                terms.append(self._left_open(statistic.alike([(word, coefficient)])))
                continue
            for powers, constant in coefficient.collect(positions).items():
                monomial = self.algebra.ring.monomial(zip(positions, powers, strict=True))
                terms.append(self._of_term(statistic.alike([(word, monomial)])).scaled(constant))
        return reduce(add, terms)

    def _of_term(self, term: Polynomial) -> Polynomial:
        """Of a word times a product of random scalars."""
        algebra, ((word, monomial),) = self.algebra, term
        atoms = [algebra.ring.atoms[k] for k in monomial.positions() for _ in range(monomial.degree(k))]
        closed = [algebra.closed[atom] for atom in atoms if atom in algebra.closed]
        random = [letter for part in (word, *closed) for letter in part if self.random_variables(letter.expr)]
        if not random and not atoms:
            return term
        loose = Mul(*(atom for atom in atoms if not has_matrices(atom)))
        others = Tuple(*(letter.expr for letter in random), *filter(has_matrices, atoms))
        if loose != 1 and others and self._are_independent(loose, others):
            scalar = algebra.ring.form(loose)
            return self._of_term(term.scaled(1 / scalar)).scaled(self._of_scalar(scalar))
        return self._left_open(term) if len(closed) < len(atoms) else self._by_pairings(term, random, closed)

    def _by_pairings(self, term: Polynomial, random: list[Letter], closed: list[Word]) -> Polynomial:
        """The expectation of a term, where the means and covariances of its `random` letters settle it."""
        vectors = [letter if letter.columns == 1 else letter.transposed for letter in random]
        if not all(map(self._is_vector, vectors)) or not self._pairs_suffice(vectors):
            return self._left_open(term)
        if len(vectors) > MAX_DEGREE:
            raise TooLarge(f"a product has more than {MAX_DEGREE} random vectors")
        algebra, ((word, _),) = self.algebra, term
        runs = cut(word, S.One) if word else []
        if runs and term.rows != 1:
            runs[0] = (self._ends[0], *runs[0])
        if runs and term.columns != 1:
            runs[-1] = (*runs[-1], self._ends[1])
        pairing = Pairing(algebra.ring, frozenset(vectors), self._mean, self._covariance)
        products = pairing.expand([*runs, *closed], [], algebra.ring.number(1))
        return reduce(add, (self._joined(term, *product).scaled(c) for product, c in products), term.alike([]))

    def _joined(self, like: Polynomial, runs: list[Word], loops: list[Word]) -> Polynomial:
        """Put the runs together again: those with the start and the end of the word, and scalars."""
        algebra, (start, end) = self.algebra, self._ends
        head: Word = ()
        tail: Word = ()
        for run in runs:
            run = mirrored(run) if run[-1] is start.transposed or run[0] is end.transposed else run
            if run[0] is start:
                head = run[1:-1] if run[-1] is end else run[1:]
            elif run[-1] is end:
                tail = run[:-1]
            else:
                loops = [*loops, run]
        scalar = algebra.ring.product(algebra.trace(algebra.word(loop)) for loop in loops)
        return algebra.reduced(like.alike([(head + tail, scalar)]))

    def _is_vector(self, letter: Letter) -> bool:
        expr = letter.expr
        if isinstance(expr, Column):
            draws = draws_in(expr.term)
            single = all(isinstance(draw, Indexed) and draw.indices == (expr.index,) for draw in draws)
            return single and has_independent_draws(expr) and not variables_in(expr) & self._fixed
        return isinstance(expr, MatrixSymbol) and letter.columns == 1

    def _pairs_suffice(self, vectors: list[Letter]) -> bool:
        """Whether means and covariances settle the expectation of the product."""
        if len(vectors) <= 2:
            return True
        degrees = Counter(variable for letter in vectors for variable in self.random_variables(letter.expr))
        plain = all(not isinstance(v.expr, Column) or isinstance(v.expr.term, Indexed) for v in vectors)
        normal = all(isinstance(v.law, VectorNormal | Normal) for v, degree in degrees.items() if degree > 2)
        apart = len(degrees) == 1 or all(variable.independent for variable in degrees)
        return plain and normal and apart and all(map(self._keeps_its_law, degrees))

    def _are_independent(self, first: Basic, second: Basic) -> bool:
        """Whether the random parts of the two are independent, given what is fixed. The facts used are noted."""
        ones, others = (Tuple(*self.random_variables(side)) for side in (first, second))
        return self._holds(self._dependence.independent(ones, others, self._fixed))

    def _keeps_its_law(self, variable: Variable) -> bool:
        """Whether what is given says nothing about the variable."""
        return self._holds(self._dependence.independent(variable, Tuple(*self._fixed)))

    def _holds(self, uses: frozenset[Fact] | None) -> bool:
        self.uses.update(uses or ())
        return uses is not None

    def _law(self, letter: Letter) -> VectorMoments | None:
        variable = label_of(letter.expr)
        if not isinstance(variable, Variable) or not isinstance(variable.law, VectorMoments):
            return None
        if variables_in(variable.law):
            raise Undecided("the mean or the covariance matrix of a vector is itself random")
        return variable.law if self._keeps_its_law(variable) else None

    def _mean(self, letter: Letter) -> Polynomial:
        if isinstance(column := letter.expr, Column):
            return self._read(Column(self._scalar(Expectation(column.term)), column.args[1]))
        law = self._law(letter)
        return self._read(law.mean if law else self._unknown(Expectation, letter.expr))

    def _covariance(self, first: Letter, second: Letter) -> Polynomial:
        if self._are_independent(first.expr, second.expr):
            return Polynomial(first.rows, second.rows, {})
        if isinstance(column := first.expr, Column):
            other = substitute(second.expr.term, {second.expr.index: column.index})
            if first.rows != second.rows:
                raise Undecided("columns of different lengths share their draws")
            return self._read(diagonal(Column(self._scalar(Covariance(column.term, other)), column.args[1])))
        if first is second:
            law = self._law(first)
            return self._read(law.covariance if law else self._unknown(Variance, first.expr))
        if order((first,)) > order((second,)):
            return self.algebra.transpose(self._covariance(second, first))
        return self._read(self._unknown(Covariance, first.expr, second.expr))

    def _unknown(self, kind: type[Quantity], *statistics: Expr) -> Expr:
        unmoved = all(map(self._keeps_its_law, variables_in(Tuple(*statistics))))
        return shaped(kind(*statistics, *(() if unmoved else self._given)))

    def _scalar(self, quantity: Quantity) -> Expr:
        self.asked.append(self._ask(quantity))
        return self.asked[-1].value

    def _read(self, expr: Expr) -> Polynomial:
        return blocks.whole(self.algebra.read(expr))

    def _left_open(self, term: Polynomial) -> Polynomial:
        """Constant factors come out of an expectation, and a trace is taken after it. What is left is a letter."""
        algebra, ((word, scalar),) = self.algebra, term
        places = [k for k, letter in enumerate(word) if self.random_variables(letter.expr)]
        if not places:
            return term.alike([(word, self._of_scalar(scalar))])
        if not scalar.is_polynomial and self.random_variables(algebra.ring.expr(scalar.denominator)):
            raise Undecided("it divides by something random")
        before, core, after = term.between(places[0], len(word) - places[-1] - 1)
        inside = word[places[0] : places[-1] + 1]
        if flipped := order(mirrored(inside)) < order(inside):
            core = algebra.transpose(core)
        mean = self._read(self._unknown(Expectation, self._finite(algebra.expr(core))))
        mean = algebra.transpose(mean) if flipped else mean
        return algebra.times(algebra.word(before, term.rows), mean, algebra.word(after, term.columns))

    def _of_scalar(self, scalar: Form) -> Form:
        algebra = self.algebra
        word = algebra.closed.get(scalar.as_atom())
        if word is not None:
            # The trace is turned so that the constant letters are at its ends.
            random = [bool(self.random_variables(letter.expr)) for letter in word]
            turn = next((k for k in range(len(word)) if random[k] and not random[k - 1]), int(word[0].rows == 1))
            word = word[turn:] + word[:turn]
            return algebra.trace(self._left_open(Polynomial(word[0].rows, word[0].rows, {word: scalar**0})))
        expr = algebra.ring.expr(scalar)
        if not has_matrices(expr):
            return algebra.form(self._scalar(self._unknown(Expectation, expr)))
        return algebra.form(self._unknown(Expectation, self._finite(expr)))

    def _finite(self, statistic: Expr) -> Expr:
        """Only a variable with no law is taken to have every moment. With a law, an open one is not an answer."""
        if any(variable.law is not None for variable in self.random_variables(statistic)):
            raise Undecided("the means and covariances of the vectors do not settle it")
        return statistic
