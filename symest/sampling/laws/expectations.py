"""The expectation of a statistic: through its parts, term by term, draw by draw, or given an extreme."""

from dataclasses import replace
from functools import partial

from sympy import Add, Basic, Dummy, Expr, Indexed, Mul, Pow, Product, S, Sum, Symbol, Tuple

from symest.algebra.calculus.branching import Case, Convergent, NoClosedForm
from symest.algebra.calculus.regions import holds, resolved
from symest.algebra.calculus.splitting import cases_of
from symest.algebra.expr.binders import bind, free_names, fresh_index, rewrite, substitute, sum_over
from symest.algebra.expr.conditions import Indicator, Whole
from symest.algebra.expr.extended import INFINITIES
from symest.algebra.expr.reductions import OrderStatistic, Reduction
from symest.algebra.expr.writing import write_out
from symest.algebra.polynomials.coefficients import coefficients, linear
from symest.errors import Undecided
from symest.model import families as f
from symest.model.dependence import has_independent_draws
from symest.model.quantities import Expectation
from symest.model.variables import POSITION, draws_in, label_of, variable_of, variables_in
from symest.sampling.laws.atoms import (
    as_first_draw,
    canonical,
    has_random_limits,
    is_symmetric,
    laws_in,
    monomials,
    random_atoms,
    without_medians,
)
from symest.sampling.laws.counting import weighted_total
from symest.sampling.laws.extremes import Expect, given_extremes, is_extreme
from symest.sampling.laws.means import NOT_KNOWN, mean
from symest.sampling.laws.parts import LawSetting
from symest.sampling.laws.ranks import by_occupancy, rank_by_rank, through_a_combination
from symest.sampling.laws.recognition import represented

# The largest sample that is written out draw by draw when nothing else serves.
MAX_WRITTEN = 3


def expect(statistic: Expr, setting: LawSetting) -> Expr:
    """The expectation of a statistic, by the first way that finds a closed form."""
    statistic = canonical(statistic, setting.case)
    atoms = random_atoms(statistic)
    if not atoms:
        return resolved(statistic, setting.case)
    if has_random_limits(statistic):
        raise NoClosedForm("the number of terms is random")
    ways: list[Expect] = [_through_parts, _term_by_term, _draw_by_draw, _free_of_scale, _through_an_extreme]
    ways += [through_a_combination, _by_joint_density, _rank_by_rank, by_occupancy]
    ways += [_by_exchange, _written_out, _by_algebra]
    # A total of order statistics may have a law of its own, while its terms give harmonic sums that do not cancel.
    is_of_several = len(atoms) > 1 and statistic.has(Reduction)
    is_of_several = is_of_several and not any(isinstance(atom, Sum) and atom.has(OrderStatistic) for atom in atoms)
    if statistic.has(Product):
        ways.insert(0, ways.pop(2))
    elif is_of_several or (
        isinstance(atoms[0], Sum) and not (atoms[1:] and atoms[0].has(OrderStatistic)) and linear(statistic, atoms[0])
    ):
        ways.insert(0, ways.pop(1))
    return setting.first_of(*(partial(way, statistic, setting) for way in ways))


def expect_in_general(statistic: Expr, setting: LawSetting) -> Expr:
    """The expectation, also by symmetry, and at a symbolic size as an integral or a series with no closed form."""
    centre = _centre(statistic, setting.case)
    degree = None if centre is None else _degree(statistic, setting.case)
    laws = laws_in(statistic)
    if centre is None or degree is None or not all(setting.case.domain.holds(law.has_moment(degree)) for law in laws):
        statistic, case = without_medians(statistic, setting.case)
        setting = replace(setting, case=case)
        try:
            return setting.first_of(partial(expect, statistic, setting))
        except Convergent:
            if centre is None and all(v.size is None or v.size.is_number for v in variables_in(statistic)):
                raise
        value = expect(statistic, replace(setting, open_ended=True))
        if centre is None or value in INFINITIES:
            return value
    setting.remark(
        "The law of the draws is symmetric. Reflecting them reflects {} about {}, so its law is symmetric about that.",
        statistic,
        centre,
    )
    return centre


