"""Minimal sufficient statistics by the factorisation theorem, and when they are complete."""

from collections.abc import Iterator
from typing import Any

from sympy import Add, Dummy, Expr, Function, Max, Min, Mul, S, Symbol, Tuple, default_sort_key, exp
from sympy.logic.boolalg import Boolean

from symest.algebra.calculus import differentiate
from symest.algebra.calculus.branching import Case, Fork
from symest.algebra.expr.binders import free_names, fresh_name, mentions, readable_indices, substitute
from symest.algebra.expr.conditions import EVERY, Indicator
from symest.algebra.expr.reductions import Minimum
from symest.algebra.normal_form.elimination import coefficient_rows, echelon, holding, keeping_rank
from symest.algebra.normal_form.forms import Form
from symest.algebra.normal_form.ring import Ring
from symest.algebra.present.tidy import textbook
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.equations import solutions
from symest.errors import Undecided
from symest.frozen import frozen
from symest.inference.likelihood.model.contribution import Contribution
from symest.inference.likelihood.model.functions import with_powers_collected
from symest.inference.likelihood.model.kernel import kernel_of
from symest.inference.likelihood.model.likelihood import LikelihoodRecord
from symest.inference.parameters import FreeParameters, free_parameters, with_fixed_as_known
from symest.model.context import implied_conditions
from symest.model.quantities import Sufficient, is_random
from symest.model.variables import Variable, names_within
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, Text, Words, listing, say
from symest.results.unevaluated import Factors, Terms


@frozen
class Factorisation:
    """The likelihood depends on the draws and the parameters together only through `totals` and `extremes`.

    In the log-likelihood each total is multiplied by its natural parameter. The extremes bound the parameters.
    """

    record: LikelihoodRecord
    free: FreeParameters
    totals: tuple[Expr, ...]
    naturals: tuple[Expr, ...]
    extremes: tuple[Expr, ...]
    # What the known constants must satisfy for no total to be redundant.
    conditions: tuple[Boolean, ...]

    @property
    def statistics(self) -> tuple[Expr, ...]:
        return (*self.extremes, *self.totals)

    @property
    def statistic(self) -> Expr | Tuple:
        return self.statistics[0] if len(self.statistics) == 1 else Tuple(*self.statistics)

    def full_rank(self) -> tuple[Boolean, ...] | None:
        """Where the natural parameters fill an open set, while those in the support are held fixed; None if nowhere."""
        moving = free_names(Tuple(*self.record.support))
        ring = Ring(self.record.domain)
        rows = [
            [ring.form(differentiate(n, name)) for n in self.naturals] for name in self.free.names if name not in moving
        ]
        pivots: list[Form] = []
        if self.totals and not (self.free.continuous and len(echelon(rows, pivots)) == len(self.totals)):
            return None
        return keeping_rank(pivots, self.record.names) if len(pivots) > 1 else ()

    def steps(self) -> Iterator[Step]:
        """The likelihood as g(T, θ) h(x), which shows that the statistic T is sufficient."""
        record, names = self.record, self.free.names
        factors = (*Mul.make_args(self.free.put(with_powers_collected(record))), *map(Indicator, record.support))
        g, h = (Mul(*(part for part in factors if mentions(part, names) == side)) for side in (True, False))
        if h.could_extract_minus_sign():
            g, h = -g, -h
        likelihood, factor, parameters = Function("L")(*names), Symbol("g"), listing(names, " and ")
        through_statistics = {readable_indices(each): Dummy() for each in self.statistics}
        if not is_random(readable_indices(g).xreplace(through_statistics)):
            yield Equation(likelihood, g if h == 1 else Factors(g, h), record.why_a_product, role="definition")
            split = "Write this as {}, where {} = {} is free of {}."
            words = say(split, Factors(factor, Symbol("h")), Symbol("h"), h, parameters)
            whole = say("Take this as the factor {}, and {} = 1 as the other.", factor, Symbol("h"))
            yield Remark(whole if h == 1 else words, again="")
        else:
            yield Equation(likelihood, Mul(*factors), record.why_a_product, role="definition")
            log = self.free.put(substitute(record.log, record.totals))
            g = Mul(kernel_of(log, names, Ring(record.domain)), *map(Indicator, record.support))
            split = "Multiplied out, this is {} = {} times a factor {} that is free of {}."
            yield Remark(say(split, factor, g, Symbol("h"), parameters), again="")
        through = (
            "The factor {} depends on the data only through {}, which is thus sufficient, by the factorisation theorem."
        )
        yield Remark(say(through, factor, self.statistic), say("As before, {} is sufficient.", self.statistic))


