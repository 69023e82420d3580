"""Order statistics: the law of one, and several together as functions of independent beta variables."""

from collections.abc import Callable
from functools import cmp_to_key
from math import comb

from sympy import (
    Abs,
    Add,
    Basic,
    Dummy,
    Eq,
    Expr,
    Max,
    Min,
    Piecewise,
    Product,
    S,
    Symbol,
    Tuple,
    betainc_regularized,
    binomial,
    gamma,
    postorder_traversal,
)

from symest.algebra.calculus import differentiate
from symest.algebra.calculus.branching import Case, NoClosedForm
from symest.algebra.expr.binders import bind, free_names, substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.reductions import Maximum, Minimum, OrderStatistic, Reduction
from symest.algebra.expr.sympy_internals import raised
from symest.algebra.polynomials.coefficients import linear
from symest.algebra.present.tidy import length
from symest.algebra.univariate.inverses import VALUE, branches
from symest.algebra.univariate.span import Span
from symest.model import families as f
from symest.model.law import Law
from symest.model.populations import MassTable, Run
from symest.model.variables import label_of, law_of, variables_in
from symest.results.steps import Words, listing, say
from symest.sampling.laws.atoms import laws_in, random_atoms
from symest.sampling.laws.parts import LawSetting, Parts
from symest.sampling.laws.transforms import cdf_of
from symest.sampling.worked_ranks import RankedPart

# Past this size the distribution function of a middle rank is an incomplete beta function, not a polynomial.
MAX_POLYNOMIAL = 60
# One name for every law, so that what was worked out for a law is found in the caches. No result holds it.
_VALUE = Dummy("x")


def plain_law(draw: Expr, case: Case) -> Law:
    """The law of a draw, with a run of whole numbers as a discrete uniform law."""
    law = law_of(draw)
    if isinstance(law, Run) and law.args[2] == 1 and case.domain.is_integer(law.args[0]):
        return f.DiscreteUniform.of(*law.support())
    if isinstance(law, f.Mixture | f.Truncated):
        return law.as_formula()
    if isinstance(law, f.Multinomial) and draw.indices[0].is_Integer:
        return law.marginal(int(draw.indices[0]))
    if (
        law is None
        or law.joint
        or (not isinstance(law, f.Family) and law.outcomes() is None)
        or isinstance(law, f.Moments)
    ):
        raise NoClosedForm(f"the law of {label_of(draw)} is not known well enough")
    return law


def in_order(atoms: list[Expr], key: Callable[[Expr], Expr], case: Case) -> list[Expr]:
    """The atoms in increasing order of the key, in this case."""
    return sorted(atoms, key=cmp_to_key(lambda a, b: -1 if case.less(key(a), key(b)) else 1))


def rank_of(atom: Reduction) -> Expr:
    """The place of an order statistic from the bottom, which is 1 for a minimum."""
    return atom.rank if isinstance(atom, OrderStatistic) else S.One if isinstance(atom, Minimum) else atom.size


def as_one_extreme(statistic: Basic, setting: LawSetting) -> Basic:
    """The statistic with each greatest of lines in the two extremes as the maximum of one function of the draws."""
    for node in statistic.atoms(Max, Min):
        atoms = random_atoms(node)
        both = {type(atom) for atom in atoms} == {Minimum, Maximum} and len({atom.args for atom in atoms}) == 1
        if both and (whole := _one_extreme(node, atoms, setting.case)) is not None:
            changed = substitute(statistic, {node: whole})
            if not set(atoms) & set(random_atoms(changed)):
                setting.remark("Each draw lies between the extremes, so {} = {}.", node, whole)
                statistic = changed
    return statistic


