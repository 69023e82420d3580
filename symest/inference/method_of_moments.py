"""The method of moments: match the lowest raw moments that determine the target."""

from collections.abc import Iterator

from sympy import Dummy, Eq, Expr, Gt, Indexed, IndexedBase, Ne, Piecewise, S, Symbol
from sympy.logic.boolalg import Boolean

from symest.algebra.calculus.branching import Case
from symest.algebra.calculus.splitting import by_cases
from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.conditions import EVERY
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.equations import admissible, solutions
from symest.errors import DoesNotExist, InvalidQuestion, Undecided
from symest.inference.parameters import eliminated, tied_samples
from symest.model.definedness import defined_where
from symest.model.quantities import Expectation, MoM, components, is_random
from symest.model.sequences import Sequence
from symest.model.variables import POSITION, Definition, Variable
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, say

EXTRA_ORDERS = 3


def method_of_moments(question: Question) -> Result | None:
    """The estimator from matching moments in increasing order, until they determine the target."""
    quantity = question.quantity
    if not isinstance(quantity, MoM):
        return None
    unknowns = quantity.unknowns()
    if not free_names(quantity.target) & unknowns:
        raise InvalidQuestion(f"{quantity.target} is not a function of the unknown parameters")
    samples = _informative(question)
    matching = _Matching(question, unknowns)
    for order in range(1, len(unknowns) + EXTRA_ORDERS):
        for sample in samples:
            matching.add(sample, order, competing=len(samples) > 1)
        if not free_names(substitute(quantity.target, matching.solved)) & unknowns:
            return matching.result()
    raise Undecided("the first moments do not determine it")


def _informative(question: Question) -> list[Variable | Definition]:
    """The samples that bear on the target."""
    samples = tied_samples(question.quantity, (c for c in question.domain.conditions if isinstance(c, Eq)))
    if any(isinstance(sample, Variable) and (sample.law is None or sample.law.joint) for sample in samples):
        raise Undecided("the method of moments needs draws from one stated distribution")
    return samples


