"""Working through an expression, and putting each quantity in it to the methods in turn."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import field, replace
from functools import lru_cache, partial
from typing import Any

from sympy import Basic, Expr, Indexed, IndexedBase, Ne, Or, Piecewise, Product, S, Sum, Symbol, Tuple
from sympy.logic.boolalg import Boolean

from symest.algebra.calculus.branching import Fork
from symest.algebra.expr.binders import bind, free_names, outermost, rebuild, substitute
from symest.algebra.expr.conditions import EVERY, Whole
from symest.algebra.expr.exact import Wrapper
from symest.algebra.expr.extended import INFINITIES, extended
from symest.algebra.expr.values import Values
from symest.algebra.expr.writing import write_out
from symest.algebra.matrices.nodes import has_matrices
from symest.algebra.matrices.normal import matrix_normalise
from symest.algebra.normal_form.forms import Undefined
from symest.algebra.numeric.distributions import StandardQuantile
from symest.algebra.present.tidy import length, tidy
from symest.algebra.signs.domain import Domain
from symest.errors import DoesNotExist, InvalidQuestion, NotCovered, NotUnique, SymestError, TooLarge, Undecided
from symest.evaluate.citing import citing, once
from symest.evaluate.left_out import missed_solutions, with_missed_solutions
from symest.evaluate.methods import is_spread_of_a_fit, methods_for
from symest.evaluate.routes.quotients import as_a_quotient
from symest.evaluate.routes.textbook import by_the_textbook
from symest.frozen import frozen
from symest.model.context import Context, Fact
from symest.model.definedness import needed_by_truncations
from symest.model.law import Law
from symest.model.quantities import (
    Argmin,
    AsymptoticVar,
    Conditionable,
    Estimation,
    Information,
    Likelihood,
    Limit,
    LogLikelihood,
    OverSymbol,
    Quantity,
    SamplingQuantity,
    Solve,
    components,
    has_quantity,
    is_random,
)
from symest.model.quantities.decisions import Sup
from symest.model.specialise import specialise
from symest.model.variables import Definition, Sealed, label_of, meaning, unfold
from symest.results.finite import has_an_infinite_case, where_finite
from symest.results.records import Question, Result
from symest.results.steps import OfOtherData, Step, equations
from symest.results.table import Table
from symest.results.testing import Compound

MAX_WRITTEN = 12
MAX_DEPTH = 40
MAX_RESTATED = 150
NO_METHOD = "no method here covers it"

_in_hand: ContextVar[tuple[Quantity, ...]] = ContextVar("in_hand", default=())


@frozen
class Setting:
    """What holds where a quantity stands. `values` and `constants` go into it, and `context.data` to an estimator."""

    context: Context
    values: Mapping[Symbol, Expr] = field(default_factory=dict)
    constants: Mapping[str, Values] = field(default_factory=dict)
    ranges: tuple[Tuple, ...] = ()  # the limits of the enclosing sums
    must_be_finite: bool = False  # whether a quantity that may be infinite is confined to where it is finite

    def put(self, expr: Basic) -> Basic:
        return specialise(expr, self.values, self.constants)

    def specialised(self) -> Context:
        if not self.values and not self.constants:
            return self.context
        facts = (replace(fact, statement=self.put(fact.statement)) for fact in self.context.facts)
        return replace(self.context, facts=tuple(fact for fact in facts if fact.statement is not S.true))

    def around(self, quantity: Quantity) -> "Setting":
        """The setting of a quantity's args: its unknowns stay symbolic, and under E or Var there are no data."""
        unknowns = unfold(quantity).unknowns() if self.values else frozenset()
        if self.values and isinstance(quantity, OverSymbol) and quantity.defers_inner:
            unknowns = unknowns.union(*(inner.unknowns() for inner in unfold(quantity).atoms(Estimation)))
        # A column of coefficients is among the unknowns by its name alone.
        spellings = {name.name for name in unknowns}
        values = {name: value for name, value in self.values.items() if name.name not in spellings}
        unconditional = isinstance(quantity, SamplingQuantity | Information)
        context = Context(self.context.facts) if unconditional else self.context
        return replace(self, context=context, values=values, must_be_finite=isinstance(quantity, SamplingQuantity))

    def context_of(self, quantity: Quantity) -> Context:
        context = self.specialised()
        ranges = [self.put(limits) for limits in self.ranges if limits[0] in free_names(quantity)]
        context = context.assuming(*(c for i, low, high in ranges for c in (Whole(i), i >= low, i <= high)))
        return context if isinstance(quantity, Estimation) else Context(context.facts)


