"""Statistics as functions of a few variables that have a joint density or mass function on a region."""

from collections.abc import Iterator
from dataclasses import field, replace
from typing import NamedTuple

from sympy import Abs, Basic, Eq, Expr, Mul, Not, Product, S, Sum, Symbol, Tuple, ceiling, floor

from symest.algebra.calculus import differentiate
from symest.algebra.calculus.branching import Case, Fork, NoClosedForm
from symest.algebra.calculus.multiple import Region, nested_limits
from symest.algebra.calculus.regions import first_switch, switch_of
from symest.algebra.expr.binders import bind, fresh_index, fresh_name, mentions, rewrite, substitute
from symest.algebra.expr.conditions import Whole, clauses_of
from symest.algebra.expr.reductions import Maximum, Minimum
from symest.algebra.polynomials.coefficients import linear
from symest.algebra.univariate.inverses import VALUE, branches
from symest.algebra.univariate.span import Span
from symest.errors import InvalidQuestion
from symest.frozen import frozen
from symest.model import families as f
from symest.model.dependence import is_plain
from symest.model.law import Law
from symest.model.populations import Run, Weighted
from symest.model.quantities import components, is_random
from symest.model.specialise import specialise
from symest.model.variables import (
    Variable,
    draws_in,
    stated_joint_law,
    stated_law,
    subscripts_of,
    variable_of,
    variables_in,
)
from symest.sampling.joint.draws import fellows, in_order_of_dependence, is_fixed, law_given
from symest.sampling.laws.parts import LawSetting
from symest.sampling.laws.recognition import represented

MAX_PIECES, MAX_BRANCHES = 64, 12


class Solved(NamedTuple):
    """For the steps: a statistic has its value where `x` is `point`, and the density is multiplied by `jacobian`."""

    x: Symbol
    point: Expr
    jacobian: Expr


@frozen
class Piece:
    """A part of a law: `density` on `region`, with the `statistics` as functions of its variables.

    `values` has what each single draw is there. The whole law is the sum of its pieces.
    """

    density: Expr
    region: Region
    statistics: Tuple
    values: dict[Basic, Expr] = field(default_factory=dict)
    solved: tuple[Solved, ...] = ()

    @property
    def continuous(self) -> list[Symbol]:
        return [x for x in self.region.names if x not in self.region.counts]

    def with_variable(self, x: Symbol, law: Law) -> "Piece":
        """The piece with one more variable, which has this law given the others."""
        law = law.as_formula() if isinstance(law, f.Mixture | f.Truncated) else law
        if isinstance(law, Run):
            law = f.Mass.on(law.density(x), x, *law.args)
        if not isinstance(law, f.Family) or law.joint:
            raise NoClosedForm(f"{law} has no density")
        inside = law.contains(x) if law.discrete else Span(x, *law.support()).condition
        if law.discrete and Whole(x) not in clauses_of(inside):
            raise NoClosedForm("the values of a count are not whole numbers")
        names, conditions, counts = self.region
        region = Region((*names, x), conditions, counts | {x} if law.discrete else counts)
        clauses = (clause for clause in clauses_of(inside) if clause != Whole(x))
        return replace(self, density=self.density * law.density(x), region=region.meeting(*clauses))

    def meeting(self, *conditions: Basic) -> "Piece":
        return replace(self, region=self.region.meeting(*conditions))

    def at(self, x: Symbol, point: Expr, factor: Expr = S.One) -> "Piece":
        """The section on which x has this value, with its density multiplied by `factor`."""
        density, statistics = substitute(Tuple(self.density * factor, self.statistics), {x: point})
        values = {draw: substitute(value, {x: point}) for draw, value in self.values.items()}
        return replace(self, density=density, region=self.region.at(x, point), statistics=statistics, values=values)


