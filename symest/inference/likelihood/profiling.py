"""Maximising over one parameter in closed form, for every value of the others. What remains is the profile."""

from collections.abc import Iterator
from typing import NamedTuple

from sympy import Add, Basic, Expr, Max, Min, Mul, Pow, S, Sum, Symbol, log, loggamma

from symest.algebra import signs as s
from symest.algebra.binders import free_names, substitute
from symest.algebra.domain import Bound, Domain
from symest.algebra.tidy import tidy
from symest.errors import TooLarge, Undecided
from symest.inference.likelihood.crossing import Constraint, Knowledge, Powers, at_least, presentable
from symest.inference.likelihood.ends import is_singular, value_at
from symest.inference.likelihood.region import Range, is_linear, range_of, tightest, whole_numbers
from symest.inference.likelihood.summit import Summit, find_summit
from symest.inference.likelihood.task import Choice, Scene, Task
from symest.inference.likelihood.terms import Names, expand_logs, gathered, joined, mentions, separate, settled
from symest.model.steps import Equation, Remark, Step, say
from symest.model.variables import Definition

# As deep as in a regression on two predictors.
DEEPEST_SUMS = 3


class Place(NamedTuple):
    """The best value when `case` holds. `side` is 1 at the low end of the range, -1 at the high end, and else 0."""

    value: Expr | Range
    side: int = 0
    case: tuple[Constraint, ...] = ()


def profile_out(task: Task, name: Symbol) -> list[Task] | None:
    """One task for each case of where the best `name` lies. None if it has no closed form."""
    if not task.observed and _depth(task.objective) > DEEPEST_SUMS:
        raise TooLarge(f"the formula for {name} is too long to be of use; with observed data it is found in numbers")
    span = allowed_range(task, name)
    if span is None:
        return None
    terms = separate(task.objective, frozenset([name]), task.known.domain)
    if task.observed:
        terms = {factor: value for factor, total in terms.items() if (value := settled(total)) != 0}
    summit = find_summit(terms, name, span.lattice, task.known)
    places = _places(summit, span, task) if summit else None
    if summit is None or places is None or (len(places) > 1 and not task.observed):
        return None
    if any(mentions(gap, task.names) for gap, _ in summit.needs) and any(_is_open(place, span) for place in places):
        # Where a need fails the objective is level, so the supremum may be attained after all.
        return None
    moved = (_moved(task, name, joined(terms), summit, span, place) for place in places)
    return [case for case in moved if case]


def _depth(expr: Basic) -> int:
    """Of the sums within sums."""
    return isinstance(expr, Sum) + max(map(_depth, expr.args), default=0)


def _is_open(place: Place, span: Range) -> bool:
    end: Expr = place.value
    return bool(place.side) and (end.is_infinite or Bound(end, True) in (*span.lows, *span.highs))


def allowed_range(task: Task, name: Symbol) -> Range | None:
    """On a lattice the bounds are points of it."""
    span, lattice = range_of(name, task.constraints, task.known), task.lattices.get(name)
    if span is None or lattice is None:
        return span
    wholes = whole_numbers(task.lattices, *task.facts)
    lows, highs = (
        tuple(lattice.within(b, side, wholes) for b in ends) for ends, side in ((span.lows, 1), (span.highs, -1))
    )
    coupled = (bound.value for bound in (*lows, *highs) if mentions(bound.value, task.names))
    return Range(lows, highs, lattice) if all(is_linear(value, task.names) for value in coupled) else None


