"""How a worked solution opens: the laws with their densities, the names, the assumptions and the data."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import starmap
from typing import Any

from sympy import (
    Add,
    And,
    Basic,
    Expr,
    Indexed,
    MatrixSymbol,
    Max,
    Min,
    Mul,
    S,
    Sum,
    Symbol,
    Tuple,
    default_sort_key,
    powsimp,
)

from symest.algebra.expr.binders import mentions, nodes_of, outermost, substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.reductions import Distinct, OrderStatistic
from symest.algebra.expr.values import Listed, Rows, Values
from symest.algebra.present.indices import with_first_indices
from symest.errors import Undecided
from symest.model.context import Context
from symest.model.families import (
    Bernoulli,
    ChiSquared,
    Cumulants,
    FisherF,
    JointDensity,
    JointMoments,
    Mixture,
    Moments,
    Normal,
    StudentT,
    Truncated,
)
from symest.model.families.formulas import LawByFormula
from symest.model.law import Law, MultivariateLaw
from symest.model.populations import Population, PopulationOfTerms, Run, UnlistedPopulation, Weighted
from symest.model.priors import Flat, Jeffreys, Proportional
from symest.model.quantities import CDF, PDF, Estimation
from symest.model.sequences import solved_recursion
from symest.model.variables import POSITION, Definition, Variable, names_within, unfold
from symest.model.vectors import VectorMoments, VectorNormal
from symest.results.problem import Problem, Request
from symest.results.steps import Equation, Remark, Step, Tabulation, Words, listing, say
from symest.results.unevaluated import Terms

MAX_SHOWN, MAX_ACROSS = 20, 8
# Books agree on what the parameters of these mean, or else they have no formula.
_NEEDS_NO_DENSITY = (Normal, StudentT, ChiSquared, FisherF, Population, Weighted, MultivariateLaw)


class Opening(Sequence[Step]):
    """The setting, worked out when it is first read."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem

    @cached_property
    def _steps(self) -> tuple[Step, ...]:
        return setting(self._problem)

    def __getitem__(self, position: Any) -> Any:
        return self._steps[position]

    def __len__(self) -> int:
        return len(self._steps)


def setting(problem: Problem) -> tuple[Step, ...]:
    named = Tuple(
        *problem.variables, *problem.definitions, *(r.mentioned for r in problem.requests if isinstance(r, Request))
    )
    names = names_within(named)
    steps = list(_open_variables([variable for variable in problem.variables if variable.law is None]))
    # The x of "the density at x" may also be the argument of the density that is stated.
    taken = names - ({node.args[1] for node in nodes_of(named, PDF, CDF)} - names_within(Tuple(*problem.variables)))
    steps += _shapes(unfold(named))
    steps += [step for v in problem.variables if v.joint_law is not None for step in _introduced(v, v.joint_law, taken)]
    steps += _independence(problem)
    if constants := {name.name: name.values for name in sorted(names, key=str) if isinstance(name, Listed)}:
        steps.append(_columns("The constants are", constants))
    for name in problem.definitions:
        steps += _recursion(name, {label.name for label in (*problem.variables, *problem.definitions)})
        steps.append(Equation(name.at(), name.body if name.shape else with_first_indices(name.body), role="definition"))
    steps += _partly_observed(named)
    if counts := sorted(nodes_of(unfold(named), Distinct), key=str):
        steps.append(Remark(say("Here {} is the number of different values drawn.", counts[0])))
    if _has_a_mean_of_an_array(Tuple(named, *(name.body for name in problem.definitions))):
        steps.append(Remark("A bar marks a mean, taken over the subscripts that are replaced by dots."))
    steps += [Remark(_prior_in_words(*prior.args)) for prior in problem.priors]
    return (*steps, *_assumed(problem.context), *_skipped(problem))


def _partly_observed(named: Basic) -> Iterator[Step]:
    """Which names are seen, where the estimators rest on censored, grouped or ordered values in place of the draws."""
    samples = {quantity.samples for quantity in named.atoms(Estimation)}
    seen = [label for label in next(iter(samples)) if isinstance(label, Definition)] if len(samples) == 1 else []
    if not any(label.body.has(Min, Max, Indicator, OrderStatistic) for label in seen) or len(seen) < len(*samples):
        return
    sizes = {label.shape for label in seen}
    where = say(", for {} = 1, …, {}", POSITION, seen[0].size) if len(sizes) == 1 and len(seen[0].shape) == 1 else ""
    yield Remark(say("We observe only {}{}.", listing((label.at() for label in seen), " and "), where))


