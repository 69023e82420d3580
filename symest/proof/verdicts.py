"""The only place that makes a verdict."""

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial

from sympy import Add, Basic, Eq, Integral, S, Tuple, expand_mul
from sympy.logic.boolalg import Boolean

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import free_names, nodes_of
from symest.algebra.matrices.nodes import has_matrices
from symest.errors import SymestError
from symest.evaluate import evaluate_at
from symest.model.context import Context, Fact
from symest.model.quantities import Probability
from symest.model.variables import unfold
from symest.proof import suggestions
from symest.proof.counterexamples import ClaimOnInstances
from symest.proof.differences import contradiction
from symest.proof.explanation import explain_proof, explain_refutation, reason_for
from symest.proof.large_counterexamples import far_counterexample
from symest.proof.plain_examples import plainest
from symest.proof.proving import Proof, ProofSearch
from symest.proof.relevance import is_about_laws, relevant
from symest.proof.step_ring import StepRing
from symest.reference import Instance
from symest.reference.search import GLANCE, TYPICAL
from symest.results.records import Claim, Counterexample, Verdict
from symest.results.steps import Text, listing, say
from symest.results.unevaluated import plain

_NEITHER = "no proof was found, and no counterexample"
RELATIONS = ("=", "!=", "<", "<=", ">", ">=")


def decide(claim: Claim, context: Context, suggest: bool = False) -> Verdict:
    """Prove the claim wherever both sides are defined, or refute it with an exact counterexample.

    With `suggest`, a claim that lacks only a standard hypothesis is conditional.
    """
    return judge(claim, context, refute=True, suggest=suggest)


def proves(claim: Claim, context: Context, narrowing: bool = False) -> Verdict:
    """As `decide`, but with no search for a counterexample: the verdict is proved or undecided.

    With `narrowing`, it is conditional where the right side is defined for fewer values than the left.
    """
    return judge(claim, context, refute=False, suggest=narrowing)


def with_hypotheses(claim: Claim, context: Context) -> Verdict | None:
    """The conditional verdict on a claim that lacks only standard hypotheses, such as independence.

    That an integral or a series converges is no hypothesis: like a denominator, it says where a side has a value.
    """
    with suppress(SymestError):
        attempt = _attempt(claim, context)
        if claim.relation in RELATIONS and _trial(attempt).typically is not False:
            attempt, _ = _searched(attempt.claim, attempt.facts)
        verdict = _rescued(claim, attempt) if claim.relation in RELATIONS else None
        if verdict is None or not suggestions.only_make_it_converge(attempt, verdict.missing):
            return verdict
        conditions = (*verdict.conditions, *(fact.statement for fact in verdict.missing))
        return replace(verdict, status="proved", reason="wherever it converges", conditions=conditions, missing=())
    return None


def quick_counterexample(claim: Claim, context: Context) -> Counterexample | None:
    """A counterexample among the first few small instances."""
    with suppress(SymestError):
        attempt = _attempt(claim, context)
        return _quick_counterexample(attempt.claim, attempt.facts) if claim.relation in RELATIONS else None
    return None


@lru_cache(maxsize=64)
def _quick_counterexample(claim: Claim, facts: tuple[Fact, ...]) -> Counterexample | None:
    return _trial(ProofSearch(claim, facts)).counterexample(quick=True)


def with_a_plain_counterexample(verdict: Verdict, context: Context) -> Verdict:
    """The verdict with the counterexample that is easiest to check by hand, if it is a refutation."""
    if verdict.counterexample is None:
        return verdict
    return replace(verdict, counterexample=plainest(verdict.counterexample, _trial(_attempt(verdict.claim, context))))


def holds_typically(claim: Claim, context: Context) -> bool | None:
    """Whether the claim holds on one instance with nothing special about it. None if none is found."""
    with suppress(SymestError):
        return _trial(_attempt(claim, context)).typically
    return None


def failing_instance(claim: Claim, context: Context) -> Instance | None:
    return _trial(_attempt(claim, context)).failing_instance()


def decide_step(claim: Claim, context: Context, conditions: tuple[Boolean, ...], ring: StepRing) -> Verdict:
    """As `decide`, for a step of the engine's own solution, which is known to have a meaning under `conditions`."""
    if ring.proves(claim):
        return Verdict(claim, "proved", "by algebra", conditions)
    with suppress(SymestError):
        # Under the problem's own facts, the quantities are those that the solution has already worked out.
        usual = replace(_attempt(replace(claim, defined_where=conditions), context), is_silent=True)
        if (proof := usual.proof()) is not None:
            return _by(proof, claim, usual)
    with suppress(SymestError):
        attempt = _attempt(claim, context.assuming(*conditions))
        says_more = not {*conditions} <= {*context.domain(attempt.sides).conditions}
        if says_more and (proof := replace(attempt, is_silent=True).proof()) is not None:
            return _by(proof, claim, attempt)
        if (found := _trial(attempt).counterexample(quick=True)) is not None:
            return _refuted(claim, attempt, found)
    return _undecided(claim, _NEITHER)