def evaluate(expr: Basic, context: Context) -> Result:
    """The general result, with every name unfolded and no data put in."""
    return work_out(expr, Setting(Context(context.facts)))


def work_out(expr: Basic, setting: Setting, kept: frozenset[str] = frozenset()) -> Result:
    """The defined names in `kept` stay in the value."""
    parts: list[Result] = []
    replaced = _with_values(expr, setting, parts, alone=True)
    value = unfold(replaced, kept) if isinstance(replaced, Basic) else replaced
    alone = parts and replaced is parts[-1].value
    inverses: tuple[Boolean, ...] = ()
    if not alone and isinstance(value, Expr) and has_matrices(value):
        with suppress(Undecided):
            value, inverses = matrix_normalise(value, setting.specialised().domain(setting.put(expr)))
    elif not alone and (parts or (isinstance(value, Expr) and value.is_number)):
        domain = setting.specialised().domain(setting.put(expr))
        value = extended(value, domain)
        # A likelihood is also wanted at parameters that the data rule out, where the domain does not hold.
        value = value if expr.has(Likelihood, LogLikelihood) else tidy(value, domain)

    def steps() -> Iterator[Step]:
        for part in parts:
            yield from part.explain()
        if not alone and isinstance(value, Expr) and length(value) <= MAX_RESTATED:
            ratio = as_a_quotient(expr, parts, replaced)
            yield from equations(expr, *ratio, (value, "" if ratio else "substituting" if parts else "by definition"))

    return Result.resting_on([*parts, Result(value, inverses)], value, lambda: citing(steps))


def _with_values(node: Basic, setting: Setting, parts: list[Result], alone: bool = False) -> Any:
    """What `_replaced` gives, with finite values only if an infinite case would cancel, or have no meaning."""
    found: list[Result] = []
    value = _replaced(node, setting, found, alone)
    infinite = [part.value for part in found if has_an_infinite_case(part.value)]
    if (
        infinite
        and not isinstance(unfold(node), Quantity)
        and not _keeps_its_infinities(value, infinite, node, setting)
    ):
        return _replaced(node, replace(setting, must_be_finite=True), parts, alone)
    parts += found
    return value


def _keeps_its_infinities(value: Basic, infinite: list[Expr], node: Basic, setting: Setting) -> bool:
    splits = [split for each in infinite for split in each.atoms(Piecewise)]
    if len(set(splits)) < len(splits) or not all(map(value.has, splits)):
        return False
    try:
        extended(value, setting.specialised().domain(setting.put(node)))
    except Undefined:
        return False
    return True


def _replaced(node: Basic, setting: Setting, parts: list[Result], alone: bool = False) -> Any:
    """The node with the value of each quantity in its place. Their results are added to `parts`."""
    if not has_quantity(node) or isinstance(node, Sealed | IndexedBase):
        return node
    if isinstance(label_of(node), Definition):
        return _replaced(meaning(node), setting, parts, alone)
    if isinstance(node, Sum | Product):
        return _replaced_in_terms(node, setting, parts)
    if not isinstance(node, Quantity):
        return rebuild(node, _single_values(node, [_replaced(arg, setting, parts) for arg in node.args]))
    *inner, result = _results_for(node, setting.around(node), alone)
    if not alone and isinstance(result.value, Law | Table):
        raise Undecided("a distribution cannot stand inside a formula")
    if setting.must_be_finite:
        result = where_finite(result)
        if has_an_infinite_case(result.value) or any(result.value is infinity for infinity in INFINITIES):
            raise Undecided("a part of it is infinite")
    parts += (*inner, result)
    return result.value


