"""The limit of a statistic in probability, and its limiting law."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import combinations_with_replacement
from typing import Any

from sympy import Basic, Expr, Le, Mul, S, Sum, Symbol, Tuple, sign, sqrt
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from symest.algebra.asymptotics.series import Imprecise, TruncatedSeries
from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.expr.reductions import Reduction
from symest.algebra.present.tidy import length, tidy
from symest.errors import DoesNotExist, InvalidQuestion, Undecided
from symest.model.families import Mass
from symest.model.quantities import (
    CDF,
    AsymptoticVar,
    Covariance,
    Distribution,
    Expectation,
    Limit,
    Probability,
    Variance,
    is_random,
)
from symest.model.variables import unfold, variables_in
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, Words, equations, listing, say
from symest.results.table import Table
from symest.results.unevaluated import Factors, Terms
from symest.sampling.as_written import as_written
from symest.sampling.limits.deviations import Deviations, UnknownSign
from symest.sampling.limits.exact_laws import LimitingVariable, through_exact_laws
from symest.sampling.limits.growth import Growth, as_it_grows, ask_with_signs
from symest.sampling.limits.parts import LimitParts, Mean, Slot
from symest.sampling.limits.stochastic import MAX_SUBSTITUTED, StochasticExpansion, as_formula

LENGTHS = (3, 6)

NO_RANDOM_LIMIT = Remark(
    "It has no random limit in probability either, since such a limit cannot depend on the order of the draws "
    "(the Hewitt-Savage law)."
)


def limit_in_probability(question: Question) -> Result | None:
    """The value that a statistic converges to in probability. It is random if it rests on draws that stay the same."""
    if not isinstance(question.quantity, Limit) or not is_random(subject := unfold(question.quantity.subject)):
        return None
    if not isinstance(subject, Expr) or subject.is_Matrix:
        raise Undecided("the limit in probability is found for one statistic at a time")
    n = question.quantity.variable
    result = _first_of(question, n, lambda growth: _in_probability(subject, growth), lambda g: _in_mean(subject, g))
    random = [factor for factor in Mul.make_args(subject) if is_random(factor)]
    is_a_function = random[1:] or not isinstance(random[0], Sum | Reduction)
    return _closed(
        question, result, "in probability" + (", by the continuous mapping theorem" if is_a_function else "")
    )


def limiting_law(question: Question) -> Result | None:
    """The limit of a probability, of a distribution function or of a distribution."""
    if not isinstance(question.quantity, Limit) or not question.quantity.defers_inner:
        return None
    subject, n = unfold(question.quantity.subject), question.quantity.variable
    if isinstance(subject, Distribution):
        return _of_a_distribution(question, subject, n)

    def exactly(growth: Growth) -> Expr:
        formula = growth.value_of(question.named.subject if question.named else subject, shown=True)
        return growth.limit(formula)

    def by_theorems(growth: Growth) -> Expr:
        if getattr(subject, "given", None) is not None:
            raise Undecided("the limit of a conditional probability is found only from its formula")
        event = Le(*subject.args, evaluate=False) if isinstance(subject, CDF) else subject.statistic
        limit = _in_law(event, growth)
        return (
            S(int(bool(limit)))
            if limit in (S.true, S.false)
            else growth.settled(ask_with_signs(Probability(limit), question, growth.case.domain), shown=True)
        )

    return _closed(question, _first_of(question, n, by_theorems, exactly), "in the limit")


def normal_limit(question: Question) -> Result | None:
    """The variance of the normal limit of any statistic that has a stochastic expansion."""
    quantity = question.quantity
    if not isinstance(quantity, AsymptoticVar) or len(quantity.unknowns()) != 1:
        return None
    statistic, (n,) = quantity.statistic, quantity.unknowns()

    def compute(growth: Growth) -> Expr:
        mark, centre = len(growth.case.trail), _in_probability(statistic, growth)
        # The central limit theorem, which comes next, says more than the law of large numbers.
        growth.case.trail[mark:] = [item for item in growth.case.trail[mark:] if not isinstance(item, Equation)]
        if centre in INFINITIES or is_random(centre):
            raise Undecided("the statistic does not tend to a constant")
        deviations, limit = _leading(sqrt(n) * (statistic - centre), growth, _value)
        slopes = [limit.diff(name) for name in deviations.normal]
        if limit in INFINITIES or any(map(deviations.varies, slopes)) or free_names(limit) & set(deviations.others):
            raise Undecided("the statistic has no normal limit at the rate of the central limit theorem")
        if is_random(limit):
            raise Undecided("the limit rests on single draws")
        linear = substitute(limit, deviations.normal)
        if not is_random(linear):
            return S.Zero
        variance = growth.moment(Variance(linear))
        growth.tell(Remark(_by_covariances(dict(zip(deviations.normal, slopes, strict=True)), deviations, variance)))
        return variance

    return _closed(question, as_it_grows(question, n, compute), "the delta method")


def _by_covariances(slopes: dict[Symbol, Expr], deviations: Deviations, variance: Expr) -> Words:
    """The variance of a combination of the deviations, from the variances and covariances of single terms."""
    pairs = list(combinations_with_replacement([name for name, slope in slopes.items() if slope != 0], 2))
    moments = {pair: Covariance(*map(deviations.normal.get, pair)).canonical() for pair in pairs}
    values = {pair: deviations.growth.moment(moment) for pair, moment in moments.items()}
    terms = [Factors(slopes[a] * slopes[b] * (1 if a == b else 2), values[a, b]) for a, b in pairs if values[a, b] != 0]
    known = listing(say("{} = {}", moments[pair], values[pair]) for pair in pairs)
    if len(pairs) == 1:
        return say("That has the variance {} = {}.", terms[0], variance)
    words = "The limits are jointly normal, with the covariances of single terms: {}. So this has the variance {} = {}."
    return say(words, known, Terms(*terms), variance)


def _closed(question: Question, result: Result, reason: Any) -> Result:
    return replace(result, explain=lambda: (*result.explain(), *equations(question.written, (result.value, reason))))


def _first_of(question: Question, n: Symbol, *ways: Callable[[Growth], Any]) -> Result:
    """The result of the first way that has one, or else the reason of the first."""
    reasons = []
    for way in ways:
        try:
            return as_it_grows(question, n, way)
        except Undecided as reason:
            reasons.append(reason)
    raise reasons[0]


def _in_probability(statistic: Expr, growth: Growth) -> Expr:
    try:
        deviations, limit = _leading(statistic, growth, _value)
    except Divergent:
        raise DoesNotExist("it is unbounded in probability, and takes both signs, so it has no limit") from None
    except Undecided:
        if (law := through_exact_laws(statistic, growth)) is None:
            raise
        if not is_random(law):
            return law
        if not _is_spread(law, growth):
            raise
        raise _only_in_law(growth) from None
    if not deviations.varies(limit):
        return limit
    if is_random(limit):
        raise Undecided("the statistic converges in law, but it rests on single draws too")
    if limit.has(Indicator, sign):
        if not _is_spread(deviations.with_variables(limit), growth):
            raise Undecided("it is not known whether the limit is random")
    elif deviations.is_constant(limit):
        return deviations.with_variables(limit)
    raise _only_in_law(growth)


def _is_spread(limit: Expr, growth: Growth) -> bool:
    """Whether a function of variables with known laws surely has more than one value."""
    law = growth.settled(ask_with_signs(Distribution(limit), growth.question, growth.case.domain))
    if isinstance(law, Table):
        return sum(growth.case.positive(chance) for chance in law.values()) > 1
    return not law.discrete or growth.case.positive(growth.value_of(Variance(limit)))


def _only_in_law(growth: Growth) -> DoesNotExist:
    told = (step for step in dict.fromkeys(growth.case.trail) if isinstance(step, Equation | Remark))
    steps = [step for step in told if not (isinstance(step, Remark) and isinstance(step.text, LimitingVariable))]
    spread = Remark("That law is not concentrated at one point, so the statistic tends to no constant.")
    message = "it converges only in law, and has no limit in probability"
    return DoesNotExist(message, lambda: (*steps, spread, NO_RANDOM_LIMIT))


def _in_mean(statistic: Expr, growth: Growth) -> Expr:
    """The limit of the mean, where the variance tends to 0."""
    try:
        moments = [growth.value_of(kind(statistic), shown=True) for kind in (Expectation, Variance)]
    except (DoesNotExist, InvalidQuestion):
        raise Undecided("the statistic has no variance") from None
    if any(moment.has(*INFINITIES) for moment in moments) or growth.limit(moments[1]) != 0:
        raise Undecided("the variance of the statistic does not tend to 0")
    growth.tell(Remark("The variance tends to 0, so by Chebyshev's inequality it has the limit of its mean."))
    return growth.limit(moments[0])


def _in_law(subject: Basic, growth: Growth) -> Basic:
    """A statistic or an event of a few variables, to which `subject` converges in law."""
    try:
        deviations, limit = _leading(
            subject, growth, _event if isinstance(subject, Boolean) and not isinstance(subject, Expr) else _value
        )
    except Divergent:
        raise DoesNotExist("it is unbounded in probability, so it has no limiting law") from None
    except Undecided:
        if (found := through_exact_laws(subject, growth)) is None:
            raise
        return found
    found = deviations.with_variables(limit)
    own = {name.name for name in deviations.parts.deviations.values()}
    if new := sorted((v for v in variables_in(found) - variables_in(subject) if v.name not in own), key=str):
        slopes = {name: limit.diff(name) for name in deviations.normal} if found in new else {}
        if slopes and not any(map(deviations.varies, slopes.values())):
            growth.tell(Remark(_by_covariances(slopes, deviations, found.law.variance)))
            return found
        laws = listing((say("{} ∼ {}", variable, variable.law) for variable in new), " and ")
        growth.tell(Remark(say("The deviations are jointly normal in the limit, so this is {}, for {}.", found, laws)))
    return found


def _of_a_distribution(question: Question, subject: Distribution, n: Symbol) -> Result:
    if subject.given is not None or isinstance(subject.statistic, Tuple):
        raise Undecided("the limit of a joint or a conditional law is not covered")

    def compute(growth: Growth) -> Tuple:
        limit = _in_law(subject.statistic, growth)
        if limit in INFINITIES:
            raise DoesNotExist("it diverges in probability, so it has no limiting law")
        return Tuple(tidy(limit, growth.case.domain))

    found = as_it_grows(question, n, compute)
    (limit,), domain = found.value, question.domain.given(*found.conditions)
    law = ask_with_signs(Distribution(limit), question, domain) if is_random(limit) else Result(Table.of({limit: 1}))
    if isinstance(law.value, Mass) and (outcomes := law.value.outcomes()) is not None:
        law = replace(law, value=Table.of(outcomes))

    def explain() -> Iterator[Step]:
        yield from found.explain()
        yield from law.explain()

    return Result.resting_on([found, law], law.value, explain)


class Divergent(Undecided):
    """A statistic grows in size, with a sign that stays random."""


def _value(expansion: StochasticExpansion, function: Expr) -> Expr:
    series = expansion.of(function)
    try:
        return expansion.do.limit(series)
    except UnknownSign:
        coefficient = expansion.first_term(series)[1]
        normal = [name for name in expansion.deviations.normal if name in free_names(coefficient)]
        if normal and not any(expansion.case.is_random(coefficient.diff(name)) for name in normal):
            raise Divergent("the statistic is unbounded") from None
        raise


def _event(expansion: StochasticExpansion, condition: Boolean) -> Boolean:
    return expansion.event(condition)


def _leading(
    subject: Basic, growth: Growth, first: Callable[[StochasticExpansion, Any], Any]
) -> tuple[Deviations, Any]:
    """What `first` makes of the expansion. Only the parts that need it are scaled, to assume few moments."""
    parts = LimitParts(growth)
    function, deviations = parts.function_of(subject), Deviations(parts)
    for condition in parts.conditions:
        if StochasticExpansion(deviations, LENGTHS[0], ()).event(condition) is not S.true:
            raise Undecided("the estimator may not have its formula in large samples")
    expansion = StochasticExpansion(deviations, LENGTHS[0], ())
    try:
        limit = first(expansion, _with_unbounded_part(function, expansion))
    except Imprecise:
        expansion, limit = _scaled(function, deviations, first)
    expansion.tell_parts()
    if deviations.varies(limit):
        _tell_the_limit(function, as_written(subject, growth.question), limit, expansion)
    elif limit in (S.true, S.false) and subject.is_Relational:
        _tell_the_outcome(function, subject, limit, expansion)
    return deviations, limit


def _tell_the_limit(function: Basic, written: Basic, limit: Basic, expansion: StochasticExpansion) -> None:
    """Adds to the steps a statistic or an event in terms of the deviations, and what it tends to in law."""
    growth, exact = expansion.growth, None
    with suppress(Undecided, Imprecise):
        exact = expansion.put_in(function)
    if exact is not None and length(exact) <= MAX_SUBSTITUTED:
        shown = expansion.before_the_limit(exact)
        if isinstance(written, Expr):
            growth.tell(Equation(written, shown, "substituting", role="supposition"))
        else:
            growth.tell(Remark(say("Putting that in, the event {} is {}.", written, shown)))
    limit = tidy(limit, expansion.case.domain) if isinstance(limit, Expr) and limit.is_Mul else limit
    if exact is not None and _drops_nothing(function, expansion):
        why = say("By the continuous mapping theorem")
    elif isinstance(function, Relational):
        why = say("Keep the leading terms as {} grows. By Slutsky's theorem", growth.n)
    elif exact is not None and exact.is_Mul and not any(f.as_base_exp()[0] == growth.n for f in exact.args):
        why = say("The terms with {} in a denominator vanish as it grows. By Slutsky's theorem", growth.n)
    else:
        why = say("Expand for large {}, and drop the terms that vanish. By Slutsky's theorem", growth.n)
    if isinstance(written, Expr):
        growth.tell(Remark(say("{}, {} tends in law to {}.", why, written, limit)))
    else:
        growth.tell(Remark(say("{}, the probability of the event tends to that of {}.", why, limit)))


def _drops_nothing(function: Basic, expansion: StochasticExpansion) -> bool:
    """Whether the statistic, or the gap of each comparison in the event, is exactly its leading term."""
    gaps = [function] if isinstance(function, Expr) else [part.lhs - part.rhs for part in function.atoms(Relational)]
    try:
        return all(series.rest is None and len(series.terms) == 1 for series in map(expansion.of, gaps))
    except (Undecided, Imprecise):
        return False


def _tell_the_outcome(function: Basic, event: Basic, holds: Basic, expansion: StochasticExpansion) -> None:
    """Adds to the steps the leading term that settles an event."""
    if not isinstance(function, Relational):
        return
    with suppress(Undecided, Imprecise):
        leading = as_formula(TruncatedSeries(expansion.of(function.lhs - function.rhs).terms[:1]), expansion.n)
        words = "So the sides of {} differ by about {} for large {}, and it {} with a probability that tends to 1."
        written = as_written(event, expansion.growth.question)
        if leading != 0:
            expansion.growth.tell(Remark(say(words, written, leading, expansion.n, "holds" if holds else "fails")))


def _with_unbounded_part(function: Basic, expansion: StochasticExpansion) -> Basic:
    """The function with n for its one part that diverges, where it has no other n to compare that part with."""
    n, parts = expansion.n, expansion.parts
    limits = {slot: expansion.limit_of_part(parts.slots[slot]) for slot in function.atoms(Slot)}
    unbounded = [slot for slot, limit in limits.items() if limit in INFINITIES]
    if len(unbounded) != 1 or n in free_names(function.xreplace({slot: Symbol(str(slot)) for slot in limits})):
        return function
    (slot,) = unbounded
    part = parts.slots[slot]
    why = "the law of large numbers, as the mean is infinite" if isinstance(part, Mean) else "the support has no end"
    if isinstance(part, Mean):
        expansion.growth.value_of(Expectation(part.term), shown=True)
    expansion.growth.tell(Equation(part.statistic, limits[slot], why, "->"))
    return function.xreplace({slot: sign(limits[slot]) * n})


def _scaled(
    function: Basic, deviations: Deviations, first: Callable[[StochasticExpansion, Any], Any]
) -> tuple[StochasticExpansion, Any]:
    """The expansion and its result, with the deviations that it turns on."""
    parts = deviations.parts
    if len(own := [parts.slots[slot] for slot in sorted(function.atoms(Slot), key=str)]) > 1:
        for part in own:
            with suppress(Undecided):
                expansion = StochasticExpansion(deviations, LENGTHS[0], [part])
                return expansion, first(expansion, function)
    for terms in LENGTHS[:-1]:
        with suppress(Imprecise):
            expansion = StochasticExpansion(deviations, terms)
            return expansion, first(expansion, function)
    expansion = StochasticExpansion(deviations, LENGTHS[-1])
    return expansion, first(expansion, function)
