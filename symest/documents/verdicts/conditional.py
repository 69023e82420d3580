"""A step that holds only under a hypothesis which the text leaves out."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from symest.documents.context import letters
from symest.documents.context.statements import Nature, Source
from symest.documents.meaning.interpretation import Interpretation, WrittenStep
from symest.documents.trees import key_of
from symest.documents.verdicts.ladder import GUESSING
from symest.documents.verdicts.prover import StepProver
from symest.documents.verdicts.standard_hypotheses import Hypothesis, hypotheses_for, with_symmetric_arrays
from symest.documents.verdicts.step_result import StepResult
from symest.proof import follows, with_hypotheses
from symest.results.steps import listing, say


def conditional_result(prover: StepProver, step: WrittenStep) -> StepResult | None:
    """A proof from the weakest standard hypotheses that the text leaves out."""
    general, guessed = prover.ladder.widest(step), prover.ladder.widest(step, reading=GUESSING)
    if general is None or guessed is None:
        return None
    foreign = {key_of(name) for name in prover.foreign_names(step, general)} - letters.USUAL_MOMENTS.keys()
    if foreign - {key for each in prover.background.earlier for key in each.mentions}:
        return None
    if guessed is not general and (result := prover.proof_under(step, guessed)):
        return _supposing(result, Hypothesis(), general, guessed)
    further = (
        []
        if prover.rows
        else [*_constants(general, prover.background.here), *hypotheses_for(step, guessed, prover.background)]
    )
    for hypothesis in [Hypothesis(), *further]:
        interpretation = prover.ladder.widest(step, hypothesis.statements, GUESSING)
        result = prover.proof_under(step, interpretation) if hypothesis.statements else None
        if interpretation and (result := result or _rescued(prover, step, interpretation, hypothesis)):
            needed = prover.ladder.widest(step, hypothesis.statements)
            if needed and needed is not interpretation and (weaker := _either(prover, step, needed, hypothesis)):
                result, interpretation = weaker, needed
            return _supposing(result, hypothesis, general, interpretation)
    for symmetric, words in with_symmetric_arrays(step):
        if result := prover.proof_under(symmetric, general):
            return _supposing(replace(result, claim=general.claim(step)), Hypothesis((), words), general, general)
    return None


def _either(
    prover: StepProver, step: WrittenStep, interpretation: Interpretation, hypothesis: Hypothesis
) -> StepResult | None:
    return prover.proof_under(step, interpretation) or _rescued(prover, step, interpretation, hypothesis)


def _constants(interpretation: Interpretation, here: Source) -> Iterator[Hypothesis]:
    """That a name is constant, where only its standing alone under E or Var made it random."""
    symbols = interpretation.symbols
    outside = symbols.local.outside | symbols.usage.outside | symbols.usage.parameters
    doubtful = [key for key, role in symbols.roles.items() if role.random and role.evidence != "stated"]
    for key in [key for key in doubtful if symbols.roles[key].evidence is None or key in outside][:3]:
        yield Hypothesis((Nature(key, random=False, source=here),), f"{key} is not random")


def _rescued(
    prover: StepProver, step: WrittenStep, interpretation: Interpretation, hypothesis: Hypothesis
) -> StepResult | None:
    """The step under such hypotheses as independence, which the prover suggests."""
    claim = interpretation.claim(step)
    if hypothesis.words or (posed := prover.posed(claim, interpretation)) is None:
        return None
    rows = [*map(interpretation.claim, prover.rows)]
    search = partial(follows, posed[0], rows, posed[1], refute=False, suggest=True)
    verdict = prover.attempt(step, search if rows else partial(with_hypotheses, *posed))
    found = verdict is not None and verdict.status in ("proved", "conditional")
    return prover.result(replace(verdict, claim=claim), step, interpretation) if verdict is not None and found else None


def _supposing(result: StepResult, hypothesis: Hypothesis, general: Interpretation, used: Interpretation) -> StepResult:
    """The result as conditional on all that `used` has beyond the `general` reading."""
    guessed = [key for key, role in used.symbols.roles.items() if role.evidence == "convention"]
    words: list = [f"{', '.join(guessed)} {'are' if guessed[1:] else 'is'} not random"] if guessed else []
    added = [fact for fact in used.context.facts if fact not in general.context.facts and not fact.line]
    missing = () if hypothesis.words or not hypothesis.statements else tuple(added)
    words += [hypothesis.words] if hypothesis.words else [listing([fact.statement]) for fact in missing]
    hypotheses = (*words, *result.hypotheses)
    if not hypotheses:
        return result
    reason = say("it holds if {}", listing(hypotheses, " and "))
    return replace(
        result, verdict="conditional", reason=reason, hypotheses=hypotheses, missing=(*missing, *result.missing)
    )
