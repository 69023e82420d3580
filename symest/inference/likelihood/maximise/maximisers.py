"""The points of a finished problem, and the values that a function of the parameters takes on them."""

from collections.abc import Iterator, Mapping
from functools import lru_cache

from sympy import Basic, Expr, Rational, S, Symbol
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names, mentions, substitute
from symest.algebra.expr.data_sums import MAX_WRITTEN, count_rows, settled
from symest.algebra.expr.writing import write_out
from symest.algebra.normal_form.forms import Form
from symest.algebra.numeric.enclosures import Tally, enclose
from symest.algebra.numeric.numbers import ball
from symest.algebra.numeric.roots import WORKING_BITS, Root, roots_near
from symest.algebra.polynomials.power_ring import PowerRing
from symest.algebra.present.tidy import length
from symest.algebra.signs import sign_sets as s
from symest.algebra.signs.constraints import Constraint
from symest.errors import Undecided
from symest.frozen import frozen
from symest.inference.likelihood.maximise.problem import Maximisation, put
from symest.inference.likelihood.maximise.region import Range

# An exponent of decimal data makes a polynomial of far higher degree, which takes seconds to factorise.
MAX_FACTORED_DEGREE = 150
MAX_SPELT_OUT = 2000
MAX_FORMULA_LENGTH = 16
PROBES = (Rational(1, 2), Rational(1, 7), Rational(10, 11))


@frozen
class Maximisers:
    """`values` give the parameters in terms of the `free` ones. Each free one ranges given those before it."""

    peak: Maximisation
    values: Mapping[Symbol, Expr]
    free: Mapping[Symbol, Range]
    # The condition under which each parameter has no other best value.
    unique_if: Mapping[Symbol, tuple[Boolean, ...]]
    needs: tuple[Constraint, ...]
    edges: tuple[Constraint, ...]

    def probes(self) -> Iterator[dict[Symbol, Expr]]:
        """A few values of the free parameters, from inside their ranges."""
        for fraction in PROBES:
            point: dict[Symbol, Expr] = {}
            for name, span in self.free.items():
                point[name] = _inside(span.narrowed(point, self.peak.known), fraction)
            yield point

    def is_attained(self) -> bool:
        """Whether the supremum is attained, or with no data can be. Raises Undecided if the argument's needs fail."""
        if not self.peak.observed:
            return self.peak.attained and not any(gap.is_Rational and gap <= 0 for gap, _ in self.edges)
        known = self.peak.known
        for point in self.probes() if self.free else [{}]:
            if any(not known.signs(settled(gap)) & signs for gap, signs in put(self.edges, point)):
                if self.free and any(mentions(gap, self.free) for gap, _ in self.edges):
                    raise Undecided("the likelihood is level along a line that may leave the parameter space")
                return False
            if self.peak.attained and any(
                not known.signs(settled(gap)) & signs for gap, signs in put(self.needs, point)
            ):
                raise Undecided("the likelihood equations are degenerate at these data")
        return self.peak.attained


def resolved(peak: Maximisation) -> Maximisers:
    """The maximisers of a finished problem, with each choice put into those made before it."""
    values: dict[Symbol, Expr] = {}
    free: dict[Symbol, Range] = {}
    unique_if: dict[Symbol, tuple[Boolean, ...]] = {}
    hats = {choice.label: peak.meanings[choice.label] for choice in peak.choices if choice.label is not None}
    values |= hats
    for name, value, alone, label in reversed(peak.choices):
        if isinstance(value, Range):
            span = value.narrowed(values, peak.known)
            single = (
                len(span.lows) == len(span.highs) == 1
                and peak.known.signs(span.highs[0].value - span.lows[0].value) == s.ZERO
            )
            if not single:
                free[name] = span
                continue
            value = span.lows[0].value
        inherited = (condition for other in free_names(value) for condition in unique_if.get(other, ()))
        unique_if[name] = (*inherited, *([] if alone is S.true else [substitute(alone, values)]))
        value = substitute(value if label is None else label, values)
        values[name] = settled(value) if peak.observed else value
    needs, edges = put(peak.needs, values), put(peak.edges, values)
    return Maximisers(peak, {name: values[name] for name in unique_if}, free, unique_if, needs, edges)


def _inside(span: Range, fraction: Rational) -> Expr:
    if len(span.lows) > 1 or len(span.highs) > 1:
        raise Undecided("the range over which the likelihood is level has no one formula")
    low, high = (bounds[0].value if bounds else None for bounds in (span.lows, span.highs))
    if low is not None and high is not None:
        return (low if fraction < S.Half else high) if span.lattice else low + fraction * (high - low)
    distance = fraction.q * (span.lattice.step if span.lattice else 1)
    if high is not None:
        return high - distance
    return (low if low is not None else span.lattice.start if span.lattice else S.Zero) + distance


@lru_cache(maxsize=64)
def closed_form(value: Expr) -> Expr:
    """The value without its Root, where the equation that the root solves fixes it; else the value as it is."""
    roots = value.atoms(Root)
    if len(roots) == 1 and value not in roots and len((root := roots.pop()).unknowns) == 1:
        (equation,), name = root.equations, root.unknown
        if count_rows(equation) <= MAX_WRITTEN:
            function, equation = value.xreplace({root: name}), write_out(equation)
            ring = PowerRing(equation, name, function)
            parts = ring.whole.factors()[1] if ring.whole.top.total_degree() <= MAX_FACTORED_DEGREE else []
            factors = [factor for factor, times in parts if times > 0 and _may_vanish(ring, factor, root)]
            if len(factors) == 1 and not (bottom := (form := ring.form(function)).bottom % factors[0].top).is_zero():
                reduced = Form(ring, form.top % factors[0].top) / Form(ring, bottom)
                if not reduced.depending_on(name) and not _may_vanish(ring, Form(ring, bottom), root):
                    value = ring.expr(reduced)
    short = (node for node in value.atoms(Tally) if count_rows(node.formula) <= MAX_SPELT_OUT)
    return value if value.has(Root) else value.xreplace({node: node.formula for node in short})


def as_root(value: Expr, name: Symbol) -> Expr:
    """A long formula in a root, as one more unknown of that root's equations."""
    roots = value.atoms(Root)
    if len(roots) != 1 or length(value) <= MAX_FORMULA_LENGTH or value.has(Tally):
        return value
    (root,) = roots
    if len(root.unknowns) > 1 or name == root.unknown:
        return value
    equations = [*root.equations, name - value.xreplace({root: root.unknown})]
    found = roots_near(equations, [root.unknown, name], [ball(part, WORKING_BITS) for part in (root, value)])
    return found[1] if found else value


def _may_vanish(ring: PowerRing, polynomial: Form, root: Root) -> bool:
    expr: Basic = ring.expr(polynomial)
    if free_names(expr) - {ring.name}:
        return True
    return bool(enclose([expr], {ring.name: root.ball(128)}, 256)[0].contains(0))
