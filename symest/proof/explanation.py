"""A verdict as an argument that a student can follow."""

from collections.abc import Iterator
from contextlib import suppress

from sympy import Basic, Expr, Sum, log

from symest.algebra.binders import readable_indices
from symest.algebra.matrices.nodes import has_matrices
from symest.algebra.matrices.normal import matrix_normalise
from symest.algebra.normal import normalise
from symest.errors import SymestError
from symest.model.context import Context, Fact
from symest.model.quantities import Quantity
from symest.model.records import Claim
from symest.model.steps import Equation, Remark, Step, Text, equations, listing, say
from symest.model.variables import unfold
from symest.proof.differences import what_differs
from symest.proof.proving import Attempt, Proof
from symest.proof.working import Worked, work


def reason_for(claim: Claim, proof: Proof) -> Text:
    rules = dict.fromkeys((*proof.left.rules, *proof.right.rules))
    if proof.equations:
        return say("by {}", listing(fact.statement for fact in proof.equations))
    if proof.order is not None:
        return proof.order.reason
    if rules:
        return say("by {}", listing(rules))
    return "both sides have the same value" if proof.left.results or proof.right.results else "by algebra"


def explain_proof(claim: Claim, proof: Proof, missing: tuple[Fact, ...] = ()) -> Iterator[Step]:
    if missing:
        yield Remark(say("Suppose also that {}.", listing(fact.statement for fact in missing)))
    left, right = proof.left.value, proof.right.value
    yield from _working(claim.left, proof.left)
    yield from _working(claim.right, proof.right)
    if proof.order is not None:
        yield from proof.order.explain()
    elif proof.equations:
        yield Equation(_shown(left), _shown(right), reason_for(claim, proof))
    elif left != right:
        yield from _to_common_form(claim, proof)
    for case in proof.small:
        yield Remark(say("The case {} is worked out apart, and agrees.", case))
    conclusion = "the two sides are equal" if claim.relation == "=" else "the inequality holds"
    where = say(", wherever {}", listing(proof.conditions)) if proof.conditions else ""
    yield Remark(say("So {}{}.", conclusion, where))


def explain_refutation(attempt: Attempt) -> Iterator[Step]:
    """What the sides really are. The verdict itself carries the counterexample."""
    claim = attempt.claim
    with suppress(SymestError):
        for side in (claim.left, claim.right):
            yield from _working(side, work(side, attempt.facts))
    if (difference := what_differs(claim, Context(attempt.facts))) is not None:
        yield Remark(say("In general, {}.", difference))
    yield Remark("One example that satisfies every assumption, and breaks the claim, shows that it is false.")


def _working(written: Basic, worked: Worked) -> Iterator[Step]:
    if len(worked.results) == 1 and not worked.rules:
        yield from worked.steps()
    elif worked.value != unfold(written):
        yield from worked.steps() if not worked.rules else ()
        yield Equation(written, _shown(worked.value), listing(worked.rules) if worked.rules else "putting these in")


def _to_common_form(claim: Claim, proof: Proof) -> Iterator[Step]:
    sides = [(claim.left, proof.left), (claim.right, proof.right)]
    common = [_expanded(worked.value, proof) for _, worked in sides]
    for (written, worked), form in zip(sides, common, strict=True):
        start = _shown(worked.value) if worked.results or worked.rules else written
        yield from equations(start, (_shown(worked.value), "by definition"), (form, _how(worked.value)))
    yield from equations(common[0], (common[1], "term by term"))


def _expanded(value: Basic, proof: Proof) -> Basic:
    if has_matrices(value):
        return _shown(matrix_normalise(value, proof.domain).value)
    return _shown(normalise(value, proof.domain)) if isinstance(value, Expr) else value


def _how(value: Basic) -> str:
    if has_matrices(value):
        return "multiplying out, and cancelling each inverse"
    if value.has(log):
        return "rules of logarithms"
    return "expanding, and summing term by term" if value.has(Sum) and not value.has(Quantity) else "expanding"


def _shown(value: Basic) -> Basic:
    return readable_indices(value)
