"""Conditioning on the value of a statistic, as the Rao-Blackwell theorem needs."""

from sympy import Add, And, Dummy, Expr, Indexed, Pow, S, Sum, Tuple
from sympy.logic.boolalg import Boolean

from symest.algebra.binders import substitute, sum_over
from symest.algebra.calculus.branching import NoClosedForm, inequality
from symest.algebra.calculus.polynomials import linear
from symest.algebra.calculus.regions import Span, holds
from symest.algebra.conditions import Indicator
from symest.algebra.extended import INFINITIES
from symest.model import families as f
from symest.model.steps import Remark, say
from symest.model.variables import label_of, variables_in
from symest.sampling.laws.atoms import canonical, random_atoms
from symest.sampling.laws.closure import merged
from symest.sampling.laws.distributions import placed_law
from symest.sampling.laws.expectations import as_first_draw, expect, given_extreme, lone_extreme, monomials
from symest.sampling.laws.means import mean
from symest.sampling.laws.naming import with_gammas
from symest.sampling.laws.parts import Parts, Setting
from symest.sampling.laws.recognition import represented
from symest.sampling.laws.transforms import VALUE, branches


def possible_values(given: Expr, value: Expr, setting: Setting) -> Boolean:
    """The condition that the density or the mass of the statistic is positive at the value."""
    x, case = Dummy("x"), setting.case
    placed = placed_law(*represented(given, setting))
    law = placed.as_law(x, case)
    low, high = law.support()
    if not law.discrete:
        return And(*(a < b for a, b in ((low, value), (value, high)) if not {a, b} & set(INFINITIES)))
    bases = (node.base for node in law.density(x).atoms(Pow) if node.exp.has(x) and not node.base.has(x))
    return And(
        law.contains(value), *(inequality(base, case.domain) for base in bases if not case.domain.is_positive(base))
    )


def expect_given(statistic: Expr, given: Expr, value: Expr, setting: Setting) -> Expr:
    case = setting.case
    statistic, given = canonical(statistic, case), canonical(given, case)
    atom, *others = random_atoms(given)
    line = None if others else linear(given, atom)
    if line is not None:
        case.nonzero(line[1])
        given, value = atom, (value - line[0]) / line[1]
        statistic = substitute(statistic, {atom: value})
    if not variables_in(statistic) & variables_in(given):
        return expect(statistic, setting)
    ways = [_by_symmetry, _by_extreme, _through_parts]
    return setting.first_of(*(lambda way=way: way(statistic, given, value, setting) for way in ways))


def _by_symmetry(statistic: Expr, given: Expr, value: Expr, setting: Setting) -> Expr:
    """Given a symmetric statistic the draws are still exchangeable, so each has the same share of any total."""
    (variable, *others), case = variables_in(given), setting.case
    symmetric = all(
        len(atom.args) > 1
        and not isinstance(atom, Indexed)
        and atom.args[1][1:] == (1, variable.size)
        and as_first_draw(sum_over(atom.args[0], *atom.args[1])) is not None
        for atom in random_atoms(given)
    )
    terms = monomials(statistic, case)
    if others or not symmetric or terms is None:
        raise NoClosedForm("no closed form is known for the conditional expectation")
    changed = Add(*(c * (as_first_draw(term) or term) for c, term in terms))
    if isinstance(given, Sum) and isinstance(given.args[0], Indexed) and case.domain.holds(variable.law.has_moment(1)):
        shares = (
            (c, value / variable.size if isinstance(term, Indexed) and label_of(term) == variable else term)
            for c, term in monomials(changed, case) or ()
        )
        changed = Add(*(c * term for c, term in shares))
    if random_atoms(changed) == random_atoms(statistic):
        raise NoClosedForm("no closed form is known for the conditional expectation")
    case.trail.append(
        Remark(say("Given {} = {} the draws are exchangeable, so it has the expectation of {}.", given, value, changed))
    )
    return expect_given(changed, given, value, setting)


def _by_extreme(statistic: Expr, given: Expr, value: Expr, setting: Setting) -> Expr:
    if lone_extreme(given) != given or lone_extreme(Tuple(statistic, given)) is None:
        raise NoClosedForm("no closed form is known for the conditional expectation")
    setting.case.require(holds(possible_values(given, value, setting.apart()), setting.case))
    return given_extreme(statistic, given, value, setting)


def _through_parts(statistic: Expr, given: Expr, value: Expr, setting: Setting) -> Expr:
    found = mean(*conditioned(statistic, given, value, setting))
    return found if found in INFINITIES else with_gammas(found)


def conditioned(statistic: Expr, given: Expr, value: Expr, setting: Setting) -> tuple[Expr, Parts]:
    """The statistic in terms of the parts that are still free once `given` has the value."""
    pair, parts = represented(Tuple(statistic, given), setting)
    statistic, given = merged(pair, parts)
    names = parts.among(given)
    if not names:
        raise NoClosedForm("what is given is a constant")
    alone = len(names) == 1 and not set(names) & set(parts.among(parts.weight))
    x = names[-1] if len(names) == 1 else next((x for x in names[::-1] if _slope(given, x, parts) is not None), None)
    if x is None:
        raise NoClosedForm("what is given is not linear in any of its parts")
    law, point = parts.laws[x], _solved(given, x, value, parts)
    if len(names) == 1:
        parts.case.require(holds(law.contains(point), parts.case))
    parts.case.trail.append(Remark(say("The condition fixes {} at {}.", x, point)))
    if not alone:
        if len({parts.laws[name].discrete for name in names}) > 1 or not isinstance(law, f.Family):
            raise NoClosedForm("what is given is neither discrete nor continuous")
        # A binomial or a Poisson mass is 0 of itself at a whole number outside the support.
        vanishes = isinstance(law, f.Binomial | f.Poisson) and parts.inside(names).domain.is_integer(point)
        parts.weight = (
            substitute(parts.weight, {x: point})
            * law.density(point)
            * (1 if vanishes else Indicator(law.contains(point)))
        )
        _normalise(parts)
    return substitute(statistic, {x: point}), parts


def _slope(given: Expr, x: Expr, parts: Parts) -> Expr | None:
    line = linear(given, x)
    return line[1] if line is not None and not parts.among(line[1]) else None


def _solved(given: Expr, x: Expr, value: Expr, parts: Parts) -> Expr:
    case, law = parts.case, parts.laws[x]
    if (slope := _slope(given, x, parts)) is not None:
        case.nonzero(slope)
        return case.normal(x + (value - given) / slope)
    found = [] if law.discrete else branches(given, Span(x, *law.support()), case)
    if len(found) != 1:
        raise NoClosedForm("what is given does not fix one value")
    case.require(case.less(found[0].low, value) and case.less(value, found[0].high))
    return substitute(found[0].inverse, {VALUE: value})


def restricted(statistic: Expr, event: Boolean, setting: Setting) -> tuple[Expr, Parts]:
    """The statistic in terms of parts, given an event of positive probability."""
    (statistic, indicator), parts = represented(Tuple(statistic, Indicator(event)), setting)
    statistic, indicator = merged(Tuple(statistic, indicator), parts)
    parts.weight *= indicator
    _normalise(parts)
    return statistic, parts


def _normalise(parts: Parts) -> None:
    length = len(parts.case.trail)
    chance = parts.case.factored(with_gammas(mean(S.One, parts)))
    del parts.case.trail[length:]
    parts.case.require(chance != 0 and chance not in INFINITIES)
    parts.case.trail.append(
        Remark(say("Given the condition, the joint law of the parts is multiplied by {}.", parts.weight / chance))
    )
    parts.weight /= chance
