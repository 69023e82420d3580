"""Reading a problem: first its syntax, then what its names are, then what it asks."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import pairwise
from math import prod
from pathlib import Path
from typing import Any

from sympy import Basic, Eq, Expr, Function, Pow, S, Symbol, Tuple

from symest.algebra.expr.binders import substitute
from symest.algebra.expr.values import Listed, Values
from symest.algebra.matrices import build as matrices
from symest.algebra.matrices.nodes import is_matrix
from symest.errors import InputError, SymestError
from symest.model.context import Context, Fact
from symest.model.qualities import QUALITIES
from symest.model.quantities import Information, Prior, is_event, is_random
from symest.model.variables import Definition, Variable, label_of, names_within, unfold
from symest.model.vectors import MatrixValued
from symest.notation.data import DataFiles, DataOnDisk
from symest.notation.formulas.builder import Builder, placed
from symest.notation.statements import forms
from symest.notation.statements.declarations import declarations
from symest.notation.statements.facts import facts_of, independence_in
from symest.notation.statements.lines import ProblemText
from symest.notation.statements.names import ProblemScope
from symest.notation.statements.qualities import quality_claims
from symest.notation.statements.regressors import regressors_in, renamed
from symest.notation.statements.settings import GivenValues, values_of, without_known_values
from symest.notation.statements.words import Vocabulary
from symest.notation.syntax.tokens import tokenise
from symest.notation.syntax.tree import Meaningless, Name, Node, items_of, mistake, name_of
from symest.notation.wording import Narration
from symest.results.problem import Mistake, Problem, Request
from symest.results.records import Claim

MAX_TERMS_FOUND = 1000


def read_problem(text: str, folder: Path | DataFiles | None = None) -> Problem:
    """Data files are looked for in `folder`. A mistake in a find or prove line spoils only that line."""
    reader = Reader(folder)
    statements = reader.read(text)
    return reader.problem(statements)


class Reader:
    """Reads statements, at once or a few at a time. A later `read` may give a name a new meaning."""

    def __init__(self, folder: Path | DataFiles | None = None) -> None:
        self.files = folder if isinstance(folder, DataFiles) else DataOnDisk(folder)
        self.scope = ProblemScope(self._equations)
        self.facts: list[Fact] = []
        self.observations = GivenValues()
        self.varied: dict[Symbol, Values] = {}
        self._assumed: list[forms.Assume] = []
        self._vocabulary = Vocabulary()
        self._source = ProblemText("")
        self._narration = Narration(self._shown, self._vocabulary.resolve)

    def read(self, text: str) -> list[forms.ProblemStatement]:
        statements = self.parse(text)
        arrays = self.scope.arrays
        arrays.add(statements)
        if arrays.ranks:
            statements = [statement.rewritten(arrays.parted) for statement in statements]
        regressors = regressors_in(tree for statement in statements for tree in statement.trees())
        regressors = {regressor for regressor in regressors if regressor[0] not in arrays.ranks}
        if regressors and not any(isinstance(statement, forms.ShapeDeclaration) for statement in statements):
            statements = [statement.rewritten(lambda tree: renamed(tree, regressors)) for statement in statements]
        self.scope.survey.add(statements)
        self._assumed += [statement for statement in statements if isinstance(statement, forms.Assume)]
        keys = self._declare(statements)
        for statement in statements:
            with self._located(statement.line):
                for key in keys.get(statement, ()):
                    self._settle(key, statement, keys[statement])
                self._take(statement)
        with self._located(statements[0].line if statements else None):
            self._tie_listed()
            self.observations.with_sizes(GivenValues())
        return statements

    def _settle(self, key: str, statement: forms.ProblemStatement, keys: list[str]) -> None:
        """Work out a declaration. A name for a value that the model refuses spoils only the lines that use it."""
        try:
            self.scope.settle(key)
        except Meaningless:
            head = name_of(statement.head) if isinstance(statement, forms.Define) else None
            is_unclear = isinstance(statement, forms.Draw) and not statement.replace and len(keys) > 1
            if not is_unclear and (head is None or head.spelling != key):
                raise

    def parse(self, text: str, words: Iterable[str] = ()) -> list[forms.ProblemStatement]:
        """The statements as trees, with no meaning given to them. `words` are names that are in use elsewhere."""
        self._source = ProblemText(text.replace("\r\n", "\n").replace("\r", "\n"))
        self.scope.text = self._source.text
        with self._located(None):
            lines = self._narration.take(self._source.lines())
        self._vocabulary.learn(lines, words)
        statements: list[forms.ProblemStatement] = []
        for line in lines:
            with self._located(line):
                statements += self._parser().statements(line)
        return statements

    def _parser(self) -> forms.Parser:
        return forms.Parser(self._source, self._vocabulary, self.files)

    @contextmanager
    def _located(self, line: Any) -> Iterator[None]:
        try:
            with placed(line):
                yield
        except InputError as error:
            raise self._source.located(error) from None
        except RecursionError:
            raise self._source.located(mistake(line, "this statement is nested too deeply")) from None

    def _declare(self, statements: list[forms.ProblemStatement]) -> dict[forms.ProblemStatement, list[str]]:
        keys: dict[forms.ProblemStatement, list[str]] = {}
        places: dict[str, Node] = {}
        for statement in statements:
            with self._located(statement.line):
                for key, place, pending in declarations(statement, self.scope):
                    if key in places:
                        hint = "data are given by observe" if isinstance(statement, forms.Define) else ""
                        first = self._source.line_of(places[key].start)
                        raise mistake(place, f"{key.rstrip('(')} is already declared on line {first}", hint)
                    places[key], self.scope.declared[key] = place, pending
                    keys.setdefault(statement, []).append(key)
                if isinstance(statement, forms.Observe):
                    self.scope.observed |= _set_names(statement.settings)
        return keys

    def _take(self, statement: forms.ProblemStatement) -> None:
        if isinstance(statement, forms.Assume):
            self.facts += facts_of(statement, self.scope, self._source.line_of(statement.line.start))
        elif isinstance(statement, forms.Observe) and (names := _recorded_names(statement.settings)):
            for name in names:
                self._record(name)
        elif isinstance(statement, forms.Observe):
            self.observations.read(statement.settings, self.scope, self.context())
            self.scope.observed |= self.observations.summarised()
            if self.observations.values:
                raise mistake(
                    statement.settings,
                    "only variables and sequences can be observed",
                    "give a constant its value after at",
                )
        elif isinstance(statement, forms.Vary):
            build = Builder(self.scope)
            for head in items_of(statement.heads):
                if type(name := build(head)) is not Symbol or name in self.varied:
                    raise mistake(head, "only a constant with no value can be varied, and only once")
                self.varied[name] = values_of(statement.values, build)

    def _record(self, name: Name) -> None:
        """Note that a name is what is recorded, though its values are not given here."""
        sequence = self.scope.sequence(name) if name.subscript is None else None
        subject = Builder(self.scope)(name.node) if sequence is None else sequence.term
        if label_of(subject) is None or not is_random(subject) or (sequence is None and subject.is_Indexed):
            raise mistake(name.node, "only a whole sample, or a name for a function of the draws, can be observed")
        self.scope.recorded.add(name.spelling)

    def _equations(self) -> list[Eq]:
        """A definition may need them before their turn. One that cannot be read is reported when its turn comes."""
        facts: list[Fact] = []
        for statement in self._assumed:
            if not any(part.kind == "derivative" for part in statement.subject.walk()):
                with suppress(InputError):
                    facts += facts_of(statement, self.scope, 0)
        return [fact.statement for fact in facts if isinstance(fact.statement, Eq)]

    def _tie_listed(self) -> None:
        """x = (1, 2, 4) fixes the size of the sample that x goes with."""
        for key, sequence in self.scope.sequences.items():
            if isinstance(label_of(sequence.term), Listed) and len(sequence.shape) == 1:
                for count, size in enumerate(self.scope.sizes_with(key)):
                    place = next(self.scope.declared[key].statement.trees())
                    self.observations.lengths[key + " " * count] = size, int(sequence.size), place

    def context(self) -> Context:
        return Context(tuple(self.facts), dict(self.observations.data), dict(self.observations.summaries))

    def problem(self, statements: list[forms.ProblemStatement]) -> Problem:
        labels = self.scope.labels()
        stories = [(s.line.keyword, self._narration.told(s.words)) for s in statements if isinstance(s, forms.Story)]
        lines = dict.fromkeys(
            (s.line.start, s.line.end) for s in statements if not isinstance(s, forms.Ask | forms.Story | forms.Vary)
        )
        return Problem(
            tuple(request for s in statements if isinstance(s, forms.Ask) for request in self._requests(s)),
            self.context(),
            tuple(label for label in labels if isinstance(label, Variable)),
            tuple(label for label in labels if isinstance(label, Definition)),
            tuple(Prior(*belief) for belief in self.scope.priors().items()),
            tuple(_one_line(self._source.text[start:end]) for start, end in lines),
            next((words for keyword, words in reversed(stories) if keyword == "title"), ""),
            tuple(words for keyword, words in stories if keyword == "text"),
            self.varied,
            tuple(dict.fromkeys(self.files.paths)),
            columns=self.files.columns,
            hides_model=self._narration.hides_model,
        )

    def _shown(self, written: str) -> Basic | None:
        tokens = tokenise(written, tex=False)
        try:
            name = (
                name_of(self._parser().tree(tokens, tokens[0]))
                if tokens and all(t.type != "STRING" for t in tokens)
                else None
            )
        except SymestError:
            return None
        if name is None:
            return None
        if name.spelling in self.scope.sequences:
            label = label_of(self.scope.sequences[name.spelling].term)
            return label.values if isinstance(label, Listed) else None
        return Symbol(name.spelling) if Symbol(name.spelling) in self.varied else self.scope.values.get(name.spelling)

    def _requests(self, ask: forms.Ask) -> list[Request | Mistake]:
        line, observed = self._source.line_of(ask.line.start), self.scope.observed
        try:
            with self._located(ask.line):
                if ask.error is not None or ask.subject is None:
                    raise ask.error or mistake(ask.line, "nothing is asked")
                settings, build = GivenValues(), Builder(self.scope)
                subject, known = without_known_values(ask.subject, self.scope)
                for given in (*known, *filter(None, [ask.settings])):
                    settings.read(given, self.scope, self.context())
                self.scope.observed = observed | set(settings.data) | settings.summarised()
                values = settings.with_sizes(self.observations)
                subjects = (
                    _claims(ask, subject, build) if ask.line.keyword == "prove" else [_found(subject, values, build)]
                )
                if Symbol("n") in settings.values and "n" not in self.scope.survey.spellings:
                    _require_a_size_n(subjects, ask.line)
                clauses = build.clauses_defined if ask.line.keyword == "find" else []
                where = tuple(dict.fromkeys((*build.defined_where, *clauses)))
                wording = self._narration.wording_of(ask.line)
                is_cancelled = (
                    len(subjects) == 1
                    and not build.derivatives
                    and _is_cancelled(subjects[0], bool(build.defined_where))
                )
                typed = self._narration.formula(ask.query) if is_cancelled and not ask.settings else None
                rest = values, settings.data, where, wording, settings.summaries, typed, tuple(build.derivatives)
                return [Request(line, ask.query, part, *rest) for part in subjects]
        except InputError as error:
            return [Mistake(line, ask.query, error)]
        finally:
            self.scope.observed = observed


def _is_cancelled(subject: Any, was_partial: bool) -> bool:
    """Whether a claim has come to have one formula on both sides, or every quotient, root and logarithm has gone."""
    if isinstance(subject, Claim):
        return subject.left == subject.right
    if not was_partial or not isinstance(subject, Basic) or subject.is_Number:
        return False
    if subject.atoms(Function) or unfold(subject) != subject:
        return False
    return all(power.exp.is_Integer and power.exp > 0 for power in subject.atoms(Pow))


def _require_a_size_n(subjects: list[Any], place: Any) -> None:
    """A sequence of no stated length has n terms, so n may be given a value though it is nowhere written."""
    parts = [side for each in subjects for side in ((each.left, each.right) if isinstance(each, Claim) else [each])]
    if Symbol("n") not in names_within(Tuple(*parts)):
        raise mistake(place, "n is not in the problem")


def _recorded_names(settings: Node) -> list[Name]:
    """The names in `observe Y, D`; none if values are given."""
    names = [name_of(item) for item in items_of(settings, "and" if settings.kind == "and" else "list")]
    return [] if None in names else [name for name in names if name is not None]


def _set_names(settings: Node) -> set[str]:
    if names := _recorded_names(settings):
        return {name.spelling for name in names}
    return {name.spelling for head, _ in forms.settings_of(settings) if (name := name_of(head))}


def _one_line(statement: str) -> str:
    return statement if "\n" not in statement else " ".join(re.sub(r"#[^\n\"]*$", "", statement, flags=re.M).split())


def _found(node: Node, values: dict[Basic, Expr], build: Builder) -> Basic:
    """A whole sequence is found term by term."""
    name = name_of(node)
    sequence = build.scope.sequence(name) if name and name.subscript is None else None
    shape = [substitute(size, values) for size in sequence.shape] if sequence is not None else []
    if shape and all(size.is_Integer for size in shape) and prod(shape) <= MAX_TERMS_FOUND:
        return _listed(sequence, shape)
    value = build(node)
    if isinstance(value, MatrixValued) and isinstance(value.args[0], Information):
        return value.args[0]  # by itself it needs no shape
    if is_event(value):
        raise mistake(node, "find needs a quantity, not a condition", "write P(...) for its probability, or use prove")
    if not all(isinstance(part, Expr) or is_matrix(part) for part in (value if isinstance(value, Tuple) else [value])):
        raise mistake(node, "find needs a quantity")
    return value


def _listed(part: Any, shape: list[Expr]) -> Basic:
    """The terms of a sequence, or the rows of an array."""
    return Tuple(*(_listed(part[k + 1], shape[1:]) for k in range(shape[0]))) if shape else part


def _claims(ask: forms.Ask, node: Node, build: Builder) -> list[Claim]:
    """One claim for each sign of a chain."""
    if ask.qualities and ask.qualities[0] in QUALITIES:
        return quality_claims(node, ask.qualities, ask.over, build)
    if ask.qualities:
        if ask.over is not None:
            raise mistake(ask.over, "independence takes no range", "for the draws of X, write: prove X independent")
        return [Claim(independence_in(node, ask.qualities, build), S.true)]
    signs: list[Any] = node.text.split() if node.kind == "relation" else []
    if not signs or not set(signs) <= {"=", "!=", "<", "<=", ">", ">="}:
        raise mistake(node, "prove needs an equation or an inequality")
    sides = [build(side) for side in node.children]
    if ask.over is not None:
        build.require(build.event(ask.over))
    if not all(isinstance(side, Tuple) for side in sides):
        sides = matrices.alike(*map(build.expr, node.children))
    where = tuple(dict.fromkeys(build.defined_where))
    return [Claim(left, right, sign, where) for (left, right), sign in zip(pairwise(sides), signs, strict=True)]
