"""How a sentence puts a formula forward: as a hypothesis, a definition, a consequence, or something to solve."""

import re
from typing import Literal

from symest.frozen import frozen

MAX_TERM_LENGTH = 40
Mood = Literal["let", "if", "with", "so", "ask", "deny", "plain"]

_CUES: dict[Mood, str] = {
    "if": r"if|when|whenever|wherever|provided|unless|iff|in (?:the )?case|for (?:the )?[a-z]+ case|assuming(?! each)"
    r"|at(?= §)|for(?= §\d+ ?,)",
    "let": r"let|lett?ing|suppos\w+|assum(?:e[sd]?|ption(?= that| §|s? ?:| ?,? §)|ptions? (?:is|are))"
    r"|defin(?:e|es|ing)|put|putting|denot\w+|given(?! by)"
    r"|(?<!can )(?<!may )writ(?:e|ing)(?= §)|consider|take|choose|introduc\w+|substitut(?:e|ing)(?= §)"
    r"|set(?:ting)?(?= §)|call",
    "with": r"(?:where|with|having|here)(?=(?: [a-z-]+){0,4} ?,? §)|(?<!, )such that|subject to|satisf\w+|since"
    r"|because|(?:using|used?|uses|from|by)(?= §)|the facts? that(?= §)|(?:(?<=§\d )|(?<=§\d, ))as(?= §)",
    "so": r"then|thus|hence|therefore|so|(?<=, )such that|gives?|(?<!the )(?<!a )yields?"
    r"|follows(?! a)|becomes?|implies|⇒|shows"
    r"|we (?:now |can |finally )?(?:have|get|obtain|find|see|arrive|conclude|know)|not(?:e|ice)|recall|observe that"
    r"|simplif\w+|expand\w*|reads|rewrit\w+|identity|holds",
    "ask": r"(?:show|prove|verify|check|claim|deduce) (?:that|whether)|to (?:show|prove)",
}
_CUE = re.compile("|".join(rf"(?<![\w-])({cue})(?![\w-])" for cue in _CUES.values()))
# What follows one of these in its clause is not put forward as true.
_DENIAL = re.compile(
    r"(?:\b(?:not(?! only| hard| difficult| surprising)|never|cannot|neither|nor|no (?:reason|need|guarantee|longer)"
    r"|unless|whether|even (?:if|when|though)|false|incorrect\w*|wrong\w*|mistake\w*|tempt\w+|naive\w*|erroneous\w*"
    r"|without (?:assuming|supposing|requiring|knowing|the assum\w+)|(?:drop|relax|violat)\w* the \w+ (?:that|of)"
    r"|might (?:think|expect|guess|hope)|(?:null|alternative) hypothes[ie]s"
    r"|test(?:s|ing)?(?= that| if| §| the hyp))|n't)\b"
)
_AFTER_DENIAL = re.compile(r"[;,:]|\b(?:but|then|so|hence|thus|however|and (?:let|assume|suppose|we))\b")
_ENDS_HYPOTHESIS = re.compile(r"§\d+[^§]*?(?::|, (?!and|or|where|with)[a-z])|(?:\b(?:is|equals|are|as|by)|:) ?:?\s*$")
_SOLVES = re.compile(
    r"\bset(?:ting|s)?\b[^.]*\b(?:zero|equal|to §|to 0)|\bset(?:ting)? §|\bequat(?:e|es|ing)\b|\bsolv(?:e|es|ing)\b"
    r"|first[- ]order condition|\bfocs?\b|(?:normal|score|likelihood|estimating|moment) equations?|\bmatching\b"
    r"|(?:derivative|gradient|score)s? (?:must )?vanish"
)
_NEEDS = re.compile(
    r"\b(?:requir\w+|must|need|want|constraint|conditions?|impos\w+|in order|only if|iff|reject"
    r"|the equations?(?! above))\b"
)
_DEFINES = re.compile(
    r"\b(?:let|defin(?:e|es|ing)|put|set|redefine|instead|now|another|new|take|consider|where|write|denote)\b[^§]*$"
)
_DERIVES = re.compile(r"\b(?:we (?:can |now )?(?:have|get|obtain|write|compute|find|simplify|expand)|can be)\b[^§]*$")
_CITES = re.compile(
    r"\(citation\)|h_\{?0|\b(?:by|from|using|see|applying) (?:the )?(?:[a-z'-]+ ){0,2}"
    r"(?:theorem|lemma|proposition|corollary|exercise|appendix|chapter|constraint|assumption|hypothesis|condition)"
)
_NEW_TOPIC = re.compile(
    r"\W*(?:(?:now|next|finally|instead),? )?"
    r"(?:let|suppose|consider|assume|for (?:an?|the) [a-z ]*(?:model|distribution|case|sample|data))\b"
)
_CALLS_WRONG = re.compile(
    r"\b(?:false|incorrect\w*|wrong\w*|mistake\w*|tempt\w+|naive\w*|erroneous\w*|fallac\w+|contradict\w+|absurd|whether"
    r"|not (?:\w+ )?(?:true|valid|correct|the case|hold|follow)|might (?:think|expect|guess|hope))\b"
)
_MOVES_ON = re.compile(r"\W*(?:in general|more generally|for (?:any|arbitrary|general|other)|now|next|another)\b")
_ASKS = re.compile(r"\?|\b(?:find|compute|calculate|determine|evaluate|derive|show that|prove|verify|what|how)\b")
_ARGUES = re.compile(r"\b(?:proof|prove|to see|indeed|follows|to show|deriv\w+|solution|answer|this example)\b")
_TERMINOLOGY = re.compile(r"\b(?:(?:we|one) (?:will )?says?|said to|(?:is|are) (?:called|termed))\b")
_A_STEP = r"the (?:[\w-]+ (?:and \w+ )?){1,3}(?:step|line|equalit(?:y|ie)|equation|inequalit(?:y|ie))s?"
EXPLAINS_LAST = re.compile(
    rf"\W*(?:not(?:e|ice) that )?(?:here|where|in which|in this (?:formula|expression)|(?:above,? )?we (?:have )?used"
    rf"|(?:in|for|to (?:get|obtain|reach)) {_A_STEP},? (?:we|i) (?:have |also )?(?:us|appl|reli|substit)\w+"
    rf"|(?:this|{_A_STEP}) (?:uses?|(?:follows?|holds?|comes?|is true|is) (?:because|since|from|by|due)))\b"
)


