"""Moments of totals, products and squares, from the means and variances of what they are made of."""

from sympy import Add, Dummy, Expr, Mul, Product, S, Sum, Tuple, log

from symest.algebra.expr.binders import outermost, readable_indices, substitute
from symest.algebra.normal_form.normal import normalise
from symest.algebra.polynomials.coefficients import coefficients
from symest.algebra.present.tidy import tidy
from symest.model import families as f
from symest.model.dependence import connected, is_plain
from symest.model.populations import Run
from symest.model.quantities import Covariance, Cumulant, Expectation, Quantity, Variance, is_random
from symest.model.sequences import Sequence
from symest.model.variables import Definition, draws_in, label_of, stated_law, variable_of, variables_in
from symest.results.steps import Equation, Remark, Text, equations, say
from symest.results.unevaluated import Factors, Over, Raised, Terms
from symest.sampling.routes.arrays import is_linear
from symest.sampling.routes.route import Goal, Working, added, scaled, times

SQUARE = "the mean of a square is the variance plus the square of the mean"


def _is_a_plain(goal: Goal, *kinds: type) -> bool:
    quantity = goal.question.quantity
    return isinstance(quantity, kinds) and getattr(quantity, "given", None) is None and is_plain(quantity)


def of_a_quadratic_in_a_total(goal: Goal) -> Working | None:
    """The mean of a quadratic in a sample's total or mean, from the mean and the variance of that."""
    if not _is_a_plain(goal, Expectation):
        return None
    statistic, x = goal.question.quantity.statistic, Dummy("x")
    totals = [total for total in statistic.atoms(Sum) if is_random(total)]
    if not totals or any(total.args[0].has(Sum) or len(total.args) != 2 for total in totals):
        return None
    total = readable_indices(totals[0])
    if not all(goal.agrees(other, total) for other in totals[1:]):
        return None
    size = total.args[1][2]
    in_total, in_mean = (substitute(statistic, dict.fromkeys(totals, unit * x)) for unit in (1, size))
    is_of_the_mean = total.args[0].is_Indexed and tidy(in_mean, goal.domain).count_ops() < in_total.count_ops()
    terms = coefficients(in_mean if is_of_the_mean else in_total, x)
    if terms is None or len(terms) != 3 or is_random(Tuple(*terms)):
        return None
    base = total / size if is_of_the_mean else total
    constant, slope, curvature = (tidy(term, goal.domain) for term in terms)
    mean = goal.question.ask(Expectation(base))
    if (
        mean.value != 0
        and goal.agrees(slope, -2 * curvature * mean.value)
        and goal.agrees(constant, curvature * mean.value**2)
    ):
        steps = goal.assembled(times(curvature, Variance(base)), say("{} is the mean of {}", mean.value, base))
        return steps and [mean, *steps]
    square = Terms(Variance(base), Raised(Expectation(base), 2))
    line = times(slope, Expectation(base)) if slope != 0 else S.Zero
    return goal.assembled(added(constant, line, times(curvature, square)), SQUARE)


def of_independent_factors(goal: Goal) -> Working | None:
    """The mean or the variance of a product of statistics of different samples."""
    if not _is_a_plain(goal, Expectation, Variance) or not all(
        v.independent for v in variables_in(goal.question.quantity)
    ):
        return None
    constant, random = scaled(goal.question.quantity.statistic)
    factors = []
    for group in connected(list(Mul.make_args(random)), variables_in):
        factor = Mul(*group)
        if isinstance(factor, Sum) and constant.as_powers_dict()[factor.args[1][2]] < 0:
            constant, factor = constant * factor.args[1][2], factor / factor.args[1][2]
        factors.append(factor)
    if len(factors) < 2:
        return None
    means = [Expectation(factor) for factor in factors]
    if isinstance(goal.question.quantity, Expectation):
        return goal.assembled(times(constant, Factors(*means)), "the means of independent factors multiply")
    squares = (Terms(Variance(factor), Raised(Expectation(factor), 2)) for factor in factors)
    formula = Terms(Factors(*squares), -Factors(*(Raised(mean, 2) for mean in means)))
    return goal.assembled(
        times(constant**2, formula), "the shortcut formula; the means of independent factors multiply"
    )


