"""Statistics as a straight-line program on the draws, arranged so that little is remembered from draw to draw.

Every input arrives at some stage. A sum, product or extreme takes its terms in the order of their stages, so once a
stage has passed only a running total is needed, and not the draws behind it. Equal operations are made once.
"""

from collections.abc import Container, Hashable, Iterable, Mapping, MutableMapping, Sequence
from functools import reduce
from itertools import groupby, pairwise
from typing import Any, NamedTuple, Protocol

from sympy import (
    Add,
    And,
    Basic,
    Eq,
    Expr,
    Function,
    Indexed,
    Integer,
    Le,
    Lt,
    Max,
    Min,
    Mul,
    Not,
    Or,
    Piecewise,
    Pow,
    Product,
    S,
    Sum,
    Symbol,
    floor,
)
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names, outermost, substitute
from symest.algebra.expr.conditions import Indicator, Whole
from symest.algebra.expr.reductions import CountDistinct, Distinct, KthSmallest, Maximum, Median, Minimum, Reduction
from symest.algebra.expr.writing import write_out
from symest.errors import InvalidQuestion, TooLarge, Undecided
from symest.model.variables import Variable, label_of, variables_in
from symest.sampling.finite.arithmetic import ColumnArithmetic
from symest.sampling.finite.columns import Column, column_of

MAX_NODES = 60_000
Stage = tuple[Any, ...]
Indices = Mapping[Symbol, Expr]
CONSTANT: Stage = ()


class ProgramNode(NamedTuple):
    """`first` and `last` are the stages of the earliest and latest inputs that it depends on."""

    operation: Any
    args: tuple[int, ...]
    first: Stage
    last: Stage


class TermSupply(NamedTuple):
    """How a sum or reduction gets its terms: at these positions, and from draws that come `in_order` of their terms.

    With a `summary`, an input at that stage stands for all the other terms together.
    """

    positions: Sequence[int]
    in_order: Sequence[int] = ()
    summary: Stage | None = None


class ProgramLayout(Protocol):
    def stage(self, variable: Variable, position: Any) -> Stage: ...

    def terms(self, binder: Expr, positions: range) -> TermSupply: ...


