"""Worked steps for a linear statistic: constants come out, and independent variances add."""

from collections.abc import Callable, Iterator
from itertools import combinations

from sympy import Add, Expr, Indexed, Mul, Pow, S, Sum, Symbol, Tuple

from symest.algebra.expr.binders import free_names, fresh_index, substitute, sum_over
from symest.algebra.normal_form.forms import Form
from symest.algebra.normal_form.normal import normalise
from symest.algebra.normal_form.ring import Ring
from symest.algebra.normal_form.sums import separated
from symest.algebra.present.indices import differ_only_in_indices, with_first_indices
from symest.algebra.present.tidy import length, textbook, tidy
from symest.algebra.signs.domain import Domain
from symest.frozen import frozen
from symest.model import families as f
from symest.model.dependence import Dependence
from symest.model.families.formulas import LawByFormula
from symest.model.populations import UnlistedPopulation
from symest.model.quantities import Covariance, Expectation, Score, Variance, has_quantity, is_random
from symest.model.variables import POSITION, Definition, Variable, draws_in, label_of, stated_law, unfold, variables_in
from symest.results.records import Question
from symest.results.steps import Step, Text, equations, listing, say
from symest.results.unevaluated import Factors, Over, Terms
from symest.sampling.moments.ring import MomentRing

MAX_PARTS, MAX_INDEPENDENT_PARTS = 6, 12
MAX_WEIGHT = 16
FIXED_TOTAL = "if every member were drawn the total would be fixed, so its variance would be 0"


@frozen
class WeightedDraws:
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


