"""Chances for a sample of equally likely values that is too large to list, each by its counting formula."""

from dataclasses import replace
from typing import NamedTuple

from sympy import Dummy, Eq, Expr, Integer, S, Sum, Tuple, binomial, ceiling, factorial, floor

from symest.algebra.expr.binders import sum_over
from symest.algebra.expr.reductions import Distinct, Maximum, Median, Minimum, OrderStatistic
from symest.algebra.expr.writing import write_out
from symest.algebra.polynomials.coefficients import linear
from symest.model import families as f
from symest.model.populations import Run
from symest.model.quantities import Distribution, Expectation, Probability, is_random
from symest.model.sequences import Sequence
from symest.model.variables import Variable, label_of, variables_in
from symest.results.steps import Remark, Text, equations, say
from symest.results.table import Table
from symest.results.unevaluated import Factors, Over, Raised, Terms, plain
from symest.sampling.routes.bounds import Interval, interval_of
from symest.sampling.routes.events import chance_under
from symest.sampling.routes.route import Goal, Working, added, scaled, times

MAX_DRAWS, MAX_VALUES, MAX_SUMS = 200, 1000, 4


class FromARun(NamedTuple):
    """A sample of `size` draws from the whole numbers from `least` on, of which there are `count`."""

    sample: Variable
    size: Expr
    least: Expr
    count: Expr


def _from_a_run(goal: Goal) -> FromARun | None:
    quantity = goal.question.quantity
    return run_of(quantity) if isinstance(quantity, Probability | Distribution) and quantity.given is None else None


def run_of(quantity: Expr) -> FromARun | None:
    """The one sample of a quantity, if it is from consecutive whole numbers and too large to list."""
    if len(variables := list(variables_in(quantity))) != 1:
        return None
    (sample,) = variables
    if not sample.is_plain or sample.varies or sample.size is None or not sample.size.is_Integer or sample.law is None:
        return None
    if not sample.law.discrete or not all(end.is_Integer for end in sample.law.support()) or sample.size > MAX_DRAWS:
        return None
    least, most = sample.law.support()
    if (count := most - least + 1) > MAX_VALUES or _is_listed(quantity):
        return None
    is_run = isinstance(sample.law, f.DiscreteUniform) or (isinstance(sample.law, Run) and sample.law.args[2] == 1)
    if not is_run and (sample.law.population_size() != count or len(sample.law.outcomes() or ()) != count):
        return None
    return FromARun(sample, sample.size, least, count)


def _event_in_a_run(goal: Goal) -> tuple[FromARun, Interval] | None:
    if not isinstance(goal.question.quantity, Probability) or (run := _from_a_run(goal)) is None:
        return None
    interval = interval_of(goal.question.quantity.statistic, goal.domain)
    is_numerical = interval and all(end.is_Rational or end.is_infinite for end in (interval.low, interval.high))
    return (run, interval) if interval and is_numerical else None


def _one_side(interval: Interval, factor: Expr = S.One) -> tuple[Expr, bool] | None:
    """The s for which the event is that a whole number is at most s, or with True that it is not; else None.

    The statistic of the interval is `factor` times that number.
    """
    if interval.low.is_infinite:
        end = interval.high / factor
        return (ceiling(end) - 1 if interval.strict[1] else floor(end)), False
    if interval.high.is_infinite:
        end = interval.low / factor
        return (floor(end) if interval.strict[0] else ceiling(end) - 1), True
    return None


def _ways(top: Expr, bottom: Expr) -> Expr:
    return binomial(top, bottom, evaluate=False)


def _ending_at_the_value(goal: Goal, remarks: list[Text], *lines: tuple[Expr, Text]) -> Working | None:
    """The remarks and the chain, if its last formula adds up to the result."""
    if not goal.agrees(write_out(plain(lines[-1][0]), MAX_VALUES).doit(), goal.result.value):
        return None
    chain = equations(goal.question.written, *lines, (goal.result.value, "adding up the terms" * lines[-1][0].has(Sum)))
    return [*(Remark(text, again="") for text in remarks), *chain]


