"""Worked steps for a linear statistic: constants come out, and independent variances add."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from sympy import Add, Expr, S, Sum, Symbol

from symest.algebra.binders import free_names, fresh_index, substitute, sum_over
from symest.algebra.forms import Form
from symest.algebra.ring import Ring
from symest.algebra.sums import separated
from symest.algebra.tidy import textbook
from symest.model.display import Terms
from symest.model.quantities import Covariance, Expectation, Variance, has_quantity, is_random
from symest.model.records import Question
from symest.model.steps import Equation, Step, Text, equations, listing, say
from symest.model.variables import POSITION, Definition, draws_in, label_of, unfold, variables_in
from symest.sampling.moments.ring import MomentRing

MAX_PARTS = 6


@dataclass(frozen=True)
class Part:
    """`factor` times the sum of `weight * draw` over `limits`, or with no limits times the draw alone."""

    factor: Expr
    draw: Expr
    weight: Expr = S.One
    limits: tuple[Expr, ...] = ()

    def summed(self, term: Expr) -> Expr:
        return sum_over(term, *self.limits) if self.limits else term

    @property
    def body(self) -> Expr:
        return self.summed(self.weight * self.draw)


def linear_steps(question: Question, moments: MomentRing, value: Expr) -> list[Step] | None:
    """None unless the statistics are linear in the draws, or in one function of each."""
    quantity = question.named or question.quantity
    if not isinstance(quantity, Expectation | Variance | Covariance):
        return None
    index = fresh_index(*free_names(unfold(quantity)))
    splits = [_split(question, statistic, index) for statistic in quantity.args]
    if None in splits:
        return None
    steps: list[Step] = []
    for written, (constant, parts) in dict(zip(question.written.args, splits, strict=True)).items():
        if isinstance(label_of(written), Definition) and not has_quantity(written) and len(parts) > 0:
            steps += equations(written, (Add(constant, *(p.factor * p.body for p in parts)), "gathering the draws"))
    rules = _Rules(moments)
    if isinstance(quantity, Expectation):
        lines = rules.mean(*splits[0])
    else:
        lines = rules.spread(splits[0][1], splits[-1][1], isinstance(quantity, Variance))
    lines = list(lines)
    return [
        *steps,
        *rules.preliminaries,
        *equations(question.written, *lines, (value, rules.last_reason if len(lines) < 2 else "")),
    ]


class _Rules:
    def __init__(self, moments: MomentRing) -> None:
        self.moments = moments
        self.preliminaries: list[Step] = []
        self.last_reason: Text = "from the distribution"

    def mean(self, constant: Expr, parts: list[Part]) -> Iterator[tuple[Expr, Text]]:
        means = [Expectation(part.draw) for part in parts]
        yield self._total(constant, parts, means), "expectation is linear"
        yield self._total(constant, parts, list(map(self._value, means))), self._citing(means)

    def spread(self, first: list[Part], second: list[Part], variance: bool) -> Iterator[tuple[Expr, Text]]:
        pairs = [(a, b) for a in first for b in second if not _independent(a, b)]
        if variance:
            pairs = [(a, a) for a in first] + [(a, b) for a, b in combinations(first, 2) if not _independent(a, b)]
        factors = [a.factor * b.factor * (2 if variance and a != b else 1) for a, b in pairs]
        dropped = len(pairs) < (len(first) * (len(first) + 1) // 2 if variance else len(first) * len(second))
        reason = "a constant factor comes out squared" if variance else "covariance is linear in each argument"
        if len(first) > 1 and variance:
            reason = (
                "the variances of independent terms add"
                if dropped and len(pairs) == len(first)
                else "the variance of a sum"
            )
        elif dropped:
            reason = "covariance is linear in each argument, and is 0 between independent terms"
        covariances = [Variance(a.body) if a.body == b.body else Covariance(a.body, b.body) for a, b in pairs]
        yield Add(*(factor * covariance for factor, covariance in zip(factors, covariances, strict=True))), reason
        expansions = [self._termwise(a, b) or (c, "") for (a, b), c in zip(pairs, covariances, strict=True)]
        total = Add(*(factor * terms for factor, (terms, _) in zip(factors, expansions, strict=True)))
        yield total, next((why for _, why in expansions if why), "")
        moments = sorted(total.atoms(Variance, Covariance), key=str)
        if moments:
            yield total.xreplace({moment: self._value(moment) for moment in moments}), self._citing(moments)

    def _termwise(self, a: Part, b: Part) -> tuple[Expr, Text] | None:
        if not a.limits or a.limits != b.limits:
            return None
        each = Variance(a.draw) if a.draw == b.draw else Covariance(a.draw, b.draw)
        index, size = a.limits[0], a.limits[2] - a.limits[1] + 1
        other = fresh_index(a.body, b.body)
        cross = Covariance(a.draw, substitute(b.draw, {index: other}))
        diagonal = a.summed(a.weight * b.weight * each)
        variables = variables_in(cross)
        if all(v.independent and v.replace_draws and v.size is not None and not v.law.joint for v in variables):
            return diagonal, say("the {} are independent", a.draw)
        if all(not v.replace_draws for v in variables) and a.weight == b.weight == 1 and a.draw == b.draw:
            pair = substitute(cross, {index: S.One, other: S(2)})
            why = "the total of the whole population is fixed, so its variance is 0"
            self.preliminaries.append(Equation(pair, self._value(pair), why))
            terms = Terms(size * substitute(each, {index: S.One}), size * (size - 1) * pair)
            return terms, "all draws have one variance, and all pairs one covariance"
        if (
            self.moments.form(
                unfold(
                    a.summed(sum_over(a.weight * substitute(b.weight, {index: other}) * cross, other, *a.limits[1:]))
                    - diagonal
                )
            )
        ).is_zero:
            return diagonal, say("the {} are uncorrelated", a.draw)
        inner = sum_over(a.weight * substitute(b.weight, {index: other}) * cross, other, *a.limits[1:])
        return a.summed(inner), "covariance is linear in each argument"

    def _value(self, moment: Expr) -> Expr:
        return textbook(self.moments, self.moments.form(unfold(moment)))

    def _citing(self, moments: list[Expr]) -> Text:
        known = [say("{} = {}", moment, self._value(moment)) for moment in moments if self._value(moment) != moment]
        return listing(known, " and ") if len(known) < 3 else "from the distributions"

    @staticmethod
    def _total(constant: Expr, parts: list[Part], values: list[Expr]) -> Expr:
        terms = (part.factor * part.summed(part.weight * value) for part, value in zip(parts, values, strict=True))
        return Add(constant, *terms)


def _independent(a: Part, b: Part) -> bool:
    first, second = variables_in(a.draw), variables_in(b.draw)
    if first.isdisjoint(second):
        return all(v.independent for v in first) or all(v.independent for v in second)
    positions = [draw.indices[0] for part in (a, b) for draw in draws_in(unfold(part.draw)) if hasattr(draw, "indices")]
    fixed = not a.limits and not b.limits and all(k.is_Integer for k in positions)
    return (
        fixed and all(v.iid for v in first | second) and draws_in(unfold(a.draw)).isdisjoint(draws_in(unfold(b.draw)))
    )


def _split(question: Question, statistic: Expr, index: Symbol) -> tuple[Expr, list[Part]] | None:
    """A constant and the linear parts, in terms of the reader's own responses."""
    ring = Ring(question.domain)
    form = ring.form(unfold(statistic, _responses(statistic)))
    random = [position for position in form.positions() if is_random(ring.atoms[position])]
    terms = form.collect(random)
    if set(random) & set(form.denominator.positions()) or any(sum(powers) > 1 for powers in terms):
        return None
    constant, weights = S.Zero, {}
    for powers, coefficient in terms.items():
        if not any(powers):
            constant = textbook(ring, coefficient)
            continue
        atom, limits = ring.atoms[random[powers.index(1)]], ()
        if isinstance(atom, Sum) and len(atom.args) == 2:
            atom, limits = substitute(atom.args[0], {atom.args[1][0]: index}), (index, *atom.args[1][1:])
        weight, draw = (S.One, atom) if not atom.is_Mul else _weight_and_draw(atom)
        if draw.has(Sum) or len({getattr(d, "indices", ()) for d in draws_in(unfold(draw))}) > 1:
            return None
        weights[draw, limits] = weights.get((draw, limits), 0) + coefficient * ring.form(weight)
    parts = [_part(ring, weight, draw, limits) for (draw, limits), weight in weights.items() if not weight.is_zero]
    return (constant, parts) if 0 < len(parts) <= MAX_PARTS else None


