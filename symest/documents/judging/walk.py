"""Reading a document from start to end, and writing down the ruling on each step."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from symest import progress
from symest.documents.chains import Chain
from symest.documents.context import declarations
from symest.documents.context.annotations import Annotations
from symest.documents.context.knowledge import Entry
from symest.documents.context.ledger import Ledger
from symest.documents.context.mentions import subjects
from symest.documents.context.phrases import described
from symest.documents.context.tables import laws_in
from symest.documents.context.usage import Usage
from symest.documents.judging.argument import Argument, Occasion
from symest.documents.judging.bench import Bench, Ruling
from symest.documents.judging.derivation import Court, equation_at
from symest.documents.judging.solving import Solving
from symest.documents.judging.voice import EXPLAINS_LAST, NEW_TOPIC, mood_at, voice_of
from symest.documents.reading.located import Located
from symest.documents.reading.outline import Annotation, Block, Boundary, Grid, Label, Sentence
from symest.documents.trees import key_of, names_in
from symest.errors import InputError
from symest.model.context import Fact, Identical, Independent
from symest.model.findings import CheckedStep
from symest.model.steps import listing, say
from symest.proof import contradiction
from symest.render.text import text_of

_REFERS_BACK = re.compile(
    r"\b(?:continu\w+|(?:previous|preceding|last|above|earlier|same) (?:example|exercise|problem|setting|model|theorem|lemma)|as (?:above|before))\b"
)


class Walk:
    def __init__(self, blocks: Sequence[Block], court: Court, folder: Path) -> None:
        self.blocks, self.court, self.parser = _explanations_first(blocks), court, court.parser
        self.sources = court.manuscript.sources
        self.ledger = Ledger()
        self.argument = Argument(court, self.ledger)
        self.steps: dict[int, CheckedStep] = {}
        self.chains = {
            clause: self.parser.chain(clause)
            for block in blocks
            if isinstance(block, Sentence)
            for clause in block.clauses
        }
        words = {name.letter for chain in self.chains.values() for tree in chain.trees for name in names_in(tree)}
        self.annotations = Annotations(folder, words)
        self.part = ""
        self.unproved: list[tuple[Occasion, int]] = []
        self.last_words = ""

    def run(self, given: str) -> list[CheckedStep]:
        self._survey(0)
        for entry in self.annotations.read(given) if given.strip() else ():
            self.ledger.learn(entry, -1)
        for number, block in enumerate(self.blocks):
            progress.report(self.sources.place(0).file, number, len(self.blocks))
            if isinstance(block, Sentence):
                self._sentence(block, number)
            elif isinstance(block, Boundary):
                self._boundary(block, number)
            elif isinstance(block, Label):
                self.ledger.label(block.name)
            elif isinstance(block, Annotation):
                self._annotation(block.statements)
            else:
                self._table(block)
        self._close_proof()
        return [self.steps[order] for order in sorted(self.steps)]

    def _line(self, origin: int) -> int:
        return self.sources.place(origin).line

    def _boundary(self, boundary: Boundary, number: int) -> None:
        if self.part == "proof":
            self._close_proof()
        if boundary.kind == "end":
            self.ledger.close()
        elif boundary.kind != "proof" or not self.ledger.reopen():
            self.unproved = []
            self.ledger.open(scoped=boundary.kind in ("theorem", "example", "proof"))
            self.argument.solving = Solving(self.court)
            self._survey(number + 1)
        self.part = boundary.kind

    def _survey(self, start: int) -> None:
        """Look ahead through the part that starts here, for the use of its names and for late definitions."""
        sentences = []
        for number in range(start, len(self.blocks)):
            block = self.blocks[number]
            if isinstance(block, Boundary) and block.kind not in ("end", "proof"):
                break
            sentences += [block] if isinstance(block, Sentence) else []
        chains = [self.chains[clause] for sentence in sentences for clause in sentence.clauses]
        self.ledger.usage = Usage(tree for chain in chains for tree in chain.trees)
        late: dict[str, Entry] = {}
        for sentence in sentences:
            for number, clause in enumerate(sentence.clauses):
                equation = (
                    equation_at(self.chains[clause], 0)
                    if self.chains[clause].relations[:1] in (["="], [":="])
                    else None
                )
                entry = equation and declarations.definition(equation.left, equation.right)
                if (
                    entry
                    and entry.kind == "meaning"
                    and names_in(entry.trees[1])
                    and voice_of(sentence.words.lower(), number, "").mood in ("let", "with")
                ):
                    late.setdefault(entry.subject, replace(entry, line=self._line(clause.signs[0].typed.origins[0])))
        self.ledger.definitions = list(late.values())

    def _annotation(self, statements: Located) -> None:
        passing = re.match(r"\s*(suppose)\b", statements.text)
        try:
            entries = self.annotations.read(statements.text.replace("suppose", "assume ", bool(passing)))
        except InputError as error:
            lines = statements.text.split("\n")[: (error.line or 1) - 1]
            offset = sum(len(line) + 1 for line in lines) + (error.column or 1) - 1
            place = self.sources.place(statements.origins[min(offset, len(statements) - 1)])
            raise InputError(error.message, place.line, place.column, error.length, error.hint) from None
        for entry in entries:
            self.ledger.learn(
                entry, self._line(statements.origins[0]), for_section=bool(passing) and entry.kind != "declared"
            )

    def _table(self, grid: Grid) -> None:
        for entry in laws_in(grid, self.parser):
            self.ledger.forget([old for old in self.ledger.knowledge.every("meaning") if old.subject == entry.subject])
            self.ledger.learn(entry, self._line(grid.rows[0][0].origins[0]))

    def _sentence(self, sentence: Sentence, number: int) -> None:
        ledger, text = self.ledger, sentence.words.lower()
        chains = [self.chains[clause] for clause in sentence.clauses]
        ledger.line = self._line(sentence.origin)
        if (
            NEW_TOPIC.match(text)
            and (sentence.opens_paragraph or "now" in text[:20])
            and self.part not in ("theorem", "proof")
            and not re.search(r"further|also|addition|moreover", text)
        ):
            ledger.epoch += 1
        for label in sentence.cited:
            ledger.recall(ledger.labelled.get(label, []))
        if _REFERS_BACK.search(text):
            ledger.recall(ledger.last_part)
        before = set(ledger.knowledge.every("premise"))
        self._take_phrases(sentence, chains)
        occasions = [self._occasion(sentence, chains, k, number) for k in range(len(chains))]
        for at in occasions:
            self._take_declarations(at)
        for at in sorted(occasions, key=lambda at: not _supports(at)):
            if not at.chain.clause.skipped:
                self._record(at, self.argument.hear(at))
        self._look_for_contradiction(
            [entry for entry in ledger.knowledge.every("premise") if entry not in before], sentence
        )
        ledger.end_sentence(
            keep_hypotheses=self.part == "theorem"
            or (self.part == "example" and not any(c.display for c in sentence.clauses) and text.startswith("if"))
        )
        self.last_words = text

    def _concludes(self, mood: str) -> bool:
        return mood == "ask" or (self.part == "theorem" and mood in ("so", "plain"))

    def _take_phrases(self, sentence: Sentence, chains: list[Chain]) -> None:
        ledger, text = self.ledger, sentence.words.lower()
        for position, entry in described(text, chains, ledger.topic):
            mood, _ = mood_at(text, position)
            derived = entry.kind in ("premise", "property") and any(
                ledger.knowledge.meaning(name) for tree in entry.trees for name in names_in(tree)[:1]
            )
            if (
                entry.kind in ("premise", "property")
                and entry.detail != "sample"
                and (mood == "ask" or (mood == "so" and (self.part == "theorem" or derived)))
            ):
                continue
            if entry.kind == "doubt" and (
                ledger.knowledge.get("meaning", entry.subject)
                or ledger.knowledge.get("meaning", f"{entry.subject}_#")
                or ledger.knowledge.get("law", entry.subject)
            ):
                continue
            if (
                entry.kind == "premise"
                and entry.trees[0].text == "="
                and any(
                    ledger.knowledge.about("law", name) or (ledger.knowledge.meaning(name) and mood != "let")
                    for name in names_in(entry.trees[0])[:1]
                )
            ):
                continue
            ledger.learn(
                entry,
                self._line_at(sentence, position),
                for_sentence=mood == "if" and entry.kind in ("premise", "property"),
            )

        named = [name for chain in chains for name in subjects(chain)[0]]
        random = [
            name
            for name in named
            if ledger.knowledge.about("law", name)
            or getattr(ledger.knowledge.about("nature", name), "detail", "") == "random"
            or "~" in chains[0].relations
        ]
        ledger.topic = random[:1] or ledger.topic or [name for name in named if name.letter in "XY"][:1]

    def _line_at(self, sentence: Sentence, position: int) -> int:
        following = re.compile(r"§(\d+)").match(sentence.words, position)
        sides = [side for side in sentence.clauses[int(following[1])].sides if side] if following else []
        return self._line(sides[0].origins[0] if sides else sentence.origin)

    def _occasion(self, sentence: Sentence, chains: list[Chain], position: int, number: int) -> Occasion:
        text, clause = sentence.words.lower(), sentence.clauses[position]
        voice = voice_of(text, position, self.last_words)
        origin = (clause.signs[0].typed if clause.signs else next(filter(None, clause.sides))).origins[0]
        return Occasion(chains[position], voice, text, chains, number, self._line(origin), self._concludes(voice.mood))

    def _take_declarations(self, at: Occasion) -> None:
        knowledge = self.ledger.knowledge
        for entry in declarations.declared_by(at.chain, at.fellows, at.text):
            name = names_in(entry.trees[0])[0] if entry.kind == "law" else None
            if (
                name
                and (knowledge.meaning(name) or name.accents)
                and not (
                    at.voice.supposes
                    and not name.accents
                    and getattr(knowledge.meaning(name), "epoch", 0) < self.ledger.epoch
                )
            ):
                entry = Entry("doubt", key_of(name), detail="has a stated law beside its definition", value="faint")
            if entry.kind == "law" and not entry.detail:
                entry = replace(entry, detail=self.ledger.usage.role_in_exponent(names_in(entry.trees[1])[-1:]))
            if not (at.concludes and at.voice.mood != "plain" and entry.kind in ("law", "premise")):
                self.ledger.learn(entry, at.line)

    def _look_for_contradiction(self, new: list[Entry], sentence: Sentence) -> None:
        """Facts that contradict each other prove nothing. A later topic's facts just replace the earlier ones."""
        if not new or len(self.ledger.knowledge.every("premise")) + len(self.ledger.knowledge.every("law")) < 2:
            return
        if self.court.attempt(Located("", [sentence.origin]), "contradiction"):
            return
        trial = Bench([tree for entry in new for tree in entry.trees[0].children], self.argument.background()).trial
        facts = contradiction(trial.context)
        lines = {fact.line for fact in facts}
        involved = [entry for entry in trial.cast.premises if entry.line in lines and entry.kind == "premise"]
        stale = [entry for entry in involved if entry.epoch < self.ledger.epoch]
        if stale:
            self.ledger.forget(stale)
        elif facts and not re.search(r"\b(if|when|or|otherwise|case|for)\b", sentence.words.lower()):
            message = say(
                "these facts contradict each other, and are set aside: {}", listing(fact.statement for fact in facts)
            )
            self.court.manuscript.warn(sentence.origin, "contradiction", message)
        if facts and not stale:
            self.ledger.forget(involved)
            for key in {key_of(name) for entry in involved for name in names_in(entry.trees[0])}:
                self.ledger.learn(
                    Entry("doubt", key, detail="is in facts that contradict each other", value="values"),
                    self.ledger.line,
                )

    def _record(self, at: Occasion, rulings: dict[int, Ruling]) -> None:
        for position, ruling in rulings.items():
            if self.part == "theorem" and at.concludes and ruling.verdict in ("undecided", "conditional", "assumed"):
                self.unproved.append((at, position))
            quiet = (
                at.inline
                and at.lone
                and (ruling.verdict == "unreadable" or (ruling.verdict == "undecided" and at.chain.relations != ["="]))
            )
            if not quiet:
                self._write(at, position, ruling)

    def _write(self, at: Occasion, position: int, ruling: Ruling) -> None:
        clause, claim = at.chain.clause, ruling.claim
        sign = clause.signs[position]
        place = self.sources.place(sign.typed.origins[0], len(sign.typed))
        self.steps[(at.sentence * 1000 + at.fellows.index(at.chain)) * 10_000 + position] = CheckedStep(
            place,
            (" ".join(clause.sides[position].text.split()), " ".join(clause.sides[position + 1].text.split())),
            ruling.verdict,
            ruling.reason,
            "=" if sign.relation in (":=", "=:") else sign.relation,  # type: ignore[arg-type]
            claim and claim.left,
            claim and claim.right,
            ruling.conditions,
            tuple(line for line in ruling.uses if line != place.line),
            ruling.counterexample if ruling.verdict == "refuted" else None,
            ruling.difference,
            ruling.mend,
            tuple(map(_statement, ruling.missing)),
            ruling.blame,
            ruling.echo,
            not at.inline,
        )

    def _close_proof(self) -> None:
        """What a theorem states may follow from what its proof has defined or derived."""
        background = self.argument.background()
        background = replace(background, knowledge=background.knowledge.without(lambda entry: entry.provisional))
        for at, position in self.unproved:
            equation = equation_at(at.chain, position)
            if equation and not self.court.attempt(at.chain.clause.signs[position].typed, "after its proof"):
                if ruling := Bench(at.chain.trees, background).proof(equation):
                    self._write(at, position, ruling)
        self.unproved = []


