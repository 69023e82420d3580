"""Order statistics of a uniform sample, through the beta laws of those of a sample from (0, 1)."""

from dataclasses import replace
from typing import NamedTuple

from sympy import Expr, Integral, S, Symbol, Tuple, factorial, sqrt

from symest.algebra.expr.binders import bind, substitute
from symest.algebra.expr.reductions import Maximum, Median, Minimum, OrderStatistic
from symest.algebra.present.tidy import tidy
from symest.model import families as f
from symest.model.quantities import Correlation, Covariance, Distribution, Expectation, Variance
from symest.model.sequences import Sequence
from symest.model.variables import Variable, label_of, variables_in
from symest.results.steps import Equation, Remark, equations, say
from symest.results.unevaluated import Factors, Over, Raised, Terms, plain
from symest.sampling.routes.route import Goal, Working, added, cases, times


class UniformSample(NamedTuple):
    """A sample of `size` that is `start` plus `width` times a sample from (0, 1), whose letter is `standard`."""

    size: Expr
    start: Expr
    width: Expr
    standard: Variable

    def rank(self, k: Expr) -> Expr:
        """Order statistic k of the standard sample."""
        index = Symbol("i")
        return OrderStatistic(self.standard.draw(index), Tuple(index, 1, self.size), k)

    def opening(self, draw: Expr) -> Working:
        """The reduction to the standard sample, and the law of its order statistics."""
        k, own = Symbol("r" if self.size != Symbol("r") else "k"), self.standard.draw()
        law = f.Beta.of(k, self.size - k + 1)
        moments = " That law has the mean {} and the variance {}."
        shifted = added(draw, *(-term for term in self.start.as_ordered_terms()))
        scaled = shifted if self.width == 1 else Over(shifted, self.width)
        reduction = "" if own == draw else say("The {} = {} are uniform on (0, 1). ", own, scaled)
        known = (
            say("Their order statistic {} has the law {}.", self.rank(k), law)
            if reduction
            else say("The order statistic {} has the law {}.", self.rank(k), law)
        )
        return [Remark(say("{}{}{}", reduction, known, say(moments, self.mean(k), self.covariance(k, k))), again="")]

    def mean(self, k: Expr) -> Expr:
        return Over(k, self.size + 1)

    def covariance(self, j: Expr, k: Expr) -> Expr:
        """That of standard order statistics j and k, where j is at most k."""
        return j * (self.size - k + 1) / ((self.size + 1) ** 2 * (self.size + 2))


def _uniform_sample(goal: Goal) -> tuple[Variable, UniformSample] | None:
    variables = list(variables_in(goal.question.quantity))
    if len(variables) != 1 or not isinstance(law := variables[0].law, f.Uniform) or not variables[0].iid:
        return None
    (variable,), (low, high) = variables, law.support()
    if not variable.shape or getattr(goal.question.quantity, "given", None) is not None:
        return None
    standard = (
        variable if (low, high) == (0, 1) else Variable(goal.letter("UVW").name, f.Uniform.of(0, 1), variable.size)
    )
    return variable, UniformSample(variable.shape[0], low, tidy(high - low, goal.domain), standard)


def _place(statistic: Expr, variable: Variable) -> Expr | None:
    """The rank of an order statistic of the whole sample; None for any other statistic."""
    if not isinstance(statistic, Minimum | Maximum | OrderStatistic) or label_of(statistic.term) != variable:
        return None
    if statistic.size != variable.size:
        return None
    return (
        statistic.rank
        if isinstance(statistic, OrderStatistic)
        else S.One
        if isinstance(statistic, Minimum)
        else statistic.size
    )


def of_one_uniform_rank(goal: Goal) -> Working | None:
    """The mean or the variance of one order statistic, from its beta law."""
    quantity = goal.question.quantity
    if not isinstance(quantity, Expectation | Variance) or (found := _uniform_sample(goal)) is None:
        return None
    variable, sample = found
    if (k := _place(quantity.statistic, variable)) is None:
        return None
    # From 0, the integral for an extreme or for a general rank is short, and is what a course asks for.
    if sample.start == 0 and (k in (1, sample.size) or not sample.size.is_Integer):
        return None
    moment, is_mean = quantity.func(sample.rank(k)), isinstance(quantity, Expectation)
    rule, numbers = (
        added(sample.start, times(sample.width, each)) if is_mean else times(sample.width**2, each)
        for each in (moment, sample.mean(k) if is_mean else sample.covariance(k, k))
    )
    if not goal.agrees(numbers, goal.result.value):
        return None
    undone = " and ".join(
        word for word, is_made in (("the shift", sample.start != 0), ("the scaling", sample.width != 1)) if is_made
    )
    lines = (rule, f"undoing {undone}"), (numbers, "from that law"), (goal.result.value, "")
    return [*sample.opening(variable.draw()), *_unconfirmed_but_the_last(goal, lines)]


