"""Maximising over one parameter in closed form, for every value of the others. What remains is the profile."""

from collections.abc import Iterator
from typing import NamedTuple

from sympy import Add, Basic, Expr, Max, Min, Mul, Pow, S, Sum, Symbol, log, loggamma

from symest.algebra.expr.binders import free_names, mentions, substitute
from symest.algebra.expr.data_sums import settled
from symest.algebra.expr.values import Listed
from symest.algebra.expr.writing import write_out
from symest.algebra.normal_form.normal import is_zero
from symest.algebra.polynomials.power_ring import PowerRing
from symest.algebra.present.tidy import presentable, tidy
from symest.algebra.signs import sign_sets as s
from symest.algebra.signs.constraints import Constraint, KnownSigns, at_least
from symest.algebra.signs.domain import Bound, Domain
from symest.algebra.univariate.ends import is_singular, value_at
from symest.errors import TooLarge, Undecided
from symest.inference.likelihood.maximise.problem import Choice, Maximisation, Stage
from symest.inference.likelihood.maximise.region import Range, is_linear, range_of, tightest, whole_numbers
from symest.inference.likelihood.maximise.unimodal import Unimodal, find_mode, where_greatest
from symest.inference.likelihood.model.terms import Names, Terms, expand_logs, gathered, joined, separate
from symest.model.variables import Definition
from symest.results.steps import Equation, Remark, Step, listing, say

# As deep as in a regression on two predictors.
MAX_NESTED_SUMS = 3


class BestValue(NamedTuple):
    """The best value when `case` holds. `side` is 1 at the low end of the range, -1 at the high end, and else 0."""

    value: Expr | Range
    side: int = 0
    case: tuple[Constraint, ...] = ()


def profile_out(problem: Maximisation, name: Symbol) -> list[Maximisation] | None:
    """One problem for each case of where the best `name` lies. None if it has no closed form."""
    if not problem.observed and _depth(problem.objective) > MAX_NESTED_SUMS:
        raise TooLarge(f"the formula for {name} is too long to be of use; with observed data it is found in numbers")
    span = allowed_range(problem, name)
    if span is None:
        return None
    terms = separate(problem.objective, frozenset([name]), problem.known.domain)
    if problem.observed:
        terms = {factor: value for factor, total in terms.items() if (value := settled(total)) != 0}
    else:
        terms = _without_vanishing(terms)
    mode = find_mode(terms, name, span.lattice, problem.known)
    places = _places(mode, span, problem) if mode else None
    if mode is None or places is None or (len(places) > 1 and not problem.observed):
        return None
    if any(mentions(gap, problem.names) for gap, _ in mode.needs) and any(_is_open(place, span) for place in places):
        # Where a need fails the objective is level, so the supremum may be attained after all.
        return None
    moved = (_moved(problem, name, joined(terms), mode, span, place) for place in places)
    return [case for case in moved if case]


def _without_vanishing(terms: Terms) -> Terms:
    """The terms that known constants do not make 0, as they do for the slope of a regressor that never changes."""
    known = (total for total in terms.values() if any(isinstance(name, Listed) for name in free_names(total)))
    if not any(settled(total) == 0 for total in known):
        return terms
    return {
        factor: total for factor, total in terms.items() if factor is S.One or not is_zero(write_out(total), Domain())
    }


def _depth(expr: Basic) -> int:
    """How deeply sums are nested in `expr`."""
    inner = max(map(_depth, expr.args), default=0)
    return inner + 1 if isinstance(expr, Sum) else inner


def _is_open(place: BestValue, span: Range) -> bool:
    end: Expr = place.value
    return bool(place.side) and (end.is_infinite or Bound(end, True) in (*span.lows, *span.highs))


def allowed_range(problem: Maximisation, name: Symbol) -> Range | None:
    """The bounds on `name`, as points of its lattice if it has one. None if a constraint is not a bound."""
    span, lattice = range_of(name, problem.constraints, problem.known), problem.lattices.get(name)
    if span is None or lattice is None:
        return span
    wholes = whole_numbers(problem.lattices, *problem.facts)
    lows, highs = (
        tuple(lattice.within(b, side, wholes) for b in ends) for ends, side in ((span.lows, 1), (span.highs, -1))
    )
    coupled = (bound.value for bound in (*lows, *highs) if mentions(bound.value, problem.names))
    return Range(lows, highs, lattice) if all(is_linear(value, problem.names) for value in coupled) else None


