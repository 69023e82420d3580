"""Ancillarity: the location and the scale cancel, or the law is free of the parameter; refuted by a moment."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, product

from sympy import Add, Basic, Dummy, Expr, Indexed, Le, S, Symbol, Tuple, atan, log, sqrt

from symest.algebra.expr.binders import free_names, fresh_name, mentions, rebuild, substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.reductions import Distinct, Reduction
from symest.algebra.normal_form.ring import Ring
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.errors import DoesNotExist, Undecided
from symest.inference.qualities.small_cases import small_cases, stated
from symest.inference.qualities.statistic import GivenStatistic, Reasoning, SupportingValue
from symest.model.dependence import has_joint_law
from symest.model.families.formulas import ARGUMENT
from symest.model.law import Law
from symest.model.quantities import Distribution, Expectation, Probability, Variance
from symest.model.specialise import specialise
from symest.model.variables import Variable, label_of, names_within, unfold, variables_in
from symest.results.steps import Remark, Step, equations, listing, say
from symest.results.table import Table


def ancillarity(given: GivenStatistic) -> Reasoning:
    """Whether the law of the statistic is the same at every value of the target's parameters."""
    names = free_names(given.question.quantity.target)
    if given.free.others:
        names |= given.record.names
    for way in (_by_invariance, _by_a_moment, _by_its_law):
        with suppress(Undecided):
            if (reasoning := way(given, names)) is not None:
                return reasoning
    raise Undecided("its law was not shown to be free of the parameter, and no moment of it was seen to change")


def _location_and_scale(variable: Variable, names: frozenset[Symbol], domain: Domain) -> tuple[Expr, Expr] | None:
    """An a and a positive b for which the law of (X - a)/b is free of the names."""
    law = variable.law
    if law is None or not variable.independent or not variable.is_plain:
        return None
    if not mentions(law, names):
        return S.Zero, S.One
    if law.joint or law.discrete or variable.varies:
        return None
    z, ends = Dummy("z"), [end for end in law.support() if not end.is_infinite]
    for a, b in _likely_changes(law, ends, names, domain):
        inside = domain.given(law.contains(a + b * z))
        standard = (*((end - a) / b for end in ends), law.log_density(a + b * z) + log(b))
        with suppress(Undecided):
            if not Tuple(*standard).has(Indicator) and all(_is_free(part, names, inside) for part in standard):
                return a, b
    return None


def _likely_changes(
    law: Law, ends: list[Expr], names: frozenset[Symbol], domain: Domain
) -> Iterator[tuple[Expr, Expr]]:
    """Locations and positive scales that are formed from the law's parameters and the ends of its support."""
    parts = [part for part in (*law.args, *sorted(names, key=str)) if isinstance(part, Expr) and mentions(part, names)]
    parts = [part for part in parts if not part.has(ARGUMENT)]
    widths = [ends[1] - ends[0]] if len(ends) == 2 else []
    scales = (S.One, *widths, *(domain.refine(each) for part in parts for each in (part, 1 / part, sqrt(part))))
    return product(dict.fromkeys((S.Zero, *ends, *parts)), filter(domain.is_positive, dict.fromkeys(scales)))


def _is_free(expr: Expr, names: frozenset[Symbol], domain: Domain) -> bool:
    ring = Ring(domain)
    return not mentions(ring.expr(ring.form(expr)), names)


def _rescaled(node: Basic, changes: dict[Variable, tuple[Expr, Expr]]) -> Basic:
    """The statistic with a + b X in place of each draw X. An order statistic moves as the draws do."""
    draw = node.term if isinstance(node, Reduction) and not isinstance(node, Distinct) else node
    if isinstance(draw, Variable | Indexed) and isinstance(label := label_of(draw), Variable):
        a, b = changes[label]
        return a + b * node
    return rebuild(node, [_rescaled(arg, changes) for arg in node.args]) if variables_in(node) else node


