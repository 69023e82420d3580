"""Reading a document from start to end, and writing down the result on each step."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from symest import progress
from symest.documents.context import declarations
from symest.documents.context.annotations import Annotations
from symest.documents.context.fact_scopes import FactScopes
from symest.documents.context.gathering import Gathering
from symest.documents.context.knowledge import TextEntry, doubt
from symest.documents.context.sentence_role import EXPLAINS_LAST, opens_topic, role_of_sentence
from symest.documents.context.tables import laws_in
from symest.documents.context.usage import Usage
from symest.documents.meaning.interpretation import WrittenStep
from symest.documents.reading.clauses import Clause
from symest.documents.reading.located import Located
from symest.documents.reading.outline import Annotation, Block, Boundary, CrossReference, Sentence, TableBlock
from symest.documents.trees import key_of, names_in
from symest.documents.verdicts.argument import hear
from symest.documents.verdicts.chain import ChainChecker, CheckRun, equation_at
from symest.documents.verdicts.chain_context import ChainContext, background_of
from symest.documents.verdicts.solving import Solving
from symest.documents.verdicts.step import StepChecker
from symest.documents.verdicts.step_result import StepResult
from symest.errors import InputError
from symest.proof import contradiction
from symest.results.findings import CheckedStep
from symest.results.steps import listing, say

MAX_FORMULAS_SURVEYED = 400


class Walk:
    """`part` is the kind of the last boundary, and `unproved` has the steps of a theorem that await its proof."""

    def __init__(self, blocks: Sequence[Block], run: CheckRun, folder: Path) -> None:
        self.blocks, self.run, self.sources = _explanations_first(blocks), run, run.manuscript.sources
        clauses = [clause for block in blocks if isinstance(block, Sentence) for clause in block.clauses]
        self.chains = {clause: run.parser.chain(clause) for clause in clauses}
        words = {name.letter for chain in self.chains.values() for tree in chain.trees for name in names_in(tree)}
        self.annotations = Annotations(folder, words)
        self.scopes, self.solving = FactScopes(), Solving(run)
        self.steps: dict[Clause, dict[int, CheckedStep]] = {clause: {} for clause in clauses}
        self.unproved: list[tuple[ChainContext, int]] = []
        self.part = self.last_words = ""
        self.surveyed = 0

    def checked_steps(self, given: str) -> list[CheckedStep]:
        for entry in self.annotations.read(given) if given.strip() else ():
            self.scopes.learn(entry, 0)
        for number, block in enumerate(self.blocks):
            progress.report(self.sources.place(0).file, number, len(self.blocks))
            if isinstance(block, Sentence):
                self._sentence(block, number)
            elif isinstance(block, Boundary):
                self._boundary(block)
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

    def _boundary(self, boundary: Boundary) -> None:
        if self.part == "proof":
            self._close_proof()
        if boundary.kind == "end":
            self.scopes.close()
        elif boundary.kind != "proof" or not self.scopes.reopen():
            self.scopes.open(scoped=boundary.kind in ("theorem", "example", "proof"))
            self.unproved, self.solving, self.surveyed = [], Solving(self.run), 0
        self.part, self.last_words = boundary.kind, ""

    def _survey(self, start: int) -> None:
        """Look ahead through the part that starts here, for the use of its names and for late definitions."""
        following = (self.blocks[number] for number in range(start, len(self.blocks)))
        sentences, count, self.surveyed = [], 0, start
        for block in takewhile(lambda b: not isinstance(b, Boundary) or b.kind in ("end", "proof"), following):
            if count > MAX_FORMULAS_SURVEYED:
                break
            self.surveyed += 1
            if isinstance(block, Sentence):
                sentences.append(block)
                count += len(block.clauses)
        self.scopes.usage = Usage(tree for s in sentences for clause in s.clauses for tree in self.chains[clause].trees)
        late = [entry for sentence in sentences for entry in self._announced(sentence)]
        self.scopes.definitions = list({entry.subject: entry for entry in reversed(late)}.values())

    def _announced(self, sentence: Sentence) -> Iterator[TextEntry]:
        for number, clause in enumerate(sentence.clauses):
            equation = equation_at(self.chains[clause], 0) if clause.signs else None
            if equation and equation.relation == "=" and names_in(equation.right):
                entry = declarations.definition(equation.left, equation.right)
                if (
                    entry
                    and entry.kind == "meaning"
                    and role_of_sentence(sentence.words.lower(), number).mood in ("let", "with")
                ):
                    yield replace(entry, line=self._line_of(clause))

    def _annotation(self, statements: Located) -> None:
        passing = re.match(r"\s*suppose\b", statements.text) is not None
        try:
            entries = self.annotations.read(statements.text.replace("suppose", "assume ", passing))
        except InputError as error:
            lines = statements.text.split("\n")[: (error.line or 1) - 1]
            offset = sum(len(line) + 1 for line in lines) + (error.column or 1) - 1
            place = self.sources.place(statements.origins[min(offset, len(statements) - 1)])
            raise InputError(error.message, place.line, place.column, error.length, error.hint) from None
        for entry in entries:
            self.scopes.learn(
                entry, self._line(statements.origins[0]), for_section=passing and entry.kind != "declared"
            )

    def _table(self, grid: TableBlock) -> None:
        for entry in laws_in(grid, self.run.parser):
            self.scopes.forget([old for old in self.scopes.knowledge.every("meaning") if old.subject == entry.subject])
            self.scopes.learn(entry, self._line(grid.rows[0][0].origins[0]))

    def _sentence(self, sentence: Sentence, number: int) -> None:
        scopes, text = self.scopes, sentence.words.lower()
        if number >= self.surveyed:
            self._survey(number)
        scopes.line = self._line(sentence.origin)
        scopes.epoch += self.part not in ("theorem", "proof") and opens_topic(text, sentence.opens_paragraph)
        before = set(scopes.knowledge.every("premise"))
        chains, lines = [self.chains[clause] for clause in sentence.clauses], [*map(self._line_of, sentence.clauses)]
        Gathering(scopes, text, chains, lines, self.part == "theorem").enter(sentence.cited)
        contexts = []
        for position, (chain, line) in enumerate(zip(chains, lines, strict=True)):
            role = role_of_sentence(text, position, self.last_words)
            concludes = role.mood == "ask" or (self.part == "theorem" and role.mood in ("so", "plain"))
            contexts.append(
                ChainContext(chain, role, text, chains, number, line, concludes, self.run, scopes, self.solving)
            )
        for at in sorted(contexts, key=lambda at: not _supports(at)):
            self._record(at, {} if at.chain.clause.skipped else hear(at))
        sets_context = self.part == "example" and not self.last_words
        scopes.end_sentence(keep_hypotheses=self.part == "theorem" or sets_context)
        self._reconcile([entry for entry in scopes.knowledge.every("premise") if entry not in before], sentence)
        self.last_words = text

    def _reconcile(self, new: list[TextEntry], sentence: Sentence) -> None:
        """Facts that contradict each other prove nothing. A later topic's facts just replace the earlier ones."""
        scopes = self.scopes
        if not new or len(scopes.knowledge.every("premise")) + len(scopes.knowledge.every("law")) < 2:
            return
        if self.run.attempt(Located("", [sentence.origin]), "contradiction"):
            return
        sides = [tree for entry in new for tree in entry.trees[0].children]
        interpretation = StepChecker(sides, background_of(scopes, self.solving)).interpretation
        facts = contradiction(interpretation.context)
        involved = [
            e
            for e in interpretation.symbols.premises
            if e.kind == "premise" and e.line in {fact.line for fact in facts}
        ]
        stale = [entry for entry in involved if entry.epoch < scopes.epoch and not entry.pinned]
        scopes.forget(stale or involved)
        if not facts or stale:
            return
        if not re.search(r"\b(if|when|or|otherwise|case|for)\b", sentence.words.lower()):
            message = say(
                "these facts contradict each other, and are set aside: {}", listing(f.statement for f in facts)
            )
            self.run.manuscript.warn(sentence.origin, "contradiction", message)
        for key in {key_of(name) for entry in involved for name in names_in(entry.trees[0])}:
            scopes.learn(doubt(key, "is in facts that contradict each other"), scopes.line)

    def _record(self, at: ChainContext, results: dict[int, StepResult]) -> None:
        """A lone formula within a sentence is often no step at all, so one that cannot be judged is left out."""
        clause = at.chain.clause
        for position, result in results.items():
            if self.part == "theorem" and at.concludes and result.verdict in ("undecided", "conditional", "assumed"):
                self.unproved.append((at, position))
            unjudged = result.verdict == "unreadable" or (result.verdict == "undecided" and at.chain.relations != ["="])
            if result.verdict == "assumed" and result.claim is None:
                result = replace(result, claim=at.as_claim(position))
            if not (at.inline and at.lone and unjudged):
                self.steps[clause][position] = result.as_step(clause, position, self.sources)

    def _close_proof(self) -> None:
        """What a theorem states may follow from what its proof has defined, though not from what it has supposed."""
        for at, position in self.unproved:
            clause, equation = at.chain.clause, equation_at(at.chain, position)
            if equation and not self.run.attempt(clause.signs[position].typed, "after its proof"):
                result = _in_hindsight(at, equation, position)
                self.steps[clause] |= {position: result.as_step(clause, position, self.sources)} if result else {}
        self.unproved = []


def _in_hindsight(at: ChainContext, equation: WrittenStep, position: int) -> StepResult | None:
    def set_aside(entry: TextEntry) -> bool:
        return entry.provisional or (
            entry.kind in ("premise", "property") and entry.line > at.line and not entry.pinned
        )

    checker = at.checker(ignoring=set_aside)
    names = names_in(equation.left) if declarations.is_simple(equation.left) else ()
    if (result := checker.proof(equation)) or not any(map(checker.background.knowledge.meaning, names)) or not at.lone:
        return result
    result = ChainChecker(at.chain, position, checker, at.run, None).final_result(position)
    return (
        result
        if result.mend
        else StepResult("undecided", "this is not the formula that the proof ends with", result.claim)
    )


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
