"""One term of an integrand, taken apart into the pieces that the known kernels are made of."""

from dataclasses import dataclass, field

from sympy import Add, Dummy, Expr, Mul, S, Symbol, binomial, exp, expand_mul, log

from symest.algebra.calculus.branching import Case
from symest.algebra.expr.conditions import Whole
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.expr.sympy_internals import raised
from symest.algebra.polynomials.coefficients import Coefficients, coefficients, linear, shifted, times
from symest.algebra.univariate.span import Span
from symest.algebra.univariate.symbolic_signs import signs

# A higher power of a sum is kept whole while there is another way.
SMALL_POWER = 12


@dataclass
class Term:
    """constant * polynomial * exp(exponent) * each |x - r|^powers[r], log|x - r|^logs[r] and base^others[base].

    No root r lies inside the span.
    """

    span: Span
    case: Case
    constant: Expr = S.One
    polynomial: Coefficients = (S.One,)
    exponent: Expr = S.Zero
    powers: dict[Expr, Expr] = field(default_factory=dict)
    logs: dict[Expr, int] = field(default_factory=dict)
    others: dict[Expr, Expr] = field(default_factory=dict)

    @classmethod
    def of(cls, product: Expr, span: Span, case: Case) -> "Term":
        term = cls(span, case)
        factors = [factor.as_base_exp() for factor in Mul.make_args(product)]
        # Polynomials come last, to join any root that the other factors have.
        for base, exponent in sorted(factors, key=lambda pair: _is_natural(pair[1])):
            term._take(base, exponent)
        term.powers = {root: total for root, power in term.powers.items() if (total := case.normal(power)) != 0}
        term.others = {base: total for base, power in term.others.items() if (total := case.normal(power)) != 0}
        return term

    @property
    def roots(self) -> list[Expr]:
        """The roots that are more than polynomial factors."""
        singular = (root for root, power in self.powers.items() if not _is_natural(power))
        return list(dict.fromkeys((*singular, *self.logs)))

    def side(self, root: Expr) -> int:
        """The sign of x - root."""
        if not self.case.less(self.span.low, root):
            return 1
        self.case.require(not self.case.less(root, self.span.high))
        return -1

    def distance(self, root: Expr) -> Expr:
        return self.side(root) * (self.span.x - root)

    def distances(self, root: Expr) -> tuple[Expr, Expr]:
        """The least and the greatest value of |x - root|."""
        _, low, high = self.span
        side = self.side(root)
        near, far = (abs(end) if end in INFINITIES else side * (end - root) for end in (low, high)[::side])
        return S.Zero if self.case.domain.is_nonpositive(near) else self.case.normal(near), self.case.normal(far)

    def polynomial_without(self, *roots: Expr) -> Coefficients:
        """The polynomial, with the powers at all other roots multiplied in."""
        product = self.polynomial
        for root, power in self.powers.items():
            if root in roots:
                continue
            for _ in range(power):
                product = times(product, (-self.side(root) * root, S(self.side(root))))
        return product

    def about(self, root: Expr) -> list[tuple[Expr, Expr]]:
        """The algebraic part as terms c |x - root|^(s - 1), each given as (c, s)."""
        polynomial = shifted(self.polynomial_without(root), root, self.side(root))
        return [
            (c, self.powers.get(root, S.Zero) + k + 1) for k, c in enumerate(polynomial) if self.case.normal(c) != 0
        ]

    def varying(self) -> Expr:
        """All but the constant, put together again."""
        x = self.span.x
        return Mul(
            Add(*(c * x**k for k, c in enumerate(self.polynomial))),
            exp(self.exponent),
            *(self.distance(root) ** power for root, power in self.powers.items()),
            *(log(self.distance(root)) ** power for root, power in self.logs.items()),
            *(base**power for base, power in self.others.items()),
        )

    def _take(self, base: Expr, exponent: Expr) -> None:
        varies = self.span.varies
        if varies(exponent):
            self._take_exponent(exponent * log(base))
        elif not varies(base):
            self.constant *= base**exponent
        elif (line := linear(base, self.span.x)) is not None:
            self._take_line(line, exponent)
        elif base.is_Mul or base.is_Pow or isinstance(base, exp):
            self._take_product(base, exponent)
        elif isinstance(base, log):
            self._take_logarithm(base, exponent)
        elif base.is_Add:
            self._take_sum(base, exponent)
        else:
            self._keep(base, exponent)

    def _take_line(self, line: Coefficients, exponent: Expr) -> None:
        case, (_, low, high) = self.case, self.span
        divisible = case.domain.is_nonzero(line[1])
        if not divisible and not _is_natural(exponent):
            case.nonzero(line[1])
        root = case.normal(-line[0] / line[1])
        root = next((known for known in (*self.powers, *self.logs, low, high) if case.same(known, root)), root)
        if _is_natural(exponent) and not (divisible and root in (*self.powers, *self.logs, low, high)):
            for _ in range(exponent):
                self.polynomial = times(self.polynomial, line)
            return
        self.constant *= raised(line[1] * self.side(root), exponent)
        self.powers[root] = self.powers.get(root, S.Zero) + exponent

    def _take_product(self, base: Expr, exponent: Expr) -> None:
        """A power of a product that is positive is the product of the powers of absolute values."""
        scale, rest = base.as_independent(self.span.x, as_Add=False)
        for factor in Mul.make_args(rest):
            inner, power = factor.as_base_exp()
            if not exponent.is_Integer and power.is_Integer:
                found = {found for _, found in signs(inner, self.span, self.case)}
                self.case.require(len(found) == 1)
                if found == {-1}:
                    inner, scale = -inner, scale * (-1) ** power
            if inner.is_Mul and (-inner).is_Function:
                self._keep(inner, power * exponent)
            else:
                self._take(inner, power * exponent)
        self.constant *= scale**exponent

    def _keep(self, base: Expr, exponent: Expr) -> None:
        self.others[base] = self.others.get(base, S.Zero) + exponent

    def _take_exponent(self, exponent: Expr) -> None:
        for term in Add.make_args(flattened(expand_mul(exponent), self.span, self.case)):
            scale, rest = term.as_independent(self.span.x, as_Add=False)
            if not self.span.varies(term):
                self.constant *= exp(term)
            elif isinstance(rest, log):
                self._take(rest.args[0], scale)
            else:
                self.exponent += term

    def _take_logarithm(self, call: Expr, exponent: Expr) -> None:
        inner = Term(self.span, self.case)
        inner._take(call.args[0], _ANY_POWER)
        split = Add(
            log(inner.constant.xreplace({_ANY_POWER: S.One})),
            inner.exponent / _ANY_POWER,
            *(power / _ANY_POWER * log(self.distance(root)) for root, power in inner.powers.items()),
            *(power / _ANY_POWER * log(base) for base, power in inner.others.items()),
        ).xreplace({_ANY_POWER: S.One})
        if split != call and not inner.logs:
            self._take(split, exponent)
        elif inner.powers and _is_natural(exponent):
            (root,) = inner.powers
            self.logs[root] = self.logs.get(root, 0) + int(exponent)
        else:
            self._keep(call, exponent)

    def _take_sum(self, base: Expr, exponent: Expr) -> None:
        flat = flattened(base, self.span, self.case)
        if not flat.is_Add or linear(flat, self.span.x) is not None:
            self._take(flat, exponent)
        elif _is_natural(exponent) and exponent <= SMALL_POWER and (more := coefficients(flat**exponent, self.span.x)):
            self.polynomial = times(self.polynomial, more)
        else:
            self._keep(flat, exponent)


