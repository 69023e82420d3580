"""Inequalities: by signs, by a certificate, or by averaging one that holds for every outcome."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import product

from sympy import (
    Abs,
    Add,
    And,
    Basic,
    Dummy,
    Expr,
    Function,
    Ge,
    Gt,
    Integral,
    Le,
    Lt,
    Max,
    Min,
    Mul,
    Not,
    Piecewise,
    Pow,
    S,
    Sum,
    Tuple,
    ceiling,
    expand_mul,
    factor_terms,
    floor,
    sign,
)
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import free_names, nodes_of, outermost, readable_indices, substitute, sum_over
from symest.algebra.expr.conditions import Indicator
from symest.algebra.matrices.build import alike, minus, plus
from symest.algebra.matrices.nodes import has_matrices
from symest.algebra.normal_form.normal import is_zero
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.evaluate import evaluate
from symest.frozen import frozen
from symest.model.context import Context, Fact, Occurs
from symest.model.definedness import defined_where
from symest.model.quantities import (
    MSE,
    Conditionable,
    Covariance,
    Expectation,
    Probability,
    Quantity,
    Variance,
    is_random,
)
from symest.model.variables import unfold, variables_in
from symest.model.vectors import MatrixValued, shaped
from symest.proof.equality import equal
from symest.proof.sides import work
from symest.proof.termwise import as_total, holds_by_logarithm
from symest.results.records import Claim, Explanation
from symest.results.steps import Equation, Relation, Remark, Step, Text, equations, say
from symest.results.unevaluated import Terms
from symest.sampling.averages import MeanByMoments
from symest.sampling.rules import null_event, outside_quantities

MAX_EVENTS = 4


@frozen
class Order:
    """Why an inequality holds."""

    reason: Text
    explain: Explanation = tuple
    conditions: tuple[Boolean, ...] = ()
    uses: frozenset[Fact] = frozenset()
    # Whether it starts from the worked sides, and not from the claim as written.
    worked: bool = True


@lru_cache(maxsize=1 << 8)
def ordered(left: Basic, relation: Relation, right: Basic, domain: Domain, facts: tuple[Fact, ...]) -> Order | None:
    if not isinstance(left, Expr) or not isinstance(right, Expr):
        return None
    scalar = not has_matrices(Tuple(left, right))
    by_sign = Order("by the sign of the difference", partial(_by_sign, left, relation, right, domain))
    if relation == "!=":
        return by_sign if scalar and domain.is_nonzero(left - right) else None
    lesser, greater = (left, right) if "<" in relation else (right, left)
    strict = "=" not in relation
    if lesser is S.NegativeInfinity or greater is S.Infinity:
        other = greater if lesser is S.NegativeInfinity else lesser
        return Order("one side is infinite") if not strict or _is_finite(other) else None
    return _of_gap(minus(greater, lesser), scalar, strict, by_sign, domain, facts)


def _of_gap(
    gap: Expr, scalar: bool, strict: bool, by_sign: Order, domain: Domain, facts: tuple[Fact, ...]
) -> Order | None:
    """Why `gap` is positive, or unless `strict` is not negative. `by_sign` is the reason if its sign is plain."""
    if scalar and not strict and (found := _of_totals(gap, domain)):
        return found
    if scalar and not strict and (found := _by_bound_on_terms(gap, domain, facts)):
        return found
    signed = scalar and (domain.is_positive if strict else domain.is_nonnegative)(gap)
    mean = MeanByMoments(partial(evaluate, context=Context(facts)))
    from symest.algebra.inequalities import certify  # few worked solutions have an inequality to confirm

    certificate = None if signed and not gap.has(Sum) else certify(gap, domain, strict, [mean])
    if certificate is None:
        return by_sign if signed else None
    steps = [Equation(line.left, line.right, line.reason, line.relation, line.role) for line in certificate.lines]
    return Order("the difference cannot be negative", lambda: steps, tuple(certificate.conditions))


def _of_totals(gap: Expr, domain: Domain) -> Order | None:
    """An inequality between sums or integrals of unknown functions."""
    total = as_total(gap, domain) if gap.has(AppliedUndef) else None
    if total is None:
        return None
    if domain.is_nonnegative(total.rest) and _never_negative(factor_terms(total.term), total.inside(domain)):
        return Order("it holds term by term")
    return Order("by Jensen's inequality") if holds_by_logarithm(total, domain) else None


def _by_bound_on_terms(gap: Expr, domain: Domain, facts: tuple[Fact, ...]) -> Order | None:
    """An inequality for a sum of moments, from a bound that a fact puts on each."""
    bounds = [fact for fact in facts if len(fact.indices) == 1 and fact.where is S.true]
    bounds = [fact for fact in bounds if isinstance(fact.statement, Ge | Gt | Le | Lt) and fact.statement.has(Quantity)]
    total = as_total(gap, domain) if bounds else None
    if total is None or total.kind is not Sum or total.limits[1:] or total.limits[0][1] != 1:
        return None
    index, _, size = total.limits[0]
    for fact in bounds if size.is_finite is not False else ():
        slack = substitute(unfold(fact.statement.gts - fact.statement.lts), {fact.indices[0]: index})
        for moment in slack.atoms(Quantity):
            term, own = expand_mul(total.term).coeff(moment), expand_mul(slack).coeff(moment)
            if own.is_Rational and own != 0 and domain.is_nonnegative(term / own):
                least = total.term - term / own * slack + total.rest / size
                if domain.is_nonnegative(expand_mul(least)):
                    return Order("it holds term by term", uses=frozenset([fact]))
    return None


def _is_finite(value: Expr) -> bool:
    """The moments of a variable with no stated law are taken to be finite. What else is unevaluated may not be."""
    moments = (isinstance(part, Expectation | Variance | Covariance) for part in value.atoms(Quantity))
    plain = all(moments) and all(variable.law is None for variable in variables_in(value))
    wild = value.has(Quantity) and (
        value.has(Function) or any(not p.exp.is_positive for p in value.atoms(Pow) if is_random(p))
    )
    return plain and not wild and not value.has(S.Infinity, S.NegativeInfinity, Integral)


def by_orthogonality(claim: Claim, domain: Domain, facts: tuple[Fact, ...]) -> Order | None:
    """Var(U) <= Var(T) when T - U is uncorrelated with U. This is the argument of the Gauss-Markov theorem."""
    sides = [side.args[0] if isinstance(side, MatrixValued) else side for side in (claim.left, claim.right)]
    if claim.relation not in ("<=", ">=") or not all(
        isinstance(side, Variance) and side.given is None for side in sides
    ):
        return None
    lesser, greater = (side.statistic for side in (sides if claim.relation == "<=" else sides[::-1]))
    excess = minus(greater, lesser)
    covariance = shaped(Covariance(excess, lesser))
    worked = work(covariance, facts)
    zero = alike(covariance, S.Zero)[1]
    needs = equal(worked.value, zero, domain) if all(map(domain.holds, worked.conditions)) else None
    if needs is None:
        return None

    def steps() -> Iterator[Step]:
        if has_matrices(covariance):
            yield from worked.steps()
        else:
            pair = Covariance(greater, lesser), Variance(lesser)
            yield from (step for moment in pair for step in work(moment, facts).steps())
            yield Equation(covariance, Terms(pair[0], -pair[1]), "covariance is linear in each argument")
            yield Equation(None, S.Zero, "the two are equal")
        parts = [shaped(Variance(statistic)) for statistic in (greater, lesser, excess)]
        yield Equation(parts[0], plus(*parts[1:]), "the two parts are uncorrelated")
        yield Equation(None, parts[1], "a variance is never negative", ">=")

    return Order("the difference is itself a variance", steps, (*worked.presupposed, *needs), worked.uses, worked=False)


def by_the_terms(claim: Claim, domain: Domain, facts: tuple[Fact, ...]) -> Order | None:
    """The variance of a sum of n terms is at most n times the sum of their variances, however they are related."""
    lesser, greater = (claim.left, claim.right) if claim.relation == "<=" else (claim.right, claim.left)
    if claim.relation not in ("<=", ">=") or not isinstance(lesser, Variance) or lesser.given is not None:
        return None
    totals = [factor for factor in Mul.make_args(unfold(lesser.statistic)) if is_random(factor)]
    if len(totals) != 1 or not isinstance(totals[0], Sum) or has_matrices(Tuple(lesser, greater)):
        return None
    (term, (index, low, high)), factor = outermost(totals[0]), unfold(lesser.statistic) / totals[0]
    if is_random(Tuple(low, high)) or not domain.is_positive(count := high - low + 1):
        return None
    bound = factor**2 * count * sum_over(Variance(term), index, low, high)
    first, second = work(bound, facts), work(greater, facts)
    if not all(map(domain.holds, (*first.conditions, *second.conditions))):
        return None
    if (needs := equal(first.value, second.value, domain)) is None:
        return None

    def steps() -> Iterator[Step]:
        deviation = term - Expectation(term)
        square, squares = sum_over(deviation, index, low, high) ** 2, sum_over(deviation**2, index, low, high)
        yield Remark(say("By the Cauchy-Schwarz inequality, {}.", Le(square, count * squares, evaluate=False)))
        yield Equation(lesser, factor**2 * Expectation(square), "the definition of variance")
        yield Equation(None, bound, "taking expectations in that inequality", "<=")
        yield Equation(None, greater, "by what is assumed" if first.uses else "from the variances of the terms")

    uses = first.uses | second.uses
    return Order("by the Cauchy-Schwarz inequality", steps, (*first.presupposed, *needs), uses, worked=False)


def pointwise(sides: Tuple, relation: Relation, domain: Domain, facts: tuple[Fact, ...]) -> Order | None:
    """The difference is the expectation of something that is never negative, as in the union bound."""
    if relation not in ("<=", ">=") or has_matrices(sides) or not all(isinstance(side, Expr) for side in sides):
        return None
    if all(variable.independent for variable in variables_in(sides)) and not sides.has(Probability):
        return None
    gap = sides[1] - sides[0] if relation == "<=" else sides[0] - sides[1]
    inside = None if is_random(gap) else _integrand(gap)
    if inside is None or not is_random(inside):
        return None
    null = {fact: event for fact in facts if (event := null_event(fact)) is not None}
    if _never_negative(inside, domain, [*null.values()]):
        remark = say("For every outcome, {}.", Ge(inside, 0, evaluate=False))
        return Order(
            "by monotonicity of expectation", lambda: _averaged(remark, gap, inside), uses=frozenset(null), worked=False
        )
    return _by_tail_bound(gap, domain, facts) or _by_convexity(gap, domain)


def _averaged(remark: Text, gap: Expr, inside: Expr) -> Iterator[Step]:
    yield Remark(remark)
    yield Equation(gap, Expectation(inside), "linearity of expectation")
    yield Equation(None, S.Zero, "the mean of what is never negative", ">=")


def _integrand(expr: Expr) -> Expr:
    """Something whose expectation is `expr`."""
    if isinstance(expr, Conditionable) and expr.given is not None:
        return expr
    match expr:
        case Expectation():
            return expr.statistic
        case Probability():
            return Indicator(expr.statistic)
        case Variance() | MSE():
            return (expr.statistic - (expr.args[1] if isinstance(expr, MSE) else Expectation(expr.statistic))) ** 2
    if expr.is_Add:
        return Add(*map(_integrand, expr.args))
    averaged = [arg for arg in expr.args if isinstance(arg, Conditionable | MSE) or arg.is_Add] if expr.is_Mul else []
    return expr / averaged[0] * _integrand(averaged[0]) if averaged else expr


def _never_negative(inside: Expr, domain: Domain, impossible: Sequence[Boolean] = ()) -> bool:
    """Take each relation or named event in the indicators as true, and as false, unless that is `impossible`."""
    indicators = sorted(inside.atoms(Indicator), key=str)
    relations = sorted({part for indicator in indicators for part in indicator.atoms(Relational, Occurs)}, key=str)
    if len(relations) > MAX_EVENTS or any(not free_names(part) <= free_names(inside) for part in relations):
        return False
    for truths in product((S.true, S.false), repeat=len(relations)):
        if any(event.xreplace(dict(zip(relations, truths, strict=True))) is S.true for event in impossible):
            continue
        case = [part if truth else Not(part) for part, truth in zip(relations, truths, strict=True)]
        values = {each: each.xreplace(dict(zip(relations, truths, strict=True))) for each in indicators}
        if domain.holds(And(*case)) is not False and not domain.given(*case).is_nonnegative(
            inside.xreplace(outside_quantities(inside, values))
        ):
            return False
    return True


def _by_tail_bound(gap: Expr, domain: Domain, facts: tuple[Fact, ...]) -> Order | None:
    """The inequalities of Markov and Chebyshev: P(T >= c) <= E(T^r)/c^r, for T >= 0 and c > 0."""
    chance, *others = gap.atoms(Probability) or [None]
    if chance is None or others or chance.given is not None or not isinstance(chance.statistic, Le | Lt | Ge | Gt):
        return None
    event = chance.statistic
    upper = is_random(event.gts)
    size, level = (event.gts, event.lts) if upper else (event.lts, event.gts)
    t = Dummy("t")
    in_tail = gap.xreplace({chance: t if upper else 1 - t})
    slope = differentiate(in_tail, t)
    if (
        is_random(level)
        or slope.has(t)
        or not (domain.is_nonpositive(slope) and domain.is_positive(level) and domain.is_nonnegative(size))
    ):
        return None
    for power, name in ((2, "Chebyshev's inequality"), (1, "Markov's inequality")):
        bound = Expectation((size.args[0] if power == 2 and isinstance(size, Abs) else size) ** power) / level**power
        slack = work(in_tail.xreplace({t: bound}), facts)
        if all(map(domain.holds, slack.conditions)) and domain.is_nonnegative(slack.value):
            steps = [Equation(chance, bound if upper else 1 - bound, name, "<=" if upper else ">=")]
            moments = work(bound if upper else 1 - bound, facts).value
            steps.append(Equation(None, moments, "working out the moments"))
            if slack.value != 0:
                steps.append(Equation(in_tail.xreplace({t: bound}), S.Zero, "with that value", ">="))
            return Order(say("by {}", name), partial(iter, steps), uses=slack.uses, worked=False)
    return None


def _by_convexity(gap: Expr, domain: Domain) -> Order | None:
    """Jensen's inequality: the gap is E(g(T)) - g(E(T)) for a convex g."""
    means, t, x = gap.atoms(Expectation), Dummy("t"), Dummy("x")
    for mean in sorted(means, key=str):
        statistic = mean.statistic
        curved = _integrand(gap.xreplace({mean: t})).xreplace({statistic: x})
        if (
            curved.has(Conditionable, MSE)
            or mean.given is not None
            or is_random(curved)
            or not is_zero(substitute(curved, {x: t}), Domain())
        ):
            continue
        interval = domain.given(x > 0) if domain.is_positive(statistic) else domain
        if not _is_smooth(curved, x, interval):
            continue
        bend = differentiate(differentiate(curved, x), x)
        if t not in free_names(bend) and interval.is_nonnegative(bend):
            remark = say(
                "{} is a convex function of {}, as its second derivative, {}, is never negative.",
                substitute(curved.as_independent(x, as_Add=True)[1], {x: statistic, t: mean}),
                statistic,
                substitute(bend, {x: statistic}),
            )
            return Order("by Jensen's inequality", partial(_jensen, remark, gap), worked=False)
    return None


