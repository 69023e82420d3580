"""The sums of squares of an analysis of variance: their means, and for normal errors their variances."""

from dataclasses import replace

from sympy import Add, Expr, S, Sum, Tuple, factor_terms

from symest.algebra.expr.binders import free_names, outermost, sum_over
from symest.algebra.expr.writing import write_out
from symest.algebra.normal_form.normal import normalise
from symest.algebra.present.indices import with_first_indices
from symest.algebra.present.tidy import length, tidy
from symest.frozen import frozen
from symest.model import families as f
from symest.model.dependence import is_plain
from symest.model.law import Law
from symest.model.quantities import Expectation, Variance, is_random
from symest.model.variables import Definition, unfold, variables_in
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Text, equations, say
from symest.results.unevaluated import Factors, Over, Raised, Terms, plain
from symest.sampling.routes.arrays import (
    as_a_mean,
    at_the_means,
    in_responses,
    is_a_term,
    is_linear,
    is_of_arrays,
    with_responses,
)
from symest.sampling.routes.route import Goal, Working, added, bracketed, scaled, times


@frozen
class WeightedSquares:
    """`factor` times the sum over `ranges`, outermost first, of `weight` times the square of `deviation`."""

    factor: Expr
    ranges: tuple[Tuple, ...]
    weight: Expr
    deviation: Expr

    @classmethod
    def of(cls, statistic: Expr) -> "WeightedSquares | None":
        (factor, core), ranges, weight = scaled(statistic), [], S.One
        while isinstance(core, Sum):
            body, limits = outermost(core)
            own, core = scaled(body)
            ranges.append(limits)
            weight *= own
        is_square = core.is_Pow and core.exp == 2 and is_linear(core.base)
        return cls(factor, tuple(ranges), weight, core.base) if ranges and is_square else None

    def summed(self, term: Expr) -> Expr:
        """The same weighted sum of another term."""
        term = self.weight * term
        for limits in reversed(self.ranges):
            term = sum_over(term, *limits)
        return self.factor * term

    def signed_means(self, goal: Goal) -> list[tuple[int, Expr]] | None:
        """The terms and means in the deviation, with their signs, if the sum is that of their signed squares."""
        signs = {term: -1 if term.could_extract_minus_sign() else 1 for term in Add.make_args(self.deviation)}
        means = sorted(((sign, sign * term) for term, sign in signs.items()), key=lambda pair: _depth(pair[1]))
        if not all(is_a_term(mean) or as_a_mean(mean) for _, mean in means):
            return None
        squares = Add(*(sign * mean**2 for sign, mean in means))
        return means if goal.agrees(self.summed(squares), self.summed(self.deviation**2)) else None

    def freedom(self, means: list[tuple[int, Expr]], goal: Goal) -> Expr:
        """The degrees of freedom."""
        return tidy(Add(*self.counts(means, goal)), goal.domain)

    def counts(self, means: list[tuple[int, Expr]], goal: Goal) -> list[Expr]:
        """The signed count of the different values of each mean."""
        counts = []
        for sign, mean in means:
            count = S(sign)
            for limits in reversed(self.ranges):
                count = sum_over(count, *limits) if limits[0] in free_names(mean) else count
            counts.append(normalise(count, goal.domain))
        return counts


def _depth(mean: Expr) -> int:
    return sum(len(total.args) - 1 for total in mean.atoms(Sum) if is_random(total))


def _squares_and_means(goal: Goal) -> tuple[WeightedSquares, list[tuple[int, Expr]]] | None:
    """The sum of squares whose mean is asked for, and the signed statistics whose squares it adds up."""
    quantity = goal.question.quantity
    if not isinstance(quantity, Expectation) or quantity.given is not None:
        return None
    if any(variable.parents for variable in variables_in(quantity)) or not (
        squares := WeightedSquares.of(in_responses(goal))
    ):
        return None
    means = squares.signed_means(goal) or [(1, squares.deviation)]
    # For a plain sample, a sum of squares about anything but its mean has routes of its own.
    return None if is_plain(quantity) and not means[1:] else (squares, means)


