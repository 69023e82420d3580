"""Sums, products and integrals, and the other statistics of a whole sequence."""

from sympy import Basic, Expr, Indexed, Integral, Product, S, Sum, Symbol, harmonic

from symest.algebra.expr.binders import fresh_index, nodes_of, outermost, substitute, sum_over
from symest.algebra.expr.reductions import (
    CountDistinct,
    Distinct,
    KthSmallest,
    Maximum,
    Median,
    Minimum,
    OrderStatistic,
    Reduction,
)
from symest.algebra.expr.values import Listed
from symest.model.populations import PopulationOfTerms
from symest.model.variables import Definition, Variable, label_of
from symest.render.formula.boxes import (
    DOTS,
    TIMES,
    Accent,
    Box,
    Either,
    Fence,
    Glyph,
    Level,
    Row,
    Scripts,
    Sign,
    Word,
    call,
    fenced,
    joined,
)
from symest.render.formula.conventions import current
from symest.render.formula.layout.core import box_of, subscripted


def mean_box(total: Sum) -> Box | None:
    """X̄, if `total` adds up the whole of a sequence X whose name can take a bar."""
    if len(total.args) != 2 or total.args[1][2] == 1 or not _is_whole_sequence(*total.args):
        return None
    name = box_of(label_of(total.args[0]))
    return Accent("bar", name) if isinstance(name, Glyph) else None


def as_mean(total: Sum) -> tuple[Box, list[Expr]] | None:
    """The mean, as X̄ or Ȳᵢ., that `total` is the numerator of, with the factors of its denominator; else None."""
    if (box := mean_box(total)) is not None:
        return box, [total.args[1][2]]
    term, limits = total, []
    while isinstance(term, Sum):
        term, outer = outermost(term)
        limits.append(outer)
    label = label_of(term) if isinstance(term, Indexed) else None
    if label is None or not isinstance(box_of(label), Glyph):
        return None
    is_named = isinstance(label, Variable | Definition)
    shape = label.shape_at(*term.indices) if is_named else dict(current().shapes).get(label.name, ())
    if len(shape) != len(term.indices) or (is_named and len(shape) < 2):
        return None
    ranges = {(index, S.One, size) for index, size in zip(term.indices, shape, strict=True)}
    if not {tuple(each) for each in limits} <= ranges or len(set(term.indices)) < len(term.indices):
        return None
    summed, sizes = [index for index, _, _ in limits], [size for _, _, size in limits]
    if any(size.has(*summed) for size in sizes):
        if len(limits) != 2:
            return None
        sizes = [sum_over(sizes[1], *limits[0])]
    barred = Accent("bar", box_of(label))
    return Scripts(barred, _dotted(term.indices, summed)) if shape[1:] else barred, sizes


def shapes_of_constants(names: list[Variable | Definition]) -> frozenset[tuple[str, tuple[Expr, ...]]]:
    """The shape of each array of constants that the laws or the definitions of these names use with one shape only."""
    found: set[tuple[str, tuple[Expr, ...]]] = set()
    for name in names:
        if (
            isinstance(law := getattr(name, "law", None), PopulationOfTerms)
            and type(label_of(term := law.args[0].args[0])) is Symbol
        ):
            found.add((term.base.label.name, (law.population_size(),)))
            continue
        body = name.body if isinstance(name, Definition) else name.law
        sizes = dict(zip(name.positions, name.shape, strict=False))
        for term in body.atoms(Indexed) if body is not None else ():
            shape = tuple(sizes.get(index) for index in term.indices)
            if type(term.base.label) is Symbol and all(size is not None and size.is_Symbol for size in shape):
                found.add((term.base.label.name, shape))
    return frozenset(pair for pair in found if sum(other == pair[0] for other, _ in found) == 1)


def _dotted(subscripts: tuple[Expr, ...], summed: list[Expr]) -> Box:
    """The subscripts, with a dot for each that is summed over."""
    marks = [Glyph("·") if index in summed else box_of(index) for index in subscripts]
    is_short = all(index.is_Atom and len(str(index)) == 1 for index in subscripts if index not in summed)
    return Row(tuple(marks), Level.ATOM) if is_short else joined(marks)


