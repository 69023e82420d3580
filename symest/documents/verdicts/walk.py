"""Reading a document from start to end, and writing down the result on each step."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from symest import progress
from symest.documents import faults
from symest.documents.chains import Chain
from symest.documents.context import declarations
from symest.documents.context.annotations import Annotations
from symest.documents.context.bare_expectations import is_only_expectation
from symest.documents.context.fact_scopes import FactScopes
from symest.documents.context.gathering import Gathering
from symest.documents.context.indices import index_letters_of, lengths_of
from symest.documents.context.sentence_role import (
    EXPLAINS_LAST,
    SentenceRole,
    asks,
    goes_on_with_part,
    opens_topic,
    role_of_sentence,
)
from symest.documents.context.statements import (
    EVERYTHING,
    AboutName,
    AnnotatedProblem,
    Declared,
    Distance,
    Formula,
    Meaning,
    Premise,
    Property,
    Source,
    StatedLaw,
    Statement,
    Unread,
)
from symest.documents.context.tables import laws_in
from symest.documents.context.usage import Usage
from symest.documents.meaning.interpretation import WrittenStep
from symest.documents.reading.clauses import Clause
from symest.documents.reading.default_macros import GREEK
from symest.documents.reading.located import Located
from symest.documents.reading.outline import Annotation, Block, Boundary, CrossReference, Sentence, TableBlock
from symest.documents.trees import key_of, names_in
from symest.documents.verdicts import framing, null_hypothesis
from symest.documents.verdicts.argument import hear
from symest.documents.verdicts.chain import ChainChecker
from symest.documents.verdicts.chain_context import ChainContext, background_of
from symest.documents.verdicts.ladder import Ladder
from symest.documents.verdicts.run import CheckRun, step_at
from symest.documents.verdicts.solving import Solving
from symest.documents.verdicts.step_result import StepResult
from symest.errors import FAULTS, InputError
from symest.model.context import Fact
from symest.notation import Node, name_of
from symest.proof import contradiction, is_satisfiable
from symest.results.findings import CheckedStep
from symest.results.steps import listing, say

MAX_FORMULAS_SURVEYED = 400


class Walk:
    """`part` is the kind of the last boundary, and `unproved` has the steps of a theorem that await its proof.

    An example that has `asked` for something goes on after its end, with the solution. A `quiz` has so many
    sentences left.
    """

    def __init__(self, blocks: Sequence[Block], run: CheckRun, folder: Path) -> None:
        self.blocks, self.run, self.sources = (
            _explanations_first(_glossaries_first(blocks)),
            run,
            run.manuscript.sources,
        )
        clauses = [clause for block in blocks if isinstance(block, Sentence) for clause in block.clauses]
        trees = [tree for clause in clauses for tree in run.parser.chain(clause).trees]
        run.indices, run.lengths = index_letters_of(trees), lengths_of(trees)
        run.bare_expectations = is_only_expectation(trees)
        self.chains = {clause: run.chain(clause) for clause in clauses}
        self.numbers = {clause: number for number, clause in enumerate(clauses, 1)}
        words = set()
        for clause, chain in self.chains.items():
            for name in (name for tree in chain.trees for name in names_in(tree)):
                words.add(name.letter)
                if name.spelling not in run.first_lines:
                    run.first_lines[name.spelling] = self._line_of(clause)
        self.annotations = Annotations(folder, words, run.indices)
        self.scopes, self.solving = FactScopes(), Solving(run)
        self.steps: dict[Clause, dict[int, CheckedStep]] = {clause: {} for clause in clauses}
        self.unproved: list[tuple[ChainContext, int]] = []
        self.part = self.last_words = ""
        self.asked = False
        self.surveyed = self.quiz = 0

    def checked_steps(self, given: str) -> list[CheckedStep]:
        if given.strip():
            for statement in self.annotations.read(given):
                self.scopes.pin(statement, 0)
        for number, block in enumerate(self.blocks):
            progress.report(self.sources.place(0).file, number, len(self.blocks))
            if isinstance(block, Sentence):
                self._sentence(block, number)
            elif isinstance(block, Boundary):
                self._boundary(block.kind, block.depth)
            elif isinstance(block, CrossReference):
                self.scopes.label(block.name)
            elif isinstance(block, Annotation):
                self._annotation(block.statements)
            else:
                self._table(block)
        self._close_proof()
        return [steps[position] for steps in self.steps.values() for position in sorted(steps)]

    def _line(self, origin: int) -> int:
        return self.sources.place(origin).line

    def _line_of(self, clause: Clause) -> int:
        return self._line((clause.signs[0].typed if clause.signs else next(filter(None, clause.sides))).origins[0])

    def _boundary(self, kind: str, depth: int) -> None:
        if kind == "item":
            return
        if self.part == "proof":
            self._close_proof()
        if kind == "end":
            self.scopes.end(depth)
            if self.part == "end":  # the part round a theorem has ended too, and its facts are not the theorem's
                self.unproved = []
            self.asked = self.asked and self.part == "example"
        elif kind != "proof" or not self.scopes.open_proof(depth):
            if kind != "proof":
                self.scopes.open(kind, depth)
            self.unproved, self.asked, self.surveyed, self.quiz = [], False, 0, 0
            self.solving = self.solving if kind == "slide" else Solving(self.run)
        self.part, self.last_words = kind, ""

    def _survey(self, start: int) -> None:
        """Look ahead through the part that starts here, for the use of its names and for late definitions."""
        following = (self.blocks[number] for number in range(start, len(self.blocks)))
        sentences, count, self.surveyed = [], 0, start
        for block in takewhile(lambda b: not isinstance(b, Boundary) or b.kind in ("end", "proof", "item"), following):
            if count > MAX_FORMULAS_SURVEYED:
                break
            self.surveyed += 1
            if isinstance(block, Sentence):
                sentences.append(block)
                count += len(block.clauses)
        chains = [self.chains[clause] for sentence in sentences for clause in sentence.clauses]
        self.scopes.usage = Usage(tree for chain in chains for tree in _as_formulas(chain))
        late = [meaning for sentence in sentences for meaning in self._announced(sentence)]
        self.scopes.forthcoming = list({meaning.key: meaning for meaning in reversed(late)}.values())

    def _announced(self, sentence: Sentence) -> Iterator[Formula]:
        """The definitions that a sentence lays down."""
        for number, clause in enumerate(sentence.clauses):
            step = step_at(self.chains[clause], 0) if clause.signs else None
            formula = declarations.definition(*step.sides) if step and step.relation == "=" else None
            if formula is None or not names_in(formula.body):
                continue
            is_marked = clause.signs[0].relation == ":="
            if is_marked or role_of_sentence(sentence.words.lower(), number).mood in ("let", "with"):
                yield formula.at(Source(self._line_of(clause)))

    def _annotation(self, written: Located) -> None:
        line = self._line(written.origins[0])
        if forgotten := re.match(r"\s*forget\b(.*)", written.text):
            self._forget(forgotten[1], line)
            return
        passing = re.match(r"\s*suppose\b", written.text) is not None
        try:
            statements = self.annotations.read(
                written.text.replace("suppose", "assume ", 1) if passing else written.text
            )
        except InputError as error:
            lines = written.text.split("\n")[: (error.line or 1) - 1]
            offset = sum(len(each) + 1 for each in lines) + (error.column or 1) - 1
            place = self.sources.place(written.origins[min(offset, len(written) - 1)])
            raise InputError(error.message, place.line, place.column, error.length, error.hint) from None
        for statement in statements:
            self.scopes.pin(
                statement, line, for_section=passing and not isinstance(statement, Declared | AnnotatedProblem)
            )

    def _forget(self, listing: str, line: int) -> None:
        """Drop all that has been said of the names in `listing`."""
        greek = re.sub(rf"(?<![\\A-Za-z])({GREEK})(?![A-Za-z])", r"\\\1", listing)
        tree = self.run.parse(greek)
        if not isinstance(tree, Node) or not names_in(tree):
            raise InputError("forget needs the names to forget", line, 1, hint="write it as: symest: forget X, n")
        keys = {key for name in names_in(tree) for key in (name.spelling, key_of(name))}
        said = [*self.scopes.knowledge, *self.scopes.earlier]
        self.scopes.forget([each for each in said if _is_about(each, keys)])

    def _table(self, grid: TableBlock) -> None:
        for law in laws_in(grid, self.run.parser):
            self.scopes.forget([old for old in self.scopes.knowledge.every(Meaning) if old.subject == law.subject])
            self.scopes.learn(law, self._line(grid.rows[0][0].origins[0]))

    def _sentence(self, sentence: Sentence, number: int) -> None:
        scopes, text = self.scopes, sentence.words.lower()
        if number >= self.surveyed:
            self._survey(number)
        new_topic = self.part not in ("theorem", "proof") and opens_topic(text, sentence.opens_paragraph)
        if self.part != "end":
            self.asked = self.asked or asks(text)
        elif goes_on_with_part(text, sentence.opens_paragraph, self.asked):
            self.asked = True
        else:
            scopes.leave_ended_part()
        scopes.move_to(self._line(sentence.origin), sentence.opens_paragraph, new_topic)
        chains, lines = [self.chains[clause] for clause in sentence.clauses], [*map(self._line_of, sentence.clauses)]
        with self._guarded(sentence):
            Gathering(scopes, text, chains, lines, self.part == "theorem").enter(sentence.cited)
        scopes.cite(sentence.grounds)
        self.solving.end_if_general(text, chains)
        contexts = []
        for position, (chain, line) in enumerate(zip(chains, lines, strict=True)):
            role = role_of_sentence(text, position, self.last_words)
            if chain.clause.is_label:
                role = SentenceRole("with", governed=True)
            elif self._explains_new_name(chains, position, text):
                role = replace(role, mood="with", governed=True)
            elif _concludes_condition(role, chains, position, text):
                role = replace(role, mood="so", governed=False)
            concludes = role.mood in ("ask", "deny") or (self.part == "theorem" and role.mood in ("so", "plain"))
            contexts.append(ChainContext(chain, role, text, chains, line, concludes, self.run, scopes, self.solving))
        null_hypothesis.suppose_if_invoked(text, contexts, self.run)
        disowned = self._is_disowned(text, number)
        for at in sorted(contexts, key=lambda at: not _supports(at)):
            with faults.gathered() as met:
                self._record(at, {} if at.chain.clause.skipped else framing.as_framed(at, _heard(at), disowned))
            for description in met:
                self.run.manuscript.warn(sentence.origin, "internal-error", description, "note")
        scopes.label_equations(sentence.labels)
        sets_context = self.part == "example" and not self.last_words
        scopes.end_sentence(keep_hypotheses=self.part == "theorem" or sets_context)
        with self._guarded(sentence):
            self._reconcile(sentence)
        self.last_words = text

    def _explains_new_name(self, chains: Sequence[Chain], position: int, text: str) -> bool:
        """Whether a formula gives a name that the one before it has just brought in, as if after "where"."""
        chain, before = chains[position], chains[position - 1]
        if not position or chain.relations != ["="] or len(chain.trees) < 2 or not before.relations:
            return False
        name = name_of(chain.trees[0])
        is_next = re.search(rf"§{position - 1} ?,? ?(?:for )?§{position}\b", text) and not chain.clause.after_arrow
        if not (name and is_next and names_in(chain.trees[1])) or name in names_in(chain.trees[1]):
            return False
        is_used = [name in names_in(tree) for tree in before.trees]
        return any(is_used) and not is_used[0] and self.run.first_lines[name.spelling] >= self._line_of(before.clause)

    @contextmanager
    def _guarded(self, sentence: Sentence) -> Iterator[None]:
        """Report a defect of the checker in taking in a sentence, and go on with the sentence counted as unread."""
        try:
            yield
        except FAULTS as error:
            self.run.manuscript.warn(sentence.origin, "internal-error", faults.note(error), "note")
            scopes = self.scopes
            # Its facts may be half entered, or contradict others.
            own = [each for each in scopes.knowledge if each.source.sentence == scopes.here.sentence]
            scopes.forget([*own])
            for key in {EVERYTHING, *(key for each in own for key in each.mentions)}:
                scopes.learn(Unread(key, "is in a sentence that could not be read", ties=True), scopes.here.line)

    def _is_disowned(self, text: str, number: int) -> bool:
        """Whether the sentence at this block belongs to a quiz, or the next one calls it wrong."""
        self.quiz = framing.MAX_SENTENCES_OF_QUIZ if framing.opens_quiz(text) else max(0, self.quiz - 1)
        following = [block for block in self.blocks[number + 1 : number + 2] if isinstance(block, Sentence)]
        return self.quiz > 0 or any(framing.rejects_last(block.words.lower()) for block in following)

    def _reconcile(self, sentence: Sentence) -> None:
        """Set aside the new facts that contradict others. A later topic's facts just replace the earlier ones."""
        scopes = self.scopes
        premises = scopes.knowledge.every(Premise)
        new = [each for each in premises if each.source.sentence == scopes.here.sentence]
        others = [*premises, *scopes.knowledge.every(StatedLaw)]
        if not any(each is not other and each.mentions & other.mentions for each in new for other in others):
            return
        if self.run.attempt(Located("", [sentence.origin]), "contradiction"):
            return
        sides = [tree for each in new for tree in each.relation.children]
        interpretation = Ladder(sides, background_of(scopes, self.solving, scopes.here.line)).interpretation(
            Distance.PASSAGE
        )
        facts = () if is_satisfiable(interpretation.context) else contradiction(interpretation.context)
        lines = {fact.line for fact in facts}
        involved = [each for each in interpretation.symbols.knowledge.every(Premise) if each.line in lines]
        stale = [each for each in involved if each.source.topic < scopes.here.topic and not each.source.pinned]
        scopes.forget([*(stale or involved)])
        if facts and not stale:
            self._report_contradiction(sentence, facts, involved)

    def _report_contradiction(self, sentence: Sentence, facts: Sequence[Fact], involved: list[Premise]) -> None:
        scopes = self.scopes
        if not re.search(r"\b(if|when|or|otherwise|case|for)\b", sentence.words.lower()):
            message = say(
                "these facts contradict each other, and are set aside: {}", listing(f.statement for f in facts)
            )
            self.run.manuscript.warn(sentence.origin, "contradiction", message)
        for key in {key_of(name) for each in involved for name in names_in(each.relation)}:
            scopes.learn(Unread(key, "is in facts that contradict each other", ties=True), scopes.here.line)

    def _record(self, at: ChainContext, results: dict[int, StepResult]) -> None:
        """Write down the results. A lone formula within a sentence that cannot be judged is often no step at all."""
        for position, result in results.items():
            if self.part == "theorem" and at.concludes and result.verdict in ("undecided", "conditional", "assumed"):
                self.unproved.append((at, position))
            unjudged = result.verdict == "unreadable" or (result.verdict == "undecided" and at.chain.relations != ["="])
            if result.verdict == "assumed" and result.claim is None:
                result = replace(result, claim=at.as_claim(position))
            is_idle = at.chain.clause.is_label and result.verdict not in ("assumed", "refuted")
            is_idle |= at.chain.clause.signs[position].in_prose and result.verdict != "proved"
            if not (at.inline and at.lone and unjudged) and not is_idle:
                self._write(at.chain.clause, position, result)

    def _write(self, clause: Clause, position: int, result: StepResult) -> None:
        first = clause
        while first.resumes:
            first = first.resumes
        self.steps[clause][position] = result.as_step(clause, position, self.sources, self.numbers[first])

    def _close_proof(self) -> None:
        """Try again what a theorem states, with what its proof has defined, though not with what it has supposed."""
        for at, position in self.unproved:
            clause, step = at.chain.clause, step_at(at.chain, position)
            is_lost = self.run.attempt(clause.signs[position].typed, "after its proof")
            if step and not is_lost and (result := _in_hindsight(at, step, position)):
                self._write(clause, position, result)
        self.unproved = []


