"""Worked steps for a moment, by the textbook's rules: linearity, independence, and multiplying out."""

from collections.abc import Callable, Container, Hashable, Iterator
from contextlib import suppress
from functools import cache

from sympy import Add, And, Basic, Expr, IndexedBase, Mul, Piecewise, S, Sum, Tuple
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names, readable_indices, substitute, sum_over
from symest.algebra.expr.conditions import Whole
from symest.algebra.normal_form.forms import Form
from symest.algebra.normal_form.indices import Index
from symest.algebra.present.tidy import length, textbook, tidy
from symest.algebra.signs.domain import Domain
from symest.errors import SymestError
from symest.frozen import frozen
from symest.model.families import Cumulants, Family, Moments
from symest.model.families.formulas import LawByFormula
from symest.model.quantities import Cumulant, Expectation, Variance
from symest.model.variables import (
    POSITION,
    Variable,
    draws_in,
    label_of,
    stated_law,
    subscripts_of,
    unfold,
    variables_in,
)
from symest.results.records import Question
from symest.results.steps import Equation, Remark, Step, Text, equations, say
from symest.results.unevaluated import Factors, Raised, Terms
from symest.sampling.moments.centring import deviation_names
from symest.sampling.moments.cumulants import Monomial
from symest.sampling.moments.linear import LinearSteps
from symest.sampling.moments.parts import through_named_parts, through_neighbours
from symest.sampling.moments.patterns import patterns
from symest.sampling.moments.ring import MomentRing
from symest.sampling.moments.sizes import for_large_sizes, sizes_of

# More products of sums than this are summarised in a sentence.
MAX_PRODUCTS = 10
MAX_LENGTH = 170
MAX_SORTED, MAX_SUBSTITUTED = 6, 40


