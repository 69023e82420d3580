"""Joint laws that are not tables: a density on a region, the multivariate normal, and stated means and covariances."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from itertools import combinations
from typing import Any

from sympy import Add, And, Basic, Dummy, Eq, Expr, ImmutableMatrix, Mul, S, Symbol, Tuple, exp, factor, pi, sqrt
from sympy.core.symbol import Str
from sympy.logic.boolalg import Boolean

from symest.algebra.calculus.branching import Case, NoClosedForm, NotReal, inequality
from symest.algebra.calculus.multiple import Region, against_density, is_never_negative, over_region
from symest.algebra.calculus.splitting import by_cases
from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.exact import exact
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.signs.domain import Domain
from symest.errors import DoesNotExist, InvalidQuestion, Undecided
from symest.model.families.family import Conditions, is_row, parameter, positive_variance
from symest.model.families.formulas import ValuePlaceholder, needed_of_parameters, simplest
from symest.model.families.line import Normal
from symest.model.law import Law, Marginal, MultivariateLaw


class FirstArgument(ValuePlaceholder):
    letter = "x"


class SecondArgument(ValuePlaceholder):
    letter = "y"


class ThirdArgument(ValuePlaceholder):
    letter = "z"


ARGUMENTS = (FirstArgument(), SecondArgument(), ThirdArgument())


class JointDensity(MultivariateLaw):
    """The args are a formula and its region, both in the ARGUMENTS, and the letters that they were written in.

    >>> x, y = symbols("x y")
    >>> X, Y = se.Sample(("X", "Y"), se.Density(8 * x * y, (0 < x) & (x < y) & (y < 1), variable=(x, y)))
    >>> se.covariance(X, Y)
    4/225
    """

    @classmethod
    def on(cls, formula: Expr, region: Boolean, names: tuple[Symbol, ...]) -> "JointDensity":
        """A formula that is known to be a density, so that it is not checked."""
        if not 2 <= len(set(names)) == len(names) <= len(ARGUMENTS) or not all(isinstance(x, Symbol) for x in names):
            raise InvalidQuestion("a joint density is a formula in two or three different variables")
        stored = substitute(Tuple(formula, region), dict(zip(names, ARGUMENTS, strict=False)))
        return cls(*stored, Tuple(*(Str(name.name) for name in names)))

    @classmethod
    def stated(cls, formula: Any, region: Any, names: tuple[Symbol, ...]) -> "JointDensity":
        """The user's formula, once it is known to be a density for some values of its parameters."""
        region = And(*region) if isinstance(region, list | tuple) else exact(region)
        if not isinstance(region, Boolean) or region.is_Symbol:
            raise InvalidQuestion("the region of a joint density is a condition, such as (0 < x) & (x < y)")
        law = cls.on(parameter(formula), region, tuple(names))
        try:
            _parameter_space(law)
        except NotReal as error:
            raise InvalidQuestion(f"this is not a density: {error.message}") from None
        return law

    @property
    def dimension(self) -> int:
        return len(self.args[2])

    @property
    def letters(self) -> Tuple:
        return Tuple(*(Symbol(letter.name) for letter in self.args[2]))

    def density(self, x: Tuple) -> Expr:
        return substitute(self.args[0], dict(zip(ARGUMENTS, x, strict=False)))

    def contains(self, x: Tuple) -> Boolean:
        return substitute(self.args[1], dict(zip(ARGUMENTS, x, strict=False)))

    def region(self) -> Region:
        """Its support, in new variables."""
        names = tuple(Dummy(letter.name) for letter in self.args[2])
        return Region(names, ()).meeting(self.contains(Tuple(*names)))

    def conditions(self) -> Conditions:
        try:
            return _parameter_space(self)
        except NotReal:
            return (S.false,)

    def marginal(self, *components: int) -> Law:
        return MarginalDensity(self, *components) if len(components) == 1 else super().marginal(*components)

    def mixed_moment(self, orders: tuple[int, ...]) -> Expr | None:
        return _mixed_moment(self, orders)[0]

    def _sympystr(self, printer: Any) -> str:
        return f"Density({printer._print(self.density(self.letters))}, {printer._print(self.contains(self.letters))})"


class MarginalDensity(Marginal):
    """The law of one component of a JointDensity."""

    def has_moment(self, order: int) -> Boolean:
        law, component = self.args
        return _mixed_moment(law, tuple(order if k == component else 0 for k in range(law.dimension)))[1]


