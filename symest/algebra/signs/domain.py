"""Where the symbols may lie, and what follows from it.

Every answer is about the points of the domain at which the expression is defined. "Not proved" is never "false".
"""

from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from sympy import (
    Abs,
    Add,
    And,
    Basic,
    Contains,
    Eq,
    Expr,
    FiniteSet,
    Ge,
    Gt,
    Indexed,
    Le,
    Lt,
    Max,
    Min,
    Not,
    Or,
    Piecewise,
    Pow,
    Product,
    S,
    Sum,
    Symbol,
    binomial,
    ceiling,
    exp,
    factorial,
    floor,
    log,
    sign,
)
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean, BooleanAtom

from symest.algebra.expr.binders import free_names, outermost, rewrite, substitute
from symest.algebra.expr.conditions import EVERY_AXIS, Indicator, OnGrid, Whole
from symest.algebra.expr.reductions import Distinct, Maximum, Minimum, OrderStatistic
from symest.algebra.expr.sympy_internals import raised, with_subscripts
from symest.algebra.expr.values import Listed
from symest.algebra.expr.writing import write_out
from symest.algebra.normal_form.cases import undominated
from symest.algebra.normal_form.forms import Undefined
from symest.algebra.normal_form.indices import Index
from symest.algebra.normal_form.ring import Ring, is_finite_scalar
from symest.algebra.numeric.numbers import sign_of
from symest.algebra.signs import sign_sets as s
from symest.algebra.signs.memory import SETTLED, is_searching, remembered
from symest.algebra.signs.positivity import Positivity
from symest.errors import TooLarge

MAX_BRANCHES = 8
# A domain that has met more atoms than this starts a new ring, since arithmetic slows down with their number.
MAX_ATOMS = 48


class Bound(NamedTuple):
    value: Expr
    strict: bool


