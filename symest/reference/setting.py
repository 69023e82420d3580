"""What an instance has to provide and satisfy, read once from the expressions and the facts."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from functools import cached_property, lru_cache
from itertools import zip_longest
from typing import Any, NamedTuple

from sympy import (
    Abs,
    And,
    Basic,
    Eq,
    Expr,
    Indexed,
    Integer,
    MatrixExpr,
    MatrixSymbol,
    Max,
    Min,
    Product,
    Rational,
    S,
    Sum,
    Symbol,
    Tuple,
)
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names
from symest.algebra.expr.conditions import EVERY_AXIS, Whole
from symest.algebra.expr.reductions import Reduction
from symest.algebra.expr.values import Label, Listed
from symest.algebra.matrices import nodes
from symest.model.context import Fact, Identical, Independent, Occurs, implied_conditions
from symest.model.definedness import is_short
from symest.model.families import Moments
from symest.model.populations import UnlistedPopulation
from symest.model.quantities import (
    Conditionable,
    Expectation,
    Probability,
    Quantity,
    SamplingQuantity,
    Variance,
    is_random,
)
from symest.model.sequences import lengths_of
from symest.model.variables import (
    Definition,
    Variable,
    is_whole_sequence,
    label_of,
    unfold,
    variables_in,
    with_ancestors,
)
from symest.model.vectors import VectorMoments

_POSITIVE = (nodes.PositiveDefinite, nodes.PositiveSemidefinite)


class Outline(NamedTuple):
    """Equal expressions have the same number."""

    number: int
    random: bool
    names: frozenset[Symbol]


class Requirements:
    """`about` is unfolded. `facts` hold almost surely, and `here` at the one outcome that is observed."""

    def __init__(self, about: Tuple, facts: tuple[Fact, ...], here: tuple[Boolean, ...] = ()) -> None:
        self.about = about
        self._outlines: dict[Basic, Outline] = {}
        self._met: dict[int, tuple[Outline, Basic]] = {}
        stated = [part for fact in facts for part in _parts(fact)]
        self.everything = Tuple(about, *here, *(fact.statement for fact in stated))
        related = (each for variable in with_ancestors(variables_in(self.everything)) for each in variable.components)
        self.variables = sorted(set(related), key=lambda variable: (variable.name, variable.content[-1]))
        self.parts = all_parts(self.everything)
        stated = self._with_implied(stated, here)
        # With no average taken, only the observed outcome matters.
        averaged = self.everything.has(SamplingQuantity)
        local = [
            f
            for f in stated
            if not (averaged or f.statement.has(Quantity, Independent, Identical)) and is_random(f.statement)
        ]
        self.facts = tuple(fact for fact in stated if fact not in local)
        self.here = (*local, *(for_every(condition) for condition in here if is_random(condition)))
        self.equations = [fact for fact in (*self.facts, *local) if _is_to_be_solved(fact.statement)]

    def _with_implied(self, stated: list[Fact], here: tuple[Boolean, ...]) -> list[Fact]:
        """The stated facts, then what the expressions need of their constants, then the moments of open laws."""
        implied = [*implied_conditions(Tuple(self.about, *here))]
        for fact in stated:
            implied += [c for c in implied_conditions(fact.statement) if free_names(c).isdisjoint(fact.indices)]
        facts = [*stated, *(for_every(c) for c in (*implied, *here) if not is_random(c))]
        facts += [fact for variable in self.variables for fact in _moment_facts(variable)]
        return list(dict.fromkeys(part for fact in facts for part in _parts(fact)))

    def __eq__(self, other: object) -> bool:
        """Whether an instance of one is an instance of the other."""
        return isinstance(other, Requirements) and self._demands == other._demands

    def __hash__(self) -> int:
        return hash(self._demands)

    def outline(self, node: Basic) -> Outline:
        """Looked up by identity, since comparing equal trees costs more than evaluating them."""
        met = self._met.get(id(node))
        if met is None:
            new = Outline(len(self._outlines), is_random(node), free_names(node))
            # The node is kept, so that no other takes its id.
            met = self._met[id(node)] = self._outlines.setdefault(node, new), node
        return met[0]

    @cached_property
    def _demands(self) -> Hashable:
        parts = (self.facts, self.here, self.variables, self.sizes, self.indices, self.shapes.items())
        return *map(frozenset, parts), self.averaged, self.conditioned_on, self.least_length

    @cached_property
    def names(self) -> list[Symbol]:
        """The scalar constants that are free in what is to be evaluated, or in a law."""
        sequences = {label_of(part) for part in self.parts if isinstance(part, Indexed | MatrixSymbol)}
        free = free_names(self.about).union(
            *(free_names(fact.statement) - {*fact.indices} for fact in (*self.facts, *self.here))
        )
        return sorted((name for name in free - sequences if not isinstance(name, Label)), key=str)

    @cached_property
    def sizes(self) -> list[Symbol]:
        """The constants that count terms, draws or rows."""
        counts: list[Basic] = []
        for part in self.parts:
            if isinstance(part, Sum | Product):
                counts += [high for _, _, high in part.args[1:]]
            elif isinstance(part, Reduction):
                counts.append(part.size)
            elif isinstance(part, MatrixExpr):
                counts += nodes.shape_of(part)
            elif isinstance(part, Variable):
                counts += [*part.shape, *((*part.law.counts(), part.law.population_size()) if part.law else ())]
        counted = frozenset().union(*(free_names(count) for count in counts if count is not None))
        return [name for name in self.names if name in counted]

    @cached_property
    def row_sizes(self) -> set[Symbol]:
        """The sequences of constants that give the lengths of rows, or the sizes of strata."""
        counts = [count for v in self.variables for count in (*v.shape, *(v.law.counts() if v.law else ()))]
        return {label for label, _ in terms_in(Tuple(*counts))}

    @cached_property
    def tallest(self) -> Symbol | None:
        """The size that most often counts the rows of a matrix that is not square."""
        shapes = [part.shape for part in self.parts if isinstance(part, MatrixSymbol) and part.rows != part.cols]
        rows = Counter(rows for rows, _ in shapes if rows in self.sizes)
        oblong = any(columns != 1 for _, columns in shapes)
        return max(rows, key=lambda name: (rows[name], name.name == "n")) if rows and oblong else None

    @cached_property
    def indices(self) -> list[Symbol]:
        """The free indices."""
        used = frozenset().union(*(free_names(index) for _, position in self.terms for index in position))
        return [name for name in self.names if name in used and name not in self.sizes]

    @cached_property
    def whole(self) -> set[Basic]:
        return {label_of(fact.statement.args[0]) for fact in self.facts if isinstance(fact.statement, Whole)}

    @cached_property
    def terms(self) -> list[tuple[Symbol, tuple[Expr, ...]]]:
        return terms_in(self.everything)

    @cached_property
    def least_length(self) -> int:
        """A text that writes x_3 does not mean a sequence of two terms."""
        subscripts = (pair for label, position in self.terms for pair in zip_longest(position, _shape(label)))
        return max(
            (int(k) for k, size in subscripts if isinstance(k, Integer) and not isinstance(size, Integer)), default=1
        )

    @cached_property
    def shapes(self) -> dict[Symbol, tuple[Expr, ...]]:
        """The range of each index of a sample or a matrix, and of a sequence of constants that is summed."""
        found: dict[Symbol, tuple[Expr, ...]] = {}
        for part in self.parts:
            if isinstance(part, Sum | Product):
                ends = {index: high for index, _, high in part.args[1:] if free_names(high) <= set(self.sizes)}
                for label, position in terms_in(part):
                    if all(index in ends and not ends[index].is_infinite for index in position):
                        found.setdefault(label, tuple(ends[index] for index in position))
        for part in self.parts:
            if isinstance(part, MatrixSymbol):
                found[label_of(part)] = nodes.shape_of(part)[: 1 if part.shape[1] == 1 else 2]
            elif isinstance(part, Variable | Listed) and _shape(part):
                found[part] = _shape(part)
        return found

    @cached_property
    def guides(self) -> dict[Basic, list[Fact]]:
        """For each name, the conditions that its value should be chosen to meet."""
        found = defaultdict(list)
        for fact in (*self.facts, *self.here):
            plain = not fact.statement.has(Quantity, Independent, Identical, MatrixExpr)
            if plain and is_short(fact.statement) and fact.holds_for_every_term:
                for name in free_names(fact.statement):
                    found[name].append(fact)
        return found

    @cached_property
    def symmetric(self) -> dict[Symbol, bool]:
        """The symmetric matrices, and whether each is to be positive too."""
        found: dict[Symbol, bool] = {}
        for fact in self.facts:
            statement = fact.statement
            if isinstance(statement, (nodes.Symmetric, *_POSITIVE)) and isinstance(statement.args[0], MatrixSymbol):
                label = label_of(statement.args[0])
                found[label] = found.get(label, False) or isinstance(statement, _POSITIVE)
        return found

    @cached_property
    def compared(self) -> dict[Variable, list[Expr]]:
        """The numbers that events compare each variable with."""
        found: dict[Any, set[Expr]] = defaultdict(set)
        for relation in (r for part in self.parts if isinstance(part, Probability) for r in part.atoms(Relational)):
            if relation.rhs.is_Rational and isinstance(label_of(relation.lhs), Variable):
                found[label_of(relation.lhs)].add(relation.rhs)
        return {variable: sorted(numbers) for variable, numbers in found.items()}

    @cached_property
    def landmarks(self) -> list[Expr]:
        """Values beyond the large numbers at which something bends or jumps."""
        kinks = Tuple(*self.about.atoms(Abs, Max, Min, Relational))
        return sorted(side * (abs(x) + 1) for x in kinks.atoms(Rational) if abs(x) > 5 for side in (-1, 1))

    @cached_property
    def averaged(self) -> frozenset[Variable]:
        return with_ancestors(variables_in(Tuple(*(part for part in self.parts if isinstance(part, Quantity)))))

    @cached_property
    def conditioned_on(self) -> frozenset[Variable]:
        conditions = (part.given for part in self.parts if isinstance(part, Conditionable))
        return variables_in(Tuple(*(given for given in conditions if isinstance(given, Tuple))))

    @cached_property
    def named_events(self) -> int:
        """How many events have only a name, if all the open variables are such events. A sequence counts as three."""
        events = variables_in(Tuple(*(part for part in self.parts if isinstance(part, Occurs))))
        return sum(3 if each.shape else 1 for each in events) if events == set(self.open_variables) else 0

    @cached_property
    def open_variables(self) -> list[Variable]:
        return [variable for variable in self.variables if is_open(variable)]


def _is_to_be_solved(statement: Boolean) -> bool:
    """A matrix symbol that is said to be symmetric is made so, and needs no equations."""
    if isinstance(statement, (nodes.Symmetric, *_POSITIVE)):
        matrix = statement.args[0]
        return not isinstance(matrix, MatrixSymbol) or is_random(matrix)
    return isinstance(statement, Eq | nodes.SameMatrix | nodes.Idempotent | nodes.Orthogonal)


def is_chosen(variable: Variable) -> bool:
    """Whether an instance has to choose the variable's law."""
    return isinstance(variable.law, Moments | UnlistedPopulation | None) or type(variable.law) is VectorMoments


