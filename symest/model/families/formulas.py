"""Laws given by a formula: the user's own density or mass function, and those that the engine derives."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from sympy import (
    Add,
    And,
    AtomicExpr,
    Basic,
    Dummy,
    Eq,
    Expr,
    Ge,
    Integral,
    Le,
    Lt,
    Mul,
    Ne,
    Poly,
    Pow,
    S,
    Sum,
    Symbol,
    Tuple,
    gamma,
    log,
    postorder_traversal,
)
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from symest.algebra.calculus.branching import Case, Convergent, NoClosedForm, NotReal, inequality
from symest.algebra.calculus.integrals import integral
from symest.algebra.calculus.regions import pieces
from symest.algebra.calculus.series import FEW_TERMS, runs, series
from symest.algebra.calculus.splitting import by_cases
from symest.algebra.expr.binders import bind, free_names, fresh_name, substitute
from symest.algebra.expr.conditions import Finite, Whole
from symest.algebra.expr.exact import exact
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.normal_form.normal import is_zero
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.span import Span
from symest.algebra.univariate.symbolic_signs import signs
from symest.errors import DoesNotExist, InvalidQuestion, Undecided
from symest.model.families.family import Conditions, Family, is_row, parameter, positive
from symest.model.populations import MAX_OUTCOMES, MassTable


class ValuePlaceholder(AtomicExpr):
    """Where the value goes in a stored formula. It is no Symbol, so it is never taken for a parameter."""

    is_commutative = True
    is_number = False
    letter = "x"

    def _sympystr(self, printer: Any) -> str:
        return self.letter

    _latex = _sympystr


ARGUMENT = ValuePlaceholder()


class LawByFormula(Family):
    """The args are the formula in ARGUMENT, and the two ends of the support."""

    @classmethod
    def on(cls, formula: Expr, x: Symbol, low: Expr, high: Expr, step: Expr = S.One) -> Any:
        """A formula that is known to be a law, so that it is not checked."""
        return cls.of(substitute(formula, {x: ARGUMENT}), low, high, *([] if step == 1 else [step]))

    @classmethod
    def _stated(cls, formula: Any, support: Any, variable: Symbol | None) -> Any:
        if variable is not None and not isinstance(variable, Symbol):
            raise InvalidQuestion(f"{cls.__name__} takes a formula in one variable, and one range for it")
        x, low, high, *step = _limits(exact(support), variable, cls.discrete)
        if x in free_names(Tuple(low, high)):
            raise InvalidQuestion(f"the ends of the support cannot depend on {x}")
        law = cls.on(parameter(formula), x, low, high, *step)
        try:
            _checked(law)
        except NotReal as error:
            raise InvalidQuestion(
                f"this is not a {'mass function' if cls.discrete else 'density'}: {error.message}"
            ) from None
        return law

    def _check(self) -> None:
        low, high = self.support()
        if (high < low if self.discrete else high <= low) is S.true:
            raise InvalidQuestion(f"the support from {low} to {high} is empty")

    def support(self) -> tuple[Expr, Expr]:
        return self.args[1:3]

    def density(self, x: Expr) -> Expr:
        return substitute(self.args[0], {ARGUMENT: x})

    def log_density(self, x: Expr) -> Expr:
        return log(self.density(x))

    def space(self) -> Conditions:
        return _space(self)

    def moment(self, order: int) -> Expr | None:
        return moment_of_formula(self, order, self.conditions())[0]

    def has_moment(self, order: int) -> Boolean:
        return moment_of_formula(self, order, self.conditions())[1]

    def mean_of(self, function: Expr, x: Symbol, case: Case) -> Expr:
        """The integral, or the sum, of a function of x times the formula."""
        raise NotImplementedError

    def check_sign(self, x: Symbol, case: Case) -> None:
        """Raises NotReal where the formula is negative."""
        terms = [term.as_independent(x, as_Add=False) for term in Add.make_args(self.density(x))]
        inside = case.within(x, *self.support()).domain
        mixture = len(terms) > 1 and all(inside.is_nonnegative(shape) for _, shape in terms)
        if mixture and all(case.positive(weight, strict=False) for weight, _ in terms):
            return
        if (points := _turning_points(self.density(x), Span(x, *self.support()), case)) is not None:
            if not all(case.positive(self.density(point), strict=False) for point in points):
                raise NotReal("it is negative on part of its support")
            return
        for part, formula in pieces(self.density(x), Span(x, *self.support()), case):
            if any(found < 0 for _, found in signs(formula, part, case)):
                raise NotReal("it is negative on part of its support")

    def letter(self) -> Symbol:
        """A name for the value that no parameter has."""
        return Symbol(fresh_name("xtyuvw", {name.name for name in free_names(self)}))

    def written(self) -> tuple[tuple[str, Basic], ...]:
        x = self.letter()
        return ("", self.density(x)), ("", Tuple(x, *self.args[1:]))


class Density(LawByFormula):
    """`Density(f, (x, low, high))`, or `Density(f, (0 < x) & (x < 1))` with the `variable` x unless it is named.

    With a tuple of variables it is a joint density, on the region that the condition describes.

    >>> x = symbols("x")
    >>> se.expectation(se.Sample("X", se.Density(2 * x, (x, 0, 1))))
    2/3
    """

    def __new__(cls, formula: Any, support: Any = True, variable: Any = None) -> Any:
        if is_row(variable):
            # The joint laws are built on this module.
            from symest.model.families.multivariate import JointDensity

            return JointDensity.stated(formula, support, variable)
        return cls._stated(formula, support, variable)

    def contains(self, x: Expr) -> Boolean:
        low, high = self.support()
        above = True if low.is_infinite else x >= low if self._has_logarithm(low) else x > low
        below = True if high.is_infinite else x <= high if self._has_logarithm(high) else x < high
        return And(above, below)

    def mean_of(self, function: Expr, x: Symbol, case: Case) -> Expr:
        return integral(function * self.density(x), Span(x, *self.support()), case)

    def _has_logarithm(self, end: Expr) -> bool:
        try:
            value = self.density(end)
        except (TypeError, ValueError):
            # SymPy refuses to compare 1/0, as in min(1, 1/x).
            return False
        vanishing = value.is_zero or any(part.base == 0 for part in value.atoms(Pow))
        return not vanishing and not value.has(S.NaN, S.ComplexInfinity, S.Infinity, S.NegativeInfinity)


class Mass(LawByFormula):
    """`Mass(f, (x, low, high))` on low, low + 1, ..., high, or `Mass({value: probability})`. A step may follow high.

    >>> x = symbols("x")
    >>> se.expectation(se.Sample("X", se.Mass(x / 6, (x, 1, 3))))
    7/3
    """

    discrete = True

    def __new__(cls, formula: Any, support: Any = None, variable: Symbol | None = None) -> Any:
        if isinstance(formula, Mapping):
            return MassTable(formula)
        if support is None:
            raise InvalidQuestion("a mass function needs its values, as in Mass(f, (x, 0, oo))")
        return cls._stated(formula, support, variable)

    @property
    def step(self) -> Expr:
        return (*self.args, S.One)[3]

    def lattice(self) -> tuple[Expr, "Mass"]:
        """An origin, and the law of the whole number k for which the value is origin + step * k."""
        low, high = self.support()
        origin = next((end for end in (low, high) if end not in INFINITIES), S.Zero)
        if self.step == 1 and Whole(origin) is not S.false and (origin.is_number or high not in INFINITIES):
            return S.Zero, self
        ends = (end if end in INFINITIES else (end - origin) / self.step for end in (low, high))
        return origin, Mass.of(self.density(origin + self.step * ARGUMENT), *ends)

    def contains(self, x: Expr) -> Boolean:
        origin, _ = self.lattice()
        return And(
            *(part for part in And.make_args(super().contains(x)) if part != Whole(x)), Whole((x - origin) / self.step)
        )

    def mean_of(self, function: Expr, x: Symbol, case: Case) -> Expr:
        origin, counts = self.lattice()
        term = substitute(function, {x: origin + self.step * x}) * counts.density(x)
        return series(term, x, *counts.support(), case)

    def check_sign(self, x: Symbol, case: Case) -> None:
        counts = self.lattice()[1]
        inside = case.given(counts.contains(x))
        masses = [mass for _, mass in counts.outcomes() or ()]
        if 0 < len(masses) <= FEW_TERMS:
            if any(case.positive(-mass) for mass in masses):
                raise NotReal("it is negative at one of its values")
        elif not inside.domain.is_nonnegative(counts.density(x)):
            unsigned = Mul(*(f for f in Mul.make_args(counts.density(x)) if not inside.domain.is_nonnegative(f)))
            if any(truth for _, truth in runs(Lt(unsigned, 0, evaluate=False), x, counts.support(), case)):
                raise NotReal("it is negative at one of its values")

    def outcomes(self) -> tuple[tuple[Expr, Expr], ...] | None:
        low, high = self.support()
        steps = (high - low) / self.step
        if not steps.is_Integer or steps >= MAX_OUTCOMES:
            return None
        return tuple((x, self.density(x)) for x in (low + k * self.step for k in range(steps + 1)))


def _turning_points(formula: Expr, span: Span, case: Case) -> list[Expr] | None:
    """The ends and the stationary points of a polynomial, where none of them depends on its parameters."""
    x, low, high = span
    if not (low.is_Rational and high.is_Rational and formula.is_polynomial(x) and free_names(formula) - {x}):
        return None
    slope = case.factored(formula.diff(x)).as_independent(x, as_Add=False)[1]
    if free_names(slope) - {x} or not all(c.is_Rational for c in Poly(slope, x).coeffs()):
        return None
    roots = Poly(slope, x).real_roots() if slope.has(x) else []
    return [low, high, *(root for root in roots if low < root < high)] if all(r.is_Rational for r in roots) else None


def _space(law: LawByFormula) -> Conditions:
    try:
        return _checked(law)
    except NotReal:
        return (S.false,)


@lru_cache(maxsize=256)
def _checked(law: LawByFormula) -> Conditions:
    """Where the formula is a law. If that cannot be worked out, the conditions say it in full."""
    x = Dummy("x")
    plain = _plain_conditions(law, x)
    if S.false in plain:
        raise NotReal("it has no real value")

    wrong: list[Expr] = []

    def check(case: Case) -> Expr:
        total = case.normal(law.mean_of(S.One, x, case))
        if total.has(Sum):
            raise NoClosedForm("the total is not known")
        if total != 1 and not is_zero(total - 1, case.domain):
            if total.is_number and not (total in INFINITIES or case.sign(total - 1)):
                raise NoClosedForm("the total is not known")
            if total.is_number or not case.holds(Eq(total, 1)):
                wrong.append(total)
                raise NotReal(f"its total is {total}, not 1")
        law.check_sign(x, case)
        return S.One

    try:
        found = by_cases(check, Domain(plain)).conditions
    except DoesNotExist:
        raise NotReal("it is negative on part of its support") from None
    except (Undecided, NotReal) as error:
        if wrong and not isinstance(error, NoClosedForm):
            raise NotReal(f"its total is {min(wrong, key=lambda total: total in INFINITIES)}, not 1") from None
        if isinstance(error, NotReal):
            raise
        letter = law.letter()
        counts = law.lattice()[1] if isinstance(law, Mass) else law
        total = bind(Sum if law.discrete else Integral, counts.density(letter), (letter, *counts.support()))
        return *plain, Eq(total, 1, evaluate=False)
    return simplest([*plain, *found])


def simplest(conditions: list[Boolean]) -> Conditions:
    """The conditions with each end open that another excludes, and without those that the others imply.

    >>> simplest([p >= 0, Ne(p, 0)])
    (p > 0,)
    """
    kept = []
    for condition in conditions:
        closed = isinstance(condition, Ge | Le) and condition.lhs.is_Symbol
        unequal = (other for other in conditions if closed and isinstance(other, Ne) and not other.has(Sum))
        excluded = any(substitute(other, {condition.lhs: condition.rhs}) is S.false for other in unequal)
        kept.append(condition.strict if excluded else condition)
    kept = list(dict.fromkeys(kept))
    for condition in list(kept):
        if not isinstance(condition, Whole) and Domain(c for c in kept if c != condition).holds(condition):
            kept.remove(condition)
    return tuple(kept)


def _plain_conditions(law: LawByFormula, x: Symbol) -> Conditions:
    """What the formula needs in order to have a value at all."""
    (low, high), formula = law.support(), law.density(x)
    found: list[Boolean] = []
    if not {low, high} & set(INFINITIES):
        found += [high >= low] if law.discrete else [high > low] if (high - low).is_Add else positive(high - low)
        found += [Whole(end) for end in (low, high) if end.is_Symbol] if law.discrete and len(law.args) == 3 else []
    found += needed_of_parameters(formula, x, law.discrete)
    return tuple(dict.fromkeys(condition for condition in found if condition is not S.true))


def needed_of_parameters(formula: Expr, x: Symbol, discrete: bool = False) -> list[Boolean]:
    """What the parameters must satisfy for a formula in x to have a value.

    >>> needed_of_parameters(p / theta, p)
    [Ne(theta, 0)]
    """
    return [condition for node in postorder_traversal(formula) for condition in _needed_by(node, x, discrete)]


def _needed_by(node: Basic, x: Symbol, discrete: bool) -> list[Boolean]:
    """What a power, a logarithm or a gamma function of the parameters alone needs of them."""
    base = node.args[0] if node.is_Pow or isinstance(node, log | gamma) else x
    if x in free_names(base) or base.is_number:
        return []
    if not node.is_Pow or not node.exp.is_Integer:
        counting = discrete and node.is_Pow and x in free_names(node.exp)
        return [inequality(base, Domain(), strict=not counting)]
    return [Ne(factor.as_base_exp()[0], 0) for factor in Mul.make_args(base)] if node.exp < 0 else []


@lru_cache(maxsize=1 << 10)
def moment_of_formula(law: LawByFormula, order: int, space: Conditions) -> tuple[Expr | None, Boolean]:
    """The moment, if it has a closed form, and where within the parameter `space` it is finite.

    >>> moment_of_formula(Density.on(2 * p, p, S.Zero, S.One), 2, ())
    (1/2, True)
    """
    x = Dummy("x")

    def finite(case: Case) -> Expr:
        value = law.mean_of(x**order, x, case)
        if value in INFINITIES:
            raise DoesNotExist("it is infinite")
        return value

    try:
        total = by_cases(finite, Domain(space))
    except DoesNotExist:
        return None, S.false
    except Undecided as reason:
        if isinstance(reason, Convergent) or not set(law.support()) & set(INFINITIES):
            return None, S.true
        letter = law.letter()
        absolute = abs(letter) ** order * law.density(letter)
        return None, Finite(bind(Sum if law.discrete else Integral, absolute, (letter, *law.support())))
    return total.value, And(*total.conditions)


def _limits(support: Basic, x: Symbol | None, discrete: bool) -> tuple[Expr, ...]:
    """The variable and the ends of its range, from (x, low, high) or from inequalities in x."""
    if isinstance(support, Tuple) and len(support) in (3, 3 + discrete) and support[0].is_Symbol:
        return support.args
    if x is None:
        x = next((name for name in free_names(support) if name.name == "x"), Symbol("x"))
    ends = {"<": S.Infinity, ">": S.NegativeInfinity}
    for part in () if support is S.true else And.make_args(support):
        part = part.reversed if isinstance(part, Relational) and part.rhs == x else part
        side = part.rel_op[0] if isinstance(part, Relational) and part.lhs == x else ""
        if side not in ends or not ends[side].is_infinite:
            raise InvalidQuestion(f"give the support as one interval of {x}, such as 0 < {x} < theta")
        inward = (1 if side == ">" else -1) if discrete and len(part.rel_op) == 1 else 0
        ends[side] = part.rhs + inward
    return x, ends[">"], ends["<"]
