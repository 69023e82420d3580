"""Expansions in 1/n, of exact formulas and of the moments of smooth statistics."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial, reduce
from itertools import combinations_with_replacement
from typing import Any

from sympy import Add, Basic, Expr, Mul, Rational, S, Symbol, Tuple, binomial, sqrt

from symest.algebra.asymptotics.expansion import Expansion
from symest.algebra.asymptotics.series import Imprecise, Scale, SeriesArithmetic, TruncatedSeries
from symest.algebra.expr.binders import free_names, fresh_name, rebuild
from symest.algebra.polynomials.coefficients import linear
from symest.algebra.present.tidy import length, tidy
from symest.errors import InvalidQuestion, TooLarge, Undecided
from symest.model import quantities as q
from symest.model.quantities import has_quantity, is_random
from symest.model.variables import unfold
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, Text, listing, say
from symest.results.unevaluated import Factors, Raised, Terms
from symest.sampling.as_written import as_written
from symest.sampling.limits.deviations import Deviations
from symest.sampling.limits.growth import Growth, as_it_grows
from symest.sampling.limits.parts import LikelihoodRoot, LimitParts, Mean, Slot
from symest.sampling.limits.stochastic import MAX_SUBSTITUTED, StochasticExpansion, as_formula, in_order_of_size
from symest.sampling.moments.cumulants import Monomial, splits

MAX_ORDER = 12
# The most powers of 1/n that are taken from the expansion of a statistic.
MAX_STOCHASTIC_ORDER = 4
MAX_TOLD = 12
MAX_PAIRS = 4
# How many more powers are worked out, in turn, when the first ones cancel.
SPARE_ORDERS = (0, 1, 2)
OF_THE_EXPANSION = (
    "These are moments of the statistic's Taylor expansion, taken term by term. "
    "The exact moments agree with them only where they exist and the remainder is uniformly integrable."
)


def series(question: Question) -> Result | None:
    """The expansion of a quantity in 1/n, through a given power."""
    quantity = question.quantity
    if not isinstance(quantity, q.OverSymbol):
        return None
    subject, n, order = quantity.args
    if not (order.is_Integer and order >= 0):
        raise InvalidQuestion("the order of a Series is a whole number, 0 or more")
    if order > MAX_ORDER:
        raise TooLarge(f"a Series goes as far as 1/{n}^{MAX_ORDER}")
    if is_random(subject) or not isinstance(subject, Expr) or subject.is_Matrix:
        raise InvalidQuestion("a Series is of a number that depends on a size, such as a bias or a variance")
    reasons = []
    for stochastic in (True, False) if order <= 2 else (False, True):
        try:
            result = as_it_grows(question, n, lambda growth, way=stochastic: _cut(subject, int(order), growth, way))  # type: ignore[misc]
        except Undecided as reason:
            reasons.append(reason)
            continue
        why = say("collecting the powers of {}, as far as {}", 1 / n, n**-order)
        by_powers = _by_powers(result.value, n, question)
        closing = Equation(question.written.args[0], by_powers, why, "approx", "supposition")
        return replace(result, value=by_powers, explain=partial(_steps, result, closing, n, int(order)))
    raise reasons[0]


def _steps(result: Result, closing: Equation, n: Symbol, order: int) -> Iterator[Step]:
    """The working, with the binomial series of each factor if it ends in a rational function of n."""
    steps = list(result.explain())
    yield from steps
    lefts = [step.left for step in steps if isinstance(step, Equation) and step.left is not None]
    ends_in_it = lefts and lefts[-1] == closing.left and isinstance(steps[-1], Equation)
    if ends_in_it and (lines := _by_binomial_series(steps[-1].right, n, order)):  # type: ignore[union-attr]
        yield Equation(None, lines[0], say("taking the powers of {} out of each factor", n), role="supposition")
        yield Equation(None, lines[1], "the binomial series of each factor", "approx", "supposition")
    yield closing


def _by_binomial_series(formula: Any, n: Symbol, order: int) -> tuple[Expr, Expr] | None:
    """A product of powers of linear factors, as c nᵈ Π(1 + a/n)ᵏ and with the series of each; else None."""
    constant, product = formula.as_independent(n, as_Add=False)
    degree, powers = S.Zero, []
    for base, k in (factor.as_base_exp() for factor in Mul.make_args(product)):
        if not k.is_Integer or (line := linear(base, n)) is None:
            return None
        constant, degree = constant * line[1] ** k, degree + k
        powers += [(line[0] / line[1], k)] if line[0] != 0 else []
    kept = int(order + degree)
    if not 0 < kept <= MAX_STOCHASTIC_ORDER or all(k > 0 for _, k in powers):
        return None
    exact = (Raised(Terms(1, a / n), k) if k != 1 else Terms(1, a / n) for a, k in powers)
    cut = (Terms(*(binomial(k, j) * (a / n) ** j for j in range(kept + 1) if not 0 < k < j)) for a, k in powers)
    leading = [] if constant * n**degree == 1 else [constant * n**degree]
    return Factors(*leading, *exact), Factors(*leading, *cut)


def _by_powers(value: Expr, n: Symbol, question: Question) -> Expr:
    """The value with one term for each power of n."""
    if value.is_Piecewise:
        return value.func(*((_by_powers(part, n, question), where) for part, where in value.args))
    groups: dict[Expr, Expr] = {}
    stand_ins = {node: Symbol(f" {k}") for k, node in enumerate(_constant_parts(value, n))}
    for term in Add.make_args(value.xreplace(stand_ins).expand(power_base=False, power_exp=False, log=False)):
        coefficient, power = term.as_independent(n, as_Add=False)
        groups[power] = groups.get(power, S.Zero) + coefficient
    back = {name: node for node, name in stand_ins.items()}
    return Add(*(Mul(tidy(c.xreplace(back), question.domain), power.xreplace(back)) for power, c in groups.items()))


def _constant_parts(expr: Basic, n: Symbol) -> set[Basic]:
    if n not in free_names(expr):
        return set() if expr.is_Atom else {expr}
    return set().union(*(_constant_parts(arg, n) for arg in expr.args))


def _cut(subject: Expr, order: int, growth: Growth, stochastic: bool) -> Expr:
    last = Scale(power=S(-order))
    for spare in SPARE_ORDERS:
        mark = len(growth.case.trail)
        if stochastic:
            expansion: Expansion = _OfMoments(growth, order + spare)
            formula = _by_definitions(subject)
        else:
            expansion = Expansion(SeriesArithmetic(growth.case, (order + 2) * (spare + 1)), growth.n)
            formula = growth.value_of(subject, shown=True) if has_quantity(subject) else subject
        try:
            found = expansion.of(formula)
            if found.rest is None or expansion.do.compare(found.rest, last) < 0:
                kept = tuple(
                    term for term in found.terms if expansion.do.compare(term[0]._replace(logs=S.Zero), last) >= 0
                )
                return as_formula(TruncatedSeries(kept), growth.n)
        except Imprecise:
            pass
        del growth.case.trail[mark:]
    raise Undecided("the terms cancel beyond the orders that are worked out")


def _by_definitions(node: Basic) -> Basic:
    """The expression with its biases, risks, deviations and correlations written through simpler moments."""
    if isinstance(node, q.Conditionable) and node.given is not None:
        return node
    match node:
        case q.Bias():
            return q.Expectation(node.statistic - node.target)
        case q.MSE():
            return q.Expectation((node.statistic - node.target) ** 2)
        case q.SD():
            return sqrt(q.Variance(node.statistic))
        case q.Correlation():
            return q.Covariance(*node.args) / sqrt(q.Variance(node.args[0]) * q.Variance(node.args[1]))
    return node if isinstance(node, q.Quantity) else rebuild(node, map(_by_definitions, node.args))


class _OfMoments(Expansion):
    """An expansion in which the moment of a smooth statistic is that of its own expansion, through 1/n^`order`."""

    def __init__(self, growth: Growth, order: int) -> None:
        if order > MAX_STOCHASTIC_ORDER:
            raise Undecided(f"a statistic is expanded only as far as 1/{growth.n}^{MAX_STOCHASTIC_ORDER}")
        super().__init__(SeriesArithmetic(growth.case, 2 * order + 2), growth.n)
        self.growth, self.order = growth, order
        self.deviations = Deviations(LimitParts(growth))
        self._used: dict[Monomial, int] = {}
        self._raw: dict[Monomial, Expr] = {}
        self._cumulants: dict[Monomial, Expr] = {}

    def of(self, expr: Expr) -> TruncatedSeries:
        if not has_quantity(expr):
            return super().of(expr)
        if isinstance(expr, q.Expectation | q.Variance | q.Covariance) and expr.given is None:
            return self._moment(expr)
        if isinstance(expr, q.Quantity):
            return super().of(self.growth.value_of(expr, shown=True))
        if expr.is_Add or expr.is_Mul:
            parts = map(self.of, expr.args)
            return self.do.plus(*parts) if expr.is_Add else reduce(self.do.times, parts)
        if expr.is_Pow and expr.exp.is_number:
            return self._power(self.of(expr.base), expr.exp)
        if self.n not in free_names(expr):
            raise Undecided("this function of a moment is not expanded")
        return super().of(expr)

    def _moment(self, moment: q.Quantity) -> TruncatedSeries:
        parts = self.deviations.parts
        functions = [parts.function_of(unfold(statistic)) for statistic in moment.args]
        if any(map(is_random, functions)) or not all(
            isinstance(part, LikelihoodRoot) or (isinstance(part, Mean) and part.size == self.n)
            for part in parts.slots.values()
        ):
            raise Undecided("the statistic is not a smooth function of sample means, and its moments have no formula")
        expansion = StochasticExpansion(self.deviations, 2 * self.order + 1)
        if any(expansion.event(condition) is not S.true for condition in parts.conditions):
            raise Undecided("the estimator may not have its formula in large samples")
        found = [expansion.of(function) for function in functions]
        self._tell(expansion, moment, found[0], functions)
        if isinstance(moment, q.Expectation):
            value = self._mean(found[0])
        else:
            first, second = (self._random_terms(found[k]) for k in (0, -1))
            means = self.do.times(self.do.constant(-S.One), self.do.times(self._mean(first), self._mean(second)))
            value = self.do.plus(self._mean(self.do.times(first, second)), means)
        self._tell_moments()
        if self._starts_small(moment, found[0]):
            self._tell_covariances(moment, self._random_terms(found[0]))
        return value

    def _tell_covariances(self, moment: q.Quantity, series: TruncatedSeries) -> None:
        """Adds to the steps the variance of an expansion as that of a sum, if a few pairs of its terms count."""
        pairs = [
            (j, k)
            for j, k in combinations_with_replacement(range(len(series.terms)), 2)
            if (series.terms[j][0].power + series.terms[k][0].power + self.order).is_nonnegative
        ]
        if not 1 < len(pairs) <= MAX_PAIRS:
            return
        terms = [TruncatedSeries((term,)) for term in series.terms[: max(k for _, k in pairs) + 1]]
        taken = {name.name for name in free_names(Tuple(self.growth.question.written, moment))}
        letter = fresh_name(["T", "A", "W"], taken)
        names = [Symbol(f"{letter}_{k + 1}") for k in range(len(terms))]
        self.growth.tell(Remark(say("Call the random terms of the expansion {}, in that order.", listing(names))))
        parts = []
        for j, k in pairs:
            means = self.do.times(self.do.constant(-S.One), self.do.times(self._mean(terms[j]), self._mean(terms[k])))
            own = self.do.plus(self._mean(self.do.times(terms[j], terms[k])), means)
            kept = ((scale, tidy(c, self.case.domain)) for scale, c in own.terms if scale.power >= -self.order)
            part = q.Variance(names[j]) if j == k else q.Covariance(names[j], names[k])
            self.growth.tell(Equation(part, in_order_of_size(TruncatedSeries(tuple(kept)), self.n), "", "approx"))
            parts.append(part if j == k else 2 * part)
        written = q.Variance(as_written(moment.args[0], self.growth.question))
        self.growth.tell(Equation(written, Terms(*parts), "the other pairs are of smaller order", "approx"))

    def _tell_moments(self) -> None:
        """Adds to the steps the means of the products of deviations, as far as they were needed."""
        names, facts = list(self.deviations.normal), []
        for monomial, room in sorted(self._used.items(), key=lambda row: (sum(p for _, p in row[0]), row[0])):
            terms = self._moment_of_deviations(monomial, room).items()
            mean = Add(*(tidy(value, self.case.domain) / sqrt(self.n) ** steps for steps, value in terms))
            if (degree := sum(power for _, power in monomial)) > 1:
                product = Mul(*(names[k] ** power for k, power in monomial))
                facts.append(say("{} = {}" if degree == 2 else "{} ≈ {}", q.Expectation(product), mean))
        highest = max((sum(power for _, power in monomial) for monomial in self._used), default=0)
        if highest <= 2:
            rule = say("")
        elif highest <= 4:
            rule = say(
                " The third moments of the deviations are those of one centred term over {}, and the fourth are nearly "
                "those of a normal law.",
                sqrt(self.n),
            )
        else:
            r = Symbol("r")
            rule = say(
                " A cumulant of order {} of the deviations is that of one term times {}.", r, self.n ** (1 - r / 2)
            )
        known = say(" We need {}.", listing(facts)) if 0 < len(facts) <= MAX_TOLD else ""
        self.growth.tell(Remark(say("Now take means term by term.{}{}", rule, known)))

    def _tell(
        self, expansion: StochasticExpansion, moment: q.Quantity, found: TruncatedSeries, functions: list[Basic]
    ) -> None:
        for part, own in expansion.in_order():
            if isinstance(part, Mean):
                name = self.deviations.parts.deviations[part]
                variance = self.growth.moment(q.Variance(part.term))
                known = say("{} has mean 0 and variance {}", name, variance)
                expansion.tell_definition(part, in_order_of_size(own, self.n), known)
        roots = [part.statistic for part in expansion.met if isinstance(part, LikelihoodRoot)]
        if solved := bool(roots):
            self.growth.tell(*expansion.likelihood_equations(roots[0]))
        last = Scale(power=-self.order + (S.Half if self._starts_small(moment, found) else S.Zero))
        function, written = functions[0], as_written(moment.args[0], self.growth.question)
        why = "solving these in turn" if solved else say("Taylor's theorem, in powers of {}", 1 / sqrt(self.n))
        if function.is_Pow and written.is_Pow and function.exp == written.exp == 2:
            base = expansion.of(function.base)
            needed = Scale(power=last.power - base.terms[0][0].power) if base.terms else last
            self._tell_expansion(expansion, function.base, written.base, needed, why)
            self.growth.tell(Equation(written, self._as_far_as(last, found), "squaring", "approx"))
        else:
            self._tell_expansion(expansion, function, written, last, why)
        if not all(function.is_polynomial(*function.atoms(Slot)) for function in functions) or solved:
            self.growth.tell(Result(None, notes=(OF_THE_EXPANSION,)))

    def _tell_expansion(
        self, expansion: StochasticExpansion, function: Expr, written: Expr, last: Scale, why: Text
    ) -> None:
        """Adds to the steps a statistic in terms of the deviations, and then its expansion as far as `last`."""
        exact, cut = expansion.put_in(function), self._as_far_as(last, expansion.of(function))
        if exact is None or exact == cut or length(exact) > MAX_SUBSTITUTED:
            self.growth.tell(Equation(written, cut, why, "approx"))
            return
        how = "writing it in terms of these means" if len(function.atoms(Slot)) > 1 else "putting that in"
        self.growth.tell(Equation(written, exact, how, role="supposition"), Equation(None, cut, why, "approx"))

    def _as_far_as(self, last: Scale, found: TruncatedSeries) -> Expr:
        terms = found.terms[: 2 * self.order + 1]
        kept = ((scale, tidy(c, self.case.domain)) for scale, c in terms if self.do.compare(scale, last) >= 0)
        return in_order_of_size(TruncatedSeries(tuple(kept)), self.n)

    def _starts_small(self, moment: q.Quantity, found: TruncatedSeries) -> bool:
        """Whether it is a variance whose random terms start at 1/√n, so that its last term is never needed."""
        scales = [scale for scale, _ in self._random_terms(found).terms]
        return isinstance(moment, q.Variance) and all(scale.power <= -S.Half for scale in scales)

    def _random_terms(self, found: TruncatedSeries) -> TruncatedSeries:
        """The series without its terms that are constant, which change no covariance."""
        return TruncatedSeries(tuple(term for term in found.terms if self.deviations.varies(term[1])), found.rest)

    def _mean(self, found: TruncatedSeries) -> TruncatedSeries:
        names = list(self.deviations.normal)
        terms: list[tuple[Scale, Expr]] = []
        beyond = Scale(power=Rational(-2 * self.order - 1, 2))
        for scale, coefficient in found.terms:
            polynomial = coefficient.as_poly(*names) if self.deviations.varies(coefficient) else None
            if polynomial is None and self.deviations.varies(coefficient):
                raise Undecided("the statistic is not smooth at the means of its parts")
            if not scale.power.is_Rational or scale.fast != 0 or scale.rate != 0:
                raise Undecided("the statistic does not grow as a known power")
            room = int(2 * (scale.power + self.order) // 1)
            for powers, factor in (
                ([((), coefficient)] if polynomial is None else polynomial.terms()) if room >= 0 else ()
            ):
                monomial = tuple((k, power) for k, power in enumerate(powers) if power)
                self._require_finite(monomial)
                self._used[monomial] = max(room, self._used.get(monomial, 0))
                for steps, value in self._moment_of_deviations(monomial, room).items():
                    terms.append((scale._replace(power=scale.power - Rational(steps, 2)), factor * value))
        return self.do.tidied(terms, [found.rest, beyond])

    def _require_finite(self, monomial: Monomial) -> None:
        degree = sum(power for _, power in monomial)
        if degree > 2:
            self._raw_moment(monomial)

    def _moment_of_deviations(self, monomial: Monomial, room: int) -> dict[int, Expr]:
        """The mean of a product of deviations, as the coefficient of each power of 1/sqrt(n) up to `room`."""
        if not monomial:
            return {0: S.One}
        found: dict[int, Expr] = {}
        for part, rest, ways in splits(monomial):
            steps = sum(power for _, power in part) - 2
            if 0 <= steps <= room:
                for more, value in self._moment_of_deviations(rest, room - steps).items():
                    found[steps + more] = found.get(steps + more, S.Zero) + ways * self._cumulant(part) * value
        return found

    def _cumulant(self, monomial: Monomial) -> Expr:
        """A joint cumulant of the terms of the means, at one draw."""
        if monomial not in self._cumulants:
            lower = (
                ways * self._cumulant(part) * self._raw_moment(rest) for part, rest, ways in splits(monomial) if rest
            )
            self._cumulants[monomial] = self.case.normal(self._raw_moment(monomial) - Add(*lower))
        return self._cumulants[monomial]

    def _raw_moment(self, monomial: Monomial) -> Expr:
        if monomial not in self._raw:
            terms = list(self.deviations.normal.values())
            self._raw[monomial] = self.growth.moment(q.Expectation(Mul(*(terms[k] ** power for k, power in monomial))))
        return self._raw[monomial]