class LinearSteps:
    """It applies when the statistics are linear in the draws, or in one function of each."""

    def __init__(self, question: Question, moments: MomentRing, shown: Callable[[Form], Expr]) -> None:
        self.question, self.moments, self.shown = question, moments, shown
        self.quantity = question.named or question.quantity
        index = fresh_index(*free_names(unfold(self.quantity)))
        covered = isinstance(self.quantity, Expectation | Variance | Covariance)
        splits = [_split(question, statistic, index) for statistic in self.quantity.args] if covered else [None]
        self.splits = [split for split in splits if split is not None]
        self.applies = None not in splits and not self._is_of_one_function()
        self._preliminaries: list[Step] = []

    def _is_of_one_function(self) -> bool:
        """Whether it is the variance of one function of a draw, which needs the shortcut formula and no linearity."""
        parts = [part for _, parts in self.splits for part in parts]
        is_alone = isinstance(self.quantity, Variance) and len(parts) == 1 and not parts[0].limits
        return is_alone and parts[0].factor == 1 and label_of(parts[0].draw) is None

    @property
    def is_plain(self) -> bool:
        """Whether no weight is a quotient of sums."""
        return self.applies and all(length(part.weight) <= MAX_WEIGHT for _, parts in self.splits for part in parts)

    def steps(self, value: Expr) -> list[Step]:
        written, steps = self.question.written, []
        for statistic, (constant, parts) in dict(zip(written.args, self.splits, strict=True)).items():
            is_derived = has_quantity(statistic) and not isinstance(statistic, Score)  # a score is found as a sum
            if isinstance(label_of(statistic), Definition) or is_derived:
                gathered = Add(constant, *(part.factor * part.body for part in parts))
                is_stated = gathered == unfold(statistic)
                how = "from the model" if is_stated else "writing it as a linear function of the draws"
                steps += (
                    equations(statistic, (gathered, how))
                    if with_first_indices(gathered) != with_first_indices(unfold(statistic, _responses(statistic)))
                    else []
                )
        if all(parts == [WeightedDraws(S.One, parts[0].draw)] and constant == 0 for constant, parts in self.splits):
            return [*steps, *equations(written, (value, self._of_draws(*(parts[0] for _, parts in self.splits))))]
        lines = list(self._mean(*self.splits[0]) if isinstance(written, Expectation) else self._spread())
        last = lines[-1][0]
        closing = (last if differ_only_in_indices(last, value) else value, _by_centring(last))
        return [*steps, *self._of_one_draw(), *self._preliminaries, *equations(written, *lines, closing)]

    def _of_one_draw(self) -> Iterator[Step]:
        """The moment of one term, unless it is a mean or a variance that the model or a table of families gives."""
        kind = Expectation if isinstance(self.quantity, Expectation) else Variance
        parts = [part for _, parts in self.splits for part in parts]
        terms = [substitute(part.draw, {part.limits[0]: S.One}) for part in parts if part.limits]
        if not isinstance(self.quantity, Covariance):
            terms += [part.draw for part in parts if isinstance(part.draw, Variable) and not part.limits]
        for term in dict.fromkeys(terms):
            variables = variables_in(term)
            if term != unfold(term) or not all(v.independent and not v.varies for v in variables):
                continue
            laws = [stated_law(draw) for draw in draws_in(term)]
            is_listed = any(not isinstance(law, f.Family) and law.outcomes() is not None for law in laws)
            is_own = any(isinstance(law, LawByFormula | f.Mixture | f.Truncated) for law in laws)
            if is_listed or is_own or label_of(term) is None:
                yield from self.question.ask(kind(term)).explain()

    def _of_draws(self, first: WeightedDraws, second: WeightedDraws | None = None) -> Text:
        variables = variables_in(first.draw)
        if not all(variable.law is not None for variable in variables):
            return "by what is assumed"
        if second is None or second == first:
            law = stated_law(next(iter(draws_in(unfold(first.draw)))))
            if label_of(first.draw) is None:
                return "from the moments of one draw" if isinstance(law, f.Moments) else say("a moment of {}", law)
            name = "mean" if isinstance(self.quantity, Expectation) else "variance"
            if not isinstance(label_of(first.draw), Variable):
                return "putting in the model"
            return "as stated" if isinstance(law, f.Moments | UnlistedPopulation) else say("the {} of {}", name, law)
        if _independent(first, second):
            return "they are independent"
        return (
            FIXED_TOTAL
            if not all(variable.replace_draws for variable in variables)
            else "from their joint distribution"
        )

    def _mean(self, constant: Expr, parts: list[WeightedDraws]) -> Iterator[tuple[Expr, Text]]:
        means = [Expectation(part.draw) for part in parts]
        terms = [(part.factor, part.summed(part.weight * mean)) for part, mean in zip(parts, means, strict=True)]
        yield _in_order(terms, constant), "expectation is linear"
        yield self._with_values(terms, means, constant), self._citing(means)

    def _spread(self) -> Iterator[tuple[Expr, Text]]:
        pairs, reason = self._pairs()
        covariances = [Variance(a.body) if a.body == b.body else Covariance(a.body, b.body) for _, a, b in pairs]
        if reason:
            yield (
                _in_order([(factor, moment) for (factor, _, _), moment in zip(pairs, covariances, strict=True)]),
                reason,
            )
        expansions = [self._termwise(a, b) or (c, "") for (_, a, b), c in zip(pairs, covariances, strict=True)]
        terms = [(factor, term) for (factor, _, _), (term, _) in zip(pairs, expansions, strict=True)]
        total = _in_order(terms)
        yield total, listing(dict.fromkeys(why for _, why in expansions if why), "; ")
        moments = sorted(total.atoms(Variance, Covariance), key=str)
        yield self._with_values(terms, moments), self._citing(moments)

    def _with_values(self, terms: list[tuple[Expr, Expr]], moments: list[Expr], constant: Expr = S.Zero) -> Expr:
        """The total of the multiples of the terms, with the moments put in. A sum of equal terms becomes a product."""
        values, shown = {moment: self._value(moment) for moment in moments}, []
        for factor, term in terms:
            each = term.args[0].xreplace(values) if isinstance(term, Sum) and len(term.args) == 2 else None
            if each is None or term.args[1][0] in free_names(each):
                shown.append(factor * term.xreplace(values))
                continue
            _, low, high = term.args[1]
            sign = -1 if factor.could_extract_minus_sign() else 1
            top, bottom = (sign * factor).as_numer_denom()
            product = Factors(*(part for part in (top, high - low + 1) if part != 1), each)
            shown.append(sign * (product if bottom == 1 else Over(product, bottom)))
        return _in_order([(S.One, term) for term in shown], constant)

    def _pairs(self) -> tuple[list[tuple[Expr, WeightedDraws, WeightedDraws]], str]:
        """The pairs of parts that are not independent, each with its factor, and the rule that gives them."""
        first, second = self.splits[0][1], self.splits[-1][1]
        if isinstance(self.quantity, Covariance):
            pairs = [(a.factor * b.factor, a, b) for a in first for b in second if not _independent(a, b)]
            dropped = ", and is 0 between independent terms" * (len(pairs) < len(first) * len(second))
            return pairs, f"covariance is linear in each argument{dropped}"
        crossed = [(2 * a.factor * b.factor, a, b) for a, b in combinations(first, 2) if not _independent(a, b)]
        of_sum = "the variance of a sum" if crossed else "the variances of independent terms add"
        unscaled = "a constant drops out" if self.splits[0][0] != 0 else ""
        scaling = "a constant factor comes out squared" + ", and a shift drops out" * bool(unscaled)
        of_one = scaling if first[0].factor ** 2 != 1 else unscaled
        return [(a.factor**2, a, a) for a in first] + crossed, of_sum if first[1:] else of_one

    def _termwise(self, a: WeightedDraws, b: WeightedDraws) -> tuple[Expr, Text] | None:
        if bool(a.limits) != bool(b.limits):
            return self._with_one_draw(*((b, a) if a.limits else (a, b)))
        if not a.limits or a.limits != b.limits:
            return None
        index, size, other = a.limits[0], a.limits[2] - a.limits[1] + 1, fresh_index(a.body, b.body)
        each, cross = Covariance(a.draw, b.draw).canonical(), Covariance(a.draw, substitute(b.draw, {index: other}))
        diagonal, variables = a.summed(a.weight * b.weight * each), variables_in(cross)
        if all(variable.has_independent_draws for variable in variables):
            return diagonal, say("the {} are independent", a.draw)
        if not any(v.replace_draws for v in variables) and a.weight == b.weight == 1 and a.draw == b.draw:
            pair = substitute(cross, {index: S.One, other: S(2)})
            population = stated_law(next(iter(draws_in(pair)))).population_size()
            if population and len(variables) == 1:
                self._preliminaries += self.question.ask(pair).explain()
            terms = Terms(size * substitute(each, {index: S.One}), size * (size - 1) * pair)
            return terms, "all draws have one variance, and all pairs one covariance"
        square = a.summed(sum_over(a.weight * substitute(b.weight, {index: other}) * cross, other, *a.limits[1:]))
        if self.moments.form(unfold(square - diagonal)).is_zero:
            return diagonal, say("the {} are uncorrelated", a.draw)
        return square, "covariance is linear in each argument"

    def _with_one_draw(self, single: WeightedDraws, total: WeightedDraws) -> tuple[Expr, Text] | None:
        """Only the term of the sum that has the single draw in it counts."""
        if not all(v.has_independent_draws for v in variables_in(Tuple(single.draw, total.draw))):
            return None
        (index, low, high), place = total.limits, next(iter(draws_in(unfold(single.draw)))).indices[0]
        is_of_all = place.is_Integer and all((low, high) == (1, v.size) for v in variables_in(single.draw))
        if not (is_of_all or self.question.domain.holds((low <= place) & (place <= high))):
            return None
        weight, draw = (substitute(part, {index: place}) for part in (total.weight, total.draw))
        return weight * Covariance(single.draw, draw).canonical(), say("the {} are independent", total.draw)

    def _value(self, moment: Expr) -> Expr:
        return self.shown(self.moments.form(unfold(moment)))

    def _citing(self, moments: list[Expr]) -> Text:
        known = [say("{} = {}", moment, self._value(moment)) for moment in moments if self._value(moment) != moment]
        return listing(known, " and ") if len(known) < 4 else "the moments of the draws"


