"""A verdict as an argument that a student can follow."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from sympy import (
    Add,
    Basic,
    Determinant,
    Expr,
    Ge,
    Gt,
    Identity,
    Inverse,
    Le,
    Lt,
    MatMul,
    Max,
    Min,
    Mul,
    Pow,
    Product,
    S,
    Sum,
    Trace,
    Transpose,
    Tuple,
    ZeroMatrix,
    binomial,
    factorial,
    gamma,
    log,
)

from symest.algebra.expr.binders import free_names, readable_indices
from symest.algebra.matrices.build import gradient
from symest.algebra.matrices.nodes import Invertible, has_matrices
from symest.algebra.matrices.normal import matrix_normalise
from symest.algebra.normal_form.normal import is_zero, normalise
from symest.algebra.present.indices import differ_only_in_indices, with_first_indices
from symest.algebra.present.requirements import strongest
from symest.algebra.present.tidy import length, tidy
from symest.algebra.signs.domain import Domain
from symest.errors import FAULTS, SymestError
from symest.evaluate import citing, evaluate, evaluate_at
from symest.evaluate.citing import shown_equal_to
from symest.model.context import Context, Fact
from symest.model.quantities import MSE, OLS, WLS, Argmin, Estimation, Quantity, Variance, has_quantity, is_random
from symest.model.variables import Definition, meaning, unfold
from symest.model.vectors import MatrixValued
from symest.proof.deviations import splits_of
from symest.proof.differences import counts_events, what_differs
from symest.proof.expansions import expanding_sums
from symest.proof.first_principles import from_the_definitions
from symest.proof.proving import Proof, ProofSearch
from symest.proof.quadratics import minimiser_of
from symest.proof.sides import WorkedSide, work
from symest.results.records import Claim, Question
from symest.results.steps import Equation, Relation, Remark, Step, Text, Words, equations, listing, say
from symest.results.unevaluated import Raised, Terms
from symest.sampling.worked_traces import through_the_cycle

if TYPE_CHECKING:
    from symest.inference.linear.fits import SymbolicFit

MAX_RESTATED = 50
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
    yield from citing(lambda: _argument(claim, proof), asked=claim.left) or [
        Equation(claim.left, claim.right, "by definition", claim.relation)
        if claim.left != claim.right
        else Remark("Once like terms are collected, the two sides are the same.")
    ]
    for case in proof.small:
        yield Remark(say("The case {} is worked out apart, and agrees.", case))


def _argument(claim: Claim, proof: Proof) -> Iterator[Step]:
    from symest.sampling.routes.identities import by_conditioning  # the routes are loaded only when steps are read

    left, right = proof.left.value, proof.right.value
    steps: list[Step] = []
    with suppress(SymestError, *FAULTS):  # the proof has steps of its own, so no fault in a route need cost them
        steps = [] if proof.equations else _by_a_route(claim, tuple(proof.uses), proof.domain)
    if steps:
        yield from steps
        return
    if proof.order is not None and not proof.order.worked:
        yield from _inequality(claim, proof)
        return
    if proof.order is None and (steps := by_conditioning(claim)):
        yield from steps
        return
    if counts_events(Tuple(left, right)):
        yield Remark(_BY_INDICATORS)
        yield Equation(claim.left, claim.right, reason_for(claim, proof), claim.relation)
        return
    steps = list(_working(claim.left, proof.left, proof.domain))
    if claim.relation == "=" and has_quantity(claim.right) and (reached := _as_far_as(steps, claim)):
        yield from reached
        return
    yield from steps
    yield from _working(claim.right, proof.right, proof.domain)
    if proof.order is not None:
        yield from _inequality(claim, proof)
    elif proof.equations:
        yield from _by_equations(claim, proof)
    elif left != right:
        yield from _to_common_form(claim, proof)


def _by_the_product_of_determinants(claim: Claim, domain: Domain) -> list[Step]:
    """That a squared determinant is 1, where the matrix times its transpose is the identity."""
    base, power = claim.left.as_base_exp() if isinstance(claim.left, Pow) else (None, 1)
    if not isinstance(base, Determinant) or power != 2 or (claim.relation, claim.right) != ("=", 1):
        return []
    product = MatMul(Transpose(base.arg), base.arg)
    if not isinstance(one := matrix_normalise(product, domain).value, Identity):
        return []
    lines = (
        (Determinant(Transpose(base.arg)) * base, "a matrix and its transpose have the same determinant"),
        (Determinant(product), "determinants multiply"),
        (Determinant(one), say("since {} = {}", product, one)),
    )
    return [*equations(claim.left, *lines, (claim.right, ""))]


def _by_a_route(claim: Claim, facts: tuple[Fact, ...], domain: Domain) -> list[Step]:
    """The textbook's own proof, where the claim is of a kind that has one; otherwise nothing."""
    return (
        from_the_definitions(claim)
        or _by_an_earlier_identity(claim, facts, domain)
        or _by_clipping(claim, facts, domain)
        or _by_the_product(claim)
        or _by_the_gradient(claim, domain)
        or _by_the_product_of_determinants(claim, domain)
        or _by_a_cross_term(claim, facts, domain)
        or _in_a_fit(claim, facts, domain)
    )