def _places(mode: Unimodal, span: Range, problem: Maximisation) -> list[BestValue] | None:
    """Where the best value lies in its range, case by case. None if that has no closed form."""
    if mode.low is S.NegativeInfinity and mode.high is S.Infinity:
        return [BestValue(span)]
    known = problem.known
    ends = {
        side: [b.value for b in tightest(bounds, side, known)] for bounds, side in ((span.lows, 1), (span.highs, -1))
    }
    if mode.low != mode.high:
        return _on_plateau(mode, span, ends, problem)
    # How far within each end the mode lies, by sign.
    within = {side: [known.signs(side * mode.above(end)) for end in ends[side]] for side in ends}
    if all(not signs & s.NEGATIVE for side in ends for signs in within[side]) and not mode.low.is_infinite:
        return _on_lattice([BestValue(mode.low)], span, problem)
    for side in ends:
        if mode.low == -side * S.Infinity or any(signs in (s.NEGATIVE, s.NONPOSITIVE) for signs in within[side]):
            return _at_ends(ends[side], side, problem)
    doubtful = {
        side: [end for end, signs in zip(ends[side], within[side], strict=True) if signs & s.NEGATIVE] for side in ends
    }
    return _inside_or_at_an_end(mode, span, ends, doubtful, problem)


def _inside_or_at_an_end(
    mode: Unimodal, span: Range, ends: dict[int, list[Expr]], doubtful: dict[int, list[Expr]], problem: Maximisation
) -> list[BestValue] | None:
    """The best values where the mode may pass the `doubtful` ends: clipped to them, or one case for each."""
    known = problem.known
    if not any(mentions(value, problem.names) for value in (mode.low, *doubtful[1], *doubtful[-1])):
        inner = presentable(mode.low, known.domain)
        clipped = Max(*doubtful[1], Min(*doubtful[-1], inner, evaluate=False), evaluate=False)
        return _on_lattice([BestValue(clipped)], span, problem)
    inside = BestValue(
        mode.low, 0, tuple(at_least(side * mode.low, side * end) for side in ends for end in doubtful[side])
    )
    outside = [
        BestValue(end, side, (at_least(side * end, side * mode.low), *_reaches(end, ends[side], side)))
        for side in ends
        for end in doubtful[side]
    ]
    return _on_lattice([inside, *outside], span, problem)


def _reaches(end: Expr, ends: list[Expr], side: int) -> tuple[Constraint, ...]:
    return tuple(at_least(side * end, side * other) for other in ends if other != end)


def _at_ends(ends: list[Expr], side: int, problem: Maximisation) -> list[BestValue]:
    if len(ends) > 1 and any(mentions(end, problem.names) for end in ends):
        return [BestValue(end, side, _reaches(end, ends, side)) for end in ends]
    return [BestValue((Max if side > 0 else Min)(*ends, evaluate=False) if ends else -side * S.Infinity, side)]


def _on_lattice(places: list[BestValue], span: Range, problem: Maximisation) -> list[BestValue] | None:
    """The places, with a mode between two points of the lattice replaced by those two."""
    mode: Expr = places[0].value
    case, others = places[0].case, places[1:]
    wholes = whole_numbers(problem.lattices, *problem.facts)
    if span.lattice is None or _is_on(mode, span, problem):
        return places
    if not mode.is_number:
        return None
    neighbours = (span.lattice.rounded(mode, side, wholes) for side in (-1, 1))
    around = (
        BestValue(point, 0, (*case, *(c for c in _inside(point, span) if not c.gap.is_number))) for point in neighbours
    )
    return [*around, *others]


def _is_on(value: Expr, span: Range, problem: Maximisation) -> bool:
    return span.lattice is None or span.lattice.holds(value, whole_numbers(problem.lattices, *problem.facts))


def _inside(value: Expr, span: Range) -> list[Constraint]:
    """The constraints that put `value` in the range."""
    return [
        at_least(side * value, side * bound.value, bound.strict)
        for bounds, side in ((span.lows, 1), (span.highs, -1))
        for bound in bounds
    ]


def _on_plateau(
    mode: Unimodal, span: Range, ends: dict[int, list[Expr]], problem: Maximisation
) -> list[BestValue] | None:
    if not all(end.is_number for side in ends for end in ends[side]):
        return None
    for side, edge in ((1, mode.high), (-1, mode.low)):
        if any(not problem.known.signs(side * (end - edge)) & s.NEGATIVE for end in ends[side]):
            return _at_ends(ends[side], side, problem)
    level = Range((Bound(mode.low, False), *span.lows), (Bound(mode.high, False), *span.highs), span.lattice)
    if not _is_on(mode.low, span, problem) or not _is_on(mode.high, span, problem):
        return None
    # A plateau that moves with the other unknowns may pass beyond an end.
    gaps = [(end, side, side * (end - edge)) for side, edge in ((1, mode.high), (-1, mode.low)) for end in ends[side]]
    passed = [(end, side, gap) for end, side, gap in gaps if problem.known.signs(gap) & s.POSITIVE]
    return [
        BestValue(level, 0, tuple(Constraint(-gap) for _, _, gap in passed)),
        *(BestValue(end, side, (Constraint(gap),)) for end, side, gap in passed),
    ]