def _in_order(terms: list[tuple[Expr, Expr]], constant: Expr = S.Zero) -> Expr:
    """The total of the multiples of the terms, which keep their places from line to line."""
    kept = [product for product in (*(factor * term for factor, term in terms), constant) if product != 0]
    return Terms(*kept) if kept[1:] else Add(*kept)


def _sums_above_the_line(expr: Expr) -> list[Sum]:
    """The sums of a formula that are not divisors."""
    divisors = {power.base for power in expr.atoms(Pow) if power.exp.is_negative}
    totals = (with_first_indices(total) for total in sorted(expr.atoms(Sum) - divisors, key=str))
    return [total for total in totals if isinstance(total, Sum)]


def _by_centring(expr: Expr) -> Text:
    """The facts about deviations from a mean that simplify the sums in a formula; nothing if none does."""
    facts: dict[Expr, Expr] = {}
    for total in _sums_above_the_line(expr):
        body, limits = total.args[0], total.args[1]
        if len(total.args) == 2 and (own := body.as_independent(limits[0], as_Add=False)[1]) in _powers_of(limits[0]):
            facts[sum_over(own, *limits)] = tidy(normalise(sum_over(own, *limits), Domain()), Domain())
        for factor in body.args if body.is_Mul else ():
            term = next((term for term in Add.make_args(factor) if isinstance(term, Indexed)), None)
            if term is None:
                continue
            mean = (term - factor) * limits[2]
            if not isinstance(mean, Sum) or getattr(mean.args[0], "base", None) != term.base:
                continue
            varying = [part for part in Mul.make_args(body / factor) if limits[0] in free_names(part)]
            if varying and all(part.has(Sum) for part in varying):
                continue  # a product of deviations is left whole
            others = [part.as_independent(limits[0])[1] for part in Add.make_args((body / factor).expand())]
            if 1 in others:
                facts[sum_over(factor, *limits)] = S.Zero
            if term in others:
                facts[sum_over(term * factor, *limits)] = sum_over(factor**2, *limits)
    return (
        say("since {}", listing((say("{} = {}", *fact) for fact in facts.items()), " and "))
        if facts
        else _by_expanding(expr)
    )