def _is_whole_sequence(term: Expr, limits: Basic) -> bool:
    return isinstance(term, Indexed) and term.indices == (limits[0],) and _spans(term, *limits)


def _spans(term: Expr, index: Symbol, low: Expr, high: Expr) -> bool:
    """Whether the index runs over all the terms of the sequences in `term`, so that its limits go without saying."""
    labels = [label_of(draw) for draw in nodes_of(term, Indexed) if draw.indices == (index,)]
    sizes = {label.size for label in labels if isinstance(label, Variable | Definition)}
    sizes |= {len(label.values) for label in labels if isinstance(label, Listed)}
    if not sizes and high.is_Integer and all((label.name, int(high)) in current().sizes for label in labels if label):
        sizes = {high}
    # Constants have no size of their own, and a reader takes a bare sum of them to run to n.
    return low == 1 and bool(labels) and all(size == high for size in sizes or [Symbol("n")])


@box_of.register
def _sum(node: Sum | Product) -> Box:
    body, (index, low, high) = outermost(node)
    sign = Glyph("∑" if isinstance(node, Sum) else "∏")
    head: Box = Scripts(sign, Row((box_of(index), Sign("="), box_of(low)), Level.RELATION), box_of(high))
    if _spans(body, index, low, high):
        others = {position for draw in nodes_of(body, Indexed) for position in draw.indices if not position.is_Number}
        means = {inner.args[1][0] for inner in nodes_of(body, Sum) if mean_box(inner)}
        head = Either(head, sign if others - means <= {index} else Scripts(sign, box_of(index)))
    return Row((head, TIMES, fenced(box_of(body), Level.OPEN)), Level.OPEN)


@box_of.register
def _harmonic(node: harmonic) -> Box:
    (count, *order), index = node.args, fresh_index(node)
    return box_of(sum_over(index ** -(order[0] if order else 1), index, 1, count))


@box_of.register
def _integral(node: Integral) -> Box:
    body, (variable, *ends) = outermost(node)
    head = Scripts(Glyph("∫"), *map(box_of, ends)) if len(ends) == 2 else Glyph("∫")
    differential = Row((Sign(" "), Glyph("d"), box_of(variable)), Level.ATOM)
    return Row((head, TIMES, Row((fenced(box_of(body), Level.OPEN), differential), Level.OPEN)), Level.OPEN)


@box_of.register
def _extreme(node: Maximum | Minimum) -> Box:
    name = "max" if isinstance(node, Maximum) else "min"
    if node.size.is_Integer and node.size <= 3:
        return call(name, *(_term(node, position) for position in range(1, node.size + 1)))
    if _is_whole_sequence(*node.args):
        return call(name, box_of(node.term.base))
    return call(name, all_terms(node))


@box_of.register
def _summary(node: Median | Distinct) -> Box:
    name = type(node).__name__.lower()
    return call(name, box_of(node.term.base) if _is_whole_sequence(*node.args) else all_terms(node))


@box_of.register
def _order_statistic(node: OrderStatistic) -> Box:
    whole = _is_whole_sequence(*node.args[:2])
    return subscripted(box_of(node.term.base) if whole else Fence(all_terms(node), "{}"), Fence(box_of(node.rank)))


@box_of.register
def _kth_smallest(node: KthSmallest) -> Box:
    return Scripts(Fence(joined(map(box_of, node.args[1:])), "{}"), Fence(box_of(node.args[0])))


@box_of.register
def _count_distinct(node: CountDistinct) -> Box:
    return call(Word("distinct", operator=True), *map(box_of, node.args))


def _term(node: Reduction, position: Expr | int) -> Box:
    return box_of(substitute(node.term, {node.index: node.size * 0 + position}))


def all_terms(node: Reduction) -> Box:
    return joined([_term(node, 1), DOTS, _term(node, node.size)])
