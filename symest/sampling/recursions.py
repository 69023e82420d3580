"""Quantities of the terms of a linear recursion, which are sums of draws with geometric weights."""

from collections.abc import Iterator
from dataclasses import replace

from sympy import Add, Basic, Eq, Expr, Ge, Indexed, Ne, Pow, S, Sum, Symbol, Tuple, expand_mul

from symest.algebra.calculus import add_up
from symest.algebra.calculus.branching import Case
from symest.algebra.calculus.splitting import few_values
from symest.algebra.expr.binders import (
    free_names,
    mentions,
    nodes_of,
    outermost,
    readable_indices,
    rewrite,
    substitute,
    sum_over,
)
from symest.algebra.expr.conditions import Indicator, Whole
from symest.algebra.expr.writing import write_out
from symest.algebra.normal_form.normal import is_zero
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.errors import SymestError, Undecided
from symest.model.quantities import PDF, Conditionable, Covariance, Expectation, Variance, is_random
from symest.model.variables import names_within
from symest.results.records import Question, Result
from symest.results.steps import Equation, Step, equations
from symest.sampling.moments import by_algebra

MAX_WRITTEN = 4
MAX_LAST_ERRORS = 12  # with no memory a term is one error, so longer sums can be written out


def with_geometric_weights(question: Question) -> Result | None:
    """A quantity of such sums: written out where they are short, and else with the geometric series summed."""
    quantity = question.quantity
    totals = [node for node in nodes_of(quantity, Sum) if is_random(node)]
    if not isinstance(quantity, Conditionable | PDF) or not any(_is_geometric(s) or _running_totals(s) for s in totals):
        return None
    if any(power.base in (0, S.ComplexInfinity) for power in nodes_of(quantity, Pow)):
        simpler = write_out(rewrite(quantity, _as_indicator), MAX_LAST_ERRORS)
        return _asked_as(question, simpler, "only the last error has any weight")
    if (written := write_out(quantity, MAX_WRITTEN)) != quantity:
        return _asked_as(question, written, "writing out the terms")
    return _summed(question, totals)


def _summed(question: Question, totals: list[Expr]) -> Result | None:
    # Few questions come this far, and the methods of laws are slow to import.
    from symest.sampling.laws.identify_family import tidied
    from symest.sampling.laws.methods import by_laws

    quantity, series = question.quantity, GeometricSeries(question.domain)
    # The algebra writes r^(n - i) as r^n/r^i, which has no value at 0.
    bases = (power.base for total in totals for power in total.atoms(Pow) if not power.exp.is_number)
    series.conditions += [Ne(base, 0) for base in bases if not (is_random(base) or question.domain.is_nonzero(base))]
    simpler = rewrite(quantity, series.interchanged)
    if not free_names(Tuple(*series.conditions)) <= names_within(quantity):
        raise Undecided("the weights have no one formula")
    collected = replace(question, quantity=simpler, written=question.written if simpler == quantity else simpler)
    found = (by_algebra if isinstance(quantity, Expectation | Variance | Covariance) else by_laws)(collected)
    if found is None:
        return None
    value, conditions = rewrite(found.value, series.closed), rewrite(Tuple(*found.conditions), series.closed)
    value = tidy(value, question.domain) if isinstance(value, Expr) else tidied(value, Case(question.domain))

    def explain() -> Iterator[Step]:
        yield from _restated(question, simpler, "collecting the weight of each draw")
        yield from found.explain()
        if isinstance(value, Expr) and (value, simpler) != (found.value, quantity):
            yield from equations(question.written, (readable_indices(value), "summing the geometric series"))

    needed = dict.fromkeys((*conditions, *series.conditions))
    kept = tuple(condition for condition in needed if not _is_right_without(condition, value, question))
    return replace(found, value=value, conditions=kept, explain=explain)


def _is_right_without(condition: Basic, value: Basic, question: Question) -> bool:
    """Whether the condition is r != 0, and the moment, worked out afresh at r = 0, is what the formula gives there."""
    is_a_moment = isinstance(question.quantity, Expectation | Variance | Covariance)
    if not (is_a_moment and isinstance(condition, Ne) and condition.lhs.is_Symbol and condition.rhs == 0):
        return False
    ratio, domain = condition.lhs, question.domain
    powers = [
        power for power in value.atoms(Pow) if power.base.has(ratio) and substitute(power.base, {ratio: S.Zero}) == 0
    ]
    if not all(domain.is_nonnegative(power.exp) for power in powers):
        return False
    ours = substitute(value.xreplace({power: Indicator(Eq(power.exp, 0)) for power in powers}), {ratio: S.Zero})
    if ours.has(S.NaN, S.ComplexInfinity):
        return False
    try:
        return _has_the_value(substitute(question.quantity, {ratio: S.Zero}), ours, question)
    except SymestError:
        return False


