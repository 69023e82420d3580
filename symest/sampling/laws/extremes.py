"""Expectations given the least or the greatest draw, or both. The other draws come from the law cut off there."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations, product

from sympy import Add, Basic, Dummy, Expr, Indexed, S, Sum, gamma

from symest.algebra.calculus.branching import Case, NoClosedForm
from symest.algebra.calculus.regions import resolved
from symest.algebra.expr.binders import rewrite, substitute, sum_over
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.expr.reductions import Maximum, Minimum, OrderStatistic, Reduction
from symest.model import families as f
from symest.model.context import implied_conditions
from symest.model.families.family import falling
from symest.model.law import Law
from symest.model.populations import Run
from symest.model.quantities import Expectation
from symest.model.variables import POSITION, Variable, draws_in, variable_of, variables_in
from symest.results.steps import listing
from symest.results.unevaluated import Terms
from symest.sampling.laws.atoms import is_symmetric, random_atoms
from symest.sampling.laws.counting import weighted_total
from symest.sampling.laws.order_statistics import plain_law, rank_of
from symest.sampling.laws.parts import LawSetting
from symest.sampling.laws.transforms import cdf_of

Expect = Callable[[Expr, LawSetting], Expr]
# The value of each extreme that is given.
Fixed = dict[Reduction, Expr]


def is_extreme(atom: Basic) -> bool:
    """Whether it is the least or the greatest draw of a whole sample."""
    return isinstance(atom, Minimum | Maximum) and isinstance(atom.term, Indexed) and is_symmetric(atom)


def given_extremes(statistic: Expr, fixed: Fixed, expect: Expect, setting: LawSetting) -> Expr:
    """The expectation of the statistic, given the values of one or both extremes of a sample."""
    extreme = next(iter(fixed))
    statistic, law = substitute(statistic, fixed), plain_law(extreme.term, setting.case)
    if not law.discrete:
        return _without_ties(statistic, fixed, law, expect, setting)
    if len(fixed) > 1 or not isinstance(law, f.Family) or (isinstance(law, f.Mass) and law.step != 1):
        raise NoClosedForm("the expectation given the extremes is not known")
    return _by_difference(statistic, extreme, fixed[extreme], law, expect, setting)


def _without_ties(statistic: Expr, fixed: Fixed, law: Law, expect: Expect, setting: LawSetting) -> Expr:
    """The expectation under a continuous law: each extreme is one of the draws, and any is as likely as another."""
    case, extreme, values = setting.case, next(iter(fixed)), list(fixed.values())
    draws, sums, ranked = _atoms_by_kind(statistic, variable_of(extreme.term))
    for first, second in combinations(draws, 2):
        case.nonzero(first.indices[0] - second.indices[0])
    size, free = extreme.size, extreme.size - len(values)
    uses_the_rest = bool(sums or ranked) and free != 0
    case.require(case.positive(free, strict=uses_the_rest))
    cut = _cut(law, fixed, case)
    others = Variable(setting.symbol("vwy").name.upper(), cut, free if uses_the_rest else size)
    setting.remark(
        "By symmetry, a given draw is the one equal to {} with probability {}.", listing(values, " or to "), 1 / size
    )
    words = f"The others are known only to lie {_where_the_others_lie(fixed)}, so they are independent draws"
    setting.remark(words + " {} with {}.", others.draw(), cut)
    totals = {atom: _split_sum(atom, values, others, free) for atom in sums}
    for atom in ranked:
        rank = rank_of(atom) - len([known for known in fixed if isinstance(known, Minimum)])
        case.require(case.positive(rank) and case.positive(free - rank, strict=False))
        totals[atom] = OrderStatistic(others.draw(), (POSITION, 1, free), rank)
    placings = _placings(draws, values, others, size)
    terms = [(chance, substitute(statistic, totals | images)) for chance, images in placings if chance != 0]
    mixed = Terms(*(chance * (Expectation(term) if variables_in(term) else term) for chance, term in terms))
    setting.remark("So the conditional expectation is {}.", mixed)
    inner = replace(setting, case=case.given(*implied_conditions(others)))
    return weighted_total([(chance, partial(expect, term, inner)) for chance, term in terms], case)


def _atoms_by_kind(statistic: Expr, variable: Variable) -> tuple[list[Expr], list[Expr], list[Expr]]:
    """The single draws, the symmetric sums and the order statistics of the sample. Any other atom is refused."""
    atoms = [atom for atom in random_atoms(statistic) if variable in variables_in(atom)]
    draws = [atom for atom in atoms if isinstance(atom, Indexed)]
    sums = [atom for atom in atoms if isinstance(atom, Sum)]
    ranked = [a for a in atoms if isinstance(a, Minimum | Maximum | OrderStatistic) and a.term.is_Indexed]
    plain = all(is_symmetric(atom) and len(draws_in(atom)) == 1 for atom in (*sums, *ranked))
    if len(draws) + len(sums) + len(ranked) < len(atoms) or not plain or (draws and ranked):
        raise NoClosedForm("the expectation given the extremes is not known")
    return draws, sums, ranked


def _split_sum(total: Expr, values: list[Expr], others: Variable, free: Expr) -> Expr:
    """The sum as its terms at the extremes, and a sum over the `free` other draws."""
    term, (index, _, _) = total.args
    (draw,) = draws_in(term)
    ends = Add(*(substitute(term, {draw: value}) for value in values))
    return ends if free == 0 else ends + sum_over(substitute(term, {draw: others.draw(index)}), index, 1, free)


def _placings(
    draws: list[Expr], values: list[Expr], others: Variable, size: Expr
) -> Iterator[tuple[Expr, dict[Expr, Expr]]]:
    """Each way for the named draws to be extremes or others: its probability, and what each draw then is."""
    for places in product([None, *range(len(values))], repeat=len(draws)):
        inside = [draw for draw, place in zip(draws, places, strict=True) if place is None]
        if len(set(places) - {None}) == len(draws) - len(inside):
            images = {draw: values[place] for draw, place in zip(draws, places, strict=True) if place is not None}
            images |= {draw: others.draw(k) for k, draw in enumerate(inside, 1)}
            yield falling(size - len(values), len(inside)) / falling(size, len(draws)), images


def _cut(law: Law, fixed: Fixed, case: Case) -> Law:
    """The law of a draw that is known to lie within the extremes."""
    low, high = law.support()
    for extreme, value in fixed.items():
        low, high = (low, value) if isinstance(extreme, Maximum) else (value, high)
    if isinstance(law, f.Uniform | f.DiscreteUniform):
        return law.func(low, high)
    x = Dummy("x")
    return (f.Mass if law.discrete else f.Density).on(law.density(x) / _share(law, low, high, case), x, low, high)


def _share(law: Law, low: Expr, high: Expr, case: Case) -> Expr:
    """P(low <= X <= high)."""
    x, (least, greatest) = Dummy("x"), law.support()
    cdf = cdf_of(law, x, case)
    below = S.Zero if low == least else substitute(cdf, {x: low}) - (law.density(low) if law.discrete else 0)
    return resolved((S.One if high == greatest else substitute(cdf, {x: high})) - below, case)


def _by_difference(statistic: Expr, extreme: Reduction, t: Expr, law: Law, expect: Expect, setting: LawSetting) -> Expr:
    """The expectation given a discrete extreme t: over the samples within t, less those within its neighbour."""
    case, variable, size = setting.case, variable_of(extreme.term), extreme.size
    inward, end = (-1, law.support()[0]) if isinstance(extreme, Maximum) else (1, law.support()[1])
    if not (variable.replace_draws or isinstance(law, f.DiscreteUniform)):
        raise NoClosedForm("the expectation given the extreme is not known")

    def within(edge: Expr) -> tuple[Expr, Expr]:
        """The expectation over the samples within the edge, and a multiple of their probability."""
        cut = _cut(law, {extreme: edge}, case)
        low, high = cut.support()
        others = Variable(
            variable.name, cut if variable.replace_draws else Run(low, high), size, variable.replace_draws
        )
        inner = replace(setting, case=case.given(*implied_conditions(others)))
        value = expect(rewrite(statistic, lambda node: others if node == variable else node), inner)
        case.require(value not in INFINITIES)
        if not isinstance(law, f.DiscreteUniform):
            return value, _share(law, low, high, case) ** size
        count = high - low + 1
        return value, count**size if variable.replace_draws else gamma(count + 1) / gamma(count + 1 - size)

    setting.remark("The samples with {} = {} are those within {}, less those within {}.", extreme, t, t, t + inward)
    if end not in INFINITIES and not case.positive(inward * (end - t) - (0 if variable.replace_draws else size - 1)):
        return within(t)[0]
    (first, chance), (second, less) = within(t), within(t + inward)
    return (first * chance - second * less) / (chance - less)


def _where_the_others_lie(fixed: Fixed) -> str:
    if len(fixed) > 1:
        return "between those"
    return "above it" if isinstance(next(iter(fixed)), Minimum) else "below it"
