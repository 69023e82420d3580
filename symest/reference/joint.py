"""A little joint law for the variables whose law is open. Its parameters are constants that the equations may fix.

Either the draws are read off a table of a few outcomes, which shows any kind of dependence, or each is its mean plus a
part of its own plus multiples of the earlier draws' parts, which lets means and covariances be solved for in turn.
"""

from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from itertools import combinations, product
from typing import TYPE_CHECKING

from sympy import Expr, Rational, S

from symest.algebra.expr.conditions import Predicate
from symest.model.context import Identical, Independent
from symest.model.variables import Variable, is_whole_sequence, variables_in
from symest.reference.arithmetic import OutOfReach, sign, total
from symest.reference.constants import SMALL, Position, numbers
from symest.reference.setting import terms_in
from symest.reference.sources import RandomSource, centred

if TYPE_CHECKING:
    from symest.reference.instance import Instance

Draw = tuple[Variable, Position]
MAX_DRAWS, MAX_LINKED = 40, 12
_VALUES, _SLOPES, _SPREADS = numbers("0 1 0 1 2"), numbers("1 1 -1 2 0"), numbers("1 1 4")
_SHARES = numbers("1 4/5 2/5 1/5")


class JointLaw:
    def __init__(self, instance: "Instance") -> None:
        self.instance = instance
        self.nonnegative: list[Expr] = []

    @cached_property
    def draws(self) -> dict[Draw, Expr]:
        draws = [
            (variable, position)
            for variable in self.instance.setting.open_variables
            if not self.is_constant(variable)
            for position in self.instance.positions(variable)
        ]
        if len(draws) > MAX_DRAWS:
            raise OutOfReach("there are too many variables")
        linked = self.instance.plan.linked and len(draws) <= MAX_LINKED
        return self._tables(draws, linked) if self.instance.plan.outcomes else self._triangle(draws, linked)

    def is_constant(self, variable: Variable) -> bool:
        """A law with one value does for what is never averaged, and mostly for a design that is conditioned on."""
        setting = self.instance.setting
        if variable.law is not None or self._kin((variable, ())) != (variable, ()):
            return False
        design = variable in setting.conditioned_on and variable in setting.shapes
        return variable not in setting.averaged or (
            design and (len(setting.shapes[variable]) > 1 or not self.instance.plan.linked)
        )

    def is_a_law(self) -> bool:
        return all(sign(self.instance.constants.resolve(value)) >= 0 for value in self.nonnegative)

    def may_link(self, draw: Draw, others: Iterable[Draw]) -> bool:
        """Whether the facts seem to let the draws depend on each other. They are checked in full later."""
        variable, position = draw
        for other, place in others:
            pair = frozenset([variable, other])
            if pair in self._apart or (place != position and pair in self._apart_by_row):
                return False
            if (variable.has_stated_dependence or other.has_stated_dependence) and variable != other:
                return False
        return True

    def _tables(self, draws: list[Draw], linked: bool) -> dict[Draw, Expr]:
        blocks: list[list[Draw]] = []
        for draw in draws:
            block = next((block for block in blocks if linked and self.may_link(draw, block)), None)
            blocks.append([draw]) if block is None else block.append(draw)
        return {d: symbol for block in blocks for d, symbol in zip(block, self._table(block).symbols, strict=True)}

    def _table(self, block: list[Draw]) -> RandomSource:
        plan, constants = self.instance.plan, self.instance.constants
        marks = self.instance.setting.compared.get(block[0][0], ())
        count = max(plan.outcomes, len(marks) + 1) if plan.weighted else plan.outcomes
        weights = [Rational(1, count)] * count
        if plan.weighted:
            # Equal weights would make the draws independent, unless equations are there to move them.
            pool = weights[:1] if self.instance.setting.equations else [share / count for share in _SHARES]
            free = [self._parameter(("weight", self._kin(block[0]), k), pool) for k in range(count - 1)]
            weights = [*free, 1 - total(free)]
            self.nonnegative += weights
        columns = []
        for number, draw in enumerate(block):
            # Draws with one law take the same values in another order.
            shift = sum(self._kin(other) == self._kin(draw) for other in block[:number])
            column = [self._entry(draw, (k + shift) % count, number) for k in range(count)]
            columns.append([constants.settle(entry) for entry in column] if plan.weighted else column)
        return RandomSource(len(block), lambda: list(zip(zip(*columns, strict=True), weights, strict=True)))

    def _entry(self, draw: Draw, row: int, column: int) -> Expr:
        plan, constants = self.instance.plan, self.instance.constants
        pool = _VALUES if plan.pool is SMALL else plan.pool
        marks = self.instance.setting.compared.get(draw[0], ())
        if plan.weighted:
            # Each combination of the values that events speak of, so that the weights can give them any probabilities.
            values = (*marks, max(marks, default=S.Zero) + 1) if marks else (S.Zero, S.One)
            pool = (values[row // len(values) ** column % len(values)],)
        else:
            pool = (*pool, *marks)
        return constants.get(("value", self._kin(draw), row), (), lambda: constants.choose(*draw, pool))

    def _triangle(self, draws: list[Draw], linked: bool) -> dict[Draw, Expr]:
        parts: list[tuple[Expr, list[Draw]]] = []
        values = {}
        for draw in draws:
            kin = self._kin(draw)
            terms = [
                self._parameter(("mean", kin), _VALUES if self.instance.plan.pool is SMALL else self.instance.plan.pool)
            ]
            for part, users in parts if linked else ():
                if self.may_link(draw, users) and self._kin(users[0]) != kin:
                    terms.append(self._parameter(("slope", kin, self._kin(users[0])), _SLOPES) * part)
                    users.append(draw)
            spread = self._parameter(("spread", kin), _SPREADS)
            self.nonnegative.append(spread)
            low = self.instance.remembered(("low", kin), self.instance.asymmetry)
            parts.append((centred(spread / low - low, spread, S.One, self.instance.root), [draw]))
            values[draw] = total([*terms, parts[-1][0]])
        return values

    def _parameter(self, name: Hashable, pool: Sequence[Expr]) -> Expr:
        return self.instance.constants.get(name, (), lambda: self.instance.random.choice(pool))

    def _kin(self, draw: Draw) -> Hashable:
        """Draws that are said to have one law share their parameters."""
        for group in self._stated(Identical):
            variables = sorted(frozenset().union(*map(variables_in, group)), key=str)
            if draw[0] in variables:
                return variables[0]
        return draw

    @cached_property
    def _apart(self) -> set[frozenset[Variable]]:
        groups = [[variables_in(arg) for arg in group] for group in self._stated(Independent)]
        pairs = (pair for group in groups for a, b in combinations(group, 2) for pair in product(a, b))
        return {frozenset(pair) for pair in pairs if pair[0] != pair[1]}

    @cached_property
    def _apart_by_row(self) -> set[frozenset[Variable]]:
        groups = self._stated(Independent)
        rows = [variables_in(arg) for arg, *others in groups if is_whole_sequence(arg) and not others]
        for first, second in (pair for group in groups for pair in combinations(group, 2)):
            rows.append(variables_in(first) & variables_in(second) & {label for label, _ in terms_in(first)})
        return {frozenset(pair) for row in rows for pair in product(row, row)}

    def _stated(self, kind: type[Predicate]) -> list[tuple[Expr, ...]]:
        return [fact.statement.args for fact in self.instance.setting.facts if isinstance(fact.statement, kind)]
