"""Whether the words round a formula put it forward as true in general. Only then is a counterexample a mistake."""

import re
from dataclasses import replace

from sympy import Rational, S

from symest.documents.context.declarations import is_simple
from symest.documents.context.sentence_role import calls_wrong
from symest.documents.context.vocabulary import unread_words
from symest.documents.meaning.interpretation import WrittenStep
from symest.documents.meaning.symbol_table import law_of
from symest.documents.trees import called, is_zero, moment_call, names_in
from symest.documents.verdicts.chain_context import ChainContext
from symest.documents.verdicts.loose_notation import loose_readings
from symest.documents.verdicts.run import step_at
from symest.documents.verdicts.step_result import StepResult
from symest.notation import Node, name_of
from symest.notation.formulas.laws import FAMILY_NAMES
from symest.notation.syntax.tree import bare

# A question about the truth of the formulas that follow, and how many sentences it reaches.
_QUIZ = re.compile(
    r"true (?:or|/) ?false|\bt/f\b|which (?:one )?of (?:the following|these)|\bor disprove|counter-?example"
    r"|(?:find|spot|identify|locate|explain|correct|where is) (?:the|any|all|each) (?:error|mistake|flaw)|what is wrong"
    r"|\b(?:correct|true|valid)\s*\?|(?:select|choose|circle|tick) (?:all|one|the (?:correct|best))|\b(?:un|not )true"
)
MAX_SENTENCES_OF_QUIZ = 30
# A probability below this is 0 in a printed table.
NEGLIGIBLE = Rational(1, 2000)
_REJECTS = re.compile(r"\b(?:impossible|blunder|nonsense|invalid|flaw\w*|typo|common error|(?:ity|ion|this) fails)\b")
_LOOKS_BACK = re.compile(r"\W*(?:this|that|which|but|however|unfortunately|of course|clearly|no)\b")
_CASE = re.compile(r"\b(?:if|when(?:ever)?|otherwise|else|unless|provided|odd|even|with probability)\b")
_INEXACT = re.compile(
    r"\b(?:large|huge|tiny|approximat\w+|roughly|negligible)\b|\bmany\b(?=[^§]*§)"
    r"|§\d+[^§]*\b(?:the|a) (?:factor|constant)\b[^§]*$"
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
# The words of a subject that only reads its formula aloud. Any other, such as "power", may name another case.
_READS_ALOUD = re.compile(
    r"\b(?:its|their|our|probability|chance|mean|expectation|expected value|variance|standard deviation|covariance"
    r"|(?:first|second|third|fourth) moment|required|desired|exact(?:ly)?|least|most|(?:more|less|fewer) than|no"
    r"|heads?|tails?|success(?:es)?|number|equals?|be)\b"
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
    if _is_ruled_out(at, results[position]) or (evidence == "meaning" and _has_bracketed_condition(at)):
        return "the counterexample may be a case that its sentence leaves out"
    if doubt := _doubt_of_notation(at, position):
        return doubt
    tends = any("->" in chain.relations for chain in at.fellows if chain is not at.chain)
    if evidence == "edit" and (tends or _INEXACT.search(at.text)):
        return "it is false as written, but may be meant in the limit, or up to a constant"
    return _doubt_of_law(at, results[position], position) if evidence == "meaning" else ""


def _doubt_of_notation(at: ChainContext, position: int) -> str:
    """What the author may have left for the reader to supply."""
    step = step_at(at.chain, position)
    if step is None:
        return ""
    if all(side.is_group("set") and side.children[0].kind == "list" for side in step.sides):
        return "these may be sets, whose members have no order"
    if _is_row_operation(step):
        return "one matrix may be meant to be reduced to the other"
    recurring = set(at.chain.trees[:position]) & set(at.chain.trees[position + 2 :])
    if step.relation == "=" and any(map(name_of, recurring)) and "<" in "".join(at.chain.relations):
        return "this sign may join two whole inequalities"
    limits = (node.children[0] for tree in at.chain.trees[: position + 1] for node in tree.walk() if node.text == "lim")
    moving = {limit.children[0] for limit in limits if limit.kind == "relation"}
    for side in step.sides:
        if not any(node.text == "lim" for node in side.walk()) and moving & {name.node for name in names_in(side)}:
            return "it is false as written, but the limit may be meant to go on"
    readings = loose_readings(step, (tree for chain in at.fellows for tree in chain.trees))
    holding = (words for reading, words in readings if at.checker().is_proved(reading))
    return next((f"it holds only if {words}" for words in holding), "")


def _is_row_operation(step: WrittenStep) -> bool:
    """Whether the sides are two tables of plain numbers. Those hold no calculation that could have gone wrong."""
    tables = [side for side in map(bare, step.sides) if side.kind == "matrix" and not names_in(side)]
    cells = (cell for table in tables for row in table.children for cell in row.children)
    return len(tables) == 2 and all(map(is_simple, cells))


def _has_bracketed_condition(at: ChainContext) -> bool:
    """Whether a condition such as (s = t) stands beside the formula. Its brackets keep it from being a fact."""
    asides = (tree for chain in at.fellows if chain.clause.aside and not chain.relations for tree in chain.trees)
    return any(bare(tree).kind == "relation" for tree in asides)


def _is_ruled_out(at: ChainContext, result: StepResult) -> bool:
    """Whether the counterexample gives one value to two letters which the sentence says differ."""
    values = {str(name): value for name, value in result.counterexample.values.items()} if result.counterexample else {}
    pairs = ([tree.text for tree in chain.trees] for chain in at.fellows if chain.relations in (["!="], ["<"], [">"]))
    return any(len(pair) == 2 and pair[0] in values and values[pair[0]] == values.get(pair[1]) for pair in pairs)


def _doubt_of_law(at: ChainContext, result: StepResult, position: int) -> str:
    """Why a value that differs from the one which a stated law gives may yet be right."""
    step = step_at(at.chain, position)
    call = moment_call(step.left) if step else None
    if step is None or call is None:
        return ""
    exact = result.counterexample.left if result.counterexample else S.One
    is_negligible = call.name.letter == "P" and is_zero(step.right) and (exact < NEGLIGIBLE) is S.true
    if is_negligible or _may_approximate_by_normal(at, step):
        return "it is false as written, but may be meant as an approximation"
    is_value = position == 0 and all(name.spelling == "e" for name in names_in(step.right))
    if is_value and (has_unread_ground(at, may_name_subject=True) or _subject_may_name_case(at)):
        return "it is false by the laws that are stated, but its sentence may speak of another case"
    return ""


def _subject_may_name_case(at: ChainContext) -> bool:
    """Whether the subject says more than its formula does, as "the two-sided p-value is" does."""
    return any(unread_words(_LEADS_IN.sub(" ", _READS_ALOUD.sub(" ", each))) for each in _SUBJECT.findall(at.text))


def _may_approximate_by_normal(at: ChainContext, step: WrittenStep) -> bool:
    """Whether the words say so, or the step brings in Φ or Z for a variable whose law is not normal."""
    if at.says(r"\b(?:clt|central limit|approximat\w+|de moivre)\b"):
        return True
    if _has_standard_normal(step.left) or not _has_standard_normal(step.right):
        return False
    laws = filter(None, (law_of(name, at.knowledge) for name in names_in(step.left)))
    families = (FAMILY_NAMES.get(call.name.letter.lower()) for each in laws if (call := called(each.law)))
    return any(family != "Normal" for family in families)


def _has_standard_normal(side: Node) -> bool:
    return any(node.is_name("Phi", "Z") for node in side.walk())


def _is_case(at: ChainContext, results: dict[int, StepResult], position: int) -> bool:
    """Whether the row is for a special case, or is one of several rows that each give a name a value and a label."""
    signs, head = at.chain.clause.signs, at.chain.tree(0)
    if _CASE.search(signs[position].remark):
        return True
    asides = [chain for chain in at.fellows if chain.clause.aside and chain.clause.display == at.chain.clause.display]
    labelled = position > 0 and (all(re.search("[a-z]{3}", sign.remark) for sign in signs) or len(asides) == len(signs))
    is_named = head is not None and (is_simple(head) or called(head) is not None)
    return labelled and is_named and all(each.verdict != "proved" for each in results.values())
