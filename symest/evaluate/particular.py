"""A result at particular values and data: the general formula with them put in, or else solved for them directly."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import field, replace
from functools import cached_property
from itertools import starmap
from typing import Any

from sympy import (
    Add,
    Basic,
    Dummy,
    Expr,
    Ge,
    Gt,
    Indexed,
    IndexedBase,
    Integer,
    Integral,
    Le,
    Lt,
    MatrixSymbol,
    Piecewise,
    S,
    Sum,
    Symbol,
    Tuple,
)
from sympy.logic.boolalg import Boolean

import symest.effort as effort
from symest.algebra.expr.binders import free_names, nodes_of, readable_indices, substitute
from symest.algebra.expr.conditions import EVERY, Indicator, Whole
from symest.algebra.expr.data_sums import MAX_WRITTEN, settled, worked_out_on_data
from symest.algebra.expr.extended import INFINITIES, extended
from symest.algebra.expr.values import Listed, OutOfRange, Values
from symest.algebra.expr.writing import holds_in_each_row, write_out
from symest.algebra.matrices.nodes import has_matrices
from symest.algebra.matrices.normal import matrix_normalise
from symest.algebra.normal_form.forms import Undefined
from symest.algebra.numeric.enclosures import Tally
from symest.algebra.numeric.numbers import rounded
from symest.algebra.present.requirements import strongest
from symest.algebra.present.tidy import tidy
from symest.algebra.signs import sign_sets
from symest.algebra.signs.domain import Domain
from symest.errors import FAULTS, InvalidQuestion, SymestError, TooLarge, Undecided
from symest.evaluate.dispatcher import Setting, evaluate, work_out
from symest.evaluate.divisors import without_zero_divisors
from symest.evaluate.finishing import cancelled_quantities, in_closed_form, surely_defined
from symest.evaluate.plugging import Substitution
from symest.evaluate.routes.assumed import with_assumed_sums
from symest.evaluate.routes.at_the_values import if_plainer, if_the_same, is_a_long_surd
from symest.evaluate.routes.lags import collected_by_lag
from symest.evaluate.summaries import Summaries
from symest.evaluate.ties import with_ties_used
from symest.frozen import frozen
from symest.model.consistency import consistent
from symest.model.context import Context
from symest.model.definedness import defined_where, draws_exist, with_whole_exponents
from symest.model.quantities import (
    MLE,
    OLS,
    WLS,
    Argmin,
    AsymptoticVar,
    Estimation,
    Information,
    OverSymbol,
    Probability,
    Solve,
    has_quantity,
    is_random,
)
from symest.model.quantities.quantiles import Least
from symest.model.quantities.testing import Testing
from symest.model.specialise import specialise
from symest.model.variables import POSITION, names_within, unfold
from symest.results.arithmetic import Arithmetic, fitted_parts, is_in_parts, shown_line, stated
from symest.results.check import CheckName
from symest.results.records import Result
from symest.results.steps import (
    Equation,
    OfOtherData,
    Remark,
    Step,
    Text,
    ValuesGiven,
    equations,
    listing,
    say,
    valued,
)
from symest.results.table import Table
from symest.results.testing import Compound
from symest.results.unevaluated import InDecimals

MAX_RESTATED = 12
# About two seconds. Past it, a question with given values is answered without its general formula.
MAX_EFFORT_OF_FORMULA = 60_000


@frozen
class Evaluation:
    """`general` is None where there is no general formula, and `particular` where no values or data apply."""

    general: Result | None
    particular: Result | None = None
    direct: bool = False  # the particular result was solved for, and does not come from the general one
    check: CheckName = "none"
    values: Mapping[Symbol, Expr] = field(default_factory=dict)  # those that the particular result is at

    @property
    def final(self) -> Result:
        result = self.particular or self.general
        assert result is not None
        return result


def evaluate_at(
    expr: Basic, context: Context, values: Mapping[Symbol, Expr], as_written: tuple[Boolean, ...] = ()
) -> Evaluation:
    """The general result of `expr`, and its result at these values and the context's data. Neither is checked.

    `context.data` holds the observations, and the terms of any constants that were given values. `as_written` are
    the conditions for the expression to be defined, some of which SymPy has cancelled from it.
    """
    context, as_written = confining_the_unknowns(expr, consistent(context, expr, values, evaluate), as_written)
    instance = ParticularCase(expr, context, values, as_written)
    if not instance.applies:
        return Evaluation(instance.in_general())
    instance.check()
    evaluation = _at_given_values(instance) if values else _through(instance.formula(), instance)
    instance.summaries.require_enough(evaluation.final.value)
    return evaluation


def _at_given_values(instance: "ParticularCase") -> Evaluation:
    """The evaluation, with no general formula if that is dear: its many cases may take minutes, and one a moment."""
    found: list[Result | None] = effort.within(MAX_EFFORT_OF_FORMULA, lambda: [instance.formula()], list)
    if found:
        return _through(found[0], instance)
    try:
        return _through(None, instance)
    except SymestError:
        if (general := instance.formula()) is None:
            raise
    return _through(general, instance)


def _through(general: Result | None, instance: "ParticularCase") -> Evaluation:
    """The evaluation by the general formula where that covers the instance, and otherwise a direct one."""
    particular = general and instance.from_general(general)
    plainer = None
    if general and particular and not instance.data:
        plainer = if_plainer(particular, general, instance.directly)
    elif general and particular and isinstance(instance.expr, MLE) and is_a_long_surd(general.value):
        plainer = if_the_same(particular, instance.directly)
    if plainer:
        return Evaluation(general, plainer, direct=True, values=instance.values)
    return Evaluation(general, particular or instance.directly(), direct=particular is None, values=instance.values)


def confining_the_unknowns(
    expr: Basic, context: Context, as_written: tuple[Boolean, ...]
) -> tuple[Context, tuple[Boolean, ...]]:
    """The context with the conditions on the unknown of a Solve or an Argmin assumed, and the other conditions.

    c^2/c = 0 has no solution, since the equation means nothing at c = 0.
    """
    searches = unfold(expr).atoms(Solve, Argmin) if as_written else set()
    unknowns = frozenset().union(*(search.unknowns() for search in searches))
    confining = [c for c in as_written if unknowns & names_within(c) and not is_random(c) and not has_quantity(c)]
    if not confining:
        return context, as_written
    outside = unfold(expr).xreplace({search: Dummy() for search in searches})
    if unknowns & names_within(outside) or len(searches) > 1:
        # Another use of the name must not be confined with it. Conditions that can still be seen need no help.
        seen = {condition for search in searches for condition in defined_where(search.args[0])}
        if not {*map(unfold, confining)} <= seen:
            raise Undecided("a condition on the unknown has been cancelled, and its name has another use")
    else:
        context = context.assuming(
            *(unfold(condition) for condition in confining if EVERY not in free_names(condition))
        )
    return context, tuple(condition for condition in as_written if condition not in confining)


class ParticularCase:
    """An expression with the values and data that it is wanted at."""

    def __init__(
        self, expr: Basic, context: Context, values: Mapping[Symbol, Expr], as_written: tuple[Boolean, ...] = ()
    ) -> None:
        self.expr, self.values, self.facts, self.as_written = expr, values, context.facts, as_written
        # The constraints on an Argmin are part of the question, so their sequences get their values too.
        chosen = free_names(Tuple(*(node.variable for node in nodes_of(expr, Argmin))))
        whole = Tuple(expr, *(fact.statement for fact in context.facts if chosen & free_names(fact.statement)))
        names = {name.name: name for name in sorted(names_within(whole), key=str) if name.name in context.data}
        self.constants = {name: context.data[name] for name in names if not is_random(names[name])}
        self.observed = {name: context.data[name] for name in names if is_random(names[name]) and is_random(expr)}
        self.data = {**self.constants, **self.observed}
        self.summaries = Summaries(expr, context, values)
        self.applies = bool(values or self.data or self.summaries)
        responses = (label.name for node in nodes_of(unfold(expr), Estimation) for label in node.samples)
        self.columns = {name.name: given for name, given in values.items() if name.is_Matrix and is_random(name)}
        self.kept = frozenset((*self.observed, *self.columns, *responses, *self.summaries.names))

    @cached_property
    def domain(self) -> Domain:
        return Context(self.facts).domain(self.expr)

    def check(self) -> None:
        """Raise InvalidQuestion unless the values lie in the domain, and some parameters allow the data."""
        given = {*self.data, *(name.name for name in self.values)}
        for condition in (c for c in self.domain.conditions if any(name.name in given for name in free_names(c))):
            if not is_random(condition):
                if self._truth(condition, self.values, Domain()) is False:
                    raise InvalidQuestion(f"the values break {_plainly(condition)}")
            elif self.observed and self._truth(condition, {}, self.domain) is False:
                raise InvalidQuestion(f"the data are impossible: they break {_plainly(condition)}")
        for condition in (*(unfold(c, self.kept) for c in self.as_written if not has_quantity(c)), *self.needed):
            if self._truth(condition, self.values, Domain()) is False:
                raise InvalidQuestion(f"it is undefined at these values, which break {_plainly(condition)}")

    @cached_property
    def needed(self) -> tuple[Boolean, ...]:
        """What the constants must satisfy for the expression to mean anything."""
        expr = with_whole_exponents(unfold(self.expr), self.values, lambda: self.domain)
        conditions = [*defined_where(expr), *draws_exist(expr)]
        visible = free_names(Tuple(*defined_where(expr)))
        conditions += [
            c
            for c in map(unfold, self.as_written)
            if visible.isdisjoint(free_names(c)) and not expr.has(Piecewise, Indicator)
        ]
        return tuple(c for c in conditions if not is_random(c) and not has_quantity(c) and not self._binds(c))

    def in_general(self) -> Result:
        if any(self.domain.holds(condition) is False for condition in self.needed):
            raise InvalidQuestion("it is undefined: it divides by zero, or uses a draw beyond the end of its sample")
        result = self._worked_out(Setting(Context(self.facts)))
        if conditions := (*result.conditions, *self.needed):
            result = replace(result, conditions=strongest(conditions, self.domain))
        if S.false in result.conditions:
            raise InvalidQuestion("it divides by zero")
        parts = (result.value, *result.conditions) if isinstance(result.value, Basic) else ()
        # A formula with named ingredients keeps its sums over known constants, as it is too long written out.
        # So does one that observations are to be put in.
        if (
            result.ingredients
            or self.observed
            or not any(isinstance(name, Listed) for part in parts for name in free_names(part))
        ):
            return result
        with_constants = ParticularCase(self.expr, Context(self.facts), {})
        with_constants.kept = self.kept
        return with_constants.put_in(result) or _undefined()

    def formula(self) -> Result | None:
        """The general result, if there is one."""
        try:
            return self.in_general()
        except SymestError:
            return None

    def _worked_out(self, setting: Setting) -> Result:
        result = in_closed_form(work_out(self.expr, setting, self.kept), self.expr, setting)
        result = collected_by_lag(with_assumed_sums(result, self.expr, setting), self.expr)
        result = result if setting.values else with_ties_used(result, self.expr, setting.context)
        defined = (
            *surely_defined(self.expr, self.as_written, setting),
            *cancelled_quantities(self.as_written, setting),
        )
        conditions = (*result.conditions, *defined)
        if has_quantity(self.expr) and isinstance(result.value, Expr | Tuple):
            known = (setting.put(condition) for condition in (*conditions, *self.needed))
            domain = setting.specialised().domain(setting.put(self.expr)).given(*known)
            conditions += tuple(dict.fromkeys(without_zero_divisors(result.value, domain)))
        return replace(result, conditions=conditions)

    def _binds(self, condition: Boolean) -> bool:
        quantities = unfold(self.expr).atoms(OverSymbol, AsymptoticVar)
        counted = (quantity.variable for quantity in unfold(self.expr).atoms(Least))
        return not free_names(condition).isdisjoint(frozenset(counted).union(*(each.unknowns() for each in quantities)))

    def from_general(self, general: Result) -> Result | None:
        """The general result with the values and data put in; None where it does not cover them."""
        supports = filter(is_random, self.domain.conditions) if self.observed and has_quantity(self.expr) else ()
        if self.values and any(self._truth(condition, self.values, Domain()) is False for condition in supports):
            return None
        if self.values and any(condition.has(Probability) for condition in general.conditions):
            return None  # whether what is given can happen is seen only at the values
        # Whether a statistic is defined may be beyond the methods in general, and plain at these values.
        setting = Setting(Context(self.facts, self.observed), self.values, self.constants)
        if tuple(surely_defined(self.expr, self.as_written, setting)):
            return None
        try:
            particular = self.put_in(general)
        except (OutOfRange, TypeError, ValueError):
            # SymPy refuses to compare a complex number, even in a case that these values do not reach.
            return None
        value = particular and particular.value
        unfinished = isinstance(value, Basic) and any(
            node.has(Integral, *INFINITIES) for node in value.atoms(Sum, Integral)
        )
        return None if unfinished else particular

    def directly(self) -> Result:
        setting = Setting(Context(self.facts, self.observed), self.values, self.constants)
        result = self._worked_out(setting)
        result = replace(result, conditions=tuple(dict.fromkeys((*result.conditions, *self.needed))))

        def explain() -> Iterator[Step]:
            yield from self._values_taken()
            yield from result.explain()

        found = self.put_in(replace(result, explain=explain))
        if found is None and self.summaries:
            raise Undecided("the general formula does not cover these summaries; give the data themselves")
        if found is None and (left_out := self._unknowns_left_out(result)):
            raise Undecided(f"its formula holds only where {left_out[0]}")
        return found or _undefined()

    def _values_taken(self) -> Iterator[Step]:
        """The values that the working uses. An estimator's unknowns stay letters, so theirs are only the true ones."""
        unknowns = frozenset().union(*(node.unknowns() for node in unfold(self.expr).atoms(Estimation)))
        fixed = [say("{} = {}", name, value) for name, value in self.values.items() if name not in unknowns]
        for name, column in self.constants.items():
            if type(column) is Values and 1 < len(column) <= MAX_RESTATED:
                fixed.append(say("{} = {}", Symbol(name), Tuple(*column)))
        if fixed:
            yield Remark(say("Take {}.", listing(fixed)))
        if true := [say("{} = {}", name, value) for name, value in self.values.items() if name in unknowns]:
            yield Remark(
                say("The draws come from the model with {}, which the estimator does not know.", listing(true))
            )

    def _unknowns_left_out(self, result: Result) -> list[Boolean]:
        """The conditions that the values break on what stayed a letter, and so was not worked out at its value."""
        unknowns = frozenset().union(*(node.unknowns() for node in unfold(self.expr).atoms(Information)))
        unknowns |= set() if unfold(self.expr).has(Estimation) else {EVERY}
        on_unknowns = (c for c in result.conditions if not is_random(c) and free_names(c) & unknowns)
        return [c for c in on_unknowns if c not in self.needed and self._truth(c, self.values, Domain()) is False]

    def put_in(self, result: Result) -> Result | None:
        conditions = (c for c in self.domain.conditions if not any(n.name in self.data for n in free_names(c)))
        domain = Domain(specialise(condition, self.values) for condition in conditions)
        still_open = []
        for condition in (*result.conditions, *result.generic):
            truth = self._truth(unfold(condition, self.kept), self.values, domain)
            if truth is False:
                return None
            if truth is None and (condition in result.conditions or self.observed):
                still_open.append(self._put(condition))
        try:
            value = _mapped(result.value, lambda part: _simplified(self._put(part), domain))
        except (Undefined, ZeroDivisionError, TypeError):
            # SymPy refuses with a TypeError to compare 0/0.
            return None
        if isinstance(self.expr, Argmin) and isinstance(self.expr.variable, IndexedBase) and hasattr(value, "tolist"):
            value = Tuple(*value)

        def explain() -> Iterator[Step]:
            yield from (steps := self._without_the_formula(tuple(result.explain()), result))
            if not isinstance(value, Basic):
                return
            yield from (arithmetic := self._arithmetic(result, steps))
            if isinstance(value, Compound) or value == result.value or (result.arithmetic and not self.applies):
                return
            if self.observed and (in_parts := self._through_its_parts(value, is_said=bool(arithmetic))):
                yield from in_parts
                return
            numbers, is_worked = None, bool(arithmetic or result.ingredients)
            if not is_worked and isinstance(result.value, Expr | Tuple) and not has_matrices(result.value):
                working = Substitution(result.value, self._put)
                yield from self._totals(working)
                numbers = working.formula()
            reason = self._putting_in(result.value)
            lines = [(value, reason)] if numbers is None else [(numbers, reason), (value, "")]
            if numbers is not None and numbers.has(InDecimals):
                yield from (shown_line(self.expr, numbers, reason, "approx"), shown_line(None, value, "", "approx"))
                return
            yield from (
                replace(line, role="supposition" if self.applies else "claim") for line in equations(self.expr, *lines)
            )

        notes = tuple(note for note in result.notes if not (self.observed and isinstance(note, OfOtherData)))
        return replace(result, value=value, conditions=tuple(still_open), explain=explain, notes=notes)

    def _without_the_formula(self, steps: tuple[Step, ...], result: Result) -> tuple[Step, ...]:
        """The steps, less a last one that writes fitted values or p-values out in the draws, where there are data."""
        last = steps[-1] if steps else None
        if not (self.observed and isinstance(last, Equation) and last.left == self.expr and is_in_parts(self.expr)):
            return steps
        return steps[:-1] if last.right == result.value or last.reason == "substituting" else steps

    def _through_its_parts(self, value: Basic, is_said: bool) -> list[Step]:
        """A formula in estimates or p-values, from the value of each. Unless that `is_said`, it is worked out first."""
        whole, numbers, steps = unfold(self.expr, self.kept), Arithmetic(self._put, (), ()), list[Step]()
        if not (parts := fitted_parts(whole)) or not value.is_number:
            return []
        formulas = {part: work_out(part, Setting(Context(self.facts)), self.kept).value for part in parts}
        if not numbers.knows(*formulas.values()):
            return []
        for part, formula in () if is_said else formulas.items():
            steps += [*numbers.sums_in(formula), *numbers.lines(part, formula)]
        shown = whole.xreplace({part: numbers.exactly(formula) for part, formula in formulas.items()})
        first = numbers.lines(self.expr, shown, reason="putting in the data")[0]
        return [*steps, first, shown_line(None, value, "", first.relation)]

    def _estimates(self) -> Iterator[Step]:
        """The values of the estimators in the expression."""
        estimators = sorted(unfold(self.expr, self.kept).atoms(OLS, WLS, MLE) - {self.expr}, key=str)
        found = (
            (each, self._put(work_out(each, Setting(Context(self.facts)), self.kept).value)) for each in estimators
        )
        if told := [stated(each, value) for each, value in found if isinstance(value, Expr) and value.is_number]:
            yield Remark(ValuesGiven.of(told))

    def _totals(self, working: Substitution) -> Iterator[Step]:
        """The values of the sums and means in a formula. A sum of products of deviations is found from raw sums."""
        totals, numbers = (
            working.totals(),
            Arithmetic(self._put, (), (), self.summaries.stated.values(), in_fractions=True),
        )
        residuals = working.residuals()
        centred = [total for total, _ in totals if is_random(total) and numbers.has_shortcut(total)]
        others = [(total, value) for total, value in totals if total not in centred]
        last = others.pop() if residuals and others and others[-1][1] == Add(*(r**2 for r in residuals)) else None
        if centred:
            yield from numbers.sums_in(*(total for total, _ in others), *centred)
        elif others:
            yield Remark(ValuesGiven.of(starmap(valued, others)))
        if residuals:
            yield from self._estimates()
            total = "" if last is None else say(", and their squares add up to {}", last[1])
            listed = listing(rounded(residual, 4) for residual in residuals)
            yield Remark(say("The residuals, to four figures, are {}{}.", listed, total))

    def _putting_in(self, formula: Basic) -> Text:
        """The reason for the line that puts numbers in a formula. It lists only those that the formula has."""
        names = names_within(formula) if isinstance(formula, Basic) else set()
        if self.observed or self.summaries:
            return "putting in the data"
        used = [say("{} = {}", name, value) for name, value in self.values.items() if name in free_names(formula)]
        if not used or any(name.name in self.data for name in names):
            return "putting in the values"
        return say("putting in {}", listing(used))

    def _arithmetic(self, result: Result, steps: tuple[Step, ...]) -> list[Step]:
        """The lines that work out the named parts of a formula, and the result from them."""
        parts = result.ingredients if self.observed or self.summaries else ()
        # Two tests give their statistics the same letters, so one would be worked with the numbers of the other.
        if not (parts or result.arithmetic) or len(unfold(self.expr, self.kept).atoms(Testing)) > 1:
            return []
        numbers = Arithmetic(
            lambda part: self._put(unfold(part, self.kept), for_digits=True),
            parts,
            steps,
            self.summaries.stated.values(),
        )
        try:
            lines = [step for working in result.arithmetic for step in working(numbers)]
            return [*lines, *numbers.named_parts()]
        except (SymestError, Undefined, *FAULTS):
            # The answer and its other steps stand without the arithmetic.
            return []

    def _put(self, expr: Basic, for_digits: bool = False) -> Basic:
        # A random column goes by its name, since the values may have changed what its label holds.
        named = [each for each in expr.atoms(MatrixSymbol) if each.name in self.columns] if self.columns else []
        expr = substitute(expr, {each: self.columns[each.name] for each in named})
        expr = self.summaries.put(specialise(expr, self.values, self.data))
        try:
            return worked_out_on_data(expr, for_digits)
        except TooLarge:
            # A sum of a million logarithms stays a sum, with a certified value.
            return settled(expr)

    def _truth(self, condition: Boolean, values: Mapping[Symbol, Expr], domain: Domain) -> bool | None:
        quick = _on_numbers(condition, self.data)
        if quick is not None:
            return quick
        try:
            condition = specialise(condition, values, self.data)
            condition = self.summaries.put(condition) if values == self.values else condition
            if EVERY not in free_names(condition):
                return _holds_on_data(condition, domain)
            positions = _positions(condition)
            if positions[2:] and (truth := holds_in_each_row(condition, EVERY, int(max(positions)))) is not None:
                return truth
            truths = {domain.holds(write_out(substitute(condition, {EVERY: k}))) for k in positions}
        except TypeError:
            # SymPy refuses to compare 1/0 or a complex number, so the condition does not hold.
            return False
        return False if False in truths else True if truths == {True} else None


