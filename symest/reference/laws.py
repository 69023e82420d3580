"""The draws of an instance whose laws are stated, as polynomials in independent sources."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, combinations_with_replacement, permutations
from math import comb, perm
from typing import TYPE_CHECKING, Any

from sympy import And, Basic, Expr, Indexed, Integer, Rational, S, Symbol, sqrt

from symest.algebra.expr.binders import BINDERS, free_names, rebuild, substitute
from symest.model.context import Fact
from symest.model.families import Family, Moments, Normal
from symest.model.law import Law, MultivariateLaw
from symest.model.populations import PopulationOfTerms, UnlistedPopulation
from symest.model.quantities import Expectation, components, is_random
from symest.model.variables import POSITIONS, Variable, at_subscripts, label_of, stated_law
from symest.model.vectors import VectorMoments, VectorNormal
from symest.reference.arithmetic import NoValue, OutOfReach, sign, total
from symest.reference.constants import SIGNED, SMALL, Position
from symest.reference.joint import JointLaw
from symest.reference.setting import is_open
from symest.reference.sources import MAX_OUTCOMES, NotPolynomialInSource, Outcome, RandomSource, centred, noise_in

if TYPE_CHECKING:
    from symest.reference.evaluator import Evaluator
    from symest.reference.instance import Instance

HIGHEST_MOMENT = 12


class NoSuchTerm(NoValue):
    """An index lies outside its sample."""


class Laws:
    def __init__(self, instance: "Instance") -> None:
        self.instance = instance
        self.draws: dict[tuple[Variable, Position], Expr] = {}
        self._conditional: dict[tuple[Variable, Position, frozenset[Any]], Expr] = {}
        self.joint = JointLaw(instance)
        self._twins: list[tuple[Law, Expr, list[tuple[Variable, Position]]]] = []

    def draw(self, variable: Variable, position: Position, at: "Evaluator | None" = None) -> Expr:
        """A draw as a polynomial in the sources. `at` gives the values of the variables in its law."""
        if self.instance.constants.probing:
            raise OutOfReach("not chosen yet")
        if (variable, position) not in self.draws:
            if variable not in self.instance.setting.variables:
                raise OutOfReach("the hypotheses were not read for this variable")
            self._check_position(variable, position)
            if variable.law is not None and is_random(variable.joint_law):
                return self._given_parents(variable, position, at or self.instance.root)
            self.draws.update(self._made(variable, position))
        return self.instance.constants.resolve(self.draws[variable, position])

    def _check_position(self, variable: Variable, position: Position) -> None:
        """A sample of random size has a draw for every position, of which it uses the first few."""
        shape = variable.shape_at(*position) or self.instance.shape(variable)
        if len(shape) != len(position):
            raise OutOfReach("a variable is used with two shapes")
        for k, size in zip(position, shape, strict=True):
            if k < 1 or (not is_random(S(size)) and k > self.instance.root.integer(S(size), {})):
                raise NoSuchTerm

    def _given_parents(self, variable: Variable, position: Position, at: "Evaluator") -> Expr:
        """A draw from a conditional law. Each value of the parameters has independent sources of its own."""
        law = at_subscripts(variable.joint_law, position)
        if isinstance(law, PopulationOfTerms):
            raise OutOfReach("the draws are made from a sample")
        values = {part: at.value(part, {}) for part in _random_parts(law)}
        noise = [symbol for value in values.values() for symbol in noise_in(value)]
        for symbol in noise:
            if symbol.source.finite:
                raise NotPolynomialInSource(symbol.source)
        given = frozenset(values.items())
        if (variable, position, given) not in self._conditional:
            if noise:
                made = {(variable, position): self._by_conditional_moments(variable, position, at)}
            else:
                made = self._made(variable, position, _at_values(law, values))
            self._conditional.update({(*draw, given): value for draw, value in made.items()})
        return self.instance.constants.resolve(self._conditional[variable, position, given])

    def _by_conditional_moments(self, variable: Variable, position: Position, at: "Evaluator") -> Expr:
        law = stated_law(variable.draw(*position))
        if law.joint or not variable.replace_draws or len(variable.components) > 1:
            raise OutOfReach("dependent draws have a parameter with infinitely many values")

        def moment(order: int) -> Expr:
            formula = law.moment(order)
            if formula is None or law.has_moment(order) is not S.true:
                raise OutOfReach("the moment is unknown or infinite")
            return at.value(formula, {})

        return RandomSource(moment=moment).symbols[0]

    def fixed_under(self, variable: Variable, bound: Any) -> bool:
        """Whether the variable's law is the same for each value of the bound names."""
        return variable.law is None or free_names(variable.joint_law).difference(POSITIONS).isdisjoint(bound)

    @cached_property
    def unnamed_moments(self) -> dict[Symbol, Expr]:
        """The moments that follow from the little law that is built, each under the symbol that stands for it."""
        found: dict[Symbol, Expr] = {}
        for variable in self.instance.setting.variables:
            if isinstance(variable.law, Moments | UnlistedPopulation):
                draw = _first_draw(variable)
                for order in range(_matched(variable.law) + 1, HIGHEST_MOMENT + 1):
                    name = variable.law.central_moment(order)
                    if name.is_Symbol:
                        found.setdefault(name, _central(draw, order))
        return found

    def check(self) -> None:
        """Make sure that some law has the stated moments, even if no draw is ever needed."""
        for variable in self.instance.setting.variables:
            law = variable.law
            if not isinstance(law, Moments | UnlistedPopulation) or is_open(variable):
                continue
            stated = len(law.stated) if isinstance(law, Moments) else len(law.args) - 1
            for order in range(_matched(law) + 1, stated + 1):
                moment = _central(_first_draw(variable), order)
                if variable.varies or self.unnamed_moments.get(law.central_moment(order)) != moment:
                    raise OutOfReach("no little law with these moments is known")
            if isinstance(law, UnlistedPopulation):
                self._check_spread(variable)

    def _check_spread(self, variable: Variable) -> None:
        positions = self.instance.positions(variable) if variable.varies else [()]
        for law in dict.fromkeys(at_subscripts(variable.law, position) for position in positions):
            if self._number(law.args[0]) == 1 and self._number(law.args[2]) != 0:
                raise NoValue("one individual has no spread")

    def _made(
        self, variable: Variable, position: Position, law: Law | None = None
    ) -> dict[tuple[Variable, Position], Expr]:
        """The draw at `position`, and all that share a source with it. A `law` replaces the variable's own."""
        if self.joint.is_constant(variable):
            return {(variable, position): self.instance.constants.get(variable, position)}
        if variable.law is None or is_open(variable):
            return self.joint.draws
        law = at_subscripts(variable.joint_law, position) if law is None else law
        positions = [position]
        if isinstance(law, VectorMoments):
            entries = self._vector(law)
            positions = [(k,) for k in range(1, len(entries) + 1)]
        elif position and (law.joint or not variable.replace_draws):
            size = self.instance.root.integer(variable.shape_at(*position)[-1], {})
            positions = [(*position[:-1], k) for k in range(1, size + 1)]
            listing = self._cells if law.joint else self._without_replacement
            entries = RandomSource(size * law.dimension, lambda: list(listing(law, size))).symbols
        elif isinstance(law, MultivariateLaw):
            entries = self._components(law)
        else:
            entries = [self._shared(variable, position, law)]
        draws = [(component, place) for place in positions for component in variable.components]
        return dict(zip(draws, entries, strict=True))

    def _components(self, law: MultivariateLaw) -> Sequence[Expr]:
        def moment(*orders: int) -> Expr:
            formula = law.mixed_moment(orders)
            exists = (law.marginal(k).has_moment(sum(orders)) for k, order in enumerate(orders) if order)
            if formula is None or not self.instance.root.truth(And(*exists), {}):
                raise OutOfReach("the moment is unknown or infinite")
            return self.instance.root.value(formula, {})

        if law.outcomes() is None:
            return RandomSource(law.dimension, moment=moment).symbols
        return RandomSource(law.dimension, lambda: self._listed(law)).symbols

    def _shared(self, variable: Variable, position: Position, law: Law) -> Expr:
        """Draws with one law that nothing says are independent may be the same draw."""
        draw = variable, position
        if self.instance.plan.linked and not variable.has_stated_dependence:
            for other, value, users in self._twins:
                if other == law and self.joint.may_link(draw, users):
                    users.append(draw)
                    return value
        value = self._with_moments(law) if isinstance(law, Moments) else self._single(law, variable, position)
        if not variable.has_stated_dependence:
            self._twins.append((law, value, [draw]))
        return value

    def _single(self, law: Law, variable: Variable, position: Position) -> Expr:
        finite = law.discrete and (law.population_size() is not None or not any(e.is_infinite for e in law.support()))

        def moment(order: int) -> Expr:
            formula = law.moment(order)
            if formula is None or not self.instance.root.truth(law.has_moment(order), {}):
                raise OutOfReach("the moment is unknown or infinite")
            return self.instance.root.value(formula, {})

        def point() -> Expr:
            inside = Fact(law.contains(variable.draw()), variable.positions)
            return self.instance.constants.choose(variable, position, self.instance.plan.pool, [inside])

        if not finite:
            return RandomSource(moment=moment, point=point).symbols[0]
        many = law.population_size() or law.support()[1] - law.support()[0]
        long = many.is_Rational and many > 50 and not isinstance(law, UnlistedPopulation)
        return RandomSource(outcomes=lambda: self._listed(law), moment=moment if long else None).symbols[0]

    def _listed(self, law: Law) -> list[Outcome]:
        if isinstance(law, UnlistedPopulation):
            members = self._members(law)
            return [(member, Rational(1, len(members))) for member in members]
        rows = law.outcomes()
        if rows is None:
            leaves = [*law.atoms(Indexed), *(name for name in free_names(law) if name in self.instance.setting.names)]
            rows = substitute(law, {leaf: self._number(leaf) for leaf in sorted(leaves, key=str)}).outcomes()
        if rows is None or len(rows) > MAX_OUTCOMES:
            raise OutOfReach("a law has too many values to list")
        value = self.instance.root.value
        return [(tuple(value(x, {}) for x in components(row)), value(p, {})) for row, p in rows]

    def _members(self, law: Law) -> list[tuple[Expr, ...]]:
        """The measurements of each individual."""
        size = int(self._number(law.population_size()))
        if size > 100:
            raise OutOfReach("the population is too large")
        if not isinstance(law, UnlistedPopulation):
            return [row for row, p in self._listed(law) for _ in range(int(self.instance.root.settled(p) * size))]
        return self.instance.remembered(law, lambda: self._spread(size, *map(self._number, law.args[1:3])))

    def _spread(self, size: int, mean: Expr, variance: Expr) -> list[tuple[Expr, ...]]:
        pattern = [Integer(-3), *(self.instance.random.choice(SIGNED) for _ in range(size - 1))]
        deviations = [x - total(pattern) / size for x in pattern]
        scale = sqrt(variance * size / total([d**2 for d in deviations])) if size > 1 else S.Zero
        return [(mean + scale * deviation,) for deviation in deviations]

    def _without_replacement(self, law: Law, size: int) -> Iterator[Outcome]:
        members = self._members(law)
        count = perm(len(members), size)
        if count > MAX_OUTCOMES:
            raise OutOfReach("there are too many samples")
        return ((tuple(chain(*sample)), Rational(1, count)) for sample in permutations(members, size))

    def _cells(self, law: Any, size: int) -> Iterator[Outcome]:
        trials = int(self._number(law.trials))
        if comb(trials + size - 1, trials) > MAX_OUTCOMES // 3:
            raise OutOfReach("there are too many samples")
        for cells in combinations_with_replacement(range(size), trials):
            counts = tuple(Integer(cells.count(cell)) for cell in range(size))
            yield counts, self.instance.root.value(law.joint_density(counts), {})

    def _with_moments(self, law: Moments) -> Expr:
        """Three points suffice for four moments."""
        mean, *central = (self._number(moment) for moment in law.stated[:4])
        variance = central[0] if central else self.instance.remembered(law, lambda: self.instance.random.choice(SMALL))
        if sign(variance) == 0:
            return mean
        skew = central[1] / variance if len(central) > 1 else S.Zero
        if len(central) == 3:
            spread = central[2] / variance - skew**2
        elif len(central) == 2:
            low = abs(skew) + variance + 1
            spread = low * (low + skew)
        else:
            low, rarity = (self.instance.remembered((law, part), self.instance.asymmetry) for part in ("low", "rarity"))
            spread = variance * rarity
            skew = spread / low - low
        return mean + centred(skew, spread, variance / spread, self.instance.root)

    def _vector(self, law: VectorMoments) -> Sequence[Expr]:
        """Peel uncorrelated parts off the covariance matrix, as a Cholesky factorisation does."""
        entries = self.instance.root.value(law.mean, {})
        rest = self.instance.root.smooth(law.covariance, {})
        for k in range(rest.rows):
            variance, column = rest[k, k], rest[:, k]
            if sign(variance) != 0:
                entries += column * (self._part(variance, isinstance(law, VectorNormal)) / variance)
                rest -= column * column.T / variance
        return list(entries)

    def _part(self, variance: Expr, normal: bool) -> Expr:
        if not normal:
            return centred(variance - 1, variance, S.One, self.instance.root)
        pool = self.instance.plan.pool
        return RandomSource(
            moment=Normal(0, variance=variance).moment, point=lambda: self.instance.random.choice(pool)
        ).symbols[0]

    def _number(self, expr: Basic) -> Expr:
        return self.instance.root.number(expr, {})


def _random_parts(expr: Basic) -> list[Basic]:
    """The draws in a law, and the sums and extremes of draws."""
    if not is_random(expr):
        return []
    if isinstance(label_of(expr), Variable) or isinstance(expr, BINDERS):
        return [expr]
    if not expr.args:
        raise OutOfReach("a law holds a defined name")
    return [part for arg in expr.args for part in _random_parts(arg)]


def _at_values(law: Law, values: dict[Basic, Expr]) -> Law:
    """A random parameter may reach the edge of a family's space, as the number of trials does at 0."""
    args = [substitute(arg, values) for arg in law.args]
    return Basic.__new__(type(law), *args) if isinstance(law, Family) else rebuild(law, args)


def _first_draw(variable: Variable) -> Expr:
    return variable.draw(*(1 for _ in variable.shape))


def _matched(law: Law) -> int:
    """The highest moment that the little law is built to have."""
    return min(len(law.stated), 4) if isinstance(law, Moments) else 2


def _central(draw: Expr, order: int) -> Expr:
    return Expectation((draw - Expectation(draw)) ** order)
