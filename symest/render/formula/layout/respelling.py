"""Equal formulas in the functions that a statistics course uses: Φ for erf, and factorials for Γ at whole numbers."""

from functools import lru_cache

from sympy import (
    Add,
    Basic,
    Eq,
    Expr,
    Function,
    Ge,
    Gt,
    Indexed,
    Le,
    Lt,
    Mul,
    Ne,
    Or,
    Piecewise,
    Pow,
    S,
    Sum,
    Symbol,
    atan,
    erf,
    erfc,
    exp,
    expand_mul,
    factorial,
    gamma,
    log,
    lowergamma,
    pi,
    sqrt,
    uppergamma,
)

from symest.algebra.expr.binders import has_nodes, nodes_of, outermost, rebuild, rewrite, substitute
from symest.algebra.expr.conditions import Whole
from symest.algebra.normal_form.indices import Index
from symest.algebra.numeric.distributions import ChiSquaredCDF
from symest.algebra.present.cases import with_disjoint_conditions
from symest.algebra.present.products import (
    as_grouped_by_hand,
    is_power_of_a_number,
    regrouped,
    with_a_plain_exponent,
    with_a_rising_angle,
    with_factorials,
    with_logarithms_joined,
    with_one_exponential,
    with_the_angle_apart,
    without_a_leading_minus,
)
from symest.algebra.present.tidy import length
from symest.algebra.signs.domain import Domain
from symest.model.families import Family
from symest.model.quantities import is_random
from symest.model.variables import Variable
from symest.results.arithmetic import as_one_root
from symest.results.unevaluated import Factors, InDecimals, Over, Raised

Phi = Function("Phi")


def respelled(formula: Basic, whole: frozenset[Symbol]) -> Basic:
    """The formula with Φ and factorials, and with a sum of one term as that term. `whole` names whole numbers."""
    has_powers = any(map(is_power_of_a_number, nodes_of(formula, Pow)))
    if not (has_powers or nodes_of(formula, erf, erfc, gamma, exp) or any(map(_has_one_term, nodes_of(formula, Sum)))):
        return formula
    whole |= {limits[0] for total in nodes_of(formula, Sum) for limits in total.args[1:]}

    def rule(node: Basic) -> Basic:
        if isinstance(node, erf):
            return 2 * _normal_cdf(node.args[0]) - 1
        if isinstance(node, erfc):
            return 2 - 2 * _normal_cdf(node.args[0])
        if isinstance(node, gamma) and _is_whole(node.args[0], whole):
            return factorial(node.args[0] - 1, evaluate=False)
        if isinstance(node, log) and node.args[0].is_Mul and has_nodes(node.args[0], Phi):
            number, rest = node.args[0].as_coeff_Mul()
            return log(number) + log(rest) if number > 0 else node
        if isinstance(node, Mul) and not node.is_Matrix:
            return _without_twos(node) if has_nodes(node, Phi) and node.args[0].is_Rational else regrouped(node)
        if isinstance(node, Sum) and _has_one_term(node):
            body, (index, low, _) = outermost(node)
            return substitute(body, {index: low})
        return node

    return rewrite(formula, rule)


def as_worked(formula: Basic) -> Basic:
    """The formula as a worked solution has it: with 1 − ρ² whole, and with cases that do not overlap."""
    return without_a_leading_minus(_parts_as_worked(formula))


@lru_cache(maxsize=1 << 12, typed=True)
def _parts_as_worked(formula: Basic) -> Basic:
    """The lines of a solution share most of their parts."""
    args = tuple(_parts_as_worked(arg) if arg.args else arg for arg in formula.args)
    # The cache may give an equal part that is another object, for which `rebuild` would evaluate the node again.
    return _node_as_worked(formula if args == formula.args else rebuild(formula, args))


def _node_as_worked(node: Basic) -> Basic:
    if isinstance(node, Mul) and not node.is_Matrix:
        return _as_a_worked_product(node)
    if isinstance(node, Add) and not node.is_Matrix:
        return with_logarithms_joined(node)
    if isinstance(node, exp):
        return with_a_plain_exponent(node)
    if isinstance(node, Lt | Gt | Le | Ge) and (sides := tuple(map(_with_a_squared_mean, node.args))) != node.args:
        return node.func(*sides, evaluate=False)
    if isinstance(node, Lt | Gt) and has_nodes(node, exp) and not is_random(node):
        return with_one_exponential(node)
    if isinstance(node, Whole) and node.args[0].as_coeff_Add()[0].is_Integer:
        return Whole(node.args[0].as_coeff_Add()[1])
    if isinstance(node, Factors):
        return Factors(*map(without_a_leading_minus, node.args))
    if isinstance(node, Eq) and node.rhs == 0 and (pair := _two_names(node.lhs)):
        return Eq(*pair, evaluate=False)
    if isinstance(node, Or) and len(node.args) == 2 and all(isinstance(part, Gt | Lt) for part in node.args):
        first, second = node.args
        is_either_side = (first.gts, first.lts) == (second.lts, second.gts)
        return Ne(*first.canonical.args, evaluate=False) if is_either_side else node
    if not isinstance(node, Piecewise):
        return node
    if has_nodes(node, gamma) and has_nodes(node, Whole):
        respelt = ((with_factorials(value, Domain().given(where)), where) for value, where in node.args)
        node = Piecewise(*respelt, evaluate=False)
    *rows, last = map(tuple, node.args)
    is_random_case = any(is_random(condition) for _, condition in rows)
    return node if is_random_case else Piecewise(*with_disjoint_conditions(rows), last, evaluate=False)


