"""Expectations of sums over the order statistics, of combinations of two of them, and of distinct(X)."""

from dataclasses import replace
from functools import partial
from math import comb

from sympy import Add, Dummy, Expr, Indexed, S, Sum, postorder_traversal

from symest.algebra.calculus.branching import NoClosedForm
from symest.algebra.calculus.regions import SWITCHES
from symest.algebra.calculus.series import series
from symest.algebra.calculus.splitting import cases_of
from symest.algebra.expr.binders import substitute
from symest.algebra.expr.conditions import Whole
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.expr.reductions import Distinct, Maximum, Minimum, OrderStatistic, Reduction
from symest.algebra.polynomials.coefficients import coefficients, falling_basis, linear
from symest.model import families as f
from symest.model.dependence import has_independent_draws
from symest.model.families.family import falling
from symest.model.quantities import Expectation
from symest.model.variables import variables_in
from symest.sampling.laws.atoms import canonical, is_symmetric, random_atoms
from symest.sampling.laws.counting import weighted_total
from symest.sampling.laws.distributions import placed_law
from symest.sampling.laws.extremes import Expect
from symest.sampling.laws.means import NOT_KNOWN, mean
from symest.sampling.laws.order_statistics import plain_law, rank_of
from symest.sampling.laws.parts import LawSetting, Parts
from symest.sampling.laws.recognition import represented


def rank_by_rank(statistic: Expr, expect: Expect, setting: LawSetting) -> Expr:
    """A sum over the order statistics, alone or times a function of one of them, from its general term."""
    case, (factor, total) = setting.case, statistic.as_independent(Sum, as_Add=False)
    fixed = random_atoms(factor)
    single = len(fixed) <= 1 and all(isinstance(atom, Minimum | Maximum | OrderStatistic) for atom in fixed)
    if not (single and isinstance(total, Sum) and len(total.args) == 2 and statistic.has(Reduction)):
        raise NoClosedForm(NOT_KNOWN)
    k, (_, low, high) = setting.symbol("kjr", capital=False), total.args[1]
    term = factor * _by_rank(total, k, setting)

    def over(first: Expr, last: Expr) -> Expr:
        inside = case.given(Whole(k), k >= first, k <= last)
        each = cases_of(
            lambda own: expect(term, replace(setting, case=own, taken=set(setting.taken))), inside, frozenset([k])
        )
        if each.conditions or each.value.has(*INFINITIES):
            raise NoClosedForm("the expectation of a term is not known for every rank")
        case.trail.extend(each.trails[0])
        setting.remark("So {} = {} for {} from {} to {}.", Expectation(term), each.value, k, first, last)
        return series(each.value, k, first, last, case)

    ways = [partial(over, low, high)]
    for rank in map(rank_of, fixed):
        case.require(not case.less(rank, low) and not case.less(high, rank))
        sides = ((low, rank - 1), (rank + 1, high))
        ways = [partial(over, *side) for side in sides if not case.less(side[1], side[0])]
        ways.append(partial(expect, substitute(term, {k: rank}), setting))
    return weighted_total([(S.One, way) for way in ways], case)


def _by_rank(total: Sum, k: Expr, setting: LawSetting) -> Expr:
    """Term k of a sum, in the order statistics alone."""
    term, limits = total.args
    draw, *others = random_atoms(term)
    if not others and isinstance(draw, Indexed) and is_symmetric(total):
        ranked = substitute(term, {draw: OrderStatistic(draw, limits, k)})
        setting.remark("In order of size, the terms of {} are the {}.", total, ranked)
        return ranked
    if limits[2] is S.Infinity or not all(isinstance(atom, OrderStatistic) for atom in (draw, *others)):
        raise NoClosedForm(NOT_KNOWN)
    return substitute(term, {limits[0]: k})


def through_a_combination(statistic: Expr, setting: LawSetting) -> Expr:
    """A function of one linear combination of two order statistics, from the density of that."""
    atoms, whole, case = random_atoms(statistic), Dummy("s"), setting.case
    if len(atoms) != 2 or not all(isinstance(atom, Reduction) for atom in atoms) or not statistic.has(*SWITCHES):
        raise NoClosedForm(NOT_KNOWN)
    for node in postorder_traversal(statistic):
        lines = [linear(node, atom) for atom in atoms] if node.is_Add else []
        slopes = [line[1] for line in lines if line and line[1].is_Rational]
        if len(slopes) == 2:
            ratio = slopes[1] / slopes[0]
            changed = canonical(substitute(statistic, {atoms[0]: whole - ratio * atoms[1]}), case, together=True)
            if not variables_in(changed):
                combination = atoms[0] + ratio * atoms[1]
                placed = placed_law(*represented(combination, replace(setting, by_joint_density=True)))
                parts = Parts(setting)
                part = parts.add(placed.as_law(Dummy("x"), case), combination, "that is what the integral gives")
                return mean(substitute(changed, {whole: part}), parts)
    raise NoClosedForm(NOT_KNOWN)


def by_occupancy(statistic: Expr, setting: LawSetting) -> Expr:
    """A polynomial in the number of different values among draws of equally likely ones."""
    (atom, *others), d = random_atoms(statistic), Dummy("d")
    plain = isinstance(atom, Distinct) and atom.term.is_Indexed and is_symmetric(atom) and has_independent_draws(atom)
    polynomial = coefficients(substitute(statistic, {atom: d}), d) if plain and not others else None
    if polynomial is None or not isinstance(law := plain_law(atom.term, setting.case), f.DiscreteUniform):
        raise NoClosedForm(NOT_KNOWN)
    count, terms = law.args[1] - law.args[0] + 1, []
    for r, weight in enumerate(falling_basis(polynomial)):
        seen = Add(*((-1) ** j * comb(r, j) * (1 - j / count) ** atom.size for j in range(r + 1)))
        terms.append(weight * falling(count, r) * seen)
        if r and weight != 0:
            setting.remark(
                "By inclusion and exclusion, {} appear{} with probability {}, so {} = {}.",
                "a given value" if r == 1 else f"{r} given values all",
                "s" if r == 1 else "",
                seen,
                Expectation(falling(atom, r)),
                falling(count, r) * seen,
            )
    return Add(*terms)
