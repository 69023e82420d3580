"""Samples of counts: their cells, and the exact power of a large-sample test of one binomial total."""

from itertools import groupby

from sympy import Add, Dummy, Expr, S, Sum, Tuple, sign

from symest.algebra.expr.binders import free_names, substitute, sum_over
from symest.algebra.normal_form.ring import Ring
from symest.algebra.univariate.comparison import compare
from symest.algebra.univariate.ends import value_at
from symest.errors import Undecided
from symest.inference.intervals.methods import Model
from symest.inference.likelihood.model.contribution import Contribution
from symest.inference.testing.procedures import Intervals
from symest.model import families as f
from symest.model.tails import TailChance
from symest.model.variables import POSITION
from symest.results.records import Result
from symest.results.steps import Remark, say
from symest.results.testing import region_of

MAX_TRIALS = 500
NO_POWER = "the exact chance that this large-sample test rejects is not known"
NO_COUNTS = "Pearson's test needs counts: of a multinomial, binomial or Poisson law, or of a table's values"


def cells_of(part: Contribution) -> list[tuple[Expr, Expr]]:
    """Each count of a sample, with its mean."""
    law, size = part.law, part.total_count()
    if part.offset != 0 or part.scale != 1 or part.variable.varies or not part.variable.replace_draws:
        raise Undecided(NO_COUNTS)
    if isinstance(law, f.Multinomial):
        return [(count, size * chance) for count, chance in zip(part.counts(), law.probabilities, strict=True)]
    total = part.draw if part.size is None else sum_over(part.draw, POSITION, 1, size)
    if isinstance(law, f.Poisson):
        return [(total, size * law.args[0])]
    if isinstance(law, f.Binomial | f.Bernoulli):
        trials = size * law.support()[1]
        return [(total, trials * law.args[-1]), (trials - total, trials * (1 - law.args[-1]))]
    if not (counts := part.counts()):
        raise Undecided(NO_COUNTS)
    return [(count, size * chance) for count, (_, chance) in zip(counts, law.outcomes() or (), strict=True)]


def chance_of_rejecting(model: Model, statistic: Expr, intervals: Intervals) -> Result:
    """The chance that a function of one binomial total lies in the intervals, by trying each value of the total.

    Where no trial succeeds, or all do, the statistic is taken as its limit, which may be infinite.
    """
    first, *others = model.record.contributions
    if others or not isinstance(first.law, f.Binomial | f.Bernoulli) or first.variable.varies:
        raise Undecided(NO_POWER)
    (total, _), _ = cells_of(first)
    trials, k, ring = first.total_count() * first.law.support()[1], Dummy("k"), Ring(model.record.domain)
    totals = (each for each in statistic.atoms(Sum) if ring.form(each - total).is_zero)
    formula = statistic.xreplace(dict.fromkeys((total, *totals), k))
    if free_names(Tuple(formula, trials, *map(Tuple.fromiter, intervals))) != {k} or trials > MAX_TRIALS:
        raise Undecided(f"{NO_POWER} unless every constant has a value, with at most {MAX_TRIALS} trials")

    def rejects(count: int) -> bool:
        signs = {part: substitute(part, {k: S(count)}) for part in formula.atoms(sign)}
        seen = value_at(formula.xreplace(signs), k, S(count), -1 if count else 1)
        return any(compare(low, seen) <= 0 and compare(seen, high) <= 0 for low, high in intervals)

    law = f.Binomial.of(trials, model.free.put(first.law.args[-1]))
    runs = [list(run) for is_rejected, run in groupby(range(trials + 1), rejects) if is_rejected]
    value = Add(*(TailChance(law, run[0], 1) - TailChance(law, run[-1] + 1, 1) for run in runs))
    region = region_of(total, [(S(run[0]), S(run[-1])) for run in runs], law)
    told = say("That is, it rejects if {}.", region) if runs else "No sample gives such a value."
    return Result(value, explain=lambda: [Remark(told)])
