"""Sums of squares of normal draws, and their ratios, by Cochran's theorem. The sizes of the samples need values.

With Q = x'Ax and x of covariance D, Q is a multiple c of a chi-squared variable if ADA = cA, and two forms are
independent if ADB = 0. D is a sum of rational diagonal matrices, each times a variance that may be a symbol.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from flint import fmpq, fmpq_mat
from sympy import Add, Basic, Expr, Gt, Le, Mul, Pow, Rational, S

from symest.algebra.expr.conditions import clauses_of
from symest.algebra.expr.exact import to_fmpq
from symest.algebra.expr.writing import write_out
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.errors import NotCovered, TooLarge, Undecided
from symest.frozen import frozen
from symest.model import families as f
from symest.model.law import Law
from symest.model.quantities import Distribution, Probability, is_random
from symest.model.variables import Variable, label_of, stated_law, variables_in, with_ancestors
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, Text, equations, say
from symest.sampling.as_written import as_written
from symest.sampling.quantiles.laws import tabulated_cdf

MAX_DRAWS = 400
NOT_A_FORM = "it is not a sum of squares of normal draws, nor a ratio of two"
# The coefficient of each error, and of each product of constants. An error has the key of its draw.
Line = dict[Expr, fmpq]


class _Square(NamedTuple):
    """`form` is `scale` times a chi-squared variable. `matrix` is its matrix in the errors."""

    form: Expr
    scale: Expr
    degrees: int
    noncentrality: Expr
    matrix: fmpq_mat

    @property
    def law(self) -> Law:
        shifted = {} if self.noncentrality == 0 else {"noncentrality": self.noncentrality}
        return f.ChiSquared(self.degrees, **shifted)


class _Forms:
    """Quadratic forms as rational matrices, in the errors of the draws and the constants of their means."""

    def __init__(self, forms: list[Expr], domain: Domain) -> None:
        self.domain, self._lines = domain, dict[Expr, Line]()
        products = [list(self._products(write_out(form), fmpq(1))) for form in forms]
        keys = dict.fromkeys(key for line in self._lines.values() for key in line)
        self._errors, self._constants = ([key for key in keys if is_random(key) == r] for r in (True, False))
        if len(self._errors) > MAX_DRAWS:
            raise TooLarge(f"a quadratic form may have at most {MAX_DRAWS} draws")
        self.variances = self._variances()
        self.squares = [self._square(form, self._matrix(own)) for form, own in zip(forms, products, strict=True)]

    def _line(self, expr: Expr) -> Line:
        if expr not in self._lines:
            self._lines[expr] = self._new_line(expr)
        return self._lines[expr]

    def _new_line(self, expr: Expr) -> Line:
        number, rest = expr.as_coeff_Mul(rational=True)
        if expr.is_Add:
            total: Line = {}
            for key, weight in (pair for term in expr.args for pair in self._line(term).items()):
                total[key] = total.get(key, 0) + weight
            return {key: weight for key, weight in total.items() if weight}
        if number != 1:
            return {key: to_fmpq(number) * weight for key, weight in self._line(rest).items() if number}
        if not is_random(expr):
            return {expr: fmpq(1)}
        if not isinstance(label_of(expr), Variable):
            raise NotCovered(NOT_A_FORM)
        if not all(index.is_Integer for index in getattr(expr, "indices", ())):
            raise NotCovered(NOT_A_FORM)
        return self._line(write_out(stated_law(expr).args[0])) | {expr: fmpq(1)}

    def _products(self, expr: Expr, weight: fmpq) -> Iterator[tuple[fmpq, Line, Line]]:
        """The form as a sum of weighted products of two lines."""
        number, rest = expr.as_coeff_Mul(rational=True)
        if expr.is_Add or number != 1 != rest:
            for part in expr.args if expr.is_Add else [rest]:
                yield from self._products(part, weight * to_fmpq(S.One if expr.is_Add else number))
            return
        factors = [expr.base] * 2 if expr.is_Pow and expr.exp == 2 else [*Mul.make_args(expr), S.One][:3]
        if len(factors) > 2 and factors.pop() != 1:
            raise NotCovered(NOT_A_FORM)
        yield weight, self._line(factors[0]), self._line(factors[1])

    def _matrix(self, products: list[tuple[fmpq, Line, Line]]) -> fmpq_mat:
        keys = [*self._errors, *self._constants]
        left = fmpq_mat([[weight * line.get(key, 0) for key in keys] for weight, line, _ in products])
        half = left.transpose() * fmpq_mat([[line.get(key, 0) for key in keys] for *_, line in products]) / 2
        return half + half.transpose()

    def _variances(self) -> dict[Expr, fmpq_mat]:
        """The covariance matrix of the errors, as the diagonal matrix that multiplies each formula."""
        size, found = len(self._errors), dict[Expr, fmpq_mat]()
        for place, error in enumerate(self._errors):
            number, rest = write_out(stated_law(error).args[1]).as_coeff_Mul(rational=True)
            if is_random(rest):
                raise NotCovered(NOT_A_FORM)
            found.setdefault(rest, fmpq_mat(size, size))[place, place] = to_fmpq(number)
        return found

    def _square(self, form: Expr, whole: fmpq_mat) -> _Square:
        """The constants must only shift the errors, which is so if they add nothing to the rank."""
        size, rows = len(self._errors), whole.tolist()
        matrix = fmpq_mat([row[:size] for row in rows[:size]]) if size else fmpq_mat(1, 1)
        degrees = matrix.rank()
        if not degrees or whole.rank() > degrees:
            raise NotCovered(NOT_A_FORM)
        scale = Add(
            *(variance * _multiple(matrix * part * matrix, matrix) for variance, part in self.variances.items())
        )
        pairs = enumerate(self._constants, size)
        shift = Add(*(_rational(rows[j][k]) * a * b for j, a in pairs for k, b in enumerate(self._constants, size)))
        if not self.domain.is_nonzero(scale):
            raise Undecided(f"the sum of squares is random only where {scale} is not 0")
        return _Square(form, scale, degrees, tidy(shift / scale, self.domain), matrix)

    def are_independent(self, first: _Square, second: _Square) -> bool:
        return not any((first.matrix * part * second.matrix).rank() for part in self.variances.values())


def _rational(number: fmpq) -> Rational:
    return Rational(int(number.p), int(number.q))


def _multiple(product: fmpq_mat, matrix: fmpq_mat) -> Rational:
    """The c with product = c matrix."""
    number = next(a / b for a, b in zip(product.entries(), matrix.entries(), strict=True) if b)
    if product != matrix * number:
        raise NotCovered("the sum of squares has unequal eigenvalues, so it is no multiple of a chi-squared variable")
    return _rational(number)


@frozen
class _Scaled:
    """A statistic that is `scale` times a variable with `law`, and the one or two squares that show it."""

    statistic: Expr
    law: Law
    scale: Expr
    squares: list[_Square]

    def steps(self, question: Question) -> Iterator[Step]:
        from symest.sampling.routes.mean_squares import why_it_is_chi_squared  # only the steps need the routes

        yield Remark(
            "The errors are normal, so by Cochran's theorem each sum of squares, once scaled, is chi-squared.", ""
        )
        standard = [as_written(square.form, question) / square.scale for square in self.squares]
        for shown, square in zip(standard, self.squares, strict=True):
            counted = why_it_is_chi_squared(as_written(square.form, question), square.scale, square.law, question)
            yield from counted or [Equation(shown, square.law, _by_its_matrix(square), "~", "supposition")]
        if standard[1:]:
            reason = "by that theorem they are independent; this is their ratio, each over its degrees of freedom"
            yield Equation(self.standardised(question), self.law, reason, relation="~", role="supposition")

    def standardised(self, question: Question) -> Expr:
        """The multiple of the statistic that has the law, in the reader's names."""
        return as_written(self.statistic, question) / self.scale


