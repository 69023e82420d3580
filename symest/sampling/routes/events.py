"""Probabilities by the textbook's routes: standardising, the integral or sum over the event, and the complement."""

from dataclasses import replace
from itertools import combinations

from sympy import (
    Abs,
    And,
    Basic,
    Eq,
    Expr,
    Ge,
    Gt,
    Le,
    Lt,
    Mul,
    Not,
    Or,
    Piecewise,
    S,
    Sum,
    Symbol,
    ceiling,
    floor,
    gamma,
    log,
    lowergamma,
    sqrt,
    uppergamma,
)
from sympy.logic.boolalg import Boolean

from symest.algebra.calculus.term_ratios import by_term_ratios
from symest.algebra.expr.binders import rewrite, substitute, sum_over
from symest.algebra.expr.conditions import Indicator, Whole, clauses_of
from symest.algebra.expr.reductions import Maximum, Minimum
from symest.algebra.expr.writing import write_out
from symest.algebra.numeric import distributions as d
from symest.algebra.numeric.numbers import decimal_of, rounded
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.errors import TooLarge
from symest.model import families as f
from symest.model.families.formulas import LawByFormula
from symest.model.quantities import Distribution, Expectation, Probability, is_random
from symest.model.variables import Definition, Variable, draws_in, unfold, variables_in
from symest.results.steps import Equation, Remark, equations, say
from symest.results.unevaluated import Over, Raised, StandardNormalCDF, Terms, plain
from symest.sampling.routes.bounds import Interval, around, interval_of
from symest.sampling.routes.densities import cases_of_a_chance, closing_of_a_chance, interior_of
from symest.sampling.routes.route import Goal, Working, main_case, only_draw
from symest.sampling.worked_integrals import worked_integral, worked_sum
from symest.sampling.worked_kernels import MAX_TERMS, Lines

MAX_ADDED, MAX_BITS_PROVED = 30, 20_000


