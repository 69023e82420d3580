"""Sufficiency and minimality: by comparison with the factorisation's statistic, or by two samples that refute them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice

from sympy import Basic, Expr, IndexedBase, Piecewise, Tuple

from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.reductions import Maximum, Minimum, OrderStatistic, Reduction
from symest.algebra.signs.domain import Domain
from symest.errors import Undecided
from symest.inference.qualities.functions import as_function_of
from symest.inference.qualities.small_cases import Parameters, Sample, SmallCase, small_cases, stated
from symest.inference.qualities.statistic import GivenStatistic, Reasoning, SupportingValue
from symest.inference.sufficiency import why_minimal
from symest.model.quantities import Likelihood
from symest.results.steps import Remark, Tabulation, Words, say

# The most pairs of samples whose likelihoods are compared, in one small case.
MAX_PAIRS = 60


def sufficiency(given: GivenStatistic) -> Reasoning:
    """Sufficient if the factorisation's statistic is a function of it; not if it hides a change in the likelihood."""
    found, evidence = given.factorisation, (SupportingValue(given.question.quantity, given.formula),)
    if found is not None and (how := determines(given, given.parts, found.statistics)) is not None:
        if set(found.statistics) == set(given.parts):
            return Reasoning(True, "by the factorisation theorem", tuple(given.factorising()), evidence=evidence)
        text = "That is a function of {}: {}. So the likelihood factorises through {} too."
        steps = (*given.factorising(), Remark(say(text, given.written, how, given.written)))
        return Reasoning(True, "by the factorisation theorem", steps, evidence=evidence)
    for case in small_cases(given):
        if not case.values and as_function_of(case.draws, given.parts, given.domain) is not None:
            return Reasoning(True, "it determines the whole sample", evidence=evidence)
        if not case.values and _holds_the_order_statistics(case):
            reason = "the draws are independent with one law, so the likelihood does not depend on their order"
            return Reasoning(True, reason, evidence=evidence)
        if (witness := _hidden_change(case)) is not None:
            return witness
    raise Undecided(
        "the likelihood was not shown to factorise through it, and no two samples were found to refute that"
    )


def _holds_the_order_statistics(case: SmallCase) -> bool:
    (label, *others), (size, *_) = case.labels, case.sizes
    if others or not getattr(label, "iid", False):
        return False
    ranks = set()
    for part in case.given.parts:
        if isinstance(part, Reduction) and part.size == size and part.term == IndexedBase(label)[part.index]:
            ranks.add(part.rank if isinstance(part, OrderStatistic) else {Minimum: 1, Maximum: size}.get(type(part)))
    return ranks >= set(range(1, size + 1))


def minimality(given: GivenStatistic) -> Reasoning:
    """Minimal if it is sufficient and a function of a minimal statistic; not if it parts two equivalent samples."""
    found = given.factorisation
    if found is not None and (how := determines(given, found.statistics, given.parts)) is not None:
        sufficient = sufficiency(given)
        if not sufficient.holds:
            return sufficient
        minimal = given.question.ask(given.question.quantity)
        steps = [*sufficient.steps, Remark(why_minimal(found))]
        if set(found.statistics) != set(given.parts):
            steps.append(Remark(say("Conversely {} is a function of it: {}.", given.written, how)))
        reason = "by the likelihood ratio criterion of Lehmann and Scheffé"
        return replace(sufficient, reason=reason, steps=tuple(steps), conditions=minimal.conditions)
    for case in small_cases(given):
        if (witness := _needless_distinction(case) or _hidden_change(case)) is not None:
            return witness
    raise Undecided("it was not shown to be equivalent to a minimal statistic, and no two samples refute that")


def determines(given: GivenStatistic, known: Sequence[Expr], wanted: Sequence[Expr]) -> Words | None:
    """How the `wanted` statistics follow from the `known` ones: by a formula, or on a list of all the samples."""
    known, wanted = ([part.xreplace(given.record.totals) for part in side] for side in (known, wanted))
    if (how := as_function_of(wanted, known, given.domain)) is not None:
        return how
    case = next(small_cases(given), None)
    if case is None or case.values or case.every_sample is None:
        return None
    table: dict[Basic, Basic] = {}
    for sample in case.every_sample:
        key, value = (case.at(Tuple(*side), sample) for side in (known, wanted))
        # Only rational values are equal exactly when they look alike.
        if key is None or value is None or not all(part.is_Rational for part in key):
            return None
        if table.setdefault(key, value) != value:
            return None
    return say("among all {} samples, those that agree on the one agree on the other", len(case.every_sample))