def _weight_and_draw(term: Expr) -> tuple[Expr, Expr]:
    return term.func(*(f for f in term.args if not is_random(f))), term.func(*filter(is_random, term.args))


def _part(ring: Ring, weight: Form, draw: Expr, limits: tuple[Expr, ...]) -> Part:
    if not limits or not weight.depending_on(limits[0]):
        return Part(textbook(ring, weight), draw, S.One, limits)
    terms = separated(ring, weight, limits[0])
    factor = next(coefficient for coefficient, monomial in terms if monomial != 1)
    if not factor.numerator.atoms() or ring.domain.is_nonzero(ring.expr(factor.numerator)):
        inside = Add(*(textbook(ring, coefficient / factor) * ring.expr(monomial) for coefficient, monomial in terms))
        return Part(textbook(ring, factor), draw, inside, limits)
    return Part(S.One, draw, textbook(ring, weight), limits)


def _responses(statistic: Expr) -> frozenset[str]:
    """The defined sequences whose terms are each a function of draws at the same position."""
    names: set[str] = set()
    for label in free_names(statistic):
        if isinstance(label, Definition):
            body = unfold(label.body)
            local = {getattr(draw, "indices", ()) for draw in draws_in(body)} == {(POSITION,)}
            plain = (
                label.size is not None and local and not has_quantity(body) and not any(map(is_random, body.atoms(Sum)))
            )
            names |= {label.name} if plain else _responses(label.body)
    return frozenset(names)
