"""A formula with numbers in place of its names, before any arithmetic is done: 3/(1 + 3 + 4)."""

from collections.abc import Callable, Iterator

from sympy import (
    Add,
    Basic,
    Expr,
    Indexed,
    Integer,
    Max,
    Min,
    Mul,
    Piecewise,
    Product,
    Rational,
    S,
    Sum,
    Tuple,
    atan,
    binomial,
    erf,
    erfc,
    exp,
    factorial,
    floor,
    fraction,
    gamma,
    log,
    lowergamma,
    uppergamma,
)

from symest.algebra.expr.binders import bind, free_names, outermost, rewrite, substitute
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.expr.reductions import Reduction
from symest.algebra.present.indices import with_first_indices
from symest.algebra.present.products import (
    as_grouped_by_hand,
    regrouped,
    with_a_plain_exponent,
    with_the_angle_apart,
    without_a_leading_minus,
)
from symest.algebra.present.tidy import length, tidy
from symest.algebra.signs.domain import Domain
from symest.model.quantities import components
from symest.results.arithmetic import Arithmetic, as_one_root
from symest.results.unevaluated import Factors, Over, Raised, Terms

MAX_TERMS = 8
MAX_LENGTH = 70
MAX_TOTALS = 8
MAX_LISTED = 12
_LONGEST = 10**12  # a numerator times its denominator


class Substitution:
    """The working that leads from a formula to its value. `put` gives the value of any part of it."""

    def __init__(self, expr: Basic, put: Callable[[Basic], Basic]) -> None:
        self._expr, self._put = expr, put
        self._sums = list(dict.fromkeys(map(with_first_indices, _statistics(expr))))
        self._written_out = self._is_short_written_out()

    def totals(self) -> list[tuple[Expr, Expr]]:
        """Each sum, mean or extreme with its value, inner ones first; none where the formula shows their terms."""
        wanted = self._sums[:-1] if self._written_out or self._is_one_total() else self._sums
        pairs = [(total, tidy(self._put(total), Domain())) for total in wanted]
        # An order statistic may occur twice, under different indices.
        distinct = {
            (type(total), value) if isinstance(total, Reduction) else total: (total, value) for total, value in pairs
        }
        return [
            (total, value)
            for total, value in distinct.values()
            if value.is_number and not value.has(S.NaN, S.ComplexInfinity, *INFINITIES)
        ][:MAX_TOTALS]

    def residuals(self) -> list[Expr]:
        """The terms that a residual sum of squares has the squares of, where they are few."""
        for total in self._sums:
            body = total.args[0] if isinstance(total, Sum) else total
            if body.is_Pow and body.exp == 2 and any(inner.args[0].has(Sum) for inner in body.atoms(Sum)):
                terms = [
                    self._put(term) for term in _few_terms(bind(Sum, body.base, *total.args[1:]), self._put, MAX_LISTED)
                ]
                return terms if all(term.is_number for term in terms) else []
        return []

    def formula(self) -> Basic | None:
        """The formula with numbers for its parts, and no arithmetic done; None where that is too long to help."""
        if self._expr.has(erf, erfc, lowergamma, uppergamma):
            # Φ was shown in another form, so this would not be recognised.
            return None
        if any(not value.is_Rational for _, value in self.totals()):
            return self._in_decimals()
        shown = self._shown(self._written_out)
        is_long = any(abs(number.p) * number.q > _LONGEST for number in shown.atoms(Rational))
        return None if is_long or length(shown) > MAX_LENGTH else shown

    def _in_decimals(self) -> Basic | None:
        """The formula with the decimals that were given for its totals; None unless they give its value."""
        numbers = Arithmetic(self._put, (), (), in_fractions=True)
        if not numbers.knows(*components(self._expr)):
            return None
        first, *rest = numbers.lines(None, self._expr)
        return first.right if rest else None

    def _shown(self, in_sums: bool) -> Basic:
        if isinstance(self._expr, Tuple):
            return Tuple(*(_plugged(part, self._put, in_sums) for part in self._expr))
        whole = rewrite(self._expr, _as_shown)
        return _plugged(without_a_leading_minus(whole), self._put, in_sums)

    def _is_one_total(self) -> bool:
        return with_first_indices(self._expr) in self._sums

    def _is_short_written_out(self) -> bool:
        """Whether the formula has one sum, once, whose few terms are known."""
        found = list(_statistics(self._expr))
        if isinstance(self._expr, Sum) and found[1:]:
            sums = {self._expr}  # it is all that is asked, so its terms are shown with the means in them as numbers
        elif len(found) != 1 or len(sums := found[0].atoms(Sum)) != 1:
            return False
        terms = _few_terms(sums.pop(), self._put)
        return bool(terms) and not any(self._put(term).has(Indexed) for term in terms)


def _as_shown(node: Basic) -> Basic:
    if type(node) is Mul:
        return apart if (apart := with_the_angle_apart(node)) != node else as_grouped_by_hand(node)
    return with_a_plain_exponent(node) if isinstance(node, exp) else node


def _statistics(expr: Basic) -> Iterator[Expr]:
    """The sums, means and order statistics within a formula that do not depend on an outer index."""
    if isinstance(expr, Sum | Product | Reduction):
        body, limits = outermost(expr)
        yield from (inner for inner in _statistics(body) if limits[0] not in free_names(inner))
        yield expr
        return
    for arg in expr.args if not isinstance(expr, Indexed) else ():
        for found in _statistics(arg):
            yield found / found.args[1][2] if found == arg and _is_mean_in(found, expr) else found