def of_a_normal_mean_and_spread(goal: Goal) -> Working | None:
    """The mean or the variance of a function of a normal sample's mean times a power of its variance."""
    if not _is_a_plain(goal, Expectation, Variance) or len(samples := variables_in(goal.question.quantity)) != 1:
        return None
    (sample,), written = samples, goal.question.written.statistic
    if not (sample.iid and sample.shape and isinstance(sample.law, f.Normal)):
        return None
    draws = Sequence.of(sample)
    spread = draws.var(ddof=1)
    constant, random = scaled(goal.question.quantity.statistic)
    powers = [factor for factor in Mul.make_args(random) if not is_linear(factor.as_base_exp()[0])]
    if (
        len(powers) != 1
        or (of_the_mean := random / powers[0]) == 1
        or not of_the_mean.is_polynomial(*of_the_mean.atoms(Sum))
    ):
        return None
    base, power = powers[0].as_base_exp()
    multiple = tidy(normalise(base / spread, goal.domain), goal.domain)
    if is_random(multiple) or not power.is_Rational or any(total != draws.sum() for total in of_the_mean.atoms(Sum)):
        return None
    if isinstance(goal.question.quantity, Variance):
        formula = Terms(Expectation(written**2), -Raised(Expectation(written), 2))
        return goal.assembled(formula, "the shortcut formula")
    constant = tidy(constant * multiple**power, goal.domain)
    if isinstance(of_the_mean.as_base_exp()[0], Sum):
        size = sample.size ** of_the_mean.as_base_exp()[1]
        constant, of_the_mean = constant * size, of_the_mean / size
    product = times(constant, Factors(Expectation(of_the_mean), Expectation(spread**power)))
    steps = goal.assembled(product, "the means of independent factors multiply")
    words = say("For a normal sample, {} and {} are independent.", draws.mean(), spread)
    return steps and [Remark(words, again=""), *steps]


def of_two_members(goal: Goal) -> Working | None:
    """The covariance of two draws without replacement, from the total of the whole population."""
    quantity, written = goal.question.quantity, goal.question.written
    if (
        not _is_a_plain(goal, Covariance)
        or len(variables_in(quantity)) != 1
        or set(quantity.args) != draws_in(quantity)
    ):
        return None
    sample = variable_of(first := quantity.args[0])
    if sample.replace_draws or (size := stated_law(first).population_size()) is None:
        return None
    variance = goal.question.ask(Variance(first))
    if not goal.agrees(-variance.value / (size - 1), goal.result.value):
        return None
    whole = Terms(Factors(size, Variance(first)), Factors(size, size - 1, written))
    closing = [(goal.result.value, "")] if goal.is_asked or not variance.value.has(Sum) else []
    story = "If all {} members were drawn, their total would be fixed. So its variance, {}, is 0."
    return [
        *([] if stated_law(first).outcomes() is None else [variance]),
        Remark(say(story, size, whole), again=""),
        *equations(written, (-Over(Variance(first), size - 1), "solving for the covariance"), *closing),
    ]


def of_a_simple_random_sample(goal: Goal) -> Working | None:
    """The variance of a total or a mean without replacement, or the covariance of two, by counting pairs of draws."""
    quantity, variables = goal.question.quantity, list(variables_in(goal.question.quantity))
    if not _is_a_plain(goal, Variance, Covariance) or len(variables) != 1 or (sample := variables[0]).replace_draws:
        return None
    (a, first), (b, second) = scaled(quantity.args[0]), scaled(quantity.args[-1])
    if not all(isinstance(total, Sum) and label_of(total.args[0]) == sample for total in (first, second)):
        return None
    ranges = sorted((total.args[1][1:] for total in (first, second)), key=lambda ends: ends[0] != 1)
    counts = [high - low + 1 for low, high in ranges]
    if goal.domain.holds(ranges[0][1] < ranges[1][0]):
        shared = S.Zero
    elif ranges[0][0] == ranges[1][0]:
        shared = counts[0] if goal.domain.holds(counts[0] <= counts[1]) else counts[1]
    else:
        return None
    one, pair = Variance(sample.draw(1)), Covariance(sample.draw(1), sample.draw(2))
    size, others = S(stated_law(sample).population_size()), tidy(Mul(*counts) - shared, goal.domain)
    share, variance = tidy(a * b * (shared - others / (size - 1)), goal.domain), goal.question.ask(one).value
    if not goal.agrees(share * variance, goal.result.value):
        return None
    counted = times(tidy(a * b, goal.domain), added(times(shared, one) if shared != 0 else S.Zero, times(others, pair)))
    lines = (
        (counted, "counting the pairs of equal draws and of different draws"),
        (times(share, one), "putting in the covariance"),
        (
            goal.result.value,
            "putting in the variance of the population" if variance.has(Sum) else say("{} = {}", one, variance),
        ),
    )
    return [goal.question.ask(pair), *equations(goal.question.written, *lines)]


