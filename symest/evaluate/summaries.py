"""Summary data, such as a mean and a variance, put into a formula in the draws."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from sympy import Add, Basic, Dummy, Expr, Indexed, Pow, Product, S, Sum, Symbol, exp, log

from symest.algebra.expr.binders import free_names, outermost, rebuild, substitute, sum_over
from symest.algebra.expr.reductions import Maximum, Median, Minimum, OrderStatistic, Reduction
from symest.algebra.expr.values import Listed
from symest.algebra.expr.writing import write_out
from symest.algebra.normal_form.forms import Undefined
from symest.algebra.normal_form.ring import Ring
from symest.algebra.normal_form.sums import separated
from symest.algebra.polynomials.coefficients import linear
from symest.algebra.univariate.inverses import undo
from symest.errors import InvalidQuestion, Undecided
from symest.model.context import Context
from symest.model.quantities import is_random
from symest.model.specialise import specialise
from symest.model.variables import POSITION, Definition, Variable, label_of, names_within, stated_law, unfold

_WORDS = {Maximum: "max", Minimum: "min", Median: "median"}


class MonomialSum(NamedTuple):
    """The sum of a monomial in the terms at POSITION. Every sum over a sample is a combination of these."""

    term: Expr
    size: Expr


def summarised_names(context: Context) -> frozenset[str]:
    """The sequences that the summaries are of. A response is known by its own name, not through its errors."""
    return frozenset(name.name for statistic in context.summaries for name in _sequences(statistic))


def _sequences(statistic: Basic) -> set[Symbol]:
    names = free_names(statistic)
    single = [name for name in names if isinstance(name, Definition) and not name.shape]
    return {term.base.label for term in statistic.atoms(Indexed)}.union(*(_sequences(name.body) for name in single))


class Summaries:
    """The values that summary data give to the basic statistics: totals of monomials, extremes and order statistics.

    Raises InvalidQuestion for summaries that no sample can have.
    """

    def __init__(self, expr: Basic, context: Context, values: Mapping[Symbol, Expr]) -> None:
        mentioned = {name.name for name in names_within(expr) if is_random(expr) or not is_random(name)}
        self.stated = {
            statistic: value
            for statistic, value in context.summaries.items()
            if any(name.name in mentioned for name in _sequences(statistic))
        }
        self._symbols: dict[MonomialSum | Reduction, Symbol] = {}
        self._last_missing: list[MonomialSum | Reduction] = []
        self._known: dict[Symbol, Expr] = {}
        self.names = summarised_names(Context(summaries=self.stated))
        if not self.stated:
            return
        statistics = [specialise(unfold(s, self.names), values, context.data) for s in self.stated]
        self._domain = Context().domain(*statistics)
        self._ring = Ring(self._domain)
        for statistic, value in zip(statistics, self.stated.values(), strict=True):
            self._learn(statistic, specialise(value, values))
        if (broken := next(self._impossibilities(), None)) is not None:
            raise InvalidQuestion(f"the summaries are impossible: {broken}")

    def __bool__(self) -> bool:
        return bool(self.stated)

    def put(self, expr: Basic) -> Basic:
        """`expr` with the summaries in it. A statistic that they do not give stays as it is."""
        if not self.stated:
            return expr
        found = self._in_symbols(expr)
        unknown = {symbol: basic for basic, symbol in self._symbols.items() if symbol in free_names(found)}
        self._last_missing = list(unknown.values()) or self._last_missing
        return substitute(found, {symbol: _written(basic) for symbol, basic in unknown.items()})

    def require_enough(self, value: object) -> None:
        """Raises InvalidQuestion, which names what is missing, if the `value` just found still holds the draws."""
        names = free_names(value) if self.stated and isinstance(value, Basic) else ()
        draws = sorted({name.name for name in names if not isinstance(name, Listed)} & self.names)
        if draws:
            missing = map(_in_words, self._last_missing) if self._last_missing else [f"the values of {draws[0]}"]
            raise InvalidQuestion(f"the summaries are not enough: it also needs {' and '.join(missing)}")

    def _in_symbols(self, expr: Basic) -> Basic:
        """With a symbol for each basic statistic, or its value where that is known."""
        if not any(name.name in self.names for name in free_names(expr)) or isinstance(expr, Indexed):
            return expr
        if isinstance(expr, Sum | Product | Reduction) and outermost(expr)[1][1] == 1:
            return self._of_binder(expr)
        found = rebuild(expr, [self._in_symbols(arg) for arg in expr.args])
        # A statistic that is not known may cancel, as the mean does from the variance.
        cancels = found.is_Add and free_names(found) & set(self._symbols.values())
        return self._ring.normal(found) if cancels else found

    def _of_binder(self, expr: Expr) -> Expr:
        body, (index, _, size) = outermost(expr)
        body = substitute(self._in_symbols(body), {index: POSITION})
        if isinstance(expr, Product):
            positive = self._domain.is_positive(body)
            return exp(self._total(log(body), size)) if positive else expr
        if isinstance(expr, Sum):
            return self._total(body, size)
        kind = {S.One: Minimum, size: Maximum}.get(expr.rank) if isinstance(expr, OrderStatistic) else None
        limits = (POSITION, 1, size)
        return self._value_of(kind(body, limits) if kind else expr.func(body, limits, *expr.args[2:]))

    def _total(self, body: Expr, size: Expr) -> Expr:
        ring, terms = self._ring, []
        for coefficient, monomial in separated(ring, ring.form(body), POSITION):
            term = ring.expr(monomial)
            summarised = any(name.name in self.names for name in free_names(term))
            total = self._value_of(MonomialSum(term, size)) if summarised else sum_over(term, POSITION, 1, size)
            terms.append(ring.expr(coefficient) * (size if term == 1 else total))
        return ring.normal(Add(*terms))

    def _value_of(self, basic: MonomialSum | Reduction) -> Expr:
        symbol = self._symbols.setdefault(basic, Dummy())
        return self._known.get(symbol, symbol)

    def _learn(self, statistic: Expr, value: Expr) -> None:
        """Solve for the basic statistic of highest degree, so that a variance gives the sum of squares."""
        try:
            left = self._in_symbols(statistic)
            left = write_out(left) if any(isinstance(name, Listed) for name in free_names(left)) else left
            if left.has(S.NaN, S.ComplexInfinity):
                raise Undefined("a summary")
            left, value = self._peeled(left, value)
            gap = self._ring.normal(left - value)
        except (Undefined, ZeroDivisionError):
            raise InvalidQuestion("a summary is undefined for a sample of this size") from None
        unknown = [basic for basic, symbol in self._symbols.items() if symbol in free_names(gap)]
        for basic in sorted(unknown, key=lambda basic: -_written(basic).count_ops()):
            symbol = self._symbols[basic]
            line = linear(gap, symbol)
            if line is not None and not free_names(line[1]) & set(self._symbols.values()):
                solved = {symbol: self._ring.normal(-line[0] / line[1])}
                self._known = {s: self._ring.normal(substitute(v, solved)) for s, v in self._known.items()} | solved
                return
        if unknown or any(name.name in self.names for name in free_names(gap)):
            raise Undecided("a summary is not a mean, a variance, a total or an order statistic, so it cannot be used")
        if gap != 0:
            raise InvalidQuestion("the summaries contradict each other, or the data")

    def _peeled(self, left: Expr, value: Expr) -> tuple[Expr, Expr]:
        """The same equation without an outer root, exponential or logarithm, as a standard deviation has."""
        symbols = sorted(free_names(left) & set(self._symbols.values()), key=str)
        while symbols:
            factor, rest = left.as_independent(*symbols, as_Add=False)
            if not (isinstance(rest, exp | log) or (isinstance(rest, Pow) and not rest.exp.is_Integer)):
                break
            if not isinstance(rest, log) and self._domain.is_negative(value / factor):
                raise InvalidQuestion("the summaries are impossible: one that cannot be negative is")
            name = next(symbol for symbol in symbols if symbol in free_names(rest))
            if (undone := undo(rest, name, value / factor)) is None:
                break
            left, value = undone
        return left, value

    def _impossibilities(self) -> Iterator[str]:
        for basic in list(self._symbols):
            value = self._value_of(basic)
            each = value / basic.size if isinstance(basic, MonomialSum) else value
            if not value.is_number:
                continue
            fractional = value.is_integer is False and not isinstance(basic, Median)
            if fractional and self._domain.is_integer(basic.term):
                yield f"{_name(basic)} would be {value}, which is not a whole number"
            if self._domain.sign(basic.term - each) in (-1, 1):
                yield f"no sample of this law has {_name(basic)} = {value}"
        for draw, size in dict.fromkeys((t, b.size) for b in list(self._symbols) for t in b.term.atoms(Indexed)):
            yield from self._broken_inequalities(draw, size)

    def _broken_inequalities(self, draw: Expr, n: Expr) -> Iterator[str]:
        """The mean lies between the extremes, and the variance between 0 and what the extremes allow."""
        name, limits, label = draw.base.name, (POSITION, 1, n), label_of(draw)
        total, squares = self._total(draw, n), self._total(draw**2, n)
        least, middle, most = (self._value_of(kind(draw, limits)) for kind in (Minimum, Median, Maximum))
        support = (
            stated_law(label).support()
            if isinstance(label, Variable) and label.iid
            else (S.NegativeInfinity, S.Infinity)
        )
        low, high = (own if own.is_number else end for own, end in zip((least, most), support, strict=True))
        gaps = {
            f"the variance of {name} would be negative": n * squares - total**2,
            f"min({name}) is above max({name})": most - least,
            f"median({name}) is below min({name})": middle - least,
            f"median({name}) is above max({name})": most - middle,
            f"the mean of {name} is too small for its extremes": total
            - (most if most.is_number else low)
            - (n - 1) * low,
            f"the mean of {name} is too large for its extremes": (least if least.is_number else high)
            + (n - 1) * high
            - total,
            f"the variance of {name} is too large for its range": (low + high) * total - n * low * high - squares,
        }
        if self._domain.is_positive(draw) and total.is_positive:
            gaps[f"the mean of log({name}) is above the log of its mean"] = n * log(total / n) - self._total(
                log(draw), n
            )
        if self._domain.is_nonnegative(draw):
            gaps[f"the variance of {name} is too large for its mean"] = total**2 - squares
        for broken, gap in gaps.items():
            if not gap.has(S.NaN, S.Infinity, S.NegativeInfinity) and self._domain.is_negative(self._ring.normal(gap)):
                yield broken


def _written(basic: MonomialSum | Reduction) -> Expr:
    return sum_over(basic.term, POSITION, 1, basic.size) if isinstance(basic, MonomialSum) else basic


def _name(basic: MonomialSum | Reduction) -> str:
    """As the notation writes it."""
    term = str(basic.term.xreplace({draw: Symbol(draw.base.name) for draw in basic.term.atoms(Indexed)}))
    if isinstance(basic, OrderStatistic):
        return f"{term}_({basic.rank})"
    word = "sum" if isinstance(basic, MonomialSum) else _WORDS.get(type(basic), type(basic).__name__.lower())
    return f"{word}({term.replace('**', '^').replace('*', ' ')})"


def _in_words(basic: MonomialSum | Reduction) -> str:
    base, power = basic.term.as_base_exp()
    if isinstance(basic, MonomialSum) and isinstance(base, Indexed) and power in (1, 2):
        return f"the sample {'mean' if power == 1 else 'variance'} of {base.base.name}"
    return _name(basic)
