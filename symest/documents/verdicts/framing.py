"""Whether the words round a formula put it forward as true in general. Only then is a counterexample a mistake."""

import re
from dataclasses import replace

from symest.documents.context.declarations import is_simple
from symest.documents.context.sentence_role import calls_wrong
from symest.documents.context.vocabulary import unread_words
from symest.documents.trees import called
from symest.documents.verdicts.chain_context import ChainContext
from symest.documents.verdicts.step_result import StepResult

# A question about the truth of the formulas that follow, and how many sentences it reaches.
_QUIZ = re.compile(
    r"true (?:or|/) ?false|\bt/f\b|which (?:one )?of (?:the following|these)|\bor disprove|counter-?example"
    r"|(?:find|spot|identify|locate|explain|correct|where is) (?:the|any|all|each) (?:error|mistake|flaw)|what is wrong"
    r"|\b(?:correct|true|valid)\s*\?|(?:select|choose|circle|tick) (?:all|one|the (?:correct|best))|\b(?:un|not )true"
)
MAX_SENTENCES_OF_QUIZ = 30
_REJECTS = re.compile(r"\b(?:impossible|blunder|nonsense|invalid|flaw\w*|typo|common error|(?:ity|ion|this) fails)\b")
_LOOKS_BACK = re.compile(r"\W*(?:this|that|which|but|however|unfortunately|of course|clearly|no)\b")
_CASE = re.compile(r"\b(?:if|when(?:ever)?|otherwise|else|unless|provided|odd|even|with probability)\b")
_INEXACT = re.compile(
    r"\b(?:large|huge|many|approximat\w+|roughly|negligible|tiny)\b|§\d+[^§]*\b(?:the|a) (?:factor|constant)\b[^§]*$"
)
# Words that only lead to a formula, or name the algebra that is done in it. Any other word may give a ground.
_LEADS_IN = re.compile(
    r"\b(?:we find|we|one|you|can|may|will|now|also|first|next|finally|again|similarly|thus|hence|therefore|then|so"
    r"|consequently|clearly|indeed|clear|easy|easily|simply|always|general|in|have|get|gets|obtain\w*|see|know|use"
    r"|note|notice|recall|remember|observe|conclude|arrive|at|yields?|giv\w+|shows?|follow\w*|implies|becomes?|reads"
    r"|expan\w+|simplif\w+|rearrang\w+|rewrit\w+|writ\w+|collect\w+|combin\w+|factor\w*|multipl\w+|divid\w+|add\w*"
    r"|subtract\w*|complet\w+|squares?|sums?|terms?|out|differentiat\w+|integrat\w+|tak\w+|logs?|logarithms?|comput\w+"
    r"|calculat\w+|expectations?|identity|algebra\w*|formula|rule|linearity|definition|decompos\w+|holds?|useful|this"
    r"|these|other|by|a little|directly|straightforward|proof|solution|answer|example|[a-z]|[ivx]+)\b"
)
_SUBJECT = re.compile(
    r"\b(?:the|its|their|our) [a-z§\d' -]*\b(?:is|are|equals?|becomes?|satisfies|(?:simplifies|reduces) to|be)\b"
    r"(?: [a-z]+){0,3} ?:? ?(?=§)"
)


def opens_quiz(text: str) -> bool:
    """Whether a sentence asks which of the formulas after it are true."""
    return _QUIZ.search(text) is not None


def rejects_last(text: str) -> bool:
    """Whether a sentence calls the one before it wrong."""
    return bool(_LOOKS_BACK.match(text) and (calls_wrong(text) or _REJECTS.search(text)))


def has_unread_ground(at: ChainContext, may_name_subject: bool) -> bool:
    """Whether the sentence says more than that its formula holds: a reason, a setting, or what it is a condition for.

    "The variance of the estimate is" only names the subject.
    """
    text = _SUBJECT.sub(" ", at.text) if may_name_subject else at.text
    return bool(unread_words(_LEADS_IN.sub(" ", text)))


def as_framed(at: ChainContext, results: dict[int, StepResult], disowned: bool) -> dict[int, StepResult]:
    """The results, with no refutation of what is not put forward as true. Other sentences may have `disowned` it."""
    framed = dict(results)
    for position, result in results.items():
        if result.verdict == "refuted" and (doubt := _doubt(at, results, position, disowned)):
            framed[position] = replace(
                result, verdict="undecided", reason=doubt, cause=doubt, mend=None, difference="", blame=None, echo=False
            )
    return framed


def _doubt(at: ChainContext, results: dict[int, StepResult], position: int, disowned: bool) -> str:
    if disowned or calls_wrong(at.text) or _REJECTS.search(at.text):
        return "it is false, but the text may not be asserting it"
    evidence = results[position].evidence
    if evidence != "neighbours" and _is_case(at, results, position):
        return "it is false in general, but its row may hold only in one case"
    tends = any("->" in chain.relations for chain in at.fellows if chain is not at.chain)
    if evidence == "edit" and (tends or _INEXACT.search(at.text)):
        return "it is false as written, but may be meant in the limit, or up to a constant"
    return ""


def _is_case(at: ChainContext, results: dict[int, StepResult], position: int) -> bool:
    """Whether the row is for a special case, or is one of several rows that each give a name a value and a label."""
    signs, head = at.chain.clause.signs, at.chain.tree(0)
    if _CASE.search(signs[position].remark):
        return True
    asides = [chain for chain in at.fellows if chain.clause.aside and chain.clause.display == at.chain.clause.display]
    labelled = position > 0 and (all(re.search("[a-z]{3}", sign.remark) for sign in signs) or len(asides) == len(signs))
    is_named = head is not None and (is_simple(head) or called(head) is not None)
    return labelled and is_named and all(each.verdict != "proved" for each in results.values())