def is_open(variable: Variable) -> bool:
    """Whether only facts about moments limit the variable's law, and its dependence on others."""
    law = variable.law
    if variable.has_stated_dependence or law is None:
        return law is None
    return type(law) is VectorMoments or (isinstance(law, Moments) and len(law.stated) <= 2)


@lru_cache(maxsize=1 << 12)
def all_parts(expr: Basic) -> tuple[Basic, ...]:
    """Every subexpression, those inside laws too, in a fixed order."""
    inner = expr.content if isinstance(expr, Variable | Definition) else expr.args
    return tuple(dict.fromkeys((expr, *(part for arg in inner if isinstance(arg, Basic) for part in all_parts(arg)))))


def terms_in(expr: Basic) -> list[tuple[Symbol, tuple[Expr, ...]]]:
    """The label and the indices of each term of a sequence, and of each entry of a matrix symbol."""
    found = []
    for part in all_parts(expr):
        if isinstance(part, Indexed):
            found.append((label_of(part), tuple(part.indices)))
        elif isinstance(part, nodes.Entry) and isinstance(part.arg, MatrixSymbol):
            found.append((label_of(part.arg), part.args[1 : 2 if part.arg.shape[1] == 1 else 3]))
    return found


def _shape(label: Symbol) -> tuple[Expr, ...]:
    if isinstance(label, Listed):
        return tuple(Integer(max(lengths)) for lengths in lengths_of(label.values))
    return label.shape if isinstance(label, Variable) else ()


