"""How a sentence puts a formula forward: as a hypothesis, a definition, a consequence, or something to solve."""

import re
from dataclasses import dataclass
from typing import Literal

Mood = Literal["let", "if", "with", "so", "ask", "plain"]

_CUES: dict[Mood, str] = {
    "if": r"if|when|whenever|wherever|provided|unless|iff|in (?:the )?case|for (?:the )?[a-z]+ case|assuming(?! each)|at(?= §)|for(?= §\d+ ?,)",
    "let": r"let|lett?ing|suppos\w+|assum(?:e[sd]?|ption|ptions)|defin(?:e|es|ing)|put|putting|(?<!can )(?<!may )writ(?:e|ing)(?= §)"
    r"|denot\w+|given(?! by)|consider|take|choose|introduc\w+|substitut(?:e|ing)(?= §)|set(?:ting)?(?= §)|call",
    "with": r"(?:where|with|having|here)(?=(?: [a-z-]+){0,4} ?,? §)|(?<!, )such that|subject to|satisf\w+|since|because|using(?= §)",
    "so": r"then|thus|hence|therefore|so|(?<=, )such that|we (?:now |can |finally )?(?:have|get|obtain|find|see|arrive|conclude|know)|gives?"
    r"|yields?|follows(?! a)|becomes?|implies|⇒|shows|not(?:e|ice)|recall|observe that|simplif\w+|expand\w*|reads|rewrit\w+|identity|holds",
    "ask": r"(?:show|prove|verify|check|claim|deduce) (?:that|whether)|to (?:show|prove)|whether|in general|not true|incorrect\w*|wrong\w*|mistake|tempting",
}
_CUE = re.compile(
    "|".join(
        rf"(?<![\w-])(?P<{mood.replace('if', 'if_').replace('with', 'with_')}>{cue})(?![\w-])"
        for mood, cue in _CUES.items()
    )
)
_ENDS_HYPOTHESIS = re.compile(r"§\d+[^§]*?, (?!and|or|where|with)[a-z]|(?:is|equals|are|as|by|:) ?:?\s*$")
_SOLVES = re.compile(
    r"\bset(?:ting|s)?\b[^.]*\b(?:zero|equal|to §|to 0)|\bset(?:ting)? §|\bequat(?:e|es|ing)\b|first[- ]order condition|\bfocs?\b"
    r"|(?:normal|score|likelihood|estimating|moment) equations?|\bsolv(?:e|es|ing)\b|\bmatching\b|vanish"
)
_NEEDS = re.compile(
    r"\b(?:requir\w+|must|need|want|constraint|conditions?|impos\w+|in order|only if|if and only if|iff|reject|equations?)\b"
)
_DEFINES = re.compile(
    r"\b(?:let|defin(?:e|es|ing)|put|set|redefine|instead|now|another|new|take|consider|where|write|denote)\b[^§]*$"
)
_CITES = re.compile(
    r"\(citation\)|h_\{?0|\b(?:by|from|using|see|applying) (?:the )?(?:[a-z'-]+ ){0,2}(?:theorem|lemma|proposition|corollary|exercise|appendix|chapter)"
)
NEW_TOPIC = re.compile(
    r"^\W*(?:(?:now|next|finally|instead),? )?(?:let|suppose|consider|assume|for (?:an?|the) [a-z ]*(?:model|distribution|case|sample|data))\b"
)
EXPLAINS_LAST = re.compile(r"^\W*(?:here|where|in which|in this (?:formula|expression))\b")


@dataclass(frozen=True)
class Voice:
    """`governed` says that the cue of the mood bears directly on the formula."""

    mood: Mood = "plain"
    governed: bool = False
    solves: bool = False
    needs: bool = False
    defines: bool = False
    leads_on: bool = False  # an arrow follows

    @property
    def supposes(self) -> bool:
        return self.mood in ("let", "if")


def mood_at(text: str, position: int) -> tuple[Mood, bool]:
    cues = [cue for cue in _CUE.finditer(text) if cue.start() <= position]
    if not cues:
        return "plain", False
    moods: list[Mood] = [(cue.lastgroup or "").rstrip("_") for cue in cues]  # type: ignore[misc]
    governed = not _ENDS_HYPOTHESIS.search(text[cues[-1].end() : position])
    if moods[-1] == "with" and re.search(r"§\d+(?: [^§ ]+){6}", text[cues[-1].end() : position]):
        return "plain", False
    if moods[-1] == "with" and moods[-2:-1] in (["if"], ["let"]) and cues[-1][0] not in ("since", "because"):
        return moods[-2], governed and cues[-1][0] not in ("where", "here", "with")
    if moods[-1] == "if" and not governed:
        return "so", False
    return moods[-1], governed


def voice_of(text: str, number: int, before: str) -> Voice:
    """The voice of the formula §number. A formula with no words of its own takes its cue from the sentence `before`."""
    match = re.search(rf"§{number}\b", text)
    assert match
    lead = text[: match.start()]
    if not re.search("[a-z]", lead):
        return Voice(solves=bool(_SOLVES.search(before)), leads_on=text[match.end() :].lstrip(" ,").startswith("⇒"))
    return Voice(
        *mood_at(text, match.start()),
        solves=bool(_SOLVES.search(text[: match.end()])),
        needs=bool(_NEEDS.search(text)),
        defines=bool(_DEFINES.search(lead))
        and not re.search(
            r"\b(we (can |now )?(have|get|obtain|write|compute|find|simplify|expand)|can be)\b[^§]*$", lead
        ),
        leads_on=text[match.end() :].lstrip(" ,").startswith("⇒"),
    )


def cites(text: str) -> str | None:
    """The words that lean on something outside the derivation."""
    found = _CITES.search(text.lower())
    return found and found[0]
