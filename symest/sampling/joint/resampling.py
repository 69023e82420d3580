"""The order statistics of a bootstrap sample, which are order statistics of the sample that it is drawn from."""

from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from math import comb

from sympy import Add, Expr, Indexed, S, Symbol, binomial

from symest.algebra.expr.binders import substitute, sum_over
from symest.algebra.expr.reductions import Maximum, Median, Minimum, OrderStatistic, Reduction
from symest.model.populations import PopulationOfTerms
from symest.model.quantities import Expectation, Probability
from symest.model.variables import Variable, label_of, variables_in
from symest.results.records import Question, Result
from symest.results.steps import Remark, Step, Tabulation, equations, listing, say
from symest.results.unevaluated import Factors, Raised
from symest.sampling.joint.givens import given_in, subject_of
from symest.sampling.laws.order_statistics import rank_of

MAX_SIZE, MAX_SIZE_FOR_PAIRS, MAX_SHOWN = 200, 30, 12


def by_resampled_ranks(question: Question) -> Result | None:
    """The mean, given the sample, of a function of one or two order statistics of draws from that sample."""
    quantity = question.quantity
    if not isinstance(quantity, Expectation | Probability) or (found := _resample_in(quantity)) is None:
        return None
    variable, law = found
    count, size = variable.shape[0], law.population_size()
    atoms = [atom for atom in quantity.statistic.atoms(Reduction) if variable in variables_in(atom)]
    ranks = {atom: _ranks(atom, count) for atom in atoms}
    wanted = sorted({rank for own in ranks.values() for rank in own})
    subject = subject_of(quantity)
    limit = MAX_SIZE if len(wanted) == 1 else MAX_SIZE_FOR_PAIRS
    if not all(ranks.values()) or len(wanted) > 2 or max(count, size) > limit:
        return None
    if variable in variables_in(substitute(subject, dict.fromkeys(atoms, size))):
        return None
    chances = _chances(wanted[0], wanted[-1], int(count), int(size))

    def member(place: int) -> Expr:
        total = law.args[0].args
        return Minimum(*total) if place == 1 else Maximum(*total) if place == size else OrderStatistic(*total, S(place))

    def at(places: tuple[int, int]) -> Expr:
        values = {wanted[0]: member(places[0]), wanted[-1]: member(places[1])}
        return substitute(subject, {atom: Add(*map(values.get, own)) / len(own) for atom, own in ranks.items()})

    value = Add(*(chance * at(places) for places, chance in chances.items()))

    def explain() -> Iterator[Step]:
        yield Remark(
            say(
                "Each draw is one of the {} values of the sample, so the number that are among its {} smallest is "
                "binomial, with {} trials and chance {}. That gives the law of the order statistics of the draws.",
                *(size, Symbol("j"), count, Symbol("j") / size),
            )
        )
        if len(wanted) == 1 and size <= MAX_SHOWN:
            j, k = Symbol("j"), Symbol("k")
            tail = sum_over(
                Factors(binomial(count, k), Raised(j / size, k), Raised(1 - j / size, count - k)), k, wanted[0], count
            )
            words = (
                "The draw of rank {} is among them if at least {} are, which has probability {}. For {} = 1, 2, …"
                " that is {}, and the differences of these are its probabilities."
            )
            yield Remark(say(words, wanted[0], wanted[0], tail, j, listing(accumulate(chances.values()))))
        if len(chances) <= MAX_SHOWN:
            yield Tabulation((subject, "probability"), tuple((at(places), p) for places, p in chances.items()))
        yield from equations(question.written, (value, "each value times its probability"))

    return Result(value, explain=explain)


def _resample_in(quantity: Expectation | Probability) -> tuple[Variable, PopulationOfTerms] | None:
    """The one variable that is not given, with its law, if that is a sample of known size from the one that is."""
    given = given_in(quantity)
    held = frozenset(label_of(each) for each in given.statistics if not each.is_Indexed)
    drawn = variables_in(quantity.statistic) - held
    if not given.is_open or len(drawn) != 1 or len(held) < len(given.statistics):
        return None
    (variable,) = drawn
    law = variable.joint_law
    if not isinstance(law, PopulationOfTerms) or variable.parents != held or not variable.replace_draws:
        return None
    is_listed = len(variable.shape) == 1 and variable.shape[0].is_Integer and law.population_size().is_Integer
    return (variable, law) if is_listed else None


def _ranks(atom: Reduction, count: Expr) -> tuple[int, ...]:
    """The ranks of the draws whose mean the atom is; none for any other statistic."""
    if not isinstance(atom.term, Indexed) or atom.term.indices != (atom.index,) or atom.args[1][1:] != (1, count):
        return ()
    if isinstance(atom, Median):
        return tuple(sorted({(int(count) + 1) // 2, int(count) // 2 + 1}))
    is_ranked = isinstance(atom, Minimum | Maximum | OrderStatistic) and rank_of(atom).is_Integer
    return (int(rank_of(atom)),) if is_ranked else ()


def _chances(first: int, second: int, count: int, size: int) -> dict[tuple[int, int], Expr]:
    """The joint law of two order statistics of `count` uniform draws from 1, ..., size."""

    @cache
    def at_most(a: int, b: int) -> int:
        """In how many samples the first is at most a, and the second at most b."""
        if a >= b:
            return sum(comb(count, k) * b**k * (size - b) ** (count - k) for k in range(second, count + 1))
        pairs = ((j, k) for k in range(second, count + 1) for j in range(first, k + 1))
        return sum(
            comb(count, k) * comb(k, j) * a**j * (b - a) ** (k - j) * (size - b) ** (count - k) for j, k in pairs
        )

    def samples(a: int, b: int) -> int:
        if first == second:
            return at_most(a, a) - at_most(a - 1, a - 1)
        return at_most(a, b) - at_most(a - 1, b) - at_most(a, b - 1) + at_most(a - 1, b - 1)

    places = ((a, b) for a in range(1, size + 1) for b in range(a, a + 1 if first == second else size + 1))
    return {pair: S(samples(*pair)) / size**count for pair in places}
