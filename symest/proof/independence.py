"""Independence of statistics: proved from the structure of the model, or refuted by a moment or by two events."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, product
from math import prod
from typing import Any

from sympy import Add, And, Basic, Dummy, Eq, Expr, Mul, Ne, Piecewise, S, Symbol, Tuple, atan, default_sort_key

from symest.algebra.calculus.regions import SWITCHES
from symest.algebra.expr.binders import free_names, fresh_name, mentions, substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.matrices import build as matrices
from symest.algebra.matrices.nodes import has_matrices, is_matrix
from symest.algebra.normal_form.normal import is_zero
from symest.algebra.present.products import with_factorials
from symest.algebra.signs.domain import Domain
from symest.errors import FAULTS, InvalidQuestion, SymestError, Undecided
from symest.evaluate import evaluate
from symest.evaluate.checked import checked_verdict
from symest.model.context import Context
from symest.model.dependence import Dependence, has_joint_law
from symest.model.quantities import PDF, Covariance, Expectation, Probability, is_event, is_random
from symest.model.specialise import specialise
from symest.model.variables import (
    Variable,
    is_whole_sequence,
    label_of,
    names_within,
    stated_joint_law,
    variables_in,
    with_ancestors,
)
from symest.model.vectors import shaped
from symest.proof.deviations import linear_part
from symest.results.records import Claim, Explanation, Result, Verdict
from symest.results.steps import Remark, Step, Text, equations, listing, say
from symest.results.unevaluated import Bracketed, Terms
from symest.sampling.joint.enumeration import joint_masses
from symest.sampling.joint.normal import degree_in_draws, is_jointly_normal
from symest.sampling.laws.explain import with_sides

# The verdict on an equation, at the same values and under the same facts.
Decide = Callable[[Claim], Verdict]
ORDERS = ((1, 1), (2, 1), (1, 2), (2, 2))
MAX_PAIRS = 4
MAX_CELLS = 2_000


def decide_independence(
    claim: Claim, context: Context, values: Mapping[Symbol, Expr], decide: Decide, check: bool = True
) -> Verdict:
    """The verdict on the claim that the args of its left side, an Independent, are mutually independent."""
    inquiry = IndependenceClaim(claim, context, values, decide)
    ways = (inquiry.by_sources, inquiry.by_normal_moments, inquiry.by_table, inquiry.by_covariance)
    for way in (*ways, inquiry.by_factorisation, inquiry.by_higher_moments, inquiry.by_events):
        with suppress(Undecided):
            if (verdict := way()) is not None:
                return inquiry.checked(verdict) if check and verdict and verdict.check == "none" else verdict
    return Verdict(claim, "undecided", "no proof of independence was found, and no sign of dependence")


class IndependenceClaim:
    """`written` are the statistics as the reader has them, and `formulas` the same in the draws, at the values."""

    def __init__(self, claim: Claim, context: Context, values: Mapping[Symbol, Expr], decide: Decide) -> None:
        self.claim, self.values, self.decide, self.stated = claim, values, decide, context
        self.written = _statistics_in(claim)
        found = [_in_the_draws(part, context) for part in self.written]
        random = {name.name for name in names_within(claim.left) if is_random(name)}
        self.constants = {name: column for name, column in context.data.items() if name not in random}
        self.formulas = [self.put(result.value) for result in found]
        self.conditions = tuple(self.put(condition) for result in found for condition in result.conditions)
        if S.false in self.conditions:
            raise Undecided("a statistic has no formula at these values")
        self.context = Context(tuple(replace(fact, statement=self.put(fact.statement)) for fact in context.facts))
        self.domain = self.context.domain(*self.formulas)
        self.taken = {name.name for name in names_within(Tuple(claim.left, *self.domain.conditions))}

    def put(self, expr: Basic) -> Basic:
        return specialise(expr, self.values, self.constants)

    def letter(self, candidates: str) -> str:
        self.taken.add(name := fresh_name(candidates, self.taken))
        return name

    def proved(self, reason: Text, steps: Explanation, *conditions: Basic) -> Verdict:
        needed = (c for c in dict.fromkeys((*self.conditions, *conditions)) if not self.domain.holds(c))
        return Verdict(self.claim, "proved", reason, tuple(needed), explain=steps)

    def by_sources(self) -> Verdict | None:
        dependence, parts = Dependence(self.context.facts), self.formulas
        if parts[1:]:
            uses = [dependence.independent(Tuple(*parts[:k]), parts[k]) for k in range(1, len(parts))]
        else:
            uses = [dependence.independent_draws(parts[0]) if isinstance(parts[0], Variable) else None]
        if None in uses:
            return None
        reason = "they are functions of separate draws, which are independent"
        verdict = self.proved(reason, lambda: iter([Remark(f"{reason.capitalize()}.")]))
        return replace(verdict, uses=frozenset().union(*filter(None, uses)))

    def by_normal_moments(self) -> Verdict | None:
        """Laha's theorem: quadratics in normal variables are independent if they and their squares are uncorrelated."""
        degrees = [None if is_whole_sequence(part) else degree_in_draws(part) for part in self.formulas]
        if not set(degrees) <= {1, 2} or not is_jointly_normal(Tuple(*self.formulas)):
            return None
        orders = ORDERS if 2 in degrees else ORDERS[:1]
        verdicts = []
        for claim in self._uncorrelated(orders):
            verdicts.append(self.decide(claim))
            if not verdicts[-1]:
                return self._refuted_by(claim, verdicts[-1])
        kind = "linear" if orders == ORDERS[:1] else "linear and quadratic"
        also = "" if orders == ORDERS[:1] else ", as are their squares (Craig's and Laha's theorem)"
        reason = f"{kind} functions of jointly normal variables are independent if they are uncorrelated{also}"
        by_parts = None
        with suppress(SymestError, *FAULTS):  # it is only a plainer way to tell what is already proved
            by_parts = self._by_linear_parts(degrees) if 2 in degrees else None
        if by_parts is not None:
            reason = "functions of independent variables are independent"

        def steps() -> Iterator[Step]:
            if by_parts is not None or len(verdicts) == 1:
                yield from (by_parts or verdicts[0].explain)()
                return
            zeros = (say("{} = 0", claim.left) for claim in self._uncorrelated(orders))
            yield Remark(say("From the moments of the normal law, {}.", listing(zeros)))

        proved = self.proved(reason, steps, *(c for verdict in verdicts for c in verdict.conditions))
        return replace(proved, uses=frozenset().union(*(verdict.uses for verdict in verdicts)))

    def _by_linear_parts(self, degrees: list[int | None]) -> Explanation | None:
        """The steps by the deviations that each sum of squares is a function of, if those are uncorrelated."""
        parts: list[Expr] = []
        ranges: list[tuple[Expr, ...]] = []
        for statistic, degree in zip(self.written, degrees, strict=True):
            found = (shaped(statistic), ()) if degree == 1 else linear_part(statistic, *self.written, *parts)
            if found is None or len(self.written) != 2 or self.values or not self._is_linear(found[0]):
                return None
            parts.append(found[0])
            ranges += found[1]
        covariance = shaped(Covariance(*parts))
        context = self.context.assuming(*(c for k, low, high in ranges for c in (k >= low, k <= high)))
        result = evaluate(covariance, context)
        if result.value != 0 and not getattr(result.value, "is_ZeroMatrix", False):
            return None

        def steps() -> Iterator[Step]:
            pairs = (pair for pair in zip(self.written, parts, strict=True) if pair[0] != pair[1])
            each = "the " if ranges else ""
            yield Remark(say("{}.", listing((say("{} is a function of {}{}", a, each, b) for a, b in pairs), ", and ")))
            if ranges[1:]:
                yield from equations(covariance, *_term_by_term(parts, context), (S.Zero, ""))
            else:
                yield from result.explain()
            yield Remark("These are linear in jointly normal variables, so being uncorrelated they are independent.")

        return steps

    def _is_linear(self, part: Expr) -> bool:
        with suppress(SymestError):
            return degree_in_draws(_in_the_draws(part, self.context).value) == 1
        return False

    def by_table(self) -> Verdict | None:
        if any(map(is_whole_sequence, self.formulas)) or has_matrices(Tuple(*self.formulas)):
            return None
        if not has_joint_law(Tuple(*self.formulas)):
            return None
        joint = joint_masses(Tuple(*self.formulas))
        columns = [sorted({row[k] for row in joint}, key=default_sort_key) for k in range(len(self.formulas))]
        if prod(map(len, columns)) > MAX_CELLS or not all(x.is_Rational for column in columns for x in column):
            return None
        margins = [
            {x: Add(*(p for row, p in joint.items() if row[k] == x)) for x in own} for k, own in enumerate(columns)
        ]
        for cell in product(*columns):
            gap = joint.get(Tuple(*cell), S.Zero) - Mul(*(margin[x] for margin, x in zip(margins, cell, strict=True)))
            if not is_zero(gap, self.domain):
                claim = _product_rule(list(map(Eq, self.written, cell)))
                if not (verdict := self.decide(claim)):
                    return self._refuted_by(claim, verdict)
        reason = "each entry of the joint table is the product of its margins"

        def steps() -> Iterator[Step]:
            for statistic, margin in zip(self.written, margins, strict=True):
                yield Remark(
                    say("{}.", listing(say("{} = {}", Probability(Eq(statistic, x)), p) for x, p in margin.items()))
                )

        return self.proved(reason, steps)

    def by_factorisation(self) -> Verdict | None:
        if any(is_whole_sequence(part) or is_matrix(part) for part in self.formulas):
            return None
        point = tuple(Symbol(self.letter("stuvw")) for _ in self.formulas)
        found = evaluate(PDF(Tuple(*self.formulas), Tuple(*point)), self.context)
        conditions = [
            c for c in found.conditions if not (self._has_no_atoms() and isinstance(c, Ne) and mentions(c, point))
        ]
        if mentions(Tuple(*conditions), point) or not _factorises(found.value, point, self.domain.given(*conditions)):
            return None
        laws = [variable.law for variable in variables_in(Tuple(*self.formulas))]
        is_discrete = all(law is not None and law.discrete for law in laws)
        law = "density" if self._has_no_atoms() else "mass function" if is_discrete else "density or mass"
        reason = f"the joint {law} is a product of one function of each value, on a product of ranges"
        return self.proved(reason, lambda: (*found.explain(), *_factorised(found.value, point)), *conditions)

    def _has_no_atoms(self) -> bool:
        """Whether they are smooth functions of continuous variables, so that a density may leave out a value."""
        statistics = Tuple(*self.formulas)
        laws = map(stated_joint_law, with_ancestors(variables_in(statistics)))
        return not statistics.has(*SWITCHES) and not any(law.discrete for law in laws)

    def by_covariance(self) -> Verdict | None:
        return self._first_refutation(self._uncorrelated(ORDERS[:1]))

    def by_higher_moments(self) -> Verdict | None:
        return self._first_refutation(self._uncorrelated(ORDERS[1:]))

    def by_events(self) -> Verdict | None:
        parts = self._scalars()
        levels = ((1,) * len(parts), (0,) * len(parts), (S.Half,) * len(parts), (2,) * len(parts))
        return self._first_refutation(
            _product_rule([a <= b for a, b in zip(parts, each, strict=True)]) for each in levels
        )

    def _first_refutation(self, claims: Iterator[Claim]) -> Verdict | None:
        for claim in claims:
            with suppress(SymestError):
                if (verdict := self._refuted_by(claim, self.decide(claim))) is not None:
                    return verdict
        return None

    def _scalars(self) -> list[Expr]:
        """A first term for each whole sample, and any linear combination of its entries for each column."""
        if not self.written[1:]:
            return [_term_of(self.written[0], last) for last in (1, 2)]
        return [self._scalar(part, place) for place, part in enumerate(self.written)]

    def _scalar(self, part: Expr, place: int) -> Expr:
        if is_whole_sequence(part) and not is_matrix(part):
            return _term_of(part, 1)
        rows, columns = matrices.shape_of(part)
        if columns != 1:
            raise Undecided("the independence of a random matrix is not covered")
        if rows == 1:
            return part
        weights = matrices.matrix(fresh_name("cdgh"[place % 4 :], self.taken), rows, 1)
        return matrices.times(matrices.transpose(weights), part)

    def _uncorrelated(self, orders: tuple[tuple[int, int], ...]) -> Iterator[Claim]:
        for (j, k), (first, second) in product(orders, combinations(self._scalars(), 2)):
            yield Claim(Covariance(first**j, second**k), S.Zero)

    def _refuted_by(self, consequence: Claim, verdict: Verdict) -> Verdict | None:
        """The refutation of independence, where something that follows from it is refuted."""
        example = verdict.counterexample
        if verdict.status != "refuted" or example is None:
            return None
        at = listing(say("{} = {}", *pair) for pair in example.values.items())
        where = say("at {} ", at) if example.values else ""
        if consequence.right == 0:
            found = say("it is {}", example.left)
        else:
            found = say("the left side is {} and the right side is {}", example.left, example.right)
        reason = say("independence would give {} = {}, but {}{}", consequence.left, consequence.right, where, found)
        return replace(verdict, claim=self.claim, reason=reason)

    def checked(self, verdict: Verdict) -> Verdict:
        """The verdict, once the product rule has been tried numerically on one event for each statistic."""
        with suppress(Undecided):
            events = [atan(part) <= Expectation(atan(part)) for part in self._scalars()]
            context = Context(self.stated.facts, self.constants)
            tried = checked_verdict(replace(verdict, claim=_product_rule(events)), context, self.values)
            return replace(tried, claim=self.claim)
        return verdict


