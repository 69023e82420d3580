"""The Fisher information, from the second derivatives of the log-likelihood."""

from dataclasses import replace
from itertools import combinations_with_replacement

from sympy import (
    Abs,
    Basic,
    Derivative,
    Eq,
    Expr,
    Function,
    Indexed,
    Integral,
    Mul,
    Pow,
    S,
    Sum,
    Symbol,
    factor_terms,
)

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import bind, outermost, rewrite, substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.present.tidy import length
from symest.inference.likelihood.model.likelihood import LikelihoodRecord
from symest.inference.likelihood.model.terms import joined
from symest.model.context import Context
from symest.model.families import Density, Mass, Truncated
from symest.model.quantities import Expectation, Fisher, Probability, components, is_random
from symest.model.variables import unfold, variables_in
from symest.results.steps import Equation, Remark, Text, equations, listing, say
from symest.results.unevaluated import Factors, Raised, plain
from symest.sampling.routes import Goal, Working
from symest.sampling.routes.route import added, times
from symest.sampling.worked_integrals import to_its_value

MAX_LENGTH = 90
MAX_STATISTICS = 3
MAX_PARAMETERS = 4


def by_the_second_derivative(goal: Goal) -> Working | None:
    """The log-likelihood, its two derivatives, and the mean of the second with each statistic's mean put in."""
    quantity, value = goal.question.quantity, goal.result.value
    if not isinstance(quantity, Fisher) or (name := quantity.target) not in quantity.unknowns():
        return None
    record = LikelihoodRecord(quantity, Context(goal.question.context.facts))
    if record.support or not isinstance(value, Expr):
        return None
    log = _collected(record)
    score = _derivative(log, name)
    second = _derivative(score, name)
    statistics = sorted(set(_statistics(second)), key=str)
    if length(second) > MAX_LENGTH or len(statistics) > MAX_STATISTICS:
        return None
    means = {statistic: goal.question.ask(Expectation(statistic)).value for statistic in statistics}
    if not goal.agrees(-substitute(second, means), value):
        return None
    ell = record.function()
    # The mean of a total or of a sum of squares from a named family is quoted. Any other is worked out.
    is_named = not any(isinstance(share.law, Density | Mass | Truncated) for share in record.contributions)
    quoted = [each for each in statistics if is_named and _is_a_moment(each)]
    worked = [step for each in statistics if each not in quoted for step in _mean_of(each, goal)]
    known = listing((say("{} = {}", Expectation(statistic), mean) for statistic, mean in means.items()), " and ")
    mean = Expectation(-second) if statistics else -second
    return [
        Equation(ell, log, "the log-likelihood", role="definition"),
        Equation(Derivative(ell, name), score, "the score"),
        Equation(Derivative(ell, (name, 2)), second, "differentiating again"),
        Remark(
            say(
                "The support is free of {}, so the information is the mean of {}.",
                name,
                Factors(-1, Derivative(ell, (name, 2))),
            )
        ),
        *worked,
        *equations(
            goal.question.written,
            (mean, "" if statistics else "which is not random"),
            *([(_with_means(-second, means), say("since {}", known))] if statistics else []),
            (value, ""),
        ),
    ]


def by_the_squared_score(goal: Goal) -> Working | None:
    """n times the integral of one draw's squared score, where the draws and the parameter do not separate."""
    quantity, value = goal.question.quantity, goal.result.value
    if not isinstance(quantity, Fisher) or quantity.unknowns() != {name := quantity.target}:
        return None
    record = LikelihoodRecord(quantity, Context(goal.question.context.facts))
    sample, *others = record.contributions
    if others or record.support or sample.law.discrete or not getattr(sample.label, "iid", False):
        return None
    if not any(map(is_random, record.terms)) or record.log.has(Abs) or not isinstance(value, Expr):
        return None
    x, law, size = goal.letter("xyt"), sample.law, sample.size or S.One
    score, first = differentiate(law.log_density(x), name).factor(), sample.label.at(1)
    single = goal.question.ask(Expectation(substitute(score, {x: first}) ** 2)).value
    if not goal.agrees(size * single, value):
        return None
    score = rewrite(differentiate(law.log_density(x), name), lambda node: factor_terms(node) if node.is_Add else node)
    integral = bind(Integral, Factors(Raised(score, 2), law.density(x)), (x, *law.support()))
    return [
        Remark(say("The score of one draw, the derivative of its log-density in {}, is {}.", name, score)),
        Remark(say("The support is free of {}, and the information of independent draws adds up, so", name)),
        *equations(
            goal.question.written,
            (times(size, integral), "the mean of the squared score"),
            *((times(size, line), why) for line, why in to_its_value(plain(integral), single, (), goal.domain)),
            (value, ""),
        ),
    ]


