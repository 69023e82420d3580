"""The likelihood of what is recorded in place of the draws: censored values, the first failures, and grouped counts."""

from collections.abc import Iterator
from dataclasses import field
from functools import partial
from itertools import combinations, product

from sympy import (
    Abs,
    Add,
    And,
    Basic,
    Dummy,
    Eq,
    Expr,
    Ge,
    Gt,
    Le,
    Lt,
    Max,
    Min,
    Mul,
    Not,
    Or,
    Piecewise,
    Product,
    S,
    Sum,
    Symbol,
    Tuple,
    ceiling,
    exp,
    expand_mul,
    factorial,
    floor,
    log,
)
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import bind, free_names, mentions, outermost, rewrite, substitute
from symest.algebra.expr.conditions import Indicator, Whole
from symest.algebra.expr.reductions import OrderStatistic
from symest.algebra.polynomials.coefficients import linear
from symest.algebra.signs.domain import Domain
from symest.errors import Undecided
from symest.frozen import frozen
from symest.inference.likelihood.model.contribution import Contribution
from symest.model.law import Law
from symest.model.variables import (
    POSITION,
    Definition,
    draws_in,
    stated_law,
    unfold,
    variable_of,
)

MAX_COMPARISONS = 5
MAX_MASSES = 50
NOT_KNOWN = "the likelihood of {} is not known: it is not a censored value, a run of first failures or a grouped count"


class RecordedLaw(Law):
    """The law of what is recorded. It belongs to no family, and some of its outcomes have a positive probability."""

    discrete = True


@frozen
class Recorded(Contribution):
    """What some names bring that are observed in place of the draws behind them.

    The likelihood is `once` times a product over the terms. Each of `cases` is (a weight, the density or the chance).
    """

    labels: tuple[Definition, ...] = ()
    cases: tuple[tuple[Expr, Expr], ...] = ()
    once: tuple[tuple[Expr, Expr], ...] = ()
    conditions: tuple[Boolean, ...] = ()
    why: str = field(default="", compare=False)

    @property
    def law(self) -> Law:
        return RecordedLaw(*self.variable.joint_law.args)  # type: ignore[union-attr]

    @property
    def independent(self) -> bool:
        return not self.once

    def density(self) -> Expr:
        each = Mul(*(chance**weight for weight, chance in self.cases))
        if not self.once:
            return each
        each = each if self.size is None else bind(Product, each, (POSITION, 1, self.size))
        return Mul(*(chance**weight for weight, chance in self.once)) * each

    def log_likelihood(self) -> Expr:
        each, once = (
            Add(*(expand_mul(weight * _logarithm(chance), deep=False) for weight, chance in part))
            for part in (self.cases, self.once)
        )
        return once + (self._total(each) if self.cases else 0)

    def counts(self) -> list[Expr]:
        return []

    def support(self) -> Iterator[Boolean]:
        yield from self.conditions


def _logarithm(chance: Expr) -> Expr:
    """The logarithm, with exponential factors taken out."""
    powers = [factor for factor in Mul.make_args(chance) if isinstance(factor, exp)]
    return Add(*(power.args[0] for power in powers)) + log(chance / Mul(*powers))


def recorded(labels: tuple[Definition, ...], domain: Domain) -> Recorded:
    """The contribution of names that are functions of the same variables."""
    bodies = [unfold(label.body) for label in labels]
    if not all(isinstance(body, Expr) and not body.is_Matrix for body in bodies) or len({a.shape for a in labels}) > 1:
        raise _not_known(labels)
    for draw in draws_in(Tuple(*bodies)):
        variable = variable_of(draw)
        if variable.law is None or not (variable.has_independent_draws or (variable.iid and not variable.shape)):
            raise Undecided(f"the joint density of {variable.name} is not stated")
    if len(labels) == 1 and isinstance(bodies[0], OrderStatistic):
        return _first_failures(labels[0], bodies[0])
    if all(isinstance(body, Sum) and isinstance(body.args[0], Indicator) for body in bodies):
        return _grouped_counts(labels, bodies, domain)
    return _censored(labels, bodies, domain)


