"""Deciding a claim at particular values and data."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from sympy import Expr, Integer, Product, Sum, Symbol, Tuple

from symest.algebra.expr.binders import free_names
from symest.algebra.expr.conditions import Finite
from symest.errors import SymestError, Undecided
from symest.evaluate import evaluate, evaluate_at
from symest.evaluate.checked import checked_verdict
from symest.evaluate.dispatcher import Setting
from symest.evaluate.tied import tied_constant
from symest.model.consistency import consistent
from symest.model.context import Context, Independent
from symest.model.qualities import HasQuality
from symest.model.quantities import is_random
from symest.model.specialise import specialise
from symest.model.variables import names_within, unfold
from symest.proof import decide
from symest.proof.verdicts import with_a_plain_counterexample
from symest.results.records import Claim, Verdict

MAX_EMPTY = 6


def decide_at(claim: Claim, context: Context, values: Mapping[Symbol, Expr], check: bool = True) -> Verdict:
    """The verdict on a claim at these values and the context's data, once it has passed its check."""
    # A claim is about where its sides are defined, and a proof takes a quantity that it cancels to be finite.
    claim = replace(claim, defined_where=tuple(c for c in claim.defined_where if not isinstance(c, Finite)))
    if (tied := tied_constant(Tuple(claim.left, claim.right), context, values)) is not None:
        setting = Setting(context, {tied.name: tied.value})
        left, right, *where = map(setting.put, (claim.left, claim.right, *claim.defined_where))
        without = replace(claim, left=left, right=right, defined_where=tuple(where))
        return replace(decide_at(without, setting.specialised(), values, check), claim=claim)
    context = consistent(context, Tuple(claim.left, claim.right), values, evaluate)
    if isinstance(claim.left, Independent):
        # It needs the joint laws, which few claims do.
        from symest.proof.independence import decide_independence

        equations = partial(decide_at, context=context, values=values, check=check)
        return decide_independence(claim, context, values, equations, check)
    if isinstance(claim.left, HasQuality):
        from symest.proof.qualities import decide_quality

        # A quality belongs to the model, whatever was observed.
        constants = {name.name for name in names_within(claim.left) if not is_random(name)}
        context = Context(context.facts, {name: context.data[name] for name in constants & context.data.keys()})
        equations = partial(decide_at, context=context, values=values, check=check)
        return decide_quality(claim, context, values, equations, check)
    verdict = _decided(claim, context, values)
    if not check:
        return verdict
    # The check starts from the claim as it was stated, not from the values of its sides.
    return replace(checked_verdict(replace(verdict, claim=claim), context, values), claim=verdict.claim)


def _decided(claim: Claim, context: Context, values: Mapping[Symbol, Expr]) -> Verdict:
    """The verdict. Each side is worked out first, so that a value never makes a parameter known to an estimator."""
    if not values and not context.data:
        verdict = with_a_plain_counterexample(decide(claim, context), context)
        return next(_where_a_sum_is_empty(claim, context), verdict) if verdict else verdict
    sides = [evaluate_at(side, context, values).final for side in (claim.left, claim.right)]
    if any(side.conditions for side in sides):
        raise Undecided("a side has its value only under conditions that these values leave open")
    put = partial(specialise, values=values, data=context.data)
    implied = [c for c in context.domain(claim.left, claim.right).conditions if not is_random(c)]
    stated = Context(tuple(replace(fact, statement=put(fact.statement)) for fact in context.facts))
    particular = Claim(sides[0].value, sides[1].value, claim.relation, tuple(map(put, claim.defined_where)))
    verdict = decide(particular, stated.assuming(*map(put, implied)))
    return replace(verdict, explain=lambda: (*(s for side in sides for s in side.explain()), *verdict.explain()))


def _where_a_sum_is_empty(claim: Claim, context: Context) -> Iterator[Verdict]:
    """Refutations at sizes where a range runs backwards. A proof leaves those out, but in a problem such a sum is 0."""
    sides = unfold(Tuple(claim.left, claim.right))
    counts = {(high - low + 1).as_coeff_Add() for node in sides.atoms(Sum, Product) for _, low, high in node.args[1:]}
    for shift, size in counts:
        for value in map(
            Integer, range(1, min(-shift, MAX_EMPTY)) if shift.is_Integer and size in free_names(sides) else ()
        ):
            try:
                left, right = (evaluate_at(side, context, {size: value}).final.value for side in sides)
            except SymestError:
                continue
            facts = tuple(replace(f, statement=specialise(f.statement, {size: value})) for f in context.facts)
            verdict = decide(Claim(left, right, claim.relation), Context(facts))
            if verdict.counterexample is not None:
                example = replace(verdict.counterexample, values={size: value, **verdict.counterexample.values})
                yield replace(verdict, claim=claim, counterexample=example, explain=tuple)
