"""Counts: a statistic of draws that are 0 or 1, the cells of a multinomial, and the number of different values."""

from dataclasses import replace

from sympy import Add, And, Basic, Eq, Expr, Integer, Mul, Rational, S, Sum, Symbol, binomial, factorial

from symest.algebra.expr.binders import free_names, outermost, rewrite, substitute, sum_over
from symest.algebra.expr.conditions import clauses_of
from symest.algebra.expr.reductions import Distinct
from symest.algebra.expr.writing import write_out
from symest.algebra.present.tidy import length, tidy
from symest.errors import TooLarge
from symest.model import families as f
from symest.model.quantities import Expectation, Probability, Variance, is_random
from symest.model.sequences import Sequence
from symest.model.variables import Variable, draws_in, label_of, stated_law, variables_in
from symest.results.steps import Remark, Text, Words, equations, listing, say
from symest.results.unevaluated import Factors, Over, Raised, Terms, plain
from symest.sampling.routes.route import Goal, Working, added, times

MAX_TRIALS, MAX_WRITTEN, MAX_LENGTH = 500, 3, 60


def by_the_table(goal: Goal) -> Working | None:
    """The method's own steps, for a moment of a sample from a population so small that they list every sample."""
    from symest.sampling.finite.sizes import are_few  # every solution loads the routes, and few need the tables

    quantity = goal.question.quantity
    if not isinstance(quantity, Expectation | Variance) or quantity.given is not None or not quantity.has(Sum):
        return None
    variables = variables_in(quantity)
    is_listed = all(v.is_plain and v.independent and v.size is not None and v.size.is_Integer for v in variables)
    return [goal.result] if is_listed and len(variables) == 1 and are_few(quantity.statistic) else None


def _trials(goal: Goal) -> tuple[Variable, Expr] | None:
    """The one sample of the question and its chance of a 1, if it is of a stated number of draws that are 0 or 1."""
    variables = list(variables_in(goal.question.quantity))
    if len(variables) != 1 or not (sample := variables[0]).iid or not sample.shape or not sample.shape[0].is_Integer:
        return None
    outcomes = dict(law.outcomes() or ()) if (law := stated_law(sample)).discrete else {}
    return (sample, outcomes[1]) if set(outcomes) == {0, 1} and MAX_WRITTEN < sample.shape[0] <= MAX_TRIALS else None


def _in_the_count(statistic: Basic, sample: Variable, k: Expr) -> Basic:
    """The statistic with each sum over the whole sample in terms of the number k of ones."""

    def rule(node: Basic) -> Basic:
        if not isinstance(node, Sum) or len(node.args) != 2 or node.args[1][1:] != (1, sample.size):
            return node
        body, (index, *_) = outermost(node)
        one, zero = (substitute(body, {sample.draw(index): value}) for value in (S.One, S.Zero))
        return node if index in free_names(one) else k * one + (sample.size - k) * zero

    return rewrite(statistic, rule)


