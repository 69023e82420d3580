"""The claims of a chain. A step at either end that is no identity may be a condition or a new definition instead."""

import re
from dataclasses import replace

from symest.documents.context import declarations, letters
from symest.documents.context.sentence_role import cites
from symest.documents.context.statements import Formula, FunctionMeaning, Meaning, Property, Unread
from symest.documents.meaning.interpretation import WrittenStep
from symest.documents.trees import called, has_moment, is_in_words, is_zero, key_of, names_in
from symest.documents.verdicts import naming
from symest.documents.verdicts.chain import ChainChecker, with_one_hypothesis
from symest.documents.verdicts.chain_context import ChainContext
from symest.documents.verdicts.elided_terms import with_elided_terms
from symest.documents.verdicts.form import cautions
from symest.documents.verdicts.framing import has_unread_ground
from symest.documents.verdicts.new_constants import with_new_constant
from symest.documents.verdicts.run import has_slope, step_at
from symest.documents.verdicts.step_result import StepResult
from symest.documents.verdicts.values_put_in import values_put_in
from symest.model.context import Identical, Independent
from symest.notation import Node

_MAY_BE_CONDITION = "this is not an identity, and may be a condition rather than a claim"
_DEMANDS = r"requir|must|\bwant|we need|only if|iff|in order|provided"

# Neither a command nor the general term of a sample is a word.
_WORD = re.compile(r"(?<![\\a-z_'.])(?![a-z]_[ij])[a-z][a-z.]*")
_IID = r"\bi\.?i\.?d\b"
_LAW_REMARKS = {Independent: rf"\bind(ep|ependent|ependence)?\b|{_IID}", Identical: rf"\bidentical|{_IID}"}
# Any other word may narrow what is said, as "pairwise", "conditionally" or the names of two variables do.
_IN_PLAIN_REMARK = re.compile(
    r"(?:ind|indep|independen(?:t|ce)|i\.?i\.?d|identical(?:ly)?|distribut\w+|by|since|as|using|due|to|the|they|are|of"
    r"|and|mutual(?:ly)?|assumption|samples?|data|observations|variables|draws|trials|terms)\.?"
)


def rule(at: ChainContext, first: int) -> dict[int, StepResult]:
    """The result on each step from `first` on."""
    chain = ChainChecker(at.chain, first, at.checker(first), at.run, cites(at.text) or at.role.qualified)
    resumes, results = at.chain.clause.resumes, {}
    for position, result in chain.results.items():
        at.learn(*result.settles)
        step = step_at(at.chain, position)
        if step is None or result.verdict in ("proved", "unreadable", "refuted"):
            results[position] = result
        elif cited := _by_cited_law(at, position, result):
            results[position] = cited
        elif result.verdict == "undecided" and (filled := _filled_in(at, position, step, result)):
            results[position] = filled
        elif position == len(at.chain.relations) - 1 and (position > 0 or resumes):
            results[position] = _closing(at, step, result) or chain.final_result(position)
        elif position == first and not resumes:
            results[position] = _statement(at, step, chain, position)
            if results[position].verdict == "assumed" and _comes_again(at, step.left, position):
                return results | rule(at, position + 1)  # the later steps are about the new definition
        else:
            results[position] = chain.final_result(position)
    for caution in cautions(at.chain, results, chain.checker.ladder):
        at.run.manuscript.warn(*caution)
    return with_one_hypothesis({k: result for k, result in results.items() if _is_worth_reporting(at, k, result)})


def _comes_again(at: ChainContext, head: Node, position: int) -> bool:
    """Whether a later step of the chain holds the `head` of the step at this position."""
    later = (tree for tree in at.chain.parsed[position + 2 :] if isinstance(tree, Node))
    return any(head in tree.walk() for tree in later)


def _by_cited_law(at: ChainContext, position: int, result: StepResult) -> StepResult | None:
    """The result on a step that lacks only the independence, or the common law, which its own remark gives."""
    remark = at.chain.clause.signs[position].remark.lower()
    given = tuple(kind for kind, words in _LAW_REMARKS.items() if re.search(words, remark))
    is_complete = bool(result.missing) and len(result.missing) == len(result.hypotheses)
    is_plain = "?" not in remark and all(map(_IN_PLAIN_REMARK.fullmatch, _WORD.findall(remark)))
    if not (is_complete and is_plain) or any(each.word == "dependent" for each in at.knowledge.every(Property)):
        return None
    if not all(isinstance(fact.statement, given) for fact in result.missing):
        return None
    return replace(result, verdict="proved", reason="by what its remark says of the laws", missing=(), hypotheses=())