def _is_smooth(function: Expr, x: Dummy, domain: Domain) -> bool:
    """Whether it is defined throughout the interval that x runs over."""
    needs = (condition for condition in defined_where(function) if x in free_names(condition))
    return not function.has(Abs, Max, Min, Piecewise, Indicator, floor, ceiling, sign) and all(map(domain.holds, needs))


def _jensen(remark: Text, gap: Expr) -> Iterator[Step]:
    yield Remark(remark)
    yield Equation(gap, S.Zero, "Jensen's inequality", ">=")


def bounds_on_moments(sides: Tuple) -> Iterator[Boolean]:
    """No variance or probability is negative. Conditioning shrinks a mean square, but not below the squared mean."""
    yield from (Ge(atom, 0, evaluate=False) for atom in nodes_of(sides, Variance) if not has_matrices(atom))
    for atom in nodes_of(sides, Expectation):
        if all(isinstance(factor, Indicator) for factor in Mul.make_args(atom.statistic)):
            yield Ge(atom, 0, evaluate=False)
        inner, power = atom.statistic.as_base_exp()
        if power == 2 and isinstance(inner, Expectation) and atom.given is None and isinstance(inner.given, Tuple):
            square = Expectation(inner.statistic) ** 2
            yield from (Ge(atom, square, evaluate=False), Ge(Variance(inner.statistic) + square, atom, evaluate=False))


def _by_sign(left: Expr, relation: Relation, right: Expr, domain: Domain) -> Iterator[Step]:
    left, right = readable_indices(left), readable_indices(right)
    if left.is_number and right.is_number:
        yield Equation(left, right, "comparing the numbers", relation)
        return
    gap = tidy(left - right, domain)
    steps = equations(left - right, (gap, "subtracting and factoring"))
    yield from steps
    yield Equation(None if steps else gap, S.Zero, "by the sign of each factor", relation)