def _heard(at: ChainContext) -> dict[int, StepResult]:
    """The results on a chain. A defect of the checker costs only the chain that meets it."""
    try:
        return hear(at)
    except (*FAULTS, InputError) as error:
        return dict.fromkeys(range(len(at.chain.relations)), StepResult("undecided", faults.note(error)))


def _concludes_condition(role: SentenceRole, chains: Sequence[Chain], position: int, text: str) -> bool:
    """Whether a display is the main clause after "If ...," or "With x = 1,", and so no part of the condition."""
    after_display = position > 0 and chains[position - 1].clause.display
    if role.mood not in ("if", "with") or not chains[position].clause.display or after_display:
        return False
    if re.search(rf"\b(?:satisf\w+|such that|subject to|where|with) §{position}\b", text):
        return False
    return re.search(rf"(?:,|§\d+ (?!and|or)[a-z ]+) ?§{position}\b", text) is not None


def _as_formulas(chain: Chain) -> list[Node]:
    """The sides of a chain, as one relation if they are equal."""
    is_equation = len(chain.trees) > 1 and set(chain.relations) <= {"=", ":="}
    return [Node("relation", tuple(chain.trees), "=")] if is_equation else chain.trees


def _is_about(statement: Statement, keys: set[str]) -> bool:
    if isinstance(statement, Premise | Property):
        return not keys.isdisjoint(statement.mentions)
    if isinstance(statement, Formula | StatedLaw):
        return key_of(statement.name) in keys
    return isinstance(statement, AboutName) and statement.subject in keys


