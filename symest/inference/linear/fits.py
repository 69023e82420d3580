"""A statistic of a least-squares fit in the textbook's terms: the responses, their centred sums, and the slopes."""

from sympy import Add, Basic, Dummy, Expr, Mul

from symest.algebra.expr.binders import readable_indices, rebuild, substitute
from symest.algebra.present.tidy import textbook
from symest.frozen import frozen
from symest.inference.linear.design import is_vector, responses_of
from symest.inference.linear.equations import NormalEquations
from symest.model.quantities import OLS, WLS, Estimation, has_quantity
from symest.model.variables import Definition, label_of, meaning, unfold
from symest.results.records import Question
from symest.results.steps import Text, listing, say
from symest.results.unevaluated import Terms


def with_estimators(formula: Basic) -> Basic:
    """The formula with the meaning of each name that rests on an estimator. Other names stay."""
    if isinstance(formula, Estimation) or not has_quantity(formula):
        return formula
    if isinstance(label_of(formula), Definition):
        return with_estimators(meaning(formula))
    return rebuild(formula, map(with_estimators, formula.args))


@frozen
class SymbolicFit:
    """One least-squares fit. `estimator` is any of its estimators."""

    estimator: Estimation
    equations: NormalEquations

    @classmethod
    def behind(cls, formula: Basic, question: Question) -> "SymbolicFit | None":
        """The fit whose coefficients are all the estimators in a formula; None if there is no one such fit."""
        found = sorted(with_estimators(formula).atoms(Estimation), key=str)
        kinds = {(type(each), each.samples, each.known) for each in found}
        if len(kinds) != 1 or not isinstance(first := found[0], OLS | WLS) or any(map(is_vector, first.samples)):
            return None
        asked = Question(unfold(first), first, question.context, question.ask)
        equations = NormalEquations(responses_of(asked), asked.domain)
        if equations.redundant or not all(each.target in equations.coefficients for each in found):
            return None
        return cls(first, equations)

    def of(self, coefficient: Expr) -> Expr:
        """The estimator of a coefficient."""
        return rebuild(self.estimator, (self.estimator.args[0], coefficient, *self.estimator.args[2:]))

    @property
    def kept(self) -> frozenset[str]:
        """The names of the responses."""
        return frozenset(sample.name for sample in self.estimator.samples)

    def lines(self, statistic: Expr) -> list[tuple[Expr, Text]]:
        """A chain from a polynomial in the estimators: by definition, in the slopes alone, and in the sums alone."""
        equations, ring, spelled = self.equations, self.equations.ring, with_estimators(statistic)
        slopes = {name: Dummy(real=True) for name in equations.slopes}
        values = {self.of(name): slope for name, slope in slopes.items()}
        reason: Text = "expanding"
        if equations.intercept is not None and spelled.has(intercept := self.of(equations.intercept)):
            values[intercept] = equations.intercept_from(slopes)
            in_slopes = equations.intercept_from({name: self.of(name) for name in slopes})
            reason = say("putting in {} = {}, and expanding", intercept, in_slopes)
        form = ring.form(unfold(spelled.xreplace(values), self.kept))
        by_powers = form.collect([ring.atom(slope).positions()[0] for slope in slopes.values()])
        terms = (
            textbook(ring, by_powers[powers]) * Mul(*(self.of(b) ** k for b, k in zip(slopes, powers, strict=True)))
            for powers in sorted(by_powers, key=sum)
        )
        shown = [readable_indices(term) for term in terms if term != 0]
        formulas = listing((say("{} = {}", self.of(name), equations.values[name]) for name in slopes), " and ")
        return [
            (spelled, "by definition"),
            (Terms(*shown) if shown[1:] else Add(*shown), reason),
            (self.in_sums(statistic), say("since {}", formulas) if len(slopes) == 1 else "putting in the slopes"),
        ]

    def in_sums(self, statistic: Expr) -> Expr:
        """The statistic in the sums of the responses and the regressors."""
        values = {self.of(name): value for name, value in self.equations.values.items()}
        ring = self.equations.ring
        form = ring.form(unfold(substitute(with_estimators(statistic), values), self.kept))
        return readable_indices(textbook(ring, form))
