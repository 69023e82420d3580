"""The best test between two simple hypotheses, where the likelihood ratio is not monotone."""

from collections.abc import Iterator, Mapping
from dataclasses import field, replace
from functools import cached_property, cmp_to_key
from itertools import groupby

from sympy import Add, Basic, Dummy, Expr, Function, Ge, Integral, Le, Mul, Poly, S, Symbol, Tuple, log, sqrt

from symest.algebra.calculus.branching import Case, Fork
from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.numeric.numbers import as_typed, ball, rounded
from symest.algebra.polynomials.coefficients import coefficients
from symest.algebra.present.tidy import length, tidy
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.comparison import compare
from symest.algebra.univariate.zeros import lone_zero
from symest.errors import NotCovered, Undecided
from symest.frozen import frozen
from symest.inference.intervals.methods import Model
from symest.inference.intervals.pivots import law_line, letter
from symest.inference.intervals.sufficient import sufficient_law
from symest.inference.testing.chances import P_VALUE, POWER, total_of
from symest.inference.testing.procedures import Intervals, Procedure, TailTest, by_true_law
from symest.model import families as f
from symest.model.law import Law
from symest.model.populations import MassTable
from symest.model.quantities import Distribution, is_random
from symest.model.quantities.quantiles import Quantile
from symest.model.specialise import specialise
from symest.model.tails import RatioTail, chance_of, outcomes_of, where_ratio_reaches
from symest.model.variables import POSITION, Variable, unfold
from symest.results.arithmetic import Arithmetic, figure, shown_line, stated
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, Tabulation, Text, Words, say
from symest.results.table import Table
from symest.results.testing import NULL, region_of
from symest.results.unevaluated import InDecimals, Over
from symest.sampling.laws.identify_family import Placed
from symest.sampling.quantiles.laws import law_of_statistic
from symest.sampling.worked_integrals import of_one_total

Point = Mapping[Symbol, Expr]
# A value, with its chances under the null hypothesis and under the alternative.
Row = tuple[Expr, Expr, Expr]
LEMMA = "By the Neyman-Pearson lemma no test of its size has more power."
MAX_SHOWN = 12
MAX_HALVINGS = 30


def ratio_test(model: Model, points: tuple[Point, Point], about: Basic) -> Procedure:
    """The test that rejects where the likelihood at the second point is greatest beside that at the first."""
    if model.record.support:
        raise NotCovered("the support moves with the parameter, and the likelihood ratio is not monotone")
    found = _one_statistic(model)
    if found is None or (found[1].discrete and found[1].outcomes() is None):
        return _by_the_logarithm(model, points, about)
    statistic, law, basis = found
    name = Symbol(statistic.name) if statistic.is_Symbol else letter("TUV", about)
    null, alternative = (substitute(law, point) for point in points)
    if free_names(Tuple(null, alternative)):
        raise Undecided("the shape of the best region depends on the constants, so they need values")
    return RatioTest(name, statistic, null, alternative, law, basis, model.question)


def _one_statistic(model: Model) -> tuple[Expr, Law, Result] | None:
    """The only observation, or a sufficient statistic, with its law."""
    first, *others = model.record.contributions
    if not others and first.size in (None, 1) and isinstance(first.label, Variable):
        return substitute(first.draw, {POSITION: S.One}), model.free.put(first.law), Result(None)
    try:
        sufficient = sufficient_law(model.question, model.record, model.free)
        law = sufficient.placed.as_law(Dummy("x"), Case(sufficient.domain))
    except (Undecided, Fork):
        return None
    return sufficient.statistic, law, replace(sufficient.basis, explain=sufficient.steps)