def _as_far_as(steps: list[Step], claim: Claim) -> list[Step]:
    """The steps up to the line at which the left side has become the right as it was written; else nothing."""
    left = None
    for place, step in enumerate(steps):
        if isinstance(step, Equation):
            left = (left if step.left is None else step.left) if step.relation == "=" else None
            if left == claim.left and with_first_indices(step.right) == with_first_indices(claim.right):
                return steps[: place + 1]
    return []


def _by_an_earlier_identity(claim: Claim, facts: tuple[Fact, ...], domain: Domain) -> list[Step]:
    """An inequality whose greater side an earlier part has split into the lesser and a square, or a sum of squares."""
    greater, lesser = (claim.right, claim.left) if claim.relation == "<=" else (claim.left, claim.right)
    for split in shown_equal_to(greater) if claim.relation in ("<=", ">=") else ():
        if not split.is_Add or lesser not in split.args:
            continue
        rest, fit = split - lesser, _fit_behind(claim, facts)
        factors = (factor.args[0] if isinstance(factor, Sum) else factor for factor in Mul.make_args(rest))
        if not all(_is_a_square(factor) or domain.is_nonnegative(factor) for factor in factors):
            continue
        # The earlier part may have had conditions of its own.
        if is_zero(unfold(greater - split), domain) if fit is None else fit.in_sums(greater - split) == 0:
            return [
                Equation(greater, split, "shown above"),
                Equation(None, lesser, _why_not_negative(rest, domain), ">="),
            ]
    return []


def _by_clipping(claim: Claim, facts: tuple[Fact, ...], domain: Domain) -> list[Step]:
    """That moving an estimator to the nearest end of a range that holds the target cannot raise its squared error."""
    worse, better = (claim.right, claim.left) if claim.relation == "<=" else (claim.left, claim.right)
    if claim.relation not in ("<=", ">=") or not (isinstance(worse, MSE) and isinstance(better, MSE)):
        return []
    clipped, raw, target = work(better.statistic, facts), unfold(worse.statistic), worse.target
    value = clipped.value
    if target != better.target or not isinstance(value, Max | Min) or len(value.args) != 2 or raw not in value.args:
        return []
    (end,), side = set(value.args) - {raw}, 1 if isinstance(value, Max) else -1
    if is_random(end) or not domain.is_nonnegative(side * (target - end)):
        return []
    beyond = (Lt if side > 0 else Gt)(worse.statistic, end, evaluate=False)
    told = "The two agree unless {}. Then {} = {}, which lies between {} and {}, so it is the nearer to {}. Either way,"
    errors = (Raised(Terms(each.statistic, -target), 2) for each in (better, worse))
    return [
        *clipped.steps(),
        Remark(say(told, beyond, better.statistic, end, worse.statistic, target, target)),
        Equation(next(errors), next(errors), "for every sample", "<=", "supposition"),
        Equation(better, worse, "taking expectations", "<="),
    ]


