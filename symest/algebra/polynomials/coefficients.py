"""Polynomials in one name as lists of coefficients, lowest first. SymPy's Poly is slow to start."""

from functools import lru_cache, reduce
from itertools import zip_longest
from math import comb, factorial

from sympy import Add, Dummy, Expr, S, Symbol

from symest.algebra.expr.binders import free_names, substitute

MAX_DEGREE = 400
_BLANK = Dummy("x")
Coefficients = tuple[Expr, ...]


@lru_cache(maxsize=1 << 12)
def coefficients(expr: Expr, x: Symbol) -> Coefficients | None:
    """The coefficients of 1, x, x², ...; None for what is not a polynomial in x, or is one of too high a degree.

    >>> coefficients(n * p * (1 - p), p), coefficients(1 / p, p)
    ((0, n, -n), None)
    """
    if x not in free_names(expr):
        return (expr,)
    if expr == x:
        return S.Zero, S.One
    if expr.is_Pow and expr.exp.is_Integer and 0 < expr.exp <= MAX_DEGREE:
        return _raised(coefficients(expr.base, x), int(expr.exp))
    if not (expr.is_Add or expr.is_Mul):
        return None
    parts = []
    for arg in expr.args:
        if (part := coefficients(arg, x)) is None:
            return None
        parts.append(part)
    if expr.is_Add:
        return _trimmed([Add(*column) for column in zip_longest(*parts, fillvalue=S.Zero)])
    return reduce(times, parts) if sum(len(part) - 1 for part in parts) <= MAX_DEGREE else None


def _raised(polynomial: Coefficients | None, power: int) -> Coefficients | None:
    if polynomial is None or (len(polynomial) - 1) * power > MAX_DEGREE:
        return None
    if len(polynomial) == 2:
        constant, slope = polynomial
        return tuple(comb(power, k) * constant ** (power - k) * slope**k for k in range(power + 1))
    return reduce(times, [polynomial] * power)


def linear(expr: Expr, x: Expr) -> Coefficients | None:
    """The constant and the slope of a polynomial of degree 1. Here x may also be a term or a sum.

    >>> linear(n * (p - 1), p), linear(p**2, p)
    ((-n, n), None)
    """
    if not x.is_Symbol:
        expr, x = substitute(expr, {x: _BLANK}), _BLANK
    found = coefficients(expr, x)
    return found if found is not None and len(found) == 2 else None


def is_rational(expr: Expr, x: Symbol) -> bool:
    """Whether `expr` is a quotient of polynomials in x.

    >>> is_rational(2**n / (1 - p), p), is_rational(2**p, p)
    (True, False)
    """
    if expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer):
        return all(is_rational(arg, x) for arg in expr.args)
    return expr == x or x not in free_names(expr)


def times(left: Coefficients, right: Coefficients) -> Coefficients:
    """The product of two polynomials.

    >>> times((1, 1), (-1, 1))
    (-1, 0, 1)
    """
    terms: list[list[Expr]] = [[] for _ in range(len(left) + len(right) - 1)]
    for j, a in enumerate(left):
        if a != 0:
            for k, b in enumerate(right):
                terms[j + k].append(a * b)
    return tuple(Add(*group) for group in terms)


def shifted(polynomial: Coefficients, origin: Expr, step: Expr | int = 1) -> Coefficients:
    """The coefficients in y of the polynomial at origin + step * y.

    >>> shifted((0, 0, 1), mu, sigma)
    (mu**2, 2*mu*sigma, sigma**2)
    """
    return tuple(
        step**j * Add(*(c * comb(k, j) * origin ** (k - j) for k, c in enumerate(polynomial) if k >= j and c != 0))
        for j in range(len(polynomial))
    )


def evaluated(polynomial: Coefficients, x: Expr) -> Expr:
    """The polynomial's value at x.

    >>> evaluated((1, 0, n), p)
    n*p**2 + 1
    """
    return Add(*(c * x**k for k, c in enumerate(polynomial)))


def falling_basis(polynomial: Coefficients) -> list[Expr]:
    """The coefficients of 1, j, j (j - 1), ..., by differences.

    >>> falling_basis((0, 0, 1))
    [0, 1, 1]
    """
    values = [evaluated(polynomial, S(j)) for j in range(len(polynomial))]
    return [
        Add(*((-1) ** (r - j) * comb(r, j) * values[j] for j in range(r + 1))) / factorial(r)
        for r in range(len(values))
    ]


def _trimmed(terms: list[Expr]) -> Coefficients:
    while len(terms) > 1 and terms[-1] == 0:
        terms.pop()
    return tuple(terms)
