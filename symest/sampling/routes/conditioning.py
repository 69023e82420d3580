"""Conditional laws and moments: by a ratio of two probabilities, by symmetry, or by a kernel."""

from dataclasses import replace
from typing import Any

from sympy import (
    Add,
    And,
    Basic,
    Dummy,
    Eq,
    Expr,
    Ge,
    Gt,
    Indexed,
    Integral,
    Mul,
    Piecewise,
    S,
    Sum,
    Symbol,
    Tuple,
    lowergamma,
    powsimp,
)

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import bind, outermost, substitute, sum_over
from symest.algebra.expr.conditions import Indicator, Whole, clauses_of
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.present.products import with_factorials
from symest.algebra.present.tidy import tidy
from symest.model import families as f
from symest.model.families.formulas import LawByFormula
from symest.model.law import Law
from symest.model.quantities import PDF, Distribution, Expectation, Probability, Variance, is_event, is_random
from symest.model.specialise import specialise
from symest.model.variables import Variable, draws_in, label_of, stated_law, variable_of, variables_in
from symest.results.steps import Equation, Remark, Text, equations, say
from symest.results.unevaluated import Factors, Over, Raised, Terms
from symest.sampling.routes.events import chance_under
from symest.sampling.routes.route import Goal, Working, cases, main_case, only_draw, scaled
from symest.sampling.worked_integrals import worked_integral, worked_sum
from symest.sampling.worked_kernels import MAX_TERMS


def given_the_total(goal: Goal) -> Working | None:
    """P(X₁ = a, X₂ = b | ΣX = s), or the mean of a product of draws that are 0 or 1, which is such a probability."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Expectation | Probability) or (given := _given(goal)) is None:
        return None
    total, s, sample = given
    if not isinstance(sample.law, f.Family) or not sample.law.discrete:
        return None
    fixed = _fixed_draws(quantity.statistic, sample)
    if not fixed or sorted(draw.indices[0] for draw in fixed) != list(range(1, len(fixed) + 1)):
        return None
    law, n, spent = sample.law, sample.shape[0], sum(fixed.values())
    of_rest, of_all = law.sum_of(n - len(fixed)), law.sum_of(n)
    if of_rest is None or of_all is None:
        return None
    domain = goal.domain.given(Whole(s), s >= spent, n > len(fixed), of_rest.contains(s - spent))
    masses = [tidy(law.density(value), domain) for value in fixed.values()]
    ratio = Over(Factors(*masses, of_rest.density(s - spent)), of_all.density(s))
    value = next(
        (
            substitute(v, {total: s})
            for v, _ in cases(goal.result.value)
            if goal.agrees(ratio, substitute(v, {total: s}), domain)
        ),
        None,
    )
    if value is None:
        return None
    body, (index, _, _) = outermost(total)
    events = [Eq(draw, point, evaluate=False) for draw, point in fixed.items()]
    rest, whole = Eq(sum_over(body, index, len(fixed) + 1, n), s - spent), Eq(total, s)
    chain = equations(
        Probability(And(*events), whole),
        (Over(Probability(And(*events, rest)), Probability(whole)), "the definition of conditional probability"),
        (Over(Factors(*map(Probability, (*events, rest))), Probability(whole)), "the draws are independent"),
        (ratio, say("the two totals have the laws {} and {}", of_rest, of_all)),
        (tidy(value, domain), "cancelling"),
    )
    is_mean = isinstance(quantity, Expectation)
    reason = "the mean of a statistic that is 0 or 1 is the chance that it is 1" if is_mean else "the ratio above"
    return [
        Remark(say("Where {} = {} and the event is possible,", total, s)),
        *(replace(line, role="supposition") for line in chain),
        Equation(written, goal.result.value, reason),
    ]


def _given(goal: Goal) -> tuple[Expr, Expr, Variable] | None:
    """The total that is given, its value, and its sample, whose draws must be independent and alike."""
    given = goal.question.quantity.given
    if isinstance(given, Tuple) and len(given) == 1:
        total, value = given[0], goal.letter("stk")
    elif isinstance(given, Eq) and not is_random(given.rhs):
        total, value = given.args
    else:
        return None
    sample = label_of(total.args[0]) if isinstance(total, Sum) and isinstance(total.args[0], Indexed) else None
    if not (isinstance(sample, Variable) and sample.iid):
        return None
    return (total, value, sample) if total.args[1][1:] == (1, sample.size) else None


def _fixed_draws(statistic: Expr, sample: Variable) -> dict[Expr, Expr]:
    """The value of each draw on the one event where the statistic is 1, if it is 0 elsewhere; else nothing."""
    fixed = {}
    for factor in [statistic] if is_event(statistic) else Mul.make_args(statistic):
        event = factor.condition if isinstance(factor, Indicator) else factor
        if not is_event(event) and isinstance(sample.law, f.Bernoulli):
            event = Eq(1 - factor, S.Zero, evaluate=False) if factor.is_Add else Eq(factor, S.One, evaluate=False)
        for clause in clauses_of(event):
            draw = clause.lhs if isinstance(clause, Eq) and not is_random(clause.rhs) else None
            if not isinstance(draw, Indexed) or label_of(draw) != sample or not draw.indices[0].is_Integer:
                return {}
            fixed[draw] = clause.rhs
    return fixed


def by_symmetry(goal: Goal) -> Working | None:
    """E(X₁ | ΣX) or E(X₁ | X̄), since every draw has the same conditional mean and those add up to the total."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Expectation) or not isinstance(sample := label_of(quantity.statistic), Variable):
        return None
    known = quantity.given if isinstance(quantity.given, Tuple) else ()
    given = (*known, *known) if len(known) == 1 else _value_given(goal)
    if not sample.iid or given is None:
        return None
    factor, total = scaled(given[0])
    if not _is_the_total(total, sample) or not goal.agrees(given[1] / factor / sample.size, goal.result.value):
        return None
    lines = (
        (Over(Expectation(total, written.given), sample.size), "adding over the draws, and dividing by their number"),
        (Over(given[1] / factor, sample.size), "the total is known"),
        (goal.result.value, ""),
    )
    alike = "The draws are independent and alike, so given their total each has the same mean."
    return [Remark(alike), *equations(written, *lines)]