def _in_hindsight(at: ChainContext, step: WrittenStep, position: int) -> StepResult | None:
    def is_set_aside(statement: Statement) -> bool:
        supposed = (
            isinstance(statement, Premise | Property) and statement.line > at.line and not statement.source.pinned
        )
        return supposed or (isinstance(statement, Formula) and statement.provisional)

    checker = at.checker(ignoring=is_set_aside)
    if checker.is_proved(step):
        return checker.proof(step)
    names = names_in(step.left) if declarations.is_simple(step.left) else ()
    if not at.lone or not any(map(checker.background.knowledge.meaning, names)):
        return None
    result = ChainChecker(at.chain, position, checker, at.run).final_result(position)
    reason = "this is not the formula that the proof ends with"
    return result if result.mend else StepResult("undecided", reason, result.claim)


def _supports(at: ChainContext) -> bool:
    """Whether a formula explains another in its sentence, and so must be heard first."""
    bounds = set(at.chain.relations) <= set(declarations.ORDERS) and all(map(declarations.is_simple, at.chain.trees))
    return bounds or at.chain.clause.aside or (at.role.lays_down and len(at.chain.relations) == 1)


def _explanations_first(blocks: Sequence[Block]) -> list[Block]:
    """A sentence such as "Here S is ..." is read before the one that it explains."""
    ordered = list(blocks)
    for number in range(1, len(ordered)):
        before, block = ordered[number - 1 : number + 1]
        if not (isinstance(before, Sentence) and isinstance(block, Sentence)):
            continue
        if EXPLAINS_LAST.match(block.words.lower()) and not any(clause.display for clause in block.clauses):
            ordered[number - 1 : number + 1] = block, before
    return ordered


def _glossaries_first(blocks: Sequence[Block]) -> list[Block]:
    """The items of a list after "where:" are read before the formula that they explain."""
    ordered = list(blocks)
    for number, block in enumerate(blocks):
        if not (isinstance(block, Sentence) and re.search(r"(?i)\bwhere ?:?$", block.words)):
            continue
        first = number if block.clauses or not number else number - 1
        items = list(takewhile(_is_in_list, blocks[number + 1 :]))
        formula = blocks[first]
        if items[1:] and isinstance(items[0], Boundary) and isinstance(formula, Sentence) and formula.clauses:
            ordered[first : number + 1 + len(items)] = *items, *blocks[first : number + 1]
            for item in (item for item in items if isinstance(item, Sentence)):
                item.opens_paragraph = False
            opening = next((item for item in items if isinstance(item, Sentence)), formula)
            formula.opens_paragraph, opening.opens_paragraph = False, formula.opens_paragraph
    return ordered


def _is_in_list(block: Block) -> bool:
    if isinstance(block, Sentence):
        return not any(clause.display for clause in block.clauses)
    return isinstance(block, Boundary) and block.kind == "item" and block.level > 0
