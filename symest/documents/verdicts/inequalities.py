"""Inequalities that are solved row by row, as a pivot or a likelihood ratio is."""

from dataclasses import replace

from symest.documents.chains import Chain
from symest.documents.context import declarations
from symest.documents.context.sentence_role import cites
from symest.documents.meaning.interpretation import WrittenStep
from symest.documents.trees import applied, has_moment, names_in
from symest.documents.verdicts.chain_context import ChainContext
from symest.documents.verdicts.run import step_at
from symest.documents.verdicts.step import StepChecker
from symest.documents.verdicts.step_result import StepResult
from symest.notation import Node

_ORDERS = {"<", "<=", ">", ">="}
_AS_KNOWN = r"\b(?:we know|always|for (?:all|any|every)|(?:by|from) (?:[^ ]+ ){1,3}(?:inequality|bound))\b"


def from_inequality_before(at: ChainContext) -> dict[int, StepResult] | None:
    """The result on each sign of an inequality that follows from the one before it. None if that is not proved."""
    before = _row_before(at)
    if before is None:
        return None
    result = _equivalent(at, before, at.chain)
    if result is None and (not at.chain.clause.both_ways or _implies(at, at.chain, before)):
        result = _implies(at, before, at.chain)
    if result is None:
        return None
    positions = range(len(at.chain.relations))
    return {k: replace(result, reason="it follows from the inequality before", claim=at.as_claim(k)) for k in positions}


def is_solved_next(at: ChainContext) -> bool:
    """Whether the chain is an inequality that an arrow leads on from, and that nothing puts forward as true."""
    if not (at.role.leads_on and _is_inequality(at.chain)):
        return False
    is_claim = at.concludes or cites(at.text) or at.says(_AS_KNOWN) or all(map(has_moment, at.chain.trees))
    return at.role.needs or at.role.supposes or not is_claim


def _is_inequality(chain: Chain) -> bool:
    is_whole = len(chain.trees) == len(chain.relations) + 1 and not (chain.clause.resumes or chain.clause.cut)
    return is_whole and bool(chain.relations) and set(chain.relations) <= _ORDERS and any(map(names_in, chain.trees))


def _row_before(at: ChainContext) -> Chain | None:
    clause = at.chain.clause
    earlier = [chain for chain in at.fellows[: at.fellows.index(at.chain)] if not chain.clause.aside]
    if not earlier or clause.aside or not (_is_inequality(at.chain) and _is_inequality(earlier[-1])):
        return None
    is_next_row = clause.display is not None and earlier[-1].clause.display == clause.display
    is_range = all(map(declarations.is_simple, earlier[-1].trees))
    return earlier[-1] if clause.after_arrow or (is_next_row and not is_range) else None


def _equivalent(at: ChainContext, first: Chain, second: Chain) -> StepResult | None:
    conditions = (Node("relation", tuple(chain.trees), " ".join(chain.relations)) for chain in (first, second))
    before, after = (applied("indicator", condition) for condition in conditions)
    step = WrittenStep(before, after)
    result = StepChecker(step.sides, at.background, cache=at.run.cache).proof(step)
    return result if result and result.verdict == "proved" else None


def _implies(at: ChainContext, first: Chain, second: Chain) -> StepResult | None:
    here = replace(at.scopes.here, line=at.line)
    knowledge = at.knowledge.plus(premise.at(here) for premise in declarations.bounds(first))
    checker = StepChecker(second.trees, replace(at.background, knowledge=knowledge), cache=at.run.cache)
    steps = [step for position in range(len(second.relations)) if (step := step_at(second, position))]
    return checker.proof(steps[-1]) if all(map(checker.is_proved, steps)) else None