def of_a_total(goal: Goal) -> Working | None:
    """The chance of one value or one tail of a total, from the binomial expansion of its generating function."""
    if (found := _event_in_a_run(goal)) is None:
        return None
    (sample, n, least, m), interval = found
    factor, total = scaled(interval.statistic)
    whole = Sequence.of(sample).sum()
    if not sample.iid or not (factor.is_Rational and factor > 0) or not goal.agrees(total, whole):
        return None
    is_a_point = interval.low == interval.high
    if (side := (interval.low / factor, False) if is_a_point else _one_side(interval, factor)) is None:
        return None
    (s, is_above), z, j = side, goal.letter("zuw"), goal.letter("jkr")
    if not s.is_Integer or not 0 <= (excess := s - n * least) <= n * (m - 1):
        return None
    series = Factors(Raised(Terms(1, -(z**m)), n), Raised(Terms(1, -z), -n))
    shifted = whole - n * least
    story = (
        "There are {} equally likely samples. The number with {} = {} is the coefficient of {} in {} = {}. Expand the"
        " first factor by the binomial theorem, and the second as a negative binomial series."
    )
    k, powers = goal.letter("skr", j), Raised(sum_over(z**j, j, 0, m - 1), n)
    remarks: list[Text] = [say(story, Raised(m, n), shifted, k, z**k, powers, series)]
    if not is_a_point:
        remarks.append(say("One more factor {} adds up the coefficients as far as {}.", Over(1, Terms(1, -z)), z**k))
    order = n - 1 if is_a_point else n
    term = Factors(Raised(-1, j), _ways(n, j), _ways(excess + order - m * j, order))
    count = sum_over(term, j, 0, excess // m) if excess >= m else _ways(excess + order, order)
    chance = Over(count, Raised(m, n))
    event = Probability(Eq(whole, s) if is_a_point else whole <= s)
    general, numbers = (Terms(1, -each) if is_above else each for each in (event, chance))
    opening = [] if general == goal.question.quantity else [(general, "the total is a whole number")]
    return _ending_at_the_value(goal, remarks, *opening, (numbers, say("taking {} = {}", k, excess)))


def of_one_rank(goal: Goal) -> Working | None:
    """A tail of an order statistic, from the binomial or hypergeometric number of draws below the point."""
    if (found := _event_in_a_run(goal)) is None or (side := _one_side(found[1])) is None:
        return None
    (sample, n, least, m), statistic, (t, is_above) = found[0], found[1].statistic, side
    if not isinstance(statistic, Median | OrderStatistic | Minimum | Maximum) or label_of(statistic.term) != sample:
        return None
    if isinstance(statistic, Minimum | Maximum):
        return None if sample.iid else _all_on_one_side(goal, found[0], statistic, t, is_above)
    rank, j = (n + 1) / 2 if isinstance(statistic, Median) else statistic.rank, goal.letter("jkr")
    if not rank.is_Integer or not 0 < (below := t - least + 1) < m:
        return None
    low, high = (S.Zero, rank - 1) if is_above else (rank, n)
    if sample.iid:
        term: Expr = Factors(_ways(n, j), Raised(below / m, j), Raised(1 - below / m, n - j))
    else:
        term = Over(Factors(_ways(below, j), _ways(m - below, n - j)), _ways(m, n))
    story = "The event is that {} {} of the {} draws are among the {} values that are at most {}."
    remark = say(story, "fewer than" if is_above else "at least", rank, n, below, t)
    law = "binomial" if sample.iid else "hypergeometric"
    return _ending_at_the_value(goal, [remark], (sum_over(term, j, low, high), f"that number is {law}"))


def _all_on_one_side(goal: Goal, run: FromARun, extreme: Expr, t: Expr, is_above: bool) -> Working | None:
    """A tail of an extreme without replacement, from the samples that lie wholly above `t`, or wholly not."""
    (_, n, least, m), is_least = run, isinstance(extreme, Minimum)
    count = least + m - 1 - t if is_least else t - least + 1
    chance = Over(_ways(count, n), _ways(m, n))
    words = "all {} draws come from the {} values that are {} {}"
    how = say(words, n, count, "above" if is_least else "at most", t)
    line = (chance, how) if is_above == is_least else (Terms(1, -chance), say("for the complement, {}", how))
    return _ending_at_the_value(goal, [], line) if 0 < count < m else None


def of_the_distinct_values(goal: Goal) -> Working | None:
    """The chance that the sample has just so many different values, by inclusion and exclusion."""
    if (found := _event_in_a_run(goal)) is None:
        return None
    (sample, n, _, m), interval = found
    count, k, j = interval.statistic, interval.low, goal.letter("jkr")
    if not isinstance(count, Distinct) or not sample.iid or k != interval.high or not (k.is_Integer and 0 < k <= m):
        return None
    if k == n:
        ways = Over(factorial(m, evaluate=False), Factors(factorial(m - n, evaluate=False), Raised(m, n)))
        return _ending_at_the_value(goal, [], (ways, "each draw must miss the values before it"))
    onto = sum_over(Factors(Raised(-1, j), _ways(k, j), Raised(Over(k - j, m), n)), j, 0, k)
    story = "The draws stay within a set of {} values, and miss {} given ones of them, with probability {}."
    how = "inclusion and exclusion over the values that are missed"
    line = (onto, how) if k == m else (Factors(_ways(m, k), onto), f"choosing the set, and {how}")
    remark = say("All the draws miss {} given values with probability {}.", j, Raised(Over(m - j, m), n))
    return _ending_at_the_value(goal, [remark if k == m else say(story, k, j, Raised(Over(k - j, m), n))], line)


def of_the_range(goal: Goal) -> Working | None:
    """The law of the range of independent draws, or the chance of one value of it, by inclusion and exclusion."""
    if (run := _from_a_run(goal)) is None or not run.sample.iid:
        return None
    (sample, n, _, m), quantity, value = run, goal.question.quantity, goal.result.value
    is_law = isinstance(quantity, Distribution)
    statistic, point = quantity.statistic.args if isinstance(quantity.statistic, Eq) else (quantity.statistic, None)
    if not isinstance(statistic, Expr) or not (statistic.has(Maximum) and statistic.has(Minimum)):
        return None
    if not goal.agrees(statistic, Sequence.of(sample).max() - Sequence.of(sample).min()):
        return None

    def within(r: Expr) -> Expr:
        return Terms(Raised(r + 1, n), -Factors(2, Raised(r, n)), Raised(r - 1, n))

    def chance(r: Expr) -> Expr:
        return Over(within(r) if m - r == 1 else Factors(m - r, within(r)), Raised(m, n))

    r = goal.letter("rtk")
    story = (
        "There are {} equally likely samples. For a range {}, the least value has {} possible places. The draws must"
        " lie among {} values and miss neither end. By inclusion and exclusion, {} samples do so."
    )
    remark = say(story, Raised(m, n), r >= 1, m - r, r + 1, within(r))
    if not is_law:
        is_inside = point is not None and point.is_Integer and 0 < point < m
        return _ending_at_the_value(goal, [remark], (chance(point), say("at {} = {}", r, point))) if is_inside else None
    if not isinstance(value, Table) or any(p != plain(chance(Integer(t))) for t, p in value.items() if t != 0):
        return None
    shown = goal.question.written.statistic
    lines = [
        *equations(Probability(Eq(shown, r)), (chance(r), say("for {}", r >= 1))),
        *equations(Probability(Eq(shown, 0)), (Over(m, Raised(m, n)), "all the draws are equal")),
    ]
    return [Remark(remark, again=""), replace(lines[0], role="supposition"), lines[1]] if goal.is_asked else None


def of_two_kinds(goal: Goal) -> Working | None:
    """The chance for the total of a sample without replacement from zeros and ones, which is hypergeometric."""
    quantity = goal.question.quantity
    if not isinstance(quantity, Probability) or quantity.given is not None or len(variables_in(quantity)) != 1:
        return None
    (sample,), interval = variables_in(quantity), interval_of(quantity.statistic, goal.domain)
    if interval is None or sample.replace_draws or sample.size is None or sample.law is None:
        return None
    shares, members = dict(sample.law.outcomes() or ()), sample.law.population_size()
    if set(shares) != {0, 1} or not goal.agrees(interval.statistic, Sequence.of(sample).sum()):
        return None
    law = f.Hypergeometric.of(members, shares[S.One] * members, sample.size)
    count = Variable(goal.letter("KWJ").name, law)
    lines = chance_under(law, interval.about(count, interval.low, interval.high), goal)
    if not lines or not goal.agrees(lines[-1][0], goal.result.value):
        return None
    words = "{} counts the ones among {} members drawn from {}, of which {} are ones. So it has the law {}."
    story = say(words, interval.statistic, sample.size, members, law.args[1], law)
    return [Remark(story, again=""), *equations(goal.question.written, *lines)]


def of_a_few_kinds(goal: Goal) -> Working | None:
    """A tail of the total of a sample without replacement from three repeated values, as hypergeometric sums."""
    quantity = goal.question.quantity
    if not isinstance(quantity, Probability) or quantity.given is not None or len(variables_in(quantity)) != 1:
        return None
    (sample,), interval = variables_in(quantity), interval_of(quantity.statistic, goal.domain)
    law, n = sample.law, sample.size
    if interval is None or sample.replace_draws or n is None or law is None or len(rows := law.outcomes() or ()) != 3:
        return None
    (factor, total), members = scaled(interval.statistic), law.population_size()
    if (
        Tuple(n, members, factor, *rows).free_symbols
        or n > MAX_DRAWS
        or not goal.agrees(total, Sequence.of(sample).sum())
    ):
        return None
    (low, middle, high), sizes = zip(*((value, share * members) for value, share in sorted(rows)), strict=True)
    j, k = goal.letter("jlr"), goal.letter("kmt")
    amount = low * (n - j - k) + middle * j + high * k
    event = interval.about(factor * amount, interval.low, interval.high)

    def ways(second: Expr, third: Expr) -> Expr:
        return Factors(_ways(sizes[0], n - second - third), _ways(sizes[1], second), _ways(sizes[2], third))

    sums = []
    for third in map(Integer, range(min(n, sizes[2]) + 1)):
        seconds = range(max(0, n - third - sizes[0]), min(n - third, sizes[1]) + 1)
        if inside := [second for second in seconds if event.xreplace({j: Integer(second), k: third}) is S.true]:
            sums.append(sum_over(ways(j, third), j, inside[0], inside[-1]))
    if not 0 < len(sums) <= MAX_SUMS or _is_listed(quantity):
        return None
    story = (
        "Let {} members of the sample have the value {}, and {} the value {}. There are {} such samples, of {} in all."
    )
    remarks: list[Text] = [
        say(story, j, middle, k, high, ways(j, k), _ways(members, n)),
        say("The event is that {}.", event),
    ]
    how = say("one sum for each {}, over the {} in the event", k, j)
    return _ending_at_the_value(goal, remarks, (Over(added(*sums), _ways(members, n)), how))


def _is_listed(quantity: Expr) -> bool:
    from symest.sampling.finite.sizes import are_few  # every solution loads the routes, and few need the tables

    return are_few(*quantity.args[: quantity.arity])


def given_the_greatest(goal: Goal) -> Working | None:
    """Without replacement and given the greatest draw: the mean of a line in the total, or the chance of a least."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Expectation | Probability) or not isinstance(given := quantity.given, Eq | Tuple):
        return None
    if (run := run_of(quantity)) is None or run.sample.replace_draws or (isinstance(given, Tuple) and given[1:]):
        return None
    (_, n, least, _), greatest, whole = run, given.args[0], Sequence.of(run.sample)
    t = written.given.args[-1]  # the value, or the greatest draw itself
    if (
        not isinstance(greatest, Maximum)
        or not (t.is_Integer or isinstance(given, Tuple))
        or n < 2
        or not goal.agrees(greatest, whole.max())
    ):
        return None
    story = "Given {}, the other {} draws are a sample without replacement from the {} values from {} to {}."
    remark, statistic = (
        say(story, t if is_random(t) else written.given, n - 1, t - least, least, t - 1),
        quantity.statistic,
    )
    if (
        t.is_Integer
        and isinstance(statistic, Eq)
        and statistic.rhs.is_Integer
        and goal.agrees(statistic.lhs, whole.min())
    ):
        ways = Over(_ways(t - statistic.rhs - 1, n - 2), _ways(t - least, n - 1))
        how = say("one of them is {}, and the rest lie between that and {}", statistic.rhs, t)
        return _ending_at_the_value(goal, [remark], (ways, how))
    totals = statistic.atoms(Sum)
    if isinstance(quantity, Probability) or len(totals) != 1 or not goal.agrees(next(iter(totals)), whole.sum()):
        return None
    if not (line := linear(statistic.xreplace(dict.fromkeys(totals, x := Dummy())), x)) or is_random(Tuple(*line)):
        return None
    total = Terms(t, Factors(n - 1, Over(Terms(least, t - 1), 2)))
    why = "by linearity, since each of them has the mean of those values"
    return _ending_at_the_value(goal, [remark], (added(times(line[1], total), line[0]), why))
