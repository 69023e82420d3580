"""The standard hypotheses that a text may have left out."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from sympy import (
    Abs,
    Basic,
    Determinant,
    Expr,
    Gt,
    Indexed,
    IndexedBase,
    Integral,
    Inverse,
    MatrixSymbol,
    Max,
    Min,
    Mul,
    Pow,
    S,
    Sum,
    Symbol,
    ZeroMatrix,
    binomial,
    factorial,
    gamma,
    log,
)
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names, fresh_index, substitute
from symest.algebra.expr.conditions import EVERY
from symest.algebra.expr.values import Label
from symest.algebra.matrices.build import relate
from symest.algebra.matrices.nodes import PositiveDefinite, PositiveSemidefinite, Symmetric, is_matrix
from symest.algebra.signs.domain import Domain
from symest.errors import SymestError
from symest.model import quantities as q
from symest.model.context import Context, Fact, Identical, Independent
from symest.model.definedness import defined_where
from symest.model.variables import Variable, label_of, unfold, variables_in
from symest.model.vectors import shaped
from symest.proof.counterexamples import ClaimOnInstances
from symest.proof.equality import equal
from symest.proof.linearity import is_analytic
from symest.proof.proving import Proof, ProofSearch, finite_where
from symest.proof.sides import work

_DEFINITE = (PositiveDefinite, PositiveSemidefinite)


def narrowing(attempt: ProofSearch) -> tuple[Fact, ...]:
    """What the right side needs that the left does not, as in log x^2 = 2 log x. A denominator does not count."""
    left, right = map(defined_where, attempt.sides)
    needs = [condition for condition in right if condition.rel_op != "!=" and condition not in left]
    needs = [condition for condition in needs if attempt.claim.relation == "=" and not condition.has(q.Quantity)]
    if not needs or not free_names(attempt.sides[0]) >= free_names(attempt.sides[1]) - _sizes(attempt):
        return ()
    if not any(condition.rel_op != "!=" for condition in left) and not attempt.sides[0].has(Abs):
        return ()
    domain = Context(attempt.facts).domain(attempt.sides).given(*left, *(c for c in right if c.rel_op == "!="))
    missing: list[Boolean] = []
    for condition in needs:
        if not _is_nonnegative(condition.lhs, left, domain.given(*missing), attempt.facts):
            missing.append(condition)
    return tuple(map(as_fact, missing))


def _is_nonnegative(value: Expr, defined: Sequence[Boolean], domain: Domain, facts: Sequence[Fact]) -> bool:
    """It also is as a count, as a covariance matrix's determinant, or as the last factor of what is known to be."""
    if isinstance(value, binomial | factorial) or domain.is_nonnegative(value):
        return True
    stated = {fact.statement for fact in facts}
    if isinstance(value, Determinant) and not stated.isdisjoint(kind(value.arg) for kind in _DEFINITE):
        return True
    products = (each.lhs for each in defined if each.rel_op == ">" and value in Mul.make_args(each.lhs))
    return any(domain.is_nonnegative(product / value) for product in products)


def _sizes(attempt: ProofSearch) -> set[Symbol]:
    return {name for name in free_names(attempt.sides) if Context().domain(attempt.sides).is_integer(name)}


def rescue(attempt: ProofSearch) -> tuple[Proof, tuple[Fact, ...]] | None:
    """A proof with the fewest standard hypotheses on which the facts are silent."""
    laws = [*_independence(attempt), *_identical_laws(attempt)]
    kinds = [
        *([as_fact(condition) for condition in unmet] for unmet in dict.fromkeys(attempt.unmet)),
        laws,
        list(_zero_means(attempt)),
        [*laws, *_zero_means(attempt)],
        list(_symmetry(attempt)),
        list(_signs(attempt)),
        list(_convergence(attempt)),
    ]
    for missing in dict.fromkeys(tuple(kind) for kind in kinds if kind):
        if (proof := _proof_with(attempt, missing)) is None:
            continue
        for fact in reversed(missing) if len(missing) > 1 else ():
            fewer = tuple(other for other in missing if other != fact)
            if fewer and (shorter := _proof_with(attempt, fewer)) is not None:
                proof, missing = shorter, fewer
        if not _erases_what_is_kept(attempt, missing):
            return proof, missing
    return None


