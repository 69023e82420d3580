"""The arithmetic of a solution whose formula has named parts: each part with numbers put in, and then its value."""

from collections.abc import Callable, Collection, Iterable, Iterator
from decimal import Decimal
from math import isclose

from sympy import (
    Add,
    Basic,
    Dummy,
    Expr,
    Indexed,
    Integer,
    Max,
    Min,
    Mul,
    Pow,
    Rational,
    S,
    Sum,
    Tuple,
    exp,
    fraction,
    log,
    sign,
)
from sympy.core.function import AppliedUndef
from sympy.core.symbol import Str

from symest.algebra.expr.binders import bind, free_names, outermost, rewrite, substitute
from symest.algebra.expr.reductions import Reduction
from symest.algebra.numeric.distributions import StandardQuantile
from symest.algebra.numeric.numbers import MAX_PLACES, decimal_of
from symest.algebra.present.products import with_logarithms_joined
from symest.algebra.present.tidy import length
from symest.model.quantities import MLE, OLS, WLS, Bayes, has_quantity, is_random
from symest.model.quantities.testing import PValue
from symest.model.variables import unfold
from symest.results.steps import Equation, Relation, Remark, Step, Text, ValuesGiven, Words, say
from symest.results.unevaluated import Factors, InDecimals, Over, Raised, Terms, Unevaluated, plain

# More digits are shown only where a difference would lose the first ones.
DIGITS = (5, 7, 10)
MAX_EXACT_DIGITS = 7
# A number with few decimal places, such as a sum of squares of data, is shown in full up to more digits.
FEW_PLACES, MAX_DIGITS = 4, 14
MAX_DENOMINATOR = 10**5
MAX_LENGTH = 110
MAX_LISTED = 12
# The left side of the line that gives the ends of an interval in numbers.
INTERVAL = Str("interval")
_TOLERANCE, _SAME = 3e-4, 1e-14


def figure(number: Expr, digits: int = DIGITS[0]) -> Expr:
    """A number as it is to be shown: in full if it is a short decimal, and else to so many digits."""
    decimal = decimal_of(number, MAX_DIGITS if relation_to(number) == "=" else digits)
    if number.is_Integer or decimal is None:
        return number
    whole = Decimal(decimal).adjusted() + 1
    is_cut_short = relation_to(number) != "=" and digits <= whole < MAX_DIGITS - 2
    return InDecimals(Str(decimal_of(number, whole + 2) if is_cut_short else decimal))


def relation_to(number: Expr) -> Relation:
    """How a number stands to its `figure`."""
    if number.is_Integer or (number.is_Atom and number.is_infinite):
        return "="
    if not number.is_Rational or 10**MAX_PLACES % number.q != 0:
        return "approx"
    digits = MAX_DIGITS if 10**FEW_PLACES % number.q == 0 else MAX_EXACT_DIGITS
    return "=" if Rational(decimal_of(number, digits)) == number else "approx"


def stated(name: Basic, number: Expr) -> Words:
    """name = 12.2, or name ≈ 0.55857."""
    return say("{} = {}" if relation_to(number) == "=" else "{} ≈ {}", name, figure(number))


def shown_line(left: Basic | None, right: Basic, reason: Text = "", relation: Relation = "=") -> Equation:
    """A line that holds for these numbers only, so it is no claim about the model."""
    return Equation(left, right, reason, relation, "supposition")