def _by_its_matrix(square: _Square) -> Text:
    reason = say("its matrix has rank {}", square.degrees)
    shift = "; the noncentrality is its value when each draw is at its mean"
    return say("{}{}", reason, shift if square.noncentrality != 0 else "")


def _scaled_law(statistic: Expr, domain: Domain) -> _Scaled:
    factors = Mul.make_args(statistic)
    known = Mul(*(factor for factor in factors if not is_random(factor)))
    top, bottom = (
        Mul(
            *(
                base ** abs(power)
                for base, power in (x.as_base_exp() for x in factors if is_random(x))
                if side * power > 0
            )
        )
        for side in (1, -1)
    )
    forms = _Forms([top] if bottom == 1 else [top, bottom], domain)
    first, *others = forms.squares
    if not others:
        return _Scaled(statistic, first.law, tidy(known * first.scale, domain), forms.squares)
    (second,) = others
    if not forms.are_independent(first, second) or second.noncentrality != 0:
        raise NotCovered("the denominator is not a central sum of squares that is independent of the numerator")
    shifted = {} if first.noncentrality == 0 else {"noncentrality": first.noncentrality}
    scale = known * first.scale * first.degrees / (second.scale * second.degrees)
    return _Scaled(statistic, f.FisherF(first.degrees, second.degrees, **shifted), tidy(scale, domain), forms.squares)