def expected_mean_square(goal: Goal) -> Working | None:
    """The mean of a sum of squares over an array, from the variance and the mean of what is squared."""
    if (found := _squares_and_means(goal)) is None:
        return None
    (squares, means), written = found, goal.question.written
    variances = [goal.question.ask(Variance(mean)) for _, mean in means]
    expected, known = at_the_means(squares.deviation, goal)
    expected = _shortest_mean(expected, goal)
    shift = squares.summed(expected**2) if expected != 0 else S.Zero
    spread = squares.summed(added(*(sign * Variance(mean) for sign, mean in means)))
    values = (sign * bracketed(own.value) for (sign, _), own in zip(means, variances, strict=True))
    numbers = squares.summed(added(*values))
    if not goal.agrees(numbers + shift, goal.result.value):
        return None
    steps: Working = []
    if means[1:]:
        apart = squares.summed(Terms(*(sign * Raised(mean, 2) for sign, mean in means)))
        steps.append(Equation(written.statistic, apart, "multiplying out, and summing the cross terms"))
    steps += [Equation(Expectation(squares.deviation), expected, say("since {}", known)), *variances]
    if means[1:]:
        words = (
            "The mean of a square is the variance plus the squared mean. The identity above holds for the means too,"
            " so their squares contribute {}{}."
        )
        rule = say(words, squares.summed(Raised(Expectation(squares.deviation), 2)), ", which is 0" * (expected == 0))
        steps.append(Remark(rule, again=""))
    reason = "taking expectations" if means[1:] else "the variance plus the square of the mean"
    lines = (added(spread, shift), reason), (added(numbers, shift), "substituting"), (goal.result.value, "")
    return [*steps, *equations(written, *lines)]


def _shortest_mean(expected: Expr, goal: Goal) -> Expr:
    """The mean of a deviation, as a difference of terms such as μᵢ − μ̄."""
    value = normalise(expected, goal.domain)
    apart = Add(*(tidy(term, goal.domain) for term in Add.make_args(tidy(value, goal.domain).expand(deep=False))))
    return min(apart, factor_terms(apart), key=length)


def variance_of_mean_squares(goal: Goal) -> Working | None:
    """The variance of a combination of sums of squares of normal errors, each a multiple of a chi-squared variable."""
    quantity, written = goal.question.quantity, goal.question.written
    if not is_of_arrays(goal, Variance) or not all(isinstance(v.law, f.Normal) for v in variables_in(quantity)):
        return None
    statistic = (goal.question.named or quantity).statistic
    parts = _terms_of(statistic)
    if len(parts) == 1 and isinstance(statistic, Definition) and isinstance(unfold(statistic), Add):
        parts = _terms_of(statistic.body)
    steps: Working = []
    values = []
    for weight, part in parts:
        if (found := _as_chi_squared(part, goal)) is None:
            return None
        scale, freedom = found
        story = "The errors are normal, so by Cochran's theorem {} ~ {}, whose variance is {}."
        standard = Over(times(scale.as_numer_denom()[1], part), scale.as_numer_denom()[0])
        steps.append(Remark(say(story, standard, f.ChiSquared(freedom), Factors(2, freedom)), again=""))
        values.append(times(weight**2, Factors(Raised(scale, 2), Factors(2, freedom))))
    if not goal.agrees(added(*values), goal.result.value):
        return None
    lines = [(added(*values), "a constant factor comes out squared"), (goal.result.value, "")]
    if parts[1:]:
        apart = added(*(times(weight**2, Variance(part)) for weight, part in parts))
        lines.insert(0, (apart, "by the same theorem they are independent"))
    return [*steps, *equations(written, *lines)]


