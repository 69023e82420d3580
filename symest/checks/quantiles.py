"""A quantile and a least size, each by the inequalities that define it."""

from dataclasses import replace

from sympy import Basic, Integer, Le, Lt, Rational, S

from symest.algebra.numeric.numbers import decimal_of
from symest.checks.cases import ClaimedValue
from symest.checks.comparison import compare_formulas
from symest.checks.findings import Finding, Uncheckable, all_of
from symest.checks.points import Point
from symest.model.quantities import Probability
from symest.model.quantities.quantiles import Least, Quantile
from symest.model.specialise import specialise
from symest.model.variables import names_within


def quantile(case: ClaimedValue) -> Finding:
    """P(T < t) <= q <= P(T <= t)."""
    statistic, case = case.with_formulas(case.subject.statistic, averaged=True)
    order = case.subject.order
    # An order near 1 would lose its digits in floating point, so the value is taken by its own.
    digits = None if case.value.is_Rational else decimal_of(case.value, 17)
    case = case if digits is None else replace(case, value=Rational(digits))
    below, reached = (Probability(relation(statistic, case.value, evaluate=False)) for relation in (Lt, Le))

    def test(point: Point) -> Finding:
        return all_of([compare_formulas(reached, order, point, ">="), compare_formulas(below, order, point, "<=")])

    return case.at_instances(test, case.instances(reached))


def least(case: ClaimedValue) -> Finding:
    """The condition holds at the value, and fails at the one before it. The earlier ones are not checked."""
    name, condition = case.subject.args
    if not isinstance(case.value, Integer) or not condition.is_Relational or condition.rel_op in ("==", "!="):
        raise Uncheckable("it is no number that an inequality decides")
    sides, case = case.with_formulas(condition.gts - condition.lts + S.Zero)

    def at(value: Basic, relation: str) -> Finding:
        gap = specialise(sides, {name: value})
        there = replace(case, subject=gap, values={**case.values, name: value})
        return there.at_instances(lambda point: compare_formulas(gap, S.Zero, point, relation), there.instances())

    findings = [at(case.value, ">=")]
    # An assumption may rule out the value before, and the model may leave it no instance.
    is_free = not any(name in names_within(fact.statement) for fact in case.context.facts)
    if is_free and case.value > 1 and (before := at(case.value - 1, "<=")).method != "none":
        findings.append(before)
    return all_of(findings)


PROPERTIES = {Quantile: quantile, Least: least}