@frozen
class SentenceRole:
    """`governed` says that the cue of the mood bears directly on the formula.

    One that `leads_on` has an arrow after it.
    """

    mood: Mood = "plain"
    governed: bool = False
    solves: bool = False
    needs: bool = False
    defines: bool = False
    leads_on: bool = False
    qualified: bool = False  # a condition in words follows it

    @property
    def supposes(self) -> bool:
        return self.mood in ("let", "if")

    @property
    def lays_down(self) -> bool:
        return self.governed and self.mood in ("let", "if", "with")


def mood_at(text: str, position: int) -> tuple[Mood, bool]:
    """The mood of the last cue before `position`, and whether that cue still governs."""
    denials = [denial for denial in _DENIAL.finditer(text) if denial.start() < position]
    if denials and not _AFTER_DENIAL.search(text, denials[-1].end(), position):
        return "deny", True
    cues = [cue for cue in _CUE.finditer(text) if cue.start() <= position]
    if not cues:
        return "plain", False
    *earlier, mood = (list(_CUES)[(cue.lastindex or 1) - 1] for cue in cues)
    word, since = cues[-1][0], text[cues[-1].end() : position]
    governed = not _ENDS_HYPOTHESIS.search(since)
    if word == "such that" and "let" in earlier and "so" not in earlier:
        return "let", governed
    if mood == "with" and re.search(r"§\d+(?: [^§ ]+){6}", since):
        return "plain", False
    if mood == "with" and earlier[-1:] in (["if"], ["let"]) and word not in ("since", "because"):
        return earlier[-1], governed
    return ("so", False) if mood == "if" and not governed else (mood, governed)


def is_hypothetical(text: str, position: int) -> bool:
    """Whether the words at `position` hold only under an "if" of their sentence, or explain what a term means."""
    conditions = re.search(r"\b(?:if|iff|when|whenever|unless|provided)\b", text)
    return bool(conditions or _TERMINOLOGY.search(text, 0, position + MAX_TERM_LENGTH))


def role_of_sentence(text: str, number: int, before: str = "") -> SentenceRole:
    """The role of the formula §number. One with no words of its own takes its cue from the sentence `before`."""
    match = re.search(rf"§{number}\b", text)
    assert match
    lead, leads_on = text[: match.start()], text[match.end() :].lstrip(" ,").startswith("⇒")
    if not re.search("[a-z]", lead):
        return SentenceRole(solves=bool(_SOLVES.search(before)), leads_on=leads_on)
    return SentenceRole(
        *mood_at(text, match.start()),
        solves=bool(_SOLVES.search(text[: match.end()])),
        needs=bool(_NEEDS.search(text)),
        defines=bool(_DEFINES.search(lead)) and not _DERIVES.search(lead),
        leads_on=leads_on,
        qualified=bool(
            re.match(r" ?,? ?(?:only )?(?:if|iff|when|whenever|unless|provided) [a-z]+ [a-z]", text[match.end() :])
        ),
    )


def opens_topic(text: str, opens_paragraph: bool) -> bool:
    """Whether a sentence starts on other variables, as "Now let" does."""
    adds = re.search("further|also|addition|moreover", text)
    return bool(_NEW_TOPIC.match(text)) and (opens_paragraph or "now" in text[:20]) and not adds


def calls_wrong(text: str) -> bool:
    """Whether a sentence shows a formula as an example of what is false."""
    return _CALLS_WRONG.search(text) is not None


def asks(text: str) -> bool:
    """Whether a sentence sets a task, which the text after its example may go on to solve."""
    return _ASKS.search(text) is not None


def goes_on_with_part(text: str, opens_paragraph: bool, asked: bool) -> bool:
    """Whether a sentence after the end of a theorem or an example still belongs to it, as its proof or solution."""
    if opens_paragraph and _MOVES_ON.match(text):
        return False
    return asked or _ARGUES.search(text) is not None


def cites(text: str) -> bool:
    """Whether the words lean on something outside the derivation."""
    return _CITES.search(text.lower()) is not None