@frozen
class MomentWorking:
    question: Question
    ring: MomentRing
    forms: list[Form]
    deviations: dict[Variable, Variable]
    value: Expr
    conditions: tuple[Boolean, ...]

    def steps(self) -> Iterator[Step]:
        written = self.question.written
        if not any(map(self.ring.random_positions, self.forms)):
            yield from equations(written, (self.value, "the statistic is a constant"))
            return
        alone = isinstance(written, Expectation) and not written.has(Sum) and len(draws_in(written)) == 1
        if alone and [result.value for result in self.ring.asked] == [self.value] and written == self.question.quantity:
            # Another method has found this very mean.
            yield from self.ring.asked[0].explain()
            return
        if alone and len(self.ring.asked) == 1 and self._is_one_atom():
            yield from self.ring.asked[0].explain()
            if not isinstance(self.ring.asked[0].value, Piecewise):
                yield Equation(written, self.value, "rearranging the sum" if self.value.has(Sum) else "simplifying")
            return
        yield from self._by_rules() or self._multiplied_out()

    def _is_one_atom(self) -> bool:
        """Whether the statistic is a function of a draw that the algebra leaves whole."""
        terms, denominator = self.ring.expanded(self.forms[0])
        return len(terms) == 1 and len(terms[0][0]) == 1 and self._shown(terms[0][1] / denominator) == 1

    def _by_rules(self) -> list[Step] | None:
        question, value = self.question, self.value
        # These ask for simpler moments, which may need more of the sample than the statistic does.
        with suppress(SymestError):
            if steps := through_named_parts(question, value):
                return steps
            if self._has_shifts():
                return through_neighbours(question, value)
            linear = LinearSteps(question, self.ring, self._shown)
            if not linear.is_plain and (steps := through_named_parts(question, value, any_parts=True)):
                return steps
            if linear.applies:
                return [*self._asked_of_others(), *linear.steps(value)]
        return None

    def _asked_of_others(self) -> Iterator[Step]:
        """The workings of the means that other methods gave, after the range of any subscript that stands in them."""
        ranges = {node.args[1][1:] for node in self.question.quantity.atoms(Sum)}
        names = {name for asked in self.ring.asked_for for name in free_names(asked)}
        if len(ranges) == 1 and (subscripts := [name for name in names if isinstance(name, Index)]):
            ((low, high),) = ranges
            for subscript in sorted(subscripts, key=str):
                yield Remark(say("Suppose that {}.", And(Whole(subscript), subscript >= low, subscript <= high)))
        for result in self.ring.asked:
            yield from result.explain()

    def _has_shifts(self) -> bool:
        """The normal form then has terms past the ends of the sample, which a reader should not see."""
        sums = self.question.quantity.atoms(Sum)
        return any(draw.indices[0].is_Add for node in sums for draw in draws_in(node) if draw.is_Indexed)

    def _multiplied_out(self) -> Iterator[Step]:
        yield from self._asked_of_others()
        if self._has_shifts() or not all(map(self._is_short, self.forms)):
            yield Equation(self.question.written, self.value, say("multiplying out, term by term; {}", self._why()))
        else:
            yield from self._polynomial_steps()

    def _is_short(self, form: Form) -> bool:
        few = len(form.top) <= MAX_LENGTH and len(self.ring.expanded(form)[0]) <= MAX_PRODUCTS
        return few and length(self._by_terms(form, Expectation)) <= MAX_LENGTH

    def _polynomial_steps(self) -> Iterator[Step]:
        quantity, written = self.question.quantity, self.question.written
        for name in self._names.values():
            term = name if name.size is None else IndexedBase(name)[POSITION]
            yield Equation(term, name.body, "the deviation from the mean, which has mean 0", role="definition")
        statistics = written.args[: len(self.forms)]
        for statistic, form in dict(zip(statistics, self.forms, strict=True)).items():
            terms = self._by_terms(form, lambda product: product)
            yield from equations(
                statistic, (terms, "by definition" if terms == unfold(statistic) else "multiplying out")
            )
        if isinstance(quantity, Expectation):
            yield from self._mean_steps(written, self.forms[0], set())
            return
        if isinstance(quantity, Cumulant):
            yield Equation(written, self.value, "from the moments of the powers, each multiplied out term by term")
            return
        first, second = statistics[0], statistics[-1]
        shown: set[Hashable] = set()
        means = [Expectation(first), Expectation(second), Expectation(first * second)]
        forms = [self.forms[0], self.forms[-1], self.forms[0] * self.forms[-1]]
        for mean, form in dict(zip(means, forms, strict=True)).items():
            yield from self._mean_steps(mean, form, shown)
        product = Raised(means[0], 2) if isinstance(quantity, Variance) else means[0] * means[1]
        a, b, both = (self._shown(self.ring.expectation(form)) for form in forms)
        numbers = Terms(both, -(Raised(a, 2) if isinstance(quantity, Variance) else Factors(a, b)))
        put_in = [(numbers, "substituting")] if length(numbers) <= MAX_SUBSTITUTED and a != 0 != b else []
        closing = self.value, "" if put_in else "simplifying"
        yield from equations(written, (Terms(means[2], -product), "the shortcut formula"), *put_in, closing)

    def _mean_steps(self, mean: Expr, form: Form, shown: set[Hashable]) -> Iterator[Step]:
        ring = self.ring
        value = self._shown(ring.expectation(form))
        monomials = [monomial for monomial, _ in ring.expanded(form)[0] if monomial]
        if not self._is_short(form):
            yield Equation(mean, value, say("multiplying out, term by term; {}", self._why()))
            return
        vanishing = [
            m for m in monomials if m[1:] and ring.moment(m).is_zero and not ring.expr(ring.monomial(m)).has(Sum)
        ]
        why = "expectation is linear"
        if vanishing and monomials[1:] and all(v.iid for v in variables_in(self.question.quantity)):
            why += self._why_terms_drop_out()
            monomials = [monomial for monomial in monomials if monomial not in vanishing]
        else:
            vanishing = []
        for monomial in monomials:
            product = Expectation(self._shown(ring.monomial(monomial)))
            if monomial not in shown and product != mean and not self._was_worked(monomial):
                shown.add(monomial)
                lines = [(self._shown(ring.moment(monomial)), self._reason(monomial))]
                if (counted := self._by_subscripts(monomial)) is not None:
                    lines = [counted, (lines[0][0], "")]
                    yield from self._of_one_draw(counted[0], shown)
                elif (square := _from_the_variance(product.statistic)) is not None:
                    lines = [(square, lines[0][1]), (lines[0][0], "")]
                yield from equations(product, *lines)
        linear = self._by_terms(form, Expectation, vanishing)
        reason = self._reason(monomials[0]) if linear == mean else "from the lines above"
        why = "it is the same statistic" if isinstance(linear, Expectation) and not vanishing else why
        yield from equations(mean, (linear, why), (value, reason))

    def _was_worked(self, monomial: Monomial) -> bool:
        """Whether it is a function of one draw whose mean another method has found, and has just shown."""
        function = self.ring.expr(self.ring.monomial(monomial))
        if function.has(Sum) or len(draws := draws_in(function)) != 1 or function.is_polynomial(*draws):
            return False
        return any(result.value == self._shown(self.ring.moment(monomial)) for result in self.ring.asked)

    def _of_one_draw(self, formula: Expr, shown: set[Hashable]) -> Iterator[Step]:
        """The moments of one draw that a formula uses, unless they have been shown or are just the stated ones."""
        for moment in sorted(formula.atoms(Expectation) - shown, key=lambda each: each.sort_key()):
            shown.add(moment)
            laws = [variable.law for variable in variables_in(unfold(moment))]
            if len(laws) == 1 and (isinstance(laws[0], Cumulants) or not isinstance(laws[0], Moments)):
                value = self.question.ask(moment).value
                why = "in terms of the cumulants" if isinstance(laws[0], Cumulants) else say("from the law {}", laws[0])
                yield from [] if value.is_Symbol and isinstance(laws[0], Cumulants) else [Equation(moment, value, why)]

    def _by_subscripts(self, monomial: Monomial) -> tuple[Expr, str] | None:
        """A product of sums over whole samples of one size, in the moments of the first draws; and the reason."""
        sums = [self.ring.atoms[position] for position, power in monomial for _ in range(power)]
        if not 1 < len(sums) <= MAX_SORTED or (terms := _first_terms(sums)) is None:
            return None
        firsts, limits = [first for _, first in terms], (POSITION, 1, sums[0].args[1][2])
        vanishes = cache(lambda product: self.ring.expectation(self.ring.form(product)).is_zero)
        groupings = list(patterns(len(sums)))
        kept = [blocks for blocks in groupings if not any(vanishes(Mul(*(firsts[k] for k in own))) for own in blocks)]
        reason = "by independence, counting the terms by which subscripts coincide"
        if len(kept) < len(groupings):
            reason = "by independence, terms with a lone factor of mean 0 drop out"
        counted = S.Zero
        for blocks in kept:
            if (
                ways := _over_different_subscripts([Mul(*(terms[k][0] for k in own)) for own in blocks], limits)
            ) is None:
                return None
            means = (Expectation(substitute(Mul(*(firsts[k] for k in own)), self._names)) for own in blocks)
            counted += Mul(*ways, *means)
        return (counted, reason) if len(Add.make_args(counted)) <= MAX_PRODUCTS else None

    def _by_terms(self, form: Form, applied: Callable[[Expr], Expr], left_out: Container[Monomial] = ()) -> Expr:
        terms, denominator = self.ring.expanded(form)
        parts = [
            self._shown(coefficient / denominator)
            * (applied(self._shown(self.ring.monomial(monomial))) if monomial else 1)
            for monomial, coefficient in terms
            if monomial not in left_out
        ]
        return Add(*parts)

    def _reason(self, monomial: Monomial) -> Text:
        factors = sum(power if self.ring.atoms[position].has(Sum) else 1 for position, power in monomial)
        if factors > 1:
            is_of_sums = any(self.ring.atoms[position].has(Sum) for position, _ in monomial)
            return say("multiplying out; {}", self._why()) if is_of_sums else self._why()
        atom, power = self.ring.atoms[monomial[0][0]], monomial[0][1]
        if atom.has(Sum):
            return "term by term"
        if power == 2 and label_of(atom) is not None:
            return "the variance" + (
                "" if label_of(atom) in self.deviations.values() else " plus the square of the mean"
            )
        variable = label_of(atom)
        if (
            isinstance(variable, Variable)
            and isinstance(variable.law, Family)
            and not isinstance(variable.law, Moments)
        ):
            return say("the mean of {}" if power == 1 else "a moment of {}", stated_law(atom))
        is_stated = power == 1 and isinstance(variable, Variable) and isinstance(variable.law, Moments)
        return "as stated" if is_stated else "from the moments of one draw"

    def _why_terms_drop_out(self) -> str:
        is_of_several = self.question.quantity.has(Sum) or len(draws_in(unfold(self.question.quantity))) > 1
        return ", and by independence terms with a lone factor of mean 0 drop out" if is_of_several else ""

    def _why(self) -> str:
        variables = variables_in(self.question.quantity)
        if not all(variable.independent for variable in variables):
            return "using what is assumed"
        if all(variable.replace_draws and not stated_law(variable).joint for variable in variables):
            return "the means of independent draws multiply"
        if any(stated_law(variable).joint for variable in variables):
            return "using the factorial moments of the multinomial"
        return "each ordered choice of different members is equally likely"

    @property
    def _names(self) -> dict[Variable, Basic]:
        return deviation_names(Tuple(self.question.written, self.question.quantity), self.deviations)

    def _shown(self, form: Form) -> Expr:
        general, least = for_large_sizes(self.ring, form, sizes_of(self.question.quantity))
        covered = all(map(self.question.domain.given(*self.conditions).holds, least))
        return substitute(textbook(self.ring, general if covered else form), self._names)