def _by_the_product(claim: Claim) -> list[Step]:
    """That a matrix is the inverse of another, by their product."""
    for inverse, other in ((claim.left, claim.right), (claim.right, claim.left)):
        if claim.relation == "=" and isinstance(inverse, Inverse) and not has_quantity(Tuple(inverse, other)):
            product, one = MatMul(inverse.arg, other), Identity(inverse.rows)
            told = say("A square matrix has only one inverse, so {} is that of {}.", other, inverse.arg)
            return [
                Equation(product, one, "multiplying out, and cancelling each matrix against its inverse"),
                Remark(told),
            ]
    return []


def _by_the_gradient(claim: Claim, domain: Domain) -> list[Step]:
    """That a vector minimises a convex quadratic, by setting the gradient to 0."""
    for side, other in ((claim.left, claim.right), (claim.right, claim.left)) if claim.relation == "=" else ():
        if not isinstance(side, MatrixValued) or not isinstance(question := side.args[0], Argmin):
            continue
        if minimiser_of(question, domain) is None:
            return []
        objective, unknown = question.args
        slope = matrix_normalise(gradient(objective, unknown), domain).value
        why = "The objective is a convex quadratic in {}, so its minimum is where its gradient is 0."
        return [
            Remark(say(why, unknown)),
            Equation(slope, ZeroMatrix(*unknown.shape), "multiplying out, and differentiating", role="supposition"),
            Equation(side, other, say("solving for {}", unknown)),
        ]
    return []


def _by_a_cross_term(claim: Claim, facts: tuple[Fact, ...], domain: Domain) -> list[Step]:
    """A sum of squares split in two, by subtracting and adding a term whose cross product adds up to 0."""
    fit = _fit_behind(claim, facts)
    for side, other in ((claim.left, claim.right), (claim.right, claim.left)) if claim.relation == "=" else ():
        for split in splits_of(side, other):
            start = [(meaning(side), "by definition")] if isinstance(side, Definition) else []
            if fit is None and (reason := split.why_zero(domain)) is not None:
                return list(equations(side, *start, *split.lines(other, reason)))
            if fit is not None and fit.in_sums(split.cross) == 0:
                cross = _sides_of_a_fit(Claim(split.cross, S.Zero), fit, facts)
                return [*cross, *equations(side, *start, *split.lines(other, "the cross term is 0"))]
    return []


def _fit_behind(claim: Claim, facts: tuple[Fact, ...]) -> "SymbolicFit | None":
    """The least-squares fit that a claim about statistics, and not about their moments, rests on."""
    sides = Tuple(claim.left, claim.right)
    quantities = unfold(sides).atoms(Quantity)
    if not quantities or not all(isinstance(each, OLS | WLS) for each in quantities) or has_matrices(unfold(sides)):
        return None
    from symest.inference.linear.fits import SymbolicFit  # few claims are about a fit

    context = Context(facts)
    with suppress(SymestError):
        return SymbolicFit.behind(sides, Question(sides, sides, context, partial(evaluate, context=context)))
    return None


def _sides_of_a_fit(claim: Claim, fit: "SymbolicFit", facts: tuple[Fact, ...]) -> list[Step]:
    """The estimators, and each side in the sums of the responses."""
    steps = list(work(fit.estimator, facts).steps())
    steps = steps if len(steps) > 1 else []
    for side in (claim.left, claim.right):
        if has_quantity(side) and not isinstance(side, Estimation):
            steps += equations(side, *fit.lines(side))
        elif not has_quantity(side):
            steps += equations(side, (fit.in_sums(side), "by definition" if side.is_Symbol else "in the same sums"))
    return steps


def _in_a_fit(claim: Claim, facts: tuple[Fact, ...], domain: Domain) -> list[Step]:
    """The proof of an identity or an inequality between statistics of a fit; nothing if it does not come out so."""
    if isinstance(claim.left, Estimation) or (fit := _fit_behind(claim, facts)) is None:
        return []
    greater, lesser = (claim.right, claim.left) if claim.relation == "<=" else (claim.left, claim.right)
    gap = fit.in_sums(greater - lesser)
    if claim.relation == "=" and gap == 0:
        return _sides_of_a_fit(claim, fit, facts)
    if claim.relation not in ("<=", ">=") or not domain.is_nonnegative(gap):
        return []
    difference = Equation(Terms(greater, -lesser), gap, "subtracting")
    return [
        *_sides_of_a_fit(claim, fit, facts),
        difference,
        Equation(None, S.Zero, _why_not_negative(gap, domain), ">="),
    ]


