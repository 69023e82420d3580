"""What is wrong with a claim or with some facts, in a few words."""

from sympy import Basic, Expr, Ne, Piecewise, S, Sum, Tuple

from symest.algebra.expr.binders import outermost, readable_indices, substitute, sum_over
from symest.algebra.expr.conditions import Indicator
from symest.algebra.matrices.build import minus
from symest.algebra.matrices.nodes import has_matrices
from symest.algebra.matrices.normal import matrix_normalise
from symest.algebra.normal_form.normal import Ring
from symest.algebra.present.tidy import length, textbook
from symest.errors import SymestError
from symest.model.context import Context, Fact
from symest.model.quantities import Expectation
from symest.model.variables import unfold
from symest.proof.proving import ProofSearch
from symest.proof.relevance import relevant
from symest.proof.sides import work
from symest.reference import Requirements
from symest.reference.search import typical_instance
from symest.results.records import Claim
from symest.results.steps import Relation, Text, say
from symest.results.unevaluated import plain

LONGEST = 30
_OPPOSITE: dict[str, Relation] = {"==": "!=", "!=": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}


def what_differs(claim: Claim, context: Context) -> Text | None:
    """The factor or the term by which the sides differ, if it is short enough to help."""
    sides = Tuple(plain(claim.left), plain(claim.right))
    facts = relevant(context.facts, sides)
    try:
        left, right = (work(side, facts).value for side in sides)
        if not isinstance(left, Expr) or not isinstance(right, Expr) or counts_events(Tuple(left, right)):
            return None
        domain = Context(facts).domain(unfold(sides))
        if has_matrices(Tuple(left, right)):
            return _excess(matrix_normalise(minus(left, right), domain).value)
        ring = Ring(domain)
        first, second = ring.form(left), ring.form(right)
        gap = textbook(ring, first - second)
        shared = not (first.is_zero or second.is_zero or first.top.gcd(second.top).is_constant())
        same_top = first.top == second.top and not first.top.is_zero()
        ratio = textbook(ring, second / first) if shared or same_top else None
        omitted = _omitted_cross_terms(ring, left, right)
    except SymestError:
        return None
    if omitted is not None:
        return omitted
    if ratio is S.NegativeOne:
        return "the two sides differ in sign"
    if ratio is not None and ratio != 1 and not gap.is_number and length(ratio) <= min(length(gap), LONGEST):
        return say("the right side is {} times the left", ratio)
    return _excess(gap)


def _omitted_cross_terms(ring: Ring, left: Expr, right: Expr) -> Text | None:
    """The words for one side that is a double sum and another that is its diagonal; else None."""
    for whole, part, side in ((left, right, "right"), (right, left, "left")):
        factor, total = readable_indices(whole).as_independent(Sum, as_Add=False)
        if not isinstance(total, Sum) or not isinstance((row := outermost(total)[0]), Sum):
            continue
        (i, *ends), (body, (j, *inner_ends)) = outermost(total)[1], outermost(row)
        if ends == inner_ends and ring.form(factor * sum_over(substitute(body, {j: i}), i, *ends) - part).is_zero:
            return say("the {} side leaves out the terms of the double sum with {}", side, Ne(i, j))
    return None


def counts_events(value: Basic) -> bool:
    """Whether probabilities are left in it, in a form that only the algebra should see."""
    return any(atom.has(Indicator) for atom in value.atoms(Expectation))


def _excess(gap: Basic) -> Text | None:
    if gap == 0 or gap.has(Piecewise, Indicator) or getattr(gap, "is_ZeroMatrix", False) or length(gap) > LONGEST:
        return None
    return say("the left side minus the right is {}", readable_indices(gap))


def is_satisfiable(context: Context) -> bool:
    """True if one of a few small instances satisfies all the facts. False proves nothing."""
    try:
        return typical_instance(Requirements(Tuple(), context.facts)) is not None
    except SymestError:
        return False


def contradiction(context: Context) -> tuple[Fact, ...]:
    """Facts that are proved to contradict each other, with none to spare; or () if none are."""
    for number, fact in enumerate(context.facts):
        others = list(relevant(context.facts[:number], fact.statement))
        if _denies(others, fact):
            for other in list(others):
                fewer = [kept for kept in others if kept != other]
                others = fewer if _denies(fewer, fact) else others
            return (*others, fact)
    return ()


def _denies(facts: list[Fact], fact: Fact) -> bool:
    statement = fact.statement
    opposite = _OPPOSITE.get(getattr(statement, "rel_op", ""))
    if opposite is None or fact.where is not S.true:
        return statement is S.false
    try:
        return ProofSearch(Claim(statement.lhs, statement.rhs, opposite), tuple(facts)).proof() is not None
    except SymestError:
        return False
