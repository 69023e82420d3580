"""The search for the global maximum: profile out what has a closed form, then compare all that remains."""

from collections.abc import Iterator

from sympy import Add, Expr, S, Sum, Symbol, Tuple

from symest.algebra.expr.binders import free_names, mentions, substitute
from symest.algebra.signs import sign_sets as s
from symest.algebra.signs.constraints import Constraint, at_least
from symest.algebra.univariate.comparison import compare
from symest.algebra.univariate.crossing import find_crossing
from symest.algebra.univariate.ends import is_singular, value_at
from symest.algebra.univariate.polynomial_roots import quadratic_root
from symest.algebra.univariate.sign_chart import solve_inequality
from symest.algebra.univariate.span import Span
from symest.errors import TooLarge, Undecided
from symest.inference.likelihood.maximise.degenerate import on_a_boundary, on_a_ridge
from symest.inference.likelihood.maximise.newton import stationary_point
from symest.inference.likelihood.maximise.no_maximum import unbounded
from symest.inference.likelihood.maximise.one_parameter import along_line
from symest.inference.likelihood.maximise.problem import Choice, Maximisation, Stage, put
from symest.inference.likelihood.maximise.profiling import allowed_range, profile_out, with_objective
from symest.inference.likelihood.maximise.region import (
    Lattice,
    is_linear,
    line_of,
    numeric_ends,
    range_of,
    whole_numbers,
)
from symest.inference.likelihood.model.terms import expand_logs, separate
from symest.results.steps import Remark, say

MAX_DEAD_ENDS = 12
MAX_LISTED = 1000


class MaximumSearch:
    """Tries the orders in which the unknowns can be taken, and gives up after a few that lead nowhere."""

    def __init__(self) -> None:
        self._dead_ends = 0

    def peaks(self, problem: Maximisation) -> list[Maximisation]:
        """Finished problems, among which is every maximiser. There is none when the likelihood is 0 throughout."""
        undecided = [c for c in problem.constraints if not c.gap.is_number]
        if not all(_number_satisfies(c) for c in problem.constraints if c.gap.is_number):
            return []
        if not problem.unknowns:
            return [problem.but(constraints=tuple(undecided))]
        if len(undecided) < len(problem.constraints):
            problem = problem.but(constraints=tuple(undecided))
        simpler = _by_equation(problem)
        simpler = _straightened(problem) if simpler is None else simpler
        return self._by_parameter(problem) if simpler is None else self._all(simpler)

    def _all(self, problems: list[Maximisation]) -> list[Maximisation]:
        return [peak for problem in problems for peak in self.peaks(problem)]

    def _by_parameter(self, problem: Maximisation) -> list[Maximisation]:
        failure = None
        for cases in _profiles(problem):
            try:
                return self._all(cases)
            except Undecided as error:
                failure, self._dead_ends = failure or error, self._dead_ends + 1
                if self._dead_ends > MAX_DEAD_ENDS or (isinstance(error, TooLarge) and not problem.observed):
                    raise
        if not problem.observed:
            raise failure or NoFormula(problem)
        try:
            if len(problem.unknowns) == 1:
                return along_line(problem)
            listed = _listed(problem)
            return self._all(stationary_point(problem) if listed is None else listed)
        except Undecided as error:
            if escape := unbounded(problem):
                return [escape]
            if len(problem.unknowns) > 1 and (
                peaks := on_a_boundary(problem, self.peaks) or on_a_ridge(problem, self.peaks)
            ):
                return peaks
            raise failure or error from None


class NoFormula(Undecided):
    """`problem` is as far as closed forms go."""

    def __init__(self, problem: Maximisation) -> None:
        listed = ", ".join(map(str, problem.unknowns))
        super().__init__(
            f"no formula was found for the maximiser in {listed}; with observed data it may be found in numbers"
        )
        self.problem = problem

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return Undecided, (self.message,)


def _number_satisfies(constraint: Constraint) -> bool:
    return bool(s.OF_SIGN[compare(constraint.gap, S.Zero)] & constraint.signs)


def _profiles(problem: Maximisation) -> Iterator[list[Maximisation]]:
    """The cases for each unknown that can be profiled out. Linear ones come first, as they leave the least."""
    later = []
    samples = () if problem.observed else [part for part in Add.make_args(problem.objective) if isinstance(part, Sum)]
    # An end of the support goes to an extreme whatever the others are. A parameter of one sample is simpler to give in
    # terms of one that is shared than the other way round.
    ends = free_names(Tuple(*problem.support))
    for name in sorted(problem.unknowns, key=lambda x: (x not in ends, sum(mentions(each, [x]) for each in samples))):
        cases = profile_out(problem, name)
        if cases is not None:
            values = [case.choices[-1].value for case in cases]
            if len(cases) == 1 and not (isinstance(values[0], Expr) and not is_linear(values[0], problem.names)):
                yield cases
            else:
                later.append(cases)
    yield from sorted(later, key=len)


def _by_equation(problem: Maximisation) -> list[Maximisation] | None:
    """The problem with one unknown given by an equation in terms of the others; None if no equation does that."""
    for gap, signs in problem.constraints:
        pinned = signs == s.ZERO or (signs == s.NONNEGATIVE and Constraint(-gap) in problem.constraints)
        if not pinned:
            continue
        for name in sorted(problem.unknowns, key=lambda name: name not in problem.lattices)[::-1]:
            line = line_of(gap, name, problem.knowing(())) if name in free_names(gap) else None
            if line is None:
                continue
            value, lattice = -line[1] / line[0], problem.lattices.get(name)
            if lattice is None or _stays_on_lattice(problem, name, value):
                return _fixed(problem, name, value)
            if value.is_Rational:
                return []
    return None