def _inequality(claim: Claim, proof: Proof) -> Iterator[Step]:
    """The lines that show the gap is not negative. A bare last line is first tied to the two sides."""
    assert proof.order is not None
    steps = list(proof.order.explain())
    gap = _signed_gap(steps)
    greater, lesser = (claim.left, claim.right) if claim.relation in (">", ">=") else (claim.right, claim.left)
    values = (proof.left.value, proof.right.value) if greater is claim.left else (proof.right.value, proof.left.value)
    if gap is None or has_matrices(gap) or not is_zero(values[0] - values[1] - gap, proof.domain):
        yield from steps
        return
    is_derived = lesser != 0 and (proof.left.results or proof.right.results)
    between = (
        [(Terms(values[0], -values[1]), "substituting")] if is_derived and length(Tuple(*values)) < MAX_RESTATED else []
    )
    difference, how = greater if lesser == 0 else Terms(greater, -lesser), "collecting terms"
    if not between and all(map(_has_plain_sums, values)) and (expansion := expanding_sums(gap)):
        yield from equations(gap, *expansion, (difference, how))
        how = "as just shown"
    lines = equations(difference, *between, (gap, how))
    yield from lines
    relation: Relation = ">=" if "=" in claim.relation else ">"
    yield Equation(None if lines else gap, S.Zero, _why_not_negative(gap, proof.domain), relation)


def _signed_gap(steps: list[Step]) -> Expr | None:
    """What the steps show not to be negative, if all that they do is to factor it and compare it with 0."""
    last = steps[-1] if 0 < len(steps) <= 2 else None
    if not isinstance(last, Equation) or last.right != 0 or last.relation not in ("<", "<=", ">", ">="):
        return None
    if steps[1:] and (last.left is not None or not isinstance(steps[0], Equation)):
        return None
    gap = steps[0].right if steps[1:] else last.left  # type: ignore[union-attr]
    if not isinstance(gap, Expr) or (steps[1:] and last.reason != "by the sign of each factor"):
        return None
    return gap if ">" in last.relation else -gap


def _why_not_negative(gap: Expr, domain: Domain) -> Text:
    factors = [factor for factor in Mul.make_args(gap) if not factor.is_number]
    squares = [factor for factor in factors if _is_a_square(factor)]
    sums = [factor for factor in factors if isinstance(factor, Sum) and _is_a_square(factor.args[0])]
    variances = [factor for factor in factors if isinstance(factor, Variance)]
    reasons: list[Text] = [
        f"{words} is not negative"
        for words, found in (("a square", squares), ("a sum of squares", sums), ("a variance", variances))
        if found
    ]
    for factor in factors:
        base = factor.base if factor.is_Pow and factor.exp.is_Integer else factor
        if factor not in (*squares, *sums, *variances):
            if (sign := _known_sign(base, domain)) is None:
                return "by the signs of its factors together"
            reasons.append(sign)
    return listing(reasons, ", and ") if reasons else "comparing the numbers"


def _known_sign(expr: Expr, domain: Domain) -> Text | None:
    relations = (kind(expr, 0, evaluate=False) for kind in (Gt, Lt, Ge, Le))
    return next((say("{}", relation) for relation in relations if domain.holds(relation)), None)


def _is_a_square(factor: Expr) -> bool:
    return bool(factor.is_Pow and factor.exp.is_even)


def _by_equations(claim: Claim, proof: Proof) -> Iterator[Step]:
    """The factored difference often shows the equation that makes it 0."""
    left, right = proof.left.value, proof.right.value
    if not isinstance(left, Expr) or has_matrices(Tuple(left, right)) or left == right:
        yield Equation(claim.left, claim.right, reason_for(claim, proof))
        return
    gap = tidy(normalise(left - right, proof.domain), proof.domain)
    collected = [] if right == 0 and gap == left else [(gap, "collecting terms")]
    yield from equations(claim.left - claim.right, *collected, (S.Zero, reason_for(claim, proof)))