def by_the_second_derivatives(goal: Goal) -> Working | None:
    """The information matrix: the scores, then the mean of minus each second derivative."""
    quantity, value = goal.question.quantity, goal.result.value
    if not isinstance(quantity, Fisher) or not set(names := components(quantity.target)) <= quantity.unknowns():
        return None
    record = LikelihoodRecord(quantity, Context(goal.question.context.facts))
    if record.support or not 1 < len(names) <= MAX_PARAMETERS or record.totals or record.log.has(Abs):
        return None
    ell, log = record.function(), record.log
    scores = {name: _derivative(log, name) for name in names}
    steps: Working = [Equation(ell, log, "the log-likelihood", role="definition")]
    steps += [Equation(Derivative(ell, name), score, say("the score for {}", name)) for name, score in scores.items()]
    steps.append(
        Remark("The support is free of the parameters, so each entry is the mean of minus a second derivative.")
    )
    for (j, first), (k, second) in combinations_with_replacement(enumerate(names), 2):
        entry = -_derivative(scores[first], second)
        means = {each: goal.question.ask(Expectation(each)).value for each in sorted(set(_statistics(entry)), key=str)}
        if length(entry) > MAX_LENGTH or not goal.agrees(substitute(entry, means), value[j, k]):
            return None
        known = listing((say("{} = {}", Expectation(statistic), mean) for statistic, mean in means.items()), " and ")
        twice = Derivative(ell, first, second)
        lines: list[tuple[Expr, Text]] = [(Factors(-1, Expectation(twice) if means else twice), "")]
        lines += [(Expectation(entry), "")] if means else []
        lines.append((value[j, k], say("since {}", known) if means else "which is not random"))
        steps += [replace(line, role="supposition") for line in equations(Symbol(f"I_{j + 1}{k + 1}"), *lines)]
    return [*steps, Equation(goal.question.written, value)]


def _with_means(formula: Expr, means: dict[Expr, Expr]) -> Expr:
    """The formula with its mean for each statistic, term by term, and the terms not yet collected."""
    terms = sorted(formula.as_ordered_terms(), key=lambda term: term.could_extract_minus_sign())
    return added(*(substitute(term, means) for term in terms))


def _mean_of(statistic: Expr, goal: Goal) -> Working:
    """The working of the mean of a statistic. That of a count of like events is the chance of the first."""
    if isinstance(statistic, Sum) and isinstance(term := unfold(statistic.args[0]), Indicator):
        index = outermost(statistic)[1][0]
        if all(variable.iid for variable in variables_in(term)) and all(map(is_random, term.atoms(Indexed))):
            chance = goal.question.ask(Probability(substitute(term.condition, {index: S.One})))
            return [chance, Remark(say("That is the mean of each indicator {}.", statistic.args[0]), again="")]
    return [goal.question.ask(Expectation(statistic))]


def _is_a_moment(statistic: Expr) -> bool:
    """Whether it is a polynomial in the draws, or an indicator, or a sum of such terms."""
    term = unfold(outermost(statistic)[0] if isinstance(statistic, Sum) else statistic)
    is_polynomial = not term.has(Function, Abs, Indicator) and all(
        power.exp.is_Integer and power.exp > 0 for power in term.atoms(Pow) if is_random(power)
    )
    return is_polynomial or (isinstance(term, Indicator) and isinstance(term.condition, Eq))


def _collected(record: LikelihoodRecord) -> Expr:
    return min(record.log, joined(record.terms), key=length)


def _derivative(expr: Expr, name: Symbol) -> Expr:
    """The derivative, term by term, with the constant factors of each sum brought outside it."""

    def pulled_out(node: Basic) -> Basic:
        if not isinstance(node, Sum) or len(node.args) > 2:
            return node
        body, limits = outermost(node)
        outside, inside = factor_terms(body).as_independent(limits[0], as_Add=False)
        # A deviation is written as the draw less its mean.
        for factor in Mul.make_args(inside):
            if factor.is_Add and any(is_random(term) and term.could_extract_minus_sign() for term in factor.args):
                outside, inside = -outside, inside / factor * (-factor)
        return outside * (limits[2] - limits[1] + 1 if inside == 1 else bind(Sum, inside, limits))

    return rewrite(differentiate(expr, name), pulled_out)


def _statistics(expr: Expr) -> list[Expr]:
    """The random parts that a formula is linear in."""
    if not is_random(expr):
        return []
    if expr.is_Add or (expr.is_Mul and sum(map(is_random, expr.args)) == 1):
        return [statistic for arg in expr.args for statistic in _statistics(arg)]
    return [expr]
