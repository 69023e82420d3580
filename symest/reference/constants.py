"""The values of an instance's constants. Each is chosen when it is first needed, or left open for the equations."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence, Set
from functools import lru_cache
from itertools import combinations
from operator import mul
from random import Random
from typing import TYPE_CHECKING, Any

from sympy import Basic, Dummy, Expr, Integer, Lambda, Ne, Rational, S, Sum, Symbol, symbols
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names, rewrite
from symest.algebra.expr.conditions import OnGrid
from symest.model.context import Fact
from symest.model.populations import Among
from symest.reference.arithmetic import NoValue, OutOfReach, real

if TYPE_CHECKING:
    from symest.reference.instance import Instance

Position = tuple[int, ...]
Pool = tuple[Expr, ...]
Key = tuple[Hashable, Position]


def numbers(text: str) -> tuple[Rational, ...]:
    return tuple(Rational(*map(int, word.split("/"))) for word in text.split())


SMALL = numbers("1 2 3")
UNIT = numbers("1/2 1/3 1/4 2/3 1/5 1/6")
SIGNED = numbers("-2 -1 0 1 2 3")
POSITIVE = numbers("2 3 4 5 7 1/2 3/2")
WIDE = numbers("-10 -5 -3 -1 -1/2 -1/10 0 1/10 1/2 9/10 1 2 3 6 10")
EXTREME = numbers("0 0 1/100 1 100 -100")
_SPARE = numbers("1 2 3 1/2 1/3 2/3 1/4 4 5 0 -1 -2 -1/2 1/10 10")
# A sum with more zeros is taken to vanish throughout, as the residuals of a line through two points do.
_MAX_ZEROS = 2


class Open(Dummy):
    """A constant whose value is not chosen yet."""

    __slots__ = ("choose", "key")
    key: Key
    choose: Callable[[], Expr]


class Constants:
    def __init__(self, instance: "Instance", random: Random) -> None:
        self.instance, self.random = instance, random
        self.values: dict[Key, Expr] = {}
        self.functions: dict[Any, Lambda] = {}
        self.solved: dict[Open, Expr] = {}
        self.leave_open = self.probing = False

    def get(self, label: Hashable, position: Position = (), choose: Callable[[], Expr] | None = None) -> Expr:
        key = (label, tuple(sorted(position)) if self.is_symmetric(label) else position)
        if self.probing and (key not in self.values or self.resolve(self.values[key]).has(Open)):
            raise OutOfReach("not chosen yet")
        if key not in self.values:
            choose = choose or (lambda: self.choose(label, key[1], self._pool(label, position)))
            self.values[key] = self._opened(key, choose) if self.leave_open else choose()
        return self.resolve(self.values[key])

    def is_symmetric(self, label: Hashable) -> bool:
        return label in self.instance.setting.symmetric

    def function(self, name: Any, arity: int) -> Lambda:
        """An unknown function is a positive polynomial, so that it has a logarithm and a reciprocal."""
        if name not in self.functions:
            slopes = tuple(self.random.choice(SMALL) for _ in range(arity))
            self.functions[name] = _quadratic(slopes, self.random.choice(SIGNED), self.random.choice(SMALL))
        return self.functions[name]

    def resolve(self, value: Any) -> Any:
        """Put in what is known of the open constants."""
        while self.solved and not getattr(value, "is_Rational", False):
            known = frozenset((name, self.solved[name]) for name in _names_in(value) if name in self.solved)
            if not known:
                break
            value = _with_known(value, known) if isinstance(value, Basic) else real(value.xreplace(dict(known)))
        return value

    def settle(self, value: Any) -> Any:
        """Choose the open constants that `value` depends on."""
        while self.leave_open and (names := open_in(value := self.resolve(value))):
            for name in names:
                self.solved[name] = name.choose()
        return self.resolve(value)

    def close(self) -> None:
        self.values = {key: self.settle(value) for key, value in list(self.values.items())}
        self.leave_open = False

    def choose(self, label: Any, position: Position, pool: Sequence[Expr], also: Sequence[Fact] = ()) -> Expr:
        """A value from the pool, or near the bounds, that breaks none of the conditions that can be checked yet."""
        guides = [*self.instance.setting.guides.get(label, ()), *also]
        guides = [guide for guide in guides if len(position) >= len(guide.indices)]
        if not guides:
            return self.random.choice(pool)
        edge = self.instance.plan.edges
        whole = label in self.instance.setting.whole
        zeros: dict[Fact, set[Expr]] = defaultdict(set)
        for interior in (False,) if edge or whole else (True, False):
            for value in self._candidates(pool, guides, position, edge):
                bound = {label: ((position, value),) if position else value}
                broken = next((guide for guide in guides if not self._allows(guide, position, bound, interior)), None)
                if broken is None:
                    return value
                if isinstance(broken.statement, Ne) and broken.statement.has(Sum):
                    zeros[broken].add(value)
                    if len(zeros[broken]) > _MAX_ZEROS:
                        raise NoValue("a denominator vanishes whatever this value is")
        raise NoValue("no value meets the conditions")

    def _candidates(self, pool: Sequence[Expr], guides: list[Fact], position: Position, edge: bool) -> Iterator[Expr]:
        if edge and self.random.random() < 0.5:
            yield from self._shuffled(self._marks(guides, position))
        yield from self._shuffled(pool)
        marks = self._marks(guides, position)
        between = [(2 * a + b) / 3 for a, b in combinations(marks, 2)] + [
            (a + b) / 2 for a, b in combinations(marks, 2)
        ]
        yield from self._shuffled([*between, *(mark + step for mark in marks for step in (-1, 0, 1, 2))])
        yield from self._shuffled(_SPARE)

    def _marks(self, guides: list[Fact], position: Position) -> list[Expr]:
        """The bounds and the listed values in the conditions."""
        marks = []
        for guide in guides:
            for atom in _comparisons(guide.statement):
                sides = (
                    [atom.args[1][k] for k in range(min(len(atom.args[1]), 6))] if type(atom) is Among else atom.args
                )
                marks += [self._probe("number", side, _at(guide, position)) for side in sides]
        return [mark for mark in dict.fromkeys(marks) if mark is not None and mark.is_Rational][:6]

    def _allows(self, guide: Fact, position: Position, bound: dict[Any, Any], interior: bool) -> bool:
        statement = strictly(guide.statement) if interior else guide.statement
        return self._probe("truth", statement, {**bound, **_at(guide, position)}, undefined=False) is not False

    def _probe(self, method: str, node: Basic, bound: dict[Any, Any], undefined: bool | None = None) -> Any:
        """Evaluate with only the values chosen so far. None means that they do not suffice."""
        self.instance.spend(3)
        known, self.instance.known, self.probing = self.instance.known, {}, True
        try:
            return getattr(self.instance.fresh_evaluator(), method)(node, bound)
        except OutOfReach:
            return None
        except NoValue:
            return undefined
        finally:
            self.instance.known, self.probing = known, False

    def _pool(self, label: Hashable, position: Position) -> Sequence[Expr]:
        if label in self.instance.setting.row_sizes:
            return SMALL
        if self.instance.setting.symmetric.get(label) and len(position) == 2:
            if self.instance.plan.pool not in (SMALL, POSITIVE, UNIT):
                # What fails for positive definite matrices often fails only for nearly singular ones.
                return numbers("1 2 2 20 50") if position[0] == position[1] else numbers("0 1 1 -1")
            # A dominant diagonal makes a symmetric matrix positive definite.
            size = self.instance.shape(label)[0]
            return [Integer(size + k) for k in range(3)] if position[0] == position[1] else numbers("-1 0 1 1")
        if self.instance.plan.edges and not position and self.instance.setting.landmarks:
            return (*self.instance.plan.pool[:4], *self.instance.setting.landmarks)
        return SIGNED if position and self.instance.plan.pool is EXTREME else self.instance.plan.pool

    def _shuffled(self, values: Sequence[Expr]) -> list[Expr]:
        return self.random.sample(values, len(values))

    def _opened(self, key: Key, choose: Callable[[], Expr]) -> Open:
        name = Open("c")
        name.key, name.choose = key, choose
        return name


@lru_cache(maxsize=1 << 10)
def _quadratic(slopes: Pool, shift: Expr, least: Expr) -> Lambda:
    variables = symbols("t u v w s r")[: len(slopes)] if len(slopes) <= 6 else symbols(f"t_:{len(slopes)}")
    return Lambda(variables, (sum(map(mul, slopes, variables)) + shift) ** 2 + least)


def _names_in(value: Any) -> Set[Symbol]:
    return free_names(value) if isinstance(value, Expr) and not value.is_Matrix else value.free_symbols


@lru_cache(maxsize=1 << 12)
def _with_known(value: Basic, known: frozenset[tuple[Open, Expr]]) -> Basic:
    return real(value.xreplace(dict(known)))


def open_in(value: Any) -> list[Open]:
    return sorted((name for name in _names_in(value) if isinstance(name, Open)), key=lambda name: name.dummy_index)


@lru_cache(maxsize=1 << 10)
def strictly(statement: Boolean) -> Boolean:
    """The same condition, less its boundary."""

    def strict(node: Basic) -> Basic:
        weak = isinstance(node, Relational) and node.rel_op in ("<=", ">=")
        return Relational(node.lhs, node.rhs, node.rel_op[0], evaluate=False) if weak else node

    return rewrite(statement, strict)


@lru_cache(maxsize=1 << 10)
def _comparisons(statement: Boolean) -> tuple[Boolean, ...]:
    atoms = statement.atoms(Relational, OnGrid, Among)
    return tuple(sorted(atoms, key=str) if len(atoms) > 1 else atoms)


def _at(guide: Fact, position: Position) -> dict[Symbol, Expr]:
    return dict(zip(guide.indices, map(S, position), strict=False))
