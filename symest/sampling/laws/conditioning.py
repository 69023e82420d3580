"""Conditioning on the values of statistics, as the Rao-Blackwell theorem needs."""

from dataclasses import replace
from functools import partial

from sympy import Add, And, Basic, Dummy, Eq, Expr, Indexed, Piecewise, Pow, S, Sum, Symbol, Tuple, ceiling, floor, sign
from sympy.logic.boolalg import Boolean

from symest.algebra.calculus import differentiate
from symest.algebra.calculus.branching import Case, NoClosedForm, inequality
from symest.algebra.calculus.regions import holds
from symest.algebra.expr.binders import substitute
from symest.algebra.expr.conditions import Indicator, clauses_of
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.expr.reductions import Maximum, Reduction
from symest.algebra.polynomials.coefficients import linear
from symest.algebra.univariate.inverses import VALUE, branches
from symest.algebra.univariate.span import Span
from symest.model import families as f
from symest.model.populations import Run
from symest.model.quantities import Expectation, Probability
from symest.model.variables import label_of, stated_law, variables_in
from symest.sampling.laws.atoms import as_first_draw, canonical, is_symmetric, monomials, random_atoms
from symest.sampling.laws.closure import merged
from symest.sampling.laws.distributions import in_cases, on_the_line, placed_law, value_near
from symest.sampling.laws.expectations import expect
from symest.sampling.laws.extremes import given_extremes, is_extreme
from symest.sampling.laws.identify_family import with_gammas
from symest.sampling.laws.means import mean
from symest.sampling.laws.parts import LawSetting, Parts
from symest.sampling.laws.recognition import represented

NOT_KNOWN = "no closed form is known for the conditional expectation"
# The value of each statistic that is given.
Given = dict[Expr, Expr]


def possible_values(given: Given, setting: LawSetting) -> Tuple:
    """What the values need in order to be possible, and what follows from that but is hard to prove."""
    x, case, implied = Dummy("x"), setting.case, []
    needs: list[Basic] = []
    for statistic, value in given.items():
        law = placed_law(*represented(statistic, setting.apart())).as_law(x, case)
        if not law.discrete:
            needs += clauses_of(substitute(Span(x, *law.support()).condition, {x: value}))
            continue
        bases = (node.base for node in law.density(x).atoms(Pow) if node.exp.has(x) and not node.base.has(x))
        needs += [law.contains(value), *(inequality(b, case.domain) for b in bases if not case.domain.is_positive(b))]
        if is_extreme(statistic) and isinstance(stated_law(statistic.term), f.DiscreteUniform | Run):
            implied.append(inequality(law.density(value), case.domain))
    if len(given) == 2 and all(map(is_extreme, given)) and len(variables_in(Tuple(*given))) == 1 and not law.discrete:
        least, greatest = sorted(given, key=lambda extreme: isinstance(extreme, Maximum))
        needs.append(given[least] < given[greatest])
    return Tuple(And(*needs), And(*implied))


def expect_given(statistic: Expr, given: Given, setting: LawSetting) -> Expr:
    """The expectation of the statistic, given the values of others."""
    case, atoms = setting.case, {}
    for expr, value in given.items():
        expr = canonical(expr, case)
        atom, *others = random_atoms(expr)
        if not others and (line := linear(expr, atom)) is not None:
            case.nonzero(line[1])
            expr, value = atom, (value - line[0]) / line[1]
        atoms[expr] = value
    case.require(len(atoms) == len(given))
    statistic = substitute(canonical(statistic, case), atoms)
    if not variables_in(statistic) & variables_in(Tuple(*atoms)):
        return expect(statistic, setting)
    ways = (_by_symmetry, _by_extremes, _by_parts, _by_pair, _by_differentiating)
    return setting.first_of(*(partial(way, statistic, atoms, setting) for way in ways))


