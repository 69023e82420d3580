"""Reading a document from start to end, and writing down the ruling on each step."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from symest import progress
from symest.documents.context import declarations
from symest.documents.context.annotations import Annotations
from symest.documents.context.gathering import Gathering
from symest.documents.context.knowledge import Entry, doubt
from symest.documents.context.ledger import Ledger
from symest.documents.context.tables import laws_in
from symest.documents.context.usage import Usage
from symest.documents.context.voice import EXPLAINS_LAST, opens_topic, voice_of
from symest.documents.judging.argument import hear
from symest.documents.judging.bench import Bench
from symest.documents.judging.derivation import Court, Derivation, equation_at
from symest.documents.judging.hearing import Hearing, background_of
from symest.documents.judging.rulings import Ruling
from symest.documents.judging.solving import Solving
from symest.documents.judging.trial import Equation
from symest.documents.reading.clauses import Clause
from symest.documents.reading.located import Located
from symest.documents.reading.outline import Annotation, Block, Boundary, Grid, Label, Sentence
from symest.documents.trees import key_of, names_in
from symest.errors import InputError
from symest.model.findings import CheckedStep
from symest.model.steps import listing, say
from symest.proof import contradiction

MOST_FORMULAS_SURVEYED = 400


class Walk:
    """`part` is the kind of the last boundary, and `unproved` has the steps of a theorem that await its proof."""

    def __init__(self, blocks: Sequence[Block], court: Court, folder: Path) -> None:
        self.blocks, self.court, self.sources = _explanations_first(blocks), court, court.manuscript.sources
        clauses = [clause for block in blocks if isinstance(block, Sentence) for clause in block.clauses]
        self.chains = {clause: court.parser.chain(clause) for clause in clauses}
        words = {name.letter for chain in self.chains.values() for tree in chain.trees for name in names_in(tree)}
        self.annotations = Annotations(folder, words)
        self.ledger, self.solving = Ledger(), Solving(court)
        self.steps: dict[Clause, dict[int, CheckedStep]] = {clause: {} for clause in clauses}
        self.unproved: list[tuple[Hearing, int]] = []
        self.part = self.last_words = ""
        self.surveyed = 0

    def run(self, given: str) -> list[CheckedStep]:
        for entry in self.annotations.read(given) if given.strip() else ():
            self.ledger.learn(entry, 0)
        for number, block in enumerate(self.blocks):
            progress.report(self.sources.place(0).file, number, len(self.blocks))
            if isinstance(block, Sentence):
                self._sentence(block, number)
            elif isinstance(block, Boundary):
                self._boundary(block)
            elif isinstance(block, Label):
                self.ledger.label(block.name)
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
            self.ledger.close()
        elif boundary.kind != "proof" or not self.ledger.reopen():
            self.ledger.open(scoped=boundary.kind in ("theorem", "example", "proof"))
            self.unproved, self.solving, self.surveyed = [], Solving(self.court), 0
        self.part, self.last_words = boundary.kind, ""

    def _survey(self, start: int) -> None:
        """Look ahead through the part that starts here, for the use of its names and for late definitions."""
        following = (self.blocks[number] for number in range(start, len(self.blocks)))
        sentences, count, self.surveyed = [], 0, start
        for block in takewhile(lambda b: not isinstance(b, Boundary) or b.kind in ("end", "proof"), following):
            if count > MOST_FORMULAS_SURVEYED:
                break
            self.surveyed += 1
            if isinstance(block, Sentence):
                sentences.append(block)
                count += len(block.clauses)
        self.ledger.usage = Usage(tree for s in sentences for clause in s.clauses for tree in self.chains[clause].trees)
        late = [entry for sentence in sentences for entry in self._announced(sentence)]
        self.ledger.definitions = list({entry.subject: entry for entry in reversed(late)}.values())

    def _announced(self, sentence: Sentence) -> Iterator[Entry]:
        for number, clause in enumerate(sentence.clauses):
            equation = equation_at(self.chains[clause], 0) if clause.signs else None
            if equation and equation.relation == "=" and names_in(equation.right):
                entry = declarations.definition(equation.left, equation.right)
                if (
                    entry
                    and entry.kind == "meaning"
                    and voice_of(sentence.words.lower(), number).mood in ("let", "with")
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
            self.ledger.learn(
                entry, self._line(statements.origins[0]), for_section=passing and entry.kind != "declared"
            )

    def _table(self, grid: Grid) -> None:
        for entry in laws_in(grid, self.court.parser):
            self.ledger.forget([old for old in self.ledger.knowledge.every("meaning") if old.subject == entry.subject])
            self.ledger.learn(entry, self._line(grid.rows[0][0].origins[0]))

    def _sentence(self, sentence: Sentence, number: int) -> None:
        ledger, text = self.ledger, sentence.words.lower()
        if number >= self.surveyed:
            self._survey(number)
        ledger.line = self._line(sentence.origin)
        ledger.epoch += self.part not in ("theorem", "proof") and opens_topic(text, sentence.opens_paragraph)
        before = set(ledger.knowledge.every("premise"))
        chains, lines = [self.chains[clause] for clause in sentence.clauses], [*map(self._line_of, sentence.clauses)]
        Gathering(ledger, text, chains, lines, self.part == "theorem").enter(sentence.cited)
        hearings = []
        for position, (chain, line) in enumerate(zip(chains, lines, strict=True)):
            voice = voice_of(text, position, self.last_words)
            concludes = voice.mood == "ask" or (self.part == "theorem" and voice.mood in ("so", "plain"))
            hearings.append(
                Hearing(chain, voice, text, chains, number, line, concludes, self.court, ledger, self.solving)
            )
        for at in sorted(hearings, key=lambda at: not _supports(at)):
            self._record(at, {} if at.chain.clause.skipped else hear(at))
        sets_scene = self.part == "example" and not self.last_words
        ledger.end_sentence(keep_hypotheses=self.part == "theorem" or sets_scene)
        self._reconcile([entry for entry in ledger.knowledge.every("premise") if entry not in before], sentence)
        self.last_words = text

    def _reconcile(self, new: list[Entry], sentence: Sentence) -> None:
        """Facts that contradict each other prove nothing. A later topic's facts just replace the earlier ones."""
        ledger = self.ledger
        if not new or len(ledger.knowledge.every("premise")) + len(ledger.knowledge.every("law")) < 2:
            return
        if self.court.attempt(Located("", [sentence.origin]), "contradiction"):
            return
        sides = [tree for entry in new for tree in entry.trees[0].children]
        trial = Bench(sides, background_of(ledger, self.solving)).trial
        facts = contradiction(trial.context)
        involved = [e for e in trial.cast.premises if e.kind == "premise" and e.line in {fact.line for fact in facts}]
        stale = [entry for entry in involved if entry.epoch < ledger.epoch and not entry.pinned]
        ledger.forget(stale or involved)
        if not facts or stale:
            return
        if not re.search(r"\b(if|when|or|otherwise|case|for)\b", sentence.words.lower()):
            message = say(
                "these facts contradict each other, and are set aside: {}", listing(f.statement for f in facts)
            )
            self.court.manuscript.warn(sentence.origin, "contradiction", message)
        for key in {key_of(name) for entry in involved for name in names_in(entry.trees[0])}:
            ledger.learn(doubt(key, "is in facts that contradict each other"), ledger.line)

    def _record(self, at: Hearing, rulings: dict[int, Ruling]) -> None:
        """A lone formula within a sentence is often no step at all, so one that cannot be judged is left out."""
        clause = at.chain.clause
        for position, ruling in rulings.items():
            if self.part == "theorem" and at.concludes and ruling.verdict in ("undecided", "conditional", "assumed"):
                self.unproved.append((at, position))
            unjudged = ruling.verdict == "unreadable" or (ruling.verdict == "undecided" and at.chain.relations != ["="])
            if ruling.verdict == "assumed" and ruling.claim is None:
                ruling = replace(ruling, claim=at.as_claim(position))
            if not (at.inline and at.lone and unjudged):
                self.steps[clause][position] = ruling.as_step(clause, position, self.sources)

    def _close_proof(self) -> None:
        """What a theorem states may follow from what its proof has defined, though not from what it has supposed."""
        for at, position in self.unproved:
            clause, equation = at.chain.clause, equation_at(at.chain, position)
            if equation and not self.court.attempt(clause.signs[position].typed, "after its proof"):
                ruling = _in_hindsight(at, equation, position)
                self.steps[clause] |= {position: ruling.as_step(clause, position, self.sources)} if ruling else {}
        self.unproved = []


def _in_hindsight(at: Hearing, equation: Equation, position: int) -> Ruling | None:
    def set_aside(entry: Entry) -> bool:
        return entry.provisional or (
            entry.kind in ("premise", "property") and entry.line > at.line and not entry.pinned
        )

    bench = at.bench(ignoring=set_aside)
    names = names_in(equation.left) if declarations.is_simple(equation.left) else ()
    if (ruling := bench.proof(equation)) or not any(map(bench.background.knowledge.meaning, names)) or not at.lone:
        return ruling
    ruling = Derivation(at.chain, position, bench, at.court, None).sentenced(position)
    return (
        ruling if ruling.mend else Ruling("undecided", "this is not the formula that the proof ends with", ruling.claim)
    )


def _supports(at: Hearing) -> bool:
    """Whether a formula explains another in its sentence, and so must be heard first."""
    bounds = set(at.chain.relations) <= set(declarations.ORDERS) and all(map(declarations.is_simple, at.chain.trees))
    return bounds or at.chain.clause.aside or (at.voice.lays_down and len(at.chain.relations) == 1)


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