def _unconfirmed_but_the_last(goal: Goal, lines: tuple) -> list[Equation]:
    """The chain through moments of the standard sample, which a sentence has introduced and no checker knows."""
    chain = equations(goal.question.written, *lines)
    return [replace(line, role="supposition") for line in chain[:2]] + chain[2:]


def of_two_uniform_ranks(goal: Goal) -> Working | None:
    """The covariance of two order statistics, from their joint density."""
    quantity = goal.question.quantity
    if not isinstance(quantity, Covariance) or (found := _uniform_sample(goal)) is None:
        return None
    variable, sample = found
    ranks = [rank for statistic in quantity.args if (rank := _place(statistic, variable)) is not None]
    if len(ranks) < len(quantity.args) or ranks[0] == ranks[1]:
        return None
    j, k = ranks if goal.domain.holds(ranks[0] <= ranks[1]) else ranks[::-1]
    if not goal.agrees(sample.width**2 * sample.covariance(j, k), goal.result.value):
        return None
    n, (u, v) = sample.size, (goal.letter(letters) for letters in ("uxs", "vyt"))
    pair, product = (sample.rank(j), sample.rank(k)), j * (k + 1) / ((n + 1) * (n + 2))
    density = _joint_density(j, k, n, u, v)
    integral = bind(Integral, Factors(density, u * v), (u, S.Zero, v), (v, S.Zero, S.One))
    story = "Counting the draws below, between and above, {} and {} have the joint density {} for {}."
    w, (ways, *_) = goal.letter("wzr"), density.args
    exponents = (w, j, k - j - 1), (v, k + 1, n - k)
    apart = (bind(Integral, x**a * (1 - x) ** b, (x, S.Zero, S.One)) for x, a, b in exponents)
    betas = (Over(Factors(*map(_factorial, (a, b))), _factorial(a + b + 1)) for _, a, b in exponents)
    shortcut = times(sample.width**2, Terms(product, -Factors(sample.mean(j), sample.mean(k))))
    lines = (
        (
            times(sample.width**2, Covariance(*pair)),
            "undoing the scaling" if sample.width != 1 else "a shift drops out",
        ),
        (shortcut, "the shortcut formula"),
        (goal.result.value, ""),
    )
    return [
        *sample.opening(variable.draw()),
        Remark(say(story, *pair, density, (u > 0) & (u < v) & (v < 1))),
        Equation(Expectation(pair[0] * pair[1]), integral, "the definition of expectation", role="supposition"),
        Equation(None, Factors(ways, *apart), say("putting {} = {}", u, w * v), role="supposition"),
        Equation(None, Factors(ways, *betas), "two beta integrals", role="supposition"),
        Equation(None, product, role="supposition"),
        *_unconfirmed_but_the_last(goal, lines),
    ]


def _factorial(count: Expr) -> Expr:
    return factorial(count, evaluate=False)


def _joint_density(j: Expr, k: Expr, n: Expr, u: Symbol, v: Symbol) -> Expr:
    counts = ((u, j - 1), (v - u, k - j - 1), (1 - v, n - k))
    below = Factors(*(factorial(count, evaluate=False) for _, count in counts if count not in (0, 1)))
    ways = (
        Factors(n, n - 1)
        if (j, k) == (1, n)
        else Over(factorial(n, evaluate=False), below)
        if below.args
        else factorial(n)
    )
    return Factors(ways, *(base if count == 1 else Raised(base, count) for base, count in counts if count != 0))


