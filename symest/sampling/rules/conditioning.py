"""Conditioning on whole variables: once given they are constants, and an average over them undoes it."""

from collections.abc import Iterator
from dataclasses import replace

from sympy import Basic, Dummy, Expr, Indexed, IndexedBase, Or, Piecewise, Pow, S, Tuple
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import rewrite
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.signs.domain import Domain
from symest.errors import Undecided
from symest.model.dependence import Dependence, is_plain
from symest.model.quantities import Conditionable, Covariance, Expectation, Variance, is_random
from symest.model.specialise import specialise
from symest.model.variables import Variable, label_of, variables_in, with_ancestors
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, Text, Words, equations, listing, say
from symest.sampling.moments.centring import is_polynomial


def given_as_constants(question: Question) -> Result | None:
    """A moment given whole variables, where that leaves the others the laws that they are declared with."""
    quantity = question.quantity
    if not isinstance(quantity, Expectation | Variance | Covariance) or not isinstance(quantity.given, Tuple):
        return None
    labels = [label_of(part) for part in quantity.given if not isinstance(part, Indexed)]
    design = [label for label in labels if isinstance(label, Variable)]
    if len(design) < len(quantity.given):
        return None
    statistics = Tuple(*quantity.args[: quantity.arity])
    if not _may_be_held(design, statistics):
        return None
    constants = {label: Dummy(label.name) for label in design}
    fixed = question.ask(type(quantity)(*specialise(statistics, constants)))

    def restored(expr: Basic) -> Basic:
        def conditioned(node: Basic) -> Basic:
            is_open = isinstance(node, Conditionable) and node.given is None
            return node.func(*node.args, quantity.given) if is_open else node

        return specialise(rewrite(expr, conditioned), {blank: label for label, blank in constants.items()})

    def in_words(reason: Text) -> Text:
        if isinstance(reason, str):
            return reason
        return Words(tuple(part if isinstance(part, str) else restored(part) for part in reason.parts))

    def explain() -> Iterator[Step]:
        terms = listing(label.at() for label in design)
        if is_plain(quantity):
            yield Remark(
                say("The {} are independent of the rest, so given them we may treat them as constants.", terms)
            )
        else:
            yield Remark(say("Everything here is conditional on {}, which we treat as constant.", listing(design)))
        for step in fixed.explain():
            if isinstance(step, Equation):
                left = None if step.left is None else restored(step.left)
                step = replace(step, left=left, right=restored(step.right), reason=in_words(step.reason))
            yield step

    conditions = tuple(map(restored, fixed.conditions))
    if any(map(is_random, conditions)):
        return None
    return replace(fixed, value=restored(fixed.value), conditions=conditions, explain=explain)


def _may_be_held(design: list[Variable], statistics: Tuple) -> bool:
    others = variables_in(statistics).difference(design)
    if not Dependence().keep_their_laws(Tuple(*others), design):
        return False
    related = with_ancestors(others)
    if related.isdisjoint(design):
        # The methods of laws have better steps for a single variable.
        return all(label.shape for label in design) or not is_plain(Tuple(statistics, *design))
    # A random parameter may reach the edge of its range, and only the moments of a polynomial are sure to hold there.
    return is_polynomial(statistics) and not any(is_random(size) for variable in related for size in variable.shape)


def over_the_design(question: Question) -> Result | None:
    """The mean of a statistic that divides by a function of a random design, by iterated expectations."""
    quantity = question.quantity
    if not isinstance(quantity, Expectation) or quantity.given is not None:
        return None
    statistic = quantity.statistic
    design = variables_in(Tuple(*(node.base for node in statistic.atoms(Pow) if node.exp.is_negative)))
    if not design or design == variables_in(statistic) or not all(variable.shape for variable in design):
        return None
    given = Tuple(*(IndexedBase(variable) for variable in sorted(design, key=str)))

    def iterated(function: Expr) -> tuple[Result, Result]:
        inner = question.ask(Expectation(function, given))
        outer = question.ask(Expectation(inner.value))
        # The other variables restrict their parameters, which the outer question no longer knows.
        return inner, replace(outer, value=question.domain.refine(outer.value))

    inner, outer = iterated(statistic)
    # Averaging in turn needs one sign, or absolute convergence.
    square = () if question.domain.is_nonnegative(statistic) else iterated(statistic**2)
    finite = _where_finite(square[1].value, question.domain) if square else S.true

    def explain() -> Iterator[Step]:
        for part in (inner, outer):
            yield from part.explain()
        if square:
            yield Remark(say("In the same way its mean square is {}, so its mean exists.", square[1].value))
        yield from equations(question.written, (outer.value, "the law of iterated expectations"))

    found = Result.resting_on([inner, outer, *square], outer.value, explain)
    return replace(found, conditions=(*found.conditions, finite))


def _where_finite(value: Expr, domain: Domain) -> Boolean:
    first, where = value.args[0] if isinstance(value, Piecewise) else (value, S.true)
    if first.has(*INFINITIES):
        raise Undecided("the expectation may not converge absolutely")
    return Or(*(part for part in Or.make_args(where) if domain.holds(part) is not False))
