"""Showing that one statistic is a function of another, by solving for the sums and extremes in it."""

from collections.abc import Iterator, Sequence
from itertools import product

from sympy import Dummy, Expr, Product, Sum, Symbol, Tuple, exp, log

from symest.algebra.expr.binders import free_names, fresh_name, substitute
from symest.algebra.expr.writing import write_out
from symest.algebra.normal_form.elimination import combination
from symest.algebra.normal_form.ring import Ring
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.errors import Undecided
from symest.model.quantities import is_random
from symest.model.variables import names_within
from symest.results.steps import Words, listing, say

MAX_WRITTEN = 12


def as_function_of(wanted: Sequence[Expr], given: Sequence[Expr], domain: Domain) -> Words | None:
    """The formulas for the `wanted` statistics in terms of the `given` ones; None if none are found."""
    if set(wanted) <= set(given):
        return say("it is a part of it" if set(wanted) != set(given) else "the two are the same")
    symbols = [Dummy("t") for _ in given]
    # A one-to-one function of a statistic serves for the statistic.
    peeled = tuple(_peeled(part, symbols[0], domain)[0] for part in wanted)
    preparations = (lambda part: part, lambda part: write_out(part, MAX_WRITTEN))
    for prepare, sought in product(preparations, dict.fromkeys((tuple(wanted), peeled))):
        equations = [_peeled(prepare(part), symbol, domain) for part, symbol in zip(given, symbols, strict=True)]
        try:
            formulas = [_solved(prepare(part), equations, domain) for part in sought]
        except Undecided:
            continue
        if None not in formulas:
            return _in_words(sought, formulas, dict(zip(symbols, given, strict=True)), domain)
    return None


def _peeled(statistic: Expr, value: Expr, domain: Domain) -> tuple[Expr, Expr]:
    """The equation statistic = value, with the one-to-one functions outside the statistic undone."""
    random = [part for part in statistic.args if is_random(part)]
    if isinstance(statistic, Product) and domain.is_positive(statistic.function):
        return Sum(log(statistic.function), *statistic.limits), log(value)
    if statistic.is_Mul and len(random) > 1 and all(map(domain.is_positive, statistic.args)):
        return sum(map(log, statistic.args)), log(value)
    if len(random) != 1:
        return statistic, value
    (inner,) = random
    rest = (part for part in statistic.args if part != inner)
    if statistic.is_Add:
        return _peeled(inner, value - statistic.func(*rest), domain)
    if statistic.is_Mul and domain.is_nonzero(factor := statistic.func(*rest)):
        return _peeled(inner, value / factor, domain)
    if isinstance(statistic, exp | log):
        return _peeled(inner, log(value) if isinstance(statistic, exp) else exp(value), domain)
    if statistic.is_Pow and inner == statistic.base and _is_one_to_one(inner, statistic.exp, domain):
        return _peeled(inner, value ** (1 / statistic.exp), domain)
    return statistic, value


def _is_one_to_one(base: Expr, power: Expr, domain: Domain) -> bool:
    is_even_root = power.is_Rational and power.q % 2 == 0
    return bool(domain.is_nonzero(power) and (power.is_odd or is_even_root or domain.is_nonnegative(base)))


def _solved(wanted: Expr, equations: list[tuple[Expr, Expr]], domain: Domain) -> Expr | None:
    ring = Ring(domain)
    draws = frozenset(filter(is_random, free_names(Tuple(wanted, *(left for left, _ in equations)))))
    weights = combination(ring.form(wanted), [ring.number(1), *(ring.form(left) for left, _ in equations)], draws)
    if weights is not None and all(domain.is_nonzero(ring.expr(weight).as_numer_denom()[1]) for weight in weights):
        constant, *slopes = map(ring.expr, weights)
        return constant + sum(slope * right for slope, (_, right) in zip(slopes, equations, strict=True))
    gaps = [ring.expr(ring.form(left)) - right for left, right in equations]
    wanted = ring.expr(ring.form(wanted))
    while solution := next((found for gap in gaps for found in _for_one_atom(gap, ring, domain)), None):
        gap, image = solution
        gaps = [substitute(other, image) for other in gaps if other != gap]
        wanted = ring.expr(ring.form(substitute(wanted, image)))
    return None if is_random(wanted) else wanted


def _for_one_atom(gap: Expr, ring: Ring, domain: Domain) -> Iterator[tuple[Expr, dict[Expr, Expr]]]:
    """The gap, with each sum, extreme or draw that gap = 0 gives in terms of the rest."""
    form = ring.form(gap)
    for position in form.positions():
        atom = ring.atoms[position]
        if is_random(atom) and form.degree(position) == 1 and position not in form.denominator.positions():
            rest, slope = map(ring.expr, form.coefficients(position))
            if not is_random(slope) and domain.is_nonzero(slope):
                yield gap, {atom: -rest / slope}


def _in_words(wanted: Sequence[Expr], formulas: list, given: dict[Symbol, Expr], domain: Domain) -> Words:
    taken = {name.name for name in names_within(Tuple(*wanted, *given.values(), *domain.conditions))}
    letters = {}
    for symbol in given:
        letters[symbol] = Symbol(fresh_name("tuvw", taken))
        taken.add(letters[symbol].name)
    shown = (tidy(substitute(formula, letters), domain) for formula in formulas)
    named = listing((say("{} = {}", letters[symbol], part) for symbol, part in given.items()), " and ")
    return say(
        "with {}, {}", named, listing((say("{} = {}", *pair) for pair in zip(wanted, shown, strict=True)), " and ")
    )