def _holds_on_data(condition: Boolean, domain: Domain) -> bool | None:
    """Digits nearly always decide it. Only an exact tie needs the sums of the data written out."""
    in_digits = worked_out_on_data(condition, for_digits=True)
    if not in_digits.has(Tally):
        return domain.holds(in_digits)
    if is_random(in_digits):
        return None  # the search for its sign would be long, and could learn nothing from the digits
    truth = domain.holds(in_digits)
    return domain.holds(write_out(condition, MAX_WRITTEN)) if truth is None and not free_names(in_digits) else truth


def _undefined() -> Result:
    raise InvalidQuestion("it is undefined at these values")


def _on_numbers(condition: Boolean, data: Mapping[str, Values]) -> bool | None:
    """Whether every term is whole, or on one side of a number, from the integers of the data; None for others."""
    term, *bound = condition.args or [None]
    column = data.get(term.base.name) if isinstance(term, Indexed) and term.indices == (EVERY,) else None
    if column is None or column.numerators is None:
        return None
    if isinstance(condition, Whole):
        return not any(top % column.denominator for top in column.numerators)
    if not isinstance(condition, Ge | Gt | Le | Lt) or not bound[0].is_Rational:
        return None
    nearest = (min if isinstance(condition, Ge | Gt) else max)(column.numerators)
    gap = nearest * bound[0].q - bound[0].p * column.denominator
    return bool(sign_sets.of_number(gap) & sign_sets.OF_RELATION[condition.rel_op])