def _parts(fact: Fact) -> Iterator[Fact]:
    if isinstance(fact.statement, Independent | Identical):
        args = (arg if is_whole_sequence(arg) else unfold(arg) for arg in fact.statement.args)
        yield Fact(fact.statement.func(*args), fact.indices, fact.where)
        return
    for statement in And.make_args(unfold(fact.statement)):
        if statement is not S.true:
            yield Fact(statement, fact.indices, fact.where)


def for_every(condition: Boolean) -> Fact:
    return Fact(condition, tuple(index for index in EVERY_AXIS if index in free_names(condition)))


def _moment_facts(variable: Variable) -> Iterator[Fact]:
    """The stated moments of an open variable, as facts."""
    law = variable.law
    if law is None or not is_open(variable):
        return
    if isinstance(law, VectorMoments):
        column = MatrixSymbol(variable, law.mean.rows, 1)
        yield Fact(nodes.SameMatrix(Expectation(column), law.mean))
        yield Fact(nodes.SameMatrix(Variance(column), law.covariance))
        return
    assert isinstance(law, Moments)
    draw = variable.draw()
    for quantity, value in zip((Expectation, Variance), law.stated, strict=False):
        yield Fact(Eq(quantity(draw), value, evaluate=False), tuple(draw.indices) if draw.args else ())
