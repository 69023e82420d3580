"""The law of a statistic by the textbook's routes: a change of variable, or the moment generating function."""

from dataclasses import replace
from functools import partial

from sympy import Abs, Add, And, Derivative, Expr, Function, S, Sum, Symbol, exp, powdenest

from symest.algebra.calculus import differentiate, integrate
from symest.algebra.calculus.branching import Case
from symest.algebra.expr.binders import free_names, outermost, substitute
from symest.algebra.expr.reductions import Maximum, Minimum, OrderStatistic
from symest.algebra.present.tidy import length, tidy
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.inverses import VALUE, branches, inverse
from symest.algebra.univariate.span import Span
from symest.model import families as f
from symest.model.families.formulas import LawByFormula
from symest.model.quantities import PDF, Distribution, Expectation, Variance, is_random
from symest.model.variables import Variable, draws_in, label_of, stated_law, variable_of, variables_in
from symest.results.steps import Equation, Remark, equations, listing, say
from symest.results.unevaluated import Factors, Over, Raised, plain
from symest.sampling.routes.densities import closing_of_a_density, interior_of, ranges_of_a_density
from symest.sampling.routes.route import Goal, Working, added, cases, main_case, only_draw, scaled
from symest.sampling.worked_cases import other_cases
from symest.sampling.worked_ranks import density_of_a_rank


def _is_a_law(goal: Goal) -> bool:
    quantity = goal.question.quantity
    return isinstance(quantity, Distribution) and quantity.given is None and isinstance(goal.result.value, f.Family)


def _linear_terms(statistic: Expr, scale: Expr = S.One) -> list[tuple[Expr, Expr, Expr]] | None:
    """The statistic as (weight, draw, count): a multiple of the total of `count` draws like this one. Else None."""
    if statistic.is_Add:
        groups = [_linear_terms(term, scale) for term in statistic.args if is_random(term)]
        return None if None in groups else [term for group in groups for term in group or ()]
    own, rest = scaled(statistic)
    weight = scale * own
    if rest.is_Add:
        return _linear_terms(rest, weight)
    if isinstance(rest, Sum):
        body, (_, low, high) = outermost(rest)
        terms = _linear_terms(body, weight)
        return terms and [(factor, draw, count * (high - low + 1)) for factor, draw, count in terms]
    return [(weight, rest, S.One)] if draws_in(rest) == {rest} else None


def normal_combination(goal: Goal) -> Working | None:
    """A linear function of independent normal draws is normal, so only its mean and variance are needed."""
    if not _is_a_law(goal) or not isinstance(law := goal.result.value, f.Normal):
        return None
    question = goal.question
    if not all(isinstance(v.law, f.Normal) and v.is_plain for v in variables_in(question.quantity)):
        return None
    if not (terms := _linear_terms(question.quantity.statistic)):
        return None
    statistic = question.written.statistic
    mean, variance = question.ask(Expectation(statistic)), question.ask(Variance(statistic))
    if not (goal.agrees(mean.value, law.mean) and goal.agrees(variance.value, law.variance)):
        return None
    weight, draw, count = terms[0]
    if not goal.is_asked and not terms[1:] and weight * count == 1 and count != 1 and variable_of(draw).iid:
        spread = Over(stated_law(draw).args[1], count)
        usual = "The mean of {} independent normal draws is normal, with their mean and with variance {}. So {} ~ {}."
        return [Remark(say(usual, count, spread, statistic, law))]
    if not goal.is_asked and label_of(question.quantity.statistic) is not None:
        return []
    if not goal.is_asked and only_draw(question.quantity.statistic):
        return [Remark(say("A linear function of a normal variable is normal, so {} ~ {}.", statistic, law))]
    what = "a normal variable" if only_draw(question.quantity.statistic) else "independent normal variables"
    return [mean, variance, Remark(say("A linear function of {} is normal, so {} ~ {}.", what, statistic, law))]