def _by_invariance(given: GivenStatistic, names: frozenset[Symbol]) -> Reasoning | None:
    statistic = unfold(Tuple(*given.parts))
    changes = {variable: _location_and_scale(variable, names, given.domain) for variable in variables_in(statistic)}
    if None in changes.values() or not has_joint_law(Expectation(Add(*statistic))):
        return None
    # The standardised draws have another support.
    domain = Domain((*(c for c in given.domain.conditions if not variables_in(c)),))
    if not all(_is_free(part, names, domain) for part in _rescaled(statistic, changes)):  # type: ignore[arg-type]
        return None
    standardised = [(variable.draw() - change[0]) / change[1] for variable, change in changes.items() if change]
    target = listing(sorted(names, key=str))
    steps: tuple[Step, ...] = (
        Remark(say("The law of {} is free of {}.", listing(standardised, " and of "), target)),
        Remark(say("When {} is written in terms of these standardised draws, {} cancels.", given.written, target)),
    )
    (variable, change), *others = changes.items()
    if change and not others and not statistic[1:]:
        # Only its name is shown, so the standardised sample needs no law.
        own = Variable(fresh_name("VWZU", {name.name for name in names_within(statistic)}), size=variable.size)
        changed = substitute(_rescaled(statistic[0], {variable: change}), {variable: own})
        back = say("since {} = {}", variable.draw(), change[0] + change[1] * own.draw())
        lines = equations(given.written, (tidy(changed, domain), say("{}, and {} cancels", back, target)))
        told = Remark(say("Put {} = {}, whose law is free of {}.", own.draw(), standardised[0], target))
        steps = (told, *(replace(line, role="supposition") for line in lines))
    reason = say("it is a function of variables whose joint law is free of {}", target)
    return Reasoning(True, reason, steps, evidence=_same_at_one_point(given, names))


def _same_at_one_point(given: GivenStatistic, names: frozenset[Symbol]) -> tuple[SupportingValue, ...]:
    """That a bounded function of it has the same mean everywhere as at one value of the parameters."""
    for case in small_cases(given):
        for point in case.parameters:
            means = Tuple(*(Expectation(atan(part + S.Half)) for part in unfold(Tuple(*given.parts))))
            return (SupportingValue(means, specialise(means, {name: point[name] for name in names}), case.values),)
    return ()


def _summaries(given: GivenStatistic) -> Iterator[Expr]:
    yield from (kind(part) for kind in (Expectation, Variance) for part in given.parts)
    yield from (Probability(Le(part, point)) for point in (S.One, S.Zero, S.Half) for part in given.parts)


def _by_a_moment(given: GivenStatistic, names: frozenset[Symbol]) -> Reasoning | None:
    for summary in _summaries(given):
        try:
            found = given.question.ask(summary)
        except (Undecided, DoesNotExist):
            continue
        for case in small_cases(given) if mentions(found.value, names) else ():
            conditions = Tuple(*map(case.written, found.conditions))
            points = [p for p in case.parameters if all(map(Domain().holds, conditions.xreplace(p)))]
            for first, second in combinations(points, 2):
                if any(first[name] != second[name] for name in first.keys() - names):
                    continue
                a, b = (case.written(found.value).xreplace(point) for point in (first, second))
                if (a - b).is_number and (a - b).is_real and Domain().is_nonzero(a - b):
                    text = "{}{} is {} at {}, but {} at {}"
                    reason = say(text, case.opening, summary, a, stated(first), b, stated(second))
                    rule = Remark(
                        "The law of an ancillary statistic, and so each of its moments, is free of the parameter."
                    )
                    evidence = tuple(
                        SupportingValue(summary, x, {**case.values, **p}) for x, p in ((a, first), (b, second))
                    )
                    return Reasoning(False, reason, (rule, *found.explain()), evidence=evidence)
    return None


def _by_its_law(given: GivenStatistic, names: frozenset[Symbol]) -> Reasoning | None:
    if len(given.parts) > 1:
        return None
    found = given.question.ask(Distribution(given.formula))
    law, needed = found.value, tuple(c for c in found.conditions if not given.domain.holds(c))
    if isinstance(law, Table):
        entries = (part for k in range(len(law)) for part in (law.value(k), law.probability(k)))
        is_free = all(_is_free(given.free.put(part), names, given.domain) for part in entries)
    else:
        is_free = isinstance(law, Law) and not mentions(law, names)
    if not is_free or mentions(Tuple(*needed), names):
        return None
    reason = say("its law is free of {}", listing(sorted(names, key=str)))
    return Reasoning(True, reason, tuple(found.explain()), needed, _same_at_one_point(given, names))