class Arithmetic:
    """`put` gives the value of a formula at the values and the data. `parts` pairs each letter with its formula.

    `steps` are those that came before, whose equations say how each letter is found from the earlier ones.
    `summaries` are the numbers that stand for the data, where those are not given. With `in_fractions`, a short
    fraction is not turned into a decimal.
    """

    def __init__(
        self,
        put: Callable[[Basic], Basic],
        parts: Iterable[tuple[Basic, Basic]],
        steps: Iterable[Step],
        summaries: Collection[Expr] = (),
        in_fractions: bool = False,
    ) -> None:
        self._in_fractions = in_fractions
        self._put, self._parts, self._summaries = put, dict(parts), summaries
        self._values: dict[Basic, Expr] = {}
        self._said: set[Basic] = set()
        self._formulas: dict[Basic, Basic] = {}
        left = None
        for step in steps:
            if isinstance(step, Equation):
                left = left if step.left is None else step.left
                if step.relation == "=" and left is not None and isinstance(step.right, Expr):
                    self._formulas[left] = step.right

    def value(self, formula: Basic) -> Expr:
        """The exact value of a formula, which may hold the letters of the parts."""
        if formula.is_Number:
            return formula
        if formula not in self._values:
            full = self._parts[formula] if formula in self._parts else rewrite(plain(formula), self._meaning)
            self._values[formula] = self._put(full)
        return self._values[formula]

    def _meaning(self, node: Basic) -> Basic:
        if isinstance(node, AppliedUndef):
            for call, body in self._formulas.items():
                if call.func == node.func and all(arg.is_Symbol for arg in call.args):
                    return substitute(plain(body), dict(zip(call.args, node.args, strict=False)))
        if node.is_Symbol and node in self._parts:
            return self.value(node)
        return self.value(node**2) ** S.Half if node.is_Symbol and node**2 in self._parts else node

    def knows(self, *formulas: Basic) -> bool:
        """Whether each formula is a finite number here."""
        return all(decimal_of(self.value(formula), 3) is not None for formula in formulas)

    def define(self, name: Basic, formula: Basic, reason: Text = "", in_letters: bool = False) -> list[Equation]:
        """The lines that work out a new letter, which later formulas may hold. They may start `in_letters`."""
        self._parts[name] = self._values[name] = self.value(formula)
        if in_letters:
            self._said.add(name)
            return [shown_line(name, formula, reason), *self.lines(None, formula)]
        return self.lines(name, formula, reason=reason)

    def exactly(self, formula: Basic) -> Expr:
        """A stand-in for the formula's value, which `lines` shows as one number, to the digits that it needs."""
        self._said.add(name := Dummy())
        self._parts[name] = self._values[name] = self.value(formula)
        return name

    def translating(self, translate: Callable[[Basic], Basic]) -> None:
        """From now on, apply `translate` to a formula before the data are put in."""
        put = self._put
        self._put = lambda formula: put(translate(formula))

    def has_said(self, name: Basic) -> bool:
        return name in self._said

    def take_as_said(self, *names: Basic) -> None:
        self._said.update(names)

    def lines(self, left: Basic | None, formula: Basic, value: Expr | None = None, reason: Text = "") -> list[Equation]:
        """left = the formula in numbers = its value."""
        value = self.value(formula) if value is None else value
        self._said.add(left)
        last = Tuple(*map(self._figure, value)) if isinstance(value, Tuple) else self._figure(value)
        is_exact = plain(last) == value
        for digits in DIGITS:
            numbers = self.in_numbers(formula, digits)
            if isinstance(numbers, Rational | InDecimals) or length(numbers) > MAX_LENGTH:
                break
            if numbers == last:
                break
            if (found := plain(numbers)) == value:
                return [shown_line(left, numbers, reason), shown_line(None, last, "", "=" if is_exact else "approx")]
            if all(map(_is_near, _parts_of(found), _parts_of(value))):
                return [shown_line(left, numbers, reason, "approx"), shown_line(None, last, "", "approx")]
        return [shown_line(left, last, reason, "=" if is_exact else "approx")]

    def _figure(self, number: Expr, digits: int = DIGITS[0]) -> Expr:
        is_kept = self._in_fractions and number.is_Rational and number.q < MAX_DENOMINATOR
        return number if is_kept else figure(number, digits)

    def _stated(self, name: Basic, number: Expr) -> Words:
        return say("{} = {}", name, number) if self._figure(number) == number else stated(name, number)

    def in_numbers(self, formula: Basic, digits: int = DIGITS[0]) -> Basic:
        """The formula with a number for each letter, mean and sum, and no arithmetic done."""

        def number(part: Basic) -> Expr:
            value = self.value(part)
            is_given = part.is_Symbol and part not in self._parts and value.is_Rational
            return value if is_given else self._figure(value, digits)

        return self._with_leaves(formula, number)

    def _with_leaves(self, formula: Basic, leaf: Callable[[Basic], Expr]) -> Basic:
        def within(node: Basic) -> Basic:
            if node.is_Number or isinstance(node, InDecimals):
                return node
            if (node in self._parts and not node.is_Add) or _is_a_mean(node):
                return leaf(node)
            if isinstance(node, Unevaluated | Tuple):
                return node.func(*map(within, node.args))
            if isinstance(node, exp | log | sign | Max | Min):
                return node.func(*map(within, node.args), evaluate=False)
            if node.is_Add and (joined := with_logarithms_joined(node)) != node:
                return within(joined)
            if node.is_Add and self._is_a_count(node):
                return leaf(node)
            if node.is_Add:
                return Terms(
                    *map(within, sorted(node.as_ordered_terms(), key=lambda term: term.could_extract_minus_sign()))
                )
            return _product(node, within) if node.is_Mul or node.is_Pow else leaf(node)

        return within(formula)

    def _is_a_count(self, formula: Expr) -> bool:
        """Whether it is a sum of sizes, such as n − 1, whose arithmetic is not worth showing."""
        terms = (term.as_coeff_Mul()[1] for term in formula.args)
        are_sizes = all(
            term == 1 or (term.is_integer and term not in self._parts) or isinstance(term, Indexed) for term in terms
        )
        return are_sizes and not is_random(formula) and self.value(formula).is_Integer

    def given(self, *formulas: Basic) -> list[Step]:
        """A sentence with the values of those of the formulas that have not been given yet."""
        new = [f for f in dict.fromkeys(formulas) if f not in self._said and not f.is_Number and self.knows(f)]
        self._said.update(new)
        new = [f for f in new if not isinstance(f, StandardQuantile) or isinstance(self.value(f), StandardQuantile)]
        new = list({str(formula): formula for formula in new}.values())
        told = [self._stated(self._name_of(formula), self.value(formula)) for formula in new[:MAX_LISTED]]
        return [Remark(ValuesGiven.of(told))] if told else []

    def _name_of(self, formula: Basic) -> Basic:
        """A quantile is named with its degrees of freedom as a number."""
        return self.value(formula) if isinstance(formula, StandardQuantile) else formula

    def _leaves(self, formulas: Iterable[Basic]) -> list[Basic]:
        """The letters, means and sums that the formulas are made of, with the sizes and the means first."""
        found: dict[Basic, Expr] = {}
        for formula in formulas:
            self._with_leaves(formula, lambda part: found.setdefault(part, S.One))
        return sorted(found, key=lambda part: (not part.is_Symbol, not _is_a_mean(part)))

    def _shortcut(self, total: Basic) -> Expr | None:
        """How a sum of products of deviations is found: as Σxy − Σx Σy/n, or from a variance that is given."""
        shortcut = _in_raw_sums(total)
        if shortcut is None or not self.knows(shortcut) or not _is_near(self.value(shortcut), self.value(total), _SAME):
            return None
        if not self._summaries or self.value(shortcut.args[0]) in self._summaries:
            return shortcut
        degrees = self.value(outermost(total)[1][2] - 1)
        variance = self.value(total) / degrees
        given = [Raised(figure(s), 2) for s in self._summaries if s**2 == variance]
        given += [figure(s) for s in self._summaries if s == variance]
        return Factors(degrees, given[0]) if given else None

    def has_shortcut(self, total: Basic) -> bool:
        return self._shortcut(total) is not None

    def sums_in(self, *formulas: Basic) -> Iterator[Step]:
        """The values of the sums and means in the formulas. A sum of products of deviations is found from raw sums."""
        leaves = [part for part in self._leaves(formulas) if part not in self._said and self.knows(part)]
        shortcuts = {part: found for part in leaves if (found := self._shortcut(part)) is not None}
        plain_ones = [part for part in leaves if part not in shortcuts]
        yield from self.given(*filter(_needs_saying, self._leaves([*shortcuts.values(), *plain_ones])))
        for total, shortcut in shortcuts.items():
            yield from self.define(total, shortcut, in_letters=shortcut.has(Sum))

    def named_parts(self, only: Collection[Basic] | None = None, beside: Iterable[Basic] = ()) -> Iterator[Step]:
        """The sums and the means that the parts rest on, and then each part in turn, or `only` some.

        The values that the formulas `beside` need are given with the first.
        """
        names = (name for name in (self._parts if only is None else only) if name not in self._said)
        wanted = [name for name in names if not name.is_Number and self.knows(name)]
        worked = self._formulas_of(wanted)
        self._said.update(name for name, formula in worked.items() if formula.is_Number)
        yield from self.sums_in(*self._resting_on(worked, wanted, beside))
        for name, formula in worked.items():
            if name not in self._said:
                yield from self._part(name, formula)
            if name.is_Pow and name.base in wanted:
                yield from self.lines(name.base, Raised(name, S.Half) if name in self._parts else name.base)

    def _formulas_of(self, wanted: list[Basic]) -> dict[Basic, Basic]:
        """The formula of each of these parts that has one, in the order of the steps. S has that of S²."""
        defined = (pair for pair in self._formulas.items() if pair[0] in wanted or _root_of(pair[0]) in wanted)
        return {name: self._by_hand(name, formula) for name, formula in defined if self.knows(formula)}

    def _resting_on(self, worked: dict[Basic, Basic], wanted: list[Basic], beside: Iterable[Basic]) -> list[Basic]:
        """What must be given before the `worked` parts: their sums and means, and the parts that have no formula."""
        letters = [*worked, *map(_root_of, worked)]
        new = [formula for name, formula in worked.items() if name not in self._said]
        needed = self._leaves(formula for formula in new if self._leaves([formula]) != [formula])
        others = [name for name in wanted if name not in letters and not name.is_Add]
        return [part for part in (*needed, *others, *self._leaves(beside)) if not part.has(*letters)]

    def _part(self, name: Basic, formula: Basic) -> Iterator[Step]:
        """The lines of one part. They start in letters if the formula is new, or is one sum."""
        leaves = self._leaves([formula])
        if formula not in (name, self._formulas[name]) or leaves == [formula] != [name]:
            yield from self.define(name, formula, in_letters=True)
        else:
            yield from self.given(*(part for part in leaves if isinstance(part, AppliedUndef)))
            yield from self.lines(name, formula, self.value(name))

    def _by_hand(self, name: Basic, formula: Basic) -> Basic:
        """The formula from which a part is found: its own name if it was given, and raw sums for a variance."""
        self._parts.setdefault(name, self.value(name))
        if name.is_Pow and {self.value(name), self.value(name.base)} & {*self._summaries}:
            return name
        sums = [part for part in self._leaves([formula]) if isinstance(part, Sum)]
        if name.is_Pow and len(sums) == 1 and (shortcut := self._shortcut(sums[0])) is not None:
            return formula.xreplace({sums[0]: shortcut})
        return formula


