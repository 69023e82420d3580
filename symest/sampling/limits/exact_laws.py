"""Limits through an exact law whose parameters converge, as a Cauchy mean's does, or a count of rare events'."""

from sympy import Basic, Dummy, Expr, S, Sum, Symbol, Tuple, exp

from symest.algebra.expr.binders import free_names, fresh_name, outermost, substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.extended import INFINITIES
from symest.errors import InvalidQuestion, Undecided
from symest.model.families import Binomial, Cauchy, Density, Family, Mass, Moments, Normal, Poisson, StudentT
from symest.model.law import Law
from symest.model.quantities import Distribution, Probability, has_quantity, is_random
from symest.model.variables import Variable, draws_in, label_of, names_within, subscripts_of, variables_in
from symest.results.steps import Remark, Words, say
from symest.results.unevaluated import Terms
from symest.sampling.limits.growth import Growth


class LimitingVariable(Words):
    """The sentence that names a variable with the limiting law. It is needed only if something is asked of that."""


def through_exact_laws(subject: Basic, growth: Growth) -> Basic | None:
    """`subject` with a variable in place of its one random part, or None.

    The densities or the masses converge, so the probability of every event does (Scheffé's theorem).
    """
    statistic = _random_part(subject, growth.n)
    if statistic is None or has_quantity(subject) or not _is_symmetric(statistic, growth.n):
        return None
    try:
        law = _exact_law(statistic, growth)
        limit = _limit_of_law(law, growth) if isinstance(law, Law) else None
    except (Undecided, InvalidQuestion):
        return None
    if limit is None:
        return None
    if isinstance(law, Cauchy) and not isinstance(statistic, Variable):
        t, (centre, scale) = Symbol(fresh_name("tsu", {name.name for name in names_within(subject)})), law.args
        words = (
            "The characteristic functions of independent terms multiply, so that of {} is {}, as for one Cauchy draw."
        )
        growth.tell(Remark(say(words, statistic, exp(Terms(S.ImaginaryUnit * centre * t, -scale * abs(t))))))
    if limit == law:
        growth.tell(Remark(say("The law of {} is {}, whatever {} is.", statistic, law, growth.n)))
    else:
        why = " (the law of rare events)" if isinstance(law, Binomial) and isinstance(limit, Poisson) else ""
        growth.tell(Remark(say("The law of {} is {}, which tends to {}{}.", statistic, law, limit, why)))
    taken = {name.name for name in names_within(subject)}
    name = next(name for name in ("W", "W_0", "W_oo") if name not in taken)
    variable = Variable(name, limit)
    growth.tell(Remark(LimitingVariable(say("Let {} have the law {}.", variable, limit).parts)))
    return subject.xreplace({statistic: variable})


def _random_part(subject: Basic, n: Symbol) -> Expr | None:
    """The least part of `subject` outside which there is no draw and no n."""
    changing = [arg for arg in subject.args if is_random(arg) or n in free_names(arg)]
    if len(changing) == 1 and not isinstance(subject, Sum) and label_of(subject) is None:
        inner = _random_part(changing[0], n)
        if inner is not None:
            return inner
    return subject if isinstance(subject, Expr) and is_random(subject) else None


def _is_symmetric(statistic: Expr, n: Symbol) -> bool:
    """Whether it is one variable whose law holds n, or a symmetric function of n independent, identical draws."""
    if isinstance(statistic, Variable):
        return n in names_within(statistic)
    draws = draws_in(statistic)
    running = all(
        len(own := subscripts_of(draw)) == 1 and not free_names(statistic) & free_names(*own) for draw in draws
    )
    limits = {tuple(node.args[1]) for node in statistic.atoms(Sum)}
    alike = substitute(Tuple(*(node.args[0] for node in statistic.atoms(Sum))), dict.fromkeys(draws, Dummy()))
    whole = all(low == 1 and high == n and index not in free_names(alike) for index, low, high in limits)
    named = all(draw.indices[0].is_Symbol for draw in draws if subscripts_of(draw))
    return running and named and whole and all(v.iid and v.size == n for v in variables_in(statistic))


def _exact_law(statistic: Expr, growth: Growth) -> object:
    if isinstance(statistic, Variable):
        return statistic.law
    if isinstance(statistic, Sum) and isinstance(statistic.args[0], Indicator) and not statistic.args[0].has(Sum):
        term, (index, _, size) = outermost(statistic)
        return Binomial(size, growth.value_of(Probability(substitute(term.condition, {index: S.One}))))
    return growth.value_of(Distribution(statistic))


def _limit_of_law(law: Law, growth: Growth) -> Law | None:
    if growth.n not in free_names(law):
        return law
    if not isinstance(law, Family) or isinstance(law, Density | Mass | Moments) or law.joint:
        return None
    limits = [growth.limit(arg) for arg in law.args]
    if isinstance(law, Binomial) and limits == [S.Infinity, 0]:
        rate = growth.limit(law.args[0] * law.args[1])
        return Poisson(rate) if rate not in INFINITIES and growth.case.positive(rate) else None
    if isinstance(law, StudentT) and limits == [S.Infinity]:
        return Normal.of(S.Zero, S.One)
    if any(limit in INFINITIES for limit in limits):
        return None
    limit = law.func(*limits)
    return limit if all(map(growth.case.holds, limit.conditions())) else None
