"""The maximum likelihood fits with and without a null hypothesis, and that null's independent equations."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from sympy import And, Eq, Expr, ImmutableMatrix, S, Symbol, Tuple, exp, log
from sympy.core.symbol import Str

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import substitute
from symest.algebra.normal_form.elimination import echelon
from symest.algebra.normal_form.ring import Ring
from symest.errors import NotUnique, Undecided
from symest.inference.intervals.large_samples import LargeSample
from symest.inference.intervals.methods import Model
from symest.inference.likelihood.estimate import maximum_likelihood
from symest.inference.linear.design import hat
from symest.inference.testing.hypotheses import Hypotheses
from symest.inference.testing.independence import independent_fit
from symest.model.families import Multinomial
from symest.model.quantities import MLE, components
from symest.results.arithmetic import as_one_root, shown_line
from symest.results.records import Result
from symest.results.steps import Equation, Remark, Step, Tabulation, Text, say
from symest.results.testing import NULL

Point = Mapping[Symbol, Expr]


class Fits:
    """Each fit is a Result whose value maps the free parameters to formulas in the draws.

    Raises Undecided unless the model is regular, and the null hypothesis lies inside the range of the parameters.
    """

    def __init__(self, model: Model, hypotheses: Hypotheses) -> None:
        if model.record.support or not model.free.continuous:
            raise Undecided("a large-sample test needs continuous parameters that do not move the support")
        self.model, self.names, self.domain = model, model.free.names, model.record.domain
        self.pieces = LargeSample(model.question, model.record, model.free)
        gaps, self._solved = hypotheses.gaps, hypotheses.solved(hypotheses.edge)
        written = And.make_args(model.question.quantity.target)
        self._equations = [_without_quotients(*part.args) for part in written]
        self._independence = independent_fit(model, self._equations, lambda point: len(self._spanning(gaps, point)))
        self.gaps = self._independent(gaps)

    @cached_property
    def unrestricted(self) -> Result:
        laws = [part.law for part in self.model.record.contributions]
        is_saturated = all(isinstance(law, Multinomial) and all(p.is_Symbol for p in law.probabilities) for law in laws)
        how = ": the observed proportion" if is_saturated and self.model.record.is_observed else ""
        return _shown(self.pieces.estimates(), hat, f"the maximum likelihood estimate{how}")

    @cached_property
    def restricted(self) -> Result:
        """The MLE under the null hypothesis."""
        if self._solved is not None and len(self._solved) == len(self.names):
            return Result(self._solved)
        if self._independence is not None:
            return self._independence
        question = self.model.question
        quantity = MLE(question.quantity.samples, *self.names, known=tuple(question.quantity.args[2]))
        context = question.context.assuming(*self._equations)
        try:
            found = maximum_likelihood(
                replace(question, quantity=quantity, written=quantity, named=quantity, context=context)
            )
        except NotUnique as error:
            raise Undecided(f"the MLE under the null hypothesis is not unique: {error.message}") from error
        assert found is not None
        fit = replace(found, value=dict(zip(self.names, components(found.value), strict=True)))
        shown = _shown(fit, tilde, say("the maximum likelihood estimate under {}", NULL))
        if not self.model.record.is_observed:
            return shown
        # Estimates that are bare numbers need the argument that finds them.
        return replace(shown, explain=lambda: (*_in_brief(found.explain(), quantity), *shown.explain()))

    def used(self) -> Tuple:
        """The restricted and the unrestricted fit, each as pairs of a name and its estimate; empty if not made."""
        unknowns = (
            Tuple(Str(name.name), self.model.free.put(name)) for name in sorted(self.model.record.names, key=str)
        )
        pairs, fits = Tuple(*unknowns), (vars(self).get(name) for name in ("restricted", "unrestricted"))
        return Tuple(*(Tuple() if fit is None else substitute(pairs, fit.value) for fit in fits))

    def gradients(self, functions: Sequence[Expr]) -> ImmutableMatrix:
        """A row for each function, with its derivative in each free parameter."""
        return ImmutableMatrix([[differentiate(function, name) for name in self.names] for function in functions])

    def at(self, formula: Result, fit: Result) -> Result:
        """A formula in the parameters at a fit, with the steps of that fit."""
        found = self.pieces.put(formula, fit.value)
        return Result.resting_on([fit, replace(found, ingredients=())], found.value, fit.explain)

    def on_data(self, formula: Expr) -> Expr:
        """The formula with the data put in, where there are any, so that an empty cell drops its term."""
        return self.model.record.observed(formula) if self.model.record.data else formula

    def _independent(self, gaps: tuple[Expr, ...]) -> list[Expr]:
        """As few of the null's equations as say the same near it. Their gradients must not vanish there."""
        if self._independence is not None:
            return self._spanning(gaps, dict.fromkeys(self.names, S.One / (len(self.names) + 1)))
        count = len(self._spanning(gaps, {}) if self._solved is None else self._solved)
        point, ring = self.restricted.value if self._solved is None else self._solved, Ring(self.domain)
        limits = (c for c in self.model.record.space if c.is_Relational and c.rel_op != "==")
        if any(ring.form(substitute(self.model.free.put(c.lhs - c.rhs), point)).is_zero for c in limits):
            raise Undecided("the null is on the edge of the parameters' range, where chi-squared is not the limit")
        if len(chosen := self._spanning(gaps, point)) != count:
            raise Undecided("the null's equations are not regular where they hold, so chi-squared is not the limit")
        return chosen

    def _spanning(self, gaps: tuple[Expr, ...], point: Point) -> list[Expr]:
        """The first gaps whose gradients at the point span those of all."""
        ring = Ring(self.domain)
        chosen: list[Expr] = []
        for gap in gaps:
            rows = substitute(self.gradients([*chosen, gap]), point).tolist()
            if len(echelon([list(map(ring.form, row)) for row in rows])) > len(chosen):
                chosen.append(gap)
        return chosen


