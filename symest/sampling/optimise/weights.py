"""The best terms of a sequence under one linear constraint: the best weights, and Neyman's allocation."""

from collections.abc import Iterator

from sympy import Add, Basic, Dummy, Eq, Expr, Indexed, IndexedBase, S, Sum, Symbol, Tuple

from symest.algebra.expr.binders import free_names, fresh_index, mentions, outermost, substitute, sum_over
from symest.algebra.expr.conditions import EVERY
from symest.algebra.expr.writing import write_out
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.errors import Undecided
from symest.model.context import implied_conditions
from symest.model.quantities import Argmin
from symest.model.sequences import Sequence
from symest.model.variables import unfold
from symest.model.vectors import as_matrix
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, say

MAX_LISTED = 200
FORM = "a sequence is chosen only for a sum of one power of its terms, under one equation that is linear in them"


def best_terms(question: Question) -> Result | None:
    """The w that minimises the sum of c_i w_i^k where the sum of a_i w_i is t, by a Lagrange multiplier.

    Each term is strictly convex, for k = 2 or for a negative k with positive w, so the stationary point is the minimum.
    """
    quantity, domain = question.quantity, question.domain
    if not isinstance(quantity, Argmin) or not isinstance(w := quantity.variable, IndexedBase):
        return None
    stated = [fact for fact in question.context.facts if w.label in free_names(fact.statement)]
    equations = [fact.statement for fact in stated if isinstance(fact.statement, Eq) and not fact.indices]
    # The model has conditions of its own where the terms are sizes or probabilities.
    implied = (c for c in implied_conditions(unfold(question.written)) if w.label in free_names(c))
    facts = [*(fact.statement for fact in stated), *implied]
    if len(equations) != 1:
        raise Undecided(FORM)
    i = fresh_index(Symbol("i"), quantity, *facts)
    constant, a, degree, size = _as_power_sum(equations[0].lhs - equations[0].rhs, w, i)
    objective = _given(quantity.subject, sum_over(a * w[i], i, 1, size), -constant)
    _, c, power, length = _as_power_sum(objective, w, i)
    if degree != 1 or length != size or not (power == 2 or power.is_negative):
        raise Undecided(FORM)
    each = domain.given(*(substitute(condition, {EVERY: i}) for condition in domain.conditions))
    share = tidy((a / c) ** (1 / (power - 1)), each)
    term = tidy(-constant * share / sum_over(a * share, i, 1, size), each)
    _require_a_minimum(
        w[i], term, Tuple(a, c, power, -constant), [fact for fact in facts if fact != equations[0]], each
    )
    value = as_matrix(Sequence(term, size, i)) if not size.is_Integer or size > MAX_LISTED else _listed(term, i, size)

    def explain() -> Iterator[Step]:
        multiplier = Symbol("lambda" if "lambda" not in {name.name for name in free_names(objective)} else "Lambda")
        yield Remark(say("Use a Lagrange multiplier {} for the constraint {}.", multiplier, equations[0]))
        slope = power * c * w[i] ** (power - 1)
        yield Equation(slope, multiplier * a, say("differentiating with respect to {}", w[i]), role="supposition")
        yield Remark(say("So {} is proportional to {}, and the constraint fixes the factor.", w[i], share))
        yield Equation(w[i], term, "the minimum, since each term is strictly convex", role="supposition")

    return Result(value, (), explain)


def _as_power_sum(expr: Expr, w: IndexedBase, i: Symbol) -> tuple[Expr, Expr, Expr, Expr]:
    """The b, c_i, k and n with which `expr` is b plus the sum of c_i w_i^k over i = 1, ..., n."""
    constant, varying = expr.expand(deep=False).as_independent(w.label, as_Add=True)
    bodies, sizes = [], set()
    for part in Add.make_args(varying):
        factor, total = part.as_independent(w.label, as_Add=False)
        if not isinstance(total, Sum) or outermost(total)[1][1] != 1:
            raise Undecided(FORM)
        body, (index, _, size) = outermost(total)
        bodies.append(factor * substitute(body, {index: i}))
        sizes.add(size)
    x = Dummy("x")
    coefficient, power = Add(*bodies).xreplace({w[i]: x}).as_coeff_exponent(x)
    if len(sizes) != 1 or mentions(coefficient, [x, w.label]) or not power.is_Rational:
        raise Undecided(FORM)
    return constant, coefficient, power, sizes.pop()


def _given(objective: Expr, total: Expr, value: Expr) -> Expr:
    """The objective with the constrained total replaced by its value."""
    factor, total = total.as_independent(Sum, as_Add=False)
    body, (i, *ends) = outermost(total)
    alike = (each for each in objective.atoms(Sum) if list(outermost(each)[1][1:]) == ends)
    same = [each for each in alike if substitute(outermost(each)[0], {outermost(each)[1][0]: i}) == body]
    return objective.xreplace(dict.fromkeys(same, value / factor))


def _require_a_minimum(own: Indexed, term: Expr, parts: Tuple, bounds: list[Basic], domain: Domain) -> None:
    """Raises Undecided unless each term is strictly convex, and the stationary point meets the other facts."""
    a, c, power, total = parts
    free = Domain(condition for condition in domain.conditions if own.base.label not in free_names(condition))
    if not free.is_positive(c) or not free.is_nonzero(a):
        raise Undecided(f"the coefficient {c} must be known to be positive, and {a} not to be 0")
    # The total of positive terms is positive, wherever the constraint can be met.
    is_positive = free.is_positive(a) and (free.is_positive(total) or domain.is_positive(own))
    if power < 0 and not (is_positive and domain.is_positive(own)):
        raise Undecided(f"assume that {own} is positive")
    signs = (own.base[EVERY] > 0, own.base[EVERY] >= 0, own > 0, own >= 0)
    for bound in bounds:
        indices = {index: EVERY for each in bound.atoms(Indexed) for index in each.indices if index.is_Symbol}
        if not (is_positive and substitute(bound, indices) in signs):
            raise Undecided(f"the stationary point, {own} = {term}, is not known to satisfy {bound}")


def _listed(term: Expr, i: Symbol, size: Expr) -> Tuple:
    return Tuple(*(write_out(substitute(term, {i: S(k + 1)})) for k in range(size)))
