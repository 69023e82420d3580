"""The Wald, score, likelihood-ratio and Pearson tests, against chi-squared or, for one side, against the normal."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import groupby

from sympy import Add, And, Basic, Dummy, Eq, Expr, Function, Matrix, S, Sum, Symbol, Tuple, exp, log, sign, sqrt

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import free_names, substitute, sum_over
from symest.algebra.normal_form.elimination import echelon
from symest.algebra.normal_form.ring import Ring
from symest.algebra.present.tidy import tidy
from symest.algebra.univariate.comparison import compare
from symest.algebra.univariate.ends import value_at
from symest.errors import InvalidQuestion, NotUnique, Undecided
from symest.inference.intervals.large_samples import LargeSample
from symest.inference.intervals.methods import Model
from symest.inference.intervals.normal_model import STANDARD_NORMAL
from symest.inference.intervals.pivots import letter
from symest.inference.likelihood.estimate import maximum_likelihood
from symest.inference.likelihood.model.contribution import Contribution
from symest.inference.linear.design import hat
from symest.inference.testing.hypotheses import Hypotheses
from symest.inference.testing.independence import independent_fit
from symest.inference.testing.procedures import Intervals, TailTest
from symest.model import families as f
from symest.model.quantities import MLE, Probability, components
from symest.model.tails import TailChance
from symest.model.variables import POSITION, unfold
from symest.results.records import Result
from symest.results.steps import Equation, Remark, Step, Tabulation, say
from symest.results.testing import NULL, region_of
from symest.results.unevaluated import Factors, Over, Raised, Terms

Fit = Mapping[Symbol, Expr]
MAX_CELLS_SHOWN = 12
MAX_TRIALS = 500
NO_POWER = "the exact chance that this large-sample test rejects is not known"


def large_sample_test(model: Model, hypotheses: Hypotheses, method: str, about: Basic) -> TailTest:
    """Raises Undecided unless the model is regular, and the null hypothesis lies inside the range of the parameters."""
    statistics, side = _Statistics(model, hypotheses, about), hypotheses.side()
    degrees = len(statistics.gaps)
    name = letter("ZT" if side else {"Wald": "WQ", "score": "QR", "LR": "GD", "Pearson": "QD"}[method], about)
    found = getattr(statistics, method.lower())(name, bool(side))
    law = STANDARD_NORMAL if side else f.ChiSquared.of(degrees)
    counted = "" if side else f", which has {degrees} independent equation{'s' if degrees > 1 else ''}"

    def explain() -> Iterator[Step]:
        yield from found.explain()
        reason = say("nearly, in large samples under {}{}", NULL, counted)
        yield Equation(name, law, reason, relation="~", role="supposition")

    basis, fits = replace(found, explain=explain), statistics.fits()
    return TailTest(name, found.value, law, side or 1, basis, hypotheses.domain, statistics.power, estimates=fits)


class _Statistics:
    """Each statistic is a Result. With `signed` it is the root that has the sign of the estimated gap."""

    def __init__(self, model: Model, hypotheses: Hypotheses, about: Basic) -> None:
        self.model, self.hypotheses, self.about = model, hypotheses, about
        self.pieces, self.names = LargeSample(model.question, model.record, model.free), model.free.names
        self.domain = model.record.domain
        if model.record.support or not model.free.continuous:
            raise Undecided("a large-sample test needs continuous parameters that do not move the support")
        written = And.make_args(model.question.quantity.target)
        self.equations = [_without_quotients(Eq(*part.args, evaluate=False)) for part in written if part.is_Relational]
        self.independence = independent_fit(model, self.equations)
        self.gaps = self._independent_gaps()

    @cached_property
    def unrestricted(self) -> Result:
        found = self.pieces.estimates()
        return self._shown(found, hat, "the maximum likelihood estimate")

    @cached_property
    def restricted(self) -> Result:
        """The MLE under the null hypothesis."""
        solved, question = self.hypotheses.solved(self.hypotheses.edge), self.model.question
        if solved is not None and len(solved) == len(self.names):
            return Result(solved)
        if self.independence is not None:
            return self.independence[0]
        quantity = MLE(question.quantity.samples, *self.names, known=tuple(question.quantity.args[2]))
        context = question.context.assuming(*self.equations)
        try:
            found = maximum_likelihood(
                replace(question, quantity=quantity, written=quantity, named=quantity, context=context)
            )
        except NotUnique as error:
            raise Undecided(f"the MLE under the null hypothesis is not unique: {error.message}") from error
        assert found is not None
        found = replace(found, value=dict(zip(self.names, components(found.value), strict=True)))
        return self._shown(found, _tilde, say("the maximum likelihood estimate under {}", NULL))

    def _shown(self, fit: Result, mark: object, reason: object) -> Result:
        pairs = tuple((mark(name), value) for name, value in fit.value.items())  # type: ignore[operator]
        steps = [
            Equation(*pair, say("{}", reason) if not k else "", role="supposition") for k, pair in enumerate(pairs)
        ]
        return replace(fit, explain=lambda: steps, ingredients=pairs)

    def fits(self) -> Tuple:
        """Each fit that has been used, for every unknown in the order of their names."""
        unknowns = self.model.free.put(Tuple(*sorted(self.model.record.names, key=str)))
        fits = (vars(self).get(name) for name in ("restricted", "unrestricted"))
        return Tuple(*(Tuple() if fit is None else substitute(unknowns, fit.value) for fit in fits))

    def _independent_gaps(self) -> list[Expr]:
        """As few of the null's equations as say the same near it. Their gradients must not vanish there."""
        gaps, point = self.hypotheses.gaps, self.hypotheses.solved(self.hypotheses.edge)
        count = len(self._spanning(gaps, {})) if point is None else len(point)
        if self.independence is not None:
            chosen = self._spanning(gaps, dict.fromkeys(self.names, S.One / (len(self.names) + 1)))
            if len(chosen) == self.independence[1]:
                return chosen
            self.independence = None
        point = self.restricted.value if point is None else point
        ring = Ring(self.domain)
        for limit in (self.model.free.put(c) for c in self.model.record.space if c.is_Relational and c.rel_op != "=="):
            if limit.is_Relational and ring.form(substitute(limit.lhs - limit.rhs, point)).is_zero:
                raise Undecided("the null is on the edge of the parameters' range, where chi-squared is not the limit")
        chosen = self._spanning(gaps, point)
        if len(chosen) != count:
            raise Undecided(
                "the equations of the null are not regular where they hold, so chi-squared is not the limit"
            )
        return chosen

    def _spanning(self, gaps: tuple[Expr, ...], point: Fit) -> list[Expr]:
        ring, chosen = Ring(self.domain), []
        for gap in gaps:
            rows = substitute(self._gradients([*chosen, gap]), point).tolist()
            if len(echelon([list(map(ring.form, row)) for row in rows])) > len(chosen):
                chosen.append(gap)
        return chosen

    def _gradients(self, functions: list[Expr]) -> Matrix:
        return Matrix([[differentiate(function, name) for name in self.names] for function in functions]).as_immutable()

    def _at(self, formula: Result, fit: Result) -> Result:
        found = self.pieces.put(formula, fit.value)
        return Result.resting_on([fit, replace(found, ingredients=())], found.value, fit.explain)

    def _on_data(self, formula: Expr) -> Expr:
        """With the data put in first where there are any, so that an empty cell drops its term."""
        return self.model.record.observed(formula) if self.model.record.data else formula

    def wald(self, name: Symbol, signed: bool) -> Result:
        fit, hats = self.unrestricted, {parameter: hat(parameter) for parameter in self.names}
        if len(self.gaps) > 1:
            variance = self.pieces.variance(Tuple(*self.gaps))
            gaps = Matrix(self.gaps)
            formula = Add(*(gaps.T * variance.value.adjugate() * gaps)) / variance.value.det(method="berkowitz")
            found = self._at(replace(variance, value=formula), fit)
            told = say(
                "Let {} be the column {}, and {} its covariance matrix {}, both at the estimates. Then {} = {}ᵀ{}⁻¹{}.",
                *(g := letter("gdh", self.about), Tuple(*self.gaps), v := letter("VC", self.about), variance.value),
                *(name, g, v, g),
            )
            return replace(found, explain=lambda: (*fit.explain(), Remark(told)))
        (gap,), error = self.gaps, letter(["SE"], self.about)
        variance = self.pieces.delta_variance(gap)
        found = self._at(replace(variance, value=Tuple(gap, variance.value)), fit)
        centre, spread = found.value
        shown = Over(substitute(gap, hats), error)

        def explain() -> Iterator[Step]:
            yield from fit.explain()
            reason = "from the expected information at the estimate"
            yield Equation(error, sqrt(substitute(variance.value, hats)), reason, role="supposition")
            yield Equation(name, shown if signed else Raised(shown, 2), "Wald's statistic", role="supposition")

        value = centre / sqrt(spread) if signed else centre**2 / spread
        return replace(found, value=value, explain=explain, ingredients=(*fit.ingredients, (error, sqrt(spread))))

    def score(self, name: Symbol, signed: bool) -> Result:
        fit, variance = self.restricted, self.pieces.variance(Tuple(*self.names))
        inverse = Matrix(variance.value if len(self.names) > 1 else [variance.value])
        scores = self._gradients([self.pieces.log_likelihood]).T
        if signed:
            slopes = self._gradients(self.gaps)
            formula = Add(*(slopes * inverse * scores)) / sqrt(Add(*(slopes * inverse * slopes.T)))
        else:
            formula = Add(*(scores.T * inverse * scores))
        found = self._at(replace(variance, value=self._on_data(formula)), fit)
        u, i = letter("UV", self.about), letter("IJ", self.about)

        def explain() -> Iterator[Step]:
            yield from fit.explain()
            if len(self.names) > 1:
                root = "the signed root of " if signed else ""
                template = (
                    "With the score {} = {} and the expected information {}, both at that estimate, {} is {}{}ᵀ{}⁻¹{}."
                )
                yield Remark(say(template, u, Tuple(*scores), i, name, root, u, i, u))
                return
            (theta,) = self.names
            yield Equation(Function(u.name)(theta), scores[0], "the score", role="supposition")
            yield Equation(
                Function(i.name)(theta), tidy(1 / inverse[0], self.domain), "the information", role="supposition"
            )
            top, bottom = (Function(each.name)(fit.value[theta]) for each in (u, i))
            turned = signed and self.domain.is_negative(substitute(differentiate(self.gaps[0], theta), fit.value))
            shown = Over(-top if turned else top, sqrt(bottom)) if signed else Over(top**2, bottom)
            yield Equation(name, shown, "the score statistic", role="supposition")

        return replace(found, explain=explain)

    def lr(self, name: Symbol, signed: bool) -> Result:
        self.pieces.variance(Tuple(*self.names))
        fits, ell = (self.unrestricted, self.restricted), Function("ell")
        high, low = (substitute(self._on_data(self.pieces.log_likelihood), fit.value) for fit in fits)
        points = [ell(*map(hat, self.names)), ell(*(self._restricted_names().values()))]
        shown = Factors(2, Terms(points[0], -points[1]))

        def explain() -> Iterator[Step]:
            yield Equation(
                ell(*self.names),
                self.pieces.log_likelihood,
                "the log-likelihood, but for a constant",
                role="supposition",
            )
            yield from (step for fit in fits for step in fit.explain())
            yield self._line(name, shown, signed, "twice the logarithm of the likelihood ratio")

        return Result.resting_on(fits, self._rooted(2 * (high - low), signed), explain)

    def _restricted_names(self) -> Fit:
        return (
            {name: _tilde(name) for name in self.names}
            if self.restricted.ingredients
            else {name: self.restricted.value[name] for name in self.names}
        )

    def _line(self, name: Symbol, shown: Expr, signed: bool, meaning: str) -> Step:
        if not signed:
            return Equation(name, shown, meaning, role="supposition")
        side = sign(substitute(self.gaps[0], {parameter: hat(parameter) for parameter in self.names}))
        return Equation(name, Factors(side, sqrt(shown)), f"the signed root of {meaning}", role="supposition")

    def _rooted(self, statistic: Expr, signed: bool) -> Expr:
        return sign(substitute(self.gaps[0], self.unrestricted.value)) * sqrt(statistic) if signed else statistic

    def pearson(self, name: Symbol, signed: bool) -> Result:
        tables = [_cells(part) for part in self.model.record.contributions]
        free = sum(
            len(cells) - (not isinstance(part.law, f.Poisson))
            for cells, part in zip(tables, self.model.record.contributions, strict=True)
        )
        if free != len(self.names):
            raise Undecided(
                "Pearson's test compares the null with a model that leaves every cell free; give each cell a "
                "parameter of its own, or use method=score"
            )
        fits = (self.restricted, self.unrestricted) if signed else (self.restricted,)
        rows = [
            (seen, substitute(self.model.free.put(mean), fits[0].value)) for cells in tables for seen, mean in cells
        ]
        total = Add(*((seen - expected) ** 2 / expected for seen, expected in rows))
        o, e = letter("OK", self.about), letter("EM", self.about)

        def explain() -> Iterator[Step]:
            yield from (step for fit in fits for step in fit.explain())
            if len(rows) <= MAX_CELLS_SHOWN:
                cells = tuple((self._on_data(seen), tidy(expected, self.domain)) for seen, expected in rows)
                yield Tabulation((say("observed, {}", o), say("expected under {}, {}", NULL, e)), cells)
            root = "the signed root of " if signed else ""
            yield Remark(
                say(
                    "Pearson's statistic {} is {}the sum over the cells of {}.",
                    name,
                    root,
                    Over(Raised(Terms(o, -e), 2), e),
                )
            )

        found = Result.resting_on(fits, self._rooted(total, signed), explain)
        means = tuple((Symbol(f"{e.name}_{k}"), expected) for k, (_, expected) in enumerate(rows, 1))
        return replace(
            found, ingredients=(*found.ingredients, *means[: MAX_CELLS_SHOWN * (len(rows) <= MAX_CELLS_SHOWN)])
        )

    def power(self, test: TailTest, level: Expr) -> Result:
        """The exact chance that the statistic falls in the region, whose size is only near the level."""
        intervals, told = (
            test.region(level).value,
            "The power is the exact chance of that region at the true parameters.",
        )
        if not self.model.record.is_continuous:
            return self._power_of_a_count(test.statistic, intervals, told)
        try:
            found = self.model.question.ask(Probability(region_of(unfold(test.statistic), intervals, test.law)))
        except (Undecided, InvalidQuestion) as error:
            raise Undecided(NO_POWER) from error
        return replace(found, explain=lambda: [Remark(told)])

    def _power_of_a_count(self, statistic: Expr, intervals: Intervals, told: str) -> Result:
        """By trying each value of one binomial total. At its ends the statistic is its limit, which may be infinite."""
        first, *others = self.model.record.contributions
        if others or not isinstance(first.law, f.Binomial | f.Bernoulli) or first.variable.varies:
            raise Undecided(NO_POWER)
        (total, _), _ = _cells(first)
        trials, k = first.total_count() * first.law.support()[1], Dummy("k")
        ring = Ring(self.domain)
        totals = (each for each in statistic.atoms(Sum) if ring.form(each - total).is_zero)
        formula = statistic.xreplace(dict.fromkeys((total, *totals), k))
        if (
            free_names(Tuple(formula, trials, *(end for pair in intervals for end in pair))) != {k}
            or trials > MAX_TRIALS
        ):
            raise Undecided(f"{NO_POWER} unless every constant has a value, with at most {MAX_TRIALS} trials")

        def rejects(count: int) -> bool:
            signs = {part: substitute(part, {k: S(count)}) for part in formula.atoms(sign)}
            seen = value_at(formula.xreplace(signs), k, S(count), -1 if count else 1)
            return any(compare(low, seen) <= 0 and compare(seen, high) <= 0 for low, high in intervals)

        law = f.Binomial.of(trials, self.model.free.put(first.law.args[-1]))
        runs = [list(run) for is_in, run in groupby(range(trials + 1), rejects) if is_in]
        value = Add(*(TailChance(law, run[0], 1) - TailChance(law, run[-1] + 1, 1) for run in runs))
        region = region_of(total, [(S(run[0]), S(run[-1])) for run in runs], law)
        return Result(value, explain=lambda: [Remark(say("That is, it rejects if {}. {}", region, told))])