def _one_extreme(node: Expr, atoms: list[Expr], case: Case) -> Expr | None:
    """That one extreme; None unless each line is taken at the extreme where it is greatest, or for Min least."""
    upwards, term = isinstance(node, Max), atoms[0].args[0]
    reached: dict[Expr, bool] = {}
    for arg in node.args:
        for side in (arg.args[0], -arg.args[0]) if upwards and isinstance(arg, Abs) else (arg,):
            atom, *others = random_atoms(side) or [None]
            if atom is None or others or not (line := linear(side, atom)) or not (sign := case.domain.sign(line[1])):
                return None
            function = line[0] + line[1] * term
            reached[function] = reached.get(function) or (sign > 0) == (isinstance(atom, Maximum) == upwards)
    if not all(reached.values()):
        return None
    first = next(iter(reached))
    joined = Abs(first) if upwards and len(reached) == 2 and Add(*reached) == 0 else node.func(*reached)
    return (Maximum if upwards else Minimum)(joined, atoms[0].args[1])


def ranked(atoms: list[Reduction], law: Law, parts: Parts) -> dict[Basic, Expr]:
    """Each of the order statistics of one sequence, whose terms have `law`, in terms of new parts."""
    case, first = parts.case, atoms[0]
    variables = variables_in(first)
    alike = all(isinstance(a, Minimum | Maximum | OrderStatistic) and a.args[:2] == first.args[:2] for a in atoms)
    dependent = any(not variable.replace_draws for variable in variables)
    if not alike or any(own.joint for own in laws_in(first)) or (dependent and not first.term.is_Indexed):
        raise NoClosedForm("the joint law of these order statistics is not known")
    if first.index in free_names(law):
        return {first: _of_unlike_terms(atoms, law, parts)}
    atoms = in_order(atoms, rank_of, case)
    ranks = list(map(rank_of, atoms))
    case.require(all(map(case.less, ranks, ranks[1:])))
    if dependent:
        return _without_replacement(atoms, law, parts)
    if len(atoms) == 1:
        return {first: _one(first, law, parts)}
    if law.discrete:
        return _discrete_extremes(atoms, law, parts)
    return (_by_joint_density if parts.setting.by_joint_density else _by_quantiles)(atoms, law, parts)


def _at_least(rank: Expr, size: Expr, chance: Expr) -> Expr:
    """The probability of `rank` or more successes in `size` trials."""
    if rank in (1, size):
        return chance**size if rank == size else 1 - (1 - chance) ** size
    if rank.is_Integer and size.is_Integer and size <= MAX_POLYNOMIAL:
        return Add(*(comb(size, k) * chance**k * (1 - chance) ** (size - k) for k in range(rank, size + 1)))
    return betainc_regularized(rank, size - rank + 1, 0, chance)


def _one(atom: Reduction, law: Law, parts: Parts) -> Symbol:
    case, x, k, n = parts.case, _VALUE, rank_of(atom), atom.size
    if not isinstance(law, f.Family) or isinstance(law, f.Bernoulli):
        return parts.add(_of_listed(law, k, n), atom, say("each draw has the law {}", law), "tyx")
    cdf = single = cdf_of(law, x, case)
    if law.discrete:
        below = _before(cdf, x, law, case)
        if k == 1:
            cdf, below = (1 - _complement(chance, x, law, case) for chance in (cdf, below))
        own = f.Mass.on(_at_least(k, n, cdf) - _at_least(k, n, below), x, *law.support())
    else:
        ways = n if k in (1, n) else k * binomial(n, k)
        own = f.Density.on(
            ways * raised(cdf, k - 1) * raised(_complement(cdf, x, law, case), n - k) * law.density(x),
            x,
            *law.support(),
        )
    symbol = parts.add(
        own, atom, "it is an order statistic", "tyx", lambda t: RankedPart(k, n, law, substitute(single, {x: t}))
    )
    parts.cdfs[symbol] = lambda: _at_least(k, n, substitute(cdf, {x: symbol}))
    return symbol


def _sides(rank: Expr, size: Expr) -> Words:
    sides = ((rank - 1, "below"), (size - rank, "above"))
    return listing((say("{} {} it", count, side) for count, side in sides if count != 0), " and ")


def _complement(cdf: Expr, x: Symbol, law: Law, case: Case) -> Expr:
    """1 - cdf as a product where it is one, since it is raised to a power."""
    return min(1 - cdf, case.within(x, *law.support()).factored(1 - cdf), key=length) if law.cdf(x) is None else 1 - cdf


