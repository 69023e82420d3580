"""The claims of a chain. A step at either end that is no identity may be a condition or a new definition instead."""

import re

from symest.documents.context import declarations
from symest.documents.context.knowledge import TextEntry, doubt
from symest.documents.context.sentence_role import cites
from symest.documents.meaning.interpretation import WrittenStep
from symest.documents.trees import INDICES, is_zero, key_of, moment_call, names_in
from symest.documents.verdicts import hypotheses, naming
from symest.documents.verdicts.chain import ChainChecker, equation_at
from symest.documents.verdicts.chain_context import ChainContext
from symest.documents.verdicts.form import cautions
from symest.documents.verdicts.solving import is_slope
from symest.documents.verdicts.step import StepChecker
from symest.documents.verdicts.step_result import StepResult
from symest.model.variables import unfold

_MAY_BE_CONDITION = "this is not an identity, and may be a condition rather than a claim"


def rule(at: ChainContext, first: int) -> dict[int, StepResult]:
    derivation = ChainChecker(
        at.chain,
        first,
        at.checker(first),
        at.run,
        cites(at.text) or ("a condition in words" if at.role.qualified else None),
    )
    resumes, results = at.chain.clause.resumes, {}
    for position, result in derivation.results.items():
        at.learn(*result.settles)
        equation = equation_at(at.chain, position)
        settled = result.verdict in ("proved", "unreadable") or position in derivation.blamed_by_neighbours
        if settled or equation is None:
            results[position] = result
        elif position == len(at.chain.relations) - 1 and (position > 0 or resumes):
            results[position] = _closing(at, equation, result) or derivation.final_result(position)
        elif position == first and not resumes:
            results[position] = _statement(at, equation, derivation.final_result(position), derivation.checker)
        else:
            results[position] = derivation.final_result(position)
    for caution in cautions(at.chain, derivation.results, derivation.checker.interpretation):
        at.run.manuscript.warn(*caution)
    return results


def _closing(at: ChainContext, equation: WrittenStep, result: StepResult) -> StepResult | None:
    """A chain may end by setting its value to something, or by giving it a name."""
    sign, head, role = at.chain.clause.signs[-1], at.chain.tree(0), at.role
    if equation.relation != "=":
        unsure = at.inline or role.needs or role.leads_on or role.mood == "if" or equation.relation == "!="
        return StepResult("undecided", _MAY_BE_CONDITION, result.claim) if unsure else None
    entry = declarations.definition(equation.right, equation.left)
    if entry and (sign.relation != "=" or re.search(r"\bsay\b|def", sign.remark + at.text[-8:])):
        at.learn(entry)
        return StepResult("assumed", f"it defines {names_in(equation.right)[0].spelling}")
    simple = declarations.is_simple(equation.right)
    zeroed = is_zero(equation.right) and head is not None and is_slope(head)
    demanded = simple and (role.leads_on or (role.solves and at.says(r"\bset|equat")))
    if zeroed or demanded or re.search(r"set|!", sign.remark):
        return at.suppose(equation)
    if simple and result.verdict == "refuted" and at.says(r"requir|must|\bwant|we need|only if|iff|in order|provided"):
        at.row(equation, "stated")
        return StepResult("undecided", _MAY_BE_CONDITION, result.claim)
    return None


def _statement(at: ChainContext, equation: WrittenStep, result: StepResult, checker: StepChecker) -> StepResult:
    """The first step of a chain, or a lone formula, that is not proved."""
    if at.role.mood == "ask" and at.says("not true|incorrect|wrong|mistake|tempting|whether|in general"):
        return StepResult("undecided", "the text may not be asserting this", result.claim)
    entry = declarations.definition(equation.left, equation.right) if equation.relation == "=" else None
    if entry and (old := at.knowledge.get(entry.kind, entry.subject)):
        return _restatement(at, entry, old, result)
    if result.verdict != "refuted" or _is_asserted(at, equation, result, checker):
        return result
    if at.concludes:
        return StepResult("undecided", _MAY_BE_CONDITION, result.claim)
    if equation.relation == "=":
        at.row(equation, "set up" if at.role.needs else "stated")
    if at.role.needs:
        return StepResult("assumed", "it states a condition")
    keys = {key_of(name) for tree in (equation.left, equation.right) for name in names_in(tree)} - {"n", *INDICES}
    for key in sorted(keys - {entry.subject for entry in at.knowledge.every("doubt")}):
        at.scopes.learn(doubt(key, "is in an equation that is not an identity", "faint"), at.line, for_section=True)
    return StepResult("undecided", _MAY_BE_CONDITION, result.claim)


def _restatement(at: ChainContext, entry: TextEntry, old: TextEntry, result: StepResult) -> StepResult:
    """A defined name is said to equal something else. After a change of topic, that is a new definition."""
    name, same_topic = names_in(entry.trees[0])[0], old.epoch == at.scopes.epoch
    derived = not at.lone or at.role.mood == "so" or at.chain.clause.after_arrow
    in_passing = at.inline and at.lone
    statistic = result.claim is not None and not unfold(result.claim.left).is_number and not is_zero(entry.trees[1])
    if statistic and not names_in(entry.trees[1]) and not any(map(moment_call, old.trees[1].walk())):
        at.learn(doubt(key_of(name), "has an observed value", "faint"))
        return StepResult("assumed", f"it gives the value of {name.spelling} on some data")
    if result.verdict == "refuted" and derived and (result.mend or (same_topic and not in_passing)):
        return result
    if not same_topic and not at.concludes and not (at.inline and not names_in(entry.trees[1])):
        naming.define(at, entry)
        return StepResult("assumed", f"it defines {name.spelling} anew")
    if result.verdict != "refuted":
        return result
    at.learn(doubt(key_of(name), "is given two different formulas", "faint"))
    reason = f"this is not what line {old.line} defines: it is either false or a new definition"
    return StepResult("undecided", reason, result.claim, uses=result.uses)


def _is_asserted(at: ChainContext, equation: WrittenStep, result: StepResult, checker: StepChecker) -> bool:
    """Whether a false formula is put forward as true in general."""
    left, right = ({name.letter for name in names_in(tree)} - {"n"} for tree in (equation.left, equation.right))
    works_out = not left or any(moment_call(n) or n.kind in ("derivative", "integral") for n in equation.left.walk())
    if equation.relation == "!=" or at.role.mood == "if" or (at.role.needs and at.lone and not result.mend):
        return False
    if equation.relation != "=":
        return not at.inline and not at.role.needs and (not at.lone or (works_out and bool(left) and left == right))
    if not left and not right:
        return True
    if declarations.is_simple(equation.left) or (declarations.is_simple(equation.right) and not works_out):
        return False
    if at.inline and at.lone:
        stated = at.role.mood in ("so", "plain") and not at.role.needs
        return bool(result.mend and left >= right) or (stated and hypotheses.is_fixed(checker, equation.left))
    names = names_in(equation.left)
    if names and all(map(at.knowledge.meaning, names)) and equation.right.kind != "number" and len(names) == 1:
        return True
    return not at.lone or works_out or left == right or result.mend is not None