@frozen
class RatioTest:
    """It rejects at the values of one sufficient statistic where its laws under the hypotheses differ most."""

    name: Symbol
    statistic: Expr
    law: Law
    alternative: Law
    true_law: Law
    sufficiency: Result
    question: Question
    estimates: Tuple = field(default_factory=Tuple)

    @cached_property
    def basis(self) -> Result:
        def explain() -> Iterator[Step]:
            yield from self.sufficiency.explain()
            x = Symbol(self.name.name.lower())
            if not self.law.discrete:
                top, bottom = (law.density(x) for law in (self.alternative, self.law))
                reason = say("the density under {} over that under {}", Symbol("H_1"), NULL)
                yield shown_line(Function("Lambda")(x), top if bottom == 1 else Over(top, bottom), reason)
                yield from [] if bottom == 1 else [shown_line(None, self._ratio(x))]
            elif len(rows := self._rows) <= MAX_SHOWN:
                headings = (x, say("under {}", NULL), say("under {}", Symbol("H_1")), "ratio")
                cells = tuple((x, *map(as_typed, (p, q, _quotient(q, p)))) for x, p, q in rows)
                yield Tabulation(headings, cells, "the values, in order of their likelihood ratio")

        return replace(self.sufficiency, explain=explain, ingredients=())

    def _ratio(self, x: Expr) -> Expr:
        return (self.alternative.density(x) / self.law.density(x)).factor()

    @cached_property
    def _rows(self) -> list[Row]:
        """Each possible value with its chances under the hypotheses, the greatest ratio first."""
        first, second = (dict(outcomes_of(law)) for law in (self.law, self.alternative))
        rows = ((x, first.get(x, S.Zero), second.get(x, S.Zero)) for x in sorted({*first, *second}))
        return sorted((row for row in rows if row[1:] != (0, 0)), key=_BY_RATIO)

    def region(self, level: Expr) -> Result:
        if not level.is_number:
            raise Undecided("the shape of the best region depends on the level, so that needs a value")
        intervals, size = self._listed(level) if self.law.discrete else self._bounded(level)
        region = region_of(self.name, [(_shown(low), _shown(high)) for low, high in intervals], self.law)
        if not intervals:
            told = say(
                "Even the greatest ratio is too likely under {}, so a test that does not randomise never rejects.", NULL
            )
        elif inner := [
            end for span in intervals for end in span if end not in self.law.support() and not self.law.discrete
        ]:
            k, ratio = letter("kc", self.name, self.true_law), Function("Lambda")(self.name)
            template = (
                "Reject {} if {}, with {} chosen so that this has the probability {} under {}. That takes {}, for "
                "which the region is {}. {}"
            )
            threshold = stated(k, self.alternative.density(inner[0]) / self.law.density(inner[0]))
            told = say(template, NULL, ratio >= k, k, as_typed(size), NULL, threshold, Words((region,)), LEMMA)
        else:
            template = "Reject {} where the ratio is greatest, as far as the level allows: if {}. Its size is {}. {}"
            told = say(template, NULL, Words((region,)), as_typed(size), LEMMA)
        return Result(intervals, explain=lambda: [Remark(told)])

    def _listed(self, level: Expr) -> tuple[Intervals, Expr]:
        """Values with one ratio go in together or not at all."""
        chosen: list[Expr] = []
        size = S.Zero
        for _, run in groupby(self._rows, _BY_RATIO):
            tied = list(run)
            if compare(more := size + Add(*(row[1] for row in tied)), level) > 0:
                break
            chosen, size = [*chosen, *(row[0] for row in tied)], more
        return [(x, x) for x in sorted(chosen)], size

    def _bounded(self, level: Expr) -> tuple[Intervals, Expr]:
        """The sign chart takes only smooth densities, whose ratio is nowhere flat, so the size is the level."""
        ratio = self._ratio(Variable(self.name.name, self.law))
        if not is_random(ratio):
            raise Undecided("the two hypotheses give the same law")
        try:
            threshold = self.question.ask(Quantile(ratio, 1 - level)).value
        except Undecided:
            return self._between_two_roots(level), level
        return where_ratio_reaches(self.law, self.alternative, threshold, S.One), level

    def _between_two_roots(self, level: Expr) -> Intervals:
        """The region where the ratio meets each threshold k at the roots of a quadratic, with k a certified root.

        Halving finds two thresholds that enclose the level, between which the region keeps its shape.
        """
        x, k = Dummy("x"), Symbol("k")
        top, bottom = self._ratio(x).as_numer_denom()
        quadratic = coefficients((top - k * bottom).expand(), x)
        if quadratic is None or len(quadratic) != 3:
            raise Undecided("the ends of the region where the likelihood ratio is greatest could not be found")
        c, b, a = quadratic
        roots = [(-b + side * sqrt(b**2 - 4 * a * c)) / (2 * a) for side in (-1, 1)]
        ends = [end for end in self.law.support() if end.is_finite]
        # The shape changes only where the roots meet, or one of them leaves the support.
        changes = Mul(a, b**2 - 4 * a * c, *(a * end**2 + b * end + c for end in ends)).expand()
        low, high = S.Zero, S.Infinity
        for _ in range(MAX_HALVINGS):
            middle = 2 * low + 1 if high.is_infinite else (low + high) / 2
            region = where_ratio_reaches(self.law, self.alternative, middle, S.One)
            low, high = (middle, high) if compare(chance_of(self.law, region), level) > 0 else (low, middle)
            if low > 0 and high.is_finite and Poly(changes, k).count_roots(low, high) == 0:
                break
        else:
            raise Undecided("the level falls where the best region changes its shape")

        def in_general(end: Expr) -> Expr:
            return (
                end if end in self.law.support() else min(roots, key=lambda r: abs(ball(r.subs(k, middle) - end).mid()))
            )

        general = [(in_general(first), in_general(last)) for first, last in region]
        size = chance_of(self.law, general, Domain([k > low, k < high]))
        threshold = high if compare(size.subs(k, high), level) == 0 else lone_zero(size - level, k, low, high, -1)
        if threshold is None:
            raise Undecided("the threshold of the likelihood ratio could not be found")
        return [(first.xreplace({k: threshold}), last.xreplace({k: threshold})) for first, last in general]

    def p_value(self) -> Result:
        told = say("The p-value is the chance under {} of a ratio at least as great as the one observed.", NULL)
        return Result(
            RatioTail(self.law, self.alternative, self.statistic),
            explain=lambda: [Remark(told)],
            arithmetic=(self._p_value_in_numbers,),
        )

    def _p_value_in_numbers(self, numbers: Arithmetic) -> Iterator[Step]:
        yield from numbers.named_parts()
        if not numbers.knows(self.statistic):
            return
        seen = numbers.value(self.statistic)
        if self.law.discrete:
            row = next(row for row in self._rows if row[0] == seen)
            top, bottom = row[2], row[1]
            region = sorted((other[0], other[0]) for other in self._rows if _greater_ratio_first(other, row) <= 0)
        else:
            top, bottom = self.alternative.density(seen), self.law.density(seen)
            region = where_ratio_reaches(self.law, self.alternative, top, bottom)
        if not 0 < len(region) <= MAX_SHOWN or bottom == 0:
            return
        event = region_of(self.name, [(_shown(low), _shown(high)) for low, high in region], self.law)
        ratio = stated(Function("Lambda")(seen), top / bottom)
        where = say("{}{}", self._cleared(top / bottom), Words((event,)))
        yield Remark(say("The observed ratio is {}, and the ratio is at least that where {}.", ratio, where))
        written = _chance_written_out(self.law, region, self.name)
        yield shown_line(P_VALUE, written, say("the chance of that under {}", NULL))
        yield from self._integrated(written, chance_of(self.law, region)) if not self.law.discrete else ()

    def _cleared(self, threshold: Expr) -> Text:
        """The inequality for a rational ratio, with its denominator cleared; nothing for any other."""
        x = Symbol(self.name.name)
        if self.law.discrete or not threshold.is_Rational or not (ratio := self._ratio(x)).is_rational_function(x):
            return ""
        top, bottom = (ratio - threshold).together().as_numer_denom()
        side = Case(Domain()).within(x, *self.law.support()).domain.sign(bottom)
        constant, factors = top.factor().as_coeff_Mul()
        if not side or length(factors) > 2 * MAX_SHOWN:
            return ""
        return say("{}, that is, where ", (Ge if side * constant > 0 else Le)(factors, 0, evaluate=False))

    def _integrated(self, written: Expr, value: Expr) -> list[Equation]:
        """The antiderivative between the ends, where the chance is one integral with exact ends."""
        if not isinstance(written, Integral) or written.has(InDecimals):
            return []
        return [shown_line(None, *line) for line in of_one_total(written, value, self.question.domain)]

    def power(self, level: Expr) -> Result:
        region, domain = self.region(level), self.question.domain
        if self.law.discrete:
            value = Add(*(chance for x, chance in outcomes_of(self.true_law) if (x, x) in region.value))
        else:
            value = chance_of(self.true_law, region.value, domain)

        def explain() -> Iterator[Step]:
            yield from region.explain()
            if 0 < len(region.value) <= MAX_SHOWN:
                written = _chance_written_out(self.true_law, region.value, self.name)
                yield shown_line(POWER, written, "the chance of that region at the true parameters")
                yield from self._integrated(written, tidy(value, domain))

        return Result(tidy(value, domain), explain=explain)