class Program:
    """A node is known by its place in `nodes`. An input's key is (variable, position), or the sum that it gives."""

    def __init__(self, layout: ProgramLayout, arithmetic: ColumnArithmetic) -> None:
        self.layout, self.arithmetic = layout, arithmetic
        self.nodes: list[ProgramNode] = []
        self.inputs: dict[Hashable, int] = {}
        self.constants: dict[int, Column] = {}
        self._made: dict[Hashable, int] = {}

    def compile(self, expr: Basic, indices: Indices) -> int:
        """The node for a statistic, or for the truth of an event, with these values for the bound indices."""
        names = free_names(expr) if indices else frozenset()
        indices = {index: value for index, value in indices.items() if index in names}
        key = (expr, *indices.items())
        if key not in self._made:
            random = variables_in(expr)
            self._made[key] = self._random(expr, indices) if random else self._constant(_fixed(expr, indices))
        return self._made[key]

    def input(self, key: Hashable, stage: Stage) -> int:
        if key not in self.inputs:
            self.inputs[key] = self._add(ProgramNode(None, (), stage, stage))
        return self.inputs[key]

    def chain(self, operation: Any, terms: Iterable[int]) -> int:
        """An associative operation, stage by stage, with the constants last."""

        def combine(parts: Iterable[int]) -> int:
            return reduce(lambda left, right: self._apply(operation, left, right), parts)

        def when(term: int) -> tuple[Any, ...]:
            node = self.nodes[term]
            return node.last == CONSTANT, node.last, node.first != node.last

        stages = [combine(parts) for _, parts in groupby(sorted(terms, key=when), when)]
        return combine(stages) if stages else self._constant(operation())

    def needed(self, outputs: Iterable[int]) -> list[int]:
        """The nodes that the outputs depend on, in an order in which they can be worked out. Constants are left out."""
        wanted = set(outputs)
        for place in reversed(range(len(self.nodes))):
            if place in wanted:
                wanted.update(self.nodes[place].args)
        return sorted(wanted - self.constants.keys())

    def run(self, places: Sequence[int], columns: MutableMapping[int, Column], kept: Container[int]) -> None:
        """Add these nodes to `columns`, which holds the inputs and earlier nodes that they need.

        An operand that is not `kept` is dropped after its last use, so that its memory serves again.
        """
        last_use = {arg: place for place in places for arg in self.nodes[place].args if arg not in kept}
        for place in places:
            operation, args, _, _ = self.nodes[place]
            if operation is not None:
                operands = [self.constants[arg] if arg in self.constants else columns[arg] for arg in args]
                columns[place] = self.arithmetic.apply(operation, operands)
            for arg in args:
                if last_use.get(arg) == place:
                    columns.pop(arg, None)

    def _add(self, node: ProgramNode) -> int:
        if len(self.nodes) >= MAX_NODES:
            raise TooLarge(f"written out draw by draw, the statistic takes more than {MAX_NODES:,} operations")
        self.nodes.append(node)
        return len(self.nodes) - 1

    def _constant(self, value: Basic) -> int:
        if value not in self._made:
            number = value if isinstance(value, Expr) else Indicator(value)
            self._made[value] = place = self._add(ProgramNode(None, (), CONSTANT, CONSTANT))
            self.constants[place] = column_of([self.arithmetic.scalars.constant(number)])
        return self._made[value]

    def _apply(self, operation: Any, *args: int) -> int:
        key = (operation, *(sorted(args) if operation in (Add, Mul, Max, Min) else args))
        if key not in self._made:
            random = [self.nodes[arg] for arg in args if arg not in self.constants]
            first = min((node.first for node in random), default=CONSTANT)
            last = max((node.last for node in random), default=CONSTANT)
            self._made[key] = place = self._add(ProgramNode(operation, args, first, last))
            if not random:
                self.run([place], self.constants, args)
        return self._made[key]

    def _random(self, expr: Basic, indices: Indices) -> int:
        if isinstance(expr, Variable | Indexed):
            return self._draw(expr, indices)
        if isinstance(expr, Sum | Product | Reduction):
            return self._binder(expr, indices)
        if isinstance(expr, Indicator):
            return self.compile(expr.condition, indices)
        if isinstance(expr, Relational):
            return self._relation(expr, indices)
        if isinstance(expr, Piecewise):
            rest = self._constant(S.NaN)
            for value, condition in reversed(expr.args):
                rest = self._apply(Piecewise, self.compile(condition, indices), self.compile(value, indices), rest)
            return rest
        if not isinstance(expr, Add | Mul | Pow | Max | Min | Function | And | Or | Not | Whole):
            raise Undecided(f"a table cannot be made of {type(expr).__name__}")
        args = [self.compile(arg, indices) for arg in expr.args]
        if isinstance(expr, Boolean):
            return self._logic(expr, args)
        if isinstance(expr, KthSmallest):
            return self._smallest([_rank(_fixed(expr.args[0], indices), len(args) - 1)], args[1:])[0]
        if isinstance(expr, CountDistinct):
            return self._distinct(self._smallest(range(1, len(args) + 1), args))
        return self.chain(expr.func, args) if expr.func in (Add, Mul, Max, Min) else self._apply(expr.func, *args)

    def _draw(self, draw: Expr, indices: Indices) -> int:
        variable = label_of(draw)
        if not isinstance(variable, Variable) or (isinstance(draw, Indexed) and variables_in(draw.indices[0])):
            raise Undecided("a subscript is random")
        position = _fixed(draw.indices[0], indices) if isinstance(draw, Indexed) else S.One
        if position.is_number:
            size = variable.size or S.One
            if not position.is_Integer or position.p < 1 or (size.is_Integer and position.p > size.p):
                raise InvalidQuestion(f"there is no {variable.name}_{position}: the draws are numbered 1 to {size}")
            position = position.p
        return self.input((variable, position), self.layout.stage(variable, position))

    def _relation(self, relation: Relational, indices: Indices) -> int:
        """A lone square root stays on one side, where it compares in integers. The other terms are one running sum."""
        terms = [*Add.make_args(relation.lhs), *(-term for term in Add.make_args(relation.rhs))]
        roots = [term for term in terms if any(not node.exp.is_Integer for node in term.atoms(Pow))]
        apart = roots[:1] or [term for term in terms if not variables_in(term)]
        for term in apart:
            terms.remove(term)
        left = self.chain(Add, [self.compile(term, indices) for term in terms])
        right = self.compile(-Add(*apart), indices)
        if relation.rel_op in ("==", "!="):
            equal = self._apply(Eq, left, right)
            return equal if relation.rel_op == "==" else self._not(equal)
        sides = (left, right) if "<" in relation.rel_op else (right, left)
        return self._apply(Le if "=" in relation.rel_op else Lt, *sides)

    def _logic(self, event: Boolean, args: list[int]) -> int:
        if isinstance(event, Whole):
            return self._apply(Eq, args[0], self._apply(floor, args[0]))
        if isinstance(event, Or):
            return self._not(self.chain(And, map(self._not, args)))
        return self._not(args[0]) if isinstance(event, Not) else self.chain(And, args)

    def _not(self, truth: int) -> int:
        return self._apply(Add, self._apply(Mul, truth, self._constant(S.NegativeOne)), self._constant(S.One))

    def _binder(self, binder: Expr, indices: Indices) -> int:
        body, (index, *ends) = outermost(binder)
        low, high = (_fixed(end, indices) for end in ends)
        if not (low.is_Integer and high.is_Integer):
            raise Undecided("a sum has no fixed number of terms")
        positions, in_order, summary = self.layout.terms(binder, range(low, high + 1))
        if len(positions) > MAX_NODES:
            raise TooLarge(f"{len(positions):,} terms are too many to take one by one")

        def term(position: int) -> int:
            return self.compile(body, {**indices, index: Integer(position)})

        terms = [*map(term, positions), *([self.input(binder, summary)] if summary else [])]
        if isinstance(binder, Sum | Product):
            return self.chain(Add if isinstance(binder, Sum) else Mul, terms)
        if summary:
            return terms[0]
        if isinstance(binder, Maximum):
            return self.chain(Max, [*terms, *map(term, in_order[-1:])])
        if isinstance(binder, Minimum):
            return self.chain(Min, [*terms, *map(term, in_order[:1])])
        size = len(terms) + len(in_order)
        if isinstance(binder, Distinct):
            return self._distinct(self._smallest(range(1, size + 1), terms, in_order, term))
        if not isinstance(binder, Median):
            return self._smallest([_rank(_fixed(binder.rank, indices), size)], terms, in_order, term)[0]
        middle = self._smallest(range((size + 1) // 2, size // 2 + 2), terms, in_order, term)
        return middle[0] if size % 2 else self._apply(Mul, self.chain(Add, middle), self._constant(S.Half))

    def _smallest(
        self, ranks: Sequence[int], terms: list[int], in_order: Sequence[int] = (), term: Any = None
    ) -> list[int]:
        """These consecutive order statistics, by inserting each term among those that are in order already."""
        size, waiting = len(in_order), len(terms)
        ranked = {
            rank: term(in_order[rank - 1]) for rank in range(max(ranks[0] - waiting, 1), min(ranks[-1], size) + 1)
        }
        for new in sorted(terms, key=lambda place: self.nodes[place].last):
            size, waiting, before, ranked = size + 1, waiting - 1, ranked, {}
            for rank in range(max(ranks[0] - waiting, 1), min(ranks[-1], size) + 1):
                at_least = self._apply(Max, before[rank - 1], new) if rank > 1 else new
                ranked[rank] = self._apply(Min, before[rank], at_least) if rank < size else at_least
        return [ranked[rank] for rank in ranks]

    def _distinct(self, ordered: list[int]) -> int:
        rises = (self._apply(Lt, *pair) for pair in pairwise(ordered))
        return self.chain(Add, [*rises, self._constant(S.One)])


def _fixed(expr: Basic, indices: Indices) -> Basic:
    """A part that is not random, with the indices put in."""
    return write_out(substitute(expr, indices)) if expr.args else indices.get(expr, expr)


def _rank(rank: Expr, size: int) -> int:
    if not rank.is_number:
        raise Undecided("the rank of an order statistic is not a number")
    if not (rank.is_Integer and 1 <= rank <= size):
        raise InvalidQuestion(f"there is no order statistic {rank} in a sample of size {size}")
    return int(rank)
