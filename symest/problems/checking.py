"""The steps of an answer: each is decided before it is shown, and the last says how the answer was checked."""

from sympy import Basic

from symest.evaluate import Evaluation, citing
from symest.model.context import Context
from symest.model.quantities import has_quantity
from symest.proof import confirm
from symest.results.steps import Remark, Step

WITHHELD = "The steps are withheld, since one of them failed its own check. Please report this."
CHECKED = {
    "enumeration": "Checked independently by enumeration.",
    "quadrature": "Checked independently by numerical calculation.",
    "simulation": "Checked independently by simulation, to within its sampling error.",
}


def checked_steps(subject: Basic, evaluation: Evaluation, context: Context) -> tuple[Step, ...]:
    """The steps of `evaluation`, or a remark in their place if one of them is refuted."""
    steps, general = citing(evaluation.final.explain, asked=subject), evaluation.general
    # Steps about particular values or data cannot be decided, since their equations do not repeat those.
    if general is not None and not evaluation.direct:
        conditions = (*general.conditions, *general.generic, *context.domain(subject).conditions)
        verdicts = confirm(steps, Context(context.facts).assuming(*conditions))
        if any(verdict.status == "refuted" for _, verdict in verdicts):
            return (Remark(WITHHELD),)
    if evaluation.check == "none" or not steps or not has_quantity(subject):
        return steps
    return (*steps, Remark(CHECKED[evaluation.check], role="check"))