def _moved(
    problem: Maximisation, name: Symbol, reduced: Expr, mode: Unimodal, span: Range, place: BestValue
) -> Maximisation | None:
    """The problem with `name` chosen at this place; None where the likelihood is 0."""
    value, side, case = place
    others = (constraint for constraint in problem.constraints if not mentions(constraint.gap, [name]))
    changes = {
        "constraints": tuple(dict.fromkeys([*others, *span.nonempty(), *case])),
        "needs": (*problem.needs, *mode.needs),
        "stages": problem.telling(lambda ell: _tell(ell, name, mode, span, place, problem.known)),
    }
    if isinstance(value, Range):
        objective = reduced if mode.low.is_infinite else settled(substitute(reduced, {name: mode.low}))
        return problem.choosing(Choice(name, value), objective=substitute(objective, {name: S.One}), **changes)
    if value.is_infinite:
        limit = problem.deferred or (lambda: value_at(reduced, name, value, side))
        return problem.choosing(Choice(name, value), objective=S.Zero, attained=False, deferred=limit, **changes)
    changes["edges"] = (
        *problem.edges,
        *(mode.edges if not side else ()),
        *_open_ends(place, mode, span, problem.known),
    )
    choice = Choice(name, value, mode.unique_if)
    if side or (problem.observed and value != mode.low):
        return _at_end(problem.choosing(choice, **changes), name, reduced, place, problem.known)
    if len(problem.unknowns) == 1:
        return problem.choosing(
            choice, deferred=problem.deferred or (lambda: substitute(reduced, {name: value})), **changes
        )
    natural = problem.natural if value == mode.low and not case else None
    chosen = problem.choosing(choice, natural=natural, **changes)
    if problem.original is not None and is_linear(value, chosen.names):
        chosen = chosen.but(original=problem.original)
        if not any(mentions(earlier, chosen.names) for earlier in _values(chosen)):
            return _with_hats(chosen, problem.original)
    return chosen.but(objective=_profile(problem, name, reduced, value))


def _values(problem: Maximisation) -> Iterator[Expr]:
    return (choice.value for choice in problem.choices)


def _with_hats(problem: Maximisation, original: Expr) -> Maximisation:
    """The problem with the earlier estimates standing in the log-likelihood by name, as in a textbook."""
    hats: dict[Symbol, Definition] = {}
    choices: list[Choice] = []
    meanings, told = dict(problem.meanings), []
    for choice in reversed(problem.choices):
        if choice.label is None:
            letter, mark, subscript = choice.name.name.partition("_")
            value = substitute(_textbook(choice.value, frozenset(hats), problem.known.domain), hats)
            choice = choice._replace(label=Definition(f"{letter}hat{mark}{subscript}", value))
            meanings[choice.label] = substitute(value, meanings)
            told.append(
                Equation(choice.label, value, say("the maximising value of {}", choice.name), role="definition")
            )
        hats[choice.name] = choice.label
        choices.insert(0, choice)
    stages = (*problem.stages, Stage(lambda _: told))
    return problem.but(objective=substitute(original, hats), choices=tuple(choices), meanings=meanings, stages=stages)


def _textbook(value: Expr, names: Names, domain: Domain) -> Expr:
    return joined(
        {
            factor: total if total.has(Max, Min) else tidy(total, domain)
            for factor, total in separate(value, names, domain).items()
        }
    )


def _open_ends(place: BestValue, mode: Unimodal, span: Range, known: KnownSigns) -> Iterator[Constraint]:
    for bounds, side in ((span.lows, 1), (span.highs, -1)):
        for end in (bound.value for bound in bounds if bound.strict):
            # A mode that is moved to within the other end is still on the same side of this one.
            by_mode = not place.side and span.lattice is None
            gap = side * (mode.above(end) if by_mode else place.value - end)
            if not (gap.is_number and known.signs(gap) == s.POSITIVE):
                yield Constraint(gap, s.POSITIVE)


