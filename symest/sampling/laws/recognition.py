"""From a statistic to its parts: single draws, totals whose family is closed under sums, and order statistics."""

from functools import partial
from itertools import combinations
from typing import Any

from sympy import Add, Basic, Dummy, Expr, Indexed, Mul, Pow, S, Sum, Tuple, log, postorder_traversal

from symest.algebra.calculus.branching import NoClosedForm
from symest.algebra.expr.binders import free_names, rewrite, substitute, sum_over
from symest.algebra.expr.conditions import Indicator, Whole
from symest.algebra.expr.reductions import Maximum, Minimum, OrderStatistic, Reduction
from symest.algebra.expr.writing import write_out
from symest.algebra.polynomials.coefficients import linear
from symest.algebra.univariate.inverses import branches
from symest.algebra.univariate.span import Span
from symest.model import families as f
from symest.model.dependence import connected, has_independent_draws
from symest.model.law import Law
from symest.model.variables import POSITION, Variable, draws_in, label_of, stated_law, variable_of, variables_in
from symest.results.steps import Words, say
from symest.sampling.laws.atoms import (
    canonical,
    has_random_limits,
    random_atoms,
    without_products,
)
from symest.sampling.laws.closure import total_of
from symest.sampling.laws.distributions import placed_law
from symest.sampling.laws.identify_family import Placed
from symest.sampling.laws.normal import of_normal_sample
from symest.sampling.laws.order_statistics import as_one_extreme, in_order, plain_law, ranked
from symest.sampling.laws.parts import LawSetting, Parts, simplified


def represented(statistic: Basic, setting: LawSetting, listed: bool = False) -> tuple[Basic, Parts]:
    """The statistic, or a Tuple of them, as a function of independent parts. `listed` draws are taken as they are."""
    expr, parts = _in_parts(statistic, setting, listed)
    parts.stands_for[expr] = statistic
    return expr, parts


def _in_parts(statistic: Basic, setting: LawSetting, listed: bool) -> tuple[Basic, Parts]:
    parts, case = Parts(setting), setting.case
    if has_random_limits(statistic):
        raise NoClosedForm("the number of terms is random")
    if not listed:
        statistic = without_products(as_one_extreme(canonical(_paired(statistic, setting), case), setting), case)
    while atoms := random_atoms(statistic):
        statistic = _of_group(statistic, connected(atoms, variables_in)[0], parts)
    if len(parts.laws) < 2:
        return statistic, parts
    # The normal form takes roots and logarithms to be real, which would hide that a statistic is not.
    for node in statistic.atoms(Pow, log):
        real = node.is_Pow and case.domain.is_integer(node.exp)
        if not real and len(names := parts.among(node.args[0])) > 1:
            known = parts.inside(names).domain
            if not (known.is_nonnegative(node.args[0]) or known.is_nonnegative(parts.simplified(node.args[0]))):
                raise NoClosedForm("it may be undefined with positive probability")
    return parts.simplified(statistic), parts


def _paired(statistic: Basic, setting: LawSetting) -> Basic:
    """The statistic in one sample of X_i + c Y_i, where two normal samples enter only through those."""
    if len(variables_in(statistic)) < 2:
        return statistic
    for node in postorder_traversal(statistic):
        pairs = [term.as_independent(Indexed, as_Add=False) for term in node.args] if node.is_Add else []
        draws = [(c, draw) for c, draw in pairs if isinstance(draw, Indexed) and isinstance(label_of(draw), Variable)]
        for (a, x), (b, y) in combinations(draws, 2):
            first, second = variable_of(x), variable_of(y)
            normal = all(isinstance(variable.law, f.Normal) and variable.iid for variable in (first, second))
            if normal and first != second and x.indices == y.indices and first.size == second.size:
                mean, variance = (stated_law(x).args[k] + (b / a) ** (k + 1) * stated_law(y).args[k] for k in (0, 1))
                joined = Variable(setting.unused("dwv").upper(), f.Normal.of(mean, variance), first.size)
                images = {
                    d: joined.draw(*d.indices) - b / a * second.draw(*d.indices)
                    for d in draws_in(statistic)
                    if label_of(d) == first
                }
                changed = canonical(rewrite(statistic, lambda part: images.get(part, part)), setting.case)  # noqa: B023
                if second not in variables_in(changed):
                    meaning = first.draw() + b / a * second.draw()
                    setting.remark("The {} = {} are independent, each with {}.", joined.draw(), meaning, joined.law)
                    return changed
    return statistic