def of_one_statistic(goal: Goal) -> Working | None:
    """The chance that a statistic with a known law lies in an interval."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Probability) or quantity.given is not None:
        return None
    interval, shown = interval_of(quantity.statistic, goal.domain), interval_of(written.statistic, goal.domain)
    if interval is None or isinstance(interval.statistic, Maximum | Minimum):
        return None
    shown = shown if shown and (shown.low, shown.high) == (interval.low, interval.high) else interval
    law, steps = law_of_statistic(shown.statistic, goal)
    if law is not None and not law.discrete and interval.low == interval.high and goal.result.value == 0:
        return [*steps, Equation(written, S.Zero, "under a density, a single value has probability 0")]
    if law is None or (isinstance(law, LawByFormula) and len(interval.statistic.atoms(Maximum, Minimum)) == 1):
        return None
    if (by_ranges := _range_by_range(shown, law, goal)) is not None:
        return [*steps, *by_ranges]
    value, where = main_case(goal.result.value)
    if where is S.true and (tabled := _from_tables(shown, law, goal)):
        return [*steps, *tabled] if _has_the_same_digits(plain(tabled[-2].right), value) else None
    domain = goal.domain.given(where)
    if rescaled := _as_chi_squared(shown, law, value, goal, domain):
        return goal.in_the_main_case(steps, rescaled, where)
    if (lines := _chance(shown, law, goal, domain, steps)) is None:
        return None
    # An answer that is itself a long sum only restates the line before.
    reached, lines = (
        plain(lines[-1][0]),
        [*lines[:-1], *([] if value.has(Sum) and lines[1:] else [(value, lines[-1][1])])],
    )
    if reached == value and value.is_Rational and value.q.bit_length() > MAX_BITS_PROVED:
        # The sum has just been added up exactly, and the prover would take seconds over so long a fraction.
        return [*steps, *(replace(line, role="supposition") for line in equations(written, *lines))]
    if not reached.has(d.StandardCDF):
        value = rewrite(value, _added_up) if reached.is_number else value
        return goal.in_the_main_case(steps, lines, where) if goal.agrees(reached, value, domain) else None
    chain = equations(written, *lines)
    if law.discrete:  # the answer is itself a certified number, so there is no exact sum to compare it with
        chain = [replace(line, role="supposition") for line in chain]
    return [*steps, *chain] if _has_the_same_digits(reached, value) else None


def _range_by_range(interval: Interval, law: f.Family, goal: Goal) -> Working | None:
    """The chance in each of its cases, where it has a few formulas other than 0 and 1; else None."""
    if law.discrete or not (rows := cases_of_a_chance(goal.result.value))[1:]:
        return None
    steps: Working = []
    for formula, where in rows:
        domain = interior_of(where, goal.domain)
        lines = _chance(interval, law, goal, domain, steps)
        if lines is None or not goal.agrees(lines[-1][0], formula, domain):
            return None
        chain = equations(goal.question.written, *lines[:-1], (formula, lines[-1][1]))
        steps += [Remark(say("For {},", where)), *(replace(line, role="supposition") for line in chain)]
    return [*steps, *closing_of_a_chance(goal.question.written, goal.result.value)]


def without_an_idle_bound(goal: Goal) -> Working | None:
    """The chance of two bounds on one statistic, where one of them implies the other."""
    quantity, event = goal.question.quantity, goal.question.written.args[0]
    if not isinstance(quantity, Probability) or quantity.given is not None or not isinstance(event, And):
        return None
    if (interval := interval_of(event, goal.domain)) is None:
        return None
    tightest = interval.about(interval.statistic, interval.low, interval.high)
    if interval.low == interval.high and not any(interval.strict):
        tightest = Eq(interval.statistic, interval.low, evaluate=False)
    if len(clauses_of(tightest)) >= len(event.args):
        return None
    found = goal.question.ask(single := Probability(tightest))
    if not goal.agrees(found.value, goal.result.value):
        return None
    return [found, *equations(goal.question.written, (single, "this event implies the rest"), (goal.result.value, ""))]


def of_a_ratio_of_variances(goal: Goal) -> Working | None:
    """The chance for a multiple of an F variable, which is the ratio with each side over its own mean."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Probability) or quantity.given is not None:
        return None
    if (interval := interval_of(written.statistic, goal.domain)) is None:
        return None
    sides = [Mul(*filter(is_random, Mul.make_args(side))) for side in interval.statistic.as_numer_denom()]
    samples = variables_in(quantity)
    if 1 in sides or len(samples) != 2 or not all(v.iid and isinstance(v.law, f.Normal | f.GammaKind) for v in samples):
        return None
    top, bottom = (goal.question.ask(Expectation(side)).value for side in sides)
    scale = tidy(bottom / top * sides[0] / sides[1] / interval.statistic, goal.domain)
    if scale == 1 or not goal.domain.is_positive(scale):
        return None
    standard = scale * interval.statistic
    if not isinstance(goal.question.ask(Distribution(standard)).value, f.FisherF):
        return None
    ends = (end if end.is_infinite else tidy(scale * end, goal.domain) for end in (interval.low, interval.high))
    found = goal.question.ask(rescaled := Probability(interval.about(standard, *ends)))
    if not (goal.agrees(found.value, goal.result.value) or _has_the_same_digits(found.value, goal.result.value)):
        return None
    return [found, *equations(written, (rescaled, say("multiplying by {}", scale)), (goal.result.value, ""))]


