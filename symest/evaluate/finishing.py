"""What an answer needs beyond its quantities: written integrals worked out, and statistics that have a value."""

from collections.abc import Iterator
from dataclasses import replace

from sympy import And, Basic, Eq, Expr, Gt, Indexed, Integral, Ne, Not, Or, S, Sum, Tuple
from sympy.logic.boolalg import Boolean

from symest.algebra.calculus import add_up, integrate
from symest.algebra.expr.binders import free_names, outermost, rewrite, substitute
from symest.algebra.expr.conditions import EVERY, Indicator
from symest.algebra.expr.extended import extended
from symest.algebra.present.tidy import tidy
from symest.errors import InvalidQuestion, Undecided
from symest.evaluate.dispatcher import Setting, work_out
from symest.model.definedness import defined_where
from symest.model.quantities import AsymptoticVar, Probability, SamplingQuantity, has_quantity, is_random
from symest.model.variables import unfold, variables_in
from symest.results.records import Result
from symest.results.steps import equations


def in_closed_form(result: Result, expr: Basic, setting: Setting) -> Result:
    """Work out the integrals, and the sums over no sequence, that the reader wrote."""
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
            if isinstance(node, Integral) or node.has(S.Infinity, S.NegativeInfinity):
                raise
            return node
        conditions.extend(total.conditions)
        return total.value

    value = tidy(extended(rewrite(setting.put(result.value), closed), domain), domain)
    if not free_names(Tuple(*conditions)) <= free_names(Tuple(result.value, *result.conditions)):
        raise Undecided("an inner integral has its formula only on a part of the outer range")
    last = equations(expr, (value, "a standard integral or series"))
    return replace(result, value=value, conditions=tuple(conditions), explain=lambda: (*result.explain(), *last))


def _is_calculus(node: Basic) -> bool:
    return isinstance(node, Integral) or (isinstance(node, Sum) and not node.has(Indexed))


def surely_defined(expr: Basic, as_written: tuple[Boolean, ...], setting: Setting) -> Iterator[Boolean]:
    """A statistic that is undefined with positive probability has no moments, even where algebra cancels the fault."""
    quantities = unfold(expr).atoms(SamplingQuantity) if not is_random(expr) else ()
    # A condition, or one part of an event, may rule out the samples on which the rest is undefined.
    if any(quantity.has(And, Or, Indicator) or getattr(quantity, "given", None) is not None for quantity in quantities):
        return
    inside = (c for q in quantities if not isinstance(q, AsymptoticVar) for c in defined_where(q.statistic))
    written = as_written if quantities and not any(isinstance(q, AsymptoticVar) for q in quantities) else ()
    for condition in dict.fromkeys(map(unfold, (*written, *inside))):
        variables = variables_in(condition)
        if not variables or has_quantity(condition) or not all(variable.independent for variable in variables):
            continue
        continuous = not any(variable.law and variable.law.discrete for variable in variables)
        weak = condition.weak if continuous and isinstance(condition, Gt) else condition
        if (continuous and isinstance(condition, Ne)) or setting.context.domain(expr).holds(weak):
            continue
        try:
            failure = work_out(Probability(Not(substitute(condition, {EVERY: S.One}))), setting)
        except Undecided:
            continue
        domain = setting.specialised().domain(setting.put(expr))
        if not failure.conditions and domain.is_positive(failure.value):
            raise InvalidQuestion("the statistic is undefined with positive probability, so it has no moments")
        if failure.value != 0:
            yield Eq(failure.value, 0, evaluate=False)