def is_in_parts(expr: Basic) -> bool:
    """Whether it is best worked out part by part: p-values, fitted values, a posterior table or an array's MLE."""
    expr = unfold(expr)
    has_fitted_terms = any(total.has(OLS, WLS) for total in expr.atoms(Sum))
    has_a_table = isinstance(expr, Bayes) and any(law.discrete for law in expr.priors.values())
    is_of_an_array = isinstance(expr, MLE) and any(sample.shape[1:] for sample in expr.samples)
    return has_fitted_terms or has_a_table or is_of_an_array or bool(fitted_parts(expr))


def fitted_parts(expr: Basic) -> list[Basic]:
    """The p-values and least-squares estimates that a plain formula is made of; none if it has other quantities."""
    parts = sorted(expr.atoms(PValue, OLS, WLS), key=str) if expr.is_Add or expr.is_Mul or isinstance(expr, Min) else []
    rest = expr.xreplace({part: Dummy() for part in parts})
    return [] if is_random(rest) or has_quantity(rest) else parts


def _root_of(name: Basic) -> Basic:
    """S for S², and any other name as it is."""
    return name.base if name.is_Pow else name


def _needs_saying(part: Basic) -> bool:
    """Whether the part is a size, a statistic or a tabled value. The problem has given each observation."""
    if part.is_Symbol:
        return not is_random(part)
    return isinstance(part, Sum | Reduction | AppliedUndef | StandardQuantile) or _is_a_mean(part)


