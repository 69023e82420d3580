"""A verdict as an argument that a student can follow."""

from collections.abc import Iterator
from contextlib import suppress

from sympy import Basic, Expr, S, Sum, Tuple, log

from symest.algebra.binders import readable_indices
from symest.algebra.domain import Domain
from symest.algebra.matrices.nodes import has_matrices
from symest.algebra.matrices.normal import matrix_normalise
from symest.algebra.normal import normalise
from symest.algebra.tidy import tidy
from symest.errors import SymestError
from symest.model.context import Context, Fact
from symest.model.quantities import Quantity
from symest.model.records import Claim
from symest.model.steps import Equation, Remark, Step, Text, equations, listing, say
from symest.model.variables import unfold
from symest.proof.differences import counts_events, what_differs
from symest.proof.proving import Attempt, Proof
from symest.proof.working import Worked, work

_BY_INDICATORS = (
    "A probability is the expectation of an indicator. The indicator of an intersection is a product, and that of a"
    " complement is 1 less the event's own. Written so, and multiplied out, the two sides have the same terms."
)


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
    yield from _argument(claim, proof)
    for case in proof.small:
        yield Remark(say("The case {} is worked out apart, and agrees.", case))
    conclusion = "the two sides are equal" if claim.relation == "=" else "the inequality holds"
    where = say(", wherever {}", listing(proof.conditions)) if proof.conditions else ""
    yield Remark(say("So {}{}.", conclusion, where))


def _argument(claim: Claim, proof: Proof) -> Iterator[Step]:
    left, right = proof.left.value, proof.right.value
    if proof.order is not None and not proof.order.worked:
        yield from proof.order.explain()
        return
    if counts_events(Tuple(left, right)):
        yield Remark(_BY_INDICATORS)
        yield Equation(claim.left, claim.right, reason_for(claim, proof), claim.relation)
        return
    yield from _working(claim.left, proof.left, proof.domain)
    yield from _working(claim.right, proof.right, proof.domain)
    if proof.order is not None:
        yield from proof.order.explain()
    elif proof.equations:
        yield from _by_equations(claim, proof)
    elif left != right:
        yield from _to_common_form(claim, proof)


def _by_equations(claim: Claim, proof: Proof) -> Iterator[Step]:
    """The factored difference often shows the equation that makes it 0."""
    left, right = proof.left.value, proof.right.value
    if not isinstance(left, Expr) or has_matrices(Tuple(left, right)) or left == right:
        yield Equation(claim.left, claim.right, reason_for(claim, proof))
        return
    gap = tidy(normalise(left - right, proof.domain), proof.domain)
    yield from equations(claim.left - claim.right, (gap, "collecting terms"), (S.Zero, reason_for(claim, proof)))


def explain_refutation(attempt: Attempt) -> Iterator[Step]:
    """What the sides really are. The verdict itself carries the counterexample."""
    claim = attempt.claim
    with suppress(SymestError):
        for side in (claim.left, claim.right):
            if not counts_events((worked := work(side, attempt.facts)).value):
                yield from _working(side, worked, Context(attempt.facts).domain(side))
    if (difference := what_differs(claim, Context(attempt.facts))) is not None:
        yield Remark(say("In general, {}.", difference))
    yield Remark("One example that satisfies every assumption, and breaks the claim, shows that it is false.")


def _working(written: Basic, worked: Worked, domain: Domain) -> Iterator[Step]:
    if len(worked.results) == 1 and not worked.rules:
        yield from worked.steps()
    elif worked.value != unfold(written):
        yield from worked.steps() if not worked.rules else ()
        yield Equation(written, _neat(worked, domain), listing(worked.rules) if worked.rules else "by definition")


def _to_common_form(claim: Claim, proof: Proof) -> Iterator[Step]:
    sides = [(claim.left, proof.left), (claim.right, proof.right)]
    if _neat(proof.left, proof.domain) == _neat(proof.right, proof.domain):
        return
    common = [_expanded(worked.value, proof) for _, worked in sides]
    for (written, worked), form in zip(sides, common, strict=True):
        value = _neat(worked, proof.domain)
        start = value if worked.results or worked.rules else written
        yield from equations(start, (value, "by definition"), (form, _how(worked.value)))
    yield from equations(common[0], (common[1], "term by term"))


def _expanded(value: Basic, proof: Proof) -> Basic:
    if has_matrices(value):
        return readable_indices(matrix_normalise(value, proof.domain).value)
    return readable_indices(normalise(value, proof.domain)) if isinstance(value, Expr) else value


def _how(value: Basic) -> str:
    if has_matrices(value):
        return "multiplying out, and cancelling each inverse"
    if value.has(log):
        return "rules of logarithms"
    return "expanding, and summing term by term" if value.has(Sum) and not value.has(Quantity) else "expanding"


def _neat(worked: Worked, domain: Domain) -> Basic:
    """What the rules leave is not yet tidy."""
    untidy = worked.rules and not has_matrices(worked.value)
    return readable_indices(tidy(worked.value, domain) if untidy else domain.refine(worked.value))