def of_a_run(goal: Goal) -> Working | None:
    """The mean or the variance of one draw from many consecutive whole numbers, by the standard formulas."""
    quantity = goal.question.quantity
    if not _is_a_plain(goal, Expectation, Variance) or draws_in(quantity) != {draw := quantity.statistic}:
        return None
    if not isinstance(law := variable_of(draw).law, Run) or law.args[2] != 1:
        return None
    size, ends = law.population_size(), law.support()
    if isinstance(quantity, Expectation):
        line: tuple[Expr, Text] = Over(Terms(*ends), 2), "the mean of consecutive whole numbers"
    else:
        line = Over(Terms(Raised(size, 2), -1), 12), say("the variance of {} consecutive whole numbers", size)
    return (
        [*equations(goal.question.written, line, (goal.result.value, ""))]
        if goal.agrees(line[0], goal.result.value)
        else None
    )


def of_a_product_of_draws(goal: Goal) -> Working | None:
    """The mean of a power of the product of a sample, as a power of the mean of one factor."""
    if not _is_a_plain(goal, Expectation) or not all(v.iid for v in variables_in(goal.question.quantity)):
        return None
    base, power = goal.question.quantity.statistic.as_base_exp()
    if not isinstance(base, Product) or is_random(power):
        return None
    term, (index, low, high) = outermost(base)
    factor = Expectation(substitute(term, {index: low}) ** power)
    return goal.assembled(Raised(factor, high - low + 1), "the means of independent factors multiply")


def of_a_squared_estimator(goal: Goal) -> Working | None:
    """The mean of a multiple of the square of a linear statistic that has a name."""
    if not _is_a_plain(goal, Expectation):
        return None
    factor, square = scaled(goal.question.written.statistic)
    if not square.is_Pow or square.exp != 2 or not isinstance(square.base, Definition | Quantity):
        return None
    # The variance of any other statistic is found from this very mean.
    base, power = scaled(goal.question.quantity.statistic)[1].as_base_exp()
    if power != 2 or not base.has(Sum) or not is_linear(base):
        return None
    return goal.assembled(times(factor, Terms(Variance(square.base), Raised(Expectation(square.base), 2))), SQUARE)


def of_a_line_and_a_logarithm(goal: Goal) -> Working | None:
    """The mean of a linear statistic plus logarithms of such, term by term, with constants out of the logarithms."""
    if not _is_a_plain(goal, Expectation) or not (statistic := goal.question.written.statistic).is_Add:
        return None
    terms = []
    for factor, core in map(scaled, statistic.as_ordered_terms()):
        inner, argument = scaled(core.args[0]) if isinstance(core, log) else (S.One, core)
        if not (core == 1 or is_linear(argument)) or not goal.domain.is_positive(inner):
            return None
        own = log(argument) if isinstance(core, log) else core
        terms += [factor * log(inner), factor if core == 1 else times(factor, Expectation(own))]
    return goal.assembled(added(*terms), "expectation is linear") if any(map(is_random, statistic.atoms(log))) else None


def of_a_rescaled_draw(goal: Goal) -> Working | None:
    """The variance of a multiple of one draw, plus a constant."""
    statistic = goal.question.quantity.args[0]
    if not _is_a_plain(goal, Variance) or len(draws := draws_in(statistic)) != 1 or statistic.has(Sum):
        return None
    (draw,) = draws
    if draw == statistic or not is_linear(statistic):
        return None
    factor = substitute(statistic, {draw: (x := Dummy())}).diff(x)
    shift = "a shift drops out" if substitute(statistic, {draw: S.Zero}) != 0 else ""
    scale = "a factor comes out squared" if factor != 1 else ""
    return goal.assembled(times(factor**2, Variance(draw)), ", and ".join(filter(None, (shift, scale))))


def of_separate_strata(goal: Goal) -> Working | None:
    """The variance of a combination of the means of different samples, where some are drawn without replacement."""
    quantity = goal.question.quantity
    if not _is_a_plain(goal, Variance) or all(variable.replace_draws for variable in variables_in(quantity)):
        return None
    totals = sorted((total for total in quantity.statistic.atoms(Sum) if is_random(total)), key=str)
    if (
        goal.is_tabulated()
        or len(totals) < 2
        or len({label_of(total.args[0]) for total in totals} - {None}) < len(totals)
    ):
        return None
    names = {total: Dummy() for total in totals}
    statistic = substitute(quantity.statistic, names)
    weights = [tidy(statistic.diff(names[total]) * total.args[1][2], goal.domain) for total in totals]
    terms = (times(w**2, Variance(total / total.args[1][2])) for w, total in zip(weights, totals, strict=True))
    return goal.assembled(added(*terms), "the samples are independent")


