"""Indicators, case splits and extremes in the normal form.

An indicator atom is [d = 0] or [d >= 0], with one spelling for each. Its square is itself.
"""

from typing import TYPE_CHECKING

from sympy import And, Eq, Expr, Ge, Gt, Le, Lt, Max, Ne, Not, Or, S
from sympy.logic.boolalg import ITE, Boolean

from symest.algebra.expr.binders import free_names
from symest.algebra.expr.conditions import Indicator
from symest.algebra.normal_form.forms import Form, Undefined

if TYPE_CHECKING:
    from symest.algebra.normal_form.ring import Ring
    from symest.algebra.signs.domain import Domain

# The product of the complements doubles with each branch.
MAX_BRANCHES = 7


def indicator_form(ring: "Ring", expr: Expr) -> Form:
    """The normal form of an Indicator.

    >>> from symest.algebra.signs.domain import Domain
    >>> from symest.algebra.normal_form.ring import Ring
    >>> ring = Ring(Domain([p > 0]))
    >>> indicator_form(ring, Indicator(p > 0))
    1
    """
    return indicator(ring, expr.condition)


def delta_form(ring: "Ring", expr: Expr) -> Form:
    """The normal form of a Kronecker delta.

    >>> from sympy import KroneckerDelta
    >>> from symest.algebra.signs.domain import Domain
    >>> from symest.algebra.normal_form.ring import Ring
    >>> ring = Ring(Domain([p > 0]))
    >>> delta_form(ring, KroneckerDelta(n, 2))
    Indicator(Eq(n - 2, 0))
    """
    return vanishes(ring, ring.form(expr.args[0] - expr.args[1]))


def indicator(ring: "Ring", condition: Boolean) -> Form:
    """The indicator of a condition, as a polynomial in the canonical indicators.

    >>> from symest.algebra.signs.domain import Domain
    >>> from symest.algebra.normal_form.ring import Ring
    >>> ring = Ring(Domain([p > 0]))
    >>> indicator(ring, n < 2)
    1 - Indicator(n - 2 >= 0)
    """
    if condition in (S.true, S.false):
        return ring.number(int(bool(condition)))
    if isinstance(condition, And):
        return ring.product(indicator(ring, part) for part in condition.args)
    if isinstance(condition, Or):
        return 1 - ring.product(1 - indicator(ring, part) for part in condition.args)
    if isinstance(condition, Not):
        return 1 - indicator(ring, condition.args[0])
    if isinstance(condition, ITE):
        return indicator(ring, condition.to_nnf(simplify=False))
    if not isinstance(condition, Eq | Ne | Ge | Gt | Le | Lt):
        truth = ring.domain.holds(condition)
        return _idempotent(ring, condition) if truth is None else ring.number(int(truth))
    difference = ring.form(condition.lhs) - ring.form(condition.rhs)
    if isinstance(condition, Eq | Ne):
        equal = vanishes(ring, difference)
        return equal if isinstance(condition, Eq) else 1 - equal
    reached = nonnegative(ring, difference if isinstance(condition, Ge | Lt) else -difference)
    return reached if isinstance(condition, Ge | Le) else 1 - reached


def vanishes(ring: "Ring", difference: Form) -> Form:
    """The indicator that `difference` is 0.

    >>> from symest.algebra.signs.domain import Domain
    >>> from symest.algebra.normal_form.ring import Ring
    >>> ring = Ring(Domain([p > 0]))
    >>> vanishes(ring, ring.form(2 * n - 4))
    Indicator(Eq(n - 2, 0))
    """
    if difference.constant is not None:
        return ring.number(int(difference.is_zero))
    # The denominator k in k^(n - 1) = k^n/k may vanish where the power is defined.
    removable = any(atom.is_Pow for atom in difference.atoms()) and not difference.is_polynomial
    gap = ring.expr(_primitive(difference if removable else difference.numerator))
    condition = Eq(-gap if gap.could_extract_minus_sign() else gap, 0, evaluate=False)
    truth = ring.domain.holds(condition)
    return _idempotent(ring, condition) if truth is None else ring.number(int(truth))