class Domain:
    """The real points that satisfy all the conditions. One that mentions x[EVERY] holds for each term of x.

    >>> domain = Domain([p > 0, p < 1])
    >>> domain.is_positive(p - p**2), domain.holds(p > 2), domain.holds(2 * p > 1)
    (True, False, None)
    """

    def __init__(self, conditions: Iterable[Boolean] = ()) -> None:
        self.conditions = tuple(dict.fromkeys(part for condition in conditions for part in _conjuncts(condition)))
        self._stated = frozenset(self.conditions)
        self._whole = {condition.args[0] for condition in self.conditions if isinstance(condition, Whole)}
        self._signs: dict[Expr, int] = {}
        self._wider: Domain | None = None
        self._parts: dict[frozenset[Symbol], Domain] = {}
        self._narrowed: dict[tuple[Boolean, ...], Domain] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Domain, (self.conditions,)

    def given(self, *conditions: Boolean) -> "Domain":
        if (narrower := self._narrowed.get(conditions)) is None:
            narrower = self
            if not self._stated.issuperset(part for condition in conditions for part in _conjuncts(condition)):
                narrower = Domain((*self.conditions, *conditions))
                narrower._wider = self
            self._narrowed[conditions] = narrower
        return narrower

    def holds(self, condition: Boolean) -> bool | None:
        """True if it holds everywhere, False if nowhere, and None if neither is proved."""
        if isinstance(condition, (BooleanAtom, bool)):
            return bool(condition)
        if condition in self._stated:
            return True
        if isinstance(condition, And | Or):
            return self._joined(condition)
        if isinstance(condition, Not):
            truth = self.holds(condition.args[0])
            return None if truth is None else not truth
        if isinstance(condition, Whole):
            return self.is_integer(condition.args[0]) or None
        if not isinstance(condition, Relational):
            return None
        difference = _difference(condition)
        possible, wanted = s.ANY if difference is None else self.signs(difference), s.OF_RELATION[condition.rel_op]
        return True if not possible & ~wanted else False if not possible & wanted else None

    def _joined(self, condition: And | Or) -> bool | None:
        decisive = isinstance(condition, Or)
        truths = [self.holds(part) for part in condition.args]
        if decisive in truths:
            return decisive
        undecided = [part for part, truth in zip(condition.args, truths, strict=True) if truth is None]
        if len(undecided) < 2:
            return None if undecided else not decisive
        *others, last = undecided
        rest = self.given(*(map(Not, others) if decisive else others))
        return decisive if rest.holds(last) is decisive else None

    def signs(self, expr: Expr) -> int:
        """The signs that `expr` may have, as bits of `sign_sets`."""
        if isinstance(expr, int) or expr.is_Rational:
            return s.of_number(getattr(expr, "p", expr))
        if (known := self._signs.get(expr)) is not None:
            return known
        if self._wider is not None and (known := self._wider._signs.get(expr)) in SETTLED:
            return known
        if expr.is_Symbol and expr in self._stated_positive:
            return s.POSITIVE
        if (part := self._about(_names_with_ranges(expr))) is not self:
            return part.signs(expr)
        if "_positivity" in vars(self) and len(self._positivity.ring.atoms) > MAX_ATOMS and not is_searching():
            del self._positivity
        return remembered(self._signs, expr, lambda: self._find_signs(expr))

    @cached_property
    def _stated_positive(self) -> set[Expr]:
        """What a condition puts above 0 by itself, as n >= 1 does. No search through the others can add to that."""
        bounds = (c for c in self.conditions if isinstance(c, Ge | Gt | Le | Lt) and c.lts.is_Rational)
        return {c.gts for c in bounds if c.lts.p > 0 or (c.lts.p == 0 and isinstance(c, Gt | Lt))}

    def sign(self, expr: Expr) -> int | None:
        return {s.NEGATIVE: -1, s.ZERO: 0, s.POSITIVE: 1}.get(self.signs(expr))

    def is_positive(self, expr: Expr) -> bool:
        return self.signs(expr) == s.POSITIVE

    def is_negative(self, expr: Expr) -> bool:
        return self.signs(expr) == s.NEGATIVE

    def is_nonnegative(self, expr: Expr) -> bool:
        return not self.signs(expr) & s.NEGATIVE

    def is_nonpositive(self, expr: Expr) -> bool:
        return not self.signs(expr) & s.POSITIVE

    def is_nonzero(self, expr: Expr) -> bool:
        return not self.signs(expr) & s.ZERO

    def is_integer(self, expr: Expr) -> bool:
        if isinstance(expr, int) or expr.is_Number:
            return isinstance(expr, int) or expr.is_Integer
        if expr in self._whole or isinstance(expr, Index | Indicator | Distinct | floor | ceiling):
            return True
        if expr.is_Indexed:
            label = expr.base.label
            if isinstance(label, Listed):
                return label.values.numerators is not None and label.values.denominator == 1
            return with_subscripts(expr, EVERY_AXIS[: len(expr.indices)]) in self._whole
        if isinstance(expr, Sum | Product | Maximum | Minimum | OrderStatistic):
            return self.is_integer(self._body(expr)[0])
        if expr.is_Pow:
            return all(map(self.is_integer, expr.args)) and self.is_nonnegative(expr.exp)
        if expr.is_Add or expr.is_Mul or isinstance(expr, Abs | Max | Min | factorial | binomial):
            return all(map(self.is_integer, expr.args)) or (expr.is_Add and self._is_whole_apart(expr))
        return isinstance(expr, Symbol) and bool(expr.is_integer)

    def is_binary(self, term: Indexed) -> bool:
        """Whether the conditions state that each term of its sequence is 0 or 1."""
        each = with_subscripts(term, EVERY_AXIS[: len(term.indices)])
        return each in self._whole and all(
            end(each, k, evaluate=False) in self._stated for k, end in enumerate((Ge, Le))
        )

    def _is_whole_apart(self, total: Expr) -> bool:
        """Whether a sum is whole by a stated condition: given that (n + 1)/2 is whole, so is m - (n - 1)/2."""
        stated = (whole for whole in self._whole if not whole.is_Atom and not whole.is_Indexed)
        rests = (Add.make_args(total + sign * whole) for whole in stated for sign in (1, -1))
        return any(all(map(self.is_integer, rest)) for rest in rests)

    def bounds(self, name: Expr) -> tuple[list[Bound], list[Bound]]:
        """The lower and the upper bounds that the conditions put on a symbol or a term."""
        ring = self._positivity.ring
        ring.atom(name)
        lower, upper = self._positivity.bounds(ring.positions[name])
        return tuple([Bound(ring.expr(value), strict) for value, strict in side] for side in (lower, upper))  # type: ignore[return-value]

    def refine(self, expr: Basic) -> Basic:
        """Resolve the absolute values, roots of squares, extremes, indicators and cases that the domain settles."""
        return rewrite(expr, self._refined, (Abs, sign, Indicator, Max, Min, Piecewise, Pow))

    def _refined(self, node: Basic) -> Basic:
        if isinstance(node, Abs):
            inside = node.args[0]
            return inside if self.is_nonnegative(inside) else -inside if self.is_nonpositive(inside) else node
        if isinstance(node, sign | Indicator):
            known = self.sign(node.args[0]) if isinstance(node, sign) else self.holds(node.args[0])
            return node if known is None else S(int(known))
        if isinstance(node, Max | Min):
            return node.func(*undominated(self, type(node), list(node.args)), evaluate=False)
        if isinstance(node, Piecewise):
            return self._refined_cases(node)
        if isinstance(node, Expr) and node.is_Pow and not node.exp.is_Integer and not node.base.is_number:
            return self._refined_power(node)
        return node

    def _refined_cases(self, node: Piecewise) -> Expr:
        kept, rest = [], self
        for value, condition in node.args:
            truth = rest.holds(condition)
            if truth:
                kept.append((value, True))
                break
            if truth is None:
                open_parts = [part for part in And.make_args(condition) if not rest.holds(part)]
                kept.append((value, And(*open_parts)))
                rest = rest.given(Not(condition))
        return Piecewise(*kept) if kept else node

    def _refined_power(self, node: Expr) -> Expr:
        outside, inside = S.One, S.One
        for factor in node.base.as_ordered_factors() if node.base.is_Mul else [node.base]:
            base, times = factor.as_base_exp()
            if times != 1 and self.is_nonnegative(base):
                outside *= raised(base, times * node.exp)
            elif times.is_even and (times * node.exp).is_Integer:
                outside *= self._refined(Abs(base)) ** (times * node.exp)
            else:
                inside *= factor
        return outside * raised(inside, node.exp)

    def bearing_on(self, expr: Basic) -> "Domain":
        """The domain of only those conditions that can decide a sign in `expr`. Equal ones are the same object."""
        return shared_domain(self._about(_names_with_ranges(expr)).conditions)

    def _about(self, names: frozenset[Symbol]) -> "Domain":
        """The domain of the conditions that are tied to these names. Many domains share it, and what it has found."""
        if names not in self._parts:
            ties = [_names_with_ranges(condition) for condition in self.conditions]
            tied = names
            while (reached := tied.union(*(tie for tie in ties if tie & tied))) != tied:
                tied = reached
            kept = tuple(condition for condition, tie in zip(self.conditions, ties, strict=True) if tie <= tied)
            self._parts[names] = self if len(kept) == len(ties) else shared_domain(kept)
        return self._parts[names]

    @cached_property
    def _positivity(self) -> Positivity:
        return Positivity(Ring(self, splits_powers=True))

    def _find_signs(self, expr: Expr) -> int:
        if expr is S.Infinity or expr is S.NegativeInfinity:
            return s.POSITIVE if expr is S.Infinity else s.NEGATIVE
        if not is_finite_scalar(expr):
            return s.ANY
        names = free_names(expr)
        if all(isinstance(name, Listed) for name in names):
            signs = s.OF_SIGN[sign_of(write_out(expr) if names else expr)]
            if signs != s.ANY:
                return signs
        signs = self.signs_as_written(expr)
        if signs in SETTLED:
            return signs
        try:
            signs &= self._positivity.signs(self._positivity.ring.form(expr))
        except (Undefined, TooLarge):
            return signs
        return signs if signs in SETTLED else signs & self._signs_by_branch(expr)

    def signs_as_written(self, expr: Expr) -> int:
        """The signs that the parts of `expr` show unexpanded, as those of a sum of squares do."""
        if expr.is_Add or expr.is_Mul:
            combine, signs = (s.plus, s.ZERO) if expr.is_Add else (s.times, s.POSITIVE)
            for arg in expr.args:
                signs = combine(signs, self.signs(arg))
                if signs == s.ANY:
                    break
            return signs
        if expr.is_Pow and expr.exp.is_Integer:
            return s.raised(self.signs(expr.base), int(expr.exp))
        if expr.is_Pow:
            base = self.signs(expr.base) & (s.NONNEGATIVE if expr.exp.is_Rational else s.ANY)
            return _signs_of_powers(base)
        if isinstance(expr, exp) or (isinstance(expr, AppliedUndef) and expr.is_positive):
            return s.POSITIVE
        if isinstance(expr, log):
            return self.signs(expr.args[0] - 1)
        if isinstance(expr, Abs):
            return s.raised(self.signs(expr.args[0]), 2)
        if isinstance(expr, Sum | Product):
            return self._signs_over_terms(expr)
        if isinstance(expr, Piecewise):
            signs = 0
            for value, condition in expr.args:
                signs |= self.given(condition).signs(value)
            return signs
        return s.NONNEGATIVE if getattr(expr, "never_negative", False) else s.ANY

    def _signs_over_terms(self, binder: Expr) -> int:
        """The signs of a sum or a product, whose range may be empty, from those of its general term."""
        body, index = self._body(binder)
        signs = self.signs(body)
        if isinstance(binder, Product):
            return _signs_of_powers(signs)
        return s.plus(signs, signs) | (0 if self.is_nonnegative(index.high - index.low) else s.ZERO)

    def _signs_by_branch(self, expr: Expr) -> int:
        """The signs that `expr` may have on any branch of one `or` among the conditions."""
        for condition in self.conditions:
            if (
                isinstance(condition, Or)
                and len(condition.args) <= MAX_BRANCHES
                and free_names(condition) & free_names(expr)
            ):
                signs = 0
                for branch in self._branches(condition):
                    signs |= branch.signs(expr)
                    if signs == s.ANY:
                        break
                return signs
        return s.ANY

    def _branches(self, condition: Or) -> list["Domain"]:
        key = (condition, S.false)
        if key not in self._narrowed:
            self._narrowed[key] = Domain(other for other in self.conditions if other != condition)
        return [self._narrowed[key].given(part) for part in condition.args]

    @staticmethod
    def _body(binder: Expr) -> tuple[Expr, Index]:
        body, (written, low, high) = outermost(binder)
        index = Index.over(low, high, binder)
        return substitute(body, {written: index}), index


