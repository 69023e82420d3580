"""Functions of two independent draws: conditioning on one, the convolution, and the greater or the lesser."""

from dataclasses import replace

from sympy import Expr, Function, Ge, Gt, Integral, Le, Lt, Max, Min, Piecewise, S, Symbol

from symest.algebra.calculus import differentiate
from symest.algebra.calculus.branching import Case
from symest.algebra.expr.binders import BINDERS, bind, substitute
from symest.algebra.numeric.enclosures import Enclosed
from symest.algebra.present.tidy import tidy
from symest.model import families as f
from symest.model.families.formulas import LawByFormula
from symest.model.quantities import PDF, Distribution, Probability
from symest.model.variables import draws_in, variable_of
from symest.results.steps import Equation, Remark, equations, say
from symest.results.unevaluated import Factors
from symest.sampling.routes.route import Goal, Working, only_draw
from symest.sampling.worked_integrals import worked_integral


def _two_draws(subject: Expr) -> list[tuple[Expr, f.Family]] | None:
    """The two draws in a statistic or an event with their laws, if they are independent and continuous."""
    draws = sorted(draws_in(subject), key=str)
    if len(draws) != 2 or subject.has(*BINDERS) or not all(variable_of(draw).iid for draw in draws):
        return None
    found = [pair for draw in draws if (pair := only_draw(draw)) and not pair[1].discrete]
    return found if len(found) == 2 else None


def by_conditioning_on_one(goal: Goal) -> Working | None:
    """The chance of an inequality between two draws, as the mean over one of its chance given that one."""
    quantity, written, value = goal.question.quantity, goal.question.written, goal.result.value
    if not isinstance(quantity, Probability) or quantity.given is not None or isinstance(value, Piecewise):
        return None
    if not isinstance(event := quantity.statistic, Gt | Ge | Lt | Le) or not (pair := _two_draws(event)):
        return None
    if all(isinstance(law, f.Normal) for _, law in pair) or value.has(Enclosed):
        return None
    x = goal.letter("xyut")
    for draw, law in pair:
        inner = Probability(substitute(event, {draw: x}))
        chance = Case(goal.domain).within(x, *law.support()).domain.refine(goal.question.ask(inner).value)
        if chance.has(Piecewise):
            continue
        ends, density = law.support(), law.density(x)
        _, *rest = worked_integral(chance * density, x, *ends, "", goal.domain)
        if goal.agrees(rest[-1][0], value):
            general, numbers = (bind(Integral, Factors(each, density), (x, *ends)) for each in (inner, chance))
            how = say("conditioning on {} = {}; the two are independent", draw, x)
            lines = (general, how), (numbers, "from the distribution function of the other")
            chain = equations(written, *lines, *rest[:-1], (value, rest[-1][1]))
            return [*(replace(line, role="supposition") for line in chain[:2]), *chain[2:]]
    return None


def by_convolution(goal: Goal) -> Working | None:
    """The density of the sum of two draws, where it belongs to no family."""
    quantity, written, value = goal.question.quantity, goal.question.written, goal.result.value
    is_density = isinstance(quantity, PDF) and quantity.args[1].is_Symbol
    is_law = isinstance(quantity, Distribution) and quantity.given is None and isinstance(value, LawByFormula)
    if (
        not (is_density or is_law)
        or not isinstance(quantity.args[0], Expr)
        or not (pair := _two_draws(quantity.args[0]))
    ):
        return None
    (first, own), (second, other) = pair
    if quantity.args[0] != first + second:
        return None
    t = quantity.args[1] if is_density else goal.letter("tsw")
    x, (a, b), (c, d) = goal.letter("xyu", t), own.support(), other.support()
    low = t - d if a.is_infinite and not d.is_infinite else a if d.is_infinite else Max(a, t - d)
    high = t - c if b.is_infinite and not c.is_infinite else b if c.is_infinite else Min(b, t - c)
    names = Function("f")(x), Function("g")(t - x)
    general = bind(Integral, Factors(*names), (x, S.NegativeInfinity, S.Infinity))
    numbers = bind(Integral, Factors(own.density(x), other.density(t - x)), (x, low, high))
    story = "Let {} and {} be the densities of {} and {}. By independence, the density of their sum at {} is {}."
    steps: Working = [
        Remark(say(story, Symbol("f"), Symbol("g"), first, second, t, general), again=""),
        Remark(say("Both factors are positive only from {} to {}, which leaves {}.", low, high, numbers), again=""),
    ]
    if is_density:
        return [*steps, Equation(written, value, "integrating, for each range of the limits")]
    return [
        *steps,
        Remark(say("So {} has the density {}, for {}.", written.args[0], value.density(t), value.contains(t))),
    ]


def of_the_greater_or_lesser(goal: Goal) -> Working | None:
    """The law of the greater of two draws from the product of their distribution functions, or of the lesser."""
    quantity, law = goal.question.quantity, goal.result.value
    if not isinstance(quantity, Distribution) or quantity.given is not None or not isinstance(law, f.Family):
        return None
    if not isinstance(extreme := quantity.statistic, Max | Min) or not (pair := _two_draws(extreme)):
        return None
    if set(extreme.args) != {draw for draw, _ in pair}:
        return None
    t, kind = goal.letter("txy", law), Le if isinstance(extreme, Max) else Gt
    domain, singles = (
        Case(goal.domain).within(t, *law.support()).domain,
        [Probability(kind(draw, t)) for draw, _ in pair],
    )
    numbers = Factors(*(domain.refine(goal.question.ask(single).value) for single in singles))
    product = tidy(numbers.value(), domain)
    if product.has(Piecewise) or not goal.agrees(
        differentiate(product if kind is Le else -product, t), law.density(t), domain
    ):
        return None
    lines = (
        (Factors(*singles), "both must be on that side, and they are independent"),
        (numbers, "substituting"),
        (product, ""),
    )
    chain = equations(Probability(kind(goal.question.written.statistic, t, evaluate=False)), *lines)
    named = "" if isinstance(law, LawByFormula) else say(", which is that of {}", law)
    return [
        Remark(say("For {},", law.contains(t))) if law.contains(t) is not S.true else Remark(say("For every {},", t)),
        *(replace(line, role="supposition") for line in chain),
        Remark(say("Differentiating gives the density {}{}.", law.density(t), named)),
    ]
