"""Ruling on one step: the prover's verdict, after every other reading that the text allows has had its turn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from symest.documents.context.conventions import readings_of_law
from symest.documents.context.knowledge import EVERYTHING, Entry, Knowledge, doubt, indexed_subject, premise
from symest.documents.context.usage import Usage
from symest.documents.judging.doubts import doubts_about, is_rounding
from symest.documents.judging.rulings import Ruling
from symest.documents.judging.trial import Equation, Trial, Unbuilt
from symest.documents.trees import is_estimate, key_of, letter, names_in, relation, template
from symest.model.quantities import Quantity
from symest.model.records import Claim, Verdict
from symest.model.steps import Text, listing, say
from symest.model.variables import unfold
from symest.notation import Node, free_indices
from symest.proof import decide, follows, proves, survives

_OTHER_BRACKETS = ((1, 0), (0, 1), (1, 1))
_USUAL_MOMENTS = {"mu": r"E(X) = \mu", "sigma": r"\operatorname{Var}(X) = \sigma^2"}


@dataclass(frozen=True)
class Background:
    """Beside what is known: definitions that come later, hypotheses that were made for one sentence only, and
    equations that have been set up to be solved."""

    knowledge: Knowledge
    usage: Usage
    forthcoming: tuple[Entry, ...] = ()
    lapsed: tuple[Entry, ...] = ()
    supposed: tuple[Entry, ...] = ()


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
        pairs = [*((row.left, row.right) for row in self.earlier), tuple(self.trees)]
        trees = [Node("relation", pair, "=") for pair in pairs] if self.earlier else self.trees
        return Trial(trees, knowledge, self.background.usage, self.chance)

    def _with(self, *entries: Entry) -> Trial:
        if entries not in self._rivals:
            self._rivals[entries] = self._trial(self.background.knowledge.plus(entries))
        return self._rivals[entries]

    @cached_property
    def _without_chance(self) -> "Bench":
        return Bench(self.trees, self.background, self.earlier, chance=False)

    @cached_property
    def _without_estimates(self) -> Trial | None:
        """A derivative seldom needs what the estimates in it stand for, and is slow with them written out."""
        cast = self.trial.cast
        meanings = [entry for entry in cast.entries.values() if entry.kind == "meaning"]
        estimates = [entry for entry in meanings if is_estimate(names_in(entry.trees[0])[0])]
        if not (cast.differentiates and estimates) or cast.chance or self.earlier:
            return None
        # One that moves with the variable of a derivative is not a constant there.
        moving = {
            name.spelling for node in _derivatives(cast.formulas) for by in node.children[1:] for name in names_in(by)
        }
        if any(moving & entry.mentions() for entry in meanings if entry.detail != "residual"):
            return None
        return self._trial(self.background.knowledge.without(lambda entry: entry in estimates))

    def _for(self, equation: Equation) -> "Bench":
        """An identity between random matrices is one between any matrices, and is far quicker to decide so."""
        if not (self.trial.cast.chance and self.trial.cast.shapes.arrays):
            return self
        try:
            claim = self.trial.claim(equation)
        except Unbuilt:
            return self
        return self if any(unfold(side).has(Quantity) for side in (claim.left, claim.right)) else self._without_chance

    def _verdict(self, trial: Trial, claim: Claim, refute: bool) -> Verdict:
        if self.earlier:
            return follows(claim, [*map(trial.claim, self.earlier)], trial.context, refute)
        return decide(claim, trial.context, suggest=True) if refute else proves(claim, trial.context)

    def proof(
        self, equation: Equation, trial: Trial | None = None, readings: tuple[int, int] = (0, 0)
    ) -> Ruling | None:
        trial = trial or self._for(equation).trial
        try:
            verdict = self._verdict(trial, trial.claim(equation, readings), False)
        except Unbuilt:
            return None
        return _ruling(verdict, trial, equation) if verdict else None

    def holds(self, equation: Equation) -> bool:
        """As `proof`, but quick to say no."""
        trial = self._for(equation).trial
        try:
            plausible = survives(trial.claim(equation), trial.context, [*map(trial.claim, self.earlier)])
        except Unbuilt:
            return False
        return plausible and self.proof(equation) is not None

    def rule(self, equation: Equation) -> Ruling:
        if (bench := self._for(equation)) is not self:
            return bench.rule(equation)
        if self._without_estimates and (found := self.proof(equation, self._without_estimates)):
            return found
        try:
            ruling = _ruling(self._verdict(self.trial, self.trial.claim(equation), True), self.trial, equation)
        except Unbuilt as error:
            return self._without_definitions(equation) or self._ill_formed(equation, error)
        if ruling.verdict == "proved":
            rivals = self._open_conventions(equation)
            settled = [replace(rival, value=0) for rival in rivals if not self.proof(equation, self._with(rival))]
            return replace(ruling, settles=tuple(settled))
        if found := self._otherwise_proved(equation, ruling):
            return found
        if ruling.verdict != "conditional" and (found := self._nearly_proved(equation)):
            return found
        return self._weighed(equation, ruling, self.trial) if ruling.verdict == "refuted" else ruling

    def _ill_formed(self, equation: Equation, error: Unbuilt) -> Ruling:
        """Shapes that do not fit may still fit when two sizes agree, and a counterexample there is one."""
        if error.is_beyond_reach:
            return Ruling("undecided", error.message)
        unreadable = Ruling("unreadable", error.message, error=error, misfit="shape" in error.message)
        shapes = self.trial.cast.shapes
        sizes = sorted(
            (shapes.sizes[size] for pair in shapes.misfits[:1] for size in pair), key=lambda n: n.kind != "name"
        )
        if not unreadable.misfit or not sizes or sizes[0].kind != "name":
            return unreadable
        trial = self._with(Entry("meaning", sizes[0].text, tuple(sizes)))
        try:
            ruling = _ruling(self._verdict(trial, trial.claim(equation), True), trial, equation)
        except Unbuilt:
            return unreadable
        if ruling.verdict != "refuted":
            return unreadable
        return replace(self._weighed(equation, ruling, trial), misfit=True, error=error)

    def _open_conventions(self, equation: Equation) -> list[Entry]:
        """The other choice, for each convention in the step that the text has not yet settled."""
        entries = self.trial.trace(equation).entries
        subjects = [entry.subject for entry in entries if entry.kind == "law" and readings_of_law(entry)[1:]]
        subjects += ["divisor"] * any(entry.detail == "divisor" for entry in entries)
        known = self.background.knowledge
        return [Entry("choice", subject, value=1) for subject in subjects if not known.get("choice", subject)]

    def _otherwise_proved(self, equation: Equation, ruling: Ruling) -> Ruling | None:
        sides = [self.trial.side(tree) for tree in (equation.left, equation.right)]
        ambiguous = [any(caution.code == "ambiguous" for caution in side.cautions) for side in sides]
        for readings in _OTHER_BRACKETS:
            if all(map(int.__le__, readings, ambiguous)) and (found := self.proof(equation, readings=readings)):
                return found
        for rival in self._open_conventions(equation):
            if found := self.proof(equation, self._with(rival)):
                return replace(found, settles=(rival,))
        reader = self.background.knowledge.get("declared", "")
        observed = (Entry("choice", "observed"),) if reader and reader.value.context().data else ()
        for entries in (observed, self._as_data(), self._later_definitions(), self._about(self.background.supposed)):
            if entries and (found := self.proof(equation, self._with(*entries))):
                return found
        return self._without_definitions(equation) if ruling.verdict == "undecided" else None

    @cached_property
    def _keys(self) -> set[str]:
        return {key for name in self.trial.cast.names.values() for key in (name.spelling, key_of(name))}

    def _as_data(self) -> tuple[Entry, ...]:
        """An estimate in the x_i is often restated as an estimator in the X_i."""
        cast = self.trial.cast
        capitals = [stem for stem in sorted(cast.sequences) if stem.isupper() and stem.lower() in cast.sequences]
        pairs = [(template("X_i", X=letter(stem)), template("x_i", x=letter(stem.lower()))) for stem in capitals]
        plain = [pair for pair in pairs if not cast.chance and not any(cast.meaning(names_in(t)[0]) for t in pair)]
        return tuple(Entry("meaning", indexed_subject(names_in(pair[0])[0]), pair) for pair in plain if "X" in capitals)

    def _later_definitions(self) -> tuple[Entry, ...]:
        known = self.trial.cast.knowledge
        undefined = [entry for entry in self.background.forthcoming if not known.get("meaning", entry.subject)]
        return tuple(entry for entry in undefined if entry.subject.removesuffix("_#") in self._keys)

    def _about(self, entries: Sequence[Entry]) -> tuple[Entry, ...]:
        """Those that speak of the step's names. A derivative cannot be taken with its variable tied down."""
        found = [entry for entry in entries if not entry.trees or entry.mentions() & self._keys]
        return () if self.trial.cast.differentiates else tuple(found)

    def _without_definitions(self, equation: Equation) -> Ruling | None:
        """A step may hold whatever its defined names stand for, even where a definition is beyond the engine."""
        cast = self.trial.cast
        defined = [name for tree in self.trees for name in names_in(tree) if cast.knowledge.meaning(name)]
        arrays = any(name.spelling in cast.shapes.arrays for tree in self.trees for name in names_in(tree))
        if not defined or arrays or cast.differentiates:
            return None
        natures = [Entry("nature", key_of(name), detail="random") for name in defined if cast.depends_on_chance(name)]
        knowledge = self.background.knowledge.without(lambda entry: entry.kind == "meaning")
        return self.proof(equation, self._trial(knowledge.plus(natures)))

    def _nearly_proved(self, equation: Equation) -> Ruling | None:
        """A proof from a hypothesis that the author may well have in mind."""
        for entries, reason in self._hypotheses(equation):
            if found := self.proof(equation, trial := self._with(*entries)):
                used = self._verdict(trial, trial.claim(equation), False).uses
                missing = tuple(
                    fact for fact in trial.context.facts if fact in used and fact not in self.trial.context.facts
                )
                reason = reason or say("it holds if {}", listing(fact.statement for fact in missing))
                return replace(found, verdict="conditional", reason=reason, missing=missing)
        return None

    def _hypotheses(self, equation: Equation) -> Iterator[tuple[tuple[Entry, ...], Text]]:
        cast = self.trial.cast
        lapsed = self._about(self.background.lapsed)
        for some in filter(None, dict.fromkeys([lapsed, tuple(entry for entry in lapsed if entry.kind == "premise")])):
            yield some, f"it holds under the hypothesis of line {some[-1].line}, which was made for that sentence only"
        random = [name for name in cast.names.values() if cast.is_random(name) and not cast.meaning(name)]
        for name in random:
            if not cast.is_stated_random(name) and key_of(name) not in cast.usage.alone:
                yield (Entry("nature", key_of(name), detail="constant"),), f"it holds if {key_of(name)} is not random"
        indices = list(dict.fromkeys(index for tree in (equation.left, equation.right) for index in free_indices(tree)))
        if random and len(indices) == 2:
            yield (premise(relation(letter(indices[0]), "!=", letter(indices[1]))),), ""
        said = {
            key for entry in cast.knowledge if entry.kind in ("law", "premise", "meaning") for key in entry.mentions()
        }
        moments = [statement for symbol, statement in _USUAL_MOMENTS.items() if symbol in cast.names.keys() - said]
        for name in random:
            if moments and not name.accents and not cast.law(name):
                yield tuple(premise(template(statement, X=name.node)) for statement in moments), ""

    def _weighed(self, equation: Equation, ruling: Ruling, trial: Trial) -> Ruling:
        """A refutation, with the reasons to doubt it."""
        found = ruling.counterexample
        if found and is_rounding(equation, found):
            return Ruling("undecided", "the two sides agree only to the digits shown", ruling.claim)
        if found and found.left == found.right:
            return Ruling(
                "undecided", "the sides are equal in a special case, which the text may set aside", ruling.claim
            )
        doubts = list(doubts_about(equation, trial, self.trees, self.earlier))
        for entry in self._later_definitions():
            doubts.append(
                doubt(entry.subject.removesuffix("_#"), f"is defined only later, on line {entry.line}", "faint")
            )
        for entry in self._about(self.background.supposed):
            if all(name.spelling in self._keys for name in names_in(entry.trees[0])):
                doubts.append(doubt(EVERYTHING, f"the equation on line {entry.line} may be in force", "faint"))
        return replace(ruling, doubts=tuple(doubts))


def _derivatives(trees: Sequence[Node]) -> Iterator[Node]:
    return (node for tree in trees for node in tree.walk() if node.kind == "derivative")


def _ruling(verdict: Verdict, trial: Trial, equation: Equation) -> Ruling:
    lines = {entry.line for entry in trial.trace(equation).entries} | {fact.line for fact in verdict.uses}
    uses = tuple(sorted(line for line in lines if line and line > 0))
    return Ruling(
        verdict.status, verdict.reason, verdict.claim, verdict.conditions, uses, verdict.counterexample, verdict.missing
    )