def _places(summit: Summit, span: Range, task: Task) -> list[Place] | None:
    if summit.low is S.NegativeInfinity and summit.high is S.Infinity:
        return [Place(span)]
    known = task.known
    ends = {
        side: [b.value for b in tightest(bounds, side, known)] for bounds, side in ((span.lows, 1), (span.highs, -1))
    }
    if summit.low != summit.high:
        return _on_plateau(summit, span, ends, task)
    # How far within each end the summit lies, by sign.
    within = {side: [known.signs(side * summit.above(end)) for end in ends[side]] for side in ends}
    if all(not signs & s.NEGATIVE for side in ends for signs in within[side]) and not summit.low.is_infinite:
        return _on_lattice([Place(summit.low)], span, task)
    for side in ends:
        if summit.low == -side * S.Infinity or any(signs in (s.NEGATIVE, s.NONPOSITIVE) for signs in within[side]):
            return _at_ends(ends[side], side, task)
    doubtful = {
        side: [end for end, signs in zip(ends[side], within[side], strict=True) if signs & s.NEGATIVE] for side in ends
    }
    if not any(mentions(value, task.names) for value in (summit.low, *doubtful[1], *doubtful[-1])):
        inner = presentable(summit.low, known.domain)
        clipped = Max(*doubtful[1], Min(*doubtful[-1], inner, evaluate=False), evaluate=False)
        return _on_lattice([Place(clipped)], span, task)
    inside = Place(
        summit.low, 0, tuple(at_least(side * summit.low, side * end) for side in ends for end in doubtful[side])
    )
    outside = [
        Place(end, side, (at_least(side * end, side * summit.low), *_reaches(end, ends[side], side)))
        for side in ends
        for end in doubtful[side]
    ]
    return _on_lattice([inside, *outside], span, task)


def _reaches(end: Expr, ends: list[Expr], side: int) -> tuple[Constraint, ...]:
    return tuple(at_least(side * end, side * other) for other in ends if other != end)


def _at_ends(ends: list[Expr], side: int, task: Task) -> list[Place]:
    if len(ends) > 1 and any(mentions(end, task.names) for end in ends):
        return [Place(end, side, _reaches(end, ends, side)) for end in ends]
    return [Place((Max if side > 0 else Min)(*ends, evaluate=False) if ends else -side * S.Infinity, side)]


def _on_lattice(places: list[Place], span: Range, task: Task) -> list[Place] | None:
    """A summit between two points of the lattice leaves those two to be compared."""
    summit: Expr = places[0].value
    case, others = places[0].case, places[1:]
    wholes = whole_numbers(task.lattices, *task.facts)
    if span.lattice is None or _is_on(summit, span, task):
        return places
    if not summit.is_number:
        return None
    neighbours = (span.lattice.rounded(summit, side, wholes) for side in (-1, 1))
    around = (
        Place(point, 0, (*case, *(c for c in _inside(point, span) if not c.gap.is_number))) for point in neighbours
    )
    return [*around, *others]


def _is_on(value: Expr, span: Range, task: Task) -> bool:
    return span.lattice is None or span.lattice.holds(value, whole_numbers(task.lattices, *task.facts))


def _inside(value: Expr, span: Range) -> list[Constraint]:
    """That `value` is in the range."""
    return [
        at_least(side * value, side * bound.value, bound.strict)
        for bounds, side in ((span.lows, 1), (span.highs, -1))
        for bound in bounds
    ]


def _on_plateau(summit: Summit, span: Range, ends: dict[int, list[Expr]], task: Task) -> list[Place] | None:
    if not all(end.is_number for side in ends for end in ends[side]):
        return None
    for side, edge in ((1, summit.high), (-1, summit.low)):
        if any(not task.known.signs(side * (end - edge)) & s.NEGATIVE for end in ends[side]):
            return _at_ends(ends[side], side, task)
    level = Range((Bound(summit.low, False), *span.lows), (Bound(summit.high, False), *span.highs), span.lattice)
    if not _is_on(summit.low, span, task) or not _is_on(summit.high, span, task):
        return None
    # A plateau that moves with the other unknowns may pass beyond an end.
    gaps = [
        (end, side, side * (end - edge)) for side, edge in ((1, summit.high), (-1, summit.low)) for end in ends[side]
    ]
    passed = [(end, side, gap) for end, side, gap in gaps if task.known.signs(gap) & s.POSITIVE]
    return [
        Place(level, 0, tuple(Constraint(-gap) for _, _, gap in passed)),
        *(Place(end, side, (Constraint(gap),)) for end, side, gap in passed),
    ]


