"""Steps are decided, and a general formula is compared with enumeration, before a solution shows them."""

from sympy import Basic

from symest.evaluate import Evaluation, citing
from symest.model.context import Context
from symest.proof import confirm, recheck
from symest.results.steps import Remark, Step

WITHHELD = "The steps are withheld, and the answer is in doubt: {} failed its independent check. Please report this."


def checked_steps(subject: Basic, evaluation: Evaluation, context: Context) -> tuple[Step, ...]:
    steps, general = citing(evaluation.final.explain), evaluation.general
    if general is None or evaluation.direct:
        # These steps are about particular values or data, which their equations do not repeat.
        return steps
    assumed = Context(context.facts).assuming(
        *general.conditions, *general.generic, *context.domain(subject).conditions
    )
    if any(verdict.status == "refuted" for _, verdict in confirm(steps, assumed)):
        return (Remark(WITHHELD.format("one step")),)
    second_opinion = recheck(subject, general, Context(context.facts))
    if second_opinion.failure is not None:
        return (Remark(WITHHELD.format("the formula")),)
    return (*steps, second_opinion.remark) if second_opinion.remark else steps