def change_of_variable(goal: Goal) -> Working | None:
    """The density of a function of one continuous draw, which is monotone or has two symmetric branches."""
    quantity, written, value = goal.question.quantity, goal.question.written, goal.result.value
    is_density = isinstance(quantity, PDF) and quantity.args[1].is_Symbol
    if not (is_density or _is_a_law(goal)) or not (found := only_draw(quantity.args[0])):
        return None
    draw, law = found
    if law.discrete or draw == quantity.args[0]:
        return None
    y = quantity.args[1] if is_density else goal.letter("ywv")
    x = goal.letter([str(label_of(draw)).lower()[0], *"xut"], y)
    target, where = main_case(value) if is_density else (value.density(y), _interior(value, y))
    if is_density and sum(formula != 0 for formula, _ in cases(value)) > 1:
        return None
    function, domain = substitute(quantity.args[0], {draw: x}), goal.domain.given(where)
    if (inverted := _inverted(function, x, y, law, domain)) is None:
        return None
    roots, slope = inverted
    root, is_even = roots[0], len(roots) > 1
    densities = [tidy(law.density(point), domain) for point in roots]
    if not goal.agrees(Add(*densities) * slope, target, domain):
        return None
    own, new = Function(f"f_{label_of(draw)}"), Function("g")
    how = (
        say("takes each value twice, at {} = {} and at its negative", x, root)
        if is_even
        else say("is one-to-one, with {} = {}", x, root)
    )
    jacobian = Abs(Derivative(root, y), evaluate=False)
    chain = equations(
        new(y),
        (Factors(Add(*map(own, roots)), jacobian), "the change-of-variable formula"),
        (Factors(Add(*densities), slope), "substituting"),
        (target, say("for {}", where) if where is not S.true else ""),
    )
    opening = say(
        "Let {} be the density of {}, and {} that of {}.", Symbol("g"), written.args[0], Symbol(own.name), draw
    )
    closing = (
        Equation(written, value, other_cases(goal.question, value))
        if is_density
        else Remark(say("That is the density of {}.", value))
    )
    is_named = not isinstance(value, LawByFormula)
    return [
        Remark(say("{} The map {} = {} {}.", opening, y, function, how)),
        *(replace(line, role="supposition") for line in chain),
        *([closing] if is_named else []),
    ]


def over_the_branches(goal: Goal) -> Working | None:
    """The density of a function of one continuous draw, range by range, from each point that gives the value."""
    quantity, written, value = goal.question.quantity, goal.question.written, goal.result.value
    is_density = isinstance(quantity, PDF) and quantity.args[1].is_Symbol
    if not (is_density or _is_a_law(goal)) or not (found := only_draw(quantity.args[0])):
        return None
    (draw, law), y = found, quantity.args[1] if is_density else goal.letter("ywv")
    if law.discrete or draw == quantity.args[0] or (ranges := ranges_of_a_density(value, y)) is None:
        return None
    x, own, new = goal.letter([str(label_of(draw)).lower()[0], *"xut"], y), Function("f"), Function("g")
    function = substitute(quantity.args[0], {draw: x})
    monotone = branches(function, Span(x, *law.support()), Case(goal.domain))
    opening = "Let {} be the density of {}, and {} that of {}."
    steps: Working = [Remark(say(opening, Symbol("g"), written.args[0], Symbol("f"), draw))]
    for target, where in ranges:
        case = Case(interior_of(where, goal.domain))
        own_branches = [branch for branch in monotone if case.less(branch.low, y) and case.less(y, branch.high)]
        roots = [substitute(branch.inverse, {VALUE: y}) for branch in own_branches]
        slopes = (branch.direction * differentiate(root, y) for branch, root in zip(own_branches, roots, strict=True))
        numbers = added(*(Factors(law.density(r), tidy(s, case.domain)) for r, s in zip(roots, slopes, strict=True)))
        if not goal.agrees(case.domain.refine(plain(numbers)), target, case.domain):
            return None
        general = added(*(Factors(own(root), Abs(Derivative(root, y), evaluate=False)) for root in roots))
        lines = (general, "the change-of-variable formula"), (numbers, "substituting"), (target, "")
        points = listing((say("{} = {}", x, root) for root in roots), " and ")
        start = say("For {}, the", where) if where is not S.true else "The"
        steps.append(Remark(say("{} equation {} = {} holds in the support only at {}.", start, function, y, points)))
        steps += [replace(line, role="supposition") for line in equations(new(y), *lines)]
    return [*steps, *closing_of_a_density(value, ranges)]


def through_its_density(goal: Goal) -> Working | None:
    """The law of a function of jointly distributed draws whose density has several formulas, by working each."""
    quantity, law = goal.question.quantity, goal.result.value
    if not _is_a_law(goal) or not isinstance(law, f.Density) or all(v.is_plain for v in variables_in(quantity)):
        return None
    ranges = ranges_of_a_density(law, t := goal.letter("tsw")) or []
    if not ranges[1:]:
        return None
    density = goal.question.ask(PDF(goal.question.written.statistic, t))
    insides = ((formula, interior_of(where, goal.domain)) for formula, where in ranges)
    agrees = all(goal.agrees(inside.refine(density.value), formula, inside) for formula, inside in insides)
    return [density] if agrees else None


