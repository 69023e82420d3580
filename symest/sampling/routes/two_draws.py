"""Functions of two independent draws: conditioning on one, the convolution, and the greater or the lesser."""

from contextlib import suppress
from dataclasses import replace

from sympy import (
    Abs,
    Add,
    And,
    Basic,
    Eq,
    Expr,
    Function,
    Ge,
    Gt,
    Integral,
    Le,
    Lt,
    Max,
    Min,
    Mul,
    Piecewise,
    S,
    Sum,
    Symbol,
    Tuple,
    factor_terms,
    floor,
)
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from symest.algebra.calculus import differentiate
from symest.algebra.calculus.branching import Case
from symest.algebra.expr.binders import BINDERS, bind, substitute, sum_over
from symest.algebra.expr.conditions import Indicator, Whole
from symest.algebra.numeric.enclosures import Enclosed
from symest.algebra.polynomials.coefficients import linear
from symest.algebra.present.requirements import strongest
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.inverses import VALUE, branches
from symest.algebra.univariate.span import Span
from symest.errors import Undecided
from symest.model import families as f
from symest.model.families.formulas import LawByFormula
from symest.model.quantities import PDF, Covariance, Distribution, Expectation, Probability, is_random
from symest.model.variables import draws_in, stated_law, variable_of
from symest.results.steps import Equation, Remark, Text, equations, say
from symest.results.unevaluated import Factors, Over, Terms
from symest.sampling.routes.densities import closing_of_a_density, interior_of, ranges_of_a_density
from symest.sampling.routes.route import Goal, Working, added, cases, only_draw
from symest.sampling.worked_integrals import worked_integral, worked_sum

MAX_VALUES, MAX_INTEGRALS = 6, 3
Draw = tuple[Expr, f.Family]


def two_draws(subject: Basic, discrete: bool = False, count: int = 2) -> list[Draw] | None:
    """The `count` draws in a statistic or an event with their laws, if they are independent and of that kind."""
    draws = sorted(draws_in(subject), key=str)
    if len(draws) != count or subject.has(*BINDERS) or not all(variable_of(draw).iid for draw in draws):
        return None
    found = [pair for draw in draws if (pair := only_draw(draw)) and pair[1].discrete == discrete]
    return found if len(found) == count else None


def by_conditioning_on_one(goal: Goal) -> Working | None:
    """The chance of an inequality between two draws, as the mean over one of its chance given that one."""
    quantity, written, value = goal.question.quantity, goal.question.written, goal.result.value
    if not isinstance(quantity, Probability) or quantity.given is not None or isinstance(value, Piecewise):
        return None
    if not isinstance(event := quantity.statistic, Gt | Ge | Lt | Le) or not (pair := two_draws(event)):
        return None
    if all(isinstance(law, f.Normal) for _, law in pair) or value.has(Enclosed):
        return None
    x = goal.letter("xyut")
    for (draw, law), (other, _) in (pair, pair[::-1]):
        inner = Probability(substitute(event, {draw: x}))
        chance = Case(goal.domain).within(x, *law.support()).domain.refine(goal.question.ask(inner).value)
        if chance.has(Piecewise):
            continue
        ends, density = law.support(), law.density(x)
        _, *rest = worked_integral(chance * density, x, *ends, "", goal.domain)
        if goal.agrees(rest[-1][0], value):
            general, numbers = (bind(Integral, Factors(each, density), (x, *ends)) for each in (inner, chance))
            how = say("conditioning on {} = {}; the two are independent", draw, x)
            lines = (general, how), (numbers, say("from the distribution function of {}", other))
            chain = equations(written, *lines, *rest[:-1], (value, rest[-1][1]))
            return [*(replace(line, role="supposition") for line in chain[:2]), *chain[2:]]
    return None


