"""The sign of a formula along an interval, in closed form. It forks where that depends on the other constants."""

from sympy import Add, Expr, Mul, S, atan, erf, exp, pi

from symest.algebra.calculus.branching import Case, NoClosedForm
from symest.algebra.polynomials.coefficients import coefficients
from symest.algebra.univariate.inverses import undo
from symest.algebra.univariate.polynomial_roots import quadratic_root
from symest.algebra.univariate.span import Span

# How often a formula may be factored again in the search for its sign.
MAX_DEPTH = 3
Signs = list[tuple[Span, int]]


def signs(expr: Expr, span: Span, case: Case, depth: int = MAX_DEPTH) -> Signs:
    """The sign of a plain, real formula between its zeros and poles. A sign of 0 means that it vanishes throughout.

    >>> from symest.algebra.signs.domain import Domain
    >>> [(part.high, sign) for part, sign in signs(exp(p) - n, Span(p, S.Zero, S.Infinity), Case(Domain([n > 1])))]
    [(log(n), -1), (oo, 1)]
    """
    if not span.varies(expr):
        return [(span, case.sign(expr))]
    if isinstance(expr, exp):
        return [(span, 1)]
    if expr.is_Mul:
        rows = [(span, 1)]
        for factor in expr.args:
            rows = [(cut, found * more) for part, found in rows for cut, more in signs(factor, part, case, depth)]
        return rows
    if expr.is_Pow:
        rows = signs(expr.base, span, case, depth)
        odd = expr.exp.is_Integer and expr.exp.is_odd
        case.require(expr.exp.is_Integer or all(found >= 0 for _, found in rows))
        return [(part, found if odd else abs(found)) for part, found in rows]
    return _of_sum(expr, span, case, depth)


def _of_sum(expr: Expr, span: Span, case: Case, depth: int) -> Signs:
    """The signs of a sum or a function: as a line, from the domain, by undoing a function, or from its factors."""
    polynomial = coefficients(expr, span.x)
    if polynomial is not None and len(polynomial) <= 2:
        return _of_polynomial(polynomial, span, case)
    if known := case.within(*span).domain.sign(expr):
        return [(span, known)]
    constant, rest = expr.as_independent(span.x, as_Add=True)
    scale, inner = rest.as_independent(span.x, as_Add=False)
    if not inner.is_Add and not case.sign(scale):
        return [(span, case.sign(constant))]
    if not inner.is_Add and (simpler := _compared(inner, -constant / scale, span, case)) is not None:
        return [(part, found * case.sign(scale)) for part, found in signs(simpler, span, case, depth)]
    if polynomial is not None and len(polynomial) == 3:
        return _of_polynomial(polynomial, span, case)
    if not depth:
        raise NoClosedForm(f"cannot tell where {expr} changes sign")
    return _of_factors(expr, span, case, depth - 1)


def _compared(inner: Expr, level: Expr, span: Span, case: Case) -> Expr | None:
    """Something simpler that has the sign of inner - level."""
    if isinstance(inner, exp) and not case.positive(level):
        return S.One
    if isinstance(inner, erf) and level in (-1, 0, 1):
        return -level if level else inner.args[0]
    if isinstance(inner, atan) and not (case.positive(pi / 2 - level) and case.positive(pi / 2 + level)):
        return -level
    step = undo(inner, span.x, level)
    if step is None:
        return None
    return _compared_power(inner, level, step, span, case) if inner.is_Pow else step[0] - step[1]


def _compared_power(power: Expr, level: Expr, undone: tuple[Expr, Expr], span: Span, case: Case) -> Expr | None:
    base, exponent = power.args
    if exponent.is_Integer and exponent.is_odd:
        return None if exponent < 0 else base - case.sign(level) * (case.sign(level) * level) ** (1 / exponent)
    if not case.positive(level):
        return power
    left, root = undone
    if span.varies(exponent):
        return left - root
    if exponent.is_Integer:
        return Mul(base - root, base + root, 1 if exponent > 0 else -(base**-2))
    return (base - root) * case.sign(exponent)


def _of_polynomial(polynomial: tuple[Expr, ...], span: Span, case: Case) -> Signs:
    *lower, top = polynomial
    leading = case.sign(top)
    if not lower or not leading:
        return _of_polynomial(tuple(lower), span, case) if lower else [(span, leading)]
    if len(lower) == 1:
        roots = [-lower[0] / top]
    else:
        centre = -lower[1] / (2 * top)
        square = case.normal(centre**2 - lower[0] / top)
        real = case.positive(square, strict=False)
        roots = [quadratic_root(S.Half, -centre, square, side) for side in (-1, 1)] if real else []
    rows, low, found = [], span.low, leading * (-1) ** len(roots)
    for root in map(case.normal, roots):
        if not case.less(root, span.high):
            break
        if case.less(low, root):
            rows.append((span.between(low, root), found))
            low = root
        found = -found
    return [*rows, (span.between(low, span.high), found)]


def _of_factors(expr: Expr, span: Span, case: Case, depth: int) -> Signs:
    factored = case.within(*span).factored(expr)
    scale, rest = factored.as_independent(span.x, as_Add=False)
    if not rest.is_Add:
        return signs(factored, span, case, depth)
    gathered: dict[Expr, Expr] = {}
    for term in rest.args:
        coefficient, monomial = term.as_independent(span.x, as_Add=False)
        gathered[monomial] = gathered.get(monomial, S.Zero) + coefficient * scale
    terms = [coefficient * monomial for monomial, coefficient in gathered.items()]
    if len(terms) == 2 and all(map(span.varies, terms)) and (ratio := _as_power(terms[0] / terms[1], span)) is not None:
        return signs(Mul(terms[1], ratio + 1, evaluate=False), span, case, depth)
    if Add(*terms) != expr and sum(map(span.varies, terms)) == 1 and sum(map(span.varies, Add.make_args(expr))) > 1:
        return signs(Add(*terms), span, case, depth)
    raise NoClosedForm(f"cannot tell where {expr} changes sign")


def _as_power(quotient: Expr, span: Span) -> Expr | None:
    """A quotient such as x^a / x^b or exp(a x) / exp(b x) as one power."""
    scale, rest = quotient.as_independent(span.x, as_Add=False)
    powers = [factor.as_base_exp() for factor in Mul.make_args(rest)]
    if len({base for base, _ in powers}) > 1:
        return None
    return scale * powers[0][0] ** Add(*(exponent for _, exponent in powers))
