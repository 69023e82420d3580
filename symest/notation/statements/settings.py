"""The values that `at` and `observe` give, and the sizes that follow from them."""

from dataclasses import dataclass, field
from itertools import chain, repeat

from sympy import Basic, Expr, MatrixSymbol, Symbol

from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.values import Listed, Values
from symest.algebra.matrices import build as matrices
from symest.algebra.signs.domain import Domain
from symest.model.context import Context
from symest.model.quantities import is_random
from symest.model.variables import label_of, unfold
from symest.notation.formulas import ellipses
from symest.notation.formulas.builder import Builder, placed
from symest.notation.statements.forms import head_name, settings_of
from symest.notation.statements.names import ProblemScope
from symest.notation.syntax.tokens import nearest
from symest.notation.syntax.tree import Name, Node, bare, items_of, literal, mistake, name_of

MAX_VALUES = 10_000_000


@dataclass
class Settings:
    """`lengths` holds, for each name with data, its written size, how many values it has, and where."""

    values: dict[Basic, Expr] = field(default_factory=dict)
    data: dict[str, Values] = field(default_factory=dict)
    lengths: dict[str, tuple[Expr, int, Node]] = field(default_factory=dict)

    def read(self, node: Node, scope: ProblemScope, context: Context) -> None:
        build = Builder(scope)
        for head, value in settings_of(node):
            name = name_of(head)
            if name is None:
                self._square(head, value, build, context.domain(*scope.labels()))
            else:
                self._setting(name, value, scope, build)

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
            self.data[key] = values_of(value, build)
            self.lengths[key] = sequence.size, len(self.data[key]), value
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

    def with_sizes(self, earlier: "Settings") -> dict[Basic, Expr]:
        """The values, with each size that the lengths of the data fix."""
        values = dict(self.values)
        for key, (size, count, node) in (earlier.lengths | self.lengths).items():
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
