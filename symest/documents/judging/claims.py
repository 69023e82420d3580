"""The claims of a chain. A step at either end that is no identity may be a condition or a new definition instead."""

import re

from symest.documents.context import declarations
from symest.documents.context.knowledge import Entry, doubt
from symest.documents.context.voice import cites
from symest.documents.judging import hypotheses, naming
from symest.documents.judging.bench import Bench
from symest.documents.judging.derivation import Derivation, equation_at
from symest.documents.judging.form import cautions
from symest.documents.judging.hearing import Hearing
from symest.documents.judging.rulings import Ruling
from symest.documents.judging.solving import is_slope
from symest.documents.judging.trial import Equation
from symest.documents.trees import INDICES, is_zero, key_of, moment_call, names_in
from symest.model.variables import unfold

_MAY_BE_CONDITION = "this is not an identity, and may be a condition rather than a claim"


def rule(at: Hearing, first: int) -> dict[int, Ruling]:
    derivation = Derivation(
        at.chain,
        first,
        at.bench(first),
        at.court,
        cites(at.text) or ("a condition in words" if at.voice.qualified else None),
    )
    resumes, rulings = at.chain.clause.resumes, {}
    for position, ruling in derivation.rulings.items():
        at.learn(*ruling.settles)
        equation = equation_at(at.chain, position)
        settled = ruling.verdict in ("proved", "unreadable") or position in derivation.convicted
        if settled or equation is None:
            rulings[position] = ruling
        elif position == len(at.chain.relations) - 1 and (position > 0 or resumes):
            rulings[position] = _closing(at, equation, ruling) or derivation.sentenced(position)
        elif position == first and not resumes:
            rulings[position] = _statement(at, equation, derivation.sentenced(position), derivation.bench)
        else:
            rulings[position] = derivation.sentenced(position)
    for caution in cautions(at.chain, derivation.rulings, derivation.bench.trial):
        at.court.manuscript.warn(*caution)
    return rulings


def _closing(at: Hearing, equation: Equation, ruling: Ruling) -> Ruling | None:
    """A chain may end by setting its value to something, or by giving it a name."""
    sign, head, voice = at.chain.clause.signs[-1], at.chain.tree(0), at.voice
    if equation.relation != "=":
        unsure = at.inline or voice.needs or voice.leads_on or voice.mood == "if" or equation.relation == "!="
        return Ruling("undecided", _MAY_BE_CONDITION, ruling.claim) if unsure else None
    entry = declarations.definition(equation.right, equation.left)
    if entry and (sign.relation != "=" or re.search(r"\bsay\b|def", sign.remark + at.text[-8:])):
        at.learn(entry)
        return Ruling("assumed", f"it defines {names_in(equation.right)[0].spelling}")
    simple = declarations.is_simple(equation.right)
    zeroed = is_zero(equation.right) and head is not None and is_slope(head)
    demanded = simple and (voice.leads_on or (voice.solves and at.says(r"\bset|equat")))
    if zeroed or demanded or re.search(r"set|!", sign.remark):
        return at.suppose(equation)
    if simple and ruling.verdict == "refuted" and at.says(r"requir|must|\bwant|we need|only if|iff|in order|provided"):
        at.row(equation, "stated")
        return Ruling("undecided", _MAY_BE_CONDITION, ruling.claim)
    return None


def _statement(at: Hearing, equation: Equation, ruling: Ruling, bench: Bench) -> Ruling:
    """The first step of a chain, or a lone formula, that is not proved."""
    if at.voice.mood == "ask" and at.says("not true|incorrect|wrong|mistake|tempting|whether|in general"):
        return Ruling("undecided", "the text may not be asserting this", ruling.claim)
    entry = declarations.definition(equation.left, equation.right) if equation.relation == "=" else None
    if entry and (old := at.knowledge.get(entry.kind, entry.subject)):
        return _restatement(at, entry, old, ruling)
    if ruling.verdict != "refuted" or _is_asserted(at, equation, ruling, bench):
        return ruling
    if at.concludes:
        return Ruling("undecided", _MAY_BE_CONDITION, ruling.claim)
    if equation.relation == "=":
        at.row(equation, "set up" if at.voice.needs else "stated")
    if at.voice.needs:
        return Ruling("assumed", "it states a condition")
    keys = {key_of(name) for tree in (equation.left, equation.right) for name in names_in(tree)} - {"n", *INDICES}
    for key in sorted(keys - {entry.subject for entry in at.knowledge.every("doubt")}):
        at.ledger.learn(doubt(key, "is in an equation that is not an identity", "faint"), at.line, for_section=True)
    return Ruling("undecided", _MAY_BE_CONDITION, ruling.claim)


def _restatement(at: Hearing, entry: Entry, old: Entry, ruling: Ruling) -> Ruling:
    """A defined name is said to equal something else. After a change of topic, that is a new definition."""
    name, same_topic = names_in(entry.trees[0])[0], old.epoch == at.ledger.epoch
    derived = not at.lone or at.voice.mood == "so" or at.chain.clause.after_arrow
    in_passing = at.inline and at.lone
    statistic = ruling.claim is not None and not unfold(ruling.claim.left).is_number and not is_zero(entry.trees[1])
    if statistic and not names_in(entry.trees[1]) and not any(map(moment_call, old.trees[1].walk())):
        at.learn(doubt(key_of(name), "has an observed value", "faint"))
        return Ruling("assumed", f"it gives the value of {name.spelling} on some data")
    if ruling.verdict == "refuted" and derived and (ruling.mend or (same_topic and not in_passing)):
        return ruling
    if not same_topic and not at.concludes and not (at.inline and not names_in(entry.trees[1])):
        naming.define(at, entry)
        return Ruling("assumed", f"it defines {name.spelling} anew")
    if ruling.verdict != "refuted":
        return ruling
    at.learn(doubt(key_of(name), "is given two different formulas", "faint"))
    reason = f"this is not what line {old.line} defines: it is either false or a new definition"
    return Ruling("undecided", reason, ruling.claim, uses=ruling.uses)


def _is_asserted(at: Hearing, equation: Equation, ruling: Ruling, bench: Bench) -> bool:
    """Whether a false formula is put forward as true in general."""
    left, right = ({name.letter for name in names_in(tree)} - {"n"} for tree in (equation.left, equation.right))
    works_out = not left or any(moment_call(n) or n.kind in ("derivative", "integral") for n in equation.left.walk())
    if equation.relation == "!=" or at.voice.mood == "if" or (at.voice.needs and at.lone and not ruling.mend):
        return False
    if equation.relation != "=":
        return not at.inline and not at.voice.needs and (not at.lone or (works_out and bool(left) and left == right))
    if not left and not right:
        return True
    if declarations.is_simple(equation.left) or (declarations.is_simple(equation.right) and not works_out):
        return False
    if at.inline and at.lone:
        stated = at.voice.mood in ("so", "plain") and not at.voice.needs
        return bool(ruling.mend and left >= right) or (stated and hypotheses.is_fixed(bench, equation.left))
    names = names_in(equation.left)
    if names and all(map(at.knowledge.meaning, names)) and equation.right.kind != "number" and len(names) == 1:
        return True
    return not at.lone or works_out or left == right or ruling.mend is not None