def of_two_deviations(goal: Goal) -> Working | None:
    """The mean of the product of two linear statistics that involve a sample mean, from their covariance."""
    if not _is_a_plain(goal, Expectation):
        return None
    factors = Mul.make_args(goal.question.quantity.statistic)
    if len(factors) != 2 or not all(factor.is_Add and factor.has(Sum) and is_linear(factor) for factor in factors):
        return None
    formula = Terms(Covariance(*factors), Factors(*map(Expectation, factors)))
    return goal.assembled(formula, "the covariance plus the product of the means")


def cumulant_of_a_total(goal: Goal) -> Working | None:
    """A cumulant of a multiple of a total of independent draws, from that of one draw."""
    quantity, written = goal.question.quantity, goal.question.written
    if not _is_a_plain(goal, Cumulant) or not all(variable.iid for variable in variables_in(quantity)):
        return None
    (factor, total), order = scaled(quantity.args[0]), quantity.args[1]
    if not isinstance(total, Sum) or total.args[0].has(Sum):
        return None
    term, (index, low, high) = outermost(total)
    one = Cumulant(first := substitute(term, {index: low}), order)
    value, count = goal.question.ask(one).value, high - low + 1
    if not goal.agrees(factor**order * count * value, goal.result.value):
        return None
    law = stated_law(first) if label_of(first) is not None else None
    is_named = isinstance(law, f.Family) and not isinstance(law, f.Moments)
    return [
        Equation(one, value, say("from the cumulant generating function of {}", law) if is_named else "of one term"),
        *equations(
            written,
            (times(factor**order, Cumulant(total, order)), say("a constant factor comes out to the power {}", order)),
            (times(factor**order, Factors(count, one)), "the cumulants of independent terms add"),
            (times(factor**order, Factors(count, value)), "substituting"),
            (goal.result.value, ""),
        ),
    ]


def of_squared_contrasts(goal: Goal) -> Working | None:
    """Moments of the squares of linear functions of a few draws: the mean, and for centred normal ones the spread."""
    quantity = goal.question.quantity
    if not _is_a_plain(goal, Expectation, Variance, Covariance) or quantity.has(Sum):
        return None
    factors, squares = zip(*map(scaled, quantity.args), strict=True)
    bases = [side.base for side in squares if side.is_Pow and side.exp == 2 and _is_a_contrast(side.base)]
    if len(bases) != len(quantity.args):
        return None
    if isinstance(quantity, Expectation):
        return goal.assembled(times(factors[0], Terms(Variance(*bases), Raised(Expectation(*bases), 2))), SQUARE)
    if {*factors} != {1}:
        return None
    if not all(isinstance(variable.law, f.Normal) for variable in variables_in(quantity)):
        return None
    if any(goal.question.ask(Expectation(base)).value != 0 for base in bases):
        return None
    reason = "jointly normal with mean 0 (Isserlis' theorem)" if bases[1:] else "normal with mean 0"
    subject = say("{} and {} are", *bases) if bases[1:] else say("{} is", *bases)
    return goal.assembled(Factors(2, Raised(quantity.func(*bases), 2)), say("{} {}", subject, reason))


def _is_a_contrast(statistic: Expr) -> bool:
    terms = [scaled(term)[1] for term in Add.make_args(statistic) if is_random(term)]
    return len(terms) > 1 and all(draws_in(term) == {term} for term in terms)


def of_neighbours_and_the_squares(goal: Goal) -> Working | None:
    """The covariance of a sum of squared differences of draws with the sum of squares, through the variance of that."""
    quantity, variables = goal.question.quantity, list(variables_in(goal.question.quantity))
    if not _is_a_plain(goal, Covariance) or len(variables) != 1 or not variables[0].iid:
        return None
    for place, side in enumerate(quantity.args):
        factor, total = scaled(side)
        if not isinstance(total, Sum) or len(total.args) != 2 or len(pair := sorted(draws_in(total), key=str)) != 2:
            continue
        if total.args[0] not in ((pair[0] - pair[1]) ** 2, (pair[1] - pair[0]) ** 2):
            continue
        whole, (_, low, high) = Sequence.of(variables[0]), total.args[1]
        other, shown = quantity.args[1 - place], goal.question.written.args[1 - place]
        ratio = tidy(2 * factor * (high - low + 1) * whole.var(ddof=1) / other, goal.domain)
        if is_random(ratio):
            return None
        story = (
            "Reordering the draws changes neither their joint law nor {}, so each squared difference of two draws has"
            " the same covariance with it. Over all pairs, the mean of those squares is {}."
            " So {} may be replaced by {}."
        )
        remark = say(
            story,
            shown,
            tidy(2 * whole.var(ddof=1) / other, goal.domain) * shown,
            goal.question.written.args[place],
            ratio * shown,
        )
        steps = goal.assembled(times(ratio, Variance(shown)), "by that symmetry")
        return steps and [Remark(remark), *steps]
    return None