def by_convolution(goal: Goal) -> Working | None:
    """The density of a sum, a difference, a product or a ratio of two draws, range by range."""
    quantity, written, value = goal.question.quantity, goal.question.written, goal.result.value
    is_density = isinstance(quantity, PDF) and quantity.args[1].is_Symbol
    is_law = isinstance(quantity, Distribution) and quantity.given is None and isinstance(value, f.Family)
    if is_law and not isinstance(value, LawByFormula):
        # A sum is recognised by its generating function, and t and F are defined as ratios.
        is_law = goal.is_asked and not (quantity.args[0].is_Add or isinstance(value, f.StudentT | f.FisherF))
    if not (is_density or is_law) or not isinstance(statistic := quantity.args[0], Expr):
        return None
    if not (pair := two_draws(statistic)):
        return None
    t = quantity.args[1] if is_density else goal.letter("tsw")
    y = goal.letter("yxu", t)
    if not (solved := _solved_for_one(statistic, pair, t, y)) or (ranges := ranges_of_a_density(value, t)) is None:
        return None
    (first, own), (second, other), point = solved
    inside = Case(goal.domain.given(value.contains(t)) if is_law else goal.domain).within(y, *other.support()).domain
    jacobian = inside.refine(Abs(tidy(differentiate(point, t), inside)))
    integrand = Mul(own.density(point), other.density(y), jacobian)
    names = Function("f")(point), Function("g")(y), *([] if jacobian == 1 else [jacobian])
    story = (
        "Let {} and {} be the densities of {} and {}. Given {} = {}, we have {} = {} when {} = {}. So by independence,"
    )
    general = bind(Integral, Factors(*names), (y, *other.support()))
    steps: Working = [
        Remark(say(story, Symbol("f"), Symbol("g"), first, second, second, y, written.args[0], t, first, point)),
        Equation(PDF(written.args[0], t), general, _why_that_density(jacobian), role="supposition"),
    ]
    if own.contains(point) is not S.true:
        steps.append(Remark(say("The first factor is 0 unless {}.", own.contains(point))))
    for formula, where in ranges:
        conditions = strongest([where], goal.domain)
        domain = interior_of(where, goal.domain)
        if (ends := _where_both_are_positive(point, Span(y, *other.support()), own, domain)) is None:
            return None
        lines = worked_integral(integrand, y, *ends, "", domain)
        if not goal.agrees(lines[-1][0], formula, domain):
            return None
        chain = equations(PDF(written.args[0], t), *lines[:-1], (formula, lines[-1][1]))
        steps += [Remark(say("For {},", And(*conditions)))] if conditions else []
        steps += [replace(step, role="supposition") for step in chain]
    return [*steps, *closing_of_a_density(value, ranges)]


def _solved_for_one(statistic: Expr, pair: list[Draw], t: Symbol, y: Symbol) -> tuple[Draw, Draw, Expr] | None:
    """The two draws, and the value of the first at which the statistic is t when the second is y; else None."""
    for first, second in (pair, pair[::-1]):
        top, bottom = substitute(statistic, {second[0]: y}).as_numer_denom()
        if line := linear(top - t * bottom, first[0]):
            return first, second, factor_terms(-line[0] / line[1])
    return None


def _why_that_density(jacobian: Expr) -> Text:
    return "the convolution formula" if jacobian == 1 else say("a change of variable, with the Jacobian {}", jacobian)


def _where_both_are_positive(point: Expr, span: Span, law: f.Family, domain: Domain) -> tuple[Expr, Expr] | None:
    """The part of the span on which a monotone function of its name lies in the support of a law; None if unclear."""
    if all(end.is_infinite for end in law.support()):
        return span.low, span.high
    found = branches(point, span, case := Case(domain))
    if len(found) != 1:
        return None
    (branch,), (least, most) = found, law.support()
    cuts = (least, case.less(branch.low, least)), (most, case.less(most, branch.high))
    low, high = (
        tidy(substitute(branch.inverse, {VALUE: bound}), domain) if is_cut else end
        for end, (bound, is_cut) in zip((span.low, span.high), cuts[:: branch.direction], strict=True)
    )
    return low, high