def _pairs_agreeing_on(statistic: Tuple, case: SmallCase) -> Iterator[tuple[Sample, Sample]]:
    """Pairs of samples with the same value of the statistic. Those that differ only in order come last."""
    groups: dict[Basic, list[Sample]] = {}
    reordered = []
    for sample in case.samples():
        if (value := case.at(statistic, sample)) is None:
            continue
        group = groups.setdefault(value.func(*(part.expand() for part in value)), [])
        if twins := [other for other in group if sorted(other) == sorted(sample)]:
            reordered.append((twins[0], sample))
            continue
        if case.is_continuous and len(set(sample)) < min(len(sample), 3):
            continue
        yield from ((other, sample) for other in group[:2])
        group.append(sample)
    yield from reordered


def _tried(statistic: Tuple, case: SmallCase) -> Iterator[tuple[Sample, Sample]]:
    """The simplest pairs, and then a selection from all the others."""
    pairs = _pairs_agreeing_on(statistic, case)
    yield from islice(pairs, MAX_PAIRS // 3)
    rest = list(pairs)
    yield from rest[:: max(1, 2 * len(rest) // MAX_PAIRS)]


def _hidden_change(case: SmallCase) -> Reasoning | None:
    """Two samples with the same value of the statistic, whose likelihoods are not proportional."""
    given, statistic = case.given, Tuple(*case.given.parts)
    if case.is_continuous and given.record.log.has(Indicator, Piecewise):
        return None
    found = given.factorisation
    for pair in _tried(statistic, case):
        if found is not None and len({case.at(Tuple(*found.statistics), sample) for sample in pair}) == 1:
            continue
        points = _disproportion(case, pair)
        if points is None or not all(case.is_typical(statistic, sample, onto=True) for sample in pair):
            continue
        value = case.at(given.formula, pair[0])
        text = "{}the samples {} and {} give {} the same value {}, but their likelihood ratio depends on the parameter"
        reason = say(text, case.opening, *map(case.in_words, pair), given.written, value)
        rule = "If a statistic is sufficient, then two samples that agree on it have proportional likelihoods."
        return _witness(case, pair, points, reason, rule)
    return None


def _disproportion(case: SmallCase, pair: tuple[Sample, Sample]) -> tuple[Parameters, Parameters] | None:
    rows = ((point, case.likelihood(pair[0], point), case.likelihood(pair[1], point)) for point in case.parameters)
    known = ((point, a, b) for point, a, b in rows if a is not None and b is not None)
    telling = islice((row for row in known if row[1:] != (0, 0)), 5)
    for (first, a, b), (second, c, d) in combinations(telling, 2):
        if Domain().is_nonzero(a * d - b * c):
            return first, second
    return None


def _needless_distinction(case: SmallCase) -> Reasoning | None:
    """Two samples that agree on a sufficient statistic, and that the given one tells apart."""
    given, statistic = case.given, Tuple(*case.given.parts)
    if (found := given.factorisation) is None:
        return None
    sufficient = Tuple(*found.statistics)
    for pair in _tried(sufficient, case):
        first, second = (case.at(statistic, sample) for sample in pair)
        if first is None or second is None:
            continue
        if not any(Domain().is_nonzero(a - b) for a, b in zip(first, second, strict=True)):
            continue
        points = tuple(islice((p for p in case.allowing(pair[0]) if case.likelihood(pair[1], p) not in (None, 0)), 2))
        if points and all(case.is_typical(sufficient, x, onto=True) and case.is_typical(statistic, x) for x in pair):
            text = "{}the samples {} and {} agree on the sufficient statistic {}, but {} is {} and {} there"
            values = (case.at(given.formula, sample) for sample in pair)
            reason = say(text, case.opening, *map(case.in_words, pair), found.statistic, given.written, *values)
            rule = "A minimal sufficient statistic is a function of every sufficient one."
            witness = _witness(case, pair, points, reason, rule)
            return replace(witness, steps=(*given.factorising(), *witness.steps))
    return None


def _witness(
    case: SmallCase, pair: tuple[Sample, Sample], points: Sequence[Parameters], reason: Words, rule: str
) -> Reasoning:
    given, model = case.given, case.given.question.quantity
    likelihood = Likelihood(model.args[0], Tuple(), model.args[2])
    rows, evidence = [], []
    for sample in pair:
        value, heights = case.at(given.formula, sample), [case.likelihood(sample, point) for point in points]
        rows.append((case.in_words(sample), value, *heights))
        evidence.append(SupportingValue(given.formula, value, case.values, case.data(sample)))
        evidence += [
            SupportingValue(likelihood, height, {**case.values, **point}, case.data(sample))
            for point, height in zip(points, heights, strict=True)
            if height != 0
        ]
    headings = ("sample", given.written, *(say("likelihood at {}", stated(point)) for point in points))
    return Reasoning(False, reason, (Remark(rule), Tabulation(headings, tuple(rows))), evidence=tuple(evidence))
