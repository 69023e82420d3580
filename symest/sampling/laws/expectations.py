"""The expectation of a statistic: through its parts, term by term, draw by draw, or given an extreme."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations

from sympy import Add, Basic, Dummy, Expr, Indexed, Mul, Product, S, Sum, Tuple, gamma

from symest.algebra.binders import bind, free_names, rewrite, substitute, sum_over
from symest.algebra.calculus.branching import Case, NoClosedForm, cases_of
from symest.algebra.calculus.polynomials import coefficients, linear
from symest.algebra.calculus.regions import holds, resolved
from symest.algebra.conditions import Whole
from symest.algebra.extended import INFINITIES
from symest.algebra.reductions import Maximum, Minimum, Reduction
from symest.algebra.writing import write_out
from symest.errors import Undecided
from symest.model import families as f
from symest.model.context import implied_conditions
from symest.model.law import Law
from symest.model.populations import Run
from symest.model.quantities import Expectation
from symest.model.steps import Remark, say
from symest.model.variables import POSITION, Variable, draws_in, label_of, variables_in
from symest.sampling.laws.atoms import canonical, random_atoms
from symest.sampling.laws.means import mean, scaled, total
from symest.sampling.laws.orders import plain_law
from symest.sampling.laws.parts import Setting
from symest.sampling.laws.recognition import represented
from symest.sampling.laws.transforms import cdf_of

# The largest sample that is written out draw by draw when nothing else serves.
MAX_WRITTEN = 3
Way = Callable[[Expr, Setting], Expr]


def expect(statistic: Expr, setting: Setting) -> Expr:
    statistic = canonical(statistic, setting.case)
    atoms = random_atoms(statistic)
    if not atoms:
        return statistic
    ways: list[Way] = [_through_parts, _term_by_term, _draw_by_draw, _through_an_extreme, _written_out, _by_algebra]
    if statistic.has(Product):
        ways.insert(0, ways.pop(2))
    elif (len(atoms) > 1 and statistic.has(Reduction)) or (isinstance(atoms[0], Sum) and linear(statistic, atoms[0])):
        ways.insert(0, ways.pop(1))
    return setting.first_of(*(lambda way=way: way(statistic, setting) for way in ways))


def _through_parts(statistic: Expr, setting: Setting) -> Expr:
    return mean(*represented(statistic, setting))


def monomials(statistic: Expr, case: Case) -> list[tuple[Expr, Expr]] | None:
    """A polynomial in its atoms as coefficients and monomials."""
    ring = case.ring
    form, atoms = ring.form(statistic), random_atoms(statistic)
    positions = [k for k in form.positions() if variables_in(ring.atoms[k])]
    if (
        variables_in(ring.expr(form.denominator))
        or any(len(random_atoms(ring.atoms[k])) > 1 for k in positions)
        or not atoms
    ):
        return None
    return [
        (ring.expr(coefficient), ring.expr(ring.monomial(zip(positions, powers, strict=True))))
        for powers, coefficient in form.collect(positions).items()
    ]


def as_first_draw(atom: Expr) -> Expr | None:
    """What has the same expectation as a sum over exchangeable draws: their number times the first term."""
    if not isinstance(atom, Sum) or len(atom.args) > 2 or atom.args[1][1] != 1:
        return None
    term, (index, _, last) = atom.args
    draws = draws_in(term)
    if index in free_names(substitute(term, {draw: Dummy() for draw in draws})):
        return None
    alike = all(
        isinstance(d, Indexed) and d.indices == (index,) and not label_of(d).varies and not label_of(d).law.joint
        for d in draws
    )
    return last * substitute(term, {index: S.One}) if alike else None


def _term_by_term(statistic: Expr, setting: Setting) -> Expr:
    terms = [(c, as_first_draw(term) or term) for c, term in monomials(statistic, setting.case) or ()]
    if not terms or (len(terms) == 1 and random_atoms(terms[0][1]) == random_atoms(statistic)):
        raise NoClosedForm("no closed form is known for the expectation")
    setting.case.trail.append(
        Remark(say("By linearity, it has the expectation of {}.", Add(*(c * term for c, term in terms))))
    )
    return total(lambda c=c, term=term: scaled(c, expect(term, setting), setting.case) for c, term in terms)  # type: ignore[misc]


def _draw_by_draw(statistic: Expr, setting: Setting) -> Expr:
    """A product of functions of single draws, such as exp(t sum(X)), has the product of their expectations."""
    terms = monomials(statistic, setting.case)
    if terms is None:
        raise NoClosedForm("no closed form is known for the expectation")
    return total(lambda c=c, term=term: scaled(c, _of_product(term, setting), setting.case) for c, term in terms)  # type: ignore[misc]


def _of_product(monomial: Expr, setting: Setting) -> Expr:
    if not variables_in(monomial):
        return monomial
    atoms, factors = random_atoms(monomial), []
    for base, power in (factor.as_base_exp() for factor in Mul.make_args(monomial)):
        (atom,) = random_atoms(Tuple(base, power))
        line = linear(power, atom) if isinstance(atom, Sum) and not variables_in(base) else None
        if len(atom.args) != 2 or not (line or isinstance(base, Product)) or atom.args[1] != atoms[0].args[1]:
            raise NoClosedForm("no closed form is known for the expectation")
        factors.append(base ** (line[1] * atom.args[0]) if line else atom.args[0] ** power)
    term, limits = Mul(*factors), atoms[0].args[1]
    index, low, high = limits
    if any(
        not isinstance(d, Indexed) or d.indices != (index,) or not label_of(d).replace_draws or label_of(d).law.joint
        for d in draws_in(term)
    ):
        raise NoClosedForm("the factors are not independent")
    setting.case.trail.append(
        Remark(
            say(
                "The draws are independent, so the expectations of the factors {} multiply.",
                substitute(term, {index: POSITION}),
            )
        )
    )
    each = expect(term, replace(setting, case=setting.case.given(Whole(index), index >= low, index <= high)))
    if (
        each in INFINITIES
        and not setting.case.domain.is_positive(term)
        and not setting.case.domain.is_nonnegative(term)
    ):
        raise NoClosedForm("a factor of either sign has an infinite expectation")
    return (
        each
        if each in INFINITIES
        else bind(Product, each, limits)
        if index in free_names(each)
        else each ** (high - low + 1)
    )


def _written_out(statistic: Expr, setting: Setting) -> Expr:
    written = write_out(statistic, MAX_WRITTEN)
    if written == statistic:
        raise NoClosedForm("no closed form is known for the expectation")
    return mean(*represented(written, setting, listed=True))


def _by_algebra(statistic: Expr, setting: Setting) -> Expr:
    """The moment algebra needs no law for a sum."""
    terms = monomials(statistic, setting.case)
    powers = (factor.as_base_exp() for _, term in terms or () for factor in Mul.make_args(term) if factor != 1)
    if terms is None or not all(isinstance(base, Sum | Indexed) and power.is_Integer for base, power in powers):
        raise NoClosedForm("no closed form is known for the expectation")
    try:
        result = setting.ask(Expectation(statistic))
    except Undecided as error:
        raise NoClosedForm(error.message) from error
    setting.case.require(all(holds(condition, setting.case) for condition in result.conditions))
    return resolved(result.value, setting.case)


def lone_extreme(statistic: Basic) -> Reduction | None:
    """The one reduction in the statistic, if it is the least or the greatest draw of a whole sample."""
    extreme, *more = [atom for atom in random_atoms(statistic) if isinstance(atom, Reduction)] or [None]
    if more or not isinstance(extreme, Minimum | Maximum) or not isinstance(extreme.term, Indexed):
        return None
    variable = label_of(extreme.term)
    whole = extreme.size == variable.size and extreme.term.indices == (extreme.index,)
    return extreme if whole and not variable.varies and not variable.law.joint else None


def _through_an_extreme(statistic: Expr, setting: Setting) -> Expr:
    extreme = lone_extreme(statistic)
    if extreme is None or len(random_atoms(statistic)) == 1:
        raise NoClosedForm("no closed form is known for the expectation")
    t, parts = represented(extreme, setting)
    inside = parts.inside([t])
    if not inside.domain.is_nonnegative(statistic) and {*parts.laws[t].support()} & set(INFINITIES):
        law, degree = label_of(extreme.term).law, _degree(statistic, setting.case)
        if degree is None or not holds(law.has_moment(degree), setting.case):
            raise NoClosedForm("the expectation may not converge absolutely")
    inner = cases_of(
        lambda case: given_extreme(statistic, extreme, t, replace(setting, case=case)), inside, frozenset([t])
    )
    if inner.conditions or inner.value.has(*INFINITIES):
        raise NoClosedForm("the expectation given the extreme is not known for some values")
    setting.case.trail.append(Remark(say("Given {} = {}, the expectation is {}.", extreme, t, inner.value)))
    return mean(inner.value, parts)


def _degree(statistic: Expr, case: Case) -> int | None:
    """The degree of a polynomial in the draws, their sums and their extremes."""
    degrees = []
    for _, term in monomials(statistic, case) or [(S.One, S.NaN)]:
        x = Dummy()
        plain = rewrite(
            term,
            lambda node: (
                x if isinstance(node, Indexed) else node.args[0] if isinstance(node, Sum | Reduction) else node
            ),
        )
        if (polynomial := coefficients(plain, x)) is None or plain is S.NaN:
            return None
        degrees.append(len(polynomial) - 1)
    return max(degrees)


def given_extreme(statistic: Expr, extreme: Reduction, t: Expr, setting: Setting) -> Expr:
    """The expectation given that the greatest, or the least, draw is t. The other draws come from the law cut at t."""
    case, variable, size = setting.case, label_of(extreme.term), extreme.size
    statistic, law = substitute(statistic, {extreme: t}), plain_law(extreme.term, case)
    if law.discrete:
        return _given_discrete_extreme(statistic, extreme, t, law, setting)
    atoms = [atom for atom in random_atoms(statistic) if variable in variables_in(atom)]
    draws, sums = ([atom for atom in atoms if isinstance(atom, kind)] for kind in (Indexed, Sum))
    if len(draws) + len(sums) < len(atoms) or not all(
        as_first_draw(atom) is not None and atom.args[1][2] == size and len(draws_in(atom)) == 1 for atom in sums
    ):
        raise NoClosedForm("the expectation given the extreme is not known")
    for first, second in combinations(draws, 2):
        case.nonzero(first.indices[0] - second.indices[0])
    if size == 1:
        return expect(write_out(statistic).xreplace({variable.draw(1): t}), setting)
    if sums:
        case.require(case.positive(size - 1))
    cut = _cut(law, extreme, t, case)
    others = Variable(variable.name, cut, size - 1 if sums else size)
    case.trail.append(
        Remark(
            say(
                "Given {} = {}, each draw is the one at {} with probability {}, and the others are independent with the law {}.",
                extreme,
                t,
                t,
                1 / size,
                cut,
            )
        )
    )
    images = {}
    for atom in sums:
        term, (index, _, _) = atom.args
        draw = variable.draw(index)
        images[atom] = substitute(term, {draw: t}) + sum_over(
            substitute(term, {draw: others.draw(index)}), index, 1, size - 1
        )
    inner = replace(setting, case=case.given(*implied_conditions(others)))

    def when(extremal: Expr | None) -> Expr:
        rest = {draw: others.draw(k) for k, draw in enumerate((d for d in draws if d != extremal), 1)}
        return expect(substitute(statistic, {**images, **rest, **({} if extremal is None else {extremal: t})}), inner)

    chances = [(1 / size, draw) for draw in draws] + [((size - len(draws)) / size, None)] * (size != len(draws))
    return total(lambda c=c, draw=draw: scaled(c, when(draw), case) for c, draw in chances)  # type: ignore[misc]


def _cut(law: Law, extreme: Reduction, t: Expr, case: Case) -> Law:
    """The law of a draw that is known to lie on the inner side of t."""
    x, (low, high) = Dummy("x"), law.support()
    ends = (low, t) if isinstance(extreme, Maximum) else (t, high)
    if isinstance(law, f.Uniform | f.DiscreteUniform):
        return law.func(*ends)
    return (f.Mass if law.discrete else f.Density).on(law.density(x) / _share(law, extreme, t, case), x, *ends)


def _share(law: Law, extreme: Reduction, t: Expr, case: Case) -> Expr:
    """The probability of the inner side of t, with t itself."""
    x = Dummy("x")
    cdf = resolved(substitute(cdf_of(law, x, case), {x: t}), case)
    return cdf if isinstance(extreme, Maximum) else 1 - cdf + (law.density(t) if law.discrete else 0)


def _given_discrete_extreme(statistic: Expr, extreme: Reduction, t: Expr, law: Law, setting: Setting) -> Expr:
    """The samples with extreme t are those within t, less those within its neighbour."""
    case, variable, size = setting.case, label_of(extreme.term), extreme.size
    if (
        not isinstance(law, f.Family)
        or not (variable.replace_draws or isinstance(law, f.DiscreteUniform))
        or (isinstance(law, f.Mass) and law.step != 1)
    ):
        raise NoClosedForm("the expectation given the extreme is not known")
    inward, end = (-1, law.support()[0]) if isinstance(extreme, Maximum) else (1, law.support()[1])
    room = S.Infinity if end in INFINITIES else inward * (end - t) - (0 if variable.replace_draws else size - 1)

    def within(edge: Expr) -> tuple[Expr, Expr]:
        cut = _cut(law, extreme, edge, case)
        others = Variable(
            variable.name, cut if variable.replace_draws else Run(*cut.support()), size, variable.replace_draws
        )
        inner = replace(setting, case=case.given(*implied_conditions(others)))
        value = expect(rewrite(statistic, lambda node: others if node == variable else node), inner)
        case.require(value not in INFINITIES)
        count = cut.support()[1] - cut.support()[0] + 1
        return value, _share(law, extreme, edge, case) ** size if variable.replace_draws else gamma(count + 1) / gamma(
            count + 1 - size
        )

    case.trail.append(
        Remark(
            say(
                "The samples with {} = {} are those that stay within {}, less those that stay within {}.",
                extreme,
                t,
                t,
                t + inward,
            )
        )
    )
    if not case.less(S.Zero, room):
        return within(t)[0]
    (first, chance), (second, less) = within(t), within(t + inward)
    return (first * chance - second * less) / (chance - less)
