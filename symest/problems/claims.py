"""Deciding a claim at particular values and data."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from sympy import Expr, Symbol

from symest.errors import Undecided
from symest.evaluate import evaluate_at
from symest.model.context import Context
from symest.model.quantities import is_random
from symest.model.records import Claim, Verdict
from symest.model.specialise import specialise
from symest.proof import decide


def decide_at(claim: Claim, context: Context, values: Mapping[Symbol, Expr]) -> Verdict:
    """Each side is worked out first, so that a value never makes a parameter known to an estimator."""
    if not values and not context.data:
        return decide(claim, context)
    sides = [evaluate_at(side, context, values).final for side in (claim.left, claim.right)]
    if any(side.conditions for side in sides):
        raise Undecided("a side has its value only under conditions that these values leave open")
    put = partial(specialise, values=values, data=context.data)
    implied = [c for c in context.domain(claim.left, claim.right).conditions if not is_random(c)]
    stated = Context(tuple(replace(fact, statement=put(fact.statement)) for fact in context.facts))
    particular = Claim(sides[0].value, sides[1].value, claim.relation, tuple(map(put, claim.defined_where)))
    verdict = decide(particular, stated.assuming(*map(put, implied)))
    return replace(verdict, explain=lambda: (*(s for side in sides for s in side.explain()), *verdict.explain()))
