"""Exact least squares on data."""

from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

from flint import fmpq, fmpq_mat, fmpz
from sympy import Expr, ImmutableMatrix, Pow, Rational, S

from symest.algebra.expr.exact import from_fmpq
from symest.algebra.numeric.numbers import decimal_of
from symest.errors import InvalidQuestion, NotUnique


@dataclass(frozen=True, repr=False)
class Fit:
    """A least-squares fit, in rationals and their square roots.

    `tss` is the total sum of squares: about the mean if the columns can fit a constant, and otherwise about 0.
    """

    names: tuple[str, ...]
    coefficients: tuple[Expr, ...]
    rss: Expr
    tss: Expr
    degrees_of_freedom: int
    inverse_gram: ImmutableMatrix

    @property
    def residual_variance(self) -> Expr:
        if not self.degrees_of_freedom:
            raise InvalidQuestion("there are as many coefficients as rows, so the variance cannot be estimated")
        return self.rss / self.degrees_of_freedom

    @cached_property
    def covariance(self) -> ImmutableMatrix:
        """The estimated covariance matrix of the coefficients."""
        return self.residual_variance * self.inverse_gram

    @cached_property
    def standard_errors(self) -> tuple[Expr, ...]:
        return tuple(_root(self.residual_variance * entry) for entry in self.inverse_gram.diagonal())

    @property
    def r_squared(self) -> Expr:
        if not self.tss:
            raise InvalidQuestion("the response does not vary, so R squared is undefined")
        return 1 - self.rss / self.tss

    def __repr__(self) -> str:
        errors = self.standard_errors if self.degrees_of_freedom else [None] * len(self.names)
        rows = [("", "coefficient", "standard error")]
        rows += zip(self.names, map(_short, self.coefficients), map(_short, errors), strict=True)
        width = max(map(len, self.names))
        lines = [f"{name:{width}}  {value:>18}  {error:>18}" for name, value, error in rows]
        summary = f"RSS {_short(self.rss)} on {self.degrees_of_freedom} degrees of freedom"
        return "\n".join([*lines, summary + (f", R² {_short(self.r_squared)}" if self.tss else "")])


def _root(square: Expr) -> Expr:
    """The square root, left unsimplified if long: SymPy's search for square factors takes seconds and may overflow."""
    product = fmpz(square.p * square.q)
    if product.is_square():
        return Rational(int(product.isqrt()), square.q)
    return Pow(square, S.Half, evaluate=product.bit_length() < 128)


def _short(value: Expr | None) -> str:
    """A short fraction as it is, and anything else rounded and marked so."""
    if value is None:
        return "undefined"
    if value.is_Rational and value.p.bit_length() + value.q.bit_length() < 40:
        return str(value)
    return f"≈ {Decimal(decimal_of(value) or 0):.10g}"


def least_squares(rows: Any, y: Any, intercept: bool = False) -> Fit:
    """The exact least-squares fit of `y` on the columns of `rows`.

    `rows` is a list of rows, an array, a DataFrame or a mapping from names to columns. No constant column is added
    unless `intercept` is true. A float means the decimal that it prints as.

    >>> fit = se.least_squares({"x": [1, 2, 3]}, [1, 2, 4], intercept=True)
    >>> fit.coefficients, fit.rss
    ((-2/3, 3/2), 1/6)
    """
    # NumPy is slow to import, and nothing else in a model needs it.
    from symest.inference.linear.gram import gram_matrix, named_columns, ones, over_one_denominator, response_column

    named, response = named_columns(rows), response_column(y, rows)
    size = len(response)
    for name, column in named:
        if len(column) != size:
            raise InvalidQuestion(f"{name} has {len(column)} values, but the response has {size}")
    if not size or not (named or intercept):
        raise InvalidQuestion("there are no data to fit")
    columns = [over_one_denominator(column, name) for name, column in [*named, ("the response", response)]]
    products = gram_matrix([ones(size), *columns]).tolist()
    names = (("intercept",) if intercept else ()) + tuple(name for name, _ in named)
    return _fit(names, products, size)


def _fit(names: tuple[str, ...], products: list[list[fmpq]], size: int) -> Fit:
    """`products` is the Gram matrix of a column of ones, the regressors and the response."""
    used = slice(-len(names) - 1, -1)
    gram = fmpq_mat([row[used] for row in products[used]])
    if gram.rank() < len(names):
        raise _collinear(names, gram, size)
    inverse = gram.inv()
    totals, moments = (fmpq_mat([products[k][used]]) for k in (0, -1))
    coefficients = moments * inverse
    squares, total = products[-1][-1], products[0][-1]
    fits_a_constant = (totals * inverse * totals.transpose())[0, 0] == size
    return Fit(
        names,
        tuple(map(from_fmpq, coefficients.entries())),
        from_fmpq(squares - (coefficients * moments.transpose())[0, 0]),
        from_fmpq(squares - total**2 / size if fits_a_constant else squares),
        size - len(names),
        ImmutableMatrix(len(names), len(names), list(map(from_fmpq, inverse.entries()))),
    )


def _collinear(names: tuple[str, ...], gram: fmpq_mat, size: int) -> NotUnique:
    """The error that names the first column that is a combination of those before it."""
    if size < len(names):
        return NotUnique(f"{len(names)} coefficients cannot be found from {size} rows")
    echelon = gram.rref()[0]
    spare = next(k for k in range(len(names)) if not echelon[k, k])
    parts = [f"({echelon[k, spare]}) × {names[k]}".removeprefix("(1) × ") for k in range(spare) if echelon[k, spare]]
    return NotUnique(f"the columns are collinear: {names[spare]} = {' + '.join(parts) or '0'} in every row")
