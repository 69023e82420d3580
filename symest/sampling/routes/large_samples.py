"""Large samples: the law of large numbers, the delta method for one mean, and the limiting law of an extreme."""

from dataclasses import replace
from typing import NamedTuple

from sympy import (
    Add,
    And,
    Basic,
    Derivative,
    Dummy,
    Expr,
    Function,
    Ge,
    Gt,
    Le,
    Lt,
    Mul,
    Product,
    S,
    Sum,
    Tuple,
    exp,
    log,
    sqrt,
)

from symest.algebra.calculus import differentiate, integrate
from symest.algebra.expr.binders import bind, free_names, outermost, rebuild, substitute, sum_over
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.expr.reductions import Maximum, Median, Minimum, Reduction
from symest.algebra.polynomials.coefficients import linear
from symest.algebra.present.indices import with_first_indices
from symest.algebra.present.tidy import tidy
from symest.model.families import Family, Normal
from symest.model.families.formulas import LawByFormula
from symest.model.law import Law
from symest.model.quantities import (
    CDF,
    AsymptoticVar,
    Covariance,
    Distribution,
    Expectation,
    Limit,
    Probability,
    Variance,
    has_quantity,
    is_random,
)
from symest.model.quantities.quantiles import Quantile
from symest.model.variables import draws_in, unfold, variable_of, variables_in
from symest.results.steps import Equation, Remark, Words, equations, say
from symest.results.unevaluated import Factors, Over, Raised, StandardNormalCDF, Terms, plain
from symest.sampling.routes.arrays import with_responses
from symest.sampling.routes.bounds import interval_of
from symest.sampling.routes.moments import of_one_draw
from symest.sampling.routes.route import Goal, Working, added, main_case, only_draw


def delta_method(goal: Goal) -> Working | None:
    """The central limit theorem for the mean, and then the squared slope of the function at its limit."""
    quantity, written, value = goal.question.quantity, goal.question.written, goal.result.value
    if not isinstance(quantity, AsymptoticVar):
        return None
    estimator = goal.question.ask(quantity.statistic) if has_quantity(quantity.statistic) else None
    formula = quantity.statistic if estimator is None else unfold(estimator.value)
    statistic, steps = _through_logarithms(formula, written.statistic, goal)
    steps = steps if estimator is None else [estimator, *steps]
    totals, samples = statistic.atoms(Sum), list(variables_in(statistic))
    if len(totals) != 1 or len(samples) != 1 or not samples[0].iid:
        return None
    (total,), n, u = totals, samples[0].size, goal.letter("uxt")
    body, (index, low, high) = outermost(total)
    term = substitute(body, {index: low})
    function = tidy(substitute(statistic, {total: n * u}), goal.domain)
    if (low, high) != (1, n) or is_random(function) or free_names(function) & free_names(n):
        return None
    mean, variance = goal.question.ask(Expectation(term)), goal.question.ask(Variance(term))
    centre, spread, derivative = (
        goal.domain.refine(mean.value),
        goal.domain.refine(variance.value),
        differentiate(function, u),
    )
    slope = tidy(substitute(derivative, {u: centre}), goal.domain)
    if not goal.agrees(slope**2 * spread, value):
        return None
    limit = "By the central limit theorem, {} is nearly normal in large samples, with mean {} and variance {}."
    moments = _where_finite(term, spread, goal) if variance.value.has(*INFINITIES) else None
    if isinstance(term, Indicator):
        bernoulli = say("So each indicator has the mean {} and the variance {}.", centre, Factors(centre, 1 - centre))
        moments = [goal.question.ask(Probability(term.condition)), Remark(bernoulli)]
    steps += [*(moments or [mean, variance]), Remark(say(limit, total / n, centre, spread / n))]
    if derivative == 1:
        return [*steps, Equation(written, value, say("this is {} times that variance", n))]
    g = Function(goal.letter("ghf").name)(u)
    how = say("the delta method: the squared slope at {} = {}, times the variance of one term", u, centre)
    return [
        *steps,
        Equation(g, function, say("so that {} = {}", written.statistic, g.func(total / n)), role="definition"),
        Equation(Derivative(g, u), derivative, "differentiating"),
        *equations(written, (Factors(Raised(slope, 2), spread), how), (value, "")),
    ]


