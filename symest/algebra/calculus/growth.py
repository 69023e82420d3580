"""How a function behaves at one end of an interval, which decides whether its integral converges there."""

from typing import NamedTuple

from sympy import Add, Expr, Mul, S, Symbol, atan, erf, erfc, exp, expand_mul, gamma, log, lowergamma, pi, uppergamma

from symest.algebra.calculus.branching import Case, NoClosedForm
from symest.algebra.calculus.derivatives import differentiate
from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.polynomials.coefficients import linear

MAX_DERIVATIVES = 6


class LeadingTerm(NamedTuple):
    """coefficient * exp(exponent) * u^power * log(u)^logs, where u grows: it is |x|, or 1/|x - end|."""

    coefficient: Expr
    power: Expr = S.Zero
    logs: Expr = S.Zero
    exponent: Expr = S.Zero

    def times(self, other: "LeadingTerm") -> "LeadingTerm":
        return LeadingTerm(self.coefficient * other.coefficient, *map(Add, self[1:], other[1:]))

    def raised(self, times: Expr) -> "LeadingTerm":
        # SymPy would first ask, slowly, whether the exponent of 1 or the multiplier of 0 is infinite.
        coefficient = S.One if self.coefficient is S.One else self.coefficient**times
        return LeadingTerm(coefficient, *(part if part is S.Zero else expand_mul(part * times) for part in self[1:]))


class End:
    """x tends to `point`, from above if `side` is 1 and from below if it is -1. The unknown raises NoClosedForm."""

    def __init__(self, x: Symbol, point: Expr, side: int, case: Case) -> None:
        self.x, self.point, self.side, self.case = x, point, side, case
        self.infinite = point in INFINITIES
        self._derivatives = 0

    def divergence(self, expr: Expr) -> int:
        """0 where the integral converges at this end; otherwise the sign of the infinity that it tends to."""
        growth = self.leading(expr)
        scaled = growth.times(LeadingTerm(S.One, S(1 if self.infinite else -1), S.One))
        if self._trend(scaled) < 0:
            return 0
        found = self.case.sign(growth.coefficient)
        self.case.require(found != 0)
        return found

    def limit(self, expr: Expr) -> Expr:
        growth = self.leading(expr)
        trend = self._trend(growth)
        if trend <= 0:
            return S.Zero if trend else growth.coefficient
        self.case.nonzero(growth.coefficient)
        return self.case.sign(growth.coefficient) * S.Infinity

    def leading(self, expr: Expr) -> LeadingTerm:
        if self.x not in free_names(expr):
            return LeadingTerm(expr)
        if (line := linear(expr, self.x)) is not None:
            return self._of_line(*line)
        if expr.is_Mul:
            growth = LeadingTerm(S.One)
            for factor in expr.args:
                growth = growth.times(self.leading(factor))
            return growth
        if expr.is_Add:
            return self._of_sum(expr)
        if isinstance(expr, exp) or (expr.is_Pow and self.x in free_names(expr.exp)):
            return self._of_exponential(expr.exp * log(expr.base))
        if expr.is_Pow:
            base = self.leading(expr.base)
            if not (expr.exp.is_Integer and expr.exp > 0):
                self.case.nonzero(base.coefficient)
            return base.raised(expr.exp)
        return self._of_logarithm(expr) if isinstance(expr, log) else self._of_function(expr)

    def _trend(self, growth: LeadingTerm) -> int:
        """1 for what grows without bound, -1 for what tends to 0, and 0 between."""
        exponent = self.case.normal(growth.exponent)
        if self.x in free_names(exponent):
            inner = self.leading(exponent)
            if found := self.case.sign(inner.coefficient):
                if self._trend(inner.times(LeadingTerm(S.One, S.Zero, S.NegativeOne))) <= 0:
                    raise NoClosedForm("the tail is too delicate to compare")
                return found
            self.case.require(linear(exponent, self.x) is not None)
        return -1 if self.case.positive(-growth.power) else self.case.sign(growth.power) or self.case.sign(growth.logs)

    def _of_line(self, constant: Expr, slope: Expr) -> LeadingTerm:
        if self.infinite:
            return LeadingTerm(-self.side * slope, S.One)
        value = self.case.normal(constant + slope * self.point)
        return LeadingTerm(value) if self.case.sign(value) else LeadingTerm(self.side * slope, S.NegativeOne)

    def _of_sum(self, expr: Expr) -> LeadingTerm:
        largest, *rest = map(self.leading, expr.args)
        tied = False
        for growth in rest:
            trend = self._trend(growth.times(largest._replace(coefficient=S.One).raised(S.NegativeOne)))
            if trend > 0:
                largest, tied = growth, False
            elif trend == 0:
                largest, tied = largest._replace(coefficient=largest.coefficient + growth.coefficient), True
        if not tied or self.case.sign(largest.coefficient):
            return largest
        if self._trend(largest) > 0:
            raise NoClosedForm("the leading terms cancel")
        return self._vanishing(expr)

    def _vanishing(self, expr: Expr) -> LeadingTerm:
        """What tends to 0 is the integral of its derivative from the end."""
        self._derivatives += 1
        slope = differentiate(expr, self.x)
        if self._derivatives > MAX_DERIVATIVES or slope == 0:
            raise NoClosedForm("the leading terms cancel")
        growth = self.leading(slope)
        self._derivatives -= 1
        if growth.exponent != 0:
            return growth.times(self.leading(1 / differentiate(growth.exponent, self.x)))
        power = growth.power + (1 if self.infinite else -1)
        self.case.nonzero(power)
        return LeadingTerm(-self.side * growth.coefficient / power, power, growth.logs)

    def _of_exponential(self, exponent: Expr) -> LeadingTerm:
        growth = LeadingTerm(S.One)
        for term in Add.make_args(expand_mul(exponent)):
            scale, rest = term.as_independent(self.x, as_Add=False)
            if isinstance(rest, log):
                growth = growth.times(self.leading(rest.args[0]).raised(scale))
                continue
            size = self.leading(term)
            trend = self._trend(size)
            if trend >= 0:
                growth = growth.times(
                    LeadingTerm(S.One, exponent=term) if trend else LeadingTerm(exp(size.coefficient))
                )
        return growth

    def _of_logarithm(self, expr: Expr) -> LeadingTerm:
        inner = self.leading(expr.args[0])
        self.case.nonzero(inner.coefficient)
        if inner.exponent != 0:
            self._trend(inner)
            return self.leading(inner.exponent)
        if self.case.sign(inner.power):
            return LeadingTerm(inner.power, logs=S.One)
        if inner.logs != 0:
            raise NoClosedForm("the tail is too delicate to compare")
        return LeadingTerm(log(inner.coefficient)) if self.case.sign(inner.coefficient - 1) else self._vanishing(expr)

    def _of_function(self, expr: Expr) -> LeadingTerm:
        if not isinstance(expr, atan | erf | erfc | lowergamma | uppergamma) or self.x in free_names(
            Mul(*expr.args[:-1])
        ):
            raise NoClosedForm(f"the growth of {expr} is not known")
        inner = self.limit(expr.args[-1])
        if inner is S.Infinity and isinstance(expr, lowergamma):
            return LeadingTerm(gamma(expr.args[0]))
        if inner == 0 and isinstance(expr, uppergamma):
            self.case.require(self.case.positive(expr.args[0]))
        value = pi / 2 if isinstance(expr, atan) and inner is S.Infinity else substitute(expr, {expr.args[-1]: inner})
        return self._vanishing(expr) if value == 0 else LeadingTerm(value)