def conditional(claim: Claim, proved: Verdict, missing: tuple[Fact, ...]) -> Verdict:
    """The verdict on a claim that is proved once `missing` is added to the facts."""
    reason = say("it holds if {}", listing(fact.statement for fact in missing))
    return replace(
        proved, claim=claim, status="conditional", reason=reason, missing=missing, uses=proved.uses - {*missing}
    )


def judge(claim: Claim, context: Context, refute: bool, suggest: bool, supposing: bool = False) -> Verdict:
    """With `supposing`, the facts include equations that are being solved, so no instance of them need be found."""
    if context.data:
        return _judged(claim, context, refute, suggest, supposing)
    return _remembered(
        claim, relevant(context.facts, Tuple(claim.left, claim.right, *claim.defined_where)), refute, suggest, supposing
    )


@lru_cache(maxsize=1 << 10)
def _remembered(claim: Claim, facts: tuple[Fact, ...], refute: bool, suggest: bool, supposing: bool) -> Verdict:
    """The verdict, cached: the checker asks about each step again when it compares neighbours."""
    return _judged(claim, Context(facts), refute, suggest, supposing)


def _judged(claim: Claim, context: Context, refute: bool, suggest: bool, supposing: bool) -> Verdict:
    if claim.relation not in RELATIONS:
        return _undecided(claim, "only equations and inequalities are decided")
    try:
        attempt = _attempt(claim, context)
        if not refute and (proof := attempt.by_form()) is not None:
            return _by(proof, claim, attempt)
        trial = _trial(attempt)
        if not refute and not supposing and trial.typically is False:
            return _undecided(claim, "no proof was found")
        # The search for a certificate is long when there is none.
        found = trial.counterexample(quick=True) if refute and claim.relation != "=" else None
        attempt, proof = _searched(attempt.claim, attempt.facts) if found is None else (attempt, None)
        if proof is not None:
            return _narrowed(claim, attempt, _proved(claim, attempt, proof, supposing=supposing), suggest)
        if suggest and refute and (rescued := _rescued(claim, attempt)) is not None:
            return rescued
    except SymestError as error:
        return _undecided(claim, error.message)
    if found or (refute and (found := _counterexample(attempt))):
        return _refuted(claim, attempt, found)
    return _open(claim, attempt, refute)


@lru_cache(maxsize=256)
def _searched(claim: Claim, facts: tuple[Fact, ...]) -> tuple[ProofSearch, Proof | None]:
    """A finished search, with its proof. One that failed is asked for again, for the conditions that it lacked."""
    attempt = ProofSearch(claim, facts)
    return attempt, attempt.proof()


def _narrowed(claim: Claim, attempt: ProofSearch, verdict: Verdict, suggest: bool) -> Verdict:
    missing = suggestions.narrowing(attempt) if suggest and verdict else ()
    return conditional(claim, verdict, missing) if missing else verdict


def _open(claim: Claim, attempt: ProofSearch, refute: bool) -> Verdict:
    if attempt.unmet:
        return _undecided(claim, say("it is proved only where {}", listing(attempt.unmet[-1])))
    return _undecided(claim, attempt.obstacle or (_NEITHER if refute else "no proof was found"))


def _counterexample(attempt: ProofSearch) -> Counterexample | None:
    with suppress(SymestError):
        strict = attempt.claim.relation in ("<", ">", "!=")
        if strict and ProofSearch(replace(attempt.claim, relation="="), attempt.facts).proof() is not None:
            return _trial(attempt).example()
    with suppress(SymestError):
        return _trial(attempt).counterexample() or far_counterexample(attempt)
    return None


def _rescued(claim: Claim, attempt: ProofSearch) -> Verdict | None:
    found = suggestions.rescue(attempt)
    if found is None:
        return None
    proof, missing = found
    verdict = _proved(claim, ProofSearch(attempt.claim, (*attempt.facts, *missing)), proof, missing)
    return conditional(claim, verdict, missing) if verdict else None


def _attempt(claim: Claim, context: Context) -> ProofSearch:
    left, right = (_observed(plain(side), context) for side in (claim.left, claim.right))
    left, right = _without_antiderivatives(left, right, claim.relation)
    where = () if context.data else tuple(map(plain, claim.defined_where))
    facts = tuple(map(_with_length_squared, relevant(context.facts, Tuple(left, right, *where))))
    return ProofSearch(Claim(left, right, claim.relation, where), facts)