def by_a_normal_regression(goal: Goal) -> Working | None:
    """The mean of a linear function of a few normal draws given the value of another, by the regression formula."""
    quantity = goal.question.quantity
    if not isinstance(quantity, Expectation) or not isinstance(quantity.given, Eq) or quantity.has(Sum):
        return None
    if not all(variable.iid and isinstance(variable.law, f.Normal) for variable in variables_in(quantity)):
        return None
    from symest.sampling.joint.normal import by_normal_regression  # every solution loads the routes

    direct = by_normal_regression(goal.question)
    return [direct] if direct is not None and goal.agrees(direct.value, goal.result.value) else None


def of_a_share(goal: Goal) -> Working | None:
    """The mean of one draw's share of the total, also given an event about that, since the shares add up to 1."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Expectation) or len(variables_in(quantity)) != 1:
        return None
    (sample,), (draw, total) = variables_in(quantity), quantity.statistic.as_numer_denom()
    if not sample.iid or label_of(draw) != sample or not _is_the_total(total, sample):
        return None
    if quantity.given is not None and is_random(
        quantity.given.replace(lambda e: _is_the_total(e, sample), lambda _: Dummy())
    ):
        return None
    if not goal.agrees(1 / sample.shape[0], goal.result.value):
        return None
    given = "" if quantity.given is None else ", and what is given does not depend on their order"
    words = "The draws are independent and alike{}. So the {} shares {} all have the same mean, and they add up to 1."
    remark = Remark(say(words, given, sample.size, Over(total.args[0], total)))
    return [remark, Equation(written, goal.result.value, say("dividing by {}", sample.size))]


def of_a_beta_share(goal: Goal) -> Working | None:
    """The mean or variance of a part of a total of independent gamma draws over the whole, from its beta law."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Expectation | Variance) or quantity.given is not None:
        return None
    if not all(map(is_random, quantity.statistic.as_numer_denom())):
        return None
    if not all(variable.iid and isinstance(variable.law, f.GammaKind) for variable in variables_in(quantity)):
        return None
    found = goal.question.ask(Distribution(written.statistic))
    if not isinstance(law := found.value, f.Beta):
        return None
    a, b = law.args
    name, formula = "variance", Over(Factors(a, b), Factors(Raised(a + b, 2), a + b + 1))
    if isinstance(quantity, Expectation):
        name, formula = "mean", Over(a, Terms(a, b))
    if not goal.agrees(formula, goal.result.value):
        return None
    return [found, *equations(written, (formula, say("the {} of {}", name, law)), (goal.result.value, ""))]