def _single_values(node: Basic, values: Sequence[Any]) -> Sequence[Any]:
    """The values of the args. Raises InvalidQuestion if an interval or a list has come to stand for a number."""
    if isinstance(node, Tuple | Wrapper):
        return values
    for written, value in zip(node.args, values, strict=True):
        if isinstance(written, Expr) and isinstance(value, Tuple | Compound):
            raise InvalidQuestion("a quantity with several values stands where one is needed; ask for each by itself")
    # To be given a pair of statistics is to be given each.
    return [
        Tuple(*(part for each in value for part in components(each))) if _is_given(node, value) else value
        for value in values
    ]


def _is_given(node: Basic, value: Any) -> bool:
    return isinstance(node, Conditionable) and isinstance(value, Tuple) and any(isinstance(v, Tuple) for v in value)


def _results_for(node: Quantity, setting: Setting, alone: bool) -> list[Result]:
    """The results of the quantities within a quantity, and then its own."""
    if is_spread_of_a_fit(node):
        with suppress(SymestError):  # the formulas of the estimators may serve, or say what is wrong
            asked = setting.put(node)
            return [_answer(asked, asked, setting.context_of(asked))]
    named, inner, missed = _with_inner_values(node, setting)
    context = setting.context_of(named)
    answer = partial(_answer, setting.put(node), named, context)
    try:
        result = with_missed_solutions(answer, missed, node.args[1]) if missed else answer()
    except NotUnique as error:
        if alone:
            raise
        raise Undecided(f"a part of it is not unique: {error.message}") from error
    except DoesNotExist as error:
        if not (isinstance(node, Solve) and inner):
            raise
        # The equation that has no solution rests on the quantities in it.
        own = error.explain
        raise DoesNotExist(error.message, lambda: (*(s for part in inner for s in part.explain()), *own())) from error
    if isinstance(node, Solve) and isinstance(result.value, Basic) and result.value.has(StandardQuantile):
        # The solution is read from tables, so the formula for the probability is of no use to a reader.
        inner = [replace(part, explain=tuple) for part in inner]
    if inner and isinstance(node, SamplingQuantity) and isinstance(result.value, Piecewise):
        met = (condition for part in inner for condition in part.conditions)
        result = replace(result, value=context.domain(named).given(*met).refine(result.value))
    return [*inner, result]


def _with_inner_values(node: Quantity, setting: Setting) -> tuple[Quantity, list[Result], list[Expr]]:
    """The quantity with values for those within it, their results, and the solutions that their formulas leave out."""
    inner: list[Result] = []
    try:
        args = node.args if node.defers_inner else [_with_values(arg, setting, inner) for arg in node.args]
        named = setting.put(rebuild(node, _single_values(node, args) if isinstance(node, SamplingQuantity) else args))
        missed = _missed_solutions(node, named, inner, setting)
        return named, [_within(named, part, setting.specialised().domain(setting.put(node))) for part in inner], missed
    except Undecided:
        if not isinstance(node, AsymptoticVar | Limit):
            raise
        # An estimator with no formula may still have a known limit.
        return setting.put(node), [], []


def _missed_solutions(node: Quantity, named: Any, inner: list[Result], setting: Setting) -> list[Expr]:
    if not isinstance(node, Solve | Argmin | Sup):
        return []

    def afresh(expr: Basic, values: dict[Symbol, Expr]) -> Result:
        return work_out(expr, replace(setting, values={**setting.values, **values}))

    return missed_solutions(node, named, inner, setting.specialised().domain(setting.put(node)), afresh)


def _within(outer: Quantity, part: Result, domain: Domain) -> Result:
    """What is left of an inner result's conditions, once a moment or a limit has been taken of it."""
    if isinstance(outer, SamplingQuantity):
        if any(map(is_random, part.conditions)):
            raise Undecided("the estimator has its formula only for some samples, so its moments do not follow from it")
        part = replace(part, generic=(), notes=tuple(note for note in part.notes if not isinstance(note, OfOtherData)))
    if not isinstance(outer, OverSymbol | AsymptoticVar):
        return part
    bound, conditions = unfold(outer).unknowns(), []
    if not isinstance(outer, Limit | AsymptoticVar) and (own := [c for c in part.generic if bound & free_names(c)]):
        raise Undecided(f"its formula holds only where {own[0]}")
    for condition in part.conditions:
        names = bound & free_names(condition)
        if not names:
            conditions.append(condition)
        elif isinstance(outer, Limit | AsymptoticVar):
            from symest.sampling.limits import holds_eventually  # few questions need the limits

            conditions += holds_eventually(condition, min(names, key=str), domain)
        elif isinstance(condition, Or) and (enough := [c for c in condition.args if not bound & free_names(c)]):
            conditions.append(Or(*enough))
        elif not isinstance(condition, Ne):
            raise Undecided(f"its formula holds only where {condition}")
    return replace(part, conditions=tuple(conditions))


