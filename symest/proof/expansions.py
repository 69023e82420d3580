"""The lines by which a student expands a sum: multiply out its term, then sum the parts one by one."""

from sympy import Add, Basic, Dummy, Expr, Mul, Pow, Sum

from symest.algebra.expr.binders import bind, free_names, outermost, readable_indices, rebuild
from symest.algebra.present.tidy import length
from symest.results.steps import Text
from symest.results.unevaluated import Factors, Raised, Terms

MAX_TERMS = 6
MAX_LENGTH = 70


def expanding_sums(formula: Expr) -> list[tuple[Expr, Text]]:
    """The formula with each sum's term multiplied out, and then summed by parts. Nothing where that is too long."""
    totals = {total: parts for total in _outer_sums(formula) if (parts := _parts_of(total)) is not None}
    if not totals:
        return []
    multiplied, summed = {}, {}
    for total, parts in totals.items():
        limits = outermost(total)[1]
        multiplied[total] = bind(Sum, Terms(*(_product(*part) for part in parts)), limits)
        summed[total] = Terms(*(_summed(*part, limits) for part in parts))
    lines: list[tuple[Expr, Text]] = [
        (_with(formula, multiplied), "multiplying out"),
        (_with(formula, summed), "summing term by term"),
    ]
    return [(readable_indices(line), why) for line, why in lines if length(line) <= MAX_LENGTH]


def _outer_sums(formula: Basic) -> list[Sum]:
    if isinstance(formula, Sum):
        return [formula]
    is_arithmetic = formula.is_Add or formula.is_Mul
    return [total for arg in formula.args for total in _outer_sums(arg)] if is_arithmetic else []


def _with(formula: Basic, shown: dict[Sum, Expr]) -> Basic:
    if formula in shown or not any(total in shown for total in _outer_sums(formula)):
        return shown.get(formula, formula)
    return rebuild(formula, (_with(arg, shown) for arg in formula.args))


def _parts_of(total: Sum) -> list[tuple[Expr, list[Expr], Expr]] | None:
    """Each term of the expanded body, as a number, its constant factors, and what varies. A mean stays whole."""
    body, (index, *_) = outermost(total)
    held: dict[Expr, Dummy] = {}

    def hold(node: Basic) -> Basic:
        if node.has(Sum) and index not in free_names(node) and not node.is_Add:
            sign = -1 if node.could_extract_minus_sign() else 1
            return sign * held.setdefault(sign * node, Dummy())
        return node.func(*map(hold, node.args)) if node.is_Add or node.is_Mul or node.is_Pow else node

    whole = hold(body)
    if whole.is_Add or whole.has(Sum) or not whole.is_polynomial(*held.values()) or length(whole) > MAX_LENGTH:
        return None
    if any(power.exp.is_Integer and power.exp > MAX_TERMS for power in whole.atoms(Pow)):
        return None
    if not 1 < len(terms := Add.make_args(whole.expand(deep=False))) <= MAX_TERMS:
        return None
    means, parts = {name: mean for mean, name in held.items()}, []
    for term in terms:
        number, rest = term.as_coeff_Mul()
        varying = Mul(*(factor for factor in Mul.make_args(rest) if index in free_names(factor)))
        constants = [factor.as_base_exp() for factor in Mul.make_args(rest / varying) if factor != 1]
        shown = [means.get(base, base) if k == 1 else Raised(means.get(base, base), k) for base, k in constants]
        parts.append((number, shown, varying))
    return sorted(parts, key=lambda part: (len(part[1]) + (part[2] == 1), str(part)))


def _product(number: Expr, constants: list[Expr], last: Expr) -> Expr:
    factors = [factor for factor in (abs(number), *constants, last) if factor != 1]
    product = Factors(*factors) if factors[1:] else Mul(*factors)
    return -product if number < 0 else product


def _summed(number: Expr, constants: list[Expr], varying: Expr, limits: tuple[Expr, ...]) -> Expr:
    if varying == 1:
        return _product(number, [limits[2] - limits[1] + 1, *constants], varying)
    return _product(number, constants, bind(Sum, varying, limits))
