"""Ruling on one step: the prover's verdict, after every other reading that the text allows has had its turn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from symest.documents.context.conventions import readings_of_law
from symest.documents.context.knowledge import EVERYTHING, Knowledge, TextEntry, doubt, indexed_subject, premise
from symest.documents.context.usage import Usage
from symest.documents.meaning.interpretation import Interpretation, Unbuilt, WrittenStep
from symest.documents.trees import is_estimate, key_of, letter, names_in, relation, template
from symest.documents.verdicts.caveats import doubts_about, is_rounding
from symest.documents.verdicts.step_result import StepResult
from symest.model.quantities import Quantity
from symest.model.variables import unfold
from symest.notation import Node, free_indices
from symest.proof import decide, follows, proves, survives
from symest.results.records import Claim, Verdict
from symest.results.steps import Text, listing, say

_OTHER_BRACKETS = ((1, 0), (0, 1), (1, 1))
_USUAL_MOMENTS = {"mu": r"E(X) = \mu", "sigma": r"\operatorname{Var}(X) = \sigma^2"}


@dataclass(frozen=True)
class Background:
    """Beside what is known: definitions that come later, hypotheses that were made for one sentence only, and
    equations that have been set up to be solved."""

    knowledge: Knowledge
    usage: Usage
    forthcoming: tuple[TextEntry, ...] = ()
    lapsed: tuple[TextEntry, ...] = ()
    supposed: tuple[TextEntry, ...] = ()


@dataclass
class StepChecker:
    """Rules on the steps among `trees`. With `earlier` rows, a step need only follow from those."""

    trees: Sequence[Node]
    background: Background
    earlier: Sequence[WrittenStep] = ()
    chance: bool = True
    _rivals: dict[tuple[TextEntry, ...], Interpretation] = field(default_factory=dict)

    @cached_property
    def interpretation(self) -> Interpretation:
        return self._interpretation(self.background.knowledge)

    def _interpretation(self, knowledge: Knowledge) -> Interpretation:
        pairs = [*((row.left, row.right) for row in self.earlier), tuple(self.trees)]
        trees = [Node("relation", pair, "=") for pair in pairs] if self.earlier else self.trees
        return Interpretation(trees, knowledge, self.background.usage, self.chance)

    def _with(self, *entries: TextEntry) -> Interpretation:
        if entries not in self._rivals:
            self._rivals[entries] = self._interpretation(self.background.knowledge.plus(entries))
        return self._rivals[entries]

    @cached_property
    def _without_chance(self) -> "StepChecker":
        return StepChecker(self.trees, self.background, self.earlier, chance=False)

    @cached_property
    def _without_estimates(self) -> Interpretation | None:
        """A derivative seldom needs what the estimates in it stand for, and is slow with them written out."""
        symbols = self.interpretation.symbols
        meanings = [entry for entry in symbols.entries.values() if entry.kind == "meaning"]
        estimates = [entry for entry in meanings if is_estimate(names_in(entry.trees[0])[0])]
        if not (symbols.differentiates and estimates) or symbols.chance or self.earlier:
            return None
        # One that moves with the variable of a derivative is not a constant there.
        moving = {
            name.spelling
            for node in _derivatives(symbols.formulas)
            for by in node.children[1:]
            for name in names_in(by)
        }
        if any(moving & entry.mentions() for entry in meanings if entry.detail != "residual"):
            return None
        return self._interpretation(self.background.knowledge.without(lambda entry: entry in estimates))

    def _for(self, equation: WrittenStep) -> "StepChecker":
        """An identity between random matrices is one between any matrices, and is far quicker to decide so."""
        if not (self.interpretation.symbols.chance and self.interpretation.symbols.shapes.arrays):
            return self
        try:
            claim = self.interpretation.claim(equation)
        except Unbuilt:
            return self
        return self if any(unfold(side).has(Quantity) for side in (claim.left, claim.right)) else self._without_chance

    def _verdict(self, interpretation: Interpretation, claim: Claim, refute: bool) -> Verdict:
        if self.earlier:
            return follows(claim, [*map(interpretation.claim, self.earlier)], interpretation.context, refute)
        return decide(claim, interpretation.context, suggest=True) if refute else proves(claim, interpretation.context)

    def proof(
        self, equation: WrittenStep, interpretation: Interpretation | None = None, readings: tuple[int, int] = (0, 0)
    ) -> StepResult | None:
        interpretation = interpretation or self._for(equation).interpretation
        try:
            verdict = self._verdict(interpretation, interpretation.claim(equation, readings), False)
        except Unbuilt:
            return None
        return _result(verdict, interpretation, equation) if verdict else None

    def holds(self, equation: WrittenStep) -> bool:
        """As `proof`, but quick to say no."""
        interpretation = self._for(equation).interpretation
        try:
            plausible = survives(
                interpretation.claim(equation), interpretation.context, [*map(interpretation.claim, self.earlier)]
            )
        except Unbuilt:
            return False
        return plausible and self.proof(equation) is not None

    def rule(self, equation: WrittenStep) -> StepResult:
        if (checker := self._for(equation)) is not self:
            return checker.rule(equation)
        if self._without_estimates and (found := self.proof(equation, self._without_estimates)):
            return found
        try:
            result = _result(
                self._verdict(self.interpretation, self.interpretation.claim(equation), True),
                self.interpretation,
                equation,
            )
        except Unbuilt as error:
            return self._without_definitions(equation) or self._ill_formed(equation, error)
        if result.verdict == "proved":
            rivals = self._open_conventions(equation)
            settled = [replace(rival, value=0) for rival in rivals if not self.proof(equation, self._with(rival))]
            return replace(result, settles=tuple(settled))
        if found := self._otherwise_proved(equation, result):
            return found
        if result.verdict != "conditional" and (found := self._nearly_proved(equation)):
            return found
        return self._weighed(equation, result, self.interpretation) if result.verdict == "refuted" else result

    def _ill_formed(self, equation: WrittenStep, error: Unbuilt) -> StepResult:
        """Shapes that do not fit may still fit when two sizes agree, and a counterexample there is one."""
        if error.is_beyond_reach:
            return StepResult("undecided", error.message)
        unreadable = StepResult("unreadable", error.message, error=error, misfit="shape" in error.message)
        shapes = self.interpretation.symbols.shapes
        sizes = sorted(
            (shapes.sizes[size] for pair in shapes.misfits[:1] for size in pair), key=lambda n: n.kind != "name"
        )
        if not unreadable.misfit or not sizes or sizes[0].kind != "name":
            return unreadable
        interpretation = self._with(TextEntry("meaning", sizes[0].text, tuple(sizes)))
        try:
            result = _result(
                self._verdict(interpretation, interpretation.claim(equation), True), interpretation, equation
            )
        except Unbuilt:
            return unreadable
        if result.verdict != "refuted":
            return unreadable
        return replace(self._weighed(equation, result, interpretation), misfit=True, error=error)

    def _open_conventions(self, equation: WrittenStep) -> list[TextEntry]:
        """The other choice, for each convention in the step that the text has not yet settled."""
        entries = self.interpretation.trace(equation).entries
        subjects = [entry.subject for entry in entries if entry.kind == "law" and readings_of_law(entry)[1:]]
        subjects += ["divisor"] * any(entry.detail == "divisor" for entry in entries)
        known = self.background.knowledge
        return [TextEntry("choice", subject, value=1) for subject in subjects if not known.get("choice", subject)]

    def _otherwise_proved(self, equation: WrittenStep, result: StepResult) -> StepResult | None:
        sides = [self.interpretation.side(tree) for tree in (equation.left, equation.right)]
        ambiguous = [any(caution.code == "ambiguous" for caution in side.cautions) for side in sides]
        for readings in _OTHER_BRACKETS:
            if all(map(int.__le__, readings, ambiguous)) and (found := self.proof(equation, readings=readings)):
                return found
        for rival in self._open_conventions(equation):
            if found := self.proof(equation, self._with(rival)):
                return replace(found, settles=(rival,))
        reader = self.background.knowledge.get("declared", "")
        observed = (TextEntry("choice", "observed"),) if reader and reader.value.context().data else ()
        for entries in (observed, self._as_data(), self._later_definitions(), self._about(self.background.supposed)):
            if entries and (found := self.proof(equation, self._with(*entries))):
                return found
        return self._without_definitions(equation) if result.verdict == "undecided" else None

    @cached_property
    def _keys(self) -> set[str]:
        return {key for name in self.interpretation.symbols.names.values() for key in (name.spelling, key_of(name))}

    def _as_data(self) -> tuple[TextEntry, ...]:
        """An estimate in the x_i is often restated as an estimator in the X_i."""
        symbols = self.interpretation.symbols
        capitals = [stem for stem in sorted(symbols.sequences) if stem.isupper() and stem.lower() in symbols.sequences]
        pairs = [(template("X_i", X=letter(stem)), template("x_i", x=letter(stem.lower()))) for stem in capitals]
        plain = [
            pair for pair in pairs if not symbols.chance and not any(symbols.meaning(names_in(t)[0]) for t in pair)
        ]
        return tuple(
            TextEntry("meaning", indexed_subject(names_in(pair[0])[0]), pair) for pair in plain if "X" in capitals
        )

    def _later_definitions(self) -> tuple[TextEntry, ...]:
        known = self.interpretation.symbols.knowledge
        undefined = [entry for entry in self.background.forthcoming if not known.get("meaning", entry.subject)]
        return tuple(entry for entry in undefined if entry.subject.removesuffix("_#") in self._keys)

    def _about(self, entries: Sequence[TextEntry]) -> tuple[TextEntry, ...]:
        """Those that speak of the step's names. A derivative cannot be taken with its variable tied down."""
        found = [entry for entry in entries if not entry.trees or entry.mentions() & self._keys]
        return () if self.interpretation.symbols.differentiates else tuple(found)

    def _without_definitions(self, equation: WrittenStep) -> StepResult | None:
        """A step may hold whatever its defined names stand for, even where a definition is beyond the engine."""
        symbols = self.interpretation.symbols
        defined = [name for tree in self.trees for name in names_in(tree) if symbols.knowledge.meaning(name)]
        arrays = any(name.spelling in symbols.shapes.arrays for tree in self.trees for name in names_in(tree))
        if not defined or arrays or symbols.differentiates:
            return None
        natures = [
            TextEntry("nature", key_of(name), detail="random") for name in defined if symbols.depends_on_chance(name)
        ]
        knowledge = self.background.knowledge.without(lambda entry: entry.kind == "meaning")
        return self.proof(equation, self._interpretation(knowledge.plus(natures)))

    def _nearly_proved(self, equation: WrittenStep) -> StepResult | None:
        """A proof from a hypothesis that the author may well have in mind."""
        for entries, reason in self._hypotheses(equation):
            if found := self.proof(equation, interpretation := self._with(*entries)):
                used = self._verdict(interpretation, interpretation.claim(equation), False).uses
                missing = tuple(
                    fact
                    for fact in interpretation.context.facts
                    if fact in used and fact not in self.interpretation.context.facts
                )
                reason = reason or say("it holds if {}", listing(fact.statement for fact in missing))
                return replace(found, verdict="conditional", reason=reason, missing=missing)
        return None

    def _hypotheses(self, equation: WrittenStep) -> Iterator[tuple[tuple[TextEntry, ...], Text]]:
        symbols = self.interpretation.symbols
        lapsed = self._about(self.background.lapsed)
        for some in filter(None, dict.fromkeys([lapsed, tuple(entry for entry in lapsed if entry.kind == "premise")])):
            yield some, f"it holds under the hypothesis of line {some[-1].line}, which was made for that sentence only"
        random = [name for name in symbols.names.values() if symbols.is_random(name) and not symbols.meaning(name)]
        for name in random:
            if not symbols.is_stated_random(name) and key_of(name) not in symbols.usage.alone:
                yield (
                    (TextEntry("nature", key_of(name), detail="constant"),),
                    f"it holds if {key_of(name)} is not random",
                )
        indices = list(dict.fromkeys(index for tree in (equation.left, equation.right) for index in free_indices(tree)))
        if random and len(indices) == 2:
            yield (premise(relation(letter(indices[0]), "!=", letter(indices[1]))),), ""
        said = {
            key
            for entry in symbols.knowledge
            if entry.kind in ("law", "premise", "meaning")
            for key in entry.mentions()
        }
        moments = [statement for symbol, statement in _USUAL_MOMENTS.items() if symbol in symbols.names.keys() - said]
        for name in random:
            if moments and not name.accents and not symbols.law(name):
                yield tuple(premise(template(statement, X=name.node)) for statement in moments), ""

    def _weighed(self, equation: WrittenStep, result: StepResult, interpretation: Interpretation) -> StepResult:
        """A refutation, with the reasons to doubt it."""
        found = result.counterexample
        if found and is_rounding(equation, found):
            return StepResult("undecided", "the two sides agree only to the digits shown", result.claim)
        if found and found.left == found.right:
            return StepResult(
                "undecided", "the sides are equal in a special case, which the text may set aside", result.claim
            )
        doubts = list(doubts_about(equation, interpretation, self.trees, self.earlier))
        for entry in self._later_definitions():
            doubts.append(
                doubt(entry.subject.removesuffix("_#"), f"is defined only later, on line {entry.line}", "faint")
            )
        for entry in self._about(self.background.supposed):
            if all(name.spelling in self._keys for name in names_in(entry.trees[0])):
                doubts.append(doubt(EVERYTHING, f"the equation on line {entry.line} may be in force", "faint"))
        return replace(result, doubts=tuple(doubts))


def _derivatives(trees: Sequence[Node]) -> Iterator[Node]:
    return (node for tree in trees for node in tree.walk() if node.kind == "derivative")


def _result(verdict: Verdict, interpretation: Interpretation, equation: WrittenStep) -> StepResult:
    lines = {entry.line for entry in interpretation.trace(equation).entries} | {fact.line for fact in verdict.uses}
    uses = tuple(sorted(line for line in lines if line and line > 0))
    return StepResult(
        verdict.status, verdict.reason, verdict.claim, verdict.conditions, uses, verdict.counterexample, verdict.missing
    )