def _not_known(labels: tuple[Definition, ...]) -> Undecided:
    return Undecided(NOT_KNOWN.format(" and ".join(label.name for label in labels)))


def _first_failures(label: Definition, body: OrderStatistic) -> Recorded:
    """The least r of n draws: the other n - r lie beyond the last."""
    draws = draws_in(body.term)
    if label.size is None or body.rank != POSITION or body.term not in draws or body.term.indices != (body.index,):
        raise _not_known((label,))
    variable = variable_of(body.term)
    law, last, n, r = stated_law(variable), label.at(label.size), body.size, label.size
    if law.discrete or variable.varies or (before := law.cdf(last)) is None:
        raise Undecided("the likelihood of order statistics needs one density, and its distribution function")
    once = ((S.One, factorial(n) / factorial(n - r)), (n - r, 1 - before))
    conditions = (*sorted(And.make_args(law.contains(label.at())), key=str), Le(label.at(), last), r >= 1, r <= n)
    why = "each failure that is seen gives its density, and each later one the chance of lasting beyond the last seen"
    return Recorded(
        label, variable, S.Zero, S.One, (label,), ((S.One, law.density(label.at())),), once, conditions, why
    )


def _grouped_counts(labels: tuple[Definition, ...], bodies: list[Expr], domain: Domain) -> Recorded:
    """The numbers of draws in some intervals that do not overlap, which are multinomial."""
    x, events, ranges = Dummy("x"), [], set()
    for body in bodies:
        term, (index, low, size) = outermost(body)
        (draw, *others) = draws_in(term)
        if others or low != 1 or draw.indices != (index,) or not variable_of(draw).iid or labels[0].shape:
            raise _not_known(labels)
        events.append(substitute(term.condition, {draw: x}))
        if stated_law(draw).discrete and not domain.is_integer(draw.base[1]):
            raise _not_known(labels)
        ranges.add((variable_of(draw), size))
        if index in free_names(events[-1]):
            raise _not_known(labels)
    (variable, n), *others = ranges
    if others or not all(_is_empty([*And.make_args(a), *And.make_args(b)], domain) for a, b in combinations(events, 2)):
        raise Undecided("the likelihood of counts needs classes of one sample that do not overlap")
    chances = [_chance(stated_law(variable), x, And.make_args(event), domain) for event in events]
    counts, rest = list(labels), n - Add(*labels)
    conditions: list[Boolean] = [condition for count in labels for condition in (Whole(count), count >= 0)]
    if (remaining := (1 - Add(*chances)).expand(deep=False)) == 0:
        conditions.append(Eq(rest, 0))
    else:
        counts.append(rest)
        chances.append(remaining)
        conditions.append(rest >= 0)
    ways = factorial(n, evaluate=False) / Mul(*map(factorial, counts))
    once = ((S.One, ways), *zip(counts, chances, strict=True))
    why = "the counts are multinomial, and the chance of each class comes from the distribution function"
    return Recorded(labels[0], variable, S.Zero, S.One, labels, (), once, tuple(conditions), why)


@frozen
class _Outcome:
    """One way in which a row can be recorded: the names with `fixed` values, and at most one that shows a draw."""

    fixed: tuple[tuple[Expr, Expr], ...]
    shown: Expr | None
    chance: Expr
    conditions: tuple[Boolean, ...]