def _from_the_variance(power: Expr) -> Expr | None:
    """The variance plus the square of the mean, for the square of a draw from a named family; else None."""
    variable = label_of(power.base) if power.is_Pow and power.exp == 2 else None
    if not isinstance(variable, Variable) or not variable.is_plain or variable.law is None:
        return None
    law = stated_law(power.base)
    if not isinstance(law, Family) or isinstance(law, Moments | LawByFormula) or law.joint or law.mean == 0:
        return None
    return Terms(tidy(law.variance, Domain()), Raised(law.mean, 2))


def _over_different_subscripts(weights: list[Expr], limits: tuple[Expr, int, Expr]) -> list[Expr] | None:
    """The factors of the sum of a product of weights whose subscripts all differ; None if it has no short form."""
    size = limits[2]
    if all(weight == 1 for weight in weights):
        return [size - k for k in range(len(weights))]
    totals = [
        size if weight == 1 else readable_indices(sum_over(weight, *limits)) for weight in (*weights, Mul(*weights))
    ]
    if len(weights) != 2:
        return None if weights[1:] else totals[:1]
    return [size - 1, totals[2]] if 1 in weights else [totals[0] * totals[1] - totals[2]]


def _first_terms(sums: list[Expr]) -> list[tuple[Expr, Expr]] | None:
    """The weight and the first random factor of each sum, if they run over whole samples of one size; else None."""
    variables = variables_in(Tuple(*sums))
    size = next(iter(variables)).size
    if not all(variable.iid for variable in variables):
        return None
    if not all(isinstance(s, Sum) and len(s.args) == 2 and s.args[1][1:] == (1, size) for s in sums):
        return None
    found = []
    for term, (index, *_) in (total.args for total in sums):
        draws, random = draws_in(term), Mul(*filter(variables_in, Mul.make_args(term)))
        is_local = all(subscripts_of(draw) == (index,) for draw in draws)
        if not is_local or index in free_names(random.xreplace(dict.fromkeys(draws, S.Pi))):
            return None
        found.append((substitute(term / random, {index: POSITION}), substitute(random, {index: S.One})))
    return found