def _inverted(function: Expr, x: Symbol, y: Symbol, law: f.Family, domain: Domain) -> tuple[list[Expr], Expr] | None:
    """The values of x at which the function is y, and the size of their slope in y; None if these are not found."""
    root = inverse(function, x, y)
    if root is None or not (direction := domain.sign(slope := differentiate(root, y))):
        return None
    is_even = substitute(function, {x: -x}) == function and not domain.is_nonnegative(law.support()[0])
    return [root, -root] if is_even else [root], tidy(direction * slope, domain)


def _interior(law: f.Family, y: Symbol) -> Expr:
    low, high = law.support()
    return And(*(condition for condition, end in ((y > low, low), (y < high, high)) if not end.is_infinite))


def sum_by_generating_function(goal: Goal) -> Working | None:
    """The law of a combination of independent draws, recognised from the product of their generating functions."""
    if not goal.is_asked or not _is_a_law(goal) or isinstance(goal.result.value, LawByFormula):
        return None
    statistic, law = goal.question.quantity.statistic, goal.result.value
    terms = _linear_terms(statistic)
    if not terms or not all(variable.iid or variable.size is None for variable in variables_in(statistic)):
        return None
    if only_draw(statistic) or any(not variable.is_plain for variable in variables_in(statistic)):
        return None
    t = goal.letter("tsu", law)
    steps: Working = []
    factors, values = [], []
    for weight, draw, count in terms:
        if free_names(weight) - free_names(statistic):
            return None
        first = variable_of(draw).draw(1) if draw.is_Indexed and not draw.indices[0].is_Integer else draw
        generating = _generating(first, t, goal)
        steps.append(Equation(Expectation(exp(t * first)), generating, say("for {} near 0", t), role="supposition"))
        factor, value = Expectation(exp(weight * t * first)), substitute(generating, {t: weight * t})
        factors.append(factor if count == 1 else Raised(factor, count))
        values.append(value if count == 1 else Raised(value, count))
    target = _generating(Variable("W", law), t, goal)
    near_zero = goal.domain.given(t < 0)
    if not goal.agrees(Factors(*values), target, near_zero):
        return None
    shortest = min(target, powdenest(plain(Factors(*values)), force=True), key=length)
    lines = (Factors(*factors), "the draws are independent"), (Factors(*values), "substituting"), (shortest, "")
    chain = equations(Expectation(exp(t * goal.question.written.statistic)), *lines)
    return [
        Remark("Use the moment generating function."),
        *steps,
        *(replace(line, role="supposition") for line in chain),
        Remark(say("That is the generating function of {}, and it determines the law.", law)),
    ]


def _generating(draw: Expr, t: Symbol, goal: Goal) -> Expr:
    return main_case(goal.question.ask(Expectation(exp(t * draw))).value)[0]


def density_of_an_order_statistic(goal: Goal) -> Working | None:
    """One draw at the point, so many below it and the rest above, for a sample from a density."""
    quantity, written, value = goal.question.quantity, goal.question.written, goal.result.value
    if not isinstance(quantity, PDF) or not isinstance(ranked := quantity.args[0], Maximum | Minimum | OrderStatistic):
        return None
    draw, t, n = substitute(ranked.term, {ranked.index: S.One}), quantity.args[1], ranked.size
    found = only_draw(draw)
    if not found or found[0] != draw or found[1].discrete or not variable_of(draw).iid or not t.is_Symbol:
        return None
    law, (target, where) = found[1], main_case(value)
    k = ranked.rank if isinstance(ranked, OrderStatistic) else n if isinstance(ranked, Maximum) else S.One
    domain = goal.domain.given(where)
    if (cdf := law.cdf(t)) is None:
        x = goal.letter("xyu")
        cdf = integrate(law.density(x), x, law.support()[0], t, domain).value
    formula = partial(density_of_a_rank, k, n)
    numbers = formula(tidy(cdf, domain), law.density(t))
    if sum(case != 0 for case, _ in cases(value)) > 1 or not goal.agrees(numbers, target, domain):
        return None
    names = Function("F")(t), Function("f")(t)
    how = say("one draw lies at {}, with {} below it and {} above", t, k - 1, n - k)
    chain = equations(written, (formula(*names), how), (numbers, say("for {}", where) if where != S.true else ""))
    return [
        Remark(say("Let {} and {} be the distribution function and the density of one draw.", *names)),
        *(replace(line, role="supposition") for line in chain),
    ]