def by_the_central_limit_theorem(goal: Goal) -> Working | None:
    """The limiting chance of a bound on a total, by standardising it, or on a function of it, by the delta method."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Limit) or not isinstance(subject := unfold(quantity.subject), Probability | CDF):
        return None
    event = Le(*subject.args, evaluate=False) if isinstance(subject, CDF) else subject.statistic
    if getattr(subject, "given", None) is not None or (interval := interval_of(event, goal.domain)) is None:
        return None
    totals, samples, n = interval.statistic.atoms(Sum), list(variables_in(event)), quantity.variable
    if len(totals) != 1 or len(samples) != 1 or not samples[0].iid or has_quantity(event):
        return None
    (total,), (value, where) = totals, main_case(goal.result.value)
    body, (index, *ends) = outermost(total)
    term, domain = substitute(body, {index: S.One}), goal.domain.given(where)
    if ends != [1, n] or (not only_draw(term) and not term.is_Indexed) or free_names(term) & free_names(n):
        return None
    if (line := linear(interval.statistic, total)) is None:
        found = _normal_limit_of(interval.statistic, n, goal)
        if found is None or free_names(Tuple(interval.low, interval.high)) & free_names(n):
            return None
        (steps, spread), centre, standard = found, S.Zero, Over(interval.statistic, found[1])
    elif domain.is_positive(line[1]) and not is_random(Tuple(*line)):
        mean, variance = (goal.question.ask(kind(term)) for kind in (Expectation, Variance))
        deviation = tidy(sqrt(variance.value), domain)
        centre, spread = line[0] + line[1] * n * mean.value, line[1] * deviation * sqrt(n)
        standard = Over(added(total, -n * mean.value), deviation * sqrt(n))
        theorem = "The terms are independent and alike, so by the central limit theorem {} tends in law to {}."
        steps = [mean, variance, Remark(say(theorem, standard, Normal.of(0, 1)))]
    else:
        return None
    bounds = [
        end if end.is_infinite else tidy((end - centre) / spread, domain) for end in (interval.low, interval.high)
    ]
    if free_names(Tuple(*bounds)) & free_names(n):
        return None
    below = [S(int(bool(end > 0))) if end.is_infinite else StandardNormalCDF(end) for end in bounds]
    if not goal.agrees(limit := added(below[1], -below[0]), value, domain):
        return None
    same = Equation(
        written.subject, Probability(interval.about(standard, *bounds)), "standardising", role="supposition"
    )
    lines = [same, *equations(written, (limit, "from the limiting law"), (value, ""))]
    return [*steps, *lines] if where is S.true else [*steps, *goal.only_where(where, lines)]


def _normal_limit_of(statistic: Expr, n: Expr, goal: Goal) -> tuple[Working, Expr] | None:
    """The delta method's steps to the centred normal limit of a statistic, and its standard deviation; else None."""
    law = goal.question.ask(limit := Limit(Distribution(statistic), n))
    inner = Goal(replace(goal.question, quantity=limit, written=limit, named=None), law, False)
    steps = normal_limit_by_the_delta_method(inner)
    return None if steps is None else (steps, tidy(sqrt(law.value.variance), goal.domain))


def _where_finite(term: Expr, spread: Expr, goal: Goal) -> Working | None:
    """The mean and the variance of a term of one draw, under the conditions that make them finite."""
    finite = Goal(
        replace(goal.question, quantity=Variance(term), written=Variance(term)),
        replace(goal.result, value=spread),
        True,
    )
    if not goal.result.conditions or (steps := of_one_draw(finite)) is None:
        return None
    return [Remark(say("The variance must be finite, so suppose that {}.", And(*goal.result.conditions))), *steps]


def normal_limit_by_the_delta_method(goal: Goal) -> Working | None:
    """The limiting law of √n times the error of a smooth function of one mean, from its asymptotic variance."""
    quantity, law = goal.question.quantity, goal.result.value
    if not isinstance(quantity, Limit) or not isinstance(law, Normal) or law.args[0] != 0:
        return None
    if not isinstance(subject := unfold(quantity.subject), Distribution) or has_quantity(subject.statistic):
        return None
    n, error = quantity.variable, subject.statistic / sqrt(quantity.variable)
    statistic = Add(*filter(is_random, Add.make_args(error)))
    if not error.is_Add or n in free_names(error - statistic) or len(statistic.atoms(Sum)) != 1:
        return None
    variance = goal.question.ask(asked := AsymptoticVar(statistic))
    steps = delta_method(Goal(replace(goal.question, quantity=asked, written=asked, named=None), variance, False))
    if steps is None or not goal.agrees(variance.value, law.args[1]):
        return None
    return [*steps, Remark(say("So {} tends in law to {}.", goal.question.written.subject.statistic, law))]


