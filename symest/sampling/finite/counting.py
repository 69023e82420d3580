"""The counting argument behind a table, in words that stay short at any size."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sympy import Basic, Eq, Expr, Function, Integer, Le, Product, S, Symbol, binomial, factorial

from symest.algebra.expr.binders import bind, readable_indices, substitute, sum_over
from symest.algebra.expr.reductions import Reduction
from symest.algebra.present.indices import with_first_indices
from symest.model.quantities import Expectation, Probability
from symest.model.sequences import Sequence
from symest.model.variables import POSITION, Variable
from symest.results.steps import Remark, Words, listing, say
from symest.results.unevaluated import Factors, Over, Raised, Terms
from symest.sampling.finite.reach import as_run, kinds_of
from symest.sampling.finite.survey import Tied

if TYPE_CHECKING:
    from symest.sampling.finite.plan import Sample

MAX_TERMS, MAX_KINDS = 8, 4
j, s, t, u, x, z = map(Symbol, "jstuxz")


def argument(samples: tuple["Sample", ...]) -> Iterator[Remark]:
    """How the samples are counted. A solution says each sentence once."""
    return (replace(remark, again="") for remark in _sentences(samples))


def _sentences(samples: tuple["Sample", ...]) -> Iterator[Remark]:
    for sample in samples:
        yield from _how_many(sample.tied)
        if sample.tied.binders:
            yield _way(sample)
    if len(samples) > 1:
        names = listing((variable for sample in samples for variable in sample.tied.variables), " and ")
        yield Remark(say("The draws of {} are independent, so their probabilities multiply.", names))
    if not any(sample.tied.binders for sample in samples):
        yield Remark("Go through the possible values of the draws, and add the probabilities of those that agree.")


def _how_many(tied: Tied) -> Iterator[Remark]:
    for variable in tied.variables:
        assert variable.law is not None
        run, count = as_run(variable.law), tied.count(variable)
        members = (run or variable.law).population_size()
        if members is None or variable.varies or count == 1:
            continue
        if variable.replace_draws:
            number: Expr = Raised(members, count)
        elif tied.exchangeable and not tied.named:
            number = binomial(members, count, evaluate=False)
        else:
            number = Over(factorial(members, evaluate=False), factorial(members - count, evaluate=False))
        yield Remark(say("There are {} equally likely samples of {} draws of {}.", number, count, variable))


def _way(sample: "Sample") -> Remark:
    tied = sample.tied
    named = listing(variable.draw(position) for position in tied.named for variable in tied.variables)
    apart = say("Take {} first; what follows is for the other draws. ", named) if 0 < len(tied.named) <= 5 else ""
    if sample.way == "sums":
        return Remark(say("{}{}", apart, _of_sums(tied)))
    if sample.way == "distinct":
        return Remark(
            "For each set of values, count the samples that stay within it. Inclusion and exclusion then gives the"
            " number of samples that use exactly so many different values."
        )
    ordered = next((binder for binder in tied.binders if binder.flat and isinstance(binder.node, Reduction)), None)
    if sample.ranks and ordered and not tied.named:
        statistics = [Sequence(ordered.term, tied.size).order(rank) for rank in sample.ranks]
        if len(statistics) == 1:
            return of_one_rank(statistics[0], sample.ranks[0], tied.size, None if tied.replace else _members(tied))
        return Remark(_of_two_ranks(statistics[0], statistics[1], sample.ranks == (1, tied.size), tied))
    if sample.way == "sorted":
        return Remark(
            say(
                "{}The order of the draws does not matter, so go through the samples in increasing order of value,"
                " counting each as often as it can arise.",
                apart,
            )
        )
    return Remark("They are too many to list here. The statistic is worked out for each, and equal values are grouped.")


def _members(tied: Tied) -> Any:
    law: Any = tied.variables[0].law
    return (as_run(law) or law).population_size()


def _by_kinds(total: Basic, tied: Tied) -> Words | None:
    """The hypergeometric law of the sample, where the members have a few values and each is repeated; else None."""
    binder, variable = tied.binders[0], tied.variables[0]
    law: Any = variable.law
    if tied.named or not tied.exchangeable or tied.variables[1:] or not 1 < (kinds_of(law) or 0) <= MAX_KINDS:
        return None
    values, sizes = zip(*((value, p * _members(tied)) for value, p in law.outcomes()), strict=True)
    if not all(size.is_Integer and size > 1 for size in sizes):
        return None
    counts = [Symbol(f"k_{place + 1}") for place in range(len(values))]
    terms = [substitute(binder.body, {variable.draw(binder.index): value}) for value in values]
    ways = [binomial(size, k, evaluate=False) for size, k in zip(sizes, counts, strict=True)]
    return say(
        "A sample with {} members of the values {} has {} = {}. Its probability is {}, where {}.",
        listing(counts),
        listing(values),
        total,
        Terms(*(Factors(term, k) for term, k in zip(terms, counts, strict=True))),
        Over(Factors(*ways), binomial(_members(tied), tied.size, evaluate=False)),
        Eq(Terms(*counts), tied.size, evaluate=False),
    )


def _of_sums(tied: Tied) -> Words:
    sums = list(dict.fromkeys(with_first_indices(binder.node) for binder in tied.binders))
    if len(sums) > 1:
        method = "multiplying the draws' generating functions, since the draws are independent"
        method = method if tied.replace else "counting the subsets of each size, one individual at a time"
        return say(
            "The statistic depends on the draws through {}. Their joint table comes from {}.",
            listing(sums, " and "),
            method,
        )
    binder, variable = tied.binders[0], tied.variables[0]
    if not tied.replace:
        return _by_kinds(sums[0], tied) or say(
            "The number of samples with {} is the coefficient of {} in the product of {} over the individuals {}.",
            Eq(sums[0], s, evaluate=False),
            Factors(u**tied.size, z**s),
            Terms(1, u * z ** substitute(binder.body, {variable.draw(binder.index): x})),
            x,
        )
    if tied.named or not tied.exchangeable:
        each = Expectation(z**binder.term)
        law: Any = variable.law
        if not tied.named and not variable.varies and (kinds_of(law) or MAX_TERMS + 1) <= MAX_TERMS:
            draw = variable.draw(binder.index)
            terms = (chance * z ** substitute(binder.body, {draw: value}) for value, chance in law.outcomes())
            product = bind(Product, Terms(*terms), (binder.index, S.One, tied.size))
            words = "The draws are independent, so generating functions multiply: {} is the coefficient of {} in {}."
            return say(words, Probability(Eq(sums[0], s, evaluate=False)), z**s, readable_indices(product))
        return say(
            "The draws are independent, so their terms total {} with a probability that is the coefficient of {} in the"
            " product of the {}.",
            s,
            z**s,
            each,
        )
    return say(
        "The draws are independent, so {} is the coefficient of {} in {}.",
        Probability(Eq(sums[0], s, evaluate=False)),
        z**s,
        Raised(_generating_function(binder.term, variable), tied.size),
    )


def _generating_function(term: Any, variable: Variable) -> Basic:
    law: Any = variable.law
    run = as_run(law)
    if term == variable.draw() and (kinds_of(law) or MAX_TERMS + 1) <= MAX_TERMS:
        outcomes = law.outcomes()
        members = (run or law).population_size()
        terms = (
            Factors(*(f for f in (p * (members or 1), z**value) if f != 1)) if value != 0 else p * (members or 1)
            for value, p in outcomes
        )
        return Over(Terms(*terms), members) if members else Terms(*terms)
    if term == variable.draw() and run and run.args[2] == 1 and run.args[0].is_Integer:
        return Over(sum_over(z**x, x, *run.args[:2]), run.population_size())
    return Expectation(z ** substitute(term, {POSITION: Integer(1)}))


def of_one_rank(statistic: Basic, rank: int, size: int, members: Any) -> Remark:
    """How the law of an order statistic is counted. `members` is None where the draws are with replacement."""
    chance, share, count = Probability(Le(statistic, t, evaluate=False)), Function("F")(t), Symbol("c")
    how_many = "every draw is" if rank == size else "some draw is" if rank == 1 else f"at least {rank} of the draws are"
    if members is None:
        meaning = say("{} is the probability that one draw is at most {}; the draws are independent", share, t)
        term: Expr = Factors(binomial(size, j), Raised(share, j), Raised(1 - share, size - j))
        every: Expr = Raised(share, size)
        none: Expr = Raised(1 - share, size)
    else:
        meaning = say("{} of the {} individuals are at most {}", count, members, t)
        subsets = binomial(members, size, evaluate=False)
        term = Over(Factors(binomial(count, j), binomial(members - count, size - j)), subsets)
        every, none = Over(binomial(count, size), subsets), Over(binomial(members - count, size), subsets)
    formula = every if rank == size else Terms(1, -none) if rank == 1 else sum_over(term, j, rank, size)
    return Remark(
        say(
            "{} exactly when {} at most {}. So {}, where {}. Then {}.",
            chance.statistic,
            how_many,
            t,
            Eq(chance, formula, evaluate=False),
            meaning,
            Eq(
                Probability(Eq(statistic, t, evaluate=False)),
                Terms(chance, -Probability(statistic < t)),
                evaluate=False,
            ),
        )
    )


def _of_two_ranks(low: Basic, high: Basic, extremes: bool, tied: Tied) -> Words:
    if extremes:
        count = Symbol("c")
        ways, less, least = (
            Raised(count - k, tied.size) if tied.replace else binomial(count - k, tied.size) for k in range(3)
        )
        return say(
            "If an interval holds {} of the equally likely outcomes, then {} samples have both {} and {} in it."
            " By inclusion and exclusion, the number with {} and {} at its two ends is that for the whole interval,"
            " less that without each end in turn, plus that without both. Where each end is one outcome, that is {}."
            " This gives their joint table.",
            count,
            ways,
            *(low, high) * 2,
            Terms(ways, -Factors(2, less), least),
        )
    return say(
        "Whether {} and {} lie on given sides of two cuts depends only on how many draws fall below, between and above"
        " the cuts. Those counts are {}, and differences at each cut give the joint table.",
        low,
        high,
        "multinomial" if tied.replace else "hypergeometric",
    )