def through_the_binomial(goal: Goal) -> Working | None:
    """A probability, or the mean of a function that is no polynomial, by the binomial law of the number of ones."""
    quantity, written, value = goal.question.quantity, goal.question.written, goal.result.value
    if not isinstance(quantity, Expectation | Probability) or (found := _trials(goal)) is None:
        return None
    (sample, p), k = found, goal.letter("kjm")
    n, total = sample.size, Sequence.of(sample).sum()
    opening = Remark(say("Each draw is 0 or 1, so their total {} has the law {}.", total, f.Binomial(n, p)), again="")
    if quantity.given is not None:
        steps = _given_an_event(sample, p, k, goal)
        return steps and [opening, *steps]
    function = _in_the_count(quantity.statistic, sample, k)
    if is_random(function) or (isinstance(quantity, Expectation) and function.is_polynomial(k)):
        return None
    story: Text
    remarks = [opening]
    if isinstance(quantity, Expectation) and k not in free_names(multiple := function * (k + 1)):
        return _of_a_reciprocal(multiple, n, p, k, goal, opening)
    if isinstance(quantity, Expectation):
        formula, story = sum_over(Factors(function, _mass(n, p, k)), k, 0, n), "the definition of expectation"
    else:
        counts = _counts(function, k, n)
        if function.is_Relational and not (function.lhs - function.rhs).is_polynomial(k):
            event = function.func(*(tidy(side, goal.domain) for side in function.args), evaluate=False)
            remarks.append(
                Remark(say("If the total is {}, the event is {}. Try each {} from 0 to {}.", k, event, k, n))
            )
        formula, story = _chance(counts, n, p, k), say("the event is that the total is {}", _in_words(counts))
    # Confirming so long a sum for every p would be slow, so it is compared at one value.
    point = dict.fromkeys(free_names(p), Rational(2, 7))
    if write_out(substitute(plain(formula), point), MAX_TRIALS + 1).doit() != substitute(value, point):
        return None
    lines = [(formula, story), *([(value, "adding up")] if value.is_number or length(value) <= MAX_LENGTH else [])]
    return [*remarks, *(replace(line, role="supposition") for line in equations(written, *lines))]


def _of_a_reciprocal(multiple: Expr, n: Expr, p: Expr, k: Symbol, goal: Goal, opening: Remark) -> Working | None:
    """The mean of a multiple of 1/(k + 1), whose terms are the masses of the binomial law with one more trial."""
    factor = tidy(multiple / ((n + 1) * p), goal.domain)
    closed, point = times(factor, Terms(1, -Raised(1 - p, n + 1))), dict.fromkeys(free_names(p), Rational(2, 7))
    if substitute(plain(closed), point) != substitute(goal.result.value, point):
        return None
    lines = (
        (sum_over(Factors(multiple / (k + 1), _mass(n, p, k)), k, 0, n), "the definition of expectation"),
        (times(factor, sum_over(_mass(n + 1, p, k + 1), k, 0, n)), say("taking {} into the factorial", k + 1)),
        (closed, say("these are the masses of {}, less the one at 0", f.Binomial(n + 1, p))),
    )
    return [opening, *(replace(line, role="supposition") for line in equations(goal.question.written, *lines))]


def _given_an_event(sample: Variable, p: Expr, k: Symbol, goal: Goal) -> Working | None:
    """The chance that some named draws are all 1, given an event about the total."""
    quantity, n = goal.question.quantity, sample.shape[0]
    draws, given = draws_in(quantity.statistic), _in_the_count(quantity.given, sample, k)
    all_ones = And(*(Eq(draw, 1) for draw in draws)) if isinstance(quantity, Probability) else Mul(*draws)
    if is_random(given) or quantity.statistic != all_ones or quantity.statistic.has(Sum):
        return None
    counts, m = _counts(given, k, n), len(draws)
    rest = [count - m for count in counts if count >= m]
    ratio = Over(Factors(p**m, _chance(rest, n - m, p, k)), _chance(counts, n, p, k))
    if ratio.has(Sum) or not goal.agrees(ratio, goal.result.value):
        return None
    ones = listing((say("{} = 1", draw) for draw in sorted(draws, key=str)), " and ")
    story = "For {} as well as {}, the other {} draws must total {}. Their total has the law {}."
    lines = [(ratio, "the definition of conditional probability, and independence")]
    lines += [(goal.result.value, "")] if length(goal.result.value) <= MAX_LENGTH else []
    return [
        Remark(say(story, ones, goal.question.written.given, n - m, _in_words(rest), f.Binomial(n - m, p))),
        *(replace(line, role="supposition") for line in equations(goal.question.written, *lines)),
    ]


def _counts(event: Basic, k: Symbol, n: Expr) -> list[int]:
    """The totals for which the event happens."""
    return [count for count in range(n + 1) if bool(substitute(event, {k: Integer(count)}))]


