"""Joint tables and conditional laws with few outcomes, by listing them all."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from sympy import Add, And, Basic, Eq, Expr, Indexed, Mul, Ne, Piecewise, S, Tuple, default_sort_key

from symest.algebra.expr.binders import BINDERS, substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.writing import write_out
from symest.algebra.present.tidy import tidy
from symest.errors import InvalidQuestion, NotCovered, TooLarge
from symest.model.dependence import Dependence
from symest.model.populations import JointTable
from symest.model.quantities import PDF, Distribution, Probability, components
from symest.model.variables import Variable, draws_in, is_whole_sequence, label_of, variable_of
from symest.results.records import Question, Result
from symest.results.steps import Remark, Step, Tabulation, equations, listing, say
from symest.results.table import Table
from symest.results.unevaluated import Factors, Over, Terms
from symest.sampling.joint.draws import fellows, in_order_of_dependence, law_given
from symest.sampling.joint.givens import Given, given_in, is_from_a_law, subject_of

MAX_OUTCOMES, MAX_WRITTEN, MAX_SHOWN = 20_000, 12, 16
# The probability of each value.
Masses = dict[Basic, Expr]


def joint_masses(statistics: Tuple, held: frozenset[Variable] = frozenset()) -> Masses:
    """The probability of each Tuple of values of the statistics. The variables that are `held` are constants."""
    written = write_out(statistics, MAX_WRITTEN)
    draws = [draw for draw in draws_in(written) if variable_of(draw) not in held]
    if any(set(draws) & draws_in(node) for node in written.atoms(*BINDERS)):
        raise NotCovered("the sample is too large to list")
    outcomes: list[tuple[dict[Basic, Expr], Expr]] = [({}, S.One)]
    for draw in in_order_of_dependence(draws, held):
        longer = []
        for values, chance in outcomes:
            rows = _outcomes_of(draw, values)
            longer += [({**values, **dict(zip(fellows(draw), row, strict=True))}, chance * p) for row, p in rows]
            if len(rows) * len(outcomes) > MAX_OUTCOMES:
                raise TooLarge(f"there are more than {MAX_OUTCOMES:,} outcomes to list")
        outcomes = longer
    chances = defaultdict(list)
    for values, chance in outcomes:
        chances[_value_at(written, values)].append(chance)
    return {value: Add(*terms) for value, terms in chances.items()}


def _outcomes_of(draw: Expr, values: dict[Basic, Expr]) -> list[tuple[tuple[Expr, ...], Expr]]:
    """The values of a draw and its fellow components, with their probabilities given the earlier draws."""
    law, variable = law_given(draw, values), variable_of(draw)
    listed = law.outcomes() if law.discrete and not law.joint else None
    if listed is None:
        raise NotCovered("the outcomes cannot be listed")
    rows = [(tuple(components(row)), chance) for row, chance in listed if chance != 0]
    if variable.replace_draws or not variable.shape:
        return rows
    earlier = (each for each in values if label_of(each) == variable and each.indices[:-1] == draw.indices[:-1])
    taken = [tuple(values[fellow] for fellow in fellows(each)) for each in earlier]
    size = law.population_size()
    if size is None or len({row for row, _ in rows}) < len(rows) or not size.is_Integer:
        raise NotCovered("the members of the population cannot be told apart")
    left = ((row, (chance * size - taken.count(row)) / (size - len(taken))) for row, chance in rows)
    return [(row, chance) for row, chance in left if chance != 0]


def _value_at(statistics: Tuple, values: dict[Basic, Expr]) -> Basic:
    try:
        return substitute(statistics, values)
    except (TypeError, ValueError):
        # SymPy refuses to compare 1/0 or a complex number.
        raise NotCovered("the statistic is undefined at some outcomes") from None


def by_joint_outcomes(question: Question) -> Result | None:
    """A mean, a probability or a law from the list of all the outcomes."""
    quantity = question.quantity
    if not is_from_a_law(quantity):
        return None
    given, subject = given_in(quantity), subject_of(quantity)
    held = _held(given, subject)
    if isinstance(quantity, PDF):
        subject = Indicator(And(*map(Eq, components(subject), components(quantity.point))))
    if given.is_open and not held:
        return _given_statistics(question, subject, _with_samples_listed(given.statistics))
    event = S.true if held else quantity.args[-1] if given != Given() else S.true
    masses = _where(joint_masses(Tuple(subject, Indicator(event)), held))
    chance = tidy(Add(*masses.values()), question.domain) if event is not S.true else S.One
    if chance == 0:
        raise InvalidQuestion("what is given cannot happen")
    law = {value: tidy(mass / chance, question.domain) for value, mass in masses.items()}
    value = _as_law(law) if isinstance(quantity, Distribution) else tidy(_mean(law), question.domain)

    def explain() -> Iterator[Step]:
        yield from _listing_steps(question, masses, law, event, chance)
        if isinstance(quantity, Probability | PDF) and S.One in masses:
            ratio = [] if chance == 1 else [(Over(masses[S.One], chance), "the definition of conditional probability")]
            yield from equations(question.written, *ratio, (value, "adding the probabilities of the outcomes"))
        elif not isinstance(quantity, Distribution):
            terms = Terms(*(Factors(x, law[x]) for x in sorted(law, key=default_sort_key)))
            shown = [(terms, "each value times its probability")] if len(law) <= MAX_SHOWN else []
            yield from equations(question.written, *shown, (value, "" if shown else "summing over the outcomes"))

    return Result(value, () if question.domain.is_nonzero(chance) else (Ne(chance, 0),), explain)


def _held(given: Given, subject: Basic) -> frozenset[Variable]:
    """The samples that are given, if the other draws then keep their laws with those as constants."""
    if not given.is_open or not all(map(is_whole_sequence, given.statistics)):
        return frozenset()
    labels = frozenset(label for each in given.statistics if isinstance(label := label_of(each), Variable))
    others = Tuple(*(variable_of(draw) for draw in draws_in(subject) if variable_of(draw) not in labels))
    own = len(labels) == len(given.statistics) and Dependence().keep_their_laws(others, labels)
    return labels if own else frozenset()


def _with_samples_listed(statistics: tuple[Expr, ...]) -> tuple[Expr, ...]:
    listed: list[Expr] = []
    for statistic in statistics:
        label = label_of(statistic) if is_whole_sequence(statistic) and not isinstance(statistic, Indexed) else None
        if label is not None and not (
            isinstance(label, Variable) and label.shape[-1].is_Integer and not label.shape[1:]
        ):
            raise NotCovered("the sample that is given cannot be listed")
        listed += [statistic] if label is None else [label.draw(k + 1) for k in range(label.shape[0])]
    return tuple(listed)


def _where(masses: Masses) -> Masses:
    """The probability of each value of a statistic together with an event, from pairs of it and the indicator."""
    kept: Masses = {}
    for (value, happens), mass in masses.items():
        if happens != 0:
            if value.has(S.NaN, S.ComplexInfinity, S.ImaginaryUnit):
                kind = InvalidQuestion if (happens * mass).is_positive else NotCovered
                raise kind("the statistic is undefined with positive probability")
            kept[value] = kept.get(value, S.Zero) + happens * mass
    return kept


def _mean(law: Masses) -> Expr:
    return Add(*map(Mul, law, law.values()))


def _as_law(law: Masses) -> Any:
    if Tuple(*law.values()).has(Indicator):
        raise NotCovered("which outcomes meet the condition depends on a constant with no value")
    rows = dict(sorted(law.items(), key=lambda row: default_sort_key(row[0])))
    return JointTable(rows) if isinstance(next(iter(law)), Tuple) else Table.of(law)


def _listing_steps(question: Question, masses: Masses, law: Masses, event: Basic, chance: Expr) -> Iterator[Step]:
    subject = question.written.args[0]
    if event is not S.true:
        yield from equations(Probability(event), (chance, "adding the probabilities of the outcomes"))
    if isinstance(question.quantity, Probability | PDF) or len(law) > MAX_SHOWN:
        return
    values = sorted(law, key=default_sort_key)
    if event is S.true and isinstance(question.quantity, Distribution):
        yield Remark(say("For each value of {}, add the probabilities of the outcomes that give it.", subject))
        return
    if event is S.true:
        rows = tuple((value, law[value]) for value in values)
        yield Tabulation((subject, "probability"), rows, "adding the probabilities of the outcomes with each value")
        return
    headings = subject, say("probability with {}", event), "conditional probability"
    rows_given = tuple((value, masses[value], law[value]) for value in values)
    yield Tabulation(headings, rows_given, say("dividing by {}", chance))


def _given_statistics(question: Question, subject: Basic, statistics: tuple[Expr, ...]) -> Result | None:
    """A conditional mean as a function of what is given, with a case for each of its values."""
    if isinstance(question.quantity, Distribution):
        return None
    groups: dict[Basic, Masses] = defaultdict(dict)
    for (value, key), mass in joint_masses(Tuple(subject, Tuple(*statistics))).items():
        if not all(part.is_Rational for part in key):
            raise NotCovered("the values of what is given cannot be told apart")
        groups[key][Tuple(value, 1)] = mass
    keys = sorted(groups, key=tuple)
    laws = [_where(groups[key]) for key in keys]
    means = [tidy(_mean(law) / Add(*law.values()), question.domain) for law in laws]
    events = [And(*map(Eq, statistics, key)) for key in keys]
    value = Piecewise(*zip(means, [*events[:-1], True], strict=True))

    def explain() -> Iterator[Step]:
        if len(keys) <= MAX_SHOWN:
            rows = (
                (listing(key), Add(*law.values()), Over(_mean(law), Add(*law.values())), mean)
                for key, law, mean in zip(keys, laws, means, strict=True)
            )
            headings = (
                listing(statistics),
                "probability",
                "sum of value × joint probability, over that",
                "conditional mean",
            )
            yield Tabulation(
                headings,
                tuple(rows),
                "one row for each value of what is given",
            )
        yield from equations(question.written, (value, "value by value"))

    return Result(value, explain=explain)