def _has_a_mean_of_an_array(formulas: Basic) -> bool:
    """Whether some total of the terms of an array is divided by a number that its range mentions."""
    for product in formulas.atoms(Mul):
        for total in (factor for factor in product.args if isinstance(factor, Sum)):
            is_of_an_array = isinstance(total.args[0], Indexed) and len(total.args[0].indices) > 1
            if is_of_an_array and product.as_numer_denom()[1].has(total.args[1][2]):
                return True
    return False


def _shapes(formulas: Basic) -> Iterator[Step]:
    """The size of each constant matrix or vector that is known only by its letter."""
    letters = (name for name in formulas.atoms(MatrixSymbol) if type(name.args[0]) is Symbol)
    shapes = [
        say("{} is a vector of {} constants", name, name.rows)
        if name.cols == 1
        else say("{} is a constant matrix of size {} × {}", name, *name.shape)
        for name in sorted(letters, key=str)
        if name.shape != (1, 1)
    ]
    if shapes:
        yield Remark(say("{}.", listing(shapes, "; ")))


def _recursion(name: Definition, labels: set[str]) -> Iterator[Step]:
    """The recursion whose solution is the general term of a sequence, if the problem gives its starting value."""
    if len(name.shape) != 1 or f"{name.name}_0" not in labels:
        return
    totals = [term for term in Add.make_args(name.body) if isinstance(term, Sum) and term.args[-1][1:] == (1, POSITION)]
    for total in totals[:1]:
        term, (earlier, _, _) = outermost(total)
        added = substitute(term, {earlier: POSITION})
        ratio = powsimp(substitute(term, {POSITION: earlier + 1}) / substitute(term, {POSITION: earlier}))
        start = substitute(name.body - total, {POSITION: S.Zero})
        solved = solved_recursion(added, POSITION, ratio, start)
        if not mentions(ratio, [earlier]) and with_first_indices(solved) == with_first_indices(name.body):
            step = Terms(ratio * name.at(POSITION - 1), added)
            yield Remark(say("The recursion {} = {}, applied again and again, gives", name.at(), step))


def _prior_in_words(name: Basic, law: Basic) -> Words:
    if isinstance(law, Proportional):
        low, high = law.support()
        ends = [bound for bound, end in ((name > low, low), (name < high, high)) if not end.is_infinite]
        where = say(", for {}", And(*ends)) if ends else ""
        return say("The prior density of {} is proportional to {}{}.", name, law.density(name), where)
    if isinstance(law, Jeffreys):
        return say("We take Jeffreys' prior for {}.", name)
    return say("The prior for {} is {}.", name, "flat" if isinstance(law, Flat) else law)


def _independence(problem: Problem) -> Iterator[Step]:
    """That separately declared variables are independent, which the notation leaves unsaid."""
    blocks = [variable for variable in problem.variables if not variable.component]
    if len(blocks) > 1 and all(variable.joint_law is not None and not variable.parents for variable in blocks):
        names = [Symbol(variable.name) for variable in blocks]
        kind = "The samples " if all(variable.shape for variable in blocks) else ""
        if all(variable.independent and len(variable.components) == 1 for variable in blocks):
            yield Remark(say("{}{} and {} are independent.", kind, listing(names[:-1]), names[-1]))


def _skipped(problem: Problem) -> Iterator[Step]:
    """How many rows `skipping missing` left out of each column of a file."""
    for read in dict.fromkeys(problem.columns.values()):
        if count := len(read.skipped):
            rows = "1 row has" if count == 1 else f"{count} rows have"
            yield Remark(
                f"In {read.file}, {rows} a missing value under {' or '.join(read.headings)}. "
                f"Leaving {'it' if count == 1 else 'them'} out leaves {len(read.values[0])}.",
                role="missing",
            )


def _open_variables(variables: list[Variable]) -> Iterator[Step]:
    if variables:
        kind = "is a random variable" if len(variables) == 1 and not variables[0].shape else "are random variables"
        yield Remark(say("{} {} with finite moments.", listing(map(_draws, variables), " and "), kind))