def _runs(counts: list[int]) -> list[tuple[int, int]]:
    present = set(counts)
    starts, ends = ([count for count in counts if count + step not in present] for step in (-1, 1))
    if len(starts) > MAX_WRITTEN:
        raise TooLarge("the event has too many parts to show")
    return list(zip(starts, ends, strict=True))


def _in_words(counts: list[int]) -> Words:
    parts = [say("{}", low) if low == high else say("from {} to {}", low, high) for low, high in _runs(counts)]
    return listing(parts, " or ") if parts else say("outside its range")


def _mass(n: Expr, p: Expr, k: Expr) -> Expr:
    ways = [] if k in (0, n) else [binomial(n, k, evaluate=False)]
    return Factors(
        *ways, *(base if power == 1 else Raised(base, power) for base, power in ((p, k), (1 - p, n - k)) if power != 0)
    )


def _chance(counts: list[int], n: Expr, p: Expr, k: Symbol) -> Expr:
    """The binomial probability of these totals, by the complement where that has only a few."""
    others = sorted(set(range(n + 1)) - set(counts))
    if len(others) <= MAX_WRITTEN < len(counts):
        return added(S.One, *(-_mass(n, p, Integer(count)) for count in others))
    if len(counts) <= MAX_WRITTEN:
        return added(*(_mass(n, p, Integer(count)) for count in counts))
    return added(*(sum_over(_mass(n, p, k), k, low, high) for low, high in _runs(counts)))


def of_some_cells(goal: Goal) -> Working | None:
    """The chance of given counts in some cells of a multinomial, with the other cells taken as one."""
    quantity, variables = goal.question.quantity, list(variables_in(goal.question.quantity))
    if not isinstance(quantity, Probability) or quantity.given is not None or len(variables) != 1:
        return None
    law, clauses = variables[0].law, sorted(clauses_of(quantity.statistic), key=str)
    if not isinstance(law, f.Multinomial) or not all(isinstance(c, Eq) and c.lhs.is_Indexed for c in clauses):
        return None
    cells = [(law.marginal(int(clause.lhs.indices[0])).args[1], clause.rhs) for clause in clauses]
    if len(cells) < law.cells:
        cells.append((1 - Add(*(chance for chance, _ in cells)), law.trials - Add(*(count for _, count in cells))))
    ways = Over(factorial(law.trials, evaluate=False), Factors(*(factorial(k, evaluate=False) for _, k in cells)))
    formula = Factors(ways, *(Raised(chance, count) for chance, count in cells))
    if not goal.agrees(plain(formula).doit(), goal.result.value):
        return None
    reason = "the multinomial mass function" + (", with the other cells taken as one" if cells[len(clauses) :] else "")
    return [*equations(goal.question.written, (formula, reason), (goal.result.value, ""))]


def count_of_distinct_values(goal: Goal) -> Working | None:
    """The mean or the variance of the number of different values in a sample, by an indicator for each value."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Expectation | Variance) or quantity.given is not None:
        return None
    count = quantity.statistic
    if not isinstance(count, Distinct) or not isinstance(sample := label_of(count.term), Variable):
        return None
    if (size := sample.law.population_size() if sample.iid and sample.law is not None else None) is None:
        return None
    one, two = (Raised(Terms(1, -Over(missed, size)), count.size) for missed in (1, 2))
    story = "{} is a sum of {} indicators, one for each value. All the draws miss a given value with probability {}."
    steps: Working = [Remark(say(story, written.statistic, size, one), again="")]
    if isinstance(quantity, Expectation):
        line: tuple[Expr, Text] = Factors(size, Terms(1, -one)), "expectation is linear"
    else:
        steps.append(Remark(say("They miss two given values with probability {}.", two)))
        parts = Factors(size, one, Terms(1, -one)), Factors(size, size - 1, Terms(two, -Raised(one, 2)))
        line = Terms(*parts), "the variances of the indicators, plus the covariances of their pairs"
    return (
        [*steps, *equations(written, line, (goal.result.value, ""))]
        if goal.agrees(line[0], goal.result.value)
        else None
    )