def _of_unlike_terms(atoms: list[Reduction], law: Law, parts: Parts) -> Symbol:
    """An extreme of independent terms on one interval, whose laws differ."""
    atom, x = atoms[0], Dummy("x")
    ends, cdf = law.support(), law.cdf(x)
    if (
        len(atoms) > 1
        or isinstance(atom, OrderStatistic)
        or law.discrete
        or cdf is None
        or Tuple(*ends).has(atom.index)
    ):
        raise NoClosedForm("the joint law of these order statistics is not known")
    greatest = isinstance(atom, Maximum)
    every = parts.case.within(x, *ends).normal(bind(Product, cdf if greatest else 1 - cdf, atom.args[1]))
    density = differentiate(every if greatest else -every, x)
    symbol = parts.add(f.Density.on(density, x, *ends), atom, "the probabilities of independent draws multiply", "tyx")
    parts.cdfs[symbol] = lambda: substitute(every if greatest else 1 - every, {x: symbol})
    return symbol


def _before(cdf: Expr, x: Symbol, law: Law, case: Case) -> Expr:
    """P(X < x), by a formula that also holds at the least value."""
    if (len(law.args) > 3 and isinstance(law, f.Mass)) or not case.domain.is_integer(law.support()[0]):
        raise NoClosedForm("the values are not whole numbers")
    below = substitute(cdf, {x: x - 1})
    return below if case.normal(substitute(below, {x: law.support()[0]})) == 0 else cdf - law.density(x)


def _of_listed(law: Law, rank: Expr, size: Expr) -> Law:
    outcomes = law.outcomes() or ()
    if not all(value.is_Rational for value, _ in outcomes):
        raise NoClosedForm("the order of the values is not known")
    reached, chance, table = S.Zero, S.Zero, {}
    for position, (value, mass) in enumerate(sorted(outcomes, key=lambda row: row[0]), 1):
        chance += mass
        now = S.One if position == len(outcomes) else _at_least(rank, size, chance)
        table[value], reached = now - reached, now
    return MassTable(table)


def _by_quantiles(atoms: list[Reduction], law: Law, parts: Parts) -> dict[Basic, Expr]:
    """Each as a quantile of a product of betas: the ratios of uniform order statistics are independent."""
    x, size = Dummy("x"), atoms[0].size
    cdf, (quantile, from_above) = cdf_of(law, x, parts.case), _quantile(law, parts.case)
    # With two ranks, a double integral is better done over their joint density.
    parts.iterable = len(atoms) > 2
    images, product, previous, last = {}, S.One, S.One, size + 1
    for atom in atoms if from_above else atoms[::-1]:
        rank = size + 1 - rank_of(atom) if from_above else rank_of(atom)
        level = substitute(1 - cdf if from_above else cdf, {x: atom})
        reason = (
            "it is a uniform order statistic"
            if product == 1
            else say(
                "the {} uniform draws below its denominator, each divided by that, are independent and uniform on"
                " (0, 1), and it is the one of rank {} among them",
                last - 1,
                rank,
            )
        )
        product *= parts.add(f.Beta.of(rank, last - rank), level / previous, reason, "uvb")
        images[atom], previous, last = substitute(quantile, {VALUE: product}), level, rank
    return images


def _quantile(law: Law, case: Case) -> tuple[Expr, bool]:
    """The quantile at a level VALUE, which is counted from above if only that makes products of levels separate."""
    x = Dummy("x")
    cdf = cdf_of(law, x, case)
    found = [] if cdf.has(Piecewise) else branches(cdf, Span(x, *law.support()), case)
    if len(found) == 1:
        inside = case.within(VALUE, S.Zero, S.One)
        for level, from_above in ((VALUE, False), (1 - VALUE, True)):
            if not _has_complement(quantile := inside.normal(substitute(found[0].inverse, {VALUE: level}))):
                return quantile, from_above
    raise NoClosedForm("the joint moments of these order statistics have no closed form")