def sufficient(question: Question) -> Result | None:
    """A minimal sufficient statistic."""
    if not isinstance(question.quantity, Sufficient):
        return None
    if (result := with_fixed_as_known(question)) is not None:
        return result
    found = factorise(question)

    def explain() -> Iterator[Step]:
        yield from found.steps()
        why = "two samples have proportional likelihoods only if they agree on it, so it is minimal"
        yield Equation(question.written, found.statistic, why)

    if not found.free.continuous and len(found.totals) > 1:
        raise Undecided("on separate parameter values, fewer statistics may be enough")
    if found.extremes and not is_unrestricted(found):
        raise Undecided("with a restricted parameter, less than the extremes may be enough")
    return Result(found.statistic, found.conditions, explain)


def factorise(question: Question) -> Factorisation:
    """The statistics through which the draws meet the parameters in the likelihood."""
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
    pivots: list[Form] = []
    rows = echelon(coefficient_rows([ring.number(1), *(parts[statistic] for statistic in statistics)], names), pivots)
    totals = [ring.total(w * ring.form(s) for w, s in zip(row[1:], statistics, strict=True)) for k, row in rows if k]
    naturals = [textbook(ring, parts[statistics[k - 1]]) for k, _ in rows if k]
    shown = tuple(textbook(ring, total) for total in totals)
    found = Factorisation(record, free, shown, tuple(naturals), _extremes(record), keeping_rank(pivots))
    if not found.statistics:
        raise Undecided("the likelihood does not depend on the draws through the parameters")
    return found


def why_minimal(found: Factorisation) -> Words:
    """The argument from the ratio of the likelihoods of two samples."""
    totals, naturals, extremes, names = found.totals, found.naturals, found.extremes, found.free.names
    parameters, parts = listing(names, " and "), []
    if extremes:
        parts.append(
            say(
                "their likelihoods are positive for the same {} only if they agree on {}",
                parameters,
                listing(extremes, " and "),
            )
        )
    if totals:
        stem = fresh_name("tsu", {name.name for name in names_within(found.record.written)})
        marks = [f"_{k + 1}" if totals[1:] else "" for k in range(len(totals))]
        pairs = [(Symbol(f"{stem}{mark}"), Symbol(f"{stem}'{mark}")) for mark in marks]
        ratio = exp(Terms(*(Factors(natural, Terms(a, -b)) for natural, (a, b) in zip(naturals, pairs, strict=True))))
        values = listing(
            (say("{} is {} and {}", total, *pair) for total, pair in zip(totals, pairs, strict=True)), ", and "
        )
        equal = listing((say("{} = {}", *pair) for pair in pairs), " and ")
        parts.append(
            say(
                "if {}, the ratio of their likelihoods is proportional to {}, which is free of {} only if {}",
                values,
                ratio,
                parameters,
                equal,
            )
        )
    return say("Now take two samples: {}. So the statistic is minimal.", listing(parts, "; and "))