def _supports(at: Occasion) -> bool:
    """Whether a formula explains another in its sentence, and so must be heard first."""
    restricts = set(at.chain.relations) <= set(declarations.ORDERS) and all(map(declarations.is_simple, at.chain.trees))
    hypothesis = at.voice.governed and at.voice.mood in ("with", "if", "let") and len(at.chain.relations) == 1
    return restricts or at.chain.clause.aside or hypothesis


def _explanations_first(blocks: Sequence[Block]) -> list[Block]:
    """A sentence such as "Here S is ..." is read before the one that it explains."""
    ordered = list(blocks)
    for number in range(1, len(ordered)):
        before, block = ordered[number - 1 : number + 1]
        if isinstance(before, Sentence) and isinstance(block, Sentence) and EXPLAINS_LAST.match(block.words.lower()):
            if not any(clause.display for clause in block.clauses):
                ordered[number - 1 : number + 1] = block, before
    return ordered


def _statement(fact: Fact) -> str:
    """A missing fact in the problem notation."""
    statement = fact.statement
    if isinstance(statement, Independent | Identical):
        names = ", ".join(label.name + "_i" * (getattr(label, "size", None) is not None) for label in statement.args)
        return f"assume {names} {'independent' if isinstance(statement, Independent) else 'identically distributed'}"
    return f"assume {text_of(statement)}"
