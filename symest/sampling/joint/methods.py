"""Means, probabilities, densities and laws by integrating or summing a joint density."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from sympy import Add, And, Dummy, Eq, Expr, Ne, Not, Or, Piecewise, S, Symbol, Tuple
from sympy.logic.boolalg import Boolean

from symest.algebra.calculus.branching import Case, NoClosedForm, NotReal, unequal
from symest.algebra.calculus.multiple import against_density
from symest.algebra.calculus.series import runs
from symest.algebra.calculus.splitting import Total, by_cases, cases_of
from symest.algebra.expr.binders import mentions, readable_indices, substitute
from symest.algebra.expr.conditions import Indicator, Whole
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.expr.reductions import Reduction
from symest.algebra.expr.writing import write_out
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.errors import DoesNotExist, InvalidQuestion, Undecided
from symest.model import families as f
from symest.model.dependence import is_plain
from symest.model.law import Law
from symest.model.populations import JointTable
from symest.model.quantities import PDF, Covariance, Distribution, Quantity, Variance, components
from symest.model.variables import Variable, is_whole_sequence, label_of, stated_joint_law, variables_in, with_ancestors
from symest.results.records import Question, Result
from symest.results.steps import Step
from symest.results.table import Table
from symest.sampling.definitions import by_definition
from symest.sampling.joint.densities import Piece, at_value, kinds_of, pieces_of, with_likelihood
from symest.sampling.joint.enumeration import by_joint_outcomes
from symest.sampling.joint.explain import Averaged, Changed, Divided, Stated, main_trail, steps_of
from symest.sampling.joint.givens import Given, given_in, is_from_a_law, names_taken, subject_of
from symest.sampling.laws.distributions import on_the_line
from symest.sampling.laws.identify_family import named_mass, piecewise_density, tidied, with_gammas
from symest.sampling.laws.parts import LawSetting

MAX_WRITTEN, MAX_ROWS = 3, 30
IMPOSSIBLE = "what is given cannot happen"


class Impossible(NotReal):
    """What is given has no probability, and no density either."""


def of_components(question: Question) -> Result | None:
    """A quantity of the components of one joint density or table, by the integrals or the sums that define it."""
    variables = variables_in(question.quantity)
    kind = f.JointDensity if any(isinstance(v.joint_law, f.JointDensity) for v in variables) else JointTable
    if len({v.block for v in variables}) != 1 or not all(
        isinstance(v.joint_law, kind) and not v.shape for v in variables
    ):
        return None
    if any(variable.parents for variable in variables):
        return None
    if isinstance(question.quantity, Variance | Covariance):
        return by_definition(question)
    return (by_joint_outcomes if kind is JointTable else by_joint_density)(question)


def by_joint_density(question: Question) -> Result | None:
    """A mean, a probability, a density or a law, from the joint density of a few variables."""
    quantity = question.quantity
    given = given_in(quantity)
    if not is_from_a_law(quantity):
        return None
    samples = [label_of(statistic) for statistic in given.statistics if is_whole_sequence(statistic)]
    if samples and (len(samples) < len(given.statistics) or not _are_last(samples, quantity)):
        return None
    is_new = isinstance(quantity.statistic, Tuple) or bool(given.statistics)
    if is_plain(quantity) and not is_new:
        return None
    return over_the_joint_law(question, given, samples)


def over_the_joint_law(question: Question, given: Given, samples: list[Any]) -> Result:
    """The result from the joint density, where the whole `samples` or else the statistics of `given` are known."""
    calculation = Calculation(question, Given() if samples else given, samples)
    total = calculation.given_statistics() if given.is_open and not samples else calculation.total(calculation.value)
    value = readable_indices(total.value) if isinstance(total.value, Expr) else total.value

    def explain() -> Iterator[Step]:
        return steps_of(question, total, _as_shown(value))

    return Result(_as_shown(value), total.conditions, explain)


def _are_last(samples: list[Any], quantity: Quantity) -> bool:
    """Whether the samples have independent draws given single variables, and nothing that is asked depends on them."""
    asked = with_ancestors(variables_in(quantity.args[0]))
    return all(
        isinstance(sample, Variable)
        and sample not in asked
        and len(sample.shape) == len(sample.components) == 1
        and sample.replace_draws
        and not any(parent.shape for parent in with_ancestors(sample.parents))
        for sample in samples
    )


def _as_shown(value: Any) -> Any:
    """A short law with no name is shown as a table."""
    rows = value.outcomes() if isinstance(value, f.Mass) and not variables_in(value) else None
    return Table.of((x, tidy(p, Domain())) for x, p in rows) if rows and len(rows) <= MAX_ROWS else value


class Calculation:
    """One question. Its methods work in one case of the constants, and are run again for each."""

    def __init__(self, question: Question, given: Given, samples: list[Any]) -> None:
        self.samples = samples
        self.question, self.quantity, self.domain = question, question.quantity, question.domain
        self.taken = names_taken(question)
        self.subjects = components(subject_of(self.quantity))
        letters = LawSetting(Case(self.domain), question.ask, self.taken)
        if given.is_open:
            given = given._replace(values=tuple(self._letter(each, "su", letters) for each in given.statistics))
        self.given = given
        is_law = isinstance(self.quantity, Distribution)
        self.point = tuple(self._letter(each, "tuv", letters) for each in self.subjects) if is_law else ()

    @staticmethod
    def _letter(statistic: Expr, letters: str, setting: LawSetting) -> Symbol:
        """A name for the value of a statistic. That of a variable is its own small letter."""
        own = statistic.name.lower() if statistic.is_Symbol and len(statistic.name) == 1 else "e"
        return setting.symbol(letters) if own in {*"dei", *setting.taken} else Dummy(own)

    def total(self, compute: Any, *conditions: Boolean) -> Total:
        try:
            return by_cases(compute, self.domain.given(*conditions))
        except Impossible:
            # A density of independent draws is cut at the ends of its branches, where the value may yet be possible.
            if self.given.event.has(Eq) or (self.given.values and is_plain(self.quantity)):
                raise Undecided("the event that is given has probability 0") from None
            raise InvalidQuestion(IMPOSSIBLE) from None
        except NotReal:
            raise Undecided("the statistic may be undefined with positive probability") from None

    def given_statistics(self) -> Total:
        """The value where the statistics have possible values, with the statistics in place of those."""
        values, failures = self.given.values, []

        def possible(case: Case) -> Expr:
            try:
                self.conditioned(case)
            except (Undecided, DoesNotExist) as error:
                failures.append(error)
                raise
            return S.One

        support = self.total(possible).conditions
        total = self.total(self.value, *support)
        left = [c for c in total.conditions if c not in support]
        if failures or any(mentions(condition, values) for condition in left):
            raise Undecided("the formula holds only for some values of what is given")
        conditions = (*(c for c in support if not mentions(c, values)), *left)
        formula = substitute(total.value, dict(zip(values, self.given.statistics, strict=True)))
        return total._replace(value=formula, conditions=conditions)

    def value(self, case: Case) -> Any:
        pieces, chance = self.conditioned(case)
        if isinstance(self.quantity, Distribution):
            return self._law(pieces, chance, case)
        if isinstance(self.quantity, PDF):
            return _mean(self._at(pieces, components(self.quantity.point), case)[0], case, "density")
        found = _mean(pieces, case, "mean", lambda piece: piece.statistics[0])
        return _divided(found, chance, case)

    def conditioned(self, case: Case) -> tuple[list[Piece], Expr]:
        """The joint density together with what is given, and its total."""
        parents = sorted({parent for sample in self.samples for parent in sample.parents}, key=str)
        statistics = Tuple(*self.subjects, *parents, Indicator(self.given.event), *self.given.statistics)
        pieces = self._pieces(statistics, case)
        for sample in self.samples:
            pieces = [with_likelihood(piece, sample, case) for piece in pieces]
        case.trail.append(Stated(tuple(pieces)))
        for statistic, value in reversed(list(zip(self.given.statistics, self.given.values, strict=True))):
            pieces, _ = at_value(pieces, value, case)
            case.trail.append(Changed(statistic, value, tuple(pieces)))
        pieces = [
            replace(
                piece,
                density=piece.density * piece.statistics[-1],
                statistics=Tuple(*piece.statistics[: len(self.subjects)]),
            )
            for piece in pieces
        ]
        if self.given == Given() and not self.samples:
            return pieces, S.One
        chance = _mean(pieces, case, "given")
        if chance in INFINITIES:
            raise NoClosedForm("what is given has an infinite density")
        if chance == 0 or not (case.domain.is_nonzero(chance) or case.holds(unequal(chance, case.domain))):
            raise Impossible(IMPOSSIBLE)
        return pieces, chance

    def _pieces(self, statistics: Tuple, case: Case) -> list[Piece]:
        setting = LawSetting(case, self.question.ask, set(self.taken))
        ways = [partial(pieces_of, statistics, setting)]
        if len(statistics.atoms(Reduction)) > 1:
            ways.insert(0, partial(pieces_of, statistics, replace(setting, by_joint_density=True)))
        try:
            return setting.first_of(*ways)
        except Undecided:
            if (written := write_out(statistics, MAX_WRITTEN)) == statistics:
                raise
            return pieces_of(written, setting)

    def _at(self, pieces: list[Piece], point: tuple[Expr, ...], case: Case) -> tuple[list[Piece], list[bool]]:
        """The joint density at these values of the subjects, and for each whether it is continuous."""
        kinds = []
        for place in reversed(range(len(point))):
            had_density = any(mentions(piece.statistics[place], piece.continuous) for piece in pieces)
            was_fixed = any(piece.solved for piece in pieces) and not any(piece.continuous for piece in pieces)
            pieces, continuous = at_value(pieces, point[place], case)
            if not continuous and pieces and (was_fixed or had_density) and not _is_countable(self.subjects[place]):
                raise NoClosedForm("a statistic is fixed by the others, so there is no density")
            case.trail.append(Changed(self.subjects[place], point[place], tuple(pieces)))
            kinds.append(continuous)
        return pieces, kinds

    def _law(self, pieces: list[Piece], chance: Expr, case: Case) -> Law:
        kinds = set().union(*(kinds_of(pieces, place) for place in range(len(self.point))))
        if len(kinds) != 1:
            raise NoClosedForm("the law is neither discrete nor continuous; ask for its CDF instead")
        (continuous,) = kinds
        if not continuous and (self.point[1:] or not all(_is_whole(piece, case) for piece in pieces)):
            raise NoClosedForm("its values do not lie on one run of whole numbers; ask for its PDF instead")

        def density(inner: Case) -> Expr:
            at_point, kinds = self._at(pieces, self.point, inner)
            if set(kinds) != {continuous}:
                raise NoClosedForm("a statistic is fixed by the others, so there is no density")
            return _divided(_mean(at_point, inner, "density"), chance, inner)

        found = cases_of(density, case if continuous else case.given(Whole(self.point[0])), frozenset(self.point))
        case.trail.extend(main_trail(found))
        if not all(continuous and isinstance(c, Ne) for c in found.conditions):
            raise NoClosedForm("the law has no density; ask for its CDF instead")
        if self.point[1:]:
            return _joint_law(found.value, self.point, case)
        return (_continuous_law if continuous else _discrete_law)(found.value, self.point[0], case)


def _is_countable(statistic: Expr) -> bool:
    return isinstance(statistic, Indicator) or all(stated_joint_law(v).discrete for v in variables_in(statistic))


def _is_whole(piece: Piece, case: Case) -> bool:
    return piece.region.inside(case).domain.is_integer(piece.statistics[0])


def _mean(pieces: list[Piece], case: Case, role: str, function: Any = lambda piece: S.One) -> Expr:
    """The total over the pieces of a function times the density."""
    found = []
    for piece in pieces:
        density = with_gammas(piece.density)
        if piece.statistics.has(S.NaN, S.ComplexInfinity, S.ImaginaryUnit):
            raise NotReal("the statistic is undefined")
        if density.has(S.NaN, S.ComplexInfinity):
            density = piece.density
        events = [factor for factor in density.as_ordered_factors() if isinstance(factor, Indicator)]
        region = piece.region.meeting(*(event.condition for event in events))
        found.append(against_density(function(piece), substitute(density, dict.fromkeys(events, S.One)), region, case))
    values = [each.value for each in found]
    if set(INFINITIES) <= set(values):
        raise DoesNotExist("its positive and its negative part both have an infinite expectation")
    total = next((value for value in values if value in INFINITIES), None) or Add(*values)
    is_density = any(piece.solved for piece in pieces)
    # An integral that cancels to 0 is still the working, if it is the only one.
    parts = (each for each in found if each.value != 0 or (role == "mean" and each.stages and not found[1:]))
    case.trail.append(Averaged(role, tuple(parts), total, is_density, case))
    return total if total in INFINITIES else case.factored(total)


def _divided(total: Expr, chance: Expr, case: Case) -> Expr:
    if chance == 1 or total in INFINITIES:
        return total
    case.trail.append(Divided(total, chance))
    return case.factored(total / chance)


def _continuous_law(density: Expr, t: Symbol, case: Case) -> Law:
    rows = [(span, case.within(*span).factored(formula)) for span, formula in on_the_line(density, t, case)]
    return tidied(piecewise_density(rows, case).as_law(t, case), case)


def _discrete_law(mass: Expr, t: Symbol, case: Case) -> Law:
    formula, where = _on_its_support(mass)
    stretches = [stretch for stretch, truth in runs(where, t, (-S.Infinity, S.Infinity), case) if truth]
    if not stretches:
        raise NoClosedForm("the values of the statistic are not known")
    formula = formula if len(stretches) == 1 else formula * Indicator(where)
    law = f.Mass.on(formula, t, stretches[0][0], stretches[-1][1])
    return tidied(named_mass(law, t, case).as_law(t, case), case)


def _joint_law(density: Expr, point: tuple[Symbol, ...], case: Case) -> Law:
    formula, where = _on_its_support(density)
    return f.JointDensity.on(tidy(formula, case.given(where).domain), where, point)


def _on_its_support(formula: Expr) -> tuple[Expr, Boolean]:
    """A formula with cases, without the case in which it is 0; and the condition for the others."""
    if not isinstance(formula, Piecewise):
        return formula, S.true
    rows = [(value, where) for value, where in formula.args]
    if rows[-1][0] != 0:
        zeros = (And(where, *(Not(w) for _, w in rows[:k])) for k, (value, where) in enumerate(rows) if value == 0)
        return formula, Not(Or(*zeros))
    *earlier, (last, _) = rows[:-1]
    return Piecewise(*earlier, (last, True)), Or(*(where for _, where in rows[:-1]))
