"""Polynomials, multiplied out term by term."""

from collections import Counter
from collections.abc import Callable, Collection

from sympy import Expr, S, Symbol

from symest.reference.arithmetic import OutOfReach, cost

Monomial = frozenset[tuple[Symbol, int]]
Polynomial = dict[Monomial, Expr]
CONSTANT: Monomial = frozenset()
# Told of the work before it is done, so that it may refuse.
Spend = Callable[[int], None]


def polynomial(expr: Expr, variables: Collection[Symbol], spend: Spend) -> Polynomial:
    """The coefficient of each monomial in `variables`."""
    if expr.is_Rational or expr.free_symbols.isdisjoint(variables):
        return {} if expr is S.Zero else {CONSTANT: expr}
    if expr.is_Symbol:
        return {frozenset([(expr, 1)]): S.One}
    if expr.is_Add:
        return _collected([term for arg in expr.args for term in polynomial(arg, variables, spend).items()])
    if expr.is_Mul:
        return _product([polynomial(arg, variables, spend) for arg in expr.args], spend)
    if expr.is_Pow and expr.exp.is_Integer and expr.exp > 0:
        return _product([polynomial(expr.base, variables, spend)] * int(expr.exp), spend)
    raise OutOfReach("not a polynomial")


def _product(factors: list[Polynomial], spend: Spend) -> Polynomial:
    result = factors[0]
    for factor in factors[1:]:
        spend(sum(map(cost, result.values())) * sum(map(cost, factor.values())) // 2)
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


def substituted(terms: Polynomial, variable: Symbol, value: Polynomial, spend: Spend) -> Polynomial:
    parts: list[tuple[Monomial, Expr]] = []
    for monomial, coefficient in terms.items():
        times = dict(monomial).get(variable, 0)
        parts += _product([{monomial - {(variable, times)}: coefficient}, *[value] * times], spend).items()
    return _collected(parts)
