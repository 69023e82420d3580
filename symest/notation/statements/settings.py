"""The values that `at` and `observe` give, and the sizes that follow from them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, repeat

from sympy import Basic, Expr, Indexed, Integer, MatrixSymbol, Product, Sum, Symbol

from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.reductions import Reduction
from symest.algebra.expr.values import Listed, Rows, Values
from symest.algebra.expr.writing import write_out
from symest.algebra.matrices import build as matrices
from symest.algebra.signs.domain import Domain
from symest.errors import InputError
from symest.model.context import Context
from symest.model.quantities import has_quantity, is_random
from symest.model.sequences import Sequence
from symest.model.variables import Definition, at_subscripts, label_of, unfold
from symest.notation.formulas import ellipses
from symest.notation.formulas.builder import Builder, placed
from symest.notation.formulas.quantities import ESTIMATION, OPTIONS
from symest.notation.statements.forms import head_name, settings_of
from symest.notation.statements.names import ProblemScope
from symest.notation.syntax.tokens import nearest
from symest.notation.syntax.tree import Name, Node, bare, items_of, joined, literal, mistake, name_of

MAX_VALUES = 10_000_000


@dataclass
class GivenValues:
    """`lengths` holds, for each name with data, its written size, how many values it has, and where."""

    values: dict[Basic, Expr] = field(default_factory=dict)
    data: dict[str, Values] = field(default_factory=dict)
    summaries: dict[Expr, Expr] = field(default_factory=dict)
    lengths: dict[str, tuple[Expr, int, Node]] = field(default_factory=dict)
    # For each sequence of sizes such as n_i, the lengths that rows of data have, and where.
    row_lengths: dict[str, tuple[Values, Node]] = field(default_factory=dict)

    def read(self, node: Node, scope: ProblemScope, context: Context) -> None:
        build = Builder(scope)
        for head, value in settings_of(node):
            name = name_of(head)
            if (statistic := _summary(head, scope)) is not None:
                if statistic in self.summaries:
                    raise mistake(head, "this is given a value twice")
                self.summaries[statistic] = _constant(value, build)
            elif name is None:
                self._square(head, value, build, context.domain(*scope.labels()))
            else:
                self._setting(name, value, scope, build)
        for key, (lengths, place) in self.row_lengths.items():
            _check_lengths(key, self.data.setdefault(key, lengths), lengths, place)

    def _measure(self, key: str, sequence: Sequence, place: Node) -> None:
        """Note how long each row of the data is, beside the size that it is declared with."""
        terms: dict[str, dict[tuple[Expr, ...], int]] = defaultdict(dict)
        shape = sequence.general_shape
        for start, count in _rows_in(self.data[key]):
            with placed(place):
                size = write_out(at_subscripts(shape[len(start)], start))
            if isinstance(size, Indexed) and not is_random(size):
                count_before = terms[size.base.name].setdefault(size.indices, count)
                size = Integer(count_before)
            unit = f" values in row {', '.join(map(str, start))}" if start else " rows" if shape[1:] else ""
            self.lengths[key + unit] = size, count, place
        for name, counts in terms.items():
            lengths = _nested(counts)
            _check_lengths(name, self.row_lengths.setdefault(name, (lengths, place))[0], lengths, place)

    def summarised(self) -> set[str]:
        """The names in the statistics that have summaries."""
        return {name.name for statistic in self.summaries for name in free_names(_opened(statistic))}

    def _setting(self, name: Name, value: Node, scope: ProblemScope, build: Builder) -> None:
        key = name.spelling
        if key in self.data or Symbol(key) in self.values:
            raise mistake(name.node, f"{key} is given a value twice")
        if key not in {*scope.survey.spellings, "n"} and not (name.subscript and name.stem in scope.survey.sequences):
            raise mistake(name.node, f"{key} is not in the problem", nearest(key, scope.survey.spellings))
        sequence = scope.sequence(name) if name.subscript is None else None
        if sequence is not None:
            if isinstance(label_of(sequence.term), Listed):
                raise mistake(name.node, f"{key} already has its values")
            self.data[key] = rows_of(value, build, len(sequence.shape))
            self._measure(key, sequence, value)
            return
        if name.subscript is None and scope.is_separate(key):
            self._separately(name, value, scope, build)
            return
        subject = build(name.node)
        if isinstance(subject, MatrixSymbol) and key in scope.values:
            self._matrix(subject, value, build)
        elif label_of(subject) is subject and is_random(subject):
            self.data[key] = Values([_constant(value, build)])
        elif type(subject) is Symbol:
            self.values[subject] = _constant(value, build)
        elif subject.is_Indexed:
            raise mistake(
                name.node, "a single term cannot be given a value", f"give them all, as in {name.stem} = (1, 2)"
            )
        else:
            raise mistake(name.node, f"{key} already has a value, so it cannot be given another")

    def _separately(self, name: Name, value: Node, scope: ProblemScope, build: Builder) -> None:
        """p = (0.2, 0.8) gives the values of p_1 and p_2."""
        terms, values = scope.separate_terms(name), values_of(value, build)
        if len(terms) != len(values):
            raise mistake(value, f"{name.stem} has {len(terms)} terms, not {len(values)}")
        for term, number in zip(terms, values, strict=True):
            self._setting(head_name(term), literal(number, value), scope, build)

    def _square(self, head: Node, value: Node, build: Builder, domain: Domain) -> None:
        """sigma^2 = 4 gives sigma = 2, where sigma is known not to be negative."""
        base, exponent = build.scalar(head).as_base_exp()
        if type(base) is not Symbol or exponent != 2 or not domain.is_nonnegative(base):
            raise mistake(head, "only a name can be given a value")
        square = _constant(value, build)
        if square.is_negative or base in self.values:
            raise mistake(value, f"{base} cannot have this square")
        self.values[base] = build(Node("root", (value,), "", value.start, value.end))

    def _matrix(self, subject: MatrixSymbol, value: Node, build: Builder) -> None:
        given = matrix_of(value, build)
        given = matrices.written_out([entry] for entry in values_of(value, build)) if given is None else given
        self.values[subject] = given
        for side, size, count in zip(("rows", "columns"), subject.shape, matrices.shape_of(given), strict=True):
            self.lengths[f"{subject.name} {side}"] = size, int(count), value

    def with_sizes(self, earlier: "GivenValues") -> dict[Basic, Expr]:
        """The values, with each size that the lengths of the data fix."""
        values = _resolved(self.values)
        for key, (lengths, place) in (earlier.row_lengths | self.row_lengths).items():
            for given in (settings.data[key] for settings in (earlier, self) if key in settings.data):
                _check_lengths(key, given, lengths, place)
        for key, (size, count, node) in (earlier.lengths | self.lengths).items():
            if is_random(size):
                continue
            left = substitute(size, values) - count
            name, _, unit = key.partition(" ")
            if len(names := list(free_names(left))) == 1 and (slope := left.diff(names[0])).is_Rational and slope:
                solved = names[0] - left / slope
                if solved.is_Integer and solved >= 0:
                    values[names[0]] = solved
                    continue
            elif left == 0 or names:
                continue
            wanted = size if size.is_number or left.free_symbols else f"{size} = {left + count}"
            raise mistake(
                node, f"{name} has {count} {unit or 'value' + 's' * (count != 1)} here, but its size is {wanted}"
            )
        return values


def _resolved(values: dict[Basic, Expr]) -> dict[Basic, Expr]:
    """The values with each in the others, so that m = s, s = 2 gives m = 2. Those in a cycle stay as they are."""
    found = dict(values)
    for _ in values:
        settled = {name: value for name, value in found.items() if free_names(value).isdisjoint(values)}
        found = {name: substitute(value, settled) for name, value in found.items()}
    return found


def _rows_in(values: Values, start: tuple[int, ...] = ()) -> Iterator[tuple[tuple[int, ...], int]]:
    """The subscripts that each row begins with, and its length, outermost first."""
    rows = values.rows if isinstance(values, Rows) else ()
    yield start, len(rows or values)
    for number, row in enumerate(rows, 1):
        yield from _rows_in(row, (*start, number))


def _nested(terms: dict[tuple[Expr, ...], int]) -> Values:
    """Values by their subscripts, as rows."""
    if all(len(subscripts) == 1 for subscripts in terms):
        return Values(terms[subscripts] for subscripts in sorted(terms))
    firsts = sorted({subscripts[0] for subscripts in terms})
    return Rows(_nested({rest[1:]: count for rest, count in terms.items() if rest[0] == first}) for first in firsts)


def _check_lengths(name: str, given: Values, lengths: Values, place: Node) -> None:
    if given != lengths:
        raise mistake(place, f"these rows have the lengths {lengths}, but {name} = {given}")


def rows_of(node: Node, build: Builder, depth: int) -> Values:
    """The values of an array with `depth` subscripts, row by row. A row of one value may go without its brackets."""
    if depth == 1:
        return values_of(node, build)
    rows = items_of(bare(node))
    if not any(row.kind == "group" for row in rows):
        if node.kind == "group" and node.children[0].kind == "group":
            return Rows([rows_of(node.children[0], build, depth - 1)])
        raise mistake(node, "an array's values are given row by row", "write them as ((1, 2), (3, 4))")
    return Rows(rows_of(row, build, depth - 1) for row in rows)


def _opened(statistic: Expr) -> Expr:
    return statistic.body if isinstance(statistic, Definition) else statistic


def _summary(head: Node, scope: ProblemScope) -> Expr | None:
    """The statistic of a whole sequence, such as Xbar or svar(X), that is being given a value."""
    name = name_of(head)
    if name is not None and name.subscript is None and (scope.sequence(name) or scope.is_separate(name.spelling)):
        return None
    try:
        statistic = Builder(scope)(head)
    except InputError:
        if name is None:
            raise
        return None
    if isinstance(statistic, Definition) and (statistic.name in scope.recorded or _is_count(statistic)):
        # It has a likelihood of its own.
        return None
    whole = isinstance(statistic, Expr) and unfold(statistic).has(Sum, Product, Reduction)
    return statistic if whole and not has_quantity(statistic) else None


def _is_count(statistic: Definition) -> bool:
    return isinstance(total := unfold(statistic), Sum) and isinstance(total.args[0], Indicator) and is_random(total)


def _constant(node: Node, build: Builder) -> Expr:
    return _checked(build.scalar(node), node)


def _checked(value: Basic, node: Node) -> Expr:
    value = unfold(value)
    if not isinstance(value, Expr) or value.is_Matrix or is_random(value) or value.is_infinite:
        raise mistake(node, "a value must be a finite constant")
    return value


def is_listing(node: Node) -> bool:
    return bare(node).kind in ("list", "pair") or isinstance(bare(node).value, Values)


def is_matrix_listing(node: Node) -> bool:
    """Whether a matrix is written out, as ((1, 2), (3, 4)) or in LaTeX."""
    rows = items_of(bare(node))
    return bare(node).kind == "matrix" or (len(rows) > 1 and all(r.kind == "group" and is_listing(r) for r in rows))


def matrix_of(node: Node, build: Builder) -> Expr | None:
    if not is_matrix_listing(node):
        return None
    if bare(node).kind == "matrix":
        return build.expr(node)
    with placed(node):
        return matrices.written_out(list(values_of(row, build)) for row in bare(node).children)


def without_known_values(node: Node, scope: ProblemScope) -> tuple[Node, list[Node]]:
    """MLE(mu | sigma = 2) as MLE(mu | sigma), and Bayes(p | X = 3) as Bayes(p), with the settings taken out."""
    settings: dict[Node, None] = {}

    def known(item: Node) -> list[Node]:
        if item.kind != "relation" or item.text != "=" or item.children[0].is_name(*OPTIONS):
            return [item]
        settings[item] = None
        is_data = (name := name_of(item.children[0])) and name.spelling in scope.declared
        return [] if is_data else [item.children[0]]

    def visit(part: Node) -> Node:
        part = part.with_children(*map(visit, part.children))
        if part.kind != "call" or not part.children[0].is_name(*ESTIMATION):
            return part
        head, group = part.children
        if not group.children or (bar := group.children[0]).kind != "given" or len(bar.children) != 2:
            return part
        before, after = bar.children[0], [each for item in items_of(bar.children[1]) for each in known(item)]
        content = bar.with_children(before, joined("list", after)) if after else before
        return part.with_children(head, group.with_children(content))

    if not any(part.kind == "given" for part in node.walk()):
        return node, []
    return visit(node), list(settings)


def values_of(node: Node, build: Builder) -> Values:
    """A list, a run such as 1, ..., 100, or a table of values and how often each occurs."""
    content = bare(node)
    if isinstance(content.value, Values):
        return content.value
    items = items_of(content)
    if all(item.kind == "pair" for item in items):
        return _repeated(items, build)
    run = ellipses.run_of(items, build)
    if run and all(part.is_Rational for part in run):
        first, step, last = run
        count, scale = int((last - first) / step) + 1, first.q * step.q
        _check_count(count, node)
        return Values(range(int(first * scale), int((last + step) * scale), int(step * scale)), scale)
    return Values(_checked(value, node) for value in ellipses.listed(content, build))


def _repeated(rows: tuple[Node, ...], build: Builder) -> Values:
    distinct = Values(_constant(row.children[0], build) for row in rows)
    counts = [_constant(row.children[1], build) for row in rows]
    for row, count in zip(rows, counts, strict=True):
        if not count.is_Integer or count < 0:
            raise mistake(row.children[1], "how often a value occurs must be a whole number")
    _check_count(sum(counts), rows[0])
    terms = distinct.numerators or list(distinct)
    return Values(chain.from_iterable(map(repeat, terms, map(int, counts))), distinct.denominator)


def _check_count(count: int, node: Node) -> None:
    if not 1 <= count <= MAX_VALUES:
        raise mistake(node, f"a list may have from 1 to {MAX_VALUES:,} values")