def _positions(condition: Boolean) -> list[Integer]:
    """Where to test a condition on every term. For a bound on long data, the extremes stand for all."""
    terms = [term for term in condition.atoms(Indexed) if isinstance(term.base.label, Listed)]
    columns = [term.base.label.values for term in terms]
    if len(columns) != 1 or columns[0].numerators is None:
        return [Integer(k + 1) for k in range(min(map(len, columns), default=0))]
    places = {top: k + 1 for k, top in enumerate(columns[0].numerators)}
    if isinstance(condition, Ge | Gt | Le | Lt) and terms[0] in condition.args:
        return [Integer(places[top]) for top in {min(places), max(places)}]
    return list(map(Integer, places.values()))


def _simplified(value: Basic, domain: Domain) -> Basic:
    if value.is_Rational:
        return value
    if has_matrices(value):
        return matrix_normalise(value, domain).value if isinstance(value, Expr) else value
    value = extended(domain.refine(value), domain)
    if value.has(S.NaN, S.ComplexInfinity, S.ImaginaryUnit):
        raise Undefined("it is undefined at these values")
    return tidy(value, domain)


def _mapped(value: Any, function: Callable[[Basic], Basic]) -> Any:
    if isinstance(value, Table | Compound):
        return value.map(function)
    if isinstance(value, Tuple):
        return Tuple(*(_mapped(part, function) for part in value))
    return value.applyfunc(function) if hasattr(value, "tolist") else function(value)


def _plainly(condition: Boolean) -> str:
    condition = readable_indices(substitute(condition, {EVERY: POSITION}))
    if isinstance(condition, Whole):
        return f"the condition that {condition.args[0]} is a whole number"
    return "the condition " + re.sub(r"\[(\w+)\]", r"_\1", str(condition))