def _censored(labels: tuple[Definition, ...], bodies: list[Expr], domain: Domain) -> Recorded:
    """Rows of extremes and indicators of independent draws. Each gives the density or the chance of what it shows."""
    draws = sorted(draws_in(Tuple(*bodies)), key=str)
    if any(draw != variable_of(draw).draw() or variable_of(draw).shape != labels[0].shape for draw in draws):
        raise _not_known(labels)
    latent = {Dummy(variable_of(draw).name): stated_law(draw) for draw in draws}
    discrete = [x for x, law in latent.items() if law.discrete]
    if discrete and (len(latent) > 1 or not domain.is_integer(draws[0])):
        raise _not_known(labels)
    row = substitute(Tuple(*bodies), dict(zip(draws, latent, strict=True)))
    # With a discrete draw, a tie must go the way that the indicator takes it: that leaves the fewest comparisons.
    rows = [rewrite(row, partial(_as_cases, last=last)) for last in (False, True)]
    row = min(rows, key=lambda each: len({_comparison(r, not discrete)[0] for r in each.atoms(Relational)}))
    domain = domain.given(POSITION >= 1)
    outcomes: dict[tuple[Basic, ...], list[_Outcome]] = {}
    for region, values in _regions(row, latent, domain):
        outcome = _outcome(labels, values, region, latent, domain)
        if outcome.chance != 0:
            outcomes.setdefault((outcome.fixed, outcome.shown), []).append(outcome)
    merged = [_merged(same, labels) for same in outcomes.values()]
    weights = _weights(merged, labels, latent, domain)
    conditions = (*_possible_rows(merged), *_ranges(labels, merged, domain))
    # A censored value equals its limit, so writing it for the limit gives the textbook's one formula.
    chances = [
        substitute(each.chance, {v: name for name, v in each.fixed if _is_limit(name, v, merged)}) for each in merged
    ]
    why = "each exact value contributes its density, and each one known only to lie in a range, its probability"
    cases = tuple(zip(weights, chances, strict=True))
    return Recorded(labels[0], variable_of(draws[0]), S.Zero, S.One, labels, cases, (), conditions, why)


def _possible_rows(outcomes: list[_Outcome]) -> list[Boolean]:
    """The conditions that a row is one of the outcomes, with what they all share set apart."""
    ways = [And(*(Eq(name, value) for name, value in each.fixed), *each.conditions) for each in outcomes]
    shared = frozenset.intersection(*(frozenset(And.make_args(way)) for way in ways))
    return [*sorted(shared, key=str), Or(*(And(*(set(And.make_args(way)) - shared)) for way in ways))]


def _is_limit(name: Expr, value: Expr, outcomes: list[_Outcome]) -> bool:
    return (value.is_Symbol or value.is_Indexed) and any(each.shown == name for each in outcomes)


def _ranges(labels: tuple[Definition, ...], outcomes: list[_Outcome], domain: Domain) -> Iterator[Boolean]:
    """Bounds that each name keeps in every outcome, which the signs of statistics follow from."""
    for name in (label.at() for label in labels):
        values = [dict(each.fixed).get(name) for each in outcomes]
        if len(codes := [value for value in values if value is not None and value.is_Integer]) == len(values):
            yield from (Whole(name), name >= min(codes), name <= max(codes))
            continue
        for relation in (Gt, Ge):
            if all(
                domain.given(*each.conditions).holds(relation(name if value is None else value, 0))
                for each, value in zip(outcomes, values, strict=True)
            ):
                yield relation(name, 0)
                break


def _regions(row: Tuple, latent: dict[Symbol, Law], domain: Domain) -> Iterator[tuple[list[Boolean], Tuple]]:
    """Each possible outcome of the comparisons in a row, as a list of relations, with the values that it gives."""
    continuous = not any(law.discrete for law in latent.values())
    relations = sorted((r for r in row.atoms(Relational) if mentions(r, latent)), key=str)
    keys = {relation: _comparison(relation, continuous) for relation in relations}
    tests = list(dict.fromkeys(test for test, _ in keys.values()))
    if len(tests) > MAX_COMPARISONS:
        raise Undecided("what is observed has too many cases")
    for truths in product((True, False), repeat=len(tests)):
        holds = dict(zip(tests, truths, strict=True))
        region = [test if truth else Not(test) for test, truth in holds.items()]
        if not _is_empty(region, domain):
            yield region, row.xreplace({r: S(holds[test] == same) for r, (test, same) in keys.items()})


def _as_cases(node: Basic, last: bool) -> Basic:
    """An extreme as cases. A tie goes to its first argument, or to its `last`."""
    if not isinstance(node, Min | Max):
        return node
    if (inner := next((arg for arg in node.args if isinstance(arg, Piecewise)), None)) is not None:
        others = [arg for arg in node.args if arg != inner]
        return Piecewise(*((_as_cases(node.func(v, *others), last), c) for v, c in inner.args), evaluate=False)
    order, args = Le if isinstance(node, Min) else Ge, node.args[::-1] if last else node.args
    cases = ((arg, And(*(order(arg, other) for other in args if other != arg))) for arg in args[:-1])
    return Piecewise(*cases, (args[-1], True), evaluate=False)