def _statistics_in(claim: Claim) -> list[Expr]:
    parts = [Indicator(part) if is_event(part) else part for part in claim.left.args]
    if not all(map(is_random, parts)) or not (parts[1:] or is_whole_sequence(parts[0])):
        raise InvalidQuestion("independence is said of two or more random things, or of the draws of a sample")
    return parts


def _in_the_draws(statistic: Expr, context: Context) -> Result:
    found = Result(statistic) if is_whole_sequence(statistic) else evaluate(statistic, context)
    if any(map(is_random, found.conditions)):
        raise Undecided("a statistic has its formula only for some samples")
    return found


def _term_of(sample: Any, last: int) -> Expr:
    """The draw of a whole sample whose last subscript is `last`, and whose others are 1."""
    label: Any = label_of(sample)
    return label.at(*[1] * (len(label.shape) - 1), last)


def _term_by_term(parts: list[Expr], context: Context) -> list[tuple[Expr, Text]]:
    """The covariance of two sums of terms and means, as those of their pairs, and then as their values."""
    signed = [[(-1, -t) if t.could_extract_minus_sign() else (1, t) for t in Add.make_args(part)] for part in parts]
    pairs = [(a * b, shaped(Covariance(first, second))) for (a, first), (b, second) in product(*signed)]
    if len(pairs) > MAX_PAIRS:
        return [(S.Zero, "expanding it in the covariances of single draws")]

    def value_of(pair: Expr) -> Expr:
        """Its value, with i = j for i − j = 0."""
        value = evaluate(pair, context).value
        return with_sides(value, set(free_names(value)))

    values = (sign * Bracketed(value) if (value := value_of(pair)).is_Add else sign * value for sign, pair in pairs)
    return [
        (Terms(*(sign * pair for sign, pair in pairs)), "covariance is linear in each argument"),
        (Terms(*values), "only the draws that two terms share contribute"),
    ]