def _filled_in(at: ChainContext, position: int, step: WrittenStep, result: StepResult) -> StepResult | None:
    """The result on a step that supplies what its left side leaves open: a formula, numbers, terms or a constant."""
    spelt = naming.spelt_out(at, step, result) if step.relation == "=" else None
    filled = spelt or values_put_in(at, step) or with_elided_terms(at, position, step)
    filled = filled or with_new_constant(at, position, step)
    return filled or naming.name_for_factor(at, step) or naming.names_for_factors(at, step)


def _is_worth_reporting(at: ChainContext, position: int, result: StepResult) -> bool:
    """An approximation claims nothing exact, unless it is between numbers."""
    return at.chain.relations[position] != "approx" or result.verdict in ("proved", "refuted")


def _open(result: StepResult, reason: str = _MAY_BE_CONDITION) -> StepResult:
    """The result on a formula that may not be a claim at all."""
    return replace(result, reason=reason, cause=reason, remedy="") if result.counterexample else result


def _closing(at: ChainContext, step: WrittenStep, result: StepResult) -> StepResult | None:
    """The result on a last step that sets the value of the chain to something, or gives it a name."""
    role = at.role
    if step.relation in ("approx", "propto"):
        return None
    if step.relation != "=":
        unsure = at.inline or role.needs or role.leads_on or role.mood == "if" or step.relation == "!="
        return _open(result) if unsure or declarations.is_simple(step.right) else None
    if named := naming.name_for_value(at, step, result):
        return named
    if is_in_words(step.right) and step.right not in (node for tree in at.chain.trees[:-1] for node in tree.walk()):
        return StepResult("assumed", "it says in words what the value is")
    return _equated(at, step, result)


def _equated(at: ChainContext, step: WrittenStep, result: StepResult) -> StepResult | None:
    """The result on a last step that sets up an equation to solve."""
    sign, role, simple = at.chain.clause.signs[-1], at.role, declarations.is_simple(step.right)
    zeroed = is_zero(step.right) and at.head is not None and has_slope(at.head)
    demanded = simple and (role.leads_on or (role.solves and at.says(r"\bset|equat|\bsolves")))
    if zeroed or demanded or re.search(r"set|!", sign.remark):
        return at.suppose(step)
    if simple and names_in(step.left) and result.counterexample and at.says(_DEMANDS):
        at.row(step, "stated")
        return _open(result)
    return None


def _statement(at: ChainContext, step: WrittenStep, chain: ChainChecker, position: int) -> StepResult:
    """The result on the first step of a chain, or a lone formula, that is not proved."""
    result = chain.results[position]
    if step.relation == "propto" and result.verdict == "undecided" and (kernel := naming.kernel(at, step, result)):
        return kernel
    if position == 0 and result.verdict == "undecided" and (value := naming.value_at_point(at, step, result)):
        return value
    formula = declarations.definition(step.left, step.right) if step.relation == "=" else None
    if formula and (old := at.knowledge.get(type(formula), formula.key)):
        return _restatement(at, formula, old, chain, position)
    final = chain.final_result(position, not _may_rest_on_words(at, step)) if _may_be_asserted(at, step) else result
    if not result.counterexample:
        return final
    defined = all(map(at.knowledge.meaning, names_in(step.left)))
    if final.verdict == "refuted" and (final.mend or not at.lone or _works_out(step) or defined):
        return final
    if not at.lone or step.relation in ("approx", "propto") or _works_out(step):
        return result
    return _condition(at, step, result)


def _may_rest_on_words(at: ChainContext, step: WrittenStep) -> bool:
    """Whether it is a lone equation whose sentence may make it a condition, or give a ground for it."""
    is_claim = at.concludes or has_slope(step.left) or not at.lone
    return not is_claim and has_unread_ground(at, may_name_subject=True)


