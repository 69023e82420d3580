"""The laws of the whole part and of the sign of a continuous draw."""

from dataclasses import replace

from sympy import (
    And,
    Eq,
    Le,
    Lt,
    S,
    ceiling,
    floor,
    sign,
)

from symest.algebra.expr.conditions import Whole
from symest.algebra.polynomials.coefficients import linear
from symest.algebra.present.tidy import tidy
from symest.model import families as f
from symest.model.families.formulas import LawByFormula
from symest.model.quantities import Distribution, Probability
from symest.results.steps import Remark, equations, say
from symest.results.unevaluated import Terms
from symest.sampling.routes.route import Goal, Working, bracketed, only_draw


def law_of_a_whole_part(goal: Goal) -> Working | None:
    """The law of a continuous draw rounded down or up, from differences of its distribution function."""
    quantity, law = goal.question.quantity, goal.result.value
    if not isinstance(quantity, Distribution) or quantity.given is not None or not isinstance(law, f.Family):
        return None
    if not isinstance(whole := quantity.statistic, floor | ceiling) or not (found := only_draw(whole)):
        return None
    (draw, own), k = found, goal.letter("kjm", law)
    if own.discrete or not (line := linear(whole.args[0], draw)) or not goal.domain.is_positive(line[1]):
        return None
    low, high = ((end - line[0]) / line[1] for end in ((k, k + 1) if isinstance(whole, floor) else (k - 1, k)))
    inside = goal.domain.given(Whole(k), k >= law.support()[0], k <= law.support()[1])
    if None in (ends := [own.cdf(end) for end in (high, low)]):
        return None
    above, below = (inside.refine(S(end)) for end in ends)
    if not goal.agrees(above - below, mass := law.density(k), inside):
        return None
    event = And(Le(low, draw), Lt(draw, high)) if isinstance(whole, floor) else And(Lt(low, draw), Le(draw, high))
    lines = (
        (Probability(event), ""),
        (Terms(above, -bracketed(below)), say("from the distribution function of {}", draw)),
    )
    chain = equations(Probability(Eq(goal.question.written.statistic, k)), *lines, (tidy(mass, inside), ""))
    return [
        Remark(say("For {},", law.contains(k))),
        *(replace(line, role="supposition") for line in chain),
        *([] if isinstance(law, LawByFormula) else [Remark(say("That is the mass function of {}.", law))]),
    ]


def law_of_a_sign(goal: Goal) -> Working | None:
    """The law of the sign of a continuous draw, from the chance that it is positive."""
    quantity = goal.question.quantity
    if not isinstance(quantity, Distribution) or quantity.given is not None or not isinstance(quantity.statistic, sign):
        return None
    (inner,) = quantity.statistic.args
    if not (found := only_draw(inner)) or found[1].discrete or linear(inner, found[0]) is None:
        return None
    chance = goal.question.ask(positive := Probability(inner > 0)).value
    if not goal.agrees(dict(goal.result.value.outcomes() or ()).get(1, S.Zero), chance):
        return None
    story = "{} is continuous, so it is 0 with probability 0. Its sign is 1 with probability {} = {}, and otherwise {}."
    return [Remark(say(story, inner, positive, chance, -1))]