def _with_length_squared(fact: Fact) -> Fact:
    """‖u‖ = 1 as u'u = 1, which the algebra of matrices can use."""
    if not isinstance(fact.statement, Eq):
        return fact
    length, value = fact.statement.args
    is_length = length.is_Pow and length.exp == S.Half and has_matrices(length) and value.is_Rational and value >= 0
    return replace(fact, statement=Eq(length.base, value**2, evaluate=False)) if is_length else fact


def _without_antiderivatives(left: Basic, right: Basic, relation: str) -> tuple[Basic, Basic]:
    """An equation between antiderivatives, which holds up to a constant, is one between their derivatives."""
    variables = {
        limits[0] for node in nodes_of(Tuple(left, right), Integral) for limits in node.args[1:] if len(limits) == 1
    }
    if len(variables) != 1 or relation != "=":
        return left, right
    (x,) = variables

    def slope(side: Basic) -> Basic:
        terms = (
            term.as_independent(Integral, as_Add=False) for term in Add.make_args(expand_mul(unfold(side), deep=False))
        )
        return Add(
            *(
                c * part.args[0]
                if isinstance(part, Integral) and x not in free_names(c) and part.args[1:] == ((x,),)
                else differentiate(c * part, x)
                for c, part in terms
            )
        )

    return slope(left), slope(right)


def _observed(side: Basic, context: Context) -> Basic:
    return evaluate_at(side, context, {}).final.value if context.data else side


def _trial(attempt: ProofSearch, facts: tuple[Fact, ...] | None = None) -> ClaimOnInstances:
    return ClaimOnInstances(attempt.claim, attempt.facts if facts is None else facts, attempt.where)


def _proved(
    claim: Claim, attempt: ProofSearch, proof: Proof, missing: tuple[Fact, ...] = (), supposing: bool = False
) -> Verdict:
    """A proof counts once the second opinion has found the claim to have a meaning, and has not contradicted it."""
    trial = _trial(attempt)
    used = tuple(fact for fact in attempt.facts if fact in proof.uses or not is_about_laws(fact))
    # An instance of many stated moments is dear, and the proof may need none of them.
    is_cheaper = not (supposing or trial.typically) and len(used) < len(attempt.facts)
    if is_cheaper and _trial(attempt, used).typically and not contradiction(Context(attempt.facts)):
        return _by(proof, claim, attempt, missing)
    witness = trial.witness(GLANCE if supposing else TYPICAL)
    if isinstance(witness, Counterexample):
        return _undecided(claim, "the algebra proves it, but direct computation on a small instance disagrees")
    if not witness and not trial.met_facts and not _has_meaning(attempt, proof, supposing or trial.out_of_reach):
        return _undecided(claim, "no values were found that satisfy the assumptions and leave both sides defined")
    return _by(proof, claim, attempt, missing)


def _by(proof: Proof, claim: Claim, attempt: ProofSearch, missing: tuple[Fact, ...] = ()) -> Verdict:
    explain = partial(explain_proof, attempt.claim, proof, missing)
    return Verdict(claim, "proved", reason_for(claim, proof), proof.conditions, uses=proof.uses, explain=explain)


def _has_meaning(attempt: ProofSearch, proof: Proof, excused: bool) -> bool:
    """With no instance of all the facts, one of those that the proof used will do, unless the facts contradict."""
    if contradiction(Context(attempt.facts)) or any(proof.domain.holds(c) is False for c in attempt.where):
        return False
    used = tuple(fact for fact in attempt.facts if fact in proof.uses)
    if used and all(_gives_probability(fact.statement) for fact in used):
        return True
    left, right = attempt.sides
    # A claim that follows from the facts may as well be one of them, and it may say which values to take.
    solved = (Fact(Eq(left, right, evaluate=False)),) if attempt.claim.relation == "=" and right.is_number else ()
    trials = (_trial(attempt, facts) for facts in dict.fromkeys([used, (*solved, *used)]) if facts != attempt.facts)
    return excused or any(trial.witness(TYPICAL) is True or trial.out_of_reach for trial in trials)


def _gives_probability(statement: Basic) -> bool:
    """Whether it is like P(A | B) = 0.3. The search for instances seldom meets several of those at once."""
    is_value = isinstance(statement, Eq) and isinstance(statement.lhs, Probability) and statement.rhs.is_Rational
    return is_value and bool(0 <= statement.rhs <= 1)


def _refuted(claim: Claim, attempt: ProofSearch, found: Counterexample) -> Verdict:
    reason = "there is a counterexample"
    explain = partial(explain_refutation, attempt)
    return Verdict(claim, "refuted", reason, counterexample=found, uses=frozenset(attempt.facts), explain=explain)


def _undecided(claim: Claim, reason: Text) -> Verdict:
    return Verdict(claim, "undecided", reason)
