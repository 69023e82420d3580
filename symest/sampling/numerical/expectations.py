"""The last resort for a quantity with no constant left in it: its integral or series, with certified digits."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from sympy import (
    Abs,
    Add,
    And,
    Dummy,
    Eq,
    Expr,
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
    atan,
    ceiling,
    erf,
    floor,
    log,
    lowergamma,
    sign,
)

from symest.algebra.calculus import differentiate
from symest.algebra.calculus.branching import Case, Fork, NoClosedForm
from symest.algebra.calculus.regions import pieces, plain_pieces
from symest.algebra.calculus.series import runs
from symest.algebra.calculus.splitting import cases_of
from symest.algebra.expr.binders import bind, free_names, outermost, substitute, sum_over
from symest.algebra.expr.conditions import Indicator, Whole
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.expr.reductions import Maximum, Minimum, OrderStatistic, Reduction
from symest.algebra.expr.writing import write_out
from symest.algebra.numeric.quadrature import Quadrature, certified, series_value
from symest.algebra.polynomials.coefficients import linear
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.span import Span
from symest.errors import DoesNotExist, InvalidQuestion, NotCovered, TooLarge, Undecided
from symest.model import families as f
from symest.model.law import Law
from symest.model.quantities import PDF, Expectation, Probability, has_quantity, is_event
from symest.model.variables import POSITION, Variable, label_of, names_within
from symest.results.records import Question, Result
from symest.results.steps import Equation, Step, Text, say
from symest.results.unevaluated import Factors
from symest.sampling.laws.atoms import without_medians
from symest.sampling.laws.closure import merged
from symest.sampling.laws.explain import told, with_sides
from symest.sampling.laws.means import mean
from symest.sampling.laws.parts import InnerMean, Parts, Told
from symest.sampling.laws.recognition import represented
from symest.sampling.quantiles.laws import have_stated_laws, law_setting

MAX_WRITTEN = 2
# The moments of normal order statistics have closed forms only in samples up to about this size.
MAX_CLOSED_SIZE = 7
MAX_OUTCOMES = 40


def by_quadrature(question: Question) -> Result | None:
    quantity = question.quantity
    if not isinstance(quantity, Expectation | Probability | PDF) or getattr(quantity, "given", None) is not None:
        return None
    if isinstance(quantity.statistic, Tuple):
        return None
    if not have_stated_laws(quantity) or has_quantity(Tuple(*quantity.args)) or not _is_all_numbers(quantity):
        return None
    errors: list[Undecided] = []
    for way in _ways(quantity):
        case = Case(question.domain)
        try:
            value = _value(question, way, case)
        except (Undecided, Fork) as error:
            errors += [error] if isinstance(error, Undecided) else []
            continue
        return Result(value, explain=partial(_steps, question, value, case))
    reason = next((error for error in errors if isinstance(error, TooLarge)), None)
    raise reason or NotCovered("it has no closed form, and its digits could not be certified")


def of_a_high_order_statistic(question: Question) -> Result | None:
    """A moment of an order statistic whose density holds a high power of erf, so that no closed form need be sought."""
    quantity = question.quantity
    if not isinstance(quantity, Expectation) or not isinstance(quantity.statistic, Expr):
        return None
    statistic, power = quantity.statistic.as_base_exp()
    if (
        not isinstance(statistic, Maximum | Minimum | OrderStatistic)
        or not statistic.size.is_Integer
        or not power.is_Integer
    ):
        return None
    # The middle one of a symmetric law has an exact mean.
    is_middle = isinstance(statistic, OrderStatistic) and 2 * statistic.rank == statistic.size + 1
    variable = label_of(statistic.term)
    through_erf = isinstance(variable, Variable) and isinstance(variable.law, f.Normal | f.LogNormal) and variable.iid
    return by_quadrature(question) if through_erf and statistic.size > MAX_CLOSED_SIZE and not is_middle else None


def _is_all_numbers(quantity: Expr) -> bool:
    """Whether no constant is left without a value."""
    return not any(type(name) is Symbol and name != POSITION for name in names_within(quantity))


class _Way(NamedTuple):
    """How the statistic is written in terms of independent parts."""

    written_out: bool = False
    by_joint_density: bool = False


def _ways(quantity: Expr) -> Iterator[_Way]:
    if len(quantity.atoms(Reduction)) > 1:
        yield _Way(by_joint_density=True)
    yield _Way()
    if write_out(quantity.statistic, MAX_WRITTEN) != quantity.statistic:
        yield _Way(written_out=True)


def _value(question: Question, way: _Way, case: Case) -> Expr:
    quantity, case = without_medians(question.quantity, case)
    statistic = Indicator(quantity.statistic) if is_event(quantity.statistic) else quantity.statistic
    setting = replace(law_setting(question, case), by_joint_density=way.by_joint_density)
    expr, parts = represented(
        write_out(statistic, MAX_WRITTEN) if way.written_out else statistic, setting, way.written_out
    )
    if len(parts.among(expr)) > 1 and parts.weight == 1:
        expr = merged(expr, parts)
    if isinstance(quantity, PDF):
        return _density(expr, quantity.args[1], parts)
    return _mean(expr * parts.weight, parts)


def _steps(question: Question, value: Expr, case: Case) -> Iterator[Step]:
    yield from told(case.trail, Case(question.domain))
    if value in INFINITIES:
        size = "at least a positive" if value is S.Infinity else "at most a negative"
        k = Symbol("k")
        words = "for large {}, the value times the mass at {} is {} constant times {}, whose sum diverges"
        why = say(words, k, k, size, 1 / (k * log(k)))
        yield Equation(question.written, value, why)
        return
    written = value.xreplace({number: number.formula for number in value.atoms(Quadrature)})
    written = with_sides(written, {limits[0] for total in written.atoms(Sum, Integral) for limits in total.args[1:]})
    if any(isinstance(entry, Told | InnerMean) for entry in case.trail):
        over = {total.args[-1][0] for total in written.atoms(Sum, Integral)}
        how: Text = say("averaging over {}", *over) if len(over) == 1 else "averaging over the other variable"
    elif isinstance(question.quantity, Expectation):
        how = "the definition of expectation"
    else:
        how = "integrating the density" if written.has(Integral) else "adding the masses"
    if (bounded := _with_limits(written)) != written:
        how = "by independence, adding the masses of the pairs in the event"
    yield Equation(question.written, bounded, how)
    if value.has(Quadrature):
        yield Equation(None, value, "by numerical integration" if written.has(Integral) else "summing numerically")


def _with_limits(total: Expr) -> Expr:
    """A double sum with its one indicator as a limit of the inner sum, where it compares the two counts."""
    if not isinstance(total, Sum) or not isinstance(outermost(total)[0], Sum):
        return total
    inner, outer = outermost(total)
    body, (x, low, high) = outermost(inner)
    events = [factor for factor in Mul.make_args(body) if isinstance(factor, Indicator)]
    if len(events) != 1 or not isinstance(event := events[0].condition, Gt | Ge | Lt | Le):
        return total
    line = linear(event.gts - event.lts - int(isinstance(event, Gt | Lt)), x)
    inside = Domain().given(Whole(outer[0]), outer[0] >= outer[1])
    if line is None or line[1] not in (1, -1) or not inside.is_integer(line[0]):
        return total
    end, term = -line[0] * line[1], body / events[0]
    # An upper limit one below the lower gives an empty sum, as it should.
    if high is not S.Infinity or not inside.is_nonnegative(end - low + int(line[1] == -1)):
        return total
    common, own = term.as_independent(x, as_Add=False)
    return sum_over(Factors(common, sum_over(own, x, *((end, high) if line[1] == 1 else (low, end)))), *outer)


def _mean(expr: Expr, parts: Parts) -> Expr:
    """The mean as if the parts were independent. The weight of their joint law is already a factor of `expr`."""
    names = parts.among(expr)
    if len(names) <= 1:
        return _of_one(expr, names[0], parts) if names else expr
    if len(names) > 2:
        raise NoClosedForm("it is an integral in more than two variables")
    for x in names:
        if (outcomes := _few_outcomes(parts.laws[x])) is not None:
            return _finite_total([chance * _mean(substitute(expr, {x: value}), parts) for value, chance in outcomes])
    known = parts.inside(names).domain
    weights = Mul.make_args(parts.weight)
    factors = [factor for factor in Mul.make_args(expr) if not isinstance(factor, Indicator) and factor not in weights]
    one_signed = all(known.is_nonnegative(factor) or known.is_nonpositive(factor) for factor in factors)
    # With one sign, Tonelli's theorem lets the parts be taken in turn.
    ways = [partial(_with_closed_inner, expr, x, parts) for x in names] if one_signed else []
    # A double series is quick, where the search for a closed inner sum is not.
    ways.insert(0 if all(parts.laws[x].discrete for x in names) else len(ways), partial(_double, expr, names, parts))
    return parts.setting.first_of(*ways)


def _few_outcomes(law: Law) -> tuple[tuple[Expr, Expr], ...] | None:
    outcomes = law.outcomes() if law.discrete and not {*law.support()} & set(INFINITIES) else None
    return outcomes if outcomes is not None and len(outcomes) <= MAX_OUTCOMES else None


def _finite_total(terms: list[Expr]) -> Expr:
    total = Add(*terms)
    if total.has(S.NaN, S.ComplexInfinity, S.ImaginaryUnit):
        raise NoClosedForm("it may be undefined with positive probability")
    return total


def _of_one(expr: Expr, x: Symbol, parts: Parts) -> Expr:
    law = parts.laws[x]
    if not isinstance(law, f.Family) or getattr(law, "step", 1) != 1:
        raise NoClosedForm("its law is a table")
    weighted, (low, high) = expr * law.density(x), law.support()
    if law.discrete:
        events = [factor for factor in Mul.make_args(weighted) if isinstance(factor, Indicator)]
        kept = (run for run, truth in runs(And(*(e.condition for e in events)), x, (low, high), parts.case) if truth)
        return _finite_total([_series(weighted / Mul(*events), x, *run) for run in kept])
    try:
        rows = list(pieces(weighted, Span(x, low, high), parts.case))
    except NoClosedForm:
        rows = [(Span(x, low, high), weighted)]
    return Add(*(_integral(formula, span) for span, formula in rows))


def _series(term: Expr, k: Symbol, low: Expr, high: Expr) -> Expr:
    return substitute(term, {k: low}) if low == high else series_value(term, k, low, high)


def _integral(formula: Expr, span: Span) -> Expr:
    return certified(bind(Integral, formula, tuple(span)))


def _with_closed_inner(expr: Expr, x: Symbol, parts: Parts) -> Expr:
    (other,) = (name for name in parts.among(expr) if name != x)
    outside, within = expr.as_independent(x, as_Add=False)
    alone = replace(parts, laws={x: parts.laws[x]}, weight=S.One, setting=parts.setting.apart())
    held: dict[Symbol, Expr] = {}
    narrowed = replace(parts.inside([other]), trail=[])
    try:
        inner = cases_of(lambda case: _inner_mean(within, x, alone.under(case), held), narrowed, frozenset([other]))
        if inner.conditions or inner.value.has(Integral, Sum, *INFINITIES):
            raise NoClosedForm("the inner expectation is not known for some values")
        value = inner.value.xreplace(held)
        parts.tell_inner(within, x, value)
        return _of_one(outside * value, other, parts)
    except (Undecided, DoesNotExist, InvalidQuestion) as error:
        raise NoClosedForm(error.message) from error


def _inner_mean(expr: Expr, x: Symbol, parts: Parts, held: dict[Symbol, Expr]) -> Expr:
    """A high power is given as a symbol, with its meaning in `held`, so that tidying does not multiply it out."""
    law = parts.laws[x]
    if law.discrete or not any(call.has(x) for call in expr.atoms(erf, atan, lowergamma)):
        return mean(expr, parts)
    rows = plain_pieces(expr * law.density(x), Span(x, *law.support()), parts.case)
    name = Dummy()
    held[name] = Add(*(_by_its_own_cdf(formula, span, parts.case) for span, formula in rows if formula != 0))
    return name


def _by_its_own_cdf(formula: Expr, span: Span, case: Case) -> Expr:
    """The integral of a polynomial in F times the derivative of F, as order statistics bring."""
    x, w = span.x, Dummy("w")
    call = next((call for call in formula.atoms(erf, atan, lowergamma) if call.has(x)), None)
    if call is None or linear(call.args[-1], x) is None:
        raise NoClosedForm("it is no function of one distribution function")
    quotient = formula.xreplace({call: w}) / differentiate(call, x)
    constant, varying = quotient.as_independent(w, as_Add=False)
    constant = case.normal(constant)
    if x in free_names(constant * varying) or not varying.is_polynomial(w):
        raise NoClosedForm("it is no function of one distribution function")
    base, power = varying.as_base_exp()
    line = linear(base, w)
    primitive = base ** (power + 1) / (line[1] * (power + 1)) if line else varying.as_poly(w).integrate().as_expr()
    low, high = (substitute(primitive, {w: substitute(call, {x: end})}) for end in span[1:])
    return constant * (high - low)


def _double(expr: Expr, names: list[Symbol], parts: Parts) -> Expr:
    laws = [parts.laws[x] for x in names]
    if not all(isinstance(law, f.Family) and getattr(law, "step", 1) == 1 for law in laws):
        raise NoClosedForm("its law is a table")
    if expr.has(Indicator) and not all(law.discrete for law in laws):
        raise NoClosedForm("the edge of the event is not at fixed limits")
    formula = expr * Mul(*(law.density(x) for x, law in zip(names, laws, strict=True)))
    for x, law in sorted(zip(names, laws, strict=True), key=lambda pair: pair[1].discrete):
        formula = bind(Sum if law.discrete else Integral, formula, (x, *law.support()))
    try:
        return certified(formula)
    except Undecided as error:
        raise NoClosedForm(error.message) from error


def _density(expr: Expr, point: Expr, parts: Parts) -> Expr:
    """A statistic that is linear in one continuous part takes its place, and the other part is averaged out."""
    names = parts.among(expr * parts.weight)
    if all(parts.laws[x].discrete for x in names):
        return _mean(Indicator(Eq(expr, point)) * parts.weight, parts.without_weight())
    for x in names:
        law, line = parts.laws[x], linear(expr, x)
        others = [name for name in names if name != x]
        if law.discrete or line is None or len(others) != 1:
            continue
        if parts.laws[others[0]].discrete and not parts.inside(others).domain.is_nonzero(line[1]):
            continue
        if line[1].has(Indicator, Max, Min, Piecewise, Abs, floor, ceiling, sign):
            # The slope may be 0 on a set of positive probability.
            continue
        place = (point - line[0]) / line[1]
        joint = law.density(x) * parts.weight * Indicator(Span(x, *law.support()).condition)
        parts.setting.remark(
            "{} = {} where {} = {}, and this change of variable has the Jacobian {}.",
            parts.stands_for.get(expr, expr),
            point,
            x,
            place,
            1 / abs(line[1]),
        )
        return _mean(substitute(joint, {x: place}) / abs(line[1]), parts.without_weight())
    raise NoClosedForm("the statistic is not linear in either of its parts")