# Questions with the same conditions share what has been worked out about signs.
shared_domain = lru_cache(maxsize=512)(Domain)


@lru_cache(maxsize=1 << 14)
def _names_with_ranges(expr: Basic) -> frozenset[Symbol]:
    """The names that a condition can tie together: the free ones, and those in the range of an Index."""
    names = free_names(expr).difference(EVERY_AXIS)
    ends = [end for name in names if isinstance(name, Index) for end in (name.low, name.high)]
    return names.union(*map(_names_with_ranges, ends))


def _signs_of_powers(base: int) -> int:
    """The signs of any power, or any product, of values with these signs."""
    if not base & s.NEGATIVE:
        return base | s.POSITIVE
    return s.ANY if base & s.ZERO else s.NONZERO


def _conjuncts(condition: Boolean) -> Iterable[Boolean]:
    if isinstance(condition, And):
        for part in condition.args:
            yield from _conjuncts(part)
    elif condition is not S.true and condition is not True:
        yield condition
    if isinstance(condition, OnGrid):
        value, start, step, stop = condition.args
        yield from (Ge(value, start, evaluate=False), Le(value, stop, evaluate=False))
        if start.is_Integer and step.is_Integer:
            yield Whole(value)
    elif (listed := _as_listed(condition)) is not None:
        value, members = listed
        if all(member.is_Rational for member in members):
            yield from (Ge(value, min(members), evaluate=False), Le(value, max(members), evaluate=False))
        if all(member.is_Integer for member in members):
            yield Whole(value)


def _as_listed(condition: Boolean) -> tuple[Expr, Iterable[Expr]] | None:
    """The expression and its possible values, for `x in {0, 1}` or `x = 0 or x = 1`."""
    if isinstance(condition, Contains) and isinstance(condition.args[1], FiniteSet):
        return condition.args
    if isinstance(condition, Or) and all(isinstance(part, Eq) for part in condition.args):
        value, *others = {part.lhs for part in condition.args}
        return None if others else (value, [part.rhs for part in condition.args])
    return None


def _difference(relation: Relational) -> Expr | None:
    left, right = relation.args
    if not all(isinstance(side, Expr) and not side.is_Matrix for side in relation.args):
        return None
    return left if right is S.Zero else left - right