def _introduced(variable: Variable, law: Law, names: set[Symbol]) -> Iterator[Step]:
    """What is said of a variable with a law. The first component speaks for the others."""
    if variable.component:
        return
    draws = _draws(variable)
    if law.joint:
        yield Remark(say("{} are the counts of one draw from {}.", draws, law))
        return
    if isinstance(law, VectorMoments):
        kind = "a normal" if isinstance(law, VectorNormal) else "a"
        yield Remark(say("{} is {} random vector with mean {} and covariance matrix {}.", draws, kind, *law.args))
        return
    table = _table_of(variable, law)
    sentence = _drawn(variable, law, {name.name for name in names}, table is not None)
    if parents := sorted(variable.parents, key=str):
        sentence = say("Given {}, {}", listing(parents, " and "), sentence)
    strata = ", independently in each stratum" if variable.shape[1:] and not variable.replace_draws else ""
    yield Remark(say("{}{}.", sentence, strata))
    yield from [table] if table else []


def _table_of(variable: Variable, law: Law) -> Tabulation | None:
    """A few values with their probabilities or their counts. Two components get a row and a column each."""
    if not isinstance(law, Weighted) or len(law.values) > MAX_SHOWN or _members(law) or variable.shape[1:]:
        return None
    rows, kind = dict(zip(law.values, law.weights, strict=True)), "members" if law.population_size() else "probability"
    names = [Symbol(component.name) for component in variable.components]
    if len(rows) < len(law.values):
        return None
    if len(names) == 2 and kind == "probability":
        down, across = (sorted({value[k] for value in rows}, key=default_sort_key) for k in (0, 1))
        if 2 * len(rows) >= len(down) * len(across) and len(across) <= MAX_ACROSS:
            cells = ((say("{} = {}", names[0], x), *(rows.get(Tuple(x, y), S.Zero) for y in across)) for x in down)
            return Tabulation(("", *(say("{} = {}", names[1], y) for y in across)), tuple(cells))
    headings = (Tuple(*names) if names[1:] else "value", kind)
    if len(rows) <= MAX_ACROSS:
        return Tabulation(headings, (tuple(rows), tuple(rows.values())), headings_across=False)
    return Tabulation(headings, tuple(rows.items()))


def _members(law: Law) -> Words | None:
    """The members of a population that is small, or that has a first and a last."""
    if isinstance(law, Run):
        first, last, step = law.args
        return say("{}, {}, …, {}", first, first + step, last)
    if isinstance(law, PopulationOfTerms):
        return say("{}, …, {}", law.member(S.One), law.member(law.population_size()))
    size = law.population_size()
    if not isinstance(law, Weighted) or size is None or not size.is_Integer or size > MAX_SHOWN:
        return None
    return listing(value for value, count in zip(law.values, law.weights, strict=True) for _ in range(count))


def _drawn(variable: Variable, law: Law, taken: set[str], has_a_table: bool) -> Words:
    """The draws and their law. A family is named and then given its density; any other law is only its density."""
    draws = _draws(variable)
    is_plain = isinstance(law, _NEEDS_NO_DENSITY) or (isinstance(law, Bernoulli) and not law.args[0].is_Symbol)
    density = None if is_plain else _density(variable, law, taken)
    described = say("the {} in this table", "population" if law.population_size() else "law")
    described = described if has_a_table else _described(law)
    if density and isinstance(law, LawByFormula):
        return say("{} {} {}", draws, "are independent, each with the" if variable.shape else "has the", density)
    if len(variable.shape) == 1 and variable.varies and variable.replace_draws:
        sentence = say("{} are independent, and {} is drawn from {}", draws, variable.at(POSITION), described)
    elif variable.shape:
        how = "are independent draws" if variable.replace_draws else "are drawn without replacement"
        sentence = say("{} {} from {}", draws, how, described)
    elif isinstance(law, JointDensity):
        sentence = say("{} has {}", draws, _joint_density(law))
    elif isinstance(law, Moments | Population | Weighted | MultivariateLaw | Mixture | Truncated):
        sentence = say("{} is one draw from {}", draws, described)
    else:
        sentence = say("{} has the distribution {}", draws, law)
    return say("{}, with {}", sentence, density) if density else sentence


def _joint_density(law: JointDensity) -> Words:
    where = "" if (region := law.contains(law.letters)) is S.true else say(" for {}", region)
    return say("the joint density {}{}", law.density(law.letters), where)


