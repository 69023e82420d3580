"""The arithmetic of a least-squares fit to data: the means of groups, the normal equations, the residual."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from sympy import Add, Basic, Expr, S, Symbol

from symest.results.arithmetic import Arithmetic, figure, relation_to, shown_line, stated
from symest.results.steps import Remark, Step, Tabulation, listing, say
from symest.results.unevaluated import Factors, Over, Raised, Terms

if TYPE_CHECKING:
    from symest.inference.intervals.normal_model import NormalLinearModel, NormalSample

MAX_GROUPS = 12
MAX_EQUATIONS = 6


def totals_of(samples: Sequence["NormalSample"], numbers: Arithmetic) -> tuple[Expr, Expr, Expr]:
    """The number of the observations in the samples, their sum, and the sum of their squares."""
    count, total, squares = (Add(*(numbers.value(s.total(s.term**k)) for s in samples)) for k in range(3))
    return count, total, squares


def about_the_mean(samples: Sequence["NormalSample"], numbers: Arithmetic, name: Basic) -> Iterator[Step]:
    """The lines that find the sum of the squares of all the observations about their mean."""
    count, total, squares = totals_of(samples, numbers)
    told = "The {} observations add up to {}, and their squares to {}."
    yield Remark(say(told, count, figure(total, 10), figure(squares, 10)))
    shortcut = Terms(numbers.exactly(squares), -Over(Raised(numbers.exactly(total), 2), count))
    yield from numbers.define(name, shortcut, "the sum of squares about the mean")


def residual_in_numbers(
    model: "NormalLinearModel", numbers: Arithmetic, name: Basic, mark: Callable[[Symbol], Symbol]
) -> Iterator[Step]:
    """The lines that find the residual sum of squares, as `name`. `mark` gives the letter of an estimate."""
    samples, is_unweighted = model.samples, all(sample.weight == 1 for sample in model.samples)
    has_plain_means = is_unweighted and model.has_only_means
    if has_plain_means and model.rank == 1 and all([*s.regressors.values()] == [1] for s in samples):
        yield from about_the_mean(samples, numbers, name)
    elif has_plain_means and model.rank == len(samples) <= MAX_GROUPS:
        yield from _within_groups(samples, numbers, name)
    elif model.is_a_line:
        yield from numbers.sums_in(model.residual_sum)
        yield from numbers.define(name, model.residual_sum, "what the line leaves", in_letters=True)
    elif 0 < model.rank == len(model.coefficients) <= MAX_EQUATIONS:
        yield from _by_normal_equations(model, numbers, name, mark)
    elif model.rank == 0:
        yield from numbers.sums_in(model.residual_sum)
        yield from numbers.define(name, model.residual_sum, "nothing is left to fit", in_letters=True)
    else:
        yield from numbers.define(name, numbers.exactly(model.residual_sum), "adding the squared residuals")


def _within_groups(samples: Sequence["NormalSample"], numbers: Arithmetic, name: Basic) -> Iterator[Step]:
    totals = [totals_of([sample], numbers) for sample in samples]
    within = [squares - total**2 / count for count, total, squares in totals]
    rows = (
        (S(k), count, figure(total / count), figure(own))
        for k, ((count, total, _), own) in enumerate(zip(totals, within, strict=True), 1)
    )
    yield Tabulation(("group", "size", "mean", "sum of squares about it"), tuple(rows))
    yield from numbers.define(name, Terms(*map(numbers.exactly, within)), "within the groups")


def _by_normal_equations(
    model: "NormalLinearModel", numbers: Arithmetic, name: Basic, mark: Callable[[Symbol], Symbol]
) -> Iterator[Step]:
    letters, equations = [mark(coefficient) for coefficient in model.coefficients], model.normal_equations()
    yield Remark("For the data, the normal equations are")
    for row, moment in equations:
        entries = [numbers.value(entry) for entry in (*row, moment)]
        terms = (Factors(figure(entry, 7), b) for entry, b in zip(entries, letters, strict=False) if entry != 0)
        is_exact = all(relation_to(entry) == "=" for entry in entries)
        yield shown_line(Terms(*terms), figure(entries[-1], 7), "", "=" if is_exact else "approx")
    estimates = [numbers.value(model.estimate(coefficient)) for coefficient in model.coefficients]
    numbers.take_as_said(*letters)
    yield Remark(say("Solving them, {}.", listing(map(stated, letters, estimates))))
    squares = Add(*(sample.total(sample.term**2) for sample in model.samples))
    fitted = (Factors(*map(numbers.exactly, (b, moment))) for b, (_, moment) in zip(estimates, equations, strict=True))
    yield Remark("Take each estimate times the right side of its equation from the sum of the squared responses.")
    yield from numbers.define(name, Terms(numbers.exactly(squares), *(-term for term in fitted)))


def between_groups(groups: Sequence[Sequence["NormalSample"]], numbers: Arithmetic) -> tuple[list[Expr], Expr]:
    """The mean of each group and last that of all, and the formula of the sum of squares between them."""
    totals = [totals_of(group, numbers)[:2] for group in groups]
    overall = Add(*(total for _, total in totals)) / Add(*(count for count, _ in totals))
    means = [total / count for count, total in totals]
    squares = [Raised(Terms(numbers.exactly(mean), -numbers.exactly(overall)), 2) for mean in means]
    if len({count for count, _ in totals}) == 1:
        return [*means, overall], Factors(totals[0][0], Terms(*squares))
    return [*means, overall], Terms(*(Factors(n, square) for (n, _), square in zip(totals, squares, strict=True)))