def _is_the_total(total: Basic, sample: Variable) -> bool:
    return (
        isinstance(total, Sum)
        and total.args[0] == sample.draw(total.args[1][0])
        and total.args[1][1:] == (1, sample.size)
    )


def _value_given(goal: Goal) -> tuple[Expr, Expr] | None:
    """The one statistic whose value is given, and that value."""
    given = getattr(goal.question.quantity, "given", None)
    return given.args if isinstance(given, Eq) and not is_random(given.rhs) else None


def through_a_conditional_law(goal: Goal) -> Working | None:
    """A moment or a probability for one draw, from its conditional law where that belongs to a family."""
    quantity, written, value = goal.question.quantity, goal.question.written, goal.result.value
    if not isinstance(quantity, Expectation | Variance | Probability) or (given := _value_given(goal)) is None:
        return None
    draws = list(draws_in(quantity.statistic))
    if len(draws) != 1 or (not isinstance(quantity, Probability) and draws != [quantity.statistic]):
        return None
    if not any(case(draws[0], *given) for case in (_is_a_parent, _is_a_share, _is_a_cell)):
        return None
    found = goal.question.ask(Distribution(draws[0], quantity.given))
    if not isinstance(law := found.value, f.Family) or isinstance(law, LawByFormula):
        return None
    if isinstance(quantity, Probability):
        lines = chance_under(law, quantity.statistic, goal)
        if lines is None or not goal.agrees(lines[-1][0], value):
            return None
        return [found, *equations(written, *lines[:-1], (value, lines[-1][1]))]
    name = "mean" if isinstance(quantity, Expectation) else "variance"
    return (
        [found, Equation(written, value, f"the {name} of that law")] if goal.agrees(getattr(law, name), value) else None
    )


def _is_a_parent(draw: Expr, known: Expr, _: Expr) -> bool:
    """Whether what is given is one draw, whose law depends on the other alone."""
    return isinstance(draw, Variable) and isinstance(known, Variable) and known.parents == {draw} and not draw.parents


def _is_a_share(draw: Expr, known: Expr, _: Expr) -> bool:
    """Whether what is given is the total of the draw and of other counts, which are independent of it."""
    return _law_of_the_rest(draw, known) is not None


def _law_of_the_rest(draw: Expr, total: Expr) -> Law | None:
    """The law of a total without one of its counts, if it is of two counts or of a whole sample; else None."""
    if not variable_of(draw).iid or not stated_law(draw).discrete:
        return None
    if draws_in(other := total - draw) == {other}:
        return stated_law(other) if variable_of(other).iid and stated_law(other).discrete else None
    sample = variable_of(draw)
    return stated_law(sample).sum_of(sample.shape[0] - 1) if _is_the_total(total, sample) else None


def _is_a_cell(draw: Expr, known: Expr, _: Expr) -> bool:
    return label_of(draw) == label_of(known) and isinstance(variable_of(draw).law, f.Multinomial)


def conditional_family(goal: Goal) -> Working | None:
    """The law of a draw given another: by its kernel, by a ratio of probabilities, or by the trials that are left."""
    quantity, law = goal.question.quantity, goal.result.value
    if not isinstance(quantity, Distribution) or not isinstance(law, f.Family) or isinstance(law, LawByFormula):
        return None
    if (given := _value_given(goal)) is None or draws_in(draw := quantity.statistic) != {draw}:
        return None
    x = goal.letter([*filter(str.isalpha, [str(label_of(draw)).lower()[0]]), *"xut"], law)
    if _is_a_parent(draw, *given) and not law.discrete:
        return _by_the_kernel(draw, x, *given, goal)
    if _is_a_share(draw, *given):
        return _by_a_ratio(draw, x, *given, goal)
    if not _is_a_cell(draw, *given) or not isinstance(law, f.Binomial):
        return None
    cells: Any = variable_of(draw).law
    own, other = (cells.marginal(int(cell.indices[0])).args[1] for cell in (draw, given[0]))
    if not goal.agrees(own / (1 - other), law.args[1]):
        return None
    story = "Given {}, each of the other {} trials falls in cell {} independently, with probability {}. So {} ~ {}."
    return [Remark(say(story, quantity.given, law.args[0], draw.indices[0], Over(own, Terms(1, -other)), draw, law))]


