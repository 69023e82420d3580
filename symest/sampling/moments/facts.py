"""What stated facts say about the moments of variables whose joint law is not given."""

from collections.abc import Iterable
from itertools import combinations, product
from typing import TYPE_CHECKING

from sympy import Eq, Expr, Indexed, Mul, Symbol, default_sort_key, sqrt
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import BINDERS, free_names, substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.matrices.nodes import has_matrices
from symest.algebra.normal_form import cases
from symest.algebra.normal_form.forms import Form
from symest.errors import SymestError
from symest.frozen import frozen
from symest.model.context import Fact
from symest.model.dependence import Dependence
from symest.model.quantities import (
    MSE,
    SD,
    Bias,
    Correlation,
    Covariance,
    Expectation,
    Variance,
    has_quantity,
    is_random,
)
from symest.model.variables import draws_in, is_whole_sequence, label_of, unfold

if TYPE_CHECKING:
    from symest.sampling.moments.ring import MomentRing

MOMENTS = (Expectation, Variance, Covariance)


@frozen
class MomentRule:
    """`moment` equals `value`, for the values of the fact's indices that it covers."""

    moment: Expr
    value: Expr
    fact: Fact
    uses: frozenset[Fact]


class MomentFacts:
    def __init__(self, facts: Iterable[Fact]) -> None:
        facts = [fact for fact in facts if not has_matrices(fact.statement)]
        self.dependence = Dependence(facts)
        stated = (fact for fact in facts if isinstance(fact.statement, Eq) and has_quantity(fact.statement))
        self.equations = [(_in_moments(fact.statement), fact) for fact in stated]
        for fact, members in self.dependence.stated:
            statistics = [arg for arg in fact.statement.args if isinstance(arg, Expr) and not is_whole_sequence(arg)]
            if None in members or fact.indices:
                self.equations += [
                    (Eq(Covariance(*pair), 0, evaluate=False), fact) for pair in combinations(statistics, 2)
                ]
        self.equations.sort(
            key=lambda pair: (unfold(pair[1].statement).has(Correlation), unfold(pair[0]).has(Variance, Covariance))
        )
        self._rules: list[MomentRule] = []

    def learn(self, ring: "MomentRing", equation: Eq, fact: Fact) -> None:
        """Solve an equation for the highest moment in it that is still unknown."""
        try:
            gap = (ring.form(unfold(equation.lhs)) - ring.form(unfold(equation.rhs))).numerator
        except SymestError:
            return
        if ring.conditions or any(result.conditions for result in ring.asked):
            return
        within = ring.domain.given(fact.where)
        indicators = {
            k: within.holds(a.condition) for k in gap.positions() if isinstance(a := ring.atoms[k], Indicator)
        }
        gap = gap.replace({k: ring.number(int(truth)) for k, truth in indicators.items() if truth is not None})
        for position in sorted(gap.positions(), key=lambda k: _height(ring.atoms[k]), reverse=True):
            moment = ring.atoms[position]
            if not isinstance(moment, MOMENTS) or moment.given is not None:
                continue
            solved = gap.solved_for(position, within.is_nonzero)
            if solved is not None and not _mentions(value := ring.expr(solved), moment) and not is_random(value):
                self._rules.append(MomentRule(moment, value, fact, frozenset({fact, *ring.uses})))
                return

    def value(self, ring: "MomentRing", moment: Expr) -> Form:
        """What the rules make of a moment; where none covers it, the moment itself as an atom."""
        subscripts = sorted({k for draw in moment.atoms(Indexed) for k in draw.indices}, key=default_sort_key)
        known, uncovered = ring.number(0), ring.number(1)
        for rule in self._rules:
            indices = [index for index in rule.fact.indices if index in free_names(rule.moment)]
            if set(rule.fact.indices) & free_names(rule.fact.where) - set(indices):
                continue
            for chosen in product(subscripts, repeat=len(indices)):
                put = dict(zip(indices, chosen, strict=True))
                if substitute(rule.moment, put).canonical() != moment or set(rule.fact.indices) & free_names(
                    rule.value
                ) - set(put):
                    continue
                covered = uncovered * _where(ring, substitute(rule.fact.where, put), subscripts)
                if not covered.is_zero:
                    ring.uses |= rule.uses
                    known, uncovered = known + covered * ring.form(substitute(rule.value, put)), uncovered - covered
        return known if uncovered.is_zero else known + uncovered * ring.atom(moment)

    def relabelled(self, ring: "MomentRing", statistic: Expr) -> Expr:
        """A function of one draw, as that of the first among those that have its law."""
        draws = draws_in(statistic)
        alike = self.dependence.first_alike(*draws) if len(draws) == 1 and not statistic.has(*BINDERS) else None
        if alike is None:
            return statistic
        ring.uses.add(alike[1])
        return substitute(statistic, dict.fromkeys(draws, alike[0]))


def _in_moments(equation: Eq) -> Eq:
    """An equation that gives an SD, a correlation, a bias or an MSE, as one in means, variances and covariances."""
    sides = tuple(map(unfold, equation.args))
    for quantity, value in (sides, sides[::-1]):
        if not isinstance(quantity, SD | Correlation | Bias | MSE) or getattr(quantity, "given", None) is not None:
            continue
        first, second = quantity.args[0], quantity.args[-1]
        if isinstance(quantity, SD):
            return Eq(Variance(first), value**2, evaluate=False)
        if isinstance(quantity, Correlation):
            return Eq(Covariance(first, second), value * sqrt(Variance(first) * Variance(second)), evaluate=False)
        error = Expectation(first) - second
        return Eq(error if isinstance(quantity, Bias) else Variance(first) + error**2, value, evaluate=False)
    return equation


def _where(ring: "MomentRing", condition: Boolean, distinct: list[Expr]) -> Form:
    covered = cases.indicator(ring, condition)
    for a, b in combinations(distinct, 2):
        same = cases.vanishes(ring, ring.form(a - b))
        if same.as_atom() is not None:
            covered = covered.replace({same.positions()[0]: ring.number(0)})
    return covered


def _height(atom: Expr) -> tuple[int, tuple[object, ...]]:
    if not isinstance(atom, MOMENTS):
        return 0, default_sort_key(atom)
    powers = Mul(*atom.args[: atom.arity]).as_powers_dict()
    degree = sum(int(power) if power.is_Integer and base in draws_in(base) else 3 for base, power in powers.items())
    return degree + isinstance(atom, Variance), default_sort_key(atom)


def _mentions(value: Expr, moment: Expr) -> bool:
    """Whether a rule might lead back to itself, at the same subscripts or at others."""

    def shape(other: Expr) -> tuple[int, frozenset[Symbol | None]]:
        return _height(other)[0], frozenset(map(label_of, draws_in(other)))

    indexed = any(k.is_Symbol for draw in moment.atoms(Indexed) for k in draw.indices)
    return any(other == moment or (indexed and shape(other) == shape(moment)) for other in value.atoms(*MOMENTS))
