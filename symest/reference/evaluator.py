"""The value of an expression on an instance, by the definition of each of its parts."""

from collections.abc import Iterator, Mapping
from functools import cmp_to_key, lru_cache
from typing import TYPE_CHECKING, Any

from sympy import (
    Abs,
    And,
    Basic,
    Derivative,
    Dummy,
    Expr,
    Function,
    Indexed,
    IndexedBase,
    Integer,
    Integral,
    KroneckerDelta,
    Lambda,
    MatrixBase,
    Max,
    Min,
    Not,
    Or,
    Piecewise,
    Product,
    S,
    ShapeError,
    Subs,
    Sum,
    Symbol,
    Tuple,
    ceiling,
    floor,
    sign,
)
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational
from sympy.logic.boolalg import BooleanAtom

from symest.algebra.expr.binders import outermost
from symest.algebra.expr.conditions import Finite, Indicator, OnGrid, Whole
from symest.algebra.expr.reductions import CountDistinct, KthSmallest, Reduction
from symest.algebra.expr.values import Listed, OutOfRange, listed_term
from symest.algebra.matrices.nodes import MatrixPredicate, has_matrices, is_matrix
from symest.model.context import Occurs
from symest.model.populations import Among
from symest.model.quantities import Quantity
from symest.model.variables import Variable, label_of
from symest.reference import arithmetic, calculus, matrices, quantities
from symest.reference.arithmetic import NoValue, OutOfReach, compare, cost, satisfies
from symest.reference.sources import Noise, NotPolynomialInSource, noise_in

if TYPE_CHECKING:
    from symest.reference.instance import Instance

# The values of bound names. A sequence's label may be bound to ((position, value), ...), which overrides those terms.
Bound = Mapping[Basic, Any]
MAX_TERMS = 2000


