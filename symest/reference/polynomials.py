"""Polynomials, multiplied out term by term."""

from collections import Counter
from collections.abc import Collection

from sympy import Expr, S, Symbol

from symest.reference.arithmetic import OutOfReach

Monomial = frozenset[tuple[Symbol, int]]
Polynomial = dict[Monomial, Expr]
CONSTANT: Monomial = frozenset()
MOST_PRODUCTS = 40_000


def polynomial(expr: Expr, variables: Collection[Symbol]) -> Polynomial:
    """The coefficient of each monomial in `variables`."""
    if expr.is_Rational or expr.free_symbols.isdisjoint(variables):
        return {} if expr is S.Zero else {CONSTANT: expr}
    if expr.is_Symbol:
        return {frozenset([(expr, 1)]): S.One}
    if expr.is_Add:
        return _collected([term for arg in expr.args for term in polynomial(arg, variables).items()])
    if expr.is_Mul:
        return _product([polynomial(arg, variables) for arg in expr.args])
    if expr.is_Pow and expr.exp.is_Integer and expr.exp > 0:
        return _product([polynomial(expr.base, variables)] * int(expr.exp))
    raise OutOfReach("not a polynomial")


def _product(factors: list[Polynomial]) -> Polynomial:
    result = factors[0]
    for factor in factors[1:]:
        if len(result) * len(factor) > MOST_PRODUCTS:
            raise OutOfReach("the polynomial has too many terms")
        result = _collected([(_times(m, n), a * b) for m, a in result.items() for n, b in factor.items()])
    return result


def _times(first: Monomial, second: Monomial) -> Monomial:
    if not first or not second:
        return first or second
    powers = Counter(dict(first))
    for variable, exponent in second:
        powers[variable] += exponent
    return frozenset(powers.items())


def _collected(terms: list[tuple[Monomial, Expr]]) -> Polynomial:
    result: Polynomial = {}
    for monomial, coefficient in terms:
        result[monomial] = result[monomial] + coefficient if monomial in result else coefficient
    return {monomial: coefficient for monomial, coefficient in result.items() if coefficient is not S.Zero}


def substituted(terms: Polynomial, variable: Symbol, value: Polynomial) -> Polynomial:
    parts: list[tuple[Monomial, Expr]] = []
    for monomial, coefficient in terms.items():
        times = dict(monomial).get(variable, 0)
        parts += _product([{monomial - {(variable, times)}: coefficient}, *[value] * times]).items()
    return _collected(parts)