def _condition(at: ChainContext, step: WrittenStep, result: StepResult) -> StepResult:
    """The result on a lone formula that is no identity. It may restrict its names, or be a row to solve."""
    if step.relation == "=" and not at.concludes:
        at.row(step, "set up" if at.role.needs else "stated")
        if at.role.needs:
            return StepResult("assumed", "it states a condition")
    keys = {key_of(name) for side in step.sides for name in names_in(side)} - {letters.SIZE, *letters.INDICES}
    at.learn(*(Unread(key, "is in an equation that is not an identity") for key in sorted(keys)))
    return _open(result)


def _works_out(step: WrittenStep) -> bool:
    """Whether the left side is something to be computed: a number, a moment, a derivative or an integral."""
    kinds = {node.kind for node in step.left.walk()}
    return not names_in(step.left) or has_moment(step.left) or not kinds.isdisjoint(("derivative", "integral"))


def _may_be_asserted(at: ChainContext, step: WrittenStep) -> bool:
    """Whether a formula that opens a chain may be put forward as true in general."""
    if step.relation == "!=" or at.role.mood in ("if", "deny") or (at.role.needs and at.lone and at.inline):
        return False
    if not any(map(names_in, step.sides)):
        return True
    if step.relation not in ("=", "propto", "approx"):
        return not at.inline and not at.role.needs and not any(map(declarations.is_simple, step.sides))
    if declarations.is_simple(step.left):
        return any(name.accents == ("bar",) for name in names_in(step.left))
    return _works_out(step) or not declarations.is_simple(step.right)


def _restatement(at: ChainContext, new: Formula, old: Formula, chain: ChainChecker, position: int) -> StepResult:
    """The result where a defined name is given another formula: a claim, a value on data, or a new definition."""
    result, name = chain.results[position], new.name
    same_topic = old.source.topic == at.scopes.here.topic and at.is_near(old)
    if _is_observed_value(new, old):
        at.learn(Unread(key_of(name), "has an observed value"))
        return StepResult("assumed", f"it gives the value of {name.spelling} on some data")
    derived = not at.lone or at.role.mood == "so" or at.chain.clause.after_arrow
    is_claim = derived and at.is_near(old) and not _may_define_anew(at)
    if is_claim and (same_topic or not isinstance(new, FunctionMeaning)) and (slip := _slip(old, chain, position)):
        return slip
    if result.verdict == "conditional" and same_topic:
        return result
    if not at.concludes and not (same_topic and derived and _shares_names(new, old) and _is_read(old)):
        naming.define(at, new)
        return StepResult("assumed", f"it defines {name.spelling} anew")
    if not result.counterexample:
        return result
    at.learn(Unread(key_of(name), "is given two different formulas"))
    return _open(result, f"this is not what line {old.line} defines: it is either false or a new definition")


def _may_define_anew(at: ChainContext) -> bool:
    """Whether a lone formula for a name stands in the prose, or its sentence may speak of another thing."""
    return at.lone and (at.inline or has_unread_ground(at, may_name_subject=False))


def _is_observed_value(new: Formula, old: Formula) -> bool:
    return isinstance(new, Meaning) and new.is_number and _is_statistic(old.body) and not is_zero(new.body)


def _slip(old: Formula, chain: ChainChecker, position: int) -> StepResult | None:
    """The result where the new formula is a miscopy of the `old` one, and so no new definition."""
    if not names_in(old.body):
        return None
    final = chain.final_result(position)
    if final.mend:
        return final
    return chain.results[position] if final.verdict == "refuted" and not isinstance(old, Meaning) else None


def _is_statistic(body: Node) -> bool:
    return bool(names_in(body)) and not has_moment(body)


def _shares_names(new: Formula, old: Formula) -> bool:
    """Whether the new formula could be worked out from the old one. With no name in common, it is another thing."""
    first, second = ({name.letter.lower() for name in names_in(each.body)} for each in (new, old))
    return bool(first & second) and not called(old.body)


def _is_read(old: Formula) -> bool:
    """Whether a definition is one that later steps can use. A matrix that is written with dots is not."""
    return not any(
        node.kind == "matrix" and any(part.kind == "dots" for part in node.walk()) for node in old.body.walk()
    )
