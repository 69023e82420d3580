"""A conditional probability given the total of a discrete sample, as a ratio of two probabilities."""

from dataclasses import replace

from sympy import And, Eq, Expr, Indexed, Mul, S, Sum, Tuple

from symest.algebra.expr.binders import outermost, substitute, sum_over
from symest.algebra.expr.conditions import Indicator, Whole
from symest.algebra.present.tidy import tidy
from symest.model import families as f
from symest.model.quantities import Expectation, Probability, is_event, is_random
from symest.model.variables import Variable, label_of
from symest.results.steps import Equation, Remark, equations, say
from symest.results.unevaluated import Factors, Over
from symest.sampling.routes.route import Goal, Working, cases


def given_the_total(goal: Goal) -> Working | None:
    """P(X₁ = a, X₂ = b | ΣX = s), or the mean of a product of draws that are 0 or 1, which is such a probability."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Expectation | Probability) or (given := _given(goal)) is None:
        return None
    total, s, sample = given
    if not isinstance(sample.law, f.Family) or not sample.law.discrete:
        return None
    fixed = _fixed_draws(quantity.statistic, sample)
    if not fixed or sorted(draw.indices[0] for draw in fixed) != list(range(1, len(fixed) + 1)):
        return None
    law, n, spent = sample.law, sample.shape[0], sum(fixed.values())
    of_rest, of_all = law.sum_of(n - len(fixed)), law.sum_of(n)
    if of_rest is None or of_all is None:
        return None
    domain = goal.domain.given(Whole(s), s >= spent, n > len(fixed), of_rest.contains(s - spent))
    masses = [tidy(law.density(value), domain) for value in fixed.values()]
    ratio = Over(Factors(*masses, of_rest.density(s - spent)), of_all.density(s))
    value = next(
        (
            substitute(v, {total: s})
            for v, _ in cases(goal.result.value)
            if goal.agrees(ratio, substitute(v, {total: s}), domain)
        ),
        None,
    )
    if value is None:
        return None
    body, (index, _, _) = outermost(total)
    events = [Eq(draw, point, evaluate=False) for draw, point in fixed.items()]
    rest, whole = Eq(sum_over(body, index, len(fixed) + 1, n), s - spent), Eq(total, s)
    chain = equations(
        Probability(And(*events), whole),
        (Over(Probability(And(*events, rest)), Probability(whole)), "the definition of conditional probability"),
        (Over(Factors(*map(Probability, (*events, rest))), Probability(whole)), "the draws are independent"),
        (ratio, say("the two totals have the laws {} and {}", of_rest, of_all)),
        (tidy(value, domain), "cancelling"),
    )
    is_mean = isinstance(quantity, Expectation)
    reason = "the mean of a statistic that is 0 or 1 is the chance that it is 1" if is_mean else "the ratio above"
    return [
        Remark(say("Where {} = {} and the event is possible,", total, s)),
        *(replace(line, role="supposition") for line in chain),
        Equation(written, goal.result.value, reason),
    ]


def _given(goal: Goal) -> tuple[Expr, Expr, Variable] | None:
    """The total that is given, its value, and its sample, whose draws must be independent and alike."""
    given = goal.question.quantity.given
    if isinstance(given, Tuple) and len(given) == 1:
        total, value = given[0], goal.letter("stk")
    elif isinstance(given, Eq) and not is_random(given.rhs):
        total, value = given.args
    else:
        return None
    sample = label_of(total.args[0]) if isinstance(total, Sum) and isinstance(total.args[0], Indexed) else None
    if not (isinstance(sample, Variable) and sample.iid):
        return None
    return (total, value, sample) if total.args[1][1:] == (1, sample.size) else None


def _fixed_draws(statistic: Expr, sample: Variable) -> dict[Expr, Expr]:
    """The value of each draw on the one event where the statistic is 1, if it is 0 elsewhere; else nothing."""
    fixed = {}
    for factor in [statistic] if is_event(statistic) else Mul.make_args(statistic):
        event = factor.condition if isinstance(factor, Indicator) else factor
        if not is_event(event) and isinstance(sample.law, f.Bernoulli):
            event = Eq(1 - factor, S.Zero, evaluate=False) if factor.is_Add else Eq(factor, S.One, evaluate=False)
        for clause in And.make_args(event):
            draw = clause.lhs if isinstance(clause, Eq) and not is_random(clause.rhs) else None
            if not isinstance(draw, Indexed) or label_of(draw) != sample or not draw.indices[0].is_Integer:
                return {}
            fixed[draw] = clause.rhs
    return fixed


def by_symmetry(goal: Goal) -> Working | None:
    """E(X₁ | ΣX), since every draw has the same conditional mean and those add up to the total."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Expectation) or (given := _given(goal)) is None:
        return None
    total, value, sample = given
    value = total if isinstance(quantity.given, Tuple) else value
    if label_of(quantity.statistic) != sample or not goal.agrees(value / sample.size, goal.result.value):
        return None
    lines = (
        (Over(Expectation(total, written.given), sample.size), "adding over the draws, and dividing by their number"),
        (Over(value, sample.size), "the total is given"),
        (goal.result.value, ""),
    )
    alike = "The draws are independent and alike, so given their total each has the same mean."
    return [Remark(alike), *equations(written, *lines)]