def _is_mean_in(total: Expr, product: Basic) -> bool:
    """Whether the product divides this plain total of a sequence by its number of terms."""
    if not (product.is_Mul and isinstance(total, Sum) and isinstance(total.args[0], Indexed) and len(total.args) == 2):
        return False
    if any(factor.is_Add and {total, -total} & {*factor.args} for factor in product.args):
        return False
    size = total.args[1][2]
    return product.as_coeff_Mul()[0].q % size == 0 if size.is_Integer else 1 / size in product.args


def _plugged(expr: Expr, put: Callable[[Basic], Basic], in_sums: bool) -> Expr:
    value = put(expr)
    if value == expr or not expr.args:
        return value
    if isinstance(expr, Piecewise):
        holding = next((formula for formula, case in expr.args if put(case) is not S.false), None)
        return value if holding is None or put(holding) != value else _plugged(holding, put, in_sums)
    if isinstance(expr, Max | Min) and (best := next((arg for arg in expr.args if put(arg) == value), None)):
        return _plugged(best, put, in_sums) if best.has(floor) else value
    if isinstance(expr, floor):
        return floor(_plugged(expr.args[0], put, in_sums), evaluate=False)
    if expr.is_Mul and isinstance(root := as_one_root(expr), Raised):
        return Raised(_plugged(root.args[0], put, in_sums), root.args[1])
    expr = regrouped(expr) if expr.is_Mul else expr
    if isinstance(expr, exp | log | atan) and not isinstance(inner := _plugged(expr.args[0], put, in_sums), Mul):
        return expr.func(inner, evaluate=False)
    if isinstance(expr, factorial | gamma | binomial) and all(put(arg).is_Integer for arg in expr.args):
        return expr.func(*map(put, expr.args), evaluate=False)
    if isinstance(expr, Sum) and in_sums and (terms := _few_terms(expr, put)):
        return Terms(*(_plugged(term, put, False) for term in terms))
    if expr.is_Add:
        return _plugged_sum(expr, put, in_sums)
    if expr.is_Mul and expr.could_extract_minus_sign():
        return Mul(-1, _plugged(-expr, put, in_sums), evaluate=False)
    return _plugged_product(expr, value, put, in_sums) if expr.is_Mul or expr.is_Pow else value


def _plugged_sum(expr: Expr, put: Callable[[Basic], Basic], in_sums: bool) -> Expr:
    """The terms with numbers put in, over their denominator if they all have one."""
    common, *others = {term.as_coeff_Mul(rational=True)[0].q for term in expr.args}
    has_means = not in_sums and any(_is_mean_in(factor, term) for term in expr.args for factor in term.args)
    if common != 1 and not others and not has_means:
        return Over(_plugged(Add(*(term * common for term in expr.args)), put, in_sums), common)
    return Terms(*(_plugged(term, put, in_sums) for term in _as_printed(expr)))


def _as_printed(expr: Expr) -> list[Expr]:
    """The terms or the factors in the order in which the formula shows them, so that a reader can match the two."""
    from symest.render.formula.layout.order import ordered_factors, ordered_terms  # only the steps need the layout

    if expr.is_Add:
        return ordered_terms(expr.args)
    powers = {factor.args if factor.is_Pow else (factor, S.One): factor for factor in expr.args}
    return [powers[pair] for pair in ordered_factors(powers)]


def _few_terms(total: Sum, put: Callable[[Basic], Basic], most: int = MAX_TERMS) -> list[Expr]:
    """The terms of a sum, if there are few enough to show."""
    body, (index, low, high) = outermost(total)
    low, high = put(low), put(high)
    if not (low.is_Integer and high.is_Integer and 0 < high - low < most):
        return []
    return [substitute(body, {index: Integer(k)}) for k in range(low, high + 1)]


def _above_and_below(expr: Expr) -> tuple[Expr, Expr]:
    """The numerator and the denominator, with a whole number kept outside a bracket: 2(n + 1)."""
    number, rest = expr.as_coeff_Mul(rational=True)
    top, bottom = (
        Mul(whole, part, evaluate=False) if part.is_Add and whole > 1 else whole * part
        for whole, part in zip((number.p, number.q), fraction(rest, exact=expr.has(exp)), strict=True)
    )
    return top, bottom


def _plugged_product(expr: Expr, value: Expr, put: Callable[[Basic], Basic], in_sums: bool) -> Expr:
    mean = next((arg / arg.args[1][2] for arg in expr.args if _is_mean_in(arg, expr)), None)
    if mean is not None and not in_sums:
        if expr == mean:
            return value
        top, bottom = (_plugged(part, put, False) for part in fraction(expr / mean))
        top = put(mean) if top == 1 else Factors(top, put(mean))
        return top if bottom == 1 else Over(top, bottom)
    top, bottom = _above_and_below(expr)
    if bottom != 1:
        return Over(*(_plugged(part, put, in_sums) for part in (top, bottom)))
    if expr.is_Mul:
        return Factors(*(_plugged(factor, put, in_sums) for factor in _as_printed(expr)))
    return Raised(*(_plugged(arg, put, in_sums) for arg in expr.args))