def _without_quotients(equation: Eq) -> Eq:
    """The equation with no outer logarithm and no denominator, as the maximiser of cell probabilities needs it."""
    left, right = equation.args
    if isinstance(left, log) and right.is_number:
        left, right = left.args[0], exp(right)
    (a, b), (c, d) = left.as_numer_denom(), right.as_numer_denom()
    return Eq(a * d, b * c, evaluate=False)


def _tilde(name: Symbol) -> Symbol:
    return Symbol(hat(name).name.replace("hat", "tilde"))


def _cells(part: Contribution) -> list[tuple[Expr, Expr]]:
    """Each count of a sample, with its mean."""
    law = part.law
    if part.offset != 0 or part.scale != 1 or part.variable.varies or not part.variable.replace_draws:
        raise Undecided(
            "Pearson's test needs counts: of a multinomial, binomial or Poisson law, or of a table's values"
        )
    if law.joint:
        return [(count, law.trials * chance) for count, chance in zip(part.counts(), law.probabilities, strict=True)]
    size = part.total_count()
    total = part.draw if part.size is None else sum_over(part.draw, POSITION, 1, size)
    if isinstance(law, f.Poisson):
        return [(total, size * law.args[0])]
    if isinstance(law, f.Binomial | f.Bernoulli):
        trials = size * law.support()[1]
        return [(total, trials * law.args[-1]), (trials - total, trials * (1 - law.args[-1]))]
    if not (counts := part.counts()):
        raise Undecided(
            "Pearson's test needs counts: of a multinomial, binomial or Poisson law, or of a table's values"
        )
    return [(count, size * chance) for count, (_, chance) in zip(counts, law.outcomes(), strict=True)]
