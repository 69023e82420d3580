"""Whether an instance satisfies a fact, and what an equation among the facts asks of it."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, product
from typing import TYPE_CHECKING, Any

from sympy import Basic, Eq, Expr, Integer, MatAdd, MatrixBase, S, Tuple

from symest.algebra.matrices.nodes import PositiveDefinite, PositiveSemidefinite
from symest.model.context import Fact, Identical, Independent
from symest.model.families import Moments
from symest.model.quantities import is_random
from symest.model.variables import Variable, label_of, law_of
from symest.reference import arithmetic, matrices
from symest.reference.arithmetic import OutOfReach, compare
from symest.reference.constants import SMALL
from symest.reference.laws import NoSuchTerm
from symest.reference.polynomials import polynomial
from symest.reference.quantities import over_outcomes
from symest.reference.setting import terms_in
from symest.reference.sources import NotPolynomialInSource, RandomSource, noise_in

if TYPE_CHECKING:
    from symest.reference.evaluator import Bound, Evaluator
    from symest.reference.instance import Instance


def holds(instance: "Instance", fact: Fact, observed: bool = False) -> bool:
    """Raises OutOfReach where it cannot be told."""
    for bound in cases(instance, fact):
        try:
            if not (instance.observed.truth(fact.statement, bound) if observed else _surely(instance, fact, bound)):
                return False
        except NoSuchTerm:
            if not bound:
                raise
    return True


def residuals(instance: "Instance", fact: Fact, observed: bool = False) -> Iterator[Expr]:
    """Polynomials in the open constants that the equation says are zero."""
    statement = fact.statement
    for bound in cases(instance, fact):

        def gaps(at: "Evaluator", bound: "Bound" = bound) -> list[Expr]:
            if isinstance(statement, Eq):
                return [at.value(statement.lhs, bound) - at.value(statement.rhs, bound)]
            if isinstance(statement, PositiveSemidefinite | PositiveDefinite) and isinstance(statement.args[0], MatAdd):
                # One matrix exceeds another by a diagonal that is chosen.
                gap = at.value(statement.args[0], bound)
                return list(gap - gap.diag(*(instance.random.choice(SMALL) for _ in range(gap.rows))))
            return matrices.residual(at, statement, bound)

        try:
            rows = [(S.One, gaps(instance.observed))] if observed else over_outcomes(instance.root, gaps)
            found = [gap for _, listed in rows for gap in listed]
        except NoSuchTerm:
            continue
        for gap in found:
            yield from polynomial(gap, noise_in(gap), instance.spend).values()


def cases(instance: "Instance", fact: Fact) -> Iterator["Bound"]:
    """Each value of the fact's indices that it speaks of."""
    ranges = [_range(instance, fact, index) for index in fact.indices]
    for values in product(*ranges):
        bound = dict(zip(fact.indices, map(Integer, values), strict=True))
        if instance.root.truth(fact.where, bound):
            yield bound


def _range(instance: "Instance", fact: Fact, index: Basic) -> list[int]:
    """From 1 to the length of what is indexed, with any other position that has been used."""
    positions: set[int] = set()
    for label, place in terms_in(fact.statement):
        for axis in (axis for axis, written in enumerate(place) if written.has(index)):
            shape = () if any(map(is_random, instance.setting.shapes.get(label, ()))) else instance.shape(label)
            positions.update(range(1, (shape[axis] if axis < len(shape) else instance.longest) + 1))
            positions.update(at[axis] for name, at in instance.constants.values if name == label and axis < len(at))
    return sorted(positions or range(1, instance.longest + 1))


def _surely(instance: "Instance", fact: Fact, bound: "Bound") -> bool:
    statement = fact.statement
    if isinstance(statement, Independent | Identical):
        members = [instance.terms_of(arg) for arg in statement.args]
        as_wholes = isinstance(statement, Independent) and len(members) > 1
        items = [Tuple(*terms) for terms in members] if as_wholes else [term for terms in members for term in terms]
        return (_independent if isinstance(statement, Independent) else _identical)(instance, items, bound)
    if not is_random(statement):
        return instance.root.truth(statement, bound)
    try:
        return all(truth for _, truth in over_outcomes(instance.root, lambda at: at.truth(statement, bound)))
    except OutOfReach:
        if isinstance(statement, Eq) and all(gap == 0 for gap in residuals(instance, fact)):
            return True
        raise


def _independent(instance: "Instance", items: list[Basic], bound: "Bound") -> bool:
    sources = [_sources(instance, item, bound) for item in items]
    if all(first.isdisjoint(second) for first, second in combinations(sources, 2)):
        return True
    joint, marginals = _table(instance, items, bound), [_table(instance, [item], bound) for item in items]
    return all(
        compare(p, arithmetic.product([table[x,] for table, x in zip(marginals, row, strict=True)])) == 0
        for row, p in joint.items()
    )


def _identical(instance: "Instance", items: list[Basic], bound: "Bound") -> bool:
    if all(isinstance(label := label_of(item), Variable) and not (item.is_Matrix or label.parents) for item in items):
        laws = {law_of(item) for item in items}
        if len(laws) == 1 and None not in laws and not any(isinstance(law, Moments) for law in laws):
            return True
    first, *others = (_table(instance, [item], bound) for item in items)
    return all(other == first for other in others)


def _sources(instance: "Instance", item: Basic, bound: "Bound") -> set[RandomSource]:
    """The sources that the item depends on."""
    found: set[RandomSource] = set()

    def statistic(at: "Evaluator") -> Any:
        try:
            return at.value(item, bound)
        except NotPolynomialInSource as branch:
            found.add(branch.source)
            raise

    values = [value for _, value in over_outcomes(instance.root, statistic)]
    return found | {symbol.source for value in values for symbol in noise_in(value)}


def _table(instance: "Instance", items: list[Basic], bound: "Bound") -> dict[tuple[Any, ...], Expr]:
    table: dict[tuple[Any, ...], Expr] = defaultdict(lambda: S.Zero)
    for p, row in over_outcomes(instance.root, lambda at: tuple(at.smooth(item, bound) for item in items)):
        entries = [x for value in row for x in (value if isinstance(value, MatrixBase | Tuple) else [value])]
        if not all(x.is_Rational for x in entries):
            raise OutOfReach("irrational values cannot be matched")
        table[row] += instance.constants.resolve(p)
    return {row: p for row, p in table.items() if p != 0}