def over_the_values_of_a_count(goal: Goal) -> Working | None:
    """The chance of an event about two independent draws, one with few values, by the law of total probability."""
    quantity, written, value = goal.question.quantity, goal.question.written, goal.result.value
    if not isinstance(quantity, Probability) or quantity.given is not None or quantity.has(*BINDERS):
        return None
    draws = sorted(draws_in(event := quantity.statistic), key=str)
    if len(draws) != 2 or not all(variable_of(draw).iid and only_draw(draw) for draw in draws):
        return None
    laws = [stated_law(draw) for draw in draws]
    few = [place for place, law in enumerate(laws) if law.discrete and 0 < len(law.outcomes() or ()) <= MAX_VALUES]
    # Two short tables are listed in full, and a sum that stays in its family has a mass function.
    if len(few) != 1 or not event.is_Relational or laws[0].plus(laws[1]) is not None:
        return None
    draw, other, general, numbers = draws[few[0]], draws[1 - few[0]], [], []
    for k, chance in laws[few[0]].outcomes() or ():
        rest = Probability(_solved_for(substitute(event, {draw: k}), other))
        if (own := goal.question.ask(rest).value) != 0:
            general.append(Factors(Probability(Eq(draw, k)), rest))
            numbers.append(Factors(chance, own))
    if not numbers or Terms(*numbers).has(Piecewise) or not goal.agrees(Terms(*numbers), value):
        return None
    how = say("the law of total probability over the values of {}, and independence", draw)
    return [*equations(written, (added(*general), how), (added(*numbers), "from the two laws"), (value, ""))]


def over_a_series(goal: Goal) -> Working | None:
    """The chance of a comparison of two independent counts, as the series over one of its chance given that one."""
    quantity, written, value = goal.question.quantity, goal.question.written, goal.result.value
    if not isinstance(quantity, Probability) or quantity.given is not None or value.has(Enclosed, Piecewise):
        return None
    if not (event := quantity.statistic).is_Relational or draws_in(event) != set(event.args):
        return None
    if not all(variable_of(draw).iid and only_draw(draw) and stated_law(draw).discrete for draw in event.args):
        return None
    law, k = stated_law(event.lhs), goal.letter("kjm")
    if not isinstance(law, f.Family) or law.support()[1] is not S.Infinity or getattr(law, "step", 1) != 1:
        return None
    inner, inside = Probability(event.reversed.func(event.rhs, k)), goal.domain.given(Whole(k), law.contains(k))
    if (chance := tidy(goal.question.ask(inner).value, inside)).has(Piecewise):
        return None
    _, *rest = worked_sum(tidy(chance * law.density(k), inside), k, *law.support(), "", goal.domain)
    if not goal.agrees(rest[-1][0], value):
        return None
    general, numbers = (
        sum_over(Factors(*pair), k, *law.support())
        for pair in ((Probability(Eq(event.lhs, k)), inner), (law.density(k), chance))
    )
    lines = (general, say("conditioning on {}; the two are independent", event.lhs)), (numbers, "from the two laws")
    chain = equations(written, *lines, *rest[:-1], (value, rest[-1][1]))
    return [*(replace(line, role="supposition") for line in chain[:2]), *chain[2:]]


def _solved_for(relation: Relational, draw: Expr) -> Boolean:
    """The relation with the draw alone on its left, if it is linear in it with a numerical slope."""
    line = linear(relation.lhs - relation.rhs, draw) if relation.is_Relational else None
    if line is None or not line[1].is_Rational or line[1] == 0:
        return relation
    return (relation if line[1] > 0 else relation.reversed).func(draw, -line[0] / line[1])


def over_a_region(goal: Goal) -> Working | None:
    """A probability or a mean for a few continuous draws, as an iterated integral with its limits."""
    quantity, value = goal.question.quantity, goal.result.value
    if not isinstance(quantity, Probability | Expectation) or value.has(Enclosed, Piecewise):
        return None
    if quantity.has(*BINDERS) or not 1 < len(draws := draws_in(quantity)) <= MAX_INTEGRALS:
        return None
    if not all(variable_of(draw).iid and only_draw(draw) and not stated_law(draw).discrete for draw in draws):
        return None
    if quantity.given is not None:
        is_needed = isinstance(quantity.given, Eq) and not all(isinstance(stated_law(d), f.Normal) for d in draws)
    elif isinstance(quantity, Probability):
        is_needed = not _is_of_a_named_law(quantity.statistic, goal)
    else:
        is_needed = any(len(draws_in(part)) > 1 for part in quantity.atoms(Indicator, Abs, Max, Min))
        # The absolute value of a normal combination needs only the law of that.
        is_normal = all(isinstance(stated_law(draw), f.Normal) for draw in draws)
        is_needed = is_needed and not (is_normal and isinstance(quantity.statistic, Abs))
    return _by_the_joint_law(goal) if is_needed else None


