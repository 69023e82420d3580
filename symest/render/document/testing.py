"""The outcome of a test and the analysis of variance, as tables."""

from typing import Any

from sympy import Basic, Expr, S, Symbol, Tuple

from symest.algebra.numeric.numbers import as_typed, rounded
from symest.algebra.present.tidy import length
from symest.model.quantities.testing import Test
from symest.render.document.blocks import Listing
from symest.render.formula.phrases import Phrase, phrase_of
from symest.results.steps import approximately, say
from symest.results.testing import NULL, AnovaTable, Compound, TestOutcome, region_of

# A longer formula is left to the steps, which give it in named parts.
MAX_LENGTH = 45


def tabled(value: Compound, caption: Phrase) -> Listing:
    """The table of a test's outcome, or of an analysis of variance."""
    if isinstance(value, AnovaTable):
        headings = ("source", "df", "sum of squares", "mean square", "F", "p-value")
        rows: list[Any] = [headings, *((_source(row.source), *map(_cell, row[1:])) for row in value.rows)]
    else:
        assert isinstance(value, TestOutcome)
        rows = _rows_of(value)
    return Listing(tuple(tuple(map(phrase_of, row)) for row in rows), isinstance(value, AnovaTable), caption)


def conclusion(test: Any, outcome: Any) -> Phrase:
    """What the decision of a test says of its hypotheses; nothing where there is no decision."""
    if not isinstance(test, Test) or not isinstance(outcome, TestOutcome) or outcome.rejects is None:
        return ()
    level = say("at the {}% level", as_typed(100 * outcome.level))
    if not outcome.rejects:
        words = (
            "The statistic lies outside the rejection region, so {} the data give no significant evidence against {}."
        )
        return phrase_of(say(words, level, NULL))
    favoured = "" if test.alternative is None else say(" and in favour of {}", test.alternative)
    words = "The statistic lies in the rejection region, so {} the data give significant evidence against {}{}."
    return phrase_of(say(words, level, NULL, favoured))


def _source(name: str) -> Any:
    """A factor goes by its letter."""
    return name if name in ("regression", "groups", "residual", "total") else Symbol(name)


def _cell(number: Expr | None) -> Any:
    return "" if number is None else rounded(number, 5)


def _rows_of(outcome: TestOutcome) -> list[tuple[Any, Any]]:
    name, statistic = outcome.name, outcome.statistic
    ends = Tuple(*(Tuple(*(rounded(end, 5) for end in interval)) for interval in outcome.intervals))
    region = region_of(name, ends, outcome.law)
    rows = [
        ("statistic", _stated(name, statistic)),
        (say("distribution under {}", NULL), say("{}{}", "approximately " if outcome.estimates else "", outcome.law)),
        (say("reject {} if", NULL), "never" if region is S.false else region),
    ]
    if outcome.p_value.is_number:
        rows.append(("p-value", rounded(outcome.p_value, 5)))
    if outcome.rejects is not None:
        decision = "reject {} at level {}" if outcome.rejects else "do not reject {} at level {}"
        rows.append(("decision", say(decision, NULL, as_typed(outcome.level))))
    return rows


def _stated(name: Basic, statistic: Expr) -> Any:
    if statistic.is_number:
        return approximately(name, statistic)
    is_named = statistic.is_Symbol or length(statistic) > MAX_LENGTH
    return name if is_named else say("{} = {}", name, statistic)