def _of_group(statistic: Basic, atoms: list[Expr], parts: Parts) -> Basic:
    """The statistic with new parts in place of some atoms that share draws."""
    variables = variables_in(Tuple(*atoms))
    reductions = [atom for atom in atoms if isinstance(atom, Reduction)]
    if len(reductions) == len(atoms):
        term, limits = reductions[0].args[:2]
        own = isinstance(term, Indexed) and term.indices == limits[:1]
        law = plain_law(term, parts.case) if own else _law_of_term(term, limits, parts).as_law(Dummy("x"), parts.case)
        return substitute(statistic, ranked(reductions, law, parts))
    if any(isinstance(atom, Sum) and isinstance(atom.args[0], OrderStatistic) for atom in atoms):
        return _time_on_test(statistic, atoms, parts)
    variable = next(iter(variables))
    if len(variables) == 1 and isinstance(variable.law, f.Multinomial) and not reductions:
        return _of_cells(statistic, variable, parts)
    if not has_independent_draws(Tuple(*atoms)) and (len(atoms) > 1 or isinstance(atoms[0], Sum)):
        raise NoClosedForm("the draws are not independent")
    if reductions:
        return _beyond_an_extreme(statistic, atoms, parts)
    attempts = [partial(_of_sums, statistic, atoms, parts)]
    if len(variables) == 1 and isinstance(variable.law, f.Normal | f.LogNormal) and Tuple(*atoms).has(Sum):
        attempts.insert(int(len(atoms) == 1), partial(of_normal_sample, statistic, variable, parts))
    return parts.setting.first_of(*attempts)


def _of_cells(statistic: Basic, variable: Variable, parts: Parts) -> Basic:
    """The statistic in parts that stand for some cells of a multinomial. Their joint mass goes into the weight."""
    law: Any = variable.law
    statistic = write_out(statistic, int(law.cells))
    cells = [atom for atom in random_atoms(statistic) if variable in variables_in(atom)]
    if not all(isinstance(cell, Indexed) and cell.indices[0].is_Integer for cell in cells):
        raise NoClosedForm("it is not known which cells these are")
    if len(cells) == law.cells:
        last = cells.pop()
        statistic = substitute(statistic, {last: law.trials - Add(*cells)})
    whole = Dummy()
    together = substitute(statistic, {cells[0]: whole - Add(*cells[1:])}) if cells else statistic
    together = simplified(together, parts.case) if len(cells) > 1 else together
    if cells and not together.has(*cells):
        total = law.marginal(*(int(cell.indices[0]) for cell in cells))
        reason = "it counts the trials that fall in these cells" if len(cells) > 1 else None
        return substitute(together, {whole: parts.add(total, Add(*cells), reason, _letters_for(cells[0]))})
    counts = [parts.add(f.DiscreteUniform.of(0, law.trials), cell, None, _letters_for(cell)) for cell in cells]
    chances = [law.probabilities[cell.indices[0] - 1] for cell in cells]
    pooled = f.Multinomial.of(law.trials, *chances, 1 - Add(*chances))
    mass = pooled.joint_density([*counts, law.trials - Add(*counts)]) * Indicator(Add(*counts) <= law.trials)
    parts.weight *= mass * (law.trials + 1) ** len(counts)
    parts.tell_joint_law("With the other cells taken as one, the multinomial law gives the joint law of")
    return substitute(statistic, dict(zip(cells, counts, strict=True)))