def pieces_of(statistics: Tuple, setting: LawSetting) -> list[Piece]:
    """The joint law of the statistics. Single draws come first, and then, given those, the statistics of samples."""
    singles, samples = _singles_and_samples(statistics)
    pieces = [Piece(S.One, Region((), ()), statistics)]
    for draw in singles:
        names = tuple(_letter_for(fellow, setting) for fellow in fellows(draw))
        pieces = [new for old in pieces for new in _with_draw(old, draw, names, setting.case)]
        if len(pieces) > MAX_PIECES:
            raise NoClosedForm("the law has too many separate parts")
    needed = [size >= 1 for sample in samples for size in sample.shape]
    needed += [condition for sample in samples for condition in stated_joint_law(sample).conditions()]
    return [_with_samples(new, setting) for old in pieces for new in _apart_from_edges(old, needed, setting.case)]


def _singles_and_samples(statistics: Tuple) -> tuple[list[Expr], set[Variable]]:
    """The draws that are taken one by one, with parents first, and the samples that are taken as wholes."""

    def is_single(draw: Expr) -> bool:
        variable = variable_of(draw)
        return is_fixed(draw) and variable.replace_draws and not stated_joint_law(variable).joint

    draws = draws_in(statistics)
    samples = {variable_of(draw) for draw in draws if not is_single(draw)}
    parameters = Tuple(*(part for sample in samples for part in (sample.joint_law, *sample.shape)))
    singles = in_order_of_dependence({*(d for d in draws if variable_of(d) not in samples), *draws_in(parameters)})
    if any(variable_of(fellow) in samples or not is_single(fellow) for draw in singles for fellow in fellows(draw)):
        raise NoClosedForm("the law of a single draw depends on a sample that is also summed over")
    return singles, samples


def _letter_for(draw: Expr, setting: LawSetting) -> Symbol:
    name = "_".join([variable_of(draw).name, *map(str, subscripts_of(draw))])
    own = [] if name[0] in "DEI" else [name[0].lower() + name[1:]]
    # A draw whose own letter is taken leaves x and y to the draws of those names.
    setting.taken.add(letter := fresh_name([*own, *("uvwxyz" if own else "xyuvwz")], setting.taken))
    return Symbol(letter)


def _with_draw(piece: Piece, draw: Expr, names: tuple[Symbol, ...], case: Case) -> Iterator[Piece]:
    stated = law_given(draw, {})
    # The binomial mass is right at no trials too, so that needs no piece of its own.
    needed = [c for c in stated.conditions() if not (isinstance(stated, f.Binomial) and c == (stated.args[0] >= 1))]
    for part in _apart_from_edges(piece, needed, case):
        law = law_given(draw, part.values)
        rows = law.outcomes() if isinstance(law, Weighted | f.Bernoulli) else None
        if rows is not None:
            for row, chance in rows:
                values = dict(zip(fellows(draw), components(row), strict=True))
                yield replace(part, density=part.density * chance, values=part.values | values)
            continue
        part = replace(part, values=part.values | dict(zip(fellows(draw), names, strict=True)))
        if len(names) == 1:
            yield part.with_variable(names[0], law)
            continue
        region = part.region._replace(names=(*part.region.names, *names)).meeting(law.contains(Tuple(*names)))
        yield replace(part, density=part.density * law.density(Tuple(*names)), region=region)


def _apart_from_edges(piece: Piece, needed: list[Basic], case: Case) -> list[Piece]:
    """The piece, with the least value of a count taken apart where only that breaks a condition of a later law."""
    for condition in (substitute(c, piece.values) for c in needed if is_random(c)):
        counts = [x for x in piece.region.names if x in piece.region.counts and mentions(condition, [x])]
        if not counts or piece.region.inside(case).domain.holds(condition):
            continue
        limits = nested_limits(piece.region, counts[:1], case)[0]
        rest = piece.meeting(*(counts[0] >= low + 1 for low in limits.lows))
        if len(limits.lows) != 1 or not rest.region.inside(case).domain.holds(condition):
            raise NoClosedForm("a random parameter may reach the edge of its range")
        halves = piece.at(counts[0], limits.lows[0]), rest
        others = [c for c in needed if substitute(c, piece.values) != condition]
        return [part for half in halves for part in _apart_from_edges(half, others, case)]
    return [piece]