def as_fact(condition: Boolean) -> Fact:
    if EVERY not in free_names(condition):
        return Fact(condition)
    index = fresh_index(*free_names(condition) - {EVERY})
    return Fact(substitute(condition, {EVERY: index}), (index,))


def _proof_with(attempt: ProofSearch, missing: Sequence[Fact]) -> Proof | None:
    wider = ProofSearch(attempt.claim, (*attempt.facts, *missing))
    trial = ClaimOnInstances(wider.claim, wider.facts, wider.where)
    if trial.typically is False or (attempt.claim.relation != "=" and trial.counterexample(quick=True)):
        return None
    try:
        return wider.proof()
    except SymestError:
        return None


def _erases_what_is_kept(attempt: ProofSearch, missing: Sequence[Fact]) -> bool:
    """An author who took a mean or a covariance to be 0 would not write it on both sides, or bring it in."""
    facts = (*attempt.facts, *missing)
    domain = Context(facts).domain(attempt.sides)

    def vanishes(quantity: Basic, under: tuple[Fact, ...]) -> bool:
        value = work(shaped(quantity), under).value
        return equal(value, ZeroMatrix(*value.shape) if is_matrix(value) else S.Zero, domain) is not None

    kept = attempt.sides[1].atoms(q.Expectation, q.Variance, q.Covariance, q.Correlation)
    return any(vanishes(quantity, facts) and not vanishes(quantity, attempt.facts) for quantity in kept)


def _open_variables(attempt: ProofSearch) -> list[Variable]:
    inside = frozenset().union(*map(variables_in, attempt.sides.atoms(q.SamplingQuantity)))
    return sorted((variable for variable in inside if not variable.has_stated_dependence), key=str)


def _independence(attempt: ProofSearch) -> Iterator[Fact]:
    variables = _open_variables(attempt)
    tied = {frozenset(pair) for fact in attempt.facts for pair in _dependences(fact)}
    stated = {fact.statement for fact in attempt.facts}
    groups: list[tuple[Variable, ...]] = [(variable,) for variable in variables if variable.shape]
    groups += [tuple(variables)] * (len(variables) > 1)
    for group in groups:
        pairs = {frozenset(pair) for pair in combinations(group, 2)} or {frozenset(group)}
        if pairs.isdisjoint(tied) and Independent(*group) not in stated:
            yield Fact(Independent(*group))


def _dependences(fact: Fact) -> Iterator[tuple[Variable, Variable]]:
    """The pairs whose joint law a fact describes, unless it says that they are uncorrelated."""
    statement = unfold(fact.statement)
    if (
        isinstance(statement, Relational)
        and statement.rel_op == "=="
        and statement.rhs == 0
        and statement.lhs.func is q.Covariance
    ):
        return
    for quantity in statement.atoms(q.SamplingQuantity) or [statement] * (not statement.has(Independent, Identical)):
        terms = quantity.atoms(Indexed)
        yield from combinations(sorted(variables_in(quantity), key=str), 2)
        for variable in variables_in(quantity):
            if sum(label_of(term) == variable for term in terms) > 1:
                yield variable, variable


def _identical_laws(attempt: ProofSearch) -> Iterator[Fact]:
    variables = [variable for variable in _open_variables(attempt) if variable.law is None]
    described = [unfold(fact.statement) for fact in attempt.facts if fact.statement.has(q.Quantity)]
    stated = {fact.statement for fact in attempt.facts}
    for variable in variables:
        varying = any(
            variable in variables_in(statement) and any(label_of(t) != variable for t in statement.atoms(Indexed))
            for statement in described
        )
        if variable.shape and not varying and Identical(variable) not in stated:
            yield Fact(Identical(variable))
    singles = [v for v in variables if not v.shape and not any(v in variables_in(s) for s in described)]
    # Variables with different letters are not usually meant to have one law.
    if len(singles) > 1 and len({variable.name.split("_")[0] for variable in singles}) == 1:
        yield Fact(Identical(*singles))


