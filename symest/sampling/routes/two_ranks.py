"""Two order statistics of a sample from any density: their joint density, and the chance for the range."""

from dataclasses import replace

from sympy import And, Expr, Function, Ge, Gt, Integral, Le, Lt, S, Tuple, factorial

from symest.algebra.calculus import integrate
from symest.algebra.expr.binders import bind, substitute
from symest.algebra.expr.reductions import Maximum, Minimum, OrderStatistic, Reduction
from symest.algebra.numeric.numbers import decimal_of
from symest.algebra.numeric.quadrature import Quadrature, certified
from symest.algebra.present.requirements import strongest
from symest.algebra.present.tidy import tidy
from symest.model import families as f
from symest.model.quantities import PDF, Probability, is_random
from symest.model.variables import label_of, variable_of
from symest.results.steps import Equation, Remark, equations, listing, say
from symest.results.unevaluated import Factors, Over, Raised, Terms, plain
from symest.sampling.routes.route import Goal, Working, bracketed, cases, main_case, only_draw
from symest.sampling.worked_cases import other_cases

NAMES = "Let {} and {} be the distribution function and the density of one draw."


def _law_and_ranks(statistics: list[Expr]) -> tuple[f.Family, list[Expr]] | None:
    """The continuous law of the one whole sample that these are order statistics of, and their ranks; else None."""
    if not all(isinstance(each, Maximum | Minimum | OrderStatistic) and each.term.is_Indexed for each in statistics):
        return None
    if len({(label_of(each.term), each.size) for each in statistics}) != 1:
        return None
    found = only_draw(substitute(statistics[0].term, {statistics[0].index: S.One}))
    if not found or found[1].discrete or not variable_of(found[0]).iid:
        return None
    ends = {Minimum: S.One, Maximum: statistics[0].size}
    return found[1], [each.rank if isinstance(each, OrderStatistic) else ends[type(each)] for each in statistics]


def joint_density_of_two_ranks(goal: Goal) -> Working | None:
    """One draw at each point, and so many below, between and above."""
    quantity, written, value = goal.question.quantity, goal.question.written, goal.result.value
    if not isinstance(quantity, PDF) or not isinstance(pair := quantity.args[0], Tuple) or len(pair) != 2:
        return None
    if not (found := _law_and_ranks(list(pair))) or sum(case != 0 for case, _ in cases(value)) != 1:
        return None
    (law, (j, k)), n, (s, t), (target, where) = found, pair[0].size, quantity.args[1], main_case(value)
    counts, domain, x = (j - 1, k - j - 1, n - k), goal.domain.given(where), goal.letter("xyu")
    ways: Expr = Factors(n, n - 1)
    if counts[0] != 0 or counts[2] != 0:
        ways = Over(factorial(n, evaluate=False), Factors(*(factorial(c, evaluate=False) for c in counts if c != 0)))

    def formula(below: list[Expr], at: list[Expr]) -> Expr:
        shares = below[0], Terms(below[1], -bracketed(below[0])), Terms(1, -bracketed(below[1]))
        return Factors(ways, *(Raised(*power) for power in zip(shares, counts, strict=True) if power[1] != 0), *at)

    cdfs = [law.cdf(end) or integrate(law.density(x), x, law.support()[0], end, domain).value for end in (s, t)]
    numbers = formula([tidy(cdf, domain) for cdf in cdfs], [law.density(end) for end in (s, t)])
    if not goal.agrees(numbers, target, domain):
        return None
    big, small = Function("F"), Function("f")
    places = (say("{} " + place, c) for c, place in zip(counts, ("below", "between", "above"), strict=True) if c != 0)
    how = say("one draw lies at each point{}", listing((say(", {}", place) for place in places), ""))
    lines = (formula([big(s), big(t)], [small(s), small(t)]), how), (numbers, "substituting"), (target, "")
    return [
        Remark(
            say(
                NAMES + "{}",
                big(x),
                small(x),
                "" if where is S.true else say(" For {},", And(*strongest([where], goal.domain))),
            )
        ),
        *(replace(line, role="supposition") for line in equations(written, *lines)),
        *([] if where is S.true else [Equation(written, value, other_cases(goal.question, value))]),
    ]


def chance_for_the_range(goal: Goal) -> Working | None:
    """A numerical tail of the range: one draw is the least, and the others lie within so much above it."""
    quantity, written, value = goal.question.quantity, goal.question.written, goal.result.value
    if not isinstance(quantity, Probability) or quantity.given is not None or not value.has(Quadrature):
        return None
    if not isinstance(event := quantity.statistic, Gt | Ge | Lt | Le):
        return None
    event, extremes = event if is_random(event.lhs) else event.reversed, sorted(event.atoms(Reduction), key=str)
    if list(map(type, extremes)) != [Maximum, Minimum] or event.lhs != extremes[0] - extremes[1]:
        return None
    if not (found := _law_and_ranks(extremes)) or not event.rhs.is_positive or found[0].support()[1] is not S.Infinity:
        return None
    law, n, r, x = found[0], extremes[0].size, event.rhs, goal.letter("xyu")
    if law.cdf(x) is None:
        return None

    def chance(below: Expr, above: Expr, at: Expr) -> Expr:
        total = Factors(n, bind(Integral, Factors(Raised(Terms(above, -below), n - 1), at), (x, *law.support())))
        return total if isinstance(event, Lt | Le) else Terms(1, -total)

    exact = plain(chance(law.cdf(x), law.cdf(x + r), law.density(x)))
    if decimal_of(exact.replace(Integral, lambda *args: certified(Integral(*args))), 12) != decimal_of(value, 12):
        return None
    big, small = Function("F"), Function("f")
    story = " The range is at most {} when one of the {} draws is the least, at some {}, and the others lie in {}."
    why = "by independence" if isinstance(event, Lt | Le) else "the complement, and independence"
    lines = (chance(big(x), big(x + r), small(x)), why), (value, "by numerical integration")
    return [
        Remark(say(NAMES + story, big(x), small(x), r, n, x, Tuple(x, x + r))),
        *(replace(line, role="supposition") for line in equations(written, *lines)),
    ]