def _with_samples(piece: Piece, setting: LawSetting) -> Piece:
    """The piece with its statistics in its own variables, and in new ones for the samples."""
    statistics = rewrite(substitute(piece.statistics, piece.values), without_empty_range)
    if not is_random(statistics):
        return replace(piece, statistics=statistics)
    try:
        statistics = specialise(statistics, {draw: v for draw, v in piece.values.items() if draw.is_Symbol})
        if not is_plain(statistics) or variables_in(statistics) & variables_in(Tuple(*piece.values)):
            raise NoClosedForm("the draws of a sample depend on each other")
        statistics, parts = represented(statistics, replace(setting, case=piece.region.inside(setting.case)))
    except InvalidQuestion as error:
        raise NoClosedForm(error.message) from None
    except Fork as fork:
        if mentions(fork.condition, piece.region.names):
            raise NoClosedForm("the law of the statistic takes different forms as the parameter varies") from None
        raise
    piece = replace(piece, statistics=statistics, density=piece.density * parts.weight)
    for x in parts.among(Tuple(statistics, parts.weight)):
        piece = piece.with_variable(x, parts.laws[x])
    return piece


def without_empty_range(node: Basic) -> Basic:
    """0 for a sum with no terms, 1 for such a product, and any other node as it is."""
    if not isinstance(node, Sum | Product) or node.args[-1][2] - node.args[-1][1] != -1:
        return node
    return S.Zero if isinstance(node, Sum) else S.One


def kinds_of(pieces: list[Piece], place: int) -> set[bool]:
    """Whether the statistic at this place is continuous, on each part of the law. Both means that it has an atom."""
    alone = (replace(piece, statistics=Tuple(piece.statistics[place])) for piece in pieces)
    smooth = (part for piece in alone for part in _without_switches(piece, iter(range(MAX_BRANCHES))))
    return {mentions(part.statistics, part.continuous) for part in smooth}


def with_likelihood(piece: Piece, sample: Variable, case: Case) -> Piece:
    """The piece, times the joint density of a sample whose draws are independent given its single draws."""
    index = fresh_index(sample, *piece.region.names)
    draw, limits = sample.draw(index), (index, S.One, sample.size)
    law = law_given(draw, piece.values)
    if not isinstance(law, f.Family) or law.joint or is_random(Tuple(*law.args, sample.size)):
        raise NoClosedForm("the likelihood of the sample that is given is not known")
    bounds = []
    for end, side, extreme in zip(law.support(), (1, -1), (Minimum, Maximum), strict=True):
        if mentions(end, piece.region.names) or end != stated_law(draw).support()[side < 0]:
            if mentions(end, [index]):
                raise NoClosedForm("the support differs from draw to draw")
            bounds.append(side * (extreme(draw, limits) - end) >= 0)
    piece = piece.meeting(*bounds)
    likelihood = piece.region.inside(case).factored(bind(Product, law.density(draw), limits))
    return replace(piece, density=piece.density * likelihood)


def at_value(pieces: list[Piece], value: Expr, case: Case) -> tuple[list[Piece], bool]:
    """The joint density at this value of the last statistic, which is dropped; and whether that is continuous."""
    smooth = [part for piece in pieces for part in _without_switches(piece, iter(range(MAX_BRANCHES)))]
    continuous = [piece for piece in smooth if mentions(piece.statistics[-1], piece.continuous)]
    if not continuous:
        found = [piece.meeting(Eq(piece.statistics[-1], value)) for piece in smooth]
    else:
        for atom in (piece.statistics[-1] for piece in smooth if piece not in continuous):
            if any(mentions(atom, piece.region.names) for piece in smooth):
                raise NoClosedForm("the law is neither discrete nor continuous")
            case.nonzero(atom - value)
        found = [part for piece in continuous for part in _solved(piece, value, case)]
    kept = (piece for piece in found if S.false not in piece.region.conditions)
    return [replace(piece, statistics=Tuple(*piece.statistics[:-1])) for piece in kept], bool(continuous)