def of_quadratic_forms(question: Question) -> Result | None:
    """The law of a sum of squares or of a ratio of two, or the chance that one exceeds a constant or the other."""
    quantity = question.quantity
    if not isinstance(quantity, Probability | Distribution) or quantity.given is not None:
        return None
    subject, variables = quantity.args[0], with_ancestors(variables_in(quantity))
    if not variables or not all(_is_normal(variable) for variable in variables) or not _has_plain_powers(subject):
        return None
    if isinstance(quantity, Distribution):
        return _distribution(_scaled_law(subject, question.domain), question) if isinstance(subject, Expr) else None
    parts = clauses_of(subject)
    if not all(part.is_Relational and part.rel_op not in ("==", "!=") for part in parts):
        return None
    gaps = [part.gts - part.lts for part in parts]
    if len(gaps) == 1:
        return _chance(gaps[0], question, is_whole=True)
    if len(gaps) > 2 or is_random(width := Add(*gaps)) or not question.domain.is_nonnegative(width):
        return None
    # One of the two inequalities always holds.
    both = [_chance(gap, question) for gap in gaps]
    return Result(
        both[0].value + both[1].value - 1, explain=lambda: dict.fromkeys(s for r in both for s in r.explain())
    )


def _is_normal(variable: Variable) -> bool:
    alone = variable.has_stated_dependence and len(variable.components) == 1
    return isinstance(variable.law, f.Normal) and alone and not any(map(is_random, variable.shape))


def _has_plain_powers(subject: Basic) -> bool:
    return all(power.exp.is_Integer for power in subject.atoms(Pow) if is_random(power))


def _distribution(found: _Scaled, question: Question) -> Result:
    law, domain = found.law, question.domain
    if found.scale != 1:
        if type(law) is not f.ChiSquared or not domain.is_positive(found.scale):
            raise Undecided(f"it is {found.scale} times a variable with the law {law}; divide by that factor")
        law = f.Gamma(law.args[0] / 2, scale=2 * found.scale)
    return Result(law, explain=lambda: found.steps(question))


def _chance(gap: Expr, question: Question, is_whole: bool = False) -> Result:
    """P(gap > 0), where the gap is a statistic less a constant, or one sum of squares less another."""
    domain = question.domain
    bound = -Add(*(term for term in Add.make_args(gap) if not is_random(term)))
    statistic = gap + bound
    if bound == 0 and (sides := _two_sides(statistic, domain)) is not None:
        statistic, bound = sides
    try:
        found = _scaled_law(statistic, domain)
    except NotCovered:
        # A share such as A/(A + B) exceeds a constant where a multiple of A exceeds one of B.
        top, bottom = statistic.as_numer_denom()
        if not bottom.is_Add or not is_random(bottom) or not domain.is_nonnegative(bottom):
            raise
        return _chance(Add(*Add.make_args(top), *(-bound * term for term in bottom.args)), question, is_whole)
    if not (side := domain.sign(found.scale)):
        raise Undecided("the chance depends on the sign of a constant")
    point = tidy(bound / found.scale, domain)
    at_most = tabulated_cdf(found.law, point)
    assert at_most is not None
    value = 1 - at_most if side > 0 else at_most

    def explain() -> Iterator[Step]:
        yield from found.steps(question)
        chance = Probability((Gt if side > 0 else Le)(found.standardised(question), point, evaluate=False))
        lines = (chance, "rearranging the event"), (value, "from that law")
        chain = equations(question.written, *lines) if is_whole else equations(chance, lines[1])
        yield from (replace(line, role="supposition") for line in chain)

    return Result(value, explain=explain)


def _two_sides(difference: Expr, domain: Domain) -> tuple[Expr, Expr] | None:
    """A ratio and a constant that it exceeds just where A - c B is positive, if B is never negative."""
    below = -Add(*(term for term in Add.make_args(difference) if term.could_extract_minus_sign()))
    if below in (0, -difference):
        return None
    factors = Mul.make_args(below)
    random = Mul(*filter(is_random, factors))
    if not domain.is_positive(_scaled_law(random, domain).scale):
        return None
    return (difference + below) / random, below / random
