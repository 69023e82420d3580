"""Minimal sufficient statistics by the factorisation theorem, and when they are complete."""

from collections.abc import Iterator
from dataclasses import dataclass

from sympy import Expr, Max, Min, S, Symbol, Tuple, default_sort_key

from symest.algebra.binders import free_names, readable_indices, substitute
from symest.algebra.calculus import differentiate
from symest.algebra.conditions import EVERY
from symest.algebra.domain import Domain
from symest.algebra.elimination import coefficient_rows, echelon, holding
from symest.algebra.forms import Form
from symest.algebra.reductions import Minimum
from symest.algebra.ring import Ring
from symest.algebra.tidy import textbook
from symest.errors import Undecided
from symest.inference.likelihood.record import LikelihoodRecord
from symest.inference.parameters import FreeParameters, free_parameters
from symest.model.context import implied_conditions
from symest.model.quantities import Sufficient, is_random
from symest.model.records import Question, Result
from symest.model.steps import Equation, Remark, Step, listing, say


@dataclass(frozen=True)
class Factorisation:
    """The likelihood depends on the draws and the parameters together only through `totals` and `extremes`.

    In the log-likelihood each total is multiplied by its natural parameter. The extremes bound the parameters.
    """

    record: LikelihoodRecord
    free: FreeParameters
    totals: tuple[Expr, ...]
    naturals: tuple[Expr, ...]
    extremes: tuple[Expr, ...]

    @property
    def statistics(self) -> tuple[Expr, ...]:
        return (*self.extremes, *self.totals)

    @property
    def statistic(self) -> Expr | Tuple:
        return self.statistics[0] if len(self.statistics) == 1 else Tuple(*self.statistics)

    @property
    def has_full_rank(self) -> bool:
        """Whether the natural parameters fill an open set, while those in the support are held fixed."""
        moving = free_names(Tuple(*self.record.support))
        ring = Ring(self.record.domain)
        rows = [
            [ring.form(differentiate(n, name)) for n in self.naturals] for name in self.free.names if name not in moving
        ]
        return not self.totals or (self.free.continuous and len(echelon(rows)) == len(self.totals))

    def steps(self) -> Iterator[Step]:
        record = self.record
        where = say(", where {}", listing(record.support, " and ")) if record.support else ""
        yield Remark(say("The log-likelihood is {}{}.", self.free.put(record.log), where))
        yield Remark(
            say(
                "The draws meet the parameters only through {}, so by the factorisation theorem that is sufficient.",
                self.statistic,
            )
        )


def sufficient(question: Question) -> Result | None:
    if not isinstance(question.quantity, Sufficient):
        return None
    found = factorise(question)

    def explain() -> Iterator[Step]:
        yield from found.steps()
        why = "two samples have proportional likelihoods only if they agree on it, so it is minimal"
        yield Equation(question.written, found.statistic, why)

    if not found.free.continuous and len(found.totals) > 1:
        raise Undecided("on separate parameter values, fewer statistics may be enough")
    if found.extremes and not is_unrestricted(found):
        raise Undecided("with a restricted parameter, less than the extremes may be enough")
    return Result(found.statistic, explain=explain)


def factorise(question: Question) -> Factorisation:
    record = LikelihoodRecord(question.quantity, question.context)
    free, ring = free_parameters(record, question.quantity.target), Ring(record.domain)
    names = frozenset(free.names)
    log = ring.form(free.put(substitute(record.log, record.totals)))
    random = [position for position in log.positions() if is_random(ring.atoms[position])]
    if set(random) & {*holding(log, names), *log.denominator.positions()}:
        raise Undecided("the draws and the parameters do not separate, so the sample may not reduce at all")
    parts = {
        ring.expr(ring.monomial(zip(random, powers, strict=True))): coefficient
        for powers, coefficient in log.collect(random).items()
        if any(powers) and holding(coefficient, names)
    }
    statistics = sorted(parts, key=lambda statistic: (statistic.count_ops(), default_sort_key(statistic)))
    # The first column takes up the constants, which do not tell parameter values apart.
    rows = echelon(coefficient_rows([ring.number(1), *(parts[statistic] for statistic in statistics)], names))
    totals = [ring.total(w * ring.form(s) for w, s in zip(row[1:], statistics, strict=True)) for k, row in rows if k]
    naturals = [textbook(ring, parts[statistics[k - 1]]) for k, _ in rows if k]
    found = Factorisation(
        record, free, tuple(textbook(ring, total) for total in totals), tuple(naturals), _extremes(record)
    )
    if not found.statistics:
        raise Undecided("the likelihood does not depend on the draws through the parameters")
    return found


def is_unrestricted(found: Factorisation) -> bool:
    """Whether the parameters in the support range over all that their laws allow."""
    record = found.record
    natural = Domain([c for share in record.shares for c in implied_conditions(share.variable)])
    moving = free_names(Tuple(*record.support)) & record.names
    return all(natural.holds(c) or _is_a_sign(c, found) for c in record.space if free_names(c) & moving)


def _is_a_sign(condition: Expr, found: Factorisation) -> bool:
    """theta > 0 takes nothing away when the draws cannot be negative."""
    positive = condition.rel_op in (">", ">=") and condition.rhs == 0 if condition.is_Relational else False
    return positive and condition.lhs.is_Symbol and all(map(found.record.domain.is_nonnegative, found.extremes))


def _extremes(record: LikelihoodRecord) -> tuple[Expr, ...]:
    """The one statistic in each condition of the support. Two that bound one parameter on one side merge."""
    ring, bounds = Ring(record.domain), {}
    for condition in record.support:
        gap = ring.form(condition.gts - condition.lts) if hasattr(condition, "gts") else None
        random = [k for k in gap.positions() if is_random(ring.atoms[k])] if gap is not None else []
        if gap is None or len(random) != 1 or gap.degree(random[0]) != 1 or EVERY in free_names(condition):
            raise Undecided("the support does not reduce to bounds on the extremes")
        names = free_names(condition) & record.names
        slopes = tuple(
            (name, record.domain.sign(differentiate(ring.expr(gap), name))) for name in sorted(names, key=str)
        )
        if any(sign is None for _, sign in slopes):
            raise Undecided("an end of the support is not monotone in the parameters")
        rest, slope = gap.coefficients(random[0])
        bounds.setdefault(slopes, []).append((readable_indices(ring.atoms[random[0]]), -rest / slope))
    extremes = [_merged(ring, slopes, group) for slopes, group in bounds.items()]
    return tuple(sorted(dict.fromkeys(extremes), key=lambda extreme: not isinstance(extreme, Minimum)))


def _merged(ring: Ring, slopes: tuple[tuple[Symbol, int], ...], group: list[tuple[Expr, Form]]) -> Expr:
    """Each of the group is a statistic and the function of the parameters that it is compared with."""
    if len(group) == 1:
        return group[0][0]
    (name, direction), *others = slopes
    edges = []
    for statistic, end in group:
        slope = differentiate(ring.expr(end), name)
        if others or name in free_names(slope):
            raise Undecided("the support does not reduce to bounds on the extremes")
        edges.append((statistic - substitute(ring.expr(end), {name: S.Zero})) / slope)
    return (Max if direction > 0 else Min)(*edges, evaluate=False)