def _by_symmetry(statistic: Expr, given: Given, setting: LawSetting) -> Expr:
    """The expectation by exchangeability: given symmetric statistics, each draw has the same share of any total."""
    (variable, *others), case = variables_in(Tuple(*given)), setting.case
    terms = monomials(statistic, case)
    if others or terms is None or not all(map(is_symmetric, random_atoms(Tuple(*given)))):
        raise NoClosedForm(NOT_KNOWN)
    terms = monomials(Add(*(c * (as_first_draw(term) or term) for c, term in terms)), case) or []
    for atom, value in given.items():
        if (
            isinstance(atom, Sum)
            and isinstance(atom.args[0], Indexed)
            and case.domain.holds(stated_law(atom.args[0]).has_moment(1))
        ):
            terms = [(c, value / variable.size if t.is_Indexed and label_of(t) == variable else t) for c, t in terms]
    changed = Add(*(c * term for c, term in terms))
    if not terms or random_atoms(changed) == random_atoms(statistic):
        raise NoClosedForm(NOT_KNOWN)
    setting.remark("Given the condition the draws are still exchangeable, so it has the expectation of {}.", changed)
    return expect_given(changed, given, setting)


def _by_extremes(statistic: Expr, given: Given, setting: LawSetting) -> Expr:
    if not all(map(is_extreme, given)) or len(variables_in(Tuple(*given))) > 1:
        raise NoClosedForm(NOT_KNOWN)
    setting.case.require(holds(possible_values(given, setting)[0], setting.case))
    return given_extremes(statistic, given, expect, setting)


def _by_parts(statistic: Expr, given: Given, setting: LawSetting) -> Expr:
    found = mean(*conditioned(statistic, given, setting))
    return found if found in INFINITIES else with_gammas(found)


def _by_pair(statistic: Expr, given: Given, setting: LawSetting) -> Expr:
    """One order statistic given another, from their joint density."""
    if not all(isinstance(atom, Reduction) for atom in random_atoms(Tuple(statistic, *given))):
        raise NoClosedForm(NOT_KNOWN)
    return _by_parts(statistic, given, replace(setting, by_joint_density=True))


def _by_differentiating(statistic: Expr, given: Given, setting: LawSetting) -> Expr:
    """The derivative in t of E(S I(T <= t)) over that of P(T <= t), or where they jump the ratio of the jumps."""
    if len(given) > 1:
        raise NoClosedForm(NOT_KNOWN)
    (value,), t, case = given.values(), Dummy("t"), setting.case
    (function, fixed), parts = represented(Tuple(statistic, *given), setting.apart())
    if all(parts.laws[x].discrete for x in parts.among(fixed)):
        raise NoClosedForm(NOT_KNOWN)
    if fixed.has(floor, ceiling):
        above, chance = (mean(factor * Indicator(Eq(fixed, value)), parts) for factor in (function, S.One))
        if not case.sign(chance):
            raise NoClosedForm(NOT_KNOWN)
        (subject,), words = given, "{} = {} and {} = {}. The conditional expectation is their ratio."
        event = Eq(subject, value, evaluate=False)
        setting.remark(words, Expectation(statistic * Indicator(event)), above, Probability(event), chance)
        return above / chance
    totals = [in_cases(factor * Indicator(fixed <= t), t, parts, parts.case) for factor in (function, S.One)]
    if Tuple(*totals).has(*INFINITIES):
        raise NoClosedForm(NOT_KNOWN)
    top, bottom = (_on_each_side(total, t, value, case) for total in totals)

    def near(formula: Expr, side: int) -> Expr:
        return case.normal(value_near(formula, t, value, side, case))

    jumps = [near(sides[1], 1) - near(sides[-1], -1) for sides in (top, bottom)]
    if case.sign(jumps[1]):
        (subject,), words = given, "{} = {} and {} = {}. The conditional expectation is their ratio."
        event = Eq(subject, value, evaluate=False)
        setting.remark(words, Expectation(statistic * Indicator(event)), jumps[0], Probability(event), jumps[1])
        return jumps[0] / jumps[1]
    if any(parts.among(node) for node in function.atoms(Indicator, Piecewise, sign, floor, ceiling)):
        # The derivative sees only the neighbouring values of T, so it misses a jump of S that lies on the given one.
        raise NoClosedForm(NOT_KNOWN)
    slopes = [[near(differentiate(sides[side], t), side) for sides in (top, bottom)] for side in (1, -1)]
    ratios = [above / below for above, below in slopes if below not in INFINITIES and case.sign(below)]
    case.require(bool(ratios) and case.same(ratios[0], ratios[-1]))
    (subject,), letter = given, setting.symbol("tsx")
    setting.remark(
        "Near the given value, {} = {} and {} = {}. The conditional expectation is the ratio of their derivatives.",
        Expectation(statistic * Indicator(subject <= letter)),
        substitute(top[1], {t: letter}),
        Probability(subject <= letter),
        substitute(bottom[1], {t: letter}),
    )
    return ratios[0]