def of_a_uniform_median(goal: Goal) -> Working | None:
    """The variance of the median, which is one order statistic or the mean of two."""
    quantity, value = goal.question.quantity, goal.result.value
    if not isinstance(quantity, Variance) or not isinstance(quantity.statistic, Median):
        return None
    if (found := _uniform_sample(goal)) is None or label_of(quantity.statistic.term) != found[0]:
        return None
    (variable, sample), n = found, found[1].size
    low, middle, scale = n / 2, (n + 1) / 2, sample.width**2
    odd = times(scale, tidy(sample.covariance(middle, middle), goal.domain))
    parts = [tidy(sample.covariance(*pair), goal.domain) for pair in ((low, low), (low + 1, low + 1), (low, low + 1))]
    even = Factors(scale / 4, Terms(*parts[:2], Factors(2, parts[2])))
    formulas = [formula for formula, _ in cases(value)]
    if len(formulas) != 2 or not all(any(goal.agrees(own, each) for each in formulas) for own in (odd, even)):
        return None
    j, k = goal.letter("jab"), goal.letter("kcd")
    pair = say(
        "For {}, their joint density gives {} = {}.",
        j < k,
        Covariance(sample.rank(j), sample.rank(k)),
        sample.covariance(j, k),
    )
    of_even = "If {} is even, the median is the mean of order statistics {} and {}. The variance of a sum gives {}."
    return [
        *sample.opening(variable.draw()),
        Remark(pair),
        Remark(say("If {} is odd, the median is order statistic {}, with variance {}.", n, middle, odd)),
        Remark(say(of_even, n, low, low + 1, even)),
        Equation(goal.question.written, value, "simplifying"),
    ]


def law_of_a_uniform_range(goal: Goal) -> Working | None:
    """The law of the range, from the joint density of the two extremes."""
    quantity, law = goal.question.quantity, goal.result.value
    if (
        not isinstance(quantity, Distribution)
        or not isinstance(law, f.Family)
        or (found := _uniform_sample(goal)) is None
    ):
        return None
    (variable, sample), (u, v, r) = found, (goal.letter(letters, law) for letters in ("uxs", "vyt", "rwz"))
    n, whole = sample.size, Sequence.of(variable)
    if not goal.agrees(quantity.statistic, whole.max() - whole.min()):
        return None
    standard = Factors(n, n - 1, Raised(r, n - 2), Terms(1, -r))
    own = substitute(plain(standard), {r: r / sample.width}) / sample.width
    if not goal.agrees(own, law.density(r), goal.domain.given(r > 0, r < sample.width)):
        return None
    pair = "Counting the draws below, between and above, {} and {} have the joint density {} for {}."
    integral = bind(Integral, Factors(n, n - 1, Raised(r, n - 2)), (u, S.Zero, 1 - r))
    steps = [
        *(sample.opening(variable.draw()) if sample.standard != variable else []),
        Remark(
            say(
                pair, sample.rank(S.One), sample.rank(n), _joint_density(S.One, n, n, u, v), (u > 0) & (u < v) & (v < 1)
            ),
            again="",
        ),
        Remark(
            say(
                "Putting {} = {}, their difference has the density {} = {} for {}, which is that of {}.",
                v,
                u + r,
                integral,
                standard,
                (r > 0) & (r < 1),
                f.Beta.of(n - 1, 2),
            )
        ),
    ]
    scaled = say(
        "{} is {} times that, so it has the density {}.", goal.question.written.statistic, sample.width, law.density(r)
    )
    return steps if sample.width == 1 else [*steps, Remark(scaled)]


def correlation_of_two_uniform_ranks(goal: Goal) -> Working | None:
    """The correlation of two order statistics, whose variances are those of the beta laws that the covariance gave."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Correlation) or (found := _uniform_sample(goal)) is None:
        return None
    variable, sample = found
    ranks = [rank for statistic in quantity.args if (rank := _place(statistic, variable)) is not None]
    if len(ranks) != 2 or ranks[0] == ranks[1]:
        return None
    covariance = goal.question.ask(pair := Covariance(*written.args))
    spreads = [tidy(sample.width**2 * sample.covariance(k, k), goal.domain) for k in ranks]
    numbers = Over(covariance.value, spreads[0] if spreads[0] == spreads[1] else sqrt(Factors(*spreads)))
    if not goal.agrees(numbers, goal.result.value):
        return None
    variances = [Variance(statistic) for statistic in written.args]
    lines = (Over(pair, sqrt(Factors(*variances))), "the definition of correlation"), (numbers, "substituting")
    return [
        covariance,
        *(Equation(*each, "from its beta law, undoing the scaling") for each in zip(variances, spreads, strict=True)),
        *equations(written, *lines, (goal.result.value, "")),
    ]