class Evaluator:
    """Values under `outcome`. A value is a polynomial in the sources that the outcome leaves open.

    With `observed`, every source takes the value that the instance has observed for it.
    """

    def __init__(self, instance: "Instance", outcome: Mapping[Noise, Expr] | None = None, observed: bool = False):
        self.instance, self.outcome, self.observed = instance, outcome or {}, observed
        self._known: dict[Any, Any] = {}

    def under(self, outcome: Mapping[Noise, Expr]) -> "Evaluator":
        return self.instance.evaluator(outcome)

    def value(self, node: Basic, bound: Bound) -> Any:
        if node.is_Number or node.is_NumberSymbol:
            return node
        if not node.args and node in bound and not isinstance(bound[node], tuple):
            return bound[node]
        number, random, names = self.instance.setting.outline(node)
        known = self._known if random else self.instance.known
        key = (number, *map(bound.get, names)) if bound and not names.isdisjoint(bound) else number
        if (found := known.get(key)) is None:
            known[key] = found = self._compute(node, bound)
            self.instance.spend(sum(map(cost, found.flat())) if isinstance(found, MatrixBase) else cost(found))
        return found

    def smooth(self, node: Basic, bound: Bound) -> Any:
        """A value that depends on no open source and no open constant, though it may move with a variable."""
        return self.settled(self.value(node, bound))

    def settled(self, value: Any) -> Any:
        if getattr(value, "is_Rational", False):
            return value
        for symbol in noise_in(value):
            if not symbol.source.finite:
                raise OutOfReach("a function of a variable with infinitely many values")
            raise NotPolynomialInSource(symbol.source)
        return self.instance.constants.settle(value)

    def number(self, node: Basic, bound: Bound) -> Expr:
        value = self.smooth(node, bound)
        if not value.is_Rational and value.free_symbols:
            raise OutOfReach("a function that is not smooth")
        return value

    def integer(self, node: Basic, bound: Bound) -> int:
        value = self.number(node, bound)
        if not value.is_Integer:
            raise OutOfReach("an infinite range") if value.is_infinite else NoValue("an index that is not whole")
        return int(value)

    def truth(self, condition: Basic, bound: Bound) -> bool:
        match condition:
            case BooleanAtom():
                return bool(condition)
            case Relational():
                order = compare(self.number(condition.lhs, bound), self.number(condition.rhs, bound))
                return satisfies(order, condition.rel_op)
            case And() | Or():
                return (all if isinstance(condition, And) else any)(self.truth(arg, bound) for arg in condition.args)
            case Not():
                return not self.truth(condition.args[0], bound)
            case Occurs():
                return arithmetic.sign(self.number(condition.args[0], bound)) > 0
            case Among():
                x = self.number(condition.args[0], bound)
                return any(compare(x, self.number(member, bound)) == 0 for member in condition.args[1])
            case MatrixPredicate():
                return matrices.truth(self, condition, bound)
            case Whole() | OnGrid() | Finite():
                truth = condition.eval(*(self.number(arg, bound) for arg in condition.args))
                if truth is not None:
                    return truth
        raise OutOfReach(f"cannot check {type(condition).__name__}")

    def draw(self, variable: Variable, position: tuple[int, ...]) -> Expr:
        if self.observed:
            return self.instance.observe(variable, position)
        value = self.instance.laws.draw(variable, position, self)
        return value.xreplace(self.outcome) if self.outcome else value

    def term(self, label: Symbol, position: tuple[int, ...], bound: Bound) -> Expr:
        """A term of a sequence, or an entry of a matrix."""
        overridden = bound.get(label)
        if isinstance(overridden, tuple) and position in dict(overridden):
            return dict(overridden)[position]
        if isinstance(label, Variable):
            return self.draw(label, position)
        if not isinstance(label, Listed):
            return self.instance.constants.get(label, position)
        try:
            return self.value(listed_term(IndexedBase(label)[position]), bound)
        except OutOfRange:
            raise NoValue("there is no such term") from None

    def _compute(self, node: Basic, bound: Bound) -> Any:
        if isinstance(node, Quantity | Integral | Derivative | Sum | Product):
            try:
                return self._operation(node, bound)
            except OutOfReach:
                return self.instance.closed_form(self, node, bound)
        if (is_matrix(node) or (node.args and is_matrix(node.args[0]))) and has_matrices(node):
            try:
                return matrices.value(self, node, bound)
            except ShapeError as error:
                raise NoValue("the shapes do not fit") from error
        if node.is_Add or node.is_Mul:
            return (arithmetic.total if node.is_Add else arithmetic.product)([self.value(a, bound) for a in node.args])
        if node.is_Pow:
            return self._power(node, bound)
        if isinstance(node, Indexed):
            return self.term(label_of(node), tuple(self.integer(index, bound) for index in node.indices), bound)
        if isinstance(node, Symbol):
            derived = self.instance.laws.unnamed_moments.get(node)
            return self.term(node, (), bound) if derived is None else self.value(derived, {})
        return self._function(node, bound)

    def _power(self, node: Expr, bound: Bound) -> Expr:
        exponent = self.smooth(node.exp, bound)
        base = self.value(node.base, bound)
        if not exponent.is_Integer or (exponent.p < 0 and not base.is_Rational and noise_in(base)):
            base = self.settled(base)
        return arithmetic.power(base, exponent)

    def _first_case(self, node: Piecewise, bound: Bound) -> Expr:
        for piece, condition in node.args:
            if self.truth(condition, bound):
                return arithmetic.real(self.value(piece, bound))
        raise NoValue("no case applies")

    def _operation(self, node: Basic, bound: Bound) -> Any:
        if isinstance(node, Quantity):
            return quantities.value(self, node, bound)
        if isinstance(node, Integral | Derivative):
            return (calculus.integral if isinstance(node, Integral) else calculus.derivative)(self, node, bound)
        terms = list(self._terms(node, bound))
        return arithmetic.total(terms) if isinstance(node, Sum) else arithmetic.product(terms)

    def _terms(self, node: Basic, bound: Bound) -> Iterator[Expr]:
        body, (index, *ends) = outermost(node)
        low, high = (self.integer(end, bound) for end in ends)
        if high < low - 1:
            raise NoValue("a range that runs backwards")
        if high - low > MAX_TERMS:
            raise OutOfReach("too many terms")
        # A term that an indicator leaves out need not be defined.
        filters = [factor for factor in body.args if isinstance(factor, Indicator)] if body.is_Mul else []
        for k in range(low, high + 1):
            inner = {**bound, index: Integer(k)}
            yield self.value(body, inner) if all(self.value(f, inner) != 0 for f in filters) else S.Zero

    def _function(self, node: Basic, bound: Bound) -> Any:
        match node:
            case Tuple():
                return Tuple(*(self.value(arg, bound) for arg in node.args))
            case Indicator():
                return Integer(self.truth(node.condition, bound))
            case Piecewise():
                return self._first_case(node, bound)
            case Subs():
                points = [self.value(point, bound) for point in node.point]
                return self.value(node.expr, {**bound, **dict(zip(node.variables, points, strict=True))})
            case AppliedUndef():
                origin, places = getattr(node, "origin", (node.func, ()))
                function = self.instance.constants.function(origin, len(node.args))
                return _applied(function, tuple(places), *(self.value(arg, bound) for arg in node.args))
            case Reduction():
                items = [self.settled(term) for term in self._terms(node, bound)]
                return self._of_items(node, items, bound)
            case Max() | Min() | KthSmallest() | CountDistinct():
                items = [self.number(arg, bound) for arg in node.args[isinstance(node, KthSmallest) :]]
                return self._of_items(node, items, bound)
            case Abs():
                value = self.number(node.args[0], bound)
                return arithmetic.sign(value) * value
            case floor() | ceiling() | sign() | KroneckerDelta():
                return arithmetic.apply(node.func, [self.number(arg, bound) for arg in node.args])
            case Function():
                return arithmetic.apply(node.func, [self.smooth(arg, bound) for arg in node.args])
        if node.is_number:
            return arithmetic.real(node)
        raise OutOfReach(f"no definition of {type(node).__name__}")

    def _of_items(self, node: Basic, items: list[Expr], bound: Bound) -> Expr:
        """An order statistic or a count, found from the ranks of the items."""
        if not items:
            raise NoValue("there are no terms to choose from")
        if any(item.has(Dummy) for item in items):
            raise OutOfReach("a function that is not smooth")
        ordered = sorted(items, key=cmp_to_key(compare))
        if isinstance(node, Max | Min):
            return ordered[-1 if isinstance(node, Max) else 0]
        if isinstance(node, KthSmallest):
            listed = KthSmallest(self.number(node.args[0], bound), *ordered)
        elif isinstance(node, Reduction):
            listed = node.func(*node.args[:2], *(self.number(arg, bound) for arg in node.args[2:])).of(ordered)
        else:
            listed = CountDistinct(*ordered)
        if listed.has(KthSmallest, CountDistinct):
            raise OutOfReach("the values cannot be ranked")
        return listed


@lru_cache(maxsize=1 << 12)
def _applied(function: Lambda, places: tuple[int, ...], *arguments: Expr) -> Expr:
    """The value of the function, differentiated by the arguments at these places."""
    return _derivative(function, places).xreplace(dict(zip(function.variables, arguments, strict=True)))


@lru_cache(maxsize=1 << 9)
def _derivative(function: Lambda, places: tuple[int, ...]) -> Expr:
    return _derivative(function, places[:-1]).diff(function.variables[places[-1]]) if places else function.expr