def explain_refutation(attempt: ProofSearch) -> Iterator[Step]:
    """What the sides really are. The verdict itself carries the counterexample."""
    claim = attempt.claim
    if (fit := _fit_behind(claim, attempt.facts)) is not None:
        yield from _sides_of_a_fit(claim, fit, attempt.facts)
        return
    with suppress(SymestError):
        for side in (claim.left, claim.right):
            if counts_events((worked := work(side, attempt.facts)).value):
                continue
            domain = Context(attempt.facts).domain(side)
            steps = list(_working(side, worked, domain))
            # The counterexample may be the very case that the working leaves out.
            if steps and (needed := strongest((c for c in worked.conditions if not is_random(c)), domain)):
                yield Remark(say("Suppose first that {}.", listing(needed, " and ")))
            yield from steps
    difference = what_differs(claim, Context(attempt.facts))
    if difference is not None and claim.right != 0 and not _only_restates(difference, claim):
        yield Remark(say("In general, {}.", difference), role="difference")


def _only_restates(difference: Text, claim: Claim) -> bool:
    """Whether what is said to differ is just the one side less the other, or is as long as that."""
    if not isinstance(difference, Words) or has_matrices(Tuple(claim.left, claim.right)):
        return False
    gap, written = difference.parts[-1], claim.left - claim.right
    return isinstance(gap, Basic) and length(gap) >= length(written) and (gap.has(Sum) or not has_quantity(written))


def _working(written: Basic, worked: WorkedSide, domain: Domain) -> Iterator[Step]:
    if len(worked.results) == 1 and not worked.rules:
        yield from worked.steps()
    elif worked.value not in (written, unfold(written)):
        yield from worked.steps() if not worked.rules else ()
        yield Equation(written, _neat(worked, domain), listing(worked.rules) if worked.rules else "by definition")


def _to_common_form(claim: Claim, proof: Proof) -> Iterator[Step]:
    sides = [(claim.left, proof.left), (claim.right, proof.right)]
    values = _with_responses(claim, proof) or [_neat(worked, proof.domain) for _, worked in sides]
    derived = [bool(worked.results or worked.rules) for _, worked in sides]
    if all(derived) and values[0] == values[1]:
        return
    if not any(derived) and (in_factorials := _through_factorials(*values)):
        yield from in_factorials
        return
    # A side that was derived is already in its textbook form, and may be all that the other side needs to reach.
    same = values[0] == values[1] or (any(derived) and _tidy(values[0], proof) == _tidy(values[1], proof))
    common = [
        values[derived.index(True) if any(derived) else 0] if same else _expanded(value, proof) for value in values
    ]
    if not same and (target := _already_expanded(values)) is not None:
        common = [target, target]
    for (written, _), value, form, done in zip(sides, values, common, derived, strict=True):
        how = "renaming the index of the sum" if differ_only_in_indices(value, form) else "rearranging"
        lines: list[tuple[Basic, Text]] = [(form, how)] if same else _expanding(value, form)
        if has_matrices(value) and not same and (facts := _about_its_matrices(value, proof)):
            lines = [(form, say("{}, and using that {}", lines[-1][1], listing(facts, " and ")))]
        lines = [*cycled, (form, "")] if not same and (cycled := through_the_cycle(value, proof.domain)) else lines
        yield from equations(value if done else written, (value, "by definition"), *lines)
    yield from equations(common[0], (common[1], "term by term"))


def _about_its_matrices(value: Basic, proof: Proof) -> list[Basic]:
    """The assumed properties of the matrices in a formula that it cannot be simplified so far without."""
    stated = (c for c in proof.domain.conditions if has_matrices(c) and not isinstance(c, Invertible))
    facts = [fact for fact in stated if free_names(fact) <= free_names(value)]
    is_needed = facts and matrix_normalise(value, Domain()).value != matrix_normalise(value, proof.domain).value
    return facts if is_needed else []