def by_slutskys_theorem(goal: Goal) -> Working | None:
    """The normal limit of a centred mean times a statistic that tends to a constant, as a t statistic is."""
    quantity, law = goal.question.quantity, goal.result.value
    if not isinstance(quantity, Limit) or not isinstance(law, Normal) or law.args[0] != 0:
        return None
    subject, n = (goal.question.named or quantity).subject, quantity.variable
    if not isinstance(subject, Distribution) or has_quantity(subject.statistic):
        return None
    if not all(variable.iid for variable in variables_in(quantity)):
        return None
    factors = [part for factor in Mul.make_args(subject.statistic) for part in _split(factor, n)]
    for factor in filter(is_random, factors):
        totals = unfold(factor).atoms(Sum)
        if len(totals) != 1 or (line := linear(unfold(factor), *totals)) is None or is_random(Tuple(*line)):
            continue
        (total,) = totals
        if not isinstance(moment := _population_moment(total, n, goal), Expectation):
            continue
        mean, variance = (goal.question.ask(kind(moment.statistic)) for kind in (Expectation, Variance))
        rest = Mul(*(other for other in factors if other != factor), line[1], sqrt(n))
        if not is_random(rest) or not goal.agrees(line[0] + line[1] * n * mean.value, S.Zero):
            continue
        constant = goal.question.ask(Limit(rest, n))
        if is_random(constant.value) or not goal.agrees(constant.value**2 * variance.value, law.variance):
            return None
        centred, first = Factors(sqrt(n), added(total / n, -mean.value)), Normal.of(0, variance.value)
        split = Equation(subject.statistic, Factors(centred, rest), "splitting it into two factors", role="supposition")
        theorem = "By Slutsky's theorem, the product tends in law to {} times a {} variable, which is {}."
        return [
            split,
            mean,
            variance,
            Remark(say("By the central limit theorem, {} tends in law to {}.", centred, first)),
            constant,
            Remark(say(theorem, constant.value, first, law)),
        ]
    return None


def _split(factor: Expr, n: Expr) -> tuple[Expr, ...]:
    """A root of statistic/n, such as a standard error, as two factors; any other factor as it is."""
    base, power = factor.as_base_exp()
    if base.is_Mul and not power.is_Integer and base.as_powers_dict().get(n, 0) < 0:
        return (base * n) ** power, n**-power
    return (factor,)


def _through_logarithms(statistic: Expr, written: Expr, goal: Goal) -> tuple[Expr, Working]:
    """A power of a product of positive draws as the exponential of a sum, with the line that says so."""
    base, power = statistic.as_base_exp()
    if not isinstance(base, Product) or not goal.domain.is_nonnegative(base.args[0]):
        return statistic, []
    changed = exp(power * bind(Sum, log(base.args[0]), *base.args[1:]))
    return changed, [Equation(written, changed, "taking logarithms", role="supposition")]


def law_of_large_numbers(goal: Goal) -> Working | None:
    """The limit of a function of sample means, variances and covariances, each of which tends to the population's."""
    quantity, written, value = goal.question.quantity, goal.question.written, goal.result.value
    if not isinstance(quantity, Limit) or not is_random(quantity.subject) or has_quantity(quantity.subject):
        return None
    n, subject = quantity.variable, with_responses((goal.question.named or quantity).subject)
    if subject.has(Reduction) or any(len(v.shape) != 1 or v.varies or v.parents for v in variables_in(quantity)):
        return None
    statistic, steps = _through_logarithms(subject, written.subject, goal)
    limits: dict[Expr, tuple[Expr, Expr]] = {}

    def with_means(node: Basic) -> Basic:
        if not isinstance(node, Sum) or not is_random(node):
            return rebuild(node, map(with_means, node.args)) if is_random(node) and not node.is_Indexed else node
        moment = _population_moment(node, n, goal)
        name = Dummy(positive=True) if isinstance(moment, Variance) else Dummy()
        return n * limits.setdefault(with_first_indices(node), (name, moment))[0]

    function = with_means(statistic)
    if is_random(function) or any(moment is None for _, moment in limits.values()):
        return None
    has_small_terms = n in free_names(function)
    function, values = goal.question.ask(Limit(function, n)).value, {}
    value, where = main_case(value)
    domain, lines = goal.domain.given(where), []
    for total, (name, moment) in limits.items():
        result = goal.question.ask(moment)
        values[name] = domain.refine(result.value)
        steps.append(result)
        lines.append(Equation(total / n, values[name], say("the law of large numbers: the limit is {}", moment), "->"))
    numbers = _with_values(function, values)
    if numbers.has(*INFINITIES) or not goal.agrees(numbers, value, domain):
        return None
    if has_small_terms and function in values:
        leading = function.xreplace({name: total / n for total, (name, _) in limits.items()})
        steps.append(Remark(say("Apart from terms that vanish as {} grows, {} is {}.", n, written.subject, leading)))
    mapped = [] if function in values else [(numbers, "in probability, by the continuous mapping theorem")]
    lines += equations(written, *mapped, (value, "" if mapped else "in probability"))
    return [*steps, *lines] if where is S.true else [*steps, *goal.only_where(where, lines)]


