"""What an answer needs beyond its quantities: written integrals worked out, and statistics that have a value."""

from collections.abc import Iterator
from dataclasses import replace

from sympy import (
    And,
    Basic,
    Dummy,
    Eq,
    Expr,
    Gt,
    Indexed,
    Integral,
    Mul,
    Ne,
    Not,
    Or,
    Piecewise,
    S,
    Sum,
    Tuple,
    erf,
    erfc,
)
from sympy.logic.boolalg import Boolean

from symest.algebra.calculus import add_up, integrate
from symest.algebra.expr.binders import BINDERS, free_names, outermost, rewrite, substitute
from symest.algebra.expr.conditions import EVERY_AXIS, Finite, Indicator
from symest.algebra.expr.extended import INFINITIES, extended
from symest.algebra.numeric.quadrature import certified, series_value
from symest.algebra.present.tidy import tidy
from symest.errors import DoesNotExist, InvalidQuestion, SymestError, Undecided
from symest.evaluate.dispatcher import Setting, work_out
from symest.model.definedness import HoldsGiven, defined_where, with_whole_exponents
from symest.model.quantities import (
    AsymptoticVar,
    Correlation,
    Covariance,
    Limit,
    Probability,
    SamplingQuantity,
    has_quantity,
    is_event,
    is_random,
)
from symest.model.quantities.expansions import Series
from symest.model.variables import unfold, variables_in, with_ancestors
from symest.results.records import Result
from symest.results.steps import Step, equations


def in_closed_form(result: Result, expr: Basic, setting: Setting) -> Result:
    """The result with the integrals, and the sums over no sequence, that the reader wrote worked out."""
    if not isinstance(result.value, Expr) or not any(map(_is_calculus, unfold(expr).atoms(Integral, Sum))):
        return result
    domain, conditions = setting.specialised().domain(setting.put(expr)), list(result.conditions)

    def closed(node: Basic) -> Basic:
        if not _is_calculus(node):
            return node
        body, limits = outermost(node)
        if len(limits) != 3:
            raise Undecided("an integral needs its limits")
        name, low, high = limits
        try:
            total = (add_up if isinstance(node, Sum) else integrate)(body, name, low, high, domain)
        except Undecided:
            if isinstance(node, Sum) and not node.has(S.Infinity, S.NegativeInfinity):
                return node
            if free_names(node):
                raise
            return series_value(body, name, low, high) if isinstance(node, Sum) else certified(node)
        conditions.extend(total.conditions)
        return total.value

    value = tidy(extended(rewrite(setting.put(result.value), closed), domain), domain)
    if not free_names(Tuple(*conditions)) <= free_names(Tuple(result.value, *result.conditions)):
        raise Undecided("an inner integral has its formula only on a part of the outer range")

    def explain() -> tuple[Step, ...]:
        from symest.sampling.worked_integrals import of_one_total  # only the steps need it

        lines = of_one_total(setting.put(result.value), value, domain.given(*conditions))
        return (*result.explain(), *equations(expr, *lines))

    return replace(result, value=value, conditions=tuple(conditions), explain=explain)


def _is_calculus(node: Basic) -> bool:
    return isinstance(node, Integral) or (isinstance(node, Sum) and not node.has(Indexed))


def surely_defined(expr: Basic, as_written: tuple[Boolean, ...], setting: Setting) -> Iterator[Boolean]:
    """The conditions under which no statistic in `expr` is undefined with positive probability.

    Such a statistic has no moments, even where algebra cancels the fault, and then InvalidQuestion is raised.
    """
    for clause in (condition for condition in as_written if isinstance(condition, HoldsGiven)):
        _require_an_earlier_guard(unfold(clause.args[0]), unfold(clause.args[1]), setting)
    as_written = tuple(condition for condition in as_written if not isinstance(condition, HoldsGiven))
    powered = with_whole_exponents(unfold(expr), setting.values, lambda: setting.context.domain(expr))
    for condition, reached in _needed_beside_indicators(powered):
        _require_a_guard_that_helps(condition, reached, setting)
    for condition, given, is_certain in dict.fromkeys(_needed_of_the_draws(powered, as_written)):
        variables = with_ancestors(variables_in(condition))
        if not variables or has_quantity(condition) or not all(v.has_stated_dependence for v in variables):
            continue
        continuous = not any(variable.law and variable.law.discrete for variable in variables)
        weak = condition.weak if continuous and isinstance(condition, Gt) else condition
        if (continuous and isinstance(condition, Ne)) or setting.context.domain(expr).given(given).holds(weak):
            continue
        broken = Not(substitute(condition, dict.fromkeys(EVERY_AXIS, S.One)))
        try:
            failure = work_out(Probability(broken) if given is S.true else Probability(broken, given), setting)
        except Undecided:
            if continuous:
                continue
            raise Undecided("the statistic could not be shown to be defined for every sample") from None
        domain = setting.specialised().domain(setting.put(expr))
        if failure.value != 0 and not is_certain:
            raise Undecided("a part of the statistic that cancels is undefined for some samples")
        if all(map(domain.holds, failure.conditions)) and domain.is_positive(failure.value):
            raise InvalidQuestion("the statistic is undefined with positive probability, so it has no moments")
        if failure.value.has(erf, erfc):
            # A normal tail is never 0, so the condition that it is would only look like one that can be met.
            raise Undecided("the statistic may be undefined with positive probability")
        if failure.value != 0:
            yield Eq(failure.value, 0, evaluate=False)


def _require_an_earlier_guard(condition: Boolean, reached: Boolean, setting: Setting) -> None:
    """Raises Undecided if a clause may have no value where it is reached. Readers differ on whether that matters."""
    variables = with_ancestors(variables_in(condition))
    if isinstance(condition, Ne) and not any(variable.law and variable.law.discrete for variable in variables):
        return
    if _chance_of_failing(condition, reached, setting) != 0:
        raise Undecided("a clause of the event is undefined for some samples; put first the clause that rules them out")


