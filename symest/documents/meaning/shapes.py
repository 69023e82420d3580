"""Which names are matrices, and of what shape, told from the way they are multiplied and added."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import count, zip_longest

from symest.documents.context import letters
from symest.documents.meaning.terms import TermShapes, key_of_terms
from symest.documents.trees import (
    DOT_PRODUCT,
    called,
    has_dots,
    is_term,
    is_transpose,
    is_zero,
    listed_terms,
    moment_call,
    names_in,
    number,
    subscript_parts,
)
from symest.notation.syntax.tree import Name, Node, bare, core_of, items_of, name_of, spell, with_core

# A dimension is "1", the text of a declared size, or "?k" for one that is unknown. A scalar has the shape None.
Shape = tuple[str, str] | None
ONE = "1"
_OF_SCALARS = ("log", "ln", "exp", "sqrt", "Gamma")


class Shapes:
    """`arrays` has the shape of each matrix by its spelling. `misfits` are pairs of stated sizes that had to be equal.

    The terms of a sequence of vectors share one shape, under the key that `terms` gives.
    `partitions` has the shape of each matrix that is written out, and `parts` the sizes that such a size adds up.
    The `unshaped` factors may be matrices, of which no shape can be kept.
    `function(call)` says whether a call is a function's, and gives the body where the text defines one.
    """

    def __init__(
        self,
        declared: Mapping[str, Sequence[Node] | str],
        scalars: set[str],
        function: Callable[[Node], Node | bool],
        terms: TermShapes,
    ) -> None:
        self.scalars, self.function = scalars - set(declared), function
        self.terms = terms
        self.sizes: dict[str, Node] = {}
        self.misfits: list[tuple[str, str]] = []
        self.arrays: dict[str, tuple[str, str]] = {}
        self.partitions: dict[Node, tuple[str, str]] = {}
        self.unshaped: set[Node] = set()
        self.parts: dict[str, list[str]] = {}
        self._fresh = (f"?{k}" for k in count())
        self._same: dict[str, str] = {}
        self._inside: list[Node] = []
        self._known: dict[tuple[Node | int, ...], Shape] = {}
        for spelling, sizes in declared.items():
            stated = [] if isinstance(sizes, str) else list(map(self._size, sizes))
            columns = stated[1] if stated[1:] else next(self._fresh) if sizes == "matrix" else ONE
            self.arrays[spelling] = stated[0] if stated else next(self._fresh), columns
        for stem, layout in terms.layouts.items():
            stated = [size for size in map(self._size, terms.sizes.get(stem, ())) if size != ONE]
            first, second = (*stated, next(self._fresh), next(self._fresh))[:2]
            shapes = {"column": (first, ONE), "row": (ONE, first), "matrix": (first, second)}
            self.arrays[key_of_terms(stem)] = shapes[layout]

    def infer(self, equations: Iterable[Sequence[Node]]) -> None:
        """The sides of each equation have one shape. Names are promoted to matrices until nothing changes."""
        equations, declared = list(equations), dict(self.arrays)
        known = -1
        while known != len(self.arrays):
            known = len(self.arrays)
            self._same, self.misfits, self._known, self.unshaped = {}, [], {}, set()
            for sides in equations:
                self._shrink_to_scalar(sides, self._alike(sides))
            for table in [*self.partitions]:
                self._fit_blocks(table)
        self._count_cells()
        self.arrays = {
            name: (self.find(rows), self.find(columns)) for name, (rows, columns) in (self.arrays | declared).items()
        }

    def find(self, size: str) -> str:
        while size in self._same:
            size = self._same[size]
        return size

    def _size(self, node: Node) -> str:
        self.sizes[spell(node)] = node
        return spell(node)

    def _unify(self, first: str, second: str) -> None:
        first, second = self.find(first), self.find(second)
        if second.startswith("?") and (second not in self.parts or not first.startswith("?")):
            first, second = second, first
        if self._holds(first, second) or self._holds(second, first) or (first in self.parts and second == ONE):
            return
        own = self.parts.get(first, [])
        other = self.parts.get(second, [ONE] * len(own) if second == str(len(own)) else [])
        for pair in zip(own, other, strict=True) if len(own) == len(other) else ():
            self._unify(*pair)
        # An unknown length does not shrink to 1 just because a slip asks for it.
        lengths = {self.find(columns if rows == ONE else rows) for rows, columns in self.arrays.values()}
        if first.startswith("?") and not (second == ONE and first in lengths):
            self._same[first] = second
        elif ONE not in (first, second):
            self.misfits.append((first, second))

    def _holds(self, total: str, size: str) -> bool:
        """Whether `size` is `total`, or is among the sizes that it adds up."""
        return total == size or any(self._holds(self.find(part), size) for part in self.parts.get(total, ()))

    def _scalar_if_single(self, shape: Shape) -> Shape:
        return None if shape is None or all(self.find(size) == ONE for size in shape) else shape

    def promote(self, node: Node, wide: bool | None = None) -> bool:
        """Make a matrix of the name that `node` is. A small letter is a column unless it must be `wide`."""
        name = name_of(bare(node))
        if name is None or name.spelling in self.scalars or name.letter == "I":
            return False
        if self.terms.stem_of(name):
            if not wide:
                self.arrays.setdefault(self.terms.key(name), (next(self._fresh), ONE))
            return self.terms.key(name) in self.arrays
        if is_term(name):
            return False
        if name.spelling not in self.arrays:
            wide = name.letter[0].isupper() if wide is None else wide
            self.arrays[name.spelling] = next(self._fresh), next(self._fresh) if wide else ONE
        return True

    def shape(self, node: Node) -> Shape:
        """The shape of a formula. Asking may promote its names and tie their sizes, so an answer lasts until then."""
        if name := name_of(node):
            return self._named(name)
        # Two equal formulas may hold identities of different sizes, so each occurrence has its own answer.
        key = node, node.start, len(self.arrays), len(self._same), len(self.scalars), len(self._inside)
        if key not in self._known:
            self._known[key] = self._compound(node)
        return self._known[key]

    def _compound(self, node: Node) -> Shape:
        if core_of(node).kind == "call" and not self.function(core_of(node)):
            return self._product(node)
        handle = getattr(self, f"_{'product' if node.kind == 'juxtaposed' else node.kind}", self._parts)
        return self._scalar_if_single(handle(node))

    def _named(self, name: Name) -> Shape:
        if name.letter == "I" and name.spelling not in self.arrays:
            size = self._size(items_of(name.subscript, "product")[0]) if name.subscript else next(self._fresh)
            is_sized = name.subscript is not None and name.subscript.is_name(*letters.SIZES)
            return (size, size) if self.arrays or is_sized else None
        return self.arrays.get(self.terms.key(name))

    def _each(self, nodes: Sequence[Node]) -> Shape:
        for node in nodes:
            self.shape(node)
        return None

    def _parts(self, node: Node) -> Shape:
        return self._each(node.children)

    def _alike(self, terms: Sequence[Node]) -> Shape:
        terms = [term.children[0] if term.kind == "negative" else term for term in terms if term.kind != "dots"]
        shapes = [self.shape(term) for term in terms if not is_zero(term) or term.kind == "subscript"]
        common = next((shape for shape in shapes if shape), None)
        if common is None:
            return None
        for term in terms:
            if self.shape(term) is None and not is_zero(term):
                self._promote_term(term, self.find(common[1]) != ONE)
            if len(terms) == 2 and self.find(common[1]) == ONE and all(map(name_of, terms)):
                self.promote(term, False)  # the mu_0 of x - mu_0 is neither an entry nor an intercept
            if (shape := self.shape(term)) and not self._is_slip(common, shape, term):
                self._unify(common[0], shape[0])
                self._unify(common[1], shape[1])
        return common

    def _shrink_to_scalar(self, sides: Sequence[Node], shape: Shape) -> None:
        """Make a column of the Y in Y'Y, where another side is a sum of scalars that nothing could make a matrix."""
        is_scalar = any(side.kind == "operator" and self.shape(side) is None for side in sides)
        names = (name for side in sides for name in names_in(side) if name.letter in letters.MATRICES)
        widths = {self.find(own[1]) for name in names if (own := self._named(name))}
        for size in shape if shape and is_scalar and self.find(shape[0]) not in widths else ():
            self._unify(size, ONE)

    def _is_slip(self, common: tuple[str, str], shape: tuple[str, str], term: Node) -> bool:
        """Whether a row meets a column, as in X'y = y'X, and nothing else shows that the capital has one column."""
        rows, columns = map(self.find, shape)
        if (columns, rows) != tuple(map(self.find, common)) or (rows == ONE) == (columns == ONE):
            return False
        names = names_in(term)
        shaped = [(name, own) for name in names if (own := self._named(name))]
        owners = [name.letter for name, own in shaped if self.find(own[1]) in {rows, columns} - {ONE}]
        if any(owner in letters.MATRICES for owner in owners):
            return True
        has_coefficients = any(name.letter in letters.COEFFICIENTS for name in names)
        return bool(owners) and not has_coefficients and set(owners).isdisjoint(letters.RESPONSES)

    def _promote_term(self, term: Node, wide: bool) -> None:
        """A term that must be a matrix has a matrix among its factors."""
        term = bare(term)
        factors = self._factors(term)
        if term.kind == "add":
            for part in term.children:
                self._promote_term(part.children[0] if part.kind == "negative" else part, wide)
        elif (call := moment_call(term)) and call.name.letter in ("E", "Var", "Cov"):
            for argument in call.arguments:
                self._promote_term(argument, wide and call.name.letter == "E")
        elif term.kind == "power" and len(factors) == 1 and wide:
            if _is_capital(term.children[0]):
                self.promote(term.children[0], True)
        elif len(factors) == 1:
            name = name_of(term)
            if not (name and name.subscript and name.subscript.kind == "number" and not _is_capital(term)):
                self.promote(term, wide and _is_capital(term))
        elif all(self.shape(factor) is None for factor in factors):
            self._promote_term(factors[-1], wide)

    def _add(self, node: Node) -> Shape:
        return self._alike(node.children)

    def _relation(self, node: Node) -> Shape:
        (self._alike if set(node.text.split()) <= {"=", "<=", ">=", "!="} else self._each)(node.children)
        return None

    def _negative(self, node: Node) -> Shape:
        return self.shape(node.children[0])

    _plusminus = _minusplus = _negative

    def _opaque(self, node: Node) -> Shape:
        return None

    def _group(self, node: Node) -> Shape:
        if node.text == "angle" and node.children[0].kind == "list":
            for part in node.children[0].children:
                self._require(part, False)
            self._alike(node.children[0].children)
            return None
        if node.text == "norm":
            self._require(node.children[0], False)
        shape = self.shape(node.children[0])
        if shape and node.text == "abs" and self.find(shape[1]) != ONE:
            self._unify(*shape)
        return None if node.text in ("abs", "norm") else shape

    def _require(self, node: Node, wide: bool | None) -> Shape:
        if self.shape(node) is None:
            self._promote_term(node, _is_capital(self._factors(bare(node))[-1]) if wide is None else wide)
        return self.shape(node)

    def _fraction(self, node: Node) -> Shape:
        top, bottom = map(self.shape, node.children)
        if bottom and ONE not in map(self.find, bottom):
            self._unify(*bottom)
            self._unify(bottom[1], top[0] if top else bottom[1])
        return top or bottom

    def _subscript(self, node: Node) -> Shape:
        base, subscript = node.children
        if (base.children[0] if base.kind == "accent" else base).text in ("0", "1") and subscript.kind not in (
            "relation",
            "group",
        ):
            sizes = (
                subscript.children if subscript.kind == "product" else subscript_parts(Name("", subscript=subscript))
            )
            return self._size(sizes[0]), self._size(sizes[1]) if sizes[1:] else ONE
        is_entry = base.is_group("()", "[]") and len(subscript_parts(Name("", subscript=subscript))) == 2
        if is_entry or (base.is_group("norm") and subscript.is_name("F")):
            self._require_matrices(base)
        self.shape(base)
        return None

    def _require_matrices(self, node: Node) -> None:
        for name in names_in(node):
            if _is_capital(name.node):
                self.promote(name.node, True)

    def _accent(self, node: Node) -> Shape:
        if node.children[0].text == "1":
            return self.arrays.setdefault("1", (next(self._fresh), ONE))
        return self._parts(node)

    def _power(self, node: Node) -> Shape:
        base, exponent = node.children[0], node.children[-1]
        if is_transpose(node):
            shape = self._require(base, None)
            return shape and (shape[1], shape[0])
        self.shape(exponent)
        shape = self.shape(base)
        if shape and self.find(shape[1]) != ONE:
            self._unify(*shape)
        return shape

    _prime = _power

    def _factors(self, node: Node) -> list[Node]:
        if node.kind in ("product", "juxtaposed"):
            return [factor for child in node.children for factor in self._factors(child)]
        core = core_of(node)
        if core.kind == "call" and not self.function(core):
            return [core.children[0], *self._factors(with_core(node, core.children[1]))]
        return [node]

    def _product(self, node: Node) -> Shape:
        if node.value == DOT_PRODUCT and self._is_dot_product(*node.children):
            return None
        factors = self._factors(node)
        if any(map(self.shape, factors)):
            self._promote_factors(factors)
        total: Shape = None
        runs: list[tuple[str, str]] = []
        for shape in filter(None, map(self.shape, factors)):
            inner = {self.find(total[1]), self.find(shape[0])} if total else {ONE}
            if total and ONE in inner and len(inner) > 1 and not self.find(total[1]).startswith("?"):
                runs.append(total)  # as in z x^T y, where a run that makes a scalar starts
                total = None
            if total:
                self._unify(total[1], shape[0])
            total = self._scalar_if_single((total[0], shape[1]) if total else shape)
            total = total or (runs.pop() if runs else None)
        return total

    def _is_dot_product(self, left: Node, right: Node) -> bool:
        """Whether a column stands before the dot. What follows it is then a column too."""
        first = self.shape(left)
        second = self._require(right, False) if first and self.find(first[1]) == ONE else None
        if first is None or second is None or self.find(second[1]) != ONE:
            return False
        self._unify(first[0], second[0])
        return True

    def _promote_factors(self, factors: list[Node]) -> None:
        """Beside a matrix a capital is a matrix too, and the small letter that ends the row is a column."""
        for factor in factors:
            base = factor.children[0] if factor.kind == "power" else factor
            if (
                _is_capital(base)
                or (base.kind == "group" and _is_capital(self._factors(bare(base))[-1]))
                or (base is not factor and _is_variance_of_capital(base) and factor not in (factors[0], factors[-1]))
            ):
                self._require(base, True)
        self._promote_columns(factors)
        self._note_unshaped(factors)

    def _note_unshaped(self, factors: list[Node]) -> None:
        """Note the factors with no shape that may yet be matrices: gradients, and capitals within a product."""
        shapes = [*map(self.shape, factors)]
        for place, factor in enumerate(factors):
            before, after = ([*filter(None, part)] for part in (shapes[:place], shapes[place + 1 :]))
            follows_row = bool(before) and self.find(before[-1][1]) != ONE
            has_column = self.find(after[0][0]) != ONE if after else any(map(name_of, factors[place + 1 :]))
            core = core_of(factor)
            name = name_of(factor) or name_of(factor.children[0] if factor.kind == "power" else core)
            name = call.name if (call := called(core)) and not moment_call(core) else name
            is_capital = name is not None and _is_capital(name.node) and name.spelling not in self.scalars
            is_gradient = core.kind == "derivative" and not core.text
            if shapes[place] is None and ((follows_row and has_column and is_capital) or is_gradient):
                self.unshaped.add(factor)

    def _promote_columns(self, factors: list[Node]) -> None:
        first = next(filter(None, map(self.shape, factors)))
        for before, factor, following in zip_longest(factors[:-1], factors[1:], factors[2:]):
            shape, name = self.shape(before), name_of(before)
            if shape is None or self.find(shape[1]) == ONE or (name and name.letter == "I"):
                continue
            ends_run = factor is factors[-1] or self.find(shape[0]) == ONE
            column = name_of(factor)
            if column and is_term(column) and self.find(first[0]) != ONE and self._may_be_weight(column):
                continue
            if column and following and self._is_scale(column, following):
                continue
            if ends_run and name and column and name.subscript and name.subscript == column.subscript:
                self.promote(factor)  # the coefficients of one block, as in X_1 b_1
            elif ends_run and (column or factor.kind == "group" or _is_mean_of_small_letter(factor)):
                self._require(factor, False)

    def _may_be_weight(self, term: Name) -> bool:
        """Whether a term after a matrix may as well be a scalar: it is summed over, or has the letter of a constant."""
        return term.stem in self.terms.summed or letters.is_usually_constant(term.letter)

    def _is_scale(self, name: Name, following: Node) -> bool:
        """Whether it is the λ of v'λv: a column follows, and only that is bold or λ is the letter of an eigenvalue."""
        column, shape = name_of(following), self.shape(following)
        if column is None or shape is None or self.find(shape[1]) != ONE:
            return False
        return name.font != "bold" and (column.font == "bold" or name.letter == letters.EIGENVALUE)

    def _call(self, node: Node) -> Shape:
        call, body = called(node), self.function(node)
        if call is None:
            return self._parts(node)
        letter = call.name.letter
        if letter in ("tr", "det", "rank", "vec"):
            shape = self._require(call.arguments[0], True)
            if shape and letter in ("tr", "det"):
                self._unify(*shape)
            return None
        shapes = [self.shape(argument) for argument in (*call.arguments, *call.given)]
        if isinstance(body, Node) and body not in self._inside:
            return self._of_body(body, shapes)
        if letter in ("Var", "Cov", "V", "Sigma") and (spread := shapes[: len(call.arguments)]) and spread[0]:
            for shape in filter(None, spread):
                self._unify(shape[1], ONE)
            return spread[0][0], (spread[-1] or spread[0])[0]
        if letter == "diag" and (listed := listed_terms(node.children[1])):
            return self._size(listed[1]), self._size(listed[1])
        if letter == "diag" and shapes[0]:
            return shapes[0][0], shapes[0][0]
        if letter in _OF_SCALARS:
            self.scalars |= {name.spelling for part in call.arguments if (name := name_of(part))} - set(self.arrays)
        return shapes[0] if letter in ("E", "Bias") else None

    def _of_body(self, body: Node, arguments: list[Shape]) -> Shape:
        """The shape of a function's value. A square one has the size of the function's one argument."""
        self._inside.append(body)
        shape = self.shape(body)
        self._inside.pop()
        argument = shape and shape[0] == shape[1] and len(arguments) == 1 and arguments[0]
        return (argument[0], argument[0]) if argument else shape

    def _derivative(self, node: Node) -> Shape:
        body, *variables = map(self.shape, node.children)
        return body or (variables[0] if len(variables) == 1 else None)

    def _evaluated(self, node: Node) -> Shape:
        return self.shape(node.children[0])

    def _operator(self, node: Node) -> Shape:
        lower, upper, body = node.children
        shape = self.shape(body)
        if lower.text == "=" and lower.children[1].text == "1" and upper.kind == "name" and self.arrays:
            for size in self._sizes_along(lower.children[0].text, body):
                if self.find(size).startswith("?"):
                    self._unify(size, self._size(upper))
        return shape

    def _sizes_along(self, index: str, body: Node) -> Iterator[str]:
        """The rows or the columns that an index runs through, as the k of A_{ik} does."""
        for base, subscript in (node.children for node in body.walk() if node.kind == "subscript"):
            places = subscript_parts(Name("", subscript=subscript))
            if len(places) == 2 and (shape := self.shape(base)) and ONE not in map(self.find, shape):
                yield from (size for size, place in zip(shape, places, strict=True) if place.is_name(index))

    def _matrix(self, node: Node) -> Shape:
        table = [row.children for row in node.children]
        if any(map(has_dots, node.children)) or len({*map(len, table)}) > 1:
            self._each([cell for row in table for cell in row])
            return next(self._fresh), next(self._fresh)
        if node not in self.partitions:
            self.partitions[node] = self._divided(len(table)), self._divided(len(table[0]))
        shape = self.partitions[node]
        self._fit_blocks(node)
        if not any(self.shape(cell) for row in table for cell in row):
            for size in (size for size in shape if size not in self.parts):
                self._unify(size, ONE)
        return shape

    def _divided(self, count: int) -> str:
        """A new size that is the sum of so many others."""
        size = next(self._fresh)
        if count > 1:
            self.parts[size] = [next(self._fresh) for _ in range(count)]
        return size

    def blocks(self, table: Node) -> Iterator[tuple[Node, str, str]]:
        """Each cell of a matrix that is written out, with its number of rows and of columns."""
        heights, widths = (self.parts.get(size, [size]) for size in self.partitions[table])
        for row, height in zip(table.children, heights, strict=True):
            for cell, width in zip(row.children, widths, strict=True):
                yield cell, self.find(height), self.find(width)

    def _fit_blocks(self, table: Node, is_last: bool = False) -> None:
        """Tie the cells to the sizes of their rows and columns. One that nothing shows to be a block is a scalar."""
        for cell, height, width in self.blocks(table):
            is_open_zero = is_zero(cell) and cell.kind != "subscript"
            if not is_open_zero and self.shape(cell) is None and (self._is_long(height) or self._is_long(width)):
                is_capital = _is_capital(self._factors(bare(cell))[-1])
                self._promote_term(cell, self._is_long(width) or (is_capital and width != ONE))
            shape = None if is_open_zero else self.shape(cell)
            if shape is None and (is_last or not (is_open_zero or names_in(cell))):
                shape = (height if self._is_long(height) else ONE), (width if self._is_long(width) else ONE)
            for size, own in zip((height, width), shape or (), strict=False):
                self._unify(size, own)

    def _is_long(self, size: str) -> bool:
        """Whether the size is more than 1, and is stated or is that of some name."""
        size = self.find(size)
        is_of_name = any(size in map(self.find, own) for own in self.arrays.values())
        return size != ONE and (is_of_name or not size.startswith("?"))

    def _count_cells(self) -> None:
        """Take each cell that is still open for a scalar, and give a number to each size that is a count of those."""
        for table in self.partitions:
            self._fit_blocks(table, is_last=True)
        for size, parts in self.parts.items():
            if all(self.find(part).isdigit() for part in parts):
                self._unify(size, self._size(number(str(sum(int(self.find(part)) for part in parts)))))


def _is_mean_of_small_letter(node: Node) -> bool:
    call = moment_call(node)
    name = name_of(call.arguments[0]) if call and call.name.letter == "E" else None
    return name is not None and not is_term(name) and (name.letter[0].islower() or name.letter in letters.RESPONSES)


def _is_variance_of_capital(node: Node) -> bool:
    call = moment_call(node)
    return call is not None and call.name.letter in ("Var", "Cov") and all(map(_is_capital, call.arguments))


def _is_capital(node: Node) -> bool:
    name = name_of(bare(node))
    return name is not None and name.letter[0].isupper() and (len(name.letter) == 1 or name.letter[1:].islower())