def _chance_written_out(law: Law, region: Intervals, name: Symbol) -> Expr:
    """The masses of the points of a region, or the integrals over its intervals."""
    if law.discrete:
        return total_of([chance for x, chance in outcomes_of(law) if (x, x) in region])
    x = letter([name.name.lower(), "x", "t"], law)
    ends = ([end if length(end) <= MAX_SHOWN else figure(end) for end in interval] for interval in region)
    return total_of([Integral(law.density(x), (x, low, high)) for low, high in ends])


def _greater_ratio_first(first: Row, second: Row) -> int:
    return compare(second[2] * first[1], first[2] * second[1])


_BY_RATIO = cmp_to_key(_greater_ratio_first)


def _shown(end: Expr) -> Expr:
    return end if end.is_Rational else rounded(end)


def _quotient(top: Expr, bottom: Expr) -> Expr:
    return S.Infinity if bottom == 0 else top / bottom


def _by_the_logarithm(model: Model, points: tuple[Point, Point], about: Basic) -> TailTest:
    """The test by the terms of the log-likelihood ratio that hold the draws, where their law can be found."""
    record, question = model.record, model.question
    terms = [(model.free.put(part), total) for part, total in record.terms.items() if part != 1]
    difference = Add(*((substitute(part, points[1]) - substitute(part, points[0])) * total for part, total in terms))
    if difference.has(S.NaN, S.ComplexInfinity):
        raise NotCovered("one hypothesis rules out values that the other allows")
    total = Add(*filter(is_random, Add.make_args(difference)))
    found = _law_of(specialise(unfold(total), points[0]), question)
    null, name = found.value, letter("TUV", about)
    direction = question.domain.sign(null.scale)
    if not direction:
        raise Undecided("the shape of the best region depends on the constants, so they need values")
    statistic = (total - null.shift) / null.scale

    def explain() -> Iterator[Step]:
        ratio = Function("L")(Symbol("H_1")) / Function("L")(NULL)
        yield Equation(log(ratio), difference, record.why_a_product, role="supposition")
        yield from law_line(name, statistic, null.law, say("under {}", NULL))

    def power(test: TailTest, level: Expr) -> Result:
        true = _law_of(unfold(statistic), question)
        domain = question.domain.given(*true.conditions)
        if not domain.sign(true.value.scale):
            raise Undecided("the law of the statistic at the true parameters is not known")
        return replace(by_true_law(true.value, domain)(test, level), conditions=true.conditions)

    basis = Result(None, found.conditions, explain)
    return TailTest(name, statistic, null.law, direction, basis, question.domain, power, LEMMA)


def _law_of(statistic: Expr, question: Question) -> Result:
    """A Result whose value is a Placed law, which may be a table."""
    try:
        found = law_of_statistic(statistic, question)
        if not found.value.law.discrete or isinstance(found.value.law, f.Family):
            return found
    except Undecided:
        pass
    try:
        found = question.ask(Distribution(statistic))
    except Undecided:
        found = Result(None)
    if not isinstance(found.value, Table):
        raise NotCovered("the law of the likelihood ratio is not known")
    return replace(found, value=Placed(MassTable(list(found.value.keys()), list(found.value.values()))))
