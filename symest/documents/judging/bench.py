"""Ruling on one step: the prover's verdict, after every other reading that the text allows has had its turn."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from sympy import Basic

from symest.documents.context.conventions import chosen, readings_of_law
from symest.documents.context.knowledge import EVERYTHING, Entry, Knowledge, doubt, premise
from symest.documents.context.usage import Usage
from symest.documents.judging.doubts import doubts_about, is_rounding
from symest.documents.judging.trial import Equation, Trial, Unbuilt
from symest.documents.trees import key_of, letter, names_in, relation, template
from symest.model.context import Fact
from symest.model.findings import Mend, Outcome, Place
from symest.model.quantities import Quantity
from symest.model.records import Claim, Counterexample, Verdict
from symest.model.steps import Text, listing, say
from symest.model.variables import unfold
from symest.notation import Node, free_indices
from symest.proof import decide, follows, proves, survives

_OTHER_BRACKETS = ((1, 0), (0, 1), (1, 1))


@dataclass(frozen=True)
class Ruling:
    """A ruling with `doubts` has a counterexample, but one that may break something that the text says in words.

    `settles` are the choices among conventions that the step has made plain.
    """

    verdict: Outcome
    reason: Text = ""
    claim: Claim | None = None
    conditions: tuple[Basic, ...] = ()
    uses: tuple[int, ...] = ()
    counterexample: Counterexample | None = None
    missing: tuple[Fact, ...] = ()
    doubts: tuple[Entry, ...] = ()
    settles: tuple[Entry, ...] = ()
    error: Unbuilt | None = None
    misfit: bool = False
    difference: Text = ""
    mend: Mend | None = None
    blame: Place | None = None
    echo: bool = False


@dataclass(frozen=True)
class Background:
    """`forthcoming` are definitions that come later, and `lapsed` hypotheses that were made for one sentence only."""

    knowledge: Knowledge
    usage: Usage
    forthcoming: tuple[Entry, ...] = ()
    lapsed: tuple[Entry, ...] = ()
    supposed: tuple[Entry, ...] = ()

    def plus(self, *entries: Entry) -> "Background":
        return replace(self, knowledge=self.knowledge.plus(entries))


@dataclass
class Bench:
    """Rules on the steps among `trees`. With `earlier` rows, a step need only follow from those."""

    trees: Sequence[Node]
    background: Background
    earlier: Sequence[Equation] = ()
    chance: bool = True
    _rivals: dict[tuple[Entry, ...], Trial] = field(default_factory=dict)

    @cached_property
    def trial(self) -> Trial:
        return self._trial(self.background.knowledge)

    def _trial(self, knowledge: Knowledge) -> Trial:
        rows = [tree for row in self.earlier for tree in (row.left, row.right)]
        return Trial(
            [*self.trees, *rows] if not rows else [Node("relation", pair, "=") for pair in self._pairs()],
            knowledge,
            self.background.usage,
            self.chance,
        )

    def _pairs(self) -> list[tuple[Node, ...]]:
        return [*((row.left, row.right) for row in self.earlier), tuple(self.trees)]

    def _with(self, *entries: Entry) -> Trial:
        if entries not in self._rivals:
            self._rivals[entries] = self._trial(self.background.knowledge.plus(entries))
        return self._rivals[entries]

    def _verdict(self, trial: Trial, claim: Claim, refute: bool) -> Verdict:
        if self.earlier:
            return follows(claim, [trial.claim(row) for row in self.earlier], trial.context, refute)
        return decide(claim, trial.context, suggest=True) if refute else proves(claim, trial.context)

    def proof(
        self, equation: Equation, trial: Trial | None = None, readings: tuple[int, int] = (0, 0)
    ) -> Ruling | None:
        trial = trial or self.trial
        try:
            verdict = self._verdict(trial, trial.claim(equation, readings), False)
        except Unbuilt:
            return None
        return _ruling(verdict, trial, equation) if verdict else None

    @cached_property
    def _without_chance(self) -> "Bench":
        return Bench(self.trees, self.background, self.earlier, chance=False)

    def _for(self, equation: Equation) -> "Bench":
        """An identity between random matrices is one between any matrices, and is far quicker to decide so."""
        if not (self.trial.cast.chance and self.trial.cast.shapes.arrays):
            return self
        try:
            claim = self.trial.claim(equation)
        except Unbuilt:
            return self
        return self if any(unfold(side).has(Quantity) for side in (claim.left, claim.right)) else self._without_chance

    def holds(self, equation: Equation) -> bool:
        """As `proof`, but quick to say no."""
        if (bench := self._for(equation)) is not self:
            return bench.holds(equation)
        try:
            if not survives(self.trial.claim(equation), self.trial.context, [*map(self.trial.claim, self.earlier)]):
                return False
        except Unbuilt:
            return False
        return self.proof(equation) is not None

    def rule(self, equation: Equation) -> Ruling:
        if (bench := self._for(equation)) is not self:
            return bench.rule(equation)
        try:
            verdict = self._verdict(self.trial, self.trial.claim(equation), True)
        except Unbuilt as error:
            return self._without_definitions(equation) or self._ill_formed(equation, error)
        ruling = _ruling(verdict, self.trial, equation)
        if verdict:
            return replace(ruling, settles=tuple(self._settled(equation)))
        if found := self._otherwise_proved(equation, ruling):
            return found
        if ruling.verdict != "conditional" and (found := self._nearly_proved(equation, ruling)):
            return found
        return self._weighed(equation, ruling) if ruling.verdict == "refuted" else ruling

    def _ill_formed(self, equation: Equation, error: Unbuilt) -> Ruling:
        """Shapes that do not fit may still fit when two sizes agree, and a counterexample there is one."""
        unreadable = Ruling("unreadable", error.message, error=error, misfit="shape" in error.message)
        sizes = self.trial.cast.shapes.sizes
        pairs = [
            sorted(map(sizes.__getitem__, pair), key=lambda size: size.kind != "name")
            for pair in self.trial.cast.shapes.misfits
        ]
        merged = [Entry("meaning", first.text, (first, second)) for first, second in pairs[:1] if first.kind == "name"]
        if not merged or not unreadable.misfit:
            return unreadable
        try:
            trial = self._with(*merged)
            ruling = _ruling(self._verdict(trial, trial.claim(equation), True), trial, equation)
        except Unbuilt:
            return unreadable
        return (
            replace(self._weighed(equation, ruling, trial), misfit=True, error=error)
            if ruling.verdict == "refuted"
            else unreadable
        )

    def _conventions(self, equation: Equation) -> Iterator[tuple[Entry, Entry]]:
        """For each convention that is still open, the present choice and the other."""
        knowledge = self.background.knowledge
        entries = self.trial.trace(equation).entries
        subjects = [entry.subject for entry in entries if entry.kind == "law" and readings_of_law(entry)[1:]]
        subjects += ["divisor"] * any(entry.detail == "divisor" for entry in entries)
        for subject in subjects:
            if not knowledge.get("choice", subject):
                yield Entry("choice", subject, value=chosen(knowledge, subject)), Entry("choice", subject, value=1)

    def _settled(self, equation: Equation) -> Iterator[Entry]:
        return (this for this, other in self._conventions(equation) if not self.proof(equation, self._with(other)))

    def _otherwise_proved(self, equation: Equation, ruling: Ruling) -> Ruling | None:
        ambiguous = [
            any(c.code == "ambiguous" for c in self.trial.side(tree).cautions)
            for tree in (equation.left, equation.right)
        ]
        for readings in _OTHER_BRACKETS:
            if all(map(int.__le__, readings, ambiguous)) and (found := self.proof(equation, readings=readings)):
                return found
        for _, other in self._conventions(equation):
            if found := self.proof(equation, self._with(other)):
                return replace(found, settles=(other,))
        reader = self.background.knowledge.get("declared", "")
        data = reader.value.context().data if reader else None
        if data and (
            found := self.proof(
                equation, self._trial(self.background.knowledge.plus([Entry("choice", "observed", value=data)]))
            )
        ):
            return found
        for entries in (self._relevant(self.background.forthcoming), self._relevant(self.background.supposed)):
            if entries and (found := self.proof(equation, self._with(*entries))):
                return found
        return self._without_definitions(equation) if ruling.verdict == "undecided" else None

    def _relevant(self, entries: Sequence[Entry]) -> tuple[Entry, ...]:
        cast = self.trial.cast
        keys = {key for name in cast.names.values() for key in (name.spelling, key_of(name))}
        return tuple(
            entry
            for entry in entries
            if (
                entry.subject.removesuffix("_#") in keys and not cast.knowledge.get("meaning", entry.subject)
                if entry.kind == "meaning"
                else not entry.trees or entry.mentions() & keys
            )
        )

    def _without_definitions(self, equation: Equation) -> Ruling | None:
        """A step may hold whatever its defined names stand for, even where a definition is beyond the engine."""
        cast = self.trial.cast
        meanings = [entry for entry in cast.entries.values() if entry.kind == "meaning" and entry.value != "convention"]
        if not meanings or cast.differentiates:
            return None
        natures = [
            Entry("nature", key_of(names_in(entry.trees[0])[0]), detail="random")
            for entry in meanings
            if any(map(cast.is_random, _reached(entry, cast.meaning)))
        ]
        arrays = [
            name for name in cast.shapes.arrays if name in {n.spelling for tree in self.trees for n in names_in(tree)}
        ]
        if arrays:
            return None
        return self.proof(
            equation,
            self._trial(self.background.knowledge.without(lambda entry: entry.kind == "meaning").plus(natures)),
        )

    def _nearly_proved(self, equation: Equation, ruling: Ruling) -> Ruling | None:
        """A proof from a hypothesis that the author may well have in mind."""
        for entries, reason in self._hypotheses(equation):
            if entries and (found := self.proof(equation, trial := self._with(*entries))):
                added = tuple(
                    fact for fact in trial.context.facts if fact.line == 0 and fact not in self.trial.context.facts
                )
                missing = tuple(
                    fact for fact in added if fact in self._verdict(trial, trial.claim(equation), False).uses
                )
                reason = reason or say("it holds if {}", listing(fact.statement for fact in missing or added))
                return replace(
                    found, verdict="conditional", reason=reason, missing=missing, counterexample=ruling.counterexample
                )
        return None

    def _hypotheses(self, equation: Equation) -> Iterator[tuple[tuple[Entry, ...], Text]]:
        cast = self.trial.cast
        if lapsed := self._relevant(self.background.lapsed):
            yield (
                lapsed,
                f"it holds under the hypothesis of line {lapsed[-1].line}, which was made for that sentence only",
            )
        if not cast.chance:
            return
        guessed = [
            name
            for name in cast.names.values()
            if cast.is_random(name)
            and not cast.is_stated_random(name)
            and not cast.meaning(name)
            and key_of(name) not in cast.usage.alone
        ]
        for name in guessed:
            yield (Entry("nature", key_of(name), detail="constant"),), f"it holds if {key_of(name)} is not random"
        indices = dict.fromkeys(index for tree in (equation.left, equation.right) for index in free_indices(tree))
        if len(indices) == 2:
            yield (premise(relation(*(letter(next(iter(indices))), "!=", letter(list(indices)[1])))),), ""
        said = {
            key for entry in cast.knowledge if entry.kind in ("law", "premise", "meaning") for key in entry.mentions()
        }
        moments = [
            statement
            for symbol, statement in (("mu", r"E(X) = \mu"), ("sigma", r"\operatorname{Var}(X) = \sigma^2"))
            if symbol in cast.names and symbol not in said
        ]
        for name in cast.names.values():
            if moments and cast.is_random(name) and not name.accents and not cast.meaning(name) and not cast.law(name):
                yield tuple(premise(template(statement, X=name.node)) for statement in moments), ""

    def _weighed(self, equation: Equation, ruling: Ruling, trial: Trial | None = None) -> Ruling:
        if is_rounding(equation, ruling.counterexample):
            return Ruling("undecided", "the two sides agree only to the digits shown", ruling.claim)
        found = ruling.counterexample
        if equation.relation in ("<", ">", "!=") and found and found.left == found.right:
            return Ruling(
                "undecided", "the two sides are equal in a special case, which the text may set aside", ruling.claim
            )
        later = self._relevant(self.background.forthcoming)
        doubts = list(doubts_about(equation, trial or self.trial, self.trees, self.earlier, later))
        for entry in self._relevant(self.background.supposed):
            if all(name.spelling in self.trial.cast.names for name in names_in(entry.trees[0])):
                doubts.append(doubt(EVERYTHING, f"the equation on line {entry.line} may be in force", "faint"))
        return replace(ruling, doubts=tuple(doubts))


def _reached(entry: Entry, meaning: Callable) -> Iterator:
    seen, waiting = set(), list(names_in(entry.trees[1]))
    while waiting:
        name = waiting.pop()
        if name not in seen:
            seen.add(name)
            yield name
            waiting += names_in(found.trees[1]) if (found := meaning(name)) else ()


def _ruling(verdict: Verdict, trial: Trial, equation: Equation) -> Ruling:
    lines = {entry.line for entry in trial.trace(equation).entries} | {fact.line for fact in verdict.uses}
    uses = tuple(sorted(line for line in lines if line and line > 0))
    return Ruling(
        verdict.status, verdict.reason, verdict.claim, verdict.conditions, uses, verdict.counterexample, verdict.missing
    )