def _on_each_side(formula: Expr, t: Symbol, point: Expr, case: Case) -> dict[int, Expr]:
    """The plain formula in t just above the point, under the key 1, and just below it, under -1."""
    rows = on_the_line(formula, t, case)
    return {
        1: next(piece for span, piece in rows if case.less(point, span.high)),
        -1: next(piece for span, piece in reversed(rows) if case.less(span.low, point)),
    }


def conditioned(statistic: Expr, given: Given, setting: LawSetting) -> tuple[Expr, Parts]:
    """The statistic in terms of the parts that are still free once the given ones have their values."""
    pending, parts = represented(Tuple(statistic, *given), setting)
    for value in reversed(given.values()):
        *rest, fixed = merged(pending, parts)
        pending = substitute(Tuple(*rest), _fixing(fixed, value, parts, len(rest) == 1))
    if parts.weight != 1:
        _normalise(parts)
    return pending[0], parts


def _fixing(given: Expr, value: Expr, parts: Parts, last: bool) -> dict[Symbol, Expr]:
    """What to put in place of the parts so that `given` has the value. The weight takes the density that goes."""
    names, case = parts.among(given), parts.case
    slopes = {x: line[1] for x in names if (line := linear(given, x)) is not None and not parts.among(line[1])}
    if last and len(names) > 1 and parts.weight == 1 and (shifts := _by_regression(given, value, slopes, parts)):
        return shifts
    if not (len(names) == 1 or slopes) or len({parts.laws[x].discrete for x in names}) != 1:
        raise NoClosedForm("what is given is not linear in any of its parts")
    x = [*names, *slopes][-1]
    law = parts.laws[x]
    if x in slopes:
        case.nonzero(slopes[x])
    point = case.normal(x + (value - given) / slopes[x]) if x in slopes else _inverted(given, x, value, parts)
    parts.setting.remark("The condition fixes {} at {}.", x, point, random=True)
    parts.weight = substitute(parts.weight, {x: point})
    if len(names) == 1:
        case.require(holds(law.contains(point), case))
        return {x: point}
    # A binomial or a Poisson mass is 0 of itself at a whole number outside the support.
    vanishes = isinstance(law, f.Binomial | f.Poisson) and parts.inside(names).domain.is_integer(point)
    parts.weight *= law.density(point) * (1 if vanishes else Indicator(law.contains(point)))
    return {x: point}


def _by_regression(given: Expr, value: Expr, slopes: dict[Symbol, Expr], parts: Parts) -> dict[Symbol, Expr]:
    """Each normal part moved along its regression on a linear `given`, until that has the value. Empty for others."""
    names = parts.among(given)
    if not all(x in slopes and isinstance(parts.laws[x], f.Normal) for x in names):
        return {}
    parts.setting.remark(
        "Take from each normal part its regression on {}, which is independent of the rest.", given, random=True
    )
    spread = Add(*(slopes[x] ** 2 * parts.laws[x].variance for x in names))
    parts.case.nonzero(spread)
    return {x: x + slopes[x] * parts.laws[x].variance / spread * (value - given) for x in names}


def _inverted(given: Expr, x: Symbol, value: Expr, parts: Parts) -> Expr:
    case, law = parts.case, parts.laws[x]
    found = [] if law.discrete else branches(given, Span(x, *law.support()), case)
    if len(found) != 1:
        raise NoClosedForm("what is given does not fix one value")
    case.require(case.less(found[0].low, value) and case.less(value, found[0].high))
    return substitute(found[0].inverse, {VALUE: value})


def restricted(statistic: Expr, event: Boolean, setting: LawSetting) -> tuple[Expr, Parts]:
    """The statistic in terms of parts, given an event of positive probability."""
    pair, parts = represented(Tuple(statistic, Indicator(event)), setting)
    statistic, indicator = merged(pair, parts)
    parts.weight *= indicator
    _normalise(parts)
    return statistic, parts


def _normalise(parts: Parts) -> None:
    chance = parts.case.factored(with_gammas(mean(S.One, parts.under(parts.setting.apart().case))))
    parts.case.require(chance != 0 and chance not in INFINITIES)
    parts.weight /= chance
    parts.tell_joint_law("Dividing the joint law by that of the condition gives the conditional law of")