def _of_sums(statistic: Basic, atoms: list[Expr], parts: Parts) -> Basic:
    """The statistic with a part for each single draw, and for each stretch of the sums of one function."""
    case = parts.case
    draws = [atom for atom in atoms if not isinstance(atom, Sum)]
    for first, second in combinations(draws, 2):
        if label_of(first) == label_of(second):
            case.nonzero(first.indices[0] - second.indices[0])
    statistic, sums = _as_one_function(statistic, [atom for atom in atoms if isinstance(atom, Sum)], parts)
    images = {draw: parts.add(plain_law(draw, case), draw, None, _letters_for(draw)) for draw in draws}
    total, start = S.Zero, S.Zero
    for atom in in_order(sums, lambda atom: atom.args[1][2], case):
        term, (index, _, last) = atom.args
        positions = {
            d.indices[0]
            for d in draws
            if d.is_Indexed and case.less(start, d.indices[0]) and not case.less(last, d.indices[0])
        }
        singles = Add(*(substitute(term, {index: position}) for position in positions))
        if not set(random_atoms(singles)) <= set(draws):
            raise NoClosedForm("a sum pairs draws that also stand alone")
        if (count := case.normal(last - start - len(positions))) != 0:
            case.require(case.positive(count))
            total += _total(term, (index, start + 1, last), count, singles, parts)
        total += substitute(singles, images)
        images[atom], start = total, last
    return substitute(statistic, images)


def _letters_for(draw: Expr) -> str:
    name = variable_of(draw).name
    return (name.lower() if len(name) == 1 and name not in "DEI" else "") + "xyuv"


def _as_one_function(statistic: Basic, sums: list[Expr], parts: Parts) -> tuple[Basic, list[Expr]]:
    """The statistic and its sums, with several joined into one where it depends only on their combination."""
    if any(len(atom.args) > 2 or atom.args[1][1] != 1 for atom in sums):
        raise NoClosedForm("the law of a multiple sum is not known")
    if len({(atom.args[0], atom.args[1][0]) for atom in sums}) <= 1:
        return statistic, sums
    if len({atom.args[1] for atom in sums}) == 1:
        blanks, whole = [Dummy() for _ in sums], Dummy()
        blanked = substitute(statistic, dict(zip(sums, blanks, strict=True)))
        for node in postorder_traversal(blanked):
            lines = [linear(node, blank) for blank in blanks] if node.is_Add else [None]
            slopes = [line[1] for line in lines if line and not line[1].has(*blanks) and not variables_in(line[1])]
            if len(slopes) == len(sums) and parts.case.domain.is_nonzero(slopes[0]):
                rest = Add(*map(Mul, slopes[1:], blanks[1:]))
                changed = simplified(substitute(blanked, {blanks[0]: (whole - rest) / slopes[0]}), parts.case)
                if not changed.has(*blanks):
                    term = parts.case.factored(Add(*(c * atom.args[0] for c, atom in zip(slopes, sums, strict=True))))
                    joined = sum_over(term, *sums[0].args[1])
                    return substitute(changed, {whole: joined}), [joined]
    raise NoClosedForm("the joint law of these sums is not known")


def _law_of_term(term: Expr, limits: tuple[Expr, ...], parts: Parts) -> Placed:
    index, low, high = limits
    draws = draws_in(term)
    if any(not isinstance(draw, Indexed) or draw.indices != (index,) for draw in draws):
        raise NoClosedForm("the terms of the sum are not independent")
    own = Parts(parts.setting.apart())
    own = own.under(case := own.case.given(Whole(index), index >= low, index <= high))
    return placed_law(substitute(term, {draw: own.add(plain_law(draw, case), draw) for draw in draws}), own)


def _total(term: Expr, limits: tuple[Expr, ...], count: Expr, singles: Expr, parts: Parts) -> Expr:
    """The sum of `count` terms between the limits, which leaves out those in `singles`."""
    index, placed = limits[0], _law_of_term(term, limits, parts)
    varies = index in free_names(Tuple(placed.law, placed.shift))
    if index in free_names(placed.scale) or (varies and singles != 0):
        raise NoClosedForm("the law of this weighted sum is not known")
    total = _varying_total(placed.law, limits) if index in free_names(placed.law) else total_of(placed.law, count)
    if total is None:
        raise NoClosedForm(f"the law of a sum of draws from {placed.law} is not known")
    shift = parts.case.normal(sum_over(placed.shift, *limits)) if varies else count * placed.shift
    whole = Placed(total.law, shift + placed.scale * total.shift, placed.scale * total.scale)
    meaning = (sum_over(term, *limits) - singles - whole.shift) / whole.scale
    return whole.of(parts.add(whole.law, meaning, _each_has(term, index, placed, total)))


