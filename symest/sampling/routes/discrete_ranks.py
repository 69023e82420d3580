"""Moments of order statistics of a large sample of consecutive whole numbers, as sums over their mass functions."""

from sympy import And, Eq, Expr, S, Sum, Symbol, binomial

from symest.algebra.expr.binders import sum_over
from symest.algebra.expr.reductions import Maximum, Median, Minimum, OrderStatistic
from symest.algebra.expr.writing import write_out
from symest.model.quantities import Covariance, Expectation, Probability, Variance
from symest.model.variables import label_of
from symest.results.steps import Remark, Text, equations, say
from symest.results.unevaluated import Factors, Over, Raised, Terms, plain
from symest.sampling.routes.equally_likely import MAX_VALUES, FromARun, run_of
from symest.sampling.routes.route import Goal, Working

MAX_PAIRED = 40  # values, for a sum over their pairs
Lines = list[tuple[Expr, Text]]


def of_a_discrete_rank(goal: Goal) -> Working | None:
    """The mean, the mean square or the variance of one order statistic."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Expectation | Variance) or quantity.given is not None:
        return None
    statistic, power = quantity.statistic.as_base_exp()
    if power not in (1, 2) or (run := run_of(quantity)) is None or (rank := _rank(statistic, run)) is None:
        return None
    if not (rank in (1, run.size) if run.sample.iid else run.least == 1):
        return None
    if isinstance(quantity, Variance):
        square, mean = Expectation(written.statistic**2), Expectation(written.statistic)
        return goal.assembled(Terms(square, -Raised(mean, 2)), "the shortcut formula") if power == 1 else None
    way = _with_replacement if run.sample.iid else _without_replacement
    story, lines = way(written.statistic.as_base_exp()[0], rank, power, run, goal)
    return _adding_up(story, lines, goal)


def of_both_extremes(goal: Goal) -> Working | None:
    """The covariance of the least and the greatest of independent draws, or the mean of their product."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Expectation | Covariance) or quantity.given is not None:
        return None
    pair = quantity.args if isinstance(quantity, Covariance) else quantity.statistic.args
    if len(pair) != 2 or not (isinstance(quantity, Covariance) or quantity.statistic.is_Mul):
        return None
    if (run := run_of(quantity)) is None or not run.sample.iid or run.count > MAX_PAIRED:
        return None
    ranks = {_rank(side, run): side for side in pair}
    if set(ranks) != {1, run.size}:
        return None
    if isinstance(quantity, Covariance):
        means = Factors(*map(Expectation, written.args))
        return goal.assembled(Terms(Expectation(written.args[0] * written.args[1]), -means), "the shortcut formula")
    (_, n, least, m), a, b = run, goal.letter("ajs"), goal.letter("bkt")
    most, event = least + m - 1, And(Eq(ranks[S.One], a), Eq(ranks[n], b))
    ways = Terms(Raised(Terms(b, -a, 1), n), -Factors(2, Raised(Terms(b, -a), n)), Raised(Terms(b, -a, -1), n))
    words = (
        "For {}, the least draw is {} and the greatest {} when all lie from {} to {} and neither end is missed. By"
        " inclusion and exclusion, {} = {}. For {} the draws are all equal, which has probability {}."
    )
    story = say(words, a < b, a, b, a, b, Probability(event), Over(ways, Raised(m, n)), Eq(a, b), Over(1, Raised(m, n)))
    apart = sum_over(sum_over(Factors(a, b, ways), b, a + 1, most), a, least, most - 1)
    total = Over(Terms(sum_over(a**2, a, least, most), apart), Raised(m, n))
    return _adding_up(story, [(total, "the definition of expectation")], goal)


def _rank(statistic: Expr, run: FromARun) -> Expr | None:
    """The rank of an order statistic of the sample; None for any other statistic."""
    if not isinstance(statistic, Maximum | Minimum | Median | OrderStatistic) or label_of(statistic.term) != run.sample:
        return None
    ranks = {Minimum: S.One, Maximum: run.size, Median: (run.size + 1) / 2}
    rank = statistic.rank if isinstance(statistic, OrderStatistic) else ranks[type(statistic)]
    return rank if rank.is_Integer and statistic.size == run.size else None


def _with_replacement(statistic: Expr, rank: Expr, power: Expr, run: FromARun, goal: Goal) -> tuple[Text, Lines]:
    """The mass function of an extreme in words, and the sum for a moment of it."""
    (_, n, least, m), t = run, goal.letter("tkx")
    most = least + m - 1
    within, side = (t - least + 1, "at most") if rank == n else (most + 1 - t, "at least")
    mass = Over(Terms(Raised(within, n), -Raised(within - 1, n)), Raised(m, n))
    words = "Of the {} equally likely samples, {} have every draw {} {}. Taking differences, {} = {}."
    story = say(words, Raised(m, n), Raised(within, n), side, t, Probability(Eq(statistic, t)), mass)
    return story, [(sum_over(Factors(t**power, mass), t, least, most), "the definition of expectation")]


def _without_replacement(statistic: Expr, rank: Expr, power: Expr, run: FromARun, goal: Goal) -> tuple[Text, Lines]:
    """The mass function of an order statistic from 1, ..., m in words, and the lines for a moment of it."""
    (_, n, _, m), t = run, goal.letter("tkx")
    samples = binomial(m, n, evaluate=False)

    def ways(more: int) -> Expr:
        sides = ((t - 1 + more, rank - 1 + more), (m - t, n - rank))
        return Factors(*(binomial(*side, evaluate=False) for side in sides[: 1 if rank == n else 2]))

    def total(term: Expr) -> Expr:
        return sum_over(term, t, rank, m - n + rank)

    def closed(more: int) -> Expr:
        return binomial(m + more, n + more, evaluate=False)

    words = "{} = {} when one draw is {}, with {} of the others below it and {} above. So {} = {}."
    story = say(words, statistic, t, t, rank - 1, n - rank, Probability(Eq(statistic, t)), Over(ways(0), samples))
    summed: Expr
    counted: Expr
    summed, counted = Factors(rank, total(ways(1))), Factors(rank, closed(1))
    absorbed = say("taking {} into the first coefficient", t)
    if power == 2:
        summed = Terms(Factors(rank, rank + 1, total(ways(2))), -summed)
        counted = Terms(Factors(rank, rank + 1, closed(2)), -counted)
        absorbed = say("writing {} as {}, and taking those factors into the first coefficient", t**2, t * (t + 1) - t)
    a, b, c = map(Symbol, "abN")
    identity = Eq(
        Sum(Factors(binomial(t, a), binomial(c - t, b)), (t, a, c - b)), binomial(c + 1, a + b + 1), evaluate=False
    )
    story = story if rank == n else say("{} We use the identity {}.", story, identity)
    return story, [
        (Over(total(Factors(t**power, ways(0))), samples), "the definition of expectation"),
        (Over(summed, samples), absorbed),
        (Over(counted, samples), "the hockey-stick identity" if rank == n else "by that identity"),
    ]


def _adding_up(story: Text, lines: Lines, goal: Goal) -> Working | None:
    """The sentence and the chain, if every line of it adds up to the result."""
    value = goal.result.value
    if any(write_out(plain(line), MAX_VALUES).doit() != value for line, _ in lines):
        return None
    chain = equations(goal.question.written, *lines, (value, "adding up the terms" * lines[-1][0].has(Sum)))
    return [Remark(story, again=""), *chain]