def _powers_of(index: Expr) -> tuple[Expr, ...]:
    return index, index**2, index**3


def _by_expanding(expr: Expr) -> Text:
    """The reason for simplifying a sum whose terms hold combinations of deviations; nothing for any other."""
    brackets = (part for total in expr.atoms(Sum) for part in total.args[0].atoms(Add))
    is_nested = any(term.is_Mul and any(each.is_Add for each in term.args) for part in brackets for term in part.args)
    return "multiplying out, and summing term by term" if is_nested else ""


def _independent(a: WeightedDraws, b: WeightedDraws) -> bool:
    """Whether the declarations make two parts independent. A sum stands for all the draws of its variables."""
    first, second = (Tuple(*variables_in(part.draw)) if part.limits else unfold(part.draw) for part in (a, b))
    return Dependence().independent(first, second) is not None


def _split(question: Question, statistic: Expr, index: Symbol) -> tuple[Expr, list[WeightedDraws]] | None:
    """A constant and the linear parts, in terms of the reader's own responses."""
    ring = Ring(question.domain)
    is_one_response = statistic.is_Indexed and len(draws_in(unfold(statistic))) > 1
    form = ring.form(unfold(statistic, frozenset() if is_one_response else _responses(statistic)))
    random = [position for position in form.positions() if is_random(ring.atoms[position])]
    terms = form.collect(random)
    if set(random) & set(form.denominator.positions()) or any(sum(powers) > 1 for powers in terms):
        return None
    constant = S.Zero
    weights: dict[Expr, Expr] = {}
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
    parts.sort(key=lambda part: (part.factor.could_extract_minus_sign(), bool(part.limits), str(part.draw)))
    if MAX_PARTS < len(parts) <= MAX_INDEPENDENT_PARTS and all(_independent(a, b) for a, b in combinations(parts, 2)):
        return constant, parts
    return (constant, parts) if 0 < len(parts) <= MAX_PARTS else None


def _weight_and_draw(term: Expr) -> tuple[Expr, Expr]:
    return term.func(*(f for f in term.args if not is_random(f))), term.func(*filter(is_random, term.args))


def _part(ring: Ring, weight: Form, draw: Expr, limits: tuple[Expr, ...]) -> WeightedDraws:
    if not limits or not weight.depending_on(limits[0]):
        return WeightedDraws(textbook(ring, weight), draw, S.One, limits)
    terms = separated(ring, weight, limits[0])
    if len(terms) > 2 and (centred := _in_deviations(ring, terms, limits)) is not None:
        return WeightedDraws(centred[0], draw, centred[1], limits)
    factor = next(coefficient for coefficient, monomial in terms if monomial != 1)
    if not factor.numerator.atoms() or ring.domain.is_nonzero(ring.expr(factor.numerator)):
        inside = Add(*(textbook(ring, coefficient / factor) * ring.expr(monomial) for coefficient, monomial in terms))
        return WeightedDraws(textbook(ring, factor), draw, inside, limits)
    return WeightedDraws(S.One, draw, textbook(ring, weight), limits)


def _in_deviations(ring: Ring, terms: list[tuple[Form, Form]], limits: tuple[Expr, ...]) -> tuple[Expr, Expr] | None:
    """A weight as a factor and a combination of the deviations of some sequences from their means, if it is one."""
    index, other = limits[0], fresh_index(*limits)
    varying = [(coefficient, ring.expr(monomial)) for coefficient, monomial in terms if monomial != 1]
    if not all(isinstance(term, Indexed) for _, term in varying):
        return None
    size = limits[2] - limits[1] + 1
    means = [sum_over(substitute(term, {index: other}), other, *limits[1:]) / size for _, term in varying]
    constant = ring.total(coefficient for coefficient, monomial in terms if monomial == 1)
    if not (constant + ring.total(c * ring.form(mean) for (c, _), mean in zip(varying, means, strict=True))).is_zero:
        return None
    shown = [textbook(ring, coefficient) for coefficient, _ in varying]
    below = max((coefficient.as_numer_denom()[1] for coefficient in shown), key=length)
    if max(
        Add.make_args(below), key=lambda term: len(Mul.make_args(term.as_coeff_Mul()[1]))
    ).could_extract_minus_sign():
        below = -below  # a determinant has the product of its diagonal first
    pairs = zip(varying, means, strict=True)
    return 1 / below, Add(*(textbook(ring, c * ring.form(below)) * (term - mean) for (c, term), mean in pairs))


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
