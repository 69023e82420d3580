"""The normal equations of a model in scalar form, and their solution in the sums that a textbook keeps."""

from contextlib import suppress
from functools import cached_property
from itertools import product

from sympy import Add, Expr, Indexed, S, Sum, Symbol, default_sort_key

from symest.algebra.expr.binders import free_names, fresh_index, substitute, sum_over
from symest.algebra.expr.data_sums import is_irrational
from symest.algebra.expr.values import Listed
from symest.algebra.expr.writing import write_out
from symest.algebra.normal_form.elimination import echelon
from symest.algebra.normal_form.forms import Form
from symest.algebra.normal_form.ring import Ring
from symest.algebra.numeric.enclosures import enclose
from symest.algebra.numeric.numbers import PRECISIONS
from symest.algebra.present.tidy import textbook
from symest.algebra.signs.domain import Domain
from symest.errors import TooLarge, Undecided
from symest.inference.linear.design import Response, monomials
from symest.model.variables import POSITION, label_of

MAX_SYMBOLIC_SLOPES = 6
MAX_IRRATIONAL_TERMS = 4
MAX_BY_HAND = 100


class NormalEquations:
    """With an intercept, the equations of the slopes are in sums about the means, and the intercept follows from them.

    `redundant` are the coefficients whose regressors are combinations of the others. With any, nothing is solved.
    """

    def __init__(self, responses: list[Response], domain: Domain) -> None:
        self.ring, self.responses = Ring(domain), responses
        self.weights = self._weights()
        self.coefficients = sorted(
            {name for response in responses for name in response.regressors}, key=default_sort_key
        )
        self.intercept = next(filter(self._is_intercept, self.coefficients), None)
        self.slopes = [name for name in self.coefficients if name != self.intercept]
        # A sum of the logarithms or roots of data is as long as the data. It is added up only to see a collinearity.
        columns = (column for response in responses for column in response.regressors.values())
        self._keeps_long_sums = any(map(_has_long_sums, columns)) and len(self.slopes) <= MAX_SYMBOLIC_SLOPES
        # A straight line is worked in S_xx and the mean of x, even where those are known.
        self._is_a_line = self.intercept is not None and len(self.slopes) == 1 and self.weights == [1]
        self._keeps_long_sums |= self._is_a_line and _is_a_short_list(self.column(responses[0], self.slopes[0]))
        self._find_gram()
        if self._keeps_long_sums and (self.redundant or not _is_plainly_nonzero(self.ring.expr(self.determinant))):
            self._keeps_long_sums = False
            self._find_gram()

    def _find_gram(self) -> None:
        # Each centred sum that has no closed form, with the two sequences that it is of.
        self.sums: dict[Expr, tuple[Expr, Expr]] = {}
        self.gram = [[self._product(a, b) for b in self.slopes] for a in self.slopes]
        if len(self.slopes) > MAX_SYMBOLIC_SLOPES and any(e.constant is None for row in self.gram for e in row):
            raise TooLarge(f"more than {MAX_SYMBOLIC_SLOPES} regressors need their values, or the matrix form")
        pivots: list[Form] = []
        reduced = dict(echelon(self.gram, pivots, semidefinite=True))
        self.redundant = [name for column, name in enumerate(self.slopes) if column not in reduced]
        self.determinant = self.ring.product(pivots)

    @cached_property
    def right(self) -> list[Form]:
        """The right sides of the equations of the slopes."""
        return [self._product(name, None) for name in self.slopes]

    def solved_for(self, right: list[Form]) -> list[Form]:
        """The solution of the equations of the slopes, with these right sides."""
        rows = ([*row, side] for row, side in zip(self.gram, right, strict=True))
        return [row[-1] for _, row in echelon(rows, semidefinite=True)]

    def mean_of(self, name: Symbol) -> Form:
        """The mean of a coefficient's regressor."""
        return self.ring.form(self._tidy_mean(self.column(self.responses[0], name)))

    def column(self, response: Response, name: Symbol | None) -> Expr:
        """A coefficient's regressor, or for None the response less its offset."""
        return response.term - response.offset if name is None else response.regressors.get(name, S.Zero)

    @cached_property
    def values(self) -> dict[Symbol, Expr]:
        """The estimator of each coefficient."""
        solution = self.solved_for(self.right)
        values = {name: textbook(self.ring, form) for name, form in zip(self.slopes, solution, strict=True)}
        if self.intercept is not None:
            values[self.intercept] = self.intercept_from(values)
        return {name: values[name] for name in self.coefficients}

    def intercept_from(self, slopes: dict[Symbol, Expr]) -> Expr:
        (response,) = self.responses
        means = {name: self._tidy_mean(self.column(response, name)) for name in (None, *self.slopes)}
        return (means[None] - Add(*(slopes[name] * means[name] for name in self.slopes))) / response.regressors[
            self.intercept
        ]

    def _weights(self) -> list[Expr]:
        """The weights without any factor that they all share, which changes nothing and so may be unknown."""
        ring = self.ring
        forms = [ring.form(response.weight) for response in self.responses]
        number, factors = forms[0].factors()
        shared = ring.product(factor**times for factor, times in factors if not factor.depending_on(POSITION)) * number
        if not ring.domain.is_positive(ring.expr(forms[0] / shared)) and ring.domain.is_negative(ring.expr(shared)):
            shared = -shared
        weights = [textbook(ring, form / shared) for form in forms]
        if any(free_names(weight) & response.regressors.keys() for weight in weights for response in self.responses):
            raise Undecided("the weights depend on the coefficients that are being estimated")
        return weights

    def _is_intercept(self, name: Symbol) -> bool:
        regressor = self.responses[0].regressors.get(name, S.Zero)
        return len(self.responses) == 1 and regressor.is_number and regressor != 0

    def _product(self, first: Symbol, second: Symbol | None) -> Form:
        ring = self.ring
        return ring.total(
            a * b * self._sum_of_products(u, v, weight, response.size)
            for response, weight in zip(self.responses, self.weights, strict=True)
            for (a, u), (b, v) in product(*(monomials(ring, self.column(response, name)) for name in (first, second)))
        )

    def _sum_of_products(self, first: Expr, second: Expr, weight: Expr, size: Expr) -> Form:
        if self.intercept is None:
            return self._evaluated(sum_over(weight * first * second, POSITION, 1, size))
        if S.One in (first, second):
            return self.ring.number(0)
        centred = sum_over(
            weight * (first - self._tidy_mean(first)) * (second - self._tidy_mean(second)), POSITION, 1, size
        )
        if not (self._stays_a_sum(first) and self._stays_a_sum(second)):
            form = self._evaluated(centred)
            if not any(isinstance(atom, Sum) for atom in form.atoms()):
                return form
        self.sums.setdefault(centred, (first, second))
        return self.ring.atom(centred)

    def _tidy_mean(self, column: Expr) -> Expr:
        weight, size = self.weights[0], self.responses[0].size
        index = fresh_index(POSITION, column, weight)
        top, bottom = (sum_over(substitute(t, {POSITION: index}), index, 1, size) for t in (weight * column, weight))
        if self._stays_a_sum(column) and weight == 1:
            return top / size
        return textbook(self.ring, self._evaluated(top) / self._evaluated(bottom))

    def _evaluated(self, total: Expr) -> Form:
        """The form of a sum, added up if its terms are known constants."""
        known = all(isinstance(name, Listed) for name in free_names(total))
        return self.ring.form(write_out(total) if known and not self._stays_a_sum(total) else total)

    def _stays_a_sum(self, column: Expr) -> bool:
        is_long = _has_long_sums(column) or (self._is_a_line and _is_a_short_list(column))
        return _is_open(column) or (self._keeps_long_sums and is_long)


def _is_a_short_list(column: Expr) -> bool:
    label = label_of(column)
    return isinstance(label, Listed) and column.indices == (POSITION,) and len(label.values) <= MAX_BY_HAND


def _has_long_sums(column: Expr) -> bool:
    is_data = any(isinstance(name, Listed) and len(name.values) > MAX_IRRATIONAL_TERMS for name in free_names(column))
    return is_data and is_irrational(column)


def _is_plainly_nonzero(number: Expr) -> bool:
    """Whether balls show that a formula in sums of data is not 0."""
    if not all(isinstance(name, Listed) for name in free_names(number)):
        return False
    with suppress(Undecided):
        (value,) = enclose([number], {}, PRECISIONS[0])
        return bool(value > 0 or value < 0)
    return False


def _is_open(column: Expr) -> bool:
    """Whether it is a named sequence whose terms are not known, so that its sums have no closed form."""
    return isinstance(column, Indexed) and column.indices == (POSITION,) and not isinstance(label_of(column), Listed)