def _moved(task: Task, name: Symbol, reduced: Expr, summit: Summit, span: Range, place: Place) -> Task | None:
    """None where the likelihood is 0."""
    value, side, case = place
    others = (constraint for constraint in task.constraints if not mentions(constraint.gap, [name]))
    changes = {
        "constraints": tuple(dict.fromkeys([*others, *span.nonempty(), *case])),
        "needs": (*task.needs, *summit.needs),
        "story": task.telling(lambda ell: _tell(ell, name, summit, span, place, task.known)),
    }
    if isinstance(value, Range):
        objective = reduced if summit.low.is_infinite else settled(substitute(reduced, {name: summit.low}))
        return task.choosing(Choice(name, value), objective=substitute(objective, {name: S.One}), **changes)
    if value.is_infinite:
        limit = task.deferred or (lambda: value_at(reduced, name, value, side))
        return task.choosing(Choice(name, value), objective=S.Zero, attained=False, deferred=limit, **changes)
    changes["edges"] = (*task.edges, *(summit.edges if not side else ()), *_open_ends(place, summit, span, task.known))
    choice = Choice(name, value, summit.unique_if)
    if side or (task.observed and value != summit.low):
        return _at_end(task.choosing(choice, **changes), name, reduced, place, task.known)
    if len(task.unknowns) == 1:
        return task.choosing(choice, deferred=task.deferred or (lambda: substitute(reduced, {name: value})), **changes)
    natural = task.natural if value == summit.low and not case else None
    chosen = task.choosing(choice, natural=natural, **changes)
    if task.original is not None and is_linear(value, chosen.names):
        chosen = chosen.but(original=task.original)
        if not any(mentions(earlier, chosen.names) for earlier in _values(chosen)):
            return _with_hats(chosen, task.original)
    return chosen.but(objective=_profile(task, name, reduced, value))


def _values(task: Task) -> Iterator[Expr]:
    return (choice.value for choice in task.choices)


def _with_hats(task: Task, original: Expr) -> Task:
    """Once the earlier parameters have their estimates, they stand in the log-likelihood by name, as in a textbook."""
    hats: dict[Symbol, Definition] = {}
    choices: list[Choice] = []
    meanings, told = dict(task.meanings), []
    for choice in reversed(task.choices):
        if choice.label is None:
            letter, mark, subscript = choice.name.name.partition("_")
            value = substitute(_textbook(choice.value, frozenset(hats), task.known.domain), hats)
            choice = choice._replace(label=Definition(f"{letter}hat{mark}{subscript}", value))
            meanings[choice.label] = substitute(value, meanings)
            told.append(Equation(choice.label, value, say("the best {}", choice.name), role="definition"))
        hats[choice.name] = choice.label
        choices.insert(0, choice)
    story = (*task.story, Scene(lambda _: told))
    return task.but(objective=substitute(original, hats), choices=tuple(choices), meanings=meanings, story=story)


def _textbook(value: Expr, names: Names, domain: Domain) -> Expr:
    return joined(
        {
            factor: total if total.has(Max, Min) else tidy(total, domain)
            for factor, total in separate(value, names, domain).items()
        }
    )


def _open_ends(place: Place, summit: Summit, span: Range, known: Knowledge) -> Iterator[Constraint]:
    for bounds, side in ((span.lows, 1), (span.highs, -1)):
        for end in (bound.value for bound in bounds if bound.strict):
            # A summit that is moved to within the other end is still on the same side of this one.
            by_summit = not place.side and span.lattice is None
            gap = side * (summit.above(end) if by_summit else place.value - end)
            if not (gap.is_number and known.signs(gap) == s.POSITIVE):
                yield Constraint(gap, s.POSITIVE)