def limit_of_a_median(goal: Goal) -> Working | None:
    """The limit of a sample median, which is the point where the distribution function is 1/2."""
    quantity, written, value = goal.question.quantity, goal.question.written, goal.result.value
    if not isinstance(quantity, Limit) or not isinstance(median := unfold(quantity.subject), Median):
        return None
    found = only_draw(first := substitute(median.term, {median.index: S.One}))
    if not found or found[1].discrete or not variable_of(found[0]).iid or median.size != quantity.variable:
        return None
    middle = goal.question.ask(Quantile(first, S.Half))
    if not goal.agrees(middle.value, value):
        return None
    why = "The sample median tends to the median of the law, since the distribution function rises through 1/2 there."
    return [middle, Remark(why), Equation(written, value, "in probability")]


def _with_values(function: Expr, values: dict[Basic, Expr]) -> Expr:
    """The function with the values put in and nothing cancelled."""
    top, bottom = function.as_numer_denom()
    if bottom != 1:
        return Over(_with_values(top, values), _with_values(bottom, values))
    if function.is_Pow and function.base in values:
        return Raised(values[function.base], function.exp)
    return substitute(function, values)


def _population_moment(total: Sum, n: Expr, goal: Goal) -> Expr | None:
    """The moment of one draw that 1/n times a sum over the sample tends to; None if that is not plain."""
    body, (index, low, high) = outermost(total)
    first = substitute(body, {index: S.One})
    if (low, high) != (1, n) or any(term.indices != (index,) for term in draws_in(unfold(body)) if not body.has(Sum)):
        return None
    if not body.has(Sum):
        constant = substitute(unfold(body), dict.fromkeys(draws_in(unfold(body)), Dummy()))
        return None if free_names(constant) & {index, n} else Expectation(first)
    deviations = [first.base] * 2 if first.is_Pow and first.exp == 2 else Mul.make_args(first)
    terms = [term for each in deviations for term in Add.make_args(each) if term.is_Indexed]
    if not len(terms) == len(deviations) == 2:
        return None
    means = [sum_over(term.base[index], index, 1, n) / n for term in terms]
    if not all(goal.agrees(term - mean, each) for term, mean, each in zip(terms, means, deviations, strict=True)):
        return None
    return Covariance(*terms).canonical()


