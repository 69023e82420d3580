"""Moments of the cells of an array that has no law, from what the facts say of every cell."""

from collections.abc import Iterable

from sympy import Basic, Eq, Expr, Indexed, Mul, S, Symbol

from symest.algebra.expr.binders import rewrite, substitute
from symest.algebra.expr.conditions import Indicator
from symest.model.context import Fact, Independent
from symest.model.quantities import Covariance, Expectation, Quantity, Variance
from symest.model.variables import Variable, label_of


class CellMoments:
    """Puts in the stated means and variances of cells, and their independence. `uses` gathers the facts it needs."""

    def __init__(self, facts: Iterable[Fact]) -> None:
        self.uses: set[Fact] = set()
        self._stated = {key: fact for fact in facts if (key := _subject(fact))}

    def put_in(self, expr: Basic) -> Basic:
        return rewrite(expr, self._moment) if self._stated else expr

    def _moment(self, node: Basic) -> Basic:
        if not isinstance(node, Expectation | Variance | Covariance) or node.given is not None:
            return node
        if isinstance(node, Expectation):
            base, power = node.statistic.as_base_exp()
            cells = (base, base) if power == 2 else Mul.make_args(node.statistic)
        else:
            cells = node.args[:2] if isinstance(node, Covariance) else node.args[:1] * 2
        if len(cells) > 2 or not all(_is_cell(cell) and cell.base == cells[0].base for cell in cells):
            return node
        if len(cells) == 1:
            return self._mean(cells[0])
        covariance = self._covariance(*cells)
        if covariance is None:
            return node
        return covariance + self._mean(cells[0]) * self._mean(cells[1]) if isinstance(node, Expectation) else covariance

    def _mean(self, cell: Indexed) -> Expr:
        stated = self._value(Expectation, cell)
        return Expectation(cell) if stated is None else stated

    def _covariance(self, first: Indexed, second: Indexed) -> Expr | None:
        independence = self._stated.get((Independent, label_of(first)))
        if first != second and independence is None:
            return None
        variance = self._value(Variance, first)
        if first == second or independence is None:
            return variance
        self.uses.add(independence)
        same = Mul(*(Indicator(Eq(a, b)) for a, b in zip(first.indices, second.indices, strict=True)))
        return same * (Expectation(first**2) - self._mean(first) ** 2 if variance is None else variance)

    def _value(self, kind: type, cell: Indexed) -> Expr | None:
        fact = self._stated.get((kind, label_of(cell)))
        if fact is None:
            return None
        self.uses.add(fact)
        moment, value = fact.statement.args
        return substitute(value, dict(zip(moment.statistic.indices, cell.indices, strict=True)))


def _subject(fact: Fact) -> tuple[type, Basic] | None:
    """What a fact says of all the cells of an array, with that array. None for any other fact."""
    statement = fact.statement
    if isinstance(statement, Independent):
        return (Independent, statement.args[0]) if len(statement.args) == 1 and _is_array(statement.args[0]) else None
    moment = statement.lhs if isinstance(statement, Eq) and fact.where is S.true else None
    if not isinstance(moment, Expectation | Variance) or moment.given is not None or statement.rhs.has(Quantity):
        return None
    places = moment.statistic.indices if _is_cell(moment.statistic) else ()
    is_general = all(isinstance(k, Symbol) and k in fact.indices for k in places) and len({*places}) == len(places)
    return (type(moment), label_of(moment.statistic)) if places and is_general else None


def _is_array(label: Basic | None) -> bool:
    return isinstance(label, Variable) and len(label.shape) > 1 and label.law is None


def _is_cell(term: Basic) -> bool:
    return isinstance(term, Indexed) and _is_array(label_of(term))