def nonnegative(ring: "Ring", difference: Form) -> Form:
    """The indicator that `difference` is not negative.

    >>> from symest.algebra.signs.domain import Domain
    >>> from symest.algebra.normal_form.ring import Ring
    >>> ring = Ring(Domain([p > 0]))
    >>> nonnegative(ring, ring.form(2 * n - 4))
    Indicator(n - 2 >= 0)
    """
    if difference.constant is not None:
        return ring.number(int(difference.constant >= 0))
    difference = _primitive(difference)
    gap = ring.expr(difference)
    truth = ring.domain.holds(Ge(gap, 0, evaluate=False))
    if truth is not None:
        return ring.number(int(truth))
    if ring.domain.is_nonpositive(gap):
        return vanishes(ring, difference)
    whole = ring.domain.is_integer(gap)
    if whole and ring.domain.is_nonnegative(gap + 1):
        return 1 - vanishes(ring, difference + 1)
    if not gap.as_coeff_Add()[1].could_extract_minus_sign():
        return _idempotent(ring, Ge(gap, 0, evaluate=False))
    if whole:
        return 1 - _idempotent(ring, Ge(-gap - 1, 0, evaluate=False))
    return 1 - _idempotent(ring, Ge(-gap, 0, evaluate=False)) + vanishes(ring, difference)


def piecewise_form(ring: "Ring", expr: Expr) -> Form:
    """A sum of indicators, unless a branch may be undefined where it is not taken.

    >>> from sympy import Piecewise
    >>> from symest.algebra.signs.domain import Domain
    >>> from symest.algebra.normal_form.ring import Ring
    >>> ring = Ring(Domain([p > 0]))
    >>> piecewise_form(ring, Piecewise((p, n >= 2), (0, True)))
    p*Indicator(n - 2 >= 0)
    """
    if len(expr.args) > MAX_BRANCHES:
        return ring.atom(expr)
    terms, remaining = [], ring.number(1)
    for value, condition in expr.args:
        taken = remaining * indicator(ring, condition)
        if taken.is_zero:
            continue
        if taken == 1:
            return ring.form(value)
        try:
            branch = ring.form(value)
        except Undefined:
            return ring.atom(expr)
        if free_names(ring.expr(branch.denominator)) & free_names(ring.expr(taken)):
            return ring.atom(expr)
        terms.append(taken * branch)
        remaining -= taken
    return ring.total(terms) if remaining.is_zero else ring.atom(expr)


def extreme_form(ring: "Ring", expr: Expr) -> Form:
    """The normal form of a Max or a Min, without the values that cannot be it.

    >>> from symest.algebra.signs.domain import Domain
    >>> from symest.algebra.normal_form.ring import Ring
    >>> ring = Ring(Domain([p > 0]))
    >>> extreme_form(ring, Max(p, -p))
    p
    """
    kept = undominated(ring.domain, type(expr), [ring.normal(arg) for arg in expr.args])
    return ring.form(kept[0]) if len(kept) == 1 else ring.atom(expr.func(*kept, evaluate=False))


def undominated(domain: "Domain", kind: type, values: list[Expr]) -> list[Expr]:
    """The values that may be the Max, or the Min.

    >>> from symest.algebra.signs.domain import Domain
    >>> undominated(Domain([p > 0]), Max, [p, -p, n])
    [p, n]
    """
    direction = 1 if kind is Max else -1
    kept: list[Expr] = []
    for value in values:
        if not any(domain.is_nonnegative(direction * (other - value)) for other in kept):
            kept = [other for other in kept if not domain.is_nonnegative(direction * (value - other))] + [value]
    return kept


def _primitive(form: Form) -> Form:
    """The positive multiple whose numerator has coprime integer coefficients."""
    coefficients = form.top.coeffs()
    content = coefficients[0]
    for coefficient in coefficients[1:]:
        content = content.gcd(coefficient)
    return form / abs(content)


def _idempotent(ring: "Ring", condition: Boolean) -> Form:
    atom = Indicator(condition)
    return ring.root(atom, 2, ring.atom(atom))