def _has_complement(quantile: Expr) -> bool:
    """Whether the level stands in a sum inside a function or a power."""
    inner = (node.args[0] for node in postorder_traversal(quantile) if node.is_Pow or node.is_Function)
    return any(arg.is_Add and arg.has(VALUE) for arg in inner)


def _pair(atoms: list[Reduction], law: Law, parts: Parts) -> tuple[Symbol, Symbol]:
    if len(atoms) != 2:
        raise NoClosedForm("the joint law of more than two order statistics is not known")
    low, high = (parts.add(law, atom, None, "xyuv") for atom in atoms)
    return low, high


def _weighted(atoms: list[Reduction], symbols: tuple[Symbol, Symbol], weight: Expr, parts: Parts) -> dict[Basic, Expr]:
    parts.weight *= weight
    parts.tell_joint_law("Counting the draws below, between and above gives the joint law of")
    return dict(zip(atoms, symbols, strict=True))


def _by_joint_density(atoms: list[Reduction], law: Law, parts: Parts) -> dict[Basic, Expr]:
    if not atoms[0].size.is_number:
        # At a symbolic size, only laws with such a quantile have a double integral that closes.
        _quantile(law, parts.case)
    x, y = _pair(atoms, law, parts)
    (j, k), n = map(rank_of, atoms), atoms[0].size
    below, above = (cdf_of(law, symbol, parts.case) for symbol in (x, y))
    ways = gamma(n + 1) / (gamma(j) * gamma(k - j) * gamma(n - k + 1))
    weight = ways * below ** (j - 1) * (above - below) ** (k - j - 1) * (1 - above) ** (n - k)
    return _weighted(atoms, (x, y), weight * Indicator(x < y), parts)


def _discrete_extremes(atoms: list[Reduction], law: Law, parts: Parts) -> dict[Basic, Expr]:
    """Parts for both extremes, by inclusion and exclusion on the events that every draw lies between two values."""
    n = atoms[0].size
    if list(map(rank_of, atoms)) != [1, n] or not isinstance(law, f.Family):
        raise NoClosedForm("with ties, only the joint law of the two extremes is known")
    x, y = _pair(atoms, law, parts)
    cdf = cdf_of(law, x, parts.case)
    starts = (_before(cdf, x, law, parts.case), cdf)
    stops = [substitute(start, {x: y}) for start in starts]
    apart = Add(*((-1) ** (a + b + 1) * (stops[b] - starts[a]) ** n for a in (0, 1) for b in (0, 1)))
    mass = apart * Indicator(x < y) + law.density(x) ** n * Indicator(Eq(x, y))
    return _weighted(atoms, (x, y), mass / (law.density(x) * law.density(y)), parts)


def _without_replacement(atoms: list[Reduction], law: Law, parts: Parts) -> dict[Basic, Expr]:
    """Parts for the order statistics, by counting the members below each, between them, and above."""
    if not isinstance(law, f.DiscreteUniform):
        raise NoClosedForm("the population is not a run of whole numbers")
    (low, high), n, ranks = law.support(), atoms[0].size, list(map(rank_of, atoms))
    samples = binomial(high - low + 1, n)
    if len(atoms) == 1:
        x, k = Dummy("x"), ranks[0]
        mass = binomial(x - low, k - 1) * binomial(high - x, n - k) / samples
        reason = say("each sample that gives this value has one draw at it, with {}", _sides(k, n))
        return {atoms[0]: parts.add(f.Mass.on(mass, x, low + k - 1, high - n + k), atoms[0], reason, "tyx")}
    x, y = _pair(atoms, law, parts)
    j, k = ranks
    for symbol, rank in ((x, j), (y, k)):
        parts.laws[symbol] = f.DiscreteUniform.of(low + rank - 1, high - n + rank)
    ways = binomial(x - low, j - 1) * binomial(y - x - 1, k - j - 1) * binomial(high - y, n - k)
    return _weighted(atoms, (x, y), ways * Indicator(y - x >= k - j) * (high - low + 2 - n) ** 2 / samples, parts)