@lru_cache(maxsize=64)
def _parameter_space(law: JointDensity) -> Conditions:
    """Where the formula is a density. A total or a sign that cannot be worked out is taken on the user's word."""
    region = law.region()
    formula, wrong = law.density(Tuple(*region.names)), []
    x = region.names[0]
    plain = needed_of_parameters(substitute(formula, dict.fromkeys(region.names, x)), x) if free_names(law) else []

    def check(case: Case) -> Expr:
        if not _may_be_nonnegative(formula, region, case):
            wrong.append("it is negative on part of its region")
            raise NotReal(wrong[-1])
        total = over_region(formula, region, case).value
        total = total if total in INFINITIES else case.normal(total)
        if total.is_number and total not in INFINITIES and not case.sign(total - 1):
            return S.One
        if total.is_number or not case.holds(Eq(total, 1)):
            wrong.append(f"its total is {total}, not 1")
            raise NotReal(wrong[-1])
        return S.One

    try:
        return simplest([*plain, *by_cases(check, Domain(plain)).conditions])
    except NotReal as error:
        raise NotReal(wrong[0] if wrong else error.message) from None
    except (Undecided, DoesNotExist):
        if free_names(law):
            raise Undecided("it could not be worked out for which values of its parameters this is a density") from None
        return ()


def _may_be_nonnegative(formula: Expr, region: Region, case: Case) -> bool:
    try:
        return is_never_negative(formula, region, case)
    except NoClosedForm:
        return True


@lru_cache(maxsize=256)
def _mixed_moment(law: JointDensity, orders: tuple[int, ...]) -> tuple[Expr | None, Boolean]:
    """The moment, and where it is finite."""
    region = law.region()
    monomial = Mul(*(x**order for x, order in zip(region.names, orders, strict=True)))

    def finite(case: Case) -> Expr:
        value = against_density(monomial, law.density(Tuple(*region.names)), region, case).value
        if value in INFINITIES:
            raise DoesNotExist("it is infinite")
        return value

    try:
        total = by_cases(finite, Domain(law.conditions()))
    except DoesNotExist:
        return None, S.false
    return total.value, And(*total.conditions)


class JointMoments(MultivariateLaw):
    """Any joint law with these `means` and this covariance matrix, which is a Tuple of rows.

    >>> X, Y = se.Sample(("X", "Y"), se.Moments((0, 0), ((4, 1), (1, 9))))
    >>> se.variance(X - Y)
    11
    """

    family_name = "Moments"
    # Whether the covariance matrix must be positive definite, so that there is a density.
    definite = False

    def __new__(cls, means: Any, covariances: Any) -> Any:
        rows = covariances.tolist() if hasattr(covariances, "tolist") else covariances
        if not is_row(means) or not is_row(rows) or not all(is_row(row) and len(row) == len(means) for row in rows):
            raise InvalidQuestion(f"write {cls.family_name}((mu, nu), ((a, c), (c, b))), with a row for each mean")
        means, rows = Tuple(*map(parameter, means)), Tuple(*(Tuple(*map(parameter, row)) for row in rows))
        entries = [*means, *(entry for row in rows for entry in row)]
        if len(rows) != len(means) or len(means) < 2 or not all(map(_is_real, entries)):
            raise InvalidQuestion("a joint law needs two or more real means, and a covariance matrix of their size")
        if any((rows[a][b] - rows[b][a]).expand() != 0 for a, b in combinations(range(len(means)), 2)):
            raise InvalidQuestion("a covariance matrix must be symmetric")
        law = Basic.__new__(cls, means, rows)
        if S.false in law.conditions():
            kind = "definite; define a component that the others fix by its formula" if cls.definite else "semidefinite"
            raise InvalidQuestion(f"this cannot be its covariance matrix, which must be positive {kind}")
        return law

    @property
    def means(self) -> Tuple:
        return self.args[0]

    @property
    def covariance(self) -> ImmutableMatrix:
        return ImmutableMatrix([list(row) for row in self.args[1]])

    @property
    def dimension(self) -> int:
        return len(self.means)

    def conditions(self) -> Conditions:
        return _covariance_space(self)

    def marginal(self, *components: int) -> Law:
        if len(components) == 1:
            return self._of_one(self.means[components[0]], self.args[1][components[0]][components[0]], components[0])
        return type(self)([self.means[k] for k in components], self.covariance[list(components), list(components)])

    def _of_one(self, mean: Expr, variance: Expr, component: int) -> Law:
        return MarginalMoments(self, component)

    def mixed_moment(self, orders: tuple[int, ...]) -> Expr | None:
        return self._by_pairs(orders, self.mixed_moment) if sum(orders) <= 2 else None

    def _by_pairs(self, orders: tuple[int, ...], lower: Callable[[tuple[int, ...]], Any]) -> Expr:
        """The moment from lower ones, by E(X g) = E(X) E(g) + the sum over Y of Cov(X, Y) E(dg/dY)."""
        if not any(orders):
            return S.One
        first = next(k for k, order in enumerate(orders) if order)
        rest = _one_fewer(orders, first)
        paired = (order * self.args[1][first][k] * lower(_one_fewer(rest, k)) for k, order in enumerate(rest) if order)
        return Add(self.means[first] * lower(rest), *paired)

    def _sympystr(self, printer: Any) -> str:
        return f"{self.family_name}({', '.join(map(printer._print, self.args))})"


