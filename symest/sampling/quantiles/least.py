"""The least whole number, such as a sample size, that meets a condition."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from sympy import (
    And,
    Basic,
    Dummy,
    Expr,
    Ge,
    Gt,
    Integer,
    Le,
    Lt,
    Piecewise,
    Pow,
    S,
    Symbol,
    ceiling,
    erf,
    floor,
    sign,
    sqrt,
)

from symest.algebra.expr.binders import free_names, rebuild, substitute
from symest.algebra.expr.conditions import EVERY, Whole
from symest.algebra.expr.writing import write_out
from symest.algebra.numeric.distributions import NormalQuantile
from symest.algebra.numeric.numbers import as_typed, rounded
from symest.algebra.numeric.searches import LeastWhole, Sought, least_whole
from symest.algebra.polynomials.coefficients import linear
from symest.algebra.signs.domain import Domain
from symest.errors import InvalidQuestion, Undecided
from symest.model.context import implied_conditions
from symest.model.definedness import draws_exist
from symest.model.quantities import Estimation, has_quantity, is_random
from symest.model.quantities.quantiles import Least
from symest.model.quantities.testing import Power
from symest.model.specialise import specialise
from symest.results.arithmetic import Arithmetic, figure, relation_to, shown_line
from symest.results.records import Question, Result
from symest.results.steps import Equation, Relation, Remark, Step, Words, say
from symest.results.unevaluated import Factors, Over, Raised, Terms, plain

# How many of the first values a general formula may leave out.
MAX_LEFT_OUT = 8
# How many values are tried when each must be worked out afresh.
MAX_ASKED = 400


def least(question: Question) -> Result | None:
    quantity = question.quantity
    if not isinstance(quantity, Least):
        return None
    if is_random(quantity.condition):
        raise InvalidQuestion("the condition of Least is random; write P(...) for its probability")
    search = _Search(question, quantity.variable, quantity.condition)
    try:
        general = search.worked_out(quantity.condition)
    except Undecided:
        general = None
    result = (general and search.by_formula(general)) or search.value_by_value()

    def explain() -> Iterator[Step]:
        yield from result.explain()
        if result.value.is_Integer:
            solved = search.steps_by_the_normal_quantile(general.value, result.value) if general else []
            yield from solved or search.steps_at(int(result.value))
        if not result.arithmetic or not result.value.has(LeastWhole):
            yield Equation(question.written, result.value, "the first whole number that meets the condition")

    return replace(result, explain=explain)


def _case_taken(split: Piecewise, numbers: Arithmetic) -> Expr:
    """The formula that holds at the values; the whole split if they do not settle which."""
    for formula, condition in split.args:
        if (truth := numbers.value(condition)) is not S.false:
            return formula if truth is S.true else split
    return split


class _Search:
    def __init__(self, question: Question, name: Symbol, condition: Basic) -> None:
        self.question, self.name, self.condition = question, name, condition
        needed = (c for c in draws_exist(condition) if name in free_names(c))
        self.domain = question.domain.given(Whole(name), *needed)
        lows, highs = ([bound for bound in side if bound.value.is_number] for side in self.domain.bounds(name))
        # With nothing said of it, it counts something.
        self.low = max((floor(b.value) + 1 if b.strict else ceiling(b.value) for b in lows), default=S.Zero)
        self.high = min((ceiling(b.value) - 1 if b.strict else floor(b.value) for b in highs), default=S.Infinity)
        in_range = Domain([Whole(name), name >= self.low, *([name <= self.high] if self.high.is_finite else [])])
        stated = (c for c in self.domain.conditions if name in free_names(c) and not is_random(c))
        stated = (c for c in stated if EVERY not in free_names(c))
        # What else is required of it, such as to be even or to exceed another constant.
        self.limits = [c for c in stated if not in_range.holds(c)]

    def worked_out(self, condition: Basic) -> Result:
        """The condition with the value of each side in its place."""
        parts: list[Result] = []

        def put(node: Basic) -> Basic:
            if not isinstance(node, Expr):
                return rebuild(node, map(put, node.args))
            if has_quantity(node):
                parts.append(self.question.ask(node))
                return parts[-1].value
            return node

        value = put(condition)
        return Result.resting_on(parts, value, lambda: (step for part in parts for step in part.explain()))

    def meets(self, value: int) -> bool | None:
        """A value at which a quantity has no meaning, as a variance has none for one draw, does not meet it."""
        if self._divides_by_zero(self.condition, value):
            return False
        at = {self.name: Integer(value)}
        known = Domain(c for c in self.domain.conditions if self.name not in free_names(c))
        if not (is_allowed := known.holds(And(*(substitute(limit, at) for limit in self.limits)))):
            return is_allowed
        try:
            condition = specialise(self.condition, at)
            if S.false in implied_conditions(condition) or condition.has(S.ComplexInfinity, S.NaN):
                return False
            found = self.worked_out(condition)
        except (InvalidQuestion, ZeroDivisionError):
            return False
        return known.holds(write_out(found.value)) if all(map(known.holds, found.conditions)) else None

    def _divides_by_zero(self, formula: Basic, value: int) -> bool:
        """Whether the formula has the name in a denominator, at the value 0."""
        return value == 0 and any(power.base == self.name and power.exp.is_negative for power in formula.atoms(Pow))

    def by_formula(self, general: Result) -> Result | None:
        """None unless the formula holds from some early value on."""
        own = [c for c in general.conditions if self.name in free_names(c)]
        starts = (k for k in range(self.low, self.low + MAX_LEFT_OUT) if not self._divides_by_zero(general.value, k))
        start = next((k for k in starts if all(map(self.domain.given(self.name >= k).holds, own))), None)
        if start is None:
            return None
        for value in range(self.low, start):
            if (truth := self.meets(value)) is None:
                raise Undecided(f"whether {value} meets the condition could not be decided")
            if truth:
                return Result(Integer(value))
        sought = Sought(self.name.name)
        formula = And(self.domain.given(self.name >= start).refine(general.value), *self.limits)
        formula = substitute(formula, {self.name: sought})
        others = tuple(c for c in general.conditions if c not in own)
        value = LeastWhole(formula, sought, start, self.high)
        return replace(
            general, value=value, conditions=others, arithmetic=(partial(self._in_numbers, general.value, value),)
        )

    def _in_numbers(self, condition: Basic, least: Expr, numbers: Arithmetic) -> Iterator[Step]:
        """The condition solved where it is one on Φ, and its left side on either side of the answer."""
        if not condition.is_Relational or not (found := numbers.value(least)).is_Integer or found <= self.low:
            return
        sides = [substitute(condition.lhs, {self.name: value}) for value in (found - 1, found)]
        if not numbers.knows(*sides, condition.rhs) or self.name in free_names(condition.rhs):
            return
        yield from self._through_the_normal_quantile(condition, numbers, found)
        values = (
            say("{} at {} = {}", figure(numbers.value(side)), self.name, at)
            for side, at in zip(sides, (found - 1, found), strict=True)
        )
        yield Remark(
            say(
                "Evaluated numerically, {} is about {}, and {}. Every smaller {} fails too.",
                self._left_side,
                *values,
                self.name,
            )
        )

    @property
    def _left_side(self) -> Basic | str:
        """What the question's condition bounds, by name, since the steps may have put the condition in other terms."""
        left = self.condition.lhs
        if isinstance(left, Power):
            return "the power"
        return "the quantity in the question" if left.has(Estimation) else left

    def _through_the_normal_quantile(self, condition: Basic, numbers: Arithmetic, found: Expr) -> Iterator[Step]:
        condition = condition.xreplace({split: _case_taken(split, numbers) for split in condition.atoms(Piecewise)})
        if (solved := self._solved(condition)) is None or not numbers.knows(bound := solved[1]):
            return
        if ceiling(rounded(numbers.value(bound), 15)) == found:
            yield Remark(say("Φ increases, so the condition is that {}.", solved[0]))
            yield from numbers.sums_in(*sorted(bound.atoms(NormalQuantile), key=str))
            yield shown_line(self.name, bound, say("solving for {}", self.name), solved[0].rel_op)
            yield from numbers.lines(None, bound)

    def _solved(self, condition: Basic) -> tuple[Basic, Expr] | None:
        """A condition that comes to Φ(a + b√n) ≥ p, as one on a + b√n, and the bound that it puts on n."""
        if not isinstance(condition, Ge | Gt | Le | Lt) or len(calls := condition.atoms(erf)) != 1:
            return None
        (call,), root = calls, Dummy(positive=True)
        level = linear(substitute(condition.gts - condition.lts, {call: root}).expand(), root)
        if level is None or not level[1].is_number or level[1] == 0 or self.name in free_names(level[0]):
            return None
        z = NormalQuantile((1 - level[0] / abs(level[1])) / 2)
        line = linear(substitute(sign(level[1]) * sqrt(2) * call.args[0], {self.name: root**2}).expand(), root)
        if line is None:
            return None
        top, bottom = line[1].together().as_numer_denom()
        gap = Terms(z, -line[0]) if line[0] != 0 else z
        bound = gap if bottom == 1 else Factors(bottom, gap)
        point = Terms(*(term for term in (top * sqrt(self.name) / bottom, line[0]) if term != 0))
        relation = Ge if isinstance(condition, Ge | Le) else Gt
        return relation(point, z, evaluate=False), Raised(bound if top == 1 else Over(bound, top), 2)

    def steps_by_the_normal_quantile(self, condition: Basic, found: Expr) -> list[Step]:
        """The condition solved, where it is one on Φ or on a power of the name, in numbers; else nothing."""
        if (solved := self._solved(condition)) is None:
            return self._by_a_power(condition, found)
        if not (bound := plain(solved[1])).is_number:
            return []
        if ceiling(rounded(bound, 15)) != found:
            return []
        return [
            Remark(say("Φ increases, so the condition is that {}.", solved[0])),
            shown_line(self.name, solved[1], say("solving for {}", self.name), solved[0].rel_op),
            shown_line(None, rounded(bound), "", "approx"),
        ]

    def _by_a_power(self, condition: Basic, found: Expr) -> list[Step]:
        """The condition solved, where it is that c/n^k is below a number, as a margin of error is; else nothing."""
        if not isinstance(condition, Ge | Gt | Le | Lt) or not (limit := condition.gts).is_number:
            return []
        size = Dummy(positive=True)
        factor, power = substitute(condition.lts, {self.name: size}).as_coeff_exponent(size)
        if not (factor.is_number and factor.is_positive and limit.is_positive and power.is_negative):
            return []
        ratio = Over(as_typed(factor), as_typed(limit))
        bound, number = ratio if power == -1 else Raised(ratio, -1 / power), (factor / limit) ** (-1 / power)
        if not 0 <= found - rounded(number, 15) <= 1:
            return []
        relation: Relation = ">=" if isinstance(condition, Ge | Le) else ">"
        return [
            shown_line(self.name, bound, say("solving the condition for {}", self.name), relation),
            shown_line(None, figure(number), "", relation_to(number)),
        ]

    def value_by_value(self) -> Result:
        return Result(least_whole(self.meets, self.low, self.high, trials=MAX_ASKED))

    def steps_at(self, found: int) -> Iterator[Step]:
        """The left side of the condition on either side of the answer."""
        if not self.condition.is_Relational or not has_quantity(self.condition.lhs):
            return
        values = []
        for value in range(max(found - 1, int(self.low)), found + 1):
            with suppress(InvalidQuestion, Undecided, ZeroDivisionError):
                side = self.question.ask(specialise(self.condition.lhs, {self.name: Integer(value)})).value
                values.append(say("{} at {} = {}", Words((rounded(side),)), self.name, value))
        if len(values) == 2:
            yield Remark(
                say(
                    "Evaluated numerically, {} is about {}, and {}. Every smaller {} fails too.",
                    self._left_side,
                    *values,
                    self.name,
                )
            )
