"""The sides of one derivation as expressions, under one reading of the text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from sympy import Basic, Expr, Tuple

from symest.algebra.matrices import build as matrices
from symest.algebra.matrices.nodes import is_matrix
from symest.documents.context.knowledge import Knowledge, TextEntry
from symest.documents.context.usage import Usage
from symest.documents.meaning.facts import facts_of
from symest.documents.meaning.reach import BeyondReach
from symest.documents.meaning.scope import DocumentScope
from symest.documents.meaning.symbol_table import SymbolTable
from symest.documents.meaning.trace import Trace
from symest.documents.trees import is_numbered
from symest.errors import InputError, InvalidQuestion
from symest.model.context import Context
from symest.model.quantities import Estimation, OverSymbol
from symest.notation import Builder, Node, ReadingCaution
from symest.notation.syntax.tree import mistake
from symest.results.records import Claim
from symest.results.steps import Relation


@dataclass(frozen=True)
class WrittenStep:
    """A relation between two trees."""

    left: Node
    right: Node
    relation: Relation = "="


@dataclass(frozen=True)
class Built:
    value: Basic
    trace: Trace
    cautions: tuple[ReadingCaution, ...]


class Unbuilt(InputError):
    """A side that has no meaning. `side` is its tree."""

    def __init__(self, side: Node, error: InputError) -> None:
        super().__init__(error.message, error.line, error.column, error.length, error.hint)
        self.side, self.is_beyond_reach = side, isinstance(error, BeyondReach)


class Interpretation:
    def __init__(self, trees: Sequence[Node], knowledge: Knowledge, usage: Usage, chance: bool = True) -> None:
        self.symbols = SymbolTable(trees, knowledge, usage, chance)
        self.scope = DocumentScope(self.symbols)
        self.unread: list[TextEntry] = []
        self._built: dict[tuple[Node, int], Built | InputError] = {}

    def side(self, tree: Node, reading: int = 0) -> Built:
        if (tree, reading) not in self._built:
            self.scope.trace, self.scope.reading, build = Trace(), reading, Builder(self.scope)
            try:
                value = build(tree)
                if not (isinstance(value, Expr | Tuple) or is_matrix(value)):
                    raise mistake(tree, "this is a condition, not a value")
                self._built[tree, reading] = Built(value, self._traced(build), tuple(build.warnings))
            except InputError as error:
                self._built[tree, reading] = error
            self.scope.reading = 0
        built = self._built[tree, reading]
        if isinstance(built, InputError):
            raise Unbuilt(tree, built)
        return built

    def _traced(self, build: Builder) -> Trace:
        """Without the names that were only tried, in the search for what dots stand for."""
        trace, names = self.scope.trace, self.symbols.names
        stems = {name.stem for name in names.values()}
        real = [name for name in trace.names if name.spelling in names or (name.stem in stems and is_numbered(name))]
        tried = [entry for entry in trace.entries if entry.value == "function" and entry.subject not in names]
        entries = [entry for entry in trace.entries if entry not in tried]
        return Trace(dict.fromkeys(entries), dict.fromkeys(real), build.defined_where)

    def claim(self, equation: WrittenStep, readings: tuple[int, int] = (0, 0)) -> Claim:
        left, right = self.side(equation.left, readings[0]), self.side(equation.right, readings[1])
        try:
            values = _comparable(left.value, right.value)
        except InvalidQuestion as error:
            raise Unbuilt(equation.right, mistake(equation.right, error.message)) from None
        where = tuple(dict.fromkeys([*left.trace.where, *right.trace.where]))
        return Claim(values[0], values[1], equation.relation, where)

    def trace(self, *equations: WrittenStep) -> Trace:
        whole = Trace()
        for tree in (tree for equation in equations for tree in (equation.left, equation.right)):
            whole.absorb(self.side(tree).trace)
        return whole

    @cached_property
    def context(self) -> Context:
        for tree in self.symbols.trees:
            try:
                self.side(tree)
            except Unbuilt:
                continue
        facts, self.unread = facts_of(self.scope)
        knowledge = self.symbols.knowledge
        reader = knowledge.get("choice", "observed") and knowledge.get("declared", "")
        return Context(tuple(facts), reader.value.context().data if reader else {})


def _comparable(*sides: Basic) -> Sequence[Basic]:
    """The estimate of several parameters is a list, and their information a matrix."""
    joint = any(isinstance(side, Estimation | OverSymbol) and isinstance(side.args[1], Tuple) for side in sides)
    lists = [isinstance(side, Tuple) for side in sides]
    if any(lists) and not all(lists) and not joint:
        raise InvalidQuestion("a list cannot be compared with a single value")
    return sides if joint or all(lists) else matrices.alike(*sides)
