"""A slip in a step that has no counterexample of its own, or whose facts lie far away.

If the step is proved once its right side is edited, and the edit changes the value of that side, then the step is false
by the very facts that prove its mend.
"""

from dataclasses import replace
from functools import partial

from symest import effort
from symest.documents.meaning.interpretation import WrittenStep
from symest.documents.trees import names_in
from symest.documents.verdicts.parts import differing_parts
from symest.documents.verdicts.step import MAX_EFFORT_OF_STEP, StepChecker
from symest.documents.verdicts.step_result import StepResult
from symest.notation import Node

# A proof that exists is mostly found soon, and most edits have none.
MAX_EFFORT_OF_MEND = 3_000
# Each edit has the whole chain read anew, so a long chain gets few of them.
MAX_NODES_REREAD = 1_500


def against_mend(step: WrittenStep, mended: Node, checker: StepChecker) -> StepResult | None:
    """The proof of the step with its right side `mended`, if that is not equal to the written one.

    It has a counterexample if one is found for the whole sides, and not only for the parts in which they differ.
    """
    trees = [mended if tree == step.right else tree for tree in checker.trees]
    is_covered = set(names_in(mended)) <= set(names_in(step.right))
    prover = checker if is_covered else StepChecker(trees, checker.background)
    proof = effort.within(MAX_EFFORT_OF_MEND, lambda: prover.derivation(WrittenStep(step.left, mended)), lambda: None)
    if proof is None:
        return None
    change = WrittenStep(mended, step.right)
    comparer = StepChecker(change.sides, checker.background)
    for compared in dict.fromkeys([change, differing_parts(change)]):
        # This is seldom reached, and must not be cut short by what the edits before it have spent.
        result = effort.apart(2 * MAX_EFFORT_OF_STEP, partial(comparer.rule, compared), lambda: None)
        if result is None or result.verdict != "undecided":
            return None
        if result.counterexample:
            return replace(proof, counterexample=result.counterexample if compared == change else None)
    return None