def _in_raw_sums(total: Basic) -> Expr | None:
    """Σxy − Σx Σy/n for a sum of the form Σ(x − a)(y − b), and otherwise None."""
    if not isinstance(total, Sum):
        return None
    body, limits = outermost(total)
    factors = [body.base] * 2 if body.is_Pow and body.exp == 2 else list(Mul.make_args(body))
    if len(factors) != 2 or limits[1] != 1 or not any(factor.is_Add for factor in factors):
        return None
    x, y = (Add(*(term for term in Add.make_args(factor) if limits[0] in free_names(term))) for factor in factors)
    if x.is_Add or y.is_Add or 0 in (x, y):
        return None
    x, y = (-x, -y) if x.could_extract_minus_sign() else (x, y)
    first, second = (bind(Sum, term, limits) for term in (x, y))
    correction = Raised(first, 2) if x == y else Factors(first, second)
    return Terms(bind(Sum, x * y, limits), -Over(correction, limits[2]))


def as_one_root(formula: Expr) -> Expr:
    """√(p(1 − p)/80) for √5 √(p(1 − p))/20, which is how SymPy keeps it. Any other formula as it is."""
    coefficient, rest = formula.as_coeff_Mul(rational=True)
    roots = Mul.make_args(rest)
    if not formula.is_Mul or formula.is_number or coefficient < 0 or (coefficient.is_Integer and not roots[1:]):
        return formula
    if not all(root.is_Pow and root.exp == S.Half for root in roots):
        return formula
    return Raised(Mul(coefficient**2, *(root.base for root in roots)), S.Half)


