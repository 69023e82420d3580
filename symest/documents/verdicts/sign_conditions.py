"""Telling the signs that only say where a side is defined from those that a step needs as hypotheses."""

from collections.abc import Sequence
from dataclasses import replace

from sympy import Abs, Basic, Indexed, Pow, Product, Sum, log
from sympy.core.function import AppliedUndef

from symest.algebra.expr.binders import free_names
from symest.algebra.expr.conditions import Whole
from symest.model.context import Context, Fact
from symest.proof import follows, proves
from symest.results.records import Claim, Verdict

WHERE_DEFINED = "by algebra, where both sides are defined"


def proof_where_defined(claim: Claim, context: Context, rows: Sequence[Claim]) -> Verdict:
    """A proof, if one is found.

    That the factors of a product are positive where their logarithms are written is a condition, and no hypothesis.
    That x is positive in log x^2 = 2 log x is one, since the left side makes as much sense for -x.
    """
    verdict = follows(claim, rows, context, refute=False) if rows else proves(claim, context, narrowing=True)
    if verdict.status == "proved" and (whole := [c for c in verdict.conditions if _narrows_power(c, claim)]):
        others = tuple(each for each in verdict.conditions if each not in whole)
        return replace(verdict, status="conditional", conditions=others, missing=tuple(map(Fact, whole)))
    signs = [fact.statement for fact in verdict.missing]
    if signs and all(sign.is_Relational and not _hides_sign(claim.left, sign.lhs - sign.rhs) for sign in signs):
        conditions = (*verdict.conditions, *signs)
        return replace(verdict, status="proved", reason=WHERE_DEFINED, conditions=conditions, missing=())
    return verdict


def _narrows_power(condition: Basic, claim: Claim) -> bool:
    """Whether it asks for a whole m, though a power such as (-1)^(2m) makes sense for other values too."""
    if not isinstance(condition, Whole):
        return False
    powers = (power for side in (claim.left, claim.right) for power in side.atoms(Pow) if power.base.is_negative)
    return any(power.exp.coeff(condition.args[0]) not in (0, 1, -1) for power in powers)


def _hides_sign(side: Basic, value: Basic) -> bool:
    """Whether a logarithm or a root in `side` is of an even power, or of the size, of what `value` is made of."""
    partial = [*side.atoms(log), *(power for power in side.atoms(Pow) if not power.exp.is_Integer)]
    unsigned = [base for part in partial for base in _unsigned_parts(part.args[0])]
    return not isinstance(value, AppliedUndef) and any(_unknowns(each) & _unknowns(value) for each in unsigned)


def _unsigned_parts(value: Basic) -> list[Basic]:
    """What has an even power or a size taken among the terms and the factors of `value`."""
    if isinstance(value, Abs) or (isinstance(value, Pow) and value.exp.is_even):
        return [value.args[0]]
    if isinstance(value, Pow | Sum | Product):
        return _unsigned_parts(value.args[0])
    return [each for part in value.args for each in _unsigned_parts(part)] if value.is_Add or value.is_Mul else []


def _unknowns(value: Basic) -> frozenset[Basic]:
    return free_names(value) - {name for term in value.atoms(Indexed) for k in term.indices for name in free_names(k)}