def _described(law: Law) -> Words:
    if members := _members(law):
        return say("the population with the members {}", members)
    if isinstance(law, Mixture):
        parts = (say("{} with probability {}", part, weight) for weight, part in law.components)
        return say("the mixture that is {}", listing(parts, " and "))
    if isinstance(law, Truncated):
        ends = [
            say(words, end)
            for words, end in zip(("at least {}", "at most {}"), law.args[1:], strict=True)
            if not end.is_infinite
        ]
        return say("{} truncated to the values that are {}", law.args[0], listing(ends, " and "))
    if isinstance(law, JointDensity):
        return say("the law with {}", _joint_density(law))
    if isinstance(law, JointMoments):
        joint = "the normal law" if law.definite else "a joint law"
        return say("{} with means {} and covariance matrix {}", joint, law.means, law.covariance)
    if isinstance(law, Cumulants):
        return say("a distribution whose first cumulants are {}", listing(law.parameter_values))
    if not isinstance(law, Moments | UnlistedPopulation) or (isinstance(law, Moments) and not law.stated[1:]):
        return say("{}", law)
    size = law.population_size()
    mean, variance, *higher = (arg for arg in law.args[size is not None :] if isinstance(arg, Expr))
    kind = "a distribution" if size is None else say("a population of size {}", size)
    if not higher:
        return say("{} with mean {} and variance {}", kind, mean, variance)
    return say("{} with mean {}, variance {} and higher central moments {}", kind, mean, variance, listing(higher))


def _density(variable: Variable, law: Law, taken: set[str]) -> Words | None:
    letters = (variable.name.lower(), *"xyzuvwt")
    x = Symbol(next((letter for letter in letters if len(letter) == 1 and letter not in taken), "x_0"))
    try:
        formula = Context().domain(variable).refine(law.density(x))
    except Undecided:
        return None
    if formula.has(Sum):
        return None
    inside = law.contains(x)
    where = "" if inside is S.true else say(" for {}", inside)
    return say("{} {}{}", "mass function" if law.discrete else "density", formula, where)


def _assumed(context: Context) -> Iterator[Step]:
    facts = [
        say("{}", f.statement) if f.where is S.true else say("{} for {}", f.statement, f.where) for f in context.facts
    ]
    restrictions = [
        f.statement
        for f in context.facts
        if f.statement.is_Relational and any(side.is_Symbol for side in f.statement.args)
    ]
    if len(restrictions) == len(facts) > 1:
        facts = [say("{}", And(*restrictions))]
    if facts:
        yield Remark(say("Assume {}.", listing(facts, "; ")))
    if context.data:
        yield _columns("The data are", context.data)
    if context.summaries:
        yield Remark(
            say("We are given {}.", listing(say("{} = {}", *pair) for pair in context.summaries.items())),
            role="summaries",
        )


def _columns(opening: str, columns: Mapping[str, Values]) -> Remark:
    return Remark(say("{} {}.", opening, listing(starmap(_column, columns.items()), " and ")), role="data")


def _column(name: str, column: Values) -> Words:
    if len(column) > MAX_SHOWN:
        return say("{} values of {}", len(column), Symbol(name))
    return say("{} = {}", Symbol(name), _as_tuples(column) if len(column) > 1 else column[0])


def _as_tuples(values: Values) -> Tuple:
    return Tuple(*(map(_as_tuples, values.rows) if isinstance(values, Rows) else values))


def _draws(variable: Variable) -> Words:
    """The draws of a variable and its fellow components: listed, from first to last, or by their general term."""

    def draw(*subscripts: Any) -> Basic:
        parts = [component.draw(*subscripts) for component in variable.components]
        return Tuple(*parts) if parts[1:] else parts[0]

    if variable.shape[1:]:
        ranges = (
            say("{} = {}", index, listing(map(S, range(1, size + 1))) if size in (1, 2, 3) else say("1, …, {}", size))
            for index, size in zip(variable.positions, variable.shape, strict=True)
        )
        return say("{}, for {},", draw(), listing(ranges, " and "))
    size = variable.size
    if size is None or (size.is_Integer and size <= 3):
        return listing(draw(k + 1) for k in range(size or 1))
    return say("{}, …, {}", draw(1), draw(size))
