"""Observations with two or three subscripts, or with a sequence of unknown means, as a normal linear model."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import product

from sympy import Basic, Dummy, Eq, Expr, Indexed, Integer, S, Sum, Symbol, Tuple

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.values import Listed, listed_term
from symest.algebra.expr.writing import write_out
from symest.algebra.signs.domain import Domain
from symest.errors import NotCovered, TooLarge, Undecided
from symest.inference.intervals.normal_model import NormalLinearModel, NormalSample, split_variance
from symest.inference.parameters import eliminated
from symest.inference.testing.procedures import TailTest
from symest.model import families as f
from symest.model.quantities import MLE, Estimation, is_random
from symest.model.quantities.testing import Power
from symest.model.specialise import specialise
from symest.model.variables import POSITION, Definition, Variable, draws_in, label_of, unfold, variables_in
from symest.results.arithmetic import Arithmetic
from symest.results.records import Question, Result
from symest.results.steps import Step

# Beyond this a formula in all the observations is of no use, so the data are put in first.
MAX_IN_A_FORMULA = 8
MAX_GROUPS = 2000
NOT_LINEAR = "the model is not a normal one with a linear mean and one unknown scale"


def is_a_layout(quantity: Estimation) -> bool:
    """Whether a sample is an array, or a hypothesis names the terms of a sequence that has no values."""
    named = {name for name in free_names(quantity.target) if not isinstance(name, Listed)}
    in_the_model = {term.base.label for s in quantity.samples for part in _described(s) for term in part.atoms(Indexed)}
    return any(len(sample.shape) > 1 for sample in quantity.samples) or bool(named & in_the_model)


def _described(sample: Variable | Definition) -> list[Basic]:
    laws = [variable.law for variable in variables_in(sample) if variable.law is not None]
    return [*laws, unfold(sample.body)] if isinstance(sample, Definition) else laws


def mean_and_variance(sample: Variable | Definition) -> tuple[Expr, Expr]:
    """Those of the general term of a sample. Raises Undecided unless its terms are independent and normal."""
    body = unfold(sample.body) if isinstance(sample, Definition) else sample.draw()
    draws = draws_in(body) if isinstance(body, Expr) and not body.is_Matrix else set()
    variable = label_of(next(iter(draws))) if len(draws) == 1 else None
    if not isinstance(variable, Variable) or draws != {variable.draw()} or variable.shape != sample.shape:
        raise NotCovered("each observation must have one error of its own, and no other random term")
    error = Dummy("u")
    line = substitute(body, {variable.draw(): error})
    slope = differentiate(line, error)
    if not isinstance(variable.law, f.Normal) or not variable.independent or error in free_names(slope):
        raise NotCovered(NOT_LINEAR)
    return substitute(line, {error: variable.law.mean}), slope**2 * variable.law.variance


def _require_own_errors(samples: tuple[Variable | Definition, ...]) -> None:
    errors = [variable for sample in samples for variable in variables_in(sample)]
    if len(set(errors)) < len(errors):
        raise Undecided("the samples share their errors, so they are not independent")


def _symbol_for(term: Indexed) -> Symbol:
    if not all(index.is_Integer for index in term.indices):
        raise Undecided("the terms of an unknown sequence must be named by number, as in mu_1 = mu_2 = mu_3")
    return Symbol(f"{term.base.name}_{','.join(map(str, term.indices))}")


class Layout:
    """The samples of a question, cut into groups of observations that share their unknown terms.

    Each unknown term, such as mu[2], has a symbol of its own. A sequence in the mean is unknown if it has no values
    and multiplies no parameter, or if the question names it. For an MLE only the second counts.
    """

    def __init__(self, question: Question) -> None:
        self.question, quantity = question, question.quantity
        self._moments = {sample: mean_and_variance(sample) for sample in quantity.samples}
        _require_own_errors(quantity.samples)
        if quantity.args[2].has(Indexed):
            raise Undecided("a term of a sequence cannot be known alone; assume its value instead")
        labels = {term.base.label for mean, _ in self._moments.values() for term in mean.atoms(Indexed)}
        self._scalars = tuple(sorted(quantity.unknowns() - labels, key=str))
        self._named = {name.name for name in free_names(quantity.target) & labels}
        self.domain = Domain(c for c in question.domain.conditions if not is_random(c) and not self._is_a_tie(c))
        self._groups = [(sample, at) for sample in quantity.samples for at in self._subscripts(sample)]
        means = [self._at(self._moments[sample][0], sample, at) for sample, at in self._groups]
        terms = (term for mean in means for term in sorted(mean.atoms(Indexed), key=str))
        self._symbols = {term: _symbol_for(term) for term in terms if term.base.name in self.sequences}
        self._means = list(map(self._in_symbols, means))
        in_the_mean = free_names(Tuple(*self._means))
        self.coefficients = (*(name for name in self._scalars if name in in_the_mean), *self._symbols.values())
        self.names = (*self._scalars, *self._symbols.values())
        self.tied = eliminated(self._assumed_equations(), frozenset(self.coefficients), S.Zero, self.domain)
        self._require_a_free_scale()

    def _require_a_free_scale(self) -> None:
        scales = {*self._scalars} - {*self.coefficients}
        if any(self._is_a_tie(c) and free_names(c) & scales for c in self.question.domain.conditions):
            raise Undecided("an assumed equation holds the variance; put its value in the law")

    def _is_a_tie(self, condition: Basic) -> bool:
        return isinstance(condition, Eq) and any(name.name in self.spellings for name in free_names(condition))

    def _assumed_equations(self) -> Iterator[Eq]:
        """The assumed equations among the coefficients, such as that some effects add up to 0, each written out."""
        names = {*(name.name for name in self.coefficients), *self.sequences}
        longest = max((int(k) for _, at in self._groups for k in at), default=1)
        for fact in self.question.context.facts:
            statement = fact.statement
            is_inequality = statement.is_Relational and statement.rel_op != "=="
            if is_inequality or not {name.name for name in free_names(statement)} & names:
                continue
            if not statement.is_Relational or not fact.is_restriction or fact.where is not S.true:
                raise Undecided("an assumption about the means must be a linear equation or an inequality")
            for at in product(range(1, longest + 1), repeat=len(fact.indices)):
                gap = write_out(
                    substitute(statement.lhs - statement.rhs, dict(zip(fact.indices, map(S, at), strict=True)))
                )
                terms = [term for term in gap.atoms(Indexed) if term.base.name in self.sequences]
                if not fact.indices or any(term in self._symbols for term in terms):
                    yield Eq(self._in_symbols(gap), 0, evaluate=False)

    @cached_property
    def sequences(self) -> frozenset[str]:
        """The names of the unknown sequences."""
        quantity, found = self.question.quantity, set(self._named)
        if isinstance(quantity, MLE):
            return frozenset(found)
        for mean in (mean for sample, (mean, _) in self._moments.items() if len(sample.shape) > 1):
            for term in mean.atoms(Indexed):
                slope = differentiate(mean.xreplace({term: (x := Dummy())}), x)
                if term.base.name in found or free_names(slope) & set(self._scalars):
                    continue
                if not isinstance(term.base.label, Listed):
                    found.add(term.base.name)
                elif isinstance(quantity, Power):
                    # They may be known offsets, or the true values of effects that the test must estimate.
                    raise Undecided(f"the power does not depend on {term.base.name}, so leave out its values")
        return frozenset(found)

    def _subscripts(self, sample: Variable | Definition) -> list[tuple[Expr, ...]]:
        """The first subscripts of each group. The last one is left to run, unless an unknown term has it."""
        unknown = [term for term in self._moments[sample][0].atoms(Indexed) if term.base.name in self.sequences]
        runs = bool(sample.shape) and sample.positions[-1] not in free_names(Tuple(*unknown))
        groups: list[tuple[Expr, ...]] = [()]
        for axis in range(len(sample.shape) - runs):
            sizes = [write_out(sample.shape_at(*at)[axis]) for at in groups]
            if not all(size.is_Integer for size in sizes):
                raise Undecided("the number of groups needs a value")
            if sum(sizes) > MAX_GROUPS:
                raise TooLarge(f"there are more than {MAX_GROUPS:,} groups of observations")
            groups = [(*at, Integer(k + 1)) for at, size in zip(groups, sizes, strict=True) for k in range(size)]
        return groups

    def _at(self, general: Expr, sample: Variable | Definition, at: tuple[Expr, ...]) -> Expr:
        return substitute(general, dict(zip(sample.positions, (*at, POSITION), strict=False)))

    def domain_in_symbols(self) -> Domain:
        """The domain, with the inequalities among numbered terms in the symbols of the free coefficients."""
        ours = (c for c in self.domain.conditions if c.has(Indexed) and c.atoms(Indexed) <= self._symbols.keys())
        return self.domain.given(*map(self.put, ours))

    def put(self, expr: Basic) -> Basic:
        """The formula in the coefficients that the assumed equations leave free."""
        return substitute(self._in_symbols(expr), self.tied)

    def _in_symbols(self, expr: Basic) -> Basic:
        """The formula with a symbol for each unknown term, and the value of each known one."""
        if expr.has(Sum):
            expr = write_out(expr)
        terms = expr.atoms(Indexed)
        for term in terms - self._symbols.keys():
            if term.base.name in self.sequences:
                raise Undecided(f"{_symbol_for(term)} is in no mean of the model")
        return expr.xreplace({term: self._symbols.get(term) or listed_term(term) for term in terms})

    def terms_of(self, part: Expr) -> list[Expr]:
        """Each term of a whole unknown sequence, in order. Any other formula stands for itself."""
        if isinstance(part, Indexed) or getattr(part, "name", None) not in self.sequences:
            return [part]
        return sorted((term for term in self._symbols if term.base.name == part.name), key=lambda term: term.indices)

    @property
    def spellings(self) -> set[str]:
        """The names of the unknown parameters and sequences."""
        return {*(name.name for name in self._scalars), *self.sequences}

    def factor_of(self, coefficient: Symbol) -> Indexed | None:
        """The term of a sequence that a coefficient stands for; None for a parameter with a name of its own."""
        return next((term for term, symbol in self._symbols.items() if symbol == coefficient), None)

    def subscripts_of(self, sequence: str) -> frozenset[Expr]:
        """The subscripts over which an unknown sequence varies."""
        terms = (term for mean, _ in self._moments.values() for term in mean.atoms(Indexed))
        return frozenset(index for term in terms if term.base.name == sequence for index in term.indices)

    def model(self, tied: bool = True) -> NormalLinearModel:
        """The model, with the assumed equations unless it is not to be `tied`.

        Where the question has data, they stand in it for the observations.
        """
        data = self.question.context.data
        if len(self._groups) > MAX_IN_A_FORMULA and not data and not isinstance(self.question.quantity, Power):
            raise Undecided("with so many groups of observations, it needs the data")
        others = self.tied if tied else {}
        means = (substitute(mean, others) for mean in self._means)
        samples = tuple(self._sample(*group, mean) for group, mean in zip(self._groups, means, strict=True))
        if len({sample.scale for sample in samples}) > 1 or free_names(samples[0].scale) & set(self.coefficients):
            raise NotCovered(NOT_LINEAR)
        return NormalLinearModel(samples, tuple(name for name in self.coefficients if name not in others), self.domain)

    def _sample(self, sample: Variable | Definition, at: tuple[Expr, ...], mean: Expr) -> NormalSample:
        runs = len(at) < len(sample.shape)
        regressors = {name: differentiate(mean, name) for name in self.coefficients if name in free_names(mean)}
        variance = self._at(self._moments[sample][1], sample, at)
        variance = variance.xreplace({term: listed_term(term) for term in variance.atoms(Indexed)})
        split = split_variance(variance, self.names, self.domain)
        if split is None or free_names(Tuple(*regressors.values())) & set(self.names):
            raise NotCovered(NOT_LINEAR)
        term = sample.at(*at, POSITION) if runs else sample.at(*at)
        term = specialise(term, {}, self.question.context.data)
        term = listed_term(term) if isinstance(term, Indexed) else term
        size = write_out(sample.shape_at(*at)[-1]) if runs else None
        return NormalSample(
            term - substitute(mean, dict.fromkeys(regressors, S.Zero)), size, regressors, split[1], 1 / split[0]
        )

    def with_its_terms(self, test: TailTest) -> TailTest:
        """The test, with its power in the terms of the sequences, so that `at` can give their values."""
        terms = {symbol: term for term, symbol in self._symbols.items()}

        def in_the_terms(numbers: Arithmetic) -> list[Step]:
            numbers.translating(lambda formula: formula.xreplace(terms))
            return []

        def power(own: TailTest, level: Expr) -> Result:
            found = test.true_chance(own, level)
            return replace(found, value=found.value.xreplace(terms), arithmetic=(in_the_terms, *found.arithmetic))

        return replace(test, true_chance=power)