def why_complete(found: Factorisation) -> Text | None:
    """Why the statistic is complete, where one of the standard theorems shows it."""
    if not found.extremes:
        if len(found.naturals) == 1:
            words = "This is an exponential family whose natural parameter {} fills an interval, so {} is complete."
            return say(words, found.naturals[0], found.statistic)
        words = "This is an exponential family whose natural parameters {} fill an open set, so {} is complete."
        return say(words, Tuple(*found.naturals), found.statistic)
    record = found.record
    moving = free_names(Tuple(*record.support)) & record.names
    one_each = len(moving) == len(found.extremes) and all(len(free_names(c) & moving) == 1 for c in record.support)
    identical = all(
        isinstance(share.label, Variable) and share.label.independent and not share.label.varies
        for share in record.contributions
    )
    if not (one_each and identical and is_unrestricted(found)) or any(free_names(n) & moving for n in found.naturals):
        return None
    # Where both ends move the same way, as in Uniform(t, 2 t), what one end takes in can cancel what the other drops.
    if any(len({_direction(c, name, record) for c in record.support if name in free_names(c)}) > 1 for name in moving):
        return None
    if not found.free.continuous and any(not share.law.discrete for share in record.contributions):
        return None
    return (
        "It is complete. For suppose that a function of it has mean 0 at every value of the parameters. That mean is an"
        " integral or a sum over the support, and it stays 0 as an end moves, so the function is 0 at that end."
    )


def _direction(condition: Boolean, name: Symbol, record: LikelihoodRecord) -> int | None:
    """1 if a condition of the support loosens as the parameter grows, and -1 if it tightens."""
    return record.domain.sign(differentiate(condition.gts - condition.lts, name))


def is_unrestricted(found: Factorisation) -> bool:
    """Whether the parameters in the support range over all that their laws allow."""
    record = found.record
    natural = Domain([c for share in record.contributions for c in implied_conditions(share.variable)])
    moving = free_names(Tuple(*record.support)) & record.names
    if len(moving) == len(found.extremes) and not all(
        any(_can_close(share, name, record) for share in record.contributions) for name in moving
    ):
        return False
    return all(natural.holds(c) or _is_a_sign(c, found) for c in record.space if free_names(c) & moving)


def _can_close(share: Contribution, name: Symbol, record: LikelihoodRecord) -> bool:
    """Whether the parameter can bring the ends of the support together, passing every value on the way."""
    upwards = record.domain.is_positive(share.scale)
    ends = [end if end.is_infinite and upwards else share.offset + share.scale * end for end in share.law.support()]
    if name not in free_names(Tuple(*ends)):
        return False
    slopes = [S.Zero if end.is_infinite else differentiate(end, name) for end in ends]
    if share.law.discrete and not set(slopes) <= {-1, 0, 1}:
        return False
    if not share.independent:
        return True
    if any(end.is_infinite for end in ends):
        direction = record.domain.sign(Add(*slopes) * (1 if ends[1].is_infinite else -1))
        lower, upper = record.domain.bounds(name)
        if not direction or (upper if direction > 0 else lower):
            return False
        finite = ends[1] if ends[0].is_infinite else ends[0]
        return substitute(finite, {name: direction * S.Infinity}) in ends
    return _can_vanish(ends[1] - ends[0], name, record)


def _can_vanish(width: Expr, name: Symbol, record: LikelihoodRecord) -> bool:
    """Whether the width is 0 at a value of the parameter, perhaps infinite, in the closure of its range."""
    limits = [getattr(c, "weak", c) for c in record.space if c.is_Relational and name in free_names(c)]
    domain = Domain(c for c in (*record.given, *record.space) if name not in free_names(c))
    try:
        roots = solutions(width, name, Case(domain))
    except (Fork, Undecided):
        return False
    points = (*roots, S.Infinity, S.NegativeInfinity)
    return any(
        (point in roots or substitute(width, {name: point}) == 0)
        and all(domain.holds(substitute(c, {name: point})) for c in limits)
        for point in points
    )


def _is_a_sign(condition: Expr, found: Factorisation) -> bool:
    """Whether it is theta > 0 where the draws cannot be negative, so that it takes nothing away."""
    positive = condition.rel_op in (">", ">=") and condition.rhs == 0 if condition.is_Relational else False
    return positive and condition.lhs.is_Symbol and all(map(found.record.domain.is_nonnegative, found.extremes))


def _extremes(record: LikelihoodRecord) -> tuple[Expr, ...]:
    """The one statistic in each condition of the support. Two that bound one parameter on one side merge."""
    ring = Ring(record.domain)
    bounds: dict[tuple[tuple[Symbol, Any], ...], list[tuple[Expr, Form]]] = {}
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
    """The tightest of some bounds, each a statistic and the function of the parameters that it is compared with."""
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
