"""The normal form: any expression as a quotient of polynomials over canonical atoms.

Each rule is exact wherever the expression is defined on the domain. Equal forms are equal in value; different
forms prove nothing, since atoms may be related.
"""

from typing import TYPE_CHECKING

from sympy import (
    Abs,
    Basic,
    Expr,
    Function,
    Indexed,
    Integral,
    KroneckerDelta,
    MatrixBase,
    MatrixExpr,
    Max,
    Min,
    Piecewise,
    Product,
    S,
    Sum,
    Symbol,
    exp,
    log,
)

from symest.algebra.expr.binders import rebuild, substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.exact import to_fmpq
from symest.algebra.expr.reductions import Reduction
from symest.algebra.expr.values import listed_term
from symest.algebra.normal_form import cases, powers, special, sums
from symest.algebra.normal_form.forms import Atoms, Form, Undefined
from symest.effort import spend

if TYPE_CHECKING:
    from symest.algebra.signs.domain import Domain

RULES = {
    exp: powers.exponential_form,
    log: powers.logarithm_form,
    Abs: powers.absolute_form,
    Sum: sums.sum_form,
    Product: sums.product_form,
    Integral: sums.integral_form,
    Indicator: cases.indicator_form,
    KroneckerDelta: cases.delta_form,
    Piecewise: cases.piecewise_form,
    Max: cases.extreme_form,
    Min: cases.extreme_form,
    **special.RULES,
}
_NOT_FINITE = frozenset([S.Infinity, S.NegativeInfinity, S.ComplexInfinity, S.NaN])


class Ring(Atoms):
    """With `splits_powers`, Σ r^(n - i) is r^n Σ r^(-i) even if r may be 0. That is fit only for comparing."""

    def __init__(self, domain: "Domain", splits_powers: bool = False) -> None:
        super().__init__()
        self.domain, self.splits_powers = domain, splits_powers
        self._forms: dict[Expr, Form] = {}

    def form(self, expr: Expr) -> Form:
        """Raises Undefined for what is infinite or has no value."""
        known = self._forms.get(expr)
        if known is None:
            spend(3)
            known = self._forms[expr] = self._convert(expr)
        return known

    def normal(self, expr: Expr) -> Expr:
        return self.expr(self.form(expr))

    def put(self, form: Form, values: dict[Symbol, Expr]) -> Form:
        """The form with values in place of names, also inside its atoms."""
        positions = {position for name in values for position in form.depending_on(name)}
        return form.replace({k: self.form(substitute(self.atoms[k], values)) for k in positions})

    def opaque(self, expr: Expr) -> Form:
        """What no rule covers. A node with a `canonical` method says how to order its normalised args."""
        ordered = callable(getattr(type(expr), "canonical", None))
        if isinstance(expr, Function) or ordered:
            normal = rebuild(expr, [self.normal(arg) if is_finite_scalar(arg) else arg for arg in expr.args])
            if type(normal) is not type(expr):
                return self.form(normal)
            expr = normal.canonical() if ordered else normal
        return self.atom(expr)

    def _convert(self, expr: Expr) -> Form:
        if expr.is_Rational:
            return self.number(to_fmpq(expr))
        if isinstance(expr, Symbol):
            return self.atom(expr)
        if not is_finite_scalar(expr):
            raise Undefined(f"{expr} is not a finite number")
        if expr.is_Add:
            return self.total(map(self.form, expr.args))
        if expr.is_Mul:
            return self.product(map(self.form, expr.args))
        if expr.is_Pow:
            return powers.power(self, self.form(expr.base), self.form(expr.exp))
        if isinstance(expr, Indexed):
            term = rebuild(expr, [expr.base, *(k if k.is_Atom else self.normal(k) for k in expr.indices)])
            value = listed_term(term)
            if value is not term:
                return self.form(value)
            return self.root(term, 2, self.atom(term)) if self.domain.is_binary(term) else self.atom(term)
        if isinstance(expr, Reduction):
            return sums.reduction_form(self, expr)
        rule = RULES.get(type(expr))
        return rule(self, expr) if rule else self.opaque(expr)


def is_finite_scalar(expr: Basic) -> bool:
    """Whether `expr` is an exact scalar other than an infinity or nan. Its parts are not looked at.

    >>> is_finite_scalar(p), is_finite_scalar(S.Infinity)
    (True, False)
    """
    if not isinstance(expr, Expr) or isinstance(expr, MatrixExpr | MatrixBase) or expr.is_Float:
        return False
    return not expr.is_Atom or expr.is_Symbol or expr not in _NOT_FINITE