def _centre(statistic: Expr, case: Case) -> Expr | None:
    """The point about which a median, or the like, of a symmetric law is itself symmetric."""
    if len(variables_in(statistic)) != 1 or not statistic.has(Reduction) or statistic.has(Indicator):
        return None
    (variable,) = variables_in(statistic)
    if not variable.iid or not isinstance(variable.law, f.Family) or (centre := variable.law.centre()) is None:
        return None
    mirrored = rewrite(
        statistic, lambda node: 2 * centre - node if node.is_Indexed and label_of(node) == variable else node
    )
    both = case.normal(statistic + mirrored)
    return None if variables_in(both) else both / 2


def _through_parts(statistic: Expr, setting: LawSetting) -> Expr:
    return mean(*represented(statistic, setting))


def _by_joint_density(statistic: Expr, setting: LawSetting) -> Expr:
    if len([atom for atom in random_atoms(statistic) if isinstance(atom, Reduction)]) < 2:
        raise NoClosedForm(NOT_KNOWN)
    return _through_parts(statistic, replace(setting, by_joint_density=True))


def _written_out(statistic: Expr, setting: LawSetting) -> Expr:
    written = write_out(statistic, MAX_WRITTEN)
    if written == statistic:
        raise NoClosedForm(NOT_KNOWN)
    return mean(*represented(written, setting, listed=True))


def _term_by_term(statistic: Expr, setting: LawSetting) -> Expr:
    terms = [(c, as_first_draw(term) or term) for c, term in monomials(statistic, setting.case) or ()]
    if not terms or (len(terms) == 1 and random_atoms(terms[0][1]) == random_atoms(statistic)):
        raise NoClosedForm(NOT_KNOWN)
    means = (c * (Expectation(term) if variables_in(term) else term) for c, term in terms)
    setting.remark("By linearity, the expectation of {} is {}.", statistic, Add(*means))
    return weighted_total([(c, partial(expect, term, setting)) for c, term in terms], setting.case)


def _rank_by_rank(statistic: Expr, setting: LawSetting) -> Expr:
    return rank_by_rank(statistic, expect, setting)


def _draw_by_draw(statistic: Expr, setting: LawSetting) -> Expr:
    """The expectation of a product of functions of single draws, such as exp(t sum(X)), as a product."""
    terms = monomials(statistic, setting.case)
    if terms is None:
        raise NoClosedForm(NOT_KNOWN)
    return weighted_total([(c, partial(_of_product, term, setting)) for c, term in terms], setting.case)


def _of_product(monomial: Expr, setting: LawSetting) -> Expr:
    if not variables_in(monomial):
        return monomial
    term, limits = _factor_of(monomial)
    _, low, high = limits
    if setting.case.less(high, low):
        return S.One
    index = fresh_index(term, limits, *map(Symbol, setting.taken))
    term, limits = substitute(term, {limits[0]: index}), Tuple(index, low, high)
    setting.remark("The draws are independent, so the means of the {} multiply.", term)
    case = setting.case.given(Whole(index), index >= low, index <= high)
    each = expect(term, replace(setting, case=case))
    if each not in INFINITIES:
        return bind(Product, each, limits) if index in free_names(each) else each ** (high - low + 1)
    if not case.domain.is_nonnegative(term):
        raise NoClosedForm("a factor of either sign has an infinite expectation")
    return each


def _factor_of(monomial: Expr) -> tuple[Expr, Tuple]:
    """The monomial as a product over independent draws: its general factor, and its limits."""
    factors, ranges = [], set()
    for base, power in (factor.as_base_exp() for factor in Mul.make_args(monomial)):
        (atom,) = random_atoms(Tuple(base, power))
        line = linear(power, atom) if isinstance(atom, Sum) and not variables_in(base) else None
        if not (line or isinstance(base, Product)) or len(atom.args) > 2:
            raise NoClosedForm(NOT_KNOWN)
        factors.append(base ** (line[1] * atom.args[0]) if line else atom.args[0] ** power)
        ranges.add(atom.args[1])
    limits, term = ranges.pop(), Mul(*factors)
    own = all(isinstance(draw, Indexed) and draw.indices == limits[:1] for draw in draws_in(term))
    if ranges or not own or not has_independent_draws(term):
        raise NoClosedForm("the factors are not independent")
    return term, limits


