"""The last unknown, with the data in: every local maximum and every end at which the likelihood may be greatest."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import combinations, pairwise
from typing import NamedTuple

from sympy import (
    Abs,
    Basic,
    Derivative,
    Expr,
    Max,
    Min,
    Piecewise,
    Poly,
    S,
    Sum,
    Symbol,
    cancel,
    fraction,
    loggamma,
    polygamma,
    sign,
)
from sympy.core.relational import Relational

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import free_names, rewrite, substitute
from symest.algebra.expr.data_sums import MAX_WRITTEN, count_rows, settled
from symest.algebra.expr.reductions import KthSmallest
from symest.algebra.expr.values import Listed
from symest.algebra.expr.writing import write_out
from symest.algebra.normal_form.normal import is_zero
from symest.algebra.numeric.numbers import ball, decimal_of, rounded
from symest.algebra.numeric.roots import WORKING_BITS, Root, fraction_in
from symest.algebra.polynomials.power_ring import PowerRing
from symest.algebra.present.tidy import length
from symest.algebra.signs.domain import Bound, Domain
from symest.algebra.univariate.comparison import between, compare, ordered
from symest.algebra.univariate.ends import is_singular, value_at
from symest.algebra.univariate.zeros import (
    interval,
    is_rational_in,
    lone_zero,
    signs_between,
    zeros,
    zeros_by_subdivision,
)
from symest.errors import TooLarge, Undecided
from symest.inference.likelihood.maximise.concavity import Concavity, find_concavity
from symest.inference.likelihood.maximise.problem import Choice, Maximisation
from symest.inference.likelihood.maximise.profiling import allowed_range, risky_parts
from symest.inference.likelihood.maximise.region import Lattice, Range, numeric_ends
from symest.inference.likelihood.maximise.unimodal import neighbour_ratio, where_greatest
from symest.inference.likelihood.model.terms import expand_logs, gathered, shifted_gammas, spread
from symest.results.steps import Equation, Remark, Step, Tabulation, Words, say
from symest.results.unevaluated import Raised

MAX_PIECES = 300
# Past this many different values, a rational score is not brought over one denominator.
MAX_FRACTIONS = 25
MAX_SHOWN, MAX_FORMULA = 5, 30


class SmoothPiece(NamedTuple):
    """`objective` is smooth from the first of `points` to the last, and has the slopes `signs` between them."""

    objective: Expr
    points: list[Expr]
    signs: list[int]
    why: Words | None = None
    # Whether the gamma functions of a whole parameter were cancelled, so that it could vary continuously.
    is_extended: bool = False


def along_line(problem: Maximisation) -> list[Maximisation]:
    """A finished problem for each local maximum of the one unknown, and each end where the supremum may be."""
    (name,) = problem.unknowns
    span = allowed_range(problem, name)
    if span is None or not all(isinstance(other, Listed) for other in free_names(problem.objective) - {name}):
        raise Undecided(f"the likelihood equation for {name} has no closed-form solution, and holds other constants")
    low, high = numeric_ends(span)
    order = compare(low.value, high.value)
    if order > 0 or (not order and (low.strict or high.strict)):
        return []
    cuts, pieces = _smooth_pieces(problem, name, low.value, high.value) if order else ([], [])
    told = problem.but(stages=problem.telling(lambda ell: _tell(ell, name, pieces, bool(cuts))))
    if span.lattice:
        return _on_lattice(told, name, pieces, span.lattice, low, high, cuts)
    closed = [*cuts, *{end.value for end in (low, high) if not end.strict}]
    found = [peak for piece in pieces for peak in _peaks(told, name, piece, closed)]
    if _has_jumps(problem.objective, name) or not order:
        found += filter(None, (_exactly_at(told, name, point) for point in closed))
    return found


def _smooth_pieces(problem: Maximisation, name: Symbol, low: Expr, high: Expr) -> tuple[list[Expr], list[SmoothPiece]]:
    """The points where the formula changes or has no value, and the pieces between them with a positive likelihood."""
    cuts = _breakpoints(problem.objective, name, low, high)
    pieces = (_piece(problem, name, start, end, whole=not cuts) for start, end in pairwise([low, *cuts, high]))
    return cuts, [piece for piece in pieces if piece]


def _kinks(expr: Expr, name: Symbol) -> list[Expr]:
    """What changes sign where the formula changes."""
    gaps = [node.args[0] for node in expr.atoms(Abs)] + [node.lhs - node.rhs for node in expr.atoms(Relational)]
    gaps += [a - b for node in expr.atoms(Max, Min, KthSmallest) for a, b in combinations(_rivals(node), 2)]
    return [gap for gap in gaps if name in free_names(gap)]


def _rivals(node: Expr) -> tuple[Expr, ...]:
    return node.args[1:] if isinstance(node, KthSmallest) else node.args


def _cuts(expr: Expr, name: Symbol, low: Expr, high: Expr, gaps: Callable[[Expr, Symbol], list[Expr]]) -> list[Expr]:
    """Where the formula changes, and between those points the zeros of the `gaps` of each smooth formula."""
    inner = [x for gap in set(_kinks(expr, name)) for x in _cuts(gap, name, low, high, lambda smooth, _: [smooth])]
    found = ordered(inner, low, high)
    for start, end in pairwise([low, *found, high]):
        smooth = _resolved(expr, name, between(start, end))
        found += [x for gap in gaps(smooth, name) if name in free_names(gap) for x in zeros(gap, name, start, end)]
    return ordered(found, low, high)


def _has_jumps(expr: Expr, name: Symbol) -> bool:
    return any(name in free_names(node) for node in expr.atoms(Relational))


def _breakpoints(objective: Expr, name: Symbol, low: Expr, high: Expr) -> list[Expr]:
    domain = interval(name, low, high)
    if not _kinks(objective, name) and all(map(domain.is_nonzero, risky_parts(objective, name))):
        return []
    if count_rows(objective) > MAX_PIECES:
        raise TooLarge(f"a likelihood that is not smooth is maximised for at most {MAX_PIECES} different values")
    return _cuts(write_out(objective), name, low, high, risky_parts)


def _resolved(expr: Expr, name: Symbol, point: Expr) -> Expr:
    """The formula that holds around `point`."""

    def chosen(node: Basic) -> Basic:
        if not isinstance(node, Abs | Max | Min | KthSmallest | Relational) or name not in free_names(node):
            return node
        there = substitute(node, {name: point})
        if isinstance(node, Abs):
            return node.args[0] * compare(substitute(node.args[0], {name: point}), S.Zero)
        if isinstance(node, Relational):
            return there
        return next(arg for arg in _rivals(node) if not compare(substitute(arg, {name: point}), there))

    return rewrite(expr, chosen)


def _piece(problem: Maximisation, name: Symbol, low: Expr, high: Expr, whole: bool) -> SmoothPiece | None:
    """The smooth objective between two points, with the signs of its slope; None where the likelihood is 0."""
    objective, domain = problem.objective, interval(name, low, high)
    if not whole or _kinks(objective, name):
        objective = _resolved(write_out(objective), name, between(low, high))
        if is_singular(objective):
            return None
        objective = gathered(expand_logs(objective, problem.names, domain), problem.names, domain)
    if objective.has(Piecewise):
        raise Undecided("the likelihood has cases that do not depend on the parameter alone")
    lattice = problem.lattices.get(name)
    ratio = neighbour_ratio(objective, name, lattice.step) if lattice and whole and objective.has(loggamma) else None
    if lattice and ratio is not None:
        # The ratio compares a point with the one before, so it starts one step in.
        start = low + lattice.step / 2
        points = [start, *zeros(ratio - 1, name, start, high), high]
        signs = signs_between(ratio - 1, name, points)
        return SmoothPiece(
            objective, [low, *points[1:]], signs, say("the ratio of neighbouring likelihoods is {}", ratio)
        )
    has_gammas = lattice is not None and objective.has(loggamma)
    if any(total.has(loggamma) for total in objective.atoms(Sum)) or len(objective.atoms(loggamma)) > 1:
        objective = shifted_gammas(write_out(objective), name) if count_rows(objective) <= MAX_PIECES else objective
    score = differentiate(objective, name)
    if name not in free_names(score):
        return SmoothPiece(objective, [low, high], [compare(score, S.Zero)])
    plain = is_rational_in(score, name) and count_rows(score) <= MAX_FRACTIONS
    piece = _smooth_piece(objective, score, name, low, high, None if plain or not whole else find_concavity(problem))
    return piece and piece._replace(is_extended=has_gammas and not score.has(polygamma))


def _smooth_piece(
    objective: Expr, score: Expr, name: Symbol, low: Expr, high: Expr, concave: Concavity | None
) -> SmoothPiece:
    if count_rows(score) <= (MAX_FRACTIONS if is_rational_in(score, name) else 1):
        score = write_out(score)
        if PowerRing(score, name).whole.is_zero:
            return SmoothPiece(objective, [low, high], [0])
    if concave:
        try:
            top = lone_zero(score, name, low, high, -1, concave.weight == 1)
        except Undecided:
            if concave.weight is not None:
                top = lone_zero(score * concave.weight, name, low, high, -1)
            else:
                return _smooth_piece(objective, score, name, low, high, None)
        points = [low, high] if top is None else [low, top, high]
        return SmoothPiece(objective, points, signs_between(score, name, points), concave.why)
    try:
        turns = (zeros_by_subdivision if score.has(Sum) else zeros)(score, name, low, high)
    except Undecided:
        if not score.has(Sum):
            turns = zeros_by_subdivision(score, name, low, high)
        elif count_rows(score) <= MAX_FRACTIONS and is_rational_in(write_out(score), name, exponential=True):
            turns = zeros(write_out(score), name, low, high)
        else:
            raise
    return SmoothPiece(objective, [low, *turns, high], signs_between(score, name, [low, *turns, high]))


def _peaks(problem: Maximisation, name: Symbol, piece: SmoothPiece, closed: list[Expr]) -> Iterator[Maximisation]:
    points, signs, smooth = piece.points, piece.signs, problem.but(objective=piece.objective)
    if signs == [0]:
        continuous = not _has_jumps(problem.objective, name)
        lows, highs = (() if x.is_infinite else (Bound(x, not (continuous and x in closed)),) for x in points)
        level = smooth.at({name: between(*points)}).deferred
        yield problem.choosing(Choice(name, Range(lows, highs)), deferred=level)
        return
    tops = [x for x, around in zip(points[1:-1], pairwise(signs), strict=True) if around == (1, -1)]
    for top, twin in zip(tops, _twins(piece.objective, name, tops), strict=True):
        yield problem.at({name: top}, deferred=smooth.at({name: twin}).deferred)
    for end, slope, side in ((points[0], signs[0], 1), (points[-1], signs[-1], -1)):
        if slope == -side:
            limit = cache(_limit_of(problem, piece.objective, name, end, side))
            attained = end in closed and not limit().is_infinite
            if attained and _has_jumps(problem.objective, name):
                there = _exactly_at(problem, name, end)
                if there and not compare(settled(there.height), limit()):
                    continue
                attained = False
            yield problem.at({name: end}, deferred=limit, attained=problem.attained and attained)


def _limit_of(problem: Maximisation, objective: Expr, name: Symbol, end: Expr, side: int) -> Callable[[], Expr]:
    return problem.deferred or (lambda: value_at(objective, name, end, side))


def _twins(objective: Expr, name: Symbol, tops: list[Expr]) -> list[Expr]:
    """For each maximum, one that is exactly as high: its mirror image if the likelihood is symmetric."""
    if len(tops) > 1 and any(top.has(Root) for top in tops) and count_rows(objective) <= MAX_WRITTEN:
        sums = {fraction_in(ball(a + b, WORKING_BITS)) for a, b in zip(tops, reversed(tops), strict=True)}
        if len(sums) == 1 and None not in sums:
            written = write_out(objective)
            if is_zero(substitute(written, {name: sums.pop() - name}) - written, Domain()):
                return [tops[min(k, len(tops) - 1 - k)] for k in range(len(tops))]
    return tops


def _exactly_at(problem: Maximisation, name: Symbol, point: Expr) -> Maximisation | None:
    """The problem finished at this very point; None where the likelihood is 0."""
    formula = (
        _resolved(write_out(problem.objective), name, point)
        if _has_jumps(problem.objective, name)
        else problem.objective
    )
    height = S.NegativeInfinity if is_singular(formula) else value_at(formula, name, point, 1)
    if height is S.NegativeInfinity:
        return None
    return problem.at(
        {name: point},
        deferred=problem.deferred or (lambda: height),
        attained=problem.attained and not height.is_infinite,
    )


def _on_lattice(
    problem: Maximisation,
    name: Symbol,
    pieces: list[SmoothPiece],
    lattice: Lattice,
    low: Bound,
    high: Bound,
    cuts: list[Expr],
) -> list[Maximisation]:
    """The finished problems at the points of a lattice next to each local maximum, breakpoint and end."""
    near, found = [*cuts, *([] if pieces else [low.value])], []
    for piece in pieces:
        signs = [1, *piece.signs, -1]
        near += [x for x, around in zip(piece.points, pairwise(signs), strict=True) if around[0] >= 0 >= around[1]]
        for end, slope, side in ((piece.points[0], signs[1], 1), (piece.points[-1], signs[-2], -1)):
            if end.is_infinite and not slope:
                raise Undecided(f"the likelihood is level for all large {name}")
            if end.is_infinite and slope == -side:
                found.append(
                    problem.at(
                        {name: end}, deferred=_limit_of(problem, piece.objective, name, end, side), attained=False
                    )
                )
    floors = {lattice.rounded(x, -1, Domain()) for x in near if not x.is_infinite}
    points = sorted({x + k * lattice.step for x in floors for k in (-1, 0, 1)})
    return found + [peak for x in points if low.value <= x <= high.value and (peak := _exactly_at(problem, name, x))]


def approximately(point: Expr) -> Basic | str:
    return f"≈ {in_digits(point, 8)}" if point.has(Root) else point


def in_digits(number: Expr, digits: int) -> str:
    return (decimal_of(number, digits) or "?").replace("-", "−")


def _tell_slope(ell: Expr, name: Symbol, score: Expr) -> Iterator[Step]:
    """The steps that give the score. A short rational one goes over one denominator, to show what is solved."""
    yield Equation(Derivative(ell, name), score, say("differentiating with respect to {}", name))
    if is_rational_in(score, name) and count_rows(score) <= MAX_SHOWN:
        ring = PowerRing(write_out(score), name)
        if (factored := ring.factored(ring.whole)) != score and len(ring.whole.top) <= 2 * MAX_SHOWN:
            how = "putting in the data, over one denominator" if score.has(Sum) else "over one denominator"
            yield Equation(None, factored, how, role="supposition")


def _in_a_sentence(ell: Expr, name: Symbol, piece: SmoothPiece) -> Words | None:
    """How the log-likelihood moves, where it has at most one turning point and so needs no table."""
    since = say(", since {}", piece.why) if piece.why else ""
    if piece.signs == [1, -1]:
        top = piece.points[1]
        how = (
            say("numerically gives {} ≈ {}", name, rounded(top, 8))
            if top.has(Root)
            else say("gives {} = {}", name, top)
        )
        return say(
            "The function {} has only one stationary point here{}. Solving {} = 0 {}. {}",
            *(ell, since, Derivative(ell, name), how, where_greatest(ell, name)),
        )
    if piece.signs in ([1], [-1]):
        signed, moves = ("positive", "increases") if piece.signs == [1] else ("negative", "decreases")
        why = _why_one_sign(ell, name, piece)
        opening = "The derivative is" if why is None else say("{} It is therefore", why)
        return say("{} {} throughout the range, so {} {} with {}.", opening, signed, ell, moves, name)
    return None


def _why_one_sign(ell: Expr, name: Symbol, piece: SmoothPiece) -> Words | None:
    """The argument for a slope with logarithms that moves steadily towards 0; None unless that is plain to see."""
    (low, high), score = piece.points, differentiate(piece.objective, name)
    if not (low.is_Rational and high is S.Infinity) or count_rows(score) > MAX_SHOWN:
        return None
    score = write_out(score)
    if is_rational_in(score, name) or not (bend := differentiate(score, name)).is_rational_function(name):
        return None
    parts = fraction(cancel(bend))
    top, bottom = (Poly(substitute(part, {name: name + low}), name) for part in parts)
    if {sign(c) for c in bottom.coeffs()} != {1} or {sign(c) for c in top.coeffs()} != {-piece.signs[0]}:
        return None
    try:
        if value_at(score, name, high, -1) != 0:
            return None
    except Undecided:
        return None
    return say(
        "Differentiating again, {} = {}. The common denominator {} is positive here. In powers of {}, the numerator "
        "runs from {} to {}, and every coefficient is {}. So {} {}, and it tends to 0 as {} grows.",
        *(Derivative(ell, (name, 2)), bend.apart(name), parts[1].factor(), name - low),
        *(top.LC() * Raised(name - low, top.degree()), top.TC(), "negative" if piece.signs == [1] else "positive"),
        *(Derivative(ell, name), "decreases" if piece.signs == [1] else "increases", name),
    )


def _tell(ell: Expr, name: Symbol, pieces: list[SmoothPiece], broken: bool) -> Iterator[Step]:
    if broken:
        yield Remark(say("{} is smooth between the points where its formula changes or has no value.", ell))
    elif pieces and len(pieces[0].objective.atoms(loggamma)) < 4 and ell.name != "L":
        if pieces[0].is_extended:
            words = "The gamma functions cancel to a product of linear factors in {}, which we let vary continuously."
            yield Remark(say(words, name))
        yield from _tell_slope(ell, name, differentiate(pieces[0].objective, name))
    if not broken and len(pieces) == 1 and ell.name != "L" and (sentence := _in_a_sentence(ell, name, pieces[0])):
        is_peaked = pieces[0].signs == [1, -1] and pieces[0].points[1].has(Root)
        again = (
            say("As above, the maximum is at {} ≈ {}.", name, rounded(pieces[0].points[1], 8)) if is_peaked else None
        )
        yield Remark(sentence, again)
        return
    for piece in pieces:
        if piece.why:
            yield Remark(say("The slope of {} changes sign only where the table shows, since {}.", ell, piece.why))
    if not any(piece.why for piece in pieces):
        yield Remark("The zeros of the derivative, and its sign between them, show where the function rises and falls:")
    moves = {1: "increases", -1: "decreases", 0: "is constant"}
    formulas = [spread(piece.objective.as_independent(name, as_Add=True)[1]) for piece in pieces]
    is_shown = broken and all(length(formula) <= MAX_FORMULA for formula in formulas)
    rows = tuple(
        (approximately(start), approximately(end), *([formula] if is_shown else []), moves[sign])
        for piece, formula in zip(pieces, formulas, strict=True)
        for (start, end), sign in zip(pairwise(piece.points), piece.signs, strict=True)
    )
    yield Tabulation((say("from {}", name), "to", *([say("its terms in {}", name)] if is_shown else []), ell), rows)