def _each_has(term: Expr, index: Expr, placed: Placed, total: Placed) -> Words:
    each = substitute((term - placed.shift) / placed.scale, {index: POSITION})
    less = "" if total.shift == 0 or total.scale != 1 else say("{} less than ", total.shift)
    law = substitute(placed.law, {index: POSITION})
    return say("it is {}a sum of independent variables {} with the law {}", less, each, law)


def _varying_total(law: Law, limits: tuple[Expr, ...]) -> Placed | None:
    """The law of a sum of unlike draws: the parameters that add for two draws also add over the whole sum."""
    other = substitute(law, {limits[0]: Dummy()})
    pair = law.plus(other)
    if type(pair) is not type(law):
        return None
    args = []
    for joint, first, second in zip(pair.args, law.args, other.args, strict=True):
        args.append(sum_over(first, *limits) if first != 0 and (joint - first - second).expand() == 0 else first)
    return Placed(law.func(*args))


def _beyond_an_extreme(statistic: Basic, atoms: list[Expr], parts: Parts) -> Basic:
    """The statistic in the least of some exponential terms and the total excess over it, which are independent."""
    case, x = parts.case, Dummy("x")
    extreme, *more = [atom for atom in atoms if not isinstance(atom, Sum)]
    if more or not isinstance(extreme, Minimum | Maximum) or not isinstance(extreme.term, Indexed):
        raise NoClosedForm("the joint law of these statistics is not known")
    statistic, (atom, *others) = _as_one_function(statistic, [a for a in atoms if a != extreme], parts)
    term, limits = atom.args
    draw = variable_of(extreme.term).draw(limits[0])
    function, law = substitute(term, {draw: x}), plain_law(draw, case)
    if (
        others
        or limits[2] != extreme.size
        or variables_in(function)
        or function.has(limits[0])
        or law.discrete
        or variable_of(draw).varies
    ):
        raise NoClosedForm("the joint law of these statistics is not known")
    placed, found = _law_of_term(term, limits, parts), branches(function, Span(x, *law.support()), case)
    towards = found[0].direction * case.sign(placed.scale)
    if len(found) > 1 or not isinstance(placed.law, f.Exponential) or (towards > 0) != isinstance(extreme, Minimum):
        raise NoClosedForm("the joint law of the sum and the extreme is not known")
    images = ranked([extreme], law, parts)
    level = extreme.size * substitute(function, {x: images[extreme]})
    images[atom] = level
    if extreme.size != 1:
        case.require(case.positive(extreme.size - 1))
        reason = say(
            "exponential variables have no memory, so the excesses over the least are {} new ones, independent of it",
            extreme.size - 1,
        )
        if term != draw:
            each = substitute((term - placed.shift) / placed.scale, {limits[0]: POSITION})
            reason = say("each {} has the law {}, and {}", each, placed.law, reason)
        excess = parts.add(placed.law.sum_of(extreme.size - 1), (atom - level) / placed.scale, reason)
        images[atom] += placed.scale * excess
    return substitute(statistic, images)


def _time_on_test(statistic: Basic, atoms: list[Expr], parts: Parts) -> Basic:
    """The statistic in the gamma total of r exponential order statistics, with the r-th counted for each survivor."""
    atom = next(atom for atom in atoms if isinstance(atom, Sum) and isinstance(atom.args[0], OrderStatistic))
    inner, (index, first, last) = atom.args[:2]
    placed, whole = _law_of_term(inner.term, inner.args[1], parts), Dummy()
    final = parts.case.normal(substitute(inner, {index: last}))
    changed = canonical(substitute(statistic, {atom: whole - (inner.size - last) * final}), parts.case, together=True)
    plain = len(atom.args) == 2 and (inner.rank, first) == (index, 1) and not free_names(placed.law) & {inner.index}
    if (
        not plain
        or placed.scale != 1
        or not isinstance(placed.law, f.Exponential)
        or variables_in(changed) & variables_in(atom)
    ):
        raise NoClosedForm("the law of this sum of order statistics is not known")
    shift, reason = (
        inner.size * placed.shift,
        say(
            "it is the sum of the first {} normalised spacings. These are independent, with the law {}",
            last,
            placed.law,
        ),
    )
    total = parts.add(placed.law.sum_of(last), atom + (inner.size - last) * final - shift, reason)
    return substitute(changed, {whole: total + shift})