def _comparison(relation: Relational, continuous: bool) -> tuple[Boolean, bool]:
    """One spelling of the relation or of its opposite, and whether it is of the relation. A density has no ties."""
    if not isinstance(relation, Ge | Gt | Le | Lt):
        raise Undecided("what is observed holds an equation, and only inequalities are covered")
    gap = relation.gts - relation.lts
    strict = isinstance(relation, Gt | Lt)
    if gap.could_extract_minus_sign():
        return (Ge if strict or continuous else Gt)(-gap, 0, evaluate=False), False
    return (Gt if strict and not continuous else Ge)(gap, 0, evaluate=False), True


def _is_empty(relations: list[Boolean], domain: Domain) -> bool:
    return any(domain.given(*relations[:k]).holds(relation) is False for k, relation in enumerate(relations))


def _outcome(
    labels: tuple[Definition, ...], values: Tuple, region: list[Boolean], latent: dict[Symbol, Law], domain: Domain
) -> _Outcome:
    """The outcome in which the draws lie in `region`, and the names have these values."""
    row = {label.at(): value for label, value in zip(labels, values, strict=True)}
    fixed = tuple((name, value) for name, value in row.items() if not mentions(value, latent))
    shown, *others = [name for name in row if mentions(row[name], latent)] or [None]
    laws, chance, conditions = dict(latent), S.One, []
    if shown is not None:
        x, draw, stretch = _draw_behind(shown, row[shown], latent, domain) or (None, None, None)
        if others or x is None:
            raise _not_known(labels)
        law, region = laws.pop(x), [substitute(relation, {x: draw}) for relation in region]
        chance = law.density(draw) / (1 if law.discrete else stretch)
        conditions = _on_a_draw(law, draw, [relation for relation in region if not mentions(relation, laws)])
        conditions = _without_hidden_ends(conditions, law, domain)
    if any(len(free_names(relation) & laws.keys()) > 1 for relation in region):
        raise _not_known(labels)
    for x, law in laws.items():
        chance *= _chance(law, x, [r for r in region if x in free_names(r)], domain.given(*conditions))
    return _Outcome(fixed, shown, chance, tuple(conditions))


def _without_hidden_ends(conditions: list[Boolean], law: Law, domain: Domain) -> list[Boolean]:
    """Without the ends of the support that lie beyond a censoring limit, since no record moves with them."""
    kept = list(conditions)
    for condition in conditions:
        others = [other for other in kept if other != condition]
        if mentions(condition, free_names(law)) and domain.given(*others).holds(condition):
            kept = others
    return kept


def _draw_behind(
    shown: Expr, value: Expr, latent: dict[Symbol, Law], domain: Domain
) -> tuple[Symbol, Expr, Expr] | None:
    """The one draw that `value` is linear in, that draw in terms of the name, and the size of the slope."""
    x = next(x for x in latent if x in free_names(value))
    line = linear(value, x)
    if line is None or mentions(Tuple(*line), latent) or not domain.is_nonzero(line[1]):
        return None
    return x, (shown - line[0]) / line[1], Abs(line[1])


def _on_a_draw(law: Law, draw: Expr, relations: list[Boolean]) -> list[Boolean]:
    """What a draw that is seen must satisfy. A density is taken at the ends of its range too."""
    closed = relations if law.discrete else [getattr(relation, "weak", relation) for relation in relations]
    inside = sorted(And.make_args(law.contains(draw)), key=str)
    return [condition for condition in (*inside, *closed) if condition is not S.true]


def _merged(outcomes: list[_Outcome], labels: tuple[Definition, ...]) -> _Outcome:
    """Outcomes that look the same, as one."""
    first = outcomes[0]
    if any(each.conditions != first.conditions for each in outcomes):
        raise _not_known(labels)
    return _Outcome(first.fixed, first.shown, Add(*(each.chance for each in outcomes)), first.conditions)