def tilde(name: Symbol) -> Symbol:
    """The name of a parameter's estimate under the null hypothesis."""
    stem, mark, subscript = name.name.partition("_")
    return Symbol(f"{stem}tilde{mark}{subscript}")


def _in_brief(steps: Iterable[Step], estimator: MLE) -> list[Step]:
    """The argument for a restricted fit without its result. One that ends in a table of cells is only its words."""
    steps = [step for step in steps if not isinstance(step, Equation) or step.left != estimator]
    if steps and isinstance(steps[-1], Tabulation) and steps[-1].headings[0] == "cell":
        told = Remark(say("Under {} we maximise the log-likelihood of the counts.", NULL), again="")
        return [told, *(Remark(step.text, again="") for step in steps if isinstance(step, Remark))]
    return steps


def _shown(fit: Result, mark: Callable[[Symbol], Symbol], reason: Text) -> Result:
    """The fit, with a step and an ingredient for each estimate."""
    pairs = tuple((mark(name), value) for name, value in fit.value.items())
    # Parameters that the hypothesis makes equal have one estimate.
    first = {value: name for name, value in reversed(pairs) if not value.is_Atom}
    steps = [
        shown_line(name, as_one_root(value) if first.get(value, name) == name else first[value], "" if k else reason)
        for k, (name, value) in enumerate(pairs)
    ]
    return replace(fit, explain=lambda: steps, ingredients=pairs)


def _without_quotients(left: Expr, right: Expr) -> Eq:
    """The equation with no outer logarithm and no denominator, as the maximiser of cell probabilities needs it."""
    if isinstance(left, log) and right.is_number:
        left, right = left.args[0], exp(right)
    (a, b), (c, d) = left.as_numer_denom(), right.as_numer_denom()
    return Eq(a * d, b * c, evaluate=False)
