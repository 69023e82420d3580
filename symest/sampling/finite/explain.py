"""The worked steps: every sample when there are few, a counting argument otherwise, and then sums over the table."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from math import lcm
from typing import Any

from sympy import Basic, Eq, Expr, Float, Integer, Pow, S, Symbol, Tuple, expand
from sympy.core.relational import Relational

from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.reductions import OrderStatistic
from symest.algebra.numeric.numbers import decimal_of
from symest.algebra.present.tidy import length, tidy
from symest.errors import SymestError
from symest.model.quantities import MSE, PDF, Covariance, Distribution, Expectation, Probability, Variance, is_random
from symest.model.variables import POSITION, draws_in, unfold, variables_in
from symest.results.records import Question, Result
from symest.results.steps import Equation, Step, Tabulation, Text, Words, equations, listing, say
from symest.results.table import Table
from symest.results.unevaluated import Factors, Over, Raised, Terms, plain
from symest.sampling.finite.counting import argument
from symest.sampling.finite.joint import Joint, joint
from symest.sampling.finite.sizes import are_few, is_unordered
from symest.sampling.finite.survey import survey

MAX_ROWS, MAX_ACROSS, MAX_TERMS = 30, 10, 16
LONG = 10**12  # a denominator that is too long to show in a table
SHORT = 16  # the most ink in a probability that is shown in a sum
BY_ADDING = "adding the probabilities of the samples"
GIVEN = "; each probability is divided by that of the condition"
_GAP = "…"


def as_power(statistic: Expr) -> tuple[Expr, int]:
    """T^k as T and k, so that all the moments of T come from one table."""
    if statistic.is_Pow and statistic.exp.is_Integer and 1 < statistic.exp <= 20:
        return statistic.base, int(statistic.exp)
    return statistic, 1


def distribution(question: Question, rows: Joint, table: Table) -> Iterator[Step]:
    named = _named(question)
    reason = yield from _counted(question, rows, [named.statistic], named.given)
    if not all(value.is_number for value in islice(table, MAX_ROWS)):
        reason = say("{}; where values coincide, their probabilities add", reason)
    letter = _letter(named)
    headings = letter, Probability(Eq(named.statistic, letter, evaluate=False), given=named.given)
    if len(table) <= MAX_ROWS and not any(p.is_Rational and p.q > LONG for _, p in table.items()):
        yield _either_way(headings, list(zip(table, _probabilities(table), strict=True)), reason)
    else:
        yield _summary(table, headings)


def moment(question: Question, rows: Joint, value: Expr) -> Iterator[Step]:
    named = _named(question)
    if isinstance(named, Probability):
        yield from _probability(question, rows, value)
    elif isinstance(named, Covariance):
        yield from _covariance(question, rows, value)
    elif isinstance(named, Variance):
        yield from _variance(question, value)
    elif isinstance(named, MSE):
        statistic, target = named.args
        table = yield from _table(question, statistic, None)
        squares = [(x - target) ** 2 for x in table] if len(table) <= MAX_TERMS else None
        lines = _over_the_table(table, squares, value)
        yield from equations(
            question.written, (Expectation((statistic - target) ** 2), "the definition of mean squared error"), *lines
        )
    else:
        statistic, power = as_power(named.statistic)
        table = yield from _table(question, statistic, named.given)
        terms = [x**power for x in table] if len(table) <= MAX_TERMS else None
        yield from equations(question.written, *_over_the_table(table, terms, value))


def in_cases(question: Question, rows: Joint, value: Expr) -> Iterator[Step]:
    yield from _table(question, _named(question).statistic, None)
    reason = "from the table" if isinstance(question.quantity, PDF) else "adding up the table from the left"
    yield Equation(question.written, value, reason)


def through(question: Question, event: Probability, part: Result) -> Iterator[Step]:
    yield from part.explain()
    yield from equations(question.written, (event, "definition"), (part.value, "from the result above"))


def given_statistics(question: Question, rows: Joint, cases: dict[Any, Expr], value: Expr) -> Iterator[Step]:
    named = _named(question)
    yield from _counted(question, rows, [*named.args[:-1], *named.given], None)
    shown = [(*point, result) for point, result in cases.items()]
    if len(shown) > MAX_ROWS:
        shown = [*shown[:4], (_GAP,) * len(shown[0]), *shown[-4:]]
    yield _either_way((*named.given, named), shown, "using only the samples with each value")
    yield Equation(question.written, value, "at every value that can occur")


def _named(question: Question) -> Any:
    return question.named or question.quantity


def _letter(quantity: Basic) -> Symbol:
    taken = {name.name for name in free_names(quantity) | free_names(unfold(quantity))}
    return Symbol(next(name for name in ("t", "u", "v", "w", "t_0") if name not in taken))


def _table(question: Question, statistic: Expr, given: Any) -> Any:
    """The table of a statistic, after the steps that show it unless the solution has shown it already."""
    wanted = Distribution(statistic, given=given)
    found = question.ask(wanted)
    if isinstance(found.value, Table):
        yield from found.explain()
        return found.value
    rows = joint(tuple(map(unfold, wanted.args)), question.context.facts)
    rows = rows if given is None else rows.where(1)
    table = rows.table(0)[0]
    yield from distribution(Question(unfold(wanted), wanted, question.context, question.ask, wanted), rows, table)
    return table


def _counted(question: Question, rows: Joint, shown: Sequence[Basic], given: Any) -> Any:
    """The reason that goes with a table, after the steps that list the samples or count them."""
    unfolded = tuple(map(unfold, (*shown, *([] if given is None else [given]))))
    within = "" if given is None else say(" with {}", given)
    is_of_one = not any(tied.binders for tied in survey(unfolded)) and len(draws_in(Tuple(*unfolded))) == 1
    if is_of_one and given is None and not are_few(*unfolded):
        return "from the mass function"
    if not are_few(*unfolded, with_counts=True):
        yield from argument(rows.samples)
        return say("counting the samples{}", within)
    draws = [draw for tied in survey(unfolded) for draw in _draws(tied)]
    listed = joint((*draws, *unfolded), question.context.facts)
    listed = listed if given is None else listed.where(len(draws) + len(shown))
    samples = [(values, part.mean_over(listed)) for values, part in listed.split(*range(len(draws) + len(shown)))]
    if len(draws) == 1 and all(part in draws for part in unfolded):
        return "the law of one draw"
    alike = len({probability for _, probability in samples}) == 1
    kind = f"the {len(samples)} {'equally likely' if alike else 'possible'} samples"
    how = "" if alike or not draws[1:] else _how_likely(unfolded) if given is None else GIVEN
    yield _listing_of(samples, (*draws, *shown), alike, say("{}{}{}", kind, within, how))
    return f"counting {kind}" if alike else BY_ADDING


def _how_likely(statistics: tuple[Basic, ...]) -> str:
    """How the probability of a listed sample is found, where that can be said in a few words."""
    groups = list(survey(statistics))
    if all(variable.iid for tied in groups for variable in tied.variables) and not any(map(is_unordered, groups)):
        return "; the probabilities of the draws multiply"
    is_one_choice = len(groups) == 1 and not any(variable.replace_draws for variable in groups[0].variables)
    return "; each probability is the share of all choices of members that give those values" if is_one_choice else ""


def _listing_of(samples: list[tuple[Any, Expr]], columns: Sequence[Basic], alike: bool, caption: Text) -> Tabulation:
    """The table of the samples, with each column once, and their probabilities unless they are all `alike`."""
    headings = tuple(dict.fromkeys(columns))
    rows = [tuple(_cell(heading, values[columns.index(heading)]) for heading in headings) for values, _ in samples]
    if alike:
        return Tabulation(headings, tuple(rows), caption)
    chances = [chance for _, chance in samples]
    chances = _over_one_denominator(chances) if len({*columns} & set(draws_in(Tuple(*columns)))) != 1 else chances
    cells = tuple((*row, chance) for row, chance in zip(rows, chances, strict=True))
    return Tabulation((*headings, "probability"), cells, caption)


def _draws(tied: Any) -> Iterator[Expr]:
    for variable in tied.variables:
        positions = range(1, tied.count(variable) + 1) if tied.binders else tied.named
        if is_unordered(tied):
            yield from (OrderStatistic(variable.draw(), (POSITION, 1, variable.size), Integer(k)) for k in positions)
        else:
            yield from map(variable.draw, positions)


def _cell(heading: Basic, value: Expr) -> Basic | Text:
    return value if isinstance(heading, Expr) or value not in (0, 1) else "yes" if value == 1 else "no"


def _over_one_denominator(probabilities: list[Expr]) -> list[Expr]:
    if not all(probability.is_Rational for probability in probabilities):
        return probabilities
    bottom = lcm(*(probability.q for probability in probabilities))
    return [Over(probability * bottom, bottom) if bottom > 1 else probability for probability in probabilities]


def _probabilities(table: Table) -> list[Expr]:
    return _over_one_denominator([table.probability(k) for k in range(len(table))])


def _either_way(headings: Sequence[Basic], cells: list[Any], reason: Text) -> Tabulation:
    across = len(cells) <= MAX_ACROSS and all(
        length(cell) < 8 for row in cells for cell in row if isinstance(cell, Basic)
    )
    return Tabulation(tuple(headings), tuple(zip(*cells, strict=True) if across else cells), reason, not across)


def _summary(table: Table, headings: Sequence[Basic]) -> Tabulation:
    """The ends of a long table and its likeliest value, with long fractions as decimals."""
    last, numeric = len(table) - 1, all(type(weight) is int for weight in table.weights)
    peak = [max(range(len(table)), key=table.weights.__getitem__)] if numeric else []
    places = range(len(table)) if len(table) <= MAX_ROWS else sorted({0, 1, 2, *peak, last - 2, last - 1, last})
    cells: list[tuple[Any, Any]] = []
    for before, place in zip([-1, *places], places, strict=False):
        probability = table.probability(place)
        rounded = numeric and probability.q > LONG
        if place > before + 1:
            cells.append((_GAP, _GAP))
        cells.append(
            (table.value(place), Words(("≈ ", Float(decimal_of(probability, 6), 6))) if rounded else probability)
        )
    shown = f"the ends{' and the likeliest' * numeric} of the {len(table):,} values" if len(table) > MAX_ROWS else ""
    return Tabulation(tuple(headings), tuple(cells), shown or "rounded here, but exact in what follows")


def _over_the_table(table: Table, terms: list[Expr] | None, value: Expr) -> Iterator[tuple[Expr, Text]]:
    """The sum of the terms times their probabilities, keeping the common denominator until the last line."""
    probabilities = [] if terms is None else _probabilities(table)
    if terms is None or any(length(probability) > SHORT for probability in probabilities):
        yield value, f"summing over the {len(table):,} values of the table"
        return
    yield Terms(*map(Factors, terms, probabilities)), "from the table"
    if isinstance(probabilities[0], Over) and value.is_Rational:
        bottom = probabilities[0].args[1]
        if (value * bottom).is_Integer and value.q != bottom:
            yield Over(value * bottom, bottom), ""
    yield value, ""


def _variance(question: Question, value: Expr) -> Iterator[Step]:
    named = _named(question)
    square, mean = (Expectation(named.statistic**power, given=named.given) for power in (2, 1))
    table = yield from _table(question, named.statistic, named.given)
    found = question.ask(mean)
    yield from found.explain()
    mean_square = tidy(expand(value + found.value**2), question.domain)
    terms = [x**2 for x in table] if len(table) <= MAX_TERMS else None
    yield from equations(square, *_over_the_table(table, terms, mean_square))
    yield from equations(
        question.written,
        (Terms(square, -Raised(mean, 2)), "the shortcut formula"),
        (Terms(mean_square, -Raised(found.value, 2)), "substituting"),
        (value, ""),
    )


def _covariance(question: Question, rows: Joint, value: Expr) -> Iterator[Step]:
    named = _named(question)
    left, right = named.args[:2]
    yield from _counted(question, rows, [left, right], named.given)
    means = [Expectation(part, given=named.given) for part in (left * right, left, right)]
    values = rows.mean(0, 1), rows.mean(0), rows.mean(1)
    pairs = [(point, part.mean_over(rows)) for point, part in islice(rows.split(0, 1), MAX_TERMS + 1)]
    for mean, (found, places) in dict(zip(means, zip(values, ((0, 1), (0,), (1,)), strict=True), strict=True)).items():
        own: dict[tuple[Expr, ...], Expr] = defaultdict(int)
        for point, chance in pairs:
            own[tuple(point[k] for k in places)] += chance
        chances = _over_one_denominator(list(own.values()))
        terms = (Factors(*point, chance) for point, chance in zip(own, chances, strict=True))
        if len(pairs) <= MAX_TERMS and all(length(chance) <= SHORT for chance in chances):
            yield from equations(mean, (Terms(*terms), "each value times its probability"), (found, ""))
        else:
            yield Equation(mean, found, "summing over the joint table")
    yield from equations(
        question.written,
        (Terms(means[0], -Factors(*means[1:])), "the shortcut formula"),
        (Terms(values[0], -Factors(*values[1:])), "substituting"),
        (value, ""),
    )


def _probability(question: Question, rows: Joint, value: Expr) -> Iterator[Step]:
    named = _named(question)
    event, given = named.statistic, named.given
    sides = list(dict.fromkeys(side for part in _relations(event) for side in part.args if is_random(side)))
    if given is None and len(sides) == 1 and _has_table(question, sides[0]):
        if _is_long(question.ask(Distribution(sides[0])).value):
            yield from argument(rows.samples)
            yield Equation(question.written, value, _over_the_event(event, sides[0]))
            return
        table = yield from _table(question, sides[0], None)
        chosen = _favourable(table, event, sides[0])
        shown = [(Terms(*chosen), "from the table")] if chosen and expand(plain(Terms(*chosen)) - value) == 0 else []
        yield from equations(question.written, *shown, (value, "" if shown else "from the table"))
        return
    if given is None and (steps := _of_two_tables(question, event, sides, value)):
        yield from steps
        return
    if given is None and (steps := _by_favourable_samples(question, event, sides, value)):
        yield from steps
        return
    reason = yield from _counted(question, rows, [*sides, event], given)
    if rows.whole:
        yield Equation(question.written, value, reason)
        return
    if isinstance(reason, str) and reason.startswith("counting"):
        yield Equation(question.written, value, "the share of those in which it happens")
        return
    if reason == BY_ADDING:
        yield Equation(question.written, value, "adding the conditional probabilities of those in which it happens")
        return
    ratio = Over(Probability(event & given), Probability(given))
    yield from equations(
        question.written,
        (ratio, "the definition of conditional probability"),
        (Over(rows.total(0), rows.chance), reason),
        (value, ""),
    )


def _by_favourable_samples(question: Question, event: Basic, sides: list[Expr], value: Expr) -> list[Step]:
    """The chance of a comparison of a few draws, from the few equally likely samples in it; else no steps."""
    if not sides[1:] or not all(side.is_Indexed or side.is_Symbol for side in sides) or not are_few(unfold(event)):
        return []
    draws = sorted(sides, key=str)
    listed = joint((*map(unfold, draws), unfold(event)), question.context.facts)
    samples = [(values, part.mean_over(listed)) for values, part in listed.split(*range(len(draws) + 1))]
    chosen = [Tuple(*values[:-1]) for values, _ in samples if values[-1] == 1]
    chance = Over(len(chosen), len(samples))
    if len({p for _, p in samples}) != 1 or not 0 < len(chosen) <= MAX_ACROSS or plain(chance) != value:
        return []
    words = "of the {} equally likely values of {}, it holds for {}"
    return [
        *equations(question.written, (chance, say(words, len(samples), Tuple(*draws), listing(chosen))), (value, ""))
    ]


def _is_long(table: Any) -> bool:
    return isinstance(table, Table) and table.rational and len(table) > MAX_ROWS


def _over_the_event(event: Basic, statistic: Expr) -> Text:
    """The reason for a probability that comes from a table too long to show."""
    if isinstance(event, Eq):
        return "evaluating that exactly, by computer"
    return say("evaluating these by computer, and adding over the values of {} in the event", statistic)


def _of_two_tables(question: Question, event: Basic, sides: list[Expr], value: Expr) -> list[Step]:
    """The chance of an event about two independent statistics, from their short tables; else no steps."""
    if len(sides) != 2 or variables_in(sides[0]) & variables_in(sides[1]):
        return []
    if not all(_has_table(question, side) for side in sides):
        return []
    found = [question.ask(Distribution(side)) for side in sides]
    first, second = (result.value for result in found)
    if not all(isinstance(table, Table) and table.rational and len(table) <= MAX_TERMS for table in (first, second)):
        return []
    terms = []
    for x, chance in first.items():
        rest = sum(p for y, p in second.items() if substitute(event, {sides[0]: x, sides[1]: y}) is S.true)
        terms += [Factors(chance, rest)] if rest != 0 else []
    if not terms or expand(plain(Terms(*terms)) - value) != 0:
        return []
    reason = say("by independence: each value of {}, times the chance that {} then meets the condition", *sides)
    steps = [step for result in found for step in result.explain()]
    return [*steps, *equations(question.written, (Terms(*terms), reason), (value, ""))]


def _has_table(question: Question, statistic: Expr) -> bool:
    """An event may be within reach, or defined, where the table of its statistic is not. Tables of roots are slow."""
    if any(not node.exp.is_Integer for node in unfold(statistic).atoms(Pow)):
        return False
    try:
        question.ask(Distribution(statistic))
    except SymestError:
        return False
    return True


def _favourable(table: Table, event: Basic, statistic: Expr) -> list[Expr]:
    """The probabilities of the values that make the event happen, if they are worth showing as a sum."""
    if len(table) > MAX_ROWS or not table.rational:
        return []
    rows = zip(table, _probabilities(table), strict=True)
    chosen = [probability for value, probability in rows if substitute(event, {statistic: value}) is S.true]
    return chosen if 1 < len(chosen) <= MAX_TERMS and length(chosen[0]) <= SHORT else []


def _relations(event: Basic) -> list[Relational]:
    return [event] if isinstance(event, Relational) else [part for arg in event.args for part in _relations(arg)]