def _has_the_value(moment: Basic, value: Expr, question: Question) -> bool:
    """Whether the moment is seen to be `value`, at the few first sizes that its own formula leaves out too."""
    found, domain = question.ask(moment), question.domain
    for condition in (condition for condition in found.conditions if not domain.holds(condition)):
        name = condition.lhs if isinstance(condition, Ge) else None
        sizes = few_values(name, domain.given(~condition)) if isinstance(name, Symbol) else []
        cases = ((substitute(moment, {name: size}), substitute(value, {name: size})) for size in sizes)
        if (
            not sizes
            or not all(size.is_Integer for size in sizes)
            or not all(_has_the_value(*c, question) for c in cases)
        ):
            return False
    return bool(is_zero(value - found.value, domain.given(*found.conditions)))


def _asked_as(question: Question, simpler: Basic, reason: str) -> Result:
    found = question.ask(simpler)

    def explain() -> Iterator[Step]:
        yield from _restated(question, simpler, reason)
        steps = list(found.explain())
        chain = next((step for step in reversed(steps) if isinstance(step, Equation) and step.left is not None), None)
        if chain is not None and chain.left == simpler:
            yield from (replace(step, left=question.written) if step is chain else step for step in steps)
            return
        yield from steps
        yield from equations(question.written, (found.value, "")) if isinstance(found.value, Expr) else ()

    return replace(found, explain=explain)


def _restated(question: Question, simpler: Basic, reason: str) -> Iterator[Step]:
    triples = zip(question.written.args, question.quantity.args, simpler.args, strict=True)
    for written, old, new in dict.fromkeys(triples):
        if old != new and isinstance(new, Expr):
            yield from equations(written, (new, reason))


class GeometricSeries:
    """Sums of weights in closed form, and the `conditions` that those forms need."""

    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        self.conditions: list[Basic] = []

    def closed(self, node: Basic, *within: Basic) -> Basic:
        if not isinstance(node, Sum) or node.has(Indexed):
            return node
        term, (index, low, high) = outermost(node)
        total = add_up(term, index, low, high, self.domain.given(*within, high >= low - 1))
        self.conditions += total.conditions
        return total.value

    def interchanged(self, node: Basic) -> Basic:
        """A sum of running totals as one sum, in which each draw has the total of its weights."""
        if not (totals := _running_totals(node)):
            return node
        body, (t, first, last) = outermost(node)
        rest = Add(*(term for term in Add.make_args(expand_mul(body, deep=False)) if term not in totals))
        terms = [sum_over(rest, t, first, last)] if rest != 0 else []
        for each in totals:
            factor, inner = each.as_independent(*filter(is_random, each.atoms(Sum)), as_Add=False)
            term, (s, _, _) = outermost(inner)
            draws, weight = term.as_independent(t, as_Add=False)
            weights = self.closed(sum_over(factor * weight, t, s, last), Whole(s), s >= 1, s <= last)
            terms.append(sum_over(weights * draws, s, first, last))
        return Add(*terms)


def _as_indicator(node: Basic) -> Basic:
    """A weight 0^k, which SymPy may write as zoo^-k, is 1 at k = 0 and else 0."""
    return Indicator(Eq(node.exp, 0)) if node.is_Pow and node.base in (0, S.ComplexInfinity) else node


def _is_geometric(total: Expr) -> bool:
    index = outermost(total)[1][0]
    return any(mentions(power.exp, [index]) and not is_random(power) for power in total.atoms(Pow))


def _running_totals(node: Basic) -> list[Expr]:
    """The terms of a sum over t = 1, ..., n that are constant multiples of a sum of draws up to t."""
    if not isinstance(node, Sum) or outermost(node)[1][1] != 1 or not outermost(node)[0].has(Sum):
        return []
    body, (t, _, _) = outermost(node)

    def is_running(term: Expr) -> bool:
        factor, inner = term.as_independent(*filter(is_random, term.atoms(Sum)), as_Add=False)
        if is_random(factor) or not isinstance(inner, Sum) or outermost(inner)[1][1:] != (1, t):
            return False
        return not is_random(outermost(inner)[0].as_independent(t, as_Add=False)[1])

    return [term for term in Add.make_args(expand_mul(body, deep=False)) if is_running(term)]