def _as_a_worked_product(product: Expr) -> Expr:
    if _has_a_root_of_a_mean(product) and (root := as_one_root(product)) != product:
        return root
    if (joined := _with_both_chances(product) or _with_one_power_of_pi(product)) is not None:
        return joined
    if product.has(pi) and (apart := with_the_angle_apart(product)) != product:
        return apart
    if has_nodes(product, atan):
        product = with_a_rising_angle(product)
    return as_grouped_by_hand(_with_chi_squared_tails(_with_the_sign_inside(product)))


def _with_a_squared_mean(side: Expr) -> Expr:
    """nX̄² for (ΣXᵢ)²/n, as SymPy keeps it. Any other formula is returned as it is."""
    for total in (f.base for f in Mul.make_args(side) if f.is_Pow and f.exp == 2 and isinstance(f.base, Sum)):
        _, (_, low, size) = outermost(total)
        if low == 1 and size.is_Symbol and isinstance(total.args[0], Indexed) and 1 / size in side.args:
            return Factors(side * size**2 / total**2, Raised(total / size, 2))
    return side


def _with_one_power_of_pi(product: Expr) -> Expr | None:
    """The product with the numbers taken into its power of π, as in (8π)^(n/2); None if it has no such powers."""
    power = next((factor.exp for factor in product.args if factor.is_Pow and factor.base is pi), S.One)
    numbers = [f for f in product.args if f.is_Pow and f.base.is_Rational and f.base > 0 and (f.exp / power).is_Integer]
    if power.is_number or not numbers:
        return None
    base = Mul(pi, *(factor.base ** (factor.exp / power) for factor in numbers))
    rest = Mul(*(factor for factor in product.args if factor not in (*numbers, pi**power)))
    return rest / Raised(base, -power) if power.could_extract_minus_sign() else rest * Raised(base, power)


def _with_both_chances(product: Expr) -> Expr | None:
    """The product with pˣ(1 − p)ⁿ⁻ˣ in that order for a number p, where SymPy has 4⁻ˣ for (1/4)ˣ; else None."""
    powers = [factor for factor in product.args if factor.is_Pow and factor.base.is_Rational and factor.base > 0]
    if len(powers) != 2 or any(power.exp.is_number for power in powers):
        return None
    pairs = [(power.base, power.exp) if power.base < 1 else (1 / power.base, -power.exp) for power in powers]
    if pairs[0][0] + pairs[1][0] != 1 or not (pairs[0][1] + pairs[1][1]).is_Atom:
        return None
    pairs.sort(
        key=lambda pair: any(term.could_extract_minus_sign() and not term.is_number for term in Add.make_args(pair[1]))
    )
    rest = Mul(*(factor for factor in product.args if factor not in powers))
    return Factors(*([] if rest == 1 else [rest]), *(Raised(*pair) for pair in pairs))


def _with_the_sign_inside(product: Expr) -> Expr:
    """The product with (t − a)ⁿ for (−1)ⁿ(a − t)ⁿ."""
    powers = [factor for factor in product.args if factor.is_Pow and not factor.exp.is_number]
    for sign in (power for power in powers if power.base == -1):
        for power in powers:
            is_a_difference = power.base.is_Add and any(term.could_extract_minus_sign() for term in power.base.args)
            if is_a_difference and power.exp == sign.exp:
                return Mul((-power.base) ** power.exp, *(f for f in product.args if f not in (sign, power)))
    return product


def _two_names(gap: Basic) -> tuple[Basic, Basic] | None:
    """i and j, for the difference i − j of two subscripts."""
    terms = sorted(gap.args, key=lambda term: not term.is_Symbol) if gap.is_Add else []
    is_of_indices = len(terms) == 2 and isinstance(terms[0], Index) and isinstance(-terms[1], Index)
    return (terms[0], -terms[1]) if is_of_indices else None


def _has_a_root_of_a_mean(product: Expr) -> bool:
    """Whether it holds the root of a random sum and that of a number, as SymPy keeps √(Σx²/12)."""
    roots = [factor.base for factor in product.args if factor.is_Pow and factor.exp == S.Half]
    return any(root.is_number for root in roots) and any(isinstance(root, Sum) and is_random(root) for root in roots)


def _with_chi_squared_tails(product: Expr) -> Expr:
    """The product with P(χ²(k) ≤ 2x) for γ(k/2, x)/Γ(k/2), and 1 less that for Γ(k/2, x)/Γ(k/2)."""
    for factor in (factor for factor in product.args if isinstance(factor, lowergamma | uppergamma)):
        half, point = factor.args
        if half.as_numer_denom()[1] == 2 and 1 / gamma(half) in product.args:
            below = ChiSquaredCDF(2 * point, 2 * half, evaluate=False)
            return product * gamma(half) / factor * (below if isinstance(factor, lowergamma) else 1 - below)
    return product


def _without_twos(product: Expr) -> Expr:
    """μ(1 − Φ(z)) for μ(2 − 2Φ(z))/2."""
    parts = (factor.primitive() if factor.is_Add and factor.has(Phi) else (factor,) for factor in product.args)
    return Mul(*(each for part in parts for each in part))


def _normal_cdf(point: Expr) -> Expr:
    scaled = sqrt(2) * point
    content, gap = scaled.as_content_primitive()
    if gap.is_Add and gap.has(InDecimals) and content.p == 1 < content.q:
        return Phi(Over(gap, content.q))
    return Phi(min(scaled, expand_mul(scaled), key=length))


def _is_whole(expr: Expr, whole: frozenset[Symbol]) -> bool:
    if expr.is_Add or expr.is_Mul:
        return all(_is_whole(part, whole) for part in expr.args)
    is_a_count = isinstance(expr, Variable) and isinstance(expr.law, Family) and expr.law.discrete
    return bool(expr.is_Integer) or expr in whole or is_a_count


def _has_one_term(total: Sum) -> bool:
    return total.args[-1][1] == total.args[-1][2]
