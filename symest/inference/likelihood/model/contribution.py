"""What each sample brings to a likelihood: its density, its counts and its support."""

from collections.abc import Iterator
from functools import cached_property, lru_cache

from sympy import (
    Abs,
    Add,
    And,
    Eq,
    Expr,
    Ge,
    IndexedBase,
    Mul,
    Product,
    S,
    Symbol,
    factorial,
    log,
)
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import bind, substitute, sum_over
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.reductions import Distinct
from symest.algebra.expr.values import Values
from symest.algebra.signs.domain import Domain
from symest.errors import Undecided
from symest.frozen import frozen
from symest.inference.likelihood.model.terms import separate
from symest.model.families import Multinomial
from symest.model.law import Law
from symest.model.populations import Run, Weighted
from symest.model.variables import POSITION, Definition, Variable, draws_in, label_of, unfold, variables_in


@frozen
class Contribution:
    """What one sample brings to the likelihood. Its draws are `offset + scale * error`, and `law` is the error's."""

    label: Variable | Definition
    variable: Variable
    offset: Expr = S.Zero
    scale: Expr = S.One

    @property
    def law(self) -> Law:
        assert self.variable.law is not None
        return self.variable.law

    @property
    def size(self) -> Expr | None:
        return self.label.size

    @property
    def draw(self) -> Expr:
        """X[i], or X for a single variable."""
        return self.label if self.size is None else IndexedBase(self.label)[POSITION]

    @cached_property
    def error(self) -> Expr:
        return (self.draw - self.offset) / self.scale

    @property
    def independent(self) -> bool:
        """Whether its likelihood is a product over the draws."""
        return self.variable.replace_draws and not self.law.joint

    def density(self) -> Expr:
        """Of one draw when they are independent, and else of the whole sample."""
        if isinstance(self.law, Multinomial):
            return self.law.joint_density(self.counts())
        if not self.independent:
            return self._without_replacement()
        return self.law.density(self.error) / self._stretch()

    def likelihood(self) -> Expr:
        many = self.independent and self.size is not None
        return bind(Product, self.density(), (POSITION, 1, self.size)) if many else self.density()

    def log_likelihood(self) -> Expr:
        if isinstance(self.law, Multinomial):
            return self.law.joint_log_density(self.counts())
        if not self.independent:
            return log(self.density())
        return self._total(self._log_density()[0] - log(self._stretch()))

    def _log_density(self) -> tuple[Expr, list[Expr]]:
        """Without the multiples of log 0 that a known chance or rate of 0 brings, and the counts that multiply it."""
        terms = Add.make_args(_log_density_at(self.law, self.error))
        void = [term for term in terms if self.law.discrete and S.ComplexInfinity in Mul.make_args(term)]
        return Add(*(t for t in terms if t not in void)), [term.xreplace({S.ComplexInfinity: S.One}) for term in void]

    def counts(self) -> list[Expr]:
        """How many draws fall in each cell of a multinomial, or on each value of a table; else nothing."""
        if isinstance(self.law, Multinomial):
            return [IndexedBase(self.label)[cell] for cell in range(1, self.law.cells + 1)]
        if not isinstance(self.law, Weighted) or (isinstance(self.law.weights, Values) and self.independent):
            return []
        return [self._total(Indicator(Eq(self.error, value))) for value in self.law.values]

    def total_count(self) -> Expr:
        return self.law.trials if isinstance(self.law, Multinomial) else self.size or S.One

    def support(self) -> Iterator[Boolean]:
        """What the draws must satisfy, for every i."""
        yield from sorted(And.make_args(self.law.contains(self.error)), key=str)
        if self.independent:
            yield from (Eq(count, 0) for count in self._log_density()[1])
        elif isinstance(self.law, Multinomial):
            yield Eq(Add(*self.counts()), self.law.trials, evaluate=False)
        elif isinstance(self.law, Run):
            yield Eq(Distinct(self.draw, (POSITION, 1, self.size)), self.size, evaluate=False)
        elif isinstance(self.law, Weighted):
            yield from map(Ge, self.law.weights, self.counts())
        else:
            raise Undecided("a population whose members are not listed has no likelihood")

    def _total(self, term: Expr) -> Expr:
        return term if self.size is None else sum_over(term, POSITION, 1, self.size)

    def _stretch(self) -> Expr:
        return S.One if self.law.discrete else Abs(self.scale)

    def _without_replacement(self) -> Expr:
        """The ordered ways to draw these values, over the ordered ways to draw any."""
        if not isinstance(self.law, Run | Weighted):
            raise Undecided(f"{self.law} has no stated mass function")
        counted = zip(self.law.weights, self.counts(), strict=True) if isinstance(self.law, Weighted) else ()
        ways = Mul(*(factorial(weight) / factorial(weight - count) for weight, count in counted))
        individuals: Expr = self.law.population_size()
        return ways * factorial(individuals - self.size) / factorial(individuals)


def of_one_sample(label: Variable | Definition) -> Contribution | None:
    """The contribution of a sample, or of a constant plus a multiple of one error; None for any other name."""
    found = Contribution(label, label) if isinstance(label, Variable) else _of_a_response(label)
    if found is not None:
        variable = found.variable
        if variable.law is None or not variable.independent or variables_in(variable.law):
            raise Undecided(f"the joint density of {variable.name} is not stated")
    return found


def _of_a_response(label: Definition) -> Contribution | None:
    body = unfold(label.body)
    draws = draws_in(body) if isinstance(body, Expr) and not body.is_Matrix else set()
    if len(draws) == 1:
        (error,), stand_in = draws, Symbol("the error")
        variable, line = label_of(error), substitute(body, dict.fromkeys(draws, stand_in))
        if isinstance(variable, Variable) and error == variable.draw() and variable.size == label.size:
            terms = separate(line, frozenset([stand_in]), Domain())
            if terms.keys() - {S.One} == {stand_in} and variable.replace_draws:
                return Contribution(label, variable, terms.get(S.One, S.Zero), terms[stand_in])
    return None


@lru_cache(maxsize=256)
def _log_density_at(law: Law, point: Expr) -> Expr:
    return law.log_density(point)