def _replaced_in_terms(node: Expr, setting: Setting, parts: list[Result]) -> Expr:
    body, limits = outermost(node)
    values = {name: value for name, value in setting.values.items() if name != limits[0]}
    inner: list[Result] = []
    try:
        body = _replaced(body, replace(setting, values=values, ranges=(*setting.ranges, limits)), inner)
        _require_for_each_term(inner, limits, setting.specialised().domain(setting.put(node)), setting)
    except Undecided:
        written = write_out(setting.put(node), MAX_WRITTEN)
        if isinstance(written, Sum | Product):
            raise
        return _replaced(written, setting, parts)
    for part in inner:
        for_each = tuple(substitute(condition, {limits[0]: EVERY}) for condition in part.conditions)
        parts.append(replace(part, conditions=for_each, uses=part.uses & set(setting.context.facts)))
    total = bind(type(node), body, limits)
    return total if body.has(Indexed) else write_out(total, MAX_WRITTEN)


def _require_for_each_term(inner: list[Result], limits: Tuple, domain: Domain, setting: Setting) -> None:
    """Raises Undecided if a formula leaves out a value of the index, as that of P(X_k > X_1) does k = 1."""
    index, (low, high) = limits[0], map(setting.put, limits[1:])
    in_range = domain.given(Whole(index), index >= low, index <= high)
    for condition in (c for part in inner for c in part.conditions if free_names(c) == {index}):
        if not in_range.holds(condition):
            raise Undecided(f"the formula for its terms holds only where {condition}")


def _answer(written: Quantity, named: Quantity, context: Context) -> Result:
    quantity, in_hand = unfold(named), _in_hand.get()
    # Methods ask each other, and may come back to the question that they began with.
    if quantity in in_hand or len(in_hand) > MAX_DEPTH:
        raise NotCovered(NO_METHOD)
    token = _in_hand.set((*in_hand, quantity))
    try:
        return _by_methods(quantity, written, named, context.facts, tuple(context.data.items()))
    finally:
        _in_hand.reset(token)


@lru_cache(maxsize=512)
def _by_methods(
    quantity: Quantity, written: Quantity, named: Quantity, facts: tuple[Fact, ...], data: tuple[Any, ...]
) -> Result:
    responses = frozenset(label.name for label in quantity.samples) if isinstance(quantity, Estimation) else frozenset()
    ask = partial(work_out, setting=Setting(Context(facts)), kept=responses)
    question = Question(quantity, written, Context(facts, dict(data)), ask, named)
    needed = needed_by_truncations(quantity, Context(facts), conditional=isinstance(quantity, SamplingQuantity))
    reasons: list[Undecided] = []
    for method in methods_for(quantity):
        try:
            result = method(question)
        except Undecided as reason:
            reasons.append(reason)
            continue
        except Fork as fork:
            reasons.append(Undecided(f"it could not be decided whether {fork.condition}"))
            continue
        if result is not None and (result.value is S.NaN or result.value is S.ComplexInfinity):
            reasons.append(Undecided("its formula divides by 0"))
        elif result is not None:
            conditions = tuple(dict.fromkeys(c for c in (*needed, *result.conditions) if c is not S.true))
            retold = replace(result, explain=partial(by_the_textbook, question, result))
            return replace(result, conditions=conditions, explain=once((quantity, data), written, retold))
    reasons.sort(key=lambda reason: (not isinstance(reason, TooLarge), isinstance(reason, NotCovered)))
    raise reasons[0] if reasons else NotCovered(NO_METHOD)