def _is_of_a_named_law(event: Boolean, goal: Goal) -> bool:
    """Whether the event is about one statistic whose law belongs to a family."""
    sides = {side for part in event.atoms(Relational) for side in part.args if is_random(side)}
    statistic = event.lhs - event.rhs if event.is_Relational and len(sides) == 2 else Add(*sides)
    if len(sides) > 1 and not event.is_Relational:
        return False
    with suppress(Undecided):
        law = goal.question.ask(Distribution(statistic.args[0] if isinstance(statistic, Abs) else statistic)).value
        return not isinstance(law, LawByFormula)
    return False


def _by_the_joint_law(goal: Goal) -> Working | None:
    # Every solution loads the routes, and few need these.
    from symest.sampling.joint.givens import given_in
    from symest.sampling.joint.methods import over_the_joint_law

    quantity = goal.question.quantity.replace(
        _is_a_bound_on_a_distance, lambda e: And(e.func(e.lhs.args[0], e.rhs), e.func(-e.lhs.args[0], e.rhs))
    )
    direct, value = (
        over_the_joint_law(replace(goal.question, quantity=quantity), given_in(quantity), []),
        goal.result.value,
    )
    is_same = direct.value == value or (isinstance(value, Expr) and goal.agrees(direct.value, value))
    return [direct] if is_same and all(map(goal.domain.holds, direct.conditions)) else None


def _is_a_bound_on_a_distance(node: Basic) -> bool:
    return isinstance(node, Lt | Le) and isinstance(node.lhs, Abs)


def covariance_by_the_shortcut(goal: Goal) -> Working | None:
    """The covariance of two functions of a few continuous draws that are no polynomials."""
    quantity, (first, *others) = goal.question.quantity, goal.question.written.args
    if not isinstance(quantity, Covariance) or quantity.given is not None or not two_draws(Tuple(*quantity.args)):
        return None
    if not any(is_random(part) for part in quantity.atoms(Abs, Max, Min)):
        return None
    product = Factors(Expectation(first), Expectation(others[0]))
    return goal.assembled(Terms(Expectation(first * others[0]), -product), "the shortcut formula")


def of_the_greater_or_lesser(goal: Goal) -> Working | None:
    """The law of the greater of two draws from the product of their distribution functions, or of the lesser."""
    quantity, law = goal.question.quantity, goal.result.value
    if not isinstance(quantity, Distribution) or quantity.given is not None or not isinstance(law, f.Family):
        return None
    if not isinstance(extreme := quantity.statistic, Max | Min):
        return None
    if not (pair := two_draws(extreme, law.discrete, len(extreme.args))):
        return None
    if set(extreme.args) != {draw for draw, _ in pair}:
        return None
    t, kind = goal.letter("kjm" if law.discrete else "txy", law), Le if isinstance(extreme, Max) else Gt
    domain = goal.domain.given(law.contains(t)) if law.discrete else Case(goal.domain).within(t, *law.support()).domain
    whole = {floor(t): t} if law.discrete else {}
    singles = [Probability(kind(draw, t)) for draw, _ in pair]
    numbers = Factors(
        *(tidy(domain.refine(goal.question.ask(single).value.xreplace(whole)), domain) for single in singles)
    )
    product = tidy(numbers.value(), domain)
    if product.has(Piecewise, Sum):
        return None
    slope = product - substitute(product, {t: t - 1}) if law.discrete else differentiate(product, t)
    if not goal.agrees(slope if kind is Le else -slope, law.density(t), domain):
        return None
    lines = (
        (
            Factors(*singles),
            say(
                "{} must {} {}, and they are independent",
                "all" if pair[2:] else "both",
                "be at most" if kind is Le else "exceed",
                t,
            ),
        ),
        (numbers, "substituting"),
        (product, ""),
    )
    chain = equations(Probability(kind(goal.question.written.statistic, t, evaluate=False)), *lines)
    named = "" if isinstance(law, LawByFormula) else say(", which is that of {}", law)
    how = "Taking differences gives the mass function" if law.discrete else "Differentiating gives the density"
    return [
        Remark(say("For {},", law.contains(t))) if law.contains(t) is not S.true else Remark(say("For every {},", t)),
        *(replace(line, role="supposition") for line in chain),
        Remark(say("{} {}{}.", how, tidy(law.density(t), domain) if law.discrete else law.density(t), named)),
    ]