def _without_switches(piece: Piece, budget: Iterator[int]) -> Iterator[Piece]:
    """Pieces on each of which the last statistic is one smooth formula in the continuous variables."""
    statistic = piece.statistics[-1]
    if any(mentions(node, piece.continuous) for node in statistic.atoms(floor, ceiling)) or next(budget, None) is None:
        raise NoClosedForm("the statistic changes form too often")
    node = next((found for x in piece.continuous if (found := first_switch(statistic, x)) is not None), None)
    if node is None:
        yield piece
        return
    condition, yes, no = switch_of(node)
    for side, image in ((condition, yes), (Not(condition), no)):
        part = replace(piece.meeting(side), statistics=substitute(piece.statistics, {node: image}))
        yield from _without_switches(part, budget)


def _solved(piece: Piece, value: Expr, case: Case) -> list[Piece]:
    """The change of variable from one continuous variable to the last statistic."""
    inside = piece.region.inside(case)
    statistic = inside.factored(piece.statistics[-1])
    candidates = [x for x in reversed(piece.continuous) if mentions(statistic, [x])]
    lines = {x: line for x in candidates if (line := linear((statistic - value).as_numer_denom()[0].expand(), x))}
    if lines:
        x = min(lines, key=lambda name: (mentions(lines[name][1], piece.region.names), not lines[name][1].is_number))
        slope = inside.factored(differentiate(statistic, x))
        _require_no_atom(slope, piece, inside)
        constant, varying = slope.as_independent(*piece.region.names, as_Add=False)
        if not mentions(lines[x][1], piece.region.names):
            case.nonzero(lines[x][1])
        side = inside.domain.sign(varying)
        piece = piece.meeting(*(name > 0 for name in piece.continuous if inside.domain.is_positive(name)))
        jacobian = 1 / (case.sign(constant) * constant * (side * varying if side else Abs(varying)))
        return [_changed(piece, x, case.factored(-lines[x][0] / lines[x][1]), jacobian, case)]
    for x in candidates:
        try:
            return list(_by_branches(piece, statistic, x, value, case))
        except NoClosedForm:
            continue
        except Fork as fork:
            if not mentions(fork.condition, piece.region.names):
                raise
    raise NoClosedForm("the statistic cannot be solved for any of its variables")


def _require_no_atom(slope: Expr, piece: Piece, inside: Case) -> None:
    """Raises NoClosedForm if a count can make the slope 0 throughout, as N = 0 does that of N Y."""
    counts = [name for name in piece.region.names if name not in piece.continuous]
    for factor in Mul.make_args(slope.as_numer_denom()[0]):
        if not mentions(factor, counts) or inside.domain.is_nonzero(factor):
            continue
        in_continuous = factor.as_poly(*piece.continuous)
        coefficients = in_continuous.coeffs() if in_continuous is not None else []
        if not any(map(inside.domain.is_nonzero, coefficients)):
            raise NoClosedForm("the law may be neither discrete nor continuous")


def _by_branches(piece: Piece, statistic: Expr, x: Symbol, value: Expr, case: Case) -> Iterator[Piece]:
    limits = nested_limits(piece.region, [x], case)[0]
    low = next((end for end in limits.lows if end.is_number), S.NegativeInfinity)
    high = next((end for end in limits.highs if end.is_number), S.Infinity)
    if low is S.NegativeInfinity and piece.region.inside(case).domain.is_nonnegative(x):
        low = S.Zero
    for branch in branches(statistic, Span(x, low, high), limits.outer.inside(case)):
        reached = substitute(Span(VALUE, branch.low, branch.high).condition, {VALUE: value})
        if reached is not S.false:
            slope = branch.direction * differentiate(branch.inverse, VALUE)
            point, jacobian = substitute(Tuple(branch.inverse, slope), {VALUE: value})
            yield _changed(piece.meeting(reached), x, point, jacobian, case)


def _changed(piece: Piece, x: Symbol, point: Expr, jacobian: Expr, case: Case) -> Piece:
    try:
        section = piece.at(x, point, jacobian)
    except TypeError:
        # SymPy refuses to compare 1/0.
        raise NoClosedForm("the change of variable fails at this value") from None
    shown = Mul(*map(case.factored, Mul.make_args(substitute(jacobian, {x: point}))))
    return replace(section, solved=(*piece.solved, Solved(x, point, shown)))
