"""The decision of a test, as a student words it."""

import re

from symest.results.marking import Marking
from symest.results.testing import TestOutcome

# How we say each decision, by whether it rejects.
DECISIONS = {True: "reject the null hypothesis", False: "do not reject the null hypothesis"}
_NULL = r"(the )?(null( hypothesis)?|h_?\{?[0₀o]\}?|it)"
_LEVEL = r"( at (the )?(level )?[\d.]+ ?%?( (significance )?level)?)?"
_WORDINGS = {
    True: rf"((we|i) )?(can )?reject( {_NULL})?|({_NULL} is )?rejected|(statistically )?significant",
    False: (
        rf"((we|i) )?((do not|don't|cannot|can't|can not|fails? to|failed to|not) reject|retain|accept|keep)( {_NULL})?"
        rf"|({_NULL} is )?(not rejected|retained|accepted)|not (statistically )?significant"
    ),
}


def decision_in(text: str) -> bool | None:
    """Whether the words say to reject; None unless they are a decision and nothing else.

    >>> decision_in("Reject H0."), decision_in("we fail to reject the null"), decision_in("reject H1")
    (True, False, None)
    """
    words = " ".join(text.lower().replace("’", "'").replace("$", "").strip(" .\n").split())
    return next((said for said, wording in _WORDINGS.items() if re.fullmatch(f"({wording}){_LEVEL}", words)), None)


def marked_decision(query: str, text: str, outcome: TestOutcome) -> Marking:
    """The mark of an answer to `Test`. Anything but a plain decision is left to the teacher."""
    said, rejects = decision_in(text), outcome.rejects
    if rejects is None:
        return Marking(
            query, "undecided", text, message="with no data a test has no decision, so a person must mark it"
        )
    if said is None:
        return Marking(query, "undecided", text, DECISIONS[rejects], 'only "reject" or "do not reject" is marked')
    return Marking(query, "correct" if said == rejects else "incorrect", text, DECISIONS[rejects])