def mean_of_the_greatest_of_a_few(goal: Goal) -> Working | None:
    """The mean of the greatest or the least of three or more continuous draws, from its density."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Expectation) or quantity.given is not None:
        return None
    if not isinstance(extreme := quantity.statistic, Max | Min) or len(extreme.args) < MAX_INTEGRALS:
        return None
    found = goal.question.ask(Distribution(written.statistic))
    if not isinstance(law := found.value, f.Family) or law.discrete:
        return None
    t = goal.letter("txy", law)
    lines = worked_integral(t * law.density(t), t, *law.support(), "the definition of expectation", goal.domain)
    if not goal.agrees(lines[-1][0], goal.result.value):
        return None
    return [found, *equations(written, *lines[:-1], (goal.result.value, lines[-1][1]))]


def mean_of_the_greater_of_two(goal: Goal) -> Working | None:
    """The mean of the greater or the lesser of two draws: by their distance if normal, else by the lesser's law."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Expectation) or quantity.given is not None:
        return None
    if not isinstance(extreme := quantity.statistic, Max | Min):
        return None
    pair = two_draws(extreme) or two_draws(extreme, discrete=True)
    if not pair or set(extreme.args) != {draw for draw, _ in pair}:
        return None
    (x, first), (y, second) = pair
    means, is_greater = (Expectation(x), Expectation(y)), isinstance(extreme, Max)
    if isinstance(first, f.Normal) and isinstance(second, f.Normal):
        distance = Expectation(Abs(x - y))
        reason = say("{} is their midpoint {} half their distance", extreme, "plus" if is_greater else "less")
        return goal.assembled(Over(Terms(*means, distance if is_greater else -distance), 2), reason)
    if type(first) is not type(second) or not isinstance(first, f.Exponential | f.Geometric):
        return None
    if is_greater:
        return goal.assembled(
            Terms(*means, -Expectation(Min(x, y))), say("the greater and the lesser add up to {}", x + y)
        )
    found = goal.question.ask(Distribution(written.statistic))
    if not isinstance(law := found.value, type(first)):
        return None
    return [found, Equation(written, goal.result.value, say("the mean of {}", law))]


def density_from_the_distribution_function(goal: Goal) -> Working | None:
    """The density at a point of a function of two draws with a maximum or a minimum in it, by differentiating."""
    quantity, written, value = goal.question.quantity, goal.question.written, goal.result.value
    if not isinstance(quantity, PDF) or not isinstance(statistic := quantity.args[0], Expr) or not value.is_number:
        return None
    if not statistic.has(Max, Min) or not two_draws(statistic) or not (point := quantity.args[1]).is_Rational:
        return None
    t = goal.letter("tsw")
    chance = goal.question.ask(Probability(Le(written.args[0], t)))
    around = (
        row for row in cases(chance.value) if substitute(row[1].replace(Ge, Gt).replace(Le, Lt), {t: point}) is S.true
    )
    if (row := next(around, None)) is None:
        return None
    slope = tidy(differentiate(row[0], t), goal.domain)
    if not goal.agrees(substitute(slope, {t: point}), value):
        return None
    story = "Near {} the distribution function is {}, whose derivative is {}."
    return [chance, Remark(say(story, point, row[0], slope)), Equation(written, value, say("at {} = {}", t, point))]


def given_which_is_the_greater(goal: Goal) -> Working | None:
    """A mean given that one of two continuous draws is their maximum or minimum, which is an inequality."""
    quantity = goal.question.quantity
    if not isinstance(quantity, Expectation) or not isinstance(given := quantity.given, Eq):
        return None
    gap = given.lhs - given.rhs
    if len(extremes := gap.atoms(Max, Min)) != 1 or not (pair := two_draws(gap)):
        return None
    (extreme,), draws = extremes, [draw for draw, _ in pair]
    for own, other in (draws, draws[::-1]) if set(extreme.args) == set(draws) else ():
        if gap in (extreme - own, own - extreme):
            event = own > other if isinstance(extreme, Max) else own < other
            same = Expectation(goal.question.written.statistic, given=event)
            steps = goal.assembled(same, "it is the same event")
            return steps and [Remark(say("Apart from ties, the condition says that {}.", event)), *steps]
    return None