def of_separate_events(goal: Goal) -> Working | None:
    """The chance that one statistic lies in one of a few intervals that do not meet, as the sum of their chances."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Probability) or quantity.given is not None or not isinstance(written.statistic, Or):
        return None
    parts = [part for event in written.statistic.args if (part := interval_of(event, goal.domain))]
    if len(parts) < len(written.statistic.args) or len({part.statistic for part in parts}) > 1:
        return None
    if not all(_is_below(a, b, goal.domain) or _is_below(b, a, goal.domain) for a, b in combinations(parts, 2)):
        return None
    return goal.assembled(Terms(*map(Probability, written.statistic.args)), "the events are disjoint")


def _is_below(first: Interval, second: Interval, domain: Domain) -> bool:
    return not (first.high.is_infinite or second.low.is_infinite) and domain.is_positive(second.low - first.high)


def outside_an_interval(goal: Goal) -> Working | None:
    """P(|T − c| > d), as the complement of the chance that T lies within d of c."""
    quantity, written, value = goal.question.quantity, goal.question.written, goal.result.value
    if not isinstance(quantity, Probability) or quantity.given is not None or isinstance(value, Piecewise):
        return None
    if not isinstance(quantity.statistic, Gt | Ge) or not isinstance(quantity.statistic.lhs, Abs):
        return None
    inside = goal.question.ask(within := Probability(Not(written.statistic)))
    if not goal.agrees(1 - inside.value, value):
        return None
    return [inside, *equations(written, (Terms(1, -within), "the complement"), (value, ""))]


def law_of_statistic(statistic: Expr, goal: Goal) -> tuple[f.Family | None, Working]:
    """The law of a statistic, with the steps to it; None where it has no density, and no mass at consecutive values."""
    found, steps = only_draw(unfold(statistic)), []
    if found and found[0] == unfold(statistic):
        law = found[1]
    elif all(_has_a_family(variable) for variable in variables_in(statistic)):
        steps.append(goal.question.ask(Distribution(statistic)))
        law = steps[0].value
    else:
        return None, []
    is_usable = isinstance(law, f.Family) and not (isinstance(law, f.Mass) and law.step != 1)
    return law if is_usable else None, [*steps]


def _has_a_family(variable: Variable) -> bool:
    return isinstance(variable.joint_law, f.MultivariateNormal) or (
        isinstance(variable.law, f.Family) and variable.is_plain
    )


def _from_tables(interval: Interval, law: f.Family, goal: Goal) -> list[Equation] | None:
    """The chain for numerical ends, where the law is one whose distribution function is looked up; else None."""
    scale = S.One
    if isinstance(law, f.StudentT) and law.args == (1,):
        return None  # its distribution function is an arctangent
    if isinstance(law, f.ChiSquared | f.StudentT | f.FisherF):
        cdf = {f.ChiSquared: d.ChiSquaredCDF, f.StudentT: d.StudentCDF, f.FisherF: d.FisherCDF}.get(type(law))
        parameters = law.args
    elif isinstance(law, f.Gamma) and (2 * law.args[0]).is_Integer and law.args[0] not in (1, 2, 3):
        cdf, parameters, scale = d.ChiSquaredCDF, (2 * law.args[0],), 2 * law.args[1]
    else:
        return None
    ends = [end if end.is_infinite else tidy(scale * end, goal.domain) for end in (interval.low, interval.high)]
    if cdf is None or not all(part.is_number for part in (*ends, *parameters)) or ends[0] == ends[1]:
        return None
    below = [S(int(bool(end > 0))) if end.is_infinite else cdf(end, *parameters, evaluate=False) for end in ends]
    chance = below[1] if below[0] == 0 else Terms(below[1], -below[0])
    reason = say("{} has the law {}", scale * interval.statistic, law if scale == 1 else f.ChiSquared(*parameters))
    written = goal.question.written
    rescaled = [] if scale == 1 else [(Probability(interval.about(scale * interval.statistic, *ends)), "rescaling")]
    return [
        *equations(written, *rescaled, (chance, reason)),
        Equation(None, rounded(goal.result.value), "from tables", "approx"),
    ]


def _as_chi_squared(interval: Interval, law: f.Family, value: Expr, goal: Goal, domain: Domain) -> Lines | None:
    """The lines for a tail of a multiple of a chi-squared variable, where it is no elementary function; else None."""
    if not isinstance(law, f.Gamma | f.ChiSquared) or not value.has(lowergamma, uppergamma):
        return None
    shape, rate = law.shape, law.rate
    ends = [end if end.is_infinite else tidy(rate * end, domain) for end in (interval.low, interval.high)]
    above = [S(int(bool(end < 0))) if end.is_infinite else uppergamma(shape, end) / gamma(shape) for end in ends]
    if value.has(lowergamma):
        above = [
            tail if end.is_infinite else 1 - lowergamma(shape, end) / gamma(shape)
            for tail, end in zip(above, ends, strict=True)
        ]
    if shape.as_numer_denom()[1] != 2 or not goal.agrees(above[0] - above[1], value, domain):
        return None
    standard, degrees = tidy(2 * rate, domain) * interval.statistic, tidy(2 * shape, domain)
    event = Probability(interval.about(standard, *(2 * end for end in ends)))
    return [(event, "rescaling"), (value, say("{} has the law {}", standard, f.ChiSquared(degrees)))]


def _has_the_same_digits(first: Expr, second: Expr) -> bool:
    digits = decimal_of(first, 20)
    return digits is not None and digits == decimal_of(second, 20)


def chance_under(law: f.Family, event: Boolean, goal: Goal) -> Lines | None:
    """The sum or the integral over an event, for a draw with a law that is not normal; else None."""
    interval = interval_of(event, goal.domain)
    if interval is None or isinstance(law, f.Normal) or draws_in(event) != {interval.statistic}:
        return None
    lines = _chance(interval, law, goal, goal.domain, [])
    # The complement is written as a probability that has no condition.
    return lines and [line for line in lines if not line[0].has(Probability)]


def _chance(interval: Interval, law: f.Family, goal: Goal, domain: Domain, steps: Working) -> Lines | None:
    """The lines for the chance of the interval. A definition that they need is added to `steps`."""
    if law.discrete:
        return _by_masses(interval, law, goal.letter("kxjm", law), domain, goal.result.value.has(d.StandardCDF))
    if isinstance(law, f.LogNormal) and all(
        e.is_infinite or domain.is_positive(e) for e in (interval.low, interval.high)
    ):
        ends = (end if end.is_infinite else log(end) for end in (interval.low, interval.high))
        logged = Interval(log(interval.statistic), next(ends), next(ends), interval.strict)
        normal = f.Normal.of(*law.args)
        line = (
            Probability(logged.about(logged.statistic, logged.low, logged.high)),
            say("{} ~ {}", logged.statistic, normal),
        )
        return [line, *_standardised(logged, normal, goal, domain, steps)]
    if isinstance(law, f.Normal) and interval.low != interval.high:
        return _standardised(interval, law, goal, domain, steps)
    x, (low, high) = goal.letter("xyut", law), _within_the_support(interval.low, interval.high, law, domain)
    domain = domain.given(*law.conditions())
    is_proper = low.is_infinite or high.is_infinite or domain.holds(low < high)
    return worked_integral(law.density(x), x, low, high, "integrating the density", domain) if is_proper else None


def _by_masses(interval: Interval, law: f.Family, x: Symbol, domain: Domain, is_certified: bool) -> Lines | None:
    """The sum of the masses in the interval, or 1 less the sum of those below it if they are fewer."""
    low, high = interval.low, interval.high
    low = low if low.is_infinite else domain.refine(floor(low) + 1 if interval.strict[0] else ceiling(low))
    high = high if high.is_infinite else domain.refine(ceiling(high) - 1 if interval.strict[1] else floor(high))
    (least, most), (low, high) = law.support(), _within_the_support(low, high, law, domain)
    if not (low.is_infinite or high.is_infinite) and domain.holds(low <= high) is False:
        return None
    below, within = low - least, high - low
    is_direct = high != most or isinstance(law, f.Geometric)
    if is_direct or not below.is_Integer or below == 0 or (within.is_Integer and within <= below):
        return _sum_of_masses(law, x, low, high, domain, is_certified)
    rest = _sum_of_masses(law, x, least, low - 1, domain, is_certified)
    complement = Terms(1, -Probability(Le(interval.statistic, low - 1, evaluate=False)))
    return [(complement, "the complement"), *((Terms(1, -line), reason) for line, reason in rest)]


def _within_the_support(low: Expr, high: Expr, law: f.Family, domain: Domain) -> tuple[Expr, Expr]:
    """The ends, each moved to the end of the support if it lies beyond that."""
    least, most = law.support()
    return (
        least if low.is_infinite or (not least.is_infinite and domain.holds(low <= least)) else low,
        most if high.is_infinite or (not most.is_infinite and domain.holds(high >= most)) else high,
    )


def _sum_of_masses(law: f.Family, x: Symbol, low: Expr, high: Expr, domain: Domain, is_certified: bool) -> Lines:
    reason = say("the mass function of {}", law) if not isinstance(law, LawByFormula) else "the mass function"
    if (high - low).is_Integer and high - low >= MAX_TERMS:
        total = sum_over(tidy(law.density(x), domain.given(Whole(x), x >= low, x <= high)), x, low, high)
        value = write_out(total) if high - low <= MAX_ADDED else total if is_certified else _added_up(total)
        value = _long_sum(law, low, high) if value == total else value
        return [(total, reason), (value, "adding up the terms")]
    return worked_sum(law.density(x), x, low, high, reason, domain)


def _added_up(node: Basic) -> Basic:
    """The exact value of a long sum of masses; any other node as it is."""
    if not isinstance(node, Sum) or len(node.args) != 2 or not all(end.is_Integer for end in node.args[1][1:]):
        return node
    term, (k, low, high) = node.args
    return node if (total := by_term_ratios(term, k, int(low), int(high))) is None else total


def _long_sum(law: f.Family, low: Expr, high: Expr) -> Expr:
    """A sum of too many masses to write out, through the distribution function, whose digits are quick to find."""
    cdf = d.BinomialCDF if type(law) is f.Binomial else d.PoissonCDF if type(law) is f.Poisson else None
    if cdf is None or not all(part.is_number for part in (*law.args, low)):
        raise TooLarge("the sum has too many terms to confirm")
    return cdf(high, *law.args, evaluate=False) - (cdf(low - 1, *law.args, evaluate=False) if low > 0 else 0)


def _standardised(interval: Interval, law: f.Normal, goal: Goal, domain: Domain, steps: Working) -> Lines:
    spread, statistic = tidy(sqrt(law.variance), domain), interval.statistic
    ends = [
        end if end.is_infinite else tidy((end - law.mean) / spread, domain) for end in (interval.low, interval.high)
    ]
    lines: Lines = []
    if (law.mean, spread) != (0, 1):
        z = Definition(goal.letter("ZWU").name, (statistic - law.mean) / spread)
        spread = root_of(law.variance, spread)
        steps.append(Equation(z, _scaled(statistic, law.mean, spread), "which is standard normal", role="definition"))
        unreduced = (_scaled(end, law.mean, spread) for end in (interval.low, interval.high))
        lines += [
            (Probability(interval.about(z, *unreduced)), "standardising"),
            (Probability(interval.about(z, *ends)), ""),
        ]
    below = [
        S.Zero if end is S.NegativeInfinity else S.One if end is S.Infinity else StandardNormalCDF(end) for end in ends
    ]
    chance = below[1] if below[0] == 0 else Terms(below[1], -below[0])
    is_reflected = any(end.is_finite is not False and end.could_extract_minus_sign() for end in ends)
    is_an_upper_tail, name = is_reflected and ends[1] is S.Infinity, Symbol("Phi")
    return [
        *lines,
        (chance, say("{} is the distribution function of {}", name, f.Normal.of(0, 1))),
        *([(StandardNormalCDF(-ends[0]), "by symmetry")] if is_an_upper_tail else []),
        (plain(chance), "by symmetry" if is_reflected and not is_an_upper_tail else ""),
    ]


def root_of(variance: Expr, spread: Expr) -> Expr:
    """A standard deviation as √(7/24), where SymPy would have √42/12."""
    return Raised(variance, S.Half) if variance.is_Rational and variance.q > 1 and not spread.is_Rational else spread


def _scaled(value: Expr, mean: Expr, spread: Expr) -> Expr:
    centred = value if mean == 0 or value.is_infinite else Terms(value, -mean)
    return centred if spread == 1 or value.is_infinite else Over(centred, spread)


def mean_over_an_interval(goal: Goal) -> Working | None:
    """The mean of a function of one continuous draw that is 0 outside an interval, as an integral over that."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Expectation) or quantity.given is not None:
        return None
    events = [factor for factor in Mul.make_args(quantity.statistic) if isinstance(factor, Indicator)]
    found, interval = (
        only_draw(quantity.statistic),
        interval_of(And(*(event.condition for event in events)), goal.domain),
    )
    if not found or found[1].discrete or interval is None or interval.statistic != found[0]:
        return None
    goal = replace(goal, result=replace(goal.result, value=tidy(goal.result.value, goal.domain)))
    (draw, law), (value, where) = found, main_case(goal.result.value)
    x, domain = goal.letter("xyut", law), goal.domain.given(where)
    low, high = _within_the_support(interval.low, interval.high, law, domain)
    function = substitute(quantity.statistic / Mul(*events), {draw: x})
    lines = worked_integral(function * law.density(x), x, low, high, "the definition of expectation", domain)
    if lines[-1][0].has(S.Infinity) or not goal.agrees(lines[-1][0], value, domain):
        return None
    chain = equations(written, *lines[:-1], (value, lines[-1][1]))
    return [*chain] if where is S.true else goal.only_where(where, chain)


def of_a_squared_normal(goal: Goal) -> Working | None:
    """The chance that the square of a normal draw is at most a bound, as that of an interval for the draw."""
    quantity = goal.question.quantity
    if (
        not isinstance(quantity, Probability)
        or quantity.given is not None
        or not isinstance(quantity.statistic, Lt | Le)
    ):
        return None
    (square, bound), (value, where) = quantity.statistic.args, main_case(goal.result.value)
    found, domain = only_draw(square), goal.domain.given(where)
    if not found or square != found[0] ** 2 or not isinstance(found[1], f.Normal) or not domain.is_positive(bound):
        return None
    interval, steps = around(found[0], sqrt(bound), (isinstance(quantity.statistic, Lt),) * 2), Working()
    lines = _standardised(interval, found[1], goal, domain, steps)
    if not goal.agrees(lines[-1][0], value, domain):
        return None
    roots = Probability(interval.about(found[0], interval.low, interval.high)), "taking square roots"
    return goal.in_the_main_case(steps, [roots, *lines[:-1], (value, lines[-1][1])], where)
