"""The shape of the log-likelihood in one parameter, the others being held fixed: it rises to a mode and falls."""

from collections.abc import Callable, Iterator

from sympy import Abs, Add, Basic, Derivative, Expr, Mul, Not, Pow, S, Sum, Symbol, exp, log, loggamma, sign
from sympy.logic.boolalg import Boolean

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import free_names, outermost, substitute
from symest.algebra.expr.conditions import Indicator, Whole
from symest.algebra.expr.data_sums import MAX_WRITTEN, count_rows, settled
from symest.algebra.expr.reductions import Median, OrderStatistic
from symest.algebra.expr.writing import write_out
from symest.algebra.polynomials.power_ring import PowerRing
from symest.algebra.present.tidy import presentable
from symest.algebra.signs.constraints import Constraint, KnownSigns
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.crossing import Crossing, find_crossing
from symest.errors import Undecided
from symest.frozen import frozen
from symest.inference.likelihood.maximise.region import Lattice, line_of
from symest.inference.likelihood.model.terms import Terms, by_denominators, joined, separate
from symest.model.families import Multinomial
from symest.model.variables import draws_in, variable_of
from symest.results.steps import Equation, Remark, Step, Text, Words, equations, listing, say
from symest.results.unevaluated import Over
from symest.sampling.routes.route import added, times


@frozen
class Unimodal:
    """The objective rises up to `low`, is level as far as `high`, and falls from there. Either may be infinite."""

    low: Expr
    high: Expr
    tell: Callable[[Expr], Iterator[Step]]
    # Gives something with the sign of low - bound, where that is simpler.
    beyond: Callable[[Expr], Expr] | None = None
    needs: tuple[Constraint, ...] = ()
    edges: tuple[Constraint, ...] = ()
    unique_if: Boolean = S.true

    def above(self, bound: Expr) -> Expr:
        """Something with the sign of low - bound."""
        if self.low.is_infinite:
            return S.One if self.low is S.Infinity else S.NegativeOne
        return self.beyond(bound) if self.beyond else self.low - bound


def find_mode(terms: Terms, name: Symbol, lattice: Lattice | None, known: KnownSigns) -> Unimodal | None:
    """`terms` are the objective, separated in `name`."""
    moving = {factor: coefficient for factor, coefficient in terms.items() if factor is not S.One}
    if not moving:
        return _level(name)
    objective = joined(moving)
    if len(moving) == 1 and (found := _median(*next(iter(moving.items())), name, known)):
        return found
    if lattice and objective.has(loggamma):
        return _by_neighbours(objective, name, lattice, known)
    if any(name in free_names(kink) for kink in objective.atoms(Abs)):
        return None
    try:
        score = Add(*(differentiate(factor, name) * coefficient for factor, coefficient in moving.items()))
    except Undecided:
        return None
    crossing = find_crossing(score, name, known)
    if crossing is None:
        return None
    if lattice and crossing.root is None and len(moving) == 1:
        return _from_crossing(crossing, name, lambda ell: _tell_trend(ell, objective, name, crossing.sign))
    return _from_crossing(crossing, name, lambda ell: _tell_score(ell, score, name, crossing, known))


def _level(name: Symbol) -> Unimodal:
    def tell(ell: Expr) -> Iterator[Step]:
        yield Remark(say("Where the likelihood is positive, {} does not change with {}.", ell, name))

    return Unimodal(S.NegativeInfinity, S.Infinity, tell)


def _from_crossing(crossing: Crossing, name: Symbol, tell: Callable[[Expr], Iterator[Step]]) -> Unimodal | None:
    if not crossing.sign:
        return _level(name)
    if crossing.root is None:
        return Unimodal(crossing.sign * S.Infinity, crossing.sign * S.Infinity, tell, needs=crossing.needs)
    if crossing.sign > 0:
        return None
    return Unimodal(crossing.root, crossing.root, tell, crossing.beyond, crossing.needs, crossing.edges)


def _tell_trend(ell: Expr, term: Expr, name: Symbol, direction: int) -> Iterator[Step]:
    """That the one term with a whole number in it is monotone, which needs no derivative."""
    moves = "increases" if direction > 0 else "decreases"
    yield Remark(say("Only the term {} involves {}, so {} {} as {} grows.", term, name, ell, moves, name))


def where_greatest(ell: Expr, name: Symbol, is_allowed: bool = True) -> Words:
    """Why a stationary point is the maximum. A numbered function may be that of only a part of the region."""
    what = "this is the global maximum" if ell.name == "ell" else say("{} is greatest here", ell)
    what = say("this is the maximum in {}", name) if ell.args[1:] else what
    what = what if is_allowed else say("{} rises up to this point and falls beyond it", ell)
    return say("The derivative is positive for smaller {} and negative for larger, so {}.", name, what)


def _counts_in(score: Expr) -> set[Basic]:
    """The counts of a multinomial, or of the values of a table, that a formula holds."""
    cells = {draw for draw in draws_in(score) if isinstance(variable_of(draw).joint_law, Multinomial)}
    return cells | score.atoms(Indicator)