# A stand-in for an exponent that is not whole, so that a product is split into positive factors.
_ANY_POWER = Dummy("power")


def flattened(expr: Expr, span: Span, case: Case) -> Expr:
    """A sum with the powers in each of its terms put together, as after a substitution."""
    if coefficients(expr, span.x) is not None:
        return expr
    terms = (Term.of(term, span, case) for term in Add.make_args(expr))
    return Add(*(term.constant * part for term in terms for part in Add.make_args(term.varying())))


def _is_natural(exponent: Expr) -> bool:
    return bool(exponent.is_Integer and exponent > 0)


def binomial_terms(base: Expr, power: Expr, case: Case) -> tuple[Symbol, Expr, Case] | None:
    """An index j, the j-th term and the case 0 <= j <= power, for a two-term sum to a symbolic whole power."""
    if power.is_number or not (case.domain.is_integer(power) and case.domain.is_nonnegative(power)):
        return None
    j, (first, second) = Dummy("j"), sorted(base.args, key=lambda part: not part.is_number)
    if first.could_extract_minus_sign():
        first, second = second, first
    sign = -1 if second.could_extract_minus_sign() else 1
    each = binomial(power, j) * S(sign) ** j * first ** (power - j) * (sign * second) ** j
    return j, each, case.given(Whole(j), j >= 0, j <= power)