def _needed_beside_indicators(expr: Basic) -> Iterator[tuple[Boolean, Boolean]]:
    """The condition of each divisor in a statistic with indicator factors, and the event on which it is needed."""
    for quantity in () if is_random(expr) or expr.has(Limit, Series) else expr.atoms(SamplingQuantity):
        given = getattr(quantity, "given", None)
        if not isinstance(quantity, AsymptoticVar) and _has_a_guard(_statistics(quantity)):
            yield from _divisors_reached(_statistics(quantity), given if is_event(given) else S.true)


def _divisors_reached(part: Basic, reached: Boolean) -> Iterator[tuple[Boolean, Boolean]]:
    """The condition of each divisor outside the sums and cases, with the event that no indicator beside it is 0."""
    if not part.has(Indicator, Piecewise, And, Or):
        yield from ((condition, reached) for condition in defined_where(part) if isinstance(condition, Ne))
    elif not isinstance(part, (*BINDERS, Indicator, Piecewise, And, Or)):
        factors = part.args if isinstance(part, Mul) else ()
        guards = (each for each in factors if each.has(Indicator) and not each.as_base_exp()[1].is_negative)
        nonzero = [guard.args[0] if isinstance(guard, Indicator) else Ne(guard, 0) for guard in guards]
        yield from (found for inner in part.args for found in _divisors_reached(inner, And(reached, *nonzero)))


def _require_a_guard_that_helps(condition: Boolean, reached: Boolean, setting: Setting) -> None:
    """Raises Undecided if a divisor is 0 on samples that the indicators beside it do not rule out.

    A method may cancel that divisor, as in max(X) / X_(n), and never meet the 0.
    """
    variables = with_ancestors(variables_in(condition))
    if has_quantity(And(condition, reached)) or not any(each.law and each.law.discrete for each in variables):
        return
    if _chance_of_failing(condition, reached, setting) != 0:
        raise Undecided("the statistic is undefined for some samples that its indicators do not rule out")


def _chance_of_failing(condition: Boolean, reached: Boolean, setting: Setting) -> Basic:
    """The chance that the condition fails where it is reached; 0 where that is not found, and the methods must see."""
    broken = And(reached, Not(substitute(condition, dict.fromkeys(EVERY_AXIS, S.One))))
    try:
        return work_out(Probability(broken), setting).value
    except SymestError:
        return S.Zero


def _needed_of_the_draws(expr: Basic, as_written: tuple[Boolean, ...]) -> Iterator[tuple[Boolean, Boolean, bool]]:
    """Each condition on the draws, the event on which they must meet it, and whether it is certain that they must."""
    # A limit in law, or an expansion, ignores samples whose probability vanishes.
    asymptotic = {part: Dummy() for part in unfold(expr).atoms(Limit, Series) if part.defers_inner}
    quantities = set() if is_random(expr) else unfold(expr).xreplace(asymptotic).atoms(SamplingQuantity)
    events = set()
    for quantity in quantities:
        given = getattr(quantity, "given", None)
        event = given if is_event(given) else S.true
        # In a large sample, those on which it is undefined have a vanishing probability.
        excused = isinstance(quantity, AsymptoticVar) or _has_a_guard(_statistics(quantity))
        events.add(None if excused else event)
        if not excused:
            yield from ((condition, event, True) for condition in defined_where(_statistics(quantity)))
    # It is not known which quantity a cancelled condition was in, so they must all have the same event.
    if len(events) == 1 and (event := events.pop()) is not None:
        yield from ((unfold(condition), event, True) for condition in as_written)
    elif quantities and not any(isinstance(quantity, AsymptoticVar) for quantity in quantities):
        yield from ((unfold(condition), S.true, False) for condition in as_written)


def _statistics(quantity: SamplingQuantity) -> Basic:
    """Its statistic, or both of those of a covariance or a correlation."""
    is_of_two = isinstance(quantity, Covariance | Correlation)
    return Tuple(*quantity.args[:2]) if is_of_two else quantity.statistic


def _has_a_guard(statistic: Basic) -> bool:
    """Whether a part of it may rule out the samples on which another is undefined: a clause, or an indicator factor."""
    products = ([factor for factor in product.args if is_random(factor)] for product in statistic.atoms(Mul))
    guarded = any(len(factors) > 1 and any(factor.has(Indicator) for factor in factors) for factors in products)
    return guarded or statistic.has(And, Or)


def cancelled_quantities(as_written: tuple[Boolean, ...], setting: Setting) -> Iterator[Boolean]:
    """The conditions under which each quantity that was cancelled is finite, and is not 0 if it was a divisor."""
    for condition in as_written:
        if not isinstance(condition, Finite) or not has_quantity(condition):
            continue
        quantity = substitute(condition.args[0], dict.fromkeys(EVERY_AXIS, S.One))
        result = work_out(quantity, setting)
        yield from result.conditions
        cases = result.value.args if isinstance(result.value, Piecewise) else [(result.value, S.true)]
        finite = [(S.false if value in INFINITIES else S.true, where) for value, where in cases]
        if not any(holds for holds, _ in finite):
            raise DoesNotExist("it cancels a quantity that is infinite, and oo - oo or oo/oo has no value")
        if not all(holds for holds, _ in finite):
            earlier = [where for _, where in finite]
            yield Or(*(And(where, *map(Not, earlier[:k])) for k, (holds, where) in enumerate(finite) if holds))
        if Ne(quantity, 0, evaluate=False) in as_written:
            yield from (Ne(value, 0) for value, _ in cases if value not in INFINITIES)