def _by_the_kernel(draw: Expr, x: Symbol, known: Expr, value: Expr, goal: Goal) -> Working | None:
    law = goal.result.value
    densities = stated_law(draw).density(x), substitute(stated_law(known).density(value), {draw: x})
    kernels = [density.as_independent(x, as_Add=False)[1] for density in densities]
    domain, own = goal.domain.given(x > law.support()[0], x < law.support()[1]), law.density(x)
    if not goal.agrees(differentiate(Mul(*kernels) / own, x), S.Zero, domain):
        return None
    story = (
        "Given {}, the density of {} at {} is proportional to its own density times the law of {} at {}, that is, to"
    )
    return [
        Remark(
            say(
                story + " {} = {}.",
                goal.question.written.given,
                draw,
                x,
                known,
                value,
                Factors(*kernels),
                powsimp(Mul(*kernels)),
            )
        ),
        Remark(say("That is the kernel of {}.", law)),
    ]


def _by_a_ratio(draw: Expr, x: Symbol, total: Expr, value: Expr, goal: Goal) -> Working | None:
    law, other, given = goal.result.value, total - draw, goal.question.quantity.given
    of_rest = _law_of_the_rest(draw, total)
    if of_rest is None or (of_both := stated_law(draw).plus(of_rest)) is None:
        return None
    of_both = of_both.func(*(tidy(arg, goal.domain) for arg in of_both.args))
    ratio = Over(Factors(stated_law(draw).density(x), of_rest.density(value - x)), of_both.density(value))
    if not goal.agrees(ratio, law.density(x), goal.domain.given(Whole(x), law.contains(x))):
        return None
    events = Eq(draw, x, evaluate=False), Eq(other, value - x, evaluate=False)
    chain = equations(
        Probability(events[0], given),
        (Over(Factors(*map(Probability, events)), Probability(given)), "the two are independent"),
        (ratio, say("{} has the law {}, and the total the law {}", other, of_rest, of_both)),
        (law.density(x), "cancelling"),
    )
    return [
        *(replace(line, role="supposition") for line in chain),
        Remark(say("That is the mass function of {}.", law)),
    ]