def _weights(
    outcomes: list[_Outcome], labels: tuple[Definition, ...], latent: dict[Symbol, Law], domain: Domain
) -> list[Expr]:
    """For each outcome, the function of the names that is 1 in that outcome and 0 in the others."""
    tables = [dict(each.fixed) for each in outcomes]
    coded = [name for name in tables[0] if all(name in table and table[name].is_Rational for table in tables)]
    rest = [label.at() for label in labels if label.at() not in coded]

    def has_code(name: Expr, value: Expr) -> Expr:
        if {table[name] for table in tables} == {0, 1}:
            return name if value == 1 else 1 - name
        return Indicator(Eq(name, value))

    weights = []
    for table in tables:
        alike = [other for other in tables if all(other[name] == table[name] for name in coded)]
        if len(alike) > 1 and (len(rest) != 1 or any(law.discrete for law in latent.values())):
            raise _not_known(labels)
        within = _by_limits(table, alike, rest[0], domain) if len(alike) > 1 else S.One
        weights.append(within * Mul(*(has_code(name, table[name]) for name in coded)))
    return weights


def _by_limits(table: dict[Expr, Expr], alike: list[dict[Expr, Expr]], name: Expr, domain: Domain) -> Expr:
    """The weight of one outcome among some that differ only in `name`. A continuous value never equals a limit."""
    limits = [other[name] for other in alike if name in other]
    if not all(domain.is_nonzero(a - b) for a, b in combinations(limits, 2)):
        raise Undecided(f"the limits of {name} may coincide; assume which is the greater")
    at_limits = {limit: Indicator(Eq(name, limit)) for limit in limits}
    return at_limits[table[name]] if name in table else 1 - Add(*at_limits.values())


def _chance(law: Law, x: Symbol, relations: list[Boolean] | tuple[Boolean, ...], domain: Domain) -> Expr:
    """The probability that a draw x meets some linear inequalities."""
    low, high = law.support()
    below, above = S.Zero, S.One
    for relation in relations:
        line = linear(relation.gts - relation.lts, x) if isinstance(relation, Ge | Gt | Le | Lt) else None
        if line is None or not (side := domain.sign(line[1])):
            raise Undecided("the chance of a class is found only for an interval")
        bound, strict = -line[0] / line[1], isinstance(relation, Gt | Lt)
        if law.discrete:
            # The last value that lies below the cut.
            bound = domain.refine(floor(bound) if strict == (side > 0) else ceiling(bound) - 1)
        if side > 0 and (low.is_infinite or not _is_at_most(bound + (1 if law.discrete else 0), low, domain)):
            below, low = _cumulative(law, bound, domain), bound + (1 if law.discrete else 0)
        elif side < 0 and (high.is_infinite or not _is_at_most(high, bound, domain)):
            above, high = _cumulative(law, bound, domain), bound
    if not (low.is_infinite or high.is_infinite or _is_at_most(low, high, domain)):
        return S.Zero
    return above - below


def _is_at_most(left: Expr, right: Expr, domain: Domain) -> bool:
    if not domain.is_nonnegative(right - left) and not domain.is_nonpositive(right - left):
        raise Undecided(f"the likelihood depends on whether {left} <= {right}; assume which holds")
    return domain.is_nonnegative(right - left)


def _cumulative(law: Law, bound: Expr, domain: Domain) -> Expr:
    low, high = law.support()
    if not high.is_infinite and _is_at_most(high, bound, domain):
        return S.One
    if not low.is_infinite and not _is_at_most(low, bound, domain):
        return S.Zero
    few = law.discrete and low.is_Integer and bound.is_Integer and bound - low < MAX_MASSES
    if few and law.outcomes() is None and all(law.contains(S(k)) is S.true for k in range(low, bound + 1)):
        return Add(*(law.density(S(k)) for k in range(low, bound + 1)))
    if (found := law.cdf(bound)) is None:
        raise Undecided(f"the distribution function of {law} has no formula")
    return found