def _parts_of(value: Basic) -> tuple[Expr, ...]:
    return value.args if isinstance(value, Tuple) else (value,)


def _is_near(first: Expr, second: Expr, tolerance: float = _TOLERANCE) -> bool:
    if first == second:
        return True
    decimals = decimal_of(first, 16), decimal_of(second, 16)
    return None not in decimals and isclose(*(float(str(decimal)) for decimal in decimals), rel_tol=tolerance)


def _mean_in(product: Basic) -> Expr | None:
    """The mean of a sequence that is a factor of the product."""
    for total in product.args if product.is_Mul else ():
        if isinstance(total, Sum) and isinstance(total.args[0], Indexed | log) and len(total.args) == 2:
            size = total.args[1][2]
            if product.as_coeff_Mul()[0].q % size == 0 if size.is_Integer else 1 / size in product.args:
                return total / size
    return None


def _is_a_mean(node: Basic) -> bool:
    return _mean_in(node) == node


def _product(node: Expr, within: Callable[[Basic], Basic]) -> Expr:
    """A product, a quotient or a power, with `within` applied to its parts and nothing multiplied out."""
    if node.is_Mul and node.could_extract_minus_sign():
        return Factors(Integer(-1), within(-node))
    if (root := as_one_root(node)) != node:
        return within(root)
    if (mean := _mean_in(node)) is not None:
        return Factors(within(node / mean), within(mean))
    if node.is_Pow and not node.exp.could_extract_minus_sign():
        return Raised(*map(within, node.args))
    top, bottom = fraction(node, exact=node.has(exp))
    if bottom != 1:
        return Over(within(top), within(bottom))
    return Factors(*map(within, node.as_ordered_factors())) if isinstance(node, Mul) else Pow(*map(within, node.args))