def _through_factorials(*sides: Basic) -> list[Equation]:
    """The chain from the side with more terms to the other, if both are of factorials and binomial coefficients."""
    first, last = sorted(sides, key=lambda side: -len(Add.make_args(side)))
    if not all(side.has(binomial, factorial) and not side.has(Sum, Product, gamma) for side in sides):
        return []

    def opened(side: Basic) -> Basic:
        terms = [term.replace(binomial, quotient) for term in side.as_ordered_terms()]
        return side if not side.has(binomial) else Terms(*terms) if terms[1:] else terms[0]

    def quotient(top: Expr, bottom: Expr) -> Expr:
        return factorial(top) / (factorial(bottom) * factorial(top - bottom))

    definition = "the definition of the binomial coefficient"
    lines = [
        (opened(first), f"{definition}; a term with a negative factorial is 0" if first.is_Add else definition),
        (opened(last), "over one denominator" if first.is_Add else "cancelling in the factorials"),
        (last, definition),
    ]
    return [replace(line, role="supposition") for line in equations(first, *lines)]


def _expanding(value: Basic, form: Basic) -> list[tuple[Basic, Text]]:
    """The lines from a side to its expanded form."""
    if form != value and isinstance(value, Expr) and not has_matrices(value) and (lines := expanding_sums(value)):
        return [*lines, (form, "collecting terms")]
    return [(form, "rearranging" if _has_plain_sums(value) else _how(value))]


def _with_responses(claim: Claim, proof: Proof) -> list[Basic] | None:
    """The sides in terms of the Y_i, and not of their errors, where they are equal as such."""
    written = Tuple(claim.left, claim.right)
    if not is_random(written) or has_matrices(unfold(written)):
        return None
    kept = frozenset(label.name for node in unfold(written).atoms(Estimation) for label in node.samples)
    with suppress(SymestError):
        context = Context(tuple(proof.uses))
        values = [
            unfold(evaluate_at(side, context, {}).final.value, kept) if has_quantity(side) else unfold(side, kept)
            for side in written
        ]
        if kept and all(isinstance(value, Expr) for value in values) and is_zero(values[0] - values[1], proof.domain):
            return [readable_indices(value) for value in values]
    return None


def _tidy(value: Basic, proof: Proof) -> Basic:
    return value if has_matrices(value) else readable_indices(tidy(normalise(value, proof.domain), proof.domain))


def _expanded(value: Basic, proof: Proof) -> Basic:
    if has_matrices(value):
        return readable_indices(matrix_normalise(value, proof.domain).value)
    if not isinstance(value, Expr):
        return value
    form = normalise(value, proof.domain)
    return readable_indices(form if form.has(Sum) else min(form, tidy(form, proof.domain), key=length))


def _already_expanded(values: list[Basic]) -> Basic | None:
    """The side that has only plain sums, if the other has sums to expand."""
    for plain_side, other in (values, values[::-1]):
        if (
            _has_plain_sums(plain_side)
            and isinstance(other, Expr)
            and not has_matrices(other)
            and expanding_sums(other)
        ):
            return plain_side
    return None


def _has_plain_sums(value: Basic) -> bool:
    """Whether it has sums, and none of them has a bracket to multiply out."""
    return value.has(Sum) and not has_matrices(value) and not any(t.args[0].has(Add, log) for t in value.atoms(Sum))


def _how(value: Basic) -> str:
    if has_matrices(value):
        rules = ["cancelling inverses"] * value.has(Inverse) + [
            "and tr(MN) = tr(NM), as both add up the same products of entries"
        ] * value.has(Trace)
        return ", ".join(["multiplying out", *rules])
    if value.has(log):
        inside = Tuple(*(each.args[0] for each in value.atoms(log)))
        laws = {Product: "the logarithm of a product is a sum", Pow: "an exponent comes down in front of a logarithm"}
        return ", and ".join(rule for kind, rule in laws.items() if inside.has(kind)) or "rules of logarithms"
    totals = () if value.has(Sum, Quantity) else value.atoms(Add)
    factors = (factor for total in totals for term in total.args for factor in Mul.make_args(term))
    if any(factor.is_Pow and factor.exp.is_negative and not factor.is_number for factor in factors):
        return "over one denominator"
    return "expanding, and summing term by term" if value.has(Sum) and not value.has(Quantity) else "expanding"


def _neat(worked: WorkedSide, domain: Domain) -> Basic:
    """What the rules leave is not yet tidy."""
    untidy = worked.rules and not has_matrices(worked.value)
    return readable_indices(tidy(worked.value, domain) if untidy else domain.refine(worked.value))