class _Matching:
    """Sample moments are stood in for by symbols while the equations are solved."""

    def __init__(self, question: Question, unknowns: frozenset[Symbol]) -> None:
        self.question, self.unknowns = question, unknowns
        self.space = tuple(c for c in question.domain.conditions if not is_random(c) and EVERY not in free_names(c))
        self.statistics: dict[Symbol, Expr] = {}
        self.typical: list[Boolean] = []  # true of the sample moments for all but extreme samples
        self.conditions: list[Boolean] = []
        self.tied = eliminated(self.space, unknowns, question.quantity.target, question.domain)
        self.solved = dict(self.tied)
        self.equations: list[tuple[Result, Expr, Expr]] = []
        self.skipped: list[tuple[Expr, Expr]] = []  # the moments that said nothing new of the unknowns
        self.variance: Expr | None = None  # the sample variance, where the first two moments of a sample are matched
        self._means: dict[Variable | Definition, Symbol] = {}

    def add(self, sample: Variable | Definition, order: int, competing: bool) -> None:
        draws = Sequence(sample, 1) if sample.size is None else Sequence(IndexedBase(sample)[POSITION], sample.size)
        statistic = sample**order if sample.size is None else (draws**order).mean()
        moment = Expectation(sample.at(1) ** order if getattr(sample, "iid", False) else statistic)
        result = self.question.ask(moment)
        population = self._finite(result.value, order)
        if order > 2 and self.equations and population.has(Indexed):
            raise Undecided("the draws differ in law, and their first two moments do not determine it")
        stand_in = self._stand_in(sample, draws, order, statistic)
        gap = substitute(population, self.solved) - stand_in
        domain = self.question.domain.given(*self.typical, *self.conditions)
        open_names = sorted(free_names(Case(domain).normal(gap)) & self.unknowns, key=str)
        if not open_names:
            if competing and free_names(population) & self.unknowns:
                raise Undecided("two samples give different equations for one parameter")
            self.skipped.append((moment, population))
            return
        name, root = self._solve(gap, open_names, domain)
        self.solved = {other: substitute(value, {name: root}) for other, value in self.solved.items()} | {name: root}
        self.equations.append((result, population, statistic))

    def _finite(self, moment: Expr, order: int) -> Expr:
        """The method takes the moments that it matches to exist."""
        cases = [value for value, _ in moment.args] if isinstance(moment, Piecewise) else [moment]
        finite = [value for value in cases if value not in INFINITIES]
        if not finite:
            raise DoesNotExist(f"moment {order} of the population is infinite, so it cannot be matched")
        if len(finite) > 1:
            raise Undecided(f"the formula for moment {order} changes with the parameters")
        return finite[0]

    def _stand_in(self, sample: Variable | Definition, draws: Sequence, order: int, statistic: Expr) -> Expr:
        symbol, domain = Dummy(f"m{order}"), self.question.domain
        mean = self._means.get(sample)
        if order == 2 and mean is not None and sample.size is not None and self.equations:
            self.statistics[symbol] = draws.var()
            self.variance = draws.var() if self.equations[0][2] == self.statistics[mean] else None
            self.typical.append(Gt(symbol, 0))
            return symbol + mean**2
        self.statistics[symbol] = statistic
        if order == 1:
            self._means[sample] = symbol
            lower, upper = domain.bounds(draws[EVERY])
            self.typical += [symbol > b.value for b in lower if not free_names(b.value) & {EVERY, *self.unknowns}]
            self.typical += [symbol < b.value for b in upper if not free_names(b.value) & {EVERY, *self.unknowns}]
        if domain.is_nonnegative(statistic):
            self.typical.append(Gt(symbol, 0))
        return symbol

    def _solve(self, gap: Expr, names: list[Symbol], domain: Domain) -> tuple[Symbol, Expr]:
        """The first name that has one solution, or one that the parameter space allows, with that solution."""
        obstacle = Undecided("the moment equations have several solutions")
        for name in sorted(names, key=lambda name: not gap.is_polynomial(name) or gap.diff(name, 2) != 0):

            def compute(case: Case, name: Symbol = name) -> Expr:
                roots = solutions(gap, name, case)
                if len(roots) > 1:
                    space = tuple(substitute(condition, self.solved) for condition in self.space)
                    roots = [root for root in roots if admissible(root, name, space, case)]
                case.require(len(roots) == 1)
                return roots[0]

            try:
                total = by_cases(compute, domain)
            except Undecided as reason:
                obstacle = reason
                continue
            self.conditions += total.conditions
            return name, total.value
        raise obstacle

    def result(self) -> Result:
        question = self.question
        domain = question.domain.given(*self.typical)

        def in_draws(expr: Expr) -> Expr:
            return substitute(tidy(substitute(expr, self.solved), domain), self.statistics)

        value = in_draws(question.quantity.target)

        def explain() -> Iterator[Step]:
            quantity, together = question.quantity, [name for name in self.solved if name not in self.tied]
            if quantity.target in together and together[1:]:
                # The parameters are found together, so that a solution derives them once.
                joint = MoM(quantity.samples, *sorted(together, key=str), known=sorted(quantity.known, key=str))
                yield from question.ask(joint).explain()
                return
            for name, formula in self.tied.items():
                is_stated = any(
                    fact.law is None and fact.statement.has(name) and isinstance(fact.statement, Eq)
                    for fact in question.context.facts
                )
                why = "We are given that" if is_stated else "The probabilities add to 1, so"
                yield Remark(say("{} {} = {}.", why, name, formula))
            for pair in self.skipped:
                yield Remark(say("{} = {} gives no new equation for the unknowns, so we pass over it.", *pair))
            for result, _, _ in self.equations:
                yield from result.explain()
            several = "s" if self.equations[1:] else ""
            yield Remark(f"Set the moment{several} of the distribution equal to the sample moment{several}:")
            for _, population, statistic in self.equations:
                yield Equation(substitute(population, self.tied), statistic, role="supposition")
            if self.variance is not None and len(self.equations) == 2:
                (_, first, _), (_, second, _) = self.equations
                reason = "taking the square of the first equation from the second"
                yield Equation(tidy(second - first**2, domain), self.variance, reason, role="supposition")
            matched = [population for _, population, _ in self.equations]
            for name in (
                name for name in self.solved if name not in (*components(quantity.target), *matched, *self.tied)
            ):
                yield Equation(name, in_draws(name), "solving", role="supposition")
            yield Equation(
                question.written,
                value,
                "solving" if {*components(quantity.target)} <= self.solved.keys() else "putting these in",
            )

        needed = [substitute(substitute(condition, self.solved), self.statistics) for condition in self.conditions]
        undefined = [condition for condition in needed if isinstance(condition, Ne)]
        conditions = tuple(c for c in needed if c is not S.true and c not in undefined)
        return Result(value, conditions, explain, (*undefined, *defined_where(value)))
