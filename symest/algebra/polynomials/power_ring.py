"""A formula as a quotient of polynomials in the powers of one name."""

from fractions import Fraction
from math import gcd, lcm

from sympy import Add, Expr, Mul, Pow, Rational, S, Symbol, exp, expand_mul

from symest.algebra.expr.binders import free_names
from symest.algebra.expr.exact import from_fmpq, to_fmpq
from symest.algebra.normal_form.forms import Atoms, Form
from symest.algebra.signs.constraints import KnownSigns


class PowerRing(Atoms):
    """A formula as a quotient of polynomials, where the powers of one base in `name` are powers of one atom.

    Nothing else is normalised, so a sum of squares stays an atom whose sign can be seen.
    """

    def __init__(self, expr: Expr, name: Symbol, *others: Expr, kept: Expr | None = None) -> None:
        """The sum `kept` is not multiplied out where it is a base."""
        super().__init__()
        self.name, self._kept = name, kept
        self._units: dict[tuple[Expr, Expr], Fraction] = {}
        for each in (expr, *others):
            self._find_units(each)
        self.whole = self.form(expr)

    def _find_units(self, expr: Expr) -> None:
        if self.name not in free_names(expr):
            return
        if expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer):
            for arg in expr.args:
                self._find_units(arg)
        elif isinstance(expr, Pow | exp) or expr == self.name:
            for key, times in self._exponents(expr):
                unit = self._units.get(key, times)
                self._units[key] = Fraction(
                    gcd(unit.numerator, times.numerator), lcm(unit.denominator, times.denominator)
                )

    @staticmethod
    def _exponents(power: Expr) -> list[tuple[tuple[Expr, Expr], Fraction]]:
        base, exponent = power.as_base_exp()
        parts = (term.as_coeff_Mul() for term in Add.make_args(exponent.expand() if exponent.args else exponent))
        return [((base, rest), Fraction(times.p, times.q)) for times, rest in parts]

    def form(self, expr: Expr) -> Form:
        if expr.is_Rational:
            return self.number(to_fmpq(expr))
        if expr.is_Add and not expr.is_number and expr != self._kept:
            return self.total(map(self.form, expr.args))
        if expr.is_Mul:
            return self.product(map(self.form, expr.args))
        if expr.is_Pow and expr.exp.is_Integer:
            return self.form(expr.base) ** int(expr.exp)
        if self.name in free_names(expr) and (isinstance(expr, Pow | exp) or expr == self.name):
            return self.product(self._power(key, times) for key, times in self._exponents(expr))
        return self.atom(expr)

    def _power(self, key: tuple[Expr, Expr], times: Fraction) -> Form:
        (base, rest), unit = key, self._units[key]
        atom = base ** (rest * Rational(unit.numerator, unit.denominator))
        whole = rest is S.One and unit.denominator == 1 and base != self.name
        return self.form(base) ** int(times) if whole else self.atom(atom) ** int(times / unit)

    def factored(self, form: Form) -> Expr:
        content, factors = form.factors()
        return Mul(from_fmpq(content), *(self.expr(factor) ** times for factor, times in factors))

    def oriented(self, known: KnownSigns) -> Expr:
        """Factored, with each factor that keeps its sign made positive, and any minus sign taken into the other."""
        content, factors = self.whole.factors()
        parts: list[list[Expr]] = [[self.expr(factor), times] for factor, times in factors]
        sums = [part for part in parts if part[0].is_Add and part[1] % 2]
        turning = next((part for part in sums if part[1] > 0 and self.name in free_names(part[0])), None)
        for part in (*(part for part in sums if part is not turning), *filter(None, [turning])):
            if content < 0 if part is turning else known.leaning(part[0]) < 0:
                part[0], content = -part[0], -content
        return Mul(from_fmpq(content), *(known.shortest(part, expand_mul) ** times for part, times in parts))

    def in_one_atom(self, factor: Form) -> tuple[Expr, list[Form]] | None:
        """A polynomial as one in u, where only u holds the name, and u is as high a power as it can be."""
        moving = factor.depending_on(self.name)
        if len(moving) != 1:
            return None
        coefficients = factor.coefficients(moving[0])
        stride = gcd(*(power for power, coefficient in enumerate(coefficients) if not coefficient.is_zero))
        return self.atoms[moving[0]] ** stride, coefficients[::stride]
