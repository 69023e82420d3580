"""Equal formulas in the functions that a statistics course uses: Φ for erf, and factorials for Γ at whole numbers."""

from sympy import (
    Add,
    Basic,
    Expr,
    Function,
    Mul,
    Sum,
    Symbol,
    erf,
    erfc,
    exp,
    expand_mul,
    factorial,
    gamma,
    log,
    powsimp,
    sqrt,
)

from symest.algebra.expr.binders import outermost, rewrite, substitute
from symest.algebra.present.tidy import length

Phi = Function("Phi")


def respelled(formula: Basic, whole: frozenset[Symbol]) -> Basic:
    """The formula with Φ and factorials, and with a sum of one term as that term. `whole` names whole numbers."""
    if not formula.has(erf, erfc, gamma, exp) and not any(map(_has_one_term, formula.atoms(Sum))):
        return formula
    whole |= {limits[0] for total in formula.atoms(Sum) for limits in total.args[1:]}

    def rule(node: Basic) -> Basic:
        if isinstance(node, erf):
            return 2 * _normal_cdf(node.args[0]) - 1
        if isinstance(node, erfc):
            return 2 - 2 * _normal_cdf(node.args[0])
        if isinstance(node, gamma) and _is_whole(node.args[0], whole):
            return factorial(node.args[0] - 1)
        if isinstance(node, log) and node.args[0].is_Mul and node.args[0].has(Phi):
            number, rest = node.args[0].as_coeff_Mul()
            return log(number) + log(rest) if number > 0 else node
        if isinstance(node, Mul) and not node.is_Matrix:
            return _with_decay_inside(node)
        if isinstance(node, Sum) and _has_one_term(node):
            body, (index, low, _) = outermost(node)
            return substitute(body, {index: low})
        return node

    return rewrite(formula, rule)


def _with_decay_inside(product: Expr) -> Expr:
    """1 − exp(−x) for (exp(x) − 1) exp(−x), which is how the normal form factors it."""
    sums = [factor for factor in product.args if factor.is_Add and factor.has(exp)]
    decays = [factor for factor in product.args if isinstance(factor, exp) and factor.exp.could_extract_minus_sign()]
    if len(sums) != 1 or len(decays) != 1:
        return product
    terms = [powsimp(term * decays[0], combine="exp") for term in sums[0].args]
    if all(term.has(exp) for term in terms) and not all(term.has(exp) for term in sums[0].args):
        return product
    return Mul(*(factor for factor in product.args if factor not in (*sums, *decays))) * Add(*terms)


def _normal_cdf(point: Expr) -> Expr:
    scaled = sqrt(2) * point
    return Phi(min(scaled, expand_mul(scaled), key=length))


def _is_whole(expr: Expr, whole: frozenset[Symbol]) -> bool:
    if expr.is_Add or expr.is_Mul:
        return all(_is_whole(part, whole) for part in expr.args)
    return bool(expr.is_Integer) or expr in whole


def _has_one_term(total: Sum) -> bool:
    return total.args[-1][1] == total.args[-1][2]