def _free_of_scale(statistic: Expr, setting: LawSetting) -> Expr:
    """The expectation of a scale-free statistic of a gamma sample, which is independent of its total (Basu)."""
    (variable, *others), case, c = variables_in(statistic), setting.case, Dummy("c")
    if others or not variable.iid or variable.size is None or not isinstance(variable.law, f.GammaKind):
        raise NoClosedForm(NOT_KNOWN)
    whole = case.normal(sum_over(variable.draw(), POSITION, 1, variable.size))
    power = statistic.as_powers_dict().get(whole, S.Zero)
    rescaled = rewrite(statistic, lambda node: c * node if node.is_Indexed and label_of(node) == variable else node)
    if not (case.domain.is_negative(power) and case.given(c > 0).same(rescaled, statistic)):
        raise NoClosedForm(NOT_KNOWN)
    setting.remark("It is free of the scale, so by Basu's theorem it is independent of {}.", whole)
    return weighted_total(
        [(1 / expect(whole**-power, setting), partial(expect, statistic / whole**power, setting))], case
    )


def _by_exchange(statistic: Expr, setting: LawSetting) -> Expr:
    """The expectation of a draw times a symmetric statistic, neither negative, with the sample mean for the draw."""
    draw, *others = sorted(random_atoms(statistic), key=is_symmetric)
    line = linear(statistic, draw) if isinstance(draw, Indexed) and others and all(map(is_symmetric, others)) else None
    if line is None or line[0] != 0 or not variable_of(draw).iid or not draw.indices[0].is_Integer:
        raise NoClosedForm(NOT_KNOWN)
    variable, case = variable_of(draw), setting.case
    events = [factor.condition for factor in Mul.make_args(line[1]) if isinstance(factor, Indicator)]
    known = case.given(*events).domain
    divisors = (node.base for node in line[1].atoms(Pow) if not known.is_nonnegative(node.exp))
    if not (known.is_nonnegative(draw) and known.is_nonnegative(line[1]) and all(map(known.is_nonzero, divisors))):
        raise NoClosedForm(NOT_KNOWN)
    averaged = case.normal(sum_over(variable.draw(), POSITION, 1, variable.size)) / variable.size * line[1]
    setting.remark("The draws are exchangeable, so {} has the expectation of {}.", statistic, averaged)
    return _through_parts(averaged, setting)


def _by_algebra(statistic: Expr, setting: LawSetting) -> Expr:
    """The expectation of a polynomial in sums from the moment algebra, which needs no law for them."""
    terms = monomials(statistic, setting.case)
    powers = (factor.as_base_exp() for _, term in terms or () for factor in Mul.make_args(term) if factor != 1)
    if terms is None or not all(isinstance(base, Sum | Indexed) and power.is_Integer for base, power in powers):
        raise NoClosedForm(NOT_KNOWN)
    try:
        result = setting.ask(Expectation(statistic))
    except Undecided as error:
        raise NoClosedForm(error.message) from error
    setting.case.require(all(holds(condition, setting.case) for condition in result.conditions))
    return resolved(result.value, setting.case)


def _through_an_extreme(statistic: Expr, setting: LawSetting) -> Expr:
    atoms = random_atoms(statistic)
    extremes = [atom for atom in atoms if isinstance(atom, Reduction)]
    if len(extremes) != 1 or len(atoms) == 1 or not is_extreme(extremes[0]):
        raise NoClosedForm(NOT_KNOWN)
    t, parts = represented(extremes[0], setting)
    if not setting.case.domain.is_nonnegative(statistic):
        degree = _degree(statistic, setting.case)
        if degree is None or not all(holds(law.has_moment(degree), setting.case) for law in laws_in(statistic)):
            raise NoClosedForm("the expectation may not converge absolutely")

    def given(case: Case) -> Expr:
        return given_extremes(statistic, {extremes[0]: t}, expect, replace(setting, case=case))

    inner = cases_of(given, parts.inside([t]), frozenset([t]))
    if inner.conditions or inner.value.has(*INFINITIES):
        raise NoClosedForm("the expectation given the extreme is not known for some values")
    setting.remark("Given {} = {}, the expectation is {}.", extremes[0], t, inner.value)
    return mean(inner.value, parts)


def _degree(statistic: Expr, case: Case) -> int | None:
    """The degree of a polynomial in the draws, their sums and their extremes."""
    x, terms = Dummy(), monomials(statistic, case)

    def as_one_draw(node: Basic) -> Basic:
        drawn = node.is_Indexed and variables_in(node)
        return x if drawn else node.args[0] if isinstance(node, Sum | Reduction) else node

    polynomials = [coefficients(rewrite(term, as_one_draw), x) for _, term in terms or ()]
    return max(map(len, polynomials)) - 1 if polynomials and None not in polynomials else None  # type: ignore[arg-type]
