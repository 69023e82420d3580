"""The sides of one derivation as expressions, under one reading of the text."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from sympy import Basic, Expr, Tuple

from symest.algebra.expr.binders import free_names
from symest.algebra.matrices import build as matrices
from symest.algebra.matrices.nodes import is_matrix
from symest.documents import faults
from symest.documents.context.statements import StatedLaw, Statement
from symest.documents.meaning import complex_numbers
from symest.documents.meaning.arrays import shows_matrices
from symest.documents.meaning.facts import facts_of
from symest.documents.meaning.opaque import Misfit, has_atom
from symest.documents.meaning.scope import DocumentScope
from symest.documents.meaning.symbol_table import SymbolTable
from symest.documents.meaning.trace import Trace
from symest.documents.trees import is_numbered
from symest.errors import FAULTS, InputError, InvalidQuestion
from symest.frozen import frozen
from symest.model.context import Context, Fact
from symest.model.quantities import Estimation, OverSymbol
from symest.model.variables import names_within, unfold
from symest.notation import Node, ReadingCaution
from symest.notation.formulas.laws import FAMILY_NAMES
from symest.notation.syntax.tree import mistake
from symest.results.records import Claim
from symest.results.steps import Relation


@frozen
class WrittenStep:
    """A relation between two trees."""

    left: Node
    right: Node
    relation: Relation = "="

    @property
    def sides(self) -> tuple[Node, Node]:
        return self.left, self.right


@frozen
class Built:
    value: Basic
    trace: Trace
    cautions: tuple[ReadingCaution, ...]


class Unbuilt(InputError):
    """A `side` that has no meaning. It is a `misfit` if other shapes might give it one."""

    def __init__(self, side: Node, error: InputError, misfit: bool) -> None:
        super().__init__(error.message, error.line, error.column, error.length, error.hint)
        self.side, self.misfit = side, misfit


class Interpretation:
    """Builds sides and facts from one symbol table. `unused` has the premises that no fact could be made of."""

    def __init__(self, symbols: SymbolTable) -> None:
        self.symbols, self.scope = symbols, DocumentScope(symbols)
        self.unused: list[Statement] = []
        self._built: dict[tuple[Node, int], Built | InputError] = {}

    def side(self, tree: Node, brackets: int = 0) -> Built:
        """The value of a tree, with the first or the second reading of ambiguous brackets. Raises Unbuilt."""
        if (tree, brackets) not in self._built:
            self._built[tree, brackets] = self._build(tree, brackets)
        built = self._built[tree, brackets]
        if isinstance(built, InputError):
            of_matrices = bool(self.scope.shapes or self.scope.in_place_of_matrices) or shows_matrices(tree)
            raise Unbuilt(tree, built, isinstance(built, Misfit) or of_matrices)
        return built

    def _build(self, tree: Node, brackets: int) -> Built | InputError:
        scope = self.scope
        scope.trace, scope.brackets, build = Trace(), brackets, scope.builder()
        try:
            value = build(scope.entries.general(tree) if scope.entries else tree)
        except InputError as error:
            return error
        except FAULTS as error:  # under this reading only: the ladder goes on to one with fewer facts
            faults.note(error)
            return Misfit("this formula cannot be built with what the text says of its names", 1, 1)
        finally:
            scope.brackets = 0
        if not (isinstance(value, Expr | Tuple) or is_matrix(value)):
            return mistake(tree, "this is a condition, not a value")
        if self.symbols.imaginary_unit and complex_numbers.is_plain_algebra(self.symbols.formulas):
            value = complex_numbers.in_parts(value)
        # The search for what dots stand for tries names and parts that are not in the formula.
        trace, names = scope.trace, self.symbols.names
        stems = {name.stem for name in names.values()}
        real = [name for name in trace.names if name.spelling in names or (name.stem in stems and is_numbered(name))]
        unknown = {key: why for key, why in trace.unknown.items() if key in names or key.lower() in FAMILY_NAMES}
        opaque = trace.opaque if not trace.opaque or not _has_dots(tree) or has_atom(value) else {}
        trace = Trace(trace.statements, dict.fromkeys(real), opaque, unknown, build.defined_where)
        return Built(value, trace, tuple(build.warnings))

    def claim(self, step: WrittenStep, brackets: tuple[int, int] = (0, 0)) -> Claim:
        """The step as a claim for the prover. Raises Unbuilt."""
        left, right = self.side(step.left, brackets[0]), self.side(step.right, brackets[1])
        try:
            values = _comparable(left.value, right.value)
        except InvalidQuestion as error:
            raise Unbuilt(step.right, mistake(step.right, error.message), bool(self.scope.shapes)) from None
        where = tuple(dict.fromkeys([*left.trace.where, *right.trace.where]))
        return Claim(values[0], values[1], step.relation, where)

    def error_in(self, step: WrittenStep) -> Unbuilt | None:
        try:
            self.claim(step)
        except Unbuilt as error:
            return error
        return None

    def trace(self, *steps: WrittenStep) -> Trace:
        """What the steps rest on. They must be well formed."""
        whole = Trace()
        for tree in (tree for step in steps for tree in step.sides):
            whole.absorb(self.side(tree).trace)
        return whole

    @cached_property
    def context(self) -> Context:
        # Only the facts on supports and on entries depend on what has been built.
        for tree in self.symbols.trees if self.scope.entries or self.symbols.knowledge.every(StatedLaw) else ():
            self._built.setdefault((tree, 0), self._built.get((tree, 0)) or self._build(tree, 0))
        facts, self.unused = facts_of(self.scope)
        problem = self.symbols.knowledge.problem
        values = [built.value for built in self._built.values() if isinstance(built, Built)]
        facts = _without_ranges_of_arguments(facts, Tuple(*values))
        return Context(tuple(facts), problem.reader.context().data if problem and problem.observed else {})


def _without_ranges_of_arguments(facts: list[Fact], formulas: Basic) -> list[Fact]:
    """The range 0 < t <= θ of a density's argument does not confine the θ over which an estimator is sought."""
    if not (estimators := unfold(formulas).atoms(Estimation)):
        return facts
    unknowns = frozenset().union(*(estimator.unknowns() for estimator in estimators))
    bounds = {fact: free_names(fact.statement) for fact in facts if fact.statement.is_Relational and not fact.indices}
    others = {fact: names - names_within(unfold(formulas)) for fact, names in bounds.items() if names & unknowns}
    # Such a letter is in neither formula, and is bounded on both sides in one line.
    lines = Counter((fact.line, name) for fact, names in bounds.items() for name in names)
    return [fact for fact in facts if not any(lines[fact.line, name] > 1 for name in others.get(fact, ()))]


def _has_dots(tree: Node) -> bool:
    return any(node.kind == "dots" for node in tree.walk())


def _comparable(*sides: Basic) -> Sequence[Basic]:
    """The sides with one shape. The estimate of several parameters is a list, and their information a matrix."""
    joint = any(isinstance(side, Estimation | OverSymbol) and isinstance(side.args[1], Tuple) for side in sides)
    if any(is_matrix(side) and side.cols == 1 for side in sides):
        sides = tuple(matrices.written_out([e] for e in side) if isinstance(side, Tuple) else side for side in sides)
    lists = [isinstance(side, Tuple) for side in sides]
    if any(lists) and not all(lists) and not joint:
        raise InvalidQuestion("a list cannot be compared with a single value")
    return sides if joint or all(lists) else matrices.alike(*sides)