class MarginalMoments(Marginal):
    """The law of one component of a JointMoments. Beyond the variance, nothing is stated."""

    def has_moment(self, order: int) -> Boolean:
        if order > 2:
            raise Undecided("a joint law that is stated by its covariance matrix has no stated higher moments")
        return S.true


class MultivariateNormal(JointMoments):
    """The normal law with these `means` and this positive definite covariance matrix.

    >>> X, Y = se.Sample(("X", "Y"), se.Normal((0, 0), variance=((4, 1), (1, 9))))
    >>> se.expectation(Y, given=X)
    X/4
    """

    family_name = "Normal"
    definite = True

    def _of_one(self, mean: Expr, variance: Expr, component: int) -> Law:
        return Normal.of(mean, variance)

    def density(self, x: Tuple) -> Expr:
        gaps = [value - mean for value, mean in zip(x, self.means, strict=True)]
        determinant, weights = factor(self.covariance.det()), self.covariance.adjugate()
        form = Add(*(Mul(weights[j, k], a, b) for j, a in enumerate(gaps) for k, b in enumerate(gaps)))
        return exp(-form / (2 * determinant)) / sqrt((2 * pi) ** self.dimension * determinant)

    def conditional(self, given: Mapping[int, Expr]) -> Law:
        known, others = list(given), [k for k in range(self.dimension) if k not in given]
        matrix = self.covariance
        slopes = matrix[others, known] * matrix[known, known].adjugate() / matrix[known, known].det()
        shifts = slopes * ImmutableMatrix([given[k] - self.means[k] for k in known])
        means = [self.means[k] + shift for k, shift in zip(others, shifts, strict=True)]
        rest = (matrix[others, others] - slopes * matrix[known, others]).applyfunc(factor)
        return MultivariateNormal(means, rest) if others[1:] else Normal.of(means[0], rest[0])

    def mixed_moment(self, orders: tuple[int, ...]) -> Expr:
        return _normal_moment(self, orders)


@lru_cache(maxsize=1 << 10)
def _normal_moment(law: MultivariateNormal, orders: tuple[int, ...]) -> Expr:
    return law._by_pairs(orders, law.mixed_moment)


@lru_cache(maxsize=64)
def _covariance_space(law: JointMoments) -> Conditions:
    """That the variances are positive, and that no principal minor is negative, or for a density 0."""
    matrix, size = law.covariance, law.dimension
    conditions = [c for k in range(size) for c in positive_variance(matrix[k, k], *law.means)]
    for count in range(2, size + 1) if S.false not in conditions else ():
        for places in [tuple(range(count))] if law.definite else combinations(range(size), count):
            minor = matrix[list(places), list(places)].det(method="berkowitz").expand()
            known = Domain(conditions)
            if minor.is_number:
                conditions.append(minor > 0 if law.definite else minor >= 0)
            elif not known.is_positive(minor):
                conditions += _as_range(inequality(minor, known, strict=law.definite))
    return tuple(dict.fromkeys(condition for condition in conditions if condition is not S.true))


def _as_range(condition: Boolean) -> list[Boolean]:
    """rho^2 < 1 as -1 < rho < 1. Any other condition is left as it is."""
    square, bound = getattr(condition, "lts", S.One), getattr(condition, "gts", S.One)
    if not (square.is_Pow and square.exp == 2 and square.base.is_Symbol and bound.is_positive and bound.is_number):
        return [condition]
    below = square.base < sqrt(bound) if len(condition.rel_op) == 1 else square.base <= sqrt(bound)
    return [below.func(-sqrt(bound), square.base).reversed, below]


def _one_fewer(orders: tuple[int, ...], place: int) -> tuple[int, ...]:
    return (*orders[:place], orders[place] - 1, *orders[place + 1 :])


def _is_real(entry: Basic) -> bool:
    return isinstance(entry, Expr) and not entry.is_Matrix and bool(entry.is_real or not entry.is_number)