def _tell_score(ell: Expr, score: Expr, name: Symbol, crossing: Crossing, known: KnownSigns) -> Iterator[Step]:
    ring, slope = PowerRing(score, name), Derivative(ell, name)
    lines: list[tuple[Expr, Text]] = [(by_denominators(score), say("differentiating with respect to {}", name))]
    if score.is_Add:
        factored = ring.oriented(known)
        has_a_power = any(power.base == name and not power.exp.is_number for power in factored.atoms(Pow))
        how: Text = "factorising" if has_a_power or score.as_numer_denom()[1] == 1 else "over one denominator"
        if _counts_in(score) - _counts_in(factored):
            how = say("{}, and using the total of the counts", how)
        lines.append((factored, how))
        # One quotient needs no second form.
        lines = lines if lines[0][0].is_Add else [(factored, lines[0][1])]
    yield from equations(slope, *lines)
    if crossing.root is None:
        signed, moves = ("positive", "increases") if crossing.sign > 0 else ("negative", "decreases")
        yield Remark(say("This is {} throughout, so {} {} with {}.", signed, ell, moves, name))
        return
    how = say("solving {} = 0", slope)
    if crossing.parabola and crossing.parabola[1] != 0:
        a, b, c = crossing.parabola
        quadratic = added(times(a, name**2), times(b, name), c)
        yield Equation(S.Zero, quadratic, say("setting {} = 0", slope), role="supposition")
        how = "the quadratic formula; the other root is out of range"
    yield Equation(name, presentable(crossing.root, known.domain), how, role="supposition")
    yield Remark(where_greatest(ell, name))


def _median(factor: Expr, coefficient: Expr, name: Symbol, known: KnownSigns) -> Unimodal | None:
    """The mode of a negative multiple of a sum of distances, where half of the points lie on each side; or None."""
    if not isinstance(factor, Sum) or not isinstance(factor.args[0], Abs) or known.leaning(coefficient) >= 0:
        return None
    distance, limits = outermost(factor)
    line = line_of(distance.args[0], name, known)
    if line is None or limits[0] in free_names(line[0]):
        return None
    point, size = -line[1] / line[0], limits[2]

    def tell(ell: Expr) -> Iterator[Step]:
        yield Remark(
            say(
                "{} is greatest in {} where {} is least. The slope of this sum is in proportion to the number of {} "
                "below {} less the number above, so it falls up to the median and rises after it. Between the middle "
                "pair of an even sample it is level.",
                *(ell, name, factor, point, name),
            ),
            again=say("As above, {} is greatest at the median.", ell),
        )
        if size.is_Integer and low.is_number:
            middles = "the middle value is {}" if size % 2 else "the middle pair is {}"
            values = listing([low + shift] if size % 2 else [low + shift, high + shift], " and ")
            yield Remark(say(f"With the {{}} values in order, {middles}.", size, values))

    shift = Add(*(term for term in Add.make_args(point) if limits[0] not in free_names(term)))
    if size.is_Integer:
        ranks = ((size + 1) // 2, size // 2 + 1)
        low, high = (settled(OrderStatistic(point - shift, limits, rank)) for rank in ranks)
        if low.is_number:
            return Unimodal(low + shift, high + shift, tell)
    middle = Median(point - shift, limits) + shift
    return Unimodal(middle, middle, tell, unique_if=Whole((size + 1) / 2))


def neighbour_ratio(objective: Expr, name: Symbol, step: Expr) -> Expr | None:
    """L(name) / L(name - step), where that is free of gamma functions and of powers that hold `name`."""
    if objective.has(Sum):
        if (
            any(not total.args[1][2].is_Integer for total in objective.atoms(Sum))
            or count_rows(objective) > MAX_WRITTEN
        ):
            return None
        objective = write_out(objective)
    factors = []
    for factor, count in separate(objective, frozenset([name]), Domain()).items():
        before = substitute(factor, {name: name - step})
        if factor is S.One or factor == name:
            factors.append(exp((factor - before) * count))
        elif isinstance(factor, log) and count.is_Integer:
            factors.append((factor.args[0] / before.args[0]) ** count)
        elif isinstance(factor, loggamma) and count.is_Integer and (rise := factor.args[0] - before.args[0]).is_Integer:
            start = (before if rise > 0 else factor).args[0]
            factors += [(start + k) ** (count * sign(rise)) for k in range(abs(rise))]
        else:
            return None
    return Mul(*factors)


def _by_neighbours(objective: Expr, name: Symbol, lattice: Lattice, known: KnownSigns) -> Unimodal | None:
    ratio = neighbour_ratio(objective, name, lattice.step)
    crossing = None if ratio is None else find_crossing(ratio - 1, name, known)
    if ratio is None or crossing is None:
        return None

    def tell(ell: Expr) -> Iterator[Step]:
        before = substitute(ell, {name: name - lattice.step})
        if ell.name == "L":
            yield Equation(Over(ell, before), ratio, "cancelling the factorials", role="supposition")
        else:
            why = "the logarithm of the ratio of neighbouring likelihoods"
            yield Equation(ell - before, log(ratio, evaluate=False), why)
        if crossing.root is None:
            side, moves = ("above", "increases") if crossing.sign > 0 else ("below", "decreases")
            yield Remark(say("The ratio is {} 1 throughout, so the likelihood {} with {}.", side, moves, name))
        else:
            yield Remark(
                say(
                    "The ratio is above 1 when {} and below 1 when {}. So the likelihood is greatest at the last "
                    "allowed value up to {}, and ties with the one before if the ratio there is exactly 1.",
                    *(name < crossing.root, name > crossing.root, crossing.root),
                )
            )

    if crossing.root is None or crossing.sign >= 0:
        return _from_crossing(crossing, name, tell)
    last, rank = lattice.rounded(crossing.root, -1, known.domain), lattice.rank(crossing.root)
    if rank.is_Integer:
        return Unimodal(last - lattice.step, last, tell, needs=crossing.needs)
    return Unimodal(last, last, tell, None, crossing.needs, crossing.edges, Not(Whole(rank)))