def _zero_means(attempt: ProofSearch) -> Iterator[Fact]:
    means = [atom for fact in attempt.facts for atom in unfold(fact.statement).atoms(q.Expectation, q.Bias)]
    matrices = {label_of(matrix): matrix for matrix in attempt.sides.atoms(MatrixSymbol)}
    for variable in _open_variables(attempt):
        if variable.law is None and not any(variable in variables_in(mean) for mean in means):
            draw = matrices.get(variable, variable.draw())
            yield Fact(relate(shaped(q.Expectation(draw)), "=", S.Zero), variable.positions)


def _symmetry(attempt: ProofSearch) -> Iterator[Fact]:
    stated = {fact.statement for fact in attempt.facts}
    for matrix in sorted(attempt.sides.atoms(MatrixSymbol), key=str):
        # Nobody who inverts X^T X takes X to be symmetric.
        is_design = any(inverse.arg.args == (matrix.T, matrix) for inverse in attempt.sides.atoms(Inverse))
        if matrix.rows == matrix.cols and Symmetric(matrix) not in stated and not is_design:
            yield Fact(Symmetric(matrix))


def _convergence(attempt: ProofSearch) -> Iterator[Fact]:
    """A geometric series needs its ratio between -1 and 1."""
    for series in sorted(filter(is_analytic, attempt.sides.atoms(Sum)), key=str):
        index = series.args[-1][0]
        powers = (power for power in series.atoms(Pow) if index in free_names(power.exp) - free_names(power.base))
        for ratio in sorted({power.base for power in powers if free_names(power.base)}, key=str):
            yield from (Fact(ratio > -1), Fact(ratio < 1))


def only_make_it_converge(attempt: ProofSearch, missing: Sequence[Fact]) -> bool:
    """Whether each missing fact follows from the convergence of the integrals and the series that the claim writes."""
    if not any(map(is_analytic, attempt.sides.atoms(Sum, Integral))) or attempt.sides.has(q.SamplingQuantity):
        return False
    values = [work(side, attempt.facts, attempt.where, closed=True).value for side in attempt.sides]
    finite = [condition for value in values for condition in finite_where(value)]
    ratios = [fact.statement for fact in _convergence(attempt) if not attempt.sides.has(factorial, gamma, binomial)]
    domain = Context(attempt.facts).domain(attempt.sides).given(*finite, *ratios)
    return all(domain.holds(fact.statement) for fact in missing)


def _signs(attempt: ProofSearch) -> Iterator[Fact]:
    """Positive values for the names, where there is an absolute value, a root, a logarithm or an inequality."""
    worked = [work(side, attempt.facts).value for side in attempt.sides]
    kinks = [node for side in (*attempt.sides, *worked) for node in side.atoms(Abs, log, Pow, Max, Min)]
    places = [node for node in kinks if not (isinstance(node, Pow) and node.exp.is_Integer)]
    places = worked * bool(places or attempt.claim.relation != "=")
    domain = Context(attempt.facts).domain(attempt.sides)
    sequences = {label_of(term) for side in worked for term in side.atoms(Indexed, MatrixSymbol)}
    terms = {IndexedBase(label_of(t))[EVERY] for node in places for t in node.atoms(Indexed) if len(t.indices) == 1}
    scalars = {name for node in places for name in free_names(node) - sequences} & free_names(attempt.sides)
    for name in sorted(terms | scalars, key=str):
        if (
            not isinstance(label_of(name), Label)
            and not domain.is_nonnegative(name)
            and not domain.is_nonpositive(name)
        ):
            yield as_fact(Gt(name, 0, evaluate=False))