def _factorised(density: Expr, point: tuple[Symbol, ...]) -> list[Remark]:
    """The sentence that shows a density as a product of one function of each variable, if its factors part so."""
    formula, where = density.args[0] if isinstance(density, Piecewise) else (density, S.true)
    formula = with_factorials(formula, Domain().given(where))
    powers = (factor.as_base_exp() for factor in Mul.make_args(formula))
    factors = [
        base**part
        for base, power in powers
        for part in ([power] if mentions(base, point) else Add.make_args(power.expand()))
    ]
    if any(sum(mentions(factor, [x]) for x in point) > 1 for factor in factors):
        return []
    later = [Mul(*(factor for factor in factors if mentions(factor, [x]))) for x in point[1:]]
    first = Mul(*(factor for factor in factors if not mentions(factor, point[1:])))
    return [Remark(say("Where it is positive, that is {}.", listing([first, *later], " times ")))]


def _factorises(density: Expr, point: tuple[Symbol, ...], domain: Domain) -> bool:
    """Whether a joint density is a product of one function of each variable, on a product of ranges."""
    (formula, where), *rest = density.args if isinstance(density, Piecewise) else [(density, S.true)]
    sides = [clause for clause in And.make_args(where) if sum(mentions(clause, [x]) for x in point) == 1]
    box = domain.given(*sides)
    if formula == 0 or any(value != 0 for value, _ in rest) or not all(map(box.holds, And.make_args(where))):
        return False
    copies = {name: Dummy(name.name) for name in point}
    both = box.given(*(substitute(side, copies) for side in sides))

    def separates(x: Symbol) -> bool:
        own, others = {x: copies[x]}, {name: copy for name, copy in copies.items() if name != x}
        gap = formula * substitute(formula, copies) - substitute(formula, own) * substitute(formula, others)
        return is_zero(gap, both)

    return _is_product(formula, point) or all(map(separates, point[:-1]))


def _is_product(formula: Expr, point: tuple[Symbol, ...]) -> bool:
    """Whether each factor has at most one of the variables, once a constant to a sum of powers is split."""
    powers = (factor.as_base_exp() for factor in Mul.make_args(formula))
    parts = (Tuple(base, term) for base, exponent in powers for term in Add.make_args(exponent.expand()))
    return all(sum(mentions(part, [x]) for x in point) <= 1 for part in parts)


def _product_rule(events: list[Basic]) -> Claim:
    return Claim(Probability(And(*events)), Mul(*map(Probability, events)))