def limiting_law_of_an_extreme(goal: Goal) -> Working | None:
    """The limit of the chance that an extreme is on one side of a moving point, from the exact power of F."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Limit) or not isinstance(subject := unfold(quantity.subject), Probability | CDF):
        return None
    event = Le(*subject.args, evaluate=False) if isinstance(subject, CDF) else subject.statistic
    if getattr(subject, "given", None) is not None or not event.is_Relational or not (found := _only_extreme(event)):
        return None
    n = quantity.variable
    if found[1].discrete:
        exact = goal.question.ask(written.subject)
        agrees = goal.agrees(goal.question.ask(Limit(exact.value, n)).value, goal.result.value)
        why = say("as {} grows, the powers of a probability below 1 tend to 0", n)
        return [exact, Equation(written, goal.result.value, why)] if agrees else None
    value, where = main_case(goal.result.value)
    chance = _Chance(written.subject, event, value, where)
    if not isinstance(event, Lt | Le | Gt | Ge) or (worked := _through_a_power(chance, *found, goal)) is None:
        return None
    return [*worked[0], Equation(written, goal.result.value, worked[1])]


def limit_of_an_extreme(goal: Goal) -> Working | None:
    """The limit of an extreme at a finite end of the support, or the limiting law of its scaled distance from that."""
    quantity, written, value = goal.question.quantity, goal.question.written, goal.result.value
    if not isinstance(quantity, Limit) or not (found := _only_extreme(subject := unfold(quantity.subject))):
        return None
    (extreme, law), n = found, quantity.variable
    if isinstance(subject, Distribution) and isinstance(value, Family) and not (law.discrete or value.discrete):
        t = goal.letter("tys", value)
        if (cdf := value.cdf(t)) is None:
            cdf = integrate(
                value.density(x := Dummy()), x, value.support()[0], t, goal.domain.given(value.contains(t))
            ).value
        event, inside = Le(subject.statistic, t, evaluate=False), value.contains(t)
        if (worked := _through_a_power(_Chance(Probability(event), event, cdf, inside), *found, goal)) is None:
            return None
        named = say("the law with {}", value) if isinstance(value, LawByFormula) else value
        words = "This tends to {}, {}. That is the distribution function of {}."
        return [*worked[0], Remark(say(words, cdf, worked[1], named))]
    is_greatest, gap = isinstance(extreme, Maximum), goal.letter(["epsilon", "delta", "eta"])
    if subject != extreme or value != law.support()[is_greatest] or value.is_infinite or law.discrete:
        return None
    kind, point = (Le, value - gap) if is_greatest else (Ge, value + gap)
    single = Probability(kind(substitute(extreme.term, {extreme.index: S.One}), point, evaluate=False))
    story = "{} never passes {}. For every {}, independence gives {} = {}, which tends to 0 since {}."
    far = Probability(kind(extreme, point, evaluate=False))
    remark = say(story, extreme, value, gap > 0, far, Raised(single, extreme.size), Lt(single, 1, evaluate=False))
    return [Remark(remark), Equation(written, value, "in probability")] if extreme.size == n else None


def _only_extreme(subject: Basic) -> tuple[Expr, Family] | None:
    """The one greatest or least of independent draws in a formula, with the law of a draw; else None."""
    extremes = subject.atoms(Reduction)
    if len(extremes) != 1 or not isinstance(extreme := next(iter(extremes)), Maximum | Minimum):
        return None
    found = only_draw(substitute(extreme.term, {extreme.index: S.One})) if extreme.term.is_Indexed else None
    return (extreme, found[1]) if found and variable_of(found[0]).iid else None


class _Chance(NamedTuple):
    """The probability of an `event`, as it is `written`, tends to `limit` for constants `where` a condition holds."""

    written: Expr
    event: Basic
    limit: Expr
    where: Basic


def _through_a_power(chance: _Chance, extreme: Expr, law: Law, goal: Goal) -> tuple[Working, Words] | None:
    """The steps to the exact probability as a power of F, and why that has its limit."""
    (written, event, value, where), n = chance, goal.question.quantity.variable
    domain, line = goal.domain.given(where), linear(event.gts - event.lts, extreme)
    if line is None or is_random(Tuple(*line)) or not (side := domain.sign(line[1])):
        return None
    point = Add(*(tidy(term, domain) for term in Add.make_args((-line[0] / line[1]).expand())))
    is_greatest, t = isinstance(extreme, Maximum), goal.letter("xyu", event)
    cdf = (
        law.cdf(t) or integrate(law.density(x := Dummy()), x, law.support()[0], t, domain.given(law.contains(t))).value
    )
    single = Add(
        *(
            tidy(term, domain)
            for term in Add.make_args(substitute(cdf if is_greatest else 1 - cdf, {t: point}).expand())
        )
    )
    below = Function("F")(point)
    powers: list[Expr] = [Raised(base, extreme.size) for base in (below if is_greatest else Terms(1, -below), single)]
    if (side < 0) != is_greatest:
        powers = [Terms(1, -power) for power in powers]
    if not goal.agrees(goal.question.ask(Limit(plain(powers[1]), n)).value, value, domain):
        return None
    kinds = {True: Gt, False: Lt} if isinstance(event, Gt | Lt) else {True: Ge, False: Le}
    chain = equations(
        written,
        (Probability(kinds[side > 0](extreme, point, evaluate=False)), "rearranging the event"),
        (powers[0], "the draws are independent"),
        (powers[1], say("for large {}{}", n, "" if where is S.true else say(", where {}", where))),
    )
    c, is_standard = goal.letter("cak"), n not in free_names(tidy(n * (1 - single), domain))
    why = (
        say("since {} tends to {}", Raised(Terms(1, -c / n), n), exp(-c)) if is_standard else say("letting {} grow", n)
    )
    steps: Working = [
        Remark(
            say("One draw has the distribution function {} = {} on its support.", Function("F")(t), tidy(cdf, domain))
        ),
        *(replace(line, role="supposition") for line in chain),
    ]
    return steps, why