def _at_end(
    problem: Maximisation, name: Symbol, reduced: Expr, place: BestValue, known: KnownSigns
) -> Maximisation | None:
    """The problem with its objective taken at an end of the range, where the density may be infinite."""
    if problem.observed:
        return with_objective(problem, value_at(reduced, name, place.value, place.side))
    for total in (total for total in reduced.atoms(Sum) if name in free_names(total)):
        for part in risky_parts(total, name):
            if not known.domain.is_nonzero(substitute(part, {name: place.value})):
                raise Undecided(f"the density may be infinite at the end of the range of {name}")
    objective = substitute(problem.objective, {name: place.value})
    if not is_singular(objective):
        return problem.but(objective=objective)
    if value_at(substitute(reduced, known.meanings), name, place.value, place.side) is S.Infinity:
        return with_objective(problem, S.Infinity)
    raise Undecided(f"the likelihood has no value at the end of the range of {name}")


def with_objective(problem: Maximisation, objective: Expr) -> Maximisation | None:
    """The problem with this objective; None where the likelihood is 0.

    Where it is infinite, it only remains to see that the region has a point.
    """
    if objective is S.NegativeInfinity:
        return None
    if objective.is_infinite:
        return problem.but(objective=S.Zero, attained=False, deferred=lambda: objective)
    return problem.but(objective=objective)


def risky_parts(expr: Expr, name: Symbol) -> list[Expr]:
    """What must not be 0 for `expr` to be smooth in `name`, apart from its kinks."""
    inside = [node.args[0] for node in expr.atoms(log, loggamma)]
    inside += [node.base for node in expr.atoms(Pow) if not (node.exp.is_Integer and node.exp > 0)]
    return [part for part in dict.fromkeys(inside) if name in free_names(part)]


def _profile(problem: Maximisation, name: Symbol, reduced: Expr, value: Expr) -> Expr:
    """The objective at the best `name`. A linear value goes into the sums as written, which keeps their squares."""
    rest, domain = problem.names - {name}, problem.known.domain
    if is_linear(value, rest) and not problem.observed:
        return expand_logs(substitute(problem.objective, {name: value}), rest, domain)
    objective = gathered(expand_logs(substitute(reduced, {name: value}), problem.names, domain), rest, domain)
    if not is_linear(value, rest):
        objective = _cancelled(objective, [other for other in problem.unknowns if other in rest])
    return settled(objective) if problem.observed else objective


def _cancelled(objective: Expr, names: list[Symbol]) -> Expr:
    """The quotients that multiply no logarithm over one denominator, where that removes it."""
    logs = [node for node in objective.atoms(log, loggamma) if mentions(node, names)]
    quotients = (term for term in Add.make_args(objective) if mentions(term.as_numer_denom()[1], names))
    plain = Add(*(term for term in quotients if not any(factor in logs for factor in Mul.make_args(term))))
    ring = PowerRing(plain, names[0])
    return objective - plain + ring.factored(ring.whole) if len(ring.whole.bottom) == 1 else objective


def _tell(ell: Expr, name: Symbol, mode: Unimodal, span: Range, place: BestValue, known: KnownSigns) -> Iterator[Step]:
    value, side, case = place
    for step in mode.tell(ell):
        # The stationary point is the maximum only if it is allowed.
        is_overstated = value != mode.low and step == Remark(where_greatest(ell, name))
        yield Remark(where_greatest(ell, name, is_allowed=False)) if is_overstated else step
    if case:
        yield Remark(say("Take the case" + " and".join([" {}"] * len(case)) + ".", *(part.condition for part in case)))
    if isinstance(value, Range):
        return
    if value == mode.low == mode.high and not value.is_infinite:
        bounds = (*span.lows, *span.highs)
        closed = (bound.value for bound in bounds if Bound(bound.value, True) not in bounds)
        if not span.lattice and any(known.signs(mode.above(end)) & s.ZERO for end in closed):
            yield Remark(
                say(
                    "If the data put this point at an end of the range of {}, the likelihood is monotone, and is "
                    "greatest at that end.",
                    name,
                )
            )
        return
    if value.is_infinite:
        yield Remark(say("Nothing bounds {} on that side, so the supremum is not attained.", name))
        return
    if _is_open(place, span):
        yield Remark(say("So the supremum is approached as {} tends to {}, which is not allowed.", name, value))
        return
    if side:
        reason = f"the {'least' if side > 0 else 'greatest'} allowed value"
    elif span.lattice and value.is_number:
        pair = listing((span.lattice.rounded(mode.low, way, known.domain) for way in (-1, 1)), " and ")
        yield Remark(
            say("Only separate values are allowed, so the best is one of those next to it, {}.", pair), again=""
        )
        return
    else:
        reason = "this point if it is allowed, and otherwise the nearest end of the range"
    yield Equation(name, value, reason, role="supposition")