def _stays_on_lattice(problem: Maximisation, name: Symbol, value: Expr) -> bool:
    ranks = {other: lattice.start + lattice.step * other for other, lattice in problem.lattices.items()}
    wholes = whole_numbers(dict.fromkeys(problem.lattices, Lattice()), *problem.facts)
    return problem.lattices[name].holds(substitute(value, ranks), wholes)


def _fixed(problem: Maximisation, name: Symbol, value: Expr) -> list[Maximisation]:
    constraints = put(problem.constraints, {name: value})
    if not all(_number_satisfies(constraint) for constraint in constraints if constraint.gap.is_number):
        return []
    objective = (
        value_at(problem.objective, name, value, 1)
        if problem.observed
        else substitute(problem.objective, {name: value})
    )
    if is_singular(objective) and not problem.observed:
        raise NoFormula(problem)
    stage = Stage(lambda _: [Remark(say("Put {} = {}.", name, value))] if mentions(value, problem.names) else [])
    fixed = problem.choosing(Choice(name, value), constraints=constraints, stages=(*problem.stages, stage))
    found = with_objective(fixed, expand_logs(objective, fixed.names, fixed.known.domain))
    return [found] if found else []


def _straightened(problem: Maximisation) -> list[Maximisation] | None:
    """The problem without a curved constraint that the straight ones imply, or with it turned into bounds."""
    curved = [constraint for constraint in problem.constraints if not is_linear(constraint.gap, problem.names)]
    if not curved:
        return None
    straight = [constraint for constraint in problem.constraints if constraint not in curved]
    known = problem.knowing(straight)
    needed = [constraint for constraint in curved if known.signs(constraint.gap) & ~constraint.signs]
    if needed != curved:
        return [problem.but(constraints=(*straight, *needed))]
    for constraint in curved:
        if (cases := _replaced(constraint, straight, problem)) is not None:
            return cases
    return None


def _replaced(constraint: Constraint, straight: list[Constraint], problem: Maximisation) -> list[Maximisation] | None:
    """One problem for each set of bounds, or each solution, that a curved constraint comes to; else None."""
    moving, others = problem.names & free_names(constraint.gap), [c for c in problem.constraints if c != constraint]
    if len(moving) == 1 and (found := _as_bounds(constraint, next(iter(moving)), straight, problem)) is not None:
        ways, needs = found
        if problem.observed or len(ways) == 1:
            return [problem.but(constraints=(*others, *way), needs=(*problem.needs, *needs)) for way in ways]
    if constraint.signs == s.ZERO and problem.observed and (halves := _halves(constraint.gap, problem)):
        return [problem.but(constraints=(*others, *half)) for half in halves]
    return None


def _halves(gap: Expr, problem: Maximisation) -> list[list[Constraint]]:
    """The two solutions of an equation that is quadratic in one unknown, as on a circle."""
    for name in problem.unknowns:
        terms = separate(gap, frozenset([name]), problem.known.domain)
        if terms.keys() <= {S.One, name, name**2} and terms.get(name**2, S.Zero).is_nonzero:
            c, b, a = (terms.get(name**power, S.Zero) for power in range(3))
            spread = (b**2 / (4 * a**2) - c / a).expand()
            roots = (quadratic_root(S.Half, b / (2 * a), spread, side) for side in (1, -1))
            return [[Constraint(name - root, s.ZERO), Constraint(spread)] for root in roots]
    return []


def _as_bounds(
    constraint: Constraint, name: Symbol, straight: list[Constraint], problem: Maximisation
) -> tuple[list[list[Constraint]], tuple[Constraint, ...]] | None:
    """The alternative bounds that a constraint amounts to, and what that rests on."""
    gap, known = constraint.gap, problem.knowing(straight)
    if free_names(gap) == {name}:
        span = range_of(name, (other for other in straight if free_names(other.gap) == {name}), known)
        return span and (_intervals(constraint, name, *(end.value for end in numeric_ends(span))), ())
    crossing = find_crossing(gap, name, known)
    if crossing is None or crossing.root is None:
        return None
    return [[Constraint(crossing.sign * (name - crossing.root), constraint.signs)]], (*crossing.needs, *crossing.edges)


def _intervals(constraint: Constraint, name: Symbol, low: Expr, high: Expr) -> list[list[Constraint]]:
    """The bounds of each interval, from `low` to `high`, on which the constraint holds."""
    return [
        [
            at_least(side * name, side * end.value, end.strict)
            for end, side in zip(ends, (1, -1), strict=True)
            if not end.value.is_infinite
        ]
        for ends in solve_inequality(constraint.condition, Span(name, low, high))
    ]


def _listed(problem: Maximisation) -> list[Maximisation] | None:
    """One problem for each value of the unknown that has the fewest."""
    ways = []
    for name in problem.names & problem.lattices.keys():
        alone = problem.but(constraints=tuple(c for c in problem.constraints if free_names(c.gap) == {name}))
        if (span := allowed_range(alone, name)) and span.lows and span.highs:
            (low, _), (high, _), step = *numeric_ends(span), problem.lattices[name].step
            ways.append((int((high - low) / step) + 1, low, step, name))
    if not ways:
        return None
    count, low, step, name = min(ways, key=lambda way: (way[0], way[3].name))
    if count > MAX_LISTED:
        raise TooLarge(f"{name} has {count:,} values to try; the limit is {MAX_LISTED:,}")
    return [fixed for k in range(count) for fixed in _fixed(problem, name, low + k * step)]