def why_it_is_chi_squared(statistic: Expr, scale: Expr, law: Law, question: Question) -> list[Equation]:
    """The lines for a sum of squares that is `scale` times a variable with this law; none if it is no usual one."""
    goal, degrees = Goal(question, Result(law), is_asked=False), law.args[0]
    squares = WeightedSquares.of(with_responses(statistic))
    if squares is None or (means := squares.signed_means(goal)) is None:
        return []
    if Add(*(counts := squares.counts(means, goal))) != degrees:
        return []
    variances = [
        *(v.law.args[1] for v in sorted(variables_in(statistic), key=str) if v.law),
        _variance_of_a_term(means[0][1], goal),
    ]
    shown = _over_a_variance(statistic, scale, degrees, variances)
    freedom = say("{} = {}", added(*counts), degrees) if counts[1:] else degrees
    reason = say("{}it has {} degrees of freedom", _what_the_numbers_are(shown, statistic, means[0][1], goal), freedom)
    lines = [Equation(with_first_indices(shown), law, reason, "~", "supposition")]
    if law.args[1:]:
        shift = replace(squares, factor=S.One).summed(
            Raised(_shortest_mean(at_the_means(squares.deviation, goal)[0], goal), 2)
        )
        shift = Over(times(squares.factor * variances[-1] / scale, shift), variances[-1])
        if goal.agrees(write_out(plain(shift)), law.args[1]):
            why = "the noncentrality: the same quotient, with each response replaced by its mean"
            lines.append(Equation(shift, law.args[1], why, role="supposition"))
    return lines


def _what_the_numbers_are(shown: Expr, statistic: Expr, finest: Expr, goal: Goal) -> Text:
    """What a numerical divisor and factor of a sum of squares stand for, as the start of a reason; or nothing."""
    variances = [v.law.args[1] for v in variables_in(statistic) if v.law]
    if not isinstance(shown, Over) or not shown.args[1].is_number:
        return ""
    mean = as_a_mean(finest)
    if variances != [shown.args[1]]:
        if mean and _variance_of_a_term(finest, goal) == shown.args[1]:
            return say("we divide by {} = {}; ", times(mean[1], Variance(finest)), shown.args[1])
        return say("we divide by the variance of an error, {}; ", shown.args[1]) if shown.args[1] in variances else ""
    is_count = mean is not None and mean[1] == scaled(plain(shown.args[0]))[0]
    factor = say("each mean is of {} draws, and ", mean[1]) if mean and is_count else ""
    return say("{}we divide by the variance of a draw, {}; ", factor, shown.args[1])


def _over_a_variance(statistic: Expr, scale: Expr, degrees: Expr, variances: list[Expr]) -> Expr:
    """statistic/scale, as a multiple of the statistic over the one of these variances that it estimates."""
    factor, core = scaled(statistic)
    multiples = [(factor * variance / scale, variance) for variance in variances if variance != 1]
    usual = [pair for pair in multiples if pair[0] in (1, degrees)] or [
        pair for pair in multiples[-1:] if pair[0].is_Integer
    ]
    return Over(times(usual[0][0], core), usual[0][1]) if usual else statistic / scale


def _variance_of_a_term(finest: Expr, goal: Goal) -> Expr:
    """The variance of the first term of a deviation, times the number of responses that it is the mean of."""
    mean = as_a_mean(finest)
    return tidy(goal.question.ask(Variance(finest)).value * (mean[1] if mean else 1), goal.domain)


def _terms_of(statistic: Expr, factor: Expr = S.One) -> list[tuple[Expr, Expr]]:
    """The random terms of a statistic, each with its constant factor."""
    own, rest = scaled(statistic)
    if not rest.is_Add:
        return [(factor * own, rest)]
    return [part for term in rest.args if is_random(term) for part in _terms_of(term, factor * own)]


def _as_chi_squared(statistic: Expr, goal: Goal) -> tuple[Expr, Expr] | None:
    """The c and d for which a sum of squares of normal errors is c times χ²(d); None if there are none.

    Its matrix has rank at most d, so (Σλ)² = d Σλ² for the eigenvalues λ holds only if they are all equal.
    """
    squares = WeightedSquares.of(with_responses(statistic))
    if squares is None or (means := squares.signed_means(goal)) is None:
        return None
    if not goal.agrees(at_the_means(squares.deviation, goal)[0], S.Zero):
        return None
    freedom = squares.freedom(means, goal)
    mean, variance = (goal.question.ask(kind(statistic)).value for kind in (Expectation, Variance))
    return (tidy(mean / freedom, goal.domain), freedom) if goal.agrees(2 * mean**2, freedom * variance) else None
