"""One small instance: sizes, constants, a joint law, and an observed outcome."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from random import Random
from typing import Any

from sympy import And, Basic, Eq, Expr, Integer, S, Symbol, Tuple
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names
from symest.algebra.expr.conditions import Indicator, Whole
from symest.algebra.matrices.nodes import SameMatrix
from symest.effort import spend
from symest.frozen import frozen
from symest.model.context import Fact
from symest.model.families import Family
from symest.model.quantities import OLS, WLS, is_event, is_random
from symest.model.variables import (
    POSITIONS,
    Shaped,
    Variable,
    at_subscripts,
    is_whole_sequence,
    label_of,
    law_of,
    unfold,
)
from symest.reference import equations, hypotheses
from symest.reference.arithmetic import NoValue, OutOfReach
from symest.reference.constants import SMALL, Constants, Position
from symest.reference.evaluator import Bound, Evaluator
from symest.reference.laws import Laws
from symest.reference.setting import Requirements, all_parts, for_every, is_chosen
from symest.reference.sources import Noise, noise_in

# A derived value for what cannot be computed by definition, and the conditions under which it is right.
# It is asked for in general, and then with the values of the constants.
ClosedForm = Callable[[Basic, Mapping[Symbol, Expr]], tuple[Basic, Sequence[Boolean]] | None]
MAX_WORK = 10_000


@frozen
class InstancePlan:
    """How an instance is drawn. With `outcomes`, open variables are read off a table of that many rows."""

    seed: int
    scale: int
    pool: tuple[Expr, ...]
    edges: bool = False
    linked: bool = True
    outcomes: int = 0
    weighted: bool = False
    solve_for_names: bool = True


@dataclass
class Effort:
    """Evaluations of a subexpression so far. A search is limited by these, not by time, to be reproducible."""

    spent: int = 0


class Instance:
    """Raises Undefined when the plan leads to no instance, and OutOfReach when a fact cannot be checked."""

    def __init__(
        self, setting: Requirements, plan: InstancePlan, closed: ClosedForm | None = None, effort: Effort | None = None
    ) -> None:
        self.setting, self.plan, self.closed = setting, plan, closed
        self.random = Random(plan.seed)
        self.work, self.effort = 0, effort or Effort()
        self.known: dict[Any, Any] = {}
        self.seen: dict[tuple[Variable, Position], Expr] = {}
        self._outcome: dict[Noise, Expr] = {}
        self._evaluators: dict[frozenset[Any], Evaluator] = {}
        self._remembered: dict[Hashable, Any] = {}
        self.constants, self.laws = Constants(self, self.random), Laws(self)
        self.observed = Evaluator(self, observed=True)
        self.spend(40)
        self._choose_sizes()
        self._choose_constants()
        if not self.satisfies_facts():
            raise NoValue("a fact does not hold")

    @property
    def root(self) -> Evaluator:
        return self.evaluator({})

    @property
    def has_choices(self) -> bool:
        """Whether another plan could give other values."""
        chosen = any(not variable.has_stated_dependence or is_chosen(variable) for variable in self.setting.variables)
        return bool(self.constants.values or self.constants.functions or self.seen) or chosen

    def value(self, expr: Basic) -> Any:
        """The exact value at the observed outcome."""
        self.work = 0
        return self.observed.value(expr, {})

    def holds(self, condition: Boolean) -> bool:
        return hypotheses.holds(self, for_every(condition), observed=True)

    def satisfies_facts(self) -> bool:
        """Evaluating may use more terms of a sequence, so this is asked again of a counterexample."""
        self.work = 0
        self.laws.check()
        return (
            self.laws.joint.is_a_law()
            and all(hypotheses.holds(self, fact) for fact in self.setting.facts)
            and all(hypotheses.holds(self, fact, observed=True) for fact in self.setting.here)
            and self.laws.joint.is_a_law()
            and self._is_possible()
        )

    def evaluator(self, outcome: Mapping[Noise, Expr]) -> Evaluator:
        key = frozenset(outcome.items())
        if key not in self._evaluators:
            self.spend(3)
            self._evaluators[key] = Evaluator(self, outcome)
        return self._evaluators[key]

    def forget(self) -> None:
        """Drop what was worked out while some constants were still open."""
        for source in {symbol.source for draw in self.laws.draws.values() for symbol in noise_in(draw)}:
            source.update(self.constants.resolve)
        self.known.clear()
        self._evaluators.clear()
        self.observed = Evaluator(self, observed=True)

    def fresh_evaluator(self) -> Evaluator:
        return Evaluator(self)

    def spend(self, amount: int = 1) -> None:
        spend(amount / 4)
        self.work += amount
        self.effort.spent += amount
        if self.work > MAX_WORK:
            raise OutOfReach("too much to enumerate")

    def remembered(self, key: Hashable, make: Callable[[], Any]) -> Any:
        if key not in self._remembered:
            self._remembered[key] = make()
        return self._remembered[key]

    def asymmetry(self) -> Expr:
        """1 makes a little law as plain as can be, which is what the first plans want."""
        return S.One if self.plan.pool is SMALL else self.random.choice(SMALL)

    def shape(self, label: Hashable) -> tuple[int, ...]:
        """The greatest value of each subscript of a sample, a matrix or a sequence of constants."""
        sides = self.setting.shapes.get(label, ())
        if any(map(is_random, sides)):
            raise OutOfReach("a size is random")
        if any(not free_names(side).isdisjoint(POSITIONS) for side in sides):
            return tuple(map(max, zip(*self.positions(label), strict=True)))
        return tuple(self.root.integer(side, {}) for side in sides)

    def positions(self, label: Hashable) -> list[Position]:
        """The subscripts of every term, row by row. The rows may differ in length."""
        found: list[Position] = [()]
        for side in (isinstance(label, Shaped) and label.shape) or self.setting.shapes.get(label, ()):
            if is_random(side):
                raise OutOfReach("a size is random")
            lengths = [self.root.integer(at_subscripts(side, row), {}) for row in found]
            self.spend(sum(lengths) // 10)
            found = [(*row, k) for row, length in zip(found, lengths, strict=True) for k in range(1, length + 1)]
        return found

    def terms_of(self, arg: Basic) -> list[Basic]:
        """The terms of a whole sequence; anything else alone."""
        if not is_whole_sequence(arg):
            return [Indicator(arg) if is_event(arg) else arg]
        label: Any = label_of(arg)
        positions = self.positions(label)
        self.spend(10 * len(positions))
        return [unfold(label.at(*position)) for position in positions]

    @cached_property
    def longest(self) -> int:
        counted = [int(self.constants.get(name)) for name in (*self.setting.sizes, *self.setting.indices)]
        return max([self.setting.least_length, *counted])

    def tied(self, label: Symbol, body: Basic) -> bool:
        """Whether an equation links `label` to other names in `body`, which would then move with it."""
        equal = [free_names(f.statement) for f in self.setting.facts if isinstance(f.statement, Eq | SameMatrix)]
        return any(label in names and (names - {label, *self.setting.sizes}) & free_names(body) for names in equal)

    def observe(self, variable: Variable, position: Position) -> Expr:
        value = self.laws.draw(variable, position, self.observed)
        for symbol in noise_in(value):
            if symbol not in self._outcome:
                source = symbol.source
                values = self.random.choice(source.outcomes)[0] if source.point is None else [source.point()]
                self._outcome.update(zip(source.symbols, values, strict=True))
        self.seen[variable, position] = self.constants.resolve(value.xreplace(self._outcome))
        return self.seen[variable, position]

    def _is_possible(self) -> bool:
        """An outcome may have been observed before the equations fixed the parameters of its law."""
        for source in {symbol.source for symbol in self._outcome if symbol.source.finite}:
            values = tuple(self.constants.resolve(self._outcome[symbol]) for symbol in source.symbols)
            if all(values != row for row, _ in source.outcomes):
                return False
        draws = [variable.draw(*position) for variable, position in self.seen if isinstance(variable.law, Family)]
        laws = ((draw, law_of(draw)) for draw in draws)
        return all(self.observed.truth(law.contains(draw), {}) for draw, law in laws if isinstance(law, Family))

    def closed_form(self, evaluator: Evaluator, node: Basic, bound: Bound) -> Any:
        closed, self.closed = self.closed, None
        try:
            self.work = min(self.work, MAX_WORK // 2)
            if closed is None or self.constants.probing:
                raise OutOfReach(f"{type(node).__name__} cannot be computed by definition")
            for particular in (False, True):
                found = closed(node, self._scalars(evaluator, node, bound) if particular else {})
                design = [c for c in found[1] if not is_random(c)] if found and isinstance(node, OLS | WLS) else ()
                if not self._covers(evaluator, design, bound):
                    raise NoValue("the design does not determine the coefficient")
                if found is not None and self._covers(evaluator, found[1], bound):
                    with suppress(OutOfReach):
                        return evaluator.value(found[0], bound)
            raise OutOfReach(f"no closed form of {type(node).__name__} covers the instance")
        finally:
            self.closed = closed

    def _scalars(self, evaluator: Evaluator, node: Basic, bound: Bound) -> dict[Symbol, Expr]:
        inside = set(all_parts(node))
        names = [name for name in self.setting.names if name in inside and name not in self.laws.unnamed_moments]
        return {name: evaluator.number(name, bound) for name in names}

    def _covers(self, evaluator: Evaluator, conditions: Sequence[Boolean], bound: Bound) -> bool:
        facts = map(for_every, conditions)
        return all(evaluator.truth(f.statement, {**bound, **at}) for f in facts for at in hypotheses.cases(self, f))

    def _choose_sizes(self) -> None:
        setting, scale = self.setting, self.plan.scale
        least = setting.least_length if setting.least_length <= 6 else 1
        first, *others = self.random.sample(setting.sizes, len(setting.sizes)) or [None]
        sizes = {first: scale} | {name: self.random.randint(max(1, scale - 2), scale + 1) for name in others}
        if setting.tallest is not None and scale > 1 and self.plan.seed % 4 < 3:
            # A design has more rows than columns.
            sizes = {name: self.random.randint(1 + (len(sizes) == 2), 2) for name in sizes if name != setting.tallest}
            sizes[setting.tallest] = max(scale, min(sum(sizes.values()) + self.plan.seed % 2, 5))
        for name in (name for name in sizes if name is not None):
            self._choose_whole(name, [Integer(max(sizes[name], least))], least)
        shortest = min((int(self.constants.get(name)) for name in setting.sizes), default=scale)
        for name in setting.indices:
            self._choose_whole(name, [Integer(k) for k in range(1, shortest + 1)], 1)

    def _choose_whole(self, name: Symbol, pool: list[Expr], least: int) -> None:
        wanted = _whole_from(name, least)
        self.constants.get(name, (), lambda: self.constants.choose(name, (), pool, [wanted]))

    def _choose_constants(self) -> None:
        constants = self.constants
        constants.leave_open = bool(self.setting.equations)
        involved = free_names(Tuple(*(fact.statement for fact in self.setting.equations)))
        for name in self.setting.names:
            if name not in self.laws.unnamed_moments:
                value = constants.get(name)
                if name not in involved:
                    constants.settle(value)
        if constants.leave_open:
            equations.solve(self, self.setting.equations)
            constants.close()
            self.forget()


@lru_cache(maxsize=256)
def _whole_from(name: Symbol, least: int) -> Fact:
    return Fact(And(Whole(name), name >= least))