def _at_end(task: Task, name: Symbol, reduced: Expr, place: Place, known: Knowledge) -> Task | None:
    """At an end the density may be infinite."""
    if task.observed:
        return with_objective(task, value_at(reduced, name, place.value, place.side))
    for total in (total for total in reduced.atoms(Sum) if name in free_names(total)):
        for part in risky_parts(total, name):
            if not known.domain.is_nonzero(substitute(part, {name: place.value})):
                raise Undecided(f"the density may be infinite at the end of the range of {name}")
    objective = substitute(task.objective, {name: place.value})
    if not is_singular(objective):
        return task.but(objective=objective)
    if value_at(substitute(reduced, known.meanings), name, place.value, place.side) is S.Infinity:
        return with_objective(task, S.Infinity)
    raise Undecided(f"the likelihood has no value at the end of the range of {name}")


def with_objective(task: Task, objective: Expr) -> Task | None:
    """None where the likelihood is 0. Where it is infinite, it only remains to see that the region has a point."""
    if objective is S.NegativeInfinity:
        return None
    if objective.is_infinite:
        return task.but(objective=S.Zero, attained=False, deferred=lambda: objective)
    return task.but(objective=objective)


def risky_parts(expr: Expr, name: Symbol) -> list[Expr]:
    """What must not be 0 for `expr` to be smooth in `name`, apart from its kinks."""
    inside = [node.args[0] for node in expr.atoms(log, loggamma)]
    inside += [node.base for node in expr.atoms(Pow) if not (node.exp.is_Integer and node.exp > 0)]
    return [part for part in dict.fromkeys(inside) if name in free_names(part)]


def _profile(task: Task, name: Symbol, reduced: Expr, value: Expr) -> Expr:
    """A linear value goes into the sums as they were written, which keeps their squares. Others cancel against them."""
    rest, domain = task.names - {name}, task.known.domain
    if is_linear(value, rest) and not task.observed:
        return expand_logs(substitute(task.objective, {name: value}), rest, domain)
    objective = gathered(expand_logs(substitute(reduced, {name: value}), task.names, domain), rest, domain)
    if not is_linear(value, rest):
        objective = _cancelled(objective, [other for other in task.unknowns if other in rest])
    return settled(objective) if task.observed else objective


def _cancelled(objective: Expr, names: list[Symbol]) -> Expr:
    """The quotients that multiply no logarithm over one denominator, where that removes it."""
    logs = [node for node in objective.atoms(log, loggamma) if mentions(node, names)]
    quotients = (term for term in Add.make_args(objective) if mentions(term.as_numer_denom()[1], names))
    plain = Add(*(term for term in quotients if not any(factor in logs for factor in Mul.make_args(term))))
    ring = Powers(plain, names[0])
    return objective - plain + ring.factored(ring.whole) if len(ring.whole.bottom) == 1 else objective


def _tell(ell: Expr, name: Symbol, summit: Summit, span: Range, place: Place, known: Knowledge) -> Iterator[Step]:
    yield from summit.tell(ell)
    value, side, case = place
    if case:
        yield Remark(say("Take the case" + " and".join([" {}"] * len(case)) + ".", *(part.condition for part in case)))
    if isinstance(value, Range):
        return
    if value == summit.low == summit.high and not value.is_infinite:
        closed = (bound.value for bound in (*span.lows, *span.highs) if not bound.strict)
        if not span.lattice and any(known.signs(summit.above(end)) & s.ZERO for end in closed):
            yield Remark(say("If this point is an end of the range, {} only falls away from it.", ell))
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
        reason = "the best allowed value is next to this point, on a side where the likelihood is not 0"
    else:
        reason = "this point if it is allowed, and otherwise the nearest end of the range"
    yield Equation(name, value, reason, role="supposition")