def through_the_parent(goal: Goal) -> Working | None:
    """A probability in a hierarchy, or a mean that is no polynomial, as the average of its value given the parent."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Expectation | Probability) or quantity.given is not None:
        return None
    parents = {parent for variable in variables_in(quantity) for parent in variable.parents}
    if len(parents) != 1 or (parent := next(iter(parents))).shape or not (only := only_draw(parent)):
        return None
    law, x = only[1], goal.letter([*filter(str.isalpha, [parent.name.lower()[0]]), *"xut"])
    value, where = main_case(goal.result.value)
    # The cases of the inner value may put a single end point on the other side.
    domain = goal.domain.given(where if where.has(Whole) else where.replace(Ge, Gt))
    inside = domain.given(law.contains(x) if law.discrete else And(x > law.support()[0], x < law.support()[1]))
    inner = inside.refine(goal.question.ask(specialise(quantity, {parent: x})).value)
    if inner.has(Piecewise, Sum, Integral, lowergamma) or (
        isinstance(quantity, Expectation) and inner.is_polynomial(x)
    ):
        return None
    work, kind = (worked_sum, Sum) if law.discrete else (worked_integral, Integral)
    inner = with_factorials(inner, domain)
    *rest, (found, why) = work(inner * law.density(x), x, *law.support(), "", domain)
    if found != value and (found.has(*INFINITIES) or not goal.agrees(found, value, domain)):
        return None
    value = with_factorials(value, domain)
    given = quantity.func(written.statistic, Eq(parent, x, evaluate=False))
    average = bind(kind, Factors(inner, law.density(x)), (x, *law.support()))
    steps = [
        Equation(given, inner, _by_the_conditional_law(quantity, parent, x)),
        *equations(written, (average, say("averaging over the law of {}", parent)), *rest[1:], (value, why)),
    ]
    return [replace(steps[0], role="supposition"), *steps[1:]] if where is S.true else goal.only_where(where, steps)


def _by_the_conditional_law(quantity: Expr, parent: Variable, x: Symbol) -> Text:
    """The law that the one statistic in a quantity has where the parent is x, if it belongs to a family."""
    sides = [side for side in quantity.statistic.args if is_random(side)] if quantity.statistic.is_Relational else []
    statistic = sides[0] if len(sides) == 1 else quantity.statistic
    law = None
    if isinstance(statistic, Sum) and isinstance(statistic.args[0], Indexed):
        _, low, high = statistic.args[1]
        law = (
            stated_law(statistic.args[0]).sum_of(high - low + 1) if not variable_of(statistic.args[0]).varies else None
        )
    elif draws_in(statistic) == {statistic}:
        law = stated_law(statistic)
    if law is None:
        return say("treating {} as constant", parent)
    return say("{} then has the law {}", statistic, substitute(law, {parent: x}))


def given_a_poisson_total(goal: Goal) -> Working | None:
    """The mean of a product of different Poisson draws given their total, as a factorial moment of a multinomial."""
    quantity, written = goal.question.quantity, goal.question.written
    if not isinstance(quantity, Expectation) or (given := _given(goal)) is None:
        return None
    (total, s, sample), draws = given, Mul.make_args(quantity.statistic)
    if not isinstance(sample.law, f.Poisson) or len(draws) < 2 or any(label_of(draw) != sample for draw in draws):
        return None
    s, n = total if isinstance(quantity.given, Tuple) else s, sample.shape[0]
    formula = Factors(*(s - k for k in range(len(draws))), Raised(Over(1, n), len(draws)))
    if not goal.agrees(formula, goal.result.value):
        return None
    story = (
        "Dividing the joint mass function by that of the total, which has the law {}, shows that given the total "
        "the draws are multinomial: {} trials, each in any of the {} cells with probability {}."
    )
    reason = say(
        "each ordered choice of {} trials falls in these cells with probability {}", len(draws), n ** -len(draws)
    )
    return [
        Remark(say(story, sample.law.sum_of(n), s, n, 1 / n), again=""),
        *equations(written, (formula, reason), (goal.result.value, "")),
    ]


def of_a_count_plus_noise(goal: Goal) -> Working | None:
    """The density of a few-valued draw plus a continuous one, or by Bayes' rule the mean of the first given that."""
    quantity, written = goal.question.quantity, goal.question.written
    given = (
        quantity.args
        if isinstance(quantity, PDF)
        else _value_given(goal)
        if isinstance(quantity, Expectation)
        else None
    )
    if given is None or len(pair := sorted(draws_in(given[0]), key=lambda draw: not stated_law(draw).discrete)) != 2:
        return None
    if given[0] != Add(*pair) or not all(variable_of(draw).iid for draw in pair) or not only_draw(pair[1]):
        return None
    outcomes, noise = stated_law(pair[0]).outcomes() or (), stated_law(pair[1])
    if not 1 < len(outcomes) <= MAX_TERMS or noise.discrete:
        return None
    terms = [Factors(chance, noise.density(given[1] - x)) for x, chance in outcomes]
    story = "Given {} = {}, the density of {} at {} is that of {} at {}."
    x = goal.letter("xku")
    remark = Remark(say(story, pair[0], x, *given, pair[1], given[1] - x))
    line: tuple[Expr, Text] = Terms(*terms), say("the law of total probability, over the values of {}", pair[0])
    if isinstance(quantity, Expectation):
        weighted = (
            Factors(substitute(quantity.statistic, {pair[0]: k}), term)
            for (k, _), term in zip(outcomes, terms, strict=True)
        )
        line = Over(Terms(*weighted), line[0]), "Bayes' rule"
    agrees = not is_random(line[0]) and goal.agrees(line[0], goal.result.value)
    return [remark, *equations(written, line, (goal.result.value, ""))] if agrees else None
